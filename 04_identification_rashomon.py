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

from factor_evidence import Rival, chances, disagreement, distinct, first_picks
from factor_models import Cell, Factors, Penalty, cell_losses, fit_mf, procrustes, random_start
from factor_solvers import Matrix, columns, correlation, transform
from lesson_flags import TASTE_FLAGS, Flag
from lesson_page import Page, label
from lesson_plots import Series
from lesson_runner import Lesson
from real_files import Source
from real_project import climb_file, range_head, rivals_head, show_rashomon
from real_reports import largest_set, name_extremes, show_account
from real_world import read_responses
from toy_world import mean, observe, split, t, taste_world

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
        "Fit K = 2, then change every user's coordinates and undo the change on the items. The"
        " data see only the predictions. The penalty sees the lengths of the vectors.",
        "先拟合 K = 2，再变换所有用户的坐标，并对选项做相反的变换。"
        "数据只看得到预测，正则化只看得到向量的长度。",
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
    page.claim(
        max(gap.values()) < 1e-12,
        "No change moves a prediction beyond rounding error.",
        "每种变换对预测的影响都只是浮点误差。",
    )
    page.claim(
        all(abs(cost[change] - cost["none"]) < 1e-9 for change in ("rotate", "reflect")),
        "Rotation and reflection leave the penalty as it is, so it cannot choose among them.",
        "旋转和翻转不改变正则化项，所以正则化分不出它们。",
    )
    page.claim(
        min(cost["scale"], cost["shear"]) > cost["none"] + 0.001,
        "Scaling and shear raise the penalty, so it rules them out.",
        "缩放和错切使正则化项变大，所以会被正则化排除。",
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
    """Plot two fits' items in one picture."""
    one = Series("o", t("start 1", "起点 1"), [(x, y) for x, y in first])
    other = Series(
        "x", t("start 2, hiding any o under it", "起点 2（盖住同一位置的 o）"), [(x, y) for x, y in second]
    )
    page.plot(t("dimension 1", "第 1 维"), y_label, [one, other], height=11)


def other_starts(page: Page, rng: random.Random, users: int = 200, items: int = 40, l2: float = 3.0) -> None:
    page.heading("another random start (§5.2)", "换个随机种子（§5.2）")
    page.say(
        "The same data, fitted from three random starts. Procrustes finds the rotation or"
        " reflection that best lays each fit's items on those of start 1. 'r' is the correlation"
        " of the two fits' first dimensions, which before that depends on the angle.",
        "同样的数据，用三个随机起点拟合。普鲁克分析找出最合适的旋转或翻转，把各次的选项向量对齐到起点 1。"
        "r 是两次拟合第 1 维的相关；对齐之前，它取决于碰巧转过的角度。",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, 0.6), 0.8)
    first, *others = [fit_mf(train, 2, l2, start=random_start(rng, world.shape, 2)) for _ in range(3)]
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
    page.figure("aligned_r", worst, "Aligned to start 1: the lower r", "对齐到起点 1 后较小的 r", "1.000")
    page.figure("detail_r", detail, "Aligned to the truth: r with detail", "对齐到真实风格：详细程度", 0.867)
    page.figure("formality_r", formality, "And with formality", "对齐到真实风格：正式程度", 0.965)
    page.claim(max(gaps) < 0.01, "The starts' predictions agree within 0.01.", "各起点的预测相差不到 0.01。")
    page.claim(
        all(abs(x.r_before) < 0.3 for x in alignments),
        "The lecture reports that the first dimensions are almost unrelated (|r| below 0.3).",
        "讲义说各次的第 1 维几乎无关（|r| 小于 0.3）。",
    )
    page.claim(worst > 0.999, "Once aligned, they are one solution.", "对齐之后，它们是同一个解。")
    page.claim(
        min(detail, formality) > 0.8,
        "The fit holds both true styles (r above 0.8), though it cannot name them.",
        "模型学到了两个真实的风格（r 大于 0.8），只是叫不出它们的名字。",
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
        "18 fits: K = 1, 2, 3, with l2 = 2, 3, 5, from two starts. 70% of the data train, 15%"
        " validate and 15% test. These are the different models within 5% of the best:",
        "18 次拟合：K = 1、2、3，l2 = 2、3、5，各两个起点。70% 训练，15% 验证，15% 测试。"
        "与最好的相差 5% 以内的不同模型如下：",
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
    close = within[0.01]
    page.figure("best_loss", best, "Best validation loss", "最好的验证损失", 0.5601)
    page.claim(
        close.models > 1, "Different models lie within 1% of the best.", "最好模型的 1% 以内还有不同的模型。"
    )
    page.claim(
        close.moved > 0.1,
        "The choice among them changes the first pick of over a tenth of the users.",
        "在它们之间选哪一个，会改变十分之一以上用户的第一推荐。",
    )
    page.claim(
        close.models < close.fits,
        "Counting fits overstates the set: some are the same model twice.",
        "按拟合次数计数会夸大这个集合：有些只是同一个模型算了两次。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source) -> None:
    page.heading("how much depends on the model? (§5.3)", "结果有多依赖选了哪个模型？（§5.3）")
    data = read_responses(*source)
    show_account(page, data)
    name_extremes(page, data)
    data = largest_set(page, data)
    ladder = climb_file(page, rng, data, ks=(1, 2, 3), rivals=())
    page.answer(*show_rashomon(page, data, ladder))


LESSON = Lesson(
    title=("Script 04: identification and the Rashomon effect", "代码 04：识别与 Rashomon 效应"),
    seed=2001,
    demos=[rotating, other_starts, many_good_models],
    report=report,
    flags=[
        *TASTE_FLAGS,
        Flag("angle", (-360.0, 360.0), "demo 1's rotation, in degrees", "演示 1 旋转的度数"),
    ],
    example="04_identification_rashomon.py --data data/senate109.csv",
)

if __name__ == "__main__":
    LESSON.run()
