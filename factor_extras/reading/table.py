"""Step 1: a person's file as a table, with a header and a list of text for each column.

The file's name says what it is: .json, .jsonl or .ndjson, or else CSV; and any of them with .gz after it.
"""

from __future__ import annotations

import csv
import gzip
import io
import json
import math
import os
import re
import zlib
from array import array
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Callable, NamedTuple

from factor_extras.reading.spellings import number, tidy
from factor_extras.wording import Problem

MAX_RESPONSES, MAX_MEGABYTES, MAX_CELLS = 2_000_000, 500, 50_000_000
LONGEST = 2000  # of a longer cell, such as a whole conversation, only the start and a checksum are kept

CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19]")  # which no text has

Lines = Callable[[], Iterator[str]]  # gives a file's lines, from the start
IsHeader = Callable[[list[str]], bool]
Needed = Callable[[list[str]], Iterable[int]]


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


def load_table(source: Source, knows: IsHeader, needed: Needed) -> FileTable:
    """`knows` says whether a row is a familiar header, and `needed` which columns of that to keep."""
    try:
        "".encode(source.encoding)
    except (LookupError, ValueError):
        raise Problem(
            f"--encoding {source.encoding} is not an encoding that Python knows. Try gbk, cp1252 or utf-16.",
            f"Python 不认识 --encoding {source.encoding}。常用的有 gbk、cp1252、utf-16。",
        ) from None
    name, content = source.data, contents(source.data)
    ending = os.path.splitext(name.lower().removesuffix(".gz"))[1]

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(content), source.encoding):
            if "\0" in line:
                raise UnicodeError
            yield line.lstrip("\ufeff")

    try:
        if ending == ".json":
            records = parsed(name, "".join(lines()))
            listed = records if isinstance(records, list) else [None]
            return json_table(FileTable(name, in_records=True), enumerate(listed, 1))
        if ending in (".jsonl", ".ndjson"):
            filled = ((n, line) for n, line in enumerate(lines(), 1) if line.strip())
            return json_table(FileTable(name), ((n, parsed(name, line, n)) for n, line in filled))
        return csv_table(name, lines, find_header(name, lines, knows), needed)
    except UnicodeError:
        raise not_text(source, content) from None
    except RecursionError:
        raise Problem(
            f"{name} is JSON nested too deeply to read. Give one flat record a row.",
            f"{name} 的 JSON 嵌套太深，无法读取。请每行给一条不嵌套的记录。",
        ) from None


def contents(name: str) -> bytes:
    """The file is read once, from start to end, so it may be a pipe."""
    if os.path.isdir(name):
        raise Problem(f"{name} is a folder. Name one file in it.", f"{name} 是文件夹，请指定其中的一个文件。")
    opener: Callable[..., Any] = gzip.open if name.lower().endswith(".gz") else open
    try:
        with opener(name, "rb") as file:
            content: bytes = file.read(MAX_MEGABYTES * 10**6 + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Problem(
            f"{name} is not a whole gzip file. Download it again; or, if it is unpacked, drop its .gz.",
            f"{name} 不是完整的 gzip 文件。请重新下载；如果已经解压，请去掉文件名里的 .gz。",
        ) from None
    except OSError as error:
        raise Problem(f"Cannot read {name}: {error.strerror}.", f"找不到或无法读取 {name}。") from None
    if len(content) > MAX_MEGABYTES * 10**6:
        raise over_limit(name, MAX_MEGABYTES, "MB, unpacked", "MB（解压后）")
    return content


def not_text(source: Source, content: bytes) -> Problem:
    name, encoding = source.data, source.encoding
    if CONTROL_BYTE.search(content, 0, 4096) and not content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return Problem(
            f"{name} is not a text file. Save a workbook or Parquet as CSV (UTF-8), and unpack an archive"
            " such as zip or bz2. Add .gz to the name of a gzip file.",
            f"{name} 不是文本文件。工作簿或 Parquet 请另存为 CSV（UTF-8）；zip、bz2 等压缩包请先解压；"
            "gzip 文件请在文件名后加上 .gz。",
        )
    return Problem(
        f"{name} is not {encoding} text. Try --encoding gbk for Chinese Windows, --encoding cp1252 for"
        " Western Windows, or --encoding utf-16.",
        f"{name} 不是 {encoding} 文本。中文 Windows 请试试 --encoding gbk，西文 Windows 试试 --encoding"
        " cp1252，或者 --encoding utf-16。",
    )


# ------------------------------------------------------------------------------------------- CSV


class Dialect(NamedTuple):
    separator: str
    skipped: int  # lines above the header
    quoting: Any = csv.QUOTE_MINIMAL


def csv_records(lines: Lines, dialect: Dialect, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each record, and the line on which it ends. The csv module refuses spaces after a closing quote."""
    csv.field_size_limit(10**9)  # a cell may hold a whole conversation
    separator, skipped, quoting = dialect
    text = (re.sub(r'" +(?=[,;\t]|$)', '"', x) if '" ' in x else x for x in islice(lines(), skipped, None))
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting)
    return ((skipped + reader.line_num, record) for record in reader)


def find_header(name: str, lines: Lines, knows: IsHeader) -> Dialect:
    """The first header that is known, or else the first record that is mostly full."""
    tops = {mark: [(0, []), *islice(csv_records(lines, Dialect(mark, 0), False), 100)] for mark in "\t;,"}
    for n in range(1, 31):
        for mark, top in tops.items():
            if n < len(top) and len(top[n][1]) > 1 and knows(top[n][1]):
                return Dialect(mark, top[n - 1][0])
    if "".join(islice(lines(), 100)).lstrip().startswith(("{", "[")):
        raise Problem(
            f"{name} looks like JSON. End its name in .jsonl for a record a line, or in .json for one array.",
            f"{name} 像是 JSON。每行一条记录请把文件名改成 .jsonl 结尾，整个是一个数组请改成 .json 结尾。",
        )
    for mark, top in tops.items():
        filled = [sum(bool(cell.strip()) for cell in record) for _, record in top]
        if 2 * sum(len(record) > 1 for _, record in top) > sum(map(bool, filled)) and max(filled) > 1:
            n = next(n for n, count in enumerate(filled) if count > max(1, max(filled) / 2))
            n += heads_a_header([record for _, record in top[n:]])
            return Dialect(mark, top[n - 1][0])
    raise Problem(
        f"{name} has no header with two or more columns, split by commas, semicolons or tabs.",
        f"{name} 中找不到用逗号、分号或制表符分开的、至少两列的表头。",
    )


def heads_a_header(records: Sequence[list[str]]) -> bool:
    """Whether the first record only groups the columns that the second names.

    Then the second has more names; and unlike data, none is a number or comes again further down.
    """
    if len(records) < 3:
        return False
    upper, lower = ({tidy(cell) for cell in record[1:]} - {""} for record in records[:2])
    below = {tidy(cell) for record in records[2:] for cell in record}
    return len(lower) > len(upper) and not lower & below and all(math.isnan(number(x)) for x in lower)


def csv_table(name: str, lines: Lines, dialect: Dialect, needed: Needed) -> FileTable:
    records, places, line = csv_records(lines, dialect, strict=True), array("q"), dialect.skipped

    def rows(header: list[str]) -> Iterator[list[str]]:
        """The rows that hold anything, each as wide as the header."""
        nonlocal line
        width = len(header)
        for end, row in records:
            if end > line + 1 and dialect.separator == "\t" and "\t" in "".join(row):
                raise csv.Error  # a stray quotation mark has swallowed other rows
            first, line = line + 1, end
            if len(row) != width:
                if "".join(row[width:]).strip():
                    en = f"more cells than the header's {width}. Is a separator left unquoted?"
                    raise FileTable(name).problem(
                        en, f"单元格多于表头的 {width} 个。有分隔符没加引号吗？", first
                    )
                row = (row + [""] * width)[:width]
            if row != header and "".join(row).strip():
                places.append(first)
                yield row

    try:
        line, header = next(records)
        titles, body, known = list(map(tidy, header)), rows(header), dict[str, str]()
        kept, columns = list(needed(titles)), [list[str]() for _ in header]
        while batch := list(islice(body, 1 + 50_000 // len(header))):
            check_size(name, len(places), len(kept))
            by_column = list(zip(*batch))
            for n in kept:
                columns[n] += tidied(by_column[n], known)
    except csv.Error:
        if dialect.separator == "\t" and dialect.quoting != csv.QUOTE_NONE:  # many programs write it as it is
            return csv_table(name, lines, dialect._replace(quoting=csv.QUOTE_NONE), needed)
        raise FileTable(name).problem(
            "a quotation mark opens a cell and is not closed in it. Remove it, or put the cell in quotes"
            " and double it.",
            "单元格开头的引号没有在这个单元格里配对。请删掉它，或者给整个单元格加引号并把它写成两个。",
            line + 1,
        ) from None
    return FileTable(name, titles, columns, places)


# ------------------------------------------------------------------------------------------ JSON


def parsed(name: str, text: str, line: int = 0) -> Any:
    """Numbers stay as they were written, just as in a CSV file."""
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise FileTable(name).problem(
            f"this is not JSON ({error.msg}). A .jsonl file has a record a line, and a .json file one array"
            " of records.",
            f"这不是有效的 JSON（{error.msg}）。.jsonl 文件每行一条记录，.json 文件是一个由记录组成的数组。",
            line or error.lineno,
        ) from None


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
