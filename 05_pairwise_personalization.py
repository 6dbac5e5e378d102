"""Script 05 (§6). When is one Bradley-Terry (BT) model enough for everyone's comparisons?

    P(user i prefers j to k) = σ(z_j − z_k + U_i·(V_j − V_k))

    z_j   appeal      U_i   the user's taste      V_j   the item's style

The world is drawn as in script 02. Appetite is in both items' logits and cancels; taste does not.
A comparison is called a duel. fit_global_bt and fit_factor_bt are in factor_models.py.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from factor_evidence import SEARCH_TOL, Choice, Gain, choose_l2
from factor_ladder import Ladder, Rung, climb, make_trial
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
from real_items import show_leaderboard
from real_project import climb_file, rows_by_group, show_models, show_sources, units_of
from real_reports import everyone, gain_head, show_account
from real_world import Comparisons, read_comparisons
from toy_world import compare, flip, mean, sigmoid, split, t, taste_world, thirds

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

    def validation_loss(model: Factors) -> float:
        return mean(duel_losses(model, validation))

    best = choose_l2(partial(fit_factor_bt, train, 2), random_start(rng, shape, 2), validation_loss)
    return best._replace(model=fit_factor_bt(duels, 2, best.l2, start=best.model, tol=SEARCH_TOL))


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


def with_careless(rng: random.Random, duels: Sequence[Duel]) -> list[Duel]:
    """The same duels, but every fifth user tosses a coin."""
    return [(i, j, k, float(flip(rng, 0)) if i % 5 == 0 else y) for i, j, k, y in duels]


def climb_ladder(shape: Shape, seed: int, duels: list[Duel]) -> dict[str, Gain]:
    """The ladder of factor_ladder.py, which the report on a file also climbs: what does each rung gain?"""
    return climb(make_trial(random.Random(seed), duels, shape), ks=[2]).sources()


def is_one_enough(
    page: Page, rng: random.Random, users: int = 200, items: int = 40, comparisons: int = 20
) -> None:
    page.heading("is one BT enough? (exercise 6)", "一个 BT 够用吗？（练习 6）")
    page.say(
        f"A test that needs no access to the truth. Each user makes {comparisons} comparisons, and each"
        " fifth of them is predicted from the rest. One BT goes first. Next comes a BT in which some users"
        " are more careless (reliability). The factor BT must beat both: only that is taste. Low and high"
        " are its 95% interval.",
        f"一个不需要知道真相的检验：每人比较 {comparisons} 次，每五分之一都由其余的数据来预测。先是全局"
        " BT；再是允许有些用户答得更随意的 BT（可靠程度）；因子 BT 必须胜过这两者，才算口味。"
        "下限和上限是它的 95% 区间。",
    )
    many_tastes = taste_world(rng, users, items)
    no_taste = many_tastes._replace(U=[[0, 0]] * users)
    one_taste = many_tastes._replace(U=[many_tastes.U[0]] * users)
    files = {
        "Rasch": compare(rng, no_taste, comparisons),
        label("one taste", "one taste", "口味相同"): compare(rng, one_taste, comparisons),
        label("many tastes", "many tastes", "口味各异"): compare(rng, many_tastes, comparisons),
        label("careless", "one taste, a fifth careless", "口味相同，两成人乱答"): with_careless(
            rng, compare(rng, one_taste, comparisons)
        ),
    }
    results = page.spread(partial(climb_ladder, many_tastes.shape, rng.getrandbits(32)), list(files.values()))
    yes, no = label("yes", "yes", "够"), label("no", "no", "不够")
    rows = []
    for name, gains in zip(files, results):
        reliability = gains["reliability"].mean if "reliability" in gains else math.nan
        rows.append((name, reliability, *gains["taste"][:3], no if gains["taste"].shown else yes))
    head = {
        "world": t("World", "世界"),
        "reliability": t("Reliability", "可靠程度"),
        **gain_head(),
        "enough": t("One ranking enough", "一个排序够用吗"),
    }
    page.table("enough", head | {"gain": t("Taste", "口味")}, rows, digits=4, follow=["gain"])
    in_rasch, in_one, in_many, in_careless = (gains["taste"].shown for gains in results)
    page.claim(
        not (in_rasch or in_one or in_careless),
        "The test shows no taste in the three worlds where everyone has one ranking.",
        "在所有人的排序都相同的三个世界里，检验都没有显示出口味。",
    )
    page.claim(in_many, "It shows taste where tastes differ.", "在口味各异的世界里，检验显示出了口味。")


# ------------------------------------------------------------------------------- A person's file


def report(page: Page, rng: random.Random, source: Source) -> None:
    page.heading("is one Bradley-Terry enough? (§6)", "一个 BT 够用吗？（§6）")
    data = read_comparisons(*source)
    show_account(page, data)
    on_items, found = show_leaderboard(page, data)
    findings = {**dict.fromkeys(["side", "reliability", "taste", "main"]), **found}
    units, obstacle = units_of(data)
    if obstacle:
        page.answer([*on_items, obstacle], findings)
        return
    ladder = climb_file(page, rng, data, units)
    show_models(page, ladder)
    on_users, differences = show_sources(page, data, ladder)
    show_accuracy(page, data, ladder)
    side = found["side"] or differences.get("side")  # shared by all, or each user's own
    page.answer([*on_items, *on_users], {**findings, **differences, "side": side})


def show_accuracy(page: Page, data: Comparisons, ladder: Ladder) -> None:
    """§6.3 on a file: how well each model serves the mainstream, the niche, and each group."""
    tested, personal = ladder.trial.tested(), ladder.factors[ladder.best_k]

    def hit_rate(rung: Rung, positions: Sequence[int]) -> float:
        leads = [rung.logits[n] * (tested[n][-1] - 0.5) for n in positions if tested[n][-1] != 0.5]
        return mean(0.5 if lead == 0 else lead > 0 for lead in leads)

    third_of_row = []  # a row's user is placed by the model that has not seen that row
    for fold, model in enumerate(personal.models):
        third_of = {i: n for n, who in enumerate(thirds(distances_from_mean(model.factors.U))) for i in who}
        third_of_row += [third_of[duel[0]] for duel in ladder.trial.test(fold)]
    everything = list(range(len(tested)))
    parts = [(everyone(), everything)]
    parts += [
        (name, [n for n in everything if third_of_row[n] == third])
        for third, name in enumerate(third_names())
    ]
    parts += rows_by_group(data, ladder.trial).items()
    page.say(
        "Held-out accuracy, ties left out. The thirds are by fitted distance from the mean taste.",
        "留出数据上的正确率（不含平局）。三组用户按拟合的口味离平均口味的远近划分。",
    )
    head = {
        "users": t("Users", "用户"),
        "rows": t("Rows", "条数"),
        "global": t("Global", "全局 BT"),
        "factor": t("Factor", "因子 BT"),
    }
    page.table(
        "accuracy",
        head,
        [(name, len(own), hit_rate(ladder.plain, own), hit_rate(personal, own)) for name, own in parts],
    )
    page.figure(
        "global_accuracy",
        hit_rate(ladder.plain, everything),
        "Held-out accuracy of global BT",
        "全局 BT 的留出正确率",
    )
    page.figure(
        "factor_accuracy",
        hit_rate(personal, everything),
        "Held-out accuracy of factor BT",
        "因子 BT 的留出正确率",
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
