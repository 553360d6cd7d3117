"""Renders a user's Jinja2 template in a process of its own.

Jinja2's sandbox keeps a template from running code, but not from using up time or memory; a process can be limited.
This file is also that process's script, so it imports nothing from the package.
"""

import json
import re
import subprocess
import sys
import traceback
from contextlib import suppress
from typing import Any

MAX_CPU_SECONDS = 3
MAX_MEMORY_BYTES = 512 << 20
MAX_CHARACTERS = 8 << 20

_PATIENCE_SECONDS = 30  # for systems that cannot limit CPU time


def render_apart(template: str, variables: dict[str, Any]) -> dict[str, Any]:
    """`text`; or else `error`, with any of `line`, `undefined` (a variable's name) and `limit`."""
    request = json.dumps([template, variables]).encode()
    with suppress(subprocess.TimeoutExpired, ValueError):
        # -P keeps this folder, and the working directory, off the module path.
        done = subprocess.run(
            [sys.executable, "-P", __file__], input=request, capture_output=True, timeout=_PATIENCE_SECONDS
        )
        result: dict[str, Any] = json.loads(done.stdout)
        return result
    return {"error": f"it takes more than {MAX_CPU_SECONDS} seconds or {MAX_MEMORY_BYTES >> 20} MiB", "limit": True}


def _render(template: str, variables: dict[str, Any]) -> dict[str, Any]:
    from jinja2 import StrictUndefined, TemplateSyntaxError, UndefinedError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
    del environment.filters["random"], environment.globals["lipsum"]  # the same input gives the same bytes
    try:
        text = environment.from_string(template).render(variables)
    except TemplateSyntaxError as failure:
        return {"error": failure.message, "line": failure.lineno}
    except MemoryError:
        raise
    except Exception as failure:  # a template can raise whatever Python can
        frames = [frame for frame in traceback.extract_tb(failure.__traceback__) if frame.filename == "<template>"]
        name = re.fullmatch(r"'(\w+)' is undefined", str(failure)) if isinstance(failure, UndefinedError) else None
        return {"error": str(failure)[:300], "line": frames[-1].lineno if frames else 1, "undefined": name and name[1]}
    if len(text) > MAX_CHARACTERS:
        return {"error": f"the result is longer than {MAX_CHARACTERS >> 20} MiB", "limit": True}
    return {"text": text}


def _limit_this_process() -> None:
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


if __name__ == "__main__":
    _limit_this_process()
    json.dump(_render(*json.load(sys.stdin)), sys.stdout)
