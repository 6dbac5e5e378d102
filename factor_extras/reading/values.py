"""Step 3: what the values mean. Which are a yes and which a no, or where on the scale do they lie?"""

from __future__ import annotations

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from factor_extras.reading.layouts import MISSING, SKIPPED, Code
from factor_extras.reading.recipes import see_recipe
from factor_extras.reading.roles import Roles
from factor_extras.reading.scales import Scale, likely_scale, scale_flag
from factor_extras.reading.spellings import folded, natural, number, token
from factor_extras.reading.table import Source, filled, value_counts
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

    def __init__(self, source: Source, usual: Code, binary: bool = False) -> None:
        """`binary` is for the scripts that have no use for a scale."""
        self.yes, self.no, self.usual, self.binary = Listed(source.yes), Listed(source.no), usual, binary
        self.scale = Scale(source.scale) if source.scale else None
        self.given = bool(self.yes.words or self.scale)
        if self.scale and binary:
            raise Problem(
                "This script needs yes or no, and cannot use --scale. Cut the scale in two, as in --yes 4,5"
                " --no 1,2,3. Scripts 02 to 06 can use the whole of it.",
                "这个脚本需要“是/否”的数据，不能用 --scale。请把量表切成两段，如 --yes 4,5 --no 1,2,3。"
                "代码 02 到 06 可以使用整个量表。",
            )
        if self.scale and (self.yes.words or self.no.words):
            raise Problem("Give either --scale, or --yes and --no.", "--scale 不能和 --yes、--no 一起使用。")
        ends = [str(end) for side in (self.yes, self.no) for span in side.ranges for end in span]
        if bool(self.yes.words) != bool(self.no.words) or any(
            self.yes.has(x) and self.no.has(x) for x in [*self.yes.words, *self.no.words, *ends]
        ):
            raise Problem(
                "--yes and --no go together, and may share no value.",
                "--yes 和 --no 要一起使用，且不能有相同的取值。",
            )

    def meaning(self, cell: str) -> float | None:
        """A y from 0 to 1, SKIPPED, None for missing, or NaN for a value that nothing explains."""
        word = token(cell)
        if self.scale and (y := self.scale.y(cell)) is not None:
            return y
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
    of: dict[str, float]  # a y or SKIPPED, for each cell that is not missing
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
        raise unknown_value(
            roles, columns[n][row], row, list(counts), titles[n] if titles else "", codes.binary
        )
    if codes.scale:
        check_scale(roles, codes.scale, {cell: counts[cell] for cell in counts if meanings[cell] is not None})
    else:
        check_flags(roles, codes, meanings)
    words = {1.0: "yes", 0.0: "no", 0.5: "half", SKIPPED: "skipped", None: "missing"}
    totals: Counter[tuple[str, str]] = Counter()
    for cell in counts:
        y = meanings[cell]
        totals[token(cell), "rating" if codes.scale and is_answer(y) else words[y]] += counts[cell]
    counted = [Counted(value, times, word) for (value, word), times in totals.items()]
    known = {cell: y for cell, y in meanings.items() if y is not None}
    return Meanings(known, in_order(counted, codes.scale))


def is_answer(y: float | None) -> bool:
    return y is not None and 0 <= y <= 1


def in_order(counted: Iterable[Counted], scale: Scale | None) -> list[Counted]:
    """Ratings come first, from the lowest. Those of a slider are summed up in one entry."""
    counted = sorted(counted, key=lambda x: natural(x.value))
    ratings = sorted(
        (x for x in counted if x.meaning == "rating"), key=lambda x: (scale and scale.y(x.value)) or 0
    )
    if len(ratings) > 12:
        ratings = [
            Counted(f"{ratings[0].value}..{ratings[-1].value}", sum(x.times for x in ratings), "rating")
        ]
    return ratings + [x for x in counted if x.meaning != "rating"]


def some_values(cells: Iterable[str]) -> str:
    """For a message: the values of a file, or the ends of many numbers."""
    values = sorted({cell[:20] for cell in cells if cell}, key=natural)
    values.sort(key=lambda cell: math.inf if math.isnan(number(cell)) else number(cell))
    return listing(values if len(values) <= 12 else [*values[:5], "...", *values[-5:]], 12)


def check_scale(roles: Roles, scale: Scale, counts: Mapping[str, int]) -> None:
    if scale.suits(counts):
        return
    if is_packed(usual := max(counts, key=counts.__getitem__, default="")):
        raise needs_reshaping(roles, usual)
    typed, seen, likely = scale_flag(scale.values)[:100], some_values(counts), likely_scale(counts)
    other = t(f" Perhaps {scale_flag(likely)}?", f"也许应该写 {scale_flag(likely)}？") if likely else ""
    raise roles.problem(
        f"{typed} does not match the file, whose values are {seen}.{other} If a value means no answer, leave"
        " it blank in the file, or list every value of the scale.",
        f"{typed} 与文件不符，文件里的取值有 {seen}。{other}如果某个取值表示没有作答，请在文件里留空，"
        "或者把量表的取值逐个列出。",
    )


def on_whole_scale(codes: Codes, counted: Sequence[Counted]) -> list[str]:
    """A notice, if --yes and --no have cut a scale in two."""
    used = [x for x in counted if x.meaning not in ("missing", "skipped")]
    likely = likely_scale(x.value for x in counted if x.meaning != "missing")
    if not codes.yes.words or codes.binary or not likely or len(used) < 3:
        return []
    flag = scale_flag(likely if codes.yes.has(likely[-1]) or codes.no.has(likely[0]) else likely[::-1])
    return [
        t(
            f"These values look like a scale. {flag}, in place of --yes and --no, would use the whole of it.",
            f"这些取值像是一个量表。把 --yes 和 --no 换成 {flag}，可以用上全部信息。",
        )
    ]


def unknown_value(
    roles: Roles, value: str, row: int, values: list[str], column: str, binary: bool
) -> Problem:
    if "notes" in roles.kind:
        return roles.problem(
            f"'{value[:40]}' is not HELPFUL, SOMEWHAT_HELPFUL or NOT_HELPFUL.",
            f"“{value[:40]}”不是 HELPFUL、SOMEWHAT_HELPFUL 或 NOT_HELPFUL。",
            row,
        )
    values = [cell for cell in values if token(cell) not in MISSING]
    if is_packed(value):
        return needs_reshaping(roles, value, row)
    if token(value) == "-1" and len(set(map(token, values))) <= 3:
        return roles.problem(
            "-1 is ambiguous. If it is a no, use --yes 1 --no -1; if it is agreement, as in Polis's own"
            " tables, --yes -1 --no 1. Both skip the 0s, as passes; to count them, add 0 to --no.",
            "-1 有歧义。如果它表示反对，请写 --yes 1 --no -1；如果表示同意（Polis 的原始表就是这样），"
            "请写 --yes -1 --no 1。两者都把 0 当作弃权跳过；要把 0 算作反对，请把它加进 --no。",
            row,
        )
    ignore = t(" To drop its column: ", "不用这一列请写 ") + f'--columns "ignore={column}"' if column else ""
    likely, whole = likely_scale(values), ""
    if likely and not binary:
        whole = t(
            f"For a rating scale, use {scale_flag(likely)}. ", f"如果是评分量表，请写 {scale_flag(likely)}。"
        )
    elif len(values) > 2 and not binary:
        whole = t(
            "For a rating scale, list them from lowest to highest after --scale. ",
            "如果是评分量表，请在 --scale 后面从低到高列出它们。",
        )
    return roles.problem(
        f"'{value[:40]}' is not a yes or a no. The values are {some_values(values)}. {whole}To make each a"
        f" yes or a no, say which, as in --yes 4,5 --no 1,2,3 or --yes 4-5 --no 1-3.{ignore}",
        f"“{value[:40]}”不是“是”或“否”。文件里的取值有 {some_values(values)}。{whole}要分成“是”和“否”，"
        f"请指明，例如 --yes 4,5 --no 1,2,3 或 --yes 4-5 --no 1-3。{ignore}",
        row,
    )


def is_packed(cell: str) -> bool:
    """Whether it holds several answers: a list, an object, or short entries between commas."""
    return bool(re.match(r"[\[{]", cell) or re.fullmatch(r"-?\w{1,8}( ?[,;|] ?-?\w{1,8}){2,}", cell))


def needs_reshaping(roles: Roles, cell: str, row: int | None = None) -> Problem:
    advice = see_recipe("nested" if "{" in cell[:3] else "list")
    return roles.problem(
        f"'{cell[:40]}' seems to hold several answers. {advice}",
        f"“{cell[:40]}”里像是有好几个回答。{advice}",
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
                seen = some_values(meanings)
                raise roles.problem(
                    f"{flag} {typed} matches nothing. The values are {seen}. List them, or give a range"
                    " such as 4-5.",
                    f"{flag} {typed} 没有对应任何取值。文件里的取值有 {seen}。请逐个列出，或者写成 4-5"
                    " 这样的范围。",
                )
