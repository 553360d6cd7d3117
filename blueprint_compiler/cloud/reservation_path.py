"""The ways to name a reservation, or a block or sub-block of one."""

from __future__ import annotations

from typing import NamedTuple


class ReservationPath(NamedTuple):
    project: str
    name: str
    block: str | None = None
    sub_block: str | None = None

    @classmethod
    def parse(cls, written: str, project: str) -> ReservationPath:
        """Read `[projects/P/[zones/Z/]reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]`."""
        steps = written.strip("/").split("/")
        if len(steps) % 2:
            steps.insert(0, "reservations")
        parts = dict(zip(steps[::2], steps[1::2], strict=True))
        return cls(
            parts.get("projects", project),
            parts.get("reservations", written),
            parts.get("reservationBlocks"),
            parts.get("reservationSubBlocks"),
        )
