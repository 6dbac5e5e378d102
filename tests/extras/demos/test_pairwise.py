"""Script 05's further demos."""

import math
import random

from factor_extras.demos import pairwise
from factor_models import correlation, dot
from tests.support import Case
from toy_world import compare, normals, taste_world


class MaxMin(Case):
    def test_max_min_against_every_policy_on_a_grid(self):
        rng = random.Random(0)
        for _ in range(5):
            rewards = [normals(rng, 3), normals(rng, 3)]

            def value(p, rewards=rewards):
                return min(dot(p, r) for r in rewards) - pairwise.KL * sum(x * math.log(3 * x) for x in p)

            grid = [(a / 100, b / 100, 1 - (a + b) / 100) for a in range(1, 99) for b in range(1, 100 - a)]
            self.assertGreater(value(pairwise.max_min_policy(rewards)), max(map(value, grid)) - 0.003)

    def test_the_planted_groups_are_found(self):
        rng = random.Random(0)
        world = taste_world(rng, 100, 15, 1)._replace(U=[[-1.5 if i % 5 == 0 else 1.5] for i in range(100)])
        many, few = pairwise.group_rewards(compare(rng, world, 30), world.shape)
        self.assertGreater(min(correlation(many, world.scores(1)), correlation(few, world.scores(0))), 0.95)
