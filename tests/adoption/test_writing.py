"""`bpc adopt --write`."""

import json
import subprocess

import pytest

from blueprint_compiler.emit import atomic
from tests.support.toolkit_states import resource, snapshot


def adopted(old, group):
    state = json.loads((old.out / "prod" / group / "adopted.tfstate").read_text())
    return state, {f"{each['module']}.{each['type']}.{each['name']}": each for each in state["resources"]}


def test_the_state_is_private_ignored_and_bpcs_own(old, adopt, tmp_path):
    old.write()
    gclusters = snapshot(old.folder)
    assert adopt("--write")["written"] == str(old.out / "prod")
    path = old.out / "prod/cluster/adopted.tfstate"
    assert path.stat().st_mode & 0o777 == 0o600 and snapshot(old.folder) == gclusters
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (old.out / "prod/.gitignore").write_text("mine\n")
    adopt("--write")
    assert subprocess.run(["git", "-C", tmp_path, "check-ignore", "-q", path]).returncode == 0

    state, resources = adopted(old, "cluster")
    assert state["lineage"] != old.states["cluster"]["lineage"] and state["outputs"] == {}
    providers = {each["provider"] for each in state["resources"]}
    assert providers == {
        f'provider["registry.terraform.io/hashicorp/{name}"]' for name in ("google", "helm", "kubernetes")
    }
    (system,) = resources["module.gke.google_container_node_pool.system"]["instances"]
    assert system["attributes"]["cluster"] == "projects/bpc-test-project/locations/us-central1/clusters/prod"
    (was,), (pool,) = (
        old.find("tpus", "google_container_node_pool")["instances"],
        resources["module.tpus.google_container_node_pool.this"]["instances"],
    )
    assert pool == {"index_key": "0", **{key: was[key] for key in ("attributes", "private", "schema_version")}}


def test_beta_is_kept_where_the_build_uses_it(old, adopt):
    old.edit("      release_channel", "      enable_ml_diagnostics: true\n      release_channel")
    adopt("--write", "-l", "IGNORE")
    beta = [address for address, each in adopted(old, "cluster")[1].items() if "google-beta" in each["provider"]]
    assert beta == ["module.gke.google_container_cluster.this"]


def test_a_second_run_changes_nothing_and_a_build_agrees(bpc, old, adopt, tmp_path):
    adopt("--write")
    before = snapshot(tmp_path)
    assert adopt("--write")["pins"] == {}
    assert bpc("build", old.blueprint, "-o", old.out, "--emit", "hcl").status == 0
    assert snapshot(tmp_path) == before


def test_a_users_own_module_is_carried_unchanged(old, adopt, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/main.tf").write_text('resource "terraform_data" "a" {}\n')
    old.edit("  - id: policy\n", "  - {id: mine, source: ./mine}\n\n  - id: policy\n")
    own = resource('module.mine.module.inner["a.b[0]"]', "acme_thing", "a", {"cluster": "https://x/projects/p"}, 'k"ey')
    own["provider"] = 'module.mine.provider["example.com/acme/acme"].west'
    own["instances"][0]["identity"] = {"id": "1"}
    old.states["cluster"]["resources"].append(own)
    adopt("--write")
    assert own in adopted(old, "cluster")[0]["resources"]


FILES = {
    "block": "# ours\nvars:\n  cubes: 1  # for now\n",
    "no last line end": "vars: {cubes: 1}",
    "windows": "\ufeffvars:\r\n  cubes: 1\r\n",
    "indented": "---\n  vars:\n    cubes: 1\n...\n",
    "json": '{"vars": {"cubes": 1}}\n',
    "some pins": "pins:\n  # mine\n  tpus:\n    labels: {team: a}  # keep\n  gke:\nvars: {cubes: 1}\n",
    "blank pins": "pins:\nvars: {cubes: 1}\n",
}


@pytest.mark.parametrize("style", FILES)
def test_pins_go_into_the_deployment_file_and_keep_its_text(old, adopt, tmp_path, style):
    values, blueprint = tmp_path / "prod.yaml", old.blueprint.read_bytes()
    values.write_bytes(FILES[style].encode())
    node = old.attributes("tpus", "google_container_node_pool")["node_config"][0]
    node["resource_labels"] |= {"team": "a"} if "team" in FILES[style] else {}
    assert adopt("--write", "-d", values)["pins"]
    written = iter(values.read_bytes())
    assert all(byte in written for byte in FILES[style].encode()), "only insertions"
    assert values.read_bytes().count(b"\r\n") in (0, values.read_bytes().count(b"\n"))
    assert adopt("-d", values)["pins"] == {} and old.blueprint.read_bytes() == blueprint


def test_another_deployments_pins_are_never_overwritten(bpc, old, adopt):
    adopt("--write")
    old.attributes("policy", "google_compute_resource_policy")["name"] = "cube-00000000"
    done = bpc(*old.write(), "--write")
    assert done.status == 1 and '"exact_name" is pinned already' in done.err


def test_a_failed_write_takes_the_pins_back(bpc, old, tmp_path, monkeypatch):
    def full(path, file):
        raise OSError(28, "No space left on device")

    words = old.write()
    before = snapshot(tmp_path)
    monkeypatch.setattr(atomic, "_write", full)
    assert bpc(*words, "--write").status == 3
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("place", ["old", "old/prod/base"])
def test_gclusters_folder_is_no_place_to_write(bpc, old, tmp_path, place):
    done = bpc(*old.write(), "--write", "-o", tmp_path / place)
    assert done.status == 1 and "gcluster's folder" in done.err


@pytest.mark.parametrize("quote", ["", "'"])
def test_a_written_prefix_becomes_bpcs_own(bpc, old, tmp_path, quote):
    old.write()
    backend = (
        f"  terraform_backend: {{type: gcs, configuration: {{bucket: states, prefix: {quote}team/base{quote}}}}}\n"
    )
    old.edit("- group: base\n", "- group: base\n" + backend)
    states = [f"--state={old.folder / group / 'terraform.tfstate'}" for group in old.states]
    words = "adopt", old.blueprint, *states, "-o", old.out, "--emit", "hcl", "--write"
    (tmp_path / "prod.yaml").write_text("vars: {}\n")
    shared = bpc(*words, "-d", tmp_path / "prod.yaml")
    assert shared.status == 1 and "put bpc/ before the prefix" in shared.err
    for _ in range(2):
        assert bpc(*words).status == 0
        assert f"prefix: {quote}bpc/team/base{quote}}}" in old.blueprint.read_text()
