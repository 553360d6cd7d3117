"""Stands in for GKE's nodes: they come and go with the pools of the loopback Google, and their kubelets run pods."""

import threading
from contextlib import contextmanager

from tests.support.kube_api import holds, true_condition
from tests.support.nodes import POOL


@contextmanager
def nodes_of_pools(plane, google, nodes):
    """Each of `nodes`, a list that the test may add to, is in the cluster for as long as its pool exists."""
    stop = threading.Event()
    thread = threading.Thread(target=_act, args=(plane.new_client(), google, nodes, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _act(api, google, nodes, stop):
    present = set()
    while not stop.wait(0.3):
        pools = {path.rpartition("/")[2] for path in list(google.container.resources) if "/nodePools/" in path}
        for node in list(nodes):
            name, is_wanted = node["metadata"]["name"], node["metadata"]["labels"][POOL] in pools
            if is_wanted and name not in present:
                api.create("nodes", node)
                present.add(name)
            elif name in present and not is_wanted:
                api.delete("nodes", node)
                present.remove(name)
        for pod in (pod for pod in api.list("pods") if pod["spec"].get("nodeName")):
            if "deletionTimestamp" in pod["metadata"]:
                path = "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])
                api.request("DELETE", f"{path}?gracePeriodSeconds=0", allow=(404,))
            elif not holds(pod, "Ready"):
                api.set_status("pods", pod, {"phase": "Running", "conditions": [true_condition("Ready")]})
