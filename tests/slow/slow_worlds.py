"""The reports on ten worlds of each kind."""

from concurrent.futures import ProcessPoolExecutor

from factor_models import mean
from tests import calibration
from tests.extras.reading.cases import case
from tests.support import Case

WORLDS, NEEDED = 10, 0.8  # a coin gets that many right 5% of the time


class Worlds(Case):
    def test_the_verdicts_are_right_and_the_intervals_cover(self):
        with ProcessPoolExecutor() as pool:
            for name, kind in calibration.KINDS.items():
                keys = [key for key, rate in kind.rates.items() if rate.least >= NEEDED]
                outcomes = list(pool.map(calibration.try_world, [(name, n) for n in range(WORLDS) if keys]))
                with self.subTest(name):
                    for key in keys:
                        self.assertGreaterEqual(calibration.share_right(name, key, outcomes), NEEDED, key)
                    for key, hits in calibration.coverage(outcomes).items():
                        self.assertGreaterEqual(mean(hits), 0.9 if len(hits) >= 200 else NEEDED, key)

    def test_raters_in_overlapping_cohorts_lie_on_one_line(self):
        self.assertIs(case(6, "cohorts.csv")["verdict"]["one_line"], True)
        self.assertEqual(case(2, "cohorts.csv")["figures"]["best_k"], 1)
