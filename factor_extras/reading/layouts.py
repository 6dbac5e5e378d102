"""What the reader knows: the usual names of columns, the published layouts, and the spellings of values."""

from __future__ import annotations

import contextlib
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NamedTuple, Optional

from factor_extras.problem import Problem
from factor_extras.reading.table import tidy

# --------------------------------------------------------------------------------------- Columns

# A role's usual column names, without case, spaces, punctuation or a final "id".
# A name before a slash wins over one after it; two names of the same rank are ambiguous.
NAMES = {
    "user": "user / raterparticipant participant rater judge voter person respondent subject"
    " student annotator worker legislator senator username uid 用户 评价者 标注员 评委 被试 学生"
    " / id pid 编号 学号 / name 姓名",
    "item": "item / note question comment statement rollcall bill product movie itemname"
    " tid 选项 题目 题号 物品 项目 条目 问题",
    "response": "response / answer vote rating label correct accepted liked resp 回答 作答 反馈"
    " 响应 评分 投票 答案 是否接受 / score value outcome result y 得分 结果",
    "group": "group / party camp 组 组别 分组 群体 党派",
    "position": "position / 位置",
    "time": "timestamp createdatmillis 时间戳 时间戳记 / datetime createdat / time 时间 / date 日期",
    "count": "count counts freq frequency 频数 频次 次数 人数",
    "prompt": "prompt question 提示 问题",
    "level": "helpfulnesslevel",
    "helpful": "helpful",
    "not_helpful": "nothelpful",
    "winner": "winner / chosen preferred win 胜者 胜方 赢家 获胜者",
    "loser": "loser / rejected lose 败者 负者 败方 负方 输家",
    "model_a": "modela / itema optiona playera a left 模型a 选项a",
    "model_b": "modelb / itemb optionb playerb b right 模型b 选项b",
    "a_wins": "winnermodela winnera",
    "b_wins": "winnermodelb winnerb",
    "tie": "winnertie tie istie draw isdraw 平局",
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
    "long": ("user item response", "group position time count"),
    "arena": ("model_a model_b winner", "user group prompt count"),
    "one_hot": ("model_a model_b a_wins b_wins", "tie user group prompt count"),
    "duels": ("winner loser", "tie user group prompt count"),
    "choices": ("target chosen other", "count"),
    "judgments": ("a b same", "total count"),
    "features": ("item feature", ""),
    "groups": ("", "user group"),  # of --groups
    "numbers": ("", "item"),  # of --features, in scripts 02 and 05
    "wide": ("", "user item group time count"),  # with an `item` column, each row is an item
}
TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average", "合计", "总计", "总分", "平均"}
SUMS = TOTALS | {"score", "totalscore", "得分"}  # as the name of a column
MAYBE_COUNTS = re.compile(
    r"\b(n|num|number|count|freq|times|weights?|wins|votes|games)\b|数量|次数|人数|权重"
)
WAVES = r"wave|session|occasion|timepoint|round|轮次|批次"
# What a survey records about the respondent, not an item: "female", "Q1. What is your age?", "1、您的性别".
BACKGROUND = re.compile(
    r"q?\d*(whatis|pleaseselect|请问|请选择)?(your|is|[您你](所在|目前)?的?(最高)?)?"
    r"(gender.{0,12}|sex(\d.*|[fm]|male|female)?|female|male|woman|man|age|agegroup|race|ethnicity|education|married"
    rf"|consent|finished|completed|condition|treatment|{WAVES}|性别|年龄段?|年级|学历|专业|民族|职业)[是为]?(什么)?(单选题)?"
    r"|.*(firstclick|lastclick|pagesubmit|clickcount)"
)

# ---------------------------------------------------------------------------------------- Values

SKIPPED = -1.0  # the meaning of a value that is neither a yes nor a no, such as a pass
Meanings = Mapping[str, Optional[float]]  # None is missing
NO_NAME = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
MISSING = NO_NAME | {"none", "missing", ".", "-", "--", "–", "—", "?", "缺失", "空", "(空)", "(跳过)"}
ANSWERS: Meanings = {
    **dict.fromkeys(["1", "yes", "y", "true", "yea", "agree", "是", "对", "接受", "同意", "赞成"], 1.0),
    **dict.fromkeys(["0", "no", "n", "false", "nay", "disagree", "否", "错", "拒绝", "不同意", "反对"], 0.0),
}
LEVELS: Meanings = {**ANSWERS, "helpful": 1.0, "somewhat_helpful": 0.5, "not_helpful": 0.0}
POLIS: Meanings = {"1": 1.0, "-1": 0.0, "0": SKIPPED}
VOTEVIEW: Meanings = {**dict.fromkeys("123", 1.0), **dict.fromkeys("456", 0.0), **dict.fromkeys("0789")}
TIES = {"tie", "tiebothbad", "tieinconsistent", "bothbad", "draw", "equal", "平", "平局"}

# --------------------------------------------------------------------------------------- Layouts


class Layout(NamedTuple):
    """A published export. Names are written as in NAMES, and a + joins columns."""

    name: str
    kind: str
    marks: str  # the columns that it is known by
    roles: Mapping[str, str] = {}  # the others go by NAMES
    meanings: Meanings = ANSWERS
    not_items: str = ""
    yes_total: str = ""  # a column with each row's number of yeses, which confirms the codes
    label_rows: str = ""  # a pattern for the user's cell in rows under the header that are not data


QUALTRICS = (
    "startdate enddate status ipaddress progress durationinseconds finished recordeddate recipientlastname"
    " recipientfirstname recipientemail externalreference locationlatitude locationlongitude"
    " distributionchannel userlanguage qrecaptchascore sc0"
)
LAYOUTS = [
    Layout("Polis votes", "long", "voterid commentid vote", meanings=POLIS),
    Layout(
        "Voteview",
        "long",
        "rollnumber icpsr castcode",
        {"user": "icpsr", "item": "congress+chamber+rollnumber", "response": "castcode"},
        VOTEVIEW,
    ),
    Layout("Community Notes", "notes", "noteid helpfulnesslevel", meanings=LEVELS),
    Layout("Community Notes", "old_notes", "noteid helpful nothelpful", meanings=LEVELS),
    Layout("Arena / MT-Bench", "arena", "modela modelb winner questionid", {"prompt": "questionid"}),
    Layout("Arena", "one_hot", "modela modelb winnermodela winnermodelb"),
    Layout(
        "Polis matrix",
        "wide",
        "ncomments nvotes",
        {},
        POLIS,
        "xid ncomments nvotes nagree ndisagree",
        yes_total="nagree",
    ),
    Layout(
        "Qualtrics",
        "wide",
        "responseid startdate",
        {"user": "responseid"},
        not_items=QUALTRICS,
        label_rows=r"response id|.*importid.*",
    ),
    Layout(
        "问卷星",
        "wide",
        "序号 提交答卷时间",
        {"user": "序号"},
        {**ANSWERS, "-2": None, "-3": None},
        "提交答卷时间 所用时间 来源 来源详情 来自ip 总分",
    ),
    Layout("Google Forms", "wide", "timestamp username", {"user": "username"}, not_items="score totalscore"),
    Layout("Google Forms", "wide", "timestamp emailaddress", {"user": "emailaddress"}, not_items="score"),
    Layout("Google Forms", "wide", "时间戳记 电子邮件地址", {"user": "电子邮件地址"}, not_items="得分"),
]

# ------------------------------------------------------------------------------------- Spellings


def letters(cell: str) -> str:
    """A column's name reduced to its lower-case letters and digits."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())


def folded(cell: str) -> str:
    """The same for names that differ only in case or width."""
    return unicodedata.normalize("NFKC", cell).strip().casefold()


def number(cell: str) -> float:
    """The finite number in a cell, with a decimal point or comma, or else NaN."""
    with contextlib.suppress(ValueError):
        value = float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
        return value if math.isfinite(value) else math.nan
    return math.nan


def token(cell: str) -> str:
    """One spelling for each value: " 1,0" and "1.0" are both "1", and "Yes" is "yes"."""
    value = number(cell)
    return folded(cell) if math.isnan(value) else f"{value + 0:.15g}"


def count(cell: str) -> float:
    """A number in which a comma or a space may set off the thousands."""
    grouped = re.fullmatch(r"[1-9]\d{0,2}([, ']\d{3})+", tidy(cell))
    return number(re.sub(r"\D", "", cell) if grouped else cell)


def measurement(cell: str, point: str) -> float:
    """A number from a file whose decimal mark is `point`. The other mark may set off the thousands."""
    other = "." if point == "," else ","
    grouped = re.fullmatch(rf"[-−]?[1-9]\d{{0,2}}([{other} ']\d{{3}})+([{point}]\d+)?", tidy(cell))
    return number(re.sub(f"[{other} ']", "", tidy(cell)) if grouped else cell)


def decimal_mark(cells: Iterable[str]) -> str:
    """A comma, if some number has one that cannot be setting off thousands."""
    return "," if any(re.fullmatch(r"[-−]?(0,\d+|[\d.]+,(\d{1,2}|\d{4,}))", x) for x in cells) else "."


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts Q2 before Q10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def moment(time: str, order: str) -> float:
    """A timestamp as a number, a date being read in the given order, such as "ymd"; or NaN."""
    text = (
        re.sub(r"(上午|下午) *([\d:.]+)", r"\2 \1", time.upper()).replace("上午", "AM").replace("下午", "PM")
    )
    day_pattern = r"(\d+)[-/.年](\d+)[-/.月](\d+)日?"
    clock = r"(?:[T, ]+(\d+):(\d+)(?::([\d.]+))?)? *([AP]M)? *(?:Z|[A-Z]{3,4})?(?:([+-]\d\d?):?(\d\d)?)?"
    found = re.fullmatch(day_pattern + clock, text)
    if not found:
        return number(time)
    parts = dict(zip(order, found.groups()))
    hour, minute, second, noon, zone, zone_minute = (x or "0" for x in found.groups()[3:])
    hours = int(hour) if noon == "0" else int(hour) % 12 + (12 if noon == "PM" else 0)
    minutes = int(minute) - 60 * int(zone) - math.copysign(int(zone_minute), float(zone))
    with contextlib.suppress(ValueError, OverflowError):
        day = date(int(parts["y"]), int(parts["m"]), int(parts["d"])).toordinal()
        return day * 86400 + hours * 3600 + minutes * 60 + number(second)
    return math.nan


class Listed:
    """What --yes or --no says: values, and ranges such as 4-5."""

    def __init__(self, text: str) -> None:
        self.words = {token(part): part.strip() for part in re.split("[,，、]", text) if part.strip()}
        self.text = "," + re.sub(" *[,，、] *", ",", folded(text).replace('"', "")) + ","
        ends = (re.fullmatch(r"(-?[\d.]+) *(?:[-–~]|\.\.) *(-?[\d.]+)", word) for word in self.words)
        self.ranges = [sorted(map(number, found.groups())) for found in ends if found]

    def has_phrase(self, cell: str) -> bool:
        """Whether a value with a comma in it, such as "Yes, a little", was listed whole."""
        phrase = re.sub(" *[,，、] *", ",", folded(cell))
        return "," in phrase and math.isnan(number(cell)) and f",{phrase}," in self.text

    def has(self, cell: str) -> bool:
        return (
            token(cell) in self.words
            or self.has_phrase(cell)
            or any(low <= number(cell) <= high for low, high in self.ranges)
        )


class Codes:
    """What each value means: the flags' word if they are given, and otherwise the layout's."""

    def __init__(self, yes: str, no: str, usual: Meanings) -> None:
        self.yes, self.no, self.usual = Listed(yes), Listed(no), usual
        self.given = bool(self.yes.words)
        ends = [str(end) for side in (self.yes, self.no) for span in side.ranges for end in span]
        if self.given != bool(self.no.words) or any(
            self.yes.has(x) and self.no.has(x) for x in [*self.yes.words, *self.no.words, *ends]
        ):
            raise Problem(
                "--yes and --no go together, and may share no value.",
                "--yes 和 --no 要一起使用，且不能有相同的取值。",
            )

    def meaning(self, cell: str) -> float | None:
        """1, 0, ½, SKIPPED, None for missing, or NaN for a value that nothing explains."""
        word = token(cell)
        if self.yes.has(cell) or self.no.has(cell):
            return float(self.yes.has(cell))
        if word in MISSING or self.usual.get(word, 0) is None:
            return None
        return SKIPPED if self.given else self.usual.get(word, math.nan)
