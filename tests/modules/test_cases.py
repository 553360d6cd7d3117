"""Every module against its cases, with real Terraform and providers. Run one with `-k MODULE`.

`cases/<module directory>.yaml` holds:

    base:          valid settings, as literal values
    data:          optional; what each data source returns, by `TYPE.NAME`
    accepted:      cases that must plan; together they set every input
    - name:
      settings:    replace the top-level settings of `base`; `files/NAME` is a file in `cases/files`
      outputs:     optional; values that outputs must have
      resources:   optional; planned attributes by resource address, or null where there must be no such resource
    rejected:      cases that must fail; together they trip every validation, precondition and postcondition
    - settings:
      message:     part of the error

Any case may have its own `data`. Expected maps may leave keys out. An internal module needs cases if it has conditions.
"""

from pathlib import Path

import pytest
import yaml

from tests.modules import sources
from tests.modules.planner import Call, plan

CASES = Path(__file__).parent / "cases"


def calls(cases, kind):
    return [
        Call(
            name=f"{kind} case {case.get('name') or case['message']!r}",
            settings=cases["base"] | case.get("settings", {}),
            data=cases.get("data", {}) | case.get("data", {}),
        )
        for case in cases.get(kind, [])
    ]


def differences(expected, actual, path):
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from differences(value, actual.get(key), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif expected != actual:
        yield f"{path} is {actual!r}, not {expected!r}"


def wrong_plans(cases, accepted):
    for case, call in zip(cases, accepted, strict=True):
        yield from differences(case.get("outputs", {}), call.outputs, f"{call.name}: outputs")
        yield from differences(case.get("resources", {}), call.resources, f"{call.name}: resources")


def wrong_rejections(cases, rejected):
    for case, call in zip(cases, rejected, strict=True):
        message = " ".join(case["message"].split())
        if not any(message in error.text for error in call.errors):
            yield f"{call.name} gave {[error.text for error in call.errors] or 'no error'}"
            continue
        for error in call.errors:
            if not error.condition and message not in error.text:
                yield f"{call.name} also broke an expression: {error.text}"


def untripped_conditions(module, rejected):
    tripped = {error.condition for call in rejected for error in call.errors if error.condition}
    for file, lines in sources.conditions(module):
        if not any((file, line) in tripped for line in lines):
            yield f"no case trips the condition at {file.name}:{lines.start}"


def unset_inputs(module, accepted):
    for variable in sources.blocks(module, "variable"):
        [name] = variable.labels
        removed = any(rule["condition"] == f"${{var.{name} == null}}" for rule in variable.body.get("validation", []))
        if not removed and all(call.settings.get(name) is None for call in accepted):
            yield f"no accepted case sets {name}"


def needs_cases(module):
    if module.parent.name != "internal" or (CASES / f"{module.name}.yaml").exists():
        return True
    return any("error_message" in file.read_text() for file in sources.files(module))


@pytest.mark.parametrize("module", list(filter(needs_cases, sources.DIRECTORIES)), ids=lambda module: module.name)
def test_module(module, tmp_path):
    file = CASES / f"{module.name}.yaml"
    assert file.exists(), f"write {file}, as the top of this file describes"
    cases = yaml.safe_load(file.read_text())
    accepted, rejected = calls(cases, "accepted"), calls(cases, "rejected")

    strays = plan(module, {"accepted": accepted, "rejected": rejected}, tmp_path)

    problems = [error.text for error in strays]
    problems += [f"{call.name}: {error.text}" for call in accepted for error in call.errors]
    if not problems:  # otherwise the rejected cases were not planned
        problems += wrong_plans(cases["accepted"], accepted)
        problems += wrong_rejections(cases.get("rejected", []), rejected)
        problems += untripped_conditions(module, rejected)
    problems += unset_inputs(module, accepted)
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def test_every_file_of_cases_belongs_to_a_module():
    assert {file.stem for file in CASES.glob("*.yaml")} <= {module.name for module in sources.DIRECTORIES}
