"""Qualtrics, Google Forms, Polis and Voteview: what an export says of itself is believed."""

import csv
import io

from real_world import read_responses
from tests.extras.reading.cases import Advice, case, read
from tests.support import counts_read
from tests.support import CASES, SHARED, as_csv, column, needs_shared, results

SIX = [f"Q{n}" for n in range(1, 7)]


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


class Exports(Advice):
    def write_rows(self, rows):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return self.write(text.getvalue())


class Qualtrics(Exports):
    def test_only_questions_are_items_and_only_answers_are_users(self):
        coded = {"yes": 1, "no": 2}
        for name, flags, users in [
            ("display_order", coded, 60),
            ("scores", coded, 60),
            ("quality", {}, 60),
            ("german", {}, 60),
            ("preview", {}, 45),
            ("minus99", {}, 60),
        ]:
            head, labels, ids, *rows = rows_of(CASES / f"qualtrics_{name}.csv")
            whole = read(f"qualtrics_{name}.csv", **flags)
            self.assertEqual((whole.items, len(whole.users)), (SIX, users), name)
            for top in [head], [head, labels], [head, ids]:
                self.assertEqual(read_responses(self.write_rows(top + rows), **flags), whole, name)
            without_dates = [row[2:] for row in [head, labels, ids, *rows]]
            self.assertEqual(read_responses(self.write_rows(without_dates), **flags), whole, name)

    def test_minus_99_is_missing(self):
        unanswered = (CASES / "qualtrics_minus99.csv").read_text().count("-99")
        self.assertEqual(len(read("qualtrics_minus99.csv").cells), 360 - unanswered)

    def test_the_import_id_outweighs_a_name(self):
        head, labels, ids, *rows = rows_of(CASES / "qualtrics_german.csv")
        head[-1], ids[-1] = "Location", '{"ImportId":"2_QID6"}'  # a question in a loop
        ids[-2] = '{"ImportId":"paid"}'  # embedded data
        self.assertEqual(
            read_responses(self.write_rows([head, labels, ids, *rows])).items, ["Location", *SIX[:4]]
        )

    def test_previews_by_their_code(self):
        text = (CASES / "qualtrics_preview.csv").read_text().replace(",preview,", ",,")
        self.assertEqual(len(read_responses(self.write(text.replace("Survey Preview", "1"))).users), 45)
        only_tests = self.write(text.replace("IP Address,192", "Survey Test,192"))
        self.assert_says(results(1, "--data", only_tests), "preview")


class Forms(Exports):
    def test_a_quiz_is_fitted_on_its_points(self):
        head, *rows = rows_of(CASES / "forms_quiz.csv")
        marks = [[int(row[head.index(f"Q{j} [Score]")][0]) for j in range(5)] for row in rows]
        plain = read_responses(self.write(as_csv("Q0,Q1,Q2,Q3,Q4", marks)))
        self.assertEqual(
            (read("forms_quiz.csv").items, read("forms_quiz.csv").cells), (plain.items, plain.cells)
        )
        appeal = column(case(1, "forms_quiz.csv"), "items", "appeal")
        self.assertEqual(max(appeal, key=appeal.get), "Q4")
        chinese = [x.replace("[Score]", "[得分]") for x in head] + ["Like it?", "Like it? [得分]"]
        ungraded = [[*row, "Yes", "-- / 0"] for row in rows]
        self.assertEqual(read_responses(self.write_rows([chinese, *ungraded])).cells, plain.cells)
        self.assertEqual(read("forms_quiz.csv", columns="ignore=Q0").items, plain.items[1:])

    def test_part_of_the_points_is_a_question(self):
        path = self.write((CASES / "forms_quiz.csv").read_text().replace("0.00 / 1", "0.50 / 1", 1))
        self.assert_refused(1, ["--data", path], "'0.50 / 1'", "--yes")
        self.assertEqual(read_responses(path, yes="1.00 / 1", no="0.00 / 1,0.50 / 1"), read("forms_quiz.csv"))

    def test_a_quiz_without_its_points_is_a_question(self):
        rows = rows_of(CASES / "forms_quiz.csv")
        path = self.write_rows([row[:2] + row[2::3] for row in rows])
        self.assertEqual(counts_read(results(1, "--data", path, *self.advice(1, path)[0]))[-1], 5)


class Polis(Exports):
    def helpful(self, path, *flags):
        status = column(results(6, "--data", path, *flags), "notes", "status")
        return {note for note in status if status[note] == "helpful"}

    def test_its_own_tables_may_have_either_sign(self):
        path = CASES / "polis_raw.csv"
        usual, reverse = self.advice(6, path)
        self.assertEqual(self.helpful(path, *reverse), set("0123"))
        self.assertEqual(self.helpful(path, *usual) & set("0123"), set())

    def check_both_signs(self, head, rows):
        right = read_responses(self.write_rows([head, *rows]))
        negated = self.write_rows([head, *([*row[:-1], -int(row[-1])] for row in rows)])
        _, yes, _, no = self.advice(6, negated)[0]
        self.assertEqual(read_responses(negated, yes=yes, no=no), right)

    def test_authors_agree_with_themselves(self):
        rows = [((i - j) % 9, j, i, 1 if i == j else -1 + (i * j) % 3) for i in range(9) for j in range(8)]
        self.check_both_signs(["timestamp", "comment-id", "voter-id", "vote"], rows)

    @needs_shared
    def test_a_real_conversation(self):
        head, *rows = rows_of(SHARED / "outside-data" / "polis_brexit_raw_votes.csv")
        self.check_both_signs(head, rows)


class Voteview(Exports):
    def test_ids_are_numbers(self):
        self.assertEqual(len(read("voteview_two_files_joined.csv").users), 21)
