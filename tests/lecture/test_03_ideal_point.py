"""Script 03's estimators."""

import random

from tests import plain_way
from tests.support import Case, lesson, said_by
from toy_world import taste_world

ideal = lesson(3)


class IdealPoint(Case):
    def test_the_lessons_way_equals_the_textbooks(self):
        c, aucs = plain_way.demo_1(seed=7, users=30, newton=plain_way.textbook_newton)
        found = said_by(ideal.compare_models, 7, users=30)
        self.assertEqual(found["c"].value, c)
        for ours, theirs in zip(found["auc"].rows, aucs):
            self.assert_close(ours[1:], theirs, 1e-9)

    def test_the_grid_search_on_awkward_users(self):
        rng = random.Random(0)
        for user in ideal.make_world(rng, 15, 16, 6) + ideal.make_world(rng, 15, -16, 6):
            c = rng.choice([1, 8, 48])
            expected, *_ = plain_way.best_on_grid(user.train, c, plain_way.textbook_newton)
            self.assertAlmostEqual(ideal.fit_peak(user.train, c).loglik, expected, 4)

    def test_the_k_needed_is_that_planted(self):
        for k in range(4):
            world = taste_world(random.Random(k), 9, 7, k)
            self.assertEqual(ideal.k_needed([world.scores(i) for i in range(9)]), k)

    def test_exercise_4(self):
        peak = ideal.Peak(a=0.3 + 8 * 0.4**2, u=0.4, c=8)
        self.assert_close([peak(x) for x in range(3)], [0.3 + 6.4 * x - 8 * x * x for x in range(3)], 1e-12)
