"""What stands at the cursor inside `$(...)` or `((...))`, which need not be complete."""

import re
from typing import NamedTuple

from .outline import Role, Word

_OPENING = re.compile(r"(?<!\\)(?:\\\\)*+\$\(|^\((?=\()")
_BRACKET_OR_STRING = re.compile(r'[()]|"[^"]*+"')
_NAMES = re.compile(r"(?<![\w.])[A-Za-z_][\w.-]*+")
_STAGING = re.compile(r'ghpc_stage\(\s*+\\?"([^"\\]++)\\?"\s*+\)')


class Expression(NamedTuple):
    word: Word  # from its `$(` to its `)`, or to the end of the value
    offset: int  # of the cursor in it

    def typed_names(self) -> list[str]:
        """The dotted names that end at the cursor. The last is unfinished, and may be empty."""
        before = self.word.text[: self.offset]
        found = next((each for each in _NAMES.finditer(before) if each.end() == len(before)), None)
        return found[0].split(".") if found else [""]

    def is_in_string(self) -> bool:
        before = self.word.text[: self.offset]
        return before.count('"') % 2 == 1 and before.rfind("${") <= before.rfind("}")

    def reference(self) -> Word | None:
        """The `vars.NAME` or `ID.OUTPUT` under the cursor, spelt as in `$(...)`."""
        for found in _NAMES.finditer(self.word.text):
            if found.start() <= self.offset <= found.end() and "." in found[0] and not self.is_in_string():
                text = found[0]
                if self.word.text.startswith("(("):
                    text = re.sub(r"^var\.", "vars.", text.removeprefix("module."))
                return self.word._replace(text=text, start=self.word.start + found.start())
        return None

    def staged_path(self) -> str | None:
        """The path of the `ghpc_stage("...")` under the cursor."""
        calls = _STAGING.finditer(self.word.text)
        return next((call[1] for call in calls if call.start() <= self.offset <= call.end()), None)


def expression_at(word: Word, column: int) -> Expression | None:
    offset, end = column - word.start, 0
    while word.role is not Role.KEY and (opening := _OPENING.search(word.text, end)):
        start, closing = max(opening.end() - 2, 0), _closing(word.text, opening.end())
        end = len(word.text) if closing is None else closing + 1
        if start <= offset < end + (closing is None):
            return Expression(word._replace(text=word.text[start:end], start=word.start + start), offset - start)
    return None


def _closing(text: str, start: int) -> int | None:
    depth = 1
    for found in _BRACKET_OR_STRING.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if depth == 0:
            return found.start()
    return None
