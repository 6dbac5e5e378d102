"""Factor BT with a Gaussian for each taste."""

import math
import random

from factor_extras.demos.variational_bt import fit_variational, posterior
from factor_models import columns, correlation, dot, random_start, sigmoid
from tests.support import Case
from toy_world import compare, taste_world


class Variational(Case):
    def test_a_belief_against_quadrature(self):
        rng = random.Random(0)
        world = taste_world(rng, 1, 8, 1)
        duels, items = compare(rng, world, 6), [[z / 2, v / 2] for z, (v,) in zip(world.z, world.V)]
        gaps = [(items[j][0] - items[k][0], items[j][1] - items[k][1], 2 * y - 1) for _, j, k, y in duels]
        us = [n / 100 for n in range(-600, 601)]
        bell = [math.exp(-u * u / 2) / math.sqrt(2 * math.pi) / 100 for u in us]
        joint = [p * math.prod(sigmoid(sign * (z + u * v)) for z, v, sign in gaps) for p, u in zip(bell, us)]
        exact, found = math.log(sum(joint)), posterior(items, duels, [1.0] * 6)
        for _ in range(30):
            self.assertLess(found.evidence, exact)
            (m,), ((variance,),) = found.centre, found.covariance
            found = posterior(
                items, duels, [math.sqrt((z + m * v) ** 2 + variance * v * v) for z, v, _ in gaps]
            )
        self.assert_close([found.evidence, *found.centre], [exact, dot(joint, us) / sum(joint)], 0.05)

    def test_planted_styles_are_recovered(self):
        rng = random.Random(0)
        world = taste_world(rng, 150, 12, 1)
        fit = fit_variational(compare(rng, world, 20), random_start(rng, world.shape, 1))
        (ours,), (true,) = columns(fit.V), columns(world.V)
        self.assertTrue(fit.converged)
        self.assertGreater(min(abs(correlation(ours, true)), correlation(fit.z, world.z)), 0.97)
