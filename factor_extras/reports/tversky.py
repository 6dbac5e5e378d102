"""Script 07's report: is similarity symmetric?"""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import partial
from operator import mul
from random import Random
from typing import Any

from factor_extras.blocks import Findings, Intervals, Unprinted, caption, give_answer, section
from factor_extras.methods.model_comparison.cross_validation import first_folds
from factor_extras.methods.model_comparison.paired_test import FOLDS, Gain, gain
from factor_extras.methods.numerics.distributions import chi_square_p, student_95, student_p
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS, Clusters
from factor_extras.methods.similarity.jackknife import MOST_STEPS, ByUser, ContrastFit, Jackknife
from factor_extras.methods.similarity.jackknife import jackknife_of
from factor_extras.methods.similarity.symmetry_test import SymmetryTest
from factor_extras.reading.data import Similarities
from factor_extras.reading.similarities import similarities_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import titles_of
from factor_extras.reports.sections.account import show_account
from factor_extras.reports.sections.testing import in_words
from factor_extras.scripts import script
from factor_extras.wording import Problem, cannot_tell, listing, show_p, titled
from factor_extras.work import Work
from factor_models import Vector, identity, log_loss, mean, scaled, shifted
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
    saved = in_words(against_jaccard(page, work, data, equal_weights))
    (plain, *sentences), findings = judge_asymmetry(page, data, model, jackknife)
    over_jaccard = t(
        f"The contrast model's gain over Jaccard in test loss is {saved}.",
        f"在测试损失上，对比模型对 Jaccard 的收益是 {saved}。",
    )
    give_answer(page, plain, [*sentences, over_jaccard], findings)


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
        page.notice(f"At the bound of 0, or nearly: {bound}.", f"停在下界 0 或其附近的参数：{bound}。")


def judge_asymmetry(
    page: Page, data: Similarities, model: Any, jackknife: Jackknife | None
) -> tuple[list[str], Findings]:
    """Two tests, which share the 5%: do α and β differ, and do the two orders of a pair?"""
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
    if not p:
        none = t(
            "These data do not identify alpha, so they cannot test asymmetry.",
            "这份数据识别不了 α，所以无法检验不对称。",
        )
        return [cannot_tell(), none], {"asymmetric": None, "alpha_differs": None}
    found = {test: p[test] < 0.05 / len(p) for test in p}
    asymmetric = any(found.values())
    sentences = [t("No. It is asymmetric.", "不对称。")]
    if not asymmetric:
        sentences = [t("Yes, as far as this file shows.", "从这份数据看是对称的。")]
    unshown = t("are not shown to differ", "未见差别")
    if "orders" in p:
        verb = t("get different answers", "得到的回答不同") if found["orders"] else unshown
        value = show_p(p["orders"])
        sentences.append(
            t(f"The two orders of a pair {verb} ({value}).", f"同一对物品的两种顺序{verb}（{value}）。")
        )
    if "model" in p:
        verb = t("differ", "不同") if found["model"] else unshown
        sentences.append(
            t(f"Alpha and beta {verb} ({show_p(p['model'])}).", f"α 与 β {verb}（{show_p(p['model'])}）。")
        )
    return sentences, {"asymmetric": asymmetric, "alpha_differs": found.get("model")}


def fold_logits(data: Similarities, equal_weights: bool, fold: list[int]) -> tuple[Vector, Vector]:
    """Jaccard's logits for one fold's rows, and the contrast model's, each learned from the other rows."""
    rows, held_out = judgments_of(data), set(fold)
    train = [row for n, row in enumerate(rows) if n not in held_out]
    test = [rows[n] for n in fold]
    model = tversky.fit_contrast(train, len(data.features), learn_weights=not equal_weights)
    return tversky.calibrated(tversky.jaccard, train, test), tversky.logits_of(model, test)


def against_jaccard(page: Page, work: Work, data: Similarities, equal_weights: bool) -> Gain:
    """Print both models' held-out fit, and return the contrast model's gain."""
    clusters: list[Hashable] = [frozenset(shown) for shown in data.shown]
    if len(set(clusters)) < FOLDS:
        clusters = list(range(len(clusters)))
    work.begin("cross-validating", "交叉验证")
    folds = first_folds(Random(0), clusters)
    results = work.map(partial(fold_logits, data, equal_weights), folds)
    tested = [n for fold in folds for n in fold]
    section(page, "Does it predict better than Jaccard?", "它比 Jaccard 预测得好吗？")
    page.say("On rows that the models have not seen:", "在模型没见过的数据上：")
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
    return gain(saved, Clusters(clusters[n] for n in tested), sum(counts), len(folds))


def users_of(data: Similarities) -> ByUser:
    """Each user's judgments, if there are enough users to be clusters."""
    return data.by_user if len(data.by_user) >= LEAST_CLUSTERS else []


def judgments_of(data: Similarities) -> list[Any]:
    return [tversky.Judgment(*row) for row in data.judgments]
