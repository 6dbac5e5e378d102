"""What stands behind the names of differences: peers, bundles, spreads, meetings and adaptive designs."""

import math
import random
from itertools import product

from factor_extras.methods.item_response.adaptive_testing import is_adaptive
from factor_extras.methods.item_response.patterns import patterns_of
from factor_extras.methods.model_comparison.confounders import from_peers, may_be_bundled
from factor_extras.methods.model_comparison.cross_validation import cross_validation, evaluated
from factor_extras.methods.model_comparison.variance_components import UserRows, population_variances
from factor_extras.methods.models.factor_model import ComparisonModel
from factor_extras.methods.regression.sign_flip_test import lead_p
from factor_models import dot, mean
from real_world import read_comparisons, read_responses
from tests import designs, worlds
from tests.support import Case
from toy_world import compare, flip, normals, taste_world


class Causes(Case):
    def test_peers_against_brute_force(self):
        rng = random.Random(0)
        world = taste_world(rng, 6, 5)
        duels, blank = compare(rng, world, 10), ComparisonModel.blank(world.shape, "")
        cv, context = cross_validation(rng, duels, blank), [rng.randrange(25) for _ in duels]
        validated = evaluated(cv, 1, [blank.with_factors(world)] * 5)
        expected = []
        for n in (n for fold in cv.folds for n in fold):
            i, j, k, _ = duels[n]
            peers = [duel[0] for duel, place in zip(duels, context) if place == context[n] and duel[0] != i]
            expected.append(mean(world.margin(peer, j, k) for peer in peers or [i]))
        self.assert_close(from_peers(cv, validated, "taste", context).logits, expected, 1e-9)

    def test_pieces_of_one_decision_are_noticed(self):
        rng = random.Random(0)
        for world, bundled in [
            (designs.decisions(rng, 20, ranked=False), True),
            (designs.decisions(rng, 2, ranked=True), True),
            (worlds.rankings_as_pairs(rng), True),
            (worlds.comparisons(rng, taste_world(rng, 100, 12), 15), False),
            (worlds.comparisons(rng, taste_world(rng, 300, 200), 3), False),
        ]:
            self.assertEqual(may_be_bundled(read_comparisons(self.write(world.text)).duels), bundled)

    def test_planted_spreads_are_recovered_from_ten_rows_a_user(self):
        rng, users = random.Random(0), []
        for _ in range(1500):
            a, u, xs, zs = rng.gauss(0, 0.7), rng.gauss(0, 1.4), normals(rng, 10), normals(rng, 10)
            ys = [flip(rng, a + u * x + z) for x, z in zip(xs, zs)]
            users.append(UserRows([[1.0] * 10, xs], [0.7 * z for z in zs], ys))
        self.assert_close(list(map(math.sqrt, population_variances(users))), [0.7, 1.4], 0.12)

    def test_a_leads_chance_against_every_choice_of_signs(self):
        for leads in [1.0] * 8, [2, 1.5, 1, 1, 2, 0.5, -1, 1.5, -0.5, 1, 2, -1.5, 0.5, 0]:
            totals = [dot(signs, leads) for signs in product((-1, 1), repeat=len(leads))]
            self.assertAlmostEqual(lead_p(leads) / mean(abs(x) >= sum(leads) for x in totals), 1, delta=0.35)

    def test_a_rule_is_told_from_matching_and_from_chance(self):
        rng, z = random.Random(0), [n / 5 - 3 for n in range(31)]

        def halving(ys):
            return 15 + sum((8 >> n) * (1 - 2 * y) for n, y in enumerate(ys)) if len(ys) < 5 else None

        a = normals(rng, 400)
        tracked = designs.table_of(
            rng, (400, 18), lambda i, j: a[i], lambda i, j: j // 6 in (0, 1 + (a[i] > 0))
        )
        for world, adaptive in [
            (designs.two_stages(rng), True),
            (designs.three_misses(rng), True),
            (designs.adaptive(rng, 300, z, halving), True),
            (designs.as_world(tracked), False),
            (worlds.responses(rng, taste_world(rng, 300, 8, 0), 0.9), False),
        ]:
            people = patterns_of(read_responses(self.write(world.text)).cells)
            self.assertEqual(is_adaptive(list(people.values())), adaptive)
