"""Script 03's report: where does each user stand, in one dimension or two?"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from factor_extras.methods.ideal_points.multistart import fit_one_dimension, fit_wider
from factor_extras.methods.ideal_points.roll_calls import Dimension, last_dimension, loose_parts
from factor_extras.methods.ideal_points.roll_calls import majority_rate, rotated_from, swapped, vote_penalty
from factor_extras.methods.ideal_points.two_dimensions import axes_are_identified, strengths
from factor_extras.methods.model_comparison.forward_selection import with_next_k
from factor_extras.methods.model_comparison.tuning import FINE_TOL
from factor_extras.methods.numerics.distributions import Z_95, dispersion
from factor_extras.parallel import Rows
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.answer import advise, answer, decide, find, give_answer, not_found
from factor_extras.reports.sections.account import largest_set, name_extremes, show_account
from factor_extras.reports.sections.dimensions import First, Second, judge_first, judge_second
from factor_extras.reports.sections.groups import name_sides
from factor_extras.reports.sections.limits import probably
from factor_extras.reports.sections.points import show_ends, show_points
from factor_extras.reports.sections.single_peaks import compare_curves
from factor_extras.reports.sections.units import performance
from factor_extras.wording import Problem, listing, sentences
from factor_extras.work import Work
from factor_models import Factors, Penalty, fit_mf, mean
from toy_world import Page, t

MINOR = 0.15  # a second dimension with less of the variance hardly moves the first


def report(page: Page, work: Work, source: Source, positive: str = "", k: int = 0) -> None:
    page.heading("do the users have ideal points? (§4)", "用户有理想点吗？（§4）")
    data = with_titles(source, responses_from(source, positions=True))
    show_account(page, data.account)
    if data.positions:
        compare_curves(page, work, data)
        give_answer(page)
        return
    fate = t(
        "Unanimous items are left out; the penalty keeps the users' points finite.",
        "全体一致的选项不参与拟合；用户的理想点靠正则化保持有限。",
    )
    unanimous = name_extremes(page, data, fate)
    divided = [(i, j, y) for i, j, y in data.cells if j not in unanimous]
    if not divided:
        raise Problem(
            "Every item is unanimous, so nothing divides the users.", "所有选项都全体一致，排不出位置。"
        )
    data = largest_set(page, data.only(divided))
    anchor = data.user(positive) if positive else None
    first = judge_first(page, work, data)
    fits = fit_votes(page, work, data, first, k)
    decide(page, line=first.verdict, ordering=first.ordering, second_dimension=fits.second.verdict)
    oriented = place_voters(page, data, anchor, first, fits)
    decide(page, oriented=oriented)
    if first.verdict:
        how_many_dimensions(page, first, fits, bool(oriented))
    give_answer(page)


class VoteFits(NamedTuple):
    """The models of all the votes, and the verdict on which the second depends."""

    penalty: Penalty
    one: Factors
    second: Second
    two: Factors | None = None

    @property
    def second_share(self) -> float:
        """Of the variance that two dimensions add to the logits, where they predict better than one."""
        larger, smaller = strengths(self.two) if self.two and self.second.model else (1, 0)
        return smaller / (larger + smaller)


def fit_votes(page: Page, work: Work, data: Responses, first: First, k: int) -> VoteFits:
    """Another core chooses the penalty and fits one dimension, while this one sees to the second."""
    comparison = first.comparison
    choosing = work.aside(partial(vote_penalty, comparison, len(data.cells) / len(data.users)))
    wider = with_next_k(comparison, 0, work.stream) if comparison and first.verdict and k != 1 else None
    penalty = choosing()
    work.begin("placing the voters", "给投票者定位")
    fitting = work.aside(partial(fit_one_dimension, Rows(data.cells), penalty))
    second = judge_second(page, work, data.scale, first, wider)
    if second.model:
        start = second.model._replace(mu=0.0, z=[second.model.mu + z for z in second.model.z])
        two = fit_mf(data.cells, 2, penalty, start=start, tol=FINE_TOL)
        return VoteFits(penalty, fitting(), second, two)
    model = fitting()
    asked_for = fit_wider(data.cells, penalty, model, FINE_TOL) if k == 2 else None
    return VoteFits(penalty, model, second, asked_for)


def place_voters(
    page: Page, data: Responses, anchor: int | None, first: First, fits: VoteFits
) -> bool | None:
    """Print each voter's point, and return whether they all lie on one scale."""
    cells, penalty = data.cells, fits.penalty
    phi = dispersion((fits.two or fits.one).logits(cells), [y for _, _, y in cells]) if data.scale else 1.0
    page.check(*filter(None, [fits.one, fits.two]))
    main = last_dimension(fits.one, cells, penalty, anchor, phi)
    if not main:
        return None
    parts = loose_parts(cells, main.points) if first.ordering else []
    oriented, axes = len(parts) < 2, [main]
    if fits.two:
        two = rotated_from(fits.two, main.points)
        if fits.second_share > MINOR:  # one dimension alone would misplace the users
            axes = [last_dimension(swapped(two), cells, penalty, anchor, phi) or main]
        axes += filter(None, [last_dimension(two, cells, penalty, anchor, phi)])
    found = [bool(first.verdict), bool(fits.second.model)]
    axes = [axis if real and oriented else without_errors(axis) for axis, real in zip(axes, found)]
    show_points(page, data, axes, penalty, anchor)
    show_rates(page, data, fits)
    if not oriented:
        not_oriented(page, data, parts)
        return False
    if first.verdict:
        show_ends(page, data, axes[: sum(found)])
        describe_axis(page, data, axes[0])
    return first.ordering or None


def without_errors(axis: Dimension) -> Dimension:
    return axis._replace(errors=[math.nan] * len(axis.errors))


def show_rates(page: Page, data: Responses, fits: VoteFits) -> None:
    """How well the fits describe the answers that they were fitted on."""
    key, en, zh = (
        ("mean_error", "Mean error", "平均误差")
        if data.scale
        else ("classification_rate", "Accuracy", "正确率")
    )
    ys = [y for _, _, y in data.cells]
    one = performance(data.scale, fits.one.logits(data.cells), ys)
    page.figure(key, one, f"{en} in sample, with one dimension", f"一维模型的样本内{zh}")
    if fits.two:
        two = performance(data.scale, fits.two.logits(data.cells), ys)
        page.figure(key + "_2", two, "With two dimensions", f"二维模型的样本内{zh}")
    if not data.scale:
        page.figure(
            "majority_baseline",
            majority_rate(data.cells),
            "Always guessing each item's majority",
            "多数类基线的正确率",
        )


def how_many_dimensions(page: Page, first: First, fits: VoteFits, oriented: bool) -> None:
    second = fits.second
    maybe = probably(first.borderline or second.borderline)
    if second.model and not second.verdict:
        headline = t(
            "Users have ideal points, but the file cannot tell whether in one dimension or two.",
            "用户有理想点，但这份数据无法判断是一维还是二维。",
        )
        find(
            page,
            "caution",
            "Two dimensions predict better than one. But so they would on a single scale where users approve"
            " of what is near them, and both ends answer alike.",
            "二维的模型预测得比一维的好。但如果只有一维，用户只赞成离自己近的选项，两端的人回答相似，"
            "也会如此。",
        )
        advise(
            page,
            "If you can order the items on one scale, add a column named position and run it again.",
            "如果你能把选项排在一把尺子上，请加一列“位置”后重新运行。",
        )
    elif second.verdict and fits.second_share > MINOR:
        headline = t(
            f"Users {maybe}have ideal points in two dimensions.", f"用户有理想点，而且{maybe}是二维的。"
        )
    elif second.verdict:
        headline = t(
            f"Users have ideal points, mostly in one dimension and {maybe}with a small second.",
            f"用户有理想点，基本上是一维的，{maybe}另有较弱的第二维。",
        )
    else:
        headline = t(
            f"Users {maybe}have ideal points along one dimension.", f"用户{maybe}有理想点，排在一个维度上。"
        )
    if second.verdict is False:
        not_found(page, "a second dimension", "存在第二维")
    if second.verdict and fits.two:
        describe_second(page, fits.two, fits.second_share)
    apart = t("But parts of the file cannot be put on one scale.", "但文件的几个部分不能放在同一把尺子上。")
    answer(page, sentences(headline, apart * (not oriented)))
    advise(
        page,
        "To see what a dimension means, read the items at its two ends under “What divides them?”",
        "想知道一个维度的含义，请看“是什么把他们分开的？”一节里它两端的选项。",
    )


def describe_second(page: Page, model: Factors, share: float) -> None:
    identified = axes_are_identified(model)
    decide(page, axes_identified=identified)
    page.figure(
        "second_share", share, "The weaker dimension's share of the variance", "较弱的一维所占的方差比例"
    )
    find(
        page,
        "size",
        f"The weaker dimension carries {share:.0%} of the differences in stance between users.",
        f"用户之间立场的差别里，较弱的一维占 {share:.0%}。",
    )
    if not identified:
        find(
            page,
            "caution",
            "The two dimensions are about equally strong, so the axes are not identified: another sample"
            " would give a rotated map.",
            "两个维度的强度相近，所以坐标轴的方向不可识别：换一批数据，整张图会转一个角度。",
        )
        advise(
            page,
            "Interpret the distances between users, and give the axes no names (§5.1).",
            "可以解读用户之间的距离，但不要给坐标轴起名字（§5.1）。",
        )


def describe_axis(page: Page, data: Responses, axis: Dimension) -> None:
    left, right = (data.users[axis.points.index(end(axis.points))] for end in (min, max))
    share = Z_95 * mean(axis.errors) / (max(axis.points) - min(axis.points))
    find(
        page,
        "who",
        f"The first dimension runs from user {left} to user {right}. A user's position is uncertain by about"
        f" {share:.0%} of that distance.",
        f"第一维的两端是用户 {left} 和 {right}。一个用户位置的误差一般在两端距离的 {share:.0%} 以内。",
    )
    name_sides(page, data, axis.points, t(f"{right}'s end", f" {right} 那一端"))


def not_oriented(page: Page, data: Responses, parts: list[list[int]]) -> None:
    names = t("; ", "；").join(listing([data.items[j] for j in part], 2) for part in parts)
    find(
        page,
        "caution",
        f"{len(parts)} sets of items share too few voters ({names}), so one set's mirror image fits as well.",
        f"有 {len(parts)} 组选项（{names}）共有的投票者太少，把其中一组左右翻转，拟合得一样好。",
    )
    advise(page, "Compare users only within one set of items.", "只在同一组选项的投票者之间比较理想点。")
