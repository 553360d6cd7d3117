"""The objects that the Kubernetes modules produce: planned by Terraform, then judged by a real API server."""

import json

import pytest
import yaml

from tests.modules.planner import Call, plan
from tests.modules.sources import MODULES
from tests.modules.test_cases import CASES
from tests.support.kube_api import documents

SYSTEM_TAINT = "components.gke.io/gke-managed-components"
STORAGE_POOL = "projects/my-project/zones/us-central1-c/storagePools/shared"


def planned(module, root, **overlays):
    """The resources that each overlay on the module's base settings plans, by the overlay's name."""
    cases = yaml.safe_load((CASES / f"{module.split('/')[1]}.yaml").read_text())
    calls = [Call(name, cases["base"] | settings, cases.get("data", {})) for name, settings in overlays.items()]
    assert plan(MODULES / module, {"accepted": calls}, root) + [error for call in calls for error in call.errors] == []
    return {call.name: call.resources for call in calls}


def releases(resources):
    return {found["name"]: yaml.safe_load(found["values"][0]) for found in resources.values() if "chart" in found}


def objects(resources):
    texts = [text for values in releases(resources).values() for text in values.get("manifests", [])]
    return [item for text in texts for item in documents(text)]


def only(kind, resources):
    [found] = [item for item in objects(resources) if item["kind"] == kind]
    return found


def job(resources):
    return yaml.safe_load(resources["local_file.job"]["content"])


def network_storage(server, share, options):
    mount = {"server_ip": server, "remote_mount": share, "mount_options": options}
    return mount | {"local_mount": "/data", "fs_type": "", "client_install_runner": {}, "mount_runner": {}}


@pytest.fixture(scope="module")
def add_ons(tmp_path_factory):
    slicing = {"install": True, "enable_dynamic_slicing_for_tpus": True}
    greeting = "files/manifests/greeting.yaml.tftpl"
    return planned(
        "management/kubectl-apply",
        tmp_path_factory.mktemp("add-ons"),
        slicing={"kueue": slicing, "jobset": {"install": True}},
        adopted={"kueue": slicing, "slice_controller_release_namespace": "default"},
        large={
            "kueue": slicing | {"version": "0.17.1", "controller_cpu": "16", "controller_memory": "64Gi"},
            "controller_images": {"kueue": "example.com:5000/kueue:patched"},
        },
        before={
            "apply_manifests": [
                {"source": greeting, "template_vars": {"text": "hello"}},
                {"content": "a: 1"},
                {"source": "https://example.com/v1.0.0/operator-1.0.0.yaml"},
            ]
        },
        after={
            "apply_manifests": [
                {"source": "https://example.com/v1.1.0/operator-1.1.0.yaml"},
                {"content": "b: 2"},
                {"content": "a: 3"},
                {"source": greeting, "template_vars": {"text": "goodbye"}},
            ]
        },
        queues={
            "kueue": {"config_path": "files/queue.yaml.tftpl", "config_template_vars": {"namespace": "team"}},
            "kueue_template_defaults": {"namespace": "default", "queue": "user-queue"},
            "apply_manifests": [{"name": "teams", "content": "kind: Namespace\nmetadata: {name: team}"}],
        },
        arm={
            "target_architecture": "arm64",
            "gib": {
                "install": True,
                "path": "files/gib.yaml.tftpl",
                "template_vars": {"version": "v1.1.0", "accelerator_count": 4},
            },
        },
    )


@pytest.fixture(scope="module")
def volumes(tmp_path_factory):
    instance = "projects/my-project/locations/us-central1-c/instances/shared"
    return planned(
        "file-system/gke-persistent-volume",
        tmp_path_factory.mktemp("volumes"),
        bucket={},
        relabelled={"labels": {"team": "true"}, "capacity_gib": 2048},
        profile={"gcsfuse_storage_class_name": "gcsfusecsi-training", "capacity_gib": 1e6},
        filestore={
            "gcs_bucket_name": None,
            "filestore_id": instance,
            "network_storage": network_storage("10.1.0.2", "/home", None),
        },
        lustre={
            "gcs_bucket_name": None,
            "lustre_id": instance,
            "network_storage": network_storage("10.1.0.3@tcp", "/fast", "defaults, flock"),
        },
    )


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    return planned(
        "file-system/gke-storage",
        tmp_path_factory.mktemp("storage"),
        balanced={},
        relabelled={"labels": {"team": "true"}},
        pooled={"disk_storage_pool": STORAGE_POOL},
        retained={"sc_reclaim_policy": "retain"},
        extreme={
            "storage_type": "HYPERDISK-EXTREME",
            "access_mode": "readwriteoncepod",
            "disk_encryption_kms_key": "key",
            "disk_storage_pool": STORAGE_POOL,
            "sc_topology_zones": ["us-central1-c"],
        },
        parallelstore={"storage_type": "parallelstore"},
    )


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    claim = {"name": "data.example.com-pvc", "namespace": "default", "mount_options": "", "storage_type": "gcs"}
    toleration = {"key": "google.com/tpu", "operator": "Exists", "value": None, "effect": "NoSchedule"}
    return planned(
        "compute/gke-job-template",
        tmp_path_factory.mktemp("jobs"),
        plain={"name": "Smoke_Test", "random_name_suffix": False, "command": ["sh", "-c", "echo 'a: ${b}' #\n---\nno"]},
        tpu={
            "allocatable_cpu_per_node": [223.37, 300],
            "node_pool_names": ["a", "b"],
            "tolerations": [toleration, toleration],
            "tpu_accelerator_type": ["tpu7x"],
            "tpu_chips_per_node": [4],
            "tpu_topology": ["2x2x4"],
        },
        netdev={"enable_dranet": [False, True], "dranet_template_name": [None, "default-netdev"]},
        rdma={"enable_dranet": [True], "claims": [{"name": "rdma"}]},
        gpu={
            "allocatable_cpu_per_node": [1.93],
            "allocatable_gpu_per_node": [8, 4],
            "enable_dranet": [False, True],
            "ephemeral_volumes": [
                {"type": kind, "mount_path": f"/scratch/{kind}/", "size_gb": 5}
                for kind in ("memory", "local-ssd", "pd-ssd", "pd-balanced")
            ],
            "has_gpu": [True, True],
            "k8s_service_account_name": "trainer",
            "persistent_volume_claims": [claim | {"mount_path": "/data"}],
            "security_context": [{"key": "runAsUser", "value": "0"}, {"key": "runAsNonRoot", "value": "false"}],
        },
    )


def test_the_api_server_accepts_every_object(api_server, add_ons, volumes, storage, jobs):
    items = [item for found in (add_ons["slicing"], *volumes.values(), *storage.values()) for item in objects(found)]
    items += map(job, jobs.values())
    stream = "\n---\n".join(map(json.dumps, items))
    done = api_server.kubectl("create", "--dry-run=server", "--validate=strict", "--filename=-", stdin=f"---\n{stream}")
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == len(items)


def test_the_controllers_are_small_and_may_run_on_the_system_pool(add_ons):
    values = releases(add_ons["slicing"])
    kueue, jobset = values["kueue"]["controllerManager"], values["jobset"]["controller"]
    pod = only("Deployment", add_ons["slicing"])["spec"]["template"]["spec"]
    assert [found["tolerations"][0]["key"] for found in (kueue, jobset, pod)] == [SYSTEM_TAINT] * 3
    requests = [found["resources"]["requests"]["cpu"] for found in (kueue["manager"], jobset, pod["containers"][0])]
    assert requests == ["500m", "500m", "1000m"]


def test_a_large_request_raises_the_limit_and_an_image_can_be_replaced(add_ons):
    manager = releases(add_ons["large"])["kueue"]["controllerManager"]["manager"]
    assert manager["resources"]["limits"] == manager["resources"]["requests"] == {"cpu": "16", "memory": "64Gi"}
    assert (manager["image"]["repository"], manager["image"]["tag"]) == ("example.com:5000/kueue", "patched")


def test_a_slice_controller_released_elsewhere_keeps_its_namespace(add_ons):
    places = {each["kind"]: each["metadata"].get("namespace") for each in objects(add_ons["adopted"])}
    assert only("Namespace", add_ons["adopted"])["metadata"] == {"name": "slice-controller-system"}
    unplaced = {"Namespace", "ClusterRole", "ClusterRoleBinding", "MutatingWebhookConfiguration"}
    assert {kind for kind, place in places.items() if place != "slice-controller-system"} == unplaced


def test_the_slice_controller_cannot_read_secrets_or_block_system_jobs(add_ons):
    rules = only("ClusterRole", add_ons["slicing"])["rules"]
    assert [rule for rule in rules if "secrets" in rule["resources"]] == []
    assert [rule["apiGroups"] for rule in rules if rule["resources"] == ["events"]] == [["", "events.k8s.io"]]
    hooks = only("MutatingWebhookConfiguration", add_ons["slicing"])["webhooks"]
    assert "/mutate-jobset-x-k8s-io-v1alpha2-jobset" in [hook["clientConfig"]["service"]["path"] for hook in hooks]
    for hook in hooks:
        [exclusion] = hook["namespaceSelector"]["matchExpressions"]
        assert exclusion["operator"] == "NotIn"
        assert "kube-system" in exclusion["values"]


def test_editing_adding_and_reordering_manifests_keeps_every_release(add_ons):
    assert releases(add_ons["before"]).keys() == releases(add_ons["after"]).keys()
    assert {"b": 2} in objects(add_ons["after"])


def test_a_queues_namespace_is_created_for_the_manifest_that_declares_it(add_ons):
    assert only("LocalQueue", add_ons["queues"])["metadata"] == {"name": "user-queue", "namespace": "team"}
    assert releases(add_ons["queues"])["kueue-config"]["ensureNamespaces"] == {
        "team": {"release": "manifest-teams", "release_namespace": "default"}
    }


def test_gib_defaults_to_the_image_of_the_architecture(add_ons):
    assert only("ConfigMap", add_ons["arm"])["data"]["image"].endswith("/nccl-plugin-gib-arm64:v1.1.0")


@pytest.mark.parametrize(
    ("name", "handle", "attributes", "options"),
    [
        ("bucket", "training_data", {}, ["implicit_dirs"]),
        ("profile", "training_data", {}, []),
        ("filestore", "modeInstance/us-central1-c/shared/home", {"ip": "10.1.0.2", "volume": "home"}, []),
        (
            "lustre",
            "my-project/us-central1-c/shared/default-pool/default-container",
            {"ip": "10.1.0.3", "filesystem": "fast"},
            ["flock"],
        ),
    ],
)
def test_a_volume_points_at_its_storage_and_its_claim(volumes, name, handle, attributes, options):
    volume, claim = only("PersistentVolume", volumes[name]), only("PersistentVolumeClaim", volumes[name])
    spec = volume["spec"]
    assert (spec["csi"]["volumeHandle"], spec["csi"]["volumeAttributes"]) == (handle, attributes)
    assert spec["mountOptions"] == options
    assert spec["claimRef"]["name"] == claim["metadata"]["name"]
    assert claim["spec"]["volumeName"] == volume["metadata"]["name"]


def test_only_immutable_fields_rename_a_release_and_never_a_disks(volumes, storage):
    assert releases(volumes["relabelled"]).keys() == releases(volumes["bucket"]).keys()
    assert releases(volumes["profile"]).keys() != releases(volumes["bucket"]).keys()
    assert releases(storage["relabelled"]).keys() == releases(storage["balanced"]).keys()
    assert releases(storage["retained"]).keys() & releases(storage["balanced"]).keys() == {"hyperdisk-balanced-pvc-0"}


def test_a_class_has_the_parameters_of_its_type(storage):
    assert only("StorageClass", storage["parallelstore"])["parameters"] == {}
    assert only("StorageClass", storage["pooled"])["parameters"]["storage-pools"] == STORAGE_POOL
    assert only("StorageClass", storage["extreme"])["parameters"] == {
        "type": "hyperdisk-extreme",
        "provisioned-iops-on-create": "50000",
        "disk-encryption-kms-key": "key",
    }


def test_a_jobs_command_stays_text(jobs):
    assert jobs["plain"]["local_file.job"]["filename"].endswith("/smoke-test.yaml")
    [container] = job(jobs["plain"])["spec"]["template"]["spec"]["containers"]
    assert container["command"] == ["sh", "-c", "echo 'a: ${b}' #\n---\nno"]
    assert "resources" not in container


def test_a_tpu_job_takes_whole_nodes(jobs):
    pod = job(jobs["tpu"])["spec"]["template"]["spec"]
    assert pod["containers"][0]["resources"] == {
        "limits": {"google.com/tpu": "4"},
        "requests": {"google.com/tpu": "4", "cpu": "222370m"},
    }
    assert pod["nodeSelector"]["cloud.google.com/gke-tpu-topology"] == "2x2x4"
    assert len(pod["tolerations"]) == 1


def test_a_gpu_job_gets_its_devices_and_volumes(jobs):
    template = job(jobs["gpu"])["spec"]["template"]
    assert template["metadata"]["annotations"] == {"gke-gcsfuse/volumes": "true"}
    assert template["spec"]["securityContext"] == {"runAsUser": 0, "runAsNonRoot": False}
    assert template["spec"]["containers"][0]["resources"] == {
        "claims": [{"name": "dranet-network"}],
        "limits": {"nvidia.com/gpu": "4"},
        "requests": {"cpu": "815m", "ephemeral-storage": "5Gi", "memory": "5Gi"},
    }
    assert [volume["name"] for volume in template["spec"]["volumes"]][:2] == ["data-example-com-pvc", "scratch-memory"]


@pytest.mark.parametrize(
    ("name", "claim", "template"), [("netdev", "dranet-network", "default-netdev"), ("rdma", "rdma", "default-rdma")]
)
def test_a_job_claims_from_the_template_of_its_pool(jobs, name, claim, template):
    pod = job(jobs[name])["spec"]["template"]["spec"]
    assert pod["resourceClaims"] == [{"name": claim, "resourceClaimTemplateName": template}]
    assert pod["containers"][0]["resources"]["claims"] == [{"name": claim}]


def test_a_compute_class_has_gkes_field_names_and_no_nulls(tmp_path):
    [case] = yaml.safe_load((CASES / "custom-compute-class.yaml").read_text())["accepted"]
    found = objects(planned("management/custom-compute-class", tmp_path, classes=case["settings"])["classes"])
    assert {(item["apiVersion"], item["kind"]) for item in found} == {("cloud.google.com/v1", "ComputeClass")}
    assert {item["metadata"]["name"]: item["spec"] for item in found} == {
        "plain": {"nodePoolAutoCreation": {"enabled": True}, "priorities": [{"machineFamily": "n4", "spot": False}]},
        "templated": {"priorities": [{"machineFamily": "n4"}]},
        "full": {
            "description": "Spot first: then anything",
            "nodePoolAutoCreation": {"enabled": False},
            "autopilot": {"enabled": True},
            "priorities": [
                {
                    "machineFamily": "c3",
                    "spot": True,
                    "minCores": 4,
                    "minMemoryGb": 16,
                    "minCpuPlatform": "Intel Sapphire Rapids",
                    "placement": {"policyName": "close"},
                    "location": {"zones": ["us-central1-a"]},
                },
                {"machineFamily": "n2", "spot": False},
            ],
            "nodePoolConfig": {
                "imageType": "ubuntu_containerd",
                "serviceAccount": "nodes@my-project.iam.gserviceaccount.com",
                "nodeLabels": {"fast": "true"},
                "taints": [
                    {"key": "tier", "value": "fast", "effect": "NoSchedule"},
                    {"key": "shared", "effect": "NoExecute"},
                ],
                "gvnic": {"enabled": False},
                "imageStreaming": {"enabled": True},
            },
            "autoscalingPolicy": {"consolidationDelayMinutes": 1, "consolidationThreshold": 70},
        },
    }
