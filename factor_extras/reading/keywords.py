"""A program's keywords, as the text that the flags of those names would have."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from factor_extras.reading.json_records import as_cell
from factor_extras.reading.table import PATHS, Records
from factor_extras.wording import Problem
from toy_world import t


def as_file(name: str, value: Any) -> str:
    """A path, or the rows of a list of dicts or of a DataFrame. `name` is the keyword."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if hasattr(value, "to_dict"):
        try:
            index = getattr(value, "index", ())  # it holds ids if it has a name or is text, as after pivot()
            has_ids = any(getattr(index, "names", ())) or isinstance(next(iter(index), 0), str)
            value = (value.reset_index() if has_ids else value).to_dict("records")
        except (TypeError, AttributeError):
            value = None
    rows = list(value) if isinstance(value, Iterable) else [None]
    if not all(isinstance(row, Mapping) for row in rows):
        raise Problem(
            f"Give {name} as a path, a DataFrame, or a list of dicts with one for each row.",
            f"{name} 应当是文件路径、DataFrame，或者每行一个字典的列表。",
        )
    records = Records(t("your data", "你的数据") if name == "data" else t(f"your {name}", f"你的 {name}"))
    records.rows = rows
    return records


def as_values(values: Any) -> list[str]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(map(as_cell, values if several else [values]))


def as_flag(name: str, value: Any) -> str:
    """Columns may be a dict, as in {"user": "worker", "ignore": ["a", "b"]}; and any list is joined."""
    if name in PATHS:
        return as_file(name, value)
    if name == "columns" and isinstance(value, Mapping):
        return ",".join(f"{role}={title}" for role, titles in value.items() for title in as_values(titles))
    return ",".join(as_values(value))


def as_flags(keywords: Mapping[str, Any]) -> dict[str, str]:
    """None stands for a flag that is not given; but there must be data."""
    return {name: as_flag(name, x) for name, x in keywords.items() if x is not None or name == "data"}
