import hcl2
import pytest

from blueprint_compiler.hcl import (
    Call,
    GetAttr,
    HclSyntaxError,
    Index,
    Literal,
    ObjectExpr,
    Reference,
    Template,
    TupleExpr,
    Variable,
    as_reference,
    format_expression,
    parse_expression,
    parse_prefix,
    parse_template,
    references,
    rewrite,
    walk,
)
from tests.support.tools import ROOT


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("var.n-1", GetAttr(Variable("var"), "n-1")),
        ('a["b"].0', Index(Index(Variable("a"), Literal("b")), Literal(0))),
        ("f(\n  -1, # one\n  /* two */ null,\n)", Call("f", (Literal(-1), Literal(None)))),
        ("provider::google::region_from_zone(z)", Call("provider::google::region_from_zone", (Variable("z"),))),
        ("[true,]", TupleExpr((Literal(True),))),
        ("{\n a = b // c\n (d) : 1,\n}", ObjectExpr(((Literal("a"), Variable("b")), (Variable("d"), Literal(1))))),
        ("{ a = b /* \n */ .c }", ObjectExpr(((Literal("a"), GetAttr(Variable("b"), "c")),))),
        ('"$${a}\\n"', Literal("${a}\n")),
        ('"a${\n b\n}"', Template((Literal("a"), Variable("b")))),
        ("<<-EOT\n    a\n\n      b\n  EOT", Literal("a\n\n  b\n")),
        ("{\n a = <<EOT\nx\nEOT\n b = 1\n}", ObjectExpr(((Literal("a"), Literal("x\n")), (Literal("b"), Literal(1))))),
        ("a\n  .b", GetAttr(Variable("a"), "b")),
    ],
)
def test_trees(text, tree):
    assert parse_expression(text) == tree
    assert hash(parse_expression(text)) == hash(tree)


def test_one_is_not_true():
    assert Literal(1) != Literal(True)


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        ("", "expected an expression, found the end of the text", ""),
        ("a b", 'expected an operator or the end of the expression, found "b"', "b"),
        ("'a'", "strings take double quotes", "'"),
        ("[1 2]", 'expected "," or "]"', "2"),
        ("{ a = 1 b = 2 }", 'expected ",", a new line or "}"', "b"),
        ("{ a =\n1 }", "found the end of the line", "\n"),
        ("a ? b", 'expected ":"', ""),
        ("f(a..., b)", 'expected "," or ")"', ","),
        ('x + "abc', "no closing quote", '"abc'),
        ('"a\\d"', "is not an escape sequence", "\\d"),
        ('"\\ud800"', "is not an escape sequence", "\\ud800"),
        ('"${HOME:-/root}"', 'write "$${"', ":"),
        ('"%{if a}b"', "%{if} has no %{endif}", "%{if a}"),
        ('"%{endfor}"', "nothing to close", "%{endfor}"),
        ('"%{for a in b}%{else}"', "expected %{endfor}, found %{else}", "%{else}"),
        ("<<EOT\na\n", 'no closing line "EOT"', "<<EOT"),
        ("1 /* a", "never closed", "/*"),
    ],
)
def test_syntax_errors_point_at_their_cause(text, message, place):
    with pytest.raises(HclSyntaxError) as caught:
        parse_expression(text)
    assert message in caught.value.message
    assert text[caught.value.start : caught.value.end] == place


@pytest.mark.parametrize("rest", [")", ') "unclosed', ") /* ${", ")(1)", "'s"])
def test_a_prefix_ignores_what_follows(rest):
    text = f'x $(upper("a)")  {rest}'
    expr, end = parse_prefix(text, 4)
    assert expr == Call("upper", (Literal("a)"),))
    assert (text[expr.start : expr.end], text[end:]) == ('upper("a)")', rest)


def test_references_are_free_constant_traversals():
    text = '[for v in v.list : "${v.a}${module.m.out[0]["k"][var.i].z}%{for w in w}${w}%{endfor}" if local.x[*].y]'
    found = [(ref.root, ref.path, text[ref.start : ref.end]) for ref in references(parse_expression(text))]
    assert found == [
        ("v", ("list",), "v.list"),
        ("module", ("m", "out", 0, "k"), 'module.m.out[0]["k"]'),
        ("var", ("i",), "var.i"),
        ("w", (), "w"),
        ("local", ("x",), "local.x"),
    ]


def test_as_reference_wants_the_whole_expression():
    assert as_reference(parse_expression("a.b[1]")) == Reference("a", ("b", 1), 0, 6)
    assert [as_reference(parse_expression(text)) for text in ("a[b]", "a[true]", "a[*]", "f().a")] == [None] * 4


def test_walk_goes_in_source_order():
    nodes = walk(parse_expression("f(a ? b : c, { (d) = -e })"))
    assert [node.name for node in nodes if isinstance(node, Variable)] == list("abcde")


def test_rewrite_reaches_every_kind_of_node_and_knows_what_is_bound():
    def rename(node, bound):
        return GetAttr(node, "x") if node == Variable("a") and "a" not in bound else None

    text = (
        "[f(@...), -@ + @[@], @[*].b[@], { (@) = @ ? @ : @ }, [for a in @ : a if a], { for b in @ : @ => @... if @ }, "
        '"%{if @}${@}%{else}${@}%{endif}%{for a in @}${a}%{endfor}"]'
    )
    assert format_expression(rewrite(parse_expression(text.replace("@", "a")), rename)) == text.replace("@", "a.x")


def test_every_expression_in_the_modules_parses():
    count = 0
    for path in ROOT.glob("modules/**/*.tf"):
        if ".terraform" in path.parts:
            continue
        text = path.read_text()
        for attribute in hcl2.parses_to_tree(text).find_data("attribute"):
            source = text[attribute.meta.start_pos : attribute.meta.end_pos].partition("=")[2]
            expr = parse_expression(source)
            assert parse_expression(format_expression(expr)) == expr, path
            count += 1
    assert count > 100


def test_a_template_file_keeps_quotes_and_backslashes():
    assert parse_template('a: "\\n" $${b}\n') == Literal('a: "\\n" ${b}\n')
