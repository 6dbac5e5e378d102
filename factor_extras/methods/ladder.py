"""How do users differ? A ladder of rival models, judged by cross-validation.

Each rung adds one way in which users can differ. Every model gets its own l2, and predicts rows that
it has not seen. A rung's gain is what it saves over the best rung before it. Taste is the last, so
factors get the credit only for what nothing simpler explains. causes.py then names what was found.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import NormalDist
from typing import Any, Callable, NamedTuple

from factor_extras.methods.evidence import Gain, Spread
from factor_extras.methods.folds import Rung, Trial, call, thinned
from factor_extras.methods.parts import Model, Pulls, Row, item_values
from factor_extras.methods.rewards import Rewards
from factor_extras.methods.rivals import Rivals
from factor_extras.methods.rungs import ADDS, FINE_TOL, add_factors, add_nested, add_quirks, add_rivals
from factor_extras.methods.rungs import first_dimension, first_l2, fit_rung, next_dimension, pulls_of
from factor_models import Vector, correlation


class Ladder(NamedTuple):
    trial: Trial
    rivals: dict[str, Rung]  # popularity; leniency or side; discrimination; reliability
    factors: dict[int, Rung]  # by K
    nested: Rung | None = None  # if those last two rivals matter
    quirks: Mapping[str, Rung] = {}  # by their owner
    contrarians: Sequence[int] = ()  # the users who reverse the shared ranking

    @property
    def biases(self) -> dict[str, Rung]:
        return biases_among(self.rivals)

    @property
    def plain(self) -> Rung:
        """The factor model with K = 0: Rasch, or one BT."""
        return list(self.biases.values())[-1]

    def all_rungs(self) -> list[Rung]:
        nested = [self.nested] if self.nested else []
        return [*self.rivals.values(), *self.factors.values(), *nested, *self.quirks.values()]

    def by_k(self) -> dict[int, Rung]:
        return {0: self.plain, **self.factors}

    def cost(self, rung: Rung, dimensions: int) -> float:
        """Its test loss, once each dimension has paid 3 in log-likelihood."""
        return rung.loss * self.trial.once + 3 * dimensions

    @property
    def best_k(self) -> int:
        """The K above 0 that predicts best."""
        return min(self.factors, key=lambda k: self.cost(self.factors[k], k))

    @property
    def shown_k(self) -> int:
        """For texts, the least K that the best is not shown to beat. Each of those features will be named."""
        if not self.trial.known:
            return self.best_k
        best = self.factors[self.best_k]
        return min(k for k, rung in self.factors.items() if not self.trial.gain(rung, best).shown)

    @property
    def taste(self) -> Rung:
        """The top rung: the factors, or the nested model if it is better. Its rivals pay as one dimension."""
        best = self.factors[self.best_k]
        if self.nested and self.cost(self.nested, 2) < self.cost(best, self.best_k):
            return self.nested
        return best

    def contests(self) -> dict[str, tuple[Rung, Rung]]:
        """For each source: the best rung before it, and its own."""
        rungs = {**self.rivals, "taste": self.taste}
        best, pairs = rungs.pop("popularity"), {}
        for name, rung in rungs.items():
            pairs[name] = best, rung
            best = min(best, rung, key=lambda candidate: candidate.loss)
        if "prompt" in self.quirks:
            pairs["prompt"] = self.rivals["popularity"], self.quirks["prompt"]
        return pairs

    def sources(self) -> dict[str, Gain]:
        return {name: self.trial.gain(*pair) for name, pair in self.contests().items()}


def reversed_ones(owners: Sequence[int], xs: Vector, ys: Vector) -> list[int]:
    """The users, or the items, whose answers clearly fall as x rises (Benjamini and Hochberg, at 5%)."""
    own_xs, own_ys = defaultdict(list), defaultdict(list)
    for owner, x, y in zip(owners, xs, ys):
        own_xs[owner].append(x)
        own_ys[owner].append(y)
    scores = {n: correlation(own_xs[n], own_ys[n]) * math.sqrt(len(own_ys[n])) for n in own_ys}
    lowest = sorted((NormalDist().cdf(score), n) for n, score in scores.items() if score < 0)
    count = max((rank for rank, (p, _) in enumerate(lowest, 1) if p <= 0.05 * rank / len(scores)), default=0)
    return sorted(n for _, n in lowest[:count])


def refuters(trial: Trial, plain: Rivals) -> dict[str, list[int]]:
    """The users who reverse the shared ranking, and the items that reverse leniency.

    That is taste. The rung would set their slopes to 0, and take the credit for it.
    """
    rows = list(dict.fromkeys(trial.rows))  # a repeat is no further evidence
    users, items, ys = [row[0] for row in rows], [row[1] for row in rows], [row[-1] for row in rows]
    return {
        "reliability": reversed_ones(users, item_values(plain.z, rows), ys),
        "discrimination": [] if trial.paired else reversed_ones(items, [plain.a[i] for i in users], ys),
    }


def biases_among(rivals: dict[str, Rung]) -> dict[str, Rung]:
    return {name: rung for name, rung in rivals.items() if ADDS[name] in ("z", "a")}


def with_next_k(ladder: Ladder, l2: float, spread: Spread) -> Ladder:
    """The ladder with one more dimension than it has, if that looks worth fitting."""
    trial, k = ladder.trial, max(ladder.factors)
    if k < trial.most_k and (starts := next_dimension(trial, ladder.factors[k])):
        rung = add_factors(trial, pulls_of(ladder.biases), k + 1, l2, starts, ladder.factors[k].l2, spread)
        return ladder._replace(factors={**ladder.factors, k + 1: rung})
    return ladder


def climb(
    trial: Trial,
    sided: bool = False,
    ks: Sequence[int] = (),
    rivals: Sequence[str] = ("discrimination", "reliability"),
    spread: Spread = map,
    l2: float = 0,
) -> Ladder:
    """Cross-validate every rung. `sided` says that each comparison lists first what was shown first.

    Unless `ks` are given, K is 1 and 2, and then one more if the last helped: up to 3, or all the features of
    texts. `l2` fixes the factors'.
    """
    lower = ["popularity", "leniency"]
    if trial.paired:
        lower = ["popularity", "side"] if sided else ["popularity"]
        rivals = [name for name in rivals if name != "discrimination"]
    biases = add_rivals(trial, {}, dict.fromkeys(lower, 0), spread)
    against = refuters(trial, biases[lower[-1]].models[0])
    rivals = [name for name in rivals if not against[name]]
    tried = sorted({min(k, trial.most_k) for k in ks or (1, 2)}, reverse=True)
    pulls, starts, first = pulls_of(biases), first_dimension(trial, biases[lower[-1]]), first_l2(trial)
    jobs: list[Callable[..., Any]] = [partial(add_factors, trial, pulls, k, l2, starts, first) for k in tried]
    jobs.append(partial(add_rivals, trial, biases, dict.fromkeys(rivals, 0)))
    # Each K gets a core. If there is only one, and several folds, each fold does.
    by_fold = len(tried) == 1 < trial.tuning
    results = iter((job(spread) for job in jobs) if by_fold else spread(call, jobs))
    ladder = Ladder(trial, biases, dict(sorted(zip(tried, results))), contrarians=against["reliability"])
    for k in () if ks else range(2, trial.most_k if trial.known else 3):
        if ladder.best_k == k:
            ladder = with_next_k(ladder, l2, spread)
    ladder = ladder._replace(rivals=next(results))  # last, since another core may still be fitting them

    # Factors alone must spend a dimension on imitating a rival. That matters if the rival gains the most.
    gains = ladder.sources()
    if not ladder.contrarians and any(
        gains[name].shown and gains[name].mean > gains["taste"].mean for name in rivals
    ):
        return ladder._replace(nested=add_nested(trial, ladder.rivals, l2, spread))
    return ladder


def climb_again(done: Ladder, trial: Trial) -> Ladder:
    """The same rungs with the same l2s, on other folds."""
    rivals = add_rivals(trial, {}, {name: rung.l2 for name, rung in done.rivals.items()})
    biases = biases_among(rivals)
    pulls, starts = pulls_of(biases), first_dimension(trial, list(biases.values())[-1])
    return Ladder(
        trial,
        rivals,
        {k: add_factors(trial, pulls, k, rung.l2, starts, rung.l2) for k, rung in done.factors.items()},
        done.nested and add_nested(trial, rivals, done.nested.l2),
        {who: add_quirks(trial, who, rivals["popularity"], rung.l2) for who, rung in done.quirks.items()},
    )


def rung_by_rung(trial: Trial, one: Ladder, other: Ladder, join: Callable[[Rung, Rung], Rung]) -> Ladder:
    return Ladder(
        trial,
        {name: join(rung, other.rivals[name]) for name, rung in one.rivals.items()},
        {k: join(rung, other.factors[k]) for k, rung in one.factors.items()},
        one.nested and other.nested and join(one.nested, other.nested),
        {who: join(rung, other.quirks[who]) for who, rung in one.quirks.items()},
        one.contrarians,
    )


def with_folds(ladder: Ladder, folds: list[list[int]], spread: Spread) -> Ladder:
    """The ladder, tested on these folds too."""
    trial = ladder.trial
    # The l2s are all that a job needs.
    l2s = rung_by_rung(trial, ladder, ladder, lambda rung, _: Rung(rung.l2, [], [], []))
    for more in spread(partial(climb_again, l2s), [trial._replace(folds=[fold]) for fold in folds]):
        trial = trial._replace(folds=trial.folds + more.trial.folds)
        ladder = rung_by_rung(trial, ladder, more, Rung.then)
    return ladder


def gain_with(trial: Trial, sided: bool, k: int, l2: float, share: float) -> Gain:
    """Taste's gain when every rung has only this share of the rows to learn from."""
    return climb(thinned(trial, share), sided, [k], l2=l2).sources()["taste"]


def job_on_all_rows(ladder: Ladder, k: int) -> Callable[[], Any]:
    """Call this for the model with that K and its chosen l2, fitted on every row."""
    trial, rung = ladder.trial, ladder.by_k()[k]
    start = rung.models[0] if k else rung.models[0].without_taste(trial.paired)
    return partial(fit_all_rows, pulls_of(ladder.biases), trial.rows, rung.l2, start)


def fit_all_rows(pulls: Pulls, rows: Sequence[Row], l2: float, start: Model) -> Model:
    if isinstance(start, Rewards):  # whose shared weights only the lowest rung fits
        start = start.fitted(rows, Pulls(z=pulls.z), FINE_TOL)
    return fit_rung(pulls, "uv", rows, l2, start, FINE_TOL)


def beyond_a_line(ladder: Ladder, spread: Spread) -> Gain:
    """What K = 2 gains over K = 1. Careless users on a line would also give that, so they are allowed for."""
    trial, line, plane = ladder.trial, ladder.factors[1], ladder.factors[2]
    if trial.gain(line, plane).shown:
        rivals = ladder.rivals
        if "reliability" not in rivals:
            rivals = add_rivals(trial, rivals, {"reliability": 0}, spread)
        nested = ladder.nested or add_nested(trial, rivals, line.l2, spread)
        line = min(line, nested, key=lambda rung: rung.loss)
    return trial.gain(line, plane)
