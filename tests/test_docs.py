"""The manual: its commands run, its sample output is real, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.simulate_example import example
from tests.support import ROOT, Case, default_runs, lesson, outputs

READMES = ROOT / "README.md", ROOT / "docs" / "README.zh.md"
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """The lessons that the page's shell blocks run, as (lesson, *flags). Each script must exist."""
    lines = (shlex.split(x, comments=True) for block in blocks(page, "sh") for x in block.splitlines())
    return [(int((ROOT / x[1]).resolve(strict=True).name[:2]), *x[2:]) for x in lines if x[1] != "-m"]


class Manual(Case):
    @classmethod
    def setUpClass(cls):
        done = {(n,): text for n, text in default_runs().items()}
        rest = sorted({command for page in PAGES for command in commands(page)} - set(done))
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        aside = [[cls.folder / x if str(x).startswith("project/") else x for x in words] for words in rest]
        cls.printed = done | dict(zip(rest, outputs(aside)))

    def test_the_final_project_comes_out_as_its_page_says(self):
        page = ROOT / "docs" / "final-project.md"
        text = page.read_text(encoding="utf-8")
        tastes, rashomon = (" ".join(self.printed[command].split()) for command in commands(page))
        for in_page, in_output in [
            ("gains 0.156", "taste: it gains 0.156"),
            ("by 0.33", "Milano (+0.33)"),
            ("1.3 rows a user", "already at 1.3 rows a user"),
            ("r = 0.97", "latitude 0.967"),
            ("does not call it related", "The items are too few"),
        ]:
            self.assertIn(in_page, text)
            self.assertIn(in_output, tastes)
        self.assertIn("One model stands alone", rashomon)
        for name in "index.html", "figure-1.svg", "item_vectors.csv", "sources.csv", "group_profiles.csv":
            self.assertTrue((self.folder / "project" / "tastes" / name).exists())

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
        _, seven, eight, *_ = (self.printed[command] for command in commands(READMES[0]))
        taus = re.findall(r"\n  (?:Intercept|Midpoint intercept) +([\d.]+)", seven)
        self.assertAlmostEqual(*map(float, taus), delta=0.05)
        self.assertAlmostEqual(float(re.search(r"\n +2 +([\d.]+)", eight)[1]), 2, delta=0.1)

    def test_the_library_page_runs_and_prints_what_it_shows(self):
        page = ROOT / "docs" / "library.md"
        (program,), (shown,) = blocks(page, "python"), blocks(page, "text")
        done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
        self.assertEqual((done.stderr, done.stdout), ("", shown))

    def test_the_mathematics_loads_no_command_line_and_no_threads(self):
        program = "import sys, factor_models, real_world; print(*sys.modules)"
        done = subprocess.run([sys.executable, "-S", "-c", program], cwd=ROOT, capture_output=True, text=True)
        loaded = set(done.stdout.split())
        self.assertEqual(
            loaded & {"factor_models", "argparse", "threading", "multiprocessing"}, {"factor_models"}
        )

    def test_the_map_names_every_file(self):
        for page in READMES:
            for path in ROOT.glob("*.py"):
                self.assertIn(path.name, page.read_text(encoding="utf-8"))

    def test_links_and_example_files_exist(self):
        for page in PAGES:
            for target in re.findall(r"\]\(([^):]+)\)", page.read_text(encoding="utf-8")):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        for n in range(1, 8):
            for word in lesson(n).LESSON.example.split():
                self.assertTrue(word.startswith("--") or (ROOT / word).exists(), word)

    def test_the_simulated_files_are_what_their_script_writes(self):
        for name, text in example().items():
            self.assertEqual((ROOT / "data" / name).read_text(), text)
