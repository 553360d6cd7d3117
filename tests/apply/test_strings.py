"""Any text in a setting, a var or a template variable reaches the plan and the Kubernetes object unchanged."""

import random
import re
import unicodedata

import pytest
import yaml

from tests.support.blueprints import Ironwood, build, to_yaml
from tests.support.fake_google import FakeGoogle
from tests.support.terraform import Terraform

# What means something to a blueprint, YAML, HCL, JSON, CDKTF's tokens, Jinja, Helm or a shell.
FRAGMENTS = [
    *"$%{}()[]\\\"'`#&*!|>~:,-=@<?. \t\n",
    *("${", "$${", "%{", "%%{", "$(", "((", "))", "${var.x}", "%{ if true }", "$(vars.zone)", "~}", "<<EOT\n", "EOT"),
    *("${TfToken[TOKEN.1]}", "#{TfToken[TOKEN.1]}", "&{TfToken[TOKEN.1]}", "//", "/*", "\\n", "\\u0041", "\n---\n"),
    *(
        "{{",
        "}}",
        "{{ .Values }}",
        "{%",
        "{#",
        "is <no value>",
        "null",
        "true",
        "yes",
        "007",
        "1e3",
        "-1.8881545897e+289",
    ),
    *("word", "é", "日本語", "🙂", "\u00a0", "\u200b", "\u2028", "\x1b", "\r"),
]


def texts(seed, count):
    """Each fragment alone, then random runs of them, in the form that a blueprint's strings are normalised to."""
    chance = random.Random(seed)
    runs = ["".join(chance.choices(FRAGMENTS, k=chance.randint(2, 8))) for _ in range(count)]
    normal = [unicodedata.normalize("NFC", re.sub("\r+\n", "\n", text).lstrip("\n")) for text in FRAGMENTS + runs]
    # A blueprint has no way to write \((...)) with its backslash, and bpc refuses <this> as a placeholder.
    return [text for text in dict.fromkeys(normal) if not re.fullmatch(r"(?s)\\\(\(.*\)\)|\s*<.*>\s*", text)]


def literal(text):
    """The text as a user writes it so that it is not an expression."""
    if text.startswith("((") and text.endswith("))"):
        return "\\" + text
    return re.sub(r"(\\*)\$\(", lambda found: found[1] * 2 + "\\$(", text)


ECHO_MODULE = """\
variable "given" {
  type = any
}

resource "terraform_data" "echo" {
  input = var.given
}
"""


@pytest.mark.parametrize("emit", ["cdktf", "hcl"])
def test_text_reaches_the_plan(tmp_path, emit):
    wanted = texts(seed=1, count=400)
    written = [literal(text) for text in wanted]
    keys = {text: index for index, text in enumerate(wanted) if text}
    (tmp_path / "echo").mkdir()
    (tmp_path / "echo" / "main.tf").write_text(ECHO_MODULE)
    given = {
        "setting": written,
        "through_a_var": "$(vars.texts)",
        "in_a_template": [f"$(vars.zone)/{literal('/' + text)}/$(vars.zone)" for text in wanted],
        "as_keys": keys,
    }
    blueprint = {
        "blueprint_name": "texts",
        "vars": {"deployment_name": "texts", "project_id": "bpc-test-project", "zone": "z", "texts": written},
        "deployment_groups": [
            {"group": "only", "modules": [{"id": "echo", "source": "./echo", "settings": {"given": given}}]}
        ],
    }
    (tmp_path / "texts.yaml").write_text(to_yaml(blueprint))

    with FakeGoogle() as google:
        plan = Terraform(build(tmp_path / "texts.yaml", tmp_path / "out", emit=emit) / "only", google).init().plan()

    (planned,) = [resource["input"] for resource in plan.values("terraform_data")]
    assert planned["setting"] == wanted
    assert planned["through_a_var"] == wanted
    assert planned["in_a_template"] == [f"z//{text}/z" for text in wanted]
    assert planned["as_keys"] == keys


def config_map(name, data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "default"}, "data": data}


def template(name, variables):
    return yaml.safe_dump(config_map(name, {variable: f"${{jsonencode({variable})}}" for variable in variables}))


def test_text_reaches_the_kubernetes_object(plane, google, charts, tmp_path):
    wanted = {f"text_{index}": text for index, text in enumerate(texts(seed=2, count=200))}
    variables = {key: literal(text) for key, text in wanted.items()}
    blueprint = Ironwood(chart_sources=charts).without_tpus().without_account()
    # Terraform renders the first of these templates, and bpc the second.
    (tmp_path / "manifest.yaml.tftpl").write_text(template("from-a-manifest", variables))
    (tmp_path / "kueue.yaml.tftpl").write_text(blueprint.kueue(tmp_path) + "---\n" + template("from-kueue", variables))
    settings = blueprint.settings("scheduler")
    settings["kueue"].update(config_path='$(ghpc_stage("kueue.yaml.tftpl"))', config_template_vars=variables)
    settings["apply_manifests"] = [
        {"source": '$(ghpc_stage("manifest.yaml.tftpl"))', "template_vars": variables},
        {"content": literal(to_yaml(config_map("inline", wanted)))},
    ]

    def terraform(emit):
        return Terraform(build(blueprint.write(tmp_path), tmp_path / "out", emit=emit) / "primary", google).init()

    terraform("cdktf").apply()
    for name in ("from-a-manifest", "from-kueue", "inline"):
        assert plane.api.get("configmaps", name, "default")["data"] == wanted, name
    terraform("hcl").assert_settled()
