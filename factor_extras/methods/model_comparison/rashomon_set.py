"""The Rashomon set (§5.3): the models that predict nearly as well as the best."""

from collections.abc import Sequence
from functools import partial

from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel, evaluated
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.model_comparison.tuning import STEP, fit_part, grown, penalties_of
from factor_extras.methods.models.factor_model import FactorModel
from factor_extras.methods.models.interface import Model, Penalties
from factor_extras.parallel import Mapper, call
from factor_models import SEARCH_TOL, Factors, Vector, columns, mean, strongest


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


def candidates(
    comparison: ModelComparison, margin: float, mapper: Mapper = map
) -> list[tuple[int, ValidatedModel]]:
    """Each K with its own best l2; and, for each K within the margin, an l2 on either side of that."""
    cv, penalties, tuned = (
        comparison.cv,
        penalties_of(comparison.biases),
        {0: comparison.plain, **comparison.factors},
    )
    ceiling = min(validated.loss for validated in tuned.values()) * (1 + margin)
    near = [(k, factor) for k in reversed(tuned) if tuned[k].loss <= ceiling for factor in (1 / STEP, STEP)]
    jobs = [
        partial(refit, penalties, cv, fold, model, tuned[k].l2, factor)
        for k, factor in near
        for fold, model in enumerate(tuned[k].models)
    ]
    refitted, found = iter(mapper(call, jobs)), list(tuned.items())
    for k, factor in near:
        found.append((k, evaluated(cv, tuned[k].l2 * factor, [next(refitted) for _ in cv.folds])))
    return sorted(found, key=lambda candidate: (round(candidate[1].loss, 5), candidate[0]))


def regrets(models: Sequence[FactorModel], picks: Sequence[list[int]]) -> Vector:
    """For each user, the most that some model thinks is lost, in probability, by taking another's pick."""
    return [
        max(model.regret(i, own, other) for model, own in zip(models, options) for other in set(options))
        for i, options in enumerate(zip(*picks))
    ]
