"""A paired test of two models on held-out log loss, with a cluster-robust interval (§3.3)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.regression.cluster_robust import Clusters, margin_of_mean
from factor_models import mean

FOLDS = 5


class Gain(NamedTuple):
    """How much lower a model's mean held-out loss is than a rival's, with a 95% interval."""

    mean: float
    low: float
    high: float
    rows: float  # that were tested, each counted as the coin flips that it is worth
    folds: int = FOLDS
    converged: bool = True  # both models, in every fold

    @property
    def significant(self) -> bool:
        """The interval is above 0, and the test rows are at least e³ = 20 times likelier.

        The second condition ignores the steady but tiny lead of a part that its penalty has all but erased.
        """
        return self.low > 0 and self.mean * self.rows > 3

    @property
    def borderline(self) -> bool:
        """Whether other folds could well give the other verdict. The more were tested, the less they can."""
        margin = self.mean - self.low
        return self.mean * self.rows > 1.5 and abs(self.low) < margin / math.sqrt(self.folds)


def gain(saved: Sequence[float], clusters: Clusters, rows: float, folds: int = 1) -> Gain:
    """From the loss that a model saves on each test row.

    Two folds train each other's predictions, so a likeness between their rows counts in both. By the time
    that all five are tested, that can double the variance.
    """
    overlap = (folds - 1) / (FOLDS - 1)
    average, margin = mean(saved), margin_of_mean(saved, clusters) * math.sqrt(1 + overlap)
    return Gain(average, average - margin, average + margin, rows, folds)
