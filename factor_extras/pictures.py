"""Pictures: what each one holds, and how it is drawn in text. A student can skip this file."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple, Union

from factor_extras.wording import cell_width, hang, shortened, show
from toy_world import pad, t

COLUMNS = 61  # the width of a picture
MARGIN = 9  # and the room to its left, for the numbers on the y axis


class Series(NamedTuple):
    mark: str  # the character that stands for a point
    name: str
    points: Sequence[tuple[float, float]]
    joined: bool = False  # the points lie on a curve
    tags: Sequence[str] = ()  # a name for each point, or ""
    spans: Sequence[tuple[float, float]] = ()  # each point's interval on the y axis

    @property
    def smooth(self) -> bool:
        """A curve with so many points that they are not marked one by one."""
        return self.joined and len(self.points) > 15


class Plot(NamedTuple):
    """Points on two axes. A later series draws over an earlier one."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    height: int = 13
    reach: float = 0.0  # if given, both axes run from −reach to +reach

    def limits(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top."""
        if self.reach:
            return -self.reach, self.reach, -self.reach, self.reach
        points = [(x, y) for s in self.series for x, y in s.points if math.isfinite(x + y)]
        xs = [x for x, _ in points] or [0.0]
        ys = [y for _, y in points] + [
            y for s in self.series for span in s.spans for y in span if math.isfinite(y)
        ]
        return min(xs), max(xs), min(ys, default=0.0), max(ys, default=0.0)

    def marks(self) -> Iterator[tuple[float, float, str]]:
        """Each interval, and then each point. A point whose tag is one character is drawn as that."""
        for series in self.series:
            for (x, _), (low, high) in zip(series.points, series.spans):
                yield from ((x, low + (high - low) * n / 20, "|") for n in range(21))
        for series in self.series:
            for (x, y), tag in zip(series.points, chain(series.tags, repeat(""))):
                yield x, y, tag if len(tag) == 1 and tag.isascii() and tag.isalnum() else series.mark

    def lines(self) -> list[str]:
        points = [(x, y, mark) for x, y, mark in self.marks() if math.isfinite(x + y)]
        if not points:
            return []
        left, right, low, high = self.limits()
        grid = [[" "] * COLUMNS for _ in range(self.height)]
        for x, y, mark in points:
            grid[place(y, high, low, self.height)][place(x, left, right, COLUMNS)] = mark
        ticks = {0: show(high, 2), self.height // 2: show((low + high) / 2, 2), self.height - 1: show(low, 2)}
        lines = hang("  ", self.y_label)
        lines += [f"{ticks.get(n, ''):>8} |{''.join(row)}".rstrip() for n, row in enumerate(grid)]
        lines += [floor(), *axis_lines(self.x_label, left, right)]
        legend = "   ".join(f"{s.mark} {s.name}" for s in self.series if s.points and s.name)
        if legend:
            lines += hang(" " * (MARGIN + 1), legend)
        return lines


class Grid(NamedTuple):
    """A table of 0s and 1s, as filled and empty squares."""

    x_label: str
    y_label: str
    rows: Sequence[Sequence[float]]

    def lines(self) -> list[str]:
        gap = " " if len(self.rows[0]) <= COLUMNS // 2 else ""
        drawn = [" " * MARGIN + gap.join("#" if y else "." for y in row) for row in self.rows]
        return [*hang("  ", self.y_label), *drawn, *hang(" " * MARGIN, self.x_label)]


class Strips(NamedTuple):
    """A histogram for each of the eight largest groups, one above the other on a shared axis."""

    label: str
    groups: Mapping[str, Sequence[float]]

    def largest(self) -> dict[str, Sequence[float]]:
        return dict(sorted(self.groups.items(), key=lambda group: -len(group[1]))[:8])

    def limits(self) -> tuple[float, float]:
        everything = [x for xs in self.groups.values() for x in xs]
        return min(everything, default=0), max(everything, default=0)

    def lines(self) -> list[str]:
        (left, right), lines = self.limits(), []
        for name, values in self.largest().items():
            bins = Counter(place(x, left, right, COLUMNS) for x in values)
            tallest = max(bins.values(), default=1)
            unit = math.ceil(tallest / 5)
            key = t(f" (a # is up to {unit})", f"（一个 # 至多代表 {unit} 个）") if unit > 1 else ""
            lines += hang("  ", name + key)
            for level in reversed(range(0, tallest, unit)):
                row = "".join("#" if bins[n] > level else " " for n in range(COLUMNS))
                lines.append((" " * MARGIN + "|" + row).rstrip())
            lines.append(floor())
        return lines + axis_lines(self.label, left, right)


class Estimate(NamedTuple):
    name: str
    value: float
    low: float
    high: float


class Intervals(NamedTuple):
    """Named estimates with their intervals, one above the other on an axis that includes 0."""

    label: str
    rows: Sequence[Estimate]

    def limits(self) -> tuple[float, float]:
        ends = [0.0, *(x for row in self.rows for x in row[1:] if math.isfinite(x))]
        return min(ends), max(ends)

    def lines(self) -> list[str]:
        (left, right), lines, room, cells = self.limits(), [], 24, 51
        for name, value, low, high in self.rows:
            drawn = [" "] * cells
            drawn[place(0, left, right, cells)] = ":"
            if math.isfinite(low + high):
                for n in range(place(low, left, right, cells), place(high, left, right, cells) + 1):
                    drawn[n] = "-"
            drawn[place(value, left, right, cells)] = "o"
            lines.append(f"  {pad(shortened(name, room), room)} |{''.join(drawn)}".rstrip())
        indent = " " * (room + 4)
        return [
            *lines,
            indent[1:] + "+" + "-" * cells,
            f"{indent}{show(left):<25}{show(right):>26}",
            *hang(indent, self.label),
        ]


Picture = Union[Plot, Grid, Strips, Intervals]
PICTURES = (Plot, Grid, Strips, Intervals)


def place(x: float, first: float, last: float, cells: int) -> int:
    """Which of the cells x falls in, when they run from `first` to `last`."""
    return round((x - first) / (last - first) * (cells - 1)) if last != first else 0


def floor() -> str:
    return " " * MARGIN + "+" + "-" * COLUMNS


def axis_lines(label: str, left: float, right: float) -> list[str]:
    """The numbers and the label under a picture."""
    first, middle, last = (show(x, 2) for x in (left, (left + right) / 2, right))
    return [f"{'':10}{first:<20}{middle:^21}{last:>20}", " " * (40 - cell_width(label) // 2) + label]
