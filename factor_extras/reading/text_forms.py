"""Step 1, for two columns of texts: the form of each column, and the part of each cell that is the answer.

A column has one form, which is that of most of its first cells. A cell that does not fit it is an error.
The two texts of a row are measured as they are read, and then let go.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Union

from factor_extras.reading.conversations import ASSISTANT, SPEAKER_KEYS, SPEAKERS, USER, Message, marker_of
from factor_extras.reading.conversations import messages_in, starts_as_transcript, transcript_messages
from factor_extras.reading.measures import Measures, clean, measure_text, together
from factor_extras.reading.nested import Nested, is_list, value_of
from factor_extras.reading.spellings import abridged, checksum
from factor_extras.wording import Problem
from toy_world import t

SHORT = 200  # characters. So short a cell may be a name, and is kept until its column shows which it is
STRINGS, TRANSCRIPTS, LISTS, MESSAGES = "strings", "transcripts", "lists", "messages"

SPEAKER_KEY = rf"""["'](?:{"|".join(SPEAKER_KEYS)})["']\s*:\s*["']"""
WRITTEN_MESSAGES = re.compile(  # a speaker that is known; or any speaker, in a list of objects with a content
    rf"""\s*[\[{{].*?{SPEAKER_KEY}(?i:{"|".join(SPEAKERS)})["']"""
    rf"""|\s*\[\s*\{{(?=.*?{SPEAKER_KEY})(?=.*?["'](?:content|value)["']\s*:)""",
    re.DOTALL,
)
WRITTEN_LIST = re.compile(r"""\s*\[\s*(?:["']|null|None)""")
AN_ID = re.compile(r"[\w.-]*", re.ASCII)  # a prompt that is only named, and not written out
# Where a prompt that nothing marks can end, from the surest: a word for the answer, a line break, a question.
OPENINGS = [re.compile(f".*(?:{end})", re.DOTALL) for end in ("(?:Assistant|Response)[:：]", r"\n", "[?？]")]


def form_name(form: str) -> str:
    return {
        STRINGS: t("plain text", "纯文本"),
        TRANSCRIPTS: t("text with marked speakers", "标出了说话人的文本"),
        LISTS: t("a list of texts", "文本列表"),
        MESSAGES: t("messages", "消息"),
    }[form]


def is_blank(cell: str) -> bool:
    return cell.strip() in ("", "[]")


def apparent_form(cell: str) -> str:
    """What one cell looks like."""
    if isinstance(cell, Nested):
        has_objects = not is_list(cell.value) or any(isinstance(x, Mapping) for x in cell.value)
        return MESSAGES if has_objects else LISTS
    return MESSAGES if WRITTEN_MESSAGES.match(cell) else LISTS if WRITTEN_LIST.match(cell) else STRINGS


def shared_start(one: str, other: str) -> str:
    return one[: next((n for n, (a, b) in enumerate(zip(one, other)) if a != b), len(other))]


def written_prompt(prompt: str) -> str:
    """The prompt's own words, or nothing if its cell has only an id."""
    return "" if AN_ID.fullmatch(prompt) else clean(prompt)


class Opening(NamedTuple):
    """What the two cells of a row share before their answers."""

    checksum: int
    characters: int
    # If no speaker marks it as a prompt, the answers without it. The other rows decide whether it is one.
    rest: tuple[Measures, Measures] | None = None


class TextPair(NamedTuple):
    """Each cell's measures: one for a text, one for each entry of a list, or one for each turn."""

    first: Sequence[Measures]
    second: Sequence[Measures]
    opening: Opening | None


Row = tuple[str, str, str]  # the two cells, and the prompt
Content = Union[str, tuple[str, ...], list[Message]]  # a text, a list of texts, or a conversation


class TextColumns:
    """Two columns of texts as they are read. A fault waits in `pairs`, since the texts may not be needed."""

    def __init__(self, titles: Sequence[str], typed: bool, assistants: Collection[str]) -> None:
        """In a `typed` source, such as JSON, a list and a string that looks like one are different things."""
        self.titles, self.typed, self.assistants = titles, typed, assistants
        self.forms = ["", ""]
        self.repeats_prompt = [False, False]
        self.prompts_are_lists = False  # as in Arena's CSV file, where every cell has an entry for each turn
        self.pairs: list[TextPair | Row | Problem] = []  # a Row is short, and not yet measured

    def add(self, firsts: Sequence[str], seconds: Sequence[str], prompts: Sequence[str]) -> list[list[str]]:
        """Take some more rows, and return what is kept of each column."""
        rows = list(zip(firsts, seconds, prompts))
        for side in (side for side in (0, 1) if not self.forms[side]):
            self.choose_form(side, [row for row in rows if not is_blank(row[side])])
        for row in rows:
            if max(map(len, row)) > SHORT or isinstance(row[0], Nested) or isinstance(row[1], Nested):
                self.pairs.append(self.measured(row))
            else:
                self.pairs.append((sys.intern(row[0]), sys.intern(row[1]), row[2]))
        return [[sys.intern(str(abridged(x, SHORT))) for x in cells] for cells in (firsts, seconds)]

    def choose_form(self, side: int, rows: Sequence[Row]) -> None:
        if not rows:
            return
        self.prompts_are_lists = 2 * sum(apparent_form(row[2]) == LISTS for row in rows) > len(rows)
        votes = Counter(self.vote(row[side], row[1 - side], written_prompt(row[2])) for row in rows)
        self.forms[side] = max([STRINGS, TRANSCRIPTS, LISTS, MESSAGES], key=lambda form: votes[form])
        repeats = sum(clean(row[side]).startswith(written_prompt(row[2]) or "\0") for row in rows)
        self.repeats_prompt[side] = 2 * repeats > len(rows)

    def vote(self, cell: str, other: str, prompt: str) -> str:
        """The form that one cell speaks for."""
        form = apparent_form(cell)
        if form == LISTS and self.typed and not isinstance(cell, Nested) and not self.prompts_are_lists:
            return STRINGS  # such as an answer in JSON
        if form == STRINGS and starts_as_transcript(cell):
            has_the_prompt = prompt in clean(cell) or marker_of(shared_start(cell, other))
            return TRANSCRIPTS if has_the_prompt else STRINGS
        return form

    def measured(self, row: TextPair | Row | Problem) -> TextPair | Problem:
        if isinstance(row, (TextPair, Problem)):
            return row
        cells = []
        for side, title in enumerate(self.titles):
            try:
                cells.append(self.content(side, row[side]))
            except Problem as problem:
                return Problem(f"the cell under '{title}' {problem}", f"“{title}”列的单元格{problem}")
        return self.measure_pair(cells[0], cells[1], written_prompt(row[2]))

    def content(self, side: int, cell: str) -> Content:
        """The cell, read in its column's form."""
        form = self.forms[side] or STRINGS
        if form in (STRINGS, TRANSCRIPTS):
            if isinstance(cell, Nested) and is_blank(cell):
                return ""
            if isinstance(cell, Nested) or (not self.typed and WRITTEN_MESSAGES.match(cell)):
                raise self.misfit(cell, form)
            return clean(cell)
        if is_blank(cell):
            return ()
        if apparent_form(cell) != form and not (form == MESSAGES and cell.lstrip().startswith("{")):
            raise self.misfit(cell, form)
        try:
            value = value_of(cell)
        except (ValueError, RecursionError):
            raise self.misfit(cell, form) from None
        if form == MESSAGES:
            return messages_in(value, self.assistants)
        if not all(entry is None or isinstance(entry, str) for entry in value):
            raise Problem("has an entry that is not a text.", "里有一项不是文本。")
        return tuple(entry or "" for entry in value)

    def misfit(self, cell: str, form: str) -> Problem:
        seen, usual = form_name(apparent_form(cell)), form_name(form)
        en, zh = f"holds {seen}, but the column holds {usual}.", f"是{seen}，而这一列是{usual}。"
        if seen == usual:
            en, zh = f"starts as {seen}, but is cut short or broken.", f"开头像{seen}，但不完整或写法有误。"
        way = t(" Write every cell of the column in one form.", "请把这一列的单元格写成同一种形式。")
        if not self.typed:
            way += t(" If they are all plain text, save the file as JSONL.", "如果都是纯文本，请存为 JSONL。")
        return Problem(en + way, zh + way)

    def measure_pair(self, first: Content, second: Content, prompt: str) -> TextPair:
        cells = [first, second]
        both_strings = isinstance(first, str) and isinstance(second, str)
        shared = shared_start(str(first), str(second)) if both_strings else ""
        shared_marker = marker_of(shared)
        for side, cell in enumerate(cells):
            if not isinstance(cell, str):
                continue
            marker = shared_marker if prompt in shared else None
            if self.forms[side] == TRANSCRIPTS:
                marker = shared_marker or marker_of(cell)
            if marker:
                cells[side] = transcript_messages(cell, marker)
            elif prompt and (prompt in shared or (self.repeats_prompt[side] and cell.startswith(prompt))):
                cells[side] = cell.partition(prompt)[2]
        first, second = cells
        if isinstance(first, list) and isinstance(second, list):
            start = turns_in_common(first, second)
            return TextPair(by_turn(first, start), by_turn(second, start), opening_of(first[:start]))
        opening = unmarked_opening(str(first), str(second), shared) if shared and not prompt else None
        for messages in (cell for cell in cells if isinstance(cell, list)):
            opening = opening_of(messages[: last_answer(messages)])
        return TextPair(measures_of(first), measures_of(second), opening)


def measures_of(content: Content) -> Sequence[Measures]:
    """Against a text, a conversation counts from its last answer, since all before that is the prompt."""
    if isinstance(content, list):
        return (together(by_turn(content, last_answer(content))),)
    return (measure_text(content),) if isinstance(content, str) else tuple(map(measure_text, content))


def turns_in_common(first: Sequence[Message], second: Sequence[Message]) -> int:
    """How many messages come before the two conversations part. The last of each is always its own."""
    shared = 0
    while shared < min(len(first), len(second)) - 1 and first[shared] == second[shared]:
        shared += 1
    return shared


def last_answer(messages: Sequence[Message]) -> int:
    """The place after the user's last message that has an answer."""
    answered = max((n for n, x in enumerate(messages) if x.speaker == ASSISTANT), default=0)
    return max((n + 1 for n, x in enumerate(messages[:answered]) if x.speaker == USER), default=0)


def by_turn(messages: Sequence[Message], start: int) -> Sequence[Measures]:
    """What the assistant says after each message of the user's, leaving out all before `start`."""
    turns: list[list[Measures]] = [[]]
    asked = False
    for n, (speaker, text) in enumerate(messages):
        if speaker == USER:
            turns += [[]] if asked else []
            asked = True
        elif speaker == ASSISTANT and n >= start:
            turns[-1].append(measure_text(text))
    return tuple(map(together, turns))


def opening_of(messages: Sequence[Message]) -> Opening | None:
    if not any(message.speaker == USER for message in messages):
        return None
    return Opening(checksum(repr(messages)), sum(len(message.text) for message in messages))


def unmarked_opening(first: str, second: str, shared: str) -> Opening | None:
    if shared.count("```") % 2:  # an opening cannot end inside a block of code
        shared = shared.rpartition("```")[0]
    found = next(filter(None, (pattern.match(shared) for pattern in OPENINGS)), None)
    if not found:
        return None
    rest = measure_text(first[found.end() :]), measure_text(second[found.end() :])
    return Opening(checksum(found[0]), found.end(), rest)
