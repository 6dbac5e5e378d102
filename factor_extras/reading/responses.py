"""From a sheet, long or wide, to each user's last word on each item.

A reading that the data contradict is refused.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from factor_extras.problem import Problem
from factor_extras.reading.layouts import (
    ANSWERS,
    MISSING,
    SKIPPED,
    SUMS,
    WAVES,
    count,
    letters,
    moment,
    natural,
    number,
    token,
)
from factor_extras.reading.roles import Sheet, claims, columns_called
from factor_extras.reading.table import check_responses
from toy_world import t


class Votes(NamedTuple):
    """An entry in each list for each response that is not missing."""

    users: list[str]
    items: list[str]
    ys: list[float]
    rows: list[int]


# ------------------------------------------------------------------------------------ Long files


def long_votes(sheet: Sheet) -> Votes:
    cells = helpfulness(sheet) if "notes" in sheet.kind else sheet.cells("response")
    users = sheet.cells("user")
    if len(set(users)) == len(users) >= 8 and len(set(sheet.cells("item"))) > 1:
        raise one_response_each(sheet)
    if "count" in sheet.at and set(map(token, set(sheet.cells("count")))) != {"1"}:
        raise sheet.problem(
            f"a user's response to an item counts once, so '{sheet.title('count')}' cannot be used. To"
            " ignore it: --columns count=",
            f"一个用户对一个选项的反馈只算一次，所以用不上“{sheet.title('count')}”列。不用这一列请写"
            " --columns count=",
        )
    meanings = {cell: y for cell, y in sheet.decode([cells]).items() if y is not None}
    rows = [row for row, cell in enumerate(cells) if cell in meanings]
    users, items = sheet.names("user", rows), sheet.names("item", rows)
    spelling = sheet.one_spelling(items, zip(users, items))
    return Votes(users, [spelling[item] for item in items], [meanings[cells[row]] for row in rows], rows)


def helpfulness(sheet: Sheet) -> list[str]:
    """Community Notes' level of each rating, or what its older two flags say where that is empty."""
    levels = {}
    rows = list(zip(sheet.cells("level"), sheet.cells("helpful"), sheet.cells("not_helpful")))
    for row in set(rows):
        level, helpful, not_helpful = row
        if token(level) not in MISSING:
            levels[row] = level
        elif ANSWERS.get(token(not_helpful)):
            levels[row] = "NOT_HELPFUL"
        else:
            levels[row] = "HELPFUL" if ANSWERS.get(token(helpful)) else ""
    return [levels[row] for row in rows]


def holds_responses(sheet: Sheet, n: int) -> bool:
    """Whether the column has some yes or no, and nothing else but blanks."""
    meanings = {sheet.codes.meaning(cell) for cell in set(sheet.table.columns[n])} - {None}
    return bool(meanings) and meanings <= {0, 1}


def one_response_each(sheet: Sheet) -> Problem:
    """Each user has one row, so either another column names the users, or the file is wide."""
    unused, rows = sheet.unused(), len(sheet.table)
    if sum(holds_responses(sheet, n) for n in unused) >= 2:
        advice = t(
            "If each of its columns is an item, use --columns item=",
            "如果每一列是一个选项，请写 --columns item=",
        )
    else:
        items = sheet.cells("item")
        repeating = [n for n in unused if len(set(sheet.table.columns[n])) < rows]
        best = max(repeating, key=lambda n: len(set(zip(sheet.table.columns[n], items))), default=None)
        name = "NAME" if best is None else sheet.header[best]
        advice = (
            t("Name the column of the users, as in ", "请指明用户所在的列，例如 ")
            + f'--columns "user={name}"'
        )
    return sheet.problem(
        f"with '{sheet.title('user')}' as the user, every user has one response, which compares nothing."
        f" {advice}",
        f"以“{sheet.title('user')}”为用户，每个用户都只有一条反馈，无从比较。{advice}",
    )


def positions_of(sheet: Sheet, votes: Votes) -> dict[str, float]:
    cells, places = sheet.cells("position"), dict[str, float]()
    numbers = {cell: number(cell) for cell in set(cells) if token(cell) not in MISSING}
    for item, row in zip(votes.items, votes.rows):
        place = cells[row]
        if place in numbers and places.setdefault(item, numbers[place]) != numbers[place]:
            raise sheet.problem(
                f"'{place}' cannot be the position of {item}: each item needs one number. If the column is"
                " something else, such as the order of display, use --columns position=",
                f"“{place}”不能作为 {item} 的位置：每个选项要有唯一的一个数。"
                "如果这一列是别的东西（例如展示顺序），请写 --columns position=",
                sheet.line(row),
            )
    return places


# ------------------------------------------------------------------------------------ Wide files


def settle_roles(sheet: Sheet) -> None:
    """Find the column that names the rows.

    One that only holds responses is an item, whatever it is called.
    """
    at, named, first = sheet.at, sheet.wishes.named, sheet.table.columns[0]
    for role in "time", "count":
        if (
            role in at
            and role not in named
            and holds_responses(sheet, at[role][0])
            and len(set(sheet.cells(role))) > 1
        ):
            del at[role]
    corner = claims(sheet.header[:1], "wide", "item") and not holds_responses(sheet, 0)
    if corner and 0 in sheet.unused() and not {"user", "item"} & set(named):
        at["item"] = [0]
    if "item" in at:
        at.pop("user", None)  # a column of names is then the items' titles
    elif "user" not in at and "user" not in named and 0 in sheet.unused() and not holds_responses(sheet, 0):
        in_waves = any(re.fullmatch(WAVES, letters(title)) for title in sheet.header[1:])
        if not sheet.header[0] or len(set(first)) == len(first) or (in_waves and not sheet.is_background(0)):
            at["user"] = [0]
    if "user" in at and "user" not in named:
        ((name, times),) = Counter(sheet.cells("user")).most_common(1)
        if name and times >= 5 and len(set(sheet.cells("user"))) > times:
            raise sheet.problem(
                f"{times} rows have the user '{name}'. If they are different people, use --columns user= to"
                f' make each row a user; if not, use --columns "user={sheet.title("user")}".',
                f"有 {times} 行的用户都是“{name}”。如果他们是不同的人，请写 --columns user="
                f' 让每行算一个用户；否则请写 --columns "user={sheet.title("user")}"。',
            )


def is_item(sheet: Sheet, n: int) -> bool:
    name = letters(sheet.header[n])
    if not sheet.header[n] or sheet.is_background(n):
        return False
    counts = Counter(sheet.table.columns[n])
    meanings = {cell: sheet.codes.meaning(cell) for cell in counts}
    others = [cell for cell, y in meanings.items() if y not in (0, 1, None)]
    answered = sum(counts[cell] for cell, y in meanings.items() if y in (0, 1))
    if name in SUMS and (others or sheet.codes.given):
        return False
    if len(others) > 10 and answered < sum(counts[cell] for cell in others):  # ids, ages, comments
        return False
    return answered > 0 or any(meanings[cell] == SKIPPED and not sheet.codes.given for cell in others)


def names_its_users(sheet: Sheet) -> bool:
    """Whether each row has its own user, under a title that says so.

    A plain `id` may only number the rows.
    """
    if "user" not in sheet.at or letters(sheet.title("user")) in ("", "id", "编号"):
        return False
    return bool(claims([sheet.title("user")], "wide", "user")) and len(set(sheet.cells("user"))) == len(
        sheet.table
    )


def doubt_wide(sheet: Sheet) -> None:
    """A few columns of responses, beside two that cross like users and items, are a long file."""
    rows, columns = len(sheet.table), sheet.table.columns
    if (
        len(sheet.items) > 4
        or sheet.layout.name
        or "user" in sheet.wishes.named
        or rows < 8
        or names_its_users(sheet)
    ):
        return
    keys = [
        n
        for n in [*sheet.at.get("user", []), *sheet.at.get("item", []), *sheet.unused()][:12]
        if not sheet.is_background(n)
    ]
    sizes = {n: len(set(columns[n])) for n in keys}
    for user, item in permutations(
        sorted((n for n in keys if 1 < sizes[n] <= rows / 2), key=lambda n: -sizes[n]), 2
    ):
        if len(set(zip(columns[user], columns[item]))) > 0.95 * rows:
            if claims([sheet.header[item]], "long", "user") or claims([sheet.header[user]], "long", "item"):
                user, item = item, user
            response = [*claims(sheet.header, "long", "response"), *sheet.items, None][0]
            answer = "NAME" if response is None else sheet.header[response]
            advice = f'--columns "user={sheet.header[user]},item={sheet.header[item]},response={answer}"'
            raise sheet.problem(
                "this looks like a row for each response, under names that are not known. If so, use"
                f" {advice}. If each row is a user, use --columns user=",
                f"这像是每行一条反馈，只是列名不认识。如果是，请写 {advice}；如果每行是一个用户，请写"
                " --columns user=",
            )


def confirm_signs(sheet: Sheet) -> None:
    """Some exports write agreement as −1. The layout's own count of each row's yeses tells."""
    totals = columns_called(sheet.header, sheet.layout.yes_total) if sheet.layout.yes_total else []
    if not totals or sheet.codes.given:
        return
    stated = [count(cell) for cell in sheet.table.columns[totals[0]]]
    rows = [Counter(row) for row in zip(*(sheet.table.columns[n] for n in sheet.items))]

    def misses(sign: str) -> int:
        return sum(
            sum(row[cell] for cell in row if token(cell) == sign) != total for row, total in zip(rows, stated)
        )

    if misses("-1") < misses("1"):
        sheet.codes.usual = {**sheet.codes.usual, "1": 0.0, "-1": 1.0}
        sheet.notice(
            f"By {sheet.header[totals[0]]}, -1 is agreement here.",
            f"根据 {sheet.header[totals[0]]} 列，这里 -1 表示同意。",
        )


def find_items(sheet: Sheet) -> None:
    kept = {n for name in sheet.wishes.kept for n in columns_called(sheet.header, name)}
    sheet.items = [n for n in sheet.unused() if n in kept or is_item(sheet, n)]
    doubt_wide(sheet)
    if not sheet.items:  # then the message shows the values of the columns that look most like responses
        sizes = {n: len(set(sheet.table.columns[n])) for n in sheet.unused() if not sheet.is_background(n)}
        least = min((size for size in sizes.values() if size > 1), default=1)
        sheet.items = [n for n in sizes if sizes[n] == least]
    twice = [name for name, times in Counter(sheet.header[n] for n in sheet.items).items() if times > 1]
    if twice:
        raise sheet.problem(
            f"the header needs a different name for each item, but has '{twice[0]}' twice.",
            f"表头要给每个选项一个不同的名字，但“{twice[0]}”出现了两次。",
        )
    confirm_signs(sheet)


def wide_votes(sheet: Sheet) -> tuple[Votes, list[str]]:
    """The votes; and, where the file names no users, an order for them that does not depend on the rows'."""
    settle_roles(sheet)
    find_items(sheet)
    titles, columns = [sheet.header[n] for n in sheet.items], [sheet.table.columns[n] for n in sheet.items]
    meanings = {cell: y for cell, y in sheet.decode(columns, titles).items() if y is not None}
    check_responses(
        sheet.table.name, sum(times for _, times, meaning in sheet.values if meaning != "missing")
    )
    in_order = sorted(zip(titles, columns), key=lambda pair: natural(pair[0]))
    answers = [
        [(title, meanings[cell]) for (title, _), cell in zip(in_order, row) if cell in meanings]
        for row in zip(*(column for _, column in in_order))
    ]
    all_differ = len(set(zip(sheet.cells("group"), *columns))) == len(answers)
    sheet.doubt_counts(
        all_differ
        and len(answers) > 4
        and 2 * len(answers) >= 2 ** len(titles)
        and not names_its_users(sheet)
    )
    if (
        "count" in sheet.at
        and "count" not in sheet.wishes.named
        and ("item" in sheet.at or "user" in sheet.at and not all_differ)
    ):
        raise sheet.count_or_not(sheet.title("count"))
    counts = sheet.counts(map(len, answers))

    rows = [row for row, own in enumerate(answers) if own]
    role = "item" if "item" in sheet.at else "user"
    names = sheet.names(role, rows) if role in sheet.at else [str(row + 1) for row in rows]
    people = []
    for row, name in zip(rows, names):
        people += [(row, f"{name}.{n + 1}" if "count" in sheet.at else name) for n in range(counts[row])]
    votes = Votes([], [], [], [])
    for row, name in people:
        for title, y in answers[row]:
            votes.users.append(name)
            votes.items.append(title)
            votes.ys.append(y)
            votes.rows.append(row)
    if role == "item":
        sheet.at.pop("group", None)  # it would be the items' group
        return votes._replace(users=votes.items, items=votes.users), []
    groups = sheet.cells("group")
    by_answers = (
        [] if role in sheet.at else sorted(people, key=lambda person: (answers[person[0]], groups[person[0]]))
    )
    return votes, [name for _, name in by_answers]


# --------------------------------------------------------------------------------------- Repeats


def latest(sheet: Sheet, votes: Votes) -> dict[tuple[str, str], float]:
    """Each user's last word on each item: by the timestamps if there are any, else by row."""
    last = dict(zip(zip(votes.users, votes.items), votes.ys))
    replaced = len(votes.ys) - len(last)
    if not replaced:
        return last
    changed = {(user, item) for user, item, y, _ in zip(*votes) if last[user, item] != y}
    times = sheet.cells("time")
    contested = [
        (times[row], row, (user, item), y) for user, item, y, row in zip(*votes) if (user, item) in changed
    ]
    unordered = len(contested) - len({(time, key) for time, _, key, _ in contested})
    if (
        unordered >= 5
        and replaced >= len(votes.ys) / 5
        and 2 * unordered >= len(changed)
        and "time" not in sheet.wishes.named
    ):
        raise many_replaced(sheet, votes, replaced)
    if "time" in sheet.at:
        last.update(by_time(sheet, contested))
    sheet.notice(f"Replaced by a later response: {replaced:,}.", f"{replaced:,} 条被较晚的反馈取代。")
    return last


def by_time(
    sheet: Sheet, contested: Sequence[tuple[str, int, tuple[str, str], float]]
) -> dict[tuple[str, str], float]:
    """Dates are read year first; failing that, day first and month first must give the same result."""
    for orders in ["ymd"], ["dmy", "mdy"]:
        readings = []
        for order in orders:
            timed = [(moment(time, order), row, key, y) for time, row, key, y in contested]
            if not any(math.isnan(when) for when, *_ in timed):
                readings.append({key: y for _, _, key, y in sorted(timed)})
        if readings and readings[0] == readings[-1]:
            return readings[0]
    time, row, *_ = next(vote for vote in contested if math.isnan(moment(vote[0], "ymd")))
    raise sheet.problem(
        f"the time '{time}' is unclear. Write 2024-01-31 09:30, or go by row: --columns time=",
        f"时间“{time}”不明确。请写成 2024-01-31 09:30，或用 --columns time= 改按行序。",
        sheet.line(row),
    )


def many_replaced(sheet: Sheet, votes: Votes, replaced: int) -> Problem:
    """Look for the column that tells the repeated rows apart, and say how to use it."""
    user = sheet.title("user") if "user" in sheet.at else ""
    advice = t(
        "If another column names the users, use --columns user=NAME.",
        "如果用户在别的列，请写 --columns user=列名。",
    )
    for n in sheet.unused():
        name, cells = sheet.header[n], [sheet.table.columns[n][row] for row in votes.rows]
        if not name or len(set(cells)) > 0.9 * len(cells):
            continue
        if len(set(zip(cells, votes.items))) > 0.95 * len(cells):
            advice = (
                t(f"'{name}' would not repeat: ", f"以“{name}”为用户就不重复了：")
                + f'--columns "user={name}".'
            )
            break
        if user and len(set(zip(votes.users, cells, votes.items))) > 0.95 * len(cells):
            advice = t(
                f"'{name}' tells them apart. Keep them all with --columns \"user={user}+{name}\"",
                f'“{name}”能区分它们。全部保留请写 --columns "user={user}+{name}"',
            )
            if not any(math.isnan(moment(cell, "ymd")) for cell in set(cells)):
                advice += t(", or the last with", "，只保留最后一次请写") + f' --columns "time={name}"'
            advice += t(".", "。")
    return sheet.problem(
        f"with '{user}' as the user, {replaced:,} of the {len(votes.ys):,} responses repeat a user and an"
        f" item, and no timestamp orders them. {advice} To let the later rows win, use --columns time=",
        f"以“{user}”为用户，{len(votes.ys):,} 条反馈中有 {replaced:,} 条的用户和选项是重复的，"
        f"又没有时间能排先后。{advice}要以靠后的行为准，请写 --columns time=",
    )
