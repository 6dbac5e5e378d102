"""A person's file as responses, comparisons or similarities, with an account of what was read.

Users and items are numbered in the order of their names, and the rows are sorted, so the order of
the file changes nothing. What is ambiguous raises a ValueError that names the line.
"""

from __future__ import annotations

import contextlib
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain, islice
from typing import Any, Optional, TypeVar

from factor_models import Cell, Duel, Shape
from item_similarity import Judgment
from real_files import (
    ANSWERS,
    LEVELS,
    MISSING,
    NO_NAME,
    SKIPPED,
    TIES,
    TOTALS,
    Problem,
    Sheet,
    Source,
    count,
    letters,
    natural,
    number,
    tidy,
    token,
)
from toy_world import listing, t

T = TypeVar("T")


def numbering(names: Iterable[T]) -> dict[T, int]:
    """Each name's position."""
    return {name: n for n, name in enumerate(names)}


@dataclass
class People:
    """Who and what a file is about."""

    users: list[str]
    items: list[str]
    groups: list[str]  # each user's, or "" for a user in none
    account: list[str] = field(compare=False)  # what was read and skipped, in sentences

    @property
    def shape(self) -> Shape:
        return len(self.users), len(self.items)

    def user(self, name: str) -> int:
        """The number of the user that a flag names."""
        if name not in self.users:
            some = listing(self.users, 3)
            raise Problem(f"No user '{name}' among {some}.", f"用户（{some}）中没有“{name}”。")
        return self.users.index(name)

    def members(self) -> dict[str, list[int]]:
        """The users in each group."""
        groups: dict[str, list[int]] = {name: [] for name in sorted(set(self.groups))}
        for i, name in enumerate(self.groups):
            groups[name].append(i)
        groups.pop("", None)
        return groups


@dataclass
class Responses(People):
    cells: list[Cell]
    positions: dict[str, float]  # each item's, if the file gives them and they were asked for

    @property
    def rows(self) -> list[Cell]:
        return self.cells

    def only(self, cells: Sequence[Cell]) -> Responses:
        """These cells alone, with their users and items numbered afresh."""
        user = numbering(sorted({i for i, _, _ in cells}))
        item = numbering(sorted({j for _, j, _ in cells}))
        return replace(
            self,
            users=[self.users[i] for i in user],
            items=[self.items[j] for j in item],
            groups=[self.groups[i] for i in user],
            cells=[(user[i], item[j], y) for i, j, y in cells],
        )


@dataclass
class Comparisons(People):
    duels: list[Duel]
    prompts: list[int]  # each duel's, or nothing
    sided: bool = field(compare=False)  # whether a duel's first item is the one that was shown first

    @property
    def rows(self) -> list[Duel]:
        return self.duels


@dataclass
class Similarities:
    features: list[str]
    judgments: list[Judgment]
    shown: list[list[int]]  # each judgment's items, by number
    account: list[str] = field(compare=False)


# ------------------------------------------------------------------------------------- Responses

Vote = tuple[str, str, float, Optional[tuple[str, int]]]  # user, item, y, (time, line)


def unknown_value(sheet: Sheet, value: str, line: int = 0, column: str = "") -> Problem:
    if "level" in sheet.at:
        return sheet.problem(
            f"'{value[:40]}' is not HELPFUL, SOMEWHAT_HELPFUL or NOT_HELPFUL.",
            f"“{value[:40]}”不是 HELPFUL、SOMEWHAT_HELPFUL 或 NOT_HELPFUL。",
        )
    if token(value) == "-1":
        return sheet.problem(
            "-1 is ambiguous, since 0 could then be a no or a pass. Use --yes 1 --no -1 to skip"
            " the 0s, or --yes 1 --no 0,-1 to count them.",
            "-1 有歧义：此时 0 可能是反对，也可能是弃权。用 --yes 1 --no -1 跳过 0，"
            "或用 --yes 1 --no 0,-1 把 0 算作反对。",
            line,
        )
    ignore = t(" To drop its column: ", "不用这一列请写 ") + f'--columns "ignore={column}"' if column else ""
    return sheet.problem(
        f"'{value[:40]}' is not a yes or a no. Say which values are, as in --yes 4,5 --no 1,2,3.{ignore}",
        f"“{value[:40]}”不是“是”或“否”。请指明取值，例如 --yes 4,5 --no 1,2,3。{ignore}",
        line,
    )


def long_votes(sheet: Sheet, source: Source, places: dict[str, float] | None) -> Iterator[Vote]:
    """The votes of a file with a row for each. Fills in the items' `places`, if wanted."""
    notes, timed = sheet.kind.endswith("notes"), "time" in sheet.at
    meaning = sheet.meaning | (LEVELS if notes and not source.yes else {})
    roles = ("level" if notes else "response") + " user item group position time helpful not_helpful"
    for value, user, item, group, place, time, helpful, not_helpful in sheet.cells(roles):
        word = sheet.token(value)
        if notes and word in MISSING:
            flagged = [ANSWERS.get(token(flag)) for flag in (not_helpful, helpful)]
            word = "not_helpful" if flagged[0] else "helpful" if flagged[1] else ""
        if word not in meaning and not source.yes:
            raise unknown_value(sheet, value)
        y = meaning.get(word, SKIPPED)
        if y is None:
            sheet.missing += 1
            continue
        user, item = sheet.tidy(user), sheet.tidy(item)
        if group:
            sheet.join(user, group)
        place = "" if sheet.token(place) in MISSING else place
        if places is not None and place and places.setdefault(item, number(place)) != number(place):
            raise sheet.problem(
                f"'{place}' cannot be the position of {item}: each item needs one number.",
                f"“{place}”不能作为 {item} 的位置：每个选项要有唯一的一个数。",
            )
        yield user, item, y, (time, sheet.line) if timed else None


def wide_items(sheet: Sheet, top: Sequence[list[str]]) -> tuple[dict[int, str], set[str]]:
    """The columns that may be items, and those to drop. The first rows settle the id and time too."""

    def responses(n: int) -> bool:
        return all(token(row[n]) in sheet.meaning for row in top)

    if "time" in sheet.at and responses(sheet.at["time"]):  # an item that is called "time"
        del sheet.at["time"]
    unique = len({tidy(row[0]) for row in top}) == len(top) and not responses(0)
    if "user" not in sheet.at and 0 not in sheet.at.values() and (unique or not sheet.header[0]):
        sheet.at["user"] = 0
    items = {n: name for n, name in enumerate(sheet.header) if name and n not in sheet.at.values()}
    if len(set(items.values())) < len(items) or set(map(token, items.values())) <= sheet.meaning.keys():
        raise sheet.problem(
            "the header needs a different name for each item.",
            "表头要给每个选项一个不同的名字。",
            sheet.start + 1,
        )
    sums = TOTALS | {"score", "totalscore", "得分"}
    totals = {name for n, name in items.items() if letters(name) in sums and not responses(n)}
    return items, totals | {name for name in items.values() if letters(name) in sheet.ignored}


def wide_votes(sheet: Sheet, source: Source) -> list[Vote]:
    """The votes of a file with a row for each user. Totals and columns without responses are ignored."""
    rows = ((sheet.line, row) for row in sheet.rows())
    top = list(islice(rows, 200))
    named, dropped = wide_items(sheet, [row for _, row in top])
    items = {n: name for n, name in named.items() if name not in dropped}
    odd: dict[int, dict[str, int]] = defaultdict(dict)  # a column's other values, and their lines

    def votes() -> Iterator[Vote]:
        for position, (line, row) in enumerate(chain(top, rows), 1):
            user = tidy(row[sheet.at["user"]]) if "user" in sheet.at else str(position)
            when = (row[sheet.at["time"]], line) if "time" in sheet.at else None
            sheet.join(user, row[sheet.at.get("group", -1)])
            for n, item in items.items():
                y = sheet.meaning.get(sheet.token(row[n]), SKIPPED)
                if y == SKIPPED and len(odd[n]) <= 20:
                    odd[n].setdefault(row[n], line)
                if y is None:
                    sheet.missing += 1
                else:
                    yield user, item, y, when

    found = sheet.collect(votes(), 2)
    ignored = set(named.values()) - {item for _, item, y, _ in found if y != SKIPPED}
    ignored |= {items[n] for n in odd if source.yes and len(odd[n]) > 20}  # ids, ages, comments
    strays = [(line, x, items[n]) for n in odd for x, line in odd[n].items()]
    if len(ignored) < len(named) and not any(token(x) == "-1" for _, x, _ in strays):
        strays = [stray for stray in strays if stray[2] not in ignored]
    if strays and not source.yes:
        line, value, column = min(strays)
        raise unknown_value(sheet, value, line, column)
    if ignored:
        names = listing(sorted(ignored, key=natural))
        sheet.notice(f"Columns that are not items, ignored: {names}.", f"不是选项的列已忽略：{names}。")
    return [vote for vote in found if vote[1] not in ignored]


def moment(time: str, order: str) -> float:
    """A timestamp as a number, a date being read in the given order, such as "ymd"; or NaN."""
    day_pattern = r"(\d+)[-/.年](\d+)[-/.月](\d+)日?"
    clock = r"(?:[T ]+(\d+):(\d+)(?::([\d.]+))?)? *([AP]M)? *(?:Z|UTC|([+-]\d\d):?(\d\d)?)?"
    if not (found := re.fullmatch(day_pattern + clock, time.strip().upper())):
        return number(time)
    parts = dict(zip(order, found.groups()))
    hour, minute, second, noon, zone, zone_minute = (x or "0" for x in found.groups()[3:])
    hours = int(hour) if noon == "0" else int(hour) % 12 + 12 * (noon == "PM")
    minutes = int(minute) - 60 * int(zone) - math.copysign(int(zone_minute), float(zone))
    with contextlib.suppress(ValueError, OverflowError):
        day = date(int(parts["y"]), int(parts["m"]), int(parts["d"])).toordinal()
        return day * 86400 + hours * 3600 + minutes * 60 + number(second)
    return math.nan


def latest(sheet: Sheet, votes: Sequence[Vote]) -> dict[tuple[str, str], float]:
    """Each user's last word on each item: by the timestamps if there are any, else by row."""
    last = {(user, item): y for user, item, y, _ in votes}
    changed = {(user, item) for user, item, y, when in votes if when and last[user, item] != y}
    contested = [(when, (u, item), y) for u, item, y, when in votes if when and (u, item) in changed]
    readings: list[dict[tuple[str, str], float]] = []
    for orders in (["ymd"], ["dmy", "mdy"]):  # year first; failing that, the other two must agree
        for order in orders if not readings else []:
            timed = [(moment(time, order), line, key, y) for (time, line), key, y in contested]
            if not any(math.isnan(row[0]) for row in timed):
                readings.append({key: y for _, _, key, y in sorted(timed)})
    if not readings or readings[0] != readings[-1]:
        time, line = min(contested, key=lambda x: not math.isnan(moment(x[0][0], "ymd")))[0]
        raise sheet.problem(
            f"the time '{time}' is unclear. Write 2024-01-31 09:30, or go by row: --columns time=",
            f"时间“{time}”不明确。请写成 2024-01-31 09:30，或用 --columns time= 改按行序。",
            line,
        )
    last.update(readings[0])
    return last


def read_responses(
    path: str | os.PathLike[str],
    columns: str = "",
    yes: str = "",
    no: str = "",
    encoding: str = "utf-8",
    *,
    notes: bool = False,
    positions: bool = False,
) -> Responses:
    """Responses, long or wide, or with `notes` also Community Notes ratings. The keywords are the flags."""
    source = Source(os.fspath(path), columns, str(yes), str(no), encoding)
    places: dict[str, float] = {}
    sheet = Sheet(source, ["notes", "old_notes"] * notes + ["long", "wide"])
    if sheet.kind == "wide":
        votes = wide_votes(sheet, source)
    else:
        votes = sheet.collect(long_votes(sheet, source, places if positions else None), 2)
    last = latest(sheet, votes)
    kept = [key for key, y in last.items() if y != SKIPPED]
    data = People(*sheet.announce(len(kept), (user for user, _ in kept), (item for _, item in kept)), [])
    if replaced := len(votes) - len(last):
        sheet.notice(f"Replaced by a later response: {replaced:,}.", f"{replaced:,} 条被较晚的反馈取代。")
    if skipped := len(last) - len(kept):
        sheet.notice(
            f"Skipped as neither --yes nor --no: {skipped:,}.",
            f"{skipped:,} 条不在 --yes 和 --no 之列，已跳过。",
        )
    hint = t(" If it has a row a response, try", "如果每行是一条反馈，请试试")
    hint += t(
        " --columns user=NAME,item=NAME,response=NAME.", " --columns user=列名,item=列名,response=列名。"
    )
    users, items = data.shape
    if min(users, items) < 2:
        raise Problem(
            f"A model needs 2 or more users and 2 or more items; the file has {users} and {items}.{hint}",
            f"模型至少需要 2 个用户和 2 个选项，文件里分别是 {users} 个和 {items} 个。{hint}",
        )
    if sheet.kind == "wide" and replaced > 2 * len(last):
        raise Problem(
            f"A wide file has one row a user, but most of this one's rows repeat a user.{hint}",
            f"宽表应当每个用户一行，但这个文件的多数行都在重复同一批用户。{hint}",
        )
    if len({last[key] for key in kept}) < 2:
        raise Problem(
            "Every response is the same, so there is nothing to explain, and no AUC. A blank counts"
            " as missing; write 0 for a no.",
            "所有反馈都相同，没有可解释的东西，也没有 AUC。空白算作缺失；“否”请写成 0。",
        )
    i, j = numbering(data.users), numbering(data.items)
    cells = sorted((i[user], j[item], last[user, item]) for user, item in kept)
    return Responses(data.users, data.items, data.groups, sheet.notices, cells, places)


# ------------------------------------------------------------------- Comparisons and similarities

Readings = tuple[Optional[float], Optional[float]]  # of a winner: as a name, and as a side


def side_words(sheet: Sheet) -> dict[str, float]:
    """The words for a winning side or a tie, the titles of the two sides' columns among them."""
    titles = (letters(sheet.header[sheet.at[role]]) for role in ("model_a", "model_b"))
    usual = dict.fromkeys(TIES, 0.5) | {"a": 1.0, "b": 0.0, "modela": 1.0, "modelb": 0.0}
    return usual | dict(zip(titles, (1.0, 0.0)))


def outcome(sheet: Sheet, sides: dict[str, float], winner: str, a: str, b: str) -> Readings:
    """1, 0 or ½, reading the winner as an item's name, and as a side. None where it is not one."""
    said = letters(winner)
    by_side = sides.get(said)
    by_name = {a: 1.0, b: 0.0}.get(winner, None if said in ("a", "b") else by_side)
    if by_name is None and by_side is None:
        raise sheet.problem(
            f"the winner '{winner}' is not model_a, model_b or tie.",
            f"胜者“{winner}”不是 model_a、model_b 或 tie。",
        )
    return by_name, by_side


def one_reading(sheet: Sheet, outcomes: Sequence[tuple[Any, Any]]) -> Sequence[float]:
    """The outcomes by name or by side. The two can clash when items are called A and B."""
    if all(name == side or None in (name, side) for name, side in set(outcomes)):
        return [side if name is None else name for name, side in outcomes]
    whole = [reading for reading in zip(*outcomes) if None not in reading]
    if len(whole) != 1:
        raise Problem(
            f"{sheet.name}: a winner could be an item's name or a side. Write model_a or model_b.",
            f"{sheet.name}：分不清胜者写的是选项的名字还是左右两方。请写成 model_a 或 model_b。",
        )
    return whole[0]


def read_comparisons(
    path: str | os.PathLike[str], columns: str = "", yes: str = "", no: str = "", encoding: str = "utf-8"
) -> Comparisons:
    """Comparisons, with y = ½ for a tie. Without a user column, all are one nameless user's."""
    sheet = Sheet(Source(os.fspath(path), columns, yes, no, encoding), ["arena", "duels"])
    sides = side_words(sheet) if sheet.kind == "arena" else {}

    def duels() -> Iterator[tuple[str, str, str, Readings, str]]:
        for row in sheet.cells("user winner loser model_a model_b group prompt"):
            user, winner, loser, a, b, group, prompt = map(sheet.tidy, row)
            if sheet.token(winner) in NO_NAME or (sheet.kind == "duels" and sheet.token(loser) in NO_NAME):
                sheet.missing += 1
                continue
            y: Readings = 1.0, 1.0
            if sheet.kind == "arena":
                y, winner, loser = outcome(sheet, sides, winner, a, b), a, b
            if winner == loser != "":
                raise sheet.problem(f"{winner} is compared with itself.", f"{winner} 在和自己比较。")
            sheet.join(user, group)
            yield winner, loser, user, y, prompt

    rows = sheet.collect(duels(), 2 + ("user" in sheet.at))
    users, items, groups = sheet.announce(len(rows), (r[2] for r in rows), (x for r in rows for x in r[:2]))
    ys = one_reading(sheet, [row[3] for row in rows])
    if ties := ys.count(0.5):
        sheet.notice(f"Ties, half a win each: {ties:,}.", f"平局 {ties:,} 次，各算半次获胜。")
    i, j = numbering(users), numbering(items)
    sided = sheet.kind == "arena" and {0, 1} <= set(ys)
    numbered = [(i[user], j[a], j[b], y, prompt) for (a, b, user, _, prompt), y in zip(rows, ys)]
    numbered = sorted(
        (u, a, b, y, p) if sided or a < b else (u, b, a, 1 - y, p) for u, a, b, y, p in numbered
    )
    prompt = numbering(sorted({row[4] for row in numbered}))
    prompts = [prompt[row[4]] for row in numbered] if "prompt" in sheet.at else []
    return Comparisons(users, items, groups, sheet.notices, [row[:4] for row in numbered], prompts, sided)


def read_features(source: Source) -> dict[str, set[str]]:
    """Each item's features, from rows that have one, or a list of them."""
    sheet = Sheet(source, ["features"], leave=["target", "chosen", "other", "a", "b", "same", "total"])
    lists = defaultdict(set)
    rows = ((item, re.split(r"(?<!\d),|,(?!\d)|[;|，；、]", x)) for item, x in sheet.cells("item feature"))
    pairs = ((tidy(item), tidy(x)) for item, xs in rows for x in xs if token(x) not in NO_NAME)
    for item, feature in sheet.collect(pairs, 1):
        lists[item].add(feature)
    return lists


def read_similarities(source: Source, features: str) -> Similarities:
    """The names of the features in use, and forced choices or directed judgments."""
    sheet = Sheet(source, ["choices", "judgments"], leave=["item", "feature"])
    if not features:
        raise Problem("Add --features FILE, with item,feature.", "请加上 --features 文件（item,feature）。")
    lists, meaning = read_features(source._replace(data=features)), sheet.meaning

    def judgments() -> Iterator[tuple[tuple[str, ...], float, float]]:
        forced = sheet.kind == "choices"
        for *cells, same, total in sheet.cells(("target chosen other" if forced else "a b") + " same total"):
            names, counted = tuple(map(tidy, cells)), "total" in sheet.at
            if token(names[1]) in NO_NAME if forced else meaning.get(token(same), 0) is None:
                sheet.missing += 1
                continue
            y = 1.0 if forced else count(same) if counted else meaning.get(token(same))
            n = count(total) if counted else 1.0
            if y is None and not source.yes:
                raise unknown_value(sheet, same)
            if y is None or n == y == 0:
                sheet.missing += 1
                continue
            if not (0 <= y <= n and n.is_integer() and y.is_integer()):
                raise sheet.problem(
                    f"'{same}' out of '{total}' is not a count.", f"“{total}”次中的“{same}”次不是有效的计数。"
                )
            for name in names:
                if name not in lists:
                    raise sheet.problem(
                        f"'{name}' has no features in {features}.", f"“{name}”在 {features} 中没有特征。"
                    )
                if forced and names.count(name) > 1:
                    raise sheet.problem(f"{name} is compared with itself.", f"{name} 在和自己比较。")
            yield names, y / n, n

    rows = sorted(sheet.collect(judgments(), 0))
    _, items, _ = sheet.announce(len(rows), [], (name for row in rows for name in row[0]))
    used = sorted({feature for item in items for feature in lists[item]}, key=natural)
    index = numbering(used)
    sets = {item: frozenset(sorted(index[feature] for feature in lists[item])) for item in items}
    number = numbering(items)
    found = [Judgment(tuple(sets[name] for name in names), y, n) for names, y, n in rows]
    return Similarities(used, found, [[number[name] for name in row[0]] for row in rows], sheet.notices)
