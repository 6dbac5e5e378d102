"""Script 06's report: which items bridge the camps?"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from factor_extras.blocks import Findings, Strips, Unprinted, caption, give_answer, section
from factor_extras.methods.ideal_points.bimodality import has_two_peaks, share_between
from factor_extras.methods.ideal_points.community_notes import HELPFUL_FROM, LEAST_SQUARES, core_objective
from factor_extras.methods.ideal_points.community_notes import core_penalty, enough_ratings, intercept_errors
from factor_extras.methods.ideal_points.community_notes import status
from factor_extras.methods.ideal_points.multistart import fit_one_dimension
from factor_extras.methods.model_comparison.cross_validation import has_little_data
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, second_dimension_gain
from factor_extras.methods.model_comparison.tuning import FINE_TOL
from factor_extras.methods.numerics.distributions import Z_95
from factor_extras.parallel import Rows, call
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.sections.account import by_group, largest_set, name_extremes, show_account
from factor_extras.reports.sections.testing import LEAST_ROWS, compare_on_file, conclude, in_words, or_else
from factor_extras.reports.sections.testing import show_method, too_thin, unless_clear
from factor_extras.scripts import script
from factor_extras.wording import listing, status_name, titled
from factor_extras.work import Work
from factor_models import Cell, Factors, auc, mean
from toy_world import Page, Series, t, top

bridging = script(6)


def report(page: Page, work: Work, source: Source) -> None:
    page.heading("what bridges the camps? (§7)", "哪些选项得到各派的共同认可？（§7）")
    data = with_titles(source, responses_from(source, notes=True))
    show_account(page, data.account)
    name_extremes(page, data)
    data = largest_set(page, data)
    kept = data.only(enough_ratings(data.cells))
    fitting = fit_both(work, data.cells, kept.cells)  # on other cores, while the model comparison gets going
    comparison = compare_on_file(work, data, ks=(1, 2)) if len(data.cells) >= LEAST_ROWS else None
    stance = None
    if comparison:
        extended, conclusions = conclude(work, data, comparison)  # any further folds are for the sides alone
        stance = conclusions["taste"]
        show_method(page, extended, k_wanted=2)
        page.say(
            "The raters have sides if a factor then predicts better than leniency and carelessness do.",
            "加入因子之后，预测若好于只考虑宽严和粗心的模型，才算评价者有立场之分。",
        )
    two_sides = bool(stance and stance.verdict and stance.gain.significant)  # a few contrarians are no side
    work.begin("fitting all the rows", "用全部数据拟合")
    fits = [bridging.oriented(fit, -1) for fit in fitting]
    page.check(*fits)
    found = bridging.study(data.cells, fits[0])
    if not two_sides:
        del found.rankings["midpoint_intercept"]
        found = found._replace(camps=None)
    first = show_rankings(page, data, found)
    on_items = t(
        f"{first} ranks first, but the ratings are too few to trust: none passes the published core's"
        " filter of 5 a note and 10 a rater.",
        f"排第一的是 {first}，但评价太少，不足为凭：没有数据能通过公开算法的筛选（每条说明 5 条、每人 10"
        " 条）。",
    )
    if kept.cells:
        on_items = show_core(page, kept, fits[1])
    on_raters, findings = describe_raters(page, work, data, found, comparison)
    plain = t(
        "No difference of stance is shown, so nothing is known to be bridged.",
        "没有显示出立场上的分歧，也就谈不上桥接。",
    )
    if found.camps:
        plain = t(
            f"Seen from midway between the two sides, “{first}” is best.",
            f"站在两方的正中间看，最好的是“{first}”。",
        )
    give_answer(page, plain, [on_items, *on_raters, or_else(stance) if stance else ""], findings)


def fit_both(work: Work, cells: list[Cell], kept: list[Cell]) -> Iterator[Factors]:
    """The lecture's model of all the ratings; then the core's of those that pass its filter, if any do."""
    jobs = [partial(fit_one_dimension, Rows(cells), bridging.PENALTY, tol=FINE_TOL)]
    if kept:  # its numbers are shares, not logits, and so need more decimals
        jobs.append(partial(fit_one_dimension, Rows(kept), core_penalty(kept), FINE_TOL / 2, LEAST_SQUARES))
    work.start(len(cells))
    return work.stream(call, jobs)


def describe_raters(
    page: Page, work: Work, data: Responses, found: Any, comparison: ModelComparison | None
) -> tuple[list[str], Findings]:
    """Are there two camps, and is one line enough to hold the disagreement?"""
    if comparison is None or not found.camps:
        thin = too_thin() if comparison is None or has_little_data(comparison.cv) else ""
        return [thin], {"camps": False if comparison else None, "one_line": None}
    second = second_dimension_gain(comparison, work.stream) if 2 in comparison.factors else None
    camps = has_two_peaks(data.cells, found.model)
    if (
        camps and second and second.significant
    ):  # on the line, two of three camps can hide one behind the other
        sides = [f_u > found.camps.midpoint for f_u in bridging.stances(found.model)]
        camps = share_between(comparison.factors[2].models[0].factors.U, sides) > 1 / 2
    sentences = [t("The raters' stances have two peaks: two camps.", "评价者的立场有两个峰：分成两派。")]
    if not camps:
        en = "The stances are not shown to have two peaks and no more, so these are sides, and not camps."
        sentences = [t(en, "评价者的立场未见恰好有两个峰，所以中点只是两侧之间的位置，不是两派之间的。")]
    if second is None:
        return sentences, {"camps": camps, "one_line": None}
    page.check(second)
    if second.significant:
        warning = t(
            f"A second factor predicts clearly better, by {in_words(second)}: a third camp, off this"
            " line, may be overruled.",
            f"再加一个因子，预测明显更好，收益 {in_words(second)}：不在这条线上的第三派可能被压过。",
        )
        sentences.append(warning)
    return [*sentences, unless_clear(second)], {"camps": camps, "one_line": not second.significant}


def show_rankings(page: Page, data: Responses, found: Any) -> str:
    """Print the lecture's rankings and the raters' stances, and return the name of the first item."""
    section(page, "Which items rank highest?", "哪些选项排在前面？")
    page.say(
        "The lecture's model, with λ = 1, and a negative factor for most raters. The items are"
        " ranked by the last column.",
        "讲义的模型，λ = 1，多数评价者的因子为负。选项按最后一列排序。",
    )
    names = {key: name for key, name in bridging.ranking_names().items() if key in found.rankings}
    last, f_n, f_u = list(names)[-1], bridging.leans(found.model), bridging.stances(found.model)
    order = top(found.rankings[last], len(data.items))
    rows = [(data.items[n], f_n[n], *(found.rankings[key][n] for key in names)) for n in order]
    caption(page, "The items, best first.", "各选项，从高到低。")
    page.table("rankings", titled("item", "factor") | names, rows)
    caption(page, "Each item's support against its lean.", "各选项得到的认可及其倾向。")
    page.plot(t("factor", "因子"), names[last], [Series("o", "", list(zip(f_n, found.rankings[last])))])
    section(page, "Where do the raters stand?", "评价者站在哪里？")
    caption(page, "The raters' stances.", "评价者的立场。")
    page.add(Strips(t("raters' factors", "评价者的因子"), by_group(data, f_u)))
    if not found.camps:
        page.figure("rater_mean", mean(f_u), "Mean of all raters", "全体评价者的平均立场")
        page.notice(
            "The raters show no two opposed sides, so there is no midpoint.",
            "评价者没有显示出互相对立的两方，所以没有中点。",
        )
    else:
        bridging.show_camps(page, found)
        n = min(8, len(data.items))
        same = len(set(top(found.rankings["intercept"], n)) & set(order[:n]))
        page.figure(
            "top_overlap", same, f"Of the top {n}, kept by either zero", f"前 {n} 名中两种零点都入选的"
        )
    return data.items[order[0]]


def show_core(page: Page, data: Responses, core: Factors) -> str:
    cells, (raters, notes) = data.cells, data.shape
    section(page, "What would Community Notes show?", "Community Notes 会展示哪些？")
    page.say(
        f"The published core, on the {len(cells):,} ratings, {raters:,} raters and {notes:,} notes"
        " that pass its filter. Helpful needs an intercept of 0.40 and a factor within 0.5 of zero.",
        f"公开算法的核心：通过筛选的有 {len(cells):,} 条评价、{raters:,} 个评价者、{notes:,} 条说明。"
        "截距达到 0.40 且因子的绝对值不超过 0.5 才算有用。",
    )
    se, f_u, f_n = intercept_errors(cells, core), bridging.stances(core), bridging.leans(core)
    statuses = list(map(status, core.z, f_n))
    order = top(core.z, notes)
    head = titled("item", "intercept", "se", "factor", "status")
    rows = [(data.items[n], core.z[n], se[n], f_n[n], status_name(statuses[n])) for n in order]
    caption(page, "The published core's verdict on each item.", "公开算法的核心对各选项的判定。")
    page.table("notes", head, rows)
    head = titled("user", "intercept", "factor", "group")
    people = [(data.users[u], core.a[u], f_u[u], data.groups[u] or None) for u in range(raters)]
    page.add(Unprinted("raters", head, people))
    page.figure("objective", core_objective(cells, core), "The core's objective", "核心算法的目标函数")
    page.figure("global_intercept", core.mu, "Its global intercept", "它的全局截距")
    if len(data.members()) > 1:
        *_, one, other = sorted(data.members().values(), key=len)
        apart = auc([f_u[u] for u in one + other], [0] * len(one) + [1] * len(other))
        apart = max(apart, 1 - apart)
        page.figure("group_auc", apart, "Two largest groups told apart, AUC", "因子区分最大两个群体的 AUC")
    helpful = [n for n in order if statuses[n] == "helpful"]
    clear = sum(core.z[n] - Z_95 * se[n] > HELPFUL_FROM for n in helpful)
    names = f" ({listing([data.items[n] for n in helpful], 3)})" if helpful else ""
    return t(
        f"The core rates {len(helpful):,} of {notes:,} items helpful{names}. Of those, {clear:,}"
        " clear 0.40 by more than their 95% margin.",
        f"核心算法把 {notes:,} 个选项中的 {len(helpful):,} 个判为有用{names}；"
        f"其中 {clear:,} 个高出 0.40 的幅度超过了其 95% 误差。",
    )
