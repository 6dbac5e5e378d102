"""Script 06 (§7). Which notes do both camps find helpful?

    P(rater u finds note n helpful) = σ(μ + i_u + i_n + f_u·f_n)

    i_u   the rater's leniency        f_u   the rater's stance
    i_n   the note's intercept        f_n   the note's lean

This is the model of script 02 with K = 1, so in a Factors record i_u is a, i_n is z, f_u is U and
f_n is V. The intercept is what a rater with f_u = 0 thinks, and the data do not say where 0 is.
"""

from __future__ import annotations

import math
import random
import statistics
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from factor_extras.blocks import Findings, Page, label, plain
from factor_extras.command.flags import Flag
from factor_extras.command.main import Lesson
from factor_extras.methods.evidence import Rows
from factor_extras.methods.ladder import FINE_TOL, Ladder, call, is_thin
from factor_extras.methods.meaning import majority_sign
from factor_extras.methods.numerics import Z_95, Vector, centred, correlation, shifted
from factor_extras.methods.starts import fit_line
from factor_extras.pictures import Series
from factor_extras.reading.table import Source
from factor_extras.reports.common import (
    LEAST_ROWS,
    groups_or_all,
    in_words,
    largest_set,
    name_extremes,
    show_account,
    too_thin,
    unless_clear,
)
from factor_extras.reports.sources import climb_file
from factor_models import Cell, Factors, Loss, Penalty, auc, concordance, fit_mf, mf_objective, random_start
from real_world import Responses, numbering, read_responses
from toy_world import listing, mean, normals, observe, t, top

# ------------------------------------------------------------------------------------- The world

CAMP_A, CAMP_B, NEUTRAL = 1, -1, 0


def side_of(note: int) -> int:
    """Of every five notes, two lean to camp A, two to camp B, and one to neither."""
    return (CAMP_A, CAMP_B, CAMP_A, CAMP_B, NEUTRAL)[note % 5]


def make_world(rng: random.Random, users: int, items: int, share: float) -> tuple[Factors, list[Cell]]:
    """The true model and its ratings. A rater is in camp A with chance `share`."""
    f_u = [(CAMP_A if rng.random() < share else CAMP_B) + rng.gauss(0, 0.4) for _ in range(users)]
    f_n = [2.5 * (side_of(note) + rng.gauss(0, 0.2)) for note in range(items)]
    leniency, quality = normals(rng, users, 0.5), normals(rng, items, 0.8)
    world = Factors(a=leniency, z=quality, U=[[f] for f in f_u], V=[[f] for f in f_n])
    return world, observe(rng, world, 0.3)


# -------------------------------------------------------------------------------- The estimators

LECTURE = Penalty(a=1, z=1, U=1, V=1, mu=0)


def stances(model: Factors) -> Vector:
    return [f_u for (f_u,) in model.U]


def leans(model: Factors) -> Vector:
    return [f_n for (f_n,) in model.V]


def oriented(model: Factors, majority: int) -> Factors:
    """The same model, with the sign `majority` on most raters' factors."""
    sign = majority * majority_sign(stances(model))
    return model._replace(U=[[sign * f] for (f,) in model.U], V=[[sign * f] for (f,) in model.V])


def moved_zero(model: Factors, c: float) -> Factors:
    """The same predictions with the neutral stance at c: f_u → f_u − c, i_n → i_n + c·f_n."""
    return model._replace(U=[[f_u - c] for (f_u,) in model.U], z=shifted(model.z, leans(model), c))


class Camps(NamedTuple):
    """The centres of two clusters of raters."""

    low: float
    high: float

    @property
    def midpoint(self) -> float:
        return (self.low + self.high) / 2


def camps(f_u: Vector) -> Camps:
    """§7.2's two clusters (two-means). On a line, try every cut, and keep the one that explains most."""
    ordered, n = sorted(f_u), len(f_u)
    running = list(accumulate(centred(ordered)))

    def explained(cut: int) -> float:
        """The squared distance of each side's centre from the mean, times its number of raters."""
        below = running[cut - 1]  # the raters above the cut add up to minus this
        return below**2 / cut + below**2 / (n - cut)

    best = max(range(1, n), key=explained)
    return Camps(mean(ordered[:best]), mean(ordered[best:]))


def count_peaks(xs: Vector) -> int:
    """How many peaks the raters' stances have. Two-means would cut even one bell in two.

    Slide a window along the line. A peak ends where the count falls clearly, and the next begins
    where it rises clearly again: by 2.5 standard errors, and by a half.
    """
    ordered, reach = sorted(xs), 0.3 * statistics.pstdev(xs)

    def clearly_above(high: int, low: int) -> bool:
        return high - low > 2.5 * math.sqrt(high + low) and high > 1.5 * low

    peaks, rising, extreme = 1, True, 0
    for step in range(101):
        x = ordered[0] + (ordered[-1] - ordered[0]) * step / 100
        count = bisect(ordered, x + reach) - bisect(ordered, x - reach)
        if rising and clearly_above(extreme, count):
            rising = False
        elif not rising and clearly_above(count, extreme):
            peaks, rising = peaks + 1, True
        extreme = max(extreme, count) if rising else min(extreme, count)
    return peaks


class Study(NamedTuple):
    """The lecture's model of some ratings, and three ways to rank the notes."""

    model: Factors
    camps: Camps | None  # None if the raters have no two sides
    rankings: dict[str, Vector]


def study(cells: Sequence[Cell], model: Factors, two_sides: bool) -> Study:
    ratings = defaultdict(list)
    for _, note, y in cells:
        ratings[note].append(y)
    rates = [mean(ratings[note] or [0.5]) for note in range(len(model.z))]
    rankings = {"helpful_rate": rates, "intercept": model.z}
    if not two_sides:
        return Study(model, None, rankings)
    found = camps(stances(model))
    return Study(model, found, {**rankings, "midpoint_intercept": moved_zero(model, found.midpoint).z})


def simulate(rng: random.Random, users: int, items: int, share: float) -> tuple[Factors, list[Cell], Study]:
    """A world, its ratings, and their study, with the larger side positive as in the lecture."""
    world, cells = make_world(rng, users, items, share)
    model = fit_mf(cells, 1, LECTURE, start=random_start(rng, world.shape, 1))
    return world, cells, study(cells, oriented(model, +1), two_sides=share < 1)


def kendall_tau(scores: Vector, truth: Vector) -> float:
    """The share of pairs in the true order, minus the share in the wrong order."""
    return 2 * concordance(scores, truth) - 1


def taus(found: Study, world: Factors) -> dict[str, float]:
    """Each ranking's τ with true quality. Where there is no midpoint, that one's is NaN."""
    known = {name: kendall_tau(scores, world.z) for name, scores in found.rankings.items()}
    return {name: known.get(name, math.nan) for name in ranking_names()}


def ranking_names() -> dict[str, str]:
    return {
        "helpful_rate": label("Helpful rate", "Helpful rate", "有用率"),
        "intercept": label("Intercept", "Intercept", "截距"),
        "midpoint_intercept": label("Midpoint intercept", "Midpoint intercept", "中点截距"),
    }


def show_camps(page: Page, found: Study, lecture: bool = False) -> None:
    low, high, midpoint, average = (-0.88, 0.57, -0.15, 0.07) if lecture else (None,) * 4
    if found.camps:
        page.figure("camp_low", found.camps.low, "Centre of the camp below 0", "因子为负的一派的中心", low)
        page.figure("camp_high", found.camps.high, "Centre of the camp above 0", "因子为正的一派的中心", high)
        page.figure("midpoint", found.camps.midpoint, "Their midpoint", "两派的中点", midpoint)
    page.figure(
        "rater_mean", mean(stances(found.model)), "Mean of all raters", "全体评价者的平均立场", average
    )
    if not found.camps:
        page.notice(
            "The raters show no two opposed sides, so there is no midpoint.",
            "评价者没有显示出互相对立的两方，所以没有中点。",
        )


# ----------------------------------------------------------------------- Demo 1: the zero problem


def show_top_eights(page: Page, world: Factors, found: Study) -> dict[str, Counter[int]]:
    """Print each ranking's top eight, and return how many of them lean each way."""
    true = label("True quality", "True quality", "真实质量")
    rankings = {**{ranking_names()[key]: scores for key, scores in found.rankings.items()}, true: world.z}
    rows, leanings = [], []
    for name, scores in rankings.items():
        eight = top(scores, 8)
        sides, hits = Counter(map(side_of, eight)), len(set(eight) & set(top(world.z, 8)))
        rows.append((name, kendall_tau(scores, world.z), sides[CAMP_A], sides[CAMP_B], sides[NEUTRAL], hits))
        leanings.append(sides)
    head = {
        "ranking": t("Ranking", "排序方法"),
        "tau": t("Tau", "τ"),
        "lean_a": t("Lean A", "偏甲派"),
        "lean_b": t("Lean B", "偏乙派"),
        "neutral": t("Neutral", "中立"),
        "truly_top": t("In the true top 8", "与真实前 8 重合"),
    }
    page.table("rankings", head, rows, follow=["tau"])
    return dict(zip([*found.rankings, "truth"], leanings))


def zero_problem(
    page: Page, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    page.heading("bridging, and the zero problem (§7)", "桥接与零点问题（§7）")
    page.say(
        f"Which notes are good, and not just liked by the larger camp? {users} raters, about"
        f" {majority_share:.0%} of them in camp A, each rate 30% of {items} notes. Community Notes lets a"
        " factor take up the approval that comes from agreeing, and ranks by what is left: the intercept."
        " To be shown, a note must be rated helpful by both camps. That is bridging.",
        f"哪些说明是真的好，而不只是人多的一派喜欢？{users} 个评价者约有 {majority_share:.0%} 属于甲派，"
        f"每人评价 {items} 条说明中的 30%。Community Notes 用因子吸收“因为立场相同”而来的赞同，"
        "再按剩下的截距排序：一条说明要得到立场不同的人的共同认可才会展示，这叫桥接。",
    )
    page.formula(
        "P(rater u finds note n helpful) = σ(μ + i_u + i_n + f_u f_n)\n"
        "i_u  the rater's leniency     f_u  the rater's stance     μ  overall bias\n"
        "i_n  the note's intercept     f_n  the note's lean\n"
        "Moving the zero to c:  f_u -> f_u - c,  i_n -> i_n + c f_n",
        "P(评价者 u 认为说明 n 有用) = σ(μ + i_u + i_n + f_u f_n)\n"
        "i_u  评价者的宽严    f_u  评价者的立场    μ  全局偏置\ni_n  说明的截距      f_n  说明的倾向\n"
        "把零点移到 c：f_u → f_u - c，i_n → i_n + c f_n",
    )
    page.say(
        "'Midpoint intercept' clusters the raters' fitted stances in two, and moves the zero to halfway"
        " between. Kendall's tau is 1 for the true order, and 0 for a random one. The other columns"
        " describe each ranking's top eight.",
        "“中点截距”先把拟合出的立场聚成两类，再把零点移到两类中心的正中间。肯德尔 τ 为 1"
        " 表示与真实质量的顺序完全一致，为 0 表示无关。其余各列是每种排序前 8 名的构成。",
    )
    world, cells, found = simulate(rng, users, items, majority_share)
    page.check(found.model)
    sides = show_top_eights(page, world, found)
    show_camps(page, found, lecture=True)
    best = set(top(world.z, 8))
    right = len(best & set(top(found.rankings["midpoint_intercept"], 8))) if found.camps else math.nan
    page.figure(
        "top_eight", right, "True top eight found by the midpoint intercept", "中点截距命中的真实前 8 名", 8
    )
    if found.camps:
        explain_majority(page, taus(found, world), sides, even=majority_share < 0.58)
    explain_zero(page, cells, found.model)


def explain_majority(page: Page, tau: dict[str, float], sides: dict[str, Counter[int]], even: bool) -> None:
    rate, intercept, midpoint = tau.values()
    if even:
        page.observe(
            abs(midpoint - intercept) < 0.1,
            f"With camps of about equal size, the choice of zero hardly matters (tau {intercept:.2f} and"
            f" {midpoint:.2f}). The mean rater already stands near the midpoint, and neither camp can"
            " outvote the other (exercise 7).",
            f"两派人数相当时，零点放在哪里几乎无关紧要（τ 是 {intercept:.2f} 和 {midpoint:.2f}）。"
            "平均立场本来就在两派中点附近，谁也压不过谁（练习 7）。",
        )
        return
    by_rate, truly = sides["helpful_rate"][CAMP_B], sides["truth"][CAMP_B]
    page.observe(
        by_rate < truly,
        f"The helpful rate keeps the minority's notes out of the top eight ({by_rate}, where {truly}"
        " deserve it). It counts heads, so the larger camp's notes win.",
        f"按有用率排序，少数派喜欢的说明被挤出了前 8 名（进了 {by_rate} 条，本该有 {truly} 条）。"
        "有用率按人头算，人多的一派自然胜出。",
    )
    page.observe(
        midpoint > max(intercept, rate),
        f"Moving the zero to the midpoint ranks best (tau {midpoint:.2f}; {intercept:.2f} for the plain"
        f" intercept, {rate:.2f} for the rate). An intercept is the view of a rater at stance 0. The"
        " penalty pulls 0 towards the mean rater, who leans to the majority.",
        f"把零点移到两派中点，排得最准（τ 是 {midpoint:.2f}；默认的截距 {intercept:.2f}，有用率"
        f" {rate:.2f}）。截距是立场为 0 的人的看法；正则化把 0 拉向全体的平均立场，而平均立场偏向多数派。",
    )


def explain_zero(page: Page, cells: list[Cell], model: Factors) -> None:
    gap = max(abs(x - y) for x, y in zip(model.logits(cells), moved_zero(model, 1).logits(cells)))
    page.observe(
        gap < 1e-9,
        "Moving the zero changes no prediction. So no amount of data can say where neutral is.",
        "移动零点不改变任何预测。所以再多的数据也说不出“中立”在哪里。",
    )
    page.moral(
        "The zero is a normative choice: one person one vote, or one camp one vote. This world's quality"
        " was defined at the midpoint; in the real one, somebody has to decide.",
        "零点放在哪里是一个规范性选择：按人头平均，还是每派平等？这个世界的“真实质量”是在两派中点定义的；"
        "现实中得有人来做这个决定。",
    )


# --------------------------------------------------------------- Demo 2: the factor is the stance


def the_factor(
    page: Page, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    page.heading("the factor is the stance (§7.2)", "因子就是立场（§7.2）")
    page.say(
        "Does the factor really stand for politics? The model is never told anyone's camp. The factor's"
        " sign is arbitrary, so we make most raters positive, and compare sizes of correlations. Each mark"
        " is a note.",
        "因子真的就是立场吗？模型从未被告知谁是哪一派。因子的正负号是任意的，所以我们让多数评价者为正，"
        "并只比较相关的绝对值。图中每个记号是一条说明。",
    )
    world, _, found = simulate(rng, users, items, majority_share)
    model = found.model
    page.check(model)

    def notes_of(side: int) -> list[tuple[float, float]]:
        return [
            (f_n, i_n) for note, (f_n, i_n) in enumerate(zip(leans(model), model.z)) if side_of(note) == side
        ]

    series = [
        Series("A", t("leans to A", "偏甲派"), notes_of(CAMP_A)),
        Series("B", t("leans to B", "偏乙派"), notes_of(CAMP_B)),
        Series("o", t("neutral", "中立"), notes_of(NEUTRAL)),
    ]
    page.plot(t("factor f_n", "因子 f_n"), t("intercept i_n", "截距 i_n"), series)
    r_notes = abs(correlation(leans(model), leans(world)))
    r_raters = abs(correlation(stances(model), stances(world)))
    page.figure("note_r", r_notes, "Notes: |r| of factor and true lean", "说明的因子与真实倾向的 |r|", 0.992)
    page.figure(
        "rater_r", r_raters, "Raters: |r| of factor and true stance", "评价者的因子与真实立场的 |r|", "0.930"
    )
    page.observe(
        min(r_notes, r_raters) > 0.8,
        f"The factor is the stance (|r| = {r_notes:.2f} for notes, {r_raters:.2f} for raters). Who agrees"
        " with whom is the strongest pattern that the biases leave, so the one factor goes there.",
        f"因子就是立场（说明的 |r| = {r_notes:.2f}，评价者的 {r_raters:.2f}）。扣除偏置之后，"
        "“谁和谁意见一致”是最强的规律，唯一的因子自然落在它上面。",
    )
    page.observe(
        r_notes > r_raters,
        f"The notes are placed more surely than the raters. A note has about {0.3 * users:.0f} ratings, and"
        f" a rater {0.3 * items:.0f}.",
        f"说明的位置比评价者的估得准。每条说明约有 {0.3 * users:.0f} 条评价，每个评价者约有"
        f" {0.3 * items:.0f} 条。",
    )


# --------------------------------------------------------------- Demo 3: the size of the majority


def in_every_top_eight(found: Study) -> int:
    return len(set.intersection(*(set(top(scores, 8)) for scores in found.rankings.values())))


def majority_sweep(page: Page, rng: random.Random, users: int = 600, items: int = 40) -> None:
    page.heading("the size of the majority (exercise 7)", "多数派的比例（练习 7）")
    page.say(
        "When does the zero matter? Camp A grows from half of the raters to nine tenths, and nothing else"
        " changes. The table gives Kendall's tau with quality, and how many notes all three rankings put"
        " in their top eight.",
        "零点什么时候要紧？甲派的比例从一半增加到九成，其余都不变。表中是与真实质量的肯德尔 τ，"
        "以及三种排序的前 8 名里共有几条相同。",
    )
    before, studies, tau = rng.getstate(), {}, {}
    for share in (0.5, 0.6, 0.7, 0.8, 0.9):
        rng.setstate(before)  # the same random numbers each time, so that only the share changes
        world, _, studies[share] = simulate(rng, users, items, share)
        tau[share] = taus(studies[share], world)
    page.check(*(found.model for found in studies.values()))

    names = ranking_names()
    rows = [(f"{share:.0%}", *tau[share].values(), in_every_top_eight(studies[share])) for share in tau]
    page.table(
        "sweep",
        {"camp_a": t("Camp A", "甲派比例"), **names, "shared": t("Shared of 8", "前 8 名相同")},
        rows,
        follow=list(names),
        lecture=[[0.73, 0.79, "0.80"]],
    )
    series = [
        Series(mark, names[x], [(share, tau[share][x]) for share in tau], joined=True)
        for mark, x in zip("rim", names)
    ]
    page.plot(
        t("share of camp A", "甲派的比例"), t("tau with true quality", "与真实质量的 τ"), series, height=11
    )
    even = studies[0.5]
    centres = even.camps or Camps(math.nan, math.nan)
    page.figure(
        "even_half_gap",
        (centres.high - centres.low) / 2,
        "At 50%: half the gap between the camps",
        "各占一半时：两派中心间距的一半",
        0.72,
    )
    page.figure("even_midpoint", centres.midpoint, "At 50%: their midpoint", "各占一半时：两派的中点", 0.0)
    page.figure(
        "even_rater_mean",
        mean(stances(even.model)),
        "At 50%: the mean of all raters",
        "各占一半时：全体评价者的平均立场",
        -0.04,
    )
    lift = {share: tau[share]["midpoint_intercept"] - tau[share]["intercept"] for share in tau}
    page.observe(
        abs(lift[0.5]) < 0.1,
        f"With equal camps the choice of zero hardly matters (it moves tau by {lift[0.5]:+.2f}). The mean"
        " rater and the midpoint then coincide.",
        f"两派人数相等时，零点的选择几乎无关紧要（τ 的变化是 {lift[0.5]:+.2f}）。"
        "这时平均立场和两派中点重合。",
    )
    page.observe(
        min(lift[0.7], lift[0.8]) > 0.05,
        f"With a clear majority the midpoint ranks better (by {lift[0.7]:+.2f} at 70%, {lift[0.8]:+.2f} at"
        f" 80%, {lift[0.9]:+.2f} at 90%). The mean rater drifts into the majority, and takes the zero"
        " along. Real crowds are seldom even. A tiny minority, though, is hard to place.",
        f"一派明显占多数时，取中点排得更准（τ 的变化：70% 时 {lift[0.7]:+.2f}，80% 时 {lift[0.8]:+.2f}，90%"
        f" 时 {lift[0.9]:+.2f}）。平均立场滑向多数派，零点也被带了过去。而现实中的人群很少势均力敌。"
        "不过少数派太小时，它的位置也估不准。",
    )


# ------------------------------------------------------------- Demo 4: the published algorithm's core


def enough_ratings(cells: list[Cell]) -> list[Cell]:
    """The published filter: notes with 5 ratings, then raters with 10, then notes with 5 again."""
    rater, note = 0, 1  # where each stands in a cell
    for who, least in (note, 5), (rater, 10), (note, 5):
        counts = Counter(cell[who] for cell in cells)
        cells = [cell for cell in cells if counts[cell[who]] >= least]
    return cells


def half_square(fitted: float, y: float) -> float:
    return (y - fitted) ** 2 / 2


def half_square_derivatives(fitted: Sequence[float], ys: Sequence[float]) -> tuple[Vector, Vector]:
    return shifted(ys, fitted, -1), [1.0] * len(ys)


SQUARED = Loss(half_square, half_square_derivatives)


def core_penalty(cells: Sequence[Cell]) -> Penalty:
    """The published core minimises

        mean(error²) + 0.15·[mean(i_u²) + mean(i_n²) + μ²] + 0.03·[mean(f_u²) + mean(f_n²)].

    Times n/2, that is a sum like fit_mf's, with an l2 of 0.15·n/raters for i_u, and so on.
    """
    n, raters, notes = len(cells), len({u for u, _, _ in cells}), len({note for _, note, _ in cells})
    return Penalty(
        a=0.15 * n / raters, z=0.15 * n / notes, U=0.03 * n / raters, V=0.03 * n / notes, mu=0.15 * n
    )


def fit_core(cells: Sequence[Cell], tries: int = 5) -> Factors:
    """The published core, in which most raters get a negative factor."""
    return oriented(fit_line(cells, core_penalty(cells), SQUARED, tries), -1)


def core_objective(cells: Sequence[Cell], core: Factors) -> float:
    return mf_objective(cells, core_penalty(cells), SQUARED, core) * 2 / len(cells)


def status(intercept: float, factor: float) -> str:
    """The published thresholds."""
    if intercept >= 0.40 and abs(factor) <= 0.5:
        return label("helpful", "helpful", "有用")
    if intercept <= -0.05 - 0.8 * abs(factor):
        return label("not helpful", "not helpful", "没用")
    return label("needs more ratings", "needs more ratings", "需要更多评价")


def zero_at(fitted: Vector, true: Vector) -> float:
    """Where the fitted zero lies: 0 is midway between the true camps, and 1 is the centre of camp A."""
    a = mean(f for f, stance in zip(fitted, true) if stance > 0)
    b = mean(f for f, stance in zip(fitted, true) if stance <= 0)
    midpoint = (a + b) / 2
    return (0 - midpoint) / (a - midpoint) if a != b else math.nan


def show_bridging(page: Page, world: Factors, cells: list[Cell], core: Factors, notes: list[int]) -> None:
    """The three notes with the broadest approval, and each camp's most one-sided one.

    `notes` are those that the core was fitted to.
    """
    in_a: dict[int, Vector] = defaultdict(list)  # each note's ratings from camp A
    in_b: dict[int, Vector] = defaultdict(list)
    for u, note, y in cells:
        (in_a if world.U[u][0] > 0 else in_b)[note].append(y)
    from_a, from_b = [mean(in_a[note]) for note in notes], [mean(in_b[note]) for note in notes]
    f_n = leans(core)
    broadest = top([min(a, b) for a, b in zip(from_a, from_b)], 3)
    a_only, b_only = (
        top(shifted(own, other, -1), 1)[0] for own, other in ((from_a, from_b), (from_b, from_a))
    )
    chosen = dict.fromkeys([*broadest, a_only, b_only])
    head = {
        "note": t("Note", "说明"),
        "camp_a": t("A approves", "甲派认可"),
        "camp_b": t("B approves", "乙派认可"),
        "intercept": t("Intercept", "截距"),
        "factor": t("Factor", "因子"),
        "status": t("Status", "状态"),
    }
    page.table(
        "bridging",
        head,
        [(notes[n] + 1, from_a[n], from_b[n], core.z[n], f_n[n], status(core.z[n], f_n[n])) for n in chosen],
        digits=2,
    )
    shown = sum(plain(status(i_n, lean)) == "helpful" for i_n, lean in zip(core.z, f_n))
    page.figure(
        "notes_shown", shown, "Notes that clear the bar, and are shown", "达到门槛、得到展示的说明条数"
    )
    if any(in_a.values()) and any(in_b.values()):
        best = broadest[0]
        page.observe(
            from_a[a_only] > from_a[best] and core.z[a_only] < core.z[best],
            f"The majority likes its own note more than the bridging one ({from_a[a_only]:.0%} against"
            f" {from_a[best]:.0%}), yet it gets the lower intercept ({core.z[a_only]:.2f} against"
            f" {core.z[best]:.2f}). Most of one-sided praise goes into the factor, so it counts for far"
            " less than its votes.",
            f"多数派更喜欢自己那条说明（{from_a[a_only]:.0%}，对两派都认可的那条是 {from_a[best]:.0%}），"
            f"它的截距却更低（{core.z[a_only]:.2f} 对 {core.z[best]:.2f}）。一边倒的赞同大半被因子吸收了，"
            "票数再多也要大打折扣。",
        )


def published(
    page: Page, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    page.heading("the published algorithm's core (beyond §7.2)", "公开算法的核心（§7.2 的延伸）")
    page.say(
        "What does the real system show, and where does it put the zero? It fits the same formula by least"
        " squares, with five times the penalty on intercepts as on factors. A note is shown as helpful if"
        " its intercept reaches 0.40, and its factor is within 0.5 of zero. Here are the three notes with"
        " the broadest approval, and each camp's most one-sided one.",
        "真实的系统展示哪些说明，又把零点放在哪里？它用最小二乘拟合同一个公式，对截距的正则化是对因子的 5"
        " 倍。截距达到 0.40、因子的绝对值不超过 0.5，说明才会作为“有用”展示。下面是两派共同认可度最高的 3"
        " 条，以及两派各自最一边倒的说明。",
    )
    world, cells, found = simulate(rng, users, items, majority_share)
    kept = enough_ratings(cells)
    raters, notes = numbering(sorted({u for u, _, _ in kept})), numbering(sorted({n for _, n, _ in kept}))
    if len(notes) < 8:
        page.notice("Too few ratings pass its filter (10 a rater).", "通过筛选（每人 10 条评价）的数据太少。")
        return
    core = fit_core([(raters[u], notes[n], y) for u, n, y in kept], tries=1)
    page.check(found.model, core)
    show_bridging(page, world, cells, core, list(notes))
    page.say(
        "'Zero at' is 0 midway between the true camps, and 1 at the centre of camp A.",
        "“零点位置”为 0 表示在真实两派的正中间，为 1 表示在甲派的中心。",
    )
    true = stances(world)
    lecture_zero = zero_at(stances(found.model), true)
    core_zero = zero_at(stances(core), [true[u] for u in raters])
    rows = [
        (
            label("lecture's model", "lecture's model", "讲义的模型"),
            lecture_zero,
            kendall_tau(found.model.z, world.z),
        ),
        (
            label("published core", "published core", "公开算法的核心"),
            core_zero,
            kendall_tau(core.z, [world.z[n] for n in notes]),
        ),
    ]
    page.table(
        "zero",
        {"model": t("Model", "模型"), "zero_at": t("Zero at", "零点位置"), "tau": t("Tau", "τ")},
        rows,
        follow=["zero_at", "tau"],
    )
    page.figure(
        "mean_rater_at",
        mean(CAMP_A if stance > 0 else CAMP_B for stance in true),
        "On that scale, the mean rater is at",
        "同一尺度上，全体评价者的平均在",
    )
    if 0.58 <= majority_share < 1:  # with even camps, or only one, there is nothing to correct
        page.observe(
            abs(core_zero) < abs(lecture_zero),
            f"The core's zero lies nearer the midpoint ({core_zero:+.2f} against {lecture_zero:+.2f}). A"
            " zero inside the majority raises its notes' intercepts and lowers the minority's, which the"
            " stronger penalty resists. So a setting makes the normative choice.",
            f"公开算法的零点更靠近两派中点（{core_zero:+.2f} 对 {lecture_zero:+.2f}）。"
            "零点偏向多数派会抬高多数派说明的截距、压低少数派的，更强的正则化不允许这样。"
            "可见这个规范性选择是由一个参数隐式做出的。",
        )


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source) -> None:
    page.heading("what bridges the camps? (§7)", "哪些选项得到各派的共同认可？（§7）")
    data = read_responses(*source, notes=True)
    show_account(page, data)
    name_extremes(page, data)
    data = largest_set(page, data)
    kept = data.only(enough_ratings(data.cells))
    fitting = fit_both(page, data.cells, kept.cells)  # on other cores, while the ladder gets going
    ladder = climb_file(page, rng, data, ks=(1, 2)) if len(data.cells) >= LEAST_ROWS else None
    two_sides = ladder is not None and ladder.sources()["taste"].shown
    page.begin("fitting all the rows", "用全部数据拟合")
    fits = [oriented(fit, -1) for fit in fitting]
    page.check(*fits)
    found = study(data.cells, fits[0], two_sides)
    first = show_rankings(page, data, found)
    on_items = t(
        f"{first} ranks first, but the ratings are too few to trust: none passes the published core's"
        " filter of 5 a note and 10 a rater.",
        f"排第一的是 {first}，但评价太少，不足为凭：没有数据能通过公开算法的筛选（每条说明 5 条、每人 10"
        " 条）。",
    )
    if kept.cells:
        on_items = show_core(page, kept, fits[1])
    on_raters, findings = describe_raters(data, found, ladder)
    page.answer([on_items, *on_raters], findings)


def fit_both(page: Page, cells: list[Cell], kept: list[Cell]) -> Iterator[Factors]:
    """The lecture's model of all the ratings; then the core's of those that pass its filter, if any do."""
    jobs = [partial(fit_line, Rows(cells), LECTURE, tol=FINE_TOL)]
    if kept:  # its numbers are shares, not logits, and so need more decimals
        jobs.append(partial(fit_line, Rows(kept), core_penalty(kept), SQUARED, tol=FINE_TOL / 2))
    page.workers.start(len(cells))
    return page.stream(call, jobs)


def describe_raters(data: Responses, found: Study, ladder: Ladder | None) -> tuple[list[str], Findings]:
    """Are there two camps, and is one line enough to hold the disagreement?"""
    if ladder is None or not found.camps:
        none = t(
            "No difference of stance is shown, so nothing is known to be bridged.",
            "没有显示出立场上的分歧，也就谈不上桥接。",
        )
        thin = too_thin() if ladder is None or is_thin(ladder.trial) else ""
        return [none, thin], {"camps": False if ladder else None, "one_line": None}
    counts = Counter(u for u, _, _ in data.cells)
    # A rater with few ratings is pulled to 0, which makes a false peak.
    enough = min(5, statistics.median(counts.values()))
    peaks = count_peaks([f_u for u, f_u in enumerate(stances(found.model)) if counts[u] >= enough])
    sentences = [t("The raters' stances have two peaks: two camps.", "评价者的立场有两个峰：分成两派。")]
    if peaks != 2:
        sentences = [
            t(
                "The raters' stances do not show just two peaks, so the midpoint lies between two sides,"
                " not two camps.",
                "评价者的立场并非恰好两个峰，所以中点只是两侧之间的位置，不是两派之间的。",
            )
        ]
    if 2 not in ladder.factors:
        return sentences, {"camps": peaks == 2, "one_line": None}
    second = ladder.trial.gain(ladder.factors[1], ladder.factors[2])
    if second.shown:
        sentences.append(
            t(
                f"A second factor predicts clearly better, by {in_words(second)}: a third camp, off this"
                " line, may be overruled.",
                f"再加一个因子，预测明显更好，收益 {in_words(second)}：不在这条线上的第三派可能被压过。",
            )
        )
    return [*sentences, unless_clear(second)], {"camps": peaks == 2, "one_line": not second.shown}


def show_rankings(page: Page, data: Responses, found: Study) -> str:
    """Print the lecture's rankings and the raters' stances, and return the name of the first item."""
    page.say(
        "The lecture's model, with l2 = 1, and a negative factor for most raters. The items are"
        " ranked by the last column.",
        "讲义的模型，l2 = 1，多数评价者的因子为负。选项按最后一列排序。",
    )
    names = {key: name for key, name in ranking_names().items() if key in found.rankings}
    last, f_n, f_u = list(names)[-1], leans(found.model), stances(found.model)
    order = top(found.rankings[last], len(data.items))
    rows = [(data.items[n], f_n[n], *(found.rankings[key][n] for key in names)) for n in order]
    page.table("rankings", {"item": t("Item", "选项"), "factor": t("Factor", "因子"), **names}, rows)
    page.plot(t("factor", "因子"), names[last], [Series("o", "", list(zip(f_n, found.rankings[last])))])
    page.strips(
        t("raters' factors", "评价者的因子"),
        {name: [f_u[u] for u in who] for name, who in groups_or_all(data).items()},
    )
    show_camps(page, found)
    if found.camps:
        n = min(8, len(data.items))
        same = len(set(top(found.rankings["intercept"], n)) & set(order[:n]))
        page.figure(
            "top_overlap", same, f"Of the top {n}, kept by either zero", f"前 {n} 名中两种零点都入选的"
        )
    return data.items[order[0]]


def intercept_errors(cells: Sequence[Cell], core: Factors) -> Vector:
    """How far each intercept would move if the same raters rated again: a ridge's sandwich, note by note."""
    squares, counts = [0.0] * len(core.z), [0] * len(core.z)
    for u, note, y in cells:
        squares[note] += (y - core.logit(u, note)) ** 2
        counts[note] += 1
    l2 = core_penalty(cells).z
    return [math.sqrt(square) / (count + l2) for square, count in zip(squares, counts)]


def show_core(page: Page, data: Responses, core: Factors) -> str:
    cells, (raters, notes) = data.cells, data.shape
    page.say(
        f"The published core, on the {len(cells):,} ratings, {raters:,} raters and {notes:,} notes"
        " that pass its filter. Helpful needs an intercept of 0.40 and a factor within 0.5 of zero.",
        f"公开算法的核心：通过筛选的有 {len(cells):,} 条评价、{raters:,} 个评价者、{notes:,} 条说明。"
        "截距达到 0.40 且因子的绝对值不超过 0.5 才算有用。",
    )
    se, f_u, f_n = intercept_errors(cells, core), stances(core), leans(core)
    statuses = list(map(status, core.z, f_n))
    order = top(core.z, notes)
    head = {
        "item": t("Item", "选项"),
        "intercept": t("Intercept", "截距"),
        "se": t("se", "标准误"),
        "factor": t("Factor", "因子"),
        "status": t("Status", "状态"),
    }
    page.table("notes", head, [(data.items[n], core.z[n], se[n], f_n[n], statuses[n]) for n in order])
    head = {
        "user": t("User", "用户"),
        "intercept": head["intercept"],
        "factor": head["factor"],
        "group": t("Group", "群体"),
    }
    page.table(
        "raters",
        head,
        [(data.users[u], core.a[u], f_u[u], data.groups[u] or None) for u in range(raters)],
        printed=False,
    )
    page.figure("objective", core_objective(cells, core), "The core's objective", "核心算法的目标函数")
    page.figure("global_intercept", core.mu, "Its global intercept", "它的全局截距")
    if len(data.members()) > 1:
        *_, one, other = sorted(data.members().values(), key=len)
        apart = auc([f_u[u] for u in one + other], [0] * len(one) + [1] * len(other))
        page.figure(
            "group_auc",
            max(apart, 1 - apart),
            "Two largest groups told apart, AUC",
            "因子区分最大两个群体的 AUC",
        )
    helpful = [n for n in order if plain(statuses[n]) == "helpful"]
    clear = sum(core.z[n] - Z_95 * se[n] > 0.4 for n in helpful)
    names = f" ({listing([data.items[n] for n in helpful], 3)})" if helpful else ""
    return t(
        f"The core rates {len(helpful):,} of {notes:,} items helpful{names}. Of those, {clear:,}"
        " clear 0.40 by more than their 95% margin.",
        f"核心算法把 {notes:,} 个选项中的 {len(helpful):,} 个判为有用{names}；"
        f"其中 {clear:,} 个高出 0.40 的幅度超过了其 95% 误差。",
    )


LESSON = Lesson(
    title=("Script 06: Community Notes", "代码 06：Community Notes"),
    seed=2022,
    demos=[zero_problem, the_factor, majority_sweep, published],
    report=report,
    flags=[
        Flag("users", (30, 10_000), "number of raters", "评价者人数"),
        Flag("items", (10, 200), "number of notes", "说明的条数"),
        Flag("majority-share", (0.5, 1.0), "share of the raters in camp A", "甲派所占的比例"),
    ],
    example="06_community_notes.py --data data/senate109.csv",
    steps=3,
)

if __name__ == "__main__":
    LESSON.run()
