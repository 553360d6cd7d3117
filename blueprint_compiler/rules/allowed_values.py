"""Values that Google Cloud or Kubernetes would refuse."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from blueprint_compiler import hcl
from blueprint_compiler.blueprint.labels import is_label_value
from blueprint_compiler.diagnostics import Severity, closest, did_you_mean, listing
from blueprint_compiler.fleet import Module, Setting
from blueprint_compiler.kube.names import LABEL_VALUE

from .origins import within
from .rule import Finding, rule

_Fact = TypeVar("_Fact")
# By setting, then by the path within it. A setting of one name means the same in every module that bpc knows.
_Table = Mapping[str, Mapping[str, _Fact]]

_DISKS = (
    "pd-standard pd-balanced pd-ssd pd-extreme hyperdisk-balanced hyperdisk-balanced-high-availability "
    "hyperdisk-extreme hyperdisk-ml hyperdisk-throughput"
)
_IMAGES = "COS_CONTAINERD UBUNTU_CONTAINERD WINDOWS_LTSC_CONTAINERD CUSTOM_CONTAINERD"
_CHOICES: _Table[str] = {
    "disk_type": {"": _DISKS},
    "system_node_pool_disk_type": {"": _DISKS},
    "image_type": {"": _IMAGES},
    "system_node_pool_image_type": {"": _IMAGES},
    "confidential_instance_type": {"": "SEV SEV_SNP TDX CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED"},
    "network_policy": {"provider": "CALICO PROVIDER_UNSPECIFIED"},
    "guest_accelerator": {
        "*.gpu_driver_installation_config.gpu_driver_version": (
            "DEFAULT LATEST INSTALLATION_DISABLED GPU_DRIVER_VERSION_UNSPECIFIED"
        ),
        "*.gpu_sharing_config.gpu_sharing_strategy": "TIME_SHARING MPS",
    },
    "lifecycle_rules": {"*.action.type": "Delete SetStorageClass AbortIncompleteMultipartUpload"},
    "monitoring_components": {
        "*": "SYSTEM_COMPONENTS APISERVER SCHEDULER CONTROLLER_MANAGER STORAGE HPA POD DAEMONSET DEPLOYMENT "
        "STATEFULSET KUBELET CADVISOR DCGM JOBSET WORKLOADS"
    },
    "tolerations": {"*.operator": "Equal Exists", "*.effect": "NoSchedule PreferNoSchedule NoExecute"},
}


def words_for(setting: str, path: str) -> list[str]:
    """What is accepted at a dotted path within a setting, in which `*` is any item. Empty if it is no fixed list."""
    return _CHOICES.get(setting, {}).get(path, "").split()


class _Form(NamedTuple):
    pattern: str
    name: str
    advice: str


_PROJECT = _Form(
    r"(?:[a-z0-9.-]+:)?[a-z][a-z0-9-]*[a-z0-9]|\d+", "project id", "give the id in lower case, not the project's name"
)
_EMAIL = _Form(r"default|[^@\s:]+@[^@\s]+", "service account", "give its address: NAME@PROJECT.iam.gserviceaccount.com")
_DURATION = _Form(r"(?:[0-9.]+(?:ms|s|m|h))+", "duration", "give it a unit, as in 90m or 2h")
_MOMENT = _Form(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)", "time", 'write it as "2026-01-31T00:00:00Z"'
)
_KUBERNETES_KEY = _Form(
    rf"(?:[a-z0-9.-]{{1,253}}/)?{LABEL_VALUE}",
    "Kubernetes key",
    "use at most 63 letters, digits, -, _ and . after any PREFIX/",
)
_KUBERNETES_VALUE = _Form(LABEL_VALUE, "Kubernetes label value", "use at most 63 letters, digits, -, _ and .")
_OBJECT = _Form(r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?", "Kubernetes name", "use lower-case letters, digits and -")
_PORTS = _Form(r"\d{1,5}(?:-\d{1,5})?", "port or range", 'give each as an item of its own: ["22", "8000-8100"]')
_PROTOCOL = _Form(r"(?i:tcp|udp|icmp|esp|ah|sctp|ipip|all)|\d{1,3}", "protocol", "use tcp, udp, icmp, all or a number")
_FORMS: _Table[_Form] = {
    "project_id": {"": _PROJECT},
    "min_master_version": {
        "": _Form(
            r"latest|-|1\.\d+(?:\.\d+(?:-gke\.\d+)?)?",
            "GKE version",
            'write it as "1.36", "1.36.0" or "1.36.0-gke.3712000"; a prefix belongs in version_prefix',
        )
    },
    "service_account_email": {"": _EMAIL},
    "workload_identity_service_account_email": {"": _EMAIL},
    "maintenance_start_time": {"": _Form(r"(?:[01]\d|2[0-3]):[0-5]\d", "time of day", 'write it as "09:00", in UTC')},
    "maintenance_exclusions": {"*.start_time": _MOMENT, "*.end_time": _MOMENT},
    "timeout_create": {"": _DURATION},
    "timeout_update": {"": _DURATION},
    "taints": {"*.key": _KUBERNETES_KEY, "*.value": _KUBERNETES_VALUE},
    "system_node_pool_taints": {"*.key": _KUBERNETES_KEY, "*.value": _KUBERNETES_VALUE},
    "kubernetes_labels": {"*": _KUBERNETES_VALUE},
    "system_node_pool_kubernetes_labels": {"*": _KUBERNETES_VALUE},
    "namespace": {"": _OBJECT},
    "k8s_service_account_name": {"": _OBJECT},
    "pv_name": {"": _OBJECT},
    "pvc_name": {"": _OBJECT},
    "firewall_rules": {"*.allow.*.ports.*": _PORTS, "*.allow.*.protocol": _PROTOCOL, "*.deny.*.ports.*": _PORTS},
}

_UNBOUNDED = 2**31 - 1
_NODES = (0, _UNBOUNDED)
_BOUNDS: _Table[tuple[int, int]] = {
    "disk_size_gb": {"": (10, 65536)},
    "system_node_pool_disk_size_gb": {"": (10, 65536)},
    "max_pods_per_node": {"": (8, 512)},
    "default_max_pods_per_node": {"": (8, 512)},
    "max_run_duration": {"": (1, _UNBOUNDED)},
    "num_slices": {"": (0, 1024)},
    "num_node_pools": {"": (0, 1024)},
    "static_node_count": {"": _NODES},
    "initial_node_count": {"": _NODES},
    "autoscaling_min_node_count": {"": _NODES},
    "autoscaling_max_node_count": {"": _NODES},
    "autoscaling_total_min_nodes": {"": _NODES},
    "autoscaling_total_max_nodes": {"": _NODES},
    "local_ssd_count_ephemeral_storage": {"": _NODES},
    "local_ssd_count_nvme_block": {"": _NODES},
    "firewall_rules": {"*.priority": (0, 65535)},
}

_BASIC_ROLES = ("owner", "editor", "viewer", "browser", "admin", "writer", "reader")
_COMMON_ROLES = [
    "artifactregistry.reader",
    "artifactregistry.writer",
    "container.admin",
    "container.defaultNodeServiceAccount",
    "container.developer",
    "iam.serviceAccountUser",
    "iam.workloadIdentityUser",
    "logging.logWriter",
    "monitoring.metricWriter",
    "monitoring.viewer",
    "stackdriver.resourceMetadata.writer",
    "storage.admin",
    "storage.objectAdmin",
    "storage.objectCreator",
    "storage.objectUser",
    "storage.objectViewer",
]


def _listed(module: Module, table: _Table[_Fact]) -> Iterator[tuple[Setting, _Fact]]:
    """The values that a table has a fact about."""
    for name in module.spec.settings if module.kind else ():
        for path, fact in table[name].items() if name in table else ():
            yield from ((setting, fact) for setting in within(module[name], path))


@rule("unknown-choice", Severity.ERROR)
def unknown_choice(module: Module) -> Iterator[Finding]:
    """A setting that takes one of a few words has another: a disk type, a node image or a GPU driver, for example."""
    for setting, words in _listed(module, _CHOICES):
        choices, text = words.split(), setting.text
        if text and (text.upper() if words is _IMAGES else text) not in choices:
            advice = did_you_mean(text, choices, f"use {listing(choices, 'or')}")
            yield Finding(f'{setting.name} cannot be "{text}"', setting, help=advice)


@rule("value-malformed", Severity.ERROR)
def value_malformed(module: Module) -> Iterator[Finding]:
    """A project id, version, account, time, duration, port, label or taint is not in the form that its API takes."""
    for setting, form in _listed(module, _FORMS):
        is_given = setting.text or (setting.text == "" and form in (_PROJECT, _DURATION))  # to the rest, empty is unset
        if is_given and not re.fullmatch(form.pattern, setting.text or "", re.ASCII):
            yield Finding(f'{setting.name} is "{setting.text}", which is not a {form.name}', setting, help=form.advice)
    for name in module.spec.keys if module.kind else ():
        for label in module[name] if name.endswith("labels") else ():
            key = str(label.route[-1])
            if name != "labels" and not re.fullmatch(_KUBERNETES_KEY.pattern, key, re.ASCII):
                yield Finding(f'"{key}" cannot name a node label', label, help=_KUBERNETES_KEY.advice)
            elif name == "labels" and _is_own_bad_label(module, key, label.text or ""):
                advice = "use at most 63 lower-case letters, digits, _ and -, and start the name with a letter"
                yield Finding(f'"{key}: {label.text}" cannot be a label', module.spec.keys[name], help=advice)


def _is_own_bad_label(module: Module, key: str, value: str) -> bool:
    """Those that come from the variable `labels` have been checked with it."""
    shared = module.blueprint.variables.values.get("labels")
    if isinstance(shared, dict) and shared.get(key, hcl.UNKNOWN) == module.written["labels"][key]:
        return False
    return not (key[:1].isalpha() and is_label_value(key) and is_label_value(value))


@rule("number-out-of-range", Severity.ERROR)
def number_out_of_range(module: Module) -> Iterator[Finding]:
    """A count or size is negative, is not whole, or is outside what GKE accepts."""
    for setting, (low, high) in _listed(module, _BOUNDS):
        if not setting.known or isinstance(setting.value, str | list | dict):
            continue
        if setting.integer is None or not low <= setting.integer <= high:
            bounds = f"of at least {low}" if high == _UNBOUNDED else f"from {low} to {high:,}"
            message = f"{setting.name} cannot be {hcl.to_string(setting.value)}"
            yield Finding(message, setting, help=f"give a whole number {bounds}")


@rule("role-invalid", Severity.ERROR, kinds=("service-account",))
def role_invalid(module: Module) -> Iterator[Finding]:
    """An entry of `project_roles` is not the name of an IAM role.

    Cluster Toolkit's module puts `roles/` before every entry, so there it must be left out; bpc's takes both forms.
    A name that is a letter or two away from a common role is a warning.
    """
    for role in module["project_roles"]:
        text = role.text
        if text is None or text in _COMMON_ROLES:
            continue
        name = text.removeprefix("roles/")
        if name != text and not module.spec.built_in:
            yield Finding(f'the module makes this "roles/{text}"', role, help=f"write {name}")
        elif name in (*_COMMON_ROLES, *_BASIC_ROLES) or re.fullmatch(
            r"(projects|organizations)/[^/]+/roles/[\w.]+", text
        ):
            continue
        elif not re.fullmatch(r"[a-z]\w*(\.\w+)+", name) or name.lower() in map(str.lower, _COMMON_ROLES):
            advice = did_you_mean(name, _COMMON_ROLES, "write it as SERVICE.ROLE, such as logging.logWriter")
            yield Finding(f'"{text}" is not a role', role, help=advice)
        elif (meant := closest(name, _COMMON_ROLES)) and _is_slip(name, meant):
            message = f'"{text}" looks like a misspelt role'
            yield Finding(message, role, help=f'did you mean "{meant}"?', severity=Severity.WARNING)


def _is_slip(word: str, meant: str) -> bool:
    """Whether the two differ only in one run of at most two letters."""
    start = next((i for i, (a, b) in enumerate(zip(word, meant, strict=False)) if a != b), min(len(word), len(meant)))
    return any(word[start + i :] == meant[start + j :] for i in range(3) for j in range(3))
