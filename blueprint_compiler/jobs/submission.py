"""The steps of submitting a job. Every check comes before the first change to a registry or a cluster."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from blueprint_compiler.admission.add_ons import Name
from blueprint_compiler.admission.prediction import predict
from blueprint_compiler.admission.site import Site
from blueprint_compiler.diagnostics import BpcError, EnvironmentFailure, InputError, UsageError, count

from .manifest import Plan, check_auto_provisioning, plan_job
from .mounts import with_addresses
from .profile_volumes import create_volumes, remove_volumes
from .request import Request
from .verdicts import describe_obstacle, describe_placement

if TYPE_CHECKING:
    from .submitted import Jobs

Say = Callable[[str], None]  # shows a line of progress, a note or a warning


class Destination(NamedTuple):
    """The cluster that a job is for."""

    site: Site
    project: str | None
    location: str | None
    jobs: Jobs | None  # None in a dry run from a blueprint, which connects to nothing


class ImageBuild(NamedTuple):
    """An image to make, by adding a folder's files to a base image."""

    base: str
    context: Path
    platform: str | None = None  # by default, that of the job's machine type


class Submission(NamedTuple):
    """A JobSet as the cluster stored it or, after a dry run, as it would be sent."""

    jobset: dict[str, Any]
    unpushed_image: str | None = None  # the name of the image that a dry run did not push


class _Image(NamedTuple):
    name: str | None
    push: Callable[[], str] | None = None  # returns the name with its digest


def plan_submission(request: Request, destination: Destination, say: Say) -> Plan:
    """Choose the job's queue, machines and topology, and say what was chosen."""
    request = replace(request, mounts=with_addresses(request.mounts, lambda name: _filestore(name, destination)))
    plan = plan_job(request, destination.site)
    if policy := _workload_policy(plan, destination, say):
        plan = plan_job(replace(request, placement_policy=policy), destination.site)
    say(f"{request.compute_type}: {plan.compute.summary(request.slices)}")
    for note in plan.notes:
        say(f"note: {note}")
    return plan


def submit(
    plan: Plan,
    destination: Destination,
    say: Say,
    *,
    build: ImageBuild | None = None,
    templates: Path | None = None,
    insist: bool = False,
    dry_run: bool = False,
) -> Submission:
    """Check the JobSet, push its image and create it. With `insist`, a job that cannot start is only warned of."""
    with tempfile.TemporaryFile() as scratch:
        image = _Image(plan.request.image)
        if build and plan.request.command is not None:  # a headless job runs no image of the user's
            image = _packed(build, plan, destination, scratch, say)
        job = plan.jobset(image.name, templates)
        site = destination.site.with_objects(plan.companions) if plan.companions else destination.site
        _check(job, plan, site, say, insist=insist)
        if dry_run or (jobs := destination.jobs) is None:
            return Submission(job, image.name if image.push else None)
        jobs.home = plan.namespace
        jobs.check_name_is_free(plan.request.name)
        if not insist:
            jobs.check_child_jobs(job)
        if image.push or plan.companions:
            jobs.create(job, dry_run=True)
        if image.push:
            job = plan.jobset(image.push(), templates)
    try:
        create_volumes(jobs.api, plan.companions, say)
        return Submission(jobs.create(job))
    except BpcError:
        with suppress(EnvironmentFailure):
            list(remove_volumes(jobs.api, job))
        raise


def wait_for_success(jobs: Jobs, job: dict[str, Any], seconds: int | None, say: Say) -> None:
    """Say each state that the job goes through. It is an error if the job fails, or runs on after `seconds`."""
    name = job["metadata"]["name"]
    for state in jobs.watch(job, seconds):
        say(f"{name} is {state}")
    if not state.is_final:
        help = f"the job goes on; `bpc job cancel {name}` stops it"
        raise InputError(f"{name} has not finished after {count(seconds or 0, 'second')}", help=help)
    if not state.succeeded:
        raise InputError(f"{name} did not succeed", help=f"`bpc job logs {name}` shows its output")


def _workload_policy(plan: Plan, destination: Destination, say: Say) -> str | None:
    """One for the nodes that the job has auto-provisioning make, if they need one and the user has named none."""
    request, topology = plan.request, plan.compute.policy_topology
    if request.placement_policy or not (request.provisioning and topology and destination.jobs):
        return None
    if not (destination.project and destination.location):
        return None
    from .workload_policy import find_policy

    try:
        policy = find_policy(destination.project, destination.location, topology)
    except EnvironmentFailure as failure:
        say(f"warning: cannot look for a workload policy: {failure.message}")
        return None
    if policy:
        say(f"note: the nodes are made from the workload policy {policy}; --placement-policy names another")
    return policy


def _filestore(instance: str, destination: Destination) -> str:
    if destination.jobs is None or destination.project is None:
        message = f'--mount: finding the Filestore instance "{instance}" needs Google\'s API and a project'
        raise UsageError(message, help="give its address instead: filestore://10.0.0.2/SHARE")
    from .filestore import filestore_address

    return filestore_address(destination.project, instance)


def _packed(build: ImageBuild, plan: Plan, destination: Destination, scratch: IO[bytes], say: Say) -> _Image:
    from .images.build import name_image, push_image, target_repository
    from .images.layer import pack_layer
    from .images.registry import ImageReference

    base, repository = ImageReference.parse(build.base), target_repository(destination.project, destination.location)
    platform = build.platform or f"linux/{plan.compute.machine.architecture}"
    say(f"packing {build.context}")
    layer = pack_layer(build.context, scratch)
    for warning in layer.warnings:
        say(f"warning: {warning}")
    target = name_image(repository, base, platform, layer)
    say(f"image {target}: {base} and {count(layer.files, 'file')}")
    return _Image(str(target), lambda: push_image(base, platform, layer, target, say))


def _check_profiles(plan: Plan, site: Site) -> None:
    for name in dict.fromkeys(item["spec"]["storageClassName"] for item in plan.companions):
        if site.add_ons.look_up(Name.of("StorageClass", "", name)) is False:
            help = "GKE adds it with the Cloud Storage FUSE driver, on recent versions; or leave out profile="
            raise InputError(f"--mount: the cluster has no storage class {name}", help=help)


def _check(job: dict[str, Any], plan: Plan, site: Site, say: Say, *, insist: bool) -> None:
    try:
        doubt = check_auto_provisioning(plan, site) if plan.request.provisioning else None
        if doubt:
            say(f"warning: {doubt}")
        _check_profiles(plan, site)
        verdict = predict(job, site)
        if (obstacle := verdict.obstacle) and obstacle.certain:
            help = "; ".join(filter(None, (obstacle.help, "--skip-prereqs goes on regardless")))
            raise InputError(f"the job would never start. Broken link: {describe_obstacle(obstacle)}", help=help)
    except InputError as refusal:
        if not insist:
            raise
        say(f"warning: {refusal.message}")
        return
    for placement in verdict.placements:
        say(describe_placement(placement))
    for note in verdict.notes:
        say(f"note: {note}")
    for warning in verdict.warnings:
        say(f"warning: {warning}")
    if obstacle and obstacle.message != doubt:
        say(f"warning: cannot tell whether the job will start: {obstacle.message}")
