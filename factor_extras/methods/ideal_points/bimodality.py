"""A check for bimodality: count the modes, then compare a mixture of two normal distributions with one."""

import math
import statistics
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import mul, truediv
from random import Random

from factor_extras.methods.numerics.distributions import mean_and_variance, softmax
from factor_models import Cell, Factors, Matrix, Vector, centred, columns, dot, log_loss, mean, scaled
from factor_models import transform


def count_peaks(xs: Vector) -> int:
    """How many peaks the raters' stances have. Two-means would cut even one normal distribution in two.

    Slide a window along the line. A peak ends where the count falls clearly, and the next begins
    where it rises clearly again: by 2.5 standard errors, and by a half.
    """
    ordered, window = sorted(xs), 0.3 * statistics.pstdev(xs)

    def clearly_above(high: int, low: int) -> bool:
        return high - low > 2.5 * math.sqrt(high + low) and high > 1.5 * low

    peaks, rising, extreme = 1, True, 0
    for step in range(101):
        x = ordered[0] + (ordered[-1] - ordered[0]) * step / 100
        count = bisect(ordered, x + window) - bisect(ordered, x - window)
        if rising and clearly_above(extreme, count):
            rising = False
        elif not rising and clearly_above(count, extreme):
            peaks, rising = peaks + 1, True
        extreme = max(extreme, count) if rising else min(extreme, count)
    return peaks


GRID = [n / 5 for n in range(-15, 16)]  # stances, in standard deviations of the fitted ones


def mixture_likelihood_ratio(cells: Sequence[Cell], model: Factors, phi: float) -> float:
    """How much a mixture of two normal distributions of stance beats one, in log-likelihood.

    Sharp items push the fitted stances to either side even if the true ones are normal. So this
    integrates each rater's stance out, taking the rest of the model as known.
    """
    stances = [u for (u,) in model.U]
    centre, size = mean(stances), statistics.pstdev(stances)
    sample = set(Random(0).sample(range(len(stances)), min(500, len(stances))))
    rows: dict[int, Matrix] = defaultdict(list)  # each rating's log-likelihood on the grid
    for u, note, y in cells:
        if u in sample and len(rows[u]) < 40:
            (v,) = model.V[note]
            middle = model.mu + model.a[u] + model.z[note] + centre * v
            rows[u].append([-log_loss(middle + x * size * v, y) for x in GRID])
    likelihoods = [softmax(scaled(map(sum, zip(*own)), 1 / phi)) for own in rows.values()]
    return fit_mixture(likelihoods, [-1.0, 1.0]) - fit_mixture(likelihoods, [0.0])


def fit_mixture(likelihoods: Matrix, centres: Vector) -> float:
    """The log-likelihood of the best mixture of equally wide normal distributions on the grid, by EM."""
    shares, variance = [1 / len(centres)] * len(centres), 1 / len(centres) ** 2
    by_point = columns(likelihoods)
    for _ in range(60):
        components = [softmax([-((x - centre) ** 2) / variance / 2 for x in GRID]) for centre in centres]
        (prior,) = transform([shares], components)
        chances = [dot(prior, own) + 1e-300 for own in likelihoods]
        support = [sum(map(truediv, point, chances)) / len(chances) for point in by_point]
        masses = [scaled(map(mul, component, support), share) for component, share in zip(components, shares)]
        shares = [sum(mass) + 1e-12 for mass in masses]
        moments = [mean_and_variance(scaled(mass, 1 / share), GRID) for mass, share in zip(masses, shares)]
        centres, variance = [x for x, _ in moments], max(0.01, dot(shares, [x for _, x in moments]))
    return sum(map(math.log, chances))


def share_between(U: Matrix, sides: Sequence[bool]) -> float:
    """How much of the raters' variance, over all the factors, lies between the two sides."""
    dimensions, apart = [centred(dimension) for dimension in columns(U)], centred(sides)
    between = sum(dot(x, apart) ** 2 for x in dimensions) / dot(apart, apart)
    return between / sum(dot(x, x) for x in dimensions)


def has_two_peaks(cells: Sequence[Cell], model: Factors, phi: float = 1.0) -> bool:
    counts = Counter(u for u, _, _ in cells)
    # A rater with few ratings is pulled to 0, which makes a false peak.
    enough = min(5, statistics.median(counts.values()))
    peaks = count_peaks([f_u for u, (f_u,) in enumerate(model.U) if counts[u] >= enough])
    return peaks == 2 and mixture_likelihood_ratio(cells, model, phi) > 6  # 3 for each added number
