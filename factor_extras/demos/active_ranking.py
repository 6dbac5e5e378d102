"""Jamieson and Nowak's active ranking, for items and an ideal point in the unit square.

"j is nearer than k" puts the ideal point on j's side of the line halfway between them. The answers so far
leave a polygon. Only a line that cuts it is worth asking about; any other comparison is already settled.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from factor_models import Matrix, Vector, scaled, shifted


def nearer_by(point: Vector, one: Vector, other: Vector) -> float:
    """Above 0 on the first item's side. The squares of the point cancel, so this is linear in it (§4.3)."""
    return math.dist(point, other) ** 2 - math.dist(point, one) ** 2


def clipped(polygon: Matrix, sides: Vector) -> Matrix:
    """The part of the polygon where a linear function is not negative. `sides` has it at each corner."""
    kept = []
    for n, (corner, side) in enumerate(zip(polygon, sides)):
        last, last_side = polygon[n - 1], sides[n - 1]
        if side * last_side < 0:
            kept.append(shifted(last, shifted(corner, last, -1), last_side / (last_side - side)))
        if side >= 0:
            kept.append(corner)
    return kept


class Ranking(NamedTuple):
    order: list[int]  # nearest first
    asked: int


def rank_by_asking(items: Sequence[Vector], user: Vector, infer: bool, slip: int = 0) -> Ranking:
    """Insert each item by binary search. The answer to question number `slip`, from 1, is wrong."""
    region, order, asked = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]], list[int](), 0
    for j, item in enumerate(items):
        low, high = 0, len(order)
        while low < high:
            middle = (low + high) // 2
            other = items[order[middle]]
            sides = [nearer_by(corner, item, other) for corner in region]
            wins = max(sides) > 0
            if not infer or (wins and min(sides) < 0):
                asked += 1
                wins = (nearer_by(user, item, other) > 0) != (asked == slip)
                region = clipped(region, scaled(sides, 1 if wins else -1)) if infer else region
            low, high = (low, middle) if wins else (middle + 1, high)
        order.insert(low, j)
    return Ranking(order, asked)
