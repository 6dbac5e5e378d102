"""--exercise: right solutions pass, wrong ones get their messages, and nothing is overwritten."""

import os
import random
import re

from factor_extras.exercises.checking import IMPORTS, Failure, check
from factor_extras.scripts import TOPICS, load
from tests.extras.solutions import SOLUTIONS
from tests.support import Case, run
from toy_world import cell_width


def solved(n, way=0, **others):
    """The text of a student's file, with some functions replaced."""
    return (
        "import random\nrandom.seed(0)\n"
        + IMPORTS
        + "\n".join(others.get(x, own[way]) for x, own in SOLUTIONS[n].items())
    )


class InAFolder(Case):
    def setUp(self):
        self.folder = self.empty_folder()
        self.addCleanup(os.chdir, os.getcwd())
        self.addCleanup(random.setstate, random.getstate())
        os.chdir(self.folder)

    def checked(self, n, text, *flags):
        path = self.folder / f"my_0{n}.py"
        path.write_bytes(text.encode())
        status, said, errors = run(n, "--exercise", *flags)
        self.assertEqual((errors, path.read_bytes()), ("", text.encode()))
        self.assertLessEqual(max(map(cell_width, said.splitlines())), 80)
        return status, " ".join(said.split())

    def test_the_blank_file_has_every_function_and_fails_at_the_first(self):
        self.assertEqual(sum(map(len, SOLUTIONS.values())), 13)
        for n, functions in SOLUTIONS.items():
            for lang, words in ("en", "not written"), ("zh", "还没有写"):
                path = self.folder / f"my_0{n}.py"
                self.assertEqual(run(n, "--exercise", "--lang", lang)[0], 0)
                text = path.read_text(encoding="utf-8")
                self.assertEqual(re.findall(r"def (\w+)", text), list(functions))
                self.assertEqual(bool(re.search("[一-鿿]", text)), lang == "zh")
                status, said = self.checked(n, text, "--lang", lang)
                self.assertEqual((status, said.count(words)), (1, 1))
                path.unlink()

    def test_two_ways_of_writing_each_pass_and_give_the_lectures_figure(self):
        figures = {1: "0.769 lecture 0.769", 2: "2 lecture 2", 3: "lecture 0.5", 4: "1.000 lecture 1.000"}
        figures |= {5: "0.944 lecture 0.944", 6: "lecture 8", 7: "-0.600"}
        for n in SOLUTIONS:
            status, said = self.checked(n, solved(n))
            self.assertEqual((status, said.count("Right.")), (0, len(SOLUTIONS[n])), said)
            self.assertIn(figures[n], said)
            self.assertEqual(self.checked(n, "\ufeff" + solved(n, 1), "--lang", "zh")[0], 0)

    def test_each_usual_mistake_gets_its_own_message(self):
        for n, functions in SOLUTIONS.items():
            for exercise in load(f"factor_extras.exercises.{TOPICS[n]}").exercises():
                right, _, mistakes = functions[exercise.name]
                for old, new, words in mistakes:
                    names = {}
                    exec(solved(n, **{exercise.name: right.replace(old, new)}), names)
                    with self.subTest((exercise.name, new)):
                        with self.assertRaises(Failure) as caught:
                            check(self.folder, exercise, names[exercise.name])
                        self.assertIn(words, caught.exception.sentence)

    def test_whatever_else_goes_wrong_ends_clearly(self):
        start = "def contrast(A, B, w, theta, alpha, beta):\n    "
        for text, *words in [
            (start + "return 7", "theta = 1", "Expected: 2.25", "Yours: 7"),
            (start + "pass", "None"),
            (start + "return 'x'", "shape"),
            (start + "return float('nan')", "Yours: nan"),
            (start + "return w[99]", "IndexError", "line 2: return w[99]", "theta = 1"),
            (start + "return contrast(A, B, w, theta, alpha, beta)", "RecursionError", "line 2"),
            (start + "raise SystemExit(0)", "SystemExit", "line 2"),
            (start + "return (1 +", "line 2: return (1 +"),
            ("import nothing_of_the_kind", "ModuleNotFoundError", "line 1"),
            ("", "def contrast(A, B, w, theta, alpha, beta):"),
            ("def contrast(A): pass", "def contrast(A, B, w, theta, alpha, beta):"),
        ]:
            status, said = self.checked(7, text)
            self.assertEqual((status, [x for x in words if x not in said]), (1, []), said)

    def test_a_folder_in_the_way_and_other_flags_get_one_line(self):
        (self.folder / "my_05.py").mkdir()
        self.assert_refused(5, ["--exercise"], "my_05.py")
        self.assert_refused(1, ["--exercise", "--json"], "--json")
