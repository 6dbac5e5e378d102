"""The reports on one world of each hard kind."""

from concurrent.futures import ProcessPoolExecutor

from tests import calibration, worlds
from tests.support import Case


class Worlds(Case):
    def test_one_world_of_each_hard_kind(self):
        names = [
            *(name for name in worlds.KINDS if name[:2] in ("01", "03", "06", "07") and "520" not in name),
            *("02 a fifth at random", "02 2PL", "02 faint taste", "02 taste, 30 by 15", "05 every row twice"),
            *("05 side habits, fixed order", "05 quirky prompts", "05 taste, 5 users by 300"),
        ]
        with ProcessPoolExecutor() as pool:
            outcomes = list(pool.map(calibration.try_world, [(name, 0) for name in names]))
        for name, (verdict, _) in zip(names, outcomes):
            for key, (value, least, _) in worlds.KINDS[name].rates.items():
                self.assertEqual(verdict[key] == value, least > 0, (name, key))
