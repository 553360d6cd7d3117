"""`bpc lsp` in a process of its own, driven by pytest-lsp's client as an editor would drive it."""

import asyncio
import re
import sys
from itertools import count

from lsprotocol import types
from pytest_lsp import LanguageClient, client_capabilities

CURSOR = "‸"
_PATIENCE = 120  # seconds


def units(text, encoding="utf-16"):
    return len(text.encode(f"{encoding}-le" if encoding != "utf-8" else encoding)) // (int(encoding[4:]) // 8)


class Editor:
    """Each method returns once the server has answered."""

    def __init__(self, root, *, command=(sys.executable, "-m", "blueprint_compiler"), like="visual-studio-code"):
        self._runner = asyncio.Runner()
        self._versions = count(1)
        self.texts = {}
        self.published = []
        self._news = asyncio.Event()
        self.client = LanguageClient()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def record(params):
            self.published.append(params)
            self._news.set()
            self.client.diagnostics[params.uri] = list(params.diagnostics)

        self.registrations = []

        @self.client.feature(types.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            self.registrations += params.registrations

        self.run(self.client.start_io, *map(str, command), "lsp", "--stdio")
        parameters = types.InitializeParams(client_capabilities(like), root_uri=root.as_uri())
        self.encoding = self.run(self.client.initialize_session, parameters).capabilities.position_encoding
        self.process = self.client._server

    def run(self, method, *arguments):
        async def call():
            result = method(*arguments)
            return await asyncio.wait_for(result, _PATIENCE) if result is not None else None

        return self._runner.run(call())

    def quit(self):
        self.run(self.client.shutdown_session)
        self.run(self.client.stop)
        self._runner.close()
        return self.process.returncode

    def send(self, path, text):
        """Open a file or replace its text, without waiting. Returns the version."""
        uri, version = path.as_uri(), next(self._versions)
        if path in self.texts:
            change = types.TextDocumentContentChangeWholeDocument(text)
            parameters = types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(version, uri), [change]
            )
            self.run(self.client.text_document_did_change, parameters)
        else:
            item = types.TextDocumentItem(uri, "yaml", version, text)
            self.run(self.client.text_document_did_open, types.DidOpenTextDocumentParams(item))
        self.texts[path] = text
        return version

    def wait_for(self, path, version):
        """Until the findings of that version have come."""
        while not any((each.uri, each.version) == (path.as_uri(), version) for each in self.published[-8:]):
            self._news.clear()
            self.run(self._news.wait)

    def type(self, path, text=None):
        """The file's findings once it has this text, or the text that is on disk."""
        self.send(path, path.read_text() if text is None else text)
        return self.findings(path)

    def close(self, path):
        del self.texts[path]
        self.run(self.client.text_document_did_close, types.DidCloseTextDocumentParams(_document(path)))

    def notice_on_disk(self, path):
        event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
        self.run(self.client.workspace_did_change_watched_files, types.DidChangeWatchedFilesParams([event]))

    def findings(self, path):
        """None if the server has never spoken of the file."""
        self.fixes(path)  # which the server answers only after it has published
        return self.client.diagnostics.get(path.as_uri())

    def rules(self, path):
        return [finding.code for finding in self.findings(path)]

    def fixes(self, path, where=None):
        where = where or types.Range(types.Position(0, 0), types.Position(1 << 20, 0))
        parameters = types.CodeActionParams(_document(path), where, types.CodeActionContext([]))
        return self.run(self.client.text_document_code_action_async, parameters)

    def complete(self, path, marked):
        parameters = types.CompletionParams(*self._point(path, marked))
        return {item.label: item for item in self.run(self.client.text_document_completion_async, parameters) or ()}

    def hover(self, path, marked):
        found = self.run(self.client.text_document_hover_async, types.HoverParams(*self._point(path, marked)))
        return found and found.contents.value

    def definitions(self, path, marked):
        parameters = types.DefinitionParams(*self._point(path, marked))
        return list(self.run(self.client.text_document_definition_async, parameters) or ())

    def offsets(self, text, where):
        """Where a range of the protocol's starts and ends in a text."""
        starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
        for position in (where.start, where.end):
            start = end = starts[position.line]
            while units(text[start:end], self.encoding) < position.character:
                assert text[end] not in "\r\n", "the position is past the end of its line"
                end += 1
            yield end

    def covered(self, text, where):
        return text[slice(*self.offsets(text, where))]

    def edited(self, text, edit):
        start, end = self.offsets(text, edit.range)
        return text[:start] + edit.new_text + text[end:]

    def _point(self, path, marked):
        before, after = marked.split(CURSOR)
        self.send(path, before + after)
        lines = re.split(r"\r\n|\r|\n", before)
        return _document(path), types.Position(len(lines) - 1, units(lines[-1], self.encoding))


def _document(path):
    return types.TextDocumentIdentifier(path.as_uri())
