"""A stack as CDKTF constructs. This is the only file that imports CDKTF, which its makers have archived."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import UsageError, listing

from .json_syntax import as_json
from .node_runtime import require_node
from .stack import REQUIRED_TERRAFORM, ProviderBlock, Stack

require_node()

import cdktf  # noqa: E402 - starts Node, so it has to follow require_node()

if TYPE_CHECKING:
    from constructs import Construct

    from .deployment import Deployment


class BlueprintStack(cdktf.TerraformStack):
    """One group of a blueprint, for a CDKTF app to extend. `modules` holds its modules by id.

    The stack refers to module code, staged files and its Kueue configuration by relative paths, so these are
    written beside it in the app's output folder. The stack is named after its group.
    """

    def __init__(self, scope: Construct, deployment: Deployment, group: str | None = None) -> None:
        stacks = {stack.name: stack for stack in deployment.stacks}
        name = next(iter(stacks)) if group is None and len(stacks) == 1 else group
        if name is None or name not in stacks:
            raise UsageError("name one of the blueprint's groups", help=f"they are {listing(stacks)}")
        super().__init__(scope, name)
        self.modules = _populate(self, stacks[name])
        deployment.write_assets(Path(cdktf.App.of(self).outdir, "stacks"))


def synthesize(stacks: list[Stack]) -> dict[str, str]:
    """The text of cdk.tf.json for each stack, by name."""
    with tempfile.TemporaryDirectory() as scratch:
        app = cdktf.App(outdir=scratch, stack_traces=False)
        for index, stack in enumerate(stacks):
            _populate(cdktf.TerraformStack(app, f"group-{index}"), stack)
        app.synth()
        documents = [
            json.loads(Path(scratch, "stacks", f"group-{i}", "cdk.tf.json").read_bytes()) for i in range(len(stacks))
        ]
    return {
        stack.name: json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        for stack, document in zip(stacks, documents, strict=True)
    }


def _populate(scope: cdktf.TerraformStack, stack: Stack) -> dict[str, cdktf.TerraformHclModule]:
    scope.add_override("terraform.required_version", REQUIRED_TERRAFORM)
    _Backend(scope, stack.backend, hcl.to_json(stack.backend_arguments))
    providers = {(block.name, block.alias): _Provider(scope, block) for block in stack.providers}
    for name, value in stack.locals.items():
        cdktf.TerraformLocal(scope, f"local-{name}", as_json(value)).override_logical_id(name)
    for source in stack.data:
        lookup = cdktf.TerraformDataSource(
            scope, f"data-{source.type}-{source.name}", terraform_resource_type=source.type
        )
        lookup.override_logical_id(source.name)
        for name, value in _arguments(source.arguments).items():
            lookup.add_override(name, value)
    modules = {}
    for call in stack.modules:
        modules[call.id] = cdktf.TerraformHclModule(
            scope,
            f"module-{call.id}",
            source=call.source,
            variables=_arguments(call.arguments),
            providers=[providers[name, alias] for name, alias in call.providers.items()] or None,
            skip_asset_creation_from_local_modules=True,
        )
        modules[call.id].override_logical_id(call.id)
    if stack.moves:
        moves = [{end: hcl.format_expression(address) for end, address in move.items()} for move in stack.moves]
        scope.add_override("moved", moves)
    for output in stack.outputs:
        cdktf.TerraformOutput(
            scope,
            f"output-{output.name}",
            value=as_json(output.value),
            description=output.description.replace("TfToken[", "TfToken ["),
            sensitive=output.sensitive or None,
        ).override_logical_id(output.name)
    return modules


def _arguments(arguments: Mapping[str, hcl.Expr]) -> dict[str, Any]:
    return {name: as_json(value) for name, value in arguments.items()}


class _Provider(cdktf.TerraformProvider):
    """Stands in for the generated provider packages, which are hundreds of megabytes."""

    def __init__(self, scope: Construct, block: ProviderBlock) -> None:
        self._block = block
        super().__init__(
            scope,
            f"provider-{block.name}-{block.alias or ''}",
            terraform_resource_type=block.name,
            terraform_provider_source=block.source,
            terraform_generator_metadata=cdktf.TerraformProviderGeneratorMetadata(
                provider_name=block.name, provider_version_constraint=block.version
            ),
        )

    @property
    def alias(self) -> str | None:
        return self._block.alias

    @alias.setter
    def alias(self, value: str | None) -> None:
        self._block = self._block._replace(alias=value)

    def _synthesize_attributes(self) -> Mapping[str, Any]:
        return _arguments(self._block.arguments) | ({"alias": self._block.alias} if self._block.alias else {})


class _Backend(cdktf.TerraformBackend):
    def __init__(self, scope: Construct, kind: str, arguments: dict[str, Any]) -> None:
        self._kind, self._arguments = kind, arguments
        super().__init__(scope, "backend", kind)

    def _synthesize_attributes(self) -> Mapping[str, Any]:
        return self._arguments

    def get_remote_state_data_source(self, scope: Construct, name: str, from_stack: str) -> cdktf.TerraformRemoteState:
        """Lets another stack of the app refer to this one's values."""
        arguments = dict(self._arguments)
        if self._kind == "local":
            arguments["path"] = str(Path("..", self.cdktf_stack.node.id, arguments["path"]))
        state = cdktf.DataTerraformRemoteStateLocal(scope, name)
        state.add_override("backend", self._kind)
        state.add_override("config", arguments)
        return state
