"""An adoption as a whole: pair the state with the blueprint, pin what differs, and check the pinned blueprint."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.blueprint import Options
from blueprint_compiler.changes.outcomes import Side
from blueprint_compiler.compiler import Compilation, compile_from
from blueprint_compiler.diagnostics import Edit, InputError, Source
from blueprint_compiler.emit.lowering import backend_values
from blueprint_compiler.files.boundary import real
from blueprint_compiler.files.reading import Files, decoded
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.linting import as_configured
from blueprint_compiler.linting.fixes import Revision

from . import outlook
from .addresses import reason_text
from .backends import OWN_PREFIX, Backend
from .differences import Comparer, Difference, suffixes_of
from .editing import pin_edits, prefix_edit
from .matching import Pairing, paired, planned_in, strangers, unmatched
from .model import Chore, Move, Pin, Refusal, Report, Update
from .pins import manifest_pins, pins_for, volume_pins
from .queue import running_configuration
from .sources import Origin

_RETIRE = Chore(
    "Never run gcluster's folder again, and move it out of reach: `gcluster destroy` would delete the cluster."
)


class Adoption(NamedTuple):
    report: Report
    origins: Mapping[str, Origin]
    pairings: list[Pairing]
    compilation: Compilation | None = None  # with the pins; None if it was refused before that
    revision: Revision | None = None  # of the file that gets the pins
    new_files: Mapping[Path, bytes] = {}


class _Survey:
    """The states, held against one version of the blueprint."""

    def __init__(self, compilation: Compilation, origins: Mapping[str, Origin]) -> None:
        assert compilation.fleet is not None
        self.side = Side(compilation.fleet, compilation.installations, ())
        found = list(paired({name: origin.state for name, origin in origins.items()}, self.side))
        self.pairings = [each for each in found if isinstance(each, Pairing)]
        self.refusals = [*strangers(self.pairings), *(each for each in found if isinstance(each, Refusal))]
        self.suffixes = suffixes_of(self.pairings)
        self._comparer = Comparer(self.suffixes)

    def differences(self, each: Pairing) -> list[Difference]:
        return self._comparer.differences(each.planned, each.running.attributes) if each.planned else []


def as_written(path: Path, options: Options) -> Compilation:
    """The blueprint before any pin. The rules wait for the pins, which may mend what they would find."""
    compilation = compile_from(Files(), path, options._replace(validation_level="IGNORE"))
    if compilation.checked().blueprint.uses_toolkit:
        raise InputError(
            "this builds on Cluster Toolkit's modules, and an adoption is onto bpc's",
            help="remove toolkit_modules_url and toolkit_modules_version from the blueprint, and pass no --modules-dir",
        )
    return compilation


def adopt(written: Compilation, options: Options, origins: Mapping[str, Origin], out: Path) -> Adoption:
    """Writes nothing."""
    fleet, survey = written.checked(), _Survey(written, origins)
    name, home = fleet.blueprint.deployment_name or "", options.deployment_file or written.path
    if not any(origin.state.instances for origin in origins.values()):
        raise InputError("gcluster's state is empty", help="nothing is deployed, so use `bpc build`")
    queues = {} if survey.refusals else dict(_queues(survey, fleet))
    if refusals := [*survey.refusals, *(each for each in queues.values() if isinstance(each, Refusal))]:
        return Adoption(Report(name, _moves(survey.pairings), [], [], [], [], refusals), origins, survey.pairings)

    pins, new_files = list({pin[:2]: pin for pin in _pins(survey, fleet)}.values()), {}
    for module, content in queues.items():
        assert isinstance(content, bytes)
        path = home.with_name(f"{name}-{module}-kueue.yaml")
        new_files[real(path)] = content
        pins += _queue_pins(fleet, module, path)
    revision = Revision.of(real(home))
    source = Source(str(home), decoded(revision.before))
    edits = [*pin_edits(source, pins), *_prefix_edits(fleet, origins, source, out / name)]
    revision = revision.edited(edits)
    if revision.edits != len(edits):
        raise InputError(f"bpc cannot edit {home} without disturbing it", help="save it as UTF-8, in block style")
    files = Files({revision.path: revision.after, **new_files})
    pinned = as_configured(compile_from(files, written.path, options), options, policies=True)
    pinned.checked()
    survey = _Survey(pinned, origins) if edits or new_files else survey
    return Adoption(_report(name, survey, pins), origins, survey.pairings, pinned, revision, new_files)


def _pins(survey: _Survey, fleet: Fleet) -> Iterator[Pin]:
    for module in fleet.modules.values():
        own, planned = [each for each in survey.pairings if each.module is module], planned_in(survey.side, module)
        found = list(manifest_pins(own, planned))
        for each in own if module.spec.built_in else ():
            found += [*pins_for(each, survey.differences(each)), *volume_pins(each, planned, survey.suffixes)]
        # What a blueprint would take for an expression is no name or size; the difference is reported instead.
        yield from (pin for pin in found if "(" not in json.dumps([pin.route, pin.value]))


def _queues(survey: _Survey, fleet: Fleet) -> Iterator[tuple[str, bytes | Refusal]]:
    for module in fleet.of_kind("kubectl-apply"):
        own = [each for each in survey.pairings if each.module is module]
        if module.spec.built_in and (found := running_configuration(own, planned_in(survey.side, module))):
            yield module.id, found


def _queue_pins(fleet: Fleet, module: str, path: Path) -> Iterator[Pin]:
    reason = "the queue that is running stays as it is"
    staged = Path(os.path.relpath(path, fleet.blueprint.path.parent)).as_posix()
    yield Pin(module, ("kueue", "config_path"), f"$(ghpc_stage({json.dumps(staged)}))", reason)
    if fleet.modules[module]["kueue"]["config_template_vars"].explicit:
        yield Pin(module, ("kueue", "config_template_vars"), None, "that file is no template")


def _prefix_edits(fleet: Fleet, origins: Mapping[str, Origin], home: Source, folder: Path) -> Iterator[Edit]:
    """A state prefix that the user wrote is gcluster's too, so bpc's state needs another."""
    for group in fleet.blueprint.groups:
        ours, origin = (
            Backend.in_folder(*backend_values(fleet.blueprint, group), folder / group.name),
            origins.get(group.name),
        )
        theirs = origin.backend or Backend.in_folder("local", {"path": origin.path}, Path()) if origin else None
        unsure = ours.type == "gcs" and not ours.as_gclusters() and not (origin and origin.backend)
        if not unsure and not (theirs and theirs.place == ours.place):
            continue
        prefix = group.backend.configuration.get("prefix") if group.backend and ours.type == "gcs" else None
        if prefix is None or prefix.span.source.name != home.name or ours.as_gclusters():
            where = f"{prefix.span}: " if prefix else ""
            raise InputError(
                f'{where}bpc would keep the state of the group "{group.name}" where gcluster keeps its own',
                help=f"put {OWN_PREFIX} before the prefix"
                if prefix
                else "give it another place, or another folder with -o",
            )
        yield prefix_edit(prefix.span, OWN_PREFIX)


def _moves(pairings: list[Pairing]) -> list[Move]:
    return [
        Move(each.group, each.running.address, None, reason_text(each.reason or ""))
        if each.is_left_out
        else Move(each.group, each.running.address, each.target)
        for each in pairings
    ]


def _report(name: str, survey: _Survey, pins: list[Pin]) -> Report:
    pairings, side = survey.pairings, survey.side
    found = [
        *unmatched(pairings),
        *(
            item
            for each in pairings
            if each.planned
            for item in outlook.updates_of(each, survey.differences(each), side)
        ),
        *outlook.creations(pairings, side),
        *outlook.leftovers(pairings, side, survey.suffixes),
    ]
    return Report(
        name,
        _moves(pairings),
        pins,
        [each for each in found if isinstance(each, Update)],
        [each for each in found if isinstance(each, str)],
        [_RETIRE, *(each for each in found if isinstance(each, Chore))],
        [each for each in found if isinstance(each, Refusal)],
    )
