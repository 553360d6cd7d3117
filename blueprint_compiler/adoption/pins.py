"""Works out the settings that make bpc's modules ask for what is running."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from blueprint_compiler.changes.planned import Planned
from blueprint_compiler.fleet import Module
from blueprint_compiler.hardware import labels
from blueprint_compiler.kube.records import field

from .addresses import STAYS, TAKEN_OVER
from .differences import Difference, running_at
from .matching import Pairing
from .model import Pin
from .objects import helm_value, planned_objects, running_objects, title_of

_REPLACED = "otherwise it would be replaced"
_UNWRITTEN = "so that the running pool is not written to"
_DEFAULT = "bpc's default differs from what is running"
_UPGRADE = "otherwise it would be upgraded"
_SIZE = "otherwise the controller would be given another size"


class _Follows(NamedTuple):
    """A setting that takes the value of an attribute, unless the blueprint gives it."""

    setting: str
    reason: str = _DEFAULT


_POOL = "google_container_node_pool.this"
_POLICY = "google_compute_resource_policy.this"
_SYSTEM = "google_container_node_pool.system"
_CLUSTER = "google_container_cluster.this"
_PROVISIONED = "cluster_autoscaling.auto_provisioning_defaults"
_FOLLOWERS = {
    (_POOL, "upgrade_settings.max_surge"): _Follows("upgrade_settings.max_surge", _UNWRITTEN),
    (_POOL, "upgrade_settings.max_unavailable"): _Follows("upgrade_settings.max_unavailable", _UNWRITTEN),
    (_POOL, "management.auto_upgrade"): _Follows("auto_upgrade", _UNWRITTEN),
    (_POOL, "management.auto_repair"): _Follows("auto_repair", _UNWRITTEN),
    (_POOL, "node_config.disk_type"): _Follows("disk_type", _UNWRITTEN),
    (_POOL, "node_config.disk_size_gb"): _Follows("disk_size_gb", _UNWRITTEN),
    (_POOL, "node_config.advanced_machine_features.threads_per_core"): _Follows("threads_per_core", _REPLACED),
    (_SYSTEM, "node_config.machine_type"): _Follows("system_node_pool_machine_type"),
    (_SYSTEM, "node_config.disk_type"): _Follows("system_node_pool_disk_type"),
    (_CLUSTER, "release_channel.channel"): _Follows("release_channel"),
    (_CLUSTER, f"{_PROVISIONED}.disk_type"): _Follows("cluster_autoscaling.autoprovisioning_disk_type"),
    ("kubernetes_service_account_v1.workload", "automount_service_account_token"): _Follows(
        "automount_service_account_token", "otherwise pods would gain a token for the Kubernetes API"
    ),
    ("module.kueue_config", "namespace"): _Follows("kueue_config_namespace", "otherwise every queue would be deleted"),
    ("module.slice_controller", "namespace"): _Follows("slice_controller_release_namespace", _REPLACED),
    ("google_compute_global_address.this", "name"): _Follows("name", _REPLACED),
    **{
        (f"helm_release.{name}", "version"): _Follows(f"{name}.version", _UPGRADE)
        for name in ("kueue", "jobset", "cert_manager", "gpu_operator", "nvidia_dra_driver")
    },
}
_KUEUE_SIZE, _JOBSET_SIZE = "controllerManager.manager.resources.requests", "controller.resources.requests"
# For each release: a setting, where its Helm values would say it, and what Toolkit gives it under dynamic slicing.
_SIZES: dict[str, list[tuple[str, str, Any]]] = {
    "helm_release.kueue": [
        ("kueue.controller_cpu", f"{_KUEUE_SIZE}.cpu", "16"),
        ("kueue.controller_memory", f"{_KUEUE_SIZE}.memory", "64Gi"),
        ("kueue.controller_replicas", "controllerManager.replicas", 3),
    ],
    "helm_release.jobset": [
        ("jobset.controller_cpu", f"{_JOBSET_SIZE}.cpu", "4"),
        ("jobset.controller_memory", f"{_JOBSET_SIZE}.memory", "16Gi"),
    ],
    "module.slice_controller": [
        ("kueue.slice_controller_cpu_request", f"{_KUEUE_SIZE}.cpu", "8"),
        ("kueue.slice_controller_memory_request", f"{_KUEUE_SIZE}.memory", "16Gi"),
    ],
}


def pins_for(each: Pairing, found: list[Difference]) -> Iterator[Pin]:
    """`found` is how the resource differs from what the blueprint asks for as it stands."""
    module, block = each.module, each.place.partition("[")[0]
    if each.is_left_out:
        yield from _for_left_out(each)
    elif each.running.type == "google_organization_iam_member" and each.planned is None:
        yield from _unless_given(module, "grant_xpn_roles", True, "otherwise the account would lose these roles")
    if each.planned is None:
        return
    for difference in found:
        if (follows := _FOLLOWERS.get((block, difference.path))) and difference.running is not None:
            yield from _unless_given(module, follows.setting, difference.running, follows.reason)
            if follows.setting.startswith("upgrade_settings."):
                yield from _unless_given(module, "upgrade_settings.strategy", "SURGE", "upgrade_settings needs it")
        elif difference.key == labels.CAPACITY and difference.running is None:
            yield from _unless_given(module, "capacity_label", False, _UNWRITTEN)
        elif block == _POOL:
            yield from _for_pool(each, difference)
        elif (block, difference.path) == (_POLICY, "name") and _has_suffix(difference.running, module):
            yield _pin(module, "exact_name", difference.running, "otherwise its pools would be replaced")
    if block == _POOL and any(running_at(each.running.attributes, "node_config.linux_node_config.hugepages_config")):
        yield from _unless_given(module, "linux_node_config.hugepages_config", {}, "otherwise the nodes may restart")
    if block == _CLUSTER:
        yield from _for_cluster(module, each.running.attributes)
    for setting, route, with_slicing in _SIZES.get(block, ()):
        value = helm_value(each.running, *route.split("."))
        if value is None and module["kueue"]["enable_dynamic_slicing_for_tpus"].flag:
            value = with_slicing
        if value is not None:
            yield from _unless_given(module, setting, value, _SIZE)


def _has_suffix(name: Any, policy: Module) -> bool:
    """Whether it is the policy's `name` with Toolkit's random digits."""
    return re.fullmatch(re.escape(policy["name"].text or "") + "-[0-9a-f]{8}", str(name)) is not None


def _pin(module: Module, setting: str, value: Any, reason: str) -> Pin:
    return Pin(module.id, tuple(setting.split(".")), value, reason)


def _unless_given(module: Module, setting: str, value: Any, reason: str) -> Iterator[Pin]:
    name, *keys = setting.split(".")
    current = module[name][keys[0]] if keys else module[name]
    if not current.explicit and current.value != value:
        yield _pin(module, setting, value, reason)


def _for_pool(each: Pairing, difference: Difference) -> Iterator[Pin]:
    module, (path, key, running, wanted, _) = each.module, difference
    if path == "name" and wanted == f"{running}-0":
        yield _pin(module, "first_pool_name", running, _REPLACED)
    elif path in ("node_config.labels", "node_config.resource_labels") and key and wanted is None:
        setting = "kubernetes_labels" if path == "node_config.labels" else "labels"
        yield Pin(module.id, (setting, key), running, _UNWRITTEN)
    elif path == "network_config.accelerator_network_profile" and module["enable_dranet"].value is None:
        yield _pin(module, "enable_dranet", bool(running), _REPLACED)
    elif path == "placement_policy" and module.instance.local("slice_hosts") == 1:
        yield from _unless_given(module, "single_host_placement", True, _REPLACED)
    elif path == "autoscaling.total_max_node_count" and running and module.instance.local("multi_host") is True:
        yield from _unless_given(module, "autoscaling_by_totals", True, _UNWRITTEN)


def _for_cluster(module: Module, attributes: dict[str, Any]) -> Iterator[Pin]:
    running = str(attributes.get("master_version") or attributes.get("min_master_version"))
    if minor := re.match(r"1\.[0-9]+\.", running):
        setting, reason = "version_prefix", "otherwise the control plane could be upgraded"
        if module["min_master_version"].value is not None:
            setting = "min_master_version"
        if not module[setting].explicit or _numbers(module[setting].text or "") > _numbers(running):
            yield _pin(module, setting, minor[0] if setting == "version_prefix" else running, reason)
    profile = next(filter(None, running_at(attributes, "cluster_autoscaling.autoscaling_profile")), "BALANCED")
    yield from _unless_given(module, "autoscaling_profile", profile, "otherwise idle nodes would go sooner")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]{1,9}", version)]


def _for_left_out(each: Pairing) -> Iterator[Pin]:
    if each.reason == TAKEN_OVER:
        yield from _unless_given(each.module, "take_ownership", True, "Helm would refuse objects that exist already")
    elif each.reason == STAYS:
        setting = "install_dranet_template" if "dranet" in each.place else "install_gpu_direct_manifests"
        if each.module[setting].flag:
            yield _pin(each.module, setting, False, "what gcluster installed stays, and bpc would add its own")


def volume_pins(each: Pairing, planned: Mapping[str, Planned], suffixes: Mapping[str, str]) -> Iterator[Pin]:
    if each.running.type == "kubectl_manifest" and each.reason == TAKEN_OVER:
        ours = set(map(title_of, planned_objects(planned.values(), suffixes)))
        for found in (found for found in running_objects(each.running) or () if title_of(found) not in ours):
            name = field(found, "metadata", "name")
            yield from _unless_given(each.module, f"{each.running.name}_name", name, "jobs know it by this name")


def manifest_pins(pairings: list[Pairing], planned: Mapping[str, Planned]) -> Iterator[Pin]:
    """Pairs one module's releases of `apply_manifests` with bpc's: by their objects, or else by the file's name."""
    lost = [each for each in pairings if each.place.startswith("module.manifest[") and each.planned is None]
    taken = {each.target for each in pairings}
    free = {
        address.split('"')[1]: release
        for address, release in planned.items()
        if ".module.manifest[" in address and address not in taken
    }
    matches: dict[str, list[Pairing]] = {}
    for each in lost:
        titles, stem = (
            set(map(title_of, running_objects(each.running) or ())),
            each.place.split('"')[1].rpartition("-")[0],
        )
        keys = [key for key, release in free.items() if titles & set(map(title_of, planned_objects([release], {})))]
        keys = keys or [key for key in free if key.rpartition("-")[0] == stem]
        if len(keys) == 1:
            matches.setdefault(keys[0], []).append(each)
    for key, (each, *others) in matches.items():
        if not others:
            yield Pin(each.module.id, ("manifest_releases", key), each.place.split('"')[1], _REPLACED)
