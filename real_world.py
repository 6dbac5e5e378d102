"""Your own file as rows for the models in factor_models.py. 把你自己的文件读成模型能用的数据。

Users and items are numbered in the order of their names, and the rows are sorted, so the order of
the file changes nothing. What is ambiguous raises a ValueError that names the cause and a way out.
The keywords are the scripts' flags. docs/library.md has an example.
"""

import os
from collections.abc import Iterable
from typing import Union

from factor_extras.reading.comparisons import comparisons_from
from factor_extras.reading.data import Comparisons, Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.wording import Problem

FileName = Union[str, "os.PathLike[str]"]
Values = Union[str, float, Iterable[object]]  # as in "4,5", 1 or [4, 5]


def read_responses(
    path: FileName,
    columns: str = "",
    yes: Values = "",
    no: Values = "",
    encoding: str = "utf-8",
    groups: FileName = "",
) -> Responses:
    """Responses, with a row for each or a row for each user. 读入逐项数据。"""
    return responses_from(source_of(path, columns, yes, no, encoding, groups))


def read_comparisons(
    path: FileName,
    columns: str = "",
    yes: Values = "",
    no: Values = "",
    encoding: str = "utf-8",
    groups: FileName = "",
) -> Comparisons:
    """Comparisons, with y = ½ for a tie. With no user column, all are one user's. 读入成对数据。"""
    return comparisons_from(source_of(path, columns, yes, no, encoding, groups))


def source_of(
    path: FileName, columns: str, yes: Values, no: Values, encoding: str, groups: FileName
) -> Source:
    def as_flag(values: Values) -> str:
        return str(values) if isinstance(values, (str, int, float)) else ",".join(map(str, values))

    if not isinstance(path, (str, os.PathLike)) or not isinstance(columns, str):
        raise Problem('Give the path of a file, and columns as text such as "user=rater,item=film".')
    return Source(os.fspath(path), columns, as_flag(yes), as_flag(no), encoding, os.fspath(groups))
