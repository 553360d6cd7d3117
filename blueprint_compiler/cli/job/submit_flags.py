"""The flags of `bpc job submit`, which are gcluster's, and the request that they add up to."""

from __future__ import annotations

import argparse
from pathlib import Path

from blueprint_compiler.diagnostics import UsageError
from blueprint_compiler.jobs import flag_values as values
from blueprint_compiler.jobs.mounts import Mount, check_distinct, checkpoint_mount, read_mount
from blueprint_compiler.jobs.request import PROXY_IMAGE, SERVER_IMAGE, Pathways, PathwaysPart, Request
from blueprint_compiler.jobs.saved_defaults import read_defaults

from ..flags import checked
from .gcluster_flags import refuse_flags

# Names that JobSet derives must fit in 63 characters. With Pathways the longest is NAME-pathways-head-0-0.NAME.
_LONGEST_NAME, _LONGEST_PATHWAYS_NAME = 28, 22
_RESILIENT_RESTARTS = 4000
_PARTS = {"server": "resource manager", "proxy": "proxy", "worker": "workers"}

_text, _image, _name = checked(values.text), checked(values.image), checked(values.object_name)
_whole, _positive, _duration = checked(values.whole_number), checked(values.positive_number), checked(values.duration)
_variable, _label = checked(values.variable), checked(values.label_value)


def add_request_flags(parser: argparse.ArgumentParser) -> None:
    _add_workload(parser.add_argument_group("workload"))
    _add_image(parser.add_argument_group("image", "Give --image, save a default, or give both of the next two."))
    _add_hardware(parser.add_argument_group("hardware"))
    _add_lifetime(parser.add_argument_group("queueing and restarts"))
    _add_pathways(parser.add_argument_group("Pathways"))
    shared_service = "--pathways-deploy-sps", "--pathways-run-sps-workload"
    refuse_flags(parser, *shared_service, instead="--pathways-headless starts a Pathways cluster to connect to")
    collector = "--enable-ml-diagnostics", "--ml-diagnostics-image", "--ml-diagnostics-telemetry-port"
    refuse_flags(parser, *collector, instead="add the sidecar to a template from `bpc job gke-template-extract`")


def _add_workload(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("-n", "--name", required=True, type=checked(values.job_name), help="at most 28 characters; 22 with --pathways")
    add("-e", "--command", type=_text, metavar="TEXT", help="what /bin/bash -c runs in each pod")
    add("--env", action="append", default=[], type=_variable, metavar="KEY=VALUE", help="repeatable")
    add(
        "--mount",
        action="append",
        default=[],
        type=checked(lambda text: read_mount(values.text(text))),
        metavar="SOURCE:DEST[:ro|rw]",
        help="gs://BUCKET[/DIR], filestore://INSTANCE/SHARE, a claim or a host path; read-only by default; repeatable. "
        "A bucket takes more: 'gs://BUCKET;DEST;rw;profile=training;options=...;attributes=KEY=VALUE'",
    )
    add(
        "--service-account",
        type=_name,
        metavar="NAME",
        help="a Kubernetes service account (default: the one bound to a Google account)",
    )
    add(
        "--host-network",
        action=argparse.BooleanOptionalAction,
        help="use the nodes' network, and so their Google account (default: with accelerators and no service account)",
    )
    add("--verbose", action="store_true", help="turn on the TPU runtime's or NCCL's debug logs")
    add("--gke-mtc-enabled", action="store_true", help="multi-tier checkpointing")
    add("--gke-mtc-ramdisk-dir", type=_text, metavar="DIR", help="where its RAM disk is mounted")
    add("--gke-custom-templates-path", type=Path, metavar="DIR", help="templates from `bpc job gke-template-extract`")


def _add_image(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("-i", "--image", type=_image, help="a ready-made image")
    add("-B", "--base-image", type=_image, metavar="IMAGE", help="build on this, and push to $GCLUSTER_IMAGE_REPO")
    add("-b", "--build-context", type=Path, metavar="DIR", help="the files to add to it, under /")
    add("-f", "--platform", type=checked(values.platform), metavar="OS/ARCH", help="default: that of the machine type")
    add(
        "--image-pull-secret",
        type=checked(values.object_names),
        default=(),
        metavar="NAME,...",
        help="secrets to pull with",
    )


def _add_hardware(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--compute-type", required=True, metavar="TYPE", help="a machine type, v6e-16, l4-1, tpu-v7x-slice and so on")
    add("--topology", metavar="SHAPE", help="the shape of each TPU slice, such as 4x4x8")
    add("--num-slices", type=_positive, default=1, metavar="N", help="slices, or groups of nodes (default: 1)")
    add("--num-nodes", type=_positive, metavar="N", help="GPU or CPU nodes in each group (default: 1)")
    add(
        "--cpu",
        type=checked(values.amount),
        metavar="CORES",
        help="for each pod of a CPU job (default: most of a node)",
    )
    add("--memory", type=checked(values.amount), metavar="SIZE", help="for each pod of a CPU job, such as 16Gi")
    add(
        "--node-constraint",
        action="append",
        default=[],
        type=checked(values.constraints),
        metavar="LABEL=VALUE,...",
        help="node labels to require; A|B allows either",
    )
    add(
        "--placement-policy",
        type=_label,
        metavar="NAME",
        help="select nodes made from this policy (default: found, if needed)",
    )
    add(
        "--gke-nap-provisioning",
        type=str.lower,
        choices=("on-demand", "spot", "reservation"),
        help="how auto-provisioning buys the nodes",
    )
    add(
        "--gke-nap-reservation",
        type=checked(values.reservation),
        metavar="NAME",
        help="or projects/PROJECT/reservations/NAME",
    )
    add("--gke-scheduler", type=_text, metavar="NAME", help="a scheduler other than the default")
    add("--gke-disable-parallel-containers", action="store_true", help="one container on each TPU 7x host, not two")
    add("--cpu-affinity", metavar="POLICY", help="accepted, as by gcluster, with no effect")


def _add_lifetime(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("-q", "--queue", type=_name, metavar="NAME", help="the LocalQueue (default: the only one)")
    add("--team", type=_name, metavar="NAME", help="submit to this team's namespace and queue")
    add("--max-run-time", type=_duration, metavar="TIME", help="have Kueue stop it then (default: its team's cap)")
    add(
        "--priority",
        type=lambda text: _name(text.lower()),
        metavar="CLASS",
        help="very-low, low, medium, high or very-high (default: medium, if the cluster has it)",
    )
    add(
        "--restarts", type=_whole, default=1, metavar="N", help="restarts of the whole job after a failure (default: 1)"
    )
    add(
        "--restart-on-exit-codes",
        type=checked(values.exit_codes),
        default=(),
        metavar="CODE,...",
        help="restart only on these",
    )
    add("--grace-period", type=_duration, default="30s", metavar="TIME", help="from SIGTERM to SIGKILL (default: 30s)")
    add(
        "--gke-ttl-after-finished",
        type=_duration,
        default="1h",
        metavar="TIME",
        help="keep a finished job this long (default: 1h)",
    )


def _add_pathways(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add(
        "--pathways",
        action="store_true",
        help="run a resource manager, a proxy and workers, and the command beside the proxy",
    )
    add(
        "--pathways-gcs-location",
        type=checked(values.bucket_path),
        metavar="gs://BUCKET/PATH",
        help="scratch space; required",
    )
    add("--pathways-headless", action="store_true", default=None, help="run no command; connect through port 29000")
    add("--pathways-head-np", type=_label, metavar="POOL", help="the head's node pool (default: cpu-np)")
    add("--pathways-elastic-slices", type=_whole, metavar="N", help="slices that may be missing while the job goes on")
    add(
        "--pathways-max-slice-restarts",
        type=_whole,
        metavar="N",
        help="of each worker (default: 0; 4000 if elastic or headless)",
    )
    add("--pathways-server-image", type=_image, metavar="IMAGE", help="of the resource manager")
    add("--pathways-proxy-server-image", type=_image, metavar="IMAGE", help="of the proxy")
    add(
        "--pathways-worker-image", type=_image, metavar="IMAGE", help="of the workers (default: the resource manager's)"
    )
    add("--pathways-colocated-python-sidecar-image", type=_image, metavar="IMAGE", help="adds a sidecar to each worker")
    for part, title in _PARTS.items():
        add(f"--pathways-{part}-args", type=_text, metavar="ARGS", help=f"more arguments for the {title}")
        add(f"--pathways-{part}-env", action="append", type=_variable, metavar="KEY=VALUE", help=f"for the {title}")


def read_request(arguments: argparse.Namespace) -> Request:
    pathways = _pathways(arguments)
    longest = _LONGEST_PATHWAYS_NAME if pathways else _LONGEST_NAME
    if len(arguments.name) > longest:
        condition = " with --pathways" if pathways else ""
        raise UsageError(f"--name has {len(arguments.name)} characters, and may have at most {longest}{condition}")
    if (arguments.gke_nap_provisioning == "reservation") != bool(arguments.gke_nap_reservation):
        raise UsageError("--gke-nap-provisioning reservation and --gke-nap-reservation need each other")
    if arguments.gke_nap_provisioning and arguments.gke_scheduler == "gke.io/tpu-provisioning-request":
        raise UsageError(f"--gke-nap-provisioning does not go with the scheduler {arguments.gke_scheduler}")
    headless = bool(pathways and pathways.headless)
    if not headless and not (arguments.command or "").strip():
        raise UsageError("--command is required, except with --pathways-headless")
    mounts = (*arguments.mount, *_checkpointing(arguments))
    check_distinct(mounts)
    return Request(
        name=arguments.name,
        compute_type=arguments.compute_type,
        command=None if headless else arguments.command,
        image=None if headless else _ready_made_image(arguments),
        topology=arguments.topology,
        slices=arguments.num_slices,
        nodes=arguments.num_nodes,
        resources={name: amount for name in ("cpu", "memory") if (amount := getattr(arguments, name))},
        queue=arguments.queue,
        namespace=arguments.gke_namespace,
        team=arguments.team,
        priority=arguments.priority,
        max_run_seconds=arguments.max_run_time,
        env=dict(sorted(dict(arguments.env).items())),
        mounts=mounts,
        constraints={key: allowed for each in arguments.node_constraint for key, allowed in each.items()},
        placement_policy=arguments.placement_policy,
        provisioning=arguments.gke_nap_provisioning,
        reservation=arguments.gke_nap_reservation,
        restarts=arguments.restarts,
        restart_codes=arguments.restart_on_exit_codes,
        ttl_seconds=arguments.gke_ttl_after_finished,
        grace_seconds=arguments.grace_period,
        service_account=arguments.service_account,
        host_network=arguments.host_network,
        pull_secrets=arguments.image_pull_secret,
        scheduler=arguments.gke_scheduler,
        parallel_containers=not arguments.gke_disable_parallel_containers,
        verbose=arguments.verbose,
        pathways=pathways,
    )


def _ready_made_image(arguments: argparse.Namespace) -> str | None:
    """None if one is to be built."""
    if arguments.image and (arguments.base_image or arguments.build_context):
        raise UsageError("--image does not go with --base-image or --build-context")
    if bool(arguments.base_image) != bool(arguments.build_context):
        raise UsageError("--base-image and --build-context need each other")
    if arguments.image or arguments.base_image:
        return str(arguments.image) if arguments.image else None
    if saved := read_defaults().get("image"):
        return saved.value
    help = "pass --image, or --base-image with --build-context, or save one with `bpc job config set image IMAGE`"
    raise UsageError("the job has no image", help=help)


def _checkpointing(arguments: argparse.Namespace) -> list[Mount]:
    if arguments.gke_mtc_enabled != bool(arguments.gke_mtc_ramdisk_dir):
        raise UsageError("--gke-mtc-enabled and --gke-mtc-ramdisk-dir need each other")
    try:
        return [checkpoint_mount(arguments.gke_mtc_ramdisk_dir)] if arguments.gke_mtc_enabled else []
    except ValueError as fault:
        raise UsageError(f"--gke-mtc-ramdisk-dir: {fault}") from None


def _pathways(arguments: argparse.Namespace) -> Pathways | None:
    given = {
        key.removeprefix("pathways_"): value for key, value in vars(arguments).items() if key.startswith("pathways_")
    }
    if not arguments.pathways:
        if stray := next((key for key, value in given.items() if value is not None), None):
            raise UsageError(f"--pathways-{stray.replace('_', '-')} needs --pathways")
        return None
    if not given["gcs_location"]:
        raise UsageError("--pathways needs --pathways-gcs-location gs://BUCKET/PATH")
    elastic, restarts = given["elastic_slices"] or 0, given["max_slice_restarts"]
    if elastic > arguments.num_slices:
        raise UsageError(f"--pathways-elastic-slices is {elastic}, but --num-slices is {arguments.num_slices}")
    if restarts is None:
        restarts = _RESILIENT_RESTARTS if elastic or given["headless"] else 0
    server = given["server_image"] or SERVER_IMAGE
    images = {
        "server": server,
        "proxy": given["proxy_server_image"] or PROXY_IMAGE,
        "worker": given["worker_image"] or server,
    }
    parts = {
        part: PathwaysPart(images[part], tuple((given[f"{part}_args"] or "").split()), dict(given[f"{part}_env"] or ()))
        for part in _PARTS
    }
    return Pathways(
        gcs_location=given["gcs_location"],
        headless=bool(given["headless"]),
        head_pool=given["head_np"],
        sidecar_image=given["colocated_python_sidecar_image"],
        elastic_slices=elastic,
        max_slice_restarts=restarts,
        **parts,
    )
