"""The shared estimators, against brute force, finite differences, identities and planted parameters."""

import math
import random
import warnings
from itertools import combinations, product
from unittest import mock

import factor_models as fm
from tests.plain_way import textbook_newton
from tests.support import Case, slopes
from toy_world import flip, normals, observe, sigmoid, taste_world


def log_loss(logit, y):
    return -y * math.log(sigmoid(logit)) - (1 - y) * math.log(sigmoid(-logit))


class Measures(Case):
    def test_auc_and_concordance_count_every_pair(self):
        rng = random.Random(0)
        for _ in range(30):
            scores, truth = [rng.randint(0, 5) for _ in range(25)], normals(rng, 25)
            labels = [0, 1] + [rng.randint(0, 1) for _ in range(23)]
            for ours, order in (fm.auc(scores, labels), labels), (fm.concordance(scores, truth), truth):
                pairs = [(a, b) for (a, x), (b, y) in product(zip(scores, order), repeat=2) if x > y]
                self.assertAlmostEqual(ours, sum((a > b) + (a == b) / 2 for a, b in pairs) / len(pairs))

    def test_auc_needs_both_classes(self):
        self.assertTrue(math.isnan(fm.auc([1, 2], [1, 1])) and math.isnan(fm.auc([1, 2], [0, 0])))

    def test_logits_of_a_thousand(self):
        self.assertEqual((sigmoid(1000), sigmoid(-1000)), (1, 0))
        self.assertEqual((fm.log_loss(1000, 0), fm.log_loss(-1000, 1)), (1000, 1000))
        self.assertEqual(fm.logistic([1000, -1000], [0, 1]), (2000, [-1, 1], [0, 0]))
        self.assertEqual(fm.softmax([-2000, -1000]), (-1000, [0, 1]))

    def test_logistic_has_its_derivatives(self):
        logits, ys = [-3, -0.2, 0, 1.5], [1, 0, 0.5, 1]
        loss, r, v = fm.logistic(logits, ys)
        self.assertAlmostEqual(loss, sum(map(log_loss, logits, ys)))
        self.assert_close(r, slopes(lambda x: -fm.logistic(x, ys)[0], logits), 1e-7)
        self.assert_close(v, slopes(lambda x: -sum(fm.logistic(x, ys)[1]), logits), 1e-7)

    def test_chi_square_against_the_tables(self):
        for statistic, df in (3.8415, 1), (5.9915, 2), (11.0705, 5), (124.3421, 100):
            self.assertAlmostEqual(fm.chi_square_p(statistic, df), 0.05, places=4)

    def test_gain_interval_covers_with_related_rows(self):
        rng, users, covered = random.Random(0), sorted(list(range(15)) * 6), 0
        for _ in range(1000):
            shared = normals(rng, 15)
            _, low, high = fm.gain(users, [0.3 + shared[i] + rng.gauss(0, 1) for i in users], [0] * 90)
            covered += low < 0.3 < high
        self.assertAlmostEqual(covered, 950, delta=25)


class Regression(Case):
    def rows(self, rng, w, n):
        xs = [(normals(rng, len(w)), rng.gauss(0, 1)) for _ in range(n)]
        return [(x, offset, flip(rng, offset + fm.dot(w, x))) for x, offset in xs]

    def test_reaches_the_textbook_optimum_from_any_start(self):
        rng = random.Random(0)
        for l2, size in product((0, 0.01, 1), (0, 5, 50, 1000)):
            for _ in range(5):
                rows = self.rows(rng, [1, -1, 0.5], 80)
                w = fm.logreg_newton(rows, normals(rng, 3, size), l2=l2)
                self.assert_close(w, textbook_newton(rows, [0] * 3, l2), 1e-6)

    def test_gradient_vanishes_by_finite_differences(self):
        rows = self.rows(random.Random(1), [2, -1], 40)

        def loss(w):
            return sum(log_loss(o + fm.dot(w, x), y) for x, o, y in rows) + 0.35 * fm.dot(w, w)

        self.assert_close(slopes(loss, fm.logreg_newton(rows, [0, 0], l2=0.7)), [0, 0], 1e-6)

    def test_steps_is_a_limit(self):
        rows = [([1], 0, 1)] * 3 + [([1], 0, 0)]
        self.assertEqual(fm.logreg_newton(rows, [0.3], steps=0), [0.3])
        self.assert_close(fm.logreg_newton(rows, [0], steps=1), [1], 1e-8)
        self.assert_close(fm.logreg_newton(rows, [0]), [math.log(3)], 1e-8)

    def test_separable_collinear_empty_and_extreme_data(self):
        (w,) = fm.logreg_newton([([1], 0, 1), ([-1], 0, 0)], [-5])
        self.assertTrue(10 < w < 100)
        twins = fm.logreg_newton([([1, 1], 0, y) for y in (1, 1, 1, 0)], [0, 0])
        self.assertAlmostEqual(sum(twins), math.log(3))
        self.assert_close(fm.logreg_newton([], [4, 2], l2=1), [0, 0], 1e-9)
        self.assert_close(fm.logreg_newton([([1], 1000, y) for y in (0, 1)], [0]), [-1000], 1e-6)

    def test_fit_appetite_is_the_same_regression(self):
        rng = random.Random(2)
        for l2 in 0, 0.1:
            logits, ys = normals(rng, 20, 4), [0, 1] * 10
            a, loglik = fm.fit_appetite(logits, ys, l2, 15)
            self.assert_close([a], textbook_newton([([1], x, y) for x, y in zip(logits, ys)], [0], l2), 1e-6)
            self.assertAlmostEqual(-loglik, sum(log_loss(x + a, y) for x, y in zip(logits, ys)))


class Factorization(Case):
    def test_gradient_vanishes_by_finite_differences(self):
        rng = random.Random(0)
        cells = observe(rng, taste_world(rng, 9, 6), 0.9)
        for k, on in product(range(3), (fm.Penalty(0.3, 0.3, 0.3, 0.3), fm.Penalty(1, 2, 0.2, 0.4, 0))):
            fit = fm.fit_mf(cells, fm.random_start(rng, (9, 6), k), on, 1e-7)

            def objective(x, k=k, on=on):
                mu, a, z, U, V = x[0], x[1:10], x[10:16], x[16 : 16 + 9 * k], x[16 + 9 * k :]
                logits = [mu + a[i] + z[j] + fm.dot(U[i * k :][:k], V[j * k :][:k]) for i, j, _ in cells]
                penalty = sum(l2 / 2 * fm.dot(w, w) for l2, w in zip(on, (a, z, U, V)))
                return sum(log_loss(logit, y) for logit, (_, _, y) in zip(logits, cells)) + penalty

            x = [fit.mu, *fit.a, *fit.z, *(x for row in fit.U + fit.V for x in row)]
            self.assertTrue(fit.converged)
            self.assertAlmostEqual(fit.objective, objective(x), places=6)
            self.assertLess(max(map(abs, slopes(objective, x)[on.mu is None :])), 1e-4)

    def test_recovers_planted_styles(self):
        rng = random.Random(1)
        world = taste_world(rng, 300, 50)
        fit = fm.fit_mf(observe(rng, world, 1), fm.random_start(rng, world.shape, 2), 2)
        aligned = fm.transform(fit.V, fm.procrustes(fit.V, world.V))
        for ours, truth in zip([fit.z, *fm.columns(aligned)], [world.z, *fm.columns(world.V)]):
            self.assertGreater(fm.correlation(ours, truth), 0.95)

    def test_without_a_penalty_the_fit_has_the_observed_totals(self):
        rng = random.Random(0)
        world = taste_world(rng, 60, 60, 1)
        cells = observe(rng, world, 1)
        for k, on in (0, 0), (1, fm.Penalty(0, 0, 1, 1)):
            fit = fm.fit_mf(cells, fm.random_start(rng, world.shape, k), on, 1e-7)
            totals = [sum(y for i, _, y in cells if i == user) for user in range(60)]
            self.assert_close([sum(map(sigmoid, fit.scores(i))) for i in range(60)], totals, 1e-3)
        with self.assertWarnsRegex(RuntimeWarning, "did not converge"):
            fm.fit_mf(cells, fm.random_start(rng, world.shape, 1), 0, limit=3)

    def test_the_strongest_axes(self):
        rng = random.Random(5)
        world = taste_world(rng, 6, 30, 3)
        self.assert_close(fm.strongest(world, 3).scores(0), world.scores(0), 1e-12)
        (kept,) = fm.columns(fm.strongest(world, 1).V)
        for axis in (normals(rng, 3) for _ in range(300)):
            along = [fm.dot(row, axis) / math.hypot(*axis) for row in world.V]
            self.assertLess(math.hypot(*along), math.hypot(*kept))

    def test_a_miss_is_reported(self):
        rng = random.Random(2)
        cells = observe(rng, taste_world(rng, 30, 10), 1)
        with self.assertWarnsRegex(RuntimeWarning, "did not converge"):
            fit = fm.fit_mf(cells, fm.random_start(rng, (30, 10), 2), 1, limit=2)
        self.assertEqual((fit.converged, fit.sweeps), (False, 2))

    def test_converges_under_a_weak_penalty(self):
        rng = random.Random(3)
        for k in 1, 2, 3:
            cells = observe(rng, taste_world(rng, 30, 10), 0.7)
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                self.assertTrue(fm.fit_mf(cells, fm.random_start(rng, (30, 10), k), 0.1).converged)

    def test_strangers_fall_back_on_the_biases(self):
        rng = random.Random(4)
        fit = fm.fit_mf(observe(rng, taste_world(rng, 20, 8), 1), fm.random_start(rng, (21, 9), 2), 1)
        self.assert_close([fit.logit(20, 3), fit.logit(3, 8)], [fit.z[3], fit.a[3]], 1e-3)

    def test_choose_l2_walks_either_way(self):
        for best in 0.375, 3, 24:
            found = fm.choose_l2(lambda _, l2, tol: l2, None, lambda l2, best=best: abs(l2 - best))
            self.assertEqual(found.l2, best)


class BradleyTerry(Case):
    def test_two_items_in_closed_form(self):
        z, se, loglik = fm.fit_bradley_terry({(0, 1): 30, (1, 0): 10}, 2)
        self.assert_close(z, [math.log(3) / 2, -math.log(3) / 2], 1e-9)
        self.assert_close(se, [math.sqrt(1 / 30 + 1 / 10) / 2] * 2, 1e-9)
        self.assertAlmostEqual(loglik, 30 * math.log(0.75) + 10 * math.log(0.25))

    def test_expected_wins_give_back_the_scores_by_either_method(self):
        z = fm.centred(normals(random.Random(0), 12))
        wins = {(j, k): 10 * sigmoid(z[j] - z[k]) for j, k in product(range(12), repeat=2) if j != k}
        dense = fm.fit_bradley_terry(wins, 12)
        with mock.patch.object(fm, "DENSE_LIMIT", 5):
            sparse = fm.fit_bradley_terry(wins, 12)
        self.assert_close(dense.z, z, 1e-8)
        self.assert_close(sparse.z, z, 1e-3)
        self.assert_close(sparse.se, dense.se, 0.03)

    def test_strong_sets_by_brute_force(self):
        rng = random.Random(0)
        for _ in range(50):
            arrows = {(rng.randrange(8), rng.randrange(8)) for _ in range(12)}
            reach = arrows | {(j, j) for j in range(8)}
            for middle, j, k in product(range(8), repeat=3):
                if (j, middle) in reach and (middle, k) in reach:
                    reach.add((j, k))
            expected = {tuple(k for k in range(8) if {(j, k), (k, j)} <= reach) for j in range(8)}
            self.assertEqual(sorted(map(tuple, fm.strong_sets(8, arrows))), sorted(expected))


class Procrustes(Case):
    def test_undoes_any_product_of_reflections(self):
        rng = random.Random(0)
        for k, mirrors, rank in product(range(1, 6), range(4), (1, 5)):
            X = Y = [(normals(rng, rank) + [0.0] * k)[:k] for _ in range(12)]
            for v in (normals(rng, k) for _ in range(mirrors)):
                Y = [fm.shifted(y, v, -2 * fm.dot(y, v) / fm.dot(v, v)) for y in Y]
            R = fm.procrustes(X, Y)
            for ours, theirs in zip(fm.transform(X, R), Y):
                self.assert_close(ours, theirs, 1e-9)
            self.assert_close([fm.dot(*pair) for pair in combinations(R, 2)], [0] * math.comb(k, 2), 1e-9)

    def test_beats_every_angle(self):
        rng = random.Random(1)
        X, Y = ([normals(rng, 2) for _ in range(10)] for _ in range(2))

        def misfit(R):
            return sum(math.dist(x, y) ** 2 for x, y in zip(fm.transform(X, R), Y))

        turns = [(math.cos(n / 100), math.sin(n / 100)) for n in range(629)]
        best = min(misfit([[c, s], [-s * sign, c * sign]]) for c, s in turns for sign in (1, -1))
        self.assertTrue(best - 1e-3 < misfit(fm.procrustes(X, Y)) <= best)
