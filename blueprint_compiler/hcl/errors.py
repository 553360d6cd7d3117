"""What can go wrong in an expression. Offsets count characters of the text that was parsed."""

from typing import Self


class HclSyntaxError(Exception):
    def __init__(self, message: str, start: int = 0, end: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.start = start
        self.end = end


class EvaluationError(Exception):
    """An expression has no value. Code that cannot see the expression leaves the offsets to the evaluator."""

    def __init__(self, message: str, start: int = 0, end: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.start = start
        self.end = end

    def locate(self, start: int, end: int) -> Self:
        """Give the error a place, unless it has one: the innermost node speaks first."""
        if not self.end:
            self.start, self.end = start, end
        return self


class LimitError(EvaluationError):
    """An expression asks for too much time or memory. `try` and `can` do not catch this."""


class ConversionError(Exception):
    """A value does not fit a type. The message lacks a subject: that is the part which `path` leads to."""

    def __init__(self, message: str, path: tuple[str | int, ...] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.path = path

    def about(self, subject: str) -> str:
        """The whole sentence, given a name for the value that was converted."""
        steps = "".join(f"[{step}]" if isinstance(step, int) else f'["{step}"]' for step in self.path)
        return f"element {steps} of {subject} {self.message}" if steps else f"{subject} {self.message}"
