"""Dependency order, without recursion: a blueprint may chain a thousand modules."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def dependency_order(needs: Mapping[Key, Iterable[Key]]) -> tuple[list[Key], list[list[Key]]]:
    """Every key after those that it needs, and the cycles that had to be cut, each from its earliest member."""
    position = {key: index for index, key in enumerate(needs)}
    done: dict[Key, None] = {}
    cycles: list[list[Key]] = []
    in_a_cycle: set[Key] = set()
    for start in needs:
        path = {} if start in done else {start: iter(needs[start])}
        while path:
            current = next(reversed(path))
            needed = next((key for key in path[current] if key in needs and key not in done), None)
            if needed is None:
                done[path.popitem()[0]] = None
            elif needed not in path:
                path[needed] = iter(needs[needed])
            elif needed not in in_a_cycle:
                cycle = list(path)[list(path).index(needed) :]
                first = cycle.index(min(cycle, key=position.__getitem__))
                cycles.append(cycle[first:] + cycle[:first])
                in_a_cycle.update(cycle)
    return list(done), cycles
