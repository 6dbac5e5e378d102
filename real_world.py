"""Reads a person's CSV file. docs/own-data.md describes the formats.

Sheet finds the header and the columns. The read_… functions turn its rows into numbered users
and items. Those are numbered in the order of their names, and the rows are sorted, so the order
of the file changes nothing. What is ambiguous raises a Problem that names the line.
"""

from __future__ import annotations

import contextlib
import csv
import io
import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain, islice, product
from operator import itemgetter
from typing import Any, NamedTuple, Optional, cast

from toy_world import Cell, Data, Duel, Problem, Report, Source, listing, numbering, t

MAX_RESPONSES, MAX_MEGABYTES = 2_000_000, 500

# A role's usual column names, without case, spaces, punctuation or a final "id".
# A name before a slash wins over one after it; two names of the same rank are ambiguous.
NAMES = {
    "user": "user / raterparticipant participant rater judge voter person respondent subject"
    " student annotator worker legislator senator username uid 用户 评价者 标注员 评委 被试 学生"
    " / id 编号 学号 / name 姓名",
    "item": "item / note question comment statement rollcall bill product movie itemname"
    " 选项 题目 物品 项目 条目 问题",
    "response": "response / answer vote rating label correct accepted liked resp 回答 作答 反馈"
    " 响应 评分 投票 答案 是否接受 / score value outcome result y 得分 结果",
    "group": "group / party camp 组 组别 分组 群体 党派",
    "position": "position / 位置",
    "time": "timestamp createdatmillis 时间戳 / datetime createdat / time 时间 / date 日期",
    "level": "helpfulnesslevel",
    "helpful": "helpful",
    "not_helpful": "nothelpful",
    "winner": "winner / chosen preferred win 胜者 胜方 赢家 获胜者",
    "loser": "loser / rejected lose 败者 负者 败方 负方 输家",
    "model_a": "modela / itema optiona playera a left 模型a 选项a",
    "model_b": "modelb / itemb optionb playerb b right 模型b 选项b",
    "target": "target / anchor reference 目标",
    "chosen": "chosen / choice selected picked 选中 所选 选择",
    "other": "other / rejected notchosen 另一个 未选 其他",
    "a": "a / itema first 物品a 甲",
    "b": "b / itemb second 物品b 乙",
    "same": "same / similar 相同 相似",
    "total": "total / n trials 总数 总次数",
    "feature": "feature / features tag tags attribute attributes 特征 标签 属性",
}
# Each kind of file: the roles that it needs, and those that it may have.
KINDS = {
    "notes": ("user item level", "helpful not_helpful group time"),
    "old_notes": ("user item helpful not_helpful", "group time"),
    "long": ("user item response", "group position time"),
    "arena": ("model_a model_b winner", "user group"),
    "duels": ("winner loser", "user group"),
    "choices": ("target chosen other", ""),
    "judgments": ("a b same", "total"),
    "features": ("item feature", ""),
    "wide": ("", "user group time"),
}
NO_NAME = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
MISSING = NO_NAME | {"none", "missing", ".", "-", "--", "–", "—", "?", "缺失", "空", "(空)", "(跳过)"}
ANSWERS = dict.fromkeys(["1", "yes", "y", "true", "yea", "agree", "是", "对", "接受", "同意", "赞成"], 1.0)
ANSWERS |= dict.fromkeys(
    ["0", "no", "n", "false", "nay", "disagree", "否", "错", "拒绝", "不同意", "反对"], 0.0
)
LEVELS = {"helpful": 1.0, "somewhat_helpful": 0.5, "not_helpful": 0.0}
TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average", "合计", "总计", "总分", "平均"}
TIES = {"tie", "tiebothbad", "tieinconsistent", "bothbad", "draw", "equal", "平", "平局"}
SKIPPED = -1.0  # a value that --yes and --no do not list, such as a pass


@lru_cache(maxsize=2**18)
def tidy(cell: str) -> str:
    """A name with plain single spaces inside it, none around it, and its accents in one form."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


@lru_cache(maxsize=2**18)
def letters(cell: str) -> str:
    """A column's name reduced to its lower-case letters and digits."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())


def number(cell: str) -> float:
    """The finite number in a cell, with a decimal point or comma, or else NaN."""
    with contextlib.suppress(ValueError):
        value = float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
        return value if math.isfinite(value) else math.nan
    return math.nan


@lru_cache(maxsize=2**18)
def token(cell: str) -> str:
    """One spelling for each value: " 1,0" and "1.0" are both "1", and "Yes" is "yes"."""
    word = unicodedata.normalize("NFKC", cell).strip().casefold()
    return word if math.isnan(number(cell)) else f"{number(cell) + 0:.15g}"


def count(cell: str) -> float:
    """A number in which a comma or a space may set off the thousands."""
    grouped = re.fullmatch(r"[1-9]\d{0,2}([, ']\d{3})+", tidy(cell))
    return number(re.sub(r"\D", "", cell) if grouped else cell)


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts Q2 before Q10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def lines(source: Source) -> Iterator[str]:
    """The file's lines, without spaces after closing quotes, which the csv module refuses."""
    name = source.data
    try:
        if os.path.getsize(name) > MAX_MEGABYTES * 10**6:
            raise Problem(
                f"{name} is over the limit of {MAX_MEGABYTES} MB.",
                f"{name} 超过了 {MAX_MEGABYTES} MB 的上限。",
            )
        with open(name, encoding=source.encoding) as file:
            if cast(io.BufferedReader, file.buffer).peek(4).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
                raise Problem(
                    f"{name} is a workbook or an archive. Save it as CSV (UTF-8).",
                    f"{name} 是工作簿或压缩包，请另存为 CSV（UTF-8）。",
                )
            for line in file:
                if "\0" in line:
                    raise UnicodeError
                yield re.sub(r'" +(?=[,;\t]|$)', '"', line) if '" ' in line else line
    except OSError as error:
        raise Problem(f"Cannot read {name}: {error.strerror}.", f"找不到或无法读取 {name}。") from None
    except (UnicodeError, LookupError):
        raise Problem(
            f"{name} is not {source.encoding} text. Try --encoding gbk or --encoding utf-16.",
            f"{name} 不是 {source.encoding} 文本。请试试 --encoding gbk 或 --encoding utf-16。",
        ) from None


def match(header: Sequence[str], kind: str, named: dict[str, str]) -> dict[str, list[int]]:
    """For each role of that kind of file, the columns with the best claim to it."""
    keys, found = [letters(cell) for cell in header], {}
    free = ["" if key in named.values() else key for key in keys]
    stems = [re.sub("(id|编号)$", "", key) * key.endswith(("id", "编号")) for key in free]
    for role in " ".join(KINDS[kind]).split():
        ranks = NAMES[role].split("/")[: 2 if kind in ("arena", "duels") else None]  # id: a row's
        spellings = (stems, free) if role in ("user", "item") else (free, stems)  # an id names best
        tries = [(names, rank.split()) for rank in ranks for names in spellings]
        for names, wanted in [(keys, [named[role]])] if role in named else tries:
            if columns := [n for n, name in enumerate(names) if name and name in wanted]:
                found[role] = columns
                break
    return found


class Sheet:
    """A CSV file whose separator, header, kind and columns have been found."""

    def __init__(self, source: Source, kinds: Sequence[str], leave: Sequence[str] = ()) -> None:
        """`leave` has the roles of --columns that are meant for another file."""
        self.name = source.data
        self.groups: dict[str, str] = {}
        self.missing = 0
        parts = (part.partition("=") for part in re.split("[,，]", source.columns) if part)
        pairs = [(role.strip().lower(), letters(name)) for role, _, name in parts]
        named = {role: name for role, name in pairs if role not in ("ignore", *leave)}
        self.ignored = {name for role, name in pairs if role == "ignore"}
        roles = dict.fromkeys(" ".join(chain(*(KINDS[kind] for kind in kinds))).split())
        if not named.keys() <= roles.keys():
            raise Problem(
                f"--columns takes ROLE=NAME, with the roles {', '.join(roles)}.",
                f"--columns 的写法是 角色=列名，角色可以是 {', '.join(roles)}。",
            )
        csv.field_size_limit(10**9)  # a cell may hold a whole conversation
        text, self.meaning = lines(source), vocabulary(source)
        top = [line.lstrip("\ufeff") for line in islice(text, 100)]
        separator, self.start, self.kind = self.find_header(top, kinds, named)
        rest = chain(top[self.start :], text)
        self.reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        self.header: list[str] = []
        self.total_rows: list[list[str]] = []
        self.sums = False
        self.header = [tidy(cell) for cell in next(self.rows(), [])]
        self.sums = self.kind in ("long", "wide", "judgments")  # these may end in a row of totals
        found = match([x * (letters(x) not in self.ignored) for x in self.header], self.kind, named)
        self.at = {role: columns[0] for role, columns in found.items()}
        for role in roles:
            if len(found.get(role, [])) > 1 or (named.get(role) and role not in found):
                raise self.problem(
                    f"which of {listing(self.header)} is the {role}? Use --columns {role}=NAME.",
                    f"{listing(self.header)}中哪一列是 {role}？请用 --columns {role}=列名。",
                )

    def find_header(
        self, top: Sequence[str], kinds: Sequence[str], named: dict[str, str]
    ) -> tuple[str, int, str]:
        """The separator, the header's line and the kind of file, from the file's first lines."""
        grids = {
            mark: [next(csv.reader([x[:100_000]], delimiter=mark, skipinitialspace=True)) for x in top]
            for mark in "\t;,"
        }
        for n, mark, kind in product(range(min(len(top), 30)), grids, [*kinds, *KINDS]):
            needed = KINDS[kind][0].split()
            if needed and match(grids[mark][n][:200], kind, named).keys() >= set(needed):
                if kind in kinds:
                    return mark, n, kind
                kinds = [kind for kind in kinds if kind != "wide"]
        if "wide" in kinds and not named.keys() - {"user", "group", "time"}:
            for mark, grid in grids.items():  # the header has the most names that are not responses
                filled = [len(set(map(token, row[1:])) - self.meaning.keys()) for row in grid]
                if 2 * sum(len(row) > 1 for row in grid) > sum(bool(x.strip()) for x in top):
                    return mark, filled.index(max(filled)), "wide"
        usual = " / ".join(
            KINDS[kind][0].replace(" ", ",") for kind in kinds if kind not in ("wide", "old_notes")
        )
        usual = usual.replace("user,item,level", "noteId,participantId,helpfulnessLevel")
        raise Problem(
            f"{self.name} has no header with the columns {usual}. If they have other names, use"
            " --columns ROLE=NAME,...; another kind of file may belong to another lesson.",
            f"{self.name} 中找不到含有 {usual} 各列的表头。列名不同时请用 --columns 角色=列名；"
            "别的类型的文件也许要用另一个脚本。",
        )

    @property
    def line(self) -> int:
        return self.start + self.reader.line_num

    def problem(self, en: str, zh: str, line: int = 0) -> Problem:
        """An error on the given line, or else on the one just read."""
        line = line or self.line
        return Problem(f"{self.name}, line {line}: {en}", f"{self.name} 第 {line} 行：{zh}")

    def rows(self) -> Iterator[list[str]]:
        """The rows that hold anything, each at least one cell longer than the header."""
        width = len(self.header)
        try:
            for row in self.reader:
                if width and len(row) > width and "".join(row[width:]).strip():
                    raise self.problem(
                        f"more cells than the header's {width}. Is a separator left unquoted?",
                        f"单元格多于表头的 {width} 个。是不是有分隔符没加引号？",
                    )
                if "".join(row).strip() and row != self.header:
                    row += [""] * (width + 1 - len(row)) if width else []
                    if self.sums and letters(row[0]) in TOTALS:
                        self.total_rows.append(row)
                        continue
                    while self.total_rows:  # they were not the last rows, so they are data after all
                        yield self.total_rows.pop(0)
                    yield row
        except csv.Error:
            raise self.problem("a quotation mark is not closed.", "引号没有配对。") from None

    def cells(self, roles: str) -> Iterator[tuple[str, ...]]:
        """Each row's cells for the roles, with "" for a role that the file lacks."""
        return map(itemgetter(*(self.at.get(role, -1) for role in roles.split())), self.rows())

    def join(self, user: str, group: str) -> None:
        """Note the user's group."""
        if token(group) not in NO_NAME and self.groups.setdefault(user, tidy(group)) != tidy(group):
            raise self.problem(
                f"{user} is in the groups {self.groups[user]} and {group}. To ignore the column,"
                " use --columns group=",
                f"{user} 同时属于 {self.groups[user]} 和 {group} 两组。不用这一列请写 --columns group=",
            )

    def collect(self, rows: Iterable[tuple[Any, ...]], names: int) -> list[tuple[Any, ...]]:
        """All the rows, whose first `names` fields may not be empty, up to the limit."""
        kept = []
        for row in rows:
            if not all(row[:names]):
                raise self.problem("a user's or an item's name is empty.", "用户名或选项名是空的。")
            kept.append(row)
            if len(kept) > MAX_RESPONSES:
                raise Problem(
                    f"{self.name} is over the limit of {MAX_RESPONSES:,} responses.",
                    f"{self.name} 超过了 {MAX_RESPONSES:,} 条反馈的上限。",
                )
        if not kept:
            raise Problem(f"{self.name} has a header but no data.", f"{self.name} 只有表头，没有数据。")
        return kept

    def announce(self, out: Report, rows: int, users: Iterable[str], items: Iterable[str]) -> Data:
        """Say what was read, and put the names in order."""
        users, items = sorted(set(users), key=natural), sorted(set(items), key=natural)
        who = t(f"{len(users):,} users, ", f"{len(users):,} 个用户，") * any(users)
        renamed = [f"{role}={self.header[n]}" for role, n in self.at.items() if self.header[n] != role]
        how = ", ".join([t("one column per item", "每列一个选项")] * (self.kind == "wide") + renamed)
        how = t(f" ({how})", f"（{how}）") * bool(how)
        out.notice(
            f"Read {rows:,} observations: {who}{len(items):,} items{how}.",
            f"读入 {rows:,} 条数据：{who}{len(items):,} 个选项{how}。",
        )
        if totals := listing([row[0] for row in self.total_rows]):
            out.notice(f"Rows of totals, skipped: {totals}.", f"合计行已跳过：{totals}。")
        if "NA" in users or "NA" in items:
            out.notice("An id 'NA' is read as a name, like any other.", "编号“NA”按普通的名字读入。")
        if self.missing:
            out.notice(f"Skipped as missing: {self.missing:,}.", f"跳过缺失值 {self.missing:,} 个。")
        return Data(users, items, [self.groups.get(user, "") for user in users])


# ------------------------------------------------------------------------------------- Responses

Vote = tuple[str, str, float, Optional[tuple[str, int]]]  # user, item, y, (time, line)


def vocabulary(source: Source) -> dict[str, float | None]:
    """What each value means: 1, 0, or None for missing."""
    yes, no = ({token(x) for x in re.split("[,，]", side) if x} for side in (source.yes, source.no))
    if bool(yes) != bool(no) or yes & no:
        raise Problem(
            "--yes and --no go together, and may share no value.",
            "--yes 和 --no 要一起使用，且不能有相同的取值。",
        )
    listed = dict.fromkeys(yes, 1.0) | dict.fromkeys(no, 0.0)
    return {**dict.fromkeys(MISSING), **(listed or ANSWERS)}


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
        word = token(value)
        if notes and word in MISSING:
            flagged = [ANSWERS.get(token(flag)) for flag in (not_helpful, helpful)]
            word = "not_helpful" if flagged[0] else "helpful" if flagged[1] else ""
        if word not in meaning and not source.yes:
            raise unknown_value(sheet, value)
        y = meaning.get(word, SKIPPED)
        if y is None:
            sheet.missing += 1
            continue
        user, item = tidy(user), tidy(item)
        if group:
            sheet.join(user, group)
        place = "" if token(place) in MISSING else place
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


def wide_votes(sheet: Sheet, source: Source, out: Report) -> list[Vote]:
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
                y = sheet.meaning.get(token(row[n]), SKIPPED)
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
        out.notice(f"Columns that are not items, ignored: {names}.", f"不是选项的列已忽略：{names}。")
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
    source: Source, out: Report, notes: bool = False, places: dict[str, float] | None = None
) -> tuple[Data, list[Cell]]:
    """Responses, long or wide, or with `notes` also Community Notes ratings."""
    sheet = Sheet(source, ["notes", "old_notes"] * notes + ["long", "wide"])
    if sheet.kind == "wide":
        votes = wide_votes(sheet, source, out)
    else:
        votes = sheet.collect(long_votes(sheet, source, places), 2)
    last = latest(sheet, votes)
    kept = [key for key, y in last.items() if y != SKIPPED]
    data = sheet.announce(out, len(kept), (user for user, _ in kept), (item for _, item in kept))
    if replaced := len(votes) - len(last):
        out.notice(f"Replaced by a later response: {replaced:,}.", f"{replaced:,} 条被较晚的反馈取代。")
    if skipped := len(last) - len(kept):
        out.notice(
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
    return data, sorted((i[user], j[item], last[user, item]) for user, item in kept)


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


def read_comparisons(source: Source, out: Report) -> tuple[Data, list[Duel]]:
    """Comparisons, with y = ½ for a tie. Without a user column, all are one nameless user's."""
    sheet = Sheet(source, ["arena", "duels"])
    sides = side_words(sheet) if sheet.kind == "arena" else {}

    def duels() -> Iterator[tuple[str, str, str, Readings]]:
        for row in sheet.cells("user winner loser model_a model_b group"):
            user, winner, loser, a, b, group = map(tidy, row)
            if token(winner) in NO_NAME or (sheet.kind == "duels" and token(loser) in NO_NAME):
                sheet.missing += 1
                continue
            y: Readings = 1.0, 1.0
            if sheet.kind == "arena":
                y, winner, loser = outcome(sheet, sides, winner, a, b), a, b
            if winner == loser != "":
                raise sheet.problem(f"{winner} is compared with itself.", f"{winner} 在和自己比较。")
            sheet.join(user, group)
            yield winner, loser, user, y

    rows = sheet.collect(duels(), 2 + ("user" in sheet.at))
    data = sheet.announce(out, len(rows), (r[2] for r in rows), (x for r in rows for x in r[:2]))
    ys = one_reading(sheet, [row[3] for row in rows])
    if ties := ys.count(0.5):
        out.notice(f"Ties, half a win each: {ties:,}.", f"平局 {ties:,} 次，各算半次获胜。")
    i, j = numbering(data.users), numbering(data.items)
    numbered = ((i[user], j[a], j[b], y) for (a, b, user, _), y in zip(rows, ys))
    return data, sorted((u, a, b, y) if a < b else (u, b, a, 1 - y) for u, a, b, y in numbered)


class Judgment(NamedTuple):
    """Is a like b? Or, with three items: is the target more like the first than the second?"""

    items: tuple[frozenset[int], ...]  # each as its set of features
    y: float  # the share who said yes
    n: float = 1.0  # out of how many


def read_features(source: Source) -> dict[str, set[str]]:
    """Each item's features, from rows that have one, or a list of them."""
    sheet = Sheet(source, ["features"], leave=["target", "chosen", "other", "a", "b", "same", "total"])
    lists = defaultdict(set)
    rows = ((item, re.split(r"(?<!\d),|,(?!\d)|[;|，；、]", x)) for item, x in sheet.cells("item feature"))
    pairs = ((tidy(item), tidy(x)) for item, xs in rows for x in xs if token(x) not in NO_NAME)
    for item, feature in sheet.collect(pairs, 1):
        lists[item].add(feature)
    return lists


def read_similarities(source: Source, features: str, out: Report) -> tuple[list[str], list[Judgment]]:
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
    items = sheet.announce(out, len(rows), [], (name for row in rows for name in row[0])).items
    used = sorted({feature for item in items for feature in lists[item]}, key=natural)
    index = numbering(used)
    sets = {item: frozenset(sorted(index[feature] for feature in lists[item])) for item in items}
    return used, [Judgment(tuple(sets[name] for name in names), y, n) for names, y, n in rows]
