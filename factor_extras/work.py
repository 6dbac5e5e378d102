"""What a long run works with: the cores that it may use, and a count of its steps."""

from __future__ import annotations

import multiprocessing
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Callable, TypeVar

from factor_extras.workers import NotDone, Task, Workers
from toy_world import bar, t

Job = TypeVar("Job")
Result = TypeVar("Result")
VERY_LARGE = 400_000  # rows, past which a copy for every core would take over a gigabyte
MOST_WORKERS = 16  # few runs have more jobs than this, and each worker takes a moment to start


class Work:
    """Independent jobs run side by side, in processes that start when first needed and stay until `close`.

    No result depends on the number of cores.
    """

    def __init__(self, steps: int = 0, alone: bool = False) -> None:
        self.alone = alone  # then no process is started
        self.step, self.steps_begun, self.steps = "", 0, steps
        self.jobs = 0, 0  # of those in hand: how many are done, and how many there are
        self.workers: Workers | None = None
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
        if self.workers is None and not self.alone and cores() > 1:
            self.frugal = rows > VERY_LARGE
            self.workers = Workers(1 if self.frugal else min(cores(), MOST_WORKERS), here_too=self.frugal)

    def stream(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """function(job) for each job, in order. Workers begin at once, except on a very large file."""
        if len(jobs) > 1:
            self.start()
        tasks = [partial(function, job) for job in jobs]
        return self.results(tasks, None if self.frugal else self.handed_out(tasks))

    def handed_out(self, tasks: Sequence[Task]) -> deque[Future[Any]]:
        if len(tasks) < 2 or not self.workers or not self.workers.processes:
            return deque()
        return deque(self.workers.submit(task) for task in tasks)

    def results(self, tasks: Sequence[Task], futures: deque[Future[Any]] | None) -> Iterator[Any]:
        futures = self.handed_out(tasks) if futures is None else futures
        self.jobs = 0, len(tasks)
        for done, task in enumerate(tasks, 1):
            result = futures.popleft().result() if futures else NotDone()
            if isinstance(result, NotDone):
                result = task()
            self.jobs = done, len(tasks)
            yield result

    def aside(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """Let a worker begin the task now. Call what this returns for its result.

        Without a worker to spare, it is done at once, so that its memory is free again for what follows.
        """
        if self.workers and self.workers.processes and not self.frugal:
            futures = deque([self.workers.submit(task)])
            return lambda: next(self.results([task], futures))
        result = task()
        return lambda: result

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        return list(self.stream(function, jobs))

    def close(self) -> None:
        if self.workers:
            self.workers.close()


def cores() -> int:
    """How many jobs may run at once. A job that is already running beside others gets one core."""
    if multiprocessing.current_process().daemon:
        return 1
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
