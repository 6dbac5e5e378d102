"""Step 1: a person's file as a table, with a header and a list of text for each column.

The file's name says what it is: .json, .jsonl or .ndjson, or else CSV; and any of them with .gz after it.
"""

from __future__ import annotations

import contextlib
import csv
import gzip
import json
import os
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Callable, NamedTuple

from factor_extras.problem import Problem
from factor_extras.reading.spellings import tidy

MAX_RESPONSES, MAX_MEGABYTES, MAX_CELLS = 2_000_000, 500, 50_000_000
LONGEST = 2000  # of a longer cell, such as a whole conversation, only the start and a checksum are kept


class Source(NamedTuple):
    """A person's file, and the flags that say how to read it."""

    data: str
    columns: str = ""
    yes: str = ""
    no: str = ""
    encoding: str = "utf-8"
    groups: str = ""  # a second file, of user,group


def over_limit(name: str, limit: int, en: str, zh: str) -> Problem:
    return Problem(f"{name} is over the limit of {limit:,} {en}.", f"{name} 超过了 {limit:,} {zh}的上限。")


def check_responses(name: str, count: float) -> None:
    if count > MAX_RESPONSES:
        raise over_limit(name, MAX_RESPONSES, "responses", "条反馈")


@dataclass(frozen=True)
class FileTable:
    """Tidy cells, column by column. A column that nothing needs may be left empty."""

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
        short = cell if len(cell) <= LONGEST else f"{cell[:100]} #{zlib.crc32(ascii(cell).encode())}"
        known[cell] = tidy(short)
    result = list(map(known.__getitem__, cells))
    if any(len(cell) > LONGEST for cell in cells[:20]):
        known.clear()
    return result


def check_size(name: str, rows: int, columns: int) -> None:
    check_responses(name, rows)
    if rows * columns > MAX_CELLS:
        raise over_limit(name, MAX_CELLS, "cells", "个单元格")


def load_table(
    source: Source, knows: Callable[[list[str]], bool], needed: Callable[[list[str]], Iterable[int]]
) -> FileTable:
    """`knows` says whether a row is a familiar header, and `needed` which columns of that to keep."""
    name = source.data
    opener: Callable[..., Any] = gzip.open if name.lower().endswith(".gz") else open
    ending = os.path.splitext(name.lower().removesuffix(".gz"))[1]
    with plain_messages(source):
        check_bytes(name, opener)
        with opener(name, "rt", encoding=source.encoding) as file:
            if ending == ".json":
                return json_table(FileTable(name, in_records=True), array_records(name, file.read()))
            if ending in (".jsonl", ".ndjson"):
                return json_table(FileTable(name), line_records(name, file))
            try:
                return csv_table(name, file, knows, needed, csv.QUOTE_MINIMAL)
            except StrayQuote as stray:
                if stray.separator != "\t":
                    raise
                file.seek(0)  # between tabs, many programs write a quotation mark as it is
                return csv_table(name, file, knows, needed, csv.QUOTE_NONE)


@contextlib.contextmanager
def plain_messages(source: Source) -> Iterator[None]:
    name, encoding = source.data, source.encoding
    if os.path.isdir(name):
        raise Problem(f"{name} is a folder. Name one file in it.", f"{name} 是文件夹，请指定其中的一个文件。")
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise Problem(
            f"--encoding {encoding} is not an encoding that Python knows. Usual ones: utf-8, gbk, cp1252,"
            " utf-16.",
            f"Python 不认识 --encoding {encoding}。常用的有 utf-8、gbk、cp1252、utf-16。",
        ) from None
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Problem(
            f"{name} is not a whole gzip file. Download it again, or drop .gz from its name if it is"
            " unpacked.",
            f"{name} 不是完整的 gzip 文件。请重新下载；如果已经解压，请去掉文件名里的 .gz。",
        ) from None
    except OSError as error:
        raise Problem(f"Cannot read {name}: {error.strerror}.", f"找不到或无法读取 {name}。") from None
    except UnicodeError:
        raise Problem(
            f"{name} is not {encoding} text. Try --encoding gbk for Chinese Windows, --encoding cp1252 for"
            " Western Windows, or --encoding utf-16.",
            f"{name} 不是 {encoding} 文本。中文 Windows 请试试 --encoding gbk，西文 Windows 试试 --encoding"
            " cp1252，或者 --encoding utf-16。",
        ) from None
    except RecursionError:
        raise Problem(
            f"{name} is JSON nested too deeply to read. Give one flat record a row.",
            f"{name} 的 JSON 嵌套太深，无法读取。请每行给一条不嵌套的记录。",
        ) from None


def check_bytes(name: str, opener: Callable[..., Any]) -> None:
    """Refuse an archive, and a file that is too large once unpacked, without holding any of it."""
    with opener(name, "rb") as file:
        start = file.read(4)
        if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise Problem(
                f"{name} is a zip archive or a workbook. Unpack it, or save it as CSV (UTF-8).",
                f"{name} 是 zip 压缩包或工作簿。请先解压，或另存为 CSV（UTF-8）。",
            )
        if start.startswith(b"\x1f\x8b"):
            raise Problem(
                f"{name} is packed by gzip. Add .gz to its name.",
                f"{name} 是 gzip 压缩的，请在文件名后加上 .gz。",
            )
        size = len(start)
        while chunk := file.read(2**20):
            size += len(chunk)
            if size > MAX_MEGABYTES * 10**6:
                raise over_limit(name, MAX_MEGABYTES, "MB, unpacked", "MB（解压后）")


# ------------------------------------------------------------------------------------------- CSV


class StrayQuote(Problem):
    separator = ""


def text_lines(file: Iterable[str]) -> Iterator[str]:
    """The lines, without spaces after closing quotes, which the csv module refuses."""
    for line in file:
        if "\0" in line:
            raise UnicodeError
        yield re.sub(r'" +(?=[,;\t]|$)', '"', line) if '" ' in line else line


def find_header(name: str, top: Sequence[str], knows: Callable[[list[str]], bool]) -> tuple[str, int]:
    """The separator and the header's line: the first known header, or else the first mostly full line."""
    grids = {
        mark: [
            next(csv.reader([line[:1_000_000]], delimiter=mark, skipinitialspace=True), []) for line in top
        ]
        for mark in "\t;,"
    }
    for n in range(min(len(top), 30)):
        for mark, grid in grids.items():
            if len(grid[n]) > 1 and knows(grid[n]):
                return mark, n
    if "".join(top).lstrip().startswith(("{", "[")):
        raise Problem(
            f"{name} looks like JSON. End its name in .jsonl for a record a line, or in .json for one array.",
            f"{name} 像是 JSON。每行一条记录请把文件名改成 .jsonl 结尾，整个是一个数组请改成 .json 结尾。",
        )
    for mark, grid in grids.items():
        filled = [sum(bool(cell.strip()) for cell in row) for row in grid]
        if 2 * sum(len(row) > 1 for row in grid) > sum(map(bool, filled)) and max(filled) > 1:
            return mark, next(n for n, count in enumerate(filled) if count > max(1, max(filled) / 2))
    raise Problem(
        f"{name} has no header with two or more columns, split by commas, semicolons or tabs.",
        f"{name} 中找不到用逗号、分号或制表符分开的、至少两列的表头。",
    )


def csv_table(
    name: str,
    file: Iterable[str],
    knows: Callable[[list[str]], bool],
    needed: Callable[[list[str]], Iterable[int]],
    quoting: Any,
) -> FileTable:
    csv.field_size_limit(10**9)  # a cell may hold a whole conversation
    text = text_lines(file)
    top = [line.lstrip("\ufeff") for line in islice(text, 100)]
    separator, start = find_header(name, top, knows)
    reader = csv.reader(
        chain(top[start:], text), delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )
    table, header, line, lines = FileTable(name), list[str](), start, array("q")

    def stray_quote() -> StrayQuote:
        where = table.problem(
            "a quotation mark opens a cell and is not closed in it. Remove it, or put the cell in quotes"
            " and double it.",
            "单元格开头的引号没有在这个单元格里配对。请删掉它，或者给整个单元格加引号并把它写成两个。",
            line + 1,
        )
        stray = StrayQuote(str(where))
        stray.separator = separator
        return stray

    def rows() -> Iterator[list[str]]:
        """The rows that hold anything, each as wide as the header."""
        nonlocal line
        width = len(header)
        for row in reader:
            if start + reader.line_num > line + 1 and swallows_rows(row, separator, width):
                raise stray_quote()
            first, line = line + 1, start + reader.line_num
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise table.problem(
                        f"more cells than the header's {width}. Is a separator left unquoted?",
                        f"单元格多于表头的 {width} 个。是不是有分隔符没加引号？",
                        first,
                    )
                row = (row + [""] * width)[:width]
            if row != header and "".join(row).strip():
                lines.append(first)
                yield row

    try:
        header = next(reader)
        titles, line = list(map(tidy, header)), start + reader.line_num
        kept, body, known = list(needed(titles)), rows(), dict[str, str]()
        columns: list[list[str]] = [[] for _ in header]
        while batch := list(islice(body, 1 + 50_000 // len(header))):
            check_size(name, len(lines), len(kept))
            by_column = list(zip(*batch))
            for n in kept:
                columns[n] += tidied(by_column[n], known)
    except csv.Error:
        raise stray_quote() from None
    return FileTable(name, titles, columns, lines)


def swallows_rows(row: list[str], separator: str, width: int) -> bool:
    """Whether a row that spans several lines is really several rows, each complete."""
    return all(line.count(separator) == width - 1 for line in separator.join(row).split("\n") if line)


# ------------------------------------------------------------------------------------------ JSON


def parsed(name: str, text: str, line: int = 0) -> Any:
    """Numbers stay as they were written, just as in a CSV file."""
    try:
        return json.loads(text.lstrip("\ufeff"), parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise FileTable(name).problem(
            f"this is not JSON ({error.msg}). A .jsonl file has a record a line, and a .json file one array"
            " of records.",
            f"这不是有效的 JSON（{error.msg}）。.jsonl 文件每行一条记录，.json 文件是一个由记录组成的数组。",
            line or error.lineno,
        ) from None


def array_records(name: str, text: str) -> Iterator[tuple[int, Any]]:
    records = parsed(name, text)
    return enumerate(records if isinstance(records, list) else [None], 1)


def line_records(name: str, file: Iterable[str]) -> Iterator[tuple[int, Any]]:
    return (
        (line, parsed(name, text, line)) for line, text in enumerate(file, 1) if text.strip("\ufeff \t\n")
    )


def flat(record: dict[str, Any]) -> dict[str, str]:
    """A record's cells. An object of plain values, such as {"q1": 1, "q2": 0}, gives a column for each."""
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict) and not any(isinstance(x, (dict, list)) for x in value.values()):
            cells.update(
                {f"{key}.{inner}" if inner in record else inner: as_cell(x) for inner, x in value.items()}
            )
        else:
            cells[key] = as_cell(value)
    return cells


def as_cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def json_table(table: FileTable, records: Iterator[tuple[int, Any]]) -> FileTable:
    columns: dict[str, list[str]] = {}
    lines, known = array("q"), dict[str, str]()
    while batch := list(islice(records, 1000)):
        for line, record in batch:
            if not isinstance(record, dict):
                raise table.problem(
                    "this is not a record, as in {...}. A .json file holds an array of records, and a"
                    " .jsonl file one a line.",
                    "这不是形如 {...} 的记录。.json 文件应是记录的数组，.jsonl 文件每行一条记录。",
                    line,
                )
        rows, before = [flat(record) for _, record in batch], len(lines)
        new = [key for key in dict.fromkeys(chain.from_iterable(rows)) if key not in columns]
        lines.extend(line for line, _ in batch)
        check_size(table.name, len(lines), len(columns) + len(new))
        columns |= {key: [""] * before for key in new}
        for key, column in columns.items():
            column += tidied([row.get(key, "") for row in rows], known)
    return replace(table, header=list(map(tidy, columns)), columns=list(columns.values()), lines=lines)
