"""The manual: its programs run, its map is whole, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys

from tests.simulate_example import example
from tests.support import ROOT, Case, handed_to_run

READMES = ROOT / "README.md", ROOT / "docs" / "README.zh.md"
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


class Manual(Case):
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

    def test_the_map_names_every_file_and_folder(self):
        for page in READMES:
            for path in [*ROOT.glob("*.py"), *(x.parent for x in ROOT.glob("factor_extras/*/__init__.py"))]:
                self.assertIn(path.name, page.read_text(encoding="utf-8"))

    def test_links_and_example_files_exist(self):
        for page in PAGES:
            for target in re.findall(r"\]\(([^):#]+)\)", page.read_text(encoding="utf-8")):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        for n in range(1, 8):
            for word in handed_to_run(n).example.split():
                self.assertTrue(word.startswith("--") or (ROOT / word).exists(), word)

    def test_the_simulated_files_are_what_their_script_writes(self):
        for name, text in example().items():
            self.assertEqual((ROOT / "data" / name).read_text(), text)
