"""How an Answer is made. A report's sections record their findings, and give_answer chooses among them.

A finding speaks in units that anyone knows: accuracy, a rate, a chance, points on a scale.
Logits stay in the tables.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from factor_extras.blocks import Answer, Line, Verdict, section
from factor_extras.wording import sentences
from toy_world import Page, t

MOST_FINDINGS = 5


class Topic(NamedTuple):
    en: str
    zh: str
    importance: int  # where there are too many findings, the least important are left out


TOPICS = {  # in the order of the Answer
    "evidence": Topic("Evidence", "证据", 8),
    "size": Topic("Size", "影响大小", 5),
    "who": Topic("Who", "哪些人", 3),
    "groups": Topic("Groups", "群体", 6),
    "texts": Topic("Texts", "文本", 6),
    "length": Topic("Length", "长度", 5),
    "ranking": Topic("Ranking", "排名", 6),
    "items": Topic("Items", "选项", 4),
    "prompts": Topic("Prompts", "提示", 5),
    "position": Topic("Position", "位置偏好", 4),
    "prediction": Topic("Prediction", "预测", 2),
    "features": Topic("Features", "已知特征", 7),  # these three were asked for by a flag
    "data": Topic("Data needed", "数据量", 7),
    "picks": Topic("Picks", "推荐", 7),
    "caution": Topic("Caution", "注意", 8),
    "power": Topic("Power", "检验力", 5),
    "not found": Topic("Not found", "未检出", 1),
    "next": Topic("Next", "下一步", 9),
}
HEADLINES = "answer", "ranking", "texts", "length"  # the first of these that has a claim gives the headline


@dataclass
class Finding:
    """It is kept on the page, and prints nothing until the Answer."""

    kind = "finding"
    topic: str
    detail: str  # its figures
    claim: str = ""  # the plain sentence before them, if it could be a headline

    def lines(self) -> list[str]:
        return []


def find(page: Page, topic: str, en: str, zh: str | None = None, claim: str = "") -> None:
    page.add(Finding(topic, t(en, zh), claim))


def answer(page: Page, en: str, zh: str | None = None) -> None:
    """The answer to the report's own question, with any limit that could reverse it."""
    page.add(Finding("answer", "", t(en, zh)))


def not_found(page: Page, en: str, zh: str | None = None) -> None:
    """Something that was looked for, in words that can follow "No sign of" and “没有证据表明”."""
    find(page, "not found", en, zh)


def advise(page: Page, en: str, zh: str | None = None) -> None:
    """What to do next. Only the first advice is given, so the most pressing must come first."""
    find(page, "next", en, zh)


def has(page: Page, topic: str) -> bool:
    return any(isinstance(block, Finding) and block.topic == topic for block in page.blocks)


def decide(page: Page, **values: bool | str | None) -> None:
    page.add(Verdict(values))


def give_answer(page: Page) -> None:
    """A headline, and the most important findings. Any others are printed before it."""
    found = [block for block in page.blocks if isinstance(block, Finding)]
    first = next(x for topic in HEADLINES for x in found if x.topic == topic and x.claim)
    lines = []
    for key, topic in TOPICS.items():
        texts = [sentences(x.claim * (x is not first), x.detail) for x in found if x.topic == key]
        if key == "not found" and texts:
            texts = [
                t(
                    "No sign of " + ", or of ".join(texts) + ".",
                    "没有证据表明" + "，也没有证据表明".join(texts) + "。",
                )
            ]
        if text := sentences(*texts[: 1 if key == "next" else None]):
            lines.append(Line(key, t(topic.en, topic.zh), text))
    kept = sorted(lines, key=lambda line: -TOPICS[line.key].importance)[:MOST_FINDINGS]
    if len(kept) < len(lines):
        section(page, "Further findings", "其他发现")
    for line in lines:
        if line not in kept:
            page.notice(line.label + t(": ", "：") + line.text)
    page.add(Answer(first.claim, [line for line in lines if line in kept]))
