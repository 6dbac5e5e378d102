"""Script 04's quiz (§5)."""

from functools import partial
from random import Random

from factor_extras.quiz.asking import Outcome, Question, choice, slip
from factor_extras.scripts import script
from factor_models import PINNED, Factors, Penalty, balanced, cell_loss, fit_mf, mean
from toy_world import observe, split, t, taste_world

rashomon = script(4)


def free_parameters(users: int, items: int, k: int) -> Question:
    return Question(
        "exercise 2",
        "§5.1",
        t(
            f"A model with no biases has {users} users, {items} items and K = {k}. How many of its parameters"
            " are really free, once you discount the changes of coordinates that move no prediction?",
            f"一个不含偏置的点积模型有 {users} 个用户、{items} 个选项，K = {k}。"
            "扣除不改变预测的坐标变换之后，有效的参数有多少个？",
        ),
        t(
            "Any invertible K x K matrix changes the coordinates, and not just a rotation.",
            "任何可逆的 K×K 矩阵都能变换坐标，不只是旋转。",
        ),
        t(
            f"U and V have (N + M) K = {(users + items) * k} numbers. The matrix has K^2 = {k * k} that"
            " the data cannot see.",
            f"U 和 V 共有 (N + M)K = {(users + items) * k} 个数，其中变换矩阵的 K^2 = {k * k}"
            " 个自由度是数据看不到的。",
        ),
        (users + items) * k - k * k,
        digits=0,
        slips=[
            slip(
                (users + items) * k,
                "That counts all of them, free or not.",
                "这是全部参数，还没有扣除坐标变换。",
            ),
            slip(
                (users + items) * k - k * (k - 1) // 2,
                "That discounts only the rotations.",
                "这只扣除了旋转。",
            ),
        ],
    )


def best_scale(of_users: float, of_items: float) -> Question:
    model = Factors([0], [0], U=[[of_users**0.5]], V=[[of_items**0.5]])
    s = balanced(model, Penalty(a=PINNED, z=PINNED, U=1, V=1)).U[0][0] / model.U[0][0]
    return Question(
        "exercise 5",
        "§5.1",
        t(
            f"The users' squared lengths add up to {of_users:g}, and the items' to {of_items:g}. Multiplying"
            " U by s and dividing V by s changes no prediction. Which positive s makes the L2 penalty least?",
            f"所有用户向量的平方长度之和是 {of_users:g}，选项的是 {of_items:g}。把 U 乘以 s、V 除以 s，"
            "预测不变。正数 s 取多少时 L2 正则化项最小？",
        ),
        t(
            f"Minimise {of_users:g} s^2 + {of_items:g} / s^2.",
            f"求 {of_users:g}s^2 + {of_items:g}/s^2 的最小值。",
        ),
        t(
            f"The sum is least when its two terms are equal, at s^4 = {of_items:g} / {of_users:g}."
            " There is just one such s, so the penalty fixes the scale.",
            f"两项相等时和最小，即 s^4 = {of_items:g} / {of_users:g}。这样的 s 只有一个，"
            "所以正则化能把尺度定下来。",
        ),
        s,
        slips=[
            slip(s * s, "That is s^2. Take one more square root.", "这是 s^2，还要再开一次方。"),
            slip(1 / s, "U and V are swapped.", "U 和 V 弄反了。"),
        ],
    )


def why_not_the_angle() -> Question:
    return Question(
        "exercise 5",
        "§5.1",
        t(
            "The penalty fixes the scale. Why does it not fix the rotation too?",
            "正则化能定下尺度，为什么定不下旋转的角度？",
        ),
        t("What does the penalty measure of each vector?", "正则化项衡量的是向量的什么？"),
        t(
            "A rotation has R'R = I, so (R U) . (R V) = U . V. With V = U, that says that lengths are"
            " kept too. Neither the loss nor the penalty can tell.",
            "旋转满足 R'R = I，所以 (RU) · (RV) = U · V；取 V = U，可知长度也不变。"
            "损失和正则化项都察觉不到旋转。",
        ),
        choices=[
            choice(
                "A rotation keeps every length, as well as every dot product.",
                "旋转既不改变点积，也不改变任何向量的长度。",
            ),
            choice(
                "It is too weak, and only a stronger one would settle the angle.",
                "因为它太弱，只有加大强度才能把角度定下来。",
                "It is exactly equal at every angle, so no strength can prefer one.",
                "它在每个角度上都完全相等，再强也分不出高下。",
            ),
            choice(
                "There are too few data to settle the angle.",
                "因为数据太少，不足以确定角度。",
                "Every angle gives the same predictions, so no amount of data would do.",
                "每个角度给出的预测都相同，再多的数据也没有用。",
            ),
        ],
    )


def what_dimension_one_means() -> Question:
    return Question(
        "objective 6, oral question 4",
        "§5.2",
        t(
            "In your fit, the items that score high on dimension 1 are mostly long. What may your"
            " report say?",
            "在你拟合的模型里，第 1 维较大的选项多半比较长。报告里可以怎样写？",
        ),
        t("What would another random start give?", "换一个随机种子会得到什么？"),
        t(
            "Only the space is identified, and not its axes. Align it with a known feature first, and"
            " report how well that direction matches.",
            "可识别的是整个空间，不是坐标轴。应当先用已知的特征对齐，再报告那个方向与它有多吻合。",
        ),
        choices=[
            choice(
                "Some direction in the learned space follows length.", "学到的空间里，有一个方向与长度有关。"
            ),
            choice(
                "Dimension 1 is length, so length matters most.",
                "第 1 维就是长度，所以长度最重要。",
                "The axes come at a random angle, and in no order of importance.",
                "坐标轴的角度是随机的，也没有按重要性排序。",
            ),
            choice(
                "Nothing: the vectors are arbitrary, so they hold no information.",
                "什么都不能写：向量是任意的，不含任何信息。",
                "Only the axes are arbitrary. The dot products are not, and nor is what the space holds.",
                "任意的只是坐标轴。点积是确定的，空间里包含的结构也是确定的。",
            ),
        ],
    )


def two_good_models(rng: Random) -> Outcome:
    train, test = split(rng, observe(rng, taste_world(rng, 200, 40), 0.6), 0.8)
    models = [fit_mf(train, k, l2, tol=0.005) for k, l2 in ((2, 4), (3, 3))]
    one, other = (cell_loss(model, test) for model in models)
    picks = [rashomon.first_picks(model) for model in models]
    moved = mean(j != k for j, k in zip(*picks))
    figures = t(
        f"Their test losses were {one:.3f} and {other:.3f}, and {moved:.0%} of the users got"
        " different first picks.",
        f"两者的测试损失是 {one:.3f} 和 {other:.3f}，{moved:.0%} 的用户得到了不同的第一推荐。",
    )
    return Outcome((moved >= 0.02) + (moved > 0.8), figures)


def equally_good(rng: Random) -> Question:
    return Question(
        "objective 6",
        "§5.3",
        t(
            "Two models, with K = 2 and K = 3, have nearly the same test loss. For how many users do"
            " they recommend different first items?",
            "K = 2 和 K = 3 两个模型的测试损失几乎相同。它们给多少用户的第一推荐会不一样？",
        ),
        t(
            "A loss is an average, and a first pick can turn on a small gap.",
            "损失是一个平均数，而第一名可能只领先一点点。",
        ),
        t(
            "Unlike a rotation, these are really different models. Equally good reward models can"
            " likewise lead to different policies, so report the range over them.",
            "这与旋转不同：它们是真正不同的模型。同样好的奖励模型也可能导出不同的策略，"
            "所以应当报告一批好模型的范围。",
        ),
        choices=[
            choice("Hardly any: under 2%.", "几乎没有，不到 2%。"),
            choice("A good many: between 2% and 80%.", "相当一部分，在 2% 到 80% 之间。"),
            choice("Nearly all: over 80%.", "几乎全部，超过 80%。"),
        ],
        experiment=partial(two_good_models, rng),
    )


def questions(rng: Random) -> list[Question]:
    of_users = 10 * rng.randint(1, 9)
    return [
        free_parameters(50 * rng.randint(2, 9), 10 * rng.randint(2, 9), rng.randint(2, 5)),
        best_scale(of_users, of_users * rng.choice([0.25, 4, 9, 16, 25])),
        why_not_the_angle(),
        what_dimension_one_means(),
        equally_good(rng),
    ]
