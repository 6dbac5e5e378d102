"""Marginal maximum likelihood (ML), which integrates the appetites out (§2.4).

So it can also give each item its own slope (2PL) and its own rate of guessing (3PL). θ is appetite,
scaled so that the population is N(0, 1).
"""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from factor_extras.methods.numerics import log_sum_exp, mean_and_variance, softmax
from factor_extras.methods.patterns import Estimate, Pattern
from factor_models import Matrix, Vector, columns, descend, dot, information, mean, scaled, shifted, sigmoid
from factor_models import solve

STEEPEST, FURTHEST = 6.0, 20.0  # a slope or an intercept beyond these is pulled back


class ItemCurve(NamedTuple):
    """An item's chance of being accepted, as θ grows (§2.2). 1PL: one slope for all. 2PL: no guessing."""

    intercept: float
    slope: float
    guess: float

    def at(self, theta: float) -> float:
        return self.guess + (1 - self.guess) * sigmoid(self.intercept + self.slope * theta)

    def excess(self) -> Vector:
        """How far the intercept and the slope lie beyond their limits."""
        return [x - max(-limit, min(limit, x)) for x, limit in zip(self, (FURTHEST, STEEPEST))]


class Curves(NamedTuple):
    """A fit by marginal ML."""

    curves: list[ItemCurve]
    means: Sequence[float] = (0.0,)  # each group's mean θ. Over all users they average 0
    loglik: float = math.nan
    converged: bool = True


def grid_for(fit: Curves, people: Counter[Pattern]) -> Vector:
    """Points from −6 to 6, close enough for a typical user's posterior and for the steepest curve."""
    length = sum(n * len(pattern.items) for pattern, n in people.items()) / sum(people.values())
    precision = 1 + length * mean(curve.slope**2 for curve in fit.curves) / 5
    sharpest = max(math.sqrt(precision), *(abs(curve.slope) for curve in fit.curves))
    half = min(60, max(12, round(5 * sharpest)))
    return [6 * n / half for n in range(-half, half + 1)]


def log_posteriors(fit: Curves, people: Iterable[Pattern], grid: Vector) -> Iterator[Vector]:
    """For each pattern and each θ of the grid, the log of P(θ)·P(answers | θ).

    Their sum is the pattern's likelihood, and their shares say where the user lies (Bayes' rule).
    """
    curves, bells = fit.curves, [[-((theta - centre) ** 2) / 2 for theta in grid] for centre in fit.means]
    log_priors = [[height - log_sum_exp(bell) for height in bell] for bell in bells]
    log_yes = [[math.log(curve.at(theta) + 1e-15) for theta in grid] for curve in curves]
    log_no = [[math.log(1 - curve.at(theta) + 1e-15) for theta in grid] for curve in curves]
    for pattern in people:
        answers = [log_yes[j] if y else log_no[j] for j, y in zip(pattern.items, pattern.ys)]
        yield list(map(sum, zip(log_priors[pattern.group], *answers)))


def marginal_loglik(fit: Curves, people: Counter[Pattern], grid: Vector) -> float:
    return dot(people.values(), map(log_sum_exp, log_posteriors(fit, people, grid)))


class Counts(NamedTuple):
    """How many users at each θ of the grid rejected one item, and how many accepted it."""

    no: Vector
    yes: Vector


def expected_counts(fit: Curves, people: Counter[Pattern], grid: Vector) -> tuple[list[Counts], Vector]:
    """The E step: spread each user over the grid by their posterior, and count each item's 0s and 1s.

    Second comes each group's total θ.
    """
    nobody = array("d", [0.0] * len(grid))
    rejecters = [[nobody] for _ in fit.curves]
    accepters = [[nobody] for _ in fit.curves]
    totals = [0.0] * len(fit.means)
    for (pattern, users), logs in zip(people.items(), log_posteriors(fit, people, grid)):
        spread = array("d", scaled(softmax(logs), users))  # a quarter of a list's memory
        totals[pattern.group] += dot(spread, grid)
        for j, y in zip(pattern.items, pattern.ys):
            (accepters if y else rejecters)[j].append(spread)
    counts = [
        Counts(list(map(sum, zip(*no))), list(map(sum, zip(*yes)))) for no, yes in zip(rejecters, accepters)
    ]
    return counts, totals


class Parabola(NamedTuple):
    """The log-likelihood of one curve near its present intercept, slope and guess."""

    gradient: Vector
    curvature: Matrix


def parabola(curve: ItemCurve, grid: Vector, counts: Counts) -> Parabola:
    derivatives, residuals, weights = [], [], []
    for theta, zeros, ones in zip(grid, counts.no, counts.yes):
        p = curve.at(theta)
        knows = sigmoid(curve.intercept + curve.slope * theta)
        rise = (1 - curve.guess) * knows * (1 - knows)
        derivatives.append((rise, rise * theta, 1 - knows))  # of p, by each of the three parameters
        residuals.append((ones - (zeros + ones) * p) / (p * (1 - p) + 1e-15))
        weights.append((zeros + ones) / (p * (1 - p) + 1e-15))
    by_parameter = columns(derivatives)
    gradient = [dot(residuals, x) for x in by_parameter]
    curvature = information(by_parameter, weights, [1e-9] * 3)
    for n, beyond in enumerate(curve.excess()):
        if beyond:
            gradient[n] -= beyond
            curvature[n][n] += 1
    return Parabola(gradient, curvature)


def one_slope_step(curves: Sequence[ItemCurve], parabolas: Sequence[Parabola]) -> list[ItemCurve]:
    """The M step of 1PL: a Newton step in each intercept, and one in the slope that all items share."""
    shared = sum(p.gradient[1] for p in parabolas) / sum(p.curvature[1][1] for p in parabolas)
    better = []
    for curve, (gradient, curvature) in zip(curves, parabolas):
        step = [max(-1.0, min(1.0, x)) for x in (gradient[0] / curvature[0][0], shared)]
        better.append(ItemCurve(*shifted(curve, [*step, 0.0])))
    return better


def own_slope_step(curve: ItemCurve, near: Parabola, guessing: bool) -> ItemCurve:
    """The M step of 2PL and 3PL: a Newton step of limited size, which stops where guessing reaches 0."""
    step = solve(near.curvature, near.gradient)
    if not guessing or curve.guess + step[2] < 0:
        without_guessing = shifted(near.gradient[:2], near.curvature[2], curve.guess)
        step = [*solve(near.curvature[:2], without_guessing), -curve.guess]
    return ItemCurve(*shifted(curve, step, 1 / max(1, *map(abs, step), 5 * step[2])))


def fit_marginal(people: Counter[Pattern], start: Curves, parameters: int) -> Curves:
    """The 1PL, 2PL or 3PL curves, by EM: find where the users lie, move the curves to them, and repeat."""
    grid = grid_for(start, people)
    sizes = Counter(pattern.group for pattern in people.elements())

    def as_fit(blocks: Matrix) -> Curves:
        *curves, means = blocks
        return Curves([ItemCurve(b, slope, min(0.9, max(0.0, guess))) for b, slope, guess in curves], means)

    def sweep(blocks: Matrix) -> Matrix:
        fit = as_fit(blocks)
        counts, totals = expected_counts(fit, people, grid)
        parabolas = [parabola(curve, grid, own) for curve, own in zip(fit.curves, counts)]
        if parameters == 1:
            curves = one_slope_step(fit.curves, parabolas)
        else:
            curves = [
                own_slope_step(c, near, guessing=parameters == 3) for c, near in zip(fit.curves, parabolas)
            ]
        centre = sum(totals) / sum(sizes.values())  # which goes into the intercepts, to keep the mean θ at 0
        means = [total / sizes[group] - centre for group, total in enumerate(totals)]
        return [*([b + slope * centre, slope, min(0.9, guess)] for b, slope, guess in curves), means]

    def objective(blocks: Matrix) -> float:
        fit = as_fit(blocks)
        walls = sum(x * x / 2 for curve in fit.curves for x in curve.excess())
        return walls - marginal_loglik(fit, people, grid)

    blocks, converged = descend(sweep, objective, [*map(list, start.curves), list(start.means)], 2e-5)
    fit = as_fit(blocks)
    if sum(curve.slope for curve in fit.curves) < 0:  # more appetite should mean more 1s
        fit = Curves([curve._replace(slope=-curve.slope) for curve in fit.curves], scaled(fit.means, -1))
    if len(grid_for(fit, people)) > 1.2 * len(grid):  # steeper than the grid was made for
        return fit_marginal(people, fit, parameters)
    return fit._replace(loglik=marginal_loglik(fit, people, grid), converged=converged)


def fit_curves(people: Counter[Pattern], items: int, parameters: int) -> list[Curves]:
    """The 1PL fit, then the 2PL and the 3PL as far as `parameters`, each started from the last."""
    groups = 1 + max(pattern.group for pattern in people)
    fits = [fit_marginal(people, Curves([ItemCurve(0.0, 1.0, 0.0)] * items, [0.0] * groups), 1)]
    for n in range(2, parameters + 1):
        fits.append(fit_marginal(people, fits[-1], n))
    return fits


def posterior_appetites(people: Sequence[Pattern], fit: Curves) -> list[Estimate]:
    """The mean and the spread of each user's θ, given their answers."""
    counts = Counter(people)
    grid, found = grid_for(fit, counts), {}
    for pattern, shares in zip(counts, map(softmax, log_posteriors(fit, counts, grid))):
        centre, variance = mean_and_variance(shares, grid)
        found[pattern] = Estimate(centre, math.sqrt(variance))
    return [found[pattern] for pattern in people]
