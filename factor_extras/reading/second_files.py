"""The files that go with the data: --groups, and --features."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from factor_extras.reading.data import numbering
from factor_extras.reading.layouts import ANSWERS, MISSING, NO_NAME
from factor_extras.reading.names import Groups, groups_in, names_in, one_spelling
from factor_extras.reading.roles import Roles, read_roles
from factor_extras.reading.spellings import decimal_mark, folded, measurement, natural, tidy, token
from factor_extras.reading.table import Source
from factor_extras.wording import listing
from toy_world import t


def data_roles(source: Source, kinds: Sequence[str]) -> Roles:
    """The roles of the data's own columns. With --groups, the group is that file's."""
    if source.groups:
        return read_roles(source, kinds, leave=["group"]).without("group")
    return read_roles(source, kinds)


def groups_of(source: Source, roles: Roles, users: Sequence[str], rows: Sequence[int]) -> Groups:
    """Each user's group: from the file itself, or else from the second file of --groups."""
    if not source.groups:
        return groups_in(roles, users, rows)
    named = roles.wishes.left.get("group")
    second = read_roles(
        Source(source.groups, f"group={named}" if named else "", encoding=source.encoding), ["groups"]
    )
    if "user" not in second.at:
        second = second.giving("user", 0)
    if "group" not in second.at:
        if len(second.unused()) != 1:
            among = listing(second.header)
            raise second.problem(
                f"which of {among} is the group? Use --columns group=NAME.",
                f"{among}中哪一列是群体？请用 --columns group=列名。",
            )
        second = second.giving("group", second.unused()[0])
    everyone = range(len(second.table))
    groups, known = groups_in(second, names_in(second, "user", everyone), everyone).of, set(users)
    joined, column = len(known & groups.keys()), second.title("user")
    if not joined:
        some = listing(sorted(known, key=natural), 3)
        raise second.problem(
            f"nobody under '{column}' is a user of the data, whose users are {some}.",
            f"“{column}”列里没有一个是数据中的用户；数据中的用户是 {some}。",
        )
    notice = t(
        f"Groups from {os.path.basename(source.groups)}, for {joined:,} of the {len(known):,} users.",
        f"群体取自 {os.path.basename(source.groups)}：{len(known):,} 个用户中有 {joined:,} 个对应上了。",
    )
    return Groups(groups, [notice])


def read_item_numbers(source: Source, items: Sequence[str]) -> tuple[dict[str, dict[int, float]], list[str]]:
    """Each column of numbers in a file about the items, by item; and the names of the other columns."""
    roles = read_roles(Source(source.data, encoding=source.encoding), ["numbers"])
    if "item" not in roles.at:
        roles = roles.giving("item", 0 if roles.header[0] or len(roles.header) < 3 else 1)
    place = {folded(item): j for j, item in enumerate(items)} | numbering(items)
    names = roles.cells("item")
    found = (place.get(name, place.get(folded(name))) for name in names)
    rows = {row: j for row, j in enumerate(found) if j is not None}
    twice = [items[j] for j, times in Counter(rows.values()).items() if times > 1]
    if twice or not rows:
        some = listing(twice or items, 3)
        raise roles.problem(
            f"'{roles.title('item')}' must name items of the data, each once, but "
            + (f"has {some} twice." if twice else f"none is there. They are {some}."),
            f"“{roles.title('item')}”列应当是数据中的选项，每个一行，但"
            + (f" {some} 出现了两次。" if twice else f"一个也对应不上。数据中的选项是 {some}。"),
        )
    features, others = {}, []
    point = decimal_mark(cell for n in roles.unused() for cell in roles.table.columns[n])
    for n in (n for n in roles.unused() if roles.header[n]):
        cells = {j: roles.table.columns[n][row] for row, j in rows.items()}
        known = {
            j: ANSWERS.get(token(cell), x) if math.isnan(x := measurement(cell, point)) else x
            for j, cell in cells.items()
            if token(cell) not in MISSING
        }
        numbers = {j: x for j, x in sorted(known.items()) if x is not None and not math.isnan(x)}
        if len(numbers) == len(known) > 0:
            features[roles.header[n]] = numbers
        elif 2 * len(numbers) > len(known):
            row = next(row for row, j in rows.items() if j in known and j not in numbers)
            cell = roles.table.columns[n][row][:40]
            raise roles.problem(
                f"'{cell}' is not a number. Correct it, or leave it blank.",
                f"“{cell}”不是数。请改正，或者留空。",
                row,
            )
        else:
            others.append(roles.header[n])
    if not features:
        raise roles.problem("there is no column of numbers beside the items.", "除选项之外没有数值列。")
    return features, others


def read_features(source: Source) -> dict[str, set[str]]:
    """Each item's features, from rows that have one, or a list of them."""
    roles = read_roles(
        source, ["features"], leave=["target", "chosen", "other", "a", "b", "same", "total", "count"]
    )
    cells = roles.cells("feature")
    bare = (re.sub(r'^\[|\]$|"', "", cell) if cell.startswith("[") else cell for cell in cells)
    listed = [re.split(r"(?<!\d),|,(?!\d)|[;|，；、]", cell) for cell in bare]
    rows = [row for row, names in enumerate(listed) if any(token(name) not in NO_NAME for name in names)]
    named = zip(names_in(roles, "item", rows), rows)
    pairs = [(item, tidy(name)) for item, row in named for name in listed[row] if token(name) not in NO_NAME]
    spelling, _ = one_spelling((name for _, name in pairs), pairs)
    lists = defaultdict(set)
    for item, name in pairs:
        lists[item].add(spelling[name])
    return dict(lists)
