"""Script 07's report: is similarity symmetric?"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from functools import partial
from operator import mul
from random import Random
from typing import Any

from factor_extras.blocks import Intervals, Unprinted, caption, section
from factor_extras.methods.model_comparison.cross_validation import first_folds
from factor_extras.methods.model_comparison.paired_test import FOLDS, gain
from factor_extras.methods.numerics.distributions import chi_square_p, student_95, student_p
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS, Clusters
from factor_extras.methods.similarity.jackknife import MOST_STEPS, ByUser, ContrastFit, Jackknife
from factor_extras.methods.similarity.jackknife import jackknife_of
from factor_extras.methods.similarity.symmetry_test import SymmetryTest
from factor_extras.reading.data import Similarities
from factor_extras.reading.similarities import similarities_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import titles_of
from factor_extras.reports.answer import advise, answer, decide, find, give_answer, not_found
from factor_extras.reports.sections.account import show_account
from factor_extras.reports.sections.testing import show_gain
from factor_extras.reports.sections.units import hit, outdoes, percent
from factor_extras.scripts import script
from factor_extras.wording import Problem, listing, show_p, titled
from factor_extras.work import Work
from factor_models import Vector, identity, log_loss, mean, scaled, shifted, sigmoid
from toy_world import Page, label, show, t, top

tversky = script(7)


def report(page: Page, work: Work, source: Source, features: str = "", equal_weights: bool = False) -> None:
    page.heading("is similarity symmetric? (Tversky)", "相似度对称吗？（Tversky）")
    data = similarities_from(source, features)
    show_account(page, data.account)
    names, rows = data.features, judgments_of(data)
    all_alike = rows[0].directed and {row.y for row in rows} in ({0}, {1})
    if sum(row.n for row in rows) < 10 or len(rows) < 2 or all_alike:
        raise Problem(
            "The model needs 10 or more judgments, on several pairs, and not all alike.",
            "模型至少需要 10 条判断，涉及几对物品，且回答不能全都相同。",
        )
    work.begin("fitting", "拟合")
    fit = ContrastFit(rows, len(names), equal_weights)
    model = fit.model
    page.check(model)
    section(page, "What are the contrast model's parameters?", "对比模型的参数是多少？")
    jackknife = errors_of(page, data, fit)
    show_parameters(page, fit, jackknife)
    if not equal_weights:
        order = top([round(weight, 6) for weight in model.w], len(names))
        head = titled("feature", "weight")
        titles = titles_of(names)
        caption(page, "How much each feature counts.", "每个特征的分量。")
        page.table("weights", head, [(titles[names[n]], model.w[n]) for n in order])
        page.say("The weights have mean 1.", "权重的均值为 1。")
    against_jaccard(page, work, data, equal_weights)
    judge_asymmetry(page, symmetry_tests(page, data, model, jackknife), model)
    give_answer(page)


def errors_of(page: Page, data: Similarities, fit: ContrastFit) -> Jackknife | None:
    """The jackknife over the items; or a notice of why there is none."""
    size = 4 if fit.equal_weights else 3 + len(fit.model.w)  # the weights' mean is fixed
    items = len({item for shown in data.shown for item in shown})
    if not fit.identified:
        page.notice(
            "The shared and unshared parts move in step, as when all items have equally many"
            " features. The parameters cannot be told apart.",
            "共有部分和独有部分完全同步变化（例如所有物品的特征一样多），各参数无法区分。",
        )
        return None
    if sum(fit.counts) < 5 * size or items < 5:
        page.notice(
            f"Too few judgments for standard errors: these parameters need {5 * size}, on 5 or more items.",
            f"判断太少，给不出标准误：这么多参数需要至少 5 个物品上的 {5 * size} 条。",
        )
        return None
    if (len(fit.rows) + items * size) * size**2 > MOST_STEPS:
        page.notice(
            "There are too many features to work out standard errors. --equal-weights gives them.",
            "特征太多，算不出标准误。加上 --equal-weights 就可以。",
        )
        return None
    return jackknife_of(fit, data.shown, users_of(data))


def show_parameters(page: Page, fit: ContrastFit, jackknife: Jackknife | None) -> None:
    """Print what the design identifies."""
    model = fit.model
    found = {"theta_plus_alpha": model.theta + model.alpha, "beta": model.beta}
    if fit.directed:
        found = {"theta": model.theta, "alpha": model.alpha, "beta": model.beta, "intercept": model.b0}
    if not fit.identified:
        found = dict.fromkeys(found, math.nan)
    symbols = {"theta": "θ", "alpha": "α", "beta": "β", "theta_plus_alpha": "θ + α", "intercept": "截距"}
    rows = []
    for (name, value), picks_it in zip(found.items(), identity(len(found))):
        se = jackknife.se(picks_it) if jackknife else math.nan
        words = name.replace("_plus_", " + ")
        page.figure(name, value, f"{words} (se {show(se)})", f"{symbols[name]}（标准误 {show(se)}）")
        rows.append((name, value, se))
    head = titled("parameter", "estimate", "se")
    page.add(Unprinted("parameters", head, rows))
    if jackknife:
        critical_t = student_95(jackknife.df)
        spans = [
            (symbols[name], x, x - critical_t * se, x + critical_t * se)
            for name, x, se in rows
            if name != "intercept"
        ]
        caption(
            page,
            "The reward for what is shared, and the costs of what is not.",
            "共有特征的奖励和独有特征的代价。",
        )
        page.add(Intervals(t("the parameters, with 95% intervals", "各参数及其 95% 区间"), spans))
    bound = listing([name for name, value in found.items() if name != "intercept" and value < 0.005])
    if bound:
        page.notice(
            f"These are at their lower bound of 0, or nearly: {bound}.",
            f"停在下界 0 或其附近的参数：{bound}。",
        )


def symmetry_tests(
    page: Page, data: Similarities, model: Any, jackknife: Jackknife | None
) -> dict[str, float]:
    """The p-values of those that the data allow: do α and β differ, and do the two orders of a pair?"""
    p = {}
    if len(data.shown[0]) == 2:  # directed judgments
        orders = SymmetryTest((pair, y, n) for pair, (_, y, n) in zip(data.shown, data.judgments))
        statistic, df = orders.as_asked()
        if jackknife or df >= 3:
            section(page, "Does the order matter?", "顺序要紧吗？")
        if jackknife:
            se = max(1e-9, jackknife.se([0, 1, -1, 0]))
            p["model"] = student_p((model.alpha - model.beta) / se, jackknife.df)
            page.figure("asymmetry_p", p["model"], "p-value of alpha = beta", "α = β 的 p 值")
        if df >= 3:
            users = users_of(data)
            p["orders"] = orders.p_by_user(data.shown, users) if users else chi_square_p(statistic, df)
            page.figure("orders_chi_square", statistic, "A pair's two orders: chi-square", "两种顺序：卡方值")
            page.figure("orders_df", df, "Degrees of freedom", "自由度")
            page.figure("orders_p", p["orders"], "p-value", "p 值")
    return p


def judge_asymmetry(page: Page, p: Mapping[str, float], model: Any) -> None:
    """The tests share the 5%."""
    found = {test: p[test] < 0.05 / len(p) for test in p}
    decide(page, asymmetric=any(found.values()) if p else None, alpha_differs=found.get("model"))
    if not p:
        answer(
            page, "This file cannot tell whether similarity is symmetric.", "这份数据无法判断相似度是否对称。"
        )
        advise(
            page,
            "Ask how much a is like b, for many pairs and in both orders.",
            "请对较多的物品对询问“a 有多像 b”，并且两种顺序都问。",
        )
    elif not any(found.values()):
        answer(
            page,
            "No asymmetry was found: a is as much like b as b is like a.",
            "未检出不对称：a 像 b 的程度与 b 像 a 的程度相同。",
        )
        least = show_p(min(p.values()))
        find(
            page,
            "evidence",
            f"The order of a pair makes no significant difference ({least}).",
            f"一对物品的先后顺序没有显著的影响（{least}）。",
        )
        advise(
            page,
            "A symmetric measure of similarity will do for these items.",
            "对这些物品，可以使用对称的相似度。",
        )
    else:
        answer(
            page,
            "Similarity is asymmetric: how much a is like b differs from how much b is like a.",
            "相似度不对称：a 像 b 的程度与 b 像 a 的程度不同。",
        )
        describe_asymmetry(page, p, found, model)
        advise(
            page,
            "Keep the order of each pair, and do not model these judgments by a distance.",
            "请保留每对物品的顺序，不要用距离给这些判断建模。",
        )


def describe_asymmetry(page: Page, p: Mapping[str, float], found: Mapping[str, bool], model: Any) -> None:
    if found.get("orders"):
        value = show_p(p["orders"])
        find(
            page,
            "evidence",
            f"The two orders of a pair get different answers ({value}).",
            f"同一对物品的两种顺序得到的回答不同（{value}）。",
        )
    if found.get("model"):
        (less, other), (more, one) = sorted([(model.alpha, "a"), (model.beta, "b")])
        after, before = percent(sigmoid(-more)), percent(sigmoid(-less))
        find(
            page,
            "size",
            f"A typical feature that only {one} has lowers a 50% chance of “a is like b” to {after}. One that"
            f" only {other} has lowers it to {before}, which is significantly less of a fall"
            f" ({show_p(p['model'])}).",
            f"{one} 每多一个 {other} 没有的特征，通常会使“a 像 b”的概率从 50% 降到 {after}；"
            f"反过来只降到 {before}。两者的差别显著（{show_p(p['model'])}）。",
        )
    elif "model" in p:
        find(
            page,
            "caution",
            "There is no evidence that the contrast model, with these features, explains the asymmetry.",
            "用这些特征，对比模型未能解释这种不对称。",
        )


def fold_logits(data: Similarities, equal_weights: bool, fold: list[int]) -> tuple[Vector, Vector]:
    """Jaccard's logits for one fold's rows, and the contrast model's, each learned from the other rows."""
    rows, held_out = judgments_of(data), set(fold)
    train = [row for n, row in enumerate(rows) if n not in held_out]
    test = [rows[n] for n in fold]
    model = tversky.fit_contrast(train, len(data.features), learn_weights=not equal_weights)
    return tversky.calibrated(tversky.jaccard, train, test), tversky.logits_of(model, test)


def against_jaccard(page: Page, work: Work, data: Similarities, equal_weights: bool) -> None:
    """Print both models' held-out fit."""
    clusters: list[Hashable] = [frozenset(shown) for shown in data.shown]
    if len(set(clusters)) < FOLDS:
        clusters = list(range(len(clusters)))
    work.begin("cross-validating", "交叉验证")
    folds = first_folds(Random(0), clusters)
    results = work.map(partial(fold_logits, data, equal_weights), folds)
    tested = [n for fold in folds for n in fold]
    section(page, "Does it predict better than Jaccard?", "它比 Jaccard 预测得好吗？")
    page.say(
        "These figures are for rows that the models have not seen.", "下面是在模型没见过的数据上的结果。"
    )
    logits = {
        "Jaccard": [logit for theirs, _ in results for logit in theirs],
        label("contrast", "对比模型"): [logit for _, ours in results for logit in ours],
    }
    rows = judgments_of(data)
    caption(page, "Both models, cross-validated in five folds.", "两个模型的五折交叉验证。")
    tversky.show_fits(page, logits, [rows[n] for n in tested])
    theirs, ours = ([log_loss(logit, rows[n].y) for logit, n in zip(own, tested)] for own in logits.values())
    counts = [rows[n].n for n in tested]
    saved = scaled(map(mul, shifted(theirs, ours, -1), counts), 1 / mean(counts))
    found = gain(saved, Clusters(clusters[n] for n in tested), sum(counts), len(folds))
    show_gain(page, found, "With the contrast model in place of Jaccard", "把 Jaccard 换成对比模型")
    if not found.significant:
        not_found(
            page,
            "the contrast model predicting better than Jaccard similarity",
            "对比模型比 Jaccard 相似度预测得更准",
        )
        return
    jaccard, contrast = (mean(map(hit, own, (rows[n].y for n in tested))) for own in logits.values())
    names = t("the contrast model", "对比模型"), t("Jaccard similarity", "Jaccard 相似度")
    find(page, "prediction", outdoes(None, contrast, jaccard, *names))


def users_of(data: Similarities) -> ByUser:
    """Each user's judgments, if there are enough users to be clusters."""
    return data.by_user if len(data.by_user) >= LEAST_CLUSTERS else []


def judgments_of(data: Similarities) -> list[Any]:
    return [tversky.Judgment(*row) for row in data.judgments]
