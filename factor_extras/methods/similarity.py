"""Tversky's contrast model, its fit, and the plain measures of similarity that it is compared with.

    S(a, b) = θ·f(A∩B) − α·f(A−B) − β·f(B−A)

    A, B   the two items' sets of features        θ      the reward for what they share
    f      the sum of those features' weights w   α, β   the cost of what only a has, only b has

To find the article's method, read Contrast, evidence and fit_contrast.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import mul, sub
from typing import Callable, NamedTuple

from factor_extras.methods.numerics import (
    Matrix,
    Vector,
    centred,
    cholesky,
    columns,
    descend,
    dot,
    information,
    inverse,
    mean,
    scaled,
    shifted,
    solve,
)
from factor_models import log_loss, log_loss_derivatives, logreg_newton

Item = frozenset[int]  # an item is its set of features
Similarity = Callable[[Item, Item], float]

# ------------------------------------------------------------------------------------- The model


class Contrast(NamedTuple):
    """Tversky's contrast model."""

    theta: float
    alpha: float
    beta: float
    w: Vector
    b0: float = 0.0  # P(a is like b) = σ(b₀ + S(a, b)). It cancels out of a forced choice
    converged: bool = True

    def f(self, features: Iterable[int]) -> float:
        return sum(self.w[n] for n in features)

    def S(self, A: Item, B: Item) -> float:
        return self.theta * self.f(A & B) - self.alpha * self.f(A - B) - self.beta * self.f(B - A)

    def ratio(self, A: Item, B: Item) -> float:
        """The ratio model, which runs from 0 to 1."""
        shared = self.f(A & B)
        if shared == 0:
            return 0.0
        return shared / (shared + self.alpha * self.f(A - B) + self.beta * self.f(B - A))


class Judgment(NamedTuple):
    """Is a like b? Or, with three items, a forced choice: is the target more like the first or the second?"""

    items: tuple[Item, ...]
    y: float  # the share who said yes, or chose the first
    n: float = 1.0  # out of how many

    @property
    def directed(self) -> bool:
        return len(self.items) == 2


def evidence(S: Similarity, items: Sequence[Item]) -> float:
    """S(a, b) for a directed judgment, and S(T, A) − S(T, B) for a forced choice."""
    if len(items) == 2:
        return S(*items)
    T, A, B = items
    return S(T, A) - S(T, B)


def logits_of(model: Contrast, rows: Sequence[Judgment]) -> Vector:
    return [model.b0 + evidence(model.S, items) for items, _, _ in rows]


# ---------------------------------------------------------------------------------------- The fit

MU = 100  # the barrier's μ. The log loss is a sum, so the barrier is faint beside it


class Role(NamedTuple):
    """How often one feature counts in each of the three parts of one judgment's logit."""

    shared: float
    only_a: float
    only_b: float

    def effect(self, model: Contrast) -> float:
        """What the logit gains for each unit of the feature's weight."""
        return model.theta * self.shared - model.alpha * self.only_a - model.beta * self.only_b


def parts_of(items: Sequence[Item]) -> list[tuple[Role, Item]]:
    """The features that move one judgment's logit, by their roles."""
    if len(items) == 2:
        A, B = items
        return [(Role(1, 0, 0), A & B), (Role(0, 1, 0), A - B), (Role(0, 0, 1), B - A)]
    # In S(T, A) − S(T, B), what both A and B have, or both lack, cancels. A feature of T that A has
    # and B lacks is shared in the first term and missing in the second: θ and α always come together.
    T, A, B = items
    return [
        (Role(shared=1, only_a=-1, only_b=0), T & (A - B)),
        (Role(shared=-1, only_a=1, only_b=0), T & (B - A)),
        (Role(shared=0, only_a=0, only_b=1), (A - B) - T),
        (Role(shared=0, only_a=0, only_b=-1), (B - A) - T),
    ]


class Design:
    """The judgments, filed so that roles[feature][role] lists the rows where it plays that role."""

    def __init__(self, rows: Sequence[Judgment], features: int) -> None:
        self.directed = rows[0].directed
        self.ys = [row.y for row in rows]
        self.counts = [row.n for row in rows]
        self.roles: list[dict[Role, list[int]]] = [defaultdict(list) for _ in range(features)]
        for n, row in enumerate(rows):
            for role, part in parts_of(row.items):
                for feature in part:
                    self.roles[feature][role].append(n)

    def features(self, w: Vector) -> Matrix:
        """What θ, α, β and b₀ multiply in each row: f(shared), −f(only a), −f(only b), and 1."""
        sums = [[0.0] * len(self.ys) for _ in Role._fields]
        for weight, roles in zip(w, self.roles):
            for role, rows in roles.items():
                for part, times in zip(sums, role):
                    if times:
                        for n in rows:
                            part[n] += times * weight
        shared, only_a, only_b = sums
        return [shared, scaled(only_a, -1), scaled(only_b, -1), [float(self.directed)] * len(self.ys)]

    def loss(self, model: Contrast) -> float:
        """The log loss, each row counting as often as it was asked."""
        logits = combine(self.features(model.w), coefficients(model))
        return dot(self.counts, map(log_loss, logits, self.ys))

    def derivatives(self, logits: Vector) -> tuple[Vector, Vector]:
        """Each row's residual and curvature, counted likewise."""
        residuals, curvatures = log_loss_derivatives(logits, self.ys)
        return list(map(mul, self.counts, residuals)), list(map(mul, self.counts, curvatures))


def coefficients(model: Contrast) -> Vector:
    return [model.theta, model.alpha, model.beta, model.b0]


def combine(features: Matrix, weights: Vector) -> Vector:
    """weights·features, for each row."""
    return [dot(weights, row) for row in zip(*features)]


def barrier_step(features: Matrix, residuals: Vector, curvatures: Vector, x: Vector) -> Vector:
    """Newton's step in x = (θ, α, β, b₀) for the loss and the barrier, kept short of 0."""
    downhill = [dot(residuals, feature) for feature in features]
    hessian = information(features, curvatures, [1e-9] * 4)
    for n in range(3):
        push = 1 / (MU * x[n])  # the barrier's slope
        hessian[n][n] += max(push, -downhill[n]) / x[n]  # where the data push towards 0, brake in time
        downhill[n] += push
    step = solve(hessian, downhill)
    nearness_to_zero = max(-step[n] / (0.9 * x[n]) for n in range(3))
    return scaled(step, 1 / max(1, *map(abs, step), nearness_to_zero))


def weight_steps(design: Design, model: Contrast, residuals: Vector, curvatures: Vector) -> Vector:
    """The weights after one Newton step each, in turn. None may fall below 0."""
    w, residuals = list(model.w), list(residuals)
    for feature, roles in enumerate(design.roles):
        if not roles:  # no judgment depends on it
            continue
        effects = [(role.effect(model), rows) for role, rows in roles.items()]
        downhill = sum(effect * sum([residuals[n] for n in rows]) for effect, rows in effects)
        downhill += 3 / (MU * len(w))  # at mean 1, a heavier weight means a larger θ, α and β in the barrier
        curvature = sum(effect**2 * sum([curvatures[n] for n in rows]) for effect, rows in effects)
        step = max(-w[feature], -1.0, min(1.0, downhill / (curvature + 1e-12)))
        w[feature] += step
        for effect, rows in effects:  # the next feature meets only what this one has left unexplained
            for n in rows:
                residuals[n] -= curvatures[n] * effect * step
    return w


def at_mean_one(model: Contrast) -> Contrast:
    """The same predictions, with weights of mean 1.

    Doubling θ, α and β and halving w changes no S, and the barrier would run away along that scale.
    """
    w = [max(0.0, weight) + 1e-12 for weight in model.w]
    s = mean(w)
    return Contrast(model.theta * s, model.alpha * s, model.beta * s, scaled(w, 1 / s), model.b0)


def fit_contrast(design: Design, equal_weights: bool = False) -> Contrast:
    """Minimise the article's  log loss − (log θ + log α + log β)/μ,  whose barrier keeps all three above 0.

    With w fixed, that is a logistic regression in θ, α and β; with those fixed, it is one in w. So
    alternate, as fit_mf does.
    """

    def objective(model: Contrast) -> float:
        return (
            design.loss(model) - (math.log(model.theta) + math.log(model.alpha) + math.log(model.beta)) / MU
        )

    def sweep(model: Contrast) -> Contrast:
        features, x = design.features(model.w), coefficients(model)
        residuals, curvatures = design.derivatives(combine(features, x))
        step = barrier_step(features, residuals, curvatures, x)
        theta, alpha, beta, b0 = shifted(x, step)
        model = Contrast(theta, alpha, beta, model.w, b0)
        if equal_weights:
            return model
        left = list(map(sub, residuals, map(mul, curvatures, combine(features, step))))
        return at_mean_one(model._replace(w=weight_steps(design, model, left, curvatures)))

    def as_lists(model: Contrast) -> Matrix:  # as logs, so that no extrapolation can cross 0
        return [[math.log(x) for x in (model.theta, model.alpha, model.beta)], [model.b0], model.w]

    def as_model(lists: Matrix) -> Contrast:
        logs, (b0,), w = lists
        theta, alpha, beta = (math.exp(max(-30, min(30, x))) for x in logs)
        return at_mean_one(Contrast(theta, alpha, beta, w, b0))

    start = [[-1.0] * 3, [0.0], [1.0] * len(design.roles)]
    fit = descend(lambda x: as_lists(sweep(as_model(x))), lambda x: objective(as_model(x)), start, 1e-5)
    return as_model(fit.blocks)._replace(converged=fit.converged)


# ------------------------------------------------------------------------------------ Its errors


def reported_features(design: Design, model: Contrast) -> Matrix:
    """What θ, α, β and b₀ multiply; or, in forced choices, what θ + α and β do."""
    features = design.features(model.w)
    shared, _, only_b, _ = features
    return features if design.directed else [shared, only_b]


def told_apart(design: Design, model: Contrast) -> bool:
    """False if one of those features is a mix of the others, so that their parameters blur together."""
    features = reported_features(design, model)
    return all(math.isfinite(row[-1]) for row in cholesky(information(features, design.counts, [0.0] * 4)))


def row_gradients(design: Design, model: Contrast, equal_weights: bool) -> Matrix:
    """For each row, how its logit moves with each free number: the weights, and then those reported.

    The weights keep their mean, so each is raised at the cost of the last.
    """
    slopes = [] if equal_weights else [[0.0] * len(design.ys) for _ in model.w]
    for slope, roles in zip(slopes, design.roles):
        for role, rows in roles.items():
            effect = role.effect(model)
            for n in rows:
                slope[n] += effect
    trades = [shifted(slope, slopes[-1], -1) for slope in slopes[:-1]]
    return columns(trades + reported_features(design, model))


class Jackknife(NamedTuple):
    """How far the reported parameters move when one item's judgments are left out, or one row's.

    An item that everyone finds like everything moves all of its judgments together, so the items are
    the units. Each row is left out with each of its items, and that double count is taken off again.
    """

    by_item: Matrix
    by_row: Matrix
    items_a_row: int

    def se(self, c: Vector) -> float:
        """The standard error of c·parameters."""
        moves = centred([dot(c, move) for move in self.by_item])
        items = dot(moves, moves) * (len(moves) - 1) / len(moves)
        rows = sum(dot(c, move) ** 2 for move in self.by_row)
        return math.sqrt(max(rows, items - (self.items_a_row - 1) * rows))


def jackknife(
    design: Design, model: Contrast, shown: Sequence[Sequence[int]], equal_weights: bool
) -> Jackknife | None:
    """Each refit is one Newton step.

    `shown` has each row's items. None if the weights leave no room for an error.
    """
    xs = row_gradients(design, model, equal_weights)
    residuals, curvatures = design.derivatives(combine(design.features(model.w), coefficients(model)))
    size, reported = len(xs[0]), 4 if design.directed else 2
    H = information(columns(xs), curvatures, [0.0] * size)
    if any(math.isinf(row[-1]) for row in cholesky(H)[-reported:]):
        return None
    rows_of = defaultdict(list)
    for n, items in enumerate(shown):
        for item in set(items):
            rows_of[item].append(n)
    by_item = []
    for rows in rows_of.values():
        features = columns(xs[n] for n in rows)
        lost = information(features, [curvatures[n] for n in rows], [-1e-6] * size)
        pull = [dot(feature, [residuals[n] for n in rows]) for feature in features]
        by_item.append(solve([shifted(whole, part, -1) for whole, part in zip(H, lost)], pull)[-reported:])
    responses = inverse(H)[-reported:]
    by_row = [[residual * dot(response, x) for response in responses] for residual, x in zip(residuals, xs)]
    return Jackknife(by_item, by_row, len(shown[0]))


def compare_orders(rows: Sequence[Judgment], shown: Sequence[Sequence[int]]) -> tuple[float, int]:
    """Bowker's test, which needs no model: do (a, b) and (b, a) get the same answers? Its χ² and df."""
    yes: dict[tuple[int, int], float] = defaultdict(float)
    asked: dict[tuple[int, int], float] = defaultdict(float)
    for row, (a, b) in zip(rows, shown):
        yes[a, b] += row.y * row.n
        asked[a, b] += row.n
    statistic, df = 0.0, 0
    for (a, b), n in asked.items():
        m = asked.get((b, a), 0)
        if a < b and m and n + m > 2:  # with one answer each way, any outcome is as likely as its mirror
            p = (yes[a, b] + yes[b, a]) / (n + m)
            if 1e-9 < p < 1 - 1e-9:
                variance = p * (1 - p) * (1 / n + 1 / m) * (n + m) / (n + m - 1)
                statistic += (yes[a, b] / n - yes[b, a] / m) ** 2 / variance
                df += 1
    return statistic, df


# ------------------------------------------------------------------------------------ Its rivals


def jaccard(A: Item, B: Item) -> float:
    return len(A & B) / len(A | B)


def cosine(A: Item, B: Item) -> float:
    return len(A & B) / math.sqrt(len(A) * len(B))


def euclidean(A: Item, B: Item) -> float:
    """Minus the distance between the two items' vectors of 0s and 1s."""
    return -math.sqrt(len(A ^ B))


def calibrated(S: Similarity, train: Sequence[Judgment], test: Sequence[Judgment]) -> Vector:
    """A plain similarity's logits for the test rows, after a logistic regression has set its scale."""

    def features(row: Judgment) -> Vector:
        return [evidence(S, row.items), float(row.directed)]

    w = logreg_newton([(features(row), 0.0, row.y) for row in train], [0.0, 0.0], l2=0.01)
    return [dot(w, features(row)) for row in test]
