"""A deployment folder with its states, and the way to its clusters.

A cluster is reached as Terraform reaches it, at the address in the state. kubectl's current context plays no part.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure, InputError
from blueprint_compiler.diagnostics.wording import command
from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.fleet import Cluster, Fleet
from blueprint_compiler.kube.records import field, text
from blueprint_compiler.remote.cluster_access import ClusterName, connect_directly, describe_cluster
from blueprint_compiler.remote.google_session import GoogleSession
from blueprint_compiler.remote.kubernetes_api import KubernetesApi

from .built import as_built
from .state import State, Stored, read_state

CLUSTER_TYPE = "google_container_cluster"
_TOKEN_SECONDS = 20 * 60  # a plan's token was made for an hour, when the plan began


class Place(NamedTuple):
    """A cluster that some of a group's resources are in."""

    name: ClusterName
    record: Stored | None  # what a state says of it

    @property
    def is_ours(self) -> bool:
        """Whether this deployment created it."""
        return self.record is not None and self.record.is_managed

    @property
    def description(self) -> dict[str, Any] | None:
        """Its address, in the form of the Container API."""
        if self.record is None:
            return None
        values = self.record.values
        dns = field(values, "control_plane_endpoints_config", 0, "dns_endpoint_config", 0) or {}
        by_dns = {"endpoint": dns.get("endpoint"), "allowExternalTraffic": dns.get("allow_external_traffic")}
        return {
            "endpoint": values.get("endpoint"),
            "masterAuth": {"clusterCaCertificate": field(values, "master_auth", 0, "cluster_ca_certificate")},
            "controlPlaneEndpointsConfig": {"dnsEndpointConfig": by_dns},
        }


class Deployed:
    def __init__(self, folder: Path, terraform: Terraform) -> None:
        self.folder = folder
        self.terraform = terraform
        self._states: dict[str, State] = {}
        self._vanished: dict[str, list[Stored]] = {}
        self._token: tuple[str, float] | None = None
        self.session: Callable[[], GoogleSession] = cache(GoogleSession)

    @cached_property
    def fleet(self) -> Fleet | None:
        return as_built(self.folder).fleet

    def state(self, group: str) -> State:
        if group not in self._states:
            self._states[group] = read_state(self.terraform, self.folder / group)
        return self._states[group]

    def refreshed(self, group: str, state: State) -> None:
        """Take a plan's view of a group, and with it the token by which Terraform acts."""
        saved, present = self._states.get(group, State((), {})), {each.address for each in state.resources}
        self._vanished[group] = [each for each in saved.managed() if each.address not in present]
        self._states[group] = state._replace(outputs=saved.outputs)  # later groups read those that were saved
        configurations = (each for each in state.resources if each.type_name == "google_client_config")
        if token := next((text(each.values, "access_token") for each in configurations), None):
            self._token = token, time.monotonic() + _TOKEN_SECONDS

    def vanished(self, group: str) -> list[Stored]:
        """What the saved state has, and the last plan did not find."""
        return self._vanished.get(group, [])

    def forget(self, group: str) -> None:
        """After an apply."""
        self._states.pop(group, None)

    def by_place(self, group: str, resources: Iterable[Stored]) -> list[tuple[Place | None, list[Stored]]]:
        """Sort a group's resources by their cluster, which is None where bpc cannot tell."""
        found: dict[ClusterName | None, tuple[Place | None, list[Stored]]] = {}
        for resource in resources:
            place = self._place_of(group, resource)
            found.setdefault(place and place.name, (place, []))[1].append(resource)
        return list(found.values())

    def place(self, cluster: Cluster) -> Place | None:
        """Where a cluster of the blueprint is. The state knows better, since the blueprint may have changed since."""
        owner = cluster.module or cluster.members[0]
        own = [each for each in self._records(owner.spec.group) if each.module in (owner.id, *owner.spec.former_ids)]
        if own:
            return _recorded(own[0])
        if cluster.project and cluster.location and cluster.name and not cluster.created:
            return Place(ClusterName(cluster.project, cluster.location, cluster.name), None)
        return None

    def require_place(self, cluster: Cluster) -> Place:
        if place := self.place(cluster):
            return place
        advice = f"run `{command('bpc deploy', str(self.folder))}` first"
        raise InputError(
            f'the cluster "{cluster.name or cluster.id}" is not in the state of {self.folder}', help=advice
        )

    def connect(self, place: Place) -> KubernetesApi:
        description = place.description or describe_cluster(place.name, self.session())
        return connect_directly(place.name, description, lambda: f"Bearer {self._access_token()}").api

    def _access_token(self) -> str:
        if self._token and time.monotonic() < self._token[1]:
            return self._token[0]
        try:
            return self.session().access_token()
        except EnvironmentFailure:
            if self._token:  # Terraform has credentials that bpc lacks, and the token may still be good
                return self._token[0]
            raise

    def _records(self, group: str) -> list[Stored]:
        """The clusters that a group created come before those that it only looked up."""
        found = [each for each in self.state(group).resources if each.type_name == CLUSTER_TYPE]
        return sorted((each for each in found if each.values.get("endpoint")), key=lambda each: not each.is_managed)

    def _place_of(self, group: str, resource: Stored) -> Place | None:
        if resource.type_name == CLUSTER_TYPE:
            return _recorded(resource)
        clusters = self.fleet.clusters if self.fleet else ()
        for cluster in clusters:
            modules = filter(None, (cluster.module, *cluster.members))
            if any(resource.module in (module.id, *module.spec.former_ids) for module in modules):
                return self.place(cluster)
        # Its module is one that bpc does not know, or has left the blueprint. With one cluster, that is no matter.
        places = [*map(_recorded, self._records(group)), *filter(None, map(self.place, clusters))]
        return places[0] if len({place.name for place in places}) == 1 else None


def _recorded(record: Stored) -> Place:
    return Place(ClusterName(*(text(record.values, key) for key in ("project", "location", "name"))), record)
