"""Folds, and what is fitted on them."""

import random

from factor_extras.methods.model_comparison.cross_validation import cross_validation, first_folds
from factor_extras.methods.model_comparison.cross_validation import further_folds, subsampled
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, compare_models
from factor_extras.methods.model_comparison.forward_selection import on_other_folds, with_folds
from factor_extras.methods.model_comparison.tuning import add_baselines, fit_part, penalties_of, widened
from factor_extras.methods.models.factor_model import ComparisonModel, ResponseModel
from factor_models import centred
from tests.support import Case
from toy_world import compare, observe, taste_world


class Folds(Case):
    def test_every_row_is_tested_once_and_repeats_stay_together(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 9, 5), 30)
        cv = cross_validation(rng, duels, ComparisonModel.blank((9, 5), ""))
        self.assertEqual(sorted(cv.tested()), sorted(duels))
        for fold in range(5):
            train, test = ({(i, frozenset((j, k))) for i, j, k, _ in x(fold)} for x in (cv.train, cv.test))
            self.assertEqual(train & test, set())
        self.assertEqual([len(fold) for fold in first_folds(rng, range(20_005))], [4001])

    def test_further_folds_double_until_every_row_has_been_tested_once(self):
        rng = random.Random(0)
        cv = cross_validation(
            rng, observe(rng, taste_world(rng, 250, 40), 1), ResponseModel.blank((250, 40), "leniency")
        )
        sizes = [len(cv.folds)]
        while more := further_folds(cv):
            cv = cv._replace(folds=cv.folds + more)
            sizes.append(len(cv.folds))
        self.assertEqual((sizes, cv.test_size), ([2, 4, 5], 10_000))
        self.assertEqual(sorted(cv.tested()), sorted(cv.rows))

    def test_folds_that_are_added_give_what_they_would_have_given_at_first(self):
        rng = random.Random(0)
        cv = cross_validation(
            rng, compare(rng, taste_world(rng, 20, 8), 40), ComparisonModel.blank((20, 8), "")
        )
        first = compare_models(cv._replace(folds=cv.folds[:2]), ks=[1])
        l2s = {name: model.l2 for name, model in first.models.items()}
        added, at_once = with_folds(first, cv.folds[2:], map), ModelComparison(cv, on_other_folds(l2s, cv))
        self.assert_close(added.sources()["taste"], at_once.sources()["taste"], 1e-3)

    def test_a_test_row_never_trains_its_own_prediction(self):
        rng = random.Random(0)
        cv = cross_validation(
            rng, observe(rng, taste_world(rng, 40, 10), 1), ResponseModel.blank((40, 10), "leniency")
        )
        spoilt = [(i, j, 1 - y if n in cv.folds[4] else y) for n, (i, j, y) in enumerate(cv.rows)]
        fits = []
        for x in cv, cv._replace(rows=spoilt):
            biases = add_baselines(x, {}, {"popularity": 1, "leniency": 1})
            start = widened(x, biases["leniency"].models)[4]
            fits.append(fit_part(penalties_of(biases), "uv", x.train(4), 2, start, 1e-3))
        self.assertEqual(*fits)

    def test_thinning_keeps_the_test_rows_and_nests_the_training_rows(self):
        rng = random.Random(9)
        cv = cross_validation(
            rng, observe(rng, taste_world(rng, 40, 20), 1), ResponseModel.blank((40, 20), "leniency")
        )
        half, quarter = subsampled(cv, 0.5), subsampled(cv, 0.25)
        self.assertEqual(quarter.tested(), cv.tested())
        self.assertTrue(set(quarter.train(0)) < set(half.train(0)) < set(cv.train(0)))
        self.assertAlmostEqual(len(half.train(0)) / len(cv.train(0)), 0.5, delta=0.05)

    def test_chance_in_the_test_rows_cannot_pin_the_scores(self):
        rng = random.Random(0)
        world = taste_world(rng, 20, 12, 0)
        cv = cross_validation(rng, compare(rng, world, 1000), ComparisonModel.blank(world.shape, ""))
        tested = set(cv.folds[0])  # these users toss coins on them, so a shrunken model predicts best
        rows = [(*row[:3], n % 2) if n in tested and row[0] < 10 else row for n, row in enumerate(cv.rows)]
        (model,) = add_baselines(cv._replace(rows=rows), {}, {"popularity": 0})["popularity"].models
        self.assert_close(model.z, centred(world.z), 0.3)
