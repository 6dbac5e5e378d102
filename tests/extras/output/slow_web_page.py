"""The page that is handed in."""

import csv
import random
import re

from factor_extras.blocks import Strips
from real_world import report
from tests.extras.output.test_folder import NAMES, Parsed
from tests.support import CASES, Case, as_csv, run
from tests.text_worlds import text_pairs, usual
from toy_world import observe, taste_world

FILMS = CASES / "films.csv"


def tastes(users=60, items=12):
    rng = random.Random(0)
    return [
        {"user": i, "item": j, "response": y} for i, j, y in observe(rng, taste_world(rng, users, items), 1)
    ]


class Layout(Case):
    def test_every_report_opens_with_a_plain_answer_and_captions_all_that_it_shows(self):
        runs = [
            *((n, FILMS) for n in (1, 2, 3, 4, 6)),
            (5, CASES / "cycle.csv"),
            (5, CASES / "text_pairs.jsonl"),
        ]
        for n, path, *flags in [*runs, (7, CASES / "sim_count.csv", f"--features={CASES / 'tags.csv'}")]:
            folder = self.empty_folder()
            self.assertEqual(run(n, "--data", path, *flags, "--save", folder)[0], 0)
            page = (folder / "index.html").read_text(encoding="utf-8")
            with self.subTest(n):
                self.assertRegex(page, r'</h1>\n<div class="answer"><strong>Answer: [^<]*</strong>')
                headings = re.findall("<h2>(.*?)</h2>", page)
                findings = set(headings[: headings.index("What was read")]) - {"Further findings"}
                self.assertEqual({heading[-1] for heading in findings}, {"?"})
                captions = re.findall(r"<figcaption><b>(\w+) (\d+)\. </b>(.*?)<", page)
                self.assertEqual(
                    len(captions), page.count("<svg") + page.count("<table") - page.count("<details")
                )
                self.assertEqual({words[-1] for _, _, words in captions}, {"."})
                for word in "--json", "terminal", str(CASES), str(folder.parent):
                    self.assertNotIn(word, page)

    def test_a_long_table_folds_and_a_very_long_one_links_to_its_file(self):
        self.assertRegex(report(1, tastes())._repr_html_(), r"(?s)<details><summary>All 60 rows.*>31</td>")
        folder = self.empty_folder()
        (folder / "users.csv").write_text("mine")
        page = report(1, tastes(1100, 4)).save(folder).read_text(encoding="utf-8")
        (link,) = re.findall('href="(.*?)"', page)
        self.assertEqual(
            (link, (folder / link).read_text(encoding="utf-8").count("\n")), ("users-2.csv", 1101)
        )

    def test_groups_share_one_scale(self):
        strips = Strips("x", {"many": [0.0] * 9 + [1.0], "one": [0.5]})
        self.assertEqual([top for _, _, top in strips.histograms(round)], [9, 9])

    def test_a_small_group_has_its_size_and_rate_and_the_top_users_are_named(self):
        rows = [row | {"group": "ab"[row["user"] < 2]} for row in tastes()]
        rate = sum(row["response"] for row in rows[:24]) / 24
        for n in 2, 1:
            result = report(n, rows)
            _, small = result.tables["group_profiles"]
            self.assertEqual((small["users"], small["rate"]), (2, rate))
        best = max((x for x in result.tables["users"] if x["appetite"]), key=lambda x: x["appetite"])
        self.assertRegex(result.answer, rf"\b{best['user']}\b")


class Labels(Case):
    def test_titles_are_printed_and_ids_are_kept(self):
        labels = [(j, f'"Film {chr(65 + j)}, The"', "Drama") for j in range(11)]
        path = self.write(as_csv("movieId,title,genres", labels))
        plain, titled = (report(2, tastes(), k=1, user=0, labels=x) for x in (None, path))
        self.assertIn("Film ", titled.tables["dimensions"][0]["positive_end"])
        self.assertEqual([x.pop("label") for x in titled.tables["item_vectors"]][-2:], ["Film K, The", ""])
        self.assertEqual(titled.tables["item_vectors"], plain.tables["item_vectors"])
        twice = self.write("item,label\n1,a\n1,b\n")
        self.assertRaisesRegex(ValueError, "two labels", report, 1, tastes(), labels=twice)

    def test_semicolons_in_every_title_do_not_make_them_the_separator(self):
        for title in '"Bill {0}; a bill, in part"', "Bill {0}; a bill":
            path = self.write(as_csv("item,day,description", [(j, 1, title.format(j)) for j in range(12)]))
            first = report(1, tastes(), labels=path).tables["items"][0]
            self.assertEqual(first["label"], title.format(0).strip('"'))

    def test_a_long_name_is_shortened_wherever_it_is_printed_and_stays_distinct(self):
        rows = [
            {key: x if key == "response" else "long " * 40 + str(x) for key, x in row.items()}
            for row in tastes(30, 8)
        ]
        for n in 1, 2, 3, 4, 6:
            result = report(n, rows)
            self.assertNotIn("long " * 11, result._repr_html_() + " ".join(str(result).split()))
        self.assertEqual(len({row["item"] for row in result.tables["rankings"] if len(row["item"]) > 200}), 8)

    def test_labels_and_the_names_beside_texts_stay_text(self):
        labels = [{"item": j, "label": name} for j, name in enumerate(NAMES)]
        rows = text_pairs(random.Random(0), usual, 6, 10)
        for n, row in enumerate(rows):
            row |= {
                "chosen_model": NAMES[n % 9],
                "rejected_model": NAMES[n % 7],
                "<img>_a": n % 5,
                "<img>_b": n % 3,
            }
        for result, name in [
            (report(1, tastes(30, 9), labels=labels), "label"),
            (report(5, rows, columns={"numbers": "<img>_a+<img>_b"}, k=1), "item"),
        ]:
            page = result.save(self.empty_folder())
            parsed = Parsed(page.read_text(encoding="utf-8"))
            self.assertEqual(parsed.tags & {"script", "img"}, set())
            self.assertIn(NAMES[0], parsed.text)
            with open(page.with_name("items.csv"), encoding="utf-8-sig", newline="") as file:
                self.assertIn("'=1+1", [row[name] for row in csv.DictReader(file)])
