"""Script 04's further demo."""

from factor_extras.demos import rashomon
from tests.support import Case


class Policies(Case):
    def test_best_of_n_by_hand(self):
        prompts = [[[1, 0, 0], [0, 3, 0], [9, 9, 9]], [[2, 0, 0], [0, 0, 1], [9, 9, 9]]]
        self.assertEqual(rashomon.best_of(2, prompts, [[1, 0, 0], [1, 1, 0]]), (0.5, 1, 1.5, 1))
