"""Judging models on data that they have not seen: choosing l2, gains, and Rashomon sets (§3.3, §5.3)."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Callable, NamedTuple

from factor_models import (
    LOG_LOSS,
    TOL,
    Cell,
    Factors,
    Loss,
    Penalty,
    Shape,
    cell_losses,
    fit_mf,
    mf_objective,
    random_start,
    sigmoid,
)
from factor_solvers import Vector, columns, mean, shifted, student_95

# ------------------------------------------------------------------------------------ Choosing l2

SEARCH_TOL = 3e-3  # fits that compete on held-out loss need it to three decimals, not more


class Choice(NamedTuple):
    loss: float  # on the validation rows
    l2: float
    model: Factors


def choose_l2(fit: Callable[..., Factors], start: Factors, judge: Callable[[Factors], float]) -> Choice:
    """From l2 = 3, keep doubling, or else keep halving, while the validation loss falls.

    fit(l2, start=, tol=) carries on from the best model so far. A rough fit shows which way the
    loss is going, and only one that looks better is finished.
    """
    model = fit(3.0, start=start, tol=SEARCH_TOL)
    best = first = Choice(judge(model), 3.0, model)
    for factor in (2.0, 0.5):
        while 0.1 < best.l2 * factor < 1000:
            l2 = best.l2 * factor
            rough = fit(l2, start=best.model, tol=10 * SEARCH_TOL)
            if judge(rough) > best.loss:
                break
            model = fit(l2, start=rough, tol=SEARCH_TOL)
            loss = judge(model)
            if loss > best.loss - 1e-4:
                break
            best = Choice(loss, l2, model)
        if best is not first:
            break
    return best


# ------------------------------------------------------------------------------- Choosing a start

Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # map, or a map on several cores


def fit_from_seed(cells: Sequence[Cell], l2: Penalty, loss: Loss, seed: int) -> Factors:
    tol = min(TOL, max(2e-5, 2e-9 * len(cells)))  # a small file can afford more digits
    return fit_mf(cells, 1, l2, seed=seed, tol=tol, loss=loss)


def fit_line(
    cells: Sequence[Cell], l2: Penalty, loss: Loss = LOG_LOSS, tries: int = 5, spread: Spread = map
) -> Factors:
    """The best K = 1 fit from up to `tries` fixed starts, so that no seed changes it."""
    seeds = range(max(1, min(tries, 100_000 // len(cells))))  # small files have more local optima
    fits: Iterable[Factors] = spread(partial(fit_from_seed, cells, l2, loss), seeds)
    return min(fits, key=partial(mf_objective, cells, l2, loss))


def majority_sign(xs: Sequence[float]) -> int:
    """+1 or −1, whichever sign most of the values have. The first value breaks a tie."""
    positive, negative = sum(x > 0 for x in xs), sum(x < 0 for x in xs)
    if positive != negative:
        return 1 if positive > negative else -1
    return -1 if next(filter(None, xs), 1) < 0 else 1


# ------------------------------------------------------------------------------------------ Gains


class Gain(NamedTuple):
    """How much lower a model's mean held-out loss is than a rival's, with a 95% interval."""

    mean: float
    low: float
    high: float


def gain(users: Sequence[int], rival: Sequence[float], model: Sequence[float]) -> Gain:
    """Compare two models' losses row by row. A user's rows are related, so they count as one."""
    saved = shifted(rival, model, -1)
    average = mean(saved)
    surprises: dict[int, float] = defaultdict(float)
    for i, x in zip(users, saved):
        surprises[i] += x - average
    n = len(surprises)
    if n < 2:
        return Gain(average, math.nan, math.nan)
    se = math.hypot(*surprises.values()) / len(saved) * math.sqrt(n / (n - 1))
    margin = student_95(n - 1) * se
    return Gain(average, average - margin, average + margin)


# ---------------------------------------------------------------------------------- Rashomon sets

MARGINS = (0.01, 0.02, 0.05)  # how much worse than the best still counts as good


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


def rival_starts(rng: random.Random, shape: Shape, ks: Sequence[int]) -> list[Factors]:
    """Two random starts for each K."""
    return [random_start(rng, shape, k) for k in ks for _ in range(2)]


def fit_rivals(parts: list[list[Cell]], menu: Sequence[int], start: Factors) -> list[Rival]:
    """The models with l2 = 5, 3 and 2 from one start. Each carries on from the last, which saves sweeps."""
    train, validation, test = parts
    model, rivals = start, []
    for l2 in (5, 3, 2):
        model = fit_mf(train, start.k, l2, start=model, tol=1e-4)  # an unfinished fit would pass for a rival
        loss = mean(cell_losses(model, validation))
        rivals.append(
            Rival(loss, start.k, l2, chances(model, test), first_picks(model, menu), model.converged)
        )
    return rivals


def within(rivals: Sequence[Rival], margin: float) -> list[Rival]:
    """The fits whose validation loss is within the margin of the best, best first."""
    best = min(rival.loss for rival in rivals)
    return sorted(rival for rival in rivals if rival.loss <= best * (1 + margin))


def distinct(rivals: Sequence[Rival]) -> list[Rival]:
    """One of each model. Fits whose probabilities differ by under 0.002 (root mean square) are one model."""
    kept: list[Rival] = []
    for rival in rivals:
        if all(math.dist(rival.ps, other.ps) > 0.002 * math.sqrt(len(rival.ps)) for other in kept):
            kept.append(rival)
    return kept


class Range(NamedTuple):
    """How far the good models disagree."""

    fits: int
    models: int
    gaps: Vector  # for each test row: the highest probability minus the lowest
    flips: list[bool]  # for each test row: do some predict a 1, and others a 0?
    moved: list[bool]  # for each user: does the first pick depend on the model?


def rashomon(rivals: Sequence[Rival], margin: float) -> Range:
    """The disagreement among the models within the margin of the best validation loss."""
    fits = within(rivals, margin)
    good = distinct(fits)
    by_row = list(zip(*(rival.ps for rival in good)))
    by_user = zip(*(rival.picks for rival in good))
    gaps = [max(ps) - min(ps) for ps in by_row]
    flips = [min(ps) <= 0.5 < max(ps) for ps in by_row]
    moved = [len(set(picks)) > 1 for picks in by_user]
    return Range(len(fits), len(good), gaps, flips, moved)
