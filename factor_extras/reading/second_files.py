"""The files that are joined to the data: --groups, --labels, and the numbers of --features."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from factor_extras.reading.account import describe_columns
from factor_extras.reading.data import numbering
from factor_extras.reading.layouts import ANSWERS, MISSING
from factor_extras.reading.names import Groups, groups_in, names_in
from factor_extras.reading.roles import Roles, claims, joined, named_roles, read_roles
from factor_extras.reading.spellings import decimal_mark, folded, letters, measurement, natural, token
from factor_extras.reading.spellings import without_point
from factor_extras.reading.table import Source
from factor_extras.wording import listing
from toy_world import t

Numbers = dict[str, dict[int, float]]  # for each feature, the items' values


def data_roles(source: Source, kinds: Sequence[str]) -> Roles:
    """The roles of the data's own columns. With --groups, the group is that file's."""
    leave = [role for role, file in (("group", source.groups), ("label", source.labels)) if file]
    roles = read_roles(source, kinds, leave)
    return roles.without("group") if source.groups else roles


def found_among(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For each name of the data that a second file has, how that file writes it.

    Case and width may differ, pandas may have added .0, and --save an apostrophe. A name that is like two
    of the file's, and is neither, has no match.
    """
    exact, alike = set(others), defaultdict(list)
    for other in exact:
        alike[without_point(folded(other).removeprefix("'"))].append(other)
    found = {name: [name] if name in exact else alike.get(without_point(folded(name)), []) for name in names}
    return {name: own[0] for name, own in found.items() if len(own) == 1 and own[0]}


def joined_to(source: Source, kind: str, role: str, title: str, names: Collection[str]) -> Roles:
    """A second file about the data's users or items, whose column there has this title.

    If no title tells which column has their names, it is the one that has the most.
    """
    return with_names(read_roles(source, [kind], like=title), role, names)


def with_names(roles: Roles, role: str, names: Collection[str]) -> Roles:
    if role not in roles.at:
        known = {n: len(found_among(names, roles.table.columns[n])) for n in roles.unused() or [0]}
        roles = roles.giving(role, max(known, key=lambda n: (known[n], bool(roles.header[n]))))
    if not found_among(names, roles.cells(role)):
        column, some = roles.title(role), listing(sorted(names, key=natural), 3)
        raise roles.problem(
            f"'{column}' must name the data's {role}s, but none is there. They are {some}.",
            f"“{column}”列应当是数据中的{'用户' if role == 'user' else '选项'}，但一个也对应不上。"
            f"数据中的是 {some}。",
        )
    return roles


def groups_of(source: Source, roles: Roles, users: Sequence[str], rows: Sequence[int]) -> Groups:
    """Each user's group: from the file itself, or else from the second file of --groups."""
    if not source.groups:
        return groups_in(roles, users, rows)
    named, known = roles.options.left.get("group"), set(users)
    file = Source(source.groups, f"group={named}" if named else "", encoding=source.encoding)
    second = joined_to(file, "groups", "user", roles.title("user"), known)
    if "group" not in second.at:
        titled = [n for n in second.unused() if second.header[n]]
        if len(titled) != 1:
            among = listing(second.header)
            raise second.problem(
                f"which of {among} is the group? Use --columns group=NAME.",
                f"{among}中哪一列是群体？请用 --columns group=列名。",
            )
        second = second.giving("group", titled[0])
    spelt = found_among(known, second.cells("user"))
    wanted = set(spelt.values())
    theirs = [row for row, name in enumerate(second.cells("user")) if name in wanted]
    listed = groups_in(second, names_in(second, "user", theirs), theirs)
    groups = {user: listed.of[name] for user, name in spelt.items() if name in listed.of}
    name = os.path.basename(source.groups)
    notice = t(
        f"Groups from {name}, for {len(groups):,} of the {len(known):,} users. ",
        f"群体取自 {name}：{len(known):,} 个用户中有 {len(groups):,} 个对应上了。",
    )
    return Groups(groups, [notice + describe_columns(second), *listed.notices])


def read_item_numbers(source: Source, items: Sequence[str], title: str = "") -> tuple[Numbers, str]:
    """Each column of numbers in a file about the items, by item; and the file's account."""
    roles = joined_to(Source(source.data, encoding=source.encoding), "numbers", "item", title, items)
    names = roles.cells("item")
    spelt, row_of, times = found_among(items, names), numbering(names), Counter(names)
    if twice := listing([item for item, name in spelt.items() if times[name] > 1], 3):
        raise roles.problem(
            f"'{roles.title('item')}' must name each item once, but has {twice} twice.",
            f"“{roles.title('item')}”列应当每个选项一行，但 {twice} 出现了两次。",
        )
    rows = {j: row_of[spelt[item]] for j, item in enumerate(items) if item in spelt}
    features, used = {}, []
    point = decimal_mark(cell for n in roles.unused() for cell in roles.table.columns[n])
    for n in (n for n in roles.unused() if roles.header[n]):
        cells = {j: roles.table.columns[n][row] for j, row in rows.items()}
        known = {
            j: ANSWERS.get(token(cell), x) if math.isnan(x := measurement(cell, point)) else x
            for j, cell in cells.items()
            if token(cell) not in MISSING
        }
        numbers = {j: x for j, x in sorted(known.items()) if x is not None and not math.isnan(x)}
        if len(numbers) == len(known) > 0:
            if roles.header[n] in features:
                raise roles.problem(
                    f"two columns are called '{roles.header[n]}'. Rename or remove one.",
                    f"有两列都叫“{roles.header[n]}”。请改名或删掉一列。",
                )
            features[roles.header[n]] = numbers
            used.append(n)
        elif 2 * len(numbers) > len(known):
            row = next(row for j, row in rows.items() if j in known and j not in numbers)
            cell = roles.table.columns[n][row][:40]
            raise roles.problem(
                f"'{cell}' is not a number. Correct it, or leave it blank.",
                f"“{cell}”不是数。请改正，或者留空。",
                row,
            )
    if not features:
        raise roles.problem("there is no column of numbers beside the items.", "除选项之外没有数值列。")
    name, covered = os.path.basename(source.data), len({j for values in features.values() for j in values})
    account = t(
        f"Features from {name}, for {covered:,} of the {len(items):,} items. ",
        f"特征取自 {name}：{len(items):,} 个选项中有 {covered:,} 个带特征。",
    )
    return features, account + describe_columns(replace(roles, at={**roles.at, "features": used}))


class Names(NamedTuple):
    """The data's users or its items, and the title of their column."""

    title: str
    names: Sequence[str]


def labelled_role(roles: Roles, items: Names, users: Names) -> tuple[str, Roles]:
    """Whether a file of labels is about the items or the users. Its titles say so, or else its ids."""
    if "item" in roles.at or not any(users.names):
        return "item", with_names(roles, "item", items.names)
    titled = joined(roles.header, users.title) if letters(users.title) not in ("", "id", "编号") else []
    titled = titled or [n for n in claims(roles.header, "arena", "user") if n in roles.unused()][:1]
    if titled:
        about_users = replace(roles, at={**roles.at, "user": titled})
        if found_among(users.names, about_users.cells("user")):
            return "user", about_users
    columns = [roles.table.columns[n] for n in roles.unused()]
    has_items, has_users = (any(found_among(x.names, cells) for cells in columns) for x in (items, users))
    role, names = ("user", users.names) if has_users and not has_items else ("item", items.names)
    return role, with_names(roles, role, names)


def read_labels(source: Source, items: Names, users: Names) -> tuple[str, dict[str, str], str]:
    """Whose labels they are, each one's label, and the file's account.

    If no column is named as the label, it is the one with the most text.
    """
    named = dict(named_roles(source.columns)).get("label")
    file = Source(source.labels, f"label={named}" if named else "", encoding=source.encoding)
    role, roles = labelled_role(read_roles(file, ["labels"], like=items.title), items, users)
    names = items.names if role == "item" else users.names
    if "label" not in roles.at:
        sizes = {n: sum(map(len, set(roles.table.columns[n]))) for n in roles.unused()}
        if not sizes:
            raise roles.problem("there is no column of labels beside the items.", "除选项之外没有标题列。")
        roles = roles.giving("label", max(sizes, key=lambda n: sizes[n]))
    spelt, labels = found_among(names, roles.cells(role)), dict[str, str]()
    wanted = set(spelt.values())
    for row, (name, text) in enumerate(zip(roles.cells(role), roles.cells("label"))):
        if name in wanted and text and labels.setdefault(name, text) != text:
            raise roles.problem(
                f"{name[:40]} has two labels. Keep one.", f"{name[:40]} 有两个标题，请只留一个。", row
            )
    found = {item: labels[name] for item, name in spelt.items() if name in labels}
    name, whose = os.path.basename(source.labels), "用户" if role == "user" else "选项"
    account = t(
        f"Labels from {name}, for {len(found):,} of the {len(names):,} {role}s. ",
        f"标题取自 {name}：{len(names):,} 个{whose}中有 {len(found):,} 个对应上了。",
    )
    return role, found, account + describe_columns(roles)
