"""Writing a file so that a reader finds the old text or the new, never a part."""

import os
import shutil
from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout, which cannot be replaced
        path.write_text(text, encoding="utf-8")
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as failure:
        raise OSError(failure.errno, failure.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
