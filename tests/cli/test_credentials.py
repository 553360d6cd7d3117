"""`bpc credentials` and `--deployment`, with the real kubectl and a real API server."""

import json
import subprocess

import pytest
import yaml

from tests.support.blueprints import IRONWOOD, build
from tests.support.fake_google import FakeGoogle
from tests.support.tools import program

CLUSTER = "projects/bpc-test-project/locations/us-central1/clusters/ironwood"
CONTEXT = "gke_bpc-test-project_us-central1_ironwood"
OTHERS = """\
apiVersion: v1
kind: Config
current-context: "1e3"
clusters: [{name: "1e3", cluster: {server: "https://127.0.0.1:9"}}]
contexts: [{name: "1e3", context: {cluster: "1e3", user: "on", namespace: "007"}}]
users:
- name: "on"
  user: {auth-provider: {name: oidc, config: {expiry: 2020-01-01T00:00:00Z}}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(IRONWOOD, tmp_path_factory.mktemp("built"))


@pytest.fixture
def google(api_server, home, monkeypatch):
    monkeypatch.delenv("KUBECONFIG")
    with FakeGoogle(api_server) as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)
        started.container.create_cluster(CLUSTER, {"name": "ironwood"})
        yield started


def kubectl(*words):
    done = subprocess.run([program("kubectl"), *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_kubectl_gets_in_without_a_stored_secret(bpc, folder, google, home, api_server):
    printed = json.loads(bpc("credentials", folder, "--format", "json").out)
    file = home / ".kube/config"
    assert (printed["context"], printed["kubeconfig"], file.stat().st_mode & 0o777) == (CONTEXT, str(file), 0o600)
    assert api_server.token not in file.read_text()
    assert "namespace/default" in kubectl("get", "namespaces", "-o", "name")


def test_other_contexts_and_your_own_settings_stay(bpc, folder, google, tmp_path, monkeypatch):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text(OTHERS)
    link.symlink_to(real)
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'missing'}:{link}")
    before = json.loads(kubectl("config", "view", "--raw", "-o", "json"))
    assert "use-context 1e3" in bpc("credentials", folder).err
    kubectl("config", "set-context", "--current", "--namespace", "mine")
    kubectl("config", "set-cluster", CONTEXT, "--proxy-url", "http://127.0.0.1:9")
    assert bpc("credentials", folder).status == 0

    after = json.loads(kubectl("config", "view", "--raw", "-o", "json"))
    for kind in ("clusters", "contexts", "users"):
        assert (len(after[kind]), before[kind][0] in after[kind]) == (2, True)
    assert (after["contexts"][1]["context"]["namespace"], "proxy-url" in after["clusters"][1]["cluster"]) == (
        "mine",
        True,
    )
    assert (link.is_symlink(), sorted(path.name for path in tmp_path.glob("[lmr.]*"))) == (True, ["link", "real"])


def test_a_cluster_that_was_made_anew_gets_its_new_address(bpc, folder, google, home):
    bpc("credentials", folder)
    google.container.resources[CLUSTER].update(endpoint="127.0.0.1:9", masterAuth={"clusterCaCertificate": "bmV3"})
    bpc("credentials", folder)
    (entry,) = yaml.safe_load((home / ".kube/config").read_text())["clusters"]
    assert entry["cluster"] == {"server": "https://127.0.0.1:9", "certificate-authority-data": "bmV3"}


@pytest.mark.parametrize("text", ["token: [hunter22", "- a", "contexts: 5", "blueprint_name: a", "kind: Pod"])
def test_a_file_that_is_no_kubeconfig_is_left(bpc, folder, google, tmp_path, text):
    (tmp_path / "config").write_text(text)
    outcome = bpc("credentials", folder, "--kubeconfig", tmp_path / "config")
    assert (outcome.status, "hunter22" in outcome.err, (tmp_path / "config").read_text()) == (3, False, text)


def test_what_is_missing_is_named(bpc, folder, google, home, monkeypatch):
    assert "its cluster is ironwood" in bpc("credentials", folder, "--cluster", "other").err
    assert bpc("credentials").status == bpc("job", "list", "--deployment", IRONWOOD).status == 2
    google.container.resources.remove(CLUSTER)
    assert "bpc deploy" in bpc("credentials", folder).err
    monkeypatch.delenv("GOOGLE_OAUTH_ACCESS_TOKEN")
    assert "application-default login" in bpc("credentials", folder).err
    assert not home.exists()


def test_deployment_wins_over_the_current_context_and_the_saved_cluster(bpc, folder, google, home):
    (home / ".kube").mkdir(parents=True)
    (home / ".kube/config").write_text(OTHERS)
    assert bpc("job", "config", "set", "cluster", "1e3").status == 0
    assert "ironwood" in bpc("doctor", "--deployment", folder).out
    assert "ironwood" in bpc("status", "--deployment", folder).out.splitlines()[0]
