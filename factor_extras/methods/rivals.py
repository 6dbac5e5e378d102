"""The rivals of taste: ways in which users can differ while everyone ranks the items alike.

    a response     logit = s_j·a_i + r_i·(μ + z_j)
    a comparison   logit = μ + a_i + r_i·(z_j − z_k),  where j was shown first

    a_i   leniency; in a comparison, the user's habit of choosing the first slot
    s_j   discrimination: how sharply the item responds to leniency
    r_i   reliability: how sharply the user responds to appeal. At 0 they answer at random

s and r average 1, are pulled towards it, and may not fall below 0. A negative one would turn an order upside
down, and that is taste. One dimension of taste, u_i·v_j, can be added to all of these.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.factors import Tastes
from factor_extras.methods.parts import Pulls, Row, Term, bias_term, item_values
from factor_extras.methods.starts import one_wider
from factor_extras.methods.steps import Steps, allowed, limited
from factor_models import PINNED, Cell, Matrix, Shape, Vector, centred, columns, descend, dot, fit_global_bt
from factor_models import log_loss, log_loss_derivatives, mean, rasch_model, scaled, tally


class Rivals(NamedTuple):
    mu: float
    a: Vector
    z: Vector
    s: Vector
    r: Vector
    u: Vector
    v: Vector
    converged: bool = True

    def predict(self, rows: Sequence[Row]) -> Vector:
        mu, a, z, s, r, u, v, _ = self
        if len(rows[0]) == 3:
            return [s[j] * a[i] + r[i] * (mu + z[j]) + u[i] * v[j] for i, j, _ in rows]
        return [mu + a[i] + r[i] * (z[j] - z[k]) + u[i] * (v[j] - v[k]) for i, j, k, _ in rows]

    def terms(self, rows: Sequence[Row]) -> dict[str, list[Term]]:
        return bias_term(self.a, rows) | {
            "reliability": [Term([r - 1 for r in self.r], item_values(self.z, rows))],
            "taste": [Term(self.u, item_values(self.v, rows))],
        }

    def fitted(self, rows: Sequence[Row], pulls: Pulls, tol: float) -> Rivals:
        if not pulls.scores_only:
            return fit_parts(rows, pulls, self, tol)
        # While all users are alike, counts are all that a fit needs.
        if len(rows[0]) == 3:
            return fit_from_counts(rows, pulls.z, self, tol)
        fit = fit_global_bt(tally(rows), (len(self.a), len(self.z)), pulls.z, tol)
        return self._replace(z=fit.z, converged=fit.converged)

    def wider(self, rows: Sequence[Row], seed: int) -> Rivals:
        line = one_wider(rasch_model(self.a, self.z), rows, self.predict(rows), seed)
        return self._replace(u=columns(line.U)[0], v=columns(line.V)[0])

    def without_taste(self, paired: bool) -> Tastes:
        """Its biases, as a factor model with K = 0."""
        if paired:
            return Tastes(rasch_model([0.0] * len(self.a), self.z), [self.mu + a for a in self.a])
        return Tastes(rasch_model(self.a, self.z, self.mu), [])


def all_alike(shape: Shape) -> Rivals:
    users, items = shape
    a, z = [0.0] * users, [0.0] * items
    return Rivals(0.0, a, z, s=[1.0] * items, r=[1.0] * users, u=a, v=z)


def fit_from_counts(cells: Sequence[Cell], l2: float, start: Rivals, tol: float) -> Rivals:
    """Fit μ + z_j alone, from how often each item was answered and how often it was accepted."""
    counts, totals = [0] * len(start.z), [0.0] * len(start.z)
    for _, j, y in cells:
        counts[j] += 1
        totals[j] += y
    rates = [total / max(1, count) for total, count in zip(totals, counts)]

    def sweep(lists: Matrix) -> Matrix:
        (mu,), z = lists
        items = zip(z, counts, *log_loss_derivatives([mu + z_j for z_j in z], rates))
        z = [z_j + limited((n * residual - l2 * z_j) / (n * bend + l2)) for z_j, n, residual, bend in items]
        return [[mu + mean(z)], centred(z)]  # μ has no penalty, so what all items share belongs there

    def objective(lists: Matrix) -> float:
        (mu,), z = lists
        return dot(counts, [log_loss(mu + z_j, rate) for z_j, rate in zip(z, rates)]) + l2 / 2 * dot(z, z)

    ((mu,), z), converged = descend(sweep, objective, [[start.mu], start.z], tol)
    return start._replace(mu=mu, z=z, converged=converged)


def fit_parts(rows: Sequence[Row], l2: Pulls, start: Rivals, tol: float) -> Rivals:
    """Fit the parts that are not PINNED, by turns."""
    users, items, ys = [row[0] for row in rows], [row[1] for row in rows], [row[-1] for row in rows]
    everyone, ones = [0] * len(rows), [1.0] * len(rows)

    def with_taste(model: Rivals) -> Rivals:
        if l2.uv == PINNED:
            return model
        u = Steps(model.predict(rows), ys).bias(model.u, l2.uv, users, item_values(model.v, rows))
        steps, tastes = Steps(model._replace(u=u).predict(rows), ys), [u[i] for i in users]
        if len(rows[0]) == 3:
            v = steps.bias(model.v, l2.uv, items, tastes)
        else:
            v = steps.gaps(model.v, l2.uv, items, [row[2] for row in rows], tastes)
        size = ((dot(v, v) + 1e-12) / (dot(u, u) + 1e-12)) ** 0.25  # which makes their penalties equal
        return model._replace(u=scaled(u, size), v=scaled(v, 1 / size))

    def sweep_responses(model: Rivals) -> Rivals:
        steps = Steps(model.predict(rows), ys)
        a = steps.bias(model.a, l2.a, users, [model.s[j] for j in items])
        r = steps.sharpness(model.r, l2.r, users, [model.mu + model.z[j] for j in items])
        z = steps.bias(model.z, l2.z, items, [r[i] for i in users])
        s = steps.sharpness(model.s, l2.s, items, [a[i] for i in users])
        shared = mean(z)  # μ has no penalty, so what all items share belongs there
        return model._replace(mu=model.mu + shared, a=a, z=centred(z), s=s, r=r)

    def sweep_comparisons(model: Rivals) -> Rivals:
        steps, seconds = Steps(model.predict(rows), ys), [row[2] for row in rows]
        (mu,) = steps.bias([model.mu], l2.mu, everyone, ones)
        a = steps.bias(model.a, l2.a, users, ones)
        r = steps.sharpness(model.r, l2.r, users, [model.z[j] - model.z[k] for j, k in zip(items, seconds)])
        z = steps.gaps(model.z, l2.z, items, seconds, [r[i] for i in users])
        return model._replace(mu=mu + mean(a), a=centred(a), z=z, r=r)

    def as_lists(model: Rivals) -> Matrix:
        return [[model.mu], model.a, model.z, model.s, model.r, model.u, model.v]

    def as_model(lists: Matrix) -> Rivals:
        (mu,), a, z, s, r, u, v = lists
        return Rivals(mu, a, z, allowed(s), allowed(r), u, v)

    def objective(lists: Matrix) -> float:
        model = as_model(lists)
        penalty = l2.of(model.mu, model.a, model.z, model.s, model.r, model.u + model.v)
        return sum(map(log_loss, model.predict(rows), ys)) + penalty

    sweep = sweep_responses if len(rows[0]) == 3 else sweep_comparisons
    fit = descend(lambda lists: as_lists(sweep(with_taste(as_model(lists)))), objective, as_lists(start), tol)
    return as_model(fit.blocks)._replace(converged=fit.converged)
