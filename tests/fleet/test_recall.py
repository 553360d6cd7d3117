"""A recalled value is the one that evaluating the code again would give."""

import pytest

from blueprint_compiler import Options, compile_blueprint, hcl
from blueprint_compiler.fleet import recall
from blueprint_compiler.fleet.folding import Instance
from blueprint_compiler.fleet.resources import arguments_of
from blueprint_compiler.hcl.values import ListValue, SetValue
from blueprint_compiler.library import Code, builtin_of_kind
from tests.support.blueprints import IRONWOOD

OFTEN = 3  # the first value is not kept, so the third is the first that can be recalled


@pytest.fixture(autouse=True)
def _nothing_remembered(monkeypatch):
    monkeypatch.setattr(recall, "_paths", {})


def value_of(text, files=None, names=None, **given):
    instance = Instance(builtin_of_kind("vpc"), given, (files or {}).get, recall=True)
    return instance.evaluate_with(Code(text, "main.tf", 1), names or {})


def test_code_is_not_evaluated_again_for_a_change_that_it_does_not_read(monkeypatch):
    for _ in range(OFTEN):
        value_of("var.on ? var.a : 0", on=True, a=1, b=1)
    monkeypatch.delattr(hcl, "evaluate_with_cost")
    assert value_of("var.on ? var.a : 0", on=True, a=1, b=2) == 1


def test_values_that_python_takes_for_equal_are_told_apart():
    values = [
        1,
        True,
        "1",
        0,
        False,
        "",
        None,
        hcl.UNKNOWN,
        [],
        {},
        SetValue(),
        [1],
        [True],
        ListValue([1]),
        SetValue([1]),
    ]
    for value in values * OFTEN:
        found = value_of("var.a", a=value)
        assert (type(found), repr(found)) == (type(value), repr(value))


def test_a_file_is_read_again():
    for text in [*["old"] * OFTEN, "new"]:
        assert value_of('file("staged")', {"staged": text}) == text
    assert value_of('file("staged")') is hcl.UNKNOWN


def test_each_round_has_its_own_value():
    for index in [0, 1] * OFTEN:
        assert value_of("count.index + var.a", names={"count": {"index": index}}, a=10) == 10 + index


def test_a_recalled_value_takes_as_much_from_the_budget():
    loop = "[for n in range(var.a) : n]"
    for _ in range(OFTEN):
        value_of(loop, a=200)
    with pytest.raises(hcl.BudgetExhausted), hcl.budget(200):
        value_of(loop, a=200)


def test_what_is_kept_is_bounded():
    for number in range(2000):
        value_of("var.a", a=f"name-{number}")
    [by_value] = recall._paths["var.a"].answers.values()
    assert 0 < len(by_value.answers) < 200


def test_whole_modules_come_out_the_same_with_and_without_it():
    def outcome(module, given, *, recalling):
        instance = Instance(module.interface, given, lambda _: None, recall=recalling)
        outputs = [instance.output(name) for name in module.interface.outputs]
        return repr((outputs, list(instance.failures(trust_defaults=True)), list(arguments_of(instance))))

    for module in compile_blueprint(IRONWOOD, Options(validation_level="IGNORE")).fleet.modules.values():
        blanked = [module.given | {name: None} for name in module.spec.keys]
        for given in (module.given, module.given, *blanked, module.given):
            assert outcome(module, given, recalling=True) == outcome(module, given, recalling=False)
