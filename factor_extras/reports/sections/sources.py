"""§9's first question: is it leniency or taste? It serves responses and comparisons alike."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from factor_extras.blocks import Strips, Trimmed, Unprinted, caption, section
from factor_extras.methods.model_comparison.confounders import Conclusion
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, Name
from factor_extras.methods.model_comparison.variance_components import LEAST_USERS, largest_is_clear
from factor_extras.methods.model_comparison.variance_components import standard_deviations
from factor_extras.reports.answer import decide
from factor_extras.reports.sections.account import by_group
from factor_extras.reports.sections.testing import Data, loss_and_fit
from factor_extras.wording import listing, series, titled
from toy_world import Page, label, t


def source_name(source: str, graded: bool = False) -> str:
    if graded and source == "reliability":
        return label("use of the scale", "量表的使用幅度", key=source)
    chinese = {"popularity": "只看流行度", "leniency": "宽严", "discrimination": "区分度"}
    chinese |= {"side": "位置偏好", "reliability": "可靠程度", "taste": "口味", "prompt": "提示"}
    return label("position bias" if source == "side" else source, chinese[source], key=source)


def model_name(comparison: ModelComparison, name: Name) -> str:
    name = name or list(comparison.biases)[-1]
    if isinstance(name, int):
        return f"K = {name}"
    slopes = source_name("reliability", comparison.cv.graded)
    names = {
        "leniency": "Rasch",
        "combined": label(f"{slopes} + K = 1", f"{slopes} + K = 1", key="reliability + K = 1"),
        "by prompt": label("scores by prompt", "各提示的分数"),
        "by user": label("scores by user", "各用户的分数"),
    }
    if comparison.cv.blank.items_per_row == 2:
        names["popularity"] = label("one BT", "全局 BT")
    return names.get(name) or source_name(name, comparison.cv.graded)


def show_models(page: Page, data: Data, comparison: ModelComparison) -> None:
    in_order = dict.fromkeys([*comparison.baselines, *comparison.factors, *comparison.models])
    named = [(model_name(comparison, name), comparison.models[name]) for name in in_order]
    page.say(
        "Each model gets the penalty λ that suits it best. A lower log loss is better, and a blind guess"
        " gets 0.693.",
        "每个模型各自选用最合适的正则化强度 λ。对数损失越小越好，盲猜是 0.693。",
    )
    everything = range(len(comparison.plain.losses))
    rows = [
        (name, validated.l2, *loss_and_fit(data, comparison, validated, everything))
        for name, validated in named
    ]
    caption(page, "Every model that was tested.", "参加检验的各个模型。")
    page.add(Trimmed("models", titled("model", "l2", "test_loss", "error" if data.scale else "auc"), rows))
    k = comparison.best_k
    total = comparison.cv.gain(comparison.plain, comparison.factors[k])
    head = titled("model", "against", "gain", "low", "high")
    page.add(Unprinted("gains", head, [(model_name(comparison, k), model_name(comparison, 0), *total[:3])]))


def meaning_of(source: str, comparison: ModelComparison) -> str:
    if source == "taste" and comparison.cv.blank.known_features:
        return t("users put their own weights on K of the features", "用户对其中 K 个特征各有各的权重")
    if comparison.cv.graded and source == "reliability":
        return t("some users keep to the middle, and some use the ends", "有的用户只用中间几档，有的常用两端")
    if comparison.cv.graded and source == "leniency":
        return t("some users rate everything better", "有的用户给什么都打高分")
    return {
        "leniency": t("some users accept more than others", "有的用户更爱接受"),
        "discrimination": t("some items respond to that more sharply", "有的选项对宽严更敏感"),
        "side": t("users favour the item shown first, or second", "用户偏爱排在前面或后面的选项"),
        "reliability": t(
            "some users follow the shared ranking less consistently", "有的用户不太按共同的排序作答"
        ),
        "taste": t("users rank the items differently", "用户给选项排的顺序不同"),
        "prompt": t("the ranking depends on the prompt", "不同提示下的排序不同"),
    }[source]


class Differences(NamedTuple):
    """How the users were found to differ."""

    found: dict[str, Conclusion]
    ways: list[str]  # the sources that were detected, or "ties", largest first
    main: str | None  # None also where the file cannot say which is the largest
    spread: Mapping[str, float]
    graded: bool

    def in_words(self) -> str:
        """As a clause that follows "Users differ"."""
        phrases = {
            "leniency": t("leniency (how readily they say yes)", "宽严（是否容易接受）"),
            "discrimination": t("how readily they say yes to certain items", "对某些选项的宽严"),
            "side": t("how much they favour whatever is shown first", "位置偏好"),
            "reliability": t("how consistently they answer", "作答是否稳定"),
            "ties": t("how often they call a tie", "判平局的多少"),
            "taste": t("taste (which items they like)", "口味（喜欢哪些选项）"),
        }
        if self.graded:
            phrases["leniency"] = t("leniency (how high they rate)", "宽严（打分的高低）")
            phrases["discrimination"] = t("how high they rate certain items", "对某些选项的宽严")
            phrases["reliability"] = t(
                "their use of the scale (the middle, or the ends too)",
                "量表的使用幅度（只用中间还是也用两端）",
            )
        first, *others = (
            phrases[way] for way in self.ways if way != "discrimination" or "leniency" not in self.ways
        )
        if not others:
            return t(f"in {first}", f"差别在于{first}")
        rest = series(others)
        if self.main:
            return t(f"mainly in {first}, and also in {rest}", f"差别主要在于{first}，其次是{rest}")
        both = series([first, *others])
        return t(
            f"in {both}, and the file cannot say which matters most", f"差别在于{both}，这份数据分不出主次"
        )


def show_sources(
    page: Page, data: Data, comparison: ModelComparison, found: dict[str, Conclusion]
) -> Differences:
    """What each model adds."""
    graded = comparison.cv.graded
    aside = [x for x in comparison.cv.blank.slopes if x not in found]
    detected = [x for x in found if x != "prompt" and (found[x].verdict or found[x].instead == "ties")]
    sizes = standard_deviations(comparison, detected)
    spread = sizes if len(data.users) >= LEAST_USERS else {}
    section(page, "How do users differ?", "用户之间有什么不同？")
    legend = t("; ", "；").join(
        source_name(x, graded) + t(": ", "：") + meaning_of(x, comparison) for x in found
    )
    page.say(
        f"Each row adds one way in which users can differ ({legend}). The table gives the held-out log loss"
        " that this saves over the best simpler model, with a 95% interval. For a difference that is detected"
        f" among {LEAST_USERS} or more users, it also gives the standard deviation that it adds to a logit.",
        f"每一行在模型里加入用户之间的一种差别（{legend}）。表中是留出对数损失比之前最好的模型降低了多少，"
        f"附 95% 区间。对于检出的差别，用户不少于 {LEAST_USERS} 人时还给出它给 logit 带来的标准差。",
    )
    rows = [(source_name(x, graded), *found[x].gain[:3], spread.get(x, math.nan)) for x in found]
    rows += [(source_name(x, graded), math.nan, math.nan, math.nan, math.nan) for x in aside]
    caption(page, "What each kind of difference between users adds.", "用户之间的每种差别各有多大作用。")
    page.add(Trimmed("sources", titled("source", "gain", "low", "high", "spread"), rows, digits=4))
    explain_imitations(page, found, aside, graded)
    if "leniency" in spread:
        caption(
            page,
            "The users' leniencies in the Rasch model, in logits.",
            "Rasch 模型里各用户的宽严（logit）。",
        )
        page.add(Strips(source_name("leniency"), by_group(data, comparison.plain.models[0].a)))

    ways = ["ties" if found[x].instead == "ties" else x for x in sorted(sizes, key=lambda x: -sizes[x])]
    main = ways[0] if largest_is_clear(comparison, sizes) else None
    verdicts = {x: found[x].verdict for x in found} | dict.fromkeys(aside)
    decide(page, **verdicts, main=main, borderline=found["taste"].borderline)
    return Differences(found, ways, main, spread, graded)


def explain_imitations(page: Page, found: dict[str, Conclusion], aside: Sequence[str], graded: bool) -> None:
    """Where one kind of difference would pass for another."""
    if names := listing([source_name(x, graded) for x in aside]):
        page.notice(
            f"Not tested: {names}. Some users or items run opposite to the rest, and such a model would only"
            " imitate that.",
            f"未检验：{names}。有些用户或选项的方向与其余的相反，这样的模型只会模仿这一点。",
        )
    if names := listing([source_name(x, graded) for x in found if found[x].instead == "taste"]):
        page.notice(
            f"Differences in {names} cannot be separated from taste here, and are counted with it.",
            f"在这份数据里，{names}的差别和口味不同分不开，所以都算作口味。",
        )
    if any(conclusion.instead == "ties" for conclusion in found.values()):
        page.notice(
            "Users who often call a tie look less consistent, so reliability cannot be separated from that.",
            "常判平局的用户显得不够果断，所以可靠程度和判平局的多少分不开。",
        )
