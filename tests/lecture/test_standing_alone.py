"""The nine files in an empty folder, as a student runs them and changes them."""

import ast
import re
import subprocess
import sys
import tempfile

from tests.support import NINE, ROOT, Case, copy_of_the_nine, outputs, process, script
from toy_world import cell_width


class DefaultRuns(Case):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            cls.text = dict(enumerate(outputs([[n] for n in range(1, 8)], copy_of_the_nine(folder)), 1))

    def test_each_runs_the_lectures_demos_within_80_columns_and_ends_with_a_menu(self):
        for n, demos, further in zip(self.text, (3, 3, 2, 3, 3, 2, 3), (3, 2, 4, 1, 3, 2, 2)):
            self.assertEqual(len(re.findall(r"\nDemo \d: ", self.text[n])), demos)
            menu = re.findall(r"\n  --demo (\d)", self.text[n])
            self.assertEqual(list(map(int, menu)), list(range(demos + 1, demos + further + 1)))
            self.assertLessEqual(max(map(cell_width, self.text[n].splitlines())), 80)
            self.assertNotIn("converge", self.text[n])

    def test_the_one_failure_is_the_claim_that_the_lectures_own_table_denies(self):
        failures = [x for text in self.text.values() for x in re.findall(r"\[FAILS\] (.*)", text)]
        self.assertEqual(len(failures), 1, failures)
        self.assertIn("Moderate users gain most", failures[0])

    def test_every_demo_asks_a_question_and_observes(self):
        for text in self.text.values():
            for demo in re.split(r"\nDemo \d: ", text)[1:]:
                self.assertIn("?", demo.split("=\n", 1)[1].split("\n  --")[0])
                self.assertIn(len(re.findall(r"\n\[(holds|FAILS)\]", demo)), (2, 3, 4), demo[:40])

    def test_lesson_03_has_the_lectures_digits(self):
        for line in [
            "concise 0.695 0.789 0.821 0.871 0.894",
            "moderate 0.710 0.719 0.724 0.792 0.818",
            "detailed 0.622 0.713 0.755 0.857 0.882",
            "24 20 lecture 20",
            "u = 0.58, estimated at 0.50",
            "0.00 0.01 0.51 0.01 0.25 0.18 0.49 0.37 0.50 0.54 0.47 0.67",
            "0.75 0.44 0.46 0.37 1.00 0.07 0.44 0.01",
        ]:
            self.assertIn(line, " ".join(self.text[3].split()))


class Alone(Case):
    def changed(self, n, old, new, *flags, typed=b""):
        done = process(n, *flags, folder=copy_of_the_nine(self.empty_folder(), n, old, new), typed=typed)
        self.assertEqual(done.stderr.decode(), "")
        return done.stdout.decode()

    def test_chinese_needs_no_folder_and_any_other_flag_gets_one_line(self):
        folder = copy_of_the_nine(self.empty_folder())
        self.assertIn("演示 1", process(1, "--lang=zh", folder=folder).stdout.decode())
        done = process(1, "--demo", 1, folder=folder)
        self.assertEqual((done.returncode, done.stdout, done.stderr.count(b"\n")), (2, b"", 1))
        self.assertIn(b"factor_extras", done.stderr)

    def test_a_new_rival_is_one_line(self):
        rival = '"cubic": [fit_polynomial(ratings, degree=3) for ratings in data], "ideal_point": fit_'
        lines = self.changed(3, '"ideal_point": fit_', rival).splitlines()
        head = next(line for line in lines if "Quadratic  cubic" in line)
        theirs = next(line for line in lines if "(lecture)" in line)
        for title, figure in ("Quadratic", "0.821"), ("cubic", "     "), ("Ideal point", "0.871"):
            self.assertTrue(theirs[: head.index(title) + len(title)].endswith(figure), theirs)

    def test_constants_that_cannot_work_get_one_line(self):
        for n, old, new, rule in [
            (3, "TEST = 20, 15", "TEST = 50, 15", b"TRAIN + TEST <= ANSWERS"),
            (2, "L2 = 3.0", "L2 = 0", b"L2 >= 0.1"),
            (6, "MAJORITY_SHARE = 0.7", "MAJORITY_SHARE = 50", b"MAJORITY_SHARE <= 1"),
        ]:
            done = process(n, folder=copy_of_the_nine(self.empty_folder(), n, old, new))
            self.assertEqual((done.stdout, done.stderr.count(b"\n"), rule in done.stderr), (b"", 1, True))

    def test_a_breakpoint_stops_in_the_demo_and_q_ends_quietly(self):
        text = self.changed(
            1, "    results = two_items(", "    breakpoint()\n    results = two_items(", typed=b"p users\nq\n"
        )
        self.assertIn("(Pdb) 6000", text)

    def test_an_old_python_gets_one_line(self):
        for n in range(1, 8):
            program = f"import runpy, sys; sys.version_info = (3, 8); runpy.run_path({script(n)!r})"
            done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True)
            self.assertEqual((done.stderr.count(b"\n"), b"Python 3.9" in done.stderr), (1, True))


class Source(Case):
    def test_a_script_imports_only_the_two_shared_files(self):
        for path in NINE:
            imported = set(
                re.findall(r"^(?:from|import) (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            )
            ours = {name for name in imported if (ROOT / name).exists() or (ROOT / f"{name}.py").exists()}
            self.assertLessEqual(ours, {"toy_world", "factor_models"}, path.name)

    def test_every_definition_is_explained_in_both_languages(self):
        for path in NINE:
            module = ast.parse(path.read_text(encoding="utf-8"))
            for node in [module, *(x for x in module.body if isinstance(x, (ast.FunctionDef, ast.ClassDef)))]:
                opening = (ast.get_docstring(node) or "").split("\n\n")[0]
                self.assertRegex(opening, r"(?s)[a-zA-Z].*[一-鿿]", (path.name, getattr(node, "name", "")))
