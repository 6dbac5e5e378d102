"""Spectral initialization: a new dimension starts along the leading singular vectors of the residuals.

A fit from random vectors spends most of its sweeps just finding them.
"""

import math
from collections.abc import Sequence
from itertools import chain
from operator import neg, truediv
from random import Random
from typing import Callable

from factor_extras.methods.numerics.linear_algebra import packed
from factor_models import Shape, Vector, scaled, shifted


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
    users: list[int],
    items: list[list[int]],
    shape: Shape,
    residuals: Sequence[float],
    curvatures: Sequence[float],
    seed: int,
    steps: int = 30,
) -> tuple[Vector, Vector]:
    """A number u for each user and v for each item, whose products best follow the residuals.

    Find each u from the v's, then each v from the u's, and repeat. Part of a v comes straight back
    to it through its own users. That diagonal term is no evidence, and only slows the search, so half of
    it is removed. Without the other half, a direction that flips its sign at every step could win.

    Where few users link the parts of a file, a part could settle mirrored. So the search spreads out from
    one item, and each part takes its direction from the last. The far parts come out faint, so only the
    signs are kept, and two more steps give them sizes.
    """
    i_s, j_s = users * len(items), list(chain(*items))
    entries = packed(chain(residuals, map(neg, residuals)))  # a row counts against its second item, if any

    # How much is known of each, so that the busiest do not take over.
    of_user, of_item, diagonal = [1.0] * shape[0], [1.0] * shape[1], [0.0] * shape[1]
    for i, j, curvature in zip(i_s, j_s, chain(curvatures, curvatures)):
        of_user[i] += curvature
        of_item[j] += curvature
    for i, j, entry in zip(i_s, j_s, entries):
        diagonal[j] += entry * entry / of_user[i]

    def users_from(v: Vector) -> Vector:
        u = [0.0] * len(of_user)
        for i, j, entry in zip(i_s, j_s, entries):
            u[i] += entry * v[j]
        return list(map(truediv, u, of_user))

    def there_and_back(v: Vector) -> Vector:
        u, back = users_from(v), [-own / 2 * v_j for own, v_j in zip(diagonal, v)]
        for i, j, entry in zip(i_s, j_s, entries):
            back[j] += entry * u[i]
        return list(map(truediv, back, of_item))

    rng = Random(seed)
    start = [rng.gauss(0, 1e-60) for _ in of_item]  # for any part that nothing links
    start[diagonal.index(max(diagonal))] = 1.0
    signs = [math.copysign(1, v_j) for v_j in power_method(there_and_back, start, steps)]
    v = scaled(power_method(there_and_back, signs, 2), math.sqrt(len(of_item)))
    return scaled(users_from(v), 0.7), scaled(v, 0.5)  # a modest size: the fit sets the real one
