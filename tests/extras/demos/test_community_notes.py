"""Script 06's further demos."""

from factor_extras.demos.community_notes import zero_at
from tests.support import Case


class Zero(Case):
    def test_where_the_zero_lies(self):
        for fitted, place in ([1, -1], 0), ([0, -2], 1), ([-0.5, 1.5], 0.5):
            self.assertAlmostEqual(zero_at(fitted, [1, -1]), place)
