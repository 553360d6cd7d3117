import json
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blueprint_compiler.hcl import (
    GetAttr,
    Literal,
    Scope,
    Template,
    Variable,
    escape_template,
    evaluate,
    format_attributes,
    format_expression,
    from_value,
    is_identifier,
    parse_expression,
    parse_template,
    quote,
)
from tests.hcl import strategies
from tests.hcl.console import ask_terraform, sample, terraform

TABLE = [
    line
    for line in Path(__file__).with_name("expressions.txt").read_text().splitlines()
    if line and not line.startswith("#")
]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | strategies.awkward_text | st.just("long " * 12),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(strategies.awkward_text, inner, max_size=4),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("((a)) + (b*c)", "a + b * c"),
        ("(a+b)*c - (d - e)", "(a + b) * c - (d - e)"),
        ("(a?b:c)?d:(e?f:g)", "(a ? b : c) ? d : e ? f : g"),
        ("!(a&&b)||-(-c)>(-1)", "!(a && b) || -(-c) > -1"),
        ("(a[*].b)[0]", "(a[*].b)[0]"),
        ("a.*.b[0]", "a.*.b[0]"),
        ('{"a"=1,"b c"=2,"for"=3,(d)=4,"${e}"=5}', '{ a = 1, "b c" = 2, "for" = 3, (d) = 4, "${e}" = 5 }'),
        ("[(for)]", "[(for)]"),
        ("<<E\n$${a} ${b}\nE", '"$${a} ${b}\\n"'),
    ],
)
def test_spelling(text, printed):
    assert format_expression(parse_expression(text)) == printed


def test_built_nodes():
    assert format_expression(Literal({"a": [Fraction(1, 4), Fraction(1, 3)]})) == "{ a = [0.25, 1 / 3] }"
    assert format_expression(GetAttr(Variable("a"), "b c")) == 'a["b c"]'
    assert [is_identifier(text) for text in ("a-1", "_", "", "-a", "1a", "a.b")] == [True, True] + [False] * 4


def test_printed_expressions_parse_to_the_same_tree():
    trees = [*map(parse_expression, TABLE + sample(strategies.expressions(), 300))]
    trees += map(parse_template, sample(strategies.templates, 200))
    assert [tree for tree in trees if parse_expression(format_expression(tree)) != tree] == []


@given(values)
def test_printed_values_evaluate_to_themselves(value):
    assert evaluate(parse_expression(format_expression(from_value(value))), Scope({})) == value


def test_text_reaches_terraform_unchanged(tmp_path):
    texts = sample(strategies.awkward_text, 400)
    around = [format_expression(Template((Literal(text), Literal(1), Literal(text)))) for text in texts]
    assert ask_terraform(tmp_path, [*map(quote, texts), *around]) == texts + [f"{text}1{text}" for text in texts]


def test_text_in_json_configuration_reaches_terraform_unchanged(tmp_path):
    texts = sample(strategies.awkward_text, 400)
    escaped = [escape_template(text) + '${"1"}' + escape_template(text) for text in texts]
    (tmp_path / "texts.tf.json").write_text(json.dumps({"locals": {"texts": escaped}}))
    assert ask_terraform(tmp_path, ["local.texts"]) == [[f"{text}1{text}" for text in texts]]


def test_attributes_align_in_runs_and_break_when_long():
    long = {"name": "n" * 60, "zone_list": ["z" * 40]}
    pairs = [("a", Literal(1)), ("bcd", Literal([1])), ("settings", Literal(long)), ("e", parse_expression('"${x}"'))]
    assert format_attributes(pairs, 2) == [
        "  a   = 1",
        "  bcd = [1]",
        "  settings = {",
        f'    name      = "{"n" * 60}"',
        f'    zone_list = ["{"z" * 40}"]',
        "  }",
        "  e = x",
    ]


def test_attributes_satisfy_terraform_fmt(tmp_path):
    trees = [*map(parse_expression, TABLE + sample(strategies.expressions(), 300))]
    trees += [*map(parse_template, sample(strategies.templates, 100)), *map(from_value, sample(values, 150))]
    lines = format_attributes([(f"a{number**2}", tree) for number, tree in enumerate(trees)], 2)
    (tmp_path / "main.tf").write_text("\n".join(["locals {", *lines, "}\n"]))
    done = terraform(tmp_path, "fmt", "-no-color", "-", stdin=(tmp_path / "main.tf").read_text())
    assert done.returncode == 0, done.stderr
    assert [
        (ours, theirs) for ours, theirs in zip(lines, done.stdout.split("\n")[1:], strict=False) if ours != theirs
    ] == []
    assert terraform(tmp_path, "fmt", "-check").returncode == 0
