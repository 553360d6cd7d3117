"""The blueprint that a deployment folder was built from."""

from __future__ import annotations

import posixpath
from pathlib import Path

from blueprint_compiler.blueprint import Options
from blueprint_compiler.compiler import Compilation, expand_blueprint
from blueprint_compiler.diagnostics import InputError, UsageError, did_you_mean, listing
from blueprint_compiler.emit.kueue_files import kueue_file
from blueprint_compiler.emit.record import EXPANDED, read_record
from blueprint_compiler.fleet import Cluster
from blueprint_compiler.fleet.choice import choose_cluster
from blueprint_compiler.kueue import Installation, plan_installations
from blueprint_compiler.kueue.manifests import parse_manifest


def as_built(folder: Path, skipped_validators: tuple[str, ...] = ()) -> Compilation:
    """Its fleet, without installations. Its findings were dealt with at the build."""
    if folder.is_file():
        raise UsageError(f"{folder} is a file", help="run `bpc build` on a blueprint, and name the folder it writes")
    record, embedded = read_record(folder), folder / "_modules/embedded"
    toolkit = embedded if record and record.modules == "toolkit" and embedded.is_dir() else None
    options = Options(modules_directory=toolkit, skipped_validators=skipped_validators)
    return expand_blueprint(folder / EXPANDED, options)._replace(diagnostics=[])


def built_cluster(folder: Path, wanted: str | None = None) -> tuple[Compilation, Cluster]:
    """The compilation, and its only cluster or the one that has that name or module id."""
    compilation = as_built(folder)
    if compilation.fleet is None:
        raise InputError(f"{folder / EXPANDED} cannot be read", help="build the deployment again")
    if not compilation.fleet.clusters:
        raise InputError(f"the deployment {folder} has no GKE cluster")
    cluster = choose_cluster(compilation.fleet.clusters, wanted)
    if wanted and cluster.name and wanted not in (cluster.id, cluster.name):
        names = [cluster.name]
        advice = did_you_mean(wanted, names, f"its cluster is {listing(names)}")
        raise UsageError(f'the deployment {folder} has no cluster "{wanted}"', help=advice)
    return compilation, cluster


def with_installations(compilation: Compilation, folder: Path) -> Compilation:
    """Add what is installed in its clusters, read from the folder's own copies of the files."""
    fleet = compilation.checked()
    staged = fleet.blueprint.variables.staging.files
    for target, file in staged.items():
        staged[target] = file._replace(path=folder / posixpath.normpath(target).removeprefix("../"))
    return compilation._replace(
        installations=tuple(_as_rendered(each, folder) for each in plan_installations(fleet, []))
    )


def _as_rendered(installation: Installation, folder: Path) -> Installation:
    """The Kueue configuration may have come from a file beside the blueprint, or from another release of bpc."""
    setting = installation.module["kueue"]
    try:
        text = (folder / installation.module.spec.group / kueue_file(installation)).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return installation
    if installation.configuration and installation.configuration.text == text:
        return installation
    rendered = parse_manifest(text, setting, lambda span: setting.span, [], built_in=installation.plan is not None)
    return installation._replace(configuration=rendered)
