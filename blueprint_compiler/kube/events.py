"""The Events in which controllers say that they could not create or start a job's pods."""

from collections.abc import Iterable

from .records import Record, field, name_of, namespace_of, text

WARNINGS = "type=Warning"  # as a field selector
REFUSED = ("JobCreationFailed", "FailedCreate")  # by JobSet of a Job, and by Kubernetes of a pod
STUCK = ("FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")


def newest_warning(events: Iterable[Record], reasons: tuple[str, ...], subjects: Iterable[Record]) -> str | None:
    """As `Job train-0: MESSAGE`. Events outlive their objects, so they are matched by uid."""
    by_uid = {text(subject, "metadata", "uid"): subject for subject in subjects}
    found = [
        event for event in events if event.get("reason") in reasons and text(event, "involvedObject", "uid") in by_uid
    ]
    if not found:
        return None
    event = max(found, key=time_of)
    subject = by_uid[text(event, "involvedObject", "uid")]
    return f"{text(event, 'involvedObject', 'kind')} {name_of(subject)}: {text(event, 'message')}"


def jobs_of(jobset: Record, jobs: Iterable[Record]) -> list[Record]:
    """The Jobs that a JobSet has made."""
    uid = text(jobset, "metadata", "uid")
    return [
        job
        for job in jobs
        if namespace_of(job) == namespace_of(jobset) and field(job, "metadata", "ownerReferences", 0, "uid") == uid
    ]


def refusal_of_pods(job: Record, jobs: Iterable[Record], events: Iterable[Record]) -> str | None:
    """Why a running JobSet or Job lacks Jobs or pods. Once they exist, an old refusal no longer counts."""
    if job.get("kind") == "JobSet":
        children = jobs_of(job, jobs)
        wanted = sum(part.get("replicas", 1) for part in field(job, "spec", "replicatedJobs") or ())
        short = [job] if len(children) < wanted else []
    else:
        children, short = [job], []
    short += (child for child in children if not any(field(child, "status", key) for key in ("active", "succeeded")))
    return newest_warning(events, REFUSED, short)


def time_of(event: Record) -> str:
    return text(event, "series", "lastObservedTime") or text(event, "lastTimestamp") or text(event, "eventTime")
