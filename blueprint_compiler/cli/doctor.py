"""Find out why a TPU slice has not formed: first the prerequisites, then the partitions, then the Slices.

It only reads. With --nodes and --slices it needs no cluster, and skips the checks that those files cannot feed.
The exit status is 1 if the shape cannot form, the job is blocked, or the cluster has drifted from the blueprint.
"""

import argparse
import gc
import sys
from pathlib import Path

from blueprint_compiler.compiler import compile_blueprint
from blueprint_compiler.diagnostics import UsageError
from blueprint_compiler.doctor import json, text
from blueprint_compiler.doctor.drift import find_drift
from blueprint_compiler.doctor.report import Questions, examine
from blueprint_compiler.doctor.saved import read_saved
from blueprint_compiler.doctor.snapshot import Snapshot
from blueprint_compiler.fleet import Cluster
from blueprint_compiler.fleet.choice import choose_cluster
from blueprint_compiler.hardware import Topology
from blueprint_compiler.linting import as_configured

from .inputs import add_overrides, options_from
from .job.cluster_flags import add_deployment_flag, deployed_whereabouts
from .terminal import use_colour

EXAMPLE = """\
bpc doctor --topology 4x4x8 --num-slices 2
bpc doctor --job train
bpc doctor --nodes nodes.json --slices slices.json"""

_CONNECTION = ("kubeconfig", "context", "project", "location", "cluster")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")

    asked = parser.add_argument_group("questions")
    asked.add_argument("--topology", metavar="SHAPE", type=_shape, help="can this shape, such as 4x4x8, form now?")
    asked.add_argument("--num-slices", metavar="N", type=_positive, help="that many of them, for one job (default: 1)")
    asked.add_argument("--job", metavar="NAME", help="what is holding up this JobSet, Job or Workload?")
    asked.add_argument("-n", "--namespace", help="the job's namespace (default: any)")
    asked.add_argument("--blueprint", metavar="FILE", type=Path, help="where has the cluster drifted from this?")

    saved = parser.add_argument_group("saved files, in place of a cluster")
    saved.add_argument("--nodes", metavar="FILE", help="from `kubectl get nodes -o json`; - is standard input")
    saved.add_argument("--slices", metavar="FILE", help="from `kubectl get slices.accelerator.gke.io -o json`")

    live = parser.add_argument_group("the cluster (default: the kubeconfig's current context)")
    add_deployment_flag(live)
    live.add_argument("--kubeconfig", metavar="FILE", help="default: KUBECONFIG, or ~/.kube/config")
    live.add_argument("--context", metavar="NAME", help="a context of the kubeconfig")
    live.add_argument("--project", help="the cluster's Google Cloud project")
    live.add_argument("--location", help="its region or zone")
    live.add_argument("--cluster", metavar="NAME", help="its name")
    add_overrides(parser, validation=False)


def run(arguments: argparse.Namespace) -> int:
    _check_usage(arguments)
    if arguments.deployment:
        arguments.project, arguments.location, arguments.cluster = deployed_whereabouts(arguments)
    questions = Questions(arguments.topology, arguments.num_slices or 1, arguments.job, arguments.namespace)
    compilation = expected = None
    if arguments.blueprint:
        # A blueprint that breaks a rule can still be the one that was deployed.
        compilation = compile_blueprint(
            arguments.blueprint, options_from(arguments)._replace(validation_level="IGNORE")
        )
        clusters = compilation.checked().clusters
        expected = choose_cluster(clusters, arguments.cluster)
        if len(clusters) > 1:  # --cluster may have been a module's id, which GKE does not know
            arguments.cluster = expected.name or arguments.cluster
    gc.disable()  # a large fleet is a million objects with no cycles, and scanning them doubles the time
    try:
        report = examine(_snapshot(arguments, expected), questions)
    finally:
        gc.enable()
    if compilation and expected:
        drift = compilation._replace(diagnostics=find_drift(expected, compilation.installations, report.snapshot))
        report = report._replace(drift=as_configured(drift, options_from(arguments)).diagnostics)
    as_json = arguments.format == "json"
    sys.stdout.write(json.render(report) if as_json else text.render(report, colour=use_colour(sys.stdout)))
    return 1 if report.says_no else 0


def _is_saved(arguments: argparse.Namespace) -> bool:
    return arguments.nodes is not None or arguments.slices is not None


def _check_usage(arguments: argparse.Namespace) -> None:
    if arguments.num_slices and not arguments.topology:
        raise UsageError("--num-slices needs --topology")
    if arguments.namespace and not arguments.job:
        raise UsageError("--namespace needs --job")
    if not arguments.blueprint and (arguments.deployment_file or arguments.vars or arguments.modules_dir):
        raise UsageError("--deployment-file, --vars and --modules-dir need --blueprint")
    if not _is_saved(arguments):
        return
    choosing = ("cluster",) if arguments.blueprint else ()  # it also picks one of a blueprint's clusters
    if flag := next(
        (flag for flag in (*_CONNECTION, "deployment") if getattr(arguments, flag) and flag not in choosing), None
    ):
        raise UsageError(
            f"--{flag} names a cluster, and --nodes and --slices stand in for one", help="give one or the other"
        )
    if arguments.topology and arguments.nodes is None:
        raise UsageError("--topology needs --nodes as well as --slices")
    if arguments.job and arguments.slices is None:
        raise UsageError("--job needs --slices as well as --nodes, or a live cluster")


def _snapshot(arguments: argparse.Namespace, expected: Cluster | None) -> Snapshot:
    if _is_saved(arguments):
        return read_saved(arguments.nodes, arguments.slices)

    from blueprint_compiler.doctor.live import read_live
    from blueprint_compiler.remote.cluster_access import connect

    connection = connect(**{flag: getattr(arguments, flag) for flag in _CONNECTION})
    by_default = not (arguments.context or arguments.cluster)
    if by_default and expected and expected.name and connection.name and connection.name.cluster != expected.name:
        raise UsageError(
            f'the current context is cluster "{connection.name.cluster}", not the blueprint\'s "{expected.name}"',
            help=f"pass --cluster {expected.name} --location {expected.location} --project {expected.project}",
        )
    namespace = arguments.namespace or connection.namespace or "default"
    return read_live(connection, job_namespace=namespace if arguments.job else None)


def _shape(written: str) -> Topology:
    if (shape := Topology.parse(written.strip().lower())) is None:
        raise argparse.ArgumentTypeError(f"{written!r} is not a shape such as 4x4x8")
    return shape


def _positive(written: str) -> int:
    if not written.isdecimal() or len(written) > 9 or int(written) < 1:
        raise argparse.ArgumentTypeError(f"{written!r} is not a whole number from 1 up")
    return int(written)
