"""The contrast model's errors and tests."""

import random

from factor_extras.methods.similarity.symmetry_test import SymmetryTest
from factor_extras.methods.similarity.jackknife import ContrastFit, jackknife_of
from tests.support import Case, lesson
from toy_world import flip

tversky = lesson(7)


class Errors(Case):
    def test_the_jackknife_is_close_to_real_refits(self):
        rng = random.Random(0)
        garments, truth = lesson(7).make_world(rng, 20, 0.6, 0.2)
        shown = [rng.sample(range(20), 2) for _ in range(1500)]
        rows = [
            tversky.Judgment((garments[a], garments[b]), flip(rng, truth.S(garments[a], garments[b])))
            for a, b in shown
        ]
        fit = ContrastFit(rows, 22, equal_weights=True)
        model, jackknife = fit.model, jackknife_of(fit, shown)
        without = [
            tversky.fit_contrast([x for x, own in zip(rows, shown) if j not in own], 22, False)
            for j in range(20)
        ]
        self.assert_close(
            sorted(move[0] for move in jackknife.by_item),
            sorted(model.theta - x.theta for x in without),
            0.01,
        )

    def test_two_orders_are_a_two_by_two_table(self):
        rows = [((0, 1), 0.75, 40), ((1, 0), 0.375, 40)]
        pearson = 80 * (30 * 25 - 10 * 15) ** 2 / (40 * 40 * 45 * 35)
        self.assert_close(SymmetryTest(rows).as_asked(), [pearson * 79 / 80, 1], 1e-9)
