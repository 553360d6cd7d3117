"""The TPU chips and GPUs that a pod asks for."""

from .records import field, number, quantity, records

DEVICES = ("google.com/tpu", "nvidia.com/gpu")


def chips_of(pod_spec: object) -> tuple[str | None, int]:
    """The device and how many of it, counted as the scheduler does; None and 0 for a pod that asks for neither."""
    early = records(pod_spec, "initContainers")
    lasting = [*records(pod_spec, "containers"), *(each for each in early if each.get("restartPolicy") == "Always")]
    for device in DEVICES:
        if amount := max([sum(_asked(each, device) for each in lasting), *(_asked(each, device) for each in early)]):
            return device, amount
    return None, 0


def _asked(container: object, device: str) -> int:
    for amounts in (field(container, "resources", "limits"), field(container, "resources", "requests")):
        if field(amounts, device) is not None:
            return number(amounts, device) or quantity(amounts, device) or 0
    return 0
