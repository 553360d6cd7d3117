import pytest

from blueprint_compiler.hcl import ANY, UNKNOWN, ConversionError, HclSyntaxError, convert, parse_type

POOLS = """list(object({
  name = string
  size = optional(number, 1)
  disk = optional(object({ kind = optional(string, "ssd") }), {})
}))"""


@pytest.mark.parametrize(
    "text",
    ["any", "set(map(bool))", "tuple([string, number])", "object({})", "object({ a = optional(list(string), []) })"],
)
def test_a_type_prints_as_it_is_written(text):
    assert str(parse_type(text)) == text


def test_the_parts_of_a_type():
    pool = parse_type(POOLS).element
    assert (pool.kind, pool.attributes["name"].kind) == ("object", "string")
    assert pool.optional == {"size": 1, "disk": {"kind": "ssd"}}
    assert parse_type("list") == parse_type("list(any)") != parse_type("map")
    assert parse_type("map").element is ANY


@pytest.mark.parametrize(
    "text", ["str", "list(string, bool)", "optional(string)", "object([])", 'object({ a = optional(number, "x") })']
)
def test_what_is_not_a_type(text):
    with pytest.raises(HclSyntaxError):
        parse_type(text)


def test_conversion_fills_defaults_drops_surplus_and_passes_unknowns():
    given = [{"name": 7, "size": None, "surplus": 1}, {"name": UNKNOWN, "size": "2", "disk": UNKNOWN}, None]
    assert convert(given, parse_type(POOLS)) == [
        {"name": "7", "size": 1, "disk": {"kind": "ssd"}},
        {"name": UNKNOWN, "size": 2, "disk": UNKNOWN},
        None,
    ]


@pytest.mark.parametrize(
    ("value", "type_", "path", "message"),
    [
        ([{"name": "a", "size": "abc"}], POOLS, (0, "size"), 'must be a number, not the string "abc"'),
        ([{"name": "a"}, {}], POOLS, (1,), 'needs the attribute "name"'),
        ("a", "list(string)", (), 'must be a list, not the string "a"'),
        ({"a": "yes"}, "map(bool)", ("a",), 'must be true or false, not the string "yes"'),
        ({"a": 1, "b": []}, "map(any)", (), "must have elements that are all of one type"),
        ([1], "tuple([number, number])", (), "must have exactly 2 elements, not 1"),
        ("1e999999999", "number", (), "is too long: a number may have at most 1,000 digits"),
    ],
)
def test_a_failed_conversion_says_where_and_why(value, type_, path, message):
    with pytest.raises(ConversionError) as caught:
        convert(value, parse_type(type_))
    assert (caught.value.path, caught.value.message) == (path, message)
