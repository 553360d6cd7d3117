"""Delete a job, whether it is waiting, running or finished. Its pods go with it.

So do the volume and claim of a mount with profile=, unless another job uses them. The bucket is not touched.
"""

import argparse

from blueprint_compiler.diagnostics import EnvironmentFailure

from ..terminal import say
from .cluster_flags import add_cluster_flags, open_jobs
from .gcluster_flags import add_skip_prereqs

EXAMPLE = "bpc job cancel train"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the job")
    add_cluster_flags(parser)
    add_skip_prereqs(parser)


def run(arguments: argparse.Namespace) -> int:
    from blueprint_compiler.jobs.profile_volumes import remove_volumes

    jobs = open_jobs(arguments)
    job = jobs.named(arguments.name)
    jobs.delete(job)
    print(f"cancelled {arguments.name} in namespace {job['metadata']['namespace']} of cluster {jobs.cluster}")
    try:
        for name in remove_volumes(jobs.api, job):
            print(f"removed the volume and claim {name}")
    except EnvironmentFailure as failure:
        say(f"warning: the volumes of its mounts may be left: {failure.message}")
    return 0
