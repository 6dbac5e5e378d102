"""Cross-validation: a file's folds, and a model that has been judged on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from random import Random
from statistics import median_high
from typing import Any, Callable, NamedTuple

from factor_extras.methods.evidence import ENOUGH_ROWS, FOLDS, Gain, Rows, Spread, deal, first_folds, gain
from factor_extras.methods.evidence import numbered
from factor_extras.methods.parts import Row
from factor_extras.methods.weights import Known
from factor_models import SEARCH_TOL, Shape, choose_l2, log_loss, mean, packed, shifted


class Depth(NamedTuple):
    """How many different rows there are: in all, of a typical row's user, and of its item."""

    rows: int
    of_user: int
    of_item: int


def depth_of(rows: Sequence[Row]) -> Depth:
    distinct = set(rows)
    by_user = Counter(row[0] for row in distinct)
    by_item = Counter(j for row in distinct for j in row[1:-1])
    of_user = median_high(by_user[row[0]] for row in distinct)
    return Depth(len(distinct), of_user, median_high(by_item[row[1]] for row in distinct))


class Trial(NamedTuple):
    """Responses or comparisons, and their folds."""

    rows: Sequence[Row]
    shape: Shape
    units: Sequence[int]  # rows of one unit, such as repeats of a user's comparison, share a fold
    folds: list[list[int]]  # the positions of each fold's test rows
    seed: int
    depth: Depth
    unused: frozenset[int] = frozenset()  # rows that no model may learn from, for a learning curve
    contexts: Mapping[str, Sequence[int]] = {}  # each row's "prompt" and "period", if the file has them
    known: Known | None = None  # of the items, if they are texts

    @property
    def paired(self) -> bool:
        return len(self.rows[0]) == 4

    @property
    def most_k(self) -> int:
        """A table of n users or items has n − 1 dimensions at most, and texts have one for each feature.

        Where cells are missing, an item's or a user's n rows must settle a bias too, with one row held out.
        A duel is one row for two items, so each has half of it.
        """
        if self.known:
            return len(self.known.features)
        of_item = self.depth.of_item // 2 if self.paired else self.depth.of_item
        sparse = [rows - 2 for rows in (self.depth.of_user, of_item) if rows < min(self.shape)]
        return max(1, min([min(self.shape) - 1, *sparse]))

    @property
    def tuning(self) -> int:
        """On how many folds an l2 is chosen: those that come nearest to half of ENOUGH_ROWS."""
        return max(1, round(ENOUGH_ROWS / 2 / len(self.folds[0])))

    @property
    def once(self) -> int:
        """How many test rows there are before a second deal repeats them."""
        return sum(map(len, self.folds[:FOLDS]))

    def test(self, fold: int) -> list[Row]:
        return [self.rows[n] for n in self.folds[fold]]

    def train(self, fold: int) -> list[Row]:
        held_out = self.unused.union(self.folds[fold])
        return [row for n, row in enumerate(self.rows) if n not in held_out]

    def tested(self) -> list[Row]:
        """All the test rows, in the order of a Rung's logits."""
        return [self.rows[n] for fold in self.folds for n in fold]

    def gain(self, rival: Rung, model: Rung) -> Gain:
        units = [self.units[n] for fold in self.folds for n in fold]
        found = gain(shifted(rival.losses, model.losses, -1), units, self.once, len(self.folds))
        return found._replace(converged=rival.converged and model.converged)


def thinned(trial: Trial, share: float) -> Trial:
    """The same test rows, with only this share of the units to learn from.

    A larger share holds a smaller one.
    """
    count = max(trial.units) + 1
    dropped = set(Random(trial.seed).sample(range(count), count)[round(share * count) :])
    return trial._replace(unused=frozenset(n for n, unit in enumerate(trial.units) if unit in dropped))


def make_trial(rng: Random, rows: Sequence[Row], shape: Shape, units: Sequence[Hashable] = ()) -> Trial:
    """Unless `units` are given, a unit is one user's rows about one item, or about one pair."""
    numbers = numbered(units or ((row[0], *sorted(row[1:-1])) for row in rows))
    seed = rng.getrandbits(32)
    return Trial(Rows(rows), shape, numbers, first_folds(Random(seed), numbers), seed, depth_of(rows))


def further_folds(trial: Trial) -> list[list[int]]:
    """As many again as have been tested, up to the end of a deal; or none, if that would be too much work."""
    done = len(trial.folds)
    deals, within = divmod(done, min(FOLDS, max(trial.units) + 1))
    if deals >= 3 or (deals and deals * len(trial.rows) > 10 * ENOUGH_ROWS):
        return []
    return deal(Random(trial.seed + deals), trial.units)[within : within + done]


Fitter = Callable[[Sequence[Row], float, Any, float], Any]  # (training rows, l2, start, tol) gives a model


class Rung(NamedTuple):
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

    def then(self, more: Rung) -> Rung:
        """The same model, on further folds too."""
        logits, losses = packed([*self.logits, *more.logits]), packed([*self.losses, *more.losses])
        return Rung(self.l2, self.models + more.models, logits, losses)


def judged(trial: Trial, l2: float, models: list[Any]) -> Rung:
    """Each fold's model on that fold's test rows."""
    logits, losses = [], []
    for fold, model in enumerate(models):
        test = trial.test(fold)
        predicted = model.predict(test)
        logits += predicted
        losses += [log_loss(logit, row[-1]) for logit, row in zip(predicted, test)]
    return Rung(l2, models, packed(logits), packed(losses))


def call(job: Callable[[], Any]) -> Any:
    return job()


def cross_validate(
    trial: Trial, fitter: Fitter, starts: Sequence[Any], first: float, step: float, spread: Spread
) -> Rung:
    """Walk from the first l2 to the best, unless the step is 1, and fit every fold with it.

    No fit starts from another fold's.
    """
    trains = [trial.train(fold) for fold in range(len(trial.folds))]
    tuning = trial.tuning

    def fit(l2: float, start: Sequence[Any], tol: float, skip: int = 0) -> list[Any]:
        jobs = [partial(fitter, train, l2, model, tol) for train, model in zip(trains[skip:], start)]
        return list(spread(call, jobs))

    best = choose_l2(fit, starts[:tuning], lambda models: judged(trial, 0, models).loss, first, step)
    return judged(trial, best.l2, best.model + fit(best.l2, starts[tuning:], SEARCH_TOL, skip=tuning))


def is_thin(trial: Trial) -> bool:
    """Whether even a taste as strong as the lecture's would often be missed."""
    rows, of_user, of_item = trial.depth
    return rows < 3000 or of_user < 15 or (of_item < 15 and not trial.known)
