"""The lecture's shared models: logistic regression, matrix factorization and Bradley-Terry (BT).
讲义共用的模型：逻辑回归、矩阵分解和 Bradley-Terry（BT）。

    i      a user 用户      a_i   appetite 胃口      U_i   taste, K numbers 口味向量
    j, k   items 选项       z_j   appeal 吸引力      V_j   style, K numbers 特征向量
    y      1 if accepted, 0 if rejected 接受为 1，拒绝为 0
    logit  the number inside the sigmoid σ  σ 括号里的那个数
    l2     a penalty, which adds (l2/2)·w² to the loss and so pulls each parameter w to 0 正则化强度

For §3.2, read Factors, newton_step, fit_mf and random_start; for §6, fit_factor_bt. Skip the numerics.
对照 §3.2，读 Factors、newton_step、fit_mf 和 random_start；对照 §6，读 fit_factor_bt。数值计算可以不读。
"""

from __future__ import annotations

import math
import sys
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import chain, combinations, islice
from math import exp, log1p, tanh
from numbers import Integral
from operator import mul, ne, sub
from random import Random
from typing import Any, Callable, NamedTuple

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("This needs Python 3.9 or later. 需要 Python 3.9 或更高版本。")

Vector = list[float]
Matrix = list[Vector]
Columns = Sequence[Sequence[float]]  # a list for each feature, with an entry for each row of data
Cell = tuple[int, int, float]  # user i, item j, and y = 1 if i accepted j
Duel = tuple[int, int, int, float]  # user i, items j and k, and y = 1 if i preferred j, ½ for a tie
Shape = tuple[int, int]  # the numbers of users and of items


# ----------------------------------------------------------------------------------- The model 模型


def sigmoid(x: float) -> float:
    """σ(x) = 1 / (1 + e^−x), which turns a logit into a probability. 把 logit 变成概率。"""
    try:
        return 1.0 / (1.0 + exp(-x))
    except OverflowError:
        return 0.0


class Factors(NamedTuple):
    """A factor model, true or fitted (§3.1); with K = 0 it is Rasch. 因子模型；K = 0 就是 Rasch。"""

    a: Vector  # each user's appetite
    z: Vector  # each item's appeal
    U: Matrix  # each user's taste
    V: Matrix  # each item's style
    mu: float = 0.0  # μ, a bias that everyone shares. Community Notes has one (§7.1)
    converged: bool = True  # False if a fit stopped before it had settled

    @property
    def shape(self) -> Shape:
        """The numbers of users and of items. 用户数和选项数。"""
        return len(self.a), len(self.z)

    @property
    def k(self) -> int:
        """K, the number of dimensions of taste. 口味的维数 K。"""
        return len(self.V[0])

    def logit(self, i: int, j: int) -> float:
        """The log-odds that user i accepts item j. 用户 i 接受选项 j 的 logit。"""
        return self.mu + self.a[i] + self.z[j] + dot(self.U[i], self.V[j])

    def margin(self, i: int, j: int, k: int) -> float:
        """The log-odds that user i prefers j to k (§6.1). 用户 i 认为 j 胜过 k 的 logit。"""
        return self.z[j] - self.z[k] + dot(self.U[i], self.V[j]) - dot(self.U[i], self.V[k])

    def logits(self, cells: Sequence[Cell]) -> Vector:
        """The log-odds of each cell. 每个格子的 logit。"""
        a, z, U, V, mu, _ = self
        return [mu + a[i] + z[j] + dot(U[i], V[j]) for i, j, _ in cells]

    def scores(self, i: int) -> Vector:
        """User i's log-odds for every item. 用户 i 对每个选项的 logit。"""
        bias, U_i = self.mu + self.a[i], self.U[i]
        return [bias + z_j + dot(U_i, V_j) for z_j, V_j in zip(self.z, self.V)]


def rasch_model(a: Vector, z: Vector, mu: float = 0.0) -> Factors:
    """The model with biases alone, and no taste (§2.2). 只有偏置、没有口味的模型。"""
    return Factors(a, z, U=[[] for _ in a], V=[[] for _ in z], mu=mu)


# ------------------------------------------------------------------------- Judging a model 评价模型


def log_loss(logit: float, y: float) -> float:
    """−y·log σ(logit) − (1 − y)·log σ(−logit), in a form that cannot overflow. 对数损失。"""
    if logit > 0.0:
        return log1p(exp(-logit)) + (1.0 - y) * logit
    return log1p(exp(logit)) - y * logit


def log_loss_derivatives(logits: Sequence[float], ys: Sequence[float]) -> tuple[Vector, Vector]:
    """Each row's residual y − p (minus the loss's gradient) and curvature p(1 − p). 每行的残差和曲率。"""
    residuals, curvatures = [], []
    for logit, y in zip(logits, ys):
        p = 0.5 + 0.5 * tanh(0.5 * logit)  # σ(logit), in a quicker form
        residuals.append(y - p)
        curvatures.append(p * (1.0 - p) + 1e-12)  # a flat parabola would have no bottom
    return residuals, curvatures


def cell_loss(model: Factors, cells: Iterable[Cell]) -> float:
    """The model's mean log loss on some responses. 逐项数据上的平均对数损失。"""
    rows = listed(cells, CELL)
    model = padded(model, shape_of(rows, CELL))
    return mean(log_loss(model.logit(i, j), y) for i, j, y in rows)


def duel_loss(model: Factors, duels: Iterable[Duel]) -> float:
    """The model's mean log loss on some comparisons. 成对数据上的平均对数损失。"""
    rows = listed(duels, DUEL)
    model = padded(model, shape_of(rows, DUEL))
    return mean(log_loss(model.margin(i, j, k), y) for i, j, k, y in rows)


def padded(model: Factors, shape: Shape) -> Factors:
    """The model with 0s for unseen users and items, who are so predicted from the biases. 给新来的补 0。"""
    check(isinstance(model, Factors), "Give a fitted model.")
    users, items = shape[0] - len(model.a), shape[1] - len(model.z)
    U, V = model.U + [[0.0] * model.k] * users, model.V + [[0.0] * model.k] * items
    return model._replace(a=model.a + [0.0] * users, z=model.z + [0.0] * items, U=U, V=V)


def count_below(ordered: Sequence[float], x: float) -> float:
    """How many of the sorted values lie below x, an equal one counting ½. 比 x 小的有几个。"""
    return (bisect_left(ordered, x) + bisect_right(ordered, x)) / 2


def auc(scores: Iterable[float], labels: Iterable[float]) -> float:
    """The chance that a random 1 outscores a random 0; NaN without both. “接受”排在“拒绝”前面的概率。"""
    xs, ys = listed(scores, "scores"), listed(labels, "labels")
    check(len(xs) == len(ys) and are_numbers(xs + ys), "Give as many labels as scores, and only numbers.")
    zeros = sorted(score for score, y in zip(xs, ys) if y <= 0)
    ones = [score for score, y in zip(xs, ys) if y > 0]
    if not zeros:
        return math.nan
    return mean(count_below(zeros, score) for score in ones) / len(zeros)


def concordance(scores: Sequence[float], truth: Sequence[float]) -> float:
    """The share of all pairs that the scores put in the true order, which has no ties. 排序正确率。"""
    truly_worse: Vector = []  # the scores of the items met so far, kept sorted
    right = 0.0
    for _, score in sorted(zip(truth, scores)):
        right += count_below(truly_worse, score)
        insort(truly_worse, score)
    return right / math.comb(len(truth), 2)


# --------------------------------------------------------------------- Logistic regression 逻辑回归


def newton_step(
    w: Vector,
    features: Columns,
    offsets: Sequence[float],
    ys: Sequence[float],
    l2: Vector,
    max_step: float = 1,
) -> Vector:
    """Better weights for logit = offset + w·features, by one step of Newton's method. 牛顿法走一步。

    Each weight has its own l2, and its own list in `features` with an entry for each row. The step goes
    to the bottom of the parabola that has the loss's gradient and curvature at w.
    """
    logits = offsets
    for weight, feature in zip(w, features):
        logits = [logit + weight * x for logit, x in zip(logits, feature)]
    residuals, curvatures = log_loss_derivatives(logits, ys)
    gradient = [l2[n] * w[n] - dot(residuals, x) for n, x in enumerate(features)]  # l2·w − Σ (y − p)·x
    hessian = information(features, curvatures, l2)  # Σ p(1 − p)·x·xᵀ, plus l2 on the diagonal
    step = solve(hessian, gradient)  # hessian⁻¹·gradient
    length = math.hypot(*step)
    if length > max_step:  # the parabola is only right near w
        step = scaled(step, max_step / length)
    return list(map(sub, w, step))


def logreg_newton(
    rows: Iterable[tuple[Sequence[float], float, float]],
    w0: Sequence[float],
    l2: float = 0.0,
    steps: int = 100,
) -> Vector:
    """The w that minimises Σ log_loss(offset + w·features, y) + (l2/2)‖w‖². 用牛顿法拟合逻辑回归。

    Each row is (features, offset, y). It takes at most `steps` Newton steps from w0.
    """
    data, w = listed(rows, "(features, offset, y)"), listed(w0, "first weights")
    check_regression(data, w, l2, steps)
    features = [[x[n] for x, _, _ in data] for n in range(len(w))]
    offsets, ys = [offset for _, offset, _ in data], [y for _, _, y in data]

    def objective(w: Vector) -> float:
        return sum(log_loss(offset + dot(w, x), y) for x, offset, y in data) + l2 / 2 * dot(w, w)

    loss = objective(w)
    for _ in range(steps):
        target = newton_step(w, features, offsets, ys, [l2] * len(w), max_step=10 + math.hypot(*w))
        if math.dist(target, w) < 1e-7:
            return target
        while (new_loss := objective(target)) > loss * (1 + 1e-12):  # too far: go half as far
            target = [(old + new) / 2 for old, new in zip(w, target)]
        w, loss = target, new_loss
    return w


# ------------------------------------------------------------- Matrix factorization 矩阵分解 (§3.2)

TOL = 2e-4  # a fit ends when its parameters move less than this; the probabilities are then good to 0.001
SEARCH_TOL = 3e-3  # fits that only compete on held-out loss need it to three decimals, not more
PINNED = 1e100  # a penalty so strong that it holds its part of the model at 0


class Penalty(NamedTuple):
    """An l2 for each part of a factor model. 因子模型各部分的正则化强度。"""

    a: float
    z: float
    U: float
    V: float
    mu: float = PINNED

    def of(self, model: Factors) -> float:
        """What this penalty adds to the model's loss. 正则化项的值。"""
        biases = self.mu * model.mu**2 + self.a * dot(model.a, model.a) + self.z * dot(model.z, model.z)
        tastes = self.U * sum(dot(u, u) for u in columns(model.U))
        styles = self.V * sum(dot(v, v) for v in columns(model.V))
        return (biases + tastes + styles) / 2


def fit_mf(
    cells: Sequence[Cell],
    k: int,
    l2: float | Penalty,
    *,
    seed: int = 0,
    start: Factors | None = None,
    tol: float = TOL,
) -> Factors:
    """Fit logit = a_i + z_j + U_i·V_j with K = k, by alternation (§3.2). 用交替的小逻辑回归拟合因子模型。

    Each regression takes one Newton step, which is enough since the next sweep comes back to it. Its first
    feature is always 1, and goes with the bias. μ stays 0, except in Community Notes (§7.1).
    V starts at random from `seed`, unless `start` gives a model to go on from.
    """
    penalty = l2 if isinstance(l2, Penalty) else Penalty(a=l2, z=l2, U=l2, V=l2)
    first = starting_point(cells, CELL, k, penalty, seed, start)  # 0. As in random_start, below
    user_l2, item_l2 = [penalty.a] + [penalty.U] * k, [penalty.z] + [penalty.V] * k
    who, what, said = zip(*cells)
    by_user = grouped(who, len(first.a), what, said)  # for each user: their items, and their ys
    by_item = grouped(what, len(first.z), who, said)  # for each item: its users, and their ys

    def sweep(model: Factors) -> Factors:
        a, z, U, V, mu = list(model.a), list(model.z), list(model.U), list(model.V), model.mu
        # 1. Fix the items. Each user is a logistic regression, with the features V_j and the offsets z_j.
        styles = columns(V)
        for i, (items, ys) in enumerate(by_user):
            features = [[1.0] * len(items)] + [[v[j] for j in items] for v in styles]
            offsets = [mu + z[j] for j in items]
            a[i], *U[i] = newton_step([a[i], *U[i]], features, offsets, ys, user_l2)
        # 2. Fix the users. Each item is a logistic regression, with the features U_i and the offsets a_i.
        tastes = columns(U)
        for j, (users, ys) in enumerate(by_item):
            features = [[1.0] * len(users)] + [[u[i] for i in users] for u in tastes]
            offsets = [mu + a[i] for i in users]
            z[j], *V[j] = newton_step([z[j], *V[j]], features, offsets, ys, item_l2)
        return balanced(Factors(a, z, U, V, mu), penalty)  # this changes no prediction, but saves sweeps

    def objective(model: Factors) -> float:  # only to notice a step that has gone too far
        return sum(map(log_loss, model.logits(cells), said)) + penalty.of(model)

    return converge(sweep, objective, first, tol)  # 3. Repeat until nothing moves


def grouped(owners: Sequence[int], count: int, *lists: Sequence[Any]) -> list[tuple[list[Any], ...]]:
    """For each of `count` users or items, the entries of each list that it owns. 按用户或选项把数据分组。"""
    parts: list[list[list[Any]]] = [[[] for _ in range(count)] for _ in lists]
    for part, values in zip(parts, lists):
        for owner, value in zip(owners, values):
            part[owner].append(value)
    return list(zip(*parts))


def random_start(rng: Random, shape: Shape, k: int, sd: float = 0.3) -> Factors:
    """V at random and the rest at 0; were V also 0, it would never move. V 必须随机初始化（§3.2）。"""
    users, items = shape
    U = [[0.0] * k for _ in range(users)]
    V = [[rng.gauss(0, sd) for _ in range(k)] for _ in range(items)]
    return Factors([0.0] * users, [0.0] * items, U, V)


# ------------------------------------------------------------------- One Bradley-Terry 全局 BT (§6)

ByPair = Mapping[tuple[int, int], float]  # a number for each pair of items j and k
EXACT_ERRORS_UP_TO = 500  # items. Exact errors take time in the cube of their number


def tally(duels: Iterable[Duel]) -> ByPair:
    """How often each j beat each k, a tie being half a win each. 每对选项的胜场数，平局各算一半。"""
    wins: dict[tuple[int, int], float] = defaultdict(float)
    rows = listed(duels, DUEL)
    shape_of(rows, DUEL)
    for _, j, k, y in rows:
        if y > 0:
            wins[j, k] += y
        if y < 1:
            wins[k, j] += 1 - y
    return dict(wins)


def bt_loss(wins: ByPair, z: Vector) -> float:
    """The log loss of all the wins, under these scores. BT 的对数损失之和。"""
    return sum(count * log_loss(z[j] - z[k], 1.0) for (j, k), count in wins.items())


def fit_global_bt(wins: ByPair, shape: Shape, l2: float, tol: float = 1e-5) -> Factors:
    """One BT for everyone: P(j beats k) = σ(z_j − z_k). 所有人共用一个 BT。

    With the other scores fixed, z_j is a regression with one weight. Each takes a Newton step in turn.
    """
    users, items = shape
    results: list[list[tuple[int, float, float]]] = [[] for _ in range(items)]  # opponent, y, how often
    for (j, k), count in wins.items():
        results[j].append((k, 1.0, count))
        results[k].append((j, 0.0, count))

    def sweep(blocks: Matrix) -> Matrix:
        z = list(blocks[0])
        for j in range(items):
            gradient, curvature = l2 * z[j], l2 + 1e-12
            for k, y, count in results[j]:
                p = sigmoid(z[j] - z[k])
                gradient += count * (p - y)
                curvature += count * p * (1.0 - p)
            z[j] -= max(-1.0, min(1.0, gradient / curvature))
        return [centred(z)]  # only the gaps matter

    def objective(blocks: Matrix) -> float:
        (z,) = blocks
        return bt_loss(wins, z) + l2 / 2 * dot(z, z)

    (z,), converged = descend(sweep, objective, [[0.0] * items], tol)
    return rasch_model([0.0] * users, z)._replace(converged=converged)


class Scores(NamedTuple):
    """A BT's scores, which sum to zero, with their standard errors. BT 的分数及其标准误。"""

    z: Vector
    se: Vector
    loglik: float

    @property
    def converged(self) -> bool:
        """A fit that stopped short has no errors. 没有收敛的拟合没有标准误。"""
        return not any(map(math.isnan, self.se))


def fit_bradley_terry(wins: ByPair, items: int, l2: float = 0) -> Scores:
    """The same fit, with the standard error of each score. 同一个拟合，再加上标准误。"""
    check(isinstance(wins, Mapping) and len(wins) > 0, "Give wins[j, k], as tally(duels) does.")
    _, needed = shape_of([(0, *listed(pair, "two items"), 1) for pair in wins], DUEL)
    check(isinstance(items, Integral) and items >= needed, f"The wins are among {needed} items or more.")
    check(are_sizes([l2, *wins.values()]), "The wins and l2 must be finite numbers, 0 or more.")
    model = fit_global_bt(wins, (1, items), l2, tol=1e-9)
    ps = {(j, k): sigmoid(model.margin(0, j, k)) for j, k in wins}
    curvatures = {pair: wins[pair] * p * (1 - p) for pair, p in ps.items()}
    se = score_errors(curvatures, items, l2) if model.converged else [math.nan] * items
    return Scores(model.z, se, -bt_loss(wins, model.z))


def score_errors(curvatures: ByPair, items: int, l2: float) -> Vector:
    """The standard errors of scores that sum to zero, from the inverse Hessian. 各分数的标准误。"""
    diagonal = [l2] * items
    for (j, k), curvature in curvatures.items():
        diagonal[j] += curvature
        diagonal[k] += curvature
    if items > EXACT_ERRORS_UP_TO:  # each as if the rest were known
        return [total**-0.5 if total else math.inf for total in diagonal]
    H = [[1.0 + diagonal[j] * (j == k) for k in range(items)] for j in range(items)]  # the 1s pin the sum
    for (j, k), curvature in curvatures.items():
        H[j][k] -= curvature
        H[k][j] -= curvature
    L = cholesky(H)
    return [math.hypot(*forward(L, centred(unit))) for unit in identity(items)]


# --------------------------------------------------------------- Personalized BT 个性化因子 BT (§6)


def fit_factor_bt(
    duels: Sequence[Duel],
    k: int,
    l2: float | Penalty,
    *,
    seed: int = 0,
    start: Factors | None = None,
    tol: float = TOL,
) -> Factors:
    """Fit logit = z_j − z_k + U_i·(V_j − V_k), by alternation as in fit_mf (§6.1). 交替拟合个性化因子 BT。

    The argument k is the number of dimensions, K. In the loops, as in the formula, k is the other item.
    `l2` is the penalty on U and V. That on z is 1, so the stronger l2, the closer this is to one BT.
    """
    penalty = l2 if isinstance(l2, Penalty) else Penalty(a=PINNED, z=1.0, U=l2, V=l2)
    first = starting_point(duels, DUEL, k, penalty, seed, start)  # 0. V at random, and the rest at 0
    user_l2, item_l2 = [penalty.U] * k, [penalty.z] + [penalty.V] * k
    who, one, other, won = map(list, zip(*duels))
    by_user = grouped(who, len(first.a), one, other, won)  # for each user: the items j, the items k, the ys
    # For each item: its users, its opponents k, and whether it won. A comparison counts for both items.
    by_item = grouped(one + other, len(first.z), who + who, other + one, won + [1 - y for y in won])

    def sweep(model: Factors) -> Factors:
        z, U, V = list(model.z), list(model.U), list(model.V)
        # 1. Fix the items. Each user is a regression with the features V_j − V_k and the offsets z_j − z_k.
        styles = columns(V)
        for i, (js, ks, ys) in enumerate(by_user):
            features = [[v[j] - v[k] for j, k in zip(js, ks)] for v in styles]
            offsets = [z[j] - z[k] for j, k in zip(js, ks)]  # the appetite has cancelled
            U[i] = newton_step(U[i], features, offsets, ys, user_l2)
        # 2. Fix the users and the opponents. Each item has the features U_i, and the offsets −z_k − U_i·V_k.
        tastes = columns(U)
        for j, (users, ks, ys) in enumerate(by_item):
            features = [[u[i] for i in users] for u in tastes]
            offsets = [-z[k] for k in ks]
            for n, feature in enumerate(features):  # U_i·V_k, one dimension at a time
                offsets = [offset - u * V[k][n] for offset, u, k in zip(offsets, feature, ks)]
            z[j], *V[j] = newton_step([z[j], *V[j]], [[1.0] * len(users), *features], offsets, ys, item_l2)
        V = as_rows([centred(v) for v in columns(V)], len(V))  # only the gaps between items matter
        return balanced(Factors(model.a, centred(z), U, V), penalty)  # this changes no prediction

    def objective(model: Factors) -> float:
        return sum(log_loss(model.margin(i, j, k), y) for i, j, k, y in duels) + penalty.of(model)

    return converge(sweep, objective, first, tol)  # 3. Repeat until nothing moves


# ------------------------------------------------------------------------- Identification 识别 (§5)


def procrustes(X: Matrix, Y: Matrix) -> Matrix:
    """The rotation or reflection R that brings X·R closest to Y (§5.2). 普鲁克分析：把 X 对齐到 Y。

    Multiplying out ‖X·R − Y‖² shows that R is the rotation or reflection nearest to the matrix XᵀY.
    """
    X, Y = ([listed(vector, "numbers") for vector in listed(rows, "vectors")] for rows in (X, Y))
    same_size = len(X) == len(Y) and len(set(map(len, X + Y))) == 1
    check(same_size and are_numbers(chain(*X, *Y)), "X and Y need equally many vectors, all of one length.")
    return nearest_rotation(transform(columns(X), Y))


def strongest(model: Factors, k: int) -> Factors:
    """The model cut to its k most important dimensions. 只保留最重要的 k 维。

    First rotate it, which changes no prediction (§5.1), so that the items spread most along the
    first axis, next most along the second, and so on. Those axes are the eigenvectors of VᵀV.
    """
    _, directions = orthogonalise(transform(columns(model.V), model.V))
    axes = columns(directions[:k])
    return model._replace(U=transform(model.U, axes), V=transform(model.V, axes))


def balanced(model: Factors, l2: Penalty) -> Factors:
    """The same predictions, written with a smaller penalty. 预测不变，换一种正则化项更小的写法。

    Each change below moves no logit (§2.2, §5.1, §7.2), so the data do not push for it, and Newton
    steps would crawl that way. But the best size of each has a formula, so we go there at once.
    """
    users, items = model.shape
    a, z, mu = model.a, model.z, [model.mu]
    U, V = columns(model.U), columns(model.V)  # U[n] is everyone's dimension n
    for n in range(model.k):
        z, U[n] = shortest_trade(z, V[n], l2.z, U[n], [1.0] * users, l2.U)  # z + c·V, U − c
        a, V[n] = shortest_trade(a, U[n], l2.a, V[n], [1.0] * items, l2.V)  # a + c·U, V − c
        s = ((l2.V * dot(V[n], V[n]) + 1e-12) / (l2.U * dot(U[n], U[n]) + 1e-12)) ** 0.25
        U[n], V[n] = scaled(U[n], s), scaled(V[n], 1 / s)  # which makes their two penalties equal
        for m in range(n):
            U[n], V[m] = shortest_trade(U[n], U[m], l2.U, V[m], V[n], l2.V)  # U_n + c·U_m, V_m − c·V_n
    a, z = shortest_trade(a, [1.0] * users, l2.a, z, [1.0] * items, l2.z)  # a + c, z − c
    mu, z = shortest_trade(mu, [1.0], l2.mu, z, [1.0] * items, l2.z)  # μ + c, z − c
    mu, a = shortest_trade(mu, [1.0], l2.mu, a, [1.0] * users, l2.a)  # μ + c, a − c
    return Factors(a, z, as_rows(U, users), as_rows(V, items), mu[0])


def shortest_trade(x: Vector, dx: Vector, x_l2: float, y: Vector, dy: Vector, y_l2: float) -> Matrix:
    """x + c·dx and y − c·dy, at the c with the least x_l2·‖x‖² + y_l2·‖y‖². 正则化项最小的此消彼长。"""
    curvature = x_l2 * dot(dx, dx) + y_l2 * dot(dy, dy)
    c = (y_l2 * dot(y, dy) - x_l2 * dot(x, dx)) / (curvature + 1e-12)
    return [shifted(x, dx, c), shifted(y, dy, -c)]


# ==================================================================================================
# The lecture ends here. What follows is numerics. 讲义的内容到此为止，以下是数值计算。


# ------------------------------------------------------------------ Vectors and matrices 向量与矩阵


def mean(xs: Iterable[float]) -> float:
    """The average, or NaN of nothing. 平均值。"""
    values = list(xs)
    return sum(values) / len(values) if values else math.nan


def dot(a: Iterable[float], b: Iterable[float]) -> float:
    """The dot product a·b. 点积。"""
    total: float = sum(map(mul, a, b))
    return total


dot = getattr(math, "sumprod", dot)  # from Python 3.12, the standard library has a quicker one


def shifted(x: Iterable[float], step: Iterable[float], size: float = 1.0) -> Vector:
    """x + size·step. 平移。"""
    return [x_n + size * step_n for x_n, step_n in zip(x, step)]


def scaled(x: Iterable[float], size: float) -> Vector:
    """size·x. 缩放。"""
    return [size * x_n for x_n in x]


def centred(xs: Sequence[float]) -> Vector:
    """The values minus their mean. 减去平均值。"""
    middle = mean(xs)
    return [x - middle for x in xs]


def correlation(xs: Sequence[float], ys: Sequence[float]) -> float:
    """Pearson's r, or NaN if either side is constant. 相关系数。"""
    x, y = centred(xs), centred(ys)
    spread = math.sqrt(dot(x, x) * dot(y, y))
    return dot(x, y) / spread if spread else math.nan


def columns(rows: Iterable[Sequence[float]]) -> Matrix:
    """The matrix transposed. 转置。"""
    return list(map(list, zip(*rows)))


def as_rows(by_dimension: Iterable[Sequence[float]], count: int) -> Matrix:
    """A vector for each of `count` users or items, even with K = 0. 把各维转置成每人一个向量。"""
    return columns(by_dimension) or [[] for _ in range(count)]


def transform(rows: Iterable[Sequence[float]], A: Matrix) -> Matrix:
    """The matrix product rows·A. 矩阵乘法。"""
    by_column = columns(A)
    return [[dot(row, column) for column in by_column] for row in rows]


def identity(k: int) -> Matrix:
    """The k × k identity. 单位矩阵。"""
    return [[float(m == n) for n in range(k)] for m in range(k)]


def orthogonalise(vectors: Matrix) -> tuple[Matrix, Matrix]:
    """The vectors turned until orthogonal, longest first; and the identity turned alike. Jacobi 正交化。"""
    turned, Q = list(vectors), identity(len(vectors))
    for _ in range(10):  # each round squares the error
        for m, n in combinations(range(len(Q)), 2):
            x, y = turned[m], turned[n]
            angle = math.atan2(2 * dot(x, y), dot(x, x) - dot(y, y)) / 2
            cos, sin = math.cos(angle), math.sin(angle)
            for M in (turned, Q):
                M[m], M[n] = transform([[cos, sin], [-sin, cos]], [M[m], M[n]])
    return turned, Q


def nearest_rotation(M: Matrix) -> Matrix:
    """P·Qᵀ, where M = P·S·Qᵀ is the singular value decomposition. 离方阵 M 最近的正交矩阵。"""
    PS, Q = orthogonalise(columns(M))
    P: Matrix = []
    for column in PS:  # longest first. Where M has no length left, any unused direction serves
        has_length = math.hypot(*column) > 1e-9 * math.hypot(*PS[0])
        options = [column] if has_length else identity(len(Q))
        for done in P:
            options = [shifted(x, done, -dot(x, done)) for x in options]
        longest = max(options, key=lambda x: dot(x, x))
        P.append(scaled(longest, 1 / math.hypot(*longest)))
    return transform(columns(P), Q)


# ---------------------------------------------------------------------- Linear equations 线性方程组


def information(features: Columns, v: Sequence[float], l2: Sequence[float]) -> Matrix:
    """The lower triangle of Σ v·x·xᵀ, with each l2 added on the diagonal. 回归的海森矩阵（下三角）。"""
    H = []
    for n, feature in enumerate(features):
        weighted, row = list(map(mul, v, feature)), []
        for other in features[: n + 1]:
            row.append(dot(weighted, other))
        row[n] += l2[n]
        H.append(row)
    return H


def solve(A: Sequence[Sequence[float]], b: Iterable[float]) -> Vector:
    """An x with A·x = b, for a small symmetric A with no negative curvature. 消元法解方程组。

    Only A's lower triangle is read. Along a direction in which A is flat, x is 0.
    """
    rows, x = list(map(list, A)), list(b)
    for n in reversed(range(len(x))):
        row = rows[n]
        if row[n] <= 1e-13 * A[n][n]:
            row[n] = math.inf
        for m in range(n):
            ratio, above = row[m] / row[n], rows[m]
            x[m] -= ratio * x[n]
            for k in range(m + 1):
                above[k] -= ratio * row[k]
    for n, row in enumerate(rows):
        for m in range(n):
            x[n] -= row[m] * x[m]
        x[n] /= row[n]
    return x


def cholesky(A: Sequence[Sequence[float]]) -> Matrix:
    """The triangular L with L·Lᵀ = A; where A is flat, its pivot is infinite. Cholesky 分解。"""
    L: Matrix = []
    for i, A_i in enumerate(A):
        row = forward(L, A_i)
        pivot = A_i[i] - dot(row, row)
        L.append([*row, math.sqrt(pivot) if pivot > 1e-13 * A_i[i] else math.inf])
    return L


def forward(L: Matrix, b: Iterable[float]) -> Vector:
    """The y with L·y = b, so that y·y is the variance bᵀA⁻¹b. 前代法。"""
    y: Vector = []
    for b_i, L_i in zip(b, L):
        y.append((b_i - dot(y, L_i[:-1])) / L_i[-1])
    return y


# ----------------------------------------------------------------------------------- Iteration 迭代

MAX_SWEEPS = 1000


def descend(
    sweep: Callable[[Matrix], Matrix], objective: Callable[[Matrix], float], start: Matrix, tol: float
) -> tuple[Matrix, bool]:
    """Repeat a sweep over lists of parameters until they move by under `tol`; and say if they did. 迭代。

    Alternation creeps along valleys, so while the sweeps keep one direction we overshoot it more and
    more (Nesterov's momentum). Moves that shrink are converging. One that does not is checked
    against the objective, and cut back if it made things worse.
    """

    def blocks(x: Vector) -> Matrix:
        numbers = iter(x)
        return [list(islice(numbers, len(block))) for block in start]

    def swept(x: Vector) -> Vector:
        return list(chain(*sweep(blocks(x))))

    x, streak = list(chain(*start)), 0
    loss: float | None = None  # the objective at x, if it has been needed
    last_target = target = swept(x)
    for _ in range(MAX_SWEEPS):
        move, direction = list(map(sub, target, x)), list(map(sub, target, last_target))
        size = math.hypot(*move)
        if size <= tol * math.sqrt(len(x)):
            return blocks(target), True
        streak = streak + 1 if dot(move, direction) > 0 else 0
        ahead = shifted(target, direction, streak / (streak + 2))
        last_target, target = target, swept(ahead)
        if math.dist(target, ahead) < 0.95 * size:
            x, loss = ahead, None
            continue
        ceiling = objective(blocks(x)) if loss is None else loss
        for attempt in chain([ahead], (shifted(x, move, 0.5**n) for n in range(15))):
            loss = objective(blocks(attempt))
            if loss <= ceiling + 1e-12 * (1 + abs(ceiling)):  # rounding error is not a rise
                break
        else:
            break
        x = attempt
        if x is not ahead:
            target, streak = swept(x), 0
    return blocks(x), False


def converge(
    sweep: Callable[[Factors], Factors], objective: Callable[[Factors], float], start: Factors, tol: float
) -> Factors:
    """`descend`, for a factor model. 把因子模型迭代到收敛。"""
    users, items = start.shape

    def as_lists(model: Factors) -> Matrix:
        return [[model.mu], model.a, model.z, *columns(model.U), *columns(model.V)]

    def as_model(lists: Matrix) -> Factors:
        (mu,), a, z, *vectors = lists
        return Factors(a, z, as_rows(vectors[: start.k], users), as_rows(vectors[start.k :], items), mu)

    lists, converged = descend(
        lambda x: as_lists(sweep(as_model(x))), lambda x: objective(as_model(x)), as_lists(start), tol
    )
    return as_model(lists)._replace(converged=converged)


# -------------------------------------------------------------- Checking a fit's arguments 检查参数


CELL, DUEL = "(user, item, y)", "(user, item, item, y)"


def check(holds: bool, rule: str) -> None:
    """Refuse arguments that break the rule. 参数不合要求就报错。"""
    if not holds:
        raise ValueError(rule)


def listed(values: Iterable[Any], what: str) -> list[Any]:
    """The values as a list, if there are several. 把参数变成列表。"""
    check(isinstance(values, Iterable), f"Give a list of {what}.")
    return list(values)


def are_numbers(values: Iterable[Any]) -> bool:
    """Whether they are all numbers. 是否都是数。"""
    return all(hasattr(kind, "__float__") for kind in set(map(type, values)))


def are_sizes(values: Sequence[Any], most: float = 1e300) -> bool:
    """Whether they are all numbers from 0 to `most`. 是否都在 0 到 most 之间。"""
    return are_numbers(values) and all(0 <= x <= most for x in set(values))


def check_regression(rows: list[Any], w: list[Any], l2: float, steps: int) -> None:
    """Check the arguments of logreg_newton. 检查 logreg_newton 的参数。"""
    check(all(isinstance(row, Sized) and len(row) == 3 for row in rows), "A row is (features, offset, y).")
    xs, offsets, ys = ([row[n] for row in rows] for n in range(3))
    check(all(isinstance(x, Sized) and len(x) == len(w) for x in xs), "Give a feature for each weight.")
    check(are_numbers(chain(w, offsets, *xs)) and are_sizes(ys, 1), "Give numbers, and each y from 0 to 1.")
    check(are_sizes([l2]) and isinstance(steps, Integral), "l2 is 0 or more, and steps a whole number.")


def shape_of(rows: Sequence[Any], layout: str) -> Shape:
    """How many users and items the rows need, if they follow the layout. 检查各行，数出用户和选项。"""
    are_rows = all(hasattr(kind, "__len__") for kind in set(map(type, rows)))
    check(are_rows and set(map(len, rows)) <= {layout.count(",") + 1}, f"Each row must be {layout}.")
    users, *items, ys = columns(rows) or [[], [], [], []]
    are_whole = all(issubclass(kind, Integral) for kind in set(map(type, chain(users, *items))))
    check(are_whole and min(chain(users, *items), default=0) >= 0, "Users and items are numbered 0, 1, 2, …")
    check(are_sizes(ys, 1), "Each y must be from 0 to 1.")
    check(layout == CELL or all(map(ne, *items)), "An item is compared with itself.")
    return int(max(users, default=-1)) + 1, int(max(chain(*items), default=-1)) + 1


def starting_point(
    rows: Sequence[Any], layout: str, k: int, penalty: Penalty, seed: int, start: Factors | None
) -> Factors:
    """Check a fit's arguments, and give it a model with K = k to start from. 检查参数，给出起点。"""
    check(isinstance(rows, Sized) and len(rows) > 0, f"There is nothing to fit: give a list of {layout}.")
    users, items = shape_of(rows, layout)
    check(isinstance(k, int) and k >= 0, "k is the number of dimensions: a whole number, 0 or more.")
    check(are_sizes(penalty), "l2 must be a finite number, 0 or more.")
    if start is None:
        check(isinstance(seed, (int, float, str, bytes, type(None))), "The seed must be a number.")
        return random_start(Random(seed), (users, items), k)
    if not isinstance(start, Factors) or len(start.a) < users or len(start.z) < items:
        raise ValueError(f"start must be a model with at least {users} users and {items} items.")
    if start.k > k:
        return strongest(start, k)
    extra = random_start(Random(seed), start.shape, k - start.k)
    U = [old + new for old, new in zip(start.U, extra.U)]
    V = [old + new for old, new in zip(start.V, extra.V)]
    return start._replace(U=U, V=V)
