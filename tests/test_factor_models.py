"""The shared estimators, against brute force, finite differences, identities and planted parameters."""

import copy
import math
import random
import statistics
from itertools import combinations, product
from unittest import mock

import factor_extras.methods.evidence as fe
import factor_extras.methods.numerics as fs
import factor_models as fm
from tests.plain_way import textbook_newton
from tests.support import Case, slopes
from toy_world import compare, flip, normals, observe, sigmoid, taste_world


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
        self.assertEqual(fm.log_loss_derivatives([1000, -1000], [0, 1]), ([-1, 1], [0, 0]))
        self.assertEqual((fs.log_sum_exp([-2000, -1000]), fs.softmax([-2000, -1000])), (-1000, [0, 1]))

    def test_logistic_has_its_derivatives(self):
        logits, ys = [-3, -0.2, 0, 1.5], [1, 0, 0.5, 1]
        r, v = fm.log_loss_derivatives(logits, ys)
        self.assert_close(list(map(fm.log_loss, logits, ys)), list(map(log_loss, logits, ys)), 1e-12)
        self.assert_close(r, slopes(lambda x: -sum(map(log_loss, x, ys)), logits), 1e-7)
        self.assert_close(v, slopes(lambda x: -sum(fm.log_loss_derivatives(x, ys)[0]), logits), 1e-7)

    def test_student_against_the_tables(self):
        for df, value in (1, 12.706), (2, 4.303), (5, 2.571), (30, 2.042):
            self.assertAlmostEqual(fs.student_95(df) / value, 1, delta=0.01)

    def test_chi_square_against_the_tables(self):
        for statistic, df in (3.8415, 1), (5.9915, 2), (11.0705, 5), (124.3421, 100):
            self.assertAlmostEqual(fs.chi_square_p(statistic, df), 0.05, places=4)

    def test_a_gain_on_separate_rows_is_students_interval(self):
        saved = [0.3, -0.1, 0.8, 0.4, 0.2, 0.5]
        found = fe.gain(saved, [0] * 6, range(6))
        self.assertAlmostEqual(found.high - found.mean, 2.5706 * statistics.stdev(saved) / math.sqrt(6), 3)

    def test_gain_interval_covers_with_related_rows(self):
        rng, users, covered = random.Random(0), sorted(list(range(15)) * 6), 0
        for _ in range(1000):
            shared = normals(rng, 15)
            _, low, high, _ = fe.gain([0.3 + shared[i] + rng.gauss(0, 1) for i in users], [0] * 90, users)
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

    def test_one_step_lands_on_the_bottom_of_the_parabola(self):
        rows = self.rows(random.Random(2), [1, -1, 0.5], 30)
        xs, offsets, ys = zip(*rows)
        w = fm.newton_step([0.1, 0, 0.2], fs.columns(xs), offsets, ys, [2, 2, 2], reach=99)
        self.assert_close(w, textbook_newton(rows, [0.1, 0, 0.2], 2, steps=1), 1e-12)


class Factorization(Case):
    def test_gradient_vanishes_by_finite_differences(self):
        rng = random.Random(0)
        cells = observe(rng, taste_world(rng, 9, 6), 0.9)
        for k, on in product(range(3), (fm.Penalty(0.3, 0.3, 0.3, 0.3), fm.Penalty(1, 2, 0.2, 0.4, 0))):
            fit = fm.fit_mf(cells, k, on, start=fm.random_start(rng, (9, 6), k), tol=1e-7)

            def objective(x, k=k, on=on):
                mu, a, z, U, V = x[0], x[1:10], x[10:16], x[16 : 16 + 9 * k], x[16 + 9 * k :]
                logits = [mu + a[i] + z[j] + fm.dot(U[i * k :][:k], V[j * k :][:k]) for i, j, _ in cells]
                penalty = sum(l2 / 2 * fm.dot(w, w) for l2, w in zip(on, (a, z, U, V)))
                return sum(log_loss(logit, y) for logit, (_, _, y) in zip(logits, cells)) + penalty

            x = [fit.mu, *fit.a, *fit.z, *(x for row in fit.U + fit.V for x in row)]
            self.assertTrue(fit.converged)
            self.assertAlmostEqual(fm.mf_objective(cells, on, fm.LOG_LOSS, fit), objective(x), places=6)
            self.assertLess(max(map(abs, slopes(objective, x)[on.mu == fm.PINNED :])), 1e-4)

    def test_recovers_planted_styles(self):
        rng = random.Random(1)
        world = taste_world(rng, 300, 50)
        fit = fm.fit_mf(observe(rng, world, 1), 2, 2, start=fm.random_start(rng, world.shape, 2))
        aligned = fs.transform(fit.V, fm.procrustes(fit.V, world.V))
        for ours, truth in zip([fit.z, *fs.columns(aligned)], [world.z, *fs.columns(world.V)]):
            self.assertGreater(fs.correlation(ours, truth), 0.95)

    def test_without_a_penalty_the_fit_has_the_observed_totals(self):
        rng = random.Random(0)
        world = taste_world(rng, 60, 60, 1)
        cells = observe(rng, world, 1)
        for k, on in (0, 0), (1, fm.Penalty(0, 0, 1, 1)):
            fit = fm.fit_mf(cells, k, on, start=fm.random_start(rng, world.shape, k), tol=1e-7)
            totals = [sum(y for i, _, y in cells if i == user) for user in range(60)]
            self.assert_close([sum(map(sigmoid, fit.scores(i))) for i in range(60)], totals, 1e-3)

    def test_the_strongest_axes(self):
        rng = random.Random(5)
        world = taste_world(rng, 6, 30, 3)
        self.assert_close(fm.strongest(world, 3).scores(0), world.scores(0), 1e-12)
        (kept,) = fs.columns(fm.strongest(world, 1).V)
        for axis in (normals(rng, 3) for _ in range(300)):
            along = [fm.dot(row, axis) / math.hypot(*axis) for row in world.V]
            self.assertLess(math.hypot(*along), math.hypot(*kept))

    def test_a_miss_is_reported(self):
        rng = random.Random(2)
        cells = observe(rng, taste_world(rng, 30, 10), 1)
        with mock.patch.object(fs, "MAX_SWEEPS", 2):
            self.assertFalse(fm.fit_mf(cells, 2, 1).converged)
            self.assertFalse(fm.fit_bradley_terry({(0, 1): 30, (1, 0): 1}, 2).converged)

    def test_a_pinned_part_breaks_no_tie(self):
        rng = random.Random(0)
        popular = fm.fit_mf(observe(rng, taste_world(rng, 30, 10), 1), 0, fm.Penalty(fm.PINNED, 1, 1, 1))
        self.assertEqual(popular.scores(0), popular.scores(1))

    def test_balancing_keeps_the_predictions_and_lowers_the_penalty(self):
        model, on = taste_world(random.Random(0), 7, 5, 3)._replace(mu=0.4), fm.Penalty(1, 2, 3, 0.5, 0.2)
        better = fm.balanced(model, on)
        self.assertLess(on.of(better), on.of(model))
        for i in range(7):
            self.assert_close(better.scores(i), model.scores(i), 1e-12)

    def test_bad_input_says_what_is_wrong(self):
        good = [(0, 0, 1), (1, 1, 0)]
        for fit, rows, k, l2, words in [
            (fm.fit_mf, [], 1, 1, "nothing to fit"),
            (fm.fit_mf, [(0, 1, 2, 1)], 1, 1, "Each row"),
            (fm.fit_mf, [("ann", 0, 1)], 1, 1, "numbered"),
            (fm.fit_mf, [(0, -1, 1)], 1, 1, "numbered"),
            (fm.fit_mf, [(0, 0, 5)], 1, 1, "from 0 to 1"),
            (fm.fit_mf, [(0, 0, math.nan)], 1, 1, "from 0 to 1"),
            (fm.fit_mf, good, -1, 1, "dimensions"),
            (fm.fit_mf, good, 1, -1, "l2"),
            (fm.fit_factor_bt, good, 1, 1, "Each row"),
            (fm.fit_factor_bt, [(0, 1, 1, 1)], 1, 1, "itself"),
        ]:
            self.assertRaisesRegex(ValueError, words, fit, rows, k, l2)
        with self.assertRaisesRegex(ValueError, "start"):
            fm.fit_mf([(5, 5, 1)], 1, 1, start=fm.fit_mf(good, 1, 1))

    def test_a_fit_changes_none_of_its_arguments(self):
        rng = random.Random(0)
        world = taste_world(rng, 20, 8)
        for fit, rows in (fm.fit_mf, observe(rng, world, 1)), (fm.fit_factor_bt, compare(rng, world, 9)):
            before = copy.deepcopy((rows, world))
            for k in 1, 2, 3:
                self.assertEqual(fit(rows, k, 1, start=world).k, k)
            self.assertEqual((rows, world), before)

    def test_converges_under_a_weak_penalty(self):
        rng = random.Random(3)
        for k in 1, 2, 3:
            cells = observe(rng, taste_world(rng, 30, 10), 0.7)
            self.assertTrue(fm.fit_mf(cells, k, 0.1, start=fm.random_start(rng, (30, 10), k)).converged)

    def test_strangers_fall_back_on_the_biases(self):
        rng = random.Random(4)
        fit = fm.fit_mf(
            observe(rng, taste_world(rng, 20, 8), 1), 2, 1, start=fm.random_start(rng, (21, 9), 2)
        )
        self.assert_close([fit.logit(20, 3), fit.logit(3, 8)], [fit.z[3], fit.a[3]], 1e-3)

    def test_choose_l2_walks_either_way(self):
        for best in 0.375, 3, 24:
            found = fe.choose_l2(lambda l2, start, tol: l2, None, lambda l2, best=best: abs(l2 - best))
            self.assertEqual(found.l2, best)


class BradleyTerry(Case):
    def test_two_items_in_closed_form(self):
        z, se, loglik = fm.fit_bradley_terry({(0, 1): 30, (1, 0): 10}, 2)
        self.assert_close(z, [math.log(3) / 2, -math.log(3) / 2], 1e-9)
        self.assert_close(se, [math.sqrt(1 / 30 + 1 / 10) / 2] * 2, 1e-9)
        self.assertAlmostEqual(loglik, 30 * math.log(0.75) + 10 * math.log(0.25))

    def test_expected_wins_give_back_the_scores_by_either_method(self):
        z = fs.centred(normals(random.Random(0), 12))
        wins = {(j, k): 10 * sigmoid(z[j] - z[k]) for j, k in product(range(12), repeat=2) if j != k}
        dense = fm.fit_bradley_terry(wins, 12)
        sparse = fm.fit_bradley_terry(wins, 12, most=5)
        self.assert_close(dense.z, z, 1e-7)
        alone = [sum(10 * sigmoid(z_j - z_k) * sigmoid(z_k - z_j) for z_k in z) - 2.5 for z_j in z]
        self.assert_close(sparse.se, [x**-0.5 for x in alone], 1e-6)
        self.assertNotEqual(sparse.se, dense.se)
        self.assert_close(sparse.se, dense.se, 0.03)

    def test_a_tie_is_half_a_win_each(self):
        duels = [(0, 0, 1, 0.5), (0, 0, 1, 0.5), (0, 1, 0, 0.0)]
        self.assertEqual(fm.tally(duels), {(0, 1): 2, (1, 0): 1})
        for model in (
            fm.fit_global_bt(duels, (1, 2), 0),
            fm.fit_factor_bt(duels, 0, fm.Penalty(1, 0, 1, 1), tol=1e-8),
        ):
            self.assertAlmostEqual(model.margin(0, 0, 1), math.log(2), places=5)

    def test_strong_sets_by_brute_force(self):
        rng = random.Random(0)
        for _ in range(50):
            arrows = {(rng.randrange(8), rng.randrange(8)) for _ in range(12)}
            reach = arrows | {(j, j) for j in range(8)}
            for middle, j, k in product(range(8), repeat=3):
                if (j, middle) in reach and (middle, k) in reach:
                    reach.add((j, k))
            expected = {tuple(k for k in range(8) if {(j, k), (k, j)} <= reach) for j in range(8)}
            self.assertEqual(sorted(map(tuple, fs.strong_sets(8, arrows))), sorted(expected))


class Procrustes(Case):
    def test_undoes_any_product_of_reflections(self):
        rng = random.Random(0)
        for k, mirrors, rank in product(range(1, 6), range(4), (1, 5)):
            X = Y = [(normals(rng, rank) + [0.0] * k)[:k] for _ in range(12)]
            for v in (normals(rng, k) for _ in range(mirrors)):
                Y = [fs.shifted(y, v, -2 * fm.dot(y, v) / fm.dot(v, v)) for y in Y]
            R = fm.procrustes(X, Y)
            for ours, theirs in zip(fs.transform(X, R), Y):
                self.assert_close(ours, theirs, 1e-9)
            self.assert_close([fm.dot(*pair) for pair in combinations(R, 2)], [0] * math.comb(k, 2), 1e-9)

    def test_beats_every_angle(self):
        rng = random.Random(1)
        X, Y = ([normals(rng, 2) for _ in range(10)] for _ in range(2))

        def misfit(R):
            return sum(math.dist(x, y) ** 2 for x, y in zip(fs.transform(X, R), Y))

        turns = [(math.cos(n / 100), math.sin(n / 100)) for n in range(629)]
        best = min(misfit([[c, s], [-s * sign, c * sign]]) for c, s in turns for sign in (1, -1))
        self.assertTrue(best - 1e-3 < misfit(fm.procrustes(X, Y)) <= best)
