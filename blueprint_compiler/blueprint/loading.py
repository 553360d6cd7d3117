"""Reads a blueprint and lays the deployment file and the command line over it."""

from __future__ import annotations

from pathlib import Path

from blueprint_compiler.diagnostics import Diagnostic, Span, error, warning
from blueprint_compiler.files.reading import Files

from . import overrides, schema
from .formulas import recognise
from .model import Backend, Blueprint, Group, ModuleSpec, Options, OutputSpec, Provider, Validator
from .nodes import Broken, Entries, Node, Route, Scalar, entries_of, is_null, items_of
from .pins import lay_pins
from .scalars import OLD_BOOLEANS
from .staging import Staging
from .variables import Variables
from .yaml_reader import read_documents


def load(path: Path, options: Options, files: Files, report: list[Diagnostic]) -> Blueprint | None:
    """The blueprint as written, or None if so much is wrong that anything further would be guesswork."""
    document, faults = _read(files, path, "blueprint", report)
    layers = [document]
    layers += (_read(files, file, "deployment", report)[0] for file in options.deployment_files)
    if options.variables:
        given = overrides.variables(options.variables, report)
        checked, _ = schema.validate(Entries({"vars": given}, given.span, {"vars": given.span}), "deployment", report)
        layers.append(checked if isinstance(checked, Entries) else None)
    if document is None or None in layers:
        return None
    top = document.entries
    url, version = _text(top.get("toolkit_modules_url")), _text(top.get("toolkit_modules_version"))
    staging = Staging(path.parent, files, toolkit=bool(url or options.modules_directory))
    variables = Variables(staging, untrusted=options.untrusted)
    name = top["blueprint_name"]
    blueprint = Blueprint(path, _text(name), name.span, variables, options, files)
    blueprint.toolkit_release = (url, version) if url else None
    blueprint.ai_assisted = _flag(top.get("ai_assisted"))
    _merge_variables(blueprint, [entries_of(layer).get("vars") for layer in layers], report)
    for layer in layers:
        blueprint.backend_defaults = (
            _backend(entries_of(layer).get("terraform_backend_defaults"), report) or blueprint.backend_defaults
        )
    blueprint.backend_defaults = overrides.backend(options.backend_config) or blueprint.backend_defaults
    blueprint.providers = _providers(top.get("terraform_providers"), report)
    blueprint.validators = [_validator(node, report) for node in items_of(top.get("validators"))]
    if "validation_level" in top:
        message, advice = "validation_level has no effect in a blueprint", "pass -l WARNING or -l IGNORE instead"
        report.append(warning("ineffective-key", message, document.keys["validation_level"], help=advice))
    for index, node in enumerate(items_of(top.get("deployment_groups"))):
        damaged = {route[3] for route in faults if route[:3] == ("deployment_groups", index, "modules")}
        _add_group(blueprint, entries_of(node), damaged, report)
    for layer in layers:
        lay_pins(blueprint, entries_of(layer).get("pins"), report)
    return blueprint


def _read(files: Files, path: Path, kind: str, report: list[Diagnostic]) -> tuple[Entries | None, list[Route]]:
    source = files.source(path, report)
    documents = read_documents(source, report) if source else None
    if source is None or documents is None:
        return None, []
    if not documents:
        advice = "start from one of the examples, or run `bpc init`" if kind == "blueprint" else 'add "vars:" to it'
        report.append(error("schema", f"the {kind} file is empty", source.start(), help=advice))
        return None, []
    for extra in documents[1:2]:
        advice = "remove the `---` above it, or move it to a file of its own"
        report.append(warning("extra-document", "only the first YAML document is read", extra.span, help=advice))
    document, faults = schema.validate(documents[0], kind, report)
    usable = isinstance(document, Entries) and all(_is_local(route, document) for route in faults)
    return document if usable and isinstance(document, Entries) else None, faults


def _is_local(route: Route, document: Entries) -> bool:
    """Whether a schema fault is confined to one variable, or to one module that still has its id and source."""
    match route:
        case ("vars", _, *_):
            return True
        case ("deployment_groups", int(group), "modules", int(module), *_):
            fields = entries_of(items_of(entries_of(items_of(document.entries[route[0]])[group])["modules"])[module])  # type: ignore[index]
            return bool(_text(fields.get("id")) and _text(fields.get("source")))
    return False


def _text(node: Node | None) -> str:
    return node.text if isinstance(node, Scalar) and node.value is not None else ""


def _flag(node: Node | None) -> bool:
    return _text(node).lower() == "true" or OLD_BOOLEANS.get(_text(node), False)


def _values(node: Node | None, report: list[Diagnostic]) -> dict[str, Node]:
    """A map whose values, but not keys, may hold expressions."""
    values = {}
    for key, value in entries_of(node).items():
        if "$(" in key and isinstance(node, Entries):
            report.append(error("schema", "this name cannot hold an expression", node.keys[key], help="write it out"))
        else:
            values[key] = recognise(value, report)
    return values


def _merge_variables(blueprint: Blueprint, layers: list[Node | None], report: list[Diagnostic]) -> None:
    variables = blueprint.variables
    erased: dict[str, Span] = {}
    for layer in layers:
        for name, node in entries_of(layer).items():
            assert isinstance(layer, Entries)
            if is_null(node) and not is_null(variables.nodes.get(name)):
                erased[name] = variables.nodes[name].span
            variables.nodes[name], variables.keys[name] = node, layer.keys[name]
    variables.nodes = _values(Entries(variables.nodes, blueprint.span, variables.keys), report)
    variables.keys = {name: variables.keys[name] for name in variables.nodes}  # without the names just refused
    for name, node in variables.nodes.items():
        if is_null(node):
            variables.nodes[name] = Broken(variables.keys[name])
            if name in erased or not blueprint.options.shared:
                related = [erased[name].label("the blank replaces this value")] if name in erased else []
                advice = _how_to_fill(name, blueprint)
                at = variables.keys[name]
                report.append(
                    error("blank-variable", f'the variable "{name}" is blank', at, related=related, help=advice)
                )


def _how_to_fill(name: str, blueprint: Blueprint) -> str:
    companion = blueprint.path.with_stem(f"{blueprint.path.stem}-deployment")
    if blueprint.options.deployment_file is None and companion.is_file():
        return f"did you mean to pass -d {companion}?"
    return f"give it a value here, in a deployment file (-d FILE), or with --vars {name}=VALUE"


def _backend(node: Node | None, report: list[Diagnostic]) -> Backend | None:
    fields = entries_of(node)
    if node is None or not _text(fields.get("type")):
        if node and entries_of(fields.get("configuration")):
            message = "this backend has no type, so it is ignored"
            report.append(warning("ineffective-key", message, node.span, help='add "type: gcs"'))
        return None
    return Backend(_text(fields["type"]), _values(fields.get("configuration"), report), fields["type"].span)


def _providers(node: Node | None, report: list[Diagnostic]) -> dict[str, Provider] | None:
    if is_null(node):
        return None
    return {name: _provider(entries_of(provider), report) for name, provider in entries_of(node).items()}


def _provider(fields: dict[str, Node], report: list[Diagnostic]) -> Provider:
    configuration = _values(fields.get("configuration"), report)
    return Provider(_text(fields["source"]), _text(fields["version"]), configuration, fields["version"].span)


def _validator(node: Node, report: list[Diagnostic]) -> Validator:
    fields = entries_of(node)
    name = fields["validator"]
    return Validator(_text(name), _values(fields.get("inputs"), report), _flag(fields.get("skip")), name.span)


def _add_group(
    blueprint: Blueprint, fields: dict[str, Node], damaged: set[str | int], report: list[Diagnostic]
) -> None:
    group = Group(_text(fields["group"]), fields["group"].span)
    # Folders that differ only in case are one folder on macOS and Windows.
    for other in blueprint.groups:
        if other.name.lower() == group.name.lower():
            report.append(_duplicate("group", group.name, group.span, other.span))
    group.backend = _backend(fields.get("terraform_backend"), report)
    group.providers = _providers(fields.get("terraform_providers"), report)
    blueprint.groups.append(group)
    for index, node in enumerate(items_of(fields["modules"])):
        module = _module(entries_of(node), group.name, report)
        module.damaged = index in damaged
        if module.id in blueprint.modules:
            report.append(_duplicate("module", module.id, module.span, blueprint.modules[module.id].span))
        else:
            blueprint.modules[module.id] = module
            group.modules.append(module)
    if group.packer and len(group.modules) > 1:
        message = f'the group "{group.name}" has a Packer module, so it can have no other'
        report.append(error("schema", message, group.span, help="give the Packer module a group of its own"))


def _duplicate(noun: str, name: str, again: Span, first: Span) -> Diagnostic:
    related = [first.label("first used here")]
    return error("duplicate-name", f'two {noun}s are named "{name}"', again, related=related, help="rename one")


def _module(fields: dict[str, Node], group: str, report: list[Diagnostic]) -> ModuleSpec:
    name, source, settings = fields["id"], fields["source"], fields.get("settings")
    module = ModuleSpec(_text(name), name.span, _text(source), source.span, group)
    module.packer = _text(fields.get("kind")) == "packer"
    module.use = [(_text(item), item.span) for item in items_of(fields.get("use")) if _text(item)]
    module.settings = _values(settings, report)
    module.written_settings = dict(module.settings)
    module.enabled = recognise(fields["enabled"], report) if "enabled" in fields else None
    former = fields.get("renamed_from")
    module.former_ids = {_text(n): n.span for n in ([former] if isinstance(former, Scalar) else items_of(former))}
    module.written_ignores = fields.get("reconfigure_ignores")
    module.keys = {key: settings.keys[key] for key in module.settings if isinstance(settings, Entries)}
    for node in items_of(fields.get("outputs")):
        details = entries_of(node) or {"name": node}
        if output := _text(details.get("name")):
            description, sensitive = _text(details.get("description")) or None, _flag(details.get("sensitive"))
            module.outputs.append(OutputSpec(output, details["name"].span, description, sensitive))
    return module
