"""The rivals of taste: ways in which users can differ while everyone ranks the items alike.

    a response     logit = s_j·a_i + r_i·(μ + z_j)
    a comparison   logit = μ + a_i + r_i·(z_j − z_k),  where j was shown first

    a_i   leniency; in a comparison, the user's habit of choosing the first slot
    s_j   discrimination: how sharply the item responds to leniency
    r_i   reliability: how sharply the user responds to appeal. At 0 they answer at random

s and r average 1, are pulled towards it, and may not fall below 0. A negative one would turn an order upside
down, and that is taste. One dimension of taste, u_i·v_j, can be added to all of these.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from factor_models import PINNED, Cell, Matrix, Shape, Vector, centred, descend, dot, log_loss
from factor_models import log_loss_derivatives, mean, scaled, shifted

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

    def of(self, mu: float, a: Vector, z: Vector, s: Vector, r: Vector, uv: Vector) -> float:
        """What these pulls add to the loss."""
        away = [[mu], a, z, [s_j - 1 for s_j in s], [r_i - 1 for r_i in r], uv]
        return dot(self, [dot(w, w) for w in away]) / 2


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


def all_alike(shape: Shape) -> Rivals:
    users, items = shape
    a, z = [0.0] * users, [0.0] * items
    return Rivals(0.0, a, z, s=[1.0] * items, r=[1.0] * users, u=a, v=z)


class Steps:
    """Newton steps in one part of the model at a time. Each row has one owner in each part.

    The residuals follow the steps, so that a part meets only what those before it left unexplained.
    """

    def __init__(self, logits: Vector, ys: Vector) -> None:
        self.residuals, self.curvatures = log_loss_derivatives(logits, ys)

    def parabolas(self, w: Vector, owners: Sequence[int], xs: Vector) -> tuple[Vector, Vector]:
        """The data's slope and curvature in each w, where row n adds w[owners[n]]·xs[n] to its logit."""
        slopes, curvatures = [0.0] * len(w), [1e-12] * len(w)
        for owner, x, residual, curvature in zip(owners, xs, self.residuals, self.curvatures):
            slopes[owner] += residual * x
            curvatures[owner] += curvature * x * x
        return slopes, curvatures

    def move(self, owners: Sequence[int], xs: Vector, steps: Vector) -> None:
        rows = zip(owners, xs, self.residuals, self.curvatures)
        self.residuals = [residual - curvature * x * steps[owner] for owner, x, residual, curvature in rows]

    def bias(self, w: Vector, l2: float, owners: Sequence[int], xs: Vector) -> Vector:
        """A part that is pulled towards 0."""
        if l2 == PINNED:
            return w
        steps = [limited((g - l2 * w_n) / (h + l2)) for w_n, g, h in zip(w, *self.parabolas(w, owners, xs))]
        self.move(owners, xs, steps)
        return shifted(w, steps)

    def sharpness(self, w: Vector, l2: float, owners: Sequence[int], xs: Vector) -> Vector:
        """A part that is pulled towards 1, stops at 0, and keeps a mean of 1 so that its scale is fixed."""
        if l2 == PINNED:
            return w
        targets, gives = self.targets(w, 1, l2, owners, xs)
        return self.towards(nearest_with_mean_one(targets, gives), w, owners, xs)

    def deviations(self, w: Vector, l2: float, owners: Sequence[int], xs: Vector) -> Vector:
        """A part that is pulled towards 0, and keeps a mean of 0."""
        targets, gives = self.targets(w, 0, l2, owners, xs)
        return self.towards(shifted(targets, gives, -sum(targets) / sum(gives)), w, owners, xs)

    def targets(self, w: Vector, centre: float, l2: float, owners: Sequence[int], xs: Vector) -> Matrix:
        """Where each w would go if it were free, and how far it gives under a force."""
        slopes, curvatures = self.parabolas(w, owners, xs)
        gives = [1 / (h + l2) for h in curvatures]
        return [[w_n + (g - l2 * (w_n - centre)) * give for w_n, g, give in zip(w, slopes, gives)], gives]

    def towards(self, targets: Vector, w: Vector, owners: Sequence[int], xs: Vector) -> Vector:
        steps = shifted(targets, w, -1)
        steps = scaled(steps, 1 / max(1, *map(abs, steps)))
        self.move(owners, xs, steps)
        return shifted(w, steps)

    def gaps(self, z: Vector, l2: float, firsts: Sequence[int], seconds: Sequence[int], xs: Vector) -> Vector:
        """Scores that enter as (z_j − z_k)·x. Both ends of a pair move, so whole steps would overshoot."""
        wins, first_curvatures = self.parabolas(z, firsts, xs)
        losses, second_curvatures = self.parabolas(z, seconds, xs)
        parabolas = zip(z, shifted(wins, losses, -1), shifted(first_curvatures, second_curvatures))
        return [z_j + 0.75 * limited((g - l2 * z_j) / (h + l2)) for z_j, g, h in parabolas]


def nearest_with_mean_one(targets: Vector, gives: Vector) -> Vector:
    """The targets, each lowered in proportion to its give, until those left above 0 make a mean of 1."""
    free = list(range(len(targets)))
    while True:
        force = (sum(targets[n] for n in free) - len(targets)) / sum(gives[n] for n in free)
        still_free = [n for n in free if targets[n] > force * gives[n]]
        if len(still_free) == len(free):
            return [max(0.0, x) for x in shifted(targets, gives, -force)]
        free = still_free


def allowed(sharpness: Vector) -> Vector:
    """The nearest that are at least 0 and average 1. Momentum can leap below 0.

    Only raising those would raise the mean too, and no sweep could match the fit that this unfairly buys.
    """
    if min(sharpness) >= 0:
        return sharpness
    return nearest_with_mean_one(sharpness, [1.0] * len(sharpness))


def limited(step: float) -> float:
    return step if abs(step) < 1 else step / abs(step)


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
