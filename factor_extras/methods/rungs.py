"""The models on the ladder, and how each is started, fitted and cross-validated."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from factor_extras.methods.evidence import Spread
from factor_extras.methods.folds import Rung, Trial, cross_validate, judged
from factor_extras.methods.quirks import Quirks, fit_quirks
from factor_extras.methods.rewards import Rewards, fit_rewards, fit_shared, no_rewards, with_feature
from factor_extras.methods.rivals import Pulls, Rivals, Row, all_alike, fit_from_counts, fit_parts
from factor_extras.methods.starts import one_wider
from factor_models import PINNED, Factors, Matrix, Penalty, Vector, columns, fit_factor_bt, fit_global_bt
from factor_models import fit_mf, log_loss_derivatives, mean, rasch_model, shifted, tally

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
