"""A person's CSV file, as rows with named columns. A student can skip this file."""

from __future__ import annotations

import contextlib
import csv
import io
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, product
from operator import itemgetter
from typing import Any, NamedTuple, cast

from toy_world import listing, t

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
    "prompt": "prompt question 提示 问题",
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
    "arena": ("model_a model_b winner", "user group prompt"),
    "duels": ("winner loser", "user group prompt"),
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


class Problem(ValueError):
    """A bad file or flag. The lesson ends with this message and status 2."""

    def __init__(self, en: str, zh: str = "") -> None:
        super().__init__(t(en, zh or en))


class Source(NamedTuple):
    """A person's file, and the flags that say how to read it."""

    data: str
    columns: str = ""
    yes: str = ""
    no: str = ""
    encoding: str = "utf-8"


def tidy(cell: str) -> str:
    """A name with plain single spaces inside it, none around it, and its accents in one form."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def letters(cell: str) -> str:
    """A column's name reduced to its lower-case letters and digits."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())


def number(cell: str) -> float:
    """The finite number in a cell, with a decimal point or comma, or else NaN."""
    with contextlib.suppress(ValueError):
        value = float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
        return value if math.isfinite(value) else math.nan
    return math.nan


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
        self.tidy, self.token = cache(tidy), cache(token)  # a file repeats its few spellings many times
        self.notices: list[str] = []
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
        if self.token(group) not in NO_NAME and self.groups.setdefault(user, tidy(group)) != tidy(group):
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

    def notice(self, en: str, zh: str) -> None:
        self.notices.append(t(en, zh))

    def announce(
        self, rows: int, users: Iterable[str], items: Iterable[str]
    ) -> tuple[list[str], list[str], list[str]]:
        """Say what was read, and put the names in order."""
        users, items = sorted(set(users), key=natural), sorted(set(items), key=natural)
        who = t(f"{len(users):,} users, ", f"{len(users):,} 个用户，") * any(users)
        renamed = [f"{role}={self.header[n]}" for role, n in self.at.items() if self.header[n] != role]
        how = ", ".join([t("one column per item", "每列一个选项")] * (self.kind == "wide") + renamed)
        how = t(f" ({how})", f"（{how}）") * bool(how)
        self.notice(
            f"Read {rows:,} observations: {who}{len(items):,} items{how}.",
            f"读入 {rows:,} 条数据：{who}{len(items):,} 个选项{how}。",
        )
        if totals := listing([row[0] for row in self.total_rows]):
            self.notice(f"Rows of totals, skipped: {totals}.", f"合计行已跳过：{totals}。")
        if "NA" in users or "NA" in items:
            self.notice("An id 'NA' is read as a name, like any other.", "编号“NA”按普通的名字读入。")
        if self.missing:
            self.notice(f"Skipped as missing: {self.missing:,}.", f"跳过缺失值 {self.missing:,} 个。")
        return users, items, [self.groups.get(user, "") for user in users]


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
