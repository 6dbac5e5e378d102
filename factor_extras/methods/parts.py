"""What the ladder asks of a model, whether its rows are responses, comparisons or pairs of texts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from factor_models import PINNED, Vector, dot

Row = tuple[Any, ...]  # a Cell or a Duel


def item_values(values: Sequence[float], rows: Sequence[Row]) -> Vector:
    """For each row, its item's value; or in a comparison, the first item's less the second's."""
    if len(rows[0]) == 3:
        return [values[j] for _, j, _ in rows]
    return [values[j] - values[k] for _, j, k, _ in rows]


class Pulls(NamedTuple):
    """The l2 of each part. A part that is PINNED is not in the model."""

    mu: float = PINNED
    a: float = PINNED
    z: float = PINNED
    s: float = PINNED
    r: float = PINNED
    uv: float = PINNED

    @property
    def scores_only(self) -> bool:
        """Whether no part lets users differ."""
        return self.a == self.s == self.r == self.uv == PINNED

    def of(self, mu: float, a: Vector, z: Vector, s: Vector, r: Vector, uv: Vector) -> float:
        """What these pulls add to the loss."""
        away = [[mu], a, z, [s_j - 1 for s_j in s], [r_i - 1 for r_i in r], uv]
        return dot(self, [dot(w, w) for w in away]) / 2


class Term(NamedTuple):
    """A part of a model that adds weights[i]·xs[n] to the logit of row n, whose user is i."""

    weights: Vector
    xs: Vector


def bias_term(biases: Vector, rows: Sequence[Row]) -> dict[str, list[Term]]:
    """A user's bias is leniency in a response, and a pull towards the first slot in a comparison."""
    return {"leniency" if len(rows[0]) == 3 else "side": [Term(biases, [1.0] * len(rows))]}


class Model(Protocol):
    """Rivals, Tastes or Rewards."""

    def predict(self, rows: Sequence[Row]) -> Vector:
        """Each row's logit."""

    def terms(self, rows: Sequence[Row]) -> dict[str, list[Term]]:
        """The ways in which its users differ."""

    def fitted(self, rows: Sequence[Row], pulls: Pulls, tol: float) -> Model:
        """The best model of its kind under these pulls, found from this one."""

    def wider(self, rows: Sequence[Row], seed: int) -> Model:
        """With one more dimension of taste, along the strongest pattern that it leaves unexplained."""
