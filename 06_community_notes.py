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
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from factor_evidence import Spread, fit_line, majority_sign
from factor_ladder import Ladder, is_thin
from factor_models import Cell, Factors, Loss, Penalty, auc, concordance, fit_mf, mf_objective, random_start
from factor_solvers import Z_95, Vector, centred, correlation, shifted
from lesson_flags import Flag
from lesson_page import Findings, Page, label, plain
from lesson_plots import Series
from lesson_runner import Lesson
from real_files import Source
from real_project import climb_file
from real_reports import (
    LEAST_ROWS,
    groups_or_all,
    in_words,
    largest_set,
    name_extremes,
    show_account,
    too_thin,
    unless_clear,
)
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
        page.figure("camp_low", found.camps.low, "Centre of the negative camp", "负方一派的中心", low)
        page.figure("camp_high", found.camps.high, "Centre of the positive camp", "正方一派的中心", high)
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


def zero_problem(
    page: Page, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    page.heading("the zero problem (§7.2)", "零点问题（§7.2）")
    page.say(
        f"{users} raters, about {majority_share:.0%} in camp A, each rate 30% of {items} notes. A"
        " note's quality has nothing to do with its lean. For three rankings: Kendall's tau with"
        " quality, how the top eight lean, and how many of them are truly in the top eight.",
        f"{users} 个评价者约有 {majority_share:.0%} 属于甲派，每人评价 {items} 条说明中的 30%。"
        "说明的质量与立场无关。对三种排序，表中是与真实质量的肯德尔 τ、前 8 名的立场构成，"
        "以及其中有几条确实在前 8 名。",
    )
    world, _, found = simulate(rng, users, items, majority_share)
    page.check(found.model)
    tau = taus(found, world)
    eights = {name: top(scores, 8) for name, scores in found.rankings.items()}
    sides = {name: Counter(map(side_of, eight)) for name, eight in eights.items()}
    hits = {name: len(set(eight) & set(top(world.z, 8))) for name, eight in eights.items()}

    head = {
        "ranking": t("Ranking", "排序方法"),
        "tau": t("Tau", "τ"),
        "lean_a": t("Lean A", "偏甲派"),
        "lean_b": t("Lean B", "偏乙派"),
        "neutral": t("Neutral", "中立"),
        "truly_top": t("Truly top", "命中"),
    }
    rows = [
        (ranking_names()[x], tau[x], sides[x][CAMP_A], sides[x][CAMP_B], sides[x][NEUTRAL], hits[x])
        for x in eights
    ]
    page.table("rankings", head, rows, follow=["tau"])
    page.say(
        "The intercept is the view of a rater at stance 0. The penalty pulls 0 towards the"
        " mean rater; the midpoint intercept puts it halfway between the camps. The predictions are"
        " the same either way, so the data cannot make this choice.",
        "截距是立场为 0 的评价者的看法。正则化把零点拉向全体评价者的平均立场；中点截距把它放在两派正中间。"
        "两种放法的预测完全相同，所以数据做不了这个选择。",
    )
    show_camps(page, found, lecture=True)
    right = hits.get("midpoint_intercept", math.nan)
    page.figure(
        "top_eight", right, "True top eight found by the midpoint intercept", "中点截距命中的真实前 8 名", 8
    )
    page.claim(
        sides["helpful_rate"][CAMP_B] == 0,
        "By helpful rate, no note that leans to B makes the top eight.",
        "按有用率排序，偏乙派的说明一条也进不了前 8 名。",
    )
    page.claim(
        tau["intercept"] > tau["helpful_rate"],
        "The intercept ranks better than the helpful rate.",
        "截距排得比有用率准。",
    )
    page.claim(
        tau["midpoint_intercept"] > tau["intercept"] + 0.1,
        "Moving zero to the midpoint adds over 0.1 to tau.",
        "把零点移到两派中点，τ 再提高 0.1 以上。",
    )
    page.claim(
        right == 8,
        "The lecture reports that the midpoint intercept gets the top eight exactly right.",
        "讲义说中点截距的前 8 名与真实质量的前 8 名完全一致。",
    )


# --------------------------------------------------------------- Demo 2: the factor is the stance


def the_factor(
    page: Page, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    page.heading("the factor is the stance (§7.2)", "因子就是立场（§7.2）")
    page.say(
        "The model is never told anyone's camp. The factor's sign is arbitrary, so we make most"
        " raters positive, and compare sizes of correlations. Each mark is a note.",
        "模型从未被告知谁是哪一派。因子的正负号是任意的，所以我们让多数评价者为正，并只比较相关的绝对值。"
        "图中每个记号是一条说明。",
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
    page.claim(
        min(r_notes, r_raters) > 0.9,
        "The factor is the stance: both correlations exceed 0.9.",
        "因子就是立场：两个相关都超过 0.9。",
    )


# --------------------------------------------------------------- Demo 3: the size of the majority


def majority_sweep(page: Page, rng: random.Random, users: int = 600, items: int = 40) -> None:
    page.heading("the size of the majority (exercise 7)", "多数派的比例（练习 7）")
    page.say(
        "The same notes and the same luck, while camp A grows from half of the raters to nine"
        " tenths. The table gives Kendall's tau with quality; a dash, that no second camp is seen.",
        "说明和随机数都不变，甲派的比例从一半增加到九成。表中是与真实质量的肯德尔 τ；横线表示看不出第二派。",
    )
    before, studies, tau = rng.getstate(), {}, {}
    for share in (0.5, 0.6, 0.7, 0.8, 0.9):
        rng.setstate(before)  # the same random numbers each time, so that only the share changes
        world, _, studies[share] = simulate(rng, users, items, share)
        tau[share] = taus(studies[share], world)
    page.check(*(found.model for found in studies.values()))

    names = ranking_names()
    rows = [(f"{share:.0%}", *tau[share].values()) for share in tau]
    page.table(
        "sweep",
        {"camp_a": t("Camp A", "甲派比例"), **names},
        rows,
        follow=list(names),
        lecture=[[0.73, 0.79, "0.80"]],
    )
    series = [
        Series(mark, names[x], [(share, tau[share][x]) for share in tau]) for mark, x in zip("rim", names)
    ]
    page.plot(t("share of camp A", "甲派的比例"), t("tau", "τ"), series, height=11)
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
    page.claim(
        len({frozenset(top(scores, 8)) for scores in even.rankings.values()}) == 1,
        "The lecture reports that with equal camps the rankings agree on the top eight.",
        "讲义说两派人数相等时各种排序的前 8 名完全相同。",
    )
    page.claim(
        abs(lift[0.5]) < 0.05,
        "With equal camps, the choice of zero moves tau by under 0.05.",
        "两派人数相等时，零点的选择对 τ 的影响不到 0.05。",
    )
    page.claim(
        lift[0.8] > 0.15,
        "With 80% in camp A, the midpoint adds over 0.15.",
        "甲派占 80% 时，取中点使 τ 提高 0.15 以上。",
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


def fit_core(cells: Sequence[Cell], tries: int = 5, spread: Spread = map) -> Factors:
    """The published core, in which most raters get a negative factor."""
    return oriented(fit_line(cells, core_penalty(cells), SQUARED, tries, spread), -1)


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


def published(
    page: Page, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    page.heading("the published algorithm's core (beyond §7.2)", "公开算法的核心（§7.2 的延伸）")
    page.say(
        "Community Notes fits the same formula by least squares, and penalises intercepts five"
        " times as much as factors. Where does that put the zero? 'Zero at' is 0 midway between"
        " the true camps, and 1 at the centre of camp A.",
        "Community Notes 用最小二乘拟合同一个公式，对截距的正则化是对因子的 5 倍。这把零点放在了哪里？"
        "“零点位置”为 0 表示在真实两派的正中间，为 1 表示在甲派的中心。",
    )
    world, cells, found = simulate(rng, users, items, majority_share)
    kept = enough_ratings(cells)
    raters, notes = numbering(sorted({u for u, _, _ in kept})), numbering(sorted({n for _, n, _ in kept}))
    if len(notes) < 8:
        page.notice("Too few ratings pass its filter (10 a rater).", "通过筛选（每人 10 条评价）的数据太少。")
        return
    core = fit_core([(raters[u], notes[n], y) for u, n, y in kept], tries=1)
    page.check(found.model, core)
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
    page.claim(
        abs(core_zero) < abs(lecture_zero),
        "The core's zero lies nearer the midpoint than the lecture model's does.",
        "核心算法的零点比讲义模型的更靠近两派中点。",
    )
    page.claim(
        abs(core_zero) < 0.1, "It is at the midpoint, to within 0.1.", "它就在两派中点（相差不到 0.1）。"
    )


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source) -> None:
    page.heading("what bridges the camps? (§7)", "哪些选项得到各派的共同认可？（§7）")
    data = read_responses(*source, notes=True)
    show_account(page, data)
    name_extremes(page, data)
    data = largest_set(page, data)
    ladder = climb_file(page, rng, data, ks=(1, 2)) if len(data.cells) >= LEAST_ROWS else None
    two_sides = ladder is not None and ladder.sources()["taste"].shown
    page.step = t("the lecture's model", "讲义的模型")
    found = study(data.cells, oriented(fit_line(data.cells, LECTURE, spread=page.spread), -1), two_sides)
    page.check(found.model)
    first = show_rankings(page, data, found)
    kept = enough_ratings(data.cells)
    page.step = t("the published core", "公开算法的核心")
    on_items = (
        show_core(page, data.only(kept))
        if kept
        else t(
            f"{first} ranks first, but the ratings are too few to trust: none passes the published"
            " core's filter of 5 a note and 10 a rater.",
            f"排第一的是 {first}，但评价太少，不足为凭："
            "没有数据能通过公开算法的筛选（每条说明 5 条、每人 10 条）。",
        )
    )
    on_raters, findings = describe_raters(data, found, ladder)
    page.answer([on_items, *on_raters], findings)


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
    enough = min(
        5, statistics.median(counts.values())
    )  # a rater with fewer is pulled to 0, which makes a false peak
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


def show_core(page: Page, data: Responses) -> str:
    cells, (raters, notes) = data.cells, data.shape
    core = fit_core(cells, spread=page.spread)
    page.check(core)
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
)

if __name__ == "__main__":
    LESSON.run()
