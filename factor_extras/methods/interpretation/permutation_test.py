"""A permutation test of the multiple correlation between a known feature and the fitted vectors (§5.2)."""

import math
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

from factor_models import Factors, Matrix, Vector, centred, columns, dot, mean, orthogonalise, scaled
from factor_models import strongest, transform


def principal(model: Factors) -> Factors:
    """The same predictions on standard axes: strongest first, each with its furthest item positive."""
    turned = strongest(model, model.k)
    signs = [math.copysign(1, max(dimension, key=abs)) for dimension in columns(turned.V)]
    mirror = [[sign * (m == n) for n in range(model.k)] for m, sign in enumerate(signs)]
    return turned._replace(U=transform(turned.U, mirror), V=transform(turned.V, mirror))


class Alignment(NamedTuple):
    r: float  # of the feature with the direction of the taste space that matches it best
    p: float
    chance: float  # the mean r when the items are shuffled


def alignment_with(rng: Random, V: Matrix, feature: Vector, shuffles: int) -> Alignment:
    """How well the items' vectors hold a known feature. No rotation changes it.

    The best direction is the regression of the feature on the vectors. More dimensions would match
    anything better, so r is judged against the same feature on shuffled items.
    """
    turned, _ = orthogonalise(list(map(centred, columns(V))))  # so that r² adds up over the axes
    axes = [scaled(x, 1 / math.hypot(*x)) for x in turned if math.hypot(*x) > 0.01]  # not those erased
    y = centred(feature)
    if not axes or len(y) < len(axes) + 3 or len(set(feature)) < 2:
        return Alignment(math.nan, math.nan, math.nan)

    unit = scaled(y, 1 / math.hypot(*y))

    def r_of(directions: Matrix, values: Vector) -> float:
        return min(1.0, math.hypot(*(dot(direction, values) for direction in directions)))

    # Items that are neighbours in the file may be alike, and then two cuts of one shuffle would be too.
    mixed = columns(rng.sample(columns(axes), len(y)))
    r, shuffled = r_of(axes, unit), [r_of(mixed, x) for x in islice(reorderings(rng, unit), shuffles)]
    return Alignment(r, (1 + sum(x >= r - 1e-12 for x in shuffled)) / (1 + shuffles), mean(shuffled))


def reorderings(rng: Random, values: Vector) -> Iterator[Vector]:
    """Random orders without end. A shuffle is dear, so a long one serves again, cut like a pack of cards."""
    while True:
        order = rng.sample(values, len(values))
        for cut in range(0, len(order), 20):
            yield order[cut:] + order[:cut]
