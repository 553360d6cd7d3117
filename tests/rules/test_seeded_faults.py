"""The clean blueprint, and copies of it with one mistake each, whose first line names the rule."""

import pytest

from blueprint_compiler.blueprint import Options
from blueprint_compiler.compiler import compile_blueprint
from tests.rules.edits import edited, write
from tests.support.blueprints import IRONWOOD, TEMPLATE_FLAGS

GUIDE_AUTOSCALING = """
cluster:
  cluster_autoscaling:
    enabled: true
    autoscaling_profile: OPTIMIZE_UTILIZATION
    resource_limits:
    - {resource_type: cpu, minimum: 1, maximum: 1000}
    - {resource_type: memory, minimum: 1, maximum: 4000}
    - {resource_type: nvidia-l4, minimum: 0, maximum: 64}
"""


@pytest.mark.parametrize("path", sorted(IRONWOOD.parent.glob("faults/*.yaml")), ids=lambda path: path.stem)
def test_a_fault_gives_exactly_its_rule(path):
    expected = path.read_text().partition("\n")[0].removeprefix("# expect: ")
    assert [found.rule for found in compile_blueprint(path).diagnostics] == [expected]


@pytest.mark.parametrize("template", TEMPLATE_FLAGS)
def test_the_clean_blueprint_gives_nothing(template):
    flags = tuple(f"{flag}=true" for flag in TEMPLATE_FLAGS[template])
    assert compile_blueprint(IRONWOOD, Options(variables=flags)).diagnostics == []


def test_the_guides_limits_build_with_one_warning(bpc, tmp_path):
    outcome = bpc("build", write(edited(GUIDE_AUTOSCALING), tmp_path), "-o", tmp_path / "out", "--emit", "hcl")
    assert outcome.status == 0, outcome.err
    assert outcome.err.count("warning[") == outcome.err.count("warning[nap-limit-exhausted]") == 1


def test_build_stops_on_a_rules_error(bpc, tmp_path):
    outcome = bpc("build", IRONWOOD.parent / "faults" / "spot-on-reservation.yaml", "-o", tmp_path / "out")
    assert outcome.status == 1
    assert "error[spot-conflict]" in outcome.err
    assert not (tmp_path / "out").exists()


def test_separate_mistakes_are_each_reported(tmp_path):
    change = """
tpus:
  spot: true
  disk_type: pd-ssd
  threads_per_core: 3
scheduler:
  kueue: {install: true, controler_cpu: 1, version: latest}
"""
    found = compile_blueprint(write(edited(change), tmp_path)).diagnostics
    assert sorted((each.rule, each.severity) for each in found) == [
        ("disk-type-unsupported", "error"),
        ("module-input-rejected", "error"),
        ("module-input-rejected", "error"),
        ("spot-conflict", "error"),
        ("unknown-nested-key", "warning"),
    ]


def test_a_warning_about_a_setting_does_not_hide_its_rejection(tmp_path):
    change = """
tpus:
  taints:
  - {key: dedicated, value: 1.10, effect: NoSchedule}
"""
    found = compile_blueprint(write(edited(change), tmp_path)).diagnostics
    assert [each.rule for each in found if each.severity == "error"] == ["module-input-rejected"]
