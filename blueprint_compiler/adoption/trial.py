"""Plans a group against a state that is in no backend, and says what in a plan an adoption must not do."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.hardware import Catalog
from blueprint_compiler.kube.records import field

from .backends import APART
from .state import State

_STATE, _PLAN = "trial.tfstate", "trial.tfplan"
_NEVER_SENT = ("timeouts", "deletion_policy", "ignore_node_count_changes")  # they only steer the provider


@contextmanager
def trials(folder: Path) -> Iterator[None]:
    """Clears away the copies that `trial_plan` makes, and those of a run that was killed."""

    def clear() -> None:
        for copy in folder.glob(_copy_of(Path("*")).name):
            shutil.rmtree(copy, ignore_errors=True)

    clear()
    try:
        yield
    finally:
        clear()


def _copy_of(group: Path) -> Path:
    """Beside the group, so that its relative paths lead to the same files."""
    return group.with_name(f".trial-{group.name}")


def trial_plan(group: Path, state: State, earlier: Sequence[Path], terraform: Terraform) -> dict[str, Any]:
    """The plan as `terraform show -json` gives it. The `earlier` groups have been tried, and give their outputs so."""
    copy = _copy_of(group)
    copy.mkdir(mode=0o700)
    (copy / ".gitignore").write_text("*\n")
    for path in group.iterdir():
        if path.name not in (".terraform", ".gitignore") and ".tfstate" not in path.name:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, copy / path.name)
    (copy / _STATE).write_bytes(state.encode())
    (copy / "zz_trial_override.tf.json").write_text(json.dumps(_overrides(copy, earlier)))
    installed = (group / ".terraform/providers").absolute()
    quiet = "-input=false", "-no-color"
    terraform.read(copy, "init", *quiet, *[f"-plugin-dir={installed}"] * installed.is_dir(), environment=APART)
    terraform.read(copy, "plan", *quiet, f"-out={_PLAN}", environment=APART)
    plan: dict[str, Any] = json.loads(terraform.read(copy, "show", "-json", _PLAN, environment=APART))
    outputs = field(plan, "planned_values", "outputs") or {}
    (copy / _STATE).write_bytes(state.encode({name: each for name, each in outputs.items() if "type" in each}))
    return plan


def _overrides(copy: Path, earlier: Sequence[Path]) -> dict[str, Any]:
    code = b"".join(path.read_bytes() for path in copy.glob("*.tf*") if path.name != _STATE)
    read = {
        name: {"backend": "local", "config": {"path": f"../{_copy_of(group).name}/{_STATE}"}}
        for group in earlier
        for name in (group.name, f"_{group.name}")
        if f"terraform_remote_state.{name}.".encode() in code
    }
    backend = {"terraform": {"backend": {"local": {"path": _STATE}}}}
    return backend | ({"data": {"terraform_remote_state": read}} if read else {})


def harms(plan: dict[str, Any]) -> Iterator[str]:
    """Addresses and the names of attributes only, since values may be secrets."""
    if "format_version" not in plan or plan.get("errored") or plan.get("complete") is False:
        yield "the plan does not cover the whole group, so bpc cannot tell what it would do"
    for resource in plan.get("resource_changes") or ():
        address, change = resource["address"], resource["change"]
        actions = set(change["actions"])
        if resource.get("action_reason") == "replace_because_tainted":
            yield f"{address} would be replaced, because it is tainted; if it is sound, run `terraform untaint` on it"
        elif actions & {"delete", "forget"}:
            yield f"{address} would be {'replaced' if 'create' in actions else 'deleted'}"
        elif actions & {"create", "update"} and resource["type"] == "google_container_node_pool":
            before, after = change["before"] or {}, change["after"] or {}
            changed = [
                name
                for name in sorted({*before, *after})
                if name not in _NEVER_SENT and before.get(name) != after.get(name)
            ]
            if changed and any(map(_has_accelerators, filter(None, (before, after)))):
                yield f"{address} is an accelerator pool, and would be " + (
                    f"written to ({', '.join(changed)})" if before else "created"
                )


def _has_accelerators(pool: dict[str, Any]) -> bool:
    """A machine type that bpc does not know may have some."""
    config = (pool.get("node_config") or [{}])[0]
    machine = Catalog().machine(config.get("machine_type") or "")
    return not machine.recognised or bool(machine.device or config.get("guest_accelerator"))
