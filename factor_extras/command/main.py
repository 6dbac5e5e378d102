"""Where a script hands over, when it is given a flag: do what the flags ask."""

import contextlib
import os
import shlex
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, Callable

from factor_extras.command.analysis import analyse, last_part
from factor_extras.command.flags import arguments, read_flags
from factor_extras.command.options import FILE_FLAGS, Options, flags_of, options_of
from factor_extras.command.worlds import all_demos, run_demos
from factor_extras.output.records import as_json
from factor_extras.reading.table import PATHS
from factor_extras.scripts import TOPICS, load
from factor_extras.wording import Problem, listing, series, spelt
from factor_extras.work import Work
from toy_world import WIDTH, Lesson, Page, cell_width, command_line, discard_output, printable, t, wrap


def main(lesson: Lesson, words: Sequence[str]) -> None:
    usual = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that workers and a save are tidied
    try:
        carry_out(lesson, words)
    except Problem as problem:
        print(t("Error: ", "错误：") + printable(str(problem)), file=sys.stderr)
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, usual)


def carry_out(lesson: Lesson, words: Sequence[str]) -> None:
    title = t(*lesson.title) if lesson.title else os.path.basename(sys.argv[0])
    options = options_of(lesson)
    demos = all_demos(lesson) if {"-h", "--help"} & set(words) else []
    given = read_flags(words, title, flags_of(lesson, options), arguments(options.knobs), demos)
    if lesson.extras and "quiz" in given:
        set_quiz(lesson, title, given)
        return
    if lesson.extras and "exercise" in given:
        set_exercises(lesson, title, given)
        return
    on_a_file = bool(lesson.extras) and "data" in given
    check_together(given, options, on_a_file)

    folder = None
    if "save" in given:
        from factor_extras.output.folder import Folder  # here, so that other runs need not load it

        inputs = [given[name] for name in PATHS if on_a_file and name in given]
        folder = Folder(
            given["save"], os.path.basename(sys.argv[0]), given["data"] if on_a_file else "", inputs
        )
    screen = Screen(saving=bool(folder))
    page = Page(write=None if "json" in given else screen.write)
    work = Work(options.steps + len({"curve", "features"} & set(given)))
    with screen.progress(work.how_far), contextlib.closing(work):
        if on_a_file:
            analyse(page, work, lesson.extras, given)
        else:
            run_demos(page, work, lesson, given, options.knobs)
    if folder:
        folder.save(page, "" if on_a_file else title, command_line(shlex.join(without_folders(words))))
    print(as_json(page.blocks) if "json" in given else "", flush=True)


def without_folders(words: Sequence[str]) -> Iterator[str]:
    """The flags, with files by name alone: a page that is handed in should not show its author's folders."""
    takes_a_path = {f"--{name}" for name in (*PATHS, "save")}
    for before, word in zip(["", *words], words):
        flag, equals, path = word.partition("=")
        if before in takes_a_path:
            yield last_part(word)
        else:
            yield flag + equals + last_part(path) if equals and flag in takes_a_path else word


def set_quiz(lesson: Lesson, title: str, given: Mapping[str, Any]) -> None:
    from factor_extras.quiz.asking import give_quiz  # here, so that other runs need not load it

    refuse_others(given, "quiz", "seed", "lang")
    rng = Random(given.get("seed"))  # with no seed, the numbers are new each time
    give_quiz(rng, title, load(f"factor_extras.quiz.{lesson.extras}").questions(rng))


def set_exercises(lesson: Lesson, title: str, given: Mapping[str, Any]) -> None:
    from factor_extras.exercises.checking import give_exercises  # here, so that other runs need not load it

    refuse_others(given, "exercise", "lang")
    (number,) = (n for n in TOPICS if TOPICS[n] == lesson.extras)
    give_exercises(number, title, load(f"factor_extras.exercises.{lesson.extras}").exercises())


def refuse_others(given: Mapping[str, Any], flag: str, *allowed: str) -> None:
    if others := listing([spelt(name) for name in given if name not in (flag, *allowed)]):
        only = series([spelt(name) for name in allowed])
        raise Problem(
            f"--{flag} takes only {only}, not {others}.", f"--{flag} 只能配合 {only}，不能带 {others}。"
        )


def check_together(given: Mapping[str, Any], options: Options, on_a_file: bool) -> None:
    """Some flags are for a file, and some for the simulated worlds."""
    for_files = arguments([*FILE_FLAGS, *options.of_report])
    for_worlds = arguments(options.knobs) | {"demo", "repeat"}
    for name in given:
        if on_a_file and name in for_worlds - for_files:
            raise Problem(
                f"{spelt(name)} is for the simulated worlds, and cannot go with --data.",
                f"{spelt(name)} 只用于模拟世界，不能和 --data 一起使用。",
            )
        if not on_a_file and name in for_files - for_worlds:
            raise Problem(f"{spelt(name)} needs --data FILE.", f"{spelt(name)} 要和 --data 一起使用。")


class Screen:
    """Prints, with a line of progress in between if standard error is a terminal."""

    def __init__(self, saving: bool) -> None:
        self.saving = saving  # then the work goes on, even if nobody reads the output
        self.status_width = 0
        self.lock = threading.RLock()

    def write(self, text: str) -> None:
        with self.lock:
            self.status("")
            try:
                print(text, flush=True)
            except OSError:
                if not self.saving:
                    raise
                discard_output()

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
