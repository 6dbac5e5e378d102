"""§9's first question: is it leniency or taste? It serves responses and comparisons alike."""

from __future__ import annotations

import math

from factor_extras.blocks import Findings, Strips, Unprinted, caption, section
from factor_extras.methods.model_comparison.confounders import Conclusion, tie_rates
from factor_extras.methods.model_comparison.cross_validation import has_little_data
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, Name
from factor_extras.methods.model_comparison.variance_components import standard_deviations
from factor_extras.methods.numerics.distributions import quantile
from factor_extras.reports.sections.account import by_group, explain_dashes
from factor_extras.reports.sections.testing import Data, in_words, loss_and_auc, or_else, too_thin
from factor_extras.reports.sections.testing import unless_clear
from factor_extras.wording import listing, titled
from toy_world import Page, label, t


def source_name(source: str) -> str:
    chinese = {"popularity": "只看流行度", "leniency": "宽严", "discrimination": "区分度"}
    chinese |= {"side": "位置偏好", "reliability": "可靠程度", "taste": "口味", "prompt": "提示"}
    if source == "ties":
        return label("readiness to tie", "判平局的倾向", key="ties")
    return label(source, chinese[source])


def model_name(comparison: ModelComparison, name: Name) -> str:
    name = name or list(comparison.biases)[-1]
    if isinstance(name, int):
        return f"K = {name}"
    names = {
        "leniency": "Rasch",
        "combined": label("reliability + K = 1", "可靠程度 + K = 1"),
        "by prompt": label("scores by prompt", "各提示的分数"),
        "by user": label("scores by user", "各用户的分数"),
    }
    if comparison.cv.blank.items_per_row == 2:
        names["popularity"] = label("one BT", "全局 BT")
    return names.get(name) or source_name(name)


def show_models(page: Page, comparison: ModelComparison) -> None:
    in_order = dict.fromkeys([*comparison.baselines, *comparison.factors, *comparison.models])
    named = [(model_name(comparison, name), comparison.models[name]) for name in in_order]
    page.say(
        "Every model gets the λ that suits it best. Lower loss is better; a coin scores 0.693.",
        "每个模型各选各的 λ。损失越小越好，抛硬币是 0.693。",
    )
    everything = range(len(comparison.plain.losses))
    rows = [
        (name, validated.l2, *loss_and_auc(comparison, validated, everything)) for name, validated in named
    ]
    caption(page, "Every model that was tested.", "参加检验的各个模型。")
    page.table("models", titled("model", "l2", "test_loss", "auc"), rows)
    explain_dashes(page, [rows[0][-1]])
    k = comparison.best_k
    total = comparison.cv.gain(comparison.plain, comparison.factors[k])
    head = titled("model", "against", "gain", "low", "high")
    page.add(Unprinted("gains", head, [(model_name(comparison, k), model_name(comparison, 0), *total[:3])]))


def meaning_of(source: str, comparison: ModelComparison) -> str:
    if source == "taste" and comparison.cv.blank.known_features:
        return t("users put their own weights on K of the features", "用户对其中 K 个特征各有各的权重")
    return {
        "leniency": t("some users accept more than others", "有的用户更爱接受"),
        "discrimination": t("some items respond to that more sharply", "有的选项对宽严更敏感"),
        "side": t("users favour the item shown first, or second", "用户偏爱排在前面或后面的选项"),
        "reliability": t("some users follow the ranking less sharply", "有的用户不太按共同的排序作答"),
        "taste": t("users rank the items differently", "用户给选项排的顺序不同"),
        "prompt": t(
            "against one BT, each prompt ranks them differently", "与全局 BT 相比，不同提示下的排序不同"
        ),
    }[source]


def show_sources(
    page: Page, data: Data, comparison: ModelComparison, found: dict[str, Conclusion]
) -> tuple[list[str], Findings]:
    """What each model adds, and the sentences that sum it up."""
    by_ties = any(conclusion.instead == "ties" for conclusion in found.values())
    aside = [x for x in comparison.cv.blank.slopes if x not in found]
    spread = standard_deviations(
        comparison, [x for x in found if x != "prompt" and (found[x].verdict or found[x].instead == "ties")]
    )
    section(page, "How do users differ?", "用户之间有什么不同？")
    legend = t("; ", "；").join(source_name(x) + t(": ", "：") + meaning_of(x, comparison) for x in found)
    page.say(
        "Each rung adds one way in which users can differ, and its gain is the test loss that it saves"
        f" over the best rung before it, with a 95% interval. The rungs are {legend}. Where a difference is"
        " shown, its spread is the standard deviation that it adds to a logit, roughly.",
        f"每一级加入用户之间的一种差别；它的收益是测试损失比前面最好的一级降低了多少，附 95% 区间。{legend}。"
        "对于得到证实的差别，“幅度”是指它大约给 logit 带来多大的标准差。",
    )
    rows = [(source_name(x), *found[x].gain[:3], spread.get(x, math.nan)) for x in found]
    dashes = [(source_name(x), *[math.nan] * 4) for x in aside]
    caption(page, "What each kind of difference between users adds.", "用户之间的每种差别各有多大作用。")
    page.table("sources", titled("source", "gain", "low", "high", "spread"), rows + dashes, digits=4)
    if aside:
        page.notice(
            "A rung with dashes is left out: some items or users run in reverse, and it would imitate that.",
            "整行是横线的一级不参加比较：有些选项或用户的方向与其余的相反，它只会模仿这一点。",
        )
    if found.get("leniency") and found["leniency"].verdict:
        caption(
            page,
            "The users' leniencies in the Rasch model, in logits.",
            "Rasch 模型里各用户的宽严（logit）。",
        )
        page.add(Strips(source_name("leniency"), by_group(data, comparison.plain.models[0].a)))

    names = {
        x: "ties" if x == "reliability" and by_ties else x for x in sorted(spread, key=lambda x: -spread[x])
    }
    thin = has_little_data(comparison.cv)
    findings: dict[str, bool | str | None] = {x: found[x].verdict for x in found} | dict.fromkeys(aside)
    findings |= {
        "main": next(iter(names.values()), None),
        "thin": thin,
        "borderline": found["taste"].borderline,
    }
    sentences = [sizes(names, spread, found), on_ties(comparison) if by_ties else "", *on_taste(found, thin)]
    return [*sentences, *other_rankings(data, comparison, found)], findings


def other_rankings(data: Data, comparison: ModelComparison, found: dict[str, Conclusion]) -> list[str]:
    """The users, and the prompts, that are shown not to follow the shared ranking."""
    sentences = []
    if against := listing([data.users[i] for i in comparison.contrarians], 4):
        en = f"These users' answers clearly run against the shared ranking: {against}."
        sentences.append(t(en, f"这些用户的回答明显与共用的排序相反：{against}。"))
    if "prompt" in found and found["prompt"].verdict:
        size = in_words(found["prompt"].gain)
        en = f"The ranking depends on the prompt: scores for each prompt gain {size}."
        sentences.append(t(en, f"排序随提示而变：每个提示各用一套分数，收益 {size}。"))
    return sentences


def sizes(names: dict[str, str], spread: dict[str, float], found: dict[str, Conclusion]) -> str:
    """The differences that are shown, largest first. `names` has what each source turned out to be."""
    if not names:
        if any(conclusion.instead for conclusion in found.values()):
            return ""
        return t("No difference between users is shown.", "没有发现用户之间的差别。")
    main, *others = names
    name, size = source_name(names[main]), in_words(found[main].gain)
    if not others:
        return t(
            f"The one difference shown is {name}: it spreads the logits by {spread[main]:.2f}, and gains"
            f" {size}.",
            f"在各种差别里，得到证实的只有{name}：幅度 {spread[main]:.2f}，收益 {size}。",
        )
    beside = listing([f"{source_name(names[x])} {spread[x]:.2f}" for x in others])
    return t(
        f"Mainly {name}: it spreads the logits by {spread[main]:.2f}, and gains {size}. Also shown, with"
        f" their spreads: {beside}.",
        f"主要是{name}：幅度 {spread[main]:.2f}，收益 {size}。另外发现的差别及其幅度：{beside}。",
    )


def on_ties(comparison: ModelComparison) -> str:
    low, high = (quantile(tie_rates(comparison.cv.rows).values(), share) for share in (0.1, 0.9))
    return t(
        f"Most users give half a point, or a tie, on {low:.0%} to {high:.0%} of their rows. That makes some"
        " seem less sharp, so reliability cannot be told from it.",
        f"多数用户给出平局（半分）的比例在 {low:.0%} 到 {high:.0%} 之间。"
        "平局多的人显得不够果断，所以分不出可靠程度。",
    )


def on_taste(found: dict[str, Conclusion], thin: bool) -> list[str]:
    taste, sentences = found["taste"], list(dict.fromkeys(map(or_else, found.values())))
    if taste.verdict is False:
        sentences.append(t("Taste is not shown.", "没有发现口味上的差别。"))
        could = t(
            "One as strong as the lecture's would usually show in this many rows; a weak one may not.",
            "在这么多数据里，像讲义那样强的口味通常都能显示出来，弱的则未必。",
        )
        sentences.append(too_thin() if thin else could)
    if imitated := listing([source_name(x) for x in found if found[x].instead == "taste"]):
        en = f"Taste would also give the gain of {imitated}, so any such difference is counted as taste."
        sentences.append(t(en, f"口味也会带来{imitated}的收益，所以这样的差别（如果有）都算在口味里。"))
    return [*sentences, unless_clear(taste)]
