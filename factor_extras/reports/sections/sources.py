"""§9's first question: is it leniency or taste? It serves responses and comparisons alike."""

from __future__ import annotations

import math

from factor_extras.blocks import Findings, Intervals
from factor_extras.methods.evidence import Gain
from factor_extras.methods.ladder import Ladder, Rung, contrarians, is_thin
from factor_extras.reading.data import Responses
from factor_extras.reports.sections.account import explain_dashes
from factor_extras.reports.sections.testing import Data, how_tested, in_words, loss_and_auc, too_thin
from factor_extras.reports.sections.testing import unless_clear
from factor_extras.wording import listing, titled
from toy_world import Page, label, t


def source_name(source: str) -> str:
    chinese = {"popularity": "只看流行度", "leniency": "宽严", "discrimination": "区分度"}
    chinese |= {"side": "位置偏好", "reliability": "可靠程度", "taste": "口味"}
    return label(source, chinese[source])


def model_name(ladder: Ladder, rung: str | int) -> str:
    if rung == 0:
        rung = list(ladder.biases)[-1]
    if isinstance(rung, int):
        return f"K = {rung}"
    if rung == "popularity" and ladder.trial.paired:
        return label("one BT", "全局 BT")
    return "Rasch" if rung == "leniency" else source_name(rung)


def show_models(page: Page, ladder: Ladder) -> None:
    rungs: list[tuple[str | int, Rung]] = [*ladder.rivals.items(), *ladder.factors.items()]
    page.say(
        f"{how_tested(ladder.trial)} Each has its own l2. Lower loss is better; a coin scores 0.693.",
        f"{how_tested(ladder.trial)}每个模型各选各的 l2。损失越小越好，抛硬币是 0.693。",
    )
    everything = range(len(ladder.plain.losses))
    rows = [
        (model_name(ladder, name), rung.l2, *loss_and_auc(ladder, rung, everything)) for name, rung in rungs
    ]
    page.table("models", titled("model", "l2", "test_loss", "auc"), rows)
    explain_dashes(page, [rows[0][-1]])
    k = ladder.best_k
    total = ladder.trial.gain(ladder.plain, ladder.factors[k])
    head = titled("model", "against", "gain", "low", "high")
    page.table("gains", head, [(model_name(ladder, k), model_name(ladder, 0), *total[:3])], digits=4)


def possible_sources(data: Data) -> list[str]:
    if isinstance(data, Responses):
        return ["leniency", "discrimination", "reliability", "taste"]
    return ["side", "reliability", "taste"] if data.sided else ["reliability", "taste"]


def show_sources(page: Page, data: Data, ladder: Ladder) -> tuple[list[str], Findings]:
    """What each rung adds, and the sentences that sum it up."""
    meanings = {
        "leniency": t("some users accept more than others", "有的用户更爱接受"),
        "discrimination": t("some items respond to that more sharply", "有的选项对宽严更敏感"),
        "side": t("users favour the item shown first, or second", "用户偏爱排在前面或后面的选项"),
        "reliability": t("some users answer more carelessly", "有的用户答得更随意"),
        "taste": t("users rank the items differently", "用户给选项排的顺序不同"),
    }
    possible, gains = possible_sources(data), ladder.sources()
    legend = t("; ", "；").join(source_name(x) + t(": ", "：") + meanings[x] for x in possible)
    page.say(
        "Each rung adds one way in which users can differ, and its gain is the test loss that it saves"
        f" over the best rung before it, with a 95% interval. The rungs are {legend}.",
        f"每一级加入用户之间的一种差别；它的收益是比前面最好的一级少掉的测试损失，附 95% 区间。{legend}。",
    )
    rows = [(source_name(x), *(gains[x][:3] if x in gains else [math.nan] * 3)) for x in possible]
    page.table("sources", titled("source", "gain", "low", "high"), rows, digits=4)
    title = t("gain in test loss, with its 95% interval", "测试损失上的收益及其 95% 区间")
    spans = [(source_name(x), gain.mean, gain.low, gain.high) for x, gain in gains.items()]
    page.add(Intervals(title, spans))
    if len(gains) < len(possible):
        page.notice(
            "A dash: many items or users run in reverse. That is taste, so the rung would only imitate it.",
            "横线：有许多选项或用户的方向与其余的相反。这属于口味，该级只会模仿它，所以不参加比较。",
        )
    against = listing([data.users[i] for i in contrarians(ladder)])
    if against:
        page.notice(
            "These users' answers clearly run against everyone else's, which is not carelessness:"
            f" {against}.",
            f"这些用户的回答明显与其他人相反，不是答得随意：{against}。",
        )
    shown = sorted((x for x in gains if gains[x].shown), key=lambda x: -gains[x].mean)
    thin = is_thin(ladder.trial)
    findings: dict[str, bool | str | None] = {x: gains[x].shown if x in gains else None for x in possible}
    findings |= {"main": shown[0] if shown else None, "thin": thin, "borderline": gains["taste"].borderline}
    return [*sizes(shown, gains), *on_taste(gains, thin)], findings


def sizes(shown: list[str], gains: dict[str, Gain]) -> list[str]:
    """The main source, and how large the others are beside it."""
    if not shown:
        return [t("No difference between users is shown.", "没有发现用户之间的差别。")]
    main, *others = shown
    name, size = source_name(main), in_words(gains[main])
    if not others:
        en = f"The one difference shown is {name}: it gains {size}."
        return [t(en, f"显示出来的差别只有{name}：收益 {size}。")]
    beside = listing([f"{source_name(x)} {gains[x].mean / gains[main].mean:.0%}" for x in others])
    return [
        t(f"Mainly {name}: it gains {size}.", f"主要是{name}：收益 {size}。"),
        t(f"Also shown, as a share of that: {beside}.", f"其他显示出来的差别相当于它的：{beside}。"),
    ]


def on_taste(gains: dict[str, Gain], thin: bool) -> list[str]:
    taste, sentences = gains["taste"], []
    if not taste.shown:
        sentences.append(t("Taste is not shown.", "没有显示出口味的差别。"))
        could = t(
            "One as strong as the lecture's would usually show in this many rows; a weak one may not.",
            "在这么多数据里，像讲义那样强的口味通常都能显示出来，弱的则未必。",
        )
        sentences.append(too_thin() if thin else could)
    elif any(x in gains and gains[x].shown for x in ("discrimination", "reliability")):
        en = "The rungs before taste can imitate part of it, so its gain is a floor and theirs a ceiling."
        sentences.append(t(en, "前面几级能模仿一部分口味，所以口味的收益是下限，它们的是上限。"))
    return [*sentences, unless_clear(taste)]
