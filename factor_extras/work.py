"""Independent jobs, side by side on the cores that this process may use. A student can skip this file."""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from multiprocessing import resource_tracker
from multiprocessing.pool import Pool, ThreadPool
from queue import SimpleQueue
from typing import Callable, TypeVar

import toy_world

Job = TypeVar("Job")
Result = TypeVar("Result")
VERY_LARGE = 400_000  # rows, past which a copy for every core would take over a gigabyte
MOST_WORKERS = 16  # few runs have more jobs than this, and each worker takes a moment to start


def cores() -> int:
    """How many jobs may run at once. A job that is already running beside others gets one core."""
    if multiprocessing.current_process().daemon:
        return 1
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def collect_seldom() -> None:
    """Fits make millions of small lists, and no cycles. Python would keep searching them for garbage."""
    gc.set_threshold(200_000)


def start_worker(language: str) -> None:
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process, which ends the workers
    toy_world.language = language
    if hasattr(os, "nice"):
        os.nice(10)  # the main process has the first demo, which the reader is waiting for


@contextlib.contextmanager
def ctrl_c_held() -> Iterator[None]:
    """Put off Ctrl-C. A worker inherits that, and so is not interrupted while it starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # starting this would let the signal through again
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def shared_with(worker: Pool, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """function(job) for each job, in order, done by the one worker or by this process: whichever is free."""
    free: SimpleQueue[Callable[[Job], Result]] = SimpleQueue()
    free.put(lambda job: worker.apply(function, [job]))
    free.put(function)

    def run(job: Job) -> Result:
        doer = free.get()
        try:
            return doer(job)
        finally:
            free.put(doer)

    with ThreadPool(2) as threads:
        yield from threads.imap(run, jobs)


class Workers:
    """Processes that start when they are first needed, and stay until `close`."""

    def __init__(self, none: bool = False) -> None:
        self.none = none  # the cores are taken, so work here
        self.frugal = False  # each worker would hold a copy of a very large file, so have only one
        self.pool: Pool | None = None

    def start(self, rows: int = 0) -> Pool | None:
        """The pool, for jobs that each hold this many rows."""
        if self.pool is None and not self.none and cores() > 1:
            self.frugal = rows > VERY_LARGE
            with ctrl_c_held():
                count = 1 if self.frugal else min(cores(), MOST_WORKERS)
                context = multiprocessing.get_context("spawn")
                self.pool = context.Pool(count, start_worker, [toy_world.language])
        return self.pool

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """function(job) for each job, in order. The results do not depend on the number of cores."""
        pool = self.start() if len(jobs) > 1 else None
        if pool is None:
            return map(function, jobs)
        return shared_with(pool, function, jobs) if self.frugal else pool.imap(function, jobs)

    def close(self) -> None:
        if self.pool:
            self.pool.terminate()
