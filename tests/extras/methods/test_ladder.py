"""Folds, and the rivals of taste."""

import random

from factor_extras.methods.evidence import first_folds
from factor_extras.methods.folds import further_folds, make_trial, thinned
from factor_extras.methods.ladder import climb, climb_again, with_folds
from factor_extras.methods.parts import Pulls
from factor_extras.methods.quirks import Quirks, fit_quirks
from factor_extras.methods.rivals import Rivals, all_alike, fit_from_counts, fit_parts
from factor_extras.methods.rungs import add_rivals, first_dimension, fit_rung, pulls_of
from factor_extras.methods.steps import allowed
from factor_models import PINNED, Penalty, centred, dot, fit_mf, log_loss, mean
from tests import worlds
from tests.support import Case, slopes
from toy_world import compare, normals, observe, taste_world


class Folds(Case):
    def test_every_row_is_tested_once_and_repeats_stay_together(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 9, 5), 30)
        trial = make_trial(rng, duels, (9, 5))
        self.assertEqual(sorted(trial.tested()), sorted(duels))
        for fold in range(5):
            train, test = (
                {(i, frozenset((j, k))) for i, j, k, _ in x(fold)} for x in (trial.train, trial.test)
            )
            self.assertEqual(train & test, set())
        self.assertEqual([len(fold) for fold in first_folds(rng, range(20_005))], [4001])

    def test_further_folds_finish_a_deal_and_then_deal_again(self):
        rng = random.Random(0)
        trial = make_trial(rng, observe(rng, taste_world(rng, 250, 40), 1), (250, 40))
        sizes = [len(trial.folds)]
        while more := further_folds(trial):
            trial = trial._replace(folds=trial.folds + more)
            sizes.append(len(trial.folds))
        self.assertEqual((sizes, trial.once), ([2, 4, 5, 10, 15], 10_000))
        self.assertEqual(sorted(trial.tested()), sorted(trial.rows * 3))
        self.assertEqual(len(set(map(tuple, trial.folds))), 15)

    def test_folds_that_are_added_give_what_they_would_have_given_at_first(self):
        rng = random.Random(0)
        trial = make_trial(rng, compare(rng, taste_world(rng, 20, 8), 40), (20, 8))
        first = climb(trial._replace(folds=trial.folds[:2]), ks=[1])
        added, at_once = with_folds(first, trial.folds[2:], map), climb_again(first, trial)
        self.assert_close(added.sources()["taste"], at_once.sources()["taste"], 1e-3)

    def test_a_test_row_never_trains_its_own_prediction(self):
        rng = random.Random(0)
        trial = make_trial(rng, observe(rng, taste_world(rng, 40, 10), 1), (40, 10))
        spoilt = [(i, j, 1 - y if n in trial.folds[4] else y) for n, (i, j, y) in enumerate(trial.rows)]
        fits = []
        for x in trial, trial._replace(rows=spoilt):
            biases = add_rivals(x, {}, {"popularity": 1, "leniency": 1})
            start = first_dimension(x, biases["leniency"])[4]
            fits.append(fit_rung(pulls_of(biases), "uv", x.train(4), 2, start, 1e-3))
        self.assertEqual(*fits)

    def test_thinning_keeps_the_test_rows_and_nests_the_training_rows(self):
        rng = random.Random(9)
        trial = make_trial(rng, observe(rng, taste_world(rng, 40, 20), 1), (40, 20))
        half, quarter = thinned(trial, 0.5), thinned(trial, 0.25)
        self.assertEqual(quarter.tested(), trial.tested())
        self.assertTrue(set(quarter.train(0)) < set(half.train(0)) < set(trial.train(0)))
        self.assertAlmostEqual(len(half.train(0)) / len(trial.train(0)), 0.5, delta=0.05)


class RivalFits(Case):
    def test_the_gradient_vanishes_where_the_bounds_allow(self):
        rng = random.Random(0)
        world, pulls = worlds.careless(rng, 6, 9), Pulls(0, 1, 0.5, 3, 2, 0.2)
        for rows in observe(rng, world, 1), compare(rng, world, 30):
            fit = fit_parts(rows, pulls, all_alike((6, 9))._replace(v=normals(rng, 9)), 1e-8)

            def loss(x, rows=rows):
                model = Rivals(x[0], x[1:7], x[7:16], x[16:25], x[25:31], x[31:37], x[37:])
                away = dot(model.a, model.a) + 0.5 * dot(model.z, model.z) + 0.2 * dot(x[31:], x[31:])
                away += 3 * sum((s - 1) ** 2 for s in model.s) + 2 * sum((r - 1) ** 2 for r in model.r)
                return sum(map(log_loss, model.predict(rows), [row[-1] for row in rows])) + away / 2

            gradient = slopes(loss, [fit.mu, *fit.a, *fit.z, *fit.s, *fit.r, *fit.u, *fit.v])
            self.assertLess(max(map(abs, gradient[:16] + gradient[31:])), 1e-4)
            self.assertGreater(dot(fit.u, fit.u), 0.1)
            for part, own in (fit.s, gradient[16:25]), (fit.r, gradient[25:31]):
                free = [slope for x, slope in zip(part, own) if x > 1e-6]
                self.assert_close([mean(part), max(free) - min(free)], [1, 0], 1e-4)

    def test_the_gradient_of_the_quirks_vanishes(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 4, 5), 30)
        fit = fit_quirks(0.5, duels, 2, Quirks([0.0] * 5, {}), 1e-8)

        def loss(x):
            logits = Quirks(x[:5], dict(zip(fit.q, x[5:]))).predict(duels)
            return (
                sum(map(log_loss, logits, [y for *_, y in duels])) + dot(x[:5], x[:5]) / 4 + dot(x[5:], x[5:])
            )

        self.assertLess(max(map(abs, slopes(loss, [*fit.z, *fit.q.values()]))), 1e-4)

    def test_popularity_from_counts_is_the_fit_from_rows(self):
        rng = random.Random(0)
        cells = [(i, j, y) for i, j, y in observe(rng, taste_world(rng, 30, 8), 0.6) if j > 1]
        cells += [(i, 1, 1) for i in range(9)] + [(0, 2, 0.5)]  # item 0 is unseen, and item 1 unanimous
        start = all_alike((30, 8))
        for l2 in 0.01, 1, 30:
            quick = fit_from_counts(cells, l2, start, 1e-9)
            slow = fit_mf(cells, 0, Penalty(PINNED, l2, 1, 1, mu=0), tol=1e-9)
            self.assertTrue(quick.converged)
            self.assert_close([quick.mu, *quick.z], [slow.mu, *slow.z], 1e-5)

    def test_chance_in_the_test_rows_cannot_pin_the_scores(self):
        rng = random.Random(0)
        world = taste_world(rng, 20, 12, 0)
        trial = make_trial(rng, compare(rng, world, 1000), world.shape)
        tested = set(trial.folds[0])  # these users toss coins on them, so a shrunken model predicts best
        rows = [(*row[:3], n % 2) if n in tested and row[0] < 10 else row for n, row in enumerate(trial.rows)]
        (model,) = add_rivals(trial._replace(rows=rows), {}, {"popularity": 0})["popularity"].models
        self.assert_close(model.z, centred(world.z), 0.3)

    def test_a_leap_below_zero_is_brought_back_with_its_mean_kept(self):
        self.assert_close(allowed([-0.3, 1.1, 2.2]), [0, 0.95, 2.05], 1e-12)

    def test_no_slope_falls_below_zero(self):
        rng = random.Random(0)
        cells = [(i, j, 1 - y if i == 0 else y) for i, j, y in observe(rng, taste_world(rng, 20, 60, 0), 1)]
        fit = fit_parts(cells, Pulls(0, 1, 1, 9, 1), all_alike((20, 60)), 1e-4)
        self.assertEqual((min(fit.r), fit.r[0]), (0, 0))
