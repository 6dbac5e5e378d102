"""Script 03 on a file that gives the items' positions: are the users' preferences single-peaked?"""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial

from factor_extras.blocks import caption, section
from factor_extras.methods.ideal_points.single_peaks import RIVALS, Curves
from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel
from factor_extras.methods.model_comparison.tuning import add_baselines
from factor_extras.methods.numerics.distributions import quantile
from factor_extras.reading.data import Responses
from factor_extras.reading.scales import Scale
from factor_extras.reports.answer import advise, answer, decide, find
from factor_extras.reports.sections.account import explain_dashes, name_extremes
from factor_extras.reports.sections.groups import name_sides
from factor_extras.reports.sections.limits import probably
from factor_extras.reports.sections.testing import folds_of, rows_by_group, show_folds, show_gain
from factor_extras.reports.sections.units import as_level, auc_or_error, compared, held_out, outdoes
from factor_extras.scripts import script
from factor_extras.wording import Problem, everyone, titled
from factor_extras.work import Work
from factor_models import sigmoid
from toy_world import Page, key_of, t

ideal = script(3)
MODELS = *RIVALS, "ideal_point"


def compare_curves(page: Page, work: Work, data: Responses) -> None:
    """Demo 1's comparison, with each user integrated out as in demo 3."""
    low, high = min(data.positions.values()), max(data.positions.values())
    ids = [str(key_of(item)) for item in data.items]
    if low == high or any(item not in data.positions for item in ids):
        raise Problem(
            "Every item needs a position, and not all the same. To ignore it: --columns position=",
            "每个选项都要有位置，且不能全都相同。不用这一列请写 --columns position=",
        )
    name_extremes(
        page, data, t("The population keeps their estimates finite.", "其估计值靠人群的分布保持有限。")
    )
    cv = folds_of(work, data)
    rasch = add_baselines(cv, {}, {"popularity": 0, "leniency": 0})["leniency"]
    cv = cv._replace(dispersion=cv.dispersion_of(rasch))
    curves = Curves(
        data.cells,
        [(data.positions[item] - low) / (high - low) for item in ids],
        len(data.users),
        cv.dispersion,
    )
    fits = dict(zip(MODELS, work.map(partial(curves.validated, cv), MODELS)))
    models, c = {name: validated for name, (_, validated) in fits.items()}, fits["ideal_point"][0]
    fitting = work.aside(partial(curves.ideal_points, cv.rows, c))
    models["rasch"] = rasch
    rows = [
        (name, low + u * (high - low), se * (high - low), a)
        for name, (u, se, a) in zip(data.users, fitting())
    ]
    show_folds(page, cv)
    section(page, "Where is each user's peak?", "每个用户的峰在哪里？")
    page.say(
        "These are posterior means and standard deviations. The prior puts the ideal points evenly between"
        " the first position and the last, and the appetites on a normal distribution.",
        "表中是后验均值和后验标准差。先验假定理想点在首尾两个位置之间均匀分布，胃口服从正态分布。",
    )
    caption(
        page, "Each user's ideal point, in the units of the positions.", "各用户的理想点，单位与位置相同。"
    )
    page.table("users", titled("user", "ideal_point", "se", "appetite"), rows)
    page.figure("c", c, "The curvature c, chosen from 1 to 48", "曲率 c（在 1 到 48 之间选择）")
    show_aucs(page, data, cv, models)
    if judge_peaks(page, data.scale, cv, models):
        digits = max(0, 2 - round(math.log10(high - low)))
        first, last = (f"{quantile([row[1] for row in rows], share):.{digits}f}" for share in (0.1, 0.9))
        find(
            page,
            "who",
            f"Most users' peaks lie between positions {first} and {last}.",
            f"多数用户的峰在位置 {first} 到 {last} 之间。",
        )
        away, what = (
            f"{(high - low) / 4:.3g}",
            t("a rating", "评分") if data.scale else t("the chance of a yes", "接受的概率"),
        )
        top, after = (as_level(data.scale, sigmoid(math.log(3) - fall)) for fall in (0, c / 16))
        find(
            page,
            "size",
            f"On positions from {low:g} to {high:g}, moving {away} from a peak takes {what} from {top} to"
            f" {after}.",
            f"位置的范围是 {low:g} 到 {high:g}；离开峰 {away}，{what}会从 {top} 变成 {after}。",
        )
        name_sides(page, data, [row[1] for row in rows], t(f"position {high:g}", f"位置 {high:g}"))


def show_aucs(page: Page, data: Responses, cv: CrossValidation, models: Mapping[str, ValidatedModel]) -> None:
    tested, aucs = cv.tested(), {}
    section(page, "Do peaks predict better than straight lines?", "单峰模型比单调模型预测得好吗？")
    page.say(
        "The positions are scaled to run from 0 to 1, and no item's quality is known.",
        "位置缩放到 0 到 1，选项的质量未知。",
    )
    for group, own in {everyone(): list(range(len(tested))), **rows_by_group(data, cv)}.items():
        aucs[group] = [
            auc_or_error(data.scale, [models[name].logits[n] for n in own], [tested[n][-1] for n in own])
            for name in MODELS
        ]
    head = titled("group") | {name: ideal.name(name) for name in MODELS}
    key, en, zh = (
        ("error", "mean error, in points", "平均误差（分）") if data.scale else ("auc", "AUC", " AUC")
    )
    caption(page, f"Each model's held-out {en}.", f"各模型在留出数据上的{zh}。")
    page.table(key, head, [(group, *aucs[group]) for group in aucs])
    explain_dashes(page, [row[0] for row in aucs.values()])


def judge_peaks(
    page: Page, scale: Scale | None, cv: CrossValidation, models: Mapping[str, ValidatedModel]
) -> bool:
    """Items of unequal quality can also suit a curve, by chance. Then Rasch predicts better still."""
    peaked, straight = models["ideal_point"], min(models["none"], models["linear"], key=lambda x: x.loss)
    gain = cv.gain(straight, peaked)
    show_gain(page, gain, "With single peaks in place of straight lines", "把单调模型换成单峰模型")
    by_quality = cv.gain(peaked, models["rasch"]).significant
    found, maybe = gain.significant and not by_quality, probably(gain.borderline)
    decide(page, line=None, single_peaks=None if gain.significant and by_quality else found)
    ours, theirs = held_out(scale, cv, peaked), held_out(scale, cv, straight)
    peak, line = t("a peak for each user", "单峰模型"), t("a straight line for each", "单调模型")
    if found:
        answer(
            page,
            f"Preferences are {maybe}single-peaked: each user has a favourite position, and likes items less"
            " on either side.",
            f"用户的偏好{maybe}是单峰的：每人有一个最喜欢的位置，往两边都越来越不喜欢。",
        )
        find(page, "evidence", outdoes(scale, ours, theirs, peak, line))
        advise(
            page,
            "Give each user the items nearest to their ideal point.",
            "可以给每个用户推荐离其理想点最近的选项。",
        )
    elif gain.significant:
        answer(
            page,
            "This file cannot tell whether preferences are single-peaked, because the items differ more in"
            " quality than their positions explain.",
            "这份数据无法判断偏好是不是单峰的：选项质量的差别超出了位置所能解释的。",
        )
        advise(
            page,
            "Run it again with --columns position= to estimate the positions.",
            "请加上 --columns position= 重新运行，由数据来估计位置。",
        )
    else:
        answer(page, "No single peaks were found.", "未检出单峰偏好。")
        find(page, "evidence", compared(scale, ours, theirs, peak, line))
        advise(
            page,
            "Use the simpler model, or collect more answers per user.",
            "请用较简单的模型，或者让每人多答一些。",
        )
    return found
