"""One group's part of one cluster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from blueprint_compiler.changes.plan_pools import POOL_TYPE
from blueprint_compiler.kube.records import field, name_of, namespace_of, text

from .deployed import CLUSTER_TYPE, Place
from .releases import RELEASE_TYPE, Release
from .state import Stored

_NAMESPACE_TYPES = ("kubernetes_namespace", "kubernetes_namespace_v1")
IN_CLUSTER_TYPES = (CLUSTER_TYPE, POOL_TYPE, RELEASE_TYPE, *_NAMESPACE_TYPES)


class Share(NamedTuple):
    is_whole: bool  # the group holds the cluster itself
    owns_cluster: bool  # some group of the deployment does
    pools: frozenset[str]
    releases: Sequence[Release]
    namespaces: frozenset[str]
    claims: frozenset[tuple[str, str]]  # PersistentVolumeClaims, by namespace and name
    api_groups: frozenset[str]  # those whose kinds its releases define, such as Kueue's

    @classmethod
    def of(cls, place: Place, resources: Sequence[Stored], releases: Sequence[Release]) -> Share:
        def declared(kind: str) -> list[tuple[Release, dict[str, object]]]:
            """Without those that Helm is told to keep."""
            return [
                (release, item)
                for release in releases
                for item in release.objects
                if item.get("kind") == kind
                and text(item, "metadata", "annotations", "helm.sh/resource-policy") != "keep"
            ]

        made = (field(each.values, "metadata", 0, "name") for each in resources if each.type_name in _NAMESPACE_TYPES)
        return cls(
            is_whole=any(each.type_name == CLUSTER_TYPE for each in resources),
            owns_cluster=place.is_ours,
            pools=frozenset(text(each.values, "name") for each in resources if each.type_name == POOL_TYPE),
            releases=releases,
            namespaces=frozenset([*made, *(name_of(item) for _, item in declared("Namespace"))]),
            claims=frozenset(
                (namespace_of(item) or release.namespace, name_of(item))
                for release, item in declared("PersistentVolumeClaim")
            ),
            api_groups=frozenset(text(item, "spec", "group") for _, item in declared("CustomResourceDefinition")),
        )

    def removes_kind(self, api_version: str) -> bool:
        return api_version.partition("/")[0] in self.api_groups
