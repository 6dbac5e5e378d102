"""Lists that are added as integers, against plain sums."""

import math
import random

from factor_extras.methods.lanes import from_lanes, in_lanes
from tests.support import Case


class Lanes(Case):
    def test_a_sum_of_integers_is_the_sum_of_their_lists(self):
        rng = random.Random(0)
        rows = [[-rng.expovariate(0.2) * (n % 3) for n in range(25)] for _ in range(500)]
        total = from_lanes(sum(in_lanes(row, -1) for row in rows), 25, -1)
        self.assert_close(total, list(map(math.fsum, zip(*rows))), 1e-8)

    def test_the_least_likely_answers_of_the_largest_file_do_not_carry(self):
        worst = -math.log(1e-15)
        total = from_lanes(2_000_000 * in_lanes([worst, 0, worst]), 3)
        self.assert_close(total, [2_000_000 * worst, 0, 2_000_000 * worst], 1e-4)
