"""The leaderboard's errors, against the dense inverse."""

import math
import random

from factor_extras.methods.leaderboard import SidedBT, as_units, rank_items
from factor_extras.methods.numerics import quantile
from factor_models import fit_bradley_terry, shifted, tally
from real_world import read_comparisons
from tests.support import ROOT, Case
from toy_world import compare, taste_world


class Errors(Case):
    def test_the_leads_margin_is_that_of_the_dense_inverse(self):
        rng = random.Random(0)
        boards = [compare(rng, taste_world(rng, 40, items), 20) for items in range(3, 23)]
        for duels in [read_comparisons(ROOT / "data" / "cems.csv").duels, *boards]:
            items, users = max(max(duel[1:3]) for duel in duels) + 1, [duel[0] for duel in duels]
            board, fit = rank_items(duels, items, [], sided=False), SidedBT(duels, items, sided=False)
            first, second = (fit.covariance()[j] for j in board.order[:2])
            variance = fit.sandwich(shifted(first, second, -1), as_units(users))
            self.assertAlmostEqual(board.lead.margin, board.reach * math.sqrt(variance), delta=1e-6)

    def test_sampled_errors_are_the_exact_ones(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 50, 310, 0), 100)
        board = rank_items(duels, 310, [], False)
        exact = fit_bradley_terry(tally(duels), 310, 0.1 * board.penalised).se
        ratios = [ours / theirs for ours, theirs in zip(board.se_independent, exact)]
        self.assert_close([quantile(ratios, 0.05), quantile(ratios, 0.95)], [1, 1], 0.12)
