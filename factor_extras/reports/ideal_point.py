"""Script 03's report: where is each user on a line, or in a plane?"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from factor_extras.blocks import give_answer
from factor_extras.methods.ideal_points.multistart import fit_one_dimension, fit_wider
from factor_extras.methods.ideal_points.roll_calls import Dimension, classified, last_dimension, loose_parts
from factor_extras.methods.ideal_points.roll_calls import majority_rate, rotated_from, vote_penalty
from factor_extras.methods.model_comparison.forward_selection import with_next_k
from factor_extras.methods.model_comparison.tuning import FINE_TOL
from factor_extras.methods.numerics.distributions import Z_95
from factor_extras.parallel import Rows
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.sections.account import largest_set, name_extremes, show_account
from factor_extras.reports.sections.line import Line, Second, judge_line, judge_second
from factor_extras.reports.sections.points import show_ends, show_points
from factor_extras.reports.sections.single_peaks import compare_curves
from factor_extras.wording import Problem, cannot_tell, listing
from factor_extras.work import Work
from factor_models import Factors, Penalty, fit_mf, mean
from toy_world import Page, t


def report(page: Page, work: Work, source: Source, positive: str = "", k: int = 0) -> None:
    page.heading("do the users have ideal points? (§4)", "用户有理想点吗？（§4）")
    data = with_titles(source, responses_from(source, positions=True))
    show_account(page, data.account)
    if data.positions:
        compare_curves(page, work, data)
        return
    fate = t(
        "Unanimous items are left out; the penalty keeps the users' points finite.",
        "全体一致的选项不参与拟合；用户的理想点靠正则化保持有限。",
    )
    unanimous = name_extremes(page, data, fate)
    divided = [(i, j, y) for i, j, y in data.cells if j not in unanimous]
    if not divided:
        raise Problem("Every item is unanimous: there is no line.", "所有选项都全体一致，排不出位置。")
    data = largest_set(page, data.only(divided))
    anchor = data.user(positive) if positive else None
    line = judge_line(page, work, data)
    fits = fit_votes(page, work, data, line, k)
    on_points, oriented = place_voters(page, data, anchor, line, fits)
    second = fits.second
    findings = {"line": line.shown, "ordering": line.ordering, "oriented": oriented}
    sentences = [*line.sentences, *second.sentences, on_points]
    give_answer(page, line_or_plane(line, second), sentences, findings | {"second_dimension": second.shown})


def line_or_plane(line: Line, second: Second) -> str:
    if second.shown:
        return t("Yes, in two dimensions. A line is not enough.", "有，而且是二维的。一条轴线不够。")
    if line.shown:
        return t("Yes. They lie along a line.", "有。他们排在一条轴线上。")
    if line.shown is None or line.ordering:
        return cannot_tell()
    return t("This file does not show that they do.", "这份数据没有显示出这一点。")


class VoteFits(NamedTuple):
    """The models of all the votes, and the verdict on which the plane depends."""

    penalty: Penalty
    line: Factors
    second: Second
    plane: Factors | None = None


def fit_votes(page: Page, work: Work, data: Responses, line: Line, k: int) -> VoteFits:
    """Another core chooses the penalty and fits the line, while this one sees to the second dimension."""
    choosing = work.aside(partial(vote_penalty, line.comparison, len(data.cells) / len(data.users)))
    wider = (
        with_next_k(line.comparison, 0, work.stream) if line.comparison and line.shown and k != 1 else None
    )
    penalty = choosing()
    work.begin("placing the voters", "给投票者定位")
    fitting = work.aside(partial(fit_one_dimension, Rows(data.cells), penalty))
    second = judge_second(page, work, line, wider)
    if second.plane:
        start = second.plane._replace(mu=0.0, z=[second.plane.mu + z for z in second.plane.z])
        plane = fit_mf(data.cells, 2, penalty, start=start, tol=FINE_TOL)
        return VoteFits(penalty, fitting(), second, plane)
    model = fitting()
    asked_for = fit_wider(data.cells, penalty, model, FINE_TOL) if k == 2 else None
    return VoteFits(penalty, model, second, asked_for)


def place_voters(
    page: Page, data: Responses, anchor: int | None, line: Line, fits: VoteFits
) -> tuple[str, bool | None]:
    """Print each voter's point. Return a sentence on them, and whether they all lie on one scale."""
    cells, penalty = data.cells, fits.penalty
    page.check(*filter(None, [fits.line, fits.plane]))
    first = last_dimension(fits.line, cells, penalty, anchor)
    if not first:
        return "", None
    parts = loose_parts(cells, first.points) if line.ordering else []
    oriented = len(parts) < 2
    axes = [first if line.shown and oriented else without_errors(first)]
    if fits.plane and (
        other := last_dimension(rotated_from(fits.plane, first.points), cells, penalty, anchor)
    ):
        axes.append(other if fits.second.shown and oriented else without_errors(other))
    show_points(page, data, axes, penalty, anchor)
    rates = show_rates(page, data, fits)
    if not oriented:
        return not_oriented(data, parts), False
    if not line.shown:
        return "", line.ordering or None
    show_ends(page, data, axes if fits.second.shown else [first])
    return on_the_line(data, first, rates), True


def without_errors(axis: Dimension) -> Dimension:
    return axis._replace(errors=[math.nan] * len(axis.errors))


class Rates(NamedTuple):
    """The shares of the votes that are classified rightly."""

    majority: float
    line: float
    plane: float | None  # if a second dimension is shown


def show_rates(page: Page, data: Responses, fits: VoteFits) -> Rates:
    line, majority, plane = classified(fits.line, data.cells), majority_rate(data.cells), None
    page.figure(
        "classification_rate", line, "Votes that the line classifies, in sample", "一维模型的样本内分类正确率"
    )
    if fits.plane:
        plane = classified(fits.plane, data.cells)
        page.figure("classification_rate_2", plane, "The same, for the plane", "二维模型的正确率")
    page.figure(
        "majority_baseline", majority, "The same, guessing each item's majority", "总猜多数一方的正确率"
    )
    return Rates(majority, line, plane if fits.second.shown else None)


def on_the_line(data: Responses, axis: Dimension, rates: Rates) -> str:
    left, right = (data.users[axis.points.index(end(axis.points))] for end in (min, max))
    votes, margin, more = len(data.cells), Z_95 * mean(axis.errors), ""
    if rates.plane is not None:
        more = t(f" The plane classifies {rates.plane:.1%}.", f"二维模型是 {rates.plane:.1%}。")
    return t(
        f"The line runs from user {left} to user {right}, and classifies {rates.line:.1%} of the"
        f" {votes:,} divided votes, against {rates.majority:.1%} for guessing the majority.{more}"
        f" A typical point is uncertain by {margin:.2f} either way (95%).",
        f"这条轴线从用户 {left} 到用户 {right}，能正确分类 {votes:,} 张有分歧的票中的 {rates.line:.1%}，"
        f"总猜多数一方是 {rates.majority:.1%}。{more}理想点的 95% 误差一般为 ±{margin:.2f}。",
    )


def not_oriented(data: Responses, parts: list[list[int]]) -> str:
    names = t("; ", "；").join(listing([data.items[j] for j in part], 2) for part in parts)
    return t(
        f"But {len(parts)} parts of the file cannot be oriented against one another ({names}). They share"
        " too few voters, so a part's mirror image fits as well. Compare points only within a part.",
        f"但文件的 {len(parts)} 个部分之间无法定向（{names}）：它们共有的投票者太少，把一部分左右翻转，"
        "拟合得一样好。理想点只能在同一部分之内比较。",
    )
