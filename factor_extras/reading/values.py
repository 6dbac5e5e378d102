"""Step 3: what the values mean. Which are a yes, which a no, and how many times does a row count?"""

from __future__ import annotations

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from factor_extras.reading.layouts import MAYBE_COUNTS, MISSING, SKIPPED, Code
from factor_extras.reading.roles import Roles
from factor_extras.reading.spellings import folded, is_numbering, natural, number, token, whole_number
from factor_extras.reading.table import check_responses
from factor_extras.wording import Problem, listing
from toy_world import t


class Listed:
    """What --yes or --no says: values, and ranges such as 4-5."""

    def __init__(self, text: str) -> None:
        self.words = {token(part): part.strip() for part in re.split("[,，、]", text) if part.strip()}
        self.text = "," + re.sub(" *[,，、] *", ",", folded(text).replace('"', "")) + ","
        ends = (re.fullmatch(r"(-?[\d.]+) *(?:[-–~]|\.\.) *(-?[\d.]+)", word) for word in self.words)
        self.ranges = [sorted(map(number, found.groups())) for found in ends if found]

    def has_phrase(self, cell: str) -> bool:
        """Whether a value with a comma in it, such as "Yes, a little", was listed whole."""
        phrase = re.sub(" *[,，、] *", ",", folded(cell))
        return "," in phrase and math.isnan(number(cell)) and f",{phrase}," in self.text

    def has(self, cell: str) -> bool:
        in_range = any(low <= number(cell) <= high for low, high in self.ranges)
        return in_range or token(cell) in self.words or self.has_phrase(cell)


class Codes:
    """What each value means: the flags' word if they are given, and otherwise the layout's."""

    def __init__(self, yes: str, no: str, usual: Code) -> None:
        self.yes, self.no, self.usual = Listed(yes), Listed(no), usual
        self.given = bool(self.yes.words)
        ends = [str(end) for side in (self.yes, self.no) for span in side.ranges for end in span]
        if self.given != bool(self.no.words) or any(
            self.yes.has(x) and self.no.has(x) for x in [*self.yes.words, *self.no.words, *ends]
        ):
            raise Problem(
                "--yes and --no go together, and may share no value.",
                "--yes 和 --no 要一起使用，且不能有相同的取值。",
            )

    def meaning(self, cell: str) -> float | None:
        """1, 0, ½, SKIPPED, None for missing, or NaN for a value that nothing explains."""
        word = token(cell)
        if self.yes.has(cell) or self.no.has(cell):
            return float(self.yes.has(cell))
        if word in MISSING or self.usual.get(word, 0) is None:
            return None
        return SKIPPED if self.given else self.usual.get(word, math.nan)


class Counted(NamedTuple):
    """One value of a file, for the account."""

    value: str
    times: int
    meaning: str


class Meanings(NamedTuple):
    of: dict[str, float]  # 1, 0, ½ or SKIPPED, for each cell that is not missing
    counted: list[Counted]


def decode(
    roles: Roles, codes: Codes, columns: Sequence[Sequence[str]], titles: Sequence[str] = ()
) -> Meanings:
    """The meaning of each value in these columns of responses. `titles` are theirs, in a wide file."""
    counts: Counter[str] = Counter()
    for column in columns:
        counts.update(column)
    meanings = {cell: codes.meaning(cell) for cell in counts}
    unknown = {cell for cell, y in meanings.items() if y is not None and math.isnan(y)}
    for row, cells in enumerate(zip(*columns)) if unknown else ():
        for n, cell in enumerate(cells):
            if cell in unknown:
                raise unknown_value(roles, cell, row, list(counts), titles[n] if titles else "")
    check_flags(roles, codes, meanings)
    words = {1.0: "yes", 0.0: "no", 0.5: "half", SKIPPED: "skipped", None: "missing"}
    totals: Counter[tuple[str, str]] = Counter()
    for cell in counts:
        totals[token(cell), words[meanings[cell]]] += counts[cell]
    counted = [Counted(value, times, word) for (value, word), times in totals.items()]
    known = {cell: y for cell, y in meanings.items() if y is not None}
    return Meanings(known, sorted(counted, key=lambda x: natural(x.value)))


def unknown_value(roles: Roles, value: str, row: int, values: list[str], column: str) -> Problem:
    if "notes" in roles.kind:
        return roles.problem(
            f"'{value[:40]}' is not HELPFUL, SOMEWHAT_HELPFUL or NOT_HELPFUL.",
            f"“{value[:40]}”不是 HELPFUL、SOMEWHAT_HELPFUL 或 NOT_HELPFUL。",
            row,
        )
    if token(value) == "-1":
        return roles.problem(
            "-1 is ambiguous, since 0 could then be a no or a pass. Use --yes 1 --no -1 to skip"
            " the 0s, or --yes 1 --no 0,-1 to count them.",
            "-1 有歧义：此时 0 可能是反对，也可能是弃权。用 --yes 1 --no -1 跳过 0，"
            "或用 --yes 1 --no 0,-1 把 0 算作反对。",
            row,
        )
    seen = listing(sorted({cell[:20] for cell in values if cell}, key=natural), 8)
    ignore = t(" To drop its column: ", "不用这一列请写 ") + f'--columns "ignore={column}"' if column else ""
    return roles.problem(
        f"'{value[:40]}' is not a yes or a no. The values are {seen}. Say which are which, as in --yes"
        f" 4,5 --no 1,2,3 or --yes 4-5 --no 1-3.{ignore}",
        f"“{value[:40]}”不是“是”或“否”。文件里的取值有 {seen}。请指明，例如 --yes 4,5 --no 1,2,3 或"
        f" --yes 4-5 --no 1-3。{ignore}",
        row,
    )


def check_flags(roles: Roles, codes: Codes, meanings: Mapping[str, float | None]) -> None:
    """A listed word that never occurs is a slip if another is nearly it, or its flag matches nothing."""
    unlisted = sorted(cell for cell in meanings if meanings[cell] == SKIPPED)[:1000]
    skipped = {token(cell): cell for cell in unlisted if math.isnan(number(cell))}
    for flag, listed in ("--yes", codes.yes), ("--no", codes.no):
        matched = [cell for cell in meanings if listed.has(cell)]
        present = {token(part) for cell in matched for part in [cell, *re.split("[,，、]", cell)]}
        for word, typed in listed.words.items():
            if word in present or word.strip('"') in present:
                continue
            near = difflib.get_close_matches(word, skipped, 1, 0.75) or [
                x for x in skipped if len(word) > 1 and word in x
            ]
            if near:
                meant = skipped[near[0]]
                raise roles.problem(
                    f"{flag} lists '{typed}', which never occurs, but '{meant}' does. Write that, or"
                    f" drop '{typed}' to skip both.",
                    f"{flag} 里的“{typed}”从未出现，但文件里有“{meant}”。请改成它；若两者都要跳过，"
                    f"请去掉“{typed}”。",
                )
            if unlisted and (not matched or re.search(r"[<>≥≤]|\d\+", word)):
                seen = listing(sorted({cell[:20] for cell in meanings if cell}, key=natural), 10)
                raise roles.problem(
                    f"{flag} {typed} matches nothing. The values are {seen}. List them, or give a range"
                    " such as 4-5.",
                    f"{flag} {typed} 没有对应任何取值。文件里的取值有 {seen}。请逐个列出，或者写成 4-5"
                    " 这样的范围。",
                )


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


def doubt_counts(roles: Roles, summarised: bool) -> None:
    """Refuse to drop a column that may count the rows: by its name, or as the rows look summed up."""
    if "count" in roles.at or "count" in roles.wishes.named:
        return
    for n in roles.unused():
        name, column = roles.header[n], roles.table.columns[n]
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).casefold()
        by_name = MAYBE_COUNTS.match(words) or words.endswith(("count", "freq"))
        if name and not roles.is_background(n) and (summarised or by_name):
            values = [whole_number(cell) for cell in set(column)]
            all_whole = all(x >= 0 and x.is_integer() for x in values)
            if all_whole and max(values) > 1 and not is_numbering(column):
                raise count_or_not(roles, name)


def count_or_not(roles: Roles, name: str) -> Problem:
    return roles.problem(
        f"'{name}' may say how many times each row counts. If so, use --columns \"count={name}\"; if"
        f' not, --columns "ignore={name}".',
        f'“{name}”可能是每一行的次数。如果是，请写 --columns "count={name}"；如果不是，请写 --columns'
        f' "ignore={name}"。',
    )
