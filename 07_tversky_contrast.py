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

from factor_evidence import FOLDS, Gain, gain, make_folds
from factor_models import log_loss
from factor_solvers import Vector, chi_square_p, correlation, identity, student_p
from item_similarity import (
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
from lesson_flags import Flag
from lesson_page import Findings, Page, label
from lesson_plots import Series
from lesson_runner import Lesson
from lesson_text import show, show_p
from real_files import Problem, Source
from real_reports import in_words, show_account
from real_world import Similarities, read_similarities
from toy_world import flip, listing, mean, t, top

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
        f"S(a, b) = theta f(shared) - alpha f(only a has) - beta f(only b has). Here theta = 1,"
        f" alpha = {alpha:g}, beta = {beta:g}, and f counts features."
        " The prototype is a black coat with belt, pockets, buttons and collar. The"
        " variant is a black coat with a hood.",
        "S(a, b) = θf(共有) - αf(只有 a 有) - βf(只有 b 有)。"
        f"这里 θ = 1，α = {alpha:g}，β = {beta:g}，f 是特征的个数。"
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
    page.claim(
        onward > backward + 1e-9,
        "The variant is more like the prototype than the reverse.",
        "“变体像原型”的程度高于“原型像变体”。",
    )
    page.claim(
        swapped == onward,
        "Matching: S depends on the three parts alone, and with equal weights on their sizes.",
        "匹配性：S 只取决于这三个部分；权重相等时，只取决于它们的大小。",
    )
    page.claim(
        belted > onward,
        "Monotonicity: one more shared feature raises S.",
        "单调性：多一个共有特征，S 就变大。",
    )
    three_measures(page, VARIANT, PROTOTYPE)
    triangle(page, model, frozenset([BLACK]), frozenset([COAT]))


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
    page.claim(
        all(abs(ratio - m.usual) < 1e-12 for m, ratio in zip(measures, ratios)),
        "The ratio model gives all three measures.",
        "比值模型给出了全部三种度量。",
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
    page.claim(
        detour < direct - 1e-9,
        "The detour is shorter, which the triangle inequality forbids.",
        "绕道反而更近，这违反了三角不等式。",
    )


# ----------------------------------------------------------- Demo 2: learning from forced choices


def forced_choice(
    page: Page, rng: random.Random, items: int = 80, trials: int = 3000, alpha: float = 0.6, beta: float = 0.2
) -> None:
    page.heading(
        "learning from forced choices (the article's method)", "从强迫选择中学习（文章：模型的应用）"
    )
    page.say(
        f"Simulated shoppers see a target T among {items} garments and pick the more similar of A"
        f" and B, with P(A) = sigmoid(S(T, A) - S(T, B)). {trials} choices train and 1000 more"
        " test. The contrast model learns a weight for each feature, which weighted Jaccard borrows."
        " A log barrier keeps its theta, alpha and beta above 0.",
        f"模拟的顾客看到 {items} 件时装中的一件目标 T，从 A、B 中选更像的一件，P(A) = σ(S(T, A) - S(T, B))。"
        f"{trials} 次选择用于训练，另外 1000 次用于测试。对比模型给每个特征学一个权重，"
        "加权 Jaccard 借用这些权重；对数障碍项使 θ、α、β 保持为正。",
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
    page.say(
        "A lead over these measures is no proof of asymmetry: it also comes from the weights, and"
        " from the form of S. Demo 3 asks what such choices can tell.",
        "胜过这些度量并不能证明不对称：领先也来自权重和 S 的形式。演示 3 讨论这类选择能说明什么。",
    )
    r = correlation(truth.w, model.w)
    page.figure("weight_r", r, "Correlation of learned and true weights", "学到的权重与真实权重的相关")
    page.claim(
        contrast < min(symmetric),
        "The contrast model has a lower loss than all four symmetric measures.",
        "对比模型的损失低于全部四种对称的度量。",
    )
    page.claim(contrast < oracle + 0.02, "It comes within 0.02 of the oracle.", "它与上帝视角相差不到 0.02。")
    page.claim(r > 0.9, "The weights are recovered (r above 0.9).", "学到的权重接近真实值（r 大于 0.9）。")


# --------------------------------------------------------- Demo 3: what forced choices cannot tell


def what_is_identified(
    page: Page, rng: random.Random, items: int = 80, trials: int = 3000, alpha: float = 0.6, beta: float = 0.2
) -> None:
    page.heading("what forced choices cannot tell (compare §5.1)", "强迫选择分不出什么（对照 §5.1）")
    page.say(
        "Each feature of the target is shared or missing, so f(shared) + f(only T has) = f(T) for"
        " both alternatives. So theta and alpha act only through their sum, as U and V did through"
        " their product in lesson 4. Directed judgments, 'is a like b?', have no such blind spot.",
        "目标的每个特征要么共有、要么缺失，所以对两个备选都有 f(共有) + f(只有 T 有) = f(T)。"
        "于是 θ 和 α 只通过两者之和起作用，正如代码 04 里 U 和 V 只通过点积起作用。"
        "有方向的判断（“a 像 b 吗？”）没有这个盲点。",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    choices = ask(rng, garments, truth, trials, size=3)
    judgments = ask(rng, garments, truth, trials, size=2)
    twin = truth._replace(theta=0.3, alpha=0.7 + alpha)  # the same θ + α
    forced, directed = learn(page, choices), learn(page, judgments)
    models = {
        label("truth", "truth", "真实值"): truth,
        label("its twin", "its twin", "另一组参数"): twin,
        label("from forced choices", "from forced choices", "由强迫选择拟合"): forced,
        label("from directed judgments", "from directed judgments", "由有方向的判断拟合"): directed,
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
    page.claim(
        gap < 1e-12,
        "The truth and its twin predict the same forced choices.",
        "真实值和另一组参数对强迫选择的预测完全相同。",
    )
    page.claim(
        abs(forced.theta - forced.alpha) < 0.001,
        "The barrier splits the sum evenly, so this design cannot give the article's theta > alpha.",
        "对数障碍项把这个和平分了，所以这种设计得不出文章的 θ > α。",
    )
    page.claim(
        error < 0.15,
        "Directed judgments recover all three to within 0.15.",
        "有方向的判断能估出全部三个参数（误差不到 0.15）。",
    )


# -------------------------------------------------------------------------- Demo 4: more like this


def browse(rng: random.Random, garments: list[Item], truth: Contrast) -> list[set[int]]:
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
    return visitors


def by_features(S: Similarity, garments: list[Item], j: int) -> list[int]:
    """The five garments most like garment j."""
    scores = [S(garments[j], other) for other in garments]
    return [k for k in top(scores, 6) if k != j][:5]


def by_clicks(visitors: list[set[int]], j: int) -> list[int]:
    """Item-based collaborative filtering (CF): the five whose visitors overlap most with garment j's."""
    overlap = {
        k: cosine(frozenset(visitors[j]), frozenset(others))
        for k, others in enumerate(visitors)
        if k != j and visitors[j] & others
    }
    return sorted(overlap, key=lambda k: -overlap[k])[:5]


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
        "Each garment's top five by the model of demo 2, which can give its reasons. Beside them"
        " are the picks of Jaccard and of collaborative filtering (CF) on 2000 simulated visits."
        " A star marks one of the true top five.",
        "用演示 2 的模型给每件时装找前 5 名，它能说出理由。旁边是 Jaccard 和协同过滤（CF，基于 2000 次"
        "模拟的访问）的推荐。星号表示确实在真实的前 5 名里。",
    )
    garments, truth = make_world(rng, items, alpha, beta)
    model = learn(page, ask(rng, garments, truth, trials, size=3))
    visitors = browse(rng, garments, truth)
    everything = []
    for j in range(items):
        true, ours, plain = (by_features(S, garments, j) for S in (truth.S, model.S, jaccard))
        everything.append(Picks(true, ours, plain, by_clicks(visitors, j)))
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
    page.claim(hits > max(by_jaccard, by_cf), "The contrast model finds the most.", "对比模型找到的最多。")
    page.claim(
        not everything[-1].cf,
        "CF has nothing to offer for the new garment.",
        "对刚上架的时装，协同过滤给不出任何推荐。",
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
