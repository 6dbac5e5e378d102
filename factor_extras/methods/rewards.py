"""The ladder's model where the items are texts: §6.1 with V known.

    logit = μ + a_i + r_i·(size·(z_j − z_k) + u_i·(x_j − x_k))

    z_j   the text's reward in weights.py's one model for everyone. Higher rungs refit only its size
    u_i   how far the user's own weights are from everyone's. They average 0, and are pulled towards it

μ, a and r are as in rivals.py. K is the number of features that have a u.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from factor_extras.methods.parts import Pulls, Term, bias_term, item_values
from factor_extras.methods.steps import Steps, allowed
from factor_extras.methods.weights import Features, Known, fit_weights, weighted
from factor_models import Duel, Matrix, Shape, Vector, as_rows, centred, descend, dot, log_loss, mean, scaled


class Rewards(NamedTuple):
    known: Known
    shared: Vector  # each text's z
    w: dict[str, float]  # the weights in that
    size: float
    mu: float
    a: Vector
    r: Vector
    own: dict[str, Vector]  # for each of K features, every user's u
    converged: bool = True

    @property
    def z(self) -> Vector:
        return scaled(self.shared, self.size)

    @property
    def U(self) -> Matrix:
        return as_rows(self.own.values(), len(self.a))

    @property
    def k(self) -> int:
        return len(self.own)

    def gaps(self, duels: Sequence[Duel]) -> Matrix:
        """In z, and then in each feature that has a u."""
        return [item_values(x, duels) for x in [self.shared, *map(self.known.features.__getitem__, self.own)]]

    def leads(self, users: Sequence[int], gaps: Matrix) -> Vector:
        """What r multiplies."""
        leads = scaled(gaps[0], self.size)
        for u, xs in zip(self.own.values(), gaps[1:]):
            leads = [lead + u[i] * x for lead, i, x in zip(leads, users, xs)]
        return leads

    def logits(self, users: Sequence[int], leads: Vector) -> Vector:
        mu, a, r = self.mu, self.a, self.r
        return [mu + a[i] + r[i] * lead for i, lead in zip(users, leads)]

    def predict(self, duels: Sequence[Duel]) -> Vector:
        users = [duel[0] for duel in duels]
        return self.logits(users, self.leads(users, self.gaps(duels)))

    def terms(self, duels: Sequence[Duel]) -> dict[str, list[Term]]:
        shared, *features = self.gaps(duels)
        return bias_term(self.a, duels) | {
            "reliability": [Term([r - 1 for r in self.r], scaled(shared, self.size))],
            "taste": [Term(list(map(mul, self.r, u)), xs) for u, xs in zip(self.own.values(), features)],
        }

    def fitted(self, duels: Sequence[Duel], pulls: Pulls, tol: float) -> Rewards:
        if pulls.scores_only:
            return fit_shared(duels, pulls.z, self, tol)
        return fit_rewards(duels, pulls, self, tol)

    def wider(self, duels: Sequence[Duel], seed: int) -> Rewards:
        """With a u for one more feature: that on which the users' residuals differ most."""
        users, steps = [duel[0] for duel in duels], Steps(self.predict(duels), [duel[-1] for duel in duels])
        options = []
        for name, values in self.known.features.items():
            if name not in self.own:
                parabolas = list(zip(*steps.parabolas(self.a, users, item_values(values, duels))))
                excess = sum((slope**2 - bend) / (bend + 1) for slope, bend in parabolas)
                options.append((excess, name, centred([slope / (bend + 4) for slope, bend in parabolas])))
        _, name, u = max(options)
        return self._replace(own={**self.own, name: u})

    def without_taste(self, paired: bool) -> Rewards:
        """The lower rungs are already this model with K = 0."""
        return self


def gap_sizes(features: Features, duels: Sequence[Duel]) -> dict[str, float]:
    """Each feature's typical gap. In those units, one l2 suits them all."""
    gaps = Known(features).gaps(duels)
    return {name: math.sqrt(dot(xs, xs) / len(xs)) for name, xs in zip(features, gaps)}


def no_rewards(known: Known, shape: Shape) -> Rewards:
    users, texts = shape
    return Rewards(known, [0.0] * texts, {}, 0.0, 0.0, [0.0] * users, [1.0] * users, {})


def fit_shared(duels: Sequence[Duel], l2: float, start: Rewards, tol: float) -> Rewards:
    """The lowest rung. Its size is the length of its parameters, so a refit meets the same penalty."""
    features, authors = start.known
    w, scores, converged = fit_weights(duels, start.known.gaps(duels), authors, l2, tol)
    size = math.hypot(*w, *scores) or 1.0
    w = scaled(w, 1 / size)
    shared = weighted(w, list(features.values()), [scores[model] / size for model in authors])
    return start._replace(shared=shared, w=dict(zip(features, w)), size=size, converged=converged)


def fit_rewards(duels: Sequence[Duel], l2: Pulls, start: Rewards, tol: float) -> Rewards:
    """Fit the size, and the parts that are not PINNED, by turns."""
    users, ys, gaps = [duel[0] for duel in duels], [duel[-1] for duel in duels], start.gaps(duels)
    everyone, ones = [0] * len(duels), [1.0] * len(duels)

    def as_lists(model: Rewards) -> Matrix:
        return [[model.size], [model.mu], model.a, model.r, *model.own.values()]

    def as_model(lists: Matrix) -> Rewards:
        (size,), (mu,), a, r, *own = lists
        return start._replace(size=size, mu=mu, a=a, r=allowed(r), own=dict(zip(start.own, own)))

    def sweep(lists: Matrix) -> Matrix:
        model = as_model(lists)
        leads = model.leads(users, gaps)
        steps = Steps(model.logits(users, leads), ys)
        (mu,) = steps.bias([model.mu], l2.mu, everyone, ones)
        a = steps.bias(model.a, l2.a, users, ones)
        r = steps.sharpness(model.r, l2.r, users, leads)
        shared, *features = ([r[i] * x for i, x in zip(users, xs)] for xs in gaps)
        own = [steps.deviations(u, l2.uv, users, xs) for u, xs in zip(model.own.values(), features)]
        return [steps.bias([model.size], l2.z, everyone, shared), [mu + mean(a)], centred(a), r, *own]

    def objective(lists: Matrix) -> float:
        model = as_model(lists)
        penalty = l2.of(model.mu, model.a, [model.size], [], model.r, sum(model.own.values(), []))
        return sum(map(log_loss, model.logits(users, model.leads(users, gaps)), ys)) + penalty

    fit = descend(sweep, objective, as_lists(start), tol)
    return as_model(fit.blocks)._replace(converged=fit.converged)
