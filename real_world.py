"""Your own data in your own script or notebook. 在你自己的脚本或 notebook 里分析自己的数据。

The data are a path, a list of dicts or a DataFrame, and the keywords are the scripts' flags. Users and
items are numbered in the order of their names, and the rows are sorted, so their order changes nothing.
What is ambiguous raises a ValueError that names the cause and a way out. docs/library.md has examples.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from factor_extras.reading.comparisons import comparisons_from
from factor_extras.reading.data import Comparisons, Responses
from factor_extras.reading.keywords import as_flags
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source

if TYPE_CHECKING:
    from factor_extras.command.notebook import Result


def report(script: int, data: Any, **flags: Any) -> Result:
    """What the script of that number says of the data, as with --data. 第几个脚本对这份数据的报告。"""
    from factor_extras.command.notebook import run_report  # here, so that the readers need not load it

    return run_report(script, {"data": data, **flags})


def read_responses(
    path: Any,
    columns: Any = "",
    yes: Any = "",
    no: Any = "",
    encoding: str = "utf-8",
    groups: Any = "",
    scale: Any = "",
) -> Responses:
    """Responses, with a row for each or a row for each user. 读入逐项数据。"""
    return responses_from(source_of(path, columns, yes, no, encoding, groups, scale=scale))


def read_comparisons(
    path: Any,
    columns: Any = "",
    yes: Any = "",
    no: Any = "",
    encoding: str = "utf-8",
    groups: Any = "",
    scale: Any = "",
) -> Comparisons:
    """Comparisons, with y = ½ for a tie. With no user column, all are one user's. 读入成对数据。"""
    return comparisons_from(source_of(path, columns, yes, no, encoding, groups, scale=scale))


def source_of(*keywords: Any, scale: Any) -> Source:
    return Source(**as_flags(dict(zip(Source._fields, keywords), scale=scale)))
