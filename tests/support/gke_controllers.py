"""Stand-ins for the two GKE controllers that answer Kueue's admission checks."""

from tests.support.kube_api import holds, true_condition
from tests.support.nodes import GKE, HOST, TOPOLOGY, TPU_MODEL

SLICE_CONTROLLER = "accelerator.gke.io/slice"
SLICE_TOPOLOGY = GKE + "gke-tpu-slice-topology"
PROVISIONING_REQUEST = "autoscaling.gke.io/provisioning-request"
RESIZE_REQUEST = "resize-1"


def slice_shape(template):
    """The shape that a pod template asks the slice controller for, if any."""
    if template["spec"].get("nodeSelector", {}).get(TPU_MODEL) != "tpu7x":
        return None
    return template.get("metadata", {}).get("annotations", {}).get(SLICE_TOPOLOGY)


def assigned_hosts(assignment):
    """The hosts that topology-aware scheduling chose for a pod set, from Kueue's prefix-compressed form."""
    topology = assignment.get("topologyAssignment")
    if not topology or HOST not in topology["levels"]:
        return []
    hosts = []
    for part in topology["slices"]:
        level = part["valuesPerLevel"][topology["levels"].index(HOST)]
        names = level.get("individual") or {"roots": [level["universal"]]}
        hosts += [names.get("prefix", "") + root + names.get("suffix", "") for root in names["roots"]]
    return hosts


def _slice_checks(api):
    return [check for check in api.list("admissionchecks") if check["spec"]["controllerName"] == SLICE_CONTROLLER]


def activate_slice_checks(api):
    for check in _slice_checks(api):
        if not holds(check, "Active"):
            api.set_status("admissionchecks", check, {"conditions": [true_condition("Active")]})


def form_slices(api, workload):
    """Pass the slice check once the sliced pod sets have hosts. Like the real one, ignore other workloads."""
    status = workload.get("status", {})
    ours = {check["metadata"]["name"] for check in _slice_checks(api)}
    checks = status.get("admissionChecks", [])
    waiting = [check for check in checks if check["name"] in ours and check["state"] == "Pending"]
    placed = {part["name"] for part in status.get("admission", {}).get("podSetAssignments", []) if assigned_hosts(part)}
    updates = [
        {"name": pods["name"], "nodeSelector": {TOPOLOGY: shape}}
        for pods in workload["spec"]["podSets"]
        if pods["name"] in placed and (shape := slice_shape(pods["template"]))
    ]
    if waiting and updates:
        waiting[0].update(state="Ready", message="Formed by a stand-in", podSetUpdates=updates)
        api.set_status("workloads", workload, {"admissionChecks": checks})


def provision(api):
    """Grant every request for queued capacity, as the cluster autoscaler would in time."""
    for request in api.list("provisioningrequests"):
        if not holds(request, "Provisioned"):
            details = {"ResizeRequestName": RESIZE_REQUEST}
            status = {"conditions": [true_condition("Provisioned")], "provisioningClassDetails": details}
            api.set_status("provisioningrequests", request, status)
