"""What a job in a cluster asks for, in the words of `bpc job submit`."""

from functools import cache
from typing import NamedTuple

from blueprint_compiler.hardware import Catalog, Topology, labels
from blueprint_compiler.kube.chips import chips_of
from blueprint_compiler.kube.records import Record, field, number, records, text

from .request import MACHINE_ANNOTATION


class Size(NamedTuple):
    chips: int = 0  # TPU chips or GPUs, over all its pods
    device: str | None = None
    accelerator: str | None = None
    compute_type: str | None = None
    topology: str | None = None  # of each TPU slice
    slices: int = 1
    nodes: int | None = None  # in each slice, without TPUs


class _Part(NamedTuple):
    template: object
    replicas: int
    pods: int  # in each replica


def size_of(job: Record) -> Size:
    """Of a JobSet or a Workload. Its shape is that of its part with the most chips."""
    parts = [(part, *chips_of(field(part.template, "spec"))) for part in _parts(job)]
    if not parts:
        return Size()
    main, device, each = max(parts, key=lambda found: found[0].replicas * found[0].pods * found[2])
    chips = sum(part.replicas * part.pods * amount for part, _, amount in parts)
    selector = field(main.template, "spec", "nodeSelector")
    accelerator = (text(selector, labels.ACCELERATOR_LABEL[device]) or None) if device else None
    machine = text(selector, labels.INSTANCE_TYPE) or text(job, "metadata", "annotations", MACHINE_ANNOTATION)
    if device != labels.TPU_RESOURCE:
        compute_type = machine or (accelerator and _gpu_shorthand(accelerator, each))
        return Size(chips, device, accelerator, compute_type, None, main.replicas, main.pods)
    shape = Topology.parse(
        text(main.template, "metadata", "annotations", labels.GKE + "gke-tpu-slice-topology")
        or text(selector, labels.TPU_TOPOLOGY)
    )
    slices = max(1, chips // shape.chips) if shape else main.replicas
    return Size(chips, device, accelerator, machine or accelerator, str(shape) if shape else None, slices)


def _parts(job: Record) -> list[_Part]:
    parts = [_Part(pods.get("template"), 1, _count(pods, "count")) for pods in records(job, "spec", "podSets")]
    for part in records(job, "spec", "replicatedJobs"):
        spec = field(part, "template", "spec")
        at_once = _count(spec, "parallelism")
        pods = min(at_once, _count(spec, "completions", at_once))
        parts.append(_Part(field(spec, "template"), _count(part, "replicas"), pods))
    return parts


def _count(record: object, key: str, default: int = 1) -> int:
    return default if (found := number(record, key)) is None else found


@cache
def _gpu_shorthand(accelerator: str, gpus: int) -> str:
    alike = (each for each in Catalog().accelerator_machines() if (each.accelerator, each.count) == (accelerator, gpus))
    return next((machine.shorthand for machine in alike if machine.shorthand), accelerator)
