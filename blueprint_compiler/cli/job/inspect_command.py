"""Write one report for a support ticket: doctor's verdict, then jobs, events, queues, nodes and the controllers' logs.

It only reads, and never reads a Secret. Variables' values, commands and whatever looks like a token are left out.
The exit status is 3 if the cluster could not be reached or a request failed; the report then has what was read.
"""

import argparse
import json
import sys
from pathlib import Path

from blueprint_compiler.jobs import flag_values

from ..flags import checked
from ..terminal import deliver, say
from .cluster_flags import add_cluster_flags, open_connection
from .gcluster_flags import add_skip_prereqs, refuse_flags

EXAMPLE = "bpc job inspect --name train -o ticket.txt"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-n", "--name", help="report on this job (default: all of them)")
    add("-o", "--output", type=Path, metavar="FILE", help="write the report here (default: stdout)")
    add("-s", "--show", action="store_true", help="print it as well")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    lines = checked(flag_values.whole_number)
    add("--tail", type=lines, default=200, metavar="N", help="lines of each controller's log (default: 200)")
    add_cluster_flags(parser)
    add_skip_prereqs(parser)
    refuse_flags(parser, "--filter", instead="leave it out; --name narrows the report to one job")


def run(arguments: argparse.Namespace) -> int:
    from blueprint_compiler.status.inspection import inspect
    from blueprint_compiler.status.inspection_text import render
    from blueprint_compiler.status.reading import read_cluster

    reading = read_cluster(open_connection(arguments), arguments.gke_namespace, for_a_job=True)
    data = inspect(reading, arguments.name, arguments.gke_namespace, arguments.tail)
    report = json.dumps(data, indent=2) + "\n" if arguments.format == "json" else render(data)
    deliver(report, arguments.output, [Path(arguments.kubeconfig)] if arguments.kubeconfig else [])
    if arguments.output and str(arguments.output) not in ("-", "/dev/stdout"):
        sys.stdout.write(report if arguments.show else "")
        say(f"wrote {arguments.output}; read it before you send it")
    sys.stdout.flush()
    reading.raise_failure()
    return 0
