"""Script 04 (§5). What can the data not decide?
代码 04（讲义第 5 节）：识别与 Rashomon 效应。哪些事情是数据决定不了的？

    logit = a_i + z_j + U_i·V_j      the model of script 02, in its world 代码 02 的模型和世界

    A    any invertible matrix. U·A and V·A⁻ᵀ have the same dot products   任意可逆矩阵，不改变点积
    R    a rotation or a reflection, which procrustes finds                旋转或翻转，由普鲁克分析求出
    Rashomon set   really different models that fit about equally well     真正不同、却一样好的模型

Try: change ANGLE or STARTS, or add a K to KS, and run it again.
试一试：改 ANGLE 或 STARTS，或在 KS 里加一个 K，再运行一次。
"""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from factor_models import Cell, Factors, Matrix, Penalty, Vector, cell_loss, columns, correlation, dot, fit_mf
from factor_models import mean, procrustes, random_start, shifted, sigmoid, transform
from toy_world import Page, Series, label, observe, run, show_all, split, t, taste_world, top

# ----------------------------------------------------------------------------------- The world 世界

USERS, ITEMS = 200, 40
OBSERVED = 0.6  # the share of the cells that is seen
L2 = 3.0
ANGLE = 73.0  # of demo 1's rotation, in degrees
STARTS = 6  # how many random seeds demo 2 starts from
KS, L2S = [1, 2, 3], [5, 3, 2]  # demo 3 fits every K with every l2, from two seeds


def chances(model: Factors, cells: Sequence[Cell]) -> Vector:
    """The model's probability for each cell. 模型对每个格子预测的概率。"""
    return [sigmoid(logit) for logit in model.logits(cells)]


def largest_gap(one: Factors, other: Factors, cells: Sequence[Cell]) -> float:
    """The most that two models' probabilities differ on any of the cells. 两个模型预测的最大差别。"""
    return max(abs(p - q) for p, q in zip(chances(one, cells), chances(other, cells)))


# ---------------------------------------------------------- Demo 1: changing the coordinates 演示 1


def rewritten(model: Factors, A: Matrix) -> Factors:
    """The same model in other coordinates: U·A and V·A⁻ᵀ, for a 2 × 2 matrix A. 换一套坐标写同一个模型。"""
    (p, q), (r, s) = A
    det = p * s - q * r
    undo = [[s / det, -r / det], [-q / det, p / det]]
    return model._replace(U=transform(model.U, A), V=transform(model.V, undo))


def changes(angle: float) -> dict[str, Matrix]:
    """Some matrices A, by key. 几种坐标变换。"""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return {
        "none": [[1, 0], [0, 1]],
        "rotate": [[cos, sin], [-sin, cos]],
        "reflect": [[1, 0], [0, -1]],
        "scale": [[2, 0], [0, 2]],
        "shear": [[1, 1], [0, 1]],
    }


def rotating(
    page: Page, rng: Random, users: int = USERS, items: int = ITEMS, l2: float = L2, angle: float = ANGLE
) -> None:
    """One model has many sets of coordinates. 同一个模型有许多套坐标。"""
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
    train, test = split(rng, observe(rng, world, OBSERVED), 0.8)
    model = fit_mf(train, 2, l2, start=random_start(rng, world.shape, 2))
    page.check(model)
    changed = {change: rewritten(model, A) for change, A in changes(angle).items()}
    gap = {change: largest_gap(model, other, test) for change, other in changed.items()}
    cost = {change: Penalty(a=0, z=0, U=l2, V=l2, mu=0).of(other) for change, other in changed.items()}

    names = {
        "none": label("none", "不变"),
        "rotate": label(f"rotate by {angle:g} degrees", f"旋转 {angle:g} 度"),
        "reflect": label("reflect", "翻转"),
        "scale": label("U x 2, V / 2", "U × 2，V ÷ 2", key="scale by 2"),
        "shear": label("shear", "错切"),
    }
    head = {
        "change": t("Change", "变换"),
        "item_1_dim_1": t("Item 1, dim 1", "选项 1 第 1 维"),
        "dim_2": t("Dim 2", "第 2 维"),
        "change_in_p": t("Change in P", "概率的变化"),
        "penalty": t("Penalty", "正则化项"),
    }
    page.table("changes", head, [(names.get(x, x), *changed[x].V[0], gap[x], cost[x]) for x in changed])
    page.figure(
        "rotation_gap", gap["rotate"], "Largest change in P, rotated", "旋转后概率的最大变化", lecture=2.2e-16
    )
    explain_changes(page, gap, cost)


def explain_changes(page: Page, gap: dict[str, float], cost: dict[str, float]) -> None:
    """What demo 1 shows. 演示 1 的观察。"""
    page.observe(
        max(gap.values()) < 1e-12,
        "No change of coordinates moves a prediction. The data see only the dot products, so they cannot"
        " identify the coordinates.",
        "不管怎样变换坐标，预测都不变。数据只看得到点积，所以坐标不可识别。",
    )
    turning_is_free = all(abs(cost[change] - cost["none"]) < 1e-9 for change in ("rotate", "reflect"))
    stretching_costs = min(cost["scale"], cost["shear"]) > cost["none"] + 0.001
    squeezed = t("The penalty has squeezed every vector to 0.", "正则化把所有向量都压成了 0。")
    page.observe(
        turning_is_free and stretching_costs,
        f"The penalty rises under scaling and shear ({cost['scale']:.0f} and {cost['shear']:.0f}), but not"
        f" under rotation or reflection ({cost['rotate']:.0f}). It sees only lengths. So it fixes the scale,"
        " but cannot fix the angle.",
        f"缩放和错切使正则化项变大（{cost['scale']:.0f} 和 {cost['shear']:.0f}），"
        f"旋转和翻转则不会（{cost['rotate']:.0f}）。正则化只看向量的长度，所以定得下尺度，定不下角度。",
        otherwise=squeezed if cost["none"] < 0.01 else "",
    )


# -------------------------------------------------------------- Demo 2: another random seed 演示 2


class Alignment(NamedTuple):
    """How one fit's items lie against another's. 一次拟合相对另一次的摆法。"""

    angle: int  # in degrees
    reflected: bool
    r_before: float  # the correlation of the two fits' first dimensions
    r_after: float
    aligned: Matrix


def align(V: Matrix, target: Matrix) -> Alignment:
    """Lay V on the target, by Procrustes. 用普鲁克分析把 V 对齐到目标。"""
    R = procrustes(V, target)
    (p, q), (r, s) = R
    aligned = transform(V, R)
    r_before = correlation(columns(V)[0], columns(target)[0])
    r_after = correlation(columns(aligned)[0], columns(target)[0])
    return Alignment(round(math.degrees(math.atan2(q, p))), p * s - q * r < 0, r_before, r_after, aligned)


def overlay(page: Page, first: Matrix, second: Matrix, aligned: Matrix) -> None:
    """Join five items of each fit into a shape; then lay one on the other. 把五个选项连成图形，再对齐。"""
    five = sorted(top([math.hypot(*V_j) for V_j in first], 5), key=lambda j: math.atan2(*first[j]))

    def outline(V: Matrix, mark: str, name: str) -> Series:
        sides = zip(five, five[1:] + five[:1])
        steps = (shifted(V[j], shifted(V[k], V[j], -1), n / 24) for j, k in sides for n in range(25))
        return Series(mark, name, [(x, y) for x, y in steps], joined=True)

    def corners(V: Matrix, letters: str) -> Series:
        return Series("o", "", [(V[j][0], V[j][1]) for j in five], tags=list(letters))

    reach = math.ceil(2 * max(math.hypot(*V_j) for V_j in first + second)) / 2  # which holds any rotation
    for V, when, see in [
        (
            second,
            t("before", "对齐前"),
            t("Two seeds give one shape, at two angles.", "两个种子得到同一个图形，只是角度不同。"),
        ),
        (
            aligned,
            t("after", "对齐后"),
            t("After Procrustes, the two shapes coincide.", "对齐之后，两个图形重合。"),
        ),
    ]:
        series = [
            outline(first, ".", t("seed 1", "种子 1")),
            outline(V, "+", t("another seed", "另一个种子")),
        ]
        series += [corners(first, "ABCDE"), corners(V, "abcde")]
        y_label = t(f"dimension 2, {when} Procrustes", f"第 2 维（{when}）")
        page.plot(t("dimension 1", "第 1 维"), y_label, series, 21, reach, see)


def other_starts(page: Page, rng: Random, users: int = USERS, items: int = ITEMS, l2: float = L2) -> None:
    """Each seed finds the same model at another angle. 每个种子得到同一个模型，只是角度不同。"""
    page.heading("another random seed (§5.2)", "换个随机种子（§5.2）")
    page.say(
        f"Does that freedom show in practice? Fit the same data from {STARTS} random seeds, and compare each"
        " with the first. 'r' is the correlation of their items' first dimensions. Procrustes finds the"
        " rotation or reflection that best lays one fit's items on the other's.",
        f"这种自由度在实践中会出现吗？同样的数据，用 {STARTS} 个随机种子拟合，再各自与第一个比较。r"
        " 是两次拟合中选项第 1 维的相关。普鲁克分析找出最合适的旋转或翻转，把一组向量对齐到另一组。",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, OBSERVED), 0.8)
    first, *others = [fit_mf(train, 2, l2, start=random_start(rng, world.shape, 2)) for _ in range(STARTS)]
    page.check(first, *others)
    if sum(dot(V_j, V_j) for V_j in first.V) < 0.05**2:
        page.notice(
            "The penalty has squeezed V to 0: nothing to align.", "正则化把 V 压成了 0，没有可对齐的东西。"
        )
        return
    gaps = [largest_gap(first, other, test) for other in others]
    alignments = [align(other.V, first.V) for other in others]

    head = {
        "start": t("Seed", "种子"),
        "largest_gap_in_p": t("Largest gap in P", "概率的最大差别"),
        "angle": t("Angle", "角度"),
        "reflected": t("Reflected", "翻转"),
        "r_before": t("r before", "对齐前的 r"),
        "r_after": t("r after", "对齐后的 r"),
    }
    rows = []
    for start, (gap, x) in enumerate(zip(gaps, alignments), 2):
        reflected = label("yes", "是") if x.reflected else label("no", "否")
        rows.append((start, gap, x.angle, reflected, x.r_before, x.r_after))
    page.table("starts", head, rows, follow=["r_before"])
    drawn = max(range(len(others)), key=lambda n: (not alignments[n].reflected, abs(alignments[n].angle)))
    overlay(page, first.V, others[drawn].V, alignments[drawn].aligned)
    explain_starts(page, max(gaps), alignments, first.V, world.V)


def explain_starts(page: Page, gap: float, alignments: list[Alignment], V: Matrix, true_V: Matrix) -> None:
    """What demo 2 shows. 演示 2 的观察。"""
    before, worst = [x.r_before for x in alignments], min(x.r_after for x in alignments)
    aligned = align(V, true_V).aligned
    detail, formality = (correlation(ours, true) for ours, true in zip(columns(aligned), columns(true_V)))
    page.figure(
        "aligned_r", worst, "Aligned to seed 1: the lowest r", "对齐到种子 1 后最小的 r", lecture="1.000"
    )
    page.figure(
        "detail_r", detail, "Aligned to the truth: r with detail", "对齐到真实风格：详细程度", lecture=0.867
    )
    page.figure("formality_r", formality, "And with formality", "对齐到真实风格：正式程度", lecture=0.965)
    page.observe(
        gap < 0.02 and min(before) < 0.99,
        f"The seeds predict alike (within {gap:.3f}), yet their first dimensions differ (r ="
        f" {show_all(before)}). Each lands at a random angle, and r is roughly that angle's cosine, so it can"
        " be anything from -1 to 1.",
        f"不同种子的预测相同（相差不超过 {gap:.3f}），第 1 维却不一样（r = {show_all(before)}）。"
        "每次拟合停在一个随机的角度上，r 大约就是这个角的余弦，所以从 -1 到 1 都有可能。",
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


# --------------------------------------------------------------- Demo 3: the Rashomon effect 演示 3


class Rival(NamedTuple):
    """One candidate model. 一个候选的模型。"""

    loss: float  # on the validation rows
    k: int
    l2: float
    ps: Vector  # its probability for each test row
    picks: list[int]  # its first pick for each user
    converged: bool = True


def first_picks(model: Factors) -> list[int]:
    """Each user's favourite item; appetite makes no difference. 每个用户的第一推荐。"""
    styles, picks = columns(model.V), []
    for taste in model.U:
        scores = model.z
        for weight, style in zip(taste, styles):  # z + U_i·V, for all the items at once
            scores = shifted(scores, style, weight)
        picks.append(scores.index(max(scores)))
    return picks


def fit_rivals(train: list[Cell], validation: list[Cell], test: list[Cell], start: Factors) -> list[Rival]:
    """A model for each of L2S, each carrying on from the last. 从一个起点出发，依次换正则化强度。"""
    model, rivals = start, []
    for l2 in L2S:
        model = fit_mf(train, start.k, l2, start=model)
        loss, picks = cell_loss(model, validation), first_picks(model)
        rivals.append(Rival(loss, start.k, l2, chances(model, test), picks, model.converged))
    return rivals


def distinct(rivals: Sequence[Rival]) -> list[Rival]:
    """One of each model. Fits that differ by under 0.002 in a typical P are one. 去掉重复的模型。"""
    kept: list[Rival] = []
    for rival in rivals:
        if all(math.dist(rival.ps, other.ps) > 0.002 * math.sqrt(len(rival.ps)) for other in kept):
            kept.append(rival)
    return kept


class Disagreement(NamedTuple):
    """How far the good models disagree. 好模型之间的分歧。"""

    gaps: Vector  # for each test row: the highest probability minus the lowest
    flips: list[bool]  # for each test row: do some predict a 1, and others a 0?
    moved: list[bool]  # for each user: does the first pick depend on the model?


def disagreement(ps: Sequence[Vector], picks: Sequence[list[int]]) -> Disagreement:
    """From each model's probabilities and first picks. 由各模型的概率和第一推荐算出分歧。"""
    by_row = list(zip(*ps))
    gaps = [max(row) - min(row) for row in by_row]
    flips = [min(row) <= 0.5 < max(row) for row in by_row]
    moved = [len(set(options)) > 1 for options in zip(*picks)]
    return Disagreement(gaps, flips, moved)


class RashomonSet(NamedTuple):
    """The Rashomon set at one margin, and how far its models disagree. 一个 Rashomon 集合及其分歧。"""

    fits: int
    models: int  # two fits that reach the same optimum are one model
    flipped: float  # the share of the test cells that are predicted both ways
    largest_gap: float
    moved: float  # the share of the users whose first pick depends on the model


def rashomon_set(rivals: Sequence[Rival], margin: float) -> RashomonSet:
    """The models within this margin of the best. 与最好的相差不到这个比例的模型。"""
    best = min(rival.loss for rival in rivals)
    fits = sorted(rival for rival in rivals if rival.loss <= best * (1 + margin))
    models = distinct(fits)
    found = disagreement([model.ps for model in models], [model.picks for model in models])
    return RashomonSet(len(fits), len(models), mean(found.flips), max(found.gaps), mean(found.moved))


def many_good_models(page: Page, rng: Random, users: int = USERS, items: int = ITEMS) -> None:
    """Equally good models treat some users differently. 一样好的模型，给同一个人的结果却不同。"""
    page.heading("the Rashomon effect (§5.3)", "Rashomon 效应（§5.3）")
    count, ks, l2s = 2 * len(KS) * len(L2S), show_all(KS), show_all(sorted(L2S))
    page.say(
        "A rotation is one model written two ways. Can really different models be equally good? We make"
        f" {count} fits: K = {ks}, with λ = {l2s}, from two seeds. Those whose validation loss is within 1%"
        " of the best are the Rashomon set. These are the different models within 5%:",
        f"旋转只是同一个模型的不同写法。真正不同的模型也能一样好吗？拟合 {count} 次：K = {ks}，λ = {l2s}，"
        "各两个种子。验证损失比最小值高出不超过 1% 的模型构成 Rashomon 集合。相差 5% 以内的不同模型如下：",
    )
    world = taste_world(rng, users, items)
    train, validation, test = split(rng, observe(rng, world, OBSERVED), 0.7, 0.15)
    starts = [random_start(rng, world.shape, k) for k in KS for _ in range(2)]
    rivals = sorted(rival for start in starts for rival in fit_rivals(train, validation, test, start))
    page.check(*rivals)
    best = rivals[0].loss
    near = [r for r in distinct(rivals) if r.loss <= best * 1.05]
    rows = [(r.k, r.l2, r.loss, 100 * (r.loss / best - 1)) for r in near]
    head = {"k": "K", "l2": "λ", "validation_loss": t("Validation loss", "验证损失")}
    above = t("Percent above the best loss", "损失比最好的高（%）")
    page.table("models", {**head, "percent_above_best": above}, rows)
    changes = [mean(disagreement([], [rivals[0].picks, r.picks]).moved) for r in near]
    points = Series("o", "", [(row[-1], share) for row, share in zip(rows, changes)])
    see = t(
        "Models that are nearly as good pick differently for many users.",
        "几乎一样好的模型，给许多用户的推荐不同。",
    )
    page.plot(
        above, t("share of users whose first pick changes", "第一推荐改变的用户比例"), [points], 0, see=see
    )

    page.say(
        "Among the models within each margin of the best: the share of test cells predicted both"
        " ways, the largest gap in one cell's probability, and the share of users whose first"
        " pick changes. Two fits that reach the same optimum count as one model.",
        "每一行取损失与最好的模型相差不超过该比例的所有模型，看它们之间的分歧："
        "预测不一致的测试格子的比例、同一格子概率的最大差别、"
        "第一推荐不同的用户的比例。收敛到同一个最优解的两次拟合算作一个模型。",
    )
    within = {margin: rashomon_set(rivals, margin) for margin in (0.01, 0.02, 0.05)}
    head = {
        "fits": t("Fits", "拟合次数"),
        "models": t("Models", "模型数"),
        "cells_flipped": t("Predictions that flip", "预测不一致"),
        "largest_gap": t("Largest gap", "概率最大差别"),
        "users_moved": t("First pick changes", "第一推荐不同"),
    }
    by_margin = [(f"{margin:.0%}", *good) for margin, good in within.items()]
    lecture = {"1%": {"fits": 4, "cells_flipped": 0.052, "largest_gap": 0.156, "users_moved": 0.34}}
    page.table(
        "rashomon", {"within": t("Within", "范围"), **head}, by_margin, follow=list(head), lecture=lecture
    )
    page.figure("best_loss", best, "Best validation loss", "最好的验证损失", lecture=0.5601)
    explain_rashomon(page, within[0.01], within[0.05])


def explain_rashomon(page: Page, close: RashomonSet, wide: RashomonSet) -> None:
    """What demo 3 shows. 演示 3 的观察。"""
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


if __name__ == "__main__":
    run(
        [rotating, other_starts, many_good_models],
        seed=2001,
        title=("Script 04: identification and the Rashomon effect", "代码 04：识别与 Rashomon 效应"),
        further=[("Do equally good reward models give the same policy?", "一样好的奖励模型，策略也一样吗？")],
        example="--data data/senate109.csv",
        extras="rashomon",
        unchanged=(USERS, ITEMS, OBSERVED, L2, KS, L2S) == (200, 40, 0.6, 3, [1, 2, 3], [5, 3, 2]),
        needs={"L2, L2S >= 0.1": min(L2, *L2S) >= 0.1, "STARTS >= 2": STARTS >= 2},
    )
