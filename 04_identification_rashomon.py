"""Script 04 (§5). What can the data not decide?

    logit = a_i + z_j + U_i·V_j,  the model of script 02, in its world

Identification: U·A and V·A⁻ᵀ give the same dot products for any invertible A, so one model has
many sets of coordinates. The Rashomon effect: models that really differ can fit equally well.
procrustes is in factor_models.py, and the Rashomon set is in factor_evidence.py.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from factor_extras.blocks import Page, label
from factor_extras.command.flags import K_FLAG, TASTE_FLAGS, Flag
from factor_extras.command.main import Lesson
from factor_extras.methods.evidence import Rival, chances, disagreement, distinct, first_picks
from factor_extras.methods.numerics import Matrix, Vector, columns, correlation, shifted, transform
from factor_extras.pictures import Series
from factor_extras.reading.table import Source
from factor_extras.reports.common import largest_set, name_extremes, show_account
from factor_extras.reports.sources import climb_file, range_head, rivals_head, show_rashomon, units_of
from factor_models import (
    Cell,
    Factors,
    Penalty,
    cell_losses,
    dot,
    fit_mf,
    log_loss,
    logreg_newton,
    procrustes,
    random_start,
)
from real_world import Responses, read_either
from toy_world import flip, mean, normals, observe, split, t, taste_world, top

# ---------------------------------------------------------------- Demo 1: changing the coordinates


def rewritten(model: Factors, A: Matrix) -> Factors:
    """The same model in other coordinates: U·A and V·A⁻ᵀ, for a 2 × 2 matrix A."""
    (p, q), (r, s) = A
    det = p * s - q * r
    undo = [[s / det, -r / det], [-q / det, p / det]]
    return model._replace(U=transform(model.U, A), V=transform(model.V, undo))


def largest_gap(one: Factors, other: Factors, cells: Sequence[Cell]) -> float:
    """The most that two models' probabilities differ on any of the cells."""
    return max(abs(p - q) for p, q in zip(chances(one, cells), chances(other, cells)))


def rotating(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, l2: float = 3.0, angle: float = 73.0
) -> None:
    page.heading("the coordinates are not identified (§5.1)", "嵌入的坐标不可识别（§5.1）")
    page.say(
        "May we say that dimension 1 'means' detail? Fit K = 2, then change every user's coordinates by a"
        " matrix A, and undo that on the items. The table follows one item's coordinates, the predictions"
        " and the penalty.",
        "能说“第 1 维代表详细程度”吗？先拟合 K = 2，再用矩阵 A 变换所有用户的坐标，并对选项做相反的变换。"
        "表中是一个选项的坐标、预测和正则化项。",
    )
    page.formula(
        "logit = a_i + z_j + U_i . V_j\n"
        "(A' U_i) . (A^-1 V_j) = U_i' A A^-1 V_j = U_i . V_j    (' is the transpose)",
        "logit = a_i + z_j + U_i · V_j\n"
        "(A' U_i) · (A^-1 V_j) = U_i' A A^-1 V_j = U_i · V_j    （' 表示转置）",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, 0.6), 0.8)
    model = fit_mf(train, 2, l2, start=random_start(rng, world.shape, 2))
    page.check(model)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    changed = {
        "none": model,
        "rotate": rewritten(model, [[cos, sin], [-sin, cos]]),
        "reflect": rewritten(model, [[1, 0], [0, -1]]),
        "scale": rewritten(model, [[2, 0], [0, 2]]),
        "shear": rewritten(model, [[1, 1], [0, 1]]),
    }
    gap = {change: largest_gap(model, other, test) for change, other in changed.items()}
    cost = {change: Penalty(a=0, z=0, U=l2, V=l2, mu=0).of(other) for change, other in changed.items()}

    names = {
        "none": label("none", "none", "不变"),
        "rotate": label(f"rotate by {angle:g} degrees", f"rotate by {angle:g} degrees", f"旋转 {angle:g} 度"),
        "reflect": label("reflect", "reflect", "翻转"),
        "scale": label("scale by 2", "scale by 2", "放大 2 倍"),
        "shear": label("shear", "shear", "错切"),
    }
    head = {
        "change": t("Change", "变换"),
        "item_1_dim_1": t("Item 1, dim 1", "选项 1 第 1 维"),
        "dim_2": t("Dim 2", "第 2 维"),
        "change_in_p": t("Change in P", "概率的变化"),
        "penalty": t("Penalty", "正则化项"),
    }
    page.table("changes", head, [(names[x], *changed[x].V[0], gap[x], cost[x]) for x in changed])
    page.figure(
        "rotation_gap", gap["rotate"], "Largest change in P after rotating", "旋转后概率的最大变化", 2.2e-16
    )
    page.figure(
        "free_parameters",
        (users + items) * 2 - 2**2,
        "Exercise 2: free parameters, (N + M) K - K^2",
        "练习 2：有效参数的个数 (N + M)K - K^2",
        476,
    )
    explain_changes(page, gap, cost)


def explain_changes(page: Page, gap: dict[str, float], cost: dict[str, float]) -> None:
    page.observe(
        max(gap.values()) < 1e-12,
        "No change of coordinates moves a prediction. The data see only the dot products, so they cannot"
        " identify the coordinates. The K x K numbers of A are free, which is the K^2 of exercise 2.",
        "不管怎样变换坐标，预测都不变。数据只看得到点积，所以坐标不可识别。A 的 K×K 个数是自由的，"
        "这就是练习 2 里减去的 K^2。",
    )
    turning_is_free = all(abs(cost[change] - cost["none"]) < 1e-9 for change in ("rotate", "reflect"))
    page.observe(
        turning_is_free and min(cost["scale"], cost["shear"]) > cost["none"] + 0.001,
        f"The penalty rises under scaling and shear ({cost['scale']:.0f} and {cost['shear']:.0f}), but not"
        f" under rotation or reflection ({cost['rotate']:.0f}). It sees only lengths. So it fixes the"
        " scale, but cannot fix the angle (exercise 5).",
        f"缩放和错切使正则化项变大（{cost['scale']:.0f} 和 {cost['shear']:.0f}），"
        f"旋转和翻转则不会（{cost['rotate']:.0f}）。正则化只看向量的长度，所以定得下尺度，定不下角度（练习"
        " 5）。",
        otherwise=t("The penalty has squeezed every vector to 0.", "正则化把所有向量都压成了 0。")
        if cost["none"] < 0.01
        else "",
    )


# ------------------------------------------------------------------ Demo 2: another random start


class Alignment(NamedTuple):
    """How one fit's items lie against another's, before and after Procrustes."""

    angle: int  # in degrees
    reflected: bool
    r_before: float  # the correlation of the two fits' first dimensions
    r_after: float
    aligned: Matrix


def align(V: Matrix, target: Matrix) -> Alignment:
    R = procrustes(V, target)
    (p, q), (r, s) = R
    aligned = transform(V, R)
    r_before = correlation(columns(V)[0], columns(target)[0])
    r_after = correlation(columns(aligned)[0], columns(target)[0])
    return Alignment(round(math.degrees(math.atan2(q, p))), p * s - q * r < 0, r_before, r_after, aligned)


def overlay(page: Page, first: Matrix, second: Matrix, y_label: str) -> None:
    """Five items of two fits, as A to E and a to e, on axes that a rotation cannot leave."""
    five = top([math.hypot(*V_j) for V_j in first], 5)
    one = Series(
        "A",
        t("start 1, A to E", "起点 1：A 到 E"),
        [(first[j][0], first[j][1]) for j in five],
        tags=list("ABCDE"),
    )
    name = t("start 2, the same items as a to e", "起点 2：同样的选项，a 到 e")
    other = Series("a", name, [(second[j][0], second[j][1]) for j in five], tags=list("abcde"))
    reach = math.ceil(2 * max(math.hypot(*first[five[0]]), *(math.hypot(*V_j) for V_j in second))) / 2
    page.plot(t("dimension 1", "第 1 维"), y_label, [one, other], height=11, reach=reach)


def other_starts(page: Page, rng: random.Random, users: int = 200, items: int = 40, l2: float = 3.0) -> None:
    page.heading("another random start (§5.2)", "换个随机种子（§5.2）")
    page.say(
        "Does that freedom show in practice? Fit the same data from ten random starts, and compare each"
        " with start 1. 'r' is the correlation of their items' first dimensions. Procrustes finds the"
        " rotation or reflection that best lays one fit's items on the other's.",
        "这种自由度在实践中会出现吗？同样的数据，用十个随机起点拟合，再各自与起点 1 比较。r"
        " 是两次拟合中选项第 1 维的相关。普鲁克分析找出最合适的旋转或翻转，把一组向量对齐到另一组。",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, 0.6), 0.8)
    first, *others = [fit_mf(train, 2, l2, start=random_start(rng, world.shape, 2)) for _ in range(10)]
    page.check(first, *others)
    if math.hypot(*(x for V_j in first.V for x in V_j)) < 0.05:
        page.notice(
            "The penalty has squeezed V to 0: nothing to align.", "正则化把 V 压成了 0，没有可对齐的东西。"
        )
        return
    gaps = [largest_gap(first, other, test) for other in others]
    alignments = [align(other.V, first.V) for other in others]

    yes, no = label("yes", "yes", "是"), label("no", "no", "否")
    head = {
        "start": t("Start", "起点"),
        "largest_gap_in_p": t("Largest gap in P", "概率的最大差别"),
        "angle": t("Angle", "角度"),
        "reflected": t("Reflected", "翻转"),
        "r_before": t("r before", "对齐前的 r"),
        "r_after": t("r after", "对齐后的 r"),
    }
    rows = [
        (n, gap, x.angle, yes if x.reflected else no, x.r_before, x.r_after)
        for n, (gap, x) in enumerate(zip(gaps, alignments), 2)
    ]
    page.table("starts", head, rows, follow=["r_before"])
    overlay(page, first.V, others[0].V, t("dimension 2, before Procrustes", "第 2 维（对齐前）"))
    overlay(page, first.V, alignments[0].aligned, t("dimension 2, after Procrustes", "第 2 维（对齐后）"))
    detail, formality = map(correlation, columns(align(first.V, world.V).aligned), columns(world.V))
    worst = min(x.r_after for x in alignments)
    page.figure("aligned_r", worst, "Aligned to start 1: the lowest r", "对齐到起点 1 后最小的 r", "1.000")
    page.figure("detail_r", detail, "Aligned to the truth: r with detail", "对齐到真实风格：详细程度", 0.867)
    page.figure("formality_r", formality, "And with formality", "对齐到真实风格：正式程度", 0.965)
    explain_starts(page, max(gaps), alignments, detail, formality)


def explain_starts(
    page: Page, gap: float, alignments: list[Alignment], detail: float, formality: float
) -> None:
    before, worst = [x.r_before for x in alignments], min(x.r_after for x in alignments)
    page.observe(
        gap < 0.02 and max(before) - min(before) > 0.5,
        f"The starts predict alike (within {gap:.3f}), yet their first dimensions have arbitrary"
        f" correlations (r from {min(before):+.2f} to {max(before):+.2f}). Each lands at its own angle, and"
        " r is roughly that angle's cosine.",
        f"各起点的预测相同（相差不超过 {gap:.3f}），第 1 维的相关却忽高忽低（r 从 {min(before):+.2f} 到"
        f" {max(before):+.2f}）。每次拟合停在一个随机的角度上，r 大约就是这个角的余弦。",
    )
    page.observe(
        worst > 0.99,
        f"After Procrustes they coincide (the lowest r is {worst:.3f}). They are one solution, turned"
        " different ways.",
        f"对齐之后它们重合了（最小的 r 是 {worst:.3f}）。它们是同一个解的不同摆法。",
    )
    page.observe(
        min(detail, formality) > 0.7,
        f"Aligned to the truth, the fit holds both real styles (r = {detail:.2f} and {formality:.2f}). It"
        " learned the plane that they span, but not what its directions are called.",
        f"对齐到真实风格之后，两种风格都在模型里（r = {detail:.2f} 和 {formality:.2f}）。"
        "模型学到了它们张成的平面，只是不知道各个方向叫什么。",
    )
    page.moral(
        "Never read an embedding's axes as they come. Align them with something known first, such as an"
        " answer's length.",
        "不要直接解读嵌入的某一维。先用已知的特征（例如回答的长度）对齐，再解读。",
    )


# ------------------------------------------------------------------- Demo 3: the Rashomon effect


def fit_rivals(train: list[Cell], validation: list[Cell], test: list[Cell], start: Factors) -> list[Rival]:
    """The models with l2 = 5, 3 and 2 from one start. Each carries on from the last, which saves sweeps."""
    model, rivals = start, []
    for l2 in (5, 3, 2):
        model = fit_mf(train, start.k, l2, start=model, tol=1e-4)  # an unfinished fit would pass for a rival
        loss, picks = mean(cell_losses(model, validation)), first_picks(model, range(len(model.z)))
        rivals.append(Rival(loss, start.k, l2, chances(model, test), picks, model.converged))
    return rivals


class Good(NamedTuple):
    """The Rashomon set at one margin, and how far its models disagree."""

    fits: int
    models: int  # two fits that reach the same optimum are one model
    flipped: float  # the share of the test cells that are predicted both ways
    largest_gap: float
    moved: float  # the share of the users whose first pick depends on the model


def rashomon_set(rivals: Sequence[Rival], margin: float) -> Good:
    best = min(rival.loss for rival in rivals)
    fits = sorted(rival for rival in rivals if rival.loss <= best * (1 + margin))
    models = distinct(fits)
    found = disagreement([model.ps for model in models], [model.picks for model in models])
    return Good(len(fits), len(models), mean(found.flips), max(found.gaps), mean(found.moved))


def many_good_models(page: Page, rng: random.Random, users: int = 200, items: int = 40) -> None:
    page.heading("the Rashomon effect (§5.3)", "Rashomon 效应（§5.3）")
    page.say(
        "A rotation is one model written two ways. Can really different models be equally good? We make 18"
        " fits: K = 1, 2, 3, with l2 = 2, 3, 5, from two starts. Those whose validation loss is within 1%"
        " of the best are the Rashomon set. These are the different models within 5%:",
        "旋转只是同一个模型的不同写法。真正不同的模型也能一样好吗？拟合 18 次：K = 1、2、3，l2 = 2、3、5，"
        "各两个起点。验证损失比最小值高出不超过 1% 的模型构成 Rashomon 集合。相差 5% 以内的不同模型如下：",
    )
    world = taste_world(rng, users, items)
    train, validation, test = split(rng, observe(rng, world, 0.6), 0.7, 0.15)
    starts = [random_start(rng, world.shape, k) for k in (1, 1, 2, 2, 3, 3)]
    from_each_start = page.spread(partial(fit_rivals, train, validation, test), starts)
    rivals = sorted(rival for three in from_each_start for rival in three)
    page.check(*rivals)
    best = rivals[0].loss
    rows = [(r.k, r.l2, r.loss, 100 * (r.loss / best - 1)) for r in distinct(rivals) if r.loss <= best * 1.05]
    page.table("models", rivals_head(), rows)

    page.say(
        "Among the models within each margin of the best: the share of test cells predicted both"
        " ways, the largest gap in one cell's probability, and the share of users whose first"
        " pick changes. Two fits that reach the same optimum count as one model.",
        "在与最好模型相差不超过各个范围的模型之间：预测不一致的测试格子的比例、同一格子概率的最大差别、"
        "第一推荐不同的用户的比例。收敛到同一个最优解的两次拟合算作一个模型。",
    )
    within = {margin: rashomon_set(rivals, margin) for margin in (0.01, 0.02, 0.05)}
    head = {"fits": t("Fits", "拟合次数"), "models": t("Models", "模型数"), **range_head()}
    rows_by_margin = [(f"{margin:.0%}", *good) for margin, good in within.items()]
    lecture = [4, None, 0.052, 0.156, 0.34]
    page.table(
        "rashomon",
        {"within": t("Within", "范围"), **head},
        rows_by_margin,
        follow=list(head),
        lecture=[lecture],
    )
    page.figure("best_loss", best, "Best validation loss", "最好的验证损失", 0.5601)
    explain_rashomon(page, within[0.01], within[0.05])


def explain_rashomon(page: Page, close: Good, wide: Good) -> None:
    page.observe(
        close.models > 1,
        f"The Rashomon set holds really different models ({close.models}, from {close.fits} fits). The"
        " validation data are too few to choose among them.",
        f"Rashomon 集合里有真正不同的模型（{close.fits} 次拟合，{close.models} 个模型）。验证数据太少，"
        "分不出它们的高下。",
        otherwise=t(
            "One model stands alone at this margin, which also happens.",
            "在这个范围内只有一个模型，这也是会发生的。",
        ),
    )
    good = close if close.models > 1 else wide
    margin = "1%" if close.models > 1 else "5%"
    page.observe(
        good.moved > good.flipped,
        f"The choice among near-best models changes more first picks ({good.moved:.0%}, within {margin})"
        f" than predictions ({good.flipped:.1%}). A user's top items are close, so a small difference"
        " reorders them.",
        f"在差不多好的模型之间换一个，改变的第一推荐（{margin} 以内："
        f"{good.moved:.0%}）比改变的预测（{good.flipped:.1%}）还多。一个用户的前几名本来就很接近，"
        "一点差别就能换序。",
    )
    page.moral(
        "Disagreement among equally good models is called predictive multiplicity. Report"
        " the range over them, and not one best model.",
        "一样好的模型对同一个人给出不同的结果，这叫预测多重性。报告结果时应给出一批好模型的范围，"
        "而不只是一个“最好的模型”。",
    )


# ---------------------------------------------------- Demo 4: equally good reward models, best-of-n

TRUE_WEIGHTS = [1.0, 0.0, 0.5]  # people reward helpfulness and politeness, and not length
LENGTH = 1  # its place among those


def draw_answer(rng: random.Random, link: float) -> Vector:
    """An answer's helpfulness, length and politeness. `link` is the correlation of the first two."""
    helpfulness, rest, politeness = normals(rng, 3)
    return [helpfulness, link * helpfulness + math.sqrt(1 - link**2) * rest, politeness]


def labelled_pairs(rng: random.Random, count: int) -> list[tuple[Vector, float, float]]:
    """Rows for a logistic regression: the difference of two answers' features, and whether the first won."""
    differences = [shifted(draw_answer(rng, 0.98), draw_answer(rng, 0.98), -1) for _ in range(count)]
    return [(x, 0.0, flip(rng, dot(TRUE_WEIGHTS, x))) for x in differences]


def good_reward_models(rng: random.Random) -> Matrix:
    """Fit Bradley-Terry to 30 resamples of 400 pairs, and keep the weights within 1% on 2000 others."""
    train, validation = labelled_pairs(rng, 400), labelled_pairs(rng, 2000)
    fits = [logreg_newton(rng.choices(train, k=400), [0.0] * 3, l2=0.1) for _ in range(30)]
    losses = [mean(log_loss(dot(w, x), y) for x, _, y in validation) for w in fits]
    return [w for w, loss in zip(fits, losses) if loss <= min(losses) * 1.01]


class Policies(NamedTuple):
    """What happens when each reward model picks the best of n answers."""

    differ: float  # the share of the prompts on which their picks are not all the same
    worst: float  # the true reward of the worst model's picks
    best: float
    ensemble: float


def best_of(n: int, prompts: list[Matrix], models: Matrix) -> Policies:
    def picks(w: Vector) -> Matrix:
        return [max(answers[:n], key=partial(dot, w)) for answers in prompts]

    def true_reward(chosen: Matrix) -> float:
        return mean(dot(TRUE_WEIGHTS, answer) for answer in chosen)

    each = [picks(w) for w in models]
    differ = mean(any(pick != options[0] for pick in options) for options in zip(*each))
    rewards = [true_reward(chosen) for chosen in each]
    # Averaging linear rewards averages their weights.
    average = [mean(weights) for weights in columns(models)]
    return Policies(differ, min(rewards), max(rewards), true_reward(picks(average)))


def same_policy(page: Page, rng: random.Random) -> None:
    page.heading("equally good reward models (beyond §5.3)", "一样好的奖励模型（§5.3 的延伸）")
    page.say(
        "Do equally good reward models give the same policy? People here care for helpfulness and"
        " politeness. In the training pairs, helpful answers are nearly always long ones too; in use, the"
        " two part ways. Each model in the Rashomon set picks the best of n answers, on 300 prompts. The"
        " ensemble averages the models' rewards.",
        "一样好的奖励模型，会给出一样的策略吗？这里人们在意的是有用和礼貌。训练数据里，"
        "有用的回答几乎总是也更长；实际使用时两者不再相关。Rashomon 集合里的每个模型在 300 个提示上各从 n"
        " 个回答中挑最好的（best-of-n）；“集成”取各模型奖励的平均。",
    )
    page.formula(
        "reward = w1 helpfulness + w2 length + w3 politeness,  truly w = (1, 0, 0.5)",
        "奖励 = w1 × 有用 + w2 × 长度 + w3 × 礼貌，真实的 w = (1, 0, 0.5)",
    )
    models = good_reward_models(rng)
    prompts = [[draw_answer(rng, link=0) for _ in range(64)] for _ in range(300)]
    at = {n: best_of(n, prompts, models) for n in (2, 4, 16, 64)}
    names = {
        "differ": t("Picks differ", "选择不一致"),
        "worst": t("True reward: worst model", "真实奖励：最差的模型"),
        "best": t("Best model", "最好的模型"),
        "ensemble": t("Ensemble", "集成"),
    }
    page.table("best_of_n", {"n": "n", **names}, [(n, *at[n]) for n in at], follow=list(names))
    page.figure(
        "good_models",
        len(models),
        "Reward models within 1% of the best",
        "与最好的相差不到 1% 的奖励模型个数",
    )
    low, high = min(w[LENGTH] for w in models), max(w[LENGTH] for w in models)
    page.observe(
        high - low > 0.3,
        f"Equally good models disagree on what length is worth (from {low:+.2f} to {high:+.2f}). While it"
        " goes with helpfulness, the data cannot say which of the two people were rewarding.",
        f"一样好的模型给长度的权重各不相同（从 {low:+.2f} 到 {high:+.2f}）。只要长度和有用同进同退，"
        "数据就分不清人们奖励的是哪一个。",
    )
    few, many = at[2], at[64]
    page.observe(
        many.differ > few.differ and many.best - many.worst > few.best - few.worst,
        f"The harder we optimize, the further their policies part (picks differ on {few.differ:.0%} of the"
        f" prompts at n = 2, and {many.differ:.0%} at 64). A larger n finds more extreme answers, where a"
        " wrong weight matters most.",
        f"优化得越狠，它们的策略分得越开（n = 2 时 {few.differ:.0%} 的提示上选择不一致，n = 64 时"
        f" {many.differ:.0%}）。n 越大，挑出的回答越极端，权重的错误也越要紧。",
    )
    page.observe(
        many.ensemble > many.worst,
        f"The ensemble does better than the worst of them ({many.ensemble:.2f} against {many.worst:.2f})."
        " Their separate errors partly cancel; an error that they all share would not.",
        f"集成好于其中最差的一个（{many.ensemble:.2f} 对 {many.worst:.2f}）。各自的错误部分抵消了；"
        "所有模型共有的错误则抵消不了。",
    )
    page.moral(
        "In RLHF, validation loss alone cannot choose the reward model, and that choice decides the policy.",
        "在 RLHF 里，单凭验证损失选不出奖励模型，而选了哪一个又决定了得到什么样的策略。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source, k: int = 0, l2: float = 0) -> None:
    page.heading("how much depends on the model? (§5.3)", "结果有多依赖选了哪个模型？（§5.3）")
    data = read_either(source)
    show_account(page, data)
    if isinstance(data, Responses):
        name_extremes(page, data)
        data = largest_set(page, data)
    units, obstacle = units_of(data)
    if obstacle:
        page.answer(
            [obstacle, t("So there are no personal models to compare.", "所以没有个性化的模型可比。")],
            {"multiple": None},
        )
        return
    ladder = climb_file(page, rng, data, units, ks=[k] if k else (1, 2, 3), rivals=(), l2=l2)
    page.answer(*show_rashomon(page, data, ladder))


LESSON = Lesson(
    title=("Script 04: identification and the Rashomon effect", "代码 04：识别与 Rashomon 效应"),
    seed=2001,
    demos=[rotating, other_starts, many_good_models, same_policy],
    report=report,
    flags=[
        *TASTE_FLAGS,
        K_FLAG,
        Flag("angle", (-360.0, 360.0), "demo 1's rotation, in degrees", "演示 1 旋转的度数"),
    ],
    example="04_identification_rashomon.py --data data/senate109.csv",
    steps=3,
)

if __name__ == "__main__":
    LESSON.run()
