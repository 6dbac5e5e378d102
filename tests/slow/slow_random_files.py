"""Every report on many small random files, and on one file in several orders."""

import random

from real_world import read_responses
from tests.extras.reports.slow_awkward_data import HEAD, TAGS, votes
from tests.support import CASES, Case, as_csv, column, results, run


class HardData(Case):
    def report(self, n, rows, *flags):
        return results(n, "--data", self.write(as_csv(HEAD, rows)), *flags)

    def test_row_order_and_seed_change_no_axis(self):
        rows = votes()
        shuffled = random.Random(1).sample(rows, len(rows))
        for n in 1, 2, 3, 4, 6:
            self.assertEqual(self.report(n, rows), self.report(n, shuffled))
        for n, table, key in (3, "users", "ideal_point"), (6, "notes", "factor"):
            one, other = (
                [row[key] for row in self.report(n, rows, "--seed", seed)["tables"][table]] for seed in (4, 5)
            )
            self.assertEqual(one, other)
        for user in "qu1", "qu2", "qu3":
            found = self.report(3, rows, "--positive", user)
            self.assertGreater(column(found, "users", "ideal_point", "user")[user], 0)

    def test_small_random_files_give_results_or_messages(self):
        rng, tags, seen = random.Random(0), self.write(TAGS), set()
        for _ in range(25):
            users, items, rate = rng.randint(2, 9), rng.randint(3, 8), rng.choice([0.1, 0.5, 1])
            rows = [
                (
                    rng.randrange(users),
                    *(f"g{j + 1}" for j in rng.sample(range(items), 3)),
                    int(rng.random() < rate),
                )
                for _ in range(rng.choice([3, 22, 60]))
            ]
            for n, head, *flags in [
                *((n, "user,item,x,z,response") for n in (2, 3, 4, 6)),
                (1, "user,item,x,z,response", "--model", rng.choice(["cml", "mml", "2pl"])),
                (5, "user,winner,loser,x,z"),
                (7, rng.choice(["x,target,chosen,other,z", "x,a,b,z,same"]), "--features", tags),
            ]:
                seen.add(run(n, "--data", self.write(as_csv(head, rows)), *flags)[0])
        self.assertEqual(seen, {0, 2})

    def test_rows_without_ids_in_any_order(self):
        for n in 2, 4:
            self.assertEqual(
                *(results(n, "--data", CASES / name)["figures"] for name in ("noid_a.csv", "noid_b.csv"))
            )
        self.assertEqual(*(read_responses(CASES / f"noid_{x}.csv").cells for x in "ab"))
