"""The reports on one world of each hard kind."""

from concurrent.futures import ProcessPoolExecutor

from tests import calibration, designs, text_worlds, worlds
from tests.extras.reading.cases import case
from tests.support import Case


def is_right(name, seed):
    verdict, _ = calibration.try_world((name, seed))
    return all(
        (verdict[key] == value) == (least > 0)
        for key, (value, least, _) in calibration.KINDS[name].rates.items()
    )


def is_usually_right(name):
    """Among so many tests at 5%, some must fail. Then the next two worlds must both pass."""
    return is_right(name, 0) or (is_right(name, 1) and is_right(name, 2))


class Worlds(Case):
    def test_one_world_of_each_hard_kind(self):
        names = [
            *(name for name in worlds.KINDS if name[:2] in ("01", "03", "06", "07") and "520" not in name),
            *("02 a fifth at random", "02 2PL", "02 faint taste", "02 taste, 30 by 15", "05 every row twice"),
            *("05 side habits, fixed order", "05 quirky prompts", "05 taste, 5 users by 300"),
            *(name for name in designs.DESIGNS if "weak" not in name),
            *text_worlds.TEXTS,
        ]
        with ProcessPoolExecutor() as pool:
            self.assertEqual(
                [name for name, right in zip(names, pool.map(is_usually_right, names)) if not right], []
            )

    def test_raters_in_overlapping_cohorts_lie_on_one_line(self):
        self.assertIs(case(6, "cohorts.csv")["verdict"]["one_line"], True)
        self.assertEqual(case(2, "cohorts.csv")["figures"]["best_k"], 1)
