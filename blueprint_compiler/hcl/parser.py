"""Text to syntax tree, by recursive descent with precedence climbing."""

from functools import lru_cache
from typing import Final

from blueprint_compiler.hcl.errors import LimitError
from blueprint_compiler.hcl.lexer import END, HEREDOC, NAME, NEWLINE, NUMBER, STRING, Lexer
from blueprint_compiler.hcl.limits import MAX_EXPRESSION_DEPTH
from blueprint_compiler.hcl.nodes import (
    PRECEDENCE,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    ObjectExpr,
    Operation,
    Splat,
    SplatItem,
    TupleExpr,
    Unary,
    Variable,
)
from blueprint_compiler.hcl.numbers import parse_number
from blueprint_compiler.hcl.template_parser import read_file_template, read_heredoc, read_quoted, too_deep
from blueprint_compiler.hcl.values import kind_of

KEYWORD_VALUES: Final = {"true": True, "false": False, "null": None}


@lru_cache(maxsize=8192)
def parse_expression(text: str) -> Expr:
    parser = Parser(text, 0)
    parser.advance()
    expr = parser.expression()
    if parser.kind != END:
        raise parser.expected("an operator or the end of the expression")
    return _within_depth(expr, len(text))


def parse_prefix(text: str, start: int) -> tuple[Expr, int]:
    """The expression at `start`, and the offset of the first token that is no part of it."""
    parser = Parser(text, start)
    parser.advance()
    return _within_depth(parser.expression(), parser.start - start), parser.start


@lru_cache(maxsize=64)
def parse_template(text: str) -> Expr:
    """The contents of a template file."""
    return _within_depth(read_file_template(Parser(text, 0)), len(text))


def _within_depth(expr: Expr, length: int) -> Expr:
    """Loops build `a.b.c` and `a * b + c`, so a tree can be deeper than the parser's own recursion."""
    if length <= 2 * MAX_EXPRESSION_DEPTH:
        return expr
    level = [expr]
    for _ in range(MAX_EXPRESSION_DEPTH):
        level = [child for node in level for child in node.children()]
        if not level:
            return expr
    raise too_deep(level[0].start, level[0].end)


class Parser(Lexer):
    __slots__ = ("depth",)

    def __init__(self, text: str, start: int) -> None:
        super().__init__(text, start)
        self.depth = 0

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_EXPRESSION_DEPTH:
            raise too_deep(self.start, self.end)

    def expression(self) -> Expr:
        self.descend()
        start = self.start
        expr = self._operand()
        if self.kind in PRECEDENCE:
            expr = self._operations(expr, start, 1)
        if self.kind == "?":
            self.advance()
            then = self.expression()
            self.take(":", '":" and the value for a false condition')
            expr = Conditional(expr, then, self.expression(), start, self.previous_end)
        self.depth -= 1
        return expr

    def _operations(self, left: Expr, start: int, lowest: int) -> Expr:
        self.descend()
        while (level := PRECEDENCE.get(self.kind, 0)) >= lowest:
            operands, operators = [left], []
            while PRECEDENCE.get(self.kind) == level:
                operators.append(self.kind)
                self.advance()
                right_start = self.start
                right = self._operand()
                if PRECEDENCE.get(self.kind, 0) > level:
                    right = self._operations(right, right_start, level + 1)
                operands.append(right)
            left = Operation(tuple(operands), tuple(operators), start, self.previous_end)
        self.depth -= 1
        return left

    def _operand(self) -> Expr:
        kind, start, end = self.kind, self.start, self.end
        expr: Expr
        if kind == NAME:
            name = self.text[start:end]
            self.advance()
            if self.kind in ("(", "::"):
                expr = self._call(name, start)
            elif name in KEYWORD_VALUES:
                expr = Literal(KEYWORD_VALUES[name], start, end)
            else:
                expr = Variable(name, start, end)
        elif kind == STRING:
            expr = Literal(self.text[start + 1 : end - 1], start, end)
            self.advance()
        elif kind == NUMBER:
            expr = _number(self.take(NUMBER), start, end)
        elif kind == '"':
            expr = read_quoted(self)
        elif kind == "[":
            expr = self._tuple()
        elif kind == "{":
            expr = self._object()
        elif kind == "(":
            outer = self.open()
            expr = self.expression()
            self.close(")", outer)
        elif kind in ("-", "!"):
            return self._unary()
        elif kind == HEREDOC:
            expr = read_heredoc(self)
        else:
            raise self.expected("an expression")
        return self._traversal(expr, start) if self.kind in (".", "[") else expr

    def _unary(self) -> Expr:
        operator, start = self.kind, self.start
        self.descend()
        self.advance()
        operand = self._operand()
        self.depth -= 1
        if operator == "-" and isinstance(operand, Literal) and kind_of(operand.value) == "number":
            return Literal(-operand.value, start, self.previous_end)
        return Unary(operator, operand, start, self.previous_end)

    def _traversal(self, expr: Expr, start: int) -> Expr:
        while True:
            if self.kind == ".":
                self.advance()
                expr = self._legacy_splat(expr, start) if self.kind == "*" else self._dotted_step(expr, start)
            elif self.kind == "[":
                outer = self.open()
                if self.kind == "*":
                    self.advance()
                    self.close("]", outer)
                    self.descend()
                    each = self._traversal(SplatItem(start, self.previous_end), start)
                    self.depth -= 1
                    expr = Splat(expr, each, False, start, self.previous_end)
                else:
                    key = self.expression()
                    self.close("]", outer)
                    expr = Index(expr, key, start, self.previous_end)
            else:
                return expr

    def _dotted_step(self, target: Expr, start: int) -> Expr:
        if self.kind != NUMBER:
            name = self.take(NAME, "an attribute name after the dot")
            return GetAttr(target, name, start, self.previous_end)
        if not self.word().isdigit() or self.end - self.start > 18:
            raise self.expected("an attribute name, or an index in brackets")
        key = Literal(int(self.word()), self.start, self.end)
        self.advance()
        return Index(target, key, start, key.end)

    def _legacy_splat(self, source: Expr, start: int) -> Expr:
        """`.*` reaches over dotted steps only: an index after them applies to the whole result."""
        each: Expr = SplatItem(start, self.end)
        self.advance()
        while self.kind == ".":
            self.advance()
            each = self._dotted_step(each, start)
        return Splat(source, each, True, start, self.previous_end)

    def _call(self, name: str, start: int) -> Expr:
        while self.kind == "::":
            self.advance()
            name += "::" + self.take(NAME, "a function name")
        if self.kind != "(":
            raise self.expected('"("')
        outer = self.open()
        args = self._sequence(")")
        expand = self.kind == "..."
        if expand:
            self.advance()
        self.close(")", outer, '"," or ")"')
        return Call(name, args, expand, start, self.previous_end)

    def _tuple(self) -> Expr:
        start = self.start
        outer = self.open()
        if self.at_keyword("for"):
            return self._for("]", start, outer)
        items = self._sequence("]")
        self.close("]", outer, '"," or "]"')
        return TupleExpr(items, start, self.previous_end)

    def _sequence(self, bracket: str) -> tuple[Expr, ...]:
        items = []
        while self.kind != bracket:
            items.append(self.expression())
            if self.kind != ",":
                break
            self.advance()
        return tuple(items)

    def _object(self) -> Expr:
        start = self.start
        outer = self.open()
        if self.at_keyword("for"):
            return self._for("}", start, outer)
        self.newlines = True
        items = []
        while self.kind != "}":
            key = self._key()
            self.take(":" if self.kind == ":" else "=", '"=" after the key')
            items.append((key, self.expression()))
            if self.kind not in (",", NEWLINE):
                break
            self.advance()
            if self.kind == NEWLINE:
                self.advance()
        self.close("}", outer, '",", a new line or "}"')
        return ObjectExpr(tuple(items), start, self.previous_end)

    def _key(self) -> Expr:
        bare, start, end = self.kind == NAME, self.start, self.end
        key = self.expression()
        return Literal(self.text[start:end], start, end) if bare and self.previous_end == end else key

    def loop_header(self) -> tuple[tuple[str, ...], Expr]:
        """`for a, b in collection`, which expressions and templates share."""
        self.advance()
        names = [self.take(NAME, 'a variable name after "for"')]
        if self.kind == ",":
            self.advance()
            names.append(self.take(NAME, "a second variable name"))
        if not self.at_keyword("in"):
            raise self.expected('"in"')
        self.advance()
        return tuple(names), self.expression()

    def _for(self, bracket: str, start: int, outer: bool) -> Expr:
        names, collection = self.loop_header()
        self.take(":")
        key = condition = None
        if bracket == "}":
            key = self.expression()
            self.take("=>")
        value = self.expression()
        grouped = key is not None and self.kind == "..."
        if grouped:
            self.advance()
        if self.at_keyword("if"):
            self.advance()
            condition = self.expression()
        self.close(bracket, outer)
        return For(names, collection, key, value, condition, grouped, start, self.previous_end)


def _number(text: str, start: int, end: int) -> Expr:
    try:
        return Literal(parse_number(text), start, end)
    except LimitError:
        # The syntax is sound, so the refusal is left to evaluation, as for any other number that is too big.
        return Call("tonumber", (Literal(text, start, end),), False, start, end)
