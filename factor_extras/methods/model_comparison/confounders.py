"""Placebo checks for confounders: does a gain hold if a user's parameters are replaced by their peers'?

Users may only seem to differ because they met different prompts, or answered at different times, or because
each decision was saved as several rows. So a gain must also hold against a model of each of those.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from factor_extras.links import connected, strongly_connected
from factor_extras.methods.model_comparison.cross_validation import ENOUGH_ROWS, CrossValidation
from factor_extras.methods.model_comparison.cross_validation import ValidatedModel, further_folds
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, with_folds
from factor_extras.methods.model_comparison.paired_test import FOLDS, Gain
from factor_extras.methods.models.interface import Row
from factor_extras.methods.numerics.distributions import Z_95
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS
from factor_extras.parallel import Mapper
from factor_models import Duel, Vector, correlation, log_loss

IMITATED = ("discrimination", "reliability")  # the models that a factor can imitate, and the reverse


def from_peers(
    cv: CrossValidation, validated: ValidatedModel, source: str, context: Sequence[int]
) -> ValidatedModel:
    """The same models, with each user's numbers for the source taken from the others in the row's context.

    If it is the context that matters and not the user, those predict as well. A user with no peers keeps
    their own.
    """
    met, sizes = Counter(zip(context, (row[0] for row in cv.rows))), Counter(context)
    logits: Vector = []
    for fold, model in enumerate(validated.models):
        test = cv.test(fold)
        places = [(context[n], row[0]) for n, row in zip(cv.folds[fold], test)]
        predicted = model.predict(test)
        for weights, xs in model.terms(test)[source]:
            totals: dict[int, float] = defaultdict(float)
            for (place, i), rows in met.items():
                totals[place] += rows * weights[i]
            for n, (place, i) in enumerate(places):
                if peers := sizes[place] - met[place, i]:
                    predicted[n] += (totals[place] - sizes[place] * weights[i]) / peers * xs[n]
        logits += predicted
    return ValidatedModel(
        validated.l2, [], logits, list(map(log_loss, logits, (row[-1] for row in cv.tested())))
    )


def may_be_bundled(duels: Sequence[Duel]) -> bool:
    """Whether the pairs may be pieces of larger decisions, such as a ranking or a pick among four.

    Then a user's pairs share items more often than two users' pairs do; or, if each user ranked all the
    items, no user's choices go round in a circle.
    """
    duels = sorted(duels)[: FOLDS * ENOUGH_ROWS]  # the first users tell enough
    beats = {((i, j), (i, k)) if y > 0.5 else ((i, k), (i, j)) for i, j, k, y in duels if y != 0.5}
    node = {key: n for n, key in enumerate(dict.fromkeys(end for arrow in beats for end in arrow))}
    arrows = [(node[winner], node[loser]) for winner, loser in beats]
    loops = len(arrows) - len(node) + len(connected(len(node), arrows))  # each of which could be a circle
    if loops >= LEAST_CLUSTERS and len(strongly_connected(len(node), arrows)) == len(node):
        return True
    sharing, different = overlaps(duels)
    usual = sharing / max(1, different)
    by_user = (overlaps(list(own)) for _, own in groupby(duels, key=lambda duel: duel[0]))
    excesses = [sharing - usual * different for sharing, different in by_user]
    least = len(duels) / 2 * (1 - usual)  # what picks among three would add. Half of that will do
    return sum(excesses) > max(least / 2, Z_95 * math.hypot(*excesses))


def overlaps(duels: Sequence[Duel]) -> tuple[int, int]:
    """The ways to pick two duels that share just one item; and to pick two that are not of the same pair."""
    same_item = sum(math.comb(n, 2) for n in Counter(j for duel in duels for j in duel[1:3]).values())
    same_pair = sum(math.comb(n, 2) for n in Counter(frozenset(duel[1:3]) for duel in duels).values())
    return same_item - 2 * same_pair, math.comb(len(duels), 2) - same_pair


def checks(comparison: ModelComparison, source: str, validated: ValidatedModel) -> dict[str, Gain]:
    """What the source's model gains over each other cause that the file allows."""
    if source in ("discrimination", "prompt"):  # these give users no numbers of their own
        return {}
    cv = comparison.cv
    others = {name: from_peers(cv, validated, source, context) for name, context in cv.contexts.items()}
    if "by user" in comparison.models and source != "side":
        others["decision"] = comparison.models["by user"]
    return {name: cv.gain(other, validated) for name, other in others.items()}


class Conclusion(NamedTuple):
    gain: Gain
    found: bool  # that there is something to explain
    instead: str  # what could have caused it just as well, if anything
    borderline: bool

    @property
    def verdict(self) -> bool | None:
        """None if the file cannot tell."""
        return None if self.instead else self.found


def conclusion_on(
    comparison: ModelComparison, source: str, below: ValidatedModel, validated: ValidatedModel
) -> Conclusion:
    gain = comparison.cv.gain(below, validated)
    reversed_users = source == "taste" and bool(
        comparison.contrarians
    )  # even if too few for a factor to learn
    if not (gain.significant or reversed_users):
        return Conclusion(gain, False, "", gain.borderline)
    others = checks(comparison, source, validated)
    failed = next((cause for cause in others if not others[cause].significant), "")
    close = any(x.borderline for x in others.values()) or (gain.borderline and not reversed_users)
    return Conclusion(gain, True, failed, close)


def conclusions(comparison: ModelComparison) -> dict[str, Conclusion]:
    on = {source: conclusion_on(comparison, source, *pair) for source, pair in comparison.contrasts().items()}
    for source in set(IMITATED).intersection(on):
        if on[source].found and on["taste"].found and comparison.taste != "combined":
            on[source] = on[source]._replace(instead=on["taste"].instead or "taste")
    if (
        "reliability" in on
        and on["reliability"].verdict
        and not comparison.cv.graded
        and follows_ties(comparison)
    ):
        on["reliability"] = on["reliability"]._replace(instead="ties")
    return on


def follows_ties(comparison: ModelComparison) -> bool:
    """Whether how often a user ties accounts for most of how reliable they seem."""
    r, tied = comparison.baselines["reliability"].models[0].r, tie_rates(comparison.cv.rows)
    users = [row[0] for row in comparison.cv.rows]
    return correlation([r[i] for i in users], [tied[i] for i in users]) < -math.sqrt(0.5)


def tie_rates(rows: Sequence[Row]) -> dict[int, float]:
    ties = Counter(row[0] for row in rows if row[-1] == 0.5)
    return {i: ties[i] / count for i, count in Counter(row[0] for row in rows).items()}


def with_enough_folds(
    comparison: ModelComparison, mapper: Mapper
) -> tuple[ModelComparison, dict[str, Conclusion]]:
    """Test further folds while they could change the verdict on taste, or without taste any other."""
    while True:
        on = conclusions(comparison)
        at_issue = [on["taste"]] if on["taste"].found else on.values()
        folds = further_folds(comparison.cv) if any(x.borderline for x in at_issue) else []
        if not folds:
            return comparison, on
        comparison = with_folds(comparison, folds, mapper)
