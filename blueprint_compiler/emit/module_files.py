"""Where each module's code goes in a deployment folder, with the modules that it calls."""

import hashlib
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.data import data_directory
from blueprint_compiler.diagnostics import InputError
from blueprint_compiler.fleet import Module
from blueprint_compiler.fleet.newer_arguments import arguments_in_use, keeping_only, marked_arguments
from blueprint_compiler.library import Origin
from blueprint_compiler.library.blocks import parse_blocks

from .called_modules import called_folders
from .ignore_overrides import reconfigured_files

MAX_COPIED_BYTES = 256 << 20  # of one module or staged directory

_BETA = "beta_override.tf"
_NOT_CODE = ("README.md", "metadata.yaml", _BETA)
_NEVER_COPIED = (".git", ".terraform", "__pycache__")


class File(NamedTuple):
    content: bytes
    executable: bool = False
    private: bool = False  # for its owner's eyes alone


def uses_beta(module: Module) -> bool:
    """Any mention of google-beta makes Terraform download it, so its file is copied only for a setting that is on."""
    return (
        module.spec.built_in
        and "uses_beta" in module.interface.locals
        and module.instance.local("uses_beta") is not False
    )


def beta_resources(module: Module) -> set[str]:
    """Those of a module's own resources that go through google-beta, as TYPE.NAME."""
    directory = module.interface.directory
    text = (directory / _BETA).read_text(encoding="utf-8") if directory and uses_beta(module) else ""
    return {".".join(labels) for kind, labels, *_ in parse_blocks(_BETA, text) or () if kind == "resource"}


def terraform_source(module: Module) -> str:
    code = module.spec.code
    assert code is not None
    return code.address if code.origin is Origin.GIT else f"../{_placements(module)[0][1]}"


def module_files(modules: list[Module]) -> dict[str, File]:
    files: dict[str, File] = {}
    done: set[str] = set()
    for module in modules:
        placed = list(enumerate(_placements(module)))
        if module.spec.ignores and module.spec.code and module.spec.code.origin is Origin.TOOLKIT:
            placed += enumerate(_shared_placements(module))  # where `bpc deploy` reads Toolkit's modules
        for index, (directory, target) in placed:
            if target not in done:
                done.add(target)
                left_out = set(_NOT_CODE if module.spec.built_in else ()) - (
                    {_BETA} if not index and uses_beta(module) else set()
                )
                kept = [] if index else arguments_in_use(module)
                for name, file in read_tree(directory):
                    if module.spec.built_in and name.endswith(".tf"):
                        file = File(keeping_only(kept, name, file.content.decode()).encode())
                    if name not in left_out:
                        files[f"{target}/{name}"] = file
        if module.spec.ignores:
            files |= _reconfigured(module)
    return files


def _reconfigured(module: Module) -> dict[str, File]:
    """The files that `reconfigure_ignores` adds or changes."""
    files: dict[str, File] = {}
    places, in_use = dict(_placements(module)), arguments_in_use(module)
    for interface in module.interface.with_callees():
        if interface.directory in places:
            marked = marked_arguments(interface.directory) if interface.built_in else ()
            texts = reconfigured_files(interface, module.spec.ignores, [m.name for m in marked if m not in in_use])
            files |= {f"{places[interface.directory]}/{name}": File(text.encode()) for name, text in texts.items()}
    return files


def _placements(module: Module) -> list[tuple[Path, str]]:
    """As `_shared_placements`, but what `reconfigure_ignores` changes is for this module alone.

    The callees move only if one of them changes, since Helm upgrades a release whose chart has moved.
    """
    placed, ignores = _shared_placements(module), module.spec.ignores
    if not placed or not ignores:
        return placed
    if any(reconfigured_files(callee, ignores) for callee in module.interface.with_callees()[1:]):
        return [
            (folder, place.replace("_modules", f"_modules/for/{module.spec.first_id}", 1)) for folder, place in placed
        ]
    (folder, place), *callees = placed
    return [(folder, f"{place}-for-{module.spec.first_id}"), *callees]


def _shared_placements(module: Module) -> list[tuple[Path, str]]:
    """The module's folder and then its callees', each with its place. They keep their positions to one another."""
    code = module.spec.code
    if code is None or code.origin is Origin.GIT:
        return []
    directories = called_folders(module.interface, code.address)
    if code.origin is Origin.BUILT_IN:
        root, home = data_directory("modules"), "_modules"
    elif code.origin is Origin.TOOLKIT:
        root, home = directories[0].parents[code.address.count("/")], "_modules/embedded"
    else:
        digest = hashlib.sha256(posixpath.normpath(code.address).encode()).hexdigest()[:8]
        root, home = Path(os.path.commonpath(directories)), f"_modules/local/{_folder_name(code.address)}-{digest}"
    if not all(directory.is_relative_to(root) for directory in directories):
        raise InputError(f"{code.address} calls a module outside its tree", help="give that module a git address")
    places = [posixpath.normpath(f"{home}/{directory.relative_to(root).as_posix()}") for directory in directories]
    places[0] += "-beta" if uses_beta(module) else ""
    places[0] += "".join(dict.fromkeys(f"-{argument.name}" for argument in arguments_in_use(module)))
    return list(zip(directories, places, strict=True))


def _folder_name(source: str) -> str:
    name = posixpath.basename(posixpath.normpath(source))
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in name).strip("-") or "module"


def read_file(path: Path) -> File:
    with open(path, "rb", buffering=0) as stream:
        return File(stream.readall(), bool(os.fstat(stream.fileno()).st_mode & 0o100))


def read_tree(root: Path) -> Iterator[tuple[str, File]]:
    """The files beneath a folder, less state, caches and deployment folders, which may well lie inside it."""
    size, visited = 0, set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited or ".bpc" in subfolders or ".ghpc" in subfolders:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if name not in _NEVER_COPIED)
        here = Path(folder)
        inside = "".join(f"{part}/" for part in here.relative_to(root).parts)
        for path in (here / name for name in sorted(names) if name != ".git" and ".tfstate" not in name):
            if path.is_file():
                size += path.stat().st_size
                if size > MAX_COPIED_BYTES:
                    raise InputError(
                        f"{root} holds more than {MAX_COPIED_BYTES >> 20} MiB", help="name a smaller folder"
                    )
                yield inside + path.name, read_file(path)
