"""A χ² test of symmetry, summed over each pair's 2 × 2 table of order by answer; and its permutation test."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from random import Random

from factor_extras.methods.similarity.jackknife import ByUser
from factor_models import Vector, columns, shifted


class SymmetryTest:
    """Each answer is a pair, a share of yeses, and how many were asked."""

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
        """The same test clustered by user. If order is no matter, any user's pairs could be reversed."""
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
