"""Five-fold cross-validation, in which related rows stay in one fold.

A large file starts with as many folds as hold ENOUGH_ROWS, and the rest are tested only in case of doubt.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from random import Random
from statistics import median_high
from typing import Any, Callable, NamedTuple

from factor_extras.methods.model_comparison.paired_test import FOLDS, Gain, gain
from factor_extras.methods.models.interface import Model, Row, RowCounts
from factor_extras.methods.numerics.distributions import dispersion
from factor_extras.methods.numerics.linear_algebra import packed
from factor_extras.methods.regression.cluster_robust import Clusters, numbered
from factor_extras.parallel import Mapper, Rows, call
from factor_extras.scripts import script
from factor_models import SEARCH_TOL, log_loss, mean, shifted

ENOUGH_ROWS = 4000


def five_folds(rng: Random, clusters: Sequence[Hashable]) -> list[list[int]]:
    """The positions of each fold's test rows. Rows of one cluster go to one fold."""
    shuffled = list(dict.fromkeys(clusters))
    rng.shuffle(shuffled)
    fold_of = {cluster: n % FOLDS for n, cluster in enumerate(shuffled)}
    folds: list[list[int]] = [[] for _ in range(min(FOLDS, len(shuffled)))]
    for n, cluster in enumerate(clusters):
        folds[fold_of[cluster]].append(n)
    return folds


def first_folds(rng: Random, clusters: Sequence[Hashable]) -> list[list[int]]:
    """As many folds as a clear case needs."""
    return five_folds(rng, clusters)[: math.ceil(FOLDS * ENOUGH_ROWS / len(clusters))]


def count_rows(rows: Sequence[Row]) -> RowCounts:
    distinct = set(rows)
    by_user = Counter(row[0] for row in distinct)
    by_item = Counter(j for row in distinct for j in row[1:-1])
    of_user = median_high(by_user[row[0]] for row in distinct)
    return RowCounts(len(distinct), of_user, median_high(by_item[row[1]] for row in distinct))


class CrossValidation(NamedTuple):
    """Responses or comparisons, and their folds."""

    rows: Sequence[Row]
    blank: Model  # where the simplest model starts. Its class says what kind of rows these are
    clusters: Sequence[int]  # rows of one cluster, such as repeats of a user's comparison, share a fold
    folds: list[list[int]]  # the positions of each fold's test rows
    seed: int
    row_counts: RowCounts
    unused: frozenset[int] = frozenset()  # rows that no model may learn from, for a learning curve
    contexts: Mapping[str, Sequence[int]] = {}  # each row's "prompt" and "period", if the file has them
    graded: bool = False  # whether the ys are ratings. Their log loss is then a quasi-likelihood
    dispersion: float = 1.0  # φ, once it is known. A rating tells as much as 1/φ coin flips

    @property
    def most_k(self) -> int:
        return self.blank.most_k(self.row_counts)

    @property
    def tuning(self) -> int:
        """On how many folds an l2 is chosen: those that come nearest to half of ENOUGH_ROWS."""
        return max(1, round(ENOUGH_ROWS / 2 / len(self.folds[0])))

    @property
    def test_size(self) -> int:
        """How many rows have been held out."""
        return sum(map(len, self.folds))

    def test(self, fold: int) -> list[Row]:
        return [self.rows[n] for n in self.folds[fold]]

    def train(self, fold: int) -> list[Row]:
        held_out = self.unused.union(self.folds[fold])
        return [row for n, row in enumerate(self.rows) if n not in held_out]

    def tested(self) -> list[Row]:
        """All the test rows, in the order of a ValidatedModel's logits."""
        return [self.rows[n] for fold in self.folds for n in fold]

    def dispersion_of(self, validated: ValidatedModel) -> float:
        """For yes and no, φ is 1."""
        return dispersion(validated.logits, [row[-1] for row in self.tested()]) if self.graded else 1.0

    def least_loss(self) -> float:
        """What even a perfect prediction of ratings would lose. The rest is the deviance."""
        ys = [row[-1] for row in self.tested()] if self.graded else [0.0]
        return mean(-sum(p * math.log(p) for p in (y, 1 - y) if p) for y in ys)

    def gain(self, rival: ValidatedModel, model: ValidatedModel) -> Gain:
        clusters = Clusters(self.clusters[n] for fold in self.folds for n in fold)
        found = gain(
            shifted(rival.losses, model.losses, -1),
            clusters,
            self.test_size / self.dispersion,
            len(self.folds),
        )
        return found._replace(converged=rival.converged and model.converged)


def subsampled(cv: CrossValidation, share: float) -> CrossValidation:
    """The same test rows, with only this share of the clusters to learn from.

    A larger share holds a smaller one.
    """
    count = max(cv.clusters) + 1
    dropped = set(Random(cv.seed).sample(range(count), count)[round(share * count) :])
    return cv._replace(unused=frozenset(n for n, cluster in enumerate(cv.clusters) if cluster in dropped))


def cross_validation(
    rng: Random, rows: Sequence[Row], blank: Model, clusters: Sequence[Hashable] = ()
) -> CrossValidation:
    """Unless `clusters` are given, a cluster is one user's rows about one item, or about one pair."""
    numbers = numbered(clusters or ((row[0], *sorted(row[1:-1])) for row in rows))
    seed = rng.getrandbits(32)
    return CrossValidation(
        Rows(rows), blank, numbers, first_folds(Random(seed), numbers), seed, count_rows(rows)
    )


def further_folds(cv: CrossValidation) -> list[list[int]]:
    """As many again as have been tested, while any are left."""
    return five_folds(Random(cv.seed), cv.clusters)[len(cv.folds) : 2 * len(cv.folds)]


Fitter = Callable[[Sequence[Row], float, Any, float], Any]  # (training rows, l2, start, tol) gives a model


class ValidatedModel(NamedTuple):
    """One model, cross-validated."""

    l2: float
    models: list[Any]  # a model for each fold
    logits: Sequence[float]  # for each test row
    losses: Sequence[float]

    @property
    def loss(self) -> float:
        return mean(self.losses)

    @property
    def converged(self) -> bool:
        return all(model.converged for model in self.models)

    def then(self, more: ValidatedModel) -> ValidatedModel:
        """The same model, on further folds too."""
        logits, losses = packed([*self.logits, *more.logits]), packed([*self.losses, *more.losses])
        return ValidatedModel(self.l2, self.models + more.models, logits, losses)


def evaluated(cv: CrossValidation, l2: float, models: list[Any]) -> ValidatedModel:
    """Each fold's model on that fold's test rows."""
    logits, losses = [], []
    for fold, model in enumerate(models):
        test = cv.test(fold)
        predicted = model.predict(test)
        logits += predicted
        losses += [log_loss(logit, row[-1]) for logit, row in zip(predicted, test)]
    return ValidatedModel(l2, models, packed(logits), packed(losses))


def cross_validate(
    cv: CrossValidation, fitter: Fitter, starts: Sequence[Any], first: float, step: float, mapper: Mapper
) -> ValidatedModel:
    """Walk from the first l2 to the best, unless the step is 1, and fit every fold with it.

    No fit starts from another fold's.
    """
    trains = [cv.train(fold) for fold in range(len(cv.folds))]
    tuning = cv.tuning

    def fit(l2: float, start: Sequence[Any], tol: float, skip: int = 0) -> list[Any]:
        jobs = [partial(fitter, train, l2, model, tol) for train, model in zip(trains[skip:], start)]
        return list(mapper(call, jobs))

    choose_l2 = script(5).choose_l2
    best = choose_l2(fit, starts[:tuning], lambda models: evaluated(cv, 0, models).loss, first, step)
    return evaluated(cv, best.l2, best.model + fit(best.l2, starts[tuning:], SEARCH_TOL, skip=tuning))
