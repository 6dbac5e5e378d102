"""Newton steps in one part of a model at a time, for all the part's users or items at once."""

from collections.abc import Sequence

from factor_models import PINNED, Matrix, Vector, log_loss_derivatives, scaled, shifted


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
