"""Script 07's exercise, on the article about Tversky's model."""

from collections.abc import Iterator
from random import Random

from factor_extras.exercises.cases import Case, Exercise, Function
from factor_extras.quiz.asking import tenths
from factor_extras.scripts import script
from toy_world import Page, t

tversky = script(7)


def contrast_cases(rng: Random, function: Function) -> Iterator[Case]:
    swapped = t(
        "That is S(b, a). α is the cost of what only a has.", "这是 S(b, a)。α 对应的是只有 a 才有的特征。"
    )
    counted = t(
        "That counts the features. f adds up their weights.", "这是在数特征的个数；f 应当是权重之和。"
    )
    added = t("What the two do not share lowers S, so subtract it.", "不共有的特征使 S 变小，应当减去。")
    union = t(
        "θ rewards what both have, which is A & B and not A | B.",
        "θ 奖励的是两者都有的特征，即 A & B，而不是 A | B。",
    )
    samples = [({0, 1, 2}, {0, 3}, [4.0, 1.0, 2.0, 1.0], 1.0, 0.5, 0.25)]
    for _ in range(10):
        A, B = (set(rng.sample(range(5), rng.randint(0, 4))) for _ in "AB")
        samples.append((A, B, [tenths(rng, 0.2, 2) for _ in range(5)], tenths(rng, 1.1, 2), 0.6, 0.2))
    for A, B, w, theta, alpha, beta in samples:
        model = tversky.Contrast(theta, alpha, beta, w)
        mistakes = [
            (model.S(B, A), swapped),
            (model._replace(w=[1.0] * len(w)).S(A, B), counted),
            (model._replace(alpha=-alpha, beta=-beta).S(A, B), added),
            (model.S(A, B) + theta * model.f(A ^ B), union),
        ]
        yield Case((A, B, w, theta, alpha, beta), float(model.S(A, B)), mistakes)


def two_coats(page: Page, contrast: Function) -> None:
    coats, rest = (set(tversky.VARIANT), set(tversky.PROTOTYPE)), ([1.0] * tversky.FEATURES, 1.0, 0.6, 0.2)
    page.say(
        "By your function, similarity has a direction, as in demo 1:",
        "用你的函数算出的相似度是有方向的（同演示 1）：",
    )
    page.figure("", float(contrast(*coats, *rest)), "The variant is like the prototype", "变体像原型")
    page.figure("", float(contrast(*coats[::-1], *rest)), "The prototype is like the variant", "原型像变体")


def exercises() -> list[Exercise]:
    return [
        Exercise(
            "contrast(A, B, w, theta, alpha, beta)",
            t(
                "Return S(a, b), how much a is like b in Tversky's contrast model.\n"
                "    S(a, b) = θ f(what both have) - α f(what only a has) - β f(what only b has)\n"
                "A and B are the sets of a's and b's features, which are numbered from 0. Feature n has the"
                " weight w[n], and f adds up the weights of some features.",
                "返回 Tversky 对比模型的 S(a, b)，即 a 有多像 b。\n"
                "    S(a, b) = θ f(两者都有的) - α f(只有 a 有的) - β f(只有 b 有的)\n"
                "A 和 B 是 a 和 b 的特征的集合，特征从 0 开始编号。特征 n 的权重是 w[n]，f"
                " 是若干特征的权重之和。",
            ),
            contrast_cases,
            two_coats,
        )
    ]
