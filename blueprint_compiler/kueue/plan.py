"""Chooses a built-in template and the values that it lays out."""

from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import PATHWAYS_FLAG, SLICING_FLAG
from blueprint_compiler.diagnostics import Diagnostic, did_you_mean, listing, note, warning
from blueprint_compiler.fleet import Cluster, Module, Setting
from blueprint_compiler.hardware import Version, floor
from blueprint_compiler.hardware.labels import GPU_RESOURCE, TPU_RESOURCE, TPU_TOPOLOGY
from blueprint_compiler.kube.quantity import GIB, parse_quantity

from .flavors import HOST_RESOURCES, UNBOUNDED, PlannedFlavor, Quota, accelerator_flavors, cpu_flavor
from .teams import PRIORITIES, Team, lent_by_all, lent_by_others, read_teams, share_out

_TEMPLATES = {
    (False, False): ("standard", "neither dynamic slicing nor Pathways is on"),
    (True, False): ("dynamic-slicing", "dynamic slicing is on"),
    (False, True): ("pathways", "Pathways is on"),
    (True, True): ("combined", "dynamic slicing and Pathways are both on"),
}
_SELECTS_PROVISIONED_NODES = Version(0, 12, 0)  # the first Kueue with podSetUpdates


class QueuePlan(NamedTuple):
    template: str  # standard, dynamic-slicing, pathways or combined
    why: str
    namespace: str  # of the LocalQueue
    flavors: tuple[PlannedFlavor, ...]
    no_sub_slicing: str | None = None  # why the slicing topology has only three levels, if it has
    kueue: Version | None = None  # the release that will read it; None is taken for a recent one
    teams: tuple[Team, ...] = ()  # with none, there is a single queue
    fair_sharing: bool = False

    @property
    def resources(self) -> list[str]:
        """What the one resource group covers. A job that asks for anything else would wait for ever."""
        return [*dict.fromkeys(flavor.device for flavor in self.flavors if flavor.device), *HOST_RESOURCES]

    def render(self) -> str:
        from .template_files import load_template  # with Jinja2, which a queue of the user's own does not need

        template = load_template(f"{self.template}.yaml.j2")
        lent = lent_by_all(self.teams) if any(team.groups for team in self.teams) else {}
        text = template.render(
            borrowable=lambda team: lent_by_others(team, lent),
            plan=self,
            resources=self.resources,
            priorities=PRIORITIES,
            api="v1beta1" if self._predates(floor("kueue_v1beta2", "kueue")) else "v1beta2",
            pod_set_updates=not self._predates(_SELECTS_PROVISIONED_NODES),
        )
        # Toolkit's module decodes each part between dashes, and fails on one that is only the opening comment.
        return text.replace("\n---\n", "\n", 1)

    def _predates(self, release: Version) -> bool:
        return self.kueue is not None and self.kueue < release


def plan_queue(installer: Module, cluster: Cluster, named: str | None, report: list[Diagnostic]) -> QueuePlan:
    """`named` is the template that the user asked for. Even so, it forms slices only where their controller runs."""
    variables = installer["kueue"]["config_template_vars"]
    slicing = installer["kueue"][SLICING_FLAG].flag is True
    pathways = cluster.pathways is not None or installer["kueue"][PATHWAYS_FLAG].flag is True
    if named:
        slicing, pathways = slicing and named != "pathways", named != "dynamic-slicing"
    obstacle = _sub_slicing_obstacle(installer, cluster) if slicing else None
    hint = variables["accelerator_type"].text
    hint = hint and installer.blueprint.catalog.accelerator(hint)
    flavors = [
        cpu_flavor(cluster, bounded=pathways),
        *accelerator_flavors(cluster, slicing=slicing, sub_slicing=obstacle is None, hint=hint),
    ]
    flavors = _with_topology(flavors, variables["tpu_topology"], cluster, report)
    _override(flavors, variables, report)
    namespace = variables["namespace"].text or cluster.namespace or "default"
    template, why = _TEMPLATES[slicing, pathways]
    why = "kueue.config_path selects it" if template == named else why
    teams = read_teams(installer["kueue"]["teams"], namespace)
    for flavor in flavors if teams else ():
        share_out(flavor, teams, cluster)
    fair = installer["kueue"]["fair_sharing"].flag is True
    return QueuePlan(template, why, namespace, tuple(flavors), obstacle, _kueue_version(installer), tuple(teams), fair)


def template_defaults(cluster: Cluster) -> dict[str, str]:
    """The quotas that a user's own template may read without setting them."""
    host = cpu_flavor(cluster, bounded=True).quotas
    flavors = accelerator_flavors(cluster, slicing=False, sub_slicing=False, hint=None)
    tpus = [flavor.quotas for flavor in flavors if flavor.device == TPU_RESOURCE]

    def total(resource: str, unit: int = 1) -> int:
        amounts = [parse_quantity(quotas[resource].amount) or 0 for quotas in tpus]
        return int(sum(amounts) / unit) if amounts else UNBOUNDED

    return {
        "tpu_quota": str(total(TPU_RESOURCE)),
        "tpu_flavor_cpu_quota": str(total("cpu")),
        "tpu_flavor_memory_quota": f"{total('memory', GIB)}Gi",
        "pathways_cpu_quota": str(host["cpu"].amount),
        "pathways_memory_quota": str(host["memory"].amount),
    }


def _sub_slicing_obstacle(installer: Module, cluster: Cluster) -> str | None:
    """Nodes that lack the label of any level are invisible to Kueue, so levels are listed only where they exist."""
    if installer["kueue"]["sub_slicing"].flag is False:
        return "kueue.sub_slicing is false"
    if cluster.version and cluster.version.is_below(floor("sub_slicing")):
        return f"sub-slicing needs GKE {floor('sub_slicing')}"
    kueue = _kueue_version(installer)
    if kueue and kueue < floor("sub_slicing", "kueue"):
        return f"sub-slicing needs Kueue {floor('sub_slicing', 'kueue')}"
    return None


def _kueue_version(installer: Module) -> Version | None:
    return Version.parse(installer["kueue"]["version"].text or "")


def _with_topology(
    flavors: list[PlannedFlavor], topology: Setting, cluster: Cluster, report: list[Diagnostic]
) -> list[PlannedFlavor]:
    """Narrow the unsliced TPU flavors to one topology, unless that would shut some of their nodes out."""
    static = [flavor for flavor in flavors if flavor.device == TPU_RESOURCE and not flavor.levels]
    if not topology.text or not static:
        return flavors
    pools = [pool for flavor in static for pool in flavor.pools]
    others = [pool for pool in pools if pool.labels.get(TPU_TOPOLOGY) != topology.text]
    if not others and not any(limit.device == TPU_RESOURCE for limit in cluster.limits):
        selector = {TPU_TOPOLOGY: topology.text}
        return [each._replace(node_labels=each.node_labels | selector) if each in static else each for each in flavors]
    differing = [f'"{pool.id}" is {pool.topology}' for pool in others if pool.topology]
    if differing or not others:
        cause = differing[0] if differing else "auto-provisioning makes TPUs of any topology"
        message = f"{cause}, so the queue does not select {topology.text}"
        advice = "remove tpu_topology; each job selects its own"
        report.append(warning("template-variable-unused", message, topology.trail[0], help=advice))
    return flavors


def _override(flavors: list[PlannedFlavor], variables: Setting, report: list[Diagnostic]) -> None:
    targets = _quota_names(flavors)
    for setting in variables:
        name = str(setting.route[-1])
        if name in ("namespace", "accelerator_type", "tpu_topology") or setting.value is None:
            continue
        if name not in targets:
            advice = did_you_mean(name, targets, f"here it reads {listing([*targets, 'namespace'])}")
            message = f'the built-in Kueue template does not read "{name}"'
            report.append(warning("template-variable-unused", message, setting.trail[0], help=advice))
        elif not setting.known:
            if not setting.module.blueprint.options.shared and not report:
                message = f'"{name}" is not known before apply, so the computed quota stands'
                report.append(
                    note("template-variable-unused", message, setting.span, help="give a number, or remove it")
                )
        else:
            flavor, resource = targets[name]
            text = hcl.format_expression(hcl.from_value(setting.value)) if setting.text is None else setting.text
            amount = int(text) if text.isascii() and text.isdigit() and len(text) < 16 else text
            flavor.quotas[resource] = Quota(amount, f"set by {name}", setting.span)


def _quota_names(flavors: list[PlannedFlavor]) -> dict[str, tuple[PlannedFlavor, str]]:
    """The template variables that set quotas. Those that name a kind of device mean its first flavor."""
    names = {"pathways_cpu_quota": (flavors[0], "cpu"), "pathways_memory_quota": (flavors[0], "memory")}
    for flavor in flavors:
        if flavor.device == TPU_RESOURCE and "tpu_quota" not in names:
            names["tpu_quota"] = flavor, TPU_RESOURCE
            names["tpu_flavor_cpu_quota"], names["tpu_flavor_memory_quota"] = (flavor, "cpu"), (flavor, "memory")
        if flavor.device == GPU_RESOURCE:
            names.setdefault("gpu_quota", (flavor, GPU_RESOURCE))
        if flavor.device:
            names[f"{flavor.name.replace('-', '_')}_quota"] = flavor, flavor.device
    return names
