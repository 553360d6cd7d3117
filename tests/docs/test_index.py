"""The index reaches every page, and each of its guides opens with a worked example that a test reruns.

A ```console block is rerun by test_transcripts.py. An example that needs a cluster or Google has the line
`<!-- rerun by tests/FILE.py::TEST -->` above it.
"""

import re

import pytest

from tests.support.tools import ROOT

DOCS = ROOT / "docs"
INDEX = (DOCS / "README.md").read_text()
LONGEST_OPENING = 150  # words


def pages_linked(text):
    return sorted(set(re.findall(r"\]\(([\w-]+\.md)", text)))


def fault_in_opening(text):
    opening, fence, example = text.partition("```")
    if not fence:
        return "it has no example"
    if len(opening.split()) > LONGEST_OPENING or re.search(r"^\|", opening, re.M):
        return "the example comes too late"
    if example.startswith("console\n"):
        return None
    if not (named := re.search(r"<!-- rerun by (\S+)::(\w+) -->", opening)):
        return None if "<!-- file: " in opening and "```console" in example else "no test reruns the example"
    file = ROOT / named[1]
    return None if file.is_file() and f"def {named[2]}(" in file.read_text() else "the test that it names is gone"


def test_the_index_links_to_every_page():
    assert pages_linked(INDEX) == sorted(page.name for page in DOCS.glob("*.md") if page.name != "README.md")


@pytest.mark.parametrize("guide", pages_linked(INDEX.split("\n## Guides\n")[1].split("\n## ")[0]))
def test_a_guide_opens_with_an_example_and_defines_terms(guide):
    text = (DOCS / guide).read_text()
    assert fault_in_opening(text) is None
    assert re.search(r"\*\*[^*.]+\*\*", text), "a term is set in bold where it is defined"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Words.", "it has no example"),
        ("word " * 151 + "```console\n", "the example comes too late"),
        ("| A table |\n```console\n", "the example comes too late"),
        ("```sh\n", "no test reruns the example"),
        ("<!-- rerun by tests/docs/test_index.py::test_gone -->\n```sh\n", "the test that it names is gone"),
    ],
)
def test_a_poor_opening_is_noticed(text, fault):
    assert fault_in_opening(text) == fault
