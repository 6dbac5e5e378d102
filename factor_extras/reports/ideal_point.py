"""Script 03's report: where is each user on a line?"""

from __future__ import annotations

import math
from typing import NamedTuple

from factor_extras.blocks import Strips, give_answer
from factor_extras.methods.folds import is_thin
from factor_extras.methods.numerics import Z_95
from factor_extras.methods.roll_calls import loose_parts, majority_rate, needs_appetite, point_errors
from factor_extras.methods.starts import fit_line
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reports.sections.account import by_group, largest_set, name_extremes, show_account
from factor_extras.reports.sections.single_peaks import compare_curves
from factor_extras.reports.sections.testing import LEAST_ROWS, climb_file, how_tested, in_words, judge_ladder
from factor_extras.reports.sections.testing import or_else, too_thin, unless_clear
from factor_extras.wording import Problem, listing, titled
from factor_extras.work import Work
from factor_models import PINNED, Penalty, centred, majority_sign, mean
from toy_world import Page, t


def report(page: Page, work: Work, source: Source, positive: str = "") -> None:
    page.heading("ideal points (§4)", "理想点（§4）")
    data = responses_from(source, positions=True)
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
    found = judge_line(page, work, data)
    on_points, oriented = place_voters(page, work, data, positive, found)
    findings = {"line": found.line, "ordering": found.ordering, "oriented": oriented}
    give_answer(page, [*found.sentences, on_points], findings)


class Line(NamedTuple):
    sentences: list[str]
    line: bool | None = None
    ordering: bool | None = None  # of the users: by a line, or else by how often they say yes
    appetite_l2: float = PINNED


def judge_line(page: Page, work: Work, data: Responses) -> Line:
    """Any votes can be put on a line. It is real only if it predicts votes that it has not seen."""
    if len(data.cells) < LEAST_ROWS:
        return Line(
            [t("There are too few votes to test a line.", "投票太少，无法检验投票者能否排在一条轴线上。")]
        )
    ladder, rulings = judge_ladder(work, data, climb_file(page, work, data, ks=[1], rivals=["reliability"]))
    taste, found = rulings["taste"], rulings["taste"].gain
    page.say(
        f"{how_tested(ladder.trial)} The line must beat the Rasch model, in which voters differ only in how"
        " readily they say yes, and one in which some are careless too. Its gain in test loss:",
        f"{how_tested(ladder.trial)}一维的立场模型必须胜过 Rasch 模型（投票者只有宽严之分），"
        "以及再允许有人乱投的模型。它在测试损失上的收益：",
    )
    page.table("gains", titled("gain", "low", "high"), [found[:3]], digits=4)
    doubts = [or_else(taste), unless_clear(taste)]
    if found.shown:
        verdict = t(
            f"A line is shown: it gains {in_words(found)}.",
            f"投票者可以排在一条轴线上：收益 {in_words(found)}。",
        )
        l2 = ladder.plain.l2 if needs_appetite(ladder, work.stream) else PINNED
        return Line([verdict if taste.shown else "", *doubts], taste.shown, taste.shown, l2)
    if rulings["leniency"].shown:
        verdict = t(
            "One ordering of the users is shown, by how often they say yes. It may be stance, if a yes always"
            " means the same side, or it may be leniency. No line is shown beyond it.",
            "用户可以按说“是”的多少排序。如果“是”总是代表同一方，它就是立场；但它也可能只是宽严。"
            "除此之外没有发现别的轴线。",
        )
        return Line([verdict, *doubts], line=False, ordering=True)
    verdict = t(
        "No line is shown, so the points may be noise.", "没有发现这样的轴线，这些理想点可能只是噪声。"
    )
    return Line([verdict, too_thin() if is_thin(ladder.trial) else "", *doubts], line=False, ordering=False)


def place_voters(
    page: Page, work: Work, data: Responses, positive: str, found: Line
) -> tuple[str, bool | None]:
    """Print each voter's point. Return a sentence on them, and whether they all lie on one scale."""
    work.begin("placing the voters", "给投票者定位")
    cells = data.cells
    l2 = 0.3 if len(cells) >= 30 * len(data.users) else 1  # short records need more restraint
    penalty = Penalty(a=found.appetite_l2, z=0.1, U=l2, V=l2)
    model = fit_line(cells, penalty, spread=work.spread)
    page.check(model)
    points = centred([u for (u,) in model.U])
    spread = math.sqrt(mean(u * u for u in points))
    if spread < 0.01:  # the penalty has erased it
        return "", None
    sign = majority_sign([points[data.user(positive)]] if positive else points)
    points = [sign * u / spread for u in points]
    parts = loose_parts(cells, points) if found.ordering else []
    sound = found.line and len(parts) < 2
    se = [error / spread if sound else math.nan for error in point_errors(model, cells, penalty)]
    rate, baseline = mean((model.logit(i, j) > 0) == y for i, j, y in cells), majority_rate(cells)

    side = positive or t("the larger side", "人数较多的一侧")
    bias = "" if found.appetite_l2 == PINNED else "a_i + "
    page.say(
        f"The model is logit = {bias}z_j + u_i V_j with λ = {l2}. The points have mean 0 and spread 1, and"
        f" {side} is positive. A standard error takes the items as known.",
        f"模型是 logit = {bias}z_j + u_i V_j，λ = {l2}。理想点的均值为 0、标准差为 1，{side}为正。"
        "标准误把选项的参数当作已知。",
    )
    order = sorted(range(len(points)), key=lambda i: points[i])
    head = titled("user", "ideal_point", "se")
    if any(data.groups):
        head["group"] = t("Group", "群体")
    page.table("users", head, [(data.users[i], points[i], se[i], data.groups[i])[: len(head)] for i in order])
    page.add(Strips(head["ideal_point"], by_group(data, points)))
    page.figure("classification_rate", rate, "Votes classified, in sample", "样本内分类正确率")
    page.figure(
        "majority_baseline", baseline, "The same, guessing each item's majority", "总猜多数一方的正确率"
    )
    left, right, margin = data.users[order[0]], data.users[order[-1]], Z_95 * mean(se)
    if len(parts) > 1:
        return not_oriented(data, parts), False
    if not sound:
        return "", found.ordering or None
    return t(
        f"It runs from {left} to {right}, and classifies {rate:.1%} of the"
        f" {len(cells):,} divided votes, against {baseline:.1%} for guessing the majority."
        f" A typical point is uncertain by {margin:.2f} either way (95%).",
        f"它从 {left} 到 {right}，能正确分类 {len(cells):,} 张有分歧的票中的"
        f" {rate:.1%}，总猜多数一方是 {baseline:.1%}。理想点的 95% 误差一般为 ±{margin:.2f}。",
    ), True


def not_oriented(data: Responses, parts: list[list[int]]) -> str:
    names = t("; ", "；").join(listing([data.items[j] for j in part], 2) for part in parts)
    return t(
        f"But {len(parts)} parts of the file cannot be oriented against one another ({names}). They share"
        " too few voters, so a part's mirror image fits as well. Compare points only within a part.",
        f"但文件的 {len(parts)} 个部分之间无法定向（{names}）：它们共有的投票者太少，把一部分左右翻转，"
        "拟合得一样好。理想点只能在同一部分之内比较。",
    )
