"""Response patterns, and the maximum likelihood estimate of each user's appetite."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from factor_extras.links import strongly_connected
from factor_extras.scripts import script
from factor_models import Cell, Vector, sigmoid


class Pattern(NamedTuple):
    """One user's answers. Users with the same pattern are alike to every estimator."""

    items: tuple[int, ...]
    ys: tuple[float, ...]
    group: int = 0  # marginal ML gives each group its own mean appetite

    @property
    def score(self) -> int:
        return int(sum(self.ys))

    @property
    def mixed(self) -> bool:
        """A user who accepts everything, or nothing, does not tell the items apart."""
        return 0 < self.score < len(self.ys)


def patterns_of(cells: Iterable[Cell]) -> dict[int, Pattern]:
    """Each user's pattern."""
    items, ys = defaultdict(list), defaultdict(list)
    for i, j, y in cells:
        items[i].append(j)
        ys[i].append(y)
    return {i: Pattern(tuple(items[i]), tuple(ys[i])) for i in items}


def comparable(people: Iterable[Pattern], items: int) -> list[list[int]]:
    """The sets of items whose appeals have finite gaps, largest first.

    Draw an arrow from j to k if some user accepted j and rejected k. Routing the arrows through
    the users keeps their number down to that of the responses.
    """
    distinct = list(dict.fromkeys(people))
    arrows = (
        (j, user) if y else (user, j)
        for user, pattern in enumerate(distinct, items)  # the users are numbered after the items
        for j, y in zip(pattern.items, pattern.ys)
    )
    sets = ([j for j in nodes if j < items] for nodes in strongly_connected(items + len(distinct), arrows))
    return sorted((found for found in sets if len(found) > 1), key=len, reverse=True)


class Estimate(NamedTuple):
    value: float
    se: float


def ml_appetites(people: Sequence[Pattern], z: Vector) -> list[Estimate]:
    """Each user's ML appetite, given the appeals. It is NaN for one who accepts everything or nothing."""
    found = {}
    for pattern in dict.fromkeys(people):
        if pattern.mixed:
            appeals = [z[j] for j in pattern.items]
            a = script(1).ml_appetite(appeals, pattern.score)
            precision = sum(sigmoid(a + z_j) * sigmoid(-a - z_j) for z_j in appeals)
            found[pattern] = Estimate(a, precision**-0.5)
    return [found.get(pattern, Estimate(math.nan, math.nan)) for pattern in people]
