"""Script 07's --features: the features that each item has."""

import math
import os
import re

from factor_extras.reading.account import describe_columns
from factor_extras.reading.layouts import ANSWERS, MISSING, NO_NAME
from factor_extras.reading.names import names_in, one_spelling
from factor_extras.reading.roles import Roles, read_roles, roles_of
from factor_extras.reading.spellings import number, tidy, token
from factor_extras.reading.table import Source
from factor_extras.wording import listing
from toy_world import t


def read_features(source: Source) -> tuple[dict[str, set[str]], list[str]]:
    """Each item's features, from rows that have one, a list of them, or none; and the file's account."""
    roles = read_roles(source, ["features"], leave=roles_of("choices") + roles_of("judgments"))
    bare = (re.sub(r'^\[|\]$|"', "", x) if x.startswith("[") else x for x in roles.cells("feature"))
    listed = [re.split(r"(?<!\d),|,(?!\d)|[;|，；、]", cell) for cell in bare]
    rows = [row for row, cells in enumerate(zip(roles.cells("item"), roles.cells("feature"))) if any(cells)]
    named, present = names_in(roles, "item", rows), are_present(roles)
    pairs = [(item, tidy(name)) for item, row in zip(named, rows) if present[row] for name in listed[row]]
    pairs = [(item, name) for item, name in pairs if token(name) not in NO_NAME]
    spelling, notices = one_spelling((name for _, name in pairs), pairs)
    lists = {item: set[str]() for item in named}
    for item, name in pairs:
        lists[item].add(spelling[name])
    name = os.path.basename(source.data)
    account = t(
        f"Features from {name}, for {len(lists):,} items. ", f"特征取自 {name}，共 {len(lists):,} 个选项。"
    )
    if none := listing([item for item in lists if not lists[item]]):
        notices.append(t(f"Items with no features: {none}.", f"没有任何特征的选项：{none}。"))
    return lists, [account + describe_columns(roles), *notices]


def presence(cell: str) -> float:
    """0 if the cell says that a feature is absent, another number if it is present, and otherwise NaN."""
    meaning = 0.0 if token(cell) in MISSING else ANSWERS.get(token(cell))
    return number(cell) if meaning is None else meaning


def are_present(roles: Roles) -> list[bool]:
    """Whether each row's item has the row's feature. A column of 0s and 1s may say that it has not."""
    if "present" in roles.at:
        cells, title = roles.cells("present"), roles.title("present")
        for row in (row for row, cell in enumerate(cells) if math.isnan(presence(cell))):
            both = f'--columns "feature={roles.title("feature")}+{title},present="'
            raise roles.problem(
                f"'{cells[row][:40]}' does not say whether the feature is present. If '{title}' is part of"
                f" the feature's name, use {both}; to ignore it, --columns present=",
                f"“{cells[row][:40]}”不能说明有没有这个特征。如果“{title}”是特征名的一部分，请写 {both}；"
                "不用这一列请写 --columns present=",
                row,
            )
        return [presence(cell) != 0 for cell in cells]
    for n in roles.unused() if "present" not in roles.options.named else ():
        title, cells = roles.header[n], list(roles.table.columns[n])
        values = [presence(cell) for cell in cells if cell]
        if title and values.count(0) > 1 and not any(map(math.isnan, values)):
            raise roles.problem(
                f"a 0 under '{title}' may say that the item lacks the feature. If so, use --columns"
                f' "present={title}"; if not, --columns "ignore={title}".',
                f'“{title}”列的 0 可能表示没有这个特征。如果是，请写 --columns "present={title}"；'
                f'如果不是，请写 --columns "ignore={title}"。',
            )
    return [True] * len(roles.table)
