"""From the fleet to stacks. Variables become locals, and an earlier group's outputs are read from its state."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from itertools import pairwise

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Blueprint, Group, Node, OutputSpec
from blueprint_compiler.blueprint.nodes import as_expression, traversal
from blueprint_compiler.diagnostics import InputError, error
from blueprint_compiler.fleet import Fleet, Module
from blueprint_compiler.kueue import Installation

from .kueue_files import kueue_arguments
from .module_files import terraform_source
from .providers import Providers
from .stack import DataSource, ModuleCall, RootOutput, Stack

_STATE_FILE = "terraform.tfstate"


def lower(fleet: Fleet, installations: tuple[Installation, ...]) -> list[Stack]:
    packer = [
        error(
            "packer-group",
            f'"{group.name}" is a Packer group',
            group.span,
            help="build the image with Packer or gcluster, and remove the group",
        )
        for group in fleet.blueprint.groups
        if group.packer
    ]
    if packer:
        raise InputError("bpc builds only Terraform groups", diagnostics=packer)
    exports = {name: {output.name: output for output in module.spec.outputs} for name, module in fleet.modules.items()}
    by_module = {installation.module.id: installation for installation in installations}
    # Backwards, since a group exports what the later ones turn out to read.
    return [_Lowering(fleet, group, exports).stack(by_module) for group in reversed(fleet.blueprint.groups)][::-1]


class _Lowering:
    def __init__(self, fleet: Fleet, group: Group, exports: dict[str, dict[str, OutputSpec]]) -> None:
        self._fleet = fleet
        self._group = group
        self._exports = exports
        self._variables: list[str] = []
        self._earlier: dict[str, DataSource] = {}

    def stack(self, installations: Mapping[str, Installation]) -> Stack:
        modules = [self._fleet.modules[spec.id] for spec in self._group.modules]
        providers = Providers(self._fleet, self._group, modules)
        calls = [self._call(module, installations.get(module.id), providers) for module in modules]
        blocks = [block._replace(arguments=self._renamed(block.arguments)) for block in providers.blocks]
        data = [source._replace(arguments=self._renamed(source.arguments)) for source in providers.data]
        values: dict[str, hcl.Expr] = {}
        for name in self._variables:  # grows as variables turn out to read others
            if name not in values:
                values |= self._renamed({name: as_expression(self._fleet.blueprint.variables.nodes[name])})
        return Stack(
            self._group.name,
            *backend_values(self._fleet.blueprint, self._group),
            providers=blocks,
            locals=dict(sorted(values.items())),
            data=[*(self._earlier[name] for name in sorted(self._earlier)), *data],
            modules=calls,
            outputs=[_output(module, spec) for module in modules for spec in self._exports[module.id].values()],
            moves=[
                {"from": traversal("module", old), "to": traversal("module", new)}
                for module in modules
                for old, new in pairwise([*module.spec.former_ids, module.id])
            ],
        )

    def _call(self, module: Module, installation: Installation | None, providers: Providers) -> ModuleCall:
        settings: dict[str, Node] = module.spec.settings | (kueue_arguments(installation) if installation else {})
        arguments = self._renamed({name: as_expression(settings[name]) for name in sorted(settings)})
        return ModuleCall(module.id, terraform_source(module), arguments, providers.passed_to(module))

    def _renamed(self, arguments: Mapping[str, hcl.Expr]) -> dict[str, hcl.Expr]:
        return {name: hcl.rewrite(expression, self._rename) for name, expression in arguments.items()}

    def _rename(self, node: hcl.Expr, bound: frozenset[str]) -> hcl.Expr | None:
        reference = hcl.as_reference(node) if isinstance(node, hcl.GetAttr | hcl.Index) else None
        if reference is None or reference.root in bound:
            return None
        match reference.root, *reference.path:
            case "var", str(name):
                self._variables.append(name)
                return traversal("local", name)
            case "module", str(name), str(output) if self._fleet.modules[name].spec.group != self._group.name:
                return self._from_earlier_group(self._fleet.modules[name], output)
        return None

    def _from_earlier_group(self, module: Module, output: str) -> hcl.Expr:
        self._exports[module.id].setdefault(
            output, OutputSpec(output, module.spec.span, "Read by a later group.", True)
        )
        group = next(group for group in self._fleet.blueprint.groups if group.name == module.spec.group)
        name = group.name if hcl.is_identifier(group.name) else f"_{group.name}"
        backend, configuration = backend_values(self._fleet.blueprint, group)
        if backend == "local":
            configuration["path"] = posixpath.join("..", group.name, str(configuration["path"]))
        arguments = {"backend": hcl.Literal(backend), "config": hcl.from_value(configuration)}
        self._earlier[name] = DataSource("terraform_remote_state", name, arguments)
        return traversal("data", "terraform_remote_state", name, "outputs", f"{output}_{module.id}")


def backend_values(blueprint: Blueprint, group: Group) -> tuple[str, dict[str, hcl.Value]]:
    """Terraform allows no expression in a backend, so this is the one place that holds values."""
    backend = group.backend
    values: dict[str, hcl.Value] = {}
    for name, node in sorted(backend.configuration.items()) if backend else ():
        value = blueprint.value(node)
        if not hcl.is_known(value):
            fault = error(
                "backend-incomplete",
                f'"{name}" is not known before apply',
                node.span,
                help="make it of text and variables",
            )
            raise InputError("the backend cannot be written", diagnostics=[fault])
        if value is not None:
            values[name] = value
    kind = backend.type if backend else "local"
    return kind, {"path": _STATE_FILE, **values} if kind == "local" else values


def _output(module: Module, spec: OutputSpec) -> RootOutput:
    declared = module.interface.outputs.get(spec.name)
    description = spec.description or f'The output "{spec.name}" of the module "{module.id}".'
    sensitive = spec.sensitive or (declared is not None and declared.sensitive)
    return RootOutput(f"{spec.name}_{module.id}", traversal("module", module.id, spec.name), description, sensitive)
