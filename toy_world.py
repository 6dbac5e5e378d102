"""What surrounds every lesson: a simulated world, a page to print on, and the command line.

Only the first part is about the lecture. The parts, in order:

    Worlds         Factors, the record of a model, and the taste world of lessons 02, 04 and 05
    Text           two languages, and tables and plots that line up in both
    Report         what a demo says: tables, figures and computed claims
    Many worlds    --repeat
    Command line   Lesson, which reads the flags and runs the demos
"""

from __future__ import annotations

import argparse
import contextlib
import errno
import inspect
import json
import locale
import math
import os
import random
import re
import signal
import sys
import threading
import time
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, repeat, zip_longest
from operator import mul
from typing import Any, Callable, NamedTuple, NoReturn, TypeVar, Union

T = TypeVar("T")
Vector = list[float]
Matrix = list[Vector]
Cell = tuple[int, int, float]  # user i, item j, and y = 1 if i accepted j
Duel = tuple[int, int, int, float]  # user i, items j and k, and y = 1 if i preferred j
Row = TypeVar("Row", Cell, Duel)

# ---------------------------------------------------------------------------------------- Worlds


def sigmoid(x: float) -> float:
    """σ(x) = 1 / (1 + e^−x), in a form that cannot overflow."""
    if x >= 0:
        return 1 / (1 + math.exp(-x))
    odds = math.exp(x)
    return odds / (1 + odds)


def mean(xs: Iterable[float]) -> float:
    """The average, or NaN of nothing. Reports show NaN as a dash, and as null in JSON."""
    values = list(xs)
    return sum(values) / len(values) if values else math.nan


def normals(rng: random.Random, n: int, sd: float = 1.0) -> Vector:
    """n draws from N(0, sd)."""
    return [rng.gauss(0, sd) for _ in range(n)]


def flip(rng: random.Random, logit: float) -> int:
    """1 with probability σ(logit), else 0."""
    return int(rng.random() < sigmoid(logit))


class Factors(NamedTuple):
    """A factor model, true or fitted: logit = μ + a_i + z_j + U_i·V_j."""

    a: Vector  # each user's appetite
    z: Vector  # each item's appeal
    U: Matrix  # each user's taste, K numbers
    V: Matrix  # each item's style, K numbers
    mu: float = 0.0
    objective: float = math.nan  # of a fit: loss plus penalty, sweeps taken, tolerance met
    sweeps: int = 0
    converged: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of users and items."""
        return len(self.a), len(self.z)

    def logit(self, i: int, j: int) -> float:
        """The log-odds that user i accepts item j."""
        return self.mu + self.a[i] + self.z[j] + sum(map(mul, self.U[i], self.V[j]))

    def logits(self, cells: Iterable[Cell]) -> Vector:
        """The log-odds of each cell."""
        return [self.logit(i, j) for i, j, _ in cells]

    def scores(self, i: int) -> Vector:
        """User i's log-odds for every item."""
        base, taste = self.mu + self.a[i], self.U[i]
        return [base + z_j + sum(map(mul, taste, V_j)) for z_j, V_j in zip(self.z, self.V)]


def taste_world(rng: random.Random, users: int, items: int, k: int = 2) -> Factors:
    """The world of §3.3, whose two dimensions are detail and formality. k = 0 is a Rasch world."""
    a, z = normals(rng, users), normals(rng, items, 1.2)
    return Factors(a, z, [normals(rng, k) for _ in a], [normals(rng, k) for _ in z])


def observe(rng: random.Random, world: Factors, share: float) -> list[Cell]:
    """Each user sees each item with probability `share`, and accepts it or not."""
    users, items = world.shape
    seen = [(i, j) for i in range(users) for j in range(items) if rng.random() < share]
    return [(i, j, flip(rng, world.logit(i, j))) for i, j in seen]


def split(rng: random.Random, rows: Sequence[T], *shares: float) -> list[list[T]]:
    """Random parts of the given shares, and then the rest. Each part keeps the rows' order."""
    order = rng.sample(range(len(rows)), len(rows))
    ends = [round(total * len(rows)) for total in accumulate(shares)]
    spans = zip([0, *ends], [*ends, len(rows)])
    return [[rows[n] for n in sorted(order[first:last])] for first, last in spans]


def numbering(names: Iterable[T]) -> dict[T, int]:
    """Each name's position."""
    return {name: n for n, name in enumerate(names)}


def renumbered(cells: Sequence[Cell]) -> tuple[list[int], list[int], list[Cell]]:
    """The users and the items that the cells mention, and the cells with those numbered from 0."""
    users, items = sorted({i for i, _, _ in cells}), sorted({j for _, j, _ in cells})
    user, item = numbering(users), numbering(items)
    return users, items, [(user[i], item[j], y) for i, j, y in cells]


def thirds(values: Sequence[float]) -> list[list[int]]:
    """The positions of the lowest, middle and highest third of the values."""
    order = sorted(range(len(values)), key=values.__getitem__)
    return [order[len(order) * n // 3 : len(order) * (n + 1) // 3] for n in range(3)]


# ------------------------------------------------------------------------------------------ Text

WIDTH = 80
Value = Union[str, float, None]  # what a table's cell holds
Points = Sequence[tuple[float, float]]
# A line may break after a Chinese character or a run of anything else, with its punctuation.
WORD = re.compile(r" *[（“]?(?:[一-鿿]|[^ 一-鿿（“，。；：、]+|.)[，。；：、？）”)]*")
language = "en"


class Text(str):
    """Words in the chosen language that remember their English, which --json uses."""

    english: str


def t(en: str, zh: str) -> str:
    """The English or the Chinese, whichever --lang chose."""
    text = Text(zh if language == "zh" else en)
    text.english = en
    return text


class Problem(Exception):
    """A bad file or flag. The lesson ends with this message and status 2."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(t(en, zh))


def cell_width(text: str) -> int:
    """How many terminal cells the text takes: two for a Chinese character, none for an accent."""
    letters = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def pad(text: str, width: int, align: str = "left") -> str:
    """The text filled with spaces to `width` terminal cells, aligned "left" or "right"."""
    spaces = " " * (width - cell_width(text))
    return text + spaces if align == "left" else spaces + text


def bar(fraction: float, width: int) -> str:
    """A bar of `width` cells, filled to the fraction."""
    filled = round(width * min(fraction, 1)) if fraction > 0 else 0
    return "#" * filled + "." * (width - filled)


def print_header(title: str) -> None:
    """Print the title between two rules."""
    print("=" * WIDTH, *wrap(title), "=" * WIDTH, sep="\n")


def printable(text: str) -> str:
    """The text with each control character replaced by a question mark."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def wrap(text: str, width: int = WIDTH) -> list[str]:
    """Lines of at most `width` cells, broken at spaces or between Chinese characters."""
    lines = [""]
    for word in WORD.findall(printable(text)):
        for piece in [word] if cell_width(word.lstrip()) <= width else word:
            if lines[-1] and cell_width(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece if lines[-1] else piece.lstrip()
    return lines


def hang(lead: str, text: str) -> list[str]:
    """The text wrapped to the right of a short lead, such as a bullet."""
    indent = cell_width(lead)
    lines = wrap(text, WIDTH - indent)
    return [(" " * indent if n else lead) + line for n, line in enumerate(lines)]


def show(value: Value, digits: int = 3) -> str:
    """A value as a table shows it."""
    if isinstance(value, (str, int)):
        return str(value)
    if value is None or not math.isfinite(value):
        return "-"
    return f"{round(value, digits) + 0.0:.{digits}f}"  # adding 0.0 turns -0.0 into 0.0


def show_figure(value: float | None) -> str:
    """A figure, which unlike a table's cell may be a rounding error or a tiny p-value."""
    return f"{value:.1e}" if value and abs(value) < 5e-4 else show(value)


def show_quote(value: Value) -> str:
    """A figure of the lecture's, with no digits added. As text, it keeps a final 0."""
    return value if isinstance(value, str) else "" if value is None else f"{value:g}"


def listing(names: Sequence[str], most: int = 6) -> str:
    """The first few names, and how many are left."""
    rest = len(names) - most
    return t(", ", "、").join(names[:most]) + (t(f" and {rest} more", f" 及另外 {rest} 个") * (rest > 0))


def table_lines(head: Sequence[str], rows: Sequence[Sequence[Value]], digits: int = 3) -> list[str]:
    """A table with numbers to the right. The widest columns wrap until it fits the page."""
    texts = [list(head)] + [[printable(show(value, digits)) for value in row] for row in rows]
    widths = [max(map(cell_width, column)) for column in zip(*texts)]
    least = [max(map(cell_width, [*c[0].split(), *(s[:8] for s in c[1:])])) for c in zip(*texts)]
    while sum(widths) + 2 * len(widths) > WIDTH:
        widths[max(range(len(head)), key=lambda n: (widths[n] > least[n], widths[n]))] -= 1
    aligns = ["left" if isinstance(x, str) else "right" for x in (rows[0] if rows else head)]
    texts.insert(1, ["-" * width for width in widths])
    return [
        ("  " + "  ".join(map(pad, parts, widths, aligns))).rstrip()
        for row in texts
        for parts in zip_longest(*map(wrap, row, widths), fillvalue="")
    ]


def axis_lines(label: str, left: float, right: float) -> list[str]:
    """The numbers and the label under a picture."""
    first, middle, last = (show(x, 2) for x in (left, (left + right) / 2, right))
    return [f"{'':10}{first:<20}{middle:^21}{last:>20}", " " * (40 - cell_width(label) // 2) + label]


def plot_lines(x_label: str, y_label: str, series: Mapping[str, Points], height: int) -> list[str]:
    """A scatter plot. Each series is named "mark legend"; a later one draws over an earlier."""
    points = [(x, y, name[0]) for name in series for x, y in series[name] if math.isfinite(x + y)]
    if not points:
        return []
    xs, ys, _ = zip(*points)
    left, right, low, high, width = min(xs), max(xs), min(ys), max(ys), 61
    grid = [[" "] * width for _ in range(height)]
    for x, y, mark in points:
        row = round((high - y) / (high - low or 1) * (height - 1))
        grid[row][round((x - left) / (right - left or 1) * (width - 1))] = mark
    ticks = {0: show(high, 2), height // 2: show((low + high) / 2, 2), height - 1: show(low, 2)}
    legend = "   ".join(name for name in series if series[name] and len(name) > 1)
    return [
        *hang("  ", y_label),
        *(f"{ticks.get(n, ''):>8} |{''.join(row)}".rstrip() for n, row in enumerate(grid)),
        " " * 9 + "+" + "-" * width,
        *axis_lines(x_label, left, right),
        *(hang(" " * 10, legend) if legend else []),
    ]


def strip_lines(label: str, groups: Mapping[str, Sequence[float]]) -> list[str]:
    """A histogram for each of the eight largest groups, one above the other on a shared axis."""
    everything = [x for xs in groups.values() for x in xs]
    left, right, width = min(everything, default=0), max(everything, default=0), 61
    lines = []
    for name in sorted(groups, key=lambda name: -len(groups[name]))[:8]:
        bins = Counter(round((x - left) / (right - left or 1) * (width - 1)) for x in groups[name])
        unit = math.ceil(max(bins.values(), default=1) / 5)
        key = t(f" (a # is up to {unit})", f"（一个 # 至多代表 {unit} 个）") if unit > 1 else ""
        lines += hang("  ", name + key)
        for level in reversed(range(0, max(bins.values(), default=1), unit)):
            lines.append((" " * 9 + "|" + "".join(" #"[bins[n] > level] for n in range(width))).rstrip())
        lines.append(" " * 9 + "+" + "-" * width)
    return lines + axis_lines(label, left, right)


# ---------------------------------------------------------------------------------------- Report


class Figure(NamedTuple):
    label: str
    value: float
    lecture: Value


def plain(value: Value) -> Value:
    """A value as --json gives it: labels in English, and null for what is not a number."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.english if isinstance(value, Text) else value


def json_key(*labels: Value) -> str:
    """The --json name of a label: "Test loss" is test_loss."""
    return "_".join(re.findall("[a-z0-9]+", " ".join(str(plain(x)) for x in labels).lower()))


class Report:
    """Prints what a demo finds as it finds it, and keeps it for --json and --repeat."""

    def __init__(self, quiet: bool = True) -> None:
        self.quiet = quiet
        self.quoting = True  # the lecture's figures belong to the lecture's settings
        self.tables: dict[str, list[dict[str, Value]]] = {}
        self.figures: dict[str, Figure] = {}
        self.claims: list[dict[str, Value]] = []
        self.notices: list[str] = []
        self.subject = ""  # the demo or the file in hand
        self.step = ""  # and the part of the work, for the progress line
        self._last_kind = ""
        self._status_width = 0
        self._screen = threading.RLock()

    def heading(self, en: str, zh: str) -> None:
        """A title, after the demo's number or the file's name."""
        self.write([])
        if not self.quiet:
            print_header(self.subject + t(": ", "：") + t(en, zh))
        self._last_kind, self.step = "heading", ""

    def say(self, en: str, zh: str) -> None:
        """A paragraph of explanation. What depends on this run's numbers is a claim instead."""
        self.write(wrap(t(en, zh)))

    def table(
        self,
        name: str,
        head: Sequence[str],
        rows: Sequence[Sequence[Any]],
        digits: int = 3,
        follow: Sequence[int] = (),
        lecture: Sequence[Sequence[Value]] = (),
    ) -> None:
        """A table. --repeat follows the columns in `follow`; `lecture` has their quoted values."""
        keys = [json_key(label) for label in head]
        self.tables[name] = [dict(zip(keys, map(plain, row))) for row in rows]
        quotes = [dict(zip(follow, values)) for values in lecture if self.quoting]
        shown: list[Sequence[Value]] = []
        for row, quoted in zip(rows, chain(quotes, repeat({}))):
            for n in follow:
                label = row[0] if isinstance(row[0], str) else f"{head[0]} = {row[0]}"
                figure = Figure(f"{label}: {head[n]}", row[n], quoted.get(n))
                self.figures[json_key(name, row[0], head[n])] = figure
            shown.append(row)
            if quoted:
                cells = [show_quote(quoted.get(n)) for n in range(1, len(head))]
                shown.append([t("(lecture)", "（讲义）"), *cells])
        if len(shown) > 30:
            shown[10:-10] = [["..."] * len(head)]
        self.write(table_lines(head, shown, digits))
        if any(row[key] is None for row in self.tables[name] for key in keys if "auc" in (name, key)):
            self.notice(
                "A dash: no AUC, because those test responses do not have both a 0 and a 1.",
                "横线表示没有 AUC：那些测试数据里没有同时出现 0 和 1。",
            )

    def plot(self, x: str, y: str, series: Mapping[str, Points], height: int = 13) -> None:
        """A picture of points, with the labels of its two axes."""
        self.write(plot_lines(x, y, series, height))

    def strips(self, label: str, groups: Mapping[str, Sequence[float]]) -> None:
        """A picture of where each group's values lie on one axis."""
        self.write(strip_lines(label, groups))

    def figure(self, name: str, value: float, en: str, zh: str, lecture: Value = None) -> None:
        """One number, beside the lecture's if the lecture quotes it."""
        quoted = lecture if self.quoting else None
        self.figures[name] = Figure(str(t(en, zh)), value, quoted)
        line = pad(f"  {t(en, zh)}", 50) + pad(show_figure(value), 12, "right")
        aside = "" if quoted is None else t("  lecture ", "  讲义 ") + show_quote(quoted)
        self.write([line + aside], "figure")

    def claim(self, holds: bool, en: str, zh: str) -> None:
        """An observation, marked by whether this run's numbers bear it out."""
        self.claims.append({"text": str(t(en, zh)), "holds": holds})
        mark = t("[holds] ", "[成立]   ") if holds else t("[FAILS] ", "[不成立] ")
        self.write(hang(mark, t(en, zh)), "claim")

    def notice(self, en: str, zh: str, lead: str = "* ") -> None:
        """Something that the reader must know in order to trust the numbers."""
        self.notices.append(str(t(en, zh)))
        self.write(hang(lead, t(en, zh)), lead)

    def answer(self, en: str, zh: str) -> None:
        """The plain answer that ends a report on a person's file."""
        self.notice(en, zh, t("Answer: ", "结论："))

    def write(self, lines: Sequence[str], kind: str = "") -> None:
        """Print a block, after a blank line unless it continues a list of the same kind."""
        with self._screen:
            self._show_status("")
            if not self.quiet:
                joined = self._last_kind == "heading" or (kind and kind == self._last_kind)
                print(*([] if joined else [""]), *lines, sep="\n", flush=True)
            self._last_kind = kind

    def as_json(self) -> str:
        """Everything that was said, as one JSON object."""
        figures = {name: plain(figure.value) for name, figure in self.figures.items()}
        said = {"claims": self.claims, "notices": self.notices}
        return json.dumps({"tables": self.tables, "figures": figures, **said}, allow_nan=False)

    @contextlib.contextmanager
    def progress(self) -> Iterator[None]:
        """On a terminal, show the time and the work on standard error once a second has passed."""
        done, began = threading.Event(), time.monotonic()

        def tick() -> None:
            while sys.stderr.isatty() and not done.wait(1):
                self._show_status(f"{time.monotonic() - began:.0f} s  {self.subject}  {self.step}")

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield
        finally:
            done.set()
            clock.join()
            self._show_status("")

    def _show_status(self, text: str) -> None:
        with self._screen:
            line = wrap(text, WIDTH - 1)[0]
            if line or self._status_width:
                print(f"\r{' ' * self._status_width}\r{line}", end="", file=sys.stderr, flush=True)
            self._status_width = cell_width(line)


# ----------------------------------------------------------------------------------- Many worlds

Demo = Callable[..., None]  # demo(out, rng, **knobs): its keyword arguments are its knobs


def settings_of(demo: Demo) -> dict[str, Any]:
    """The knobs that a demo takes, with their defaults."""
    return {p.name: p.default for p in list(inspect.signature(demo).parameters.values())[2:]}


def perform(demo: Demo, out: Report, seed: int, given: Mapping[str, Any]) -> None:
    """Run a demo on its own random numbers. A fit that warns of a miss becomes a notice."""
    defaults = settings_of(demo)
    settings = {name: given[name] for name in defaults if name in given}
    out.quoting = all(value == defaults[name] for name, value in settings.items())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", RuntimeWarning)
        warnings.showwarning = lambda message, *_, **__: out.notice(str(message), str(message))
        demo(out, random.Random(seed), **settings)


def one_world(
    demo: Demo, given: Mapping[str, Any], lang: str, seed: int
) -> tuple[dict[str, Figure], list[dict[str, Value]], list[str]]:
    """What a demo finds on one seed. This runs in a worker process."""
    global language
    language, out = lang, Report()
    perform(demo, out, seed, given)
    return out.figures, out.claims, out.notices


def quantile(values: Iterable[float], share: float) -> float:
    """The value below which that share of the finite values lies, by linear interpolation."""
    known = sorted(filter(math.isfinite, values))
    if not known:
        return math.nan
    n, part = divmod(share * (len(known) - 1), 1)
    return known[int(n)] + part * (known[int(n) + (part > 0)] - known[int(n)])


def many_worlds(demos: Mapping[int, Demo], out: Report, seeds: range, given: Mapping[str, Any]) -> None:
    """Run each demo on every seed, on all cores, and sum up its figures and claims."""
    import multiprocessing  # here, so that a single run does not wait for it to load

    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)  # the workers leave Ctrl-C to this process
    handler = signal.signal(*ignore_ctrl_c)
    workers = min(os.cpu_count() or 1, len(seeds), 60)  # Windows allows no more
    with multiprocessing.get_context("spawn").Pool(workers, signal.signal, ignore_ctrl_c) as pool:
        signal.signal(signal.SIGINT, handler)
        for number, demo in demos.items():
            out.subject = t(f"Demo {number}", f"演示 {number}")
            span = f"{seeds[0]}-{seeds[-1]}"
            out.heading(f"{len(seeds)} worlds, seeds {span}", f"{len(seeds)} 个世界，种子 {span}")
            worlds = []
            for world in pool.imap(partial(one_world, demo, given, language), seeds):
                worlds.append(world)
                out.step = f"{bar(len(worlds) / len(seeds), 20)} {len(worlds)}/{len(seeds)}"
            sum_up(out, number, *zip(*worlds))


def sum_up(
    out: Report,
    number: int,
    figures: Sequence[dict[str, Figure]],
    claims: Sequence[list[dict[str, Value]]],
    notices: Sequence[list[str]],
) -> None:
    """Report each figure's median and range, and how often each claim held, over the worlds."""
    worlds = len(figures)
    rows: list[list[Value]] = []
    for name, (label, _, lecture) in {k: v for world in figures for k, v in world.items()}.items():
        values = [world[name].value for world in figures if name in world]
        median, low, high = (quantile(values, share) for share in (0.5, 0.05, 0.95))
        quoted = None if lecture is None else float(lecture)
        spread: dict[str, Value] = {"median": median, "low": low, "high": high, "lecture": quoted}
        out.figures[name] = Figure(label, median, lecture)
        row = {"demo": number, "figure": name, "label": label, **spread}
        out.tables.setdefault("figures", []).append({k: plain(v) for k, v in row.items()})
        rows.append([label, median, low, high, show_quote(lecture)])
    head = [t("Figure", "数值"), t("Median", "中位数"), "5%", "95%", t("Lecture", "讲义")]
    if rows:
        out.write(table_lines(head, rows))
    held = Counter(claim["text"] for world in claims for claim in world if claim["holds"])
    for text in dict.fromkeys(claim["text"] for world in claims for claim in world):
        out.claims.append({"text": text, "held": held[text], "of": worlds, "demo": number})
        out.write(hang(f"[{held[text]:{len(str(worlds))}}/{worlds}] ", str(text)), "claim")
    for text, n in Counter(text for world in notices for text in dict.fromkeys(world)).items():
        out.notice(f"On {n} of {worlds} worlds: {text}", f"{worlds} 个世界中有 {n} 个：{text}")


# ---------------------------------------------------------------------------------- Command line


class Flag(NamedTuple):
    """A command-line flag. A lesson's flag reaches each demo that has an argument of its name."""

    name: str
    allowed: Any  # (low, high), a list of words, a placeholder for free text, or None for a switch
    en: str
    zh: str

    def read(self, text: str) -> Any:
        """The value that the text stands for, if it is allowed."""
        if isinstance(self.allowed, str) or text in self.allowed:
            return text
        if isinstance(self.allowed, tuple):
            low, high = self.allowed
            with contextlib.suppress(ValueError):
                if low <= type(low)(text) <= high:
                    return type(low)(text)
        raise Problem(
            f"--{self.name} takes {self.expects()}, not '{text}'.",
            f"--{self.name} 的取值应为{self.expects()}，而不是“{text}”。",
        )

    def expects(self) -> str:
        """The allowed values, in words."""
        if isinstance(self.allowed, list):
            return t("one of ", "下列之一：") + ", ".join(self.allowed)
        low, high = self.allowed
        if isinstance(low, int):
            return t(f"a whole number from {low} to {high}", f" {low} 到 {high} 的整数")
        return t(f"a number from {low} to {high}", f" {low} 到 {high} 的数")


class Source(NamedTuple):
    """A person's file, and the flags that say how to read it."""

    data: str
    columns: str = ""
    yes: str = ""
    no: str = ""
    encoding: str = "utf-8"


class Data(NamedTuple):
    """Who and what a person's file is about. `groups` has "" for a user in none."""

    users: list[str]
    items: list[str]
    groups: list[str]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    def user(self, name: str) -> int:
        """The number of the user that a flag names."""
        if name not in self.users:
            some = listing(self.users, 3)
            raise Problem(f"No user '{name}' among {some}.", f"用户（{some}）中没有“{name}”。")
        return self.users.index(name)

    def by_group(self, rows: Iterable[Row]) -> dict[str, list[Row]]:
        """The rows of each group's users."""
        parts: dict[str, list[Row]] = {}
        for row in rows:
            parts.setdefault(self.groups[row[0]], []).append(row)
        return {name: parts[name] for name in sorted(parts) if name}

    def members(self, everyone: bool = False) -> dict[str, list[int]]:
        """The users in each group, after all users together if asked, or if there is no group."""
        groups: dict[str, list[int]] = {name: [] for name in sorted(set(self.groups))}
        for i, name in enumerate(self.groups):
            groups[name].append(i)
        groups.pop("", None)
        whole = {t("(all)", "（全部）"): list(range(len(self.users)))}
        return {**whole, **groups} if everyone or not groups else groups

    def only(self, cells: Sequence[Cell]) -> tuple[Data, list[Cell]]:
        """The users and items of these cells alone, and the cells numbered afresh."""
        users, items, cells = renumbered(cells)
        names = [self.users[i] for i in users], [self.items[j] for j in items]
        return Data(*names, [self.groups[i] for i in users]), cells


TASTE_FLAGS = [
    Flag("users", (30, 2000), "number of users", "用户数"),
    Flag("items", (8, 200), "number of items", "选项数"),
    Flag("l2", (0.1, 100.0), "strength of the penalty", "正则化强度"),
]
SHARED_FLAGS = [
    Flag("seed", (0, 2**64), "draw another world", "换一个世界"),
    Flag("repeat", (1, 10000), "test the claims on N worlds", "在 N 个世界上检验各条结论"),
    Flag("lang", ["en", "zh"], "English or Chinese", "英文或中文"),
    Flag("json", None, "print the results for programs", "输出供程序读取的结果"),
    Flag("data", "FILE", "analyse your own CSV file", "分析你自己的 CSV 文件"),
    Flag("columns", "ROLE=NAME,...", "name the file's columns", "指明文件的各列"),
    Flag("yes", "A,B,...", "the file's values that mean 1", "文件中表示 1 的取值"),
    Flag("no", "A,B,...", "the file's values that mean 0", "文件中表示 0 的取值"),
    Flag("encoding", "NAME", "the file's encoding, if not UTF-8", "文件的编码（默认 UTF-8）"),
]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        flag = next(iter(re.findall(r"--[\w-]+", message)), message)
        raise Problem(f"{message}. See --help.", f"{flag} 的用法不对，请看 --help。")


def choose_language(argv: Sequence[str]) -> str:
    """What --lang says, or else the locale's language. It is needed before the flags are read."""
    asked = re.findall(r"--lang[= ](en|zh)\b", " ".join(argv))
    settings = [os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG")]
    first = next(filter(None, [*reversed(asked), *settings]), "") or locale.setlocale(locale.LC_CTYPE)
    return "zh" if first.lower().startswith(("zh", "chinese")) else "en"


def read_flags(title: str, flags: Sequence[Flag], demos: Sequence[Demo]) -> dict[str, Any]:
    """The flags that were typed, each checked against its range."""
    parser = Parser(description=title, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    for flag in flags:
        text, name = t(flag.en, flag.zh), flag.name.replace("-", "_")
        if flag.allowed is None:
            parser.add_argument(f"--{flag.name}", action="store_true", help=text)
            continue
        if isinstance(flag.allowed, tuple) and name != "seed":
            text += t(", {} to {}", "，{} 到 {}").format(*flag.allowed)
        usual = dict.fromkeys(str(s[name]) for s in map(settings_of, demos) if s.get(name))
        text += t("; default ", "；默认 ") + " / ".join(usual) if usual else ""
        text += t(", by demo", "（因演示而异）") * (len(usual) > 1)
        word = "|".join(flag.allowed) if isinstance(flag.allowed, list) else flag.allowed
        metavar = word if isinstance(word, str) else "N"
        parser.add_argument(f"--{flag.name}", type=flag.read, metavar=metavar, help=text)
    joined = re.sub(r"(--yes|--no)\0(?=-\d)", r"\1=", "\0".join(sys.argv[1:]))  # for --no -1,0
    return vars(parser.parse_args(joined.split("\0") if joined else []))


class Lesson(NamedTuple):
    """What a numbered script hands to the shared command line."""

    title: tuple[str, str]  # in English and in Chinese
    seed: int
    demos: Sequence[Demo]
    report: Demo  # report(out, rng, source, **flags) analyses a person's file
    flags: Sequence[Flag]
    example: str  # the command that tries the shipped file

    def run(self) -> None:
        """Do what the command line asks, and end without a traceback whatever happens outside."""
        global language
        language = choose_language(sys.argv[1:])
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            demo = Flag("demo", (1, len(self.demos)), "run one demo alone", "只运行一个演示")
            flags = [demo, *self.flags, *SHARED_FLAGS]
            given = read_flags(t(*self.title), flags, [*self.demos, self.report])
            out = Report(quiet="json" in given)
            with out.progress():
                (self.analyse if "data" in given else self.teach)(out, given)
            print(out.as_json() if out.quiet else "", flush=True)
        except Problem as problem:
            print(t("Error: ", "错误：") + printable(str(problem)), file=sys.stderr)
            sys.exit(2)
        except KeyboardInterrupt:
            sys.exit(130)
        except OSError as error:  # the output failed: a closed pipe is EPIPE, or EINVAL on Windows
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(0 if error.errno in (errno.EPIPE, errno.EINVAL) else str(error))

    def teach(self, out: Report, given: dict[str, Any]) -> None:
        """Run the demos on one simulated world, or on many."""
        for name in given:
            if name in Source._fields or name in settings_of(self.report):
                flag = "--" + name.replace("_", "-")
                raise Problem(f"{flag} needs --data FILE.", f"{flag} 要和 --data 一起使用。")
        seed = given.get("seed", self.seed)
        demos = {n: demo for n, demo in enumerate(self.demos, 1) if given.get("demo", n) == n}
        out.say(f"{self.title[0]}. Simulated data, seed {seed}.", f"{self.title[1]}。模拟数据，种子 {seed}。")
        for flag, name in ((f.name, f.name.replace("-", "_")) for f in self.flags):
            deaf = listing([str(n) for n, demo in demos.items() if name not in settings_of(demo)])
            if name in given and deaf:
                out.notice(f"--{flag} does not change demo {deaf}.", f"--{flag} 不影响演示 {deaf}。")
        if "repeat" in given:
            many_worlds(demos, out, range(seed, seed + given["repeat"]), given)
            return
        for number, demo in demos.items():
            out.subject = t(f"Demo {number}", f"演示 {number}")
            perform(demo, out, seed, given)
        if "demo" not in given:
            out.say(
                "Each claim is marked by this world's numbers, and one that fails is a result, not an"
                " error. --repeat 30 tests them on 30 worlds, and --help lists the knobs.",
                "每条结论都按这个世界的数字判定；不成立也是一种结果，不是程序出错。"
                "--repeat 30 在 30 个世界上检验它们，--help 列出可调的参数。",
            )
            invitation = t("Now try a file, from the project's folder:", "在项目目录下试试数据文件：")
            out.write([invitation, ("python " if os.name == "nt" else "python3 ") + self.example])

    def analyse(self, out: Report, given: dict[str, Any]) -> None:
        """Run the lesson's report on a person's file."""
        for name in given:
            if name not in ("seed", "lang", "json", *Source._fields, *settings_of(self.report)):
                flag = "--" + name.replace("_", "-")
                raise Problem(
                    f"{flag} is for the simulated worlds, and cannot go with --data.",
                    f"{flag} 只用于模拟世界，不能和 --data 一起使用。",
                )
        source = Source(**{name: given[name] for name in Source._fields if name in given})
        out.subject = os.path.basename(source.data)
        perform(self.report, out, given.get("seed", self.seed), {**given, "source": source})
