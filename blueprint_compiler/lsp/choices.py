"""The values that a setting or a variable can take."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Route
from blueprint_compiler.diagnostics import count
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.hardware import CUBE, Catalog, Machine, Topology
from blueprint_compiler.hardware.table import table
from blueprint_compiler.hardware.topology import valid_topologies
from blueprint_compiler.hcl.nodes import For
from blueprint_compiler.library import Input
from blueprint_compiler.rules.allowed_values import words_for

from .schemas import schema_at
from .subject import Subject, WrittenModule

_PASSING_ON = ("coalesce", "try", "lower", "upper")  # functions that a validation puts around what it tests


class Choice(NamedTuple):
    text: str
    detail: str = ""


def choices_at(subject: Subject, route: Route) -> list[Choice]:
    """A variable can take what the settings that it feeds can."""
    uses = list(_fed_by(subject, route)) if route[:1] == ("vars",) and len(route) > 1 else []
    modules = [setting[0] for each in (route, *uses) if (setting := subject.setting_at(each))]
    for each in (route, *uses):
        name = next((step for step in reversed(each) if isinstance(step, str)), "")
        if name.endswith(("machine_type", "machine_types")):
            return list(_machines(subject))
        if name.endswith("topology"):
            return _topologies(subject, modules)
        if words := allowed_words(subject, each):
            return [Choice(word) for word in words]
    return []


def allowed_words(subject: Subject, route: Route) -> list[str]:
    """All that is accepted at a route, if that is a fixed list."""
    node = schema_at(subject, route)
    if "boolean" in node.get("type", ()):
        return ["true", "false"]
    if "enum" in node:
        return [str(word) for word in node["enum"]]
    module, inner = subject.setting_at(route) or (None, ())
    if not inner or (code := subject.code_of(module)) is None:
        return []
    path = tuple("*" if isinstance(step, int) else step for step in inner)
    declared = code.interface.inputs.get(path[0])
    validated = _validated(declared, path) if declared else []
    return validated or (words_for(path[0], ".".join(path[1:])) if code.kind else [])


def describe_machine(machine: Machine) -> str:
    parts = [f"{count(machine.count, 'chip' if machine.is_tpu else 'GPU')} ({machine.accelerator})"]
    parts = parts if machine.accelerator else []
    parts += [count(machine.vcpus, "vCPU")] if machine.vcpus else []
    return ", ".join(parts + ([f"{machine.memory_gib:,g} GiB"] if machine.memory_gib else []))


def _fed_by(subject: Subject, route: Route) -> Iterator[Route]:
    name, rest = route[1], route[2:]
    for word in subject.outline(subject.blueprint).words:
        if word.text == f"$(vars.{name})" and subject.setting_at(word.route):
            yield (*word.route, *rest)
    for module in subject.modules:
        if (code := subject.code_of(module)) and name in code.interface.inputs:
            yield (*module.route, "settings", name, *rest)


def _validated(declared: Input, path: Route) -> list[str]:
    """The words of a validation such as `contains(["A", "B"], var.name.attribute)`, also inside a `for`."""
    tests = (condition.test.parse() for condition in declared.validations)
    for nodes in (list(hcl.walk(test)) for test in tests if test):
        names: dict[str, Route] = {"var": ()}
        for node in nodes:
            if isinstance(node, For) and (collection := _path_read(node.collection, names)):
                names[node.names[-1]] = (*collection, "*")
            elif isinstance(node, hcl.Call) and node.name == "contains" and len(node.args) == 2:
                words, tested = node.args
                if isinstance(words, hcl.TupleExpr) and _path_read(tested, names) == path:
                    values = (item.value for item in words.items if isinstance(item, hcl.Literal))
                    return [str(value) for value in values if value != "" and type(value) in (str, int)]
    return []


def _path_read(expression: hcl.Expr, names: Mapping[str, Route]) -> Route | None:
    while isinstance(expression, hcl.Call) and expression.name in _PASSING_ON and expression.args:
        expression = expression.args[0]
    reference = hcl.as_reference(expression)
    return (*names[reference.root], *reference.path) if reference and reference.root in names else None


def _machines(subject: Subject) -> Iterator[Choice]:
    """The table lists no sizes of ordinary machines, so those names are left for the user to finish."""
    catalog = next((fleet.catalog for fleet in subject.fleets.values()), Catalog())
    for name in dict.fromkeys([*(machine.name for machine in catalog.accelerator_machines()), *table()["machines"]]):
        yield Choice(name, describe_machine(catalog.machine(name)))
    for family, facts in table()["families"].items():
        for kind, memory in facts.get("memory_per_vcpu", {}).items():
            yield Choice(f"{family}-{kind}-", f"add the number of vCPUs; each has {memory:g} GiB")


def _topologies(subject: Subject, modules: list[WrittenModule]) -> list[Choice]:
    """Those that suit every pool which these modules make or place, smallest first."""
    ids = {module.id.text for module in modules if module.id}
    found = [each for fleet in subject.fleets.values() for each in _tpu_machines(fleet, ids)]
    if not found:
        return []
    valid: list[set[Topology]] = [{CUBE} if sliced else set(valid_topologies(machine)) for machine, sliced in found]
    return [
        Choice(str(shape), f"{count(shape.chips, 'chip')} on {count(shape.hosts(found[0][0]) or 0, 'host')}")
        for shape in sorted(set.intersection(*valid), key=lambda shape: (shape.chips, sum(shape.dimensions), shape))
    ]


def _tpu_machines(fleet: Fleet, ids: set[str]) -> list[tuple[Machine, bool]]:
    """Each with whether it is sliced dynamically. Where no pool is connected yet, the likeliest machine stands in."""
    pools = [pool for cluster in fleet.clusters for pool in cluster.pools if pool.role == "workload"]
    if own := [pool for pool in pools if pool.module.id in ids or (pool.policy and pool.policy.id in ids)]:
        return [(pool.machine, pool.sliced) for pool in own if pool.machine and pool.machine.tpu]
    names = [module["machine_type"].value for module in fleet.modules.values() if module.id in ids]
    names.append(fleet.blueprint.variables.values.get("machine_type"))
    names += (pool.machine_type.value for pool in pools if pool.is_tpu)
    machines = [fleet.catalog.machine(name) for name in names if isinstance(name, str)]
    return [(machine, False) for machine in machines[:1] if machine.tpu]
