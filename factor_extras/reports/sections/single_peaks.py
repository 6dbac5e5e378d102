"""Script 03 on a file that gives the items' positions: do single peaks predict better than lines?"""

import math
from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any, Callable

from factor_extras.blocks import caption, give_answer, section
from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel
from factor_extras.reading.data import Responses
from factor_extras.reports.sections.account import explain_dashes, name_extremes
from factor_extras.reports.sections.testing import folds_of, in_words, rows_by_group, show_folds, unless_clear
from factor_extras.scripts import script
from factor_extras.wording import Problem, everyone, titled
from factor_extras.work import Work
from factor_models import Cell, Vector, auc, log_loss
from toy_world import Page, key_of, t

ideal = script(3)
CURVATURES = (1, 2, 4, 8, 12, 16, 24, 32, 48)  # that are tried where the items' positions are known
FEW_USERS, FEW_ROWS = 1000, 10_000  # a sample with this many of both is enough to choose among them
DEGREES = {"none": 0, "linear": 1, "quadratic": 2}  # of the single peak's rivals
CurveFitter = Callable[[list[Any]], Callable[[float], float]]  # one user's ratings give that user's curve


def peak_of(c: float, ratings: list[Any]) -> Any:
    return ideal.fit_peak(ratings, c).peak


def fit_peaks(everyone: list[list[Any]], c: float) -> list[Any]:
    return [ideal.fit_peak(ratings, c) for ratings in everyone]


def held_out_logits(cv: CrossValidation, xs: Vector, fit: CurveFitter) -> Vector:
    """Each test row's logit, from the curve that `fit` gives for that user's other rows."""
    logits = []
    for fold in range(len(cv.folds)):
        curves = [fit(ratings) for ratings in by_user(cv.train(fold), xs, len(cv.blank.a))]
        logits += [curves[i](xs[j]) for i, j, _ in cv.test(fold)]
    return logits


def by_user(cells: Sequence[Cell], xs: Vector, users: int) -> list[list[Any]]:
    ratings: list[list[Any]] = [[] for _ in range(users)]
    for i, j, y in cells:
        ratings[i].append(ideal.Rating(xs[j], 0.0, y))
    return ratings


def best_of_each(work: Work, cv: CrossValidation, xs: Vector, c: float) -> dict[str, ValidatedModel]:
    """Each model on the test rows. Each rival gets its best l2."""
    fits: list[tuple[str, CurveFitter]] = [("ideal_point", partial(peak_of, c))]
    for name, degree in DEGREES.items():
        fits += [(name, partial(ideal.fit_polynomial, degree=degree, l2=l2)) for l2 in (0.03, 0.3, 3)]
    ys = [y for _, _, y in cv.tested()]
    best: dict[str, ValidatedModel] = {}
    for (name, _), logits in zip(fits, work.map(partial(held_out_logits, cv, xs), [fit for _, fit in fits])):
        validated = ValidatedModel(math.nan, [], logits, list(map(log_loss, logits, ys)))
        best[name] = min(best.get(name, validated), validated, key=lambda candidate: candidate.loss)
    return best


def best_curvature(work: Work, ratings: list[list[Any]]) -> float:
    """The likeliest c. It is one number for everyone, so a large file's is found from some of its users."""
    users, rows = len(ratings), sum(map(len, ratings))
    sample = Random(0).sample(ratings, min(users, max(FEW_USERS, users * FEW_ROWS // rows)))
    logliks = [sum(fit.loglik for fit in fits) for fits in work.map(partial(fit_peaks, sample), CURVATURES)]
    return CURVATURES[logliks.index(max(logliks))]


def compare_curves(page: Page, work: Work, data: Responses) -> None:
    """Demo 1's comparison, on a file that gives each item's position."""
    low, high = min(data.positions.values()), max(data.positions.values())
    ids = [str(key_of(item)) for item in data.items]
    if low == high or any(item not in data.positions for item in ids):
        raise Problem(
            "Every item needs a position, and not all the same. To ignore it: --columns position=",
            "每个选项都要有位置，且不能全都相同。不用这一列请写 --columns position=",
        )
    name_extremes(page, data)
    cv = folds_of(work, data)
    xs = [(data.positions[item] - low) / (high - low) for item in ids]
    everything = by_user(data.cells, xs, len(data.users))
    c = best_curvature(work, everything)
    fitting = work.aside(partial(fit_peaks, everything, c))
    best = best_of_each(work, cv, xs, c)
    head = titled("user", "ideal_point", "appetite")
    rows = [(name, low + peak.u * (high - low), peak.a) for name, (_, peak) in zip(data.users, fitting())]
    show_folds(page, cv)
    section(page, "Where is each user's peak?", "每个用户的峰在哪里？")
    caption(
        page, "Each user's ideal point, in the units of the positions.", "各用户的理想点，单位与位置相同。"
    )
    page.table("users", head, rows)
    page.figure("c", c, "c chosen from 1 to 48", "从 1 到 48 中选出的 c")
    judge_peaks(page, data, cv, best)


def judge_peaks(page: Page, data: Responses, cv: CrossValidation, best: dict[str, ValidatedModel]) -> None:
    tested = cv.tested()
    section(page, "Do peaks predict better than lines?", "单峰模型比单调模型预测得好吗？")
    page.say(
        "The positions are scaled to run from 0 to 1, and no item's quality is known. Test AUC:",
        "位置缩放到 0 到 1，选项的质量未知。测试 AUC：",
    )
    models, aucs = [*DEGREES, "ideal_point"], {}
    for group, own in {everyone(): list(range(len(tested))), **rows_by_group(data, cv)}.items():
        aucs[group] = [
            auc([best[name].logits[n] for n in own], [tested[n][-1] for n in own]) for name in models
        ]
    head = titled("group") | {name: ideal.name(name) for name in models}
    caption(page, "Each model's test AUC.", "各模型的测试 AUC。")
    page.table("auc", head, [(group, *aucs[group]) for group in aucs])
    explain_dashes(page, [row[0] for row in aucs.values()])
    found = cv.gain(
        min(best["none"], best["linear"], key=lambda validated: validated.loss), best["ideal_point"]
    )
    better = t("are not shown to predict better than", "未见好于")
    if found.significant:
        better = t("predict better than", "好于")
    sentence = t(
        f"Single peaks {better} straight lines. Their gain in test loss is {in_words(found)}.",
        f"单峰模型的预测{better}单调模型：测试损失上的收益是 {in_words(found)}。",
    )
    plain = t("This file does not show that they do.", "这份数据没有显示出这一点。")
    if found.significant:
        plain = t(
            "Yes. Users have ideal points among the items' positions.", "是。用户在选项的位置上各有理想点。"
        )
    give_answer(
        page, plain, [sentence, unless_clear(found)], {"line": None, "single_peaks": found.significant}
    )
