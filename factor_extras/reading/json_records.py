"""Step 1, for records: those of a JSON file, or of a program."""

from __future__ import annotations

import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from factor_extras.reading.conversations import is_conversation
from factor_extras.reading.nested import is_list, nested
from factor_extras.reading.recipes import see_recipe
from factor_extras.reading.spellings import tidy
from factor_extras.reading.table import BATCH, FileTable, IsHeader, Needed, Needs, SparseColumn, check_size
from factor_extras.reading.table import tidied

Key = tuple[str, ...]  # of a column: a record's key, and perhaps then a key of the object under it


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


# Numbers stay as they were written, just as in a CSV file.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=unique_keys)


def parsed(name: str, text: str, line: int = 0) -> Any:
    try:
        return DECODER.decode(text)
    except KeyError as error:
        key = error.args[0][:40]
        raise FileTable(name).problem(
            f"an object has the key '{key}' twice. Rename or remove one.",
            f"一个对象里“{key}”出现了两次。请改名或删掉一个。",
            line,
        ) from None
    except json.JSONDecodeError as error:
        raise FileTable(name).problem(
            f"this is not JSON ({error.msg}). A .jsonl file has a record a line, and a .json file one array"
            " of records.",
            f"这不是有效的 JSON（{error.msg}）。.jsonl 文件每行一条记录，.json 文件是一个由记录组成的数组。",
            line or error.lineno,
        ) from None


def records_in(name: str, content: Any, knows: IsHeader) -> list[Any]:
    """The records of a .json file: an array of them, or an object that has one under each id."""
    if isinstance(content, list):
        return content
    records = list(content.values()) if isinstance(content, dict) else []
    if records and isinstance(records[0], dict) and knows(list(records[0])):
        return records
    raise FileTable(name).problem(
        'a .json file must hold an array of records, as in [{"user": "a", "item": "x", "response": 1}, ...].'
        ' From pandas, write it with to_json(orient="records"). ' + see_recipe("keyed"),
        '.json 文件应当是记录的数组，如 [{"user": "a", "item": "x", "response": 1}, ...]。'
        '用 pandas 时请写 to_json(orient="records")。' + see_recipe("keyed"),
    )


def as_cell(value: Any) -> str:
    """The value as a CSV file would have it. pandas makes whole numbers floats wherever one is missing."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Mapping) or is_list(value):
        return nested(value)
    if isinstance(value, bool):
        return json.dumps(value)
    text = str(value)
    return "" if text in ("None", "nan", "NaT", "<NA>") else text.removesuffix(".0")


def is_plain(value: Any) -> bool:
    """Whether it is an object of plain values, such as {"q1": 1, "q2": 0}, and not a message."""
    if not isinstance(value, Mapping) or is_conversation(value):
        return False
    return not any(isinstance(x, Mapping) or is_list(x) for x in value.values())


class Flattener:
    """Turns records into cells. A key that mostly holds plain objects gives a column for each inner key."""

    def __init__(self, table: FileTable) -> None:
        self.table = table
        self.flattened: dict[Any, bool] = {}  # decided for each key, by the first rows in which it has values

    def rows(self, batch: Sequence[tuple[int, Any]]) -> list[dict[Key, str]]:
        new = defaultdict(list)
        for line, record in batch:
            if not isinstance(record, Mapping):
                raise self.table.problem(
                    "this is not a record, as in {...}. A .json file holds an array of records, and a"
                    " .jsonl file one a line.",
                    "这不是形如 {...} 的记录。.json 文件应是记录的数组，.jsonl 文件每行一条记录。",
                    line,
                )
            for key in record.keys() - self.flattened.keys():
                if as_cell(record[key]):
                    new[key].append(is_plain(record[key]))
        self.flattened |= {key: 2 * sum(plain) > len(plain) for key, plain in new.items()}
        return [self.cells(line, record) for line, record in batch]

    def cells(self, line: int, record: Mapping[Any, Any]) -> dict[Key, str]:
        cells: list[tuple[Key, str]] = []
        for key, value in record.items():
            title = key if type(key) is str else as_cell(key)
            if self.flattened.get(key) and isinstance(value, Mapping):
                cells += [((title, as_cell(inner)), as_cell(x)) for inner, x in value.items()]
            elif not self.flattened.get(key) or as_cell(value):
                cells.append(((title,), as_cell(value)))
        row = dict(cells)
        if len(row) < len(cells):
            en, zh = "two keys are spelt alike. Rename one.", "有两个键的写法相同，请给其中一个改名。"
            raise self.table.problem(en, zh, line)
        return row


def header_of(keys: Sequence[Key]) -> list[str]:
    """An inner key is its column's name, unless another column has it too, as pre.q1 and post.q1 do."""
    times = Counter(key[-1] for key in keys)
    return [tidy(key[-1] if times[key[-1]] == 1 else ".".join(key)) for key in keys]


def json_table(table: FileTable, records: Iterator[tuple[int, Any]], needed: Needed) -> FileTable:
    """Only the cells that the records have are stored, so that a sparse file stays small."""
    places: dict[Key, array[int]] = defaultdict(lambda: array("i"))  # of each column's cells
    cells: dict[Key, list[str]] = defaultdict(list)
    lines, known, flattener, stored = array("q"), dict[str, str](), Flattener(table), 0
    texts, text_keys, prompt_key = None, list[Key](), None
    while batch := list(islice(records, BATCH)):
        rows, first = flattener.rows(batch), len(lines)
        lines.extend(line for line, _ in batch)
        stored += sum(map(len, rows))
        check_size(table.name, len(lines), stored)
        if not first:
            keys = list({key: None for row in rows for key in row})
            needs = needed(header_of(keys)) if keys else Needs([])
            texts, text_keys = needs.text_reader(header_of(keys), typed=True), [keys[n] for n in needs.texts]
            prompt_key = None if needs.prompt is None else keys[needs.prompt]
        if texts:
            firsts, seconds = ([row.get(key, "") for row in rows] for key in text_keys)
            prompts = [row.get(prompt_key or (), "") for row in rows]
            for row, *starts in zip(rows, *texts.add(firsts, seconds, prompts)):
                row.update(zip(text_keys, starts))
        new = defaultdict(list)
        for n, row in enumerate(rows, first):
            for key, cell in row.items():
                places[key].append(n)
                new[key].append(cell)
        for key in new:
            cells[key] += new[key] if key in text_keys else tidied(new[key], known)
    columns = [column_of(places[key], cells.pop(key), len(lines)) for key in places]
    return replace(table, header=header_of(list(places)), columns=columns, lines=lines, texts=texts)


def column_of(places: Sequence[int], cells: list[str], rows: int) -> Sequence[str]:
    if len(cells) == rows:
        return cells
    sparse = SparseColumn({row: cell for row, cell in zip(places, cells) if cell}, rows)
    return sparse if 10 * len(cells) < rows else list(sparse)
