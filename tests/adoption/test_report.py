"""What `bpc adopt` makes of a state: its addresses, its pins, and what it refuses."""

import copy
import json
from hashlib import sha1

import pytest
import yaml

from tests.docs.test_online_pages import first_output
from tests.docs.test_transcripts import matches
from tests.support.toolkit_states import resource, snapshot

POOL = "module.tpus.google_container_node_pool.node_pool[0]"
SECRET = "s3cr3t-Zq9"


def node_config(old):
    return old.attributes("tpus", "google_container_node_pool")["node_config"][0]


def release(old, name):
    return old.attributes(f"scheduler.module.{name}", "helm_release")


def causes(report):
    return [(each["address"], each["cause"]) for each in report["refusals"]]


def test_a_report_writes_nothing(bpc, old, tmp_path):
    words = old.write()
    before = snapshot(tmp_path)
    text, markdown = bpc(*words), bpc(*words, "--format", "markdown")
    assert (text.status, markdown.status) == (0, 0)
    assert "19 resources carried over, 3 left out, and none destroyed." in text.out
    assert markdown.out.startswith("# Adopting prod\n") and "| Module | Setting | Value | Why |" in markdown.out
    assert snapshot(tmp_path) == before


def test_the_pins(adopt):
    assert adopt()["pins"] == {
        "gke.version_prefix": "1.35.",
        "gke.autoscaling_profile": "BALANCED",
        "gke.capacity_label": False,
        "gke.automount_service_account_token": False,
        "policy.exact_name": "cube-96e48395",
        "tpus.first_pool_name": "tpu",
        "tpus.capacity_label": False,
        "tpus.kubernetes_labels.cloud.google.com/gke-tpu-accelerator": "tpu7x",
        "tpus.kubernetes_labels.cloud.google.com/gke-tpu-topology": "4x4x4",
        "tpus.labels.ghpc_creator": "someone",
        "tpus.linux_node_config.hugepages_config": {},
        "data.take_ownership": True,
        "scheduler.kueue.version": "0.17.1",
        "scheduler.kueue.config_path": '$(ghpc_stage("prod-scheduler-kueue.yaml"))',
        "scheduler.kueue_config_namespace": "kueue-system",
        f"scheduler.manifest_releases.inline-{sha1(b'scheduler/default').hexdigest()[:7]}": "kubectl-apply-raw-1f1fd58",
    }


def test_what_is_left_out_changed_and_created(adopt):
    report = adopt()
    left = [each["old"] for each in report["resources"] if each["new"] is None and each["reason"]]
    assert left == [
        "module.net.terraform_data.cloud_nat_validation",
        "module.data.kubectl_manifest.pv",
        "module.data.kubectl_manifest.pvc",
    ]
    risks = {each["attribute"]: each["risk"] for each in report["updates"]}
    assert risks.items() >= {"source_ranges": "medium", "min_master_version": "low"}.items()
    assert not [each for each in report["updates"] if each["address"].startswith("module.tpus")]
    assert "module.data.module.volume.helm_release.this" in report["created"]


def test_files_stand_for_the_folder_in_any_order(bpc, old, adopt):
    report = adopt()
    states = [f"--state={old.folder / group / 'terraform.tfstate'}" for group in ("cluster", "base")]
    again = json.loads(bpc("adopt", old.blueprint, *states, "--format", "json").out)
    assert sorted(again["resources"], key=str) == sorted(report["resources"], key=str)
    alone = bpc("adopt", old.blueprint, states[0])
    assert alone.status == 1 and "the blueprint has this network, and gcluster's state does not" in alone.out


def test_many_pools_keep_their_numbers(old, adopt):
    pools = old.find("tpus", "google_container_node_pool")["instances"]
    pools[:] = [copy.deepcopy(pools[0]) | {"index_key": index} for index in range(3)]
    for pool in pools:
        pool["attributes"]["name"] = f"tpu-{pool['index_key']}"
    report = adopt("--vars", "cubes=3")
    assert "tpus.first_pool_name" not in report["pins"]
    assert 'module.tpus.google_container_node_pool.this["2"]' in [each["new"] for each in report["resources"]]
    assert causes(adopt("--vars", "cubes=2", status=1))[0][0].endswith("node_pool[2]")
    assert causes(adopt("--vars", "cubes=4", status=1))[0][0].endswith('this["3"]')


def test_a_renamed_module_is_followed(old, adopt):
    old.edit("- id: tpus\n", "- id: cubes\n    renamed_from: tpus\n")
    assert {"old": POOL, "new": 'module.cubes.google_container_node_pool.this["0"]'}.items() <= next(
        each for each in adopt()["resources"] if each["old"] == POOL
    ).items()


def test_a_single_host_keeps_its_placement(old, adopt):
    old.edit("accelerator_topology: 4x4x4", "accelerator_topology: 2x2x1")
    old.attributes("policy", "google_compute_resource_policy")["workload_policy"][0]["accelerator_topology"] = "2x2x1"
    old.attributes("tpus", "google_container_node_pool")["node_count"] = 1
    node_config(old)["labels"]["cloud.google.com/gke-tpu-topology"] = "2x2x1"
    assert adopt()["pins"]["tpus.single_host_placement"] is True


def test_an_autoscaled_slice_keeps_its_totals(old, adopt):
    old.edit("      name: tpu\n", "      name: tpu\n      autoscaling_total_max_nodes: 16\n")
    old.attributes("tpus", "google_container_node_pool")["autoscaling"] = [
        {"location_policy": "ANY", "total_max_node_count": 16}
    ]
    assert adopt()["pins"]["tpus.autoscaling_by_totals"] is True


@pytest.mark.parametrize(("written", "pin"), [('version_prefix: "1.36."', "1.35."), ('version_prefix: "1.35."', None)])
def test_the_control_plane_is_not_upgraded(old, adopt, written, pin):
    old.edit("release_channel: REGULAR", f"release_channel: REGULAR\n      {written}")
    assert adopt()["pins"].get("gke.version_prefix") == pin


def test_controllers_keep_their_version_and_size(old, adopt):
    values = {"controllerManager": {"replicas": 3, "manager": {"resources": {"requests": {"cpu": "2"}}}}}
    release(old, "install_kueue").update(version="0.17.0", values=[yaml.dump(values)])
    wanted = {"version": "0.17.0", "controller_replicas": 3, "controller_cpu": "2"}
    assert adopt()["pins"].items() >= {f"scheduler.kueue.{key}": value for key, value in wanted.items()}.items()


def test_the_slice_controller_keeps_its_release_and_namespace(old, adopt):
    old.edit("kueue: {install: true}", "kueue: {install: true, enable_dynamic_slicing_for_tpus: true}")
    attributes = {"name": "slice-controller", "namespace": "default"}
    old.states["cluster"]["resources"].append(
        resource("module.scheduler.module.install_slice_controller[0]", "helm_release", "apply_chart", attributes)
    )
    pins = adopt("-l", "IGNORE")["pins"]
    assert pins["scheduler.slice_controller_release_namespace"] == "default"
    assert (pins["scheduler.kueue.controller_memory"], pins["scheduler.kueue.slice_controller_cpu_request"]) == (
        "64Gi",
        "8",
    )


def test_a_cluster_without_a_queue_gets_none(old, adopt):
    old.states["cluster"]["resources"].remove(old.find("scheduler.module.configure_kueue", "helm_release"))
    adopt("--write")
    assert list(yaml.safe_load_all((old.blueprint.parent / "prod-scheduler-kueue.yaml").read_text())) == []


def test_the_queue_of_a_blueprint_that_matches_is_not_copied(old, adopt):
    (old.blueprint.parent / "queue.yaml").write_text(
        yaml.safe_load(release(old, "configure_kueue")["values"][0])["manifests"][0]
    )
    old.edit("kueue: {install: true}", 'kueue: {install: true, config_path: $(ghpc_stage("queue.yaml"))}')
    assert "scheduler.kueue.config_path" not in adopt()["pins"]


def test_old_network_releases_are_forgotten_and_never_uninstalled(old, adopt):
    nic = dict.fromkeys(("subnetwork_project", "network_ip", "stack_type", "queue_count"))
    nic |= {"access_config": [], "ipv6_access_config": [], "alias_ip_range": []}
    nic |= {"network": "a", "subnetwork": "b", "nic_type": "GVNIC"}
    old.edit("      release_channel", f"      additional_networks: [{json.dumps(nic)}]\n      release_channel")
    manifest = "{apiVersion: networking.gke.io/v1, kind: Network, metadata: {name: NAME}}"
    module = 'module.gke.module.kubectl_apply.module.kubectl_apply_manifests["network-object-36da962"]'
    attributes = {"name": "manifest-n", "namespace": "default", "values": [json.dumps({"manifests": [manifest]})]}
    old.states["cluster"]["resources"].append(resource(module, "helm_release", "apply_chart", attributes))
    old.attributes("gke", "google_container_cluster")["datapath_provider"] = "ADVANCED_DATAPATH"
    assert "no longer makes its Network NAME" in causes(adopt("-l", "IGNORE", status=1))[0][1]
    attributes["values"][0] = attributes["values"][0].replace("NAME", "gvnic-1")
    report = adopt("-l", "IGNORE")
    assert report["pins"]["gke.take_ownership"] is True
    assert report["cleanup"][-1]["command"] == "kubectl delete secrets -n default -l 'owner=helm,name in (manifest-n)'"


def add(module, kind="google_compute_disk", name="extra"):
    return lambda old: old.states["cluster"]["resources"].append(resource(module, kind, name, {}))


def mark(**fields):
    return lambda old: old.find("tpus", "google_container_node_pool")["instances"][0].update(fields)


def edit_volume(old):
    volume = old.attributes("data", "kubectl_manifest")
    volume["yaml_body"] = volume["yaml_body"].replace("gcsfuse.csi", "other.csi")


REFUSALS = {
    "in no table": (add("module.gke"), "module.gke.google_compute_disk.extra", "does not know this resource"),
    "older Toolkit": (
        add("module.scheduler.module.install_kueue[0]", "kubectl_manifest", "apply_doc"),
        "apply_doc",
        "does not know",
    ),
    "bpc's own": (add("module.gke", "google_container_cluster", "this"), "cluster.this", "bpc's own modules"),
    "at the root": (add(""), "google_compute_disk.extra", "in no module"),
    "unknown module": (add("module.gone"), "module.gone.", 'no module "gone"'),
    "other group": (add("module.net"), "module.net.", 'in the group "base"'),
    "tainted": (mark(status="tainted"), POOL, "tainted"),
    "deposed": (mark(deposed="00000001"), POOL, "deposed"),
    "other project": (
        lambda old: old.edit("bpc-test-project", "another-project"),
        "module.",
        'the project "bpc-test-project"',
    ),
    "other blueprint": (lambda old: old.edit("name: training", "name: serving"), "module.", 'the blueprint "training"'),
    "other deployment": (lambda old: old.edit("name: prod", "name: test"), "module.", 'the deployment "prod"'),
    "other reservation": (lambda old: old.edit("name: held", "name: other"), POOL, "would be replaced"),
    "other policy": (lambda old: old.edit("name: cube", "name: cubic"), POOL, "placement_policy.policy_name"),
    "other bucket": (
        lambda old: old.edit("name_prefix: data", "name_prefix: sets"),
        "module.bucket.",
        "would be replaced",
    ),
    "pool edited": (
        lambda old: old.edit("      name: tpu\n", "      name: tpu\n      disk_size_gb: 200\n"),
        POOL,
        "100 -> 200",
    ),
    "taint by hand": (
        lambda old: node_config(old)["taint"].append({"key": "a", "value": "b", "effect": "NO_SCHEDULE"}),
        POOL,
        "written to",
    ),
    "volume": (edit_volume, "module.data.kubectl_manifest.pv", "spec.csi"),
    "manifest": (lambda old: old.edit("name: motd", "name: news"), "kubectl-apply-raw-1f1fd58", "which entry"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals_name_the_address_and_write_nothing(old, adopt, tmp_path, case):
    spoil, address, cause = REFUSALS[case]
    spoil(old)
    old.write()
    before = snapshot(tmp_path)
    report = adopt("--write", status=1)
    assert any(address in found and cause in why for found, why in causes(report)), causes(report)
    assert not report["adoptable"] and snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 4,\n"secret": "SECRET', "tfstate:2: the state is damaged"),
        ("", "damaged"),
        ("[]", "format 4"),
        ('{"version": 3}', "format 4"),
        ('{"format_version": "1.0", "values": {}}', "terraform show -json"),
        ('{"encrypted_data": "SECRET"}', "encrypted"),
        ('{"version": 4, "lineage": "a", "serial": 1, "terraform_version": "1", "resources": [7]}', "resource 1"),
        ('{"version": 4, "lineage": "a", "serial": 1, "terraform_version": "1", "resources": []}', "is empty"),
        ("[" * 100_000, "damaged"),
    ],
    ids=range(9),
)
def test_a_damaged_file(bpc, old, tmp_path, text, cause):
    (tmp_path / "a.tfstate").write_text(text.replace("SECRET", SECRET))
    done = bpc("adopt", old.blueprint, "--state", tmp_path / "a.tfstate")
    assert done.status == 1 and cause in done.err and SECRET not in done.err


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_no_secret_reaches_any_output(bpc, old, tmp_path, format):
    old.attributes("gke", "google_container_cluster")["master_auth"][0]["client_key"] = SECRET
    old.attributes("gke", "kubernetes_service_account")["metadata"][0]["annotations"]["token"] = SECRET
    release(old, "install_kueue").update(values=[f"token: {SECRET}"], repository_password=SECRET)
    motd = release(old, "kubectl_apply_manifests")
    motd["values"] = [motd["values"][0].replace("hello", SECRET)]
    old.states["base"]["outputs"] = {"key": {"value": SECRET, "type": "string"}}
    done = bpc(*old.write(), "--write", "--format", format)
    assert done.status == 0 and SECRET not in done.out + done.err
    holders = {path.name for path, (content, _) in snapshot(tmp_path).items() if SECRET.encode() in content}
    assert holders == {"terraform.tfstate", "adopted.tfstate"}

    secret = json.dumps({"kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": SECRET}})
    release(old, "configure_kueue")["values"] = [json.dumps({"manifests": [secret]})]
    done = bpc(*old.write(), "--write", "--format", format)
    assert done.status == 1 and "holds a Secret" in done.err and SECRET not in done.out + done.err


def test_the_manuals_example(bpc, old, tmp_path, monkeypatch):
    """The page has narrower columns."""
    old.write()
    monkeypatch.chdir(tmp_path)
    typed, *shown = first_output("migrating").splitlines()
    printed = bpc(*typed.split()[2:]).out.splitlines()
    assert matches(*([" ".join(line.split()) for line in lines] for lines in (shown, printed)))


NETWORK = "projects/bpc-test-project/global/networks/prod-net"
SUFFIX = ("random_id", "resource_name_suffix", {"byte_length": 4, "hex": "0a1b2c3d"})
STORAGE_CLASS = {
    "kind": "StorageClass",
    "metadata": {"name": "hyperdisk-balanced-sc"},
    "provisioner": "pd.csi.storage.gke.io",
    "parameters": {
        "type": "hyperdisk-balanced",
        "provisioned-throughput-on-create": "250Mi",
        "provisioned-iops-on-create": "7000",
    },
    "volumeBindingMode": "WaitForFirstConsumer",
    "reclaimPolicy": "Delete",
}
IN_PROJECT = {"project": "bpc-test-project"}
# A module's source and settings, and its resources as a plan of Toolkit's module has them.
OTHER_MODULES = {
    "file-system/filestore": (
        {"local_mount": "/home"},
        SUFFIX,
        (
            "google_filestore_instance",
            "filestore_instance",
            IN_PROJECT
            | {
                "name": "prod-0a1b2c3d",
                "location": "us-central1-c",
                "tier": "BASIC_SSD",
                "protocol": "NFS_V3",
                "file_shares": [{"name": "nfsshare", "capacity_gb": 2560}],
                "networks": [{"network": "prod-net", "modes": ["MODE_IPV4"], "connect_mode": "DIRECT_PEERING"}],
            },
        ),
    ),
    "network/private-service-access": (
        {},
        SUFFIX,
        (
            "google_compute_global_address",
            "private_ip_alloc",
            IN_PROJECT
            | {
                "name": "other-0a1b2c3d",
                "network": NETWORK,
                "purpose": "VPC_PEERING",
                "address_type": "INTERNAL",
                "prefix_length": 16,
            },
        ),
        (
            "google_service_networking_connection",
            "private_vpc_connection",
            {"network": NETWORK, "service": "servicenetworking.googleapis.com"},
        ),
    ),
    "file-system/managed-lustre": (
        {"name": "l", "remote_mount": "lfs", "size_gib": 18000, "private_vpc_connection_peering": "x"},
        SUFFIX,
        (
            "google_lustre_instance",
            "lustre_instance",
            IN_PROJECT
            | {
                "instance_id": "l",
                "filesystem": "lfs",
                "location": "us-central1-c",
                "network": NETWORK,
                "per_unit_storage_throughput": "500",
            },
        ),
    ),
    "file-system/gke-storage": (
        {
            "storage_type": "Hyperdisk-balanced",
            "access_mode": "ReadWriteOnce",
            "sc_reclaim_policy": "Delete",
            "capacity_gb": 100,
        },
        (
            "helm_release",
            "apply_chart",
            {"name": "a", "namespace": "default", "values": [json.dumps({"manifests": [json.dumps(STORAGE_CLASS)]})]},
        ),
    ),
    "security/kubernetes-secret": (
        {"secret_name": "a", "namespace": "default", "data": {"key": "new"}},
        (
            "kubernetes_secret_v1",
            "secret",
            {"metadata": [{"name": "a", "namespace": "default"}], "data": {"key": SECRET}},
        ),
    ),
}


@pytest.mark.parametrize("source", OTHER_MODULES)
def test_other_modules(old, adopt, source):
    settings, *resources = OTHER_MODULES[source]
    module = {"id": "other", "source": f"modules/{source}", "use": ["net", "gke"], "settings": settings}
    old.edit("  - id: policy\n", f"  - {json.dumps(module)}\n  - id: policy\n")
    for kind, name, attributes in resources:
        inner = '.module.kubectl_apply.module.kubectl_apply_manifests["a"]' * (kind == "helm_release")
        old.states["cluster"]["resources"].append(resource(f"module.other{inner}", kind, name, attributes))
    report = adopt("-l", "IGNORE")
    moves = [each for each in report["resources"] if each["old"].startswith("module.other.")]
    assert len(moves) == len(resources) and SECRET not in json.dumps(report)
    assert all(each["new"] for each in moves) or report["pins"]["other.take_ownership"]
