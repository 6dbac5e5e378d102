"""A Bradley-Terry leaderboard, with position bias and cluster-robust errors.

P(j beats k) = σ(position bias + z_j − z_k),  where j was shown first
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, repeat
from random import Random
from typing import NamedTuple

from factor_extras.links import connected, strongly_connected
from factor_extras.methods.numerics.distributions import student_95
from factor_extras.methods.numerics.linear_algebra import MOST_INVERTED, inverse, packed
from factor_extras.methods.numerics.newton_cg import DRAWS, sampled_variances
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS, Clusters, Interval, clusterings_of
from factor_extras.methods.regression.logistic_regression import WEAK_L2, Regression, design_of
from factor_extras.methods.regression.sign_flip_test import Meeting, meetings
from factor_models import Duel, Matrix, Vector, columns, identity, mean, scaled, shifted, tally

POSITION_L2 = 1e-4  # next to nothing: it keeps at 0 a bias that the data cannot tell from the scores


def score_penalty(duels: Sequence[Duel], items: int) -> float:
    """0 if maximum likelihood scores exist, which needs a chain of wins back for every win."""
    wins = tally(duels)
    return 0.0 if len(strongly_connected(items, wins)) == len(connected(items, wins)) else WEAK_L2


def fit_scores(duels: Sequence[Duel], items: int, l2: float, position_bias: bool = False) -> Regression:
    features = [[1.0] * len(duels)] if position_bias else []
    ys = [duel[-1] for duel in duels]
    return Regression(design_of(duels, items, features), ys, [l2] * items + [POSITION_L2] * len(features))


def exact_variances(fit: Regression, clusterings: Iterable[Clusters], anchors: list[int]) -> Matrix:
    """Each score's variance about the anchors' mean: the model's own, and then by each clustering."""
    items, size = fit.design.items, len(fit.x)
    pin = [1.0] * items + [0.0] * len(fit.w)  # adding 1 among the scores pins their sum at zero
    covariance = inverse(
        [shifted(fit.hessian.times(unit), pin, one) for unit, one in zip(identity(size), pin)]
    )
    zero = [mean(column) for column in zip(*(covariance[j] for j in anchors))]
    variances = []
    for j in range(items):
        h = shifted(covariance[j], zero, -1)
        influences = fit.influences(h)
        robust = [clusters.jackknife_se(influences) ** 2 for clusters in clusterings]
        variances.append([h[j] - mean(h[k] for k in anchors), *robust])
    return columns(variances)


def sampled_score_variances(
    fit: Regression, residuals: Sequence[float], clusters: Clusters, anchors: list[int]
) -> Vector:
    """The same for one clustering, without the inverse. Each draw gives each cluster a random sign."""
    rng, design, of = Random(0), fit.design, clusters.of
    residuals = packed(residual * clusters.leverages[n] for residual, n in zip(residuals, of))
    own = [0.0] * design.items  # for each score: every cluster's part of its gradient, squared
    for _, rows in groupby(sorted(range(len(of)), key=of.__getitem__), key=of.__getitem__):
        totals: dict[int, float] = defaultdict(float)
        for row in rows:
            totals[design.firsts[row]] += residuals[row]
            totals[design.seconds[row]] -= residuals[row]
        for j, total in totals.items():
            own[j] += total * total

    def noise() -> Vector:
        signs = [(-1.0, 1.0)[bit & 1] for bit in rng.randbytes(clusters.count)]
        return design.transposed_times([signs[n] * residual for n, residual in zip(of, residuals)])

    noises = (noise() for _ in range(DRAWS))
    return sampled_variances(fit.hessian, noises, own, lambda x: mean(x[j] for j in anchors))


def score_variances(fit: Regression, clusterings: Collection[Clusters], anchors: list[int]) -> Matrix:
    """The largest cluster-robust variance of each score, and the model's own."""
    items, rows = fit.design.items, fit.design.rows
    too_dear = items**3 > 10**6 + 5000 * rows  # the inverse would cost far more than the rows do
    if items > MOST_INVERTED or too_dear:
        robust = [sampled_score_variances(fit, fit.residuals, clusters, anchors) for clusters in clusterings]
        expected = [math.sqrt(p * (1 - p)) for p in fit.ps]
        own = sampled_score_variances(fit, expected, Clusters(range(rows)), anchors)
        own = [variance + l2 / d**2 for variance, l2, d in zip(own, fit.l2, fit.hessian.diagonal)]
    else:
        own, *robust = exact_variances(fit, clusterings, anchors)
    return [list(map(max, zip(*robust))), scaled(own, fit.dispersion)]


class Leaderboard(NamedTuple):
    order: list[int]  # best first, and the items that were seen too seldom last
    seldom: set[int]
    anchors: list[int]  # the others
    z: Vector  # the anchors' sum to zero
    se: Vector
    se_independent: Vector
    critical_t: float  # how many se make a 95% margin
    lead: Interval  # of the first over the second
    position_bias: Interval | None
    clustered_by: list[str]
    met: list[Meeting]
    loglik: float
    penalised: bool
    converged: bool


def seen_seldom(duels: Sequence[Duel]) -> set[int]:
    """The items with under 10 comparisons; or under 30, where the second most compared has 50 times more.

    A few lucky wins would put such an item at the top of the leaderboard.
    """
    counts = Counter(j for duel in duels for j in duel[1:3])
    _, (_, runner_up) = counts.most_common(2)
    return {j for j in counts if counts[j] < max(10, min(30, runner_up / 50))}


def rank_items(duels: Sequence[Duel], items: int, prompts: Sequence[int], sided: bool) -> Leaderboard:
    """The leaderboard of one connected set. The scores allow for position bias if it is significant."""
    ways, l2 = clusterings_of(duels, prompts), score_penalty(duels, items)
    clusterings, penalised = list(ways.values()), l2 > 0
    fit = fit_scores(duels, items, l2, position_bias=sided)
    position_bias = fit.interval([0.0] * items + [1.0], clusterings, penalised) if sided else None
    if position_bias and not position_bias.significant:
        fit = fit_scores(duels, items, l2)

    seldom = seen_seldom(duels)
    anchors = [j for j in range(items) if j not in seldom]
    if len(anchors) < 2:
        anchors = list(range(items))
    zero = mean(fit.scores[j] for j in anchors)
    z = [score - zero for score in fit.scores]
    unranked = set(range(items)).difference(anchors)
    order = sorted(range(items), key=lambda j: (j in unranked, -round(z[j], 7)))

    # A robust error is too small for an item that few clusters have met, where the penalty holds the
    # scores, and where no row has influence, as when all are ties. There the model's own is the least.
    robust, own = score_variances(fit, clusterings, anchors)
    floored = {j for j in range(items) if penalised or j in seldom or robust[j] < own[j] / 100**2}
    for clusters in clusterings:
        judges = Counter(j for _, j in {(n, j) for n, duel in zip(clusters.of, duels) for j in duel[1:3]})
        floored.update(j for j in judges if judges[j] < LEAST_CLUSTERS)
    se = [math.sqrt(max(robust[j], own[j] if j in floored else 0)) for j in range(items)]
    gap = [float(j == order[0]) - (j == order[1]) for j in range(len(fit.x))]
    lead = fit.interval(gap, clusterings, not floored.isdisjoint(order[:2]))
    errors = se, list(map(math.sqrt, own)), student_95(min(clusters.df for clusters in clusterings))
    met = meetings(duels, fit.ps, [clusters.of for clusters in clusterings])
    of_fit = fit.at_optimum.loglik, penalised, fit.converged
    return Leaderboard(order, seldom, anchors, z, *errors, lead, position_bias, list(ways), met, *of_fit)


def rank_each_set(
    duels: Sequence[Duel], sets: list[list[int]], prompts: Sequence[int], sided: bool
) -> list[Leaderboard]:
    if len(sets) == 1 and sets[0][-1] < len(sets[0]):  # no number changes, so the duels need no copies
        return [rank_items(duels, len(sets[0]), prompts, sided)]
    home = {j: n for n, members in enumerate(sets) for j in members}
    place = {j: n for members in sets for n, j in enumerate(members)}
    own: list[list[Duel]] = [[] for _ in sets]
    asked: list[list[int]] = [[] for _ in sets]
    for n, (i, j, k, y) in enumerate(duels):
        own[home[j]].append((i, place[j], place[k], y))
        asked[home[j]] += prompts[n : n + 1]
    return list(map(rank_items, own, map(len, sets), asked, repeat(sided)))
