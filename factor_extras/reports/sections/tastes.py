"""A final project on tastes (§9): the vectors, their meaning, and how much data they take.

It serves responses and comparisons alike.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from random import Random
from typing import Any, Callable, NamedTuple

from factor_extras.blocks import Unprinted, UnprintedFigure, caption, section
from factor_extras.methods.interpretation.permutation_test import alignment_with, principal
from factor_extras.methods.model_comparison.confounders import Conclusion
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, job_on_all_rows
from factor_extras.reading.second_files import Numbers, read_item_numbers
from factor_extras.reading.table import Source
from factor_extras.reading.titles import column_title
from factor_extras.reports.answer import advise, decide, find
from factor_extras.reports.sections.account import may_be_noise
from factor_extras.reports.sections.differences import contested_feature, describe_differences
from factor_extras.reports.sections.groups import show_groups
from factor_extras.reports.sections.limits import show_power
from factor_extras.reports.sections.own_weights import show_own_weights
from factor_extras.reports.sections.personalizing import learning_curve, show_accuracy, show_curve
from factor_extras.reports.sections.points import show_extremes
from factor_extras.reports.sections.sources import Differences, show_models, show_sources
from factor_extras.reports.sections.testing import Data, compare_on_file, conclude, show_method
from factor_extras.reports.sections.users import show_users
from factor_extras.wording import listing, titled
from factor_extras.work import Work
from factor_models import Factors, columns
from toy_world import Figure, Page, Series, key_of, t


class Asked(NamedTuple):
    """What the flags ask for. A K or an l2 of 0 is left to cross-validation."""

    k: int
    l2: float
    features: Numbers
    curve: bool


class TasteStudy(NamedTuple):
    comparison: ModelComparison
    model: Factors | None  # fitted on all the rows, if taste was detected or asked for
    differences: Differences
    thin: bool
    feature: str  # of texts, on which the users differ most; or nothing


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
    model: Callable[[], Any] | None  # on all the rows, if taste was detected or asked for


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
    show_models(page, data, comparison)
    differences = show_sources(page, data, comparison, conclusions)
    found, model = "taste" in differences.ways, None
    best_k = comparison.reported_k if found else 0
    page.add((Figure if found else UnprintedFigure)("best_k", t("Dimensions of taste", "口味的维数"), best_k))
    feature = contested_feature(data, comparison, differences.ways)
    thin = show_power(
        page, data.scale, comparison, missed=conclusions["taste"].verdict is False and not feature
    )
    decide(page, thin=thin)
    show_accuracy(page, data, comparison, differences)
    tallies = show_users(page, data, comparison)
    describe_differences(page, data, comparison, differences, tallies, feature)
    show_groups(page, data, comparison, tallies, bool(differences.ways))
    work.begin("fitting all the rows", "用全部数据拟合")
    curve = learning_curve(work, data, comparison, asked.l2) if asked.curve else {}
    if on_all_rows and data.texts:
        show_own_weights(page, data, data.texts, on_all_rows(), found)
    elif on_all_rows:
        tastes = on_all_rows()
        page.check(tastes)
        model = principal(tastes.factors._replace(mu=tastes.mu * (not data.paired)))
        show_vectors(page, data, model, [tastes.mu * data.paired + a for a in tastes.a], found)
        if asked.features:
            find(page, "features", show_alignment(page, work, model, asked.features, found))
    if curve:
        show_curve(page, curve)
    return TasteStudy(comparison, model, differences, thin, feature)


def show_vectors(page: Page, data: Data, model: Factors, user_biases: Sequence[float], found: bool) -> None:
    dimensions = {f"dim_{n}": t(f"Dim {n}", f"第 {n} 维") for n in range(1, model.k + 1)}
    bias = titled("bias")
    users = [(name, *U_i, a) for name, U_i, a in zip(data.users, model.U, user_biases)]
    items = [(name, *V_j, model.mu + z) for name, V_j, z in zip(data.items, model.V, model.z)]
    page.add(Unprinted("user_vectors", titled("user") | dimensions | bias, users))
    page.add(Unprinted("item_vectors", titled("item") | dimensions | bias, items))
    doubt = "" if found else may_be_noise()
    section(page, "What are the dimensions of taste?", "口味有哪些维度？")
    page.say(
        f"This is the model with K = {model.k}, fitted on all the rows.{doubt}"
        " The axes are rotated so that the strongest comes first. Any other rotation predicts the same"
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
    caption(page, "A map of the items.", "选项分布图。")
    page.plot(t("dimension 1; each point is an item", "第 1 维；每个点是一个选项"), y_label, [points])


def show_alignment(page: Page, work: Work, model: Factors, features: Numbers, detected: bool) -> str:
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
            "There are too few items to tell whether your features are related to taste.",
            "选项太少，无法判断你给的特征是否与口味有关。",
        )
    if not related:
        return t(
            "None of your features is significantly related to taste.", "你给的特征都与口味没有显著的关系。"
        )
    names = listing(
        [
            t(f"{name} (correlation {found[name].r:.2f})", f"{name}（相关系数 {found[name].r:.2f}）")
            for name in related
        ]
    )
    if not detected:
        return t(
            f"The fitted vectors are related to {names}, but they may hold something other than taste.",
            f"与拟合的向量有关的特征（这些向量反映的未必是口味）：{names}。",
        )
    return t(f"The dimensions of taste are related to {names}.", f"口味的维度与这些特征有关：{names}。")


def advise_on_users(page: Page, study: TasteStudy) -> None:
    """What to do about the differences that were found."""
    ways = study.differences.ways
    if study.feature:
        advise(
            page,
            "Decide whose preference the reward should follow, or give each user their own weights.",
            "请先决定奖励模型以谁的偏好为准，或者给每个用户各一套权重。",
        )
    elif "taste" in ways:
        advise(
            page,
            "Use a personal model. Script 04 shows how much its recommendations depend on the choice of"
            " model.",
            "请用个性化模型。代码 04 可以查看推荐结果有多依赖模型的选择。",
        )
    elif ways[:1] == ["leniency"]:
        advise(
            page,
            "Allow for each user's leniency before you compare items. The table of users has it.",
            "比较选项之前，请先扣除各用户的宽严，它们在用户表里。",
        )
    elif ways[:1] == ["reliability"] and study.differences.graded:
        advise(
            page,
            "Standardize each user's ratings before you pool them, or show the users examples of each grade.",
            "合并之前请先把每人的评分标准化，或者给用户看每一档的样例。",
        )
    elif ways:
        advise(
            page,
            "Look through the table of users, and check the unusual ones before you pool the answers.",
            "合并大家的回答之前，请先在用户表里检查与众不同的人。",
        )
    else:
        advise(page, "Pool the users' answers in one model.", "可以把大家的回答合在一个模型里。")
