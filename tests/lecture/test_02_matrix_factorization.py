"""Script 02's estimators."""

import random

from factor_models import logreg_newton, mean, sigmoid
from tests.support import Case, lesson
from toy_world import observe, taste_world

factorization = lesson(2)


class Factorization(Case):
    def test_popularity_is_each_items_own_regression(self):
        rng = random.Random(0)
        cells = observe(rng, taste_world(rng, 30, 5), 0.8)
        own = [logreg_newton([([1], 0, y) for _, j, y in cells if j == item], [0], 3)[0] for item in range(5)]
        self.assert_close(factorization.fit_popularity(cells, (30, 5), 3).scores(7), own, 1e-4)

    def test_the_oracles_picks_are_each_users_three_best_chances(self):
        world = taste_world(random.Random(0), 6, 9)
        best = [mean(sorted(map(sigmoid, world.scores(i)))[-3:]) for i in range(6)]
        self.assertAlmostEqual(factorization.true_acceptance(world, world), mean(best))
