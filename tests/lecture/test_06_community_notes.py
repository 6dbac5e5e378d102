"""Script 06's estimators."""

import random
from itertools import combinations

from factor_models import centred, mean
from tests.support import Case, lesson
from toy_world import normals, taste_world

notes = lesson(6)


class Notes(Case):
    def test_moving_the_zero_keeps_the_predictions(self):
        world = taste_world(random.Random(0), 5, 4, 1)
        moved = notes.moved_zero(world, 0.7)
        self.assertNotAlmostEqual(moved.z[0], world.z[0])
        self.assert_close(moved.scores(2), world.scores(2), 1e-12)

    def test_two_means_by_brute_force(self):
        xs = normals(random.Random(0), 9)

        def error(clusters):
            return sum(x * x for cluster in clusters for x in centred(cluster))

        ways = ([one, list(set(xs) - set(one))] for n in range(1, 5) for one in combinations(xs, n))
        self.assert_close(notes.camps(xs), sorted(map(mean, min(ways, key=error))), 1e-12)

    def test_kendalls_tau(self):
        for scores, tau in ([1, 2, 3, 4], 1), ([4, 3, 2, 1], -1), ([2, 1, 3, 4], 2 / 3), ([0] * 4, 0):
            self.assertAlmostEqual(notes.kendall_tau(scores, [1, 2, 3, 4]), tau)
