"""The folder keeps to its map."""

import re
import subprocess
import sys

from tests.support import ROOT, Case

FLOW = ["reading", "methods", "reports", "output", "command"]


class Layout(Case):
    def test_no_step_imports_a_later_one_and_nothing_imports_the_librarys_face(self):
        for n, step in enumerate(FLOW):
            for path in ROOT.glob(f"factor_extras/{step}/**/*.py"):
                imported = re.findall(r"from (?:factor_extras\.)?(\w+)", path.read_text(encoding="utf-8"))
                self.assertEqual(set(imported) & {*FLOW[n + 1 :], "real_world"}, set(), path)

    def test_the_mathematics_has_no_words_and_no_page(self):
        for path in ROOT.glob("factor_extras/methods/**/*.py"):
            self.assertNotRegex(path.read_text(encoding="utf-8"), r"toy_world|wording|print\(|\n +global ")

    def test_the_mathematics_loads_no_command_line_and_no_processes(self):
        program = "import sys, factor_models, real_world; print(*sys.modules)"
        done = subprocess.run([sys.executable, "-S", "-c", program], cwd=ROOT, capture_output=True, text=True)
        loaded = set(done.stdout.split())
        self.assertEqual(loaded & {"factor_models", "argparse", "multiprocessing"}, {"factor_models"})
