"""What the reader knows: the usual names of columns, the published layouts, and the spellings of values."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Optional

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
    "time": "timestamp tstamp createdatmillis 时间戳 时间戳记 / datetime createdat / time 时间 / date 日期",
    "count": "count counts freq frequency 频数 频次 次数 人数",
    "prompt": "prompt question 提示 问题 / instruction query 指令",
    "turn": "turn",
    "level": "helpfulnesslevel",
    "helpful": "helpful",
    "not_helpful": "nothelpful",
    "winner": "winner / chosen preferred win 胜者 胜方 赢家 获胜者",
    "loser": "loser / rejected lose 败者 负者 败方 负方 输家",
    "model_a": "modela / itema optiona playera a left 模型a 选项a",
    "model_b": "modelb / itemb optionb playerb b right 模型b 选项b",
    "response_a": "responsea / conversationa 回答a",
    "response_b": "responseb / conversationb 回答b",
    "rejected": "rejected / rejectedresponse responserejected 拒绝 未选",
    "chosen_model": "chosenmodel modelchosen / winner",
    "rejected_model": "rejectedmodel modelrejected / loser",
    "a_wins": "winnermodela winnera",
    "b_wins": "winnermodelb winnerb",
    "tie": "winnertie tie istie draw isdraw 平局",
    "target": "target / anchor reference 目标",
    "chosen": "chosen / chosenresponse responsechosen choice selected picked 选中 所选 选择",
    "other": "other / rejected notchosen 另一个 未选 其他",
    "a": "a / itema first 物品a 甲",
    "b": "b / itemb second 物品b 乙",
    "same": "same / similar 相同 相似",
    "total": "total / n trials 总数 总次数",
    "feature": "feature / features tag tags attribute attributes 特征 标签 属性",
    "label": "label title / text 标题 文本",
    "present": "present value has 取值 有无",
}
# Each kind of file: the roles that it needs, and those that it may have.
KINDS = {
    "notes": ("user item level", "helpful not_helpful group time"),
    "old_notes": ("user item helpful not_helpful", "group time"),
    "long": ("user item response", "group position time count"),
    "arena": ("model_a model_b winner", "response_a response_b user group prompt turn time count"),
    "one_hot": (
        "model_a model_b a_wins b_wins",
        "tie response_a response_b user group prompt turn time count",
    ),
    "texts": ("response_a response_b winner", "user group prompt turn time count"),
    "one_hot_texts": ("response_a response_b a_wins b_wins", "tie user group prompt turn time count"),
    "preferred": ("chosen rejected", "chosen_model rejected_model tie user group prompt time count"),
    "duels": ("winner loser", "tie user group prompt time count"),
    "choices": ("target chosen other", "user count"),
    "judgments": ("a b same", "user total count"),
    "features": ("item feature", "present"),
    "groups": ("", "user group"),  # of --groups
    "labels": ("", "item label"),  # of --labels
    "numbers": ("", "item"),  # of --features, in scripts 02 and 05
    "wide": ("", "user item group time count"),  # with an `item` column, each row is an item
}
PAIRED = ["arena", "one_hot", "texts", "one_hot_texts", "preferred", "duels"]  # the kinds that compare
TEXT_ROLES = "response_a", "response_b", "chosen", "rejected"  # in those kinds, what may hold texts
TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average", "合计", "总计", "总分", "平均"}
SUMS = TOTALS | {"score", "totalscore", "得分"}  # as the name of a column
MAYBE_COUNTS = re.compile(
    r"^((n|num|number|count|freq|times|weights?|wins|votes|games)\b|数量|次数|人数|权重)|(count|freq)$"
)
# The title of a column that is one person's, such as annotator_1 or "Rater B".
ONE_USER = re.compile(
    r"(?:annotator|rater|coder|labell?er|标注员|评价者|评委)(?:[\W_].+|\d+|[a-z甲乙丙丁])"
    r"|(?:judge|worker|reviewer|user|participant|subject|student|voter|用户|被试|学生)(?:[\W_]*\d+|[\W_][a-z])",
    re.IGNORECASE,
)
WAVES = r"wave|session|occasion|timepoint|round|轮次|批次"
# What a survey records about the respondent, not an item: "female", "Q1. What is your age?", "1、您的性别".
BACKGROUND = re.compile(
    r"q?\d*(whatis|pleaseselect|请问|请选择)?(your|is|[您你](所在|目前)?的?(最高)?)?"
    r"(gender.{0,12}|sex(\d.*|[fm]|male|female)?|female|male|woman|man|age|agegroup|race|ethnicity|education|married"
    rf"|consent|finished|completed|condition|treatment|{WAVES}|性别|年龄段?|年级|学历|专业|民族|职业)[是为]?(什么)?(单选题)?"
    r"|.*(firstclick|lastclick|pagesubmit|clickcount)"
)

SKIPPED = -1.0  # the meaning of a value that is neither a yes nor a no, such as a pass
Code = Mapping[str, Optional[float]]  # what each value means. None is missing
NO_NAME = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
MISSING = NO_NAME | {"none", "missing", ".", "-", "--", "–", "—", "?", "缺失", "空", "(空)", "(跳过)"}
ANSWERS: Code = {
    **dict.fromkeys(["1", "yes", "y", "true", "yea", "agree", "是", "对", "接受", "同意", "赞成"], 1.0),
    **dict.fromkeys(["0", "no", "n", "false", "nay", "disagree", "否", "错", "拒绝", "不同意", "反对"], 0.0),
}
LEVELS: Code = {**ANSWERS, "helpful": 1.0, "somewhat_helpful": 0.5, "not_helpful": 0.0}
POLIS: Code = {"1": 1.0, "-1": 0.0, "0": SKIPPED}
VOTEVIEW: Code = {**dict.fromkeys("123", 1.0), **dict.fromkeys("456", 0.0), **dict.fromkeys("0789")}
TIES = {"tie", "tiebothbad", "tieinconsistent", "bothbad", "draw", "equal", "平", "平局"}


class Layout(NamedTuple):
    """A published export. Names are written as in NAMES, and a + joins columns."""

    name: str
    kind: str
    marks: str  # the columns that it is known by
    roles: Mapping[str, str] = {}  # the others go by NAMES
    meanings: Code = ANSWERS
    not_items: str = ""  # a pattern for the names of the service's own columns
    yes_total: str = ""  # a column with each row's number of yeses, which confirms the codes


MT_BENCH = "Arena / MT-Bench"
QUALTRICS = Layout(
    "Qualtrics",
    "wide",
    "responseid startdate",
    {"user": "responseid"},
    {**ANSWERS, "-99": None},
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|(recipient|location).*|sc\d+"
    r"|externalreference|distributionchannel|userlanguage|q(recaptcha|relevantid|ballotbox).*",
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
    Layout(MT_BENCH, "arena", "modela modelb winner questionid", {"prompt": "questionid"}),
    Layout("Arena", "one_hot", "modela modelb winnermodela winnermodelb"),
    Layout(
        "Polis matrix",
        "wide",
        "ncomments nvotes",
        {},
        POLIS,
        "xid|ncomments|nvotes|nagree|ndisagree",
        yes_total="nagree",
    ),
    QUALTRICS,
    Layout(
        "问卷星",
        "wide",
        "序号 提交答卷时间",
        {"user": "序号"},
        {**ANSWERS, "-2": None, "-3": None},
        "提交答卷时间|所用时间|来源|来源详情|来自ip|总分",
    ),
    Layout("Google Forms", "wide", "timestamp username", {"user": "username"}, not_items="score|totalscore"),
    Layout("Google Forms", "wide", "timestamp emailaddress", {"user": "emailaddress"}, not_items="score"),
    Layout("Google Forms", "wide", "时间戳记 电子邮件地址", {"user": "电子邮件地址"}, not_items="得分"),
]
