"""Step 4, for comparisons: a table as duels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from factor_extras.reading.account import account_of, on_scale, skipped
from factor_extras.reading.counts import check_counts, is_summary, row_counts
from factor_extras.reading.data import Comparisons, Responses, numbering
from factor_extras.reading.layouts import ANSWERS, MISSING, NO_NAME, PAIRED, SKIPPED, TIES
from factor_extras.reading.names import names_in, one_spelling, whole_ids
from factor_extras.reading.repeats import periods_of, unread_times
from factor_extras.reading.responses import UNPAIRED, responses_in
from factor_extras.reading.roles import Roles, roles_of
from factor_extras.reading.scales import likely_scale, scale_flag
from factor_extras.reading.second_files import data_roles, groups_of
from factor_extras.reading.spellings import folded, letters, natural, token
from factor_extras.reading.table import Source
from factor_extras.reading.text_pairs import LONGEST_NAME, ReadTexts, as_items, holds_texts, model_roles
from factor_extras.reading.text_pairs import read_texts, texts_of
from factor_extras.reading.values import Codes, Counted, Meanings, decode, is_answer, is_packed
from factor_extras.reading.values import needs_reshaping, on_whole_scale, some_values
from factor_extras.wording import Problem
from toy_world import t


class Outcomes(NamedTuple):
    ys: Sequence[float | None]  # for each row
    counted: list[Counted]


class Sides(NamedTuple):
    """For each row that has a result: its two items, by name or as texts."""

    firsts: Sequence[Any]
    seconds: Sequence[Any]
    notices: list[str]


def comparisons_from(source: Source, models_first: bool = True) -> Comparisons:
    """Where a file has texts and also names their models, `models_first` makes those the items."""
    return comparisons_in(source, data_roles(source, PAIRED), models_first)


def either_from(source: Source) -> Responses | Comparisons:
    """Comparisons or responses, whichever the header shows."""
    roles = data_roles(source, PAIRED + UNPAIRED)
    return comparisons_in(source, roles) if roles.kind in PAIRED else responses_in(source, roles)


def comparisons_in(source: Source, roles: Roles, models_first: bool = True) -> Comparisons:
    read = read_texts(roles) if not (models_first and model_roles(roles)) and holds_texts(roles) else None
    roles = read.roles if read else as_items(roles)
    if roles.options.numbers and not read:
        raise roles.problem(
            "--columns numbers= is for pairs of texts.", "--columns numbers= 只用于成对的文本。"
        )
    codes, winner_first = Codes(source, roles.layout.meanings), roles.kind in ("duels", "preferred")
    if codes.scale and (winner_first or "winner" not in roles.at):
        raise roles.problem(
            "--scale needs a column of grades beside two sides, as in model_a,model_b,winner. Name them with"
            " --columns model_a=NAME,model_b=NAME,winner=NAME, or for texts response_a and response_b.",
            "--scale 需要左右两方和一列等级，如 model_a,model_b,winner。请用 --columns"
            " model_a=列名,model_b=列名,winner=列名 指明；文本则用 response_a 和 response_b。",
        )
    found = by_winner_and_loser(roles, codes) if winner_first else by_side(roles, codes)
    ys = {row: y for row, y in enumerate(found.ys) if y is not None}
    rows = list(ys)
    who = names_in(roles, "user", rows)
    sides = text_sides(read, rows) if read else named_sides(roles, rows, found)
    groups, counts = groups_of(source, roles, who, rows), row_counts(roles, [1] * len(roles.table))
    kept = [duel for duel in zip(who, sides.firsts, sides.seconds, rows) if counts[duel[-1]]]
    different = [duel for duel in kept if duel[1] != duel[2]]
    if not different:
        raise roles.problem(
            "no row compares two different items and has a result.",
            "没有一行是两个不同选项之间有结果的比较。",
        )
    missing = len(roles.table) - len(rows) if winner_first else 0
    notices = sides.notices + groups.notices + skipped(missing, len(kept) - len(different))

    users = sorted({duel[0] for duel in different}, key=natural)
    items = sorted({item for duel in different for item in duel[1:3]}, key=None if read else natural)
    prompts = read.prompts if read else roles.cells("prompt")
    i, j, prompt = numbering(users), numbering(items), numbering(sorted(set(prompts), key=natural))
    scale = codes.scale if is_graded(ys.values()) else None
    notices += on_scale(scale, paired=True) + on_whole_scale(codes, found.counted)
    sided = not winner_first and min(ys.values()) < 0.5 < max(
        ys.values()
    )  # not if the winner is always written first
    in_order, periods = [], periods_of(roles, len(users))
    for user, a, b, row in different:
        duel = (i[user], j[a], j[b], ys[row]) if sided or j[a] < j[b] else (i[user], j[b], j[a], 1 - ys[row])
        in_order += [(duel, prompt[prompts[row]], periods[row] if periods else 0)] * counts[row]
    in_order.sort()
    if scale:  # so that reversing the scale leaves the folds as they are
        in_order.sort(key=lambda row: (row[0][:-1], row[1]))
    duels = [duel for duel, _, _ in in_order]
    asked = [n for _, n, _ in in_order] if read or "prompt" in roles.at else []
    periods = [n for _, _, n in in_order] if periods else []
    texts = read and texts_of(items, read.numbers)
    names = [f"text {n}" for n in range(1, len(items) + 1)] if read else items
    account = account_of(
        roles, found.counted, notices + unread_times(roles, periods), len(duels), users, names
    )
    in_groups = [groups.of.get(user, "") for user in users]
    return Comparisons(users, names, in_groups, account, scale, duels, asked, sided, periods, texts)


def is_graded(ys: Iterable[float]) -> bool:
    """Whether they are more than wins, losses and ties."""
    return not {0, 0.5, 1}.issuperset(ys)


def named_sides(roles: Roles, rows: list[int], found: Outcomes) -> Sides:
    pair = roles_of(roles.kind)[:2]
    both = whole_ids([name for role in pair for name in names_in(roles, role, rows)])
    firsts, seconds = both[: len(rows)], both[len(rows) :]
    spelling, notices = one_spelling(both, zip(rows + rows, both))
    cells = [roles.cells(role) for role in pair]
    check_counts(
        roles, lambda: is_summary(roles, list(map(frozenset, zip(*cells))), list(zip(*cells, found.ys)))
    )
    if roles.kind == "duels" and 2 * sum(len(name) > LONGEST_NAME for name in spelling) > len(spelling):
        flag = f'--columns "chosen={roles.title("winner")},rejected={roles.title("loser")}"'
        notices.append(
            t(
                f"The items' names are long. If they are texts, use {flag}.",
                f"选项的名字很长。如果它们是文本，请写 {flag}。",
            )
        )
    return Sides([spelling[name] for name in firsts], [spelling[name] for name in seconds], notices)


def text_sides(read: ReadTexts, rows: list[int]) -> Sides:
    for role in model_roles(read.roles) or ():
        names_in(read.roles, role, rows)  # which refuses a blank
    return Sides([read.firsts[row] for row in rows], [read.seconds[row] for row in rows], [])


def by_winner_and_loser(roles: Roles, codes: Codes) -> Outcomes:
    winner, loser, ties = roles.cells("winner"), roles.cells("loser"), roles.cells("tie")
    blank = {cell for cell in {*winner, *loser} if token(cell) in NO_NAME and roles.kind == "duels"}
    tied, counted = decode(roles, codes, [ties]) if "tie" in roles.at else Meanings({}, [])
    decided = [0.5 if tied.get(cell) == 1 else 1.0 for cell in ties]
    ys = [None if a in blank or b in blank else y for a, b, y in zip(winner, loser, decided)]
    counted = [x._replace(meaning="tie" if x.meaning == "yes" else "first wins") for x in counted]
    return Outcomes(ys, counted)


def by_side(roles: Roles, codes: Codes) -> Outcomes:
    firsts, seconds, said = roles.cells("model_a"), roles.cells("model_b"), roles.cells("winner")
    if codes.scale:
        graded, counted = decode(roles, codes, [said])
        ys = [graded[cell] if is_answer(graded.get(cell)) else None for cell in said]
        if is_graded(y for y in ys if y is not None):
            return Outcomes(ys, counted)
    elif "winner" in roles.at:
        ys = winners(roles, codes, firsts, seconds)
    else:
        ys, columns = one_hot_winners(roles), {1.0: "a_wins", 0.0: "b_wins", 0.5: "tie"}
        titles = {y: roles.title(role) for y, role in columns.items() if role in roles.at}
        said = ["" if y is None else titles.get(y, "") for y in ys]
    meanings = {1.0: "first wins", 0.0: "second wins", 0.5: "tie", None: "missing"}
    counts = Counter(
        ("(its name)" if word and word in (a, b) else word, y)
        for word, a, b, y in zip(said, firsts, seconds, ys)
    )
    counted = sorted(Counted(word, times, meanings[y]) for (word, y), times in counts.items())
    if codes.scale:
        counted = [x._replace(meaning="skipped") if codes.meaning(x.value) == SKIPPED else x for x in counted]
    return Outcomes(ys, counted)


def winners(roles: Roles, codes: Codes, firsts: list[str], seconds: list[str]) -> list[float | None]:
    """Each row's y from its `winner`, which is a side, a tie or an item's name. None if it is missing.

    Where items are called A and B, a name and a side can clash, and one reading must fit every row.
    """
    sides = dict.fromkeys(TIES, 0.5) | {"a": 1.0, "b": 0.0, "modela": 1.0, "modelb": 0.0}
    for role, y in ("model_a", 1.0), ("model_b", 0.0), ("response_a", 1.0), ("response_b", 0.0):
        sides |= {letters(roles.title(role)): y} if role in roles.at else {}
    rows = list(zip(roles.cells("winner"), firsts, seconds))
    as_name, as_side = {}, {}
    for row in dict.fromkeys(rows):
        winner, first, second = row
        word = letters(winner)
        if winner in (first, second) or folded(winner) in (folded(first), folded(second)):
            as_name[row] = float(
                winner == first if winner in (first, second) else folded(winner) == folded(first)
            )
        elif token(winner) in NO_NAME:
            continue
        elif codes.given and codes.meaning(winner) in (0, 1):  # --yes is the first item's win
            as_name[row] = as_side[row] = float(codes.yes.has(winner))
            continue
        elif codes.is_midway(winner):
            as_name[row] = as_side[row] = 0.5
            continue
        elif word not in sides:
            raise unknown_winner(roles, codes, rows.index(row))
        elif word not in ("a", "b"):
            as_name[row] = sides[word]
        if word in sides:
            as_side[row] = sides[word]
    ys = as_side | as_name
    if any(as_side[row] != ys[row] for row in as_side):
        whole = [reading for reading in (as_name, as_side) if len(reading) == len(ys)]
        if len(whole) != 1:
            raise roles.problem(
                "a winner could be an item's name or a side. Write model_a or model_b.",
                "分不清胜者写的是选项的名字还是左右两方。请写成 model_a 或 model_b。",
            )
        ys = whole[0]
    return [ys.get(row) if row[0] else None for row in rows]


def unknown_winner(roles: Roles, codes: Codes, row: int) -> Problem:
    winner = roles.cells("winner")[row][:40]
    if is_packed(winner):
        return needs_reshaping(roles, winner, row)
    if codes.given:
        return roles.problem(
            f"the winner '{winner}' is in neither --yes nor --no. If it is a tie, use --scale instead, with"
            " the codes of the second's win, a tie and the first's win. If it is no result, leave it blank.",
            f"胜者“{winner}”不在 --yes 或 --no 里。如果它表示平局，请改用 --scale，"
            "依次写出后者胜、平局、前者胜的代码；如果表示没有结果，请留空。",
            row,
        )
    values = [cell for cell in set(roles.cells("winner")) if token(cell) not in MISSING]
    return roles.problem(
        f"the winner '{winner}' is not model_a, model_b, tie or one of the row's items. The values are"
        f" {some_values(values)}. {offer_scale(values)}",
        f"胜者“{winner}”不是 model_a、model_b、tie 或这一行的选项。文件里的取值有 {some_values(values)}。"
        + offer_scale(values),
        row,
    )


def offer_scale(values: Sequence[str]) -> str:
    """Which way the codes run cannot be seen in a file, so each flag comes with what it assumes."""
    ends, codes = likely_scale(values), set(map(token, values))
    others = [value for value in values if letters(value) not in ("a", "b")]
    if codes == {"0", "1", "2"} or (len(others) == 1 and len(codes) == 3):
        second, tie, first = ("2", "0", "1") if len(others) > 1 else ("B", others[0][:40], "A")
        flag = scale_flag([second, tie, first])
        return t(
            f"If {first} is the first item's win, {second} the second's and {tie} a tie, use {flag}. For"
            " other meanings, list them in that order: the second's win, a tie, the first's win.",
            f"如果 {first} 表示前者胜，{second} 表示后者胜，{tie} 表示平局，请写 {flag}。"
            "含义不同时，同样按后者胜、平局、前者胜的顺序列出。",
        )
    if ends:
        return t(
            f"If {ends[-1]} means that the first item is better, use {scale_flag(ends)}; if it means the"
            f" second, {scale_flag(ends[::-1])}.",
            f"如果 {ends[-1]} 表示前者更好，请写 {scale_flag(ends)}；如果表示后者更好，"
            f"请写 {scale_flag(ends[::-1])}。",
        )
    return t(
        "List them after --scale, from the second item's clearest win to the first's; or name the first's win"
        " with --yes, and the second's with --no.",
        "请在 --scale 后面从后者完胜到前者完胜依次列出；或者用 --yes 指明前者胜，--no 指明后者胜。",
    )


def one_hot_winners(roles: Roles) -> list[float | None]:
    """Each row's y from three columns, of which one has a 1."""
    rows = list(zip(roles.cells("a_wins"), roles.cells("b_wins"), roles.cells("tie")))
    ys: dict[tuple[str, str, str], float | None] = {}
    for row in dict.fromkeys(rows):
        marked = [y for y, cell in zip((1.0, 0.0, 0.5), row) if ANSWERS.get(token(cell))]
        if len(marked) > 1 or any(token(cell) not in MISSING and token(cell) not in ANSWERS for cell in row):
            raise roles.problem(
                "just one of the winner columns must be 1, and the others 0.",
                "表示胜者的几列里只能有一列是 1，其余是 0。",
                rows.index(row),
            )
        no_tie_column = "tie" not in roles.at and token(row[0]) not in MISSING
        ys[row] = marked[0] if marked else 0.5 if no_tie_column else None
    return [ys[row] for row in rows]
