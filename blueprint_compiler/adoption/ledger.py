"""`.bpc/adoption.json`: for each group, the state that was adopted, and whether bpc has applied it yet."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.diagnostics import InputError

LEDGER = ".bpc/adoption.json"
ADOPTED = "adopted.tfstate"


class Entry(NamedTuple):
    source: str  # gcluster's folder for the group, or a state file, from the deployment's folder; "" if there was none
    from_folder: bool
    source_version: str
    lineage: str  # of the adopted state
    contents: str
    done: bool = False


def encode(entries: dict[str, Entry]) -> bytes:
    document = {"format": 1, "groups": {name: entry._asdict() for name, entry in entries.items()}}
    return (json.dumps(document, indent=2) + "\n").encode()


def read_ledger(folder: Path) -> dict[str, Entry]:
    """Empty for a deployment that was not adopted."""
    path, advice = folder / LEDGER, "delete it if it is there, and run `bpc adopt --write` again"
    try:
        return {name: Entry(**entry) for name, entry in json.loads(path.read_bytes())["groups"].items()}
    except (FileNotFoundError, NotADirectoryError):
        if any(folder.glob(f"*/{ADOPTED}")):
            raise InputError(f"{folder} has an adopted state, but {LEDGER} is missing", help=advice) from None
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged", help=advice) from None


def pending_groups(folder: Path) -> list[str]:
    """Those whose adopted state has not been through a whole apply."""
    return [name for name, entry in read_ledger(folder).items() if not entry.done]
