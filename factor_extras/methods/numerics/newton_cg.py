"""Newton's method with preconditioned conjugate gradients, for Hessians that are too large to write out."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from operator import mul
from typing import Callable, NamedTuple

import factor_models
from factor_models import ByPair, Vector, centred, dot, mean, shifted

DRAWS = 30  # of noise at most, from which sampled_variances estimates what it cannot compute


class Hessian(NamedTuple):
    """The Hessian H of a loss: times(x) is H·x."""

    times: Callable[[Vector], Vector]
    diagonal: Vector
    preconditioner: Callable[[Vector], Vector] | None = None  # a rough H⁻¹·x that beats x / diagonal

    def penalised(self, l2: Vector) -> Hessian:
        times, diagonal, preconditioner = self
        return Hessian(lambda x: shifted(times(x), map(mul, l2, x)), shifted(diagonal, l2), preconditioner)

    def solve(self, b: Vector, tol: float) -> Vector:
        """An x with H·x = b, to a relative error of `tol`, by conjugate gradients."""
        precondition = self.preconditioner or partial(divided_by, self.diagonal)
        x, residual, direction = [0.0] * len(b), b, precondition(b)
        size = dot(residual, direction)
        enough = tol**2 * size
        for _ in range(len(b) + 10):
            if size <= enough:
                break
            product = self.times(direction)
            curvature = dot(direction, product)
            if curvature <= 1e-12 * size:  # H is flat this way
                break
            step = size / curvature
            x, residual = shifted(x, direction, step), shifted(residual, product, -step)
            guess = precondition(residual)
            last_size, size = size, dot(residual, guess)
            direction = shifted(guess, direction, size / last_size)
        return x


def divided_by(diagonal: Vector, x: Vector) -> Vector:
    return [x_n / d if d else 0.0 for x_n, d in zip(x, diagonal)]


def laplacian(curvatures: ByPair, items: int) -> Hessian:
    """The Hessian in some scores, from the curvature in each pair's gap."""
    diagonal = [0.0] * items
    for (j, k), curvature in curvatures.items():
        diagonal[j] += curvature
        diagonal[k] += curvature

    def times(x: Vector) -> Vector:
        product = [0.0] * items
        for (j, k), curvature in curvatures.items():
            term = curvature * (x[j] - x[k])
            product[j] += term
            product[k] -= term
        return product

    return Hessian(times, diagonal)


class Likelihood(NamedTuple):
    loglik: float
    gradient: Vector
    hessian: Hessian  # of minus the log-likelihood


def maximise(
    likelihood: Callable[[Vector], Likelihood], items: int, l2: Vector, tol: float
) -> tuple[Vector, bool]:
    """The best parameters, and whether they converged. `l2` has a penalty for each.

    The first `items` of them are scores, of which only the gaps matter, so those are made to sum to zero.
    """

    def levelled(x: Vector) -> Vector:
        return centred(x[:items]) + x[items:]

    x = [0.0] * len(l2)
    at_x = likelihood(x)
    for _ in range(factor_models.MAX_SWEEPS):
        gradient = levelled(shifted(at_x.gradient, map(mul, l2, x), -1))
        step = levelled(at_x.hessian.penalised(l2).solve(gradient, 0.01))
        if math.hypot(*step) <= tol * math.sqrt(len(x)):
            return shifted(x, step), True
        ceiling = dot(l2, list(map(mul, x, x))) / 2 - at_x.loglik
        for halvings in range(15):
            new = shifted(x, step, 0.5**halvings * 3 / max(3, *map(abs, step)))  # none moves by over 3
            at_x = likelihood(new)
            if dot(l2, list(map(mul, new, new))) / 2 - at_x.loglik <= ceiling + 1e-10 * (1 + abs(ceiling)):
                break
        else:
            break
        x = new
    return x, False


def sampled_variances(
    hessian: Hessian, noises: Iterable[Vector], own: Vector, zero: Callable[[Vector], float]
) -> Vector:
    """Each score's variance about zero(scores), for more items than a matrix could be inverted for.

    A noise in the gradient moves the scores by H⁻¹·noise. Most of a score's move is its own noise
    over its own curvature, and `own` has those noises' exact variances. Only the rest is sampled, and
    no longer than until a typical standard error is good to 3%.
    """
    diagonal = [d or math.nan for d in hessian.diagonal]
    direct, rests, noise_left = [v / d**2 for v, d in zip(own, diagonal)], [], 0.0
    for noise in noises:
        move = hessian.solve(noise, 0.02)  # at 0.05, a loosely linked score's error could be a fifth short
        origin = zero(move)
        rests.append([(x - origin) ** 2 - (g / d) ** 2 for x, g, d in zip(move, noise, diagonal)])
        noise_left += mean((rest / v) ** 2 for rest, v in zip(rests[-1], direct) if v > 1e-12)  # not pinned
        if len(rests) >= 5 and math.sqrt(noise_left) / len(rests) / 2 < 0.03:
            break
    return [max(v + mean(rest), v / 2) for v, rest in zip(direct, zip(*rests))]
