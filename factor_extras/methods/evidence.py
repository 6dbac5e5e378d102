"""Judging models on data that they have not seen: folds, gains and what is at stake (§3.3, §5.3)."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from typing import Any, Callable, NamedTuple

from factor_extras.methods.numerics import student_95
from factor_models import Factors, Vector, mean, shifted, sigmoid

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
LARGE = 20_000  # rows. Past it, one held-out fifth is evidence enough, and one good start must do
ENOUGH_UNITS = 25  # fewer users or items than this say too little about their own variation


def is_large(rows: int) -> bool:
    return rows > LARGE


def numbered(units: Iterable[Hashable]) -> Sequence[int]:
    """A number for each unit, in order of first appearance. That takes far less memory than the units."""
    number: dict[Hashable, int] = {}
    return array("i", (number.setdefault(unit, len(number)) for unit in units))


def make_folds(rng: Random, units: Sequence[Hashable]) -> list[list[int]]:
    """The positions of each fold's test rows. Rows of one unit are dealt to one fold."""
    shuffled = list(dict.fromkeys(units))
    rng.shuffle(shuffled)
    fold_of = {unit: n % FOLDS for n, unit in enumerate(shuffled)}
    folds: list[list[int]] = [[] for _ in range(min(FOLDS, len(shuffled)))]
    for n, unit in enumerate(units):
        folds[fold_of[unit]].append(n)
    return folds[:1] if is_large(len(units)) else folds


class Gain(NamedTuple):
    """How much lower a model's mean held-out loss is than a rival's, with a 95% interval."""

    mean: float
    low: float
    high: float
    rows: int

    @property
    def shown(self) -> bool:
        """The interval is above 0, and the test rows are at least e³ = 20 times likelier.

        The second condition ignores the steady but tiny lead of a part that its penalty has all but erased.
        """
        return self.low > 0 and self.mean * self.rows > 3

    @property
    def borderline(self) -> bool:
        """Whether other folds could well give the other verdict."""
        reach = self.mean - self.low
        return self.mean * self.rows > 1.5 and abs(self.low) < reach / 2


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


def gain(
    rival: Sequence[float], model: Sequence[float], units: Sequence[Hashable], owners: Sequence[Hashable] = ()
) -> Gain:
    """Compare two models' losses row by row.

    In cross-validation the rows of one owner, such as a user, train one another's predictions, which
    can double the variance. So the interval widens to that by owner, up to that doubling. Beyond it
    the owners really differ, and that is no error.
    """
    saved = shifted(rival, model, -1)
    average, margin = mean(saved), margin_of_mean(saved, units)
    if len(set(owners)) >= ENOUGH_UNITS:
        margin = max(margin, min(margin_of_mean(saved, owners), math.sqrt(2) * margin))
    return Gain(average, average - margin, average + margin, len(saved))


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
