"""Decides what a build may change in a deployment folder. State and the user's own files are never among it."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.diagnostics import InputError, listing

from .atomic import apply_changes, discard_leftovers, locked
from .module_files import File, read_file
from .record import MANIFEST, GroupRecord, Record, digest, read_record

REPLACED = ".bpc/replaced"

_GCLUSTER_FILES = ("main.tf", "variables.tf", "terraform.tfvars", "providers.tf", "versions.tf", "outputs.tf")
_GITIGNORE = b".terraform/\n*.tfstate\n*.tfstate.*\n*.tfplan\n/.bpc/replaced/\n"


class Written(NamedTuple):
    folder: Path
    changed: bool
    saved: list[str]  # files that were not as bpc left them, and now have a copy under REPLACED


def write_folder(
    folder: Path, record: Record, files: dict[str, File], *, force: bool, adopt: bool, also: Mapping[str, File] = {}
) -> Written:
    """`also` are files to write in the same step, which bpc does not own afterwards."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} exists and is not a folder", help="choose another place with -o")
    real = Path(os.path.realpath(folder))
    real.parent.mkdir(parents=True, exist_ok=True)
    with locked(real.parent):
        earlier = read_record(folder, missing_ok=True, damaged_ok=force)
        from_gcluster = _check_lineage(folder, earlier, record, allowed=adopt or force)
        owned = dict(earlier.files) if earlier else {}
        if from_gcluster:
            owned = dict.fromkeys(_gcluster_files(folder, record), "")
        _check_paths(folder, [*files, *owned, MANIFEST, f"{REPLACED}/file"])
        discard_leftovers(real, {*files, *owned, *also})

        names = {*files, *owned} if folder.exists() else ()
        current = {name: read_file(path) for name in names if (path := folder / name).is_file()}
        changes = {name: file for name, file in files.items() if current.get(name) != file}
        obsolete = [name for name in current if name not in files]
        foreign = sorted(
            name
            for name in (*changes, *obsolete)
            if name in current
            and digest(current[name].content) not in (*owned.get(name, "").split(), record.files.get(name))
        )
        if not force:
            _check_state(folder, earlier, record, from_gcluster)
            if foreign and not from_gcluster:
                shown = listing([*(str(folder / name) for name in foreign[:5]), *(["others"] if foreign[5:] else [])])
                advice = "move your changes to the blueprint or a file of your own; --force overwrites, keeping copies"
                raise InputError(f"bpc would overwrite what it did not write: {shown}", help=advice)

        changes |= {f"{REPLACED}/{name}.{digest(current[name].content)[:8]}": current[name] for name in foreign}
        if not earlier and not os.path.lexists(folder / ".gitignore"):
            changes[".gitignore"] = File(_GITIGNORE)
        changes |= {name: file for name, file in also.items() if not _holds(folder / name, file)}
        changed = bool(changes or obsolete) or earlier != record
        if changed:
            _check_paths(folder, list(changes))
            either = {name: f"{owned.get(name, '')} {record.files.get(name, '')}" for name in {*owned, *files}}
            interim = (earlier or record)._replace(files=either)
            apply_changes(real, changes, obsolete, File(record.encode()), File(interim.encode()))
    return Written(folder, changed, foreign)


def _holds(path: Path, file: File) -> bool:
    return path.is_file() and path.read_bytes() == file.content and not (file.private and path.stat().st_mode & 0o077)


def _check_lineage(folder: Path, earlier: Record | None, record: Record, *, allowed: bool) -> bool:
    """Whether this build takes over from gcluster. No flag lets one set of modules have the other's state."""
    of_toolkit = (folder / ".ghpc").exists() or (earlier is not None and earlier.modules == "toolkit")
    if record.modules == "built-in" and of_toolkit:
        raise InputError(
            f"{folder} was made for Cluster Toolkit's modules; applying bpc's to its state would destroy the cluster",
            help="keep Toolkit's modules with --modules-dir, or move to another folder with `bpc adopt`",
        )
    if earlier and earlier.modules != record.modules:
        raise InputError(
            f"{folder} was made for bpc's modules; applying Toolkit's to its state would destroy the cluster",
            help="build without Toolkit's modules, or build a new deployment under another name",
        )
    if of_toolkit and not earlier and not allowed:
        raise InputError(
            f"{folder} was made by gcluster", help="pass -w to replace its generated files; its state stays"
        )
    return of_toolkit and not earlier


def _gcluster_files(folder: Path, record: Record) -> Iterator[str]:
    for group in record.groups:
        names = (*_GCLUSTER_FILES, f"{group.name}_inputs.auto.tfvars")
        yield from (f"{group.name}/{name}" for name in names if (folder / group.name / name).is_file())


def _check_paths(folder: Path, names: list[str]) -> None:
    for name in names:
        if os.path.isdir(path := os.path.join(folder, name)) or os.path.islink(path):
            raise InputError(f"{folder / name} is a folder or a link, where bpc has a file", help="move it away")
    nearest = map(Path, {os.path.dirname(name) for name in names})
    for parent in {parent for path in nearest for parent in (path, *path.parents)[:-1]}:
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            raise InputError(f"{folder / parent} is a link or a file, where bpc has a folder", help="move it away")


def _check_state(folder: Path, earlier: Record | None, record: Record, from_gcluster: bool) -> None:
    staying = {group.name for group in record.groups}
    known = {group.name: group for group in earlier.groups} if earlier else {}
    on_disk = [GroupRecord(path.parent.name, "local", "") for path in folder.glob("*/terraform.tfstate")]
    for group in known.values() if earlier else on_disk:
        if not _has_state(folder / group.name, group.backend):
            continue
        if group.name not in staying:
            raise InputError(
                f'the group "{group.name}" has left the blueprint, but may still have resources',
                help=f"put it back, or run `bpc destroy {folder} --only {group.name}` first; "
                "--force goes on, leaving its state and its resources as they are",
            )
        if not earlier and not from_gcluster:
            raise InputError(
                f"{folder / group.name} holds Terraform state that bpc has no record of",
                help="build somewhere else; pass --force only if bpc's modules made that state",
            )


def _has_state(group: Path, backend: str) -> bool:
    """Remote state cannot be seen from here, so it is taken to exist."""
    if backend != "local" or (group / "terraform.tfstate.d").exists():
        return True
    try:
        return any(json.loads(path.read_bytes() or b"{}").get("resources", True) for path in group.glob("*.tfstate"))
    except (ValueError, AttributeError):
        return True
