"""What can be measured of a text. The two of a row are measured as they are read, and then let go."""

from __future__ import annotations

import ast
import contextlib
import json
import math
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from factor_extras.reading.spellings import abridged, checksum

SHORT = 200  # characters. So short a cell may be a name, and is kept until its column shows which it is
SPEAKER, CONTENT = ("role", "from"), ("content", "value", "text")  # the keys of a message
ASKERS = ("user", "human", "system", "prompter")
# What a text raises that only starts like JSON. Python's parser gives the last two for deep nesting.
NOT_MESSAGES = ValueError, SyntaxError, TypeError, LookupError, AttributeError, RecursionError, MemoryError

HEADING = re.compile(r"\n {0,3}#{1,6}[ \t]+\S")
LIST_ITEM = re.compile(r"\n[ \t]*(?:[-*+•][ \t]|\d{1,3}(?:[.)][ \t]|、))[ \t]*\S")
BOLD = re.compile(r"\*\*[^*\s][^*\n]*\*\*")
# Where a prompt can end, from the surest: the answer's marker, a line break, or a question mark.
OPENINGS = [
    re.compile(f".*(?:{end})", re.DOTALL)
    for end in (
        r"(?:Assistant|ASSISTANT|Response|助手)[:：]|\[/INST\]|\|>assistant|assistant\|>",
        r"\n",
        "[?？]",
    )
]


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
        return {"length": length, "length_squared": length**2, "empty": self.characters == 0, **marks}


FEATURES = list(Measures(0, 0, 0, 0, 0, 0).features())


def measure_text(text: str) -> Measures:
    text = text.strip()
    pieces = text.split("```")
    prose = "\n" + "".join(pieces[::2])  # a # in code is no heading
    headings, lists, bold = (len(pattern.findall(prose)) for pattern in (HEADING, LIST_ITEM, BOLD))
    return Measures(checksum(text), len(text), headings, lists, bold, code=len(pieces) // 2)


class Turn(NamedTuple):
    asking: bool
    text: str


def as_turn(message: Any) -> Turn:
    """A message is a text, or an object with a speaker and a content. That may be a list of parts."""
    if not isinstance(message, dict):
        return Turn(False, "" if message is None else message + "")
    content = [message[key] for key in CONTENT if key in message][0]
    parts = (
        [x for x in content if x.get("type", "text") == "text"] if isinstance(content, list) else [content]
    )
    asking = any(str(message.get(key)).lower() in ASKERS for key in SPEAKER)
    return Turn(asking, "\n".join(as_turn(part).text for part in parts))


def turns_in(cell: str) -> list[Turn] | None:
    """The messages in a cell, if it holds some: as JSON, or as pandas writes them to a CSV file."""
    if cell.strip() in ("", "[]"):
        return []
    if re.match(r"""\s*(\[\s*[{"']|\{\s*["'])""", cell):
        for parse in json.loads, lambda text: ast.literal_eval(re.sub(r"\}\n +\{", "}, {", text)):
            with contextlib.suppress(*NOT_MESSAGES):
                found = parse(cell)
                return [as_turn(message) for message in (found if isinstance(found, list) else [found])]
    return None


class TextPair(NamedTuple):
    whole: tuple[Measures, Measures]
    rest: tuple[Measures, Measures]  # after the opening that the two share
    opening: int | None  # its checksum, if there is one
    in_messages: bool


def measure_pair(first: str, second: str) -> TextPair:
    one, other = turns_in(first), turns_in(second)
    if one is not None and other is not None and (one or other):
        return measure_turns(one, other)
    first, second = first.replace("\r\n", "\n").strip(), second.replace("\r\n", "\n").strip()
    whole, shared = (measure_text(first), measure_text(second)), os.path.commonprefix([first, second])
    opening = next(filter(None, (pattern.match(shared) for pattern in OPENINGS)), None)
    if not opening:
        return TextPair(whole, whole, None, False)
    rest = measure_text(first[opening.end() :]), measure_text(second[opening.end() :])
    return TextPair(whole, rest, checksum(opening[0]), False)


def measure_turns(first: list[Turn], second: list[Turn]) -> TextPair:
    """All that the assistant says, from where the two conversations part."""
    shared = 0
    while shared < min(len(first), len(second)) - 1 and first[shared] == second[shared]:
        shared += 1
    one, other = (
        measure_text("\n\n".join(x.text for x in turns[shared:] if not x.asking).replace("\r\n", "\n"))
        for turns in (first, second)
    )
    return TextPair((one, other), (one, other), checksum(repr(first[:shared])) if shared else None, True)


class Measured(str):
    """What is left of a long cell: its start, and what was measured of its row."""

    pair: TextPair


def kept_pairs(firsts: Sequence[str], seconds: Sequence[str]) -> tuple[list[str], list[str]]:
    """Short cells as they are, line breaks and all; and long ones measured."""
    kept = list(firsts), list(seconds)
    for row, cells in enumerate(zip(firsts, seconds)):
        pair = measure_pair(*cells) if max(map(len, cells)) > SHORT else None
        for column, cell in zip(kept, cells):
            if pair is None:
                column[row] = sys.intern(cell)
            else:
                column[row] = left = Measured(abridged(cell, SHORT))
                left.pair = pair
    return kept
