"""Choosing the penalty of each model by cross-validation, with warm starts from the simpler models."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from operator import mul
from typing import Any

from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel
from factor_extras.methods.model_comparison.cross_validation import cross_validate, evaluated
from factor_extras.methods.models.interface import Model, Penalties, Row
from factor_extras.methods.models.random_effects import RandomEffects, fit_random_effects
from factor_extras.parallel import Mapper
from factor_models import log_loss_derivatives, mean, shifted

STEP = 1.5  # from one l2 of the factors to the next
FINE_TOL = 1e-3  # for a model whose own numbers are reported, and not only its loss


# ------------------------------------------------------------ Baselines, which share one ranking


ADDS = {"popularity": "z", "leniency": "a", "discrimination": "s", "side": "a", "reliability": "r"}
FIRST_L2 = {"popularity": 1.0, "leniency": 1.0, "discrimination": 81.0, "side": 27.0, "reliability": 27.0}


def fit_part(
    penalties: Penalties, part: str, rows: Sequence[Row], l2: float, start: Model, tol: float
) -> Model:
    """With l2 on the part that the model adds. The other parts keep the l2s of the simpler models."""
    return start.fitted(rows, penalties._replace(**{part: l2}), tol)


def penalties_of(models: dict[str, ValidatedModel]) -> Penalties:
    """The l2 that each of these models chose for the part that it added."""
    return Penalties(**{ADDS[name]: model.l2 for name, model in models.items()})


def add_baselines(
    cv: CrossValidation, below: dict[str, ValidatedModel], l2s: Mapping[str, float], mapper: Mapper = map
) -> dict[str, ValidatedModel]:
    """These models, each started from the one before it. An l2 of 0 is left to cross-validation."""
    models = dict(below)
    for name, l2 in l2s.items():
        starts = list(models.values())[-1].models if models else [cv.blank] * len(cv.folds)
        fitter = partial(fit_part, penalties_of(models), ADDS[name])
        models[name] = cross_validate(
            cv, fitter, starts, l2 or FIRST_L2[name] * cv.dispersion, 1 if l2 else 3, mapper
        )
        if not l2 and ADDS[name] in ("z", "a"):
            # Chance in the test rows can favour an l2 far too strong, and the factors would get credit for
            # undoing it. But the right l2 is 1/variance, and the true biases vary at least this much.
            model = models[name].models[0]
            most = 1 / (mean(x * x for x in (model.appeals() if name == "popularity" else model.a)) + 1e-9)
            if models[name].l2 > 3 * most:
                models[name] = cross_validate(cv, fitter, models[name].models, most, 1, mapper)
    return models


def add_combined(
    cv: CrossValidation, baselines: dict[str, ValidatedModel], l2: float = 0, mapper: Mapper = map
) -> ValidatedModel:
    """All the baselines, and one dimension of taste on top of them."""
    starts = widened(cv, list(baselines.values())[-1].models)
    fitter = partial(fit_part, penalties_of(baselines), "uv")
    return cross_validate(cv, fitter, starts, l2 or first_l2(cv), 1 if l2 else STEP, mapper)


def add_random_effects(
    cv: CrossValidation, name: str, popularity: ValidatedModel, l2: float = 0, mapper: Mapper = map
) -> ValidatedModel:
    """One BT, with random effects "by prompt" or "by user"."""
    if name == "by prompt":
        cv = cv._replace(rows=[(n, *row[1:]) for n, row in zip(cv.contexts["prompt"], cv.rows)])
    starts = [RandomEffects(model.z, {}) for model in popularity.models]
    fitter = partial(fit_random_effects, popularity.l2)
    return cross_validate(cv, fitter, starts, l2 or 3 * cv.dispersion, 1 if l2 else 3, mapper)


# ------------------------------------------------------------------------------------------ Factors


def first_l2(cv: CrossValidation) -> float:
    """Where a factor's l2 starts: two thirds of what would just erase the strongest pattern in pure noise.

    A weaker one would spend most of the time on fitting that noise. A comparison tells of two items.
    """
    users, items = len(cv.blank.a), len(cv.blank.appeals())
    rows = (len(cv.rows) - len(cv.unused)) * cv.blank.items_per_row
    return round(min(4.0, 0.24 * (math.sqrt(rows / users) + math.sqrt(rows / items))), 1) * math.sqrt(
        cv.dispersion
    )


def widened(cv: CrossValidation, models: Sequence[Model]) -> list[Model]:
    """Each fold's model, with one more dimension."""
    return [model.wider(cv.train(fold), cv.seed) for fold, model in enumerate(models)]


def grown(cv: CrossValidation, fold: int, model: Any, penalties: Penalties, k: int, l2: float) -> Any:
    """A start for K = k. A sweep or two sizes each dimension, or the next would repeat it."""
    while model.k < k:
        rows = cv.train(fold)
        model = fit_part(penalties, "uv", rows, l2, model, tol=0.3).wider(rows, cv.seed)
    return model


def add_factors(
    cv: CrossValidation,
    penalties: Penalties,
    k: int,
    l2: float,
    starts: list[Model],
    first: float,
    mapper: Mapper = map,
) -> ValidatedModel:
    """The factor model with K = k. Unless an l2 is given, it walks from `first` to the best."""
    starts = [grown(cv, fold, model, penalties, k, l2 or first) for fold, model in enumerate(starts)]
    fitter = partial(fit_part, penalties, "uv")
    return cross_validate(cv, fitter, starts, l2 or first, 1 if l2 else STEP, mapper)


def next_dimension(cv: CrossValidation, last: ValidatedModel) -> list[Model]:
    """Where the next K starts. It is dear, so there is no start unless its pattern recurs in test rows."""
    starts = widened(cv, last.models)
    residuals, _ = log_loss_derivatives(last.logits, [row[-1] for row in cv.tested()])
    changes = shifted(evaluated(cv, 0, starts).logits, last.logits, -1)
    scores = list(map(mul, residuals, changes))  # above 0 where it helps
    return starts if sum(scores) > 2 * math.hypot(*scores) else []
