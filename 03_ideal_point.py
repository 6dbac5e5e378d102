"""Script 03 (§4). When a preference peaks in the middle, which model can find the peak?
代码 03（讲义第 4 节）：理想点模型。偏好的峰在中间时，哪种模型找得到它？

    P(user i accepts answer j) = σ(a_i + 1.5·quality_j − c·(x_j − u_i)²)

    x_j   how detailed the answer is, 0 to 1 详细程度      a_i   the user's appetite 胃口
    u_i   the user's ideal point 理想点                    c     the curvature, shared by all 曲率

Every model is told x and quality. Try: change CURVATURE or TRAIN, or add a rival to fit_models.
每个模型都知道 x 和质量。试一试：改 CURVATURE 或 TRAIN，或在 fit_models 里加一个对手。
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random
from typing import Callable, NamedTuple, cast

from factor_models import Matrix, Vector, auc, centred, columns, dot, log_loss, logreg_newton, orthogonalise
from factor_models import sigmoid
from toy_world import Page, Series, Value, flip, label, normals, pad, run, show_all, t

# ----------------------------------------------------------------------------------- The world 世界

USERS, ANSWERS = 300, 60
TRAIN, TEST = 20, 15  # answers that each user rates
CURVATURE = 16  # the true c: how fussy the users are
SHARES = {"concise": 0.35, "moderate": 0.30, "detailed": 0.35}  # of the types of user
CENTRES = {"concise": 0.2, "moderate": 0.5, "detailed": 0.85}  # of their ideal points, type by type

Curve = Callable[[float], float]  # a user's logit as a function of x, without the offset
Models = dict[str, Sequence[Curve]]  # for each model's name, its curve for each user


class Rating(NamedTuple):
    """One user's verdict on one answer. 一个用户对一个回答的反馈。"""

    x: float
    offset: float  # the known part of the logit, 1.5·quality
    y: float  # 1 accepted, 0 rejected


@dataclass
class Peak:
    """A single-peaked curve. Call it like a function: peak(x). 单峰曲线，可以像函数一样调用。"""

    a: float
    u: float
    c: float

    def __call__(self, x: float) -> float:
        return self.a - self.c * (x - self.u) ** 2


class User(NamedTuple):
    """A user's type, true curve and ratings. 一个用户的类型、真实曲线和反馈。"""

    kind: str
    truth: Peak
    train: list[Rating]
    test: list[Rating]


def draw_person(rng: Random, c: float) -> tuple[str, Peak]:
    """One user's type and true curve. 抽一个用户的类型和真实曲线。"""
    (kind,) = rng.choices(list(SHARES), weights=list(SHARES.values()))
    u = min(1.0, max(0.0, rng.gauss(CENTRES[kind], 0.08)))
    return kind, Peak(a=rng.gauss(1, 0.5), u=u, c=c)


def make_world(
    rng: Random, users: int, c: float, train: int, draw: Callable[..., tuple[str, Peak]] = draw_person
) -> list[User]:
    """The lecture's world, draw for draw. 与讲义完全相同的世界。"""
    xs = [rng.random() for _ in range(ANSWERS)]
    offsets = [1.5 * quality for quality in normals(rng, ANSWERS, 0.5)]
    people = [draw(rng, c) for _ in range(users)]
    world = []
    for kind, truth in people:
        ratings = []
        for j in rng.sample(range(ANSWERS), train + TEST):
            y = flip(rng, offsets[j] + truth(xs[j]))
            ratings.append(Rating(xs[j], offsets[j], float(y)))
        world.append(User(kind, truth, train=ratings[:train], test=ratings[train:]))
    return world


# -------------------------------------------------------------------------- The estimators 估计方法

U_GRID = [n / 50 for n in range(51)]  # the ideal points that are tried
C_GRID = [4, 8, 12, 16, 20, 24]  # and the curvatures


def fit_polynomial(ratings: list[Rating], degree: int, l2: float = 0.5) -> Curve:
    """One user's logistic regression on 1, x, …, x^degree. 每人一个小逻辑回归。"""

    def powers(x: float) -> Vector:
        return [x**n for n in range(degree + 1)]

    w = logreg_newton([(powers(x), offset, y) for x, offset, y in ratings], [0.0] * (degree + 1), l2)
    return lambda x: dot(w, powers(x))


def fit_appetite(logits: Vector, accepted: float, a: float, l2: float = 0.1) -> float:
    """The best appetite to add to these logits, by Newton's method from `a`. 一维牛顿法求胃口。"""
    while True:
        ps = [sigmoid(a + logit) for logit in logits]
        expected = sum(ps)
        slope = accepted - expected - l2 * a
        step = slope / (expected - dot(ps, ps) + l2)  # over the second derivative, Σ p(1 − p) + l2
        if abs(step) < 1e-3:  # the next step would be about this one squared
            return a + step
        a += max(-1, min(1, step))


class PeakFit(NamedTuple):
    """One user's fitted peak, and how well it fits. 一个用户拟合出的峰及其对数似然。"""

    loglik: float
    peak: Peak


def fit_peak(ratings: list[Rating], c: float) -> PeakFit:
    """Try every u, fit the appetite there, and keep the likeliest. 对 u 网格搜索，取似然最大的。"""
    xs, offsets, ys = columns(ratings)
    best, accepted, appetites = PeakFit(-math.inf, Peak(0, 0, c)), sum(ys), [0.0, 0.0, 0.0]
    for u in U_GRID:
        logits = [offset - c * (x - u) * (x - u) for x, offset in zip(xs, offsets)]  # as in Peak
        guess = appetites[-3] + 3 * (appetites[-1] - appetites[-2])  # on the parabola through the last three
        a = fit_appetite(logits, accepted, guess)  # any guess gives the same a, but a close one is quicker
        appetites.append(a)
        loglik = -sum([log_loss(a + logit, y) for logit, y in zip(logits, ys)])
        if loglik > best.loglik:
            best = PeakFit(loglik, Peak(a, u, c))
    return best


def fit_ideal_points(data: list[list[Rating]]) -> list[Peak]:
    """All users share one c: that with the highest total log-likelihood. 所有人共享曲率 c。"""
    tries = [[fit_peak(ratings, c) for ratings in data] for c in C_GRID]
    best = max(tries, key=lambda fits: sum(fit.loglik for fit in fits))
    return [fit.peak for fit in best]


def fit_models(data: list[list[Rating]]) -> Models:
    """For each model, a curve for each user. A new rival is one more line. 加一个对手只需加一行。

    Try  "fixed_c": [fit_peak(ratings, 16).peak for ratings in data].  Any rival can be removed.
    """
    return {
        "none": [fit_polynomial(ratings, degree=0) for ratings in data],
        "linear": [fit_polynomial(ratings, degree=1) for ratings in data],
        "quadratic": [fit_polynomial(ratings, degree=2) for ratings in data],
        "ideal_point": fit_ideal_points(data),
    }


def held_out_aucs(world: list[User], models: Models, kinds: Collection[str]) -> dict[str, float]:
    """Each model's test AUC on these types of user, and the oracle's. 各模型在这几类用户上的测试 AUC。"""
    with_oracle: Models = {**models, "oracle": [user.truth for user in world]}
    aucs = {}
    for model, curves in with_oracle.items():
        logits, ys = [], []
        for user, curve in zip(world, curves):
            if user.kind in kinds:
                logits += [offset + curve(x) for x, offset, _ in user.test]
                ys += [rating.y for rating in user.test]
        aucs[model] = auc(logits, ys)
    return aucs


# ----------------------------------------------------- Demo 1: a line cannot draw "moderate" 演示 1

NAMES = {  # a name that is not here prints as it is
    "concise": ("concise", "喜欢简洁"),
    "moderate": ("moderate", "喜欢适中"),
    "detailed": ("detailed", "喜欢详尽"),
    "none": ("None", "不个性化"),
    "linear": ("Linear", "单调"),
    "quadratic": ("Quadratic", "自由二次"),
    "ideal_point": ("Ideal point", "理想点"),
    "oracle": ("Oracle", "上帝视角"),
}
CURVES = {"none": "a", "linear": "a + w x", "quadratic": "a + w x + v x^2", "ideal_point": "a - c (x - u)^2"}
LECTURE_AUC: dict[str, dict[str, Value]] = {  # a figure in quotes keeps its final 0
    "concise": {"none": 0.695, "linear": 0.789, "quadratic": 0.821, "ideal_point": 0.871, "oracle": 0.894},
    "moderate": {"none": "0.710", "linear": 0.719, "quadratic": 0.724, "ideal_point": 0.792, "oracle": 0.818},
    "detailed": {"none": 0.622, "linear": 0.713, "quadratic": 0.755, "ideal_point": 0.857, "oracle": 0.882},
}


def name(key: str) -> str:
    """What a type of user or a model is called. 用户类型或模型的名字。"""
    return label(*NAMES[key], key) if key in NAMES else key


def compare_models(
    page: Page, rng: Random, users: int = USERS, curvature: int = CURVATURE, train: int = TRAIN
) -> None:
    """Fit every model, and test each on each type of user. 拟合所有模型，按用户类型分别测试。"""
    page.heading("a straight line cannot draw 'moderate' (§4.2)", "单调模型画不出“适中”（§4.2）")
    page.say(
        "A dot product says 'the more, the better'. What of a user who wants neither too little detail nor"
        f" too much? That is a single-peaked preference. {users} users like their answers concise, moderate"
        f" or detailed. Each model learns from {train} answers per user. The table gives AUC on {TEST} more:"
        " 0.5 is chance, and the oracle knows the truth.",
        f"点积说的是“越多越好”。如果用户既嫌太短又嫌太长呢？这叫单峰偏好。{users}"
        f" 个用户分别喜欢简洁、适中或详尽的回答。每人 {train} 个回答用于训练，表中是另外 {TEST} 个上的"
        " AUC：0.5 相当于乱猜，上帝视角知道真实的参数。",
    )
    world = make_world(rng, users, curvature, train)
    models = fit_models([user.train for user in world])
    lines = [
        t(
            "P(accept) = σ(1.5 quality + the user's curve at the answer's detail x)",
            "P(接受) = σ(1.5 × 质量 + 用户的曲线在详细程度 x 处的值)",
        )
    ]
    lines += [pad(name(model), 13) + CURVES[model] for model in models if model in CURVES]
    page.formula("\n".join(lines))
    page.say(
        f"u is the ideal point. All users share the curvature c (truly {curvature}), so each learns only a"
        " and u.",
        f"u 是理想点。曲率 c 由所有人共享（真实值 {curvature}），每人只学 a 和 u 两个数。",
    )
    aucs = {kind: held_out_aucs(world, models, [kind]) for kind in SHARES}

    titles = {model: name(model) for model in [*models, "oracle"]}
    rows = [(name(kind), *aucs[kind].values()) for kind in aucs]
    head = {"type": t("Type", "用户类型"), **titles}
    page.table("auc", head, rows, follow=list(titles), lecture=LECTURE_AUC)
    if "ideal_point" in models:
        show_peaks(page, world, models)
    explain_peaks(page, aucs)


def show_peaks(page: Page, world: list[User], models: Models) -> None:
    """The shared c, and one moderate user's curves. 选出的 c，以及一个喜欢适中的用户的曲线。"""
    peaks = cast(list[Peak], models["ideal_point"])
    tried = f"{C_GRID[0]}, ..., {C_GRID[-1]}"
    page.figure("c", peaks[0].c, f"c chosen from {tried}", f"从 {tried} 中选出的 c", lecture=20)
    if peaks[0].c in (min(C_GRID), max(C_GRID)):
        page.notice(
            "That is the end of the range; the best c may lie beyond.",
            "已到范围的边界，最优的 c 可能在范围之外。",
        )
    i = next((i for i, user in enumerate(world) if user.kind == "moderate"), None)
    if i is None:
        return
    truth, peak = world[i].truth, peaks[i]
    page.say(
        f"The first moderate user has u = {truth.u:.2f}, estimated at {peak.u:.2f}. Their chance"
        " of accepting an answer of average quality:",
        f"第一个喜欢适中的用户：理想点 {truth.u:.2f}，估计值 {peak.u:.2f}。他接受一个平均质量的回答的概率：",
    )
    drawn: list[str] = [model for model in ("linear", "ideal_point") if model in models]
    names: dict[str, str] = {"true": t("True", "真实"), **{model: name(model) for model in drawn}}
    curves: list[Curve] = [truth, *(models[model][i] for model in drawn)]
    rows = [[x, *(sigmoid(curve(x)) for curve in curves)] for x in (0.0, 0.25, 0.5, 0.75, 1.0)]
    page.table("one_user", {"x": "x", **names}, rows, digits=2)
    series = []
    for mark, title, curve in zip(".-o", names.values(), curves):
        series.append(Series(mark, title, [(n / 60, sigmoid(curve(n / 60))) for n in range(61)], joined=True))
    see = t("Only a curve with a peak can follow a moderate user.", "只有带峰的曲线才画得出喜欢适中的用户。")
    page.plot(t("detail x", "详细程度 x"), t("P(accept)", "接受概率"), series, height=11, see=see)


def explain_peaks(page: Page, aucs: dict[str, dict[str, float]]) -> None:
    """What demo 1 shows, of the models that are there. 演示 1 的观察。"""

    def lead(model: str, rival: str) -> Vector:
        """For the concise, the moderate and the detailed."""
        return [aucs[kind][model] - aucs[kind][rival] for kind in CENTRES]

    models = set(aucs["moderate"])
    if {"linear", "none"} <= models:
        concise, moderate, detailed = lead("linear", "none")
        page.observe(
            min(concise, detailed) > max(0.02, 2 * moderate),
            f"A line helps at the two ends ({concise:+.2f}, {detailed:+.2f}) far more than in the middle"
            f" ({moderate:+.2f}). It cannot rise and then fall.",
            f"一条斜线对两端用户的帮助（{concise:+.2f}、{detailed:+.2f}）远大于对喜欢适中的用户"
            f"（{moderate:+.2f}）。斜线画不出“中间高、两头低”。",
        )
    if {"ideal_point", "quadratic"} <= models:
        leads = lead("ideal_point", "quadratic")
        page.observe(
            min(leads) > 0,
            "The ideal point model beats the quadratic for every type (the AUCs differ by"
            f" {show_all(leads, 3)}). The quadratic could draw the same peak, but must learn its steepness"
            " from one user's answers, against a penalty. The ideal point model borrows that from everyone.",
            f"对每一类用户，理想点模型都胜过自由二次（AUC 之差是 {show_all(leads, 3)}）。"
            "自由二次也画得出这个峰，但要顶着正则化、只凭一个人的数据学出它有多陡；"
            "理想点模型的曲率是从所有人那里借来的。",
        )
    if {"ideal_point", "linear"} <= models:
        concise, moderate, detailed = lead("ideal_point", "linear")
        own_table = t(
            "The lecture says so, but its own table does not. The rivals' penalty, λ = 0.5, holds the"
            " line back at the two ends as well. Demo 5 tunes it, and asks again.",
            "讲义这样说，但它自己的表并不支持。基线模型的正则化 λ = 0.5 太强，"
            "连两端用户的斜线也被压平了。演示 5 把它调好之后再比一次。",
        )
        page.observe(
            moderate > max(concise, detailed, 0.01),
            f"Moderate users gain most from the ideal point model (over a line: concise {concise:+.3f},"
            f" moderate {moderate:+.3f}, detailed {detailed:+.3f}). They are the ones whom a line cannot"
            " serve.",
            f"喜欢适中的用户从理想点模型中得益最多（相对单调模型：简洁 {concise:+.3f}，适中 {moderate:+.3f}，"
            f"详尽 {detailed:+.3f}）。斜线帮不了的正是他们。",
            otherwise=own_table if page.quoting else "",
        )


# ------------------------------------------------ Demo 2: ideal point = biases + dot product 演示 2


def both_sides(rng: Random) -> tuple[float, float]:
    """The two sides of §4.3's identity, for a random user and item in the plane. 恒等式的两边。"""
    a, z = normals(rng, 2)
    u, x = normals(rng, 2), normals(rng, 2)
    user_bias, item_bias = a - dot(u, u), z - dot(x, x)
    U = [math.sqrt(2) * u_k for u_k in u]
    V = [math.sqrt(2) * x_k for x_k in x]
    return a + z - math.dist(u, x) ** 2, user_bias + item_bias + dot(U, V)


def k_needed(table: Matrix) -> int:
    """The least K with which biases and a dot product can write this table. 写出这张表需要几维点积。

    The biases account for the means of the rows and of the columns. K is the rank of what is left.
    """
    without_row_means = [centred(row) for row in table]
    directions, _ = orthogonalise([centred(column) for column in columns(without_row_means)])
    return sum(math.hypot(*direction) > 1e-9 for direction in directions)


def the_identity(page: Page, rng: Random) -> None:
    """Check §4.3's identity by numbers. 用数值验证 §4.3 的恒等式。"""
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
    head = {"left_side": t("Left side", "左边"), "right_side": t("Right side", "右边")}
    page.table("identity", head, rows[:3], digits=6)
    gap = max(abs(left - right) for left, right in rows)
    page.figure("identity_gap", gap, "Largest gap on 1000 random points", "1000 组随机点上的最大差别")

    page.say(
        "Now place 12 users and 12 items in a plane. How many dimensions K, besides the biases, give all"
        " their distances?",
        "再在平面上放 12 个用户和 12 个选项。除偏置之外，要几维点积（K）才能表示他们之间的全部距离？",
    )
    us = [normals(rng, 2) for _ in range(12)]
    xs = [normals(rng, 2) for _ in range(12)]
    squared = k_needed([[math.dist(u, x) ** 2 for x in xs] for u in us])
    plain = k_needed([[math.dist(u, x) for x in xs] for u in us])
    page.figure("k_for_squared", squared, "K needed for the squared distances", "表示平方距离所需的 K")
    page.figure("k_for_plain", plain, "K needed for the plain distances", "表示绝对距离所需的 K")
    explain_identity(page, gap, squared, plain)


def explain_identity(page: Page, gap: float, squared: int, plain: int) -> None:
    """What demo 2 shows. 演示 2 的观察。"""
    page.observe(
        gap < 1e-12,
        "The two sides differ by rounding error only. So an ideal point model is a constrained factor model:"
        " its item bias must be its appeal minus its squared length. With less freedom it learns from less"
        " data.",
        "两边只差浮点误差。所以理想点模型是“偏置 + 点积”的受约束版本："
        "选项偏置必须等于吸引力减去位置的平方长度。自由度少了，需要的数据也少。",
    )
    page.observe(
        squared == 2 and plain > 2,
        f"The plain distance has no such identity (it needs K = {plain}, not {squared}). A square root does"
        " not multiply out, so that really is another kind of model.",
        f"绝对距离没有这样的恒等式（需要 K = {plain}，而不是 {squared}）。根号展不开，所以那真是另一类模型。",
    )


if __name__ == "__main__":
    run(
        [compare_models, the_identity],
        seed=1985,
        title=("Script 03: ideal points", "代码 03：理想点模型"),
        further=[
            ("Why is c overestimated?", "c 为什么被高估？"),
            ("What if a preference has no single peak?", "如果偏好不是单峰的呢？"),
            ("Does it still win against tuned rivals?", "把基线调好之后，理想点模型还赢吗？"),
            ("How few comparisons does a ranking need?", "排出一个顺序，最少要问几次比较？"),
        ],
        example="--data data/senate109.csv",
        extras="ideal_point",
        unchanged=(USERS, ANSWERS, TRAIN, TEST, CURVATURE) == (300, 60, 20, 15, 16),
        needs={"TRAIN + TEST <= ANSWERS": TRAIN + TEST <= ANSWERS},
    )
