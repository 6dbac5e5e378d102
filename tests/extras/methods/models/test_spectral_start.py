"""Starts along a pattern: they find planted patterns, and lead where random starts lead."""

import random
from dataclasses import replace

from factor_extras.methods.ideal_points.multistart import fit_wider
from factor_extras.methods.interpretation.permutation_test import alignment_with
from factor_extras.methods.model_comparison.cross_validation import cross_validation
from factor_extras.methods.model_comparison.tuning import add_baselines, grown, penalties_of, widened
from factor_extras.methods.models.factor_model import ComparisonModel, ResponseModel
from factor_extras.methods.models.interface import Penalties
from factor_extras.methods.models.spectral_start import power_method
from factor_models import Penalty, columns, correlation, fit_mf
from tests.support import Case
from toy_world import compare, observe, taste_world


class Starts(Case):
    def test_the_power_method_tells_apart_two_close_directions(self):
        stretches = [1, 0.97, 0.5, 0.1, -0.6]
        found = power_method(lambda v: [s * x for s, x in zip(stretches, v)], [1.0] * 5, 60)
        self.assert_close(found, [1, 0, 0, 0, 0], 0.05)
        self.assertEqual(power_method(lambda v: [0.0, 0.0], [1.0, 0.0], 60)[1], 0)

    def test_a_new_dimension_lies_along_a_planted_one(self):
        for seed in range(3):
            rng = random.Random(seed)
            world = taste_world(rng, 800, 60, 1)
            responses = replace(ResponseModel.blank(world.shape, ""), a=world.a, z=world.z)
            comparisons = replace(ComparisonModel.blank(world.shape, ""), z=world.z)
            for plain, rows in (responses, observe(rng, world, 0.2)), (comparisons, compare(rng, world, 10)):
                self.assertGreater(abs(correlation(*plain.wider(rows, seed).v, *columns(world.V))), 0.8)

    def test_a_weak_taste_is_found_in_a_full_table(self):
        """There a user's residuals nearly cancel, which the search must not take for a pattern."""
        for seed in range(3):
            rng = random.Random(seed)
            world = taste_world(rng, 1000, 25, 1)
            cells = observe(rng, world._replace(U=[[0.45 * u] for (u,) in world.U]), 1)
            rasch = ResponseModel.blank(world.shape, "leniency").fitted(cells, Penalties(a=1, z=1), 0.01)
            self.assertGreater(abs(correlation(*rasch.wider(cells, seed).v, *columns(world.V))), 0.7)

    def test_a_strong_dimension_does_not_hide_a_weak_one(self):
        for seed in range(3):
            rng = random.Random(seed)
            world = taste_world(rng, 100, 100)
            world = world._replace(U=[[6 * strong, weak] for strong, weak in world.U])
            cv = cross_validation(rng, observe(rng, world, 1), ResponseModel.blank(world.shape, "leniency"))
            biases = add_baselines(cv, {}, {"popularity": 0, "leniency": 0})
            first = widened(cv, biases["leniency"].models)[0]
            start = grown(cv, 0, first, penalties_of(biases), 2, 2.0).factors
            self.assertGreater(alignment_with(rng, start.U, columns(world.U)[1], 9).r, 0.7)

    def test_the_pattern_leads_where_a_random_start_does(self):
        rng = random.Random(0)
        cells, l2 = observe(rng, taste_world(rng, 120, 30, 1), 0.6), Penalty(1, 1, 1, 1)
        one = fit_wider(cells, l2, fit_mf(cells, 0, l2), 1e-4)
        self.assert_close(one.logits(cells), fit_mf(cells, 1, l2, tol=1e-5).logits(cells), 0.01)
