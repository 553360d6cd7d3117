"""Type constraints, as written in a `variable` block."""

from functools import lru_cache
from typing import Final

from blueprint_compiler.hcl.conversion import convert
from blueprint_compiler.hcl.errors import ConversionError, EvaluationError, HclSyntaxError
from blueprint_compiler.hcl.evaluator import evaluate
from blueprint_compiler.hcl.nodes import Call, Expr, Literal, ObjectExpr, TupleExpr, Variable
from blueprint_compiler.hcl.parser import parse_expression
from blueprint_compiler.hcl.scope import Scope
from blueprint_compiler.hcl.types import ANY, BOOL, NUMBER, STRING, Type
from blueprint_compiler.hcl.values import Value, measure

_NAMED: Final = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": ANY, "list": Type("list"), "map": Type("map")}


@lru_cache(maxsize=2048)
def parse_type(text: str) -> Type:
    """Raises HclSyntaxError for anything that is not a type, a default that does not fit included."""
    return _NAMED.get(text) or type_of(parse_expression(text))


def type_of(expr: Expr) -> Type:
    """As `parse_type`, for text that is parsed already."""
    match expr:
        case Variable(name) if name in _NAMED:
            return _NAMED[name]
        case Call("list" | "set" | "map" as kind, (element,)):
            return Type(kind, type_of(element))
        case Call("tuple", (TupleExpr(items),)):
            return Type("tuple", items=tuple(map(type_of, items)))
        case Call("object", (ObjectExpr() as body,)):
            return _object(body)
    message = "expected a type, such as string, list(number) or object({ name = string })"
    raise HclSyntaxError(message, expr.start, expr.end)


def _object(body: ObjectExpr) -> Type:
    attributes: dict[str, Type] = {}
    optional: dict[str, Value] = {}
    for key, expr in body.items:
        if not (isinstance(key, Literal) and isinstance(key.value, str)):
            raise HclSyntaxError("expected an attribute name", key.start, key.end)
        if isinstance(expr, Call) and expr.name == "optional" and len(expr.args) in (1, 2):
            attributes[key.value] = type_ = type_of(expr.args[0])
            optional[key.value] = _default(expr.args[1], type_) if len(expr.args) == 2 else None
        else:
            attributes[key.value] = type_of(expr)
    return Type("object", attributes=attributes, optional=optional)


def _default(expr: Expr, type_: Type) -> Value:
    try:
        default = convert(evaluate(expr, Scope({})), type_)
        measure(default)  # defaults within defaults multiply
    except EvaluationError as error:
        raise HclSyntaxError(error.message, expr.start, expr.end) from None
    except ConversionError as error:
        raise HclSyntaxError(error.about("the default"), expr.start, expr.end) from None
    return default
