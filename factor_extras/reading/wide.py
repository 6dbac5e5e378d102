"""Step 2, for a wide file: which column names the rows, and which columns hold responses."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from factor_extras.reading.layouts import SKIPPED, SUMS, WAVES
from factor_extras.reading.roles import Roles, claims, columns_called
from factor_extras.reading.spellings import letters
from factor_extras.reading.values import Codes


def with_items(roles: Roles, codes: Codes) -> Roles:
    roles = with_row_names(roles, codes)
    kept = {n for name in roles.wishes.kept for n in columns_called(roles.header, name)}
    items = [n for n in roles.unused() if n in kept or is_item(roles, codes, n)]
    doubt_wide(replace(roles, items=items))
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
    """Whether the column has some yes or no, and nothing else but blanks."""
    meanings = {codes.meaning(cell) for cell in set(column)} - {None}
    return bool(meanings) and meanings <= {0, 1}


def with_row_names(roles: Roles, codes: Codes) -> Roles:
    """Find the column that names the rows. One that only holds responses is an item, whatever its name."""
    named, first = roles.wishes.named, roles.table.columns[0]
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
    if "user" in roles.at and "user" not in named:
        ((name, times),) = Counter(roles.cells("user")).most_common(1)
        if name and times >= 5 and len(set(roles.cells("user"))) > times:
            raise roles.problem(
                f"{times} rows have the user '{name}'. If they are different people, use --columns user= to"
                f' make each row a user; if not, use --columns "user={roles.title("user")}".',
                f"有 {times} 行的用户都是“{name}”。如果他们是不同的人，请写 --columns user="
                f' 让每行算一个用户；否则请写 --columns "user={roles.title("user")}"。',
            )
    return roles


def is_item(roles: Roles, codes: Codes, n: int) -> bool:
    name = letters(roles.header[n])
    if not roles.header[n] or roles.is_background(n):
        return False
    counts = Counter(roles.table.columns[n])
    meanings = {cell: codes.meaning(cell) for cell in counts}
    others = [cell for cell, y in meanings.items() if y not in (0, 1, None)]
    answered = sum(counts[cell] for cell, y in meanings.items() if y in (0, 1))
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
    return bool(claims([roles.title("user")], "wide", "user")) and len(set(roles.cells("user"))) == len(
        roles.table
    )


def doubt_wide(roles: Roles) -> None:
    """A few columns of responses, beside two that cross like users and items, are a long file."""
    rows, columns = len(roles.table), roles.table.columns
    is_sure = roles.layout.name or "user" in roles.wishes.named or names_its_users(roles)
    if is_sure or len(roles.items) > 4 or rows < 8:
        return
    candidates = [*roles.at.get("user", []), *roles.at.get("item", []), *roles.unused()][:12]
    keys = [n for n in candidates if not roles.is_background(n)]
    sizes = {n: len(set(columns[n])) for n in keys}
    for user, item in permutations(
        sorted((n for n in keys if 1 < sizes[n] <= rows / 2), key=lambda n: -sizes[n]), 2
    ):
        if len(set(zip(columns[user], columns[item]))) > 0.95 * rows:
            if claims([roles.header[item]], "long", "user") or claims([roles.header[user]], "long", "item"):
                user, item = item, user
            response = [*claims(roles.header, "long", "response"), *roles.items, None][0]
            answer = "NAME" if response is None else roles.header[response]
            advice = f'--columns "user={roles.header[user]},item={roles.header[item]},response={answer}"'
            raise roles.problem(
                "this looks like a row for each response, under names that are not known. If so, use"
                f" {advice}. If each row is a user, use --columns user=",
                f"这像是每行一条反馈，只是列名不认识。如果是，请写 {advice}；如果每行是一个用户，请写"
                " --columns user=",
            )
