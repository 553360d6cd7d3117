"""Print the outputs of a deployment's groups, from their state. Sensitive ones are hidden unless you ask.

A module's `outputs:` in the blueprint says which there are. Each is named OUTPUT_MODULE.
"""

from __future__ import annotations

import argparse
import json
from typing import Any

from blueprint_compiler.diagnostics import EnvironmentFailure, InputError, did_you_mean, listing
from blueprint_compiler.diagnostics.document import Section, as_text
from blueprint_compiler.operations.state import read_state

from .groups import add_group_flags, chosen_groups, open_terraform, print_json

EXAMPLE = """\
bpc output deployments/ironwood
bpc output deployments/ironwood --name cluster_id_cluster"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_group_flags(parser, plans=False, applies=False)
    parser.add_argument("--name", metavar="NAME", help="print only this output's value, for a script")
    parser.add_argument("--show-sensitive", action="store_true", help="print sensitive values too")


def run(arguments: argparse.Namespace) -> int:
    groups, terraform = chosen_groups(arguments), open_terraform(arguments)
    outputs: list[dict[str, Any]] = []
    read, failures = [], []
    for group in groups:
        try:
            stored = read_state(terraform, group).outputs
        except EnvironmentFailure as failure:
            failures.append(failure)
            continue
        read.append(group.name)
        for name, output in sorted(stored.items()):
            is_sensitive = bool(output.get("sensitive"))
            value = output.get("value") if arguments.show_sensitive or not is_sensitive else None
            outputs.append({"group": group.name, "name": name, "value": value, "sensitive": is_sensitive})
    if arguments.name:
        _print_one(arguments, outputs, failures)
        return 0
    if arguments.format == "json":
        print_json({"outputs": outputs, "unread": [group.name for group in groups if group.name not in read]})
    else:
        lines = {name: [_line(arguments, each) for each in outputs if each["group"] == name] for name in read}
        print(as_text(Section(name, own or ["no outputs, or not deployed"]) for name, own in lines.items()), end="")
    if failures:
        raise failures[0]
    return 0


def _line(arguments: argparse.Namespace, output: dict[str, Any]) -> str:
    is_hidden = output["sensitive"] and not arguments.show_sensitive
    return f"{output['name']} = {'<sensitive>' if is_hidden else json.dumps(output['value'], ensure_ascii=False)}"


def _print_one(
    arguments: argparse.Namespace, outputs: list[dict[str, Any]], failures: list[EnvironmentFailure]
) -> None:
    found = next((each for each in outputs if each["name"] == arguments.name), None)
    if found is None:
        if failures:
            raise failures[0]
        names = [each["name"] for each in outputs]
        known = f"the outputs are {listing(names)}" if names else "list it under a module's `outputs`, and deploy"
        raise InputError(f'there is no output "{arguments.name}"', help=did_you_mean(arguments.name, names, known))
    if found["sensitive"] and not arguments.show_sensitive:
        raise InputError(f'the output "{arguments.name}" is sensitive', help="pass --show-sensitive to print it")
    is_bare = isinstance(found["value"], str) and arguments.format == "text"
    print(found["value"] if is_bare else json.dumps(found["value"], indent=2))
