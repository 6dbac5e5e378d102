"""Script 05's exercise (§6)."""

from collections.abc import Iterator
from random import Random
from typing import Any

from factor_extras.exercises.cases import Case, Exercise, Function, numbers
from factor_models import Factors, dot, identity, scaled, sigmoid
from toy_world import Page, t


def row_cases(rng: Random, function: Function) -> Iterator[Case]:
    appetite = t(
        "Swapping j and k must turn p into 1 - p, and with yours it does not. The appetite is in both"
        " logits, so it cancels.",
        "把 j 和 k 对调，p 应当变成 1 - p，而你的结果做不到。胃口同时出现在两个 logit 里，会消掉。",
    )
    backwards = t("That is the row for k beating j.", "这是“k 胜过 j”对应的那条样本。")
    one_item = t("The features must come from both items' styles.", "特征应当同时用到两个选项的 V。")
    samples: list[tuple[Any, ...]] = [(2.0, 1.0, 0.5, [3.0], [1.0])] + [
        (*numbers(rng, 3), numbers(rng, 2), numbers(rng, 2)) for _ in range(10)
    ]
    for a, z_j, z_k, V_j, V_k in samples:
        tastes = [[0.0] * len(V_j), *identity(len(V_j))]  # what each user's margin reveals of the row
        offset, *others = (Factors([a], [z_j, z_k], [U], [V_j, V_k]).margin(0, 0, 1) for U in tastes)
        x = [other - offset for other in others]
        mistakes = [
            ((x, offset + a), appetite),
            ((scaled(x, -1), -offset), backwards),
            ((V_j, offset), one_item),
            ((scaled(x, -1), offset), t("x is reversed: take j minus k.", "x 的符号反了：应当是 j 减 k。")),
        ]
        yield Case((a, z_j, z_k, V_j, V_k), (x, offset), mistakes)


def three_users(page: Page, comparison_row: Function) -> None:
    page.say(
        "Here is the chance of preferring j, by your row, in §6.1's example:",
        "在 §6.1 的例子里，用你的函数算出选 j 的概率：",
    )
    for name, a, u, lecture in ("A", 2, -1, 0.023), ("B", -2, -1, 0.023), ("C", 0, 1, 0.944):
        x, offset = comparison_row(a, -0.23, 0.23, [1.645], [-1.645])
        en, zh = f"{name}, with appetite {a} and taste {u}", f"{name}（胃口 {a}，口味 {u}）"
        page.figure("", sigmoid(offset + dot([u], x)), en, zh, lecture=lecture)


def exercises() -> list[Exercise]:
    return [
        Exercise(
            "comparison_row(a, z_j, z_k, V_j, V_k)",
            t(
                "Write one comparison as a row of the logistic regression that fits a user's taste U"
                " (§6.1).\n\n"
                "For a user with appetite a, an item with appeal z and style V (a list) has the logit\n    a"
                " + z + U·V\nThe user prefers j to k with probability σ(j's logit - k's logit). Return (x,"
                " offset), a list of features and a number, such that for every U\n    P(prefers j to k) ="
                " σ(offset + U·x)",
                "把一次比较写成逻辑回归的一条样本，这个回归拟合的是用户的口味 U（§6.1）。\n\n"
                "对胃口为 a 的用户，吸引力为 z、风格为 V（一个列表）的选项的 logit 是\n    a + z + U·V\n"
                "他认为 j 胜过 k 的概率是 σ(j 的 logit - k 的 logit)。返回 (x, offset)，"
                "即特征的列表和一个数，使得对任何 U 都有\n"
                "    P(j 胜过 k) = σ(offset + U·x)",
            ),
            row_cases,
            three_users,
        )
    ]
