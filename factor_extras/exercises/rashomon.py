"""Script 04's exercises (§5)."""

from collections.abc import Iterator
from random import Random

from factor_extras.exercises.cases import Case, Exercise, Function, close, numbers
from factor_extras.scripts import script
from factor_models import SEARCH_TOL, Matrix, Vector, cell_loss, columns, correlation, fit_mf, identity
from factor_models import procrustes, transform
from toy_world import Page, observe, split, t, taste_world

rashomon = script(4)


def procrustes_cases(rng: Random, function: Function) -> Iterator[Case]:
    mirrored = t(
        "It fails the mirrored case, which no rotation can match. Try a reflection too, and keep the closer."
        " Its R must include the flip: negate the second row of the rotation.",
        "镜像的情形没有通过，只靠旋转对不上。请再试一次翻转，取两者中更近的。翻转要算在 R 里："
        "把旋转矩阵的第二行取负。",
    )
    backwards = t(
        "That turns the other way. It lays Y on X, and not X on Y.",
        "方向反了：这是把 Y 对齐到 X，而不是把 X 对齐到 Y。",
    )
    pairs = [([[1.0, 0.0], [0.0, 2.0]], [[0.0, 1.0], [-2.0, 0.0]])]
    for n in range(20):
        X, turn = [numbers(rng, 2) for _ in range(3)], rashomon.changes(rng.uniform(10, 170))["rotate"]
        Y = transform(transform(X, [[1, 0], [0, (-1) ** (n // 10)]]), turn)
        pairs.append((X, [[round(y + rng.gauss(0, 0.1), 1) for y in point] for point in Y]))
    for X, Y in pairs:
        (p, q), (r, s) = R = procrustes(X, Y)

        def judge(result: Matrix, reflects: bool = p * s < q * r) -> str:
            if not close(identity(2), transform(result, columns(result))):
                return t(
                    "That matrix changes lengths, so it is no rotation or reflection.",
                    "这个矩阵会改变长度，不是旋转或翻转。",
                )
            (a, b), (c, d) = result
            return mirrored * (reflects and a * d > b * c)

        yield Case((X, Y), R, [(columns(R), backwards)], judge)


def two_seeds(page: Page, own_procrustes: Function) -> None:
    rng = Random(2001)
    cells = observe(rng, taste_world(rng, 100, 30), 0.8)
    one, other = (fit_mf(cells, 2, 3.0, seed=seed, tol=SEARCH_TOL).V for seed in (1, 2))
    aligned = transform(other, own_procrustes(other, one))
    page.say(
        "Fit the same data from two random seeds. Here is the correlation of the items' first dimensions:",
        "用两个随机种子拟合同一份数据。两次得到的选项第 1 维的相关如下：",
    )
    before, after = (correlation(columns(V)[0], columns(one)[0]) for V in (other, aligned))
    page.figure("", before, "As they come", "对齐前")
    page.figure("", after, "After your procrustes", "用你的 procrustes 对齐后", lecture="1.000")


def set_cases(rng: Random, function: Function) -> Iterator[Case]:
    def within(losses: Vector, picks: list[list[int]], ceiling: float) -> tuple[set[int], set[int]]:
        good = [m for m, loss in enumerate(losses) if loss <= ceiling]
        moved = rashomon.disagreement([], [picks[m] for m in good]).moved
        return set(good), {i for i, differs in enumerate(moved) if differs}

    absolute = t(
        "The margin is relative: 0.01 means 1% of the best loss, and not 0.01 above it.",
        "margin 是相对的：0.01 表示最小损失的 1%，而不是高出 0.01。",
    )
    everyone = t(
        "Only the good models' picks count for who is affected.", "判断谁受影响时，只看集合里的模型的推荐。"
    )
    samples = [([0.504, 0.5, 0.508], [[7, 7, 7], [7, 8, 7], [9, 7, 7]], 0.01)]
    for _ in range(20):
        losses = [0.5 + n / 1000 for n in rng.sample([0, 1, 3, 4, 7, 8, 12, 14, 40], 4)]
        samples.append(
            (losses, [rng.choices([7, 8], [3, 1], k=4) for _ in losses], rng.choice([0.0105, 0.0205]))
        )
    for losses, picks, margin in samples:
        right = within(losses, picks, min(losses) * (1 + margin))
        mistakes = [
            (within(losses, picks, min(losses) + margin), absolute),
            ((right[0], within(losses, picks, 1)[1]), everyone),
        ]
        yield Case((losses, picks, margin), right, mistakes)
    strict = t(
        "The best model is good even at a margin of 0, so use <=.",
        "margin 为 0 时最好的模型也算，所以要用 <=。",
    )
    yield Case(([0.5, 0.6], [[7], [8]], 0.0), ({0}, set()), [((set(), set()), strict)])


def who_is_affected(page: Page, rashomon_set: Function) -> None:
    rng = Random(2001)
    world = taste_world(rng, 200, 40)
    train, validation, _ = split(rng, observe(rng, world, 0.6), 0.7, 0.15)
    models = [fit_mf(train, 3, 3, tol=0.01)]
    models += [fit_mf(train, k, l2, start=models[0], tol=0.01) for k, l2 in ((2, 3), (2, 2), (1, 3))]
    losses, picks = [cell_loss(x, validation) for x in models], list(map(rashomon.first_picks, models))
    good, affected = map(list, rashomon_set(losses, picks, 0.01))
    page.say(
        "Here is your function on four fits of §5.3's world. The lecture compares other fits, so its share"
        " differs:",
        "在 §5.3 的世界里拟合四个模型，用你的函数得到下面的结果。讲义比较的是另一批模型，所以比例不同：",
    )
    page.figure("", len(good), "Models within 1% of the best", "与最好的相差 1% 以内的模型数")
    page.figure(
        "",
        len(affected) / 200,
        "Share of users whose first pick changes",
        "第一推荐不同的用户的比例",
        lecture=0.34,
    )


def exercises() -> list[Exercise]:
    return [
        Exercise(
            "procrustes(X, Y)",
            t(
                "Return the rotation or reflection that brings the points X closest to the points Y"
                " (§5.2).\n\n"
                "X and Y are equally long lists of points [x1, x2]. Return a 2 × 2 matrix R as a list of"
                " rows. It moves a point to\n"
                "    [x1 R[0][0] + x2 R[1][0],  x1 R[0][1] + x2 R[1][1]]\n"
                "Closest means the least sum of squared distances. Among the rotations\n    [[cos t, sin t],"
                " [-sin t, cos t]]\nthe best has\n"
                "    t = math.atan2(Σ (x1 y2 - x2 y1), Σ (x1 y1 + x2 y2))\n"
                "Every reflection is the change of x2 to -x2, followed by a rotation.",
                "返回使点集 X 最接近点集 Y 的旋转或翻转（§5.2）。\n\n"
                "X 和 Y 是等长的列表，每个点是 [x1, x2]。返回 2×2 的矩阵 R（各行组成的列表），"
                "它把一个点变到\n"
                "    [x1 R[0][0] + x2 R[1][0],  x1 R[0][1] + x2 R[1][1]]\n"
                "“最接近”指距离的平方和最小。在形如\n    [[cos t, sin t], [-sin t, cos t]]\n的旋转里，"
                "最好的一个是\n"
                "    t = math.atan2(Σ (x1 y2 - x2 y1), Σ (x1 y1 + x2 y2))\n"
                "任何一个翻转都等于先把 x2 变成 -x2，再做一次旋转。",
            ),
            procrustes_cases,
            two_seeds,
        ),
        Exercise(
            "rashomon_set(losses, picks, margin)",
            t(
                "Find the Rashomon set, and the users for whom the choice among its models matters"
                " (§5.3).\n\n"
                "Model m has the validation loss losses[m], and its top recommendation for user i is"
                " picks[m][i]. The lecture's margin is 0.01, and a model is good if\n    its loss ≤ (1 +"
                " margin) × the lowest loss\nReturn (good, affected): the numbers m of the good models, and"
                " the numbers i of the users on whom those models disagree. Lists or sets will do.",
                "找出 Rashomon 集合，以及第一推荐因模型而异的用户（§5.3）。\n\n"
                "模型 m 的验证损失是 losses[m]，它给用户 i 的第一推荐是 picks[m][i]。讲义的 margin 是 0.01。"
                "好模型的条件是\n    它的损失 ≤ (1 + margin) × 最小的损失\n返回 (good, affected)："
                "好模型的编号 m，以及这些模型推荐不一致的用户的编号 i。用列表或集合都可以。",
            ),
            set_cases,
            who_is_affected,
        ),
    ]
