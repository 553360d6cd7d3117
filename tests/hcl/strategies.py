"""Generators of expression, template and type text.

They are driven by a seed that Hypothesis draws, which is many times cheaper than a draw for every node.
"""

import random

from hypothesis import strategies as st


def _seeded(generate):
    return st.integers(0, 2**64).map(lambda seed: generate(random.Random(seed)))


_ATOMS = {
    "N": ["0", "1", "2", "3", "-7", "10", "0.5", "2.25", '"4"'],
    "S": ['""', '"a"', '"b"', '"a,b"', '" A b "', '"1"', '"true"', '"é\\n"', '"$${x}"'],
    "B": ["true", "false"],
    "L": ["[]", '["a"]', '["b", "a", "b"]', "[1, 2]"],
    "M": ["{}", "{ a = 1 }", '{ a = "x", b = "y" }'],
}
# «X» stands for an expression of kind X: number, string, bool, list, map, or P for any primitive.
_FORMS = {
    "N": """«N» + «N»; «N» - «N»; «N» * «N»; («N») / 4; («N») % 3; -(«N»); («N»); length(«L»); length(«S»); length(«M»);
        max(«N», «N»); ceil(«N»); floor(«N»); abs(«N»); sum([«N», «N»]); tonumber(«N»); («B» ? «N» : «N»)""",
    "S": """"x${«P»}"; "${«P»} ${~«P»}"; "%{if «B»}a%{else}${«P»}%{endif}"; "%{for v in «L»}${v} %{~endfor}";
        upper(«S»); title(«S»); trimspace(«S»); join(«S», «L»); replace(«S», «S», «S»); substr(«S», «N», «N»);
        format("%s|%4v", «P», «P»); jsonencode(«L»); yamlencode(«M»); tostring(«P»); coalesce(«S», «P», "z");
        try(«L»[«N»], «S»); lookup(«M», «S», «S»); element(«L», «N»); («B» ? «P» : "s")""",
    "B": """(«N» < «N»); («N» >= «N»); («P» == «P»); («L» != ["a"]); («L» == tolist(["a"]));
        («M» == { a = 1 }); «B» && «B»; «B» || «B»; !(«B»);
        can(«M».a); can(«L»[1]); contains(«L», «P»); startswith(«S», «S»); alltrue([«B», «B»])""",
    "L": """[«P», «P»]; [«S»]; concat(«L», «L»); distinct(«L»); compact(«L»); sort(«L»); reverse(«L»); tolist(«L»);
        toset(«L»); keys(«M»); values(«M»); split(«S», «S»); flatten([«L», «P»]); setunion(«L», «L»); «L»[*];
        [for k, v in «L» : "${k}${v}" if «B»]; [for k, v in «M» : k]; («B» ? «L» : «L»); range(«N» % 5)""",
    "M": """{ a = «P», b = «P» }; { («S») = «P» }; merge(«M», «M»); tomap(«M»); { for v in «L» : v => «P» };
        zipmap(["a", "c"], [«P», «P»]); («B» ? «M» : «M»)""",
}


def _expression(rng, kind, depth, later):
    if kind == "P":
        kind = rng.choice("NSSB")
    if rng.random() < later:
        return "terraform_data.x.output"
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(_ATOMS[kind])
    first, *holes = rng.choice(_FORMS[kind].split(";")).strip().split("«")
    return first + "".join(_expression(rng, hole[0], depth - 1, later) + hole[2:] for hole in holes)


def expressions(later=0.0):
    """`later` is the share of unknown operands."""
    return _seeded(lambda rng: _expression(rng, rng.choice("NSBLM"), rng.randint(1, 3), later))


_TEXT = [
    "a",
    "b ",
    " ",
    "  ",
    "\t",
    "\n",
    "\n",
    "\n  ",
    " \n",
    "\r\n",
    "$${x}",
    "%%{x}",
    "$ ",
    "%d",
    '"',
    "\\",
    "é",
    "}",
]


def _template(rng, depth=2):
    def tag(opener, inside):
        return opener + rng.choice(["", " ", "~", "~ "]) + inside + rng.choice(["", " ", "~", " ~"]) + "}"

    parts = []
    for _ in range(rng.randint(0, 6)):
        choice = rng.random()
        if choice < 0.65:
            parts.append(rng.choice(_TEXT))
        elif choice < 0.8 or depth == 0:
            parts.append(tag("${", rng.choice(["1", '" x "', '"}"', "\ntrue\n"])))
        elif choice < 0.9:
            parts += [tag("%{", f"if {rng.choice(['true', 'false'])}"), _template(rng, depth - 1)]
            parts += [tag("%{", "else"), _template(rng, depth - 1)] * rng.randint(0, 1) + [tag("%{", "endif")]
        else:
            parts += [tag("%{", "for v in [1, 2]"), _template(rng, depth - 1), tag("%{", "endfor")]
    return "".join(parts)


def _type(rng, depth):
    """A type, and a generator of values that mostly fit it."""
    kind = rng.choice(["string", "number", "bool", "any"] + ["list", "set", "map", "tuple", "object"] * 2 * bool(depth))
    inner, fit = _type(rng, depth - 1) if kind not in ("string", "number", "bool", "any") else ("", None)
    if kind in ("list", "set"):
        text, make = f"{kind}({inner})", lambda: f"[{', '.join(fit() for _ in range(rng.randint(0, 3)))}]"
    elif kind == "map":
        text, make = f"map({inner})", lambda: f"{{ a = {fit()}, b = {fit()} }}"
    elif kind == "tuple":
        text, make = f"tuple([{inner}, string])", lambda: f"[{fit()}, 1]"
    elif kind == "object":
        text = f"object({{ a = {inner}, b = optional(string), c = optional(number, 3) }})"
        make = lambda: f"{{ a = {fit()}, {rng.choice('bcd')} = {rng.choice(['1', 'null'])} }}"  # noqa: E731
    else:
        atoms = _ATOMS[{"number": "N", "bool": "B"}.get(kind) or rng.choice("NSB" if kind == "string" else "NSBLM")]
        text, make = kind, lambda: rng.choice(atoms)
    return text, lambda: make() if rng.random() < 0.9 else rng.choice(["null", "1", '"a"', "true", "[]", "{}"])


def _conversion(rng):
    text, fit = _type(rng, 3)
    return fit(), text


def _pattern(rng, depth=2):
    parts = []
    for _ in range(rng.randint(1, 3)):
        atom = rng.choice(["a", "b", "ab", ".", "[ab]", "[^a]", "\\\\d", "\\\\w", "(", "(", "(?:"])
        if atom.startswith("("):
            atom += (_pattern(rng, depth - 1) if depth else "c") + ")"
        parts.append(
            atom + rng.choice(["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}", "$", "|", "\\\\b"])
        )
    return rng.choice(["", "", "", "^"]) + "".join(parts)


templates = _seeded(_template)
conversions = _seeded(_conversion)
searches = _seeded(
    lambda rng: f'regexall("{_pattern(rng)}", "{"".join(rng.choices("aaabbc1 ", k=rng.randint(0, 8)))}")'
)
awkward_text = st.lists(st.sampled_from([*'$$%{}~"\\\n\r\t aé#\0\x7f\u2028😀', "${", "%{", "for"]), max_size=6).map(
    "".join
)
