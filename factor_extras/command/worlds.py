"""Running demos: on one world, on many, or against a knob."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from factor_extras.blocks import Summaries, Summary, Tally
from factor_extras.command.flags import Flag, knobs_of
from factor_extras.methods.numerics.distributions import quantile
from factor_extras.output.records import figures_in
from factor_extras.scripts import load
from factor_extras.wording import Problem, listing, spelt
from factor_extras.work import Work
from toy_world import Block, Demo, Lesson, Observation, Page, Value, Words, demo_name, introduce, perform
from toy_world import show_menu


class Run(NamedTuple):
    """One demo on one world."""

    number: int
    demo: Demo
    seed: int
    given: Mapping[str, Any]  # the flags that were typed
    unchanged: bool  # the script's constants

    def onto(self, page: Page) -> None:
        defaults = knobs_of(self.demo)
        knobs = {name: self.given.get(name, usual) for name, usual in defaults.items()}
        page.quoting = self.unchanged and knobs == defaults
        perform(page, self.number, self.demo, self.seed, **knobs)

    def blocks(self) -> list[Block]:
        page = Page(write=None)
        self.onto(page)
        return page.blocks


def all_demos(lesson: Lesson) -> list[Demo]:
    further = load(f"factor_extras.demos.{lesson.extras}").DEMOS if lesson.further else []
    return [*lesson.demos, *further]


def run_demos(
    page: Page, work: Work, lesson: Lesson, given: Mapping[str, Any], knobs: Sequence[Flag]
) -> None:
    """Run the lecture's demos, or those of --demo. One world needs no other process."""
    wanted, seed = given.get("demo"), given.get("seed", lesson.seed)
    demos = lesson.demos if wanted in [None, *range(len(lesson.demos) + 1)] else all_demos(lesson)
    runs = [
        Run(n, demo, seed, given, lesson.unchanged)
        for n, demo in enumerate(demos, 1)
        if wanted in (None, "all", n)
    ]
    swept = swept_knob(given, runs)
    introduce(page, lesson, seed)
    for flag in knobs:
        deaf = listing([str(x.number) for x in runs if flag.argument not in knobs_of(x.demo)])
        if flag.argument in given and deaf:
            page.notice(f"--{flag.name} does not change demo {deaf}.", f"--{flag.name} 不影响演示 {deaf}。")
    many = swept or "repeat" in given
    for one in runs:
        work.step = demo_name(one.number)
        if not many:
            one.onto(page)
        elif not swept or swept in knobs_of(one.demo):
            many_worlds(page, work, one, given.get("repeat", 1), swept)
    if wanted is None and not many:
        show_menu(Page(page.write), lesson)  # for the terminal, and not for a saved page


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


def many_worlds(page: Page, work: Work, first: Run, count: int, knob: str) -> None:
    """Run a demo on `count` seeds, and at each value of the knob if one is swept. Sum up what it says."""
    seeds, values = range(first.seed, first.seed + count), first.given[knob] if knob else [None]
    en, zh = f"{count} worlds, seeds {seeds[0]}-{seeds[-1]}", f"{count} 个世界，种子 {seeds[0]}-{seeds[-1]}"
    if count == 1:
        en, zh = f"one world, seed {first.seed}", f"一个世界，种子 {first.seed}"
    if knob:
        en, zh = f"against {spelt(knob)}, on {en}", f"改变 {spelt(knob)}，{zh}"
    page.subject = demo_name(first.number)
    page.heading(en, zh)
    jobs = [
        first._replace(seed=seed, given={**first.given, knob: value}) for value in values for seed in seeds
    ]
    everything = work.map(Run.blocks, jobs)
    at = {value: everything[n * count : (n + 1) * count] for n, value in enumerate(values)}
    summaries = [summary for value in at for summary in summarise(value, at[value])]
    page.add(Summaries(first.number, spelt(knob) if knob else "", summaries))

    held: dict[str, Counter[Value]] = defaultdict(Counter)
    for value, worlds in at.items():
        for block in chain.from_iterable(worlds):
            if isinstance(block, Observation):
                principle = re.sub(r" ?\([^)]*\)|（[^）]*）", "", block.statement)  # without its figures
                held[principle][value] += block.holds
    for principle, counts in held.items():
        page.add(Tally(principle, dict(counts), count, first.number))

    noticed: Counter[str] = Counter()
    for world in everything:
        noticed.update({x.text: 1 for x in world if isinstance(x, Words) and x.kind == "notice"})
    for text, n in noticed.items():
        page.notice(f"On {n} of {len(jobs)} worlds: {text}", f"{len(jobs)} 个世界中有 {n} 个：{text}")


def summarise(value: Value, worlds: Sequence[list[Block]]) -> list[Summary]:
    """Each figure's median and range over the worlds."""
    each_world, summaries = [figures_in(world) for world in worlds], []
    for name, figure in figures_in(chain.from_iterable(worlds)).items():
        seen = [figures[name].value for figures in each_world if name in figures]
        median, low, high = (quantile(seen, share) for share in (0.5, 0.05, 0.95))
        summaries.append(Summary(value, replace(figure, value=median), low, high))
    return summaries
