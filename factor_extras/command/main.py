"""Where a script hands over, when it is given a flag: do what the flags ask."""

from __future__ import annotations

import contextlib
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from factor_extras.command.flags import Flag, read_flags
from factor_extras.command.options import FILE_FLAGS, Options, flags_of, options_of
from factor_extras.command.screen import Screen
from factor_extras.command.worlds import all_demos, teach
from factor_extras.output.records import as_json
from factor_extras.problem import Problem
from factor_extras.reading.table import Source
from factor_extras.scripts import load
from factor_extras.wording import spelt
from factor_extras.work import Work
from toy_world import Lesson, Page, command_line, printable, t


def obey(lesson: Lesson, words: Sequence[str]) -> None:
    try:
        carry_out(lesson, words)
    except Problem as problem:
        print(t("Error: ", "错误：") + printable(str(problem)), file=sys.stderr)
        sys.exit(2)


def carry_out(lesson: Lesson, words: Sequence[str]) -> None:
    title = t(*lesson.title) if lesson.title else os.path.basename(sys.argv[0])
    options = options_of(lesson)
    demos = all_demos(lesson) if {"-h", "--help"} & set(words) else []
    given = read_flags(words, title, flags_of(lesson, options), arguments(options.knobs), demos)
    on_a_file = bool(lesson.extras) and "data" in given
    check_together(given, options, on_a_file)

    folder = None
    if "save" in given:
        from factor_extras.output.folder import Folder  # here, so that other runs need not load it

        folder = Folder(given["save"])
    screen = Screen()
    page = Page(write=None if "json" in given else screen.write)
    work = Work(given.get("seed", lesson.seed), options.steps + len({"curve", "features"} & set(given)))
    with screen.progress(work.how_far), contextlib.closing(work):
        if on_a_file:
            analyse(page, work, lesson, given, options)
        else:
            teach(page, work, lesson, given, options.knobs)
    if folder:
        folder.save(page, title, command_line(shlex.join(words)))
    print(as_json(page.blocks) if "json" in given else "", flush=True)


def arguments(flags: Sequence[Flag]) -> set[str]:
    return {flag.argument for flag in flags}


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


def analyse(page: Page, work: Work, lesson: Lesson, given: Mapping[str, Any], options: Options) -> None:
    """Run the script's report on a person's file."""

    def values_of(flags: Sequence[Flag]) -> dict[str, Any]:
        return {name: given[name] for name in arguments(flags) if name in given}

    page.subject = os.path.basename(given["data"])
    work.begin("reading", "读入文件")
    report = load(f"factor_extras.reports.{lesson.extras}").report
    report(page, work, Source(**values_of(FILE_FLAGS)), **values_of(options.of_report))
