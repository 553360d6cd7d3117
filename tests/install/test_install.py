"""What a user gets from pip: outside the checkout, with a home that is empty."""

import os
import re
import shlex
import shutil
import subprocess
import tomllib
import zipfile

import pytest
from lsprotocol import types

from scripts.install_tools import PYTHONS
from tests.apply.conftest import charts, plane  # noqa: F401
from tests.support import google_apis
from tests.support.blueprints import to_yaml
from tests.support.editor import Editor
from tests.support.fake_google import FakeGoogle
from tests.support.terraform import Terraform, provider_mirror
from tests.support.tools import CACHE, OFFLINE, ONLINE, ROOT, program, require

pytestmark = pytest.mark.xdist_group("install")

OLDEST, NEWEST = PYTHONS


def uv(*words, cwd=ROOT):
    subprocess.run([require(ROOT / ".bootstrap/bin/uv"), "--quiet", *words], cwd=cwd, env=ONLINE, check=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files that git knows or would add, as they are now, in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    listed = subprocess.run(
        ["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, check=True, capture_output=True
    )
    for name in listed.stdout.decode().split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run(["git", *identity, *words], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--wheel", "--out-dir", folder, cwd=repository)
    [built] = folder.glob("*.whl")
    return built


def test_the_wheel_carries_its_data_types_and_licence(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    for part in ("/py.typed", "/licenses/LICENSE", "/templates/combined.yaml.j2", "/schemas/blueprint.schema.json"):
        assert any(name.endswith(part) for name in names), part
    assert not [name for name in names if name.startswith("tests/") or ".terraform" in name]


def test_the_pythons_that_are_tried_are_the_oldest_and_newest_that_are_claimed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    claimed = re.findall(r"Python :: (3\.\d+)", " ".join(project["classifiers"]))
    assert (project["requires-python"], claimed[0], claimed[-1]) == (f">={OLDEST}", OLDEST, NEWEST)


class Newcomer:
    """Someone who has installed bpc, and works in an empty folder."""

    def __init__(self, folder, python, source):
        self.folder, self.python, self.source = folder, python, source
        self.bpc = folder / "venv/bin/bpc"
        self.environment = OFFLINE | {"PATH": "", "HOME": str(folder / "home")}

    def attempt(self, words, variables=(), answer=""):
        environment = self.environment | dict(variables)
        return subprocess.run(
            [self.bpc, *words], cwd=self.folder, env=environment, input=answer, capture_output=True, text=True
        )

    def run(self, words, variables=()):
        done = self.attempt(words, variables)
        assert done.returncode == 0, done.stderr
        return done


def from_readme():
    """The words after `bpc` in each command of the README's first block."""
    block = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1].replace("\\\n", "")
    commands = [shlex.split(line, comments=True) for line in block.splitlines() if line.startswith("bpc ")]
    assert [words[1] for words in commands] == ["init", "build", "deploy"], "each needs a test here"
    return {words[1]: words[1:] for words in commands}


@pytest.fixture(
    scope="module", params=[(each, source) for each in PYTHONS for source in ("wheel", "git")], ids="-".join
)
def newcomer(request, tmp_path_factory, wheel, repository):
    """They have run the README's `bpc init`."""
    python, source = request.param
    folder = tmp_path_factory.mktemp("newcomer")
    uv("venv", "--python", require(CACHE / f"python-{python}/bin/python"), folder / "venv")
    given = wheel if source == "wheel" else f"git+file://{repository}"
    uv("pip", "install", "--python", folder / "venv/bin/python", given, cwd=folder)
    newcomer = Newcomer(folder, python, source)
    newcomer.run(from_readme()["init"])
    return newcomer


def test_a_newcomer_builds_a_cluster_in_two_commands(newcomer):
    build = from_readme()["build"]
    with_node = newcomer.run([*build, "-o", "with"], {"PATH": os.environ["PATH"]})
    without_node = newcomer.run([*build, "-o", "without"])
    assert ("256 chips" in with_node.stdout, with_node.stderr) == (True, "")
    assert "Node.js is not installed" in without_node.stderr
    assert (newcomer.folder / "with/demo/primary/cdk.tf.json").is_file()
    assert (newcomer.folder / "without/demo/primary/main.tf").is_file()
    assert not (newcomer.folder / "home/.cache/bpc").exists(), "the wheel's own reading of the modules was not used"


def test_a_newcomer_deploys(newcomer, request, google, charts, monkeypatch):  # noqa: F811
    """Each gets through the pre-flight to Terraform's plan. An apply takes a minute, so only one says yes to it."""
    applies = (newcomer.python, newcomer.source) == (NEWEST, "wheel")
    commands, group = from_readme(), newcomer.folder / "demo/primary"
    local = {"project_id": google_apis.PROJECT, "chart_sources": charts}
    (newcomer.folder / "local.yaml").write_text(to_yaml({"vars": local}))
    newcomer.run([*commands["build"], "-d", "local.yaml"])
    for override in group.parent.rglob("beta_override.tf"):  # the GA provider stands in for google-beta
        override.unlink()
    google.reserve("held", google_apis.tpu_reservation(), blocks={"held-block-0001": (4, 0)})

    with FakeGoogle(request.getfixturevalue("plane") if applies else None) as cloud:
        monkeypatch.setattr(google_apis, "TOKEN", cloud.environment["GOOGLE_OAUTH_ACCESS_TOKEN"])
        variables = Terraform(group, cloud).environment | google.environment
        variables["BPC_TERRAFORM"] = str(program("terraform"))
        variables["TF_CLI_ARGS_init"] = f"-plugin-dir={provider_mirror(group / '.terraform/mirror')}"
        done = newcomer.attempt(commands["deploy"], variables, answer="yes\n" if applies else "no\n")

    assert re.search(r"Pre-flight: \d+ passed\.", done.stderr), done.stderr
    assert "module.cluster.google_container_cluster.this will be created" in done.stdout, done.stderr
    assert (done.returncode, list(cloud.created("clusters"))) == ((0, ["demo"]) if applies else (1, [])), done.stderr


def test_a_newcomer_simulates_the_example_trace(newcomer):
    words = ["simulate", *from_readme()["build"][1:]]
    assert re.search(r"Jobs started +(\d+) of \1\n", newcomer.run(words).stdout)
    assert "<canvas" in newcomer.run([*words, "--format", "html"]).stdout


def test_a_newcomer_is_told_that_there_is_no_cluster_yet(newcomer):
    """This loads the Kubernetes client, which the other commands do not."""
    done = newcomer.attempt(["job", "list"])
    assert (done.returncode, done.stderr.startswith("bpc: found no cluster")) == (3, True), done.stderr


def test_a_newcomers_editor_shows_a_finding_in_unsaved_text(newcomer):
    path = newcomer.folder / "demo.yaml"
    text = path.read_text().replace("num_slices:", "num_slice:")
    variables = [f"{name}={value}" for name, value in newcomer.environment.items()]
    editor = Editor(newcomer.folder, command=["env", "-i", "-C", newcomer.folder, *variables, newcomer.bpc])
    try:
        findings = editor.type(path, text)
    finally:
        assert editor.quit() == 0
    (finding,) = [each for each in findings if each.severity == types.DiagnosticSeverity.Error]
    assert "num_slice:" in text.splitlines()[finding.range.start.line]
    assert "num_slices" in finding.message


def test_the_dependencies_stay_small(newcomer):
    """These files are 70 MB. Bytecode and pip bring that to about 126, and 80 would bring it to the limit of 140."""
    files = [path for path in (newcomer.folder / "venv/lib").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert sum(path.stat().st_size for path in files) < 80_000_000
