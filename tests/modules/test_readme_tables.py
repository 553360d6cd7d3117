import shutil
import subprocess
import sys

from tests.modules.sources import MODULES
from tests.support.tools import ROOT


def module_readmes(*words):
    script = ROOT / "scripts" / "module_readmes.py"
    return subprocess.run([sys.executable, script, *words], capture_output=True, text=True, timeout=600)


def test_every_table_is_current():
    done = module_readmes("--check")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_new_setting_makes_the_table_stale_until_it_is_written_again(tmp_path):
    module = shutil.copytree(MODULES / "network" / "pre-existing-vpc", tmp_path / "module")
    readme = module / "README.md"
    original = readme.read_text()
    with (module / "variables.tf").open("a") as variables:
        variables.write('variable "zone" {\n  description = "a | b"\n  type = string\n  default = "c"\n}\n')

    assert module_readmes("--check", module).returncode == 1
    assert readme.read_text() == original

    assert module_readmes(module).returncode == 0
    assert readme.read_text().replace('| `zone` | `string` | `"c"` | a \\| b |\n', "") == original != readme.read_text()
