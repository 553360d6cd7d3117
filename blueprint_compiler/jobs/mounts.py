"""`--mount`: buckets, Filestore shares, claims and host paths as pod volumes."""

from __future__ import annotations

import ipaddress
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from blueprint_compiler.diagnostics import UsageError, listing
from blueprint_compiler.kube.names import BUCKET_DRIVER, CHECKPOINT_DRIVER

_SYNTAX = "write SOURCE:/DESTINATION[:ro|rw], or SOURCE;/DESTINATION[;ro|rw][;options=...][;attributes=K=V,...]"
_PROFILES = ("training", "checkpointing", "serving")


class Mount(NamedTuple):
    """A volume, and the path where the job's containers see it."""

    path: str
    read_only: bool
    volume: Mapping[str, Any]  # a pod's volume, without its name
    profile: str | None = None  # of a bucket: one of GKE's tunings of Cloud Storage FUSE

    @property
    def is_bucket(self) -> bool:
        return bool(self.profile or self.volume.get("csi", {}).get("driver") == BUCKET_DRIVER)

    @property
    def is_ram_disk(self) -> bool:
        return bool(self.volume.get("csi", {}).get("driver") == CHECKPOINT_DRIVER)


def read_mount(value: str) -> Mount:
    """Raises a ValueError that says what is expected."""
    source, *rest = value.split(";") if ";" in value else re.split(r":(?!//)", value)
    if not source or not rest:
        raise ValueError(_SYNTAX)
    path, read_only, extras = _absolute(rest[0]), True, {}
    for part in rest[1:]:
        key, equals, content = part.partition("=")
        if part in ("ro", "rw"):
            read_only = part == "ro"
        elif key == "profile" and content not in _PROFILES:
            raise ValueError(f"a profile is {listing(_PROFILES, 'or')}")
        elif equals and key in ("options", "attributes", "profile") and source.startswith("gs://"):
            extras[key] = content
        else:
            raise ValueError(f'"{part}" is not ro or rw, and only a bucket takes options=, attributes= and profile=')
    return Mount(path, read_only, _volume(source, read_only, extras), extras.get("profile"))


def checkpoint_mount(directory: str) -> Mount:
    """The RAM disk of multi-tier checkpointing."""
    return Mount(_absolute(directory), False, {"csi": {"driver": CHECKPOINT_DRIVER}})


def check_distinct(mounts: Sequence[Mount]) -> None:
    for index, mount in enumerate(mounts):
        for earlier in mounts[:index]:
            if earlier.path == mount.path:
                raise UsageError(f"--mount: two volumes are mounted at {mount.path}")
            if earlier.volume == mount.volume:
                raise UsageError(f"--mount: the same source is mounted at {earlier.path} and at {mount.path}")


def with_addresses(mounts: Iterable[Mount], address_of: Callable[[str], str]) -> tuple[Mount, ...]:
    """The mounts, with each Filestore instance's name replaced by its address."""

    def resolved(mount: Mount) -> Mount:
        share = mount.volume.get("nfs")
        if share is None or _is_address(share["server"]):
            return mount
        return mount._replace(volume={"nfs": {**share, "server": address_of(share["server"])}})

    return tuple(map(resolved, mounts))


def _absolute(path: str) -> str:
    normal = "/" + posixpath.normpath(path).lstrip("/")
    if not path.startswith("/") or normal == "/":
        raise ValueError(f'the destination "{path}" must be an absolute path below /')
    return normal


def _volume(source: str, read_only: bool, extras: Mapping[str, str]) -> dict[str, Any]:
    scheme, separator, location = source.partition("://")
    host, _, inner = location.strip("/").partition("/")
    if scheme == "gs" and host:
        return {
            "csi": {"driver": BUCKET_DRIVER, "readOnly": read_only, "volumeAttributes": _bucket(host, inner, extras)}
        }
    if scheme == "filestore" and inner:
        # An inline volume, unlike a PersistentVolume and its claim, leaves nothing behind when the job goes.
        return {"nfs": {"server": host, "path": f"/{inner}", "readOnly": read_only}}
    if not separator and source.startswith("/"):
        return {"hostPath": {"path": posixpath.normpath(source)}}
    if re.fullmatch(r"[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?", source):
        return {"persistentVolumeClaim": {"claimName": source, "readOnly": read_only}}
    raise ValueError("the source must be gs://BUCKET[/DIR], filestore://INSTANCE/SHARE, a claim's name or a host /PATH")


def _bucket(name: str, directory: str, extras: Mapping[str, str]) -> dict[str, str]:
    attributes = {"bucketName": name}
    for entry in filter(None, extras.get("attributes", "").split(",")):
        key, equals, value = entry.partition("=")
        if not key or not equals or key in ("bucketName", "mountOptions"):
            raise ValueError("write attributes=KEY=VALUE,...; the bucket and options= have their own places")
        attributes[key] = value
    if options := ",".join(filter(None, [directory and f"only-dir={directory}", extras.get("options")])):
        attributes["mountOptions"] = options
    return attributes


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
