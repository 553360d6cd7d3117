"""Firewall rules that GKE made and left behind, which keep a network from being deleted."""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.kube.records import Record, records, text, texts
from blueprint_compiler.remote.google import path
from blueprint_compiler.remote.google_session import GoogleApiError, GoogleSession

from .deployed import CLUSTER_TYPE
from .state import State

NETWORK_TYPE = "google_compute_network"

_OF_GKE = re.compile(r"(gke|gkegw\d+|gkemcg\d+|k8s\d?)-")
_OPERATION_SECONDS = 300


class Rule(NamedTuple):
    project: str
    network: str
    name: str

    @property
    def is_gkes(self) -> bool:
        return bool(_OF_GKE.match(self.name))


def leftover_rules(session: GoogleSession, state: State) -> list[Rule]:
    """The rules that Terraform does not manage, in the networks that the state created and that are now empty.

    A network that still has a subnet or a cluster may have machines that need the rules, so it is passed over.
    """
    managed = {text(each.values, "name") for each in state.managed("google_compute_firewall")}
    occupants = state.managed(CLUSTER_TYPE, "google_compute_subnetwork")
    found = []
    for stored in state.managed(NETWORK_TYPE):
        project, name = text(stored.values, "project"), text(stored.values, "name")
        own = f"projects/{project}/global/networks/{name}"
        if any(text(each.values, "network").rpartition("/")[2] == name for each in occupants):
            continue
        try:
            network = session.get("compute", f"compute/v1/{path(*own.split('/'))}")
        except GoogleApiError as failure:
            if failure.code != 404:
                raise
            continue
        if not texts(network, "subnetworks") or network.get("autoCreateSubnetworks"):
            rules = (rule for rule in _rules(session, project) if f"/{text(rule, 'network')}".endswith(f"/{own}"))
            found += [Rule(project, name, text(rule, "name")) for rule in rules if text(rule, "name") not in managed]
    return found


def delete_rules(session: GoogleSession, rules: list[Rule]) -> None:
    """All at once, and then wait for each."""
    operations = []
    for rule in rules:
        try:
            operations.append((rule, session.delete("compute", _global(rule.project, "firewalls", rule.name))))
        except GoogleApiError as failure:
            if failure.code != 404:
                raise
    deadline = time.monotonic() + _OPERATION_SECONDS
    for rule, operation in operations:
        while operation.get("status") != "DONE":
            if time.monotonic() > deadline:
                raise EnvironmentFailure(f"the firewall rule {rule.name} is still being deleted", help="run this again")
            time.sleep(1)
            operation = session.get("compute", _global(rule.project, "operations", text(operation, "name")))
        if errors := [
            each for each in records(operation, "error", "errors") if each.get("code") != "RESOURCE_NOT_FOUND"
        ]:
            raise EnvironmentFailure(f"cannot delete the firewall rule {rule.name}: {text(errors[0], 'message')}")


def _global(project: str, *steps: str) -> str:
    return f"compute/v1/{path('projects', project, 'global', *steps)}"


def _rules(session: GoogleSession, project: str) -> list[Record]:
    pages = [session.get("compute", _global(project, "firewalls"))]
    while token := text(pages[-1], "nextPageToken"):
        pages.append(session.get("compute", _global(project, "firewalls"), {"pageToken": token}))
    return [rule for page in pages for rule in records(page, "items")]
