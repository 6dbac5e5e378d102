"""The models around the best, for script 04 (§5.3)."""

from functools import partial

from factor_extras.methods.evidence import Spread
from factor_extras.methods.factors import Tastes
from factor_extras.methods.folds import Rung, Trial, call, judged
from factor_extras.methods.ladder import Ladder
from factor_extras.methods.parts import Model, Pulls
from factor_extras.methods.rungs import STEP, fit_rung, grown, pulls_of
from factor_models import SEARCH_TOL, Factors, columns, mean, strongest


def refit(pulls: Pulls, trial: Trial, fold: int, tuned: Tastes, l2: float, factor: float) -> Model:
    """A fold's model, fitted again with its l2 times the factor. For K = 0 that is the biases' l2."""
    start, l2 = tuned, l2 * factor
    if tuned.k == 0:
        pulls = pulls._replace(a=pulls.a * factor, z=pulls.z * factor)
    elif factor < 1:
        # A dimension that the stronger penalty erased would never wake (§3.2), so start it afresh.
        alive = tuned._replace(factors=strongest(tuned.factors, live_dimensions(tuned.factors)))
        start = grown(trial, fold, alive, pulls, tuned.k, l2)
    return fit_rung(pulls, "uv", trial.train(fold), l2, start, SEARCH_TOL)


def live_dimensions(model: Factors) -> int:
    styles = columns(strongest(model, model.k).V)
    return sum(mean(x * x for x in style) > 0.05**2 for style in styles)


def candidates(ladder: Ladder, margin: float, spread: Spread = map) -> list[tuple[int, Rung]]:
    """Each K with its own best l2; and, for each K within the margin, an l2 on either side of that."""
    trial, pulls, tuned = ladder.trial, pulls_of(ladder.biases), ladder.by_k()
    tuned[0] = tuned[0]._replace(models=[model.without_taste(trial.paired) for model in tuned[0].models])
    ceiling = min(rung.loss for rung in tuned.values()) * (1 + margin)
    near = [(k, factor) for k in reversed(tuned) if tuned[k].loss <= ceiling for factor in (1 / STEP, STEP)]
    jobs = [
        partial(refit, pulls, trial, fold, model, tuned[k].l2, factor)
        for k, factor in near
        for fold, model in enumerate(tuned[k].models)
    ]
    refitted, found = iter(spread(call, jobs)), list(tuned.items())
    for k, factor in near:
        found.append((k, judged(trial, tuned[k].l2 * factor, [next(refitted) for _ in trial.folds])))
    return sorted(found, key=lambda candidate: (round(candidate[1].loss, 5), candidate[0]))
