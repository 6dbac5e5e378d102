"""Bradley-Terry with random effects: each prompt, or each user, likes each item a little more or less.

    logit = (z_j + q_nj) − (z_k + q_nk),  where n is the row's prompt or user

The effects q are independent of one another. Unlike a taste, one of them says nothing about other items.
"""

from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.models.coordinate_descent import CoordinateSteps
from factor_models import Duel, Matrix, Vector, descend, dot, log_loss


class RandomEffects(NamedTuple):
    z: Vector
    q: dict[tuple[int, int], float]
    converged: bool = True

    def predict(self, duels: Sequence[Duel]) -> Vector:
        z, q, _ = self
        return [z[j] + q.get((n, j), 0) - z[k] - q.get((n, k), 0) for n, j, k, _ in duels]


def fit_random_effects(
    z_l2: float, duels: Sequence[Duel], l2: float, start: RandomEffects, tol: float
) -> RandomEffects:
    """In each duel, the prompt or user comes first."""
    _, js, ks, ys = map(list, zip(*duels))
    place = {key: n for n, key in enumerate(dict.fromkeys((n, j) for n, *items, _ in duels for j in items))}
    firsts, seconds = [place[n, j] for n, j, _, _ in duels], [place[n, k] for n, _, k, _ in duels]
    ones = [1.0] * len(duels)

    def logits(z: Vector, q: Vector) -> Vector:
        return [z[j] + q[m] - z[k] - q[n] for j, k, m, n in zip(js, ks, firsts, seconds)]

    def sweep(lists: Matrix) -> Matrix:
        z, q = lists
        z = CoordinateSteps(logits(z, q), ys).item_weights(z, z_l2, [js, ks], ones)
        return [z, CoordinateSteps(logits(z, q), ys).item_weights(q, l2, [firsts, seconds], ones)]

    def objective(lists: Matrix) -> float:
        z, q = lists
        return sum(map(log_loss, logits(z, q), ys)) + (z_l2 * dot(z, z) + l2 * dot(q, q)) / 2

    (z, q), converged = descend(sweep, objective, [start.z, [start.q.get(key, 0.0) for key in place]], tol)
    return RandomEffects(z, dict(zip(place, q)), converged)
