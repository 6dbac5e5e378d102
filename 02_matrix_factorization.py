"""Lesson 2 (§3). Do users differ only in leniency, or also in taste?

    P(user i accepts item j) = σ(a_i + z_j + U_i·V_j)

    a_i   appetite      U_i   the user's taste, K numbers      K = 0 is the Rasch model, and
    z_j   appeal        V_j   the item's style, K numbers      without a_i it is plain popularity

The world is taste_world in toy_world.py, and the estimator is fit_mf in factor_models.py.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import partial
from typing import Callable

from factor_models import (
    SEARCH_TOL,
    Choice,
    Gain,
    Penalty,
    auc,
    choose_l2,
    dimensions,
    fit_mf,
    gain,
    hold_out,
    item_sets,
    losses,
    name_extremes,
    name_sets,
    random_start,
    strongest,
)
from real_world import read_responses
from toy_world import (
    TASTE_FLAGS,
    Cell,
    Data,
    Factors,
    Flag,
    Lesson,
    Report,
    Source,
    mean,
    observe,
    sigmoid,
    split,
    t,
    taste_world,
)

# -------------------------------------------------------------------------------- The estimators


DISCRIMINATION = -1  # the key of fit_discrimination's model, among the values of K


def fit_popularity(cells: Sequence[Cell], start: Factors, l2: float) -> Factors:
    """The baseline: one number an item, and nothing about the user. `start` has K = 0."""
    return fit_mf(cells, start, Penalty(a=None, z=l2, U=l2, V=l2))


def fit_each_k(
    rng: random.Random, cells: Sequence[Cell], shape: tuple[int, int], ks: Sequence[int], l2: float
) -> dict[int, Factors]:
    """Rasch, then a model for each K. The largest starts from a random V, and each other from the next."""
    rasch = fit_mf(cells, random_start(rng, shape, 0), l2)
    model, fits = random_start(rng, shape, max(ks))._replace(a=rasch.a, z=rasch.z), {0: rasch}
    for k in sorted(ks, reverse=True):
        model = fits[k] = fit_mf(cells, strongest(model, k), l2)
    return dict(sorted(fits.items()))


def fit_discrimination(cells: Sequence[Cell], start: Factors, l2: Penalty, tol: float) -> Factors:
    """logit = z_j + U_i·V_j with K = 1 and no V_j below 0: appetite again, as in the 2PL model.

    Items may respond to it more or less sharply, but none in reverse, so it holds no taste.
    """
    model = fit_mf(cells, start, l2._replace(a=None), tol)
    return model._replace(V=[[max(0.0, slope)] for (slope,) in model.V])


def loss_on(cells: Sequence[Cell]) -> Callable[[Factors], float]:
    """The function that gives a model's mean log loss on these cells."""
    return lambda model: mean(losses(model, cells))


def auc_on(cells: Sequence[Cell], model: Factors) -> float:
    return auc(model.logits(cells), [y for _, _, y in cells])


def top(model: Factors, i: int, items: Sequence[int], n: int = 3) -> list[int]:
    """The n of the items that the model rates highest for user i."""
    return sorted(items, key=lambda j: -model.logit(i, j))[:n]


# ------------------------------------------------------------------------------------- The demos


def name_of(k: int) -> str:
    return {0: "Rasch", DISCRIMINATION: t("discrimination", "区分度")}.get(k, f"K = {k}")


def choosing_k(
    out: Report, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6, l2: float = 3.0
) -> None:
    out.heading("how many dimensions of taste? (§3.3)", "口味有几维？（§3.3）")
    out.say(
        f"{users} users and {items} items live in a world with two hidden styles, detail and"
        f" formality. We see {observed:.0%} of the cells, train on 80% of those with l2 = {l2:g},"
        " and test on the rest. Lower log loss is better; a coin scores 0.693.",
        f"{users} 个用户和 {items} 个选项，有两个隐藏的风格维度：详细程度和正式程度。观察到"
        f" {observed:.0%} 的格子，其中 80% 用于训练（l2 = {l2:g}），其余用于测试。"
        "对数损失越小越好，抛硬币是 0.693。",
    )
    world = taste_world(rng, users, items)
    train, test = split(rng, observe(rng, world, observed), 0.8)
    fits = fit_each_k(rng, train, world.shape, (1, 2, 3, 5, 8), l2)
    models = {
        t("popularity", "只看流行度"): fit_popularity(train, random_start(rng, world.shape, 0), l2),
        **{name_of(k): model for k, model in fits.items()},
        t("oracle", "上帝视角"): world,
    }
    rows = [(name, loss_on(train)(m), loss_on(test)(m), auc_on(test, m)) for name, m in models.items()]
    head = [t("Model", "模型"), t("Training loss", "训练损失"), t("Test loss", "测试损失")]
    out.table("models", [*head, t("AUC", "测试 AUC")], rows, follow=[2])
    training = {k: row[1] for k, row in zip(fits, rows[1:])}
    testing = {k: row[2] for k, row in zip(fits, rows[1:])}
    series = {t("o training", "o 训练"): list(training.items()), t("x test", "x 测试"): list(testing.items())}
    out.plot("K", t("loss", "损失"), series, height=11)
    best = min(testing, key=testing.__getitem__)
    out.figure("best_k", best, "K with the lowest test loss", "测试损失最小的 K", 2)
    out.claim(
        testing[0] < rows[0][2], "Appetite helps: Rasch beats popularity.", "胃口有用：Rasch 好于只看流行度。"
    )
    out.claim(best == 2, "The world's own K = 2 predicts best.", "与真实维数相同的 K = 2 预测得最好。")
    out.claim(
        training[8] < training[2] - 0.001 and testing[8] > testing[2] + 0.001,
        "K = 8 overfits: against K = 2, its training loss is lower and its test loss higher.",
        "K = 8 过拟合：与 K = 2 相比，训练损失更小，测试损失更大。",
    )


def cold_start(out: Report, rng: random.Random, users: int = 200, items: int = 40, l2: float = 3.0) -> None:
    out.heading("cold start (§3.4)", "冷启动（§3.4）")
    out.say(
        "The same world, with more or fewer of its cells observed. How much data does a user need"
        " before taste can be learned? The table gives test loss, and what K = 2 saves.",
        "同一个世界，改变被观察到的格子的比例。每人要有多少数据才学得到口味？"
        "表中是测试损失，以及 K = 2 降低了多少。",
    )
    world, rows = taste_world(rng, users, items), []
    for share in (0.15, 0.3, 0.6, 0.9):
        train, test = split(rng, observe(rng, world, share), 0.8)
        rasch, taste = (loss_on(test)(fit_mf(train, random_start(rng, world.shape, k), l2)) for k in (0, 2))
        rows.append((f"{share:.0%}", len(train) / users, rasch, taste, rasch - taste))
    head = [t("Observed", "观察比例"), t("Rows a user", "每人训练数据"), "Rasch", "K = 2", t("Gain", "收益")]
    out.table("cold_start", head, rows, follow=[4])
    gains = [row[4] for row in rows]
    out.claim(
        abs(gains[0]) < 0.02,
        "At 15%, K = 2 and Rasch are within 0.02 of each other.",
        "观察比例为 15% 时，K = 2 与 Rasch 相差不到 0.02。",
    )
    out.claim(
        gains[3] > max(0.02, *gains[:2]),
        "At 90%, K = 2 gains over 0.02, and more than at 15% or 30%.",
        "观察比例为 90% 时，K = 2 的收益超过 0.02，也超过 15% 和 30% 时的收益。",
    )


def recommending(
    out: Report, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6, l2: float = 3.0
) -> None:
    out.heading("what personalization changes (§3.5)", "个性化改变了什么（§3.5）")
    out.say(
        "Each model recommends its top three. Beside each item is its true detail, negative for a"
        " short answer. No model has been told that such a dimension exists.",
        "每个模型推荐它的前 3 名。括号里是选项真实的详细程度，负数表示简洁。没有哪个模型被告知有这个维度。",
    )
    world = taste_world(rng, users, items)
    train, _ = split(rng, observe(rng, world, observed), 0.8)
    popular = fit_popularity(train, random_start(rng, world.shape, 0), l2)
    personal = fit_mf(train, random_start(rng, world.shape, 2), l2)
    by_taste = sorted(range(users), key=lambda i: world.U[i][0])
    picks = {
        t("popularity, for anyone", "流行度：所有人"): top(popular, 0, range(items)),
        t("K = 2, keenest on short", "K = 2：最喜欢简洁的人"): top(personal, by_taste[0], range(items)),
        t("K = 2, keenest on detail", "K = 2：最喜欢详尽的人"): top(personal, by_taste[-1], range(items)),
    }
    rows = [(who, *(f"#{j + 1} ({world.V[j][0]:+.1f})" for j in js)) for who, js in picks.items()]
    head = [t("Picked by", "推荐者与对象"), t("First", "第一"), t("Second", "第二"), t("Third", "第三")]
    out.table("picks", head, rows)
    crowd, own, best = (
        mean(sigmoid(world.logit(i, j)) for i in range(users) for j in top(model, i, range(items)))
        for model in (popular, personal, world)
    )
    out.say(
        "The true chance that a user accepts one of their three:",
        "用户接受所推荐回答的真实概率，对所有人平均：",
    )
    out.figure("top3_popularity", crowd, "Top three by popularity", "按流行度推荐前 3", 0.823)
    out.figure("top3_k2", own, "Top three by K = 2", "按 K = 2 推荐前 3", 0.877)
    out.figure("top3_oracle", best, "Top three by the oracle", "按上帝视角推荐前 3", 0.918)
    _, short, detailed = (mean(world.V[j][0] for j in js) for js in picks.values())
    out.claim(
        short < 0 < detailed,
        "On average, K = 2 gives short answers to the one and detailed answers to the other.",
        "平均而言，K = 2 给喜欢简洁的人推荐简洁的回答，给喜欢详尽的人推荐详尽的回答。",
    )
    out.claim(
        own > crowd,
        "K = 2's picks are accepted more than popularity's.",
        "K = 2 的推荐比流行度的更常被接受。",
    )


def validating(
    out: Report, rng: random.Random, users: int = 200, items: int = 40, observed: float = 0.6
) -> None:
    out.heading("choosing K and l2 fairly (beyond §3.3)", "公平地选 K 和 l2（§3.3 的延伸）")
    out.say(
        "Demo 1 chose K by its test loss, which flatters the winner. Here 70% of the data train,"
        " 15% validate, and the last 15% are used once, after the choice. For each K, l2 starts"
        " at 3 and doubles or halves while the validation loss falls.",
        "演示 1 按测试损失选 K，会高估胜出者。这里 70% 训练，15% 验证，最后 15% 在选定之后只用一次。"
        "对每个 K，l2 从 3 开始加倍或减半，直到验证损失不再下降。",
    )
    world = taste_world(rng, users, items)
    train, validation, test = split(rng, observe(rng, world, observed), 0.7, 0.15)
    choices = [
        choose_l2(partial(fit_mf, train), random_start(rng, world.shape, k), loss_on(validation))
        for k in range(4)
    ]
    head = [t("Model", "模型"), t("Best l2", "最优的 l2"), t("Validation loss", "验证损失")]
    out.table("search", head, [(name_of(k), c.l2, c.loss) for k, c in enumerate(choices)])
    k = min(range(4), key=lambda k: choices[k].loss)
    chosen = loss_on(test)(choices[k].model)
    out.figure("chosen_k", k, "K chosen on validation", "在验证集上选出的 K")
    out.figure("chosen_l2", choices[k].l2, "Its l2", "它的 l2")
    out.figure("chosen_test_loss", chosen, "Its test loss", "它的测试损失")

    out.say(
        "And why must V start at random (§3.2)? The gradient of U is a sum of Vs, and the gradient"
        " of V is a sum of Us. From V = 0 and U = 0, neither can move.",
        "V 为什么必须随机初始化（§3.2）？U 的梯度是若干 V 之和，V 的梯度是若干 U 之和；"
        "两者都从 0 出发就都动不了。",
    )
    stuck = fit_mf(train, random_start(rng, world.shape, 2, sd=0), 3)
    largest = max(abs(x) for row in stuck.U + stuck.V for x in row)
    out.figure(
        "stuck_size", largest, "Largest entry of U or V, started at V = 0", "从 V = 0 出发，U、V 中最大的数"
    )
    out.claim(k == 2, "Validation finds the world's K = 2.", "验证集选出了真实的 K = 2。")
    out.claim(
        largest == 0,
        "Started at V = 0, K = 2 stays a Rasch model.",
        "从 V = 0 出发，K = 2 始终只是 Rasch 模型。",
    )


# ------------------------------------------------------------------------------- A person's file


SMALL = 20_000  # up to this many training rows, the chosen models then learn from validation too
LARGE = 150_000  # past this many, each K starts from the next larger one, which saves most sweeps


def search(
    rng: random.Random, shape: tuple[int, int], ks: range, train: list[Cell], validation: list[Cell]
) -> dict[int, Choice]:
    """Each model, with its l2 chosen on validation.

    Rasch chooses the biases' l2. The others keep that, and choose one for their factors.
    """
    judge, blank = loss_on(validation), random_start(rng, shape, 0)
    choices = {0: choose_l2(partial(fit_mf, train), blank, judge)}
    _, bias_l2, rasch = choices[0]

    def fit(k: int, cells: list[Cell], start: Factors, l2: float, tol: float) -> Factors:
        estimator = fit_discrimination if k == DISCRIMINATION else fit_mf
        return estimator(cells, start, Penalty(bias_l2, bias_l2, l2, l2), tol)

    for k in reversed(ks):
        start = random_start(rng, shape, k)._replace(a=rasch.a, z=rasch.z)
        if len(train) > LARGE and k + 1 in choices:
            start = strongest(choices[k + 1].model, k)
        choices[k] = choose_l2(partial(fit, k, train), start, judge)
    start = blank._replace(z=rasch.z, U=[[a] for a in rasch.a], V=[[1.0]] * shape[1])
    choices[DISCRIMINATION] = choose_l2(partial(fit, DISCRIMINATION, train), start, judge)
    if len(train) > SMALL:
        return choices
    both = train + validation
    return {k: c._replace(model=fit(k, both, c.model, c.l2, SEARCH_TOL)) for k, c in choices.items()}


def report(out: Report, rng: random.Random, source: Source, user: str = "") -> None:
    out.heading("leniency or taste? (§3)", "分歧是宽严还是口味？（§3）")
    data, cells = read_responses(source, out)
    asker = data.user(user) if user else None
    name_extremes(out, data, cells)
    sets = item_sets(cells, data.shape)
    name_sets(out, data, sets, t("A user's picks stay in one set.", "推荐只在用户所在的集合内进行。"))
    ks = dimensions(out, data)
    train, validation, test = hold_out(out, rng, cells, 0.64, 0.16)
    out.say(
        "64% of the responses train, 16% choose l2 and K, and the last 20% test. 'Discrimination' has"
        " appetite only, but a slope for each item.",
        "64% 的反馈用于训练，16% 用于选 l2 和 K，最后 20% 用于测试。"
        "“区分度”模型只有胃口，但每个选项各有一个斜率。",
    )
    out.step = t("choosing K and l2", "正在选 K 和 l2")
    choices = search(rng, data.shape, ks, train, validation)
    # On the validation split each dimension costs 1 in log-likelihood, and having any costs 2 more.
    price = {k: choices[k].loss * len(validation) + k + 2 * (k > 0) for k in (0, *ks)}
    best_k, contender = min(price, key=price.__getitem__), min(ks, key=price.__getitem__)

    known = train + validation * (len(train) <= SMALL)
    popular = fit_popularity(known, random_start(rng, data.shape, 0), choices[0].l2)
    named = {t("popularity", "只看流行度"): Choice(math.nan, choices[0].l2, popular)}
    named |= {name_of(k): choices[k] for k in [0, DISCRIMINATION, *ks]}
    head = [t("Model", "模型"), "l2", t("Validation loss", "验证损失")]
    scores = [t("Test loss", "测试损失"), t("AUC", "测试 AUC")]
    rows = [(name, l2, loss, loss_on(test)(m), auc_on(test, m)) for name, (loss, l2, m) in named.items()]
    out.table("models", head + scores, rows)
    if any(data.groups):
        models = {name_of(k): choices[k].model for k in (0, contender)}
        by_group = [
            (group, name, len(part), loss_on(part)(m), auc_on(part, m))
            for group, part in data.by_group(test).items()
            for name, m in models.items()
        ]
        out.table("groups", [t("Group", "群体"), head[0], t("Rows", "条数"), *scores], by_group)
    if asker is not None:
        recommend(out, data, cells, sets, choices[best_k].model, asker)
    out.figure("best_k", best_k, "K chosen on validation (0 is Rasch)", "验证集选出的 K（0 即 Rasch）")
    verdict(out, test, {k: c.model for k, c in choices.items()}, contender, best_k > 0)


def recommend(
    out: Report, data: Data, cells: list[Cell], sets: list[list[int]], model: Factors, i: int
) -> None:
    seen = {j for user, j, _ in cells if user == i}
    unseen = [j for items in sets if seen.intersection(items) for j in items if j not in seen]
    who = data.users[i]
    out.say(
        f"{who} has not seen {len(unseen)} items. The best:",
        f"{who} 有 {len(unseen)} 个选项没见过，其中最好的：",
    )
    rows = [(data.items[j], sigmoid(model.logit(i, j))) for j in top(model, i, unseen, 5)]
    out.table("recommendations", [t("Item", "选项"), t("Probability", "接受概率")], rows)


def verdict(out: Report, test: list[Cell], models: dict[int, Factors], k: int, kept: bool) -> None:
    """It is taste if validation kept a factor, and that model clearly beats both without taste."""
    users = [i for i, _, _ in test]
    rasch, sloped, factor = (losses(models[n], test) for n in (0, DISCRIMINATION, k))
    over_rasch, over_sloped = gain(users, rasch, factor), gain(users, sloped, factor)
    slopes = gain(users, rasch, sloped)
    rows = [(f"K = {k}", "Rasch", *over_rasch), (f"K = {k}", name_of(DISCRIMINATION), *over_sloped)]
    head = [t("Model", "模型"), t("Against", "对手"), *Gain.head()]
    out.table("gains", head, [*rows, (name_of(DISCRIMINATION), "Rasch", *slopes)], digits=4)
    taste = kept and over_rasch.low > 0 and over_sloped.low > 0
    out.claim(taste, "The test split shows differences in taste.", "测试集表明用户的口味有分歧。")
    if taste:
        word = t("Taste.", "口味。")
    elif slopes.low > 0 and slopes.mean > max(over_sloped.mean, 3 / len(test)):
        word = t(
            "Discrimination. Items respond to leniency more or less sharply, and the factors"
            " add nothing clear beyond that.",
            "区分度。各选项对宽严的敏感程度不同，因子在此之外没有明显的贡献。",
        )
    elif kept:
        word = t(
            "Unclear. Validation kept a factor, but the test split does not confirm it as taste.",
            "不能确定。验证集保留了因子，但测试集不足以确认它是口味。",
        )
    else:
        word = t("Leniency, as far as these data can show.", "就这份数据而言，是宽严。")
    out.answer(
        f"{word} K = {k}'s gain over Rasch in test loss is {over_rasch}.",
        f"{word}在测试损失上，K = {k} 对 Rasch 的收益是 {over_rasch}。",
    )


LESSON = Lesson(
    title=("Lesson 2: matrix factorization", "代码 02：矩阵分解"),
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
