"""Finds the bpc.toml that applies to a file, reads it and checks it."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler.diagnostics import Diagnostic, Severity, Source, Span, closest, did_you_mean, error, listing
from blueprint_compiler.files.boundary import holds, real, root_of
from blueprint_compiler.files.reading import ON_DISK, Files
from blueprint_compiler.fleet import Capacity
from blueprint_compiler.fleet.cost import Prices
from blueprint_compiler.hardware import Catalog
from blueprint_compiler.hardware.accelerators import accelerator_label, short_names
from blueprint_compiler.library.constraints import lowest_allowed
from blueprint_compiler.version import __version__

from .policies import PREFIX, Policy, read_policies
from .repository import shown
from .rule_names import advice_for_unknown, is_known
from .toml_file import FILE_NAME, KEYS, RULE, TomlFile, misplaced

_HIGHEST_PRICE = 1e9
_IGNORE_KEYS = ("rules", "paths", "reason")
_LEVELS: dict[str, Severity | None] = {**{str(level): level for level in Severity}, "off": None}


class Ignore(NamedTuple):
    rule: str
    paths: tuple[str, ...]  # patterns; with none, it holds everywhere
    span: Span


class Configuration(NamedTuple):
    """The sound parts of a bpc.toml, and findings for the rest. Paths are absolute, with links followed."""

    folder: Path | None  # None if there is no bpc.toml
    exclude: tuple[str, ...]
    severities: Mapping[str, Severity | None]  # None turns a rule off
    ignores: tuple[Ignore, ...]
    deployments: Mapping[Path, tuple[tuple[Path, ...], ...]]  # by blueprint, the layers of each deployment
    faults: tuple[Diagnostic, ...]
    policies: tuple[Policy, ...] = ()
    prices: Prices | None = None  # None without a [prices] table

    @classmethod
    def empty(cls, folder: Path | None = None, *faults: Diagnostic) -> Configuration:
        return cls(folder, (), {}, (), {}, faults)

    def excludes(self, path: Path) -> bool:
        return self.matches(self.exclude, path)

    def matches(self, patterns: tuple[str, ...], path: Path) -> bool:
        """Whether a pattern names this file or a folder above it."""
        if not patterns or self.folder is None:
            return False
        names = Path(os.path.relpath(real(path), self.folder)).parts
        return any(_matches(pattern, names) for pattern in patterns)


class Configurations:
    """Finds the nearest bpc.toml at or above a folder, no higher than the top of its repository, and reads it once."""

    def __init__(self, files: Files = ON_DISK) -> None:
        self.files = files
        self._by_folder: dict[Path, Configuration] = {}

    def of(self, file: Path) -> Configuration:
        return self.in_folder(file.parent)

    def excludes(self, path: Path) -> bool:
        return self.of(path).excludes(path)

    def in_folder(self, folder: Path) -> Configuration:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder) if real(folder) == folder else self.in_folder(real(folder))
        return self._by_folder[folder]

    def _find(self, folder: Path) -> Configuration:
        if os.path.lexists(folder / FILE_NAME):
            return _read_configuration(folder, self.files)
        if folder == folder.parent or os.path.lexists(folder / ".git"):
            return Configuration.empty()
        return self.in_folder(folder.parent)


def _matches(pattern: str, names: tuple[str, ...]) -> bool:
    reached = {0}  # how many of the names the pattern so far can account for
    for part in Path(pattern).parts:
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
    return bool(reached)


def _read_configuration(folder: Path, files: Files) -> Configuration:
    import tomllib  # most runs meet no bpc.toml

    path = shown(folder / FILE_NAME)
    start = Source(str(path), "").start()
    if not holds(root_of(folder), path):
        message = f"{path} is a link that leads out of the repository"
        return Configuration.empty(folder, error(RULE, message, start, help="put the file itself here"))
    faults: list[Diagnostic] = []
    source = files.source(path, faults, start)
    if source is None:
        return Configuration.empty(folder, *faults)
    try:
        data = tomllib.loads(source.text)
    except (ValueError, RecursionError) as failure:
        return Configuration.empty(folder, _syntax_error(source, failure))
    return _Reader(source, folder).read(data)


def _is_machine(name: str, catalog: Catalog) -> bool:
    return "-" in name and catalog.machine(name).recognised


def _syntax_error(source: Source, failure: Exception) -> Diagnostic:
    cause, _, place = str(failure).partition(" (at ")
    numbers = [int(number) for number in re.findall(r"\d+", place)]
    line, column = numbers or (source.text.rstrip().count("\n") + 1, 1)
    advice = 'put text and paths in straight quotes, as in: "cluster.yaml" = ["production.yaml"]'
    if isinstance(failure, RecursionError):
        cause = "it is nested too deeply"
    message = f"this is not valid TOML: {cause[:1].lower()}{cause[1:]}"
    return error(RULE, message, Span(source, line, column, line, column + 1), help=advice)


class _Reader(TomlFile):
    def __init__(self, source: Source, folder: Path) -> None:
        super().__init__(source, folder)
        self._root = root_of(folder)
        self._policies: list[str] = []

    def read(self, data: dict[str, Any]) -> Configuration:
        if not self._is_new_enough(data.get("required_version", __version__)):
            return Configuration.empty(self.folder, *self.faults)  # the rest may be written for the newer one
        self.check_keys(data, KEYS, FILE_NAME, 0)
        exclude = self.texts(data.get("exclude", []), "exclude", 0)
        policies = tuple(read_policies(data.get("policy", []), self))
        self._policies = [policy.rule for policy in policies]
        severities = dict(self._severities(self.table(data, "severity")))
        ignores = tuple(self._ignores(data.get("ignore", [])))
        deployments = dict(self._deployments(self.table(data, "deployments")))
        prices = dict(self._prices(self.table(data, "prices"))) if "prices" in data else None
        return Configuration(
            self.folder, exclude, severities, ignores, deployments, tuple(self.faults), policies, prices
        )

    def _severities(self, table: dict[str, Any]) -> Iterator[tuple[str, Severity | None]]:
        start = self.offset("severity", 0)
        for rule, level in table.items():
            if not self._check_rule(rule, start):
                continue
            if isinstance(level, str) and level in _LEVELS:
                yield rule, _LEVELS[level]
            else:
                advice = "write " + listing((f'"{name}"' for name in _LEVELS), "or")
                self.refuse(f'this is not a severity for "{rule}"', rule, start, advice)

    def _ignores(self, entries: Any) -> Iterator[Ignore]:
        position = self.offset("ignore", 0)
        if not isinstance(entries, list) or not all(isinstance(entry, str | dict) for entry in entries):
            advice = 'write ignore = ["RULE"], or start each entry with [[ignore]]'
            self.refuse('"ignore" must be a list of rules or of tables', "ignore", 0, advice)
            return
        headers = self.headings("ignore")
        for index, entry in enumerate(entries):
            start = headers[index] if index < len(headers) else position
            fields = entry if isinstance(entry, dict) else {"rules": [entry]}
            faults_before = len(self.faults)
            self.check_keys(fields, _IGNORE_KEYS, "an ignore", start)
            rules = self.texts(fields.get("rules", []), "rules", start)
            paths = self.texts(fields.get("paths", []), "paths", start)
            if len(self.faults) > faults_before:
                continue  # without its paths, it would hide more than was meant
            if not rules:
                self.refuse("this ignore names no rule", "ignore", start, 'add rules = ["RULE"]')
            for rule in rules:
                if self._check_rule(rule, start):
                    yield Ignore(rule, paths, self.span(rule, start))
                position = self.offset(rule, start) + len(rule)

    def _deployments(self, table: dict[str, Any]) -> Iterator[tuple[Path, tuple[tuple[Path, ...], ...]]]:
        start = self.offset("deployments", 0)
        for name, patterns in table.items():
            blueprint = self.folder / name
            if isinstance(patterns, dict):
                advice = f'write "{name}.{next(iter(patterns), "yaml")}" = ["FILE"]'
                self.refuse("a blueprint's path must be in quotes, and be given a list", name, start, advice)
            elif not os.path.isfile(blueprint) or not holds(self.folder, blueprint):
                message = f'there is no blueprint "{name}" in or below the folder of {FILE_NAME}'
                self.refuse(message, name, start, "correct the path, or remove the line")
            else:
                entries = patterns if isinstance(patterns, list) else [patterns]
                found = (layers for entry in entries for layers in self._layers(entry, name, start))
                yield real(blueprint), tuple(layers for layers in dict.fromkeys(found) if real(blueprint) not in layers)

    def _layers(self, entry: Any, key: str, start: int) -> list[tuple[Path, ...]]:
        """A pattern gives a deployment for each file. In a list, the earlier ones are laid under each of the last."""
        *under, last = [self._files(each, self.offset(key, start)) for each in self.texts(entry, key, start)] or [[]]
        shared = tuple(file for files in under for file in files)
        return [(*shared, file) for file in last if file not in shared] if all(under) else []

    def _files(self, pattern: str, start: int) -> list[Path]:
        paths: list[Path] = []
        if "\0" not in pattern and holds(self._root, self.folder / pattern):
            names = [pattern] if os.path.isfile(self.folder / pattern) else glob.glob(pattern, root_dir=self.folder)
            paths = [self.folder / name for name in sorted(names)]
        files = [real(path) for path in paths if os.path.isfile(path) and holds(self._root, path)]
        if not files:
            advice = f"paths start at the folder of {FILE_NAME}, and cannot leave the repository"
            self.refuse(f'no file in the repository matches "{pattern}"', pattern, start, advice)
        return files

    def _prices(self, table: dict[str, Any]) -> Iterator[tuple[tuple[str, Capacity | None], float]]:
        start, catalog = self.offset("prices", 0), Catalog()
        for written, entry in table.items():
            name = accelerator_label(written.lower(), catalog)
            # A blueprint may describe hardware that bpc does not know, so only a near miss is surely a mistake.
            is_new = catalog.device_of(name) and not closest(name, [*catalog.tpus, *catalog.gpus, *short_names()])
            if not (name in catalog.tpus or name in catalog.gpus or is_new or _is_machine(name, catalog)):
                advice = did_you_mean(written, short_names(), "write it like tpu7x, nvidia-l4 or n2-standard-32")
                self.refuse(f'"{written}" is neither an accelerator nor a machine type', written, start, advice)
                continue
            ways = entry if isinstance(entry, dict) else {None: entry}
            if isinstance(entry, dict):
                self.check_keys(entry, tuple(Capacity), f'the price of "{written}"', self.offset(written, start))
            for way, price in ways.items():
                if type(price) not in (int, float) or not 0 <= price < _HIGHEST_PRICE:
                    advice = "write what an hour costs as a bare number, such as 4.2"
                    self.refuse(f'this is not a price for "{written}"', written, start, advice)
                elif way is None or way in tuple(Capacity):
                    yield (name, way and Capacity(way)), float(price)

    def _is_new_enough(self, required: Any) -> bool:
        least = (
            re.fullmatch(r"\s*(?:>=)?\s*v?(\d{1,9}(?:\.\d{1,9}){0,2})\s*", required)
            if isinstance(required, str)
            else None
        )
        if least is None:
            advice = f'give the oldest bpc that will do, in quotes: required_version = ">= {__version__}"'
            self.refuse("this is not a least version", "required_version", 0, advice)
        elif lowest_allowed(__version__) < lowest_allowed(least[1]):
            message = f"this repository needs bpc {least[1]} or later, and this is {__version__}"
            self.refuse(message, "required_version", 0, "upgrade bpc")
            return False
        return True

    def _check_rule(self, rule: str, start: int) -> bool:
        if rule.startswith(PREFIX):
            known, advice = (
                rule in self._policies,
                did_you_mean(rule, self._policies, "add its [[policy]] to this file"),
            )
        else:
            known = is_known(rule)
            advice = None if known else misplaced(rule) or advice_for_unknown(rule)
        if not known:
            self.refuse(f'there is no rule "{rule}"', rule, start, advice)
        return known
