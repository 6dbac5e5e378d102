"""Two checks on a second dimension: Mauchly's test of sphericity, and a one-dimensional latent class model.

If users approve of the items near them on one scale, both ends answer alike. A factor model then needs a
second dimension to draw that curve, which is known as the horseshoe effect.
"""

import math
from collections.abc import Sequence

from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel
from factor_extras.methods.model_comparison.paired_test import Gain
from factor_extras.methods.numerics.distributions import chi_square_p, softmax
from factor_models import Cell, Factors, Matrix, Vector, centred, columns, dot, grouped, log_loss, scaled
from factor_models import shifted, transform

CLASSES = 12


def strengths(model: Factors) -> tuple[float, float]:
    """The variance that each principal axis of a model with K = 2 adds to the logits, larger first."""
    U, V = ([centred(dimension) for dimension in columns(vectors)] for vectors in (model.U, model.V))
    (a, b), (c, d) = transform(transform(U, columns(U)), transform(V, columns(V)))
    half, size = (a + d) / 2, len(model.U) * len(model.V)
    gap = math.sqrt(max(0.0, half * half - (a * d - b * c)))
    return (half + gap) / size, (half - gap) / size


def axes_are_identified(model: Factors) -> bool:
    """Whether one axis is significantly the stronger. Both the users and the items are samples."""
    first, second = strengths(model)
    sample = 1 / (1 / len(model.U) + 1 / len(model.V))
    return chi_square_p(-sample * math.log(4 * first * second / (first + second) ** 2 + 1e-12), 2) < 0.05


def one_curve_losses(train: Sequence[Cell], test: Sequence[Cell], model: Factors, phi: float) -> Vector:
    """The held-out losses if the users lie along one curve, and each item's rate varies smoothly along it.

    EM starts from equal slices of the users, by their angle in the model's two dimensions.
    """
    users, items = model.shape
    xs, ys = map(centred, columns(model.U))
    order = sorted(range(users), key=lambda i: math.atan2(ys[i], xs[i]))
    posteriors: Matrix = [[] for _ in order]
    for rank, i in enumerate(order):
        posteriors[i] = [float(n == rank * CLASSES // users) for n in range(CLASSES)]
    who, what, said = zip(*train)
    by_user, by_item = grouped(who, users, what, said), grouped(what, items, who, said)
    for _ in range(3):
        rates = [rates_by_class([posteriors[i] for i in own], answers) for own, answers in by_item]
        logs = [([math.log(1 - p) for p in ps], [math.log(p) for p in ps]) for ps in rates]
        for i, (own, answers) in enumerate(by_user):
            terms = [
                logs[j][int(y)] if y in (0, 1) else shifted(scaled(logs[j][0], 1 - y), logs[j][1], y)
                for j, y in zip(own, answers)
            ]
            posteriors[i] = softmax(scaled(map(sum, zip(*terms)), 1 / phi) or [0.0] * CLASSES)
    ps = (dot(posteriors[i], rates[j]) for i, j, _ in test)
    return [log_loss(math.log(p / (1 - p)), y) for p, (_, _, y) in zip(ps, test)]


def rates_by_class(posteriors: Matrix, ys: Vector) -> Vector:
    """One item's rate in each class, which borrows from its two neighbours and a little from everyone."""
    by_class = columns(posteriors) or [[] for _ in range(CLASSES)]
    counts, totals = list(map(sum, by_class)), [dot(weights, ys) for weights in by_class]
    overall = (sum(ys) + 0.5) / (len(ys) + 1)

    def smoothed(values: Vector, n: int) -> float:
        return values[n] + (values[n - 1] + values[(n + 1) % CLASSES]) / 3

    return [(smoothed(totals, n) + overall) / (smoothed(counts, n) + 1) for n in range(CLASSES)]


def one_curve_gain(cv: CrossValidation, two: ValidatedModel) -> Gain:
    """What the two dimensions gain over that curve."""
    losses = [
        loss
        for fold, model in enumerate(two.models)
        for loss in one_curve_losses(cv.train(fold), cv.test(fold), model.factors, cv.dispersion)
    ]
    return cv.gain(ValidatedModel(math.nan, [], [], losses), two)
