"""Spares evaluating a module's expression again when all that it reads is as it was once before.

An expression's value follows from what it reads: inputs, locals, outputs and files. So each value is kept at the end of
a path that lists those reads with their answers. To recall it, the same reads are made again, one by one, and any
answer that differs leaves the path. Nothing kept here can therefore be stale, and nothing outlives the process.
"""

import pickle
from collections.abc import Callable, Mapping
from typing import Any

from blueprint_compiler import hcl
from blueprint_compiler.library import Code

_MOST_BYTES = 64 << 10  # roughly, of the paths of one expression; past this, they are forgotten
_BYTES_PER_BRANCH = 400

Fingerprint = object  # hashable
Names = Mapping[str, hcl.Value]  # what `count`, `for_each` and `dynamic` bind
Read = tuple[Any, ...]  # a function, and its arguments after the subject


class _Branch:
    """A point on a path: the read that comes next and where each answer leads, or else the result."""

    __slots__ = ("answers", "read", "steps", "value")

    def __init__(self, read: Read | None, value: hcl.Value = None, steps: int = 0) -> None:
        self.read = read
        self.answers: dict[Fingerprint, _Branch] = {}
        self.value = value
        self.steps = steps


class _Paths:
    """Those of one expression. The first branch goes by the names that are bound around it."""

    __slots__ = ("answers", "size")

    def __init__(self) -> None:
        self.answers: dict[Fingerprint, _Branch] = {}
        self.size = 0

    def keep(self, answer: Fingerprint, trail: dict[Read, Fingerprint], value: hcl.Value, steps: int) -> None:
        answers = self.answers
        for read, following in trail.items():
            if answer not in answers:
                answers[answer] = _Branch(read)
                self.size += _size(answer)
            answers, answer = answers[answer].answers, following
        answers[answer] = _Branch(None, value, steps)
        self.size += _size(answer) + _size(_fingerprint(value))
        if self.size > _MOST_BYTES:
            self.answers, self.size = {}, 0


_paths: dict[str, _Paths] = {}  # by the text of the code, which is all bpc's own


class Recall:
    """Evaluates code for one subject. All that the code can see must reach it through `read`."""

    def __init__(self, subject: object) -> None:
        self._subject = subject
        self._answers: dict[Read, tuple[hcl.Value, Fingerprint]] = {}  # each with its fingerprint
        self._trail: dict[Read, Fingerprint] = {}  # of the evaluation that is under way

    def read(self, *read: Any) -> hcl.Value:
        value, self._trail[read] = self._answers.get(read) or self._answer(read)
        return value

    def evaluate(self, code: Code, names: Names, compute: Callable[[Code, Names], tuple[hcl.Value, int]]) -> hcl.Value:
        """`compute` gives the value and its cost in steps, which a recalled value costs too. A failure is not kept."""
        paths, bound = _paths.get(code.text), _fingerprint(names) if names else None
        branch = paths and paths.answers.get(bound)
        while branch and (read := branch.read):
            branch = branch.answers.get((self._answers.get(read) or self._answer(read))[1])
        if branch:
            if branch.steps:
                hcl.charge(branch.steps)
            return branch.value
        outer, self._trail = self._trail, {}
        try:
            value, steps = compute(code, names)
            if paths:
                paths.keep(bound, self._trail, value, steps)
            else:  # a single lint evaluates most code only once, so nothing is kept the first time
                _paths[code.text] = _Paths()
        finally:
            self._trail = outer
        return value

    def _answer(self, read: Read) -> tuple[hcl.Value, Fingerprint]:
        value = read[0](self._subject, *read[1:])
        answer = self._answers[read] = value, _fingerprint(value)
        return answer


def _fingerprint(value: hcl.Value) -> Fingerprint:
    """Equal only for values that no code can tell apart. Python's equality takes 1 for true, and a set for a list."""
    kind = type(value)
    if kind is str or kind is bool or value is None or value is hcl.UNKNOWN:
        return value
    return kind if not value else pickle.dumps(value)


def _size(part: object) -> int:
    return _BYTES_PER_BRANCH + (len(part) if isinstance(part, str | bytes) else 0)
