"""What the timestamps say: each user's last word on each item, and each row's period."""

import math
from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.reading.roles import Roles
from factor_extras.reading.spellings import moment
from factor_extras.wording import Problem
from toy_world import t


class Votes(NamedTuple):
    """An entry in each list for each response that is not missing."""

    users: list[str]
    items: list[str]
    ys: list[float]
    rows: list[int]


def latest(roles: Roles, votes: Votes) -> dict[tuple[str, str], float]:
    """By the timestamps if there are any, else by row."""
    last = dict(zip(zip(votes.users, votes.items), votes.ys))
    replaced = len(votes.ys) - len(last)
    if not replaced:
        return last
    changed = {(user, item) for user, item, y, _ in zip(*votes) if last[user, item] != y}
    times = roles.cells("time")
    contested = [
        (times[row], row, (user, item), y) for user, item, y, row in zip(*votes) if (user, item) in changed
    ]
    unordered = len(contested) - len({(time, key) for time, _, key, _ in contested})
    mostly_unordered = unordered >= 5 and 2 * unordered >= len(changed)
    if mostly_unordered and replaced >= len(votes.ys) / 5 and "time" not in roles.options.named:
        raise many_replaced(roles, votes, replaced)
    if "time" in roles.at:
        last.update(by_time(roles, contested))
    return last


def by_time(
    roles: Roles, contested: Sequence[tuple[str, int, tuple[str, str], float]]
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
    raise roles.problem(
        f"the time '{time}' is unclear. Write 2024-01-31 09:30, or go by row: --columns time=",
        f"时间“{time}”不明确。请写成 2024-01-31 09:30，或用 --columns time= 改按行序。",
        row,
    )


def periods_of(roles: Roles, users: int) -> list[int]:
    """Each row's period, or nothing without readable times.

    The periods hold equally many rows. There is one for every three users, so that each user has peers
    in theirs; but at least 10, which can follow a drift, and at most 100.
    """
    if "time" not in roles.at:
        return []
    cells, periods = roles.cells("time"), max(10, min(100, users // 3))
    for order in "ymd", "dmy", "mdy":
        when = {cell: moment(cell, order) if cell else 0 for cell in set(cells)}
        if not any(map(math.isnan, when.values())):
            in_order = sorted(when[cell] for cell in cells)
            starts = [in_order[len(cells) * n // periods] for n in range(1, periods)]
            return [bisect(starts, when[cell]) for cell in cells]
    return []


def unread_times(roles: Roles, periods: Sequence[int]) -> list[str]:
    """A notice, if the file has times and periods_of could not read them."""
    if periods or "time" not in roles.at:
        return []
    title = roles.title("time")
    en = f"Not every time under '{title}' can be read, so changes over time are not checked."
    return [
        t(
            en + " Write times as 2024-01-31 09:30.",
            f"“{title}”列有读不懂的时间，所以不检查随时间的变化。请写成 2024-01-31 09:30。",
        )
    ]


def many_replaced(roles: Roles, votes: Votes, replaced: int) -> Problem:
    """Look for the column that tells the repeated rows apart, and say how to use it."""
    user = roles.title("user") if "user" in roles.at else ""
    advice = t(
        "If another column names the users, use --columns user=NAME.",
        "如果用户在别的列，请写 --columns user=列名。",
    )
    for n in roles.unused():
        name, cells = roles.header[n], [roles.table.columns[n][row] for row in votes.rows]
        if not name or len(set(cells)) > 0.9 * len(cells):
            continue
        if len(set(zip(cells, votes.items))) > 0.95 * len(cells):
            flag = f'--columns "user={name}"'
            advice = t(f"'{name}' would not repeat: {flag}.", f"以“{name}”为用户就不重复了：{flag}。")
            break
        if user and len(set(zip(votes.users, cells, votes.items))) > 0.95 * len(cells):
            advice = t(
                f"'{name}' tells them apart. Keep them all with --columns \"user={user}+{name}\"",
                f'“{name}”能区分它们。全部保留请写 --columns "user={user}+{name}"',
            )
            if not any(math.isnan(moment(cell, "ymd")) for cell in set(cells)):
                advice += t(", or the last with", "，只保留最后一次请写") + f' --columns "time={name}"'
            advice += t(".", "。")
    return roles.problem(
        f"with '{user}' as the user, {replaced:,} of the {len(votes.ys):,} responses repeat a user and an"
        f" item, and no timestamp orders them. {advice} To let the later rows win, use --columns time=",
        f"以“{user}”为用户，{len(votes.ys):,} 条反馈中有 {replaced:,} 条的用户和选项是重复的，"
        f"又没有时间能排先后。{advice}要以靠后的行为准，请写 --columns time=",
    )
