"""Does personalizing pay (§9)? The best personal model against the shared one."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from factor_extras.blocks import Drawn, Trimmed, UnprintedFigure, caption, section
from factor_extras.methods.model_comparison.cross_validation import subsampled
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, gain_with
from factor_extras.methods.model_comparison.paired_test import Gain
from factor_extras.methods.model_comparison.variance_components import LEAST_USERS
from factor_extras.reading.scales import Scale
from factor_extras.reports.answer import decide, find
from factor_extras.reports.sections.sources import Differences, model_name
from factor_extras.reports.sections.testing import Data, rows_by_group, show_gain
from factor_extras.reports.sections.units import as_performance, outdoes, performance, points
from factor_extras.scripts import script
from factor_extras.wording import everyone, sentences, titled
from factor_extras.work import Work
from factor_models import mean
from toy_world import Page, Series, show, t, thirds

pairwise = script(5)


def show_accuracy(page: Page, data: Data, comparison: ModelComparison, differences: Differences) -> None:
    """§6.3: how each model serves everyone, the mainstream, the niche and each group."""
    cv, scale, taste = comparison.cv, data.scale, "taste" in differences.ways
    tested, models = cv.tested(), (comparison.shared(), comparison.models[comparison.personal])
    third_of_row = []  # a row's user is placed by the model that has not seen that row
    for fold, model in enumerate(comparison.factors[comparison.reported_k].models):
        third_of = {i: n for n, who in enumerate(thirds(pairwise.distances_from_mean(model.U))) for i in who}
        third_of_row += [third_of[row[0]] for row in cv.test(fold)]
    everything, names = list(range(len(tested))), pairwise.third_names()
    parts = [(everyone(), everything)]
    parts += [(name, [n for n in everything if third_of_row[n] == third]) for third, name in enumerate(names)]
    parts += rows_by_group(data, cv).items()
    rows: list[tuple[Any, ...]] = [
        (
            name,
            len(own),
            *(performance(scale, (x.logits[n] for n in own), (tested[n][-1] for n in own)) for x in models),
        )
        for name, own in parts
    ]
    section(page, "Does personalizing pay?", "个性化值得吗？")
    key, best = "error" if scale else "accuracy", model_name(comparison, comparison.personal)
    introduction = t(
        "The shared model treats all users alike. The personal one is the best of those that do not"
        f" ({best}).",
        f"全局模型对所有用户一视同仁；个性化模型是区分用户的模型中最好的一个（{best}）。",
    )
    by_thirds = t(
        "The users are split into thirds by how far their fitted taste lies from the mean.",
        "用户按拟合的口味离平均口味的远近分成三组。",
    )
    what = (
        "The table gives their accuracy on held-out rows, without ties.",
        "表中是两者在留出数据上的正确率，不含平局。",
    )
    if scale:
        what = (
            "The table gives their mean error on held-out rows, in points.",
            "表中是两者在留出数据上的平均误差，单位是分。",
        )
    page.say(sentences(introduction, t(*what), by_thirds * taste))
    head = titled("users", "rows", "global") | {"factor": t("Personal model", "个性化模型")}
    caption(page, "The shared model against the personal one.", "全局模型与个性化模型的对比。")
    hidden = [] if taste else [name.key for name in names]
    if all(show(row[2]) == show(row[3]) for row in rows if taste or row[0] not in names):
        head["global"], hidden = t("Either model", "两个模型相同"), [*hidden, "factor"]
    page.add(Trimmed(key, head, rows, hidden=hidden))
    *_, shared, personal = rows[0]
    gain = comparison.personalizing()
    show_gain(page, gain, "With the personal model", "改用个性化模型")
    page.add(UnprintedFigure(f"global_{key}", "", shared))
    page.add(UnprintedFigure(f"factor_{key}", "", personal))
    decide(page, personalizing=gain.significant if differences.found["taste"].verdict is not None else None)
    if gain.significant and differences.ways:
        ours, theirs = t("a personal model", "个性化模型"), t("one shared model", "全局模型")
        find(page, "evidence", outdoes(scale, personal, shared, ours, theirs))
    if taste and len(data.users) >= LEAST_USERS:
        name_the_niche(page, scale, rows[1][2], *rows[3][2:])


def name_the_niche(page: Page, scale: Scale | None, typical: float, niche: float, personal: float) -> None:
    """From the shared model's performance on two thirds, and the personal model's on the niche."""
    unit = -0.01 * scale.span / 2 if scale else 0.01  # a small step towards the better
    if (typical - niche) / unit > 5 and (personal - niche) / unit > 2:
        worst = as_performance(scale, niche)
        best = points(scale, typical) if scale else f"{typical:.0%}"
        find(
            page,
            "who",
            f"For the third of the users with the most unusual tastes, the shared model {worst}, against"
            f" {best} for the most typical third.",
            f"在口味最小众的三分之一用户上，全局模型{worst}，而在最接近平均的三分之一上是 {best}。",
        )


def learning_curve(work: Work, data: Data, comparison: ModelComparison, l2: float) -> dict[float, Gain]:
    """§3.4 on a file: compare the models again with less to learn from, and the same rows to predict."""
    work.begin("the learning curve", "学习曲线")
    cv = comparison.cv
    folds = range(len(cv.folds))
    sizes = {
        share: [len(subsampled(cv, share).train(fold)) for fold in folds] for share in (0.5, 0.25, 0.125)
    }
    shares = [share for share in sizes if min(sizes[share]) >= 10]
    gains = dict(zip(shares, work.map(partial(gain_with, cv, comparison.reported_k, l2), shares)))
    at = {mean(sizes[share]) / len(data.users): gains[share] for share in reversed(shares)}
    at[mean(len(cv.train(fold)) for fold in folds) / len(data.users)] = comparison.personalizing()
    return at


def show_curve(page: Page, at: dict[float, Gain]) -> None:
    section(page, "How much data does it take?", "个性化需要多少数据？")
    page.say(
        "This is the held-out log loss that the best personal model saves over the shared one, when every"
        " model has fewer rows to learn from and chooses its λ again. The test rows stay the same.",
        "减少训练数据并重新选 λ 之后，最好的个性化模型比全局模型降低了多少留出对数损失。测试数据保持不变。",
    )
    rows_per_user = t("Training rows per user", "每人的训练数据")
    rows = [(n, gain.mean, gain.low, gain.high) for n, gain in at.items()]
    caption(page, "The learning curve, in numbers.", "学习曲线的数值。")
    page.add(Drawn("curve", titled("rows_per_user", "gain", "low", "high"), rows, digits=4))
    curve = Series("o", "", [row[:2] for row in rows], joined=True, spans=[row[2:] for row in rows])
    y_label = t("log loss saved, with its 95% interval", "对数损失的降幅及其 95% 区间")
    caption(page, "The learning curve.", "学习曲线。")
    page.plot(rows_per_user, y_label, [curve], height=11)
    find(page, "data", read_curve(at))


def read_curve(at: dict[float, Gain]) -> str:
    """From how many answers per user does personalizing pay?"""
    lasting = [n for n in at if all(at[more].significant for more in at if more >= n)]
    if not lasting:
        return t(
            "Even with all the data, a personal model is not significantly better than the shared one.",
            "即使用上全部数据，个性化模型也不显著好于全局模型。",
        )
    least = min(lasting)
    size = f"{least:.0f}" if least >= 3 else f"{least:.1f}"
    if math.isclose(least, min(at)):
        return t(
            f"Personalizing already pays with an average of {size} answers per user, the fewest that were"
            " tried.",
            f"平均每人只有 {size} 条反馈（试过的最少量）时，个性化就已经有收益。",
        )
    if any(at[fewer].significant for fewer in at if fewer < least):
        return t(
            f"Personalizing pays from about {size} answers per user, and sometimes with fewer.",
            f"每人约 {size} 条反馈起，个性化有显著的收益；更少时有时也有。",
        )
    return t(
        f"Personalizing pays from about {size} answers per user.",
        f"每人约 {size} 条反馈起，个性化才有显著的收益。",
    )
