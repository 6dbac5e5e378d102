"""Script 05's further demos."""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from factor_extras.demos.variational_bt import fit_variational
from factor_extras.methods.model_comparison.cross_validation import cross_validation
from factor_extras.methods.model_comparison.forward_selection import compare_models
from factor_extras.methods.model_comparison.paired_test import Gain
from factor_extras.methods.models.factor_model import ComparisonModel
from factor_extras.methods.numerics.distributions import log_sum_exp, softmax
from factor_extras.scripts import script
from factor_extras.wording import titled
from factor_models import SEARCH_TOL, Duel, Factors, Matrix, Shape, Vector, centred, dot, duel_loss
from factor_models import fit_factor_bt, fit_global_bt, mean, random_start, scaled, shifted, tally
from toy_world import Page, compare, flip, label, normals, show, t, taste_world

pairwise = script(5)

# ------------------------------------------------------------------------ Demo 4: is one BT enough?


def with_careless(rng: Random, duels: Sequence[Duel]) -> list[Duel]:
    """The same duels, but every fifth user tosses a coin."""
    return [(i, j, k, float(flip(rng, 0)) if i % 5 == 0 else y) for i, j, k, y in duels]


PLENTY = 2000  # comparisons per user, in exercise 6(a)


def is_one_enough(page: Page, rng: Random, users: int = 50, items: int = 12, comparisons: int = 10) -> None:
    page.heading("is one BT enough? (exercise 6)", "一个 BT 够用吗？（练习 6）")
    page.say(
        f"How can we tell, without knowing the truth? {users} users compare random pairs of {items}"
        f" items: {PLENTY:,} each, and then only {comparisons}. We fit one BT; then a BT in which"
        " some users are more careless (reliability); then factor BT, which must beat both on"
        " held-out pairs. The table gives the loss that each step saves, and taste's 95% interval.",
        f"不知道真相，怎么判断？{users} 个用户对 {items} 个选项做随机的两两比较：先是每人 {PLENTY}"
        f" 次，再是每人只有 {comparisons} 次。依次拟合全局 BT、允许有人答得更随意的"
        " BT（可靠程度）和因子 BT；因子 BT 在留出的数据上胜过前两者，才算发现了口味。"
        "表中是每一步使损失降低了多少，以及口味的 95% 区间。",
    )
    varied = taste_world(rng, users, items)
    alike = varied._replace(U=[varied.U[0]] * users)
    names = (
        label("many tastes", "口味各异"),
        label("one taste, a fifth careless", "口味相同，两成人乱答", "careless"),
    )
    mild = varied._replace(U=[scaled(U_i, 0.4) for U_i in varied.U])
    worlds = [
        (half, name, m, duels)
        for half, m in (("a", PLENTY), ("b", comparisons))
        for name, duels in zip(names, [compare(rng, varied, m), with_careless(rng, compare(rng, alike, m))])
    ]
    worlds.append(("b", label("milder tastes", "口味差别较小"), comparisons, compare(rng, mild, comparisons)))
    rows, tastes = [], []
    for half, name, m, duels in worlds:
        # As the report on a file does. With plenty of pairs, the penalty hardly matters.
        cv = cross_validation(rng, duels, ComparisonModel.blank(varied.shape, user_bias=""))
        gains = compare_models(cv, ks=[2], l2=3 * (m == PLENTY)).sources()
        reliability = gains["reliability"].mean if "reliability" in gains else math.nan
        tastes.append(gains["taste"])
        found, missed = label("found", "检出", "shown"), label("not detected", "未检出", "not shown")
        case = label(f"({half}) {name}", f"({half}) {name}", f"({half}) {name.key}")
        rows.append(
            (case, m, reliability, *gains["taste"][:3], found if gains["taste"].significant else missed)
        )
    head = {
        "world": t("World", "世界"),
        "pairs": t("Pairs", "次数"),
        "reliability": t("Reliability", "可靠程度"),
    }
    head |= {"gain": t("Taste", "口味"), **titled("low", "high"), "taste": t("Taste is", "结论")}
    page.table("enough", head, rows, follow=["gain"])
    explain_enough(page, *tastes)


def explain_enough(
    page: Page, varied: Gain, alike: Gain, varied_few: Gain, alike_few: Gain, mild: Gain
) -> None:
    page.observe(
        varied.significant,
        "With plenty of pairs, the test finds taste where tastes differ (the loss falls by"
        f" {varied.mean:.3f}). A user's own comparisons help to predict their others, which no shared ranking"
        " can do.",
        f"比较的次数充足时，口味不同就能检验出来（损失降低 {varied.mean:.3f}）。"
        "一个人的比较能帮助预测他的其他比较，这是共用一个排序做不到的。",
    )
    page.observe(
        not (alike.significant or alike_few.significant),
        "It finds none where everyone has one ranking. Careless users differ from the rest too,"
        " but reliability explains that, and leaves the factors nothing.",
        "所有人的排序相同时，检验没有误报口味。乱答的人虽然也与众不同，但“可靠程度”已经能解释，轮不到因子。",
    )
    page.observe(
        varied_few.low < varied.low / 2,
        "With few pairs, the same tastes give far weaker evidence (the interval starts at"
        f" {varied_few.low:.3f}, against {varied.low:.3f}). Each user has too few pairs to learn from.",
        f"比较的次数很少时，同样的口味留下的证据弱得多（区间下限是 {varied_few.low:.3f}，对"
        f" {varied.low:.3f}）。每个人可供学习的比较太少了。",
    )
    page.observe(
        not mild.significant,
        f"With few pairs, real but milder tastes go undetected (the interval starts at {show(mild.low)}). So"
        " finding nothing does not prove that one BT is right.",
        f"比较的次数很少时，真实但较小的口味差别检不出来（区间下限是 {show(mild.low)}）。"
        "所以“未检出”不等于一个 BT 就是对的。",
    )


# ------------------------------------------------------------------------------ Demo 5: MaxMin-RLHF

WORLDS = 12  # in any one, chance decides much of what a policy is worth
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
    one_bt = fit_global_bt(tally(duels), shape, l2=1)
    misfits = [duel_loss(one_bt, rows) for rows in own]
    groups = [int(misfit > mean(misfits)) for misfit in misfits]  # start with those whom one BT fits worst
    for _ in range(5):
        models = [
            fit_global_bt(tally(duel for duel in duels if groups[duel[0]] == g), shape, l2=1) for g in (0, 1)
        ]
        groups = [min((0, 1), key=lambda g: duel_loss(models[g], rows)) for rows in own]
    return [model.z for model in models]


class Utilities(NamedTuple):
    """The true utility of a policy, above that of picking at random; and then what max-min maximises."""

    majority: float
    minority: float
    worse_off: float  # whichever of those two is lower
    per_head: float
    own_objective: float


def three_objectives(rng: Random, users: int, items: int, comparisons: int) -> list[Utilities]:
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
    one_bt = fit_global_bt(tally(duels), world.shape, l2=1)
    for chances in policy(one_bt.z), policy(blend(rewards, 0.5)), max_min_policy(rewards):
        gains = [dot(chances, centred(world.scores(i))) for i in range(users)]
        of_many = mean(gain for gain, few in zip(gains, minority) if not few)
        of_few = mean(gain for gain, few in zip(gains, minority) if few)
        kl = sum(p * math.log(p * items) for p in chances if p)
        estimated = min(dot(chances, reward) for reward in rewards) - KL * kl
        results.append(Utilities(of_many, of_few, min(of_many, of_few), mean(gains), estimated))
    return results


def max_min(page: Page, rng: Random, users: int = 200, items: int = 40, comparisons: int = 20) -> None:
    page.heading("MaxMin-RLHF (beyond §6.3)", "MaxMin-RLHF（§6.3 的延伸）")
    page.say(
        "If one policy must serve everyone, what does it cost to serve the worst-off? A fifth of the users"
        " have the opposite taste to the rest. We find the two groups from their comparisons, fit a reward to"
        f" each, and tune a policy to three objectives. The table gives true utility, averaged over {WORLDS}"
        " worlds, where picking at random scores 0. The last column is what max-min can see, and maximises:"
        " the lower of the two fitted rewards, less the KL charge.",
        "如果所有人只能共用一个策略，照顾处境最差的群体要付出什么代价？五分之一的用户口味与其他人相反。"
        f"先从比较数据里找出两个群体，各拟合一个奖励模型，再按三种目标优化策略。表中是真实的效用在 {WORLDS}"
        " 个世界上的平均，随机挑选是 0。最后一列才是 MaxMin-RLHF 实际优化的目标："
        "两个拟合的奖励中较低的一个，减去 KL 项。",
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
    by_world = [three_objectives(rng, users, items, comparisons) for _ in range(WORLDS)]
    one_bt, even, fair = results = [Utilities(*map(mean, zip(*own))) for own in zip(*by_world)]
    names = [
        label("Global BT", "全局 BT", key="global"),
        label("Mean of groups", "群体平均", key="mean"),
        label("Max-min", "最大最小", key="max-min"),
    ]
    head = {
        "majority": t("Majority", "多数群体"),
        "minority": t("Minority", "少数群体"),
        "worse_off": t("The worse off", "较差的一方"),
        "per_head": t("Per head", "按人头平均"),
        "own_objective": t("Max-min's objective", "最大最小的目标"),
    }
    rows = [(name, *x) for name, x in zip(names, results)]
    page.table("objectives", {"objective": t("Objective", "目标"), **head}, rows, digits=2, follow=list(head))
    explain_max_min(page, one_bt, even, fair)


def explain_max_min(page: Page, one_bt: Utilities, even: Utilities, fair: Utilities) -> None:
    runner_up = max(one_bt.own_objective, even.own_objective)
    page.observe(
        fair.own_objective >= runner_up - 0.005,
        f"No other policy does better at max-min's own objective ({fair.own_objective:.2f} against"
        f" {runner_up:.2f}). But that rests on fitted rewards, and the minority's comes from fewer"
        " users, so in true utility it may trail the mean of groups.",
        f"按最大最小自己的目标衡量，别的策略都不比它好（{fair.own_objective:.2f} 对 {runner_up:.2f}）。"
        "但这个目标用的是拟合的奖励，而少数群体的数据较少，所以按真实效用看，它可能不如群体平均。",
    )
    before, after = one_bt.worse_off, fair.worse_off
    page.observe(
        after > before,
        f"Max-min raises the lower of the two groups' utilities ({before:.2f} under one BT, and now"
        f" {after:.2f}). One BT weighs the groups by their numbers, and max-min moves the weight to"
        " whichever is behind.",
        f"最大最小目标提高了两个群体中较低的那个效用（全局 BT 下是 {before:.2f}，现在是 {after:.2f}）。"
        "全局 BT 按人数给群体加权，最大最小则把权重移给落后的一方。",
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


# -------------------------------------------------------------- Demo 6: variational personalization


def three_fits(page: Page, rng: Random, world: Factors, m: int) -> Vector:
    """The accuracy of global BT, and of factor BT with points and with Gaussians."""
    duels = compare(rng, world, m)
    one_bt = fit_global_bt(tally(duels), world.shape, l2=1)
    points = fit_factor_bt(
        duels, pairwise.K, 1, start=random_start(rng, world.shape, pairwise.K), tol=SEARCH_TOL
    )
    gaussians = fit_variational(duels, start=points)
    page.check(one_bt, points, gaussians)
    return [mean(pairwise.accuracies(world, model)) for model in (one_bt, points, gaussians)]


def variational(page: Page, rng: Random, users: int = 200, items: int = 40) -> None:
    page.heading("variational personalization (beyond §6.3)", "变分个性化（§6.3 的延伸）")
    page.say(
        "Must factor BT lose at five comparisons per user? 'Point' fits one best taste for each user, and"
        " then trusts it, as in demo 2. 'Variational' keeps a Gaussian for each taste, as wide as the"
        " posterior uncertainty, and fits the items to the whole Gaussian. Both take tastes and styles to be"
        " N(0, 1), and neither is tuned. The table gives the share of pairs in each user's true order.",
        "每人只比较 5 次时，因子 BT 一定会输吗？“点估计”和演示 2 一样，给每人估一个最好的口味，"
        "然后就信以为真。“变分”给每人的口味保留一个高斯分布，越没把握就越宽，再按整个分布来拟合选项。"
        "两者都假设口味和特征服从 N(0, 1)，都不调参。表中是对每个用户真实排序的正确率。",
    )
    page.formula(
        "maximise  E_q[log P(comparisons | U)] - KL(q, prior),   q(U_i) = N(m_i, S_i)",
        "最大化  E_q[log P(比较结果 | U)] - KL(q, 先验)，  q(U_i) = N(m_i, S_i)",
    )
    world = pairwise.make_world(rng, users, items)
    at = {m: three_fits(page, rng, world, m) for m in (5, 20)}
    names = {
        "global": t("Global", "全局 BT"),
        "point": t("Point", "点估计"),
        "variational": t("Variational", "变分"),
    }
    page.table("variational", {"m": "m", **names}, [(m, *at[m]) for m in at], follow=list(names))
    one_bt, points, gaussians = at[5]
    page.observe(
        gaussians > max(points, one_bt - 0.005),
        "With 5 comparisons, the Gaussians beat the points, and are at least level with global BT"
        f" ({gaussians:.3f}, against {points:.3f} and {one_bt:.3f}). A point lets the items bend to"
        " each user's noise. Under a wide Gaussian, such a style would cost more than it gains.",
        f"每人 5 次时，变分胜过点估计，也不输给全局 BT（{gaussians:.3f}，对 {points:.3f} 和"
        f" {one_bt:.3f}）。点估计会让选项的向量去迁就每个人的噪声；分布很宽时，这样做得不偿失。",
    )
    one_bt, points, gaussians = at[20]
    page.observe(
        abs(gaussians - points) < 0.02 and min(points, gaussians) > one_bt,
        f"With 20, the two nearly agree ({gaussians:.3f} and {points:.3f}), and both beat global BT"
        f" ({one_bt:.3f}). The Gaussians have narrowed almost to points.",
        f"每人 20 次时，两者几乎相同（{gaussians:.3f} 和 {points:.3f}），都胜过全局"
        f" BT（{one_bt:.3f}）。这时分布已经很窄，和一个点差不多。",
    )
    page.moral(
        "A personal reward model that knows its own uncertainty can serve a new user and an old one alike.",
        "个性化的奖励模型如果知道自己有多没把握，就能同时应付新用户和老用户。",
    )


DEMOS = [is_one_enough, max_min, variational]
