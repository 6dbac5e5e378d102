"""Step 2, for a published export: believe what it says of itself, and check its signs against its data."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import replace

from factor_extras.reading.layouts import ANSWERS, QUALTRICS, SUMS
from factor_extras.reading.roles import Roles, columns_called, trimmed
from factor_extras.reading.spellings import letters, moment, number, token, whole_number, without_point
from factor_extras.reading.table import filled
from factor_extras.reading.values import Listed
from toy_world import t

IMPORT_ID = re.compile(r"""ImportId["']: *["']([^"']*)""")  # in the row where Qualtrics names each column
QUESTION = re.compile(r"(\d+_)?QID(?!.*(CLICK|PAGE_SUBMIT))")  # an ImportId, unless it is a question's timer
TRIAL_RUN = re.compile(r"1|2|9|17|.*preview.*|(survey )?test")  # as a Status, or a DistributionChannel
QUIZ = "Google Forms quiz"
POINTS = re.compile(r"(--|[\d.,]+) */ *([\d.,]+)")  # as in "1.00 / 2"


def as_exported(roles: Roles, yes: Listed) -> Roles:
    if roles.kind != "wide":
        return with_plain_ids(roles) if roles.kind == "long" and roles.layout.name else roles
    if pattern := roles.layout.not_items:
        own = {n for n, title in enumerate(roles.header) if re.fullmatch(pattern, letters(title))}
        roles = replace(roles, not_items=own)
    return as_quiz(as_qualtrics(roles), yes)


def with_plain_ids(roles: Roles) -> Roles:
    """Polis and Voteview number their users and items, so 50001.0 is 50001."""
    columns = list(roles.table.columns)
    for n in roles.at["user"] + roles.at["item"]:
        plain = {cell: without_point(cell) for cell in set(columns[n])}
        columns[n] = [plain[cell] for cell in columns[n]]
    return replace(roles, table=replace(roles.table, columns=columns))


def as_qualtrics(roles: Roles) -> Roles:
    """Under the header come a row of labels, and one of ImportIds. Either may have been deleted."""
    table, ids, first = roles.table, list(roles.header), 0
    for row in range(min(2, len(table))):
        found = [IMPORT_ID.search(column[row]) for column in table.columns]
        if any(found):
            ids, first = [x[1] if x else title for x, title in zip(found, ids)], row + 1
            own = {n for n, x in enumerate(found) if x and not QUESTION.match(x[1])}
            roles = replace(roles, layout=QUALTRICS, not_items=own)
    if roles.layout != QUALTRICS:
        return roles
    orders = (n for n, name in enumerate(ids) if re.search("_DO(_|$)", name))  # of display
    roles = replace(roles, not_items={*roles.not_items, *orders})
    column = {letters(name): n for n, name in enumerate(ids)}
    if not first and not re.search(r"\d|^$", table.columns[column["startdate"]][0]):
        first = 1  # labels, in whatever language
    if "recordid" in column and "user" not in roles.options.named:
        roles = roles.giving("user", column["recordid"])
    if first:
        roles = replace(roles, labels=[cells[0] for cells in table.columns])
    rows = range(first, len(table))
    marks = [table.columns[column[name]] for name in ("status", "distributionchannel") if name in column]
    real = [row for row in rows if not any(TRIAL_RUN.fullmatch(token(cells[row])) for cells in marks)]
    if trials := len(rows) - len(real):
        notice = t(f"Previews and tests, skipped: {trials:,}.", f"预览和测试的答卷已跳过：{trials:,} 份。")
        if not real:
            notice = t("Every row is a preview or a test.", "所有答卷都是预览或测试。")
        roles = replace(roles, notices=[*roles.notices, notice])
    return trimmed(replace(roles, table=table.only(real or rows)))


def as_quiz(roles: Roles, yes: Listed) -> Roles:
    """A quiz from Google Forms is fitted on each question's points, under `question [Score]`."""
    columns = roles.table.columns
    scored = [n for n in roles.unused() if all(POINTS.fullmatch(cell) for _, cell in filled(columns[n]))]
    names = {n: found[1] for n in scored if (found := re.fullmatch(r"(.+) \[[^][]+\]", roles.header[n]))}
    if yes.words and not any(yes.has(cell) for n in names for cell in set(columns[n])):
        return roles  # the flags speak of the answers themselves
    totals = [roles.header[n] for n in scored if letters(roles.header[n]) in SUMS]
    if not names and totals:
        flag = f'--columns "ignore={totals[0]}"'
        raise roles.problem(
            "this is a quiz, but nothing says which answers are right. Download its CSV from Forms, which has"
            f" a [Score] for each question. To fit the answers as they stand, use {flag}",
            f"这是一份测验，但看不出哪些回答是对的。请从 Forms 下载 CSV，那里每道题都有得分。"
            f"要按回答本身拟合，请写 {flag}",
        )
    if not names:
        return roles
    meanings = {token(cell): marked(cell) for n in names for cell in set(columns[n]) if cell}
    ignored = set(map(letters, roles.options.ignored))
    items = {n for n, name in names.items() if letters(name) not in ignored}
    layout = roles.layout._replace(name=QUIZ, meanings={**ANSWERS, **meanings})
    return replace(roles, layout=layout, not_items=set(range(len(columns))) - items)


def marked(cell: str) -> float | None:
    """Full points are a yes, and none a no. Part of them is NaN, for the flags to settle."""
    points, most = map(number, cell.split("/"))
    if math.isnan(points) or most == 0:
        return None
    return {most: 1.0, 0: 0.0}.get(points, math.nan)


def question_in(title: str, roles: Roles) -> str:
    """The name of the item in a wide file's column."""
    return title.rpartition(" [")[0] if roles.layout.name == QUIZ else title


def has_reversed_signs(roles: Roles) -> bool:
    """Some exports write agreement as −1. The layout's own count of each row's yeses tells."""
    totals = columns_called(roles.header, roles.layout.yes_total) if roles.layout.yes_total else []
    if not totals:
        return False
    stated = [whole_number(cell) for cell in roles.table.columns[totals[0]]]
    rows = [Counter(row) for row in zip(*(roles.table.columns[n] for n in roles.items))]

    def misses(sign: str) -> int:
        found = (sum(row[cell] for cell in row if token(cell) == sign) for row in rows)
        return sum(count != total for count, total in zip(found, stated))

    return misses("-1") < misses("1")


def check_signs(roles: Roles) -> None:
    """In Polis, a statement's first vote is its author's, who agrees with it."""
    times = {cell: moment(cell, "ymd") for cell in set(roles.cells("time"))}
    votes = zip(roles.cells("time"), roles.cells("response"), roles.cells("item"))
    timed = [(times[time], vote, item) for time, vote, item in votes if not math.isnan(times[time])]
    first = {item: vote for _, vote, item in sorted(timed, reverse=True)}
    signs = Counter(map(token, first.values()))
    if signs["-1"] > max(2, 2 * signs["1"]):
        raise roles.problem(
            f"a statement's first vote is its author's, and here {signs['-1']} are -1 and {signs['1']} are 1."
            " So -1 seems to be agreement, as in some exports. If so, use --yes -1 --no 1; if not, --yes 1"
            " --no -1.",
            f"每条陈述的第一票是作者自己投的，而这里有 {signs['-1']} 票是 -1，{signs['1']} 票是 1。"
            "看来 -1 表示同意，有些导出文件正是如此。如果是，请写 --yes -1 --no 1；"
            "如果不是，请写 --yes 1 --no -1。",
        )
