"""Step 1: a person's file, or a program's rows, as a table.

A file's name says what it is: .json, .jsonl or .ndjson, or else CSV; and any of them with .gz after it.
"""

from __future__ import annotations

import contextlib
import gzip
import hashlib
import io
import os
import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, Callable

from factor_extras.reading.csv_files import csv_table, find_header
from factor_extras.reading.json_records import json_table, parsed, records_in
from factor_extras.reading.table import FileTable, IsHeader, Lines, Needed, Records, Source, SparseColumn
from factor_extras.reading.table import over_limit
from factor_extras.wording import Problem

MAX_MEGABYTES = 500
CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19]")  # which no text has


def load_table(source: Source, knows: IsHeader, needed: Needed) -> FileTable:
    """`knows` says whether a row is a familiar header, and `needed` what to keep under that."""
    name = source.data
    try:
        "".encode(source.encoding)
    except (LookupError, ValueError):
        raise Problem(
            f"--encoding {source.encoding} is not an encoding that Python knows. Try gbk, cp1252 or utf-16.",
            f"Python 不认识 --encoding {source.encoding}。常用的有 gbk、cp1252、utf-16。",
        ) from None
    try:
        if isinstance(name, Records):
            return records_table(name, needed)
        with contents(name) as content, io.TextIOWrapper(content, source.encoding) as text:
            try:
                return file_table(name, partial(lines_of, text), knows, needed)
            except UnicodeError:
                content.seek(0)
                raise not_text(source, content.read(4096)) from None
    except RecursionError:
        raise Problem(
            f"{name} is JSON nested too deeply to read. Give one flat record a row.",
            f"{name} 的 JSON 嵌套太深，无法读取。请每行给一条不嵌套的记录。",
        ) from None


def records_table(records: Records, needed: Needed) -> FileTable:
    """A program's rows. They also get their fingerprint, by which a save tells them from other rows."""
    empty = FileTable(str(records), in_records=True, row_names=records.row_names)
    table, digest = json_table(empty, enumerate(records.rows, 1), needed), hashlib.sha256()
    for title, column in zip(table.header, table.columns):
        digest.update(ascii([title, column.cells if isinstance(column, SparseColumn) else column]).encode())
    records.fingerprint = digest.hexdigest()
    return table


def lines_of(text: IO[str]) -> Iterator[str]:
    text.seek(0)
    for line in text:
        if "\0" in line:
            raise UnicodeError
        yield line.lstrip("\ufeff")


def file_table(name: str, lines: Lines, knows: IsHeader, needed: Needed) -> FileTable:
    ending = os.path.splitext(name.lower().removesuffix(".gz"))[1]
    if ending == ".json":
        records = records_in(name, parsed(name, "".join(lines())), knows)
        return json_table(FileTable(name, in_records=True), enumerate(records, 1), needed)
    if ending in (".jsonl", ".ndjson"):
        filled = ((n, line) for n, line in enumerate(lines(), 1) if line.strip())
        return json_table(FileTable(name), ((n, parsed(name, line, n)) for n, line in filled), needed)
    return csv_table(name, lines, find_header(name, lines, knows), needed)


@contextlib.contextmanager
def contents(name: str) -> Iterator[Any]:
    """The file's bytes, unpacked. It is opened once, so it may be a pipe; and only a pipe is held whole."""
    if os.path.isdir(name):
        raise Problem(f"{name} is a folder. Name one file in it.", f"{name} 是文件夹，请指定其中的一个文件。")
    opener: Callable[..., Any] = gzip.open if name.lower().endswith(".gz") else open
    most = MAX_MEGABYTES * 10**6
    try:
        with opener(name, "rb") as file:
            content = file if os.path.isfile(name) else io.BytesIO(file.read(most + 1))
            content.seek(most)
            if content.read(1):
                raise over_limit(name, MAX_MEGABYTES, "MB, unpacked", "MB（解压后）")
            yield content
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Problem(
            f"{name} is not a whole gzip file. Download it again; or, if it is unpacked, drop its .gz.",
            f"{name} 不是完整的 gzip 文件。请重新下载；如果已经解压，请去掉文件名里的 .gz。",
        ) from None
    except OSError as error:
        raise Problem(f"Cannot read {name}: {error.strerror}.", f"找不到或无法读取 {name}。") from None


def not_text(source: Source, start: bytes) -> Problem:
    name, encoding = source.data, source.encoding
    if CONTROL_BYTE.search(start) and not start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return Problem(
            f"{name} is not a text file. Save a workbook as CSV (UTF-8), unpack an archive such as zip or"
            " bz2, or add .gz to the name of a gzip file. Read Parquet with pandas, and give the rows to"
            " real_world.report (docs/library.md).",
            f"{name} 不是文本文件。工作簿请另存为 CSV（UTF-8）；zip、bz2 等压缩包请先解压；"
            "gzip 文件请在文件名后加上 .gz。Parquet 请用 pandas 读入，再交给 real_world.report"
            "（见 docs/library.zh.md）。",
        )
    return Problem(
        f"{name} is not {encoding} text. Try --encoding gbk for Chinese Windows, --encoding cp1252 for"
        " Western Windows, or --encoding utf-16.",
        f"{name} 不是 {encoding} 文本。中文 Windows 请试试 --encoding gbk，西文 Windows 试试 --encoding"
        " cp1252，或者 --encoding utf-16。",
    )
