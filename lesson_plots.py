"""Pictures: what each one holds, and how it is drawn in text. A student can skip this file."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lesson_text import cell_width, hang, show
from toy_world import t

COLUMNS = 61  # the width of a picture
MARGIN = 9  # and the room to its left, for the numbers on the y axis


class Series(NamedTuple):
    mark: str  # the character that stands for a point
    name: str
    points: Sequence[tuple[float, float]]


class Plot(NamedTuple):
    """Points on two axes. A later series draws over an earlier one."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    height: int = 13

    def lines(self) -> list[str]:
        points = [(x, y, s.mark) for s in self.series for x, y in s.points if math.isfinite(x + y)]
        if not points:
            return []
        xs, ys, _ = zip(*points)
        left, right, low, high = min(xs), max(xs), min(ys), max(ys)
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


class Strips(NamedTuple):
    """A histogram for each of the eight largest groups, one above the other on a shared axis."""

    label: str
    groups: Mapping[str, Sequence[float]]

    def lines(self) -> list[str]:
        everything = [x for xs in self.groups.values() for x in xs]
        left, right = min(everything, default=0), max(everything, default=0)
        lines = []
        for name in sorted(self.groups, key=lambda name: -len(self.groups[name]))[:8]:
            bins = Counter(place(x, left, right, COLUMNS) for x in self.groups[name])
            tallest = max(bins.values(), default=1)
            unit = math.ceil(tallest / 5)
            key = t(f" (a # is up to {unit})", f"（一个 # 至多代表 {unit} 个）") if unit > 1 else ""
            lines += hang("  ", name + key)
            for level in reversed(range(0, tallest, unit)):
                row = "".join("#" if bins[n] > level else " " for n in range(COLUMNS))
                lines.append((" " * MARGIN + "|" + row).rstrip())
            lines.append(floor())
        return lines + axis_lines(self.label, left, right)


def place(x: float, first: float, last: float, cells: int) -> int:
    """Which of the cells x falls in, when they run from `first` to `last`."""
    return round((x - first) / (last - first) * (cells - 1)) if last != first else 0


def floor() -> str:
    return " " * MARGIN + "+" + "-" * COLUMNS


def axis_lines(label: str, left: float, right: float) -> list[str]:
    """The numbers and the label under a picture."""
    first, middle, last = (show(x, 2) for x in (left, (left + right) / 2, right))
    return [f"{'':10}{first:<20}{middle:^21}{last:>20}", " " * (40 - cell_width(label) // 2) + label]
