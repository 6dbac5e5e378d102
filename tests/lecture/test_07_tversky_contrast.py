"""Script 07's model and its estimator."""

import math
import random
from unittest import mock

from factor_models import correlation, dot, log_loss, mean
from tests.support import Case, lesson, slopes
from toy_world import flip

tversky = lesson(7)


class Tversky(Case):
    def setUp(self):
        self.rng = random.Random(0)
        self.garments, self.truth = tversky.make_world(self.rng, 60, 0.6, 0.2)

    def fit(self, trials, size):
        rows = tversky.ask(self.rng, self.garments, self.truth, trials, size)
        return rows, tversky.fit_contrast(rows, len(self.truth.w))

    def test_choices_see_only_theta_plus_alpha(self):
        twin = self.truth._replace(theta=0.3, alpha=1.3)
        for T, A, B in (self.rng.sample(self.garments, 3) for _ in range(50)):
            self.assertAlmostEqual(self.truth.S(T, A) - self.truth.S(T, B), twin.S(T, A) - twin.S(T, B))
        self.assertNotAlmostEqual(self.truth.S(T, A), twin.S(T, A))

    def test_gradient_vanishes_by_finite_differences(self):
        for size in 2, 3:
            with mock.patch.object(tversky, "TOL", 1e-5):
                rows, model = self.fit(400, size)

            def objective(x, rows=rows):
                model = tversky.Contrast(*x[:3], [w / mean(x[4:]) for w in x[4:]], x[3])
                logits = [model.b0 * (len(r.items) == 2) + tversky.evidence(model.S, r.items) for r in rows]
                return sum(map(log_loss, logits, [r.y for r in rows])) - math.log(math.prod(x[:3])) / 100

            x = [*model[:3], model.b0, *model.w]
            for value, slope in zip(x, slopes(objective, x, 1e-7)):
                self.assertLess(-slope if 0 <= value < 1e-6 else abs(slope), 0.01)

    def test_recovers_planted_parameters(self):
        _, directed = self.fit(8000, 2)
        self.assert_close(directed[:3], [1, 0.6, 0.2], 0.1)
        _, forced = self.fit(8000, 3)
        self.assert_close(forced[:3], [0.8, 0.8, 0.2], 0.1)
        self.assertGreater(correlation(forced.w, self.truth.w), 0.95)

    def test_the_rivals_are_their_vector_formulas(self):
        for A, B in (self.rng.sample(self.garments, 2) for _ in range(20)):
            a, b = ([n in item for n in range(22)] for item in (A, B))
            self.assertAlmostEqual(tversky.cosine(A, B), dot(a, b) / math.hypot(*a) / math.hypot(*b))
            self.assertAlmostEqual(tversky.euclidean(A, B), -math.dist(a, b))

    def test_a_count_equals_its_rows(self):
        pairs = [tuple(self.rng.sample(self.garments, 2)) for _ in range(100)]
        ys = [[flip(self.rng, self.truth.S(*pair)) for _ in range(3)] for pair in pairs]
        singly = [tversky.Judgment(pair, y) for pair, answers in zip(pairs, ys) for y in answers]
        counted = [tversky.Judgment(pair, mean(answers), 3) for pair, answers in zip(pairs, ys)]
        one, other = (tversky.fit_contrast(x, 22, False) for x in (singly, counted))
        self.assert_close(one[:3], other[:3], 1e-5)

    def test_alpha_weighs_what_only_the_first_has(self):
        model, A, B = tversky.Contrast(1, 0.5, 0.25, [1, 2, 4, 8]), frozenset([0, 1]), frozenset([0, 2, 3])
        self.assertEqual((model.S(A, B), model.S(B, A)), (1 - 1 - 3, 1 - 6 - 0.5))
        self.assertEqual((model.ratio(A, B), model.ratio(B, A)), (1 / 5, 1 / 7.5))
        self.assertEqual(model._replace(alpha=1, beta=0).ratio(A, B), 1 / 3)  # the share of a that b contains
