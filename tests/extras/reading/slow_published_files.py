"""Files as they are published: each gives its right result, or a message whose advice leads to it."""

import csv
import gzip
import io
import json
import random
import zipfile
from unittest import mock

from factor_extras.reading import loading
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.wording import Problem
from real_world import read_comparisons, read_responses
from tests.extras.reading.cases import Advice, case, read
from tests.support import counts_read, unused, values_read
from tests.support import CASES, Case, as_csv, column, results


class Layouts(Advice):
    def test_polis_matrix(self):
        for flags in [], ["--yes", 1, "--no", -1]:
            status = column(case(6, "polis_matrix.csv", *flags), "notes", "status")
            self.assertEqual(
                (len(status), {x for x in status if status[x] == "helpful"}), (14, {"0", "1", "2"})
            )

    def test_the_count_of_agreements_confirms_the_sign(self):
        head, *rows = (line.split(",") for line in (CASES / "polis_matrix.csv").read_text().splitlines())
        flipped = [row[:6] + [x and str(-int(x)) for x in row[6:]] for row in rows]
        self.assertEqual(
            read_responses(self.write(as_csv(",".join(head), flipped))), read("polis_matrix.csv")
        )

    def test_shapes(self):
        coded = {"yes": 1, "no": 2}
        for name, flags, users, items, cells in [
            ("voteview.csv", {}, 20, 15, 286),
            ("voteview_two_congresses.csv", {}, 20, 30, 572),
            ("qualtrics_labels.csv", {}, 60, 6, 360),
            ("qualtrics_values.csv", coded, 60, 6, 360),
            ("shared_start_times.csv", {}, 400, 6, 2400),
            ("wenjuanxing.csv", coded, 60, 6, 360),
            ("demographic.csv", {}, 60, 6, 360),
            ("google_forms.csv", {}, 60, 6, 360),
            ("transposed.csv", {}, 60, 6, 360),
            ("nested_responses.jsonl", {}, 60, 6, 360),
            ("half_stars.csv", {"yes": "4-5", "no": "1-3.5"}, 60, 6, 360),
            (
                "likert_text.csv",
                {"yes": "Agree、Strongly agree", "no": ["Disagree", "Strongly disagree"]},
                60,
                6,
                271,
            ),
            ("items_named_1_to_5.csv", {"yes": "4,5", "no": "1,2,3"}, 60, 5, 300),
        ]:
            with self.subTest(name):
                data = read(name, **flags)
                self.assertEqual((*data.shape, len(data.cells)), (users, items, cells))
        self.assertTrue(read("qualtrics_labels.csv").users[0].startswith("R_"))
        for name in "notes_stray_quotes.tsv", "notes_quoted.tsv":
            self.assertEqual(len(responses_from(Source(str(CASES / name)), notes=True).cells), 240)

    def test_a_guess_rests_on_all_the_rows(self):
        text = (CASES / "shared_start_times.csv").read_text().replace("StartDate,ResponseId", "began,code")
        self.assertEqual(read_responses(self.write(text)).shape, (400, 6))

    def test_flags_override_a_layout(self):
        usual, reverse = read("voteview.csv"), read("voteview.csv", yes="4-6", no="1-3")
        self.assertEqual(reverse.cells, [(i, j, 1 - y) for i, j, y in usual.cells])

    def test_a_background_column_can_be_the_group_or_an_item(self):
        self.assertEqual(set(read("demographic.csv", columns="group=female").groups), {"0", "1"})
        self.assertEqual(
            set(read("wenjuanxing.csv", columns="group=1、您的性别", yes=1, no=2).groups), {"1", "2"}
        )
        self.assertIn("female", read("demographic.csv", columns="keep=female").items)

    def test_the_later_submission_counts(self):
        head, *rows = (CASES / "google_forms.csv").read_text().splitlines()
        data = read_responses(self.write("\n".join([head, *reversed(rows)])))
        self.assertEqual(
            [y for i, _, y in data.cells if data.users[i] == "p1@example.org"], [0, 0, 1, 0, 1, 0]
        )

    def test_every_form_of_arena(self):
        expected = case(5, "arena.csv")["tables"]["items"]
        for name in "arena.jsonl", "arena.json", "arena_one_hot.csv":
            self.assert_close(
                column(case(5, name), "items", "score"), {x["item"]: x["score"] for x in expected}, 1e-9
            )

    def test_counts(self):
        self.assert_close(
            list(column(case(5, "pair_counts.csv"), "items", "score").values()), [1.723, -0.444, -1.279], 1e-3
        )
        found = case(1, "pattern_freq.csv")
        self.assert_close(
            list(column(found, "items", "appeal").values()), [-1.510, -0.519, 0.545, 1.484], 1e-3
        )
        self.assertEqual(len(found["tables"]["users"]), 3000)

    def test_a_self_comparison_is_skipped_and_counted(self):
        found = case(5, "self_battle.csv")
        self.assert_close(list(column(found, "items", "score").values()), [0.464, 0.014, -0.478], 1e-3)
        self.assert_says(found, "itself", "1")

    def test_case_and_width(self):
        self.assertEqual(len(set(read("group_case.csv").groups)), 2)
        self.assertEqual(len(read_comparisons(CASES / "duel_case.csv").items), 4)
        self.assertEqual(
            read_comparisons(self.write("winner,loser\nA,a\nb,A\nｂ,a\nb,a\n")).items, ["A", "a", "b"]
        )

    def test_repeated_flags_add_up(self):
        found = case(1, "half_stars.csv", "--yes", 4, "--yes", "4.5、5", "--no", "1-3", "--no", 3.5)
        self.assertEqual(counts_read(found)[0], 360)

    def test_the_account_has_every_column_and_value(self):
        found = case(3, "voteview.csv")
        roles = {
            "congress": "item",
            "chamber": "item",
            "rollnumber": "item",
            "icpsr": "user",
            "cast_code": "response",
            "prob": "unused",
        }
        self.assertEqual(column(found, "columns", "role", "column"), roles)
        self.assertEqual(values_read(found), {"1": ("yes", 143), "6": ("no", 143), "9": ("missing", 14)})
        self.assertEqual(unused(found), ["prob"])


class Contradictions(Advice):
    def test_each_way_out_leads_to_the_right_result(self):
        for n, name, which, expected in [
            (1, "id_and_rater.csv", 0, [360, 60, 6]),
            (1, "two_waves.csv", 0, [720, 120, 6]),
            (1, "two_waves.csv", 1, [360, 60, 6]),
            (1, "row_number_as_id.csv", 0, [360, 60, 6]),
            (1, "long_unknown_names.csv", 0, [360, 60, 6]),
            (3, "display_position.csv", 0, [720, 60, 12]),
        ]:
            with self.subTest(name):
                self.assertEqual(counts_read(self.follow(n, name, which)), expected)
        self.assertIn("Q1", column(self.follow(1, "wide_with_comment.csv"), "items", "appeal"))
        appeals = column(self.follow(1, "perfect_scale.csv"), "items", "appeal")
        self.assertEqual(min(appeals, key=appeals.get), "milk")

    def test_the_wave_picks_the_response_and_not_the_rows_order(self):
        data = read("two_waves.csv", columns="time=wave")
        later = [
            row for row in csv.reader(io.StringIO((CASES / "two_waves.csv").read_text())) if row[3] == "2"
        ]
        self.assertEqual(data.cells, read_responses(self.write(as_csv("id,item,resp,wave", later))).cells)

    def test_a_column_that_could_be_a_count(self):
        for n, name, title, other in (
            (5, "pair_counts.csv", "count", "how_often"),
            (1, "pattern_freq.csv", "freq", "people"),
        ):
            path = self.write((CASES / name).read_text().replace(title, other))
            counted, ignored = self.advice(n, path)
            self.assertEqual(
                results(n, "--data", path, *counted)["tables"]["items"], case(n, name)["tables"]["items"]
            )
            self.assertIn(other, unused(results(n, "--data", path, *ignored)))

    def test_other_files_of_the_same_kinds(self):
        rows = "".join(f"p{i},{i % 2},{i // 2 % 2},{i % 3 % 2}\n" for i in range(12))
        for head, flags, items in [
            ("who,gender_male,Q1,Q2", {}, ["Q1", "Q2"]),
            ("who,2、您所在的年级是？,Q1,Q2", {}, ["Q1", "Q2"]),
            ("who,Is same-sex marriage right?,Q1,Q2", {}, ["Is same-sex marriage right?", "Q1", "Q2"]),
            ("题号,a,b,c", {}, [f"p{i}" for i in range(12)]),
        ]:
            self.assertEqual(read_responses(self.write(f"{head}\n{rows}"), **flags).items, items)
        phrases = 'user,a,b\nx,"Yes, a little","No, never"\ny,"No, never",Unsure\n'
        self.assertEqual(
            len(read_responses(self.write(phrases), yes="Yes, a little", no="No, never").cells), 3
        )
        self.assertEqual(
            read_comparisons(self.write("winner,loser,tie\nA,B,1\nA,B,0\n")).duels,
            [(0, 0, 1, 0.5), (0, 0, 1, 1)],
        )
        waves = "".join(f"p{i},{w},{(i + w) % 2},{i % 2}\n" for i in range(12) for w in (1, 2))
        for text, flags, words in [
            ("winner,loser,n_wins\nA,B,22\nB,C,3\n", {}, "how many times"),
            ("code,wave,Q1,Q2\n" + waves, {}, "'wave' tells"),
            ("user,Q1,Q2,Q3\n" + rows + "Anonymous,1,0,1\n" * 5, {}, "different people"),
            ("user,item,response\na,1.70000E+18,1\nb,x,0\n", {}, "rounded"),
            ("user,a,b\nx,4,1\ny,2,5\n", {"yes": ">=4,5", "no": "1,2"}, "matches nothing"),
            (
                "user,a,b\nx,Fully agree,No\ny,No,Somewhat agree\n",
                {"yes": "Agree,Fully agree", "no": "No"},
                "Somewhat",
            ),
            ("862\t1543\t5\t881250949\n3\t4\t2\t881250950\n", {}, "no header"),
        ]:
            reader = read_comparisons if "winner" in text else read_responses
            self.assertRaisesRegex(ValueError, words, reader, self.write(text), **flags)

    def test_messages(self):
        typo = ["--yes", "Agree,Stongly agree", "--no", "Disagree,Strongly disagree"]
        for name, flags, words in [
            ("likert_text.csv", typo, "but 'Strongly agree' does"),
            ("blank_id.csv", [], "line 5"),
            ("no_header.tsv", [], "no header"),
            ("demographic.csv", ["--columns", "ignore=height"], "'height'"),
            ("demographic.csv", ["--encoding", "klingon"], "not an encoding"),
            ("half_stars.csv", ["--yes", "3-5", "--no", "1-3.5"], "share no value"),
            ("", [], "folder"),
        ]:
            self.assert_refused(1, ["--data", CASES / name, *flags], words)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("a.csv", "user,item,response\n")
        for content, name, words in [
            (packed.getvalue(), "a.zip", "zip"),
            ("user,Q1,Q2\nRené,1,0\n".encode("cp1252"), "a.csv", "cp1252"),
            (gzip.compress(b"a,b\n"), "a.csv", "add .gz"),
            (gzip.compress(b"a,b\n" * 99)[:-9], "a.csv.gz", "gzip"),
            ('{"user": 1}\n', "a.txt", ".jsonl"),
            ('{"user": 1}\n{"user": 2}\n', "a.json", "line 2"),
            ('{"user": 1}\n[2]\n', "a.jsonl", "line 2"),
            ('winner,loser,note\nA,B,"one\nB,A,two\nA,B,"six"\n', "a.csv", "quotation"),
        ]:
            self.assert_refused(
                5 if "winner" in str(content) else 1, ["--data", self.write(content, name)], words
            )


class Forms(Case):
    def forms(self, header, rows):
        text = as_csv(",".join(header), [["" if x is None else x for x in row] for row in rows])
        records = [dict(zip(header, row)) for row in rows]
        lines = "".join(
            json.dumps({k: x for k, x in record.items() if x is not None}) + "\r\n" for record in records
        )
        for name, content in (
            ("a.csv", text),
            ("a.JSON", json.dumps(records, indent=1)),
            ("a.jsonl", "\ufeff" + lines + "\n"),
        ):
            yield self.write(content, name)
            yield self.write(gzip.compress(content.encode()), name + ".gz")

    def test_every_form_gives_the_rows_of_the_csv(self):
        rng = random.Random(0)
        for _ in range(20):
            names = rng.sample(["007", 7, 1.5, "张三", "a b", "x", 10**30], 4)
            values = [1, 0, 1.0, True, False, "yes", None]
            long = [(u, j, rng.choice(values)) for u in names for j in names] + [("p", "q", 1), ("r", "s", 0)]
            wide = [("p", 1, 0, 1), ("r", 0, 1, 0), *((u, *rng.choices(values, k=3)) for u in names)]
            duels = [
                (*rng.sample(names, 2), rng.choice(["model_a", "tie"]), rng.randint(1, 3)) for _ in range(9)
            ]
            for reader, header, rows in [
                (read_responses, ["user", "item", "response"], long),
                (read_responses, ["user", "q1", "q2", "q3"], wide),
                (read_comparisons, ["model_a", "model_b", "winner", "count"], duels),
            ]:
                first, *others = map(reader, self.forms(header, rows))
                self.assertEqual(others, [first] * 5)

    def test_a_count_is_its_rows(self):
        rows = [("u", "A", "B", 3), ("v", "B", "C", 2), ("v", "C", "A", 0)]
        expanded = as_csv("user,winner,loser", [row[:3] for row in rows for _ in range(row[3])])
        self.assertEqual(
            *(read_comparisons(self.write(x)) for x in (as_csv("user,winner,loser,count", rows), expanded))
        )

    def test_damaged_json_gives_results_or_messages(self):
        rng, seen, whole = random.Random(0), set(), (CASES / "nested_responses.jsonl").read_text()[:435]
        for _ in range(300):
            at = rng.randrange(len(whole))
            text = whole[: whole.rindex("\n")]
            text = (
                text[:at]
                + rng.choice(['"', "{}", "[1]", "null", "\n", "1", ""])
                + text[at + rng.randint(0, 2) :]
            )
            try:
                seen.add(bool(read_responses(self.write(text, "a.jsonl")).cells))
            except Problem:
                seen.add(False)
        self.assertEqual(seen, {True, False})


class Limits(Case):
    def test_what_a_file_unpacks_to(self):
        with mock.patch.object(loading, "MAX_MEGABYTES", 1):
            self.assert_refused(
                1, ["--data", self.write(gzip.compress(b"0" * 2 * 10**6), "a.csv.gz")], "limit of 1 MB"
            )

    def test_a_count_of_a_billion(self):
        for n, text in (5, "winner,loser,count\nA,B,1000000000\n"), (1, "a,b,freq\n0,1,1e9\n1,0,5\n"):
            self.assert_refused(n, ["--data", self.write(text)], "limit of 2,000,000")

    def test_deep_nesting(self):
        for name in "a.json", "a.jsonl":
            self.assert_refused(1, ["--data", self.write("[" * 200_000, name)], "nested")
