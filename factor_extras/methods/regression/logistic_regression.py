"""Logistic regression on comparisons: logit = s_j − s_k + w·x.

    s_j, s_k   the scores of the two items      x   the row's features      w   their weights

A leaderboard has scores, and at most one feature, which is always 1 and stands for position bias. A reward
model has the gaps between two texts' features, and perhaps the scores of the models that wrote them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from operator import mul, sub
from typing import Any, Callable, NamedTuple

from factor_extras.methods.numerics.distributions import Z_95, dispersion, student_95
from factor_extras.methods.numerics.linear_algebra import packed, symmetric
from factor_extras.methods.numerics.newton_cg import Hessian, Likelihood, divided_by, laplacian, maximise
from factor_extras.methods.numerics.preconditioner import eliminating_preconditioner, has_chains
from factor_extras.methods.regression.cluster_robust import Clusters, Interval
from factor_models import Columns, Duel, Vector, dot, identity, information, log_loss, log_loss_derivatives
from factor_models import shifted, sigmoid, solve

WEAK_L2 = 0.1  # for parameters that have no finite maximum likelihood estimate


class Design(NamedTuple):
    """The design matrix X. Its columns are for the scores, if there are any, and then for the features."""

    rows: int
    features: Columns = ()
    items: int = 0
    firsts: Sequence[int] = ()  # each row's j
    seconds: Sequence[int] = ()  # and its k

    def times(self, x: Vector) -> Vector:
        """X·x: each row's logit, for these parameters."""
        logits = [x[j] - x[k] for j, k in zip(self.firsts, self.seconds)] or [0.0] * self.rows
        w = x[self.items :]
        return [logit + dot(w, row) for logit, row in zip(logits, zip(*self.features))] or logits

    def by_item(self, values: Iterable[float]) -> Vector:
        """Each row's value, added to its first item and taken from its second."""
        totals = [0.0] * self.items
        for j, k, value in zip(self.firsts, self.seconds, values):
            totals[j] += value
            totals[k] -= value
        return totals

    def transposed_times(self, values: Sequence[float]) -> Vector:
        """Xᵀ·values."""
        return self.by_item(values) + [dot(values, feature) for feature in self.features]


def design_of(duels: Sequence[Duel], items: int, features: Columns = ()) -> Design:
    return Design(len(duels), features, items, [duel[1] for duel in duels], [duel[2] for duel in duels])


def merged(design: Design, ys: Sequence[float]) -> tuple[Design, Sequence[float], Sequence[float]]:
    """The different rows, their mean y, and their counts. Rows with several features seldom repeat."""
    if len(design.features) > 1 or not design.items:
        return design, ys, ()
    totals: dict[tuple[Any, ...], Vector] = defaultdict(lambda: [0.0, 0.0])
    for row, y in zip(zip(design.firsts, design.seconds, *design.features), ys):
        total = totals[row]
        total[0] += y
        total[1] += 1
    firsts, seconds, *features = zip(*totals)
    different = Design(len(totals), features, design.items, firsts, seconds)
    return different, [won / count for won, count in totals.values()], [count for _, count in totals.values()]


class Regression:
    """The fit, whose parameters x are the scores and then the weights. `l2` has a penalty for each."""

    def __init__(self, design: Design, ys: Sequence[float], l2: Vector, tol: float = 1e-6) -> None:
        self.design, self.ys, self.l2 = design, ys, l2
        self.merged = different, _, _ = merged(design, ys)
        self.chained = bool(design.items) and has_chains(
            zip(different.firsts, different.seconds), design.items
        )
        self.x, self.converged = maximise(self.likelihood, design.items, l2, tol)
        self.scores, self.w = self.x[: design.items], self.x[design.items :]

    def likelihood(self, x: Vector) -> Likelihood:
        design, ys, counts = self.merged
        logits = design.times(x)
        losses, (residuals, curvatures) = list(map(log_loss, logits, ys)), log_loss_derivatives(logits, ys)
        if counts:
            losses, residuals, curvatures = (
                list(map(mul, counts, v)) for v in (losses, residuals, curvatures)
            )
        return Likelihood(
            -sum(losses), design.transposed_times(residuals), self.hessian_of(design, curvatures)
        )

    def hessian_of(self, design: Design, curvatures: Vector) -> Hessian:
        """Xᵀ·diag(curvatures)·X: a sparse block for the scores, a dense one for the weights, and links."""
        items, by_pair = design.items, defaultdict[tuple[int, int], float](float)
        for pair, curvature in zip(zip(design.firsts, design.seconds), curvatures):
            by_pair[pair] += curvature
        of_scores = laplacian(by_pair, items)
        of_weights = symmetric(information(design.features, curvatures, [0.0] * len(design.features)))
        links = [design.by_item(map(mul, curvatures, feature)) for feature in design.features]

        def times(v: Vector) -> Vector:
            scores, w = v[:items], v[items:]
            upper = of_scores.times(scores)
            for weight, link in zip(w, links):
                upper = shifted(upper, link, weight)
            return upper + [dot(link, scores) + dot(row, w) for link, row in zip(links, of_weights)]

        diagonal = shifted(of_scores.diagonal, self.l2)
        for_scores: Callable[[Vector], Vector] = partial(divided_by, diagonal)
        if self.chained:
            for_scores = eliminating_preconditioner(((*pair, c) for pair, c in by_pair.items()), diagonal)
        for_weights = list(map(shifted, of_weights, identity(len(of_weights)), self.l2[items:]))
        whole_diagonal = of_scores.diagonal + [row[n] for n, row in enumerate(of_weights)]
        return Hessian(times, whole_diagonal, lambda v: for_scores(v[:items]) + solve(for_weights, v[items:]))

    @cached_property
    def at_optimum(self) -> Likelihood:
        return self.likelihood(self.x)

    @cached_property
    def hessian(self) -> Hessian:
        return self.at_optimum.hessian.penalised(self.l2)

    @cached_property
    def ps(self) -> Sequence[float]:
        return packed(map(sigmoid, self.design.times(self.x)))

    @cached_property
    def residuals(self) -> Sequence[float]:
        return packed(map(sub, self.ys, self.ps))

    @cached_property
    def dispersion(self) -> float:
        """φ, by which the model's own variances are multiplied. For wins, losses and ties it is 1."""
        if {0, 0.5, 1}.issuperset(self.ys):
            return 1.0
        rows = self.design.rows
        return dispersion(self.design.times(self.x), self.ys) * rows / max(1, rows - len(self.x))

    def influences(self, h: Vector) -> Vector:
        """Each row's influence on the estimate of c·x, where h = H⁻¹·c."""
        return list(map(mul, self.residuals, self.design.times(h)))

    def errors(self, c: Vector) -> tuple[Vector, float]:
        """For c·x: each row's influence, and the standard error that the model itself gives."""
        h = self.hessian.solve(c, 1e-9)
        return self.influences(h), math.sqrt(max(0.0, dot(h, c)) * self.dispersion)

    def interval(self, c: Vector, clusterings: Iterable[Clusters], at_least_models: bool) -> Interval:
        """c·x, with the widest of its cluster-robust margins; and, if asked, at least the model's own."""
        influences, own = self.errors(c)
        margin = max(student_95(clusters.df) * clusters.jackknife_se(influences) for clusters in clusterings)
        if at_least_models or margin < Z_95 * own / 100:  # where the data say nothing, no row has influence
            margin = max(margin, Z_95 * own)
        return Interval(dot(c, self.x), margin)
