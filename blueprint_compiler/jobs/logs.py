"""The output of a job's containers, from any number of pods at once."""

from __future__ import annotations

import queue
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure, InputError
from blueprint_compiler.remote.kubernetes_api import Object

from . import submitted
from .submitted import Jobs

MOST_PODS_BY_DEFAULT = 5
_BUFFERED_LINES = 10_000


class Line(NamedTuple):
    origin: str | None  # POD/CONTAINER; None if there is only one
    text: str


class _Stream(NamedTuple):
    pod: Object
    container: str
    restarts: int

    @property
    def origin(self) -> str:
        return f"{self.pod['metadata']['name']}/{self.container}"

    @property
    def key(self) -> tuple[str, str, int]:
        return self.pod["metadata"]["uid"], self.container, self.restarts


class LogReader:
    def __init__(
        self, jobs: Jobs, job: Object, *, main_only: bool | None, tail: int | None, remark: Callable[[str], None]
    ) -> None:
        """With `main_only` None, the number of pods decides."""
        self._jobs = jobs
        self._job = job
        self._main_only = main_only
        self._one_container = main_only is True
        self._tail = tail
        self._remark = remark
        self.failures = 0

    def read(self) -> Iterator[Line]:
        """What has been written so far, one container after another."""
        pods = self._pods()
        streams = _started(pods)
        if not streams:
            raise self._nothing_to_read(self._jobs.states([self._job])[0])
        for stream in streams:
            yield from self._lines(stream, _has_several(pods), follow=False)

    def follow(self) -> Iterator[Line]:
        """Lines as they are written, until no container is running or about to. New pods are picked up."""
        lines: queue.Queue[Line | None] = queue.Queue(_BUFFERED_LINES)  # None marks the end of a stream
        seen: set[tuple[str, str, int]] = set()
        running, next_look = 0, 0.0
        self._wait_for_start()
        while True:
            if not running or time.monotonic() >= next_look:
                pods, next_look = self._pods(), time.monotonic() + 5 * submitted.POLL_SECONDS
                for stream in _started(pods):
                    if stream.key not in seen:
                        seen.add(stream.key)
                        running += 1
                        threading.Thread(
                            target=self._pump, args=(stream, _has_several(pods), lines), daemon=True
                        ).start()
                if not running and not any(pod.get("status", {}).get("phase") == "Pending" for pod in pods):
                    return
            try:
                line = lines.get(timeout=submitted.POLL_SECONDS)
            except queue.Empty:
                continue
            if line is None:
                running -= 1
            else:
                yield line

    def _wait_for_start(self) -> None:
        last = None
        while not _started(self._pods()):
            current = self._jobs.refreshed(self._job)
            if current is None:
                raise InputError("the job was deleted before it wrote anything")
            state = self._jobs.states([current])[0]
            if state.is_final:
                raise self._nothing_to_read(state)
            if state != last:
                self._remark(f"waiting for the job to start; it is {state}")
                last = state
            time.sleep(submitted.POLL_SECONDS)

    def _nothing_to_read(self, state: submitted.State) -> InputError:
        help = (
            "its pods are gone; Cloud Logging may have their output" if state.is_final else "-f waits for it to start"
        )
        return InputError(f'job "{self._job["metadata"]["name"]}" has no logs; it is {state}', help=help)

    def _pods(self) -> list[Object]:
        order = [part["name"] for part in self._job["spec"]["replicatedJobs"]]
        pods = sorted(self._jobs.pods(self._job), key=lambda pod: _rank(pod, order))
        if self._main_only is None and len(pods) > MOST_PODS_BY_DEFAULT:
            self._main_only = True
            self._remark(f"showing the first of {len(pods)} pods; --all-pods shows them all")
        # Retries of the first pod share its rank.
        pods = [pod for pod in pods if not self._main_only or _rank(pod, order)[:3] == _rank(pods[0], order)[:3]]
        return [_with_main_container(pod) for pod in pods] if self._one_container else pods

    def _pump(self, stream: _Stream, labelled: bool, lines: queue.Queue[Line | None]) -> None:
        try:
            for line in self._lines(stream, labelled, follow=True):
                lines.put(line)
        finally:
            lines.put(None)

    def _lines(self, stream: _Stream, labelled: bool, *, follow: bool) -> Iterator[Line]:
        try:
            for text in self._jobs.api.log_lines(stream.pod, stream.container, follow=follow, tail=self._tail):
                yield Line(stream.origin if labelled else None, text)
        except EnvironmentFailure as failure:
            self.failures += 1  # one lost node must not hide the other pods' output
            self._remark(f"cannot read {stream.origin}: {failure.message}")


def _rank(pod: Object, order: Sequence[str]) -> tuple[int, int, int, str, str]:
    metadata = pod["metadata"]
    tags = {**metadata.get("annotations", {}), **metadata.get("labels", {})}
    part = tags.get("jobset.sigs.k8s.io/replicatedjob-name")
    indexes = [
        tags.get(key, "") for key in ("jobset.sigs.k8s.io/job-index", "batch.kubernetes.io/job-completion-index")
    ]
    job, rank = (int(index) if re.fullmatch("[0-9]{1,9}", index) else 0 for index in indexes)
    return (
        order.index(part) if part in order else len(order),
        job,
        rank,
        metadata["creationTimestamp"],
        metadata["name"],
    )


def _with_main_container(pod: Object) -> Object:
    """The pod without its other containers. The main one is that which kubectl would choose, but for a sidecar."""
    names = [each["name"] for each in pod["spec"]["containers"]]
    chosen = pod["metadata"].get("annotations", {}).get("kubectl.kubernetes.io/default-container")
    main = chosen if chosen in names else next((name for name in names if not name.endswith("-sidecar")), names[0])
    status = pod.get("status", {})
    own = [each for each in status.get("containerStatuses", ()) if each["name"] == main]
    return pod | {
        "spec": {"containers": [{"name": main}]},
        "status": status | {"initContainerStatuses": [], "containerStatuses": own},
    }


def _has_several(pods: Sequence[Object]) -> bool:
    return sum(len(pod["spec"]["containers"]) + len(pod["spec"].get("initContainers", ())) for pod in pods) > 1


def _started(pods: Sequence[Object]) -> list[_Stream]:
    found = []
    for pod in pods:
        status = pod.get("status", {})
        for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
            if container.get("state", {}).keys() & {"running", "terminated"} or container.get("lastState"):
                found.append(_Stream(pod, container["name"], container.get("restartCount", 0)))
    return found
