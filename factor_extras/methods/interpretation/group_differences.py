"""Differential item functioning, by cluster-robust score tests; and each group's intercept (§6.3)."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from statistics import NormalDist
from typing import NamedTuple

from factor_extras.methods.models.interface import Row
from factor_extras.methods.numerics.distributions import student_p
from factor_extras.methods.regression.bradley_terry import fit_scores, score_penalty
from factor_extras.methods.regression.cluster_robust import Clusters, Interval
from factor_models import Cell, Vector, dot, mean, scaled, shifted, sigmoid, transform


def departures(
    rows: Sequence[Row],
    logits: Vector,
    tests: int,
    features: Sequence[Sequence[float]] = (),
    phi: float = 1.0,
) -> dict[int, float]:
    """The items on which a group departs significantly from a shared model, each with its gap in probability.

    Each user counts once. `tests` is the number of groups and items that share the 5% of false alarms.
    With the `features` of texts, it is those on which it departs.
    """
    # By item, and then by user.
    residuals: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    counts: dict[int, int] = defaultdict(int)
    variances: dict[int, float] = defaultdict(float)
    for (i, *items, y), logit in zip(rows, logits):
        p = sigmoid(logit)
        for j, sign in votes_for(items, features):
            residuals[j][i] += sign * (y - p)
            counts[j] += 1
            variances[j] += phi * p * (1 - p)
    bar, found = NormalDist().inv_cdf(1 - 0.025 / tests), {}
    for j, by_user in residuals.items():
        total = sum(by_user.values())
        if abs(total) > bar * max(math.hypot(*by_user.values()), math.sqrt(variances[j])):
            found[j] = total / counts[j]
    return found


def votes_for(items: Sequence[int], features: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """What a yes speaks for (+1) or against (−1): a row's items, or the features where its texts differ."""
    if not features:
        return list(zip(items, (1, -1)))  # the second item of a duel loses what the first gains
    j, k = items
    return [(n, 1 if x[j] > x[k] else -1) for n, x in enumerate(features) if x[j] != x[k]]


class Leniencies(NamedTuple):
    gaps: dict[int, Interval]  # how much more often each group accepts an item than everyone does
    logits: Vector  # of each cell


def group_leniencies(cells: Sequence[Cell], group_of: Sequence[int], items: int) -> Leniencies:
    """Fit logit = g_group + z_j, so that groups who met different items can be compared.

    That is a BT in which each group plays each item, so the leaderboard's errors by user serve here too.
    """
    groups = max(group_of) + 1
    players = items + groups
    duels = [(i, items + group_of[i], j, y) for i, j, y in cells]
    fit, by_user = fit_scores(duels, players, score_penalty(duels, players)), Clusters(i for i, _, _ in cells)
    hardness, levels = fit.x[:items], fit.x[items:]
    rates, slopes = [], []  # each group's mean rate over the items, and its derivatives
    for group, level in enumerate(levels):
        ps = [sigmoid(level - x) for x in hardness]
        rises = [p * (1 - p) / items for p in ps]
        rates.append(mean(ps))
        slopes.append([*scaled(rises, -1), *(sum(rises) * (n == group) for n in range(groups))])
    sizes = Counter(group_of)
    shares = [sizes[group] / len(group_of) for group in range(groups)]
    (overall,), gaps = transform([shares], slopes), {}
    for group in range(groups):
        clusters = copy(by_user)
        clusters.df = max(1, min(by_user.df, sizes[group] - 1))
        margin = fit.interval(shifted(slopes[group], overall, -1), [clusters], at_least_models=False).margin
        gaps[group] = Interval(rates[group] - dot(shares, rates), margin)
    return Leniencies(gaps, [levels[group_of[i]] - hardness[j] for i, j, _ in cells])


def furthest_apart(groups: Mapping[str, Sequence[float]]) -> tuple[str, str] | None:
    """The higher and the lower of the two groups whose users' values differ most clearly, if any do.

    It is Welch's test, and all the pairs of groups share the 5%.
    """
    means = {name: mean(values) for name, values in groups.items() if len(values) > 2}
    if len(means) < 2:
        return None
    variances = {name: statistics.variance(groups[name]) / len(groups[name]) + 1e-12 for name in means}
    sure = sorted(means, key=lambda name: means[name] - 2 * math.sqrt(variances[name]))
    high = sure[-1]
    low = min(sure[:-1], key=lambda name: means[name] + 2 * math.sqrt(variances[name]))
    variance = variances[high] + variances[low]
    df = variance**2 / sum(variances[name] ** 2 / (len(groups[name]) - 1) for name in (high, low))
    p = student_p((means[high] - means[low]) / math.sqrt(variance), max(1, int(df)))
    # Answers of yes and no can agree exactly by chance, so no p is below that of a permutation test.
    p = max(
        p, 1 / math.comb(min(50, len(groups[high])) + min(50, len(groups[low])), min(50, len(groups[low])))
    )
    if p > 0.05 / math.comb(len(means), 2):
        return None
    return (high, low) if means[high] > means[low] else (low, high)
