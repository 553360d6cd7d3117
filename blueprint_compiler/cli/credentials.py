"""Give kubectl and `bpc job` a context for a deployment's cluster, and make it the current one.

Other contexts stay as they are. No secret is stored: the context has bpc turn your Google credentials into a
short-lived token whenever one is needed, so neither gcloud nor its plugin has to be installed.
"""

from __future__ import annotations

import argparse
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blueprint_compiler.diagnostics import EnvironmentFailure, UsageError
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.diagnostics.wording import command
from blueprint_compiler.operations.contexts import EXEC_VERSION, add_context, kubeconfig_file
from blueprint_compiler.remote.cluster_access import ClusterName, NoSuchCluster, describe_cluster, server_of
from blueprint_compiler.remote.google_session import GoogleSession

from .terminal import say

if TYPE_CHECKING:
    from blueprint_compiler.fleet import Cluster

EXAMPLE = """\
bpc credentials deployments/ironwood
bpc credentials deployments/ironwood --kubeconfig ironwood.kubeconfig"""

_UNKNOWN_LIFE = timedelta(minutes=5)  # for a token from the environment


def configure(parser: argparse.ArgumentParser) -> None:
    # kubectl runs `--token` for each of its commands, so the compiler is not loaded for these flags.
    parser.add_argument("folder", type=Path, nargs="?", metavar="DIR", help="a folder that `bpc build` wrote")
    parser.add_argument("-c", "--cluster", metavar="NAME", help="the cluster's name or module id, if there are several")
    parser.add_argument(
        "--kubeconfig", metavar="FILE", help="the file to change (default: KUBECONFIG or ~/.kube/config)"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument(
        "--terraform",
        default=os.environ.get("BPC_TERRAFORM"),
        metavar="PROGRAM",
        help="reads the state, if the blueprint or Google cannot say where the cluster is",
    )
    parser.add_argument("--token", action="store_true", help="print a short-lived token for kubectl, which runs this")


def run(arguments: argparse.Namespace) -> int:
    if arguments.token == bool(arguments.folder):
        raise UsageError("name a deployment folder, and leave --token to kubectl", help=EXAMPLE.splitlines()[0])
    if arguments.token:
        print(json.dumps(_exec_credential()))
        return 0
    from blueprint_compiler.jobs.saved_defaults import read_defaults
    from blueprint_compiler.operations.built import built_cluster

    cluster = built_cluster(arguments.folder, arguments.cluster)[1]
    name, description = _find(arguments, cluster)
    server, saved = server_of(name, description), read_defaults().get("cluster")
    namespace = cluster.namespace if cluster.namespace != "default" else None
    added = add_context(kubeconfig_file(arguments.kubeconfig), name, server, namespace)
    if arguments.format == "json":
        found = {"context": added.context, "kubeconfig": str(added.file), "previous_context": added.previous}
        print(json.dumps(found | name._asdict(), indent=2))
    else:
        print(printable(f"The current context of {added.file} is now {added.context}."))
    if added.previous:
        say(printable(f"To go back: {command('kubectl config use-context', added.previous)}"))
    if saved and saved.value != name.cluster:
        say(printable(f'note: `bpc job` still goes to "{saved.value}", which {saved.file} names; pass it --deployment'))
    return 0


def _find(arguments: argparse.Namespace, cluster: Cluster) -> tuple[ClusterName, dict[str, Any]]:
    """Ask GKE, which needs neither Terraform nor the right to read the state. Failing that, the state may know."""
    from blueprint_compiler.emit.runner import Terraform
    from blueprint_compiler.operations.deployed import Deployed

    def deployed() -> Deployed:
        return Deployed(arguments.folder, Terraform(arguments.terraform, colour=False, say=say))

    if cluster.project and cluster.location and cluster.name:
        name = ClusterName(cluster.project, cluster.location, cluster.name)
    else:
        name = deployed().require_place(cluster).name
    session = GoogleSession()
    session.access_token()  # without credentials the context would be of no use
    try:
        return name, describe_cluster(name, session)
    except NoSuchCluster as absence:
        if cluster.created:
            absence.help = f"run `{command('bpc deploy', str(arguments.folder))}` first"
        raise
    except EnvironmentFailure as failure:
        try:
            place = deployed().place(cluster)
        except EnvironmentFailure:
            place = None
        if place is None or place.description is None:
            raise
        say(printable(f"note: the address is from Terraform's state, since {failure.message}"))
        return place.name, place.description


def _exec_credential() -> dict[str, Any]:
    """See "client-go credential plugins" in Kubernetes' documentation."""
    session = GoogleSession()
    token = session.access_token()
    expiry = session.credentials.expiry or datetime.now(UTC) + _UNKNOWN_LIFE  # google-auth's is in UTC too
    status = {"token": token, "expirationTimestamp": expiry.strftime("%Y-%m-%dT%H:%M:%SZ")}
    return {"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status}
