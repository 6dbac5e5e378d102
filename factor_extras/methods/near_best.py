"""The models around the best, for script 04 (§5.3)."""

from functools import partial

from factor_extras.methods.evidence import Spread
from factor_extras.methods.folds import Rung, Trial, call, judged
from factor_extras.methods.ladder import Ladder
from factor_extras.methods.rivals import Pulls
from factor_extras.methods.rungs import STEP, fit_tastes, pulls_of, without_taste
from factor_models import SEARCH_TOL, Factors, columns, mean, strongest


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
