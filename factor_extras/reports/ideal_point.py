"""Script 03's report: where is each user on a line, or in a plane?"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from factor_extras.blocks import Unprinted, UnprintedFigure, give_answer
from factor_extras.methods.evidence import Rows
from factor_extras.methods.folds import is_thin
from factor_extras.methods.ladder import Ladder, beyond_a_line, with_next_k
from factor_extras.methods.numerics import Z_95
from factor_extras.methods.roll_calls import across, classified, last_dimension, loose_parts, majority_rate
from factor_extras.methods.roll_calls import needs_appetite
from factor_extras.methods.rungs import FINE_TOL
from factor_extras.methods.starts import fit_line, fit_wider
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.sections.account import largest_set, name_extremes, show_account
from factor_extras.reports.sections.points import show_ends, show_points
from factor_extras.reports.sections.single_peaks import compare_curves
from factor_extras.reports.sections.testing import LEAST_ROWS, climb_file, in_words, judge_ladder, or_else
from factor_extras.reports.sections.testing import show_method, too_thin, unless_clear
from factor_extras.wording import Problem, listing, titled
from factor_extras.work import Work
from factor_models import LOG_LOSS, PINNED, Factors, Penalty, fit_mf, mean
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
    found = judge_line(page, work, data, k)
    on_points, oriented = place_voters(page, work, data, positive, found)
    findings = {"line": found.line, "ordering": found.ordering, "oriented": oriented}
    give_answer(
        page, found.plain(), [*found.sentences, on_points], findings | {"second_dimension": found.second}
    )


class Line(NamedTuple):
    sentences: list[str]
    line: bool | None = None
    ordering: bool | None = None  # of the users: by a line, or else by how often they say yes
    appetite_l2: float = PINNED
    k: int = 1  # of the model that is printed
    second: bool | None = None
    plane: Factors | None = None  # of one fold, if a second dimension is shown

    def plain(self) -> str:
        if self.second:
            return t("Yes, in two dimensions. A line is not enough.", "有，而且是二维的。一条轴线不够。")
        if self.line:
            return t("Yes. They lie along a line.", "有。他们排在一条轴线上。")
        if self.line is None or self.ordering:
            return t("This file cannot tell.", "这份数据无法判断。")
        return t("This file does not show that they do.", "这份数据没有显示出这一点。")


def judge_line(page: Page, work: Work, data: Responses, k: int) -> Line:
    """Any votes can be put on a line. It is real only if it predicts votes that it has not seen."""
    if len(data.cells) < LEAST_ROWS:
        few = t("There are too few votes to test a line.", "投票太少，无法检验投票者能否排在一条轴线上。")
        return Line([few], k=k or 1)
    first = climb_file(work, data, ks=[1], rivals=["reliability"])
    ladder, rulings = judge_ladder(work, data, first)  # any further folds are for the line alone
    taste, found = rulings["taste"], rulings["taste"].gain
    show_method(page, ladder, k_wanted=1)
    page.say(
        "The line must beat the Rasch model, in which voters differ only in how"
        " readily they say yes, and one in which some are careless too. A second dimension must beat the"
        " line, with or without careless voters. A gain is the test loss that is saved.",
        "一维的立场模型必须胜过 Rasch 模型（投票者只有宽严之分），"
        "以及再允许有人乱投的模型。第二维必须胜过一维的模型，不论其中是否允许乱投。收益是测试损失的降幅。",
    )
    page.add(Unprinted("gains", titled("gain", "low", "high"), [found[:3]]))
    doubts = [or_else(taste), unless_clear(taste)]
    if found.shown:
        verdict = t(
            f"A line is shown: it gains {in_words(found)}.",
            f"投票者可以排在一条轴线上：收益 {in_words(found)}。",
        )
        with_appetite, second, on_second, plane = work.aside(partial(needs_appetite, first)), None, "", None
        if taste.shown and k != 1:
            second, on_second, plane = judge_second(page, work, first)
        elif taste.shown:
            on_second = t("A second dimension was not tested.", "没有检验第二维。")
        k = k or 1 + bool(second)
        l2 = ladder.plain.l2 if with_appetite() else PINNED
        return Line(
            [verdict if taste.shown else "", *doubts, on_second],
            taste.shown,
            taste.shown,
            l2,
            k,
            second,
            plane,
        )
    verdict = t(
        "No line is shown, so the points may be noise.", "没有发现这样的轴线，这些理想点可能只是噪声。"
    )
    sentences = [verdict, too_thin() if is_thin(ladder.trial) else "", *doubts]
    if ordering := bool(rulings["leniency"].shown):
        verdict = t(
            "One ordering of the users is shown, by how often they say yes. It may be stance, if a yes always"
            " means the same side, or it may be leniency. No line is shown beyond it.",
            "用户可以按说“是”的多少排序。如果“是”总是代表同一方，它就是立场；但它也可能只是宽严。"
            "除此之外没有发现别的轴线。",
        )
        sentences = [verdict, *doubts]
    return Line(sentences, line=False, ordering=ordering, k=k or 1, second=False)


def judge_second(page: Page, work: Work, ladder: Ladder) -> tuple[bool, str, Factors | None]:
    """NOMINATE's second dimension (§4.1)."""
    ladder = with_next_k(ladder, 0, work.stream)
    gain = beyond_a_line(ladder, work.stream) if 2 in ladder.factors else None
    if gain:
        page.check(gain)
    if not (gain and gain.shown):
        unshown = t("A second dimension is not shown.", "没有发现第二维。")
        return False, t(" ", "").join([unshown, unless_clear(gain) if gain else ""]).strip(), None
    page.add(UnprintedFigure("second_gain", "", gain.mean))
    shown = t(f"A second dimension gains a further {in_words(gain)}.", f"第二维又带来收益 {in_words(gain)}。")
    return True, shown, ladder.factors[2].models[0].factors


def place_voters(
    page: Page, work: Work, data: Responses, positive: str, found: Line
) -> tuple[str, bool | None]:
    """Print each voter's point. Return a sentence on them, and whether they all lie on one scale."""
    work.begin("placing the voters", "给投票者定位")
    cells = data.cells
    l2 = 0.3 if len(cells) >= 30 * len(data.users) else 1  # short records need more restraint
    penalty = Penalty(a=found.appetite_l2, z=0.1, U=l2, V=l2)
    anchor = data.user(positive) if positive else None
    # The plane starts from the fold's, on another core; or else from the line.
    start = found.plane and found.plane._replace(mu=0.0, z=[found.plane.mu + z for z in found.plane.z])
    plane = start and work.aside(partial(fit_mf, Rows(cells), 2, penalty, start=start, tol=FINE_TOL))
    models = [fit_line(cells, penalty, spread=work.spread)]
    if not (first := last_dimension(models[0], cells, penalty, anchor)):
        return "", None
    if found.k == 2:
        wider = plane() if plane else fit_wider(cells, penalty, LOG_LOSS, FINE_TOL, models[0])
        models.append(across(wider, first.points))
    page.check(*models)
    axes = [first, *filter(None, (last_dimension(x, cells, penalty, anchor) for x in models[1:]))]
    parts = loose_parts(cells, first.points) if found.ordering else []
    sound = [found.line and len(parts) < 2, found.second and len(parts) < 2]
    axes = [x if ok else x._replace(errors=[math.nan] * len(x.errors)) for x, ok in zip(axes, sound)]
    show_points(page, data, axes, penalty, positive)
    rate, baseline = classified(models[0], cells), majority_rate(cells)
    page.figure(
        "classification_rate", rate, "Votes that the line classifies, in sample", "一维模型的样本内分类正确率"
    )
    for wider in models[1:]:
        page.figure(
            "classification_rate_2", classified(wider, cells), "The same, for the plane", "二维模型的正确率"
        )
    page.figure(
        "majority_baseline", baseline, "The same, guessing each item's majority", "总猜多数一方的正确率"
    )
    if len(parts) > 1:
        return not_oriented(data, parts), False
    if not sound[0]:
        return "", found.ordering or None
    show_ends(page, data, [axis for axis, ok in zip(axes, sound) if ok])
    points, errors, _ = axes[0]
    more = f"{classified(models[1], cells):.1%}" if found.second else ""
    en, zh = (f" The plane classifies {more}.", f"二维模型是 {more}。") if more else ("", "")
    left, right = (data.users[points.index(end(points))] for end in (min, max))
    return t(
        f"The line runs from user {left} to user {right}, and classifies {rate:.1%} of the"
        f" {len(cells):,} divided votes, against {baseline:.1%} for guessing the majority.{en}"
        f" A typical point is uncertain by {Z_95 * mean(errors):.2f} either way (95%).",
        f"这条轴线从用户 {left} 到用户 {right}，能正确分类 {len(cells):,} 张有分歧的票中的 {rate:.1%}，"
        f"总猜多数一方是 {baseline:.1%}。{zh}理想点的 95% 误差一般为 ±{Z_95 * mean(errors):.2f}。",
    ), True


def not_oriented(data: Responses, parts: list[list[int]]) -> str:
    names = t("; ", "；").join(listing([data.items[j] for j in part], 2) for part in parts)
    return t(
        f"But {len(parts)} parts of the file cannot be oriented against one another ({names}). They share"
        " too few voters, so a part's mirror image fits as well. Compare points only within a part.",
        f"但文件的 {len(parts)} 个部分之间无法定向（{names}）：它们共有的投票者太少，把一部分左右翻转，"
        "拟合得一样好。理想点只能在同一部分之内比较。",
    )
