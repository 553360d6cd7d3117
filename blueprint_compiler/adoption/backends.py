"""Reads a state from wherever a Terraform root keeps it, without writing to that root's folder."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import EnvironmentFailure, InputError
from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.files.boundary import real
from blueprint_compiler.files.reading import ON_DISK, decoded
from blueprint_compiler.kube.records import field
from blueprint_compiler.library.blocks import Block, parse_blocks

from .state import MAX_STATE_BYTES, NO_STATE, State, parse_state

OWN_PREFIX = "bpc/"
# For a run in a scratch folder, which must not share the user's own Terraform data.
APART = {"TF_DATA_DIR": ".terraform", "TF_WORKSPACE": "default"}


class Backend(NamedTuple):
    type: str
    arguments: dict[str, Any]

    @classmethod
    def in_folder(cls, kind: str, arguments: dict[str, Any], folder: Path) -> Backend:
        """A local path is made absolute."""
        if kind == "local":
            return cls(kind, {"path": str(real(folder / str(arguments.get("path") or "terraform.tfstate")))})
        return cls(kind, hcl.to_json(arguments))

    @property
    def prefix(self) -> str:
        return str(self.arguments.get("prefix") or "").strip("/")

    @property
    def place(self) -> str:
        """Equal for backends that keep one state."""
        if self.type == "gcs":
            return f"gs://{self.arguments.get('bucket')}/{self.prefix}"
        return repr((self.type, sorted(self.arguments.items())))

    def as_gclusters(self) -> Backend | None:
        """Where gcluster keeps the state of the same blueprint, if that follows from this."""
        if self.type != "gcs" or not self.prefix.startswith(OWN_PREFIX):
            return None
        return Backend("gcs", self.arguments | {"prefix": self.prefix.removeprefix(OWN_PREFIX)})


def backend_of(group: Path) -> Backend:
    """Of a folder that gcluster or bpc wrote."""
    if (group / "terraform.tfstate.d").exists():
        raise InputError(f"{group} uses Terraform workspaces", help="pull the state yourself, and pass it with --state")
    for path in sorted([*group.glob("*.tf"), *group.glob("*.tf.json")]):
        for kind, arguments in _declared(path).items():
            if not hcl.is_known(arguments):
                raise InputError(f"bpc cannot read the backend in {path}", help="pass the state with --state")
            return Backend.in_folder(kind, arguments, group)
    return Backend.in_folder("local", {}, group)


def _declared(path: Path) -> dict[str, Any]:
    text = decoded(path.read_bytes(), "replace")
    if "backend" not in text:
        return {}
    try:
        if path.suffix == ".json":
            return dict(field(json.loads(text), "terraform", "backend") or {})
        parsed = parse_blocks(path.name, text)
    except (ValueError, TypeError):
        parsed = None
    if parsed is None:
        raise InputError(f"{path} is damaged", help="make the folder again, or pass the state with --state")
    blocks = (Block.load(data, path.name) for data in parsed if data[0] == "terraform")
    found = (backend for block in blocks for backend in block.nested("backend") if backend.labels)
    return {each.labels[0]: {name: code.constant() for name, code in each.attributes.items()} for each in found}


def read_state_file(path: Path) -> State:
    try:
        return parse_state(ON_DISK.read(path, MAX_STATE_BYTES), str(path))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise InputError(f"there is no state file {path}", help="check the path; a folder goes after --from") from None


def pull(backend: Backend, terraform: Callable[[], Terraform]) -> State:
    if backend.type == "local":
        path = Path(backend.arguments["path"])
        return read_state_file(path) if path.exists() and path.stat().st_size else NO_STATE
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "main.tf.json").write_text(json.dumps({"terraform": {"backend": {backend.type: backend.arguments}}}))
        (scratch / "none").mkdir()
        # This sets up the backend, and then fails for want of the state's providers, which a pull does not need.
        started = terraform().attempt(
            scratch, "init", "-input=false", "-no-color", "-plugin-dir=none", environment=APART
        )
        pulled = terraform().attempt(scratch, "state", "pull", environment=APART)
    if pulled.status:
        raise EnvironmentFailure(
            f"cannot read the state in the {backend.type} backend:\n{started.complaint or pulled.complaint}",
            help="check the backend and your login, or pass the state with --state",
        )
    return parse_state(pulled.output, f"the state in the {backend.type} backend") if pulled.output.strip() else NO_STATE
