"""Lesson 5 (§6). When is one Bradley-Terry (BT) model enough for everyone's comparisons?

    P(user i prefers j to k) = σ(z_j − z_k + U_i·(V_j − V_k))

    z_j   appeal      U_i   the user's taste      V_j   the item's style

This is lesson 2's world. Appetite is in both items' logits and cancels; taste does not.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from factor_models import (
    DENSE_LIMIT,
    SEARCH_TOL,
    Gain,
    as_factors,
    centred,
    choose_l2,
    columns,
    concordance,
    descend,
    dot,
    fit_bradley_terry,
    gain,
    hold_out,
    linked_sets,
    log_loss,
    logistic,
    name_sets,
    newton_steps,
    random_start,
    rebalance,
    recentre,
    regress,
    shifted,
    strong_sets,
)
from real_world import read_comparisons
from toy_world import (
    TASTE_FLAGS,
    Data,
    Duel,
    Factors,
    Flag,
    Lesson,
    Matrix,
    Report,
    Source,
    Vector,
    flip,
    listing,
    mean,
    show,
    sigmoid,
    split,
    t,
    taste_world,
    thirds,
)

# ------------------------------------------------------------------------------------- The world


def margin(model: Factors, i: int, j: int, k: int) -> float:
    """The log-odds that user i prefers j to k."""
    return model.logit(i, j) - model.logit(i, k)


def compare(rng: random.Random, world: Factors, m: int) -> list[Duel]:
    """Each user judges m random pairs, with the model's noise."""
    users, items = world.shape
    pairs = [(i, *rng.sample(range(items), 2)) for i in range(users) for _ in range(m)]
    return [(i, j, k, float(flip(rng, margin(world, i, j, k)))) for i, j, k in pairs]


# -------------------------------------------------------------------------------- The estimators


def tally(duels: Iterable[Duel]) -> dict[tuple[int, int], float]:
    """How often each item beat each other one: all that a global BT needs to know."""
    wins: dict[tuple[int, int], float] = defaultdict(float)
    for _, j, k, y in duels:
        if y > 0:
            wins[j, k] += y
        if y < 1:
            wins[k, j] += 1 - y
    return wins


def fit_global(duels: Sequence[Duel], shape: tuple[int, int]) -> Factors:
    """One BT for everyone, with l2 = 1: a factor model with K = 0."""
    users, items = shape
    z = fit_bradley_terry(tally(duels), items, 1, most=100).z  # no standard errors are needed
    return Factors([0.0] * users, z, [[]] * users, [[]] * items)


def fit_separately(duels: Sequence[Duel], shape: tuple[int, int]) -> Matrix:
    """A BT for each user, with l2 = 0.5. That is one BT in which no two users share an item."""
    users, items = shape
    private = ((i, i * items + j, i * items + k, y) for i, j, k, y in duels)
    z = fit_bradley_terry(tally(private), users * items, 0.5, most=0).z
    return [[round(x, 9) for x in z[i * items : (i + 1) * items]] for i in range(users)]


def regress_items(
    w: Vector, firsts: list[int], seconds: list[int], xs: Vector, r: Vector, v: Vector, l2: float
) -> Vector:
    """factor_models.regress for rows that each touch two items: they add (w_j − w_k)·x."""
    downhill, curvature = [-l2 * w_j for w_j in w], [float(l2)] * len(w)
    for j, k, x, r_n, v_n in zip(firsts, seconds, xs, r, v):
        pull, firmness = r_n * x, v_n * x * x
        downhill[j] += pull
        downhill[k] -= pull
        curvature[j] += firmness
        curvature[k] += firmness
    step = [0.75 * x for x in newton_steps(downhill, curvature)]  # both ends move: whole steps overshoot
    rows = zip(firsts, seconds, xs, r, v)
    r[:] = [r_n - v_n * x * (step[j] - step[k]) for j, k, x, r_n, v_n in rows]
    return shifted(w, step)


def fit_factor_bt(duels: Sequence[Duel], start: Factors, l2: float, tol: float = 5e-4) -> Factors:
    """The personalized BT, by fit_mf's alternation. U and V have the penalty l2, and z has 1."""
    users, firsts, seconds = ([int(duel[n]) for duel in duels] for n in range(3))
    dims, ones, ys = len(start.V[0]), [1.0] * len(duels), [duel[3] for duel in duels]

    def gaps(w: Vector) -> Vector:
        return [w[j] - w[k] for j, k in zip(firsts, seconds)]

    def sweep(blocks: Matrix) -> tuple[float, Matrix]:
        z, *taste = blocks
        U, V = taste[:dims], taste[dims:]
        logits, features = gaps(z), [gaps(V_k) for V_k in V]
        for U_k, xs in zip(U, features):
            logits = [logit + U_k[i] * x for logit, i, x in zip(logits, users, xs)]
        loss, r, v = logistic(logits, ys)
        loss += (dot(z, z) + l2 * sum(dot(w, w) for w in taste)) / 2

        U = [regress(U_k, users, xs, r, v, l2) for U_k, xs in zip(U, features)]
        z = regress_items(z, firsts, seconds, ones, r, v, 1)
        for n in range(dims):
            V[n] = regress_items(V[n], firsts, seconds, [U[n][i] for i in users], r, v, l2)
            V[n] = centred(V[n])  # only the gaps between items matter
            z, U[n] = recentre(z, U[n], V[n], 1, l2)
            U[n], V[n] = rebalance(U[n], V[n])
        return loss, [centred(z), *U, *V]

    fit = descend(sweep, [start.z, *columns(start.U), *columns(start.V)], f"K = {dims} BT", tol)
    return as_factors(fit, 0.0, start.a, fit.blocks[0], fit.blocks[1:])


def duel_losses(model: Factors, duels: Iterable[Duel]) -> Vector:
    return [log_loss(margin(model, i, j, k), y) for i, j, k, y in duels]


def fit_tuned(rng: random.Random, duels: Sequence[Duel], shape: tuple[int, int]) -> tuple[Factors, float]:
    """The factor BT with the l2 that best predicts a fifth of the duels, and that l2."""
    train, validation = split(rng, duels, 0.8)
    start = random_start(rng, shape, min(2, shape[1] - 1))
    fit = partial(fit_factor_bt, train)
    _, l2, model = choose_l2(fit, start, lambda model: mean(duel_losses(model, validation)))
    return fit_factor_bt(duels, model, l2, SEARCH_TOL), l2


class Trial(NamedTuple):
    """Global against factor BT, on held-out duels."""

    overall: Factors
    personal: Factors
    l2: float
    gain: Gain
    enough: bool


def one_bt_trial(rng: random.Random, shape: tuple[int, int], train: list[Duel], test: list[Duel]) -> Trial:
    """One BT is enough unless the factor BT clearly predicts better.

    Clearly: the interval is above 0, and the test duels are at least e³ = 20 times likelier. The
    second condition ignores the steady but tiny lead of a factor that the penalty has all but erased.
    """
    overall = fit_global(train, shape)
    personal, l2 = fit_tuned(rng, train, shape)
    saved = gain([i for i, *_ in test], duel_losses(overall, test), duel_losses(personal, test))
    return Trial(overall, personal, l2, saved, not (saved.low > 0 and saved.mean * len(test) > 3))


def oddness(U: Matrix) -> Vector:
    """Each user's distance from the mean taste."""
    centre = [mean(U_k) for U_k in zip(*U)]
    return [math.dist(taste, centre) for taste in U]


# ------------------------------------------------------------------------------------- The demos


def accuracies(world: Factors, scores: Iterable[Vector]) -> Vector:
    """For each user, the share of all pairs of items that their scores put in their true order."""
    return [concordance(own, world.scores(i)) for i, own in enumerate(scores)]


def accuracies_of(world: Factors, model: Factors) -> Vector:
    return accuracies(world, map(model.scores, range(len(world.a))))


def third_names() -> list[str]:
    return [t("mainstream", "接近平均"), t("in between", "居中"), t("niche", "小众")]


def what_cancels(out: Report, rng: random.Random) -> None:
    out.heading("appetite cancels, taste does not (§6.1)", "胃口消掉，口味消不掉（§6.1）")
    out.say(
        "Three users compare j with k. A and B share a taste, and their appetites are 4 apart."
        " C has the opposite taste. The numbers are set to give the lecture's example:"
        " z_j - z_k = -0.46, and a taste term of -3.29 or +3.29.",
        "三个用户比较 j 和 k。A、B 口味相同，胃口相差 4；C 的口味相反。"
        "数字按讲义的例子设定：z_j - z_k = -0.46，口味项是 -3.29 或 +3.29。",
    )
    world = Factors(a=[2, -2, 0], z=[-0.23, 0.23], U=[[-1], [-1], [1]], V=[[1.645], [-1.645]])
    prefers = [sigmoid(margin(world, i, 0, 1)) for i in range(3)]
    rows = [
        ("ABC"[i], world.a[i], world.U[i][0], *map(sigmoid, world.scores(i)), prefers[i]) for i in range(3)
    ]
    head = [t("User", "用户"), t("Appetite", "胃口"), t("Taste", "口味"), t("Accepts j", "接受 j")]
    head += [t("Accepts k", "接受 k"), t("Prefers j", "j 胜过 k")]
    out.table("example", head, rows)
    out.figure("a_prefers_j", prefers[0], "A and B prefer j with probability", "A、B 选 j 的概率", 0.023)
    out.figure("c_prefers_j", prefers[2], "C prefers j with probability", "C 选 j 的概率", 0.944)
    out.say(
        "So one BT is right in three cases only: the model is Rasch, with no taste term; there"
        " is one user; or all users share one taste.",
        "所以只有三种情况下一个 BT 才是对的：模型是没有口味项的 Rasch；只有一个用户；所有用户的口味相同。",
    )
    out.claim(
        abs(prefers[0] - prefers[1]) < 1e-12,
        "Appetite leaves the comparison unchanged.",
        "胃口不影响比较的结果。",
    )
    out.claim(prefers[0] < 0.5 < prefers[2], "The opposite taste reverses it.", "相反的口味使结果反过来。")


def three_models(out: Report, rng: random.Random, users: int = 200, items: int = 40, l2: float = 1.0) -> None:
    out.heading("global, per-user and factor BT (§6.2)", "全局、每人单独与个性化因子 BT（§6.2）")
    out.say(
        f"{users} users each compare m random pairs of {items} items. The table gives the share of"
        f" all pairs put in each user's true order. Factor BT has K = 2 and l2 = {l2:g}; 'tuned'"
        " chooses its l2 on held-out comparisons instead.",
        f"{users} 个用户各做 m 次随机的两两比较，共 {items} 个选项。表中是对每个用户真实排序的正确率。"
        f"因子 BT 取 K = 2、l2 = {l2:g}；“调参后”一列改用留出的比较来选 l2。",
    )
    world, rows = taste_world(rng, users, items), []
    for m in (5, 20, 80):
        duels = compare(rng, world, m)
        overall = fit_global(duels, world.shape)
        alone = mean(accuracies(world, fit_separately(duels, world.shape)))
        factor = fit_factor_bt(duels, random_start(rng, world.shape, 2), l2)
        tuned, chosen = fit_tuned(rng, duels, world.shape)
        one, fixed, best = (mean(accuracies_of(world, model)) for model in (overall, factor, tuned))
        rows.append((m, one, alone, fixed, best, chosen))
    head = ["m", t("Global", "全局 BT"), t("Per user", "每人单独"), t("Factor", "因子 BT")]
    head += [t("Tuned", "调参后"), t("Its l2", "选出的 l2")]
    out.table("accuracy", head, rows, follow=range(1, 5), lecture=[[], [], [0.75]])
    _, ones, alones, fixeds, bests, _ = columns(rows)
    out.claim(
        ones[2] - ones[1] < 0.02,
        "Global BT levels off: four times the data, from 20 to 80, adds under 0.02.",
        "全局 BT 有上限：数据从 20 次增加到 80 次，正确率提高不到 0.02。",
    )
    out.claim(
        all(fixeds[n] > max(ones[n], alones[n]) for n in (1, 2)),
        "From m = 20 on, factor BT beats both global and per-user BT.",
        "从 m = 20 起，因子 BT 胜过全局 BT 和每人单独的 BT。",
    )
    out.claim(
        fixeds[0] < ones[0], "At m = 5, factor BT is worse than global BT.", "m = 5 时，因子 BT 不如全局 BT。"
    )
    out.claim(
        bests[0] > ones[0] - 0.005,
        "With its l2 tuned, factor BT at m = 5 is level with global BT or better.",
        "选好 l2 之后，m = 5 时因子 BT 与全局 BT 持平或更好。",
    )


def who_loses(
    out: Report, rng: random.Random, users: int = 200, items: int = 40, l2: float = 1.0, comparisons: int = 80
) -> None:
    out.heading("who is ill served? (§6.3)", "谁被亏待了（§6.3）")
    out.say(
        f"With {comparisons} comparisons a user, the accuracy again, in thirds by how far a"
        " user's true taste lies from the mean taste.",
        f"每人比较 {comparisons} 次。按真实口味离平均口味的远近把用户分成三组，再看排序正确率。",
    )
    world = taste_world(rng, users, items)
    duels = compare(rng, world, comparisons)
    one = accuracies_of(world, fit_global(duels, world.shape))
    factor = accuracies_of(world, fit_factor_bt(duels, random_start(rng, world.shape, 2), l2))
    groups = zip(third_names(), thirds(oddness(world.U)))
    rows = [(name, mean(one[i] for i in who), mean(factor[i] for i in who)) for name, who in groups]
    out.table(
        "thirds", [t("Taste", "口味"), t("Global", "全局 BT"), t("Factor", "因子 BT")], rows, follow=[1, 2]
    )
    series = {
        t("o global BT", "o 全局 BT"): list(zip(oddness(world.U), one)),
        t("+ factor BT", "+ 因子 BT"): list(zip(oddness(world.U), factor)),
    }
    out.plot(
        t("distance from the mean taste", "离平均口味的距离"),
        t("each user's accuracy", "每个用户的正确率"),
        series,
    )
    out.claim(
        rows[2][1] < rows[0][1] - 0.1,
        "Global BT serves the niche third worse than the mainstream, by over 0.1.",
        "全局 BT 对小众用户的正确率比对接近平均的用户低 0.1 以上。",
    )
    out.claim(
        rows[2][2] > rows[0][2] - 0.02,
        "Factor BT closes that gap to within 0.02.",
        "因子 BT 下，小众用户至多低 0.02。",
    )


def is_one_enough(
    out: Report, rng: random.Random, users: int = 200, items: int = 40, comparisons: int = 20
) -> None:
    out.heading("is one BT enough? (exercise 6)", "一个 BT 够用吗？（练习 6）")
    out.say(
        f"A test that needs no access to the truth. Of {comparisons} comparisons a user, hold out"
        " a fifth, and see how much a tuned factor BT lowers global BT's loss on them. Low and"
        " high are the ends of a 95% interval.",
        f"一个不需要知道真相的检验：每人比较 {comparisons} 次，留出五分之一，看调参后的因子 BT 比全局 BT"
        " 的损失低多少。下限和上限是 95% 区间的两端。",
    )
    world = taste_world(rng, users, items)
    worlds = {
        "Rasch": world._replace(U=[[0, 0]] * users),
        t("one taste", "口味相同"): world._replace(U=[world.U[0]] * users),
        t("many tastes", "口味各异"): world,
    }
    trials = [
        one_bt_trial(rng, w.shape, *split(rng, compare(rng, w, comparisons), 0.8)) for w in worlds.values()
    ]
    rows = [
        (name, *x.gain, t("yes", "够") if x.enough else t("no", "不够")) for name, x in zip(worlds, trials)
    ]
    head = [t("World", "世界"), *Gain.head(), t("Enough", "够用吗")]
    out.table("enough", head, rows, digits=4, follow=[1])
    out.claim(
        trials[0].enough and trials[1].enough,
        "The test accepts one BT in both worlds where it is right.",
        "在一个 BT 确实正确的两个世界里，检验都说够用。",
    )
    out.claim(
        not trials[2].enough, "It rejects one BT where tastes differ.", "在口味各异的世界里，检验说不够用。"
    )


# ------------------------------------------------------------------------------- A person's file


def report(out: Report, rng: random.Random, source: Source) -> None:
    out.heading("is one Bradley-Terry enough? (§6)", "一个 BT 够用吗？（§6）")
    data, duels = read_comparisons(source, out)
    leader = rank_items(out, data, duels)
    repeated = [n for n in Counter(i for i, *_ in duels).values() if n > 1]
    if len(repeated) < 2 or sum(repeated) < 20:
        out.answer(
            f"{leader} Testing one BT needs a user column, and 20 comparisons from 2 or more users"
            " who each made several.",
            f"{leader}要检验一个 BT 是否够用，需要用户列，以及至少 2 个比较过多次的用户的 20 次比较。",
        )
        return
    train, test = hold_out(out, rng, duels, 0.8)
    out.step = t("factor BT", "因子 BT")
    trial = one_bt_trial(rng, data.shape, train, test)
    out.say(
        f"Accuracy on a held-out fifth of the comparisons, ties left out. Factor BT's l2 of"
        f" {trial.l2:g} was chosen without them. The thirds are by fitted distance from the mean taste.",
        f"在留出的五分之一比较上的正确率（不含平局）。因子 BT 的 l2 = {trial.l2:g}，选它时没有用到这些比较。"
        "三组用户按拟合的口味离平均口味的远近划分。",
    )

    def accuracy(part: Sequence[Duel], model: Factors) -> float:
        leads = (margin(model, i, j, k) * (y - 0.5) for i, j, k, y in part if y != 0.5)
        return mean(0.5 if lead == 0 else lead > 0 for lead in leads)

    by_taste = [[d for d in test if d[0] in who] for who in map(set, thirds(oddness(trial.personal.U)))]
    parts = [(t("(all)", "（全部）"), test), *zip(third_names(), by_taste), *data.by_group(test).items()]
    rows = [
        (name, len(part), accuracy(part, trial.overall), accuracy(part, trial.personal))
        for name, part in parts
    ]
    out.table(
        "accuracy",
        [t("Users", "用户"), t("Rows", "条数"), t("Global", "全局 BT"), t("Factor", "因子 BT")],
        rows,
    )
    out.figure("global_accuracy", rows[0][2], "Held-out accuracy of global BT", "全局 BT 的留出正确率")
    out.figure("factor_accuracy", rows[0][3], "Held-out accuracy of factor BT", "因子 BT 的留出正确率")
    out.table("gains", Gain.head(), [trial.gain], digits=4)
    out.claim(trial.enough, "One BT is enough.", "一个 BT 够用。")
    word = t("One BT is not enough.", "一个 BT 不够用。")
    if trial.enough:
        word = t("One BT is enough, as far as these data can show.", "就这份数据而言，一个 BT 够用。")
    out.answer(
        f"{word} Factor BT's gain in held-out loss is {trial.gain}.",
        f"{word}因子 BT 在留出损失上的收益是 {trial.gain}。",
    )


def rank_items(out: Report, data: Data, duels: Sequence[Duel]) -> str:
    """Print the global BT of each linked set of items, and return a sentence on the leader."""
    wins, items = tally(duels), len(data.items)
    sets = linked_sets(items, wins)
    name_sets(out, data, sets, t("Each is ranked on its own.", "每个集合单独排名。"))
    home = {j: (n, place) for n, members in enumerate(sets) for place, j in enumerate(members)}
    local: list[dict[tuple[int, int], float]] = [{} for _ in sets]
    for (j, k), count in wins.items():
        local[home[j][0]][home[j][1], home[k][1]] = count
    rows, loglik, penalised = [], 0.0, False
    for n, (members, own) in enumerate(zip(sets, local), 1):
        lopsided = len(strong_sets(len(members), own)) > 1
        fit = fit_bradley_terry(own, len(members), l2=0.1 * lopsided)
        ranked = sorted(zip(members, fit.z, fit.se), key=lambda row: -round(row[1], 9))
        rows += [(data.items[j], z, se, n) for j, z, se in ranked]
        loglik, penalised = loglik + fit.loglik, penalised or lopsided
    if penalised:
        explain_penalty(out, data, wins)
    if len(sets[0]) > DENSE_LIMIT:
        out.notice(
            f"With over {DENSE_LIMIT} items, each standard error takes the other scores as known.",
            f"选项超过 {DENSE_LIMIT} 个，每个标准误都把其他分数当作已知。",
        )
    head = [t("Item", "选项"), t("Score", "分数"), t("se", "标准误"), t("Set", "集合")][: 3 + (len(sets) > 1)]
    out.table("items", head, [row[: len(head)] for row in rows])
    out.figure("loglik", loglik, "Log-likelihood; the scores sum to zero", "对数似然（分数之和为 0）")
    first, second = (f"{name} ({z:+.2f} +/- {show(1.96 * se, 2)})" for name, z, se, _ in rows[:2])
    where = t(" in set 1", "集合 1 中") * (len(sets) > 1)
    return t(
        f"First{where} is {first}, then {second}, with 95% margins.",
        f"{where}第一名是 {first}，第二名是 {second}，+/- 后是 95% 置信区间的半宽。",
    )


def explain_penalty(out: Report, data: Data, wins: dict[tuple[int, int], float]) -> None:
    """Name the items that leave maximum likelihood without a finite answer."""
    winners, losers = {j for j, _ in wins}, {k for _, k in wins}
    sets = {t("Unbeaten", "全胜"): winners - losers, t("Winless", "全败"): losers - winners}
    if not any(sets.values()):
        beaten = strong_sets(len(data.items), wins)
        tier = {j: n for n, members in enumerate(beaten) for j in members}
        upper = next(tier[j] for j, k in wins if tier[j] != tier[k])
        sets = {t("Never beaten by those below them", "从未输给排在其后的选项"): set(beaten[upper])}
    who = "; ".join(
        f"{kind}: {listing([data.items[j] for j in sorted(js)])}" for kind, js in sets.items() if js
    )
    out.notice(
        f"{who}. No finite maximum likelihood scores exist, so the scores of the items linked to"
        " these come from a weak penalty, l2 = 0.1.",
        f"{who}。不存在有限的最大似然分数，所以与它们相连的选项改用弱正则化（l2 = 0.1）的分数。",
    )


LESSON = Lesson(
    title=("Lesson 5: personalized comparisons", "代码 05：成对比较的个性化"),
    seed=1952,
    demos=[what_cancels, three_models, who_loses, is_one_enough],
    report=report,
    flags=[*TASTE_FLAGS, Flag("comparisons", (2, 200), "comparisons per user", "每人比较的次数")],
    example="05_pairwise_personalization.py --data data/cems.csv",
)

if __name__ == "__main__":
    LESSON.run()
