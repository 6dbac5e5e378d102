"""Every command of the manual runs, and prints what the manual says."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import ROOT, Case, handed_to_run, outputs
from tests.test_manual import PAGES, READMES, blocks


def commands(page):
    """The lessons that the page's shell blocks run, as (lesson, *flags). Each script must exist."""
    lines = (shlex.split(x, comments=True) for block in blocks(page, "sh") for x in block.splitlines())
    return [(int((ROOT / x[1]).resolve(strict=True).name[:2]), *x[2:]) for x in lines if x[1] != "-m"]


class Commands(Case):
    @classmethod
    def setUpClass(cls):
        rest = {command for page in PAGES for command in commands(page)}
        rest = sorted(rest | {(n, *handed_to_run(n).example.split()) for n in range(1, 8)})
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        aside = [[cls.folder / x if str(x).startswith("project/") else x for x in words] for words in rest]
        cls.printed = dict(zip(rest, outputs(aside)))

    def test_the_final_project_comes_out_as_its_page_says(self):
        page = ROOT / "docs" / "final-project.md"
        text = page.read_text(encoding="utf-8")
        ratings, its_range, tastes, rashomon, texts = (
            " ".join(self.printed[command].split()) for command in commands(page)
        )
        for in_page, in_output, printed in [
            ("by 0.160", r"taste 0\.160", tastes),
            ("by 33 percentage points", r"Milano \(\+0\.33\)", tastes),
            ("at 1.3 answers per user", r"1\.3 answers per user", tastes),
            ("r = 0.97", r"latitude 0\.967", tastes),
            ("too few to rule out chance", "too few items", tastes),
            ("One model is clearly the best", "One model is clearly the best", rashomon),
            ("Lists get 0.14", r"list items 0\.1(3[5-9]|4[0-4]) \S+ -\S+ \d", texts),
            ("about 150 characters", "about 150 characters", texts),
            ("Users differ on lists,", "how they value list items,", texts),
            ("predicts 58%", "shared model 58%", texts),
            ("own 70%", "predicts 70%", texts),
            ("by 0.82 points; leniency moves it by 0.46", r"0\.82 points.*0\.46 points", ratings),
            ("by 0.71 points, and one shared model by 0.90", r"0\.71 points.*by 0\.90", ratings),
            ("choice of model matters little", "nearly agree, but", its_range),
        ]:
            self.assertIn(in_page, text)
            self.assertRegex(printed, in_output)
        for name in "index.html", "figure-1.svg", "item_vectors.csv", "sources.csv", "group_profiles.csv":
            self.assertTrue((self.folder / "project" / "schools" / name).exists())

    def test_the_verdicts_pages_quote_the_answer(self):
        for page in ROOT.glob("docs/verdicts*.md"):
            self.assertIn(blocks(page, "text")[0], self.printed[commands(page)[0]])

    def test_the_figures_at_the_top_are_what_their_command_saves(self):
        outputs([3, "--demo", 5, "--lang", x, "--save", self.folder / x] for x in ("en", "zh"))
        for language, name in ("en", "figure.svg"), ("zh", "figure.zh.svg"):
            saved = (self.folder / language / "figure-1.svg").read_text(encoding="utf-8")
            self.assertEqual(saved, (ROOT / "docs" / name).read_text(encoding="utf-8"))

    def test_the_samples_are_what_the_first_command_prints(self):
        for page in READMES:
            (sample,) = blocks(page, "text")
            for part in sample.split("\n\n"):
                self.assertIn(part, self.printed[commands(page)[0]])

    def test_the_exercises_come_out_as_the_lecture_says(self):
        listed = re.findall(r"Exercise [78] \| `python3 0(\d)\S+ (.*?)`", READMES[0].read_text("utf-8"))
        seven, eight = outputs([int(n), *flags.split()] for n, flags in listed)
        taus = re.findall(r"\n  (?:Intercept|Midpoint intercept) +([\d.]+)", seven)
        self.assertAlmostEqual(*map(float, taus), delta=0.05)
        self.assertAlmostEqual(float(re.search(r"\n +2 +([\d.]+)", eight)[1]), 2, delta=0.1)


class Programs(Case):
    def test_the_library_page_runs_and_prints_what_it_shows(self):
        page = ROOT / "docs" / "library.md"
        program, shown = blocks(page, "python")[0], blocks(page, "text")[0]
        done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
        self.assertEqual((done.stderr, done.stdout), ("", shown))

    def test_the_chinese_library_pages_programs_run(self):
        for program, words in zip(
            blocks(ROOT / "docs" / "library.zh.md", "python"), ["不够", "{", "[holds]"]
        ):
            env = {**os.environ, "PYTHONIOENCODING": "utf-8"}
            done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=env, capture_output=True)
            self.assertIn(words, done.stdout.decode(), done.stderr)

    def test_a_script_of_ones_own_gets_knobs_repeats_and_saves(self):
        page, folder = ROOT / "docs" / "library.md", self.empty_folder()
        (folder / "08_mine.py").write_text(blocks(page, "python")[1], encoding="utf-8")

        def printed(*flags):
            env = {**os.environ, "PYTHONPATH": str(ROOT), "LC_ALL": "C.UTF-8", "PYTHONIOENCODING": "utf-8"}
            command = [sys.executable, "08_mine.py", *flags]
            done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            return done.stdout

        self.assertIn(blocks(page, "text")[1], printed())
        self.assertIn("观察", printed("--lang", "zh"))
        self.assertIn("--users", printed("--help"))
        found = json.loads(printed("--users", "40,80", "--repeat", "2", "--json", "--save", "out"))
        self.assertEqual([(x["value"], x["of"]) for x in found["claims"]], [(40, 2), (80, 2)])
        self.assertTrue((folder / "out" / "sweep.csv").exists())
