"""Step 2, for a wide file: which column names the rows, and which columns hold responses."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from factor_extras.reading.layouts import ONE_USER, SKIPPED, SUMS, WAVES
from factor_extras.reading.roles import Roles, claims, columns_called
from factor_extras.reading.spellings import letters, number
from factor_extras.reading.table import value_counts
from factor_extras.reading.values import Codes, is_answer
from factor_extras.wording import listing


def with_items(roles: Roles, codes: Codes) -> Roles:
    roles = with_row_names(roles, codes)
    kept = {n for name in roles.options.kept for n in columns_called(roles.header, name)}
    items = [n for n in roles.unused() if n in kept or is_item(roles, codes, n)]
    people = [n for n in items if ONE_USER.fullmatch(roles.header[n])]
    if 2 * len(people) > len(items) > 1 and not ("user" in roles.options.named or names_its_users(roles)):
        roles, items = with_rows_as_items(roles), [n for n in items if n in kept or n in people]
    check_wide(replace(roles, items=items))
    check_shared_name(roles)
    if not items:  # then the message shows the values of the columns that look most like responses
        sizes = {n: len(set(roles.table.columns[n])) for n in roles.unused() if not roles.is_background(n)}
        least = min((size for size in sizes.values() if size > 1), default=1)
        items = [n for n in sizes if sizes[n] == least]
    twice = [name for name, times in Counter(roles.header[n] for n in items).items() if times > 1]
    if twice:
        raise roles.problem(
            f"the header needs a different name for each item, but has '{twice[0]}' twice.",
            f"表头要给每个选项一个不同的名字，但“{twice[0]}”出现了两次。",
        )
    return replace(roles, items=items)


def holds_responses(column: Sequence[str], codes: Codes) -> bool:
    """Whether the column has some answers, and nothing else but blanks."""
    meanings = {codes.meaning(cell) for cell in value_counts(column)} - {None}
    return bool(meanings) and all(map(is_answer, meanings)) and not counts_rows(column)


def counts_rows(column: Sequence[str]) -> bool:
    """Whether it has each of a run of whole numbers once, as ids do. Those can pass for ratings."""
    if len(column) < 6 or len(value_counts(column)) < len(column):
        return False
    numbers = sorted(map(number, column))
    return all(b - a == 1 for a, b in zip(numbers, numbers[1:]))


def with_row_names(roles: Roles, codes: Codes) -> Roles:
    """Find the column that names the rows. One that only holds responses is an item, whatever its name."""
    named, first = roles.options.named, roles.table.columns[0]
    for role in {"time", "count"}.intersection(roles.at).difference(named):
        if holds_responses(roles.cells(role), codes) and len(set(roles.cells(role))) > 1:
            roles = roles.without(role)
    first_is_free = 0 in roles.unused() and not holds_responses(first, codes)
    if first_is_free and claims(roles.header[:1], "wide", "item") and not {"user", "item"} & set(named):
        roles = roles.giving("item", 0)
    if "item" in roles.at:  # a column of names is then the items' titles
        return roles.without("user")
    if first_is_free and "user" not in roles.at and "user" not in named:
        in_waves = any(re.fullmatch(WAVES, letters(title)) for title in roles.header[1:])
        if not roles.header[0] or len(set(first)) == len(first) or (in_waves and not roles.is_background(0)):
            roles = roles.giving("user", 0)
    return roles


def with_rows_as_items(roles: Roles) -> Roles:
    """The columns' titles say that they are the users. So what names the rows, names items."""
    if "item" in roles.at:
        return roles
    if "user" in roles.at:
        return roles.without("user").giving("item", roles.at["user"][0])
    for n in roles.unused():
        if len(set(roles.table.columns[n]) - {""}) == len(roles.table) > 2:
            return roles.giving("item", n)
    table = replace(roles.table, header=[*roles.header, ""], columns=[*roles.table.columns, row_names(roles)])
    return replace(roles, table=table, labels=[*roles.labels, ""]).giving("item", len(roles.header))


def row_names(roles: Roles) -> Sequence[str]:
    """Where no column names the rows: a DataFrame's index, unless it repeats, or else their numbers."""
    index = roles.table.row_names
    return index if len(set(index)) == len(roles.table) else [str(n + 1) for n in range(len(roles.table))]


def check_shared_name(roles: Roles) -> None:
    """Many rows under one name, such as Anonymous, may be different people."""
    if "user" in roles.at and "user" not in roles.options.named:
        ((name, times),) = Counter(roles.cells("user")).most_common(1)
        if name and times >= 5 and len(set(roles.cells("user"))) > times:
            raise roles.problem(
                f"{times} rows have the user '{name}'. If they are different people, use --columns user= to"
                f' make each row a user; if not, use --columns "user={roles.title("user")}".',
                f"有 {times} 行的用户都是“{name}”。如果他们是不同的人，请写 --columns user="
                f' 让每行算一个用户；否则请写 --columns "user={roles.title("user")}"。',
            )


def is_item(roles: Roles, codes: Codes, n: int) -> bool:
    name = letters(roles.header[n])
    if not roles.header[n] or roles.is_background(n) or counts_rows(roles.table.columns[n]):
        return False
    counts = value_counts(roles.table.columns[n])
    meanings = {cell: codes.meaning(cell) for cell in counts}
    others = [cell for cell, y in meanings.items() if y is not None and not is_answer(y)]
    answered = sum(counts[cell] for cell, y in meanings.items() if is_answer(y))
    if name in SUMS and (others or codes.given):
        return False
    if len(others) > 10 and answered < sum(counts[cell] for cell in others):  # ids, ages, comments
        return False
    return answered > 0 or any(meanings[cell] == SKIPPED and not codes.given for cell in others)


def names_its_users(roles: Roles) -> bool:
    """Whether each row has its own user, under a title that says so.

    A plain `id` may only number the rows.
    """
    if "user" not in roles.at or letters(roles.title("user")) in ("", "id", "编号"):
        return False
    users = roles.cells("user")
    return bool(claims([roles.title("user")], "wide", "user")) and len(set(users)) == len(users)


def check_wide(roles: Roles) -> None:
    """Columns of responses, beside two that cross like users and items, are a long file."""
    is_sure = roles.layout.name or "user" in roles.options.named or names_its_users(roles)
    if is_sure or len(roles.table) < 8:
        return
    candidates = [*roles.at.get("user", []), *roles.at.get("item", []), *roles.unused()][:12]
    sizes = {n: len(set(roles.table.columns[n])) for n in candidates if not roles.is_background(n)}
    for user, item in combinations(sorted(sizes, key=lambda n: -sizes[n]), 2):
        if claims([roles.header[item]], "long", "user") or claims([roles.header[user]], "long", "item"):
            user, item = item, user
        if cross(roles, user, item):
            responses = [roles.header[n] for n in claims(roles.header, "long", "response") or roles.items]
            response = responses[0] if responses else "NAME"
            advice = f'--columns "user={roles.header[user]},item={roles.header[item]},response={response}"'
            among = listing(responses or roles.header)
            raise roles.problem(
                f"this looks like a row for each user and item. Which column is the response ({among})? Name"
                f" it, as in {advice}. If each row is a different user, use --columns user=",
                f"这像是每个用户和选项占一行。哪一列是反馈（{among}）？请指明，例如 {advice}；"
                "如果每行是一个不同的用户，请写 --columns user=",
            )


def cross(roles: Roles, user: int, item: int) -> bool:
    """Whether two columns each repeat, while their pairs do not.

    Two facts about people can do that by chance. So beside many items, it must be unlikely, or be named.
    """
    users, items, rows = roles.table.columns[user], roles.table.columns[item], len(roles.table)
    counts = Counter(users), Counter(items)
    if len(set(zip(users, items))) <= 0.95 * rows or min(map(len, counts)) < 2:
        return False
    if claims([roles.header[user]], "long", "user") and claims([roles.header[item]], "long", "item"):
        return True
    same_user, same_item = (sum(math.comb(n, 2) for n in count.values()) for count in counts)
    by_chance, repeats = same_user * same_item / math.comb(rows, 2), rows - len(set(zip(users, items)))
    return max(map(len, counts)) <= rows / 2 and (len(roles.items) <= 4 or by_chance > 5 * (1 + repeats))
