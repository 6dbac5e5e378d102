"""The tests of whether the Rasch model fits."""

import math
import random
from itertools import product

from factor_extras.methods.item_response.goodness_of_fit import andersen_test, shuffle_test, shuffles
from factor_extras.methods.item_response.patterns import Pattern, patterns_of
from tests.support import Case
from toy_world import flip, normals


class Fit(Case):
    def test_andersen_on_two_items_is_the_g_test_of_a_two_by_two_table(self):
        table = [[30, 10], [15, 25]]
        first, second = Pattern((0, 1), (1, 0)), Pattern((0, 1), (0, 1))
        test = andersen_test([[first] * a + [second] * b for a, b in table], 2)
        g = 2 * sum(n * math.log(n / expected) for row in table for n, expected in zip(row, (22.5, 17.5)))
        self.assert_close([test.lr, test.df, test.p], [g, 1, math.erfc(math.sqrt(g / 2))], 1e-8)

    def test_they_reach_every_table_with_these_totals_equally_often(self):
        tables = [tuple(x) for x in shuffles(random.Random(0), [15, 15, 7], [3, 12, 5], 6000)]
        possible = [
            table
            for table in product(range(16), range(16), range(8))
            if [bin(x).count("1") for x in table] == [2, 2, 2]
            and [sum(x >> i & 1 for x in table) for i in range(4)] == [2, 1, 2, 1]
        ]
        self.assertEqual(set(tables), set(possible))
        self.assert_close(
            [tables.count(x) / 6000 for x in possible], [1 / len(possible)] * len(possible), 0.02
        )

    def test_the_item_that_strays_is_named(self):
        rng = random.Random(0)
        cells = [
            (i, j, flip(rng, 1.5 * a * (j > 0))) for i, a in enumerate(normals(rng, 400)) for j in range(10)
        ]
        found = shuffle_test(rng, list(patterns_of(cells).values()))
        self.assertEqual((found.p, found.odd[0]), (1 / 200, 0))
