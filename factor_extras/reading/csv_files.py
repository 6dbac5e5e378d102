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
        needs, columns = needed(titles), [list[str]() for _ in header]
        while batch := list(islice(body, min(BATCH, 1 + 50_000 // len(header)))):
            check_size(name, len(places), len(needs.columns))
            for n, cells in kept_cells(list(zip(*batch)), needs, known).items():
                columns[n] += cells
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
