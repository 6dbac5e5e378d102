"""Pipes, signals, terminals, code pages and debuggers."""

import os
import shutil
import signal
import subprocess
import sys
import unittest

from tests.support import ROOT, Case, copy_of_the_nine, process, script


class Surroundings(Case):
    def start(self, n, *flags, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([sys.executable, script(n), *flags], cwd=ROOT, **pipes)

    def test_a_pipe_that_closes(self):
        with self.start(1) as child:
            child.stdout.readline()
            child.stdout.close()
            self.assertEqual((child.stderr.read(), child.wait()), (b"", 0))

    @unittest.skipIf(os.name == "nt", "needs process groups")
    def test_ctrl_c(self):
        def as_in_a_terminal():
            os.setsid()
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        for flags in [], ["--repeat", "50"]:
            with self.start(2, *flags, preexec_fn=as_in_a_terminal) as child:
                while not child.stdout.readline().startswith(b"===" if flags else b"Script"):
                    self.assertIsNone(child.poll())
                os.killpg(child.pid, signal.SIGINT)
                self.assertEqual((child.communicate()[1], child.returncode), (b"", 130))

    @unittest.skipIf(os.name == "nt", "needs a pseudo-terminal")
    def test_progress_shows_on_a_terminal(self):
        screen, terminal = os.openpty()
        with self.start(2, "--users", "2000", "--lang", "en", stderr=terminal) as child:
            os.close(terminal)
            shown = os.read(screen, 100)
            child.kill()
        os.close(screen)
        self.assertRegex(shown, rb"\d+ s  Demo 1")

    def test_legacy_code_pages(self):
        for encoding in "cp1252", "ascii", "gbk":
            done = process(7, "--demo", 1, "--lang", "zh", PYTHONIOENCODING=encoding)
            self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertIn("演示 1", done.stdout.decode("gbk"))

    def test_chinese_goes_to_a_pipe_as_utf_8(self):
        self.assertIn(
            "代码", process(5, "--demo", 1, "--lang", "zh", PYTHONIOENCODING="cp1252").stdout.decode()
        )

    def test_a_breakpoint_stops_in_a_further_demo_and_on_many_worlds(self):
        folder = copy_of_the_nine(
            self.empty_folder(), 1, "    z = [2 * j", "    breakpoint()\n    z = [2 * j"
        )
        shutil.copytree(ROOT / "factor_extras", folder / "factor_extras")
        for flags in ["--demo", 4], ["--demo", 3, "--repeat", 2]:
            done = process(1, *flags, folder=folder, typed=b"p users\nq\n")
            self.assertEqual((b"(Pdb) 3000" in done.stdout, done.stderr), (True, b""))
