"""`bpc job submit --blueprint --dry-run-out`: what each flag does to the JobSet, and what is refused."""

import subprocess
import sys

import pytest
import yaml

from blueprint_compiler.cli.job import SUBCOMMANDS
from tests.support.job_fleets import INSTANCE_TYPE, V6E, blueprint, expressions_of, pod_of, write_fleet
from tests.support.nodes import BLOCK, CAPACITY, GKE, GPU_MODEL, POOL, TOPOLOGY, TPU_MODEL, partition_label

KUEUE = "kueue.x-k8s.io/podset-"
EXCLUSIVE = "alpha.jobset.sigs.k8s.io/exclusive-topology"
PATHWAYS = ("--compute-type", "v6e-16", "--pathways", "--pathways-gcs-location", "gs://bucket/scratch")


def by_name(items):
    return {item["name"]: item for item in items}


@pytest.mark.parametrize(
    ("flags", "resolved"),
    [
        ("v6e-4", "4 chips on 1 host of ct6e-standard-4t, as 1 slice of 2x2"),
        ("v6e-8", "8 chips on 1 host of ct6e-standard-8t, as 1 slice of 2x4"),
        ("V6E-16 --num-slices 2", "32 chips on 8 hosts of ct6e-standard-4t, as 2 slices of 4x4"),
        ("v6e-4 --topology 2X4", "8 chips on 2 hosts of ct6e-standard-4t, as 1 slice of 2x4"),
        ("v5litepod-1", "1 chip on 1 host of ct5lp-hightpu-1t"),
        ("v4-16", "8 chips on 2 hosts of ct4p-hightpu-4t, as 1 slice of 2x2x2"),
        ("v5p-8", "4 chips on 1 host of ct5p-hightpu-4t, as 1 slice of 2x2x1"),
        ("v5p-16", "8 chips on 2 hosts of ct5p-hightpu-4t, as 1 slice of 2x2x2"),
        ("tpu7x-4x4x8", "128 chips on 32 hosts of tpu7x-standard-4t"),
        ("tpu7x-128 --topology 4x4x4", "64 chips on 16 hosts of tpu7x-standard-4t"),
        ("h100-80gb-8 --num-nodes 2", "16 GPUs on 2 hosts of a3-highgpu-8g (nvidia-h100-80gb)"),
        ("a100-40gb-1", "1 GPU on 1 host of a2-highgpu-1g"),
        ("nvidia-b200", "8 GPUs on 1 host of a4-highgpu-8g"),
        ("n2-standard-8 --num-nodes 3", "3 hosts of n2-standard-8"),
    ],
)
def test_the_compute_type_is_resolved_aloud(dry_run, flags, resolved):
    outcome = dry_run("auto", "--skip-prereqs", "--compute-type", *flags.split())
    assert outcome.status == 0, outcome.err
    assert resolved in outcome.err


@pytest.mark.parametrize(
    ("shape", "slices", "partition", "size", "hosts"),
    [
        ("4x4x4", 1, "4x4x4", 16, 16),
        ("4x4x8", 2, "4x4x4", 16, 32),
        ("2x2x4", 3, "2x2x4", 4, 4),
        ("2x2x1", 1, "2x2x1", 1, 1),
    ],
)
def test_a_dynamic_slice_asks_for_whole_healthy_partitions(dry_run, shape, slices, partition, size, hosts):
    job = dry_run("dynamic-slicing", "--compute-type", "tpu-v7x-slice", "--topology", shape, "--num-slices", slices).job
    (part,) = job["spec"]["replicatedJobs"]
    pod = pod_of(job)
    assert (part["replicas"], part["template"]["spec"]["parallelism"]) == (slices, hosts)
    assert pod["metadata"]["annotations"] == {
        GKE + "gke-tpu-slice-topology": shape,
        KUEUE + "required-topology": BLOCK,
        KUEUE + "slice-required-topology": partition_label(partition),
        KUEUE + "slice-size": str(size),
    }
    assert pod["spec"]["nodeSelector"] == {TPU_MODEL: "tpu7x"}
    assert expressions_of(pod)[partition_label(partition, "state")] == ("In", "HEALTHY", "DEGRADED")
    assert "annotations" not in job["metadata"]
    assert [each["resources"]["limits"] for each in pod["spec"]["containers"]] == [{"google.com/tpu": 2}] * 2


def test_a_fixed_slice_takes_a_pool_of_its_topology(dry_run):
    job = dry_run("standard", "--compute-type", "tpu7x", "--gke-disable-parallel-containers").job
    assert job["metadata"]["annotations"] == {EXCLUSIVE: POOL}
    assert pod_of(job)["spec"]["nodeSelector"] == {TPU_MODEL: "tpu7x", TOPOLOGY: "4x4x4"}
    assert [each["resources"]["limits"] for each in pod_of(job)["spec"]["containers"]] == [{"google.com/tpu": 4}]


@pytest.mark.parametrize(
    ("fleet", "flags", "status", "words"),
    [
        ("dynamic-slicing", "tpu-v7x-slice --topology 4x8x4", 1, "the nearest valid request is --topology 4x4x8"),
        ("dynamic-slicing", "tpu-v7x-slice --topology 4x8x8 --num-slices 2", 1, "needs 512 chips, but the quota"),
        ("dynamic-slicing", "tpu-v7x-slice", 2, "needs --topology"),
        ("dynamic-slicing", "tpu7x-128", 2, "--topology 4x4x8 for 128 chips or --topology 4x4x4 for 128 cores"),
        (
            "dynamic-slicing",
            "tpu7x --topology 4x4x4 --gke-nap-provisioning spot",
            2,
            "does not go with dynamic slicing",
        ),
        ("standard", "tpu-v7x-slice --topology 4x4x8", 1, "--topology 4x4x4 --num-slices 2; or set enable_dynamic"),
        ("standard", "tpu7x --num-nodes 2", 2, "--num-nodes is not for TPUs"),
        ("standard", "tpu7x --priority hihg", 1, 'did you mean "high"?'),
        ("standard", "tpu7x --queue user-qeue", 1, 'did you mean "user-queue"?'),
        ("standard", "tpu7x --gke-nap-provisioning spot", 1, "auto-provisioning, which is off"),
        ("standard", "tpu7x --pathways --pathways-gcs-location gs://b", 1, "enable_pathways_for_tpus"),
        ("standard", "n2-standard-32", 1, "do not tolerate components.gke.io/gke-managed-components"),
        (
            "v6e",
            "v6e-16 --topology 2x2x4",
            1,
            "no dynamic slicing\n  help: the nearest valid request is --topology 4x4",
        ),
        ("v6e", "v6e-4", 1, "no dynamic slicing\n  help: the nearest valid request is --topology 4x4"),
        ("v6e", "v6e-12", 1, "the nearest is v6e-16"),
        ("v6e", "v6e-16 --topology big", 2, "is not a topology"),
        ("v6e", "ct6e-standrad-4", 1, 'did you mean "ct6e-standard-4t"?'),
        ("v6e", "l4-1 --topology 2x2", 2, "--topology is for TPUs"),
        ("v6e", "v6e-16 --pathways-headless", 2, "--pathways-headless needs --pathways"),
        ("v6e", "v6e-16 --pathways", 2, "needs --pathways-gcs-location"),
        ("v6e", "v6e-16 --name My_Job", 2, 'such as "my-job"'),
        ("v6e", f"v6e-16 --name {'a' * 29}", 2, "at most 28"),
        ("v6e", f"v6e-16 --name {'a' * 23} --pathways --pathways-gcs-location gs://b", 2, "at most 22 with --pathways"),
        ("v6e", "v6e-16 --grace-period 2w", 2, "such as 30s, 1h30m or 2d"),
        ("v6e", "v6e-16 --env 1A=b", 2, "write KEY=VALUE"),
        ("v6e", "v6e-16 --num-slices 0", 2, "a whole number from 1"),
        ("v6e", "v6e-16 --restart-on-exit-codes 256", 2, "from 1 to 255"),
        ("v6e", "v6e-16 --mount gs://a:data", 2, "must be an absolute path"),
        ("v6e", "v6e-16 --mount gs://a:/d --mount claim:/d/", 2, "two volumes are mounted at /d"),
        ("v6e", "v6e-16 --mount filestore://named/share:/d", 2, "give its address instead"),
        ("v6e", "v6e-16 --base-image python", 2, "--image does not go with"),
        ("v6e", f"v6e-16 --node-constraint {TOPOLOGY}=2x2", 2, "contradicts"),
        ("auto", "v6e-4 --gke-nap-provisioning reservation", 2, "need each other"),
        (
            "auto",
            "v6e-16 --num-slices 2 --gke-nap-provisioning spot",
            1,
            "32 chips of tpu-v6e-slice, but auto-provisioning's limit is 16",
        ),
        ("auto", "v5p-8 --gke-nap-provisioning spot", 1, "4 chips of tpu-v5p-slice, but auto-provisioning allows 0"),
        ("auto", "a3-megagpu-8g --gke-nap-provisioning spot", 1, "nvidia-l4 64"),
        (
            "auto",
            "n2-standard-64 --num-nodes 16 --gke-nap-provisioning spot",
            1,
            "1,024 cores, but auto-provisioning's limit is 1,000",
        ),
        (
            "auto",
            "n2-highmem-64 --num-nodes 8 --gke-nap-provisioning spot",
            1,
            "4,096 GiB of memory, but auto-provisioning's limit is 4,000",
        ),
    ],
)
def test_a_request_that_cannot_work_is_refused_with_the_reason(dry_run, fleet, flags, status, words):
    outcome = dry_run(fleet, "--compute-type", *flags.split())
    assert (outcome.status, outcome.job) == (status, None)
    assert words in outcome.err


def test_a_command_and_an_image_are_required(dry_run):
    assert "--command is required" in dry_run("v6e", "--compute-type", "v6e-16", command=None).err
    assert "bpc job config set image" in dry_run("v6e", "--compute-type", "v6e-16", image=None).err


def test_skip_prereqs_turns_a_refusal_into_a_warning(dry_run):
    outcome = dry_run("v6e", "--compute-type", "v6e-16", "--num-slices", 3, "--skip-prereqs")
    assert outcome.job["spec"]["replicatedJobs"][0]["replicas"] == 3
    assert "warning: the job would never start" in outcome.err


@pytest.mark.parametrize(
    ("flags", "selector", "tolerated"),
    [
        ("on-demand", {"gke-provisioning": "standard"}, {}),
        ("SPOT", {"gke-provisioning": "spot"}, {"gke-provisioning": "spot", "gke-spot": "true"}),
        (
            "reservation --gke-nap-reservation Held",
            {"reservation-name": "held", "reservation-affinity": "specific"},
            {"reservation-name": "held"},
        ),
        (
            "reservation --gke-nap-reservation https://www.googleapis.com/compute/v1/projects/owner/zones/us-east5-a"
            "/reservations/held/reservationBlocks/b1/reservationSubBlocks/s1",
            {
                "reservation-name": "held",
                "reservation-affinity": "specific",
                "reservation-project": "owner",
                "reservation-blocks": "b1",
                "reservation-subblocks": "s1",
            },
            {"reservation-name": "held"},
        ),
    ],
)
def test_auto_provisioning_is_steered_by_selectors_and_tolerations(dry_run, flags, selector, tolerated):
    outcome = dry_run("auto", "--compute-type", "v6e-4", "--gke-nap-provisioning", *flags.split())
    pod = pod_of(outcome.job)["spec"]
    assert pod["nodeSelector"] == {TPU_MODEL: V6E, TOPOLOGY: "2x2"} | {
        GKE + key: value for key, value in selector.items()
    }
    assert {each["key"].removeprefix(GKE): each["value"] for each in pod["tolerations"] if "value" in each} == tolerated
    assert "auto-provisioned nodes" in outcome.err
    assert "warning" not in outcome.err


@pytest.mark.parametrize(
    ("zone", "compute_type", "selected"),
    [
        ("us-central1-ai1a", "v6e-4", True),
        ("us-central1-ai1a", "n2-standard-8", False),
        ("us-central1-c", "v6e-4", False),
    ],
)
def test_accelerators_are_provisioned_in_an_ai_zone_only_by_selecting_it(dry_run, zone, compute_type, selected):
    outcome = dry_run("auto", "--compute-type", compute_type, "--vars", f"zone={zone}")
    assert outcome.status == 0, outcome.err
    assert pod_of(outcome.job)["spec"]["nodeSelector"].get("topology.kubernetes.io/zone") == (
        zone if selected else None
    )


def test_limits_that_fixed_pools_use_up_draw_a_warning(dry_run):
    fleet = blueprint("auto").add_pool("plain", "n2-standard-128", nodes=7)
    outcome = dry_run(fleet, "--compute-type", "v6e-4", "--gke-nap-provisioning", "spot")
    assert outcome.status == 0
    assert (
        "warning: 1 node of ct6e-standard-4t would take 180 cores, and auto-provisioning's limit of 1,000"
        in outcome.err
    )


@pytest.mark.parametrize(
    ("flags", "capacity", "pools"),
    [
        ((), "reserved", "pools v6e-0 and v6e-1"),
        (("--node-constraint", f"{CAPACITY}=spot"), "spot", "pool v6e-spot"),
        (("--node-constraint", f"{POOL}=v6e-spot"), "spot", "pool v6e-spot"),
        (("--node-constraint", f"{CAPACITY}=reserved|spot"), None, "pools v6e-0 and v6e-1"),
    ],
)
def test_a_job_overflows_onto_spot_only_when_told_to(dry_run, flags, capacity, pools):
    outcome = dry_run("mixed", "--compute-type", "v6e-16", *flags)
    assert pod_of(outcome.job)["spec"]["nodeSelector"].get(CAPACITY) == capacity
    assert pools in outcome.err


def test_a_cpu_job_keeps_off_accelerators_and_fits_the_cores_that_kubernetes_sees(dry_run):
    job = dry_run("mixed", "--compute-type", "n2-standard-32", "--num-nodes", 2).job
    pod = pod_of(job)
    assert expressions_of(pod)[TPU_MODEL] == expressions_of(pod)[GPU_MODEL] == ("DoesNotExist",)
    assert pod["spec"]["nodeSelector"] == {INSTANCE_TYPE: "n2-standard-32"}
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"cpu": 15}  # the pool has one thread per core
    assert "annotations" not in job["metadata"]
    assert "hostNetwork" not in pod["spec"]


def test_the_remaining_flags_reach_their_fields(dry_run):
    job = dry_run(
        "mixed",
        *("--compute-type", "nvidia-l4", "--priority", "HIGH", "--restarts", 3, "--restart-on-exit-codes", "42,0,7"),
        *("--gke-ttl-after-finished", "2d", "--grace-period", "1m30s", "--service-account", "trainer", "--verbose"),
        *("--image-pull-secret", "a,b", "--env", "B=1", "--env", "MASTER_ADDR=x", "--env", "B=2=3"),
        *("--gke-scheduler", "gke.io/topology-aware-auto"),
    ).job
    pod = pod_of(job)["spec"]
    assert (job["spec"]["ttlSecondsAfterFinished"], job["spec"]["failurePolicy"]["maxRestarts"]) == (172800, 3)
    assert job["spec"]["replicatedJobs"][0]["template"]["spec"]["podFailurePolicy"]["rules"] == [
        {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [7, 42]}}
    ]
    assert job["metadata"]["labels"]["kueue.x-k8s.io/priority-class"] == pod["priorityClassName"] == "high"
    assert (pod["terminationGracePeriodSeconds"], pod["serviceAccountName"]) == (90, "trainer")
    assert pod["imagePullSecrets"] == [{"name": "a"}, {"name": "b"}]
    assert pod["schedulingGates"] == [{"name": "gke.io/topology-aware-auto-train"}]
    assert pod["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu": 8}
    assert [(each["name"], each["value"]) for each in pod["containers"][0]["env"]] == [
        ("B", "2=3"),
        ("MASTER_ADDR", "x"),
        ("NCCL_DEBUG", "INFO"),
        ("WORKERS_0_HOSTNAME", "train-main-job-0-0.train"),
    ]


def test_each_kind_of_mount_becomes_a_volume(dry_run):
    mounts = ["gs://data/v1/en:/data", "gs://out;/out;rw;options=implicit-dirs;attributes=a=b", "claim:/claim:rw"]
    mounts += ["filestore://10.0.0.2/home:/home", "/mnt/ssd:/ssd"]
    pod = pod_of(dry_run("v6e", "--compute-type", "v6e-16", *(f"--mount={mount}" for mount in mounts)).job)
    volumes = pod["spec"]["volumes"]
    assert volumes[0]["csi"]["volumeAttributes"] == {"bucketName": "data", "mountOptions": "only-dir=v1/en"}
    assert volumes[1]["csi"]["volumeAttributes"] == {"bucketName": "out", "a": "b", "mountOptions": "implicit-dirs"}
    assert volumes[2]["persistentVolumeClaim"] == {"claimName": "claim", "readOnly": False}
    assert volumes[3]["nfs"] == {"server": "10.0.0.2", "path": "/home", "readOnly": True}
    assert volumes[4]["hostPath"] == {"path": "/mnt/ssd"}
    assert [each.get("readOnly") for each in pod["spec"]["containers"][0]["volumeMounts"]] == [
        True,
        False,
        False,
        True,
        True,
        None,
    ]
    assert pod["metadata"]["annotations"]["gke-gcsfuse/volumes"] == "true"


def test_pathways_has_a_head_and_workers(dry_run):
    job = dry_run(
        "v6e",
        *(*PATHWAYS, "--num-slices", 2, "--pathways-elastic-slices", 1, "--mount", "gs://data:/data"),
        *("--pathways-colocated-python-sidecar-image", "sidecar", "--pathways-server-image", "server:1"),
        *(
            "--pathways-proxy-args",
            "--a=1 --b",
            "--pathways-server-args",
            "--c",
            "--pathways-worker-env",
            "XCLOUD_ENVIRONMENT=other",
        ),
    ).job
    head, workers = pod_of(job, 0)["spec"], pod_of(job)["spec"]
    services = by_name(head["initContainers"])
    assert {"--c", "--instance_count=2", "--instance_type=tpuv6e:4x4"} <= set(services["pathways-rm"]["args"])
    assert services["pathways-proxy"]["args"][-3:] == ["--num_elastic_slices=1", "--a=1", "--b"]
    assert head["nodeSelector"] == {POOL: "cpu-np"}
    assert job["spec"]["successPolicy"]["targetReplicatedJobs"] == ["pathways-head"]
    (worker,) = workers["containers"]
    assert (worker["image"], workers["initContainers"][0]["image"]) == ("server:1", "sidecar")
    assert by_name(worker["env"])["XCLOUD_ENVIRONMENT"]["value"] == "other"
    assert {each["mountPath"] for each in worker["volumeMounts"]} == {"/data", "/tmp", "/tmp/sidecar"}
    assert job["spec"]["replicatedJobs"][1]["template"]["spec"]["backoffLimitPerIndex"] == 4000


def test_the_pathways_head_fits_an_n2_standard_32(dry_run):
    fleet = blueprint("v6e").add_pool("heads", "n2-standard-32", nodes=1)
    outcome = dry_run(fleet, *PATHWAYS, "--pathways-head-np", "heads")
    assert "pathways-head: 1 pod, flavor cpu-flavor, pool heads" in outcome.err


def test_without_its_usual_pool_the_pathways_head_goes_where_it_is_told_or_is_auto_provisioned(dry_run):
    assert "pathways-head: 1 pod, flavor cpu-flavor, auto-provisioned nodes" in dry_run("auto", *PATHWAYS).err
    outcome = dry_run("auto", *PATHWAYS, "--pathways-head-np", "system")
    assert "pathways-head: 1 pod, flavor cpu-flavor, pool system" in outcome.err


def test_headless_pathways_needs_no_image_or_command_and_says_how_to_connect(dry_run):
    outcome = dry_run("v6e", *PATHWAYS, "--pathways-headless", image=None, command=None)
    assert list(by_name(pod_of(outcome.job, 0)["spec"]["containers"])) == ["pathways-rm", "pathways-proxy"]
    assert "successPolicy" not in outcome.job["spec"]
    assert "kubectl port-forward job/train-pathways-head-0 29000:29000 --namespace default" in outcome.err
    assert "grpc://127.0.0.1:29000" in outcome.err


def test_pathways_workers_on_a_dynamic_slice_may_span_pools(dry_run):
    job = dry_run("combined", *PATHWAYS, "--compute-type", "tpu-v7x-slice", "--topology", "4x4x8").job
    assert "metadata" not in job["spec"]["replicatedJobs"][1]["template"]
    assert "--instance_type=tpu7x:4x4x8" in pod_of(job, 0)["spec"]["initContainers"][0]["args"]


def test_a_refused_job_leaves_an_earlier_file_alone(bpc, tmp_path):
    out = tmp_path / "job.yaml"
    submit = ["job", "submit", "-n", "a", "-i", "i", "-e", "c", "--blueprint", write_fleet("v6e", tmp_path), "-o", out]
    assert bpc(*submit, "--compute-type", "v6e-16").status == 0
    written = out.read_text()
    assert bpc(*submit, "--compute-type", "v6e-32").status == 1
    assert out.read_text() == written
    assert yaml.safe_load(written)["kind"] == "JobSet"


def test_a_dry_run_from_a_blueprint_loads_no_network_client(tmp_path):
    words = [
        "job",
        "submit",
        "-n",
        "a",
        "-i",
        "i",
        "-e",
        "c",
        "--compute-type",
        "v6e-16",
        "-o",
        str(tmp_path / "job.yaml"),
    ]
    words += ["--blueprint", str(write_fleet("v6e", tmp_path))]
    script = f"from blueprint_compiler.cli import main; import sys; assert main({words}) == 0; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"kubernetes", "google.auth", "requests"} & set(loaded)


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_each_subcommand_shows_an_example(bpc, subcommand):
    assert f"example:\n  bpc job {subcommand}" in bpc("job", subcommand, "--help").out
