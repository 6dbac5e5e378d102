"""Similarity from clicks, against each method's definition."""

import math
import random
from itertools import product

from factor_extras.demos.collaborative_filtering import als, baskets_of, convolved, item_cf, simrank
from factor_models import columns, dot, identity, mean, orthogonalise, transform
from tests.support import Case

CLICKS = [frozenset(x) for x in ({0, 1, 2}, {1, 2, 3}, {3, 4}, {0, 4, 5}, set())]


class Clicks(Case):
    def test_item_cf_is_the_cosine_of_the_columns(self):
        table = item_cf(CLICKS)
        self.assertAlmostEqual(table[0][1], 2 / 3)
        self.assertTrue(math.isnan(table[0][2]) and math.isnan(table[0][4]))

    def test_als_is_the_singular_value_decomposition_less_its_penalty(self):
        V = als(random.Random(0), CLICKS, k=2, l2=0.1, sweeps=500)
        Y = [[float(i in own) for i in range(6)] for own in CLICKS]
        singular = sorted((math.hypot(*x) for x in orthogonalise(Y)[0]), reverse=True)
        self.assert_close(
            [dot(x, x) for x in orthogonalise(columns(V))[0]], [s - 0.1 for s in singular[:2]], 1e-5
        )

    def test_convolution_is_two_steps_of_the_normalised_graph(self):
        degree = [sum(i in own for own in CLICKS) for i in range(6)]
        A = [[(i in own) / math.sqrt(degree[i] * len(own) or 1) for i in range(6)] for own in CLICKS]
        two_hops = transform(A, columns(A))
        for j, row in enumerate(convolved(identity(5), CLICKS)):
            self.assert_close(row, [((j == k) + two_hops[j][k]) / 2 for k in range(5)], 1e-12)

    def test_simrank_by_its_definition(self):
        baskets, items = baskets_of(CLICKS), identity(4)

        def step(neighbours, other):
            return [
                [
                    1 if x == y else 0.8 * mean(other[m][n] for m, n in product(neighbours[x], neighbours[y]))
                    for y in range(len(neighbours))
                ]
                for x in range(len(neighbours))
            ]

        for _ in range(5):
            items = step(CLICKS[:4], step(baskets, items))
        ours = simrank(CLICKS)
        self.assert_close([ours[0][1], ours[1][2]], [items[0][1] * 0.75, items[1][2] * 0.5], 1e-12)
