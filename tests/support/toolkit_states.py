"""A deployment as gcluster leaves it: a folder for each group, with a state at Cluster Toolkit's addresses.

tests/adoption/toolkit_layout has its blueprint, Terraform that creates the same resources, and `states.json`: what an
apply of that gave, less its empty values. BPC_UPDATE_STATES=1 makes tests/apply/test_adoption.py write that file again.
"""

import json
import re
import shutil

from tests.support.tools import ROOT

LAYOUT = ROOT / "tests" / "adoption" / "toolkit_layout"
_VPC, _ROUTER = "module.net.module.vpc.module", 'module.net.module.cloud_router["us-central1"]'
_ACCOUNT, _IDENTITY = "module.account.module.service_account", "module.gke.module.workload_identity[0]"
# By the type and name in the layout's Terraform: Toolkit's module, name and key.
PLACES = {
    "terraform_data.check": ("module.net", "cloud_nat_validation", None),
    "google_compute_network.network": (f"{_VPC}.vpc", "network", None),
    "google_compute_subnetwork.subnet": (f"{_VPC}.subnets", "subnetwork", "us-central1/prod-sub"),
    "google_compute_firewall.internal": (f"{_VPC}.firewall_rules", "rules", "prod-net-fw-allow-internal-traffic"),
    "google_compute_router.router": (_ROUTER, "router", None),
    "google_compute_router_nat.nat": (_ROUTER, "nats", "cloud-nat-us-central1"),
    "google_compute_address.nat": ('module.net.module.nat_ip_addresses["us-central1"]', "ip", 0),
    "google_service_account.nodes": (_ACCOUNT, "service_accounts", "nodes"),
    "google_project_iam_member.role": (
        _ACCOUNT,
        "project-roles",
        "nodes-bpc-test-project=>roles/container.defaultNodeServiceAccount",
    ),
    "random_id.bucket": ("module.bucket", "resource_name_suffix", None),
    "google_storage_bucket.bucket": ("module.bucket", "bucket", None),
    "google_container_cluster.cluster": ("module.gke", "gke_cluster", None),
    "google_container_node_pool.system": ("module.gke", "system_node_pools", 0),
    "kubernetes_service_account.workload": (_IDENTITY, "main", 0),
    "google_service_account_iam_member.workload": (_IDENTITY, "main", None),
    "google_compute_resource_policy.policy": ("module.policy", "policy", None),
    "google_container_node_pool.tpu": ("module.tpus", "node_pool", 0),
    "helm_release.kueue": ("module.scheduler.module.install_kueue[0]", "apply_chart", None),
    "helm_release.queue": ("module.scheduler.module.configure_kueue[0]", "apply_chart", None),
    "helm_release.motd": (
        'module.scheduler.module.kubectl_apply_manifests["kubectl-apply-raw-1f1fd58"]',
        "apply_chart",
        None,
    ),
}
_THROUGH_BETA = r"google_(compute_network|storage_bucket|container_\w+|compute_resource_policy)"


def resource(module, kind, name, attributes, key=None):
    instance = {"schema_version": 0, "attributes": attributes, **({} if key is None else {"index_key": key})}
    provider = f'provider["registry.terraform.io/hashicorp/{kind.partition("_")[0]}"]'
    return {
        "module": module,
        "mode": "managed",
        "type": kind,
        "name": name,
        "provider": provider,
        "instances": [instance],
    }


def state_of(*resources):
    return {"version": 4, "terraform_version": "1.9.0", "serial": 7, "lineage": "old", "resources": list(resources)}


def at_toolkit_addresses(state):
    """The state of an apply of the layout's Terraform, as Toolkit's modules would have left it."""
    managed = [each for each in state["resources"] if each["mode"] == "managed"]
    for each in managed:
        each["module"], each["name"], key = PLACES[f"{each['type']}.{each['name']}"]
        each["instances"][0] |= {} if key is None else {"index_key": key}
        if re.fullmatch(_THROUGH_BETA, each["type"]):
            each["provider"] = each["provider"].replace("google", "google-beta")
        elif each["type"].startswith(("helm", "kubernetes")):
            each["provider"] = ".".join([*each["module"].split(".")[:2], each["provider"]])
    return state | {"resources": managed}


def volume_objects(bucket):
    """Toolkit makes these through a provider that the tests lack."""
    size, common = {"storage": "100Gi"}, {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    claim = {"name": f"{bucket}-pvc", "namespace": "default"}
    csi = {"driver": "gcsfuse.csi.storage.gke.io", "volumeHandle": bucket}
    return {
        "pv": {
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {"name": f"{bucket}-pv"},
            "spec": common | {"capacity": size, "claimRef": claim, "csi": csi},
        },
        "pvc": {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": claim,
            "spec": common | {"resources": {"requests": size}, "volumeName": f"{bucket}-pv"},
        },
    }


def volume_resources(bucket):
    return [
        resource("module.data", "kubectl_manifest", name, {"yaml_body": json.dumps(body)})
        for name, body in volume_objects(bucket).items()
    ]


class OldDeployment:
    """Edit `states`, then `write`."""

    def __init__(self, folder, states=None):
        self.folder, self.blueprint, self.out = folder / "old" / "prod", folder / "blueprint.yaml", folder / "out"
        self.states = states or json.loads((LAYOUT / "states.json").read_text())
        shutil.copy(LAYOUT / "blueprint.yaml", self.blueprint)

    def find(self, module, kind):
        every = (each for state in self.states.values() for each in state["resources"])
        return next(each for each in every if each["module"].startswith(f"module.{module}") and each["type"] == kind)

    def attributes(self, module, kind):
        return self.find(module, kind)["instances"][0]["attributes"]

    def edit(self, old, new):
        text = self.blueprint.read_text()
        assert text.count(old) == 1, old
        self.blueprint.write_text(text.replace(old, new))

    def write(self):
        """The words of a `bpc adopt` for it."""
        (self.folder / ".ghpc").mkdir(parents=True, exist_ok=True)
        for group, state in self.states.items():
            (self.folder / group).mkdir(exist_ok=True)
            (self.folder / group / "terraform.tfstate").write_text(json.dumps(state))
        return "adopt", self.blueprint, "--from", self.folder, "-o", self.out, "--emit", "hcl"


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*") if path.is_file()}
