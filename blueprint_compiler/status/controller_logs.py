"""The last lines that Kueue, JobSet and the slice controller have written."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.doctor.queues import find_controller
from blueprint_compiler.kube.records import name_of, namespace_of, records, text, text_map
from blueprint_compiler.remote.background import start
from blueprint_compiler.remote.kubernetes_api import KubernetesApi, Object

from .controllers import COMPONENTS
from .reading import Reading

_SECONDS = 15  # for each container. A node that has been lost never answers


class ControllerLog(NamedTuple):
    controller: str
    source: str | None  # NAMESPACE/POD/CONTAINER
    lines: Sequence[str]
    unread: str | None = None  # why there are no lines


def read_logs(reading: Reading, tail: int) -> list[ControllerLog]:
    logs, pending = [], []
    for component, (title, _) in COMPONENTS.items():
        pods = list(_pods(reading, component))
        if not pods:
            hidden = not (reading.found.is_whole("Deployment") and reading.found.is_whole("Pod"))
            logs.append(ControllerLog(title, None, (), "its pods could not be listed" if hidden else "found no pod"))
        for pod in pods:
            for container in (text(each, "name") for each in records(pod, "spec", "containers")):
                source = f"{namespace_of(pod)}/{name_of(pod)}/{container}"
                pending.append((title, source, start(partial(_lines, reading.connection.api, pod, container, tail))))
    for title, source, lines in pending:
        try:
            logs.append(ControllerLog(title, source, lines.result(_SECONDS)))
        except TimeoutError:
            logs.append(ControllerLog(title, source, (), "its node did not answer in time"))
        except EnvironmentFailure as failure:
            logs.append(ControllerLog(title, source, (), failure.message))
    return sorted(logs, key=lambda log: log.controller)


def _pods(reading: Reading, component: str) -> Iterator[Object]:
    for deployment in reading.found.of("Deployment"):
        if find_controller([deployment], component):
            wanted = text_map(deployment, "spec", "selector", "matchLabels").items()
            for pod in reading.found.of("Pod"):
                is_near = namespace_of(pod) == namespace_of(deployment)
                if wanted and is_near and wanted <= text_map(pod, "metadata", "labels").items():
                    yield pod


def _lines(api: KubernetesApi, pod: Object, container: str, tail: int) -> list[str]:
    return list(api.log_lines(pod, container, follow=False, tail=tail))
