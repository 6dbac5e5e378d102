"""Step 2, for pairs of texts: which answers a row compares, and which rows answer one prompt.

Each question here is settled once for the whole file.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from factor_extras.links import connected
from factor_extras.reading.layouts import MT_BENCH
from factor_extras.reading.measures import Measures, together
from factor_extras.reading.roles import Roles, text_columns
from factor_extras.reading.spellings import letters, number
from factor_extras.reading.table import check_responses
from factor_extras.reading.text_forms import LISTS, MESSAGES, STRINGS, TRANSCRIPTS, Opening, TextPair
from factor_extras.wording import Problem
from toy_world import t

STOCK_REPLY = 20  # characters. So short a text, such as "I don't know", may answer any prompt
STOCK_OPENING = 80  # characters. So short an opening is no prompt if a fifth of the rows have it
ARENA_COLUMNS = {"anony", "tstamp", "language"}  # which MT-Bench lacks

Pair = tuple[Measures, Measures]


class Answers(NamedTuple):
    pairs: list[Pair]  # for each row
    prompts: list[str]
    forms: Sequence[str]  # of the two columns
    notices: list[str]


def answers_in(roles: Roles) -> tuple[Roles, Answers]:
    """The roles come back with one row for each pair, since a row with alternatives makes several."""
    rows, forms = measured_rows(roles)
    notices = []
    if {MESSAGES, TRANSCRIPTS} & set(forms):
        notices.append(t("Only the assistant's words are measured.", "只度量助手说的话。"))
    rows = with_openings_settled(rows)
    if any(row.opening and row.opening.rest for row in rows):
        notices.append(t("The opening that a pair shares is its prompt.", "一对文本共同的开头算作提示。"))

    if LISTS in forms and are_alternatives(roles, rows):
        found = [(n, pair) for n, row in enumerate(rows) for pair in itertools.product(row.first, row.second)]
        check_responses(roles.table.name, len(found))
        notices.append(
            t(
                f"A list holds alternative answers, so the {len(rows):,} rows give {len(found):,} pairs.",
                f"列表里是几个候选回答，所以 {len(rows):,} 行共给出 {len(found):,} 对。",
            )
        )
    elif turns := judged_turns(roles, rows):
        found = [(n, (rows[n].first[turn], rows[n].second[turn])) for n, turn in enumerate(turns)]
        title = roles.title("turn")
        notices.append(
            t(f"Only the turn that '{title}' names is measured.", f"只度量“{title}”列指明的那一轮。")
        )
    else:
        found = [(n, (together(row.first), together(row.second))) for n, row in enumerate(rows)]
        roles = roles.without("turn")
    if not found:
        raise roles.problem("no row has two answers.", "没有一行有两个回答。")

    sources, pairs = [n for n, _ in found], [pair for _, pair in found]
    roles = replace(roles, table=roles.table.only(sources))
    prompts = roles.cells("prompt")
    if len(set(prompts)) < 2:  # one instruction for every row tells no rows apart
        prompts = inferred_prompts(pairs, sources, [rows[n].opening for n in sources])
    return roles, Answers(pairs, prompts, forms, notices)


def measured_rows(roles: Roles) -> tuple[list[TextPair], list[str]]:
    """Each row's measures, and each column's form; or the first fault that was met in reading them."""
    texts, titles = roles.table.texts, [roles.header[n] for n in text_columns(roles.kind, roles.at)]
    if texts is None or list(texts.titles) != titles:
        raise roles.problem(
            "the first records lack columns that later ones have. Put a complete record first.",
            "开头的记录缺少后面的记录才有的列。请把一条完整的记录放在最前面。",
        )
    rows = []
    for n, row in enumerate(map(texts.measured, texts.pairs)):
        if isinstance(row, Problem):
            raise roles.problem(str(row), str(row), n)
        rows.append(row)
    return rows, [form or STRINGS for form in texts.forms]


def with_openings_settled(rows: Sequence[TextPair]) -> list[TextPair]:
    """An opening with no marked speaker is a prompt only if nine rows in ten have one. Else it is chance."""
    times = Counter(row.opening.checksum for row in rows if row.opening)

    def is_stock(opening: Opening) -> bool:
        return opening.characters < STOCK_OPENING and times[opening.checksum] > max(1, len(rows) / 5)

    opened = sum(bool(row.opening and not is_stock(row.opening)) for row in rows) > 0.9 * len(rows)
    settled = []
    for row in rows:
        if row.opening and row.opening.rest:
            first, second = row.opening.rest
            row = TextPair([first], [second], row.opening) if opened else row._replace(opening=None)
        settled.append(row)
    return settled


def are_alternatives(roles: Roles, rows: Sequence[TextPair]) -> bool:
    """Whether lists hold alternative answers. Otherwise they have an entry for each turn, and are joined."""
    sizes = [(len(row.first), len(row.second)) for row in rows]
    uneven = [n for n, (a, b) in enumerate(sizes) if a and b and a != b]
    several = [n for n, size in enumerate(sizes) if min(size) > 1]
    if (roles.table.texts and roles.table.texts.prompts_are_lists) or not (uneven or several):
        return False
    if roles.kind == "preferred" and uneven and not several:
        return True
    if not uneven and (roles.kind != "preferred" or "prompt" not in roles.at):
        return False
    raise roles.problem(
        "the lists could hold alternative answers, or the turns of one conversation. For alternatives, write"
        " a row for each pair. For turns, join them into one text, or give the prompt as a list too.",
        "列表里可能是几个候选回答，也可能是一段对话的各轮。如果是候选回答，请每一对写一行；"
        "如果是各轮，请连成一段文本，或者把提示也写成列表。",
        min(uneven + several),
    )


def judged_turns(roles: Roles, rows: Sequence[TextPair]) -> list[int]:
    """The one turn that each row judges, from 0, as in MT-Bench. Nothing if `turn` counts, as in Arena."""
    counts = [min(len(row.first), len(row.second)) for row in rows]
    if "turn" not in roles.at or max(counts) < 2:
        return []
    title, turns = roles.title("turn"), list(map(number, roles.cells("turn")))
    if "turn" not in roles.options.named:
        is_last = [turn >= count for turn, count in zip(turns, counts)]
        if ARENA_COLUMNS & set(map(letters, roles.header)) or (all(is_last) and len(set(turns)) > 1):
            return []
        if all(is_last) and roles.layout.name != MT_BENCH:
            raise roles.problem(
                f"'{title}' could name the one turn that was judged, or count the turns. For one turn, use"
                f' --columns "turn={title}"; to measure them all, --columns turn=',
                f'“{title}”可能指明被评价的那一轮，也可能是轮数。只度量那一轮请写 --columns "turn={title}"；'
                "度量全部请写 --columns turn=",
            )
    for n in (n for n, turn in enumerate(turns) if turn not in range(1, counts[n] + 1)):
        cell = roles.cells("turn")[n][:40]
        raise roles.problem(
            f"the conversations have no turn '{cell}'; the first is 1. To measure all the turns, use"
            " --columns turn=",
            f"对话里没有第“{cell}”轮（从 1 数起）。要度量所有轮次，请写 --columns turn=",
            n,
        )
    return [int(turn) - 1 for turn in turns]


def inferred_prompts(
    pairs: Sequence[Pair], sources: Sequence[int], openings: Sequence[Opening | None]
) -> list[str]:
    """Pairs answer one prompt if they share their opening; or, lacking one, a row of the file or a text."""
    first_with: dict[Hashable, int] = {}
    links = []
    for n, (pair, source, opening) in enumerate(zip(pairs, sources, openings)):
        texts = [text for text in pair if text.characters > STOCK_REPLY] or pair
        keys: list[Hashable] = [opening[:2]] if opening else [source, *texts]
        links += [(first_with.setdefault(key, n), n) for key in keys]
    # In the order of their texts, so that neither the order of the rows nor their form matters.
    sets = sorted(connected(len(pairs), links), key=lambda own: min(sorted(pairs[n]) for n in own))
    prompt = {n: str(place) for place, own in enumerate(sets) for n in own}
    return [prompt[n] for n in range(len(pairs))]
