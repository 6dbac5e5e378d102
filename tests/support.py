"""What the tests share: loading a lesson, running one, and writing files for it."""

import contextlib
import contextvars
import functools
import importlib
import io
import json
import os
import random
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import toy_world

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
CASES = ROOT / "tests" / "cases"
NINE = [*sorted(ROOT.glob("0*.py")), ROOT / "toy_world.py", ROOT / "factor_models.py"]
needs_shared = unittest.skipUnless((SHARED / "reference").is_dir(), "needs ../shared")


def script(n):
    return str(next(ROOT.glob(f"0{n}_*.py")))


def lesson(n):
    return importlib.import_module(Path(script(n)).stem)


def process(n, *flags, folder=ROOT, typed=b"", **environment):
    """Run a lesson as a student does."""
    env = {**os.environ, "LC_ALL": "C.UTF-8", "PYTHONIOENCODING": "utf-8", **environment}
    command = [sys.executable, Path(script(n)).name, *map(str, flags)]
    return subprocess.run(command, cwd=folder, env=env, input=typed, capture_output=True, check=False)


def outputs(commands, folder=ROOT):
    """What each (lesson, *flags) prints, run side by side on every core. None may fail."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = list(pool.map(lambda command: process(*command, folder=folder), commands))
    for done in runs:
        if done.returncode or done.stderr:
            raise AssertionError(f"{done.args}: {done.stderr.decode()}")
    return [done.stdout.decode().replace("\r\n", "\n") for done in runs]


def parsed(text):
    return json.loads(text, parse_constant=int)  # int() refuses NaN and Infinity


def run(n, *flags, cores=1):
    """Run a lesson in this process, which is quicker: its status, its output and its errors."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(sys, "argv", [script(n), "--lang", "en", *map(str, flags)]))
        stack.enter_context(contextlib.redirect_stdout(out))
        stack.enter_context(contextlib.redirect_stderr(err))
        stack.enter_context(mock.patch("factor_extras.work.cores", return_value=cores))
        try:
            contextvars.copy_context().run(toy_world.run, *handed_to_run(n))
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue(), err.getvalue()


@functools.cache
def handed_to_run(n):
    """The Lesson that a script runs, with demos that a worker can import."""
    with mock.patch.object(toy_world, "run") as called:
        runpy.run_path(script(n), run_name="__main__")
    (demos,), rest = called.call_args
    rest.pop("needs")
    return toy_world.Lesson([getattr(lesson(n), demo.__name__) for demo in demos], **rest)


@contextlib.contextmanager
def in_language(language):
    usual = toy_world.language.set(language)
    try:
        yield
    finally:
        toy_world.language.reset(usual)


def said_by(demo, seed, **knobs):
    """A demo's tables and figures, by name. This needs only the nine files."""
    page = toy_world.Page(write=None)
    demo(page, random.Random(seed), **knobs)
    return {block.name: block for block in page.blocks if block.kind in ("table", "figure")}


def results(n, *flags):
    """What --json gives."""
    status, out, err = run(n, "--json", *flags)
    if status:
        raise AssertionError(err)
    return parsed(out)


def counts_read(found):
    """The numbers of rows, of users if there are any, and of items, with which the account opens."""
    return [int(x.replace(",", "")) for x in re.findall(r"\d[\d,]*", found["notices"][0])]


def unused(found):
    return [row["column"] for row in found["tables"]["columns"] if row["role"] == "unused"]


def values_read(found):
    return {row["value"]: (row["meaning"], row["count"]) for row in found["tables"]["values"]}


def column(found, table, key, by="item"):
    return {row[by]: row[key] for row in found["tables"][table]}


def as_csv(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def slopes(f, x, h=1e-5):
    """The gradient by central differences."""
    nudged = (([*x[:n], x[n] + h, *x[n + 1 :]], [*x[:n], x[n] - h, *x[n + 1 :]]) for n in range(len(x)))
    return [(f(up) - f(down)) / (2 * h) for up, down in nudged]


def copy_of_the_nine(folder, n=None, old="", new=""):
    """Put the nine files in the folder, with one change to script n."""
    for path in NINE:
        shutil.copy(path, folder)
    if n:
        path = Path(folder, Path(script(n)).name)
        before, found, after = path.read_text(encoding="utf-8").partition(old)
        if not found:
            raise AssertionError(f"{path.name} has no {old!r}")
        path.write_text(before + new + after, encoding="utf-8")
    return folder


class Case(unittest.TestCase):
    def empty_folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def write(self, content, name="file.csv"):
        """The path of a temporary file with this text or these bytes."""
        path = self.empty_folder() / name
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
        """One notice has all these names or figures. A test pins no sentence."""
        self.assertTrue(any(all(w in x for w in words) for x in found["notices"]), found["notices"])
