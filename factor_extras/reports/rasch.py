"""Script 01's report: how appealing is each item, and does the Rasch model fit?"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence
from random import Random

from factor_extras.blocks import Strips, Trimmed, caption, section
from factor_extras.links import item_sets
from factor_extras.methods.item_response.adaptive_testing import is_adaptive
from factor_extras.methods.item_response.conditional_ml import appeal_errors, fit_conditional
from factor_extras.methods.item_response.goodness_of_fit import Shuffled, item_fits, shuffle_test
from factor_extras.methods.item_response.marginal_ml import FOR_A_GUESS, FOR_A_SLOPE, FURTHEST, STEEPEST
from factor_extras.methods.item_response.marginal_ml import Curves, affordable, fit_curves, fit_marginal
from factor_extras.methods.item_response.marginal_ml import posterior_appetites, richer_curves
from factor_extras.methods.item_response.patterns import Estimate, Pattern, comparable, ml_appetites
from factor_extras.methods.item_response.patterns import patterns_of
from factor_extras.methods.numerics.distributions import chi_square_p
from factor_extras.reading.data import People, Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.answer import decide, find, give_answer, not_found
from factor_extras.reports.sections.account import group_rates, largest_set, name_extremes, show_account
from factor_extras.reports.sections.account import sizeable_groups
from factor_extras.reports.sections.groups import rates_apart
from factor_extras.reports.sections.measures import Tallies, measures_of
from factor_extras.reports.sections.rasch_fit import not_testable, show_fit
from factor_extras.wording import Problem, listing, sentences, show_p, titled
from factor_extras.work import Work
from factor_models import Vector, centred, grouped, mean, sigmoid
from toy_world import Page, t

ADDED = {2: "discrimination", 3: "guessing"}  # by an item's second and third parameter


def report(page: Page, work: Work, source: Source, model: str = "cml") -> None:
    page.heading("does the Rasch model fit? (§2)", "Rasch 模型合适吗？（§2）")
    data = with_titles(source, responses_from(source, binary=True))
    show_account(page, data.account)
    fate = t(
        "Neither a user nor an item of that kind has a finite maximum likelihood estimate.",
        "这样的用户和选项都没有有限的最大似然估计。",
    )
    unanimous = name_extremes(page, data, fate)
    adaptive = is_adaptive(list(patterns_of(data.cells).values()))
    if adaptive and model == "cml":
        model = "mml"
    data = estimable(page, data, unanimous, model)
    people = list(patterns_of(data.cells).values())
    work.begin("fitting", "拟合")
    shuffled = None if adaptive else shuffle_test(Random(0), people)
    section(page, "How appealing is each item?", "每个选项的吸引力有多大？")
    wanted = {"2pl": 2, "3pl": 3}.get(model, 1)
    parameters = affordable(people, len(data.items), wanted)
    name_shortfall(page, data, parameters, wanted)
    if max(parameters) == 1:
        appetites = show_appeals(page, data, people, "cml" if model == "cml" else "mml")
    else:
        appetites = show_curves(page, data, people, parameters, shuffled)
    show_appetites(page, data, people, appetites)
    work.begin("testing the fit", "检验拟合")
    if adaptive:
        not_testable(page)
    else:
        show_fit(page, data, people, shuffled)
    give_answer(page)


def estimable(page: Page, data: Responses, unanimous: Collection[int], model: str) -> Responses:
    """The largest set of items that the model can put on one scale."""
    if model == "cml":
        sets = comparable(patterns_of(data.cells).values(), len(data.items))
    else:
        sets = item_sets([(i, j, y) for i, j, y in data.cells if j not in unanimous], data.shape)
    if model == "cml" and not sets and len(data.items) - len(unanimous) > 1:
        raise Problem(
            "Conditional ML needs two items that users disagree on both ways, but here whoever accepts the"
            " harder of two accepts the easier too. Use --model mml, which needs no such pair.",
            "条件最大似然需要两个方向上都有分歧的两个选项，但这里接受较难选项的人都接受了较易的。请用"
            " --model mml，它没有这个要求。",
        )
    least = {"2pl": 3, "3pl": 4}.get(model, 2)
    if not sets or len(sets[0]) < least:
        raise Problem(
            f"{model} needs {least} or more items that are answered by the same users, and on"
            " which those users disagree both ways.",
            f"{model} 至少需要 {least} 个被同一批用户回答过、且两个方向上都有分歧的选项。",
        )
    alone = sorted(set(range(len(data.items))).difference(unanimous, *sets))
    return largest_set(page, data, [*sets, *([j] for j in alone)])


def name_shortfall(page: Page, data: People, parameters: list[int], wanted: int) -> None:
    """Name the items with too few answers for the model. If that is all of them, it is for the Answer."""
    short = [name for name, n in zip(data.items, parameters) if n < wanted]
    rule = t(
        f"An item needs {FOR_A_SLOPE} answers for a slope of its own, and {FOR_A_GUESS} for a guess.",
        f"一个选项要有 {FOR_A_SLOPE} 条回答才能单独估计区分度，{FOR_A_GUESS} 条才能估计猜对率。",
    )
    if len(short) == len(parameters):
        used = f"{max(parameters)}PL"
        decide(page, **{ADDED[wanted]: None})
        find(
            page,
            "caution",
            f"There is too little data for {wanted}PL, so this is {used}. {rule}",
            f"数据太少，不足以拟合 {wanted}PL，所以改用 {used}。{rule}",
        )
    elif short:
        page.notice(
            f"{rule} These get the simpler curve that their answers allow: {listing(short)}.",
            f"{rule}这些选项改用更简单的曲线：{listing(short)}。",
        )


def fit_populations(
    page: Page, data: People, people: list[Pattern], parameters: list[int]
) -> tuple[list[Pattern], list[Curves]]:
    """Marginal ML. If the groups clearly differ in appetite, each gets its own mean."""
    groups = sizeable_groups(data)
    number = {name: n for n, name in enumerate(groups)}
    apart = [
        pattern._replace(group=number.get(name, len(groups))) for pattern, name in zip(people, data.groups)
    ]
    df = max(pattern.group for pattern in apart)
    ones = [1] * len(parameters)
    (first,) = fit_curves(Counter(people), ones)
    if df:
        several = fit_marginal(Counter(apart), first._replace(means=[0.0] * (df + 1)), ones)
        if chi_square_p(2 * (several.loglik - first.loglik), df) < 0.05:
            people, first = apart, several
    fits = richer_curves(Counter(people), first, parameters)
    page.check(*fits)
    page.figure("marginal_loglik", fits[-1].loglik, "Marginal log-likelihood", "边际对数似然")
    if len(fits[-1].means) > 1:
        page.say(
            "The groups differ significantly in appetite, so each has its own mean, in standard deviations"
            " within a group:",
            "各群体的胃口显著不同，所以各有各的均值（以群体内的标准差为单位）：",
        )
        rows = list(zip([*groups, t("(others)", "（其他）")], fits[-1].means))
        caption(page, "The groups' mean appetites.", "各群体的平均胃口。")
        page.table("group_means", titled("group", "mean"), rows)
    return people, fits


def show_appeals(page: Page, data: Responses, people: list[Pattern], model: str) -> list[Estimate]:
    """The Rasch model, by conditional ML ("cml") or marginal ML ("mml")."""
    items = len(data.items)
    if model == "cml":
        z, loglik, _ = exact = fit_conditional(people, items)
        page.check(exact)
        page.figure("conditional_loglik", loglik, "Conditional log-likelihood", "条件对数似然")
    else:
        _, (marginal,) = fit_populations(page, data, people, [1] * items)
        z = centred([curve.intercept for curve in marginal.curves])
        page.figure("sd", marginal.curves[0].slope, "Standard deviation of appetite", "胃口的标准差")
    se, appetites = appeal_errors(people, z), ml_appetites(people, z)
    head, rates = titled("item", "rate", "appeal", "se", "infit", "outfit"), item_rates(data)
    rows = [
        [data.items[j], rates[j], z[j], se[j], *fit] for j, fit in enumerate(item_fits(people, appetites, z))
    ]
    if model == "mml":
        head |= titled("intercept", "slope", "guess")
        rows = [[*row, *curve] for row, curve in zip(rows, marginal.curves)]
    caption(page, "Each item's appeal, and how well it fits.", "各选项的吸引力及其拟合程度。")
    page.add(Trimmed("items", head, rows, hidden=["slope", "guess"]))  # those are the same for every item
    page.say(
        "Appeals sum to zero. Infit and outfit are near 1 for an item that follows the model, and higher for"
        " a noisy one. In the map, an item stands at the appetite that accepts it half the time.",
        "吸引力之和为 0。符合模型的选项，Infit 和 Outfit 接近 1，噪声大的选项则更高。"
        "图中每个选项画在恰好有一半概率接受它的胃口处。",
    )
    known = [a for a, _ in appetites if not math.isnan(a)]
    on_one_line = {t("users", "用户"): known, t("items", "选项"): [-z_j for z_j in z]}
    caption(page, "Users and items on one scale.", "同一把尺子上的用户和选项。")
    page.add(Strips(t("appetite", "胃口"), on_one_line, alike=False))
    name_ends(page, data, z, rates)
    return appetites


def item_rates(data: Responses) -> Vector:
    _, items, ys = zip(*data.cells)
    return [mean(own) for (own,) in grouped(items, len(data.items), ys)]


def name_ends(page: Page, data: Responses, appeals: Vector, rates: Vector) -> None:
    best, worst = appeals.index(max(appeals)), appeals.index(min(appeals))
    most, least = data.items[best], data.items[worst]
    ends = t(
        f"Item {most} has the most appeal, and {least} the least",
        f"吸引力最大的选项是 {most}，最小的是 {least}",
    )
    shares = t(
        f": they get a yes from {rates[best]:.0%} and {rates[worst]:.0%} of those asked.",
        f"，接受率分别是 {rates[best]:.0%} 和 {rates[worst]:.0%}。",
    )
    # Where the able get the hard items, the raw rates can run the other way.
    find(page, "items", ends + (shares if rates[best] > rates[worst] else t(".", "。")))


def show_appetites(
    page: Page, data: Responses, people: Sequence[Pattern], appetites: Sequence[Estimate]
) -> None:
    """Print every user, and name the top ones: in a benchmark's table, they are the best models."""
    section(page, "How large is each user's appetite?", "每个用户的胃口有多大？")
    head = titled("user") | {"score": t("Said yes", "接受数")} | titled("answered", "appetite", "se")
    order = sorted(range(len(people)), key=lambda i: math.isnan(appetites[i].value))
    rows = [(data.users[i], people[i].score, len(people[i].ys), *appetites[i]) for i in order]
    caption(page, "Each user's appetite, which in a test is ability.", "各用户的胃口；在测验里就是能力。")
    page.table("users", head, rows)
    if members := data.members():
        caption(page, "Each group's size, and how often it accepts.", "各群体的人数和接受率。")
        rates = [(group, len(members[group]), rate) for group, rate in group_rates(data).items()]
        page.table("group_profiles", titled("group") | {"users": t("Users", "人数")} | titled("rate"), rates)
        find(page, "groups", rates_apart(data, Tallies(measures_of(data)["rate"], len(people), data.cells)))
    name_top_users(page, data, people, appetites)


def name_top_users(
    page: Page, data: People, people: Sequence[Pattern], appetites: Sequence[Estimate]
) -> None:
    def appetite(i: int) -> tuple[float, int]:
        """A user with no finite estimate said yes to everything, or to nothing."""
        value, endless = appetites[i].value, math.inf if people[i].score else -math.inf
        return (endless, len(people[i].ys)) if math.isnan(value) else (round(value, 6), 0)

    order = sorted(range(len(people)), key=appetite, reverse=True)
    level = [data.users[i] for i in order if appetite(i) == appetite(order[0])]
    best, middle = (people[i] for i in (order[0], order[len(order) // 2]))
    (score, asked), (usual, of) = ((f"{x.score:g}", len(x.ys)) for x in (best, middle))
    who = t(f"User {level[0]} has", f"用户 {level[0]} ")
    if len(level) > 1:
        who = t(
            f"{len(level):,} users ({listing(level, 3)}) share",
            f"{len(level):,} 个用户（{listing(level, 3)}）",
        )
    find(
        page,
        "who",
        f"{who} the largest appetite (leniency), with a yes on {score} of {asked} items. The median user has"
        f" {usual} of {of}.",
        f"{who}的胃口最大，{asked} 个选项里接受了 {score} 个；胃口居中的用户接受了 {usual} 个（共 {of} 个）"
        "。",
    )


def show_curves(
    page: Page, data: Responses, people: list[Pattern], parameters: list[int], shuffled: Shuffled | None
) -> list[Estimate]:
    """The 2PL or the 3PL model, and whether it fits better than the one before it.

    Appetites that are not normal would also make it fit better. The shuffle test assumes nothing of them.
    """
    people, (*_, simpler, fit) = fit_populations(page, data, people, parameters)
    runaways = listing([name for name, curve in zip(data.items, fit.curves) if any(curve.excess())])
    if runaways:
        page.notice(
            f"Slopes beyond {STEEPEST:g} and intercepts beyond {FURTHEST:g} may have no finite"
            f" estimate, and are held back: {runaways}.",
            f"区分度超过 {STEEPEST:g} 或截距超过 {FURTHEST:g} 时可能没有有限的估计，已被压住：{runaways}。",
        )
    rows = [(name, *curve) for name, curve in zip(data.items, fit.curves)]
    caption(page, "Each item's curve.", "各选项的曲线。")
    page.table("items", titled("item", "intercept", "slope", "guess"), rows)
    page.say(
        "P = guess + (1 - guess) sigmoid(intercept + slope a). Appetites are posterior means,"
        " shrunk towards the population's N(0, 1).",
        "接受概率是 猜对率 + (1 - 猜对率)σ(截距 + 区分度×a)。胃口取后验均值，向人群的 N(0, 1) 收缩。",
    )
    appetites = posterior_appetites(people, fit)
    lr = max(0, 2 * (fit.loglik - simpler.loglik))
    most = max(parameters)
    df = parameters.count(most) - (set(parameters) == {2})  # 1PL already has one slope
    p = chi_square_p(lr, df)
    old, new = f"{most - 1}PL", f"{most}PL"
    page.figure("ratio_p", p, f"p-value of {old} against {new}", f"{old} 对 {new} 的 p 值")
    page.notice(
        f"The likelihood ratio of {new} to {old} is {lr:.1f}, on {df} degrees of freedom.",
        f"{new} 对 {old} 的似然比是 {lr:.1f}，自由度为 {df}。",
    )
    judge_curves(page, most, p, confirmed=bool(shuffled and shuffled.p <= 0.05))
    middle = [curve.guess + (1 - curve.guess) * sigmoid(curve.intercept) for curve in fit.curves]
    name_ends(page, data, middle, item_rates(data))
    return appetites


def judge_curves(page: Page, parameters: int, p: float, confirmed: bool) -> None:
    en, zh = {
        2: ("items that differ in discrimination (2PL)", "各选项的区分度不同（2PL）"),
        3: ("guessing (3PL)", "存在猜测（3PL）"),
    }[parameters]
    decide(page, **{ADDED[parameters]: None if p < 0.05 and not confirmed else p < 0.05})
    if p >= 0.05:
        not_found(page, en, zh)
        return
    better = t(f"A model with {en} fits better ({show_p(p)}).", f"假定{zh}，拟合得更好（{show_p(p)}）。")
    doubt = t(
        "But so it would if the appetites were not normally distributed, and the file cannot tell which.",
        "但胃口不服从正态分布时也会如此，这份数据分不清是哪个原因。",
    )
    find(page, "evidence" if confirmed else "caution", sentences(better, doubt * (not confirmed)))
