"""Ideal points from votes, when the items' positions are not known.

A vote weighs two outcomes, −(u − x_yea)² + (u − x_nay)². By §4.3's identity that is z_j + u·V_j.
The user's own bias is on both sides and cancels, so there is no appetite.
"""

import math
from collections import defaultdict

from factor_models import Cell, Factors, Vector, sigmoid


def point_errors(model: Factors, cells: list[Cell], l2: float) -> Vector:
    """The standard error of each user's point, taking the items as known. A vote tells p(1 − p)·V_j²."""
    precision = [l2] * len(model.U)
    for i, j, _ in cells:
        p = sigmoid(model.logit(i, j))
        precision[i] += p * (1 - p) * model.V[j][0] ** 2
    return [1 / math.sqrt(x) for x in precision]


def majority_rate(cells: list[Cell]) -> float:
    """The share of the votes that side with their item's majority."""
    votes = defaultdict(list)
    for _, j, y in cells:
        votes[j].append(y)
    return sum(max(ys.count(0), ys.count(1)) for ys in votes.values()) / len(cells)
