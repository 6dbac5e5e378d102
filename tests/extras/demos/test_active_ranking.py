"""Active ranking."""

import math
import random

from factor_extras.demos.active_ranking import clipped, rank_by_asking
from tests.support import Case


class ActiveRanking(Case):
    def test_true_answers_give_the_true_order(self):
        rng = random.Random(0)
        for count in [2, 5, 40] * 10:
            user, *items = ([rng.random(), rng.random()] for _ in range(count + 1))
            truth = sorted(range(count), key=lambda j, user=user, items=items: math.dist(user, items[j]))
            sorting, active = (rank_by_asking(items, user, infer) for infer in (False, True))
            self.assertEqual((sorting.order, active.order), (truth, truth))
            self.assertLessEqual(active.asked, sorting.asked)
            self.assertNotEqual(rank_by_asking(items, user, True, slip=active.asked).order, truth)

    def test_a_corner_is_cut_off(self):
        square = [[0, 0], [1, 0], [1, 1], [0, 1]]
        self.assertEqual(
            sorted(clipped(square, [0.5 - x - y for x, y in square])), [[0, 0], [0, 0.5], [0.5, 0]]
        )
