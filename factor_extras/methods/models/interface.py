"""The interface of the models that are compared, whether their rows are responses, comparisons or texts.

Each kind of data has one class. The penalties decide which of its parts a fit uses, and so which model it is.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import NormalDist
from typing import Any, ClassVar, NamedTuple

from factor_extras.methods.numerics.distributions import benjamini_hochberg
from factor_models import PINNED, Matrix, Vector, as_rows, correlation, dot

Row = tuple[Any, ...]  # a user, one item or two, and y


class Penalties(NamedTuple):
    """The l2 of each part. A part that is PINNED keeps the value that it has. μ has no penalty."""

    a: float = PINNED
    z: float = PINNED
    s: float = PINNED
    r: float = PINNED
    uv: float = PINNED

    @property
    def scores_only(self) -> bool:
        """Whether no part lets users differ."""
        return self.a == self.s == self.r == self.uv == PINNED

    def of(self, a: Vector, z: Vector, s: Vector, r: Vector, uv: Matrix) -> float:
        """What these penalties add to the loss."""
        parts = [a, z, [s_j - 1 for s_j in s], [r_i - 1 for r_i in r], list(chain(*uv))]
        return sum(l2 * dot(w, w) for l2, w in zip(self, parts) if l2 != PINNED) / 2


class Term(NamedTuple):
    """A part of a model that adds weights[i]·xs[n] to the logit of row n, whose user is i."""

    weights: Vector
    xs: Vector


class RowCounts(NamedTuple):
    """How many different rows there are: in all, of a typical row's user, and of its item."""

    rows: int
    of_user: int
    of_item: int


@dataclass
class Model(ABC):
    items_per_row: ClassVar[int] = 2
    slopes: ClassVar[Sequence[str]] = ("reliability",)  # the differences that are simpler than taste
    known_features: ClassVar[bool] = (
        False  # whether taste is a weight on known features, and V is not learned
    )

    user_bias: str  # what a_i means: "leniency", "side" for position bias, or "" if there is none
    mu: float
    a: Vector
    r: Vector  # each user's reliability: how sharply they follow the shared model. At 0 they answer at random
    u: Matrix  # for each dimension of taste, every user's weight on it
    converged: bool

    @property
    def k(self) -> int:
        return len(self.u)

    @property
    def U(self) -> Matrix:
        return as_rows(self.u, len(self.a))

    @abstractmethod
    def appeals(self) -> Vector:
        """Each item's z."""

    @abstractmethod
    def predict(self, rows: Sequence[Row]) -> Vector:
        """Each row's logit."""

    @abstractmethod
    def taste_terms(self, rows: Sequence[Row]) -> list[Term]:
        """One for each dimension."""

    @abstractmethod
    def fitted(self, rows: Sequence[Row], l2: Penalties, tol: float) -> Model:
        """The best model under these penalties, found from this one."""

    @abstractmethod
    def wider(self, rows: Sequence[Row], seed: int) -> Model:
        """With one more dimension of taste, along the strongest pattern that it leaves unexplained."""

    @abstractmethod
    def most_k(self, counts: RowCounts) -> int:
        """How many dimensions such data can bear."""

    def moved_to(self, rows: Sequence[Row], l2: Penalties, tol: float) -> Model:
        """A start for a fit on other rows than its own."""
        return self

    def item_values(self, values: Sequence[float], rows: Sequence[Row]) -> Vector:
        """For each comparison, the first item's value less the second's."""
        return [values[j] - values[k] for _, j, k, _ in rows]

    def terms(self, rows: Sequence[Row]) -> dict[str, list[Term]]:
        """The ways in which its users differ."""
        return {
            self.user_bias: [Term(self.a, [1.0] * len(rows))],
            "reliability": [Term([r - 1 for r in self.r], self.item_values(self.appeals(), rows))],
            "taste": self.taste_terms(rows),
        }

    def reversals(self, rows: Sequence[Row]) -> dict[str, list[int]]:
        """For each kind of slope, those whose slope is significantly negative.

        That is taste. A model of slopes would set theirs to 0, and take the credit for it.
        """
        users, ys = [row[0] for row in rows], [row[-1] for row in rows]
        return {"reliability": negatively_correlated(users, self.item_values(self.appeals(), rows), ys)}


def negatively_correlated(owners: Sequence[int], xs: Vector, ys: Vector) -> list[int]:
    """The users, or the items, whose answers fall as x rises (Benjamini and Hochberg, at 5%)."""
    own_xs, own_ys = defaultdict(list), defaultdict(list)
    for owner, x, y in zip(owners, xs, ys):
        own_xs[owner].append(x)
        own_ys[owner].append(y)
    scores = {n: correlation(own_xs[n], own_ys[n]) * math.sqrt(len(own_ys[n])) for n in own_ys}
    ps = {n: NormalDist().cdf(score) for n, score in scores.items() if score < 0}
    return sorted(benjamini_hochberg(ps, len(scores)))
