"""Script 05's estimators."""

import random

from factor_models import logreg_newton
from tests.support import Case, lesson
from toy_world import compare, taste_world

pairwise = lesson(5)


class Pairwise(Case):
    def test_distances_are_from_the_mean_taste(self):
        self.assertEqual(pairwise.distances_from_mean([[10, 0], [16, 8]]), [5, 5])

    def test_separate_fits_are_each_users_own(self):
        rng = random.Random(1)
        duels = compare(rng, taste_world(rng, 80, 8), 10)
        own = [([(n == j) - (n == k) for n in range(8)], 0, y) for i, j, k, y in duels if i == 5]
        self.assert_close(
            pairwise.fit_separately(duels, (80, 8))[5].z, logreg_newton(own, [0] * 8, 0.5), 1e-5
        )
