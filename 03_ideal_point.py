"""Script 03 (§4). When a preference peaks in the middle, which model can find the peak?

    P(user i accepts answer j) = σ(a_i + 1.5·quality_j − c·(x_j − u_i)²)

    x_j   how detailed the answer is, from 0 to 1     a_i   the user's appetite
    u_i   the user's ideal point on that line         c     the curvature, shared by all users

Every model is told x and quality. The world's c is 16.
"""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Callable, NamedTuple

from factor_extras.blocks import Page, label
from factor_extras.command.flags import Flag
from factor_extras.command.main import Lesson
from factor_extras.methods.ladder import Rung, Trial, is_thin
from factor_extras.methods.meaning import majority_sign
from factor_extras.methods.numerics import (
    Z_95,
    Matrix,
    Vector,
    centred,
    columns,
    descend,
    log_sum_exp,
    mean_and_variance,
    rank,
    softmax,
)
from factor_extras.methods.starts import fit_line
from factor_extras.pictures import Series
from factor_extras.reading.table import Problem, Source
from factor_extras.reports.common import (
    LEAST_ROWS,
    everyone,
    explain_dashes,
    gain_head,
    groups_or_all,
    how_tested,
    in_words,
    largest_set,
    name_extremes,
    show_account,
    too_thin,
    trial_of,
    unless_clear,
)
from factor_extras.reports.sources import climb_file, rows_by_group
from factor_extras.wording import Value
from factor_models import PINNED, Cell, Factors, Penalty, auc, dot, log_loss, logreg_newton
from real_world import Responses, read_responses
from toy_world import figures, flip, mean, normals, sigmoid, t

# ------------------------------------------------------------------------------------- The world

SHARES = {"concise": 0.35, "moderate": 0.30, "detailed": 0.35}  # of the three types of user
CENTRES = {"concise": 0.2, "moderate": 0.5, "detailed": 0.85}  # of their ideal points


class Rating(NamedTuple):
    """One user's verdict on one answer."""

    x: float
    offset: float  # the known part of the logit, 1.5·quality
    y: float  # 1 accepted, 0 rejected


Curve = Callable[[float], float]  # a user's logit as a function of x, without the offset
Models = dict[str, Sequence[Curve]]  # for each model's name, its curve for each user


@dataclass(frozen=True)
class Peak:
    """The curve a − c·(x − u)². Call it like a function: peak(x)."""

    a: float
    u: float
    c: float

    def __call__(self, x: float) -> float:
        return self.a - self.c * (x - self.u) ** 2


class User(NamedTuple):
    kind: str
    truth: Peak
    train: list[Rating]
    test: list[Rating]


def make_world(rng: random.Random, users: int, c: float, train: int, both_ends: bool = False) -> list[User]:
    """The lecture's world, draw for draw. With `both_ends`, the moderate users' curves are upside down."""
    xs = [rng.random() for _ in range(60)]
    offsets = [1.5 * quality for quality in normals(rng, 60, 0.5)]
    people = []
    for _ in range(users):
        (kind,) = rng.choices(list(SHARES), weights=list(SHARES.values()))
        u = min(1.0, max(0.0, rng.gauss(CENTRES[kind], 0.08)))
        a = rng.gauss(1, 0.5)
        truth = Peak(-a, u, -c) if both_ends and kind == "moderate" else Peak(a, u, c)
        people.append((kind, truth))
    world = []
    for kind, truth in people:
        seen = rng.sample(range(60), train + 15)
        ratings = [Rating(xs[j], offsets[j], flip(rng, offsets[j] + truth(xs[j]))) for j in seen]
        world.append(User(kind, truth, train=ratings[:train], test=ratings[train:]))
    return world


# -------------------------------------------------------------------------------- The estimators

GRID = [n / 50 for n in range(51)]  # the ideal points that are tried
CURVATURES = (4, 8, 12, 16, 20, 24)  # and the values of c
APPETITE_L2 = 0.1
DEGREES = {"none": 0, "linear": 1, "quadratic": 2}  # of the rivals' polynomials


def fit_polynomial(ratings: list[Rating], degree: int, l2: float = 0.5) -> Curve:
    """One user's logistic regression on 1, x, …, x^degree. Degree 0 knows only their appetite."""

    def powers(x: float) -> Vector:
        return [x**n for n in range(degree + 1)]

    w = logreg_newton([(powers(x), offset, y) for x, offset, y in ratings], [0.0] * (degree + 1), l2)
    return lambda x: dot(w, powers(x))


def fit_appetite(logits: Vector, ys: Vector, a: float) -> tuple[float, float]:
    """The best appetite to add to these logits, by Newton's method from `a`, and its log-likelihood.

    a has the penalty APPETITE_L2, which the log-likelihood leaves out. This runs 90,000 times in demo 1,
    so it works with the odds e^logit, which need computing only once: σ(a + logit) = odds / (odds + e^−a).
    """
    odds = [math.exp(logit) for logit in logits]
    accepted = sum(ys)
    step = math.inf
    while abs(step) > 1e-3:  # the next step would be about this one squared
        exp_minus_a = math.exp(-a)
        ps = [x / (x + exp_minus_a) for x in odds]
        expected = sum(ps)
        slope = accepted - expected - APPETITE_L2 * a
        curvature = expected - dot(ps, ps) + APPETITE_L2  # Σ p(1 − p), and the penalty's
        step = slope / curvature
        a += step if abs(step) < 1 else math.copysign(1, step)
    # One answer's log-likelihood is y·(a + logit) − log(1 + e^a·odds).
    exp_a = math.exp(a)
    return a, a * accepted + dot(ys, logits) - sum([math.log1p(exp_a * x) for x in odds])


class Found(NamedTuple):
    peak: Peak
    loglik: float


def fit_peak(ratings: list[Rating], c: float) -> Found:
    """One user's ideal point: try every u on the grid, fit the appetite there, and keep the likeliest."""
    ys = [rating.y for rating in ratings]
    a = trend = 0.0
    best = Found(Peak(a, 0.5, c), -math.inf)
    for u in GRID:
        logits = [offset - c * (x - u) * (x - u) for x, offset, _ in ratings]
        last = a
        a, loglik = fit_appetite(logits, ys, last + trend)  # a changes smoothly along the grid: a close start
        trend = a - last if u > 0 else 0.0
        if loglik > best.loglik:
            best = Found(Peak(a, u, c), loglik)
    return best


def fit_peaks(users: Sequence[list[Rating]], c: float) -> list[Found]:
    return [fit_peak(ratings, c) for ratings in users]


def total_loglik(fits: list[Found]) -> float:
    return sum(found.loglik for found in fits)


def likeliest(tries: Sequence[list[Found]]) -> list[Peak]:
    """All users share one c. Given everyone's fits at each c, keep those with the highest total."""
    return [found.peak for found in max(tries, key=total_loglik)]


def held_out_auc(curves: Sequence[Curve], tests: Sequence[list[Rating]], who: Sequence[int]) -> float:
    """The AUC over all the test ratings of those users."""
    logits = [offset + curves[i](x) for i in who for x, offset, _ in tests[i]]
    return auc(logits, [rating.y for i in who for rating in tests[i]])


def aucs_of(world: list[User], models: Models, kind: str) -> dict[str, float]:
    """Each model's test AUC on one type of user, or on "all", and the oracle's."""
    who = [i for i, user in enumerate(world) if kind in (user.kind, "all")]
    tests = [user.test for user in world]
    everything: Models = {**models, "oracle": [user.truth for user in world]}
    return {name: held_out_auc(curves, tests, who) for name, curves in everything.items()}


def polynomials(users: Sequence[list[Rating]]) -> Models:
    """The ideal point model's three rivals: each one's curve for each user."""

    return {name: [fit_polynomial(ratings, degree) for ratings in users] for name, degree in DEGREES.items()}


def titles(*models: str) -> dict[str, str]:
    """The headings of these models' columns."""
    known = {
        "none": t("None", "不个性化"),
        "linear": t("Linear", "单调"),
        "quadratic": t("Quadratic", "自由二次"),
        "shared_line": t("Shared + line", "共享 + 斜线"),
        "ideal_point": t("Ideal point", "理想点"),
        "oracle": t("Oracle", "上帝视角"),
    }
    return {model: known[model] for model in models}


def type_name(kind: str) -> str:
    chinese = {
        "concise": "喜欢简洁",
        "moderate": "喜欢适中",
        "detailed": "喜欢详尽",
        "both extremes": "喜欢两头",
        "all": "以上三类合计",
    }
    return label(kind, kind, chinese[kind])


# ------------------------------------------------------------ Demo 1: a line cannot draw "moderate"

LECTURE_AUC: list[list[Value]] = [
    [0.695, 0.789, 0.821, 0.871, 0.894],
    ["0.710", 0.719, 0.724, 0.792, 0.818],  # as text, to keep the final 0
    [0.622, 0.713, 0.755, 0.857, 0.882],
]


def single_peaks(
    page: Page, rng: random.Random, users: int = 300, curvature: int = 16, train: int = 20
) -> None:
    page.heading("a straight line cannot draw 'moderate' (§4.2)", "单调模型画不出“适中”（§4.2）")
    page.say(
        "A dot product says 'the more, the better'. What of a user who wants neither too little detail nor"
        f" too much? That is a single-peaked preference. {users} users like their answers concise, moderate"
        f" or detailed. Each model learns from {train} answers a user. The table gives AUC on 15 more: 0.5"
        " is chance, and the oracle knows the truth.",
        f"点积说的是“越多越好”。如果用户既嫌太短又嫌太长呢？这叫单峰偏好。{users}"
        f" 个用户分别喜欢简洁、适中或详尽的回答。每人 {train} 个回答用于训练，表中是另外 15 个上的 AUC：0.5"
        " 相当于乱猜，上帝视角知道真实的参数。",
    )
    page.formula(
        "P(accept) = σ(1.5 quality + the user's curve at the answer's detail x)\n"
        "None         a\nLinear       a + w x\nQuadratic    a + w x + v x^2\n"
        "Ideal point  a - c (x - u)^2    u: the ideal point.  c: the curvature\n"
        f"All users share c (truly {curvature}), so each learns just two numbers, a and u.",
        "P(接受) = σ(1.5 × 质量 + 用户的曲线在详细程度 x 处的值)\n不个性化  a\n单调      a + w x\n"
        "自由二次  a + w x + v x^2\n理想点    a - c (x - u)^2    u：理想点  c：曲率\n"
        f"曲率 c 由所有人共享（真实值 {curvature}），每人只学 a 和 u 两个数。",
    )
    world = make_world(rng, users, curvature, train)
    data = [user.train for user in world]
    peaks = likeliest(page.spread(partial(fit_peaks, data), CURVATURES))  # fit_peaks(data, c) for each c
    models: Models = {**polynomials(data), "ideal_point": peaks}
    aucs = {kind: aucs_of(world, models, kind) for kind in SHARES}

    head = titles(*models, "oracle")
    rows = [(type_name(kind), *aucs[kind].values()) for kind in aucs]
    page.table("auc", {"type": t("Type", "用户类型"), **head}, rows, follow=list(head), lecture=LECTURE_AUC)
    page.figure("c", peaks[0].c, "c chosen from 4, 8, ..., 24", "从 4, 8, ..., 24 中选出的 c", 20)
    if peaks[0].c in (min(CURVATURES), max(CURVATURES)):
        page.notice(
            "That is the end of the range; the best c may lie beyond.",
            "已到范围的边界，最优的 c 可能在范围之外。",
        )
    moderates = [i for i, user in enumerate(world) if user.kind == "moderate"]
    if moderates:
        first = moderates[0]
        draw_user(page, world[first].truth, models["linear"][first], peaks[first])
    explain_peaks(page, aucs)


def explain_peaks(page: Page, aucs: dict[str, dict[str, float]]) -> None:
    def lead(model: str, rival: str) -> dict[str, float]:
        """How much higher the model's AUC is than the rival's, for each type of user."""
        return {kind: aucs[kind][model] - aucs[kind][rival] for kind in aucs}

    line, ideal = lead("linear", "none"), {rival: lead("ideal_point", rival) for rival in DEGREES}
    page.observe(
        line["moderate"] < min(line["concise"], line["detailed"]) / 2
        and min(line["concise"], line["detailed"]) > 0,
        f"A line helps at the two ends ({line['concise']:+.2f}, {line['detailed']:+.2f}) far more than in"
        f" the middle ({line['moderate']:+.2f}). It cannot rise and then fall.",
        f"一条斜线对两端用户的帮助（{line['concise']:+.2f}、{line['detailed']:+.2f}）远大于对喜欢适中的用户（{line['moderate']:+.2f}）。"
        "斜线画不出“中间高、两头低”。",
    )
    page.observe(
        all(gain > 0 for gains in ideal.values() for gain in gains.values()),
        "The ideal point model beats all three rivals for every type (the quadratic by"
        f" {figures(ideal['quadratic'].values())}). The quadratic could draw the same peak, but must learn"
        " its steepness from one user's answers, against a penalty. The ideal point model borrows that"
        " from everyone.",
        f"对每一类用户，理想点模型都胜过另外三种（比自由二次高 {figures(ideal['quadratic'].values())}）。"
        "自由二次也画得出这个峰，但要顶着正则化、只凭一个人的数据学出它有多陡；"
        "理想点模型的曲率是从所有人那里借来的。",
    )
    over_line = ideal["linear"]
    page.observe(
        over_line["moderate"] > max(over_line["concise"], over_line["detailed"]),
        "Moderate users gain most from it (over a line: concise"
        f" {over_line['concise']:+.3f}, moderate {over_line['moderate']:+.3f}, detailed"
        f" {over_line['detailed']:+.3f}). They are the ones whom a line cannot serve.",
        f"喜欢适中的用户提升最大（相对单调模型：简洁 {over_line['concise']:+.3f}，适中"
        f" {over_line['moderate']:+.3f}，详尽 {over_line['detailed']:+.3f}）。斜线帮不了的正是他们。",
        otherwise=t(
            "The lecture says so, but its own table does not. The rivals' penalty, l2 = 0.5, holds the"
            " line back at the two ends as well. Demo 5 tunes it, and asks again.",
            "讲义这样说，但它自己的表并不支持。基线模型的正则化 l2 = 0.5 太强，"
            "连两端用户的斜线也被压平了。演示 5 把它调好之后再比一次。",
        ),
    )


def draw_user(page: Page, truth: Peak, line: Curve, peak: Peak) -> None:
    """One user's true and fitted curves, as a table and a picture."""
    page.say(
        f"The first moderate user has u = {truth.u:.2f}, estimated at {peak.u:.2f}. Their chance"
        " of accepting an answer of average quality:",
        f"第一个喜欢适中的用户：理想点 {truth.u:.2f}，估计值 {peak.u:.2f}。他接受一个平均质量的回答的概率：",
    )
    names = {"true": t("True", "真实"), **titles("linear", "ideal_point")}
    curves: list[Curve] = [truth, line, peak]
    rows = [[x, *(sigmoid(curve(x)) for curve in curves)] for x in (0.0, 0.25, 0.5, 0.75, 1.0)]
    page.table("one_user", {"x": "x", **names}, rows, digits=2)
    xs = [n / 60 for n in range(61)]
    series = [
        Series(mark, name, [(x, sigmoid(curve(x))) for x in xs], joined=True)
        for mark, name, curve in zip(".-o", names.values(), curves)
    ]
    page.plot(t("detail x", "详细程度 x"), t("P(accept)", "接受概率"), series, height=11)


# ---------------------------------------------------- Demo 2: ideal point = biases + dot product


def both_sides(rng: random.Random) -> tuple[float, float]:
    """The two sides of §4.3's identity, for a random user and item in the plane."""
    a, z = normals(rng, 2)
    u, x = normals(rng, 2), normals(rng, 2)
    user_bias, item_bias = a - dot(u, u), z - dot(x, x)
    U = [math.sqrt(2) * u_k for u_k in u]
    V = [math.sqrt(2) * x_k for x_k in x]
    return a + z - math.dist(u, x) ** 2, user_bias + item_bias + dot(U, V)


def k_needed(table: Matrix) -> int:
    """The least K with which biases and a dot product can write this table of users by items.

    The biases account for the means of the rows and of the columns. The rank of what is left is K.
    """
    without_row_means = [centred(row) for row in table]
    return rank([centred(column) for column in columns(without_row_means)])


def the_identity(page: Page, rng: random.Random) -> None:
    page.heading("ideal point = biases + dot product (§4.3)", "理想点 = 偏置 + 点积（§4.3）")
    page.say(
        "Is this a new kind of model, or script 02's in disguise? Put a user at u and an item at x, and"
        " multiply out the square: |u - x|^2 = |u|^2 - 2 u.x + |x|^2. A curvature only rescales u and x.",
        "这是一类新模型，还是代码 02 的模型换了个样子？用户在 u 处，选项在 x 处，把平方展开：|u - x|^2 ="
        " |u|^2 - 2 u·x + |x|^2。曲率只是把 u 和 x 同时缩放。",
    )
    page.formula(
        "a + z - |u - x|^2\n"
        "= (a - |u|^2)              a new user bias\n"
        "+ (z - |x|^2)              a new item bias\n"
        "+ (sqrt(2) u).(sqrt(2) x)  a dot product",
        "a + z - |u - x|^2\n"
        "= (a - |u|^2)      新的用户偏置\n"
        "+ (z - |x|^2)      新的选项偏置\n"
        "+ (√2 u)·(√2 x)    点积",
    )
    rows = [both_sides(rng) for _ in range(1000)]
    page.table(
        "identity",
        {"left_side": t("Left side", "左边"), "right_side": t("Right side", "右边")},
        rows[:3],
        digits=6,
    )
    gap = max(abs(left - right) for left, right in rows)
    page.figure("identity_gap", gap, "Largest gap on 1000 random points", "1000 组随机点上的最大差别")

    us = [normals(rng, 2) for _ in range(12)]
    xs = [normals(rng, 2) for _ in range(12)]
    squared = k_needed([[math.dist(u, x) ** 2 for x in xs] for u in us])
    plain = k_needed([[math.dist(u, x) for x in xs] for u in us])

    page.say(
        "Now place 12 users and 12 items in a plane. How many dimensions K, besides the biases, give all"
        " their distances?",
        "再在平面上放 12 个用户和 12 个选项。除偏置之外，要几维点积（K）才能表示他们之间的全部距离？",
    )
    page.figure("k_for_squared", squared, "K needed for the squared distances", "表示平方距离所需的 K")
    page.figure("k_for_plain", plain, "K needed for the plain distances", "表示绝对距离所需的 K")
    page.observe(
        gap < 1e-12,
        "The two sides differ by rounding error only. So an ideal point model is a constrained factor"
        " model: its item bias must be the appeal, which demo 1 knew, minus the squared length. With less"
        " freedom it learns from less data.",
        "两边只差浮点误差。所以理想点模型是“偏置 + 点积”的受约束版本："
        "选项偏置必须等于吸引力（演示 1 里是已知的）减去位置的平方长度。自由度少了，需要的数据也少。",
    )
    page.observe(
        squared == 2 and plain > 2,
        f"The plain distance has no such identity (it needs K = {plain}, not {squared}). A square root does"
        " not multiply out, so that really is another kind of model.",
        f"绝对距离没有这样的恒等式（需要 K = {plain}，而不是 {squared}）。根号展不开，所以那真是另一类模型。",
    )
    linear, square = 6.4, -8.0
    c, u = -square, linear / (-2 * square)
    page.say(
        "Exercise 4(a) runs it backwards. Match 0.3 + 6.4 x - 8 x^2 with -c x^2 + 2 c u x + ...: then c ="
        f" {c:g} and u = {u:g}.",
        f"练习 4(a) 反过来用它：把 0.3 + 6.4x - 8x^2 与 -cx^2 + 2cux + … 对照系数，得 c = {c:g}，u = {u:g}。",
    )


# --------------------------------------------------------------- Demo 3: why is c overestimated?

APPETITES = [0.4 * n - 2 for n in range(16)]  # the values of a and of u that stand in for an integral
IDEAL_POINTS = [(n + 0.5) / 20 for n in range(20)]


def logliks_by_appetite(users: Sequence[list[Rating]], c: float) -> Matrix:
    """For each user and each of APPETITES, the log of their likelihood averaged over IDEAL_POINTS."""
    distinct = {rating for ratings in users for rating in ratings}  # 60 answers, accepted or rejected
    by_appetite = []
    for a in APPETITES:
        at_each_u = {
            r: [-log_loss(r.offset + a - c * (r.x - u) ** 2, r.y) for u in IDEAL_POINTS] for r in distinct
        }
        averaged = []
        for ratings in users:
            logliks = [sum(terms) for terms in zip(*[at_each_u[rating] for rating in ratings])]
            averaged.append(log_sum_exp(logliks) - math.log(len(IDEAL_POINTS)))
        by_appetite.append(averaged)
    return columns(by_appetite)


def integrated_loglik(users: Sequence[list[Rating]], c: float) -> float:
    """The log-likelihood of c when each user's a and u are averaged over, not fitted (§2.4's second remedy).

    The average spreads u evenly on [0, 1], and a on a bell curve. To place the bell, guess its mean
    and variance; see which appetites the users' ratings then point to; move the guess there; repeat.
    """
    each_user = logliks_by_appetite(users, c)

    def bell(centre: float, variance: float) -> Vector:
        """The log of the weight that the average gives to each of APPETITES."""
        heights = [-((a - centre) ** 2) / (2 * within_reach(variance)) for a in APPETITES]
        total = log_sum_exp(heights)
        return [height - total for height in heights]

    def weighted(guess: Matrix) -> Matrix:
        """For each user and appetite, the log of weight × likelihood."""
        weights = bell(*guess[0])
        return [[weight + loglik for weight, loglik in zip(weights, logliks)] for logliks in each_user]

    def loss(guess: Matrix) -> float:
        return -sum(log_sum_exp(user) for user in weighted(guess))

    def improve(guess: Matrix) -> Matrix:
        centre, variance = guess[0]
        pointed_to = [mean(shares) for shares in columns(softmax(user) for user in weighted(guess))]
        data_mean, data_variance = mean_and_variance(pointed_to, APPETITES)
        bell_mean, bell_variance = mean_and_variance(softmax(bell(centre, variance)), APPETITES)
        return [[centre + data_mean - bell_mean, within_reach(variance + data_variance - bell_variance)]]

    return -loss(descend(improve, loss, [[1.0, 0.5]], tol=1e-3).blocks)


def within_reach(variance: float) -> float:
    """APPETITES can stand for no wider bell than this, and no narrower."""
    return min(4.0, max(0.1, variance))


def maximised_loglik(users: Sequence[list[Rating]], c: float) -> float:
    """The log-likelihood of c with each user's best a and u, as in demo 1."""
    return total_loglik(fit_peaks(users, c))


def climb(height: Callable[[int], float], c: int) -> dict[int, float]:
    """The heights met on walking uphill from c, in whole steps between 1 and 80, until the top is passed."""
    heights = {c: height(c)}
    for step in (1, -1):
        while 1 <= c + step <= 80:
            if c + step not in heights:
                heights[c + step] = height(c + step)
            if heights[c + step] <= heights[c]:
                break
            c += step
    return heights


def overestimating(
    page: Page, rng: random.Random, users: int = 300, curvature: int = 16, train: int = 20
) -> None:
    page.heading("why is c overestimated? (beyond §4.2)", "c 为什么被高估？（§4.2 的延伸）")
    page.say(
        f"The true c is {curvature}. Is it just bad luck when demo 1 picks another? Here c moves in steps"
        " of 1, not 4, so the best may differ from demo 1's. 'Joint' fits every user's a and u, as there."
        " 'Marginal' averages over them. Each column is the log-likelihood below its best.",
        f"真实的 c 是 {curvature}，演示 1 选出别的值只是运气不好吗？这里 c 的步长是 1 而不是 4，"
        "所以最优值可能与演示 1 不同。“联合似然”和那里一样，拟合每个用户的 a 和 u；"
        "“边际似然”把它们积分掉。每一列是对数似然与本列最大值之差。",
    )
    data = [user.train for user in make_world(rng, users, curvature, train)]
    maximised = climb(partial(maximised_loglik, data), curvature)
    integrated = climb(partial(integrated_loglik, data), curvature)
    high = max(maximised, key=lambda c: maximised[c])
    fair = max(integrated, key=lambda c: integrated[c])

    between = range(min(high, fair), max(high, fair) + 2, 1 + abs(high - fair) // 10)  # ten rows or so
    rows = []
    for c in sorted({max(1, between[0] - 1), *between, high, fair}):
        one = maximised[c] if c in maximised else maximised_loglik(data, c)
        other = integrated[c] if c in integrated else integrated_loglik(data, c)
        rows.append((c, one - maximised[high], other - integrated[fair]))
    page.table(
        "c",
        {"c": "c", "maximised": t("Joint", "联合似然"), "integrated": t("Marginal", "边际似然")},
        rows,
        digits=1,
    )
    page.figure("c_maximised", high, "Best c up to 80: joint", "最优的 c（上限 80）：联合似然")
    page.figure("c_integrated", fair, "Best c: marginal", "最优的 c：边际似然")
    page.observe(
        high > curvature,
        f"The joint fit overestimates the curvature ({high} for {curvature}). Each user's peak settles on"
        " their own noise, which makes it look sharper. These are the incidental parameters of §2.4 again.",
        f"联合似然高估了曲率（{high}，真实值 {curvature}）。每个用户的峰都迁就了他自己的噪声，"
        "于是显得更陡。这又是 §2.4 的附带参数问题。",
    )
    page.observe(
        abs(fair - curvature) < abs(high - curvature),
        f"The marginal fit comes closer ({fair}). It fits nothing to any one user.",
        f"边际似然更接近真实值（{fair}）。它不为任何一个用户单独拟合参数。",
    )


# ---------------------------------------------------- Demo 4: the constraint's price, and a rival


def fit_shared_line(users: Sequence[list[Rating]]) -> list[Curve]:
    """§4.3's rival: a bias for each answer from everyone's ratings, and then a line for each user."""
    rows_of = defaultdict(list)  # each answer has its own x, which serves as its name
    for ratings in users:
        for x, offset, y in ratings:
            rows_of[x].append(([1.0], offset, y))
    z = {x: logreg_newton(rows, [0.0], l2=0.5)[0] for x, rows in rows_of.items()}

    def personal(ratings: list[Rating]) -> Curve:
        line = fit_polynomial([Rating(x, offset + z[x], y) for x, offset, y in ratings], degree=1)
        return lambda x: z.get(x, 0) + line(x)

    return [personal(ratings) for ratings in users]


def four_rivals(world: list[User], tries: Sequence[list[Found]]) -> Models:
    data = [user.train for user in world]
    return {
        "linear": [fit_polynomial(ratings, degree=1) for ratings in data],
        "quadratic": [fit_polynomial(ratings, degree=2) for ratings in data],
        "shared_line": fit_shared_line(data),
        "ideal_point": likeliest(tries),
    }


def two_worlds(rng: random.Random, users: int, c: float, train: int) -> dict[str, dict[str, float]]:
    """The AUCs of demo 1's three types, and of its moderate users if they liked both ends instead."""
    before = rng.getstate()
    usual = make_world(rng, users, c, train)
    rng.setstate(before)  # the same random numbers again, so that only the moderate users differ
    flipped = make_world(rng, users, c, train, both_ends=True)

    usual_tries, flipped_tries = [], []
    for tried in CURVATURES:
        fits = fit_peaks([user.train for user in usual], tried)
        usual_tries.append(fits)
        refits = list(fits)  # only the moderate users changed, so the others' fits serve again
        for i, user in enumerate(flipped):
            if user.kind == "moderate":
                refits[i] = fit_peak(user.train, tried)
        flipped_tries.append(refits)
    models = four_rivals(usual, usual_tries)
    aucs = {kind: aucs_of(usual, models, kind) for kind in [*SHARES, "all"]}
    aucs["both extremes"] = aucs_of(flipped, four_rivals(flipped, flipped_tries), "moderate")
    return aucs


def the_price(page: Page, rng: random.Random, users: int = 300, curvature: int = 16, train: int = 20) -> None:
    page.heading("the constraint's price, and a rival (§4.3)", "约束的代价，以及另一种做法（§4.3）")
    page.say(
        "What if a preference has no single peak? The last row turns demo 1's moderate users upside down,"
        " to like both extremes (exercise 4b). And can a line be rescued? 'Shared + line' first learns a"
        " bias for each answer from everyone, and then a line for each user. The table gives test AUC.",
        "如果偏好不是单峰的呢？最后一行把演示 1 里喜欢适中的用户上下翻转，让他们喜欢两头（练习 4b）。"
        "斜线还有救吗？“共享 + 斜线”先用所有人的数据学每个回答的偏置，再给每人加一条斜线。表中是测试 AUC。",
    )
    aucs = two_worlds(rng, users, curvature, train)
    head = {"type": t("Type", "用户类型"), **titles(*aucs["moderate"])}
    rows = [(type_name(kind), *aucs[kind].values()) for kind in aucs]
    page.table("rivals", head, rows, follow=["shared_line", "ideal_point"])
    sharing = {kind: aucs[kind]["shared_line"] - aucs[kind]["linear"] for kind in aucs}
    extremes = aucs["both extremes"]
    page.observe(
        sharing["all"] > 0,
        "Over all users, though not always for each type, shared biases plus a line beat the line alone"
        f" ({sharing['all']:+.3f}; for moderate users {sharing['moderate']:+.3f}). The average user is"
        " single-peaked, so the biases already hold a parabola, and a line only has to slide its top"
        " sideways.",
        f"就全体用户而言（不一定对每一类），共享偏置加斜线胜过单独一条斜线（{sharing['all']:+.3f}；"
        f"喜欢适中的用户 {sharing['moderate']:+.3f}）。平均人的偏好本身是单峰的，抛物线已经藏在选项偏置里，"
        "斜线只需把顶点左右平移。",
    )
    page.observe(
        extremes["ideal_point"] < extremes["quadratic"],
        "For users who like both extremes, ideal points lose to the free quadratic"
        f" ({extremes['ideal_point']:.3f} against {extremes['quadratic']:.3f}). The model insists on c > 0,"
        " so it cannot draw a valley. A constraint helps only when it is true.",
        f"对喜欢两头的用户，理想点模型不如自由二次（{extremes['ideal_point']:.3f} 对"
        f" {extremes['quadratic']:.3f}）。它强制 c > 0，画不出“谷”。约束只有在成立时才有用。",
    )


# ---------------------------------------------------------- Demo 5: fair rivals, and learning faster

Method = Callable[[list[Rating]], Curve]  # one user's ratings give that user's curve


def peak_of(ratings: list[Rating], c: float) -> Peak:
    return fit_peak(ratings, c).peak


def best_method(options: Sequence[Method], validation: list[User], n: int) -> Method:
    """The option that best predicts the validation users' test ratings, from their first n."""

    def loss(method: Method) -> float:
        total = 0.0
        for user in validation:
            curve = method(user.train[:n])
            total += sum(log_loss(offset + curve(x), y) for x, offset, y in user.test)
        return total

    return min(options, key=loss)


def tuned_models(validation: list[User], others: list[User], n: int) -> Models:
    """The others' curves from n ratings each.

    Every model's one setting, l2 or c, is chosen on the validation users.
    """
    strengths = (0.003, 0.02, 0.1, 0.5)
    options: dict[str, list[Method]] = {
        "linear": [partial(fit_polynomial, degree=1, l2=l2) for l2 in strengths],
        "quadratic": [partial(fit_polynomial, degree=2, l2=l2) for l2 in strengths],
        "ideal_point": [partial(peak_of, c=c) for c in (4, 8, 16, 24)],
    }
    methods = {name: best_method(own, validation, n) for name, own in options.items()}
    return {name: [method(user.train[:n]) for user in others] for name, method in methods.items()}


def fair_rivals(page: Page, rng: random.Random, users: int = 150, curvature: int = 16) -> None:
    page.heading("are the rivals treated fairly? (beyond §4.2)", "基线模型受到公平对待了吗？（§4.2 的延伸）")
    page.say(
        "Demo 1 chose c for the ideal point model, but fixed its rivals' penalty. Does it still win in a"
        f" fair fight? Here a fifth of {users} users serve only to choose each model's l2 or c. The table"
        " gives test AUC over all the rest.",
        f"演示 1 替理想点模型选了 c，却把基线模型的正则化定死了。公平地比，它还赢吗？这里 {users}"
        " 个用户中的五分之一只用来给每个模型选 l2 或 c。表中是其余所有用户的测试 AUC。",
    )
    world = make_world(rng, users, curvature, train=40)
    validation, others = world[: users // 5], world[users // 5 :]
    models = {n: tuned_models(validation, others, n) for n in (5, 10, 20, 40)}
    at = {n: aucs_of(others, models[n], "all") for n in models}
    names, answers = titles(*at[5]), t("Answers per user", "每人的训练回答数")
    page.table(
        "learning", {"answers": answers, **names}, [(n, *at[n].values()) for n in at], follow=list(names)
    )
    series = [
        Series(mark, names[x], [(n, at[n][x]) for n in at], joined=True) for mark, x in zip("-+o", names)
    ]
    page.plot(answers, t("test AUC", "测试 AUC"), series, height=9)
    lead = {n: at[n]["ideal_point"] - max(at[n]["linear"], at[n]["quadratic"]) for n in at}
    page.observe(
        min(lead[5], lead[10]) > 0,
        f"With few answers the ideal point model still leads (by {lead[5]:+.3f} at 5 and {lead[10]:+.3f} at"
        f" 10, and then {lead[40]:+.3f} at 40). That is 'learning faster': its shape is given, while the"
        " quadratic must find the same shape in the data.",
        f"回答很少时，理想点模型仍然领先（5 个时 {lead[5]:+.3f}，10 个时 {lead[10]:+.3f}；40 个时"
        f" {lead[40]:+.3f}）。这就是“学得更快”：它的形状是给定的，自由二次得从数据里学出来。",
    )
    by_type = {kind: aucs_of(others, models[20], kind) for kind in SHARES}
    gain = {kind: by_type[kind]["ideal_point"] - by_type[kind]["linear"] for kind in SHARES}
    page.observe(
        gain["moderate"] > max(gain["concise"], gain["detailed"]),
        f"Against a tuned line, moderate users do gain most (at 20 answers: concise {gain['concise']:+.3f},"
        f" moderate {gain['moderate']:+.3f}, detailed {gain['detailed']:+.3f}). A steep enough line serves"
        " the two ends, and no line serves the middle.",
        f"与调好的单调模型相比，确实是喜欢适中的用户提升最大（20 个回答时：简洁 {gain['concise']:+.3f}，"
        f"适中 {gain['moderate']:+.3f}，详尽 {gain['detailed']:+.3f}）。斜线够陡就能照顾两端，"
        "却无论如何照顾不了中间。",
    )
    page.moral(
        "Tune a baseline as carefully as your own model, before you report a gain over it.",
        "报告提升之前，先像调自己的模型一样认真地调基线。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source, positive: str = "") -> None:
    page.heading("ideal points (§4)", "理想点（§4）")
    data = read_responses(*source, positions=True)
    show_account(page, data)
    if data.positions:
        compare_curves(page, rng, data)
        return
    fate = t(
        "Unanimous items are left out; the penalty keeps the users' points finite.",
        "全体一致的选项不参与拟合；用户的理想点靠正则化保持有限。",
    )
    unanimous = name_extremes(page, data, fate)
    divided = [(i, j, y) for i, j, y in data.cells if j not in unanimous]
    if not divided:
        raise Problem("Every item is unanimous: there is no line.", "所有选项都全体一致，排不出位置。")
    data = largest_set(page, data.only(divided))
    sentences, line = judge_line(page, rng, data)
    page.answer([*sentences, place_voters(page, data, positive, line)], {"line": line})


def judge_line(page: Page, rng: random.Random, data: Responses) -> tuple[list[str], bool | None]:
    """Any votes can be put on a line. It is real only if it predicts votes that it has not seen."""
    if len(data.cells) < LEAST_ROWS:
        return [t("There are too few votes to test a line.", "投票太少，无法检验是否存在一条线。")], None
    ladder = climb_file(page, rng, data, ks=[1], rivals=["reliability"])
    found = ladder.sources()["taste"]
    page.say(
        f"{how_tested(ladder.trial)} The line must beat the Rasch model, in which voters differ only in how"
        " readily they say yes, and one in which some are careless too. Its gain in test loss:",
        f"{how_tested(ladder.trial)}这条线必须胜过 Rasch 模型（投票者只有宽严之分），"
        "以及再允许有人乱投的模型。它在测试损失上的收益：",
    )
    page.table("gains", gain_head(), [found[:3]], digits=4)
    if found.shown:
        return [
            t(f"A line is shown: it gains {in_words(found)}.", f"存在一条线：收益 {in_words(found)}。"),
            unless_clear(found),
        ], True
    verdict = t(
        "No line is shown, so the points may be noise, or mere leniency.",
        "没有显示出一条线，这些理想点可能只是噪声或宽严。",
    )
    return [verdict, too_thin() if is_thin(ladder.trial) else "", unless_clear(found)], False


def point_errors(model: Factors, cells: list[Cell], l2: float) -> Vector:
    """The standard error of each user's point, taking the items as known. A vote tells p(1 − p)·V_j²."""
    precision = [l2] * len(model.U)
    for i, j, _ in cells:
        p = sigmoid(model.logit(i, j))
        precision[i] += p * (1 - p) * model.V[j][0] ** 2
    return [1 / math.sqrt(x) for x in precision]


def majority_rate(cells: list[Cell]) -> float:
    """The share of the votes that side with their item's majority."""
    votes = defaultdict(list)
    for _, j, y in cells:
        votes[j].append(y)
    return sum(max(ys.count(0), ys.count(1)) for ys in votes.values()) / len(cells)


def place_voters(page: Page, data: Responses, positive: str, line: bool | None) -> str:
    """Place the voters on a line when the items' positions are not known.

    A vote weighs two outcomes, −(u − x_yea)² + (u − x_nay)². By demo 2's identity that is
    z_j + u·V_j. The user's own bias is on both sides and cancels, so there is no appetite.
    """
    page.begin("placing the voters", "给投票者定位")
    cells = data.cells
    l2 = 0.3 if len(cells) >= 30 * len(data.users) else 1  # short records need more restraint
    model = fit_line(cells, Penalty(a=PINNED, z=0.1, U=l2, V=l2), spread=page.spread)
    page.check(model)
    points = centred([u for (u,) in model.U])
    spread = math.sqrt(mean(u * u for u in points))
    if spread < 0.01:  # the penalty has erased it
        return ""
    sign = majority_sign([points[data.user(positive)]] if positive else points)
    points = [sign * u / spread for u in points]
    se = [error / spread if line else math.nan for error in point_errors(model, cells, l2)]
    rate, baseline = mean((model.logit(i, j) > 0) == y for i, j, y in cells), majority_rate(cells)

    side = positive or t("the larger side", "人数较多的一侧")
    page.say(
        f"The model is logit = z_j + u_i V_j with l2 = {l2}. The points have mean 0 and spread 1, and"
        f" {side} is positive. A standard error takes the items as known.",
        f"模型是 logit = z_j + u_i V_j，l2 = {l2}。理想点的均值为 0、标准差为 1，{side}为正。"
        "标准误把选项的参数当作已知。",
    )
    order = sorted(range(len(points)), key=lambda i: points[i])
    head = {"user": t("User", "用户"), **titles("ideal_point"), "se": t("se", "标准误")}
    if any(data.groups):
        head["group"] = t("Group", "群体")
    page.table("users", head, [(data.users[i], points[i], se[i], data.groups[i])[: len(head)] for i in order])
    page.strips(
        head["ideal_point"], {name: [points[i] for i in who] for name, who in groups_or_all(data).items()}
    )
    page.figure("classification_rate", rate, "Votes classified, in sample", "样本内分类正确率")
    page.figure(
        "majority_baseline", baseline, "The same, guessing each item's majority", "总猜多数一方的正确率"
    )
    left, right, margin = data.users[order[0]], data.users[order[-1]], Z_95 * mean(se)
    if not line:
        return ""
    return t(
        f"It runs from {left} to {right}, and classifies {rate:.1%} of the"
        f" {len(cells):,} divided votes, against {baseline:.1%} for guessing the majority."
        f" A typical point is uncertain by {margin:.2f} either way (95%).",
        f"它从 {left} 到 {right}，能正确分类 {len(cells):,} 张有分歧的票中的"
        f" {rate:.1%}，总猜多数一方是 {baseline:.1%}。理想点的 95% 误差一般为 ±{margin:.2f}。",
    )


def held_out_logits(trial: Trial, xs: Vector, fit: Callable[[list[Rating]], Curve]) -> Vector:
    """Each test row's logit, from the curve that `fit` gives for that user's other rows."""
    logits = []
    for fold in range(len(trial.folds)):
        curves = [fit(ratings) for ratings in by_user(trial.train(fold), xs, trial.shape[0])]
        logits += [curves[i](xs[j]) for i, j, _ in trial.test(fold)]
    return logits


def by_user(cells: Sequence[Cell], xs: Vector, users: int) -> list[list[Rating]]:
    ratings: list[list[Rating]] = [[] for _ in range(users)]
    for i, j, y in cells:
        ratings[i].append(Rating(xs[j], 0.0, y))
    return ratings


def compare_curves(page: Page, rng: random.Random, data: Responses) -> None:
    """Demo 1's comparison, on a file that gives each item's position. Each rival gets its best l2."""
    low, high = min(data.positions.values()), max(data.positions.values())
    if low == high or any(item not in data.positions for item in data.items):
        raise Problem(
            "Every item needs a position, and not all the same. To ignore it: --columns position=",
            "每个选项都要有位置，且不能全都相同。不用这一列请写 --columns position=",
        )
    name_extremes(page, data)
    trial = trial_of(page, rng, data)
    xs = [(data.positions[item] - low) / (high - low) for item in data.items]
    everything = by_user(data.cells, xs, len(data.users))
    peaks = likeliest(page.spread(partial(fit_peaks, everything), (1, 2, 4, 8, 12, 16, 24, 32, 48)))
    head = {"user": t("User", "用户"), **titles("ideal_point"), "appetite": t("Appetite", "胃口")}
    page.table(
        "users", head, [(name, low + peak.u * (high - low), peak.a) for name, peak in zip(data.users, peaks)]
    )
    page.figure("c", peaks[0].c, "c chosen from 1 to 48", "从 1 到 48 中选出的 c")

    tested = trial.tested()
    fits: list[tuple[str, Callable[[list[Rating]], Curve]]] = [
        ("ideal_point", partial(peak_of, c=peaks[0].c))
    ]
    fits += [
        (name, partial(fit_polynomial, degree=degree, l2=l2))
        for name, degree in DEGREES.items()
        for l2 in (0.03, 0.3, 3)
    ]
    best: dict[str, Rung] = {}
    for (name, _), logits in zip(
        fits, page.spread(partial(held_out_logits, trial, xs), [fit for _, fit in fits])
    ):
        rung = Rung(math.nan, [], logits, [log_loss(logit, y) for logit, (_, _, y) in zip(logits, tested)])
        best[name] = min(best.get(name, rung), rung, key=lambda candidate: candidate.loss)
    page.say(
        f"{how_tested(trial)} The positions are scaled to run from 0 to 1, and no item's quality is known."
        " Test AUC:",
        f"{how_tested(trial)}位置缩放到 0 到 1，选项的质量未知。测试 AUC：",
    )
    models, aucs = [*DEGREES, "ideal_point"], {}
    for group, own in {everyone(): list(range(len(tested))), **rows_by_group(data, trial)}.items():
        aucs[group] = [
            auc([best[name].logits[n] for n in own], [tested[n][-1] for n in own]) for name in models
        ]
    page.table(
        "auc", {"group": t("Group", "群体"), **titles(*models)}, [(group, *aucs[group]) for group in aucs]
    )
    explain_dashes(page, [row[0] for row in aucs.values()])
    found = trial.gain(min(best["none"], best["linear"], key=lambda rung: rung.loss), best["ideal_point"])
    better = (
        t("predict better than", "好于")
        if found.shown
        else t("are not shown to predict better than", "未见好于")
    )
    sentence = t(
        f"Single peaks {better} straight lines. Their gain in test loss is {in_words(found)}.",
        f"单峰模型的预测{better}单调模型：测试损失上的收益是 {in_words(found)}。",
    )
    page.answer([sentence, unless_clear(found)], {"line": None, "single_peaks": found.shown})


LESSON = Lesson(
    title=("Script 03: ideal points", "代码 03：理想点模型"),
    seed=1985,
    demos=[single_peaks, the_identity, overestimating, the_price, fair_rivals],
    report=report,
    flags=[
        Flag("users", (30, 3000), "number of users", "用户数"),
        Flag("curvature", (1, 32), "the world's true c", "真实的曲率 c"),
        Flag("train", (5, 45), "training answers per user", "每人用于训练的回答数"),
        Flag("positive", "ID", "with --data: a user on the positive side", "配合 --data：位于正方向的用户"),
    ],
    example="03_ideal_point.py --data data/senate109.csv",
    steps=3,
)

if __name__ == "__main__":
    LESSON.run()
