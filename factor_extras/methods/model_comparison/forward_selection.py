"""Forward selection by cross-validation: each model adds one way in which users can differ.

Every model gets its own l2, and predicts rows that it has not seen. Its gain is the log loss that it saves
over the best simpler model. Taste is the last, so factors get the credit only for what nothing simpler
explains. confounders.py then rules out other causes.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Callable, NamedTuple, Union

from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel, evaluated
from factor_extras.methods.model_comparison.cross_validation import subsampled
from factor_extras.methods.model_comparison.paired_test import Gain
from factor_extras.methods.model_comparison.tuning import ADDS, FINE_TOL, add_baselines, add_combined
from factor_extras.methods.model_comparison.tuning import add_factors, add_random_effects, first_l2, fit_part
from factor_extras.methods.model_comparison.tuning import next_dimension, penalties_of, widened
from factor_extras.methods.models.interface import Model, Penalties, Row
from factor_extras.parallel import Mapper, call

Name = Union[str, int]  # of a model. A number is the K of a factor model
Models = dict[Name, ValidatedModel]


class ModelComparison(NamedTuple):
    """`models` has the baselines of ADDS, and each K. It may also have "combined", which puts one factor on
    top of the slopes, and the random effects "by prompt" and "by user".
    """

    cv: CrossValidation
    models: Models
    contrarians: Sequence[int] = ()  # the users who reverse the shared ranking

    def adding(self, more: Mapping[Any, ValidatedModel]) -> ModelComparison:
        return self._replace(models={**self.models, **more})

    @property
    def baselines(self) -> dict[str, ValidatedModel]:
        return {name: self.models[name] for name in ADDS if name in self.models}

    @property
    def biases(self) -> dict[str, ValidatedModel]:
        return {name: model for name, model in self.baselines.items() if ADDS[name] in ("z", "a")}

    @property
    def plain(self) -> ValidatedModel:
        """The factor model with K = 0: Rasch, or one BT."""
        return list(self.biases.values())[-1]

    @property
    def factors(self) -> dict[int, ValidatedModel]:
        return {k: self.models[k] for k in sorted(k for k in self.models if isinstance(k, int))}

    def cost(self, name: Name, dimensions: int) -> float:
        """A model's test loss, once each dimension has paid 3 in log-likelihood."""
        return self.models[name].loss * self.cv.test_size + 3 * dimensions * self.cv.dispersion

    @property
    def best_k(self) -> int:
        """The K above 0 that predicts best."""
        return min(self.factors, key=lambda k: self.cost(k, k))

    @property
    def reported_k(self) -> int:
        """For texts, whose features will be named, the least K that the best does not significantly beat."""
        if not self.cv.blank.known_features:
            return self.best_k
        best = self.models[self.best_k]
        return min(k for k, model in self.factors.items() if not self.cv.gain(model, best).significant)

    @property
    def taste(self) -> Name:
        """The best K, or the combined model if it is better. Its slopes pay as one dimension."""
        k = self.best_k
        return "combined" if "combined" in self.models and self.cost("combined", 2) < self.cost(k, k) else k

    def shared(self) -> ValidatedModel:
        """The model in which all users are alike. They may share a position bias."""
        if "side" not in self.models:
            return self.models["popularity"]
        side = self.models["side"]
        return evaluated(self.cv, side.l2, [replace(model, a=[0.0] * len(model.a)) for model in side.models])

    @property
    def personal(self) -> Name:
        """The best model in which users differ, in whatever way."""
        dimensions: dict[Name, int] = {**dict.fromkeys(self.baselines, 0), "combined": 2}
        dimensions[self.reported_k] = self.reported_k
        names = [name for name in dimensions if name in self.models and name != "popularity"]
        return min(names, key=lambda name: self.cost(name, dimensions[name]))

    def personalizing(self) -> Gain:
        """§9's comparison: the best personal model against the shared one."""
        return self.cv.gain(self.shared(), self.models[self.personal])

    def contrasts(self) -> dict[str, tuple[ValidatedModel, ValidatedModel]]:
        """For each source of differences: the best simpler model, and its own."""
        models = {**self.baselines, "taste": self.models[self.taste]}
        best, pairs = models.pop("popularity"), {}
        for name, model in models.items():
            pairs[name] = best, model
            best = min(best, model, key=lambda candidate: candidate.loss)
        if "by prompt" in self.models:
            pairs["prompt"] = self.models["popularity"], self.models["by prompt"]
        return pairs

    def sources(self) -> dict[str, Gain]:
        return {name: self.cv.gain(*pair) for name, pair in self.contrasts().items()}


def with_next_k(comparison: ModelComparison, l2: float, mapper: Mapper) -> ModelComparison:
    """The comparison with one more dimension than it has, if that looks worth fitting."""
    cv, (k, last) = comparison.cv, max(comparison.factors.items())
    if k < cv.most_k and (starts := next_dimension(cv, last)):
        wider = add_factors(cv, penalties_of(comparison.biases), k + 1, l2, starts, last.l2, mapper)
        return comparison.adding({k + 1: wider})
    return comparison


def compare_models(
    cv: CrossValidation,
    ks: Sequence[int] = (),
    slopes: Container[str] = ADDS,
    mapper: Mapper = map,
    l2: float = 0,
) -> ModelComparison:
    """Cross-validate the biases, those of the slopes that the data can have, and the factors.

    Unless `ks` are given, K is 1 and 2, and then one more if the last helped: up to 3, or all the features of
    texts. `l2` fixes the factors'.
    """
    biases = add_baselines(cv, {}, dict.fromkeys(filter(None, ["popularity", cv.blank.user_bias]), 0), mapper)
    plain = list(biases.values())[-1]
    cv = cv._replace(dispersion=cv.dispersion_of(plain))
    reversals = plain.models[0].reversals(list(dict.fromkeys(cv.rows)))  # a repeat is no further evidence
    slopes = [name for name in cv.blank.slopes if name in slopes and not reversals[name]]
    tried = sorted({min(k, cv.most_k) for k in ks or (1, 2)}, reverse=True)
    penalties, starts, first = penalties_of(biases), widened(cv, plain.models), first_l2(cv)
    jobs: list[Any] = [partial(add_factors, cv, penalties, k, l2, starts, first) for k in tried]
    jobs.append(partial(add_baselines, cv, biases, dict.fromkeys(slopes, 0)))
    # Each K gets a core. If there is only one, and several folds, each fold does.
    results = iter((job(mapper) for job in jobs) if len(tried) == 1 < cv.tuning else mapper(call, jobs))
    comparison = ModelComparison(cv, dict(zip(tried, results)), reversals["reliability"]).adding(biases)
    for k in () if ks else range(2, cv.most_k if cv.blank.known_features else 3):
        if comparison.best_k == k:
            comparison = with_next_k(comparison, l2, mapper)
    comparison = comparison.adding(next(results))  # last, since another core may still be fitting the slopes

    # Factors alone must spend a dimension on imitating a slope. That matters if the slope gains the most.
    gains = comparison.sources()
    imitated = any(gains[name].significant and gains[name].mean > gains["taste"].mean for name in slopes)
    if imitated and not comparison.contrarians:
        return comparison.adding({"combined": add_combined(cv, comparison.baselines, l2, mapper)})
    return comparison


def on_other_folds(l2s: Mapping[Name, float], cv: CrossValidation) -> Models:
    """These models with these l2s."""
    baselines = add_baselines(cv, {}, {name: l2s[name] for name in ADDS if name in l2s})
    done = ModelComparison(cv, {}).adding(baselines)
    starts = widened(cv, done.plain.models)
    for name, l2 in l2s.items():
        if isinstance(name, int):
            done.models[name] = add_factors(cv, penalties_of(done.biases), name, l2, starts, l2)
        elif name == "combined":
            done.models[name] = add_combined(cv, baselines, l2)
        elif name not in baselines:
            done.models[name] = add_random_effects(cv, name, baselines["popularity"], l2)
    return done.models


def with_folds(comparison: ModelComparison, folds: list[list[int]], mapper: Mapper) -> ModelComparison:
    """The comparison, tested on these folds too."""
    cv, models = comparison.cv, comparison.models
    l2s = {name: model.l2 for name, model in models.items()}
    for more in mapper(partial(on_other_folds, l2s), [cv._replace(folds=[fold]) for fold in folds]):
        models = {name: model.then(more[name]) for name, model in models.items()}
    return comparison._replace(cv=cv._replace(folds=cv.folds + folds), models=models)


def gain_with(cv: CrossValidation, k: int, l2: float, share: float) -> Gain:
    """The gain from personalizing when every model has only this share of the rows to learn from."""
    return compare_models(subsampled(cv, share)._replace(dispersion=1.0), [k], l2=l2).personalizing()


def job_on_all_rows(comparison: ModelComparison, k: int) -> Callable[[], Any]:
    """Call this for the model with that K and its chosen l2, fitted on every row."""
    chosen, rows = comparison.factors.get(k, comparison.plain), comparison.cv.rows
    return partial(fit_all_rows, penalties_of(comparison.biases), rows, chosen.l2, chosen.models[0])


def fit_all_rows(penalties: Penalties, rows: Sequence[Row], l2: float, start: Model) -> Model:
    return fit_part(penalties, "uv", rows, l2, start.moved_to(rows, penalties, FINE_TOL), FINE_TOL)


def second_dimension_gain(comparison: ModelComparison, mapper: Mapper) -> Gain:
    """What K = 2 gains over K = 1. Careless users would also give that, so they are allowed for."""
    cv, one, two = comparison.cv, comparison.factors[1], comparison.factors[2]
    if cv.gain(one, two).significant:
        baselines = comparison.baselines
        if "reliability" not in baselines:
            baselines = add_baselines(cv, baselines, {"reliability": 0}, mapper)
        combined = comparison.models.get("combined") or add_combined(cv, baselines, one.l2, mapper)
        one = min(one, combined, key=lambda model: model.loss)
    return cv.gain(one, two)
