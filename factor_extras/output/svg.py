"""Pictures as SVG, from the same blocks that draw themselves in text."""

from __future__ import annotations

import html
import math
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.blocks import Intervals, Picture, Strips
from factor_extras.wording import shortened
from toy_world import Grid, Plot, Series, cell_width, printable, t, wrap

SVG_WIDTH, FONT, LINE = 560, 15, 20  # in pixels
CELL = 0.6 * FONT  # a generous width for one terminal cell of text
# Okabe and Ito's, safe for the colour-blind.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
DASHES = ["none", "7 4", "2 4", "9 4 2 4"]
INK, FAINT = "#222222", "#e3e3e3"
Box = tuple[float, float, float, float]  # left, top, right and bottom


class Axis(NamedTuple):
    """Round ticks, and where a value falls between two pixels."""

    ticks: list[float]
    digits: int
    start: float
    end: float

    def at(self, value: float) -> float:
        return self.start + (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]) * (
            self.end - self.start
        )

    def label(self, tick: float) -> str:
        return f"{round(tick, self.digits) + 0.0:.{self.digits}f}".replace("-", "−")


def axis(low: float, high: float, start: float, end: float, whole: bool = False) -> Axis:
    """Ticks at 1, 2 or 5 times a power of ten, from just below `low` to just above `high`."""
    if high - low < 1e-6:
        low, high = low - 0.5, high + 0.5
    most = 6 if abs(end - start) > 350 or end < start else 3  # side by side, labels need more room
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(size * power for size in (1, 2, 5, 10) if (high - low) / (size * power) <= most)
    step = max(step, 1.0) if whole else step
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return Axis(
        [n * step for n in range(first, last + 1)], max(0, -math.floor(math.log10(step) + 1e-9)), start, end
    )


class Canvas:
    """Shapes, drawn from the top down. `y` is where the next part of the picture begins."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.y = 6.0

    def add(self, tag: str, content: str = "", **attributes: float | str) -> None:
        values = [x if isinstance(x, str) else f"{x:.1f}" for x in attributes.values()]
        pairs = (f'{key.replace("_", "-")}="{value}"' for key, value in zip(attributes, values))
        self.parts.append(f"<{tag} {' '.join(pairs)}>{html.escape(printable(content))}</{tag}>")

    def text(self, x: float, y: float, words: str, anchor: str = "start") -> None:
        self.add("text", words, x=x, y=y + 0.35 * FONT, text_anchor=anchor, fill=INK)

    def line(self, x1: float, y1: float, x2: float, y2: float, stroke: str = FAINT, width: float = 1) -> None:
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_width=width)

    def caption(self, words: str, centred: bool = False) -> None:
        for line in wrap(words, int((SVG_WIDTH - 20) / CELL)):
            self.text(
                SVG_WIDTH / 2 if centred else 10, self.y + LINE / 2, line, "middle" if centred else "start"
            )
            self.y += LINE

    def marker(self, x: float, y: float, n: int, size: float = 4.5, opacity: float = 1) -> None:
        """Series n's own shape as well as its colour."""
        paint: dict[str, float | str] = {"fill": colour(n), "fill_opacity": opacity}
        if n % 4 == 0:
            self.add("circle", "", cx=x, cy=y, r=size, **paint)
            return
        corners = [
            [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            [(0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
            [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
        ]
        points = [(x + size * dx, y + size * dy) for dx, dy in corners[n % 4 - 1]]
        self.add("polygon", "", points=path(points), **paint)

    def curve(self, points: Sequence[tuple[float, float]], n: int) -> None:
        line, dashes = path(points), DASHES[n % 4]
        self.add(
            "polyline", points=line, fill="none", stroke=colour(n), stroke_width=2.5, stroke_dasharray=dashes
        )

    def upright_lines(self, across: Axis, top: float, bottom: float) -> None:
        for tick in across.ticks:
            self.line(across.at(tick), top, across.at(tick), bottom)

    def bottom_axis(self, across: Axis, title: str) -> None:
        self.line(across.start, self.y, across.end, self.y, INK)
        for tick in across.ticks:
            self.text(across.at(tick), self.y + 19, across.label(tick), "middle")
        self.y += 31
        self.caption(title, centred=True)

    def finished(self, title: str) -> str:
        size = f'width="{SVG_WIDTH}" height="{self.y + 8:.0f}" viewBox="0 0 {SVG_WIDTH} {self.y + 8:.0f}"'
        font = f'font-family="sans-serif" font-size="{FONT}"'
        head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font} role="img">'
        paper = f"<title>{html.escape(printable(title))}</title>"
        paper += '<rect width="100%" height="100%" fill="#ffffff"/>'
        return "\n".join([head, paper, *self.parts, "</svg>"]) + "\n"


def colour(n: int) -> str:
    return COLOURS[n % len(COLOURS)]


def path(points: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def is_smooth(series: Series) -> bool:
    """Whether it is a curve with so many points that they are not marked one by one."""
    return series.joined and len(series.points) > 15


def as_svg(picture: Picture) -> str:
    canvas = Canvas()
    if isinstance(picture, Plot):
        draw_plot(canvas, picture)
    elif isinstance(picture, Strips):
        draw_strips(canvas, picture)
    elif isinstance(picture, Intervals):
        draw_intervals(canvas, picture)
    else:
        draw_grid(canvas, picture)
    return canvas.finished(picture_title(picture))


def picture_title(picture: Picture) -> str:
    if isinstance(picture, (Strips, Intervals)):
        return picture.label
    return picture.see or t(
        f"Up: {picture.y_label}. Across: {picture.x_label}.",
        f"纵轴：{picture.y_label}。横轴：{picture.x_label}。",
    )


def draw_plot(canvas: Canvas, plot: Plot) -> None:
    canvas.caption(plot.y_label)
    left, right, low, high = plot.limits()
    top, bottom = canvas.y + 14, canvas.y + (384 if plot.reach else 274)
    up = axis(low, high, bottom, top)
    margin = 22 + CELL * max(len(up.label(tick)) for tick in up.ticks)
    whole = all(isinstance(x, int) for series in plot.series for x, _ in series.points)
    # a square keeps angles true
    start, end = (SVG_WIDTH / 2 - 185, SVG_WIDTH / 2 + 185) if plot.reach else (margin, SVG_WIDTH - 30)
    across = axis(left, right, start, end, whole)
    canvas.upright_lines(across, top, bottom)
    for tick in up.ticks:
        canvas.line(start, up.at(tick), end, up.at(tick))
        canvas.text(start - 9, up.at(tick), up.label(tick), "end")
    for n, series in enumerate(plot.series):
        draw_series(canvas, series, n, across, up)
    draw_tags(canvas, plot.series, across, up)
    canvas.y = bottom
    canvas.bottom_axis(across, plot.x_label)
    draw_legend(canvas, plot.series)


def draw_series(canvas: Canvas, series: Series, n: int, across: Axis, up: Axis) -> None:
    for (x, _), (low, high) in zip(series.points, series.spans):
        if math.isfinite(x + low + high):
            canvas.line(across.at(x), up.at(low), across.at(x), up.at(high), colour(n), 1.5)
            for y in low, high:
                canvas.line(across.at(x) - 4, up.at(y), across.at(x) + 4, up.at(y), colour(n), 1.5)
    points = [(across.at(x), up.at(y)) for x, y in series.points if math.isfinite(x + y)]
    if series.bars:
        width = across.at(series.bars) - across.at(0)
        for x, y in points:
            paint: dict[str, float | str] = {"fill": colour(n), "fill_opacity": 0.7}
            canvas.add("rect", "", x=x - width / 2, y=y, width=width - 1, height=up.at(0) - y, **paint)
        return
    if series.joined:
        canvas.curve(points, n)
    if not is_smooth(series):
        crowd = len(points) > 60
        for x, y in dict.fromkeys((round(x), round(y)) for x, y in points):
            canvas.marker(x, y, n, 3 if crowd else 4.5, 0.5 if crowd else 1)


def draw_tags(canvas: Canvas, everything: Sequence[Series], across: Axis, up: Axis) -> None:
    """Put each tag at the nearest place that covers nothing. A tag that fits nowhere is left out."""
    points = [point for series in everything for point in series.points if math.isfinite(sum(point))]
    taken = [(across.at(x) - 4, up.at(y) - 4, across.at(x) + 4, up.at(y) + 4) for x, y in points]
    written: list[Box] = []
    frame = (across.start - 4, up.end - 14, SVG_WIDTH - 4, up.start + 4)
    for series in everything:
        for point, tag in zip(series.points, series.tags):
            if not tag or not math.isfinite(sum(point)):
                continue
            words, x, y = shortened(tag, 40), across.at(point[0]), up.at(point[1])
            places = places_near(x, y, CELL * cell_width(words))
            free = (box for box in places if within(box, frame) and not any(overlap(box, b) for b in taken))
            box = next((box for box in free if not any(overlap(stalk(x, y, box), b) for b in written)), None)
            if box:
                taken += [box, stalk(x, y, box)]
                written.append(box)
                left, middle, right = box[0], box[1] + 9, box[2]
                anchor = "end" if right <= x else "start" if left >= x else "middle"
                canvas.text({"start": left, "middle": x, "end": right}[anchor], middle, words, anchor)
                if abs(middle - y) > 15:
                    canvas.line(*stalk(x, y, box), "#888888")


def places_near(x: float, y: float, width: float) -> list[Box]:
    """Boxes for a tag: beside the point, and then further and further above or below it."""
    corners = [(x + 8, y), (x - 8 - width, y)]
    for distance in 15, 33, 51, 69, 87:
        corners += [(x + dx, y + dy) for dy in (-distance, distance) for dx in (-width / 2, 0, -width)]
    return [(left, middle - 9, left + width, middle + 9) for left, middle in corners]


def stalk(x: float, y: float, box: Box) -> Box:
    """The upright line from a point to its tag."""
    return x, min(y, box[3]), x, max(y, box[1])


def within(box: Box, frame: Box) -> bool:
    return frame[0] < box[0] and frame[1] < box[1] and box[2] < frame[2] and box[3] < frame[3]


def overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def draw_legend(canvas: Canvas, everything: Sequence[Series]) -> None:
    x = 20.0
    named = [(n, series) for n, series in enumerate(everything) if series.name and series.points]
    for n, series in named:
        words = shortened(series.name, 52)
        width = 52 + CELL * cell_width(words)
        if x > 20 and x + width > SVG_WIDTH:
            x, canvas.y = 20, canvas.y + LINE
        y = canvas.y + 16
        if series.joined:
            canvas.curve([(x, y), (x + 28, y)], n)
        if not is_smooth(series):
            canvas.marker(x + 14, y, n)
        canvas.text(x + 35, y, words)
        x += width
    if named:
        canvas.y += LINE + 6


def draw_strips(canvas: Canvas, strips: Strips) -> None:
    digits = len(str(max(map(len, strips.groups.values()), default=0)))  # room for the tallest bar's count
    across, bins = axis(*strips.limits(), 20 + CELL * max(4, digits), SVG_WIDTH - 30), 40
    width = (across.end - across.start) / bins
    histograms = strips.histograms(lambda x: min(bins - 1, int((across.at(x) - across.start) / width)))
    for n, (name, counts, tallest) in enumerate(histograms):
        canvas.y += 6
        canvas.caption(f"{shortened(name, 44)} (n = {sum(counts.values()):,})")
        top, floor = canvas.y + 10, canvas.y + 80
        canvas.upright_lines(across, top, floor)
        canvas.text(across.start - 6, top, str(tallest), "end")
        for place, count in sorted(counts.items()):
            height = 70 * count / tallest
            left = across.start + place * width
            canvas.add("rect", x=left, y=floor - height, width=width - 1, height=height, fill=colour(n))
        canvas.line(across.start, floor, across.end, floor, INK)
        canvas.y = floor
    canvas.bottom_axis(across, strips.label)


def draw_intervals(canvas: Canvas, intervals: Intervals) -> None:
    names = [wrap(shortened(name, 60), 26) for name, *_ in intervals.rows]
    widest = max((cell_width(line) for lines in names for line in lines), default=0)
    across = axis(*intervals.limits(), 34 + CELL * widest, SVG_WIDTH - 30)
    heights = [8 + 18 * len(lines) for lines in names]
    top, bottom = canvas.y, canvas.y + sum(heights) + 6
    canvas.upright_lines(across, top, bottom)
    canvas.line(across.at(0), top, across.at(0), bottom, "#888888")
    for lines, height, (_, value, low, high) in zip(names, heights, intervals.rows):
        for n, line in enumerate(lines):
            canvas.text(across.start - 14, canvas.y + 16 + 18 * n, line, "end")
        y = canvas.y + 3 + height / 2
        if math.isfinite(low + high):
            canvas.line(across.at(low), y, across.at(high), y, COLOURS[0], 2)
        canvas.marker(across.at(value), y, 0)
        canvas.y += height
    canvas.y = bottom
    canvas.bottom_axis(across, intervals.label)


def draw_grid(canvas: Canvas, grid: Grid) -> None:
    canvas.caption(grid.y_label)
    size = min(22, (SVG_WIDTH - 40) / len(grid.rows[0]))
    left = (SVG_WIDTH - size * len(grid.rows[0])) / 2
    canvas.y += 4
    for row in grid.rows:
        for n, y in enumerate(row):
            fill = colour(0) if y else FAINT
            canvas.add("rect", x=left + n * size, y=canvas.y, width=size - 1.5, height=size - 1.5, fill=fill)
        canvas.y += size
    canvas.y += 4
    canvas.caption(grid.x_label, centred=True)
