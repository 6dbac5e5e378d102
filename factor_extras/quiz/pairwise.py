"""Script 05's quiz (§6)."""

from functools import partial
from random import Random

from factor_extras.quiz.asking import Outcome, Question, choice, slip, still_a_logit, tenths
from factor_extras.scripts import script
from factor_models import Factors, Vector, fit_global_bt, mean, sigmoid, tally
from toy_world import compare, t, taste_world, thirds

pairwise = script(5)


def personal_preference(a: float, u: float, z: Vector, v: Vector) -> Question:
    margin = Factors([a], z, [[u]], [[x] for x in v]).margin(0, 0, 1)
    return Question(
        "objective 7",
        "§6.1",
        t(
            f"With K = 1, a user has appetite {a:g} and taste {u:g}. Item j has appeal {z[0]:g} and"
            f" style {v[0]:g}; item k has appeal {z[1]:g} and style {v[1]:g}. What is the chance that"
            " the user prefers j to k?",
            f"K = 1。某用户的胃口是 {a:g}，口味是 {u:g}。选项 j 的吸引力是 {z[0]:g}，特征是 {v[0]:g}；"
            f"选项 k 的吸引力是 {z[1]:g}，特征是 {v[1]:g}。他认为 j 胜过 k 的概率是多少？",
        ),
        t(
            "Take σ of the gap between the two logits. One of these numbers is not needed.",
            "对两个 logit 之差取 σ。题目里有一个数用不上。",
        ),
        t(
            f"The appetite cancels. z_j - z_k = {z[0] - z[1]:.2f}, and the taste adds U (V_j - V_k) ="
            f" {u * (v[0] - v[1]):.2f}. So the chance is σ({margin:.2f}).",
            f"胃口消掉了。z_j - z_k = {z[0] - z[1]:.2f}，口味再加上 U(V_j - V_k) ="
            f" {u * (v[0] - v[1]):.2f}，所以概率是 σ({margin:.2f})。",
        ),
        sigmoid(margin),
        slips=[
            slip(
                sigmoid(margin + a),
                "The appetite is in both logits, so it cancels.",
                "胃口同时出现在两个 logit 里，应当消掉。",
            ),
            still_a_logit(margin),
            slip(sigmoid(-margin), "That is the chance of preferring k.", "这是选 k 的概率。"),
        ],
    )


def appetite_from_comparisons() -> Question:
    return Question(
        "objective 2, oral question 2",
        "§2.3",
        t("Can comparisons estimate a user's appetite?", "两两比较的数据能估计用户的胃口吗？"),
        t("Write down the chance that j beats k, and look for a.", "写出 j 胜过 k 的概率，找找 a 在哪里。"),
        t(
            "A strict user among good items compares just as a lenient one among poor items does. To"
            " learn the level, you need responses item by item.",
            "挑剔的人面对好选项，和宽松的人面对差选项，比较的结果完全一样。要知道绝对水平，必须有逐项数据。",
        ),
        choices=[
            choice(
                "No. It adds the same amount to both items, so no comparison depends on it.",
                "不能。它同时加在两个选项上，比较的概率里没有它。",
            ),
            choice(
                "Yes, given enough comparisons from that user.",
                "能，只要这个用户比较的次数足够多。",
                "More data cannot help with a parameter that the likelihood does not contain.",
                "似然里根本没有这个参数，数据再多也没有用。",
            ),
            choice(
                "No, and nor their taste: everything about the user cancels.",
                "不能，口味也不能：用户的参数全都消掉了。",
                "Taste multiplies V_j - V_k, so it stays.",
                "口味乘的是 V_j - V_k，消不掉。",
            ),
        ],
    )


def when_one_is_enough() -> Question:
    return Question(
        "objective 7, oral question 5",
        "§6.1",
        t(
            "In which of these is one global BT exactly right for every user?",
            "下面哪种情况下，一个全局 BT 对每个用户都完全正确？",
        ),
        t(
            "The term U_i . (V_j - V_k) must be the same for everyone.",
            "U_i · (V_j - V_k) 这一项必须对所有人都一样。",
        ),
        t(
            "A shared taste just becomes part of each item's score. The other two cases are a Rasch"
            " world, and a single user.",
            "共同的口味可以并入每个选项的分数。另外两种情况是：模型是 Rasch；只有一个用户。",
        ),
        choices=[
            choice("All share one strong taste, but differ in appetite.", "口味都相同而且很强，但胃口不同。"),
            choice(
                "Tastes differ, but they average to 0.",
                "口味各不相同，但平均起来是 0。",
                "Then BT describes an average user, and is wrong for the real ones.",
                "这时 BT 描述的是“平均人”，对具体的人仍然是错的。",
            ),
            choice(
                "Tastes differ, but there are millions of comparisons.",
                "口味各不相同，但有几百万次比较。",
                "More data make the average more exact. They give BT no place for a taste.",
                "数据再多，也只是把平均的偏好估得更准；BT 里没有表示口味的参数。",
            ),
        ],
    )


def niche_against_mainstream(rng: Random) -> Outcome:
    world = taste_world(rng, 200, 40)
    accuracies = pairwise.accuracies(world, fit_global_bt(tally(compare(rng, world, 80)), world.shape, l2=1))
    mainstream, _, niche = (
        mean(accuracies[i] for i in who) for who in thirds(pairwise.distances_from_mean(world.U))
    )
    figures = t(
        f"Its accuracy was {mainstream:.2f} for the mainstream third, and {niche:.2f} for the niche.",
        f"它对接近平均的一组正确率是 {mainstream:.2f}，对小众的一组是 {niche:.2f}。",
    )
    return Outcome((niche > mainstream - 0.05) + (niche > mainstream + 0.05), figures)


def who_is_ill_served(rng: Random) -> Question:
    return Question(
        "objective 7",
        "§6.3",
        t(
            "Every user makes 80 comparisons, and all count equally in one global BT. How well does it"
            " rank for the third with the most unusual tastes, beside the most ordinary third?",
            "每人都比较 80 次，以同样的权重拟合一个全局 BT。与口味最普通的三分之一用户相比，"
            "它给口味最特别的三分之一排得怎样？",
        ),
        t("Whose ranking does one BT learn?", "一个全局 BT 学到的是谁的排序？"),
        t(
            "An equal say is not equal service: one ranking suits those near the average. A BT for"
            " each user needs far more data; factor BT shares the items, and learns only a taste.",
            "权重相同不等于效果相同：一个排序只适合接近平均的人。每人单独拟合 BT 需要多得多的数据；"
            "因子 BT 共享选项的向量，每人只需学口味。",
        ),
        choices=[
            choice("Clearly worse.", "明显更差。"),
            choice("About as well.", "差不多。"),
            choice("Better, as strong tastes are easier to learn.", "更好，因为强烈的口味更容易学。"),
        ],
        experiment=partial(niche_against_mainstream, rng),
    )


def ten_pairs_each() -> Question:
    return Question(
        "exercise 6",
        "§6.2",
        t(
            "Fifty annotators labelled 10 pairs each. On held-out pairs, factor BT does not beat"
            " global BT. What do you conclude?",
            "50 位标注员每人标了 10 对回答。在留出的数据上，因子 BT 没有胜过全局 BT。你的结论是什么？",
        ),
        t("Would a real taste have shown?", "即使口味真的不同，这些数据看得出来吗？"),
        t(
            "With 2,000 pairs each, that same test would be convincing. With 10, group the annotators"
            " by what you know of them, or have several label the same pairs. Demo 4 runs both cases.",
            "如果每人有 2000 对，同样的检验就很有说服力。只有 10 对时，可以按标注员的背景分组，"
            "或者让多人标注同一批回答。演示 4 把两种情形都做了一遍。",
        ),
        choices=[
            choice("Little, as so few pairs could hide a taste.", "数据太少，还说明不了什么。"),
            choice(
                "The annotators share one taste, so one BT is enough.",
                "标注员的口味相同，一个 BT 就够了。",
                "Failing to show a difference is not showing that there is none.",
                "没有发现差别，不等于证明了没有差别。",
            ),
            choice(
                "Compare the training losses instead; they use all the data.",
                "应当改比训练损失，因为它用上了全部数据。",
                "The larger model fits its training data better even when nobody has a taste.",
                "即使谁都没有特别的口味，参数多的模型在训练数据上也总是更好。",
            ),
        ],
    )


def questions(rng: Random) -> list[Question]:
    z, v = [tenths(rng, -1, 1), tenths(rng, -1, 1)], [tenths(rng, 0.1, 1), tenths(rng, -1, -0.1)]
    return [
        personal_preference(tenths(rng, -2, 2), rng.choice([-2, -1, 1, 2]), z, v),
        appetite_from_comparisons(),
        when_one_is_enough(),
        who_is_ill_served(rng),
        ten_pairs_each(),
    ]
