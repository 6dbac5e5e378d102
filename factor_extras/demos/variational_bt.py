"""Factor BT that keeps a Gaussian for each user's taste, and not a point (§6.3).

Jaakkola and Jordan bound log σ(x) from below by a parabola that touches it at ±ξ. With a ξ for each duel,
every taste has a Gaussian posterior, and every item is a least-squares problem. All priors are N(0, 1).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.numerics.linear_algebra import inverse
from factor_models import Duel, Factors, Matrix, Vector, centred, cholesky, columns, descend, dot, identity
from factor_models import information, log_loss, shifted, solve


class Posterior(NamedTuple):
    """Of one user's taste."""

    centre: Vector
    covariance: Matrix
    evidence: float  # a lower bound on the log of the chance of their duels


def bound_curvature(xi: float) -> float:
    """Of the parabola that touches at ±ξ: its second derivative, with the sign dropped."""
    return math.tanh(xi / 2) / (2 * xi) if abs(xi) > 1e-6 else 0.25


def posterior(items: Matrix, duels: Sequence[Duel], xis: Sequence[float]) -> Posterior:
    """From one user's duels. Each item is its appeal, and then its style."""
    gaps, *features = columns(shifted(items[j], items[k], -1) for _, j, k, _ in duels)
    curvatures, leans = list(map(bound_curvature, xis)), [y - 0.5 for *_, y in duels]
    precision = information(features, curvatures, [1.0] * len(features))
    residuals = [lean - b * gap for lean, b, gap in zip(leans, curvatures, gaps)]
    gradient = [dot(residuals, feature) for feature in features]
    covariance = inverse(precision)
    centre = [dot(row, gradient) for row in covariance]
    rows = zip(xis, curvatures, leans, gaps)
    at_zero = sum(lean * gap - log_loss(xi, 0.5) - b / 2 * (gap**2 - xi**2) for xi, b, lean, gap in rows)
    narrowing = sum(math.log(row[-1]) for row in cholesky(precision))
    return Posterior(centre, covariance, at_zero + dot(centre, gradient) / 2 - narrowing)


def second_moments(own: Posterior) -> Matrix:
    """The mean of f·fᵀ, where f = (1, U) is what multiplies an item's appeal and style."""
    f = [1.0, *own.centre]
    covariance = [[0.0] * len(f), *([0.0, *row] for row in own.covariance)]
    return [shifted(row, f, f_n) for row, f_n in zip(covariance, f)]


def fit_variational(duels: Sequence[Duel], start: Factors, tol: float = 0.003) -> Factors:
    """The items, and the centre of each posterior. Every user must have a duel."""
    by_user: list[list[Duel]] = [[] for _ in start.U]
    for duel in duels:
        by_user[duel[0]].append(duel)
    count = len(start.z)  # the lists that descend moves: each item, and then each user's ξ's

    def posteriors(lists: Matrix) -> list[Posterior]:
        return [posterior(lists[:count], own, xis) for own, xis in zip(by_user, lists[count:])]

    def sweep(lists: Matrix) -> Matrix:
        items, xis = lists[:count], []
        # For each item's duels: the opponent, the item's lean, the bound's curvature, and the user's moments.
        by_item: list[list[tuple[int, float, float, Matrix]]] = [[] for _ in items]
        for own, moments in zip(by_user, map(second_moments, posteriors(lists))):
            gaps = (shifted(items[j], items[k], -1) for _, j, k, _ in own)
            xis.append([math.sqrt(max(0, dot(x, [dot(row, x) for row in moments]))) for x in gaps])
            for (_, j, k, y), xi in zip(own, xis[-1]):
                by_item[j].append((k, y - 0.5, bound_curvature(xi), moments))
                by_item[k].append((j, 0.5 - y, bound_curvature(xi), moments))
        for j, met in enumerate(by_item):
            curvature, gradient = identity(start.k + 1), [0.0] * (start.k + 1)
            for k, lean, b, moments in met:
                curvature = [shifted(row, more, b) for row, more in zip(curvature, moments)]
                gradient = [x + lean * row[0] + b * dot(row, items[k]) for x, row in zip(gradient, moments)]
            items[j] = solve(curvature, gradient)
        return columns(map(centred, columns(items))) + xis

    def objective(lists: Matrix) -> float:
        return sum(dot(item, item) for item in lists[:count]) / 2 - sum(
            own.evidence for own in posteriors(lists)
        )

    first = [[z_j, *V_j] for z_j, V_j in zip(start.z, start.V)] + [[1.0] * len(own) for own in by_user]
    lists, converged = descend(sweep, objective, first, tol)
    U, items = [own.centre for own in posteriors(lists)], lists[:count]
    return Factors(start.a, [item[0] for item in items], U, [item[1:] for item in items], converged=converged)
