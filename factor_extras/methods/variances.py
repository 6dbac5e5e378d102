"""Variances from a Hessian: by its inverse, or by sampling where that is too large."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Callable

from factor_models import Curvature, Matrix, Vector, cholesky, dot, forward, identity, mean

MOST_INVERTED = 300  # items. An inverse takes time in the cube of their number
DRAWS = 30  # of noise, from which sampled_variances estimates what it cannot compute


def inverse(A: Sequence[Sequence[float]]) -> Matrix:
    """The inverse of a symmetric A with no negative curvature."""
    L = cholesky(A)
    halves = [forward(L, unit) for unit in identity(len(L))]
    lower = [[dot(x[n:], y[n:]) for y in halves[: n + 1]] for n, x in enumerate(halves)]
    return [row + [below[n] for below in lower[n + 1 :]] for n, row in enumerate(lower)]


def sampled_variances(
    curvature: Curvature, noises: Iterable[Vector], own: Vector, zero: Callable[[Vector], float]
) -> Vector:
    """Each score's variance about zero(scores), for more items than a matrix could be inverted for.

    A noise in the gradient moves the scores by H⁻¹·noise. Most of a score's move is its own noise
    over its own curvature, and `own` has those noises' exact variances. Only the rest is sampled.
    """
    diagonal = [d or math.nan for d in curvature.diagonal]
    rests = []
    for noise in noises:
        move = curvature.solve(noise, 0.01)
        origin = zero(move)
        rests.append([(x - origin) ** 2 - (g / d) ** 2 for x, g, d in zip(move, noise, diagonal)])
    return [max(v / d**2 + mean(rest), v / d**2 / 2) for v, d, rest in zip(own, diagonal, zip(*rests))]
