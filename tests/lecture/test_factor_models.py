"""The shared estimators, against brute force, finite differences, identities and planted parameters."""

import copy
import math
import random
from itertools import combinations, product
from unittest import mock

import factor_models
from factor_models import PINNED, Penalty, auc, balanced, cell_loss, centred, columns, concordance
from factor_models import correlation, dot, duel_loss, fit_bradley_terry, fit_factor_bt, fit_global_bt, fit_mf
from factor_models import log_loss, log_loss_derivatives, logreg_newton, newton_step, procrustes, random_start
from factor_models import shifted, sigmoid, strongest, tally, transform
from tests.plain_way import textbook_newton
from tests.support import Case, lesson, slopes
from toy_world import compare, flip, normals, observe, taste_world


def plain_loss(logit, y):
    return -y * math.log(sigmoid(logit)) - (1 - y) * math.log(sigmoid(-logit))


class Measures(Case):
    def test_auc_and_concordance_count_every_pair(self):
        rng = random.Random(0)
        for _ in range(30):
            scores, truth = [rng.randint(0, 5) for _ in range(25)], normals(rng, 25)
            labels = [0, 1] + [rng.randint(0, 1) for _ in range(23)]
            for ours, order in (auc(scores, labels), labels), (concordance(scores, truth), truth):
                pairs = [(a, b) for (a, x), (b, y) in product(zip(scores, order), repeat=2) if x > y]
                self.assertAlmostEqual(ours, sum((a > b) + (a == b) / 2 for a, b in pairs) / len(pairs))

    def test_auc_needs_both_classes(self):
        self.assertTrue(math.isnan(auc([1, 2], [1, 1])) and math.isnan(auc([1, 2], [0, 0])))

    def test_logits_of_a_thousand(self):
        self.assertEqual((sigmoid(1000), sigmoid(-1000)), (1, 0))
        self.assertEqual((log_loss(1000, 0), log_loss(-1000, 1)), (1000, 1000))
        self.assert_close(sum(log_loss_derivatives([1000, -1000], [0, 1]), []), [-1, 1, 0, 0], 1e-9)

    def test_logistic_has_its_derivatives(self):
        logits, ys = [-3, -0.2, 0, 1.5], [1, 0, 0.5, 1]
        r, v = log_loss_derivatives(logits, ys)
        self.assert_close(list(map(log_loss, logits, ys)), list(map(plain_loss, logits, ys)), 1e-12)
        self.assert_close(r, slopes(lambda x: -sum(map(plain_loss, x, ys)), logits), 1e-7)
        self.assert_close(v, slopes(lambda x: -sum(log_loss_derivatives(x, ys)[0]), logits), 1e-7)


class Regression(Case):
    def rows(self, rng, w, n):
        xs = [(normals(rng, len(w)), rng.gauss(0, 1)) for _ in range(n)]
        return [(x, offset, flip(rng, offset + dot(w, x))) for x, offset in xs]

    def test_reaches_the_textbook_optimum_from_any_start(self):
        rng = random.Random(0)
        for l2, size in product((0, 0.01, 1), (0, 5, 50, 1000)):
            for _ in range(5):
                rows = self.rows(rng, [1, -1, 0.5], 80)
                w = logreg_newton(rows, normals(rng, 3, size), l2=l2)
                self.assert_close(w, textbook_newton(rows, [0] * 3, l2), 1e-6)

    def test_gradient_vanishes_by_finite_differences(self):
        rows = self.rows(random.Random(1), [2, -1], 40)

        def loss(w):
            return sum(plain_loss(o + dot(w, x), y) for x, o, y in rows) + 0.35 * dot(w, w)

        self.assert_close(slopes(loss, logreg_newton(rows, [0, 0], l2=0.7)), [0, 0], 1e-6)

    def test_steps_is_a_limit(self):
        rows = [([1], 0, 1)] * 3 + [([1], 0, 0)]
        self.assertEqual(logreg_newton(rows, [0.3], steps=0), [0.3])
        self.assert_close(logreg_newton(rows, [0], steps=1), [1], 1e-8)
        self.assert_close(logreg_newton(rows, [0]), [math.log(3)], 1e-8)

    def test_separable_collinear_empty_and_extreme_data(self):
        (w,) = logreg_newton([([1], 0, 1), ([-1], 0, 0)], [-5])
        self.assertTrue(10 < w < 100)
        twins = logreg_newton([([1, 1], 0, y) for y in (1, 1, 1, 0)], [0, 0])
        self.assertAlmostEqual(sum(twins), math.log(3))
        self.assert_close(logreg_newton([], [4, 2], l2=1), [0, 0], 1e-9)
        self.assert_close(logreg_newton([([1], 1000, y) for y in (0, 1)], [0]), [-1000], 1e-6)

    def test_one_step_lands_on_the_bottom_of_the_parabola(self):
        rows = self.rows(random.Random(2), [1, -1, 0.5], 30)
        xs, offsets, ys = zip(*rows)
        w = newton_step([0.1, 0, 0.2], columns(xs), offsets, ys, [2, 2, 2], max_step=99)
        self.assert_close(w, textbook_newton(rows, [0.1, 0, 0.2], 2, steps=1), 1e-10)


class Factorization(Case):
    def test_gradient_vanishes_by_finite_differences(self):
        rng = random.Random(0)
        cells = observe(rng, taste_world(rng, 9, 6), 0.9)
        for k, on in product(range(3), (Penalty(0.3, 0.3, 0.3, 0.3), Penalty(1, 2, 0.2, 0.4, 0))):
            fit = fit_mf(cells, k, on, start=random_start(rng, (9, 6), k), tol=1e-7)

            def objective(x, k=k, on=on):
                mu, a, z, U, V = x[0], x[1:10], x[10:16], x[16 : 16 + 9 * k], x[16 + 9 * k :]
                logits = [mu + a[i] + z[j] + dot(U[i * k :][:k], V[j * k :][:k]) for i, j, _ in cells]
                penalty = sum(l2 / 2 * dot(w, w) for l2, w in zip(on, (a, z, U, V)))
                return sum(plain_loss(logit, y) for logit, (_, _, y) in zip(logits, cells)) + penalty

            x = [fit.mu, *fit.a, *fit.z, *(x for row in fit.U + fit.V for x in row)]
            self.assertTrue(fit.converged)
            self.assertLess(max(map(abs, slopes(objective, x)[on.mu == PINNED :])), 1e-4)

    def test_recovers_planted_styles(self):
        rng = random.Random(1)
        world = taste_world(rng, 300, 50)
        fit = fit_mf(observe(rng, world, 1), 2, 2, start=random_start(rng, world.shape, 2))
        aligned = transform(fit.V, procrustes(fit.V, world.V))
        for ours, truth in zip([fit.z, *columns(aligned)], [world.z, *columns(world.V)]):
            self.assertGreater(correlation(ours, truth), 0.95)

    def test_without_a_penalty_the_fit_has_the_observed_totals(self):
        rng = random.Random(0)
        world = taste_world(rng, 60, 60, 1)
        cells = observe(rng, world, 1)
        for k, on in (0, 0), (1, Penalty(0, 0, 1, 1)):
            fit = fit_mf(cells, k, on, start=random_start(rng, world.shape, k), tol=1e-7)
            totals = [sum(y for i, _, y in cells if i == user) for user in range(60)]
            self.assert_close([sum(map(sigmoid, fit.scores(i))) for i in range(60)], totals, 1e-3)

    def test_the_strongest_axes(self):
        rng = random.Random(5)
        world = taste_world(rng, 6, 30, 3)
        self.assert_close(strongest(world, 3).scores(0), world.scores(0), 1e-12)
        (kept,) = columns(strongest(world, 1).V)
        for axis in (normals(rng, 3) for _ in range(300)):
            along = [dot(row, axis) / math.hypot(*axis) for row in world.V]
            self.assertLess(math.hypot(*along), math.hypot(*kept))

    def test_a_miss_is_reported(self):
        rng = random.Random(2)
        cells = observe(rng, taste_world(rng, 30, 10), 1)
        with mock.patch.object(factor_models, "MAX_SWEEPS", 2):
            self.assertFalse(fit_mf(cells, 2, 1).converged)
            self.assertFalse(fit_bradley_terry({(0, 1): 30, (1, 0): 1}, 2).converged)

    def test_a_pinned_part_breaks_no_tie(self):
        rng = random.Random(0)
        popular = fit_mf(observe(rng, taste_world(rng, 30, 10), 1), 0, Penalty(PINNED, 1, 1, 1))
        self.assertEqual(popular.scores(0), popular.scores(1))

    def test_balancing_keeps_the_predictions_and_lowers_the_penalty(self):
        model, on = taste_world(random.Random(0), 7, 5, 3)._replace(mu=0.4), Penalty(1, 2, 3, 0.5, 0.2)
        better = balanced(model, on)
        self.assertLess(on.of(better), on.of(model))
        for i in range(7):
            self.assert_close(better.scores(i), model.scores(i), 1e-12)

    def test_bad_input_says_what_is_wrong(self):
        good = [(0, 0, 1), (1, 1, 0)]
        for fit, rows, k, l2, words in [
            (fit_mf, [], 1, 1, "nothing to fit"),
            (fit_mf, [(0, 1, 2, 1)], 1, 1, "Each row"),
            (fit_mf, [("ann", 0, 1)], 1, 1, "numbered"),
            (fit_mf, [(0, -1, 1)], 1, 1, "numbered"),
            (fit_mf, [(0, 0, 5)], 1, 1, "from 0 to 1"),
            (fit_mf, [(0, 0, math.nan)], 1, 1, "from 0 to 1"),
            (fit_mf, good, -1, 1, "dimensions"),
            (fit_mf, good, 1, -1, "l2"),
            (fit_factor_bt, good, 1, 1, "Each row"),
            (fit_factor_bt, [(0, 1, 1, 1)], 1, 1, "itself"),
        ]:
            self.assertRaisesRegex(ValueError, words, fit, rows, k, l2)
        with self.assertRaisesRegex(ValueError, "start"):
            fit_mf([(5, 5, 1)], 1, 1, start=fit_mf(good, 1, 1))
        self.assertRaisesRegex(ValueError, "from 0 to 1", tally, [(0, 1, 2, "won")])

    def test_a_fit_changes_none_of_its_arguments(self):
        rng = random.Random(0)
        world = taste_world(rng, 20, 8)
        for fit, rows in (fit_mf, observe(rng, world, 1)), (fit_factor_bt, compare(rng, world, 9)):
            before = copy.deepcopy((rows, world))
            for k in 1, 2, 3:
                self.assertEqual(fit(rows, k, 1, start=world).k, k)
            self.assertEqual((rows, world), before)

    def test_converges_under_a_weak_penalty(self):
        rng = random.Random(3)
        for k in 1, 2, 3:
            cells = observe(rng, taste_world(rng, 30, 10), 0.7)
            self.assertTrue(fit_mf(cells, k, 0.1, start=random_start(rng, (30, 10), k)).converged)

    def test_strangers_fall_back_on_the_biases(self):
        rng = random.Random(4)
        fit = fit_mf(observe(rng, taste_world(rng, 20, 8), 1), 2, 1, start=random_start(rng, (21, 9), 2))
        self.assert_close([fit.logit(20, 3), fit.logit(3, 8)], [fit.z[3], fit.a[3]], 1e-3)

    def test_a_test_row_may_have_a_user_or_an_item_that_training_lacked(self):
        rng = random.Random(4)
        fit = fit_mf(observe(rng, taste_world(rng, 20, 8), 1), 2, 1)
        losses = [cell_loss(fit, [(25, 3, 1)]), cell_loss(fit, [(3, 9, 0)]), duel_loss(fit, [(20, 1, 8, 1)])]
        self.assert_close(
            losses, [log_loss(fit.z[3], 1), log_loss(fit.a[3], 0), log_loss(fit.z[1], 1)], 1e-12
        )

    def test_a_students_bug_shows_its_own_line(self):
        with mock.patch.object(factor_models, "log_loss_derivatives", lambda logits, ys: logits[99]):
            self.assertRaises(IndexError, fit_mf, [(0, 0, 1), (1, 1, 0)], 1, 1)

    def test_choose_l2_walks_either_way(self):
        for best in 0.375, 3, 24:
            found = lesson(5).choose_l2(lambda l2, start, tol: l2, None, lambda l2, best=best: abs(l2 - best))
            self.assertEqual(found.l2, best)


class BradleyTerry(Case):
    def test_two_items_in_closed_form(self):
        z, se, loglik = fit_bradley_terry({(0, 1): 30, (1, 0): 10}, 2)
        self.assert_close(z, [math.log(3) / 2, -math.log(3) / 2], 1e-9)
        self.assert_close(se, [math.sqrt(1 / 30 + 1 / 10) / 2] * 2, 1e-9)
        self.assertAlmostEqual(loglik, 30 * math.log(0.75) + 10 * math.log(0.25))

    def test_expected_wins_give_back_the_scores_by_either_method(self):
        z = centred(normals(random.Random(0), 12))
        wins = {(j, k): 10 * sigmoid(z[j] - z[k]) for j, k in product(range(12), repeat=2) if j != k}
        dense = fit_bradley_terry(wins, 12)
        with mock.patch.object(factor_models, "EXACT_ERRORS_UP_TO", 5):
            sparse = fit_bradley_terry(wins, 12)
        self.assert_close(dense.z, z, 1e-7)
        alone = [sum(10 * sigmoid(z_j - z_k) * sigmoid(z_k - z_j) for z_k in z) - 2.5 for z_j in z]
        self.assert_close(sparse.se, [x**-0.5 for x in alone], 1e-6)
        self.assertNotEqual(sparse.se, dense.se)
        self.assert_close(sparse.se, dense.se, 0.03)

    def test_a_tie_is_half_a_win_each(self):
        duels = [(0, 0, 1, 0.5), (0, 0, 1, 0.5), (0, 1, 0, 0.0)]
        self.assertEqual(tally(duels), {(0, 1): 2, (1, 0): 1})
        for model in (
            fit_global_bt(tally(duels), (1, 2), 0),
            fit_factor_bt(duels, 0, Penalty(1, 0, 1, 1), tol=1e-8),
        ):
            self.assertAlmostEqual(model.margin(0, 0, 1), math.log(2), places=5)

    def test_gradient_vanishes_by_finite_differences(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 6, 5), 25)
        fit = fit_factor_bt(duels, 2, 0.5, tol=1e-7)

        def objective(x):
            z, rows = x[:5], list(zip(x[5::2], x[6::2]))
            scores = [[z_j + dot(U_i, V_j) for z_j, V_j in zip(z, rows[6:])] for U_i in rows[:6]]
            loss = sum(log_loss(scores[i][j] - scores[i][k], y) for i, j, k, y in duels)
            return loss + dot(z, z) / 2 + dot(x[5:], x[5:]) / 4

        x = [*fit.z, *(x for row in fit.U + fit.V for x in row)]
        self.assertGreater(max(map(abs, x[5:])), 0.5)
        self.assertLess(max(map(abs, slopes(objective, x))), 1e-4)


class Procrustes(Case):
    def test_undoes_any_product_of_reflections(self):
        rng = random.Random(0)
        for k, mirrors, rank in product(range(1, 6), range(4), (1, 5)):
            X = Y = [(normals(rng, rank) + [0.0] * k)[:k] for _ in range(12)]
            for v in (normals(rng, k) for _ in range(mirrors)):
                Y = [shifted(y, v, -2 * dot(y, v) / dot(v, v)) for y in Y]
            R = procrustes(X, Y)
            for ours, theirs in zip(transform(X, R), Y):
                self.assert_close(ours, theirs, 1e-9)
            self.assert_close([dot(*pair) for pair in combinations(R, 2)], [0] * math.comb(k, 2), 1e-9)

    def test_beats_every_angle(self):
        rng = random.Random(1)
        X, Y = ([normals(rng, 2) for _ in range(10)] for _ in range(2))

        def misfit(R):
            return sum(math.dist(x, y) ** 2 for x, y in zip(transform(X, R), Y))

        turns = [(math.cos(n / 100), math.sin(n / 100)) for n in range(629)]
        best = min(misfit([[c, s], [-s * sign, c * sign]]) for c, s in turns for sign in (1, -1))
        self.assertTrue(best - 1e-3 < misfit(procrustes(X, Y)) <= best)
