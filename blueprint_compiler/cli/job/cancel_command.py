"""Delete a job, whether it is waiting, running or finished. Its pods go with it."""

import argparse

from .cluster_flags import add_cluster_flags, open_jobs

EXAMPLE = "bpc job cancel train"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the job")
    add_cluster_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    jobs = open_jobs(arguments)
    job = jobs.named(arguments.name)
    jobs.delete(job)
    print(f"cancelled {arguments.name} in namespace {job['metadata']['namespace']} of cluster {jobs.cluster}")
    return 0
