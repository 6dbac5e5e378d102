"""The leaderboard's errors, against the dense inverse."""

import random

from factor_extras.methods.numerics.distributions import quantile
from factor_extras.methods.regression.bradley_terry import rank_items
from factor_extras.methods.regression.cluster_robust import Clusters
from factor_models import columns, dot, fit_bradley_terry, information, sigmoid, solve, tally
from real_world import read_comparisons
from tests.support import ROOT, Case
from toy_world import compare, taste_world


class Errors(Case):
    def test_the_leads_margin_is_that_of_the_dense_inverse(self):
        rng = random.Random(0)
        boards = [compare(rng, taste_world(rng, 40, items), 20) for items in range(3, 23)]
        for duels in [read_comparisons(ROOT / "data" / "cems.csv").duels, *boards]:
            items, users = max(max(duel[1:3]) for duel in duels) + 1, [duel[0] for duel in duels]
            board = rank_items(duels, items, [], sided=False)
            xs = [[(n == j) - (n == k) for n in range(items)] for _, j, k, _ in duels]
            ps = [sigmoid(dot(x, board.z)) for x in xs]
            l2, pin = 0.1 * board.penalised, [1.0] * items
            H = information(columns([*xs, pin]), [p * (1 - p) for p in ps] + [1.0], [l2] * items)
            h = solve(H, [(n == board.order[0]) - (n == board.order[1]) for n in range(items)])
            influences = [(duel[-1] - p) * dot(x, h) for duel, p, x in zip(duels, ps, xs)]
            margin = board.critical_t * Clusters(users).jackknife_se(influences)
            self.assertAlmostEqual(board.lead.margin, margin, delta=1e-5)

    def test_sampled_errors_are_the_exact_ones(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 50, 310, 0), 100)
        board = rank_items(duels, 310, [], False)
        exact = fit_bradley_terry(tally(duels), 310, 0.1 * board.penalised).se
        ratios = [ours / theirs for ours, theirs in zip(board.se_independent, exact)]
        self.assert_close([quantile(ratios, 0.05), quantile(ratios, 0.95)], [1, 1], 0.12)
