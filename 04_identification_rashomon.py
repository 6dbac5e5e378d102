"""Lesson 4 (§5). What can the data not decide?

    logit = a_i + z_j + U_i·V_j, lesson 2's model, in lesson 2's world

Identification: U·A and V·A⁻ᵀ give the same dot products for any invertible A, so one model has
many sets of coordinates. The Rashomon effect: models that really differ can fit equally well.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from factor_models import (
    columns,
    correlation,
    dimensions,
    dot,
    fit_mf,
    gain,
    hold_out,
    largest_set,
    losses,
    name_extremes,
    procrustes,
    random_start,
    shifted,
    transform,
)
from real_world import read_responses
from toy_world import (
    TASTE_FLAGS,
    Cell,
    Factors,
    Flag,
    Lesson,
    Matrix,
    Report,
    Source,
    Vector,
    mean,
    observe,
    sigmoid,
    split,
    t,
    taste_world,
)

# -------------------------------------------------------------------------------- The estimators

MARGINS = (0.01, 0.02, 0.05)  # how much worse than the best still counts as good


def chances(model: Factors, cells: Sequence[Cell]) -> Vector:
    return [sigmoid(logit) for logit in model.logits(cells)]


def largest_gap(ps: Vector, qs: Vector) -> float:
    return max(abs(p - q) for p, q in zip(ps, qs))


def rewritten(model: Factors, A: Matrix) -> Factors:
    """The same model in other coordinates: U·A and V·A⁻ᵀ, for a 2 × 2 matrix A."""
    (p, q), (r, s) = A
    det = p * s - q * r
    undo = [[s / det, -r / det], [-q / det, p / det]]
    return model._replace(U=transform(model.U, A), V=transform(model.V, undo))


class Rival(NamedTuple):
    """One candidate model."""

    loss: float  # on the validation split
    k: int
    l2: int
    ps: Vector  # its probability for each test cell
    picks: list[int]  # its first pick for each user


def fit_rivals(
    out: Report,
    rng: random.Random,
    shape: tuple[int, int],
    parts: list[list[Cell]],
    menu: Sequence[int],
    ks: Sequence[int] = (1, 2, 3),
) -> list[Rival]:
    """K = 1, 2, 3 by l2 = 2, 3, 5 by two random starts, best first. Picks come from the menu."""
    train, validation, test = parts
    rivals: list[Rival] = []
    for k in sorted([*ks, *ks]):
        model = random_start(rng, shape, k)
        for l2 in (5, 3, 2):  # each l2 carries on from the last, which saves sweeps
            out.step = f"K = {k}, l2 = {l2} ({len(rivals) + 1}/{6 * len(ks)})"
            model = fit_mf(train, model, l2, tol=1e-4)  # an unfinished fit would pass for a rival
            picks = first_picks(model, menu)
            rivals.append(Rival(mean(losses(model, validation)), k, l2, chances(model, test), picks))
    return sorted(rivals)


def first_picks(model: Factors, menu: Sequence[int]) -> list[int]:
    """Each user's favourite on the menu. Appetite is the same for every item, so it is left out."""
    appeals, styles = [model.z[j] for j in menu], columns(model.V[j] for j in menu)
    picks = []
    for taste in model.U:
        scores = appeals
        for weight, style in zip(taste, styles):
            scores = shifted(scores, style, weight)
        picks.append(menu[scores.index(max(scores))])
    return picks


def distinct(rivals: Sequence[Rival]) -> list[Rival]:
    """One of each model. Fits whose probabilities differ by under 0.002 (RMS) are one model."""
    kept: list[Rival] = []
    for rival in rivals:
        if all(math.dist(rival.ps, other.ps) > 0.002 * math.sqrt(len(rival.ps)) for other in kept):
            kept.append(rival)
    return kept


class Range(NamedTuple):
    """How far the good models disagree."""

    fits: int
    models: int
    gaps: Vector  # for each test cell: the highest probability minus the lowest
    flips: list[bool]  # for each test cell: do some predict accept, and others reject?
    moved: list[bool]  # for each user: does the first pick depend on the model?


def rashomon(rivals: Sequence[Rival], margin: float) -> Range:
    """The disagreement among the models within the margin of the best validation loss."""
    fits = [rival for rival in rivals if rival.loss <= rivals[0].loss * (1 + margin)]
    good = distinct(fits)
    spans = [(min(ps), max(ps)) for ps in zip(*(rival.ps for rival in good))]
    moved = [len(set(picks)) > 1 for picks in zip(*(rival.picks for rival in good))]
    flips = [low <= 0.5 < high for low, high in spans]
    return Range(len(fits), len(good), [high - low for low, high in spans], flips, moved)


# ------------------------------------------------------------------------------------- The demos


def rotating(
    out: Report, rng: random.Random, users: int = 200, items: int = 40, l2: float = 3.0, angle: float = 73.0
) -> None:
    out.heading("the coordinates are not identified (§5.1)", "嵌入的坐标不可识别（§5.1）")
    out.say(
        "Fit K = 2, then change every user's coordinates and undo the change on the items. The"
        " data see only the predictions. The penalty sees the lengths of the vectors.",
        "先拟合 K = 2，再变换所有用户的坐标，并对选项做相反的变换。"
        "数据只看得到预测，正则化只看得到向量的长度。",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, 0.6), 0.8)
    model = fit_mf(train, random_start(rng, world.shape, 2), l2)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    changes: dict[str, Matrix] = {
        t("none", "不变"): [[1, 0], [0, 1]],
        t(f"rotate by {angle:g} degrees", f"旋转 {angle:g} 度"): [[cos, sin], [-sin, cos]],
        t("reflect", "翻转"): [[1, 0], [0, -1]],
        t("scale by 2", "放大 2 倍"): [[2, 0], [0, 2]],
        t("shear", "错切"): [[1, 1], [0, 1]],
    }
    models = [rewritten(model, A) for A in changes.values()]
    gaps = [largest_gap(chances(model, test), chances(m, test)) for m in models]
    penalties = [l2 / 2 * sum(dot(row, row) for row in m.U + m.V) for m in models]
    rows = [(name, *m.V[0], gap, cost) for name, m, gap, cost in zip(changes, models, gaps, penalties)]
    head = [t("Change", "变换"), t("Item 1, dim 1", "选项 1 第 1 维"), t("Dim 2", "第 2 维")]
    out.table("changes", [*head, t("Change in P", "概率的变化"), t("Penalty", "正则化项")], rows)
    out.figure("rotation_gap", gaps[1], "Largest change in P after rotating", "旋转后概率的最大变化", 2.2e-16)
    free = (users + items) * 2 - 2**2
    out.figure(
        "free_parameters",
        free,
        "Exercise 2: free parameters, (N + M) K - K^2",
        "练习 2：有效参数的个数 (N + M)K - K^2",
        476,
    )
    out.claim(
        max(gaps) < 1e-12,
        "No change moves a prediction beyond rounding error.",
        "每种变换对预测的影响都只是浮点误差。",
    )
    out.claim(
        all(abs(cost - penalties[0]) < 1e-9 for cost in penalties[1:3]),
        "Rotation and reflection leave the penalty as it is, so it cannot choose among them.",
        "旋转和翻转不改变正则化项，所以正则化分不出它们。",
    )
    out.claim(
        min(penalties[3:]) > penalties[0] + 0.001,
        "Scaling and shear raise the penalty, so it rules them out.",
        "缩放和错切使正则化项变大，所以会被正则化排除。",
    )


def overlay(out: Report, first: Matrix, second: Matrix, label: str) -> None:
    """Plot two fits' items in one picture."""
    names = t("o start 1", "o 起点 1"), t("x start 2, hiding any o under it", "x 起点 2（盖住同一位置的 o）")
    series = {name: [(x, y) for x, y in V] for name, V in zip(names, (first, second))}
    out.plot(t("dimension 1", "第 1 维"), label, series, height=11)


def other_starts(out: Report, rng: random.Random, users: int = 200, items: int = 40, l2: float = 3.0) -> None:
    out.heading("another random start (§5.2)", "换个随机种子（§5.2）")
    out.say(
        "The same data, fitted from three random starts. Procrustes finds the rotation or"
        " reflection that best lays each fit's items on those of start 1. 'r' is the correlation"
        " of the two fits' first dimensions, which before that depends on the angle.",
        "同样的数据，用三个随机起点拟合。普鲁克分析找出最合适的旋转或翻转，把各次的选项向量对齐到起点 1。"
        "r 是两次拟合第 1 维的相关；对齐之前，它取决于碰巧转过的角度。",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, 0.6), 0.8)
    first, *others = (fit_mf(train, random_start(rng, world.shape, 2), l2) for _ in range(3))
    if math.hypot(*(x for row in first.V for x in row)) < 0.05:
        out.notice(
            "The penalty has squeezed V to 0: nothing to align.", "正则化把 V 压成了 0，没有可对齐的东西。"
        )
        return
    rows, aligned = [], []
    for n, other in enumerate(others, 2):
        R = (p, q), (r, s) = procrustes(other.V, first.V)
        aligned.append(transform(other.V, R))
        gap = largest_gap(chances(first, test), chances(other, test))
        before, after = (correlation(columns(first.V)[0], columns(V)[0]) for V in (other.V, aligned[-1]))
        mirrored = t("yes", "是") if p * s < q * r else t("no", "否")
        rows.append((n, gap, round(math.degrees(math.atan2(q, p))), mirrored, before, after))
    head = [t("Start", "起点"), t("Largest gap in P", "概率的最大差别"), t("Angle", "角度")]
    head += [t("Reflected", "翻转"), t("r before", "对齐前的 r"), t("r after", "对齐后的 r")]
    out.table("starts", head, rows, follow=[4])
    overlay(out, first.V, others[0].V, t("dimension 2, before Procrustes", "第 2 维（对齐前）"))
    overlay(out, first.V, aligned[0], t("dimension 2, after Procrustes", "第 2 维（对齐后）"))
    named = transform(first.V, procrustes(first.V, world.V))
    detail, formal = map(correlation, columns(named), columns(world.V))
    worst = min(row[5] for row in rows)
    out.figure("aligned_r", worst, "Aligned to start 1: the lower r", "对齐到起点 1 后较小的 r", "1.000")
    out.figure("detail_r", detail, "Aligned to the truth: r with detail", "对齐到真实风格：详细程度", 0.867)
    out.figure("formality_r", formal, "And with formality", "对齐到真实风格：正式程度", 0.965)
    out.claim(
        all(row[1] < 0.01 for row in rows),
        "The starts' predictions agree within 0.01.",
        "各起点的预测相差不到 0.01。",
    )
    out.claim(
        all(abs(row[4]) < 0.3 for row in rows),
        "The lecture reports that the first dimensions are almost unrelated (|r| below 0.3).",
        "讲义说各次的第 1 维几乎无关（|r| 小于 0.3）。",
    )
    out.claim(worst > 0.999, "Once aligned, they are one solution.", "对齐之后，它们是同一个解。")
    out.claim(
        min(detail, formal) > 0.8,
        "The fit holds both true styles (r above 0.8), though it cannot name them.",
        "模型学到了两个真实的风格（r 大于 0.8），只是叫不出它们的名字。",
    )


def show_ranges(out: Report, rivals: Sequence[Rival], quoted: Sequence[float | None] = ()) -> list[Range]:
    """Print the good models and how far they disagree, and return the range at each margin."""
    good = [rival for rival in distinct(rivals) if rival.loss <= rivals[0].loss * (1 + MARGINS[-1])]
    head = ["K", "l2", t("Validation loss", "验证损失"), t("Percent above best", "比最好的高（%）")]
    out.table("models", head, [(r.k, r.l2, r.loss, 100 * (r.loss / rivals[0].loss - 1)) for r in good])
    ranges = [rashomon(rivals, margin) for margin in MARGINS]
    rows = [
        (f"{margin:.0%}", r.fits, r.models, mean(r.flips), max(r.gaps), mean(r.moved))
        for margin, r in zip(MARGINS, ranges)
    ]
    out.say(
        "Among the models within each margin of the best: the share of test cells predicted both"
        " ways, the largest gap in one cell's probability, and the share of users whose first"
        " pick changes. Two fits that reach the same optimum count as one model.",
        "在与最好模型相差不超过各个范围的模型之间：预测不一致的测试格子的比例、同一格子概率的最大差别、"
        "第一推荐不同的用户的比例。收敛到同一个最优解的两次拟合算作一个模型。",
    )
    head = [
        t("Within", "范围"),
        t("Fits", "拟合次数"),
        t("Models", "模型数"),
        t("Cells flipped", "预测不一致"),
    ]
    head += [t("Largest gap", "最大差别"), t("Users moved", "推荐不同")]
    out.table("rashomon", head, rows, follow=range(1, 6), lecture=[quoted])
    return ranges


def many_good_models(out: Report, rng: random.Random, users: int = 200, items: int = 40) -> None:
    out.heading("the Rashomon effect (§5.3)", "Rashomon 效应（§5.3）")
    out.say(
        "18 fits: K = 1, 2, 3, with l2 = 2, 3, 5, from two starts. 70% of the data train, 15%"
        " validate and 15% test. These are the different models within 5% of the best:",
        "18 次拟合：K = 1、2、3，l2 = 2、3、5，各两个起点。70% 训练，15% 验证，15% 测试。"
        "与最好的相差 5% 以内的不同模型如下：",
    )
    world = taste_world(rng, users, items)
    parts = split(rng, observe(rng, world, 0.6), 0.7, 0.15)
    rivals = fit_rivals(out, rng, world.shape, parts, range(items))
    close, *_ = show_ranges(out, rivals, [4, None, 0.052, 0.156, 0.34])
    out.figure("best_loss", rivals[0].loss, "Best validation loss", "最好的验证损失", 0.5601)
    out.claim(
        close.models > 1, "Different models lie within 1% of the best.", "最好模型的 1% 以内还有不同的模型。"
    )
    out.claim(
        mean(close.moved) > 0.1,
        "The choice among them changes the first pick of over a tenth of the users.",
        "在它们之间选哪一个，会改变十分之一以上用户的第一推荐。",
    )
    out.claim(
        close.models < close.fits,
        "Counting fits overstates the set: some are the same model twice.",
        "按拟合次数计数会夸大这个集合：有些只是同一个模型算了两次。",
    )


# ------------------------------------------------------------------------------- A person's file

MENU = 100  # first picks come from this many items, so that the work is not users × items


def report(out: Report, rng: random.Random, source: Source) -> None:
    out.heading("how much depends on the model? (§5.3)", "结果有多依赖选了哪个模型？（§5.3）")
    data, cells = read_responses(source, out)
    name_extremes(out, data, cells)
    data, cells = largest_set(out, data, cells)
    ks = dimensions(out, data)
    menu = sorted(j for j, _ in Counter(j for _, j, _ in cells).most_common(MENU))
    if len(data.items) > MENU:
        out.notice(
            f"First picks are made among the {MENU} most answered items.",
            f"第一推荐只在回答人数最多的 {MENU} 个选项中选。",
        )
    parts = hold_out(out, rng, cells, 0.7, 0.15)
    out.say(
        "Each K is fitted with l2 = 2, 3, 5 from two starts. 70% of the responses train, 15%"
        " validate and 15% test. These are the different models within 5% of the best:",
        "每个 K 都用 l2 = 2、3、5 和两个起点拟合。70% 训练，15% 验证，15% 测试。"
        "与最好的相差 5% 以内的不同模型如下：",
    )
    rivals = fit_rivals(out, rng, data.shape, parts, menu, ks)
    ranges = dict(zip(MARGINS, show_ranges(out, rivals)))
    margin = next((m for m in MARGINS if ranges[m].models > 1), MARGINS[-1])
    found = ranges[margin]
    if found.models == 1:
        out.answer(
            "One model stands alone: no other that was tried comes within 5% of it.",
            "最好的模型只有一个：试过的其他模型都不在它的 5% 以内。",
        )
        return
    out.say(
        f"The users and items that the models within {margin:.0%} disagree on, most first:",
        f"{margin:.0%} 以内的模型在各用户、各选项上的分歧，从大到小：",
    )
    who, what, _ = zip(*parts[2])
    show_touched(out, "users", t("User", "用户"), [data.users[i] for i in who], found)
    show_touched(out, "items", t("Item", "选项"), [data.items[j] for j in what], found)
    flips = gain(who, found.flips, [0] * len(found.flips))
    span = f"{max(0, flips.low):.1%}-{flips.high:.1%}"
    out.answer(
        f"{found.models} different models lie within {margin:.0%} of the best. The choice among"
        f" them flips {flips.mean:.1%} of the predictions (95% interval {span}), and changes the"
        f" first pick of {mean(found.moved):.0%} of the users.",
        f"与最好的相差 {margin:.0%} 以内的不同模型有 {found.models} 个。选哪一个会改变 {flips.mean:.1%}"
        f" 的预测（95% 区间 {span}），以及 {mean(found.moved):.0%} 的用户的第一推荐。",
    )


def show_touched(out: Report, name: str, label: str, owners: Sequence[str], found: Range) -> None:
    """Rank the users, or the items, that own the test cells by the models' disagreement on them."""
    cells = defaultdict(list)
    for n, owner in enumerate(owners):
        cells[owner].append(n)
    rows = [
        (owner, len(own), mean(found.gaps[n] for n in own), mean(found.flips[n] for n in own))
        for owner, own in cells.items()
    ]
    head = [t("Test cells", "测试格子数"), t("Mean gap", "平均差别"), t("Cells flipped", "预测不一致")]
    out.table(name, [label, *head], sorted(rows, key=lambda row: -row[2]))


LESSON = Lesson(
    title=("Lesson 4: identification and the Rashomon effect", "代码 04：识别与 Rashomon 效应"),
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
