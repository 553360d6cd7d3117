"""The outline agrees with the YAML parser, and no text stops the server or makes it hold on to more."""

import gc
import random
import re

import pytest
import yaml

from blueprint_compiler.blueprint import Entries, Items
from blueprint_compiler.blueprint.yaml_reader import read_documents
from blueprint_compiler.diagnostics import Source
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.library import Interface
from blueprint_compiler.lsp.outline import Outline, Role
from blueprint_compiler.lsp.project import Project
from tests.support.blueprints import EXAMPLES

PIECES = ["$(", "$(vars.", "((", "- ", ": ", "&a ", "*a", "---\n", 'ghpc_stage("', *"\"'[]{}()#|.,\\\n\r\t\0😀\u2028"]
AWKWARD = """\
---
"a b": &x
  # c: 1
  'd': !!str e # f: 2
  g: |
    h: 3

    # i: 4
  j: one
    two
  k:
  - - l: 5
    - m: [n, {o: "p, q: r"},
        {s: http://t}]
  -
    u: {v: [], w: {x: 6}}
y: >-
  z: 7
---
other: 8
"""


def keys(node, route=()):
    if isinstance(node, Entries):
        for key, value in node.entries.items():
            yield (*route, key), node.keys[key].line - 1
            yield from keys(value, (*route, key))
    elif isinstance(node, Items):
        for index, item in enumerate(node.items):
            yield from keys(item, (*route, index))


def test_the_outline_finds_the_keys_that_the_parser_does():
    texts = [path.read_text() for path in sorted(EXAMPLES.rglob("*.yaml"))]
    flowing = yaml.safe_dump(yaml.safe_load(texts[0]), default_flow_style=True, default_style='"', width=10_000)
    for text in (AWKWARD, flowing, *texts):
        found = [(word.route, word.line) for word in Outline(text.split("\n")).words if word.role is Role.KEY]
        assert found == list(keys(read_documents(Source("", text), [])[0]))


def ask_everything(editor, path, marked):
    """A request that failed would raise."""
    editor.complete(path, marked), editor.hover(path, marked), editor.definitions(path, marked)
    findings = editor.findings(path) or ()
    assert "unchecked" not in [each.code for each in findings]
    for finding in findings:
        start, end = editor.offsets(editor.texts[path], finding.range)
        assert start <= end


def test_truncated_and_mangled_blueprints(editor, blueprint, changed):
    choose, text = random.Random(1), changed()
    places = [found.end() for found in re.finditer(r"\$\(|: |\[|\n +", text)]
    for _ in range(40):
        at = choose.choice(places)
        rest = text[at + choose.choice((0, 0, 5, len(text))) :]
        ask_everything(editor, blueprint, text[:at] + "".join(choose.choices(PIECES, k=2)) + "‸" + rest)
    assert editor.type(blueprint, text) == []


@pytest.mark.parametrize("piece", ["[", "- ", "$(", "{a: ", " ", "\\", '"', "a.", "&a "])
def test_a_very_long_line(editor, blueprint, changed, piece):
    ask_everything(editor, blueprint, changed("name: tpu", f"name:\n        {piece * 20_000}x‸"))


def test_an_expression_typed_into_a_variable_name_is_a_finding(editor, blueprint, changed):
    editor.type(blueprint, changed("vars:\n", "vars:\n  $(half: 1\n"))
    assert editor.rules(blueprint) == ["schema"]


def test_half_a_surrogate_pair_is_a_finding(editor, blueprint, changed):
    editor.type(blueprint, changed("name: tpu", "name: \ud83d"))
    assert editor.rules(blueprint) == ["unreadable-file"]


def test_edits_leave_no_models_or_modules_behind(blueprint, changed):
    (blueprint.with_name("mine")).mkdir()
    (blueprint.with_name("mine") / "main.tf").write_text('variable "size" {}\n')
    project, alive = Project(), []
    for size in range(12):
        project.update(
            {blueprint: changed() + f"  - {{id: m, source: ./mine, settings: {{size: {size}}}}}\n"}, [blueprint]
        )
        project.check_next()
        assert project.findings() == {blueprint: []}
        if size in (3, 11):
            gc.collect()
            alive.append(sum(type(each) in (Fleet, Interface) for each in gc.get_objects()))
    assert alive[1] <= alive[0]
