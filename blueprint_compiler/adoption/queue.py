"""Keeps the Kueue configuration that is running, where the blueprint would give another."""

from __future__ import annotations

from collections.abc import Mapping

import yaml

from blueprint_compiler.changes.kubernetes_objects import Object
from blueprint_compiler.changes.planned import Planned

from .matching import Pairing
from .model import Refusal
from .objects import planned_objects, running_objects, title_of

_RELEASE = "module.kueue_config[0].helm_release.this"
_HEAD = """\
# The Kueue objects that gcluster had installed when `bpc adopt` read its state.
# To move to bpc's own queue, remove the pin that names this file, and judge the change with `bpc diff`.
"""


def running_configuration(pairings: list[Pairing], planned: Mapping[str, Planned]) -> bytes | Refusal | None:
    """For one kubectl-apply module: the file that `kueue.config_path` must name, or None if it needs none."""
    release = next((each.running for each in pairings if each.place == _RELEASE), None)
    wanted = planned_objects((each for address, each in planned.items() if address.endswith(_RELEASE)), {})
    running = running_objects(release) if release else []
    if release and running is None:
        return Refusal(release.address, "bpc cannot read the objects in its values", "pull the state again")
    if _by_title(running or []) == _by_title(wanted):
        return None
    if release and any(found.get("kind") == "Secret" for found in running or ()):
        advice = "set kueue.config_path to a file of your own with the objects that are running"
        return Refusal(release.address, "it holds a Secret, which bpc will not copy into a file", advice)
    return (_HEAD + yaml.safe_dump_all(running or [], sort_keys=False, explicit_start=True)).encode()


def _by_title(objects: list[Object]) -> list[Object]:
    return sorted(objects, key=title_of)
