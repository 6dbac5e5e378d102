"""Files on which a report could name the wrong cause, and what it says of them."""

import random

from factor_models import correlation
from real_world import read_comparisons, read_responses
from tests import designs
from tests.extras.reading.cases import case
from tests.support import CASES, Case, column, results


class Answers(Case):
    def test_the_other_cause_is_named(self):
        rng = random.Random(0)
        for world, cause in [
            (designs.topics(rng, 10**9), "prompts"),
            (designs.decisions(rng, 5, ranked=False), "--columns prompt="),
            (designs.drifting(rng), "--columns time="),
        ]:
            found = results(5, "--data", self.write(world.text))
            self.assertEqual((found["verdict"]["taste"], cause in found["answer"]), (None, True))
        self.assertIs(
            results(5, "--data", self.write(world.text), "--columns", "time=")["verdict"]["taste"], True
        )

    def test_periods_follow_the_rows_in_any_order(self):
        head, *rows = designs.drifting(random.Random(0)).text.splitlines()
        one, other = (read_comparisons(self.write("\n".join([head, *x]))) for x in (rows, rows[::-1]))
        self.assertEqual((one.periods, set(one.periods)), (other.periods, set(range(10))))
        timed = "user,item,response,date\nb,x,1,3/1/2024\na,y,0,20/1/2024\na,x,0,1/2/2024\n"
        data = read_responses(self.write(timed))
        self.assertEqual(sorted(range(3), key=data.periods.__getitem__), [2, 1, 0])
        self.assertEqual(data.only(data.cells[1:]).periods, data.periods[1:])

    def test_linked_terms_are_not_mirrored(self):
        _, *rows = (line.split(",") for line in (CASES / "six_terms_right.csv").read_text().splitlines())
        found = case(3, "six_terms.csv")
        points = column(found, "users", "ideal_point", "user")
        self.assertGreater(abs(correlation([points[x[0]] for x in rows], [float(x[1]) for x in rows])), 0.98)
        self.assertIs(found["verdict"]["oriented"], True)

    def test_two_chambers_cannot_be_oriented(self):
        found = case(3, "two_chambers.csv")
        self.assertIs(found["verdict"]["oriented"], False)
        self.assertEqual(set(column(found, "users", "se", "user").values()), {None})

    def test_a_clean_sweep_leads(self):
        found = case(5, "sweep.csv")
        self.assertIs(found["verdict"]["leader_clear"], True)
        self.assert_says(found, "new", "old", "p = 0.002")

    def test_ties_alone_leave_an_error(self):
        self.assert_close(list(column(case(5, "all_ties.csv"), "items", "se").values()), [0.272] * 3, 1e-3)

    def test_a_cycle_is_named(self):
        found = case(5, "cycle.csv")
        self.assertEqual((found["verdict"]["leader_clear"], found["verdict"]["one_ranking"]), (False, False))
        self.assertRegex(found["answer"], r"\bC\b.*\bA\b.*70%")

    def test_judgments_give_one_result_however_they_are_summed_up(self):
        for names in ["sim_count", "sim_rows", "sim_total"], ["ch_count", "ch_rows"]:
            first, *others = (case(7, name + ".csv", "--features", CASES / "tags.csv") for name in names)
            for found in others:
                self.assertEqual(found["tables"]["parameters"], first["tables"]["parameters"])
                self.assertEqual(found["notices"][-1], first["notices"][-1])

    def test_participants_are_units(self):
        flags = ["one_order_each.csv", "--features", CASES / "one_order_each_tags.csv"]
        self.assertIs(case(7, *flags)["verdict"]["asymmetric"], False)
        self.assertIs(case(7, *flags, "--columns", "user=")["verdict"]["asymmetric"], True)
