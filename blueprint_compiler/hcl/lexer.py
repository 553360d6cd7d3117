"""Tokens, read one at a time: only the parser knows where an expression stops and other text begins."""

import re
from typing import Final

from blueprint_compiler.hcl.errors import HclSyntaxError
from blueprint_compiler.hcl.values import excerpt

NAME: Final = "name"
NUMBER: Final = "number"
STRING: Final = "string"
"""A whole quoted string with nothing to decode. Any other arrives as the symbol `"`."""
HEREDOC: Final = "heredoc"
NEWLINE: Final = "newline"
END: Final = "end"

_TOKEN = re.compile(
    r"""[ \t\r\n]*+ (?: (?: (?:\#|//)[^\n]*+ | /\*.*?\*/ ) [ \t\r\n]*+ )*+
    (?: (?P<name> [A-Za-z_][A-Za-z0-9_-]*+ )
      | (?P<string> "[^"\\$%\r\n]*+" )
      | (?P<number> [0-9]++ (?:\.[0-9]++)? (?:[eE][+-]?[0-9]++)? )
      | (?P<heredoc> <<-?[^\W\d][\w-]*+\r?\n )
      | (?P<symbol> [=!<>]= | => | && | \|\| | \.\.\. | :: | ~\} | /\* | . )
      | (?P<end> ) )""",
    re.VERBOSE | re.DOTALL,
)


def is_identifier(text: str) -> bool:
    return text.replace("-", "_").isidentifier() and text[0] != "-"


class Lexer:
    """A cursor on one token. `kind` is one of the constants above, or the text of a symbol."""

    __slots__ = ("end", "kind", "newlines", "previous_end", "start", "text")

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.kind = END
        self.start = self.end = self.previous_end = start
        self.newlines = False  # a line break is a token only directly inside an object's braces

    def advance(self) -> None:
        text = self.text
        self.previous_end = position = self.end
        match = _TOKEN.match(text, position)
        assert match and match.lastgroup  # the pattern matches anywhere
        kind = match.lastgroup
        start, end = match.span(kind)
        if self.newlines and start > position and self._breaks_line(position, start):
            self.kind, self.start, self.end = NEWLINE, position, start
            return
        if kind == "symbol":
            kind = text[start:end]
            if kind > "\x7f" and kind.isidentifier():
                kind, end = NAME, self._end_of_name(end)
        elif kind == NAME and text[end : end + 1] > "\x7f":
            end = self._end_of_name(end)
        self.kind, self.start, self.end = kind, start, end

    def _breaks_line(self, start: int, end: int) -> bool:
        gap = self.text[start:end]
        if "/*" in gap:
            gap = re.sub(r"(?s)(?:#|//)[^\n]*|/\*.*?\*/", "", gap)
        return "\n" in gap

    def _end_of_name(self, end: int) -> int:
        while end < len(self.text) and is_identifier("_" + self.text[end]):
            end += 1
        return end

    def word(self) -> str:
        return self.text[self.start : self.end]

    def at_keyword(self, keyword: str) -> bool:
        return self.kind == NAME and self.word() == keyword

    def take(self, kind: str, wanted: str = "") -> str:
        if self.kind != kind:
            raise self.expected(wanted or f'"{kind}"')
        word = self.text[self.start : self.end]
        self.advance()
        return word

    def open(self, newlines: bool = False) -> bool:
        """Step past an opening bracket. The result is for `close`."""
        outer, self.newlines = self.newlines, newlines
        self.advance()
        return outer

    def close(self, bracket: str, outer: bool, wanted: str = "") -> None:
        self.newlines = outer
        self.take(bracket, wanted)

    def expected(self, wanted: str) -> HclSyntaxError:
        found = _FOUND.get(self.kind) or excerpt(self.word())
        return HclSyntaxError(f"expected {wanted}, found {found}", self.start, self.end)


_FOUND: Final = {
    END: "the end of the text",
    NEWLINE: "the end of the line",
    STRING: "a string",
    HEREDOC: "a heredoc",
    '"': "a string",
    "'": "a single quote; strings take double quotes",
    "/*": "a comment that is never closed",
}
