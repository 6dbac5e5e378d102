"""Script 03's further demos."""

import math
import random

from factor_extras.demos import ideal_point as further
from factor_extras.methods.ideal_points.marginal_likelihood import APPETITES, IDEAL_POINTS, Grid, peaks
from factor_models import dot, logreg_newton, mean, sigmoid
from tests.support import Case, lesson

ideal = lesson(3)


class Further(Case):
    def test_the_integrated_likelihood_by_brute_force(self):
        users = [user.train for user in ideal.make_world(random.Random(0), 4, 16, 5)]
        for ratings, ours in zip(users, map(Grid(peaks(10)).by_appetite, users)):
            for a, loglik in zip(APPETITES, ours):
                each = (
                    [sigmoid((2 * y - 1) * (a + o - 10 * (x - u) ** 2)) for x, o, y in ratings]
                    for u in IDEAL_POINTS
                )
                self.assertAlmostEqual(loglik, math.log(mean(map(math.prod, each))))

    def test_validation_picks_the_true_curve(self):
        world = ideal.make_world(random.Random(0), 60, 16, 40)
        options = [lambda ratings, c=c: ideal.fit_peak(ratings, c).peak for c in (1, 16, 80)]
        self.assertIs(further.best_method(options, world, 40), options[1])

    def test_the_prior_is_the_best_of_a_grid_of_priors(self):
        def keen(rng, c):
            return "moderate", ideal.Peak(rng.gauss(2.5, 0.6), rng.random(), c)

        users = [user.train for user in ideal.make_world(random.Random(0), 40, 16, 20, keen)]
        likelihoods = [list(map(math.exp, row)) for row in map(Grid(peaks(16)).by_appetite, users)]

        def loglik(centre, variance):
            prior = [math.exp(-((a - centre) ** 2) / (2 * variance)) for a in APPETITES]
            return sum(math.log(dot(prior, row) / sum(prior)) for row in likelihoods)

        best = max(loglik(m / 20, n / 20) for m in range(30, 70) for n in range(2, 30))
        self.assertAlmostEqual(further.integrated_loglik(users, 16), best, delta=0.05)

    def test_users_who_add_nothing_get_each_answers_shared_bias(self):
        fans = [[ideal.Rating(0.2, 0.0, 1.0), ideal.Rating(0.8, 0.0, 0.0)]] * 6
        silent, *_ = further.fit_shared_line([[], *fans])
        (z,) = logreg_newton([([1], 0, 1)] * 6, [0], 0.5)
        self.assert_close([silent(0.2), silent(0.8), silent(0.5)], [z, -z, 0], 1e-6)

    def test_a_users_line_is_fitted_on_top_of_the_whole_shared_bias(self):
        users = [user.train for user in ideal.make_world(random.Random(0), 30, 16, 20)]
        shared, ours, *_ = further.fit_shared_line([[], *users])
        w = logreg_newton([([1, x], offset + shared(x), y) for x, offset, y in users[0]], [0, 0], 0.5)
        self.assert_close(
            [ours(x) for x, _, _ in users[0]], [shared(x) + w[0] + w[1] * x for x, _, _ in users[0]], 1e-6
        )
