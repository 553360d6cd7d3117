"""What the first apply will do to an adopted state, as far as bpc can tell without running Terraform."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from blueprint_compiler.changes.kubernetes_objects import Object, object_effects, release_objects
from blueprint_compiler.changes.losses import pools_of
from blueprint_compiler.changes.model import Resource
from blueprint_compiler.changes.outcomes import Side
from blueprint_compiler.changes.planned import Planned
from blueprint_compiler.changes.provider import is_within
from blueprint_compiler.changes.terms import is_stand_in
from blueprint_compiler.diagnostics.wording import command, some
from blueprint_compiler.kube.records import field

from .addresses import RENAMED_RULE, STAYS, TAKEN_OVER
from .differences import Difference
from .matching import Pairing, planned_in
from .model import Chore, Refusal, Risk, Update
from .objects import planned_objects, running_objects, title_of

_MATCH = "make the blueprint say what is running, adopt, and make the change afterwards"
# If the state lacks one of these, it is not that of this blueprint.
_NEVER_CREATED = (
    "google_compute_network",
    "google_compute_resource_policy",
    "google_compute_subnetwork",
    "google_container_cluster",
    "google_container_node_pool",
    "google_filestore_instance",
    "google_lustre_instance",
    "google_service_account",
    "google_storage_bucket",
)
_NOTES = {
    "source_ranges": (Risk.MEDIUM, "the rule allows other addresses"),
    "master_authorized_networks_config": (Risk.MEDIUM, "other addresses reach the control plane"),
    "min_master_version": (Risk.LOW, "it is no newer than the control plane, so nothing is upgraded"),
    "version": (Risk.HIGH, "the controller is upgraded"),
    "allow": (Risk.MEDIUM, "the rule allows other traffic"),
    "deny": (Risk.MEDIUM, "the rule denies other traffic"),
    "node_config.taint": (Risk.MEDIUM, "other pods fit these nodes"),
    "workload_identity_config": (Risk.HIGH, "pods get other credentials"),
    "autoscaling": (Risk.MEDIUM, "the pool may grow or shrink"),
    "node_count": (Risk.HIGH, "nodes are added or deleted"),
    "node_locations": (Risk.HIGH, "nodes move to other zones"),
    "lifecycle_rule": (Risk.HIGH, "Cloud Storage may delete other objects"),
    "cluster_autoscaling": (Risk.MEDIUM, "auto-provisioning makes other nodes"),
    "addons_config": (Risk.MEDIUM, "an add-on is turned on or off"),
    "enable_dynamic_port_allocation": (Risk.MEDIUM, "connections through the NAT may be reset once"),
}
_IMMUTABLE = {
    "PersistentVolume": ("spec.csi",),
    "PersistentVolumeClaim": ("spec.accessModes", "spec.storageClassName", "spec.volumeName"),
    "StorageClass": ("parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"),
    "GKENetworkParamSet": ("spec",),
}


def updates_of(each: Pairing, found: list[Difference], side: Side) -> Iterator[Update | Refusal]:
    planned = each.planned
    assert planned is not None
    pools = pools_of(side.outcomes[each.module.id]) if planned.type_name == "google_container_node_pool" else []
    accelerated = any(
        pool.device or not (pool.machine and pool.machine.recognised) for pool in pools if pool.role == "workload"
    )
    for difference in found:
        name = difference.path + (f'["{difference.key}"]' if difference.key else "")
        change = _change(each, difference)
        if difference.replaces:
            yield Refusal(each.running.address, f"it would be replaced, because of {name}: {change}", _MATCH)
        elif accelerated:
            yield Refusal(each.running.address, f"an accelerator pool would be written to: {name}: {change}", _MATCH)
        elif planned.type_name != "helm_release" or difference.path == "version":
            yield Update(planned.address, name, change, *_risk(planned, difference))
    if planned.type_name == "helm_release":
        yield from _release(each, planned)


def _change(each: Pairing, difference: Difference) -> str:
    """Values are quoted only from where no secret is kept."""
    marked = json.dumps(each.running.stored.get("sensitive_attributes"))
    is_free_text = difference.key is not None and not difference.path.endswith("labels")
    if is_free_text or difference.path == "values" or f'"{difference.path.rpartition(".")[2]}"' in marked:
        return "another value"
    return f"{_shown(difference.running)} -> {_shown(difference.wanted)}"


def _shown(value: Any) -> str:
    return "unset" if value in (None, "") else json.dumps(value, default=str)


def _risk(planned: Planned, difference: Difference) -> tuple[Risk, str]:
    if note := next((note for path, note in _NOTES.items() if is_within(difference.path, path)), None):
        return note
    if any(is_within(difference.path, each) for each in planned.facts.rebuilds):
        return Risk.HIGH, "GKE rebuilds the nodes"
    return Risk.LOW, ""


def _release(each: Pairing, planned: Planned) -> Iterator[Update | Refusal]:
    old, new = running_objects(each.running), release_objects(planned)
    if old is None or new is None or any(found.get("kind") == "Download" for found in new):
        if each.place.startswith("module.slice_controller"):
            note = "bpc's own manifests take the place of Toolkit's chart, and no slice forms while it restarts"
            yield Update(planned.address, "chart", "bpc's own", Risk.HIGH, note)
        else:
            note = "its pods may restart, and new jobs may be refused meanwhile; admitted jobs go on"
            yield Update(planned.address, "values", "bpc's own", Risk.MEDIUM, note)
        return
    effects = list(object_effects(old, new, (), Resource("release")))
    for effect in effects:
        for cause in effect.notes if effect.action.destroys else effect.refusals:
            yield Refusal(each.running.address, cause, _MATCH)
        if not effect.action.destroys:
            yield Update(
                planned.address, "objects", some(effect.notes, sort=False), Risk.HIGH, "their pods may restart"
            )
    if not effects:
        yield Update(planned.address, "chart", "bpc's own", Risk.LOW, "its objects stay as they are")


def creations(pairings: list[Pairing], side: Side) -> Iterator[str | Refusal]:
    """The addresses that the first apply adds, less the modules' own bookkeeping."""
    carried = {each.target for each in pairings}
    for module in side.fleet.modules.values():
        for address, planned in planned_in(side, module).items():
            if address in carried or not planned.facts.noun:
                continue
            advice = "give every group's state; if it was never deployed, turn it off with `enabled: false` for now"
            cause = f"the blueprint has this {planned.facts.noun}, and gcluster's state does not"
            yield Refusal(address, cause, advice) if planned.type_name in _NEVER_CREATED else address


def leftovers(pairings: list[Pairing], side: Side, suffixes: Mapping[str, str]) -> Iterator[Chore | Refusal]:
    """What is left to do about the instances that are left out."""
    records: dict[str, list[str]] = {}
    ours: dict[str, dict[str, Object]] = {}
    for each in (each for each in pairings if each.is_left_out):
        name, namespace = (str(each.running.attributes.get(key)) for key in ("name", "namespace"))
        if each.reason == RENAMED_RULE:
            words = name, f"--project={each.running.attributes.get('project')}"
            yield Chore(
                "Delete the firewall rule that has a new name.", command("gcloud compute firewall-rules delete", *words)
            )
        elif each.reason == STAYS:
            pin = f'the pin of "{each.module.id}" that starts with install_'
            yield Chore(f"Nothing manages the release {name}. For bpc to do so, uninstall it and remove {pin}.")
        elif each.reason == TAKEN_OVER:
            if each.module.id not in ours:
                objects = planned_objects(planned_in(side, each.module).values(), suffixes)
                ours[each.module.id] = {title_of(found): found for found in objects}
            yield from _taken_over(each, ours[each.module.id])
            if each.running.type == "helm_release":
                records.setdefault(namespace, []).append(name)
    for namespace, names in records.items():
        text = "Delete the records of gcluster's Helm releases. To uninstall them would delete what bpc now owns."
        yield Chore(
            text, command("kubectl delete secrets", "-n", namespace, "-l", f"owner=helm,name in ({','.join(names)})")
        )


def _taken_over(each: Pairing, ours: dict[str, Object]) -> Iterator[Refusal]:
    for found in running_objects(each.running) or ():
        title = title_of(found)
        if title not in ours:
            yield Refusal(each.running.address, f"the blueprint no longer makes its {title}", _MATCH)
            continue
        for path in _IMMUTABLE.get(str(found.get("kind")), ()):
            old, new = (_given(field(side, *path.split("."))) for side in (found, ours[title]))
            if old != new and not is_stand_in(new):
                yield Refusal(each.running.address, f"{path} of {title} would change, which Kubernetes refuses", _MATCH)


def _given(value: Any) -> Any:
    return {key: item for key, item in value.items() if item} if isinstance(value, dict) else value or None
