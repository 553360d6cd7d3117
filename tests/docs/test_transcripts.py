"""The manual shows what bpc really prints, and its links lead somewhere.

Conventions for README.md and docs/*.md:

- Every ```console block is rerun. A page's blocks run in order in one bash, in a scratch folder that starts with a
  copy of examples/, so `cd`, `export` and `echo $?` work. The bpc under test is first on PATH; git has an author.
- A line that starts with `$ ` is a command. It goes on after a trailing backslash, and through a here-document.
- The lines up to the next command are its stdout and stderr together. Trailing spaces and blank lines at either end
  do not count. A line of just `...` stands for any number of lines. No input is a terminal, and nothing is online.
- A block of any kind directly below `<!-- file: PATH -->` is written to PATH at that point of the page.
- Commands that need a cloud or a cluster are fenced ```sh, and their output ```text. Those are not run.

`BPC_UPDATE_DOCS=1 pytest tests/docs -k PAGE` writes the real output over each one that differs.
"""

import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pytest

from tests.support.tools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?P<indent> *)(?P<fence>`{3,})(?P<kind>[^`\n]*)\n(?P<body>.*?)^ *(?P=fence) *$", re.M | re.S)
SEPARATOR = "\x1e"


class Step(NamedTuple):
    line: int
    command: str
    shown: list[str]
    shown_from: int = 0  # index of the page's first line of output
    indent: str = ""


def steps_of(text):
    for block in FENCE.finditer(text):
        indent, first = block["indent"], text.count("\n", 0, block.start("body"))
        lines = [line.removeprefix(indent) for line in block["body"].splitlines()]
        if file := re.search(r"<!-- file: (\S+) -->\s*\Z", text[: block.start()]):
            path, content = shlex.quote(file[1]), shlex.quote("\n".join(lines))
            yield Step(first, f'mkdir -p "$(dirname {path})" && printf "%s\\n" {content} > {path}', [])
        elif block["kind"].strip() == "console":
            yield from commands_of(lines, first, indent)


def commands_of(lines, first, indent):
    at = 0
    while at < len(lines):
        assert lines[at].startswith("$ "), f"line {first + at + 1}: a console block begins with `$ `"
        start = at
        while lines[at].endswith("\\"):
            at += 1
        if here := re.search(r"(?<!<)<<-? *['\"]?(\w+)", "\n".join(lines[start : at + 1])):
            at = lines.index(here[1], at)
        output = at = at + 1
        while at < len(lines) and not lines[at].startswith("$ "):
            at += 1
        yield Step(first + start + 1, "\n".join(lines[start:output])[2:], lines[output:at], first + output, indent)


def run(steps, scratch):
    """What each step printed."""
    work, home = scratch / "work", scratch / "home"
    shutil.copytree(ROOT / "examples", work / "examples")
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Reader\nemail = reader@example.com\n[init]\ndefaultBranch = main\n"
    )
    script = [f"separate() {{ local status=$?; printf '{SEPARATOR}'; return $status; }}"]
    script += [f"{step.command}\nseparate" for step in steps]
    (scratch / "page.sh").write_text("\n".join(script) + "\n")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("GIT", "XDG_", "CLOUDSDK_"))}
    environment |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "COLUMNS": "120",
        "PYTHONUNBUFFERED": "1",  # keeps stdout and stderr in the order that a terminal shows
    }
    done = subprocess.run(
        ["bash", scratch / "page.sh"],
        cwd=work,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
    )
    *printed, rest = done.stdout.split(SEPARATOR)
    assert len(printed) == len(steps), f"the shell stopped at line {steps[len(printed)].line}: {rest}"
    return [trimmed(output.splitlines()) for output in printed]


def trimmed(lines):
    return "\n".join(line.rstrip() for line in lines).strip("\n").splitlines()


def matches(shown, printed):
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + r"\n" for line in trimmed(shown))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in printed)) is not None


def stale_steps(text, scratch):
    steps = list(steps_of(text))
    return [
        (step, printed)
        for step, printed in zip(steps, run(steps, scratch), strict=True)
        if not matches(step.shown, printed)
    ]


def updated(text, stale):
    lines = text.splitlines()
    for step, printed in reversed(stale):
        lines[step.shown_from : step.shown_from + len(step.shown)] = [(step.indent + line).rstrip() for line in printed]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_commands_print_what_the_page_shows(page, tmp_path):
    text = page.read_text()
    stale = stale_steps(text, tmp_path)
    if stale and os.environ.get("BPC_UPDATE_DOCS"):
        page.write_text(updated(text, stale))
    report = [
        f"{page.name}:{step.line}: $ {step.command}\n"
        + "\n".join(difflib.unified_diff(trimmed(step.shown), printed, "shown", "printed", lineterm=""))
        for step, printed in stale
    ]
    assert not report, "\n\n".join(report)


def test_a_stale_transcript_is_noticed_and_can_be_updated(tmp_path):
    page = """\
<!-- file: notes/a.txt -->
```text
it's one
```
```console
$ cd notes; cat >> a.txt <<'END'
$ two
END
$ cat a.txt \\
    && false
it's one
...
$ echo $? >&2
0
```
"""
    stale = stale_steps(page, tmp_path)
    assert [(step.line, printed) for step, printed in stale] == [(13, ["1"])]
    assert updated(page, stale) == page.replace("\n0\n", "\n1\n")


def anchors_of(page):
    """The fragments that GitHub gives a page's headings."""
    text = FENCE.sub("", page.read_text())
    found = re.findall(r'<a (?:id|name)="([^"]+)"', text)
    for heading in re.findall(r"^#+ +(.*)", text, re.M):
        slug = re.sub(r"[^\w\- ]", "", re.sub(r"\]\([^)]*\)", "", heading).strip().lower()).replace(" ", "-")
        found.append(next(name for n in range(len(found) + 1) if (name := f"{slug}-{n}" if n else slug) not in found))
    return found


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for link in re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r"^\[[^\]]+\]: +(\S+)", prose, re.M):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, fragment = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (fragment and target.suffix == ".md" and fragment not in anchors_of(target)):
            yield link


def test_relative_links_resolve():
    pages = {*PAGES, *ROOT.glob("*.md"), *ROOT.glob("examples/*.md"), *ROOT.glob("modules/**/*.md")}
    assert [f"{page.relative_to(ROOT)}: {link}" for page in sorted(pages) for link in broken_links(page)] == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# `bpc` init\n[a](#bpc-init) [b](page.md#gone) [c](gone.md) [d](https://example.com) `[e](f)`\n")
    assert list(broken_links(page)) == ["page.md#gone", "gone.md"]
