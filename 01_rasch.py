"""Script 01 (§2). Can a user's appetite be told apart from an item's appeal?

    P(user i accepts item j) = σ(a_i + z_j)

    a_i   appetite: how readily the user accepts anything
    z_j   appeal: how much everyone likes the item

Three estimators of z differ in what they do with a. Joint maximum likelihood (ML), which is below,
estimates it. Conditional ML cancels it, and marginal ML integrates it out: item_response.py has those.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from factor_extras.blocks import Page, label
from factor_extras.command.flags import Flag
from factor_extras.command.main import Lesson
from factor_extras.methods.item_response import (
    Curve,
    Curves,
    Pattern,
    appeal_errors,
    appetite,
    comparable,
    fit_conditional,
    fit_curves,
    grid_for,
    marginal_loglik,
    patterns_of,
)
from factor_extras.methods.numerics import Matrix, Scores, Vector, centred, columns, correlation, descend, dot
from factor_extras.pictures import Series
from factor_extras.reading.table import Problem, Source
from factor_extras.reports.common import item_sets, largest_set, name_extremes, show_account
from factor_extras.reports.rasch import show_appeals, show_curves, show_fit
from factor_models import Cell, Factors, Shape, fit_bradley_terry, fit_mf, log_loss, newton_step
from real_world import read_responses
from toy_world import figures, flip, mean, normals, observe, sigmoid, t, thirds, top

# ------------------------------------------------------------------------------------- The world


def exam(rng: random.Random, users: int, n: int) -> tuple[Vector, list[Pattern]]:
    """n appeals spaced evenly on [−1, 1], and the answers of users with a ~ N(0, 1) to them all."""
    z = [2 * j / (n - 1) - 1 for j in range(n)]
    people = []
    for a in normals(rng, users):
        answers = [flip(rng, a + z_j) for z_j in z]
        people.append(Pattern(tuple(range(n)), tuple(answers)))
    return z, people


# -------------------------------------------------------------------------------- The estimators


class Appeals(NamedTuple):
    z: Vector
    converged: bool


def fit_joint(people: Sequence[Pattern], items: int) -> Appeals:
    """Joint ML (§2.4): the best appetites for the appeals, the best appeals for those, and so on.

    Everyone answered every item, so users who accepted equally many share one appetite. Those who
    accepted all or none would need an infinite one, and are left out.
    """
    mixed = [pattern for pattern in people if pattern.mixed]
    users_with = Counter(pattern.score for pattern in mixed)  # each raw score r, and how many have it
    accepted = [sum(pattern.ys[j] for pattern in mixed) for j in range(items)]

    def sweep(blocks: Matrix) -> Matrix:
        (z,) = blocks
        a = {r: appetite(z, r) for r in users_with}
        better = []
        for z_j, seen in zip(z, accepted):
            p = {r: sigmoid(a[r] + z_j) for r in users_with}
            expected = sum(users * p[r] for r, users in users_with.items())
            variance = sum(users * p[r] * (1 - p[r]) for r, users in users_with.items())
            better.append(z_j + (seen - expected) / variance)  # Newton's step
        return [centred(better)]  # the data cannot fix the zero, so we do

    def loss(blocks: Matrix) -> float:
        """The log loss of an answer y is log_loss(logit, 0) − y·logit. Add that up."""
        (z,) = blocks
        total = -dot(accepted, z)
        for r, users in users_with.items():
            a = appetite(z, r)
            total += users * (sum(log_loss(a + z_j, 0) for z_j in z) - r * a)
        return total

    (z,), _, converged = descend(sweep, loss, [[0.0] * items], tol=1e-8)
    return Appeals(z, converged)


def fit_pairs(people: Sequence[Pattern], items: int) -> Scores:
    """The conditional comparison of §2.3: j beats k each time a user accepts j and rejects k."""
    fans = [{i for i, pattern in enumerate(people) if pattern.ys[j]} for j in range(items)]
    wins = {}
    for j, k in combinations(range(items), 2):
        both = len(fans[j] & fans[k])
        wins[j, k] = len(fans[j]) - both
        wins[k, j] = len(fans[k]) - both
    return fit_bradley_terry(wins, items)


def has_estimates(people: Sequence[Pattern], items: int) -> bool:
    """Without a penalty, a small sample may leave some gap between appeals infinite."""
    everything = [list(range(items))]
    return comparable(people[:500], items) == everything or comparable(people, items) == everything


def stretch(estimate: Vector, truth: Vector) -> float:
    """The slope of estimated on true appeal, which is 1 for an estimator without bias."""
    return dot(estimate, centred(truth)) / dot(truth, centred(truth))


# ------------------------------------------------------------------- Demo 1: appetite and appeal


def draw_responses(page: Page, cells: list[Cell], shape: Shape) -> None:
    """Twelve users' responses, with the users and the items sorted by their totals."""
    users, items = shape
    Y = [[0.0] * items for _ in range(users)]
    for i, j, y in cells:
        Y[i][j] = y
    by_user = top([sum(row) for row in Y], users)
    by_item = top([sum(column) for column in columns(Y)], items)
    twelve = [by_user[(users - 1) * n // 11] for n in range(12)]
    page.grid(
        t(
            "items, most accepted first; a filled cell is an acceptance",
            "选项，越靠左被接受得越多；实心的格子表示接受",
        ),
        t("12 of the users, most lenient first", "其中 12 个用户，越靠上越宽松"),
        [[Y[i][j] for j in by_item] for i in twelve],
    )


def recovery(page: Page, rng: random.Random, users: int = 300, items: int = 20, l2: float = 0.5) -> None:
    page.heading("appetite and appeal (§2.2)", "胃口与吸引力（§2.2）")
    page.say(
        f"Was that item liked because it is good, or because that user likes everything? {users} users each"
        f" accept or reject {items} items. The Rasch model gives each side one number, and we fit them all,"
        f" with an L2 penalty of strength l2 = {l2}.",
        f"一个选项被接受，是因为它好，还是因为这个用户什么都点赞？{users} 个用户各自接受或拒绝 {items}"
        f" 个选项。Rasch 模型给双方各一个数，我们同时估计它们（正则化强度 l2 = {l2}）。",
    )
    page.formula(
        "P(user i accepts item j) = σ(a_i + z_j),   σ(x) = 1 / (1 + e^-x)\n"
        "a_i  appetite: how lenient the user is\nz_j  appeal: how much everyone likes the item",
        "P(用户 i 接受选项 j) = σ(a_i + z_j)，  σ(x) = 1 / (1 + e^-x)\n"
        "a_i  胃口：用户的宽严\nz_j  吸引力：对所有人都一样的那部分好坏",
    )
    world = Factors(a=normals(rng, users), z=normals(rng, items, 1.5), U=[[]] * users, V=[[]] * items)
    cells = observe(rng, world, 1)
    draw_responses(page, cells, world.shape)
    model = fit_mf(cells, k=0, l2=l2)
    page.check(model)

    true, estimated = t("True", "真实值"), t("Estimated", "估计值")
    some = top(world.z, items)[:: 1 + items // 6]
    head = {"item": t("Item", "选项"), "true": t("True appeal", "真实的吸引力"), "estimated": estimated}
    page.table("some_appeals", head, [(j + 1, world.z[j], model.z[j]) for j in some], digits=2)
    appetites = Series(".", t("appetites", "胃口"), list(zip(world.a, model.a)))
    appeals = Series("O", t("appeals", "吸引力"), list(zip(world.z, model.z)))
    page.plot(true, estimated, [appetites, appeals], height=11)
    explain_recovery(page, world, model, cells)


def explain_recovery(page: Page, world: Factors, model: Factors, cells: list[Cell]) -> None:
    users, items = world.shape
    r_z, r_a = correlation(world.z, model.z), correlation(world.a, model.a)
    moved = model._replace(a=[a + 3 for a in model.a], z=[z - 3 for z in model.z])
    gap = max(abs(sigmoid(model.logit(i, j)) - sigmoid(moved.logit(i, j))) for i, j, _ in cells)
    page.figure("appeal_r", r_z, "Appeal: correlation with the truth", "吸引力与真实值的相关", 0.995)
    page.figure("appetite_r", r_a, "Appetite: correlation with the truth", "胃口与真实值的相关", 0.869)
    page.figure(
        "shift_gap", gap, "Largest change in P under a + 3, z - 3", "改成 a + 3、z - 3 后概率的最大变化"
    )
    if users != items:
        more, fewer = (r_z, r_a) if users > items else (r_a, r_z)
        page.observe(
            more > fewer,
            f"The side with more data is estimated better (r = {more:.3f} against {fewer:.3f}). Each appeal"
            f" rests on {users} responses, and each appetite on {items}.",
            f"数据多的一方估得准（相关 {more:.3f} 对 {fewer:.3f}）。每个吸引力有 {users} 条数据，每个胃口有"
            f" {items} 条。",
        )
    page.observe(
        gap < 1e-12,
        "Adding 3 to every appetite and taking 3 from every appeal changes no prediction. Only the sum a +"
        " z is identified, so a constraint must fix the zero: appeals that add up to 0, say, or the"
        " penalty, as here.",
        "所有胃口加 3、所有吸引力减 3，预测不变。数据只能识别 a + z，所以要加一个约束来固定零点："
        "例如让吸引力之和为 0，或者像这里一样靠正则化。",
    )


# ------------------------------------------------------------------ Demo 2: specific objectivity


class Third(NamedTuple):
    """What a third of the users did with two items, j and k."""

    acceptance: float
    exactly_one: int  # how many accepted one and rejected the other
    took_j: float  # and the share of those whose one was j
    se: float


def two_items(rng: random.Random, users: int) -> list[Third]:
    appetites, theory = normals(rng, users, 1.5), sigmoid(1.2)
    answers = [(flip(rng, a + 0.6), flip(rng, a - 0.6)) for a in appetites]
    results = []
    for third in thirds(appetites):
        own = [answers[i] for i in third]
        took_j = [y_j for y_j, y_k in own if y_j != y_k]
        se = math.sqrt(theory * (1 - theory) / len(took_j)) if took_j else math.nan
        results.append(Third(mean(map(mean, own)), len(took_j), mean(took_j), se))
    return results


def exercise_one(page: Page) -> Vector:
    """Two items one unit apart, in four settings. Returns each one's P(j | exactly one)."""
    settings = {
        label("exercise 1a", "exercise 1(a, b)", "练习 1(a)(b)"): (1, 0.5, -0.5),
        label("exercise 1c", "exercise 1(c)", "练习 1(c)"): (-3, 0.5, -0.5),
        label("strict", "strict user, good items", "用户挑剔，选项都好"): (-2, 2.5, 1.5),
        label("lenient", "lenient user, poor items", "用户宽松，选项都差"): (2, -1.5, -2.5),
    }
    rows, shares = [], []
    for name, (a, z_j, z_k) in settings.items():
        p, q = sigmoid(a + z_j), sigmoid(a + z_k)
        shares.append(p * (1 - q) / (p * (1 - q) + (1 - p) * q))
        rows.append((name, a, f"{z_j:+}", f"{z_k:+}", p, q, shares[-1]))
    head = {
        "setting": t("Setting", "情形"),
        "a": "a",
        "z_j": "z_j",
        "z_k": "z_k",
        "p": "p",
        "q": "q",
        "took_j": t("P(j | just one)", "P(j | 恰好一个)"),
    }
    page.table("exercise_1", head, rows)
    return shares


def objectivity(page: Page, rng: random.Random, users: int = 6000) -> None:
    page.heading("specific objectivity (§2.3)", "特定客观性（§2.3）")
    page.say(
        "Can two items be compared without knowing who judged them? Let a user accept j with chance p, and"
        " k with chance q. Keep only those who accept just one, and divide numerator and denominator by (1"
        " - p)(1 - q):",
        "不知道是谁在评，能比较两个选项吗？设用户接受 j 的概率是 p，接受 k 的是 q。只看恰好接受一个的人，"
        "分子分母同除以 (1 - p)(1 - q)：",
    )
    condition, odds = t("just one", "恰好一个"), t("since", "因为")
    page.formula(
        f"P(j | {condition}) = p(1 - q) / [p(1 - q) + (1 - p)q]\n"
        f"  = e^(a + z_j) / [e^(a + z_j) + e^(a + z_k)],   {odds} p/(1 - p) = e^(a + z_j)\n"
        "  = σ(z_j - z_k)"
    )
    shares = exercise_one(page)
    page.say(
        f"Now {users} simulated users, in thirds by appetite, on items with appeals +0.6 and -0.6:",
        f"再看 {users} 个模拟的用户，按胃口分成三组；两个选项的吸引力是 +0.6 和 -0.6：",
    )
    results = two_items(rng, users)
    names = [label("low", "low", "小"), label("middle", "middle", "中"), label("high", "high", "大")]
    head = {
        "appetite": t("Appetite", "胃口"),
        "acceptance": t("Acceptance", "接受率"),
        "exactly_one": t("Accepted just one", "恰好接受一个"),
        "took_j": t("Of those, j", "其中接受 j"),
        "se": t("se", "标准误"),
    }
    page.table(
        "thirds", head, [(name, *x) for name, x in zip(names, results)], follow=["acceptance", "took_j"]
    )
    page.figure("theory", sigmoid(1.2), "σ(z_j - z_k)", "σ(z_j - z_k)", 0.769)
    rates, took = figures(x.acceptance for x in results), figures(x.took_j for x in results)
    page.observe(
        results[0].acceptance < results[2].acceptance
        and all(abs(x.took_j - sigmoid(1.2)) < 3 * x.se for x in results),
        f"The thirds accept at different rates ({rates}), yet choose j alike, within their errors ({took})."
        " Appetite multiplies both items' odds by e^a, which cancels. That is specific objectivity.",
        f"三组人的接受率不同（{rates}），二选一时选 j 的比例却在误差范围内相同（{took}）。"
        "胃口给两个选项的几率乘上同一个 e^a，于是消掉了。这就是特定客观性。",
    )
    page.observe(
        max(shares) - min(shares) < 1e-12,
        "Strict users with good items give the same comparisons as lenient users with poor ones"
        f" ({shares[0]:.3f}). Responses item by item identify every a and z, up to one shared zero."
        " Comparisons identify only the gaps z_j - z_k, and no appetite at all.",
        f"“用户挑剔、选项都好”和“用户宽松、选项都差”给出同样的比较结果（{shares[0]:.3f}）。"
        "逐项数据能识别每个 a 和 z（只差一个共同的零点）；成对数据只能识别差 z_j - z_k，识别不了胃口。",
    )
    page.moral(
        "Comparisons free a reward model from its annotators' leniency, but never tell it whether any"
        " answer is good.",
        "两两比较让奖励模型不受标注员宽严的影响，代价是看不到回答的绝对水平。",
    )


# ----------------------------------------------------------------- Demo 3: incidental parameters


class Slopes(NamedTuple):
    """The slope of estimated on true appeal, by two methods, when everyone answers n items."""

    n: int
    joint: float = math.nan
    pairs: float = math.nan
    se: float = math.nan  # of the second
    converged: bool = True


def two_slopes(rng: random.Random, users: int, n: int) -> Slopes:
    z, people = exam(rng, users, n)
    if not has_estimates(people, n):
        return Slopes(n)
    joint, pairs = fit_joint(people, n), fit_pairs(people, n)
    errors = appeal_errors(people, pairs.z)
    se = math.hypot(*(z_j * se_j for z_j, se_j in zip(z, errors))) / dot(z, z) * math.sqrt(n / (n - 1))
    return Slopes(n, stretch(joint.z, z), stretch(pairs.z, z), se, joint.converged and pairs.converged)


def too_few_users(page: Page, n: int) -> None:
    page.notice(
        f"With {n} items, this sample has no finite estimate. Try more users.",
        f"{n} 个选项时，这份样本没有有限的估计值。请增加用户数。",
    )


def incidental(page: Page, rng: random.Random, users: int = 3000) -> None:
    page.heading("incidental parameters (§2.4)", "附带参数问题（§2.4）")
    page.say(
        f"With enough users, must maximum likelihood (ML) come out right? {users} users answer the same n"
        " items. 'Joint ML' estimates every appetite along with the appeals. 'Conditional' fits"
        " Bradley-Terry to the pairs of which just one was accepted, so it has no appetites. Neither has a"
        " penalty. The table gives the slope of estimated on true appeal, which should be 1. Both share"
        " one sample's chance error, which their ratio cancels.",
        f"用户足够多，最大似然就一定估得对吗？{users} 个用户回答同样的 n 个选项。"
        "联合最大似然（JMLE）同时估计所有胃口和吸引力；条件比较只用恰好接受一个的选项对来拟合 BT，"
        "不含胃口。两者都不加正则化。表中是估计的吸引力对真实值的斜率，应当是 1。两种方法用同一份样本，"
        "抽样误差在两者之比里抵消。",
    )
    results = [two_slopes(rng, users, n) for n in (2, 5, 10, 20)]
    page.check(*results)
    head = {
        "n": "n",
        "joint_ml": t("Joint ML", "JMLE"),
        "bradley_terry": t("Conditional", "条件比较"),
        "se": t("Its se", "其标准误"),
        "ratio": t("Ratio", "两者之比"),
    }
    ratios = [x.joint / x.pairs if x.pairs else math.nan for x in results]
    rows = [(x.n, x.joint, x.pairs, x.se, ratio) for x, ratio in zip(results, ratios)]
    page.table("slope", head, rows, follow=["joint_ml", "bradley_terry"], lecture=[[2.0], [], [], [1.05]])
    for result in results:
        if math.isnan(result.joint):
            too_few_users(page, result.n)
    page.observe(
        ratios[0] > ratios[1] > ratios[2] > ratios[3] > 1,
        "Joint ML exaggerates the appeals, and most when each user answers least (ratios"
        f" {figures(ratios)}). An appetite rests on n answers however many users there are, so its error"
        " never shrinks, and it leaks into the appeals. More users bring more parameters, and cannot help:"
        " the estimator is inconsistent (exercise 8: try --users 30000).",
        f"JMLE 高估吸引力，每人答得越少越严重（两者之比 {figures(ratios)}）。不管有多少用户，每个胃口都只靠"
        " n 条数据，永远估不准，这个误差又传染给了吸引力。用户越多参数也越多，所以增加用户没有用："
        "这个估计是不一致的（练习 8：试试 --users 30000）。",
    )
    page.observe(
        all(abs(x.pairs - 1) < 3 * x.se for x in results),
        "The conditional method shows no such trend, and stays within three standard errors of 1"
        f" ({figures(x.pairs for x in results)}). It has no parameter for a user, so more users are simply"
        " more data. At n = 1 neither method has anything to go on (exercise 3).",
        f"条件比较没有这种趋势，与 1 的差都在三个标准误以内（{figures(x.pairs for x in results)}）。"
        "它不含用户参数，用户多了只是数据多了。n = 1 时两种方法都无从下手（练习 3）。",
    )
    page.moral(
        "Beware of a parameter for each annotator, when each has labelled only a little.",
        "给每个标注员一个参数、每人的数据又很少时，要当心这种偏差。",
    )


# ------------------------------------------------------------------------ Demo 4: three remedies


def remedies(page: Page, rng: random.Random, users: int = 3000, items: int = 5, l2: float = 0.5) -> None:
    page.heading("three remedies (beyond §2.4)", "三种补救办法（§2.4 的延伸）")
    page.say(
        f"How can the trap of demo 3 be avoided? {users} users answer {items} items. 'Penalty' shrinks the"
        f" appetites towards 0 (l2 = {l2}). 'Marginal' ML averages over them, as draws from a bell curve."
        " 'Conditional' ML cancels them, given how many items each user accepted. The table gives the"
        " appeals, and conditional ML's errors.",
        f"怎样避开演示 3 的陷阱？{users} 个用户回答 {items} 个选项。“正则化”把胃口拉向 0（l2 = {l2}）；"
        "“边际似然”把胃口当作随机效应积分掉；“条件似然”在给定每人接受个数的条件下把它消掉。"
        "表中是估计的吸引力，以及条件似然的标准误。",
    )
    z, people = exam(rng, users, items)
    if not has_estimates(people, items):
        too_few_users(page, items)
        return
    cells = [(i, j, y) for i, pattern in enumerate(people) for j, y in enumerate(pattern.ys)]
    joint = fit_joint(people, items)
    penalised = fit_mf(cells, k=0, l2=l2)
    (marginal,) = fit_curves(Counter(people), items, parameters=1)
    conditional = fit_conditional(people, items)
    page.check(joint, penalised, marginal, conditional)

    estimates = {
        "joint": joint.z,
        "penalty": centred(penalised.z),
        "marginal": centred([curve.intercept for curve in marginal.curves]),
        "conditional": conditional.z,
    }
    names = {
        "joint": label("Joint", "Joint", "JMLE"),
        "penalty": label("Penalty", "Penalty", "正则化"),
        "marginal": label("Marginal", "Marginal", "边际似然"),
        "conditional": label("Conditional", "Conditional", "条件似然"),
    }
    head = {"true": t("True", "真实值"), **names, "se": t("se", "标准误")}
    page.table("remedies", head, list(zip(z, *estimates.values(), appeal_errors(people, conditional.z))))
    slope = {method: stretch(estimate, z) for method, estimate in estimates.items()}
    head = {"method": t("Method", "方法"), "slope_on_the_truth": t("Slope on the truth", "对真实值的斜率")}
    page.table(
        "remedy", head, [(names[method], slope[method]) for method in names], follow=["slope_on_the_truth"]
    )
    error = {method: abs(slope[method] - 1) for method in slope}
    page.observe(
        max(error["marginal"], error["conditional"]) < error["joint"] / 2,
        f"Marginal and conditional ML remove most of the bias (slopes {slope['marginal']:.2f} and"
        f" {slope['conditional']:.2f}, against {slope['joint']:.2f}). Neither estimates any one user's"
        " appetite.",
        f"边际似然和条件似然去掉了大部分偏差（斜率 {slope['marginal']:.2f} 和 {slope['conditional']:.2f}，"
        f"JMLE 是 {slope['joint']:.2f}）。两者都不估计任何一个用户的胃口。",
    )
    page.observe(
        slope["penalty"] < slope["joint"],
        f"The penalty pulls the slope down too ({slope['penalty']:.2f}). Where it lands depends on --l2, so"
        " it is right only if that is well chosen.",
        f"正则化也把斜率拉低了（{slope['penalty']:.2f}）。拉到哪里取决于 --l2，选得合适才准。",
    )


# ---------------------------------------------------------------------- Demo 5: 1PL, 2PL and 3PL


def sit_test(rng: random.Random, truth: list[Curve], users: int) -> Counter[Pattern]:
    """How many users give each pattern of answers."""
    people: Counter[Pattern] = Counter()
    for a in normals(rng, users):
        answers = [int(rng.random() < curve.at(a)) for curve in truth]
        people[Pattern(tuple(range(len(truth))), tuple(answers))] += 1
    return people


def item_curves(page: Page, rng: random.Random, users: int = 2000) -> None:
    page.heading("1PL, 2PL and 3PL (beyond §2.2)", "1PL、2PL 与 3PL（§2.2 的延伸）")
    page.say(
        "What if some items tell users apart more sharply, and some can be passed by guessing? 1PL is"
        f" Rasch: one slope for all. 2PL gives each item its own, and 3PL adds guessing. {users} users"
        " train, and as many again test. A lower log loss is better, and the oracle knows the true curves.",
        "如果有的选项区分度更高，有的还能靠猜答对呢？1PL 就是 Rasch，所有选项共用一个区分度；2PL"
        f" 每题一个；3PL 再加上猜对率。{users} 个用户用于训练，同样多的用户用于测试。对数损失越小越好；"
        "上帝视角知道真实的曲线。",
    )
    page.formula(
        "P = guess + (1 - guess) σ(intercept + slope a)", "P = 猜对率 + (1 - 猜对率) σ(截距 + 区分度 × a)"
    )
    truth = [Curve(rng.gauss(0, 1), slope=0.5 + j * 2 / 7, guess=rng.uniform(0.05, 0.3)) for j in range(8)]
    train, test = sit_test(rng, truth, users), sit_test(rng, truth, users)
    fits = fit_curves(train, items=8, parameters=3)
    page.check(*fits)
    one, two, three = (fit.curves for fit in fits)

    head = {
        "item": t("Item", "选项"),
        "true_slope": t("True slope", "真实区分度"),
        "1pl": "1PL",
        "2pl": "2PL",
        "3pl": "3PL",
        "true_guess": t("True guess", "真实猜对率"),
        "3pl_guess": t("3PL guess", "3PL 猜对率"),
    }
    rows = [
        (j + 1, truth[j].slope, one[j].slope, two[j].slope, three[j].slope, truth[j].guess, three[j].guess)
        for j in range(8)
    ]
    page.table("curves", head, rows, digits=2)
    oracle = label("oracle", "oracle", "上帝视角")
    models = {"1PL": one, "2PL": two, "3PL": three, oracle: truth}
    appetites = [n / 10 - 3 for n in range(61)]
    true_curve = Series(".", t("true", "真实"), [(a, truth[-1].at(a)) for a in appetites], joined=True)
    rasch_curve = Series("o", "1PL", [(a, one[-1].at(a)) for a in appetites], joined=True)
    page.plot(
        t("appetite a", "胃口 a"),
        t("P(accept item 8, the steepest)", "接受选项 8（区分度最高）的概率"),
        [true_curve, rasch_curve],
        height=11,
    )

    loss = {
        name: -marginal_loglik(Curves(curves), test, grid_for(Curves(truth), test)) / (8 * users)
        for name, curves in models.items()
    }
    head = {"model": t("Model", "模型"), "test_loss": t("Test loss", "测试损失")}
    page.table("pl", head, list(loss.items()), digits=4, follow=["test_loss"])
    error = mean(abs(fit.guess - true.guess) for fit, true in zip(three, truth))
    blind = mean(abs(0.175 - true.guess) for true in truth)
    page.figure("guess_error", error, "3PL's mean error in guessing", "3PL 猜对率的平均误差")
    page.figure(
        "blind_error", blind, "The error of using the middle of its range", "一律取范围中点的平均误差"
    )
    page.observe(
        loss["2PL"] < loss["1PL"],
        f"2PL predicts better than 1PL ({loss['2PL']:.4f} against {loss['1PL']:.4f}). One shared slope is"
        " too flat for the sharp items, and too steep for the blunt ones.",
        f"2PL 比 1PL 预测得好（{loss['2PL']:.4f} 对 {loss['1PL']:.4f}）。"
        "共用的区分度对区分度高的选项过于平缓，对区分度低的又过于陡峭。",
    )
    page.observe(
        error > blind / 2,
        f"3PL recovers the guessing rates poorly (error {error:.2f}; {blind:.2f} with no data at all)."
        " Guessing shows only among the few lowest appetites, and a flatter slope imitates it.",
        f"3PL 的猜对率估得不好（误差 {error:.2f}，不看数据直接猜是 {blind:.2f}）。"
        "只有胃口最小的少数人能体现猜对率，而且平一些的曲线也能模仿它。",
    )


# ------------------------------------------------------------------------ Demo 6: adaptive testing


def most_informative(bank: Vector, unused: list[int], a: float) -> int:
    """An answer tells p(1 − p) about the appetite, which is most where a + z is nearest 0."""
    return min(unused, key=lambda j: abs(a + bank[j]))


def interview(rng: random.Random, bank: Vector, true_a: float, adaptive: bool, questions: int) -> Vector:
    """The estimate of one user's appetite after each question. The penalty l2 = 1 matches a ~ N(0, 1)."""
    unused, a = list(range(len(bank))), 0.0
    asked, ys, estimates = [], [], []
    for _ in range(questions):
        j = most_informative(bank, unused, a) if adaptive else rng.choice(unused)
        unused.remove(j)
        asked.append(bank[j])
        ys.append(flip(rng, true_a + bank[j]))
        for _ in range(2):  # the last estimate is close, so two Newton steps are plenty
            (a,) = newton_step([a], [[1.0] * len(ys)], asked, ys, l2=[1.0])
        estimates.append(a)
    return estimates


def interview_errors(rng: random.Random, bank: Vector, appetites: Vector, adaptive: bool) -> dict[int, float]:
    """The root-mean-square error of the appetites, after each number of questions up to 40."""
    by_question = columns(interview(rng, bank, a, adaptive, 40) for a in appetites)
    return {
        n: math.dist(estimates, appetites) / math.sqrt(len(appetites))
        for n, estimates in enumerate(by_question, 1)
    }


def adaptive_testing(page: Page, rng: random.Random, users: int = 300) -> None:
    page.heading("adaptive testing (beyond §2.2)", "自适应测验（§2.2 的延伸）")
    page.say(
        f"How many questions does choosing them well save? The appeals of 150 items are known, and {users}"
        " new users arrive. 'Random' asks any item. 'Adaptive' asks the most informative one, given the"
        " answers so far. The table gives the typical error of the appetite.",
        f"会挑题，能少问多少题？150 个选项的吸引力已知，来了 {users} 个新用户。“随机”任选一题；"
        "“自适应”根据已有的回答，选信息量最大的一题。表中是胃口估计的典型误差。",
    )
    page.formula("information = p(1 - p),  greatest at p = 1/2", "信息量 = p(1 - p)，p = 1/2 时最大")
    bank, appetites = normals(rng, 150, 1.5), normals(rng, users)
    blind = interview_errors(rng, bank, appetites, adaptive=False)
    chosen = interview_errors(rng, bank, appetites, adaptive=True)
    names = {"random": t("Random", "随机"), "adaptive": t("Adaptive", "自适应")}
    head = {"questions": t("Questions", "题数"), **names}
    page.table("adaptive", head, [(n, blind[n], chosen[n]) for n in (5, 10, 20, 40)], follow=list(names))
    series = [
        Series(".", names["random"], list(blind.items()), joined=True),
        Series("o", names["adaptive"], list(chosen.items()), joined=True),
    ]
    page.plot(head["questions"], t("error of the appetite", "胃口的误差"), series, height=11)
    needed = next((n for n in chosen if chosen[n] <= blind[40]), math.nan)
    page.figure(
        "questions_needed",
        needed,
        "Adaptive questions worth 40 random ones",
        "抵得上 40 道随机题的自适应题数",
    )
    page.observe(
        needed < 40,
        f"Choosing well reaches the same error with fewer questions ({needed} for 40). A random item is"
        " often far too easy or too hard for this user, and an answer that was certain tells nothing.",
        f"会挑题，用更少的题就能达到同样的误差（{needed} 题对 40 题）。随机的题常常对这个人太容易或太难，"
        "而早就料到的回答不提供信息。",
    )
    page.observe(
        chosen[40] > chosen[10] / 4,
        f"Even so, four times the questions do not quarter the error ({chosen[10]:.2f} to"
        f" {chosen[40]:.2f}). One answer carries information of 1/4 at most, so the error falls only with"
        " the square root of their number.",
        f"即便如此，题数变成 4 倍，误差也降不到四分之一（{chosen[10]:.2f} 到 {chosen[40]:.2f}）。"
        "一道题的信息量至多 1/4，误差只随题数的平方根下降。",
    )
    page.moral(
        "Spend an annotator's time on what the model cannot yet call.",
        "标注员的时间应当花在模型还拿不准的问题上。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source, model: str = "cml") -> None:
    page.heading("appetite and appeal (§2)", "胃口与吸引力（§2）")
    data = read_responses(*source)
    show_account(page, data)
    fate = t(
        "Neither a user nor an item of that kind has a finite maximum likelihood estimate.",
        "这样的用户和选项都没有有限的最大似然估计。",
    )
    unanimous = name_extremes(page, data, fate)
    if model == "cml":
        sets = comparable(patterns_of(data.cells).values(), len(data.items))
    else:
        sets = item_sets([(i, j, y) for i, j, y in data.cells if j not in unanimous], data.shape)
    if model == "cml" and not sets and len(data.items) - len(unanimous) > 1:
        raise Problem(
            "Conditional ML needs two items that users disagree on both ways, but here whoever accepts the"
            " harder of two accepts the easier too. Use --model mml, which needs no such pair.",
            "条件最大似然需要两个方向上都有分歧的两个选项，但这里接受较难选项的人都接受了较易的。请用"
            " --model mml，它没有这个要求。",
        )
    least = {"2pl": 3, "3pl": 4}.get(model, 2)
    if not sets or len(sets[0]) < least:
        raise Problem(
            f"{model} needs {least} or more items that are answered by the same users, and on"
            " which those users disagree both ways.",
            f"{model} 至少需要 {least} 个被同一批用户回答过、且两个方向上都有分歧的选项。",
        )
    alone = sorted(set(range(len(data.items))).difference(unanimous, *sets))
    data = largest_set(page, data, [*sets, *([j] for j in alone)])
    people = list(patterns_of(data.cells).values())
    page.begin("fitting", "拟合")
    if model in ("cml", "mml"):
        finding, verdict = show_appeals(page, data, people, model)
    else:
        finding, verdict = show_curves(page, data, people, parameters=2 if model == "2pl" else 3)
    page.begin("testing the fit", "检验拟合")
    judgement, fits = show_fit(page, rng, data, people)
    page.answer([finding, judgement], {"fits": fits, **verdict})


LESSON = Lesson(
    title=("Script 01: the Rasch model", "代码 01：Rasch 模型"),
    seed=1960,
    demos=[recovery, objectivity, incidental, remedies, item_curves, adaptive_testing],
    report=report,
    flags=[
        Flag("users", (30, 100_000), "number of users", "用户数"),
        Flag("items", (2, 60), "number of items", "选项数"),
        Flag("l2", (0.01, 100.0), "strength of the penalty", "正则化强度"),
        Flag(
            "model",
            ["cml", "mml", "2pl", "3pl"],
            "with --data: conditional ML, marginal ML, or slopes too",
            "配合 --data：条件最大似然、边际最大似然，或带区分度的模型",
        ),
    ],
    example="01_rasch.py --data data/lsat7.csv",
    steps=3,
)

if __name__ == "__main__":
    LESSON.run()
