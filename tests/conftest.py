import os
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from blueprint_compiler.cli import main
from blueprint_compiler.remote import google as google_module
from tests.support.cluster import running_cluster
from tests.support.control_plane import running_control_plane
from tests.support.google_apis import GoogleApis
from tests.support.stack import running_stack
from tests.support.tools import CONDA, OFFLINE

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
# Hypothesis also draws on the literals of whatever modules are imported, so any edit would change the seeded samples.
providers._get_local_constants = providers.Constants


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test, and no program that one starts, can find credentials, the user's cache or another host."""
    os.environ.update(OFFLINE, BPC_CACHE_DIR=str(tmp_path_factory.mktemp("bpc-cache")))
    if not shutil.which("node"):  # then `make tools` has installed one
        os.environ["PATH"] += f"{os.pathsep}{CONDA / 'bin'}"


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def bpc(capsys):
    """Run the command line in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, so that a test sees neither the saved defaults nor the registry logins of whoever runs it."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CONFIG_HOME", "DOCKER_CONFIG", "GCLUSTER_IMAGE_REPO"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def google(monkeypatch):
    """Google's APIs on loopback, with a project in which the Ironwood blueprint would deploy."""
    monkeypatch.setattr(google_module, "RETRY_PAUSES", (0.01,) * len(google_module.RETRY_PAUSES))
    with GoogleApis() as apis:
        for name, value in apis.environment.items():
            monkeypatch.setenv(name, value)
        yield apis


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A real API server and a real Kueue, shared by the whole run. Begin with `configure` or `reset`."""
    with running_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Like `cluster`, with JobSet, Kubernetes' workload controllers and the scheduler, so that pods get nodes."""
    with running_stack(tmp_path_factory.mktemp("stack")) as started:
        yield started


@pytest.fixture(scope="module")
def api_server(tmp_path_factory):
    """A real API server and nothing else, for one test file. Add kinds with `install_crds`."""
    with running_control_plane(tmp_path_factory.mktemp("api-server")) as started:
        yield started


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in its own hook of this name
def pytest_collection_modifyitems(items):
    """Send the tests that share a server to one xdist worker, so that it starts once."""
    items.sort(key=lambda item: item.path.name != "test_against_kueue.py")  # it mostly waits, so it must not come last
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("cluster"))
        elif "stack" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("stack"))
        elif {"api_server", "other_kueue"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """End with what was left out, after pytest's own last line, which is green however many tests were skipped."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal and (skipped := terminal.stats.get("skipped")):
        tests = "1 test was" if len(skipped) == 1 else f"{len(skipped):,} tests were"
        terminal.write_line(f"{tests} skipped. To run them all: `make tools`, then `make test`.", yellow=True)
