"""--scale: how it is read, and what the reports make of it."""

import json
import random
import re
import shlex

from factor_models import mean
from real_world import read_comparisons, read_responses, report
from tests.ratings import graded_texts, grades, sliders_at_positions, stars
from tests.support import CASES, ROOT, Case, as_csv, column, results, run, values_read

WORDS = ["never", "rarely", "sometimes", "often", "always"]
STARS = stars(random.Random(0), taste=1.2, users=30, items=15)
GRADES = grades(random.Random(0), taste=0.8)[::2]
LONG, SIDES = "user,item,response", "user,model_a,model_b,winner"


def as_rows(header, rows):
    return [dict(zip(header.split(","), row)) for row in rows]


def but_the_account(result):
    return {name: rows for name, rows in result.tables.items() if name != "values"}


class Reading(Case):
    def ys(self, cells, scale):
        rows = as_rows(LONG, [(n, item, cell) for n, cell in enumerate(cells) for item in "ab"])
        return [y for _, j, y in read_responses(rows, scale=scale).cells if j == 0]

    def test_ends_place_in_proportion_and_lists_space_evenly(self):
        self.assertEqual(self.ys([1, "2,0", 3.5, "5.0"], "1,5"), [0, 0.25, 0.625, 1])
        self.assertEqual(self.ys([1, 2, 5], [5, 1]), [1, 0.75, 0])
        self.assertEqual(self.ys([1, 2, 10], "1,2,10"), [0, 0.5, 1])
        self.assertEqual(self.ys(["Often", " never", "SOMETIMES"], "never，sometimes，often"), [1, 0, 0.5])
        self.assertEqual(self.ys(["No", "Yes, a little", "Yes"], ["No", "Yes, a little", "Yes"]), [0, 0.5, 1])

    def test_values_off_the_scale_are_skipped_and_counted(self):
        rows = [(i, j, -99 if j < 5 else "" if j == 5 else x) for i, j, x in STARS]
        found = results(2, "--data", self.write(as_csv(LONG, rows)), "--scale", "1,5")
        self.assertEqual(
            (values_read(found)["-99"], values_read(found)[""]), (("skipped", 150), ("missing", 30))
        )
        self.assertEqual(sum(column(found, "users", "rows", "user").values()), 270)

    def test_a_wide_file_keeps_its_ids_out_of_a_long_scale(self):
        rows = [(i + 1, *(20 * x for user, _, x in STARS if user == i)) for i in range(30)]
        for corner in "", "id", "number":
            data = read_responses(
                self.write(as_csv(",".join([corner, *"abcdefghijklmno"]), rows)), scale="0,100"
            )
            self.assertEqual((data.shape, data.cells[0][2]), ((30, 15), STARS[0][2] / 5))

    def test_a_scale_that_does_not_match_shows_the_files_values(self):
        path = self.write(as_csv(LONG, STARS))
        for scale in "1,4", "2,5", "0,100", "6,10", "1,2,3", "low,middle,high":
            self.assert_refused(2, ["--data", path, "--scale", scale], "1, 2, 3, 4, 5", "--scale 1,5")
        path = self.write(as_csv(LONG, [(i, j, WORDS[x - 1]) for i, j, x in STARS]))
        for scale in "1,5", "never,rarly,sometimes,often,always":
            self.assert_refused(2, ["--data", path, "--scale", scale], ",".join(WORDS))

    def test_the_flag_that_a_refusal_offers_first_reads_the_file(self):
        files = [
            (2, as_csv(LONG, [*STARS, (0, 99, -99)]), "1,5"),
            (2, as_csv(LONG, [(i, j, WORDS[x - 1].title()) for i, j, x in STARS]), ",".join(WORDS).title()),
            (5, as_csv(SIDES, GRADES), "-3,3"),
            (
                5,
                as_csv(
                    SIDES, [(*x[:3], "A" if x[3] > 0 else "B" if x[3] else "Equally good") for x in GRADES]
                ),
                "B,Equally good,A",
            ),
        ]
        for n, text, scale in files:
            path = self.write(text)
            offered = re.search(r'--[a-z]+ ("[^"]+"|\S*\w)', run(n, "--data", path)[2])[0]
            self.assertEqual(shlex.split(offered), ["--scale", scale])
            self.assertEqual(run(n, "--data", path, *shlex.split(offered), "--k", 1)[0], 0)

    def test_flags_that_cannot_go_with_a_scale(self):
        path = self.write(as_csv(LONG, STARS))
        self.assert_refused(1, ["--data", path, "--scale", "1,5"], "--yes")
        self.assert_refused(
            2, ["--data", path, "--scale", "1,5", "--yes", "5", "--no", "1"], "--scale", "--yes"
        )
        self.assert_refused(5, ["--data", ROOT / "data" / "cems.csv", "--scale", "1,5"], "winner=")
        for scale in "3", "1,1", ",":
            self.assert_refused(2, ["--data", path, "--scale", scale], "1,5")
        self.assert_says(results(2, "--data", path, "--yes", "4,5", "--no", "1-3"), "--scale 1,5")

    def test_three_values_in_a_comparison_are_wins_and_a_tie(self):
        text = (CASES / "tie_zero.csv").read_text()
        words = re.sub(r",([012])$", lambda x: "," + ["tie", "a", "b"][int(x[1])], text, flags=re.MULTILINE)
        coded, plain = report(5, CASES / "tie_zero.csv", scale="2,0,1"), report(5, self.write(words))
        self.assertEqual((coded.answer, but_the_account(coded)), (plain.answer, but_the_account(plain)))
        self.assertIsNone(read_comparisons(CASES / "tie_zero.csv", scale="2,0,1").scale)

    def test_a_soft_label(self):
        columns = "model_a=generator_1,model_b=generator_2,winner=preference"
        result = report(5, CASES / "soft_preference.json", scale="2,1", columns=columns)
        self.assertAlmostEqual(result.figures["leader_gap"], 0.58, delta=0.005)


class Reports(Case):
    def test_zeros_and_ones_give_what_they_give_without_a_scale(self):
        plain, scaled = report(2, CASES / "films.csv"), report(2, CASES / "films.csv", scale=[0, 1])
        self.assertEqual((scaled.answer, but_the_account(scaled)), (plain.answer, but_the_account(plain)))

    def test_words_change_nothing(self):
        numbers = report(2, as_rows(LONG, STARS), scale=[1, 5])
        words = report(2, as_rows(LONG, [(i, j, WORDS[x - 1]) for i, j, x in STARS]), scale=WORDS)
        self.assertEqual((words.answer, but_the_account(words)), (numbers.answer, but_the_account(numbers)))

    def test_reversing_reverses_only_the_signs(self):
        with_prompts = [(*row, n % 7) for n, row in enumerate(GRADES)]
        for n, rows, ends, table, key, by in [
            (2, as_rows(LONG, STARS), [1, 5], "users", "leniency", "user"),
            (5, as_rows(SIDES + ",prompt", with_prompts), [-3, 3], "items", "score", "item"),
        ]:
            up, down = (vars(report(n, rows, scale=scale)) for scale in (ends, ends[::-1]))
            for name in "taste", "reliability", "main", "thin":
                self.assertEqual(up["verdict"][name], down["verdict"][name])
            self.assert_close(
                column(up, table, key, by), {k: -x for k, x in column(down, table, key, by).items()}, 1e-3
            )
            self.assert_close(*(column(x, "sources", "gain", "source") for x in (up, down)), 1e-4)
            self.assert_close(*(column(x, "users", "rating", "user") for x in (up, down)), 1e-9)

    def test_every_report_speaks_in_points(self):
        runs = [(n, as_rows(LONG + ",group", [(*x, x[0] % 2) for x in STARS]), "1,5") for n in (2, 3, 4, 6)]
        runs += [(n, as_rows(SIDES, GRADES), "-3,3") for n in (4, 5)]
        runs += [(5, graded_texts(random.Random(0))[:300], "-3,3")]
        runs += [(3, self.write(sliders_at_positions(random.Random(0), 4).text), "0,100")]
        for n, rows, scale in runs:
            for lang in "en", "zh":
                result = report(n, rows, scale=scale, lang=lang)
                with self.subTest((n, scale, lang)):
                    self.assertRegex(str(result), r"\d points|Mean rating|\d 分|平均评分")
                    self.assertNotRegex(str(result), r"(?i)accuracy|\bties?\b|say yes|正确率|平局|[{}]")
                    self.assertNotRegex(
                        json.dumps([result.tables, result.figures]), '"auc"|accuracy|tie_rate'
                    )

    def test_ratings_leniency_and_recommendations_are_in_points(self):
        tenfold = as_rows(LONG, [(i, j, 10 * x) for i, j, x in STARS[3:]])
        small, large = (
            report(2, as_rows(LONG, STARS[3:]), scale="1,5", user=0),
            report(2, tenfold, scale="10,50", user=0),
        )
        self.assertAlmostEqual(small.tables["users"][1]["rating"], mean(x for i, _, x in STARS if i == 1))
        for table, key in (
            ("users", "leniency"),
            ("users", "error"),
            ("recommendations", "rating"),
            ("error", "factor"),
        ):
            self.assert_close(
                *([size * row[key] for row in x.tables[table]] for size, x in ((10, small), (1, large))), 1e-6
            )

    def test_scores_and_weights_against_statsmodels(self):
        theirs = json.loads((ROOT / "tests" / "reference" / "graded.json").read_text())
        found = results(5, "--data", self.write(as_csv(SIDES, GRADES)), "--scale", "-3,3")
        for key in "score", "se", "se_independent":
            self.assert_close(column(found, "items", key), theirs["items"][key], 3e-4)
        result = report(5, graded_texts(random.Random(0)), scale="-3,3", measures="length,lists,code")
        self.assert_close(
            column(vars(result), "weights", "weight", "feature"), theirs["texts"]["weight"], 1e-4
        )
        self.assert_close(
            column(vars(result), "weight_errors", "se_by_user", "feature"), theirs["texts"]["se"], 1e-4
        )
