"""What takes a workload as far as bound pods: Kueue, JobSet, Kubernetes' controllers and the scheduler.

outcome = stack.start(jobset("train", tpu_job("4x4x4")))
assert outcome.started and outcome.pools == {"tpu-0"}

GKE's part is played by an admission policy for its TPU constraints, by `gke_controllers`, and by a kubelet that calls
every bound pod ready.
"""

import json
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.support import gke_controllers
from tests.support.cluster import Cluster
from tests.support.control_plane import NOT_UP_YET, running_control_plane
from tests.support.kube_api import ApiError, condition, holds, true_condition
from tests.support.kueue_controller import NAMESPACE, SECRET, start_kueue, webhook
from tests.support.nodes import POOL, TOPOLOGY, TPU, TPU_MODEL
from tests.support.processes import free_ports
from tests.support.tools import JOBSET, program, require

PLURALS = {
    "JobSet": "jobsets",
    "Job": "jobs",
    "Deployment": "deployments",
    "StatefulSet": "statefulsets",
    "Pod": "pods",
}
CONTROLLERS = "deployment,job,replicaset,statefulset"
REFUSALS = ("FailedCreate", "JobCreationFailed")
# A controller may first refuse from a cache that is a moment behind, so a refusal has to stand for this long.
CONFIRM_SECONDS = 1.0
PATIENCE_SECONDS = 60

_LIMITS = f"has(c.resources.limits) && '{TPU}' in c.resources.limits"
_SELECTS = "has(object.spec.nodeSelector) && '{0}' in object.spec.nodeSelector"
TPU_CONSTRAINTS = [
    f"!object.spec.containers.exists(c, {_LIMITS}) || ({_SELECTS.format(TPU_MODEL)} && {_SELECTS.format(TOPOLOGY)})",
    # Every TPU node of the tests has four chips, and a pod takes them all, in one container or in two.
    (
        f"object.spec.containers.filter(c, {_LIMITS}).map(c, string(c.resources.limits['{TPU}'])) in [[], ['4'], "
        "['2', '2']]"
    ),
]


@dataclass
class Outcome:
    started: bool  # every pod that it wants at once is bound to a node
    why: str = ""
    pods: list[dict] = field(default_factory=list, repr=False)
    pools: set[str] = field(default_factory=set)


class Stack(Cluster):
    def __init__(self, plane):
        super().__init__(plane)
        self._wired = set()  # the nodes that are part of a dynamic slice

    def start(self, workload, pods=None):
        """What becomes of one workload in an otherwise empty cluster. `pods` is how many it should get."""
        self.clear_jobs()
        try:
            created = self.api.create(PLURALS[workload["kind"]], workload, "default")
        except ApiError as refusal:
            assert refusal.status in (400, 403, 422), refusal
            return Outcome(False, f"refused: {refusal}")
        return self.follow(pods_wanted(created) if pods is None else pods)

    def follow(self, wanted):
        """Wait until that many pods are bound, or until something has said that they will not be."""
        seen, since, began = None, time.monotonic(), time.monotonic()
        while time.monotonic() - began < PATIENCE_SECONDS:
            self.plane.processes.check()
            pods = [pod for pod in self.api.list("pods") if "deletionTimestamp" not in pod["metadata"]]
            bound = [pod for pod in pods if pod["spec"].get("nodeName")]
            if len(bound) >= wanted:
                by_name = {node["metadata"]["name"]: node["metadata"]["labels"].get(POOL) for node in self.nodes}
                return Outcome(True, pods=bound, pools={by_name[pod["spec"]["nodeName"]] for pod in bound})
            workloads = self.api.list("workloads")
            self._act_as_gke(workloads, bound)
            state = len(bound), self._complaint(workloads, pods)
            if state != seen:
                seen, since = state, time.monotonic()
            if state[1] and time.monotonic() - since > CONFIRM_SECONDS:
                return Outcome(False, state[1], pods)
            time.sleep(0.1)
        raise TimeoutError(f"{len(bound)} of {wanted} pods are bound, and nothing says why; see {self.plane.folder}")

    def clear_jobs(self):
        # There is no garbage collector, so each kind goes before those that it makes.
        for plurals in (["jobsets", "deployments", "statefulsets"], ["jobs", "replicasets"], ["pods"]):
            self._remove_all(plurals)
        super().clear_jobs()
        for namespace in {event["metadata"]["namespace"] for event in self._warnings()}:
            self.api.request("DELETE", f"/api/v1/namespaces/{namespace}/events?fieldSelector=type=Warning")
        for node in self.nodes if self._wired else ():
            if node["metadata"]["name"] in self._wired:
                self.api.patch("nodes", node, {"metadata": {"labels": {TOPOLOGY: None}}}, allow=(404,))
        self._wired = set()

    def _remove(self, plural, item):
        if plural == "jobs" and "foregroundDeletion" in item["metadata"].get("finalizers", ()):
            # JobSet deletes the Jobs of a finished JobSet so, and no garbage collector runs here.
            return self.api.patch(plural, item, {"metadata": {"finalizers": None}}, allow=(404,))
        if plural != "pods":
            return super()._remove(plural, item)
        path = "/api/v1/namespaces/{namespace}/pods/{name}".format(**item["metadata"])
        self.api.request("DELETE", f"{path}?gracePeriodSeconds=0", allow=(404,))
        if item["metadata"].get("finalizers"):
            self.api.patch(plural, item, {"metadata": {"finalizers": None}}, allow=(404,))
        return None

    def _act_as_gke(self, workloads, bound):
        for workload in workloads:
            if holds(workload, "QuotaReserved") and not holds(workload, "Admitted"):
                gke_controllers.provision(self.api)
                self._wire(workload)
                gke_controllers.form_slices(self.api, workload)
        for pod in bound:
            if not holds(pod, "Ready") and _is_waited_for(pod):
                self.api.set_status("pods", pod, {"phase": "Running", "conditions": [true_condition("Ready")]})

    def _wire(self, workload):
        """GKE labels the nodes of a slice with its shape as it forms it."""
        templates = {pods["name"]: pods["template"] for pods in workload["spec"]["podSets"]}
        for part in workload["status"]["admission"]["podSetAssignments"]:
            shape = gke_controllers.slice_shape(templates[part["name"]])
            for host in set(gke_controllers.assigned_hosts(part) if shape else ()) - self._wired:
                self.api.patch("nodes", {"metadata": {"name": host}}, {"metadata": {"labels": {TOPOLOGY: shape}}})
                self._wired.add(host)

    def _complaint(self, workloads, pods):
        """What Kueue, a controller or the scheduler says against it, if anything."""
        for workload in workloads:
            if condition(workload, "QuotaReserved").get("status") == "False" or holds(workload, "Finished"):
                return "Kueue does not admit it"
        if any(condition(pod, "PodScheduled").get("reason") == "Unschedulable" for pod in pods):
            return "a pod is unschedulable"
        # JobSet refuses a pod until the first of its Job has a node, and Kubernetes then tries again.
        refusals = (event for event in self._warnings() if event["reason"] in REFUSALS)
        return next((event["reason"] for event in refusals if "webhook" not in event["message"]), "")

    def _warnings(self):
        return self.api.request("GET", "/api/v1/events?fieldSelector=type=Warning")["items"]


def _is_waited_for(pod):
    """Readiness matters only where other pods wait for it, and setting it costs a request for each."""
    labels = pod["metadata"].get("labels", {})
    return "statefulset.kubernetes.io/pod-name" in labels or "head" in labels.get("job-name", "")


def pods_wanted(workload):
    """Of a workload as the API server has stored it."""
    spec = workload["spec"]

    def at_once(job):
        return min(job.get("parallelism", 1), job.get("completions", job.get("parallelism", 1)))

    if workload["kind"] == "JobSet":
        return sum(part.get("replicas", 1) * at_once(part["template"]["spec"]) for part in spec["replicatedJobs"])
    return at_once(spec) if workload["kind"] == "Job" else spec.get("replicas", 1)


def start_jobset(plane):
    """Beside Kueue, whose Service and certificate it shares: both are only for loopback."""
    webhook_port, health_port = free_ports(2)
    configuration = {
        "apiVersion": "config.jobset.x-k8s.io/v1alpha1",
        "kind": "Configuration",
        "health": {"healthProbeBindAddress": f"127.0.0.1:{health_port}"},
        "metrics": {"bindAddress": "0"},
        "webhook": {"host": "127.0.0.1", "port": webhook_port, "certDir": str(plane.folder / "webhook")},
        "leaderElection": {"leaderElect": False},
        "internalCertManagement": {"enable": False},
    }
    (plane.folder / "jobset.json").write_text(json.dumps(configuration))
    flags = f"--config={plane.folder / 'jobset.json'}", f"--kubeconfig={plane.kubeconfig}", "--zap-log-level=error"
    plane.processes.start(require(JOBSET), *flags)
    authority = plane.api.get("secrets", SECRET, NAMESPACE)["data"]["ca.crt"]
    own_pods = {"matchExpressions": [{"key": "jobset.sigs.k8s.io/jobset-name", "operator": "Exists"}]}
    for name, verb in (("mutating", "mutate"), ("validating", "validate")):
        hooks = [
            webhook(webhook_port, verb, ["CREATE"], "jobset.x-k8s.io", "v1alpha2", "jobset"),
            webhook(webhook_port, verb, ["CREATE"], "", "v1", "pod") | {"objectSelector": own_pods},
        ]
        for hook in hooks:
            hook["clientConfig"]["caBundle"] = authority
        plane.api.create(f"{name}webhookconfigurations", {"metadata": {"name": f"jobset-{name}"}, "webhooks": hooks})

    def defaults_a_jobset():
        template = {"spec": {"template": {"spec": {"containers": [{"name": "a", "image": "a"}]}}}}
        probe = {"metadata": {"name": "probe"}, "spec": {"replicatedJobs": [{"name": "a", "template": template}]}}
        probe |= {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet"}
        return "successPolicy" in plane.api.create("jobsets", probe, "default", dry_run=True)["spec"]

    plane.wait("JobSet's webhooks", defaults_a_jobset, ignoring=NOT_UP_YET)


def start_kubernetes_controllers(plane, controllers=CONTROLLERS):
    common = f"--kubeconfig={plane.kubeconfig}", "--leader-elect=false", "--secure-port=0"
    quick = "--kube-api-qps=500", "--kube-api-burst=1000"
    plane.processes.start(program("kube-controller-manager"), *common, *quick, f"--controllers={controllers}")
    plane.processes.start(program("kube-scheduler"), *common, *quick)


def _constrain_tpu_pods(api):
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    rules = [{"expression": rule, "message": "GKE's TPU constraints"} for rule in TPU_CONSTRAINTS]
    policy = {"matchConstraints": {"resourceRules": [pods]}, "validations": rules}
    api.create("validatingadmissionpolicies", {"metadata": {"name": "tpu"}, "spec": policy})
    binding = {"policyName": "tpu", "validationActions": ["Deny"]}
    api.create("validatingadmissionpolicybindings", {"metadata": {"name": "tpu"}, "spec": binding})


@contextmanager
def running_stack(folder):
    require(JOBSET)
    with running_control_plane(folder, "--enable-admission-plugins=ExtendedResourceToleration") as plane:
        _constrain_tpu_pods(plane.api)
        start_kubernetes_controllers(plane)
        start_kueue(plane, pods=True)
        start_jobset(plane)
        yield Stack(plane)
