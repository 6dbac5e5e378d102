"""Script 01's exercises (§2)."""

import math
from collections.abc import Iterator
from random import Random

from factor_extras.exercises.cases import Case, Exercise, Function, numbers
from factor_extras.quiz.asking import tenths
from factor_extras.scripts import script
from factor_models import bt_loss, sigmoid
from toy_world import Page, flip, t

rasch = script(1)


def exactly_one_cases(rng: Random, function: Function) -> Iterator[Case]:
    for a, z_j, z_k in [
        (0.0, math.log(3), 0.0),
        *((a, z + 0.05, w) for a, z, w in (numbers(rng, 3) for _ in range(20))),
    ]:
        p, q, right = sigmoid(a + z_j), sigmoid(a + z_k), sigmoid(z_j - z_k)
        by_share = t(
            "Yours changes with the appetite. p/(p + q) forgets that accepting just j also means rejecting"
            " k.",
            "你的结果会随胃口变化。p/(p + q) 漏掉了一点：只接受 j，还意味着拒绝了 k。",
        )
        joint = t(
            "That is the chance of j and not k. Now divide it by the chance of exactly one.",
            "这是“接受 j 且拒绝 k”的概率，还要除以恰好接受一个的概率。",
        )
        other = t("That is the chance that the one is k.", "这是“接受的那一个是 k”的概率。")
        yield Case((a, z_j, z_k), right, [(p / (p + q), by_share), (p * (1 - q), joint), (1 - right, other)])


def whatever_the_appetite(page: Page, chance_of_j: Function) -> None:
    page.say("Your function, on the lecture's two items:", "把讲义的两个选项代入你的函数：")
    for a in -3, 0, 3:
        chance = float(chance_of_j(a, 0.6, -0.6))
        page.figure("", chance, f"With appetite {a}", f"胃口为 {a} 时", lecture=0.769)


def loglik_cases(rng: Random, function: Function) -> Iterator[Case]:
    mixed = [(1, 0), (1, 0), (0, 1)]
    moved = t(
        "Adding users who accept everything, or nothing, moved it. They do not tell j from k, so leave them"
        " out.",
        "加入两个都接受或都拒绝的用户之后，结果变了。他们区分不了 j 和 k，应当跳过。",
    )
    samples = [(math.log(3), mixed), (math.log(3), [*mixed, (1, 1), (1, 1)]), (math.log(3), [*mixed, (0, 0)])]
    samples += [
        (tenths(rng, -2, 2), mixed + [(flip(rng, 0), flip(rng, 0)) for _ in range(6)]) for _ in range(20)
    ]
    for n, (gap, answers) in enumerate(samples):
        wins = rasch.wins_in(answers)
        right, used = -bt_loss(wins, [gap, 0.0]), sum(wins.values())
        mistakes = [
            (
                -right,
                t(
                    "The sign is reversed. That is the loss, and a log-likelihood is negative.",
                    "符号反了。这是损失；对数似然是负数。",
                ),
            ),
            (
                right / used,
                t("That is the mean over the users. Return the sum.", "这是对用户的平均，应当返回总和。"),
            ),
            (
                math.exp(right),
                t("That is the likelihood itself. Return its logarithm.", "这是似然本身，应当返回它的对数。"),
            ),
            (
                -bt_loss(wins, [0.0, gap]),
                t("j and k are swapped: the gap is z_j - z_k.", "j 和 k 弄反了：gap 是 z_j - z_k。"),
            ),
            (
                answers.count((1, 0)) * math.log(sigmoid(gap)),
                t(
                    "Users who accept only k count too, with 1 - σ(gap).",
                    "只接受 k 的用户也要算上，概率是 1 - σ(gap)。",
                ),
            ),
        ]
        yield Case((gap, answers), right, mistakes, judge=(lambda _: moved) if n in (1, 2) else None)


def no_bias(page: Page, conditional_loglik: Function) -> None:
    truth, Y = rasch.exam(Random(1960), 3000, 2)
    answers, true_gap = [(y_j, y_k) for y_k, y_j in Y], truth[1] - truth[0]
    best = max((n / 20 for n in range(20, 90)), key=lambda gap: conditional_loglik(gap, answers))
    low, high = rasch.fit_joint(Y).z
    page.say(
        "3000 users answer two items. Here is the estimated gap between the appeals, divided by the true"
        " one:",
        "3000 个用户回答两个选项。下面是估计的吸引力之差与真实值之比：",
    )
    page.figure("", best / true_gap, "By maximising your function", "条件最大似然的估计（用你的函数）")
    page.figure("", (high - low) / true_gap, "By joint maximum likelihood", "联合最大似然的估计", lecture=2.0)


def exercises() -> list[Exercise]:
    return [
        Exercise(
            "chance_of_j(a, z_j, z_k)",
            t(
                "A user accepts exactly one of the items j and k. Return the chance that it is j (§2.3).\n\n"
                "The user has appetite a, and the items have appeals z_j and z_k. The two responses are"
                " independent:\n"
                "    p = P(accepts j) = σ(a + z_j),    q = P(accepts k) = σ(a + z_k)\n"
                "Work from the joint probabilities of the two responses, and see what becomes of a.",
                "一个用户在选项 j 和 k 中恰好接受了一个。返回这一个是 j 的概率（§2.3）。\n\n"
                "用户的胃口是 a，两个选项的吸引力是 z_j 和 z_k。两次反馈互相独立：\n"
                "    p = P(接受 j) = σ(a + z_j)，    q = P(接受 k) = σ(a + z_k)\n"
                "请从两次反馈的联合概率算起，看看 a 是怎样消掉的。",
            ),
            exactly_one_cases,
            whatever_the_appetite,
        ),
        Exercise(
            "conditional_loglik(gap, answers)",
            t(
                "Return the conditional log-likelihood of gap = z_j - z_k (§2.4).\n\n"
                "answers has a pair (y_j, y_k) for each user, where 1 means accepted and 0 rejected. Add up"
                " the natural logarithm of the chance of each user's pair, given how many items that user"
                " accepted. No appetite"
                " is needed, because\n    P(j, given exactly one) = σ(gap)",
                "返回 gap = z_j - z_k 的条件对数似然（§2.4）。\n\n"
                "answers 里每个用户有一对 (y_j, y_k)，1 是接受，0 是拒绝。对每个用户，"
                "在已知他接受了几个的条件下，"
                "求他这对反馈的概率，取自然对数，再全部加起来。这里用不到胃口，因为\n    P(j | 恰好接受一个)"
                " = σ(gap)",
            ),
            loglik_cases,
            no_bias,
        ),
    ]
