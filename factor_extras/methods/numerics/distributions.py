"""Probability distributions: the softmax, quantiles, and the tails of χ² and of Student's t."""

import math
from collections.abc import Iterable, Mapping, Sequence

from factor_models import Vector, dot, log_loss_derivatives

Z_95 = 1.959964  # a normal variable lies within this many standard deviations 95% of the time


def log_sum_exp(xs: Sequence[float]) -> float:
    """log Σ e^x, in a form that cannot overflow."""
    top = max(xs)
    return top + math.log(sum([math.exp(x - top) for x in xs]))


def softmax(xs: Sequence[float]) -> Vector:
    """Each e^x as a share of their sum."""
    top = max(xs)
    terms = [math.exp(x - top) for x in xs]
    total = sum(terms)
    return [term / total for term in terms]


def mean_and_variance(shares: Sequence[float], points: Sequence[float]) -> tuple[float, float]:
    """Of the distribution that puts these shares on these points."""
    centre = dot(shares, points)
    return centre, dot(shares, [(x - centre) ** 2 for x in points])


def quantile(values: Iterable[float], share: float) -> float:
    """The value below which that share of the finite values lies, by linear interpolation."""
    known = sorted(filter(math.isfinite, values))
    if not known:
        return math.nan
    place = share * (len(known) - 1)
    below, above = known[math.floor(place)], known[math.ceil(place)]
    return below + place % 1 * (above - below)


def chi_square_p(statistic: float, df: int) -> float:
    """The chance that a χ² with df degrees of freedom exceeds the statistic."""
    if statistic <= 0:
        return 1.0
    half = statistic / 2
    powers = [n + df % 2 / 2 for n in range(df // 2)]
    tail = sum(math.exp(s * math.log(half) - half - math.lgamma(s + 1)) for s in powers)
    if df % 2:
        tail += math.erfc(math.sqrt(half))
    return min(1.0, tail)


def student_p(statistic: float, df: int) -> float:
    """The chance that Student's t with df degrees of freedom lies further from 0 than the statistic."""
    angle = math.atan(abs(statistic) / math.sqrt(df))
    term, series = math.cos(angle) ** (df % 2), 0.0
    for power in range(df % 2, df - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    inside = math.sin(angle) * series
    return max(0.0, 1 - ((angle + inside) * 2 / math.pi if df % 2 else inside))


def student_95(df: float) -> float:
    """Student's t in place of Z_95. Fisher's series in 1/df, with a last term that makes df = 1 right."""
    return Z_95 + 2.372 / df + 2.823 / df**2 + 2.556 / df**3 + 1.590 / df**4 + 1.405 / df**5


def benjamini_hochberg(ps: Mapping[int, float], tests: int, level: float = 0.05) -> list[int]:
    """The keys that are significant at this false discovery rate, smallest p first."""
    order = sorted(ps, key=lambda key: (ps[key], key))
    count = max((rank for rank, key in enumerate(order, 1) if ps[key] <= level * rank / tests), default=0)
    return order[:count]


def dispersion(logits: Sequence[float], ys: Sequence[float]) -> float:
    """φ of a quasi-likelihood: how noisy the ys are, where coin flips have 1. It is never quite 0."""
    residuals, variances = log_loss_derivatives(logits, ys)
    return max(1e-4, dot(residuals, residuals) / sum(variances))
