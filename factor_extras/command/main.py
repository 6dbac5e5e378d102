"""Running a lesson: its demos on one world or many, or its report on a file. A student can skip this file."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import random
import shlex
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Callable, NamedTuple, TextIO

import toy_world
from factor_extras.blocks import (
    Block,
    Notice,
    Observation,
    Page,
    Spread,
    Summary,
    Tally,
    as_json,
    as_text,
    figures_in,
)
from factor_extras.command.flags import SHARED_FLAGS, Flag, choose_language, knobs_of, read_flags
from factor_extras.methods.numerics import quantile
from factor_extras.reading.table import Problem, Source
from factor_extras.wording import WIDTH, Value, cell_width, printable, wrap
from factor_extras.work import collect_seldom
from toy_world import listing, t

Demo = Callable[..., None]  # demo(page, rng, **knobs)


PYTHON = "python" if os.name == "nt" else "python3"


class Screen:
    """Prints blocks as they come. On a terminal, standard error shows the progress in between."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.previous: Block | None = None
        self.status_width = 0
        self.lock = threading.RLock()

    def print(self, block: Block) -> None:
        lines = [] if self.quiet else as_text(block, self.previous)
        if lines:
            with self.lock:
                self.status("")
                print(*lines, sep="\n", flush=True)
            self.previous = block

    def status(self, text: str) -> None:
        with self.lock:
            line = wrap(text, WIDTH - 1)[0]
            if line or self.status_width:
                print(f"\r{' ' * self.status_width}\r{line}", end="", file=sys.stderr, flush=True)
            self.status_width = cell_width(line)

    @contextlib.contextmanager
    def progress(self, page: Page) -> Iterator[None]:
        """Show the time and the work in hand, every second."""
        done, began = threading.Event(), time.monotonic()

        def tick() -> None:
            while sys.stderr.isatty() and not done.wait(1):
                self.status(f"{time.monotonic() - began:.0f} s  {page.how_far()}")

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield
        finally:
            done.set()
            clock.join()
            self.status("")


class Run(NamedTuple):
    """One demo on one world."""

    number: int
    demo: Demo
    seed: int
    given: Mapping[str, Any]  # the flags that were typed

    @property
    def subject(self) -> str:
        return t(f"Demo {self.number}", f"演示 {self.number}")

    def perform(self, page: Page) -> None:
        """Each demo has its own random numbers, so alone it says what it says among the others."""
        defaults = knobs_of(self.demo)
        knobs = {name: self.given.get(name, usual) for name, usual in defaults.items()}
        page.subject, page.quoting = self.subject, knobs == defaults
        self.demo(page, random.Random(self.seed), **knobs)

    def blocks(self) -> list[Block]:
        page = Page()
        self.perform(page)
        return page.blocks


def one_world(page: Page, runs: Sequence[Run]) -> None:
    """Run the demos side by side, and add each to the page when it and those before it are done."""
    first, *rest = runs
    if not rest:
        first.perform(page)
        return
    results = page.workers.map(Run.blocks, rest)
    page.subject = first.subject
    first.perform(Page(listener=page.add, alone=True))  # here and now, so that its table comes soon
    for run in rest:
        page.subject = run.subject
        for block in next(results):
            page.add(block)


def summarise(value: Value, worlds: Sequence[list[Block]]) -> list[Summary]:
    """Each figure's median and range over the worlds."""
    each_world, summaries = [figures_in(world) for world in worlds], []
    for name, figure in figures_in(block for world in worlds for block in world).items():
        seen = [figures[name].value for figures in each_world if name in figures]
        summaries.append(
            Summary(
                value, figure._replace(value=quantile(seen, 0.5)), quantile(seen, 0.05), quantile(seen, 0.95)
            )
        )
    return summaries


def many_worlds(page: Page, run: Run, count: int, knob: str) -> None:
    """Run a demo on `count` seeds, and at each value of the knob if one is swept. Sum up what it says."""
    seeds, values = range(run.seed, run.seed + count), run.given[knob] if knob else [None]
    page.subject = run.subject
    en, zh = f"{count} worlds, seeds {seeds[0]}-{seeds[-1]}", f"{count} 个世界，种子 {seeds[0]}-{seeds[-1]}"
    if count == 1:
        en, zh = f"one world, seed {run.seed}", f"一个世界，种子 {run.seed}"
    if knob:
        en, zh = f"against {spelt(knob)}, on {en}", f"改变 {spelt(knob)}，{zh}"
    page.heading(en, zh)
    jobs = [run._replace(seed=seed, given={**run.given, knob: value}) for value in values for seed in seeds]
    everything = page.spread(Run.blocks, jobs)
    at = {value: everything[n * count : (n + 1) * count] for n, value in enumerate(values)}
    page.add(
        Spread(
            run.number, spelt(knob) if knob else "", [x for value in at for x in summarise(value, at[value])]
        )
    )

    held: dict[str, Counter[Value]] = defaultdict(Counter)
    for value, worlds in at.items():
        for block in (block for world in worlds for block in world if isinstance(block, Observation)):
            held[block.principle][value] += block.holds
    for principle, counts in held.items():
        page.add(Tally(principle, dict(counts), count, run.number))

    noticed: Counter[str] = Counter()
    for world in everything:
        noticed.update({block.text: 1 for block in world if isinstance(block, Notice)})
    for text, n in noticed.items():
        page.notice(f"On {n} of {len(jobs)} worlds: {text}", f"{len(jobs)} 个世界中有 {n} 个：{text}")


def swept_knob(given: Mapping[str, Any], runs: Sequence[Run]) -> str:
    """The knob that was given a list, or nothing."""
    lists = [name for name, value in given.items() if isinstance(value, list)]
    if len(lists) > 1:
        both = listing([spelt(name) for name in lists])
        raise Problem(
            f"Only one knob may take a list, but {both} do.", f"只能有一个参数取多个值，但 {both} 都取了。"
        )
    if lists and not any(lists[0] in knobs_of(run.demo) for run in runs):
        raise Problem(f"{spelt(lists[0])} does not change this demo.", f"{spelt(lists[0])} 不影响这个演示。")
    return lists[0] if lists else ""


def prepare(stream: TextIO) -> None:
    """A pipe or a file gets UTF-8 if its own encoding, such as Western Windows' cp1252, has no Chinese."""
    if isinstance(stream, io.TextIOWrapper):
        has_chinese = b"?" not in "代码".encode(stream.encoding, "replace")
        keep = has_chinese or stream.isatty()
        stream.reconfigure(encoding=stream.encoding if keep else "utf-8", errors="backslashreplace")


def spelt(argument: str) -> str:
    return "--" + argument.replace("_", "-")


class Lesson(NamedTuple):
    """What a numbered script hands to the shared command line."""

    title: tuple[str, str]  # in English and in Chinese
    seed: int
    demos: Sequence[Demo]
    report: Demo  # report(page, rng, source, **flags) analyses a person's file
    flags: Sequence[Flag]
    example: str  # the command that tries the shipped file
    steps: int = 2  # of the report, for the progress line

    def run(self) -> None:
        """Do what the command line asks, and end without a traceback whatever happens outside."""
        toy_world.language = choose_language(sys.argv[1:])
        collect_seldom()
        for stream in sys.stdout, sys.stderr:
            prepare(stream)
        try:
            demo = Flag("demo", (1, len(self.demos)), "run one demo alone", "只运行一个演示")
            flags = [demo, *self.flags, *SHARED_FLAGS]
            given = read_flags(sys.argv[1:], t(*self.title), flags, [*self.demos, self.report])
            screen = Screen(quiet="json" in given)
            page, folder = Page(listener=screen.print), None
            if "save" in given:
                from factor_extras.output.folder import Folder  # here, so that other runs need not load it

                folder = Folder(given["save"])
            with screen.progress(page), contextlib.closing(page.workers):
                if "data" in given:
                    self.analyse(page, given)
                else:
                    self.teach(page, given)
            if folder:
                command = shlex.join([PYTHON, os.path.basename(sys.argv[0]), *sys.argv[1:]])
                folder.save(page, t(*self.title), command)
            print(as_json(page.blocks) if screen.quiet else "", flush=True)
        except Problem as problem:
            print(t("Error: ", "错误：") + printable(str(problem)), file=sys.stderr)
            sys.exit(2)
        except KeyboardInterrupt:
            sys.exit(130)
        except OSError as error:  # the output failed: a closed pipe is EPIPE, or EINVAL on Windows
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(0 if error.errno in (errno.EPIPE, errno.EINVAL) else str(error))

    def teach(self, page: Page, given: dict[str, Any]) -> None:
        """Run the demos on one simulated world, or on many."""
        for name in given:
            for_files = name in Source._fields or name in knobs_of(self.report)
            if for_files and not any(name in knobs_of(demo) for demo in self.demos):
                raise Problem(f"{spelt(name)} needs --data FILE.", f"{spelt(name)} 要和 --data 一起使用。")
        seed = given.get("seed", self.seed)
        runs = [
            Run(n, demo, seed, given) for n, demo in enumerate(self.demos, 1) if given.get("demo", n) == n
        ]
        knob, (en, zh) = swept_knob(given, runs), self.title
        page.say(f"{en}. Simulated data, seed {seed}.", f"{zh}。模拟数据，种子 {seed}。")
        for flag in self.flags:
            deaf = listing([str(run.number) for run in runs if flag.argument not in knobs_of(run.demo)])
            if flag.argument in given and deaf:
                page.notice(
                    f"--{flag.name} does not change demo {deaf}.", f"--{flag.name} 不影响演示 {deaf}。"
                )
        if "repeat" in given or knob:
            for run in runs:
                if not knob or knob in knobs_of(run.demo):
                    many_worlds(page, run, given.get("repeat", 1), knob)
            return
        one_world(page, runs)
        if "demo" not in given:
            page.say(
                "Each observation is judged by this world's numbers. --repeat 30 counts them on 30 worlds."
                " --help lists the knobs, and a knob with a list, as in 5,10,20, runs a sweep. Now try a"
                " file, from the project's folder:",
                "每条观察都按这个世界的数字判定，--repeat 30 会在 30 个世界上统计。--help 列出可调的参数；"
                "给参数一串值（如 5,10,20）可以看结果怎样随它变化。在项目目录下试试数据文件：",
            )
            page.formula(f"{PYTHON} {self.example}")

    def analyse(self, page: Page, given: dict[str, Any]) -> None:
        """Run the lesson's report on a person's file."""
        knobs = knobs_of(self.report)
        for name in given:
            if name not in ("seed", "lang", "json", "save", *Source._fields, *knobs):
                raise Problem(
                    f"{spelt(name)} is for the simulated worlds, and cannot go with --data.",
                    f"{spelt(name)} 只用于模拟世界，不能和 --data 一起使用。",
                )
        source = Source(**{name: given[name] for name in Source._fields if name in given})
        page.subject = os.path.basename(source.data)
        page.steps = self.steps + sum(name in given for name in ("curve", "features"))
        page.begin("reading", "读入文件")
        rng = random.Random(given.get("seed", self.seed))
        self.report(page, rng, source, **{name: given[name] for name in knobs if name in given})
