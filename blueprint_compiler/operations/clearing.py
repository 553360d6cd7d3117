"""Clears away what would hold up a destroy: jobs, Slices and Kueue's finalizers. Each step can be done twice."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from blueprint_compiler.diagnostics import EnvironmentFailure, count
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.kube.records import name_of, namespace_of, text, texts
from blueprint_compiler.remote.kubernetes_api import PODS, SLICES, ApiRefusal

from .inventory import Occupied
from .releases import locate
from .repair import drop_finalizers

SLICE_SECONDS = 300.0  # how long GKE is given to take the Slices apart
_WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_WEBHOOK_PAUSES = (0.5, 1.0, 2.0)


def clear(cluster: Occupied, say: Callable[[str], None]) -> list[EnvironmentFailure]:
    """The result is what was refused. A cluster that goes out of reach raises."""
    api, occupants = cluster.api, cluster.occupants
    jobs = [job for job in occupants.jobs if not job.left_because]
    held = [each for each in occupants.queues if texts(each.item, "metadata", "finalizers")]
    workloads = [workload for job in jobs for workload in job.workloads]
    pods = [pod for job in jobs for pod in job.pods if texts(pod, "metadata", "finalizers")]
    if jobs:
        names = (f"{namespace_of(job.top.item)}/{name_of(job.top.item)}" for job in jobs)
        say(f"Deleting {count(len(jobs), 'job')}: {some(names)}.")
    # The queues go first, so that no waiting job is let in as the running ones leave.
    steps: list[Callable[[], None]] = [
        *(partial(api.delete, *each) for each in (*held, *(job.top for job in jobs), *workloads)),
        *(partial(drop_finalizers, api, *each) for each in (*workloads, *held)),
        *(partial(drop_finalizers, api, PODS, pod) for pod in pods),
        *(partial(api.delete, SLICES, item) for item in occupants.slices),
    ]
    refusals: list[EnvironmentFailure] = []
    for step in steps:
        try:
            _past_own_webhooks(cluster, step)
        except ApiRefusal as refusal:
            refusals.append(refusal)
    if occupants.slices and not refusals:
        _wait_for_slices(cluster, say)
    return refusals


def _past_own_webhooks(cluster: Occupied, step: Callable[[], None]) -> None:
    """A controller that is down refuses every change through its webhook. One that the group installed goes anyway."""
    for pause in (*_WEBHOOK_PAUSES, None):
        try:
            return step()
        except ApiRefusal as refusal:
            if "failed calling webhook" not in refusal.detail or pause is None:
                raise
            if not _remove_webhooks(cluster, refusal.detail):
                raise
            time.sleep(pause)
    return None


def _remove_webhooks(cluster: Occupied, complaint: str) -> bool:
    """Whether the webhook of the complaint is one of the group's."""
    found = False
    for release in cluster.share.releases:
        for item in (item for item in release.objects if item.get("kind") in _WEBHOOK_KINDS):
            names = (text(webhook, "name") for webhook in item.get("webhooks") or ())
            if any(f'"{name}"' in complaint for name in names) and (located := locate(cluster.api, release, item)):
                live = cluster.api.get(located[0], name_of(item))
                found = live is None or release.owns(live)
                if live and found:
                    cluster.api.delete(located[0], live)
    return found


def _wait_for_slices(cluster: Occupied, say: Callable[[str], None]) -> None:
    """A Slice's finalizer is GKE's, and stays: it is how GKE takes the wiring apart."""
    deleted = {text(item, "metadata", "uid") for item in cluster.occupants.slices}
    say(f"Deleting {count(len(deleted), 'Slice')}.")
    deadline = time.monotonic() + SLICE_SECONDS
    while left := [name_of(each) for each in cluster.api.items(SLICES) if text(each, "metadata", "uid") in deleted]:
        if time.monotonic() > deadline:
            say(f"warning: GKE has not yet taken {some(left)} apart, and may refuse to delete the pools")
            return
        time.sleep(1)
