"""Terraform's expression and template language: parser, values, types, functions, evaluator and printer."""

from blueprint_compiler.hcl.budget import BudgetExhausted, budget, charge
from blueprint_compiler.hcl.conversion import convert
from blueprint_compiler.hcl.errors import ConversionError, EvaluationError, HclSyntaxError, LimitError
from blueprint_compiler.hcl.evaluator import evaluate, evaluate_with_cost, render_template
from blueprint_compiler.hcl.functions import FUNCTION_NAMES
from blueprint_compiler.hcl.lexer import is_identifier
from blueprint_compiler.hcl.nodes import Call, Expr, GetAttr, Index, Literal, ObjectExpr, Template, TupleExpr, Variable
from blueprint_compiler.hcl.parser import parse_expression, parse_prefix, parse_template
from blueprint_compiler.hcl.printer import escape_template, format_attributes, format_expression, from_value, quote
from blueprint_compiler.hcl.scope import Namespace, Scope
from blueprint_compiler.hcl.traversal import Reference, as_reference, references, rewrite, walk
from blueprint_compiler.hcl.type_parser import parse_type, type_of
from blueprint_compiler.hcl.types import ANY, Type
from blueprint_compiler.hcl.values import UNKNOWN, Value, describe, from_json, is_known, measure, to_json, to_string

__all__ = [
    "ANY",
    "FUNCTION_NAMES",
    "UNKNOWN",
    "BudgetExhausted",
    "Call",
    "ConversionError",
    "EvaluationError",
    "Expr",
    "GetAttr",
    "HclSyntaxError",
    "Index",
    "LimitError",
    "Literal",
    "Namespace",
    "ObjectExpr",
    "Reference",
    "Scope",
    "Template",
    "TupleExpr",
    "Type",
    "Value",
    "Variable",
    "as_reference",
    "budget",
    "charge",
    "convert",
    "describe",
    "escape_template",
    "evaluate",
    "evaluate_with_cost",
    "format_attributes",
    "format_expression",
    "from_json",
    "from_value",
    "is_identifier",
    "is_known",
    "measure",
    "parse_expression",
    "parse_prefix",
    "parse_template",
    "parse_type",
    "quote",
    "references",
    "render_template",
    "rewrite",
    "to_json",
    "to_string",
    "type_of",
    "walk",
]
