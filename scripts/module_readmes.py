"""Fill the settings and outputs tables of each module's README from its Terraform."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from blueprint_compiler import hcl
from blueprint_compiler.library import Input, Interface, builtin_sources, read_interface

ROOT = Path(__file__).resolve().parents[1]
START, END = "<!-- settings -->", "<!-- end settings -->"
LONGEST_CELL = 60  # a longer type or default would squeeze the descriptions, so it goes below the table


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def spell_value(value: hcl.Value) -> str:
    return hcl.format_expression(hcl.from_value(value))


def spell_type(kind: hcl.Type, indent: str = "") -> str:
    """A type constraint with its defaults, an attribute to a line."""
    if kind.kind in ("list", "map", "set"):
        return f"{kind.kind}({spell_type(kind.element, indent)})"
    if kind.kind != "object":
        return str(kind)
    lines = []
    for name, attribute in kind.attributes.items():
        text = spell_type(attribute, indent + "  ")
        if name in kind.optional:
            default = kind.optional[name]
            text = f"optional({text})" if default is None else f"optional({text}, {spell_value(default)})"
        lines.append(f"{indent}  {name} = {text}")
    return "\n".join(["object({", *lines, indent + "})"])


def declarations(setting: Input) -> dict[str, str]:
    found = {"type": spell_type(setting.type)}
    if not setting.required:
        default = setting.default
        if setting.type.kind == "object" and isinstance(default, dict):
            # The type already shows the default of each optional attribute.
            implied = setting.type.optional
            default = {name: value for name, value in default.items() if name not in implied or value != implied[name]}
        found["default"] = spell_value(default)
    return found


def fits(text: str) -> bool:
    return "\n" not in text and len(text) <= LONGEST_CELL


def row(setting: Input) -> list[str]:
    cells = {key: f"`{text}`" if fits(text) else "below" for key, text in declarations(setting).items()}
    return [f"`{setting.name}`", cells["type"], cells.get("default", "required"), setting.description]


def long_declarations(setting: Input) -> str:
    lines = [f"{key} = {text}" for key, text in declarations(setting).items() if not fits(text)]
    return "\n".join([f"`{setting.name}`:", "", "```hcl", *lines, "```"]) if lines else ""


def reference(interface: Interface) -> str:
    settings = [found for name, found in interface.inputs.items() if name != interface.metadata.inject_module_id]
    parts = [table(["Setting", "Type", "Default", "Description"], map(row, settings))]
    parts += filter(None, map(long_declarations, settings))
    if interface.outputs:
        rows = ([f"`{output.name}`", output.description] for output in interface.outputs.values())
        parts += ["## Outputs", table(["Output", "Description"], rows)]
    return "\n\n".join(parts)


def refreshed(readme: Path) -> str:
    before, _, rest = readme.read_text(encoding="utf-8").partition(START)
    _, end, after = rest.partition(END)
    if not end:
        sys.exit(f"{readme} needs the lines {START} and {END}")
    return f"{before}{START}\n{reference(read_interface(readme.parent))}\n{END}{after}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a table is out of date")
    parser.add_argument("modules", nargs="*", type=Path, help="module directories (default: every built-in module)")
    options = parser.parse_args()

    stale = False
    for module in options.modules or [ROOT / source for source in builtin_sources()]:
        readme = module / "README.md"
        text = refreshed(readme)
        if text == readme.read_text(encoding="utf-8"):
            continue
        if options.check:
            print(f"{readme} is out of date: run scripts/module_readmes.py", file=sys.stderr)
            stale = True
        else:
            readme.write_text(text, encoding="utf-8")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
