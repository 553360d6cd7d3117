"""Save defaults for the other job commands. Where bpc has saved none, gcluster's are used."""

import argparse
import json

from blueprint_compiler.diagnostics import UsageError, listing
from blueprint_compiler.jobs import flag_values
from blueprint_compiler.jobs.saved_defaults import KEYS, change_defaults, own_file, read_defaults

from ..terminal import say

EXAMPLE = "bpc job config set cluster ironwood\nbpc job config show"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(name: str, summary: str, example: str, aliases: tuple[str, ...] = ()) -> argparse.ArgumentParser:
        epilog = f"example: bpc job config {example}"
        return actions.add_parser(name, aliases=aliases, help=summary, description=summary, epilog=epilog)

    setting = add("set", "save a default; alone, edit them all in your editor", "set project my-project")
    setting.add_argument("key", nargs="?", choices=KEYS)
    setting.add_argument("value", nargs="?", metavar="VALUE")
    setting.set_defaults(act=_set)
    unsetting = add("unset", "forget a default, or all of them", "unset image")
    unsetting.add_argument("key", choices=(*KEYS, "all"))
    unsetting.set_defaults(act=_unset)
    showing = add("show", "show the defaults, and where each is saved", "show", ("list",))
    showing.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    showing.set_defaults(act=_show)


def run(arguments: argparse.Namespace) -> int:
    arguments.act(arguments)
    return 0


def _set(arguments: argparse.Namespace) -> None:
    if arguments.key is None:
        from .config_editor import edit_defaults

        before = {key: default.value for key, default in read_defaults().items()}
        changes = {key: value for key, value in edit_defaults(before).items() if value != before.get(key, "")}
    elif not arguments.value:
        raise UsageError(f"{arguments.key} needs a value", help=f"`bpc job config unset {arguments.key}` forgets it")
    else:
        changes = {arguments.key: arguments.value}
    for key, value in changes.items():
        try:
            if value:
                (flag_values.image if key == "image" else flag_values.cloud_name)(value)
        except ValueError as fault:
            raise UsageError(f'"{value}" is not a valid {key}: {fault}') from None
    if changes:
        change_defaults({key: value or None for key, value in changes.items()})
    say(f"saved {listing(changes)} in {own_file()}" if changes else "nothing was changed")


def _unset(arguments: argparse.Namespace) -> None:
    keys = KEYS if arguments.key == "all" else (arguments.key,)
    change_defaults(dict.fromkeys(keys))
    for key, default in read_defaults().items():
        if key in keys:
            say(f"note: {key} now falls back to {default.value}, from {default.file}")


def _show(arguments: argparse.Namespace) -> None:
    defaults = read_defaults()
    if arguments.format == "json":
        data = {key: {"value": default.value, "file": str(default.file)} for key, default in defaults.items()}
        print(json.dumps(dict.fromkeys(KEYS) | data, indent=2))
        return
    if not defaults:
        say("nothing is saved; for example, run `bpc job config set cluster NAME`")
    for key, default in defaults.items():
        print(f"{key}: {default.value}" + ("" if default.file == own_file() else f"  # from {default.file}"))
