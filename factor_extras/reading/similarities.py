"""Step 4, for judgments of similarity: a table as forced choices or directed judgments."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import groupby

from factor_extras.reading.account import account_of, skipped
from factor_extras.reading.counts import check_counts, is_summary, row_counts
from factor_extras.reading.data import Similarities, numbering
from factor_extras.reading.feature_lists import read_features
from factor_extras.reading.layouts import ANSWERS, MISSING, NO_NAME, SKIPPED
from factor_extras.reading.names import names_in
from factor_extras.reading.roles import Roles, read_roles, roles_of
from factor_extras.reading.second_files import found_among
from factor_extras.reading.spellings import letters, natural, token, whole_number
from factor_extras.reading.table import Source, check_responses
from factor_extras.reading.values import Codes, Counted, decode
from factor_extras.wording import Problem
from factor_models import dot


def similarities_from(source: Source, features: str) -> Similarities:
    """Forced choices or directed judgments, with the features of the items in them."""
    roles = read_roles(source, ["choices", "judgments"], leave=roles_of("features"))
    if source.groups or source.labels:
        flag = "--groups" if source.groups else "--labels"
        raise Problem(f"{flag} does not apply to judgments of similarity.", f"{flag} 不适用于相似度判断。")
    if not features:
        raise Problem("Add --features FILE, with item,feature.", "请加上 --features 文件（item,feature）。")
    lists, of_features = read_features(source._replace(data=features))
    check_column_n(roles)
    check_counts(roles, lambda: "total" not in roles.at and is_summary(roles, *questions_and_answers(roles)))
    found, counted = shares(roles, Codes(source, ANSWERS, binary=True))
    answers = {row: share for row, share in found.items() if share[1]}
    slots = ("target", "chosen", "other") if roles.kind == "choices" else ("a", "b")
    spelt, rows = found_among({name for role in slots for name in roles.cells(role)}, lists), []
    named = (names_in(roles, role, list(answers)) for role in ("user", *slots))
    for row, user, *names in zip(answers, *named):
        known = [spelt.get(name, "") for name in names]
        if "" in known:
            name = names[known.index("")]
            raise roles.problem(
                f"'{name}' is not in {features}. If it has no features, list it with a blank.",
                f"{features} 中没有“{name}”。如果它没有任何特征，也请列出它，特征留空。",
                row,
            )
        if roles.kind == "judgments" or len(set(known)) == 3:
            rows.append((tuple(known), *answers[row], user))
    notices = skipped(len(roles.table) - len(answers), len(answers) - len(rows)) + of_features
    rows.sort()
    if not rows:
        raise roles.problem("no row has an answer.", "没有一行有回答。")
    item = numbering(sorted({name for known, *_ in rows for name in known}, key=natural))
    feature = numbering(sorted({x for name in item for x in lists[name]}, key=natural))
    sets = {name: frozenset(sorted(feature[x] for x in lists[name])) for name in item}
    # One judgment for each question, so that it is no matter whether the file sums up its rows.
    judgments, shown, by_user = [], [], defaultdict(list)
    for number, (question, group) in enumerate(groupby(rows, key=lambda row: row[0])):
        _, ys, counts, users = zip(*group)
        asked = sum(counts)
        judgments.append((tuple(sets[name] for name in question), round(dot(ys, counts)) / asked, asked))
        shown.append([item[name] for name in question])
        for user, y, count in zip(users, ys, counts) if "user" in roles.at else ():
            by_user[user].append((number, y, count))
    users = sorted(by_user, key=natural)
    account = account_of(roles, counted, notices, len(rows), users, list(item))
    return Similarities(list(feature), judgments, shown, [by_user[user] for user in users], account)


def check_column_n(roles: Roles) -> None:
    called_n = (
        "total" in roles.at and "total" not in roles.options.named and letters(roles.title("total")) == "n"
    )
    if called_n and set(map(token, roles.cells("same"))) <= set(ANSWERS):
        raise roles.problem(
            "'n' could be the total that 'same' is out of, a count of the rows, or neither. Use --columns"
            " total=n, --columns count=n or --columns ignore=n.",
            "“n”可能是 same 的分母、各行的次数，也可能都不是。请写 --columns total=n、--columns count=n 或"
            " --columns ignore=n。",
        )


def questions_and_answers(roles: Roles) -> tuple[list[Hashable], list[str]]:
    """What each row asked, and what was said."""
    if roles.kind == "judgments":
        return list(zip(roles.cells("a"), roles.cells("b"))), roles.cells("same")
    pairs = map(frozenset, zip(roles.cells("chosen"), roles.cells("other")))
    return list(zip(roles.cells("target"), pairs)), roles.cells("chosen")


def shares(roles: Roles, codes: Codes) -> tuple[dict[int, tuple[float, float]], list[Counted]]:
    """For each row that has an answer: the share who said yes, and out of how many. Then the values met."""
    counts = row_counts(roles, [1] * len(roles.table))
    if roles.kind == "choices":
        chosen = enumerate(roles.cells("chosen"))
        return {row: (1.0, counts[row]) for row, cell in chosen if token(cell) not in NO_NAME}, []
    same, found = roles.cells("same"), {}
    if "total" not in roles.at:
        meanings, counted = decode(roles, codes, [same])
        ys = (meanings.get(cell, SKIPPED) for cell in same)
        return {row: (y, counts[row]) for row, y in enumerate(ys) if y != SKIPPED}, counted
    for row, (some, total) in enumerate(zip(same, roles.cells("total"))):
        y, n = whole_number(some), whole_number(total)
        if token(some) in MISSING or y == n == 0:
            continue
        if not (0 <= y <= n and n.is_integer() and y.is_integer()):
            raise roles.problem(
                f"'{some}' out of '{total}' is not a count. If '{roles.title('total')}' is something else,"
                " use --columns total=",
                f"“{total}”次中的“{some}”次不是有效的计数。如果“{roles.title('total')}”是别的东西，请写"
                " --columns total=",
                row,
            )
        found[row] = y / n, n * counts[row]
    check_responses(roles.table.name, sum(n for _, n in found.values()))
    return found, []
