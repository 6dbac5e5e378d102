"""Processes that do independent jobs.

Each has a pipe of its own, and a thread here that feeds it. So none needs a semaphore, and one that dies
is noticed at once. The standard pools share their pipes, and can wait for ever on a half-sent message.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, Callable

import toy_world
from toy_world import collect_seldom, t

Task = Callable[[], Any]


class NotDone(Exception):
    """A job failed in a worker, or reached breakpoint(). The caller does it again, in plain sight."""


class Workers:
    """Up to `count` processes, as many as the system will start. With `here_too`, this one works too."""

    def __init__(self, count: int, here_too: bool) -> None:
        self.queue: SimpleQueue[tuple[Task, Future[Any]] | None] = SimpleQueue()
        self.processes = []
        doers: list[Callable[[Task], Any]] = [attempt] if here_too else []
        context, language = multiprocessing.get_context("spawn"), toy_world.language.get()
        self.lost = t(
            "Error: a worker process was killed, perhaps for want of memory.",
            "错误：一个工作进程被终止了，可能是内存不足。",
        )
        with contextlib.suppress(OSError), ctrl_c_held():
            for _ in range(count):
                ours, theirs = context.Pipe()
                process = context.Process(target=serve, args=(theirs, language), daemon=True)
                process.start()
                theirs.close()
                self.processes.append(process)
                doers.append(partial(send_to, ours))
        self.threads = [threading.Thread(target=self.feed, args=[doer], daemon=True) for doer in doers]
        for thread in self.threads:
            thread.start()

    def submit(self, task: Task) -> Future[Any]:
        future: Future[Any] = Future()
        self.queue.put((task, future))
        return future

    def feed(self, doer: Callable[[Task], Any]) -> None:
        for task, future in iter(self.queue.get, None):
            try:
                future.set_result(doer(task))
            except (EOFError, OSError):
                future.set_exception(SystemExit(self.lost))
            except Exception:  # such as a job that cannot be pickled
                future.set_result(NotDone())
            del task, future  # which may be large

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.join()
        for _ in self.threads:
            self.queue.put(None)


def send_to(pipe: Any, task: Task) -> Any:
    pipe.send(task)
    return pipe.recv()


def attempt(task: Task) -> Any:
    try:
        return task()
    except (Exception, SystemExit):
        return NotDone()


def serve(pipe: Any, language: str) -> None:
    """A worker's life. It ends when the main process does."""

    def hand_back() -> None:
        raise NotDone

    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process, which ends the workers
    sys.breakpointhook = hand_back
    toy_world.language.set(language)
    with contextlib.suppress(EOFError, OSError, MemoryError):
        while True:
            message = pipe.recv_bytes()
            pipe.send(attempt(partial(unpickle_and_do, message)))


def unpickle_and_do(message: bytes) -> Any:
    return pickle.loads(message)()


@contextlib.contextmanager
def ctrl_c_held() -> Iterator[None]:
    """Put off Ctrl-C. A worker inherits that, and so is not interrupted while it starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker  # here, because Python in a browser cannot load it

    resource_tracker.ensure_running()  # starting this would let the signal through again
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
