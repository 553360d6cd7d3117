from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blueprint_compiler.blueprint.nodes import fold, plain
from blueprint_compiler.blueprint.yaml_reader import read_documents
from blueprint_compiler.diagnostics import Source


def read(text, **how):
    report = []
    return read_documents(Source("f.yaml", text), report, **how), report


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(word, word) for word in ("yes", "no", "on", "off", "y", "1:30", "1.2.3", "2x2", "=", "2026-01-01", "1e999")],
        *[("True", True), ("FALSE", False), ("~", None), ("", None), ("NULL", None)],
        *[("0755", 493), ("0o17", 15), ("0x1F", 31), ("0b11", 3), ("1_000", 1000), ("089", 89), ("-0x10", -16)],
        *[("1e3", 1000), ("12e03", 12000), (".5", Fraction(1, 2)), ("5.", 5), ("1.10", Fraction(11, 10))],
        *[("9007199254740993", 9007199254740993), ("'007'", "007"), ("!!str 5", "5"), ("!other 5", 5)],
        ("!!binary aGk=", "hi"),
    ],
)
def test_scalars_are_typed_as_toolkit_types_them(text, value):
    [document], report = read(f"a: {text}")
    found = fold(document, lambda leaf: leaf.value)["a"]
    assert (found, type(found), report) == (value, type(value), [])


def test_keys_keep_their_text():
    assert plain(read("010: a\ntrue: b\n~: c")[0][0]) == {"010": "a", "true": "b"}


def test_own_keys_win_a_merge_and_then_earlier_sources():
    [document], _ = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}")
    assert plain(document)["c"] == {"x": 3, "y": 1, "z": 2}


def test_a_null_item_is_dropped_with_a_warning():
    [document], [finding] = read("[a, null, b]")
    assert (plain(document), finding.rule, finding.at.span.column) == (["a", "b"], "null-item-dropped", 5)


def test_kubernetes_reads_the_same_text_differently():
    assert plain(read("[yes, null]", kubernetes=True)[0][0]) == [True, None]


def test_both_halves_of_a_duplicate_key_are_shown():
    _, [finding] = read("a: 1\nb: 2\na: 3")
    assert (finding.rule, finding.at.span.line, finding.related[0].span.line) == ("duplicate-key", 3, 1)


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("a:\n\tb: 1", "tabs", 2),
        ("a: 1\n<<<<<<< HEAD\nb: 2", "merge conflict", 2),
        ("a: *b", "no anchor", 1),
        ("a: {{ b }}", "cannot be a key", 1),
        ("a: 1\nb: \x07", "U+0007", 2),
        ("a: [1\nb: 2", "not valid YAML", 2),
    ],
)
def test_a_syntax_error_names_its_cause(text, cause, line):
    documents, [finding] = read(text)
    assert (documents, finding.at.span.line) == (None, line)
    assert cause in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "[\n" * 100_000,
        "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30)),
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [[[*a{n - 1}]]]\n" for n in range(1, 2000)),
    ],
    ids=["nesting", "aliases", "nesting through aliases"],
)
def test_limits(text):
    documents, report = read(text)
    assert (documents, [finding.rule for finding in report]) == (None, ["limit-exceeded"])


@given(st.lists(st.sampled_from([*"[]{}:,-?&*!|>'\"#%@ \n\t", "a", "<<", "!!binary ", "1", "---", "\u201c", ": "])))
def test_any_text_gives_documents_or_an_error(pieces):
    documents, report = read("".join(pieces))
    assert documents is not None or report[-1].severity == "error"
