"""Script 06's report: which items bridge the camps?"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from factor_extras.blocks import Strips, Unprinted, caption, section
from factor_extras.methods.ideal_points.bimodality import has_two_peaks, share_between
from factor_extras.methods.ideal_points.community_notes import HELPFUL_FROM, LEAST_SQUARES, Approval
from factor_extras.methods.ideal_points.community_notes import approvals, best_bridge, core_objective
from factor_extras.methods.ideal_points.community_notes import core_penalty, enough_ratings, intercept_errors
from factor_extras.methods.ideal_points.community_notes import status
from factor_extras.methods.ideal_points.multistart import fit_one_dimension
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, second_dimension_gain
from factor_extras.methods.model_comparison.tuning import FINE_TOL
from factor_extras.methods.numerics.distributions import Z_95
from factor_extras.parallel import Rows, call
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.answer import advise, answer, decide, find, give_answer
from factor_extras.reports.sections.account import by_group, largest_set, name_extremes, show_account
from factor_extras.reports.sections.groups import name_sides
from factor_extras.reports.sections.limits import other_cause, probably, show_power
from factor_extras.reports.sections.testing import LEAST_ROWS, compare_on_file, conclude, show_gain
from factor_extras.reports.sections.testing import show_method
from factor_extras.reports.sections.units import as_level, level
from factor_extras.scripts import script
from factor_extras.wording import WIDEST_NAME, sentences, shortened, status_name, titled
from factor_extras.work import Work
from factor_models import Cell, Factors, auc, mean
from toy_world import Page, Series, key_of, t, top

bridging = script(6)
LEAST_RATERS = 50  # among fewer, the dip between two real camps is too shallow to be significant


def report(page: Page, work: Work, source: Source) -> None:
    page.heading("what bridges the camps? (§7)", "哪些选项得到各派的共同认可？（§7）")
    data = with_titles(source, responses_from(source, notes=True))
    show_account(page, data.account)
    name_extremes(page, data)
    data = largest_set(page, data)
    kept = data.only(enough_ratings(data.cells))
    fitting = fit_both(work, data.cells, kept.cells)  # on other cores, while the model comparison gets going
    comparison = compare_on_file(work, data, ks=(1, 2)) if len(data.cells) >= LEAST_ROWS else None
    two_sides = judge_sides(page, work, data, comparison)
    work.begin("fitting all the rows", "用全部数据拟合")
    fits = [bridging.oriented(fit, -1) for fit in fitting]
    page.check(*fits)
    found = bridging.study(data.cells, fits[0])
    if not two_sides:
        del found.rankings["midpoint_intercept"]
        found = found._replace(camps=None)
    show_rankings(page, data, found)
    if kept.cells:
        show_core(page, kept, fits[1])
    else:
        find(
            page,
            "caution",
            "The ratings are too few for the published algorithm, which needs 5 per note and 10 per rater.",
            "评价太少，公开的算法用不上：它要求每条说明至少 5 条评价，每人至少 10 条。",
        )
    if comparison and two_sides:
        describe_raters(page, work, data, found, comparison)
    give_answer(page)


def judge_sides(page: Page, work: Work, data: Responses, comparison: ModelComparison | None) -> bool:
    """Whether the raters differ in stance. If not, that is the answer."""
    decide(page, camps=False if comparison else None, one_line=None, bridge=None)
    if comparison is None:
        answer(
            page,
            "There are too few ratings to tell whether the raters take sides.",
            "评价太少，无法判断评价者有没有立场之分。",
        )
        advise(page, "Collect more data.", "请收集更多数据。")
        return False
    extended, conclusions = conclude(work, data, comparison)  # any further folds are for the sides alone
    stance = conclusions["taste"]
    show_method(page, extended, k_wanted=2)
    page.say(
        "The raters take sides if a factor predicts better than leniency and carelessness do.",
        "加入因子之后，预测若好于只考虑宽严和随意作答的模型，才算评价者有立场之分。",
    )
    show_gain(page, stance.gain, "With the raters' stances", "考虑评价者的立场之后")
    if stance.verdict and stance.gain.significant:  # a few contrarians are no side
        return True
    cause = other_cause(page, stance)
    if not cause and (
        stance.borderline or any(x.found for key, x in conclusions.items() if key == "discrimination")
    ):
        cause = t(
            "They may differ in stance, or only in how readily they approve.",
            "他们的差别可能在立场，也可能只在宽严。",
        )
        advise(
            page, "Have the raters rate items that are assigned at random.", "请随机给评价者分配要评的选项。"
        )
    if cause:
        answer(
            page,
            sentences(
                t(
                    "This file cannot tell whether the raters take sides.",
                    "这份数据无法判断评价者有没有立场之分。",
                ),
                cause,
            ),
        )
    elif show_power(page, data.scale, extended, True, "a difference in stance", "立场的差别"):
        answer(
            page,
            "No opposed sides were found among the raters, but there is too little data to rule them out.",
            "未检出评价者分成对立的两方，但数据不足，不能排除。",
        )
    else:
        answer(
            page,
            "No opposed sides were found among the raters, so there is nothing to bridge.",
            "未检出评价者分成对立的两方，也就谈不上桥接。",
        )
        advise(page, "Rank the items by their intercept.", "可以直接按截距给选项排序。")
    return False


def fit_both(work: Work, cells: list[Cell], kept: list[Cell]) -> Iterator[Factors]:
    """The lecture's model of all the ratings; then the core's of those that pass its filter, if any do."""
    jobs = [partial(fit_one_dimension, Rows(cells), bridging.PENALTY, tol=FINE_TOL)]
    if kept:  # its numbers are shares, not logits, and so need more decimals
        jobs.append(partial(fit_one_dimension, Rows(kept), core_penalty(kept), FINE_TOL / 2, LEAST_SQUARES))
    work.start(len(cells))
    return work.stream(call, jobs)


def describe_raters(page: Page, work: Work, data: Responses, found: Any, comparison: ModelComparison) -> None:
    """Are there two camps, and does one dimension hold the disagreement?"""
    second = second_dimension_gain(comparison, work.stream) if 2 in comparison.factors else None
    phi = comparison.cv.dispersion_of(comparison.factors[1])
    stances, camps = bridging.stances(found.model), has_two_peaks(data.cells, found.model, phi)
    sides = [f_u > found.camps.midpoint for f_u in stances]
    if camps and second and second.significant:  # in one dimension, a third camp can hide behind another
        camps = share_between(comparison.factors[2].models[0].factors.U, sides) > 1 / 2
    too_few = not camps and len(stances) < LEAST_RATERS
    decide(page, camps=None if too_few else camps, one_line=not second.significant if second else None)
    larger, smaller = (f"{end(mean(sides), 1 - mean(sides)):.0%}" for end in (max, min))
    if camps:
        find(
            page,
            "who",
            f"The raters form two camps, with {larger} and {smaller} of them.",
            f"评价者分成两派，分别占 {larger} 和 {smaller}。",
        )
    elif too_few:
        find(
            page,
            "who",
            f"{len(stances)} raters are too few to tell whether the sides are two distinct camps.",
            f"{len(stances)} 个评价者太少，无法判断两方是不是界限分明的两派。",
        )
    else:
        find(
            page,
            "who",
            "The raters do not fall into two distinct camps, so the sides come from cutting their range of"
            " stances in two.",
            "评价者没有分成界限分明的两派，“两方”只是把立场从中间切开的结果。",
        )
    name_sides(page, data, stances, t("the positive side", "正的一方"))
    if second:
        page.check(second)
        show_gain(page, second, "With a second factor", "再加一个因子之后")
    if second and second.significant:
        find(
            page,
            "caution",
            f"The raters {probably(second.borderline)}also disagree along a second dimension, so a third"
            " group may be overruled.",
            f"评价者{probably(second.borderline)}还在第二个维度上有分歧，所以第三个群体的意见可能被压过。",
        )


def name_bridge(page: Page, data: Responses, by_note: list[list[Approval]]) -> None:
    best = best_bridge(by_note)
    if best is None:
        answer(
            page,
            "The raters take sides, and no item has the clear approval of both.",
            "评价者有立场之分，没有哪个选项明显得到双方的认可。",
        )
        advise(
            page,
            "Have each side rate more of the items that the other side likes.",
            "请让每一方多评一些对方喜欢的选项。",
        )
        return
    name, (one, other) = data.items[best], by_note[best]
    decide(page, bridge=str(key_of(name)))
    name = shortened(getattr(name, "label", None) or name, 3 * WIDEST_NAME)  # a note is a sentence or two
    answer(
        page,
        f"The raters take sides, and the item “{name}” bridges them best.",
        f"评价者有立场之分，最能得到双方共同认可的选项是“{name}”。",
    )
    first, second = (as_level(data.scale, side.rate) for side in (one, other))
    what = t("mean rating", "平均评分") if data.scale else t("approval", "认可率")
    find(
        page,
        "evidence",
        f"Its {what} is {first} among {one.ratings:,} raters on one side, and {second} among"
        f" {other.ratings:,} on the other.",
        f"它的{what}在一方的 {one.ratings:,} 人中是 {first}，在另一方的 {other.ratings:,} 人中是 {second}。",
    )
    advise(
        page,
        "Before you call any other item a bridge, check how each side rates it.",
        "要说别的选项也得到共同认可，请先看两方各自对它的评价。",
    )


def show_rankings(page: Page, data: Responses, found: Any) -> None:
    """Print the lecture's rankings and the raters' stances."""
    section(page, "Which items rank highest?", "哪些选项排在前面？")
    page.say(
        "This is the lecture's model, with λ = 1, in which an item's intercept is the support that does not"
        " come from taking sides. The factor's sign is arbitrary, and the larger side is made negative. If"
        " there are two sides, the items are ranked by the midpoint intercept, which is measured from"
        " halfway between them.",
        "讲义的模型，λ = 1，选项的截距是与立场无关的那部分认可。因子的正负号是任意的，"
        "这里让人数不少于一半的那一方为负。有两方时，选项按中点截距排序，即以两方的中点为零点的截距。",
    )
    names = {key: name for key, name in bridging.ranking_names().items() if key in found.rankings}
    columns_of = found.rankings | {
        "helpful_rate": [level(data.scale, y) for y in found.rankings["helpful_rate"]]
    }
    names["helpful_rate"] = t("Mean rating", "平均评分") if data.scale else names["helpful_rate"]
    last, f_n, f_u = list(names)[-1], bridging.leans(found.model), bridging.stances(found.model)
    order = top(found.rankings[last], len(data.items))
    rows = [(data.items[n], f_n[n], *(columns_of[key][n] for key in names)) for n in order]
    head = titled("item", "factor") | names
    if found.camps:
        by_note = approvals(data.cells, f_u, found.camps.low, found.camps.high, len(data.items))
        rows = [(*row, *(level(data.scale, side.rate) for side in by_note[n])) for row, n in zip(rows, order)]
        head |= {"rate_low": t("Negative side", "负的一方"), "rate_high": t("Positive side", "正的一方")}
        name_bridge(page, data, by_note)
        page.notice(
            "The last two columns give each side's own verdict. They leave out the raters near the midpoint,"
            " whose side is uncertain.",
            "最后两列是两方各自的评价，其中不含中点附近的评价者，因为难以确定他们属于哪一方。",
        )
    else:
        first, rate = data.items[order[0]], found.rankings["helpful_rate"][order[0]]
        amount = as_level(data.scale, rate)
        how = (
            t(f"a mean rating of {amount}", f"平均评分 {amount}")
            if data.scale
            else t(f"{amount} approval", f"认可率 {amount}")
        )
        find(
            page,
            "ranking",
            f"The item “{first}” ranks first, with {how}.",
            f"排第一的选项是“{first}”，{how}。",
        )
    caption(page, "The items, best first.", "各选项，从高到低。")
    page.table("rankings", head, rows)
    caption(page, "Each item's support against its lean.", "各选项得到的认可及其倾向。")
    page.plot(t("factor", "因子"), names[last], [Series("o", "", list(zip(f_n, found.rankings[last])))])
    section(page, "Where do the raters stand?", "评价者站在哪里？")
    caption(page, "The raters' stances.", "评价者的立场。")
    page.add(Strips(t("raters' factors", "评价者的因子"), by_group(data, f_u)))
    if not found.camps:
        page.figure("rater_mean", mean(f_u), "Mean of all raters", "全体评价者的平均立场")
        page.notice(
            "No two opposed sides were found, so there is no midpoint.",
            "评价者没有显示出互相对立的两方，所以没有中点。",
        )
    else:
        bridging.show_camps(page, found)
        n = min(8, max(1, len(data.items) // 2))
        same = len(set(top(found.rankings["intercept"], n)) & set(order[:n]))
        page.figure(
            "top_overlap",
            same,
            f"Items in the top {n} under both zeros",
            f"两种零点下都进入前 {n} 名的选项数",
        )


def show_core(page: Page, data: Responses, core: Factors) -> None:
    cells, (raters, notes) = data.cells, data.shape
    section(page, "What would Community Notes show?", "Community Notes 会展示哪些？")
    page.say(
        f"This is the core of the published algorithm, on the {len(cells):,} ratings, {raters:,} raters and"
        f" {notes:,} notes that pass its filter. Helpful needs an intercept of 0.40 and a factor within 0.5"
        " of zero.",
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
    page.figure(
        "clearly_helpful", clear, "Helpful by more than the 95% margin", "高出门槛的幅度超过 95% 误差的选项"
    )
    find(
        page,
        "items",
        f"The published Community Notes algorithm would show {len(helpful):,} of the {notes:,} items as"
        " helpful.",
        f"按 Community Notes 公开的算法，{notes:,} 个选项中有 {len(helpful):,} 个会被判为有用。",
    )
