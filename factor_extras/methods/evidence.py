"""Judging models on data that they have not seen: folds, gains and what is at stake (§3.3, §5.3)."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from typing import Any, Callable, NamedTuple

from factor_extras.methods.numerics import student_95
from factor_models import Factors, Vector, mean, sigmoid

Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # map, or a map on several cores


class Rows(list[Any]):
    """Cells or duels that stay small when they are sent to another core.

    A plain list would arrive with a separate copy of every number in every row, and twice as large.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        numbers = [array("i", (row[n] for row in self)) for n in range(len(self[0]) - 1)]
        return rows_from, ([*numbers, array("d", (row[-1] for row in self))],)


def rows_from(parts: Sequence[Sequence[float]]) -> Rows:
    """Rows in which equal numbers are one object."""
    return Rows(zip(*(map({x: x for x in part}.get, part) for part in parts)))


FOLDS = 5
ENOUGH_ROWS = 4000  # to test, unless they leave the verdict in doubt


def numbered(units: Iterable[Hashable]) -> Sequence[int]:
    """A number for each unit, in order of first appearance. That takes far less memory than the units."""
    number: dict[Hashable, int] = {}
    return array("i", (number.setdefault(unit, len(number)) for unit in units))


def deal(rng: Random, units: Sequence[Hashable]) -> list[list[int]]:
    """The positions of each fold's test rows. Rows of one unit are dealt to one fold."""
    shuffled = list(dict.fromkeys(units))
    rng.shuffle(shuffled)
    fold_of = {unit: n % FOLDS for n, unit in enumerate(shuffled)}
    folds: list[list[int]] = [[] for _ in range(min(FOLDS, len(shuffled)))]
    for n, unit in enumerate(units):
        folds[fold_of[unit]].append(n)
    return folds


def first_folds(rng: Random, units: Sequence[Hashable]) -> list[list[int]]:
    """As many folds of a deal as a clear case needs."""
    return deal(rng, units)[: math.ceil(FOLDS * ENOUGH_ROWS / len(units))]


class Gain(NamedTuple):
    """How much lower a model's mean held-out loss is than a rival's, with a 95% interval."""

    mean: float
    low: float
    high: float
    rows: float  # the different rows that were tested
    folds: int = FOLDS
    converged: bool = True  # both models, in every fold

    @property
    def shown(self) -> bool:
        """The interval is above 0, and the test rows are at least e³ = 20 times likelier.

        The second condition ignores the steady but tiny lead of a part that its penalty has all but erased.
        """
        return self.low > 0 and self.mean * self.rows > 3

    @property
    def borderline(self) -> bool:
        """Whether other folds could well give the other verdict. The more were tested, the less they can."""
        reach = self.mean - self.low
        return self.mean * self.rows > 1.5 and abs(self.low) < reach / math.sqrt(self.folds)


def margin_of_mean(xs: Sequence[float], units: Sequence[Hashable]) -> float:
    """Half the 95% interval of the mean, when the values of one unit are related and so count as one."""
    average = mean(xs)
    surprises: dict[Hashable, float] = defaultdict(float)
    for unit, x in zip(units, xs):
        surprises[unit] += x - average
    n = len(surprises)
    if n < 2:
        return math.nan
    return student_95(n - 1) * math.hypot(*surprises.values()) / len(xs) * math.sqrt(n / (n - 1))


def gain(saved: Sequence[float], units: Sequence[Hashable], rows: float, folds: int = 1) -> Gain:
    """From the loss that a model saves on each test row. After a second deal, those repeat the `rows`.

    Two folds train each other's predictions, so a likeness between their rows counts in both. By the time
    that all five are tested, that can double the variance.
    """
    overlap = (min(folds, FOLDS) - 1) / (FOLDS - 1)
    average, margin = mean(saved), margin_of_mean(saved, units) * math.sqrt(1 + overlap)
    return Gain(average, average - margin, average + margin, rows, folds)


def stakes(models: Sequence[Factors], picks: Sequence[list[int]], paired: bool) -> Vector:
    """For each user, the most that some model thinks is lost, in probability, by taking another's pick."""
    losses = []
    for i, options in enumerate(zip(*picks)):
        worst = 0.0
        for model, own in zip(models, options):
            for other in set(options) - {own}:
                if paired:
                    worst = max(worst, sigmoid(model.margin(i, own, other)) - 0.5)
                else:
                    worst = max(worst, sigmoid(model.logit(i, own)) - sigmoid(model.logit(i, other)))
        losses.append(worst)
    return losses
