"""Completion, hover and definitions, through a real client. `‸` marks the cursor."""

import pytest

from blueprint_compiler.library import builtin_sources

NAME = "      name: tpu\n"
USE = "[cluster, account, policy]"
MACHINE = "tpu7x-standard-4t"
POOL_MACHINE = f"      machine_type: {MACHINE}\n"


@pytest.mark.parametrize(
    ("edits", "offered", "withheld"),
    [
        (
            (NAME, NAME + "      mach‸\n"),
            "machine_type spot",
            "name num_slices internal_ghpc_module_id release_channel",
        ),
        ((NAME, NAME + "      ‸\n"), "machine_type", "source"),
        (("    use: [cluster]\n", "    u‸\n"), "use outputs enabled", "id settings"),
        (("vars:\n", "terra‸\nvars:\n"), "terraform_backend_defaults", "vars"),
        (("        type: HIGH_THROUGHPUT\n", "        ‸\n"), "type max_topology_distance", "accelerator_topology"),
        (("{name: hold,", "{‸, name: hold,"), "start_time", "release_channel"),
        (("RAPID", "‸"), "RAPID REGULAR STABLE", "true"),
        (("RAPID", '"RE‸'), "REGULAR", "true"),
        (("type: HIGH_THROUGHPUT", "type: ‸"), "HIGH_THROUGHPUT HIGH_AVAILABILITY", "BLOCK"),
        (("NO_MINOR_OR_NODE_UPGRADES", "NO‸"), "NO_UPGRADES", "RAPID"),
        ((NAME, NAME + "      taints:\n      - effect: ‸\n"), "NO_SCHEDULE NO_EXECUTE", "NoSchedule"),
        (("hyperdisk-balanced", "hyper‸"), "hyperdisk-balanced pd-ssd", "true"),
        (("auto_upgrade: true", "auto_upgrade: ‸"), "true false", "RAPID"),
        (("vars:\n", "vars:\n  channel: ‸\n", "RAPID", "$(vars.channel)"), "RAPID STABLE", "true"),
        ((MACHINE, "‸"), f"{MACHINE} ct6e-standard-4t a3-megagpu-8g n2-standard-", "4x4x4"),
        ((NAME, NAME + "      machine_type: ct‸\n"), "ct6e-standard-4t", "name"),
        (("4x4x4", "‸"), "2x2x1 4x4x8 16x16x16", "4x4 4x8x4 2x2x8"),
        (("4x4x4", '"4x‸', MACHINE, "ct6e-standard-4t"), "2x2 16x16", "1x1 4x4x4"),
        (("4x4x4", "‸", "vars:\n", "vars:\n  enable_dynamic_slicing_for_tpus: true\n"), "4x4x4", "4x4x8"),
        (("4x4x4", "$(vars.shape)", "vars:\n", "vars:\n  shape: ‸\n"), "4x4x8", "4x4"),
        (("4x4x4", "‸", USE, "[cluster]", f"  machine_type: {MACHINE}\n", "", NAME, POOL_MACHINE), "4x4x8", "4x4"),
        (("vars:\n", "pins:\n  ‸\nvars:\n"), "tpus cluster", "vars"),
        (("vars:\n", "pins:\n  cluster:\n    release_channel: ‸\nvars:\n"), "RAPID", "true"),
        ((USE, "‸"), "[cluster]", "[tpus]"),
        ((USE, "[cluster, ‸"), "account policy net", "cluster tpus"),
        ((USE, "\n    - cluster\n    - po‸"), "policy", "cluster tpus"),
        (("[$(vars.zone)]", "[$(‸"), "vars.zone vars.region cluster merge", "tpus"),
        (("[$(vars.zone)]", "[$(vars.‸"), "zone region", "cluster"),
        (("name: tpu\n", 'name: "a-$(vars.zone)-$(lower(vars.‸\n'), "zone", "cluster"),
        (("name: tpu\n", "name: $(cluster.‸\n"), "cluster_id gke_version", "zone"),
        (("name: tpu\n", "name: |\n        # $(vars.‸\n"), "zone", "cluster"),
        (("name: tpu\n", "name: $(vars.m.‸\n", "vars:\n", "vars:\n  m: {a: 1, b: 2}\n"), "a b", "zone"),
        (("zone: us-central1-c", "zone: $(‸"), "vars.region", "vars.zone cluster"),
        (("    use: [cluster]\n", "    use: [[\n", NAME, NAME + "      mach‸\n"), "machine_type", "name"),
        (("    use: [net, account]\n", "    outputs: [‸\n"), "cluster_id", "net"),
    ],
)
def test_completion(editor, blueprint, changed, edits, offered, withheld):
    labels = editor.complete(blueprint, changed(*edits)).keys()
    assert set(offered.split()) - labels == set()
    assert set(withheld.split()) & labels == set()


@pytest.mark.parametrize("line", ["# $(vars.‸", "name: a # $(vars.‸", r"name: \$(vars.‸", "name: $(vars.zone)‸"])
def test_nothing_is_offered_outside_an_expression(editor, blueprint, changed, line):
    assert editor.complete(blueprint, changed("name: tpu\n", line + "\n")) == {}


@pytest.mark.parametrize(
    ("old", "typed", "label"),
    [
        ("modules/network/vpc", "modules/net‸", "modules/network/vpc"),
        ("disk_type: hyperdisk-balanced", "disk_‸size: hyperdisk-balanced", "disk_type"),
        ("$(vars.region)", "$(vars.re‸)", "region"),
        ("$(vars.region)", "$(‸)", "vars.region"),
    ],
)
def test_an_offer_replaces_the_word(editor, blueprint, changed, old, typed, label):
    marked = changed(old, typed)
    item = editor.complete(blueprint, marked)[label]
    assert editor.edited(marked.replace("‸", ""), item.text_edit) == changed()


def test_a_new_setting_comes_with_its_colon_and_documentation(editor, blueprint, changed):
    item = editor.complete(blueprint, changed(NAME, NAME + "      spo‸\n"))["spot"]
    assert item.text_edit.new_text == "spot: " and "Type: bool" in item.documentation


def test_every_source_is_offered(editor, blueprint, changed):
    assert tuple(editor.complete(blueprint, changed() + "  - source: ‸")) == builtin_sources()


def test_a_deployment_file_completes_from_its_blueprint(editor, blueprint):
    values = blueprint.with_name("cluster-deployment.yaml")
    values.write_text("vars: {}\n")
    offered = editor.complete(values, "vars:\n  zone: a\n  ‸\n")
    assert "machine_type" in offered and "zone" not in offered
    assert MACHINE in editor.complete(values, "vars:\n  machine_type: ‸\n")


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        (("release_channel", "release‸_channel"), "It takes `RAPID`, `REGULAR`"),
        (("auto_upgrade", "auto_‸upgrade"), "Type: bool\n\nDefault: `"),
        (("  use: [net", "  u‸se: [net"), "Modules whose outputs feed"),
        (("$(vars.zone)", "$(vars.zo‸ne)"), '$(vars.zone) = "us-central1-c"'),
        (("  zone:", "  zo‸ne:"), '$(vars.zone) = "us-central1-c"'),
        (("name: cubes", 'name: "a$(upper(vars.re‸gion))"'), '$(upper(vars.region)) = "US-CENTRAL1"'),
        (("name: cubes", r'name: "$(j‸oin(\"-\", [1, 2]))"'), '= "1-2"'),
        (("name: cubes", "name: ((var.zo‸ne))"), '((var.zone)) = "us-central1-c"'),
        (("install: true", "install: $(tpus.node_count_static ‸* tpus.tpu_chips_per_node)"), ") = 64\n"),
        (("name: cubes", "name: $(net.network_‸id)"), "= (not known yet)"),
        (("id: tpus", "id: tp‸us"), f"64 hosts of `{MACHINE}`, 256 chips, in 4 slices of 4x4x4."),
        (("id: tpus", "id: tp‸us", NAME, NAME + "      half typed\n"), "4x4x4.\n\nThe file has an error"),
        (("4x4x4", "4x‸4x8"), "128 hosts"),
        ((MACHINE, "tpu‸7x-standard-4t"), "4 chips (tpu7x)"),
    ],
)
def test_hover(editor, blueprint, changed, edits, said):
    assert said in editor.hover(blueprint, changed(*edits))


def test_hover_gives_the_value_in_each_deployment(editor, blueprint, changed):
    for name in "ab":
        blueprint.with_name(f"{name}.yaml").write_text(f"vars:\n  zone: us-central1-{name}\n")
    blueprint.with_name("bpc.toml").write_text('[deployments]\n"cluster.yaml" = ["a.yaml", "b.yaml"]\n')
    said = editor.hover(blueprint, changed("$(vars.zone)", "$(vars.zo‸ne)"))
    assert said.index("a.yaml") < said.index('"us-central1-a"') < said.index("b.yaml") < said.index('"us-central1-b"')


def test_hover_keeps_a_secret(editor, blueprint, changed):
    secret = "  - id: key\n    source: modules/security/kubernetes-secret\n    use: [cluster]\n"
    secret += "    settings: {secret_name: key, data: {token: $(vars.to‸ken)}}\n"
    said = editor.hover(blueprint, changed("vars:\n", "vars:\n  token: 'hunter\"2'\n") + secret)
    assert "(sensitive)" in said and "hunter" not in said


@pytest.mark.parametrize(
    ("edits", "line"),
    [
        (("$(vars.zone)", "$(vars.zo‸ne)"), "  zone: us-central1-c"),
        (("name: cubes", "name: ((var.zo‸ne))"), "  zone: us-central1-c"),
        ((USE, "[cluster, acc‸ount"), "  - id: account"),
        (("name: cubes", "name: $(lower(n‸et.network_name))"), "  - id: net"),
    ],
)
def test_definitions_in_the_blueprint(editor, blueprint, changed, edits, line):
    (place,) = editor.definitions(blueprint, changed(*edits))
    assert (place.uri, editor.texts[blueprint].split("\n")[place.range.start.line]) == (blueprint.as_uri(), line)


def test_definitions_in_other_files(editor, blueprint, changed):
    values, staged = blueprint.with_name("cluster-deployment.yaml"), blueprint.with_name("us-central1.yaml")
    values.write_text("vars:\n  zone: us-central1-a\n")
    staged.write_text("")

    def files(*edits):
        return [place.uri for place in editor.definitions(blueprint, changed(*edits))]

    assert files("$(vars.zone)", "$(vars.zo‸ne)") == [blueprint.as_uri(), values.as_uri()]
    assert files("name: cubes", 'name: $(ghpc_stage("./us-cen‸tral1.yaml"))') == [staged.as_uri()]
    assert files("name: cubes", 'name: $(ghpc_‸stage("${vars.region}.yaml"))') == [staged.as_uri()]
    assert files("name: cubes", 'name: $(ghpc_stage("./miss‸ing.yaml"))') == []
    assert files("network/vpc", "network/v‸pc")[0].endswith("modules/network/vpc/variables.tf")
    assert [place.uri for place in editor.definitions(values, "vars:\n  zo‸ne: a\n")] == [blueprint.as_uri()]
