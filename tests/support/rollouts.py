"""What a Helm release needs in order to install and uninstall where no pod runs and no chart can be fetched."""

import json
import threading
from contextlib import contextmanager

from tests.support.kube_api import holds, true_condition
from tests.support.processes import Processes
from tests.support.tools import program

CONTROLLERS = "daemonset,deployment,garbagecollector,namespace,pv-protection,pvc-protection,replicaset,serviceaccount"
REMOTE_CHARTS = ("cert-manager", "gpu-operator", "jobset", "kueue", "nvidia-dra-driver-gpu")
RECORD_VALUES = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-values
data:
  values: {{ toJson .Values | quote }}
"""


def stand_in_charts(folder):
    """A value for `chart_sources`. Each chart installs one ConfigMap, which `release_values` reads."""
    for name in REMOTE_CHARTS:
        (folder / name / "templates").mkdir(parents=True, exist_ok=True)
        (folder / name / "Chart.yaml").write_text(f"apiVersion: v2\nname: {name}\nversion: 0.1.0\n")
        (folder / name / "templates" / "values.yaml").write_text(RECORD_VALUES)
    return {name: str(folder / name) for name in REMOTE_CHARTS}


def release_values(api, release, namespace):
    return json.loads(api.get("configmaps", f"{release}-values", namespace)["data"]["values"])


@contextmanager
def rollouts(plane):
    """Run Kubernetes' own workload and clean-up controllers, and a stand-in kubelet that calls every pod ready."""
    stop = threading.Event()
    kubelet = threading.Thread(target=_mark_pods_ready, args=(plane.new_client(), stop), daemon=True)
    with Processes(plane.folder) as processes:
        processes.start(
            program("kube-controller-manager"),
            f"--kubeconfig={plane.kubeconfig}",
            f"--controllers={CONTROLLERS}",
            "--leader-elect=false",
            "--secure-port=0",
        )
        processes.wait("kube-controller-manager", lambda: plane.api.list("serviceaccounts", "default"))
        kubelet.start()
        try:
            yield
        finally:
            stop.set()
            kubelet.join()


def _mark_pods_ready(api, stop):
    while not stop.wait(0.5):
        for pod in api.list("pods"):
            if not holds(pod, "Ready"):
                api.set_status("pods", pod, {"phase": "Running", "conditions": [true_condition("Ready")]})
