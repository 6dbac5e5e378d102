"""The published core of Community Notes, and the raters' camps."""

import random

from factor_extras.methods.ideal_points.bimodality import count_peaks
from factor_extras.methods.ideal_points.community_notes import LEAST_SQUARES, core_objective, core_penalty
from factor_extras.methods.ideal_points.community_notes import intercept_errors, status
from factor_extras.methods.ideal_points.multistart import fit_one_dimension
from factor_models import mean
from tests.support import Case, lesson, slopes
from toy_world import flip, observe

notes = lesson(6)


def fit_core(cells):
    return notes.oriented(fit_one_dimension(cells, core_penalty(cells), how=LEAST_SQUARES), -1)


class Core(Case):
    def test_the_core_minimises_the_published_means(self):
        rng = random.Random(0)
        cells = [(u, n, (y + rng.randint(0, 1) * y) / 2) for u, n, y in notes.make_world(rng, 30, 20, 0.6)[1]]
        core = fit_core(cells)

        def objective(x):
            mu, i_u, i_n, f_u, f_n = x[:1], x[1:31], x[31:51], x[51:81], x[81:]
            error = mean((y - mu[0] - i_u[u] - i_n[n] - f_u[u] * f_n[n]) ** 2 for u, n, y in cells)
            sizes = [mean(w * w for w in part) for part in (mu, i_u, i_n, f_u, f_n)]
            return error + 0.15 * sum(sizes[:3]) + 0.03 * sum(sizes[3:])

        x = [core.mu, *core.a, *core.z, *notes.stances(core), *notes.leans(core)]
        self.assertAlmostEqual(core_objective(cells, core), objective(x), places=6)
        self.assertLess(max(map(abs, slopes(objective, x))), 1e-4)

    def test_thresholds(self):
        cases = (0.4, 0.5), (0.4, -0.51), (0.39, 0), (-0.14, 0.1), (-0.12, -0.1)
        more = "needs more ratings"
        self.assertEqual([status(*x) for x in cases], ["helpful", more, more, "not helpful", more])

    def test_the_cores_errors_match_its_spread_over_new_ratings(self):
        rng = random.Random(0)
        world, cells = notes.make_world(rng, 150, 15, 0.7)
        cells = observe(rng, world, 1)
        again = [[(u, n, flip(rng, world.logit(u, n))) for u, n, _ in cells] for _ in range(30)]
        cores = [fit_core(ratings) for ratings in again]
        middle = [mean(z) for z in zip(*(core.z for core in cores))]
        hits = [
            abs(z - x) < 1.96 * se
            for core, ratings in zip(cores, again)
            for z, x, se in zip(core.z, middle, intercept_errors(ratings, core))
        ]
        self.assertTrue(0.9 <= mean(hits) <= 0.99, mean(hits))

    def test_peaks(self):
        rng = random.Random(0)
        for centres in [0], [-1, 1], [-2, 0, 2]:
            self.assertEqual(count_peaks([rng.gauss(c, 0.25) for c in centres * 200]), len(centres))
