"""Show a cluster on one screen: its chips by pool and by team, its jobs, controllers and volumes, and what to look at.

It only reads, and shows what it could read. With --deployment it also shows what is declared and missing.
The exit status is 3 if the cluster could not be reached or a request failed, and otherwise 0.
"""

import argparse
import gc
import json
import sys

from blueprint_compiler.diagnostics.document import as_text

from .job.cluster_flags import add_cluster_flags, deployed_cluster, open_connection

EXAMPLE = "bpc status\nbpc status --deployment ironwood --format json"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("-a", "--all", action="store_true", help="every pool, team, job and volume, however many")
    add_cluster_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from blueprint_compiler.status.reading import read_cluster
    from blueprint_compiler.status.report import as_data, compare, summarise
    from blueprint_compiler.status.screen import sections

    declared = deployed_cluster(arguments)
    connection = open_connection(arguments)
    gc.disable()  # a large fleet is a million objects with no cycles, and scanning them doubles the time
    try:
        reading = read_cluster(connection, arguments.gke_namespace)
        report = summarise(reading, compare(reading, declared[1], declared[0].installations) if declared else None)
    finally:
        gc.enable()
    if arguments.format == "json":
        print(json.dumps(as_data(report), indent=2))
    else:
        sys.stdout.write(as_text(sections(report, whole=arguments.all)))
    sys.stdout.flush()
    reading.raise_failure()
    return 0
