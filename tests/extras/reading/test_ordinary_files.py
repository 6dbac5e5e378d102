"""The reader: ordinary files give what a clean one gives, and ambiguous ones get a message."""

import bz2
import lzma
import os
import random
import threading
import unittest
from unittest import mock

from factor_extras.reading import loading, table
from factor_extras.reading.responses import responses_from
from factor_extras.reading.similarities import similarities_from
from factor_extras.reading.table import Source
from factor_extras.wording import Problem
from factor_models import tally
from real_world import read_comparisons, read_responses
from tests.support import values_read
from tests.support import CASES, Case, as_csv, process, results

LONG = "user,item,response\n007,Q10,1\n007,Q2,0\n7,Q2,1\n7,Q10,0\nAnn Lee,Q2,1\n"
WIDE = "user,Q2,Q10\n007,0,1\n7,1,0\nAnn Lee,1,\n"
CLEAN = {("007", "Q10"): 1, ("007", "Q2"): 0, ("7", "Q2"): 1, ("7", "Q10"): 0, ("Ann Lee", "Q2"): 1}
DUELS = "user,winner,loser\nu,A,B\nu,C,A\nv,A,B\n"
FEATURES = "item,feature\nx,red\nx,coat\ny,red\nz,hat\n"


def resavings(text):
    """The same table as people and spreadsheets save it."""
    head, *rows = text.splitlines()
    commas = "," * head.count(",")

    def cells(change, mark=","):
        return "\n".join(mark.join(map(change, line.split(","))) for line in text.splitlines())

    yield from (text.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", f"\n{commas}\n"))
    yield from (text.replace(",", mark) for mark in (";", "\t", ", ", " ; "))
    yield from (lead + text for lead in ("\ufeff", "My survey\n\n", f"My survey{commas}\n", "sep=,\n"))
    yield from (cells(change) for change in (lambda x: f'"{x}"', lambda x: f' "{x}" ', lambda x: f" {x} "))
    for one, zero in ("1.0", "0.0"), ("1,0", "0,0"), ("Yes", "no"), ("TRUE", "FALSE"), ("是", "否"):
        yield cells(lambda x, one=one, zero=zero: {"1": one, "0": zero}.get(x, x), ";")
    yield "\n".join([head, *reversed(rows)]).replace(" ", "\xa0")
    yield "\n".join(",".join(reversed(line.split(","))) for line in text.splitlines())
    yield "\n".join([head + ",remarks", *(row + ',"a; b,\nc"' for row in rows)])
    yield "\n".join(["," + head, *(f"{n},{row}" for n, row in enumerate(rows))])


class Reader(Case):
    def responses(self, text, notes=False, **flags):
        data = responses_from(Source(self.write(text), **flags), notes)
        return {(data.users[i], data.items[j]): y for i, j, y in data.cells}

    def duels(self, text):
        return read_comparisons(self.write(text))

    def similarities(self, text, features=FEATURES):
        return similarities_from(Source(self.write(text)), self.write(features))

    def test_every_kind_survives_being_saved_again(self):
        ratings = "noteId,participantId,helpfulnessLevel\n5,a,HELPFUL\n6,b,SOMEWHAT_HELPFUL\n"
        for read, text in [
            (self.responses, LONG),
            (self.responses, WIDE),
            (lambda x: self.responses(x, notes=True), ratings),
            (self.duels, DUELS),
            (self.duels, "judge,model_a,model_b,winner\nu,A,B,tie\nu,C,A,model_b\n"),
            (self.similarities, "a,b,same\nx,y,1\ny,z,0\n"),
            (self.similarities, "target,chosen,other\nx,y,z\nz,y,x\n"),
            (lambda x: self.similarities("a,b,same\nx,y,1\ny,z,0\n", x), FEATURES),
        ]:
            for again in resavings(text):
                with self.subTest(again):
                    self.assertEqual(read(again), read(text))

    def test_long_and_wide_and_their_names(self):
        for text in LONG, WIDE, WIDE + "Total,2,1\n", WIDE.replace("user", "who"), WIDE.replace("user", ""):
            self.assertEqual(self.responses(text), CLEAN)
        for head in "用户,选项,反馈", "User ID,Question,ANSWER", "rater_id,item_id,label":
            self.assertEqual(self.responses(LONG.replace("user,item,response", head)), CLEAN)
        odd = LONG.replace("user,item,response", "p,q,r")
        self.assertEqual(self.responses(odd, columns="user=p,item=Q,response=r"), CLEAN)
        self.assertEqual(self.responses("A,B\n1,0\n0,NA\n"), {("1", "A"): 1, ("1", "B"): 0, ("2", "A"): 0})

    def test_what_surrounds_a_wide_table(self):
        for text in [
            "user,Q2,Q10,\n007,0,1,\n7,1,0,late\nAnn Lee,1,(空),\n",
            "user,Q2,Q10,Total\n007,0,1,1\n7,1,0,1\nAnn Lee,1,,2\nTotal,2,1,3\nMean,0.7,0.5,1\n",
            "subject,student_id,Q2,Q10\nart,007,0,1\nart,7,1,0\nlaw,Ann Lee,1,\n",
            "Timestamp,Name,Q2,Q10\n2024-10-03,007,0,1\n2024-10-02,7,1,0\n,Ann Lee,1,\n2024-10-01,007,1,0\n",
        ]:
            self.assertEqual(self.responses(text), CLEAN)
        finished = WIDE.replace("\n", ",1\n").replace("Q10,1", "Q10,Finished")
        self.assertEqual(self.responses(finished, columns="ignore=finished"), CLEAN)
        self.assertEqual(self.responses("user,time,x\nNA,1,0\nb,0,1\n")["NA", "time"], 1)

    def test_items_called_a_and_b(self):
        head, expected = "model_a,model_b,winner\n", self.duels("winner,loser\nA,C\nC,A\nD,C\n")
        for rows in "A,C,A\nC,A,A\nC,D,B\n", "C,A,A\nC,A,C\nC,D,D\n":
            self.assertEqual(tally(self.duels(head + rows).duels), tally(expected.duels))
        self.assert_refused(5, ["--data", self.write(head + "A,B,A\nB,A,A\n")], "name or a side")

    def test_features_in_lists_or_under_other_names(self):
        evaluated = "a,b,same\nx,y,1\ny,z,0\n"
        listed = 'item,tags\nx,"red, coat"\ny,red\nz,hat\n'
        self.assertEqual(self.similarities(evaluated, listed), self.similarities(evaluated))
        source, odd = Source(self.write(evaluated), "feature=trait"), listed.replace("tags", "trait")
        self.assertEqual(similarities_from(source, self.write(odd)).features, ["coat", "hat", "red"])
        self.assertRaisesRegex(Problem, "not a count", self.similarities, "a,b,same,total\nx,y,0.35,20\n")

    def test_a_line_break_in_a_cell(self):
        self.assertIn(
            "Sure, here it is. First, boil water.", read_responses(CASES / "multi_line_cell.csv").items
        )
        self.assertIn(
            "Read this. Do you like it?", read_responses(CASES / "forms_multiline_header.csv").items
        )

    @unittest.skipIf(os.name == "nt", "needs named pipes")
    def test_a_file_is_read_once_so_it_may_be_a_pipe(self):
        pipe = self.empty_folder() / "pipe"
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_text, args=[LONG], daemon=True).start()
        self.assertEqual(read_responses(pipe), read_responses(self.write(LONG)))
        done = process(5, "--data", "/dev/stdin", "--lang", "en", typed=DUELS.encode())
        self.assertIn(b"Read 3 observations", done.stdout)

    def test_a_file_that_is_not_text(self):
        for content in (
            b"PAR1\x15\x04\x15\x90\x01\0PAR1",
            bz2.compress(LONG.encode()),
            lzma.compress(LONG.encode()),
        ):
            self.assert_refused(1, ["--data", self.write(content)], "not a text file")

    def test_a_very_long_cell(self):
        self.assertEqual(
            self.duels("winner,loser,chat\nA,B," + "x" * 200_000), self.duels("winner,loser\nA,B")
        )

    def test_missing_is_never_zero(self):
        for blank in "", "NA", "n/a", "NaN", "null", ".":
            self.assertEqual(self.responses(LONG + f"Ann Lee,Q10,{blank}\n"), CLEAN)

    def test_yes_and_no(self):
        text = LONG.replace(",1\n", ",5\n").replace(",0\n", ",-1\n") + "Ann Lee,Q10,3\n"
        self.assertEqual(self.responses(text, yes="4,5", no="-1,2"), CLEAN)
        found = results(6, "--data", self.write(text), "--yes", "4,5", "--no", "-1,2")
        self.assertEqual(values_read(found)["3"], ("skipped", 1))

    def test_the_latest_response_counts(self):
        self.assertEqual(self.responses(LONG + "7,Q2,0\n")["7", "Q2"], 0)
        for late, early in [
            ("10", "9"),
            ("2024-01-10T08:00:00Z", "2024-01-10 09:00:00+02:00"),
            ("2024/1/10 1:00 PM", "2024/1/10 12:30 PM"),
            ("01/02/2024", "31/01/2024"),
        ]:
            text = f"user,item,response,timestamp\na,x,1,{late}\na,x,0,{early}\nb,y,0,\n"
            self.assertEqual(self.responses(text)["a", "x"], 1)
        passed = "user,item,response,time\na,x,0,2\na,x,1,1\nb,x,1,1\nc,y,-1,1\n"
        self.assertNotIn(("a", "x"), self.responses(passed, yes="1", no="-1"))

    def test_community_notes_ratings(self):
        rows = [
            (1, "a", "", 1, 1),
            (1, "b", "", 1, 0),
            (1, "c", "", 0, 0),
            (2, "a", "SOMEWHAT_HELPFUL", 0, 1),
        ]
        text = as_csv("noteId,raterParticipantId,helpfulnessLevel,helpful,notHelpful", rows)
        self.assertEqual(self.responses(text, True), {("a", "1"): 0, ("b", "1"): 1, ("a", "2"): 0.5})
        old = "noteId,participantId,helpful,notHelpful\n1,a,1,0\n2,b,0,1\n"
        self.assertEqual(self.responses(old, True), {("a", "1"): 1, ("b", "2"): 0})

    def test_comparisons_in_either_form(self):
        arena = "model_a,model_b,winner,judge\nA,B,model_a,u\nA,C,model_b,u\nB,A,model_b,v\n"
        self.assertEqual(tally(self.duels(arena).duels), tally(self.duels(DUELS).duels))
        self.assertEqual(self.duels("model_a,model_b,winner\nA,B,tie (bothbad)\n").duels, [(0, 0, 1, 0.5)])
        self.assertEqual(self.duels("id,winner,loser\n1,A,B\n2,A,B\n").duels, [(0, 0, 1, 1)] * 2)

    def test_counts_with_thousands(self):
        self.assertEqual(
            self.similarities('a,b,same,total\nx,x,"1,100","2,200"\n').judgments[0][1:], (0.5, 2200)
        )

    def test_other_encodings_are_named(self):
        text = LONG.replace("Ann Lee", "张三")
        for encoding in "gbk", "utf-16", "utf-16-le":
            self.assertEqual(self.responses(text.encode(encoding), encoding=encoding), self.responses(text))
            self.assert_refused(1, ["--data", self.write(text.encode(encoding))], "--encoding")

    def test_messages_name_the_cause(self):
        timed = "user,item,response,date\na,x,1,01/02/2024\na,x,0,02/01/2024\nb,y,1,\n"
        for n, text, *words in [
            (1, LONG + "b,Q2,4\n", "line 7", "'4'", "--yes 4,5 --no 1,2,3"),
            (1, WIDE + "b,1,maybe\n", "line 5", "'maybe'", "ignore=Q10"),
            (1, "user,Q1,Q2\n" + "a,1,0\na,0,1\n" * 4, "repeat a user"),
            (2, "user,Q1,Q2\na,1,\nb,1,1\n", "Every response is the same"),
            (1, LONG + "b,Q2,-1\n", "line 7", "ambiguous"),
            (1, LONG + "Lee, Bo,Q2,1\n", "line 7", "more cells"),
            (1, LONG + '"b,Q2,1\nc,Q2,1\n', "quotation"),
            (1, LONG + ",Q2,1\n", "line 7", "empty"),
            (1, "user,item,vote,rating\na,x,1,0\n", "--columns response="),
            (1, "user,item,response,group\na,x,1,D\na,y,1,R\n", "line 3", "groups"),
            (1, "user,Q1,Q1\na,1,0\nb,0,1\n", "different name"),
            (1, "1,0,1\n0,1,1\n", "header"),
            (1, timed, "01/02/2024", "unclear"),
            (1, b"PK\3\4\x14\0rest", "CSV"),
            (1, "", "no header"),
            (1, DUELS, "another script"),
            (5, "model_a,model_b,winner\nA,B,C\n", "line 2", "'C'"),
        ]:
            with self.subTest(text):
                self.assert_refused(n, ["--data", self.write(text)], *words)
        self.assert_refused(3, ["--data", "no-such-file.csv"], "no-such-file.csv")
        self.assert_refused(3, ["--data", self.write(LONG), "--columns", "judge=user"], "roles")
        self.assert_refused(3, ["--data", self.write(LONG), "--columns", "group=party"], "group")

    def test_limits(self):
        with mock.patch.object(table, "MAX_RESPONSES", 4):
            for text in LONG, WIDE:
                self.assert_refused(1, ["--data", self.write(text)], "limit of 4 responses")
        with mock.patch.object(loading, "MAX_MEGABYTES", 0):
            self.assert_refused(1, ["--data", self.write(LONG)], "limit of 0 MB")

    def test_damaged_files_give_results_or_messages(self):
        rng, outcomes = random.Random(0), {True: 0, False: 0}
        junk = [*',;\t"\n\r 01-.\0\x1b是', "NA", "1e999", "user", "Total", "\ufeff", "tie", "\n\n"]
        counted = "a,b,same,total\nx,y,1,2\ny,z,0,5\n"
        timed = "user,item,response,time\na,x,1,2024-01-01 10:00\na,x,0,2024-01-02\nb,y,1,5\n"
        kinds = [(self.responses, x) for x in (LONG, WIDE, timed)]
        for read, text in [*kinds, (self.duels, DUELS), (self.similarities, counted)] * 300:
            for _ in range(rng.randint(1, 4)):
                at = rng.randrange(len(text) + 1)
                text = text[:at] + rng.choice(junk) * rng.randint(0, 1) + text[at + rng.randint(0, 5) :]
            try:
                self.assertTrue(read(text))
                outcomes[True] += 1
            except Problem as problem:
                self.assertTrue(10 < len(str(problem)) < 600)
                outcomes[False] += 1
        self.assertGreater(min(outcomes.values()), 200)
