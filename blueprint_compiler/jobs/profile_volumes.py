"""The volume and claim behind `--mount ...;profile=`. Jobs that mount a bucket in the same way share them."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.kube.names import BUCKET_DRIVER
from blueprint_compiler.kube.records import Record, field, name_of, namespace_of, records, text

from .mounts import Mount

if TYPE_CHECKING:
    from blueprint_compiler.remote.kubernetes_api import Kind, KubernetesApi

_LABEL = "blueprint-compiler/mount-profile"
_PREFIX = "bpc-"
_SIZE = {"storage": "5Gi"}  # Kubernetes needs one, and a bucket has none
PATIENCE_SECONDS: float = 120


def as_claim(mount: Mount, namespace: str, *, on_host_as_account: bool) -> tuple[Mount, list[dict[str, Any]]]:
    """A mount with a profile as a claim, and the objects to create. GKE applies a profile through a storage class."""
    attributes = dict(mount.volume["csi"]["volumeAttributes"])
    if on_host_as_account:
        attributes.setdefault("hostNetworkPodKSA", "true")
    digest = hashlib.sha256(json.dumps([namespace, mount.profile, attributes], sort_keys=True).encode()).hexdigest()[
        :10
    ]
    bucket, options = attributes.pop("bucketName"), attributes.pop("mountOptions", "")
    name = f"{_PREFIX}{mount.profile}-{re.sub('[^a-z0-9]+', '-', bucket.lower())[:30].strip('-')}-{digest}"
    metadata = {"name": name, "labels": {_LABEL: mount.profile}}
    common: dict[str, Any] = {"accessModes": ["ReadWriteMany"], "storageClassName": f"gcsfusecsi-{mount.profile}"}
    volume: dict[str, Any] = common | {
        "capacity": _SIZE,
        "claimRef": {"name": name, "namespace": namespace},
        "persistentVolumeReclaimPolicy": "Retain",
        "mountOptions": options.split(",") if options else [],
        # The driver reads the bucket up to the colon. Without the rest, a pod could not mount one bucket twice.
        "csi": {"driver": BUCKET_DRIVER, "volumeHandle": f"{bucket}:{digest}", "volumeAttributes": attributes},
    }
    claim = common | {"resources": {"requests": _SIZE}, "volumeName": name}
    return mount._replace(volume={"persistentVolumeClaim": {"claimName": name, "readOnly": mount.read_only}}), [
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": volume},
        {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": metadata | {"namespace": namespace},
            "spec": claim,
        },
    ]


def _kind(name: str) -> Kind:
    from blueprint_compiler.remote.kubernetes_api import Kind

    return Kind("v1", f"{name.lower()}s")


def create_volumes(api: KubernetesApi, objects: Sequence[dict[str, Any]], say: Callable[[str], None]) -> None:
    """Those that are missing. One that a cancelled job's pods still hold is waited for, and made again."""
    from blueprint_compiler.remote.kubernetes_api import ApiRefusal

    deadline = time.monotonic() + PATIENCE_SECONDS
    for item in objects:
        kind, name, namespace = _kind(item["kind"]), name_of(item), namespace_of(item) or None
        try:
            if text(found := api.get(kind, name, namespace), "metadata", "deletionTimestamp"):
                say(f"waiting for the last job to let go of {item['kind']} {name}")
            while text(found, "metadata", "deletionTimestamp"):
                if time.monotonic() > deadline:
                    raise EnvironmentFailure(f"{name} is still being deleted", help="try again once its pods have gone")
                time.sleep(1)
                found = api.get(kind, name, namespace)
            if text(found, "status", "phase") == "Released" and found:  # its claim was deleted by hand
                api.delete(kind, found)
                create_volumes(api, [item], say)
            elif found is None:
                api.create(kind, item)
        except ApiRefusal as refusal:
            if refusal.code == 403:
                help = "ask the cluster's administrator for a claim with that storage class, and mount it by name"
                raise EnvironmentFailure(f"profile= needs the right to create {kind.plural}", help=help) from None
            if refusal.code != 409:  # another job has just made it
                raise


def remove_volumes(api: KubernetesApi, job: Record) -> Iterator[str]:
    """Delete the profile claims of a JobSet that no other mounts, and their volumes. Buckets are never touched."""
    from blueprint_compiler.remote.kubernetes_api import JOBSETS

    if not (names := {name for name in _claims(job) if name.startswith(_PREFIX)}):
        return
    for other in api.items(JOBSETS, namespace_of(job)):
        if text(other, "metadata", "uid") != text(job, "metadata", "uid"):
            names -= _claims(other)
    for name in sorted(names):
        places = (_kind("PersistentVolumeClaim"), namespace_of(job)), (_kind("PersistentVolume"), None)
        found = [(kind, item) for kind, namespace in places if (item := api.get(kind, name, namespace))]
        if found and all(text(item, "metadata", "labels", _LABEL) for _, item in found):
            for kind, item in found:
                api.delete(kind, item)
            yield name


def _claims(job: Record) -> set[str]:
    pods = (field(part, "template", "spec", "template", "spec") for part in records(job, "spec", "replicatedJobs"))
    return {text(volume, "persistentVolumeClaim", "claimName") for pod in pods for volume in records(pod, "volumes")}
