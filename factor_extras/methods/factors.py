"""The lecture's factor models, as rungs of the ladder."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.parts import Pulls, Row, Term, bias_term, item_values
from factor_extras.methods.starts import one_wider
from factor_models import PINNED, Factors, Matrix, Penalty, Vector, columns, fit_factor_bt, fit_mf


class Tastes(NamedTuple):
    """A factor model. In a comparison it adds each user's pull towards the first slot."""

    factors: Factors
    habits: Vector

    @property
    def converged(self) -> bool:
        return self.factors.converged

    @property
    def k(self) -> int:
        return self.factors.k

    @property
    def U(self) -> Matrix:
        return self.factors.U

    def predict(self, rows: Sequence[Row]) -> Vector:
        if len(rows[0]) == 3:
            return self.factors.logits(rows)
        return self.factors.margins(rows, self.habits)

    def terms(self, rows: Sequence[Row]) -> dict[str, list[Term]]:
        dimensions = zip(columns(self.factors.U), columns(self.factors.V))
        taste = [Term(u, item_values(v, rows)) for u, v in dimensions]
        return bias_term(self.habits or self.factors.a, rows) | {"taste": taste}

    def fitted(self, rows: Sequence[Row], pulls: Pulls, tol: float) -> Tastes:
        """The habits stay as the lower rungs left them."""
        if len(rows[0]) == 3:
            penalty = Penalty(pulls.a, pulls.z, pulls.uv, pulls.uv, mu=0)
            return self._replace(factors=fit_mf(rows, self.k, penalty, start=self.factors, tol=tol))
        penalty = Penalty(PINNED, pulls.z, pulls.uv, pulls.uv)
        factors = fit_factor_bt(rows, self.k, penalty, start=self.factors, tol=tol, habits=self.habits)
        return self._replace(factors=factors)

    def wider(self, rows: Sequence[Row], seed: int) -> Tastes:
        return self._replace(factors=one_wider(self.factors, rows, self.predict(rows), seed + self.k))
