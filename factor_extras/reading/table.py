"""What step 1 starts from, and ends with: a source, and a table with a list of text for each column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Callable, NamedTuple

from factor_extras.reading.spellings import abridged, tidy
from factor_extras.reading.text_forms import TextColumns
from factor_extras.wording import Problem

MAX_RESPONSES, MAX_CELLS = 2_000_000, 50_000_000
LONGEST = 2000  # of a longer cell, only the start and a checksum are kept
BATCH = 200  # rows that are held whole at one time. Each may have a long conversation

Lines = Callable[[], Iterator[str]]  # gives a file's lines, from the start
IsHeader = Callable[[list[str]], bool]


class Needs(NamedTuple):
    """What a header calls for."""

    columns: Sequence[int]  # to keep
    texts: Sequence[int] = ()  # two that may hold a pair of texts, or none
    prompt: int | None = None  # the column of their prompts
    assistants: Collection[str] = ()  # the speakers that --columns names

    def text_reader(self, header: Sequence[str], typed: bool) -> TextColumns | None:
        return TextColumns([header[n] for n in self.texts], typed, self.assistants) if self.texts else None


Needed = Callable[[list[str]], Needs]


class Records(str):
    """Rows from a program. They stand wherever the name of a file does, and so they are a name too."""

    rows: Iterable[Any]
    row_names: Sequence[str] = ()  # a DataFrame's index, where that is not a column
    fingerprint = ""  # of the rows, once they have been read


class Source(NamedTuple):
    """A person's file, and the flags that say how to read it."""

    data: str
    columns: str = ""
    yes: str = ""
    no: str = ""
    encoding: str = "utf-8"
    groups: str = ""  # a second file, of user,group
    labels: str = ""  # another, of item,label
    scale: str = ""


PATHS = "data", "groups", "labels", "features"  # the flags that name a file to read


def over_limit(name: str, limit: int, en: str, zh: str) -> Problem:
    return Problem(f"{name} is over the limit of {limit:,} {en}.", f"{name} 超过了 {limit:,} {zh}的上限。")


def check_responses(name: str, count: float) -> None:
    if count > MAX_RESPONSES:
        raise over_limit(name, MAX_RESPONSES, "responses", "条反馈")


class SparseColumn(Sequence[str]):
    """A column that is mostly blank, as when each JSON record names only the items that it answers."""

    def __init__(self, cells: dict[int, str], rows: int) -> None:
        self.cells, self.rows = cells, rows

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, row: Any) -> Any:
        return list(self)[row] if isinstance(row, slice) else self.cells.get(range(self.rows)[row], "")

    def __iter__(self) -> Iterator[str]:
        return (self.cells.get(row, "") for row in range(self.rows))


def filled(column: Sequence[str]) -> Iterable[tuple[int, str]]:
    """Each cell that is not blank, after its row."""
    return column.cells.items() if isinstance(column, SparseColumn) else compress(enumerate(column), column)


def has_cells(column: Sequence[str]) -> bool:
    return any(filled(column))


def value_counts(column: Sequence[str]) -> Counter[str]:
    if not isinstance(column, SparseColumn):
        return Counter(column)
    return Counter(column.cells.values()) + Counter({"": len(column) - len(column.cells)})


@dataclass(frozen=True)
class FileTable:
    """Tidy cells, column by column. Of texts only the start is here, and an unneeded column may be empty."""

    name: str
    header: Sequence[str] = ()
    columns: Sequence[Sequence[str]] = ()
    lines: Sequence[int] = ()  # where each row stands in the file
    in_records: bool = False  # those are places in a JSON array, and not lines
    texts: TextColumns | None = None
    row_names: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def only(self, rows: Sequence[int]) -> FileTable:
        """These rows, in this order. A row may be taken more than once."""
        if list(rows) == list(range(len(self))):
            return self
        *kept, names = ([x[row] for row in rows] if x else [] for x in (*self.columns, self.row_names))
        return replace(self, columns=kept, lines=[self.lines[row] for row in rows], row_names=names)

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


def kept_cells(
    batch: Sequence[Sequence[str]], needs: Needs, texts: TextColumns | None, known: dict[str, str]
) -> dict[int, list[str]]:
    """What is kept of each column of some rows."""
    kept = {n: tidied(batch[n], known) for n in needs.columns if n not in needs.texts}
    if texts:
        firsts, seconds = (batch[n] for n in needs.texts)
        prompts = [""] * len(firsts) if needs.prompt is None else batch[needs.prompt]
        kept.update(zip(needs.texts, texts.add(firsts, seconds, prompts)))
    return kept


def check_size(name: str, rows: int, cells: int) -> None:
    check_responses(name, rows)
    if cells > MAX_CELLS:
        raise over_limit(name, MAX_CELLS, "cells", "个单元格")
