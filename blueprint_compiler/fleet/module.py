"""A module with its effective settings, each of which can say where the user wrote it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Blueprint, Entries, Formula, Items, ModuleSpec, Node, Route
from blueprint_compiler.blueprint.nodes import descend, names_read
from blueprint_compiler.diagnostics import Label, Span
from blueprint_compiler.diagnostics.wording import dotted
from blueprint_compiler.library import Code, Interface, builtin_of_kind

from .folding import Instance, mentions_module_path


class Rejection(NamedTuple):
    """A `validation` or `precondition` of the module that its settings fail."""

    message: str
    settings: list[Setting]  # those that the condition reads, the most direct first
    condition: Span  # in the module's code
    test: Code  # the condition, or the `source` of the inner module that has it


class Module:
    def __init__(self, spec: ModuleSpec, blueprint: Blueprint, siblings: Mapping[str, Module]) -> None:
        self.id = spec.id
        self.kind = spec.kind
        self.spec = spec
        self.interface = spec.interface
        self.blueprint = blueprint
        self.siblings = siblings
        self.written: dict[str, hcl.Value] = {}  # the settings evaluated, before Terraform converts them
        self.given: dict[str, hcl.Value] = {}  # and after
        self.instance = Instance(spec.interface, self.given, blueprint.variables.read_file, recall=True)

    def __getitem__(self, name: str) -> Setting:
        """A setting, or its default. One that the module does not take is null.

        Toolkit's modules gain settings from release to release. Where one lacks a setting that bpc's module has, it
        is taken to behave as that setting's default.
        """
        if name in self.interface.inputs or name in self.given or not self.interface.complete:
            return Setting(self, (name,), self.instance.input(name))
        ours = builtin_of_kind(self.kind).inputs.get(name) if self.kind and not self.spec.built_in else None
        return Setting(self, (name,), ours and (hcl.UNKNOWN if ours.required else ours.default))

    def output(self, name: str) -> hcl.Value:
        value = self.instance.output(name)
        return hcl.UNKNOWN if not self.spec.built_in and mentions_module_path(value) else value

    def sources(self, name: str) -> list[Module]:
        """The modules whose outputs a setting reads."""
        node = self.spec.settings.get(name)
        return [self.siblings[other] for other in names_read(node, "module")] if node else []

    def label(self, text: str = "") -> Label:
        return self.spec.span.label(text)

    @cached_property
    def rejections(self) -> list[Rejection]:
        return [
            Rejection(message, [self[name] for name in inputs], self.interface.span(code, self.spec.source), code)
            for message, inputs, code in self.instance.failures(trust_defaults=self.spec.built_in)
        ]

    def instance_with(self, name: str, value: hcl.Value) -> Instance:
        """The module's code, if one input had another value."""
        return Instance(self.interface, {**self.given, name: value}, self.blueprint.variables.read_file, recall=True)

    def __repr__(self) -> str:
        return f"Module({self.id!r})"


class Setting:
    """A value within a module's settings. The typed accessors give None when it is null, unknown or another type."""

    __slots__ = ("module", "route", "value")

    def __init__(self, module: Module, route: Route, value: hcl.Value) -> None:
        self.module = module
        self.route = route
        self.value = value

    def __getitem__(self, step: str | int) -> Setting:
        value = self.value
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list):
            value = value[step] if isinstance(step, int) and step < len(value) else None
        elif value is not hcl.UNKNOWN:
            value = None
        return Setting(self.module, (*self.route, step), value)

    def __iter__(self) -> Iterator[Setting]:
        """The items of a list or the values of a map; nothing if it is null or unknown."""
        steps = (
            range(len(self.value))
            if isinstance(self.value, list)
            else self.value
            if isinstance(self.value, dict)
            else ()
        )
        return (self[step] for step in steps)

    @property
    def name(self) -> str:
        """As a user would write it: `kueue.version`, `zones[0]`."""
        return dotted(self.route, empty="")

    @property
    def known(self) -> bool:
        return hcl.is_known(self.value)

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def flag(self) -> bool | None:
        return self.value if isinstance(self.value, bool) else None

    @property
    def integer(self) -> int | None:
        return self.value if type(self.value) is int else None

    @property
    def texts(self) -> tuple[str, ...] | None:
        strings = isinstance(self.value, list) and all(isinstance(item, str) for item in self.value)
        return tuple(self.value) if strings else None

    @property
    def explicit(self) -> bool:
        """Whether the blueprint supplies it, in any way, rather than a default."""
        value: hcl.Value = self.module.written
        for step in self.route:
            if value is hcl.UNKNOWN:
                break
            if isinstance(value, list) and isinstance(step, int) and step < len(value):
                value = value[step]
            else:
                value = value.get(step) if isinstance(value, dict) else None
        return value is not None

    @property
    def trail(self) -> list[Span]:
        """Each place that the value passes, from this module's settings to where it was written."""
        return _follow(self.module, self.route)[0]

    @property
    def span(self) -> Span:
        """Where the value was written; for a default, the nearest thing that was."""
        return self.trail[-1]

    @property
    def node(self) -> Node | None:
        """What stands at `span`, if that is the value itself."""
        return _follow(self.module, self.route)[1]

    def label(self, text: str = "") -> Label:
        return self.span.label(text)

    def __repr__(self) -> str:
        return f"Setting({self.module.id}.{self.name} = {self.value!r})"


def _follow(module: Module, route: Route) -> tuple[list[Span], Node | None]:
    variables = module.blueprint.variables
    trail: list[Span] = []
    root: Node = Entries(module.spec.settings, module.spec.span, module.spec.keys)
    visited: set[tuple[str, Route]] = set()
    while True:
        node, rest = descend(root, route)
        trail.append(_place(root, route[: len(route) - len(rest)], node))
        reference = hcl.as_reference(node.expression) if isinstance(node, Formula) else None
        if reference is None:
            return trail, None if rest else node
        if reference.root == "var":
            root, route = Entries(variables.nodes, node.span, variables.keys), (*reference.path, *rest)
            continue
        module = module.siblings[str(reference.path[0])]
        output = module.interface.outputs.get(str(reference.path[1]))
        echoed = _echoed_input(module.interface, output.value if output else None, (*reference.path[2:], *rest))
        if echoed is None or echoed[0] not in module.spec.settings or (module.id, echoed) in visited:
            return trail, None if rest else node
        visited.add((module.id, echoed))
        root, route = Entries(module.spec.settings, module.spec.span, module.spec.keys), echoed


def _place(root: Node, route: Route, node: Node) -> Span:
    """A list or map over several lines is shown by the key above it."""
    if route and isinstance(node, Entries | Items) and node.span.line != node.span.end_line:
        parent = descend(root, route[:-1])[0]
        if isinstance(parent, Entries):
            return parent.keys.get(str(route[-1]), node.span)
    return node.span


def _echoed_input(interface: Interface, code: Code | None, route: Route) -> Route | None:
    """The route into a module's inputs of which some part of an output is a plain copy."""
    expression = code.parse() if code else None
    for _ in range(16):
        reference = hcl.as_reference(expression) if expression else None
        if reference and reference.root == "var" and reference.path:
            return (*reference.path, *route)
        if reference and reference.root == "local" and reference.path and str(reference.path[0]) in interface.locals:
            expression, route = interface.locals[str(reference.path[0])].parse(), (*reference.path[1:], *route)
        elif isinstance(expression, hcl.ObjectExpr) and route:
            expression = next((value for key, value in expression.items if key == hcl.Literal(route[0])), None)
            route = route[1:]
        else:
            break
    return None
