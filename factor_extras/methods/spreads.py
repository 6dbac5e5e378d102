"""How much do users differ, in logits?

The fitted users cannot say: the fewer their rows, the more they are shrunk, and a taste more than a leniency.
Nor can a gain, which favours what is easy to learn. So each user is integrated out, with the items held
fixed. That is marginal likelihood (§2.4), with each user's posterior taken to be a bell.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from operator import mul
from random import Random
from typing import NamedTuple

from factor_extras.methods.folds import Trial
from factor_extras.methods.ladder import Ladder
from factor_extras.methods.numerics import inverse
from factor_extras.methods.parts import Row
from factor_extras.methods.steps import limited
from factor_models import Matrix, Vector, centred, columns, dot, information, log_loss_derivatives, mean
from factor_models import scaled, shifted, totals

SAMPLED_USERS, SAMPLED_ROWS = 400, 6000  # a sample of these gives a spread to within a tenth


class Regression(NamedTuple):
    """One user's rows."""

    features: Matrix
    offsets: Vector
    ys: Vector


def blurred(logits: Vector, variances: Vector, ys: Vector) -> tuple[Vector, Vector]:
    """Each row's mean residual and curvature, if its logit is uncertain. That flattens the sigmoid."""
    flattening = [(1 + math.pi / 8 * variance) ** -0.5 for variance in variances]
    residuals, curvatures = log_loss_derivatives(list(map(mul, flattening, logits)), ys)
    return residuals, list(map(mul, flattening, curvatures))


def population_variances(users: Sequence[Regression]) -> Vector:
    """The variance of each weight among the users, by MacKay's updates.

    The offsets were fitted beside shrunken users, and are too small themselves. So they get a scale.
    """
    size = len(users[0].features)
    l2, scale = [1.0] * size, 1.0
    weights, doubts = [[0.0] * size for _ in users], [[0.0] * size for _ in users]  # means, and variances
    for _ in range(10):
        slope, bend = 0.0, 1.0  # of the likelihood, in the scale
        for n, (features, offsets, ys) in enumerate(users):
            logits, variances = scaled(offsets, scale), [0.0] * len(ys)
            for xs, weight, doubt in zip(features, weights[n], doubts[n]):
                logits, variances = shifted(logits, xs, weight), shifted(variances, map(mul, xs, xs), doubt)
            residuals, curvatures = blurred(logits, variances, ys)
            covariance = inverse(information(features, curvatures, l2))
            downhill = shifted(totals(residuals, features, bias=False), map(mul, l2, weights[n]), -1)
            weights[n] = [w + limited(dot(row, downhill)) for w, row in zip(weights[n], covariance)]
            doubts[n] = [row[m] for m, row in enumerate(covariance)]
            slope += dot(residuals, offsets)
            bend += dot(curvatures, map(mul, offsets, offsets))
        scale += limited(slope / bend)
        # What the rows have settled, over how far the users then lie from 0.
        settled = [len(users) - pull * sum(doubt) for pull, doubt in zip(l2, columns(doubts))]
        l2 = [max(0.01, (n + 1e-9) / (dot(w, w) + 1e-12)) for n, w in zip(settled, columns(weights))]
    return [1 / pull for pull in l2]


def sample_of(trial: Trial) -> list[Row]:
    """Some of the rows of some of the users."""
    rng, users = Random(0), trial.shape[0]
    of_user: dict[int, list[Row]] = {i: [] for i in rng.sample(range(users), min(SAMPLED_USERS, users))}
    for row in trial.rows:
        if row[0] in of_user:
            of_user[row[0]].append(row)
    return [
        row
        for own in of_user.values()
        for row in rng.sample(own, min(len(own), SAMPLED_ROWS // len(of_user)))
    ]


def spreads(ladder: Ladder, shown: Collection[str]) -> dict[str, float]:
    """For each source that is shown, the standard deviation that it adds to a row's logit."""
    trial = ladder.trial
    rung = list(ladder.rivals.values())[-1]
    if "taste" in shown:  # a dimension too faint to predict with still spreads the logits
        rung = ladder.taste if ladder.taste is ladder.nested else ladder.factors[max(ladder.factors)]
    model = rung.models[0]
    rows = sample_of(trial)
    parts = [(source, term) for source, own in model.terms(rows).items() if source in shown for term in own]
    offsets, features = model.predict(rows), []
    for source, (weights, xs) in parts:
        offsets = [offset - weights[row[0]] * x for offset, row, x in zip(offsets, rows, xs)]
        # What is the same for every item is leniency.
        features.append(centred(xs) if "leniency" in shown and source != "leniency" else xs)
    positions = defaultdict(list)
    for n, row in enumerate(rows):
        positions[row[0]].append(n)
    ys = [row[-1] for row in rows]
    users = [
        Regression([[xs[n] for n in own] for xs in features], [offsets[n] for n in own], [ys[n] for n in own])
        for own in positions.values()
    ]
    variances = dict.fromkeys(shown, 0.0)
    for (source, _), xs, variance in zip(parts, features, population_variances(users) if parts else ()):
        variances[source] += variance * mean(x * x for x in xs)
    if "discrimination" in shown:
        variances["discrimination"] = variances.get("leniency", 0) * mean((s - 1) ** 2 for s in model.s)
    return {source: math.sqrt(variance) for source, variance in variances.items()}
