"""`bpc status` and `bpc job list` on a real API server, Kueue, JobSet and scheduler."""

import csv
import json

from tests.support import job_fleets
from tests.support.kube_api import holds, true_condition
from tests.support.workloads import batch_job, tpu_job

SUBMIT = "job submit -i image -e true --compute-type v6e-16 -n"


def run_pods(stack, number):
    """Wait for that many bound pods, and play their kubelet."""
    assert stack.follow(number).started
    for pod in stack.api.list("pods"):
        stack.api.request(
            "PATCH",
            "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"]),
            {"status": {"phase": "Running"}},
        )


def wait_for_line(stack, waiting):
    def seen():
        workloads = stack.api.list("workloads")
        return sum(not holds(each, "QuotaReserved") and not holds(each, "Finished") for each in workloads) == waiting

    stack.wait("the waiting line", seen)


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_a_busy_cluster(run, bpc, stack, two_teams, tmp_path):
    assert run(f"{SUBMIT} pretrain --team research --num-slices 2 --priority high").status == 0
    run_pods(stack, 8)
    assert run(f"{SUBMIT} eval --team research --max-run-time 2h").status == 0
    wait_for_line(stack, 1)

    status = run("status --format json")
    assert status.status == 0
    assert status.data["chips"] == {"exist": 32, "healthy": 32, "in_use": 32, "idle": 0}
    assert by_name(status.data["pools"])["v6e-0"]["chips"] == {"exist": 16, "healthy": 16, "in_use": 16, "idle": 0}
    numbers = ("quota", "in_use", "borrowed", "idle", "waiting_chips", "running_jobs", "waiting_jobs")
    teams = {team["name"]: [team[key] for key in numbers] for team in status.data["teams"]}
    assert teams == {"research": [16, 32, 16, 0, 16, 1, 1], "prod": [16, 0, 0, 16, 0, 0, 0]}
    assert (status.data["job_counts"]["running"], status.data["job_counts"]["pending"]) == (1, 1)

    jobs = by_name(run("job list --format json").data["jobs"])
    fields = ("status", "chips", "shape", "num_slices", "team", "priority", "position")
    assert [jobs["pretrain"][key] for key in fields] == ["Running", 32, "4x4", 2, "research", "high", None]
    assert [jobs["eval"][key] for key in fields] == ["Pending", 16, "4x4", 1, "research", "medium", 1]
    for flags, names in {
        "--team prod": [],
        "--team research --priority high": ["pretrain"],
        "--status pending --status failed": ["eval"],
        "--queue user-queue --name-contains ev": ["eval"],
        "--gke-namespace prod": [],
    }.items():
        assert list(by_name(run(f"job list --format json {flags}").data["jobs"])) == names, flags

    trace = run("job list --format csv")
    rows = by_name(csv.DictReader(trace.out.splitlines()))
    assert (rows["eval"]["duration"], rows["eval"]["duration_is"]) == ("7200", "assumed")
    assert (rows["pretrain"]["duration_is"], "is assumed" in trace.err) == ("so far", True)
    (tmp_path / "jobs.csv").write_text(trace.out)
    played = json.loads(bpc("simulate", two_teams, tmp_path / "jobs.csv", "--format", "json").out)
    assert {job["name"] for job in played["jobs"] if job["start"] is not None} == {"pretrain", "eval"}

    assert bpc("build", two_teams, "-o", tmp_path / "out", "--emit", "hcl").status == 0
    (deployment,) = (tmp_path / "out").iterdir()
    stack.api.delete("localqueues", stack.api.get("localqueues", "user-queue", "prod"))
    drift = run(f"status --deployment {deployment} --format json").data["drift"]
    assert "the cluster has no LocalQueue user-queue in namespace prod" in [found["message"] for found in drift]

    member = stack.plane.kubeconfig_as(tmp_path / "hers", "ada", "research@example.com", namespace="research")
    partial = run("status --format json", member)
    assert (partial.status, partial.data["pools"], partial.data["chips"]["idle"]) == (0, None, None)
    assert [[team[key] for key in numbers] for team in partial.data["teams"]] == [teams["research"]]
    assert by_name(partial.data["jobs"])["eval"]["position"] == 1
    shown = run("status", member).out
    assert "Chips: cannot tell" in shown
    assert "you may not list: Node" in shown
    assert "Next: nothing needs attention in what could be read" in shown
    stranger = run("status", stack.plane.kubeconfig_as(tmp_path / "his", "bob"))
    assert (stranger.status, "--gke-namespace" in stranger.err, "Jobs: cannot tell" in stranger.out) == (3, True, True)


def test_positions_are_the_order_in_which_kueue_admits(run, stack, tmp_path):
    """Each job needs the whole quota. Some share a priority and a second, so that Kueue's tie-break decides."""

    def holder():
        held = [w for w in stack.api.list("workloads") if holds(w, "Admitted") and not holds(w, "Finished")]
        names = [each["metadata"]["ownerReferences"][0]["name"] for each in held]
        return next((name for name in names if name not in admitted), None)

    job_fleets.configure(stack, "v6e", tmp_path)
    whole = "--num-slices 2 --priority"
    run(f"{SUBMIT} preempted {whole} medium")
    assert stack.follow(8).started
    run(f"{SUBMIT} blocker {whole} very-high")
    admitted = ["preempted"]
    assert stack.wait("the preemption", holder) == "blocker"
    stack.api.create("jobs", batch_job("plain", tpu_job("4x8", model=job_fleets.V6E, selector={})), "default")
    for name, priority in {"a": "low", "b": "high", "c": "medium", "d": "medium", "e": "medium", "f": "high"}.items():
        assert run(f"{SUBMIT} {name} {whole} {priority}").status == 0
    wait_for_line(stack, 8)
    jobs = run("job list --all --format json").data["jobs"]
    promised = [job["name"] for job in sorted((job for job in jobs if job["position"]), key=lambda j: j["position"])]
    assert sorted(job["position"] or 0 for job in jobs) == list(range(9))
    assert "plain" not in by_name(run("job list --format json").data["jobs"])

    def complete(name):
        finished = {"conditions": [true_condition("Completed")], "terminalState": "Completed"}
        stack.wait(
            "its end", lambda: stack.api.set_status("jobsets", stack.api.get("jobsets", name, "default"), finished)
        )

    admitted[:] = ["blocker"]
    for _ in promised:
        complete(admitted[-1])
        admitted.append(stack.wait("the next admission", holder))
    assert admitted[1:] == promised
    done = by_name(run("job list --status succeeded --format json").data["jobs"])
    assert done["a"]["waited_seconds"] >= done["blocker"]["waited_seconds"] >= 0
    assert done["blocker"]["ran_seconds"] >= 1
    stack.clear_jobs()
