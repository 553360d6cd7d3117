"""The state of one group, at the addresses and with the providers of bpc's build."""

from __future__ import annotations

import uuid
from collections.abc import Iterable

from blueprint_compiler.emit.module_files import beta_resources
from blueprint_compiler.emit.stack import Stack

from .matching import Pairing
from .state import Instance, State


def adopted_state(old: State, pairings: Iterable[Pairing], stack: Stack) -> State:
    """Its lineage is its own, so that Terraform never takes it for gcluster's, and the same on every run."""
    lineage = uuid.uuid5(uuid.NAMESPACE_URL, f"bpc/{stack.name}/{old.version}")
    carried = [each for each in pairings if not each.is_left_out]
    betas = {module: beta_resources(module) for module in {each.module for each in carried}}
    instances = [_carried(each, stack, betas[each.module]) for each in carried]
    return State(str(lineage), 1, old.terraform_version, instances)


def _carried(each: Pairing, stack: Stack, betas: set[str]) -> Instance:
    assert each.target is not None
    instance = each.running.at(each.target).without("dependencies")
    if not each.module.spec.built_in:
        provider = instance.provider.replace(f"module.{each.running.module_id}.", f"module.{each.module.id}.", 1)
        return instance._replace(provider=provider)
    # An older provider refuses an identity that a newer one wrote, and makes it again at the next refresh.
    instance = instance.without("identity", "identity_schema_version")
    cluster = instance.attributes.get("cluster")
    if isinstance(cluster, str) and cluster.startswith("https://") and "/projects/" in cluster:
        # bpc's modules give an id, and the provider would replace the pool for the difference.
        attributes = instance.attributes | {"cluster": cluster[cluster.index("/projects/") + 1 :]}
        instance = instance._replace(stored=instance.stored | {"attributes": attributes})
    return instance._replace(provider=_provider(each, instance, stack, betas))


def _provider(each: Pairing, instance: Instance, stack: Stack, betas: set[str]) -> str:
    name = instance.type.partition("_")[0]
    name += "-beta" * (each.place.partition("[")[0] in betas)
    source = next((block.source for block in stack.providers if block.name == name), f"hashicorp/{name}")
    source = source if source.count("/") == 2 else f"registry.terraform.io/{source}"
    alias = next(call for call in stack.modules if call.id == each.module.id).providers.get(name)
    return f'provider["{source}"]' + (f".{alias}" if alias else "")
