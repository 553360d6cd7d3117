"""Whether the controllers that jobs depend on are up."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from blueprint_compiler.doctor.queues import find_controller, slice_checks
from blueprint_compiler.kube.records import field, name_of, namespace_of, number

from .reading import Reading

# By the start of each Deployment's name: what it is called, and a kind that comes with it.
COMPONENTS = {
    "kueue": ("Kueue", "ClusterQueue"),
    "jobset": ("JobSet", "JobSet"),
    "slice-controller": ("Kueue's slice controller", None),
}


class ControllerStatus(NamedTuple):
    name: str
    state: Literal["up", "down", "not installed", "cannot tell"]
    detail: str = ""
    version: str | None = None
    namespace: str | None = None
    deployment: str | None = None


def controllers_of(reading: Reading) -> list[ControllerStatus]:
    """Kueue, JobSet, the slice controller if a queue needs it, and any other system Deployment that is down."""
    known = list(_known(reading))
    named = {(each.namespace, each.deployment) for each in known}
    others = [
        ControllerStatus(name_of(item), "down", "it has no ready pod", None, namespace_of(item), name_of(item))
        for item in reading.found.of("Deployment")
        if namespace_of(item).endswith("-system")
        and (namespace_of(item), name_of(item)) not in named
        and field(item, "spec", "replicas") != 0
        and not number(item, "status", "readyReplicas")
    ]
    return known + others


def _known(reading: Reading) -> Iterator[ControllerStatus]:
    found = reading.found
    for component, (title, kind) in COMPONENTS.items():
        if controller := find_controller(found.of("Deployment"), component):
            place = str(controller.version) if controller.version else None, controller.namespace, controller.name
            if controller.ready:
                yield ControllerStatus(title, "up", "", *place)
            else:
                yield ControllerStatus(title, "down", "it has no ready pod", *place)
        elif kind is None and not slice_checks(reading.snapshot):
            continue
        elif kind and kind in found.gaps and found.gaps[kind].absent:
            yield ControllerStatus(title, "not installed")
        elif found.is_unread("Deployment"):
            yield ControllerStatus(title, "cannot tell", "Deployments could not be read")
        elif kind is None:
            yield ControllerStatus(title, "not installed", "a queue waits for its admission check")
        else:
            yield ControllerStatus(
                title, "cannot tell", "its kinds are installed, but no Deployment has its usual name"
            )
