"""Script 02 (§3). Do users differ only in leniency, or also in taste?

    P(user i accepts item j) = σ(a_i + z_j + U_i·V_j)

    a_i   appetite      U_i   the user's taste, K numbers      K = 0 is the Rasch model, and
    z_j   appeal        V_j   the item's style, K numbers      without a_i it is plain popularity

The world is taste_world in toy_world.py, and the estimator is fit_mf in factor_models.py. The
oracle is the world itself, used as a model: no fit can expect to do better.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from factor_evidence import choose_l2
from factor_ladder import fit_all_rows
from factor_models import PINNED, Cell, Factors, Penalty, Shape, auc, cell_losses, fit_mf, random_start
from lesson_flags import TASTE_FLAGS, Flag
from lesson_page import Page, label
from lesson_plots import Series
from lesson_runner import Lesson
from real_files import Source
from real_project import climb_file, show_groups, show_models, show_sources
from real_reports import item_sets, name_extremes, name_sets, show_account
from real_world import Responses, read_responses
from toy_world import mean, observe, sigmoid, split, t, taste_world, top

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
        model = fit_mf(cells, k, l2, start=model)  # which drops the weakest dimensions of its start
        fits[k] = model
    return dict(sorted(fits.items()))


def choosing_k(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6, l2: float = 3.0
) -> None:
    page.heading("how many dimensions of taste? (§3.3)", "口味有几维？（§3.3）")
    page.say(
        f"{users} users and {items} items live in a world with two hidden styles, detail and"
        f" formality. We see {observed:.0%} of the cells, train on 80% of those with l2 = {l2:g},"
        " and test on the rest. Lower log loss is better; a coin scores 0.693.",
        f"{users} 个用户和 {items} 个选项，有两个隐藏的风格维度：详细程度和正式程度。观察到"
        f" {observed:.0%} 的格子，其中 80% 用于训练（l2 = {l2:g}），其余用于测试。"
        "对数损失越小越好，抛硬币是 0.693。",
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
    training = Series("o", t("training", "训练"), [(k, by_k[k].training_loss) for k in by_k])
    testing = Series("x", t("test", "测试"), [(k, by_k[k].test_loss) for k in by_k])
    page.plot("K", t("loss", "损失"), [training, testing], height=11)
    best = min(by_k, key=lambda k: by_k[k].test_loss)
    page.figure("best_k", best, "K with the lowest test loss", "测试损失最小的 K", 2)
    page.claim(
        by_k[0].test_loss < popularity.test_loss,
        "Appetite helps: Rasch beats popularity.",
        "胃口有用：Rasch 好于只看流行度。",
    )
    page.claim(best == 2, "The world's own K = 2 predicts best.", "与真实维数相同的 K = 2 预测得最好。")
    fits_closer = by_k[8].training_loss < by_k[2].training_loss - 0.001
    predicts_worse = by_k[8].test_loss > by_k[2].test_loss + 0.001
    page.claim(
        fits_closer and predicts_worse,
        "K = 8 overfits: against K = 2, its training loss is lower and its test loss higher.",
        "K = 8 过拟合：与 K = 2 相比，训练损失更小，测试损失更大。",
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
        "The same world, with more or fewer of its cells observed. How much data does a user need"
        " before taste can be learned? The table gives test loss, and what K = 2 saves.",
        "同一个世界，改变被观察到的格子的比例。每人要有多少数据才学得到口味？"
        "表中是测试损失，以及 K = 2 降低了多少。",
    )
    world = taste_world(rng, users, items)
    at = {share: contest(rng, world, share, l2) for share in (0.15, 0.3, 0.6, 0.9)}
    page.check(*at.values())
    head = {
        "observed": t("Observed", "观察比例"),
        "rows_a_user": t("Rows a user", "每人训练数据"),
        "rasch": "Rasch",
        "k_2": "K = 2",
        "gain": t("Gain", "收益"),
    }
    rows = [(f"{share:.0%}", x.rows_a_user, x.rasch, x.taste, x.gain) for share, x in at.items()]
    page.table("cold_start", head, rows, follow=["gain"])
    page.claim(
        abs(at[0.15].gain) < 0.02,
        "At 15%, K = 2 and Rasch are within 0.02 of each other.",
        "观察比例为 15% 时，K = 2 与 Rasch 相差不到 0.02。",
    )
    page.claim(
        at[0.9].gain > max(0.02, at[0.15].gain, at[0.3].gain),
        "At 90%, K = 2 gains over 0.02, and more than at 15% or 30%.",
        "观察比例为 90% 时，K = 2 的收益超过 0.02，也超过 15% 和 30% 时的收益。",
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
        "Each model recommends its top three. Beside each item is its true detail, negative for a"
        " short answer. No model has been told that such a dimension exists.",
        "每个模型推荐它的前 3 名。括号里是选项真实的详细程度，负数表示简洁。没有哪个模型被告知有这个维度。",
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
        label("K = 2, keenest on short", "K = 2, keenest on short", "K = 2：最喜欢简洁的人"): for_short,
        label("K = 2, keenest on detail", "K = 2, keenest on detail", "K = 2：最喜欢详尽的人"): for_detail,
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
        "The true chance that a user accepts one of their three:",
        "用户接受所推荐回答的真实概率，对所有人平均：",
    )
    page.figure("top3_popularity", crowd, "Top three by popularity", "按流行度推荐前 3", 0.823)
    page.figure("top3_k2", own, "Top three by K = 2", "按 K = 2 推荐前 3", 0.877)
    page.figure("top3_oracle", best, "Top three by the oracle", "按上帝视角推荐前 3", 0.918)
    page.claim(
        mean(detail[j] for j in for_short) < 0 < mean(detail[j] for j in for_detail),
        "On average, K = 2 gives short answers to the one and detailed answers to the other.",
        "平均而言，K = 2 给喜欢简洁的人推荐简洁的回答，给喜欢详尽的人推荐详尽的回答。",
    )
    page.claim(
        own > crowd,
        "K = 2's picks are accepted more than popularity's.",
        "K = 2 的推荐比流行度的更常被接受。",
    )


# --------------------------------------------------------------- Demo 4: choosing K and l2 fairly


def validating(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6
) -> None:
    page.heading("choosing K and l2 fairly (beyond §3.3)", "公平地选 K 和 l2（§3.3 的延伸）")
    page.say(
        "Demo 1 chose K by its test loss, which flatters the winner. Here 70% of the data train,"
        " 15% validate, and the last 15% are used once, after the choice. For each K, l2 starts"
        " at 3 and doubles or halves while the validation loss falls.",
        "演示 1 按测试损失选 K，会高估胜出者。这里 70% 训练，15% 验证，最后 15% 在选定之后只用一次。"
        "对每个 K，l2 从 3 开始加倍或减半，直到验证损失不再下降。",
    )
    world = taste_world(rng, users, items)
    train, validation, test = split(rng, observe(rng, world, observed), 0.7, 0.15)
    choices = {}
    for k in range(4):
        fit = partial(fit_mf, train, k)  # fit_mf, with l2 left to be filled in
        choices[k] = choose_l2(fit, random_start(rng, world.shape, k), judge=partial(mean_loss, validation))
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

    page.say(
        "And why must V start at random (§3.2)? The gradient of U is a sum of Vs, and the gradient"
        " of V is a sum of Us. From V = 0 and U = 0, neither can move.",
        "V 为什么必须随机初始化（§3.2）？U 的梯度是若干 V 之和，V 的梯度是若干 U 之和；"
        "两者都从 0 出发就都动不了。",
    )
    stuck = fit_mf(train, k=2, l2=3, start=random_start(rng, world.shape, 2, sd=0))
    largest = max(abs(x) for vector in stuck.U + stuck.V for x in vector)
    page.figure(
        "stuck_size", largest, "Largest entry of U or V, started at V = 0", "从 V = 0 出发，U、V 中最大的数"
    )
    page.claim(best == 2, "Validation finds the world's K = 2.", "验证集选出了真实的 K = 2。")
    page.claim(
        largest == 0,
        "Started at V = 0, K = 2 stays a Rasch model.",
        "从 V = 0 出发，K = 2 始终只是 Rasch 模型。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source, user: str = "") -> None:
    page.heading("leniency or taste? (§3)", "分歧是宽严还是口味？（§3）")
    data = read_responses(*source)
    show_account(page, data)
    asker = data.user(user) if user else None
    name_extremes(page, data)
    sets = item_sets(data.cells, data.shape)
    name_sets(page, data, sets, t("A user's picks stay in one set.", "推荐只在用户所在的集合内进行。"))
    ladder = climb_file(page, rng, data)
    show_models(page, ladder)
    sentences, findings = show_sources(page, data, ladder)
    best_k = ladder.best_k if findings["taste"] else 0
    page.figure("best_k", best_k, "Dimensions of taste that are shown", "显示出来的口味维数")
    show_groups(page, data, ladder)
    if asker is not None:
        recommend(page, data, sets, fit_all_rows(ladder, best_k).factors, asker)
    page.answer(sentences, findings)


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
    demos=[choosing_k, cold_start, recommending, validating],
    report=report,
    flags=[
        *TASTE_FLAGS,
        Flag("observed", (0.1, 1.0), "share of the cells that is observed", "被观察到的格子的比例"),
        Flag("user", "ID", "with --data: recommend items to this user", "配合 --data：给这个用户推荐"),
    ],
    example="02_matrix_factorization.py --data data/senate109.csv",
)

if __name__ == "__main__":
    LESSON.run()
