"""The core of the published Community Notes algorithm, and whether its raters form camps."""

import math
import statistics
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import mul, truediv
from random import Random

from factor_extras.methods.numerics import mean_and_variance, softmax
from factor_models import Cell, Factors, Loss, Matrix, Penalty, Vector, centred, columns, dot, log_loss, mean
from factor_models import mf_objective, scaled, shifted, transform

HELPFUL_FROM = 0.40  # the intercept that a note must reach


def enough_ratings(cells: list[Cell]) -> list[Cell]:
    """The published filter: notes with 5 ratings, then raters with 10, then notes with 5 again."""
    rater, note = 0, 1  # where each stands in a cell
    for who, least in (note, 5), (rater, 10), (note, 5):
        counts = Counter(cell[who] for cell in cells)
        cells = [cell for cell in cells if counts[cell[who]] >= least]
    return cells


def half_square(fitted: float, y: float) -> float:
    return (y - fitted) ** 2 / 2


def half_square_derivatives(fitted: Sequence[float], ys: Sequence[float]) -> tuple[Vector, Vector]:
    return shifted(ys, fitted, -1), [1.0] * len(ys)


SQUARED = Loss(half_square, half_square_derivatives)


def core_penalty(cells: Sequence[Cell]) -> Penalty:
    """The published core minimises

        mean(error²) + 0.15·[mean(i_u²) + mean(i_n²) + μ²] + 0.03·[mean(f_u²) + mean(f_n²)].

    Times n/2, that is a sum like fit_mf's, with an l2 of 0.15·n/raters for i_u, and so on.
    """
    n, raters, notes = len(cells), len({u for u, _, _ in cells}), len({note for _, note, _ in cells})
    return Penalty(
        a=0.15 * n / raters, z=0.15 * n / notes, U=0.03 * n / raters, V=0.03 * n / notes, mu=0.15 * n
    )


def core_objective(cells: Sequence[Cell], core: Factors) -> float:
    return mf_objective(cells, core_penalty(cells), SQUARED, core) * 2 / len(cells)


def status(intercept: float, factor: float) -> str:
    """By the published thresholds."""
    if intercept >= HELPFUL_FROM and abs(factor) <= 0.5:
        return "helpful"
    return "not helpful" if intercept <= -0.05 - 0.8 * abs(factor) else "needs more ratings"


def intercept_errors(cells: Sequence[Cell], core: Factors) -> Vector:
    """How far each intercept would move if the same raters rated again: a ridge's sandwich, note by note."""
    squares, counts = [0.0] * len(core.z), [0] * len(core.z)
    for u, note, y in cells:
        squares[note] += (y - core.logit(u, note)) ** 2
        counts[note] += 1
    l2 = core_penalty(cells).z
    return [math.sqrt(square) / (count + l2) for square, count in zip(squares, counts)]


def count_peaks(xs: Vector) -> int:
    """How many peaks the raters' stances have. Two-means would cut even one bell in two.

    Slide a window along the line. A peak ends where the count falls clearly, and the next begins
    where it rises clearly again: by 2.5 standard errors, and by a half.
    """
    ordered, reach = sorted(xs), 0.3 * statistics.pstdev(xs)

    def clearly_above(high: int, low: int) -> bool:
        return high - low > 2.5 * math.sqrt(high + low) and high > 1.5 * low

    peaks, rising, extreme = 1, True, 0
    for step in range(101):
        x = ordered[0] + (ordered[-1] - ordered[0]) * step / 100
        count = bisect(ordered, x + reach) - bisect(ordered, x - reach)
        if rising and clearly_above(extreme, count):
            rising = False
        elif not rising and clearly_above(count, extreme):
            peaks, rising = peaks + 1, True
        extreme = max(extreme, count) if rising else min(extreme, count)
    return peaks


GRID = [n / 5 for n in range(-15, 16)]  # stances, in standard deviations of the fitted ones


def two_bells_gain(cells: Sequence[Cell], model: Factors) -> float:
    """How much likelier the ratings are if the true stances form two bells than one, in log-likelihood.

    Sharp items push the fitted stances to either side even if the true ones form one bell. So this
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
    likelihoods = [softmax(list(map(sum, zip(*own)))) for own in rows.values()]
    return fit_bells(likelihoods, [-1.0, 1.0]) - fit_bells(likelihoods, [0.0])


def fit_bells(likelihoods: Matrix, centres: Vector) -> float:
    """The log-likelihood of the best mixture of equally wide bells on the grid, by EM."""
    shares, variance = [1 / len(centres)] * len(centres), 1 / len(centres) ** 2
    by_point = columns(likelihoods)
    for _ in range(60):
        bells = [softmax([-((x - centre) ** 2) / variance / 2 for x in GRID]) for centre in centres]
        (prior,) = transform([shares], bells)
        chances = [dot(prior, own) + 1e-300 for own in likelihoods]
        support = [sum(map(truediv, point, chances)) / len(chances) for point in by_point]
        masses = [scaled(map(mul, bell, support), share) for bell, share in zip(bells, shares)]
        shares = [sum(mass) + 1e-12 for mass in masses]
        moments = [mean_and_variance(scaled(mass, 1 / share), GRID) for mass, share in zip(masses, shares)]
        centres, variance = [x for x, _ in moments], max(0.01, dot(shares, [x for _, x in moments]))
    return sum(map(math.log, chances))


def share_between(U: Matrix, sides: Sequence[bool]) -> float:
    """How much of the raters' variance, over all the factors, lies between the two sides."""
    dimensions, apart = [centred(dimension) for dimension in columns(U)], centred(sides)
    between = sum(dot(x, apart) ** 2 for x in dimensions) / dot(apart, apart)
    return between / sum(dot(x, x) for x in dimensions)


def has_two_peaks(cells: Sequence[Cell], model: Factors) -> bool:
    counts = Counter(u for u, _, _ in cells)
    # A rater with few ratings is pulled to 0, which makes a false peak.
    enough = min(5, statistics.median(counts.values()))
    peaks = count_peaks([f_u for u, (f_u,) in enumerate(model.U) if counts[u] >= enough])
    return peaks == 2 and two_bells_gain(cells, model) > 6  # 3 for each added number
