"""--save: the page, the figures and the tables, and the folder that holds them."""

import csv
import random
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from tests.support import Case, as_csv, results, run
from toy_world import observe, taste_world

SVG = "{http://www.w3.org/2000/svg}"
NAMES = ["<script>x</script>", "=1+1", "@SUM(A1)", "-2+3", "+cmd", 'a"&b', "中文选项", "</svg><img>", "x;=1"]
QUICK = [3, "--demo", 2]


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

    def test_a_save_replaces_only_what_an_earlier_one_wrote(self):
        self.folder.mkdir()
        (self.folder / "index.html").write_text("mine")
        _, said, _ = run(1, "--demo", 1, "--save", self.folder)
        self.assertIn("index-2.html", said)
        first = {path.name for path in self.folder.iterdir()}
        run(1, "--demo", 1, "--save", self.folder)
        self.assertEqual({path.name for path in self.folder.iterdir()}, first)
        (self.folder / "figure-1.svg").write_text("edited")
        run(*QUICK, "--save", self.folder)
        self.assertEqual((self.folder / "index.html").read_text(), "mine")
        self.assertEqual((self.folder / "figure-1.svg").read_text(), "edited")
        self.assertIn("--demo 2", (self.folder / "index-2.html").read_text(encoding="utf-8"))

    def test_a_folder_that_cannot_be_written_is_refused_before_the_work(self):
        status, said, message = run(*QUICK, "--save", Path(self.write(""), "inside a file"))
        self.assertEqual((status, said), (2, ""))
        self.assertIn("Cannot save", message)
