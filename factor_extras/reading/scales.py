"""Rating scales: what --scale says, whether it suits a file, and which scale a file seems to have."""

from __future__ import annotations

import csv
import difflib
import math
import re
from collections.abc import Iterable, Mapping, Sequence

from factor_extras.reading.spellings import natural, number, token
from factor_extras.wording import Problem

ORDERS = [  # usual labels, from lowest to highest
    "strongly disagree,disagree,somewhat disagree,slightly disagree,neutral,neither agree nor disagree,"
    "slightly agree,somewhat agree,agree,strongly agree",
    "never,very rarely,rarely,seldom,occasionally,sometimes,often,usually,very often,always",
    "terrible,very bad,very poor,bad,poor,fair,ok,okay,average,good,very good,great,excellent",
    "very low,low,medium,moderate,high,very high",
    "no,perhaps,maybe,partly,yes",
    "非常不同意,很不同意,不同意,比较不同意,不太同意,一般,中立,比较同意,同意,很同意,非常同意",
    "非常不满意,很不满意,不满意,不太满意,一般,比较满意,满意,很满意,非常满意",
    "从不,很少,偶尔,有时,经常,总是",
    "很差,差,较差,一般,较好,好,很好",
]
MOST_OFF = 0.2  # if a larger share of the values is off the scale, and is no code for "missing", it is wrong
LEAST_USED = 0.25  # of the scale's length. Values that span less are on some shorter scale


class Scale:
    """Its lowest value counts as y = 0, and its highest as y = 1."""

    def __init__(self, text: str) -> None:
        (values,) = csv.reader([re.sub(r"[，、\r\n]", ",", text) or ","], skipinitialspace=True)
        self.values = [value.strip() for value in values if value.strip()]
        self.place = {token(re.sub("[，、]", ",", x)): n for n, x in enumerate(self.values)}
        if len(self.place) < max(2, len(self.values)):
            raise Problem(
                "--scale takes its two ends, as in 1,5; or all its different values from lowest to highest,"
                " as in never,sometimes,often.",
                "--scale 后面写量表的两端，如 1,5；或者从低到高写出所有不同的取值，如 从不,有时,经常。",
            )
        numbers = list(map(number, self.values))
        steps = {round(b - a, 9) for a, b in zip(numbers, numbers[1:])}
        self.is_numeric = len(steps) == 1 and not math.isnan(sum(steps))  # and evenly spaced
        ends: Sequence[float] = numbers if self.is_numeric else (1, len(self.values))
        self.low, self.high = ends[0], ends[-1]
        self.has_ends_only = self.is_numeric and len(self.values) == 2

    @property
    def span(self) -> float:
        """Its length in points. Words count 1, 2, 3 and so on."""
        return abs(self.high - self.low)

    def y(self, cell: str) -> float | None:
        """None for a value that is off the scale."""
        if self.has_ends_only:
            y = (number(cell) - self.low) / (self.high - self.low)
            return abs(y) if 0 <= y <= 1 else None
        place = self.place.get(token(re.sub(" *[，、] *", ",", cell)))
        return None if place is None else place / (len(self.values) - 1)

    def rating(self, y: float) -> float:
        """The point of the scale that y stands for."""
        return self.low + y * (self.high - self.low)

    def distance(self, cell: str) -> float:
        """How many points a number lies beyond either end; NaN for a word."""
        x = number(cell)
        return (
            max(min(self.low, self.high) - x, x - max(self.low, self.high)) if self.is_numeric else math.nan
        )

    def suits(self, counts: Mapping[str, int]) -> bool:
        """Whether it can be the scale of these values. A number far outside, such as −99, is only a code."""
        ys = {y for y in map(self.y, counts) if y is not None}
        off = [cell for cell in counts if self.y(cell) is None and not self.distance(cell) > self.span]
        beside = {token(cell) for cell in off if 0 < self.distance(cell) <= 1}
        unused = set(self.place).difference(map(token, counts))
        misspelt = not self.is_numeric and any(
            difflib.get_close_matches(x, map(token, off), 1, 0.8) for x in unused
        )
        return not (
            max(ys, default=0) - min(ys, default=0) < LEAST_USED
            or sum(counts[cell] for cell in off) > MOST_OFF * sum(counts.values())
            or (beside and self.has_ends_only)
            or misspelt
        )


def as_scale(values: Iterable[str]) -> str:
    """These values as --scale takes them. One with a comma in it is quoted."""
    return ",".join(f'"{value}"' if "," in value else value for value in values)


def likely_scale(cells: Iterable[str]) -> list[str]:
    """The ends of these values if they are numbers, or their order if they are usual labels; or nothing."""
    cells = list({token(cell): cell.strip() for cell in cells}.values())
    numbers = sorted(x for x in map(number, cells) if not math.isnan(x))
    if len(numbers) > 1 and 2 * len(numbers) > len(cells):
        for _ in range(3):  # codes such as -99 and 999 lie further from the rest than those are apart
            if len(numbers) > 3 and numbers[-1] - numbers[-2] > numbers[-2] - numbers[0]:
                numbers.pop()
            if len(numbers) > 3 and numbers[1] - numbers[0] > numbers[-1] - numbers[1]:
                numbers.pop(0)
        return [f"{math.floor(numbers[0])}", f"{math.ceil(numbers[-1])}"]
    numbered = [cell for cell in cells if re.match(r"\d+\W", cell)]  # as in "1 - Poor"
    in_order = [sorted(numbered, key=natural)]
    for order in ORDERS:
        in_order.append([cell for word in order.split(",") for cell in cells if token(cell) == word])
    best = max(in_order, key=len)
    return best if len(best) >= max(3, len(cells) - 1) else []


def scale_flag(values: Sequence[str]) -> str:
    """As it is typed."""
    text = as_scale(values)
    quote = "'" if '"' in text else '"' * bool(re.search(r"[^\w,.-]", text))
    return f"--scale {quote}{text}{quote}"
