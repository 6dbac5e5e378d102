"""The fits of the models that are compared, against finite differences and the lecture's own fits."""

import random
from dataclasses import replace

from factor_extras.methods.model_comparison.rashomon_set import regrets
from factor_extras.methods.models.coordinate_descent import feasible
from factor_extras.methods.models.factor_model import ComparisonModel, ResponseModel
from factor_extras.methods.models.interface import Penalties
from factor_extras.methods.models.random_effects import RandomEffects, fit_random_effects
from factor_models import PINNED, Penalty, dot, fit_mf, log_loss, mean, sigmoid
from tests import worlds
from tests.support import Case, slopes
from toy_world import compare, normals, observe, taste_world


class Fits(Case):
    def test_the_gradient_vanishes_where_the_bounds_allow(self):
        rng = random.Random(0)
        world, l2 = worlds.careless(rng, 6, 9), Penalties(a=1, z=0.5, s=3, r=2, uv=0.2)
        for kind, rows in (ResponseModel, observe(rng, world, 1)), (ComparisonModel, compare(rng, world, 30)):
            start = replace(kind.blank((6, 9), "a bias"), u=[[0.0] * 6], v=[normals(rng, 9)])
            fit = start.fitted(rows, l2, 1e-8)

            def loss(x, rows=rows, fit=fit):
                model = replace(
                    fit, mu=x[0], a=x[1:7], z=x[7:16], s=x[16:25], r=x[25:31], u=[x[31:37]], v=[x[37:]]
                )
                away = dot(model.a, model.a) + 0.5 * dot(model.z, model.z) + 0.2 * dot(x[31:], x[31:])
                away += 3 * sum((s - 1) ** 2 for s in model.s) + 2 * sum((r - 1) ** 2 for r in model.r)
                return sum(map(log_loss, model.predict(rows), [row[-1] for row in rows])) + away / 2

            gradient = slopes(loss, [fit.mu, *fit.a, *fit.z, *fit.s, *fit.r, *fit.u[0], *fit.v[0]])
            self.assertLess(max(map(abs, gradient[:16] + gradient[31:])), 1e-4)
            self.assertGreater(dot(fit.u[0], fit.u[0]), 0.1)
            for part, own in (fit.s, gradient[16:25]), (fit.r, gradient[25:31]):
                free = [slope for x, slope in zip(part, own) if x > 1e-6]
                self.assert_close([mean(part), max(free) - min(free)], [1, 0], 1e-4)

    def test_with_no_position_bias_coordinate_descent_gives_the_lectures_factor_bt(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 20, 8), 40)
        starts = (
            ComparisonModel.blank((20, 8), bias).wider(duels, 0).wider(duels, 0) for bias in ("side", "")
        )
        ours, lectures = (start.fitted(duels, Penalties(z=1, uv=1), 1e-7) for start in starts)
        self.assert_close(ours.predict(duels), lectures.predict(duels), 1e-3)

    def test_the_gradient_of_the_random_effects_vanishes(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 4, 5), 30)
        fit = fit_random_effects(0.5, duels, 2, RandomEffects([0.0] * 5, {}), 1e-8)

        def loss(x):
            logits = RandomEffects(x[:5], dict(zip(fit.q, x[5:]))).predict(duels)
            penalty = dot(x[:5], x[:5]) / 4 + dot(x[5:], x[5:])
            return sum(map(log_loss, logits, [y for *_, y in duels])) + penalty

        self.assertLess(max(map(abs, slopes(loss, [*fit.z, *fit.q.values()]))), 1e-4)

    def test_popularity_from_counts_is_the_fit_from_rows(self):
        rng = random.Random(0)
        cells = [(i, j, y) for i, j, y in observe(rng, taste_world(rng, 30, 8), 0.6) if j > 1]
        cells += [(i, 1, 1) for i in range(9)] + [(0, 2, 0.5)]  # item 0 is unseen, and item 1 unanimous
        for l2 in 0.01, 1, 30:
            quick = ResponseModel.blank((30, 8), "").fitted(cells, Penalties(z=l2), 1e-9)
            slow = fit_mf(cells, 0, Penalty(PINNED, l2, 1, 1, mu=0), tol=1e-9)
            self.assertTrue(quick.converged)
            self.assert_close([quick.mu, *quick.z], [slow.mu, *slow.z], 1e-5)

    def test_no_slope_falls_below_zero(self):
        self.assert_close(feasible([-0.3, 1.1, 2.2]), [0, 0.95, 2.05], 1e-12)
        rng = random.Random(0)
        cells = [(i, j, 1 - y if i == 0 else y) for i, j, y in observe(rng, taste_world(rng, 20, 60, 0), 1)]
        fit = ResponseModel.blank((20, 60), "leniency").fitted(cells, Penalties(a=1, z=1, s=9, r=1), 1e-4)
        self.assertEqual((min(fit.r), fit.r[0]), (0, 0))

    def test_a_regret_is_what_a_model_would_lose(self):
        for kind in ResponseModel, ComparisonModel:  # in both, the other item would be a coin's toss
            one, other = (replace(kind.blank((1, 2), ""), z=z) for z in ([2, 0], [0, 0.1]))
            self.assert_close(regrets([one, other], [[0], [1]]), [sigmoid(2) - 0.5], 1e-12)
            self.assertEqual(regrets([one, one], [[0], [0]]), [0])
