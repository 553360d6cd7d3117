"""A hostile blueprint is refused in words, by a process that has 1 GiB of memory."""

import json
import resource
import subprocess
import sys

import pytest

from tests.support.samples import probes

DOUBLING = "a0: xxxxxxxxxx\n" + "".join(f"a{n}: $(vars.a{n - 1})$(vars.a{n - 1})\n" for n in range(1, 19))
SLOW = "$(length([for a in range(1000) : [for b in range(200) : b]]))"

VARIABLES = {
    "a file": "a: " + "x" * (9 << 20),
    "a string": DOUBLING + "b: $(vars.a18)$(vars.a18)$(vars.a18)$(vars.a18)",
    "many strings": DOUBLING + "".join(f"b{n}: y$(vars.a18)\n" for n in range(2000)),
    "a list": "a0: [x]\n" + "".join(f"a{n}: [$(vars.a{n - 1}), $(vars.a{n - 1})]\n" for n in range(1, 25)),
    "a depth": "a0: [x]\n" + "".join(f"a{n}: [[$(vars.a{n - 1})]]\n" for n in range(1, 60)),
    "many loops": "".join(f"b{n}: '{SLOW}'\n" for n in range(300)),
    "many mistakes": "a: 1\n" * 50_000,
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.parametrize("excess", VARIABLES)
def test_too_much_of(tmp_path, excess):
    path = probes(tmp_path, "- {id: p, source: @}", VARIABLES[excess])
    command = [sys.executable, "-m", "blueprint_compiler", "lint", path, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap_memory, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "limit-exceeded" in {found["rule"] for found in json.loads(done.stdout)["diagnostics"]}
