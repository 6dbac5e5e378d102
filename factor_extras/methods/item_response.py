"""Item response theory for script 01: two estimators that avoid §2.4's trap.

    z_j   an item's appeal     r   a user's raw score: how many items they accepted
    ε_j   e^z_j                θ   appetite, scaled so that the population is N(0, 1)

Conditional maximum likelihood (ML) cancels the appetites. Marginal ML integrates them out, and so
can also give each item its own slope (2PL) and its own rate of guessing (3PL).
"""

from __future__ import annotations

import cmath
import math
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import mul
from typing import NamedTuple

from factor_extras.methods.numerics import (
    DRAWS,
    Curvature,
    Matrix,
    Measure,
    Vector,
    best_scores,
    columns,
    descend,
    dot,
    information,
    linked_sets,
    log_sum_exp,
    mean,
    mean_and_variance,
    sampled_variances,
    scaled,
    score_errors,
    shifted,
    softmax,
    solve,
    strong_sets,
)
from factor_models import Cell, log_loss, sigmoid


class Pattern(NamedTuple):
    """One user's answers. Users with the same pattern are alike to every estimator."""

    items: tuple[int, ...]
    ys: tuple[float, ...]
    group: int = 0  # marginal ML gives each group its own mean appetite

    @property
    def score(self) -> int:
        return int(sum(self.ys))

    @property
    def mixed(self) -> bool:
        """A user who accepts everything, or nothing, does not tell the items apart."""
        return 0 < self.score < len(self.ys)


def patterns_of(cells: Iterable[Cell]) -> dict[int, Pattern]:
    """Each user's pattern."""
    items, ys = defaultdict(list), defaultdict(list)
    for i, j, y in cells:
        items[i].append(j)
        ys[i].append(y)
    return {i: Pattern(tuple(items[i]), tuple(ys[i])) for i in items}


def comparable(people: Iterable[Pattern], items: int) -> list[list[int]]:
    """The sets of items whose appeals have finite gaps, largest first.

    Draw an arrow from j to k if some user accepted j and rejected k. Routing the arrows through
    the users keeps their number down to that of the responses.
    """
    distinct = list(dict.fromkeys(people))
    arrows = (
        (j, user) if y else (user, j)
        for user, pattern in enumerate(distinct, items)  # the users are numbered after the items
        for j, y in zip(pattern.items, pattern.ys)
    )
    sets = ([j for j in nodes if j < items] for nodes in strong_sets(items + len(distinct), arrows))
    return sorted((found for found in sets if len(found) > 1), key=len, reverse=True)


def appetite(z: Sequence[float], r: float) -> float:
    """The ML appetite of a user who accepts r of these items: the a at which Σ σ(a + z_j) = r."""
    even = math.log(r / (len(z) - r))  # the answer if every z were 0
    low, high = even - max(z), even - min(z)
    a = even - mean(z)
    for _ in range(100):
        ps = [sigmoid(a + z_j) for z_j in z]
        step = (r - sum(ps)) / (sum(ps) - dot(ps, ps) + 1e-300)
        if abs(step) < 1e-5:
            return a + step
        low, high = (a, high) if step > 0 else (low, a)
        a = a + step if low < a + step < high else (low + high) / 2  # Newton's step, or else bisection
    return a


# -------------------------------------------------------------------------------- Conditional ML


class Given(NamedTuple):
    """What follows from knowing that a user accepted r of some items, whatever their appetite.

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


def given_score(z: Vector, r: int) -> Given:
    a = appetite(z, r)
    ps = [sigmoid(a + z_j) for z_j in z]
    spread = math.sqrt(sum(ps) - dot(ps, ps))
    points = min(len(z) + 1, round(8 * spread) + 14) | 1  # scores this far apart never get mixed up; odd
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
    return Given(log_gamma, [term / total for term in terms], [list(item) for item in zip(*accepts)])


Booklets = Counter[tuple[tuple[int, ...], int]]  # how many users answered these items with this raw score


def booklets_of(people: Iterable[Pattern]) -> Booklets:
    return Counter((pattern.items, pattern.score) for pattern in people if pattern.mixed)


class Clique(NamedTuple):
    """The answers of one booklet add up to r, so their covariance is close to diag(v) − v·vᵀ / Σv."""

    items: tuple[int, ...]
    v: Vector
    total: float


def clique_of(items: tuple[int, ...], chances: Vector, users: int) -> Clique:
    v = [max(1e-12, p * (1 - p)) for p in chances]
    v = scaled(v, users / max(1e-3, 1 - dot(v, v) / sum(v) ** 2))  # so that the variances add up rightly
    return Clique(items, v, sum(v))


def clique_curvature(cliques: Sequence[Clique], items: int) -> Curvature:
    diagonal = [0.0] * items
    for answered, v, total in cliques:
        for j, v_j in zip(answered, v):
            diagonal[j] += v_j * (1 - v_j / total)

    def times(x: Vector) -> Vector:
        product = [0.0] * items
        for answered, v, total in cliques:
            own = [x[j] for j in answered]
            centre = dot(v, own) / total
            for j, v_j, x_j in zip(answered, v, own):
                product[j] += v_j * (x_j - centre)
        return product

    return Curvature(times, diagonal)


class Conditional(NamedTuple):
    z: Vector  # sums to zero
    loglik: float
    converged: bool


def fit_conditional(people: Sequence[Pattern], items: int, tol: float = 1e-6) -> Conditional:
    """Andersen's conditional ML, which carries §2.3 from two items to any number.

    Given how many items a user accepted, which ones they were does not depend on their appetite.
    All that the fit needs is each item's total, and the users' raw scores.
    """
    booklets, totals = booklets_of(people), [0.0] * items
    for pattern, users in Counter(pattern for pattern in people if pattern.mixed).items():
        for j, y in zip(pattern.items, pattern.ys):
            totals[j] += users * y

    def measure(z: Vector) -> Measure:
        loglik, gradient, cliques = dot(totals, z), list(totals), []
        for (answered, r), users in booklets.items():
            given = given_score([z[j] for j in answered], r)
            chances = given.chances()
            loglik -= users * given.log_gamma
            for j, p in zip(answered, chances):
                gradient[j] -= users * p
            cliques.append(clique_of(answered, chances, users))
        return Measure(loglik, gradient, clique_curvature(cliques, items))

    (z,), _, converged = best_scores(measure, items, 0, tol)
    return Conditional(z, measure(z).loglik, converged)


def appeal_errors(people: Sequence[Pattern], z: Vector) -> Vector:
    """The standard errors of the appeals. They are exact unless the pairs of items are too many to visit."""
    booklets = booklets_of(people)
    givens = (
        (answered, users, given_score([z[j] for j in answered], r))
        for (answered, r), users in booklets.items()
    )
    pairs = sum(len(answered) ** 2 for answered, _ in booklets)
    if len(z) > 300 or pairs > 2_000_000:
        cliques = [clique_of(answered, given.chances(), users) for answered, users, given in givens]
        curvature, rng = clique_curvature(cliques, len(z)), random.Random(0)
        noises = (clique_noise(rng, cliques, len(z)) for _ in range(DRAWS))
        return list(map(math.sqrt, sampled_variances(curvature, noises, curvature.diagonal, mean)))
    links: dict[tuple[int, int], float] = defaultdict(float)  # minus the covariance of two items' totals
    for answered, users, given in givens:
        p = given.chances()
        for m, n, both in given.both():
            links[answered[m], answered[n]] += users * (p[m] * p[n] - both)
    if len(linked_sets(len(z), links)) > 1:
        return [math.nan] * len(z)
    return score_errors(links, len(z), 0, most=len(z))


def clique_noise(rng: random.Random, cliques: Sequence[Clique], items: int) -> Vector:
    """A draw of how far chance moves each item's total."""
    noise = [0.0] * items
    for answered, v, total in cliques:
        free = [math.copysign(math.sqrt(v_j), rng.random() - 0.5) for v_j in v]
        for j, x in zip(answered, shifted(free, v, -sum(free) / total)):
            noise[j] += x
    return noise


# ----------------------------------------------------------------------------------- Marginal ML

STEEPEST, FURTHEST = 6.0, 20.0  # a slope or an intercept beyond these is pulled back


class Curve(NamedTuple):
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

    curves: list[Curve]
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


def parabola(curve: Curve, grid: Vector, counts: Counts) -> Parabola:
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


def one_slope_step(curves: Sequence[Curve], parabolas: Sequence[Parabola]) -> list[Curve]:
    """The M step of 1PL: a Newton step in each intercept, and one in the slope that all items share."""
    shared = sum(p.gradient[1] for p in parabolas) / sum(p.curvature[1][1] for p in parabolas)
    better = []
    for curve, (gradient, curvature) in zip(curves, parabolas):
        step = [max(-1.0, min(1.0, x)) for x in (gradient[0] / curvature[0][0], shared)]
        better.append(Curve(*shifted(curve, [*step, 0.0])))
    return better


def own_slope_step(curve: Curve, near: Parabola, guessing: bool) -> Curve:
    """The M step of 2PL and 3PL: a Newton step of limited size, which stops where guessing reaches 0."""
    step = solve(near.curvature, near.gradient)
    if not guessing or curve.guess + step[2] < 0:
        without_guessing = shifted(near.gradient[:2], near.curvature[2], curve.guess)
        step = [*solve(near.curvature[:2], without_guessing), -curve.guess]
    return Curve(*shifted(curve, step, 1 / max(1, *map(abs, step), 5 * step[2])))


def fit_marginal(people: Counter[Pattern], start: Curves, parameters: int) -> Curves:
    """The 1PL, 2PL or 3PL curves, by EM: find where the users lie, move the curves to them, and repeat."""
    grid = grid_for(start, people)
    sizes = Counter(pattern.group for pattern in people.elements())

    def as_fit(blocks: Matrix) -> Curves:
        *curves, means = blocks
        return Curves([Curve(b, slope, min(0.9, max(0.0, guess))) for b, slope, guess in curves], means)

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

    blocks, _, converged = descend(sweep, objective, [*map(list, start.curves), list(start.means)], 2e-5)
    fit = as_fit(blocks)
    if sum(curve.slope for curve in fit.curves) < 0:  # more appetite should mean more 1s
        fit = Curves([curve._replace(slope=-curve.slope) for curve in fit.curves], scaled(fit.means, -1))
    if len(grid_for(fit, people)) > 1.2 * len(grid):  # steeper than the grid was made for
        return fit_marginal(people, fit, parameters)
    return fit._replace(loglik=marginal_loglik(fit, people, grid), converged=converged)


def fit_curves(people: Counter[Pattern], items: int, parameters: int) -> list[Curves]:
    """The 1PL fit, then the 2PL and the 3PL as far as `parameters`, each started from the last."""
    groups = 1 + max(pattern.group for pattern in people)
    fits = [fit_marginal(people, Curves([Curve(0.0, 1.0, 0.0)] * items, [0.0] * groups), 1)]
    for n in range(2, parameters + 1):
        fits.append(fit_marginal(people, fits[-1], n))
    return fits


class Estimate(NamedTuple):
    value: float
    se: float


def posterior_appetites(people: Sequence[Pattern], fit: Curves) -> list[Estimate]:
    """The mean and the spread of each user's θ, given their answers."""
    counts = Counter(people)
    grid, found = grid_for(fit, counts), {}
    for pattern, shares in zip(counts, map(softmax, log_posteriors(fit, counts, grid))):
        centre, variance = mean_and_variance(shares, grid)
        found[pattern] = Estimate(centre, math.sqrt(variance))
    return [found[pattern] for pattern in people]


def ml_appetites(people: Sequence[Pattern], z: Vector) -> list[Estimate]:
    """Each user's ML appetite, given the appeals. It is NaN for one who accepts everything or nothing."""
    found = {}
    for pattern in dict.fromkeys(people):
        if pattern.mixed:
            appeals = [z[j] for j in pattern.items]
            a = appetite(appeals, pattern.score)
            precision = sum(sigmoid(a + z_j) * sigmoid(-a - z_j) for z_j in appeals)
            found[pattern] = Estimate(a, precision**-0.5)
    return [found.get(pattern, Estimate(math.nan, math.nan)) for pattern in people]
