"""RE2 patterns to programs for `regex_matcher`.

Python's `re` is of no use here: it reads some of RE2's syntax differently, accepts more, and can take exponential
time, which a pattern in a pull request must not be able to cause.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final, NamedTuple

from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.values import excerpt

# An instruction is an operation and its operand. Jumps are relative, so that programs can be joined and repeated.
CHARACTER: Final = 0  # consume one character of a CharacterSet
EITHER: Final = 1  # try the first of two jumps, then the second
JUMP: Final = 2
SAVE: Final = 3  # record the position as one end of a group
ASSERT: Final = 4  # test the position with a function
ACCEPT: Final = 5

Code = list[tuple[int, Any]]
Test = Callable[[str], bool]

_MAX_REPEAT: Final = 1000  # RE2's own limit
_MAX_INSTRUCTIONS: Final = 20_000
_MAX_NESTING: Final = 50
_CONTROLS: Final = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
# Each pair of characters is a range.
_PERL_CLASSES: Final = {"d": "09", "s": "\t\n\f\r  ", "w": "09AZ__az"}
_POSIX_CLASSES: Final = {
    "alnum": "09AZaz",
    "alpha": "AZaz",
    "ascii": "\x00\x7f",
    "blank": "\t\t  ",
    "cntrl": "\x00\x1f\x7f\x7f",
    "digit": "09",
    "graph": "!~",
    "lower": "az",
    "print": " ~",
    "punct": "!/:@[`{~",
    "space": "\t\r  ",
    "upper": "AZ",
    "word": "09AZ__az",
    "xdigit": "09AFaf",
}


class TooCostlyError(Exception):
    """The pattern may be valid, but its result is left unknown."""


class CharacterSet(dict[str, bool]):
    """Maps a character to whether it is a member, working each out once."""

    __slots__ = ("negated", "tests")

    def __init__(self, tests: list[Test], negated: bool = False) -> None:
        self.tests = tests
        self.negated = negated

    def __missing__(self, char: str) -> bool:
        member = any(test(char) for test in self.tests) != self.negated
        if char.isascii():
            self[char] = member
        return member


class Program(NamedTuple):
    code: Code
    groups: tuple[str, ...]
    """The name of each group, empty if it has none."""
    prefix: str
    """Text that every match starts with."""
    anchored: bool
    weight: int
    """The most tests that one instruction makes."""


def _at_start(text: str, position: int) -> bool:
    return position == 0


def _at_end(text: str, position: int) -> bool:
    return position == len(text)


def _at_word_edge(text: str, position: int) -> bool:
    return (position > 0 and _WORD[text[position - 1]]) != (position < len(text) and _WORD[text[position]])


def _in_ranges(ranges: str) -> Test:
    pairs = list(zip(ranges[::2], ranges[1::2], strict=True))
    return lambda char: any(low <= char <= high for low, high in pairs)


_WORD: Final = CharacterSet([_in_ranges(_PERL_CLASSES["w"])])
_ASSERTIONS: Final[dict[str, Callable[[str, int], bool]]] = {
    "A": _at_start,
    "z": _at_end,
    "b": _at_word_edge,
    "B": lambda text, position: not _at_word_edge(text, position),
    "^": lambda text, position: position == 0 or text[position - 1] == "\n",
    "$": lambda text, position: position == len(text) or text[position] == "\n",
}


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Program:
    if len(pattern) > _MAX_INSTRUCTIONS:
        raise TooCostlyError
    compiler = _Compiler(pattern)
    code = compiler.alternatives(0)
    if compiler.position < len(pattern):
        raise compiler.invalid('a ")" closes nothing')
    code.append((ACCEPT, None))
    anchored = code[0] == (ASSERT, _at_start)
    return Program(code, tuple(compiler.groups), _literal_prefix(pattern), anchored, compiler.weight)


def _literal_prefix(pattern: str) -> str:
    length = next((at for at, char in enumerate(pattern) if char in "\\.+*?()|[]{}^$"), len(pattern))
    if "|" in pattern:
        return ""
    # The last character may be made optional by what follows.
    return pattern if length == len(pattern) else pattern[: max(0, length - 1)]


class _Compiler:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.position = 0
        self.flags: frozenset[str] = frozenset()
        self.groups: list[str] = []
        self.weight = 1

    def invalid(self, reason: str) -> EvaluationError:
        return EvaluationError(f"{excerpt(self.pattern)} is not a valid regular expression: {reason}")

    def _skip(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.position)
        self.position += len(text) * found
        return found

    def _read(self, syntax: str) -> re.Match[str] | None:
        match = re.compile(syntax).match(self.pattern, self.position)
        if match:
            self.position = match.end()
        return match

    def _peek(self, count: int = 1) -> str:
        return self.pattern[self.position : self.position + count]

    def _next(self, unfinished: str) -> str:
        if self.position == len(self.pattern):
            raise self.invalid(unfinished)
        self.position += 1
        return self.pattern[self.position - 1]

    def alternatives(self, depth: int) -> Code:
        if depth > _MAX_NESTING:
            raise TooCostlyError
        branches = [self._sequence(depth)]
        size = len(branches[0])
        while self._skip("|"):
            branches.append(self._sequence(depth))
            size = _bounded(size + len(branches[-1]) + 2)
        code: Code = []
        for branch in branches[:-1]:
            code += [(EITHER, (1, len(branch) + 2)), *branch]
            code.append((JUMP, size - len(code)))
        return code + branches[-1]

    def _sequence(self, depth: int) -> Code:
        code: Code = []
        last: int | None = None  # where the item starts that a repetition would apply to
        while self._peek() not in ("", "|", ")"):
            if bounds := self._repetition():
                if last is None:
                    raise self.invalid("a repetition has nothing to repeat")
                code[last:] = _repeat(code[last:], *bounds, greedy=self._skip("?") == ("U" in self.flags))
                last = None
            elif self._skip("\\Q"):
                while self._peek() and not self._skip("\\E"):
                    last = len(code)
                    code += self._one_of([self._folded(self._next("").__eq__)])
            elif (atom := self._atom(depth)) is not None:
                last = len(code)
                code += atom
            _bounded(len(code))
        return code

    def _repetition(self) -> tuple[int, int | None] | None:
        char = self._peek()
        if char in "*+?":
            self.position += 1
            return int(char == "+"), 1 if char == "?" else None
        match = self._read(r"\{(0|[1-9][0-9]{0,17})(,(0|[1-9][0-9]{0,17})?)?\}") if char == "{" else None
        if not match:
            return None
        least = int(match[1])
        most = int(match[3]) if match[3] else None if match[2] else least
        if least > _MAX_REPEAT or (most is not None and not least <= most <= _MAX_REPEAT):
            raise self.invalid(f"{match[0]} is not a count from 0 to {_MAX_REPEAT}")
        return least, most

    def _atom(self, depth: int) -> Code | None:
        char = self._next("")
        if char == "(":
            return self._group(depth)
        if char == "[":
            return self._class()
        if char == ".":
            return self._one_of([] if "s" in self.flags else ["\n".__eq__], negated=True)
        if char in "^$":
            return [(ASSERT, _ASSERTIONS[char if "m" in self.flags else "A" if char == "^" else "z"])]
        if char == "\\":
            if self._peek() in ("A", "z", "b", "B"):
                return [(ASSERT, _ASSERTIONS[self._next("")])]
            if test := self._named_class():
                return self._one_of([test])
            char = self._escaped()
        return self._one_of([self._folded(char.__eq__)])

    def _group(self, depth: int) -> Code | None:
        """None for `(?flags)`, which only changes the flags until the enclosing group ends."""
        outer = self.flags
        slot = 0
        if self._peek() != "?":
            self.groups.append("")
            slot = 2 * len(self.groups)
        elif match := self._read(r"\?P?<([A-Za-z0-9_]+)>"):
            self.groups.append(match[1])
            slot = 2 * len(self.groups)
        elif match := self._read(r"\?([imsU]*)(?:-([imsU]+))?([:)])"):
            self.flags = self.flags.union(match[1]).difference(match[2] or "")
            if match[3] == ")":
                return None
        else:
            raise self.invalid(f"RE2 has no {excerpt('(' + self._peek(2))}")
        code = self.alternatives(depth + 1)
        self._next('a "(" is not closed')
        self.flags = outer
        return [(SAVE, slot), *code, (SAVE, slot + 1)] if slot else code

    def _class(self) -> Code:
        negated = self._skip("^")
        tests: list[Test] = []
        while not (tests and self._skip("]")):
            if self._peek(2) == "[:" and (match := self._read(r"\[:(\^?)(.{0,20}?):\]")):
                if match[2] not in _POSIX_CLASSES:
                    raise self.invalid(f"there is no class {excerpt(match[0])}")
                tests.append(self._folded(_in_ranges(_POSIX_CLASSES[match[2]]), negated=bool(match[1])))
                continue
            low = self._next('a "[" is not closed')
            if low == "\\" and (test := self._named_class()):
                tests.append(test)
                continue
            low = high = self._escaped() if low == "\\" else low
            if self._peek(2) != "-]" and self._skip("-"):
                high = self._escaped() if self._skip("\\") else self._next('a "[" is not closed')
            if high < low:
                raise self.invalid(f"the range {excerpt(f'{low}-{high}')} runs backwards")
            tests.append(self._folded(_in_ranges(low + high)))
        return self._one_of(tests, negated)

    def _named_class(self) -> Test | None:
        """The class that a backslash has just begun, if it is one."""
        letter = self._peek()
        if letter in ("d", "s", "w", "D", "S", "W"):
            self.position += 1
            return self._folded(_in_ranges(_PERL_CLASSES[letter.lower()]), letter.isupper())
        if letter not in ("p", "P"):
            return None
        match = self._read(r"[pP](?:([LMNPSZ])|\{(\^?)([LMNPSZ]|L[lmotu]|M[cen]|N[dlo]|P[cdefios]|S[ckmo]|Z[lps])\})")
        if not match:
            raise TooCostlyError  # scripts such as Greek need tables that Python lacks
        from unicodedata import category

        name = match[1] or match[3]
        return self._folded(lambda char: category(char).startswith(name), letter.isupper() != bool(match[2]))

    def _escaped(self) -> str:
        if self._peek() in ("x", *"01234567"):
            match = self._read(r"x([0-9a-fA-F]{2})|x\{0*([0-9a-fA-F]{1,6})\}|0[0-7]{0,2}|[1-7][0-7]{1,2}")
            if match and (code := int(match[1] or match[2], 16) if match.lastindex else int(match[0], 8)) <= 0x10FFFF:
                return chr(code)
        char = self._next("it ends in a backslash")
        if char.isascii() and not char.isalnum():
            return char
        if char not in _CONTROLS:
            raise self.invalid(f"RE2 has no escape \\{char}")
        return _CONTROLS[char]

    def _folded(self, test: Test, negated: bool = False) -> Test:
        if "i" in self.flags:
            return lambda char: (
                any(test(case) for case in (char, char.lower(), char.upper()) if len(case) == 1) != negated
            )
        return (lambda char: not test(char)) if negated else test

    def _one_of(self, tests: list[Test], negated: bool = False) -> Code:
        self.weight = max(self.weight, len(tests))
        return [(CHARACTER, CharacterSet(tests, negated))]


def _bounded(size: int) -> int:
    if size > _MAX_INSTRUCTIONS:
        raise TooCostlyError
    return size


def _repeat(item: Code, least: int, most: int | None, greedy: bool) -> Code:
    def choice(more: int, done: int) -> tuple[int, Any]:
        return EITHER, (more, done) if greedy else (done, more)

    _bounded((len(item) + 1) * (most or least))
    if most is None:
        loop = [*item, choice(-len(item), 1)]
        return item * (least - 1) + loop if least else [choice(1, len(loop) + 1), *loop]
    code = item * least
    for remaining in range(most - least, 0, -1):
        code += [choice(1, remaining * (len(item) + 1)), *item]
    return code
