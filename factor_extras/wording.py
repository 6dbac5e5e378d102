"""Fitting words and numbers to a terminal, in English or Chinese. A student can skip this file."""

from __future__ import annotations

import math
import re
import unicodedata
from typing import Union

WIDTH = 80
Value = Union[str, float, None]  # what a table's cell holds
# A line may break after a Chinese character or a run of anything else, with its punctuation.
WORD = re.compile(r" *[（“]?(?:[一-鿿]|[^ 一-鿿（“，。；：、]+|.)[，。；：、？）”)]*")


def cell_width(text: str) -> int:
    """How many terminal cells the text takes: two for a Chinese character, none for an accent."""
    letters = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def printable(text: str) -> str:
    """The text with plain spaces, and a question mark for each control character."""
    spaced = re.sub(r"\s", " ", text)
    return "".join(c if c.isprintable() else "?" for c in spaced)


def wrap(text: str, width: int = WIDTH) -> list[str]:
    """Lines of at most `width` cells, broken at spaces or between Chinese characters."""
    lines = [""]
    for word in WORD.findall(printable(text)):
        pieces = [word] if cell_width(word.lstrip()) <= width else list(word)
        for piece in pieces:
            if lines[-1] and cell_width(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece if lines[-1] else piece.lstrip()
    return lines


def hang(lead: str, text: str) -> list[str]:
    """The text wrapped to the right of a short lead, such as a bullet."""
    indent = cell_width(lead)
    first, *rest = wrap(text, WIDTH - indent)
    return [lead + first, *(" " * indent + line for line in rest)]


def show(value: Value, digits: int = 3) -> str:
    """A value as a table shows it. A number that does not exist is a dash."""
    if isinstance(value, (str, int)):
        return str(value)
    if value is None or not math.isfinite(value):
        return "-"
    return f"{round(value, digits) + 0.0:.{digits}f}"  # adding 0.0 turns -0.0 into 0.0


def show_figure(value: float | None) -> str:
    """A figure, which unlike a table's cell may be a rounding error or a tiny p-value."""
    return f"{value:.1e}" if value and abs(value) < 5e-4 else show(value)


def show_quote(value: Value) -> str:
    """A figure of the lecture's, with no digits added. Given as text, it keeps a final 0."""
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:g}"


def show_p(p: float) -> str:
    return f"p = {p:.2g}" if p >= 1e-4 else "p < 0.0001"


def shortened(text: str, width: int) -> str:
    """The text, cut to `width` terminal cells with dots if it is longer."""
    text = printable(text[: 4 * width])
    if cell_width(text) <= width:
        return text
    while cell_width(text) > width - 2:
        text = text[:-1]
    return text + ".."
