"""Pairs of texts: what everyone rewards."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from random import Random
from statistics import NormalDist

from factor_extras.blocks import Trimmed, Unprinted, UnprintedFigure, caption, section
from factor_extras.methods.model_comparison.cross_validation import first_folds
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.numerics.distributions import Z_95
from factor_extras.methods.regression.best_length import BestLength, best_length
from factor_extras.methods.regression.bradley_terry import score_penalty
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS, Interval
from factor_extras.methods.regression.logistic_regression import WEAK_L2
from factor_extras.methods.regression.reward_model import LEAST_PAIRS, Features, Reward, held_out_margins
from factor_extras.methods.regression.reward_model import shared_reward, too_rare, typical_length, usable
from factor_extras.methods.regression.reward_model import without
from factor_extras.reading.data import Comparisons, Texts
from factor_extras.reading.measures import FEATURES
from factor_extras.reading.scales import Scale
from factor_extras.reading.titles import titles_of
from factor_extras.reports.answer import answer, decide, find, not_found
from factor_extras.reports.sections.standings import name_position_bias, only_these, what_se_counts
from factor_extras.reports.sections.testing import LEAST_ROWS
from factor_extras.reports.sections.units import as_win, compared, hit, performance
from factor_extras.wording import Problem, listing, sentences, series, titled
from factor_models import Vector, dot, mean, scaled
from toy_world import Page, Series, label, t


def feature_name(name: str) -> str:
    chinese = {"length": "长度", "length_squared": "长度的平方", "empty": "空回答", "headings": "标题"}
    chinese |= {"lists": "列表项", "bold": "加粗", "code": "代码块", "side": "排在前面"}
    english = {"lists": "list items", "bold": "bold spans", "code": "code blocks", "side": "shown first"}
    return label(english.get(name, name), chinese[name], name) if name in chinese else titles_of([name])[name]


def with_measures(page: Page, data: Comparisons, texts: Texts, measures: str) -> Comparisons:
    """Keep the features that --measures names, or all; and of those, the ones that vary often enough."""
    wanted = [name for name in re.split(r"[,，、\s]+", measures) if name] or FEATURES
    if not set(wanted) <= set(FEATURES):
        known = ", ".join(FEATURES)
        raise Problem(f"--measures takes some of {known}.", f"--measures 的取值应在 {known} 之中。")
    chosen = {name: x for name, x in texts.features.items() if name in wanted or name not in FEATURES}
    rare = too_rare(chosen, data.duels)
    if names := listing([feature_name(name) for name in rare if name != "length_squared"], 12):
        page.notice(
            f"Left out, because the two texts differ on it in fewer than {LEAST_PAIRS} pairs: {names}.",
            f"这些特征只在不到 {LEAST_PAIRS} 对文本里有差别，不足以估计，已略去：{names}。",
        )
    return replace(data, texts=texts._replace(features=usable(without(chosen, rare), data.duels)))


def show_reward(
    page: Page, data: Comparisons, texts: Texts, comparison: ModelComparison | None
) -> Reward | None:
    """Where models are named, every statement holds them equal, and that fit is returned."""
    section(page, "What does everyone reward?", "大家共同看重什么？")
    page.say(
        "A text's reward is the sum of its features times their weights, and the higher reward is the"
        " likelier choice (§6.1, with V known). Length and the counts of headings, list items, bold spans and"
        " code blocks each enter as ln(1 + count).",
        "一段文本的奖励是各特征乘以权重之和，奖励越高越容易被选中（§6.1，V 已知）。"
        "字符数以及标题、列表项、加粗、代码块的个数，都取 ln(1 + 个数)。",
    )
    alone, joint = shared_reward(data.duels, texts.features, data.prompts, data.sided), None
    if len(texts.models) > 1:
        l2 = max(alone.l2, score_penalty(data.among_models(texts).duels, len(texts.models)))
        joint = replace(alone, l2=l2, authors=texts.authors)
    reward = joint or alone
    page.check(alone.fit, reward.fit)
    keep_weights(page, alone, texts.features, joint)
    show_effects(page, reward, alone, texts.features)
    curved = {"length", "length_squared"} <= set(texts.features)
    peak = best_length(reward, texts.features) if curved else None
    decide(page, best_length=bool(peak) if curved else None)
    if curved:
        page.add(UnprintedFigure("length_slope", "", reward.weight("length").value))
    if peak:
        show_best_length(page, peak)
    elif curved:
        not_found(page, "a best length", "存在最佳长度")
    draw_lengths(page, data, texts.lengths)
    describe_weights(page, data, reward, peaked=bool(peak), tested=bool(comparison))
    show_hits(page, data, texts, comparison)
    return joint


def weight_row(reward: Reward, mix: Mapping[str, float]) -> tuple[float, float, float, float]:
    """The estimate, its standard error, and the ends of its 95% interval."""
    value, margin = reward.interval(mix)
    return value, max(reward.standard_errors(mix).values()), value - margin, value + margin


def keep_weights(page: Page, reward: Reward, features: Features, joint: Reward | None) -> None:
    """For programs: the weights as a regression on the raw features would give them."""
    rows, errors = [], []
    for name in reward.gaps:
        # The fit squares length around its typical value, and this table around 0.
        mix = {name: 1, "length_squared": -2 * typical_length(features)} if name == "length" else {name: 1.0}
        rows.append(
            (feature_name(name), *weight_row(reward, mix), *(weight_row(joint, mix)[:2] if joint else ()))
        )
        errors.append((feature_name(name), *reward.standard_errors(mix).values()))
    head = titled(
        "feature", "weight", "se", "low", "high", *(["weight_adjusted", "se_adjusted"] if joint else [])
    )
    page.add(Unprinted("weights", head, rows))
    page.add(
        Unprinted("weight_errors", titled("feature") | {f"se_by_{x}": x for x in reward.clusterings}, errors)
    )


def show_effects(page: Page, reward: Reward, alone: Reward, features: Features) -> None:
    """For readers: one row for length, which is its slope at a typical length."""
    curved = {"length", "length_squared"} <= set(reward.gaps)
    names = [name for name in reward.gaps if name != "length_squared" or not curved]
    rows = [
        (feature_name(x), *weight_row(reward, {x: 1}), dot(alone.fit.x, alone.contrast({x: 1})))
        for x in names
    ]
    head = titled("feature", "weight", "se", "low", "high") | {
        "unadjusted": t("Ignoring the models", "不考虑模型时")
    }
    caption(page, "The shared weights, in logits, with 95% intervals.", "共用的权重（logit）及其 95% 区间。")
    page.add(Trimmed("effects", head, rows, hidden=["unadjusted"] * (reward is alone)))
    if reward is not alone:
        page.notice(
            "These weights hold equal the model that wrote each text. Otherwise a good model's habits would"
            " get the credit for its quality.",
            "这些权重已控制了写出文本的模型，否则好模型的质量会被算到它的写作习惯上。",
        )
    if curved:
        size = f"{math.expm1(typical_length(features)):,.0f}"
        page.notice(
            f"The reward may curve with length, so the weight of length is its slope at a typical {size}"
            " characters.",
            f"奖励随长度的变化可以是曲线，所以长度的权重是典型长度（{size} 个字符）处的斜率。",
        )
    page.notice(what_se_counts(reward.clusterings))
    if alone.penalised:
        page.notice(
            f"The choices follow some feature almost without exception, so a weak penalty, λ = {WEAK_L2},"
            " keeps the weights finite.",
            f"选择几乎无一例外地跟随某个特征，所以用弱正则化（λ = {WEAK_L2}）使权重保持有限。",
        )


def show_best_length(page: Page, peak: BestLength) -> None:
    page.figure("best_length", round(peak.best), "Best length, in characters", "最佳长度（字符数）")
    page.figure("best_length_low", math.floor(peak.low), "It lies above", "其范围的下限")
    page.figure("best_length_high", math.ceil(peak.high), "And below", "其范围的上限")
    best, low, high = (
        f"{float(f'{peak.best:.2g}'):,.0f}",
        f"{math.floor(peak.low):,}",
        f"{math.ceil(peak.high):,}",
    )
    find(
        page,
        "length",
        f"Pooled over prompts, the best length is about {best} characters, and could be anywhere from {low}"
        f" to {high}.",
        f"把各提示合在一起看，最佳长度约为 {best} 个字符，考虑到误差，可能在 {low} 到 {high} 之间。",
        claim=t("A text can be too short or too long.", "文本太短或太长都不好。"),
    )


def draw_lengths(page: Page, data: Comparisons, lengths: Vector) -> None:
    """With no model: how often the longer text wins, among short pairs and among long ones."""
    pairs = sorted(
        (math.sqrt(lengths[j] * lengths[k]), hit(y - 0.5, lengths[j] > lengths[k]))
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


def tendency(name: str, more: bool) -> str:
    """How the chosen texts differ from the rejected ones, as words that follow "tend to"."""
    if name == "length":
        return t("be longer", "更长") if more else t("be shorter", "更短")
    if name == "empty":
        return t("be empty", "是空的") if more else t("be non-empty", "不是空的")
    if name not in FEATURES:
        return t(
            f"be {'higher' if more else 'lower'} in {feature_name(name)}",
            f"{feature_name(name)}更{'高' if more else '低'}",
        )
    return t(
        f"have {'more' if more else 'fewer'} {feature_name(name)}",
        f"{feature_name(name)}更{'多' if more else '少'}",
    )


def describe_weights(page: Page, data: Comparisons, reward: Reward, peaked: bool, tested: bool) -> None:
    """The significant weights, and the size of the clearest. No verb may claim a cause."""
    names = [x for x in reward.gaps if x not in ("length_squared", "side", "length" if peaked else "")]
    weights = {name: reward.weight(name) for name in names}
    clear = [name for name, x in weights.items() if abs(x.value) > x.margin * wider_for(len(names))]
    if "side" in reward.gaps and not reward.authors:  # with models, the leaderboard says it
        name_position_bias(page, data.scale, reward.weight("side"))
    if not clear:
        if tested or peaked or reward.authors:
            not_found(
                page,
                f"a feature{', besides length,' * peaked} that users favour on average",
                "除长度外，" * peaked + "大家平均而言偏爱某个特征",
            )
        else:
            answer(
                page,
                "No feature of the texts was found to go with being chosen.",
                "未检出哪个文本特征与被选中有关。",
            )
        return
    clear.sort(key=lambda name: -abs(weights[name].value) / weights[name].margin)
    tendencies = [tendency(name, weights[name].value > 0) for name in clear]
    habits = t(series(tendencies), "，".join(tendencies))
    equal = (
        t("Allowing for which model wrote them, chosen", "扣除文本出自哪个模型的影响后，")
        if reward.authors
        else t("Chosen", "")
    )
    claim = t(f"{equal} texts tend to {habits}.", f"{equal}被选中的文本往往{habits}。")
    find(
        page,
        "texts",
        size_of_weight(data.scale, clear[0], weights[clear[0]]),
        claim=sentences(claim, only_these(data)),
    )


def size_of_weight(scale: Scale | None, feature: str, weight: Interval) -> str:
    name, step = feature_name(feature), math.log(2)  # which is ln(1 + 1), and also a doubling
    en, zh = f"Against a text with no {name}, a text with one wins", f"与没有{name}的文本相比，带一个的文本"
    if feature == "length":
        en, zh = "A text twice as long as its rival wins", "长度是对手两倍的文本，"
    elif feature == "empty":
        en, zh, step = "An empty text wins", "空文本", 1
    elif feature not in FEATURES:
        en, zh, step = f"A text that is higher by 1 in {name} wins", f"{name}高出 1 的文本，", 1
    chance = as_win(scale, Interval(*scaled(weight, step)))
    return t(f"{en} {chance}.", f"{zh}{chance}。")


def wider_for(looks: int) -> float:
    """How much wider a margin must be, if this many weights are to share the 5%."""
    return NormalDist().inv_cdf(1 - 0.025 / looks) / Z_95


def show_hits(page: Page, data: Comparisons, texts: Texts, comparison: ModelComparison | None) -> None:
    """How much the features alone correctly predict, on prompts that the weights have not seen."""
    if sum(duel[-1] != 0.5 for duel in data.duels) < LEAST_ROWS:
        return
    if comparison and len(texts.models) == 1:  # then its simplest model is this very model
        tested, margins = comparison.cv.tested(), comparison.baselines["popularity"].logits
    else:
        clusters = data.prompts if len(set(data.prompts)) >= LEAST_CLUSTERS else range(len(data.duels))
        folds = first_folds(Random(0), clusters)
        tested = [data.duels[n] for fold in folds for n in fold]
        margins = held_out_margins(data.duels, texts.features, folds)
    ys = [duel[-1] for duel in tested]
    scale = data.scale
    ours, features = (
        performance(scale, margins, ys),
        t("a model of these features alone", "只用这些特征的模型"),
    )
    if scale:
        page.figure("reward_error", ours, "Held-out mean error of these features", "这些特征的留出平均误差")
    else:
        longer = performance(None, [texts.lengths[j] - texts.lengths[k] for _, j, k, _ in tested], ys)
        page.figure("reward_accuracy", ours, "Held-out accuracy of these features", "这些特征的留出正确率")
        page.figure(
            "longer_accuracy", longer, "Accuracy of always guessing the longer text", "总猜较长的一方的正确率"
        )
    blind = compared(
        scale, ours, performance(scale, [0.0] * len(ys), ys), features, t("a blind guess", "盲猜")
    )
    form = t("They measure a text's form, not what it says.", "这些特征只反映文本的形式，不涉及内容。")
    find(page, "prediction", sentences(blind, form * (set(texts.features) <= set(FEATURES))))
