"""What modules check themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Route
from blueprint_compiler.diagnostics import Severity, did_you_mean, listing
from blueprint_compiler.fleet import Module, Rejection, Setting

from .origins import parts
from .rule import Finding, rule

_MAX_TRIALS = 64  # of the items in one list or map
_MAX_SHOWN = 3


@rule("module-input-rejected", Severity.ERROR)
def module_input_rejected(module: Module) -> Iterator[Finding]:
    """A check in the module itself fails for these settings.

    bpc evaluates the `validation` and `precondition` blocks of every module, yours included, as far as the values are
    known, and runs the `validators` of its metadata.yaml. The message is the module's own. The value of a `sensitive`
    input is never shown. Where a more specific rule reports the mistake, this one is silent.
    """
    for rejection in module.rejections:
        given = [setting for setting in rejection.settings if setting.explicit]
        culprits = [part for setting in given[:_MAX_TRIALS] if (part := _culprit(rejection, setting))] or given
        choices = re.findall(r'"([\w.-]+)"', rejection.test.text)
        finding = _finding(module, rejection.message, culprits, [*rejection.settings, *_left_out(rejection, given)])
        if isinstance(finding.at, Setting) and finding.at.text:
            finding = finding._replace(help=did_you_mean(finding.at.text, choices))
        yield finding._replace(related=[*finding.related, rejection.condition.label("checked here")])
    if not module.interface.metadata.validators:
        return
    from .metadata_validators import failed_validators  # no built-in module has any

    for message, settings, severity in failed_validators(module):
        given = [setting for setting in settings if setting.explicit]
        yield _finding(module, message, given, settings)._replace(severity=severity)


@rule("module-deprecated", Severity.WARNING)
def module_deprecated(module: Module) -> Iterator[Finding]:
    """The module's metadata.yaml gives a `deprecation_date`, after which it may be removed."""
    metadata = module.interface.metadata
    if metadata.deprecation_date:
        advice = f"use {metadata.alternative_module} instead" if metadata.alternative_module else "plan to replace it"
        message = f"{module.spec.source} is deprecated, with the date {metadata.deprecation_date}"
        yield Finding(message, module.spec.source_span, help=advice)


def _finding(module: Module, complaint: str, culprits: list[Setting], about: list[Setting]) -> Finding:
    inputs = module.interface.inputs
    secret = {name for name in module.given if name in inputs and inputs[name].sensitive}
    for name in secret:
        for part in parts(module[name]):
            if part.value not in (None, "", hcl.UNKNOWN) and not isinstance(part.value, list | dict | bool):
                complaint = complaint.replace(hcl.to_string(part.value), "(sensitive)")
    shown = listing(
        setting.name if setting.route[0] in secret else _with_value(setting) for setting in culprits[:_MAX_SHOWN]
    )
    # Pointing at a secret would quote its line.
    places = [setting for setting in culprits[:_MAX_SHOWN] if setting.route[0] not in secret]
    message = f'"{module.id}" rejects {shown or "its settings"}: {" ".join(complaint.split())}'
    return Finding(message, places[0] if places else module.spec.span, [p.label() for p in places[1:]], about=about)


def _with_value(setting: Setting) -> str:
    if not setting.known or isinstance(setting.value, list | dict):
        return setting.name
    return f"{setting.name} = {hcl.format_expression(hcl.from_value(setting.value))[:100]}"


def _culprit(rejection: Rejection, setting: Setting) -> Setting | None:
    """The smallest part of a setting that decides the failure, found by making each part unknown in turn."""
    module, name = setting.module, str(setting.route[0])

    def matters(part: Setting) -> bool:
        return module.instance_with(name, blanked(setting.value, part.route[1:])).evaluate(rejection.test) is not False

    if not matters(setting):
        return None
    part = setting
    # A condition stops at the first item that fails, and names what it tests after what it depends on.
    while deciding := [item for item in list(part)[:_MAX_TRIALS] if item.explicit and matters(item)]:
        if isinstance(part.value, dict):
            deciding = [item for item in deciding if f".{item.route[-1]}" in rejection.test.text] or deciding
            if len(deciding) > 1 and f".{deciding[0].route[-1]}" not in rejection.test.text:
                break
            deciding.sort(key=lambda item: rejection.test.text.rfind(f".{item.route[-1]}"))
        part = deciding[-1]
    return part


def blanked(value: hcl.Value, route: Route) -> hcl.Value:
    """A copy in which one part is unknown."""
    if not route:
        return hcl.UNKNOWN
    copy = type(value)(value)
    copy[route[0]] = blanked(value[route[0]], route[1:])
    return copy


def _left_out(rejection: Rejection, given: list[Setting]) -> Iterator[Setting]:
    """The keys that the condition reads and the blueprint does not give, which may be there under a misspelling."""
    names = dict.fromkeys(re.findall(r"\.(\w+)", rejection.test.text))
    for part in (part for setting in given for part in parts(setting) if isinstance(part.value, dict)):
        yield from (part[name] for name in names if not part[name].explicit)
