"""The report of `bpc job inspect`, as data. It copies chosen fields and never an object, and is then redacted."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from blueprint_compiler.diagnostics import BpcError, InputError, UsageError, did_you_mean, listing
from blueprint_compiler.doctor import json as doctor_json
from blueprint_compiler.doctor import text as doctor_text
from blueprint_compiler.doctor.queues import checks_of, flavors_of
from blueprint_compiler.doctor.report import Questions, examine
from blueprint_compiler.doctor.snapshot import Unread
from blueprint_compiler.hardware import labels
from blueprint_compiler.jobs.listing import ListedJob
from blueprint_compiler.jobs.submitted import JOBSET_NAME_LABEL, Status
from blueprint_compiler.kube.events import time_of
from blueprint_compiler.kube.records import Record, condition, field, name_of, namespace_of, number, records, text
from blueprint_compiler.remote.kubernetes_api import EVENTS
from blueprint_compiler.remote.survey import Query, survey
from blueprint_compiler.version import __version__

from .controller_logs import read_logs
from .reading import Reading
from .redaction import private_values, redacted
from .report import as_data, summarise

_MOST_EVENTS = 200
_WITH_PODS = ("JobSet", "Workload", "Job", "Pod", "Deployment")
_FROM_STATUS = ("cluster", "time", "chips", "pools", "teams", "controllers", "volumes", "concerns", "unread")


def inspect(reading: Reading, name: str | None, namespace: str | None, tail: int) -> dict[str, Any]:
    """Of the whole cluster, or with `name` of one job and all that it depends on."""
    job = _find(reading, name, namespace) if name else None
    jobs = [job] if job else [each for each in reading.jobs if namespace in (None, each.namespace) and not name]
    pods = [pod for pod in reading.found.of("Pod") if job and _belongs(pod, job)]
    status = as_data(summarise(reading))
    data = {
        "bpc": __version__,
        "job": name,
        **{key: status[key] for key in _FROM_STATUS},
        "doctor": _doctor(reading, name, job.namespace if job else namespace),
        "jobs": None if status["jobs"] is None else [each.as_data() for each in jobs],
        "pods": [_pod(pod) for pod in pods] if job and not reading.found.is_unread("Pod") else None,
        "events": _events(reading, job, pods, namespace),
        "queues": list(_queues(reading)),
        "nodes": _nodes(reading),
        "logs": [log._asdict() for log in read_logs(reading, tail)],
    }
    values = {value for kind in _WITH_PODS for value in private_values(list(reading.found.of(kind)))}
    clean: dict[str, Any] = redacted(data, values, _names(reading))
    return clean


def _find(reading: Reading, name: str, namespace: str | None) -> ListedJob | None:
    """None if the jobs could not be read, in which case the rest of the report is still worth having."""
    near = [job for job in reading.jobs if namespace in (None, job.namespace)]
    found = [job for job in near if job.name == name]
    if len(namespaces := sorted({job.namespace for job in found})) > 1:
        raise UsageError(
            f'there is a job "{name}" in each of {listing(namespaces)}', help="choose with --gke-namespace"
        )
    if not found and not reading.found.is_unread("JobSet"):
        otherwise = "`bpc job list --all` shows the jobs" if reading.found.is_whole("JobSet") else "try --gke-namespace"
        help = did_you_mean(name, (job.name for job in near), otherwise)
        raise InputError(f'found no job "{name}" in cluster {reading.connection.label}', help=help)
    return found[-1] if found else None


def _belongs(item: Record, job: ListedJob) -> bool:
    """Whether it is the job itself, its Workload, or one of its Jobs or pods."""
    owners = (text(owner, "name") for owner in records(item, "metadata", "ownerReferences"))
    return namespace_of(item) == job.namespace and job.name in (
        name_of(item),
        text(item, "metadata", "labels", JOBSET_NAME_LABEL),
        *owners,
    )


def _names(reading: Reading) -> set[str]:
    """What the report is about. A variable that merely repeats one of these tells nothing more."""
    names = {reading.connection.label, *(reading.connection.name or ()), *Status}
    for items in reading.found.objects.values():
        names |= {word for item in items for word in (name_of(item), namespace_of(item))}
    for job in reading.jobs:
        names |= {job.name, *filter(None, (job.team, job.size.accelerator, job.size.compute_type, job.size.topology))}
    nodes = reading.snapshot.nodes
    return names | {node.pool for node in ([] if isinstance(nodes, Unread) else nodes)}


def _doctor(reading: Reading, name: str | None, namespace: str | None) -> dict[str, Any]:
    try:
        report, unanswered = examine(reading.snapshot, Questions(job=name, namespace=namespace)), None
    except BpcError as failure:
        report, unanswered = examine(reading.snapshot, Questions()), failure.message
    lines = doctor_text.render(report).splitlines()
    if not isinstance(report.layout, Unread) and not report.layout.cubes:
        lines.insert(0, "No node is provisioned for dynamic slicing. Unless one should be, ignore the prerequisites.")
    return {**json.loads(doctor_json.render(report)), "unanswered": unanswered, "text": lines}


def _pod(pod: Record) -> dict[str, Any]:
    """Of a container's end only the reason is kept, since its message is the program's own output."""
    containers = [*records(pod, "status", "initContainerStatuses"), *records(pod, "status", "containerStatuses")]
    troubles = [condition(pod, "PodScheduled").message, text(pod, "status", "reason")]
    for each in containers:
        ended = field(each, "state", "terminated") or field(each, "lastState", "terminated")
        said = [text(each, "state", "waiting", "reason")]
        said += [f"{text(ended, 'reason')}, exit code {number(ended, 'exitCode')}"] if ended else []
        troubles += (f"{text(each, 'name')}: {words}" for words in said if words)
    return {
        "name": name_of(pod),
        "phase": text(pod, "status", "phase"),
        "node": text(pod, "spec", "nodeName") or None,
        "restarts": sum(number(each, "restartCount") or 0 for each in containers),
        "detail": "; ".join(filter(None, troubles)) or None,
    }


def _events(
    reading: Reading, job: ListedJob | None, pods: Sequence[Record], namespace: str | None
) -> list[dict[str, Any]] | None:
    """The newest warnings; for one job, all the events of its own objects and the warnings of its nodes."""
    found = reading.found
    if found.is_unread("Event"):
        return None
    events = [event for event in found.of("Event") if job or namespace in (None, namespace_of(event))]
    if job:
        own = {text(item, "metadata", "uid") for kind in _WITH_PODS for item in found.of(kind) if _belongs(item, job)}
        hosts = {text(pod, "spec", "nodeName") for pod in pods}
        every = survey(reading.connection.api, {"Event": Query(EVENTS, namespace=job.namespace)}, None).of("Event")
        events = [
            *(event for event in every or events if text(event, "involvedObject", "uid") in own),
            *(event for event in events if _subject(event).removeprefix("Node/") in hosts),
        ]
    return [
        {
            "time": time_of(event).partition(".")[0].removesuffix("Z") + "Z" if time_of(event) else None,
            "type": text(event, "type"),
            "namespace": namespace_of(event),
            "object": _subject(event),
            "reason": text(event, "reason"),
            "count": number(event, "series", "count") or number(event, "count") or 1,
            "message": text(event, "message"),
        }
        for event in sorted(events, key=time_of)[-_MOST_EVENTS:]
    ]


def _subject(event: Record) -> str:
    return f"{text(event, 'involvedObject', 'kind')}/{text(event, 'involvedObject', 'name')}"


def _queues(reading: Reading) -> Iterator[dict[str, Any]]:
    for kind in ("ClusterQueue", "LocalQueue", "AdmissionCheck", "ResourceFlavor", "Topology"):
        for item in reading.found.of(kind):
            active = condition(item, "Active")
            yield {
                "kind": kind,
                "name": name_of(item),
                "namespace": namespace_of(item) or None,
                "active": active.holds if active.status else None,
                "message": None if active.holds else active.message or None,
                "pending": number(item, "status", "pendingWorkloads"),
                "admitted": number(item, "status", "admittedWorkloads"),
                "settings": list(_settings(item)),
            }


def _settings(item: Record) -> Iterator[str]:
    for key in ("clusterQueue", "cohortName", "cohort", "queueingStrategy", "controllerName", "topologyName"):
        if value := text(item, "spec", key):
            yield f"{key} {value}"
    yield from (f"check {name}" for name in sorted(checks_of(item)))
    yield from (f"selects {key}={value}" for key, value in (field(item, "spec", "nodeLabels") or {}).items())
    yield from (f"level {text(level, 'nodeLabel')}" for level in records(item, "spec", "levels"))
    for flavor in flavors_of(item):
        quotas = (f"{each.get('nominalQuota')} {text(each, 'name')}" for each in records(flavor, "resources"))
        yield f"flavor {text(flavor, 'name')} has {listing(quotas)}"


def _nodes(reading: Reading) -> list[dict[str, Any]] | None:
    if isinstance(nodes := reading.snapshot.nodes, Unread):
        return None
    return [
        {
            "name": node.name,
            "pool": node.pool or None,
            "machine_type": node.labels.get(labels.INSTANCE_TYPE),
            "version": text(item, "status", "nodeInfo", "kubeletVersion") or None,
            "topology": node.labels.get(labels.TPU_TOPOLOGY),
            "slice": node.labels.get(labels.SLICE),
            "fault": node.trouble or None,
            "taints": [text(taint, "key") for taint in records(item, "spec", "taints")],
        }
        for node, item in zip(nodes, reading.found.of("Node"), strict=True)
    ]
