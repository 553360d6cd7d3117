"""The address table, held against bpc's modules."""

import re

import pytest

from blueprint_compiler.adoption import addresses
from blueprint_compiler.data import data_directory
from blueprint_compiler.library import builtin_of_kind

KINDS = sorted(
    path.name for path in data_directory("modules").glob("*/*") if path.is_dir() and path.parent.name != "internal"
)
NOT_COVERED = ["custom-compute-class"]  # Toolkit v1.95 has no such module


def test_the_table_covers_the_built_in_modules():
    assert [kind for kind in KINDS if not addresses.is_covered(kind)] == NOT_COVERED


def is_repeated_as(block, key):
    wanted = None if not key else "for_each" if key.startswith('"') else "count"
    return next((name for name in ("count", "for_each") if name in block.attributes), None) == wanted


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in NOT_COVERED])
def test_each_target_exists_with_its_kind_of_key(kind):
    for row in addresses.rows_of(kind):
        assert row.new or row.reason
        assert not row.reason or addresses.reason_text(row.reason)
        if row.new:
            interface = builtin_of_kind(kind)
            for name, key in re.findall(r"module\.(\w+)(?:\[(.*?)\])?\.", row.new):
                assert is_repeated_as(interface.calls[name], key), row
                interface = interface.callee(name)
            resource, key = re.search(r"(\w+\.\w+)(?:\[([^\[]*)\])?$", row.new).groups()
            assert is_repeated_as(interface.resources[resource], key), row


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("gke-node-pool", "google_container_node_pool.node_pool[12]", 'google_container_node_pool.this["12"]'),
        (
            "multivpc",
            'module.vpcs[3].module.nat_ip_addresses["r"].google_compute_address.ip[1]',
            'module.vpc["3"].google_compute_address.nat["r/1"]',
        ),
        (
            "service-account",
            'module.service_account.google_organization_iam_member.xpn_admin["a"]',
            'google_organization_iam_member.this["roles/compute.xpnAdmin"]',
        ),
    ],
)
def test_blanks_are_filled(kind, old, new):
    assert addresses.look_up(kind, old, {"role": "roles/compute.xpnAdmin"}).new == new
