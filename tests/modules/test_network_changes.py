"""Changes to a network that has been applied, against the loopback Google API."""

import json
import shutil

from tests.modules.sources import MODULES
from tests.support.fake_google import FakeGoogle
from tests.support.terraform import Terraform


def write_root(root, **settings):
    network = {"project_id": "test-project", "region": "us-central1", "deployment_name": "lab", **settings}
    rules = {
        "project_id": "test-project",
        "network_name": "${module.network.network_name}",
        "subnetwork_self_link": "${module.network.subnetwork_self_link}",
        "ingress_rules": [{"name": "web", "source_ranges": ["10.0.0.0/8"], "allow": [{"protocol": "tcp"}]}],
    }
    calls = {
        "network": {"source": "./modules/network/vpc", **network},
        "rules": {"source": "./modules/network/firewall-rules", **rules},
    }
    (root / "main.tf.json").write_text(json.dumps({"module": calls}))


def test_a_replaced_network_takes_its_subnets_routers_and_rules_along(tmp_path):
    root = tmp_path / "root"
    shutil.copytree(MODULES, root / "modules")
    write_root(root)
    with FakeGoogle() as google:
        terraform = Terraform(root, google).init()
        assert "Deprecated" not in terraform.run("apply", "-auto-approve")
        before = google.existing()

        write_root(root, network_description="Reworded")
        actions = terraform.plan().actions
        terraform.apply()

        assert {action for address, action in actions.items() if ".google_" in address} == {"replace"}
        assert actions['module.rules.module.firewall.google_compute_firewall.rule["web"]'] == "replace"
        assert google.existing() == before
        assert terraform.plan().actions == {}
