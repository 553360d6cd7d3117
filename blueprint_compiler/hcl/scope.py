"""What an expression can see, and what its evaluation may spend."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from blueprint_compiler.hcl.budget import charge
from blueprint_compiler.hcl.errors import LimitError
from blueprint_compiler.hcl.limits import CHARACTERS_PER_STEP, MAX_STEPS
from blueprint_compiler.hcl.values import Value, measure


class Namespace:
    """A name such as `var` or `module`, whose attributes are computed on demand. As a whole value it is unknown."""

    __slots__ = ()

    def attribute(self, name: str) -> Value | Namespace:
        """May raise EvaluationError, which the evaluator places at the reference."""
        raise NotImplementedError


class Scope:
    """`functions` add to Terraform's or replace them; they get their arguments as they are, unknowns included.

    `read_file` gives the text at a path, or None if that is unknown. With `unknown_roots`, a name that is not
    in `variables`, such as a resource type, is unknown and not an error.
    """

    __slots__ = ("functions", "read_file", "unknown_roots", "variables")

    def __init__(
        self,
        variables: Mapping[str, Value | Namespace],
        functions: Mapping[str, Callable[..., Value]] | None = None,
        read_file: Callable[[str], str | None] | None = None,
        unknown_roots: bool = False,
    ) -> None:
        self.variables = variables
        self.functions = {} if functions is None else functions
        self.read_file = read_file
        self.unknown_roots = unknown_roots


class Evaluation:
    """The state of one evaluation."""

    __slots__ = ("bound", "scope", "splat_item", "steps")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.bound: dict[str, Value] = {}
        self.splat_item: Value = None
        self.steps = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        charge(steps)
        if self.steps > MAX_STEPS:
            raise LimitError(f"the expression takes more than {MAX_STEPS:,} steps to evaluate")

    def admit(self, value: Value) -> bool:
        """Check a value against the limits and pay for one pass over it. True if all of it is known."""
        if type(value) is str and len(value) < 256:
            return True
        if value is None or type(value) is bool or (type(value) is int and value.bit_length() <= 64):
            return True
        items, characters, known = measure(value)
        self.spend(2 + items + characters // CHARACTERS_PER_STEP)
        return known
