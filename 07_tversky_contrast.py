"""Script 07 (the article on Tversky). What if "a is like b" does not mean "b is like a"?

    S(a, b) = θ·f(A∩B) − α·f(A−B) − β·f(B−A)

    A, B   the two items' sets of features        θ      the reward for what they share
    f      the sum of those features' weights w   α, β   the cost of what only a has, only b has

The model is Contrast, and its estimator is fit_contrast, both in item_similarity.py. The garments
and all the judgments in the demos are simulated. No figure here is from a paper.
"""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from factor_extras.blocks import Findings, Page, label
from factor_extras.command.flags import Flag
from factor_extras.command.main import Lesson
from factor_extras.methods.clicks import Visitors, als, convolved, cosines, item_cf, simrank
from factor_extras.methods.evidence import FOLDS, Gain, gain, make_folds
from factor_extras.methods.numerics import (
    Matrix,
    Vector,
    chi_square_p,
    correlation,
    identity,
    student_95,
    student_p,
)
from factor_extras.methods.similarity import (
    Contrast,
    Design,
    Item,
    Jackknife,
    Judgment,
    Similarity,
    calibrated,
    compare_orders,
    cosine,
    euclidean,
    evidence,
    fit_contrast,
    jaccard,
    jackknife,
    logits_of,
    told_apart,
)
from factor_extras.pictures import Series
from factor_extras.reading.table import Problem, Source
from factor_extras.reports.common import in_words, show_account
from factor_extras.wording import show, show_p
from factor_models import count_below, log_loss
from real_world import Similarities, read_similarities
from toy_world import figures, flip, listing, mean, t, thirds, top

# ------------------------------------------------------------------------------------- The world

KINDS, COLOURS, DETAILS = range(5), range(5, 10), range(10, 22)  # the features' numbers
FEATURES = 22


def feature_names() -> list[str]:
    en = "coat dress shirt skirt jacket red blue black white green"
    en += " belt pockets buttons collar hood stripes lace zip pleats wool lining cuffs"
    zh = "大衣 连衣裙 衬衫 半身裙 夹克 红 蓝 黑 白 绿"
    zh += " 腰带 口袋 纽扣 翻领 兜帽 条纹 蕾丝 拉链 褶皱 羊毛 里衬 袖口"
    return list(map(t, en.split(), zh.split()))


def make_world(rng: random.Random, items: int, alpha: float, beta: float) -> tuple[list[Item], Contrast]:
    """Garments with a kind, a colour and 0 to 8 details; and the truth, whose mean weight is 1."""
    garments = []
    for _ in range(items):
        kind, colour = rng.choice(KINDS), rng.choice(COLOURS)
        garments.append(frozenset([kind, colour, *rng.sample(DETAILS, rng.randint(0, 8))]))
    w = [rng.uniform(0.2, 1.8) * (2 if n in KINDS else 1) for n in range(FEATURES)]
    return garments, Contrast(1.0, alpha, beta, [x / mean(w) for x in w])


def ask(rng: random.Random, garments: list[Item], truth: Contrast, trials: int, size: int) -> list[Judgment]:
    """Simulated answers about random pairs (size 2) or forced choices (size 3)."""
    shown = [tuple(rng.sample(garments, size)) for _ in range(trials)]
    return [Judgment(items, flip(rng, truth.b0 + evidence(truth.S, items))) for items in shown]


def learn(page: Page, rows: list[Judgment]) -> Contrast:
    """The contrast model of some judgments on the garments."""
    model = fit_contrast(Design(rows, FEATURES))
    page.check(model)
    return model


def show_fits(page: Page, logits: Mapping[str, Vector], test: Sequence[Judgment]) -> list[Vector]:
    """Print each model's held-out accuracy and loss, and return its loss on each row."""

    def right(logit: float, y: float) -> float:
        if logit == 0:
            return 0.5
        return y if logit > 0 else 1 - y

    ys = [row.y for row in test]
    losses = {name: list(map(log_loss, own, ys)) for name, own in logits.items()}
    rows = [(name, mean(map(right, logits[name], ys)), mean(losses[name])) for name in logits]
    head = {
        "model": t("Model", "模型"),
        "accuracy": t("Accuracy", "正确率"),
        "test_loss": t("Test loss", "测试损失"),
    }
    page.table("models", head, rows, follow=["test_loss"])
    return list(losses.values())


# ------------------------------------------------------------- Demo 1: similarity has a direction

COAT, BLACK, BELT, POCKETS, BUTTONS, COLLAR, HOOD, ZIP = 0, 7, 10, 11, 12, 13, 14, 17
PROTOTYPE = frozenset([COAT, BLACK, BELT, POCKETS, BUTTONS, COLLAR])
VARIANT = frozenset([COAT, BLACK, HOOD])


def worked_examples(page: Page, rng: random.Random, alpha: float = 0.6, beta: float = 0.2) -> None:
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
    pairs = {
        label("prototype is like variant", "prototype is like variant", "原型像变体"): (PROTOTYPE, VARIANT),
        label("variant is like prototype", "variant is like prototype", "变体像原型"): (VARIANT, PROTOTYPE),
        label("the same, a zip for the hood", "the same, a zip for the hood", "同上，兜帽换成拉链"): (
            VARIANT - {HOOD} | {ZIP},
            PROTOTYPE,
        ),
        label("the same, a belt added", "the same, a belt added", "同上，加一条腰带"): (
            VARIANT | {BELT},
            PROTOTYPE,
        ),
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
    backward, onward, swapped, belted = (model.S(A, B) for A, B in pairs.values())
    show_axioms(page)
    if alpha == beta:
        page.observe(
            abs(onward - backward) < 1e-9,
            f"With α = β the two directions agree ({onward:.2f}). It no longer matters which item has the"
            " extra features.",
            f"α = β 时两个方向相同（{onward:.2f}）。独有的特征属于哪一方就不要紧了。",
        )
    else:
        page.observe(
            (onward > backward) == (alpha > beta),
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
    three_measures(page, VARIANT, PROTOTYPE)
    triangle(page, model, frozenset([BLACK]), frozenset([COAT]))


def show_axioms(page: Page) -> None:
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


class Measure(NamedTuple):
    """A familiar measure: the α and β at which the ratio model gives it, and its usual formula's value."""

    name: str
    alpha: float
    beta: float
    usual: float


def three_measures(page: Page, A: Item, B: Item) -> None:
    page.say(
        "The ratio model, f(shared) / (f(shared) + alpha f(only a) + beta f(only b)), holds three"
        " familiar measures. The article leaves out Dice's factor of 2, and where it lists the"
        " three parts it writes a union for the intersection.",
        "比值模型 f(共有) / (f(共有) + αf(只有 a 有) + βf(只有 b 有)) 包含三种常见的度量。"
        "文章漏掉了 Dice 的系数 2；它列出三个部分时写的 A∪B 应为 A∩B。",
    )
    measures = [
        Measure("Jaccard", 1.0, 1.0, jaccard(A, B)),
        Measure("Dice", 0.5, 0.5, 2 * len(A & B) / (len(A) + len(B))),
        Measure(label("containment", "containment", "包含度"), 1.0, 0.0, len(A & B) / len(A)),
    ]
    ratios = [Contrast(1, m.alpha, m.beta, [1.0] * FEATURES).ratio(A, B) for m in measures]
    head = {
        "measure": t("Measure", "度量"),
        "alpha": t("Alpha", "α"),
        "beta": t("Beta", "β"),
        "ratio_model": t("Ratio model", "比值模型"),
        "usual_formula": t("Usual formula", "通常的公式"),
    }
    page.table(
        "measures", head, [(m.name, m.alpha, m.beta, ratio, m.usual) for m, ratio in zip(measures, ratios)]
    )


def triangle(page: Page, model: Contrast, black: Item, coat: Item) -> None:
    page.say(
        "Call 1 minus the ratio a distance. Is the way from 'black' to 'coat' shorter through"
        " 'black coat'? For a true distance it never is.",
        "把 1 减去比值当作距离。从“黑色”到“大衣”，绕道“黑色大衣”会更近吗？真正的距离绝不会这样。",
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


# ----------------------------------------------------------- Demo 2: learning from forced choices


def forced_choice(
    page: Page, rng: random.Random, items: int = 80, trials: int = 3000, alpha: float = 0.6, beta: float = 0.2
) -> None:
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
        label("weighted Jaccard", "weighted Jaccard", "加权 Jaccard"): model._replace(alpha=1, beta=1).ratio,
        label("cosine", "cosine", "余弦"): cosine,
        label("Euclidean", "Euclidean", "欧氏距离"): euclidean,
    }
    logits = {name: calibrated(S, train, test) for name, S in rivals.items()}
    logits[label("contrast", "contrast", "对比模型")] = logits_of(model, test)
    logits[label("oracle", "oracle", "上帝视角")] = logits_of(truth, test)
    *symmetric, contrast, oracle = map(mean, show_fits(page, logits, test))
    weights = Series("o", "", list(zip(truth.w, model.w)))
    page.plot(t("true weight", "真实权重"), t("learned weight", "学到的权重"), [weights], height=11)
    r = correlation(truth.w, model.w)
    page.figure("weight_r", r, "Correlation of learned and true weights", "学到的权重与真实权重的相关")
    page.observe(
        contrast < min(symmetric),
        f"The contrast model predicts better than all four symmetric measures ({contrast:.3f} against"
        f" {min(symmetric):.3f} at best; the oracle has {oracle:.3f}). It is the form that made these data."
        " That is no proof of asymmetry, as demo 3 shows.",
        f"对比模型的预测好于全部四种对称的度量（{contrast:.3f}，它们最好的是 {min(symmetric):.3f}，上帝视角"
        f" {oracle:.3f}）。数据本来就是按它的形式生成的。但这证明不了不对称，见演示 3。",
    )
    page.observe(
        r > 0.8,
        f"The features' weights are recovered (r = {r:.2f}). Whenever a feature sets the two alternatives"
        " apart, the choice shows what it is worth.",
        f"特征的权重学出来了（r = {r:.2f}）。每当两个备选在某个特征上不同，用户的选择就透露了它的分量。",
    )


# --------------------------------------------------------- Demo 3: what forced choices cannot tell


def what_is_identified(
    page: Page, rng: random.Random, items: int = 80, trials: int = 3000, alpha: float = 0.6, beta: float = 0.2
) -> None:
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
        label("truth", "truth", "真实值"): truth,
        label("its twin", "its twin", "另一组参数"): twin,
        label("from forced choices", "from forced choices", "由强迫选择拟合"): forced,
        label("from directed judgments", "from directed judgments", "由有方向的判断拟合"): directed,
        label("symmetric truth", "a symmetric world", "一个对称的世界"): symmetric,
        label("from its forced choices", "from its forced choices", "由它的强迫选择拟合"): fooled,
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


# -------------------------------------------------------------------------- Demo 4: more like this


def browse(rng: random.Random, garments: list[Item], truth: Contrast) -> Visitors:
    """Each garment's visitors. Each starts at one and clicks four more, drawn to the popular and the similar.

    Garment 0 is the most popular, and the last is brand new, so nobody has seen it.
    """
    old = range(len(garments) - 1)
    fame = [1 / (1 + j) for j in old]

    def pull(j: int, k: int) -> float:
        return 0.0 if j == k else fame[k] * math.exp(truth.S(garments[j], garments[k]) / 2)

    pulls = [[pull(j, k) for k in old] for j in old]
    visitors: list[set[int]] = [set() for _ in garments]
    for visitor, j in enumerate(rng.choices(old, fame, k=2000)):
        for k in [j, *rng.choices(old, pulls[j], k=4)]:
            visitors[k].add(visitor)
    return [frozenset(own) for own in visitors]


def feature_table(S: Similarity, garments: list[Item]) -> Matrix:
    return [[S(A, B) for B in garments] for A in garments]


def five_nearest(table: Matrix, j: int) -> list[int]:
    """The five garments most like garment j. Where a method has no similarity to give, the table has NaN."""
    known = [k for k, score in enumerate(table[j]) if k != j and not math.isnan(score)]
    return sorted(known, key=lambda k: -table[j][k])[:5]


class Picks(NamedTuple):
    """One garment's top five, by each method."""

    truth: list[int]
    contrast: list[int]
    jaccard: list[int]
    cf: list[int]


def explain(page: Page, key: str, which: str, garments: list[Item], j: int, picks: Picks) -> None:
    """Print garment j's lists of picks, with the features behind each of the contrast model's."""
    names, T = feature_names(), garments[j]

    def words(features: Item) -> str:
        return t(" ", "、").join(names[n] for n in sorted(features)) or "-"

    def nth(five: list[int], n: int) -> str:
        if n >= len(five):
            return "-"
        return f"#{five[n] + 1}" + ("*" if five[n] in picks.truth else "")

    page.say(f"{which}, #{j + 1}: {words(T)}", f"{which}，#{j + 1}：{words(T)}")
    head = {
        "contrast": t("Contrast", "对比模型"),
        "shares": t("Shares", "共有"),
        "lacks": t("Lacks", "缺少"),
        "jaccard": "Jaccard",
        "cf": "CF",
    }
    rows = [
        (
            nth(picks.contrast, n),
            words(T & garments[k]),
            words(T - garments[k]),
            nth(picks.jaccard, n),
            nth(picks.cf, n),
        )
        for n, k in enumerate(picks.contrast)
    ]
    page.table(key, head, rows)


def more_like_this(
    page: Page, rng: random.Random, items: int = 80, trials: int = 3000, alpha: float = 0.6, beta: float = 0.2
) -> None:
    page.heading("more like this (the article's use)", "相关推荐（文章：推荐系统中的相似模型）")
    page.say(
        "What would a shop show under 'more like this'? Here is each garment's top five by the model of"
        " demo 2, with its reasons. Beside them are the picks of Jaccard, and of collaborative filtering"
        " (CF) on 2000 simulated visits. A star marks one of the true top five. The truth here is itself a"
        " contrast model, so that model's lead in stars is built in.",
        "“相关推荐”该展示什么？下面是演示 2 的模型给时装找的前 5 名，以及它的理由；旁边是 Jaccard"
        " 和协同过滤（CF，基于 2000 次模拟的访问）的推荐。星号表示确实在真实的前 5 名里。"
        "这里的“真实”本身就是对比模型，所以它命中最多，是模拟的设定使然。",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    model = learn(page, ask(rng, garments, truth, trials, size=3))
    tables = [feature_table(S, garments) for S in (truth.S, model.S, jaccard)] + [
        item_cf(browse(rng, garments, truth))
    ]
    everything = [Picks(*(five_nearest(table, j) for table in tables)) for j in range(items)]
    explain(page, "popular", t("The most popular", "最热门的一件"), garments, 0, everything[0])
    explain(page, "new", t("A brand-new one", "刚上架的一件"), garments, items - 1, everything[-1])
    hits = mean(len(set(picks.truth) & set(picks.contrast)) for picks in everything)
    by_jaccard = mean(len(set(picks.truth) & set(picks.jaccard)) for picks in everything)
    by_cf = mean(len(set(picks.truth) & set(picks.cf)) for picks in everything)
    page.figure(
        "hits_contrast",
        hits,
        "True top five found, on average: contrast",
        "平均找到几个真实的前 5 名：对比模型",
    )
    page.figure("hits_jaccard", by_jaccard, "The same for Jaccard", "同上：Jaccard")
    page.figure("hits_cf", by_cf, "The same for CF", "同上：协同过滤")
    page.observe(
        not everything[-1].cf and len(everything[-1].contrast) == 5,
        "Features give five picks for the new garment, and CF gives none. CF needs a shared visitor, and"
        " nobody has seen it yet.",
        "对刚上架的时装，基于特征的方法给得出 5 个推荐，协同过滤一个也给不出。协同过滤需要共同的访客，"
        "而它还没有人看过。",
    )
    page.observe(
        by_jaccard < hits,
        f"Jaccard misses more of the true five (it finds {by_jaccard:.1f} against {hits:.1f}). It sees the"
        " same features, but counts a belt as much as a coat.",
        f"Jaccard 漏掉的更多（找到 {by_jaccard:.1f} 个，对 {hits:.1f} 个）。它看到的特征相同，"
        "却把“腰带”和“大衣”看得一样重。",
    )


# ------------------------------------------------- Demo 5: the charges against collaborative similarity


class Marks(NamedTuple):
    """How one method's top fives do."""

    popularity: float  # of the garments that it picks: 1 is the most visited, and 0 the least
    rare: float  # how many of the true five it finds, for the least visited third of the old garments
    new: float  # and for the new one


def marks(table: Matrix, true: Matrix, visitors: Visitors) -> Marks:
    visits, new = [len(own) for own in visitors], len(visitors) - 1
    ordered = sorted(visits)

    def hits(j: int) -> int:
        return len(set(five_nearest(table, j)) & set(five_nearest(true, j)))

    picks = [k for j in range(len(visits)) for k in five_nearest(table, j)]
    rare, _, _ = thirds(visits[:new])
    return Marks(
        mean(count_below(ordered, visits[k]) / len(visits) for k in picks), mean(map(hits, rare)), hits(new)
    )


def charges(
    page: Page, rng: random.Random, items: int = 80, trials: int = 3000, alpha: float = 0.6, beta: float = 0.2
) -> None:
    page.heading(
        "the charges against collaborative similarity",
        "协同相似真有那些毛病吗？（文章：推荐系统中的相似模型）",
    )
    page.say(
        "The article says that similarity from clicks leans to the popular, and fails on the new. Is that"
        " so? Four such methods learn from demo 4's visits. 'Popularity' runs from 0 to 1 for the garments"
        " that a method picks. The hits are out of the true five, which favours the contrast model as"
        " before.",
        "文章说基于协同的相似度受热度影响大、冷启动效果不好。真是这样吗？四种这类方法从演示 4"
        " 的访问记录里学习。“热度”是被推荐的时装的热度排位，从 0 到 1；命中数以真实的前 5 名为准，"
        "和前面一样对对比模型有利。",
    )
    page.formula(
        "item CF            the cosine of two garments' sets of visitors\n"
        "ALS                the cosine of their vectors, from factorizing the clicks\n"
        "SimRank++          similar if similar visitors click them, recursively\n"
        "graph convolution  ALS's vectors, averaged along the clicks",
        "itemCF     两件时装的访客集合的余弦\nALS        分解点击矩阵，取两个向量的余弦\n"
        "SimRank++  被相似的访客点击就相似，如此递推\n图卷积     把 ALS 的向量沿着点击关系做平均",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    model = learn(page, ask(rng, garments, truth, trials, size=3))
    visitors, true = browse(rng, garments, truth), feature_table(truth.S, garments)
    vectors = als(rng, visitors)
    from_clicks = {
        label("item CF", "item CF", "itemCF"): item_cf(visitors),
        "ALS": cosines(vectors),
        "SimRank++": simrank(visitors),
        label("graph convolution", "graph convolution", "图卷积"): cosines(convolved(vectors, visitors)),
    }
    from_features = {
        "Jaccard": feature_table(jaccard, garments),
        label("contrast", "contrast", "对比模型"): feature_table(model.S, garments),
        label("truth", "the truth", "真实值"): true,
    }
    results = {name: marks(table, true, visitors) for name, table in {**from_clicks, **from_features}.items()}
    head = {
        "popularity": t("Popularity", "热度"),
        "rare": t("Hits, rare garments", "冷门时装的命中"),
        "new": t("Hits, new garment", "新时装的命中"),
    }
    page.table(
        "charges",
        {"method": t("Method", "方法"), **head},
        [(name, *x) for name, x in results.items()],
        digits=2,
        follow=list(head),
    )
    explain_charges(page, list(results.values()))


def explain_charges(page: Page, results: list[Marks]) -> None:
    *from_clicks, by_jaccard, _, true = results
    cf, *others = from_clicks
    page.observe(
        cf.popularity > true.popularity + 0.03,
        f"Item CF leans to popular garments ({cf.popularity:.2f}, where the truth has"
        f" {true.popularity:.2f}; the other three have {figures(x.popularity for x in others)}). A popular"
        " garment shares visitors with everything. How much of that survives depends on how a method"
        " divides by popularity, so the charge does not fall on all alike.",
        f"itemCF 偏向热门的时装（{cf.popularity:.2f}，真实值 {true.popularity:.2f}；另外三种是"
        f" {figures(x.popularity for x in others)}）。热门的时装和谁都有共同的访客。这种偏向留下多少，"
        "取决于方法怎样按热度归一化，所以不能一概而论。",
    )
    page.observe(
        max(x.new for x in from_clicks) == 0 and max(x.rare for x in from_clicks) < by_jaccard.rare,
        "Clicks find nothing for the new garment, and less than plain Jaccard for rare ones"
        f" ({max(x.rare for x in from_clicks):.1f} at best, against {by_jaccard.rare:.1f}). Few visitors"
        " are little evidence, while features are there from the first day.",
        "靠点击的方法对新时装一无所获，对冷门时装也不如简单的 Jaccard（最多"
        f" {max(x.rare for x in from_clicks):.1f} 个，对 {by_jaccard.rare:.1f} 个）。访客少，证据就少；"
        "特征却从上架第一天就有。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(
    page: Page, rng: random.Random, source: Source, features: str = "", equal_weights: bool = False
) -> None:
    page.heading("is similarity symmetric? (Tversky)", "相似度对称吗？（Tversky）")
    data = read_similarities(source, features)
    show_account(page, data)
    names, rows = data.features, data.judgments
    design = Design(rows, len(names))
    if len(rows) < 10 or (design.directed and len(set(design.ys)) < 2):
        raise Problem(
            "The model needs 10 or more judgments, and not all with the same answer.",
            "模型至少需要 10 条判断，且回答不能全都相同。",
        )
    page.begin("fitting", "拟合")
    model = fit_contrast(design, equal_weights)
    page.check(model)
    knife = errors_of(page, data, design, model, equal_weights)
    show_parameters(page, design, model, knife)
    if not equal_weights:
        order = top([round(weight, 6) for weight in model.w], len(names))
        head = {"feature": t("Feature", "特征"), "weight": t("Weight", "权重")}
        page.table("weights", head, [(names[n], model.w[n]) for n in order])
        page.say("The weights have mean 1.", "权重的均值为 1。")
    saved = in_words(against_jaccard(page, rng, data, equal_weights))
    sentences, findings = judge_asymmetry(page, data, model, knife)
    over_jaccard = t(
        f"The contrast model's gain over Jaccard in test loss is {saved}.",
        f"在测试损失上，对比模型对 Jaccard 的收益是 {saved}。",
    )
    page.answer([*sentences, over_jaccard], findings)


def errors_of(
    page: Page, data: Similarities, design: Design, model: Contrast, equal_weights: bool
) -> Jackknife | None:
    """The jackknife over the items; or a notice of why there is none."""
    size = 4 if equal_weights else 3 + len(model.w)  # the weights' mean is fixed
    items = len({item for shown in data.shown for item in shown})
    if not told_apart(design, model):
        page.notice(
            "The shared and unshared parts move in step, as when all items have equally many"
            " features. The parameters cannot be told apart.",
            "共有部分和独有部分完全同步变化（例如所有物品的特征一样多），各参数无法区分。",
        )
        return None
    if sum(design.counts) < 5 * size or items < 5:
        page.notice(
            f"Too few judgments for standard errors: these parameters need {5 * size}, on 5 or more items.",
            f"判断太少，给不出标准误：这么多参数需要至少 5 个物品上的 {5 * size} 条。",
        )
        return None
    if (len(design.ys) + items * size) * size**2 > 3 * 10**8:
        page.notice(
            "There are too many features to work out standard errors. --equal-weights gives them.",
            "特征太多，算不出标准误。加上 --equal-weights 就可以。",
        )
        return None
    return jackknife(design, model, data.shown, equal_weights)


def show_parameters(page: Page, design: Design, model: Contrast, knife: Jackknife | None) -> None:
    """Print what the design identifies."""
    found = {"theta_plus_alpha": model.theta + model.alpha, "beta": model.beta}
    if design.directed:
        found = {"theta": model.theta, "alpha": model.alpha, "beta": model.beta, "intercept": model.b0}
    if not told_apart(design, model):
        found = dict.fromkeys(found, math.nan)
    symbols = {"theta": "θ", "alpha": "α", "beta": "β", "theta_plus_alpha": "θ + α", "intercept": "截距"}
    rows = []
    for (name, value), picks_it in zip(found.items(), identity(len(found))):
        se = knife.se(picks_it) if knife else math.nan
        words = name.replace("_plus_", " + ")
        page.figure(name, value, f"{words} (se {show(se)})", f"{symbols[name]}（标准误 {show(se)}）")
        rows.append((name, value, se))
    head = {"parameter": t("Parameter", "参数"), "estimate": t("Estimate", "估计值"), "se": t("se", "标准误")}
    page.table("parameters", head, rows, printed=False)
    if knife:
        reach = student_95(len(knife.by_item) - 1)
        spans = [
            (symbols[name], x, x - reach * se, x + reach * se) for name, x, se in rows if name != "intercept"
        ]
        page.intervals(t("the parameters, with 95% intervals", "各参数及其 95% 区间"), spans)
    bound = listing([name for name, value in found.items() if name != "intercept" and value < 0.005])
    if bound:
        page.notice(f"At the bound of 0, or nearly: {bound}.", f"停在下界 0 或其附近的参数：{bound}。")


def judge_asymmetry(
    page: Page, data: Similarities, model: Contrast, knife: Jackknife | None
) -> tuple[list[str], Findings]:
    """Two tests, which share the 5%: do α and β differ, and do the two orders of a pair?"""
    p = {}
    if data.judgments[0].directed:
        if knife:
            se = max(1e-9, knife.se([0, 1, -1, 0]))
            p["model"] = student_p((model.alpha - model.beta) / se, len(knife.by_item) - 1)
            page.figure("asymmetry_p", p["model"], "p-value of alpha = beta", "α = β 的 p 值")
        statistic, df = compare_orders(data.judgments, data.shown)
        if df >= 3:
            p["orders"] = chi_square_p(statistic, df)
            page.figure(
                "orders_chi_square",
                statistic,
                "The two orders of each pair: chi-square",
                "每对物品的两种顺序：卡方值",
            )
            page.figure("orders_df", df, "Degrees of freedom", "自由度")
            page.figure("orders_p", p["orders"], "p-value", "p 值")
    if not p:
        none = t(
            "These data do not identify alpha, so they cannot test asymmetry.",
            "这份数据识别不了 α，所以无法检验不对称。",
        )
        return [none], {"asymmetric": None, "alpha_differs": None}
    found = {test: p[test] < 0.05 / len(p) for test in p}
    sentences = [
        t("Asymmetric.", "不对称。")
        if any(found.values())
        else t("No asymmetry is shown.", "没有显示出不对称。")
    ]
    if "orders" in p:
        verb = (
            t("get different answers", "得到的回答不同")
            if found["orders"]
            else t("are not shown to differ", "未见差别")
        )
        sentences.append(
            t(
                f"The two orders of a pair {verb} ({show_p(p['orders'])}).",
                f"同一对物品的两种顺序{verb}（{show_p(p['orders'])}）。",
            )
        )
    if "model" in p:
        verb = t("differ", "不同") if found["model"] else t("are not shown to differ", "未见差别")
        sentences.append(
            t(f"Alpha and beta {verb} ({show_p(p['model'])}).", f"α 与 β {verb}（{show_p(p['model'])}）。")
        )
    return sentences, {"asymmetric": any(found.values()), "alpha_differs": found.get("model")}


def fold_logits(data: Similarities, equal_weights: bool, fold: list[int]) -> tuple[Vector, Vector]:
    """Jaccard's logits for one fold's rows, and the contrast model's, each learned from the other rows."""
    held_out = set(fold)
    train = [row for n, row in enumerate(data.judgments) if n not in held_out]
    test = [data.judgments[n] for n in fold]
    model = fit_contrast(Design(train, len(data.features)), equal_weights)
    return calibrated(jaccard, train, test), logits_of(model, test)


def against_jaccard(page: Page, rng: random.Random, data: Similarities, equal_weights: bool) -> Gain:
    """Print both models' held-out fit, and return the contrast model's gain."""
    units: list[Hashable] = [frozenset(shown) for shown in data.shown]
    if len(set(units)) < FOLDS:
        units = list(range(len(units)))
    page.begin("cross-validating", "交叉验证")
    folds = make_folds(rng, units)
    results = page.spread(partial(fold_logits, data, equal_weights), folds)
    tested = [n for fold in folds for n in fold]
    page.say("On rows that the models have not seen:", "在模型没见过的数据上：")
    logits = {
        "Jaccard": [logit for plain, _ in results for logit in plain],
        label("contrast", "contrast", "对比模型"): [logit for _, ours in results for logit in ours],
    }
    plain, ours = show_fits(page, logits, [data.judgments[n] for n in tested])
    return gain(plain, ours, [units[n] for n in tested], [data.shown[n][0] for n in tested])


LESSON = Lesson(
    title=("Script 07: Tversky's contrast model", "代码 07：Tversky 对比模型"),
    seed=1977,
    demos=[worked_examples, forced_choice, what_is_identified, more_like_this, charges],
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
