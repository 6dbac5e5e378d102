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

from factor_extras.blocks import Page, label
from factor_extras.command.flags import PROJECT_FLAGS, TASTE_FLAGS, Flag
from factor_extras.command.main import Lesson
from factor_extras.methods.evidence import SEARCH_TOL, Choice, Gain, choose_l2
from factor_extras.methods.ladder import Ladder, Rung, climb, make_trial
from factor_extras.methods.numerics import (
    Matrix,
    Vector,
    centred,
    columns,
    dot,
    log_sum_exp,
    shifted,
    softmax,
)
from factor_extras.pictures import Series
from factor_extras.reading.table import Source
from factor_extras.reports.common import SMALL_GROUP, everyone, gain_head, show_account
from factor_extras.reports.rasch import show_leaderboard
from factor_extras.reports.sources import rows_by_group, units_of
from factor_extras.reports.tastes import Wishes, known_numbers, study_tastes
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
from real_world import Comparisons, read_comparisons
from toy_world import compare, flip, mean, normals, sigmoid, split, t, taste_world, thirds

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
        "RLHF learns from comparisons. Does it matter who made them? Take the difference of two items'"
        " logits, each a_i + z + U_i . V:",
        "RLHF 的数据是两两比较。是谁做的比较，要紧吗？每个选项的 logit 是 a_i + z + U_i · V，取两者之差：",
    )
    page.formula(
        "P(user i prefers j to k) = σ(z_j - z_k + U_i . (V_j - V_k))\n"
        "z  appeal     U_i  the user's taste     V  the item's style\n"
        "Bradley-Terry (BT) is σ(z_j - z_k) alone.",
        "P(用户 i 认为 j 胜过 k) = σ(z_j - z_k + U_i · (V_j - V_k))\n"
        "z  吸引力    U_i  用户的口味    V  选项的特征\n标准的 Bradley-Terry 模型（BT）只有 σ(z_j - z_k)。",
    )
    page.say(
        "A and B share a taste, and C has the opposite one. The numbers are set to give the lecture's"
        " example.",
        "A、B 口味相同，C 的口味相反。数字按讲义的例子设定。",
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
    page.observe(
        abs(prefers_j["A"] - prefers_j["B"]) < 1e-12,
        f"A and B accept at very different rates, yet compare alike ({prefers_j['A']:.3f}). Appetite is in"
        " both logits, and cancels.",
        f"A 和 B 的接受概率天差地别，比较的结果却相同（{prefers_j['A']:.3f}）。胃口同时出现在两个 logit"
        " 里，消掉了。",
    )
    page.observe(
        prefers_j["A"] < 0.5 < prefers_j["C"],
        f"The opposite taste reverses the comparison ({prefers_j['C']:.3f}). Taste multiplies V_j - V_k, so"
        " it does not cancel.",
        f"口味相反，比较的结果也反过来（{prefers_j['C']:.3f}）。口味乘的是 V_j - V_k，消不掉。",
    )
    page.moral(
        "One BT is right in three cases only: the model is Rasch, with no taste term; there is one user;"
        " or all users share one taste. Use it for a leaderboard, and factors to personalize.",
        "标准 BT 只在三种情况下是对的：模型是没有口味项的 Rasch；只有一个用户；所有用户的口味相同。"
        "做全局排名用 BT，做个性化用因子模型。",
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
        f"When tastes differ, what should we fit? {users} users each compare m random pairs of {items}"
        " items. The table gives the share of all pairs that a model puts in each user's true order.",
        f"口味不同时，该拟合什么模型？{users} 个用户各做 m 次随机的两两比较，共 {items} 个选项。"
        "表中是对每个用户真实排序的正确率。",
    )
    page.formula(
        "Global    one BT for everyone, like most reward models\nPer user  a separate BT for each user\n"
        f"Factor    shared items, and K = 2 numbers of taste a user (l2 = {l2:g})\n"
        "Tuned     the same, with l2 chosen on held-out comparisons",
        "全局 BT   所有人共用一个 BT，今天的奖励模型大多如此\n每人单独  每个用户各有一个 BT\n"
        f"因子 BT   共享选项的向量，每人只学 2 维口味（l2 = {l2:g}）\n调参后    同上，但 l2 用留出的比较来选",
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
    explain_race(page, at, items)


def explain_race(page: Page, at: dict[int, Race], items: int) -> None:
    series = [
        Series("-", t("Global", "全局 BT"), [(m, at[m].one_bt) for m in at], joined=True),
        Series("x", t("Per user", "每人单独"), [(m, at[m].per_user) for m in at], joined=True),
        Series("o", t("Factor", "因子 BT"), [(m, at[m].factor) for m in at], joined=True),
    ]
    page.plot(t("comparisons per user, m", "每人的比较次数 m"), t("accuracy", "排序正确率"), series, height=9)
    page.observe(
        at[80].one_bt - at[20].one_bt < 0.02,
        f"Global BT levels off ({at[20].one_bt:.3f}, and {at[80].one_bt:.3f} with four times the data). It"
        " can only learn the average user.",
        f"全局 BT 有上限（{at[20].one_bt:.3f}，数据变成 4 倍也只有 {at[80].one_bt:.3f}）。"
        "它只能学到“平均人”的偏好。",
    )
    page.observe(
        all(at[m].factor > max(at[m].one_bt, at[m].per_user) for m in (20, 80)),
        f"From 20 comparisons on, factor BT beats both ({at[20].factor:.3f}, against {at[20].one_bt:.3f}"
        f" and {at[20].per_user:.3f}). A user's own BT must learn {items} scores from that user alone, and"
        " factor BT only two numbers.",
        f"从每人 20 次起，因子 BT 胜过另外两种（{at[20].factor:.3f}，对 {at[20].one_bt:.3f} 和"
        f" {at[20].per_user:.3f}）。每人单独的 BT 要只凭自己的数据学 {items} 个分数，因子 BT 只需学两个数。",
    )
    page.observe(
        at[5].factor < at[5].one_bt and at[5].tuned > at[5].factor,
        f"With 5, factor BT is worse than global BT ({at[5].factor:.3f} against {at[5].one_bt:.3f}), and"
        f" tuning its penalty helps ({at[5].tuned:.3f}). A taste from five comparisons is mostly noise, and"
        " a stronger penalty pulls it back to the average user.",
        f"每人只有 5 次时，因子 BT 不如全局 BT（{at[5].factor:.3f} 对 {at[5].one_bt:.3f}），"
        f"调好正则化能补救（{at[5].tuned:.3f}）。5 次比较估出的口味主要是噪声，更强的正则化把它拉回平均人。",
        otherwise=t(
            "That happens only where the penalty is too weak for so few comparisons.",
            "只有正则化对这么少的数据来说太弱时，才会这样。",
        ),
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
        f"Is an average accuracy everyone's accuracy? Each user makes {comparisons} comparisons. The users"
        " are split into thirds by how far their true taste lies from the mean taste.",
        f"平均正确率是每个人的正确率吗？每人比较 {comparisons} 次，"
        "按真实口味离平均口味的远近把用户分成三组。",
    )
    world = taste_world(rng, users, items)
    duels = compare(rng, world, comparisons)
    one_bt = fit_global_bt(duels, world.shape, l2=1)
    factor_bt = fit_factor_bt(duels, 2, l2, start=random_start(rng, world.shape, 2))
    page.check(one_bt, factor_bt)
    shared, personal = accuracies(world, one_bt), accuracies(world, factor_bt)
    distances = distances_from_mean(world.U)
    head = {"taste": t("Taste", "口味"), "global": t("Global", "全局 BT"), "factor": t("Factor", "因子 BT")}
    rows = [
        (name, mean(shared[i] for i in who), mean(personal[i] for i in who))
        for name, who in zip(third_names(), thirds(distances))
    ]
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
    (_, mainstream_global, mainstream_factor), _, (_, niche_global, niche_factor) = rows
    global_gap, factor_gap = mainstream_global - niche_global, mainstream_factor - niche_factor
    page.observe(
        global_gap > 0.05,
        f"Global BT serves the niche worse than the mainstream ({niche_global:.2f} against"
        f" {mainstream_global:.2f}). It has learned the average user, and they are the furthest from that.",
        f"全局 BT 对小众用户比对接近平均的用户差（{niche_global:.2f} 对 {mainstream_global:.2f}）。"
        "它学到的是平均人，而他们离平均人最远。",
    )
    niche_rose = niche_factor > niche_global + global_gap / 2  # a gap also shrinks if the mainstream falls
    page.observe(
        factor_gap < global_gap / 3 and niche_rose,
        f"Factor BT closes most or all of that gap (mainstream {mainstream_factor:.2f}, niche"
        f" {niche_factor:.2f}). Everyone gets their own taste, given enough comparisons.",
        f"因子 BT 基本消除了这个差距（接近平均 {mainstream_factor:.2f}，小众 {niche_factor:.2f}）。"
        "只要比较的次数够多，每个人都有自己的口味向量。",
    )
    page.moral(
        "Report a reward model's accuracy group by group. The average hides who is ill served.",
        "奖励模型的正确率应当按群体分开报告，平均数掩盖了谁被亏待。",
    )


# ----------------------------------------------------------------------- Demo 4: is one BT enough?


def with_careless(rng: random.Random, duels: Sequence[Duel]) -> list[Duel]:
    """The same duels, but every fifth user tosses a coin."""
    return [(i, j, k, float(flip(rng, 0)) if i % 5 == 0 else y) for i, j, k, y in duels]


def climb_ladder(shape: Shape, seed: int, duels: list[Duel]) -> dict[str, Gain]:
    """The ladder of factor_ladder.py, which the report on a file also climbs: what does each rung gain?"""
    return climb(make_trial(random.Random(seed), duels, shape), ks=[2]).sources()


def is_one_enough(
    page: Page, rng: random.Random, users: int = 50, items: int = 12, comparisons: int = 20
) -> None:
    page.heading("is one BT enough? (exercise 6)", "一个 BT 够用吗？（练习 6）")
    page.say(
        f"How can we tell, without knowing the truth? Each of {users} users makes {comparisons}"
        " comparisons, and we cross-validate on five folds. One BT goes first. Next comes a"
        " BT in which some users are more careless (reliability). The factor BT must beat both: only that"
        " is taste. The table gives the held-out loss that each step saves, and taste's 95% interval.",
        f"不知道真相，怎么判断？{users} 个用户每人比较 {comparisons} 次，做五折交叉验证。"
        "先是全局 BT；再是允许有些用户答得更随意的 BT（可靠程度）；因子 BT 必须胜过这两者，才算口味。"
        "表中是每一步少掉的留出损失，以及口味的 95% 区间。",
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
    page.observe(
        not (in_rasch or in_one or in_careless),
        "The test shows no taste in the three worlds where everyone has one ranking. Careless users differ"
        " from the rest too, but the reliability model explains that, and leaves the factors nothing.",
        "在所有人排序都相同的三个世界里，检验都没有显示出口味。乱答的人也和别人不一样，"
        "但“可靠程度”模型就能解释，轮不到因子。",
    )
    page.observe(
        in_many,
        f"It shows taste where tastes differ (a gain of {results[2]['taste'].mean:+.3f}). A user's own"
        " comparisons then help to predict their others, which no shared ranking can do.",
        f"在口味各异的世界里，检验显示出了口味（收益 {results[2]['taste'].mean:+.3f}）。"
        "这时一个人的比较能帮助预测他的其他比较，这是共用一个排序做不到的。",
        otherwise=t(
            "With too few comparisons a real taste goes unseen (exercise 6b).",
            "比较的次数太少时，真实存在的口味也看不出来（练习 6b）。",
        ),
    )


# ---------------------------------------------------------------------------- Demo 5: MaxMin-RLHF

KL = 0.5  # RLHF's charge for straying from the starting policy, which here picks any item alike


def policy(reward: Vector) -> Vector:
    """The chance of each item that maximises expected reward less the KL charge: RLHF's exact solution."""
    return softmax([r / KL for r in reward])


def blend(rewards: Matrix, weight: float) -> Vector:
    return [weight * first + (1 - weight) * second for first, second in zip(*rewards)]


def max_min_policy(rewards: Matrix) -> Vector:
    """The policy that maximises the lower of two groups' expected rewards, less the KL charge.

    It is the best policy for some blend of the two rewards: the blend whose best policy earns least.
    """
    blends = [blend(rewards, n / 200) for n in range(201)]
    return policy(min(blends, key=lambda reward: log_sum_exp([r / KL for r in reward])))


def group_rewards(duels: Sequence[Duel], shape: Shape) -> Matrix:
    """Two groups' BT scores, though no user's group is known: assign, refit and repeat (hard EM)."""
    own: list[list[Duel]] = [[] for _ in range(shape[0])]
    for duel in duels:
        own[duel[0]].append(duel)
    one_bt = fit_global_bt(duels, shape, l2=1)
    misfits = [mean(duel_losses(one_bt, rows)) for rows in own]
    groups = [int(misfit > mean(misfits)) for misfit in misfits]  # start with those whom one BT fits worst
    for _ in range(5):
        models = [
            fit_global_bt([duel for duel in duels if groups[duel[0]] == g], shape, l2=1) for g in (0, 1)
        ]
        groups = [min((0, 1), key=lambda g: sum(duel_losses(models[g], rows))) for rows in own]
    return [model.z for model in models]


class Utilities(NamedTuple):
    """The true utility of a policy, above that of picking at random."""

    majority: float
    minority: float
    per_head: float


def three_objectives(rng: random.Random, users: int, items: int, comparisons: int) -> list[Utilities]:
    """Under one BT, under the mean of the groups' rewards, and under max-min.

    Every fifth user is in the minority.
    """
    minority = [i % 5 == 0 for i in range(users)]
    centres = [[-1.5, 0.0] if few else [1.5, 0.0] for few in minority]
    world = taste_world(rng, users, items)._replace(
        U=[shifted(centre, normals(rng, 2, 0.3)) for centre in centres]
    )
    duels = compare(rng, world, comparisons)
    rewards = group_rewards(duels, world.shape)
    results = []
    for chances in (
        policy(fit_global_bt(duels, world.shape, l2=1).z),
        policy(blend(rewards, 0.5)),
        max_min_policy(rewards),
    ):
        gains = [dot(chances, centred(world.scores(i))) for i in range(users)]
        of_many = mean(gain for gain, few in zip(gains, minority) if not few)
        of_few = mean(gain for gain, few in zip(gains, minority) if few)
        results.append(Utilities(of_many, of_few, mean(gains)))
    return results


def max_min(page: Page, rng: random.Random, users: int = 200, items: int = 40, comparisons: int = 20) -> None:
    page.heading("MaxMin-RLHF (beyond §6.3)", "MaxMin-RLHF（§6.3 的延伸）")
    page.say(
        "If one policy must serve everyone, what does it cost to serve the worst-off? A fifth of the users"
        " have the opposite taste to the rest. We find the two groups from their comparisons, fit a reward to"
        " each, and tune a policy to three objectives. The table gives true utility, where picking at"
        " random scores 0.",
        "如果所有人只能共用一个策略，照顾处境最差的群体要付出什么代价？五分之一的用户口味与其他人相反。"
        "先从比较数据里找出两个群体，各拟合一个奖励模型，再按三种目标优化策略。表中是真实的效用，"
        "随机挑选是 0。",
    )
    page.formula(
        "Global BT       maximise  E[one reward for all]         - 0.5 KL\n"
        "Mean of groups  maximise  (E[reward 1] + E[reward 2])/2 - 0.5 KL\n"
        "Max-min         maximise  min(E[reward 1], E[reward 2]) - 0.5 KL\n"
        "KL: how far the policy strays from picking at random",
        "全局 BT   最大化  E[所有人共用的奖励]         - 0.5 KL\n"
        "群体平均  最大化  (E[奖励 1] + E[奖励 2]) / 2 - 0.5 KL\n"
        "最大最小  最大化  min(E[奖励 1], E[奖励 2])   - 0.5 KL\nKL：策略偏离随机挑选的程度",
    )
    one_bt, _, fair = results = three_objectives(rng, users, items, comparisons)
    names = [
        label("global", "Global BT", "全局 BT"),
        label("mean", "Mean of groups", "群体平均"),
        label("max-min", "Max-min", "最大最小"),
    ]
    head = {
        "majority": t("Majority", "多数群体"),
        "minority": t("Minority", "少数群体"),
        "per_head": t("Per head", "按人头平均"),
    }
    page.table(
        "objectives",
        {"objective": t("Objective", "目标"), **head},
        [(name, *x) for name, x in zip(names, results)],
        digits=2,
        follow=list(head),
    )
    before, after = min(one_bt.majority, one_bt.minority), min(fair.majority, fair.minority)
    page.observe(
        after > before,
        f"Max-min raises the lower of the two groups' utilities ({before:.2f} under one BT, and now"
        f" {after:.2f}). One BT weighs the groups by their numbers, and max-min moves the weight to"
        " whichever is behind. It levels the estimated rewards, so in true utility it may overshoot, and"
        " even trail the mean of groups.",
        f"最大最小目标提高了两个群体中较低的那个效用（全局 BT 下是 {before:.2f}，现在是 {after:.2f}）。全局"
        " BT 按人数给群体加权，最大最小则把权重移给落后的一方。它拉平的是估计的奖励，"
        "按真实效用看可能矫枉过正，甚至不如群体平均。",
    )
    page.observe(
        fair.majority < one_bt.majority,
        f"The majority pays for it ({one_bt.majority:.2f} to {fair.majority:.2f}). The policy gives up"
        " their favourites for items that both groups can live with.",
        f"代价由多数群体承担（从 {one_bt.majority:.2f} 到 {fair.majority:.2f}）。"
        "策略放弃了他们最喜欢的选项，换成两个群体都能接受的。",
        otherwise=t("Here the same items happen to suit both groups.", "这里恰好有两个群体都喜欢的选项。")
        if after > before
        else "",
    )
    page.moral(
        "The data give each group's reward. Whether to count heads or protect the worst-off is a choice of"
        " values.",
        "数据只给出每个群体的奖励；按人头算还是保护最差的群体，是价值上的选择。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(
    page: Page,
    rng: random.Random,
    source: Source,
    k: int = 0,
    l2: float = 0,
    features: str = "",
    curve: bool = False,
) -> None:
    page.heading("is one Bradley-Terry enough? (§6)", "一个 BT 够用吗？（§6）")
    data = read_comparisons(*source)
    show_account(page, data)
    wishes = Wishes(k, l2, known_numbers(page, source, features, data), curve)
    on_items, found = show_leaderboard(page, data)
    findings = {**dict.fromkeys(["side", "reliability", "taste", "main"]), **found}
    units, obstacle = units_of(data)
    if obstacle:
        page.answer([*on_items, obstacle], findings)
        return
    study = study_tastes(page, rng, data, units, wishes)
    show_accuracy(page, data, study.ladder)
    side = found["side"] or study.findings.get("side")  # shared by all, or each user's own
    page.answer([*on_items, *study.sentences], {**findings, **study.findings, "side": side})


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
    members = data.members()
    parts += [
        (group, own)
        for group, own in rows_by_group(data, ladder.trial).items()
        if len(members[group]) >= SMALL_GROUP
    ]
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
    demos=[what_cancels, three_models, who_loses, is_one_enough, max_min],
    report=report,
    flags=[
        *TASTE_FLAGS,
        *PROJECT_FLAGS,
        Flag("comparisons", (2, 200), "comparisons per user", "每人比较的次数"),
    ],
    example="05_pairwise_personalization.py --data data/cems.csv",
    steps=4,
)

if __name__ == "__main__":
    LESSON.run()
