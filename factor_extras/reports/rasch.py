"""Script 01's report: how appealing is each item, and does the Rasch model fit?"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence
from random import Random
from typing import NamedTuple

from factor_extras.blocks import Findings, Strips, caption, give_answer, section
from factor_extras.links import item_sets
from factor_extras.methods.item_response.adaptive_testing import is_adaptive
from factor_extras.methods.item_response.conditional_ml import appeal_errors, fit_conditional
from factor_extras.methods.item_response.goodness_of_fit import Shuffled, item_fits, shuffle_test
from factor_extras.methods.item_response.marginal_ml import FOR_A_GUESS, FOR_A_SLOPE, FURTHEST, STEEPEST
from factor_extras.methods.item_response.marginal_ml import Curves, affordable, fit_curves, fit_marginal
from factor_extras.methods.item_response.marginal_ml import posterior_appetites, richer_curves
from factor_extras.methods.item_response.patterns import Estimate, Pattern, comparable, ml_appetites
from factor_extras.methods.item_response.patterns import patterns_of
from factor_extras.methods.numerics.distributions import Z_95, chi_square_p
from factor_extras.reading.data import People, Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.sections.account import group_rates, largest_set, name_extremes, show_account
from factor_extras.reports.sections.account import sizeable_groups
from factor_extras.reports.sections.rasch_fit import not_testable, show_fit
from factor_extras.wording import Problem, cannot_tell, listing, show_p, titled
from factor_extras.work import Work
from factor_models import centred
from toy_world import Page, show, t

ADDED = {2: "discrimination", 3: "guessing"}  # by an item's second and third parameter


def report(page: Page, work: Work, source: Source, model: str = "cml") -> None:
    page.heading("does the Rasch model fit? (§2)", "Rasch 模型合适吗？（§2）")
    data = with_titles(source, responses_from(source))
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
    short = name_shortfall(page, data, parameters, wanted)
    if max(parameters) == 1:
        finding, verdict, appetites = show_appeals(page, data, people, "cml" if model == "cml" else "mml")
    else:
        finding, verdict, appetites = show_curves(page, data, people, parameters, shuffled)
    untested = dict.fromkeys([ADDED[wanted]] if short else [])
    on_users = show_users(page, data, people, appetites)
    work.begin("testing the fit", "检验拟合")
    judgement, fits = (not_testable(), None) if adaptive else show_fit(page, data, people, shuffled)
    plain = {
        True: t("Yes, as far as this file shows.", "从这份数据看是合适的。"),
        False: t("No, so take its estimates as a summary only.", "不合适，所以它的估计值只能当作概括。"),
        None: cannot_tell(),
    }
    give_answer(
        page, plain[fits], [judgement, short, finding, on_users], {"fits": fits, **verdict, **untested}
    )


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


class Estimates(NamedTuple):
    sentence: str
    findings: Findings
    appetites: list[Estimate]


def name_shortfall(page: Page, data: People, parameters: list[int], wanted: int) -> str:
    """Name the items with too few answers for the model. If that is all of them, it is for the Answer."""
    short = [name for name, n in zip(data.items, parameters) if n < wanted]
    rule = t(
        f"An item needs {FOR_A_SLOPE} answers for a slope of its own, and {FOR_A_GUESS} for a guess.",
        f"一个选项要有 {FOR_A_SLOPE} 条回答才能单独估计区分度，{FOR_A_GUESS} 条才能估计猜对率。",
    )
    if len(short) == len(parameters):
        used = f"{max(parameters)}PL"
        return t(
            f"The file is too thin for {wanted}PL, so this is {used}. {rule}",
            f"数据太少，不足以拟合 {wanted}PL，所以改用 {used}。{rule}",
        )
    if short:
        page.notice(
            f"{rule} These get the simpler curve that their answers allow: {listing(short)}.",
            f"{rule}这些选项改用更简单的曲线：{listing(short)}。",
        )
    return ""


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
            "The groups differ in appetite, so each has its own mean, in standard deviations within a group:",
            "各群体的胃口明显不同，所以各有各的均值（以群体内的标准差为单位）：",
        )
        rows = list(zip([*groups, t("(others)", "（其他）")], fits[-1].means))
        caption(page, "The groups' mean appetites.", "各群体的平均胃口。")
        page.table("group_means", titled("group", "mean"), rows)
    return people, fits


def show_appeals(page: Page, data: Responses, people: list[Pattern], model: str) -> Estimates:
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
    head = titled("item", "appeal", "se", "infit", "outfit")
    rows = [[data.items[j], z[j], se[j], *fit] for j, fit in enumerate(item_fits(people, appetites, z))]
    if model == "mml":
        head |= titled("intercept", "slope", "guess")
        rows = [[*row, *curve] for row, curve in zip(rows, marginal.curves)]
    caption(page, "Each item's appeal, and how well it fits.", "各选项的吸引力及其拟合程度。")
    page.table("items", head, rows)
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
    best, worst = z.index(max(z)), z.index(min(z))
    top, bottom = (f"{data.items[j]} ({z[j]:+.2f} +/- {show(Z_95 * se[j], 2)})" for j in (best, worst))
    finding = t(
        f"Appeal runs from {bottom} to {top}, with 95% margins.",
        f"吸引力从 {bottom} 到 {top}，+/- 后是 95% 区间的半宽。",
    )
    return Estimates(finding, {}, appetites)


def show_users(page: Page, data: Responses, people: Sequence[Pattern], appetites: Sequence[Estimate]) -> str:
    """Print every user, and name the top ones: in a benchmark's table, they are the best models."""
    section(page, "How large is each user's appetite?", "每个用户的胃口有多大？")
    head = titled("user") | {"score": t("Score", "接受数")} | titled("answered", "appetite", "se")
    order = sorted(range(len(people)), key=lambda i: math.isnan(appetites[i].value))
    rows = [(data.users[i], people[i].score, len(people[i].ys), *appetites[i]) for i in order]
    caption(page, "Each user's appetite, which in a test is ability.", "各用户的胃口；在测验里就是能力。")
    page.table("users", head, rows)
    if members := data.members():
        caption(page, "Each group's size, and how often it accepts.", "各群体的人数和接受率。")
        rates = [(group, len(members[group]), rate) for group, rate in group_rates(data).items()]
        page.table("group_profiles", titled("group") | {"users": t("Users", "人数")} | titled("rate"), rates)
    finite = sorted(
        (i for i in order if not math.isnan(appetites[i].value)), key=lambda i: -round(appetites[i].value, 6)
    )
    best = listing(
        [f"{data.users[i]} ({appetites[i].value:+.2f} +/- {Z_95 * appetites[i].se:.2f})" for i in finite[:3]]
    )
    if len(finite) > 3 and math.isclose(appetites[finite[2]].value, appetites[finite[3]].value, abs_tol=1e-6):
        best += t(", with others level", "，另有并列者")
    if perfect := listing([data.users[i] for i in order[len(finite) :] if people[i].score], 3):
        return t(
            f"The top users are those who accepted everything ({perfect}); then come {best}.",
            f"胃口最大的是全部接受的用户（{perfect}），其次是 {best}。",
        )
    return t(f"The top users are {best}.", f"胃口最大的用户是 {best}。")


def show_curves(
    page: Page, data: Responses, people: list[Pattern], parameters: list[int], shuffled: Shuffled | None
) -> Estimates:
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
    verdict = t("is not shown to fit better than", "的拟合未见好于")
    if p < 0.05:
        verdict = t("fits better than", "的拟合好于")
    finding = t(
        f"{new} {verdict} {old}: likelihood ratio {lr:.1f} on {df} degrees of freedom, {show_p(p)}.",
        f"{new} {verdict} {old}：似然比 {lr:.1f}，自由度 {df}，{show_p(p)}。",
    )
    key = ADDED[most]
    if p < 0.05 and not (shuffled and shuffled.p <= 0.05):
        doubt = t(
            " But the shuffle test does not confirm it, so the cause may be the items, or appetites that are"
            " not normal.",
            "但打乱检验没有证实这一点，所以原因可能在选项，也可能是胃口不服从正态分布。",
        )
        return Estimates(finding + doubt, {key: None}, appetites)
    return Estimates(finding, {key: p < 0.05}, appetites)
