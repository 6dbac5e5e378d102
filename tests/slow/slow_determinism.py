"""No result depends on the number of cores, or on the hash seed."""

import json
from unittest import mock

from factor_extras.workers import Workers
from tests.support import ROOT, Case, handed_to_run, process, run


class Determinism(Case):
    def test_the_number_of_cores_changes_nothing(self):
        for n, flags in (
            (1, ["--demo", 2, "--users", 90, "--repeat", 4]),
            (3, ["--users", "30,40"]),
            (5, ["--data", "data/cems.csv"]),
        ):
            one, three = (run(n, *flags, "--lang", "zh", cores=cores) for cores in (1, 3))
            self.assertEqual(one, three)
            self.assertIn("成立" if n == 3 else "的", one[1])

    def test_a_very_large_file_gets_one_worker_which_changes_nothing(self):
        large = mock.patch("factor_extras.work.VERY_LARGE", 0)
        with large, mock.patch("factor_extras.work.Workers", wraps=Workers) as pool:
            frugal = run(4, "--data", ROOT / "data" / "cems.csv", cores=3)
        self.assertEqual(pool.call_args.args[0], 1)
        self.assertEqual(frugal, run(4, "--data", ROOT / "data" / "cems.csv"))

    def test_the_hash_seed_changes_nothing(self):
        for n, flags in (7, handed_to_run(7).example.split()), (5, ["--data", "data/cems.csv"]):
            one, other = (process(n, *flags, "--json", PYTHONHASHSEED=x).stdout for x in "12")
            self.assertEqual(json.loads(one), json.loads(other))
            self.assertEqual(one, other)
