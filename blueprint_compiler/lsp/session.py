"""Keeps the editor's findings in step with its text. The compiler runs on one thread, beside the protocol's."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from .messages import Document, Translator
from .project import Project

_Answer = TypeVar("_Answer")


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._documents: dict[Path, Document] = {}
        self._changed: set[Path] = set()  # since the project was last told
        self._disk_changed = False
        self._project = Project()
        self._worker = ThreadPoolExecutor(1)
        self._checking: asyncio.Task[None] | None = None
        self._published: dict[str, types.PublishDiagnosticsParams] = {}  # by URI
        self._events = 0  # edits, and changes on disk
        self.edits = 0  # counted, so that a result can tell that it is stale

    def edit(self, path: Path, document: Document | None) -> None:
        """A file was opened or edited, or with None, closed."""
        if document:
            self._documents[path] = document
        else:
            self._documents.pop(path, None)
        self._changed.add(path)
        self.edits += 1
        self._wake()

    def note_disk_change(self, paths: Iterable[Path]) -> None:
        self._changed.update(paths)
        self._disk_changed = True
        self._wake()

    async def ask(self, question: Callable[[Project, Translator], _Answer]) -> _Answer:
        """Run something on the compiler's thread, after the project has taken in the edits so far."""
        documents, loop = dict(self._documents), asyncio.get_running_loop()
        translator = Translator(self._project, documents, self._server.workspace.position_codec)
        changed, disk_changed = self._changed, self._disk_changed
        self._changed, self._disk_changed = set(), False

        def work() -> _Answer:
            if changed or disk_changed:
                texts = {path: document.content for path, document in documents.items()}
                self._project.update(texts, changed, disk_changed=disk_changed)
            return question(self._project, translator)

        # Shielded, because a request that is cancelled must not take the edits with it.
        return await asyncio.shield(loop.run_in_executor(self._worker, work))

    async def settled(self) -> None:
        """Wait until the findings are those of the current text."""
        if self._checking:
            await asyncio.wait([self._checking])

    def _wake(self) -> None:
        self._events += 1
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check())

    async def _check(self) -> None:
        """Edits that arrive during a check make it stale, and are then checked together."""
        while True:
            events = self._events
            try:
                reports = await self.ask(_check_next)
            except Exception as failure:  # such as the project's folder being gone
                logging.getLogger(__name__).exception("cannot check the open files")
                message = f"bpc could not check the open files, so its findings are out of date: {failure}"
                return self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
            if reports is not None and events == self._events:
                return self._publish(reports)

    def _publish(self, reports: dict[str, types.PublishDiagnosticsParams]) -> None:
        for uri in self._published.keys() - reports.keys():
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        for uri, report in reports.items():
            if report != self._published.get(uri):
                self._server.text_document_publish_diagnostics(report)
        self._published = reports


def _check_next(project: Project, translator: Translator) -> dict[str, types.PublishDiagnosticsParams] | None:
    """What each file should show, by URI; None while more blueprints are due."""
    project.check_next()
    if not project.is_current:
        return None
    return {
        translator.uri(path): types.PublishDiagnosticsParams(
            translator.uri(path), [translator.diagnostic(path, each) for each in found], translator.version(path)
        )
        for path, found in project.findings().items()
    }
