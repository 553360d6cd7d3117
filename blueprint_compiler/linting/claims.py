"""What a deployment takes for itself, a Terraform state and names in its project, and where two take the same."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from blueprint_compiler.blueprint.roots import state_location
from blueprint_compiler.diagnostics import Diagnostic, Source, Span, error, warning
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.rules.names import cloud_names

from .discovery import Target

_STATE = "state"


class Claim(NamedTuple):
    key: tuple[Hashable, ...]  # it begins with the kind of thing
    title: str
    span: Span


def claims_of(fleet: Fleet) -> Iterator[Claim]:
    blueprint = fleet.blueprint
    named = (
        blueprint.variables.nodes["deployment_name"].span if "deployment_name" in blueprint.variables.nodes else None
    )
    for group in blueprint.groups:
        if group.backend and (location := state_location(blueprint, group.backend)):
            prefix = group.backend.configuration.get("prefix", group.backend)
            default = prefix.span == group.backend.span and group.backend.type == "gcs"  # made of the deployment's name
            yield Claim(
                (_STATE, location), f'the state of group "{group.name}"', named if default and named else prefix.span
            )
    for kind, place, (text, setting) in cloud_names(fleet):
        project = "" if kind == "bucket" else setting.module["project_id"].text
        if text and project is not None:
            span = named if named and (blueprint.deployment_name or "\0") in text else setting.span
            yield Claim((kind, project, repr(place), text), f'the {kind} "{text}"', span)


def clashes(claims: Iterable[tuple[Target, list[Claim]]]) -> Iterator[tuple[Target, Diagnostic]]:
    """One finding for each deployment that wants what an earlier one has."""
    owners: dict[Hashable, tuple[Target, Claim]] = {}
    for target, own in claims:
        taken = [(claim, *owners[claim.key]) for claim in own if claim.key in owners]
        for claim in own:
            owners.setdefault(claim.key, (target, claim))
        if not taken:
            continue
        claim, first, theirs = taken[0]
        related = [theirs.span.label(f"in {first}")] if theirs.span != claim.span else []
        related += (
            Source(str(each.layers[-1]), "").start().label("one of the two") for each in (first, target) if each.layers
        )
        if claim.key[0] == _STATE:
            message = f"{target} has {claim.title} in the same place as {first}, so applying one replaces the other"
            advice = "give each deployment its own deployment_name, or its own bucket or prefix"
            yield target, error("state-shared", message, claim.span, related=related, help=advice)
        else:
            things = some((claim.title for claim, other, _ in taken if other is first), 3, sort=False)
            message = f"{first} and {target} both create {things} in one project, so the second apply would fail"
            advice = "make the name of $(vars.deployment_name), and give each deployment its own"
            yield target, warning("cloud-name-duplicate", message, claim.span, related=related, help=advice)
