"""Pairs of texts: what everyone rewards, and on what users differ."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from random import Random
from statistics import NormalDist
from typing import NamedTuple, cast

from factor_extras.blocks import Findings, Strips, Unprinted, UnprintedFigure, caption, section
from factor_extras.methods.model_comparison.cross_validation import first_folds
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.models.personal_rewards import TextModel, gap_sizes
from factor_extras.methods.numerics.distributions import Z_95, quantile
from factor_extras.methods.regression.bradley_terry import score_penalty
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS
from factor_extras.methods.regression.logistic_regression import WEAK_L2, Regression
from factor_extras.methods.regression.reward_model import Features, Reward, best_length, fit_weights
from factor_extras.methods.regression.reward_model import held_out_margins, shared_reward, typical_length
from factor_extras.methods.regression.reward_model import usable
from factor_extras.reading.data import Comparisons, Texts
from factor_extras.reading.measures import FEATURES
from factor_extras.reading.titles import titles_of
from factor_extras.reports.sections.account import by_group
from factor_extras.reports.sections.standings import what_se_counts
from factor_extras.reports.sections.testing import LEAST_ROWS, Data, hit_rate
from factor_extras.wording import Problem, listing, titled
from factor_models import Duel, Vector, dot, mean
from toy_world import Page, Series, label, t


def feature_name(name: str) -> str:
    chinese = {"length": "长度", "length_squared": "长度的平方", "empty": "空回答", "headings": "标题"}
    chinese |= {"lists": "列表项", "bold": "加粗", "code": "代码块", "side": "排在前面"}
    return label(name, chinese[name]) if name in chinese else titles_of([name])[name]


def with_measures(data: Comparisons, texts: Texts, measures: str) -> Comparisons:
    """Keep the features that --measures names, or all; and of those, the ones that vary."""
    wanted = [name for name in re.split(r"[,，、\s]+", measures) if name] or FEATURES
    if not set(wanted) <= set(FEATURES):
        known = ", ".join(FEATURES)
        raise Problem(f"--measures takes some of {known}.", f"--measures 的取值应在 {known} 之中。")
    chosen = {name: x for name, x in texts.features.items() if name in wanted or name not in FEATURES}
    return replace(data, texts=texts._replace(features=usable(chosen, data.duels)))


class Shared(NamedTuple):
    sentences: list[str]
    findings: Findings
    scores: Vector  # the models', with the features held equal


def show_reward(page: Page, data: Comparisons, texts: Texts, comparison: ModelComparison | None) -> Shared:
    section(page, "What does everyone reward?", "大家共同看重什么？")
    page.say(
        "A text's reward is the sum of its features times their weights, and the higher reward is the"
        " likelier choice (§6.1, with V known). Length is ln(1 + characters). Headings, list items, bold"
        " spans and code blocks are counted.",
        "一段文本的奖励是各特征乘以权重之和，奖励越高越容易被选中（§6.1，V 已知）。长度是 ln(1 + 字符数)；"
        "标题、列表项、加粗和代码块按个数计。",
    )
    reward = shared_reward(data.duels, texts.features, data.prompts, data.sided)
    joint = None
    if len(texts.models) > 1:
        l2 = max(reward.fit.l2[0], score_penalty(data.among_models(texts).duels, len(texts.models)))
        joint = fit_weights(data.duels, reward.gaps, texts.authors, l2)
    page.check(reward.fit, *filter(None, [joint]))
    show_weights(page, reward, texts.features, joint)
    if {"length", "length_squared"} <= set(reward.gaps):
        show_slope(page, reward, texts.features)
    peak = best_length(reward, texts.features)
    if peak:
        page.figure("best_length", round(peak), "Best length, in characters", "最佳长度（字符数）")
    draw_lengths(page, data, texts.lengths)
    sentences = [on_weights(reward, peak), on_length(reward, peak), show_hits(page, data, texts, comparison)]
    findings = {"best_length": bool(peak) if {"length", "length_squared"} <= set(texts.features) else None}
    return Shared(sentences, findings, joint.scores if joint else [])


def show_weights(page: Page, reward: Reward, features: Features, joint: Regression | None) -> None:
    rows, errors = [], []
    for name in reward.gaps:
        # The fit squares length around its typical value, and the table around 0.
        mix = {name: 1, "length_squared": -2 * typical_length(features)} if name == "length" else {name: 1.0}
        (value, margin), errors_by = reward.interval(mix), reward.standard_errors(mix)
        adjusted = [dot(joint.w, reward.contrast(mix))] if joint else []
        rows.append(
            (feature_name(name), value, max(errors_by.values()), value - margin, value + margin, *adjusted)
        )
        errors.append((feature_name(name), *errors_by.values()))
    head = titled("feature", "weight", "se", "low", "high") | (titled("weight_adjusted") if joint else {})
    caption(page, "The shared weights, in logits, with 95% intervals.", "共用的权重（logit）及其 95% 区间。")
    page.table("weights", head, rows)
    page.add(
        Unprinted("weight_errors", titled("feature") | {f"se_by_{x}": x for x in reward.clusterings}, errors)
    )
    page.notice(what_se_counts(reward.clusterings))
    if reward.penalised:
        page.notice(
            f"The choices follow some feature almost without exception, so a weak penalty, λ = {WEAK_L2},"
            " keeps the weights finite.",
            f"选择几乎无一例外地跟随某个特征，所以用弱正则化（λ = {WEAK_L2}）使权重保持有限。",
        )


def show_slope(page: Page, reward: Reward, features: Features) -> None:
    (slope, margin), size = reward.weight("length"), math.expm1(typical_length(features))
    page.say(
        f"The weights of length and its square mean something only together. At a typical length, {size:,.0f}"
        f" characters, they give a slope of {slope:+.2f} +/- {margin:.2f} (95%).",
        f"长度及其平方的权重要合起来看：在典型的长度（{size:,.0f} 个字符）处，斜率是 {slope:+.2f} +/-"
        f" {margin:.2f}（95%）。",
    )
    page.add(UnprintedFigure("length_slope", "", slope))


def draw_lengths(page: Page, data: Comparisons, lengths: Vector) -> None:
    """With no model: how often the longer text wins, among short pairs and among long ones."""
    pairs = sorted(
        (math.sqrt(lengths[j] * lengths[k]), y if lengths[j] > lengths[k] else 1 - y)
        for _, j, k, y in data.duels
        if 0 < min(lengths[j], lengths[k]) < max(lengths[j], lengths[k])
    )
    count = min(8, len(pairs) // LEAST_ROWS)
    if count > 1:
        bins = [pairs[len(pairs) * n // count : len(pairs) * (n + 1) // count] for n in range(count)]
        points = [(round(own[len(own) // 2][0]), mean(won for _, won in own)) for own in bins]
        coin = Series("-", t("a coin", "抛硬币"), [(points[0][0], 0.5), (points[-1][0], 0.5)], joined=True)
        caption(
            page,
            f"Does the longer text win? Each point has about {len(bins[0]):,} pairs, none with an empty"
            " text.",
            f"较长的文本会赢吗？每个点约有 {len(bins[0]):,} 对文本，不含空回答。",
        )
        page.plot(
            t("the pair's length, in characters", "这对文本的长度（字符数）"),
            t("how often the longer one wins", "较长的一方的胜率"),
            [Series("o", t("seen", "实际"), points, joined=True), coin],
            height=0,
        )


def on_weights(reward: Reward, peak: float | None) -> str:
    """The features whose weights are clear. Length's is its slope at a typical length."""
    names = [x for x in reward.gaps if x not in ("length_squared", "side", "length" if peak else "")]
    weights = {name: reward.weight(name) for name in names}
    clear = {
        name: x.value > 0 for name, x in weights.items() if abs(x.value) > x.margin * wider_for(len(names))
    }
    up, down = (listing([feature_name(x) for x in clear if clear[x] == sign], 12) for sign in (True, False))
    if not clear:
        return (
            ""
            if peak
            else t(
                "No single feature is shown to help or hurt on average.",
                "平均而言，没有发现哪个特征单独加分或减分。",
            )
        )
    parts = [up and t(f"helped by {up}", f"加分的是{up}"), down and t(f"hurt by {down}", f"减分的是{down}")]
    return (
        t("On average a text is ", "平均而言，") + t(", and ", "，").join(filter(None, parts)) + t(".", "。")
    )


def wider_for(looks: int) -> float:
    """How much wider a margin must be, if this many weights are to share the 5%."""
    return NormalDist().inv_cdf(1 - 0.025 / looks) / Z_95


def on_length(reward: Reward, peak: float | None) -> str:
    if peak:
        size = f"{float(f'{peak:.2g}'):,.0f}"
        return t(
            f"A text can be too short or too long: about {size} characters is best.",
            f"太短和太长都不好：最佳长度约为 {size} 个字符。",
        )
    return t("No best length is shown.", "没有发现最佳长度。") if "length_squared" in reward.gaps else ""


def show_hits(page: Page, data: Comparisons, texts: Texts, comparison: ModelComparison | None) -> str:
    """How much the features alone predict, on prompts that the weights have not seen."""
    surface = t("These features are a text's surface, not what it says", "这些特征只是文本的表面，不涉及内容")
    if not set(texts.features) <= set(FEATURES):
        surface = t(
            "Apart from your columns, these features are a text's surface",
            "除你指定的列之外，这些特征只是文本的表面",
        )
    if sum(duel[-1] != 0.5 for duel in data.duels) < LEAST_ROWS:
        return surface + t(", and the rows are too few to test them.", "；数据太少，无法检验它们。")
    if comparison and len(texts.models) == 1:  # then its simplest model is this very model
        tested, margins = comparison.cv.tested(), comparison.baselines["popularity"].logits
    else:
        clusters = data.prompts if len(set(data.prompts)) >= LEAST_CLUSTERS else range(len(data.duels))
        folds = first_folds(Random(0), clusters)
        tested = [data.duels[n] for fold in folds for n in fold]
        margins = held_out_margins(data.duels, texts.features, folds)
    ys = [duel[-1] for duel in tested]
    ours = hit_rate(margins, ys)
    longer = hit_rate([texts.lengths[j] - texts.lengths[k] for _, j, k, _ in tested], ys)
    page.figure("reward_accuracy", ours, "Held-out accuracy of these features", "这些特征的留出正确率")
    page.figure(
        "longer_accuracy", longer, "The same, if the longer one always wins", "总猜较长的一方的正确率"
    )
    return surface + t(
        f". With one set of weights they predict {ours:.0%} of held-out choices, where a coin gets 50% and"
        f" 'the longer one wins' {longer:.0%}.",
        f"。用同一套权重，它们能猜对 {ours:.0%} 的留出选择；抛硬币是 50%，总猜较长的一方是 {longer:.0%}。",
    )


def show_own_weights(page: Page, data: Data, texts: Texts, model: TextModel, shown: bool) -> str:
    """Each user's weights, and a sentence on the features on which they differ."""
    sizes = gap_sizes(texts.features, cast(list[Duel], data.rows))
    page.check(model)
    alike, own = [0.0] * len(data.users), dict(zip(model.personal, model.u))
    weights = {
        name: [(model.size * model.w[name] + u) / size for u in own.get(name, alike)]
        for name, size in sizes.items()
    }
    section(page, "On what do users differ?", "用户在哪些特征上不同？")
    doubt = (
        ""
        if shown
        else t(" Taste is not shown, so they may be noise.", "并未发现口味上的差别，所以它们可能只是噪声。")
    )
    page.say(
        "Each user's own weights are pulled towards everyone's, the more so the fewer their rows. Here the"
        f" weight of length is the slope at a typical length.{doubt}",
        f"每个用户自己的权重都向大家的权重收缩，数据越少收缩越多。这里长度的权重是典型长度处的斜率。{doubt}",
    )
    rows = [(feature_name(x), *(quantile(weights[x], share) for share in (0.1, 0.5, 0.9))) for x in own]
    caption(page, "How the users' own weights are spread.", "各用户自己的权重的分布。")
    points = {
        "low": t("10% point", "10% 分位"),
        "median": t("Median", "中位数"),
        "high": t("90% point", "90% 分位"),
    }
    page.table("differences", titled("feature") | points, rows)
    first = next(iter(own))
    caption(page, "The users, on the feature on which they differ most.", "各用户在分歧最大的特征上的权重。")
    page.add(Strips(t("own weight: ", "自己的权重：") + feature_name(first), by_group(data, weights[first])))
    head = titled("user") | {name: feature_name(name) for name in weights} | titled("bias")
    page.add(
        Unprinted(
            "user_vectors", head, list(zip(data.users, *weights.values(), (model.mu + a for a in model.a)))
        )
    )
    names = listing([feature_name(name) for name in own], 12)
    return t(f"Users differ on {names}.", f"用户对{names}的偏好不同。") if shown else ""
