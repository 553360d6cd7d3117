"""Arguments of the built-in modules that the oldest allowed Google provider lacks.

Terraform refuses an argument that its provider does not know, even a null one or an empty dynamic block. So a module
marks such an argument with a comment on the line above it, and bpc leaves it out unless the condition may hold:

    # Needs provider 7.44.0 if var.enable_multi_tier_checkpointing
    dynamic "high_scale_checkpointing_config" {

What is marked is a block, an attribute of one line or an item of a list, as `terraform fmt` lays them out.
"""

import functools
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.hardware import Version
from blueprint_compiler.library import Code

from .module import Module

_MARK = "# Needs provider "  # far quicker to look for than the pattern
_MARKED = re.compile(
    r"""^(?P<indent>[ ]+)\#[ ]Needs[ ]provider[ ](?P<version>\d+\.\d+\.\d+)[ ]if[ ](?P<condition>.+)\n
    (?P<code>(?P=indent)(?:dynamic[ ]")?(?P<name>\w+)
        (?:"?[ ]\{\n(?:.*\n)*?(?P=indent)\}  # a block, up to the brace that stands under its name
        |[ ]+=[ ].*[^{\[(\n]  # or an attribute that leaves no bracket open
        |,)  # or a name in a list
    )$""",
    re.MULTILINE | re.VERBOSE,
)


class NewerArgument(NamedTuple):
    name: str
    version: Version  # of the first provider that has it
    condition: Code


@functools.cache
def marked_arguments(directory: Path) -> tuple[NewerArgument, ...]:
    """All that a built-in module marks."""
    texts = {file.name: file.read_text(encoding="utf-8") for file in sorted(directory.glob("*.tf"))}
    marked = ((name, text) for name, text in texts.items() if _MARK in text)
    return tuple(_argument(name, found) for name, text in marked for found in _MARKED.finditer(text))


def arguments_in_use(module: Module) -> list[NewerArgument]:
    """Those that a module's settings call for, or may do once they are known."""
    directory = module.interface.directory
    marked = marked_arguments(directory) if directory and module.spec.built_in else ()
    return [argument for argument in marked if module.instance.evaluate(argument.condition) is not False]


def keeping_only(kept: Collection[NewerArgument], file: str, text: str) -> str:
    """A file of a module with its other marked arguments turned into comments. Every line keeps its number."""

    def rewritten(found: re.Match[str]) -> str:
        if _argument(file, found) in kept:
            return found[0]
        indent = found["indent"]
        lines = (f"{indent}# {line.removeprefix(indent)}".rstrip() for line in found["code"].split("\n"))
        return found[0].removesuffix(found["code"]) + "\n".join(lines)

    return _MARKED.sub(rewritten, text) if _MARK in text else text


def _argument(file: str, found: re.Match[str]) -> NewerArgument:
    line = found.string.count("\n", 0, found.start()) + 1
    version = Version(*map(int, found["version"].split(".")))
    return NewerArgument(found["name"], version, Code(found["condition"], file, line))
