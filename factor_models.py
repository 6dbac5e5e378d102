"""The lecture's shared models: logistic regression, matrix factorization and Bradley-Terry (BT).

    i      a user            a_i   appetite      U_i   taste, K numbers      y    1 accepted, 0 rejected
    j, k   items             z_j   appeal        V_j   style, K numbers      σ    the sigmoid

A logit is the number inside σ. A penalty `l2` adds (l2/2)·w² to the summed log loss for each
parameter w, which pulls it towards 0.

To find §3.2, read Factors, newton_step, regress_each and fit_mf, in that order.
"""

from __future__ import annotations

import math
import random
from array import array
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import add, sub
from typing import Callable, NamedTuple

from factor_extras.methods.numerics import (
    Matrix,
    Measure,
    Scores,
    Vector,
    best_scores,
    capped,
    centred,
    columns,
    curvature_of,
    descend,
    information,
    mean,
    nearest_rotation,
    orthogonalise,
    packed,
    packed_columns,
    score_errors,
    shortest_scaling,
    shortest_trade,
    solve,
    transform,
)
from factor_extras.methods.numerics import dot as dot

Cell = tuple[int, int, float]  # user i, item j, and y = 1 if i accepted j
Duel = tuple[int, int, int, float]  # user i, items j and k, and y = 1 if i preferred j, ½ for a tie
Shape = tuple[int, int]  # the numbers of users and of items

# ------------------------------------------------------------------------------------- The model


def sigmoid(x: float) -> float:
    """σ(x) = 1 / (1 + e^−x), in a form that cannot overflow."""
    if x >= 0:
        return 1 / (1 + math.exp(-x))
    odds = math.exp(x)
    return odds / (1 + odds)


class Factors(NamedTuple):
    """A factor model, true or fitted (§3.1). With K = 0 it is the Rasch model."""

    a: Vector  # each user's appetite
    z: Vector  # each item's appeal
    U: Matrix  # each user's taste
    V: Matrix  # each item's style
    mu: float = 0.0  # μ, a bias that everyone shares. Community Notes has one (§7.1)
    converged: bool = True  # False if a fit stopped before it had settled

    @property
    def shape(self) -> Shape:
        return len(self.a), len(self.z)

    @property
    def k(self) -> int:
        return len(self.V[0])

    def logit(self, i: int, j: int) -> float:
        """The log-odds that user i accepts item j."""
        return self.mu + self.a[i] + self.z[j] + dot(self.U[i], self.V[j])

    def margin(self, i: int, j: int, k: int) -> float:
        """The log-odds that user i prefers j to k (§6.1). Appetite cancels; taste does not."""
        return self.logit(i, j) - self.logit(i, k)

    def logits(self, cells: Iterable[Cell]) -> Vector:
        """The log-odds of each cell."""
        return [self.logit(i, j) for i, j, _ in cells]

    def scores(self, i: int) -> Vector:
        """User i's log-odds for every item."""
        return [self.logit(i, j) for j in range(len(self.z))]


# ----------------------------------------------------------------------------- Measuring a model


def log_loss(logit: float, y: float) -> float:
    """−y·log σ(logit) − (1 − y)·log σ(−logit), in a form that cannot overflow."""
    if logit > 0:
        return math.log1p(math.exp(-logit)) + (1 - y) * logit
    return math.log1p(math.exp(logit)) - y * logit


def log_loss_derivatives(logits: Sequence[float], ys: Sequence[float]) -> tuple[Vector, Vector]:
    """Each row's residual y − p, which is minus the loss's slope, and its curvature p(1 − p)."""
    ps = [0.5 + 0.5 * math.tanh(0.5 * logit) for logit in logits]  # σ(logit), in a quicker form
    return list(map(sub, ys, ps)), [p * (1.0 - p) for p in ps]


class Loss(NamedTuple):
    """What a fit minimises on each row. It is the log loss everywhere but in one demo of script 06."""

    value: Callable[[float, float], float]
    derivatives: Callable[[Sequence[float], Sequence[float]], tuple[Vector, Vector]]


LOG_LOSS = Loss(log_loss, log_loss_derivatives)


def cell_losses(model: Factors, cells: Iterable[Cell]) -> Vector:
    """The model's log loss on each response."""
    return [log_loss(model.logit(i, j), y) for i, j, y in cells]


def duel_losses(model: Factors, duels: Iterable[Duel]) -> Vector:
    """The model's log loss on each comparison."""
    return [log_loss(model.margin(i, j, k), y) for i, j, k, y in duels]


def count_below(ordered: Sequence[float], x: float) -> float:
    """How many of the sorted values lie below x, an equal one counting ½."""
    return (bisect_left(ordered, x) + bisect_right(ordered, x)) / 2


def auc(scores: Iterable[float], labels: Iterable[float]) -> float:
    """The chance that a random 1 outscores a random 0, ties counting ½. NaN without both."""
    rows = list(zip(scores, labels))
    zeros = sorted(score for score, y in rows if not y)
    ones = [score for score, y in rows if y]
    if not zeros:
        return math.nan
    return mean(count_below(zeros, score) for score in ones) / len(zeros)


def concordance(scores: Sequence[float], truth: Sequence[float]) -> float:
    """The share of all pairs that the scores put in the true order, which has no ties. A tie counts ½."""
    truly_worse: Vector = []  # the scores of the items met so far, kept sorted
    right = 0.0
    for _, score in sorted(zip(truth, scores)):
        right += count_below(truly_worse, score)
        insort(truly_worse, score)
    return right / math.comb(len(truth), 2)


# --------------------------------------------------------------------------- Logistic regression


def newton_step(
    w: Sequence[float],
    features: Sequence[Sequence[float]],
    offsets: Sequence[float],
    ys: Sequence[float],
    l2: Sequence[float],
    loss: Loss = LOG_LOSS,
    reach: float = 1.0,
) -> Vector:
    """Better weights for the regression logit = offset + w·features, by one step of Newton's method.

    Each weight has its own l2 and its own list in `features`, with an entry for each row. The step
    goes to the bottom of the parabola that has the loss's slope and curvature at w. That parabola
    holds only nearby, so the step is no longer than `reach`.
    """
    logits = offsets
    for weight, feature in zip(w, features):
        logits = [logit + weight * x for logit, x in zip(logits, feature)]
    residuals, curvatures = loss.derivatives(logits, ys)
    downhill = [dot(residuals, feature) - pull * weight for weight, feature, pull in zip(w, features, l2)]
    hessian = information(features, curvatures, l2)  # Σ p(1 − p)·x·xᵀ, plus l2 on the diagonal
    step = capped(solve(hessian, downhill), reach)  # hessian⁻¹·downhill
    return list(map(add, w, step))


def logreg_newton(
    rows: Iterable[tuple[Sequence[float], float, float]],
    w0: Sequence[float],
    l2: float = 0.0,
    steps: int = 100,
) -> Vector:
    """The w that minimises Σ log_loss(offset + w·features, y) + (l2/2)‖w‖².

    Each row is (features, offset, y). It takes at most `steps` Newton steps from w0.
    """
    data = list(rows)
    features = [[x[n] for x, _, _ in data] for n in range(len(w0))]
    offsets, ys = [offset for _, offset, _ in data], [y for _, _, y in data]

    def objective(w: Vector) -> float:
        return sum(log_loss(offset + dot(w, x), y) for x, offset, y in data) + l2 / 2 * dot(w, w)

    def never_flat(logits: Sequence[float], ys: Sequence[float]) -> tuple[Vector, Vector]:
        """Far from the answer p(1 − p) rounds to 0, and a flat parabola has no bottom."""
        residuals, curvatures = log_loss_derivatives(logits, ys)
        return residuals, [curvature + 1e-10 for curvature in curvatures]

    w = list(w0)
    height = objective(w)
    for _ in range(steps):
        reach = 10 + math.hypot(*w)
        target = newton_step(w, features, offsets, ys, [l2] * len(w), Loss(log_loss, never_flat), reach)
        if math.dist(target, w) < 1e-7:
            return target
        while (new_height := objective(target)) > height * (1 + 1e-12):  # too far: go half as far
            target = [(old + new) / 2 for old, new in zip(w, target)]
        w, height = target, new_height
    return w


# -------------------------------------------------------------------- Matrix factorization (§3.2)

TOL = 2e-4  # a fit ends when its parameters move less than this; the probabilities are then good to 0.001
PINNED = 1e100  # a penalty so strong that it holds its part of the model at 0


class Penalty(NamedTuple):
    """An l2 for each part of a factor model."""

    a: float
    z: float
    U: float
    V: float
    mu: float = PINNED

    def of(self, model: Factors) -> float:
        """What this penalty adds to the model's loss."""
        biases = self.mu * model.mu**2 + self.a * dot(model.a, model.a) + self.z * dot(model.z, model.z)
        tastes = self.U * sum(dot(U_i, U_i) for U_i in model.U)
        styles = self.V * sum(dot(V_j, V_j) for V_j in model.V)
        return (biases + tastes + styles) / 2


class Answered(NamedTuple):
    """For a user: the items answered, and each y. For an item: the users who answered it, and each y."""

    others: list[int]
    ys: Vector


class Side(NamedTuple):
    """The parameters of all the users (a and U), or of all the items (z and V)."""

    biases: Vector
    vectors: Matrix


def regress_each(
    side: Side, other: Side, responses: list[Answered], mu: float, l2: Vector, loss: Loss
) -> Side:
    """With the other side held fixed, each member of this side is a small logistic regression.

    For user i, the weights are (a_i, U_i), and each item j that i answered is a row with the offset
    μ + z_j and the features (1, V_j). For an item, exchange the sides. Each gets one Newton step.
    """
    row_of = [(mu + bias, 1.0, *vector) for bias, vector in zip(other.biases, other.vectors)]
    better = Side([], [])
    for bias, vector, (others, ys) in zip(side.biases, side.vectors, responses):
        if others:
            offsets, *features = zip(*[row_of[n] for n in others])  # rows into columns
            w = newton_step([bias, *vector], features, offsets, ys, l2, loss)
        else:
            w = [0.0] * len(l2)  # with no responses, only the penalty has a say
        better.biases.append(w[0])
        better.vectors.append(w[1:])
    return better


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
    """Fit logit = a_i + z_j + U_i·V_j with K = k, by alternating small logistic regressions (§3.2).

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
    """What fit_mf minimises: the loss on every cell, plus the penalty."""
    return sum(loss.value(model.logit(i, j), y) for i, j, y in cells) + penalty.of(model)


def random_start(rng: random.Random, shape: Shape, k: int, sd: float = 0.3) -> Factors:
    """V at random and the rest at 0. Were V also 0, neither U nor V would ever move (§3.2)."""
    users, items = shape
    U = [[0.0] * k for _ in range(users)]
    V = [[rng.gauss(0, sd) for _ in range(k)] for _ in range(items)]
    return Factors([0.0] * users, [0.0] * items, U, V)


# ------------------------------------------------------------------------------ Bradley-Terry (§6)

Wins = Mapping[tuple[int, int], float]  # wins[j, k] counts j's wins over k


def tally(duels: Iterable[Duel]) -> dict[tuple[int, int], float]:
    """How often each item beat each other one: all that a global BT needs. A tie is half a win each."""
    wins: dict[tuple[int, int], float] = defaultdict(float)
    for _, j, k, y in duels:
        if y > 0:
            wins[j, k] += y
        if y < 1:
            wins[k, j] += 1 - y
    return dict(wins)


def pair_curvatures(wins: Wins, z: Vector) -> dict[tuple[int, int], float]:
    """How much the duels of each pair tell about its gap: p(1 − p) for each."""
    return {(j, k): count * sigmoid(z[j] - z[k]) * sigmoid(z[k] - z[j]) for (j, k), count in wins.items()}


def measure_wins(wins: Wins, z: Vector) -> Measure:
    """The log-likelihood of P(j beats k) = σ(z_j − z_k), with its slopes and its curvature."""
    loglik, gradient = 0.0, [0.0] * len(z)
    for (j, k), count in wins.items():
        upset = sigmoid(z[k] - z[j])  # the chance that it would have gone the other way
        loglik -= count * log_loss(z[j] - z[k], 1)
        gradient[j] += count * upset
        gradient[k] -= count * upset
    return Measure(loglik, gradient, curvature_of(pair_curvatures(wins, z), len(z)))


def fit_bradley_terry(wins: Wins, items: int, l2: float = 0, most: int = 500) -> Scores:
    """One score an item, with standard errors. Past `most` items, the errors are approximate."""
    (z,), _, converged = best_scores(partial(measure_wins, wins), items, l2)
    se = score_errors(pair_curvatures(wins, z), items, l2, most) if converged else [math.nan] * items
    return Scores(z, se, measure_wins(wins, z).loglik)


def fit_global_bt(duels: Iterable[Duel], shape: Shape, l2: float, tol: float = 1e-5) -> Factors:
    """The same scores without the errors, as a factor model with K = 0: one BT for everyone."""
    users, items = shape
    (z,), _, converged = best_scores(partial(measure_wins, tally(duels)), items, l2, tol)
    return Factors([0.0] * users, z, [[]] * users, [[]] * items, converged=converged)


def regress_tastes(model: Factors, by_user: list[list[Duel]], habits: Vector, penalty: Penalty) -> Factors:
    """With the items held fixed, each user is a small logistic regression.

    The weights are U_i, and each duel is a row with the offset z_j − z_k and the features V_j − V_k.
    """
    z, styles, U = packed(model.z), packed_columns(model.V), []
    for U_i, habit, duels in zip(model.U, habits, by_user):
        offsets = [habit + z[j] - z[k] for _, j, k, _ in duels]
        features = [[style[j] - style[k] for _, j, k, _ in duels] for style in styles]
        ys = [y for _, _, _, y in duels]
        U.append(newton_step(U_i, features, offsets, ys, [penalty.U] * model.k))
    return model._replace(U=U)


class Bouts:
    """One item's duels, as it saw them. An array is a list that takes less memory."""

    def __init__(self) -> None:
        self.users, self.opponents = array("i"), array("i")
        self.ys, self.head_starts = array("d"), array("d")

    def add(self, i: int, opponent: int, y: float, head_start: float) -> None:
        self.users.append(i)
        self.opponents.append(opponent)
        self.ys.append(y)
        self.head_starts.append(head_start)  # a known addition to its logit, which is 0 in the lecture


def regress_styles(model: Factors, by_item: list[Bouts], penalty: Penalty) -> Factors:
    """With the users and its opponents held fixed, each item is a small logistic regression.

    The weights are (z_j, V_j), and each of j's duels is a row with the features (1, U_i). The offset
    is −(z_k + U_i·V_k), for the opponent k. The items take turns, so each meets the latest scores.
    """
    z, tastes, styles = packed(model.z), packed_columns(model.U), packed_columns(model.V)
    l2 = [penalty.z] + [penalty.V] * model.k
    for j, bouts in enumerate(by_item):
        features = [[taste[i] for i in bouts.users] for taste in tastes]
        offsets = [head_start - z[k] for head_start, k in zip(bouts.head_starts, bouts.opponents)]
        for feature, style in zip(features, styles):  # U_i·V_k, one dimension at a time
            offsets = [offset - u * style[k] for offset, u, k in zip(offsets, feature, bouts.opponents)]
        w = [0.0] * len(l2)  # with no duels, only the penalty has a say
        if offsets:
            old = [z[j], *(style[j] for style in styles)]
            w = newton_step(old, [[1.0] * len(offsets), *features], offsets, bouts.ys, l2)
        for part, weight in zip([z, *styles], w):
            part[j] = weight
    return model._replace(z=list(z), V=as_rows(styles, len(z)))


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
    """Fit §6.1's personalized BT, which is Factors.margin, with K = k. It alternates as fit_mf does.

    `l2` is the penalty on U and V. That on z is 1, so the stronger l2, the closer this is to one BT.
    Real annotators often favour the item that is shown first; `habits` says by how much, for each.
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
        losses = (log_loss(habit[i] + model.margin(i, one, other), y) for i, one, other, y in duels)
        return sum(losses) + penalty.of(model)

    return settle(sweep, objective, first, tol)


# ----------------------------------------------------------------------------- Identification (§5)


def procrustes(X: Matrix, Y: Matrix) -> Matrix:
    """The rotation or reflection R that brings the rows of X·R closest to those of Y (§5.2).

    Multiplying out ‖X·R − Y‖² shows that R is the rotation or reflection nearest to the matrix XᵀY.
    """
    return nearest_rotation(transform(columns(X), Y))


def strongest(model: Factors, k: int) -> Factors:
    """The model cut to its k most important dimensions: a good start for a smaller K.

    First rotate it, which changes no prediction (§5.1), so that the items spread most along the
    first axis, next most along the second, and so on. Those axes are the eigenvectors of VᵀV.
    """
    _, directions = orthogonalise(transform(columns(model.V), model.V))
    axes = columns(directions[:k])
    return model._replace(U=transform(model.U, axes), V=transform(model.V, axes))


def balanced(model: Factors, l2: Penalty) -> Factors:
    """The same predictions, written with a smaller penalty.

    Each change below moves no logit (§2.2, §5.1, §7.2), so the data do not push for it, and Newton
    steps would crawl that way. But the best size of each has a formula, so we go there at once:
    shortest_trade(x, dx, l2, y, dy, l2) gives x + c·dx and y − c·dy, for the c with the least penalty.
    """
    users, items = model.shape
    a, z, mu = model.a, model.z, [model.mu]
    U, V = columns(model.U), columns(model.V)  # U[n] is everyone's dimension n
    for n in range(model.k):
        z, U[n] = shortest_trade(z, V[n], l2.z, U[n], [1.0] * users, l2.U)  # z + c·V, U − c
        a, V[n] = shortest_trade(a, U[n], l2.a, V[n], [1.0] * items, l2.V)  # a + c·U, V − c
        U[n], V[n] = shortest_scaling(U[n], l2.U, V[n], l2.V)  # s·U, V/s
        for m in range(n):
            U[n], V[m] = shortest_trade(U[n], U[m], l2.U, V[m], V[n], l2.V)  # U_n + c·U_m, V_m − c·V_n
    a, z = shortest_trade(a, [1.0] * users, l2.a, z, [1.0] * items, l2.z)  # a + c, z − c
    mu, z = shortest_trade(mu, [1.0], l2.mu, z, [1.0] * items, l2.z)  # μ + c, z − c
    mu, a = shortest_trade(mu, [1.0], l2.mu, a, [1.0] * users, l2.a)  # μ + c, a − c
    return Factors(a, z, as_rows(U, users), as_rows(V, items), mu[0])


# ------------------------------------------------------------------------- Bookkeeping of the fits


def as_rows(by_dimension: Iterable[Sequence[float]], count: int) -> Matrix:
    """A vector for each of `count` users or items. With K = 0, each is empty."""
    return columns(by_dimension) or [[] for _ in range(count)]


def settle(
    sweep: Callable[[Factors], Factors], objective: Callable[[Factors], float], start: Factors, tol: float
) -> Factors:
    """Repeat the sweep until nothing moves. `descend` does that, on plain lists of numbers."""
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


def shape_of(rows: Sequence[Sequence[float]], layout: str) -> Shape:
    """How many users and items the cells or duels need. Rows that do not follow the layout are an error."""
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
    """Check a fit's arguments, and give it a model with K = k to start from."""
    users, items = shape_of(rows, layout)
    if not isinstance(k, int) or k < 0:
        raise ValueError("k is the number of dimensions: a whole number, 0 or more.")
    if not all(isinstance(l2, (int, float)) and 0 <= l2 < math.inf for l2 in penalty):
        raise ValueError("l2 must be a finite number, 0 or more.")
    if start is None:
        return random_start(random.Random(seed), (users, items), k)
    if not isinstance(start, Factors) or len(start.a) < users or len(start.z) < items:
        raise ValueError(f"start must be a model with at least {users} users and {items} items.")
    if start.k > k:
        return strongest(start, k)
    extra = random_start(random.Random(seed), start.shape, k - start.k)
    U = [old + new for old, new in zip(start.U, extra.U)]
    V = [old + new for old, new in zip(start.V, extra.V)]
    return start._replace(U=U, V=V)
