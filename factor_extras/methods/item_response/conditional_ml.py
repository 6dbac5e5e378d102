"""Conditional maximum likelihood (ML) for the Rasch model, which cancels the appetites (§2.4).

z_j is an item's appeal, and ε_j is e^z_j. r is a user's raw score: how many items they accepted.
"""

import cmath
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from operator import mul
from random import Random
from typing import NamedTuple

from factor_extras.links import connected
from factor_extras.methods.item_response.patterns import Pattern
from factor_extras.methods.numerics.linear_algebra import MOST_INVERTED
from factor_extras.methods.numerics.newton_cg import DRAWS, Hessian, Likelihood, maximise, sampled_variances
from factor_extras.methods.numerics.preconditioner import eliminating_preconditioner, has_chains
from factor_extras.scripts import script
from factor_models import Vector, dot, log_loss, mean, scaled, score_errors, shifted, sigmoid

MOST_PAIRS = 2_000_000  # of items within booklets, that the exact errors may visit


class SymmetricFunctions(NamedTuple):
    """The elementary symmetric functions γ_r, which give the chances of a raw score r at any appetite.

    P(answers | r) = Π ε / γ_r, over the accepted items, where γ_r adds up that product over every
    way of accepting r. To get γ_r, give the user the appetite that expects r, and find the chance
    of exactly r. That chance is a coefficient of Π (1 − p + p·x), and averaging over x's on the unit
    circle picks it out (a Fourier transform). On a long test, all but a dozen x's add nothing.
    """

    log_gamma: float
    weights: list[complex]  # each x's share of the chance of r
    accepts: list[list[complex]]  # for each item and each x, the part of its bracket that accepts

    def chances(self) -> Vector:
        """P(the item is accepted | r), for each item."""
        return [sum(map(mul, self.weights, item)).real for item in self.accepts]

    def both(self) -> Iterator[tuple[int, int, float]]:
        """P(both items are accepted | r), for each pair."""
        for m, item in enumerate(self.accepts):
            weighted = list(map(mul, self.weights, item))
            for n in range(m):
                yield m, n, sum(map(mul, weighted, self.accepts[n])).real


def symmetric_functions(z: Vector, r: int) -> SymmetricFunctions:
    a = script(1).ml_appetite(z, r)
    ps = [sigmoid(a + z_j) for z_j in z]
    sd = math.sqrt(sum(ps) - dot(ps, ps))
    points = min(len(z) + 1, round(8 * sd) + 14) | 1  # scores this far apart never get mixed up; odd
    terms, accepts = [], []
    for n in range(points // 2 + 1):  # the circle's lower half mirrors its upper half
        x = cmath.exp(2j * math.pi * n / points)
        brackets = [1 - p + p * x for p in ps]
        term = math.prod(brackets) / x**r
        if abs(term) < 1e-14:
            break
        terms.append(2 * term if n else term)
        accepts.append([p * x / bracket for p, bracket in zip(ps, brackets)])
    total = sum(terms).real
    log_gamma = math.log(total / points) + sum(log_loss(a + z_j, 0) for z_j in z) - r * a
    return SymmetricFunctions(
        log_gamma, [term / total for term in terms], [list(item) for item in zip(*accepts)]
    )


Booklets = Counter[tuple[tuple[int, ...], int]]  # how many users answered these items with this raw score


def booklets_of(people: Iterable[Pattern]) -> Booklets:
    return Counter((pattern.items, pattern.score) for pattern in people if pattern.mixed)


class BookletCovariance(NamedTuple):
    """The answers of one booklet add up to r, so their covariance is close to diag(v) − v·vᵀ / Σv."""

    items: tuple[int, ...]
    v: Vector
    total: float


def booklet_covariance(items: tuple[int, ...], chances: Vector, users: int) -> BookletCovariance:
    v = [max(1e-12, p * (1 - p)) for p in chances]
    v = scaled(v, users / max(1e-3, 1 - dot(v, v) / sum(v) ** 2))  # so that the variances add up rightly
    return BookletCovariance(items, v, sum(v))


def booklet_hessian(covariances: Sequence[BookletCovariance], items: int, chained: bool) -> Hessian:
    diagonal = [0.0] * items
    for answered, v, total in covariances:
        for j, v_j in zip(answered, v):
            diagonal[j] += v_j * (1 - v_j / total)

    def times(x: Vector) -> Vector:
        product = [0.0] * items
        for answered, v, total in covariances:
            own = [x[j] for j in answered]
            centre = dot(v, own) / total
            for j, v_j, x_j in zip(answered, v, own):
                product[j] += v_j * (x_j - centre)
        return product

    pairs = (
        (j, k, v_j * v_k / total)
        for own, v, total in covariances
        for (j, v_j), (k, v_k) in combinations(zip(own, v), 2)
    )
    return Hessian(times, diagonal, eliminating_preconditioner(pairs, diagonal) if chained else None)


class ConditionalFit(NamedTuple):
    z: Vector  # sums to zero
    loglik: float
    converged: bool


def fit_conditional(people: Sequence[Pattern], items: int, tol: float = 1e-6) -> ConditionalFit:
    """Andersen's conditional ML, which carries §2.3 from two items to any number.

    Given how many items a user accepted, which ones they were does not depend on their appetite.
    All that the fit needs is each item's total, and the users' raw scores.
    """
    booklets, totals = booklets_of(people), [0.0] * items
    for pattern, users in Counter(pattern for pattern in people if pattern.mixed).items():
        for j, y in zip(pattern.items, pattern.ys):
            totals[j] += users * y
    chained = has_chains({answered for answered, _ in booklets}, items)

    def likelihood(z: Vector) -> Likelihood:
        loglik, gradient, covariances = dot(totals, z), list(totals), []
        for (answered, r), users in booklets.items():
            given = symmetric_functions([z[j] for j in answered], r)
            chances = given.chances()
            loglik -= users * given.log_gamma
            for j, p in zip(answered, chances):
                gradient[j] -= users * p
            covariances.append(booklet_covariance(answered, chances, users))
        return Likelihood(loglik, gradient, booklet_hessian(covariances, items, chained))

    z, converged = maximise(likelihood, items, [0.0] * items, tol)
    return ConditionalFit(z, likelihood(z).loglik, converged)


def appeal_errors(people: Sequence[Pattern], z: Vector) -> Vector:
    """The standard errors of the appeals. They are exact unless the pairs of items are too many to visit."""
    booklets = booklets_of(people)
    each_booklet = (
        (answered, users, symmetric_functions([z[j] for j in answered], r))
        for (answered, r), users in booklets.items()
    )
    pairs = sum(len(answered) ** 2 for answered, _ in booklets)
    if len(z) > MOST_INVERTED or pairs > MOST_PAIRS:
        covariances = [
            booklet_covariance(answered, given.chances(), users) for answered, users, given in each_booklet
        ]
        chained = has_chains({answered for answered, _ in booklets}, len(z))
        hessian, rng = booklet_hessian(covariances, len(z), chained), Random(0)
        noises = (booklet_noise(rng, covariances, len(z)) for _ in range(DRAWS))
        return list(map(math.sqrt, sampled_variances(hessian, noises, hessian.diagonal, mean)))
    links: dict[tuple[int, int], float] = defaultdict(float)  # minus the covariance of two items' totals
    for answered, users, given in each_booklet:
        p = given.chances()
        for m, n, both in given.both():
            links[answered[m], answered[n]] += users * (p[m] * p[n] - both)
    if len(connected(len(z), links)) > 1:
        return [math.nan] * len(z)
    return score_errors(links, len(z), 0)


def booklet_noise(rng: Random, covariances: Sequence[BookletCovariance], items: int) -> Vector:
    """A draw of how far chance moves each item's total."""
    noise = [0.0] * items
    for answered, v, total in covariances:
        free = [math.copysign(math.sqrt(v_j), rng.random() - 0.5) for v_j in v]
        for j, x in zip(answered, shifted(free, v, -sum(free) / total)):
            noise[j] += x
    return noise
