"""`bpc schema`, and what the real yaml-language-server makes of it."""

import pytest

from blueprint_compiler.library import builtin_sources
from tests.authoring.language_server import running_language_server
from tests.support.blueprints import EXAMPLES, run_bpc
from tests.support.tools import ROOT, SHARED

pytestmark = pytest.mark.xdist_group("language-server")

MODELINE = "# yaml-language-server: $schema=./bpc.schema.json\n"
START = MODELINE + "blueprint_name: a\ndeployment_groups:\n- group: primary\n  modules:\n  - id: a\n    source: "
POOL = START + "modules/compute/gke-node-pool\n    settings:\n      "
CLUSTER = START + "modules/scheduler/gke-cluster\n    settings:\n      "


@pytest.fixture(scope="module")
def server():
    with running_language_server() as started:
        yield started


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where `bpc init` has been run."""
    folder = tmp_path_factory.mktemp("editor")
    run_bpc("init", "--accelerator", "h200", "--chips", "16", "--storage", "bucket,filestore,lustre", "-o", folder)
    return folder


def test_the_committed_copy_is_current(bpc):
    current = bpc("schema").out == (ROOT / "schemas/editor.schema.json").read_text()
    assert current, "run: bpc schema -o schemas/editor.schema.json"


def test_the_deployment_schema_is_the_one_that_bpc_checks_with(bpc):
    assert bpc("schema", "--deployment").out == (ROOT / "schemas/deployment.schema.json").read_text()


def test_sources_settings_and_values_complete(server, folder):
    assert set(builtin_sources()) <= server.completions(folder / "source.yaml", START).keys()
    settings = server.completions(folder / "setting.yaml", POOL)
    assert {"num_slices", "machine_type", "placement_policy"} <= settings.keys()
    assert "release_channel" not in settings
    assert "tpu_topology" in server.completions(folder / "nested.yaml", POOL + "placement_policy:\n        ")
    assert "RAPID" in server.completions(folder / "value.yaml", CLUSTER + "release_channel: ")
    assert "resource_limits" in server.completions(folder / "limits.yaml", CLUSTER + "cluster_autoscaling:\n        ")


def test_a_setting_shows_its_description_and_type(server, folder):
    shown = server.hover(folder / "hover.yaml", POOL + "num_slices: 2", 6)
    assert "slice" in shown and "Type: number" in shown


def test_the_modelines_of_init_find_the_schema(server, folder):
    texts = {path: path.read_text() for path in folder.glob("cluster*.yaml")}
    assert list(server.findings(texts).values()) == [[], []]
    spoilt = {path.with_stem(f"spoilt-{path.stem}"): text + "varz: 1\n" for path, text in texts.items()}
    assert [[message for _, message in found] for found in server.findings(spoilt).values()] == [
        ["Property varz is not allowed."]
    ] * 2


def test_mistakes_are_flagged_and_what_terraform_converts_is_not(server, folder):
    wrong = ["num_slice: 2", "num_slices: two", "spot: maybe", "zones: us-east5-a", "name: [a]", "taints: [{key: [a]}]"]
    right = [
        'num_slices: "2"',
        'spot: "true"',
        "name: 12",
        "zones: $(vars.zones)",
        "zones: ((var.zones))",
        "taints: [$(vars.taint), null]",
        "placement_policy:",
        "kubernetes_labels: {a: 1, b: true}",
        "newer_setting: 1\ntoolkit_modules_url: github.com/a/b\ntoolkit_modules_version: v1",
    ]
    paths = {folder / f"case-{index}.yaml": line for index, line in enumerate(wrong + right)}
    found = server.findings({path: POOL + line for path, line in paths.items()})
    assert [line for path, line in paths.items() if found[path]] == wrong


def test_no_example_or_corpus_blueprint_is_flagged(server, folder):
    paths = [*EXAMPLES.glob("*.yaml"), *ROOT.glob("tests/cases/*.yaml"), *SHARED.glob("corpus/blueprints/**/*.yaml")]
    texts = {path: text for path in paths if "\nblueprint_name:" in (text := "\n" + path.read_text())}
    assert len(texts) >= 13
    documents = {folder / f"{n}-{path.name}": MODELINE.strip() + text for n, (path, text) in enumerate(texts.items())}
    assert {path.name: found for path, found in server.findings(documents).items() if found} == {}
