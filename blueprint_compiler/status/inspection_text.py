"""The report of `bpc job inspect` for people. It is made from the redacted data alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from blueprint_compiler.diagnostics.document import Section, Table, as_text

from .redaction import MARK

_Row = Mapping[str, Any]
_JOBS = "name namespace status chips shape num_slices team priority waited_seconds position reason"
_QUOTAS = "name accelerator quota in_use borrowed waiting_chips"
_POOLS = "name machine_type capacity gke_status nodes exist healthy in_use idle"


def render(data: Mapping[str, Any]) -> str:
    doctor, about = data["doctor"], f"job {data['job']} in " if data["job"] else ""
    facts = [f"{key.replace('_', ' ')}: {value}" for key, value in data["cluster"].items() if value and key != "name"]
    pools = data["pools"] and [pool | pool["chips"] for pool in data["pools"]]
    sections = [
        Section(
            f"Report on {about}cluster {data['cluster']['name']}, by bpc {data['bpc']} at {data['time']}",
            [*facts, f"{MARK} stands for a variable's value, a command, or something that looked like a secret."],
        ),
        Section(
            "Doctor", [*doctor["text"], *([f"no verdict: {doctor['unanswered']}"] if doctor["unanswered"] else [])]
        ),
        Section("To look at", [each["message"] for each in data["concerns"]] or ["nothing in what could be read"]),
        _table("Jobs", data["jobs"], _JOBS),
        *([_table("Pods", data["pods"], "name phase node restarts detail")] if data["job"] else []),
        _table("Events", data["events"], "time type namespace object reason count message"),
        _table("Quota, in chips", data["teams"], _QUOTAS),
        Section("Queues", [line for queue in data["queues"] for line in _queue(queue)] or ["none was read"]),
        _table("Pools", pools, _POOLS),
        _table("Nodes", data["nodes"], "name pool machine_type version topology slice fault taints"),
        _table("Volumes", data["volumes"], "name namespace phase size storage_class storage source"),
        _table("Controllers", data["controllers"], "name state version namespace detail"),
        *map(_log, data["logs"]),
        Section("Not read", [f"{gap['kind']}: {gap['reason']}" for gap in data["unread"]] or ["nothing"]),
    ]
    return as_text(sections)


def _table(heading: str, rows: Sequence[_Row] | None, columns: str) -> Section:
    if not rows:
        return Section(heading, ["could not be read" if rows is None else "none"])
    keys = columns.split()
    return Section(heading, table=Table(keys, [[_cell(row[key]) for key in keys] for row in rows]))


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ",".join(value) or "-"
    return "-" if value is None else " ".join(str(value).split())


def _queue(queue: _Row) -> list[str]:
    title = f"{queue['kind']} {'/'.join(filter(None, (queue['namespace'], queue['name'])))}"
    facts = [{True: "active", False: f"not active ({queue['message']})", None: ""}[queue["active"]]]
    facts += (f"{queue[key]} {key}" for key in ("admitted", "pending") if queue[key] is not None)
    return [f"{title}: {', '.join(filter(None, facts))}".removesuffix(": "), *(f"  {x}" for x in queue["settings"])]


def _log(log: _Row) -> Section:
    heading = f"Log of {log['controller']}" + (f" ({log['source']})" if log["source"] else "")
    return Section(heading, [f"not read: {log['unread']}"] if log["unread"] else log["lines"] or ["empty"])
