"""What the seven scripts share besides their models: simulated worlds, printing, and `run`.
七个脚本除模型之外共用的东西：模拟的世界、输出，以及 run。

    world  a model whose parameters we drew, so we can see how close a fit comes 参数已知的模型
    rng    the random numbers. One seed always gives one world 随机数；种子相同，世界就相同
    demo   a function demo(page, rng). Its further arguments are its knobs 一个演示
    page   keeps what a demo says, and prints it 记录并打印演示的输出

Read the worlds and Page. The layout of text comes last, and can be skipped.
读“世界”和 Page 两部分即可。排版放在最后，可以不读。
"""

from __future__ import annotations

import bdb
import contextlib
import errno
import gc
import io
import locale
import math
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from itertools import accumulate, chain, repeat, zip_longest
from random import Random
from typing import Any, Callable, NamedTuple, Protocol, TypeVar, Union

from factor_models import Cell, Duel, Factors, Vector
from factor_models import mean as mean
from factor_models import sigmoid as sigmoid

T = TypeVar("T")
Value = Union[str, float, None]  # what a table's cell holds


# -------------------------------------------------------------------------------------- Worlds 世界


def normals(rng: Random, n: int, sd: float = 1.0) -> Vector:
    """n draws from the normal distribution with mean 0. 从均值为 0 的正态分布抽 n 个数。"""
    return [rng.gauss(0, sd) for _ in range(n)]


def flip(rng: Random, logit: float) -> int:
    """1 with probability σ(logit), else 0. 以概率 σ(logit) 取 1，否则取 0。"""
    return int(rng.random() < sigmoid(logit))


def taste_world(rng: Random, users: int, items: int, k: int = 2) -> Factors:
    """The world of §3.3, with k dimensions of style. 口味世界；默认的两维是详细程度和正式程度。"""
    a = normals(rng, users)
    z = normals(rng, items, 1.2)
    U = [normals(rng, k) for _ in range(users)]
    V = [normals(rng, k) for _ in range(items)]
    return Factors(a, z, U, V)


def observe(rng: Random, world: Factors, share: float) -> list[Cell]:
    """Each user sees each item with probability `share`, and accepts it or not. 生成逐项数据。"""
    users, items = world.shape
    seen = [(i, j) for i in range(users) for j in range(items) if rng.random() < share]
    return [(i, j, flip(rng, world.logit(i, j))) for i, j in seen]


def compare(rng: Random, world: Factors, m: int) -> list[Duel]:
    """Each user is shown m random pairs of items, and prefers one of each pair. 生成成对数据。"""
    users, items = world.shape
    shown = [(i, *rng.sample(range(items), 2)) for i in range(users) for _ in range(m)]
    return [(i, j, k, float(flip(rng, world.margin(i, j, k)))) for i, j, k in shown]


def split(rng: Random, rows: Sequence[T], *shares: float) -> list[list[T]]:
    """Random parts of the given shares, and then the rest. 按比例随机划分数据。"""
    order = rng.sample(range(len(rows)), len(rows))
    cuts = [0, *(round(total * len(rows)) for total in accumulate(shares)), len(rows)]
    return [[rows[n] for n in sorted(order[first:last])] for first, last in zip(cuts, cuts[1:])]


def thirds(values: Sequence[float]) -> list[list[int]]:
    """The positions of the lowest, middle and highest third of the values. 按大小分成三组。"""
    order = sorted(range(len(values)), key=lambda n: values[n])
    return [order[len(order) * n // 3 : len(order) * (n + 1) // 3] for n in range(3)]


def top(scores: Sequence[float], count: int) -> list[int]:
    """The positions of the highest scores, best first. 分数最高的几个的位置。"""
    return sorted(range(len(scores)), key=lambda n: -scores[n])[:count]


# --------------------------------------------------------------------------- Two languages 两种语言

language = ContextVar("language", default="en")  # or "zh". `run` sets it, and each thread has its own


def t(en: str, zh: str | None = None) -> str:
    """The English, or the Chinese if that is wanted and there is any. 按当前的语言二选一。"""
    return zh if language.get() == "zh" and zh is not None else en


class Label(str):
    """Words in a table, with a key that is the same in both languages. 表格里的词，带一个不变的键。"""

    key: str


def label(en: str, zh: str, key: str = "") -> Label:
    """A Label, whose key is its English unless one is given. 造一个 Label，键默认是英文。"""
    words = Label(t(en, zh))
    words.key = key or en
    return words


def key_of(value: Value) -> Value:
    """A label's key, or any other value as it is. 取出 Label 的键。"""
    return value.key if isinstance(value, Label) else value


# ------------------------------------------------------------------------------------ The page 页面

LISTED = ("figure", "observation", "notice", "choice")  # kinds of block that stand in lists


class Page:
    """Keeps what a demo says, block by block, and prints it. 逐块记录演示的输出，并打印出来。"""

    def __init__(
        self, write: Callable[[str], None] | None = partial(print, flush=True), quoting: bool = True
    ) -> None:
        self.blocks: list[Block] = []
        self.write = write  # or None, to print nothing
        self.subject = ""  # the demo or the file in hand
        self.quoting = quoting  # the lecture's figures belong to the lecture's settings
        self.last_kind = ""  # of the last block that was printed

    def add(self, block: Block) -> None:
        """Keep a block and print it, after a blank line unless it goes on with a list. 加一块。"""
        self.blocks.append(block)
        if self.write is None or not (lines := block.lines()):
            return
        goes_on = block.kind == self.last_kind and block.kind in LISTED
        if block.kind == "observation" and not goes_on:
            lines = [t("Observations", "观察"), *lines]
        if not goes_on and self.last_kind != "heading":
            lines = ["", *lines]
        self.write("\n".join(lines))
        self.last_kind = block.kind

    def heading(self, en: str, zh: str | None = None) -> None:
        """The title of a demo. 演示的标题。"""
        self.add(Words("heading", self.subject + t(": ", "：") + t(en, zh)))

    def say(self, en: str, zh: str | None = None) -> None:
        """A paragraph of explanation. 一段说明。"""
        self.add(Words("paragraph", t(en, zh)))

    def formula(self, en: str, zh: str | None = None) -> None:
        """Lines that are printed as they are. 原样打印的公式。"""
        self.add(Words("formula", t(en, zh)))

    def table(
        self,
        name: str,
        head: Mapping[str, str] | Sequence[str],
        rows: Iterable[Sequence[Any]],
        digits: int = 3,
        follow: Sequence[str] = (),
        lecture: Mapping[Any, Mapping[str, Value]] | None = None,
    ) -> None:
        """A table, with a key and a title for each column, or one name for both. 一张表。

        --repeat sums up the columns in `follow`. lecture[row][column] is the lecture's figure, by their keys.
        """
        titles = head if isinstance(head, Mapping) else {key: key for key in head}
        rows = list(rows)
        if any(len(row) != len(titles) for row in rows) or not set(follow) <= set(titles):
            raise ValueError(
                f"The table has the columns {list(titles)}. Its rows and `follow` must fit them."
            )
        self.add(Table(name, titles, rows, digits, follow, lecture if lecture and self.quoting else {}))

    def plot(
        self,
        x_label: str,
        y_label: str,
        series: Sequence[Series],
        height: int = 13,
        reach: float = 0,
        see: str = "",
    ) -> None:
        """A picture of points. With `reach`, both axes run from −reach to +reach. 一张图。

        A height of 0 leaves it to the saved page, as when it would only repeat a table.
        `see` is its caption there.
        """
        self.add(Plot(x_label, y_label, series, height, reach, see))

    def figure(self, name: str, value: float, en: str, zh: str | None = None, lecture: Value = None) -> None:
        """One number, beside the lecture's if the lecture quotes it. 一个数值，可与讲义的对照。"""
        self.add(Figure(name, t(en, zh), value, lecture if self.quoting else None))

    def observe(self, holds: bool, en: str, zh: str | None = None, otherwise: str = "") -> None:
        """A claim that this run's numbers decide. 一条观察，成立与否由这次运行的数字决定。

        The first sentence states it, with this run's figures in brackets, and the rest says why.
        Where it does not hold, that reason is not given, and `otherwise` may give another.
        """
        text = re.sub(r"[+-]?\bnan\b%?", "-", t(en, zh))
        statement = re.split(r"(?<=\.) |(?<=。)", text)[0]
        if not holds:
            text = t(
                f"This run does not support: {statement} {otherwise}",
                f"这次运行不支持这一说法：{statement}{otherwise}",
            )
        self.add(Observation(bool(holds), statement, text.strip()))

    def moral(self, en: str, zh: str | None = None) -> None:
        """What it means for learning from human preferences. 对偏好学习的启示。"""
        self.add(Words("moral", t(en, zh), lead=t("So what: ", "启示：")))

    def notice(self, en: str, zh: str | None = None) -> None:
        """Something that the reader must know in order to trust the numbers. 需要留意的情况。"""
        self.add(Words("notice", t(en, zh), lead="* "))

    def check(self, *fits: Any) -> None:
        """Say so if any of these fits has not converged. 有拟合没有收敛就提醒。"""
        if not all(fit.converged for fit in fits):
            self.notice(
                "A fit did not converge; its figures are provisional.",
                "有一次拟合没有收敛，相关数值仅供参考。",
            )


# ------------------------------------------------------------------------ Running a script 运行脚本

Demo = Callable[..., None]
Pair = tuple[str, str]  # the same words in English and in Chinese


class Lesson(NamedTuple):
    """What a script hands to `run`. 脚本交给 run 的东西。"""

    demos: Sequence[Demo]
    seed: int
    title: Pair | None
    further: Sequence[Pair]  # the questions of the demos that go past the lecture
    example: str  # the flags that try a file
    extras: str  # the name of this script's modules in factor_extras
    unchanged: bool = True  # the constants are the lecture's, so its figures can be quoted


def run(
    demos: Sequence[Demo],
    seed: int = 0,
    title: Pair | None = None,
    further: Sequence[Pair] = (),
    example: str = "",
    extras: str = "",
    unchanged: bool = True,
    needs: Mapping[str, bool] | None = None,
) -> None:
    """Run the demos in order; any flag but --lang hands over to factor_extras. 依次运行各个演示。

    `needs` has rules for the script's constants, and whether each is kept.
    """
    lesson, flags = Lesson(demos, seed, title, further, example, extras, unchanged), sys.argv[1:]
    language.set(language_of(flags))
    with on_a_terminal():
        for rule, kept in (needs or {}).items():
            if not kept:
                sys.exit(t("This script needs ", "这个脚本需要 ") + rule)
        if re.fullmatch("(--lang[ =](en|zh))?", " ".join(flags)):
            page = Page(quoting=unchanged)
            introduce(page, lesson, seed)
            for number, demo in enumerate(demos, 1):
                perform(page, number, demo, seed)
            show_menu(page, lesson)
            print(flush=True)
        elif find_spec("factor_extras"):
            from factor_extras.command.main import main

            main(lesson, flags)
        else:
            lack = "Flags other than --lang en or --lang zh need the folder factor_extras, which is not here."
            message = t(lack, "--lang en 和 --lang zh 以外的参数需要 factor_extras 文件夹，这里没有。")
            print(message, file=sys.stderr)
            sys.exit(2)


def introduce(page: Page, lesson: Lesson, seed: int) -> None:
    """The first line of a run. 运行的第一行。"""
    if lesson.title:
        en, zh = lesson.title
        page.say(f"{en}. Simulated data, seed {seed}.", f"{zh}。模拟数据，种子 {seed}。")


def perform(page: Page, number: int, demo: Demo, seed: int, /, **knobs: Any) -> None:
    """Run one demo, on random numbers of its own, so that no other demo changes it. 运行一个演示。"""
    page.subject = demo_name(number)
    demo(page, Random(seed), **knobs)


def demo_name(number: int) -> str:
    """What a demo is called. 演示的名字。"""
    return t(f"Demo {number}", f"演示 {number}")


def command_line(flags: str) -> str:
    """What to type to run this script with these flags. 用这些参数运行本脚本的命令。"""
    python = "python" if os.name == "nt" else "python3"
    return f"{python} {os.path.basename(sys.argv[0])} {flags}"


def show_menu(page: Page, lesson: Lesson) -> None:
    """What else there is to try. 还可以试试什么。"""
    if lesson.further:
        page.say(
            "Past the lecture, the folder factor_extras has more. --demo all runs everything.",
            "讲义之外，factor_extras 文件夹里还有这些演示。--demo all 运行全部。",
        )
    for number, question in enumerate(lesson.further, len(lesson.demos) + 1):
        page.add(Words("choice", t(*question), lead=f"  --demo {number}  "))
    if lesson.example:
        page.say(
            "--repeat 30 counts the observations on 30 worlds, and --help lists the knobs. To try a file,"
            " from the project's folder:",
            "--repeat 30 在 30 个世界上统计各条观察，--help 列出可调的参数。在项目目录下试试数据文件：",
        )
        page.formula(command_line(lesson.example))


# ==================================================================================================
# What follows only lays out text. 以下只是排版，可以不读。


# -------------------------------------------------------------------------------- The terminal 终端

WIDTH = 80
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# A line may break after a Chinese character or a run of anything else, with its punctuation.
WORD = re.compile(r" *[（“]?(?:[一-鿿]|[^ 一-鿿（“，。；：、]+|.)[，。；：、？）”)]*")


def language_of(flags: Sequence[str]) -> str:
    """What --lang says, or else the system's language. --lang 指定的语言，默认跟随系统。"""
    asked = re.findall(r"--lang[= ](en|zh)\b", " ".join(flags))
    settings = [os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG")]
    first = next(filter(None, [*reversed(asked), *settings]), "") or locale.setlocale(locale.LC_CTYPE)
    return "zh" if first.lower().startswith(("zh", "chinese")) else "en"


def collect_seldom() -> None:
    """Fits make millions of small lists and no cycles, so seldom search for garbage. 少做垃圾回收。"""
    if hasattr(gc, "set_threshold"):  # PyPy has none
        gc.set_threshold(200_000)


@contextlib.contextmanager
def on_a_terminal() -> Iterator[None]:
    """Print any character; and end quietly on Ctrl-C, a debugger's q or a closed pipe. 安静地结束。"""
    collect_seldom()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a pipe whose encoding has no Chinese gets UTF-8
            keep = stream.isatty() or b"?" not in "代码".encode(stream.encoding, "replace")
            stream.reconfigure(encoding=stream.encoding if keep else "utf-8", errors="backslashreplace")
    try:
        yield
    except (KeyboardInterrupt, bdb.BdbQuit):
        sys.exit(130)
    except MemoryError:
        sys.exit(t("Error: out of memory.", "错误：内存不足。"))
    except OSError as error:  # a closed pipe is EPIPE, or EINVAL on Windows
        discard_output()
        sys.exit(0 if error.errno in (errno.EPIPE, errno.EINVAL) else str(error))


def discard_output() -> None:
    """Nobody reads the output any more, so send it nowhere. 没有人再读输出了，丢弃它。"""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def cell_width(text: str) -> int:
    """How many cells of the terminal the text takes. 文字的显示宽度，一个汉字占两格。"""
    letters = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))  # not accents or joiners
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def printable(text: str) -> str:
    """The text with plain spaces, and a question mark for each control character. 去掉控制字符。"""
    spaced = re.sub(r"\s", " ", text)
    return CONTROL.sub("?", spaced)


def wrap(text: str, width: int = WIDTH) -> list[str]:
    """Lines of at most `width` cells, broken at spaces or between Chinese characters. 折行。"""
    lines = [""]
    for word in WORD.findall(printable(text)):
        pieces = [word] if cell_width(word.lstrip()) <= width else list(word)
        for piece in pieces:
            if lines[-1] and cell_width(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece if lines[-1] else piece.lstrip()
    return lines


def hang(lead: str, text: str) -> list[str]:
    """The text wrapped to the right of a short lead, such as a bullet. 悬挂缩进。"""
    indent = cell_width(lead)
    first, *rest = wrap(text, WIDTH - indent)
    return [lead + first, *(" " * indent + line for line in rest)]


def pad(text: str, width: int, align: str = "left") -> str:
    """The text filled with spaces to `width` cells, aligned "left" or "right". 用空格补齐。"""
    spaces = " " * (width - cell_width(text))
    return text + spaces if align == "left" else spaces + text


def bar(fraction: float, width: int) -> str:
    """A bar of `width` cells, filled to the fraction. 按比例填充的横条。"""
    filled = round(width * min(fraction, 1)) if fraction > 0 else 0
    return "#" * filled + "." * (width - filled)


def print_header(title: str) -> None:
    """Print the title between two rules. 打印标题。"""
    print(*Words("heading", title).lines(), sep="\n")


def show(value: Value, digits: int = 3) -> str:
    """A value as a table shows it; a number that does not exist is a dash. 数值的写法。"""
    if isinstance(value, (str, int)):
        return str(value)
    if value is None or not math.isfinite(value):
        return "-"
    return f"{round(value, digits) + 0.0:.{digits}f}"  # adding 0.0 turns -0.0 into 0.0


def show_all(values: Iterable[float], digits: int = 2) -> str:
    """Some numbers, as a sentence lists them. 句子里的一串数。"""
    return t(", ", "、").join(show(value, digits) for value in values)


def show_figure(value: float | None) -> str:
    """A figure, which may be as tiny as a rounding error. 很小的数用科学记数法。"""
    return f"{value:.1e}" if value and abs(value) < 5e-4 else show(value)


def show_quote(value: Value) -> str:
    """A figure of the lecture's; given as text, it keeps a final 0. 讲义的数字，照原样写。"""
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:g}"


# -------------------------------------------------------------- The blocks of a page 页面上的各种块

MOST_ROWS, ENDS = 30, 8  # a longer table prints its head and its tail
PLOT_WIDTH, PLOT_MARGIN = 61, 9  # the margin is for the numbers on the y axis


class Block(Protocol):
    """Anything that a page can keep. 页面上的一块。"""

    kind: str

    def lines(self) -> list[str]: ...


@dataclass
class Words:
    """A heading, a formula, or a paragraph with something in front. 一块文字。"""

    kind: str
    text: str
    lead: str = ""

    def lines(self) -> list[str]:
        if self.kind == "heading":
            return ["=" * WIDTH, *wrap(self.text), "=" * WIDTH]
        if self.kind == "formula":
            indent = "  " if max(map(cell_width, self.text.split("\n"))) <= WIDTH - 2 else ""
            return [indent + line for line in self.text.split("\n")]
        return hang(self.lead, self.text)


@dataclass
class Observation:
    """What happened, and why. 一条观察。"""

    kind = "observation"
    holds: bool
    statement: str  # its first sentence
    text: str

    def lines(self) -> list[str]:
        return hang(t("[holds] ", "[成立]   ") if self.holds else t("[FAILS] ", "[不成立] "), self.text)


@dataclass
class Figure:
    """One number. 一个数值。"""

    kind = "figure"
    name: str
    label: str
    value: float
    lecture: Value = None

    def lines(self) -> list[str]:
        line = pad(f"  {self.label}", 50) + pad(show_figure(self.value), 12, "right")
        if self.lecture is not None:
            line += t("  lecture ", "  讲义 ") + show_quote(self.lecture)
        return [line]


@dataclass
class Table:
    """A table; see Page.table. 一张表。"""

    kind = "table"
    name: str
    head: Mapping[str, str]
    rows: Sequence[Sequence[Any]]
    digits: int = 3
    follow: Sequence[str] = ()
    lecture: Mapping[Any, Mapping[str, Value]] = field(default_factory=dict)
    most_rows: float = MOST_ROWS

    def is_the_lectures(self) -> bool:
        """Whether every followed figure is the lecture's, digit for digit. 是否与讲义逐位相同。"""
        for row in self.rows:
            ours, theirs = dict(zip(self.head, row)), self.lecture.get(key_of(row[0]), {})
            for key in self.follow:
                if show(ours[key], self.digits) != show_quote(theirs.get(key)):
                    return False
        return bool(self.lecture and self.follow)

    def shown(self) -> tuple[Sequence[Sequence[Value]], str]:
        """The rows that a reader sees, with the lecture's among them; and a footnote. 显示的行和脚注。"""
        count = len(self.rows)
        if count > self.most_rows:
            where = t(
                f"--json and --save have all {count:,} rows.", f"全部 {count:,} 行见 --json 或 --save。"
            )
            return [*self.rows[:ENDS], ["..."] * len(self.head), *self.rows[-ENDS:]], where
        if self.is_the_lectures():
            count *= len(self.follow)
            return self.rows, t(
                f"All {count} figures are the lecture's, digit for digit.", f"这 {count} 个数与讲义逐位相同。"
            )
        rows = []
        for row in self.rows:
            rows.append(row)
            if theirs := self.lecture.get(key_of(row[0])):
                quotes = [show_quote(theirs.get(key)) for key in self.head]
                rows.append([t("(lecture)", "（讲义）"), *quotes[1:]])
        return rows, ""

    def lines(self) -> list[str]:
        rows, footnote = self.shown()
        body = [[printable(show(value, self.digits)) for value in row] for row in rows]
        titles, widths, least = list(self.head.values()), [], []
        for title, *cells in zip(titles, *body):
            widths.append(max(map(cell_width, [title, *cells])))
            least.append(max(map(cell_width, [*title.split(), *(cell[:8] for cell in cells)]), default=1))
        while sum(widths) + 2 * len(widths) > WIDTH:  # the widest column wraps, until the table fits
            widest = max(range(len(titles)), key=lambda n: (widths[n] > least[n], widths[n]))
            widths[widest] -= 1
        aligns = ["left" if isinstance(value, str) else "right" for value in (rows[0] if rows else titles)]
        lines = []
        for row in [titles, ["-" * width for width in widths], *body]:
            for parts in zip_longest(*map(wrap, row, widths), fillvalue=""):
                lines.append(("  " + "  ".join(map(pad, parts, widths, aligns))).rstrip())
        return lines + hang("  ", footnote) if footnote else lines


class Series(NamedTuple):
    """One set of points in a plot. 图里的一组点。"""

    mark: str  # the character that stands for a point
    name: str
    points: Sequence[tuple[float, float]]
    joined: bool = False  # the points lie on a curve
    tags: Sequence[str] = ()  # a name for each point, or "". One of a single letter replaces the mark
    spans: Sequence[tuple[float, float]] = ()  # each point's interval on the y axis
    bars: float = 0  # if the points are the tops of a histogram's bars, their width


@dataclass
class Plot:
    """Points on two axes; a later series draws over an earlier one. 一张散点图或曲线图。"""

    kind = "picture"
    x_label: str
    y_label: str
    series: Sequence[Series]
    height: int = 13
    reach: float = 0.0
    see: str = ""

    def marks(self) -> list[tuple[float, float, str]]:
        """What to draw where: the intervals and bars, and then the points. 在哪里画什么记号。"""
        marks = []
        for series in self.series:
            for (x, _), (low, high) in zip(series.points, series.spans):
                marks += [(x, low + (high - low) * n / 20, "|") for n in range(21)]
            for x, y in series.points if series.bars else ():
                marks += [(x, y * n / 20, series.mark) for n in range(21)]
        for series in self.series:
            for (x, y), tag in zip(series.points, chain(series.tags, repeat(""))):
                marks.append((x, y, tag if re.fullmatch("[a-zA-Z0-9]", tag) else series.mark))
        return [(x, y, mark) for x, y, mark in marks if math.isfinite(x + y)]

    def limits(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top. 两个坐标轴的范围。"""
        if self.reach:
            return -self.reach, self.reach, -self.reach, self.reach
        xs, ys, _ = zip(*self.marks() or [(0.0, 0.0, "")])
        return min(xs), max(xs), min(ys), max(ys)

    def lines(self) -> list[str]:
        if not self.height:
            return []
        (left, right), (low, high) = round_ends(*self.limits()[:2]), round_ends(*self.limits()[2:])
        grid = [[" "] * PLOT_WIDTH for _ in range(self.height)]
        for x, y, mark in self.marks():
            grid[cell_at(y, high, low, self.height)][cell_at(x, left, right, PLOT_WIDTH)] = mark
        ticks = dict(zip([self.height - 1, self.height // 2, 0], three_ticks(low, high)))
        lines = hang("  ", self.y_label)
        lines += [f"{ticks.get(n, ''):>8} |{''.join(row)}".rstrip() for n, row in enumerate(grid)]
        lines += x_axis(self.x_label, left, right)
        legend = "   ".join(f"{s.mark} {s.name}" for s in self.series if s.points and s.name)
        return lines + hang(" " * (PLOT_MARGIN + 1), legend) if legend else lines


def cell_at(x: float, first: float, last: float, cells: int) -> int:
    """Which of the cells x falls in, when they run from `first` to `last`. x 落在第几格。"""
    return round((x - first) / (last - first) * (cells - 1)) if last != first else 0


def round_ends(low: float, high: float) -> tuple[float, float]:
    """Ends that hold these two, and are round numbers, as is their middle. 取整之后的坐标范围。"""
    span = high - low if high - low > 1e-6 else 1.0
    step = 10.0 ** math.floor(math.log10(span / 2))
    step *= 5 if span > 15 * step else 1
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return first * step, (last + (last - first) % 2 + 2 * (last == first)) * step


def three_ticks(first: float, last: float) -> list[str]:
    """The numbers at an axis's ends and middle. 坐标轴上的三个刻度。"""
    return [f"{round(x, 9) + 0.0:g}" for x in (first, (first + last) / 2, last)]


def x_axis(title: str, left: float, right: float) -> list[str]:
    """The rule, the numbers and the title under a picture. 图下方的横轴。"""
    first, middle, last = three_ticks(left, right)
    rule = " " * PLOT_MARGIN + "+" + "-" * PLOT_WIDTH
    return [rule, f"{'':10}{first:<20}{middle:^21}{last:>20}", " " * (40 - cell_width(title) // 2) + title]


@dataclass
class Grid:
    """A table of 0s and 1s, as filled and empty squares. 用方格画出的 0/1 表。"""

    kind = "picture"
    x_label: str
    y_label: str
    rows: Sequence[Sequence[float]]
    see: str = ""

    def lines(self) -> list[str]:
        gap = " " if len(self.rows[0]) <= PLOT_WIDTH // 2 else ""
        drawn = [" " * PLOT_MARGIN + gap.join("#" if y else "." for y in row) for row in self.rows]
        return [*hang("  ", self.y_label), *drawn, *hang(" " * PLOT_MARGIN, self.x_label)]
