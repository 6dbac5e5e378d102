"""Script 03 on a file with positions."""

import random
from unittest import mock

from factor_extras.methods.ideal_points import single_peaks
from factor_models import correlation
from real_world import report
from tests.support import Case
from toy_world import flip


class SinglePeaks(Case):
    def test_a_sample_of_the_users_chooses_c_and_everyone_gets_a_peak(self):
        rng = random.Random(0)
        points = [rng.uniform(0.2, 0.8) for _ in range(40)]
        rows = [
            {"user": i, "item": j, "position": j, "response": flip(rng, 2 - 16 * (j / 100 - u) ** 2)}
            for i, u in enumerate(points)
            for j in range(101)
        ]
        with mock.patch.multiple(single_peaks, FEW_USERS=20, FEW_ROWS=100):
            result = report(3, rows)
        self.assertEqual((result.figures["c"], result.verdict["single_peaks"]), (16, True))
        self.assertGreater(correlation([row["ideal_point"] for row in result.tables["users"]], points), 0.95)
        self.assertEqual(len(result.tables["users"]), 40)
