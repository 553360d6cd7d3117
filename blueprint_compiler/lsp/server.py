"""The protocol's requests and notifications, each handed to the part that answers it."""

import gc
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from blueprint_compiler.files.boundary import real
from blueprint_compiler.version import __version__

from .completion import complete
from .definition import definitions
from .hover import hover
from .messages import Document, Translator, completion_items
from .project import Project
from .session import Session
from .subject import Subject

_Answer = TypeVar("_Answer")
_AtCursor = types.CompletionParams | types.HoverParams | types.DefinitionParams
_WATCHED = "**/*.{yaml,yml,toml,tf,tftpl,tpl,j2}"


def serve() -> bool:
    """Talk to an editor over stdin and stdout. True if it asked for a shutdown before it left."""
    logging.basicConfig(level=logging.ERROR, format="bpc lsp: %(message)s")
    # Whole texts, since pygls applies a partial edit by Python's idea of a line, which is not the protocol's.
    server = LanguageServer("bpc", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
    session, shutdowns = Session(server), []
    _follow_workspace(server, session)
    _follow_documents(server, session)
    _answer_requests(server, session)

    @server.feature(types.SHUTDOWN)
    def shutdown(params: None) -> None:
        shutdowns.append(True)

    gc.freeze()  # what has been imported stays for good
    gc.set_threshold(20_000)  # and each check leaves cycles behind, which a short-lived command lets lie
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes what it is given
        server.start_io(stdout=output)
    return bool(shutdowns)


def _follow_workspace(server: LanguageServer, session: Session) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        """Paths then mean what they would to a `bpc lint` at the top of the project."""
        folders = [folder.uri for folder in params.workspace_folders or ()]
        if root := _path(params.root_uri or next(iter(folders), "")):
            with suppress(OSError):
                os.chdir(root)

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        workspace = server.client_capabilities.workspace
        if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([watch]))

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
        session.note_disk_change(filter(None, (_path(change.uri) for change in params.changes)))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        session.note_disk_change(filter(None, [_path(params.text_document.uri)]))


def _follow_documents(server: LanguageServer, session: Session) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if path := _path(item.uri):
            session.edit(path, Document(item.uri, item.version, item.text))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        item = params.text_document
        if params.content_changes and (path := _path(item.uri)):
            session.edit(path, Document(item.uri, item.version, params.content_changes[-1].text))

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        if path := _path(params.text_document.uri):
            session.edit(path, None)


def _answer_requests(server: LanguageServer, session: Session) -> None:
    async def at_cursor(
        params: _AtCursor, answer: Callable[[Subject, int, int, Translator], _Answer | None]
    ) -> _Answer | None:
        path = _path(params.text_document.uri)

        def question(project: Project, translator: Translator) -> _Answer | None:
            if path is None or not (targets := project.targets(path)):
                return None
            text = translator.text(path)
            line, column = text.place(params.position)
            return answer(Subject(path, text.lines, line, targets, project.files), line, column, translator)

        return await session.ask(question)

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["(", ".", "[", "/"]))
    async def completion(params: types.CompletionParams) -> list[types.CompletionItem] | None:
        return await at_cursor(params, _completion)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hovered(params: types.HoverParams) -> types.Hover | None:
        return await at_cursor(params, _hover)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        return await at_cursor(params, _definition)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        path, only = _path(params.text_document.uri), params.context.only
        if path is None or (only and types.CodeActionKind.QuickFix not in only):
            return []
        workspace, before = server.client_capabilities.workspace, session.edits
        versioned = bool(workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes)
        await session.settled()
        fixes = await session.ask(lambda _, to: list(to.quick_fixes(path, params.range, versioned=versioned)))
        return fixes if session.edits == before else []


def _completion(subject: Subject, line: int, column: int, translator: Translator) -> list[types.CompletionItem] | None:
    if (found := complete(subject, line, column)) is None:
        return None
    word, offers = found
    return completion_items(offers, translator.text(subject.path).within_line(line, word.start, word.end))


def _hover(subject: Subject, line: int, column: int, translator: Translator) -> types.Hover | None:
    if (found := hover(subject, line, column)) is None:
        return None
    word, text = found
    where = translator.text(subject.path).within_line(line, word.start, word.end)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), where)


def _definition(subject: Subject, line: int, column: int, translator: Translator) -> list[types.Location] | None:
    return [translator.location(place) for place in definitions(subject, line, column)] or None


def _path(uri: str) -> Path | None:
    """None for a text that is no file, such as an unnamed buffer or an old revision."""
    path = to_fs_path(uri)
    return real(path) if path and "\0" not in path else None
