"""Item response theory for script 01: two estimators that avoid §2.4's trap, and measures of fit.

    z_j   an item's appeal     r   a user's raw score: how many items they accepted
    ε_j   e^z_j                θ   appetite, scaled so that the population is N(0, 1)

Conditional maximum likelihood (ML) cancels the appetites. Marginal ML integrates them out, and so
can also give each item its own slope (2PL) and its own rate of guessing (3PL).
"""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from factor_models import Cell, sigmoid
from factor_solvers import (
    DENSE_LIMIT,
    Links,
    Matrix,
    Measure,
    Scores,
    Vector,
    chi_square_p,
    columns,
    descend,
    dot,
    fit_scores,
    information,
    log_sum_exp,
    mean,
    mean_and_variance,
    shifted,
    softmax,
    solve,
    strong_sets,
)


class Pattern(NamedTuple):
    """One user's answers. Users with the same pattern are alike to every estimator."""

    items: tuple[int, ...]
    ys: tuple[float, ...]

    @property
    def score(self) -> int:
        return int(sum(self.ys))

    @property
    def mixed(self) -> bool:
        """A user who accepts everything, or nothing, does not tell the items apart."""
        return 0 < self.score < len(self.ys)


def patterns_of(cells: Iterable[Cell]) -> dict[int, Pattern]:
    """Each user's pattern."""
    answers = defaultdict(list)
    for i, j, y in cells:
        answers[i].append((j, y))
    return {i: Pattern(*zip(*pairs)) for i, pairs in answers.items()}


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


def symmetric_ratios(eps: Vector) -> Vector:
    """γ_r / γ_(r−1) for r = 1, 2, …, where γ_r sums the products of every r of the ε.

    One more item turns γ_r into γ_r + ε·γ_(r−1). The γ overflow on long tests; their ratios do not.
    """
    ratios: Vector = []
    for e in eps:
        ratios.append(0.0)
        ratios = [ratios[0] + e] + [x * (y + e) / (x + e) for x, y in zip(ratios, ratios[1:])]
    return ratios


def chances(e: float, ratios: Vector) -> Vector:
    """P(the item with this ε is accepted | raw score r), for r = 0, 1, …, n.

    P_r = (1 − P_(r−1))·ε / ratio_r, which is accurate upwards while P < ½, and downwards after.
    """
    rising, falling = [0.0], [1.0]
    while len(rising) < len(ratios) and rising[-1] < 0.5:
        rising.append((1 - rising[-1]) * e / ratios[len(rising) - 1])
    for ratio in reversed(ratios[len(rising) :]):
        falling.append(1 - falling[-1] * ratio / e)
    return rising + falling[::-1]


class Moments(NamedTuple):
    """What the model expects of the users who answered one set of items, given their raw scores."""

    log_gammas: float  # the sum of their log γ_r
    expected: Vector  # each item's number of 1s
    links: Links  # for each pair of items, minus the covariance of those numbers


def conditional_moments(z: Vector, counts: Counter[int]) -> Moments:
    """The moments under P(answers | r) = Π ε / γ_r, where counts[r] users have the raw score r."""
    eps = [math.exp(z_j) for z_j in z]
    ratios = symmetric_ratios(eps)
    log_gammas = sum(users * sum(map(math.log, ratios[:r])) for r, users in counts.items())
    p = [[given[r] for r in counts] for given in (chances(e, ratios) for e in eps)]
    ones = [[users * p_r for users, p_r in zip(counts.values(), p_j)] for p_j in p]
    expected = [sum(ones_j) for ones_j in ones]

    # P(both j and k | r) = (ε_j·P_k − ε_k·P_j) / (ε_j − ε_k).
    links, twins = {}, defaultdict(list)
    spare = [expected[j] - dot(ones[j], p[j]) for j in range(len(z))]  # variance, less the links so far
    for j, k in combinations(range(len(z)), 2):
        if abs(z[j] - z[k]) < 1e-6:
            twins[j].append(k)
            twins[k].append(j)
            continue
        both = (eps[j] * expected[k] - eps[k] * expected[j]) / (eps[j] - eps[k])
        links[j, k] = dot(ones[j], p[k]) - both
        spare[j] -= links[j, k]
        spare[k] -= links[j, k]
    # For equal ε that is 0/0. But r is fixed, so an item's links add up to its variance.
    links.update({(j, k): spare[j] / len(ks) for j, ks in twins.items() for k in ks if j < k})
    return Moments(log_gammas, expected, links)


def fit_conditional(people: Iterable[Pattern], items: int) -> Scores:
    """Andersen's conditional ML, which carries §2.3 from two items to any number.

    Given how many items a user accepted, which ones they were does not depend on their appetite.
    All that the fit needs is each item's total, and the users' raw scores.
    """
    totals = [0.0] * items
    scores: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)  # for each set of answered items
    for pattern, users in Counter(people).items():
        if pattern.mixed:
            scores[pattern.items][pattern.score] += users
            for j, y in zip(pattern.items, pattern.ys):
                totals[j] += users * y

    def measure(z: Vector) -> Measure:
        loglik, gradient = dot(totals, z), list(totals)
        links: dict[tuple[int, int], float] = defaultdict(float)
        for answered, counts in scores.items():
            moments = conditional_moments([z[j] for j in answered], counts)
            loglik -= moments.log_gammas
            for j, ones in zip(answered, moments.expected):
                gradient[j] -= ones
            for (m, n), weight in moments.links.items():
                links[answered[m], answered[n]] += weight
        return Measure(loglik, gradient, links)

    return fit_scores(measure, items)


def affordable(people: Sequence[Pattern], items: int) -> bool:
    """Conditional ML works through every pair of items in every different set of answered items."""
    work = sum(len(answered) ** 2 for answered in {pattern.items for pattern in people})
    return items <= DENSE_LIMIT and work <= 2_500_000 + 12 * sum(len(p.items) for p in people)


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
    loglik: float
    converged: bool


def grid_for(curves: Sequence[Curve], people: Counter[Pattern]) -> Vector:
    """Points from −6 to 6, close enough for a typical user's posterior and for the steepest curve."""
    length = sum(n * len(pattern.items) for pattern, n in people.items()) / sum(people.values())
    precision = 1 + length * mean(curve.slope**2 for curve in curves) / 5
    sharpest = max(math.sqrt(precision), *(abs(curve.slope) for curve in curves))
    half = min(60, max(12, round(5 * sharpest)))
    return [6 * n / half for n in range(-half, half + 1)]


def log_posteriors(curves: Sequence[Curve], people: Iterable[Pattern], grid: Vector) -> Iterator[Vector]:
    """For each pattern and each θ of the grid, the log of P(θ)·P(answers | θ).

    Their sum is the pattern's likelihood, and their shares say where the user lies (Bayes' rule).
    """
    log_prior = [math.log(share) for share in softmax([-(theta**2) / 2 for theta in grid])]
    log_yes = [[math.log(curve.at(theta) + 1e-15) for theta in grid] for curve in curves]
    log_no = [[math.log(1 - curve.at(theta) + 1e-15) for theta in grid] for curve in curves]
    for pattern in people:
        answers = [log_yes[j] if y else log_no[j] for j, y in zip(pattern.items, pattern.ys)]
        yield list(map(sum, zip(log_prior, *answers)))


def marginal_loglik(curves: Sequence[Curve], people: Counter[Pattern], grid: Vector) -> float:
    return dot(people.values(), map(log_sum_exp, log_posteriors(curves, people, grid)))


class Counts(NamedTuple):
    """How many users at each θ of the grid rejected one item, and how many accepted it."""

    no: Vector
    yes: Vector


def expected_counts(curves: Sequence[Curve], people: Counter[Pattern], grid: Vector) -> list[Counts]:
    """The E step: spread each user over the grid by their posterior, and count each item's 0s and 1s."""
    nobody = array("d", [0.0] * len(grid))
    rejecters = [[nobody] for _ in curves]
    accepters = [[nobody] for _ in curves]
    for (pattern, users), shares in zip(people.items(), map(softmax, log_posteriors(curves, people, grid))):
        spread = array("d", [users * share for share in shares])  # a quarter of a list's memory
        for j, y in zip(pattern.items, pattern.ys):
            (accepters if y else rejecters)[j].append(spread)
    return [
        Counts(list(map(sum, zip(*no))), list(map(sum, zip(*yes)))) for no, yes in zip(rejecters, accepters)
    ]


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


def fit_marginal(people: Counter[Pattern], start: Sequence[Curve], parameters: int) -> Curves:
    """The 1PL, 2PL or 3PL curves, by EM: find where the users lie, move the curves to them, and repeat."""
    grid = grid_for(start, people)

    def as_curves(blocks: Iterable[Sequence[float]]) -> list[Curve]:
        return [Curve(intercept, slope, min(0.9, max(0.0, guess))) for intercept, slope, guess in blocks]

    def sweep(blocks: Matrix) -> Matrix:
        curves = as_curves(blocks)
        counts = expected_counts(curves, people, grid)
        parabolas = [parabola(curve, grid, own) for curve, own in zip(curves, counts)]
        if parameters == 1:
            better = one_slope_step(curves, parabolas)
        else:
            better = [own_slope_step(c, near, guessing=parameters == 3) for c, near in zip(curves, parabolas)]
        return [list(curve) for curve in as_curves(better)]

    def objective(blocks: Matrix) -> float:
        curves = as_curves(blocks)
        walls = sum(x * x / 2 for curve in curves for x in curve.excess())
        return walls - marginal_loglik(curves, people, grid)

    fit = descend(sweep, objective, [list(curve) for curve in start], 2e-5)
    curves = as_curves(fit.blocks)
    if sum(curve.slope for curve in curves) < 0:  # more appetite should mean more 1s
        curves = [curve._replace(slope=-curve.slope) for curve in curves]
    if len(grid_for(curves, people)) > 1.2 * len(grid):  # steeper than the grid was made for
        return fit_marginal(people, curves, parameters)
    return Curves(curves, marginal_loglik(curves, people, grid), fit.converged)


def fit_curves(people: Counter[Pattern], items: int, parameters: int) -> list[Curves]:
    """The 1PL fit, then the 2PL and the 3PL as far as `parameters`, each started from the last."""
    fits = [fit_marginal(people, [Curve(0.0, 1.0, 0.0)] * items, 1)]
    for n in range(2, parameters + 1):
        fits.append(fit_marginal(people, fits[-1].curves, n))
    return fits


class Estimate(NamedTuple):
    value: float
    se: float


def posterior_appetites(people: Sequence[Pattern], curves: Sequence[Curve]) -> list[Estimate]:
    """The mean and the spread of each user's θ, given their answers."""
    counts = Counter(people)
    grid, found = grid_for(curves, counts), {}
    for pattern, shares in zip(counts, map(softmax, log_posteriors(curves, counts, grid))):
        centre, variance = mean_and_variance(shares, grid)
        found[pattern] = Estimate(centre, math.sqrt(variance))
    return [found[pattern] for pattern in people]


# ---------------------------------------------------------------------- Does the Rasch model fit?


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


class ItemFit(NamedTuple):
    """With v = p(1 − p), each of infit and outfit is near 1 for an item that follows the model."""

    infit: float  # Σ (y − p)² / Σ v
    outfit: float  # the mean of (y − p)² / v
    rough_se: float  # of the appeal, from the information that is left once the appetites are estimated


def item_fits(people: Sequence[Pattern], appetites: Sequence[Estimate], z: Vector) -> list[ItemFit]:
    misses: Matrix = [[] for _ in z]
    variances: Matrix = [[] for _ in z]
    precision = [0.0] * len(z)
    for pattern, (a, se) in zip(people, appetites):
        for j, y in zip(pattern.items, pattern.ys) if pattern.mixed else ():
            p = sigmoid(a + z[j])
            v = p * (1 - p) + 1e-15
            misses[j].append((y - p) ** 2)
            variances[j].append(v)
            precision[j] += v * (1 - v * se**2)
    fits = []
    for miss, spread, known in zip(misses, variances, precision):
        if miss:
            outfit = mean(square / v for square, v in zip(miss, spread))
            fits.append(ItemFit(sum(miss) / sum(spread), outfit, (1 - 1 / len(z)) / math.sqrt(known)))
        else:
            fits.append(ItemFit(math.nan, math.nan, math.nan))
    return fits


class Andersen(NamedTuple):
    items: int  # how many of them every group could estimate
    lr: float
    df: int
    p: float


def only(people: Sequence[Pattern], kept: Sequence[int]) -> list[Pattern]:
    """The answers to these items alone, with the items numbered afresh."""
    number = {j: n for n, j in enumerate(kept)}
    cells = [
        (i, number[j], y) for i, own in enumerate(people) for j, y in zip(own.items, own.ys) if j in number
    ]
    return list(patterns_of(cells).values())


def andersen_test(groups: list[list[Pattern]], items: int) -> Andersen | None:
    """Under the Rasch model every group gives the items the same appeals. Do separate fits do better?"""
    while len(groups) > 1 and items > 1:  # keep the items that every group can estimate
        largest_sets = [set(next(iter(comparable(group, items)), [])) for group in groups]
        usable = sorted(set.intersection(*largest_sets))
        if len(usable) == items:
            break
        groups, items = [only(group, usable) for group in groups], len(usable)
    if len(groups) < 2 or items < 2 or len(groups) * items**2 > 1_000_000:
        return None
    apart = sum(fit_conditional(group, items).loglik for group in groups)
    together = fit_conditional([pattern for group in groups for pattern in group], items).loglik
    lr, df = 2 * (apart - together), (len(groups) - 1) * (items - 1)
    return Andersen(items, lr, df, chi_square_p(lr, df))
