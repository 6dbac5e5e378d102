"""Script 03's report: where is each user on a line?"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Callable

from factor_extras.blocks import Strips, give_answer
from factor_extras.methods.ladder import Rung, Trial, is_thin
from factor_extras.methods.numerics import Z_95
from factor_extras.methods.roll_calls import majority_rate, point_errors
from factor_extras.methods.starts import fit_line
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reports.sections.account import by_group, explain_dashes, largest_set, name_extremes
from factor_extras.reports.sections.account import show_account
from factor_extras.reports.sections.testing import LEAST_ROWS, climb_file, how_tested, in_words, rows_by_group
from factor_extras.reports.sections.testing import too_thin, trial_of, unless_clear
from factor_extras.scripts import script
from factor_extras.wording import Problem, everyone, titled
from factor_extras.work import Work
from factor_models import PINNED, Cell, Penalty, Vector, auc, centred, log_loss, majority_sign, mean
from toy_world import Page, t

ideal = script(3)
CURVATURES = (1, 2, 4, 8, 12, 16, 24, 32, 48)  # that are tried where the items' positions are known
DEGREES = {"none": 0, "linear": 1, "quadratic": 2}  # of the single peak's rivals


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
    sentences, line = judge_line(page, work, data)
    give_answer(page, [*sentences, place_voters(page, work, data, positive, line)], {"line": line})


def judge_line(page: Page, work: Work, data: Responses) -> tuple[list[str], bool | None]:
    """Any votes can be put on a line. It is real only if it predicts votes that it has not seen."""
    if len(data.cells) < LEAST_ROWS:
        return [t("There are too few votes to test a line.", "投票太少，无法检验是否存在一条线。")], None
    ladder = climb_file(page, work, data, ks=[1], rivals=["reliability"])
    found = ladder.sources()["taste"]
    page.say(
        f"{how_tested(ladder.trial)} The line must beat the Rasch model, in which voters differ only in how"
        " readily they say yes, and one in which some are careless too. Its gain in test loss:",
        f"{how_tested(ladder.trial)}这条线必须胜过 Rasch 模型（投票者只有宽严之分），"
        "以及再允许有人乱投的模型。它在测试损失上的收益：",
    )
    page.table("gains", titled("gain", "low", "high"), [found[:3]], digits=4)
    if found.shown:
        verdict = t(f"A line is shown: it gains {in_words(found)}.", f"存在一条线：收益 {in_words(found)}。")
        return [verdict, unless_clear(found)], True
    verdict = t(
        "No line is shown, so the points may be noise, or mere leniency.",
        "没有显示出一条线，这些理想点可能只是噪声或宽严。",
    )
    return [verdict, too_thin() if is_thin(ladder.trial) else "", unless_clear(found)], False


def place_voters(page: Page, work: Work, data: Responses, positive: str, line: bool | None) -> str:
    """Print each voter's point, and return a sentence on the line if one is shown."""
    work.begin("placing the voters", "给投票者定位")
    cells = data.cells
    l2 = 0.3 if len(cells) >= 30 * len(data.users) else 1  # short records need more restraint
    model = fit_line(cells, Penalty(a=PINNED, z=0.1, U=l2, V=l2), spread=work.spread)
    page.check(model)
    points = centred([u for (u,) in model.U])
    spread = math.sqrt(mean(u * u for u in points))
    if spread < 0.01:  # the penalty has erased it
        return ""
    sign = majority_sign([points[data.user(positive)]] if positive else points)
    points = [sign * u / spread for u in points]
    se = [error / spread if line else math.nan for error in point_errors(model, cells, l2)]
    rate, baseline = mean((model.logit(i, j) > 0) == y for i, j, y in cells), majority_rate(cells)

    side = positive or t("the larger side", "人数较多的一侧")
    page.say(
        f"The model is logit = z_j + u_i V_j with l2 = {l2}. The points have mean 0 and spread 1, and"
        f" {side} is positive. A standard error takes the items as known.",
        f"模型是 logit = z_j + u_i V_j，l2 = {l2}。理想点的均值为 0、标准差为 1，{side}为正。"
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
    if not line:
        return ""
    return t(
        f"It runs from {left} to {right}, and classifies {rate:.1%} of the"
        f" {len(cells):,} divided votes, against {baseline:.1%} for guessing the majority."
        f" A typical point is uncertain by {margin:.2f} either way (95%).",
        f"它从 {left} 到 {right}，能正确分类 {len(cells):,} 张有分歧的票中的"
        f" {rate:.1%}，总猜多数一方是 {baseline:.1%}。理想点的 95% 误差一般为 ±{margin:.2f}。",
    )


CurveFitter = Callable[[list[Any]], Callable[[float], float]]  # one user's ratings give that user's curve


def held_out_logits(trial: Trial, xs: Vector, fit: CurveFitter) -> Vector:
    """Each test row's logit, from the curve that `fit` gives for that user's other rows."""
    logits = []
    for fold in range(len(trial.folds)):
        curves = [fit(ratings) for ratings in by_user(trial.train(fold), xs, trial.shape[0])]
        logits += [curves[i](xs[j]) for i, j, _ in trial.test(fold)]
    return logits


def by_user(cells: Sequence[Cell], xs: Vector, users: int) -> list[list[Any]]:
    ratings: list[list[Any]] = [[] for _ in range(users)]
    for i, j, y in cells:
        ratings[i].append(ideal.Rating(xs[j], 0.0, y))
    return ratings


def best_rungs(work: Work, trial: Trial, xs: Vector, c: float) -> dict[str, Rung]:
    """Each model on the test rows. Each rival gets its best l2."""
    fits: list[tuple[str, CurveFitter]] = [("ideal_point", partial(ideal.peak_of, c=c))]
    for name, degree in DEGREES.items():
        fits += [(name, partial(ideal.fit_polynomial, degree=degree, l2=l2)) for l2 in (0.03, 0.3, 3)]
    ys = [y for _, _, y in trial.tested()]
    best: dict[str, Rung] = {}
    for (name, _), logits in zip(
        fits, work.spread(partial(held_out_logits, trial, xs), [fit for _, fit in fits])
    ):
        rung = Rung(math.nan, [], logits, list(map(log_loss, logits, ys)))
        best[name] = min(best.get(name, rung), rung, key=lambda candidate: candidate.loss)
    return best


def compare_curves(page: Page, work: Work, data: Responses) -> None:
    """Demo 1's comparison, on a file that gives each item's position."""
    low, high = min(data.positions.values()), max(data.positions.values())
    if low == high or any(item not in data.positions for item in data.items):
        raise Problem(
            "Every item needs a position, and not all the same. To ignore it: --columns position=",
            "每个选项都要有位置，且不能全都相同。不用这一列请写 --columns position=",
        )
    name_extremes(page, data)
    trial = trial_of(page, work, data)
    xs = [(data.positions[item] - low) / (high - low) for item in data.items]
    everything = by_user(data.cells, xs, len(data.users))
    peaks = ideal.likeliest(work.spread(partial(ideal.fit_peaks, everything), CURVATURES))
    head = titled("user", "ideal_point", "appetite")
    rows = [(name, low + peak.u * (high - low), peak.a) for name, peak in zip(data.users, peaks)]
    page.table("users", head, rows)
    page.figure("c", peaks[0].c, "c chosen from 1 to 48", "从 1 到 48 中选出的 c")

    tested, best = trial.tested(), best_rungs(work, trial, xs, peaks[0].c)
    page.say(
        f"{how_tested(trial)} The positions are scaled to run from 0 to 1, and no item's quality is known."
        " Test AUC:",
        f"{how_tested(trial)}位置缩放到 0 到 1，选项的质量未知。测试 AUC：",
    )
    models, aucs = [*DEGREES, "ideal_point"], {}
    for group, own in {everyone(): list(range(len(tested))), **rows_by_group(data, trial)}.items():
        aucs[group] = [
            auc([best[name].logits[n] for n in own], [tested[n][-1] for n in own]) for name in models
        ]
    head = titled("group") | {name: ideal.name(name) for name in models}
    page.table("auc", head, [(group, *aucs[group]) for group in aucs])
    explain_dashes(page, [row[0] for row in aucs.values()])
    found = trial.gain(min(best["none"], best["linear"], key=lambda rung: rung.loss), best["ideal_point"])
    better = t("are not shown to predict better than", "未见好于")
    if found.shown:
        better = t("predict better than", "好于")
    sentence = t(
        f"Single peaks {better} straight lines. Their gain in test loss is {in_words(found)}.",
        f"单峰模型的预测{better}单调模型：测试损失上的收益是 {in_words(found)}。",
    )
    give_answer(page, [sentence, unless_clear(found)], {"line": None, "single_peaks": found.shown})
