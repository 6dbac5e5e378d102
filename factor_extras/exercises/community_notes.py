"""Script 06's exercise (§7)."""

from collections.abc import Iterator
from random import Random

from factor_extras.exercises.cases import Case, Exercise, Function, numbers
from factor_extras.scripts import script
from factor_models import Factors, columns, mean
from toy_world import Page, t

bridging = script(6)


def midpoint_cases(rng: Random, function: Function) -> Iterator[Case]:
    by_heads = t(
        "Doubling camp A would move your zero, because it is the mean of all the raters. Give each camp one"
        " vote.",
        "把甲派的人数加倍，你的零点就会移动，因为它是全体评价者的平均。两派应当各占一半的权重。",
    )
    sign = t(
        "The intercepts moved the wrong way. f_u f_n loses c f_n, so the intercept must gain it.",
        "截距移动的方向反了。f_u f_n 少了 c f_n，截距就要加上它。",
    )
    alike = t(
        "Each intercept moves in proportion to its own note's lean.",
        "每个截距的改变量与这条说明自己的倾向成正比。",
    )
    samples = [([0.0, 1.0], [2.0, -1.0], [1.0, 1.0, 1.0], [-2.0])]
    samples += [
        (
            numbers(rng, 2),
            numbers(rng, 2),
            [1 + x for x in numbers(rng, 5, 0.5)],
            [x - 1.5 for x in numbers(rng, 2, 0.5)],
        )
        for _ in range(10)
    ]
    for intercepts, leans, camp_a, camp_b in samples:
        model, c = Factors([], intercepts, [], columns([leans])), bridging.camps(camp_a + camp_b).midpoint
        right, at_the_mean, reversed_ = (
            bridging.moved_zero(model, x).z for x in (c, mean(camp_a + camp_b), -c)
        )
        mistakes = [(at_the_mean, by_heads), (reversed_, sign), ([x + c for x in intercepts], alike)]
        yield Case((intercepts, leans, camp_a, camp_b), right, mistakes)


def the_top_eight(page: Page, midpoint_intercepts: Function) -> None:
    world, _, found = bridging.simulate(Random(2022), 600, 40, 0.7)
    stances, cut = bridging.stances(found.model), found.camps.midpoint
    camp_a, camp_b = [f for f in stances if f > cut], [f for f in stances if f <= cut]
    yours = list(midpoint_intercepts(found.model.z, bridging.leans(found.model), camp_a, camp_b))
    page.say(
        "How many of the true top eight notes does each ranking find, in §7.2's world? Neighbouring notes"
        " are close, so six is usual, and the lecture's run was lucky.",
        "在 §7.2 的世界里，每种排序找出了真实前 8 名中的几条？名次相邻的说明很接近，所以通常是 6 条左右，"
        "讲义的那一次运气较好。",
    )
    page.figure("", bridging.top_eight_hits(found.model.z, world.z), "The plain intercepts", "默认的截距")
    page.figure("", bridging.top_eight_hits(yours, world.z), "Your intercepts", "你算出的截距", lecture=8)


def exercises() -> list[Exercise]:
    return [
        Exercise(
            "midpoint_intercepts(intercepts, leans, camp_a, camp_b)",
            t(
                "Return a list of the notes' intercepts, as seen from midway between the two camps (§7.2).\n"
                "    logit = μ + i_u + i_n + f_u f_n\n"
                "Note n has the intercept i_n = intercepts[n] and the lean f_n = leans[n]. camp_a and camp_b"
                " list the stances f_u of each camp's raters. Move the zero of the stances to c, halfway"
                " between the two camps' mean stances, so that each f_u becomes f_u - c, and change the"
                " intercepts so that no logit changes.",
                "以两派的中点为零点，返回各条说明的截距（列表）（§7.2）。\n"
                "    logit = μ + i_u + i_n + f_u f_n\n"
                "说明 n 的截距是 i_n = intercepts[n]，倾向是 f_n = leans[n]。camp_a 和 camp_b"
                " 分别是两派评价者的立场 f_u 的列表。把立场的零点移到两派各自平均立场的中点 c，即每个 f_u"
                " 变成 f_u - c，再相应地改变截距，使所有 logit 保持不变。",
            ),
            midpoint_cases,
            the_top_eight,
        )
    ]
