"""Distributions against printed tables, and linked sets by brute force."""

import random
from itertools import product

from factor_extras.links import strongly_connected
from factor_extras.methods.numerics.distributions import chi_square_p, log_sum_exp, softmax, student_95
from factor_extras.methods.numerics.distributions import student_p
from tests.support import Case


class Numerics(Case):
    def test_student_against_the_tables(self):
        for df, value in (1, 12.706), (2, 4.303), (5, 2.571), (30, 2.042):
            self.assertAlmostEqual(student_95(df) / value, 1, delta=0.01)

    def test_chi_square_against_the_tables(self):
        for statistic, df in (3.8415, 1), (5.9915, 2), (11.0705, 5), (124.3421, 100):
            self.assertAlmostEqual(chi_square_p(statistic, df), 0.05, places=4)

    def test_students_p_against_the_tables(self):
        for df, value in (1, 12.706), (2, 4.303), (5, 2.571), (30, 2.042):
            self.assertAlmostEqual(student_p(value, df), 0.05, places=3)

    def test_strong_sets_by_brute_force(self):
        rng = random.Random(0)
        for _ in range(50):
            arrows = {(rng.randrange(8), rng.randrange(8)) for _ in range(12)}
            reach = arrows | {(j, j) for j in range(8)}
            for middle, j, k in product(range(8), repeat=3):
                if (j, middle) in reach and (middle, k) in reach:
                    reach.add((j, k))
            expected = {tuple(k for k in range(8) if {(j, k), (k, j)} <= reach) for j in range(8)}
            self.assertEqual(sorted(map(tuple, strongly_connected(8, arrows))), sorted(expected))

    def test_logits_of_a_thousand(self):
        self.assertEqual((log_sum_exp([-2000, -1000]), softmax([-2000, -1000])), (-1000, [0, 1]))
