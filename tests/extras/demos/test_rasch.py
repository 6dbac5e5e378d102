"""Script 01's further demos."""

import random

from factor_extras.demos import rasch
from factor_models import sigmoid
from tests.support import Case
from toy_world import normals


class Adaptive(Case):
    def test_the_adaptive_question_is_the_most_informative(self):
        bank = normals(random.Random(0), 30, 2)
        for a in -2, 0.3, 5:
            best = max(range(1, 30), key=lambda j, a=a: sigmoid(a + bank[j]) * sigmoid(-a - bank[j]))
            self.assertEqual(rasch.most_informative(bank, list(range(1, 30)), a), best)

    def test_the_adaptive_error_reaches_the_information_bound(self):
        rng = random.Random(0)
        errors = rasch.interview_errors(rng, normals(rng, 300, 1.5), normals(rng, 300), True)
        self.assertAlmostEqual(errors[40], (1 + 40 / 4) ** -0.5, delta=0.035)
