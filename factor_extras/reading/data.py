"""A person's file as responses, comparisons or similarities, with an account of what was read.

Users and items are numbered in the order of their names, and the rows are sorted, so the order of
the file changes nothing. What is ambiguous raises a ValueError that names the cause and a way out.
"""

from __future__ import annotations

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from factor_extras.problem import Problem
from factor_extras.reading.layouts import (
    ANSWERS,
    MISSING,
    NO_NAME,
    SKIPPED,
    TIES,
    count,
    decimal_mark,
    folded,
    letters,
    measurement,
    natural,
    token,
)
from factor_extras.reading.responses import latest, long_votes, positions_of, wide_votes
from factor_extras.reading.roles import Account, Sheet
from factor_extras.reading.table import Source, check_responses, tidy
from factor_extras.wording import listing
from factor_models import Cell, Duel, Shape

T = TypeVar("T")
PAIRED = ["arena", "one_hot", "duels"]  # the kinds of file that hold comparisons


def numbering(names: Iterable[T]) -> dict[T, int]:
    """Each name's position."""
    return {name: n for n, name in enumerate(names)}


@dataclass
class People:
    """Who and what a file is about."""

    users: list[str]
    items: list[str]
    groups: list[str]  # each user's, or "" for a user in none
    account: Account = field(compare=False)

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
        if (len(user), len(item)) == self.shape:  # no number changes, so the cells need no copies
            return replace(self, cells=list(cells))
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
    judgments: list[tuple[tuple[frozenset[int], ...], float, float]]
    shown: list[list[int]]  # each judgment's items, by number
    account: Account = field(compare=False)


def sheet_of(source: Source, kinds: Sequence[str]) -> Sheet:
    return Sheet(source, kinds, leave=["group"] if source.groups else [])


def groups_of(source: Source, sheet: Sheet, users: Sequence[str], rows: Sequence[int]) -> dict[str, str]:
    """Each user's group: from the file itself, or else from the second file of --groups."""
    if not source.groups:
        return sheet.groups(users, rows)
    sheet.at.pop("group", None)
    named = sheet.wishes.left.get("group")
    second = Sheet(
        Source(source.groups, f"group={named}" if named else "", encoding=source.encoding), ["groups"]
    )
    second.at.setdefault("user", [0])
    if "group" not in second.at:
        if len(second.unused()) != 1:
            among = listing(second.header)
            raise second.problem(
                f"which of {among} is the group? Use --columns group=NAME.",
                f"{among}中哪一列是群体？请用 --columns group=列名。",
            )
        second.at["group"] = second.unused()
    everyone = range(len(second.table))
    groups, known = second.groups(second.names("user", everyone), everyone), set(users)
    joined, column = len(known & groups.keys()), second.title("user")
    if not joined:
        some = listing(sorted(known, key=natural), 3)
        raise second.problem(
            f"nobody under '{column}' is a user of the data, whose users are {some}.",
            f"“{column}”列里没有一个是数据中的用户；数据中的用户是 {some}。",
        )
    sheet.notice(
        f"Groups from {os.path.basename(source.groups)}, for {joined:,} of the {len(known):,} users.",
        f"群体取自 {os.path.basename(source.groups)}：{len(known):,} 个用户中有 {joined:,} 个对应上了。",
    )
    return groups


def read_either(source: Source) -> Responses | Comparisons:
    """Comparisons or responses, whichever the header shows."""
    sheet = sheet_of(source, [*PAIRED, "long", "wide"])
    return (
        comparisons_in(source, sheet)
        if sheet.kind in PAIRED
        else responses_in(source, sheet, positions=False)
    )


def read_item_numbers(source: Source, items: Sequence[str]) -> tuple[dict[str, dict[int, float]], list[str]]:
    """Each column of numbers in a file about the items, by item; and the names of the other columns."""
    sheet = Sheet(Source(source.data, encoding=source.encoding), ["numbers"])
    sheet.at.setdefault("item", [0 if sheet.header[0] or len(sheet.header) < 3 else 1])
    place = {folded(item): j for j, item in enumerate(items)} | numbering(items)
    names = sheet.cells("item")
    rows = {
        row: j
        for row, name in enumerate(names)
        if (j := place.get(name, place.get(folded(name)))) is not None
    }
    twice = [items[j] for j, times in Counter(rows.values()).items() if times > 1]
    if twice or not rows:
        some = listing(twice or items, 3)
        raise sheet.problem(
            f"'{sheet.title('item')}' must name items of the data, each once, but "
            + (f"has {some} twice." if twice else f"none is there. They are {some}."),
            f"“{sheet.title('item')}”列应当是数据中的选项，每个一行，但"
            + (f" {some} 出现了两次。" if twice else f"一个也对应不上。数据中的选项是 {some}。"),
        )
    features, others = {}, []
    point = decimal_mark(cell for n in sheet.unused() for cell in sheet.table.columns[n])
    for n in (n for n in sheet.unused() if sheet.header[n]):
        cells = {j: sheet.table.columns[n][row] for row, j in rows.items()}
        known = {
            j: ANSWERS.get(token(cell), x) if math.isnan(x := measurement(cell, point)) else x
            for j, cell in cells.items()
            if token(cell) not in MISSING
        }
        numbers = {j: x for j, x in sorted(known.items()) if x is not None and not math.isnan(x)}
        if len(numbers) == len(known) > 0:
            features[sheet.header[n]] = numbers
        elif 2 * len(numbers) > len(known):
            row = next(row for row, j in rows.items() if j in known and j not in numbers)
            cell = sheet.table.columns[n][row][:40]
            raise sheet.problem(
                f"'{cell}' is not a number. Correct it, or leave it blank.",
                f"“{cell}”不是数。请改正，或者留空。",
                sheet.line(row),
            )
        else:
            others.append(sheet.header[n])
    if not features:
        raise sheet.problem("there is no column of numbers beside the items.", "除选项之外没有数值列。")
    return features, others


# ------------------------------------------------------------------------------------- Responses


def responses_in(source: Source, sheet: Sheet, positions: bool) -> Responses:
    if not positions:
        sheet.at.pop("position", None)
    votes, order = wide_votes(sheet) if sheet.kind == "wide" else (long_votes(sheet), [])
    last = {key: y for key, y in latest(sheet, votes).items() if y != SKIPPED}
    groups = groups_of(source, sheet, votes.users, votes.rows)
    answered = {user for user, _ in last}
    users = [user for user in order if user in answered] or sorted(answered, key=natural)
    items = sorted({item for _, item in last}, key=natural)
    account = sheet.account(len(last), users, items)
    if min(len(users), len(items)) < 2:
        how = " ".join(account.sentences[1:3])[:250]
        raise sheet.problem(
            f"a model needs 2 or more users and 2 or more items; the file has {len(users)} and"
            f" {len(items)}. {how} If that is wrong, use --yes and --no, or --columns"
            " user=NAME,item=NAME,response=NAME.",
            f"模型至少需要 2 个用户和 2 个选项，文件里分别是 {len(users)} 个和 {len(items)} 个。{how}"
            "如果不对，请用 --yes 和 --no，或 --columns user=列名,item=列名,response=列名。",
        )
    if len(set(last.values())) < 2:
        raise Problem(
            "Every response is the same, so there is nothing to explain, and no AUC. A blank counts"
            " as missing; write 0 for a no.",
            "所有反馈都相同，没有可解释的东西，也没有 AUC。空白算作缺失；“否”请写成 0。",
        )
    i, j = numbering(users), numbering(items)
    cells = sorted((i[user], j[item], y) for (user, item), y in last.items())
    places = positions_of(sheet, votes) if "position" in sheet.at else {}
    return Responses(users, items, [groups.get(user, "") for user in users], account, cells, places)


# ----------------------------------------------------------------------------------- Comparisons


def winners(sheet: Sheet, firsts: list[str], seconds: list[str]) -> list[float | None]:
    """Each row's y from its `winner`, which is a side, a tie or an item's name. None if it is missing.

    Where items are called A and B, a name and a side can clash, and one reading must fit every row.
    """
    sides = dict.fromkeys(TIES, 0.5) | {"a": 1.0, "b": 0.0, "modela": 1.0, "modelb": 0.0}
    sides |= {letters(sheet.title("model_a")): 1.0, letters(sheet.title("model_b")): 0.0}
    rows = list(zip(sheet.cells("winner"), firsts, seconds))
    by_name, by_side = {}, {}
    for row in dict.fromkeys(rows):
        winner, first, second = row
        word = letters(winner)
        if winner in (first, second) or folded(winner) in (folded(first), folded(second)):
            by_name[row] = float(
                winner == first if winner in (first, second) else folded(winner) == folded(first)
            )
        elif token(winner) in NO_NAME:
            continue
        elif sheet.codes.given and sheet.codes.meaning(winner) in (0, 1):  # --yes is the first item's win
            by_name[row] = by_side[row] = float(sheet.codes.yes.has(winner))
            continue
        elif word not in sides:
            raise sheet.problem(
                f"the winner '{winner[:40]}' is not model_a, model_b, tie or one of the row's items. For"
                " other codes, name the first item's win with --yes and the second's with --no.",
                f"胜者“{winner[:40]}”不是 model_a、model_b、tie 或这一行的选项。若用别的代码，请用 --yes"
                " 指明前者胜，--no 指明后者胜。",
                sheet.line(rows.index(row)),
            )
        elif word not in ("a", "b"):
            by_name[row] = sides[word]
        if word in sides:
            by_side[row] = sides[word]
    ys = by_side | by_name
    if any(by_side[row] != ys[row] for row in by_side):
        whole = [reading for reading in (by_name, by_side) if len(reading) == len(ys)]
        if len(whole) != 1:
            raise sheet.problem(
                "a winner could be an item's name or a side. Write model_a or model_b.",
                "分不清胜者写的是选项的名字还是左右两方。请写成 model_a 或 model_b。",
            )
        ys = whole[0]
    return [ys.get(row) if row[0] else None for row in rows]


def one_hot_winners(sheet: Sheet) -> list[float | None]:
    """Each row's y from three columns, of which one has a 1."""
    rows = list(zip(sheet.cells("a_wins"), sheet.cells("b_wins"), sheet.cells("tie")))
    ys: dict[tuple[str, str, str], float | None] = {}
    for row in dict.fromkeys(rows):
        marked = [y for y, cell in zip((1.0, 0.0, 0.5), row) if ANSWERS.get(token(cell))]
        if len(marked) > 1 or any(token(cell) not in MISSING and token(cell) not in ANSWERS for cell in row):
            raise sheet.problem(
                "just one of the winner columns must be 1, and the others 0.",
                "表示胜者的几列里只能有一列是 1，其余是 0。",
                sheet.line(rows.index(row)),
            )
        no_tie_column = "tie" not in sheet.at and token(row[0]) not in MISSING
        ys[row] = marked[0] if marked else 0.5 if no_tie_column else None
    return [ys[row] for row in rows]


def outcomes(sheet: Sheet) -> tuple[str, str, list[float | None]]:
    """The roles of a row's two items, and each row's y."""
    if sheet.kind == "duels":
        winner, loser = sheet.cells("winner"), sheet.cells("loser")
        blank = {cell for cell in {*winner, *loser} if token(cell) in NO_NAME}
        ties = sheet.cells("tie")
        tied = sheet.decode([ties]) if "tie" in sheet.at else {}
        sheet.values = [
            (value, times, "tie" if word == "yes" else "first wins") for value, times, word in sheet.values
        ]
        decided = [0.5 if tied.get(cell) == 1 else 1.0 for cell in ties]
        return (
            "winner",
            "loser",
            [None if a in blank or b in blank else y for a, b, y in zip(winner, loser, decided)],
        )
    firsts, seconds = sheet.cells("model_a"), sheet.cells("model_b")
    ys = winners(sheet, firsts, seconds) if sheet.kind == "arena" else one_hot_winners(sheet)
    meanings = {1.0: "first wins", 0.0: "second wins", 0.5: "tie", None: "missing"}
    said = sheet.cells("winner")
    if sheet.kind == "one_hot":
        titles = {
            y: sheet.title(role)
            for y, role in ((1.0, "a_wins"), (0.0, "b_wins"), (0.5, "tie"))
            if role in sheet.at
        }
        said = ["" if y is None else titles.get(y, "") for y in ys]
    counts = Counter(
        ("(its name)" if word in (a, b) else word, y) for word, a, b, y in zip(said, firsts, seconds, ys)
    )
    sheet.values = sorted((word, times, meanings[y]) for (word, y), times in counts.items())
    return "model_a", "model_b", ys


def is_summary(rows: Sequence[tuple[object, str, str, float]]) -> bool:
    """Whether each outcome of each pair has just one row, and most pairs have several: a table of counts."""
    pairs = Counter((who, frozenset((a, b))) for who, a, b, _ in rows)
    return 2 < len(rows) == len(set(rows)) and sum(n > 1 for n in pairs.values()) >= 0.8 * len(pairs)


def comparisons_in(source: Source, sheet: Sheet) -> Comparisons:
    first, second, found = outcomes(sheet)
    ys = {row: y for row, y in enumerate(found) if y is not None}
    rows = list(ys)
    who, firsts, seconds = (sheet.names(role, rows) for role in ("user", first, second))
    spelling = sheet.one_spelling(firsts + seconds, zip(rows + rows, firsts + seconds))
    groups, prompts = groups_of(source, sheet, who, rows), sheet.cells("prompt")
    if sheet.unused() and len(rows) <= 50_000:
        sheet.doubt_counts(
            is_summary(
                [((user, prompts[row]), a, b, ys[row]) for user, a, b, row in zip(who, firsts, seconds, rows)]
            )
        )
    else:
        sheet.doubt_counts(summarised=False)
    counts = sheet.counts([1] * len(found))
    kept = [
        (user, spelling[a], spelling[b], row)
        for user, a, b, row in zip(who, firsts, seconds, rows)
        if counts[row]
    ]
    different = [duel for duel in kept if duel[1] != duel[2]]
    note_skipped(sheet, len(found) - len(rows) if sheet.kind == "duels" else 0, len(kept) - len(different))
    if not different:
        raise sheet.problem(
            "no row compares two different items and has a result.",
            "没有一行是两个不同选项之间有结果的比较。",
        )

    users = sorted({duel[0] for duel in different}, key=natural)
    items = sorted({item for duel in different for item in duel[1:3]}, key=natural)
    i, j, prompt = numbering(users), numbering(items), numbering(sorted(set(prompts), key=natural))
    sided = sheet.kind != "duels" and {0, 1} <= set(ys.values())  # not if the winner is always written first
    numbered = []
    for user, a, b, row in different:
        duel = (i[user], j[a], j[b], ys[row]) if sided or j[a] < j[b] else (i[user], j[b], j[a], 1 - ys[row])
        numbered += [(duel, prompt[prompts[row]])] * counts[row]
    numbered.sort()
    asked = [n for _, n in numbered] if "prompt" in sheet.at else []
    account = sheet.account(len(numbered), users, items)
    return Comparisons(
        users,
        items,
        [groups.get(user, "") for user in users],
        account,
        [duel for duel, _ in numbered],
        asked,
        sided,
    )


def note_skipped(sheet: Sheet, missing: int, with_itself: int) -> None:
    if missing:
        sheet.notice(f"Skipped as missing: {missing:,}.", f"跳过缺失值 {missing:,} 个。")
    if with_itself:
        sheet.notice(
            f"Skipped because an item is compared with itself: {with_itself:,}.",
            f"{with_itself:,} 行是选项和自己比较，已跳过。",
        )


# ---------------------------------------------------------------------------------- Similarities


def read_features(source: Source) -> dict[str, set[str]]:
    """Each item's features, from rows that have one, or a list of them."""
    sheet = Sheet(
        source, ["features"], leave=["target", "chosen", "other", "a", "b", "same", "total", "count"]
    )
    cells = sheet.cells("feature")
    listed = [
        re.split(
            r"(?<!\d),|,(?!\d)|[;|，；、]", re.sub(r'^\[|\]$|"', "", cell) if cell.startswith("[") else cell
        )
        for cell in cells
    ]
    rows = [row for row, names in enumerate(listed) if any(token(name) not in NO_NAME for name in names)]
    pairs = [
        (item, tidy(name))
        for item, row in zip(sheet.names("item", rows), rows)
        for name in listed[row]
        if token(name) not in NO_NAME
    ]
    spelling, lists = sheet.one_spelling((name for _, name in pairs), pairs), defaultdict(set)
    for item, name in pairs:
        lists[item].add(spelling[name])
    return dict(lists)


def shares(sheet: Sheet) -> dict[int, tuple[float, float]]:
    """For each row that has an answer: the share who said yes, and out of how many."""
    counts = sheet.counts([1] * len(sheet.table))
    if sheet.kind == "choices":
        return {
            row: (1.0, counts[row])
            for row, cell in enumerate(sheet.cells("chosen"))
            if token(cell) not in NO_NAME
        }
    same, found = sheet.cells("same"), {}
    if "total" not in sheet.at:
        meanings = {cell: y for cell, y in sheet.decode([same]).items() if y is not None and y != SKIPPED}
        return {row: (meanings[cell], counts[row]) for row, cell in enumerate(same) if cell in meanings}
    for row, (some, total) in enumerate(zip(same, sheet.cells("total"))):
        y, n = count(some), count(total)
        if token(some) in MISSING or y == n == 0:
            continue
        if not (0 <= y <= n and n.is_integer() and y.is_integer()):
            raise sheet.problem(
                f"'{some}' out of '{total}' is not a count. If '{sheet.title('total')}' is something else,"
                " use --columns total=",
                f"“{total}”次中的“{some}”次不是有效的计数。如果“{sheet.title('total')}”是别的东西，请写"
                " --columns total=",
                sheet.line(row),
            )
        found[row] = y / n, n * counts[row]
    check_responses(sheet.table.name, sum(n for _, n in found.values()))
    return found


def read_similarities(source: Source, features: str) -> Similarities:
    """Forced choices or directed judgments, with the features of the items in them."""
    sheet = Sheet(source, ["choices", "judgments"], leave=["item", "feature"])
    if source.groups:
        raise Problem(
            "--groups needs users, and judgments of similarity have none.",
            "--groups 需要用户，但相似度判断的数据里没有用户。",
        )
    if not features:
        raise Problem("Add --features FILE, with item,feature.", "请加上 --features 文件（item,feature）。")
    lists = read_features(source._replace(data=features))
    by_fold = {folded(item): item for item in sorted(lists)}
    if (
        "total" in sheet.at
        and "total" not in sheet.wishes.named
        and letters(sheet.title("total")) == "n"
        and set(map(token, sheet.cells("same"))) <= set(ANSWERS)
    ):
        raise sheet.problem(
            "'n' could be the total that 'same' is out of, a count of the rows, or neither. Use --columns"
            " total=n, --columns count=n or --columns ignore=n.",
            "“n”可能是 same 的分母、各行的次数，也可能都不是。请写 --columns total=n、--columns count=n 或"
            " --columns ignore=n。",
        )
    sheet.doubt_counts(summarised=False)
    answers = {row: share for row, share in shares(sheet).items() if share[1]}
    roles = ("target", "chosen", "other") if sheet.kind == "choices" else ("a", "b")
    rows = []
    for row, names in zip(answers, zip(*(sheet.names(role, list(answers)) for role in roles))):
        known = [name if name in lists else by_fold.get(folded(name), "") for name in names]
        if "" in known:
            name = names[known.index("")]
            raise sheet.problem(
                f"'{name}' has no features in {features}.",
                f"“{name}”在 {features} 中没有特征。",
                sheet.line(row),
            )
        if sheet.kind == "judgments" or len(set(known)) == 3:
            rows.append((known, *answers[row]))
    note_skipped(sheet, len(sheet.table) - len(answers), len(answers) - len(rows))
    rows.sort()
    if not rows:
        raise sheet.problem("no row has an answer.", "没有一行有回答。")
    item = numbering(sorted({name for known, _, _ in rows for name in known}, key=natural))
    feature = numbering(sorted({x for name in item for x in lists[name]}, key=natural))
    sets = {name: frozenset(sorted(feature[x] for x in lists[name])) for name in item}
    judgments = [(tuple(sets[name] for name in known), y, n) for known, y, n in rows]
    shown = [[item[name] for name in known] for known, _, _ in rows]
    return Similarities(list(feature), judgments, shown, sheet.account(len(rows), [], list(item)))


def responses_from(source: Source, notes: bool = False, positions: bool = False) -> Responses:
    kinds = ["notes", "old_notes", "long", "wide"] if notes else ["long", "wide"]
    return responses_in(source, sheet_of(source, kinds), positions)


def comparisons_from(source: Source) -> Comparisons:
    return comparisons_in(source, sheet_of(source, PAIRED))
