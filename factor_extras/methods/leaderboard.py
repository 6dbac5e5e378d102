"""One Bradley-Terry leaderboard, with errors that stay honest when the model is not quite true.

    P(j beats k) = σ(side + z_j − z_k),  where j was shown first

One user's comparisons are related, and so are one prompt's. So an error comes from how much each
such unit pulls on the estimate (a one-step jackknife), and not from the model's own p(1 − p).
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, repeat
from operator import mul
from random import Random
from typing import NamedTuple

from factor_extras.links import strong_sets
from factor_extras.methods.elimination import has_chains, rough_inverse
from factor_extras.methods.evidence import numbered
from factor_extras.methods.head_to_head import Meeting, meetings
from factor_extras.methods.numerics import DRAWS, MOST_INVERTED, Z_95, inverse, sampled_variances, student_95
from factor_models import PINNED, Curvature, Duel, Likelihood, Vector, best_scores, dot, mean, measure_wins
from factor_models import packed, pair_curvatures, shifted, sigmoid, tally

FEW_UNITS = 5  # a sandwich needs this many users or prompts
WEAK_L2 = 0.1  # for scores that have no finite maximum likelihood estimate
SIDE_L2 = 1e-4  # next to nothing: it keeps a side that the data cannot tell from the scores at 0


class Interval(NamedTuple):
    value: float
    margin: float  # 95%, either way

    @property
    def clear(self) -> bool:
        return abs(self.value) > self.margin


class Units(NamedTuple):
    """Each row's user, or its prompt; and what a jackknife needs of them."""

    of: Sequence[int]  # numbered from 0
    leverages: Sequence[float]  # how far the estimate would move without each unit, as a multiple of its pull
    df: float  # where a few units have most of the rows, there are in effect only a few


def as_units(of: Sequence[int]) -> Units:
    shares = [rows / len(of) for _, rows in sorted(Counter(of).items())]
    shrink = math.sqrt(1 - 1 / max(2, len(shares)))
    return Units(
        of, packed(shrink / (1 - share or 0.5) for share in shares), max(1, 1 / dot(shares, shares) - 1)
    )


class SidedBT:
    """The scores of linked items and then the side, in one vector x. Without sides, that stays at 0.

    It is the lecture's BT among twice as many players: each item in the first slot, whose score has the
    side added, and then each item in the second.
    """

    def __init__(self, duels: Sequence[Duel], items: int, sided: bool) -> None:
        self.duels, self.items = duels, items
        in_second_slot = list(range(items, 2 * items))
        self.wins = tally((i, j, in_second_slot[k], y) for i, j, k, y in duels)
        self.penalised = len(strong_sets(items, ((j % items, k % items) for j, k in self.wins))) > 1
        self.chained = has_chains((duel[1:3] for duel in duels), items)
        self.l2 = [WEAK_L2 if self.penalised else 0.0] * items + [SIDE_L2 if sided else PINNED]
        (self.x,), self.converged = best_scores(self.measure, items, self.l2, tol=1e-6)
        self.loglik, _, curvature = self.measure(self.x)
        self.curvature = curvature.penalised(self.l2)
        self.ps = packed(sigmoid(self.x[-1] + self.x[j] - self.x[k]) for _, j, k, _ in duels)
        self.residuals = packed(y - p for (_, _, _, y), p in zip(duels, self.ps))

    def measure(self, x: Vector) -> Likelihood:
        def of_players(v: Vector) -> Vector:
            *z, side = v
            return [z_j + side for z_j in z] + z

        def of_items(v: Vector) -> Vector:
            firsts, seconds = v[: self.items], v[self.items :]
            return [*shifted(firsts, seconds), sum(firsts)]

        loglik, gradient, (times, diagonal, _) = measure_wins(self.wins, of_players(x))
        guide = None
        if self.chained:
            bends = pair_curvatures(self.wins, of_players(x)).items()
            pairs = ((j % self.items, k % self.items, bend) for (j, k), bend in bends)
            guide = rough_inverse(pairs, shifted(of_items(diagonal), self.l2))
        curvature = Curvature(lambda v: of_items(times(of_players(v))), of_items(diagonal), guide)
        return Likelihood(loglik, of_items(gradient), curvature)

    def covariance(self) -> list[Vector]:
        """The inverse of the Hessian, in which adding 1 among the scores pins their sum at zero."""
        H = [[1.0] * self.items + [0.0] for _ in range(self.items)] + [[0.0] * (self.items + 1)]
        for n, l2 in enumerate(self.l2):
            H[n][n] += l2
        weights: dict[tuple[int, int], float] = defaultdict(float)
        for (_, j, k, _), p in zip(self.duels, self.ps):
            weights[j, k] += p * (1 - p)
        for (j, k), weight in weights.items():
            for n, sign in (j, 1), (k, -1), (-1, 1):
                credit(H[n], j, k, sign * weight)
        return inverse(H)

    def sandwich(self, h: Vector, units: Units) -> float:
        """The variance of c·x, where h = H⁻¹·c."""
        pulls = [0.0] * len(units.leverages)
        for unit, (_, j, k, _), residual in zip(units.of, self.duels, self.residuals):
            pulls[unit] += residual * (h[-1] + h[j] - h[k])
        return math.hypot(*map(mul, pulls, units.leverages)) ** 2

    def interval(self, c: Vector, ways: Sequence[Units], wary: bool) -> Interval:
        """c·x, with the widest of its margins. If `wary`, the model's own margin is one of them."""
        h = self.curvature.solve(c, 1e-9)
        margins = [student_95(units.df) * math.sqrt(self.sandwich(h, units)) for units in ways]
        own = Z_95 * math.sqrt(max(0.0, dot(h, c)))
        if wary or max(margins) < own / 100:  # the data say nothing, so nothing pulls
            margins.append(own)
        return Interval(dot(c, self.x), max(margins))

    def sampled(self, pulls: Sequence[float], way: Units, anchors: list[int]) -> Vector:
        """Every score's sandwich, without the inverse. Each draw gives each unit's pulls a random sign."""
        rng, units, count = Random(0), way.of, len(way.leverages)
        pulls = packed(pull * way.leverages[unit] for pull, unit in zip(pulls, units))
        own = [0.0] * len(self.x)  # for each score: every unit's total pull on it, squared
        for _, rows in groupby(sorted(range(len(units)), key=units.__getitem__), key=units.__getitem__):
            totals: dict[int, float] = defaultdict(float)
            for row in rows:
                _, j, k, _ = self.duels[row]
                credit(totals, j, k, pulls[row])
            for n, total in totals.items():
                own[n] += total * total

        def noise() -> Vector:
            signs, total = [(-1.0, 1.0)[bit & 1] for bit in rng.randbytes(count)], [0.0] * len(self.x)
            signed = [signs[unit] * pull for unit, pull in zip(units, pulls)]
            for (_, j, k, _), pull in zip(self.duels, signed):
                total[j] += pull
                total[k] -= pull
            return [*total[:-1], sum(signed)]

        noises = (noise() for _ in range(DRAWS))
        variances = sampled_variances(self.curvature, noises, own, lambda x: mean(x[j] for j in anchors))
        return variances[:-1]


def credit(totals: Vector | dict[int, float], j: int, k: int, amount: float) -> None:
    """Add to the first item's total and to the side's, and take from the second item's."""
    totals[j] += amount
    totals[k] -= amount
    totals[-1] += amount


def unit_ways(duels: Sequence[Duel], prompts: Sequence[int]) -> dict[str, Units]:
    """Each duel's unit, by user and by prompt, where there are enough of those; or else by row."""
    ways = {"user": numbered(duel[0] for duel in duels), "prompt": numbered(prompts)}
    enough = {name: as_units(units) for name, units in ways.items() if len(set(units)) >= FEW_UNITS}
    return enough or {"row": as_units(range(len(duels)))}


def score_variances(fit: SidedBT, ways: Sequence[Units], anchors: list[int]) -> tuple[Vector, Vector]:
    """The variance of each score less the anchors' mean: the largest sandwich, and the model's own."""
    items, rows = fit.items, len(fit.duels)
    too_dear = items**3 > 10**6 + 5000 * rows  # the inverse would cost far more than the rows do
    if items > MOST_INVERTED or too_dear:
        sandwiches = [fit.sampled(fit.residuals, units, anchors) for units in ways]
        own = fit.sampled([math.sqrt(p * (1 - p)) for p in fit.ps], as_units(range(rows)), anchors)
        own = [variance + l2 / d**2 for variance, l2, d in zip(own, fit.l2, fit.curvature.diagonal)]
    else:
        covariance = fit.covariance()
        zero = [mean(column) for column in zip(*(covariance[j] for j in anchors))]
        hs = [shifted(row, zero, -1) for row in covariance[:items]]
        sandwiches = [[fit.sandwich(h, units) for h in hs] for units in ways]
        own = [h[j] - mean(h[k] for k in anchors) for j, h in enumerate(hs)]
    return [max(variances) for variances in zip(*sandwiches)], own


class Board(NamedTuple):
    order: list[int]  # best first, and the items that were seen too seldom last
    seldom: set[int]
    anchors: list[int]  # the others
    z: Vector  # the anchors' sum to zero
    se: Vector
    se_independent: Vector
    reach: float  # how many se make a 95% margin
    lead: Interval  # of the first over the second
    side: Interval | None
    units: list[str]  # the kinds of unit behind the errors
    met: list[Meeting]
    loglik: float
    penalised: bool
    converged: bool


def seen_seldom(duels: Sequence[Duel]) -> set[int]:
    """The items with under 10 comparisons; or under 30, where the second most compared has 50 times more."""
    counts = Counter(j for duel in duels for j in duel[1:3])
    _, (_, runner_up) = counts.most_common(2)
    return {j for j in counts if counts[j] < max(10, min(30, runner_up / 50))}


def rank_items(duels: Sequence[Duel], items: int, prompts: Sequence[int], sided: bool) -> Board:
    """The leaderboard of one linked set. The scores allow for the side if its advantage is clear."""
    ways = unit_ways(duels, prompts)
    units = list(ways.values())
    fit, side = SidedBT(duels, items, sided), None
    if sided:
        side = fit.interval([0.0] * items + [1.0], units, wary=fit.penalised)
        if not side.clear:
            fit = SidedBT(duels, items, sided=False)

    seldom = seen_seldom(duels)
    anchors = [j for j in range(items) if j not in seldom]
    if len(anchors) < 2:
        anchors = list(range(items))
    zero = mean(fit.x[j] for j in anchors)
    z = [x - zero for x in fit.x[:items]]
    unranked = set(range(items)).difference(anchors)
    order = sorted(range(items), key=lambda j: (j in unranked, -round(z[j], 7)))

    # A sandwich is too small for an item that few units have met, and where the penalty holds the scores.
    wary = set(range(items)) if fit.penalised else set(seldom)
    for way in units:
        judges = Counter(j for _, j in {(unit, j) for unit, duel in zip(way.of, duels) for j in duel[1:3]})
        wary.update(j for j in judges if judges[j] < FEW_UNITS)
    sandwich, own = score_variances(fit, units, anchors)
    wary.update(
        j for j in range(items) if sandwich[j] < own[j] / 100**2
    )  # nothing pulls, as when all are ties
    se = [math.sqrt(max(sandwich[j], own[j] if j in wary else 0)) for j in range(items)]
    gap = [0.0] * (items + 1)
    gap[order[0]], gap[order[1]] = 1.0, -1.0
    lead = fit.interval(gap, units, wary=not wary.isdisjoint(order[:2]))
    independent = list(map(math.sqrt, own))
    reach = student_95(min(way.df for way in units))
    met = meetings(duels, fit.ps, [way.of for way in units])
    of_fit = fit.loglik, fit.penalised, fit.converged
    return Board(order, seldom, anchors, z, se, independent, reach, lead, side, list(ways), met, *of_fit)


def rank_each_set(
    duels: Sequence[Duel], sets: list[list[int]], prompts: Sequence[int], sided: bool
) -> list[Board]:
    if len(sets) == 1 and sets[0][-1] < len(sets[0]):  # no number changes, so the duels need no copies
        return [rank_items(duels, len(sets[0]), prompts, sided)]
    home = {j: n for n, members in enumerate(sets) for j in members}
    place = {j: n for members in sets for n, j in enumerate(members)}
    own: list[list[Duel]] = [[] for _ in sets]
    asked: list[list[int]] = [[] for _ in sets]
    for n, (i, j, k, y) in enumerate(duels):
        own[home[j]].append((i, place[j], place[k], y))
        asked[home[j]] += prompts[n : n + 1]
    return list(map(rank_items, own, map(len, sets), asked, repeat(sided)))
