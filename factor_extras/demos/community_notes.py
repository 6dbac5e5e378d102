"""Script 06's further demos."""

import math
from collections import defaultdict
from random import Random
from typing import Any

from factor_extras.blocks import curves_of
from factor_extras.methods.ideal_points.community_notes import core_penalty, enough_ratings, fit_least_squares
from factor_extras.methods.ideal_points.community_notes import status
from factor_extras.reading.data import numbering
from factor_extras.scripts import script
from factor_extras.wording import status_name, titled
from factor_models import TOL, Cell, Factors, Vector, fit_mf, mean, random_start, shifted
from toy_world import Page, Value, label, observe, t, top

bridging = script(6)
RATERS, NOTES, SHARE = bridging.RATERS, bridging.NOTES, bridging.MAJORITY_SHARE


# ----------------------------------------------------------------- Demo 3: the size of the majority


def in_every_top_eight(found: Any) -> int:
    return len(set.intersection(*(set(top(scores, 8)) for scores in found.rankings.values())))


def majority_sweep(page: Page, rng: Random, users: int = RATERS, items: int = NOTES) -> None:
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
        world, _, studies[share] = bridging.simulate(rng, users, items, share)
        tau[share] = bridging.taus(studies[share], world)
    page.check(*(found.model for found in studies.values()))

    names = bridging.ranking_names()
    rows = [(f"{share:.0%}", *tau[share].values(), in_every_top_eight(studies[share])) for share in tau]
    head = {"camp_a": t("Camp A", "甲派比例"), **names, "shared": t("Shared of 8", "前 8 名相同")}
    even: dict[str, Value] = {
        "helpful_rate": 0.73,
        "intercept": 0.79,
        "midpoint_intercept": "0.80",
        "shared": 8,
    }
    page.table("sweep", head, rows, follow=list(names), lecture={"50%": even})
    series = curves_of(tau, names, "rim")
    page.plot(
        head["camp_a"],
        t("tau with true quality", "与真实质量的 τ"),
        series,
        height=0,
        see=t("The larger the majority, the more the zero matters.", "多数派越大，零点越要紧。"),
    )
    explain_sweep(page, studies[0.5], tau)


def explain_sweep(page: Page, even: Any, tau: dict[float, dict[str, float]]) -> None:
    centres = even.camps
    half_gap = (centres.high - centres.low) / 2
    page.figure("even_half_gap", half_gap, "At 50%: half the camps' gap", "各占一半时：两派间距的一半", 0.72)
    page.figure(
        "even_midpoint", centres.midpoint, "At 50%: their midpoint", "各占一半时：两派的中点", lecture=0.0
    )
    middle = mean(bridging.stances(even.model))
    page.figure(
        "even_rater_mean", middle, "At 50%: the mean of all raters", "各占一半时：全体的平均立场", -0.04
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
        f"With a clear majority the midpoint ranks better (by {lift[0.7]:+.2f} at 70%, and {lift[0.8]:+.2f}"
        " at 80%). The mean rater drifts into the majority, and takes the zero along. Real crowds are seldom"
        f" even. At 90% it gains {lift[0.9]:+.2f}: there it depends on whether the minority has enough"
        " ratings to be placed.",
        f"一派明显占多数时，取中点排得更准（τ 的变化：70% 时 {lift[0.7]:+.2f}，80% 时 {lift[0.8]:+.2f}）。"
        "平均立场滑向多数派，零点也被带了过去。而现实中的人群很少势均力敌。"
        f"90% 时是 {lift[0.9]:+.2f}：这时要看少数派的评价够不够多，能不能估准它的位置。",
    )


# ----------------------------------------------------------- Demo 4: the published algorithm's core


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
    f_n = bridging.leans(core)
    broadest = top([min(a, b) for a, b in zip(from_a, from_b)], 3)
    (a_only,), (b_only,) = top(shifted(from_a, from_b, -1), 1), top(shifted(from_b, from_a, -1), 1)
    chosen = dict.fromkeys([*broadest, a_only, b_only])
    approval = {"camp_a": t("A approves", "甲派认可"), "camp_b": t("B approves", "乙派认可")}
    head = {"note": t("Note", "说明"), **approval, **titled("intercept", "factor", "status")}
    statuses = list(map(status, core.z, f_n))
    rows = [(notes[n] + 1, from_a[n], from_b[n], core.z[n], f_n[n], status_name(statuses[n])) for n in chosen]
    page.table("bridging", head, rows, digits=2)
    shown = statuses.count("helpful")
    page.figure(
        "notes_shown", shown, "Notes that clear the bar, and are shown", "达到门槛、得到展示的说明条数"
    )
    if any(in_a.values()) and any(in_b.values()):
        best = broadest[0]
        passed_over = statuses[a_only] != statuses[best] == "helpful" and core.z[a_only] < core.z[best] - 0.15
        page.observe(
            abs(from_a[a_only] - from_a[best]) < 0.15 and passed_over,
            f"Camp A likes its own note about as well as the bridging one ({from_a[a_only]:.0%} against"
            f" {from_a[best]:.0%}), yet only the bridging one is shown (intercepts {core.z[a_only]:.2f} and"
            f" {core.z[best]:.2f}). Most of one-sided praise goes into the factor, so it counts for far less"
            " than its votes.",
            f"甲派对自己那条说明和对两派都认可的那条几乎同样喜欢（{from_a[a_only]:.0%} 和"
            f" {from_a[best]:.0%}），得到展示的却只有后者（截距是 {core.z[a_only]:.2f} 和"
            f" {core.z[best]:.2f}）。一边倒的赞同大半被因子吸收了，票数再多也要大打折扣。",
        )


def published(
    page: Page, rng: Random, users: int = RATERS, items: int = NOTES, majority_share: float = SHARE
) -> None:
    page.heading("the published algorithm's core (beyond §7.2)", "公开算法的核心（§7.2 的延伸）")
    page.say(
        "What does the real system show, and where does it put the zero? It drops the σ, and fits the same"
        " sum to the ratings by least squares, with five times the penalty on intercepts as on factors. A"
        " note is shown as helpful if its intercept reaches 0.40, and its factor is within 0.5 of zero. This"
        " world is demo 1's, but every tenth note is neutral and very good. Here are the three notes with the"
        " broadest approval, and each camp's most one-sided one.",
        "真实的系统展示哪些说明，又把零点放在哪里？它去掉 σ，用最小二乘让同样的求和式直接拟合评价，"
        "对截距的正则化是对因子的 5 倍。截距达到 0.40、因子的绝对值不超过 0.5，说明才会作为“有用”展示。"
        "这里沿用演示 1 的世界，但每十条说明里有一条既中立又出色。下面是两派共同认可度最高的 3 条，"
        "以及两派各自最一边倒的说明。",
    )
    world, _ = bridging.make_world(rng, users, items, majority_share)
    world = world._replace(
        z=[z + 3 * (note % 10 == 4) for note, z in enumerate(world.z)]
    )  # those are neutral
    cells = observe(rng, world, bridging.OBSERVED)
    lectures = fit_mf(cells, 1, bridging.PENALTY, start=random_start(rng, world.shape, 1))
    kept = enough_ratings(cells)
    raters, notes = numbering(sorted({u for u, _, _ in kept})), numbering(sorted({n for _, n, _ in kept}))
    if len(notes) < 8:
        page.notice("Too few ratings pass its filter (10 a rater).", "通过筛选（每人 10 条评价）的数据太少。")
        return
    kept = [(raters[u], notes[n], y) for u, n, y in kept]
    core = bridging.oriented(fit_least_squares(kept, 1, core_penalty(kept), tol=TOL / 10), +1)
    page.check(lectures, core)
    show_bridging(page, world, cells, core, list(notes))
    core_zero = zero_at(bridging.stances(core), [world.U[u][0] for u in raters])
    core_tau = bridging.kendall_tau(core.z, [world.z[n] for n in notes])
    show_zeros(page, world, lectures, core_zero, core_tau, majority_share)


def show_zeros(
    page: Page, world: Factors, lectures: Factors, core_zero: float, core_tau: float, share: float
) -> None:
    page.say(
        "'Zero at' is 0 midway between the true camps, and 1 at the centre of camp A.",
        "“零点位置”为 0 表示在真实两派的正中间，为 1 表示在甲派的中心。",
    )
    true = bridging.stances(world)
    lecture_zero = zero_at(bridging.stances(lectures), true)
    rows = [
        (label("lecture's model", "讲义的模型"), lecture_zero, bridging.kendall_tau(lectures.z, world.z)),
        (label("published core", "公开算法的核心"), core_zero, core_tau),
    ]
    head = titled("model") | {"zero_at": t("Zero at", "零点位置"), "tau": t("Tau", "τ")}
    page.table("zero", head, rows, follow=["zero_at", "tau"])
    middle = mean(bridging.CAMP_A if stance > 0 else bridging.CAMP_B for stance in true)
    page.figure("mean_rater_at", middle, "On that scale, the mean rater is at", "同一尺度上，全体的平均在")
    if bridging.ABOUT_EVEN <= share < 1:  # with even camps, or only one, there is nothing to correct
        page.observe(
            abs(core_zero) < abs(lecture_zero),
            f"The core's zero lies nearer the midpoint ({core_zero:+.2f} against {lecture_zero:+.2f}). A"
            " zero inside the majority raises its notes' intercepts and lowers the minority's, which the"
            " stronger penalty resists. So a setting makes the normative choice.",
            f"公开算法的零点更靠近两派中点（{core_zero:+.2f} 对 {lecture_zero:+.2f}）。"
            "零点偏向多数派会抬高多数派说明的截距、压低少数派的，更强的正则化不允许这样。"
            "可见这个规范性选择是由一个参数隐式做出的。",
        )


DEMOS = [majority_sweep, published]
