"""Figures in units that anyone knows: chances and accuracies, or on a rating scale its points."""

from __future__ import annotations

import math
from collections.abc import Iterable

from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel
from factor_extras.methods.regression.cluster_robust import Interval
from factor_extras.reading.scales import Scale
from factor_extras.wording import sentences
from factor_models import Vector, auc, mean, sigmoid
from toy_world import show, t


def percent(share: float) -> str:
    """Never rounded to certainty."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(0.99, max(0.01, share)):.0%}"


def points(scale: Scale, x: float) -> str:
    """A number of points, to a hundredth of the scale or finer."""
    return show(float(x), max(1, 2 - math.floor(math.log10(scale.span))))


def level(scale: Scale | None, y: float) -> float:
    """A mean y, as a rate or as a rating."""
    return scale.rating(y) if scale else y


def as_level(scale: Scale | None, y: float) -> str:
    return points(scale, scale.rating(y)) if scale else percent(y)


def gap_size(scale: Scale | None) -> float:
    """What a gap of 1 in y comes to."""
    return scale.span if scale else 1.0


def as_gap(scale: Scale | None, gap: float) -> str:
    """A gap in y, with its unit."""
    if scale:
        return t(f"{points(scale, gap * scale.span)} points", f"{points(scale, gap * scale.span)} 分")
    return t(f"{100 * gap:.0f} percentage points", f"{100 * gap:.0f} 个百分点")


def as_shift(scale: Scale | None, logit: float) -> str:
    """What a change of this size does, as words that can follow "to" or “能”."""
    if scale:
        gap = as_gap(scale, sigmoid(logit) - 0.5)
        return t(f"move a typical rating by {gap}", f"使评分一般变动 {gap}")
    chance = percent(sigmoid(logit))
    return t(f"turn a typical 50% chance into {chance}", f"把 50% 的概率变成 {chance}")


def as_win(scale: Scale | None, logit: Interval) -> str:
    """How something with this lead would win, with its interval, as words that can follow "wins"."""
    ps = [sigmoid(logit.value + side * logit.margin) for side in (0, -1, 1)]
    if scale:
        lead, low, high = (points(scale, (p - 0.5) * scale.span) for p in ps)
        return t(
            f"by {lead} points on average (95% interval {low} to {high})",
            f"平均领先 {lead} 分（95% 区间 {low} 到 {high}）",
        )
    p, low, high = map(percent, ps)
    return t(f"{p} of the time (95% interval {low} to {high})", f"胜率是 {p}（95% 区间 {low} 到 {high}）")


def hit(logit: float, y: float) -> float:
    """Whether the logit's sign is right. A logit of 0 is half right."""
    return 0.5 if logit == 0 else y if logit > 0 else 1 - y


def performance(scale: Scale | None, logits: Iterable[float], ys: Iterable[float]) -> float:
    """The accuracy, without ties; or on a scale the mean error in points."""
    if scale:
        return scale.span * mean(abs(y - sigmoid(logit)) for logit, y in zip(logits, ys))
    return mean(hit(logit, y) for logit, y in zip(logits, ys) if y != 0.5)


def auc_or_error(scale: Scale | None, logits: Vector, ys: Vector) -> float:
    return performance(scale, logits, ys) if scale else auc(logits, ys)


def held_out(scale: Scale | None, cv: CrossValidation, validated: ValidatedModel) -> float:
    return performance(scale, validated.logits, (row[-1] for row in cv.tested()))


def as_performance(scale: Scale | None, x: float) -> str:
    """As words that can follow a model's name."""
    if scale:
        return t(f"is off by {points(scale, x)} points on average", f"的平均误差是 {points(scale, x)} 分")
    return t(f"gets {x:.0%} right", f"的正确率是 {x:.0%}")


def compared(scale: Scale | None, ours: float, theirs: float, model: str, rival: str) -> str:
    """The held-out performance of a model, and of its rival."""
    opening = model[:1].upper() + model[1:]
    if scale:
        better, worse = (
            f"{x:.3g}" if abs(ours / theirs - 1) < 0.05 else points(scale, x) for x in (ours, theirs)
        )
        return t(
            f"{opening} misses held-out ratings by {better} points on average, and {rival} by {worse}.",
            f"在留出数据上，{model}的平均误差是 {better} 分，{rival}是 {worse} 分。",
        )
    better, worse = (f"{x:.{0 if abs(ours - theirs) > 0.02 else 1}%}" for x in (ours, theirs))
    return t(
        f"{opening} correctly predicts {better} of held-out answers, and {rival} {worse}.",
        f"在留出数据上，{model}的正确率是 {better}，{rival}是 {worse}。",
    )


def outdoes(scale: Scale | None, ours: float, theirs: float, model: str, rival: str) -> str:
    """The same, for a model whose log loss is significantly lower. That need not show in these figures."""
    shows = ours < theirs if scale else ours > theirs + 0.002
    still = t("The first still gives significantly better probabilities.", "不过前者给出的概率显著更准。")
    if scale:
        still = t("The first still makes significantly fewer large errors.", "不过前者的大误差显著更少。")
    return sentences(compared(scale, ours, theirs, model, rival), still * (not shows))
