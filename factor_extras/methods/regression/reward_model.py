"""A linear reward model on the features of texts: §6.1 with V known, and one set of weights for everyone.

P(text j beats text k) = σ(w·(x_j − x_k) + s_j − s_k)

x_j   the text's features      w   their weights      s_j   the score of the model that wrote it, if named
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from factor_extras.methods.numerics.linear_algebra import packed
from factor_extras.methods.regression.bradley_terry import score_variances
from factor_extras.methods.regression.cluster_robust import Clusters, Interval, clusterings_of
from factor_extras.methods.regression.logistic_regression import WEAK_L2, Design, Regression
from factor_models import SEARCH_TOL, Duel, Vector, cholesky, identity, information, mean, scaled, solve

Features = Mapping[str, Sequence[float]]  # each one's value for each text
LEAST_PAIRS = 10  # a feature that differs in fewer would get a weight from a handful of choices
FAINT_L2 = 1e-6  # next to nothing: it holds at 0 whatever the data cannot tell


def feature_gaps(features: Features, duels: Sequence[Duel]) -> dict[str, Vector]:
    """For each feature and each row, the first text's value less the second's."""
    return {name: [x[j] - x[k] for _, j, k, _ in duels] for name, x in features.items()}


def typical_length(features: Features) -> float:
    return mean(filter(None, features["length"])) if any(features.get("length", ())) else 0.0


def too_rare(features: Features, duels: Sequence[Duel]) -> list[str]:
    """The features that differ within some pairs, but in too few. In a tiny file, a fifth is enough."""
    least = min(LEAST_PAIRS, len(duels) / 5)
    return [name for name, x in features.items() if 0 < sum(x[j] != x[k] for _, j, k, _ in duels) < least]


def without(features: Features, names: Collection[str]) -> Features:
    """Without `empty`, an empty text counts as the shortest one. A length of 0 would bend the curve."""
    kept = {name: x for name, x in features.items() if name not in names}
    if "empty" in names and "length" in kept:
        shortest = min(filter(None, kept["length"]))
        kept["length"] = packed(max(x, shortest) for x in kept["length"])
    return kept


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


def penalty_for(duels: Sequence[Duel], gaps: Features) -> float:
    """Where no finite estimate exists, a step without the penalty always moves some logit by about 1."""
    weak = fit_weights(duels, gaps, (), WEAK_L2)
    unpenalised = [weak.at_optimum.hessian.times(unit) for unit in identity(len(gaps))]
    moves = weak.design.times(solve(unpenalised, scaled(weak.w, WEAK_L2)))
    return WEAK_L2 if max(map(abs, moves)) > 0.5 else FAINT_L2


@dataclass
class Reward:
    """The features' weights by name, with cluster-robust errors. `authors` holds the models equal."""

    duels: Sequence[Duel]
    gaps: Features
    clusterings: Mapping[str, Clusters]
    l2: float
    authors: Sequence[int] = ()

    @cached_property
    def fit(self) -> Regression:
        return fit_weights(self.duels, self.gaps, self.authors, self.l2)

    @property
    def penalised(self) -> bool:
        return self.l2 > FAINT_L2

    def with_lengths(self, parts: Features) -> Reward:
        """The same model, with these functions of length in place of its parabola."""
        others = {name: gap for name, gap in self.gaps.items() if name not in ("length", "length_squared")}
        return replace(self, gaps={**others, **feature_gaps(parts, self.duels)})

    def contrast(self, mix: Mapping[str, float]) -> Vector:
        return [0.0] * self.fit.design.items + [mix.get(name, 0.0) for name in self.gaps]

    def scores_about(self, anchors: list[int]) -> list[tuple[float, float]]:
        """Each model's score less the anchors' mean, and its standard error."""
        zero = mean(self.fit.scores[j] for j in anchors)
        variances = map(max, *score_variances(self.fit, self.clusterings.values(), anchors))
        return [(score - zero, math.sqrt(variance)) for score, variance in zip(self.fit.scores, variances)]

    def lead(self, model: int, other: int) -> Interval:
        """One model's score less another's."""
        gap = [float(n == model) - (n == other) for n in range(len(self.fit.x))]
        return self.fit.interval(gap, self.clusterings.values(), at_least_models=True)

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
            few = clusters.count / max(1, clusters.count - 1) * (rows - 1) / max(1, rows - len(self.fit.x))
            errors[name] = max(clusters.sandwich_se(influences) * math.sqrt(few), own * self.penalised)
        return errors


def shared_reward(duels: Sequence[Duel], features: Features, prompts: Sequence[int], sided: bool) -> Reward:
    """It allows for position bias if that is significant, as the leaderboard does."""
    gaps, clusterings = feature_gaps(features, duels), clusterings_of(duels, prompts)
    if sided:
        more = {**gaps, "side": [1.0] * len(duels)}
        with_side = Reward(duels, more, clusterings, penalty_for(duels, more))
        if with_side.weight("side").significant:
            return with_side
    return Reward(duels, gaps, clusterings, penalty_for(duels, gaps))


def held_out_margins(duels: Sequence[Duel], features: Features, folds: list[list[int]]) -> Vector:
    """Each test row's logit, from the weights of the other folds."""
    margins = []
    for fold in folds:
        held_out = set(fold)
        train = [duel for n, duel in enumerate(duels) if n not in held_out]
        w = fit_weights(train, feature_gaps(features, train), (), WEAK_L2, SEARCH_TOL).w
        margins += Design(len(fold), list(feature_gaps(features, [duels[n] for n in fold]).values())).times(w)
    return margins
