"""Lesson 6 (§7). Which notes do both camps find helpful?

    P(rater u finds note n helpful) = σ(μ + i_u + i_n + f_u·f_n)

    i_u   the rater's leniency        f_u   the rater's stance
    i_n   the note's intercept        f_n   the note's lean

This is lesson 2's model with K = 1, so in a Factors record i_u is a, i_n is z, f_u is U and f_n
is V. The intercept is what a rater with f_u = 0 thinks, and the data do not say where 0 is.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import sub
from typing import Any, NamedTuple, Optional

from factor_models import (
    Penalty,
    auc,
    centred,
    concordance,
    correlation,
    dot,
    fit_line,
    fit_mf,
    largest_set,
    logistic,
    majority_sign,
    name_extremes,
    random_start,
    shifted,
)
from real_world import read_responses
from toy_world import (
    Cell,
    Data,
    Factors,
    Flag,
    Lesson,
    Report,
    Source,
    Vector,
    listing,
    mean,
    normals,
    observe,
    plain,
    renumbered,
    t,
)

# ------------------------------------------------------------------------------------- The world

SIDES = (1, -1, 1, -1, 0)  # of every five notes, two lean to camp A, two to B, and one to neither


def make_world(rng: random.Random, users: int, items: int, share: float) -> tuple[Factors, list[Cell]]:
    """The true model and its ratings. A rater is in camp A (+1) with chance `share`, else B (−1)."""
    stances = [(1 if rng.random() < share else -1) + rng.gauss(0, 0.4) for _ in range(users)]
    leans = [SIDES[n % 5] + rng.gauss(0, 0.2) for n in range(items)]
    leniency, quality = normals(rng, users, 0.5), normals(rng, items, 0.8)
    world = Factors(leniency, quality, [[s] for s in stances], [[2.5 * lean] for lean in leans])
    return world, observe(rng, world, 0.3)


# -------------------------------------------------------------------------------- The estimators

Centres = Optional[tuple[float, float]]  # of the two camps, if there are two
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


def two_means(xs: Vector) -> tuple[Vector, Vector]:
    """The lower and upper clusters with the least squared error. On a line, try every cut."""
    xs, n = sorted(xs), len(xs)
    below = list(accumulate(centred(xs)))
    cut = max(range(1, n), key=lambda m: below[m - 1] ** 2 / (m * (n - m)))
    return xs[:cut], xs[cut:]


def camps(cells: Sequence[Cell], model: Factors) -> Centres:
    """The centres of the two clusters of raters, or None if they are one camp cut in two.

    Each camp must have notes, with 3% of all ratings, that it accepts and the other camp rejects.
    A rating would vouch for itself, so its rater's side is judged without it, one Newton step back.
    """
    f_u, f_n = stances(model), leans(model)
    low, high = map(mean, two_means(f_u))
    _, r, v = logistic(model.logits(cells), [y for _, _, y in cells])
    curvature = [1.0] * len(f_u)
    for (u, n, _), v_un in zip(cells, v):
        curvature[u] += v_un * f_n[n] ** 2
    sides: list[tuple[Vector, Vector]] = [([], []) for _ in f_n]
    for (u, n, y), r_un, v_un in zip(cells, r, v):
        without = f_u[u] - r_un * f_n[n] / (curvature[u] - v_un * f_n[n] ** 2)
        sides[n][without > (low + high) / 2].append(y)
    divided: Counter[int] = Counter()
    for one, other in sides:
        divided[divide(one, other)] += len(one) + len(other)
    return (low, high) if min(divided[1], divided[-1]) >= 0.03 * len(cells) else None


def divide(one: Vector, other: Vector) -> int:
    """±1 if 60% of one side accept, 60% of the other reject, and the gap is 2 standard errors; else 0."""
    p, q = mean(one), mean(other)
    opposed = bool(one and other) and min(p, q) <= 0.4 and max(p, q) >= 0.6
    return (p > q) - (p < q) if opposed and (p - q) ** 2 > 1 / len(one) + 1 / len(other) else 0


def rankings(cells: Sequence[Cell], model: Factors, centres: Centres) -> list[Vector]:
    """Each note's helpful rate, its intercept, and that with zero midway between the camps."""
    ratings = defaultdict(list)
    for _, note, y in cells:
        ratings[note].append(y)
    rates = [mean(ratings[note] or [0.5]) for note in range(len(model.z))]
    return [rates, model.z, *([moved_zero(model, mean(centres)).z] if centres else [])]


def enough_ratings(cells: list[Cell]) -> list[Cell]:
    """The published filter: notes with 5 ratings, then raters with 10, then notes with 5 again."""
    for side, least in (1, 5), (0, 10), (1, 5):
        counts = Counter(cell[side] for cell in cells)
        cells = [cell for cell in cells if counts[cell[side]] >= least]
    return cells


def squared(fitted: Sequence[float], ys: Sequence[float]) -> tuple[float, Vector, Vector]:
    """Half the squared error, with its residuals and curvatures, in place of `logistic`."""
    r = list(map(sub, ys, fitted))
    return dot(r, r) / 2, r, [1.0] * len(r)


def fit_core(cells: Sequence[Cell], shape: tuple[int, int], tries: int = 5) -> Factors:
    """The published core, in which most raters get a negative factor. It minimises

        mean(error²) + 0.15·[mean(i_u²) + mean(i_n²) + μ²] + 0.03·[mean(f_u²) + mean(f_n²)].

    Times n/2, that is a sum like fit_mf's, with an l2 of 0.15·n/raters for i_u, and so on.
    """
    n, (raters, notes) = len(cells), shape
    l2 = Penalty(0.15 * n / raters, 0.15 * n / notes, 0.03 * n / raters, 0.03 * n / notes, 0.15 * n)
    model = oriented(fit_line(cells, shape, l2, squared, tries), -1)
    return model._replace(objective=model.objective * 2 / n)


def status(intercept: float, factor: float) -> str:
    """The published thresholds."""
    if intercept >= 0.40 and abs(factor) <= 0.5:
        return t("helpful", "有用")
    if intercept <= -0.05 - 0.8 * abs(factor):
        return t("not helpful", "没用")
    return t("needs more ratings", "需要更多评价")


# ------------------------------------------------------------------------------------- The demos


class Study(NamedTuple):
    """A world, its ratings, and the lecture's model of them, with the larger side positive."""

    world: Factors
    cells: list[Cell]
    model: Factors
    centres: Centres

    def tau(self, scores: Vector) -> float:
        """Kendall's τ between the scores and the notes' true quality."""
        return 2 * concordance(scores, self.world.z) - 1

    def taus(self) -> Vector:
        """τ for the three rankings; NaN for the third if there is no midpoint."""
        return [*map(self.tau, rankings(self.cells, self.model, self.centres)), math.nan][:3]


@lru_cache(5)
def study(luck: tuple[Any, ...], users: int, items: int, share: float) -> Study:
    """`luck` is a state of the random numbers. All four demos meet one world, and fit it once."""
    rng = random.Random()
    rng.setstate(luck)
    world, cells = make_world(rng, users, items, share)
    model = oriented(fit_mf(cells, random_start(rng, world.shape, 1), LECTURE), 1)
    return Study(world, cells, model, camps(cells, model))


def ranking_names() -> list[str]:
    return [t("Helpful rate", "有用率"), t("Intercept", "截距"), t("Midpoint intercept", "中点截距")]


def top(scores: Vector, n: int = 8) -> list[int]:
    return sorted(range(len(scores)), key=lambda note: -scores[note])[:n]


def show_camps(
    out: Report, model: Factors, centres: Centres, quoted: Sequence[float | None] = (None,) * 4
) -> None:
    if centres:
        out.figure("camp_low", centres[0], "Centre of the negative camp", "负方一派的中心", quoted[0])
        out.figure("camp_high", centres[1], "Centre of the positive camp", "正方一派的中心", quoted[1])
        out.figure("midpoint", mean(centres), "Their midpoint", "两派的中点", quoted[2])
    out.figure("rater_mean", mean(stances(model)), "Mean of all raters", "全体评价者的平均立场", quoted[3])
    if not centres:
        out.notice(
            "The raters do not fall into two opposed camps, so there is no midpoint.",
            "评价者没有分成互相对立的两派，所以没有中点。",
        )


def zero_problem(
    out: Report, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    out.heading("the zero problem (§7.2)", "零点问题（§7.2）")
    out.say(
        f"{users} raters, about {majority_share:.0%} in camp A, each rate 30% of {items} notes. A"
        " note's quality has nothing to do with its lean. For three rankings: Kendall's tau with"
        " quality, how the top eight lean, and how many of them are truly in the top eight.",
        f"{users} 个评价者约有 {majority_share:.0%} 属于甲派，每人评价 {items} 条说明中的 30%。"
        "说明的质量与立场无关。对三种排序，表中是与真实质量的肯德尔 τ、前 8 名的立场构成，"
        "以及其中有几条确实在前 8 名。",
    )
    found = world, cells, model, centres = study(rng.getstate(), users, items, majority_share)
    rows = []
    for name, scores in zip(ranking_names(), rankings(cells, model, centres)):
        sides = Counter(SIDES[note % 5] for note in top(scores))
        hits = len(set(top(scores)) & set(top(world.z)))
        rows.append((name, found.tau(scores), sides[1], sides[-1], sides[0], hits))
    head = [t("Ranking", "排序方法"), t("Tau", "τ"), t("Lean A", "偏甲派"), t("Lean B", "偏乙派")]
    head += [t("Neutral", "中立"), t("Truly top", "命中")]
    out.table("rankings", head, rows, follow=[1])
    out.say(
        "The intercept is the view of a rater at stance 0. The penalty pulls 0 towards the"
        " mean rater; the midpoint intercept puts it halfway between the camps. The predictions are"
        " the same either way, so the data cannot make this choice.",
        "截距是立场为 0 的评价者的看法。正则化把零点拉向全体评价者的平均立场；中点截距把它放在两派正中间。"
        "两种放法的预测完全相同，所以数据做不了这个选择。",
    )
    show_camps(out, model, centres, [-0.88, 0.57, -0.15, 0.07])
    rate, intercept, midpoint = found.taus()
    right = hits if len(rows) == 3 else math.nan
    out.figure(
        "top_eight", right, "True top eight found by the midpoint intercept", "中点截距命中的真实前 8 名", 8
    )
    out.claim(
        rows[0][3] == 0,
        "By helpful rate, no note that leans to B makes the top eight.",
        "按有用率排序，偏乙派的说明一条也进不了前 8 名。",
    )
    out.claim(intercept > rate, "The intercept ranks better than the helpful rate.", "截距排得比有用率准。")
    out.claim(
        midpoint > intercept + 0.1,
        "Moving zero to the midpoint adds over 0.1 to tau.",
        "把零点移到两派中点，τ 再提高 0.1 以上。",
    )
    out.claim(
        right == 8,
        "The lecture reports that the midpoint intercept gets the top eight exactly right.",
        "讲义说中点截距的前 8 名与真实质量的前 8 名完全一致。",
    )


def the_factor(
    out: Report, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    out.heading("the factor is the stance (§7.2)", "因子就是立场（§7.2）")
    out.say(
        "The model is never told anyone's camp. The factor's sign is arbitrary, so we make most"
        " raters positive, and compare sizes of correlations. Each mark is a note.",
        "模型从未被告知谁是哪一派。因子的正负号是任意的，所以我们让多数评价者为正，并只比较相关的绝对值。"
        "图中每个记号是一条说明。",
    )
    world, _, model, _ = study(rng.getstate(), users, items, majority_share)
    notes = list(zip(leans(model), model.z))
    marks = {1: t("A leans to A", "A 偏甲派"), -1: t("B leans to B", "B 偏乙派"), 0: t("o neutral", "o 中立")}
    series = {marks[side]: [xy for n, xy in enumerate(notes) if SIDES[n % 5] == side] for side in marks}
    out.plot(t("factor f_n", "因子 f_n"), t("intercept i_n", "截距 i_n"), series)
    r_notes, r_raters = (abs(correlation(part(model), part(world))) for part in (leans, stances))
    out.figure("note_r", r_notes, "Notes: |r| of factor and true lean", "说明的因子与真实倾向的 |r|", 0.992)
    out.figure(
        "rater_r", r_raters, "Raters: |r| of factor and true stance", "评价者的因子与真实立场的 |r|", "0.930"
    )
    out.claim(
        min(r_notes, r_raters) > 0.9,
        "The factor is the stance: both correlations exceed 0.9.",
        "因子就是立场：两个相关都超过 0.9。",
    )


def majority_sweep(out: Report, rng: random.Random, users: int = 600, items: int = 40) -> None:
    out.heading("the size of the majority (exercise 7)", "多数派的比例（练习 7）")
    out.say(
        "The same notes and the same luck, while camp A grows from half of the raters to nine"
        " tenths. The table gives Kendall's tau with quality; a dash, that no second camp is seen.",
        "说明和随机数都不变，甲派的比例从一半增加到九成。表中是与真实质量的肯德尔 τ；横线表示看不出第二派。",
    )
    shares = 0.5, 0.6, 0.7, 0.8, 0.9
    studies = [study(rng.getstate(), users, items, share) for share in shares]
    taus = [found.taus() for found in studies]
    rows = [(f"{share:.0%}", *row) for share, row in zip(shares, taus)]
    head = [t("Camp A", "甲派比例"), *ranking_names()]
    out.table("sweep", head, rows, follow=[1, 2, 3], lecture=[[0.73, 0.79, "0.80"]])
    series = {f"{mark} {name}": list(zip(shares, x)) for mark, name, x in zip("rim", head[1:], zip(*taus))}
    out.plot(t("share of camp A", "甲派的比例"), t("tau", "τ"), series, height=11)
    _, cells, model, centres = studies[0]
    low, high = centres or (math.nan, math.nan)
    out.figure(
        "even_half_gap",
        (high - low) / 2,
        "At 50%: half the gap between the camps",
        "各占一半时：两派中心间距的一半",
        0.72,
    )
    out.figure("even_midpoint", (high + low) / 2, "At 50%: their midpoint", "各占一半时：两派的中点", 0.0)
    out.figure(
        "even_rater_mean",
        mean(stances(model)),
        "At 50%: the mean of all raters",
        "各占一半时：全体评价者的平均立场",
        -0.04,
    )
    out.claim(
        len({frozenset(top(scores)) for scores in rankings(cells, model, centres)}) == 1,
        "The lecture reports that with equal camps the rankings agree on the top eight.",
        "讲义说两派人数相等时各种排序的前 8 名完全相同。",
    )
    out.claim(
        abs(taus[0][2] - taus[0][1]) < 0.05,
        "With equal camps, the choice of zero moves tau by under 0.05.",
        "两派人数相等时，零点的选择对 τ 的影响不到 0.05。",
    )
    out.claim(
        taus[3][2] - taus[3][1] > 0.15,
        "With 80% in camp A, the midpoint adds over 0.15.",
        "甲派占 80% 时，取中点使 τ 提高 0.15 以上。",
    )


def published(
    out: Report, rng: random.Random, users: int = 600, items: int = 40, majority_share: float = 0.7
) -> None:
    out.heading("the published algorithm's core (beyond §7.2)", "公开算法的核心（§7.2 的延伸）")
    out.say(
        "Community Notes fits the same formula by least squares, and penalises intercepts five"
        " times as much as factors. Where does that put the zero? 'Zero at' is 0 midway between"
        " the true camps, and 1 at the centre of camp A.",
        "Community Notes 用最小二乘拟合同一个公式，对截距的正则化是对因子的 5 倍。这把零点放在了哪里？"
        "“零点位置”为 0 表示在真实两派的正中间，为 1 表示在甲派的中心。",
    )
    found = world, cells, model, _ = study(rng.getstate(), users, items, majority_share)
    raters, notes, kept = renumbered(enough_ratings(cells))
    if len(notes) < 8:
        out.notice("Too few ratings pass its filter (10 a rater).", "通过筛选（每人 10 条评价）的数据太少。")
        return
    core = fit_core(kept, (len(raters), len(notes)), tries=1)

    def zero(fitted: Vector, who: Sequence[int]) -> float:
        a, b = (mean(f for f, u in zip(fitted, who) if (world.U[u][0] > 0) == side) for side in (True, False))
        return (a + b) / (b - a or math.nan)

    rows = [
        (t("lecture's model", "讲义的模型"), zero(stances(model), range(users)), found.tau(model.z)),
        (
            t("published core", "公开算法的核心"),
            zero(stances(core), raters),
            2 * concordance(core.z, [world.z[n] for n in notes]) - 1,
        ),
    ]
    out.table("zero", [t("Model", "模型"), t("Zero at", "零点位置"), t("Tau", "τ")], rows, follow=[1, 2])
    out.figure(
        "mean_rater_at",
        2 * mean(s > 0 for s in stances(world)) - 1,
        "On that scale, the mean rater is at",
        "同一尺度上，全体评价者的平均在",
    )
    out.claim(
        abs(rows[1][1]) < abs(rows[0][1]),
        "The core's zero lies nearer the midpoint than the lecture model's does.",
        "核心算法的零点比讲义模型的更靠近两派中点。",
    )
    out.claim(
        abs(rows[1][1]) < 0.1, "It is at the midpoint, to within 0.1.", "它就在两派中点（相差不到 0.1）。"
    )


# ------------------------------------------------------------------------------- A person's file


def report(out: Report, rng: random.Random, source: Source) -> None:
    out.heading("what bridges the camps? (§7)", "哪些选项得到各派的共同认可？（§7）")
    data, cells = read_responses(source, out, notes=True)
    name_extremes(out, data, cells)
    data, cells = largest_set(out, data, cells)
    out.step = t("the lecture's model", "讲义的模型")
    model = oriented(fit_line(cells, data.shape, LECTURE), -1)
    centres = camps(cells, model)
    scores = rankings(cells, model, centres)
    out.say(
        "The lecture's model, with l2 = 1, and a negative factor for most raters. The items are"
        " ranked by the last column.",
        "讲义的模型，l2 = 1，多数评价者的因子为负。选项按最后一列排序。",
    )
    rows = [(data.items[n], model.V[n][0], *(s[n] for s in scores)) for n in top(scores[-1], len(data.items))]
    out.table("rankings", [t("Item", "选项"), t("Factor", "因子"), *ranking_names()[: len(scores)]], rows)
    out.plot(
        t("factor", "因子"), ranking_names()[len(scores) - 1], {"o": list(zip(leans(model), scores[-1]))}
    )
    groups = {name: [model.U[u][0] for u in who] for name, who in data.members().items()}
    out.strips(t("raters' factors", "评价者的因子"), groups)
    show_camps(out, model, centres)
    if len(scores) == 3:
        n = min(8, len(data.items))
        same = len(set(top(scores[1])) & set(top(scores[2])))
        out.figure(
            "top_overlap", same, f"Of the top {n}, kept by either zero", f"前 {n} 名中两种零点都入选的"
        )
    kept = enough_ratings(cells)
    if kept:
        out.step = t("the published core", "公开算法的核心")
        report_core(out, *data.only(kept))
        return
    out.answer(
        f"{rows[0][0]} ranks first, but the ratings are too few to trust: none passes the published"
        " core's filter of 5 a note and 10 a rater.",
        f"排第一的是 {rows[0][0]}，但评价太少，不足为凭："
        "没有数据能通过公开算法的筛选（每条说明 5 条、每人 10 条）。",
    )


def report_core(out: Report, data: Data, cells: list[Cell]) -> None:
    core, (raters, notes) = fit_core(cells, data.shape), data.shape
    out.say(
        f"The published core, on the {len(cells):,} ratings, {raters:,} raters and {notes:,} notes"
        " that pass its filter. Helpful needs an intercept of 0.40 and a factor within 0.5 of zero.",
        f"公开算法的核心：通过筛选的有 {len(cells):,} 条评价、{raters:,} 个评价者、{notes:,} 条说明。"
        "截距达到 0.40 且因子的绝对值不超过 0.5 才算有用。",
    )
    errors, fs = defaultdict(list), leans(core)
    for u, n, y in cells:
        errors[n].append(y - core.logit(u, n))
    noise = math.sqrt(mean(e * e for es in errors.values() for e in es))
    se = {n: noise * math.sqrt(len(es)) / (len(es) + 0.15 * len(cells) / notes) for n, es in errors.items()}
    rows = [(data.items[n], core.z[n], se[n], fs[n], status(core.z[n], fs[n])) for n in top(core.z, notes)]
    head = [
        t("Item", "选项"),
        t("Intercept", "截距"),
        t("se", "标准误"),
        t("Factor", "因子"),
        t("Status", "状态"),
    ]
    out.table("notes", head, rows)
    out.tables["raters"] = [
        {"user": name, "intercept": i_u, "factor": f_u, "group": group or None}
        for name, i_u, f_u, group in zip(data.users, core.a, stances(core), data.groups)
    ]
    out.figure("objective", core.objective, "The core's objective", "核心算法的目标函数")
    out.figure("global_intercept", core.mu, "Its global intercept", "它的全局截距")
    sides = sorted(data.members().values(), key=len)[-2:]
    if len(sides) == 2:
        apart = auc([core.U[u][0] for u in sides[0] + sides[1]], [0] * len(sides[0]) + [1] * len(sides[1]))
        out.figure(
            "group_auc",
            max(apart, 1 - apart),
            "Two largest groups told apart, AUC",
            "因子区分最大两个群体的 AUC",
        )
    helpful = [row for row in rows if plain(row[4]) == "helpful"]
    clear, names = (
        sum(i_n - 1.96 * se_n > 0.4 for _, i_n, se_n, *_ in helpful),
        listing([row[0] for row in helpful], 3),
    )
    names = f" ({names})" * bool(helpful)
    out.answer(
        f"The core rates {len(helpful):,} of {notes:,} items helpful{names}. Of those, {clear:,}"
        " clear 0.40 by more than a rough 95% margin.",
        f"核心算法把 {notes:,} 个选项中的 {len(helpful):,} 个判为有用{names}；"
        f"其中 {clear:,} 个高出 0.40 的幅度超过了粗略的 95% 误差。",
    )


LESSON = Lesson(
    title=("Lesson 6: Community Notes", "代码 06：Community Notes"),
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
