"""What the tests share: loading a lesson, running one, and writing files for it."""

import contextlib
import functools
import importlib
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import factor_extras.work as lesson_cores
import toy_world

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
CASES = ROOT / "tests" / "cases"
needs_shared = unittest.skipUnless((SHARED / "reference").is_dir(), "needs ../shared")


def script(n):
    return str(next(ROOT.glob(f"0{n}_*.py")))


def lesson(n):
    return importlib.import_module(Path(script(n)).stem)


def process(n, *flags, **environment):
    """Run a lesson as a student does."""
    env = {**os.environ, "LC_ALL": "C.UTF-8", "PYTHONIOENCODING": "utf-8", **environment}
    command = [sys.executable, script(n), *map(str, flags)]
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, check=False)


def outputs(commands):
    """What each (lesson, *flags) prints, run side by side on every core. None may fail."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = list(pool.map(lambda command: process(*command), commands))
    for done in runs:
        if done.returncode or done.stderr:
            raise AssertionError(f"{done.args}: {done.stderr.decode()}")
    return [done.stdout.decode().replace("\r\n", "\n") for done in runs]


@functools.cache
def default_runs():
    """The text of each lesson with no flags."""
    return dict(enumerate(outputs([n] for n in range(1, 8)), 1))


def parsed(text):
    return json.loads(text, parse_constant=int)  # int() refuses NaN and Infinity


def run(n, *flags, cores=1):
    """Run a lesson in this process, which is quicker: its status, its output and its errors."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    argv = mock.patch.object(sys, "argv", [script(n), "--lang", "en", *map(str, flags)])
    language = mock.patch.object(toy_world, "language", "en")
    workers = mock.patch.object(lesson_cores, "cores", return_value=cores)
    with argv, language, workers, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            lesson(n).LESSON.run()
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue(), err.getvalue()


def results(n, *flags):
    """What --json gives."""
    status, out, err = run(n, "--json", *flags)
    if status:
        raise AssertionError(err)
    return parsed(out)


def column(found, table, key, by="item"):
    return {row[by]: row[key] for row in found["tables"][table]}


def as_csv(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def slopes(f, x, h=1e-5):
    """The gradient by central differences."""
    nudged = (([*x[:n], x[n] + h, *x[n + 1 :]], [*x[:n], x[n] - h, *x[n + 1 :]]) for n in range(len(x)))
    return [(f(up) - f(down)) / (2 * h) for up, down in nudged]


class Case(unittest.TestCase):
    def write(self, content, name="file.csv"):
        """The path of a temporary file with this text or these bytes."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name, name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    def assert_close(self, ours, theirs, tolerance):
        """Two lists, or two dictionaries with the same keys, agree in every entry."""
        self.assertEqual(len(ours), len(theirs))
        for key in theirs if isinstance(theirs, dict) else range(len(theirs)):
            self.assertAlmostEqual(ours[key], theirs[key], delta=tolerance, msg=key)

    def assert_refused(self, n, flags, *words):
        """The lesson ends with status 2 and a short message that has these words."""
        status, _, message = run(n, *flags)
        self.assertEqual(status, 2, message)
        self.assertLess(len(message), 600)
        for word in words:
            self.assertIn(word, " ".join(message.split()))

    def assert_says(self, found, *words):
        """One notice has all these words."""
        self.assertTrue(any(all(w in x for w in words) for x in found["notices"]), found["notices"])
