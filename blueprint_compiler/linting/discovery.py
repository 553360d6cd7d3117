"""From the paths on a command line to the blueprints to check, each with its deployment files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.blueprint import Options
from blueprint_compiler.compiler import compile_from
from blueprint_compiler.diagnostics import Diagnostic, Source, did_you_mean, error, in_order, listing
from blueprint_compiler.files.boundary import holds, real, root_of
from blueprint_compiler.files.reading import ON_DISK, Files

from .configuration import Configurations
from .dependencies import might_read, overlap, paths_read
from .policies import Policy
from .recognition import is_blueprint, is_deployment_file, is_unreadable_yaml, rough_text
from .repository import YAML_SUFFIXES, is_generated, leads_outside, shown, yaml_files
from .toml_file import FILE_NAME

_COMPANION = "-deployment"


class Target(NamedTuple):
    """A blueprint, and the deployment files to lay over it."""

    blueprint: Path
    layers: tuple[Path, ...] = ()  # in order; the last one names the deployment
    by_name: bool = False  # paired only because the file is called X-deployment.yaml, so it may be a form to fill in

    @property
    def deployment_file(self) -> Path | None:
        return self.layers[-1] if self.layers else None

    def options(self, base: Options) -> Options:
        shared = not self.layers or self.by_name
        return base._replace(deployment_file=self.deployment_file, earlier_files=self.layers[:-1], shared=shared)

    def identity(self) -> tuple[Path, ...]:
        """Its files, the same however their paths are spelt."""
        return tuple(map(real, (self.blueprint, *self.layers)))

    def __str__(self) -> str:
        return f"{self.blueprint} with {listing(map(str, self.layers))}" if self.layers else str(self.blueprint)


class Selection(NamedTuple):
    targets: list[Target]
    diagnostics: list[Diagnostic]  # paths that cannot be read, and faults in each bpc.toml that applies


def discover(paths: Iterable[Path], layers: tuple[Path, ...] = ()) -> Selection:
    """What to check for these files and folders. Deployment files in `layers` take the place of all other pairing."""
    return Finder().select(paths, layers)


class Finder:
    def __init__(self, configurations: Configurations | None = None) -> None:
        self.configurations = configurations or Configurations()
        self.files = self.configurations.files

    def select(self, paths: Iterable[Path], layers: tuple[Path, ...] = (), *, changed: bool = False) -> Selection:
        """With `changed`, the paths are whatever a commit touched, so a broken file is not presumed a blueprint."""
        targets: list[Target] = []
        others: list[Path] = []
        faults: list[Diagnostic] = []
        for path in paths:
            if fault := _unreadable(path):
                faults.append(fault)
            elif path.name == FILE_NAME or path.is_dir():
                folder = path if path.is_dir() else path.parent
                faults += self.configurations.in_folder(folder).faults
                inside = list(self.under(folder))
                targets += inside
                others += [path] if path.is_dir() and not inside else []
            elif is_generated(path) or self._excluded(path):
                continue
            elif not path.is_file() or self.is_blueprint(path):  # a pipe can be read only once: take it on trust
                targets += self._configured(path) or [Target(path)]
            else:
                others.append(path)
        targets += self.users_of(others)
        if not changed:
            targets += (
                Target(path)
                for path in others
                if path.is_file() and is_unreadable_yaml(path) and not self.users_of([path])
            )
        if layers:
            targets = [Target(target.blueprint, layers) for target in targets]
        faults += [fault for target in targets for fault in self.configurations.of(target.blueprint).faults]
        return Selection(_distinct(targets), in_order(faults))

    def unreadable_in(self, paths: Iterable[Path]) -> list[Diagnostic]:
        """An error for each YAML file in these folders that is not text. Any of them may be a blueprint."""
        found: list[Diagnostic] = []
        for folder in filter(os.path.isdir, paths):
            for path in yaml_files(folder, self._excluded):
                ON_DISK.source(path, found)
        return [each for each in found if each.rule == "unreadable-file"]

    def policies(self, folder: Path) -> dict[str, Policy]:
        """By rule, those that hold in a folder or for a blueprint beneath it."""
        places = [*(target.blueprint.parent for target in self.under(folder)), folder]
        return {each.rule: each for place in places for each in self.configurations.in_folder(place).policies}

    def deployment_files(self, path: Path) -> list[Path]:
        """Those in a folder, or the file itself if it is one, whether or not anything pairs them."""
        files = yaml_files(path, self._excluded) if os.path.isdir(path) else [] if self._excluded(path) else [path]
        return [file for file in files if is_deployment_file(file)]

    def under(self, folder: Path) -> Iterator[Target]:
        for path in yaml_files(folder, self._excluded):
            if self.is_blueprint(path):
                yield from self.pairings(path)

    def pairings(self, blueprint: Path) -> list[Target]:
        """Every way in which the repository says that a blueprint is used."""
        if configured := self._configured(blueprint):
            return configured
        for suffix in YAML_SUFFIXES:
            companion = blueprint.with_name(blueprint.stem + _COMPANION + suffix)
            if os.path.isfile(companion) and holds(root_of(blueprint.parent), companion):
                usable = not self._excluded(companion) and not is_blueprint(companion, self.files)
                return [Target(blueprint, (companion,), by_name=True) if usable else Target(blueprint)]
        return [Target(blueprint)]

    def users_of(self, paths: Sequence[Path]) -> list[Target]:
        """The targets that read any of these files, or a file in any of these folders. They need not exist."""
        changed = [real(path) for path in paths]
        roots = dict.fromkeys(self._search_root(path) for path in paths)
        return [target for root in roots for target in self.under(shown(root)) if _reads(target, changed, self.files)]

    def _search_root(self, path: Path) -> Path:
        folder = path if os.path.isdir(path) else path.parent
        root, configured = root_of(folder), self.configurations.in_folder(folder).folder
        return configured if configured and root.is_relative_to(configured) else root

    def _configured(self, blueprint: Path) -> list[Target]:
        configuration = self.configurations.of(blueprint)
        stacks = configuration.deployments.get(real(blueprint), ()) if configuration.deployments else ()
        return [Target(blueprint, tuple(map(shown, layers))) for layers in stacks]

    def is_blueprint(self, path: Path) -> bool:
        return is_blueprint(path, self.files) or bool(self._configured(path))

    def _excluded(self, path: Path) -> bool:
        return self.configurations.excludes(path)


def _reads(target: Target, changed: Sequence[Path], files: Files) -> bool:
    if overlap(target.identity()[1:], changed):
        return True
    text = "\n".join(rough_text(path, files) for path in (target.blueprint, *target.layers))
    if not might_read(text, target.blueprint.parent, changed):
        return False
    options = target.options(Options(validation_level="IGNORE", untrusted=True))
    compilation = compile_from(files, target.blueprint, options)
    return compilation.fleet is None or overlap(paths_read(compilation), changed)


def _distinct(targets: list[Target]) -> list[Target]:
    """Each target once. A blueprint that is checked with a deployment file is not also checked without."""
    unique = {target.identity(): target for target in reversed(targets)}
    paired = {blueprint for blueprint, *layers in unique if layers}
    kept = (target for (blueprint, *layers), target in unique.items() if layers or blueprint not in paired)
    return sorted(kept, key=lambda target: (str(target.blueprint), [str(file) for file in reversed(target.layers)]))


def _unreadable(path: Path) -> Diagnostic | None:
    at = Source(str(path), "").start()
    if leads_outside(path):
        message = f"{path} leads out of the repository"
        return error("unreadable-file", message, at, help="to check what a link points to, name that path itself")
    try:
        os.stat(path)
    except OSError as failure:
        beside = os.listdir(path.parent) if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK) else []
        message = f"cannot read {path}: {(failure.strerror or str(failure)).lower()}"
        return error("unreadable-file", message, at, help=did_you_mean(path.name, beside, "check the path"))
    if not os.access(path, os.R_OK):
        return error("unreadable-file", f"cannot read {path}: permission denied", at, help="make it readable")
    return None
