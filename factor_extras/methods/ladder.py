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
from factor_extras.methods.folds import Rung, Trial, call, cross_validate, judged, thinned
from factor_extras.methods.quirks import Quirks, fit_quirks
from factor_extras.methods.rewards import Rewards, fit_rewards, fit_shared, no_rewards, with_feature
from factor_extras.methods.rivals import Pulls, Rivals, Row, all_alike, fit_from_counts, fit_parts
from factor_extras.methods.rivals import item_values
from factor_extras.methods.starts import one_wider
from factor_models import PINNED, Factors, Matrix, Penalty, Vector, columns, correlation, fit_factor_bt
from factor_models import fit_global_bt, fit_mf, log_loss_derivatives, mean, rasch_model, shifted, tally

STEP = 1.5  # from one l2 of the factors to the next
FINE_TOL = 1e-3  # for a model whose own numbers are reported, and not only its loss


# --------------------------------------------------------------------- Rungs that share one ranking


ADDS = {"popularity": "z", "leniency": "a", "discrimination": "s", "side": "a", "reliability": "r"}
FIRST_L2 = {"popularity": 1.0, "leniency": 1.0, "discrimination": 81.0, "side": 27.0, "reliability": 27.0}


def fit_rival(pulls: Pulls, part: str, rows: Sequence[Row], l2: float, start: Any, tol: float) -> Any:
    pulls = pulls._replace(**{part: l2})
    if len(rows[0]) == 4 and pulls.a == PINNED:  # without sides, the first slot means nothing
        pulls = pulls._replace(mu=PINNED)
    if isinstance(start, Rewards):
        return fit_shared(rows, l2, start, tol) if part == "z" else fit_rewards(rows, pulls, start, tol)
    if part != "z":
        return fit_parts(rows, pulls, start, tol)
    # While all users are alike, counts are all that a fit needs.
    if len(rows[0]) == 3:
        return fit_from_counts(rows, l2, start, tol)
    fit = fit_global_bt(tally(rows), (len(start.a), len(start.z)), l2, tol)
    return start._replace(z=fit.z, converged=fit.converged)


def pulls_of(rungs: dict[str, Rung]) -> Pulls:
    """The l2 that each of these rungs chose for the part that it added."""
    return Pulls(mu=0.0, **{ADDS[name]: rung.l2 for name, rung in rungs.items()})


def add_rivals(
    trial: Trial, below: dict[str, Rung], l2s: Mapping[str, float], spread: Spread = map
) -> dict[str, Rung]:
    """These rungs, each started from the one before it. An l2 of 0 is left to cross-validation."""
    rungs, blank = (
        dict(below),
        no_rewards(trial.known, trial.shape) if trial.known else all_alike(trial.shape),
    )
    for name, l2 in l2s.items():
        starts = list(rungs.values())[-1].models if rungs else [blank] * len(trial.folds)
        fitter = partial(fit_rival, pulls_of(rungs), ADDS[name])
        rungs[name] = cross_validate(trial, fitter, starts, l2 or FIRST_L2[name], 1 if l2 else 3, spread)
        if not l2 and ADDS[name] in ("z", "a"):
            # Chance in the test rows can favour an l2 far too strong, and the factors would get credit for
            # undoing it. But the right l2 is 1/variance, and the true biases spread at least this far.
            model = rungs[name].models[0]
            most = 1 / (mean(x * x for x in (model.z if name == "popularity" else model.a)) + 1e-9)
            if rungs[name].l2 > 3 * most:
                rungs[name] = cross_validate(trial, fitter, rungs[name].models, most, 1, spread)
    return rungs


def add_nested(trial: Trial, rivals: dict[str, Rung], l2: float = 0, spread: Spread = map) -> Rung:
    """All the rivals, and one dimension of taste on top of them."""
    starts = [with_pattern(trial, fold, model) for fold, model in enumerate(list(rivals.values())[-1].models)]
    fitter = partial(fit_rival, pulls_of(rivals), "uv")
    return cross_validate(trial, fitter, starts, l2 or first_l2(trial), 1 if l2 else STEP, spread)


def add_quirks(trial: Trial, owner: str, popularity: Rung, l2: float = 0, spread: Spread = map) -> Rung:
    """One BT, with quirks for each "prompt" or each "user"."""
    if owner == "prompt":
        trial = trial._replace(rows=[(n, *row[1:]) for n, row in zip(trial.contexts[owner], trial.rows)])
    starts = [Quirks(model.z, {}) for model in popularity.models]
    return cross_validate(trial, partial(fit_quirks, popularity.l2), starts, l2 or 3, 1 if l2 else 3, spread)


# ------------------------------------------------------------------------------------------ Factors


class Tastes(NamedTuple):
    """A factor model. In a comparison it adds each user's pull towards the first slot."""

    factors: Factors
    habits: Vector

    @property
    def converged(self) -> bool:
        return self.factors.converged

    @property
    def k(self) -> int:
        return self.factors.k

    @property
    def U(self) -> Matrix:
        return self.factors.U

    def predict(self, rows: Sequence[Row]) -> Vector:
        if len(rows[0]) == 3:
            return self.factors.logits(rows)
        return self.factors.margins(rows, self.habits)


def fit_tastes(
    pulls: Pulls, k: int, seed: int, rows: Sequence[Row], l2: float, start: Any, tol: float
) -> Any:
    """The factor model, with l2 on its vectors. Its biases keep the l2 that the lower rungs chose."""
    if isinstance(start, Rewards):
        return fit_rival(pulls, "uv", rows, l2, start, tol)
    if len(rows[0]) == 3:
        penalty = Penalty(pulls.a, pulls.z, l2, l2, mu=0)
        return start._replace(factors=fit_mf(rows, k, penalty, seed=seed, start=start.factors, tol=tol))
    penalty = Penalty(PINNED, pulls.z, l2, l2)
    factors = fit_factor_bt(rows, k, penalty, seed=seed, start=start.factors, tol=tol, habits=start.habits)
    return start._replace(factors=factors)


def without_taste(trial: Trial, model: Rivals | Rewards) -> Tastes | Rewards:
    """The same model as a factor model with K = 0. It has no discrimination or reliability."""
    if isinstance(model, Rewards):
        return model
    if trial.paired:
        return Tastes(rasch_model([0.0] * len(model.a), model.z), [model.mu + a for a in model.a])
    return Tastes(rasch_model(model.a, model.z, model.mu), [])


def first_l2(trial: Trial) -> float:
    """Where a factor's l2 starts: two thirds of what would just erase the strongest pattern in pure noise.

    A weaker one would spend most of the time on fitting that noise. A duel tells of two items.
    """
    users, items = trial.shape
    rows = (len(trial.rows) - len(trial.unused)) * (1 + trial.paired)
    return round(min(4.0, 0.24 * (math.sqrt(rows / users) + math.sqrt(rows / items))), 1)


def with_pattern(trial: Trial, fold: int, model: Any) -> Any:
    """The model with one more dimension, along the strongest pattern that it leaves unexplained."""
    rows = trial.train(fold)
    if isinstance(model, Rewards):
        return with_feature(model, rows)
    factors = model.factors if isinstance(model, Tastes) else rasch_model(model.a, model.z)
    wider = one_wider(factors, rows, model.predict(rows), trial.seed + factors.k)
    if isinstance(model, Tastes):
        return model._replace(factors=wider)
    return model._replace(u=columns(wider.U)[0], v=columns(wider.V)[0])


def first_dimension(trial: Trial, plain: Rung) -> list[Tastes]:
    """Where every K starts, in each fold."""
    return [with_pattern(trial, fold, without_taste(trial, model)) for fold, model in enumerate(plain.models)]


def grown(trial: Trial, fold: int, model: Tastes, pulls: Pulls, k: int, l2: float) -> Tastes:
    """A start for K = k. A sweep or two sizes each dimension, or the next would repeat it."""
    for n in range(model.k, k):
        sized = fit_tastes(pulls, n, trial.seed, trial.train(fold), l2, model, tol=0.3)
        model = with_pattern(trial, fold, sized)
    return model


def add_factors(
    trial: Trial, pulls: Pulls, k: int, l2: float, starts: list[Tastes], first: float, spread: Spread = map
) -> Rung:
    """The factor model with K = k. Unless an l2 is given, it walks from `first` to the best."""
    starts = [grown(trial, fold, model, pulls, k, l2 or first) for fold, model in enumerate(starts)]
    fitter = partial(fit_tastes, pulls, k, trial.seed)
    return cross_validate(trial, fitter, starts, l2 or first, 1 if l2 else STEP, spread)


def next_dimension(trial: Trial, last: Rung) -> list[Tastes]:
    """Where the next K starts. It is dear, so there is no start unless its pattern recurs in test rows."""
    starts = [with_pattern(trial, fold, model) for fold, model in enumerate(last.models)]
    residuals, _ = log_loss_derivatives(last.logits, [row[-1] for row in trial.tested()])
    changes = shifted(judged(trial, 0, starts).logits, last.logits, -1)
    pulls = [residual * change for residual, change in zip(residuals, changes)]  # above 0 where it helps
    return starts if sum(pulls) > 2 * math.hypot(*pulls) else []


# --------------------------------------------------------------------------------------- The ladder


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
    l2s = rung_by_rung(
        trial, ladder, ladder, lambda rung, _: Rung(rung.l2, [], [], [])
    )  # all that a job needs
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
    start = rung.models[0] if k else without_taste(trial, rung.models[0])
    return partial(fit_all_rows, pulls_of(ladder.biases), k, trial.rows, rung.l2, start)


def fit_all_rows(pulls: Pulls, k: int, rows: Sequence[Row], l2: float, start: Any) -> Any:
    if isinstance(start, Rewards):
        start = fit_shared(rows, pulls.z, start, FINE_TOL)
    return fit_tastes(pulls, k, 0, rows, l2, start, FINE_TOL)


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
