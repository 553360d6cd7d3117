"""Characters as a reader sees them, which is how Terraform counts, cuts and reverses text."""

import unicodedata
from collections.abc import Callable, Sequence

_JOINER = "\u200d"


def graphemes(text: str, spend: Callable[[int], None] | None = None) -> Sequence[str]:
    """Covers combining marks, emoji sequences, flags and CRLF, but not conjoining Hangul letters."""
    if text.isascii() and "\r\n" not in text:
        return text
    if spend:
        spend(len(text))
    starts = [0]
    for position in range(1, len(text)):
        if not _continues(text[position - 1], text[position], text[starts[-1]], position - starts[-1]):
            starts.append(position)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def _continues(previous: str, char: str, first: str, length: int) -> bool:
    if previous < " " or char < "\u0300":
        return previous == "\r" and char == "\n"
    if _is_flag_letter(char):
        return length == 1 and _is_flag_letter(previous)
    category = unicodedata.category(char)
    if category[0] == "M" or char in (_JOINER, "\u200c"):
        return True
    if "\U0001f3fb" <= char <= "\U0001f3ff" or "\U000e0020" <= char <= "\U000e007f":  # skin tones and tags
        return True
    return previous == _JOINER and category == unicodedata.category(first) == "So"


def _is_flag_letter(char: str) -> bool:
    return "\U0001f1e6" <= char <= "\U0001f1ff"
