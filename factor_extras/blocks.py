"""What a run says, as a record, and its text and JSON. A student can skip this file.

A demo adds blocks to a Page: headings, paragraphs, tables, pictures, figures and observations. Each block
knows its own lines of text, and as_json reads the same blocks.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, Callable, NamedTuple, Protocol, Union

from factor_extras.methods.numerics import Progress
from factor_extras.pictures import Estimate, Grid, Intervals, Picture, Plot, Series, Strips
from factor_extras.wording import (
    WIDTH,
    Value,
    cell_width,
    hang,
    printable,
    show,
    show_figure,
    show_quote,
    wrap,
)
from factor_extras.work import Job, Result, Workers
from toy_world import bar, header_lines, pad, t

MOST_ROWS, ENDS = 30, 8  # a longer table prints its head and its tail


class Label(str):
    """Words in the reader's language, with the fixed key that --json gives in their place."""

    key: str


def label(key: str, en: str, zh: str) -> Label:
    words = Label(t(en, zh))
    words.key = key
    return words


def plain(value: Value) -> Value:
    """A value as --json gives it: a label's key, and null for what is not a number."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.key if isinstance(value, Label) else value


# ------------------------------------------------------------------------------------ The blocks


class Heading(NamedTuple):
    text: str

    def lines(self) -> list[str]:
        return header_lines(self.text)


class Paragraph(NamedTuple):
    text: str

    def lines(self) -> list[str]:
        return wrap(self.text)


class Verbatim(NamedTuple):
    """A formula or a command, which must not be wrapped."""

    text: str

    def lines(self) -> list[str]:
        lines = self.text.splitlines()
        indent = "  " if max(map(cell_width, lines)) <= WIDTH - 2 else ""
        return [indent + line for line in lines]


class Figure(NamedTuple):
    name: str
    label: str
    value: float
    lecture: Value = None

    def lines(self) -> list[str]:
        line = pad(f"  {self.label}", 50) + pad(show_figure(self.value), 12, "right")
        if self.lecture is not None:
            line += t("  lecture ", "  讲义 ") + show_quote(self.lecture)
        return [line]


class Table(NamedTuple):
    name: str
    head: Mapping[str, str]  # each column's key, and its title
    rows: Sequence[Sequence[Value]]
    digits: int = 3
    follow: Sequence[str] = ()  # the columns that count as figures, which --repeat follows
    lecture: Sequence[Sequence[Value]] = ()  # for each row, the lecture's values in those columns
    printed: bool = True
    whole: bool = False  # print every row, however many

    def records(self) -> list[dict[str, Value]]:
        return [dict(zip(self.head, map(plain, row))) for row in self.rows]

    def quotes(self, n: int) -> dict[str, Value]:
        """The lecture's values for row n, by column."""
        return dict(zip(self.follow, self.lecture[n])) if n < len(self.lecture) else {}

    def figures(self) -> Iterable[Figure]:
        """The followed cells. Each is named by the keys of its table, its row and its column."""
        first_title = next(iter(self.head.values()))
        for n, row in enumerate(self.rows if self.follow else ()):
            cells: dict[str, Any] = dict(zip(self.head, row))
            row_key = "_".join(re.findall("[a-z0-9]+", str(plain(row[0])).lower()))
            row_title = row[0] if isinstance(row[0], str) else f"{first_title} = {row[0]}"
            for key in self.follow:
                title = f"{row_title}: {self.head[key]}"
                yield Figure(f"{self.name}_{row_key}_{key}", title, cells[key], self.quotes(n).get(key))

    def shown(self) -> tuple[Sequence[Sequence[Value]], str]:
        """The rows that a reader sees, with the lecture's among them; and a footnote."""
        quoted = [figure for figure in self.figures() if figure.lecture is not None]
        if len(quoted) > 1 and all(
            show(x.value, self.digits) == show(float(x.lecture or 0), self.digits) for x in quoted
        ):
            return self.rows, t(
                f"All {len(quoted)} figures are the lecture's, digit for digit.",
                f"这 {len(quoted)} 个数与讲义逐位相同。",
            )
        if len(self.rows) > MOST_ROWS and not self.whole:
            where = t(
                f"--json and --save have all {len(self.rows):,} rows.",
                f"全部 {len(self.rows):,} 行见 --json 或 --save。",
            )
            return [*self.rows[:ENDS], ["..."] * len(self.head), *self.rows[-ENDS:]], where
        rows: list[Sequence[Value]] = []
        for n, row in enumerate(self.rows):
            rows.append(row)
            if quotes := self.quotes(n):
                rows.append(
                    [
                        t("(lecture)", "（讲义）"),
                        *(show_quote(quotes.get(key)) for key in list(self.head)[1:]),
                    ]
                )
        return rows, ""

    def lines(self) -> list[str]:
        if not self.printed:
            return []
        rows, footnote = self.shown()
        return table_lines(list(self.head.values()), rows, self.digits) + (
            hang("  ", footnote) if footnote else []
        )


class Observation(NamedTuple):
    """What happened, and why. See Page.observe."""

    text: str
    holds: bool
    principle: str  # the same on every world, so that --repeat can count it

    def lines(self) -> list[str]:
        return hang(t("[holds] ", "[成立]   ") if self.holds else t("[FAILS] ", "[不成立] "), self.text)


class Moral(NamedTuple):
    """What a demo means for learning from human preferences."""

    text: str

    def lines(self) -> list[str]:
        return hang(t("So what: ", "启示："), self.text)


class Tally(NamedTuple):
    """On how many worlds an observation held, at each value of the knob that is swept."""

    text: str
    held: Mapping[Any, int]  # the one value is None without a sweep
    of: int
    demo: int

    def records(self) -> list[dict[str, Any]]:
        records = [
            {"text": self.text, "held": n, "of": self.of, "demo": self.demo} for n in self.held.values()
        ]
        return (
            records if None in self.held else [{**x, "value": value} for x, value in zip(records, self.held)]
        )

    def counts(self) -> str:
        return ",  ".join(
            f"{n}/{self.of}" if value is None else f"{value:g}: {n}/{self.of}"
            for value, n in self.held.items()
        )

    def lines(self) -> list[str]:
        if None in self.held:
            return hang(f"[{self.counts():>{2 * len(str(self.of)) + 1}}] ", self.text)
        return [*hang("- ", self.text), *hang(t("  holds at  ", "  成立的次数  "), self.counts())]


class Notice(NamedTuple):
    """Something that the reader must know in order to trust the numbers."""

    text: str

    def lines(self) -> list[str]:
        return hang("* ", self.text)


class Answer(NamedTuple):
    """The plain answer that ends a report on a person's file."""

    text: str

    def lines(self) -> list[str]:
        return hang(t("Answer: ", "结论："), self.text)


Findings = Mapping[str, Union[bool, str, None]]


class Verdict(NamedTuple):
    """A report's findings, for programs: true, false for not shown, or null where the file cannot test it."""

    findings: Findings

    def lines(self) -> list[str]:
        return []


class Summary(NamedTuple):
    """One figure over many worlds, at one value of the knob that is swept."""

    value: Value
    median: Figure
    low: float  # 5%
    high: float  # 95%


class Spread(NamedTuple):
    """A demo's figures over many worlds, or against a knob."""

    demo: int
    knob: str  # or "" without a sweep
    summaries: Sequence[Summary]

    @property
    def name(self) -> str:
        return "sweep" if self.knob else "figures"

    def records(self) -> list[dict[str, Value]]:
        records = []
        for value, figure, low, high in self.summaries:
            record: dict[str, Value] = {"value": value} if self.knob else {"demo": self.demo}
            record |= {"figure": figure.name, "label": figure.label, "median": plain(figure.value)}
            record |= {"low": plain(low), "high": plain(high), "demo": self.demo}
            if not self.knob:
                record["lecture"] = None if figure.lecture is None else float(figure.lecture)
            records.append(record)
        return records

    def figures(self) -> Iterable[Figure]:
        return [] if self.knob else [summary.median for summary in self.summaries]

    def table(self) -> Table:
        """As it is shown: a sweep on one world has a column for each value, and any other a row for each."""
        head = {"figure": t("Figure", "数值")}
        spread = {"median": t("Median", "中位数"), "low": "5%", "high": "95%"}
        if not self.knob:
            rows = [
                (f.label, f.value, low, high, show_quote(f.lecture)) for _, f, low, high in self.summaries
            ]
            return Table(self.name, head | spread | {"lecture": t("Lecture", "讲义")}, rows, whole=True)
        by_figure: dict[str, dict[Value, Summary]] = {}
        for summary in self.summaries:
            by_figure.setdefault(summary.median.label, {})[summary.value] = summary
        values = list(dict.fromkeys(summary.value for summary in self.summaries))
        if len(values) <= 5 and not any(summary.low < summary.high for summary in self.summaries):
            wide = [
                [title, *(own[v].median.value if v in own else None for v in values)]
                for title, own in by_figure.items()
            ]
            return Table(self.name, head | {str(v): f"{self.knob} {v}" for v in values}, wide, whole=True)
        long = [
            (title, value, x.median.value, x.low, x.high)
            for title, own in by_figure.items()
            for value, x in own.items()
        ]
        return Table(self.name, head | {"value": self.knob} | spread, long, whole=True)

    def lines(self) -> list[str]:
        return self.table().lines() if self.summaries else []


Block = Union[
    Heading,
    Paragraph,
    Verbatim,
    Figure,
    Table,
    Picture,
    Observation,
    Moral,
    Tally,
    Notice,
    Answer,
    Verdict,
    Spread,
]


class Fit(Protocol):
    @property
    def converged(self) -> bool: ...


# -------------------------------------------------------------------------------------- The page


class Page:
    """The blocks of one run. `listener` hears of each as it is added, so that it can be printed at once."""

    def __init__(
        self, subject: str = "", listener: Callable[[Block], None] | None = None, alone: bool = False
    ) -> None:
        self.blocks: list[Block] = []
        self.subject = subject  # the demo or the file in hand
        self.step = ""  # and the part of the work, for the progress line
        self.steps_begun, self.steps = 0, 0
        self.jobs = 0, 0  # of those that run side by side: how many are done, and how many there are
        self.quoting = True  # the lecture's figures belong to the lecture's settings
        self.listener = listener
        self.workers = Workers(alone)

    def add(self, block: Block) -> None:
        self.blocks.append(block)
        if self.listener:
            self.listener(block)

    def begin(self, en: str, zh: str) -> None:
        """The next step of a report."""
        self.steps_begun += 1
        done = f"{min(self.steps_begun, self.steps)}/{self.steps}"
        self.step = t(f"step {done}: {en}", f"第 {done} 步：{zh}")

    def how_far(self) -> str:
        """The step, its jobs, and the fit or other long loop that this process has in hand."""
        (done, jobs), share = self.jobs, Progress.share
        parts = [self.step or self.subject]
        if jobs > 1 and done < jobs:
            parts.append(f"{bar(done / jobs, 10)} {done}/{jobs}")
        if 0 < share < 1:
            parts.append(t(f"this part {share:.0%}", f"当前部分 {share:.0%}"))
        return "  ".join(parts)

    def heading(self, en: str, zh: str) -> None:
        self.add(Heading(self.subject + t(": ", "：") + t(en, zh)))

    def say(self, en: str, zh: str) -> None:
        """A paragraph of explanation. What depends on this run's numbers is an observation instead."""
        self.add(Paragraph(t(en, zh)))

    def formula(self, en: str, zh: str = "") -> None:
        self.add(Verbatim(t(en, zh or en)))

    def table(
        self,
        name: str,
        head: Mapping[str, str],
        rows: Sequence[Sequence[Any]],
        digits: int = 3,
        follow: Sequence[str] = (),
        lecture: Sequence[Sequence[Value]] = (),
        printed: bool = True,
    ) -> None:
        self.add(Table(name, head, rows, digits, follow, lecture if self.quoting else (), printed))

    def plot(
        self, x_label: str, y_label: str, series: Sequence[Series], height: int = 13, reach: float = 0
    ) -> None:
        self.add(Plot(x_label, y_label, series, height, reach))

    def grid(self, x_label: str, y_label: str, rows: Sequence[Sequence[float]]) -> None:
        self.add(Grid(x_label, y_label, rows))

    def intervals(self, title: str, rows: Iterable[tuple[str, float, float, float]]) -> None:
        self.add(Intervals(title, [Estimate(*row) for row in rows]))

    def strips(self, title: str, groups: Mapping[str, Sequence[float]]) -> None:
        self.add(Strips(title, groups))

    def figure(self, name: str, value: float, en: str, zh: str, lecture: Value = None) -> None:
        """One number, beside the lecture's if the lecture quotes it."""
        self.add(Figure(name, t(en, zh), value, lecture if self.quoting else None))

    def observe(self, holds: bool, en: str, zh: str, otherwise: str = "") -> None:
        """The first sentence states a principle, with this run's figures in brackets. The rest says why.

        Where the principle does not hold, its reason is not given, and `otherwise` may give another.
        """
        text = re.sub(r"[+-]?\bnan\b%?", "-", t(en, zh))
        statement = re.split(r"(?<=\.) |(?<=。)", text)[0]
        principle = re.sub(r" ?\([^)]*\)|（[^）]*）", "", statement)
        if not holds:
            text = t(
                f"Expected, but not so here: {statement} {otherwise}",
                f"预期如下，但这里不成立：{statement}{otherwise}",
            )
        self.add(Observation(text.strip(), holds, principle))

    def moral(self, en: str, zh: str) -> None:
        self.add(Moral(t(en, zh)))

    def notice(self, en: str, zh: str) -> None:
        self.add(Notice(t(en, zh)))

    def answer(self, sentences: Sequence[str], findings: Findings) -> None:
        self.add(Verdict(findings))
        self.add(Answer(t(" ", "").join(sentence for sentence in sentences if sentence)))

    def check(self, *fits: Fit) -> None:
        """Say so if any of these fits stopped before it had settled."""
        if not all(fit.converged for fit in fits):
            self.notice(
                "A fit did not converge; its figures are provisional.",
                "有一次拟合没有收敛，相关数值仅供参考。",
            )

    def stream(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """function(job) for each job as it is done. Workers begin at once, except on a very large file."""
        return self.counted(self.workers.map(function, jobs), len(jobs))

    def counted(self, results: Iterator[Result], jobs: int) -> Iterator[Result]:
        """The same results, while the progress line counts them."""
        self.jobs = 0, jobs
        for done, result in enumerate(results, 1):
            self.jobs = done, jobs
            yield result

    def spread(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        return list(self.stream(function, jobs))


def figures_in(blocks: Iterable[Block]) -> dict[str, Figure]:
    """The single figures and those in tables, by name."""
    figures: list[Figure] = []
    for block in blocks:
        if isinstance(block, Figure):
            figures.append(block)
        elif isinstance(block, (Table, Spread)):
            figures += block.figures()
    return {figure.name: figure for figure in figures}


def tables_in(blocks: Iterable[Block]) -> dict[str, list[dict[str, Value]]]:
    tables: dict[str, list[dict[str, Value]]] = {}
    for block in blocks:
        if isinstance(block, Table):
            tables[block.name] = block.records()
        elif isinstance(block, Spread):
            tables.setdefault(block.name, []).extend(block.records())
    return tables


def as_json(blocks: Sequence[Block]) -> str:
    """Everything that was said, as one JSON object."""
    figures = {name: plain(figure.value) for name, figure in figures_in(blocks).items()}
    said: dict[str, Any] = {"tables": tables_in(blocks), "figures": figures, "claims": [], "notices": []}
    for block in blocks:
        if isinstance(block, Observation):
            said["claims"].append({"text": block.text, "holds": block.holds})
        elif isinstance(block, Tally):
            said["claims"] += block.records()
        elif isinstance(block, (Notice, Answer)):
            said["notices"].append(block.text)
        elif isinstance(block, Verdict):
            said["verdict"] = block.findings
    return json.dumps(said, allow_nan=False)


def as_text(block: Block, previous: Block | None) -> list[str]:
    """The block's lines, after a blank one unless it follows a heading or continues a list."""
    lines = block.lines()
    continues = type(block) is type(previous) and isinstance(block, (Figure, Observation, Tally, Notice))
    if isinstance(block, (Observation, Tally)) and not continues:
        lines = [t("Observations", "观察"), *lines]
    if not lines or continues or isinstance(previous, Heading):
        return lines
    return ["", *lines]


def table_lines(head: Sequence[str], rows: Sequence[Sequence[Value]], digits: int = 3) -> list[str]:
    """A table with numbers to the right. The widest columns wrap until it fits the page."""
    body = [[printable(show(value, digits)) for value in row] for row in rows]
    widths, least = [], []
    for title, *cells in zip(head, *body):
        widths.append(max(map(cell_width, [title, *cells])))
        least.append(max(map(cell_width, [*title.split(), *(cell[:8] for cell in cells)]), default=1))
    while sum(widths) + 2 * len(widths) > WIDTH:
        widest = max(range(len(head)), key=lambda n: (widths[n] > least[n], widths[n]))
        widths[widest] -= 1
    aligns = ["left" if isinstance(value, str) else "right" for value in (rows[0] if rows else head)]
    lines = []
    for row in [list(head), ["-" * width for width in widths], *body]:
        for parts in zip_longest(*map(wrap, row, widths), fillvalue=""):
            lines.append(("  " + "  ".join(map(pad, parts, widths, aligns))).rstrip())
    return lines
