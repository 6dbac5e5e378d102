"""Where a fit starts: along the strongest pattern that a simpler model leaves unexplained."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import chain
from operator import neg, truediv
from random import Random
from typing import Callable

from factor_extras.methods.parts import Row
from factor_models import LOG_LOSS, SEARCH_TOL, TOL, Cell, Factors, Loss, Penalty, Shape, Vector, fit_mf
from factor_models import mf_objective, packed, scaled, shifted


def power_method(times: Callable[[Vector], Vector], start: Vector, steps: int) -> Vector:
    """The direction that `times` stretches most, found by applying it up to `steps` times.

    Each step also backs away from the step before. That momentum tells apart two directions that are
    stretched almost alike. At a quarter or more, it would swing for ever.
    """
    v, before = scaled(start, 1 / math.hypot(*start)), [0.0] * len(start)
    for _ in range(steps):
        stretched = times(v)
        ahead = shifted(scaled(stretched, 1 / (math.hypot(*stretched) or 1)), before, -0.24)
        length = math.hypot(*ahead) or 1
        last, before, v = v, scaled(v, 1 / length), scaled(ahead, 1 / length)
        if math.dist(v, last) < 0.005:
            break
    return v


def strongest_pattern(
    rows: Sequence[Row],
    shape: Shape,
    residuals: Sequence[float],
    curvatures: Sequence[float],
    seed: int,
    steps: int,
) -> tuple[Vector, Vector]:
    """A number u for each user and v for each item, whose products best follow the residuals.

    Find each u from the v's, then each v from the u's, and repeat. Part of a v comes straight back
    to it through its own users. That echo is no evidence, and only slows the search, so half of it is
    removed. Without the other half, a direction that flips its sign at every step could win.

    Where few users link the parts of a file, a part could settle mirrored. So the search spreads out from
    one item, and each part takes its direction from the last. The far parts come out faint, so only the
    signs are kept, and two more steps give them sizes.
    """
    users, items = shape
    seconds = rows if len(rows[0]) == 4 else []  # a duel counts for its first item, and against its second
    i_s = [row[0] for row in chain(rows, seconds)]
    j_s = [row[1] for row in rows] + [row[2] for row in seconds]
    pulls = packed(chain(residuals, map(neg, residuals[: len(seconds)])))

    # How much is known of each, so that the busiest do not take over.
    of_user, of_item, echoes = [1.0] * users, [1.0] * items, [0.0] * items
    for i, j, curvature in zip(i_s, j_s, chain(curvatures, curvatures)):
        of_user[i] += curvature
        of_item[j] += curvature
    for i, j, pull in zip(i_s, j_s, pulls):
        echoes[j] += pull * pull / of_user[i]

    def users_from(v: Vector) -> Vector:
        u = [0.0] * users
        for i, j, pull in zip(i_s, j_s, pulls):
            u[i] += pull * v[j]
        return list(map(truediv, u, of_user))

    def there_and_back(v: Vector) -> Vector:
        u, back = users_from(v), [-echo / 2 * v_j for echo, v_j in zip(echoes, v)]
        for i, j, pull in zip(i_s, j_s, pulls):
            back[j] += pull * u[i]
        return list(map(truediv, back, of_item))

    rng = Random(seed)
    start = [rng.gauss(0, 1e-60) for _ in range(items)]  # for any part that nothing links
    start[echoes.index(max(echoes))] = 1.0
    signs = [math.copysign(1, v_j) for v_j in power_method(there_and_back, start, steps)]
    v = scaled(power_method(there_and_back, signs, 2), math.sqrt(items))
    return scaled(users_from(v), 0.7), scaled(v, 0.5)  # a modest size: the fit sets the real one


def one_wider(
    model: Factors, rows: Sequence[Row], logits: Vector, seed: int, loss: Loss = LOG_LOSS, steps: int = 30
) -> Factors:
    """The model with a new dimension, laid along the strongest pattern that its logits leave unexplained.

    A fit from random vectors spends most of its sweeps just finding that pattern.
    """
    residuals, curvatures = map(packed, loss.derivatives(logits, [row[-1] for row in rows]))
    u, v = strongest_pattern(rows, model.shape, residuals, curvatures, seed, steps)
    U = [[*U_i, u_i] for U_i, u_i in zip(model.U, u)]
    V = [[*V_j, v_j] for V_j, v_j in zip(model.V, v)]
    return model._replace(U=U, V=V)


def fit_wider(cells: Sequence[Cell], l2: Penalty, loss: Loss, tol: float, model: Factors) -> Factors:
    """The fit with one more dimension than the model, started along the strongest pattern."""
    # The search may take longer here: between two strong patterns, a fine fit would creep for far longer.
    start = one_wider(model, cells, model.logits(cells), model.k, loss, steps=60)
    return fit_mf(cells, start.k, l2, start=start, tol=tol, loss=loss)


def fit_from(cells: Sequence[Cell], l2: Penalty, loss: Loss, tol: float, seed: int) -> Factors:
    """A K = 1 fit. Seed 0 starts along the strongest pattern, and any other at random."""
    if seed == 0:
        return fit_wider(cells, l2, loss, tol, fit_mf(cells, 0, l2, tol=0.05, loss=loss))
    return fit_mf(cells, 1, l2, seed=seed, tol=tol, loss=loss)


def fit_line(
    cells: Sequence[Cell], l2: Penalty, loss: Loss = LOG_LOSS, tries: int = 5, tol: float = TOL
) -> Factors:
    """The best K = 1 fit, from up to `tries` starts. They are fixed, so no seed changes the fit.

    A smaller file has more local optima. It can afford more starts, and TOL even if `tol` asks for less.
    Rough fits show which start is best, and only that one is finished.
    """
    users, items = {i for i, _, _ in cells}, {j for _, j, _ in cells}
    owners = len(users) + len(items)  # each costs as much as several rows
    seeds = range(min(tries, 1 + 20_000 // (len(cells) + 4 * owners)))
    if len(seeds) == 1:
        return fit_from(cells, l2, loss, tol, 0)
    fits = [fit_from(cells, l2, loss, SEARCH_TOL, seed) for seed in seeds]
    best = min(fits, key=partial(mf_objective, cells, l2, loss))
    return fit_mf(cells, 1, l2, start=best, tol=min(tol, TOL), loss=loss)
