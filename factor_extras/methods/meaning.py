"""Reading a fitted taste model: its axes, what they match, and how groups of users differ (§5.2, §6.3)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from statistics import NormalDist
from typing import NamedTuple

from factor_extras.methods.evidence import numbered
from factor_extras.methods.leaderboard import Interval, SidedBT, as_units
from factor_extras.methods.parts import Row
from factor_models import Cell, Factors, Matrix, Vector, centred, columns, dot, mean, orthogonalise, scaled
from factor_models import shifted, sigmoid, strongest, transform


def principal(model: Factors) -> Factors:
    """The same predictions on standard axes: strongest first, each with its furthest item positive."""
    turned = strongest(model, model.k)
    signs = [math.copysign(1, max(dimension, key=abs)) for dimension in columns(turned.V)]
    mirror = [[sign * (m == n) for n in range(model.k)] for m, sign in enumerate(signs)]
    return turned._replace(U=transform(turned.U, mirror), V=transform(turned.V, mirror))


class Match(NamedTuple):
    r: float  # of the feature with the direction of the taste space that matches it best
    p: float
    chance: float  # the mean r when the items are shuffled


def match(rng: Random, V: Matrix, feature: Vector, shuffles: int) -> Match:
    """How well the items' vectors hold a known feature. No rotation changes it.

    The best direction is the regression of the feature on the vectors. More dimensions would match
    anything better, so r is judged against the same feature on shuffled items.
    """
    turned, _ = orthogonalise(list(map(centred, columns(V))))  # so that r² adds up over the axes
    axes = [scaled(x, 1 / math.hypot(*x)) for x in turned if math.hypot(*x) > 0.01]  # not those erased
    y = centred(feature)
    if not axes or len(y) < len(axes) + 3 or len(set(feature)) < 2:
        return Match(math.nan, math.nan, math.nan)

    unit = scaled(y, 1 / math.hypot(*y))

    def r_of(directions: Matrix, values: Vector) -> float:
        return min(1.0, math.hypot(*(dot(direction, values) for direction in directions)))

    # Items that are neighbours in the file may be alike, and then two cuts of one shuffle would be too.
    mixed = columns(rng.sample(columns(axes), len(y)))
    r, shuffled = r_of(axes, unit), [r_of(mixed, x) for x in islice(reorderings(rng, unit), shuffles)]
    return Match(r, (1 + sum(x >= r - 1e-12 for x in shuffled)) / (1 + shuffles), mean(shuffled))


def reorderings(rng: Random, values: Vector) -> Iterator[Vector]:
    """Random orders without end. A shuffle is dear, so a long one serves again, cut like a pack of cards."""
    while True:
        order = rng.sample(values, len(values))
        for cut in range(0, len(order), 20):
            yield order[cut:] + order[:cut]


def departures(
    rows: Sequence[Row], logits: Vector, looks: int, features: Sequence[Sequence[float]] = ()
) -> dict[int, float]:
    """The items on which a group clearly departs from a shared model, each with its gap in probability.

    Each user counts once. `looks` is the number of groups and items that share the 5% of false alarms.
    With the `features` of texts, it is those on which it departs.
    """
    # By item, and then by user.
    surprises: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    counts: dict[int, int] = defaultdict(int)
    variances: dict[int, float] = defaultdict(float)
    for (i, *items, y), logit in zip(rows, logits):
        p = sigmoid(logit)
        for j, sign in votes_for(items, features):
            surprises[j][i] += sign * (y - p)
            counts[j] += 1
            variances[j] += p * (1 - p)
    bar, found = NormalDist().inv_cdf(1 - 0.025 / looks), {}
    for j, by_user in surprises.items():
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
    duels = [(i, items + group_of[i], j, y) for i, j, y in cells]
    fit, by_user = SidedBT(duels, items + groups, sided=False), as_units(numbered(i for i, _, _ in cells))
    hardness, levels = fit.x[:items], fit.x[items:-1]
    rates, slopes = [], []  # each group's mean rate over the items, and its derivatives
    for group, level in enumerate(levels):
        ps = [sigmoid(level - x) for x in hardness]
        rises = [p * (1 - p) / items for p in ps]
        rates.append(mean(ps))
        slopes.append([*scaled(rises, -1), *(sum(rises) * (n == group) for n in range(groups + 1))])
    sizes = Counter(group_of)
    shares = [sizes[group] / len(group_of) for group in range(groups)]
    (overall,), gaps = transform([shares], slopes), {}
    for group in range(groups):
        units = by_user._replace(df=max(1, min(by_user.df, sizes[group] - 1)))
        margin = fit.interval(shifted(slopes[group], overall, -1), [units], wary=False).margin
        gaps[group] = Interval(rates[group] - dot(shares, rates), margin)
    return Leniencies(gaps, [levels[group_of[i]] - hardness[j] for i, j, _ in cells])
