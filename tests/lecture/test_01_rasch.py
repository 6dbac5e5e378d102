"""Script 01's estimators."""

import math
import random
import statistics
from itertools import combinations

from factor_models import centred, fit_bradley_terry, fit_mf, mean
from tests.support import Case, lesson, said_by

rasch = lesson(1)


class Rasch(Case):
    def test_joint_ml_is_twice_conditional_on_two_items(self):
        for seed in range(5):
            _, Y = rasch.exam(random.Random(seed), 200, 2)
            gap = math.log(Y.count([1, 0]) / Y.count([0, 1]))
            self.assert_close(fit_bradley_terry(rasch.wins_in(Y), 2).z, [gap / 2, -gap / 2], 1e-6)
            self.assert_close(rasch.fit_joint(Y).z, [gap, -gap], 1e-6)

    def test_joint_ml_is_the_unpenalised_rasch_fit(self):
        _, Y = rasch.exam(random.Random(0), 80, 5)
        mixed = [answers for answers in Y if 0 < sum(answers) < 5]
        cells = [(i, j, y) for i, answers in enumerate(mixed) for j, y in enumerate(answers)]
        self.assert_close(rasch.fit_joint(Y).z, centred(fit_mf(cells, 0, 0, tol=1e-8).z), 1e-5)

    def test_estimates_are_finite_if_every_split_of_the_items_is_won_both_ways(self):
        rng, seen = random.Random(0), set()
        for _ in range(200):
            _, Y = rasch.exam(rng, 5, 4)
            wins = rasch.wins_in(Y)
            splits = [set(some) for n in (1, 2, 3) for some in combinations(range(4), n)]
            finite = all(
                any(n for (j, k), n in wins.items() if j in some and k not in some) for some in splits
            )
            self.assertEqual(rasch.has_estimates(Y, wins), finite)
            seen.add(finite)
        self.assertEqual(seen, {True, False})

    def test_the_slopes_error_is_its_spread_over_worlds(self):
        rng = random.Random(0)
        for n in 2, 8:
            found = [rasch.two_slopes(rng, 300, n) for _ in range(150)]
            self.assertAlmostEqual(
                mean(x.se for x in found) / statistics.stdev(x.pairs for x in found), 1, delta=0.15
            )

    def test_both_settings_give_the_lectures_share(self):
        rows = said_by(rasch.objectivity, 0, users=30)["settings"].rows
        self.assert_close([row[-1] for row in rows], [0.769] * 2, 5e-4)
