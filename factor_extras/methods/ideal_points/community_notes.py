"""The published Community Notes algorithm: its core, which is a matrix factorization with squared loss."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from factor_extras.methods.ideal_points.multistart import Estimator
from factor_models import CELL, Cell, Factors, Matrix, Penalty, Vector, balanced, columns, converge, dot
from factor_models import grouped, information, shifted, solve, starting_point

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


def fit_least_squares(
    cells: Sequence[Cell], k: int, l2: Penalty, *, tol: float, seed: int = 0, start: Factors | None = None
) -> Factors:
    """Alternating least squares: as fit_mf, but each regression is a ridge, which is solved at once."""
    first = starting_point(cells, CELL, k, l2, seed, start)
    raters, notes, ratings = zip(*cells)
    by_user, by_item = (
        grouped(raters, len(first.a), notes, ratings),
        grouped(notes, len(first.z), raters, ratings),
    )

    def ridges(groups: Any, biases: Vector, vectors: Matrix, mu: float, l2: Vector) -> tuple[Vector, Matrix]:
        """One side's biases and vectors, given the other side's."""
        fits, dimensions = [], columns(vectors)
        for others, ys in groups:
            xs = [[1.0] * len(ys)] + [[dimension[n] for n in others] for dimension in dimensions]
            left = [y - mu - biases[n] for n, y in zip(others, ys)]
            fits.append(solve(information(xs, xs[0], l2), [dot(x, left) for x in xs]))
        return [fit[0] for fit in fits], [fit[1:] for fit in fits]

    def sweep(model: Factors) -> Factors:
        a, U = ridges(by_user, model.z, model.V, model.mu, [l2.a] + [l2.U] * k)
        z, V = ridges(by_item, a, U, model.mu, [l2.z] + [l2.V] * k)
        return balanced(Factors(a, z, U, V, model.mu), l2)

    return converge(sweep, partial(LEAST_SQUARES.objective, cells, l2), first, tol)


LEAST_SQUARES = Estimator(fit_least_squares, half_square, half_square_derivatives)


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
    return LEAST_SQUARES.objective(cells, core_penalty(cells), core) * 2 / len(cells)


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


class Approval(NamedTuple):
    """Of one note, by one side."""

    helpful: float  # the sum of its ys
    ratings: int

    @property
    def rate(self) -> float:
        return self.helpful / (self.ratings or math.nan)

    @property
    def at_least(self) -> float:
        """The rate's posterior mean under a uniform prior, less enough for a one-sided 95% bound."""
        smoothed = (self.helpful + 1) / (self.ratings + 2)
        return smoothed - 1.645 * math.sqrt(smoothed * (1 - smoothed) / (self.ratings + 3))


def approvals(
    cells: Sequence[Cell], stances: Vector, low: float, high: float, notes: int
) -> list[list[Approval]]:
    """Each note's, by the side whose centre is `low` and then by the other.

    A rater in the middle half between the centres may be on the wrong side, and is left out.
    """
    midpoint = (low + high) / 2
    counts = [[[0.0, 0.0], [0.0, 0.0]] for _ in range(notes)]
    for u, note, y in cells:
        if abs(stances[u] - midpoint) > (high - low) / 4:
            own = counts[note][stances[u] > midpoint]
            own[0] += y
            own[1] += 1
    return [[Approval(helpful, int(ratings)) for helpful, ratings in both] for both in counts]


def best_bridge(by_note: Sequence[Sequence[Approval]]) -> int | None:
    """The note that its colder side most surely approves of, if both sides do.

    An intercept can be high for a note that one side has hardly rated, so this counts their own ratings.
    """
    floors = [min(side.at_least for side in both) for both in by_note]
    return floors.index(max(floors)) if max(floors) > 0.5 else None
