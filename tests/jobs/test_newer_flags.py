"""Mount profiles, requests of CPU jobs, workload policies, and the flags of gcluster's that bpc refuses."""

import shlex

import pytest
import yaml

from tests.jobs.servers import serving
from tests.support import job_fleets
from tests.support.job_fleets import pod_of

PROFILE = "--compute-type v6e-16 --mount 'gs://my_data/en;/data;profile=training;options=implicit-dirs'"


@pytest.mark.parametrize(
    "flag",
    [
        "--pathways-deploy-sps",
        "--pathways-run-sps-workload=train",
        "--enable-ml-diagnostics",
        "--ml-diagnostics-image=collector",
        "--ml-diagnostics-telemetry-port=1",
    ],
)
def test_a_flag_whose_behaviour_is_not_public_is_refused_by_name(dry_run, flag):
    outcome = dry_run("v6e", "--compute-type", "v6e-16", flag)
    assert (outcome.status, outcome.out) == (2, "")
    assert f"gcluster's {flag.partition('=')[0]}," in outcome.err


def test_cpu_and_memory_are_for_cpu_jobs(dry_run):
    job = dry_run("mixed", "--compute-type", "n2-standard-32", "--cpu", "500m", "--memory", "2Gi").job
    assert pod_of(job)["spec"]["containers"][0]["resources"]["limits"] == {"cpu": "500m", "memory": "2Gi"}
    assert dry_run("mixed", "--compute-type", "n2-standard-32", "--memory", "9000Gi").status == 1
    for flags in ("v6e-16 --cpu 4", "l4-8 --memory 1Gi", "n2-standard-32 --memory 16GB", "n2-standard-32 --cpu 0"):
        assert dry_run("mixed", "--compute-type", *flags.split()).status == 2, flags


def test_only_the_workers_of_pathways_get_the_ram_disk(dry_run):
    flags = "--pathways --pathways-gcs-location gs://b/p --gke-mtc-enabled --gke-mtc-ramdisk-dir /ram --skip-prereqs"
    job = dry_run("v6e", "--compute-type", "v6e-16", *flags.split()).job
    assert ["/ram" in str(pod_of(job, part)) or "multitier" in str(pod_of(job, part)) for part in (0, 1)] == [
        False,
        True,
    ]


def test_a_dry_run_writes_the_volume_and_claim_of_a_profile(bpc, tmp_path):
    blueprint = job_fleets.write_fleet("v6e", tmp_path)
    submit = [*shlex.split(f"job submit -n train -i image -e true {PROFILE}"), "--blueprint", blueprint, "-o"]
    volume, claim, job = yaml.safe_load_all(bpc(*submit, "-").out)
    assert volume["spec"]["storageClassName"] == claim["spec"]["storageClassName"] == "gcsfusecsi-training"
    assert volume["spec"]["mountOptions"] == ["only-dir=en", "implicit-dirs"]
    assert volume["spec"]["csi"]["volumeHandle"].partition(":")[0] == "my_data"
    mounted = pod_of(job)["spec"]["volumes"][0]["persistentVolumeClaim"]
    assert mounted == {"claimName": claim["metadata"]["name"], "readOnly": True}
    assert pod_of(job)["metadata"]["annotations"]["gke-gcsfuse/volumes"] == "true"
    bpc(*submit, tmp_path / "job.yaml")
    assert "JobSet train: yes" in bpc("job", "check", blueprint, tmp_path / "job.yaml").out
    for mount in ("gs://b;/d;profile=fast", "claim;/d;profile=training"):
        assert bpc(*submit, "-", "--mount", mount).status == 2


def test_jobs_share_a_profiles_claim_and_the_last_cancel_removes_it(bpc, cluster, tmp_path):
    def run(words):
        return bpc(*shlex.split(words), "--kubeconfig", cluster.kubeconfig)

    def volumes():
        kinds = ("persistentvolumes", "persistentvolumeclaims")
        return [
            (kind, item) for kind in kinds for item in api.list(kind) if item["metadata"]["name"].startswith("bpc-")
        ]

    api, submit = cluster.api, f"job submit -i image -e true {PROFILE} -n"
    job_fleets.configure(cluster, "v6e", tmp_path)
    assert "no storage class gcsfusecsi-training" in run(f"{submit} first").err
    assert volumes() == []
    kind = api.create("storageclasses", {"metadata": {"name": "gcsfusecsi-training"}, "provisioner": "example.com/a"})
    assert [run(f"{submit} {name}").status for name in ("first", "second")] == [0, 0]
    assert len(volumes()) == 2
    assert "bucket   my_data:" in run("status").out
    assert "removed" not in run("job cancel first").out
    assert not any("deletionTimestamp" in item["metadata"] for _, item in volumes())
    assert "removed the volume and claim bpc-training-my-data-" in run("job cancel second --skip-prereqs").out
    for plural, item in volumes():  # Kubernetes' controllers are not running here
        api.patch(plural, item, {"metadata": {"finalizers": None}})
    assert volumes() == []
    api.delete("storageclasses", kind)


def test_the_workload_policy_of_new_nodes_is_found(bpc, cluster, tmp_path, monkeypatch):
    job_fleets.configure(cluster, "auto", tmp_path)
    policies = {
        "a-for-slicing": {"acceleratorTopology": "4x4x4", "acceleratorTopologyMode": "PROVISION_ONLY"},
        "b-smaller": {"acceleratorTopology": "2x2x2"},
        "cube": {"acceleratorTopology": "4x4x4"},
    }
    listed = {"items": [{"name": name, "workloadPolicy": policy} for name, policy in policies.items()]}

    def google(path, query, headers):
        return (200, listed) if path.endswith("projects/p/regions/us-east5/resourcePolicies") else (404, {})

    submit = "job submit -n a -i i -e c --compute-type tpu7x --gke-nap-provisioning spot --skip-prereqs -o - "
    submit += f"-p p -l us-east5-a -c c --kubeconfig {cluster.kubeconfig} --topology"
    with serving(google) as port:
        monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", "token")
        for api in ("CONTAINER", "COMPUTE"):
            monkeypatch.setenv(f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{api}", f"http://127.0.0.1:{port}/")
        found, lacking = bpc(*submit.split(), "4x4x4"), bpc(*submit.split(), "4x4x8")
    assert pod_of(yaml.safe_load(found.out))["spec"]["nodeSelector"]["cloud.google.com/placement-policy-name"] == "cube"
    assert ("need a workload policy" in found.err, "need a workload policy" in lacking.err) == (False, True)
