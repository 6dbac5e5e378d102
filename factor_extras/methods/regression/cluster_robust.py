"""Cluster-robust standard errors: the sandwich estimator, and the one-step jackknife.

One user's rows are related, and so are one prompt's. So an error comes from each such cluster's total
influence on the estimate, and not from the model's own p(1 − p).
"""

import math
from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from operator import mul
from typing import NamedTuple

from factor_extras.methods.numerics.distributions import student_95
from factor_extras.methods.numerics.linear_algebra import packed
from factor_models import Duel, Vector, centred, dot

LEAST_CLUSTERS = 5  # with fewer users or prompts, their influences cannot give an error


class Interval(NamedTuple):
    value: float
    margin: float  # 95%, either way

    @property
    def significant(self) -> bool:
        return abs(self.value) > self.margin


def numbered(labels: Iterable[Hashable]) -> Sequence[int]:
    """A number for each label, in order of first appearance. That takes far less memory than the labels."""
    number: dict[Hashable, int] = {}
    return array("i", (number.setdefault(label, len(number)) for label in labels))


class Clusters:
    """Each row's user, or its prompt."""

    def __init__(self, labels: Iterable[Hashable]) -> None:
        self.of = numbered(labels)
        shares = [rows / len(self.of) for rows in Counter(self.of).values()]
        self.count = len(shares)
        # How far the estimate would move without each cluster, as a multiple of its influence.
        shrink = math.sqrt(1 - 1 / max(2, self.count))
        self.leverages = packed(shrink / (1 - share or 0.5) for share in shares)
        self.df = max(1, 1 / dot(shares, shares) - 1)  # if a few have most of the rows, only a few count

    def totals(self, influences: Iterable[float]) -> Vector:
        totals = [0.0] * self.count
        for cluster, influence in zip(self.of, influences):
            totals[cluster] += influence
        return totals

    def sandwich_se(self, influences: Iterable[float]) -> float:
        """From each row's influence on an estimate. It makes no correction for few clusters."""
        return math.hypot(*self.totals(influences))

    def jackknife_se(self, influences: Iterable[float]) -> float:
        """The same, corrected for the number of clusters and for their sizes."""
        return math.hypot(*map(mul, self.totals(influences), self.leverages))


def clusterings_of(duels: Sequence[Duel], prompts: Sequence[int]) -> dict[str, Clusters]:
    """By user and by prompt, where there are enough of those; or else by row."""
    ways = {"user": Clusters(duel[0] for duel in duels), "prompt": Clusters(prompts or [0])}
    enough = {name: clusters for name, clusters in ways.items() if clusters.count >= LEAST_CLUSTERS}
    return enough or {"row": Clusters(range(len(duels)))}


def margin_of_mean(xs: Sequence[float], clusters: Clusters) -> float:
    """Half the 95% interval of the mean."""
    n = clusters.count
    if n < 2:
        return math.nan
    return student_95(n - 1) * clusters.sandwich_se(centred(xs)) / len(xs) * math.sqrt(n / (n - 1))
