"""Step 1, for records: those of a JSON file, or of a program."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from factor_extras.reading.measures import CONTENT, SPEAKER
from factor_extras.reading.spellings import tidy
from factor_extras.reading.table import BATCH, FileTable, Needed, Needs, check_size, kept_cells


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


def flat(record: Mapping[Any, Any]) -> dict[str, str]:
    """A record's cells. An object of plain values, such as {"q1": 1, "q2": 0}, gives a column for each."""
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict) and is_plain(value):
            cells.update(
                {
                    f"{key}.{inner}" if inner in record else str(inner): as_cell(x)
                    for inner, x in value.items()
                }
            )
        else:
            cells[as_cell(key)] = as_cell(value)
    return cells


def is_plain(value: dict[Any, Any]) -> bool:
    """Whether it holds neither more objects nor a message."""
    is_message = any(key in value for key in SPEAKER) and any(key in value for key in CONTENT)
    return not (is_message or any(isinstance(x, (dict, list)) for x in value.values()))


def as_cell(value: Any) -> str:
    """The value as a CSV file would have it. pandas makes whole numbers floats wherever one is missing."""
    if isinstance(value, str):
        return str(value)
    value = as_list(value) if hasattr(value, "__array__") and hasattr(value, "__len__") else value
    if isinstance(value, (bool, dict, list, tuple)):
        return json.dumps(value, ensure_ascii=False, default=as_list, skipkeys=True)
    text = str(value)
    return "" if text in ("None", "nan", "NaT", "<NA>") else text.removesuffix(".0")


def as_list(value: Any) -> Any:
    """For what JSON does not know, such as the arrays that hold a Parquet file's lists."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def json_table(table: FileTable, records: Iterator[tuple[int, Any]], needed: Needed) -> FileTable:
    columns: dict[str, list[str]] = {}
    lines, known, needs = array("q"), dict[str, str](), Needs([], [])
    while batch := list(islice(records, BATCH)):
        for line, record in batch:
            if not isinstance(record, Mapping):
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
        if new:
            columns |= {key: [""] * before for key in new}
            needs = Needs(range(len(columns)), needed(list(map(tidy, columns))).texts)
        kept = kept_cells([[row.get(key, "") for row in rows] for key in columns], needs, known)
        for column, cells in zip(columns.values(), kept.values()):
            column += cells
    return replace(table, header=list(map(tidy, columns)), columns=list(columns.values()), lines=lines)
