import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blueprint_compiler import hcl
from blueprint_compiler.blueprint.export import expanded_yaml
from tests.support.samples import expanded, probes, quoted, rules_of, write

VARIABLES = "a: x\nn: 5\nm: {k: [7, 8]}"


def with_value(folder, text):
    module = f"- id: p\n  source: @\n  settings:\n    value: {json.dumps(text)}"
    return expanded(probes(folder, module, VARIABLES), skipped_validators=("test_deployment_variable_not_used",))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$(vars.n)", 5),
        ("$(vars.n)\n", "5\n"),
        ("x-$(vars.a)-$(vars.n)", "x-x-5"),
        ('$(upper("a)"))', "A)"),
        ("$(vars.m.k[1] - 1)", 7),
        ('$(vars.m["k"][*])', [7, 8]),
        ("$([for x in vars.m.k : x * vars.n])", [35, 40]),
        ('$("a${vars.a}")', "ax"),
        ("((var.n\n  - 1))", 4),
        ("a ((var.n))", "a ((var.n))"),
        ("\\((var.n))", "((var.n))"),
        ("\\$(date)", "$(date)"),
        ("\\\\$(vars.a)", "\\x"),
        ("\\\\\\$(x) \\n", "\\$(x) \\n"),
        ("${a} %{b}", "${a} %{b}"),
        ("\n\nx\r\ny", "x\ny"),
        ("e\u0301", "\u00e9"),
        ("$(null)", None),
    ],
)
def test_values(tmp_path, text, value):
    compilation = with_value(tmp_path, text)
    assert (compilation.fleet.modules["p"]["value"].value, compilation.diagnostics) == (value, [])


@pytest.mark.parametrize(
    ("text", "rule", "hint"),
    [
        ("echo $(date)", "invalid-expression", "\\$(...)"),
        ("$(seq 1 5)", "invalid-expression", "\\$(...)"),
        ("$(vars.a", "invalid-expression", "missing `)`"),
        ("$(upper($(vars.a)))", "invalid-expression", "does not nest"),
        ("$(uper(vars.a))", "invalid-expression", '"upper"'),
        ("$(vars.m.missing)", "invalid-expression", "Terraform would fail"),
        ("((vars.a))", "invalid-expression", "var.NAME"),
        ("$(var.a)", "undefined-module", "vars.NAME"),
        ("$(vars.n-1)", "undefined-variable", "minus"),
        ("$(vars.deployment_nam)", "undefined-variable", '"deployment_name"'),
        ("$(p.twise)", "unknown-output", '"twice"'),
        ("$(p.value)", "module-cycle", "remove one"),
        ("$(ghpc_stage(p.twice))", "invalid-expression", "ghpc_stage"),
        ("$((1+2))", "expression-for-shell", "\\$(...)"),
        ("$$(vars.a)", "expression-for-shell", "\\$(...)"),
        ("((var.a))\n", "expression-not-evaluated", "|-"),
    ],
)
def test_one_mistake_gives_one_finding_with_its_fix(tmp_path, text, rule, hint):
    [finding] = with_value(tmp_path, text).diagnostics
    assert finding.rule == rule
    assert hint in finding.help
    assert "value:" in finding.at.span.source.line(finding.at.span.line)


def test_variables_refer_to_each_other_in_any_order(tmp_path):
    path = probes(tmp_path, "- {id: p, source: @}", "value: $(vars.b)!\nb: $(upper(vars.deployment_name))")
    assert expanded(path).fleet.modules["p"]["value"].value == "D!"


def test_a_cycle_is_one_error_from_its_earliest_member(tmp_path):
    path = probes(tmp_path, "- {id: p, source: @}", "value: $(vars.c)\nb: $(vars.c)\nc: $(vars.b)")
    [finding] = expanded(path).diagnostics
    assert finding.message == "variables depend on each other: b -> c -> b"


def test_a_thousand_chained_variables_and_modules(tmp_path):
    variables = "v0: 1\n" + "\n".join(f"v{n}: $(vars.v{n - 1} + 1)" for n in range(999, 0, -1))
    chain = [f"- {{id: p{n}, source: @, settings: {{value: $(p{n - 1}.value + 1)}}}}" for n in range(999, 0, -1)]
    path = probes(tmp_path, "\n".join([*chain, "- {id: p0, source: @, settings: {value: $(vars.v999)}}"]), variables)
    assert expanded(path).fleet.modules["p999"]["value"].value == 1999


def test_staged_paths(tmp_path):
    path = probes(tmp_path, "- {id: p, source: @}", 'value: $(ghpc_stage("./${vars.deployment_name}.tftpl"))')
    assert expanded(path).fleet.modules["p"]["value"].value.endswith("/d.tftpl")
    assert 'ghpc_stage("./${var.deployment_name}.tftpl")' in expanded_yaml(expanded(path).fleet.blueprint)


def test_a_staged_file_can_be_read_but_no_other(tmp_path):
    write(tmp_path / "f.txt", "text")
    value = f'$([file(ghpc_stage("f.txt")), file("{tmp_path}/f.txt")])'
    assert with_value(tmp_path, value).fleet.modules["p"]["value"].value == ["text", hcl.UNKNOWN]


def test_the_name_itself_is_underlined(tmp_path):
    compilation = with_value(tmp_path, "a-$(vars.a)-$(vars.nothing)")
    assert (rules_of(compilation), quoted(compilation.diagnostics[0].at)) == (["undefined-variable"], "nothing")


@given(st.lists(st.sampled_from(["$", "(", ")", "\\", "((", "))", "\\$(", "$(vars.n)", "${", "\n", '"', "1e3", " "])))
def test_the_expanded_blueprint_means_the_same(tmp_path_factory, pieces):
    folder = tmp_path_factory.getbasetemp() / "round-trip"
    first = with_value(folder, "".join(pieces))
    if any(finding.severity == "error" for finding in first.diagnostics):
        return
    text = expanded_yaml(first.fleet.blueprint)
    (folder / "again.yaml").write_text(text)
    second = expanded(folder / "again.yaml")
    assert second.fleet.modules["p"]["value"].value == first.fleet.modules["p"]["value"].value
