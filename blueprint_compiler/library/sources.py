"""From a module's `source` to its code."""

import os
from collections.abc import Callable
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.data import data_directory
from blueprint_compiler.diagnostics import closest, did_you_mean
from blueprint_compiler.files.reading import ON_DISK, Files

from . import history
from .cache import METADATA
from .interface import Interface, read_built_in, read_interface

_EMBEDDED = ("modules/", "community/modules/")


class Origin(StrEnum):
    BUILT_IN = "built-in"
    TOOLKIT = "toolkit"  # copied from --modules-dir
    LOCAL = "local"
    GIT = "git"


class ModuleCode(NamedTuple):
    origin: Origin
    address: str  # the source as written, or the git address that `toolkit_modules_url` makes of it
    kind: str | None  # such as gke-node-pool, for a module that bpc knows: its own, or Toolkit's of that path
    interface: Interface
    fetched: bool = True  # False: the code is in git and was not read, so `interface` is a stand-in
    ref: str | None = None  # in git

    @property
    def is_stand_in(self) -> bool:
        """Whether bpc's module of the same kind speaks for code that was not read."""
        return not self.fetched and self.kind is not None


class SourceError(Exception):
    def __init__(self, message: str, help: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.help = help


class SourceMoved(SourceError):
    def __init__(self, old: str, new: str) -> None:
        super().__init__(f'"{old}" has moved', f'use "{new}"')
        self.new = new


@cache
def builtin_sources() -> tuple[str, ...]:
    root = data_directory("modules")
    found = (path.parent.relative_to(root).as_posix() for path in root.glob("*/*/variables.tf"))
    return tuple(sorted(f"modules/{path}" for path in found if not path.startswith("internal/")))


@cache
def _builtin(source: str) -> Interface:
    return read_built_in(data_directory("modules") / source.removeprefix("modules/"))


@cache
def builtin_of_kind(kind: str) -> Interface:
    return _builtin(next(source for source in builtin_sources() if _kind(source) == kind))


def _kind(source: str) -> str | None:
    return source.rpartition("/")[2] if history.current_path(source) in builtin_sources() else None


class Library:
    """The modules that one blueprint can name."""

    def __init__(
        self,
        blueprint_directory: Path,
        *,
        files: Files = ON_DISK,
        modules_directory: Path | None = None,
        toolkit_release: tuple[str, str] | None = None,
        fetch: Callable[[str], None] | None = None,
    ) -> None:
        """`toolkit_release` is a git address and a ref. Git is used only if there is a `fetch` to report progress."""
        self._blueprint_directory = blueprint_directory
        self._files = files
        self._modules_directory = modules_directory
        self._toolkit_release = toolkit_release
        self._fetch = fetch
        self._found: dict[tuple[str, bool], ModuleCode] = {}

    @property
    def uses_toolkit(self) -> bool:
        return self._modules_directory is not None or self._toolkit_release is not None

    def find(self, source: str, *, packer: bool = False) -> ModuleCode:
        if (source, packer) not in self._found:
            if "\0" in source:
                raise SourceError("a module source cannot hold a NUL character")
            if source.startswith(_EMBEDDED):
                code = self._embedded(os.path.normpath(source).replace(os.sep, "/"), packer)
            elif source.startswith(("./", "../")) or os.path.isabs(source):
                code = self._local(source, packer)
            else:
                code = self._remote(source, packer)
            self._found[source, packer] = code
        return self._found[source, packer]

    def _embedded(self, source: str, packer: bool) -> ModuleCode:
        if not source.startswith(_EMBEDDED):
            raise SourceError(f'"{source}" leaves the module tree', 'start a local path with "./"')
        new, old = history.current_path(source), history.former_path(source)
        try:
            code = self._of_release(source, packer)
        except SourceError as failure:
            if new != source and self._has(new):
                raise SourceMoved(source, new) from failure
            if old and self._has(old):
                raise SourceError(failure.message, f'in this release of Cluster Toolkit it is "{old}"') from failure
            if (change := history.SOURCES.get(source)) and not change.new:
                raise SourceError(f'Cluster Toolkit {change.release} removed "{source}"', change.advice) from failure
            raise
        if new != source and code.is_stand_in and history.SOURCES[source].is_in(code.ref):
            raise SourceMoved(source, new)
        return code

    def _has(self, source: str) -> bool:
        try:
            self._of_release(source, packer=False)
        except SourceError:
            return False
        return True

    def _of_release(self, source: str, packer: bool) -> ModuleCode:
        """The module at exactly this path, among bpc's or in the release of Toolkit that was chosen."""
        if root := self._modules_directory:
            directory = root / source if (root / "modules").is_dir() else root / source.removeprefix("modules/")
            interface = self._read(directory, packer, f'--modules-dir has no module "{source}"')
            return ModuleCode(Origin.TOOLKIT, source, _kind(source), interface)
        if self._toolkit_release:
            url, version = self._toolkit_release
            return self._remote(f"{url}//{source}?ref={version}&depth=1", packer, toolkit_path=source)
        if source in builtin_sources() and not packer:
            return ModuleCode(Origin.BUILT_IN, source, _kind(source), _builtin(source))
        if packer:
            return ModuleCode(Origin.TOOLKIT, source, None, Interface(None, {}), fetched=False)
        raise SourceError(f'there is no built-in module "{source}"', self._advice_for(source))

    def _advice_for(self, source: str) -> str:
        by_name = {known.rpartition("/")[2]: known for known in builtin_sources()}
        name = source.rpartition("/")[2]
        if (self._blueprint_directory / source).is_dir():
            return f'for the folder of that name, write "./{source}"'
        if meant := by_name.get(name) or by_name.get(closest(name, by_name) or ""):
            return f'did you mean "{meant}"?'
        return "bpc has the GKE modules; for the rest of Cluster Toolkit's, pass --modules-dir with a checkout of it"

    def _local(self, source: str, packer: bool) -> ModuleCode:
        # Cluster Toolkit starts from the working directory; a lint of a whole repository needs the blueprint's.
        directory = Path(source) if os.path.isdir(source) else self._blueprint_directory / source
        interface = self._read(Path(os.path.abspath(directory)), packer, f'there is no module at "{source}"')
        return ModuleCode(Origin.LOCAL, source, None, interface)

    def _remote(self, source: str, packer: bool, toolkit_path: str | None = None) -> ModuleCode:
        from .git import GitAddress

        address = GitAddress.parse(source)
        if address is None:
            if (self._blueprint_directory / source).is_dir() or os.path.isdir(source):
                raise SourceError(f'"{source}" is neither a built-in module nor a git address', f'write "./{source}"')
            advice = 'use "modules/...", a path that starts with "./", or "git::URL//folder?ref=TAG"'
            raise SourceError(f'bpc cannot read the source "{source}"', did_you_mean(source, builtin_sources(), advice))
        if address.url.removesuffix(".git").endswith(("/cluster-toolkit", "/hpc-toolkit")):
            toolkit_path = address.folder
        kind = _kind(toolkit_path) if toolkit_path else None
        checkout = address.checkout(self._fetch)
        if checkout is None:
            stand_in = builtin_of_kind(kind) if kind else Interface(None, {})
            return ModuleCode(Origin.GIT, source, kind, stand_in, fetched=False, ref=address.ref)
        missing = f'{address.url} has no module in "{address.folder or "."}"'
        return ModuleCode(Origin.GIT, source, kind, self._read(checkout / address.folder, packer, missing))

    def _read(self, directory: Path, packer: bool, missing: str) -> Interface:
        try:
            interface = read_interface(Path(os.path.abspath(directory)), self._files, packer=packer)
            if any(path.name != METADATA for path in interface.paths):
                return interface
        except OSError as failure:
            raise SourceError(f"{missing}: {(failure.strerror or str(failure)).lower()}", "check the path") from failure
        raise SourceError(f"{missing}: the folder holds no {'.hcl' if packer else '.tf'} file", "check the path")
