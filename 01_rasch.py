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

from factor_models import Factors, fit_bradley_terry, fit_mf, log_loss
from factor_solvers import Matrix, Scores, Vector, centred, correlation, descend, dot
from item_response import (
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
from lesson_flags import Flag
from lesson_page import Page, label
from lesson_plots import Series
from lesson_runner import Lesson
from real_files import Problem, Source
from real_items import show_appeals, show_curves, show_fit
from real_reports import item_sets, largest_set, name_extremes, show_account
from real_world import read_responses
from toy_world import flip, mean, normals, observe, sigmoid, t, thirds, top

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


def recovery(page: Page, rng: random.Random, users: int = 300, items: int = 20, l2: float = 0.5) -> None:
    page.heading("appetite and appeal (§2.2)", "胃口与吸引力（§2.2）")
    page.say(
        f"{users} users each accept or reject {items} items, with P = sigmoid(a + z). Appetites a have"
        f" spread 1, and appeals z 1.5. We estimate them all together, with a penalty l2 = {l2} on"
        " their squares.",
        f"{users} 个用户各自接受或拒绝 {items} 个选项，概率是 σ(a + z)。胃口 a 的标准差是 1，"
        f"吸引力 z 的是 1.5。我们同时估计它们，正则化强度 l2 = {l2}。",
    )
    world = Factors(a=normals(rng, users), z=normals(rng, items, 1.5), U=[[]] * users, V=[[]] * items)
    cells = observe(rng, world, 1)
    model = fit_mf(cells, k=0, l2=l2)
    page.check(model)

    true, estimated = t("True", "真实值"), t("Estimated", "估计值")
    some = top(world.z, items)[:: 1 + items // 6]
    head = {"item": t("Item", "选项"), "true": true, "estimated": estimated}
    page.table("some_appeals", head, [(j + 1, world.z[j], model.z[j]) for j in some], digits=2)
    appetites = Series(".", t("appetites", "胃口"), list(zip(world.a, model.a)))
    appeals = Series("O", t("appeals", "吸引力"), list(zip(world.z, model.z)))
    page.plot(true, estimated, [appetites, appeals])

    r_z, r_a = correlation(world.z, model.z), correlation(world.a, model.a)
    moved = model._replace(a=[a + 3 for a in model.a], z=[z - 3 for z in model.z])
    gap = max(abs(sigmoid(model.logit(i, j)) - sigmoid(moved.logit(i, j))) for i, j, _ in cells)
    page.figure("appeal_r", r_z, "Appeal: correlation with the truth", "吸引力与真实值的相关", 0.995)
    page.figure("appetite_r", r_a, "Appetite: correlation with the truth", "胃口与真实值的相关", 0.869)
    page.figure(
        "shift_gap", gap, "Largest change in P under a + 3, z - 3", "改成 a + 3、z - 3 后概率的最大变化"
    )
    page.claim(
        r_z > r_a and users > items,
        "Appeals rest on more responses each than appetites do, and are estimated better.",
        "每个吸引力依据的数据比每个胃口多，也估得更准。",
    )
    page.claim(
        gap < 1e-12,
        "Moving the zero changes no prediction, so the data cannot fix it.",
        "平移零点不改变任何预测，所以数据确定不了零点。",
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


def objectivity(page: Page, rng: random.Random, users: int = 6000) -> None:
    page.heading("specific objectivity (§2.3)", "特定客观性（§2.3）")
    page.say(
        f"{users} users, in thirds by appetite, see items j and k with appeals +0.6 and -0.6."
        " Among those who accept exactly one, how many take j? Appetite should cancel and leave"
        " sigmoid(z_j - z_k).",
        f"{users} 个用户按胃口分成三组，选项 j、k 的吸引力是 +0.6 和 -0.6。"
        "恰好接受一个的人里，有多少接受的是 j？胃口应当消掉，只剩 σ(z_j - z_k)。",
    )
    low, _, high = results = two_items(rng, users)
    names = [label("low", "low", "小"), label("middle", "middle", "中"), label("high", "high", "大")]
    head = {
        "appetite": t("Appetite", "胃口"),
        "acceptance": t("Acceptance", "接受率"),
        "exactly_one": t("Exactly one", "恰好接受一个"),
        "took_j": t("Took j", "其中接受 j"),
        "se": t("se", "标准误"),
    }
    page.table(
        "thirds", head, [(name, *x) for name, x in zip(names, results)], follow=["acceptance", "took_j"]
    )
    page.figure("theory", sigmoid(1.2), "sigmoid(1.2)", "σ(1.2)", 0.769)
    page.claim(
        high.acceptance - low.acceptance > 0.4,
        "The thirds' acceptance rates differ by more than 0.4.",
        "三组的接受率相差 0.4 以上。",
    )
    page.claim(
        all(abs(third.took_j - sigmoid(1.2)) < 2.5 * third.se for third in results),
        "Each third's share for j is within 2.5 standard errors of sigmoid(1.2).",
        "每一组接受 j 的比例与 σ(1.2) 的差都在 2.5 个标准误以内。",
    )


# ----------------------------------------------------------------- Demo 3: incidental parameters


class Slopes(NamedTuple):
    """The slope of estimated on true appeal, by two methods, when everyone answers n items."""

    n: int
    joint: float = math.nan
    pairs: float = math.nan
    converged: bool = True


def two_slopes(rng: random.Random, users: int, n: int) -> Slopes:
    z, people = exam(rng, users, n)
    if not has_estimates(people, n):
        return Slopes(n)
    joint, pairs = fit_joint(people, n), fit_pairs(people, n)
    return Slopes(n, stretch(joint.z, z), stretch(pairs.z, z), joint.converged and pairs.converged)


def too_few_users(page: Page, n: int) -> None:
    page.notice(
        f"With {n} items, this sample has no finite estimate. Try more users.",
        f"{n} 个选项时，这份样本没有有限的估计值。请增加用户数。",
    )


def incidental(page: Page, rng: random.Random, users: int = 3000) -> None:
    page.heading("incidental parameters (§2.4)", "附带参数问题（§2.4）")
    page.say(
        f"{users} users each answer the same n items. Joint maximum likelihood (ML) estimates every"
        " appetite too. Bradley-Terry uses only pairs of which exactly one was accepted. Neither has a"
        " penalty. The table gives the slope of estimated on true appeal, which should be 1.",
        f"{users} 个用户回答同样的 n 个选项。JMLE 连每个胃口也一起估计；条件比较只用恰好接受一个的"
        "选项对来拟合 BT。两者都不加正则化。表中是估计的吸引力对真实值的斜率，应当是 1。",
    )
    two, five, ten, twenty = results = [two_slopes(rng, users, n) for n in (2, 5, 10, 20)]
    page.check(*results)
    for result in results:
        if math.isnan(result.joint):
            too_few_users(page, result.n)
    head = {"n": "n", "joint_ml": t("Joint ML", "JMLE"), "bradley_terry": t("Bradley-Terry", "条件比较")}
    rows = [(x.n, x.joint, x.pairs) for x in results]
    page.table("slope", head, rows, follow=["joint_ml", "bradley_terry"], lecture=[[2.0], [], [], [1.05]])
    page.claim(
        abs(two.joint - 2 * two.pairs) < 1e-5,
        "At n = 2, joint ML is exactly twice Bradley-Terry.",
        "n = 2 时，JMLE 恰好是条件比较的两倍。",
    )
    page.claim(
        two.joint > five.joint > ten.joint > twenty.joint > 1,
        "Joint ML exaggerates at every n, and less as n grows.",
        "每个 n 下 JMLE 都高估，n 越大高估越少。",
    )
    page.claim(
        all(abs(x.pairs - 1) < 0.1 for x in results),
        "Bradley-Terry's slope is within 0.1 of 1 at every n.",
        "每个 n 下，条件比较的斜率与 1 相差都不到 0.1。",
    )


# ------------------------------------------------------------------------ Demo 4: three remedies


def remedies(page: Page, rng: random.Random, users: int = 3000, items: int = 5, l2: float = 0.5) -> None:
    page.heading("three remedies (beyond §2.4)", "三种补救办法（§2.4 的延伸）")
    page.say(
        f"{users} users answer {items} items. A penalty (l2 = {l2}) shrinks the appetites."
        " Conditional ML cancels them, given how many items each user accepted. Marginal ML"
        " integrates them out. The table gives the estimated appeals, and conditional ML's errors.",
        f"{users} 个用户回答 {items} 个选项。正则化（l2 = {l2}）压缩胃口；条件最大似然在给定每人"
        "接受个数的条件下消掉胃口；边际最大似然把胃口积分掉。表中是估计的吸引力，"
        "以及条件最大似然的标准误。",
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
        "marginal": label("Marginal", "Marginal", "边际"),
        "conditional": label("Conditional", "Conditional", "条件"),
    }
    head = {"true": t("True", "真实值"), **names, "se": t("se", "标准误")}
    page.table("remedies", head, list(zip(z, *estimates.values(), appeal_errors(people, conditional.z))))
    slope = {method: stretch(estimate, z) for method, estimate in estimates.items()}
    head = {"method": t("Method", "方法"), "slope_on_the_truth": t("Slope on the truth", "对真实值的斜率")}
    page.table(
        "remedy", head, [(names[method], slope[method]) for method in names], follow=["slope_on_the_truth"]
    )
    error = {method: abs(slope[method] - 1) for method in slope}
    page.claim(
        max(error["marginal"], error["conditional"]) < error["joint"] / 2,
        "Conditional and marginal ML each remove over half of joint ML's error in the slope.",
        "条件和边际最大似然都把 JMLE 的斜率误差减少了一半以上。",
    )
    page.claim(
        error["penalty"] < error["joint"],
        "The penalty reduces it too, by an amount that depends on --l2.",
        "正则化也减小了误差，减多少取决于 --l2。",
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
        "Here P = guess + (1 - guess) sigmoid(intercept + slope a), and 8 items differ in all"
        " three, the guess being from 0.05 to 0.30."
        f" 1PL fits one slope for all, 2PL one each, 3PL adds guessing. {users} users"
        " train, and as many again test. The oracle has the true curves; lower loss is better.",
        "这里的接受概率是 猜对率 + (1 - 猜对率)σ(截距 + 区分度×a)，8 个选项的三个参数各不相同，"
        "猜对率在 0.05 到 0.30 之间。"
        f"1PL 共用一个区分度，2PL 每题一个，3PL 再加上猜对率。{users} 个用户训练，同样多的用户测试。",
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
    series = [
        Series(mark, name, [(a, models[name][-1].at(a)) for a in appetites])
        for mark, name in zip("-+o.", models)
    ]
    page.plot(t("appetite a", "胃口 a"), t("P(accept item 8)", "接受选项 8 的概率"), series)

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
    page.claim(loss["2PL"] < loss["1PL"], "2PL predicts better than 1PL.", "2PL 的预测好于 1PL。")
    page.claim(
        loss["2PL"] - loss["3PL"] < (loss["1PL"] - loss["2PL"]) / 2,
        "3PL gains less than half as much over 2PL as 2PL does over 1PL.",
        "3PL 相对 2PL 的提升，不到 2PL 相对 1PL 的一半。",
    )
    page.claim(
        error > blind,
        "Guessing is recovered poorly: the middle of its range is a closer estimate.",
        "猜对率估得很差：还不如直接取它所在范围的中点。",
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
    if model in ("cml", "mml"):
        finding, verdict = show_appeals(page, data, people, model)
    else:
        finding, verdict = show_curves(page, data, people, parameters=2 if model == "2pl" else 3)
    judgement, fits = show_fit(page, rng, data, people)
    page.answer([finding, judgement], {"fits": fits, **verdict})


LESSON = Lesson(
    title=("Script 01: the Rasch model", "代码 01：Rasch 模型"),
    seed=1960,
    demos=[recovery, objectivity, incidental, remedies, item_curves],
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
)

if __name__ == "__main__":
    LESSON.run()
