"""Takes an adopted state into bpc's backend. Each step can be cut short and taken again."""

from __future__ import annotations

import os
from pathlib import Path

from blueprint_compiler.diagnostics import InputError
from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.files.writing import write_file

from .backends import Backend, backend_of, pull, read_state_file
from .ledger import ADOPTED, LEDGER, Entry, encode, read_ledger
from .state import State

_AGAIN = "run `bpc adopt --write` again"


class Handover:
    """Of one group that has been initialised. Making it reads the states, and refuses if they are not as they were."""

    def __init__(self, group: Path, terraform: Terraform) -> None:
        self.group = group
        self._terraform = terraform
        self._entry = read_ledger(group.parent)[group.name]
        self._backend = backend_of(group)
        self.state = self._pull(self._backend)
        self._is_pushed = bool(self.state.instances)
        if not self._is_pushed:
            self.state = self._adopted()
        elif self.state.lineage != self._entry.lineage and self.state.contents != self._entry.contents:
            raise InputError(
                f'the backend of the group "{group.name}" is not empty, and bpc adopts only into one that is',
                help=f"give bpc a place of its own for its state, and {_AGAIN}",
            )
        self.has_begun = self.state.contents != self._entry.contents  # an apply has written to it
        self._check_source()

    def push(self) -> None:
        self._check_source()  # again, since the plans and the question may have taken long
        if not self._is_pushed and self.state.instances:
            self._terraform.read(self.group, "state", "push", ADOPTED)  # which itself refuses to replace another
        if not self.has_begun and self.state.instances:
            # Some backends give a first state a lineage of their own.
            self._record(self._entry._replace(lineage=self._pull(self._backend).lineage))

    def finish(self) -> None:
        """After a whole apply. The adopted state is out of date then, and still holds secrets."""
        self._record(self._entry._replace(done=True))
        (self.group / ADOPTED).unlink(missing_ok=True)

    def _pull(self, backend: Backend) -> State:
        return pull(backend, lambda: self._terraform)

    def _record(self, entry: Entry) -> None:
        self._entry = entry
        write_file(self.group.parent / LEDGER, encode(read_ledger(self.group.parent) | {self.group.name: entry}))

    def _adopted(self) -> State:
        path = self.group / ADOPTED
        if not path.is_file():
            raise InputError(f"{path} is missing; git ignores it, so a fresh checkout has none", help=_AGAIN)
        state = read_state_file(path)
        if state.contents != self._entry.contents:
            raise InputError(f"{path} is not as `bpc adopt` wrote it", help=_AGAIN)
        return state

    def _check_source(self) -> None:
        entry = self._entry
        if self.has_begun or not entry.source:
            return
        source = Path(os.path.normpath(self.group.parent.resolve() / entry.source))
        # A file that was pulled from a bucket says nothing of what has happened there since.
        theirs = None if entry.from_folder else self._backend.as_gclusters()
        if theirs is None and not source.exists():
            raise InputError(
                f"{source} is gone, so bpc cannot tell whether gcluster's state has changed",
                help=f"put it back, or {_AGAIN}",
            )
        if theirs is None:
            theirs = backend_of(source) if entry.from_folder else Backend("local", {"path": str(source)})
        if theirs.place == self._backend.place:
            raise InputError(
                f'the backend of the group "{self.group.name}" is gcluster\'s own',
                help=f"give bpc another prefix, and {_AGAIN}",
            )
        if self._pull(theirs).version != entry.source_version:
            where = theirs.place if theirs.type == "gcs" else source
            raise InputError(
                f"gcluster's state has changed since it was adopted: {where} no longer holds the same",
                help=f"{_AGAIN}, with --from and gcluster's folder",
            )
