"""Running a script's report, for the command line and for real_world.report."""

import os
from collections.abc import Mapping
from typing import Any

from factor_extras.command.flags import arguments
from factor_extras.command.options import FILE_FLAGS, OPTIONS
from factor_extras.reading.table import Source
from factor_extras.scripts import load
from factor_extras.work import Work
from toy_world import Page


def last_part(path: str) -> str:
    return os.path.basename(os.path.abspath(path))


def analyse(page: Page, work: Work, topic: str, given: Mapping[str, Any]) -> None:
    """`given` has the flags, by the names of their arguments."""
    page.subject, page.quoting = last_part(given["data"]), False
    work.begin("reading", "读入文件")
    source = Source(**{name: given[name] for name in arguments(FILE_FLAGS) if name in given})
    own = {name: given[name] for name in arguments(OPTIONS[topic].of_report) if name in given}
    load(f"factor_extras.reports.{topic}").report(page, work, source, **own)
