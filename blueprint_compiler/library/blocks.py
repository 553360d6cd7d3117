"""A Terraform file as blocks, whose attributes are source text that is parsed only when needed."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from blueprint_compiler import hcl

from .syntax_trees import syntax_tree


class Code(NamedTuple):
    """The expression of one attribute."""

    text: str
    file: str
    line: int

    def parse(self) -> hcl.Expr | None:
        """None for syntax that bpc cannot read, which callers treat as unknown."""
        try:
            return syntax_tree(self.text)
        except hcl.HclSyntaxError:
            return None

    def constant(self) -> hcl.Value:
        expression = self.parse()
        try:
            return hcl.UNKNOWN if expression is None else hcl.evaluate(expression, hcl.Scope({}))
        except hcl.EvaluationError:
            return hcl.UNKNOWN

    def references(self) -> tuple[hcl.Reference, ...]:
        expression = self.parse()
        return () if expression is None else hcl.references(expression)


class Block(NamedTuple):
    type: str
    labels: list[str]
    attributes: dict[str, Code]
    blocks: list[Block]

    @classmethod
    def load(cls, data: list[Any], file: str) -> Block:
        kind, labels, attributes, blocks = data
        codes = {name: Code(text, file, line) for name, (text, line) in attributes.items()}
        return cls(kind, labels, codes, [cls.load(block, file) for block in blocks])

    def nested(self, kind: str) -> list[Block]:
        return [block for block in self.blocks if block.type == kind]

    def constant(self, name: str, default: hcl.Value = None) -> hcl.Value:
        return self.attributes[name].constant() if name in self.attributes else default

    def all_code(self) -> Iterator[Code]:
        yield from self.attributes.values()
        for block in self.blocks:
            yield from block.all_code()


def parse_blocks(name: str, text: str) -> list[Any] | None:
    """The blocks of a file as JSON data for `Block.load`, or None if it cannot be read."""
    if name.endswith(".json"):
        return _json_declarations(text)

    from blueprint_compiler.hcl.body_parser import Body, parse_body  # a wheel ships its own modules parsed

    line_ends = [found.start() for found in re.finditer("\n", text)]

    def contents(body: Body) -> tuple[dict[str, Any], list[Any]]:
        attributes = {
            name: [text[start:end], bisect_left(line_ends, start) + 1] for name, (start, end) in body.attributes.items()
        }
        return attributes, [[kind, labels, *contents(inner)] for kind, labels, inner in body.blocks]

    try:
        return contents(parse_body(text + "\n"))[1]
    except hcl.HclSyntaxError:
        return None


def _json_declarations(text: str) -> list[Any] | None:
    """The variables and outputs of a .tf.json file. What the outputs hold stays unknown."""

    def attribute(key: str, value: Any) -> list[Any]:
        return [value if key == "type" else hcl.format_expression(hcl.from_value(hcl.from_json(value))), 1]

    try:
        document = json.loads(text)
        return [
            [kind, [name], {key: attribute(key, body[key]) for key in body.keys() & keys}, []]
            for kind, keys in (("variable", {"type", "default", "description"}), ("output", {"sensitive"}))
            for name, body in document.get(kind, {}).items()
        ]
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None
