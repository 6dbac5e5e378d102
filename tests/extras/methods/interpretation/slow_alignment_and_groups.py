"""A taste model's axes, what they match, and how a group departs."""

import math
import random

from factor_extras.methods.interpretation.group_differences import departures
from factor_extras.methods.interpretation.permutation_test import alignment_with, principal
from factor_models import columns, correlation, dot, fit_global_bt, mean, procrustes, tally, transform
from tests.support import Case
from toy_world import compare, normals, taste_world


class Meaning(Case):
    def test_the_standard_axes_and_the_match_ignore_any_rotation(self):
        rng = random.Random(4)
        model, feature = taste_world(rng, 10, 15, 3), normals(rng, 15)
        R = procrustes(model.V, [normals(rng, 3) for _ in model.V])
        turned = model._replace(U=transform(model.U, R), V=transform(model.V, R))
        for one, other in zip(principal(model).V, principal(turned).V):
            self.assert_close(one, other, 1e-9)
        self.assert_close(principal(turned).scores(3), model.scores(3), 1e-9)
        lengths = [math.hypot(*x) for x in columns(principal(turned).V)]
        self.assertEqual(lengths, sorted(lengths, reverse=True))
        self.assertTrue(all(max(x) >= -min(x) for x in columns(principal(turned).V)))
        self.assert_close(
            *(alignment_with(random.Random(0), x.V, feature, 99) for x in (model, turned)), 1e-9
        )

    def test_the_match_is_the_best_direction_by_brute_force(self):
        rng = random.Random(5)
        V, feature = [normals(rng, 2) for _ in range(12)], normals(rng, 12)
        directions = ([math.cos(n / 500), math.sin(n / 500)] for n in range(3142))
        best = max(correlation([dot(V_j, w) for V_j in V], feature) for w in directions)
        self.assertAlmostEqual(alignment_with(rng, V, feature, 9).r, best, delta=1e-5)

    def test_an_unrelated_feature_is_seldom_called_related(self):
        rng = random.Random(6)
        for items, draw in (6, rng.random), (20, lambda: rng.lognormvariate(0, 2)):
            worlds = (
                ([normals(rng, 2) for _ in range(items)], [draw() for _ in range(items)]) for _ in range(300)
            )
            self.assertTrue(0.01 <= mean(alignment_with(rng, V, x, 99).p <= 0.05 for V, x in worlds) <= 0.1)

    def test_cut_shuffles_keep_that_rate_where_neighbouring_items_are_alike(self):
        rng, V = random.Random(7), [[j, math.sin(j / 100)] for j in range(400)]
        alarms = mean(alignment_with(rng, V, [rng.random() for _ in V], 39).p <= 0.05 for _ in range(400))
        self.assertTrue(0.02 <= alarms <= 0.08, alarms)

    def test_a_group_drawn_at_random_seldom_departs_even_where_tastes_differ(self):
        rng, alarms = random.Random(8), 0
        for _ in range(100):
            world = taste_world(rng, 120, 8)
            duels = compare(rng, world, 20)
            z, own = fit_global_bt(tally(duels), world.shape, 1).z, [duel for duel in duels if duel[0] < 30]
            alarms += bool(departures(own, [z[j] - z[k] for _, j, k, _ in own], 8))
        self.assertLessEqual(alarms, 10)
