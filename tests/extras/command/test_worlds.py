"""--repeat, and sweeps."""

import json

from tests.support import Case, process, results, run


class Repeat(Case):
    FLAGS = "--demo", 2, "--users", 90, "--seed", 4

    def test_sums_up_the_single_runs(self):
        found = json.loads(process(1, *self.FLAGS, "--repeat", 5, "--json").stdout)
        singles = [results(1, *self.FLAGS, "--seed", seed) for seed in range(4, 9)]
        for row in found["tables"]["figures"]:
            xs = sorted(single["figures"][row["figure"]] for single in singles)
            expected = [0.8 * xs[0] + 0.2 * xs[1], xs[2], 0.2 * xs[3] + 0.8 * xs[4]]
            self.assert_close([row["low"], row["median"], row["high"]], expected, 1e-12)
        for n, claim in enumerate(found["claims"]):
            self.assertEqual((claim["held"], claim["of"]), (sum(x["claims"][n]["holds"] for x in singles), 5))

    def test_a_sweep_is_the_single_runs_side_by_side(self):
        found = results(1, "--demo", 2, "--users", "90,300", "--repeat", 3)
        for users in 90, 300:
            singles = [
                results(1, "--demo", 2, "--users", users, "--seed", seed) for seed in range(1960, 1963)
            ]
            for row in (row for row in found["tables"]["sweep"] if row["value"] == users):
                self.assertEqual(
                    row["median"], sorted(single["figures"][row["figure"]] for single in singles)[1]
                )
            held = [claim["held"] for claim in found["claims"] if claim["value"] == users]
            self.assertEqual(held, [sum(x["claims"][n]["holds"] for x in singles) for n in range(2)])
        self.assertRegex(run(1, "--demo", 2, "--users", "90,300")[1], r"--users 90 +--users 300")
        self.assert_refused(1, ["--users", "90,300", "--items", "3,4"], "Only one knob")
        self.assert_refused(1, ["--demo", 2, "--items", "3,4"], "does not change")
