"""Findings, fixes, offers and places, in the protocol's types."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from blueprint_compiler.diagnostics import Diagnostic, Severity
from blueprint_compiler.linting.recognition import rough_text

from .completion import Kind, Offer
from .project import Project
from .subject import Place
from .text import Text

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}
_KINDS = {
    Kind.KEY: types.CompletionItemKind.Property,
    Kind.VALUE: types.CompletionItemKind.Value,
    Kind.MODULE: types.CompletionItemKind.Module,
    Kind.VARIABLE: types.CompletionItemKind.Variable,
    Kind.FUNCTION: types.CompletionItemKind.Function,
}
_LONGEST_TITLE = 60  # of a replacement, in characters


class Document(NamedTuple):
    """A file that is open in the editor."""

    uri: str
    version: int
    content: str


class Translator:
    """Holds the files as they were at one moment, so that positions belong to the text that was checked."""

    def __init__(self, project: Project, documents: Mapping[Path, Document], codec: PositionCodec) -> None:
        self._project = project
        self._documents = documents
        self._codec = codec
        self._texts: dict[Path, Text] = {}

    def text(self, path: Path) -> Text:
        if path not in self._texts:
            document = self._documents.get(path)
            self._texts[path] = Text(document.content if document else rough_text(path), self._codec)
        return self._texts[path]

    def uri(self, path: Path) -> str:
        """As the editor spells it, if it has the file open."""
        return self._documents[path].uri if path in self._documents else path.as_uri()

    def version(self, path: Path) -> int | None:
        return self._documents[path].version if path in self._documents else None

    def location(self, place: Place) -> types.Location:
        line, start, end = (place.word.line, place.word.start, place.word.end) if place.word else (0, 0, 0)
        return types.Location(self.uri(place.path), self.text(place.path).within_line(line, start, end))

    def diagnostic(self, path: Path, finding: Diagnostic) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(
                types.Location(self.uri(file), self.text(file).range_of(label.span)), label.text or "see also"
            )
            for label in finding.related
            if (file := self._project.file_of(label.span.source))
        ]
        lines = (finding.message, finding.at.text, finding.help and f"help: {finding.help}")
        return types.Diagnostic(
            range=self.text(path).range_of(finding.at.span),
            message="\n".join(filter(None, lines)),
            severity=_SEVERITIES[finding.severity],
            code=finding.rule,
            source="bpc",
            related_information=related or None,
        )

    def quick_fixes(self, path: Path, wanted: types.Range, *, versioned: bool) -> Iterator[types.CodeAction]:
        """Those of the findings on some lines. An editor refuses a `versioned` edit once the text has changed."""
        for finding in self._project.findings().get(path, ()):
            if not finding.fix or not (file := self._project.file_of(finding.fix.span.source)):
                continue
            diagnostic, text = self.diagnostic(path, finding), self.text(file)
            if diagnostic.range.start.line > wanted.end.line or diagnostic.range.end.line < wanted.start.line:
                continue
            edits = [
                types.TextEdit(text.range_of(finding.fix.span), finding.fix.replacement.replace("\n", text.line_end))
            ]
            document = types.OptionalVersionedTextDocumentIdentifier(uri=self.uri(file), version=self.version(file))
            yield types.CodeAction(
                title=_title(finding.fix.replacement) + (f" in {file.name}" if file != path else ""),
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[diagnostic],
                is_preferred=True,
                edit=types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])
                if versioned
                else types.WorkspaceEdit(changes={document.uri: edits}),
            )


def completion_items(offers: Sequence[Offer], replaced: types.Range) -> list[types.CompletionItem]:
    return [
        types.CompletionItem(
            label=offer.text,
            kind=_KINDS[offer.kind],
            detail=offer.detail or None,
            documentation=offer.documentation or None,
            sort_text=f"{index:05}",
            text_edit=types.TextEdit(replaced, offer.text + offer.suffix),
        )
        for index, offer in enumerate(offers)
    ]


def _title(replacement: str) -> str:
    words = " ".join(replacement.split())
    return f"Write {words[:_LONGEST_TITLE]}{'...' * (len(words) > _LONGEST_TITLE)}" if words else "Remove this"
