"""--exercise on a loop that never ends, which takes the whole time limit."""

import subprocess
import sys

from tests.support import Case, script


class Endless(Case):
    def test_an_endless_loop_ends_with_its_line(self):
        folder = self.empty_folder()
        (folder / "my_07.py").write_text("def contrast(*_):\n    while True: pass\n")
        command = [sys.executable, script(7), "--exercise", "--lang", "en"]
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=60)
        self.assertEqual((done.returncode, done.stderr), (1, b""))
        self.assertRegex(done.stdout.decode(), r"(?s)never ends.*line 2")
