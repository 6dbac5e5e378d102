"""Step 4, for responses: a long or a wide table as cells, unless the data contradict that reading."""

from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.reading.account import account_of, on_scale
from factor_extras.reading.counts import check_counts, count_or_not, row_counts
from factor_extras.reading.data import Responses, numbering
from factor_extras.reading.exports import as_exported, check_signs, has_reversed_signs, question_in
from factor_extras.reading.layouts import ANSWERS, MISSING, POLIS, SKIPPED
from factor_extras.reading.names import names_in, one_spelling
from factor_extras.reading.recipes import recipe_for
from factor_extras.reading.repeats import Votes, latest, periods_of, unread_times
from factor_extras.reading.roles import Roles
from factor_extras.reading.second_files import data_roles, groups_of
from factor_extras.reading.spellings import natural, number, token
from factor_extras.reading.table import Source, check_responses, filled, value_counts
from factor_extras.reading.values import Codes, Counted, Listed, decode, on_whole_scale
from factor_extras.reading.wide import holds_responses, names_its_users, row_names, with_items
from factor_extras.wording import Problem
from toy_world import t

UNPAIRED = ["long", "wide"]  # the kinds of file that hold responses


class RawResponses(NamedTuple):
    """Every response of a file, repeats included, and how it was read."""

    roles: Roles
    votes: Votes
    counted: list[Counted]
    notices: list[str]
    order: Sequence[str] = ()  # of users with no names: by their answers, and not by their rows


def responses_from(
    source: Source, notes: bool = False, positions: bool = False, binary: bool = False
) -> Responses:
    """With `notes`, Community Notes ratings are known too. With `positions`, a column of those is read.

    With `binary`, a scale is refused.
    """
    kinds = ["notes", "old_notes", *UNPAIRED] if notes else UNPAIRED
    return responses_in(source, data_roles(source, kinds), positions, binary)


def responses_in(source: Source, roles: Roles, positions: bool = False, binary: bool = False) -> Responses:
    if not positions:
        roles = roles.without("position")
    roles = as_exported(roles, Listed(source.yes))
    codes = Codes(source, roles.layout.meanings, binary)
    raw = (
        wide_responses(with_items(roles, codes), codes)
        if roles.kind == "wide"
        else long_responses(roles, codes)
    )
    roles, votes, notices = raw.roles, raw.votes, list(raw.notices)
    last = latest(roles, votes)
    if replaced := len(votes.ys) - len(last):
        notices.append(
            t(f"Replaced by a later response: {replaced:,}.", f"{replaced:,} 条被较晚的反馈取代。")
        )
    passed = {key for key, y in last.items() if y == SKIPPED}
    last = {key: y for key, y in last.items() if y != SKIPPED}
    groups = groups_of(source, roles, votes.users, votes.rows)
    answered = {user for user, _ in last}
    users = [user for user in raw.order if user in answered] or sorted(answered, key=natural)
    items = sorted({item for _, item in last}, key=natural)
    periods = periods_of(roles, len(users))
    scale = None if {0, 1}.issuperset(last.values()) else codes.scale
    notices += on_scale(scale, paired=False) + on_whole_scale(codes, raw.counted)
    notices += groups.notices + unread_times(roles, periods)
    account = account_of(roles, raw.counted, notices, len(last), users, items)
    if min(len(users), len(items)) < 2:
        how = " ".join(account.sentences[1:3])[:250]
        raise roles.problem(
            f"a model needs 2 or more users and 2 or more items; the file has {len(users)} and {len(items)}."
            f" {how} If that is wrong, use --yes and --no, or --columns user=NAME,item=NAME,response=NAME. "
            + recipe_for(roles.table),
            f"模型至少需要 2 个用户和 2 个选项，文件里分别是 {len(users)} 个和 {len(items)} 个。{how}"
            "如果不对，请用 --yes 和 --no，或 --columns user=列名,item=列名,response=列名。"
            + recipe_for(roles.table),
        )
    if len(set(last.values())) < 2:
        raise Problem(
            "Every response is the same, so there is nothing to explain, and no AUC. A blank counts"
            " as missing; write 0 for a no.",
            "所有反馈都相同，没有可解释的东西，也没有 AUC。空白算作缺失；“否”请写成 0。",
        )
    i, j = numbering(users), numbering(items)
    cells = sorted((i[user], j[item], y) for (user, item), y in last.items())
    places = positions_of(roles, votes) if "position" in roles.at else {}
    if periods:  # of the last response to each item
        latest_period = sorted(zip(votes.users, votes.items, (periods[row] for row in votes.rows)))
        period = {(user, item): n for user, item, n in latest_period}
        periods = [period[users[i], items[j]] for i, j, _ in cells]
    in_groups = [groups.of.get(user, "") for user in users]
    return Responses(users, items, in_groups, account, scale, cells, places, passed, periods)


def long_responses(roles: Roles, codes: Codes) -> RawResponses:
    cells = helpfulness(roles) if "notes" in roles.kind else roles.cells("response")
    users = roles.cells("user")
    if len(set(users)) == len(users) >= 8 and len(set(roles.cells("item"))) > 1:
        raise one_response_each(roles, codes)
    if "count" in roles.at and set(map(token, set(roles.cells("count")))) != {"1"}:
        raise roles.problem(
            f"a user's response to an item counts once, so '{roles.title('count')}' cannot be used. To"
            " ignore it: --columns count=",
            f"一个用户对一个选项的反馈只算一次，所以用不上“{roles.title('count')}”列。不用这一列请写"
            " --columns count=",
        )
    meanings = decode(roles, codes, [cells])
    if roles.layout.meanings == POLIS and not codes.given:
        check_signs(roles)
    rows = [row for row, cell in enumerate(cells) if cell in meanings.of]
    users, items = names_in(roles, "user", rows), names_in(roles, "item", rows)
    spelling, notices = one_spelling(items, zip(users, items))
    votes = Votes(users, [spelling[item] for item in items], [meanings.of[cells[row]] for row in rows], rows)
    return RawResponses(roles, votes, meanings.counted, notices)


def helpfulness(roles: Roles) -> list[str]:
    """Community Notes' level of each rating, or what its older two flags say where that is empty."""
    levels = {}
    rows = list(zip(roles.cells("level"), roles.cells("helpful"), roles.cells("not_helpful")))
    for row in set(rows):
        level, helpful, not_helpful = row
        if token(level) not in MISSING:
            levels[row] = level
        elif ANSWERS.get(token(not_helpful)):
            levels[row] = "NOT_HELPFUL"
        else:
            levels[row] = "HELPFUL" if ANSWERS.get(token(helpful)) else ""
    return [levels[row] for row in rows]


def one_response_each(roles: Roles, codes: Codes) -> Problem:
    """Each user has one row, so either another column names the users, or the file is wide."""
    unused, rows = roles.unused(), len(roles.table)
    if sum(holds_responses(roles.table.columns[n], codes) for n in unused) >= 2:
        advice = t(
            "If each of its columns is an item, use --columns item=",
            "如果每一列是一个选项，请写 --columns item=",
        )
    else:
        items = roles.cells("item")
        repeating = [n for n in unused if len(set(roles.table.columns[n])) < rows]
        best = max(repeating, key=lambda n: len(set(zip(roles.table.columns[n], items))), default=None)
        name = "NAME" if best is None else roles.header[best]
        flag = f'--columns "user={name}"'
        advice = t(f"Name the column of the users, as in {flag}", f"请指明用户所在的列，例如 {flag}")
    return roles.problem(
        f"with '{roles.title('user')}' as the user, every user has one response, which compares nothing."
        f" {advice}",
        f"以“{roles.title('user')}”为用户，每个用户都只有一条反馈，无从比较。{advice}",
    )


def positions_of(roles: Roles, votes: Votes) -> dict[str, float]:
    cells, places = roles.cells("position"), dict[str, float]()
    numbers = {cell: number(cell) for cell in set(cells) if token(cell) not in MISSING}
    for item, row in zip(votes.items, votes.rows):
        place = cells[row]
        if place in numbers and places.setdefault(item, numbers[place]) != numbers[place]:
            raise roles.problem(
                f"'{place}' cannot be the position of {item}: each item needs one number. If the column is"
                " something else, such as the order of display, use --columns position=",
                f"“{place}”不能作为 {item} 的位置：每个选项要有唯一的一个数。"
                "如果这一列是别的东西（例如展示顺序），请写 --columns position=",
                row,
            )
    return places


def people_a_row(roles: Roles, answers: Sequence[Sequence[tuple[str, float]]]) -> list[int]:
    """How many users each row stands for, given its answers."""
    patterns = set(zip(roles.cells("group"), map(tuple, answers)))
    all_differ = len(patterns) == len(answers)
    most_patterns_occur = len(answers) > 4 and 2 * len(answers) >= 2 ** len(roles.items)
    check_counts(roles, lambda: all_differ and most_patterns_occur and not names_its_users(roles))
    rows_are_named = "item" in roles.at or ("user" in roles.at and not all_differ)
    if "count" in roles.at and "count" not in roles.options.named and rows_are_named:
        raise count_or_not(roles, [roles.title("count")])
    return row_counts(roles, map(len, answers))


def wide_responses(roles: Roles, codes: Codes) -> RawResponses:
    notices = []
    if not codes.given and has_reversed_signs(roles):
        codes = Codes(Source(""), {**codes.usual, "1": 0.0, "-1": 1.0})
        notices.append(
            t("By each row's total, -1 is agreement here.", "根据每行的同意总数，这里 -1 表示同意。")
        )
    in_order = sorted(roles.items, key=lambda n: natural(roles.header[n]))
    titles, columns = [roles.header[n] for n in in_order], [roles.table.columns[n] for n in in_order]
    meanings, counted = decode(roles, codes, columns, titles)
    check_responses(roles.table.name, sum(x.times for x in counted if x.meaning != "missing"))
    items = [question_in(title, roles) for title in titles]
    answers: list[list[tuple[str, float]]] = [[] for _ in range(len(roles.table))]
    for item, column in zip(items, columns):
        answer = {cell: (item, meanings[cell]) for cell in value_counts(column) if cell in meanings}
        for row, cell in filled(column):
            if cell in answer:
                answers[row].append(answer[cell])
    counts = people_a_row(roles, answers)

    rows = [row for row, own in enumerate(answers) if own]
    role = "item" if "item" in roles.at else "user"
    if role in roles.at:
        names = names_in(roles, role, rows)
    else:
        names = list(map(row_names(roles).__getitem__, rows))
        if 0 < len(set(roles.table.row_names)) < len(roles.table):
            en = "The index repeats, so the users are numbered from 1, in the order of the rows."
            notices.append(t(en, "索引有重复，所以用户按行序从 1 开始编号。"))
    people = []
    for row, name in zip(rows, names):
        people += [(row, f"{name}.{n + 1}" if "count" in roles.at else name) for n in range(counts[row])]
    votes = Votes([], [], [], [])
    for row, name in people:
        for item, y in answers[row]:
            votes.users.append(name)
            votes.items.append(item)
            votes.ys.append(y)
            votes.rows.append(row)
    if role == "item":  # a group would be the items'
        return RawResponses(
            roles.without("group"), votes._replace(users=votes.items, items=votes.users), counted, notices
        )
    if role in roles.at:
        return RawResponses(roles, votes, counted, notices)
    groups = roles.cells("group")
    people.sort(key=lambda person: (answers[person[0]], groups[person[0]]))
    return RawResponses(roles, votes, counted, notices, order=[name for _, name in people])
