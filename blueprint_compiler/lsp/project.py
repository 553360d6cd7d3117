"""Which blueprints the open files concern, which of them are due for a check, and what the checks found."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from blueprint_compiler.blueprint import Options
from blueprint_compiler.diagnostics import Diagnostic, Severity, Source, in_order
from blueprint_compiler.files.boundary import real
from blueprint_compiler.files.reading import Files
from blueprint_compiler.library.interface import forget_interfaces
from blueprint_compiler.linting import Finder, Lint, Selection, Target
from blueprint_compiler.linting.configuration import Configurations
from blueprint_compiler.linting.dependencies import might_read
from blueprint_compiler.linting.recognition import rough_text
from blueprint_compiler.linting.repository import is_generated, shown
from blueprint_compiler.linting.toml_file import FILE_NAME

_log = logging.getLogger(__name__)


class _EveryUse(Finder):
    """Checks a blueprint with all its deployment files, as a lint of its folder does."""

    def select(self, paths: Iterable[Path], layers: tuple[Path, ...] = (), *, changed: bool = False) -> Selection:
        targets = [target for path in paths for target in self.pairings(path)]
        return Selection(
            targets, [fault for each in targets for fault in self.configurations.of(each.blueprint).faults]
        )


class Project:
    """Paths are absolute, with links followed. One thread at a time may use it, since the compiler has caches."""

    def __init__(self) -> None:
        self.files = Files()
        self._finder = _EveryUse()
        self._blueprints: dict[Path, list[Path]] = {}  # by open file: itself, or those that use it
        self._searched: set[Path] = set()  # the open files whose users have been looked for since the disk changed
        self._due: dict[Path, None] = {}
        self._found: dict[Path, list[Diagnostic]] = {}  # by blueprint

    @property
    def is_current(self) -> bool:
        return not self._due

    def update(self, texts: Mapping[Path, str], changed: Collection[Path], *, disk_changed: bool = False) -> None:
        """Take the texts of all the open files. Those in `changed` were opened, edited, closed or written."""
        # Terraform files are read as saved, or each keystroke would leave an entry in the cache of parsed modules.
        drafts = {path: text.encode(errors="surrogatepass") for path, text in texts.items() if path.suffix != ".tf"}
        self.files = Files(drafts)
        self._finder = _EveryUse(Configurations(self.files))
        forget_interfaces()
        reconfigured = any(path.name == FILE_NAME for path in changed)
        if disk_changed or reconfigured:
            self._searched.clear()
        self._searched &= texts.keys()
        self._blueprints = {
            path: self._concerned(path) if path in changed or reconfigured else self._blueprints.get(path, [])
            for path in texts
        }
        watched = [
            blueprint for each in self._blueprints.values() for blueprint in each if self.files.is_file(blueprint)
        ]
        others = [path for path in changed if path not in watched]
        self._found = {blueprint: self._found[blueprint] for blueprint in watched if blueprint in self._found}
        due = {*self._due, *changed, *(each for path in changed for each in self._blueprints.get(path, ()))}
        self._due = {
            blueprint: None
            for blueprint in watched
            if disk_changed or reconfigured or blueprint in due or (others and self._might_read(blueprint, others))
        }

    def check_next(self) -> None:
        """Check one of the blueprints that are due, so that a request can be answered between two of them."""
        if self._due:
            blueprint, _ = self._due.popitem()
            try:
                lint = Lint([shown(blueprint)], Options(), changed=True, finder=self._finder)
                self._found[blueprint] = lint.diagnostics()
            except Exception as failure:  # silence would read as an all-clear
                _log.exception("cannot check %s", blueprint)
                self._found[blueprint] = [_unchecked(blueprint, failure)]

    def findings(self) -> dict[Path, list[Diagnostic]]:
        """By the file that each is in. An open file that bpc reads has an entry even if it is clean."""
        by_file: dict[Path, list[Diagnostic]] = {path: [] for path, users in self._blueprints.items() if users}
        for path in self._blueprints:
            if path.name == FILE_NAME:
                by_file[path] = list(self._finder.configurations.of(path).faults)
        for blueprint, found in self._found.items():
            for finding in found:
                file = self.file_of(finding.at.span.source)
                by_file.setdefault(file or blueprint, []).append(finding if file else _moved_to(blueprint, finding))
        return {path: in_order(found) for path, found in by_file.items()}

    def file_of(self, source: Source) -> Path | None:
        """None for what is no file of the user's, such as the code of a built-in module."""
        return real(source.name) if self.files.is_file(Path(source.name)) else None

    def targets(self, path: Path) -> list[Target]:
        """The deployments of which an open file is the blueprint or a deployment file."""
        pairings = (each for blueprint in self._blueprints.get(path, ()) for each in self._pairings(blueprint))
        return [target for target in pairings if path in target.identity()]

    def _pairings(self, blueprint: Path) -> list[Target]:
        return self._finder.pairings(shown(blueprint))

    def _concerned(self, path: Path) -> list[Path]:
        if path.name == FILE_NAME or is_generated(path) or self._finder.configurations.excludes(path):
            return []
        if self._finder.is_blueprint(path):
            self._searched.discard(path)
            return [path]
        if path not in self._searched:
            self._searched.add(path)
            try:
                return list(dict.fromkeys(real(target.blueprint) for target in self._finder.users_of([shown(path)])))
            except Exception:  # the open blueprints must still be checked
                _log.exception("cannot tell which blueprints use %s", path)
        return self._blueprints.get(path, [])

    def _might_read(self, blueprint: Path, paths: list[Path]) -> bool:
        own = {file for target in self._pairings(blueprint) for file in target.identity()}
        text = "\n".join(rough_text(file, self.files) for file in own)
        return not own.isdisjoint(paths) or might_read(text, blueprint.parent, paths)


def _unchecked(blueprint: Path, failure: Exception) -> Diagnostic:
    message = f"bpc could not check this blueprint: {failure!r}"
    at = Source(str(blueprint), "").start().label()
    return Diagnostic("unchecked", Severity.ERROR, message, at, help="the editor's log of this server has the details")


def _moved_to(blueprint: Path, finding: Diagnostic) -> Diagnostic:
    at = Source(str(blueprint), "").start().label(finding.at.text)
    return finding._replace(message=f"{finding.at.span}: {finding.message}", at=at, fix=None)
