"""Gains and their intervals."""

import math
import random
import statistics

from factor_extras.methods.model_comparison.paired_test import gain
from factor_extras.methods.regression.cluster_robust import Clusters
from tests.support import Case
from toy_world import normals


class Gains(Case):
    def test_a_gain_on_separate_rows_is_students_interval(self):
        saved = [0.3, -0.1, 0.8, 0.4, 0.2, 0.5]
        found = gain(saved, Clusters(range(6)), 6)
        self.assertAlmostEqual(found.high - found.mean, 2.5706 * statistics.stdev(saved) / math.sqrt(6), 3)

    def test_gain_interval_covers_with_related_rows(self):
        rng, users, covered = random.Random(0), sorted(list(range(15)) * 6), 0
        for _ in range(1000):
            shared = normals(rng, 15)
            _, low, high, *_ = gain([0.3 + shared[i] + rng.gauss(0, 1) for i in users], Clusters(users), 90)
            covered += low < 0.3 < high
        self.assertAlmostEqual(covered, 950, delta=25)
