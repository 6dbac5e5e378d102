"""Script 03's quiz (§4)."""

from functools import partial
from random import Random

from factor_extras.quiz.asking import Outcome, Question, choice, slip, tenths
from factor_extras.scripts import script
from factor_models import Vector, dot
from toy_world import show_all, t

ideal = script(3)


def top_of_a_parabola(constant: float, linear: float, c: float) -> Question:
    u = linear / (2 * c)
    return Question(
        "exercise 4",
        "§4.1",
        t(
            f"A user's fitted logit is {constant:g} + {linear:g} x - {c:g} x^2, where x is an answer's"
            " detail. Where is their ideal point?",
            f"某用户拟合出的 logit 是 {constant:g} + {linear:g}x - {c:g}x^2，其中 x 是回答的详细程度。"
            "他的理想点在哪里？",
        ),
        t("Multiply out -c (x - u)^2, and match the terms.", "把 -c(x - u)^2 展开，再对照系数。"),
        t(
            f"-c (x - u)^2 has the terms -c x^2 and 2 c u x. So c = {c:g}, and u = {linear:g} /"
            f" {2 * c:g}. The constant only changes the appetite.",
            f"-c(x - u)^2 展开后有 -cx^2 和 2cux 两项，所以 c = {c:g}，u = {linear:g} / {2 * c:g}。"
            "常数项只影响胃口。",
        ),
        u,
        slips=[
            slip(2 * u, "The derivative of x^2 is 2x, so a 2 is missing.", "x^2 的导数是 2x，少了系数 2。"),
            slip(-u, "The sign is reversed.", "符号反了。"),
        ],
    )


def a_valley() -> Question:
    return Question(
        "exercise 4",
        "§4.2",
        t(
            "For another user, the fitted coefficient of x^2 is positive, and the vertex lies at x ="
            " 0.5. What follows?",
            "另一个用户拟合出的 x^2 系数是正的，顶点在 x = 0.5。这说明什么？",
        ),
        t("Sketch the parabola.", "先把抛物线画出来。"),
        t(
            "The curve is a valley. That may be noise, or a real liking for both extremes. An ideal"
            " point model insists on c > 0, and would hide it.",
            "这条曲线是一个“谷”。可能只是噪声，也可能他真的喜欢两头。理想点模型强制 c > 0，"
            "会把这一点掩盖掉。",
        ),
        choices=[
            choice("They like the middle least, and both extremes better.", "他最不喜欢适中，偏爱两头。"),
            choice(
                "Their ideal point is 0.5.",
                "他的理想点是 0.5。",
                "The vertex is an ideal point only if it is the top.",
                "顶点是最高点时，才是理想点。",
            ),
            choice(
                "The more detail, the better they like it.",
                "越详细，他越喜欢。",
                "That holds only to the right of the vertex.",
                "这只在顶点的右侧成立。",
            ),
        ],
    )


def bias_of_an_item(z: float, x: Vector) -> Question:
    return Question(
        "objective 5",
        "§4.3",
        t(
            "An ideal point model has logit = a + z - |u - x|^2. Rewrite it as a user's bias, an"
            " item's bias and the product 2 u . x, with nothing else in the biases. What is the bias"
            f" of an item with z = {z:g} at x = ({x[0]:g}, {x[1]:g})?",
            "理想点模型是 logit = a + z - |u - x|^2。把它展开成用户偏置、选项偏置和点积 2u · x 三项。z"
            f" = {z:g}、位置 x = ({x[0]:g}, {x[1]:g}) 的选项，偏置是多少？",
        ),
        t(
            "Multiply out the square, and collect the terms that have no user in them.",
            "把平方展开，收集与用户无关的项。",
        ),
        t(
            f"The logit is (a - |u|^2) + (z - |x|^2) + 2 u . x, and |x|^2 = {dot(x, x):.2f}. So ideal"
            " points are a factor model whose item biases are tied to the positions.",
            f"logit = (a - |u|^2) + (z - |x|^2) + 2u · x，而 |x|^2 = {dot(x, x):.2f}。"
            "可见理想点模型就是选项偏置受位置约束的因子模型。",
        ),
        z - dot(x, x),
        slips=[
            slip(z + dot(x, x), "The squared length is subtracted.", "平方长度应当减去。"),
            slip(
                z - dot(x, x) ** 0.5,
                "Subtract the squared length, and not the length.",
                "要减的是长度的平方，不是长度。",
            ),
        ],
    )


def gains_from_a_line(rng: Random) -> Outcome:
    world = ideal.make_world(rng, 400, ideal.CURVATURE, ideal.TRAIN)
    models = {
        name: [ideal.fit_polynomial(user.train, n) for user in world]
        for n, name in enumerate(["flat", "line"])
    }
    aucs = [ideal.held_out_aucs(world, models, [kind]) for kind in ideal.SHARES]
    gains = [own["line"] - own["flat"] for own in aucs]
    figures = t(
        f"In that order, a line added {show_all(gains, 3)} to the AUC.",
        f"斜线给三类用户的 AUC 依次带来 {show_all(gains, 3)} 的提升。",
    )
    return Outcome(gains.index(min(gains)), figures)


def whom_a_line_fails(rng: Random) -> Question:
    return Question(
        "objective 5",
        "§4.2",
        t(
            "Users have single peaks in detail. You personalize with a straight line for each. Whom"
            " does that help least?",
            "用户对详细程度的偏好都是单峰的。如果给每人拟合一条斜线来做个性化，哪类用户受益最少？",
        ),
        t("Draw the best line through each type's curve.", "给每类用户的曲线各画一条最贴合的直线看看。"),
        t(
            "A peak near either end looks like a slope. One in the middle rises and then falls, so its"
            " best line is flat.",
            "峰靠近某一端时，曲线近似一条斜线；峰在中间时先升后降，最贴合的直线几乎是水平的。",
        ),
        choices=[
            choice("Those who like it concise.", "喜欢简洁的。"),
            choice("Those who like it moderate.", "喜欢适中的。"),
            choice("Those who like it detailed.", "喜欢详尽的。"),
        ],
        experiment=partial(gains_from_a_line, rng),
    )


def sliding_the_peak(c: float, m: float, w: float) -> Question:
    return Question(
        "objective 5",
        "§4.3",
        t(
            f"Everyone's item biases follow -{c:g} (x - {m:g})^2. One user adds a line of their own,"
            f" {w:g} x. Where is that user's peak?",
            f"所有人共用的选项偏置是 -{c:g}(x - {m:g})^2。某用户在此之上再加一条自己的斜线 {w:g}x。"
            "他的峰在哪里？",
        ),
        t("Set the derivative of the sum to 0.", "令两者之和的导数等于 0。"),
        t(
            f"-2 c (x - m) + w = 0 gives x = m + w / 2c, a move of {w / (2 * c):+.3f}. The shared"
            " biases already hold the parabola, and a line only slides it.",
            f"由 -2c(x - m) + w = 0 得 x = m + w / 2c，即平移了 {w / (2 * c):+.3f}。"
            "抛物线已经包含在共用的偏置里，斜线只负责左右平移。",
        ),
        m + w / (2 * c),
        slips=[
            slip(m + w / c, "The derivative of a square has a 2.", "平方的导数有系数 2。"),
            slip(
                m - w / (2 * c), "The peak moves the way that the line rises.", "峰会朝斜线上升的方向移动。"
            ),
        ],
    )


def questions(rng: Random) -> list[Question]:
    c = rng.choice([4, 5, 8, 10])
    return [
        top_of_a_parabola(tenths(rng, -1, 1), round(2 * c * tenths(rng, 0.1, 0.9), 1), c),
        a_valley(),
        whom_a_line_fails(rng),
        bias_of_an_item(tenths(rng, -1, 2), [tenths(rng, -1, 1), tenths(rng, -1, 1)]),
        sliding_the_peak(rng.choice([5, 10]), tenths(rng, 0.4, 0.6), rng.choice([-3, -2, -1, 1, 2, 3])),
    ]
