"""Script 02's further demos."""

import math
from collections import defaultdict
from functools import partial
from random import Random

from factor_extras.blocks import curves_of
from factor_extras.scripts import script
from factor_extras.wording import titled
from factor_models import Cell, Factors, Matrix, Vector, cell_loss, columns, dot, fit_mf, log_loss
from factor_models import logreg_newton, mean, newton_step, random_start, transform
from toy_world import Page, flip, normals, observe, split, t, taste_world

factorization = script(2)


# ----------------------------------------------------------------- Demo 4: choosing K and l2 fairly


def sweep_by_sweep(cells: list[Cell], start: Factors) -> Vector:
    """The training loss at the start, and after each of the first eight sweeps."""
    model, losses = start, [cell_loss(start, cells)]
    for _ in range(8):
        # Any move is small enough, so it stops at once.
        model = fit_mf(cells, k=2, l2=3, start=model, tol=math.inf)
        losses.append(cell_loss(model, cells))
    return losses


def validating(page: Page, rng: Random, users: int = 200, items: int = 40, observed: float = 0.6) -> None:
    page.heading(
        "fitting by alternation, and choosing fairly (§3.2, §3.3)", "交替拟合，以及公平地选 K（§3.2、§3.3）"
    )
    world = taste_world(rng, users, items)
    train, validation, test = split(rng, observe(rng, world, observed), 0.7, 0.15)
    starts = {k: random_start(rng, world.shape, k) for k in range(4)}
    alternating(page, train, starts[2], random_start(rng, world.shape, 2, sd=0))
    page.say(
        "And how are K and λ chosen? Demo 1 chose by test loss, which flatters the winner. Here 70% of the"
        " data train, 15% validate, and the last 15% are used once, after the choice.",
        "K 和 λ 又怎么选？演示 1 按测试损失来选，会高估胜出者。这里 70% 用于训练，15% 用于验证，"
        "最后 15% 在选定之后只用一次。",
    )
    choices = {}
    for k, start in starts.items():
        fit = partial(fit_mf, train, k)  # fit_mf, with l2 left to be filled in
        choices[k] = script(5).choose_l2(fit, start, judge=partial(cell_loss, cells=validation))
        page.check(choices[k].model)
    settings = {"best_l2": t("Best λ", "最优的 λ"), "validation_loss": t("Validation loss", "验证损失")}
    rows = [(factorization.name_of(k), choice.l2, choice.loss) for k, choice in choices.items()]
    page.table("search", titled("model") | settings, rows)
    best = min(choices, key=lambda k: choices[k].loss)
    page.figure("chosen_k", best, "K chosen on validation", "在验证集上选出的 K")
    page.figure("chosen_l2", choices[best].l2, "Its λ", "它的 λ")
    page.figure("chosen_test_loss", cell_loss(choices[best].model, test), "Its test loss", "它的测试损失")
    page.observe(
        best == 2,
        f"Validation finds the world's two dimensions (K = {best}). Too few miss a style, and too many"
        " learn noise; held-out data punish both.",
        f"验证集选出了真实的维数（K = {best}）。维数太少会漏掉一种风格，太多会学到噪声，"
        "留出的数据对两者都会惩罚。",
    )


def alternating(page: Page, train: list[Cell], random_v: Factors, zero_v: Factors) -> None:
    page.say(
        "How are so many parameters fitted? A sweep takes one Newton step in many small logistic"
        " regressions:",
        "这么多参数怎么拟合？每一轮都在许多个小逻辑回归里各走一步牛顿法：",
    )
    page.formula(
        "items fixed:  each user's (a_i, U_i), with features (1, V_j) and offset z_j\n"
        "users fixed:  each item's (z_j, V_j), with features (1, U_i) and offset a_i",
        "固定选项：每个用户的 (a_i, U_i)，特征是 (1, V_j)，偏移是 z_j\n"
        "固定用户：每个选项的 (z_j, V_j)，特征是 (1, U_i)，偏移是 a_i",
    )
    moving, stuck = sweep_by_sweep(train, random_v), sweep_by_sweep(train, zero_v)
    head = {
        "sweep": t("Sweep", "轮数"),
        "random": t("Training loss, V at random", "训练损失：V 随机初始化"),
        "zero": t("From V = 0", "从 V = 0 出发"),
    }
    page.table("sweeps", head, [(n, moving[n], stuck[n]) for n in (0, 1, 2, 4, 8)])
    ended = fit_mf(train, k=2, l2=3, start=zero_v)
    largest = max(abs(x) for vector in ended.U + ended.V for x in vector)
    page.figure(
        "stuck_size", largest, "Largest entry of U or V, started at V = 0", "从 V = 0 出发，U、V 中最大的数"
    )
    page.observe(
        moving[4] - moving[8] < (moving[0] - moving[4]) / 2,
        f"Alternation makes most of its progress in a few sweeps ({moving[0]:.3f} to {moving[4]:.3f} in"
        " four). With one side fixed, the other falls apart into problems of K + 1 numbers each.",
        f"交替几轮就完成了大部分下降（四轮从 {moving[0]:.3f} 到 {moving[4]:.3f}）。固定一方之后，"
        "另一方就分解成许多只有 K + 1 个参数的小问题。",
    )
    page.observe(
        largest == 0,
        "Started at V = 0, the model stays Rasch for ever. U's gradient is a sum of Vs, and V's a sum of"
        " Us, so neither can move first.",
        "从 V = 0 出发，模型永远只是 Rasch。U 的梯度是若干 V 之和，V 的梯度是若干 U 之和，谁也动不了。",
    )


# --------------------------------------------------------------- Demo 5: two towers, and a new user


def known_features(rng: Random, vectors: Matrix, noise: float) -> Matrix:
    """What is known beforehand of each: its two true numbers, blurred, and one that means nothing."""
    return [[x + rng.gauss(0, noise) for x in vector] + [rng.gauss(0, 1)] for vector in vectors]


def improve_tower(tower: Matrix, features: Matrix, partners: Matrix, offsets: Vector, ys: Vector) -> Matrix:
    """One Newton step in a tower's weights, with the other tower fixed.

    Each argument but the tower has an entry a row.
    A row's logit is offset + Σ tower[m][n]·feature[m]·partner[n]: a logistic regression on those products.
    """
    products = [[x * v for x in own for v in partner] for own, partner in zip(features, partners)]
    weights = [weight for row in tower for weight in row]
    weights = newton_step(weights, columns(products), offsets, ys, l2=[1.0] * len(weights))
    return [weights[2 * m : 2 * m + 2] for m in range(len(tower))]


def fit_towers(
    rng: Random, cells: list[Cell], of_users: Matrix, of_items: Matrix, rasch: Factors
) -> tuple[Matrix, Matrix]:
    """A and B, where U = (user features)·A and V = (item features)·B, on top of Rasch's biases."""
    A, B = [[0.0, 0.0] for _ in of_users[0]], [normals(rng, 2, 0.3) for _ in of_items[0]]
    user_rows, item_rows = [of_users[i] for i, _, _ in cells], [of_items[j] for _, j, _ in cells]
    offsets, ys = rasch.logits(cells), [y for _, _, y in cells]
    for _ in range(8):  # twelve weights and thousands of rows: a few sweeps settle them
        V = transform(of_items, B)
        A = improve_tower(A, user_rows, [V[j] for _, j, _ in cells], offsets, ys)
        U = transform(of_users, A)
        B = improve_tower(B, item_rows, [U[i] for i, _, _ in cells], offsets, ys)
    return A, B


def personalised(scores: Vector, V: Matrix, answers: list[tuple[int, int]]) -> Vector:
    """A new user's scores, plus their own appetite and taste as fitted to their (item, y) answers."""
    a, *U_i = logreg_newton([([1.0, *V[j]], scores[j], y) for j, y in answers], [0.0] * 3, l2=1.5)
    return [score + a + dot(U_i, V_j) for score, V_j in zip(scores, V)]


def newcomers(rng: Random, users: int, l2: float) -> dict[int, dict[str, float]]:
    """For each number of responses that 150 new users have given, each model's loss on 20 other items."""
    world = taste_world(rng, users + 150, 40)
    of_users, of_items = known_features(rng, world.U, 0.8), known_features(rng, world.V, 0.5)
    cells = [cell for cell in observe(rng, world, 0.6) if cell[0] < users]  # the old users' responses
    popular = factorization.fit_popularity(cells, world.shape, l2)
    rasch, factors = (factorization.fit_factors(rng, cells, world.shape, k, l2) for k in (0, 2))
    A, B = fit_towers(rng, cells, of_users, of_items, rasch)
    towers = Factors([0.0] * len(of_users), rasch.z, transform(of_users, A), transform(of_items, B))
    losses: dict[int, dict[str, Vector]] = {n: defaultdict(list) for n in (0, 2, 5, 20)}
    for i in range(users, users + 150):
        answers = [(j, flip(rng, world.logit(i, j))) for j in rng.sample(range(40), 40)]
        for n in losses:
            scores = {
                "popularity": popular.z,
                "factors": personalised(factors.z, factors.V, answers[:n]),
                "towers": towers.scores(i),
                "both": personalised(towers.scores(i), factors.V, answers[:n]),
            }
            for name in scores:
                losses[n][name] += [log_loss(scores[name][j], y) for j, y in answers[20:]]
    return {n: {name: mean(own) for name, own in losses[n].items()} for n in losses}


def two_towers(page: Page, rng: Random, users: int = 200, l2: float = 3.0) -> None:
    page.heading("two towers, and a new user (beyond §3.1, §3.4)", "双塔模型与新用户（§3.1、§3.4 的延伸）")
    page.say(
        "What can be done for a user who has told us nothing? Suppose that every user and item has three"
        " known features, such as language or length, which hint at the true vectors. A two-tower model"
        " computes the vectors from those. Our towers are linear, where real ones are neural networks."
        f" {users} old users train; the table gives new users' test loss.",
        "对一条反馈都没给过的用户，能做什么？假设每个用户和选项都有三个已知的特征（如语言、长度），"
        f"能粗略反映真实的向量。双塔模型就用这些特征算出向量。这里的塔是线性的，真实系统用神经网络。{users}"
        " 个老用户用于训练；表中是新用户的测试损失。",
    )
    page.formula(
        "Factors:  U_i is fitted to the new user's own responses\n"
        "Towers:   U_i = A (user's features),  V_j = B (item's features)\n"
        "Both:     the towers' logit, and the user's own factors on top",
        "因子：    U_i 用新用户自己的反馈来拟合\n双塔：    U_i = A (用户的特征)，V_j = B (选项的特征)\n"
        "两者结合：先用双塔，再加上他自己的因子",
    )
    at = newcomers(rng, users, l2)
    names = {
        "popularity": t("Popularity", "只看流行度"),
        "factors": t("Factors", "因子"),
        "towers": t("Towers", "双塔"),
        "both": t("Both", "两者结合"),
    }
    given = t("Responses given", "已给的反馈")
    rows = [(n, *at[n].values()) for n in at]
    page.table("new_user", {"responses": given, **names}, rows, follow=list(names))
    series = curves_of(at, {model: names[model] for model in ("factors", "towers", "both")}, "ox+")
    page.plot(
        given,
        t("test loss", "测试损失"),
        series,
        height=0,
        see=t(
            "Known features help most before a new user has answered.",
            "新用户还没有反馈时，已知的特征最有用。",
        ),
    )
    page.observe(
        at[0]["towers"] < at[0]["factors"],
        f"With no responses, the towers beat the factors ({at[0]['towers']:.3f} against"
        f" {at[0]['factors']:.3f}). The features are there from the first moment, and the old users have"
        " shown what they mean.",
        f"没有任何反馈时，双塔胜过因子（{at[0]['towers']:.3f} 对 {at[0]['factors']:.3f}）。"
        "特征从一开始就有，它们意味着什么已经从老用户那里学到了。",
    )
    page.observe(
        max(at[20]["factors"], at[20]["both"]) < at[20]["towers"],
        f"After 20 responses, the user's own factors beat the towers alone ({at[20]['factors']:.3f}, or"
        f" {at[20]['both']:.3f} with both, against {at[20]['towers']:.3f}). Features tell only part of a"
        " taste, and the towers never learn the rest.",
        f"有了 20 条反馈之后，用户自己的因子胜过单用双塔（{at[20]['factors']:.3f}，两者结合"
        f" {at[20]['both']:.3f}，对 {at[20]['towers']:.3f}）。特征只反映口味的一部分，"
        "其余的双塔永远学不到。",
    )


DEMOS = [validating, two_towers]
