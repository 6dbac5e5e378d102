"""Script 05 (§6). When is one Bradley-Terry (BT) model enough for everyone's comparisons?

    P(user i prefers j to k) = σ(z_j − z_k + U_i·(V_j − V_k))

    z_j   appeal      U_i   the user's taste      V_j   the item's style

The world is drawn as in script 02. Appetite is in both items' logits and cancels; taste does not.
A comparison is called a duel. fit_global_bt and fit_factor_bt are in factor_models.py.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from factor_evidence import SEARCH_TOL, Choice, Gain, choose_l2, gain
from factor_models import (
    Duel,
    Factors,
    Shape,
    concordance,
    duel_losses,
    fit_factor_bt,
    fit_global_bt,
    random_start,
)
from factor_solvers import Matrix, Vector, columns
from lesson_flags import TASTE_FLAGS, Flag
from lesson_page import Page, label
from lesson_plots import Series
from lesson_runner import Lesson
from real_files import Source
from real_reports import by_group, everyone, gain_head, hold_out, in_words, show_account, show_leaderboard
from real_world import read_comparisons
from toy_world import compare, mean, sigmoid, split, t, taste_world, thirds

# -------------------------------------------------------------------------------- The estimators


def fit_separately(duels: Sequence[Duel], shape: Shape) -> list[Factors]:
    """A BT for each user, from their own duels alone."""
    users, items = shape
    own: list[list[Duel]] = [[] for _ in range(users)]
    for i, j, k, y in duels:
        own[i].append((0, j, k, y))  # each is user 0 in a world of one
    return [fit_global_bt(rows, (1, items), l2=0.5) for rows in own]


def fit_tuned(rng: random.Random, duels: Sequence[Duel], shape: Shape) -> Choice:
    """The factor BT, with the l2 that best predicts a held-out fifth, and then refitted on all the duels."""
    train, validation = split(rng, duels, 0.8)
    k = min(2, shape[1] - 1)  # two items can differ in one dimension only

    def validation_loss(model: Factors) -> float:
        return mean(duel_losses(model, validation))

    best = choose_l2(partial(fit_factor_bt, train, k), random_start(rng, shape, k), validation_loss)
    return best._replace(model=fit_factor_bt(duels, k, best.l2, start=best.model, tol=SEARCH_TOL))


def accuracy(world: Factors, i: int, scores: Vector) -> float:
    """The share of all pairs of items that these scores put in user i's true order."""
    rounded = [round(score, 6) for score in scores]  # scores that differ by rounding error are ties
    return concordance(rounded, world.scores(i))


def accuracies(world: Factors, model: Factors) -> Vector:
    """The model's accuracy for each user."""
    return [accuracy(world, i, model.scores(i)) for i in range(len(world.a))]


# ---------------------------------------------------------------------------- Demo 1: what cancels


def what_cancels(page: Page, rng: random.Random) -> None:
    page.heading("appetite cancels, taste does not (§6.1)", "胃口消掉，口味消不掉（§6.1）")
    page.say(
        "Three users compare j with k. A and B share a taste, and their appetites are 4 apart."
        " C has the opposite taste. The numbers are set to give the lecture's example:"
        " z_j - z_k = -0.46, and a taste term of -3.29 or +3.29.",
        "三个用户比较 j 和 k。A、B 口味相同，胃口相差 4；C 的口味相反。"
        "数字按讲义的例子设定：z_j - z_k = -0.46，口味项是 -3.29 或 +3.29。",
    )
    world = Factors(a=[2, -2, 0], z=[-0.23, 0.23], U=[[-1], [-1], [1]], V=[[1.645], [-1.645]])
    j, k = 0, 1
    prefers_j, rows = {}, []
    for i, name in enumerate("ABC"):
        accepts_j, accepts_k = sigmoid(world.logit(i, j)), sigmoid(world.logit(i, k))
        prefers_j[name] = sigmoid(world.margin(i, j, k))
        rows.append((name, world.a[i], *world.U[i], accepts_j, accepts_k, prefers_j[name]))
    head = {
        "user": t("User", "用户"),
        "appetite": t("Appetite", "胃口"),
        "taste": t("Taste", "口味"),
        "accepts_j": t("Accepts j", "接受 j"),
        "accepts_k": t("Accepts k", "接受 k"),
        "prefers_j": t("Prefers j", "j 胜过 k"),
    }
    page.table("example", head, rows)
    page.figure("a_prefers_j", prefers_j["A"], "A and B prefer j with probability", "A、B 选 j 的概率", 0.023)
    page.figure("c_prefers_j", prefers_j["C"], "C prefers j with probability", "C 选 j 的概率", 0.944)
    page.say(
        "So one BT is right in three cases only: the model is Rasch, with no taste term; there"
        " is one user; or all users share one taste.",
        "所以只有三种情况下一个 BT 才是对的：模型是没有口味项的 Rasch；只有一个用户；所有用户的口味相同。",
    )
    page.claim(
        abs(prefers_j["A"] - prefers_j["B"]) < 1e-12,
        "Appetite leaves the comparison unchanged.",
        "胃口不影响比较的结果。",
    )
    page.claim(
        prefers_j["A"] < 0.5 < prefers_j["C"], "The opposite taste reverses it.", "相反的口味使结果反过来。"
    )


# ---------------------------------------------------------------------------- Demo 2: three models


class Race(NamedTuple):
    """Each model's accuracy, averaged over the users."""

    one_bt: float
    per_user: float
    factor: float
    tuned: float
    tuned_l2: float
    converged: bool


def race(rng: random.Random, world: Factors, m: int, l2: float) -> Race:
    """Fit every model to m duels a user."""
    duels = compare(rng, world, m)
    one_bt = fit_global_bt(duels, world.shape, l2=1)
    alone = fit_separately(duels, world.shape)
    factor = fit_factor_bt(duels, 2, l2, start=random_start(rng, world.shape, 2))
    tuned = fit_tuned(rng, duels, world.shape)
    return Race(
        one_bt=mean(accuracies(world, one_bt)),
        per_user=mean(accuracy(world, i, own.z) for i, own in enumerate(alone)),
        factor=mean(accuracies(world, factor)),
        tuned=mean(accuracies(world, tuned.model)),
        tuned_l2=tuned.l2,
        converged=all(fit.converged for fit in [one_bt, *alone, factor, tuned.model]),
    )


def three_models(page: Page, rng: random.Random, users: int = 200, items: int = 40, l2: float = 1.0) -> None:
    page.heading("global, per-user and factor BT (§6.2)", "全局、每人单独与个性化因子 BT（§6.2）")
    page.say(
        f"{users} users each compare m random pairs of {items} items. The table gives the share of"
        f" all pairs put in each user's true order. Factor BT has K = 2 and l2 = {l2:g}; 'tuned'"
        " chooses its l2 on held-out comparisons instead.",
        f"{users} 个用户各做 m 次随机的两两比较，共 {items} 个选项。表中是对每个用户真实排序的正确率。"
        f"因子 BT 取 K = 2、l2 = {l2:g}；“调参后”一列改用留出的比较来选 l2。",
    )
    world = taste_world(rng, users, items)
    at = {m: race(rng, world, m, l2) for m in (5, 20, 80)}
    page.check(*at.values())
    head = {
        "m": "m",
        "global": t("Global", "全局 BT"),
        "per_user": t("Per user", "每人单独"),
        "factor": t("Factor", "因子 BT"),
        "tuned": t("Tuned", "调参后"),
        "its_l2": t("Its l2", "选出的 l2"),
    }
    rows = [(m, x.one_bt, x.per_user, x.factor, x.tuned, x.tuned_l2) for m, x in at.items()]
    page.table(
        "accuracy", head, rows, follow=["global", "per_user", "factor", "tuned"], lecture=[[], [], [0.75]]
    )
    page.claim(
        at[80].one_bt - at[20].one_bt < 0.02,
        "Global BT levels off: four times the data, from 20 to 80, adds under 0.02.",
        "全局 BT 有上限：数据从 20 次增加到 80 次，正确率提高不到 0.02。",
    )
    page.claim(
        all(at[m].factor > max(at[m].one_bt, at[m].per_user) for m in (20, 80)),
        "From m = 20 on, factor BT beats both global and per-user BT.",
        "从 m = 20 起，因子 BT 胜过全局 BT 和每人单独的 BT。",
    )
    page.claim(
        at[5].factor < at[5].one_bt,
        "At m = 5, factor BT is worse than global BT.",
        "m = 5 时，因子 BT 不如全局 BT。",
    )
    page.claim(
        at[5].tuned > at[5].one_bt - 0.005,
        "With its l2 tuned, factor BT at m = 5 is level with global BT or better.",
        "选好 l2 之后，m = 5 时因子 BT 与全局 BT 持平或更好。",
    )


# ---------------------------------------------------------------------- Demo 3: who is ill served?


def distances_from_mean(U: Matrix) -> Vector:
    """How far each user's taste lies from the mean taste."""
    centre = [mean(dimension) for dimension in columns(U)]
    return [math.dist(U_i, centre) for U_i in U]


def third_names() -> list[str]:
    return [
        label("mainstream", "mainstream", "接近平均"),
        label("in between", "in between", "居中"),
        label("niche", "niche", "小众"),
    ]


def who_loses(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, l2: float = 1.0, comparisons: int = 80
) -> None:
    page.heading("who is ill served? (§6.3)", "谁被亏待了（§6.3）")
    page.say(
        f"With {comparisons} comparisons a user, the accuracy again, in thirds by how far a"
        " user's true taste lies from the mean taste.",
        f"每人比较 {comparisons} 次。按真实口味离平均口味的远近把用户分成三组，再看排序正确率。",
    )
    world = taste_world(rng, users, items)
    duels = compare(rng, world, comparisons)
    one_bt = fit_global_bt(duels, world.shape, l2=1)
    factor_bt = fit_factor_bt(duels, 2, l2, start=random_start(rng, world.shape, 2))
    page.check(one_bt, factor_bt)
    shared, personal = accuracies(world, one_bt), accuracies(world, factor_bt)
    distances = distances_from_mean(world.U)
    mainstream, _, niche = groups = thirds(distances)

    def among(who: list[int], each_users: Vector) -> float:
        return mean(each_users[i] for i in who)

    head = {"taste": t("Taste", "口味"), "global": t("Global", "全局 BT"), "factor": t("Factor", "因子 BT")}
    rows = [(name, among(who, shared), among(who, personal)) for name, who in zip(third_names(), groups)]
    page.table("thirds", head, rows, follow=["global", "factor"])
    series = [
        Series("o", t("global BT", "全局 BT"), list(zip(distances, shared))),
        Series("+", t("factor BT", "因子 BT"), list(zip(distances, personal))),
    ]
    page.plot(
        t("distance from the mean taste", "离平均口味的距离"),
        t("each user's accuracy", "每个用户的正确率"),
        series,
    )
    page.claim(
        among(niche, shared) < among(mainstream, shared) - 0.1,
        "Global BT serves the niche third worse than the mainstream, by over 0.1.",
        "全局 BT 对小众用户的正确率比对接近平均的用户低 0.1 以上。",
    )
    page.claim(
        among(niche, personal) > among(mainstream, personal) - 0.02,
        "Factor BT closes that gap to within 0.02.",
        "因子 BT 下，小众用户至多低 0.02。",
    )


# ----------------------------------------------------------------------- Demo 4: is one BT enough?


class Trial(NamedTuple):
    """Global against factor BT, on held-out duels."""

    overall: Factors
    personal: Factors
    l2: float
    gain: Gain
    enough: bool


def one_bt_trial(rng: random.Random, shape: Shape, train: list[Duel], test: list[Duel]) -> Trial:
    """One BT is enough unless the factor BT clearly predicts better.

    Clearly: the interval is above 0, and the test duels are at least e³ = 20 times likelier. The
    second condition ignores the steady but tiny lead of a factor that the penalty has all but erased.
    """
    overall = fit_global_bt(train, shape, l2=1)
    _, l2, personal = fit_tuned(rng, train, shape)
    saved = gain([i for i, *_ in test], duel_losses(overall, test), duel_losses(personal, test))
    log_likelihood_ratio = saved.mean * len(test)
    clearly_better = saved.low > 0 and log_likelihood_ratio > 3
    return Trial(overall, personal, l2, saved, enough=not clearly_better)


def is_one_enough(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, comparisons: int = 20
) -> None:
    page.heading("is one BT enough? (exercise 6)", "一个 BT 够用吗？（练习 6）")
    page.say(
        f"A test that needs no access to the truth. Of {comparisons} comparisons a user, hold out"
        " a fifth, and see how much a tuned factor BT lowers global BT's loss on them. Low and"
        " high are the ends of a 95% interval.",
        f"一个不需要知道真相的检验：每人比较 {comparisons} 次，留出五分之一，看调参后的因子 BT 比全局 BT"
        " 的损失低多少。下限和上限是 95% 区间的两端。",
    )
    many_tastes = taste_world(rng, users, items)
    worlds = {
        "Rasch": many_tastes._replace(U=[[0, 0]] * users),
        label("one taste", "one taste", "口味相同"): many_tastes._replace(U=[many_tastes.U[0]] * users),
        label("many tastes", "many tastes", "口味各异"): many_tastes,
    }
    trials = []
    for world in worlds.values():
        train, test = split(rng, compare(rng, world, comparisons), 0.8)
        trials.append(one_bt_trial(rng, world.shape, train, test))
    yes, no = label("yes", "yes", "够"), label("no", "no", "不够")
    rows = [(name, *trial.gain, yes if trial.enough else no) for name, trial in zip(worlds, trials)]
    page.table(
        "enough",
        {"world": t("World", "世界"), **gain_head(), "enough": t("Enough", "够用吗")},
        rows,
        digits=4,
        follow=["gain"],
    )
    rasch, one_taste, varied = trials
    page.claim(
        rasch.enough and one_taste.enough,
        "The test accepts one BT in both worlds where it is right.",
        "在一个 BT 确实正确的两个世界里，检验都说够用。",
    )
    page.claim(
        not varied.enough, "It rejects one BT where tastes differ.", "在口味各异的世界里，检验说不够用。"
    )


# ------------------------------------------------------------------------------- A person's file


def hit_rate(duels: Sequence[Duel], model: Factors) -> float:
    """The share of the decided duels whose winner the model favours."""
    leads = [model.margin(i, j, k) * (y - 0.5) for i, j, k, y in duels if y != 0.5]
    return mean(0.5 if lead == 0 else lead > 0 for lead in leads)


def report(page: Page, rng: random.Random, source: Source) -> None:
    page.heading("is one Bradley-Terry enough? (§6)", "一个 BT 够用吗？（§6）")
    data = read_comparisons(*source)
    show_account(page, data)
    leader = show_leaderboard(page, data)
    repeated = [n for n in Counter(i for i, *_ in data.duels).values() if n > 1]
    if len(repeated) < 2 or sum(repeated) < 20:
        page.answer(
            f"{leader} Testing one BT needs a user column, and 20 comparisons from 2 or more users"
            " who each made several.",
            f"{leader}要检验一个 BT 是否够用，需要用户列，以及至少 2 个比较过多次的用户的 20 次比较。",
        )
        return
    train, test = hold_out(page, rng, data.duels, 0.8)
    page.step = t("factor BT", "因子 BT")
    trial = one_bt_trial(rng, data.shape, train, test)
    page.check(trial.overall, trial.personal)
    page.say(
        f"Accuracy on a held-out fifth of the comparisons, ties left out. Factor BT's l2 of"
        f" {trial.l2:g} was chosen without them. The thirds are by fitted distance from the mean taste.",
        f"在留出的五分之一比较上的正确率（不含平局）。因子 BT 的 l2 = {trial.l2:g}，选它时没有用到这些比较。"
        "三组用户按拟合的口味离平均口味的远近划分。",
    )
    parts = [(everyone(), test)]
    for name, who in zip(third_names(), map(set, thirds(distances_from_mean(trial.personal.U)))):
        parts.append((name, [duel for duel in test if duel[0] in who]))
    parts += by_group(data, test).items()
    rows = [
        (name, len(part), hit_rate(part, trial.overall), hit_rate(part, trial.personal))
        for name, part in parts
    ]
    head = {
        "users": t("Users", "用户"),
        "rows": t("Rows", "条数"),
        "global": t("Global", "全局 BT"),
        "factor": t("Factor", "因子 BT"),
    }
    page.table("accuracy", head, rows)
    page.figure(
        "global_accuracy",
        hit_rate(test, trial.overall),
        "Held-out accuracy of global BT",
        "全局 BT 的留出正确率",
    )
    page.figure(
        "factor_accuracy",
        hit_rate(test, trial.personal),
        "Held-out accuracy of factor BT",
        "因子 BT 的留出正确率",
    )
    page.table("gains", gain_head(), [trial.gain], digits=4)
    page.claim(trial.enough, "One BT is enough.", "一个 BT 够用。")
    word = (
        t("One BT is enough, as far as these data can show.", "就这份数据而言，一个 BT 够用。")
        if trial.enough
        else t("One BT is not enough.", "一个 BT 不够用。")
    )
    page.answer(
        f"{word} Factor BT's gain in held-out loss is {in_words(trial.gain)}.",
        f"{word}因子 BT 在留出损失上的收益是 {in_words(trial.gain)}。",
    )


LESSON = Lesson(
    title=("Script 05: personalized comparisons", "代码 05：成对比较的个性化"),
    seed=1952,
    demos=[what_cancels, three_models, who_loses, is_one_enough],
    report=report,
    flags=[*TASTE_FLAGS, Flag("comparisons", (2, 200), "comparisons per user", "每人比较的次数")],
    example="05_pairwise_personalization.py --data data/cems.csv",
)

if __name__ == "__main__":
    LESSON.run()
