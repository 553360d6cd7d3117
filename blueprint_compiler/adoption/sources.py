"""Where gcluster's states come from: its deployment folder, or files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.diagnostics import InputError, listing
from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.fleet import Fleet

from .backends import Backend, backend_of, pull, read_state_file
from .matching import module_of
from .state import State


class Origin(NamedTuple):
    """One group's state, as it was read."""

    state: State
    path: Path  # gcluster's folder for the group, or a state file
    backend: Backend | None = None  # known only from a folder


def from_folder(folder: Path, fleet: Fleet, terraform: Callable[[], Terraform]) -> dict[str, Origin]:
    names = [group.name for group in fleet.blueprint.groups]
    there = sorted({path.parent.name for path in folder.glob("[!._]*/*.tf*") if path.is_file()})
    if not there:
        raise InputError(f"{folder} is not a deployment folder", help="name the one that holds a folder for each group")
    if set(there) != set(names):
        raise InputError(
            f"the groups of {folder} are {listing(there)}, and those of the blueprint are {listing(names)}",
            help="give the blueprint with which gcluster last deployed",
        )
    backends = {name: backend_of(folder / name) for name in names}
    return {name: Origin(pull(backend, terraform), folder / name, backend) for name, backend in backends.items()}


def from_files(paths: Sequence[Path], fleet: Fleet) -> dict[str, Origin]:
    """Each file is for the group whose modules it holds."""
    origins: dict[str, Origin] = {}
    for path in paths:
        state = read_state_file(path)
        modules = filter(None, (module_of(instance, fleet) for instance in state.instances))
        free = (group.name for group in fleet.blueprint.groups if group.name not in origins)
        group = next((module.spec.group for module in modules), None) or next(free, None)
        if group is None or group in origins:
            raise InputError(f"{path} is a second state for one group", help="give one --state for each group")
        origins[group] = Origin(state, path)
    return origins
