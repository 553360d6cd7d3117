"""The small languages of `submit`'s flags. Each reader raises a ValueError that says what is expected."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from blueprint_compiler.hardware.reservations import ReservationPath
from blueprint_compiler.kube.names import DNS_LABEL, LABEL_VALUE
from blueprint_compiler.kube.quantity import parse_quantity

_MOST = 2**31 - 1
_SECONDS: dict[str, Fraction | int] = {"ms": Fraction(1, 1000), "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"([0-9]{1,10}(?:\.[0-9]{1,9})?)(ms|s|m|h|d)"
_DNS_NAME = rf"{DNS_LABEL}(?:\.{DNS_LABEL})*"


def text(value: str) -> str:
    """Any text that Kubernetes can store and a process can receive."""
    if re.search("[\0\ud800-\udfff]", value):
        raise ValueError("it must be UTF-8 text without NUL characters")
    return value


def job_name(value: str) -> str:
    if not re.fullmatch(r"[a-z](?:[-a-z0-9]*[a-z0-9])?", value):
        fixed = re.sub(r"[^a-z0-9]+", "-", value.lower()).lstrip("-0123456789").rstrip("-")
        advice = f', such as "{fixed}"' if fixed else ""
        raise ValueError(f"use lower-case letters, digits and inner hyphens, starting with a letter{advice}")
    return value


def object_name(value: str) -> str:
    if len(value) > 253 or not re.fullmatch(_DNS_NAME, value):
        raise ValueError("a Kubernetes name has lower-case letters, digits, and inner hyphens or dots")
    return value


def object_names(value: str) -> tuple[str, ...]:
    return tuple(object_name(name.strip()) for name in value.split(",") if name.strip())


def label_value(value: str) -> str:
    if not re.fullmatch(LABEL_VALUE, value, re.ASCII):
        raise ValueError(f'"{value}" is not a label value: up to 63 letters, digits, and inner "-", "_" or "."')
    return value


def image(value: str) -> str:
    if not re.fullmatch(r"[\w\[][-\w.:/@\[\]]*", value, re.ASCII) or "://" in value:
        raise ValueError("an image looks like REGISTRY/PATH:TAG, with no scheme and no spaces")
    return value


def cloud_name(value: str) -> str:
    """Of a project, a location or a cluster."""
    if not re.fullmatch(r"[a-z0-9][-a-z0-9.:]*", value):
        raise ValueError("use lower-case letters, digits and hyphens")
    return value


def platform(value: str) -> str:
    if not re.fullmatch(r"[a-z0-9]+/[a-z0-9]+(/[a-z0-9]+)?", value):
        raise ValueError("write it as linux/amd64 or linux/arm64")
    return value


def bucket_path(value: str) -> str:
    if not re.fullmatch(r"gs://[^/\s]+(/.*)?", text(value)):
        raise ValueError("write it as gs://BUCKET/PATH")
    return value


def whole_number(value: str, least: int = 0) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", value) or not least <= int(value) <= _MOST:
        raise ValueError(f"it must be a whole number from {least} to {_MOST:,}")
    return int(value)


def positive_number(value: str) -> int:
    return whole_number(value, 1)


def amount(value: str) -> str:
    """A Kubernetes quantity."""
    if (parse_quantity(value) or 0) <= 0:
        raise ValueError("write an amount above 0, such as 4 or 500m cores, or 16Gi of memory")
    return value


def duration(value: str) -> int:
    """Seconds, from `90`, `1h30m` or `2d`."""
    if re.fullmatch(r"[0-9]{1,10}", value):
        value += "s"
    if not re.fullmatch(f"(?:{_DURATION_PART})+", value):
        raise ValueError("write seconds, or a duration such as 30s, 1h30m or 2d")
    seconds = math.ceil(sum(Fraction(size) * _SECONDS[unit] for size, unit in re.findall(_DURATION_PART, value)))
    if seconds > _MOST:
        raise ValueError("it must be under 68 years")
    return seconds


def time_limit(value: str) -> int | None:
    """A negative duration means no limit."""
    seconds = duration(value.removeprefix("-"))
    return None if value.startswith("-") else seconds


def variable(value: str) -> tuple[str, str]:
    name, equals, content = text(value).partition("=")
    if not equals or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("write KEY=VALUE, where KEY has letters, digits and underscores and starts with no digit")
    return name, content


def exit_codes(value: str) -> tuple[int, ...]:
    words = [word.strip() for word in value.split(",")]
    if not all(re.fullmatch(r"[0-9]{1,3}", word) and int(word) <= 255 for word in words):
        raise ValueError("write exit codes from 1 to 255, separated by commas")
    return tuple(sorted({int(word) for word in words} - {0}))


def constraints(value: str) -> dict[str, tuple[str, ...]]:
    found = {}
    for entry in value.split(","):
        key, equals, values = entry.strip().partition("=")
        if not equals or not re.fullmatch(f"(?:{_DNS_NAME}/)?{LABEL_VALUE}", key, re.ASCII):
            raise ValueError("write LABEL=VALUE or LABEL=VALUE|VALUE, separated by commas")
        found[key] = tuple(dict.fromkeys(label_value(each.strip()) for each in values.split("|")))
    return found


def reservation(value: str) -> ReservationPath:
    """A reservation whose name, project and blocks can each be the value of a node label."""
    path = ReservationPath.parse(value.lower().removesuffix("/"))
    if not path.name or "/" in path.name:
        raise ValueError(
            "write NAME or projects/PROJECT/reservations/NAME, "
            "optionally followed by /reservationBlocks/BLOCK and /reservationSubBlocks/SUB_BLOCK"
        )
    for part in filter(None, (path.project, path.name, path.block, path.sub_block)):
        label_value(part)
    return path
