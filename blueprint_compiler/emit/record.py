"""`.bpc/manifest.json`: the format version of a deployment folder, its groups, and the files that bpc owns."""

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.diagnostics import InputError

FORMAT = 1
MANIFEST = ".bpc/manifest.json"
EXPANDED = ".bpc/expanded.yaml"


class GroupRecord(NamedTuple):
    name: str
    backend: str
    fingerprint: str  # of the stack, however it was printed


class Record(NamedTuple):
    modules: str  # built-in or toolkit: state made by one set must never meet the other
    groups: tuple[GroupRecord, ...]  # in the order of deployment
    files: dict[str, str]  # path to SHA-256; during an update, several separated by spaces

    def encode(self) -> bytes:
        groups = [group._asdict() for group in self.groups]
        document = {"format": FORMAT, "modules": self.modules, "groups": groups, "files": self.files}
        return (json.dumps(document, indent=2) + "\n").encode()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_record(folder: Path, *, missing_ok: bool = False, damaged_ok: bool = False) -> Record | None:
    path = folder / MANIFEST
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise InputError(f"{folder} was written by a newer bpc (format {document['format']})", help="upgrade bpc")
        groups = tuple(
            GroupRecord(group["name"], group["backend"], group["fingerprint"]) for group in document["groups"]
        )
        record = Record(document["modules"], groups, dict(document["files"]))
        if all(_may_own(name) and isinstance(value, str) for name, value in record.files.items()) and all(
            re.fullmatch(r"[\w-]+", group.name) for group in groups
        ):
            return record
    except (FileNotFoundError, NotADirectoryError):
        if missing_ok:
            return None
        raise InputError(
            f"{folder} is not a deployment folder of bpc's", help="make one with `bpc build BLUEPRINT`"
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    if damaged_ok:
        return None
    raise InputError(f"{path} is damaged", help="build again with --force, which keeps state and your own files")


def _may_own(name: str) -> bool:
    """Whatever a manifest says, bpc removes nothing outside the folder, and no state."""
    parts = name.split("/")
    is_state = len(parts) == 2 and ".tfstate" in parts[1]
    return (
        not is_state
        and "\\" not in name
        and "\0" not in name
        and all(part not in ("", ".", "..", ".terraform") for part in parts)
    )
