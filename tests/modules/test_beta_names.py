"""The names in each beta_override.tf, against the published bindings of google-beta, whose binary is not at hand."""

import ast
import re
import zipfile

import pytest

from tests.modules import sources
from tests.support.tools import CACHE, require

WHEEL = CACHE / "beta-bindings" / "cdktn_provider_google_beta-21.1.0-py3-none-any.whl"
OVERRIDES = sorted(sources.MODULES.glob(f"*/*/{sources.BETA_OVERRIDE}"))
STRUCT = re.compile(r"name_mapping=(\{[^}]*\}),\n\)\nclass (\w+)")


def camel_case(name):
    return "".join(word.capitalize() for word in name.split("_"))


def published_names(resource_type):
    """The arguments of the resource and of each block in it, by the block's path in camel case."""
    with zipfile.ZipFile(require(WHEEL)) as wheel:
        text = wheel.read(f"cdktn_provider_google_beta/{resource_type}/__init__.py").decode()
    structs = {
        name.removeprefix(camel_case(resource_type)): set(ast.literal_eval(mapping))
        for mapping, name in STRUCT.findall(text)
    }
    return structs | {"": structs["Config"]}


def written_names(body, path=()):
    """The path of every argument and block."""
    for name, value in body.items():
        if name == "dynamic":
            nested = [(label, block["content"][0]) for entry in value for label, block in entry.items()]
        elif isinstance(value, list) and any(isinstance(item, dict) and "__is_block__" in item for item in value):
            nested = [(name, block) for block in value if name != "lifecycle"]
        else:
            nested = [] if name.startswith("__") else [(name, {})]
        for label, block in nested:
            yield (*path, label)
            yield from written_names(block, (*path, label))


def unpublished_names(resource):
    published = published_names(resource.labels[0])
    return [
        ".".join([*blocks, name])
        for *blocks, name in written_names(resource.body)
        if name not in published.get(camel_case("_".join(blocks)), ())
    ]


@pytest.mark.parametrize("override", OVERRIDES, ids=lambda file: file.parent.name)
def test_an_override_moves_a_resource_to_beta_and_uses_published_names(override):
    declared = [block.labels for block in sources.blocks(override.parent, "resource")]
    resources = [block for block in sources.read(override) if block.kind == "resource"]
    assert resources
    for resource in resources:
        assert resource.labels in declared
        assert resource.body["provider"] == "google-beta"
        assert unpublished_names(resource) == []


def test_a_misspelled_or_misplaced_name_is_found(tmp_path):
    override = tmp_path / sources.BETA_OVERRIDE
    override.write_text("""
resource "google_compute_resource_policy" "this" {
  accelerator_topology_mode = "PROVISION_ONLY"
  group_placement_policy {
    max_distance = 2
  }
  dynamic "workload_policy" {
    for_each = [1]
    content {
      topology_mode = "PROVISION_ONLY"
    }
  }
}
""")
    [resource] = sources.read(override)
    assert unpublished_names(resource) == ["accelerator_topology_mode", "workload_policy.topology_mode"]
