"""What Terraform and its providers refuse."""

import ipaddress
import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Severity, did_you_mean, listing
from blueprint_compiler.fleet import Module, Setting
from blueprint_compiler.fleet.folding import Instance
from blueprint_compiler.fleet.resources import Argument, Wanted, arguments_of
from blueprint_compiler.kube.names import DNS_SUBDOMAIN

from .rejections import blanked
from .rule import Finding, rule

CHECKS_FILE = Path(__file__).with_suffix(".json")  # written by scripts/provider_checks.py

_MOST_TRIALS = 200
_BY_CHANCE = 2  # so many characters may be in two values that have nothing to do with each other
_USUAL_CEILING = 1024  # Terraform's limit on range()
_PATTERNS = {"duration": r"(?:[0-9.]+(?:ns|us|ms|s|m|h))+|0", "Kubernetes name": DNS_SUBDOMAIN}


class _Refusal(NamedTuple):
    where: str  # the argument, or the place in the module's code
    complaint: str  # with the setting as its subject
    help: str | None = None
    value: str = ""  # the one that is refused


@rule("terraform-refuses", Severity.ERROR)
def terraform_refuses(module: Module) -> Iterator[Finding]:
    """A value of a built-in module's setting would fail `terraform validate` or `terraform plan`.

    bpc works out the arguments that the module gives its resources, and compares them with what the provider demands:
    required fields, enums, patterns and ranges. It also reports a blank where the module's code needs a value.
    """
    if not module.spec.built_in or module.spec.damaged or module.rejections:
        return
    unusual = [name for name, value in module.written.items() if _is_unusual(value) and not _is_routine(module, name)]
    wanted = Wanted.reading(module.spec.interface, tuple(unusual), _checked_paths())
    trials = iter(range(_MOST_TRIALS))
    for refusal in dict.fromkeys(_refusals(module.instance, wanted)):
        culprits = (_culprit(module[name], refusal, wanted, trials) for name in _likeliest_first(module, refusal))
        if setting := next(filter(None, culprits), None):
            others = [module[name] for name in module.given if _overlap(module[name].value, refusal) > _BY_CHANCE]
            yield Finding(f"{setting.name} {refusal.complaint}", setting, help=refusal.help, about=tuple(others))
        else:
            yield Finding(f'in "{module.id}", {refusal.where} {refusal.complaint}', module.spec.span, help=refusal.help)


def _is_unusual(value: hcl.Value) -> bool:
    """Blanks and odd numbers are what makes a module's code fail.

    Of the code that reads none, only checked arguments are worked out.
    """
    if isinstance(value, list | dict):
        return not value or any(map(_is_unusual, value.values() if isinstance(value, dict) else value))
    if type(value) in (int, Fraction):
        return not (isinstance(value, int) and 0 < value <= _USUAL_CEILING)
    return value is None or value == ""


def _is_routine(module: Module, name: str) -> bool:
    """Whether a setting's blanks only repeat defaults, or are what `use` takes from bpc's own modules."""
    declared, value = module.spec.interface.inputs.get(name), module.written[name]
    if declared and not declared.required and value == declared.default:
        return True
    if declared and isinstance(value, dict):
        given = [part for key, part in value.items() if part is not None or key not in declared.type.optional]
        if given and not _is_unusual(given):
            return True
    sources = module.sources(name) if name not in module.spec.keys else []
    return bool(sources) and all(source.spec.built_in for source in sources)


def _likeliest_first(module: Module, refusal: _Refusal) -> list[str]:
    """A setting that only decides how many resources there are also matters to a refusal, and must not be blamed.

    So those that show in the refused value come first, and then what the user wrote in the module.
    """
    return sorted(
        module.given,
        key=lambda name: (
            -_overlap(module[name].value, refusal),
            not _is_unusual(module.written.get(name, 1)),
            name not in module.spec.keys,
        ),
    )


def _overlap(value: hcl.Value, refusal: _Refusal) -> int:
    """How many characters of the refused value come from one part of this one."""
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return max((_overlap(part, refusal) for part in parts), default=0)
    if isinstance(value, str):
        return len(value) if value in refusal.value else 0
    return len(refusal.value) if isinstance(value, int | Fraction) and hcl.to_string(value) == refusal.value else 0


def _culprit(setting: Setting, refusal: _Refusal, wanted: Wanted, trials: Iterator[int]) -> Setting | None:
    """The smallest part of a setting without which there is no refusal, found by making each part unknown in turn."""
    module, name = setting.module, str(setting.route[0])

    def matters(part: Setting) -> bool:
        if next(trials, None) is None:
            return False
        instance = module.instance_with(name, blanked(module[name].value, part.route[1:]))
        return refusal not in _refusals(instance, wanted)

    if not matters(setting):
        return None
    while deciding := [part for part in setting if matters(part)]:
        setting = min(
            deciding,
            key=lambda part: (
                -_overlap(part.value, refusal),
                str(part.route[-1]) not in refusal.where,
                not _is_unusual(part.value),
            ),
        )
    return setting


@cache
def _checks() -> dict[str, dict[str, Any]]:
    return dict(json.loads(CHECKS_FILE.read_bytes()))


@cache
def _checked_paths() -> frozenset[str]:
    """The arguments of Google's resources that can be wrong without being blank, and the blocks that hold them."""
    paths = (path for path, check in _checks().items() if "google" in path and check.keys() != {"required"})
    return frozenset(path.rsplit(".", depth)[0] for path in paths for depth in range(path.count(".") + 1))


def _refusals(instance: Instance, wanted: Wanted) -> Iterator[_Refusal]:
    checks = _checks()
    for argument in arguments_of(instance, wanted):
        if argument.error:
            yield _Refusal(
                argument.path, f"makes the module fail: {argument.error}", "give it a value, or leave it out"
            )
        elif argument.value is not hcl.UNKNOWN and (argument.path in checks or isinstance(argument.value, list)):
            yield from _refusals_of(argument, checks.get(argument.path, {}))


def _refusals_of(argument: Argument, check: Mapping[str, Any]) -> Iterator[_Refusal]:
    where, listed = argument.path, isinstance(argument.value, list)
    for value in argument.value if listed else [argument.value]:
        if value is None and (listed or check.get("required")):
            yield _Refusal(where, f"needs a value, for {where}", "fill it in, or remove it")
        elif isinstance(value, str) and (value or not check.get("may_be_empty")):
            if fault := _text_fault(value, check):
                yield _Refusal(where, f'gives "{value[:80]}" to {where}, which {fault[0]}', fault[1], value)
        elif type(value) in (int, Fraction):
            low, high = check.get("least", value), check.get("most", value)
            if not low <= value <= high or (check.get("whole") and value != int(value)):
                bounds = [
                    f"{word} {check[key]:,}"
                    for word, key in (("at least", "least"), ("at most", "most"))
                    if key in check
                ]
                wanted = listing([*(["a whole number"] if check.get("whole") else []), *bounds])
                shown = hcl.to_string(value)
                yield _Refusal(where, f"gives {shown} to {where}, which takes {wanted}", value=shown)


def _text_fault(text: str, check: Mapping[str, Any]) -> tuple[str, str | None] | None:
    """What the argument takes instead, and advice."""
    if "one_of" in check and text not in check["one_of"]:
        words = list(filter(None, check["one_of"]))
        return f"takes only {listing(words, 'or')}", did_you_mean(text, words)
    if "pattern" in check and not re.search(check["pattern"], text, re.ASCII):
        return f"must match {check['pattern']}", None
    low, high = check.get("length", (0, None))
    if not low <= len(text) <= (high or len(text)):
        return f"takes from {low} to {high:,} characters" if high else "cannot be empty", None
    form = check.get("form")
    if form in ("network", "range"):
        try:
            network = ipaddress.ip_network(text if "/" in text else "", strict=False)
        except ValueError:
            return "takes a range of addresses", "write it as 10.0.0.0/16, or one address as 203.0.113.7/32"
        if form == "network" and str(network) != text:
            return "takes a range without host bits", f"write {network}, or {text.partition('/')[0]}/32 for one address"
    elif form == "time" and not _is_time(text):
        return "takes a time", 'write it as "2026-01-31T00:00:00Z"'
    elif form in _PATTERNS and not re.fullmatch(_PATTERNS[form], text, re.ASCII):
        return f"takes a {form}", None
    return None


def _is_time(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is not None and "T" in text
    except ValueError:
        return False
