"""What a user asks `bpc job submit` for, once each flag has been read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from blueprint_compiler.hardware.reservations import ReservationPath

from .mounts import Mount

WORKLOAD_LABEL = "gcluster.google.com/workload"  # gcluster's, so that each tool lists the other's jobs
MACHINE_ANNOTATION = "blueprint-compiler/machine-type"  # on a job without TPUs, if its selectors do not say it
_IMAGES = "us-docker.pkg.dev/cloud-tpu-v2-images/pathways"
PROXY_IMAGE = f"{_IMAGES}/proxy_server:latest"
SERVER_IMAGE = f"{_IMAGES}/server:latest"


class PathwaysPart(NamedTuple):
    """The resource manager, the proxy or the workers."""

    image: str
    args: tuple[str, ...]
    env: Mapping[str, str]


class Pathways(NamedTuple):
    """The settings of a job that runs on Pathways."""

    gcs_location: str
    headless: bool
    head_pool: str | None
    server: PathwaysPart
    proxy: PathwaysPart
    worker: PathwaysPart
    sidecar_image: str | None
    elastic_slices: int
    max_slice_restarts: int


@dataclass(frozen=True)
class Request:
    name: str
    compute_type: str
    command: str | None = None  # None only for headless Pathways, as is `image`
    image: str | None = None
    topology: str | None = None
    slices: int = 1
    nodes: int | None = None  # per slice, without TPUs
    resources: Mapping[str, str] = field(default_factory=dict)  # cpu and memory of each pod, without accelerators
    queue: str | None = None
    namespace: str | None = None
    team: str | None = None  # stands for its namespace
    priority: str | None = None
    max_run_seconds: int | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    mounts: tuple[Mount, ...] = ()
    constraints: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # node labels, to the values allowed
    any_flavor: bool = False  # it takes the first that has room, and does not wait for the queue's first
    placement_policy: str | None = None
    provisioning: str | None = None  # on-demand, spot or reservation
    reservation: ReservationPath | None = None
    restarts: int = 1
    restart_codes: tuple[int, ...] = ()
    ttl_seconds: int = 3600
    grace_seconds: int = 30
    service_account: str | None = None
    host_network: bool | None = None  # None leaves it to bpc
    pull_secrets: tuple[str, ...] = ()
    scheduler: str | None = None
    parallel_containers: bool = True
    verbose: bool = False
    pathways: Pathways | None = None
