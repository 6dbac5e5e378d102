"""A program's keywords, as the text that the flags of those names would have."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from factor_extras.reading.json_records import as_cell
from factor_extras.reading.recipes import see_recipe
from factor_extras.reading.scales import as_scale
from factor_extras.reading.table import PATHS, FileTable, Records
from factor_extras.wording import Problem, listing
from toy_world import t


def as_file(name: str, value: Any) -> str:
    """A path, or the rows of a list of dicts or of a table in memory. `name` is the keyword."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    records = Records(t("your data", "你的数据") if name == "data" else t(f"your {name}", f"你的 {name}"))
    is_pandas = hasattr(value, "reset_index") and hasattr(value, "columns")
    titles = Counter(value.columns if is_pandas else list(getattr(value, "column_names", None) or ()))
    if twice := listing([str(title) for title in titles if titles[title] > 1]):
        raise FileTable(records).problem(
            f"two columns are called {twice}. Rename or drop one.", f"有两列都叫 {twice}。请改名或删掉一列。"
        )
    if is_pandas:
        value, records.row_names = without_index(value)
    records.rows = rows_of(value)
    if not all(isinstance(row, Mapping) for row in records.rows):
        raise Problem(
            f"Give {name} as a path, a list of dicts with one for each row, or a table from pandas, Polars,"
            " PyArrow or datasets. Of a lazy table, give collect(); of several splits, choose one. "
            + see_recipe("several"),
            f"{name} 应当是文件路径、每行一个字典的列表，或者 pandas、Polars、PyArrow、datasets 的表。"
            "惰性求值的表请先 collect()；有多个划分时请选一个。" + see_recipe("several"),
        )
    return records


def without_index(frame: Any) -> tuple[Any, list[str]]:
    """A pandas index becomes columns if it has names or is text, as after pivot(). Else it names the rows."""
    names = list(frame.index.names)
    if len(names) > 1 or names[0] is not None or isinstance(next(iter(frame.index), 0), str):
        levels = [n for n, name in enumerate(names) if name not in frame.columns]
        return (frame.reset_index(level=levels) if levels else frame), []
    return frame, list(map(as_cell, frame.index))


def rows_of(table: Any) -> list[Any]:
    for method in "to_dicts", "to_pylist", "to_list":  # of Polars, PyArrow and datasets
        if hasattr(type(table), method):
            return list(getattr(table, method)())
    if hasattr(table, "to_dict"):
        return list(table.to_dict("records"))
    return list(table) if isinstance(table, Iterable) else [None]


def as_values(values: Any) -> list[str]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(map(as_cell, values if several else [values]))


def as_flag(name: str, value: Any) -> str:
    """Columns may be a dict, as in {"user": "worker", "ignore": ["a", "b"]}; and any list is joined."""
    if name in PATHS:
        return as_file(name, value)
    if name == "columns" and isinstance(value, Mapping):
        return ",".join(f"{role}={title}" for role, titles in value.items() for title in as_values(titles))
    if name == "scale" and not isinstance(value, str):
        return as_scale(as_values(value))
    return ",".join(as_values(value))


def as_flags(keywords: Mapping[str, Any]) -> dict[str, str]:
    """None stands for a flag that is not given; but there must be data."""
    return {name: as_flag(name, x) for name, x in keywords.items() if x is not None or name == "data"}
