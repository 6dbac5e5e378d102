"""A model for which the file has too little data is not fitted, and the report says so."""

import csv
import random
from unittest import mock

from factor_extras.methods.numerics.newton_cg import Hessian
from real_world import report
from tests import shapes
from tests.support import Case
from toy_world import flip, observe, taste_world


def as_rows(cells):
    return [{"user": i, "item": j, "response": y} for i, j, y in cells]


class LittleData(Case):
    def test_a_few_raters_in_two_camps_are_never_told_that_they_have_none(self):
        for seed in range(10):
            rng = random.Random(seed)
            cells = [(i, j, flip(rng, 2 * (-1) ** (i + j))) for i in range(14) for j in range(20)]
            self.assertIn(report(6, as_rows(cells)).verdict["camps"], (True, None))

    def test_twelve_models_give_no_slopes(self):
        rng = random.Random(0)
        rows = as_rows(observe(rng, taste_world(rng, 12, 60, 0), 1))
        result = report(1, rows, model="2pl")
        self.assertIn("2PL", result.answer)
        self.assertIsNone(result.verdict["discrimination"])
        self.assertEqual(result.tables, report(1, rows, model="mml").tables)

    def test_items_with_few_answers_share_a_slope_and_the_rest_get_their_own(self):
        rng = random.Random(0)
        cells = [
            cell for cell in observe(rng, taste_world(rng, 150, 10, 0), 1) if cell[1] < 6 or cell[0] < 30
        ]
        result = report(1, as_rows(cells), model="2pl")
        slopes = [round(row["slope"], 9) for row in result.tables["items"]]
        self.assertEqual((len(set(slopes[:6])), len(set(slopes[6:]))), (6, 1))
        self.assertIs(result.verdict["discrimination"], False)
        self.assertIn("6, 7, 8, 9", " ".join(result.notices))

    def test_items_that_are_answered_twice_get_one_dimension(self):
        rng = random.Random(0)
        rows = as_rows((i, j, flip(rng, 0)) for j in range(100) for i in rng.sample(range(10), 2))
        result = report(4, rows)
        self.assertEqual(max(row["k"] for row in result.tables["models"]), 1)

    def test_a_comparison_counts_half_for_each_of_its_items(self):
        rng = random.Random(0)
        pairs = [(rng.randrange(20), *rng.sample(range(200), 2)) for _ in range(500)]  # five to an item
        result = report(4, [{"user": i, "winner": j, "loser": k} for i, j, k in pairs])
        self.assertEqual(max(row["k"] for row in result.tables["models"]), 1)

    def test_sampled_errors_are_not_left_short_by_an_unfinished_solve(self):
        rows = list(csv.DictReader(shapes.responses(random.Random(0), 10_000, "sparse")))
        ours, solve = report(1, rows), Hessian.solve
        with mock.patch.object(Hessian, "solve", lambda self, b, tol: solve(self, b, 1e-6)):
            finished = report(1, rows)
        ratios = [x["se"] / y["se"] for x, y in zip(ours.tables["items"], finished.tables["items"])]
        self.assertGreater(min(ratios), 0.95)
