"""What can be measured of a text: its length, and its Markdown."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from factor_extras.reading.spellings import checksum

HEADING = re.compile(r"\n {0,3}#{1,6}[ \t]+\S")
LIST_ITEM = re.compile(r"\n[ \t]*(?:[-*+•][ \t]|\d{1,3}(?:[.)][ \t]|、))[ \t]*\S")
BOLD = re.compile(r"\*\*[^*\s][^*\n]*\*\*")


class Measures(NamedTuple):
    checksum: int
    characters: int
    headings: int
    lists: int  # the items of all its lists
    bold: int
    code: int  # fenced blocks

    def features(self) -> dict[str, float]:
        length = math.log(1 + self.characters)
        marks = {"headings": self.headings, "lists": self.lists, "bold": self.bold, "code": self.code}
        logs = {
            name: math.log(1 + count) for name, count in marks.items()
        }  # one endless list must not decide
        return {"length": length, "length_squared": length**2, "empty": self.characters == 0, **logs}


EMPTY = Measures(0, 0, 0, 0, 0, 0)
FEATURES = list(EMPTY.features())


def clean(text: str) -> str:
    """With one kind of line break, its accents in one form, and no white space at either end."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n").strip())


def measure_text(text: str) -> Measures:
    text = clean(text)
    pieces = text.split("```")
    prose = "\n" + "".join(pieces[::2])  # a # in code is no heading
    headings, lists, bold = (len(pattern.findall(prose)) for pattern in (HEADING, LIST_ITEM, BOLD))
    return Measures(checksum(text), len(text), headings, lists, bold, code=len(pieces) // 2)


def together(parts: Iterable[Measures]) -> Measures:
    """The measures of several texts as one, with a blank line between each and the next."""
    filled = [part for part in parts if part.characters]
    if len(filled) < 2:
        return filled[0] if filled else EMPTY
    _, characters, *marks = map(sum, zip(*filled))
    return Measures(checksum(repr(filled)), characters + 2 * (len(filled) - 1), *marks)
