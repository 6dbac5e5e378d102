"""Step 1, for a CSV file."""

from __future__ import annotations

import csv
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from factor_extras.reading.spellings import number, tidy
from factor_extras.reading.table import BATCH, FileTable, IsHeader, Lines, Needed, check_size, kept_cells
from factor_extras.wording import Problem


class Dialect(NamedTuple):
    separator: str
    skipped: int  # lines above the header
    quoting: Any = csv.QUOTE_MINIMAL


def csv_records(lines: Lines, dialect: Dialect, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each record, and the line on which it ends."""
    csv.field_size_limit(10**9)  # a cell may hold a whole conversation
    separator, skipped, quoting = dialect
    padded = re.compile(f'" +(?:{separator}|$)')
    cell = re.compile(f'( *"[^"]*(?:""[^"]*)*"?) *|([^{separator}]*)')
    end = 0  # of the last record

    def unpadded() -> Iterator[str]:
        """The lines, without the spaces after a closing quotation mark, which the csv module refuses."""
        for n, line in enumerate(islice(lines(), skipped, None)):
            if '" ' in line and padded.search(line):
                reopened = '"' if n > end else ""  # the line goes on with a quoted cell
                line = cell.sub(r"\1\2", reopened + line)[len(reopened) :]
            yield line

    reader = csv.reader(
        unpadded(), delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting
    )
    for record in reader:
        end = reader.line_num
        yield skipped + end, record


def with_quoting(name: str, lines: Lines, dialect: Dialect, needed: Needed) -> Dialect:
    """Many programs write a TSV file with no quoting at all, so that a quotation mark is part of its text.

    Such a file has the same number of tabs on every line, and quotation marks that do not pair up there.
    """
    if dialect.separator != "\t" or not any('"' in line for line in lines()):
        return dialect
    if len({line.count("\t") for line in islice(lines(), dialect.skipped, None) if line.strip()}) > 1:
        return dialect
    unquoted, records = dialect._replace(quoting=csv.QUOTE_NONE), csv_records(lines, dialect, strict=True)
    try:
        _, header = next(records)
        spanning = [end for end, row in records if any("\n" in cell for cell in row)]
    except csv.Error:
        return unquoted
    if spanning and needed(list(map(tidy, header))).texts:
        raise FileTable(name).problem(
            "this could be a row of its own, or the end of a quoted text. Save the file as CSV or JSONL.",
            "这一行可能自成一条数据，也可能是带引号的文本的结尾。请把文件存为 CSV 或 JSONL。",
            spanning[0],
        )
    return unquoted if spanning else dialect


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
    for mark, top in sorted(tops.items(), key=lambda option: -evenness(option[1])):
        filled = [sum(bool(cell.strip()) for cell in record) for _, record in top]
        if 2 * sum(len(record) > 1 for _, record in top) > sum(map(bool, filled)) and max(filled) > 1:
            n = next(n for n, count in enumerate(filled) if count > max(1, max(filled) / 2))
            n += heads_a_header([record for _, record in top[n:]])
            return Dialect(mark, top[n - 1][0])
    raise Problem(
        f"{name} has no header with two or more columns, split by commas, semicolons or tabs.",
        f"{name} 中找不到用逗号、分号或制表符分开的、至少两列的表头。",
    )


def evenness(top: Sequence[tuple[int, list[str]]]) -> int:
    """How many records are split into the usual number of cells. A mark within texts splits them unevenly."""
    return max(Counter(len(record) for _, record in top if len(record) > 1).values(), default=0)


def heads_a_header(records: Sequence[list[str]]) -> bool:
    """Whether the first record only groups the columns that the second names.

    Then the second has more names; and unlike data, none is a number or comes again further down.
    """
    if len(records) < 3:
        return False
    upper, lower = ({tidy(cell) for cell in record[1:]} - {""} for record in records[:2])
    below = {tidy(cell) for record in records[2:] for cell in record}
    return len(lower) > len(upper) and not lower & below and all(math.isnan(number(x)) for x in lower)


def swallows_rows(record: Sequence[str], separator: str, width: int) -> bool:
    """Whether a cell of a TSV file holds a whole row's tabs, as it does after a stray quotation mark."""
    return separator == "\t" and any("\n" in cell and cell.count("\t") >= width - 1 for cell in record)


def csv_table(name: str, lines: Lines, dialect: Dialect, needed: Needed) -> FileTable:
    dialect = with_quoting(name, lines, dialect, needed)
    records, places, line = csv_records(lines, dialect, strict=True), array("q"), dialect.skipped

    def rows(header: list[str]) -> Iterator[list[str]]:
        """The rows that hold anything, each as wide as the header."""
        nonlocal line
        width = len(header)
        for end, row in records:
            if end > line + 1 and not texts and swallows_rows(row, dialect.separator, width):
                raise csv.Error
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
        needs, columns = needed(titles), [list[str]() for _ in header]
        texts = needs.text_reader(titles, typed=False)
        while batch := list(islice(body, min(BATCH, 1 + 50_000 // len(header)))):
            check_size(name, len(places), len(places) * len(needs.columns))
            for n, cells in kept_cells(list(zip(*batch)), needs, texts, known).items():
                columns[n] += cells
    except csv.Error:
        raise FileTable(name).problem(
            "a quotation mark opens a cell and is not closed in it. Remove it, or put the cell in quotes"
            " and double it.",
            "单元格开头的引号没有在这个单元格里配对。请删掉它，或者给整个单元格加引号并把它写成两个。",
            line + 1,
        ) from None
    return FileTable(name, titles, columns, places, texts=texts)
