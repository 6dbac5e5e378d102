"""Block coordinate descent: a Newton step in one part of a model at a time, for all its users or items."""

from collections.abc import Sequence

from factor_models import PINNED, Matrix, Vector, centred, log_loss_derivatives, mean, scaled, shifted


class CoordinateSteps:
    """Newton steps in one part of the model at a time. Each row has one owner in each part.

    The residuals follow the steps, so that a part meets only what those before it left unexplained.
    """

    def __init__(self, logits: Vector, ys: Vector) -> None:
        self.residuals, self.curvatures = log_loss_derivatives(logits, ys)

    def derivatives(self, w: Vector, owners: Sequence[int], xs: Vector) -> tuple[Vector, Vector]:
        """The likelihood's gradient and curvature in each w. Row n's logit has w[owners[n]]·xs[n]."""
        gradients, curvatures = [0.0] * len(w), [1e-12] * len(w)
        for owner, x, residual, curvature in zip(owners, xs, self.residuals, self.curvatures):
            gradients[owner] += residual * x
            curvatures[owner] += curvature * x * x
        return gradients, curvatures

    def move(self, owners: Sequence[int], xs: Vector, steps: Vector) -> None:
        rows = zip(owners, xs, self.residuals, self.curvatures)
        self.residuals = [residual - curvature * x * steps[owner] for owner, x, residual, curvature in rows]

    def weights(self, w: Vector, l2: float, owners: Sequence[int], xs: Vector) -> Vector:
        """A part that is shrunk towards 0."""
        if l2 == PINNED:
            return w
        steps = [clipped((g - l2 * w_n) / (h + l2)) for w_n, g, h in zip(w, *self.derivatives(w, owners, xs))]
        self.move(owners, xs, steps)
        return shifted(w, steps)

    def slopes(self, w: Vector, l2: float, owners: Sequence[int], xs: Vector) -> Vector:
        """A part that is shrunk towards 1, stops at 0, and keeps a mean of 1 so that its scale is fixed."""
        if l2 == PINNED:
            return w
        targets, variances = self.targets(w, 1, l2, owners, xs)
        return self.towards(nearest_with_mean_one(targets, variances), w, owners, xs)

    def deviations(self, w: Vector, l2: float, owners: Sequence[int], xs: Vector) -> Vector:
        """A part that is shrunk towards 0, and keeps a mean of 0."""
        targets, variances = self.targets(w, 0, l2, owners, xs)
        return self.towards(shifted(targets, variances, -sum(targets) / sum(variances)), w, owners, xs)

    def targets(self, w: Vector, centre: float, l2: float, owners: Sequence[int], xs: Vector) -> Matrix:
        """Where each w would go if it were free, and 1 over its curvature."""
        gradients, curvatures = self.derivatives(w, owners, xs)
        variances = [1 / (h + l2) for h in curvatures]
        return [
            [w_n + (g - l2 * (w_n - centre)) * variance for w_n, g, variance in zip(w, gradients, variances)],
            variances,
        ]

    def towards(self, targets: Vector, w: Vector, owners: Sequence[int], xs: Vector) -> Vector:
        steps = shifted(targets, w, -1)
        steps = scaled(steps, 1 / max(1, *map(abs, steps)))
        self.move(owners, xs, steps)
        return shifted(w, steps)

    def item_weights(self, z: Vector, l2: float, items: Sequence[Sequence[int]], xs: Vector) -> Vector:
        """The items' part, which enters as z_j·x; or, if a row has two items, as (z_j − z_k)·x."""
        if len(items) == 1:
            return self.weights(z, l2, items[0], xs)
        (wins, first_curvatures), (losses, second_curvatures) = (
            self.derivatives(z, own, xs) for own in items
        )
        each = zip(z, shifted(wins, losses, -1), shifted(first_curvatures, second_curvatures))
        # Both ends of a pair move, so whole steps would overshoot.
        return [z_j + 0.75 * clipped((g - l2 * z_j) / (h + l2)) for z_j, g, h in each]

    def position_biases(self, mu: float, a: Vector, l2: float, users: Sequence[int]) -> tuple[float, Vector]:
        """The bias that everyone shares, which has no penalty; and the users' own, which average 0."""
        if l2 == PINNED:
            return mu, a
        ones = [1.0] * len(users)
        (mu,), a = self.weights([mu], 0, [0] * len(users), ones), self.weights(a, l2, users, ones)
        return mu + mean(a), centred(a)


def nearest_with_mean_one(targets: Vector, variances: Vector) -> Vector:
    """The targets, each lowered in proportion to its variance, until those left above 0 make a mean of 1."""
    free = list(range(len(targets)))
    while True:
        multiplier = (sum(targets[n] for n in free) - len(targets)) / sum(variances[n] for n in free)
        still_free = [n for n in free if targets[n] > multiplier * variances[n]]
        if len(still_free) == len(free):
            return [max(0.0, x) for x in shifted(targets, variances, -multiplier)]
        free = still_free


def feasible(slopes: Vector) -> Vector:
    """The nearest that are at least 0 and average 1. Momentum can overshoot below 0.

    Only raising those would raise the mean too, and no sweep could match the fit that this unfairly buys.
    """
    if min(slopes) >= 0:
        return slopes
    return nearest_with_mean_one(slopes, [1.0] * len(slopes))


def clipped(step: float) -> float:
    return step if abs(step) < 1 else step / abs(step)
