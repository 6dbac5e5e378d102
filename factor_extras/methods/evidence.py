"""Judging models on data that they have not seen: choosing l2, gains, and Rashomon sets (§3.3, §5.3)."""

from __future__ import annotations

import math
import random
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Callable, NamedTuple

from factor_extras.methods.numerics import Vector, columns, mean, shifted, student_95
from factor_models import Cell, Factors, sigmoid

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


# ------------------------------------------------------------------------------------ Choosing l2

SEARCH_TOL = 3e-3  # fits that compete on held-out loss need it to three decimals, not more


class Choice(NamedTuple):
    loss: float  # on the validation rows
    l2: float
    model: Any


def choose_l2(
    fit: Callable[..., Any], start: Any, judge: Callable[[Any], float], first: float = 3.0, step: float = 2.0
) -> Choice:
    """From the first l2, keep multiplying by `step`, or else keep dividing, while the validation loss falls.

    fit(l2, start=, tol=) carries on from the best model so far. A rough fit shows which way the
    loss is going, and only one that looks better is finished.
    """
    model = fit(first, start=start, tol=SEARCH_TOL)
    best = Choice(judge(model), first, model)
    for factor in (step, 1 / step) if step > 1 else ():
        while 0.001 < best.l2 * factor < 1000:
            l2 = best.l2 * factor
            rough = fit(l2, start=best.model, tol=10 * SEARCH_TOL)
            if judge(rough) > best.loss:
                break
            model = fit(l2, start=rough, tol=SEARCH_TOL)
            loss = judge(model)
            if loss > best.loss - 1e-4:
                break
            best = Choice(loss, l2, model)
        if best.l2 != first:
            break
    return best


# -------------------------------------------------------------------------------- Folds and gains

FOLDS = 5
ONE_FOLD_FROM = 20_000  # past this many rows, one held-out fifth is evidence enough
ENOUGH_UNITS = 25  # fewer users or items than this say too little about their own variation


def make_folds(rng: random.Random, units: Sequence[Hashable]) -> list[list[int]]:
    """The positions of each fold's test rows. Rows of one unit are dealt to one fold."""
    shuffled = list(dict.fromkeys(units))
    rng.shuffle(shuffled)
    fold_of = {unit: n % FOLDS for n, unit in enumerate(shuffled)}
    folds: list[list[int]] = [[] for _ in range(min(FOLDS, len(shuffled)))]
    for n, unit in enumerate(units):
        folds[fold_of[unit]].append(n)
    return folds if len(units) <= ONE_FOLD_FROM else folds[:1]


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


# ---------------------------------------------------------------------------------- Rashomon sets


class Rival(NamedTuple):
    """One candidate model."""

    loss: float  # on the validation rows
    k: int
    l2: float
    ps: Vector  # its probability for each test row
    picks: list[int]  # its first pick for each user
    converged: bool = True


def chances(model: Factors, cells: Sequence[Cell]) -> Vector:
    return [sigmoid(logit) for logit in model.logits(cells)]


def first_picks(model: Factors, menu: Sequence[int]) -> list[int]:
    """Each user's favourite on the menu. Appetite is the same for every item, so it is left out."""
    appeals, styles = [model.z[j] for j in menu], columns(model.V[j] for j in menu)
    picks = []
    for taste in model.U:
        scores = appeals
        for weight, style in zip(taste, styles):
            scores = shifted(scores, style, weight)
        picks.append(menu[scores.index(max(scores))])
    return picks


def distinct(rivals: Sequence[Rival]) -> list[Rival]:
    """One of each model. Fits whose probabilities differ by under 0.002 (root mean square) are one model."""
    kept: list[Rival] = []
    for rival in rivals:
        if all(math.dist(rival.ps, other.ps) > 0.002 * math.sqrt(len(rival.ps)) for other in kept):
            kept.append(rival)
    return kept


class Range(NamedTuple):
    """How far the good models disagree."""

    gaps: Vector  # for each test row: the highest probability minus the lowest
    flips: list[bool]  # for each test row: do some predict a 1, and others a 0?
    moved: list[bool]  # for each user: does the first pick depend on the model?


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


def disagreement(ps: Sequence[Vector], picks: Sequence[list[int]]) -> Range:
    """From each good model's probabilities for the test rows, and its first pick for each user."""
    by_row = list(zip(*ps))
    gaps = [max(row) - min(row) for row in by_row]
    flips = [min(row) <= 0.5 < max(row) for row in by_row]
    moved = [len(set(options)) > 1 for options in zip(*picks)]
    return Range(gaps, flips, moved)
