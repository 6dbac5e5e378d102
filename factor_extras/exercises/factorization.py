"""Script 02's exercises (§3). The first three build fit_mf from nothing."""

import math
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any, Callable

from factor_extras.exercises.cases import Case, Exercise, Function, close, numbers, written
from factor_extras.quiz.asking import tenths
from factor_extras.scripts import script
from factor_extras.wording import sentences
from factor_models import SEARCH_TOL, Cell, Factors, Matrix, Penalty, Vector, cell_loss, columns, dot, fit_mf
from factor_models import identity, log_loss, mean, newton_step, scaled, shifted, sigmoid
from toy_world import Page, flip, normals, observe, t, taste_world

factorization = script(2)
Rows = list[tuple[Vector, float, float]]
SWEEPS = 40  # enough for a small world to settle


def regressions(rng: Random) -> Iterator[tuple[Vector, Rows, float]]:
    """Weights, rows and l2. In the first, p is 3/4."""
    yield [1.0], [([2.0], math.log(3) - 2, 1)], 0.5
    for size in (2, 2, 3, 3) * 3:
        yield (
            numbers(rng, size, 1),
            [(numbers(rng, size), tenths(rng, -1, 1), n % 2) for n in range(3)],
            tenths(rng, 0.5, 2),
        )


def loss_of(w: Vector, rows: Rows, l2: float) -> float:
    return sum(log_loss(offset + dot(w, x), y) for x, offset, y in rows) + l2 / 2 * dot(w, w)


def finite_differences(w: Vector, rows: Rows, l2: float, h: float = 1e-4) -> tuple[Vector, Matrix]:
    def slopes(f: Callable[[Vector], float], at: Vector) -> Vector:
        return [(f(shifted(at, unit, h)) - f(shifted(at, unit, -h))) / (2 * h) for unit in identity(len(w))]

    def gradient(at: Vector) -> Vector:
        return slopes(lambda v: loss_of(v, rows, l2), at)

    return gradient(w), [slopes(partial(lambda n, v: gradient(v)[n], n), w) for n in range(len(w))]


def wrong_entry(w: Vector, rows: Rows, l2: float, result: Any) -> str:
    """The first entry that differs from the finite difference; and why, if a usual mistake gives it."""
    right, bare = finite_differences(w, rows, l2), finite_differences(w, rows, 0)
    no_offset = finite_differences(w, [(x, 0.0, y) for x, _, y in rows], l2)
    part = int(close(right[0], result[0]))
    if part:
        entries = [
            (f"hessian[{m}][{n}]", right[1][m][n], result[1][m][n])
            for m in range(len(w))
            for n in range(len(w))
        ]
    else:
        entries = [(f"gradient[{n}]", x, y) for n, (x, y) in enumerate(zip(right[0], result[0]))]
    name, true, yours = next(entry for entry in entries if not close(*entry[1:]))
    signs = (
        [scaled(right[0], -1), shifted(right[0], bare[0], -2)]
        if not part
        else [[scaled(x, -1) for x in right[1]]]
    )
    everywhere = [[[x + l2 for x in row] for row in bare[1]]] * part
    causes = [
        (
            signs,
            t(
                "The sign is reversed: this is a loss, so a row adds p - y.",
                "符号反了：这里是损失，每一行贡献的是 p - y。",
            ),
        ),
        ([no_offset[part]], t("The offset is missing from the logit.", "logit 里漏掉了 offset。")),
        ([bare[part]], t("The penalty is missing from it.", "其中漏掉了正则化项。")),
        (everywhere, t("The penalty adds l2 on the diagonal alone.", "正则化项只在对角线上加 l2。")),
    ]
    if part and len(w) > 1 and close(*result[1][:2]):
        return t(
            "The rows of your Hessian are alike. [[0] * n] * n holds one list n times, so make each row"
            " anew.",
            "海森矩阵的各行一模一样。[[0] * n] * n 里的 n 行是同一个列表，请逐行新建。",
        )
    cause = next((why for wrongs, why in causes if any(close(x, result[part]) for x in wrongs)), "")
    differs = t(
        f"Your {name} is {written(yours)}, but a finite difference of the loss gives {written(true)}.",
        f"你的 {name} 是 {written(yours)}，而对损失做数值差分得到 {written(true)}。",
    )
    return sentences(differs, cause)


def derivative_cases(rng: Random, function: Function) -> Iterator[Case]:
    for given in regressions(rng):
        yield Case(given, finite_differences(*given), judge=partial(wrong_entry, *given))


def no_gradient_at_zero(page: Page, derivatives: Function) -> None:
    page.say(
        "§3.2 warns that V must not start at 0. Here is your gradient in a user's taste, for two accepted"
        " items:",
        "§3.2 提醒 V 不能初始化为 0。某用户接受了两个选项，用你的函数算出他的口味的梯度：",
    )
    for styles in (0.0, 0.0), (0.3, 0.1):
        gradient, _ = derivatives([0.0, 0.0], [([1.0, v], 0.0, 1) for v in styles], 3.0)
        page.figure("", float(list(gradient)[1]), f"If their V are {styles}", f"它们的 V 是 {styles} 时")


def step_cases(rng: Random, function: Function) -> Iterator[Case]:
    for w, rows, l2 in regressions(rng):
        xs, offsets, ys = zip(*rows)
        right = newton_step(w, columns(xs), offsets, ys, [l2] * len(w), max_step=math.inf)
        step, (gradient, _) = shifted(w, right, -1), finite_differences(w, rows, l2)
        rose = t(
            f"The loss rose, from {loss_of(w, rows, l2):.3f} to {loss_of(shifted(w, step), rows, l2):.3f}."
            " The gradient points uphill, so subtract the step.",
            f"损失从 {loss_of(w, rows, l2):.3f} 升到了 {loss_of(shifted(w, step), rows, l2):.3f}。"
            "梯度指向上坡，所以要减去这一步。",
        )
        no_hessian = t(
            "That is a plain gradient step, whose length is arbitrary. Use solve, so that the Hessian sets"
            " it.",
            "这是普通的梯度下降，步长没有依据。请用 solve，让海森矩阵来决定步长。",
        )
        only_step = t(
            "That is the step alone. Return the weights after it.",
            "这只是这一步的位移，应当返回走完之后的权重。",
        )
        mistakes = [
            (shifted(w, step), rose),
            (shifted(w, gradient, -1), no_hessian),
            (step, only_step),
            (scaled(step, -1), only_step),
        ]
        yield Case((w, rows, l2), right, mistakes)


def a_few_steps(page: Page, step: Function) -> None:
    rng, w = Random(0), [0.0, 0.0, 0.0]
    styles = [normals(rng, 2) for _ in range(20)]
    rows: Rows = [([1.0, *v], 0.0, flip(rng, 1 + 2 * v[0])) for v in styles]
    page.say(
        "§3.2 says that one user's regression converges in a few steps. Here are yours, on 20 answers:",
        "§3.2 说每个用户的小回归几步就收敛。下面是你的函数在 20 条反馈上的表现：",
    )
    for n in range(4):
        page.figure("", loss_of(w, rows, 1), f"The loss after {n} of them", f"走了 {n} 步之后的损失")
        w = list(map(float, step(w, rows, 1.0)))


def wrong_fit(cells: list[Cell], l2: float, best: Factors, result: Any) -> str:
    """Any start may be used, so the fit is judged by how low it brings the penalised loss."""
    model, penalty = Factors(*result), Penalty(l2, l2, l2, l2)
    yours, least = (cell_loss(x, cells) * len(cells) + penalty.of(x) for x in (model, best))
    if yours <= 1.001 * least:
        return ""
    tastes = [dot(model.U[i], model.V[j]) for i, j, _ in cells]

    def ignores_offsets(side: int, biases: Vector) -> bool:
        """Whether these biases are at their best for a logit without the other side's."""
        gradients = scaled(biases, l2)
        for (i, j, y), taste in zip(cells, tastes):
            owner = (i, j)[side]
            gradients[owner] += sigmoid(biases[owner] + taste) - y
        return max(map(abs, gradients)) < 0.05 and max(map(abs, best.a + best.z)) > 0.5

    cause = t(
        "Check that you do all the sweeps, that each sweep refits every user and every item, and that you"
        " pass on l2. The offset is the other side's bias: z[j] for a user, and a[i] for an item.",
        "请检查：是否做满了 sweeps 轮；每一轮是否更新了每个用户和每个选项；是否用了传入的 l2。offset"
        " 是另一方的偏置：用户的回归用 z[j]，选项的回归用 a[i]。",
    )
    if not math.isfinite(yours):
        cause = t("Some numbers have run away to infinity.", "有些参数变成了无穷大或 NaN。")
    elif max(map(abs, tastes)) < 1e-9:
        cause = t(
            "Your loss is exactly Rasch's, as U·V is 0 everywhere. If V starts at 0, or alike for all items,"
            " U and V can stay stuck. Give each item its own random V[j].",
            "你的损失恰好等于 Rasch 模型的，因为 U·V 处处为 0。V 的初始值若是 0，或者所有选项都一样，U 和 V"
            " 就可能一直不动。请给每个选项各抽一个随机的 V[j]。",
        )
    elif ignores_offsets(0, model.a) or ignores_offsets(1, model.z):
        cause = t(
            "An offset is missing. A user's regression needs z_j as its offset, and an item's needs a_i.",
            "漏掉了 offset。用户的回归要以 z_j 为 offset，选项的回归要以 a_i 为 offset。",
        )
    reached = t(
        f"Your penalised loss is {yours:.2f}, where {least:.2f} can be reached.",
        f"你的损失（含正则化项）是 {yours:.2f}，而最低可以达到 {least:.2f}。",
    )
    return sentences(reached, cause)


def copied_dimensions(result: Any) -> str:
    """Only rounding errors can part two dimensions that start alike, and they take many sweeps."""
    return close(*columns(Factors(*result).V)) * t(
        "Your k dimensions are copies of each other. Draw a new random number for every entry of V.",
        "你的 k 个维度完全一样。V 的每一个数都要单独抽取。",
    )


def fit_cases(rng: Random, function: Function) -> Iterator[Case]:
    opposed: list[Cell] = [(i, j, int(i % 2 == j % 2)) for i in range(4) for j in range(4)]
    corners = [[1.5 * x, 1.5 * y] for x in (-1, 1) for y in (-1, 1)]
    world = Factors(normals(rng, 20, 1.5), normals(rng, 12, 1.5), corners * 5, corners * 3)
    two_camps = t(
        "4 users in two camps, who like opposite items of 4; k = 1",
        "4 个用户分成两派，在 4 个选项上的喜好正好相反；k = 1",
    )
    simulated = t("20 simulated users and 12 items; k = 2", "20 个模拟的用户和 12 个选项；k = 2")
    for cells, k, l2, shown in (opposed, 1, 0.5, two_camps), (observe(rng, world, 1), 2, 1.0, simulated):
        best = fit_mf(cells, k, l2, tol=SEARCH_TOL)
        case = partial(Case, expected=best[:4], unique=False, shown=shown)
        if k > 1:
            yield case((cells, *best.shape, k, l2, 1), judge=copied_dimensions)
        yield case((cells, *best.shape, k, l2, SWEEPS), judge=partial(wrong_fit, cells, l2, best))


def lessons_data() -> list[list[Cell]]:
    """Demo 1's training and test cells."""
    rng = Random(2009)
    cells: list[list[Cell]] = factorization.responses(rng, taste_world(rng, 200, 40), 0.6)
    return cells


def beats_rasch(page: Page, fit: Function) -> None:
    train, test = lessons_data()
    model = Factors(*fit(train, 200, 40, 2, 3.0, 12))
    page.say(
        "Here is the test loss in §3.3's world, as in demo 1:", "在 §3.3 的世界里（同演示 1），测试损失如下："
    )
    page.figure("", cell_loss(fit_mf(train, 0, 3.0, tol=0.01), test), "Rasch")
    loss = mean(log_loss(model.logit(i, j), y) for i, j, y in test)
    page.figure("", loss, "Your fit_mf, with K = 2 and 12 sweeps", "你的 fit_mf（K = 2，12 轮）")


def k_cases(rng: Random, function: Function) -> Iterator[Case]:
    train: list[Cell] = [(0, 0, 1), (0, 1, 0), (1, 0, 0)]
    validation: list[Cell] = [(1, 1, 1)]

    def fit(cells: list[Cell], k: int) -> tuple[list[Cell], int]:
        return cells, k

    def loss(best: int, model: tuple[list[Cell], int], cells: list[Cell]) -> float:
        """A model does ever better on cells that it has seen. From too few cells, the simplest does best."""
        seen, k = model
        if set(cells) <= set(seen):
            return 0.6 - 0.01 * k
        return 0.6 + 0.01 * (abs(k - best) if list(seen) == train else k)

    for ks in [[4, 5, 6], *(sorted(rng.sample(range(9), 5)) for _ in range(10))]:
        best = rng.choice(ks[1:-1])
        losses = written({k: loss(best, (train, k), validation) for k in ks})
        mistakes = [
            (
                ks[-1],
                t(
                    "You picked the largest K, which always wins on cells that the model has seen. Fit on"
                    " train alone, and judge on validation alone.",
                    "你选了最大的 K，在模型见过的数据上评判总是如此。请只用 train 拟合，只用 validation"
                    " 评判。",
                ),
            ),
            (
                ks[0],
                t(
                    "Fit on train, judge on validation, and take the lowest loss.",
                    "请在 train 上拟合，在 validation 上评判，并取损失最小的。",
                ),
            ),
            (
                ks.index(best),
                t("That is its place in ks. Return the K itself.", "这是它在 ks 里的位置，应当返回 K 本身。"),
            ),
            (0.6, t("That is the loss. Return the K that has it.", "这是损失，应当返回对应的 K。")),
        ]
        shown = t(f"ks = {ks}, whose validation losses are {losses}", f"ks = {ks}，各自的验证损失是 {losses}")
        yield Case((ks, fit, partial(loss, best), train, validation), best, mistakes, shown=shown)


def finds_two(page: Page, choose_k: Function) -> None:
    train, validation = lessons_data()
    widest = fit_mf(train, 3, 3.0, tol=0.02)

    def fit(cells: list[Cell], k: int) -> Factors:
        return fit_mf(cells, k, 3.0, start=widest, tol=0.02)

    k = int(choose_k([0, 1, 2, 3], fit, cell_loss, train, validation))
    page.figure(
        "",
        k,
        "Your choice from 0 to 3, in §3.3's world",
        "在 §3.3 的世界里，你从 0 到 3 中选出的 K",
        lecture=2,
    )


def exercises() -> list[Exercise]:
    return [
        Exercise(
            "derivatives(w, rows, l2)",
            t(
                "Return the gradient and the Hessian of a logistic regression's loss, at the weights w.\n\n"
                "Each row is (x, offset, y). x is a list of features, as long as w; the offset is a known"
                " part of the"
                " logit; and y is 1 or 0. With p = σ(offset + w·x),\n"
                "    loss = Σ [-y log p - (1 - y) log(1 - p)] + (l2/2) w·w\n"
                "Return (gradient, hessian): a list of the first derivatives in each weight, and a list of"
                " lists of the second. One row's loss has the derivatives p - y and p(1 - p) in its logit.",
                "返回逻辑回归的损失在权重 w 处的梯度和海森矩阵。\n\n"
                "rows 的每一行是 (x, offset, y)：x 是特征的列表，与 w 等长；offset 是 logit 里已知的部分；y"
                " 是 1 或 0。"
                "记 p = σ(offset + w·x)，\n"
                "    损失 = Σ [-y log p - (1 - y) log(1 - p)] + (l2/2) w·w\n"
                "返回 (gradient, hessian)，即梯度（列表）和海森矩阵（二维列表）。"
                "一行的损失对它的 logit 的一阶、二阶导数分别是 p - y 和 p(1 - p)。",
            ),
            derivative_cases,
            no_gradient_at_zero,
        ),
        Exercise(
            "newton_step(w, rows, l2)",
            t(
                "Return the weights after one step of Newton's method on that loss.\n\n"
                "The step goes to the bottom of the parabola that has the loss's gradient g and Hessian H at"
                " w:\n"
                "    new w = w - H⁻¹g\nsolve(H, g) returns the list H⁻¹g.",
                "对上面的损失走一步牛顿法，返回新的权重。\n\n"
                "这一步走到一条抛物线的最低点，它在 w 处与损失有相同的梯度 g 和海森矩阵 H：\n"
                "    新的 w = w - H⁻¹g\nsolve(H, g) 返回列表 H⁻¹g。",
            ),
            step_cases,
            a_few_steps,
        ),
        Exercise(
            "fit_mf(cells, users, items, k, l2, sweeps)",
            t(
                "Fit the factor model by alternation (§3.2), and return (a, z, U, V).\n"
                "    P(user i accepts item j) = σ(a[i] + z[j] + U[i]·V[j])\n"
                "Each cell is (i, j, y). users and items say how many there are. U[i] and V[j] are lists of"
                " k numbers, and l2"
                " is the penalty on every parameter.\n\n"
                "Choose a start (random.gauss(0, 0.3) draws a small random number), and then do this"
                " `sweeps` times:\n"
                "1. With the items fixed, each user is a regression whose weights are [a[i]] + U[i]. Give it"
                " one newton_step.\n"
                "2. With the users fixed, do the same for each item's [z[j]] + V[j].\n"
                "What are each regression's features, and what is its offset? Every weight needs a feature,"
                " and that of a bias is the constant 1.",
                "用交替优化拟合因子模型（§3.2），返回 (a, z, U, V)。\n"
                "    P(用户 i 接受选项 j) = σ(a[i] + z[j] + U[i]·V[j])\n"
                "cells 的每一项是 (i, j, y)，users 和 items 是用户数和选项数。U[i] 和 V[j] 是各有 k"
                " 个数的列表，"
                "l2 是所有参数的正则化强度。\n\n"
                "先选好初始值（random.gauss(0, 0.3) 可以抽一个小的随机数），再把下面两步重复 sweeps 轮：\n"
                "1. 固定选项，每个用户就是一个以 [a[i]] + U[i] 为权重的回归，对它走一步 newton_step。\n"
                "2. 固定用户，对每个选项的 [z[j]] + V[j] 做同样的事。\n"
                "想一想：每个回归的特征是什么，offset 又是什么？每个权重都要对应一个特征，"
                "偏置对应的是常数 1。",
            ),
            fit_cases,
            beats_rasch,
            seconds=10,
        ),
        Exercise(
            "choose_k(ks, fit, loss, train, validation)",
            t(
                "Return the best number of dimensions among ks (§3.3).\n\n"
                "fit(cells, k) returns a model, and loss(model, cells) returns its mean log loss. train and"
                " validation are two separate lists of cells.",
                "返回 ks 里最合适的维数（§3.3）。\n\n"
                "fit(cells, k) 返回一个模型，loss(model, cells) 返回它的平均对数损失。train 和 validation"
                " 是互不重叠的两份数据。",
            ),
            k_cases,
            finds_two,
        ),
    ]
