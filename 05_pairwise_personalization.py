"""Script 05 (§6). When is one Bradley-Terry (BT) model enough for everyone's comparisons?
代码 05（讲义第 6 节）：成对比较的个性化。什么时候一个 Bradley-Terry 模型（BT）就够用？

    P(user i prefers j to k) = σ(z_j − z_k + U_i·(V_j − V_k))

    z_j   appeal 吸引力      U_i   the user's taste 口味向量      V_j   the item's style 特征向量
    duel  one comparison 一次比较                                 m     duels per user 每人比较的次数

fit_global_bt and fit_factor_bt are in factor_models.py. Try: set TASTE_SD to 0, or rewrite make_world.
fit_global_bt 和 fit_factor_bt 在 factor_models.py 里。试一试：把 TASTE_SD 改成 0，或改写 make_world。
"""

import math
from random import Random
from typing import Any, Callable, NamedTuple

from factor_models import SEARCH_TOL, Duel, Factors, Matrix, Shape, Vector, columns, concordance, duel_loss
from factor_models import fit_factor_bt, fit_global_bt, mean, random_start, sigmoid, tally
from toy_world import Page, Series, compare, label, run, split, t, taste_world, thirds

# ----------------------------------------------------------------------------------- The world 世界

USERS, ITEMS = 200, 40
TRUE_K = 2  # the world's dimensions of taste
TASTE_SD = 1.0  # how much the users' tastes differ. At 0 they all agree
FEW, SOME, MANY = 5, 20, 80  # comparisons per user
K, L2 = 2, 1.0  # of the factor BT that is fitted


def make_world(rng: Random, users: int, items: int) -> Factors:
    """The world of demos 2 and 3, which is script 02's. 演示 2 和演示 3 的世界，与代码 02 的相同。

    U has a list of TRUE_K numbers for each user. Put any tastes there: two opposed camps, say.
    """
    world = taste_world(rng, users, items, TRUE_K)
    U = [[TASTE_SD * u for u in U_i] for U_i in world.U]
    return Factors(world.a, world.z, U, world.V)


# -------------------------------------------------------------------------- The estimators 估计方法


def fit_separately(duels: list[Duel], shape: Shape) -> list[Factors]:
    """A BT for each user, from their own duels alone. 每人单独一个 BT，只用他自己的比较。"""
    users, items = shape
    by_user: list[list[Duel]] = [[] for _ in range(users)]
    for i, j, k, y in duels:
        by_user[i].append((i, j, k, y))
    return [fit_global_bt(tally(own), (1, items), l2=0.5) for own in by_user]


class Choice(NamedTuple):
    """A model, its l2, and its loss on the validation rows. 一个模型及其正则化强度和验证损失。"""

    model: Any
    l2: float
    loss: float


def choose_l2(
    fit: Callable[..., Any], start: Any, judge: Callable[[Any], float], first: float = 3.0, step: float = 2.0
) -> Choice:
    """Keep multiplying l2 by `step`, or dividing it, while the validation loss falls. 用验证集选 l2。

    fit(l2, start=, tol=) carries on from the best model so far. A rough fit shows which way the
    loss is going, and only one that looks better is finished.
    """
    model = fit(first, start=start, tol=SEARCH_TOL)
    best = Choice(model, first, judge(model))
    for factor in (step, 1 / step):
        while factor != 1 and 0.001 < best.l2 * factor < 1000:
            l2 = best.l2 * factor
            rough = fit(l2, start=best.model, tol=10 * SEARCH_TOL)
            if judge(rough) > best.loss:
                break
            model = fit(l2, start=rough, tol=SEARCH_TOL)
            loss = judge(model)
            if loss > best.loss - 1e-4:
                break
            best = Choice(model, l2, loss)
        if best.l2 != first:  # a stronger one helped, so a weaker one will not
            break
    return best


def fit_tuned(rng: Random, duels: list[Duel], shape: Shape) -> tuple[Factors, float]:
    """The factor BT whose l2 best predicts a held-out fifth; and that l2. 用留出的比较选 l2，再拟合。"""
    train, validation = split(rng, duels, 0.8)

    def fit(l2: float, start: Factors, tol: float) -> Factors:
        return fit_factor_bt(train, K, l2, start=start, tol=tol)

    best = choose_l2(fit, random_start(rng, shape, K), judge=lambda model: duel_loss(model, validation))
    return fit_factor_bt(duels, K, best.l2, start=best.model, tol=SEARCH_TOL), best.l2


def accuracy(world: Factors, i: int, scores: Vector) -> float:
    """The share of all pairs that these scores put in user i's true order. 对用户 i 的排序正确率。"""
    rounded = [round(score, 6) for score in scores]  # scores that differ by rounding error are ties
    return concordance(rounded, world.scores(i))


def accuracies(world: Factors, model: Factors) -> Vector:
    """The model's accuracy for each user. 对每个用户的正确率。"""
    return [accuracy(world, i, model.scores(i)) for i in range(len(world.a))]


# ---------------------------------------------------------------------- Demo 1: what cancels 演示 1


def what_cancels(page: Page, rng: Random) -> None:
    """Three users and two items, worked by hand. 三个用户、两个选项的手算例子。"""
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
        "A and B share a taste, and C has the opposite one. The numbers were chosen to reproduce the"
        " lecture's example.",
        "A、B 口味相同，C 的口味相反。数字是为了重现讲义的例子而选的。",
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
    explain_example(page, prefers_j)


def explain_example(page: Page, prefers_j: dict[str, float]) -> None:
    """What demo 1 shows. 演示 1 的观察。"""
    page.figure(
        "a_prefers_j", prefers_j["A"], "A and B prefer j with probability", "A、B 选 j 的概率", lecture=0.023
    )
    page.figure("c_prefers_j", prefers_j["C"], "C prefers j with probability", "C 选 j 的概率", lecture=0.944)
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


# ---------------------------------------------------------------------- Demo 2: three models 演示 2


class Accuracies(NamedTuple):
    """Each model's accuracy, averaged over the users. 各模型的平均正确率。"""

    one_bt: float
    per_user: float
    factor: float
    tuned: float
    tuned_l2: float
    converged: bool


def compare_at(rng: Random, world: Factors, m: int, l2: float) -> Accuracies:
    """Fit every model to m duels per user. 每人比较 m 次，拟合所有模型。"""
    duels = compare(rng, world, m)
    one_bt = fit_global_bt(tally(duels), world.shape, l2=1)
    alone = fit_separately(duels, world.shape)
    factor = fit_factor_bt(duels, K, l2, start=random_start(rng, world.shape, K))
    tuned, tuned_l2 = fit_tuned(rng, duels, world.shape)
    return Accuracies(
        one_bt=mean(accuracies(world, one_bt)),
        per_user=mean(accuracy(world, i, own.z) for i, own in enumerate(alone)),
        factor=mean(accuracies(world, factor)),
        tuned=mean(accuracies(world, tuned)),
        tuned_l2=tuned_l2,
        converged=all(fit.converged for fit in [one_bt, *alone, factor, tuned]),
    )


def three_models(page: Page, rng: Random, users: int = USERS, items: int = ITEMS, l2: float = L2) -> None:
    """Which model wins depends on how much each user compares. 哪个模型好，要看每人比较多少次。"""
    page.heading("global, per-user and factor BT (§6.2)", "全局、每人单独与个性化因子 BT（§6.2）")
    page.say(
        f"When tastes differ, what should we fit? {users} users each compare m random pairs of {items}"
        " items. The table gives the share of all pairs that a model puts in each user's true order.",
        f"口味不同时，该拟合什么模型？{users} 个用户各做 m 次随机的两两比较，共 {items} 个选项。"
        "表中是对每个用户真实排序的正确率。",
    )
    page.formula(
        "Global    one BT for everyone, like most reward models\nPer user  a separate BT for each user\n"
        f"Factor    shared items, and K = {K} numbers of taste per user (λ = {l2:g})\n"
        "Tuned     the same, with λ chosen on held-out comparisons",
        "全局 BT   所有人共用一个 BT，今天的奖励模型大多如此\n每人单独  每个用户各有一个 BT\n"
        f"因子 BT   共享选项的向量，每人只学 {K} 维口味（λ = {l2:g}）\n"
        "调参后    同上，但 λ 用留出的比较来选",
    )
    world = make_world(rng, users, items)
    at = {m: compare_at(rng, world, m, l2) for m in (FEW, SOME, MANY)}
    page.check(*at.values())
    head = {
        "m": "m",
        "global": t("Global", "全局 BT"),
        "per_user": t("Per user", "每人单独"),
        "factor": t("Factor", "因子 BT"),
        "tuned": t("Tuned", "调参后"),
        "its_l2": t("Its λ", "选出的 λ"),
    }
    rows = [(m, x.one_bt, x.per_user, x.factor, x.tuned, x.tuned_l2) for m, x in at.items()]
    models = ["global", "per_user", "factor", "tuned"]
    page.table("accuracy", head, rows, follow=models, lecture={80: {"global": 0.75}})
    series = [
        Series("-", head["global"], [(m, at[m].one_bt) for m in at], joined=True),
        Series("x", head["per_user"], [(m, at[m].per_user) for m in at], joined=True),
        Series("o", head["factor"], [(m, at[m].factor) for m in at], joined=True),
    ]
    see = t(
        "One BT levels off, while the personal models keep learning.",
        "全局 BT 很快到顶，个性化的模型却一直在进步。",
    )
    page.plot(
        t("comparisons per user, m", "每人的比较次数 m"), t("accuracy", "排序正确率"), series, 0, see=see
    )
    if not one_bt_suffices(page, world, at[MANY].one_bt, at[MANY].factor):
        explain_accuracies(page, at[FEW], at[SOME], at[MANY], items)


def one_bt_suffices(page: Page, world: Factors, one_bt: float, factor: float) -> bool:
    """Explain a run in which the world or the model has no taste, if this is one. 世界或模型里没有口味时。"""
    why = t("With K = 0 it has no taste term, and is one BT.", "K = 0 时它没有口味项，就是全局 BT。")
    if no_taste := max(distances_from_mean(world.U)) < 1e-9:
        why = t(
            "All users share one taste, so one BT is right, as §6.1 says.",
            "所有人的口味相同，正如 §6.1 所说，一个 BT 就是对的。",
        )
    if no_taste or K == 0:
        page.observe(
            factor < one_bt + 0.005,
            f"Factor BT does no better than global BT ({factor:.3f} against {one_bt:.3f}). {why}",
            f"因子 BT 并不比全局 BT 好（{factor:.3f} 对 {one_bt:.3f}）。{why}",
        )
    return no_taste or K == 0


def explain_accuracies(page: Page, few: Accuracies, some: Accuracies, many: Accuracies, items: int) -> None:
    """What demo 2 shows. 演示 2 的观察。"""
    nearly_right = t(
        "Tastes hardly differ here, so one BT is nearly right.", "这里口味相差不大，一个 BT 就差不多了。"
    )
    page.observe(
        many.one_bt - some.one_bt < 0.02,
        f"Global BT levels off ({some.one_bt:.3f} at m = {SOME}, and {many.one_bt:.3f} at {MANY}). It can"
        " only learn the average user.",
        f"全局 BT 有上限（m = {SOME} 时 {some.one_bt:.3f}，m = {MANY} 时 {many.one_bt:.3f}）。"
        "它只能学到“平均人”的偏好。",
    )
    page.observe(
        all(x.factor > max(x.one_bt, x.per_user) for x in (some, many)),
        f"From {SOME} comparisons on, factor BT beats both ({some.factor:.3f}, against {some.one_bt:.3f}"
        f" and {some.per_user:.3f}). A user's own BT must learn {items} scores from that user alone, and"
        f" factor BT only {K} numbers.",
        f"从每人 {SOME} 次起，因子 BT 胜过另外两种（{some.factor:.3f}，对 {some.one_bt:.3f} 和"
        f" {some.per_user:.3f}）。每人单独的 BT 要只凭自己的数据学 {items} 个分数，因子 BT 只需学 {K} 个数。",
        otherwise=nearly_right if many.one_bt > 0.9 else "",
    )
    page.observe(
        few.factor < few.one_bt and few.tuned > few.factor,
        f"With {FEW}, factor BT is worse than global BT ({few.factor:.3f} against {few.one_bt:.3f}), and"
        f" tuning its penalty helps ({few.tuned:.3f}). A taste from so few comparisons is mostly noise, and"
        " a stronger penalty pulls it back to the average user.",
        f"每人只有 {FEW} 次时，因子 BT 不如全局 BT（{few.factor:.3f} 对 {few.one_bt:.3f}），"
        f"调好正则化能补救（{few.tuned:.3f}）。这么几次比较估出的口味主要是噪声，"
        "更强的正则化把它拉回平均人。",
    )


# ---------------------------------------------------------------- Demo 3: who is ill served? 演示 3


def distances_from_mean(U: Matrix) -> Vector:
    """How far each user's taste lies from the mean taste. 每人的口味离平均口味多远。"""
    centre = [mean(dimension) for dimension in columns(U)]
    return [math.dist(U_i, centre) for U_i in U]


def third_names() -> list[str]:
    """What the thirds of the users are called. 三组用户的名字。"""
    return [label("mainstream", "接近平均"), label("in between", "居中"), label("niche", "小众")]


class ThirdAccuracies(NamedTuple):
    """Each model's mean accuracy for one third of the users. 两个模型对一组用户的平均正确率。"""

    one_bt: float
    factor: float


def who_loses(
    page: Page, rng: Random, users: int = USERS, items: int = ITEMS, l2: float = L2, comparisons: int = MANY
) -> None:
    """An average accuracy hides the niche. 平均正确率掩盖了小众用户。"""
    page.heading("who is ill served? (§6.3)", "谁被亏待了（§6.3）")
    page.say(
        f"Is an average accuracy everyone's accuracy? Each user makes {comparisons} comparisons. The users"
        " are split into thirds by how far their true taste lies from the mean taste.",
        f"平均正确率是每个人的正确率吗？每人比较 {comparisons} 次，"
        "按真实口味离平均口味的远近把用户分成三组。",
    )
    world = make_world(rng, users, items)
    duels = compare(rng, world, comparisons)
    one_bt = fit_global_bt(tally(duels), world.shape, l2=1)
    factor_bt = fit_factor_bt(duels, K, l2, start=random_start(rng, world.shape, K))
    page.check(one_bt, factor_bt)
    shared, personal = accuracies(world, one_bt), accuracies(world, factor_bt)
    distances = distances_from_mean(world.U)
    served = [
        ThirdAccuracies(mean(shared[i] for i in who), mean(personal[i] for i in who))
        for who in thirds(distances)
    ]

    head = {"taste": t("Taste", "口味"), "global": t("Global", "全局 BT"), "factor": t("Factor", "因子 BT")}
    rows = [(name, *third) for name, third in zip(third_names(), served)]
    page.table("thirds", head, rows, follow=["global", "factor"])
    series = [
        Series("o", t("global BT", "全局 BT"), list(zip(distances, shared))),
        Series("+", t("factor BT", "因子 BT"), list(zip(distances, personal))),
    ]
    page.plot(
        t("distance from the mean taste", "离平均口味的距离"),
        t("each user's accuracy", "每个用户的正确率"),
        series,
        see=t(
            "Global BT does worse the further a user is from the mean.",
            "用户离平均口味越远，全局 BT 对他越差。",
        ),
    )
    if not one_bt_suffices(page, world, mean(shared), mean(personal)):
        explain_thirds(page, mainstream=served[0], niche=served[-1])


def explain_thirds(page: Page, mainstream: ThirdAccuracies, niche: ThirdAccuracies) -> None:
    """What demo 3 shows. 演示 3 的观察。"""
    global_gap, factor_gap = mainstream.one_bt - niche.one_bt, mainstream.factor - niche.factor
    page.observe(
        global_gap > 0.05,
        f"Global BT serves the niche worse than the mainstream ({niche.one_bt:.2f} against"
        f" {mainstream.one_bt:.2f}). It has learned the average user, and they are the furthest from that.",
        f"全局 BT 对小众用户比对接近平均的用户差（{niche.one_bt:.2f} 对 {mainstream.one_bt:.2f}）。"
        "它学到的是平均人，而他们离平均人最远。",
    )
    niche_rose = niche.factor > niche.one_bt + global_gap / 2  # a gap also shrinks if the mainstream falls
    page.observe(
        factor_gap < global_gap / 3 and niche_rose,
        f"Factor BT closes most or all of that gap (mainstream {mainstream.factor:.2f}, niche"
        f" {niche.factor:.2f}). Everyone gets their own taste, given enough comparisons.",
        f"因子 BT 基本消除了这个差距（接近平均 {mainstream.factor:.2f}，小众 {niche.factor:.2f}）。"
        "只要比较的次数够多，每个人都有自己的口味向量。",
    )
    page.moral(
        "Report a reward model's accuracy group by group. The average hides who is ill served.",
        "奖励模型的正确率应当按群体分开报告，平均数掩盖了谁被亏待。",
    )


if __name__ == "__main__":
    run(
        [what_cancels, three_models, who_loses],
        seed=1952,
        title=("Script 05: personalized comparisons", "代码 05：成对比较的个性化"),
        further=[
            ("How can we test whether one BT is enough?", "怎样检验一个 BT 够不够用？"),
            ("What does it cost to serve the worst-off group?", "照顾处境最差的群体，要付出什么代价？"),
            ("Does it help to keep the uncertainty about each taste?", "保留口味的后验不确定性，有帮助吗？"),
        ],
        example="--data data/cems.csv",
        extras="pairwise",
        unchanged=(USERS, ITEMS, TRUE_K, TASTE_SD, K, L2) == (200, 40, 2, 1, 2, 1),
        needs={"L2 >= 0.1": L2 >= 0.1},
    )
