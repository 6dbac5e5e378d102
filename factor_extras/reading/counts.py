"""Step 3, for counts: how many times does a row count?"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Callable

from factor_extras.reading.layouts import MAYBE_COUNTS
from factor_extras.reading.roles import Roles, claims
from factor_extras.reading.spellings import is_numbering, letters, number, whole_number
from factor_extras.reading.table import check_responses
from factor_extras.wording import Problem, listing
from toy_world import t

LARGEST_SUMMARY = 50_000  # rows. A table of counts has a few for each question, so a longer file is not one


def row_counts(roles: Roles, weights: Iterable[int]) -> list[int]:
    """How many times each row counts. `weights` has each row's number of responses."""
    cells = roles.cells("count")
    times = {cell: whole_number(cell) if "count" in roles.at else 1.0 for cell in set(cells)}
    for row, cell in enumerate(cells) if "count" in roles.at else ():
        if not (times[cell] >= 0 and times[cell].is_integer()):
            raise roles.problem(
                f"'{cell[:40]}' is not a count. If '{roles.title('count')}' does not count the rows, use"
                " --columns count=",
                f"“{cell[:40]}”不是计数。如果“{roles.title('count')}”不是各行的次数，请写 --columns count=",
                row,
            )
    check_responses(
        roles.table.name, sum(times[cell] * max(1, weight) for cell, weight in zip(cells, weights))
    )
    return [int(times[cell]) for cell in cells]


def check_counts(roles: Roles, look_summed: Callable[[], bool]) -> None:
    """Refuse to drop a column that may count the rows: by its name, or as the rows look summed up."""
    if "count" in roles.at or "count" in roles.options.named:
        return
    doubtful = [roles.header[n] for n in roles.unused() if could_count(roles, n)]
    spaced = {name: re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).casefold() for name in doubtful}
    named = [name for name in doubtful if MAYBE_COUNTS.search(spaced[name])]
    if doubtful and len(roles.table) <= LARGEST_SUMMARY and look_summed():
        raise count_or_not(roles, list(dict.fromkeys(named + doubtful)))
    if named:
        raise count_or_not(roles, named)


def could_count(roles: Roles, n: int) -> bool:
    """Whether a column has whole numbers that are not ids or times."""
    name, column = roles.header[n], roles.table.columns[n]
    if not name or roles.is_background(n) or letters(name).endswith("id") or claims([name], "long", "user"):
        return False
    values = [whole_number(cell) for cell in set(column) if cell]
    if not all(0 <= x < 10**9 and x.is_integer() for x in values) or max(values) <= 1:
        return False
    return len(values) < len(column) or not is_numbering(sorted(column, key=number))


def is_summary(roles: Roles, questions: Sequence[Hashable], answers: Sequence[Hashable]) -> bool:
    """Whether no row repeats another, as in a table of counts.

    Rows would differ anyway if a user, a prompt or an unused column set them apart. Then most questions
    must also have several answers, which one person would not give.
    """
    keys = list(zip(roles.cells("user"), roles.cells("prompt"), roles.cells("group"), questions))
    if not {"user", "prompt"} & set(roles.at) and 1 < len(keys) == len(set(zip(keys, answers))):
        return True
    for column in [[""] * len(keys), *(roles.table.columns[n] for n in roles.unused()[:12])]:
        asked = Counter(zip(keys, column))
        all_differ = 2 < len(keys) == len(set(zip(keys, column, answers)))
        if all_differ and sum(times > 1 for times in asked.values()) >= 0.8 * len(asked):
            return True
    return False


def count_or_not(roles: Roles, names: Sequence[str]) -> Problem:
    name, ignore = names[0], ",".join(f"ignore={name}" for name in names[:6])
    others = t(f" (or {listing(names[1:])})", f"（或 {listing(names[1:])}）") if names[1:] else ""
    return roles.problem(
        f"'{name}'{others} may say how many times each row counts. If so, use --columns \"count={name}\"; if"
        f' not, --columns "{ignore}".',
        f'“{name}”{others}可能是每一行的次数。如果是，请写 --columns "count={name}"；如果不是，请写 --columns'
        f' "{ignore}"。',
    )
