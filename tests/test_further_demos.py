"""The methods of the demos that go past the lecture, against exact small cases and planted truth."""

import math
import random
from itertools import product

import factor_extras.methods.clicks as item_clicks
import factor_extras.methods.numerics as fs
import factor_models as fm
from tests.support import Case, lesson
from toy_world import compare, flip, normals, taste_world

rasch, towers, ideal, rashomon, pairwise = map(lesson, (1, 2, 3, 4, 5))
CLICKS = [frozenset(x) for x in ({0, 1, 2}, {1, 2, 3}, {3, 4}, {0, 4, 5}, set())]


class Further(Case):
    def test_the_adaptive_question_is_the_most_informative(self):
        bank = normals(random.Random(0), 30, 2)
        for a in -2, 0.3, 5:
            best = max(range(1, 30), key=lambda j, a=a: fm.sigmoid(a + bank[j]) * fm.sigmoid(-a - bank[j]))
            self.assertEqual(rasch.most_informative(bank, list(range(1, 30)), a), best)

    def test_the_adaptive_error_reaches_the_information_bound(self):
        rng = random.Random(0)
        errors = rasch.interview_errors(rng, normals(rng, 300, 1.5), normals(rng, 300), True)
        self.assertAlmostEqual(errors[40], (1 + 40 / 4) ** -0.5, delta=0.035)

    def test_the_towers_recover_planted_maps(self):
        rng = random.Random(0)
        of_users, of_items = ([normals(rng, 3) for _ in range(n)] for n in (120, 40))
        A, B = [[1, 0], [0, 1], [0, 0]], [[0.5, 0], [0, 0], [0, -1]]
        world = fm.Factors([0] * 120, [0] * 40, fs.transform(of_users, A), fs.transform(of_items, B))
        cells = [(i, j, flip(rng, world.logit(i, j))) for i in range(120) for j in range(40)]
        ours, theirs = towers.fit_towers(rng, cells, of_users, of_items, fm.random_start(rng, (120, 40), 0))
        for found, true in zip(fs.transform(ours, fs.columns(theirs)), fs.transform(A, fs.columns(B))):
            self.assert_close(found, true, 0.13)

    def test_validation_picks_the_true_curve(self):
        world = ideal.make_world(random.Random(0), 60, 16, 40)
        options = [lambda ratings, c=c: ideal.peak_of(ratings, c) for c in (1, 16, 80)]
        self.assertIs(ideal.best_method(options, world, 40), options[1])

    def test_best_of_n_by_hand(self):
        prompts = [[[1, 0, 0], [0, 3, 0], [9, 9, 9]], [[2, 0, 0], [0, 0, 1], [9, 9, 9]]]
        self.assertEqual(rashomon.best_of(2, prompts, [[1, 0, 0], [1, 1, 0]]), (0.5, 1, 1.5, 1))

    def test_max_min_against_every_policy_on_a_grid(self):
        rng = random.Random(0)
        for _ in range(5):
            rewards = [normals(rng, 3), normals(rng, 3)]

            def value(p, rewards=rewards):
                return min(fm.dot(p, r) for r in rewards) - pairwise.KL * sum(x * math.log(3 * x) for x in p)

            grid = [(a / 100, b / 100, 1 - (a + b) / 100) for a in range(1, 99) for b in range(1, 100 - a)]
            self.assertGreater(value(pairwise.max_min_policy(rewards)), max(map(value, grid)) - 0.003)

    def test_the_planted_groups_are_found(self):
        rng = random.Random(0)
        world = taste_world(rng, 100, 15, 1)._replace(U=[[-1.5 if i % 5 == 0 else 1.5] for i in range(100)])
        many, few = pairwise.group_rewards(compare(rng, world, 30), world.shape)
        self.assertGreater(
            min(fs.correlation(many, world.scores(1)), fs.correlation(few, world.scores(0))), 0.95
        )


class Clicks(Case):
    def test_item_cf_is_the_cosine_of_the_columns(self):
        table = item_clicks.item_cf(CLICKS)
        self.assertAlmostEqual(table[0][1], 2 / 3)
        self.assertTrue(math.isnan(table[0][2]) and math.isnan(table[0][4]))

    def test_als_is_the_singular_value_decomposition_less_its_penalty(self):
        V = item_clicks.als(random.Random(0), CLICKS, k=2, l2=0.1, sweeps=500)
        Y = [[float(i in own) for i in range(6)] for own in CLICKS]
        singular = sorted((math.hypot(*x) for x in fs.orthogonalise(Y)[0]), reverse=True)
        self.assert_close(
            [fm.dot(x, x) for x in fs.orthogonalise(fs.columns(V))[0]], [s - 0.1 for s in singular[:2]], 1e-5
        )

    def test_convolution_is_two_steps_of_the_normalised_graph(self):
        degree = [sum(i in own for own in CLICKS) for i in range(6)]
        A = [[(i in own) / math.sqrt(degree[i] * len(own) or 1) for i in range(6)] for own in CLICKS]
        two_hops = fs.transform(A, fs.columns(A))
        for j, row in enumerate(item_clicks.convolved(fs.identity(5), CLICKS)):
            self.assert_close(row, [((j == k) + two_hops[j][k]) / 2 for k in range(5)], 1e-12)

    def test_simrank_by_its_definition(self):
        baskets, items = item_clicks.baskets_of(CLICKS), fs.identity(4)

        def step(neighbours, other):
            return [
                [
                    1
                    if x == y
                    else 0.8 * fs.mean(other[m][n] for m, n in product(neighbours[x], neighbours[y]))
                    for y in range(len(neighbours))
                ]
                for x in range(len(neighbours))
            ]

        for _ in range(5):
            items = step(CLICKS[:4], step(baskets, items))
        ours = item_clicks.simrank(CLICKS)
        self.assert_close([ours[0][1], ours[1][2]], [items[0][1] * 0.75, items[1][2] * 0.5], 1e-12)
