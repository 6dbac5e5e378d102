"""Step 3: what the values mean. Which are a yes, and which a no?"""

from __future__ import annotations

import difflib
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from factor_extras.reading.layouts import MISSING, SKIPPED, Code
from factor_extras.reading.roles import Roles
from factor_extras.reading.spellings import folded, natural, number, token
from factor_extras.reading.table import filled, value_counts
from factor_extras.wording import Problem, listing
from toy_world import t


class Listed:
    """What --yes or --no says: values, and ranges such as 4-5."""

    def __init__(self, text: str) -> None:
        self.words = {token(part): part.strip() for part in re.split("[,，、]", text) if part.strip()}
        self.text = "," + re.sub(" *[,，、] *", ",", folded(text).replace('"', "")) + ","
        ends = (re.fullmatch(r"(-?[\d.]+) *(?:[-–~]|\.\.) *(-?[\d.]+)", word) for word in self.words)
        self.ranges = [sorted(map(number, found.groups())) for found in ends if found]
        self.numbers = [*map(number, self.words), *(end for span in self.ranges for end in span)]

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

    def is_midway(self, cell: str) -> bool:
        """Whether the cell is a number halfway between a yes and a no."""
        return any(2 * number(cell) == a + b for a in self.yes.numbers for b in self.no.numbers)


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
        counts.update(value_counts(column))
    meanings = {cell: codes.meaning(cell) for cell in counts}
    unknown = {cell for cell, y in meanings.items() if y is not None and math.isnan(y)}
    if unknown:
        row, n = min((row, n) for n, x in enumerate(columns) for row, cell in filled(x) if cell in unknown)
        raise unknown_value(roles, columns[n][row], row, list(counts), titles[n] if titles else "")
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
            "-1 is ambiguous. If it is a no, use --yes 1 --no -1; if it is agreement, as in Polis's own"
            " tables, --yes -1 --no 1. Both skip the 0s, as passes; to count them, add 0 to --no.",
            "-1 有歧义。如果它表示反对，请写 --yes 1 --no -1；如果表示同意（Polis 的原始表就是这样），"
            "请写 --yes -1 --no 1。两者都把 0 当作弃权跳过；要把 0 算作反对，请把它加进 --no。",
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
