"""The names of users, items and groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from factor_extras.reading.layouts import KINDS, NO_NAME
from factor_extras.reading.roles import Roles
from factor_extras.reading.spellings import folded, token
from factor_extras.wording import listing
from toy_world import t


def names_in(roles: Roles, role: str, rows: Sequence[int]) -> list[str]:
    """The role's cells in these rows, none of which may be empty."""
    cells = roles.cells(role)
    names = [cells[row] for row in rows]
    if role not in roles.at:
        return names
    title, distinct = roles.title(role), set(names)
    if "" in distinct:
        way = t(f" Fill it in, or use --columns {role}=", f"请补上，或者写 --columns {role}=")
        way = way if role in KINDS[roles.kind][1].split() else ""  # only some roles can be turned off
        raise roles.problem(
            f"the name in the column '{title}' is empty.{way}",
            f"“{title}”列里的名字是空的。{way}",
            rows[names.index("")],
        )
    rounded = min((name for name in distinct if re.fullmatch(r"\d[.,]\d+E\+1[1-9]", name)), default="")
    if rounded:
        raise roles.problem(
            f"a spreadsheet has rounded the ids in '{title}', as in {rounded}, so different ones have"
            " merged. Use the file as it was downloaded.",
            f"“{title}”列的编号被电子表格四舍五入了（如 {rounded}），不同的编号混在了一起。"
            "请用下载下来的原始文件。",
            rows[names.index(rounded)],
        )
    return whole_ids(names) if role in ("user", "item") else names


def whole_ids(names: list[str]) -> list[str]:
    """Without the .0 that pandas puts on every id of a column in which one is missing."""
    distinct = set(names)
    if not all(re.fullmatch(r"(\d+\.0)?", name) for name in distinct):
        return names
    return list(map({name: name[:-2] for name in distinct}.__getitem__, names))


def one_spelling(
    names: Iterable[str], together: Iterable[tuple[object, str]] = ()
) -> tuple[dict[str, str], list[str]]:
    """For names that differ only in case or width, the commonest of them; and a notice of any such.

    They stay apart if the file sets them side by side: `together` has (place, name) pairs.
    """
    counts, variants = Counter(names), defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        variants[folded(name)].append(name)
    spelling = {name: same[0] for same in variants.values() for name in same}
    doubtful = {name for same in variants.values() if len(same) > 1 for name in same}
    met: dict[tuple[object, str], str] = {}
    for place, name in together if doubtful else ():
        if name in doubtful and met.setdefault((place, folded(name)), name) != name:
            spelling.update({own: own for own in variants[folded(name)]})
    merged = listing([f"{name} = {spelling[name]}" for name in sorted(spelling) if spelling[name] != name])
    notice = t(
        f"Names that differ only in case or width are one: {merged}.",
        f"只差大小写或全半角的名字算作同一个：{merged}。",
    )
    return spelling, [notice] if merged else []


class Groups(NamedTuple):
    of: dict[str, str]  # each user's group, if they have one
    notices: list[str]


def groups_in(roles: Roles, users: Sequence[str], rows: Sequence[int]) -> Groups:
    """From the file's own column. users[n] is the user of rows[n]."""
    if "group" not in roles.at:
        return Groups({}, [])
    cells, found = whole_ids(roles.cells("group")), dict[str, str]()
    spelling, notices = one_spelling(cells)
    spelling = {cell: name for cell, name in spelling.items() if token(cell) not in NO_NAME}
    for user, row in zip(users, rows):
        group = spelling.get(cells[row])
        if group and found.setdefault(user, group) != group:
            raise roles.problem(
                f"{user} is in the groups {found[user]} and {group}. To ignore the column, use"
                " --columns group=",
                f"{user} 同时属于 {found[user]} 和 {group} 两组。不用这一列请写 --columns group=",
                row,
            )
    left = {user: cells[row] for user, row in zip(users, rows) if user not in found}
    in_na = dict.fromkeys((user for user in left if left[user] == "NA"), "NA")  # as for North America
    if in_na:
        en = f"The group 'NA' is read as a name ({len(in_na):,} users). For no group, leave the cell blank."
        notices.append(t(en, f"群体“NA”按普通的名字读入（{len(in_na):,} 个用户）。没有群体时请留空。"))
    if none := len(left) - len(in_na):
        notices.append(t(f"Users in no group: {none:,}.", f"{none:,} 个用户不属于任何群体。"))
    return Groups(found | in_na, notices)
