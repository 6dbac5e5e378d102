"""Independent jobs, side by side on the cores that this process may use. A student can skip this file."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from multiprocessing.pool import Pool
from typing import Callable, TypeVar

import toy_world

Job = TypeVar("Job")
Result = TypeVar("Result")
MOST_WORKERS = 16  # few runs have more jobs than this, and each worker takes a moment to start


def cores() -> int:
    """How many jobs may run at once. A job that is already running beside others gets one core."""
    if multiprocessing.current_process().daemon:
        return 1
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def start_worker(language: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process, which ends the workers
    toy_world.language = language


class Workers:
    """Processes that start when they are first needed, and stay until `close`."""

    def __init__(self) -> None:
        self.pool: Pool | None = None

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """function(job) for each job, in order. The results do not depend on the number of cores."""
        if min(cores(), len(jobs)) < 2:
            return map(function, jobs)
        if self.pool is None:
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # a worker inherits this while it starts
            try:
                count = min(cores(), MOST_WORKERS)
                self.pool = multiprocessing.get_context("spawn").Pool(
                    count, start_worker, [toy_world.language]
                )
            finally:
                signal.signal(signal.SIGINT, handler)
        return self.pool.imap(function, jobs)

    def close(self) -> None:
        if self.pool:
            self.pool.terminate()
