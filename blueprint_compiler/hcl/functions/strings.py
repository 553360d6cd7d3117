"""Functions on text."""

import posixpath

from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.functions.signature import function, text, texts, whole
from blueprint_compiler.hcl.graphemes import graphemes
from blueprint_compiler.hcl.limits import check_items, check_length
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.values import ListValue, Value

# Python also counts the separators U+001C to U+001F as space.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

function("chomp", text)(lambda string: string.rstrip("\r\n"))
function("endswith", text, text)(str.endswith)
function("startswith", text, text)(str.startswith)
function("strcontains", text, text)(str.__contains__)
function("trimprefix", text, text)(str.removeprefix)
function("trimspace", text)(lambda string: string.strip(_SPACE))
function("trimsuffix", text, text)(str.removesuffix)


@function("trim", text, text)
def trim(string: str, unwanted: str) -> str:
    return string.strip("".join(set(unwanted)))


@function("lower", text)
def lower(string: str) -> str:
    return string.lower() if string.isascii() else "".join([char.lower()[0] for char in string])


@function("upper", text)
def upper(string: str) -> str:
    return string.upper() if string.isascii() else "".join([_one_for_one(char, char.upper()) for char in string])


@function("title", text, in_context=True)
def title(run: Evaluation, string: str) -> str:
    run.spend(len(string))
    return "".join(
        _one_for_one(char, char.title()) if _separates_words(previous) else char
        for previous, char in zip(" " + string, string, strict=False)
    )


def _one_for_one(char: str, changed: str) -> str:
    """Terraform never turns one letter into two, as Python does with the German sharp s."""
    return changed if len(changed) == 1 else char


def _separates_words(char: str) -> bool:
    return not (char.isalnum() or char == "_") if char.isascii() else char in _SPACE


@function("indent", whole, text)
def indent(spaces: int, string: str) -> str:
    if spaces < 0:
        raise EvaluationError("indent needs a number of spaces that is not negative")
    check_length(spaces * max(1, string.count("\n")))
    return string.replace("\n", "\n" + " " * spaces)


@function("join", text, texts, rest=texts)
def join(separator: str, *lists: list[str]) -> str:
    items = [item for items in lists for item in items]
    check_length(len(separator) * (len(items) - 1))
    return separator.join(items)


@function("split", text, text)
def split(separator: str, string: str) -> Value:
    check_items(string.count(separator))
    return ListValue(string.split(separator) if separator else string)


@function("replace", text, text, text, in_context=True)
def replace(run: Evaluation, string: str, old: str, new: str) -> Value:
    if len(old) > 1 and old[0] == old[-1] == "/":
        from blueprint_compiler.hcl.functions.patterns import replace_matches

        return replace_matches(run, old[1:-1], string, new)
    check_length(string.count(old) * len(new))
    return string.replace(old, new)


@function("strrev", text, in_context=True)
def strrev(run: Evaluation, string: str) -> str:
    return "".join(graphemes(string, run.spend)[::-1])


@function("substr", text, whole, whole, in_context=True)
def substr(run: Evaluation, string: str, offset: int, length: int) -> str:
    characters = graphemes(string, run.spend)[offset:]
    # After a negative offset, Terraform takes a length of zero to mean the rest.
    return "".join(characters if length < 0 or (length == 0 and offset < 0) else characters[:length])


@function("basename", text)
def basename(path: str) -> str:
    return (path.rstrip("/").rpartition("/")[2] or "/") if path else "."


@function("dirname", text)
def dirname(path: str) -> str:
    return posixpath.normpath(path[: path.rfind("/") + 1]).replace("//", "/")
