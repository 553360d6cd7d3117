"""The flags that name a cluster, and connecting to it."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from blueprint_compiler.jobs import flag_values
from blueprint_compiler.jobs.saved_defaults import read_defaults

from ..flags import checked

if TYPE_CHECKING:
    from blueprint_compiler.compiler import Compilation
    from blueprint_compiler.fleet import Cluster
    from blueprint_compiler.jobs.submitted import Jobs
    from blueprint_compiler.remote.cluster_access import Connection


class Whereabouts(NamedTuple):
    """As much of a GKE cluster's project, location and name as is known."""

    project: str | None = None
    location: str | None = None
    cluster: str | None = None

    def overlaid(self, arguments: argparse.Namespace) -> Whereabouts:
        """With the flags that were given in place of these."""
        return Whereabouts(*(getattr(arguments, key) or value for key, value in self._asdict().items()))


def add_cluster_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cluster", "By default the one saved with `bpc job config`, else kubectl's.")
    add_deployment_flag(group)
    group.add_argument("-c", "--cluster", metavar="NAME", help="the GKE cluster")
    group.add_argument("-l", "--location", metavar="NAME", help="its region or zone")
    group.add_argument("-p", "--project", metavar="ID", help="its project")
    group.add_argument("--kubeconfig", metavar="FILE", help="use this kubeconfig")
    group.add_argument("--context", metavar="NAME", help="use this context of the kubeconfig")
    group.add_argument(
        "--gke-namespace",
        type=checked(flag_values.object_name),
        metavar="NAME",
        help="the namespace (default: detected)",
    )


def add_deployment_flag(group: argparse._ActionsContainer) -> None:
    group.add_argument("--deployment", type=Path, metavar="DIR", help="the cluster of this folder of `bpc build`'s")


def deployed_cluster(arguments: argparse.Namespace) -> tuple[Compilation, Cluster] | None:
    """What `--deployment` declares, with its installations. Among several clusters, `--cluster` chooses."""
    if not arguments.deployment:
        return None
    from blueprint_compiler.operations.built import built_cluster, with_installations

    compilation, cluster = built_cluster(arguments.deployment, arguments.cluster)
    return with_installations(compilation, arguments.deployment), cluster


def deployed_whereabouts(arguments: argparse.Namespace) -> Whereabouts:
    """The cluster of `--deployment`. The state is read only for a name that the blueprint does not settle."""
    from blueprint_compiler.operations.built import built_cluster

    cluster = built_cluster(arguments.deployment, arguments.cluster)[1]
    found = Whereabouts(arguments.project or cluster.project, arguments.location or cluster.location, cluster.name)
    if all(found):
        return found
    from blueprint_compiler.emit.runner import Terraform
    from blueprint_compiler.operations.deployed import Deployed

    terraform = Terraform(os.environ.get("BPC_TERRAFORM"), colour=False)
    return Whereabouts(*Deployed(arguments.deployment, terraform).require_place(cluster).name)


def whereabouts(arguments: argparse.Namespace, planned: Whereabouts | None = None) -> Whereabouts:
    """The flags, filled in from a deployment's or a blueprint's cluster, or else from what is saved."""
    if arguments.deployment:
        return deployed_whereabouts(arguments)
    if arguments.kubeconfig or arguments.context:
        planned = Whereabouts()
    elif planned is None:
        planned = Whereabouts(**{key: saved.value for key, saved in read_defaults().items() if key != "image"})
    return planned.overlaid(arguments)


def open_connection(arguments: argparse.Namespace, planned: Whereabouts | None = None) -> Connection:
    from blueprint_compiler.remote.cluster_access import connect

    return connect(
        kubeconfig=arguments.kubeconfig, context=arguments.context, **whereabouts(arguments, planned)._asdict()
    )


def open_jobs(arguments: argparse.Namespace, planned: Whereabouts | None = None) -> Jobs:
    from blueprint_compiler.jobs.submitted import Jobs

    return Jobs(open_connection(arguments, planned), arguments.gke_namespace)
