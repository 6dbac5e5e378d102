"""A report as an object, for real_world.report. It prints nothing, and starts no process."""

from __future__ import annotations

import contextlib
import gc
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Callable

import toy_world
from factor_extras.command.analysis import analyse, last_part
from factor_extras.command.options import FILE_FLAGS, OPTIONS, SHARED_FLAGS
from factor_extras.output.folder import Folder
from factor_extras.output.records import Record, all_said
from factor_extras.output.web_page import article_html
from factor_extras.reading.keywords import as_flags
from factor_extras.reading.table import PATHS, Records
from factor_extras.scripts import SCRIPTS, TOPICS
from factor_extras.wording import Problem, listing
from factor_extras.work import Work
from toy_world import Page, collect_seldom, printable


@contextlib.contextmanager
def speaking(language: str) -> Iterator[None]:
    """Work in this language, and as quickly as a script does; then put everything back."""
    thresholds: Callable[[], tuple[int, ...]] = getattr(gc, "get_threshold", tuple)  # PyPy has none
    before, usual = thresholds(), toy_world.language.set(language)
    collect_seldom()
    changed = thresholds() != before  # if not, another thread's report has done it, and will undo it
    try:
        yield
    finally:
        toy_world.language.reset(usual)
        if changed:
            gc.set_threshold(*before)


class Result:
    """`answer`, `headline`, `findings`, `verdict`, `figures`, `tables` and `notices` are those of --json."""

    def __init__(self, number: int, given: Mapping[str, Any], language: str) -> None:
        printed: list[str] = []
        page = Page(write=printed.append)
        analyse(page, Work(alone=True), TOPICS[number], given)
        said = all_said(page.blocks)
        self.answer: str = said["answer"]
        self.headline: str = said["headline"]
        self.findings: list[Record] = said["findings"]
        self.verdict: dict[str, Any] = said["verdict"]
        self.figures: dict[str, Any] = said["figures"]
        self.tables: dict[str, list[Record]] = said["tables"]
        self.notices: list[str] = said["notices"]
        self._blocks, self._text, self._language = page.blocks, "\n".join(printed).lstrip("\n"), language
        self._script, self._data = SCRIPTS[number] + ".py", without_rows(given["data"])
        self._inputs = [
            given[name] for name in PATHS if name in given and not isinstance(given[name], Records)
        ]
        self._call = call_of(number, given)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<report: {printable(self.answer)}>"

    def _repr_html_(self) -> str:
        with speaking(self._language):
            return article_html("", self._blocks, self._call, {})

    def save(self, folder: str | os.PathLike[str], title: str = "") -> Path:
        """As --save does, under a title of your own if you give one. It returns the path of the page."""
        with speaking(self._language):
            if not isinstance(folder, (str, os.PathLike)):
                raise Problem("save needs the name of a folder.", "save 需要文件夹的名字。")
            page = Page(write=None)
            page.blocks = list(self._blocks)
            return Folder(os.fsdecode(folder), self._script, self._data, self._inputs).save(
                page, str(title), self._call
            )


def without_rows(data: str) -> str:
    """The name alone, so that a result keeps none of the texts."""
    if not isinstance(data, Records):
        return os.path.abspath(data)
    name = Records(data)
    name.fingerprint = data.fingerprint
    return name


def call_of(number: int, given: Mapping[str, Any]) -> str:
    """The call that made a result, with files by name alone."""

    def written(name: str) -> str:
        value = given[name]
        return name if isinstance(value, Records) else repr(last_part(value) if name in PATHS else value)

    keywords = "".join(f", {name}={written(name)}" for name in given if name != "data")
    return f"real_world.report({number}, {written('data')}{keywords})"


def run_report(number: int, keywords: Mapping[str, Any]) -> Result:
    """Check the keywords as the command line checks its flags."""
    if not isinstance(number, int) or number not in SCRIPTS:
        raise Problem("Give the script's number first, from 1 to 7.", "第一个参数是脚本的编号，1 到 7。")
    shared = [flag for flag in SHARED_FLAGS if flag.name in ("seed", "lang")]
    flags = {flag.argument: flag for flag in [*FILE_FLAGS, *OPTIONS[TOPICS[number]].of_report, *shared]}
    with speaking(flags["lang"].read(keywords.get("lang") or toy_world.language.get())):
        if unknown := listing([name for name in keywords if name not in flags]):
            known = ", ".join(list(flags)[1:])
            raise Problem(
                f"Script {number} takes {known}; not {unknown}.",
                f"代码 {number} 的参数是 {known}，没有 {unknown}。",
            )
        given = {name: flags[name].read(text) for name, text in as_flags(keywords).items()}
        given |= {name: bool(keywords[name]) for name in given if flags[name].allowed is None}
        return Result(number, given, toy_world.language.get())
