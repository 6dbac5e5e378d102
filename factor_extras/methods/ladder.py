"""How do users differ? A ladder of rival models, judged by cross-validation.

Each rung adds one way in which users can differ. Every model gets its own l2, and predicts rows that
it has not seen. A rung is shown if it predicts them clearly better than the best rung before it.
Taste is the last, so factors get the credit only for what nothing simpler explains.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from random import Random
from statistics import NormalDist
from typing import Any, Callable, NamedTuple, Union

from factor_extras.methods.evidence import Gain, Rows, Spread, gain, is_large, make_folds, numbered
from factor_extras.methods.numerics import quantile, strong_sets
from factor_extras.methods.rivals import OneRanking, Pulls, Row, all_alike, fit_from_counts, fit_one_ranking
from factor_extras.methods.starts import one_wider
from factor_models import PINNED, SEARCH_TOL, Duel, Factors, Penalty, Shape, Vector, choose_l2, columns
from factor_models import correlation, fit_factor_bt, fit_global_bt, fit_mf, log_loss, log_loss_derivatives
from factor_models import mean, packed, rasch_model, sigmoid, strongest, tally

USER, ITEM = 0, 1  # where each stands in a row
STEP = 1.5  # from one l2 of the factors to the next
FINE_TOL = 1e-3  # for a model whose own numbers are reported, and not only its loss
TUNING_ROWS = 2000  # an l2 is chosen on as many folds as hold this many test rows

# -------------------------------------------------------------------------------- Folds and fits


class Trial(NamedTuple):
    """Responses or comparisons, and their folds."""

    rows: Sequence[Row]
    shape: Shape
    units: Sequence[int]  # rows of one unit, such as repeats of a user's comparison, share a fold
    folds: list[list[int]]  # the positions of each fold's test rows
    seed: int
    unused: frozenset[int] = frozenset()  # rows that no model may learn from, for a learning curve

    @property
    def paired(self) -> bool:
        return len(self.rows[0]) == 4

    @property
    def large(self) -> bool:
        return is_large(len(self.rows))

    def test(self, fold: int) -> list[Row]:
        return [self.rows[n] for n in self.folds[fold]]

    def train(self, fold: int) -> list[Row]:
        held_out = self.unused.union(self.folds[fold])
        return [row for n, row in enumerate(self.rows) if n not in held_out]

    def tested(self) -> list[Row]:
        """All the test rows, in the order of a Rung's logits."""
        return [self.rows[n] for fold in self.folds for n in fold]

    def gain(self, rival: Rung, model: Rung, owner: int = USER) -> Gain:
        """The owner is whoever the model adds numbers for: the user, or else the item."""
        units = [self.units[n] for fold in self.folds for n in fold]
        return gain(rival.losses, model.losses, units, [row[owner] for row in self.tested()])


def thinned(trial: Trial, share: float) -> Trial:
    """The same test rows, with only this share of the units to learn from.

    A larger share holds a smaller one.
    """
    count = max(trial.units) + 1
    dropped = set(Random(trial.seed).sample(range(count), count)[round(share * count) :])
    return trial._replace(unused=frozenset(n for n, unit in enumerate(trial.units) if unit in dropped))


def make_trial(rng: Random, rows: Sequence[Row], shape: Shape, units: Sequence[Hashable] = ()) -> Trial:
    """Unless `units` are given, a unit is one user's rows about one item, or about one pair."""
    numbers = numbered(units or ((row[0], *sorted(row[1:-1])) for row in rows))
    return Trial(Rows(rows), shape, numbers, make_folds(rng, numbers), rng.getrandbits(32))


class Tastes(NamedTuple):
    """A factor model. In a comparison it adds each user's pull towards the first slot."""

    factors: Factors
    habits: Vector

    @property
    def converged(self) -> bool:
        return self.factors.converged

    def predict(self, rows: Sequence[Row]) -> Vector:
        if len(rows[0]) == 3:
            return self.factors.logits(rows)
        return [self.habits[i] + self.factors.margin(i, j, k) for i, j, k, _ in rows]


Model = Union[OneRanking, Tastes]
Fitter = Callable[[Sequence[Row], float, Any, float], Any]  # (training rows, l2, start, tol) gives a Model


class Rung(NamedTuple):
    """One model, cross-validated."""

    l2: float
    models: list[Any]  # a Model for each fold
    logits: Sequence[float]  # for each test row
    losses: Sequence[float]

    @property
    def loss(self) -> float:
        return mean(self.losses)

    @property
    def converged(self) -> bool:
        return all(model.converged for model in self.models)


def judged(trial: Trial, l2: float, models: list[Any]) -> Rung:
    """Each fold's model on that fold's test rows."""
    logits, losses = [], []
    for fold, model in enumerate(models):
        test = trial.test(fold)
        predicted = model.predict(test)
        logits += predicted
        losses += [log_loss(logit, row[-1]) for logit, row in zip(predicted, test)]
    return Rung(l2, models, packed(logits), packed(losses))


def call(job: Callable[[], Any]) -> Any:
    return job()


def cross_validate(
    trial: Trial, fitter: Fitter, starts: Sequence[Model], first: float, step: float, spread: Spread
) -> Rung:
    """Walk from the first l2 to the best, unless the step is 1, and fit every fold with it.

    No fit starts from another fold's.
    """
    trains = [trial.train(fold) for fold in range(len(trial.folds))]
    tuning = math.ceil(TUNING_ROWS / len(trial.folds[0]))

    def fit(l2: float, start: Sequence[Model], tol: float, skip: int = 0) -> list[Model]:
        jobs = [partial(fitter, train, l2, model, tol) for train, model in zip(trains[skip:], start)]
        return list(spread(call, jobs))

    best = choose_l2(fit, starts[:tuning], lambda models: judged(trial, 0, models).loss, first, step)
    return judged(trial, best.l2, best.model + fit(best.l2, starts[tuning:], SEARCH_TOL, skip=tuning))


# -------------------------------------------------------------------------------------- The rungs

ADDS = {"popularity": "z", "leniency": "a", "discrimination": "s", "side": "a", "reliability": "r"}
FIRST_L2 = {"popularity": 1.0, "leniency": 1.0, "discrimination": 81.0, "side": 27.0, "reliability": 27.0}


def fit_rival(
    pulls: Pulls, part: str, rows: Sequence[Row], l2: float, start: OneRanking, tol: float
) -> OneRanking:
    if part != "z":
        return fit_one_ranking(rows, pulls._replace(**{part: l2}), start, tol)
    # While all users are alike, counts are all that a fit needs.
    if len(rows[0]) == 3:
        return fit_from_counts(rows, l2, start, tol)
    fit = fit_global_bt(tally(rows), (len(start.a), len(start.z)), l2, tol)
    return start._replace(z=fit.z, converged=fit.converged)


def pulls_of(rungs: dict[str, Rung]) -> Pulls:
    """The l2 that each of these rungs chose for the part that it added."""
    return Pulls(mu=0.0, **{ADDS[name]: rung.l2 for name, rung in rungs.items()})


def add_rivals(
    trial: Trial, below: dict[str, Rung], names: Sequence[str], spread: Spread = map
) -> dict[str, Rung]:
    """These rungs, each started from the one before it."""
    rungs = dict(below)
    for name in names:
        starts = list(rungs.values())[-1].models if rungs else [all_alike(trial.shape)] * len(trial.folds)
        if is_disguised_taste(trial, name, starts[0]):
            continue
        pulls = pulls_of(rungs)
        if trial.paired and "side" not in [name, *rungs]:
            pulls = pulls._replace(mu=PINNED)
        rung = cross_validate(trial, partial(fit_rival, pulls, ADDS[name]), starts, FIRST_L2[name], 3, spread)
        if not is_disguised_taste(trial, name, rung.models[0]):  # some reversals show only once it is fitted
            rungs[name] = rung
    return rungs


def reversed_ones(rows: Sequence[Row], owner: int, xs: Sequence[float], chance: float) -> list[int]:
    """The users, or the items, whose answers fall as x rises, by more than they would with that chance."""
    own_xs, own_ys = defaultdict(list), defaultdict(list)
    for row, x in dict(zip(rows, xs)).items():  # a repeat is no further evidence
        own_xs[row[owner]].append(x)
        own_ys[row[owner]].append(row[-1])
    bar = NormalDist().inv_cdf(chance)
    return [n for n in sorted(own_ys) if correlation(own_xs[n], own_ys[n]) * math.sqrt(len(own_ys[n])) < bar]


def is_disguised_taste(trial: Trial, name: str, model: OneRanking) -> bool:
    """Whether over a tenth of the items, or of the users, run in reverse, where chance allows 2%.

    The rung would set their slopes to 0 and take the credit for the rest, though a reversal is taste.
    """
    rows, (users, items) = trial.rows, trial.shape
    if name == "discrimination":
        return len(reversed_ones(rows, ITEM, [model.a[row[USER]] for row in rows], 0.02)) > max(1, items / 10)
    if name == "reliability":
        return len(reversed_ones(rows, USER, list(map(model.appeal, rows)), 0.02)) > max(1, users / 10)
    return False


def fit_tastes(
    pulls: Pulls, k: int, seed: int, rows: Sequence[Row], l2: float, start: Tastes, tol: float
) -> Tastes:
    """The factor model, with l2 on its vectors. Its biases keep the l2 that the lower rungs chose."""
    if len(rows[0]) == 3:
        penalty = Penalty(pulls.a, pulls.z, l2, l2, mu=0)
        return start._replace(factors=fit_mf(rows, k, penalty, seed=seed, start=start.factors, tol=tol))
    penalty = Penalty(PINNED, pulls.z, l2, l2)
    factors = fit_factor_bt(rows, k, penalty, seed=seed, start=start.factors, tol=tol, habits=start.habits)
    return start._replace(factors=factors)


def without_taste(trial: Trial, model: OneRanking) -> Tastes:
    """The same model as a factor model with K = 0. It has no discrimination or reliability."""
    if trial.paired:
        return Tastes(rasch_model([0.0] * len(model.a), model.z), [model.mu + a for a in model.a])
    return Tastes(rasch_model(model.a, model.z, model.mu), [])


class Start(NamedTuple):
    l2: float
    models: list[Tastes]  # one for each fold


def first_l2(trial: Trial) -> float:
    """Where a factor's l2 starts: half of what would just erase the strongest pattern in pure noise."""
    users, items = trial.shape
    rows = len(trial.rows) - len(trial.unused)
    return round(min(4.0, 0.18 * (math.sqrt(rows / users) + math.sqrt(rows / items))), 1)


def add_factors(trial: Trial, pulls: Pulls, k: int, l2: float, start: Start, spread: Spread = map) -> Rung:
    """The factor model with K = k, at its best l2 unless one is given."""
    first, models = l2 or start.l2, start.models
    if trial.large:
        models = [grown(models[0], trial, pulls, k, first)]
    fitter = partial(fit_tastes, pulls, k, trial.seed)
    return cross_validate(trial, fitter, models, first, 1 if l2 else STEP, spread)


def widened(model: Tastes, rows: Sequence[Row], seed: int) -> Tastes:
    """The model with one more dimension, along the strongest pattern that it leaves unexplained."""
    wider = one_wider(model.factors, rows, model.predict(rows), seed + model.factors.k)
    return model._replace(factors=wider)


def grown(model: Tastes, trial: Trial, pulls: Pulls, k: int, l2: float) -> Tastes:
    """A large file's start for K = k. A sweep or two sizes each dimension, or the next would repeat it."""
    for n in range(model.factors.k, k):
        rows = trial.train(0)
        sized = fit_tastes(pulls, n, trial.seed, rows, l2, model, tol=0.3)
        model = widened(sized, rows, trial.seed)
    return model


def start_of_factors(trial: Trial, plain: Rung) -> Start:
    """Where every K starts.

    On a large file they share a first dimension; on a small one, fits draw their own.
    """
    models = [without_taste(trial, model) for model in plain.models]
    if trial.large:
        models = [widened(models[0], trial.train(0), trial.seed)]
    return Start(first_l2(trial), models)


def start_of_third(trial: Trial, second: Rung) -> Start | None:
    """Where K = 3 starts. On a large file it is dear, so its pattern must first recur in the test rows."""
    if not trial.large:
        return Start(second.l2, second.models)
    test, third = trial.test(0), widened(second.models[0], trial.train(0), trial.seed)
    residuals, _ = log_loss_derivatives(second.logits, [row[-1] for row in test])
    changes = [new - old for new, old in zip(third.predict(test), second.logits)]
    pulls = [residual * change for residual, change in zip(residuals, changes)]  # above 0 where it helps
    return Start(second.l2, [third]) if sum(pulls) > 2 * math.hypot(*pulls) else None


# ------------------------------------------------------------------------------------- The ladder


class Ladder(NamedTuple):
    trial: Trial
    biases: dict[str, Rung]  # popularity, and then leniency or side
    rivals: dict[str, Rung]  # those, and then discrimination and reliability
    factors: dict[int, Rung]  # by K

    @property
    def plain(self) -> Rung:
        """The factor model with K = 0: Rasch, or one BT."""
        return list(self.biases.values())[-1]

    def by_k(self) -> dict[int, Rung]:
        return {0: self.plain, **self.factors}

    @property
    def best_k(self) -> int:
        """The K above 0 that predicts best, once each dimension has paid 3 in log-likelihood."""
        return min(self.factors, key=lambda k: sum(self.factors[k].losses) + 3 * k)

    def sources(self) -> dict[str, Gain]:
        """Each rung's gain over the best of those before it."""
        rungs = {**self.rivals, "taste": self.factors[self.best_k]}
        best, gains = rungs.pop("popularity"), {}
        for name, rung in rungs.items():
            gains[name] = self.trial.gain(best, rung, ITEM if name == "discrimination" else USER)
            best = min(best, rung, key=lambda candidate: candidate.loss)
        return gains


def climb(
    trial: Trial,
    sided: bool = False,
    ks: Sequence[int] = (),
    rivals: Sequence[str] = ("discrimination", "reliability"),
    spread: Spread = map,
    l2: float = 0,
) -> Ladder:
    """Cross-validate every rung. `sided` says that each comparison lists first what was shown first.

    Unless `ks` are given, K is 1 and 2, and then 3 if the second dimension helped. `l2` fixes the factors'.
    """
    lower = ["popularity", "leniency"]
    if trial.paired:
        lower = ["popularity", "side"] if sided else ["popularity"]
        rivals = [name for name in rivals if name != "discrimination"]
    biases = add_rivals(trial, {}, lower, spread)
    most = max(1, min(trial.shape) - 1)  # a table of n users or items has no more than n − 1 dimensions
    tried = sorted({min(k, most) for k in ks or (1, 2)}, reverse=True)
    pulls, start = pulls_of(biases), start_of_factors(trial, biases[lower[-1]])
    jobs: list[Callable[[], Any]] = [partial(add_factors, trial, pulls, k, l2, start) for k in tried]
    results = iter(spread(call, [*jobs, partial(add_rivals, trial, biases, rivals)]))
    ladder = Ladder(trial, biases, biases, dict(sorted(zip(tried, results))))
    if not ks and most > 2 and ladder.best_k == 2 and (third := start_of_third(trial, ladder.factors[2])):
        ladder.factors[3] = add_factors(trial, pulls, 3, l2, third, spread)
    return ladder._replace(rivals=next(results))  # last, since another core may still be fitting them


def gain_with(trial: Trial, sided: bool, k: int, l2: float, share: float) -> Gain:
    """Taste's gain when every rung has only this share of the rows to learn from."""
    return climb(thinned(trial, share), sided, [k], l2=l2).sources()["taste"]


def fit_all_rows(ladder: Ladder, k: int) -> Tastes:
    """The model with this K and its chosen l2, fitted on every row."""
    trial, rung = ladder.trial, ladder.by_k()[k]
    start = rung.models[0] if k else without_taste(trial, rung.models[0])
    return fit_tastes(pulls_of(ladder.biases), k, trial.seed, trial.rows, rung.l2, start, FINE_TOL)


# ------------------------------------------------------------------- The models around the best


def refit(ladder_pulls: Pulls, trial: Trial, k: int, tuned: Rung, factor: float) -> Rung:
    """A tuned model, fitted again with its l2 times the factor. For K = 0 that is the biases' l2."""
    pulls, starts = ladder_pulls, tuned.models
    if k == 0:
        pulls = pulls._replace(a=pulls.a * factor, z=pulls.z * factor)
        starts = [without_taste(trial, model) for model in starts]
    elif factor < 1:
        # A dimension that the stronger penalty erased would never wake (§3.2), so start it afresh.
        alive = [strongest(model.factors, live_dimensions(model.factors)) for model in starts]
        starts = [model._replace(factors=factors) for model, factors in zip(starts, alive)]
    l2 = tuned.l2 * factor
    fit = partial(fit_tastes, pulls, k, trial.seed)
    models = [fit(trial.train(fold), l2, start, SEARCH_TOL) for fold, start in enumerate(starts)]
    return judged(trial, l2, models)


def live_dimensions(model: Factors) -> int:
    styles = columns(strongest(model, model.k).V)
    return sum(mean(x * x for x in style) > 0.05**2 for style in styles)


def candidates(ladder: Ladder, margin: float, spread: Spread = map) -> list[tuple[int, Rung]]:
    """Each K with its own best l2; and, for each K within the margin, an l2 on either side of that."""
    tuned = ladder.by_k()
    ceiling = min(rung.loss for rung in tuned.values()) * (1 + margin)
    near = [(k, factor) for k in reversed(tuned) if tuned[k].loss <= ceiling for factor in (1 / STEP, STEP)]
    jobs = [partial(refit, pulls_of(ladder.biases), ladder.trial, k, tuned[k], factor) for k, factor in near]
    tuned[0] = tuned[0]._replace(models=[without_taste(ladder.trial, model) for model in tuned[0].models])
    found = [*tuned.items(), *((k, rung) for (k, _), rung in zip(near, spread(call, jobs)))]
    return sorted(found, key=lambda candidate: (round(candidate[1].loss, 5), candidate[0]))


# ------------------------------------------------------------------ What the ladder cannot tell


def is_thin(trial: Trial) -> bool:
    """Whether even a taste as strong as the lecture's would often be missed."""
    distinct = set(trial.rows)
    by_user = Counter(row[0] for row in distinct)
    by_item = Counter(j for row in distinct for j in row[1:-1])
    typical_user = quantile([by_user[row[0]] for row in distinct], 0.5)
    typical_item = quantile([by_item[row[1]] for row in distinct], 0.5)
    return len(distinct) < 3000 or min(typical_user, typical_item) < 15


def contrarians(ladder: Ladder) -> list[int]:
    """The users whose answers clearly run against everyone else's. They could pass for careless."""
    trial, consensus = ladder.trial, ladder.biases["popularity"]
    rows = trial.rows if trial.large else trial.tested()
    appeals = consensus.models[0].predict(rows) if trial.large else consensus.logits
    return reversed_ones(rows, USER, appeals, chance=0.05 / trial.shape[USER])  # 5% for the whole file


def are_rankings(duels: Sequence[Duel], shape: Shape) -> bool:
    """Whether each user gave one ranking, broken into pairs that then predict one another.

    Separate judgments now and then go round in a circle: j over k, k over m, m over j. These never
    do, though the users disagree enough for one BT to expect it five times or more.
    """
    beats: list[dict[int, set[int]]] = [defaultdict(set) for _ in range(shape[USER])]
    for i, j, k, y in duels:
        if y != 0.5:
            winner, loser = (j, k) if y else (k, j)
            beats[i][winner].add(loser)
    triangles: list[tuple[int, int, int]] = []
    for beaten in beats:
        for j, losers in beaten.items():
            for k in losers & beaten.keys():
                if j in beaten[k] or any(j in beaten.get(m, ()) for m in beaten[k]):
                    return False
                if len(triangles) < 10_000:
                    triangles += [(j, k, m) for m in beaten[k] & losers]
    wins = tally(duels)
    if len(triangles) <= 20 or len(strong_sets(shape[ITEM], wins)) == shape[ITEM]:
        return False  # too few to tell, or everyone agrees
    z, expected = fit_global_bt(wins, shape, l2=0.1, tol=0.01).z, 0.0
    for j, k, m in triangles:
        p, q, r = sigmoid(z[j] - z[k]), sigmoid(z[k] - z[m]), sigmoid(z[m] - z[j])
        expected += p * q * r + (1 - p) * (1 - q) * (1 - r)
    return expected > 5
