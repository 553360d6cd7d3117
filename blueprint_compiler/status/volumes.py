"""The claims that jobs can mount, and the storage behind each."""

from typing import NamedTuple

from blueprint_compiler.kube.records import Record, name_of, namespace_of, text
from blueprint_compiler.remote.survey import Survey

_STORAGE = {"gcsfuse": "bucket", "filestore": "Filestore", "lustre": "Lustre", "pd": "disk"}  # by its driver's name


class VolumeStatus(NamedTuple):
    name: str
    namespace: str
    phase: str
    size: str | None
    storage_class: str | None
    storage: str | None
    source: str | None


def volumes_of(found: Survey) -> list[VolumeStatus]:
    volumes = {name_of(volume): volume for volume in found.of("PersistentVolume")}
    return [
        VolumeStatus(
            name_of(claim),
            namespace_of(claim),
            text(claim, "status", "phase") or "Pending",
            text(claim, "status", "capacity", "storage")
            or text(claim, "spec", "resources", "requests", "storage")
            or None,
            text(claim, "spec", "storageClassName") or None,
            *_behind(volumes.get(text(claim, "spec", "volumeName"))),
        )
        for claim in found.of("PersistentVolumeClaim")
    ]


def _behind(volume: Record | None) -> tuple[str | None, str | None]:
    if driver := text(volume, "spec", "csi", "driver"):
        return _STORAGE.get(driver.partition(".")[0], driver), text(volume, "spec", "csi", "volumeHandle")
    if server := text(volume, "spec", "nfs", "server"):
        return "NFS", f"{server}:{text(volume, 'spec', 'nfs', 'path')}"
    return None, None
