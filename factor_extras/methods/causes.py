"""A rung of the ladder has gained. Is that what its name says, or could something else be the cause?

Users may only seem to differ because they met different prompts, or answered at different times, or because
each decision was saved as several rows. So a gain must also hold against a model of each of those.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from factor_extras.links import linked_sets, strong_sets
from factor_extras.methods.evidence import ENOUGH_ROWS, FOLDS, Gain, Spread
from factor_extras.methods.folds import Rung, Trial, further_folds
from factor_extras.methods.ladder import Ladder, with_folds
from factor_extras.methods.leaderboard import FEW_UNITS
from factor_extras.methods.numerics import Z_95
from factor_extras.methods.parts import Row
from factor_models import Duel, Vector, correlation, log_loss

IMITATED = ("discrimination", "reliability")  # the rungs that a factor can imitate, and the reverse


def from_peers(trial: Trial, rung: Rung, source: str, context: Sequence[int]) -> Rung:
    """The same models, with each user's numbers for the source taken from the others in the row's context.

    If it is the context that matters and not the user, those predict as well. A user with no peers keeps
    their own.
    """
    met, sizes = Counter(zip(context, (row[0] for row in trial.rows))), Counter(context)
    logits: Vector = []
    for fold, model in enumerate(rung.models):
        test = trial.test(fold)
        places = [(context[n], row[0]) for n, row in zip(trial.folds[fold], test)]
        predicted = model.predict(test)
        for weights, xs in model.terms(test)[source]:
            totals: dict[int, float] = defaultdict(float)
            for (place, i), rows in met.items():
                totals[place] += rows * weights[i]
            for n, (place, i) in enumerate(places):
                if peers := sizes[place] - met[place, i]:
                    predicted[n] += (totals[place] - sizes[place] * weights[i]) / peers * xs[n]
        logits += predicted
    return Rung(rung.l2, [], logits, list(map(log_loss, logits, (row[-1] for row in trial.tested()))))


def may_be_bundled(duels: Sequence[Duel]) -> bool:
    """Whether the pairs may be pieces of larger decisions, such as a ranking or a pick among four.

    Then a user's pairs share items more often than two users' pairs do; or, if each user ranked all the
    items, no user's choices go round in a circle.
    """
    duels = sorted(duels)[: FOLDS * ENOUGH_ROWS]  # the first users tell enough
    beats = {((i, j), (i, k)) if y else ((i, k), (i, j)) for i, j, k, y in duels if y != 0.5}
    node = {key: n for n, key in enumerate(dict.fromkeys(end for arrow in beats for end in arrow))}
    arrows = [(node[winner], node[loser]) for winner, loser in beats]
    loops = len(arrows) - len(node) + len(linked_sets(len(node), arrows))  # each of which could be a circle
    if loops >= FEW_UNITS and len(strong_sets(len(node), arrows)) == len(node):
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


def checks(ladder: Ladder, source: str, rung: Rung) -> dict[str, Gain]:
    """What the source's rung gains over each other cause that the file allows."""
    if source in ("discrimination", "prompt"):  # these give users no numbers of their own
        return {}
    trial = ladder.trial
    others = {name: from_peers(trial, rung, source, context) for name, context in trial.contexts.items()}
    if "user" in ladder.quirks and source != "side":
        others["decision"] = ladder.quirks["user"]
    return {name: trial.gain(other, rung) for name, other in others.items()}


class Ruling(NamedTuple):
    gain: Gain
    found: bool  # that there is something to explain
    instead: str  # what could have caused it just as well, if anything
    borderline: bool

    @property
    def shown(self) -> bool | None:
        """None if the file cannot tell."""
        return None if self.instead else self.found


def ruling_on(ladder: Ladder, source: str, below: Rung, rung: Rung) -> Ruling:
    gain = ladder.trial.gain(below, rung)
    reversed_users = source == "taste" and bool(ladder.contrarians)  # even if too few for a factor to learn
    if not (gain.shown or reversed_users):
        return Ruling(gain, False, "", gain.borderline)
    others = checks(ladder, source, rung)
    failed = next((cause for cause in others if not others[cause].shown), "")
    close = any(x.borderline for x in others.values()) or (gain.borderline and not reversed_users)
    return Ruling(gain, True, failed, close)


def rulings(ladder: Ladder) -> dict[str, Ruling]:
    on = {source: ruling_on(ladder, source, *pair) for source, pair in ladder.contests().items()}
    for source in set(IMITATED).intersection(on):
        if on[source].found and on["taste"].found and ladder.taste is not ladder.nested:
            on[source] = on[source]._replace(instead=on["taste"].instead or "taste")
    if "reliability" in on and on["reliability"].shown and follows_ties(ladder):
        on["reliability"] = on["reliability"]._replace(instead="ties")
    return on


def follows_ties(ladder: Ladder) -> bool:
    """Whether how often a user ties accounts for most of how sharp they seem."""
    r, tied = ladder.rivals["reliability"].models[0].r, tie_rates(ladder.trial.rows)
    users = [row[0] for row in ladder.trial.rows]
    return correlation([r[i] for i in users], [tied[i] for i in users]) < -math.sqrt(0.5)


def tie_rates(rows: Sequence[Row]) -> dict[int, float]:
    ties = Counter(row[0] for row in rows if row[-1] == 0.5)
    return {i: ties[i] / count for i, count in Counter(row[0] for row in rows).items()}


def until_sure(ladder: Ladder, spread: Spread) -> tuple[Ladder, dict[str, Ruling]]:
    """Test further folds while they could change the verdict on taste, or without taste any other."""
    while True:
        on = rulings(ladder)
        at_issue = [on["taste"]] if on["taste"].found else on.values()
        folds = further_folds(ladder.trial) if any(x.borderline for x in at_issue) else []
        if not folds:
            return ladder, on
        ladder = with_folds(ladder, folds, spread)
