"""Each recipe of the manual reshapes a file that the scripts refuse, and the refusal names it."""

import contextlib
import csv
import io
import json
import os
import random
from collections import defaultdict

from factor_extras.reading.recipes import RECIPES
from tests.ratings import graded_texts, stars
from tests.support import ROOT, Case
from tests.test_manual import blocks

ENGLISH, CHINESE = ROOT / "docs" / "recipes.md", ROOT / "docs" / "recipes.zh.md"


def table(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *rows])
    return text.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def files():
    """For each recipe, in order: the script, the file's name and text, and how many answers it has."""
    pairs, by_item = graded_texts(random.Random(0))[:60], defaultdict(dict)
    for i, j, rating in stars(random.Random(0), users=5, items=12):
        by_item[f"summary{j}"][f"u{i}"] = rating
    texts = [(f"Question {x['prompt']}?", x["response_a"], x["response_b"]) for x in pairs]
    choices = [(*three, "ab"[n % 2], "ab"[n % 3 > 0]) for n, three in enumerate(texts)]
    reviews = [
        {"id": item, "reviews": [{"worker": user, "overall": 20 * x} for user, x in own.items()]}
        for item, own in by_item.items()
    ]
    scores = [(n % 3, a, b, 1 + n % 10, 1 + n % 7) for n, (_, a, b) in enumerate(texts)]
    labels = [{"prompt": p, "completion": x, "label": x == a} for p, a, b in texts for x in (a, b)]
    return {
        "columns": (
            5,
            "choices.csv",
            table("prompt,response_a,response_b,annotator_1,annotator_2", choices),
            120,
        ),
        "list": (
            2,
            "lists.csv",
            table("item,ratings", [(j, list(x.values())) for j, x in by_item.items()]),
            60,
        ),
        "keyed": (2, "keyed.json", json.dumps(by_item), 60),
        "nested": (2, "reviews.jsonl", lines(reviews), 60),
        "scores": (5, "scores.csv", table("user,response_a,response_b,score_a,score_b", scores), 60),
        "several": (
            0,
            "annotators/bo.csv",
            table("item,response", [(j, x["u0"]) for j, x in by_item.items()]),
            24,
        ),
        "unpaired": (5, "labels.jsonl", lines(labels), 60),
    }


class Recipes(Case):
    def test_each_runs_and_the_refusal_of_its_file_names_it(self):
        folder, shapes = self.empty_folder(), files()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)
        (folder / "annotators").mkdir()
        (folder / "annotators" / "ann.csv").write_bytes(shapes["several"][2].replace(",4", ",1").encode())
        self.assertEqual(len(blocks(ENGLISH, "python")), len(shapes))
        for key, program in zip(shapes, blocks(ENGLISH, "python")):
            script, name, text, answers = shapes[key]
            (folder / name).write_bytes(text.encode())
            with self.subTest(key), contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(program, {})
                self.assertIn(f"Read {answers} ", printed.getvalue())
                for flags in ([], ["--scale", "1,5"]) if script == 2 else ([],) if script else ():
                    self.assert_refused(script, ["--data", name, *flags], RECIPES[key][0])

    def test_both_pages_have_the_same_programs_under_the_headings_that_refusals_name(self):
        chinese = [x.replace(', lang="zh"', "") for x in blocks(CHINESE, "python")]
        self.assertEqual(chinese, blocks(ENGLISH, "python"))
        for n, page in enumerate([ENGLISH, CHINESE]):
            headings = [x[3:] for x in page.read_text(encoding="utf-8").splitlines() if x.startswith("## ")]
            self.assertEqual(headings, [names[n] for names in RECIPES.values()])
