"""A linear reward model on the features of texts: §6.1 with V known, and one set of weights for everyone.

P(text j beats text k) = σ(w·(x_j − x_k) + s_j − s_k)

x_j   the text's features      w   their weights      s_j   the score of the model that wrote it, if named
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from factor_extras.methods.numerics.linear_algebra import packed
from factor_extras.methods.regression.cluster_robust import Clusters, Interval, clusterings_of
from factor_extras.methods.regression.logistic_regression import WEAK_L2, Design, Regression
from factor_models import SEARCH_TOL, Duel, Vector, cholesky, identity, information, mean, scaled, solve

Features = Mapping[str, Sequence[float]]  # each one's value for each text
FAINT_L2 = 1e-6  # next to nothing: it holds at 0 whatever the data cannot tell


def feature_gaps(features: Features, duels: Sequence[Duel]) -> dict[str, Vector]:
    """For each feature and each row, the first text's value less the second's."""
    return {name: [x[j] - x[k] for _, j, k, _ in duels] for name, x in features.items()}


def typical_length(features: Features) -> float:
    return mean(filter(None, features["length"])) if any(features.get("length", ())) else 0.0


def usable(features: Features, duels: Sequence[Duel]) -> Features:
    """The features that vary within pairs, in a way that those before them do not.

    Length is squared around its typical value. The weight of length is then the slope there.
    """
    if middle := "length_squared" in features and typical_length(features):
        features = {**features, "length_squared": packed((x - middle) ** 2 for x in features["length"])}
    names, kept = list(features), list[int]()
    products = information(
        list(feature_gaps(features, duels).values()), [1.0] * len(duels), [0.0] * len(names)
    )
    for n, row in enumerate(products):
        among = [*kept, n]
        new_part = cholesky([[products[m][k] for k in among if k <= m] for m in among])[-1][-1]
        if 1e-9 * row[n] < new_part**2 < math.inf:
            kept = among
    return {names[n]: features[names[n]] for n in kept}


def fit_weights(
    duels: Sequence[Duel], gaps: Features, authors: Sequence[int], l2: float, tol: float = 1e-6
) -> Regression:
    """`authors` has the model that wrote each text. If there are several, each gets a score."""
    design, models = Design(len(duels), list(gaps.values())), max(authors, default=0) + 1
    if models > 1:
        firsts, seconds = [authors[duel[1]] for duel in duels], [authors[duel[2]] for duel in duels]
        design = design._replace(items=models, firsts=firsts, seconds=seconds)
    return Regression(design, [duel[-1] for duel in duels], [l2] * (design.items + len(gaps)), tol)


class Reward:
    """The weights of the features alone, by name, with cluster-robust errors."""

    def __init__(self, duels: Sequence[Duel], gaps: Features, clusterings: Mapping[str, Clusters]) -> None:
        self.duels, self.gaps, self.clusterings = duels, gaps, clusterings
        self.fit = weak = fit_weights(duels, gaps, (), WEAK_L2)
        # Where no finite estimate exists, a step without the penalty always moves some logit by about 1.
        unpenalised = [weak.at_optimum.hessian.times(unit) for unit in identity(len(gaps))]
        self.penalised = max(map(abs, weak.design.times(solve(unpenalised, scaled(weak.w, WEAK_L2))))) > 0.5
        if not self.penalised:
            self.fit = fit_weights(duels, gaps, (), FAINT_L2)

    def contrast(self, mix: Mapping[str, float]) -> Vector:
        return [mix.get(name, 0.0) for name in self.gaps]

    def interval(self, mix: Mapping[str, float]) -> Interval:
        """This mix of the weights."""
        return self.fit.interval(self.contrast(mix), self.clusterings.values(), at_least_models=True)

    def weight(self, name: str) -> Interval:
        return self.interval({name: 1})

    def standard_errors(self, mix: Mapping[str, float]) -> dict[str, float]:
        """The sandwich error by each clustering, with the usual correction for few clusters and few rows."""
        influences, own = self.fit.errors(self.contrast(mix))
        rows, errors = len(self.duels), {}
        for name, clusters in self.clusterings.items():
            few = clusters.count / max(1, clusters.count - 1) * (rows - 1) / max(1, rows - len(self.gaps))
            errors[name] = max(clusters.sandwich_se(influences) * math.sqrt(few), own * self.penalised)
        return errors


def shared_reward(duels: Sequence[Duel], features: Features, prompts: Sequence[int], sided: bool) -> Reward:
    """It allows for position bias if that is significant, as the leaderboard does."""
    gaps, clusterings = feature_gaps(features, duels), clusterings_of(duels, prompts)
    if sided:
        with_side = Reward(duels, {**gaps, "side": [1.0] * len(duels)}, clusterings)
        if with_side.weight("side").significant:
            return with_side
    return Reward(duels, gaps, clusterings)


def best_length(reward: Reward, features: Features) -> float | None:
    """The characters at the parabola's peak, if the reward clearly rises up to there and falls after it.

    A parabola would also peak where the reward only levels off. So a line on either side must agree.
    They need not meet, or a curve in one would tilt the other (Simonsohn's two lines).
    """
    if not {"length", "length_squared"} <= set(features):
        return None
    curvature, lengths = reward.weight("length_squared"), features["length"]
    if not (curvature.significant and curvature.value < 0):
        return None
    peak = typical_length(features) - reward.weight("length").value / (2 * curvature.value)
    if not min(filter(None, lengths)) < peak < max(lengths):
        return None
    lines = {"length": [min(x, peak) for x in lengths], "length_squared": [max(x, peak) for x in lengths]}
    parts = {**lines, "a jump": [float(x > peak) for x in lengths]}
    gaps = feature_gaps(parts, reward.duels)
    rise, fall = map(Reward(reward.duels, {**reward.gaps, **gaps}, reward.clusterings).weight, lines)
    return math.expm1(peak) if rise.value > rise.margin and fall.value < -fall.margin else None


def held_out_margins(duels: Sequence[Duel], features: Features, folds: list[list[int]]) -> Vector:
    """Each test row's logit, from the weights of the other folds."""
    margins = []
    for fold in folds:
        held_out = set(fold)
        train = [duel for n, duel in enumerate(duels) if n not in held_out]
        w = fit_weights(train, feature_gaps(features, train), (), WEAK_L2, SEARCH_TOL).w
        margins += Design(len(fold), list(feature_gaps(features, [duels[n] for n in fold]).values())).times(w)
    return margins
