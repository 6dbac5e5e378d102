"""Is there a best length? Simonsohn's two lines test for a peak, and a linear spline says where it lies."""

from __future__ import annotations

import math
from typing import NamedTuple

from factor_extras.methods.numerics.distributions import chi_square_p
from factor_extras.methods.numerics.linear_algebra import packed
from factor_extras.methods.regression.reward_model import Features, Reward, typical_length
from factor_models import dot

KNOTS = 0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1  # as quantiles of the lengths


class BestLength(NamedTuple):
    """In characters."""

    best: float
    low: float
    high: float


def parabolas_peak(reward: Reward, features: Features) -> float | None:
    """Where the parabola in ln(1 + characters) peaks, if the reward rises up to there and falls after it.

    A parabola would also peak where the reward only levels off. So a line on either side must agree.
    They need not meet, or a curve in one would tilt the other.
    """
    curvature, lengths = reward.weight("length_squared"), features["length"]
    if not (curvature.significant and curvature.value < 0):
        return None
    peak = typical_length(features) - reward.weight("length").value / (2 * curvature.value)
    if not min(filter(None, lengths)) < peak < max(lengths):
        return None
    lines = {"rise": [min(x, peak) for x in lengths], "fall": [max(x, peak) for x in lengths]}
    two_lines = reward.with_lengths({**lines, "a jump": [float(x > peak) for x in lengths]})
    rise, fall = map(two_lines.weight, lines)
    return peak if rise.value > rise.margin and fall.value < -fall.margin else None


def best_length(reward: Reward, features: Features) -> BestLength | None:
    """The range ends at the nearest knots of the spline that are significantly below its best knot.

    A parabola misplaces a lopsided peak. So its peak is given only if the spline fits no better.
    """
    peak, lengths = parabolas_peak(reward, features), features["length"]
    if peak is None:
        return None
    seen = sorted(lengths[j] for duel in reward.duels for j in duel[1:3] if lengths[j])
    knots = sorted({seen[round(share * (len(seen) - 1))] for share in KNOTS})
    pieces = {
        f"piece {n}": packed(min(max(x, start), end) for x in lengths)
        for n, (start, end) in enumerate(zip(knots, knots[1:]))
    }
    spline, names = reward.with_lengths(pieces), list(pieces)

    def rise(first: int, last: int) -> dict[str, float]:
        return {names[n]: knots[n + 1] - knots[n] for n in range(first, last)}

    ends = len(knots) - 1
    top = max(range(1, ends) or [0], key=lambda n: dot(spline.fit.x, spline.contrast(rise(0, n))))
    low = next((n for n in reversed(range(top)) if spline.interval(rise(n, top)).significant), 0)
    high = next((n for n in range(top + 1, ends) if spline.interval(rise(top, n)).significant), ends)
    ratio = 2 * (spline.fit.at_optimum.loglik - reward.fit.at_optimum.loglik) / spline.fit.dispersion
    if chi_square_p(ratio, max(1, len(pieces) - 2)) < 0.05 or not knots[low] < peak < knots[high]:
        peak = knots[top]
    return BestLength(*map(math.expm1, (peak, knots[low], knots[high])))
