import re

from blueprint_compiler import rules
from blueprint_compiler.rules.documentation import examples


def test_every_rule_has_a_failing_example_and_a_near_miss():
    assert {(case.rule, case.fails) for case in examples()} == {
        (name, fails) for name in rules.catalogue() for fails in (True, False)
    }


def test_ids_are_words_and_every_rule_is_explained():
    for entry in rules.catalogue().values():
        assert re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)+", entry.id)
        assert entry.summary.endswith("."), entry.id
