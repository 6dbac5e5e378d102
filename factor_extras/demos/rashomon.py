"""Script 04's further demos."""

import math
from functools import partial
from random import Random
from typing import NamedTuple

from factor_models import Matrix, Vector, columns, dot, log_loss, logreg_newton, mean, shifted
from toy_world import Page, flip, normals, t

# ------------------------------------------------ Demo 4: equally good reward models, and best-of-n

TRUE_WEIGHTS = [1.0, 0.0, 0.5]  # people reward helpfulness and politeness, and not length
LENGTH = 1  # its place among those


def draw_answer(rng: Random, link: float) -> Vector:
    """An answer's helpfulness, length and politeness. `link` is the correlation of the first two."""
    helpfulness, rest, politeness = normals(rng, 3)
    return [helpfulness, link * helpfulness + math.sqrt(1 - link**2) * rest, politeness]


def labelled_pairs(rng: Random, count: int) -> list[tuple[Vector, float, float]]:
    """Rows for a logistic regression: the difference of two answers' features, and whether the first won."""
    differences = [shifted(draw_answer(rng, 0.98), draw_answer(rng, 0.98), -1) for _ in range(count)]
    return [(x, 0.0, flip(rng, dot(TRUE_WEIGHTS, x))) for x in differences]


def good_reward_models(rng: Random) -> Matrix:
    """Fit Bradley-Terry to 30 resamples of 400 pairs, and keep the weights within 1% on 2000 others."""
    train, validation = labelled_pairs(rng, 400), labelled_pairs(rng, 2000)
    fits = [logreg_newton(rng.choices(train, k=400), [0.0] * 3, l2=0.1) for _ in range(30)]
    losses = [mean(log_loss(dot(w, x), y) for x, _, y in validation) for w in fits]
    return [w for w, loss in zip(fits, losses) if loss <= min(losses) * 1.01]


class Policies(NamedTuple):
    """What happens when each reward model picks the best of n answers."""

    differ: float  # the share of the prompts on which their picks are not all the same
    worst: float  # the true reward of the worst model's picks
    best: float
    ensemble: float


def best_of(n: int, prompts: list[Matrix], models: Matrix) -> Policies:
    def picks(w: Vector) -> Matrix:
        return [max(answers[:n], key=partial(dot, w)) for answers in prompts]

    def true_reward(chosen: Matrix) -> float:
        return mean(dot(TRUE_WEIGHTS, answer) for answer in chosen)

    each = [picks(w) for w in models]
    differ = mean(any(pick != options[0] for pick in options) for options in zip(*each))
    rewards = [true_reward(chosen) for chosen in each]
    # Averaging linear rewards averages their weights.
    average = [mean(weights) for weights in columns(models)]
    return Policies(differ, min(rewards), max(rewards), true_reward(picks(average)))


def same_policy(page: Page, rng: Random) -> None:
    page.heading("equally good reward models (beyond §5.3)", "一样好的奖励模型（§5.3 的延伸）")
    page.say(
        "Do equally good reward models give the same policy? People here care for helpfulness and"
        " politeness. In the training pairs, helpful answers are nearly always long ones too; in use, the"
        " two part ways. Each model in the Rashomon set picks the best of n answers, on 300 prompts. The"
        " ensemble averages the models' rewards.",
        "一样好的奖励模型，会给出一样的策略吗？这里人们在意的是有用和礼貌。训练数据里，"
        "有用的回答几乎总是也更长；实际使用时两者不再相关。Rashomon 集合里的每个模型在 300 个提示上各从 n"
        " 个回答中挑最好的（best-of-n）；“集成”取各模型奖励的平均。",
    )
    page.formula(
        "reward = w1 helpfulness + w2 length + w3 politeness,  truly w = (1, 0, 0.5)",
        "奖励 = w1 × 有用 + w2 × 长度 + w3 × 礼貌，真实的 w = (1, 0, 0.5)",
    )
    models = good_reward_models(rng)
    prompts = [[draw_answer(rng, link=0) for _ in range(64)] for _ in range(300)]
    at = {n: best_of(n, prompts, models) for n in (2, 4, 16, 64)}
    names = {
        "differ": t("Picks differ", "选择不一致"),
        "worst": t("True reward: worst model", "真实奖励：最差的模型"),
        "best": t("Best model", "最好的模型"),
        "ensemble": t("Ensemble", "集成"),
    }
    page.table("best_of_n", {"n": "n", **names}, [(n, *at[n]) for n in at], follow=list(names))
    page.figure("good_models", len(models), "Reward models within 1% of the best", "1% 以内的奖励模型个数")
    explain_policies(page, models, few=at[2], many=at[64])


def explain_policies(page: Page, models: Matrix, few: Policies, many: Policies) -> None:
    low, high = min(w[LENGTH] for w in models), max(w[LENGTH] for w in models)
    page.observe(
        high - low > 0.3,
        f"Equally good models disagree on what length is worth (from {low:+.2f} to {high:+.2f}). While it"
        " goes with helpfulness, the data cannot say whether people rewarded the one or the other.",
        f"一样好的模型给长度的权重各不相同（从 {low:+.2f} 到 {high:+.2f}）。只要长度和有用同进同退，"
        "数据就分不清人们奖励的是哪一个。",
    )
    page.observe(
        many.differ > few.differ and many.best - many.worst > few.best - few.worst,
        f"The harder we optimize, the further their policies part (picks differ on {few.differ:.0%} of the"
        f" prompts at n = 2, and {many.differ:.0%} at 64). A larger n finds more extreme answers, where a"
        " wrong weight matters most.",
        f"优化得越狠，它们的策略分得越开（n = 2 时 {few.differ:.0%} 的提示上选择不一致，n = 64 时"
        f" {many.differ:.0%}）。n 越大，挑出的回答越极端，权重的错误也越要紧。",
    )
    page.observe(
        many.ensemble > many.worst,
        f"The ensemble does better than the worst of them ({many.ensemble:.2f} against {many.worst:.2f})."
        " Their separate errors partly cancel; an error that they all share would not.",
        f"集成好于其中最差的一个（{many.ensemble:.2f} 对 {many.worst:.2f}）。各自的错误部分抵消了；"
        "所有模型共有的错误则抵消不了。",
    )
    page.moral(
        "In RLHF, validation loss alone cannot choose the reward model, and that choice decides the policy.",
        "在 RLHF 里，单凭验证损失选不出奖励模型，而选了哪一个又决定了得到什么样的策略。",
    )


DEMOS = [same_policy]
