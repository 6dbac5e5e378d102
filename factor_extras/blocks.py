"""What a report, or a run on many worlds, puts on a page beyond the blocks of toy_world.py."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple, Union

from factor_extras.wording import shortened
from toy_world import PLOT_MARGIN, PLOT_WIDTH, Figure, Grid, Label, Page, Plot, Series, Table, Value, cell_at
from toy_world import cell_width, hang, pad, round_ends, show, show_quote, t, three_ticks, wrap, x_axis


@dataclass
class Verdict:
    """Some of what a report concludes, for programs: true, false for not detected, or None for untestable."""

    kind = "verdict"
    values: Mapping[str, Union[bool, str, None]]

    def lines(self) -> list[str]:
        return []


class Line(NamedTuple):
    """Of an Answer."""

    key: str
    label: str
    text: str


@dataclass
class Answer:
    """What ends a report in a terminal, and opens its page."""

    kind = "answer"
    headline: str
    findings: Sequence[Line]

    @property
    def text(self) -> str:
        return t(" ", "").join([self.headline, *(x.label + t(": ", "：") + x.text for x in self.findings)])

    def lines(self) -> list[str]:
        lines = [*wrap(t("Answer: ", "结论：") + self.headline), ""]
        width = max((cell_width(x.label) for x in self.findings), default=0)
        for finding in self.findings:
            lines += hang(f"  {pad(finding.label, width)}  ", finding.text)
        return lines


@dataclass
class Section:
    """Heads one question of a report. What comes before the first is the account of the file."""

    kind = "section"
    title: str
    appendix: bool = False  # on a page, it follows the findings

    def lines(self) -> list[str]:
        lines = wrap(self.title)
        return [*lines, "-" * max(map(cell_width, lines))]


def section(page: Page, en: str, zh: str) -> None:
    page.add(Section(t(en, zh)))


def method_section(page: Page) -> None:
    page.add(Section(t("How it was tested", "检验方法"), appendix=True))


@dataclass
class Caption:
    """Of the next table or picture, on a page."""

    kind = "caption"
    text: str

    def lines(self) -> list[str]:
        return []


def caption(page: Page, en: str, zh: str) -> None:
    page.add(Caption(t(en, zh)))


class Unprinted(Table):
    """A table for --json and --save alone."""

    def lines(self) -> list[str]:
        return []


@dataclass
class Trimmed(Table):
    """A table that is printed without what says nothing. --json and --save have all of it."""

    hidden: Collection[str] = ()  # the keys of columns, and of rows

    def visible(self) -> Table:
        """Without the hidden parts, and without any column or row of dashes."""

        def say_something(values: Iterable[Value]) -> bool:
            return any(show(value) != "-" for value in values)

        rows = [row for row in self.rows if say_something(row[1:]) and not self.hides(row[0])]
        keys = list(self.head)
        kept = [
            n for n, key in enumerate(keys) if key not in self.hidden and say_something(x[n] for x in rows)
        ]
        head = {keys[n]: self.head[keys[n]] for n in kept}
        return Table(self.name, head, [[row[n] for n in kept] for row in rows], self.digits) if rows else self

    def hides(self, name: Value) -> bool:
        return isinstance(name, Label) and name.key in self.hidden

    def lines(self) -> list[str]:
        return Table.lines(self.visible())


class UnprintedFigure(Figure):
    """A figure that a table already shows."""

    def lines(self) -> list[str]:
        return []


class Drawn(Table):
    """A table that a picture repeats, so that a page folds it away."""


def largest_groups(groups: Mapping[str, Sized], most: int) -> list[str]:
    """The two largest come first, by name, so that they keep their colours when the majority changes."""
    names = sorted(groups, key=lambda name: -len(groups[name]))[:most]
    return sorted(names[:2]) + names[2:]


@dataclass
class Strips:
    """A histogram for each of the eight largest groups, one above the other on a shared axis."""

    kind = "picture"
    label: str
    groups: Mapping[str, Sequence[float]]
    alike: bool = True  # they count the same thing, and so share a scale of heights too

    def largest(self) -> dict[str, Sequence[float]]:
        return {name: self.groups[name] for name in largest_groups(self.groups, 8)}

    def limits(self) -> tuple[float, float]:
        everything = [x for xs in self.groups.values() for x in xs]
        return min(everything, default=0), max(everything, default=0)

    def histograms(self, bin_of: Callable[[float], int]) -> list[tuple[str, Counter[int], int]]:
        """Each group's name, its count in each bin, and the count at the top of its scale."""
        bins = {name: Counter(map(bin_of, values)) for name, values in self.largest().items()}
        tops = {name: max(counts.values(), default=1) for name, counts in bins.items()}
        return [(name, bins[name], max(tops.values()) if self.alike else tops[name]) for name in bins]

    def lines(self) -> list[str]:
        (left, right), lines = round_ends(*self.limits()), []
        rule, *under = x_axis(self.label, left, right)
        for name, bins, top in self.histograms(lambda x: cell_at(x, left, right, PLOT_WIDTH)):
            tallest, unit = max(bins.values(), default=1), math.ceil(top / 5)
            key = t(f" (a # is up to {unit})", f"（一个 # 至多代表 {unit} 个）") if unit > 1 else ""
            lines += hang("  ", name + key)
            for level in reversed(range(0, tallest, unit)):
                row = "".join("#" if bins[n] > level else " " for n in range(PLOT_WIDTH))
                lines.append((" " * PLOT_MARGIN + "|" + row).rstrip())
            lines.append(rule)
        return lines + under


@dataclass
class Intervals:
    """Named estimates with their intervals, one above the other on an axis that includes 0."""

    kind = "picture"
    label: str
    rows: Sequence[tuple[str, float, float, float]]  # a name, an estimate, and its low and high ends

    def limits(self) -> tuple[float, float]:
        ends = [0.0, *(x for row in self.rows for x in row[1:] if math.isfinite(x))]
        return min(ends), max(ends)

    def lines(self) -> list[str]:
        (left, right), lines, room, cells = round_ends(*self.limits()), [], 24, 51
        for name, value, low, high in self.rows:
            drawn = [" "] * cells
            drawn[cell_at(0, left, right, cells)] = ":"
            if math.isfinite(low + high):
                for n in range(cell_at(low, left, right, cells), cell_at(high, left, right, cells) + 1):
                    drawn[n] = "-"
            drawn[cell_at(value, left, right, cells)] = "o"
            lines.append(f"  {pad(shortened(name, room), room)} |{''.join(drawn)}".rstrip())
        indent, (first, middle, last) = " " * (room + 4), three_ticks(left, right)
        axis = [indent[1:] + "+" + "-" * cells, f"{indent}{first:<17}{middle:^17}{last:>17}"]
        return [*lines, *axis, *hang(indent, self.label)]


Picture = Union[Plot, Grid, Strips, Intervals]
PICTURES = (Plot, Grid, Strips, Intervals)


@dataclass
class Tally:
    """On how many worlds an observation held, at each value of the knob that is swept."""

    kind = "observation"
    text: str
    held: Mapping[Value, int]  # the one value is None without a sweep
    of: int
    demo: int

    def counts(self) -> str:
        if None in self.held:
            return f"{self.held[None]}/{self.of}"
        return ",  ".join(f"{value:g}: {n}/{self.of}" for value, n in self.held.items())

    def lines(self) -> list[str]:
        if None in self.held:
            return hang(f"[{self.counts():>{2 * len(str(self.of)) + 1}}] ", self.text)
        return [*hang("- ", self.text), *hang(t("  holds at  ", "  成立的次数  "), self.counts())]


class Summary(NamedTuple):
    """One figure over many worlds, at one value of the knob that is swept."""

    value: Value
    median: Figure
    low: float  # 5%
    high: float  # 95%


@dataclass
class Summaries:
    """A demo's figures over many worlds, or against a knob."""

    kind = "table"
    demo: int
    knob: str  # or "" without a sweep
    summaries: Sequence[Summary]

    @property
    def name(self) -> str:
        return "sweep" if self.knob else "figures"

    def table(self) -> Table:
        """As it is shown: a sweep on one world has a column for each value, and any other a row for each."""
        by_figure: dict[str, dict[Value, Summary]] = defaultdict(dict)
        for summary in self.summaries:
            by_figure[summary.median.label][summary.value] = summary
        values = list(dict.fromkeys(summary.value for summary in self.summaries))
        head = {"median": t("Median", "中位数"), "low": "5%", "high": "95%"}
        rows: list[Sequence[Value]] = []
        if not self.knob:
            quoted = any(summary.median.lecture is not None for summary in self.summaries)
            head |= {"lecture": t("Lecture", "讲义")} if quoted else {}
            rows += [
                (x.label, x.value, low, high, show_quote(x.lecture)) for _, x, low, high in self.summaries
            ]
        elif len(values) <= 5 and not any(summary.low < summary.high for summary in self.summaries):
            head = {str(value): f"{self.knob} {value}" for value in values}
            for title, own in by_figure.items():
                rows.append([title, *(own[value].median.value if value in own else None for value in values)])
        else:
            head = {"value": self.knob, **head}
            for title, own in by_figure.items():
                rows += [(title, value, x.median.value, x.low, x.high) for value, x in own.items()]
        return Table(
            self.name,
            {"figure": t("Figure", "数值"), **head},
            [row[: len(head) + 1] for row in rows],
            most_rows=math.inf,
        )

    def lines(self) -> list[str]:
        return self.table().lines() if self.summaries else []


def curves_of(at: Mapping[Any, Mapping[str, float]], names: Mapping[str, str], marks: str) -> list[Series]:
    """A curve for each mark, from the named models in order. at[x][model] is its height."""
    curves = {model: [(x, at[x][model]) for x in at] for model in names}
    return [Series(mark, names[model], curves[model], joined=True) for mark, model in zip(marks, names)]
