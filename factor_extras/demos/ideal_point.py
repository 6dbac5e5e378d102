"""Script 03's further demos."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, Callable

from factor_extras.blocks import curves_of
from factor_extras.demos.active_ranking import rank_by_asking
from factor_extras.methods.ideal_points.marginal_likelihood import fit_population, peaks
from factor_extras.scripts import script
from factor_models import Vector, columns, concordance, log_loss, logreg_newton, mean
from toy_world import Page, label, t

ideal = script(3)
USERS, CURVATURE, TRAIN = ideal.USERS, ideal.CURVATURE, ideal.TRAIN

Ratings = Sequence[Any]  # one user's: script 03's Rating records
UserCurve = Callable[[float], float]
Curvesets = Mapping[str, Sequence[UserCurve]]  # for each model, its curve for each user


def title_of(key: str) -> str:
    """What a model or a type of user is called."""
    own = {
        "shared_line": ("Shared + line", "共享 + 斜线"),
        "both extremes": ("both extremes", "喜欢两头"),
        "all": ("all", "以上三类合计"),
    }
    return label(*own[key], key) if key in own else ideal.name(key)


# ------------------------------------------------------------------ Demo 3: why is c overestimated?


def integrated_loglik(users: Sequence[Ratings], c: float) -> float:
    """The log-likelihood of c when each user's a and u are averaged over (§2.4's second remedy)."""
    return fit_population(users, peaks(c)).loglik


def maximised_loglik(users: Sequence[Ratings], c: float) -> float:
    """The log-likelihood of c with each user's best a and u, as in demo 1."""
    return math.fsum(ideal.fit_peak(ratings, c).loglik for ratings in users)


def walk_uphill(height: Callable[[int], float], c: int) -> dict[int, float]:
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
    page: Page, rng: Random, users: int = USERS, curvature: int = CURVATURE, train: int = TRAIN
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
    data = [user.train for user in ideal.make_world(rng, users, curvature, train)]
    maximised = walk_uphill(partial(maximised_loglik, data), round(curvature))
    integrated = walk_uphill(partial(integrated_loglik, data), round(curvature))
    high = max(maximised, key=lambda c: maximised[c])
    fair = max(integrated, key=lambda c: integrated[c])

    between = range(min(high, fair), max(high, fair) + 2, 1 + abs(high - fair) // 10)  # ten rows or so
    rows = []
    for c in sorted({max(1, between[0] - 1), *between, high, fair}):
        one = maximised[c] if c in maximised else maximised_loglik(data, c)
        other = integrated[c] if c in integrated else integrated_loglik(data, c)
        rows.append((c, one - maximised[high], other - integrated[fair]))
    head = {"c": "c", "maximised": t("Joint", "联合似然"), "integrated": t("Marginal", "边际似然")}
    page.table("c", head, rows, digits=1)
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


# ------------------------------------------------------ Demo 4: the constraint's price, and a rival


def fit_shared_line(users: Sequence[Ratings]) -> list[UserCurve]:
    """§4.3's rival: a bias for each answer from everyone's ratings, and then a line for each user."""
    rows_of = defaultdict(list)  # each answer has its own x, which serves as its name
    for ratings in users:
        for x, offset, y in ratings:
            rows_of[x].append(([1.0], offset, y))
    z = {x: logreg_newton(rows, [0.0], l2=0.5)[0] for x, rows in rows_of.items()}

    def personal(ratings: Ratings) -> UserCurve:
        line = ideal.fit_polynomial([ideal.Rating(x, offset + z[x], y) for x, offset, y in ratings], degree=1)
        return lambda x: z.get(x, 0) + float(line(x))

    return [personal(ratings) for ratings in users]


def four_rivals(world: list[Any]) -> Curvesets:
    data = [user.train for user in world]
    return {
        "linear": [ideal.fit_polynomial(ratings, degree=1) for ratings in data],
        "quadratic": [ideal.fit_polynomial(ratings, degree=2) for ratings in data],
        "shared_line": fit_shared_line(data),
        "ideal_point": ideal.fit_ideal_points(data),
    }


def likes_both_ends(rng: Random, c: float) -> tuple[str, Any]:
    """A user of demo 1's world; but a moderate one's curve is upside down."""
    kind, truth = ideal.draw_person(rng, c)
    return kind, replace(truth, a=-truth.a, c=-c) if kind == "moderate" else truth


def two_worlds(rng: Random, users: int, c: float, train: int) -> dict[str, dict[str, float]]:
    """The AUCs of demo 1's three types, and of its moderate users if they liked both ends instead."""
    before = rng.getstate()
    usual = ideal.make_world(rng, users, c, train)
    rng.setstate(before)  # the same random numbers again, so that only the moderate users differ
    flipped = ideal.make_world(rng, users, c, train, likes_both_ends)
    models = four_rivals(usual)
    aucs = {kind: ideal.held_out_aucs(usual, models, [kind]) for kind in ideal.SHARES}
    aucs["all"] = ideal.held_out_aucs(usual, models, ideal.SHARES)
    aucs["both extremes"] = ideal.held_out_aucs(flipped, four_rivals(flipped), ["moderate"])
    return aucs


def the_price(
    page: Page, rng: Random, users: int = USERS, curvature: int = CURVATURE, train: int = TRAIN
) -> None:
    page.heading("the constraint's price, and a rival (§4.3)", "约束的代价，以及另一种做法（§4.3）")
    page.say(
        "What if a preference has no single peak? The last row turns demo 1's moderate users upside down,"
        " to like both extremes (exercise 4b). And can a line be rescued? 'Shared + line' first learns a"
        " bias for each answer from everyone, and then a line for each user. The table gives test AUC.",
        "如果偏好不是单峰的呢？最后一行把演示 1 里喜欢适中的用户上下翻转，让他们喜欢两头（练习 4b）。"
        "斜线还有救吗？“共享 + 斜线”先用所有人的数据学每个回答的偏置，再给每人加一条斜线。表中是测试 AUC。",
    )
    aucs = two_worlds(rng, users, curvature, train)
    head = {"type": t("Type", "用户类型"), **{model: title_of(model) for model in aucs["moderate"]}}
    rows = [(title_of(kind), *aucs[kind].values()) for kind in aucs]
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


# --------------------------------------------------------- Demo 5: fair rivals, and learning faster

Method = Callable[[Ratings], UserCurve]  # one user's ratings give that user's curve


def peak_of(c: float, ratings: Any) -> Any:
    return ideal.fit_peak(ratings, c).peak


def best_method(options: Sequence[Method], validation: list[Any], n: int) -> Method:
    """The option that best predicts the validation users' test ratings, from their first n."""

    def loss(method: Method) -> float:
        total = 0.0
        for user in validation:
            curve = method(user.train[:n])
            total += sum(log_loss(offset + curve(x), y) for x, offset, y in user.test)
        return total

    return min(options, key=loss)


def tuned_models(validation: list[Any], others: list[Any], n: int) -> Curvesets:
    """The others' curves from n ratings each.

    Every model's one setting, l2 or c, is chosen on the validation users.
    """
    strengths = (0.003, 0.02, 0.1, 0.5)
    options: dict[str, list[Method]] = {
        "linear": [partial(ideal.fit_polynomial, degree=1, l2=l2) for l2 in strengths],
        "quadratic": [partial(ideal.fit_polynomial, degree=2, l2=l2) for l2 in strengths],
        "ideal_point": [partial(peak_of, c) for c in (4, 8, 16, 24)],
    }
    methods = {name: best_method(own, validation, n) for name, own in options.items()}
    return {name: [method(user.train[:n]) for user in others] for name, method in methods.items()}


def fair_rivals(page: Page, rng: Random, users: int = 150, curvature: int = CURVATURE) -> None:
    page.heading("are the rivals treated fairly? (beyond §4.2)", "基线模型受到公平对待了吗？（§4.2 的延伸）")
    page.say(
        "Demo 1 chose c for the ideal point model, but fixed its rivals' penalty. Does it still win in a fair"
        f" fight? Here a fifth of {users} users serve only to choose each model's λ or c. The table gives"
        " test AUC over all the rest.",
        f"演示 1 替理想点模型选了 c，却把基线模型的正则化定死了。公平地比，它还赢吗？这里 {users}"
        " 个用户中的五分之一只用来给每个模型选 λ 或 c。表中是其余所有用户的测试 AUC。",
    )
    world = ideal.make_world(rng, users, curvature, train=min(40, ideal.ANSWERS - ideal.TEST))
    validation, others = world[: users // 5], world[users // 5 :]
    models = {n: tuned_models(validation, others, n) for n in (5, 10, 20, 40)}
    at = {n: ideal.held_out_aucs(others, models[n], ideal.SHARES) for n in models}
    names, answers = {model: title_of(model) for model in at[5]}, t("Answers per user", "每人的训练回答数")
    rows = [(n, *at[n].values()) for n in at]
    page.table("learning", {"answers": answers, **names}, rows, follow=list(names))
    series = curves_of(at, names, "-+o")
    page.plot(
        answers,
        t("test AUC", "测试 AUC"),
        series,
        height=0,
        see=t(
            "Every model improves with more answers, and a line levels off first.",
            "反馈越多各模型越好，单调模型最先到顶。",
        ),
    )
    lead = {n: at[n]["ideal_point"] - max(at[n]["linear"], at[n]["quadratic"]) for n in at}
    page.observe(
        min(lead[5], lead[10]) > 0.001,
        f"With few answers the ideal point model still leads (by {lead[5]:+.3f} at 5 and {lead[10]:+.3f} at"
        f" 10, and then {lead[40]:+.3f} at 40). That is 'learning faster': its shape is given, while the"
        " quadratic must find the same shape in the data.",
        f"回答很少时，理想点模型仍然领先（5 个时 {lead[5]:+.3f}，10 个时 {lead[10]:+.3f}；40 个时"
        f" {lead[40]:+.3f}）。这就是“学得更快”：它的形状是给定的，自由二次得从数据里学出来。",
    )
    by_type = {kind: ideal.held_out_aucs(others, models[20], [kind]) for kind in ideal.SHARES}
    gain = {kind: by_type[kind]["ideal_point"] - by_type[kind]["linear"] for kind in ideal.SHARES}
    page.observe(
        gain["moderate"] > max(gain["concise"], gain["detailed"], 0.01),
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


# --------------------------------------------------------------------------- Demo 6: active ranking


def one_interview(rng: Random, count: int) -> Vector:
    """The questions that sorting and active ranking ask; then each one's misordered pairs after one slip."""
    user, *items = ([rng.random(), rng.random()] for _ in range(count + 1))
    distances, asked, misordered = [math.dist(user, item) for item in items], [], []
    for infer in False, True:
        asked.append(rank_by_asking(items, user, infer).asked)
        order = rank_by_asking(items, user, infer, slip=rng.randint(1, asked[-1])).order
        misordered.append(100 * (1 - concordance(range(count), [distances[j] for j in order])))
    return [*asked, *misordered]


def active_ranking(page: Page, rng: Random) -> None:
    page.heading("active ranking (Jamieson and Nowak, 2011)", "主动排序（Jamieson 与 Nowak，2011）")
    page.say(
        "How many comparisons does it take to learn a user's whole ranking? The items lie at known"
        " places in a square, and the user prefers whichever is nearer their ideal point."
        " 'Sorting' asks every comparison of a binary search. 'Active' keeps the region where the"
        " ideal point can still be, and asks only what that leaves open. Then we spoil one"
        " answer, at random. Each row averages 40 users.",
        "要知道一个用户的完整排序，得问多少次比较？选项在一个正方形里，位置已知；离理想点越近，"
        "用户越喜欢。“排序”把二分查找用到的比较全都问一遍；“主动”记下理想点还可能在哪片区域，"
        "只问这片区域还定不下来的比较。然后我们随机让一个回答出错。每一行是 40 个用户的平均。",
    )
    page.formula(
        "j beats k  <=>  |u - x_j|^2 < |u - x_k|^2,  which is one side of a line",
        "j 胜过 k  <=>  |u - x_j|^2 < |u - x_k|^2，即 u 在一条直线的某一侧",
    )
    at = {n: list(map(mean, columns(one_interview(rng, n) for _ in range(40)))) for n in (10, 30, 100)}
    head = {
        "sorting": t("Sorting asks", "排序：问几次"),
        "active": t("Active asks", "主动：问几次"),
        "sorting_misordered": t("Sorting: % of pairs wrong", "排序：排错 %"),
        "active_misordered": t("Active: % of pairs wrong", "主动：排错 %"),
    }
    rows = [(n, *at[n]) for n in at]
    page.table("active", {"items": t("Items", "选项数"), **head}, rows, digits=1, follow=list(head))
    sorting, active, sorting_wrong, active_wrong = at[100]
    page.observe(
        active < sorting / 5 and active < 4 * at[10][1],
        f"Active ranking asks far less than sorting ({active:.0f} against {sorting:.0f}, for 100"
        " items), and ten times the items take under four times the questions. Each answer cuts"
        " the region, and few of the later lines still cross it.",
        f"主动排序问的次数比普通排序少得多（100 个选项时 {active:.0f} 次对 {sorting:.0f} 次）；"
        "选项多到十倍，问的次数还不到四倍。每个回答都把区域切小一些，后来的分界线很少还能穿过它。",
    )
    page.observe(
        active_wrong > sorting_wrong,
        f"One wrong answer costs it more ({active_wrong:.1f}% of the pairs, against"
        f" {sorting_wrong:.1f}%). It cuts the true ideal point out of the region for good, and"
        " every inferred comparison inherits the mistake.",
        f"答错一次，主动排序的损失更大（排错 {active_wrong:.1f}% 的选项对，普通排序是"
        f" {sorting_wrong:.1f}%）。真正的理想点从此被切在区域之外，之后推断出的比较都带着这个错误。",
    )
    page.moral(
        "Geometry saves labels by trusting each one. With noisy annotators, spend part of the"
        " saving on asking again.",
        "几何结构之所以能省标注，是因为它完全相信每一条标注。标注有噪声时，"
        "应当拿出一部分省下的次数来重复提问。",
    )


DEMOS = [overestimating, the_price, fair_rivals, active_ranking]
