"""Marginal maximum likelihood (ML) by the EM algorithm, which integrates the appetites out (§2.4).

So it can also give each item its own slope (2PL) and its own rate of guessing (3PL). θ is appetite,
scaled so that the population is N(0, 1).
"""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from math import exp
from operator import add, mul, truediv
from typing import NamedTuple

from factor_extras.methods.item_response.patterns import Estimate, Pattern
from factor_extras.methods.numerics.distributions import log_sum_exp, mean_and_variance, softmax
from factor_models import Matrix, Vector, descend, dot, information, mean, scaled, shifted, solve

FOR_A_SLOPE, FOR_A_GUESS = 40, 200  # answers that an item needs. With fewer, these mostly run away
STEEPEST, FURTHEST = 6.0, 20.0  # a slope or an intercept beyond these is pulled back


class ItemCurve(NamedTuple):
    """An item's chance of being accepted, as θ grows (§2.2). 1PL: one slope for all. 2PL: no guessing."""

    intercept: float
    slope: float
    guess: float

    def at(self, theta: float) -> float:
        return self.guess + (1 - self.guess) * self.knows([theta])[0]

    def knows(self, grid: Vector) -> Vector:
        """At each θ, the chance of accepting it without a guess."""
        intercept, slope = self.intercept / 2, self.slope / 2
        return [0.5 + 0.5 * math.tanh(intercept + slope * theta) for theta in grid]  # σ, in a quicker form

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
    steepest = max(abs(curve.slope) for curve in fit.curves)
    half = min(60, max(12, round(5 * math.sqrt(precision)), round(3 * steepest)))  # either errs by under 1e-4
    return [6 * n / half for n in range(-half, half + 1)]


def added_up(vectors: Matrix) -> Vector:
    return list(map(sum, zip(*vectors)))


def log_posteriors(fit: Curves, people: Iterable[Pattern], grid: Vector) -> Iterator[Vector]:
    """For each pattern and each θ of the grid, the log of P(θ)·P(answers | θ).

    Their sum is the pattern's likelihood, and their shares say where the user lies (Bayes' rule).
    """
    normals = [[-((theta - centre) ** 2) / 2 for theta in grid] for centre in fit.means]
    priors = [shifted(normal, repeat(log_sum_exp(normal)), -1) for normal in normals]
    yes, no = [], []
    for curve in fit.curves:
        misses = [(1 - curve.guess) * (1 - p) for p in curve.knows(grid)]
        yes.append([math.log(1 - miss + 1e-15) for miss in misses])
        no.append([math.log(miss + 1e-15) for miss in misses])
    for pattern in people:
        answers = [yes[j] if y else no[j] for j, y in zip(pattern.items, pattern.ys)]
        yield added_up([priors[pattern.group], *answers])


def marginal_loglik(fit: Curves, people: Counter[Pattern], grid: Vector) -> float:
    return dot(people.values(), map(log_sum_exp, log_posteriors(fit, people, grid)))


class Counts(NamedTuple):
    """How many users at each θ of the grid rejected one item, and how many accepted it."""

    no: Vector
    yes: Vector


class Expected(NamedTuple):
    counts: list[Counts]  # each item's
    members: Matrix  # the users of each group at each θ
    loglik: float  # which comes with them for nothing


def expected_counts(fit: Curves, people: Counter[Pattern], grid: Vector) -> Expected:
    """The E step: spread each user over the grid by their posterior, and count each item's 0s and 1s."""
    nobody, loglik = [0.0] * len(grid), 0.0
    rejecters, accepters, members = ([[nobody] for _ in own] for own in (fit.curves, fit.curves, fit.means))
    for (pattern, users), logs in zip(people.items(), log_posteriors(fit, people, grid)):
        top = max(logs)  # softmax and log_sum_exp in one, so that no exponential is taken twice
        terms = [exp(x - top) for x in logs]
        total = sum(terms)
        loglik += users * (top + math.log(total))
        posterior = scaled(terms, users / total)
        members[pattern.group].append(posterior)
        for j, y in zip(pattern.items, pattern.ys):
            (accepters if y else rejecters)[j].append(posterior)
    counts = [Counts(added_up(no), added_up(yes)) for no, yes in zip(rejecters, accepters)]
    return Expected(counts, list(map(added_up, members)), loglik)


class Derivatives(NamedTuple):
    """Of one curve's expected log-likelihood, in its intercept, slope and guess."""

    gradient: Vector
    curvature: Matrix


def curve_derivatives(curve: ItemCurve, grid: Vector, counts: Counts, guessing: bool) -> Derivatives:
    """With no guessing this is a logistic regression on θ. A guess discounts each θ by knows/p."""
    knows = curve.knows(grid)
    ps = [curve.guess + (1 - curve.guess) * x + 1e-15 for x in knows] if guessing else knows
    users = list(map(add, *counts))
    residuals = [ones - n * p for ones, n, p in zip(counts.yes, users, ps)]
    weights = [n * p * (1 - p) for n, p in zip(users, ps)]
    features = [[1.0] * len(grid), grid]  # how the logit of p moves with the intercept and with the slope
    if guessing:
        discounts = list(map(truediv, knows, ps))
        features = [discounts, list(map(mul, discounts, grid)), [1 / ((1 - curve.guess) * p) for p in ps]]
    gradient = [dot(residuals, feature) for feature in features]
    curvature = information(features, weights, [1e-9] * 3)
    for n, beyond in enumerate(curve.excess()):
        if beyond:
            gradient[n] -= beyond
            curvature[n][n] += 1
    return Derivatives(gradient, curvature)


def one_slope_step(curve: ItemCurve, near: Derivatives, shared: float) -> ItemCurve:
    """The M step of 1PL: a Newton step in the intercept, and the one in the slope that such items share."""
    step = [max(-1.0, min(1.0, x)) for x in (near.gradient[0] / near.curvature[0][0], shared)]
    return ItemCurve(*shifted(curve, [*step, 0.0]))


def own_slope_step(curve: ItemCurve, near: Derivatives) -> ItemCurve:
    """The M step of 2PL and 3PL: a Newton step of limited size, which stops where guessing reaches 0."""
    step = [*solve(near.curvature, near.gradient), 0.0][:3]
    if curve.guess + step[2] < 0:
        without_guessing = shifted(near.gradient[:2], near.curvature[2], curve.guess)
        step = [*solve(near.curvature[:2], without_guessing), -curve.guess]
    return ItemCurve(*shifted(curve, step, 1 / max(1, *map(abs, step), 5 * step[2])))


def standardised(curves: Sequence[ItemCurve], members: Matrix, grid: Vector) -> Matrix:
    """The curves and then the groups' means, on the scale where θ has mean 0 and variance 1.

    EM would get there by itself, but on a long test it creeps. If a slope is at its limit, the scale stays.
    """
    sizes = list(map(sum, members))
    means, variances = zip(*(mean_and_variance(scaled(own, 1 / n), grid) for own, n in zip(members, sizes)))
    centre, sd = dot(sizes, means) / sum(sizes), math.sqrt(dot(sizes, variances) / sum(sizes))
    if any(curve.excess()[1] for curve in curves):
        sd = 1
    moved = [[b + slope * centre, slope * sd, min(0.9, guess)] for b, slope, guess in curves]
    return [*moved, [(own - centre) / sd for own in means]]


def fit_marginal(people: Counter[Pattern], start: Curves, parameters: Sequence[int]) -> Curves:
    """Each item's curve, with 1, 2 or 3 parameters. Rough fits first show how fine a grid they need."""
    grid: Vector = []
    for tol in 0.03, 0.003, 2e-5:
        while True:
            grid = max(grid, grid_for(start, people), key=len)
            start = fit_on_grid(people, start, parameters, grid, tol)
            if len(grid_for(start, people)) <= 1.2 * len(grid):
                break
    if sum(curve.slope for curve in start.curves) < 0:  # more appetite should mean more 1s
        mirrored = [curve._replace(slope=-curve.slope) for curve in start.curves]
        start = start._replace(curves=mirrored, means=scaled(start.means, -1))
    return start._replace(loglik=marginal_loglik(start, people, grid))


def fit_on_grid(
    people: Counter[Pattern], start: Curves, parameters: Sequence[int], grid: Vector, tol: float
) -> Curves:
    """EM: find where the users lie, move the curves to them, and repeat."""
    lately: deque[tuple[Matrix, float]] = deque(maxlen=2)  # a step is judged at the last two E steps

    def as_fit(blocks: Matrix) -> Curves:
        *curves, means = blocks
        return Curves([ItemCurve(b, slope, min(0.9, max(0.0, guess))) for b, slope, guess in curves], means)

    def sweep(blocks: Matrix) -> Matrix:
        fit = as_fit(blocks)
        counts, members, loglik = expected_counts(fit, people, grid)
        lately.append((blocks, loglik))
        each_item = [
            curve_derivatives(x, grid, own, n == 3) for x, own, n in zip(fit.curves, counts, parameters)
        ]
        sharing = [near for near, n in zip(each_item, parameters) if n == 1]
        shared = sum(near.gradient[1] for near in sharing) / (
            sum(near.curvature[1][1] for near in sharing) or 1
        )
        curves = [
            one_slope_step(curve, near, shared) if n == 1 else own_slope_step(curve, near)
            for curve, near, n in zip(fit.curves, each_item, parameters)
        ]
        return standardised(curves, members, grid)

    def objective(blocks: Matrix) -> float:
        fit = as_fit(blocks)
        penalty = sum(x * x / 2 for curve in fit.curves for x in curve.excess())
        known = [loglik for where, loglik in lately if where == blocks]
        return penalty - (known[0] if known else marginal_loglik(fit, people, grid))

    blocks, converged = descend(sweep, objective, [*map(list, start.curves), list(start.means)], tol)
    return as_fit(blocks)._replace(converged=converged)


def affordable(people: Sequence[Pattern], items: int, most: int) -> list[int]:
    """How many parameters each item has enough answers for, up to the most that are wanted."""
    answers = Counter(j for pattern in people for j in pattern.items)
    return [min(most, 1 + (answers[j] >= FOR_A_SLOPE) + (answers[j] >= FOR_A_GUESS)) for j in range(items)]


def fit_curves(people: Counter[Pattern], parameters: Sequence[int]) -> list[Curves]:
    """The 1PL fit, then the 2PL and the 3PL as far as the items' `parameters`, each from the last."""
    groups = 1 + max(pattern.group for pattern in people)
    start = Curves([ItemCurve(0.0, 1.0, 0.0)] * len(parameters), [0.0] * groups)
    return richer_curves(people, fit_marginal(people, start, [1] * len(parameters)), parameters)


def richer_curves(people: Counter[Pattern], one_slope: Curves, parameters: Sequence[int]) -> list[Curves]:
    fits = [one_slope]
    for n in range(2, max(parameters) + 1):
        fits.append(fit_marginal(people, fits[-1], [min(n, own) for own in parameters]))
    return fits


def posterior_appetites(people: Sequence[Pattern], fit: Curves) -> list[Estimate]:
    """The posterior mean and standard deviation of each user's θ, given their answers."""
    counts = Counter(people)
    grid, found = grid_for(fit, counts), {}
    for pattern, shares in zip(counts, map(softmax, log_posteriors(fit, counts, grid))):
        centre, variance = mean_and_variance(shares, grid)
        found[pattern] = Estimate(centre, math.sqrt(variance))
    return [found[pattern] for pattern in people]
