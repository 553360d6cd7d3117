"""Findings and quick fixes, through a real client."""

import json
import shutil
import subprocess
import sys

import pytest

from blueprint_compiler.lsp import project
from tests.support.blueprints import EXAMPLES
from tests.support.editor import Editor

STAGED = '      kueue:\n        config_path: $(ghpc_stage("./queues.yaml.tftpl"))\n'
FLAVOR = "apiVersion: kueue.x-k8s.io/v1beta2\nkind: ResourceFlavor\nmetadata:\n  name: tpu\nspec:\n  nodeLabels: {}\n"
MISTAKES = ("disk_type:", "disk_typ:", "4x4x4", "4x4x5", "zone: us-central1-c", "zone: us-east5-a")


def test_unsaved_text_gets_the_findings_that_lint_gives_once_it_is_saved(editor, blueprint, changed, bpc):
    assert editor.type(blueprint) == []
    shown = editor.type(blueprint, changed(*MISTAKES))
    blueprint.write_text(changed(*MISTAKES))
    linted = json.loads(bpc("lint", blueprint.parent, "--format", "json").out)["diagnostics"]
    assert len(linted) >= 3
    assert [
        (each.code, each.message.partition("\n")[0], each.range.start.line + 1, each.range.start.character + 1)
        for each in shown
    ] == [(each["rule"], each["message"], each["line"], each["column"]) for each in linted]
    assert editor.type(blueprint, changed()) == []


def test_a_file_that_was_never_saved_is_checked_and_fixed(editor, blueprint, changed):
    new, text = blueprint.with_name("new.yaml"), changed("disk_type:", "disk_typ:")
    (finding,) = editor.type(new, text)
    assert (finding.source, finding.severity, editor.covered(text, finding.range)) == ("bpc", 1, "disk_typ")
    assert finding.message.endswith('help: did you mean "disk_type"?')
    (fix,) = editor.fixes(new, finding.range)
    assert fix.title == "Write disk_type"
    assert editor.edited(text, fix.edit.document_changes[0].edits[0]) == changed()
    assert not new.exists()


def test_quick_fixes_make_the_edits_of_lint(editor, blueprint, changed, bpc):
    text = changed("disk_type:", "disk_typ:", '"1.36."', "1.30", "name: cubes", "name: “cubes”").replace("\n", "\r\n")
    blueprint.write_bytes(text.encode())
    bpc("lint", blueprint, "--fix")
    for _ in range(8):
        version = editor.send(blueprint, text)
        for fix in editor.fixes(blueprint)[:1]:
            (change,) = fix.edit.document_changes
            assert change.text_document.version == version
            text = editor.edited(text, change.edits[0])
    assert text.encode() == blueprint.read_bytes()
    assert "disk_type:" in text and "“" not in text


def test_bpc_toml_counts_saved_or_not(editor, blueprint, changed):
    settings = blueprint.with_name("bpc.toml")
    editor.type(blueprint, changed("vars:\n", "vars:\n  idle: 1\n"))
    assert editor.rules(blueprint) == ["unused-variable"]
    settings.write_text('[severity]\nunused-variable = "note"\n')
    editor.notice_on_disk(settings)
    assert [each.severity for each in editor.findings(blueprint)] == [3]
    assert editor.type(settings, 'ignore = ["unused-variable"]\n') == []
    assert editor.rules(blueprint) == []
    (fault,) = editor.type(settings, 'ignore = ["unused-varible"]\n')
    assert 'there is no rule "unused-varible"' in fault.message
    editor.type(settings, 'exclude = ["cluster.yaml"]\n')
    assert editor.rules(blueprint) == []
    editor.close(settings)
    assert editor.rules(blueprint) == ["unused-variable"]
    assert [each.method for each in editor.registrations] == ["workspace/didChangeWatchedFiles"]


def test_a_comment_suppresses(editor, blueprint, changed):
    assert editor.type(blueprint, changed("vars:\n", "vars:\n  idle: 1  # bpc: ignore[unused-variable]\n")) == []


def test_a_deployment_file_updates_its_blueprint_even_if_that_is_not_open(editor, blueprint):
    values = blueprint.with_name("cluster-deployment.yaml")
    values.write_text("vars:\n  zone: us-central1-c\n")
    assert editor.type(values) == []
    editor.type(values, "vars:\n  machine_type: ct6e-standard-4t\n")
    finding = next(each for each in editor.findings(blueprint) if each.code == "tpu-topology-invalid")
    assert values.as_uri() in [each.location.uri for each in finding.related_information]
    editor.close(values)
    assert editor.findings(blueprint) == []


def test_a_new_deployment_file_is_paired_when_it_is_saved(editor, blueprint):
    values, text = blueprint.with_name("cluster-deployment.yaml"), "vars:\n  zone: $(vars.nothing)\n"
    assert editor.type(values, text) is None
    values.write_text(text)
    editor.notice_on_disk(values)
    assert editor.rules(values) == ["undefined-variable"]


def test_a_layer_from_bpc_toml_is_checked_in_each_deployment(editor, blueprint):
    folder = shutil.copytree(EXAMPLES / "teams", blueprint.with_name("teams"))
    common = folder / "common.yaml"
    assert editor.type(common) == []
    text = common.read_text().replace("vars:\n", "vars:\n  extra: $(vars.nothing)\n")
    editor.type(common, text)
    assert editor.rules(common) == ["undefined-variable"]


def test_a_template_is_checked_through_its_blueprint(editor, blueprint, changed):
    template = blueprint.with_name("queues.yaml.tftpl")
    template.write_text(FLAVOR)
    editor.type(blueprint, changed("      kueue:\n", STAGED))
    assert editor.type(template) == []
    text = FLAVOR.replace("nodeLabels", "nodeLabel")
    (finding,) = editor.type(template, text)
    assert editor.covered(text, finding.range) == "nodeLabel"
    editor.type(blueprint, changed())
    assert editor.findings(template) == []


def test_a_local_module_is_read_again_when_it_changes(editor, blueprint, changed):
    code = blueprint.with_name("mine") / "main.tf"
    code.parent.mkdir()
    code.write_text('variable "size" { default = 1 }\n')
    editor.type(blueprint, changed() + "  - id: mine\n    source: ./mine\n    settings: {colour: red}\n")
    assert editor.rules(blueprint) == ["unknown-setting"]
    code.write_text('variable "colour" { default = "" }\n')
    editor.notice_on_disk(code)
    assert editor.rules(blueprint) == []


def test_a_blueprint_with_many_deployments_is_checked_in_the_one_process(editor, blueprint):
    for number in range(20):
        blueprint.with_name(f"env-{number}.yaml").write_text(f"vars:\n  deployment_name: env-{number}\n")
    blueprint.with_name("env-19.yaml").write_text("vars:\n  deployment_name: $(vars.nothing)\n")
    blueprint.with_name("bpc.toml").write_text('[deployments]\n"cluster.yaml" = ["env-*.yaml"]\n')
    editor.type(blueprint)
    assert editor.rules(blueprint.with_name("env-19.yaml")) == ["undefined-variable"]


@pytest.mark.parametrize("text", ["kind: Pod\nspec: [\n", "vars:\n  zone: $(\n", "", "{{ helm }}: -"])
def test_other_yaml_gets_no_word(editor, blueprint, text):
    other = blueprint.with_name("other.yaml")
    assert editor.type(other, text) is None
    assert (editor.complete(other, text + "‸"), editor.hover(other, "‸" + text)) == ({}, None)


def test_findings_go_when_a_file_closes_or_stops_being_a_blueprint(editor, blueprint, changed):
    assert editor.type(blueprint, changed(*MISTAKES))
    assert editor.type(blueprint, "kind: Pod\n") == []
    assert editor.type(blueprint, changed(*MISTAKES))
    editor.close(blueprint)
    assert editor.findings(blueprint) == []


@pytest.mark.parametrize(("like", "encoding"), [("visual-studio-code", "utf-16"), ("neovim", "utf-8")])
def test_columns_count_as_the_client_does(blueprint, changed, like, encoding):
    editor = Editor(blueprint.parent, like=like)
    wide = "{display_name: '😀é\u2028', cidr_block: $(vars.nothing)}"
    text = "\ufeff" + changed("{cidr_block: 203.0.113.7/32, display_name: office}", wide, "disk_type:", "disk_typ:")
    found = [editor.covered(text, each.range) for each in editor.type(blueprint, text)]
    marked = text.replace("vars.nothing", "vars.zo‸")
    completed = editor.edited(marked.replace("‸", ""), editor.complete(blueprint, marked)["zone"].text_edit)
    assert (editor.quit(), editor.encoding) == (0, encoding)
    assert found == ["$(vars.nothing)", "disk_typ"]
    assert completed == text.replace("vars.nothing", "vars.zone")


def test_each_result_belongs_to_its_version_and_overtaken_ones_are_dropped(editor, blueprint, changed):
    editor.type(blueprint)
    del editor.published[:]
    names = {editor.send(blueprint, changed("vars:\n", f"vars:\n  idle{n}: 1\n")): f'"idle{n}"' for n in range(100)}
    editor.findings(blueprint)
    assert all(names[each.version] in each.diagnostics[0].message for each in editor.published)
    versions = [each.version for each in editor.published]
    assert versions == sorted(versions) and versions[-1] == max(names) and len(versions) < len(names)


def test_a_failure_of_bpc_is_no_all_clear(blueprint, monkeypatch):
    monkeypatch.setattr(project.Lint, "diagnostics", lambda _: 1 / 0)
    opened = project.Project()
    opened.update({blueprint: blueprint.read_text()}, [blueprint])
    opened.check_next()
    assert [each.message for each in opened.findings()[blueprint]] == [
        "bpc could not check this blueprint: ZeroDivisionError('division by zero')"
    ]


def test_the_server_ends_when_its_editor_goes_away():
    done = subprocess.run(
        [sys.executable, "-m", "blueprint_compiler", "lsp"], input=b"", capture_output=True, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"")
