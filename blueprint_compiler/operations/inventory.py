"""The jobs and the data that go when a group is destroyed, for the user to read before saying yes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from blueprint_compiler.changes.provider import resource_type
from blueprint_compiler.diagnostics import EnvironmentFailure, count
from blueprint_compiler.diagnostics.document import Section, Table
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.kube.names import KUEUE_GROUP
from blueprint_compiler.kube.records import name_of, namespace_of, text
from blueprint_compiler.remote.kubernetes_api import KubernetesApi

from .deployed import Deployed, Place
from .occupants import Job, Occupants, find_occupants
from .releases import RELEASE_TYPE, read_release
from .review import Unchecked
from .share import IN_CLUSTER_TYPES, Share
from .state import State, Stored

_STORES = re.compile(
    r"google_(storage_bucket|(filestore|lustre|parallelstore|redis|spanner|bigtable|sql_database)_instance|netapp_volume"
    r"|compute_(region_)?disk|compute_instance|bigquery_(dataset|table)|artifact_registry_repository|sql_database)"
)


class Data(NamedTuple):
    kind: str
    name: str | None  # None if it is sensitive
    fate: str


class Occupied(NamedTuple):
    place: Place
    api: KubernetesApi
    share: Share
    occupants: Occupants


class Inventory(NamedTuple):
    group: str
    clusters: list[Occupied]
    data: list[Data]
    unchecked: list[Unchecked]

    @property
    def jobs(self) -> list[tuple[Place, Job]]:
        """Those that run come first."""
        found = [(each.place, job) for each in self.clusters for job in each.occupants.jobs]
        return sorted(found, key=lambda pair: not pair[1].is_running)


def take_inventory(deployed: Deployed, group: str) -> Inventory:
    state = deployed.state(group)
    found = Inventory(group, [], [_data(each) for each in state.managed() if _STORES.fullmatch(each.type_name)], [])
    for place, own in deployed.by_place(group, state.managed(*IN_CLUSTER_TYPES)):
        if place is None:
            what = f"which jobs use {some(each.module for each in own)}"
            found.unchecked.append(Unchecked(what, "bpc does not know which cluster that is in"))
            continue
        failures: list[EnvironmentFailure] = []
        try:
            found.clusters.append(_occupied(deployed, place, own, failures))
            found.data.extend(_claims(found.clusters[-1].occupants))
        except EnvironmentFailure as failure:
            failures = [failure]
        found.unchecked.extend(Unchecked.of(f"all that runs in the cluster {place.name.cluster}", failures))
    return found


def protected(state: State) -> list[str]:
    """The resources that the provider will refuse to delete."""
    guarded = (each for each in state.managed() if each.values.get(resource_type(each.type_name).guard) is True)
    return [f'the {resource_type(each.type_name).noun} of the module "{each.module}"' for each in guarded]


def _occupied(deployed: Deployed, place: Place, own: list[Stored], failures: list[EnvironmentFailure]) -> Occupied:
    api, releases = deployed.connect(place), []
    api.preferred_version(KUEUE_GROUP)  # so that a cluster that is out of reach is waited for once
    for stored in (each for each in own if each.type_name == RELEASE_TYPE):
        try:
            releases.append(read_release(api, stored))
        except EnvironmentFailure as failure:
            failures.append(failure)
    share = Share.of(place, own, releases)
    occupants = find_occupants(api, share)
    failures += occupants.refusals
    return Occupied(place, api, share, occupants)


def _data(stored: Stored) -> Data:
    facts = resource_type(stored.type_name)
    fate = facts.loss or "whatever it holds is lost"
    if stored.type_name == "google_storage_bucket":
        forced = stored.values.get("force_destroy")
        fate = "its objects are deleted" if forced else "it must be empty, or the destroy stops there"
    key = facts.named_by or "name"
    return Data(facts.noun, None if key in stored.sensitive else text(stored.values, key) or stored.address, fate)


def _claims(occupants: Occupants) -> Iterator[Data]:
    for claim, is_deleted in occupants.claims:
        fate = "its data is deleted" if is_deleted else "it goes with the cluster, which may leave its disk behind"
        yield Data("volume claim", f"{namespace_of(claim)}/{name_of(claim)}", fate)


def sections(inventory: Inventory) -> Iterator[Section]:
    jobs, group = [job for _, job in inventory.jobs], inventory.group
    columns = ("job", "namespace", "kind", "state", "chips")
    if doomed := [job for job in jobs if not job.left_because]:
        heading = f"{count(len(doomed), 'job')} will be deleted with the group {group}"
        yield Section(heading, table=Table(columns, [_row(job) for job in doomed]))
    if left := [job for job in jobs if job.left_because]:
        rows = [(*_row(job), job.left_because or "") for job in left]
        yield Section(
            f"{count(len(left), 'job')} that bpc does not delete may stop", table=Table((*columns, "why"), rows)
        )
    if slices := [name_of(item) for each in inventory.clusters for item in each.occupants.slices]:
        yield Section(f"{count(len(slices), 'Slice')} will be deleted: {some(slices)}")
    if others := [name_of(item) for each in inventory.clusters for item in each.occupants.other_slices]:
        yield Section(f"Slices that are not this deployment's hold up its pools until they are deleted: {some(others)}")
    if inventory.data:
        stored = [(data.kind, data.name or "<sensitive>", data.fate) for data in inventory.data]
        yield Section(f"Data that goes with the group {group}", table=Table(("kind", "name", "what happens"), stored))
    if not (jobs or inventory.data or inventory.unchecked):
        yield Section(f"bpc found no job and no stored data in the group {group}.")
    yield from (Section(f"! {gap.message}") for gap in inventory.unchecked)


def _row(job: Job) -> tuple[str, ...]:
    item = job.top.item
    return name_of(item), namespace_of(item), item["kind"], _state(job), f"{job.chips:,}" if job.chips else "-"


def _state(job: Job) -> str:
    return "running" if job.is_running else "waiting"


def as_document(inventory: Inventory) -> dict[str, Any]:
    return {
        "name": inventory.group,
        "jobs": [
            {
                "name": name_of(job.top.item),
                "namespace": namespace_of(job.top.item),
                "kind": job.top.item["kind"],
                "cluster": place.name.cluster,
                "state": _state(job),
                "chips": job.chips,
                "left_because": job.left_because,
            }
            for place, job in inventory.jobs
        ],
        "slices": [name_of(item) for each in inventory.clusters for item in each.occupants.slices],
        "data": [data._asdict() for data in inventory.data],
        "unchecked": [gap._asdict() for gap in inventory.unchecked],
    }
