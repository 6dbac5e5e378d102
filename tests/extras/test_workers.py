"""Workers that die, cannot start or fail, and a run that is told to end."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import unittest
from unittest import mock

from factor_extras.work import Work
from tests.support import ROOT, Case, run, script


def die(_):
    os.kill(os.getpid(), signal.SIGTERM)


def process_id(_):
    return os.getpid()


class Processes(Case):
    def mapped(self, function, jobs):
        with mock.patch("factor_extras.work.cores", return_value=2), contextlib.closing(Work()) as work:
            return work.map(function, jobs)

    def test_a_killed_worker_ends_the_run_with_one_line(self):
        with self.assertRaises(SystemExit) as stop:
            self.mapped(die, range(4))
        self.assertRegex(stop.exception.code, r"\A.*(killed|终止).*\Z")
        self.assertEqual(multiprocessing.active_children(), [])

    def test_workers_need_no_semaphore(self):
        with mock.patch("_multiprocessing.SemLock", side_effect=OSError):
            self.assertNotIn(os.getpid(), self.mapped(process_id, range(4)))

    def test_without_processes_the_jobs_are_done_here(self):
        with mock.patch("multiprocessing.context.SpawnProcess.start", side_effect=OSError):
            self.assertEqual(self.mapped(process_id, range(4)), [os.getpid()] * 4)

    def test_a_jobs_error_is_raised_here(self):
        self.assertRaisesRegex(ValueError, "two", self.mapped, int, ["1", "two"])

    def test_out_of_memory_is_one_line(self):
        with mock.patch("factor_extras.reading.loading.contents", side_effect=MemoryError):
            self.assertEqual(run(1, "--data", "any.csv")[0], "Error: out of memory.")

    @unittest.skipIf(os.name == "nt", "needs signals")
    def test_sigterm_ends_the_workers_quietly(self):
        command = [sys.executable, script(1), "--demo", "all", "--repeat", "20"]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            while b"/20" not in child.stdout.readline():  # the first demo's count, which workers gave
                self.assertIsNone(child.poll())
            child.terminate()
            # The workers share these pipes, so communicate() returns only when the last has ended.
            self.assertEqual((child.communicate(timeout=60)[1], child.returncode), (b"", 143))
