"""Listing many kinds side by side, for a report that shows what it could read and says what it could not."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure

from .background import start
from .cluster_objects import kueue_kinds, list_objects
from .kubernetes_api import ApiRefusal, Kind, KubernetesApi, Object
from .routes import CONNECTIONS

CONTACT_SECONDS: float = 8
ASK_FOR_RIGHTS = "ask the cluster's administrator for that permission"
_CONNECTIONS = threading.Semaphore(CONNECTIONS)


class Query(NamedTuple):
    """What to list of one kind."""

    kind: Kind
    labels: str | None = None
    fields: str | None = None
    namespace: str | None = None  # None for all of them


class Gap(NamedTuple):
    """Why a kind was not read, or not all of it."""

    reason: str
    help: str | None = None
    absent: bool = False  # the cluster has no such kind, so nothing was missed
    failure: EnvironmentFailure | None = None  # unless it is only for want of rights


class Survey(NamedTuple):
    """By the name of each kind. One that is in both was read in a single namespace."""

    objects: Mapping[str, Sequence[Object]]
    gaps: Mapping[str, Gap]

    def of(self, kind: str) -> Sequence[Object]:
        return self.objects.get(kind, ())

    def is_whole(self, kind: str) -> bool:
        """Whether the cluster has no more of the kind than was read."""
        return self.gaps[kind].absent if kind in self.gaps else kind in self.objects

    def is_unread(self, kind: str) -> bool:
        return kind not in self.objects and not self.is_whole(kind)

    @property
    def missed(self) -> dict[str, Gap]:
        return {kind: gap for kind, gap in self.gaps.items() if not gap.absent}

    @property
    def failure(self) -> EnvironmentFailure | None:
        return next((gap.failure for gap in self.gaps.values() if gap.failure), None)


def make_contact(api: KubernetesApi) -> dict[str, Kind]:
    """Kueue's kinds. The answer is small, so a cluster that is slow to give it is taken to be out of reach."""
    try:
        return start(partial(kueue_kinds, api)).result(CONTACT_SECONDS)
    except TimeoutError:
        raise EnvironmentFailure(
            f"cannot reach the cluster at {api.address}: it did not answer in time",
            help="check the network, and that this address is among the cluster's authorized networks",
        ) from None


def survey(api: KubernetesApi, queries: Mapping[str, Query], home: str | None) -> Survey:
    """A user who may not look everywhere gets the objects of the namespace `home`."""
    pending = {name: start(partial(_read, api, query, home)) for name, query in queries.items()}
    found = {name: future.result() for name, future in pending.items()}
    return Survey(
        {name: items for name, (items, _) in found.items() if items is not None},
        {name: gap for name, (_, gap) in found.items() if gap},
    )


def _read(api: KubernetesApi, query: Query, home: str | None) -> tuple[list[Object] | None, Gap | None]:
    plural = query.kind.plural
    try:
        with _CONNECTIONS:
            if query.namespace:
                return api.items(query.kind, query.namespace, labels=query.labels, fields=query.fields), None
            items, refusal = list_objects(api, query.kind, home, query.fields, query.labels)
    except ApiRefusal as answer:
        items, refusal = None, answer
    except EnvironmentFailure as failure:
        return None, Gap(failure.message, failure.help, failure=failure)
    if refusal is None:
        return items, None
    if refusal.code == 404:
        return None, Gap(f"the cluster has no {plural}", absent=True)
    if refusal.code != 403:
        return items, Gap(refusal.message, refusal.help, failure=refusal)
    where = "" if items is None else f' in all namespaces, so only "{home}" was read'
    return items, Gap(f"you may not list {plural}{where}", ASK_FOR_RIGHTS)
