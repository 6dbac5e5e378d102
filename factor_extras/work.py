"""What a long run works with: random numbers, the cores that it may use, and a count of its steps."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.pool import Pool, ThreadPool
from queue import SimpleQueue
from random import Random
from typing import Any, Callable, TypeVar

import toy_world
from toy_world import bar, collect_seldom, t

Job = TypeVar("Job")
Result = TypeVar("Result")
VERY_LARGE = 400_000  # rows, past which a copy for every core would take over a gigabyte
MOST_WORKERS = 16  # few runs have more jobs than this, and each worker takes a moment to start


class Work:
    """Independent jobs run side by side, in processes that start when first needed and stay until `close`.

    No result depends on the number of cores.
    """

    def __init__(self, seed: int, steps: int = 0) -> None:
        self.rng = Random(seed)
        self.step, self.steps_begun, self.steps = "", 0, steps
        self.jobs = 0, 0  # of those in hand: how many are done, and how many there are
        self.pool: Pool | None = None
        self.frugal = False  # each worker would hold a copy of a very large file, so there is only one

    def begin(self, en: str, zh: str) -> None:
        """The next step of a report."""
        self.steps_begun += 1
        done = f"{min(self.steps_begun, self.steps)}/{self.steps}"
        self.step = t(f"step {done}: {en}", f"第 {done} 步：{zh}")

    def how_far(self) -> str:
        done, jobs = self.jobs
        return f"{self.step}  {bar(done / jobs, 10)} {done}/{jobs}" if done < jobs > 1 else self.step

    def start(self, rows: int = 0) -> None:
        """Start the workers, for jobs that each hold this many rows."""
        if self.pool is None and cores() > 1:
            self.frugal = rows > VERY_LARGE
            with ctrl_c_held():
                count = 1 if self.frugal else min(cores(), MOST_WORKERS)
                context = multiprocessing.get_context("spawn")
                self.pool = context.Pool(count, start_worker, [toy_world.language])

    def stream(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """function(job) for each job, in order. Workers begin at once, except on a very large file."""
        if len(jobs) > 1:
            self.start()
        if self.pool is None or len(jobs) < 2:
            results: Iterator[Any] = map(function, jobs)
        elif self.frugal:
            results = shared_with(self.pool, partial(attempt, function), jobs)
        else:
            results = self.pool.imap(partial(attempt, function), jobs)
        return self.counted(function, jobs, results)

    def counted(
        self, function: Callable[[Job], Result], jobs: Sequence[Job], results: Iterator[Any]
    ) -> Iterator[Result]:
        self.jobs = 0, len(jobs)
        for done, (job, result) in enumerate(zip(jobs, results), 1):
            self.jobs = done, len(jobs)
            yield function(job) if isinstance(result, AtBreakpoint) else result

    def spread(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        return list(self.stream(function, jobs))

    def close(self) -> None:
        if self.pool:
            self.pool.terminate()


def cores() -> int:
    """How many jobs may run at once. A job that is already running beside others gets one core."""
    if multiprocessing.current_process().daemon:
        return 1
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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


class AtBreakpoint(Exception):
    """A worker has no keyboard, so it hands back a job that reaches breakpoint()."""


def start_worker(language: str) -> None:
    def hand_back() -> None:
        raise AtBreakpoint

    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process, which ends the workers
    sys.breakpointhook = hand_back
    toy_world.language = language


def attempt(function: Callable[[Job], Result], job: Job) -> Result | AtBreakpoint:
    try:
        return function(job)
    except AtBreakpoint as stop:
        return stop
