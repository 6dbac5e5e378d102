"""A reward model with random slopes: each user has their own weights on known features (§6.1, V known).

    logit = μ + a_i + r_i·(size·(z_j − z_k) + u_i·(x_j − x_k))

    z_j   the text's reward in the one model for everyone. The larger models refit only its size
    u_i   how far the user's own weights are from everyone's. They average 0, and are shrunk towards it

μ, a and r are as in factor_model.py. K is the number of features that have a u.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import mul

from factor_extras.methods.models.coordinate_descent import CoordinateSteps, feasible
from factor_extras.methods.models.interface import Model, Penalties, Row, RowCounts, Term
from factor_extras.methods.regression.reward_model import Features, feature_gaps, fit_weights
from factor_models import Duel, Matrix, Shape, Vector, centred, descend, dot, log_loss, scaled, shifted


@dataclass
class TextModel(Model):
    known_features = True

    features: Features  # each in units of its typical gap, so that one l2 suits them all
    authors: Sequence[int]
    shared: Vector  # each text's z
    w: dict[str, float]  # the weights in that
    size: float
    personal: list[str]  # the features that have a u

    @classmethod
    def blank(cls, shape: Shape, user_bias: str, features: Features, authors: Sequence[int]) -> TextModel:
        users, texts = shape
        a, r = [0.0] * users, [1.0] * users
        return cls(user_bias, 0.0, a, r, [], True, features, authors, [0.0] * texts, {}, 0.0, [])

    def appeals(self) -> Vector:
        return scaled(self.shared, self.size)

    def most_k(self, counts: RowCounts) -> int:
        return len(self.features)

    def gaps(self, rows: Sequence[Row]) -> Matrix:
        """In z, and then in each feature that has a u."""
        return [
            self.item_values(x, rows) for x in [self.shared, *map(self.features.__getitem__, self.personal)]
        ]

    def leads(self, users: Sequence[int], gaps: Matrix) -> Vector:
        """What r multiplies."""
        leads = scaled(gaps[0], self.size)
        for u, xs in zip(self.u, gaps[1:]):
            leads = [lead + u[i] * x for lead, i, x in zip(leads, users, xs)]
        return leads

    def logits(self, users: Sequence[int], leads: Vector) -> Vector:
        mu, a, r = self.mu, self.a, self.r
        return [mu + a[i] + r[i] * lead for i, lead in zip(users, leads)]

    def predict(self, rows: Sequence[Row]) -> Vector:
        users = [row[0] for row in rows]
        return self.logits(users, self.leads(users, self.gaps(rows)))

    def taste_terms(self, rows: Sequence[Row]) -> list[Term]:
        return [Term(list(map(mul, self.r, u)), xs) for u, xs in zip(self.u, self.gaps(rows)[1:])]

    def wider(self, rows: Sequence[Row], seed: int) -> TextModel:
        """With a u for one more feature: that on which the users' residuals differ most (a score test)."""
        users, steps = (
            [row[0] for row in rows],
            CoordinateSteps(self.predict(rows), [row[-1] for row in rows]),
        )
        options = []
        for name, values in self.features.items():
            if name not in self.personal:
                each_user = list(zip(*steps.derivatives(self.a, users, self.item_values(values, rows))))
                excess = sum((gradient**2 - curvature) / (curvature + 1) for gradient, curvature in each_user)
                options.append((excess, name, centred([g / (h + 4) for g, h in each_user])))
        _, name, u = max(options)
        return replace(self, personal=[*self.personal, name], u=[*self.u, u])

    def moved_to(self, rows: Sequence[Row], l2: Penalties, tol: float) -> TextModel:
        """Fit the shared weights. The size is their length, so that a refit of it meets the same penalty."""
        fit = fit_weights(rows, feature_gaps(self.features, rows), self.authors, l2.z, tol)
        size = math.hypot(*fit.x) or 1.0
        w, scores = dict(zip(self.features, scaled(fit.w, 1 / size))), scaled(fit.scores, 1 / size) or [0.0]
        shared = [scores[author] for author in self.authors]
        for name, values in self.features.items():
            shared = shifted(shared, values, w[name])
        return replace(self, shared=shared, w=w, size=size, converged=fit.converged)

    def fitted(self, rows: Sequence[Row], l2: Penalties, tol: float) -> TextModel:
        if l2.scores_only:
            return self.moved_to(rows, l2, tol)
        users, ys, gaps = [row[0] for row in rows], [row[-1] for row in rows], self.gaps(rows)

        def as_model(lists: Matrix) -> TextModel:
            (size,), (mu,), a, r, *u = lists
            return replace(self, size=size, mu=mu, a=a, r=feasible(r), u=u)

        def sweep(lists: Matrix) -> Matrix:
            model = as_model(lists)
            leads = model.leads(users, gaps)
            steps = CoordinateSteps(model.logits(users, leads), ys)
            mu, a = steps.position_biases(model.mu, model.a, l2.a, users)
            r = steps.slopes(model.r, l2.r, users, leads)
            shared, *features = ([r[i] * x for i, x in zip(users, xs)] for xs in gaps)
            u = [steps.deviations(own, l2.uv, users, xs) for own, xs in zip(model.u, features)]
            return [steps.weights([model.size], l2.z, [0] * len(rows), shared), [mu], a, r, *u]

        def objective(lists: Matrix) -> float:
            model = as_model(lists)
            penalty = l2.of(model.a, [model.size], [], model.r, model.u)
            return sum(map(log_loss, model.logits(users, model.leads(users, gaps)), ys)) + penalty

        lists, converged = descend(sweep, objective, [[self.size], [self.mu], self.a, self.r, *self.u], tol)
        return replace(as_model(lists), converged=converged)


def gap_sizes(features: Features, duels: Sequence[Duel]) -> dict[str, float]:
    """Each feature's root-mean-square gap within a pair."""
    return {name: math.sqrt(dot(xs, xs) / len(xs)) for name, xs in feature_gaps(features, duels).items()}
