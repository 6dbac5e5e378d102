"""Script 03's exercises (§4)."""

import math
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any

from factor_extras.exercises.cases import Case, Exercise, Function, close, numbers
from factor_extras.quiz.asking import tenths
from factor_extras.scripts import script
from factor_extras.wording import sentences
from factor_models import Vector, dot, logreg_newton, scaled
from toy_world import Page, normals, t

ideal = script(3)


def peak_cases(rng: Random, function: Function) -> Iterator[Case]:
    """Each peak is planted: −c(x − u)² has w = 2cu and v = −c."""
    sign = t("The sign is reversed. Set the derivative w + 2vx to 0.", "符号反了。请令导数 w + 2vx 等于 0。")
    two = t("A factor of 2 is missing: the derivative of x² is 2x.", "少了系数 2：x² 的导数是 2x。")
    peak = t("This curve does have a peak, because v is negative.", "v 是负数，所以这条曲线是有峰的。")
    valley = t(
        "That is a valley. With a positive v, the vertex is the point that the user likes least, so return"
        " None.",
        "这是一个谷。v 为正时，顶点是用户最不喜欢的位置，应当返回 None。",
    )
    for u, c in [(0.5, 4.0), *((tenths(rng, 0.1, 0.9), tenths(rng, 1, 20)) for _ in range(10))]:
        yield Case((2 * c * u, -c), u, [(-u, sign), (2 * u, two), (None, peak)])
        yield Case((-2 * c * u, c), None, [(u, valley)])
    yield Case((1.0, 0.0), None, judge=lambda _: t("A straight line has no peak.", "直线没有峰。"))


def finds_the_peak(page: Page, peak_of_quadratic: Function) -> None:
    world = ideal.make_world(Random(1985), ideal.USERS, ideal.CURVATURE, ideal.TRAIN)
    page.say(
        "Fit one quadratic to all the users of each type in §4.2. Here is its peak, by your function."
        " Sampling error keeps it a little off the true centre, which the lecture gives:",
        "给 §4.2 的每一类用户合起来拟合一条二次曲线。用你的函数求出的峰如下。由于抽样误差，"
        "它与讲义设定的真实中心略有出入：",
    )
    for kind, centre in ideal.CENTRES.items():
        rows = [
            ([1.0, x, x * x], offset, y) for user in world if user.kind == kind for x, offset, y in user.train
        ]
        _, w, v = logreg_newton(rows, [0.0] * 3)
        page.figure("", float(peak_of_quadratic(w, v)), ideal.name(kind), lecture=centre)


def wrong_side(as_factors: Function, a: float, z: float, u: Vector, x: Vector, result: Any) -> str:
    user_bias, item_bias, U, V = result
    off = a + z - math.dist(u, x) ** 2 - (user_bias + item_bias + dot(U, V))
    if not close(off, 0):
        causes = [
            (
                dot(u, x),
                t(
                    "That is exactly u·x. The square multiplies out to 2 u·x, so the 2 is missing.",
                    "恰好差一个 u·x。平方展开后是 2 u·x，少了系数 2。",
                ),
            ),
            (
                -2 * dot(u, x),
                t(
                    "That is twice u·x. The 2 goes into U or V, or √2 into each.",
                    "恰好多了 2 u·x。系数 2 只乘 U 或 V 之一，或者各乘 √2。",
                ),
            ),
            (4 * dot(u, x), t("The dot product has the wrong sign.", "点积的符号反了。")),
            (
                -2 * (dot(u, u) + dot(x, x)),
                t("The squared lengths are subtracted from the biases.", "偏置里应当减去平方长度。"),
            ),
            (
                -dot(u, u) - dot(x, x),
                t("The biases must take up the squared lengths.", "两个平方长度应当并入偏置。"),
            ),
        ]
        differ = t(f"The two sides differ by {off:.4g}.", f"两边相差 {off:.4g}。")
        return sentences(differ, next((why for size, why in causes if close(size, off)), ""))
    other_item, other_user = (
        list(as_factors(a, z + 1, u, scaled(x, 2))),
        list(as_factors(a + 1, z, scaled(u, 2), x)),
    )
    if close([user_bias, U], other_item[::2]) and close([item_bias, V], other_user[1::2]):
        return ""
    return t(
        "The sum is right, but the user's parts change with the item, or the item's with the user.",
        "总和是对的，但用户的两项会随选项变化，或者选项的两项会随用户变化。",
    )


def identity_cases(rng: Random, as_factors: Function) -> Iterator[Case]:
    planes = ((*numbers(rng, 2), numbers(rng, 2), numbers(rng, 2)) for _ in range(10))
    samples: list[tuple[Any, ...]] = [(0.0, 0.0, [1.0], [3.0]), *planes]
    for given in samples:
        yield Case(given, given, judge=partial(wrong_side, as_factors, *given), unique=False)


def both_sides(page: Page, as_factors: Function) -> None:
    rng, gaps = Random(0), []
    for _ in range(1000):
        (a, z), u, x = normals(rng, 2), normals(rng, 2), normals(rng, 2)
        user_bias, item_bias, U, V = as_factors(a, z, u, x)
        gaps.append(float(abs(a + z - math.dist(u, x) ** 2 - user_bias - item_bias - dot(U, V))))
    page.say("§4.3's identity holds, to rounding error:", "§4.3 的恒等式成立，只差浮点误差：")
    page.figure("", max(gaps), "Largest gap on 1000 random points", "1000 组随机点上的最大差别")


def exercises() -> list[Exercise]:
    return [
        Exercise(
            "peak_of_quadratic(w, v)",
            t(
                "Return the ideal point of a user whose fitted logit is\n    a + w x + v x²\n"
                "where x is an answer's detail (§4.2). It is the x that the user likes best, even if that"
                " lies outside 0 to 1. If the curve has no peak, as a valley or a straight line has none,"
                " return None.",
                "某用户拟合出的 logit 是\n    a + w x + v x²\n"
                "其中 x 是回答的详细程度（§4.2）。返回他的理想点，即他最喜欢的 x（可以落在 0 到 1 之外）。"
                "曲线没有峰（是谷或直线）时返回 None。",
            ),
            peak_cases,
            finds_the_peak,
        ),
        Exercise(
            "as_factors(a, z, u, x)",
            t(
                "Write an ideal point model as biases and a dot product (§4.3).\n\n"
                "The user has appetite a and stands at u. The item has appeal z and stands at x. u and x are"
                " lists of equal"
                " length. Return (user_bias, item_bias, U, V), with U and V lists of that length too, such"
                " that\n"
                "    a + z - |u - x|² = user_bias + item_bias + U·V\n"
                "user_bias and U may depend only on the user, and item_bias and V only on the item.",
                "把理想点模型写成“偏置 + 点积”（§4.3）。\n\n"
                "用户的胃口是 a，位于 u；选项的吸引力是 z，位于 x。u 和 x 是等长的列表。"
                "返回 (user_bias, item_bias, U, V)，其中 U、V 是与 u 等长的列表，使得\n"
                "    a + z - |u - x|² = user_bias + item_bias + U·V\n"
                "user_bias 和 U 只能与用户有关，item_bias 和 V 只能与选项有关。",
            ),
            identity_cases,
            both_sides,
        ),
    ]
