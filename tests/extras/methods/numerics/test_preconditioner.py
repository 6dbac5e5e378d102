"""The preconditioner: exact on a chain, and no harm elsewhere."""

import random

from factor_extras.methods.numerics.newton_cg import laplacian
from factor_extras.methods.numerics.preconditioner import eliminating_preconditioner, has_chains
from factor_extras.methods.regression.bradley_terry import rank_items
from factor_models import centred, fit_bradley_terry, tally
from tests.support import Case
from toy_world import flip, normals


def hessian(rng, pairs, items, l2):
    weights = {pair: rng.uniform(0.2, 2) for pair in pairs}
    curvature = laplacian(weights, items).penalised([l2] * items)
    return curvature, eliminating_preconditioner(
        [(*pair, x) for pair, x in weights.items()], curvature.diagonal
    )


class Elimination(Case):
    def test_it_is_exact_on_a_band_in_any_order_with_or_without_a_penalty(self):
        rng = random.Random(0)
        for width, l2 in (1, 0), (3, 0), (3, 0.1):
            name = rng.sample(range(300), 300)
            pairs = [(name[j], name[k]) for j in range(300) for k in range(max(0, j - width), j)]
            (curvature, inverse), b = hessian(rng, pairs, 300, l2), centred(normals(rng, 300))
            self.assert_close(curvature.times(inverse(b)), b, 1e-8)

    def test_where_it_stops_early_it_still_leads_to_the_answer(self):
        rng = random.Random(0)
        pairs = [tuple(rng.sample(range(400), 2)) for _ in range(1600)]
        (curvature, inverse), b = hessian(rng, pairs, 400, 0.1), normals(rng, 400)
        self.assertGreater(max(abs(x - y) for x, y in zip(curvature.times(inverse(b)), b)), 0.01)
        self.assert_close(
            curvature.times(curvature._replace(preconditioner=inverse).solve(b, 1e-10)), b, 1e-7
        )

    def test_a_long_chain_and_a_tail_are_chains_and_a_sparse_tangle_is_not(self):
        rng = random.Random(0)
        tangle = [(j, rng.randrange(2000)) for j in range(2000) for _ in range(2)]
        tail = [(j, j + 1) for j in range(1999, 2030)]
        self.assertFalse(has_chains(tangle, 2000))
        self.assertTrue(has_chains(tangle + tail, 2031))
        self.assertTrue(has_chains([range(j, j + 10) for j in range(0, 200, 5)], 205))
        self.assertFalse(has_chains([range(j, j + 100) for j in range(0, 2000, 50)], 2050))

    def test_a_chains_scores_are_those_of_the_plain_fit(self):
        rng = random.Random(0)
        duels = [(n, j, j + 1, n if n < 2 else flip(rng, 0.3)) for j in range(80) for n in range(10)]
        self.assert_close(rank_items(duels, 81, [], False).z, fit_bradley_terry(tally(duels), 81).z, 1e-4)
