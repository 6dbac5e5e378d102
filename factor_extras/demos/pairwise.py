"""Script 05's further demos."""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from factor_extras.methods.evidence import Gain
from factor_extras.methods.folds import make_trial
from factor_extras.methods.ladder import climb
from factor_extras.methods.numerics import log_sum_exp, softmax
from factor_extras.wording import titled
from factor_models import Duel, Matrix, Shape, Vector, centred, dot, duel_loss, fit_global_bt, mean, shifted
from factor_models import tally
from toy_world import Page, compare, flip, label, normals, t, taste_world

# ------------------------------------------------------------------------ Demo 4: is one BT enough?


def with_careless(rng: Random, duels: Sequence[Duel]) -> list[Duel]:
    """The same duels, but every fifth user tosses a coin."""
    return [(i, j, k, float(flip(rng, 0)) if i % 5 == 0 else y) for i, j, k, y in duels]


def is_one_enough(page: Page, rng: Random, users: int = 50, items: int = 12, comparisons: int = 20) -> None:
    page.heading("is one BT enough? (exercise 6)", "一个 BT 够用吗？（练习 6）")
    page.say(
        f"How can we tell, without knowing the truth? Each of {users} users makes {comparisons}"
        " comparisons, and we cross-validate. One BT goes first. Next comes a"
        " BT in which some users are more careless (reliability). The factor BT must beat both: only that"
        " is taste. The table gives the held-out loss that each step saves, and taste's 95% interval.",
        f"不知道真相，怎么判断？{users} 个用户每人比较 {comparisons} 次，做交叉验证。"
        "先是全局 BT；再是允许有些用户答得更随意的 BT（可靠程度）；因子 BT 必须胜过这两者，才算口味。"
        "表中是每一步少掉的留出损失，以及口味的 95% 区间。",
    )
    many_tastes = taste_world(rng, users, items)
    no_taste = many_tastes._replace(U=[[0, 0]] * users)
    one_taste = many_tastes._replace(U=[many_tastes.U[0]] * users)
    careless = label("one taste, a fifth careless", "口味相同，两成人乱答", key="careless")
    files = {
        "Rasch": compare(rng, no_taste, comparisons),
        label("one taste", "口味相同"): compare(rng, one_taste, comparisons),
        label("many tastes", "口味各异"): compare(rng, many_tastes, comparisons),
        careless: with_careless(rng, compare(rng, one_taste, comparisons)),
    }
    seed = rng.getrandbits(32)
    trials = [make_trial(Random(seed), duels, (users, items)) for duels in files.values()]
    results = [climb(trial, ks=[2]).sources() for trial in trials]  # as the report on a file does
    yes, no = label("yes", "够"), label("no", "不够")
    rows = []
    for name, gains in zip(files, results):
        reliability = gains["reliability"].mean if "reliability" in gains else math.nan
        rows.append((name, reliability, *gains["taste"][:3], no if gains["taste"].shown else yes))
    sources = {
        "reliability": t("Reliability", "可靠程度"),
        "gain": t("Taste", "口味"),
        **titled("low", "high"),
    }
    head = {"world": t("World", "世界"), **sources, "enough": t("One ranking enough", "一个排序够用吗")}
    page.table("enough", head, rows, digits=4, follow=["gain"])
    explain_enough(page, results)


def explain_enough(page: Page, results: list[dict[str, Gain]]) -> None:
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


# ------------------------------------------------------------------------------ Demo 5: MaxMin-RLHF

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
    """The true utility of a policy, above that of picking at random."""

    majority: float
    minority: float
    per_head: float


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
        results.append(Utilities(of_many, of_few, mean(gains)))
    return results


def max_min(page: Page, rng: Random, users: int = 200, items: int = 40, comparisons: int = 20) -> None:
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
        label("Global BT", "全局 BT", key="global"),
        label("Mean of groups", "群体平均", key="mean"),
        label("Max-min", "最大最小", key="max-min"),
    ]
    head = {
        "majority": t("Majority", "多数群体"),
        "minority": t("Minority", "少数群体"),
        "per_head": t("Per head", "按人头平均"),
    }
    rows = [(name, *x) for name, x in zip(names, results)]
    page.table("objectives", {"objective": t("Objective", "目标"), **head}, rows, digits=2, follow=list(head))
    explain_max_min(page, one_bt, fair)


def explain_max_min(page: Page, one_bt: Utilities, fair: Utilities) -> None:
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


DEMOS = [is_one_enough, max_min]
