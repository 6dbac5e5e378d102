"""Errors and tests for script 07's contrast model. Its Design, Contrast and Judgment are that script's."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from random import Random
from typing import Any, NamedTuple

from factor_extras.methods.numerics import inverse
from factor_extras.scripts import script
from factor_models import Matrix, Vector, centred, cholesky, columns, dot, information, scaled, shifted, solve

tversky = script(7)
ByUser = Sequence[Sequence[tuple[int, float, float]]]  # for each user: a judgment, y, and how many
MOST_STEPS = 3 * 10**8  # of arithmetic in a jackknife, which is about a minute's


def reported_features(design: Any, model: Any) -> Matrix:
    """What θ, α, β and b₀ multiply; or, in forced choices, what θ + α and β do."""
    features: Matrix = design.features(model.w)
    shared, _, only_b, _ = features
    return features if design.directed else [shared, only_b]


def told_apart(design: Any, model: Any) -> bool:
    """False if one of those features is a mix of the others, so that their parameters blur together."""
    features = reported_features(design, model)
    return all(math.isfinite(row[-1]) for row in cholesky(information(features, design.counts, [0.0] * 4)))


def row_gradients(design: Any, model: Any, equal_weights: bool) -> Matrix:
    """For each row, how its logit moves with each free number: the weights, and then those reported.

    The weights keep their mean, so each is raised at the cost of the last.
    """
    slopes = [] if equal_weights else [[0.0] * len(design.ys) for _ in model.w]
    for slope, roles in zip(slopes, design.roles):
        for role, rows in roles.items():
            effect = role.effect(model)
            for n in rows:
                slope[n] += effect
    trades = [shifted(slope, slopes[-1], -1) for slope in slopes[:-1]]
    return columns(trades + reported_features(design, model))


class Jackknife(NamedTuple):
    """How far the reported parameters move when one item's judgments are left out, or one row's.

    An item that everyone finds like everything moves all of its judgments together, so the items are
    the units. Each row is left out with each of its items, and that double count is taken off again.
    A user who finds everything alike moves all of theirs, which adds what their separate judgments would not.
    """

    by_item: Matrix
    by_row: Matrix
    items_a_row: int
    by_user: Matrix
    by_judgment: Matrix  # for each row, what its separate judgments add up to, as independent errors do

    @property
    def df(self) -> int:
        return min(len(self.by_item), len(self.by_user) or len(self.by_item)) - 1

    def se(self, c: Vector) -> float:
        """The standard error of c·parameters."""
        moves = centred([dot(c, move) for move in self.by_item])
        items = dot(moves, moves) * (len(moves) - 1) / len(moves)
        rows, users, apart = (
            sum(dot(c, move) ** 2 for move in own) for own in (self.by_row, self.by_user, self.by_judgment)
        )
        return math.sqrt(max(apart, rows, items - (self.items_a_row - 1) * rows) + max(0, users - apart))


def jackknife(
    design: Any, model: Any, shown: Sequence[Sequence[int]], equal_weights: bool, users: ByUser = ()
) -> Jackknife | None:
    """Each refit is one Newton step.

    `shown` has each row's items. None if the weights leave no room for an error.
    """
    xs = row_gradients(design, model, equal_weights)
    residuals, curvatures = design.derivatives(design.features(model.w), tversky.coefficients(model))
    size, reported = len(xs[0]), 4 if design.directed else 2
    H = information(columns(xs), curvatures, [0.0] * size)
    if any(math.isinf(row[-1]) for row in cholesky(H)[-reported:]):
        return None
    rows_of = defaultdict(list)
    for n, items in enumerate(shown):
        for item in set(items):
            rows_of[item].append(n)
    by_item = []
    for rows in rows_of.values():
        features = columns(xs[n] for n in rows)
        lost = information(features, [curvatures[n] for n in rows], [-1e-6] * size)
        pull = [dot(feature, [residuals[n] for n in rows]) for feature in features]
        by_item.append(solve([shifted(whole, part, -1) for whole, part in zip(H, lost)], pull)[-reported:])
    responses = inverse(H)[-reported:]
    moves = [[dot(response, x) for response in responses] for x in xs]  # for a residual of 1
    by_row = list(map(scaled, moves, residuals))
    ps = [y - residual / count for y, residual, count in zip(design.ys, residuals, design.counts)]
    judgments = [[scaled(moves[n], (y - ps[n]) * count) for n, y, count in own] for own in users]
    by_user = [[math.fsum(column) for column in zip(*own)] for own in judgments]
    misses = (
        math.sqrt(n * (y * (1 - p) ** 2 + (1 - y) * p**2)) for n, y, p in zip(design.counts, design.ys, ps)
    )
    return Jackknife(by_item, by_row, len(shown[0]), by_user, list(map(scaled, moves, misses)))


class Orders:
    """Bowker's test, which needs no model: do (a, b) and (b, a) get the same answers?

    Each answer is a pair, a share of yeses, and how many were asked.
    """

    def __init__(self, answers: Iterable[tuple[Sequence[int], float, float]]) -> None:
        sums: dict[tuple[int, int], Vector] = defaultdict(lambda: [0.0] * 4)
        for (a, b), y, count in answers:
            pair, forwards = (min(a, b), max(a, b)), a < b
            sums[pair] = shifted(sums[pair], [1, y, forwards, y * forwards], count)
        kept = {}
        for (a, b), (asked, yes, asked_forwards, yes_forwards) in sums.items():
            mixed = 1e-9 < yes < asked - 1e-9
            if a != b and mixed and asked > 2:  # with one answer each way, an outcome's mirror is as likely
                kept[a, b] = [asked, yes, asked_forwards, yes_forwards]
        self.place = {pair: n for n, pair in enumerate(kept)}
        self.asked, self.yes, self.asked_forwards, self.yes_forwards = columns(kept.values()) or [[]] * 4

    def chi_square(self, asked_forwards: Vector, yes_forwards: Vector) -> tuple[float, int]:
        """And its degrees of freedom."""
        terms = [
            (some - n * yes / both) ** 2 * (both - 1) * both**2 / (n * (both - n) * yes * (both - yes))
            for both, yes, n, some in zip(self.asked, self.yes, asked_forwards, yes_forwards)
            if 0 < n < both
        ]
        return sum(terms), len(terms)

    def as_asked(self) -> tuple[float, int]:
        return self.chi_square(self.asked_forwards, self.yes_forwards)

    def p_by_user(self, shown: Sequence[Sequence[int]], users: ByUser) -> float:
        """The same test with users as units. If order is no matter, any user's pairs could be reversed."""
        rng, reversals = Random(0), []
        for own in users:
            pairs = (
                (min(shown[n]), max(shown[n]), y, count if shown[n][0] > shown[n][1] else -count)
                for n, y, count in own
            )
            reversals.append(
                [(self.place[a, b], more, more * y) for a, b, y, more in pairs if (a, b) in self.place]
            )

        def excess(reversed_users: Iterable[list[tuple[int, float, float]]]) -> float:
            asked, yes = list(self.asked_forwards), list(self.yes_forwards)
            for n, more, more_yes in chain.from_iterable(reversed_users):
                asked[n] += more
                yes[n] += more_yes
            statistic, df = self.chi_square(asked, yes)
            return (statistic - df) / math.sqrt(df or 1)

        real, beaten = excess([]), 0
        for shuffles in range(1, 200):
            beaten += excess(own for own in reversals if rng.choice([False, True])) >= real - 1e-9
            if beaten == 20:  # it is clearly not significant (Besag and Clifford)
                return beaten / shuffles
        return (1 + beaten) / 200
