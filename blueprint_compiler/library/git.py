"""Modules in git, in Terraform's address syntax. Each repository and ref is fetched once, then read from the cache."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs

from blueprint_compiler.diagnostics import EnvironmentFailure

from .cache import cache_directory

_PATIENCE_SECONDS = 600


class GitAddress(NamedTuple):
    url: str
    folder: str
    ref: str | None

    @classmethod
    def parse(cls, source: str) -> GitAddress | None:
        location, _, query = source.removeprefix("git::").partition("?")
        url, *rest = re.split(r"(?<![:/])//", location, maxsplit=1)
        folder = rest[0] if rest else ""
        if url.startswith(("github.com/", "bitbucket.org/")):
            parts = url.split("/")
            url, folder = "https://" + "/".join(parts[:3]), "/".join(filter(None, [*parts[3:], folder]))
        elif not (source.startswith(("git::", "git@")) or re.match(r"https://github\.com/|\w+://.*\.git$", url)):
            return None
        ref = parse_qs(query).get("ref", [""])[0] or None
        if url.startswith("-") or (ref or "").startswith("-") or ".." in folder.split("/"):
            return None
        return cls(url, folder.strip("/"), ref)

    def checkout(self, progress: Callable[[str], None] | None) -> Path | None:
        """The files at this ref; None if they are not cached and there is no `progress` to report a fetch to."""
        path = cache_directory() / "git" / hashlib.sha256(f"{self.url}\n{self.ref}".encode()).hexdigest()[:32]
        if path.is_dir():
            return path
        if progress is None:
            return None
        progress(f"Fetching {self._shown()} ...")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            clone = Path(scratch, "clone")
            self._clone(clone)
            try:
                clone.rename(path)
            except OSError:
                if not path.is_dir():  # otherwise another run has just fetched the same
                    raise
        return path

    def _clone(self, into: Path) -> None:
        into.mkdir()
        _git(into, "init", "--quiet")
        failure = _git(into, "fetch", "--quiet", "--depth=1", "--", self.url, self.ref or "HEAD")
        commit = "FETCH_HEAD"
        if failure and re.fullmatch(r"[0-9a-f]{6,40}", self.ref or ""):  # a server sends a commit only by its full id
            failure = _git(into, "fetch", "--quiet", "--tags", "--", self.url, "+refs/heads/*:refs/remotes/origin/*")
            commit = self.ref or commit
        if failure := failure or _git(into, "checkout", "--quiet", "--detach", commit):
            raise EnvironmentFailure(
                f"cannot fetch {self._shown()}: {_without_password(failure)}",
                help="check the address, the ref and your network; once it has been fetched, bpc works offline",
            )
        shutil.rmtree(into / ".git")

    def _shown(self) -> str:
        return _without_password(self.url) + (f" at {self.ref}" if self.ref else "")


def _without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]+@", "://", text)


def _git(directory: Path, *words: str) -> str | None:
    """Run git, and return what it says went wrong, if anything did."""
    # A git hook sets these to its own repository.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
    try:
        done = subprocess.run(
            ["git", *words],
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except FileNotFoundError:
        return "git is not installed"
    except subprocess.TimeoutExpired:
        return f"git did not finish in {_PATIENCE_SECONDS} seconds"
    return (done.stderr.strip().partition("\n")[0].removeprefix("fatal: ") or "git failed") if done.returncode else None
