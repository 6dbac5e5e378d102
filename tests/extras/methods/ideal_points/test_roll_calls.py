"""Ideal points from votes."""

import random

from factor_extras.methods.ideal_points.roll_calls import point_errors
from factor_extras.methods.numerics.linear_algebra import inverse
from factor_models import PINNED, Penalty, cell_loss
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
        self.assertAlmostEqual(
            point_errors(model, cells, Penalty(PINNED, 1, 0.3, 1))[0][0], curvature**-0.5, 5
        )

    def test_an_appetite_widens_it_as_the_inverse_curvature_says(self):
        rng = random.Random(0)
        model = taste_world(rng, 1, 30, 1)
        model, cells = model._replace(V=[[v + 1] for (v,) in model.V]), observe(rng, model, 1)

        def loss(x):
            return (
                30 * cell_loss(model._replace(a=x[:1], U=[x[1:]]), cells)
                + (2 * x[0] ** 2 + 0.3 * x[1] ** 2) / 2
            )

        H = [slopes(lambda x, n=n: slopes(loss, x, 1e-3)[n], model.a + model.U[0], 1e-3) for n in (0, 1)]
        self.assertAlmostEqual(
            point_errors(model, cells, Penalty(2, 1, 0.3, 1))[0][0], inverse(H)[1][1] ** 0.5, 5
        )
