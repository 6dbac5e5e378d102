"""No value overwrites another, and no user or column vanishes without a word."""

import gc
import json
import random
import tracemalloc

from real_world import read_responses, report
from tests.extras.reading.cases import case, read
from tests.support import CASES, Case, as_csv, column, results
from tests.text_worlds import as_jsonl


class Records(Case):
    def test_two_objects_with_the_same_keys_give_columns_of_their_own(self):
        data = read("pre_post.jsonl")
        self.assertEqual((len(data.cells), len(data.items), data.items[0]), (160, 8, "post.q0"))

    def test_a_key_has_one_column_though_only_some_records_have_its_namesake(self):
        rows = [{"user": n, "pre": {"a": n % 2, "b": 1}} for n in range(300)]
        rows[-1]["post"] = {"a": 1}
        self.assertEqual(read_responses(rows).items, ["b", "post.a", "pre.a"])

    def test_a_key_that_is_written_twice_is_refused(self):
        path = self.write('{"user": 1, "a": 1, "b": 0}\n{"user": 2, "a": 1, "a": 0}\n', "a.jsonl")
        self.assert_refused(1, ["--data", path], "line 2", "'a' twice")
        self.assertRaisesRegex(ValueError, "two keys", read_responses, [{1: 0, "1": 1}])

    def test_records_under_their_ids_are_read_and_columns_under_their_names_are_not(self):
        rows = list(json.loads((CASES / "keyed.json").read_text()).values())
        self.assertEqual(read("keyed.json"), read_responses(rows))
        columns = {key: {n: row[key] for n, row in enumerate(rows)} for key in rows[0]}
        self.assert_refused(2, ["--data", self.write(json.dumps(columns), "a.json")], 'orient="records"')

    def test_sparse_records_take_memory_in_proportion_to_their_responses(self):
        peaks, rng = [], random.Random(0)
        for size in 400, 1200:
            rows = [
                {"user": i, "responses": {f"q{j}": rng.randrange(2) for j in rng.sample(range(size), 5)}}
                for i in range(size)
            ]
            path = self.write(as_jsonl(rows), "a.jsonl")
            gc.collect()
            tracemalloc.start()
            data = read_responses(path)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
            long = [(row["user"], *answer) for row in rows for answer in row["responses"].items()]
            self.assertEqual(data, read_responses(self.write(as_csv("user,item,response", long))))
        self.assertLess(peaks[1], 4 * peaks[0])  # a full table would take nine times as much


class Columns(Case):
    def test_na_is_a_group_unless_the_user_has_another(self):
        self.assertEqual(set(read("group_NA.csv").groups), {"NA", "EU", "APAC"})
        path = self.write("user,item,response,group\na,x,1,NA\na,y,0,EU\nb,x,0,null\nb,y,1,null\n")
        data = read_responses(path)
        self.assertEqual(data.groups, ["EU", ""])
        self.assertRegex(data.account.sentences[-1], r"group\D+1\b")

    def test_two_features_of_one_name_are_refused(self):
        self.assert_refused(
            2, ["--data", CASES / "group_NA.csv", "--features", CASES / "dup_feature.csv"], "'x'"
        )

    def test_one_role_with_two_names_and_joined_names_that_collide_are_refused(self):
        path = self.write("a,b,item,response\n1-2,3,x,1\n1,2-3,x,0\n")
        self.assert_refused(1, ["--data", path, "--columns", "user=a,user=b"], "two names")
        self.assert_refused(1, ["--data", path, "--columns", "user=a+b"], "1-2-3")

    def test_times_that_cannot_be_read_are_mentioned(self):
        path = self.write("user,item,response,time\na,x,1,noon\na,y,0,noon\nb,x,0,dusk\nb,y,1,dusk\n")
        self.assertIn("'time'", read_responses(path).account.sentences[-1])

    def test_columns_named_for_annotators_are_the_users(self):
        verdict = case(2, "annotator_columns.csv")["verdict"]
        self.assertEqual([x for x in ("leniency", "reliability", "taste") if verdict[x]], ["reliability"])
        lines = (CASES / "annotator_columns.csv").read_text().splitlines()
        without_ids = read_responses(self.write("\n".join(x.partition(",")[2] for x in lines)))
        ids_last = self.write("\n".join("{2},{0}".format(*line.partition(",")) for line in lines))
        self.assertEqual(read_responses(ids_last), read("annotator_columns.csv"))
        self.assertEqual(without_ids.users, lines[0].split(",")[1:])
        self.assertEqual(read("annotator_columns.csv", columns="user=task").items, without_ids.users)

    def test_labels_name_the_users_if_their_ids_are_the_users(self):
        found = case(3, "votes.csv", "--labels", CASES / "members.csv")
        self.assertEqual(column(found, "users", "label", "user")["900"], "SENATOR ANSA0")
        self.assertEqual([name for name, rows in found["tables"].items() if "label" in rows[0]], ["users"])

    def test_a_name_that_is_like_two_others_is_joined_to_neither(self):
        rows = [{"user": user, "x": n % 2, "y": 1} for n, user in enumerate(["ada", "bo"])]
        groups = [{"user": user, "group": user} for user in ("ADA", "Ada", "BO")]
        self.assertEqual(read_responses(rows, groups=groups).groups, ["", "BO"])

    def test_a_sweep_of_eight_leads_and_one_of_five_does_not(self):
        found = results(5, "--data", CASES / "sweep_8_0.csv")
        self.assertEqual((found["verdict"]["leader_clear"], "p = 0.0078" in found["answer"]), (True, True))
        self.assertFalse(report(5, [{"winner": "fir", "loser": "oak"}] * 5).verdict["leader_clear"])
