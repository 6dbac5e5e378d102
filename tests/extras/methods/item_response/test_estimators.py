"""Conditional and marginal maximum likelihood, against enumeration and quadrature."""

import math
import random
from collections import Counter
from itertools import combinations, product

from factor_extras.methods.item_response.conditional_ml import fit_conditional, symmetric_functions
from factor_extras.methods.item_response.marginal_ml import Curves, ItemCurve, fit_curves, posterior_appetites
from factor_extras.methods.item_response.patterns import Pattern, patterns_of
from factor_models import dot, shifted, sigmoid
from tests.support import Case, slopes
from toy_world import normals, observe, taste_world


class Rasch(Case):
    def people(self, seed, users=60, items=5):
        rng = random.Random(seed)
        return list(patterns_of(observe(rng, taste_world(rng, users, items, 0), 0.8)).values())

    def test_conditional_ml_against_enumeration(self):
        people = self.people(0)

        def loglik(z):
            total = 0
            for items, ys, _ in people:
                alike = combinations(items, sum(ys))
                total += dot([z[j] for j in items], ys)
                total -= math.log(sum(math.exp(sum(z[j] for j in chosen)) for chosen in alike))
            return total

        fit = fit_conditional(people, 5)
        self.assertAlmostEqual(fit.loglik, loglik(fit.z))
        self.assert_close(slopes(loglik, fit.z), [0] * 5, 1e-6)

    def test_chances_given_the_score_by_enumeration_with_tied_items(self):
        for z, r in product(([-2, 0.3, 1, 0, 3], [1, 1, 0, 1, 0], [0] * 4, [9, -9, 0, 1]), (1, 2, 3)):
            ways = {chosen: math.exp(sum(z[j] for j in chosen)) for chosen in combinations(range(len(z)), r)}
            gamma, given = sum(ways.values()), symmetric_functions(z, r)
            self.assertAlmostEqual(given.log_gamma, math.log(gamma))
            for m, n, both in [*given.both(), *((j, j, p) for j, p in enumerate(given.chances()))]:
                self.assertAlmostEqual(
                    both, sum(x for chosen, x in ways.items() if {m, n} <= {*chosen}) / gamma
                )

    def test_a_user_with_thousands_of_answers(self):
        z = normals(random.Random(0), 3000, 2)
        for r in 1, 20, 1500, 2999:
            self.assertAlmostEqual(sum(symmetric_functions(z, r).chances()), r, 6)
            exact = math.lgamma(3001) - math.lgamma(r + 1) - math.lgamma(3001 - r)
            self.assertAlmostEqual(symmetric_functions([0] * 3000, r).log_gamma, exact, 6)

    def test_marginal_ml_maximises_the_integral(self):
        people = Counter(self.people(1, 400, 4))
        grid = [(n / 8, math.exp(-((n / 8) ** 2) / 2) / math.sqrt(2 * math.pi) / 8) for n in range(-56, 57)]

        def loglik(x):
            ps = [[g + (1 - g) * sigmoid(b + s * a) for b, s, g in zip(*[iter(x)] * 3)] for a, _ in grid]
            each = (
                [math.prod(p[j] if y else 1 - p[j] for j, y in zip(who.items, who.ys)) for p in ps]
                for who in people
            )
            return dot(people.values(), (math.log(dot(row, [w for _, w in grid])) for row in each))

        for n, (curves, _, ours, _) in enumerate(fit_curves(people, [3] * 4), 1):
            x = [value for curve in curves for value in curve]
            gradient = shifted(slopes(loglik, x), [e for c in curves for e in (*c.excess(), 0)], -1)
            free = gradient[::3] + ([sum(gradient[1::3])] if n == 1 else gradient[1::3])
            self.assertAlmostEqual(ours, loglik(x), delta=0.01)
            self.assertLess(max(map(abs, free)), 0.05)
        self.assertLess(max(gradient[2::3]), 0.05)

    def test_flat_items_leave_the_appetite_at_the_populations(self):
        flat = Curves([ItemCurve(0.3, 0, 0)] * 2)
        self.assert_close(posterior_appetites([Pattern((0, 1), (1, 0))], flat)[0], [0, 1], 1e-6)
        steep = Curves([ItemCurve(0, 6, 0)])  # nearly a step at 0, which leaves half a normal
        (found,) = posterior_appetites([Pattern((0,), (1,))], steep)
        self.assert_close(found, [math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi)], 0.05)
