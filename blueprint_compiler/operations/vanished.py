"""Helm's provider takes a release that it cannot read for one that was deleted. This tells the two apart."""

from __future__ import annotations

from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.remote.cluster_access import NoSuchCluster, describe_cluster

from .deployed import Deployed, Place
from .releases import RELEASE_TYPE, records_of
from .state import Stored


class Unseen(NamedTuple):
    """Releases that a plan has dropped, and that may well be there."""

    place: Place
    releases: list[Stored]
    failure: EnvironmentFailure


def unseen_releases(deployed: Deployed, group: str) -> list[Unseen]:
    """After the group has been refreshed by a plan."""
    gone = deployed.vanished(group)
    found = []
    for place, releases in deployed.by_place(group, (each for each in gone if each.type_name == RELEASE_TYPE)):
        if place is None:  # such as when the cluster itself has gone
            continue
        try:
            records_of(deployed.connect(place), releases[0])
        except EnvironmentFailure as failure:
            found += [] if _is_deleted(deployed, place) else [Unseen(place, releases, failure)]
    return found


def _is_deleted(deployed: Deployed, place: Place) -> bool:
    try:
        describe_cluster(place.name, deployed.session())
    except EnvironmentFailure as failure:
        return isinstance(failure, NoSuchCluster)
    return False
