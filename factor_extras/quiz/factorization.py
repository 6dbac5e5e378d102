"""Script 02's quiz (§3)."""

from functools import partial
from random import Random

from factor_extras.quiz.asking import Outcome, Question, choice, slip, still_a_logit, tenths
from factor_extras.scripts import script
from factor_models import Factors, Vector, dot, fit_mf, sigmoid
from toy_world import show, t, taste_world

factorization = script(2)


def chance_with_taste(a: float, z: float, U: Vector, V: Vector) -> Question:
    logit = Factors([a], [z], [U], [V]).logit(0, 0)
    taste, style = (f"({x:g}, {y:g})" for x, y in (U, V))
    return Question(
        "objective 4",
        "§3.1",
        t(
            f"A user has appetite {a:g} and taste {taste}. An item has appeal {z:g} and style {style}."
            " What is the chance that the user accepts it?",
            f"某用户的胃口是 {a:g}，口味向量是 {taste}；某选项的吸引力是 {z:g}，特征向量是 {style}。"
            "他接受这个选项的概率是多少？",
        ),
        t("Add the dot product to the Rasch model's logit.", "在 Rasch 模型的 logit 上再加一个点积。"),
        t(
            f"The biases add up to {a + z:.1f}, and the dot product is {dot(U, V):.1f}. So the chance"
            f" is σ({logit:.1f}).",
            f"两个偏置之和是 {a + z:.1f}，点积是 {dot(U, V):.1f}，所以概率是 σ({logit:.1f})。",
        ),
        sigmoid(logit),
        slips=[
            still_a_logit(logit),
            slip(
                sigmoid(a + z),
                "That is Rasch. The dot product is missing.",
                "这是 Rasch 模型的结果，漏掉了点积。",
            ),
        ],
    )


def size_of_a_regression(items: int, k: int) -> Question:
    return Question(
        "objective 4",
        "§3.2",
        t(
            f"You fit K = {k} by alternation. While the items are held fixed, how many unknowns has the"
            f" regression of a user who answered {items} items?",
            f"用交替优化拟合 K = {k} 的模型。固定所有选项的参数时，一个回答过 {items} 个选项的用户，"
            "他的逻辑回归有几个未知数？",
        ),
        t(
            "The answers are the regression's rows, and not its unknowns.",
            "他的回答是回归的样本，不是未知数。",
        ),
        t(
            f"One appetite and {k} numbers of taste. Each V_j serves as features, and each z_j as an"
            " offset. Such small problems are why alternation is quick.",
            f"一个胃口，加上 {k} 维口味。V_j 充当特征，z_j 充当偏移。每个子问题都这么小，所以交替优化很快。",
        ),
        1 + k,
        digits=0,
        slips=[
            slip(k, "The appetite is unknown too.", "胃口也是未知数。"),
            slip(items, "Those are its rows.", "这是样本数。"),
        ],
    )


def why_a_random_start() -> Question:
    return Question(
        "objective 4",
        "§3.2",
        t(
            "A classmate starts U and V at exactly 0. What does the fit end with?",
            "一位同学把 U 和 V 都初始化成 0。拟合的结果会是什么？",
        ),
        t("What multiplies U in the logit?", "在 logit 里，U 乘的是什么？"),
        t(
            "U's gradient is made of V, and V's of U, so neither ever moves. Only the biases learn."
            " That is why V starts at random.",
            "U 的梯度由 V 构成，V 的梯度由 U 构成，所以谁也动不了，只有偏置在学。因此 V 必须随机初始化。",
        ),
        choices=[
            choice(
                "The Rasch model: appetites and appeals, but no taste.", "就是 Rasch 模型，学不到任何口味。"
            ),
            choice(
                "The usual fit, only more slowly.",
                "和平常一样，只是慢一些。",
                "That is so for one logistic regression. Here two unknowns multiply each other.",
                "对单独一个逻辑回归确实如此，但这里是两个未知数相乘。",
            ),
            choice(
                "Nothing is learned: every chance stays at 1/2.",
                "什么也学不到，所有概率都停在 1/2。",
                "Appetites and appeals are multiplied by nothing, so they still move.",
                "胃口和吸引力不和别的参数相乘，它们照样能学。",
            ),
        ],
    )


def two_against_eight(rng: Random) -> Outcome:
    world = taste_world(rng, 200, 40)
    train, test = factorization.responses(rng, world, 0.6)
    two, eight = (factorization.metrics(fit_mf(train, k, 1, tol=0.01), train, test) for k in (2, 8))
    figures = t(
        f"From K = 2 to K = 8, the training loss went from {two.training_loss:.3f} to"
        f" {eight.training_loss:.3f}, and the test loss from {two.test_loss:.3f} to {eight.test_loss:.3f}.",
        f"从 K = 2 到 K = 8，训练损失由 {two.training_loss:.3f} 变为 {eight.training_loss:.3f}，"
        f"测试损失由 {two.test_loss:.3f} 变为 {eight.test_loss:.3f}。",
    )
    return Outcome((eight.training_loss > two.training_loss) + (eight.test_loss > two.test_loss), figures)


def too_many_dimensions(rng: Random) -> Question:
    return Question(
        "objective 4",
        "§3.3",
        t(
            "The world has two styles, and each user gives about 19 answers. With a mild penalty, you"
            " raise K from 2 to 8. What do the training loss and the test loss do?",
            "真实的世界有两个风格维度，每人约有 19 条训练数据。正则化较弱时，把 K 从 2 增加到 8，"
            "训练损失和测试损失会怎样变？",
        ),
        t("What is left for the six spare dimensions to learn?", "多出来的六个维度还有什么可学的？"),
        t(
            "The spare dimensions fit the noise in the training cells, which the test cells do not"
            " share. So K must be chosen on held-out data.",
            "多余的维度拟合的是训练数据里的噪声，而测试数据的噪声不一样。所以 K 要用留出的数据来选。",
        ),
        choices=[
            choice(
                "The training loss falls, and so does the test loss.", "训练损失下降，测试损失也跟着下降。"
            ),
            choice("The training loss falls, and the test loss rises.", "训练损失下降，测试损失上升。"),
            choice("The training loss and the test loss both rise.", "训练损失和测试损失都上升。"),
        ],
        experiment=partial(two_against_eight, rng),
    )


def few_against_many(rng: Random) -> Outcome:
    world = taste_world(rng, 200, 40)
    few, many = (
        factorization.cold_start_at(rng, world, share, factorization.L2).gain for share in (0.15, 0.9)
    )
    figures = t(
        f"Personalizing saved {show(few)} of test loss with 5 answers per user, and {many:.3f} with 29.",
        f"每人 5 条数据时，个性化使测试损失降低 {show(few)}；每人 29 条时降低 {many:.3f}。",
    )
    return Outcome((few > many / 2) + (few > 2 * many), figures)


def new_users(rng: Random) -> Question:
    return Question(
        "objective 4",
        "§3.4",
        t(
            "With 29 answers per user, K = 2 clearly beats Rasch. How large is its lead with 5?",
            "每人有 29 条数据时，K = 2 明显好于 Rasch。每人只有 5 条时，这个优势会怎样？",
        ),
        t(
            "Five answers must settle an appetite and two numbers of taste.",
            "这 5 条数据要同时定出胃口和两维口味。",
        ),
        t(
            "So few answers say little about a taste, and the penalty keeps it near 0, which is Rasch."
            " That is the cold start.",
            "这么几条数据估不出口味，正则化就把它留在 0 附近，模型退回 Rasch。这就是冷启动。",
        ),
        choices=[
            choice("Much smaller, or gone.", "小得多，甚至消失。"),
            choice("About the same as before.", "和原来差不多，没有变化。"),
            choice("Much larger, as users borrow from one another.", "大得多，因为用户之间可以互相借力。"),
        ],
        experiment=partial(few_against_many, rng),
    )


def questions(rng: Random) -> list[Question]:
    taste, style = [tenths(rng, -1, 1), tenths(rng, -1, 1)], [rng.choice([-1.0, 1.0, 2.0]) for _ in range(2)]
    return [
        chance_with_taste(tenths(rng, -1, 1), tenths(rng, -1, 1), taste, style),
        size_of_a_regression(rng.randint(15, 40), rng.randint(2, 9)),
        why_a_random_start(),
        too_many_dimensions(rng),
        new_users(rng),
    ]
