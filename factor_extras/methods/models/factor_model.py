"""Logistic matrix factorization and factor BT, with a slope for each item (as in 2PL) and for each user.

    a response     logit = s_j·a_i + r_i·(μ + z_j) + u_i·v_j
    a comparison   logit = μ + a_i + r_i·(z_j − z_k) + u_i·(v_j − v_k),  where j was shown first

    a_i   leniency; in a comparison, the user's position bias
    s_j   discrimination: how sharply the item responds to leniency
    r_i   reliability: how sharply the user responds to appeal

s and r average 1, are shrunk towards it, and may not fall below 0. A negative one would turn an order upside
down, and that is taste. With both at 1, these are the lecture's models.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from factor_extras.methods.models.coordinate_descent import CoordinateSteps, clipped, feasible
from factor_extras.methods.models.interface import Model, Penalties, Row, RowCounts, Term
from factor_extras.methods.models.interface import negatively_correlated
from factor_extras.methods.models.spectral_start import strongest_pattern
from factor_extras.methods.numerics.linear_algebra import packed
from factor_extras.methods.regression.logistic_regression import Regression, design_of
from factor_models import PINNED, Cell, Factors, Matrix, Penalty, Shape, Vector, as_rows, centred, columns
from factor_models import descend, dot, fit_factor_bt, fit_mf, log_loss, log_loss_derivatives, mean, scaled
from factor_models import sigmoid


@dataclass
class FactorModel(Model):
    z: Vector
    s: Vector
    v: Matrix  # for each dimension of taste, every item's style

    @classmethod
    def blank(cls, shape: Shape, user_bias: str) -> FactorModel:
        users, items = shape
        return cls(user_bias, 0.0, [0.0] * users, [1.0] * users, [], True, [0.0] * items, [1.0] * items, [])

    @abstractmethod
    def direct_fit(self, rows: Sequence[Row], l2: Penalties, tol: float) -> FactorModel | None:
        """The fit by a quicker method than coordinate descent, if these penalties allow one."""

    @abstractmethod
    def step_biases(self, steps: CoordinateSteps, l2: Penalties, users: list[int], items: Any) -> FactorModel:
        """One step in each bias and each slope. `items` has a list for each of a row's items."""

    @abstractmethod
    def regret(self, i: int, best: int, other: int) -> float:
        """What user i loses, in probability, by getting the other item."""

    @property
    def factors(self) -> Factors:
        """As the lecture writes it, without any slopes."""
        return Factors(self.a, self.z, self.U, as_rows(self.v, len(self.z)), self.mu, self.converged)

    @property
    def with_slopes_as_factors(self) -> Factors:
        """The same order of the items for each user. A slope is one more dimension."""
        u, v = list(self.u), list(self.v)
        for users, items in (self.a, [s - 1 for s in self.s]), ([r - 1 for r in self.r], self.z):
            if any(users) and any(items):
                u, v = [*u, users], [*v, items]
        return replace(self, u=u, v=v).factors

    def with_factors(self, factors: Factors) -> FactorModel:
        return replace(
            self, z=factors.z, u=columns(factors.U), v=columns(factors.V), converged=factors.converged
        )

    def appeals(self) -> Vector:
        return self.z

    def taste_terms(self, rows: Sequence[Row]) -> list[Term]:
        return [Term(u, self.item_values(v, rows)) for u, v in zip(self.u, self.v)]

    def most_k(self, counts: RowCounts) -> int:
        """A table of n users or items has n − 1 dimensions at most.

        Where cells are missing, an item's or a user's n rows must settle a bias too, with one row held out.
        A comparison is one row for two items, so each has half of it.
        """
        size = min(len(self.a), len(self.z))
        sparse = [rows - 2 for rows in (counts.of_user, counts.of_item // self.items_per_row) if rows < size]
        return max(1, min([size - 1, *sparse]))

    def wider(self, rows: Sequence[Row], seed: int) -> FactorModel:
        residuals, curvatures = map(
            packed, log_loss_derivatives(self.predict(rows), [row[-1] for row in rows])
        )
        users, items = self.owners(rows)
        u, v = strongest_pattern(
            users, items, (len(self.a), len(self.z)), residuals, curvatures, seed + self.k
        )
        return replace(self, u=[*self.u, u], v=[*self.v, v])

    def owners(self, rows: Sequence[Row]) -> tuple[list[int], list[list[int]]]:
        """Each row's user; and its item, or its first item and then its second."""
        users, *items = ([row[n] for row in rows] for n in range(1 + self.items_per_row))
        return users, items

    def fitted(self, rows: Sequence[Row], l2: Penalties, tol: float) -> FactorModel:
        return self.direct_fit(rows, l2, tol) or self.by_coordinate_descent(rows, l2, tol)

    def by_coordinate_descent(self, rows: Sequence[Row], l2: Penalties, tol: float) -> FactorModel:
        (users, items), ys = self.owners(rows), [row[-1] for row in rows]

        def as_lists(model: FactorModel) -> Matrix:
            return [[model.mu], model.a, model.z, model.s, model.r, *model.u, *model.v]

        def as_model(lists: Matrix) -> FactorModel:
            (mu,), a, z, s, r, *uv = lists
            return replace(
                self, mu=mu, a=a, z=z, s=feasible(s), r=feasible(r), u=uv[: self.k], v=uv[self.k :]
            )

        def sweep(lists: Matrix) -> Matrix:
            model = as_model(lists)
            for n in range(self.k):
                steps = CoordinateSteps(model.predict(rows), ys)
                u = steps.weights(model.u[n], l2.uv, users, self.item_values(model.v[n], rows))
                v = steps.item_weights(model.v[n], l2.uv, items, [u[i] for i in users])
                size = (
                    (dot(v, v) + 1e-12) / (dot(u, u) + 1e-12)
                ) ** 0.25  # which makes their penalties equal
                model.u[n], model.v[n] = scaled(u, size), scaled(v, 1 / size)
            return as_lists(model.step_biases(CoordinateSteps(model.predict(rows), ys), l2, users, items))

        def objective(lists: Matrix) -> float:
            model = as_model(lists)
            penalty = l2.of(model.a, model.z, model.s, model.r, model.u + model.v)
            return sum(map(log_loss, model.predict(rows), ys)) + penalty

        lists, converged = descend(sweep, objective, as_lists(self), tol)
        return replace(as_model(lists), converged=converged)


class ResponseModel(FactorModel):
    items_per_row = 1
    slopes = "discrimination", "reliability"

    def item_values(self, values: Sequence[float], rows: Sequence[Row]) -> Vector:
        return [values[j] for _, j, _ in rows]

    def predict(self, rows: Sequence[Row]) -> Vector:
        mu, a, z, s, r = self.mu, self.a, self.z, self.s, self.r
        logits = [s[j] * a[i] + r[i] * (mu + z[j]) for i, j, _ in rows]
        for u, v in zip(self.u, self.v):
            logits = [logit + u[i] * v[j] for logit, (i, j, _) in zip(logits, rows)]
        return logits

    def regret(self, i: int, best: int, other: int) -> float:
        with_best, with_other = map(sigmoid, self.predict([(i, best, 0), (i, other, 0)]))
        return with_best - with_other

    def reversals(self, rows: Sequence[Row]) -> dict[str, list[int]]:
        users, (items,) = self.owners(rows)
        reversing = negatively_correlated(items, [self.a[i] for i in users], [y for _, _, y in rows])
        return super().reversals(rows) | {"discrimination": reversing}

    def direct_fit(self, rows: Sequence[Row], l2: Penalties, tol: float) -> FactorModel | None:
        if l2.scores_only:
            return self.fit_popularity(rows, l2.z, tol)
        if l2.uv == PINNED or not l2.s == l2.r == PINNED:
            return None
        fit = fit_mf(rows, self.k, Penalty(l2.a, l2.z, l2.uv, l2.uv, mu=0), start=self.factors, tol=tol)
        return replace(self.with_factors(fit), mu=fit.mu, a=fit.a)

    def fit_popularity(self, cells: Sequence[Cell], l2: float, tol: float) -> FactorModel:
        """μ + z_j alone needs only how often each item was answered, and how often it was accepted."""
        counts, totals = [0] * len(self.z), [0.0] * len(self.z)
        for _, j, y in cells:
            counts[j] += 1
            totals[j] += y
        rates = [total / max(1, count) for total, count in zip(totals, counts)]

        def sweep(lists: Matrix) -> Matrix:
            (mu,), z = lists
            items = zip(z, counts, *log_loss_derivatives([mu + z_j for z_j in z], rates))
            z = [z_j + clipped((n * residual - l2 * z_j) / (n * h + l2)) for z_j, n, residual, h in items]
            return [[mu + mean(z)], centred(z)]  # μ has no penalty, so what all items share belongs there

        def objective(lists: Matrix) -> float:
            (mu,), z = lists
            return dot(counts, [log_loss(mu + z_j, rate) for z_j, rate in zip(z, rates)]) + l2 / 2 * dot(z, z)

        ((mu,), z), converged = descend(sweep, objective, [[self.mu], self.z], tol)
        return replace(self, mu=mu, z=z, converged=converged)

    def step_biases(self, steps: CoordinateSteps, l2: Penalties, users: list[int], items: Any) -> FactorModel:
        (js,) = items
        a = steps.weights(self.a, l2.a, users, [self.s[j] for j in js])
        r = steps.slopes(self.r, l2.r, users, [self.mu + self.z[j] for j in js])
        z = steps.weights(self.z, l2.z, js, [r[i] for i in users])
        s = steps.slopes(self.s, l2.s, js, [a[i] for i in users])
        return replace(self, mu=self.mu + mean(z), a=a, z=centred(z), s=s, r=r)


class ComparisonModel(FactorModel):
    def predict(self, rows: Sequence[Row]) -> Vector:
        mu, a, z, r = self.mu, self.a, self.z, self.r
        logits = [mu + a[i] + r[i] * (z[j] - z[k]) for i, j, k, _ in rows]
        for u, v in zip(self.u, self.v):
            logits = [logit + u[i] * (v[j] - v[k]) for logit, (i, j, k, _) in zip(logits, rows)]
        return logits

    def regret(self, i: int, best: int, other: int) -> float:
        return sigmoid(self.predict([(i, best, other, 0)])[0] - self.mu - self.a[i]) - 0.5

    def fitted(self, rows: Sequence[Row], l2: Penalties, tol: float) -> FactorModel:
        if l2.r == PINNED != l2.uv:  # beside factors alone, the position biases stay as they were fitted
            l2 = l2._replace(a=PINNED)
        return super().fitted(rows, l2, tol)

    def direct_fit(self, rows: Sequence[Row], l2: Penalties, tol: float) -> FactorModel | None:
        if l2.scores_only:
            items = len(self.z)
            bt = Regression(design_of(rows, items), [row[-1] for row in rows], [l2.z] * items, tol)
            return replace(self, z=bt.scores, converged=bt.converged)
        if self.user_bias or l2.r != PINNED or l2.uv == PINNED:
            return None
        penalty = Penalty(PINNED, l2.z, l2.uv, l2.uv)
        return self.with_factors(fit_factor_bt(rows, self.k, penalty, start=self.factors, tol=tol))

    def step_biases(self, steps: CoordinateSteps, l2: Penalties, users: list[int], items: Any) -> FactorModel:
        mu, a = steps.position_biases(self.mu, self.a, l2.a, users)
        r = steps.slopes(self.r, l2.r, users, [self.z[j] - self.z[k] for j, k in zip(*items)])
        return replace(
            self, mu=mu, a=a, r=r, z=steps.item_weights(self.z, l2.z, items, [r[i] for i in users])
        )
