"""A final project on tastes (§9): the vectors, their meaning, and how much data they take.

It serves responses and comparisons alike.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import partial
from random import Random
from typing import Any, Callable, NamedTuple

from factor_extras.blocks import Drawn, Findings, Unprinted, caption, section
from factor_extras.methods.interpretation.permutation_test import alignment_with, principal
from factor_extras.methods.model_comparison.confounders import Conclusion
from factor_extras.methods.model_comparison.cross_validation import subsampled
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, gain_with
from factor_extras.methods.model_comparison.forward_selection import job_on_all_rows
from factor_extras.methods.model_comparison.paired_test import Gain
from factor_extras.reading.second_files import Numbers, read_item_numbers
from factor_extras.reading.table import Source
from factor_extras.reading.titles import column_title
from factor_extras.reports.sections.groups import show_groups
from factor_extras.reports.sections.points import show_extremes
from factor_extras.reports.sections.reward_model import show_own_weights
from factor_extras.reports.sections.sources import show_models, show_sources
from factor_extras.reports.sections.testing import Data, compare_on_file, conclude, show_method
from factor_extras.wording import listing, show_p, titled
from factor_extras.work import Work
from factor_models import Factors, columns, mean
from toy_world import Page, Series, key_of, t


class Asked(NamedTuple):
    """What the flags ask for. A K or an l2 of 0 is left to cross-validation."""

    k: int
    l2: float
    features: Numbers
    curve: bool


class TasteStudy(NamedTuple):
    comparison: ModelComparison
    model: Factors | None  # fitted on all the rows, if taste is shown or was asked for
    sentences: list[str]
    findings: Findings


def known_numbers(page: Page, source: Source, path: str, data: Data) -> Numbers:
    """Read --features, before any long work."""
    if not path:
        return {}
    ids = [str(key_of(item)) for item in data.items]
    features, account = read_item_numbers(source._replace(data=path), ids, column_title(data, "item"))
    page.notice(account)
    return features


class Tested(NamedTuple):
    """What the model comparison found, and the last fit, which another core may still be working on."""

    comparison: ModelComparison
    conclusions: dict[str, Conclusion]
    model: Callable[[], Any] | None  # on all the rows, if taste is shown or was asked for


def try_tastes(work: Work, data: Data, clusters: Sequence[Hashable], asked: Asked) -> Tested:
    comparison = compare_on_file(work, data, clusters, ks=[asked.k] if asked.k else (), l2=asked.l2)
    comparison, conclusions = conclude(work, data, comparison)
    wanted = conclusions["taste"].verdict or asked.k or asked.features
    return Tested(
        comparison,
        conclusions,
        work.aside(job_on_all_rows(comparison, comparison.reported_k)) if wanted else None,
    )


def study_tastes(page: Page, work: Work, data: Data, tested: Tested, asked: Asked) -> TasteStudy:
    comparison, conclusions, on_all_rows = tested
    show_method(page, comparison, asked.k or 3)
    if asked.k or asked.l2:
        page.notice(
            "The verdict on taste is for the K and λ that you chose.", "关于口味的结论只针对你指定的 K 和 λ。"
        )
    show_models(page, comparison)
    sentences, findings = show_sources(page, data, comparison, conclusions)
    shown, model = bool(findings["taste"]), None
    best_k = comparison.reported_k if shown else 0
    page.figure("best_k", best_k, "Dimensions of taste that are shown", "发现的口味维数")
    show_groups(page, data, comparison)
    work.begin("fitting all the rows", "用全部数据拟合")
    curve = learning_curve(work, data, comparison, asked.l2) if asked.curve else {}
    if on_all_rows and data.texts:
        on_features = show_own_weights(page, data, data.texts, on_all_rows(), shown)
        sentences.insert(0, "" if asked.k else on_features)  # a K that was asked for was not tested
    elif on_all_rows:
        tastes = on_all_rows()
        page.check(tastes)
        model = principal(tastes.factors._replace(mu=tastes.mu * (not data.paired)))
        show_vectors(page, data, model, [tastes.mu * data.paired + a for a in tastes.a], shown)
        if asked.features:
            sentences.append(show_alignment(page, work, model, asked.features, shown))
    if curve:
        sentences.append(show_curve(page, curve))
    return TasteStudy(comparison, model, sentences, findings)


def show_vectors(page: Page, data: Data, model: Factors, user_biases: Sequence[float], shown: bool) -> None:
    dimensions = {f"dim_{n}": t(f"Dim {n}", f"第 {n} 维") for n in range(1, model.k + 1)}
    bias = titled("bias")
    users = [(name, *U_i, a) for name, U_i, a in zip(data.users, model.U, user_biases)]
    items = [(name, *V_j, model.mu + z) for name, V_j, z in zip(data.items, model.V, model.z)]
    page.add(Unprinted("user_vectors", titled("user") | dimensions | bias, users))
    page.add(Unprinted("item_vectors", titled("item") | dimensions | bias, items))
    noise = t(" Taste is not shown, so they may be noise.", "并未发现口味上的差别，所以它们可能只是噪声。")
    doubt = "" if shown else noise
    section(page, "What are the dimensions of taste?", "口味有哪些维度？")
    page.say(
        f"The model with K = {model.k}, fitted on all the rows.{doubt}"
        " The axes are turned so that the strongest comes first. Any other rotation predicts the same"
        " (§5.1), so name a direction only if something known runs along it.",
        f"K = {model.k} 的模型，用全部数据拟合。{doubt}坐标轴已转到最强的一维在前。"
        "换任何一种旋转，预测都不变（§5.1），所以只有已知的特征沿着某个方向变化时，才能给它起名字。",
    )
    styles = columns(model.V)
    orders = show_extremes(page, data, styles)
    extremes = {j for order in orders[:2] for j in order[:2] + order[-2:]}
    tagged = extremes if len(data.items) > 15 else range(len(data.items))
    tags = [name if j in tagged else "" for j, name in enumerate(data.items)]
    heights, y_label = (
        (styles[1], t("dimension 2", "第 2 维")) if model.k > 1 else (model.z, t("appeal", "吸引力"))
    )
    points = Series("o", "", list(zip(styles[0], heights)), tags=tags)
    caption(page, "A map of the items.", "选项的地图。")
    page.plot(t("dimension 1; each point is an item", "第 1 维；每个点是一个选项"), y_label, [points])


def show_alignment(page: Page, work: Work, model: Factors, features: Numbers, shown: bool) -> str:
    """§5.2 without a truth to align to: how well does the taste space hold each known feature?"""
    work.begin("matching the features", "与已知特征对齐")
    shuffles = min(9999, max(999, 40 * len(features)))
    found = {
        name: alignment_with(Random(0), [model.V[j] for j in values], list(values.values()), shuffles)
        for name, values in features.items()
    }
    page.say(
        "For each feature, r is its correlation with the direction in the taste space that matches it"
        " best. p is the share of shuffles of the items that match as well.",
        "对每个特征，r 是它与口味空间里最贴合它的那个方向的相关；p"
        " 是把选项随机打乱之后也能达到这个相关的比例。",
    )
    head = titled("feature", "r", "p", "r_by_chance")
    caption(page, "How well the taste space holds each known feature.", "各已知特征与口味空间的贴合程度。")
    page.table("alignment", head, [(name, *found[name]) for name in found])
    related = [name for name in found if found[name].p <= 0.05 / len(found)]  # the features share the 5%
    chances = [x.chance for x in found.values() if not math.isnan(x.chance)]
    if not related and min(chances, default=0) > 0.6:
        return t(
            "The items are too few to relate a feature to the taste space: even shuffled ones match it well.",
            "选项太少，无法判断特征是否与口味空间有关：随机打乱之后也贴合得很好。",
        )
    if not related:
        return t("No feature is shown to run along the taste space.", "没有哪个特征显示出与口味空间有关。")
    names = listing([f"{name} (r = {found[name].r:.2f}, {show_p(found[name].p)})" for name in related])
    if not shown:
        return t(
            f"Related to the fitted vectors, which may hold something other than taste: {names}.",
            f"与拟合的向量有关的特征（这些向量反映的未必是口味）：{names}。",
        )
    return t(f"Related to the taste space: {names}.", f"与口味空间有关的特征：{names}。")


def learning_curve(work: Work, data: Data, comparison: ModelComparison, l2: float) -> dict[float, Gain]:
    """§3.4 on a file: compare the models again with less to learn from, and the same rows to predict."""
    work.begin("the learning curve", "学习曲线")
    cv = comparison.cv
    folds = range(len(cv.folds))
    sizes = {
        share: [len(subsampled(cv, share).train(fold)) for fold in folds] for share in (0.5, 0.25, 0.125)
    }
    shares = [share for share in sizes if min(sizes[share]) >= 10]
    gains = dict(zip(shares, work.map(partial(gain_with, cv, comparison.best_k, l2), shares)))
    at = {mean(sizes[share]) / len(data.users): gains[share] for share in reversed(shares)}
    at[mean(len(cv.train(fold)) for fold in folds) / len(data.users)] = comparison.sources()["taste"]
    return at


def show_curve(page: Page, at: dict[float, Gain]) -> str:
    section(page, "How much data does it take?", "个性化需要多少数据？")
    page.say(
        "Taste's gain when every model has fewer rows to learn from, and chooses its λ again. The test rows"
        " stay the same.",
        "减少每个模型的训练数据（并重新选 λ）之后口味的收益。测试数据保持不变。",
    )
    rows_per_user = t("Training rows per user", "每人的训练数据")
    rows = [(n, gain.mean, gain.low, gain.high) for n, gain in at.items()]
    caption(page, "The learning curve, in numbers.", "学习曲线的数值。")
    page.add(Drawn("curve", titled("rows_per_user", "gain", "low", "high"), rows, digits=4))
    curve = Series("o", "", [row[:2] for row in rows], joined=True, spans=[row[2:] for row in rows])
    y_label = t("taste's gain, with its 95% interval", "口味的收益及其 95% 区间")
    caption(page, "The learning curve.", "学习曲线。")
    page.plot(rows_per_user, y_label, [curve], height=11)
    return read_curve(at)


def read_curve(at: dict[float, Gain]) -> str:
    """From how many rows a user does personalizing pay?"""
    lasting = [n for n in at if all(at[more].significant for more in at if more >= n)]
    if not lasting:
        return t(
            "Even all the rows do not show a gain from personalizing.",
            "即使用上全部数据，也没有显示出个性化的收益。",
        )
    least = min(lasting)
    if math.isclose(least, min(at)):
        return t(
            f"Personalizing pays already at {least:.1f} rows a user, the fewest tried.",
            f"每人 {least:.1f} 条数据（试过的最少量）时，个性化就已经有收益。",
        )
    if any(at[fewer].significant for fewer in at if fewer < least):
        return t(
            f"Personalizing is shown to pay from about {least:.0f} rows a user, but also at a smaller size,"
            " so the curve shows no threshold.",
            f"每人约 {least:.0f} 条数据起显示出个性化的收益，但更少的数据量里也有显示出来的，"
            "所以曲线给不出门槛。",
        )
    return t(
        f"Personalizing is shown to pay at every size tried from about {least:.0f} rows a user.",
        f"从每人约 {least:.0f} 条数据起，试过的每种数据量都显示出个性化的收益。",
    )
