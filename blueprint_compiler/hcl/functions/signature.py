"""How a function declares its parameters, so that counting, converting and unknowns are handled once."""

from collections.abc import Callable
from typing import Final, Literal, TypeVar

from blueprint_compiler.hcl.conversion import convert, to_number
from blueprint_compiler.hcl.errors import ConversionError, EvaluationError
from blueprint_compiler.hcl.operators import refusal
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.types import STRING, Type
from blueprint_compiler.hcl.values import UNKNOWN, SetValue, Value, describe, to_string

Parameter = Callable[[Value], Value]
"""Converts an argument that is not itself unknown, or raises ConversionError."""

Needs = Literal["everything", "outline", "nothing"]
"""How much of the arguments must be known: all of them, all but their elements, or none."""

_Body = TypeVar("_Body", bound=Callable[..., Value])
_STEPS_PER_CALL = 6


class Function:
    __slots__ = ("body", "in_context", "most", "name", "needs", "parameters", "peeks", "required")

    def __init__(
        self,
        name: str,
        body: Callable[..., Value],
        parameters: tuple[Parameter, ...],
        rest: Parameter | None,
        optional: int,
        needs: Needs,
        peeks: bool,
        in_context: bool,
    ) -> None:
        self.name = name
        self.body = body
        self.parameters = (*parameters, rest) if rest else parameters
        self.required = len(parameters) - optional
        self.most = None if rest else len(parameters)
        self.needs = needs
        self.peeks = peeks
        self.in_context = in_context

    def call(self, args: list[Value], run: Evaluation) -> Value:
        if len(args) < self.required or (self.most is not None and len(args) > self.most):
            raise EvaluationError(f"{self.name} takes {self._arity()}, not {len(args)}")
        run.spend(_STEPS_PER_CALL)
        if self.needs != "nothing" and UNKNOWN in args:
            return UNKNOWN
        ready = True
        last = len(self.parameters) - 1
        for position, arg in enumerate(args):
            if arg is not UNKNOWN:
                if not self.peeks and not run.admit(arg) and self.needs == "everything":
                    ready = False
                try:
                    args[position] = arg = self.parameters[position if position < last else last](arg)
                except ConversionError as error:
                    raise refusal(error, f"argument {position + 1} of {self.name}") from None
            if arg is UNKNOWN and self.needs != "nothing":
                ready = False
        if not ready:
            return UNKNOWN
        try:
            result = self.body(run, *args) if self.in_context else self.body(*args)
        except ConversionError as error:
            raise refusal(error, f"the input of {self.name}") from None
        if not self.peeks:
            run.admit(result)
        return result

    def _arity(self) -> str:
        if self.most not in (None, self.required):
            return f"{self.required} to {self.most} arguments"
        return f"{'at least ' if self.most is None else ''}{self.required} argument{'' if self.required == 1 else 's'}"


DEFINED: Final[dict[str, Function]] = {}


def function(
    name: str,
    *parameters: Parameter,
    rest: Parameter | None = None,
    optional: int = 0,
    needs: Needs = "everything",
    peeks: bool = False,
    in_context: bool = False,
) -> Callable[[_Body], _Body]:
    """Define a function.

    `rest` takes any further arguments, and the last `optional` parameters may be left out. One that `peeks` neither
    walks its arguments nor makes a new value, so it is not charged for their size. One that runs `in_context` gets
    the Evaluation before its arguments.
    """

    def define(body: _Body) -> _Body:
        DEFINED[name] = Function(name, body, parameters, rest, optional, needs, peeks, in_context)
        return body

    return define


text: Final[Parameter] = to_string
number: Final[Parameter] = to_number


def nullable(value: Value) -> Value:
    return value


def present(value: Value) -> Value:
    if value is None:
        raise ConversionError("must not be null")
    return value


def whole(value: Value) -> int:
    converted = to_number(value)
    if not isinstance(converted, int):
        raise ConversionError(f"must be a whole number, not {describe(value)}")
    return converted


def sequence(value: Value) -> Value:
    if not isinstance(value, list):
        raise ConversionError(f"must be a list, not {describe(value)}")
    return value


def ordered(value: Value) -> Value:
    if type(value) is SetValue:
        raise ConversionError("must be a list, not a set; convert it with tolist first")
    return sequence(value)


def mapping(value: Value) -> Value:
    if not isinstance(value, dict):
        raise ConversionError(f"must be a map, not {describe(value)}")
    return value


def of_type(type_: Type) -> Parameter:
    return lambda value: convert(present(value), type_)


def texts(value: Value) -> Value:
    """A list of strings, none of them null."""
    items = convert(sequence(value), _STRINGS)
    if None in items:
        raise ConversionError("must not be null", (items.index(None),))
    return items


_STRINGS: Final = Type("list", STRING)
