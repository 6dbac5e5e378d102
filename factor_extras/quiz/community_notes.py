"""Script 06's quiz (§7)."""

from functools import partial
from random import Random

from factor_extras.quiz.asking import Outcome, Question, choice, slip, tenths
from factor_extras.scripts import script
from factor_models import Factors, mean, sigmoid
from toy_world import t

bridging = script(6)


def helpful_rate(share: float, intercept: float, lean: float) -> Question:
    model = Factors(a=[0, 0], z=[intercept], U=[[bridging.CAMP_A], [bridging.CAMP_B]], V=[[lean]])
    from_a, from_b = (sigmoid(model.logit(u, 0)) for u in (0, 1))
    return Question(
        "objective 8",
        "§7.1",
        t(
            f"{share:.0%} of the raters have stance +1, and the rest -1. A note has intercept {intercept:g}"
            f" and lean {lean:g}; μ and every leniency are 0. What share of all raters find it helpful?",
            f"{share:.0%} 的评价者立场是 +1，其余的是 -1。某条说明的截距是 {intercept:g}，倾向是"
            f" {lean:g}；μ 和每人的宽严都是 0。全体评价者中认为它有用的比例是多少？",
        ),
        t(
            "Find σ(i_n + f_u f_n) for each camp, and then weigh the camps.",
            "先对每一派算 σ(i_n + f_u f_n)，再按人数加权。",
        ),
        t(
            f"The majority approves with chance {from_a:.3f}, and the minority with {from_b:.3f}. A"
            f" neutral rater would with only {sigmoid(intercept):.3f}. The rate rewards leaning towards"
            " the larger camp.",
            f"多数派认可的概率是 {from_a:.3f}，少数派是 {from_b:.3f}，而中立的人只有"
            f" {sigmoid(intercept):.3f}。按有用率排序，偏向多数派就能占便宜。",
        ),
        share * from_a + (1 - share) * from_b,
        slips=[
            slip((from_a + from_b) / 2, "Weigh the camps by their sizes.", "两派应当按人数加权。"),
            slip(
                sigmoid(intercept + (2 * share - 1) * lean),
                "That is the mean rater. σ is curved, so average the chances.",
                "这是“平均人”的概率。σ 不是直线，应当对概率取平均。",
            ),
        ],
    )


def intercept_at_a_new_zero(intercept: float, lean: float, c: float) -> Question:
    (moved,) = bridging.moved_zero(Factors(a=[0], z=[intercept], U=[[0]], V=[[lean]]), c).z
    return Question(
        "objective 8",
        "§7.2",
        t(
            f"A note has intercept {intercept:g} and lean {lean:g}. You decide that the stance c = {c:g} is"
            " neutral, and subtract it from every rater's. Which intercept keeps all the predictions"
            " the same?",
            f"某条说明的截距是 {intercept:g}，倾向是 {lean:g}。你决定把立场 c = {c:g} 当作中立，"
            "于是从每个评价者的立场里减去它。截距要改成多少，所有预测才不变？",
        ),
        t(
            "i_n + f_u f_n must stay as it is, when f_u becomes f_u - c.",
            "f_u 变成 f_u - c 之后，i_n + f_u f_n 必须保持不变。",
        ),
        t(
            f"The product loses c f_n = {c * lean:.2f}, so the intercept gains that. No prediction"
            " moves, yet the ranking of the notes can.",
            f"乘积项少了 c f_n = {c * lean:.2f}，截距就要加上它。预测一点没变，说明的排名却可能变了。",
        ),
        moved,
        slips=[
            slip(
                2 * intercept - moved,
                "The sign is reversed: the product loses c f_n.",
                "符号反了：乘积项少了 c f_n。",
            ),
            slip(intercept + c, "The change also depends on the lean.", "改变量还与倾向有关。"),
        ],
    )


def what_the_intercept_measures() -> Question:
    return Question(
        "oral question 6",
        "§7.2",
        t("What does a note's intercept measure?", "一条说明的截距衡量的是什么？"),
        t("For which rater does the factor's term vanish?", "对什么样的评价者，因子那一项等于 0？"),
        t(
            "Zero may be put at the mean rater, which favours the majority, or midway between the"
            " camps. The data fit both alike, so it is a choice of values.",
            "零点可以放在全体的平均立场（多数派占优），也可以放在两派的中点。"
            "两种做法对数据的拟合完全相同，所以这是价值上的选择。",
        ),
        choices=[
            choice(
                "How much a rater in the middle, with stance 0, approves of it.",
                "立场为 0 的人对它的认可程度。",
            ),
            choice(
                "Its true quality, free of all politics.",
                "它与立场完全无关的真实质量。",
                "It changes when the zero moves, and the data cannot say where that belongs.",
                "零点一移动，截距就变，而数据说不出零点该在哪里。",
            ),
            choice(
                "The share of its raters who found it helpful.",
                "评价过它的人里认为它有用的比例。",
                "That is the helpful rate. The factor takes up approval that comes from taking sides.",
                "那是有用率。因为立场相同而来的赞同已经被因子吸收了。",
            ),
        ],
    )


def lead_of_the_midpoint(rng: Random, share: float) -> float:
    world, _, found = bridging.simulate(rng, bridging.RATERS, bridging.NOTES, share)
    tau = bridging.taus(found, world)
    return float(tau["midpoint_intercept"] - tau["intercept"])


def even_against_uneven(rng: Random) -> Outcome:
    uneven, even = (mean(lead_of_the_midpoint(rng, share) for _ in range(5)) for share in (0.7, 0.5))
    figures = t(
        f"Over five worlds each, the midpoint's lead in tau was {uneven:+.2f} at 70%, and"
        f" {even:+.2f} at 50%.",
        f"各取五个世界平均，中点截距在 τ 上的优势：甲派占 70% 时是 {uneven:+.2f}，占 50% 时是 {even:+.2f}。",
    )
    return Outcome((even > uneven / 2) + (even > 1.5 * uneven), figures)


def equal_camps(rng: Random) -> Question:
    return Question(
        "exercise 7",
        "§7.2",
        t(
            "With 70% of the raters in camp A, the intercept at the camps' midpoint ranks the notes"
            " better than the plain intercept. What becomes of that lead at 50%?",
            "甲派占 70% 时，以两派中点为零点的截距比默认的截距排得准。甲派改占 50%，这个优势会怎样？",
        ),
        t("Where is the mean rater when the camps are equal?", "两派人数相等时，全体的平均立场在哪里？"),
        t(
            "The mean rater then stands at the midpoint, so the two zeros agree. The zero matters only"
            " in an unbalanced crowd, which is the usual kind.",
            "这时平均立场就在两派的中点，两种零点重合。零点只在人群不平衡时才要紧，"
            "而现实中的人群多半不平衡。",
        ),
        choices=[
            choice("It nearly vanishes.", "几乎消失。"),
            choice("It stays about the same.", "基本不变。"),
            choice("It grows, as the crowd is more divided.", "变大，因为人群更分裂了。"),
        ],
        experiment=partial(even_against_uneven, rng),
    )


def questions(rng: Random) -> list[Question]:
    return [
        helpful_rate(tenths(rng, 0.7, 0.9), tenths(rng, -0.6, -0.1), tenths(rng, 1.5, 2.5)),
        intercept_at_a_new_zero(tenths(rng, -1, 1), tenths(rng, -2, 2), tenths(rng, -0.5, 0.5)),
        what_the_intercept_measures(),
        equal_camps(rng),
    ]
