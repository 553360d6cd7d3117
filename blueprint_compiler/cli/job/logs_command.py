"""Print the output of a job's containers. Of a job with more than five pods, only the first pod's by default."""

import argparse

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.jobs import flag_values

from ..flags import checked
from ..terminal import say
from .cluster_flags import add_cluster_flags, open_jobs
from .gcluster_flags import add_skip_prereqs

EXAMPLE = "bpc job logs train --follow --all-pods"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the job")
    parser.add_argument("-f", "--follow", action="store_true", help="wait for it to start, and print until it ends")
    parser.add_argument(
        "--tail", type=checked(flag_values.whole_number), metavar="N", help="only the last N lines of each container"
    )
    pods = parser.add_mutually_exclusive_group()
    pods.add_argument("--main-only", action="store_const", const=True, help="only the first pod's main container")
    pods.add_argument("--all-pods", action="store_const", const=False, dest="main_only", help="every pod")
    add_cluster_flags(parser)
    add_skip_prereqs(parser)


def run(arguments: argparse.Namespace) -> int:
    from blueprint_compiler.jobs.logs import LogReader

    jobs = open_jobs(arguments)
    reader = LogReader(jobs, jobs.named(arguments.name), main_only=arguments.main_only, tail=arguments.tail, remark=say)
    for origin, text in reader.follow() if arguments.follow else reader.read():
        print(f"[{origin}] {text}" if origin else text, flush=arguments.follow)
    return EnvironmentFailure.status if reader.failures else 0
