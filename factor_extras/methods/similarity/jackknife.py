"""A multi-way one-step jackknife for the parameters of script 07's contrast model."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import mul
from typing import Any, NamedTuple

from factor_extras.methods.numerics.linear_algebra import inverse
from factor_extras.methods.regression.cluster_robust import Clusters
from factor_extras.scripts import script
from factor_models import Matrix, Vector, centred, cholesky, columns, dot, information, shifted, solve
from factor_models import transform

tversky = script(7)
ByUser = Sequence[Sequence[tuple[int, float, float]]]  # for each user: a judgment, y, and how many
MOST_STEPS = 3 * 10**8  # of arithmetic in a jackknife, which is about a minute's


class ContrastFit:
    """A fitted contrast model, and its derivatives at the fit."""

    def __init__(self, rows: Sequence[Any], features: int, equal_weights: bool) -> None:
        self.rows, self.equal_weights, self.directed = rows, equal_weights, rows[0].directed
        self.model = model = tversky.fit_contrast(rows, features, learn_weights=not equal_weights)
        self.uses, self.counts = tversky.uses_of(rows, features), [row.n for row in rows]
        xs = tversky.regressors(rows, self.uses, model.w)
        self.residuals, self.curvatures = tversky.derivatives(rows, xs, [*model[:3], model.b0])
        # What θ, α, β and b₀ multiply; or, in forced choices, what θ + α and β do.
        self.reported: Matrix = xs if self.directed else [xs[0], xs[2]]
        pivots = cholesky(information(self.reported, self.counts, [0.0] * 4))
        self.identified = all(math.isfinite(row[-1]) for row in pivots)  # none is a mix of the others

    def gradients(self) -> Matrix:
        """For each row, how its logit moves with each free number: the weights, and then those reported.

        The weights keep their mean, so each is raised at the cost of the last.
        """
        slopes = [] if self.equal_weights else [[0.0] * len(self.rows) for _ in self.uses]
        for slope, roles in zip(slopes, self.uses):
            for role, rows in roles.items():
                effect = dot(role, self.model[:3])
                for n in rows:
                    slope[n] += effect
        return columns([shifted(slope, slopes[-1], -1) for slope in slopes[:-1]] + self.reported)


class Jackknife(NamedTuple):
    """How far the reported parameters move when one item's judgments are left out, or one row's.

    An item that everyone finds like everything moves all of its judgments together, so the items are
    the clusters. Each row is left out with each of its items, and that double count is taken off again.
    A user who finds everything alike moves all of theirs, which adds what their separate judgments would not.
    """

    fit: ContrastFit
    by_item: Matrix
    by_row: Matrix  # for a residual of 1
    users: ByUser

    @property
    def df(self) -> int:
        return min(len(self.by_item), len(self.users) or len(self.by_item)) - 1

    def se(self, c: Vector) -> float:
        """The standard error of c·parameters."""
        rows, of_items = self.fit.rows, centred([dot(c, move) for move in self.by_item])
        items = dot(of_items, of_items) * (len(of_items) - 1) / len(of_items)
        moves = [dot(c, move) for move in self.by_row]
        ps = [row.y - residual / row.n for row, residual in zip(rows, self.fit.residuals)]
        by_row = math.hypot(*map(mul, moves, self.fit.residuals)) ** 2
        independent = sum(
            x * x * n * (y * (1 - p) ** 2 + (1 - y) * p**2) for x, (_, y, n), p in zip(moves, rows, ps)
        )
        by_user = 0.0
        if self.users:
            clusters = Clusters(i for i, own in enumerate(self.users) for _ in own)
            by_user = (
                clusters.sandwich_se(moves[n] * (y - ps[n]) * count for n, y, count in chain(*self.users))
                ** 2
            )
        by_items = items - (len(rows[0].items) - 1) * by_row
        return math.sqrt(max(independent, by_row, by_items) + max(0, by_user - independent))


def jackknife_of(fit: ContrastFit, shown: Sequence[Sequence[int]], users: ByUser = ()) -> Jackknife | None:
    """Each refit is one Newton step. `shown` has each row's items. None if the weights leave no room."""
    xs, reported = fit.gradients(), len(fit.reported)
    size = len(xs[0])
    H = information(columns(xs), fit.curvatures, [0.0] * size)
    if any(math.isinf(row[-1]) for row in cholesky(H)[-reported:]):
        return None
    rows_of = defaultdict(list)
    for n, items in enumerate(shown):
        for item in set(items):
            rows_of[item].append(n)
    by_item = []
    for rows in rows_of.values():
        features, residuals = columns(xs[n] for n in rows), [fit.residuals[n] for n in rows]
        lost = information(features, [fit.curvatures[n] for n in rows], [-1e-6] * size)
        without = [shifted(whole, part, -1) for whole, part in zip(H, lost)]
        by_item.append(solve(without, [dot(feature, residuals) for feature in features])[-reported:])
    return Jackknife(fit, by_item, transform(xs, columns(inverse(H)[-reported:])), users)
