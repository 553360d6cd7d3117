"""What is known about the blueprint or deployment file under the cursor, even while it does not parse."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.blueprint import Options, Route
from blueprint_compiler.compiler import compile_from
from blueprint_compiler.files.boundary import real
from blueprint_compiler.files.reading import Files
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.library import Library, ModuleCode, SourceError
from blueprint_compiler.linting import Target
from blueprint_compiler.linting.recognition import rough_text

from .outline import Outline, Role, Word

_MOST_DEPLOYMENTS = 8  # that are compiled for one answer
_MOST_ATTEMPTS = 8
_OPTIONS = Options(validation_level="IGNORE", untrusted=True)


class WrittenModule(NamedTuple):
    route: Route  # deployment_groups, the group's index, modules, the module's index
    id: Word | None
    source: str


class Place(NamedTuple):
    path: Path
    word: Word | None = None  # None: the file as a whole


class Subject:
    """Names come from outlines, which any text has. Values come from compiling."""

    def __init__(self, path: Path, lines: Sequence[str], line: int, targets: Sequence[Target], files: Files) -> None:
        self.path = path
        self.lines = lines
        self.targets = targets
        self.files = files
        self.blueprint = real(targets[0].blueprint)
        self.left_out: set[int] = set()  # the lines that had to go for `fleets` to compile
        self._line = line
        self._outlines = {path: Outline(lines)}

    @property
    def is_blueprint(self) -> bool:
        return self.path == self.blueprint

    def outline(self, path: Path) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = Outline(rough_text(path, self.files).split("\n"))
        return self._outlines[path]

    @cached_property
    def variables(self) -> dict[str, list[Place]]:
        """Where each is set: in the blueprint, then in its deployment files."""
        found: dict[str, list[Place]] = {}
        for path in dict.fromkeys(path for target in self.targets for path in target.identity()):
            for name, word in self.outline(path).keys(("vars",)).items():
                found.setdefault(name, []).append(Place(path, word))
        return found

    @cached_property
    def modules(self) -> list[WrittenModule]:
        fields: dict[Route, dict[str, Word]] = {}
        for word in self.outline(self.blueprint).words:
            match word.route:
                case ("deployment_groups", int(), "modules", int(), str(key)) if word.role is not Role.KEY:
                    fields.setdefault(word.route[:4], {})[key] = word
        return [
            WrittenModule(route, own.get("id"), own["source"].text if "source" in own else "")
            for route, own in fields.items()
        ]

    def module_named(self, name: str) -> WrittenModule | None:
        return next((module for module in self.modules if module.id and module.id.text == name), None)

    def module_meant(self, word: Word) -> WrittenModule | None:
        """The module that a word names, where a module's id belongs."""
        match word.route:
            case ("deployment_groups", _, "modules", _, "id" | "use", *_) if word.role is not Role.KEY:
                return self.module_named(word.text)
            case ("pins", _) if word.role is Role.KEY:
                return self.module_named(word.text)
        return None

    def module_around(self, route: Route) -> WrittenModule | None:
        if len(route) > 1 and route[0] == "pins":
            return self.module_named(str(route[1]))
        return next((module for module in self.modules if module.route == route[:4]), None)

    def setting_at(self, route: Route) -> tuple[WrittenModule, Route] | None:
        """The module whose settings a route leads into, and the rest of the route."""
        module = self.module_around(route)
        if module and route[0] == "pins":
            return module, route[2:]
        return (module, route[5:]) if module and route[4:5] == ("settings",) else None

    def code_of(self, module: WrittenModule | None) -> ModuleCode | None:
        try:
            return self._library.find(module.source) if module and module.source else None
        except SourceError:
            return None

    @cached_property
    def _library(self) -> Library:
        url, version = (self.outline(self.blueprint).text((f"toolkit_modules_{key}",)) for key in ("url", "version"))
        return Library(self.blueprint.parent, files=self.files, toolkit_release=(url, version) if url else None)

    @cached_property
    def fleets(self) -> dict[Target, Fleet]:
        """For the first few deployments, as far as they compile."""
        compiled = ((target, self._compile(target)) for target in self.targets[:_MOST_DEPLOYMENTS])
        return {target: fleet for target, fleet in compiled if fleet}

    def _compile(self, target: Target) -> Fleet | None:
        """If the text cannot be loaded, it is tried without the lines that are blamed, or the cursor's."""
        attempts: list[frozenset[int]] = [frozenset()]
        for left_out in islice(attempts, _MOST_ATTEMPTS):
            text = "\n".join("" if number in left_out else line for number, line in enumerate(self.lines))
            files = Files({**self.files.drafts, self.path: text.encode(errors="replace")})
            compilation = compile_from(files, target.blueprint, target.options(_OPTIONS))
            if compilation.fleet:
                self.left_out |= left_out
                return compilation.fleet
            spans = (label.span for found in compilation.fatal[:1] for label in (found.at, *found.related))
            blamed = [span.line - 1 for span in spans if real(span.source.name) == self.path]
            lines = sorted(blamed, key=lambda line: line != self._line) + [self._line] * bool(blamed)
            attempts += [each for line in dict.fromkeys(lines) if (each := left_out | {line}) not in attempts]
        return None
