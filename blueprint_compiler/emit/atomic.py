"""Changes the files of a folder all at once, whenever the process may die.

The new deployment is assembled beside the old, with hard links to every file that stays, and the two are exchanged in
one system call. The original folder is then brought up to date out of sight and exchanged back, so that a shell or a
Terraform run inside it is not left in a deleted directory. Where the file system cannot exchange folders, files are
renamed into place one by one, under a manifest that owns both versions, and the next build finishes the job.
"""

from __future__ import annotations

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .module_files import File
from .record import MANIFEST, read_record

_INTERIM = ".bpc/interim"


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Makes builds into one directory take turns."""
    if sys.platform == "win32":
        yield
        return

    import fcntl

    handle = os.open(directory, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def discard_leftovers(folder: Path, generated: set[str]) -> None:
    """Clear up after a build that was killed."""
    for leftover in folder.parent.glob(f".{folder.name}.bpc-*"):
        _discard(leftover, generated)


def apply_changes(folder: Path, changes: dict[str, File], obsolete: list[str], manifest: File, interim: File) -> None:
    changes = {**changes, MANIFEST: manifest}  # last, so that it never speaks of files that are not there yet
    _check_writable(folder, [*changes, *obsolete])
    spare = folder.with_name(f".{folder.name}.bpc-{os.urandom(4).hex()}")
    try:
        for name, file in changes.items():
            _write(spare / name, file)
        if not folder.exists():
            spare.rename(folder)
        elif _stand_in(spare, folder, {*changes, *obsolete}):
            _move_in(folder, spare, changes, obsolete)
            _exchange(spare, folder)
        else:
            _write(spare / _INTERIM, interim)
            (folder / MANIFEST).parent.mkdir(exist_ok=True)
            os.replace(spare / _INTERIM, folder / MANIFEST)
            _move_in(spare, folder, changes, obsolete, link=False)
    finally:
        _discard(spare, {*changes, *obsolete})


def _check_writable(folder: Path, names: list[str]) -> None:
    for directory in {folder / parent for parent in {"", *map(os.path.dirname, names)}}:
        existing = next(path for path in (directory, *directory.parents) if path.exists())
        if not os.access(existing, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(existing))


def _write(path: Path, file: File) -> None:
    if not os.path.isdir(parent := os.path.dirname(path)):
        os.makedirs(parent)
    mode = 0o600 if file.private else 0o777 if file.executable else 0o666
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
        stream.write(file.content)


def _stand_in(spare: Path, folder: Path, replaced: set[str]) -> bool:
    """Complete `spare` from `folder` and exchange the two. False if the file system cannot."""
    try:
        shutil.copymode(folder, spare)
        for directory, subfolders, names in os.walk(folder, onerror=_raise):
            relative = Path(directory).relative_to(folder)
            links = [name for name in subfolders if os.path.islink(os.path.join(directory, name))]
            (spare / relative).mkdir(exist_ok=True)
            for name in (*names, *links):
                if (relative / name).as_posix() not in replaced:
                    os.link(os.path.join(directory, name), spare / relative / name, follow_symlinks=False)
        _exchange(spare, folder)
    except OSError as failure:
        if failure.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        return False
    return True


def _raise(failure: OSError) -> None:
    raise failure


def _exchange(first: Path, second: Path) -> None:
    import ctypes

    library: Any = ctypes.CDLL(None, use_errno=True) if sys.platform != "win32" else None
    working_directory, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if hasattr(library, "renameat2"):
        status = library.renameat2(working_directory, bytes(first), working_directory, bytes(second), swap)
    elif hasattr(library, "renamex_np"):
        status = library.renamex_np(bytes(first), bytes(second), swap)
    else:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(second))


def _move_in(source: Path, target: Path, changes: dict[str, File], obsolete: list[str], *, link: bool = True) -> None:
    for name in obsolete:
        (target / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (target / parent).rmdir()
    for name in changes:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if link:
            (target / name).unlink(missing_ok=True)
            os.link(source / name, target / name)
        else:
            os.replace(source / name, target / name)


def _discard(spare: Path, generated: set[str]) -> None:
    """Remove a spare folder, but for any file that exists nowhere else and that bpc did not make."""
    record = read_record(spare, missing_ok=True, damaged_ok=True)
    generated = generated | set(record.files if record else ()) | {MANIFEST, _INTERIM, ".gitignore"}
    for directory, subfolders, names in os.walk(spare, topdown=False) if not spare.is_symlink() else ():
        for path in (Path(directory, name) for name in (*names, *subfolders)):
            with suppress(OSError):
                if path.is_dir() and not path.is_symlink():
                    path.rmdir()
                elif path.relative_to(spare).as_posix() in generated or path.lstat().st_nlink > 1:
                    path.unlink()
    with suppress(OSError):
        spare.rmdir()
