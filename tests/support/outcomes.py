"""What became of a job: its state in Kueue, and the nodes that its pods could then land on."""

from dataclasses import dataclass, field
from enum import StrEnum

from tests.support.gke_controllers import PROVISIONING_REQUEST, assigned_hosts, slice_shape
from tests.support.kube_api import condition, holds
from tests.support.nodes import HOSTS_IN_PARTITION, POOL, TOPOLOGY, may_run_on, partition_label


class State(StrEnum):
    ADMITTED = "admitted"
    PENDING = "pending"  # Kueue has considered it and found no room
    HELD = "held"  # it has quota and waits for an admission check
    FAILED = "failed"  # Kueue gave it up, for example because a flavor contradicts its selector
    UNDECIDED = "undecided"  # no Workload, or Kueue is between two steps


@dataclass
class Placement:
    """One pod set after Kueue has written its flavor into the job."""

    flavors: list[str]
    selector: dict[str, str]
    nodes: list[dict] = field(repr=False)  # every node that the scheduler could choose
    pools: set[str]
    whole_partitions: bool | None  # None unless it asks for a dynamic slice


@dataclass
class Verdict:
    state: State
    message: str = ""
    preempted: bool = False
    checks: dict[str, str] = field(default_factory=dict)
    placements: dict[str, Placement] = field(default_factory=dict)  # by replicated job; "main" for a batch Job


def judge(job, workload, nodes):
    if workload is None:
        return Verdict(State.UNDECIDED, "Kueue has made no Workload for it")
    status = workload.get("status", {})
    checks = {check["name"]: check["state"] for check in status.get("admissionChecks", [])}
    templates = _pod_templates(job)
    return Verdict(
        state=_state(job, workload),
        message=(condition(workload, "Finished") or condition(workload, "QuotaReserved")).get("message", ""),
        preempted=holds(workload, "Preempted"),
        checks=checks,
        placements={
            part["name"]: _placement(part, templates[part["name"]], nodes, "Ready" in checks.values())
            for part in status.get("admission", {}).get("podSetAssignments", [])
        },
    )


def _state(job, workload):
    reserved = condition(workload, "QuotaReserved")
    if holds(workload, "Finished"):
        return State.FAILED
    if reserved.get("status") == "False":
        return State.UNDECIDED if "Pending the preemption" in reserved["message"] else State.PENDING
    if not reserved or holds(workload, "Evicted"):
        return State.UNDECIDED
    if not holds(workload, "Admitted"):
        return State.HELD
    return State.UNDECIDED if job["spec"].get("suspend") else State.ADMITTED


def _pod_templates(job):
    if "replicatedJobs" not in job["spec"]:
        return {"main": job["spec"]["template"]}
    return {part["name"]: part["template"]["spec"]["template"] for part in job["spec"]["replicatedJobs"]}


def _placement(assignment, template, nodes, check_passed):
    hosts, shape = assigned_hosts(assignment), slice_shape(template)
    selector = template["spec"].get("nodeSelector", {})
    # GKE puts these labels on the nodes as it passes a check, which the stand-ins do not.
    granted = {PROVISIONING_REQUEST, *([TOPOLOGY] if shape else [])} if check_passed else set()
    pod = template["spec"] | {"nodeSelector": {key: value for key, value in selector.items() if key not in granted}}
    candidates = [node for node in nodes if not hosts or node["metadata"]["name"] in hosts]
    allowed = [node for node in candidates if may_run_on(pod, node)]
    return Placement(
        flavors=sorted(set(assignment.get("flavors", {}).values())),
        selector=selector,
        nodes=allowed,
        pools={node["metadata"]["labels"].get(POOL) for node in allowed},
        whole_partitions=_fills_partitions(shape, allowed, assignment["count"]) if shape else None,
    )


def _fills_partitions(shape, nodes, pods):
    unit = shape if shape in HOSTS_IN_PARTITION else "4x4x4"
    partitions = {node["metadata"]["labels"].get(partition_label(unit)) for node in nodes}
    return len(partitions) * HOSTS_IN_PARTITION[unit] == len(nodes) == pods
