"""Syntax tree to value."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Final, TypeVar

from blueprint_compiler.hcl.conversion import to_bool
from blueprint_compiler.hcl.errors import EvaluationError, LimitError
from blueprint_compiler.hcl.functions import call_function
from blueprint_compiler.hcl.limits import CHARACTERS_PER_STEP, check_length
from blueprint_compiler.hcl.nodes import (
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
from blueprint_compiler.hcl.operators import apply_binary, apply_unary, coerce, get_attribute, get_index, reconcile
from blueprint_compiler.hcl.scope import Evaluation, Namespace, Scope
from blueprint_compiler.hcl.traversal import walk
from blueprint_compiler.hcl.values import UNKNOWN, ListValue, SetValue, Unknown, Value, describe, excerpt, to_string

_T = TypeVar("_T")
_STEPS_PER_FAILURE = 10
_TRAVERSALS = (Variable, GetAttr, Index)


def evaluate(expr: Expr, scope: Scope) -> Value:
    return evaluate_with_cost(expr, scope)[0]


def evaluate_with_cost(expr: Expr, scope: Scope) -> tuple[Value, int]:
    """The value, and the steps that it has taken from the budget, apart from those of the namespaces that it read."""
    run = Evaluation(scope)
    try:
        return value_of(expr, run), run.steps
    except RecursionError:
        raise _too_deep(expr) from None


def _too_deep(expr: Expr) -> LimitError:
    # One expression cannot fill the stack, but a chain of them that refer to each other can.
    return LimitError("the expression depends on too long a chain of other expressions", expr.start, expr.end)


def value_of(node: Expr, run: Evaluation) -> Value:
    try:
        value = _EVALUATORS[type(node)](node, run)
    except EvaluationError as error:
        error.locate(node.start, node.end)
        raise
    return UNKNOWN if isinstance(value, Namespace) else value


def _value_as(node: Expr, run: Evaluation, conversion: Callable[[Value], _T], subject: str) -> _T | Unknown:
    value = value_of(node, run)
    try:
        return coerce(value, conversion, subject)
    except EvaluationError as error:
        error.locate(node.start, node.end)
        raise


def _attempt(node: Expr, run: Evaluation) -> Value | EvaluationError:
    """The value, or the error where Terraform would let that be ignored."""
    bound = run.bound
    try:
        return value_of(node, run)
    except LimitError:
        raise
    except EvaluationError as error:
        run.bound = bound
        run.spend(_STEPS_PER_FAILURE)
        return error


def _variable(node: Variable, run: Evaluation) -> Value:
    if node.name in run.bound:
        return run.bound[node.name]
    try:
        return run.scope.variables[node.name]
    except KeyError:
        if run.scope.unknown_roots:
            return UNKNOWN
        raise EvaluationError(f"there is no variable named {excerpt(node.name)}", node.start, node.end) from None


def _step(node: GetAttr | Index, run: Evaluation) -> Value:
    # Like `value_of`, but this is the one place where a namespace is of use.
    kind = type(node.target)
    target = _EVALUATORS[kind](node.target, run) if kind in _TRAVERSALS else value_of(node.target, run)
    key = node.name if isinstance(node, GetAttr) else value_of(node.key, run)
    try:
        if not isinstance(target, Namespace):
            return get_attribute(target, key) if type(node) is GetAttr else get_index(target, key)
        name = key if type(key) is str else coerce(key, to_string, "the key")
        return name if isinstance(name, Unknown) else target.attribute(name)
    except EvaluationError as error:
        # A namespace may have evaluated some other text, whose offsets mean nothing in this one.
        raise type(error)(error.message, node.start, node.end) from error


def _splat(node: Splat, run: Evaluation) -> Value:
    source = value_of(node.source, run)
    if source is UNKNOWN:
        return UNKNOWN
    items = source if isinstance(source, list) else [] if source is None else [source]
    _pay_for_loop(node, len(items), run)
    results = ListValue() if type(source) in (ListValue, SetValue) else []
    for item in items:
        run.splat_item = item
        results.append(value_of(node.each, run))
    run.admit(results)
    return results


def _call(node: Call, run: Evaluation) -> Value:
    if node.name in ("try", "can") and not node.expand:
        return _try(node, run) if node.name == "try" else _can(node, run)
    args = [value_of(arg, run) for arg in node.args]
    if node.expand:
        rest = args.pop()
        if rest is UNKNOWN:
            return UNKNOWN
        if not isinstance(rest, list):
            raise EvaluationError(f'the argument before "..." must be a list, not {describe(rest)}')
        run.spend(len(rest))
        args += rest
    if node.name in run.scope.functions:
        return run.scope.functions[node.name](*args)
    return call_function(node.name, args, run)


def _try(node: Call, run: Evaluation) -> Value:
    reason = "it has no arguments"
    for arg in node.args:
        outcome = _attempt(arg, run)
        if not isinstance(outcome, EvaluationError):
            return outcome if run.admit(outcome) else UNKNOWN
        reason = outcome.message
    raise EvaluationError(f"no argument of try has a value: {reason}")


def _can(node: Call, run: Evaluation) -> Value:
    if len(node.args) != 1:
        raise EvaluationError(f"can takes 1 argument, not {len(node.args)}")
    outcome = _attempt(node.args[0], run)
    if isinstance(outcome, EvaluationError):
        return False
    return True if run.admit(outcome) else UNKNOWN


def _tuple(node: TupleExpr, run: Evaluation) -> Value:
    result = [value_of(item, run) for item in node.items]
    if result:
        run.admit(result)
    return result


def _object(node: ObjectExpr, run: Evaluation) -> Value:
    result = {}
    known = True
    for key, item in node.items:
        name = key.value if type(key) is Literal else None
        if type(name) is not str:
            name = _value_as(key, run, to_string, "a key")
            known = known and name is not UNKNOWN
        result[name] = value_of(item, run)
    if not known:
        return UNKNOWN
    if result:
        run.admit(result)
    return result


def _operation(node: Operation, run: Evaluation) -> Value:
    if node.operators[0] in ("&&", "||"):
        return _logic(node, run)
    result = value_of(node.operands[0], run)
    for position, symbol in enumerate(node.operators, 1):
        right = value_of(node.operands[position], run)
        if result is not None and right is not None:
            run.admit(result)
            run.admit(right)
        result = apply_binary(symbol, result, right)
    return result


def _logic(node: Operation, run: Evaluation) -> Value:
    """An operand that decides the result, wherever it stands, excuses the failure of the others."""
    symbol = node.operators[0]
    deciding = symbol == "||"
    result: Value = not deciding
    for operand in node.operands:
        value = _attempt(operand, run)
        if value is None and not deciding:
            value = False  # as in Terraform, though "||" refuses a null
        if type(value) is not bool and not isinstance(value, EvaluationError):
            try:
                value = coerce(value, to_bool, f'each side of "{symbol}"')
            except EvaluationError as error:
                value = error.locate(operand.start, operand.end)
        if value is deciding:
            return deciding
        # An unknown may turn out to be the deciding value, so it outranks a failure.
        if value is UNKNOWN or type(result) is bool:
            result = value
    if isinstance(result, EvaluationError):
        raise result
    return result


def _conditional(node: Conditional, run: Evaluation) -> Value:
    condition = _value_as(node.condition, run, to_bool, "the condition")
    if condition is UNKNOWN:
        return UNKNOWN
    chosen = value_of(node.then if condition else node.otherwise, run)
    if chosen is None or chosen is UNKNOWN:
        return chosen
    other = _attempt(node.otherwise if condition else node.then, run)
    if other is None or other is UNKNOWN or isinstance(other, EvaluationError):
        return chosen
    if type(chosen) is type(other) and not isinstance(chosen, (list, dict)):
        return chosen
    run.admit(chosen)
    run.admit(other)
    return reconcile(chosen, other)


def _pay_for_loop(node: For | TemplateFor | Splat, rounds: int, run: Evaluation) -> None:
    """In advance, so that no other node has to count its own steps. The first child is evaluated only once."""
    if rounds:
        if not hasattr(node, "steps_per_round"):
            node.steps_per_round = 1 + sum(1 for child in node.children()[1:] for _ in walk(child))
        run.spend((rounds + 2) * node.steps_per_round)


def _rounds(node: For | TemplateFor, collection: Value, run: Evaluation) -> Iterator[None]:
    """Bind the loop's names to each item in turn."""
    entries: Iterable[tuple[Value, Value]]
    if isinstance(collection, dict):
        entries = [(key, collection[key]) for key in sorted(collection)]
    elif isinstance(collection, list):
        entries = zip(collection, collection, strict=True) if type(collection) is SetValue else enumerate(collection)
    else:
        message = f"for needs a list or a map, not {describe(collection)}"
        raise EvaluationError(message, node.collection.start, node.collection.end)
    _pay_for_loop(node, len(collection), run)
    outer = run.bound
    run.bound = bound = dict(outer)
    for key, item in entries:
        bound[node.names[0]] = key
        bound[node.names[-1]] = item
        yield
    run.bound = outer


def _for(node: For, run: Evaluation) -> Value:
    collection = value_of(node.collection, run)
    if collection is UNKNOWN:
        return UNKNOWN
    result: Value = [] if node.key is None else {}
    known = True
    for _ in _rounds(node, collection, run):
        wanted = node.condition is None or _value_as(node.condition, run, to_bool, "the condition")
        if wanted is not True:
            known = known and wanted is False
        elif node.key is None:
            result.append(value_of(node.value, run))
        elif isinstance(key := _value_as(node.key, run, to_string, "a key"), Unknown):
            known = False
        elif node.grouped:
            result.setdefault(key, []).append(value_of(node.value, run))
        elif key in result:
            message = f'two items have the key {excerpt(key)}; put "..." after the value to group them'
            raise EvaluationError(message, node.key.start, node.key.end)
        else:
            result[key] = value_of(node.value, run)
    run.admit(result)
    return result if known else UNKNOWN


def _text_of(node: Expr, run: Evaluation) -> str | Unknown:
    def admitted_text(value: Value) -> str:
        run.admit(value)
        return to_string(value)

    return _value_as(node, run, admitted_text, "a value in a template")


class Rendered:
    """The text that a template gives, and where each stretch of it came from."""

    __slots__ = ("_known", "_length", "_offsets", "_sources", "_texts")

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._offsets: list[int] = []
        self._sources: list[tuple[int, bool]] = []
        self._length = 0
        self._known = True

    @property
    def text(self) -> str | Unknown:
        return "".join(self._texts) if self._known else UNKNOWN

    def source_offset(self, output_offset: int) -> int:
        """The place in the template that wrote a place in the text. Interpolated text maps to its `${`."""
        stretch = bisect_right(self._offsets, output_offset) - 1
        if stretch < 0:
            return 0
        origin, verbatim = self._sources[stretch]
        if not verbatim:
            return origin
        before = self._texts[stretch][: output_offset - self._offsets[stretch]]
        return origin + len(before) + before.count("${") + before.count("%{")  # each lost a character to its escape

    def write(self, node: Expr, run: Evaluation, origin: int, verbatim: bool = False) -> None:
        if type(node) is Template and verbatim:
            for part, start in zip(node.parts, node.origins or [part.start for part in node.parts], strict=True):
                self.write(part, run, start, type(part) is Literal and part.start == start)
        elif type(node) is TemplateIf:
            condition = _value_as(node.condition, run, to_bool, "the condition")
            if condition is UNKNOWN:
                self._known = False
            else:
                self.write(node.then if condition else node.otherwise, run, origin, True)
        elif type(node) is TemplateFor:
            collection = value_of(node.collection, run)
            if collection is UNKNOWN:
                self._known = False
            else:
                for _ in _rounds(node, collection, run):
                    self.write(node.body, run, origin, True)
        elif isinstance(text := _text_of(node, run), Unknown):
            self._known = False
        elif text:
            self._texts.append(text)
            self._offsets.append(self._length)
            self._sources.append((origin, verbatim))
            self._length += len(text)
            check_length(self._length)
            run.spend(2 + len(text) // CHARACTERS_PER_STEP)


def render_template(expr: Expr, scope: Scope) -> Rendered:
    """Evaluate the result of `parse_template` as text."""
    rendered = Rendered()
    try:
        rendered.write(expr, Evaluation(scope), expr.start, True)
    except EvaluationError as error:
        error.locate(expr.start, expr.end)
        raise
    except RecursionError:
        raise _too_deep(expr) from None
    return rendered


def _template(node: Template | TemplateIf | TemplateFor, run: Evaluation) -> Value:
    if type(node) is Template and len(node.parts) == 1:
        return value_of(node.parts[0], run)
    rendered = Rendered()
    rendered.write(node, run, node.start, True)
    return rendered.text


_EVALUATORS: Final[dict[type, Callable[[Any, Evaluation], Value]]] = {
    Literal: lambda node, run: node.value,
    Variable: _variable,
    GetAttr: _step,
    Index: _step,
    Splat: _splat,
    SplatItem: lambda node, run: run.splat_item,
    Call: _call,
    TupleExpr: _tuple,
    ObjectExpr: _object,
    Unary: lambda node, run: apply_unary(node.operator, value_of(node.operand, run)),
    Operation: _operation,
    Conditional: _conditional,
    For: _for,
    Template: _template,
    TemplateIf: _template,
    TemplateFor: _template,
}
