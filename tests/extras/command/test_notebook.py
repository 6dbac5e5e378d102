"""real_world.report, and rows wherever a path goes."""

import contextlib
import csv
import gc
import io
import math
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import factor_models
import toy_world
from real_world import read_comparisons, read_responses, report
from tests.support import CASES, ROOT, Case, results, run

FILMS = CASES / "films.csv"


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class Frame:
    """What is used of a DataFrame."""

    def __init__(self, rows):
        self.rows = rows

    def to_dict(self, orient):
        return {"records": self.rows}[orient]


class Indexed(Frame):
    def __init__(self, rows, index, name=None):
        self.rows, self.columns = rows, list(rows[0])
        self.index = type("Index", (list,), {"names": [name]})(index)

    def reset_index(self, level):
        raise AssertionError("the index is no new column")


class Reports(Case):
    def test_every_script_gives_what_json_gives_in_silence_and_in_one_process(self):
        tags = {"features": CASES / "tags.csv"}
        files = [
            *((n, FILMS, {}) for n in (1, 2, 3, 4, 6)),
            (5, CASES / "cycle.csv", {}),
            (7, CASES / "sim_count.csv", tags),
        ]
        for n, path, second in files:
            found = results(n, "--data", path, *(x for name in second for x in (f"--{name}", second[name])))
            with (
                contextlib.redirect_stdout(io.StringIO()) as out,
                mock.patch.object(multiprocessing, "get_context") as start,
            ):
                result = report(n, Frame(rows_of(path)), **{name: rows_of(second[name]) for name in second})
            self.assertEqual((out.getvalue(), start.called), ("", False))
            for key in "answer", "verdict", "figures", "tables":
                self.assertEqual(getattr(result, key), found[key], (n, key))

    def test_it_prints_as_the_script_does_and_shows_its_page(self):
        result = report(2, FILMS, lang="zh", k=1)
        self.assertEqual(toy_world.language.get(), "en")
        self.assertEqual(str(result), run(2, "--data", FILMS, "--k", 1, "--lang", "zh")[1].strip("\n"))
        page = result.save(self.empty_folder() / "new").read_text(encoding="utf-8")
        self.assertIn(result._repr_html_(), page)
        self.assertIn("real_world.report(2, &#x27;films.csv&#x27;, lang=", page)

    def test_the_same_rows_replace_their_save_and_other_rows_do_not(self):
        folder = self.empty_folder()
        pages = [report(1, rows_of(FILMS)[n:]).save(folder).name for n in (0, 1, 0)]
        self.assertEqual(pages, ["index.html", "index-2.html", "index.html"])

    def test_each_thread_has_its_own_language(self):
        languages, thresholds = ["en", "zh"] * 4, getattr(gc, "get_threshold", tuple)
        alone, before = {x: str(report(2, FILMS, lang=x)) for x in ("en", "zh")}, thresholds()
        with ThreadPoolExecutor(4) as pool:
            texts = list(pool.map(lambda x: str(report(2, FILMS, lang=x)), languages))
        self.assertEqual(texts, [alone[x] for x in languages])
        self.assertEqual((str(report(2, FILMS)), thresholds()), (alone["en"], before))

    def test_it_runs_without_processes_and_without_the_collectors_thresholds(self):
        program = (
            "import gc, sys; sys.modules['_multiprocessing'] = None; vars(gc).pop('set_threshold', 0);"
            f" from real_world import report; print(report(1, {str(FILMS)!r}).verdict)"
        )
        done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
        self.assertEqual((done.stderr, done.stdout), ("", f"{report(1, FILMS).verdict}\n"))

    def test_the_tables_of_other_libraries_are_read(self):
        for method in "to_dicts", "to_pylist", "to_list":
            table = type("Table", (), {method: lambda _: rows_of(FILMS), "to_dict": lambda _: {}})()
            self.assertEqual(read_responses(table), read_responses(FILMS))

    def test_an_index_names_the_users_where_no_column_does(self):
        rows = rows_of(CASES / "frame_plain.csv")
        kept = [n for n in range(len(rows)) if n % 10 != 3]
        found = report(1, Indexed([rows[n] for n in kept], kept)).tables["users"]
        named = report(1, [{"user": n, **rows[n]} for n in kept]).tables["users"]
        self.assert_close(*({x["user"]: x["appetite"] or 0 for x in table} for table in (found, named)), 1e-6)
        repeating = read_responses(Indexed(rows, [n % 10 for n in range(len(rows))]))
        self.assertEqual(repeating, read_responses(rows))

    def test_an_index_that_is_also_a_column_and_two_columns_of_one_name(self):
        frame = Indexed(rows_of(FILMS), [row["user"] for row in rows_of(FILMS)], "user")
        self.assertEqual(read_responses(frame), read_responses(FILMS))
        frame.columns.append("item")
        self.assertRaisesRegex(ValueError, "two columns", read_responses, frame)

    def test_missing_cells_and_numeric_ids_are_those_of_a_file(self):
        path = self.write("id,1,2,group\n7,1,0,1\n10,,1,\n11,0,1,2\n")
        rows = [[7, 1.0, False, 1.0], [10, math.nan, True, math.nan], [11.0, 0.0, True, 2.0]]
        self.assertEqual(
            read_responses([dict(zip(["id", 1, 2, "group"], row)) for row in rows]), read_responses(path)
        )

    def test_the_point_that_pandas_writes_on_ids_is_dropped_only_if_all_have_it(self):
        for ids, names in (["1.0", "2.0"], ["1", "2"]), (["1.0", "1"], ["1", "1.0"]):
            path = self.write("user,a,b\n{},1,0\n{},0,1\n".format(*ids))
            self.assertEqual(read_responses(path).users, names)

    def test_a_refusal_of_parquet_points_here(self):
        self.assert_refused(
            5, ["--data", self.write(b"PAR1\x15\x04\x00\xff", "a.parquet")], "real_world.report"
        )

    def test_bad_input_is_a_value_error(self):
        duels = read_comparisons(ROOT / "data" / "cems.csv").duels
        calls = [
            *(lambda n=n: report(n, FILMS) for n in (0, "5", None)),
            *(lambda x=x: report(2, x) for x in (None, 3, [], [1, 2], {"user": [1]}, b"a.csv", "", [{}])),
            *(
                lambda x=x: report(2, FILMS, **x)
                for x in ({"k": 0}, {"colour": 1}, {"lang": "fr"}, {"columns": 3})
            ),
            lambda: report(1, FILMS).save(None),
            lambda: read_responses(FILMS, groups=5),
            lambda: factor_models.fit_bradley_terry(duels, 6),
            lambda: factor_models.fit_bradley_terry({(0, 7): 1}, 6),
            lambda: factor_models.fit_bradley_terry({(0, -1): 1}, 6),
            lambda: factor_models.fit_mf(None, 1, 1),
            lambda: factor_models.fit_factor_bt([1, 2], 1, 1),
            lambda: factor_models.logreg_newton([([1, 2], 0, 1)], [0]),
            lambda: factor_models.procrustes([[1, 0]], [[1, 0], [0, 1]]),
            lambda: factor_models.cell_loss(None, [(0, 0, 1)]),
            lambda: factor_models.auc([1, 2, 3], [0, 1]),
            lambda: factor_models.auc([1], [0, 1]),
        ]
        for n, call in enumerate(calls):
            with self.subTest(n):
                self.assertRaises(ValueError, call)
