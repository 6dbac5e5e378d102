"""Script 07's quiz, on the article about Tversky's model."""

from functools import partial
from random import Random

from factor_extras.quiz.asking import Outcome, Question, choice, slip, tenths
from factor_extras.scripts import script
from toy_world import t

tversky = script(7)


def the_article() -> str:
    return t("the article on Tversky's model", "关于 Tversky 模型的文章")


def contrast(shared: int, only_a: int, only_b: int, alpha: float, beta: float) -> Question:
    A, B = frozenset(range(shared + only_a)), frozenset(range(only_a, shared + only_a + only_b))
    model = tversky.Contrast(1, alpha, beta, [1.0] * len(A | B))
    return Question(
        "",
        the_article(),
        t(
            f"Coats a and b share {shared} features. Besides, a has {only_a} of its own, and b has"
            f" {only_b}. Every weight is 1; θ = 1, α = {alpha:g} and β = {beta:g}. What is S(a, b)?",
            f"大衣 a 和 b 有 {shared} 个共同的特征，此外 a 独有 {only_a} 个，b 独有 {only_b} 个。"
            f"每个权重都是 1，θ = 1，α = {alpha:g}，β = {beta:g}。S(a, b) 是多少？",
        ),
        t(
            "α is the cost of what only the first has, and β of what only the second has.",
            "前者独有的特征按 α 扣分，后者独有的按 β 扣分。",
        ),
        t(
            f"S(a, b) = {shared} - {alpha:g} x {only_a} - {beta:g} x {only_b}. As α > β, the plainer"
            " coat is more like the richer one than the reverse.",
            f"S(a, b) = {shared} - {alpha:g}×{only_a} - {beta:g}×{only_b}。因为 α > β，"
            "特征少的更像特征多的，反过来则不那么像。",
        ),
        model.S(A, B),
        slips=[slip(model.S(B, A), "That is S(b, a): α and β are swapped.", "这是 S(b, a)：α 和 β 弄反了。")],
    )


def detour(alpha: float, beta: float) -> Question:
    black, coat = frozenset([0]), frozenset([1])
    model = tversky.Contrast(1, alpha, beta, [1.0, 1.0])
    there, onward = 1 - model.ratio(black, black | coat), 1 - model.ratio(black | coat, coat)
    return Question(
        "",
        the_article(),
        t(
            f"The ratio model is shared / (shared + α only a + β only b), with α = {alpha:g}, β = {beta:g}"
            " and every weight 1. Call 1 minus that a distance. From 'black' to 'coat' it is 1. How long is"
            " the way from 'black' to 'black coat', and on to 'coat'?",
            f"比值模型是 共有 / (共有 + α × 只有 a 有 + β × 只有 b 有)，α = {alpha:g}，β = {beta:g}，"
            "每个权重都是 1。把 1 减去比值当作距离，从“黑色”到“大衣”的距离是 1。"
            "从“黑色”到“黑色大衣”再到“大衣”，总共有多远？",
        ),
        t(
            "Each leg has one shared feature, and one that is not.",
            "每一段都有一个共有的特征和一个独有的特征。",
        ),
        t(
            f"The legs are β/(1 + β) = {there:.3f} and α/(1 + α) = {onward:.3f}. The detour is shorter than"
            " the direct way, so the triangle inequality fails, and this is no distance.",
            f"两段分别是 β/(1 + β) = {there:.3f} 和 α/(1 + α) = {onward:.3f}。绕道比直接走更近，"
            "违反了三角不等式，所以它不是真正的距离。",
        ),
        there + onward,
        slips=[
            slip(
                2 - there - onward,
                "That adds the ratios. Each distance is 1 minus one.",
                "这是两个比值之和；距离是 1 减去比值。",
            )
        ],
    )


def why_not_a_distance() -> Question:
    return Question(
        "",
        the_article(),
        t(
            "People say that the variant is like the prototype more readily than the reverse. Which"
            " model can express that?",
            "人们更愿意说“变体像原型”，而不是“原型像变体”。哪种模型能表达这一点？",
        ),
        t("Swap the two items in each formula.", "把每个公式里的两个物品对调试试。"),
        t(
            "S(a, b) - S(b, a) = (α - β) [f(only b) - f(only a)]. It takes both unequal costs and"
            " unequal stocks of features.",
            "S(a, b) - S(b, a) = (α - β)[f(只有 b 有) - f(只有 a 有)]。α 与 β 不等，"
            "两者独有的特征也不一样多，才会有方向。",
        ),
        choices=[
            choice("The contrast model, with α above β.", "对比模型，其中 α 大于 β，两个方向的权重不同。"),
            choice(
                "The cosine of learned embeddings, with enough dimensions.",
                "维数足够高的嵌入向量的余弦。",
                "A cosine is the same both ways, in any number of dimensions.",
                "不管多少维，余弦在两个方向上都相同。",
            ),
            choice(
                "Jaccard, with a weight for each feature.",
                "给每个特征加权的 Jaccard。",
                "Weights say which features matter, but not which item has them.",
                "权重只能说明哪个特征重要，分不出它属于哪一方。",
            ),
        ],
    )


def alpha_from_choices(rng: Random) -> Outcome:
    garments, truth = tversky.make_world(rng, 80, alpha=0.1, beta=0.2)
    fit = tversky.fit_contrast(tversky.ask(rng, garments, truth, 3000, 3), tversky.FEATURES)
    figures = t(
        f"The fit gave θ = {fit.theta:.2f} and α = {fit.alpha:.2f}.",
        f"拟合的结果是 θ = {fit.theta:.2f}，α = {fit.alpha:.2f}。",
    )
    return Outcome(0 if fit.alpha < 0.3 else 1 if abs(fit.theta + fit.alpha - 1.1) < 0.3 else 2, figures)


def forced_choices(rng: Random) -> Question:
    return Question(
        "",
        the_article(),
        t(
            "The truth is θ = 1 and α = 0.1. You fit 3,000 answers to 'is the target more like A, or"
            " B?' What comes back?",
            "真实值是 θ = 1，α = 0.1。用 3000 次“目标更像 A 还是 B？”的回答来拟合，会得到什么？",
        ),
        t(
            "Each feature of the target is either shared with A, or missing from it.",
            "目标的每个特征，A 要么也有，要么没有。",
        ),
        t(
            "Sharing one more of the target's features gains θ and saves α, always together. So only θ + α is"
            " identified, and the barrier splits it evenly. Judgments with a direction do identify α.",
            "多共有目标的一个特征，既多得 θ，又少扣 α，两者总是同时发生。所以可识别的只有 θ + α，"
            "对数障碍把它平分了。要识别 α，得用有方向的判断。",
        ),
        choices=[
            choice("Each of them, up to sampling error.", "两个都估对了，只差一点抽样误差。"),
            choice("Their sum, but neither α nor β on its own.", "两者之和估对了，各自却不对。"),
            choice("Not even their sum.", "连两者之和都不对。"),
        ],
        experiment=partial(alpha_from_choices, rng),
    )


def questions(rng: Random) -> list[Question]:
    coats = (
        rng.randint(2, 5),
        rng.randint(3, 6),
        rng.randint(1, 2),
        tenths(rng, 0.5, 0.9),
        tenths(rng, 0.1, 0.4),
    )
    return [contrast(*coats), detour(*coats[3:]), why_not_a_distance(), forced_choices(rng)]
