"""Helm releases, as bpc's operations see them."""

import base64
import gzip
import json

from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.operations.deployed import Deployed
from blueprint_compiler.operations.review import live_drift
from blueprint_compiler.operations.state import Stored
from tests.support.blueprints import to_yaml
from tests.support.tools import program


def assert_no_drift(group):
    """Whatever a real apply has just installed, bpc finds its cluster, reads all of it, and raises no alarm."""
    deployed = Deployed(group.parent, Terraform(str(program("terraform")), colour=False))
    state = deployed.state(group.name)
    deployed.refreshed(group.name, state)  # for its token
    assert state.managed("helm_release")
    drifts, unchecked = live_drift(deployed, group.name, set())
    assert ([drift.change for _, drift in drifts], unchecked) == ([], [])


def install(cluster, name, objects, *, values=None, sensitive=()):
    """Leave what Helm would, without the cost of Terraform. The result is the release as a state holds it."""
    notes = {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "default"}
    marked = json.loads(json.dumps(objects))
    for metadata in (item["metadata"] for item in marked):
        metadata.setdefault("annotations", {}).update(notes)
        metadata.setdefault("labels", {})["app.kubernetes.io/managed-by"] = "Helm"
    cluster.apply("---\n".join(map(to_yaml, marked)))
    record = {
        "manifest": "---\n".join(map(to_yaml, objects)),
        "config": {"manifests": []} if values is None else values,
    }
    labels = {"owner": "helm", "name": name, "status": "deployed", "version": "1"}
    secret = {"metadata": {"name": f"sh.helm.release.v1.{name}.v1", "namespace": "default", "labels": labels}}
    cluster.api.delete("secrets", secret)
    packed = base64.b64encode(gzip.compress(json.dumps(record).encode())).decode()
    cluster.api.create("secrets", secret | {"stringData": {"release": packed}})
    stored = {"name": name, "namespace": "default"}
    return Stored("module.queue.helm_release.this", "helm_release", True, stored, frozenset(sensitive))
