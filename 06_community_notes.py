"""Script 06 (§7). Which notes do both camps find helpful?
代码 06（讲义第 7 节）：Community Notes 与“桥接”。哪些说明是两派都觉得有用的？

    P(rater u finds note n helpful) = σ(μ + i_u + i_n + f_u·f_n)

    i_u   the rater's leniency 评价者的宽严      f_u   the rater's stance 评价者的立场
    i_n   the note's intercept 说明的截距        f_n   the note's lean 说明的倾向

This is script 02's model with K = 1, so in a Factors record i_u is a, i_n is z, f_u is U and f_n is V.
这就是代码 02 里 K = 1 的模型：在 Factors 里，i_u 是 a，i_n 是 z，f_u 是 U，f_n 是 V。

Try: change MAJORITY_SHARE or PARTISANSHIP, and run it again.
试一试：改 MAJORITY_SHARE 或 PARTISANSHIP，再运行一次。
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from factor_models import Cell, Factors, Penalty, Vector, centred, concordance, correlation, fit_mf, mean
from factor_models import random_start, shifted
from toy_world import Page, Series, label, normals, observe, run, t, top

# ----------------------------------------------------------------------------------- The world 世界

RATERS, NOTES = 600, 40
MAJORITY_SHARE = 0.7  # the chance that a rater is in camp A
PARTISANSHIP = 2.5  # what agreeing with a note's lean adds to the logit
OBSERVED = 0.3  # the share of the notes that a rater rates
CAMP_A, CAMP_B, NEUTRAL = 1, -1, 0


def side_of(note: int) -> int:
    """Of every five notes, two lean to camp A, two to camp B, and one to neither. 每条说明偏向哪一派。"""
    return (CAMP_A, CAMP_B, CAMP_A, CAMP_B, NEUTRAL)[note % 5]


def make_world(rng: Random, users: int, items: int, share: float) -> tuple[Factors, list[Cell]]:
    """The true model and its ratings. A rater is in camp A with chance `share`. 真实的模型及其评价数据。"""
    f_u = [(CAMP_A if rng.random() < share else CAMP_B) + rng.gauss(0, 0.4) for _ in range(users)]
    f_n = [PARTISANSHIP * (side_of(note) + rng.gauss(0, 0.2)) for note in range(items)]
    leniency, quality = normals(rng, users, 0.5), normals(rng, items, 0.8)
    world = Factors(a=leniency, z=quality, U=[[f] for f in f_u], V=[[f] for f in f_n])
    return world, observe(rng, world, OBSERVED)


# -------------------------------------------------------------------------- The estimators 估计方法

PENALTY = Penalty(a=1, z=1, U=1, V=1, mu=0)


def stances(model: Factors) -> Vector:
    """Each rater's f_u. 每个评价者的立场。"""
    return [f_u for (f_u,) in model.U]


def leans(model: Factors) -> Vector:
    """Each note's f_n. 每条说明的倾向。"""
    return [f_n for (f_n,) in model.V]


def majority_sign(xs: Sequence[float]) -> int:
    """The sign that most of the values have, or in a tie the first. 多数值的正负号，用来给因子定向。"""
    signs = [1 if x > 0 else -1 for x in xs if x]
    lead = sum(signs) or sum(signs[:1])
    return -1 if lead < 0 else 1


def oriented(model: Factors, majority: int) -> Factors:
    """The same model, with the sign `majority` on most raters' factors. 给因子定一个方向。"""
    sign = majority * majority_sign(stances(model))
    return model._replace(U=[[sign * f] for (f,) in model.U], V=[[sign * f] for (f,) in model.V])


def moved_zero(model: Factors, c: float) -> Factors:
    """The same predictions with neutral at c: f_u → f_u − c, i_n → i_n + c·f_n. 把零点移到 c。"""
    return model._replace(U=[[f_u - c] for (f_u,) in model.U], z=shifted(model.z, leans(model), c))


class Camps(NamedTuple):
    """The centres of two clusters of raters. 两派的中心。"""

    low: float
    high: float

    @property
    def midpoint(self) -> float:
        """Halfway between them. 两派的中点。"""
        return (self.low + self.high) / 2


def camps(f_u: Vector) -> Camps:
    """§7.2's two clusters: try every cut, and keep the one that explains most. 把立场聚成两类。"""
    ordered, n = sorted(f_u), len(f_u)
    running = list(accumulate(centred(ordered)))

    def explained(cut: int) -> float:
        """The squared distance of each side's centre from the mean, times its number of raters."""
        below = running[cut - 1]  # the raters above the cut add up to minus this
        return below**2 / cut + below**2 / (n - cut)

    best = max(range(1, n), key=explained)
    return Camps(mean(ordered[:best]), mean(ordered[best:]))


class Study(NamedTuple):
    """The lecture's model of some ratings, and three ways to rank the notes. 一个模型和三种排序。"""

    model: Factors
    camps: Camps
    rankings: dict[str, Vector]


def study(cells: Sequence[Cell], model: Factors) -> Study:
    """Rank the notes by helpful rate, and by the intercept at each zero. 按有用率和两种截距排序。"""
    ratings = defaultdict(list)
    for _, note, y in cells:
        ratings[note].append(y)
    rates = [mean(ratings[note] or [0.5]) for note in range(len(model.z))]
    found = camps(stances(model))
    at_midpoint = moved_zero(model, found.midpoint).z
    return Study(
        model, found, {"helpful_rate": rates, "intercept": model.z, "midpoint_intercept": at_midpoint}
    )


def simulate(rng: Random, users: int, items: int, share: float) -> tuple[Factors, list[Cell], Study]:
    """A world, its ratings and their study, with the larger side positive. 造一个世界并拟合。"""
    world, cells = make_world(rng, users, items, share)
    model = fit_mf(cells, 1, PENALTY, start=random_start(rng, world.shape, 1))
    return world, cells, study(cells, oriented(model, +1))


def kendall_tau(scores: Vector, truth: Vector) -> float:
    """The share of pairs in the true order, minus the share in the wrong order. 肯德尔 τ。"""
    return 2 * concordance(scores, truth) - 1


def taus(found: Study, world: Factors) -> dict[str, float]:
    """Each ranking's τ with true quality. 各种排序的 τ。"""
    return {name: kendall_tau(scores, world.z) for name, scores in found.rankings.items()}


def ranking_names() -> dict[str, str]:
    """What the rankings are called. 各种排序的名字。"""
    return {
        "helpful_rate": label("Helpful rate", "有用率"),
        "intercept": label("Intercept", "截距"),
        "midpoint_intercept": label("Midpoint intercept", "中点截距"),
    }


def show_camps(page: Page, found: Study) -> None:
    """Where the camps and the mean rater stand. 两派和平均人的位置。"""
    page.figure(
        "camp_low", found.camps.low, "Centre of the camp below 0", "因子为负的一派的中心", lecture=-0.88
    )
    page.figure(
        "camp_high", found.camps.high, "Centre of the camp above 0", "因子为正的一派的中心", lecture=0.57
    )
    page.figure("midpoint", found.camps.midpoint, "Their midpoint", "两派的中点", lecture=-0.15)
    page.figure(
        "rater_mean", mean(stances(found.model)), "Mean of all raters", "全体评价者的平均立场", lecture=0.07
    )


# ------------------------------------------------------------------ Demo 1: the zero problem 演示 1

ABOUT_EVEN = 0.58  # a smaller majority than this hardly moves the zero


def top_eight_hits(scores: Vector, quality: Vector) -> int:
    """How many of the true top eight a ranking puts in its own. 前 8 名里有几条真在前 8 名。"""
    return len(set(top(scores, 8)) & set(top(quality, 8)))


def sides_at_the_top(scores: Vector) -> Counter[int]:
    """How many of a ranking's top eight lean each way. 前 8 名里各种倾向的有几条。"""
    return Counter(side_of(note) for note in top(scores, 8))


def show_top_eights(page: Page, world: Factors, found: Study) -> None:
    """Compare each ranking with true quality. 把每种排序与真实质量相比。"""
    rankings = {ranking_names()[key]: scores for key, scores in found.rankings.items()}
    rankings[label("True quality", "真实质量")] = world.z
    rows = []
    for name, scores in rankings.items():
        tau, hits = kendall_tau(scores, world.z), top_eight_hits(scores, world.z)
        sides = sides_at_the_top(scores)
        rows.append((name, tau, sides[CAMP_A], sides[CAMP_B], sides[NEUTRAL], hits))
    head = {
        "ranking": t("Ranking", "排序方法"),
        "tau": t("Tau", "τ"),
        "lean_a": t("Lean A", "偏甲派"),
        "lean_b": t("Lean B", "偏乙派"),
        "neutral": t("Neutral", "中立"),
        "truly_top": t("In the true top 8", "与真实前 8 重合"),
    }
    page.table("rankings", head, rows, follow=["tau"])


def draw_stances(page: Page, f_u: Vector, true_f_u: Vector, midpoint: float) -> None:
    """A histogram of each camp's fitted stances, and both zeros. 两派立场的直方图，以及两种零点。"""
    series = []
    for mark, name, camp in ("a", t("camp A", "甲派"), CAMP_A), ("b", t("camp B", "乙派"), CAMP_B):
        counts = Counter(round(f * 15) / 15 for f, true in zip(f_u, true_f_u) if true * camp > 0)
        series.append(Series(mark, name, sorted(counts.items()), bars=1 / 15))
    heights = [max(count for _, count in series[0].points) * n / 16 for n in range(21)]
    series.append(Series("0", t("the penalty's zero", "默认的零点"), [(0, y) for y in heights], joined=True))
    series.append(Series("M", t("the midpoint", "两派的中点"), [(midpoint, y) for y in heights], joined=True))
    see = t("The penalty's zero lies nearer to the larger camp.", "默认的零点偏向人多的一派。")
    page.plot(t("fitted stance f_u", "拟合的立场 f_u"), t("raters", "人数"), series, height=9, see=see)


def zero_problem(
    page: Page, rng: Random, users: int = RATERS, items: int = NOTES, majority_share: float = MAJORITY_SHARE
) -> None:
    """Rank the notes in three ways. 用三种方法给说明排序。"""
    page.heading("bridging, and the zero problem (§7)", "桥接与零点问题（§7）")
    page.say(
        f"Which notes are good, and not just liked by the larger camp? {users} raters, about"
        f" {majority_share:.0%} of them in camp A, each rate {OBSERVED:.0%} of {items} notes. Community"
        " Notes lets a factor take up the approval that comes from agreeing, and ranks by what is left: the"
        " intercept. The aim is to reward notes that both camps find helpful, which is called bridging.",
        f"哪些说明是真的好，而不只是人多的一派喜欢？{users} 个评价者约有 {majority_share:.0%} 属于甲派，"
        f"每人评价 {items} 条说明中的 {OBSERVED:.0%}。Community Notes 用因子吸收“因为立场相同”而来的赞同，"
        "再按剩下的截距排序：目的是奖励得到两派共同认可的说明，这叫桥接。",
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
    if majority_share == 1:
        page.notice(
            "With one camp there is no midpoint, and nothing to bridge.", "只有一派时没有中点，也无从桥接。"
        )
        return
    show_top_eights(page, world, found)
    if not any(leans(world)):
        explain_no_sides(page, taus(found, world))
        return
    draw_stances(page, stances(found.model), stances(world), found.camps.midpoint)
    show_camps(page, found)
    right = top_eight_hits(found.rankings["midpoint_intercept"], world.z)
    page.figure(
        "top_eight", right, "True top eight found at the midpoint", "中点截距命中的真实前 8 名", lecture=8
    )
    show_bridge(page, world, cells, found)
    explain_majority(page, world, found, majority_share)
    explain_zero(page, cells, found.model)


def explain_no_sides(page: Page, tau: dict[str, float]) -> None:
    """With PARTISANSHIP = 0, no note leans either way. 没有哪条说明有倾向时。"""
    rate, intercept = tau["helpful_rate"], tau["intercept"]
    page.observe(
        abs(rate - intercept) < 0.1,
        f"The helpful rate ranks about as well as the intercept (tau {rate:.2f} and {intercept:.2f}). No note"
        " leans to a camp, so the majority has nothing to favour, and there is nothing to bridge.",
        f"有用率排得和截距差不多准（τ 是 {rate:.2f} 和 {intercept:.2f}）。没有哪条说明偏向某一派，"
        "多数派无从偏袒，也就不需要桥接。",
    )


def show_bridge(page: Page, world: Factors, cells: list[Cell], found: Study) -> None:
    """The note that its colder camp likes best, beside camp A's favourite. 一条桥接的说明，和一条偏袒的。"""
    in_a, notes = [f_u > 0 for f_u in stances(world)], range(len(world.z))
    ratings = defaultdict(list)
    for u, note, y in cells:
        ratings[note, in_a[u]].append(y)
    by_a, by_b = ([mean(ratings[note, camp] or [0.0]) for note in notes] for camp in (True, False))
    bridge, partisan = (
        max(notes, key=lambda n: min(by_a[n], by_b[n])),
        max(notes, key=lambda n: by_a[n] - by_b[n]),
    )
    names = {bridge: label("bridging", "两派都认可"), partisan: label("partisan", "偏向一派")}
    rows = [(names[n], by_a[n], by_b[n], *(scores[n] for scores in found.rankings.values())) for n in names]
    head = {
        "note": t("Note", "说明"),
        "camp_a": t("Helpful to A", "甲派的有用率"),
        "camp_b": t("To B", "乙派的有用率"),
    }
    page.table("bridge", {**head, **ranking_names()}, rows, digits=2)
    intercepts = found.rankings["midpoint_intercept"]
    page.observe(
        by_b[bridge] > 0.5 and by_a[bridge] > 0.5 and intercepts[bridge] > intercepts[partisan],
        f"A note that both camps find helpful ({by_a[bridge]:.0%} and {by_b[bridge]:.0%}) gets a higher"
        f" midpoint intercept than a partisan one ({by_a[partisan]:.0%} and {by_b[partisan]:.0%}). That is"
        " bridging. A strong partisan note can still rank high, so the real algorithm also requires a small"
        " lean (demo 4).",
        f"两派都认为有用的说明（{by_a[bridge]:.0%} 和 {by_b[bridge]:.0%}），中点截距高于偏袒一派的"
        f"（{by_a[partisan]:.0%} 和 {by_b[partisan]:.0%}）。这就是桥接。"
        "偏向一派但质量很高的说明仍可能排在前面，所以真实的算法还要求倾向足够小（演示 4）。",
        otherwise=t("Here no note is well liked by both camps.", "这里没有哪条说明同时很受两派欢迎。"),
    )


def explain_majority(page: Page, world: Factors, found: Study, share: float) -> None:
    """What the majority does to each ranking. 多数派怎样影响各种排序。"""
    tau = taus(found, world)
    rate, intercept, midpoint = tau["helpful_rate"], tau["intercept"], tau["midpoint_intercept"]
    if share < ABOUT_EVEN:
        page.observe(
            abs(midpoint - intercept) < 0.1,
            f"With camps of about equal size, the choice of zero hardly matters (tau {intercept:.2f} and"
            f" {midpoint:.2f}). The mean rater already stands near the midpoint, and neither camp can"
            " outvote the other.",
            f"两派人数相当时，零点放在哪里几乎无关紧要（τ 是 {intercept:.2f} 和 {midpoint:.2f}）。"
            "平均立场本来就在两派中点附近，谁也压不过谁。",
        )
        return
    by_rate = sides_at_the_top(found.rankings["helpful_rate"])[CAMP_B]
    truly = sides_at_the_top(world.z)[CAMP_B]
    page.observe(
        by_rate < truly,
        f"The helpful rate gives the minority's notes too few of the top eight ({by_rate}, where {truly}"
        " deserve it). It counts heads, so the larger camp's notes win.",
        f"按有用率排序，少数派喜欢的说明在前 8 名里太少（进了 {by_rate} 条，本该有 {truly} 条）。"
        "有用率按人头算，人多的一派自然胜出。",
    )
    page.observe(
        midpoint > max(intercept, rate) + 0.01,
        f"Moving the zero to the midpoint ranks best (tau {midpoint:.2f}; {intercept:.2f} for the plain"
        f" intercept, {rate:.2f} for the rate). An intercept is the view of a rater at stance 0. The"
        " penalty pulls 0 towards the mean rater, who leans to the majority.",
        f"把零点移到两派中点，排得最准（τ 是 {midpoint:.2f}；默认的截距 {intercept:.2f}，有用率"
        f" {rate:.2f}）。截距是立场为 0 的人的看法；正则化把 0 拉向全体的平均立场，而平均立场偏向多数派。",
    )


def explain_zero(page: Page, cells: list[Cell], model: Factors) -> None:
    """Why the data cannot place the zero. 数据为什么定不了零点。"""
    moved = moved_zero(model, 1)
    gap = max(abs(model.logit(u, note) - moved.logit(u, note)) for u, note, _ in cells)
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


# ---------------------------------------------------------- Demo 2: the factor is the stance 演示 2


def the_factor(
    page: Page, rng: Random, users: int = RATERS, items: int = NOTES, majority_share: float = MAJORITY_SHARE
) -> None:
    """Compare the fitted factor with the true stances. 把学到的因子与真实的立场相比。"""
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
    f_n, i_n = leans(model), model.z

    def notes_of(side: int) -> list[tuple[float, float]]:
        return [(f_n[note], i_n[note]) for note in range(items) if side_of(note) == side]

    series = [
        Series("A", t("leans to A", "偏甲派"), notes_of(CAMP_A)),
        Series("B", t("leans to B", "偏乙派"), notes_of(CAMP_B)),
        Series("o", t("neutral", "中立"), notes_of(NEUTRAL)),
    ]
    see = t("The factor sorts the notes by their lean.", "因子把说明按倾向分开了。")
    page.plot(t("factor f_n", "因子 f_n"), t("intercept i_n", "截距 i_n"), series, see=see)
    if not any(leans(world)):
        page.notice(
            "No note leans either way, so the factor is noise.", "没有哪条说明有倾向，所以因子只是噪声。"
        )
        return
    r_notes = abs(correlation(leans(model), leans(world)))
    r_raters = abs(correlation(stances(model), stances(world)))
    page.figure("note_r", r_notes, "Notes: |r| with the true lean", "说明：与真实倾向的 |r|", lecture=0.992)
    page.figure(
        "rater_r", r_raters, "Raters: |r| with the true stance", "评价者：与真实立场的 |r|", lecture="0.930"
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
        f"The notes are placed more surely than the raters. A note has about {OBSERVED * users:.0f}"
        f" ratings, and a rater {OBSERVED * items:.0f}.",
        f"说明的位置比评价者的估得准。每条说明约有 {OBSERVED * users:.0f} 条评价，每个评价者约有"
        f" {OBSERVED * items:.0f} 条。",
    )


if __name__ == "__main__":
    run(
        [zero_problem, the_factor],
        seed=2022,
        title=("Script 06: Community Notes", "代码 06：Community Notes"),
        further=[
            (
                "How large must the majority be for the zero to matter?",
                "多数派占多大比例时，零点的选择才有影响？",
            ),
            ("What does the published algorithm show?", "公开的算法展示哪些说明？"),
        ],
        example="--data data/senate109.csv",
        extras="community_notes",
        unchanged=(RATERS, NOTES, MAJORITY_SHARE, PARTISANSHIP, OBSERVED) == (600, 40, 0.7, 2.5, 0.3),
        needs={"0.5 <= MAJORITY_SHARE <= 1": 0.5 <= MAJORITY_SHARE <= 1},
    )
