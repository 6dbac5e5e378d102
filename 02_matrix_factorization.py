"""Script 02 (§3). Do users differ only in leniency, or also in taste?

    P(user i accepts item j) = σ(a_i + z_j + U_i·V_j)

    a_i   appetite      U_i   the user's taste, K numbers      K = 0 is the Rasch model, and
    z_j   appeal        V_j   the item's style, K numbers      without a_i it is plain popularity

The world is taste_world in toy_world.py, and the estimator is fit_mf in factor_models.py. The
oracle is the world itself, used as a model: no fit can expect to do better.
"""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from factor_extras.blocks import Page, label
from factor_extras.command.flags import PROJECT_FLAGS, TASTE_FLAGS, Flag
from factor_extras.command.main import Lesson
from factor_extras.methods.evidence import SEARCH_TOL, choose_l2
from factor_extras.methods.ladder import fit_all_rows
from factor_extras.methods.numerics import Matrix, Vector, columns, transform
from factor_extras.pictures import Series
from factor_extras.reading.table import Source
from factor_extras.reports.common import item_sets, name_extremes, name_sets, show_account
from factor_extras.reports.tastes import Wishes, known_numbers, study_tastes
from factor_models import (
    PINNED,
    Cell,
    Factors,
    Penalty,
    Shape,
    auc,
    cell_losses,
    dot,
    fit_mf,
    log_loss,
    logreg_newton,
    newton_step,
    random_start,
)
from real_world import Responses, read_responses
from toy_world import flip, mean, normals, observe, sigmoid, split, t, taste_world, top

# -------------------------------------------------------------------------------- The estimators


def fit_popularity(rng: random.Random, cells: Sequence[Cell], shape: Shape, l2: float) -> Factors:
    """The baseline: one number an item, and nothing about the user."""
    no_appetite = Penalty(a=PINNED, z=l2, U=l2, V=l2)
    return fit_mf(cells, 0, no_appetite, start=random_start(rng, shape, 0))


def fit_factors(rng: random.Random, cells: Sequence[Cell], shape: Shape, k: int, l2: float) -> Factors:
    """The factor model with K = k, from a random V."""
    return fit_mf(cells, k, l2, start=random_start(rng, shape, k))


def mean_loss(cells: Sequence[Cell], model: Factors) -> float:
    return mean(cell_losses(model, cells))


def name_of(k: int) -> str:
    return f"K = {k}" if k else "Rasch"


# ------------------------------------------------------------------- Demo 1: how many dimensions?


class Marks(NamedTuple):
    """How well one model does."""

    training_loss: float
    test_loss: float
    auc: float


def marks(model: Factors, train: list[Cell], test: list[Cell]) -> Marks:
    test_auc = auc(model.logits(test), [y for _, _, y in test])
    return Marks(mean_loss(train, model), mean_loss(test, model), test_auc)


def fit_each_k(rng: random.Random, cells: list[Cell], shape: Shape, l2: float) -> dict[int, Factors]:
    """A model for each K. K = 8 starts from a random V, and each smaller K from the previous fit."""
    model, fits = random_start(rng, shape, 8), {}
    for k in (8, 5, 3, 2, 1, 0):
        # Which drops the weakest dimensions of its start.
        model = fit_mf(cells, k, l2, start=model, tol=SEARCH_TOL)
        fits[k] = model
    return dict(sorted(fits.items()))


def choosing_k(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6, l2: float = 3.0
) -> None:
    page.heading("how many dimensions of taste? (§3.3)", "口味有几维？（§3.3）")
    page.say(
        "Rasch knows how lenient a user is. How many more numbers does it take to know what they like?"
        f" {users} users and {items} items live in a world with two hidden styles, detail and formality. We"
        f" see {observed:.0%} of the cells, and train on 80% of those (l2 = {l2:g}). Lower log loss is"
        " better, and a coin scores 0.693. AUC is the chance that an acceptance outranks a rejection.",
        f"Rasch 只知道用户的宽严。要知道他喜欢什么，还需要几个数？{users} 个用户和 {items} 个选项，"
        f"有两个隐藏的风格维度：详细程度和正式程度。观察到 {observed:.0%} 的格子，其中 80% 用于训练（l2 ="
        f" {l2:g}）。对数损失越小越好，抛硬币是 0.693；AUC 是“接受”排在“拒绝”前面的概率。",
    )
    page.formula(
        "P(user i accepts item j) = σ(a_i + z_j + U_i . V_j)\n"
        "U_i  the user's taste, and  V_j  the item's style: K numbers each\n"
        "All the dot products make a matrix of low rank: matrix factorization.\n"
        "Rasch: K = 0.   popularity: z_j alone.   oracle: the true parameters.",
        "P(用户 i 接受选项 j) = σ(a_i + z_j + U_i · V_j)\n"
        "U_i  用户的口味向量    V_j  选项的特征向量，各有 K 个数\n"
        "所有点积排成一个低秩矩阵，所以叫矩阵分解。\n"
        "Rasch：K = 0    只看流行度：只有 z_j    上帝视角：真实的参数",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, observed), 0.8)
    fits = fit_each_k(rng, train, world.shape, l2)
    popular = fit_popularity(rng, train, world.shape, l2)
    page.check(popular, *fits.values())
    by_k = {k: marks(model, train, test) for k, model in fits.items()}
    popularity = marks(popular, train, test)

    rows = [
        (label("popularity", "popularity", "只看流行度"), *popularity),
        *((name_of(k), *by_k[k]) for k in by_k),
        (label("oracle", "oracle", "上帝视角"), *marks(world, train, test)),
    ]
    head = {
        "model": t("Model", "模型"),
        "training_loss": t("Training loss", "训练损失"),
        "test_loss": t("Test loss", "测试损失"),
        "auc": t("AUC", "测试 AUC"),
    }
    page.table("models", head, rows, follow=["test_loss"])
    explain_k(page, by_k, popularity)


def explain_k(page: Page, by_k: dict[int, Marks], popularity: Marks) -> None:
    curve = Series("o", "", [(k, by_k[k].test_loss) for k in by_k], joined=True)
    page.plot("K", t("test loss", "测试损失"), [curve], height=9)
    best = min(by_k, key=lambda k: round(by_k[k].test_loss, 3))
    page.figure("best_k", best, "K with the lowest test loss", "测试损失最小的 K", 2)
    rasch, two, eight = by_k[0], by_k[2], by_k[8]
    page.observe(
        rasch.test_loss < popularity.test_loss - 0.001,
        f"Knowing each user's leniency helps ({popularity.test_loss:.3f} to {rasch.test_loss:.3f})."
        " Popularity takes every user for the average one.",
        f"知道每个用户的宽严是有用的（{popularity.test_loss:.3f} 到 {rasch.test_loss:.3f}）。"
        "只看流行度把人人都当成平均人。",
    )
    page.observe(
        best == 2,
        f"The world's own two dimensions predict best ({two.test_loss:.3f}). The items' vectors are learned"
        " from everyone, so each user borrows from the others, and needs only a few numbers of their own.",
        f"与真实维数相同的 K = 2 预测得最好（{two.test_loss:.3f}）。选项的向量用所有人的数据来学，"
        "每个用户都从别人那里借到了信息，自己只需估计几个数。",
        otherwise=t(
            "A dimension pays only if the data can estimate it, and the penalty lets them.",
            "数据够多、正则化也允许，一个维度才学得到。",
        ),
    )
    page.observe(
        eight.training_loss < two.training_loss - 0.001 and eight.test_loss > two.test_loss + 0.001,
        f"K = 8 fits the training data more closely ({eight.training_loss:.3f} against"
        f" {two.training_loss:.3f}) and predicts worse ({eight.test_loss:.3f} against {two.test_loss:.3f})."
        " That is overfitting: the spare dimensions learn noise. So K must be chosen on data that the fit"
        " has not seen.",
        f"K = 8 把训练数据拟合得更好（{eight.training_loss:.3f} 对 {two.training_loss:.3f}），"
        f"预测却更差（{eight.test_loss:.3f} 对 {two.test_loss:.3f}）。这就是过拟合："
        "多出来的维度学的是噪声。所以 K 要用没参加训练的数据来选。",
        otherwise=t("A strong penalty erases the spare dimensions.", "正则化很强时，多余的维度会被压成 0。")
        if eight.training_loss > two.training_loss - 0.001
        else "",
    )


# ---------------------------------------------------------------------------- Demo 2: cold start


class Contest(NamedTuple):
    """Rasch against K = 2, by test loss."""

    rows_a_user: float
    rasch: float
    taste: float
    converged: bool

    @property
    def gain(self) -> float:
        return self.rasch - self.taste


def contest(rng: random.Random, world: Factors, observed: float, l2: float) -> Contest:
    train, test = split(rng, observe(rng, world, observed), 0.8)
    rasch = fit_factors(rng, train, world.shape, 0, l2)
    taste = fit_factors(rng, train, world.shape, 2, l2)
    converged = rasch.converged and taste.converged
    return Contest(len(train) / len(world.a), mean_loss(test, rasch), mean_loss(test, taste), converged)


def cold_start(page: Page, rng: random.Random, users: int = 200, items: int = 40, l2: float = 3.0) -> None:
    page.heading("cold start (§3.4)", "冷启动（§3.4）")
    page.say(
        "How much must a user tell us before their taste can be learned? These are demo 1's users and"
        " items, with the responses drawn afresh for each row, so the 60% row differs a little from demo"
        " 1. The table gives test loss, and what K = 2 saves.",
        "一个用户要给多少反馈，才学得到他的口味？用户和选项与演示 1 相同，但每一行都重新抽取反馈，所以 60%"
        " 那一行与演示 1 略有出入。表中是测试损失，以及 K = 2 少掉的部分。",
    )
    world = taste_world(rng, users, items)
    at = {share: contest(rng, world, share, l2) for share in (0.15, 0.3, 0.6, 0.9)}
    page.check(*at.values())
    head = {
        "observed": t("Observed", "观察比例"),
        "rows_a_user": t("Responses per user", "每人的训练数据"),
        "rasch": "Rasch",
        "k_2": "K = 2",
        "gain": t("Gain", "收益"),
    }
    rows = [(f"{share:.0%}", x.rows_a_user, x.rasch, x.taste, x.gain) for share, x in at.items()]
    page.table("cold_start", head, rows, follow=["gain"])
    curve = Series("o", "", [(x.rows_a_user, x.gain) for x in at.values()], joined=True)
    page.plot(
        head["rows_a_user"], t("what K = 2 saves over Rasch", "K = 2 相对 Rasch 的收益"), [curve], height=7
    )
    few, many = at[0.15], at[0.9]
    page.observe(
        few.gain < 0.02,
        f"With the fewest responses ({few.rows_a_user:.0f} each), personalizing gains next to nothing"
        f" ({few.gain:+.3f}). So few cannot place a user in two dimensions, and the penalty leaves them"
        " near the average. That is the cold start.",
        f"数据最少时（每人 {few.rows_a_user:.0f} 条），个性化几乎没有收益（{few.gain:+.3f}）。"
        "这么几条定不下两维口味，正则化只好把他留在平均人附近。这就是冷启动问题。",
    )
    page.observe(
        many.gain > max(0.005, few.gain, at[0.3].gain),
        f"With the most ({many.rows_a_user:.0f} each) it gains far more ({many.gain:+.3f}). More data"
        " sharpen each user's taste vector, and no amount can teach Rasch a taste.",
        f"数据最多时（每人 {many.rows_a_user:.0f} 条），收益大得多（{many.gain:+.3f}）。数据越多，"
        "口味向量估得越准；而再多的数据也教不会 Rasch 口味。",
    )
    page.moral(
        "Serve a new user by popularity, or by what is known of them (demo 5), and personalize as the data"
        " come in.",
        "新用户先用流行度，或者用他的已知特征（演示 5）；数据多了再切换到个性化。",
    )


# ----------------------------------------------------------- Demo 3: what personalization changes

DETAIL = 0  # the world's first dimension of style. The second is formality


def top_three(model: Factors, i: int) -> list[int]:
    return top(model.scores(i), 3)


def true_acceptance(world: Factors, model: Factors) -> float:
    """The true chance that a user accepts an item from the model's top three for them."""
    users = range(len(world.a))
    return mean(sigmoid(world.logit(i, j)) for i in users for j in top_three(model, i))


def recommending(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6, l2: float = 3.0
) -> None:
    page.heading("what personalization changes (§3.5)", "个性化改变了什么（§3.5）")
    page.say(
        "Would anyone notice the difference? Each model recommends its top three. Beside each item is its"
        " true detail, which is negative for a short answer. No model has been told that such a dimension"
        " exists.",
        "用户感觉得到差别吗？每个模型推荐它的前 3 名。括号里是选项真实的详细程度，负数表示简洁。"
        "没有哪个模型被告知有这个维度。",
    )
    world = taste_world(rng, users, items)
    train, _ = split(rng, observe(rng, world, observed), 0.8)
    popular = fit_popularity(rng, train, world.shape, l2)
    personal = fit_factors(rng, train, world.shape, 2, l2)
    page.check(popular, personal)

    likes_short = min(range(users), key=lambda i: world.U[i][DETAIL])
    likes_detail = max(range(users), key=lambda i: world.U[i][DETAIL])
    detail = [V_j[DETAIL] for V_j in world.V]
    for_short, for_detail = top_three(personal, likes_short), top_three(personal, likes_detail)
    picks = {
        label("popularity, for anyone", "popularity, for anyone", "流行度：所有人"): top_three(popular, 0),
        label("K = 2, keenest on short", "K = 2, for the fan of brevity", "K = 2：最喜欢简洁的人"): for_short,
        label(
            "K = 2, keenest on detail", "K = 2, for the fan of detail", "K = 2：最喜欢详尽的人"
        ): for_detail,
    }
    rows = [(who, *(f"#{j + 1} ({detail[j]:+.1f})" for j in three)) for who, three in picks.items()]
    head = {
        "picked_by": t("Picked by", "推荐者与对象"),
        "first": t("First", "第一"),
        "second": t("Second", "第二"),
        "third": t("Third", "第三"),
    }
    page.table("picks", head, rows)
    crowd, own, best = (true_acceptance(world, model) for model in (popular, personal, world))
    page.say(
        "The true chance that a recommended item is accepted, averaged over all users:",
        "用户接受所推荐回答的真实概率，对所有人平均：",
    )
    page.figure("top3_popularity", crowd, "Top three by popularity", "按流行度推荐前 3", 0.823)
    page.figure("top3_k2", own, "Top three by K = 2", "按 K = 2 推荐前 3", 0.877)
    page.figure("top3_oracle", best, "Top three by the oracle", "按上帝视角推荐前 3", 0.918)
    short, long = mean(detail[j] for j in for_short), mean(detail[j] for j in for_detail)
    page.observe(
        short < long,
        f"The fan of brevity gets shorter answers ({short:+.1f} on average) than the fan of detail"
        f" ({long:+.1f}). The model found that dimension by itself, from who agrees with whom.",
        f"喜欢简洁的人得到的回答（平均 {short:+.1f}）比喜欢详尽的人得到的（{long:+.1f}）更简短。"
        "这个维度是模型从“谁和谁口味相似”里自己发现的。",
    )
    page.observe(
        own > crowd,
        f"Personal picks are accepted more often ({own:.1%} against {crowd:.1%}). Popularity gives everyone"
        " the same three.",
        f"个性化的推荐更常被接受（{own:.1%} 对 {crowd:.1%}）。只看流行度给所有人的都是同样的三个。",
    )
    page.moral(
        "Most reward models in RLHF are the popularity model: one reward for everyone.",
        "今天 RLHF 的奖励模型大多是“只看流行度”的：一个奖励给所有人。",
    )


# --------------------------------------------------------------- Demo 4: choosing K and l2 fairly


def sweep_by_sweep(cells: list[Cell], start: Factors) -> Vector:
    """The training loss at the start, and after each of the first eight sweeps."""
    model, losses = start, [mean_loss(cells, start)]
    for _ in range(8):
        # Any move is small enough, so it stops at once.
        model = fit_mf(cells, k=2, l2=3, start=model, tol=math.inf)
        losses.append(mean_loss(cells, model))
    return losses


def validating(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6
) -> None:
    page.heading(
        "fitting by alternation, and choosing fairly (§3.2, §3.3)", "交替拟合，以及公平地选 K（§3.2、§3.3）"
    )
    world = taste_world(rng, users, items)
    train, validation, test = split(rng, observe(rng, world, observed), 0.7, 0.15)
    starts = {k: random_start(rng, world.shape, k) for k in range(4)}
    alternating(page, train, starts[2], random_start(rng, world.shape, 2, sd=0))
    page.say(
        "And how are K and l2 chosen? Demo 1 chose by test loss, which flatters the winner. Here 70% of"
        " the data train, 15% validate, and the last 15% are used once, after the choice.",
        "K 和 l2 又怎么选？演示 1 按测试损失来选，会高估胜出者。这里 70% 用于训练，15% 用于验证，最后 15%"
        " 在选定之后只用一次。",
    )
    choices = {}
    for k, start in starts.items():
        fit = partial(fit_mf, train, k)  # fit_mf, with l2 left to be filled in
        choices[k] = choose_l2(fit, start, judge=partial(mean_loss, validation))
        page.check(choices[k].model)
    head = {
        "model": t("Model", "模型"),
        "best_l2": t("Best l2", "最优的 l2"),
        "validation_loss": t("Validation loss", "验证损失"),
    }
    page.table("search", head, [(name_of(k), choice.l2, choice.loss) for k, choice in choices.items()])
    best = min(choices, key=lambda k: choices[k].loss)
    page.figure("chosen_k", best, "K chosen on validation", "在验证集上选出的 K")
    page.figure("chosen_l2", choices[best].l2, "Its l2", "它的 l2")
    page.figure("chosen_test_loss", mean_loss(test, choices[best].model), "Its test loss", "它的测试损失")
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


# ---------------------------------------------------------- Demo 5: two towers, and a new user


def known_features(rng: random.Random, vectors: Matrix, noise: float) -> Matrix:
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
    rng: random.Random, cells: list[Cell], of_users: Matrix, of_items: Matrix, rasch: Factors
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


def newcomers(rng: random.Random, users: int, l2: float) -> dict[int, dict[str, float]]:
    """For each number of responses that 150 new users have given, each model's loss on 20 other items."""
    world = taste_world(rng, users + 150, 40)
    of_users, of_items = known_features(rng, world.U, 0.8), known_features(rng, world.V, 0.5)
    cells = [cell for cell in observe(rng, world, 0.6) if cell[0] < users]  # the old users' responses
    popular = fit_popularity(rng, cells, world.shape, l2)
    rasch, factors = (fit_factors(rng, cells, world.shape, k, l2) for k in (0, 2))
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


def two_towers(page: Page, rng: random.Random, users: int = 200, l2: float = 3.0) -> None:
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
    page.table(
        "new_user", {"responses": given, **names}, [(n, *at[n].values()) for n in at], follow=list(names)
    )
    series = [
        Series(mark, names[x], [(n, at[n][x]) for n in at], joined=True)
        for mark, x in zip("ox+", list(names)[1:])
    ]
    page.plot(given, t("test loss", "测试损失"), series, height=9)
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


# ------------------------------------------------------------------------------- A person's file


def report(
    page: Page,
    rng: random.Random,
    source: Source,
    user: str = "",
    k: int = 0,
    l2: float = 0,
    features: str = "",
    curve: bool = False,
) -> None:
    page.heading("leniency or taste? (§3)", "分歧是宽严还是口味？（§3）")
    data = read_responses(*source)
    show_account(page, data)
    asker = data.user(user) if user else None
    name_extremes(page, data)
    sets = item_sets(data.cells, data.shape)
    name_sets(page, data, sets, t("A user's picks stay in one set.", "推荐只在用户所在的集合内进行。"))
    wishes = Wishes(k, l2, known_numbers(page, source, features, data), curve)
    study = study_tastes(page, rng, data, (), wishes)
    if asker is not None:
        recommend(page, data, sets, study.model or fit_all_rows(study.ladder, 0).factors, asker)
    page.answer(study.sentences, study.findings)


def recommend(page: Page, data: Responses, sets: list[list[int]], model: Factors, i: int) -> None:
    """The best items that user i has not answered, among those linked to the ones that they have."""
    seen = {j for user, j, _ in data.cells if user == i}
    unseen = [j for items in sets if seen.intersection(items) for j in items if j not in seen]
    who = data.users[i]
    page.say(
        f"{who} has not seen {len(unseen)} items. The best:",
        f"{who} 有 {len(unseen)} 个选项没见过，其中最好的：",
    )
    best = sorted(unseen, key=lambda j: -model.logit(i, j))[:5]
    head = {"item": t("Item", "选项"), "probability": t("Probability", "接受概率")}
    page.table("recommendations", head, [(data.items[j], sigmoid(model.logit(i, j))) for j in best])


LESSON = Lesson(
    title=("Script 02: matrix factorization", "代码 02：矩阵分解"),
    seed=2009,
    demos=[choosing_k, cold_start, recommending, validating, two_towers],
    report=report,
    flags=[
        *TASTE_FLAGS,
        *PROJECT_FLAGS,
        Flag("observed", (0.1, 1.0), "share of the cells that is observed", "被观察到的格子的比例"),
        Flag("user", "ID", "with --data: recommend items to this user", "配合 --data：给这个用户推荐"),
    ],
    example="02_matrix_factorization.py --data data/senate109.csv",
    steps=3,
)

if __name__ == "__main__":
    LESSON.run()
