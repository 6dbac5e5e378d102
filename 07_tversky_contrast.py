"""Script 07 (the article on Tversky). What if "a is like b" does not mean "b is like a"?
代码 07（关于 Tversky 的文章）：对比模型。如果“a 像 b”不等于“b 像 a”呢？

    S(a, b) = θ·f(A∩B) − α·f(A−B) − β·f(B−A)

    A, B   the two items' sets of features 两个物品的特征集合    θ   the reward for what they share 共有
    f      the sum of some features' weights w 特征的权重之和    α   the cost of what only a has 只有 a 有
    T      the target of a forced choice 强迫选择的目标          β   the cost of what only b has 只有 b 有

The garments and the judgments are simulated, and no figure is a paper's. Try: change ALPHA or BETA.
时装和判断都是模拟的，没有哪个数字来自论文。试一试：改 ALPHA 或 BETA，再运行一次。
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import mul
from random import Random
from typing import Callable, NamedTuple

from factor_models import MAX_SWEEPS, TOL, Matrix, Vector, correlation, dot, information, log_loss
from factor_models import log_loss_derivatives, logreg_newton, mean, scaled, shifted, solve
from toy_world import Page, Series, flip, label, run, t

# ----------------------------------------------------------------------------------- The model 模型

Item = frozenset[int]  # an item is its set of features
Similarity = Callable[[Item, Item], float]


class Contrast(NamedTuple):
    """Tversky's contrast model. 对比模型。"""

    theta: float
    alpha: float
    beta: float
    w: Vector
    b0: float = 0.0  # P(a is like b) = σ(b₀ + S(a, b)). It cancels out of a forced choice
    converged: bool = True

    def f(self, features: Iterable[int]) -> float:
        """The sum of these features' weights. 这些特征的权重之和。"""
        return sum(self.w[n] for n in features)

    def S(self, A: Item, B: Item) -> float:
        """How much a is like b. a 有多像 b。"""
        return self.theta * self.f(A & B) - self.alpha * self.f(A - B) - self.beta * self.f(B - A)

    def ratio(self, A: Item, B: Item) -> float:
        """The ratio model, which runs from 0 to 1. 比值模型。"""
        shared = self.f(A & B)
        if shared == 0:
            return 0.0
        return shared / (shared + self.alpha * self.f(A - B) + self.beta * self.f(B - A))


class Judgment(NamedTuple):
    """Is a like b? Or, with three items: is T more like A than B? 一次有方向的判断，或一次强迫选择。"""

    items: tuple[Item, ...]
    y: float  # the share who said yes, or chose the first
    n: float = 1.0  # out of how many

    @property
    def directed(self) -> bool:
        """Whether it is of the first kind. 是不是有方向的判断。"""
        return len(self.items) == 2


def evidence(S: Similarity, items: Sequence[Item]) -> float:
    """S(a, b) for a directed judgment, S(T, A) − S(T, B) for a forced choice. 回答“是”的依据。"""
    if len(items) == 2:
        return S(*items)
    T, A, B = items
    return S(T, A) - S(T, B)


def logits_of(model: Contrast, rows: Sequence[Judgment]) -> Vector:
    """The model's logit for each judgment. 模型对每次判断的 logit。"""
    return [model.b0 + evidence(model.S, items) for items, _, _ in rows]


# ----------------------------------------------------------------------------------- The world 世界

GARMENTS, TRIALS = 80, 3000
ALPHA, BETA = 0.6, 0.2  # the truth. θ is 1
KINDS, COLOURS, DETAILS = range(5), range(5, 10), range(10, 22)  # the features' numbers
FEATURES = 22


def make_world(rng: Random, items: int, alpha: float, beta: float) -> tuple[list[Item], Contrast]:
    """Garments with a kind, a colour and 0 to 8 details; and the true model. 一批时装和真实的模型。"""
    garments = []
    for _ in range(items):
        kind, colour = rng.choice(KINDS), rng.choice(COLOURS)
        garments.append(frozenset([kind, colour, *rng.sample(DETAILS, rng.randint(0, 8))]))
    w = [rng.uniform(0.2, 1.8) * (2 if n in KINDS else 1) for n in range(FEATURES)]
    return garments, Contrast(1.0, alpha, beta, [x / mean(w) for x in w])


def ask(rng: Random, garments: list[Item], truth: Contrast, trials: int, size: int) -> list[Judgment]:
    """Simulated answers about random pairs (size 2) or forced choices (size 3). 模拟被试的回答。"""
    shown = [tuple(rng.sample(garments, size)) for _ in range(trials)]
    return [Judgment(items, flip(rng, truth.b0 + evidence(truth.S, items))) for items in shown]


# --------------------------------------------------------------------------- The estimator 估计方法

MU = 100  # the barrier's μ. The log loss is a sum, so the barrier is faint beside it


Role = tuple[int, int, int]  # how a feature's weight counts in a logit: times θ, times α, and times β
Uses = dict[Role, list[int]]  # the judgments in which one feature plays each role


def parts_of(items: Sequence[Item]) -> dict[Role, Item]:
    """The features that move one judgment's logit, by their roles. 一次判断里各种角色的特征。"""
    if len(items) == 2:
        A, B = items
        return {(1, 0, 0): A & B, (0, -1, 0): A - B, (0, 0, -1): B - A}
    # In S(T, A) − S(T, B), what both A and B have, or both lack, cancels. A feature of T that A has
    # and B lacks is shared in the first term and missing in the second: θ and α always come together.
    T, A, B = items
    return {(1, 1, 0): T & (A - B), (-1, -1, 0): T & (B - A), (0, 0, -1): A - B - T, (0, 0, 1): B - A - T}


def uses_of(rows: Sequence[Judgment], features: int) -> list[Uses]:
    """For each feature, where it plays which role. 每个特征在哪些判断里扮演哪种角色。"""
    uses: list[Uses] = [defaultdict(list) for _ in range(features)]
    for n, row in enumerate(rows):
        for role, part in parts_of(row.items).items():
            for feature in part:
                uses[feature][role].append(n)
    return uses


def regressors(rows: Sequence[Judgment], uses: list[Uses], w: Vector) -> Matrix:
    """What θ, α, β and b₀ multiply in each judgment's logit. θ、α、β、b₀ 在每次判断里各乘以什么。"""
    xs = [[0.0] * len(rows) for _ in range(3)]
    for weight, roles in zip(w, uses):
        for role, judgments in roles.items():
            for x, sign in zip(xs, role):
                for n in judgments if sign else ():
                    x[n] += sign * weight
    return [*xs, [float(rows[0].directed)] * len(rows)]


def derivatives(rows: Sequence[Judgment], xs: Matrix, coefficients: Vector) -> tuple[Vector, Vector]:
    """Each judgment's residual and curvature, times how many were asked. 每次判断的残差和曲率。"""
    logits, counts = [dot(coefficients, x) for x in zip(*xs)], [row.n for row in rows]
    residuals, curvatures = log_loss_derivatives(logits, [row.y for row in rows])
    return list(map(mul, counts, residuals)), list(map(mul, counts, curvatures))


def better_coefficients(old: Vector, xs: Matrix, residuals: Vector, curvatures: Vector) -> Vector:
    """With w fixed: a Newton step in θ, α, β and b₀, with the barrier. 固定权重，带对数障碍走一步牛顿法。"""
    gradient = [-dot(residuals, x) for x in xs]
    hessian = information(xs, curvatures, [1e-9] * 4)
    for n in range(3):  # the derivatives of the barrier, −log(x)/μ
        gradient[n] -= 1 / (MU * old[n])
        hessian[n][n] += 1 / (MU * old[n] ** 2)
    step = solve(hessian, gradient)
    too_long = max(1, *map(abs, step), *(step[n] / (0.9 * old[n]) for n in range(3)))
    return shifted(old, step, -1 / too_long)  # none moves by over 1, or over nine tenths of the way to 0


def better_weights(
    old: Vector, uses: list[Uses], costs: Vector, residuals: Vector, curvatures: Vector
) -> Vector:
    """With θ, α and β fixed: a Newton step in each weight in turn. 固定 θ、α、β，逐个更新权重。"""
    w, residuals = list(old), list(residuals)
    for feature, roles in enumerate(uses):
        effects = [(dot(role, costs), judgments) for role, judgments in roles.items()]
        gradient = -sum(x * sum([residuals[n] for n in judgments]) for x, judgments in effects)
        gradient -= 3 / (MU * len(w))  # the barrier's part: at mean 1, more weight means a larger θ, α and β
        curvature = sum(x**2 * sum([curvatures[n] for n in judgments]) for x, judgments in effects)
        step = max(-w[feature], -1.0, min(1.0, -gradient / (curvature + 1e-12)))  # no weight falls below 0
        w[feature] += step
        for x, judgments in effects:  # the next feature meets only what this one has left unexplained
            for n in judgments:
                residuals[n] -= curvatures[n] * x * step
    return w


def fit_contrast(rows: Sequence[Judgment], features: int, learn_weights: bool = True) -> Contrast:
    """Minimise  log loss − (log θ + log α + log β)/μ,  which keeps all three above 0. 拟合对比模型。

    With w fixed, that is a logistic regression in θ, α and β; with those fixed, it is one in w. So
    alternate, as fit_mf does.
    """
    uses = uses_of(rows, features)
    coefficients, w = [0.4, 0.4, 0.4, 0.0], [1.0] * features  # θ, α, β and b₀; and the weights
    for _ in range(MAX_SWEEPS):
        before, xs = coefficients + w, regressors(rows, uses, w)
        coefficients = better_coefficients(coefficients, xs, *derivatives(rows, xs, coefficients))
        if learn_weights:
            w = better_weights(w, uses, coefficients[:3], *derivatives(rows, xs, coefficients))
            # Halving w and doubling θ, α and β changes no S. So fix the scale, or the barrier would run away.
            scale = mean(w) + 1e-12
            coefficients[:3], w = scaled(coefficients[:3], scale), scaled(w, 1 / scale)
        converged = math.dist(before, coefficients + w) < TOL
        if converged or max(coefficients) > 1000:  # where every answer is predicted, they grow for ever
            break
    theta, alpha, beta, b0 = coefficients
    return Contrast(theta, alpha, beta, w, b0, converged)


def learn(page: Page, rows: list[Judgment]) -> Contrast:
    """The contrast model of some judgments on the garments. 拟合，并检查是否收敛。"""
    model = fit_contrast(rows, FEATURES)
    page.check(model)
    return model


# ------------------------------------------------------------------ Its symmetric rivals 对称的度量


def jaccard(A: Item, B: Item) -> float:
    """The share of all their features that both have. 交集占并集的比例。"""
    return len(A & B) / len(A | B) if A | B else 1.0


def cosine(A: Item, B: Item) -> float:
    """The cosine of the two items' vectors of 0s and 1s. 两个 0/1 向量的余弦。"""
    return len(A & B) / math.sqrt(len(A) * len(B))


def euclidean(A: Item, B: Item) -> float:
    """Minus the distance between the two items' vectors of 0s and 1s. 欧氏距离的相反数。"""
    return -math.sqrt(len(A ^ B))


def calibrated(S: Similarity, train: Sequence[Judgment], test: Sequence[Judgment]) -> Vector:
    """A similarity's test logits, once a logistic regression has set its scale. 把相似度换算成 logit。"""

    def features(row: Judgment) -> Vector:
        return [evidence(S, row.items), float(row.directed)]

    w = logreg_newton([(features(row), 0.0, row.y) for row in train], [0.0, 0.0], l2=0.01)
    return [dot(w, features(row)) for row in test]


# -------------------------------------------------------- Demo 1: similarity has a direction 演示 1

COAT, BLACK, BELT, POCKETS, BUTTONS, COLLAR, HOOD, ZIP = 0, 7, 10, 11, 12, 13, 14, 17
PROTOTYPE = frozenset([COAT, BLACK, BELT, POCKETS, BUTTONS, COLLAR])
VARIANT = frozenset([COAT, BLACK, HOOD])


def worked_examples(page: Page, rng: Random, alpha: float = ALPHA, beta: float = BETA) -> None:
    """Two coats, compared both ways. 两件大衣，正着比、反着比。"""
    page.heading("similarity has a direction (the article's model)", "相似度是有方向的（文章：对比模型）")
    page.say(
        "We say that the son resembles the father, and not the reverse. Can a measure of similarity do"
        " that? A distance cannot. Tversky compares the two items' sets of features, A and B:",
        "我们说“儿子像父亲”，不说“父亲像儿子”。相似度能有方向吗？距离做不到。Tversky"
        " 的对比模型比较两个物品的特征集合 A 和 B：",
    )
    page.formula(
        "S(a, b) = θ f(shared) - α f(only a has) - β f(only b has)\n"
        f"f adds up the features' weights. Here each is 1; θ = 1, α = {alpha:g}, β = {beta:g}.",
        "S(a, b) = θ f(共有) - α f(只有 a 有) - β f(只有 b 有)\n"
        f"f 是特征的权重之和。这里每个权重都是 1；θ = 1，α = {alpha:g}，β = {beta:g}。",
    )
    page.say(
        "The prototype is a black coat with belt, pockets, buttons and collar. The variant is a black coat"
        " with a hood.",
        "原型是有腰带、口袋、纽扣和翻领的黑色大衣；变体是带兜帽的黑色大衣。",
    )
    model = Contrast(1, alpha, beta, [1.0] * FEATURES)
    with_zip, with_belt = VARIANT - {HOOD} | {ZIP}, VARIANT | {BELT}
    pairs = {
        label("prototype is like variant", "原型像变体"): (PROTOTYPE, VARIANT),
        label("variant is like prototype", "变体像原型"): (VARIANT, PROTOTYPE),
        label("the same, a zip for the hood", "同上，兜帽换成拉链"): (with_zip, PROTOTYPE),
        label("the same, a belt added", "同上，加一条腰带"): (with_belt, PROTOTYPE),
    }
    head = {
        "judgment": t("Judgment", "判断"),
        "shared": t("Shared", "共有"),
        "only_a": t("Only a", "只有 a 有"),
        "only_b": t("Only b", "只有 b 有"),
        "s": "S",
    }
    rows = [(name, len(A & B), len(A - B), len(B - A), model.S(A, B)) for name, (A, B) in pairs.items()]
    page.table("examples", head, rows, digits=2)
    page.say(
        "Five axioms lead to that formula. Matching: S depends on those three parts alone. Monotonicity:"
        " it rises with what is shared, and falls with what is not. Independence: how two parts trade off"
        " does not depend on the third. Solvability: features are plentiful enough to make up any"
        " difference. Invariance: two differences that are equal in one part are equal in the others, so"
        " one f serves all three.",
        "这个公式来自五条公理。匹配性：S 只取决于这三个部分。单调性：共有的越多、独有的越少，S 越大。"
        "独立性：两个部分之间怎样权衡，与第三个部分无关。可解性：特征足够丰富，任何差距都能补齐。不变性："
        "在一个部分里相等的两段差距，在其他部分里也相等，所以三个部分能共用一个 f。",
    )
    explain_examples(page, model, model.S(with_zip, PROTOTYPE), model.S(with_belt, PROTOTYPE))
    three_measures(page, VARIANT, PROTOTYPE)
    triangle(page, model, frozenset([BLACK]), frozenset([COAT]))


def explain_examples(page: Page, model: Contrast, swapped: float, belted: float) -> None:
    """What the coats show. 两件大衣说明了什么。"""
    onward, backward = model.S(VARIANT, PROTOTYPE), model.S(PROTOTYPE, VARIANT)
    if model.alpha == model.beta:
        page.observe(
            abs(onward - backward) < 1e-9,
            f"With α = β the two directions agree ({onward:.2f}). It no longer matters which item has the"
            " extra features.",
            f"α = β 时两个方向相同（{onward:.2f}）。独有的特征属于哪一方就不要紧了。",
        )
    else:
        page.observe(
            (onward > backward) == (model.alpha > model.beta),
            f"Similarity has a direction (variant to prototype {onward:.2f}, the reverse {backward:.2f})."
            " The prototype has more features of its own, and they cost α when it comes first, but β when"
            " it comes second.",
            f"相似度是有方向的（变体像原型 {onward:.2f}，反过来 {backward:.2f}）。原型独有的特征更多；"
            "它在前时这些特征按 α 扣分，在后时按 β 扣分。",
        )
    page.observe(
        swapped == onward and belted > onward,
        f"Swapping one unshared feature for another changes nothing ({swapped:.2f}), and sharing one more"
        f" raises S ({belted:.2f}). Those are matching and monotonicity.",
        f"把一个独有的特征换成另一个，S 不变（{swapped:.2f}）；多一个共有的特征，S 变大（{belted:.2f}）。"
        "这就是匹配性和单调性。",
    )


def three_measures(page: Page, A: Item, B: Item) -> None:
    """Three familiar measures are cases of the ratio model. 三种常见的度量都是比值模型的特例。"""
    page.say(
        "The ratio model, f(shared) / (f(shared) + alpha f(only a) + beta f(only b)), holds three"
        " familiar measures. The article leaves out Dice's factor of 2, and where it lists the"
        " three parts it writes a union for the intersection.",
        "比值模型 f(共有) / (f(共有) + αf(只有 a 有) + βf(只有 b 有)) 包含三种常见的度量。"
        "文章漏掉了 Dice 的系数 2；它列出三个部分时写的 A∪B 应为 A∩B。",
    )
    rows = []
    for name, alpha, beta, usual in [
        ("Jaccard", 1.0, 1.0, jaccard(A, B)),
        ("Dice", 0.5, 0.5, 2 * len(A & B) / (len(A) + len(B))),
        (label("containment", "包含度"), 1.0, 0.0, len(A & B) / len(A)),
    ]:
        rows.append((name, alpha, beta, Contrast(1, alpha, beta, [1.0] * FEATURES).ratio(A, B), usual))
    head = {
        "measure": t("Measure", "度量"),
        "alpha": t("Alpha", "α"),
        "beta": t("Beta", "β"),
        "ratio_model": t("Ratio model", "比值模型"),
        "usual_formula": t("Usual formula", "通常的公式"),
    }
    page.table("measures", head, rows)


def triangle(page: Page, model: Contrast, black: Item, coat: Item) -> None:
    """The triangle inequality can fail. 三角不等式可以不成立。"""
    page.say(
        f"Go back to α = {model.alpha:g} and β = {model.beta:g}, and call 1 minus the ratio a distance. Is"
        " the way from 'black' to 'coat' shorter through 'black coat'? For a true distance it never is.",
        f"仍取 α = {model.alpha:g}、β = {model.beta:g}，把 1 减去比值当作距离。从“黑色”到“大衣”，"
        "绕道“黑色大衣”会更近吗？真正的距离绝不会这样。",
    )

    def distance(A: Item, B: Item) -> float:
        return 1 - model.ratio(A, B)

    direct = distance(black, coat)
    detour = distance(black, black | coat) + distance(black | coat, coat)
    page.figure("direct", direct, "Directly", "直接走")
    page.figure("detour", detour, "Through 'black coat'", "绕道“黑色大衣”")
    if model.alpha * model.beta < 1:  # with heavier costs, this detour is not expected to pay
        page.observe(
            detour < direct - 1e-9,
            f"The detour is shorter ({detour:.2f} against {direct:.2f}), which no distance allows. Each leg"
            " is alike in a different respect.",
            f"绕道反而更近（{detour:.2f} 对 {direct:.2f}），这违反了三角不等式。两段路“像”的方面不是同一个。",
        )


# ------------------------------------------------------ Demo 2: learning from forced choices 演示 2


def show_fits(page: Page, logits: Mapping[str, Vector], test: Sequence[Judgment]) -> None:
    """Each model's accuracy and loss on the test rows. 各模型在测试集上的正确率和损失。"""

    def right(logit: float, y: float) -> float:
        if logit == 0:
            return 0.5
        return y if logit > 0 else 1 - y

    ys = [row.y for row in test]
    rows = [(name, mean(map(right, own, ys)), mean(map(log_loss, own, ys))) for name, own in logits.items()]
    head = {
        "model": t("Model", "模型"),
        "accuracy": t("Accuracy", "正确率"),
        "test_loss": t("Test loss", "测试损失"),
    }
    page.table("models", head, rows, follow=["test_loss"])


def forced_choice(
    page: Page,
    rng: Random,
    items: int = GARMENTS,
    trials: int = TRIALS,
    alpha: float = ALPHA,
    beta: float = BETA,
) -> None:
    """Learn the weights by the article's method. 用文章的方法学出权重。"""
    page.heading(
        "learning from forced choices (the article's method)", "从强迫选择中学习（文章：模型的应用）"
    )
    page.say(
        f"Where do the weights come from? Simulated shoppers see a target T among {items} garments, and"
        f" pick the more similar of A and B. {trials} such forced choices train, and 1000 more test."
        " Weighted Jaccard borrows the learned weights.",
        f"特征的权重从哪里来？模拟的顾客看到 {items} 件时装中的一件目标 T，再从 A、B 中选出更像的一件。"
        f"{trials} 次这样的强迫选择用于训练，另外 1000 次用于测试。加权 Jaccard 借用学到的权重。",
    )
    page.formula(
        "P(picks A) = σ(S(T, A) - S(T, B))\nminimise  log loss - (log θ + log α + log β) / μ\n"
        "The second part is a barrier, which keeps all three above 0.",
        "P(选 A) = σ(S(T, A) - S(T, B))\n"
        "最小化  对数损失 - (log θ + log α + log β) / μ，后一项（对数障碍）使三者保持为正",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    train = ask(rng, garments, truth, trials, size=3)
    test = ask(rng, garments, truth, 1000, size=3)
    model = learn(page, train)
    rivals: dict[str, Similarity] = {
        "Jaccard": jaccard,
        label("weighted Jaccard", "加权 Jaccard"): model._replace(alpha=1, beta=1).ratio,
        label("cosine", "余弦"): cosine,
        label("Euclidean", "欧氏距离"): euclidean,
    }
    symmetric = {name: calibrated(S, train, test) for name, S in rivals.items()}
    ours, true = logits_of(model, test), logits_of(truth, test)
    show_fits(
        page, {**symmetric, label("contrast", "对比模型"): ours, label("oracle", "上帝视角"): true}, test
    )
    weights = Series("o", "", list(zip(truth.w, model.w)))
    see = t("The learned weights rise with the true ones.", "学到的权重随真实的权重上升。")
    page.plot(t("true weight", "真实权重"), t("learned weight", "学到的权重"), [weights], height=11, see=see)
    r = correlation(truth.w, model.w)
    page.figure("weight_r", r, "Correlation of learned and true weights", "学到的权重与真实权重的相关")

    def loss(logits: Vector) -> float:
        return mean(log_loss(logit, row.y) for logit, row in zip(logits, test))

    explain_learning(page, loss(ours), min(map(loss, symmetric.values())), loss(true), r)


def explain_learning(page: Page, contrast: float, best_rival: float, oracle: float, r: float) -> None:
    """What demo 2 shows. 演示 2 的观察。"""
    page.observe(
        contrast < best_rival,
        f"The contrast model predicts better than all the symmetric measures ({contrast:.3f} against"
        f" {best_rival:.3f} at best; the oracle has {oracle:.3f}). It is the form that made these data."
        " That is no proof of asymmetry, as demo 3 shows.",
        f"对比模型的预测好于所有对称的度量（{contrast:.3f}，它们最好的是 {best_rival:.3f}，上帝视角"
        f" {oracle:.3f}）。数据本来就是按它的形式生成的。但这证明不了不对称，见演示 3。",
    )
    page.observe(
        r > 0.8,
        f"The features' weights are recovered (r = {r:.2f}). Whenever a feature sets the two alternatives"
        " apart, the choice shows what it is worth.",
        f"特征的权重学出来了（r = {r:.2f}）。每当两个备选在某个特征上不同，用户的选择就透露了它的分量。",
    )


# --------------------------------------------------- Demo 3: what forced choices cannot tell 演示 3


def what_is_identified(
    page: Page,
    rng: Random,
    items: int = GARMENTS,
    trials: int = TRIALS,
    alpha: float = ALPHA,
    beta: float = BETA,
) -> None:
    """Only θ + α and β are identified. 强迫选择只能识别 θ + α 和 β。"""
    page.heading("what forced choices cannot tell (compare §5.1)", "强迫选择分不出什么（对照 §5.1）")
    page.say(
        "The article reports θ > α > β from forced choices. Can they show that? They are used because a"
        " rater's own threshold for 'similar' cancels, like appetite in §2.3. But each feature of the"
        " target is either shared or missing, so more cancels than that. Directed judgments ask 'is a like"
        " b?' instead.",
        "文章从强迫选择得出 θ > α > β。这种实验说明得了吗？采用它，"
        "是因为每个人对“像”的标准会在比较中消掉，正如 §2.3 的胃口。可是目标的每个特征要么共有、要么缺失，"
        "所以消掉的不止于此。另一种做法是有方向的判断：“a 像 b 吗？”",
    )
    page.formula(
        "f(only T has) = f(T) - f(shared),  and f(T) cancels from S(T, A) - S(T, B)\n"
        "what is left:  (θ + α) f(shared) - β f(only the alternative has)",
        "f(只有 T 有) = f(T) - f(共有)，而 f(T) 在 S(T, A) - S(T, B) 中消掉\n"
        "剩下的是：(θ + α) f(共有) - β f(只有备选有)",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    choices = ask(rng, garments, truth, trials, size=3)
    judgments = ask(rng, garments, truth, trials, size=2)
    twin = truth._replace(theta=0.3, alpha=0.7 + alpha)  # the same θ + α
    forced, directed = learn(page, choices), learn(page, judgments)
    symmetric = truth._replace(alpha=beta)
    fooled = learn(page, ask(rng, garments, symmetric, trials, size=3))
    models = {
        label("truth", "真实值"): truth,
        label("its twin", "另一组参数"): twin,
        label("from forced choices", "由强迫选择拟合"): forced,
        label("from directed judgments", "由有方向的判断拟合"): directed,
        label("a symmetric world", "一个对称的世界", key="symmetric truth"): symmetric,
        label("from its forced choices", "由它的强迫选择拟合"): fooled,
    }
    head = {
        "parameters": t("Parameters", "参数"),
        "theta": t("Theta", "θ"),
        "alpha": t("Alpha", "α"),
        "beta": t("Beta", "β"),
        "theta_alpha": t("Theta + alpha", "θ + α"),
    }
    rows = [(name, m.theta, m.alpha, m.beta, m.theta + m.alpha) for name, m in models.items()]
    page.table("identified", head, rows, follow=["theta", "alpha", "beta"])
    gap = max(abs(x - y) for x, y in zip(logits_of(truth, choices), logits_of(twin, choices)))
    error = max(abs(directed.theta - truth.theta), abs(directed.alpha - alpha), abs(directed.beta - beta))
    page.figure("twin_gap", gap, "Largest gap in logit, truth against twin", "两组参数下 logit 的最大差别")
    explain_identified(page, gap, forced, fooled, error)


def explain_identified(page: Page, gap: float, forced: Contrast, fooled: Contrast, error: float) -> None:
    """What demo 3 shows. 演示 3 的观察。"""
    page.observe(
        gap < 1e-12 and abs(forced.theta - forced.alpha) < 0.01,
        "The truth and its twin predict the same choices, and the fit splits θ + α evenly"
        f" ({forced.theta:.2f} and {forced.alpha:.2f}). Only the sum is identified, as only U . V was in"
        " §5.1, and the barrier picks the middle. So this design cannot give the article's θ > α.",
        f"真实值和另一组参数的预测完全相同，拟合把 θ + α 平分了（{forced.theta:.2f} 和"
        f" {forced.alpha:.2f}）。数据只能识别两者之和，正如 §5.1 只能识别点积；对数障碍项取了正中间。"
        "所以这种设计得不出文章的 θ > α。",
    )
    page.observe(
        abs(fooled.alpha - fooled.beta) > 0.1,
        f"In a symmetric world, forced choices still report an asymmetry (α = {fooled.alpha:.2f}, β ="
        f" {fooled.beta:.2f}). It comes from nothing: that α is just half of θ + α.",
        f"在完全对称的世界里，强迫选择照样报告出不对称（α = {fooled.alpha:.2f}，β = {fooled.beta:.2f}）。"
        "这是无中生有：这个 α 只是 θ + α 的一半。",
        otherwise=t("Here half of θ + α happens to be close to β.", "这里 θ + α 的一半恰好接近 β。"),
    )
    page.observe(
        error < 0.2,
        f"Directed judgments recover all three (to within {error:.2f}). There f(T) does not cancel, so α"
        " has an effect of its own.",
        f"有方向的判断能估出全部三个参数（误差不超过 {error:.2f}）。那里 f(T) 消不掉，α 有它自己的作用。",
    )


if __name__ == "__main__":
    run(
        [worked_examples, forced_choice, what_is_identified],
        seed=1977,
        title=("Script 07: Tversky's contrast model", "代码 07：Tversky 对比模型"),
        further=[
            ("What would a shop show under 'more like this'?", "“相关推荐”该展示什么？"),
            ("Does similarity from clicks lean to the popular?", "从点击学出的相似度偏向热门吗？"),
        ],
        example="--data data/sim.csv --features data/sim_tags.csv",
        extras="tversky",
        needs={"ALPHA >= 0, BETA >= 0": min(ALPHA, BETA) >= 0},
    )
