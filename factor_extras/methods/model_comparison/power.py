"""A power analysis: how strong must a taste be, for cross-validation to detect it in this file?

A row tells w = p(1 − p)/φ about its logit. Suppose that taste adds a standard deviation s to an item's logit.
A user's taste is then learned with a reliability q_u, which grows with their information and with q_v, the
same for an item. With m items in a row, the expected gain in held-out log-likelihood is

    G = ½·m·s²·q_u·q_v·Σ w
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_models import Vector, log_loss_derivatives, scaled

DETECTED = 120  # from this G on, taste was found in 114 of 123 simulated designs
TRAINED = 0.8  # the share of the rows that a fold's model learns from
STRONGEST = 8.0  # a larger s means nothing more: the answers are then all but certain
LECTURES = 1.0  # the s of one dimension in the lecture's world


class Information(NamedTuple):
    """Σ w over each user's rows and over each item's. Known features need no items."""

    users: Vector
    items: Vector
    per_row: int  # m

    def detectable(self) -> float:
        """The s at which the expected gain is DETECTED, by bisection; or infinity."""
        users, items = binned(scaled(self.users, TRAINED * self.per_row)), binned(scaled(self.items, TRAINED))
        needed, low, high = DETECTED / (self.per_row * sum(self.users)), 0.0, STRONGEST
        if gain_at(high, users, items) < needed:
            return math.inf
        while high - low > 0.001:
            middle = (low + high) / 2
            low, high = (middle, high) if gain_at(middle, users, items) < needed else (low, middle)
        return high

    def with_twice_the_users(self) -> Information:
        return self._replace(users=self.users * 2, items=scaled(self.items, 2))

    def with_twice_the_rows(self, new_items: bool) -> Information:
        """For each user. Where they have met most of the items already, that takes new ones."""
        items = self.items * 2 if new_items else scaled(self.items, 2)
        return self._replace(users=scaled(self.users, 2), items=items)


def binned(amounts: Vector) -> dict[float, float]:
    """The share of all the information that lies with those who have each amount, to within 2%."""
    shares: dict[float, float] = defaultdict(float)
    total = sum(amounts)
    for amount in filter(None, amounts):
        shares[1.02 ** round(math.log(amount, 1.02))] += amount / total
    return shares


def gain_at(s: float, users: Mapping[float, float], items: Mapping[float, float]) -> float:
    """G for each unit of m·Σ w."""

    def reliability(shares: Mapping[float, float], other: float) -> float:
        return 1 - sum(share / (1 + s * s * other * amount) for amount, share in shares.items())

    q_u = q_v = 1.0
    for _ in range(20):
        q_u = reliability(users, q_v)
        q_v = reliability(items, q_u)
    return s * s * q_u * q_v / 2


def information_in(comparison: ModelComparison) -> Information:
    """Under the best model without taste."""
    cv = comparison.cv
    model = min(comparison.baselines.values(), key=lambda validated: validated.loss).models[0]
    _, weights = log_loss_derivatives(model.predict(cv.rows), [0.0] * len(cv.rows))
    weights = scaled(weights, 1 / cv.dispersion)
    users, items = [0.0] * len(model.a), [0.0] * len(model.appeals())
    for (i, *shown, _), w in zip(cv.rows, weights):
        users[i] += w
        for j in shown:
            items[j] += w
    return Information(users, [] if model.known_features else items, model.items_per_row)
