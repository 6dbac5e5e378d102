"""What step 1 starts from, and ends with: a source, and a table with a list of text for each column."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Callable, NamedTuple

from factor_extras.reading.measures import kept_pairs
from factor_extras.reading.spellings import abridged, tidy
from factor_extras.wording import Problem

MAX_RESPONSES, MAX_CELLS = 2_000_000, 50_000_000
LONGEST = 2000  # of a longer cell, only the start and a checksum are kept
BATCH = 200  # rows that are held whole at one time. Each may have a long conversation

Lines = Callable[[], Iterator[str]]  # gives a file's lines, from the start
IsHeader = Callable[[list[str]], bool]


class Needs(NamedTuple):
    """What a header calls for."""

    columns: Sequence[int]  # to keep
    texts: Sequence[int]  # two that may hold a pair of texts, or none


Needed = Callable[[list[str]], Needs]


class Records(str):
    """Rows from a program. They stand wherever the name of a file does, and so they are a name too."""

    rows: Iterable[Any]


class Source(NamedTuple):
    """A person's file, and the flags that say how to read it."""

    data: str
    columns: str = ""
    yes: str = ""
    no: str = ""
    encoding: str = "utf-8"
    groups: str = ""  # a second file, of user,group
    labels: str = ""  # another, of item,label


PATHS = "data", "groups", "labels", "features"  # the flags that name a file to read


def over_limit(name: str, limit: int, en: str, zh: str) -> Problem:
    return Problem(f"{name} is over the limit of {limit:,} {en}.", f"{name} 超过了 {limit:,} {zh}的上限。")


def check_responses(name: str, count: float) -> None:
    if count > MAX_RESPONSES:
        raise over_limit(name, MAX_RESPONSES, "responses", "条反馈")


@dataclass(frozen=True)
class FileTable:
    """Tidy cells, column by column; but see kept_pairs. A column that nothing needs may be left empty."""

    name: str
    header: Sequence[str] = ()
    columns: Sequence[list[str]] = ()
    lines: Sequence[int] = ()  # where each row stands in the file
    in_records: bool = False  # those are places in a JSON array, and not lines

    def __len__(self) -> int:
        return len(self.lines)

    def only(self, rows: Sequence[int]) -> FileTable:
        if len(rows) == len(self):
            return self
        kept = [[column[row] for row in rows] if column else [] for column in self.columns]
        return replace(self, columns=kept, lines=[self.lines[row] for row in rows])

    def problem(self, en: str, zh: str, line: int = 0) -> Problem:
        if not line:
            return Problem(f"{self.name}: {en}", f"{self.name}：{zh}")
        if self.in_records:
            return Problem(f"{self.name}, record {line}: {en}", f"{self.name} 第 {line} 条记录：{zh}")
        return Problem(f"{self.name}, line {line}: {en}", f"{self.name} 第 {line} 行：{zh}")


def tidied(cells: Sequence[str], known: dict[str, str]) -> list[str]:
    """The cells, tidy. `known` remembers them, so that equal cells share their memory."""
    for cell in set(cells).difference(known):
        known[cell] = tidy(abridged(cell, LONGEST))
    result = list(map(known.__getitem__, cells))
    if any(len(cell) > LONGEST for cell in cells[:20]):
        known.clear()
    return result


def kept_cells(batch: Sequence[Sequence[str]], needs: Needs, known: dict[str, str]) -> dict[int, list[str]]:
    """What is kept of each column of some rows."""
    texts = dict(zip(needs.texts, kept_pairs(*(batch[n] for n in needs.texts)))) if needs.texts else {}
    return {n: texts.get(n) or tidied(batch[n], known) for n in needs.columns}


def check_size(name: str, rows: int, columns: int) -> None:
    check_responses(name, rows)
    if rows * columns > MAX_CELLS:
        raise over_limit(name, MAX_CELLS, "cells", "个单元格")
