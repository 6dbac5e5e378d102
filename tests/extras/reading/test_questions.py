"""A column that would change what the rows mean is a question, and its advice leads to the right result."""

import math

from real_world import read_comparisons, read_responses
from tests.extras.reading.cases import Advice, case
from tests.support import counts_read, unused
from tests.support import CASES, as_csv, column, results, run


class Counts(Advice):
    def test_rows_that_look_summed_up(self):
        for n, name, title, flags in [
            (5, "count_called_respondents.csv", "respondents", []),
            (7, "count_called_people.csv", "people", ["--features", CASES / "tags.csv"]),
        ]:
            text = (CASES / name).read_text()
            right = results(n, "--data", self.write(text.replace(title, "count")), *flags)["figures"]
            for other in title, "Teilnehmer":
                path = self.write(text.replace(title, other))
                counted, ignored = self.advice(n, path, *flags)
                self.assertEqual(results(n, "--data", path, *flags, *counted)["figures"], right)
                self.assertIn(other, unused(results(n, "--data", path, *flags, *ignored)))

    def test_a_summary_for_each_country_or_of_choices(self):
        rows = [(land, a, b, 3 + ord(a) % 5) for land in ("fr", "de") for a in "ABC" for b in "ABC" if a != b]
        self.assertRaisesRegex(
            ValueError, "count=x", read_comparisons, self.write(as_csv("land,winner,loser,x", rows))
        )
        choices = self.write("target,chosen,other,x\nAlien,Brazil,Casino,30\nBrazil,Alien,Casino,12\n")
        self.assert_refused(7, ["--data", choices, "--features", CASES / "tags.csv"], "count=x")

    def test_numbers_beside_single_comparisons_are_no_count(self):
        once = [("A", "B"), ("B", "C"), ("C", "A"), ("D", "A")]
        for title, numbers, duels in [
            ("seconds", [4, 9, 3, 12, 7], [*once, once[0]]),
            ("trial", [3, 1, 4, 2], once),
            ("match_id", [70, 12, 44, 9], once),
            ("played", [1_700_000_000 + 99 * n for n in range(4)], once),
        ]:
            text = as_csv("winner,loser," + title, [(*duel, x) for duel, x in zip(duels, numbers)])
            self.assertEqual(len(read_comparisons(self.write(text)).duels), len(duels))

    def test_one_flag_ignores_all_the_doubtful_columns(self):
        path = self.write("winner,loser,for,against\nA,B,3,0\nB,C,5,2\nC,A,2,1\n")
        self.assertEqual(counts_read(results(5, "--data", path, *self.advice(5, path)[1]))[0], 3)


class Responses(Advice):
    def test_which_of_several_outcomes(self):
        for name, candidates, shape in [
            ("three_outcomes.csv", "clicked, purchased, shared", [20, 6]),
            ("long_read_as_wide.csv", "seen, fun, scary, long, again", [10, 4]),
        ]:
            self.assert_refused(1, ["--data", CASES / name], "response=", candidates)
            self.assertEqual(counts_read(self.follow(1, name))[1:], shape)

    def test_two_facts_about_people_may_cross_by_chance(self):
        rows = [(i * 7 % 97, i * 5 % 89, *(i >> j & 1 for j in range(6))) for i in range(200)]
        self.assertEqual(read_responses(self.write(as_csv("zip,pay,a,b,c,d,e,f", rows))).shape, (200, 6))

    def test_a_middling_rating_was_seen(self):
        flags = ["--data", CASES / "stars.csv", "--yes", "4,5", "--no", "1,2", "--user", "u0", "--k", 1]
        self.assertIn("not seen 15 items", run(2, *flags)[1])
        found = results(2, *flags)
        rated = {
            line.split(",")[1] for line in (CASES / "stars.csv").read_text().splitlines() if line[:3] == "u0,"
        }
        self.assertEqual(rated & set(column(found, "recommendations", "probability")), set())


class Winners(Advice):
    def test_a_code_midway_is_a_tie(self):
        score = column(case(5, "half_is_tie.csv", "--yes", 0, "--no", 1), "items", "score")
        self.assertAlmostEqual(score["new"] - score["old"], math.log(42.5 / 17.5), places=4)

    def test_any_other_code_is_a_question(self):
        path = self.write("model_a,model_b,winner\nA,B,1\nA,B,2\nA,B,3\n")
        self.assert_refused(5, ["--data", path, "--yes", 1, "--no", 2], "line 4", "--scale")
