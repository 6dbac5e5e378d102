"""Ideal points from votes."""

import random

from factor_extras.methods.roll_calls import point_errors
from factor_models import cell_loss
from tests.support import Case, slopes
from toy_world import observe, taste_world


class Errors(Case):
    def test_a_points_error_is_the_curvature_of_its_loss(self):
        rng = random.Random(0)
        model = taste_world(rng, 3, 30, 1)
        cells = observe(rng, model, 1)

        def loss(u):
            return 30 * cell_loss(model._replace(U=[u] * 3), cells[:30]) + 0.3 * u[0] ** 2 / 2

        (curvature,) = slopes(lambda u: slopes(loss, u, 1e-3)[0], model.U[0], 1e-3)
        self.assertAlmostEqual(point_errors(model, cells, 0.3)[0], curvature**-0.5, 5)
