"""Script 04's estimators."""

import math
import random
from itertools import product

from factor_models import cholesky, columns, dot, information, transform
from tests.support import Case, lesson, slopes
from toy_world import normals, taste_world

rashomon = lesson(4)


class Identification(Case):
    def test_any_invertible_change_keeps_the_predictions(self):
        rng = random.Random(0)
        world = taste_world(rng, 5, 4)
        for A in [[0.6, 0.8], [-0.8, 0.6]], [normals(rng, 2), normals(rng, 2)]:
            other = rashomon.rewritten(world, A)
            self.assertNotAlmostEqual(other.U[3][0], world.U[3][0])
            self.assert_close(other.scores(3), world.scores(3), 1e-9)

    def test_exercise_2_by_the_rank_of_the_jacobian(self):
        x = normals(random.Random(0), 18)  # U for 5 users and V for 4 items, with K = 2
        cells = product(range(0, 10, 2), range(10, 18, 2))
        J = [slopes(lambda x, i=i, j=j: dot(x[i : i + 2], x[j : j + 2]), x) for i, j in cells]
        L = cholesky(information(columns(J), [1] * 20, [0] * 18))
        self.assertEqual(sum(1e-4 < row[-1] < math.inf for row in L), (5 + 4) * 2 - 2**2)

    def test_a_first_pick_is_the_best_item(self):
        world = taste_world(random.Random(0), 20, 9)
        best = [max(range(9), key=lambda j, i=i: world.logit(i, j)) for i in range(20)]
        self.assertEqual(rashomon.first_picks(world), best)

    def test_the_set_counts_a_repeated_model_once(self):
        rivals = [
            rashomon.Rival(0.5000, 2, 3, [0.4, 0.9], [0, 1]),
            rashomon.Rival(0.5000, 2, 3, [0.4001, 0.9], [0, 2]),
            rashomon.Rival(0.5075, 3, 3, [0.6, 0.8], [3, 1]),
        ]
        self.assertEqual(rashomon.rashomon_set(rivals, 0.01), (2, 1, 0, 0, 0))
        self.assert_close(rashomon.rashomon_set(rivals, 0.02), (3, 2, 0.5, 0.2, 0.5), 1e-12)

    def test_alignment_names_the_turn(self):
        V = taste_world(random.Random(0), 1, 9).V
        turned = rashomon.align(V, transform(V, [[0.6, 0.8], [-0.8, 0.6]]))
        self.assertEqual((turned.angle, turned.reflected), (53, False))
        self.assertTrue(rashomon.align(V, [[x, -y] for x, y in V]).reflected)
