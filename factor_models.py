"""The lecture's shared models: logistic regression, matrix factorization and Bradley-Terry (BT).
讲义共用的模型：逻辑回归、矩阵分解和 Bradley-Terry（BT）。

    i      a user 用户      a_i   appetite 胃口      U_i   taste, K numbers 口味向量
    j, k   items 选项       z_j   appeal 吸引力      V_j   style, K numbers 特征向量
    y      1 if accepted, 0 if rejected 接受为 1，拒绝为 0
    logit  the number inside the sigmoid σ  σ 括号里的那个数
    l2     a penalty, which adds (l2/2)·w² to the loss and so pulls each parameter w to 0 正则化强度

For §3.2, read Factors, newton_step, regress_each and fit_mf. The numerics come last, and can be skipped.
对照 §3.2，依次读 Factors、newton_step、regress_each 和 fit_mf。数值计算放在最后，可以不读。
"""

from __future__ import annotations

import math
import sys
from array import array
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, combinations, islice, zip_longest
from math import exp, log1p, tanh
from operator import add, itemgetter, mul, sub
from random import Random
from typing import Any, Callable, NamedTuple

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("This needs Python 3.9 or later. 需要 Python 3.9 或更高版本。")

Vector = list[float]
Matrix = list[Vector]
Cell = tuple[int, int, float]  # user i, item j, and y = 1 if i accepted j
Duel = tuple[int, int, int, float]  # user i, items j and k, and y = 1 if i preferred j, ½ for a tie
Shape = tuple[int, int]  # the numbers of users and of items


@contextmanager
def takes(what: str) -> Iterator[None]:
    """Above a function: arguments of the wrong kind raise a ValueError. 参数类型不对时，说明应当给什么。"""
    try:
        yield
    except (TypeError, AttributeError, LookupError) as error:
        raise ValueError(f"This takes {what} ({error}).") from error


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
        return self.z[j] - self.z[k] + dot(self.U[i], map(sub, self.V[j], self.V[k]))

    def logits(self, cells: Sequence[Cell]) -> Vector:
        """The log-odds of each cell. 每个格子的 logit。"""
        a, z, U, V, mu, _ = self
        logits = [mu + a[i] + z[j] for i, j, _ in cells]
        for u, v in zip(columns(U), columns(V)):  # U_i·V_j, one dimension at a time, which is quicker
            logits = [logit + u[i] * v[j] for logit, (i, j, _) in zip(logits, cells)]
        return logits

    def margins(self, duels: Sequence[Duel], habits: Vector) -> Vector:
        """The log-odds of each duel, with each user's habit added. 每次比较的 logit。"""
        z = self.z
        margins = [habits[i] + z[j] - z[k] for i, j, k, _ in duels]
        for u, v in zip(columns(self.U), columns(self.V)):
            margins = [margin + u[i] * (v[j] - v[k]) for margin, (i, j, k, _) in zip(margins, duels)]
        return margins

    def scores(self, i: int) -> Vector:
        """User i's log-odds for every item. 用户 i 对每个选项的 logit。"""
        bias, U_i = self.mu + self.a[i], self.U[i]
        return [bias + z_j + dot(U_i, V_j) for z_j, V_j in zip(self.z, self.V)]


def rasch_model(a: Vector, z: Vector, mu: float = 0.0) -> Factors:
    """The model with biases alone, and no taste (§2.2). 只有偏置、没有口味的模型。"""
    return Factors(a, z, U=[[] for _ in a], V=[[] for _ in z], mu=mu)


def ml_appetite(z: Sequence[float], r: float) -> float:
    """The a at which Σ σ(a + z_j) = r, for a user who accepts r items. Rasch 胃口的最大似然估计。"""
    even = math.log(r / (len(z) - r))  # the answer if every z were 0
    low, high = even - max(z), even - min(z)
    a = even - mean(z)
    for _ in range(100):
        ps = [sigmoid(a + z_j) for z_j in z]
        step = (r - sum(ps)) / (sum(ps) - dot(ps, ps) + 1e-300)
        if abs(step) < 1e-5:
            return a + step
        low, high = (a, high) if step > 0 else (low, a)
        a = a + step if low < a + step < high else (low + high) / 2  # Newton's step, or else bisection
    return a


# ------------------------------------------------------------------------- Judging a model 评价模型


def log_loss(logit: float, y: float) -> float:
    """−y·log σ(logit) − (1 − y)·log σ(−logit), in a form that cannot overflow. 对数损失。"""
    if logit > 0.0:
        return log1p(exp(-logit)) + (1.0 - y) * logit
    return log1p(exp(logit)) - y * logit


def log_loss_derivatives(logits: Sequence[float], ys: Sequence[float]) -> tuple[Vector, Vector]:
    """Each row's residual y − p (minus the loss's slope) and curvature p(1 − p). 每行的残差和曲率。"""
    residuals, curvatures = [], []
    for logit, y in zip(logits, ys):
        p = 0.5 + 0.5 * tanh(0.5 * logit)  # σ(logit), in a quicker form
        residuals.append(y - p)
        curvatures.append(p * (1.0 - p))
    return residuals, curvatures


class Loss(NamedTuple):
    """What a fit minimises on each row; in the lecture, always the log loss. 每一行的损失函数。"""

    value: Callable[[float, float], float]
    derivatives: Callable[[Sequence[float], Sequence[float]], tuple[Vector, Vector]]


LOG_LOSS = Loss(log_loss, log_loss_derivatives)


@takes("a model, and a list of (user, item, y) within its shape")
def cell_loss(model: Factors, cells: Iterable[Cell]) -> float:
    """The model's mean log loss on some responses. 逐项数据上的平均对数损失。"""
    return mean(log_loss(model.logit(i, j), y) for i, j, y in cells)


@takes("a model, and a list of (user, item, item, y) within its shape")
def duel_loss(model: Factors, duels: Iterable[Duel]) -> float:
    """The model's mean log loss on some comparisons. 成对数据上的平均对数损失。"""
    return mean(log_loss(model.margin(i, j, k), y) for i, j, k, y in duels)


def count_below(ordered: Sequence[float], x: float) -> float:
    """How many of the sorted values lie below x, an equal one counting ½. 比 x 小的有几个。"""
    return (bisect_left(ordered, x) + bisect_right(ordered, x)) / 2


@takes("a list of scores, and a list of as many labels")
def auc(scores: Iterable[float], labels: Iterable[float]) -> float:
    """The chance that a random 1 outscores a random 0; NaN without both. “接受”排在“拒绝”前面的概率。"""
    rows = list(zip_longest(scores, labels))
    zeros = sorted(float(score) for score, y in rows if y <= 0)
    ones = [float(score) for score, y in rows if y > 0]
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
    w: Sequence[float],
    features: Sequence[Sequence[float]],
    offsets: Sequence[float],
    ys: Sequence[float],
    l2: Sequence[float],
    bias: bool = False,
    loss: Loss = LOG_LOSS,
    reach: float = 1.0,
) -> Vector:
    """Better weights for logit = offset + w·features, by one step of Newton's method. 牛顿法走一步。

    Each weight has its own l2 and its own list in `features`, with an entry for each row. With `bias`,
    the first weight has no list, since its feature is always 1. The step goes to the bottom of the
    parabola that has the loss's slope and curvature at w, but is no longer than `reach`.
    """
    logits, weights = offsets, w
    if bias:
        constant, *weights = w
        logits = [offset + constant for offset in offsets]
    for weight, feature in zip(weights, features):
        logits = [logit + weight * x for logit, x in zip(logits, feature)]
    residuals, curvatures = loss.derivatives(logits, ys)
    pulls = totals(residuals, features, bias)  # Σ (y − p)·x
    downhill = list(map(sub, pulls, map(mul, l2, w)))  # less l2·w
    hessian = information(features, curvatures, l2, bias)  # Σ p(1 − p)·x·xᵀ, plus l2 on the diagonal
    step = solve(hessian, downhill)  # hessian⁻¹·downhill
    length = math.hypot(*step)
    if length > reach:
        step = scaled(step, reach / length)
    return list(map(add, w, step))


@takes("a list of (features, offset, y), and a first weight for each feature")
def logreg_newton(
    rows: Iterable[tuple[Sequence[float], float, float]],
    w0: Sequence[float],
    l2: float = 0.0,
    steps: int = 100,
) -> Vector:
    """The w that minimises Σ log_loss(offset + w·features, y) + (l2/2)‖w‖². 用牛顿法拟合逻辑回归。

    Each row is (features, offset, y). It takes at most `steps` Newton steps from w0.
    """
    data = list(rows)
    if any(len(x) != len(w0) or not 0 <= y <= 1 for x, _, y in data):
        raise ValueError("Each row needs a feature for each weight, and a y from 0 to 1.")
    features = [[x[n] for x, _, _ in data] for n in range(len(w0))]
    offsets, ys = [offset for _, offset, _ in data], [y for _, _, y in data]

    def objective(w: Vector) -> float:
        return sum(log_loss(offset + dot(w, x), y) for x, offset, y in data) + l2 / 2 * dot(w, w)

    def never_flat(logits: Sequence[float], ys: Sequence[float]) -> tuple[Vector, Vector]:
        residuals, curvatures = log_loss_derivatives(logits, ys)
        return residuals, [curvature + 1e-10 for curvature in curvatures]  # a flat parabola has no bottom

    w, loss = list(w0), Loss(log_loss, never_flat)
    height = objective(w)
    for _ in range(steps):
        reach = 10 + math.hypot(*w)
        target = newton_step(w, features, offsets, ys, [l2] * len(w), loss=loss, reach=reach)
        if math.dist(target, w) < 1e-7:
            return target
        while (new_height := objective(target)) > height * (1 + 1e-12):  # too far: go half as far
            target = [(old + new) / 2 for old, new in zip(w, target)]
        w, height = target, new_height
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


class Answered(NamedTuple):
    """The items that one user answered, or the users who answered one item. 一个用户（或选项）的数据。"""

    others: list[int]
    ys: Vector


class Side(NamedTuple):
    """The parameters of all the users (a and U), or of all the items (z and V). 一方的全部参数。"""

    biases: Vector
    vectors: Matrix


def regress_each(
    side: Side, other: Side, responses: list[Answered], mu: float, l2: Vector, loss: Loss
) -> Side:
    """With the other side fixed, each of this side is a small regression. 固定一方，另一方是许多小回归。

    For user i, the weights are the bias a_i and U_i, and each item j that i answered is a row with
    the offset μ + z_j and the features V_j. For an item, exchange the sides. Each gets one Newton step.
    """
    theirs = [[mu + bias for bias in other.biases], *columns(other.vectors)]
    better = Side([], [])
    for bias, vector, (others, ys) in zip(side.biases, side.vectors, responses):
        if others:
            offsets, *features = entries(theirs, others)
            w = newton_step([bias, *vector], features, offsets, ys, l2, bias=True, loss=loss)
        else:
            w = [0.0] * len(l2)  # with no responses, only the penalty has a say
        better.biases.append(w[0])
        better.vectors.append(w[1:])
    return better


@takes("a list of (user, item, y), then k and l2")
def fit_mf(
    cells: Sequence[Cell],
    k: int,
    l2: float | Penalty,
    *,
    seed: int = 0,
    start: Factors | None = None,
    tol: float = TOL,
    loss: Loss = LOG_LOSS,
) -> Factors:
    """Fit logit = a_i + z_j + U_i·V_j with K = k, by alternation (§3.2). 用交替的小逻辑回归拟合因子模型。

    Hold the items fixed and improve every user; hold the users fixed and improve every item; and
    repeat until nothing moves. V starts at random from `seed`, unless `start` gives a model to go on from.
    """
    penalty = l2 if isinstance(l2, Penalty) else Penalty(a=l2, z=l2, U=l2, V=l2)
    first = starting_point(cells, "(user, item, y)", k, penalty, seed, start)
    by_user = [Answered([], []) for _ in first.a]
    by_item = [Answered([], []) for _ in first.z]
    for i, j, y in cells:
        by_user[i].others.append(j)
        by_user[i].ys.append(float(y))
        by_item[j].others.append(i)
        by_item[j].ys.append(float(y))
    user_l2 = [penalty.a] + [penalty.U] * k
    item_l2 = [penalty.z] + [penalty.V] * k

    def sweep(model: Factors) -> Factors:
        users, items = Side(model.a, model.U), Side(model.z, model.V)
        users = regress_each(users, items, by_user, model.mu, user_l2, loss)
        items = regress_each(items, users, by_item, model.mu, item_l2, loss)
        return balanced(Factors(users.biases, items.biases, users.vectors, items.vectors, model.mu), penalty)

    return settle(sweep, partial(mf_objective, cells, penalty, loss), first, tol)


def mf_objective(cells: Sequence[Cell], penalty: Penalty, loss: Loss, model: Factors) -> float:
    """What fit_mf minimises: the loss on every cell, plus the penalty. fit_mf 的目标函数。"""
    return sum(map(loss.value, model.logits(cells), [y for _, _, y in cells])) + penalty.of(model)


def random_start(rng: Random, shape: Shape, k: int, sd: float = 0.3) -> Factors:
    """V at random and the rest at 0; were V also 0, it would never move. V 必须随机初始化（§3.2）。"""
    users, items = shape
    U = [[0.0] * k for _ in range(users)]
    V = [[rng.gauss(0, sd) for _ in range(k)] for _ in range(items)]
    return Factors([0.0] * users, [0.0] * items, U, V)


class Choice(NamedTuple):
    """A model, its l2, and its loss on the validation rows. 一个模型及其正则化强度和验证损失。"""

    model: Any
    l2: float
    loss: float


def choose_l2(
    fit: Callable[..., Any], start: Any, judge: Callable[[Any], float], first: float = 3.0, step: float = 2.0
) -> Choice:
    """Keep multiplying l2 by `step`, or dividing it, while the validation loss falls. 用验证集选 l2。

    fit(l2, start=, tol=) carries on from the best model so far. A rough fit shows which way the
    loss is going, and only one that looks better is finished.
    """
    model = fit(first, start=start, tol=SEARCH_TOL)
    best = Choice(model, first, judge(model))
    for factor in (step, 1 / step):
        while factor != 1 and 0.001 < best.l2 * factor < 1000:
            l2 = best.l2 * factor
            rough = fit(l2, start=best.model, tol=10 * SEARCH_TOL)
            if judge(rough) > best.loss:
                break
            model = fit(l2, start=rough, tol=SEARCH_TOL)
            loss = judge(model)
            if loss > best.loss - 1e-4:
                break
            best = Choice(model, l2, loss)
        if best.l2 != first:  # a stronger one helped, so a weaker one will not
            break
    return best


# ------------------------------------------------------------------- One Bradley-Terry 全局 BT (§6)

ByPair = Mapping[tuple[int, int], float]  # a number for each pair of items j and k
EXACT_ERRORS_UP_TO = 500  # items. Exact errors take time in the cube of their number


@takes("a list of (user, item, item, y)")
def tally(duels: Iterable[Duel]) -> ByPair:
    """How often each j beat each k, a tie being half a win each. 每对选项的胜场数，平局各算一半。"""
    wins: dict[tuple[int, int], float] = defaultdict(float)
    for _, j, k, y in duels:
        if y > 0:
            wins[j, k] += y
        if y < 1:
            wins[k, j] += 1 - y
    return dict(wins)


def pair_curvatures(wins: ByPair, z: Vector) -> ByPair:
    """How much each pair's duels tell about its gap: p(1 − p) each. 每对选项的比较提供多少信息。"""
    ps = (sigmoid(z[j] - z[k]) for j, k in wins)
    return {pair: count * p * (1.0 - p) for (pair, count), p in zip(wins.items(), ps)}


def measure_wins(wins: ByPair, z: Vector) -> Likelihood:
    """The log-likelihood of P(j beats k) = σ(z_j − z_k), and its derivatives. BT 的对数似然及其导数。"""
    loglik, gradient = 0.0, [0.0] * len(z)
    for (j, k), count in wins.items():
        loglik -= count * log_loss(z[j] - z[k], 1.0)
        surprise = count * sigmoid(z[k] - z[j])  # the wins seen, less the wins expected
        gradient[j] += surprise
        gradient[k] -= surprise
    return Likelihood(loglik, gradient, curvature_of(pair_curvatures(wins, z), len(z)))


def fit_global_bt(wins: ByPair, shape: Shape, l2: float, tol: float = 1e-5) -> Factors:
    """One BT for everyone: a factor model with appeals and nothing else. 所有人共用一个 BT。"""
    users, items = shape
    (z,), converged = best_scores(partial(measure_wins, wins), items, [l2] * items, tol)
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


@takes("wins[j, k], as tally(duels) gives, then the number of items")
def fit_bradley_terry(wins: ByPair, items: int, l2: float = 0) -> Scores:
    """The same fit, with the standard error of each score. 同一个拟合，再加上标准误。"""
    if not all(0 <= x < math.inf for x in (l2, *wins.values())) or min(chain(*wins), default=-1) < 0:
        raise ValueError("There must be wins. They, l2 and the items' numbers must be finite, and 0 or more.")
    model = fit_global_bt(wins, (1, items), l2, tol=1e-6)
    se = score_errors(pair_curvatures(wins, model.z), items, l2) if model.converged else [math.nan] * items
    return Scores(model.z, se, measure_wins(wins, model.z).loglik)


# --------------------------------------------------------------- Personalized BT 个性化因子 BT (§6)


def regress_tastes(model: Factors, by_user: list[list[Duel]], habits: Vector, penalty: Penalty) -> Factors:
    """With the items fixed, each user is a small logistic regression. 固定选项，每个用户是一个小回归。

    The weights are U_i, and each duel is a row with the offset z_j − z_k and the features V_j − V_k.
    A habit, such as favouring the item shown first, adds to the offset. In the lecture it is 0.
    """
    z, styles, l2 = model.z, columns(model.V), [penalty.U] * model.k
    U = []
    for U_i, habit, duels in zip(model.U, habits, by_user):
        offsets = [habit + z[j] - z[k] for _, j, k, _ in duels]
        features = [[style[j] - style[k] for _, j, k, _ in duels] for style in styles]
        ys = [y for _, _, _, y in duels]
        U.append(newton_step(U_i, features, offsets, ys, l2))
    return model._replace(U=U)


class Bouts:
    """One item's duels, as it saw them. 从一个选项的角度看它参加的所有比较。"""

    def __init__(self) -> None:
        self.users, self.opponents = array("i"), array("i")  # an array is a list that takes less memory
        self.ys, self.head_starts = array("d"), array("d")

    def add(self, i: int, opponent: int, y: float, head_start: float) -> None:
        """One more duel. The head start is the user's habit, for or against this item. 记下一次比较。"""
        self.users.append(i)
        self.opponents.append(opponent)
        self.ys.append(y)
        self.head_starts.append(head_start)


def regress_styles(model: Factors, by_item: list[Bouts], penalty: Penalty) -> Factors:
    """With all else fixed, each item is a small logistic regression. 固定其余的，每个选项是一个小回归。

    The weights are the bias z_j and V_j, and each of j's duels is a row with the features U_i. Its offset
    is −(z_k + U_i·V_k), for the opponent k. The items take turns, so each meets the latest scores.
    """
    z, tastes, styles = list(model.z), columns(model.U), columns(model.V)
    l2 = [penalty.z] + [penalty.V] * model.k
    for j, bouts in enumerate(by_item):
        features = entries(tastes, bouts.users)
        offsets = [head_start - z[k] for head_start, k in zip(bouts.head_starts, bouts.opponents)]
        for feature, style in zip(features, styles):  # U_i·V_k, one dimension at a time
            offsets = [offset - u * style[k] for offset, u, k in zip(offsets, feature, bouts.opponents)]
        w = [0.0] * len(l2)  # with no duels, only the penalty has a say
        if offsets:
            old = [z[j], *(style[j] for style in styles)]
            w = newton_step(old, features, offsets, bouts.ys, l2, bias=True)
        for part, weight in zip([z, *styles], w):
            part[j] = weight
    return model._replace(z=z, V=as_rows(styles, len(z)))


@takes("a list of (user, item, item, y), then k and l2")
def fit_factor_bt(
    duels: Sequence[Duel],
    k: int,
    l2: float | Penalty,
    *,
    seed: int = 0,
    start: Factors | None = None,
    tol: float = TOL,
    habits: Vector | None = None,
) -> Factors:
    """Fit Factors.margin with K = k, by alternation as in fit_mf (§6.1). 交替拟合个性化因子 BT。

    `l2` is the penalty on U and V. That on z is 1, so the stronger l2, the closer this is to one BT.
    """
    penalty = l2 if isinstance(l2, Penalty) else Penalty(a=PINNED, z=1.0, U=l2, V=l2)
    first = starting_point(duels, "(user, item, item, y)", k, penalty, seed, start)
    habit = habits or [0.0] * len(first.a)
    by_user: list[list[Duel]] = [[] for _ in first.a]
    by_item = [Bouts() for _ in first.z]
    for duel in duels:
        i, one, other, y = duel
        by_user[i].append(duel)
        by_item[one].add(i, other, y, habit[i])
        by_item[other].add(i, one, 1 - y, -habit[i])  # the same duel, as the other item saw it

    def sweep(model: Factors) -> Factors:
        model = regress_tastes(model, by_user, habit, penalty)
        model = regress_styles(model, by_item, penalty)
        V = as_rows([centred(dimension) for dimension in columns(model.V)], len(model.V))
        return balanced(model._replace(z=centred(model.z), V=V), penalty)  # only the items' gaps matter

    def objective(model: Factors) -> float:
        ys = [y for _, _, _, y in duels]
        return sum(map(log_loss, model.margins(duels, habit), ys)) + penalty.of(model)

    return settle(sweep, objective, first, tol)


# ------------------------------------------------------------------------- Identification 识别 (§5)


@takes("two lists of vectors")
def procrustes(X: Matrix, Y: Matrix) -> Matrix:
    """The rotation or reflection R that brings X·R closest to Y (§5.2). 普鲁克分析：把 X 对齐到 Y。

    Multiplying out ‖X·R − Y‖² shows that R is the rotation or reflection nearest to the matrix XᵀY.
    """
    if len(X) != len(Y) or len(set(map(len, [*X, *Y]))) != 1:
        raise ValueError("X and Y must have equally many vectors, all of one length.")
    return nearest_rotation(transform(columns(X), Y))


def strongest(model: Factors, k: int) -> Factors:
    """The model cut to its k most important dimensions. 只保留最重要的 k 维。

    First rotate it, which changes no prediction (§5.1), so that the items spread most along the
    first axis, next most along the second, and so on. Those axes are the eigenvectors of VᵀV.
    """
    _, directions = orthogonalise(transform(columns(model.V), model.V))
    axes = columns(directions[:k])
    return model._replace(U=transform(model.U, axes), V=transform(model.V, axes))


def majority_sign(xs: Sequence[float]) -> int:
    """The sign that most of the values have, or in a tie the first. 多数值的正负号，用来给因子定向。"""
    signs = [1 if x > 0 else -1 for x in xs if x]
    lead = sum(signs) or sum(signs[:1])
    return -1 if lead < 0 else 1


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


def entries(lists: Sequence[Sequence[float]], places: Sequence[int]) -> list[Sequence[float]]:
    """Each list's entries at these places. 从每个列表里取出这些位置上的数。"""
    if len(places) < 2:  # itemgetter, which is quicker, would give no tuple
        return [[xs[n] for n in places] for xs in lists]
    return list(map(itemgetter(*places), lists))


def packed(xs: Iterable[float]) -> MutableSequence[float]:
    """A copy in a quarter of a list's memory, which is quicker to look up if long. 紧凑存放的副本。"""
    return array("d", xs)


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


def totals(values: Sequence[float], features: Sequence[Sequence[float]], bias: bool) -> Vector:
    """Σ value·x for each feature x, after that for a bias, whose x is 1. 对每个特征做加权求和。"""
    sums = [sum(values)] if bias else []
    for feature in features:
        sums.append(sum(map(mul, values, feature)))
    return sums


def information(
    features: Sequence[Sequence[float]], v: Sequence[float], l2: Sequence[float], bias: bool = False
) -> Matrix:
    """The lower triangle of Σ v·x·xᵀ, with each l2 added on the diagonal. 回归的海森矩阵（下三角）。"""
    H = [[sum(v) + l2[0]]] if bias else []
    for n, feature in enumerate(features, 1):
        row = totals(list(map(mul, v, feature)), features[:n], bias)
        diagonal = len(row) - 1  # where each row of a lower triangle ends
        row[diagonal] += l2[diagonal]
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
        y.append((b_i - dot(y, L_i)) / L_i[-1])
    return y


class Curvature(NamedTuple):
    """A Hessian H that may be too large to write out: times(x) is H·x. 不必写出来的海森矩阵。"""

    times: Callable[[Vector], Vector]
    diagonal: Vector
    rough_inverse: Callable[[Vector], Vector] | None = None  # if one is known that beats 1 / diagonal

    def penalised(self, l2: Vector) -> Curvature:
        """With each l2 added on the diagonal. 加上正则化。"""
        times, diagonal, rough_inverse = self
        return Curvature(lambda x: shifted(times(x), map(mul, l2, x)), shifted(diagonal, l2), rough_inverse)

    def solve(self, b: Vector, tol: float) -> Vector:
        """An x with H·x = b, to a relative error of `tol`, by conjugate gradients. 共轭梯度法。"""
        rough = self.rough_inverse or (lambda y: [r / d if d else 0.0 for r, d in zip(y, self.diagonal)])
        x, residual, direction = [0.0] * len(b), b, rough(b)
        size = dot(residual, direction)
        enough = tol**2 * size
        for _ in range(len(b) + 10):
            if size <= enough:
                break
            bent = self.times(direction)
            bend = dot(direction, bent)
            if bend <= 1e-12 * size:  # H is flat this way
                break
            x, residual = shifted(x, direction, size / bend), shifted(residual, bent, -size / bend)
            guess = rough(residual)
            last_size, size = size, dot(residual, guess)
            direction = shifted(guess, direction, size / last_size)
        return x


# ----------------------------------------------------------------------------------- Iteration 迭代

MAX_SWEEPS = 1000


class Descent(NamedTuple):
    """Where an iteration ended. 迭代的结果。"""

    blocks: Matrix
    converged: bool


def descend(
    sweep: Callable[[Matrix], Matrix],
    objective: Callable[[Matrix], float],
    start: Matrix,
    tol: float,
    momentum: bool = True,
) -> Descent:
    """Repeat a sweep over lists of parameters until their typical move is under `tol`. 迭代到收敛。

    Alternation creeps along valleys, so while the sweeps keep one heading we overshoot it more and
    more (Nesterov's momentum). Moves that shrink are converging. One that does not is checked
    against the objective, and cut back if it made things worse.
    """

    def blocks(x: Sequence[float]) -> Matrix:
        numbers = iter(x)
        return [list(islice(numbers, len(block))) for block in start]

    def swept(x: Sequence[float]) -> Sequence[float]:
        return packed(chain.from_iterable(sweep(blocks(x))))

    x: Sequence[float] = packed(chain.from_iterable(start))
    height: float | None = None  # the objective at x, if it has been needed
    last_target = target = swept(x)
    streak = 0
    for _ in range(MAX_SWEEPS):
        move, heading = packed(map(sub, target, x)), packed(map(sub, target, last_target))
        size = math.hypot(*move)
        if size <= tol * math.sqrt(len(x)):
            return Descent(blocks(target), True)
        streak = streak + 1 if momentum and dot(move, heading) > 0 else 0
        leap = packed(shifted(target, heading, streak / (streak + 2)))
        last_target, target = target, swept(leap)
        if math.dist(target, leap) < 0.95 * size:
            x, height = leap, None
            continue
        if height is None:
            height = objective(blocks(x))
        ceiling = height + 1e-12 * (1 + abs(height))  # rounding error is not a rise
        for attempt in chain([leap], (shifted(x, move, 0.5**n) for n in range(15))):
            height = objective(blocks(attempt))
            if height <= ceiling:
                break
        else:
            break
        x = attempt
        if x is not leap:
            target, streak = swept(x), 0
    return Descent(blocks(x), False)


def settle(
    sweep: Callable[[Factors], Factors], objective: Callable[[Factors], float], start: Factors, tol: float
) -> Factors:
    """`descend`, for a factor model. 把因子模型迭代到收敛。"""
    users, items = start.shape

    def as_lists(model: Factors) -> Matrix:
        return [[model.mu], model.a, model.z, *columns(model.U), *columns(model.V)]

    def as_model(lists: Matrix) -> Factors:
        (mu,), a, z, *vectors = lists
        return Factors(a, z, as_rows(vectors[: start.k], users), as_rows(vectors[start.k :], items), mu)

    fit = descend(
        lambda x: as_lists(sweep(as_model(x))), lambda x: objective(as_model(x)), as_lists(start), tol
    )
    return as_model(fit.blocks)._replace(converged=fit.converged)


class Likelihood(NamedTuple):
    """A log-likelihood at some scores, with its slopes and its curvature. 对数似然及其一、二阶导数。"""

    loglik: float
    gradient: Vector
    curvature: Curvature


def curvature_of(pairs: ByPair, items: int) -> Curvature:
    """The Hessian of scores, from how much is known of each pair's gap. 分数的海森矩阵。"""
    diagonal = [0.0] * items
    for (j, k), weight in pairs.items():
        diagonal[j] += weight
        diagonal[k] += weight

    def times(x: Vector) -> Vector:
        product = [0.0] * items
        for (j, k), weight in pairs.items():
            pull = weight * (x[j] - x[k])
            product[j] += pull
            product[k] -= pull
        return product

    return Curvature(times, diagonal)


def best_scores(measure: Callable[[Vector], Likelihood], items: int, l2: Vector, tol: float) -> Descent:
    """Maximise a likelihood of the gaps between scores, by Newton's method. 用牛顿法求似然最大的分数。

    `l2` has a penalty for each item's score, and then for any other parameter that `measure` takes.
    """

    def levelled(x: Vector) -> Vector:
        return centred(x[:items]) + x[items:]

    def sweep(blocks: Matrix) -> Matrix:
        (x,) = blocks
        _, gradient, curvature = measure(x)
        step = curvature.penalised(l2).solve(levelled(shifted(gradient, map(mul, l2, x), -1)), 0.01)
        return [levelled(shifted(x, step, 3 / max(3, *map(abs, step))))]  # no score moves by over 3

    def objective(blocks: Matrix) -> float:
        (x,) = blocks
        return dot(l2, map(mul, x, x)) / 2 - measure(x).loglik

    return descend(sweep, objective, [[0.0] * len(l2)], tol, momentum=False)


def score_errors(pairs: ByPair, items: int, l2: float) -> Vector:
    """The standard errors of scores that sum to zero. 和为 0 的各分数的标准误。"""
    totals = [total + l2 for total in curvature_of(pairs, items).diagonal]
    if items > EXACT_ERRORS_UP_TO:  # each as if the rest were known
        return [total**-0.5 if total else math.inf for total in totals]
    H = [[1.0] * items for _ in range(items)]  # adding 1 everywhere pins the scores' sum at zero
    for j, total in enumerate(totals):
        H[j][j] += total
    for (j, k), weight in pairs.items():
        H[j][k] -= weight
        H[k][j] -= weight
    L = cholesky(H)
    return [math.hypot(*forward(L, centred(unit))) for unit in identity(items)]


# -------------------------------------------------------------- Checking a fit's arguments 检查参数


def shape_of(rows: Sequence[Sequence[float]], layout: str) -> Shape:
    """How many users and items the rows need, if they follow the layout. 检查各行，数出用户和选项。"""
    if len(rows) == 0:
        raise ValueError(f"There is nothing to fit: give a list of {layout}.")
    if {len(row) for row in rows} != {layout.count(",") + 1}:
        raise ValueError(f"Each row must be {layout}.")
    users, *items, ys = ({row[n] for row in rows} for n in range(len(rows[0])))
    for number in users.union(*items):
        if not hasattr(number, "__index__") or number < 0:
            raise ValueError(f"Users and items are numbered 0, 1, 2, …, but one is {number!r}.")
    for y in ys:
        if not hasattr(y, "__float__") or not 0 <= y <= 1:
            raise ValueError(f"Each y must be from 0 to 1, but one is {y!r}.")
    if len(items) == 2 and any(row[1] == row[2] for row in rows):
        raise ValueError("An item is compared with itself.")
    return int(max(users)) + 1, int(max(map(max, items))) + 1


def starting_point(
    rows: Sequence[Sequence[float]], layout: str, k: int, penalty: Penalty, seed: int, start: Factors | None
) -> Factors:
    """Check a fit's arguments, and give it a model with K = k to start from. 检查参数，给出起点。"""
    users, items = shape_of(rows, layout)
    if not isinstance(k, int) or k < 0:
        raise ValueError("k is the number of dimensions: a whole number, 0 or more.")
    if not all(isinstance(l2, (int, float)) and 0 <= l2 < math.inf for l2 in penalty):
        raise ValueError("l2 must be a finite number, 0 or more.")
    if start is None:
        return random_start(Random(seed), (users, items), k)
    if not isinstance(start, Factors) or len(start.a) < users or len(start.z) < items:
        raise ValueError(f"start must be a model with at least {users} users and {items} items.")
    if start.k > k:
        return strongest(start, k)
    extra = random_start(Random(seed), start.shape, k - start.k)
    U = [old + new for old, new in zip(start.U, extra.U)]
    V = [old + new for old, new in zip(start.V, extra.V)]
    return start._replace(U=U, V=V)
