"""From the flags of `bpc job submit` to the steps of a submission, and what is printed afterwards."""

from __future__ import annotations

import argparse
import os
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from blueprint_compiler.diagnostics import UsageError
from blueprint_compiler.jobs.manifest import HEAD_JOB, PROXY_PORT, Plan
from blueprint_compiler.jobs.rendering import TEMPLATES, to_yaml
from blueprint_compiler.jobs.request import Request
from blueprint_compiler.jobs.submission import Destination, ImageBuild, plan_submission, submit, wait_for_success

from ..terminal import deliver_yaml, say
from .cluster_flags import Whereabouts, open_connection, open_jobs, whereabouts
from .planned_cluster import planned_cluster


def submit_request(request: Request, arguments: argparse.Namespace) -> int:
    destination, blueprint_files = _destination(arguments)
    for name in ("GCLUSTER_DISABLE_JOBSET", "GCLUSTER_DISABLE_KUEUE"):
        if os.environ.get(name, "").lower() not in ("", "0", "false"):
            say(f"warning: bpc does not obey {name}: it submits a JobSet, through Kueue if the cluster has it")
    plan = plan_submission(request, destination, say)
    if request.command is None and (arguments.command or arguments.image or arguments.base_image):
        say("note: a headless job runs no command and no image of yours")
    base = arguments.base_image
    job, unpushed_image = submit(
        plan,
        destination,
        say,
        build=ImageBuild(base, arguments.build_context, arguments.platform) if base else None,
        templates=arguments.gke_custom_templates_path,
        insist=arguments.skip_prereqs,
        dry_run=bool(arguments.dry_run_out),
    )
    if arguments.dry_run_out or (jobs := destination.jobs) is None:
        documents = "---\n".join(map(to_yaml, (*plan.companions, job)))
        deliver_yaml(documents, arguments.dry_run_out, [*blueprint_files, *_other_inputs(arguments)])
        _explain_dry_run(plan, unpushed_image, arguments)
        return 0
    arguments.gke_namespace = plan.namespace if arguments.team else arguments.gke_namespace  # for the next steps
    queue = f"queue {plan.queue} in " if plan.queue else ""
    print(f"submitted {request.name} to {queue}namespace {plan.namespace} of cluster {jobs.cluster}", flush=True)
    _show_next_steps(plan, arguments)
    if arguments.await_job_completion or arguments.timeout is not None:
        wait_for_success(jobs, job, arguments.timeout, say)
    return 0


def _destination(arguments: argparse.Namespace) -> tuple[Destination, list[Path]]:
    """The cluster, and the files of the blueprint that describes it, if one does."""
    if not arguments.blueprint:
        return _running_cluster(arguments), []
    cluster, site, files = planned_cluster(arguments)
    planned = Whereabouts(cluster.project, cluster.location, cluster.name)
    if arguments.cluster == cluster.id:
        arguments.cluster = cluster.name
    where = whereabouts(arguments) if arguments.deployment else planned.overlaid(arguments)
    if arguments.dry_run_out:
        return Destination(site, where.project, where.location, None), files
    if not (where.cluster or arguments.kubeconfig or arguments.context):
        raise UsageError("the blueprint's cluster has no name until it is applied", help="pass --cluster")
    from blueprint_compiler.jobs.live_add_ons import look_up

    jobs = open_jobs(arguments, planned)
    site = site._replace(add_ons=site.add_ons._replace(look_up=partial(look_up, jobs.api)))
    return Destination(site, where.project, where.location, jobs), files


def _running_cluster(arguments: argparse.Namespace) -> Destination:
    if arguments.deployment_file or arguments.vars or arguments.backend_config or arguments.modules_dir:
        raise UsageError("-d, --vars, --backend-config and --modules-dir need --blueprint")
    from blueprint_compiler.jobs.live_site import read_site
    from blueprint_compiler.jobs.submitted import Jobs

    connection = open_connection(arguments)
    # A team's namespace has its name unless the blueprint says otherwise, and its members can look nowhere else.
    site = read_site(connection, arguments.gke_namespace or arguments.team, lambda warning: say(f"warning: {warning}"))
    where = connection.name or whereabouts(arguments)
    return Destination(site, where.project, where.location, Jobs(connection, arguments.gke_namespace))


def _other_inputs(arguments: argparse.Namespace) -> list[Path]:
    folder = arguments.gke_custom_templates_path
    templates = [folder / name for name in TEMPLATES] if folder else []
    return [*templates, Path(arguments.kubeconfig)] if arguments.kubeconfig else templates


def _explain_dry_run(plan: Plan, unpushed_image: str | None, arguments: argparse.Namespace) -> None:
    if str(arguments.dry_run_out) != "-":
        say(f"wrote {arguments.dry_run_out}; nothing was submitted")
    if unpushed_image:
        say(f"warning: a dry run pushes nothing: {unpushed_image} exists only after a real submit of the same files")
    if plan.request.command is None:
        _show_port_forward(plan, arguments, say)


def _show_next_steps(plan: Plan, arguments: argparse.Namespace) -> None:
    if plan.request.command is None:
        _show_port_forward(plan, arguments, print)
    flags = _given(arguments, "deployment", "cluster", "location", "project", "kubeconfig", "context", "gke_namespace")
    say(f"next: {shlex.join(['bpc', 'job', 'list', *flags])}")
    say(f"      {shlex.join(['bpc', 'job', 'logs', plan.request.name, '-f', *flags])}")


def _show_port_forward(plan: Plan, arguments: argparse.Namespace, show: Callable[[str], None]) -> None:
    # The pod's own name ends in a random suffix, so kubectl is left to find it through its Job.
    head = f"job/{plan.request.name}-{HEAD_JOB}-0"
    words = ["kubectl", "port-forward", head, f"{PROXY_PORT}:{PROXY_PORT}", "--namespace", plan.namespace]
    show(f"once it runs: {shlex.join([*words, *_given(arguments, 'kubeconfig', 'context')])}")
    show(f"then connect with JAX_PLATFORMS=proxy JAX_BACKEND_TARGET=grpc://127.0.0.1:{PROXY_PORT}")


def _given(arguments: argparse.Namespace, *names: str) -> list[str]:
    return [
        word
        for name in names
        if (value := getattr(arguments, name))
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
