"""Outliers among users: a likelihood ratio test of each one's rate, at a fixed false discovery rate."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.numerics.distributions import benjamini_hochberg, chi_square_p
from factor_models import Vector, mean


class Trial(NamedTuple):
    """One row: did something happen, and how likely was it for anyone?"""

    user: int
    cluster: int
    happened: float
    expected: float


def outliers(trials: Sequence[Trial], level: float, graded: bool = False) -> dict[int, float]:
    """The users whose rate is significantly off, clearest first, each with how far off it is.

    The expected rates are first shifted to match everyone's. Rows of one cluster may repeat one another,
    and count for less if they do. Graded outcomes vary less than coin flips, and count for more.
    """
    shift = mean(trial.happened - trial.expected for trial in trials)
    totals: dict[int, Vector] = defaultdict(lambda: [0.0, 0.0, 0.0])
    by_cluster: dict[int, float] = defaultdict(float)
    squares = 1e-12
    for user, cluster, happened, expected in trials:
        total, residual = totals[user], happened - expected - shift
        total[0] += 1
        total[1] += happened
        total[2] += expected + shift
        by_cluster[cluster] += residual
        squares += residual * residual
    design_effect = max(1.0, sum(x * x for x in by_cluster.values()) / squares)
    if graded:
        design_effect *= squares / (
            1e-12 + sum(abs((x.expected + shift) * (1 - x.expected - shift)) for x in trials)
        )
    ps = {
        i: chi_square_p(deviance(total, 0 if graded else 0.5) / design_effect, 1)
        for i, total in totals.items()
    }
    return {i: (totals[i][1] - totals[i][2]) / totals[i][0] for i in benjamini_hochberg(ps, len(ps), level)}


def deviance(total: Vector, slack: float) -> float:
    """Of a binomial count. The count first moves by `slack` towards what was expected (Yates)."""
    rows, seen, expected = total
    expected = min(rows - 1e-6, max(1e-6, expected))
    seen += min(slack, max(-slack, expected - seen))
    parts = (seen, expected), (rows - seen, rows - expected)
    return 2 * sum(count * math.log(count / usual) for count, usual in parts if count > 0)
