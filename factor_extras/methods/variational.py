"""Factor BT that keeps a Gaussian for each user's taste, and not a point (§6.3).

Jaakkola and Jordan bound log σ(x) from below by a parabola that touches it at ±ξ. With a ξ for each duel,
every taste has a Gaussian posterior, and every item is a least-squares problem. All priors are N(0, 1).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.numerics import inverse
from factor_models import Duel, Factors, Matrix, Vector, centred, cholesky, columns, descend, dot, identity
from factor_models import information, log_loss, shifted, solve, totals


class Belief(NamedTuple):
    """About one user's taste."""

    centre: Vector
    covariance: Matrix
    evidence: float  # a lower bound on the log of the chance of their duels


def bend(xi: float) -> float:
    """Of the parabola that touches at ±ξ: its second derivative, with the sign dropped."""
    return math.tanh(xi / 2) / (2 * xi) if abs(xi) > 1e-6 else 0.25


def belief(items: Matrix, duels: Sequence[Duel], xis: Sequence[float]) -> Belief:
    """From one user's duels. Each item is its appeal, and then its style."""
    gaps, *features = columns(shifted(items[j], items[k], -1) for _, j, k, _ in duels)
    bends, leans = list(map(bend, xis)), [y - 0.5 for *_, y in duels]
    precision = information(features, bends, [1.0] * len(features))
    pulls = totals([lean - b * gap for lean, b, gap in zip(leans, bends, gaps)], features, bias=False)
    covariance = inverse(precision)
    centre = [dot(row, pulls) for row in covariance]
    rows = zip(xis, bends, leans, gaps)
    at_zero = sum(lean * gap - log_loss(xi, 0.5) - b / 2 * (gap**2 - xi**2) for xi, b, lean, gap in rows)
    narrowing = sum(math.log(row[-1]) for row in cholesky(precision))
    return Belief(centre, covariance, at_zero + dot(centre, pulls) / 2 - narrowing)


def second_moments(own: Belief) -> Matrix:
    """The mean of f·fᵀ, where f = (1, U) is what multiplies an item's appeal and style."""
    f = [1.0, *own.centre]
    doubt = [[0.0] * len(f), *([0.0, *row] for row in own.covariance)]
    return [shifted(row, f, f_n) for row, f_n in zip(doubt, f)]


def fit_variational(duels: Sequence[Duel], start: Factors, tol: float = 0.003) -> Factors:
    """The items, and the centre of each belief. Every user must have a duel."""
    by_user: list[list[Duel]] = [[] for _ in start.U]
    for duel in duels:
        by_user[duel[0]].append(duel)
    count = len(start.z)  # the lists that descend moves: each item, and then each user's ξ's

    def beliefs(lists: Matrix) -> list[Belief]:
        return [belief(lists[:count], own, xis) for own, xis in zip(by_user, lists[count:])]

    def sweep(lists: Matrix) -> Matrix:
        items, xis = lists[:count], []
        # For each item's duels: the opponent, the item's lean, the bend, and the user's moments.
        bouts: list[list[tuple[int, float, float, Matrix]]] = [[] for _ in items]
        for own, moments in zip(by_user, map(second_moments, beliefs(lists))):
            gaps = (shifted(items[j], items[k], -1) for _, j, k, _ in own)
            xis.append([math.sqrt(max(0, dot(x, [dot(row, x) for row in moments]))) for x in gaps])
            for (_, j, k, y), xi in zip(own, xis[-1]):
                bouts[j].append((k, y - 0.5, bend(xi), moments))
                bouts[k].append((j, 0.5 - y, bend(xi), moments))
        for j, met in enumerate(bouts):
            curvature, pull = identity(start.k + 1), [0.0] * (start.k + 1)
            for k, lean, b, moments in met:
                curvature = [shifted(row, more, b) for row, more in zip(curvature, moments)]
                pull = [x + lean * row[0] + b * dot(row, items[k]) for x, row in zip(pull, moments)]
            items[j] = solve(curvature, pull)
        return columns(map(centred, columns(items))) + xis

    def objective(lists: Matrix) -> float:
        return sum(dot(item, item) for item in lists[:count]) / 2 - sum(
            own.evidence for own in beliefs(lists)
        )

    first = [[z_j, *V_j] for z_j, V_j in zip(start.z, start.V)] + [[1.0] * len(own) for own in by_user]
    lists, converged = descend(sweep, objective, first, tol)
    U, items = [own.centre for own in beliefs(lists)], lists[:count]
    return Factors(start.a, [item[0] for item in items], U, [item[1:] for item in items], converged=converged)
