"""--save: the page, the figures and the tables, and the folder that holds them."""

import csv
import errno
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from factor_extras.output.replacing import RECORD
from real_world import report
from tests.support import CASES, ROOT, Case, as_csv, results, run, script
from toy_world import observe, taste_world

SVG = "{http://www.w3.org/2000/svg}"
NAMES = ["<script>x</script>", "=1+1", "@SUM(A1)", "-2+3", "+cmd", 'a"&b', "中文选项", "</svg><img>", "x;=1"]
FILMS = CASES / "films.csv"


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def failing(function, call, error):
    """The function, except that one call of it raises the error."""
    count = itertools.count()

    def instead(*args):
        if next(count) == call:
            raise error
        return function(*args)

    return instead


class Saving(Case):
    def setUp(self):
        self.folder = Path(self.write("")).with_name("my results")

    def check_figures(self):
        figures = list(self.folder.glob("*.svg"))
        self.assertTrue(figures)
        for path in figures:
            root = ElementTree.parse(path).getroot()
            self.assertNotRegex(path.read_text(encoding="utf-8"), r'[" ,]-?(nan|inf)[" ,]')
            for text in root.iter(SVG + "text"):
                self.assertTrue(0 < float(text.get("x")) < float(root.get("width")), path)
                self.assertTrue(0 < float(text.get("y")) < float(root.get("height")), path)

    def test_a_persons_text_stays_text_everywhere(self):
        rng = random.Random(1)
        cells = observe(rng, taste_world(rng, 40, len(NAMES)), 1)
        quoted = ['"' + name.replace('"', '""') + '"' for name in NAMES]
        rows = [(i, quoted[j], y, quoted[i % 2]) for i, j, y in cells]
        data = self.write(as_csv("user,item,response,group", rows), "a&b.csv")
        found = results(2, "--data", data, "--k", 2, "--save", self.folder)
        page = Parsed((self.folder / "index.html").read_text(encoding="utf-8"))
        self.assertEqual(page.tags & {"script", "img", "link", "a", "iframe"}, set())
        self.assertEqual(page.attributes & {"src", "href"}, set())
        self.assertIn(NAMES[0], page.text)
        self.assertRegex(page.text.strip(), r"02_matrix_factorization.py .*a&b.csv' --k 2 .*my results'$")
        self.check_figures()
        self.assertEqual({path.stem for path in self.folder.glob("*.csv")}, set(found["tables"]))
        saved = table(self.folder / "item_vectors.csv")
        self.assertEqual({row["item"] for row in saved}, {"'" * (x[0] in "=@-+") + x for x in NAMES})
        self.assertEqual(
            [float(row["dim_1"]) for row in saved], [row["dim_1"] for row in found["tables"]["item_vectors"]]
        )
        self.assertEqual(len(table(self.folder / "user_vectors.csv")), 40)
        self.assertTrue((self.folder / "item_vectors.csv").read_bytes().startswith(b"\xef\xbb\xbf"))

    def test_demos_and_sweeps_are_saved_in_chinese_too(self):
        for n, demo in (1, 1), (6, 2):
            self.assertEqual(run(n, "--demo", demo, "--lang", "zh", "--save", self.folder)[0], 0)
            self.assertIn('lang="zh-Hans"', (self.folder / "index.html").read_text(encoding="utf-8"))
            self.check_figures()
        run(1, "--demo", 3, "--users", "200,400", "--repeat", 2, "--save", self.folder)
        self.assertEqual({row["value"] for row in table(self.folder / "sweep.csv")}, {"200", "400"})

    def test_names_that_a_spreadsheet_would_alter_survive(self):
        kept = ["👩\u200d🔬", "می\u200cخواهم", "7", "12345", "x1"]
        guarded = ["007", "1234567890123456789", "1e5", "1-2", "Mar-1", "3.10", "TRUE", "'x"]
        rows = [(name, j, (i + j) % 3 % 2) for i, name in enumerate(kept + guarded) for j in range(4)]
        run(1, "--data", self.write(as_csv("user,item,response", rows)), "--save", self.folder)
        saved = {row["user"] for row in table(self.folder / "users.csv")}
        self.assertEqual(saved, {*kept, *("'" + name for name in guarded)})


def unlinked(contents):
    """Without the line in which a page links to the others."""
    return {name: re.sub(rb"<nav .*</nav>\n", b"", content) for name, content in contents.items()}


class Folders(Case):
    def setUp(self):
        self.folder = self.empty_folder()

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def save(self, n, *flags):
        status, said, message = run(n, *flags, "--save", self.folder)
        self.assertEqual(status, 0, message)
        return said

    def test_a_persons_files_are_left_alone(self):
        (self.folder / "index.html").write_text("mine")
        self.assertIn("index-2.html", self.save(1, "--demo", 1))
        first = set(self.contents())
        self.save(1, "--demo", 1)
        self.assertEqual(set(self.contents()), first)
        (self.folder / "figure-1.svg").write_text("edited")
        self.save(1, "--demo", 2)
        found = self.contents()
        self.assertEqual((found["index.html"], found["figure-1.svg"]), (b"mine", b"edited"))
        self.assertIn(b"--demo 2", found["index-2.html"])

    def test_each_run_updates_its_own_save_and_no_other(self):
        namesake = self.write(FILMS.read_text().replace("Alien", "Zelig"), FILMS.name)
        runs = [
            (1, "--data", FILMS),
            (5, "--data", CASES / "arena.csv"),
            (1, "--data", namesake),
            (1, "--demo", 1),
        ]
        for flags in runs:
            before = self.contents()
            self.save(*flags)
            before.pop(RECORD, None)
            self.assertLess(unlinked(before).items(), unlinked(self.contents()).items())
        before = self.contents()
        self.save(*runs[2], "--seed", 5)
        after = self.contents()
        self.assertEqual(set(after), set(before))
        changed = {name for name in after if name.endswith(".html") and after[name] != before[name]}
        self.assertEqual(changed, {"index-3.html"})

    def test_pages_link_to_one_another_unless_edited(self):
        def links(name):
            return re.findall(r'<li><a href="(.*?)">(.*?)</a>', self.contents()[name].decode())

        report(1, FILMS).save(self.folder, title="Mine <b>&")
        self.assertEqual(links("index.html"), [])
        self.save(2, "--data", FILMS)
        self.assertEqual(links("index-2.html"), [("index.html", "Mine &lt;b&gt;&amp;")])
        self.assertEqual([name for name, _ in links("index.html")], ["index-2.html"])
        edited = self.contents()["index.html"] + b"my notes"
        (self.folder / "index.html").write_bytes(edited)
        self.save(4, "--data", FILMS)
        self.assertEqual(self.contents()["index.html"], edited)
        self.assertEqual([name for name, _ in links("index-2.html")], ["index.html", "index-3.html"])

    def test_a_run_never_replaces_what_it_reads(self):
        self.save(2, "--data", FILMS, "--k", 1)
        before = self.contents()["item_vectors.csv"]
        self.save(2, "--data", FILMS, "--k", 2, "--features", self.folder / "item_vectors.csv")
        self.assertEqual(self.contents()["item_vectors.csv"], before)
        self.assertIn(b"dim_2", self.contents()["item_vectors-2.csv"])

    def test_a_folder_of_version_1_updates_in_place(self):
        shutil.unpack_archive(CASES / "saved_by_2.0.0.zip", self.folder)  # script 01, on films.csv
        old = self.contents()
        self.assertEqual(set(json.loads(old.pop(RECORD))), {"files"})
        self.save(5, "--data", CASES / "arena.csv")
        both = self.contents()
        self.assertLess(old.items(), unlinked(both).items())
        self.save(1, "--data", FILMS, "--seed", 5)
        self.assertEqual(set(self.contents()), set(both))
        self.assertIn(b"--seed 5", self.contents()["index.html"])
        self.assertEqual(unlinked(self.contents())["index-2.html"], unlinked(both)["index-2.html"])

    def test_the_old_save_stays_whole_wherever_the_new_one_stops(self):
        self.save(1, "--data", FILMS)
        before = self.contents()
        full = OSError(errno.ENOSPC, "No space left on device")
        for owner, name, error, calls in [
            (Path, "write_bytes", full, len(before)),
            (os, "replace", KeyboardInterrupt(), 2 * len(before)),
        ]:
            for call in range(calls):
                with mock.patch.object(owner, name, failing(getattr(owner, name), call, error)):
                    status, _, _ = run(1, "--data", FILMS, "--lang", "zh", "--save", self.folder)
                self.assertEqual((status, self.contents()), (2 if error is full else 130, before))

    def test_saves_at_one_time_are_all_kept(self):
        reports, replace = [report(1, table(FILMS)[n:]) for n in range(4)], os.replace
        slowly = mock.patch.object(os, "replace", lambda *paths: (time.sleep(0.002), replace(*paths)))
        with slowly, ThreadPoolExecutor(4) as pool:
            pages = list(pool.map(lambda result: result.save(self.folder), reports))
        self.assertEqual(len(set(pages)), 4)
        record = json.loads(self.contents()[RECORD])
        self.assertEqual((len(record["runs"]), {*record["files"], RECORD}), (4, set(self.contents())))

    def test_the_next_save_puts_right_one_that_was_killed(self):
        program = (
            "import itertools, os, sys; from real_world import report\n"
            "replace, n = os.replace, itertools.count()\n"
            "os.replace = lambda *paths: os._exit(9) if next(n) == int(sys.argv[1]) else replace(*paths)\n"
            "report(1, sys.argv[2], model='mml').save(sys.argv[3])"
        )
        other, first = report(5, CASES / "sweep.csv"), report(1, FILMS)
        first.save(self.folder)
        other.save(self.folder)
        before = self.contents()
        for rename in range(1, 12, 2):
            killed = subprocess.run(
                [sys.executable, "-c", program, str(rename), FILMS, self.folder], cwd=ROOT
            )
            self.assertEqual(killed.returncode, 9)
            other.save(self.folder)
            after = self.contents()
            self.assertEqual(json.loads(after[RECORD]), json.loads(before[RECORD]))
            self.assertEqual({**after, RECORD: b""}, {**before, RECORD: b""})

    def test_a_closed_pipe_does_not_stop_a_save(self):
        command = [sys.executable, script(1), "--demo", "1", "--save", self.folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdout.close()
            self.assertEqual((child.stderr.read(), child.wait()), (b"", 0))
        self.assertIn("index.html", self.contents())

    def test_a_folder_needs_a_name(self):
        self.assert_refused(1, ["--save", ""], "name of a folder")

    def test_a_folder_that_cannot_be_written_is_refused_before_the_work(self):
        status, said, message = run(1, "--save", Path(self.write(""), "inside a file"))
        self.assertEqual((status, said), (2, ""))
        self.assertIn("Cannot save", message)
