"""Independent jobs, side by side on the cores that this process may use. A student can skip this file."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Generator, Sequence
from typing import Callable, TypeVar

import toy_world

Job = TypeVar("Job")
Result = TypeVar("Result")
MOST_WORKERS = 60  # Windows allows no more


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


def side_by_side(function: Callable[[Job], Result], jobs: Sequence[Job]) -> Generator[Result, None, None]:
    """function(job) for each job, in order. The results do not depend on the number of cores."""
    workers = min(cores(), len(jobs), MOST_WORKERS)
    if workers < 2:
        yield from map(function, jobs)
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # a worker inherits this while it starts
    try:
        pool = multiprocessing.get_context("spawn").Pool(workers, start_worker, [toy_world.language])
    finally:
        signal.signal(signal.SIGINT, handler)
    with pool:
        yield from pool.imap(function, jobs)
