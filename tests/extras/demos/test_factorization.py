"""Script 02's further demos."""

import random

from factor_extras.demos import factorization as towers
from factor_models import Factors, columns, logreg_newton, random_start, transform
from tests.support import Case
from toy_world import flip, normals


class Towers(Case):
    def test_the_towers_recover_planted_maps(self):
        rng = random.Random(0)
        of_users, of_items = ([normals(rng, 3) for _ in range(n)] for n in (120, 40))
        A, B = [[1, 0], [0, 1], [0, 0]], [[0.5, 0], [0, 0], [0, -1]]
        world = Factors([0] * 120, [0] * 40, transform(of_users, A), transform(of_items, B))
        cells = [(i, j, flip(rng, world.logit(i, j))) for i in range(120) for j in range(40)]
        ours, theirs = towers.fit_towers(rng, cells, of_users, of_items, random_start(rng, (120, 40), 0))
        for found, true in zip(transform(ours, columns(theirs)), transform(A, columns(B))):
            self.assert_close(found, true, 0.13)

    def test_a_new_user_gets_an_appetite_and_a_taste(self):
        V, answers = [[1, 0], [-1, 0], [0, 0]], [(0, 1), (1, 0), (2, 1)] * 4
        (taste,), (appetite,) = (
            logreg_newton([([1], 0, 1)] * 8, [0], 1.5),
            logreg_newton([([1], 0.5, 1)] * 4, [0], 1.5),
        )
        self.assert_close(
            towers.personalised([0, 0, 0.5], V, answers[2::3]), [appetite, appetite, 0.5 + appetite], 1e-6
        )
        opposed = [answer for answer in answers if answer[0] < 2]
        self.assert_close(towers.personalised([0, 0, 0.5], V, opposed), [taste, -taste, 0.5], 1e-6)
