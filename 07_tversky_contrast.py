"""Lesson 7 (the article on Tversky). What if "a is like b" does not mean "b is like a"?

    S(a, b) = θ·f(A∩B) − α·f(A−B) − β·f(B−A)

    A, B   the two items' sets of features        θ      the reward for what they share
    f      the sum of those features' weights w   α, β   the cost of what only a has, only b has

The garments and all the judgments in the demos are simulated. No figure here is from a paper.
"""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import mul
from typing import Callable, NamedTuple

from factor_models import (
    Gain,
    chi_square_p,
    cholesky,
    correlation,
    descend,
    dot,
    forward,
    gain,
    information,
    log_loss,
    logistic,
    logreg_newton,
    newton_steps,
    shifted,
    solve,
    transform,
)
from real_world import Judgment, read_similarities
from toy_world import (
    Flag,
    Lesson,
    Matrix,
    Problem,
    Report,
    Source,
    Vector,
    flip,
    listing,
    mean,
    numbering,
    show,
    split,
    t,
)

# ------------------------------------------------------------------------------------- The model

Item = frozenset[int]  # an item is its set of features
Similarity = Callable[[Item, Item], float]


class Contrast(NamedTuple):
    """Tversky's contrast model."""

    theta: float
    alpha: float
    beta: float
    w: Vector
    b0: float = 0.0  # P(a is like b) = σ(b₀ + S(a, b))

    def f(self, features: Iterable[int]) -> float:
        return sum(self.w[n] for n in features)

    def S(self, A: Item, B: Item) -> float:
        return self.theta * self.f(A & B) - self.alpha * self.f(A - B) - self.beta * self.f(B - A)

    def ratio(self, A: Item, B: Item) -> float:
        """The ratio model, which runs from 0 to 1."""
        shared = self.f(A & B)
        return shared / (shared + self.alpha * self.f(A - B) + self.beta * self.f(B - A) or 1)


def jaccard(A: Item, B: Item) -> float:
    return len(A & B) / len(A | B)


def evidence(S: Similarity, items: Sequence[Item]) -> float:
    """S(a, b) for a directed judgment; S(target, first) − S(target, second) for a forced choice."""
    return S(items[0], items[1]) - (S(items[0], items[2]) if len(items) == 3 else 0)


# ------------------------------------------------------------------------------------- The world

KINDS, COLOURS, DETAILS = range(5), range(5, 10), range(10, 22)


def feature_names() -> list[str]:
    en = "coat dress shirt skirt jacket red blue black white green"
    en += " belt pockets buttons collar hood stripes lace zip pleats wool lining cuffs"
    zh = "大衣 连衣裙 衬衫 半身裙 夹克 红 蓝 黑 白 绿"
    zh += " 腰带 口袋 纽扣 翻领 兜帽 条纹 蕾丝 拉链 褶皱 羊毛 里衬 袖口"
    return list(map(t, en.split(), zh.split()))


def make_world(rng: random.Random, items: int, alpha: float, beta: float) -> tuple[list[Item], Contrast]:
    """Garments with a kind, a colour and 0 to 8 details; and the truth, whose mean weight is 1."""
    garments = [
        frozenset([rng.choice(KINDS), rng.choice(COLOURS), *rng.sample(DETAILS, rng.randint(0, 8))])
        for _ in range(items)
    ]
    w = [rng.uniform(0.2, 1.8) * (2 if n in KINDS else 1) for n in range(DETAILS.stop)]
    return garments, Contrast(1.0, alpha, beta, [x / mean(w) for x in w])


def ask(
    rng: random.Random, garments: list[Item], truth: Contrast, trials: int, size: int
) -> tuple[Judgment, ...]:
    """Simulated answers about random pairs (size 2) or forced choices (size 3)."""
    shown = [tuple(rng.sample(garments, size)) for _ in range(trials)]
    return tuple(Judgment(items, flip(rng, truth.b0 + evidence(truth.S, items))) for items in shown)


# -------------------------------------------------------------------------------- The estimators

MU = 100  # the barrier's μ. The log loss is a sum, so the barrier is faint beside it


Role = tuple[float, float, float]  # (p, q, s): the feature adds w·(θ·p + α·q + β·s) to the logit


def roles_in(items: Sequence[Item], symmetric: bool) -> list[tuple[Role, Item]]:
    """The features that move one judgment's logit, sorted by the role that they play in it."""
    if len(items) == 2:  # S(A, B)
        A, B = items
        if symmetric:
            return [((1, 0, 0), A & B), ((0, -0.5, -0.5), A ^ B)]
        return [((1, 0, 0), A & B), ((0, -1, 0), A - B), ((0, 0, -1), B - A)]
    # S(T, A) − S(T, B). What A and B both have, or both lack, cancels. A feature of T that only A
    # has is shared with A (+θ) and missing from B (−(−α)), so θ and α always come together.
    T, A, B = items
    gained, lost = A - B, B - A
    return [((1, 1, 0), gained & T), ((0, 0, -1), gained - T), ((-1, -1, 0), lost & T), ((0, 0, 1), lost - T)]


class Design:
    """The judgments, filed so that roles[feature][role] lists the rows where it plays that role."""

    def __init__(self, rows: Sequence[Judgment], features: int, symmetric: bool = False) -> None:
        self.directed, self.ys, self.ns = len(rows[0].items) == 2, [x.y for x in rows], [x.n for x in rows]
        self.roles: list[dict[Role, list[int]]] = [defaultdict(list) for _ in range(features)]
        for n, row in enumerate(rows):
            for role, part in roles_in(row.items, symmetric):
                for feature in part:
                    self.roles[feature][role].append(n)

    def columns(self, w: Vector) -> Matrix:
        """What θ, α, β and b₀ multiply in each row. b₀ cancels out of a forced choice."""
        X = [[0.0] * len(self.ys) for _ in range(3)]
        for weight, roles in zip(w, self.roles):
            for role, rows in roles.items():
                for column, sign in zip(X, role):
                    for n in rows if sign else ():
                        column[n] += sign * weight
        return [*X, [float(self.directed)] * len(self.ys)]

    def loss(self, X: Matrix, coefficients: Sequence[float]) -> tuple[float, Vector, Vector]:
        """The log loss, residuals r and curvatures v, each row counting as often as it was asked."""
        (logits,) = transform([coefficients], X)
        _, r, v = logistic(logits, self.ys)
        total = dot(self.ns, map(log_loss, logits, self.ys))
        return total, list(map(mul, self.ns, r)), list(map(mul, self.ns, v))


def barrier_step(X: Matrix, r: Vector, v: Vector, x: Vector) -> Vector:
    """Newton's step in x = (θ, α, β, b₀) for loss − (log θ + log α + log β)/μ, kept short of 0."""
    downhill, H = [dot(r, column) for column in X], information(X, v, 1e-9)
    for n in range(3):  # where the data push towards 0, their own slope says how soon to brake
        H[n][n] += max(1 / (MU * x[n]), -downhill[n]) / x[n]
        downhill[n] += 1 / (MU * x[n])
    step = solve(H, downhill)
    size = 1 / max(1, *map(abs, step), *(-step[n] / (0.9 * x[n]) for n in range(3)))
    return [size * s for s in step]


def fit_contrast(design: Design, equal_weights: bool = False) -> tuple[Contrast, float]:
    """The fitted model and its log loss. A sweep moves θ, α, β and b₀, then each weight.

    Doubling w and halving θ, α and β changes no prediction, and the barrier would run away along
    that scale. So the weights are kept at mean 1.
    """
    features = len(design.roles)

    def unpack(blocks: Matrix) -> tuple[Vector, Vector]:
        logs, (b0,), w = blocks
        w = [max(0.0, w_x) + 1e-12 for w_x in w]
        scale = mean(w)
        return [*(math.exp(max(-30, min(30, x))) * scale for x in logs), b0], [w_x / scale for w_x in w]

    def sweep(blocks: Matrix) -> tuple[float, Matrix]:
        x, w = unpack(blocks)
        X = design.columns(w)
        loss, r, v = design.loss(X, x)
        loss -= sum(map(math.log, x[:3])) / MU
        step = barrier_step(X, r, v, x)
        r = [r_n - v_n * change for r_n, v_n, change in zip(r, v, *transform([step], X))]
        theta, alpha, beta, b0 = shifted(x, step)
        for feature, roles in enumerate([] if equal_weights else design.roles):
            effects = [(dot(role, (theta, alpha, beta)), rows) for role, rows in roles.items()]
            downhill = sum(effect * sum([r[n] for n in rows]) for effect, rows in effects)
            if effects:  # a heavier weight raises the mean, and so θ, α and β in the barrier's three logs
                downhill += 3 / (MU * features)
            curvature = sum(effect**2 * sum([v[n] for n in rows]) for effect, rows in effects)
            move = max(-w[feature], *newton_steps([downhill], [curvature]))
            w[feature] += move
            for effect, rows in effects:
                for n in rows:
                    r[n] -= v[n] * effect * move
        scale = mean(w) or 1
        return loss, [[math.log(c * scale) for c in (theta, alpha, beta)], [b0], [w_x / scale for w_x in w]]

    fit = descend(sweep, [[-1.0] * 3, [0.0], [1.0] * features], "Tversky", 1e-5, limit=300)
    (theta, alpha, beta, b0), w = unpack(fit.blocks)
    return Contrast(theta, alpha, beta, w, b0), design.loss(design.columns(w), (theta, alpha, beta, b0))[0]


def calibrated(S: Similarity, train: Sequence[Judgment], test: Sequence[Judgment]) -> Vector:
    """A plain similarity's logits for the test rows, after a logistic regression sets its scale."""
    lead = [1.0] * (len(train[0].items) == 2)
    w = logreg_newton([([evidence(S, x), *lead], 0.0, y) for x, y, _ in train], [0.0] * (1 + len(lead)), 0.01)
    return [dot(w, [evidence(S, x), *lead]) for x, _, _ in test]


def logits_of(model: Contrast, rows: Sequence[Judgment]) -> Vector:
    return [model.b0 + evidence(model.S, items) for items, _, _ in rows]


# ------------------------------------------------------------------------------------- The demos


@lru_cache(2)
def learn(rows: tuple[Judgment, ...]) -> Contrast:
    """The model of these garment judgments. Demos 2 to 4 draw the same choices, and fit them once."""
    return fit_contrast(Design(rows, DETAILS.stop))[0]


def show_fits(out: Report, logits: dict[str, Vector], test: Sequence[Judgment]) -> Matrix:
    """Print each model's held-out accuracy and loss, and return its loss on each row."""
    ys = [y for _, y, _ in test]
    losses = [list(map(log_loss, xs, ys)) for xs in logits.values()]
    right = (mean(y if x > 0 else 1 - y if x < 0 else 0.5 for x, y in zip(xs, ys)) for xs in logits.values())
    head = [t("Model", "模型"), t("Accuracy", "正确率"), t("Test loss", "测试损失")]
    out.table("models", head, list(zip(logits, right, map(mean, losses))), follow=[2])
    return losses


def worked_examples(out: Report, rng: random.Random, alpha: float = 0.6, beta: float = 0.2) -> None:
    out.heading("similarity has a direction (the article's model)", "相似度是有方向的（文章：对比模型）")
    out.say(
        f"S(a, b) = theta f(shared) - alpha f(only a has) - beta f(only b has). Here theta = 1,"
        f" alpha = {alpha:g}, beta = {beta:g}, and f counts features."
        " The prototype is a black coat with belt, pockets, buttons and collar. The"
        " variant is a black coat with a hood.",
        "S(a, b) = θf(共有) - αf(只有 a 有) - βf(只有 b 有)。"
        f"这里 θ = 1，α = {alpha:g}，β = {beta:g}，f 是特征的个数。"
        "原型是有腰带、口袋、纽扣和翻领的黑色大衣；变体是带兜帽的黑色大衣。",
    )
    model = Contrast(1, alpha, beta, [1.0] * DETAILS.stop)
    coat, black, belt, pockets, buttons, collar, hood, zipper = 0, 7, 10, 11, 12, 13, 14, 17
    rich, plain = (frozenset([coat, black, belt, pockets, buttons, collar]), frozenset([coat, black, hood]))
    pairs = {
        t("prototype is like variant", "原型像变体"): (rich, plain),
        t("variant is like prototype", "变体像原型"): (plain, rich),
        t("the same, a zip for the hood", "同上，兜帽换成拉链"): (plain - {hood} | {zipper}, rich),
        t("the same, a belt added", "同上，加一条腰带"): (plain | {belt}, rich),
    }
    rows = [(name, len(A & B), len(A - B), len(B - A), model.S(A, B)) for name, (A, B) in pairs.items()]
    head = [
        t("Judgment", "判断"),
        t("Shared", "共有"),
        t("Only a", "只有 a 有"),
        t("Only b", "只有 b 有"),
        "S",
    ]
    out.table("examples", head, rows, digits=2)
    backward, onward, swapped, belted = (row[4] for row in rows)
    out.claim(
        onward > backward + 1e-9,
        "The variant is more like the prototype than the reverse.",
        "“变体像原型”的程度高于“原型像变体”。",
    )
    out.claim(
        swapped == onward,
        "Matching: S depends on the three parts alone, and with equal weights on their sizes.",
        "匹配性：S 只取决于这三个部分；权重相等时，只取决于它们的大小。",
    )
    out.claim(
        belted > onward,
        "Monotonicity: one more shared feature raises S.",
        "单调性：多一个共有特征，S 就变大。",
    )
    three_measures(out, plain, rich, model.w)
    triangle(out, model, frozenset([black]), frozenset([coat]))


def three_measures(out: Report, plain: Item, rich: Item, w: Vector) -> None:
    out.say(
        "The ratio model, f(shared) / (f(shared) + alpha f(only a) + beta f(only b)), holds three"
        " familiar measures. The article leaves out Dice's factor of 2, and where it lists the"
        " three parts it writes a union for the intersection.",
        "比值模型 f(共有) / (f(共有) + αf(只有 a 有) + βf(只有 b 有)) 包含三种常见的度量。"
        "文章漏掉了 Dice 的系数 2；它列出三个部分时写的 A∪B 应为 A∩B。",
    )
    shared = len(plain & rich)
    cases = [
        ("Jaccard", 1.0, 1.0, jaccard(plain, rich)),
        ("Dice", 0.5, 0.5, 2 * shared / (len(plain) + len(rich))),
        (t("containment", "包含度"), 1.0, 0.0, shared / len(plain)),
    ]
    measures = [(name, a, b, Contrast(1, a, b, w).ratio(plain, rich), x) for name, a, b, x in cases]
    head = [
        t("Measure", "度量"),
        t("Alpha", "α"),
        t("Beta", "β"),
        t("Ratio model", "比值模型"),
        t("Usual formula", "通常的公式"),
    ]
    out.table("measures", head, measures)
    out.claim(
        all(abs(row[3] - row[4]) < 1e-12 for row in measures),
        "The ratio model gives all three measures.",
        "比值模型给出了全部三种度量。",
    )


def triangle(out: Report, model: Contrast, black: Item, coat: Item) -> None:
    out.say(
        "Call 1 minus the ratio a distance. Is the way from 'black' to 'coat' shorter through"
        " 'black coat'? For a true distance it never is.",
        "把 1 减去比值当作距离。从“黑色”到“大衣”，绕道“黑色大衣”会更近吗？真正的距离绝不会这样。",
    )
    direct = 1 - model.ratio(black, coat)
    detour = 2 - model.ratio(black, black | coat) - model.ratio(black | coat, coat)
    out.figure("direct", direct, "Directly", "直接走")
    out.figure("detour", detour, "Through 'black coat'", "绕道“黑色大衣”")
    out.claim(
        detour < direct - 1e-9,
        "The detour is shorter, which the triangle inequality forbids.",
        "绕道反而更近，这违反了三角不等式。",
    )


def forced_choice(
    out: Report,
    rng: random.Random,
    items: int = 80,
    trials: int = 3000,
    alpha: float = 0.6,
    beta: float = 0.2,
) -> None:
    out.heading("learning from forced choices (the article's method)", "从强迫选择中学习（文章：模型的应用）")
    out.say(
        f"Simulated shoppers see a target T among {items} garments and pick the more similar of A"
        f" and B, with P(A) = sigmoid(S(T, A) - S(T, B)). {trials} choices train and 1000 more"
        " test. The contrast model learns a weight for each feature, which weighted Jaccard borrows."
        " A log barrier keeps its theta, alpha and beta above 0.",
        f"模拟的顾客看到 {items} 件时装中的一件目标 T，从 A、B 中选更像的一件，P(A) = σ(S(T, A) - S(T, B))。"
        f"{trials} 次选择用于训练，另外 1000 次用于测试。对比模型给每个特征学一个权重，"
        "加权 Jaccard 借用这些权重；对数障碍项使 θ、α、β 保持为正。",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    train, test = (ask(rng, garments, truth, n, 3) for n in (trials, 1000))
    model = learn(train)
    baselines: dict[str, Similarity] = {
        "Jaccard": jaccard,
        t("weighted Jaccard", "加权 Jaccard"): model._replace(alpha=1, beta=1).ratio,
        t("cosine", "余弦"): lambda A, B: len(A & B) / math.sqrt(len(A) * len(B)),
        t("Euclidean", "欧氏距离"): lambda A, B: -math.sqrt(len(A ^ B)),
    }
    logits = {name: calibrated(S, train, test) for name, S in baselines.items()}
    logits |= {
        t("contrast", "对比模型"): logits_of(model, test),
        t("oracle", "上帝视角"): logits_of(truth, test),
    }
    *plain, contrast, oracle = map(mean, show_fits(out, logits, test))
    out.plot(
        t("true weight", "真实权重"),
        t("learned weight", "学到的权重"),
        {"o": list(zip(truth.w, model.w))},
        11,
    )
    out.say(
        "A lead over these measures is no proof of asymmetry: it also comes from the weights, and"
        " from the form of S. Demo 3 asks what such choices can tell.",
        "胜过这些度量并不能证明不对称：领先也来自权重和 S 的形式。演示 3 讨论这类选择能说明什么。",
    )
    r = correlation(truth.w, model.w)
    out.figure("weight_r", r, "Correlation of learned and true weights", "学到的权重与真实权重的相关")
    out.claim(
        contrast < min(plain),
        "The contrast model has a lower loss than all four symmetric measures.",
        "对比模型的损失低于全部四种对称的度量。",
    )
    out.claim(contrast < oracle + 0.02, "It comes within 0.02 of the oracle.", "它与上帝视角相差不到 0.02。")
    out.claim(r > 0.9, "The weights are recovered (r above 0.9).", "学到的权重接近真实值（r 大于 0.9）。")


def what_is_identified(
    out: Report,
    rng: random.Random,
    items: int = 80,
    trials: int = 3000,
    alpha: float = 0.6,
    beta: float = 0.2,
) -> None:
    out.heading("what forced choices cannot tell (compare §5.1)", "强迫选择分不出什么（对照 §5.1）")
    out.say(
        "Each feature of the target is shared or missing, so f(shared) + f(only T has) = f(T) for"
        " both alternatives. So theta and alpha act only through their sum, as U and V did through"
        " their product in lesson 4. Directed judgments, 'is a like b?', have no such blind spot.",
        "目标的每个特征要么共有、要么缺失，所以对两个备选都有 f(共有) + f(只有 T 有) = f(T)。"
        "于是 θ 和 α 只通过两者之和起作用，正如代码 04 里 U 和 V 只通过点积起作用。"
        "有方向的判断（“a 像 b 吗？”）没有这个盲点。",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    choices, judgments = (ask(rng, garments, truth, trials, size) for size in (3, 2))
    twin = truth._replace(theta=0.3, alpha=0.7 + alpha)
    forced, directed = learn(choices), learn(judgments)
    models = {
        t("truth", "真实值"): truth,
        t("its twin", "另一组参数"): twin,
        t("from forced choices", "由强迫选择拟合"): forced,
        t("from directed judgments", "由有方向的判断拟合"): directed,
    }
    head = [
        t("Parameters", "参数"),
        t("Theta", "θ"),
        t("Alpha", "α"),
        t("Beta", "β"),
        t("Theta + alpha", "θ + α"),
    ]
    rows = [(name, *m[:3], m.theta + m.alpha) for name, m in models.items()]
    out.table("identified", head, rows, follow=[1, 2, 3])
    gap = max(abs(x - y) for x, y in zip(logits_of(truth, choices), logits_of(twin, choices)))
    out.figure("twin_gap", gap, "Largest gap in logit, truth against twin", "两组参数下 logit 的最大差别")
    out.claim(
        gap < 1e-12,
        "The truth and its twin predict the same forced choices.",
        "真实值和另一组参数对强迫选择的预测完全相同。",
    )
    out.claim(
        abs(forced.theta - forced.alpha) < 0.001,
        "The barrier splits the sum evenly, so this design cannot give the article's theta > alpha.",
        "对数障碍项把这个和平分了，所以这种设计得不出文章的 θ > α。",
    )
    out.claim(
        all(abs(x - y) < 0.15 for x, y in zip(directed[:3], truth[:3])),
        "Directed judgments recover all three to within 0.15.",
        "有方向的判断能估出全部三个参数（误差不到 0.15）。",
    )


def co_clicks(rng: random.Random, garments: list[Item], truth: Contrast) -> Callable[[int, int], float]:
    """Item-based collaborative filtering: the cosine between two garments' sets of visitors.

    A visitor starts at a garment and clicks four more, drawn to the popular and the similar.
    Garment 0 is the most popular, and the last is brand new, so nobody has seen it.
    """
    old = range(len(garments) - 1)
    fame = [1 / (1 + j) for j in old]
    pulls = [[fame[k] * math.exp(truth.S(garments[j], garments[k]) / 2) * (j != k) for k in old] for j in old]
    visitors: list[set[int]] = [set() for _ in garments]
    for visitor, j in enumerate(rng.choices(old, fame, k=2000)):
        for k in [j, *rng.choices(old, pulls[j], k=4)]:
            visitors[k].add(visitor)
    return lambda j, k: len(visitors[j] & visitors[k]) / math.sqrt(len(visitors[j]) * len(visitors[k]) or 1)


def explain(out: Report, key: str, which: str, garments: list[Item], j: int, picks: list[list[int]]) -> None:
    """Print garment j's lists of picks, with the features behind each of the contrast model's."""
    names, T, (best, *lists) = feature_names(), garments[j], picks

    def words(features: Item) -> str:
        return t(" ", "、").join(names[n] for n in sorted(features)) or "-"

    out.say(f"{which}, #{j + 1}: {words(T)}", f"{which}，#{j + 1}：{words(T)}")
    ours, plain, cf = ([f"#{k + 1}{'*' * (k in best)}" for k in ks] + ["-"] * 5 for ks in lists)
    reasons = ((words(T & garments[k]), words(T - garments[k])) for k in lists[0])
    head = [t("Contrast", "对比模型"), t("Shares", "共有"), t("Lacks", "缺少"), "Jaccard", "CF"]
    out.table(key, head, [(ours[n], *why, plain[n], cf[n]) for n, why in enumerate(reasons)])


def more_like_this(
    out: Report,
    rng: random.Random,
    items: int = 80,
    trials: int = 3000,
    alpha: float = 0.6,
    beta: float = 0.2,
) -> None:
    out.heading("more like this (the article's use)", "相关推荐（文章：推荐系统中的相似模型）")
    out.say(
        "Each garment's top five by the model of demo 2, which can give its reasons. Beside them"
        " are the picks of Jaccard and of collaborative filtering (CF) on 2000 simulated visits."
        " A star marks one of the true top five.",
        "用演示 2 的模型给每件时装找前 5 名，它能说出理由。旁边是 Jaccard 和协同过滤（CF，基于 2000 次"
        "模拟的访问）的推荐。星号表示确实在真实的前 5 名里。",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    model = learn(ask(rng, garments, truth, trials, 3))
    cosine = co_clicks(rng, garments, truth)

    def picks(j: int) -> list[list[int]]:
        """The top five by the truth, the model, Jaccard and CF. CF needs a shared visitor."""
        others = [k for k in range(items) if k != j]
        scores = [{k: S(garments[j], garments[k]) for k in others} for S in (truth.S, model.S, jaccard)]
        scores.append({k: x for k in others if (x := cosine(j, k))})
        return [sorted(s, key=s.__getitem__, reverse=True)[:5] for s in scores]

    everything = [picks(j) for j in range(items)]
    explain(out, "popular", t("The most popular", "最热门的一件"), garments, 0, everything[0])
    explain(out, "new", t("A brand-new one", "刚上架的一件"), garments, items - 1, everything[-1])
    hits, by_jaccard, by_cf = (mean(len(set(p[0]) & set(p[n])) for p in everything) for n in (1, 2, 3))
    out.figure(
        "hits_contrast",
        hits,
        "True top five found, on average: contrast",
        "平均找到几个真实的前 5 名：对比模型",
    )
    out.figure("hits_jaccard", by_jaccard, "The same for Jaccard", "同上：Jaccard")
    out.figure("hits_cf", by_cf, "The same for CF", "同上：协同过滤")
    out.claim(hits > max(by_jaccard, by_cf), "The contrast model finds the most.", "对比模型找到的最多。")
    out.claim(
        not everything[-1][3],
        "CF has nothing to offer for the new garment.",
        "对刚上架的时装，协同过滤给不出任何推荐。",
    )


# ------------------------------------------------------------------------------- A person's file


SYMBOLS = {"theta": "θ", "alpha": "α", "beta": "β", "theta_plus_alpha": "θ + α", "intercept": "截距"}


def report(
    out: Report, rng: random.Random, source: Source, features: str = "", equal_weights: bool = False
) -> None:
    out.heading("is similarity symmetric? (Tversky)", "相似度对称吗？（Tversky）")
    names, rows = read_similarities(source, features, out)
    design = Design(rows, len(names))
    if len(rows) < 10 or (design.directed and len({y for _, y, _ in rows}) < 2):
        raise Problem(
            "The model needs 10 or more judgments, and not all with the same answer.",
            "模型至少需要 10 条判断，且回答不能全都相同。",
        )
    model, loss = fit_contrast(design, equal_weights)
    X = design.columns(model.w)
    _, r, v = design.loss(X, [*model[:3], model.b0])
    # Counts that scatter more than coin flips would (Pearson's χ² over its df) widen every error.
    scatter = sum(r_n * r_n / (v_n + 1e-12) for r_n, v_n in zip(r, v)) / max(
        1, len(rows) - 4 - len(names) * (not equal_weights)
    )
    dispersion = max(1.0, scatter) if any(n > 1 for _, _, n in rows) else 1.0
    slopes = [] if equal_weights else weight_slopes(out, design, model)
    told_apart = show_parameters(out, model, slopes, X, [v_n / dispersion for v_n in v])
    weights = sorted(zip(names, model.w), key=lambda row: -round(row[1], 6))
    if not equal_weights:
        out.table("weights", [t("Feature", "特征"), t("Weight", "权重")], weights)
        out.say("The weights have mean 1.", "权重的均值为 1。")

    saved = against_jaccard(out, rng, rows, len(names), equal_weights)
    parameters = 4 if equal_weights else 3 + len(names)  # the weights' mean is fixed
    least = 5 * parameters  # a likelihood-ratio test needs several answers a parameter
    if design.directed and sum(design.ns) < least:
        word = t(
            f"Too few judgments to test asymmetry: these parameters need {least}. ",
            f"判断太少，无法检验不对称：这么多参数需要 {least} 条。",
        )
    elif design.directed and told_apart:
        _, symmetric = fit_contrast(Design(rows, len(names), symmetric=True), equal_weights)
        p = chi_square_p(2 * (symmetric - loss) / dispersion, 1)
        out.figure("asymmetry_p", p, "p-value of alpha = beta", "α = β 的 p 值")
        out.claim(
            p < 0.05, "Similarity is asymmetric: alpha differs from beta.", "相似度不对称：α 与 β 不同。"
        )
        word = t("Asymmetric", "不对称") if p < 0.05 else t("No clear asymmetry", "没有明显的不对称")
        word += t(f" (p = {p:.2g}). ", f"（p = {p:.2g}）。")
    else:
        word = t(
            "These data do not identify alpha, so they cannot test asymmetry. ",
            "这份数据识别不了 α，所以无法检验不对称。",
        )
    out.answer(
        f"{word}The contrast model's gain over Jaccard in test loss is {saved}.",
        f"{word}在测试损失上，对比模型对 Jaccard 的收益是 {saved}。",
    )


def against_jaccard(
    out: Report, rng: random.Random, rows: list[Judgment], features: int, equal_weights: bool
) -> Gain:
    """Print both models' held-out fit, and return the contrast model's gain."""
    train, test = split(rng, rows, 0.8)
    held_out, _ = fit_contrast(Design(train, features), equal_weights)
    out.say(
        "Refitted on four fifths of the rows, and tested on the rest:",
        "用五分之四的数据重新拟合，在其余数据上测试：",
    )
    logits = {
        "Jaccard": calibrated(jaccard, train, test),
        t("contrast", "对比模型"): logits_of(held_out, test),
    }
    targets = numbering(dict.fromkeys(row.items[0] for row in test))
    return gain([targets[row.items[0]] for row in test], *show_fits(out, logits, test))


def weight_slopes(out: Report, design: Design, model: Contrast) -> Matrix:
    """How each row's logit moves as weight passes from the last feature to each other one."""
    if len(design.ys) * len(model.w) ** 2 > 2 * 10**8:
        out.notice(
            "With so many features the standard errors take the weights as known, and are too small.",
            "特征太多，标准误把权重当作已知，因而偏小。",
        )
        return []
    slopes = [[0.0] * len(design.ys) for _ in model.w]
    for slope, roles in zip(slopes, design.roles):
        for role, rows in roles.items():
            for n in rows:
                slope[n] += dot(role, model[:3])
    return [shifted(slope, slopes[-1], -1) for slope in slopes[:-1]]


def show_parameters(out: Report, model: Contrast, slopes: Matrix, X: Matrix, v: Vector) -> bool:
    """Print what the design identifies, and say whether the data can tell those apart."""
    theta, alpha, beta, _, b0 = model
    found = {"theta": theta, "alpha": alpha, "beta": beta, "intercept": b0}
    if not any(X[3]):  # forced choices
        found, X = {"theta_plus_alpha": theta + alpha, "beta": beta}, [X[0], X[2]]
    L = cholesky(information(slopes + X, v))
    apart = all(math.isfinite(row[-1]) for row in L[len(slopes) :])
    if not apart:
        found = dict.fromkeys(found, math.nan)
        out.notice(
            "The shared and unshared parts move in step, as when all items have equally many"
            " features. The parameters cannot be told apart.",
            "共有部分和独有部分完全同步变化（例如所有物品的特征一样多），各参数无法区分。",
        )
    for n, (name, value) in enumerate(found.items(), len(slopes)):
        se = math.hypot(*forward(L, [float(m == n) for m in range(len(L))])) if apart else math.nan
        label = name.replace("_plus_", " + ")
        out.figure(name, value, f"{label} (se {show(se)})", f"{SYMBOLS[name]}（标准误 {show(se)}）")
    if bound := listing([name for name, x in found.items() if name != "intercept" and x < 0.005]):
        out.notice(f"At the bound of 0, or nearly: {bound}.", f"停在下界 0 或其附近的参数：{bound}。")
    return apart


LESSON = Lesson(
    title=("Lesson 7: Tversky's contrast model", "代码 07：Tversky 对比模型"),
    seed=1977,
    demos=[worked_examples, forced_choice, what_is_identified, more_like_this],
    report=report,
    flags=[
        Flag("items", (10, 500), "number of garments", "时装的件数"),
        Flag("trials", (200, 50_000), "number of training judgments", "用于训练的判断次数"),
        Flag("alpha", (0.0, 2.0), "true cost of what only a has", "真实的 α"),
        Flag("beta", (0.0, 2.0), "true cost of what only b has", "真实的 β"),
        Flag("features", "FILE", "with --data: the item,feature file", "配合 --data：item,feature 文件"),
        Flag("equal-weights", None, "with --data: fix every weight at 1", "配合 --data：所有权重固定为 1"),
    ],
    example="07_tversky_contrast.py --data data/sim.csv --features data/sim_tags.csv",
)

if __name__ == "__main__":
    LESSON.run()
