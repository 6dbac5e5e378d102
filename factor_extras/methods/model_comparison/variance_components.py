"""Variance components: how much do users differ, in logits?

The fitted users cannot say: the fewer their rows, the more they are shrunk, and a taste more than a leniency.
Nor can a gain, which favours what is easy to learn. So each user is integrated out, with the items held
fixed. That is marginal likelihood (§2.4), with each user's posterior taken to be normal.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import mul
from random import Random
from typing import NamedTuple

from factor_extras.methods.model_comparison.cross_validation import CrossValidation
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.models.coordinate_descent import clipped
from factor_extras.methods.models.interface import Row
from factor_extras.methods.numerics.linear_algebra import inverse
from factor_models import Matrix, Vector, centred, columns, dot, information, log_loss_derivatives, mean
from factor_models import scaled, shifted

SAMPLED_USERS, SAMPLED_ROWS = 400, 6000  # a sample of these gives a standard deviation to within a tenth
LEAST_USERS = 10  # among fewer, a standard deviation can be off by a factor of two
ENOUGH = 100  # users, and rows of a typical item, from which the standard deviations can be ranked


class UserRows(NamedTuple):
    """One user's rows."""

    features: Matrix
    offsets: Vector
    ys: Vector


def expected_derivatives(logits: Vector, variances: Vector, ys: Vector) -> tuple[Vector, Vector]:
    """Each row's mean residual and curvature, if its logit is uncertain. That flattens the sigmoid."""
    flattening = [(1 + math.pi / 8 * variance) ** -0.5 for variance in variances]
    residuals, curvatures = log_loss_derivatives(list(map(mul, flattening, logits)), ys)
    return residuals, list(map(mul, flattening, curvatures))


def population_variances(users: Sequence[UserRows], phi: float = 1.0) -> Vector:
    """The variance of each weight among the users, by MacKay's updates.

    The offsets were fitted beside shrunken users, and are too small themselves. So they get a scale.
    """
    size = len(users[0].features)
    l2, scale = [1.0] * size, 1.0
    weights, posterior_variances = (
        [[0.0] * size for _ in users],
        [[0.0] * size for _ in users],
    )  # means, and variances
    for _ in range(10):
        scale_gradient, curvature = 0.0, 1.0  # of the likelihood, in the scale
        for n, (features, offsets, ys) in enumerate(users):
            logits, variances = scaled(offsets, scale), [0.0] * len(ys)
            for xs, weight, own in zip(features, weights[n], posterior_variances[n]):
                logits, variances = shifted(logits, xs, weight), shifted(variances, map(mul, xs, xs), own)
            residuals, curvatures = (scaled(x, 1 / phi) for x in expected_derivatives(logits, variances, ys))
            covariance = inverse(information(features, curvatures, l2))
            gradient = [dot(residuals, x) - l2_m * w for x, l2_m, w in zip(features, l2, weights[n])]
            weights[n] = [w + clipped(dot(row, gradient)) for w, row in zip(weights[n], covariance)]
            posterior_variances[n] = [row[m] for m, row in enumerate(covariance)]
            scale_gradient += dot(residuals, offsets)
            curvature += dot(curvatures, list(map(mul, offsets, offsets)))
        scale += clipped(scale_gradient / curvature)
        # What the rows have settled, over how far the users then lie from 0.
        settled = [
            len(users) - precision * sum(own) for precision, own in zip(l2, columns(posterior_variances))
        ]
        l2 = [max(0.01, (n + 1e-9) / (dot(w, w) + 1e-12)) for n, w in zip(settled, columns(weights))]
    return [1 / precision for precision in l2]


def sample_of(cv: CrossValidation) -> list[Row]:
    """Some of the rows of some of the users."""
    rng, users = Random(0), len(cv.blank.a)
    of_user: dict[int, list[Row]] = {i: [] for i in rng.sample(range(users), min(SAMPLED_USERS, users))}
    for row in cv.rows:
        if row[0] in of_user:
            of_user[row[0]].append(row)
    return [
        row
        for own in of_user.values()
        for row in rng.sample(own, min(len(own), SAMPLED_ROWS // len(of_user)))
    ]


def standard_deviations(comparison: ModelComparison, detected: Collection[str]) -> dict[str, float]:
    """For each source that was detected, the standard deviation that it adds to a row's logit."""
    cv = comparison.cv
    validated = list(comparison.baselines.values())[-1]
    if "taste" in detected:  # a dimension too faint to predict with still adds variance
        validated = comparison.models[
            "combined" if comparison.taste == "combined" else max(comparison.factors)
        ]
    model = validated.models[0]
    rows = sample_of(cv)
    parts = [
        (source, term) for source, own in model.terms(rows).items() if source in detected for term in own
    ]
    offsets, features = model.predict(rows), []
    for source, (weights, xs) in parts:
        offsets = [offset - weights[row[0]] * x for offset, row, x in zip(offsets, rows, xs)]
        # What is the same for every item is leniency.
        features.append(centred(xs) if "leniency" in detected and source != "leniency" else xs)
    positions = defaultdict(list)
    for n, row in enumerate(rows):
        positions[row[0]].append(n)
    ys = [row[-1] for row in rows]
    users = [
        UserRows([[xs[n] for n in own] for xs in features], [offsets[n] for n in own], [ys[n] for n in own])
        for own in positions.values()
    ]
    variances = dict.fromkeys(detected, 0.0)
    for (source, _), xs, variance in zip(
        parts, features, population_variances(users, cv.dispersion_of(validated)) if parts else ()
    ):
        variances[source] += variance * mean(x * x for x in xs)
    if "discrimination" in detected:
        variances["discrimination"] = variances.get("leniency", 0) * mean((s - 1) ** 2 for s in model.s)
    return {source: math.sqrt(variance) for source, variance in variances.items()}


def largest_is_clear(comparison: ModelComparison, sizes: Mapping[str, float]) -> bool:
    """Whether the source with the largest standard deviation can be called the main one.

    With few users, or with items that are far from known, the largest gain must be its own too.
    """
    if len(sizes) < 2 or min(len(comparison.cv.blank.a), comparison.cv.row_counts.of_item) >= ENOUGH:
        return bool(sizes)
    gains = comparison.sources()
    return max(sizes, key=lambda source: sizes[source]) == max(sizes, key=lambda source: gains[source].mean)
