"""Lesson 3 (§4). When a preference peaks in the middle, which model can find the peak?

    P(user i accepts answer j) = σ(a_i + 1.5·quality_j − c·(x_j − u_i)²)

    x_j   how detailed the answer is, from 0 to 1     a_i   the user's appetite
    u_i   the user's ideal point on that line         c     the curvature, shared by all users

Every model is told x and quality. The world's c is 16.
"""

from __future__ import annotations

import math
import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from typing import Callable, NamedTuple

from factor_models import (
    Penalty,
    auc,
    centred,
    descend,
    dot,
    fit_appetite,
    fit_line,
    gain,
    hold_out,
    largest_set,
    log_loss,
    logreg_newton,
    majority_sign,
    mean_and_variance,
    name_extremes,
    shifted,
    softmax,
)
from real_world import read_responses
from toy_world import (
    Cell,
    Data,
    Flag,
    Lesson,
    Matrix,
    Problem,
    Report,
    Source,
    Value,
    Vector,
    flip,
    mean,
    normals,
    sigmoid,
    t,
)

# ------------------------------------------------------------------------------------- The world

SHARES, CENTRES = (0.35, 0.30, 0.35), (0.2, 0.5, 0.85)  # concise, moderate, detailed


class Answer(NamedTuple):
    """One user's verdict on one answer."""

    x: float
    offset: float  # the known part of the logit, 1.5·quality
    y: float


Answers = tuple[Answer, ...]  # of one user
Curve = Callable[[float], float]  # a user's logit as a function of x, without the offset


@dataclass(frozen=True)
class Peak:
    """The curve a − c·(x − u)²."""

    a: float
    u: float
    c: float

    def __call__(self, x: float) -> float:
        return self.a - self.c * (x - self.u) ** 2


class User(NamedTuple):
    kind: int  # 0 concise, 1 moderate, 2 detailed
    truth: Peak
    train: Answers
    test: Answers


def make_world(rng: random.Random, users: int, c: float, train: int, contrarians: bool = False) -> list[User]:
    """The lecture's world, draw for draw. As contrarians, the moderate users like both ends."""
    xs = [rng.random() for _ in range(60)]
    answers = list(zip(xs, [1.5 * quality for quality in normals(rng, 60, 0.5)]))
    people = []
    for _ in range(users):
        kind = bisect(list(accumulate(SHARES[:-1])), rng.random())
        u = min(1.0, max(0.0, rng.gauss(CENTRES[kind], 0.08)))
        a = rng.gauss(1, 0.5)
        people.append((kind, Peak(-a, u, -c) if contrarians and kind == 1 else Peak(a, u, c)))
    world = []
    for kind, truth in people:
        seen = rng.sample(answers, train + 15)
        rows = tuple(Answer(x, offset, flip(rng, offset + truth(x))) for x, offset in seen)
        world.append(User(kind, truth, rows[:train], rows[train:]))
    return world


# -------------------------------------------------------------------------------- The estimators

GRID = [n / 50 for n in range(51)]  # the ideal points that are tried
CURVATURES = (4, 8, 12, 16, 20, 24)


@lru_cache(10_000)  # demos 1 and 4 have most users in common, and fit each once
def fit_polynomial(rows: Answers, degree: int) -> Curve:
    """One user's logistic regression on 1, x, …, x^degree."""
    powers = range(degree + 1)
    design = [([x**n for n in powers], offset, y) for x, offset, y in rows]
    w = logreg_newton(design, [0.0] * len(powers), l2=0.5)
    return lambda x: dot(w, [x**n for n in powers])


@lru_cache(20_000)
def fit_peak(rows: Answers, c: float, start: Peak) -> tuple[float, Peak]:
    """One user's best ideal point on the grid, a being fitted with l2 = 0.1; log-likelihood first.

    Most of the grid need not be tried. By demo 2's identity the logit is linear in u, so with an
    unpenalised a the log-likelihood is concave in u, and it is never below the penalised one.
    Walk out from `start` both ways: where even that ceiling falls short, nothing lies beyond.
    """
    ys, first = [row.y for row in rows], GRID.index(start.u)
    best, peak = -math.inf, start
    for path in (GRID[first:], GRID[:first][::-1]):
        a = peak.a
        for u in path:
            logits = [offset - c * (x - u) ** 2 for x, offset, _ in rows]
            a, loglik = fit_appetite(logits, ys, 0.1, a)
            if loglik > best:
                best, peak = loglik, Peak(a, u, c)
            elif 0 < sum(ys) < len(ys) and fit_appetite(logits, ys, 0, a)[1] < best:
                break
    return best, peak


def fit_peaks(users: Sequence[Answers], c: float, starts: Sequence[Peak]) -> tuple[float, list[Peak]]:
    """The total log-likelihood at one c, and everyone's peak."""
    found = [fit_peak(rows, c, start) for rows, start in zip(users, starts)]
    return sum(loglik for loglik, _ in found), [peak for _, peak in found]


def fit_ideal_points(users: Sequence[Answers], curvatures: Sequence[float] = CURVATURES) -> list[Peak]:
    """Everyone's peak, at the c with the highest total. Each c starts from the last one's peaks."""
    best = last = -math.inf, [Peak(0, 0.5, 0)] * len(users)
    for c in curvatures:
        last = fit_peaks(users, c, last[1])
        best = last if last[0] > best[0] else best
    return best[1]


def marginal_loglik(users: Sequence[Answers], c: float) -> float:
    """The log-likelihood of c when each user's a and u are integrated out, not maximised over.

    u is uniform on [0, 1], and a is normal with a mean and spread that EM estimates.
    """
    us, appetites = [(n + 0.5) / 20 for n in range(20)], [0.4 * n - 2 for n in range(16)]
    table = {
        row: [-log_loss(row.offset + a - c * (row.x - u) ** 2, row.y) for a in appetites for u in us]
        for row in dict.fromkeys(row for rows in users for row in rows)
    }
    given_a = []  # each user's log-likelihood at each appetite, averaged over u
    for rows in users:
        logliks = list(map(sum, zip(*(table[row] for row in rows))))
        slices = (logliks[n : n + len(us)] for n in range(0, len(logliks), len(us)))
        given_a.append([softmax(at_a)[0] - math.log(len(us)) for at_a in slices])

    def within_grid(centre: float, variance: float) -> Vector:
        return [centre, min(4.0, max(0.1, variance))]

    def sweep(blocks: Matrix) -> tuple[float, Matrix]:
        """Move the prior until, on the grid, its mean and variance are the posteriors' together."""
        centre, variance = now = within_grid(*blocks[0])
        prior = [-((a - centre) ** 2) / (2 * variance) for a in appetites]
        logliks, posteriors = zip(*(softmax(shifted(prior, user)) for user in given_a))
        total, shares = softmax(prior)
        pooled = [mean(at_a) for at_a in zip(*posteriors)]
        gap = shifted(mean_and_variance(pooled, appetites), mean_and_variance(shares, appetites), -1)
        return len(users) * total - sum(logliks), [within_grid(*shifted(now, gap))]

    return -descend(sweep, [[1.0, 0.5]], "EM", 1e-3).loss


def fit_shared_line(users: Sequence[Answers]) -> list[Curve]:
    """§4.3's rival: a bias for each answer from everyone's data, then a line for each user."""
    verdicts = defaultdict(list)
    for rows in users:
        for x, offset, y in rows:
            verdicts[x].append(([1.0], offset, y))
    z = {x: logreg_newton(rows, [0.0], l2=0.5)[0] for x, rows in verdicts.items()}

    def personal(rows: Answers) -> Curve:
        line = fit_polynomial(tuple(Answer(x, offset + z[x], y) for x, offset, y in rows), 1)
        return lambda x: z.get(x, 0) + line(x)

    return [personal(rows) for rows in users]


def four_models(
    users: Sequence[Answers], curvatures: Sequence[float] = CURVATURES
) -> tuple[dict[str, Sequence[Curve]], list[Peak]]:
    """Each model's curve for each user, and the ideal point model's peaks."""
    peaks = fit_ideal_points(users, curvatures)
    names = [t("None", "不个性化"), t("Linear", "单调"), t("Quadratic", "自由二次")]
    models: dict[str, Sequence[Curve]] = {
        name: [fit_polynomial(rows, degree) for rows in users] for degree, name in enumerate(names)
    }
    return {**models, t("Ideal point", "理想点"): peaks}, peaks


def held_out_auc(curves: Sequence[Curve], tests: Sequence[Answers], who: list[int]) -> float:
    """The AUC over all the test answers of those users."""
    rows = [(curves[i], row) for i in who for row in tests[i]]
    return auc([row.offset + curve(row.x) for curve, row in rows], [row.y for _, row in rows])


# ------------------------------------------------------------------------------------- The demos

LECTURE_AUC: list[list[Value]] = [
    [0.695, 0.789, 0.821, 0.871, 0.894],
    ["0.710", 0.719, 0.724, 0.792, 0.818],
    [0.622, 0.713, 0.755, 0.857, 0.882],
]


def auc_by_kind(world: Sequence[User], models: Sequence[Sequence[Curve]]) -> Matrix:
    """A row for each kind of user: the test AUC of each model, and then the oracle's."""
    kinds = [[i for i, user in enumerate(world) if user.kind == kind] for kind in range(3)]
    tests, oracle = [user.test for user in world], [user.truth for user in world]
    everything: list[Sequence[Curve]] = [*models, oracle]
    return [[held_out_auc(curves, tests, who) for curves in everything] for who in kinds]


def kind_names() -> list[str]:
    return [t("concise", "喜欢简洁"), t("moderate", "喜欢适中"), t("detailed", "喜欢详尽")]


def single_peaks(
    out: Report, rng: random.Random, users: int = 300, curvature: int = 16, train: int = 20
) -> None:
    out.heading("a straight line cannot draw 'moderate' (§4.2)", "单调模型画不出“适中”（§4.2）")
    out.say(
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
    models, peaks = four_models([user.train for user in world])
    aucs = auc_by_kind(world, list(models.values()))
    head = [t("Type", "用户类型"), *models, t("Oracle", "上帝视角")]
    rows = [(name, *row) for name, row in zip(kind_names(), aucs)]
    out.table("auc", head, rows, follow=range(1, 6), lecture=LECTURE_AUC)
    out.figure("c", peaks[0].c, "c chosen from 4, 8, ..., 24", "从 4, 8, ..., 24 中选出的 c", 20)
    if peaks[0].c in (CURVATURES[0], CURVATURES[-1]):
        out.notice(
            "That is the end of the range; the best c may lie beyond.",
            "已到范围的边界，最优的 c 可能在范围之外。",
        )
    for i in [i for i, user in enumerate(world) if user.kind == 1][:1]:
        draw_user(out, world[i].truth, fit_polynomial(world[i].train, 1), peaks[i])

    line_gain = [linear - none for none, linear, *_ in aucs]
    out.claim(
        line_gain[1] < 0.03 < min(line_gain[0], line_gain[2]),
        "A line adds over 0.03 to the AUC at both ends, and less for moderate users.",
        "一条斜线让两端用户的 AUC 提高 0.03 以上，对喜欢适中的用户则不到 0.03。",
    )
    out.claim(
        all(row[3] > max(row[:3]) for row in aucs),
        "The ideal point model beats the other three for every type.",
        "对每一类用户，理想点模型都胜过另外三种。",
    )
    out.claim(
        all(oracle - ideal < 0.05 for *_, ideal, oracle in aucs),
        "It comes within 0.05 of the oracle for every type.",
        "对每一类用户，它与上帝视角的差距都小于 0.05。",
    )
    out.claim(
        any(all(aucs[1][3] - aucs[1][n] > row[3] - row[n] for row in aucs[::2]) for n in range(3)),
        "The lecture reports that moderate users gain most from it. That needs their"
        " row to rise most from None, Linear or Quadratic to Ideal point.",
        "讲义说喜欢适中的用户提升最大。这要求从前三列的某一列到“理想点”一列，他们那一行涨得最多。",
    )


def draw_user(out: Report, truth: Peak, line: Curve, peak: Peak) -> None:
    """One user's true and fitted curves, as a table and a picture."""
    out.say(
        f"The first moderate user has u = {truth.u:.2f}, estimated at {peak.u:.2f}. Their chance"
        " of accepting an answer of average quality:",
        f"第一个喜欢适中的用户：理想点 {truth.u:.2f}，估计值 {peak.u:.2f}。他接受一个平均质量的回答的概率：",
    )
    names = [t("True", "真实"), t("Linear", "单调"), t("Ideal point", "理想点")]
    curves: list[Curve] = [truth, line, peak]
    rows = [[x, *(sigmoid(curve(x)) for curve in curves)] for x in (0.0, 0.25, 0.5, 0.75, 1.0)]
    out.table("one_user", ["x", *names], rows, digits=2)
    series = {
        f"{mark} {name}": [(n / 60, sigmoid(curve(n / 60))) for n in range(61)]
        for mark, name, curve in zip(".-o", names, curves)
    }
    out.plot(t("detail x", "详细程度 x"), t("P(accept)", "接受概率"), series)


def the_identity(out: Report, rng: random.Random) -> None:
    out.heading("ideal point = biases + dot product (§4.3)", "理想点 = 偏置 + 点积（§4.3）")
    out.say(
        "Multiply out the square, for a user at u and an item at x in the plane:",
        "用户在平面上的 u 处，选项在 x 处。把平方展开：",
    )
    out.write(["  a + z - |u - x|^2 = (a - |u|^2) + (z - |x|^2) + (sqrt(2) u).(sqrt(2) x)"])
    rows = []
    for _ in range(1000):
        (a, z), u, x = normals(rng, 2), normals(rng, 2), normals(rng, 2)
        product = dot([math.sqrt(2) * u_k for u_k in u], [math.sqrt(2) * x_k for x_k in x])
        rows.append([a + z - math.dist(u, x) ** 2, (a - dot(u, u)) + (z - dot(x, x)) + product])
    out.table("identity", [t("Left side", "左边"), t("Right side", "右边")], rows[:3], digits=6)
    gap = max(abs(left - right) for left, right in rows)
    out.figure("identity_gap", gap, "Largest gap on 1000 random points", "1000 组随机点上的最大差别")

    out.say(
        "Could other biases and vectors do the same for the plain distance |u - x|? Take a table"
        " of 12 users by 12 items and remove the biases. Its rank is then the K that a dot"
        " product needs.",
        "换一组偏置和向量，能不能同样表示绝对距离 |u - x|？取 12 个用户对 12 个选项的距离表，"
        "去掉偏置，剩下的秩就是点积所需的维数 K。",
    )
    us, xs = ([normals(rng, 2) for _ in range(12)] for _ in range(2))
    squared, plain = (rank([[math.dist(u, x) ** n for x in xs] for u in us]) for n in (2, 1))
    out.figure("k_for_squared", squared, "K needed for squared distance", "平方距离所需的 K")
    out.figure("k_for_plain", plain, "K needed for plain distance", "绝对距离所需的 K")
    out.claim(gap < 1e-12, "The two sides differ by rounding error only.", "两边只差浮点误差。")
    out.claim(
        plain > squared == 2,
        "K = 2 holds the squared distance, but not the plain one.",
        "K = 2 能表示平方距离，不能表示绝对距离。",
    )


def rank(table: Matrix) -> int:
    """The rank of the table once its row and column means are taken out (Gram-Schmidt)."""
    rows, found = [centred(column) for column in zip(*map(centred, table))], 0
    while math.hypot(*(longest := max(rows, key=lambda row: dot(row, row)))) > 1e-9:
        rows = [shifted(row, longest, -dot(row, longest) / dot(longest, longest)) for row in rows]
        found += 1
    return found


def why_twenty(
    out: Report, rng: random.Random, users: int = 300, curvature: int = 16, train: int = 20
) -> None:
    out.heading("why is c overestimated? (beyond §4.2)", "c 为什么被高估？（§4.2 的延伸）")
    out.say(
        f"The true c is {curvature}. Maximising over every user's a and u fits some of their"
        " noise, which tends to sharpen the peaks: the incidental parameters of §2.4 again."
        " Integrating a and u out avoids that. Each column is the log-likelihood below its best.",
        f"真实的 c 是 {curvature}。对每个用户的 a 和 u 取最大会拟合一部分噪声，峰往往显得太陡："
        "这又是 §2.4 的附带参数问题。把 a 和 u 积分掉可以避免这一点。每一列是对数似然与本列最大值之差。",
    )
    data = [user.train for user in make_world(rng, users, curvature, train)]
    peaks = [Peak(0, 0.5, 0)] * users

    @cache
    def joint(c: int) -> float:
        loglik, peaks[:] = fit_peaks(data, c, peaks)
        return loglik

    @cache
    def marginal(c: int) -> float:
        return marginal_loglik(data, c)

    high, fair = climb(joint, curvature), climb(marginal, curvature)
    span = range(min(high, fair), max(high, fair) + 2, 1 + abs(high - fair) // 10)
    cs = sorted({max(1, span[0] - 1), *span, high, fair})
    rows = [[c, joint(c) - joint(high), marginal(c) - marginal(fair)] for c in cs]
    out.table("c", ["c", t("Maximised", "取最大"), t("Integrated", "积分掉")], rows, digits=1)
    out.figure("c_maximised", high, "Best c up to 80, a and u maximised", "最优的 c（上限 80）：取最大")
    out.figure("c_integrated", fair, "Best c, a and u integrated out", "最优的 c：积分掉")
    out.claim(high > curvature, "Maximising overestimates c.", "取最大的做法高估了 c。")
    out.claim(
        abs(fair - curvature) < abs(high - curvature),
        "Integrating comes closer to the truth.",
        "积分的做法更接近真实值。",
    )


def climb(height: Callable[[int], float], c: int) -> int:
    """The nearest top of the curve among the whole numbers from 1 to 80."""
    for step in (1, -1):
        while 1 <= c + step <= 80 and height(c + step) > height(c):
            c += step
    return c


def the_price(
    out: Report, rng: random.Random, users: int = 300, curvature: int = 16, train: int = 20
) -> None:
    out.heading("the constraint's price, and a rival (§4.3)", "约束的代价，以及另一种做法（§4.3）")
    out.say(
        "Demo 1's world again, then one whose moderate users are turned upside down and like"
        " both extremes (exercise 4b). 'Shared + line' is §4.3's rival: item biases learned from"
        " everyone, plus a line for each user. The table gives test AUC.",
        "先是演示 1 的世界，再把其中喜欢适中的用户的曲线上下翻转，让他们喜欢两头（练习 4b）。"
        "“共享 + 斜线”是 §4.3 的做法：用所有人的数据学选项偏置，再给每人加一条斜线。表中是测试 AUC。",
    )
    aucs, state = [], rng.getstate()
    for contrarians in (False, True):
        rng.setstate(state)
        world = make_world(rng, users, curvature, train, contrarians)
        data = [user.train for user in world]
        lines, parabolas = ([fit_polynomial(rows, n) for rows in data] for n in (1, 2))
        models: list[Sequence[Curve]] = [lines, parabolas, fit_shared_line(data), fit_ideal_points(data)]
        aucs += auc_by_kind(world, models)
    usual, extremes = aucs[:3], aucs[4]
    head = [t("Type", "用户类型"), t("Linear", "单调"), t("Quadratic", "自由二次")]
    head += [t("Shared + line", "共享 + 斜线"), t("Ideal point", "理想点"), t("Oracle", "上帝视角")]
    names = [*kind_names(), t("both extremes", "喜欢两头")]
    rows = [(name, *row) for name, row in zip(names, [*usual, extremes])]
    out.table("rivals", head, rows, follow=[3, 4])
    out.claim(
        usual[1][2] > usual[1][0],
        "For moderate users, shared biases plus a line beat the line alone.",
        "对喜欢适中的用户，共享偏置加斜线胜过单独一条斜线。",
    )
    out.claim(
        all(row[2] > row[0] for row in usual),
        "The lecture reports that shared biases plus a line beat the line alone. That needs all"
        " three types to gain.",
        "讲义说共享偏置加斜线胜过单独一条斜线。这要求三类用户都有提升。",
    )
    out.claim(
        extremes[3] < extremes[1],
        "For users who like both extremes, the ideal point model loses to the free quadratic.",
        "对喜欢两头的用户，理想点模型不如自由二次。",
    )
    out.claim(
        all(extremes[4] - extremes[3] > 2 * (row[4] - row[3]) for row in usual),
        "For them it falls over twice as far short of the oracle as for any other type.",
        "对他们，理想点模型与上帝视角的差距是其他任何一类的两倍以上。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(out: Report, rng: random.Random, source: Source, positive: str = "") -> None:
    out.heading("ideal points (§4)", "理想点（§4）")
    places: dict[str, float] = {}
    data, cells = read_responses(source, out, places=places)
    if places:
        compare_curves(out, rng, data, cells, places)
        return
    fate = t(
        "Unanimous items are left out; the penalty keeps the users' points finite.",
        "全体一致的选项不参与拟合；用户的理想点靠正则化保持有限。",
    )
    unanimous = name_extremes(out, data, cells, fate)
    cells = [cell for cell in cells if cell[1] not in unanimous]
    if not cells:
        raise Problem("Every item is unanimous: there is no line.", "所有选项都全体一致，排不出位置。")
    roll_calls(out, *largest_set(out, data, cells), positive)


def roll_calls(out: Report, data: Data, cells: list[Cell], positive: str) -> None:
    """Place the voters on a line when the items' positions are not known.

    A vote weighs two outcomes, −(u − x_yea)² + (u − x_nay)². By demo 2's identity that is
    z_j + u·V_j. The user's own bias is on both sides and cancels, so there is no appetite.
    """
    l2 = 0.3 if len(cells) >= 30 * len(data.users) else 1  # short records need more restraint
    model = fit_line(cells, data.shape, Penalty(a=None, z=0.1, U=l2, V=l2))
    points = centred([u for (u,) in model.U])
    spread = math.sqrt(mean(u * u for u in points))
    if spread < 0.01:
        raise Problem("The votes show no line: too few, or too alike.", "投票太少或太相似，排不出位置。")
    sign = majority_sign([points[data.user(positive)]] if positive else points)
    points = [sign * u / spread for u in points]

    logits, precision, tallies = model.logits(cells), [float(l2)] * len(points), defaultdict(list)
    for (i, j, y), logit in zip(cells, logits):
        precision[i] += sigmoid(logit) * sigmoid(-logit) * model.V[j][0] ** 2
        tallies[j].append(y)
    se = [1 / math.sqrt(x) / spread for x in precision]
    rate = mean((logit > 0) == y for (_, _, y), logit in zip(cells, logits))
    baseline = sum(max(ys.count(0), ys.count(1)) for ys in tallies.values()) / len(cells)

    side = positive or t("the larger side", "人数较多的一侧")
    out.say(
        f"The model is logit = z_j + u_i V_j with l2 = {l2}. The points have mean 0 and spread 1, and"
        f" {side} is positive. A standard error takes the items as known.",
        f"模型是 logit = z_j + u_i V_j，l2 = {l2}。理想点的均值为 0、标准差为 1，{side}为正。"
        "标准误把选项的参数当作已知。",
    )
    rows = sorted(zip(data.users, points, se, data.groups), key=lambda row: row[1])
    head = [t("User", "用户"), t("Ideal point", "理想点"), t("se", "标准误"), t("Group", "群体")]
    width = 4 if any(data.groups) else 3
    out.table("users", head[:width], [row[:width] for row in rows])
    out.strips(head[1], {name: [points[i] for i in who] for name, who in data.members().items()})
    out.figure("classification_rate", rate, "Votes classified, in sample", "样本内分类正确率")
    out.figure(
        "majority_baseline", baseline, "The same, guessing each item's majority", "总猜多数一方的正确率"
    )
    out.answer(
        f"One line, from {rows[0][0]} to {rows[-1][0]}, classifies {rate:.1%} of the"
        f" {len(cells):,} divided votes, against {baseline:.1%} for guessing the majority."
        f" A typical point is uncertain by {1.96 * mean(se):.2f} either way (95%).",
        f"从 {rows[0][0]} 到 {rows[-1][0]} 的一条线能正确分类 {len(cells):,} 张有分歧的票中的"
        f" {rate:.1%}，总猜多数一方是 {baseline:.1%}。理想点的 95% 误差一般为 ±{1.96 * mean(se):.2f}。",
    )


def compare_curves(
    out: Report, rng: random.Random, data: Data, cells: list[Cell], places: dict[str, float]
) -> None:
    """Demo 1's comparison, on a file that gives each item's position."""
    low, high = min(places.values()), max(places.values())
    if low == high or not places.keys() >= set(data.items):
        raise Problem(
            "Every item needs a position, and not all the same. To ignore it: --columns position=",
            "每个选项都要有位置，且不能全都相同。不用这一列请写 --columns position=",
        )
    name_extremes(out, data, cells)

    def by_user(part: list[Cell]) -> list[Answers]:
        answers: list[list[Answer]] = [[] for _ in data.users]
        for i, j, y in part:
            answers[i].append(Answer((places[data.items[j]] - low) / (high - low), 0.0, y))
        return list(map(tuple, answers))

    trains, tests = map(by_user, hold_out(out, rng, cells, 0.75))
    models, peaks = four_models(trains, (1, 2, 4, 8, 12, 16, 24, 32, 48))
    head = [t("User", "用户"), t("Ideal point", "理想点"), t("Appetite", "胃口")]
    found = zip(data.users, peaks, trains)
    rows = [(name, low + peak.u * (high - low), peak.a) for name, peak, seen in found if seen]
    out.table("users", head, rows)
    out.say(
        "Test AUC on a quarter of the responses, with the positions scaled to run from 0 to 1,"
        " and no item's quality known:",
        "留出四分之一的反馈作测试，位置缩放到 0 到 1，选项的质量未知。测试 AUC：",
    )
    members = data.members(everyone=True).items()
    aucs = [(name, *(held_out_auc(m, tests, who) for m in models.values())) for name, who in members]
    out.table("auc", [t("Group", "群体"), *models], aucs)
    out.figure("c", peaks[0].c, "c chosen from 1 to 48", "从 1 到 48 中选出的 c")
    held = [(i, row) for i, answers in enumerate(tests) for row in answers]
    _, line, _, peak = ([log_loss(m[i](x), y) for i, (x, _, y) in held] for m in models.values())
    saved = gain([i for i, _ in held], line, peak)
    better = t("no better, within the error, than", "并不明显好于")
    if saved.low > 0 or saved.high < 0:
        better = t("better than", "好于") if saved.mean > 0 else t("worse than", "不如")
    out.answer(
        f"Single peaks predict {better} straight lines. Their gain in test loss is {saved}.",
        f"单峰模型的预测{better}单调模型：测试损失上的收益是 {saved}。",
    )


LESSON = Lesson(
    title=("Lesson 3: ideal points", "代码 03：理想点模型"),
    seed=1985,
    demos=[single_peaks, the_identity, why_twenty, the_price],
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
