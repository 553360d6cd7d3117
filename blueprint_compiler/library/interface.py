"""What a module takes, gives and checks."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.data import data_directory
from blueprint_compiler.diagnostics import Source, Span
from blueprint_compiler.files.boundary import real
from blueprint_compiler.files.reading import ON_DISK, Files

from . import cache
from .blocks import Block, Code
from .syntax_trees import syntax_tree

MAX_FILE_BYTES = 1 << 20


class Condition(NamedTuple):
    """A `validation` or `precondition` block."""

    test: Code
    message: Code | None
    instances: Code | None = None  # the `count` or `for_each` of its resource


class Input:
    def __init__(self, block: Block) -> None:
        self.name = block.labels[0]
        self.required = "default" not in block.attributes
        self.validations = _conditions(block.nested("validation"))
        self._block = block

    @functools.cached_property
    def type(self) -> hcl.Type:
        code = self._block.attributes.get("type")
        try:
            return hcl.type_of(syntax_tree(code.text)) if code else hcl.ANY
        except (hcl.HclSyntaxError, hcl.EvaluationError):
            return hcl.ANY

    @functools.cached_property
    def default(self) -> hcl.Value:
        try:
            return hcl.convert(value, self.type) if (value := self._block.constant("default")) is not None else None
        except hcl.ConversionError:
            return hcl.UNKNOWN

    @functools.cached_property
    def nullable(self) -> bool:
        return self._block.constant("nullable") is not False

    @property
    def sensitive(self) -> bool:
        return self._block.constant("sensitive") is True

    @property
    def description(self) -> str:
        return _description(self._block)


class Output(NamedTuple):
    name: str
    block: Block

    @property
    def value(self) -> Code | None:
        return self.block.attributes.get("value")

    @property
    def sensitive(self) -> bool:
        return self.block.constant("sensitive") is True

    @property
    def description(self) -> str:
        return _description(self.block)


class Metadata(NamedTuple):
    """metadata.yaml, in Cluster Toolkit's format."""

    services: tuple[str, ...] = ()
    inject_module_id: str | None = None
    has_to_be_used: bool = False
    deprecation_date: str | None = None
    alternative_module: str | None = None
    validators: tuple[dict[str, Any], ...] = ()


class Interface:
    """A module's declarations. When `complete` is false there may be others, which bpc could not read."""

    def __init__(self, directory: Path | None, parsed: Mapping[str, Any], files: Files = ON_DISK) -> None:
        self.directory = directory
        self.paths = [directory / name for name in parsed] if directory else []  # the files that declare it
        self._files = files
        self.built_in = directory is not None and directory.is_relative_to(data_directory("modules"))
        self.metadata = _metadata(parsed.get(cache.METADATA))
        self.unreadable = [name for name, blocks in parsed.items() if blocks is None and name != cache.METADATA]
        self.complete = directory is not None and not self.unreadable
        self.inputs: dict[str, Input] = {}
        self.outputs: dict[str, Output] = {}
        self.locals: dict[str, Code] = {}
        self.calls: dict[str, Block] = {}  # `module` blocks by name
        self.resources: dict[str, Block] = {}  # by address; data sources start with `data.`
        self._settings: list[Block] = []
        self._built_in_callees: dict[str, Interface] = {}
        for name, blocks in parsed.items():
            for data in blocks if name != cache.METADATA and blocks else ():
                self._declare(Block.load(data, name))

    def _declare(self, block: Block) -> None:
        match block.type, block.labels:
            case "variable", [name]:
                self.inputs[name] = Input(block)
            case "output", [name]:
                self.outputs[name] = Output(name, block)
            case "locals", []:
                self.locals.update(block.attributes)
            case "module", [name]:
                self.calls[name] = block
            case "resource", [kind, name]:
                self.resources[f"{kind}.{name}"] = block
            case "data", [kind, name]:
                self.resources[f"data.{kind}.{name}"] = block
            case "terraform" | "provider", _:
                self._settings.append(block)

    @functools.cached_property
    def preconditions(self) -> list[Condition]:
        found = [c for output in self.outputs.values() for c in _conditions(output.block.nested("precondition"))]
        for resource in self.resources.values():
            instances = resource.attributes.get("count") or resource.attributes.get("for_each")
            for lifecycle in resource.nested("lifecycle"):
                found += _conditions(lifecycle.nested("precondition"), instances)
        return found

    @functools.cached_property
    def providers(self) -> dict[str, str]:
        """The providers that this module or one that it calls leaves to the root, by name, with their sources."""
        found: dict[str, str] = {}
        for module in self.with_callees():
            own = {block.labels[0] for block in module._settings if block.type == "provider" and block.labels}
            for block in (b for settings in module._settings for b in settings.nested("required_providers")):
                for name in block.attributes.keys() - own:
                    requirement = block.constant(name)
                    source = requirement.get("source") if isinstance(requirement, dict) else None
                    found.setdefault(name, source if isinstance(source, str) else f"hashicorp/{name}")
        return dict(sorted(found.items()))

    @property
    def google_constraint(self) -> str:
        """All that this module and those that it calls require of the version of Google's providers."""
        settings = (block for module in self.with_callees() for block in module._settings)
        blocks = [block for each in settings for block in each.nested("required_providers")]
        required = (block.constant(name) for block in blocks for name in ("google", "google-beta"))
        return ", ".join(str(each["version"]) for each in required if isinstance(each, dict) and "version" in each)

    def callee(self, name: str) -> Interface | None:
        """The module that a `module` block calls by a relative path."""
        if name in self._built_in_callees:
            return self._built_in_callees[name]
        source = self.calls[name].constant("source")
        if self.directory is None or not isinstance(source, str) or not source.startswith(("./", "../")):
            return None
        directory = Path(os.path.normpath(self.directory / source))
        if self.built_in:
            return self._built_in_callees.setdefault(name, read_built_in(directory))
        return read_interface(directory, self._files) if directory.is_dir() else None

    def read_file(self, relative: str) -> str | None:
        """What `file()` reads in the module's own folder. None for a file that is elsewhere or too large."""
        if self.directory is None:
            return None
        try:
            path = real(self.directory / relative)
            if not path.is_relative_to(real(self.directory)) or not self._files.is_file(path):
                return None
            content = self._files.read(path, MAX_FILE_BYTES)
            return content.decode() if len(content) <= MAX_FILE_BYTES else None
        except (OSError, ValueError):
            return None

    def with_callees(self) -> list[Interface]:
        found = [self]
        for module in found:
            found += dict.fromkeys(c for name in module.calls if (c := module.callee(name)) and c not in found)
        return found

    def inputs_read(self, codes: Iterable[Code], *, through_resources: bool = False) -> list[str]:
        """The inputs on which some code depends, the most direct first."""
        pending, seen, found = list(codes), set(), {}
        for code in pending:
            for reference in code.references():
                name = str(reference.path[0]) if reference.path else ""
                if reference.root == "var":
                    found[name] = True
                elif (key := (reference.root, *reference.path[: 1 + (reference.root == "data")])) not in seen:
                    seen.add(key)
                    pending += self._code_of(".".join(map(str, key)), name, through_resources)
        return [name for name in found if name in self.inputs]

    def _code_of(self, address: str, name: str, through_resources: bool) -> Iterator[Code]:
        if address.startswith("local.") and name in self.locals:
            yield self.locals[name]
        elif address.startswith("module.") and name in self.calls:
            yield from self.calls[name].all_code()
        elif through_resources and address in self.resources:
            yield from self.resources[address].all_code()

    def span(self, code: Code, module: str) -> Span:
        """Where some code stands, under the module's source as the blueprint names it. Its text is not quoted."""
        return Span(Source(f"{module.rstrip('/')}/{code.file}", ""), code.line, 1, code.line, 1)


_by_content: dict[tuple[Path, str, frozenset[tuple[Path, bytes]]], Interface] = {}


def read_interface(directory: Path, files: Files = ON_DISK, *, packer: bool = False) -> Interface:
    contents = module_files(directory, files, packer=packer)
    # An interface reads the modules that it calls later on, so it is shared only among those with the same drafts.
    key = directory, cache.entry_name(contents), frozenset(files.drafts.items())
    if key not in _by_content:
        _by_content[key] = Interface(directory, cache.parsed(contents), files)
    return _by_content[key]


def forget_interfaces() -> None:
    """For a process that outlives edits: an interface remembers the drafts, and what it learnt of its callees."""
    _by_content.clear()


@functools.cache
def read_built_in(directory: Path) -> Interface:
    """bpc's own modules do not change while it runs."""
    return read_interface(directory)


def module_files(directory: Path, files: Files = ON_DISK, *, packer: bool = False) -> dict[str, bytes]:
    """The files that declare a module. One that is too large stands as text that does not parse."""
    endings = (".hcl",) if packer else (".tf", ".tf.json")
    contents = {}
    for name in files.names_in(directory):
        wanted = name == cache.METADATA or (name.endswith(endings) and not name.partition(".")[0].endswith("override"))
        if wanted and not name.startswith(".") and files.is_file(path := directory / name):
            content = files.read(path, MAX_FILE_BYTES)
            contents[name] = content if len(content) <= MAX_FILE_BYTES else b"{"
    return contents


def _conditions(blocks: list[Block], instances: Code | None = None) -> list[Condition]:
    return [
        Condition(block.attributes["condition"], block.attributes.get("error_message"), instances)
        for block in blocks
        if "condition" in block.attributes
    ]


def _description(block: Block) -> str:
    text = block.constant("description")
    return text.strip() if isinstance(text, str) else ""


def _metadata(document: Any) -> Metadata:
    def field(kind: type, *path: str) -> Any:
        value = document
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, kind) else None

    return Metadata(
        tuple(map(str, field(list, "spec", "requirements", "services") or ())),
        field(str, "ghpc", "inject_module_id"),
        bool(field(bool, "ghpc", "has_to_be_used")),
        field(str, "ghpc", "deprecation_date"),
        field(str, "ghpc", "alternative_module"),
        tuple(rule for rule in field(list, "ghpc", "validators") or () if isinstance(rule, dict)),
    )
