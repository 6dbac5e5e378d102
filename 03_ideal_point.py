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

from factor_evidence import fit_line, majority_sign
from factor_ladder import Rung, Trial, is_thin
from factor_models import PINNED, Cell, Factors, Penalty, auc, dot, log_loss, logreg_newton
from factor_solvers import (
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
from lesson_flags import Flag
from lesson_page import Page, label
from lesson_plots import Series
from lesson_runner import Lesson
from lesson_text import Value
from real_files import Problem, Source
from real_project import climb_file, rows_by_group
from real_reports import (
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
from real_world import Responses, read_responses
from toy_world import flip, mean, normals, sigmoid, t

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
    a = 0.0
    best = Found(Peak(a, 0.5, c), -math.inf)
    for u in GRID:
        logits = [offset - c * (x - u) * (x - u) for x, offset, _ in ratings]
        a, loglik = fit_appetite(logits, ys, a)  # the last point's a is a close start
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
    """Each model's test AUC on one type of user, and the oracle's."""
    who = [i for i, user in enumerate(world) if user.kind == kind]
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
        f"{users} users like their answers concise, moderate or detailed: at detail x, the logit is"
        f" a + 1.5 quality - c (x - u)^2, with appetite a, ideal point u and c = {curvature}. Against"
        f" that model stand polynomials in x of degree 0 (None), 1 and 2. Each learns from {train}"
        " answers a user, and is tested on 15 more. The table gives test AUC: 0.5 is chance, and"
        " the oracle knows the true probabilities.",
        f"{users} 个用户分别喜欢简洁、适中或详尽的回答：详细程度为 x 时，logit 是 a + 1.5×质量 - c(x - u)^2，"
        f"a 是胃口，u 是理想点，c = {curvature}。与理想点模型比较的是 x 的 0、1、2 次多项式。"
        f"每人 {train} 个回答用于训练，另外 15 个用于测试。"
        "表中是测试 AUC：0.5 相当于乱猜，上帝视角知道真实概率。",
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

    def lead(kind: str, model: str, rival: str) -> float:
        return aucs[kind][model] - aucs[kind][rival]

    rivals, ends = ("none", "linear", "quadratic"), ("concise", "detailed")
    page.claim(
        lead("moderate", "linear", "none") < 0.03 < min(lead(kind, "linear", "none") for kind in ends),
        "A line adds over 0.03 to the AUC at both ends, and less for moderate users.",
        "一条斜线让两端用户的 AUC 提高 0.03 以上，对喜欢适中的用户则不到 0.03。",
    )
    page.claim(
        all(lead(kind, "ideal_point", rival) > 0 for kind in aucs for rival in rivals),
        "The ideal point model beats the other three for every type.",
        "对每一类用户，理想点模型都胜过另外三种。",
    )
    page.claim(
        all(lead(kind, "oracle", "ideal_point") < 0.05 for kind in aucs),
        "It comes within 0.05 of the oracle for every type.",
        "对每一类用户，它与上帝视角的差距都小于 0.05。",
    )
    gains_most = [max(aucs, key=partial(lead, model="ideal_point", rival=rival)) for rival in rivals]
    page.claim(
        "moderate" in gains_most,
        "The lecture reports that moderate users gain most from it. That needs their"
        " row to rise most from None, Linear or Quadratic to Ideal point.",
        "讲义说喜欢适中的用户提升最大。这要求从前三列的某一列到“理想点”一列，他们那一行涨得最多。",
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
        Series(mark, name, [(x, sigmoid(curve(x))) for x in xs])
        for mark, name, curve in zip(".-o", names.values(), curves)
    ]
    page.plot(t("detail x", "详细程度 x"), t("P(accept)", "接受概率"), series)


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
        "Multiply out the square, for a user at u and an item at x in the plane:",
        "用户在平面上的 u 处，选项在 x 处。把平方展开：",
    )
    page.formula("a + z - |u - x|^2 = (a - |u|^2) + (z - |x|^2) + (sqrt(2) u).(sqrt(2) x)")
    rows = [both_sides(rng) for _ in range(1000)]
    page.table(
        "identity",
        {"left_side": t("Left side", "左边"), "right_side": t("Right side", "右边")},
        rows[:3],
        digits=6,
    )
    gap = max(abs(left - right) for left, right in rows)
    page.figure("identity_gap", gap, "Largest gap on 1000 random points", "1000 组随机点上的最大差别")

    page.say(
        "Could other biases and vectors do the same for the plain distance |u - x|? Take a table"
        " of 12 users by 12 items and remove the biases. Its rank is then the K that a dot"
        " product needs.",
        "换一组偏置和向量，能不能同样表示绝对距离 |u - x|？取 12 个用户对 12 个选项的距离表，"
        "去掉偏置，剩下的秩就是点积所需的维数 K。",
    )
    us = [normals(rng, 2) for _ in range(12)]
    xs = [normals(rng, 2) for _ in range(12)]
    squared = k_needed([[math.dist(u, x) ** 2 for x in xs] for u in us])
    plain = k_needed([[math.dist(u, x) for x in xs] for u in us])
    page.figure("k_for_squared", squared, "K needed for squared distance", "平方距离所需的 K")
    page.figure("k_for_plain", plain, "K needed for plain distance", "绝对距离所需的 K")
    page.claim(gap < 1e-12, "The two sides differ by rounding error only.", "两边只差浮点误差。")
    page.claim(
        squared == 2 and plain > 2,
        "K = 2 holds the squared distance, but not the plain one.",
        "K = 2 能表示平方距离，不能表示绝对距离。",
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
        f"The true c is {curvature}. Maximising over every user's a and u fits some of their"
        " noise, which tends to sharpen the peaks: the incidental parameters of §2.4 again."
        " Integrating a and u out avoids that. Each column is the log-likelihood below its best.",
        f"真实的 c 是 {curvature}。对每个用户的 a 和 u 取最大会拟合一部分噪声，峰往往显得太陡："
        "这又是 §2.4 的附带参数问题。把 a 和 u 积分掉可以避免这一点。每一列是对数似然与本列最大值之差。",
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
        {"c": "c", "maximised": t("Maximised", "取最大"), "integrated": t("Integrated", "积分掉")},
        rows,
        digits=1,
    )
    page.figure("c_maximised", high, "Best c up to 80, a and u maximised", "最优的 c（上限 80）：取最大")
    page.figure("c_integrated", fair, "Best c, a and u integrated out", "最优的 c：积分掉")
    page.claim(high > curvature, "Maximising overestimates c.", "取最大的做法高估了 c。")
    page.claim(
        abs(fair - curvature) < abs(high - curvature),
        "Integrating comes closer to the truth.",
        "积分的做法更接近真实值。",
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
    aucs = {kind: aucs_of(usual, models, kind) for kind in SHARES}
    aucs["both extremes"] = aucs_of(flipped, four_rivals(flipped, flipped_tries), "moderate")
    return aucs


def the_price(page: Page, rng: random.Random, users: int = 300, curvature: int = 16, train: int = 20) -> None:
    page.heading("the constraint's price, and a rival (§4.3)", "约束的代价，以及另一种做法（§4.3）")
    page.say(
        "Demo 1's world again, then one whose moderate users are turned upside down and like"
        " both extremes (exercise 4b). 'Shared + line' is §4.3's rival: item biases learned from"
        " everyone, plus a line for each user. The table gives test AUC.",
        "先是演示 1 的世界，再把其中喜欢适中的用户的曲线上下翻转，让他们喜欢两头（练习 4b）。"
        "“共享 + 斜线”是 §4.3 的做法：用所有人的数据学选项偏置，再给每人加一条斜线。表中是测试 AUC。",
    )
    aucs = two_worlds(rng, users, curvature, train)
    head = {"type": t("Type", "用户类型"), **titles(*aucs["moderate"])}
    rows = [(type_name(kind), *aucs[kind].values()) for kind in aucs]
    page.table("rivals", head, rows, follow=["shared_line", "ideal_point"])
    sharing_helps = {kind: aucs[kind]["shared_line"] > aucs[kind]["linear"] for kind in SHARES}
    shortfall = {kind: aucs[kind]["oracle"] - aucs[kind]["ideal_point"] for kind in aucs}
    extremes = aucs["both extremes"]
    page.claim(
        sharing_helps["moderate"],
        "For moderate users, shared biases plus a line beat the line alone.",
        "对喜欢适中的用户，共享偏置加斜线胜过单独一条斜线。",
    )
    page.claim(
        all(sharing_helps.values()),
        "The lecture reports that shared biases plus a line beat the line alone. That needs all"
        " three types to gain.",
        "讲义说共享偏置加斜线胜过单独一条斜线。这要求三类用户都有提升。",
    )
    page.claim(
        extremes["ideal_point"] < extremes["quadratic"],
        "For users who like both extremes, the ideal point model loses to the free quadratic.",
        "对喜欢两头的用户，理想点模型不如自由二次。",
    )
    page.claim(
        all(shortfall["both extremes"] > 2 * shortfall[kind] for kind in SHARES),
        "For them it falls over twice as far short of the oracle as for any other type.",
        "对他们，理想点模型与上帝视角的差距是其他任何一类的两倍以上。",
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


def peak_of(ratings: list[Rating], c: float) -> Peak:
    return fit_peak(ratings, c).peak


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
    demos=[single_peaks, the_identity, overestimating, the_price],
    report=report,
    flags=[
        Flag("users", (30, 3000), "number of users", "用户数"),
        Flag("curvature", (1, 32), "the world's true c", "真实的曲率 c"),
        Flag("train", (5, 45), "training answers per user", "每人用于训练的回答数"),
        Flag("positive", "ID", "with --data: a user on the positive side", "配合 --data：位于正方向的用户"),
    ],
    example="03_ideal_point.py --data data/senate109.csv",
)

if __name__ == "__main__":
    LESSON.run()
