"""Where a fit starts. A small file can afford several random starts, and a large one needs one good one."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from operator import truediv

from factor_evidence import Spread
from factor_models import LOG_LOSS, Cell, Factors, Loss, Penalty, Shape, fit_mf, mf_objective
from factor_rivals import Row
from factor_solvers import Vector, scaled

POWER_STEPS = 40
ROWS_OF_ALL_STARTS = 100_000  # the starts of one fit may add up to this many rows


def strongest_pattern(
    rows: Sequence[Row], shape: Shape, residuals: Vector, curvatures: Vector, rng: random.Random
) -> tuple[Vector, Vector]:
    """A number u for each user and v for each item, whose products best follow the residuals.

    This is the power method: find each u from the v's, then each v from the u's, and repeat. Part
    of a v comes straight back to it through its own users. That echo is no evidence, so it is removed.
    """
    users, items = shape
    seconds = rows if len(rows[0]) == 4 else []  # a duel counts for its first item, and against its second
    i_s = [row[0] for row in chain(rows, seconds)]
    j_s = [row[1] for row in rows] + [row[2] for row in seconds]
    pulls = residuals + scaled(residuals[: len(seconds)], -1)

    # How much is known of each, so that the busiest do not take over.
    of_user, of_item, echoes = [1.0] * users, [1.0] * items, [0.0] * items
    for i, j, curvature in zip(i_s, j_s, chain(curvatures, curvatures)):
        of_user[i] += curvature
        of_item[j] += curvature
    for i, j, pull in zip(i_s, j_s, pulls):
        echoes[j] += pull * pull / of_user[i]

    v = [rng.gauss(0, 1) for _ in range(items)]
    for _ in range(POWER_STEPS):
        u = [0.0] * users
        for i, j, pull in zip(i_s, j_s, pulls):
            u[i] += pull * v[j]
        u = list(map(truediv, u, of_user))
        last, v = v, [-echo * v_j for echo, v_j in zip(echoes, v)]
        for i, j, pull in zip(i_s, j_s, pulls):
            v[j] += pull * u[i]
        v = list(map(truediv, v, of_item))
        v = scaled(v, math.sqrt(items) / (math.hypot(*v) or 1))
        if math.dist(v, last) < 0.015 * math.sqrt(items):
            break
    return scaled(u, 0.7), scaled(v, 0.5)  # a modest size: the fit sets the real one


def one_wider(
    model: Factors, rows: Sequence[Row], logits: Vector, seed: int, loss: Loss = LOG_LOSS
) -> Factors:
    """The model with a new dimension, laid along the strongest pattern that its logits leave unexplained.

    On a large file, a fit from random vectors spends most of its sweeps just finding that pattern.
    """
    residuals, curvatures = loss.derivatives(logits, [row[-1] for row in rows])
    u, v = strongest_pattern(rows, model.shape, residuals, curvatures, random.Random(seed))
    U = [[*U_i, u_i] for U_i, u_i in zip(model.U, u)]
    V = [[*V_j, v_j] for V_j, v_j in zip(model.V, v)]
    return model._replace(U=U, V=V)


def fit_from_seed(cells: Sequence[Cell], l2: Penalty, loss: Loss, seed: int) -> Factors:
    tol = max(2e-5, 2e-9 * len(cells))  # a small file can afford more digits
    return fit_mf(cells, 1, l2, seed=seed, tol=tol, loss=loss)


def fit_line(
    cells: Sequence[Cell], l2: Penalty, loss: Loss = LOG_LOSS, tries: int = 5, spread: Spread = map
) -> Factors:
    """The best K = 1 fit from up to `tries` starts. They are fixed, so that no seed changes it."""
    affordable = ROWS_OF_ALL_STARTS // len(cells)  # small files have more local optima, too
    if affordable < 2:
        biases = fit_mf(cells, 0, l2, tol=0.05, loss=loss)
        return fit_mf(cells, 1, l2, start=one_wider(biases, cells, biases.logits(cells), 0, loss), loss=loss)
    fits: Iterable[Factors] = spread(partial(fit_from_seed, cells, l2, loss), range(min(tries, affordable)))
    return min(fits, key=partial(mf_objective, cells, l2, loss))
