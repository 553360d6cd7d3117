"""Failures that end a command. Each knows its exit status; only the command line prints it."""

from collections.abc import Iterable

from .finding import Diagnostic


class BpcError(Exception):
    status = 1

    def __init__(self, message: str, *, help: str | None = None, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.help = help
        self.diagnostics = tuple(diagnostics)


class InputError(BpcError):
    """The input has errors, or the answer is no."""

    status = 1


class UsageError(BpcError):
    """The command was called wrongly."""

    status = 2


class EnvironmentFailure(BpcError):
    """Something around bpc failed: the disk, the network, credentials or a missing program."""

    status = 3
