"""Printing, with a line of progress in between if standard error is a terminal."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Iterator
from typing import Callable

from toy_world import WIDTH, cell_width, wrap


class Screen:
    def __init__(self) -> None:
        self.status_width = 0
        self.lock = threading.RLock()

    def write(self, text: str) -> None:
        with self.lock:
            self.status("")
            print(text, flush=True)

    def status(self, text: str) -> None:
        with self.lock:
            line = wrap(text, WIDTH - 1)[0]
            if line or self.status_width:
                print(f"\r{' ' * self.status_width}\r{line}", end="", file=sys.stderr, flush=True)
            self.status_width = cell_width(line)

    @contextlib.contextmanager
    def progress(self, how_far: Callable[[], str]) -> Iterator[None]:
        """Show the time and the work in hand every second, until a debugger takes the terminal."""
        done, began = threading.Event(), time.monotonic()

        def tick() -> None:
            while sys.stderr.isatty() and not done.wait(1) and "pdb" not in sys.modules:
                self.status(f"{time.monotonic() - began:.0f} s  {how_far()}")

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield
        finally:
            done.set()
            clock.join()
            self.status("")
