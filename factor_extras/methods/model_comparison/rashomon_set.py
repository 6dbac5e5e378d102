"""The Rashomon set (§5.3): the models that predict nearly as well as the best."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel, evaluated
from factor_extras.methods.model_comparison.cross_validation import further_folds
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, Name, on_other_folds
from factor_extras.methods.model_comparison.tuning import STEP, fit_part, grown, penalties_of
from factor_extras.methods.models.factor_model import FactorModel
from factor_extras.methods.models.interface import Model, Penalties
from factor_extras.parallel import Mapper, call
from factor_models import SEARCH_TOL, Factors, Vector, columns, dot, mean, strongest


def refit(
    penalties: Penalties, cv: CrossValidation, fold: int, tuned: FactorModel, l2: float, factor: float
) -> Model:
    """A fold's model, fitted again with its l2 times the factor. For K = 0 that is the biases' l2."""
    start, l2 = tuned, l2 * factor
    if tuned.k == 0:
        penalties = penalties._replace(a=penalties.a * factor, z=penalties.z * factor)
    elif factor < 1:
        # A dimension that the stronger penalty erased would never wake (§3.2), so start it afresh.
        alive = tuned.with_factors(strongest(tuned.factors, live_dimensions(tuned.factors)))
        start = grown(cv, fold, alive, penalties, tuned.k, l2)
    return fit_part(penalties, "uv", cv.train(fold), l2, start, SEARCH_TOL)


def live_dimensions(model: Factors) -> int:
    styles = columns(strongest(model, model.k).V)
    return sum(mean(x * x for x in style) > 0.05**2 for style in styles)


class Candidate(NamedTuple):
    name: Name
    validated: ValidatedModel

    @property
    def k(self) -> int:
        return int(self.validated.models[0].k)


def candidates(comparison: ModelComparison, margin: float, mapper: Mapper = map) -> list[Candidate]:
    """Every model of the comparison; and, for each K within the margin, an l2 on either side of its best."""
    cv, penalties = comparison.cv, penalties_of(comparison.biases)
    found = [Candidate(*named) for named in comparison.models.items()]
    best = min(validated.loss for _, validated in found)
    ceiling = best + margin * (best - cv.least_loss())
    names: list[Name] = [*reversed(comparison.factors), list(comparison.biases)[-1]]
    tuned = {name: comparison.models[name] for name in names}
    near = [(name, factor) for name in tuned if tuned[name].loss <= ceiling for factor in (1 / STEP, STEP)]
    jobs = [
        partial(refit, penalties, cv, fold, model, tuned[name].l2, factor)
        for name, factor in near
        for fold, model in enumerate(tuned[name].models)
    ]
    refitted = iter(mapper(call, jobs))
    for name, factor in near:
        found.append(
            Candidate(name, evaluated(cv, tuned[name].l2 * factor, [next(refitted) for _ in cv.folds]))
        )
    return sorted(found, key=lambda candidate: (round(candidate.validated.loss, 5), candidate.k))


def on_two_folds(comparison: ModelComparison, best: Candidate) -> list[FactorModel]:
    """The best model of each fold. Where a large file has only one, it is fitted for a second."""
    cv, (name, validated) = comparison.cv, best
    if len(cv.folds) > 1:
        return validated.models
    simpler = comparison.biases if isinstance(name, int) else comparison.baselines
    l2s: dict[Name, float] = {key: model.l2 for key, model in simpler.items()}
    more = on_other_folds({**l2s, name: validated.l2}, cv._replace(folds=further_folds(cv)))
    return validated.models + more[name].models


def ranks(model: Factors) -> list[int]:
    """Each item's place for the mean user, from 1."""
    taste = [mean(dimension) for dimension in columns(model.U)]
    scores = [z + dot(taste, style) for z, style in zip(model.z, model.V)]
    place = {j: n for n, j in enumerate(sorted(range(len(scores)), key=lambda j: -scores[j]), 1)}
    return [place[j] for j in range(len(scores))]


def regrets(models: Sequence[FactorModel], picks: Sequence[list[int]]) -> Vector:
    """For each user, the most that some model thinks is lost, in probability, by taking another's pick."""
    return [
        max(model.regret(i, own, other) for model, own in zip(models, options) for other in set(options))
        for i, options in enumerate(zip(*picks))
    ]
