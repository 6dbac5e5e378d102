"""Script 01's quiz (§2)."""

from functools import partial
from random import Random

from factor_extras.quiz.asking import Outcome, Question, choice, slip, still_a_logit, tenths
from factor_extras.scripts import script
from factor_models import rasch_model, sigmoid
from toy_world import t

rasch = script(1)


def after_a_shift(a: float, z: float, c: float) -> Question:
    p = sigmoid(rasch_model([a + c], [z - c]).logit(0, 0))
    return Question(
        "objective 1",
        "§2.2",
        t(
            f"In a Rasch model, a user has appetite {a:g} and an item has appeal {z:g}. Someone then"
            f" adds {c:g} to every appetite, and takes {c:g} from every appeal. What is now the chance"
            " that this user accepts this item?",
            f"Rasch 模型里，某用户的胃口是 {a:g}，某选项的吸引力是 {z:g}。现在把所有胃口加 {c:g}，"
            f"所有吸引力减 {c:g}。这个用户接受这个选项的概率变成多少？",
        ),
        t(
            "The chance is σ(a + z), and σ(x) = 1 / (1 + e^-x).",
            "概率是 σ(a + z)，其中 σ(x) = 1 / (1 + e^-x)。",
        ),
        t(
            f"The two changes cancel, so it is still σ({a + z:.1f}) = {p:.3f}. The data see only a + z,"
            " and a constraint must fix the zero.",
            f"一加一减正好抵消，概率仍是 σ({a + z:.1f}) = {p:.3f}。数据只看得到 a + z，"
            "所以零点要靠约束来固定。",
        ),
        p,
        slips=[
            still_a_logit(a + z),
            slip(sigmoid(a + z + c), "The appeal has fallen too.", "吸引力也同时减小了。"),
        ],
    )


def exactly_one(a: float, z_j: float, z_k: float) -> Question:
    p, q = map(sigmoid, rasch_model([a], [z_j, z_k]).scores(0))
    only_j, only_k = p * (1 - q), (1 - p) * q
    return Question(
        "objective 2, exercise 1",
        "§2.3",
        t(
            f"A user with appetite {a:g} sees items j and k, with appeals {z_j:g} and {z_k:g}, and"
            " accepts exactly one. What is the chance that it is j?",
            f"胃口为 {a:g} 的用户看了 j、k 两个选项（吸引力分别是 {z_j:g} 和 {z_k:g}），"
            "恰好接受了一个。接受的是 j 的概率是多少？",
        ),
        t(
            "Find the chance of 'j but not k', and divide by the chance of exactly one.",
            "先算“接受 j、拒绝 k”的概率，再除以恰好接受一个的概率。",
        ),
        t(
            f"The user accepts j with chance {p:.3f}, and k with {q:.3f}. So j alone has chance"
            f" {only_j:.4f}, and k alone {only_k:.4f}. The first's share is σ({z_j - z_k:.1f}) = σ(z_j"
            " - z_k), whatever the appetite.",
            f"接受 j 的概率是 {p:.3f}，接受 k 的是 {q:.3f}。于是只接受 j 的概率是 {only_j:.4f}，只接受"
            f" k 的是 {only_k:.4f}。前者所占的比例等于 σ({z_j - z_k:.1f}) = σ(z_j - z_k)，与胃口无关。",
        ),
        only_j / (only_j + only_k),
        slips=[
            slip(
                p / (p + q),
                "p/(p + q) forgets that accepting just j also means rejecting k.",
                "p/(p + q) 漏掉了“只接受 j 还意味着拒绝 k”。",
            ),
            slip(only_j, "Now divide by the chance of exactly one.", "还要除以恰好接受一个的概率。"),
            slip(p, "That ignores that exactly one was accepted.", "没有用上“恰好接受一个”这个条件。"),
        ],
    )


def why_it_cancels() -> Question:
    return Question(
        "oral question 1",
        "§2.3",
        t(
            "You are deriving specific objectivity. Which step gets rid of the appetite a?",
            "你正在推导特定客观性。胃口 a 是在哪一步消掉的？",
        ),
        t("Write each chance p as its odds, p / (1 - p).", "把每个概率 p 写成几率 p / (1 - p) 试试。"),
        t(
            "Divide p(1 - q) and (1 - p)q by (1 - p)(1 - q). That leaves the odds e^(a + z_j) and e^(a"
            " + z_k), and their share is σ(z_j - z_k).",
            "把 p(1 - q) 和 (1 - p)q 同除以 (1 - p)(1 - q)，剩下两个几率 e^(a + z_j) 和 e^(a + z_k)，"
            "前者所占的比例就是 σ(z_j - z_k)。",
        ),
        choices=[
            choice("Dividing the odds, which share the factor e^a.", "把两个几率相除，约掉共同的因子 e^a。"),
            choice(
                "Subtracting the two probabilities: σ(a + z_j) - σ(a + z_k).",
                "把两个概率相减：σ(a + z_j) - σ(a + z_k)。",
                "σ is curved, so that gap depends on a: it is almost 0 for someone who accepts everything.",
                "σ 不是直线，这个差仍然随 a 变化：对什么都接受的人，它几乎是 0。",
            ),
            choice(
                "Averaging over many users, whose appetites have mean 0.",
                "对许多用户取平均，而胃口的均值是 0。",
                "No average is needed. The result holds for each single user, in any population.",
                "不需要取平均。这个结论对每一个用户都成立，与人群的分布无关。",
            ),
        ],
    )


def why_it_is_biased() -> Question:
    return Question(
        "objective 3, oral question 3",
        "§2.4",
        t(
            "Joint ML exaggerates the appeals when each user answers few items. Why?",
            "每人只答几道题时，联合最大似然会高估吸引力的差距。为什么？",
        ),
        t("Count the answers behind one appetite.", "数一数，每个胃口是靠几条数据估出来的。"),
        t(
            "Maximum likelihood is sure to converge only if the data grow while the parameters do not."
            " Conditioning, integrating the appetites out, and a penalty are the remedies.",
            "只有数据增加而参数不增加时，最大似然才保证收敛到真值。补救的办法有条件方法、"
            "把胃口积分掉，以及正则化。",
        ),
        choices=[
            choice(
                "Each fitted appetite has a large error, which leaks into the appeals.",
                "每个胃口的估计误差都很大，这些误差又传给了吸引力。",
            ),
            choice(
                "With so many parameters, the fit stops at a local optimum.",
                "参数太多，拟合停在了局部最优。",
                "The Rasch log-likelihood is concave. It is the true optimum that is wrong.",
                "Rasch 的对数似然是凹的，没有局部最优的问题。偏的正是全局最优解。",
            ),
            choice(
                "The zero of a + z is not identified, so it drifts.",
                "a + z 的零点不可识别。",
                "That shifts all the appeals alike, and cannot stretch the gaps between them.",
                "零点只会让所有吸引力一起平移，不会把它们之间的差距拉大。",
            ),
        ],
    )


def count_usable(rng: Random) -> Outcome:
    _, Y = rasch.exam(rng, 3000, 2)
    with_one, with_two = (sum(0 < sum(answers[:n]) < n for answers in Y) for n in (1, 2))
    figures = t(
        f"With one answer each, {with_one} of 3000 users were usable; with two, {with_two} were.",
        f"每人答 1 题时，3000 个用户里有 {with_one} 个可用；每人答 2 题时有 {with_two} 个。",
    )
    return Outcome(round(2 * with_one / len(Y)), figures)


def one_answer_each(rng: Random) -> Question:
    return Question(
        "exercise 3",
        "§2.4",
        t(
            "3000 users each answer just one item. How many of them give joint ML a finite appetite,"
            " or the conditional method a comparison?",
            "3000 个用户每人只回答一个选项。其中有多少人能让联合最大似然估出有限的胃口，"
            "或者给条件比较提供数据？",
        ),
        t("Which appetite best explains one single yes?", "什么样的胃口最能解释孤零零的一个“接受”？"),
        t(
            "Both methods need a user with a yes and a no. With one answer each, you must assume a"
            " distribution of appetites, or settle for popularity.",
            "两种方法都需要同一个人既有接受又有拒绝。每人只答一题时，只能给胃口假设一个分布，"
            "或者退回到只看流行度。",
        ),
        choices=[choice("None.", "没有。"), choice("About half.", "大约一半。"), choice("All.", "全部。")],
        experiment=partial(count_usable, rng),
    )


def slopes_with_more_users(rng: Random) -> Outcome:
    few, many = (rasch.two_slopes(rng, users, 2).joint for users in (3000, 30_000))
    figures = t(
        f"The slope was {few:.2f} with 3,000 users, and {many:.2f} with 30,000.",
        f"3000 个用户时斜率是 {few:.2f}，30000 个用户时是 {many:.2f}。",
    )
    return Outcome((many > 1.5) + (many > 2.5), figures)


def ten_times_the_users(rng: Random) -> Question:
    return Question(
        "exercise 8",
        "§2.4",
        t(
            "With 3,000 users and two items, joint ML's appeals are about twice the true ones: a slope"
            " of 2. What does the slope do with ten times the users?",
            "3000 个用户、两道题时，联合最大似然估出的吸引力约为真实值的两倍，即斜率为 2。"
            "用户数增加到十倍，斜率会怎样？",
        ),
        t("Does any one appetite get more data?", "用户多了，每个胃口的数据变多了吗？"),
        t(
            "More users shrink the sampling error, but each brings a new appetite with only two answers."
            " The bias stays, which is what 'inconsistent' means.",
            "用户多了，抽样误差会变小；但每个新用户又带来一个只有两条数据的胃口，偏差不会消失。"
            "这就是“不一致”。",
        ),
        choices=[
            choice("It falls most of the way to 1.", "明显向 1 靠近。"),
            choice("It stays near 2.", "仍然在 2 附近。"),
            choice("It grows well beyond 2.", "变得比 2 大得多。"),
        ],
        experiment=partial(slopes_with_more_users, rng),
    )


def questions(rng: Random) -> list[Question]:
    return [
        after_a_shift(tenths(rng, -1.5, 1.5), tenths(rng, -1.5, 1.5), rng.randint(1, 3)),
        exactly_one(tenths(rng, -2, 2), tenths(rng, 0.1, 1.2), tenths(rng, -1.2, -0.1)),
        why_it_cancels(),
        one_answer_each(rng),
        ten_times_the_users(rng),
        why_it_is_biased(),
    ]
