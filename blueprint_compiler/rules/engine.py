"""Runs each rule on its subjects."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from blueprint_compiler.diagnostics import Diagnostic
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.kueue import Installation

from .deduplication import Found, one_for_each_mistake
from .provider_checks import terraform_refuses
from .rejections import module_input_rejected
from .rule import Rule
from .topics import KUEUE_TOPICS, TOPICS, rules_of

# The arguments that rules may ask for, by the name of their subject and the kind of its module.
_Subjects = dict[tuple[str, str | None], list[dict[str, Any]]]
# These report only what no other rule has explained.
_GENERAL = (module_input_rejected, terraform_refuses)


def check(fleet: Fleet, installations: Sequence[Installation], earlier: Sequence[Diagnostic]) -> list[Diagnostic]:
    """What the rules find. `earlier` holds the findings of the stages before."""
    subjects = _subjects(fleet, installations)
    has_inventory = ("inventory", None) in subjects
    return one_for_each_mistake(_run(_specific_rules(has_inventory), subjects), _run(_GENERAL, subjects), earlier)


@cache
def _specific_rules(has_inventory: bool) -> list[Rule]:
    topics = (topic for topic in TOPICS if has_inventory or topic not in KUEUE_TOPICS)
    return [rule for topic in topics for rule in rules_of(topic) if rule not in _GENERAL]


def _subjects(fleet: Fleet, installations: Sequence[Installation]) -> _Subjects:
    subjects: _Subjects = {}

    def add(name: str, kind: str | None, arguments: dict[str, Any]) -> None:
        for key in {(name, None), (name, kind)}:
            subjects.setdefault(key, []).append(arguments)

    add("fleet", None, {"fleet": fleet})
    for module in fleet.modules.values():
        add("module", module.kind, {"fleet": fleet, "module": module})
    installed: dict[object, list[Installation]] = {}
    for installation in installations:
        installed.setdefault(installation.cluster, []).append(installation)
    for cluster in fleet.clusters:
        context = {"fleet": fleet, "cluster": cluster, "installations": tuple(installed.get(cluster, ()))}
        add("cluster", cluster.module.kind if cluster.module else None, context)
        if any(map(_has_objects_or_quotas_of_user, installed.get(cluster, ()))):
            from .kueue.inventory import Inventory  # with all of admission/, which other blueprints need not load

            add("inventory", None, {"inventory": Inventory(cluster, installed[cluster])})
        for pool in cluster.pools:
            add("pool", pool.module.kind, {**context, "pool": pool})
        for installation in installed.get(cluster, ()):
            add("installation", None, {**context, "installation": installation})
    return subjects


def _has_objects_or_quotas_of_user(installation: Installation) -> bool:
    """If not, it applies only what bpc computed, in which the Kueue rules have nothing to find."""
    quotas = installation.module["kueue"]["config_template_vars"]
    return bool(quotas.value) or any(not found.built_in for found in installation.objects)


def _run(rules: Sequence[Rule], subjects: _Subjects) -> list[Found]:
    return [
        Found(rule, finding)
        for rule in rules
        for kind in rule.kinds or (None,)
        for arguments in subjects.get((rule.parameters[0], kind), ())
        for finding in rule.check(*map(arguments.__getitem__, rule.parameters))
    ]
