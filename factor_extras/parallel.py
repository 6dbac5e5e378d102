"""What a method needs in order to hand its independent jobs to other cores."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, Callable

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # map, or a map on several cores


def call(job: Callable[[], Any]) -> Any:
    return job()


class Rows(list[Any]):
    """Cells or duels that stay small when they are sent to another core.

    A plain list would arrive with a separate copy of every number in every row, and twice as large.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        numbers = [array("i", (row[n] for row in self)) for n in range(len(self[0]) - 1)]
        return rows_from, ([*numbers, array("d", (row[-1] for row in self))],)


def rows_from(parts: Sequence[Sequence[float]]) -> Rows:
    """Rows in which equal numbers are one object."""
    return Rows(zip(*(map({x: x for x in part}.get, part) for part in parts)))
