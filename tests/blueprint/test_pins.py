"""`pins`, as expansion lays them over a module's settings."""

import pytest

from blueprint_compiler import Options, compile_blueprint
from tests.support.blueprints import Ironwood, to_yaml


def compiled(tmp_path, made, *layers):
    files = [tmp_path / f"{number}.yaml" for number in range(len(layers))]
    for file, pins in zip(files, layers, strict=True):
        file.write_text(to_yaml({"pins": pins}))
    return compile_blueprint(made.write(tmp_path), Options(deployment_file=files[-1], earlier_files=tuple(files[:-1])))


@pytest.mark.parametrize("given", ["in place", "by formula", "by name"])
def test_a_map_is_merged_however_the_module_gets_it(tmp_path, given):
    made = Ironwood(**{} if given == "in place" else {"kubernetes_labels": {"a": "1", "b": "1"}})
    written = {"in place": {"a": "1", "b": "1"}, "by formula": "$(vars.kubernetes_labels)"}
    made.settings("tpus").update({"kubernetes_labels": written[given]} if given in written else {})
    found = compiled(tmp_path, made, *({"tpus": {"kubernetes_labels": {"b": b, b: "x"}}} for b in ("c", "d")))
    assert found.checked().modules["tpus"]["kubernetes_labels"].value == {"a": "1", "b": "d", "c": "x", "d": "x"}


@pytest.mark.parametrize(
    ("pins", "rule"),
    [
        ({"tpu": {"spot": False}}, "undefined-module"),
        ({"tpus": {"sopt": False}}, "unknown-setting"),
        ({"tpus": 3}, "schema"),
    ],
)
def test_a_fault_is_shown_in_the_file_of_the_pin(tmp_path, pins, rule):
    (found,) = compiled(tmp_path, Ironwood(), pins).diagnostics
    assert (found.rule, found.at.span.source.name) == (rule, str(tmp_path / "0.yaml"))


def test_a_pool_without_the_capacity_label_is_not_selected_by_it(tmp_path):
    made = Ironwood().add_pool("extra", "tpu7x-standard-4t", capacity="spot", nodes=1)
    assert "blueprint-compiler/capacity" in made.kueue(tmp_path)
    made.data["pins"] = {"tpus": {"capacity_label": False}}
    assert "blueprint-compiler/capacity" not in made.kueue(tmp_path)
