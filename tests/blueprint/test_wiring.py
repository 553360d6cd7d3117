import pytest

from tests.support.blueprints import IRONWOOD
from tests.support.samples import expanded, probes, quoted, rules_of, write

SOURCES = """
- {id: a, source: @, settings: {value: A, items: [a]}}
- {id: b, source: @, settings: {value: B, items: [b]}}
"""


def settings_of(tmp_path, module, variables=""):
    found = expanded(probes(tmp_path, SOURCES + module, variables)).fleet.modules["c"]
    return {name: found[name].value for name in ("value", "items", "labels")}


def test_use_takes_the_first_scalar_and_puts_later_lists_in_front(tmp_path):
    found = settings_of(tmp_path, "- {id: c, source: @, use: [a, b]}", "value: global")
    assert (found["value"], found["items"]) == ("A", ["b", "a"])


def test_an_explicit_setting_beats_use_and_variables_even_when_null(tmp_path):
    found = settings_of(tmp_path, "- {id: c, source: @, use: [a], settings: {value: null, items: [own]}}", "value: v")
    assert (found["value"], found["items"]) == (None, ["own"])


def test_labels_merge(tmp_path):
    found = settings_of(
        tmp_path, "- {id: c, source: @, settings: {labels: {own: '2'}}}", "labels: {team: ml, own: '1'}"
    )
    assert found["labels"] == {"ghpc_blueprint": "b", "ghpc_deployment": "d", "team": "ml", "own": "2"}


def test_values_fold_through_outputs_and_resources_stay_unknown(tmp_path):
    modules = "- {id: c, source: @, settings: {value: [$(a.twice * 3), $(a.id)]}}\n- {id: a, source: @}"
    value = expanded(probes(tmp_path, modules, "size: '7'")).fleet.modules["c"]["value"]
    assert (value[0].value, value[1].known) == (42, False)


def test_modules_may_need_each_other_if_no_value_does(tmp_path):
    modules = "- {id: a, source: @, settings: {value: $(b.twice)}}\n- {id: b, source: @, settings: {value: $(a.twice)}}"
    assert rules_of(expanded(probes(tmp_path, modules))) == []
    assert rules_of(expanded(probes(tmp_path, modules.replace("twice", "id")))) == ["module-cycle"]


def test_a_later_group_exports_nothing_to_an_earlier_one(tmp_path):
    first, second = (
        "- group: one\n  modules: [{id: a, source: @%s}]\n",
        "- group: two\n  modules: [{id: b, source: @%s}]",
    )
    forward = expanded(probes(tmp_path, first % "" + second % ", use: [a]"))
    assert [(o.name, o.sensitive) for o in forward.fleet.modules["a"].spec.outputs] == [
        ("value", True),
        ("items", True),
    ]
    assert rules_of(expanded(probes(tmp_path, first % ", use: [b]" + second % ""))) == ["invalid-reference"]


def test_a_value_remembers_where_it_was_written(tmp_path):
    file = write(tmp_path / "d.yaml", "vars:\n  shape: {of: [x, far]}")
    modules = "- {id: a, source: @, settings: {value: $(vars.shape)}}\n- {id: c, source: @, use: [a]}"
    setting = expanded(probes(tmp_path, modules), deployment_file=file).fleet.modules["c"]["value"]["of"][1]
    assert [quoted(span.label()) for span in setting.trail] == ["a", "$(vars.shape)", "far"]
    assert setting.span.source.name == str(file)


@pytest.mark.parametrize(
    ("old", "new", "rule", "underlined", "hint"),
    [
        ("num_slices: 4", "num_slice: 4", "unknown-setting", "num_slice", '"num_slices"'),
        ("num_slices: 4", "num_slices: four", "wrong-type", "four", "describe"),
        ("auto_upgrade: true", "auto_upgrade: yes", "wrong-type", "yes", "write true"),
        ("zones: [$(vars.zone)]", "zones: us-central1-c", "wrong-type", "us-central1-c", "brackets"),
        ("cidr_block: 203", "cidr_blok: 203", "wrong-type", "203.0.113.7/32", '"cidr_block"'),
        ("use: [net, account]", "use: [account]", "missing-setting", "cluster", 'add "net"'),
        ("use: [net, account]", "use: [nett, account]", "undefined-module", "nett", '"net"'),
        ("use: [cluster]", "use: cluster", "schema", "cluster", "[cluster]"),
        ("use: [cluster]", "uses: [cluster]", "unknown-key", "uses", '"use"'),
        ("use: [cluster]", "use: [cluster, account]", "module-not-used", "account", "remove"),
        ("use: [cluster]", "use: [cluster, cluster]", "repeated-item", "cluster", "remove one"),
        ("  project_id:", "  projct_id:", "missing-setting", "net", "under vars"),
        ("  zone:", "  spare: 1\n  zone:", "unused-variable", "spare", "remove it"),
        ("  zone:", "  enable_pathways_for_tpu: true\n  zone:", "unused-variable", "enable_pathways_for_tpu", "tpus"),
        (
            "compute/gke-node-pool",
            "compute/gke-nodepool",
            "unknown-source",
            "modules/compute/gke-nodepool",
            "node-pool",
        ),
        ("id: scheduler", "id: policy", "duplicate-name", "policy", "rename"),
        ("id: scheduler", "id: a b", "schema", "a b", "correct"),
        ("group: primary", "group: ../up", "schema", "../up", "correct"),
        ("deployment_name: ironwood", "deployment_name: ../up", "invalid-label", "../up", "lower-case"),
        ("deployment_name: ironwood", "deployment_name: 123", "schema", "123", "quotes"),
        ("blueprint_name: ironwood", "blueprint_name: $(vars.zone)", "schema", "$(vars.zone)", "only in the values"),
        ("deployment_groups:", "deployment_group:", "unknown-key", "deployment_group", '"deployment_groups"'),
        ("    settings:\n      name: cubes", "    setings:\n      name: cubes", "unknown-key", "setings", '"settings"'),
        ("  zone:", "  labels: {Team: a}\n  zone:", "invalid-label", "Team", "start with a letter"),
    ],
)
def test_one_mistake_gives_one_finding(tmp_path, old, new, rule, underlined, hint):
    assert old in IRONWOOD.read_text()
    [finding] = expanded(write(tmp_path / "b.yaml", IRONWOOD.read_text().replace(old, new, 1))).diagnostics
    assert (finding.rule, quoted(finding.at)) == (rule, underlined)
    assert hint in finding.help


def test_all_errors_come_at_once_in_order(tmp_path):
    text = IRONWOOD.read_text().replace("num_slices:", "num_slice:").replace("vars.region", "vars.regoin")
    text = text.replace("use: [cluster]", "uses: [cluster]").replace(
        "enable_private_endpoint: false", "enable_private_endpoint: 7"
    )
    found = rules_of(expanded(write(tmp_path / "b.yaml", text)))
    assert found == ["undefined-variable", "wrong-type", "unknown-setting", "unknown-key"]


def test_validators_can_be_skipped(tmp_path):
    skip = "validators: [{validator: test_deployment_variable_not_used, skip: yes}]"
    assert rules_of(expanded(probes(tmp_path, "- {id: p, source: @}", "spare: 1", skip))) == []
    path = probes(tmp_path, "- {id: p, source: @}", "spare: 1")
    assert rules_of(expanded(path)) == ["unused-variable"]
    assert rules_of(expanded(path, skipped_validators=("test_deployment_variable_not_used",))) == []


def test_a_module_that_is_missing_altogether_is_one_finding(tmp_path):
    cluster = "- {id: c, source: modules/scheduler/gke-cluster}"
    [finding] = expanded(probes(tmp_path, cluster, "project_id: p\nregion: us-central1")).diagnostics
    assert finding.message == '"c" needs "network_id" and "subnetwork_self_link"'
