"""From a request and a cluster's facts to a JobSet."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler.admission.autoprovisioning import check_limits
from blueprint_compiler.admission.pod_needs import BUCKET_ANNOTATION
from blueprint_compiler.admission.queue_setup import QueueFlavor
from blueprint_compiler.admission.site import Site
from blueprint_compiler.admission.team_rules import highest_allowed
from blueprint_compiler.admission.verdict import Obstacle
from blueprint_compiler.diagnostics import InputError, UsageError, listing
from blueprint_compiler.hardware import Machine, labels
from blueprint_compiler.kube.names import BUCKET_DRIVER, PRIORITY_LABEL, QUEUE_LABEL, RUN_TIME_LABEL
from blueprint_compiler.kube.records import field, records, text, text_map
from blueprint_compiler.kueue.teams import PRIORITIES

from . import rendering
from .compute import Compute, Slicing, resolve_compute
from .destination import choose_queue, namespace_of_team
from .mounts import Mount
from .pod_network import PodNetwork, choose_network
from .profile_volumes import as_claim
from .request import MACHINE_ANNOTATION, WORKLOAD_LABEL, Pathways, Request
from .targeting import NodeTargeting, cores_of, head_target, worker_target

HEAD_JOB = "pathways-head"
PROXY_PORT = 29000
DEFAULT_PRIORITY = "medium"  # without one a job has priority 0, and even a very-low job preempts it
_MEDIUM = PRIORITIES[DEFAULT_PRIORITY]
# Kubernetes signals only a container's first process. This gives the command, which is $1, a process group of its own,
# passes SIGTERM on to all of that group, and ends with the command's status.
_FORWARD_SIGNALS = (
    "set -m; (set +m; trap 'status=$?; wait; exit $status' TERM; command=$1; shift; eval \"$command\") & "
    "set +m; trap 'waiting=1; kill -TERM -- -$!' TERM; waiting=1; "
    "while ((waiting)); do waiting=0; wait $!; status=$?; done; exit $status"
)
_GATED_SCHEDULER = "gke.io/topology-aware-auto"
_LARGEST_TESTED_SLICE = 32 * 64  # chips, by GKE's guide to slicing with Kueue
_TPU_DEBUG = {"TPU_MIN_LOG_LEVEL": "0", "TF_CPP_MIN_LOG_LEVEL": "0"}
_DEBUG = {
    labels.TPU_RESOURCE: {**_TPU_DEBUG, "TPU_STDERR_LOG_LEVEL": "0", "TPU_VMODULE": "real_program_continuator=1"},
    labels.GPU_RESOURCE: {"NCCL_DEBUG": "INFO"},
}


class Plan(NamedTuple):
    """A request, with all that the cluster decides."""

    request: Request
    compute: Compute
    queue: str | None
    namespace: str
    values: Mapping[str, Any]  # for the template, but for the image
    notes: tuple[str, ...]
    companions: tuple[dict[str, Any], ...] = ()  # the volumes and claims to create before the JobSet

    def jobset(self, image: str | None, templates: Path | None = None) -> dict[str, Any]:
        name = rendering.PATHWAYS_TEMPLATE if self.request.pathways else rendering.JOB_TEMPLATE
        item = rendering.render(name, {**self.values, "image": image}, templates)
        # Whatever a custom template says, the other commands have to find the job.
        item["metadata"] = {**item["metadata"], "name": self.request.name, "namespace": self.namespace}
        item["metadata"]["labels"] = {**(item["metadata"].get("labels") or {}), WORKLOAD_LABEL: self.request.name}
        if not self.compute.machine.is_tpu and labels.INSTANCE_TYPE not in self.values["workers"]["node_selector"]:
            notes = text_map(item, "metadata", "annotations")
            item["metadata"]["annotations"] = notes | {MACHINE_ANNOTATION: self.compute.machine.name}
        for part in records(item, "spec", "replicatedJobs"):
            _mount_buckets_as_own_account(field(part, "template", "spec", "template", "spec"))
        return item


def _mount_buckets_as_own_account(pod: object) -> None:
    """On the host network, Cloud Storage FUSE acts as the node's account unless a volume says otherwise."""
    if field(pod, "hostNetwork") is True and text(pod, "serviceAccountName"):
        for volume in records(pod, "volumes"):
            attributes = field(volume, "csi", "volumeAttributes")
            if text(volume, "csi", "driver") == BUCKET_DRIVER and isinstance(attributes, dict):
                attributes.setdefault("hostNetworkPodKSA", "true")


def plan_job(request: Request, site: Site) -> Plan:
    namespace = request.namespace or (request.team and namespace_of_team(site, request.team))
    queue, namespace = choose_queue(site, request.queue, namespace)
    request, notes = with_defaults(request, site, namespace)
    flavors = _flavors(site, namespace, queue)
    compute = resolve_compute(request, site.hardware, flavors)
    if request.resources and compute.machine.device:
        flags = listing(f"--{name}" for name in request.resources)
        raise UsageError(
            f"{flags}: a job with accelerators takes whole nodes", help="use these with a CPU machine type"
        )
    target = worker_target(request, compute, site.hardware, flavors)
    network = choose_network(request, compute, site, namespace)
    target.annotations |= network.annotations
    mounts, companions = _with_claims(request, namespace, network)
    request = replace(request, mounts=mounts)
    values = _common_values(request, site, queue, namespace, network) | {"workers": _pod_values(request, target)}
    values |= {"hosts": compute.hosts, "exclusive": target.exclusive}
    notes += (*compute.notes, *target.notes, *network.notes, *_remarks(request, compute))
    if request.pathways:
        head = head_target(request.pathways.head_pool, site.hardware)
        values |= {"head": _pod_values(request, head)} | _pathways_values(request, request.pathways, compute)
    else:
        values |= _job_values(request, compute.machine, site, network)
    return Plan(request, compute, queue, namespace, values, tuple(notes), companions)


def _with_claims(
    request: Request, namespace: str, network: PodNetwork
) -> tuple[tuple[Mount, ...], tuple[dict[str, Any], ...]]:
    as_account = network.on_host and bool(request.service_account)
    found = [
        as_claim(mount, namespace, on_host_as_account=as_account) if mount.profile else (mount, [])
        for mount in request.mounts
    ]
    return tuple(mount for mount, _ in found), tuple(item for _, objects in found for item in objects)


def with_defaults(request: Request, site: Site, namespace: str) -> tuple[Request, list[str]]:
    """With the priority and the service account that the cluster suggests, and notes on them."""
    notes, team = [], site.setup.team_in(namespace)
    if team and team.max_run_seconds and request.max_run_seconds is None:
        request = replace(request, max_run_seconds=team.max_run_seconds)
        notes.append(f"Kueue stops the job after {team.max_run_seconds:,} seconds, the cap of team {team.name}")
    if team and request.priority is None and (team.max_priority or _MEDIUM) < _MEDIUM:
        request = replace(request, priority=highest_allowed(site.setup, team.max_priority or 0))
    if request.priority is None:
        if any(DEFAULT_PRIORITY in site.setup.named(kind) for kind in ("WorkloadPriorityClass", "PriorityClass")):
            request = replace(request, priority=DEFAULT_PRIORITY)
        elif not site.setup.complete:
            notes.append(f'bpc has not seen a class "{DEFAULT_PRIORITY}", so the job has priority 0; see --priority')
    if request.service_account is None and (account := site.add_ons.workload_account(namespace)):
        request = replace(request, service_account=account)
        notes.append(f'the pods run as "{account}", which is bound to a Google account; see --service-account')
    return replace(request, service_account=None) if request.service_account == "default" else request, notes


def check_auto_provisioning(plan: Plan, site: Site) -> str | None:
    """Raise an InputError if the cluster's limits forbid what `--gke-nap-provisioning` asks for; else any doubt."""
    machine, hardware = plan.compute.machine, site.hardware
    if plan.request.provisioning == "on-demand" and not machine.on_demand:
        raise InputError(f"{machine.name} is not sold on demand", help="use --gke-nap-provisioning spot or reservation")
    if hardware.limits is None and not hardware.complete:
        return "the cluster's auto-provisioning limits are unknown, so the job was not compared with them"
    if hardware.limits is None:
        raise InputError(
            "--gke-nap-provisioning needs node auto-provisioning, which is off in this cluster",
            help="set cluster_autoscaling on the blueprint's gke-cluster module",
        )
    try:
        check_limits(machine, plan.compute.hosts * plan.request.slices, hardware)
    except Obstacle as obstacle:
        if obstacle.certain:
            raise InputError(obstacle.message, help=obstacle.help) from None
        return obstacle.message
    return None


def _flavors(site: Site, namespace: str, queue: str | None) -> list[QueueFlavor]:
    try:
        return site.setup.queue(namespace, queue).flavors if queue else []
    except Obstacle:
        return site.setup.all_flavors()  # the job's check reports the broken queue


def _common_values(
    request: Request, site: Site, queue: str | None, namespace: str, network: PodNetwork
) -> dict[str, Any]:
    own = {WORKLOAD_LABEL: request.name, **({QUEUE_LABEL: queue} if queue else {})}
    own |= {RUN_TIME_LABEL: str(request.max_run_seconds)} if request.max_run_seconds else {}
    priority = request.priority
    # Kueue's kind of class is named by a label and Kubernetes' by the pod. A cluster may define either or both.
    if priority and priority in site.setup.named("WorkloadPriorityClass"):
        own[PRIORITY_LABEL] = priority
        priority = priority if priority in site.setup.named("PriorityClass") else None
    mounts = list(enumerate((*request.mounts, *network.mounts)))
    volumes = [{"name": f"vol-{index}", **mount.volume} for index, mount in mounts]
    volume_mounts = [
        {"name": f"vol-{index}", "mountPath": each.path, "readOnly": each.read_only} for index, each in mounts
    ]
    scratch = {"dshm": ("/dev/shm", {"emptyDir": {"medium": "Memory"}})}
    if request.pathways:
        scratch = {"shared-tmp": ("/tmp", {"hostPath": {"path": "/tmp", "type": "DirectoryOrCreate"}})}
    for name, (path, volume) in scratch.items():
        if all(mount.path != path for mount in request.mounts):
            volumes.append({"name": name, **volume})
            volume_mounts.append({"name": name, "mountPath": path})
    for_workers = {f"vol-{index}" for index, mount in mounts if mount.is_ram_disk}  # its driver is on TPU nodes alone
    return {
        "name": request.name,
        "namespace": namespace,
        "labels": own,
        "command": request.command,
        "launcher": ["/bin/bash", "-c", network.setup + _FORWARD_SIGNALS, "bash", request.command],
        "host_network": network.on_host,
        "privileged": network.privileged,
        "resource_claims": list(network.claims),
        "slices": request.slices,
        "restarts": request.restarts,
        "restart_codes": list(request.restart_codes),
        "ttl_seconds": request.ttl_seconds,
        "grace_seconds": request.grace_seconds,
        "priority_class": priority,
        "service_account": request.service_account,
        "pull_secrets": [{"name": name} for name in request.pull_secrets],
        "volumes": volumes,
        "volume_mounts": volume_mounts,
        "head_volumes": [each for each in volumes if each["name"] not in for_workers],
        "head_volume_mounts": [each for each in volume_mounts if each["name"] not in for_workers],
    }


def _pod_values(request: Request, target: NodeTargeting) -> dict[str, Any]:
    buckets = {BUCKET_ANNOTATION: "true"} if any(mount.is_bucket for mount in request.mounts) else {}
    gated = request.scheduler == _GATED_SCHEDULER and labels.GPU_ACCELERATOR in target.selector
    return {
        "annotations": target.annotations | buckets,
        "node_selector": target.selector,
        "affinity": target.affinity,
        "tolerations": target.tolerations,
        "scheduler": None if gated else request.scheduler,
        "gates": [{"name": f"{_GATED_SCHEDULER}-{request.name}"}] if gated else [],
    }


def _job_values(request: Request, machine: Machine, site: Site, network: PodNetwork) -> dict[str, Any]:
    names = ["workload-container"]
    limits: dict[str, int | str] = {machine.device or "cpu": machine.count or cores_of(machine, site.hardware)}
    limits |= request.resources
    if machine.supports_dynamic_slicing and request.parallel_containers and machine.count % 2 == 0:
        # A TPU 7x host has two NUMA nodes, and one process for each is faster.
        names, limits = ["workload-container-1", "workload-container-2"], {labels.TPU_RESOURCE: machine.count // 2}
    first_host = f"{request.name}-main-job-0-0.{request.name}"
    debug = _DEBUG.get(machine.device or "", {}) if request.verbose else {}
    env = {"MASTER_ADDR": first_host, "WORKERS_0_HOSTNAME": first_host, **debug, **network.env, **request.env}
    return {"containers": names, "limits": limits, "env": _variables(dict(sorted(env.items())))}


def _pathways_values(request: Request, pathways: Pathways, compute: Compute) -> dict[str, Any]:
    machine = compute.machine
    if not (machine.tpu and machine.tpu.pathways_name):
        raise InputError(
            f"bpc does not know what Pathways calls {machine.name}", help="give its pathways_name in machine_facts"
        )
    head = _from_field("labels", "coordinator")
    identity = {
        "JOBSET_NAME": _from_field("annotations", "jobset-name"),
        "REPLICATED_JOB_NAME": _from_field("annotations", "replicatedjob-name"),
    }
    common = {"ABSL_FLAGS": "--pathways_pipe_unreachable_timeout=60s"}
    presets: dict[str, dict[str, Any]] = {
        "server": {**identity, "HOST_ADDRESS": head, "TPU_SKIP_MDS_QUERY": "true"},
        "proxy": {"PATHWAYS_HEAD": head},
        "worker": {
            **identity,
            "PATHWAYS_HEAD": head,
            "XCLOUD_ENVIRONMENT": "GCP",
            "MEGASCALE_COORDINATOR_ADDRESS": head,
            "MEGASCALE_GRPC_ENABLE_XOR_TRACER": "false",
            "MEGASCALE_NUM_SLICES": _from_field("labels", "replicatedjob-replicas"),
            "MEGASCALE_SLICE_ID": _from_field("labels", "job-index"),
            **(_TPU_DEBUG if request.verbose else {}),
        },
    }
    parts = {"server": pathways.server, "proxy": pathways.proxy, "worker": pathways.worker}
    client = {
        "PATHWAYS_HEAD": head,
        "JAX_PLATFORMS": "proxy",
        "JAX_BACKEND_TARGET": f"grpc://localhost:{PROXY_PORT}",
        "XCLOUD_ENVIRONMENT": "GCP",
    }
    return {
        **{
            name: {"image": part.image, "args": part.args, "env": _variables({**common, **presets[name], **part.env})}
            for name, part in parts.items()
        },
        "env": _variables({**common, **client, **request.env}),
        "limits": {labels.TPU_RESOURCE: machine.count},
        "instance_type": f"{machine.tpu.pathways_name}{'1t' if machine.count == 8 else ''}:{compute.topology}",
        "gcs_location": pathways.gcs_location,
        "headless": pathways.headless,
        "sidecar_image": pathways.sidecar_image,
        "elastic_slices": pathways.elastic_slices,
        "max_slice_restarts": pathways.max_slice_restarts,
        "worker_backoff_limit": min(pathways.max_slice_restarts * compute.hosts, 2**31 - 1),
    }


def _from_field(section: str, key: str) -> dict[str, Any]:
    return {"fieldRef": {"fieldPath": f"metadata.{section}['jobset.sigs.k8s.io/{key}']"}}


def _variables(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name, "value" if isinstance(value, str) else "valueFrom": value} for name, value in values.items()]


def _remarks(request: Request, compute: Compute) -> list[str]:
    notes = []
    machine, pathways = compute.machine, request.pathways
    if any("$$" in text for text in (request.command or "", *request.env.values())):
        notes.append("Kubernetes turns $$ into $ when it starts a container; write $$$$ to keep both")
    if compute.slicing is Slicing.DYNAMIC and compute.topology and compute.topology.chips > _LARGEST_TESTED_SLICE:
        notes.append("GKE's guide to slicing with Kueue names 32 cubes as the largest supported slice")
    if request.provisioning and compute.policy_topology and not request.placement_policy:
        notes.append(f"these {machine.name} nodes need a workload policy: name one with --placement-policy")
    if pathways and any(part.image.endswith(":latest") for part in (pathways.server, pathways.proxy, pathways.worker)):
        notes.append(
            "the Pathways images follow :latest; "
            "pin those that match your JAX with --pathways-server-image and --pathways-proxy-server-image"
        )
    return notes
