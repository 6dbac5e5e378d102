"""The models on the ladder, and how each is started, fitted and cross-validated."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from factor_extras.methods.evidence import Spread
from factor_extras.methods.folds import Rung, Trial, cross_validate, judged
from factor_extras.methods.parts import Model, Pulls, Row
from factor_extras.methods.quirks import Quirks, fit_quirks
from factor_extras.methods.rewards import no_rewards
from factor_extras.methods.rivals import all_alike
from factor_models import PINNED, log_loss_derivatives, mean, shifted

STEP = 1.5  # from one l2 of the factors to the next
FINE_TOL = 1e-3  # for a model whose own numbers are reported, and not only its loss


# --------------------------------------------------------------------- Rungs that share one ranking


ADDS = {"popularity": "z", "leniency": "a", "discrimination": "s", "side": "a", "reliability": "r"}
FIRST_L2 = {"popularity": 1.0, "leniency": 1.0, "discrimination": 81.0, "side": 27.0, "reliability": 27.0}


def fit_rung(pulls: Pulls, part: str, rows: Sequence[Row], l2: float, start: Model, tol: float) -> Model:
    """With l2 on the part that the rung adds. The other parts keep the l2s that the lower rungs chose."""
    pulls = pulls._replace(**{part: l2})
    if len(rows[0]) == 4 and pulls.a == PINNED:  # without sides, the first slot means nothing
        pulls = pulls._replace(mu=PINNED)
    return start.fitted(rows, pulls, tol)


def pulls_of(rungs: dict[str, Rung]) -> Pulls:
    """The l2 that each of these rungs chose for the part that it added."""
    return Pulls(mu=0.0, **{ADDS[name]: rung.l2 for name, rung in rungs.items()})


def add_rivals(
    trial: Trial, below: dict[str, Rung], l2s: Mapping[str, float], spread: Spread = map
) -> dict[str, Rung]:
    """These rungs, each started from the one before it. An l2 of 0 is left to cross-validation."""
    rungs = dict(below)
    blank = no_rewards(trial.known, trial.shape) if trial.known else all_alike(trial.shape)
    for name, l2 in l2s.items():
        starts = list(rungs.values())[-1].models if rungs else [blank] * len(trial.folds)
        fitter = partial(fit_rung, pulls_of(rungs), ADDS[name])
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
    starts = widened(trial, list(rivals.values())[-1].models)
    fitter = partial(fit_rung, pulls_of(rivals), "uv")
    return cross_validate(trial, fitter, starts, l2 or first_l2(trial), 1 if l2 else STEP, spread)


def add_quirks(trial: Trial, owner: str, popularity: Rung, l2: float = 0, spread: Spread = map) -> Rung:
    """One BT, with quirks for each "prompt" or each "user"."""
    if owner == "prompt":
        trial = trial._replace(rows=[(n, *row[1:]) for n, row in zip(trial.contexts[owner], trial.rows)])
    starts = [Quirks(model.z, {}) for model in popularity.models]
    return cross_validate(trial, partial(fit_quirks, popularity.l2), starts, l2 or 3, 1 if l2 else 3, spread)


# ------------------------------------------------------------------------------------------ Factors


def first_l2(trial: Trial) -> float:
    """Where a factor's l2 starts: two thirds of what would just erase the strongest pattern in pure noise.

    A weaker one would spend most of the time on fitting that noise. A duel tells of two items.
    """
    users, items = trial.shape
    rows = (len(trial.rows) - len(trial.unused)) * (1 + trial.paired)
    return round(min(4.0, 0.24 * (math.sqrt(rows / users) + math.sqrt(rows / items))), 1)


def widened(trial: Trial, models: Sequence[Model]) -> list[Model]:
    """Each fold's model, with one more dimension."""
    return [model.wider(trial.train(fold), trial.seed) for fold, model in enumerate(models)]


def first_dimension(trial: Trial, plain: Rung) -> list[Model]:
    """Where every K starts, in each fold."""
    return widened(trial, [model.without_taste(trial.paired) for model in plain.models])


def grown(trial: Trial, fold: int, model: Any, pulls: Pulls, k: int, l2: float) -> Any:
    """A start for K = k. A sweep or two sizes each dimension, or the next would repeat it."""
    while model.k < k:
        rows = trial.train(fold)
        model = fit_rung(pulls, "uv", rows, l2, model, tol=0.3).wider(rows, trial.seed)
    return model


def add_factors(
    trial: Trial, pulls: Pulls, k: int, l2: float, starts: list[Model], first: float, spread: Spread = map
) -> Rung:
    """The factor model with K = k. Unless an l2 is given, it walks from `first` to the best."""
    starts = [grown(trial, fold, model, pulls, k, l2 or first) for fold, model in enumerate(starts)]
    fitter = partial(fit_rung, pulls, "uv")
    return cross_validate(trial, fitter, starts, l2 or first, 1 if l2 else STEP, spread)


def next_dimension(trial: Trial, last: Rung) -> list[Model]:
    """Where the next K starts. It is dear, so there is no start unless its pattern recurs in test rows."""
    starts = widened(trial, last.models)
    residuals, _ = log_loss_derivatives(last.logits, [row[-1] for row in trial.tested()])
    changes = shifted(judged(trial, 0, starts).logits, last.logits, -1)
    pulls = [residual * change for residual, change in zip(residuals, changes)]  # above 0 where it helps
    return starts if sum(pulls) > 2 * math.hypot(*pulls) else []
