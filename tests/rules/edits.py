"""Applies an example to the clean blueprint as text, so that spelling and line numbers are the user's."""

import re
from textwrap import dedent, indent

from blueprint_compiler.rules.documentation import MODULE_FIELDS, REMOVED, blocks
from tests.support.blueprints import IRONWOOD

BLUEPRINT = "blueprint.yaml"


def edited(text):
    """The files that an example stands for, by name."""
    files = {BLUEPRINT: IRONWOOD.read_text()}
    assert not text.startswith(" "), "a block starts at the margin"
    for block in blocks(text):
        head, _, body = block.partition("\n")
        name = head.partition(":")[0]
        if " => " in head + " ":
            assert not body.strip(), "a replacement is one line"
            old, _, new = (head + " ").replace("\\n", "\n").replace("\\t", "\t").partition(" => ")
            (target,) = [file for file in files if files[file].count(old) == 1][:1]
            files[target] = files[target].replace(old, new[:-1])
        elif name.startswith("file "):
            files[name.removeprefix("file ")] = dedent(body).rstrip("\n") + "\n"
        elif name == "top":
            files[BLUEPRINT] = with_keys(files[BLUEPRINT], blocks(dedent(body)), "")
        elif name == "vars":
            before, variables, after = re.split(r"(?<=^vars:\n)((?:  .*\n)*)", files[BLUEPRINT], flags=re.M)
            files[BLUEPRINT] = before + with_keys(variables, blocks(dedent(body)), "  ") + after
        else:
            files[BLUEPRINT] = with_module(files[BLUEPRINT], name, head, blocks(dedent(body)))
    return files


def with_keys(text, entries, margin):
    for entry in entries:
        key = re.escape(entry.partition(":")[0])
        new = "" if REMOVED in entry.partition("\n")[0] else indent(entry.rstrip("\n") + "\n", margin)
        old = re.search(rf"^{margin}{key}:.*\n(?:{margin}[ -].*\n)*", text, re.M)
        assert old or new, f"nothing to remove for {entry}"
        text = text[: old.start()] + new + text[old.end() :] if old else text + new
    return text


def with_module(text, name, head, entries):
    found = re.search(rf"^  - id: {re.escape(name)}\n((?:    .*\n)*)", text, re.M)
    start, end = found.span() if found else (len(text), len(text))
    if REMOVED in head:
        return text[:start] + text[end:]
    fields, _, settings = (found[1] if found else "").partition("    settings:\n")
    own = [entry for entry in entries if entry.partition(":")[0] in MODULE_FIELDS]
    fields = with_keys(fields, own, "    ")
    settings = with_keys(settings, [entry for entry in entries if entry not in own], "      ")
    module = f"  - id: {name}{head.partition(':')[2]}\n{fields}" + (f"    settings:\n{settings}" if settings else "")
    return text[:start] + module + text[end:]


def write(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / BLUEPRINT
