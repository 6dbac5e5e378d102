"""Starts along a pattern: they find planted patterns, and lead where random starts lead."""

import random

from factor_extras.methods.factors import Tastes
from factor_extras.methods.folds import make_trial
from factor_extras.methods.meaning import match
from factor_extras.methods.rungs import add_rivals, first_dimension, grown, pulls_of
from factor_extras.methods.starts import fit_line, one_wider, power_method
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
            plain = world._replace(U=[[]] * 800, V=[[]] * 60)
            for rows in observe(rng, world, 0.2), compare(rng, world, 10):
                logits = Tastes(plain, [0] * 800).predict(rows)
                found = one_wider(plain, rows, logits, seed)
                self.assertGreater(abs(correlation(*columns(found.V), *columns(world.V))), 0.8)

    def test_a_weak_taste_is_found_in_a_full_table(self):
        """There a user's residuals nearly cancel, which the search must not take for a pattern."""
        for seed in range(3):
            rng = random.Random(seed)
            world = taste_world(rng, 1000, 25, 1)
            cells = observe(rng, world._replace(U=[[0.45 * u] for (u,) in world.U]), 1)
            rasch = fit_mf(cells, 0, 1, tol=0.01)
            found = one_wider(rasch, cells, rasch.logits(cells), seed)
            self.assertGreater(abs(correlation(*columns(found.V), *columns(world.V))), 0.7)

    def test_a_strong_dimension_does_not_hide_a_weak_one(self):
        for seed in range(3):
            rng = random.Random(seed)
            world = taste_world(rng, 100, 100)
            world = world._replace(U=[[6 * strong, weak] for strong, weak in world.U])
            trial = make_trial(rng, observe(rng, world, 1), world.shape)
            biases = add_rivals(trial, {}, {"popularity": 0, "leniency": 0})
            first = first_dimension(trial, biases["leniency"])[0]
            start = grown(trial, 0, first, pulls_of(biases), 2, 2.0).factors
            self.assertGreater(match(rng, start.U, columns(world.U)[1], 9).r, 0.7)

    def test_the_pattern_leads_where_a_random_start_does(self):
        rng = random.Random(0)
        cells, l2 = observe(rng, taste_world(rng, 120, 30, 1), 0.6), Penalty(1, 1, 1, 1)
        one = fit_line(cells, l2, tries=1)
        self.assert_close(one.logits(cells), fit_mf(cells, 1, l2, tol=1e-5).logits(cells), 0.01)
