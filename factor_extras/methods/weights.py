"""One reward model for everyone, on what is known of each text: §6.1 with V known, and no taste.

P(text j beats text k) = σ(w·(x_j − x_k) + s_j − s_k)

x_j   the text's features      w   their weights      s_j   the score of the model that wrote it, if named
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import mul
from typing import NamedTuple

from factor_extras.methods.leaderboard import WEAK_L2, Interval, Units, unit_ways
from factor_extras.methods.numerics import Z_95, inverse, student_95, symmetric
from factor_extras.methods.parts import item_values
from factor_models import SEARCH_TOL, Curvature, Duel, Likelihood, Matrix, Vector, best_scores, cholesky
from factor_models import curvature_of, dot, information, log_loss, log_loss_derivatives, mean, packed, scaled
from factor_models import shifted, solve, totals

Features = Mapping[str, Sequence[float]]  # each one's value for each text
FAINT_L2 = 1e-6  # next to nothing: it holds at 0 whatever the data cannot tell


class Known(NamedTuple):
    """What a reward model knows of each text."""

    features: Features
    authors: Sequence[int] = ()

    def gaps(self, duels: Sequence[Duel]) -> Matrix:
        return [item_values(values, duels) for values in self.features.values()]


def typical_length(features: Features) -> float:
    return mean(filter(None, features["length"])) if any(features.get("length", ())) else 0.0


def usable(features: Features, duels: Sequence[Duel]) -> Features:
    """The features that vary within pairs, in a way that those before them do not.

    Length is squared around its typical value. The weight of length is then the slope there.
    """
    if middle := "length_squared" in features and typical_length(features):
        features = {**features, "length_squared": packed((x - middle) ** 2 for x in features["length"])}
    names, kept = list(features), list[int]()
    products = information(Known(features).gaps(duels), [1.0] * len(duels), [0.0] * len(names))
    for n, row in enumerate(products):
        among = [*kept, n]
        new_part = cholesky([[products[m][k] for k in among if k <= m] for m in among])[-1][-1]
        if 1e-9 * row[n] < new_part**2 < math.inf:
            kept = among
    return {names[n]: features[names[n]] for n in kept}


def weighted(w: Vector, xs: Iterable[Sequence[float]], offsets: Vector) -> Vector:
    """Each row's offset + w·x, where `xs` has a list for each feature."""
    for weight, x in zip(w, xs):
        offsets = shifted(offsets, x, weight)
    return offsets


class Weights(NamedTuple):
    w: Vector
    scores: Vector
    converged: bool


def fit_weights(
    duels: Sequence[Duel], xs: Sequence[Sequence[float]], authors: Sequence[int], l2: float, tol: float = 1e-6
) -> Weights:
    """By Newton's method. The Hessian has a part for the scores, a part for the weights, and their links."""
    models, ys = max(authors, default=0) + 1, [duel[-1] for duel in duels]
    pairs = [(authors[j], authors[k]) for _, j, k, _ in duels] if models > 1 else []

    def by_model(values: Iterable[float]) -> Vector:
        sums = [0.0] * models
        for (j, k), value in zip(pairs, values):
            sums[j] += value
            sums[k] -= value
        return sums

    def measure(x: Vector) -> Likelihood:
        logits = weighted(x[models:], xs, [x[j] - x[k] for j, k in pairs] or [0.0] * len(ys))
        residuals, curvatures = log_loss_derivatives(logits, ys)
        bends: dict[tuple[int, int], float] = defaultdict(float)
        for pair, curvature in zip(pairs, curvatures):
            bends[pair] += curvature
        of_scores = curvature_of(bends, models)
        of_weights = symmetric(information(xs, curvatures, [0.0] * len(xs)))
        links = [by_model(map(mul, curvatures, feature)) for feature in xs]

        def times(v: Vector) -> Vector:
            scores, w = v[:models], v[models:]
            lower = [dot(link, scores) + dot(row, w) for link, row in zip(links, of_weights)]
            return weighted(w, links, of_scores.times(scores)) + lower

        diagonal = of_scores.diagonal + [row[n] for n, row in enumerate(of_weights)]
        gradient = by_model(residuals) + totals(residuals, xs, bias=False)
        return Likelihood(-sum(map(log_loss, logits, ys)), gradient, Curvature(times, diagonal))

    (x,), converged = best_scores(measure, models, [l2] * (models + len(xs)), tol)
    return Weights(x[models:], x[:models], converged)


class Reward:
    """The weights of the features alone, with errors that count each user, or each prompt, as one unit."""

    def __init__(self, duels: Sequence[Duel], gaps: Features, ways: Mapping[str, Units]) -> None:
        self.duels, self.gaps, self.ways = duels, gaps, ways
        self.fit(WEAK_L2)
        # Where no finite estimate exists, a step without the penalty always moves some logit by about 1.
        unpenalised = information(list(gaps.values()), self.curvatures, [0.0] * len(gaps))
        step = solve(unpenalised, scaled(self.w, WEAK_L2))
        self.penalised = max(map(abs, self.along(step))) > 0.5
        if not self.penalised:
            self.fit(FAINT_L2)

    def along(self, w: Vector) -> Vector:
        return weighted(w, list(self.gaps.values()), [0.0] * len(self.duels))

    def fit(self, l2: float) -> None:
        xs, self.l2 = list(self.gaps.values()), l2
        self.w, _, self.converged = fit_weights(self.duels, xs, (), l2)
        self.residuals, self.curvatures = log_loss_derivatives(
            self.along(self.w), [x[-1] for x in self.duels]
        )
        self.covariance = inverse(information(xs, self.curvatures, [l2] * len(xs)))

    def estimate(self, mix: Mapping[str, float]) -> Estimated:
        """This mix of the weights. Its margin is the widest of the jackknifes' and the model's own."""
        c = [mix.get(name, 0.0) for name in self.gaps]
        h, rows = [dot(row, c) for row in self.covariance], len(self.duels)
        influences, own = list(map(mul, self.residuals, self.along(h))), math.sqrt(dot(h, c))
        errors, margins = {}, [Z_95 * own]
        for name, units in self.ways.items():
            pulls = [0.0] * len(units.leverages)
            for unit, influence in zip(units.of, influences):
                pulls[unit] += influence
            few = len(pulls) / max(1, len(pulls) - 1) * (rows - 1) / max(1, rows - len(c))
            errors[name] = max(math.hypot(*pulls) * math.sqrt(few), own * self.penalised)
            margins.append(student_95(units.df) * math.hypot(*map(mul, pulls, units.leverages)))
        return Estimated(Interval(dot(c, self.w), max(margins)), errors)

    def weight(self, name: str) -> Interval:
        return self.estimate({name: 1}).interval


class Estimated(NamedTuple):
    interval: Interval
    errors: dict[str, float]  # the sandwich, by each kind of unit


def shared_reward(duels: Sequence[Duel], features: Features, prompts: Sequence[int], sided: bool) -> Reward:
    """It allows for the side if its advantage is clear, as the leaderboard does."""
    gaps, ways = dict(zip(features, Known(features).gaps(duels))), unit_ways(duels, prompts)
    if sided:
        with_side = Reward(duels, {**gaps, "side": [1.0] * len(duels)}, ways)
        if with_side.weight("side").clear:
            return with_side
    return Reward(duels, gaps, ways)


def best_length(reward: Reward, features: Features) -> float | None:
    """The characters at the parabola's peak, if the reward clearly rises up to there and falls after it.

    A parabola would also peak where the reward only levels off. So a line on either side must agree.
    They need not meet, or a bend in one would tilt the other (Simonsohn's two lines).
    """
    if not {"length", "length_squared"} <= set(features):
        return None
    bend, lengths = reward.weight("length_squared"), features["length"]
    if not (bend.clear and bend.value < 0):
        return None
    peak = typical_length(features) - reward.weight("length").value / (2 * bend.value)
    if not min(filter(None, lengths)) < peak < max(lengths):
        return None
    lines = {"length": [min(x, peak) for x in lengths], "length_squared": [max(x, peak) for x in lengths]}
    parts = {**lines, "a jump": [float(x > peak) for x in lengths]}
    gaps = {name: item_values(values, reward.duels) for name, values in parts.items()}
    rise, fall = map(Reward(reward.duels, {**reward.gaps, **gaps}, reward.ways).weight, lines)
    return math.expm1(peak) if rise.value > rise.margin and fall.value < -fall.margin else None


def held_out_margins(duels: Sequence[Duel], features: Features, folds: list[list[int]]) -> Vector:
    """Each test row's logit, from the weights of the other folds."""
    known, margins = Known(features), []
    for fold in folds:
        held_out = set(fold)
        train = [duel for n, duel in enumerate(duels) if n not in held_out]
        w = fit_weights(train, known.gaps(train), (), WEAK_L2, SEARCH_TOL).w
        margins += weighted(w, known.gaps([duels[n] for n in fold]), [0.0] * len(fold))
    return margins
