"""Script 03's two tests: do the votes show a line, and then a second dimension?"""

from __future__ import annotations

from typing import NamedTuple

from factor_extras.blocks import Unprinted, UnprintedFigure
from factor_extras.methods.model_comparison.confounders import Conclusion
from factor_extras.methods.model_comparison.cross_validation import has_little_data
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, second_dimension_gain
from factor_extras.reading.data import Responses
from factor_extras.reports.sections.testing import LEAST_ROWS, compare_on_file, conclude, in_words, or_else
from factor_extras.reports.sections.testing import show_method, too_thin, unless_clear
from factor_extras.wording import titled
from factor_extras.work import Work
from factor_models import Factors
from toy_world import Page, t


class Line(NamedTuple):
    sentences: list[str]
    shown: bool | None = None
    ordering: bool | None = None  # of the users: by a line, or else by how often they say yes
    comparison: ModelComparison | None = None  # if a line predicts better, whatever the cause


def judge_line(page: Page, work: Work, data: Responses) -> Line:
    """Any votes can be put on a line. It is real only if it predicts votes that it has not seen."""
    if len(data.cells) < LEAST_ROWS:
        few = t("There are too few votes to test a line.", "投票太少，无法检验投票者能否排在一条轴线上。")
        return Line([few])
    first = compare_on_file(work, data, ks=[1], slopes=["reliability"])
    comparison, conclusions = conclude(work, data, first)  # any further folds are for the line alone
    taste = conclusions["taste"]
    show_method(page, comparison, k_wanted=1)
    page.say(
        "The line must beat the Rasch model, in which voters differ only in how"
        " readily they say yes, and one in which some are careless too. A second dimension must beat the"
        " line, with or without careless voters. A gain is the test loss that is saved.",
        "一维的立场模型必须胜过 Rasch 模型（投票者只有宽严之分），"
        "以及再允许有人乱投的模型。第二维必须胜过一维的模型，不论其中是否允许乱投。收益是测试损失的降幅。",
    )
    page.add(Unprinted("gains", titled("gain", "low", "high"), [taste.gain[:3]]))
    doubts = [or_else(taste), unless_clear(taste)]
    if not taste.gain.significant:
        return no_line(comparison, conclusions["leniency"], doubts)
    size = in_words(taste.gain)
    verdict = t(f"A line is shown: it gains {size}.", f"投票者可以排在一条轴线上：收益 {size}。")
    return Line(
        [verdict if taste.verdict else "", *doubts], taste.verdict, ordering=taste.verdict, comparison=first
    )


def no_line(comparison: ModelComparison, leniency: Conclusion, doubts: list[str]) -> Line:
    if leniency.verdict:
        verdict = t(
            "One ordering of the users is shown, by how often they say yes. It may be stance, if a yes always"
            " means the same side, or it may be leniency. No line is shown beyond it.",
            "用户可以按说“是”的多少排序。如果“是”总是代表同一方，它就是立场；但它也可能只是宽严。"
            "除此之外没有发现别的轴线。",
        )
        return Line([verdict, *doubts], shown=False, ordering=True)
    verdict = t(
        "No line is shown, so the points may be noise.", "没有发现这样的轴线，这些理想点可能只是噪声。"
    )
    return Line(
        [verdict, too_thin() if has_little_data(comparison.cv) else "", *doubts], shown=False, ordering=False
    )


class Second(NamedTuple):
    sentences: list[str]
    shown: bool | None
    plane: Factors | None = None  # of one fold, if it is shown


def judge_second(page: Page, work: Work, line: Line, wider: ModelComparison | None) -> Second:
    """NOMINATE's second dimension (§4.1). `wider` is the same comparison, once K = 2 has been tried."""
    if wider is None:
        untested = t("A second dimension was not tested.", "没有检验第二维。")
        return Second([untested] if line.shown else [], shown=False if line.shown is False else None)
    unshown = t("A second dimension is not shown.", "没有发现第二维。")
    if 2 not in wider.factors:
        return Second([unshown], shown=False)
    gain = second_dimension_gain(wider, work.stream)
    page.check(gain)
    if not gain.significant:
        return Second([unshown, unless_clear(gain)], shown=False)
    page.add(UnprintedFigure("second_gain", "", gain.mean))
    shown = t(f"A second dimension gains a further {in_words(gain)}.", f"第二维又带来收益 {in_words(gain)}。")
    return Second([shown], shown=True, plane=wider.factors[2].models[0].factors)
