"""Syntax tree to text that parses to an equal tree and that `terraform fmt` leaves alone."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Final

from blueprint_compiler.hcl.lexer import is_identifier
from blueprint_compiler.hcl.nodes import (
    PRECEDENCE,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    ObjectExpr,
    Operation,
    Splat,
    SplatItem,
    Template,
    TemplateFor,
    TemplateIf,
    TupleExpr,
    Unary,
    Variable,
)
from blueprint_compiler.hcl.numbers import decimal_places
from blueprint_compiler.hcl.values import UNKNOWN, Value, to_string

LINE_WIDTH: Final = 100

_UNARY: Final = max(PRECEDENCE.values()) + 1
_SPLAT: Final = _UNARY + 1
_TERM: Final = _SPLAT + 1
_ESCAPES: Final = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def from_value(value: Value) -> Expr:
    if isinstance(value, list):
        return TupleExpr(tuple(map(from_value, value)))
    if isinstance(value, dict):
        return ObjectExpr(tuple((Literal(key), from_value(item)) for key, item in value.items()))
    if value is UNKNOWN:
        raise ValueError("an unknown value cannot be written as an expression")
    return Literal(value)


def quote(text: str) -> str:
    return f'"{_escape_quoted(text)}"'


def escape_template(text: str) -> str:
    """Literal text as it must stand in a template, such as a string of a .tf.json file, whatever follows it."""

    def escape(match: re.Match[str]) -> str:
        run, following = match[0], text[match.end() : match.end() + 1]
        # A final "$" would turn a following "${" into an escape, and a lone CR ends Terraform's search for tags.
        if ("\r" in run and run + following != "\r\n") or (run.endswith("$") and not following):
            return f"${{{quote(run)}}}"
        return _escape_openers(run)

    return re.sub(r"[$\r]+\{?|%\{", escape, text)


def _escape_openers(text: str) -> str:
    return text.replace("${", "$${").replace("%{", "%%{")


def _escape_quoted(text: str) -> str:
    text = _escape_openers(text).replace("\\", "\\\\").replace('"', '\\"')
    return text if text.isprintable() else re.sub(r"[^ -~]", _escape_character, text)


def _escape_character(match: re.Match[str]) -> str:
    char = match[0]
    if char.isprintable():
        return char
    return _ESCAPES.get(char) or (f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}")


def format_key(name: str) -> str:
    # Terraform's table of letters can be older than Python's, so only ASCII goes bare.
    return name if name.isascii() and is_identifier(name) and name != "for" else quote(name)


def format_expression(expr: Expr) -> str:
    """The expression on one line."""
    match expr:
        case Literal(value):
            return _literal(value)
        case Variable(name):
            return name
        case GetAttr(target, name):
            return _target(target, dotted=True) + f".{name}" if is_identifier(name) else _index(target, Literal(name))
        case Index(target, key):
            return _index(target, key)
        case Splat(source, each, legacy):
            return _target(source, dotted=legacy) + (".*" + _legacy_steps(each) if legacy else "[*]" + _show(each))
        case SplatItem():
            return ""
        case Call(name, args, expand):
            inside = ", ".join(map(_show, args))
            return f"{name}({inside}{'...' if expand else ''})"
        case TupleExpr(items):
            return f"[{', '.join(map(_item, items))}]"
        case ObjectExpr(pairs):
            inside = ", ".join([f"{_key(key)} = {_show(value)}" for key, value in pairs])
            return f"{{ {inside} }}" if pairs else "{}"
        case Unary(operator, operand):
            return operator + _operand(operand, _SPLAT if operator == "-" else _UNARY)
        case Operation(operands, operators):
            first, *rest = [_operand(operand, PRECEDENCE[operators[0]] + 1) for operand in operands]
            return first + "".join(f" {symbol} {text}" for symbol, text in zip(operators, rest, strict=True))
        case Conditional(condition, then, otherwise):
            return f"{_operand(condition, 1)} ? {_show(then)} : {_show(otherwise)}"
        case For():
            return _for(expr)
        case Template((Literal(str() as text),)):
            return f'"${{{quote(text)}}}"'
    return f'"{_template(expr, "")}"'


_show = format_expression


def _literal(value: Value) -> str:
    if isinstance(value, str):
        return quote(value)
    if value is None:
        return "null"
    if _is_endless(value):
        return f"{value.numerator} / {value.denominator}"
    return to_string(value) if isinstance(value, (int, Fraction)) else _show(from_value(value))


def _is_endless(value: Value) -> bool:
    return type(value) is Fraction and decimal_places(value) is None


def _binding(expr: Expr) -> int:
    match expr:
        case Conditional():
            return 0
        case Operation():
            return PRECEDENCE[expr.operators[0]]
        case Literal(value) if _is_endless(value):
            return PRECEDENCE["/"]
        case Literal(int() | Fraction() as value) if value < 0:
            return _UNARY
        case Unary():
            return _UNARY
        case Splat():
            return _SPLAT
    return _TERM


def _operand(expr: Expr, lowest: int) -> str:
    return _show(expr) if _binding(expr) >= lowest else f"({_show(expr)})"


def _target(expr: Expr, dotted: bool) -> str:
    if isinstance(expr, Splat) and expr.legacy and not dotted:
        return _show(expr)
    if isinstance(expr, Literal) and type(expr.value) in (int, Fraction):
        return f"({_show(expr)})"
    return _operand(expr, _TERM)


def _index(target: Expr, key: Expr) -> str:
    return f"{_target(target, dotted=False)}[{_show(key)}]"


def _legacy_steps(each: Expr) -> str:
    match each:
        case GetAttr(target, name):
            return f"{_legacy_steps(target)}.{name}"
        case Index(target, key):
            gap = " " if isinstance(target, Index) else ""  # ".0.1" would read as one number
            return f"{_legacy_steps(target)}{gap}.{_show(key)}"
    return ""


def _item(expr: Expr) -> str:
    """After a bracket, a variable named `for` would start a loop."""
    text = _show(expr)
    return f"({text})" if text.startswith("for") and not is_identifier(text[:4].ljust(4)) else text


def _key(expr: Expr) -> str:
    if isinstance(expr, Literal) and isinstance(expr.value, str):
        return format_key(expr.value)
    return _show(expr) if isinstance(expr, Template) else f"({_show(expr)})"


def _unsigned(expr: Expr) -> str:
    """For the places where `terraform fmt` takes a leading minus for a subtraction and writes "- 1"."""
    text = _show(expr)
    return f"({text})" if text.startswith("-") else text


def _clause(keyword: str, expr: Expr) -> str:
    """`terraform fmt` takes a keyword before a bracket for a call or an index, and closes the gap."""
    text = _unsigned(expr)
    return keyword + text if text.startswith(("(", "[") if keyword == "if" else "(") else f"{keyword} {text}"


def _for(expr: For) -> str:
    head = f"for {', '.join(expr.names)} {_clause('in', expr.collection)} : "
    tail = (_show if expr.key is None else _unsigned)(expr.value) + ("..." if expr.grouped else "")
    if expr.condition is not None:
        tail += " " + _clause("if", expr.condition)
    return f"[{head}{tail}]" if expr.key is None else f"{{ {head}{_show(expr.key)} => {tail} }}"


def _template(expr: Expr, closer: str) -> str:
    """What stands between the quotes. `closer` is the directive that follows, if any."""
    parts = expr.parts if isinstance(expr, Template) else (expr,)
    written = []
    after_text = False
    for position, part in enumerate(parts, 1):
        text = part.value if isinstance(part, Literal) and isinstance(part.value, str) else ""
        if position < len(parts):
            opener = "%" if isinstance(parts[position], (TemplateIf, TemplateFor)) else "$"
        else:
            opener = closer[:1]
        # Text stays in an interpolation where it would vanish, join the text before it, or escape the next opener.
        after_text = bool(text) and not after_text and text[-1] != opener
        written.append(_escape_quoted(text) if after_text else _tag(part))
    return "".join(written) + closer


def _tag(part: Expr) -> str:
    match part:
        case TemplateIf(condition, then, Template(())):
            return _braced("%", _clause("if", condition)) + _template(then, "%{endif}")
        case TemplateIf(condition, then, otherwise):
            return (
                _braced("%", _clause("if", condition)) + _template(then, "%{else}") + _template(otherwise, "%{endif}")
            )
        case TemplateFor(names, collection, body):
            head = _braced("%", f"for {', '.join(names)} {_clause('in', collection)}")
            return head + _template(body, "%{endfor}")
    return _braced("$", _unsigned(part))


def _braced(sigil: str, inside: str) -> str:
    """`terraform fmt` keeps an object's braces apart from the tag's."""
    return f"{sigil}{{{' ' * inside.startswith('{')}{inside}{' ' * inside.endswith('}')}}}"


def format_attributes(pairs: Sequence[tuple[str, Expr]], indent: int) -> list[str]:
    """The lines of a block's `name = value` attributes."""
    return _assignments([(name, _unwrap(expr)) for name, expr in pairs], indent)


def _unwrap(expr: Expr) -> Expr:
    """`terraform fmt` rewrites an attribute that is just `"${x}"` as `x`."""
    while isinstance(expr, Template) and len(expr.parts) == 1 and type(expr.parts[0]) not in (TemplateIf, TemplateFor):
        expr = expr.parts[0]
    return expr


def _assignments(pairs: Sequence[tuple[str, Expr]], indent: int) -> list[str]:
    """Neighbouring one-line values have their `=` in one column; a longer value ends the run."""
    margin = " " * indent
    lines: list[str] = []
    run: list[tuple[str, str]] = []

    def end_run() -> None:
        width = max((_width(name) for name, _ in run), default=0)
        lines.extend(f"{margin}{name}{' ' * (width - _width(name))} = {text}" for name, text in run)
        run.clear()

    for name, expr in pairs:
        first, *rest = _layout(expr, indent, LINE_WIDTH - indent - len(name) - len(" = "))
        if rest:
            end_run()
            lines += [f"{margin}{name} = {first}", *rest]
        else:
            run.append((name, first))
    end_run()
    return lines


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from blueprint_compiler.hcl.graphemes import graphemes

    return len(graphemes(text))


def _layout(expr: Expr, indent: int, room: int) -> list[str]:
    """The lines of a value. The first continues the caller's line, and the others carry their own indentation."""
    if isinstance(expr, Literal) and isinstance(expr.value, (list, dict)):
        expr = from_value(expr.value)
    text = _show(expr)
    if len(text) <= room:
        return [text]
    margin = " " * indent
    match expr:
        case ObjectExpr(pairs) if pairs:
            return ["{", *_assignments([(_key(key), value) for key, value in pairs], indent + 2), margin + "}"]
        case TupleExpr(items) if items:
            return ["[", *_listed(items, indent + 2), margin + "]"]
        case Call(name, (ObjectExpr() | TupleExpr() as only,), False):
            lines = _layout(only, indent, 0)
            lines[0] = f"{name}({lines[0]}"
            lines[-1] += ")"
            return lines
        case Call(name, args, False) if args:
            return [f"{name}(", *_listed(args, indent + 2), margin + ")"]
    return [text]


def _listed(items: Sequence[Expr], indent: int) -> list[str]:
    lines = []
    for item in items:
        first, *rest = _layout(item, indent, LINE_WIDTH - indent - len(","))
        lines += [" " * indent + (first if rest else _item(item)), *rest]
        lines[-1] += ","
    return lines
