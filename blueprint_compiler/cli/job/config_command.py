"""Save defaults for the other job commands. Where bpc has saved none, gcluster's are used."""

import argparse

from blueprint_compiler.diagnostics import UsageError
from blueprint_compiler.jobs import flag_values
from blueprint_compiler.jobs.saved_defaults import KEYS, change_defaults, own_file, read_defaults

from ..terminal import say

EXAMPLE = "bpc job config set cluster ironwood\nbpc job config list"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(name: str, summary: str, example: str, aliases: tuple[str, ...] = ()) -> argparse.ArgumentParser:
        epilog = f"example: bpc job config {example}"
        return actions.add_parser(name, aliases=aliases, help=summary, description=summary, epilog=epilog)

    setting = add("set", "save a default", "set project my-project")
    setting.add_argument("key", choices=KEYS)
    setting.add_argument("value", metavar="VALUE")
    setting.set_defaults(act=_set)
    unsetting = add("unset", "forget a default, or all of them", "unset image")
    unsetting.add_argument("key", choices=(*KEYS, "all"))
    unsetting.set_defaults(act=_unset)
    add("list", "show the defaults, and where each is saved", "list", ("show",)).set_defaults(act=_list)


def run(arguments: argparse.Namespace) -> int:
    arguments.act(arguments)
    return 0


def _set(arguments: argparse.Namespace) -> None:
    try:
        (flag_values.image if arguments.key == "image" else flag_values.cloud_name)(arguments.value)
    except ValueError as fault:
        raise UsageError(f'"{arguments.value}" is not a valid {arguments.key}: {fault}') from None
    change_defaults({arguments.key: arguments.value})
    say(f"saved {arguments.key} in {own_file()}")


def _unset(arguments: argparse.Namespace) -> None:
    keys = KEYS if arguments.key == "all" else (arguments.key,)
    change_defaults(dict.fromkeys(keys))
    for key, default in read_defaults().items():
        if key in keys:
            say(f"note: {key} now falls back to {default.value}, from {default.file}")


def _list(arguments: argparse.Namespace) -> None:
    defaults = read_defaults()
    if not defaults:
        say("nothing is saved; for example, run `bpc job config set cluster NAME`")
    for key, default in defaults.items():
        print(f"{key}: {default.value}" + ("" if default.file == own_file() else f"  # from {default.file}"))
