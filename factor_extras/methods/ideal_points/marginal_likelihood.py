"""Marginal likelihood for users' curves over known positions, by quadrature on a grid (§2.4's second remedy).

    logit = offset + a_i + shape_i(x),  where x runs from 0 to 1

Each user's appetite a is normal, and their shape is any one of a list, each as likely. Both are averaged over
and not fitted, so a user with few answers is not overfitted.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import add
from typing import Callable, NamedTuple

from factor_extras.methods.numerics.distributions import log_sum_exp, mean_and_variance, softmax
from factor_models import Matrix, Vector, columns, descend, log_loss, mean

APPETITES = [0.4 * n - 2 for n in range(16)]  # the values of a and of u that stand in for an integral
IDEAL_POINTS = [(n + 0.5) / 20 for n in range(20)]

Rating = tuple[float, float, float]  # x, offset and y
CurveShape = Callable[[float], float]


def parabola(top: float, c: float, slope: float, x: float) -> float:
    return slope * (x - top) - c * (x - top) ** 2


def peaks(c: float) -> list[CurveShape]:
    """A single peak at each of IDEAL_POINTS."""
    return [partial(parabola, u, c, 0.0) for u in IDEAL_POINTS]


class Grid:
    """Every appetite with every shape; the shapes change fastest."""

    def __init__(self, shapes: Sequence[CurveShape], phi: float = 1.0) -> None:
        self.shapes, self.phi = shapes, phi
        self.of_rating: dict[Rating, Vector] = {}  # many users give the same rating

    def logits(self, x: float, offset: float) -> Vector:
        heights = [offset + shape(x) for shape in self.shapes]
        return [a + height for a in APPETITES for height in heights]

    def logliks(self, ratings: Sequence[Rating]) -> Vector:
        """Of one user's ratings, at each point."""
        for x, offset, y in set(ratings).difference(self.of_rating):
            self.of_rating[x, offset, y] = [
                -log_loss(logit, y) / self.phi for logit in self.logits(x, offset)
            ]
        terms = [self.of_rating[rating] for rating in ratings]
        return list(map(sum, zip(*terms))) or [0.0] * (len(APPETITES) * len(self.shapes))

    def by_appetite(self, ratings: Sequence[Rating]) -> Vector:
        """For each of APPETITES, the log of the user's likelihood averaged over the shapes."""
        logliks, size = self.logliks(ratings), len(self.shapes)
        return [log_sum_exp(logliks[n : n + size]) - math.log(size) for n in range(0, len(logliks), size)]


class Population(NamedTuple):
    grid: Grid
    log_prior: Vector  # of each of APPETITES
    loglik: float

    def posteriors(self, users: Iterable[Sequence[Rating]]) -> Iterator[Vector]:
        """For each user, the probability of each point of the grid."""
        prior = [weight for weight in self.log_prior for _ in self.grid.shapes]
        return (softmax(list(map(add, prior, self.grid.logliks(ratings)))) for ratings in users)


def log_prior(centre: float, variance: float) -> Vector:
    """The log of the weight that a normal distribution gives to each of APPETITES."""
    heights = [-((a - centre) ** 2) / (2 * within_reach(variance)) for a in APPETITES]
    total = log_sum_exp(heights)
    return [height - total for height in heights]


def within_reach(variance: float) -> float:
    """APPETITES can stand for no wider prior than this, and no narrower."""
    return min(4.0, max(0.1, variance))


def fit_population(
    users: Sequence[Sequence[Rating]], shapes: Sequence[CurveShape], tol: float = 1e-3, phi: float = 1.0
) -> Population:
    """By EM: guess the appetites' mean and variance, see where the ratings then point, and move the guess."""
    grid = Grid(shapes, phi)
    each_user = list(map(grid.by_appetite, users))

    def weighted(guess: Matrix) -> Matrix:
        """For each user and appetite, the log of weight × likelihood."""
        weights = log_prior(*guess[0])
        return [list(map(add, weights, logliks)) for logliks in each_user]

    def loss(guess: Matrix) -> float:
        return -sum(log_sum_exp(user) for user in weighted(guess))

    def improve(guess: Matrix) -> Matrix:
        centre, variance = guess[0]
        pointed_to = [mean(shares) for shares in columns(softmax(user) for user in weighted(guess))]
        data_mean, data_variance = mean_and_variance(pointed_to, APPETITES)
        prior_mean, prior_variance = mean_and_variance(softmax(log_prior(centre, variance)), APPETITES)
        return [[centre + data_mean - prior_mean, within_reach(variance + data_variance - prior_variance)]]

    guess, _ = descend(improve, loss, [[1.0, 0.5]], tol)
    return Population(grid, log_prior(*guess[0]), -loss(guess))
