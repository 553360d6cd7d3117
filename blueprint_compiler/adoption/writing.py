"""`bpc adopt --write`: the pins, the build and the adopted states, all or none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from blueprint_compiler.diagnostics import InputError
from blueprint_compiler.emit.deployment import Deployment
from blueprint_compiler.emit.module_files import File
from blueprint_compiler.files.boundary import real
from blueprint_compiler.files.writing import write_file

from .adoption import Adoption
from .ledger import ADOPTED, LEDGER, Entry, encode
from .new_state import adopted_state
from .state import NO_STATE

_IGNORE_RULE = b"*.tfstate"


def adopted_files(adoption: Adoption, deployment: Deployment, folder: Path) -> dict[str, File]:
    """What goes into the deployment's folder along with the build."""
    files, entries = {}, {}
    for stack in deployment.stacks:
        origin = adoption.origins.get(stack.name)
        old = origin.state if origin else NO_STATE
        state = adopted_state(old, (each for each in adoption.pairings if each.group == stack.name), stack)
        files[f"{stack.name}/{ADOPTED}"] = File(state.encode(), private=True)
        source = Path(os.path.relpath(real(origin.path), real(folder))).as_posix() if origin else ""
        entries[stack.name] = Entry(source, bool(origin and origin.backend), old.version, state.lineage, state.contents)
    rules = folder / ".gitignore"
    if (folder / ".bpc").exists() or rules.exists():  # otherwise the build writes one
        text = rules.read_bytes() if rules.exists() else b""
        if _IGNORE_RULE not in text.splitlines():
            files[rules.name] = File(text + b"\n" + _IGNORE_RULE + b"\n")
    return files | {LEDGER: File(encode(entries))}


@contextmanager
def pins_written(adoption: Adoption) -> Iterator[None]:
    """They are taken back if the block fails. After a kill they stay, and the next run finishes the job."""
    revision = adoption.revision
    with ExitStack() as undo:
        for path, content in adoption.new_files.items():
            if not os.path.lexists(path):
                write_file(path, content)
                undo.callback(path.unlink)
            elif path.read_bytes() != content:
                raise InputError(
                    f"{path} is in the way of the Kueue configuration that is running", help="move it away"
                )
        if revision and revision.edits:
            revision.write()
            undo.callback(write_file, revision.path, revision.before)
        yield
        undo.pop_all()
