"""Script 03's two tests: do the votes have one dimension, and then a second?"""

from __future__ import annotations

from typing import NamedTuple

from factor_extras.blocks import Unprinted, UnprintedFigure
from factor_extras.methods.ideal_points.two_dimensions import one_curve_gain
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, second_dimension_gain
from factor_extras.reading.data import Responses
from factor_extras.reading.scales import Scale
from factor_extras.reports.answer import advise, answer, find
from factor_extras.reports.sections.limits import other_cause, show_power
from factor_extras.reports.sections.testing import LEAST_ROWS, compare_on_file, conclude, show_gain
from factor_extras.reports.sections.testing import show_method
from factor_extras.reports.sections.units import as_performance, held_out, outdoes
from factor_extras.wording import sentences, titled
from factor_extras.work import Work
from factor_models import Factors
from toy_world import Page, t


class First(NamedTuple):
    verdict: bool | None = None
    ordering: bool | None = None  # of the users: by that dimension, or else by how often they say yes
    comparison: ModelComparison | None = None  # if it predicts better, whatever the cause
    borderline: bool = False


def judge_first(page: Page, work: Work, data: Responses) -> First:
    """Any votes can be given a dimension. It is real only if it predicts votes that it has not seen."""
    if len(data.cells) < LEAST_ROWS:
        answer(
            page,
            "There are too few answers to test for ideal points.",
            "回答太少，无法检验用户有没有理想点。",
        )
        advise(page, "Collect more data.", "请收集更多数据。")
        return First()
    before = compare_on_file(work, data, ks=[1], slopes=["reliability"])
    comparison, conclusions = conclude(work, data, before)  # any further folds are for this test alone
    taste = conclusions["taste"]
    show_method(page, comparison, k_wanted=1)
    page.say(
        "One dimension must predict better than the Rasch model, in which voters differ only in leniency,"
        " and better than a model in which some are careless too. A second dimension must predict better"
        " than one, with or without careless voters.",
        "一维的理想点模型必须胜过 Rasch 模型（投票者只有宽严之分），以及再允许有人随意作答的模型。"
        "第二维则必须胜过一维的模型，不论其中是否允许随意作答。",
    )
    page.add(Unprinted("gains", titled("gain", "low", "high"), [taste.gain[:3]]))
    show_gain(page, taste.gain, "With one dimension", "加入一维之后")
    if not taste.gain.significant:
        return without_dimension(page, data.scale, comparison, bool(conclusions["leniency"].verdict))
    if cause := other_cause(page, taste):
        answer(
            page,
            sentences(
                t(
                    "This file cannot tell whether users have ideal points.",
                    "这份数据无法判断用户有没有理想点。",
                ),
                cause,
            ),
        )
    else:
        theirs, ours = (
            held_out(data.scale, comparison.cv, model) for model in comparison.contrasts()["taste"]
        )
        one, none = (
            t("a model with one dimension", "一维的理想点模型"),
            t("one without ideal points", "没有理想点的模型"),
        )
        find(page, "evidence", outdoes(data.scale, ours, theirs, one, none))
    return First(taste.verdict, taste.verdict, before, taste.borderline)


def without_dimension(page: Page, scale: Scale | None, comparison: ModelComparison, ordered: bool) -> First:
    if ordered:
        advise(
            page,
            "If a favourable answer always means the same side, read the order as stance. If not, use script"
            " 02.",
            "如果肯定的回答总是代表同一方，可以把这个顺序当作立场；否则请用代码 02。",
        )
    thin = show_power(page, scale, comparison, True, "a difference in stance", "立场的差别")
    found = t("No ideal points were found", "未检出理想点")
    if ordered:
        found = t(
            "Users differ in how favourably they answer, which may be stance or leniency. No other dimension"
            " was found",
            "用户的回答有的偏肯定、有的偏否定，这可能是立场，也可能只是宽严。除此之外未检出别的维度",
        )
    answer(
        page,
        found
        + t(", but there is too little data to rule one out", "，但数据不足，不能排除") * thin
        + t(".", "。"),
    )
    advise(page, "Do not interpret the points, which may be noise.", "不要解读这些理想点，它们可能只是噪声。")
    return First(False, ordered)


class Second(NamedTuple):
    verdict: bool | None
    model: Factors | None = None  # of one fold, if two dimensions predict better, whatever the cause
    borderline: bool = False


def judge_second(
    page: Page, work: Work, scale: Scale | None, first: First, wider: ModelComparison | None
) -> Second:
    """NOMINATE's second dimension (§4.1). `wider` is the same comparison, once K = 2 has been tried."""
    if wider is None:
        return Second(False if first.verdict is False else None)
    if 2 not in wider.factors:
        return Second(False)
    gain = second_dimension_gain(wider, work.stream)
    page.check(gain)
    show_gain(page, gain, "With a second dimension", "再加入第二维之后")
    if not gain.significant:
        return Second(False, borderline=gain.borderline)
    page.add(UnprintedFigure("second_gain", "", gain.mean))
    two = wider.factors[2]
    beyond_a_curve = one_curve_gain(wider.cv, two).significant
    if beyond_a_curve:
        does = as_performance(scale, held_out(scale, wider.cv, two))
        find(page, "evidence", f"A model with two {does}.", f"二维的模型{does}。")
    return Second(beyond_a_curve or None, two.models[0].factors, gain.borderline)
