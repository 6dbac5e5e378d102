"""Cross-validation of single-peaked curves against flat, straight and quadratic ones."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from random import Random
from statistics import NormalDist

from factor_extras.methods.ideal_points.marginal_likelihood import APPETITES, IDEAL_POINTS, CurveShape
from factor_extras.methods.ideal_points.marginal_likelihood import Population, Rating, fit_population
from factor_extras.methods.ideal_points.marginal_likelihood import parabola, peaks
from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel
from factor_extras.methods.numerics.distributions import mean_and_variance
from factor_models import Cell, Vector, dot, log_loss, logreg_newton, sigmoid

SIZES = (1, 2, 4, 8, 12, 16, 20, 24, 32, 48)  # that are tried for c, and for the spread of the slopes
FEW_USERS, FEW_ROWS = 200, 2000  # a sample with this many of both is enough to choose among them
STEPS = 50  # positions are rounded to this many, so that the grid's likelihoods can be reused
LEAST_PHI = 0.3  # ratings with less noise would place a user more finely than the grid can
RIVALS = "none", "linear", "quadratic"


def standard_normals(count: int) -> Vector:
    return [NormalDist().inv_cdf((n + 0.5) / count) for n in range(count)]


class Curves:
    """The responses of users to items at known positions from 0 to 1."""

    def __init__(self, cells: Sequence[Cell], xs: Vector, users: int, phi: float) -> None:
        self.phi = max(LEAST_PHI, phi)
        self.xs, self.users = [round(x * STEPS) / STEPS for x in xs], users
        self.level, self.slope = logreg_newton(
            [([1.0, self.xs[j] - 0.5], 0.0, y) for _, j, y in cells[:: 1 + len(cells) // FEW_ROWS]],
            [0.0, 0.0],
            1,
        )

    def shapes(self, model: str, size: float) -> list[CurveShape]:
        """A rival's slopes lie around the one that everyone shares."""
        if model == "ideal_point":
            return peaks(size)
        if model == "none":
            return [partial(parabola, 0.5, 0.0, 0.0)]
        if model == "linear":
            return [partial(parabola, 0.5, 0.0, self.slope + size * w) for w in standard_normals(11)]
        five = standard_normals(5)
        return [partial(parabola, 0.5, 2 * size * v, self.slope + size * w) for w in five for v in five]

    def offset(self, model: str) -> float:
        """It puts the users within APPETITES, whose middle is 1. A peak's top lies above the user's mean."""
        return self.level - (model in ("none", "linear"))

    def ratings(self, cells: Iterable[Cell], model: str) -> list[list[Rating]]:
        ratings: list[list[Rating]] = [[] for _ in range(self.users)]
        offset = self.offset(model)
        for i, j, y in cells:
            ratings[i].append((self.xs[j], offset, round(y * 20) / 20))
        return ratings

    def population(self, ratings: list[list[Rating]], model: str, size: float) -> Population:
        """It has only two numbers, so a large file's are found from some of its users."""
        count = max(FEW_USERS, self.users * FEW_ROWS // sum(map(len, ratings)))
        return fit_population(
            Random(0).sample(ratings, min(self.users, count)), self.shapes(model, size), 0.01, self.phi
        )

    def best_size(self, cells: Sequence[Cell], model: str) -> float:
        """The likeliest of SIZES, found by walking uphill."""
        if model == "none":
            return 0
        ratings, logliks = self.ratings(cells, model), dict[int, float]()
        n = SIZES.index(12 if model == "ideal_point" else 4)
        while untried := [m for m in (n, n - 1, n + 1) if 0 <= m < len(SIZES) and m not in logliks]:
            logliks |= {m: self.population(ratings, model, SIZES[m]).loglik for m in untried}
            n = max(logliks, key=logliks.__getitem__)
        return SIZES[n]

    def validated(self, cv: CrossValidation, model: str) -> tuple[float, ValidatedModel]:
        """The model's size, and its predictions: each is a mean over the user's posterior."""
        size, logits = self.best_size(cv.rows, model), []
        for fold in range(len(cv.folds)):
            ratings = self.ratings(cv.train(fold), model)
            fit = self.population(ratings, model, size)
            chances = {x: list(map(sigmoid, fit.grid.logits(x, self.offset(model)))) for x in set(self.xs)}
            for i, rows in groupby(cv.test(fold), key=lambda row: row[0]):
                (posterior,) = fit.posteriors([ratings[i]])
                ps = (dot(posterior, chances[self.xs[j]]) for _, j, _ in rows)
                logits += [math.log((p + 1e-9) / (1 - p + 1e-9)) for p in ps]
        losses = list(map(log_loss, logits, (y for _, _, y in cv.tested())))
        return size, ValidatedModel(math.nan, [], logits, losses)

    def ideal_points(self, cells: Sequence[Cell], c: float) -> list[tuple[float, float, float]]:
        """Each user's posterior mean and standard deviation of u, and their mean appetite."""
        ratings = self.ratings(cells, "ideal_point")
        us, appetites = (
            IDEAL_POINTS * len(APPETITES),
            [self.level + a for a in APPETITES for _ in IDEAL_POINTS],
        )
        found = []
        for posterior in self.population(ratings, "ideal_point", c).posteriors(ratings):
            u, variance = mean_and_variance(posterior, us)
            found.append(
                (u, math.sqrt(variance + 1 / 12 / len(IDEAL_POINTS) ** 2), dot(posterior, appetites))
            )
        return found
