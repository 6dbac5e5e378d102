"""One Bradley-Terry on a file: the scores, who leads, and whether one ranking fits."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import Any, Callable, NamedTuple

from factor_extras.blocks import Intervals, Trimmed, UnprintedFigure, caption, section
from factor_extras.links import connected, strongly_connected
from factor_extras.methods.regression.bradley_terry import Leaderboard, rank_each_set
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS, Interval
from factor_extras.methods.regression.logistic_regression import WEAK_L2
from factor_extras.methods.regression.reward_model import Reward
from factor_extras.methods.regression.sign_flip_test import Meeting, upsets
from factor_extras.parallel import Rows
from factor_extras.reading.data import Comparisons, People
from factor_extras.reading.scales import Scale
from factor_extras.reports.answer import advise, decide, find
from factor_extras.reports.sections.account import name_sets
from factor_extras.reports.sections.limits import probably
from factor_extras.reports.sections.units import as_gap, as_win
from factor_extras.wording import listing, sentences, show_p, titled
from factor_extras.work import Work
from factor_models import ByPair, scaled, tally
from toy_world import Page, show, t


class Standings(NamedTuple):
    """The leaderboards of some comparisons, which another core may still be working on."""

    data: Comparisons
    sets: list[list[int]]
    boards: Callable[[], list[Leaderboard]]


def start_standings(work: Work, data: Comparisons) -> Standings:
    sets = connected(len(data.items), {duel[1:3] for duel in data.duels})
    sets = [members for members in sets if len(members) > 1]  # a model may have met only itself
    return Standings(
        data, sets, work.aside(partial(rank_each_set, Rows(data.duels), sets, data.prompts, data.sided))
    )


class Ranking(NamedTuple):
    fits: bool  # no pair goes significantly against it
    position_bias: bool


def show_leaderboard(page: Page, work: Work, standings: Standings, adjusted: Reward | None) -> Ranking:
    """Print the global BT of each linked set of items. `adjusted` holds their texts' features equal."""
    work.begin("the leaderboard", "排行榜")
    data, sets, boards = standings.data, standings.sets, standings.boards()
    section(page, "Which item leads?", "哪个选项领先？")
    name_sets(page, data, sets, t("Each is ranked on its own.", "每个集合单独排名。"))
    page.check(*boards)
    if any(board.penalised for board in boards):
        explain_penalty(page, data, tally(data.duels))
    show_scores(page, data, sets, boards, adjusted)

    board, names = boards[0], [data.items[j] for j in sets[0]]
    draw_board(page, board, names)
    page.figure("loglik", sum(board.loglik for board in boards), "Log-likelihood", "对数似然")
    against = upsets(board.met, board.order[0])
    lead = leader(page, data.scale, board, names, against)
    if adjusted:
        lead = with_features_equal(page, data.scale, board, sets[0], names, adjusted, lead)
    where = t("In the largest set of linked items: ", "在最大的连通集合里：") * (len(sets) > 1)
    find(page, "ranking", lead.detail, claim=sentences(where + lead.claim, only_these(data)))
    name_upsets(page, data.scale, against, names)
    show_position_bias(page, data.scale, board)
    side = board.position_bias.significant if board.position_bias else None
    decide(page, leader_clear=lead.clear, one_ranking=not against, side=side)
    return Ranking(not against, bool(side))


def only_these(data: People) -> str:
    """With so few users, an interval cannot allow for who happened to be asked."""
    if not 1 < len(data.users) < LEAST_CLUSTERS:
        return ""
    count = t(*[("two", "两"), ("three", "三"), ("four", "四")][len(data.users) - 2])
    return t(
        f"That holds for these {count} users, and may not for others.",
        f"这只适用于这{count}个用户，换了别人未必如此。",
    )


def show_scores(
    page: Page, data: Comparisons, sets: list[list[int]], boards: list[Leaderboard], adjusted: Reward | None
) -> None:
    rows: list[list[Any]] = []
    for n, (members, board) in enumerate(zip(sets, boards), 1):
        equal = adjusted.scores_about([members[j] for j in board.anchors]) if adjusted else []
        for j in board.order:
            row = [data.items[members[j]], board.z[j], board.se[j], board.se_independent[j]]
            rows.append([*row, *(equal[members[j]] if equal else ()), *[n] * (len(sets) > 1)])
    head = titled("item", "score", "se", "se_independent")
    head |= (titled("score_adjusted", "se_adjusted") if adjusted else {}) | (
        titled("set") if len(sets) > 1 else {}
    )
    same = all(show(row[2]) == show(row[3]) for row in rows)
    caption(page, "The scores of one Bradley-Terry model, best first.", "全局 BT 的分数，从高到低。")
    page.add(Trimmed("items", head, rows, hidden=["se_independent"] * same))


def what_se_counts(ways: Collection[str]) -> str:
    if "row" in ways:
        return t("The standard errors (se) take the rows as independent.", "标准误假定各行互相独立。")
    words = {"user": t("user", "用户"), "prompt": t("prompt", "提示")}
    clusters = t(" or by ", "或").join(words[cluster] for cluster in ways)
    larger = t(", whichever gives the larger", "，取较大者") if len(ways) > 1 else ""
    return t(
        f"The standard errors (se) are clustered by {clusters}{larger}.", f"标准误按{clusters}聚类{larger}。"
    )


def draw_board(page: Page, board: Leaderboard, names: list[str]) -> None:
    """What the errors mean, and the highest scores with their intervals."""
    page.say(t("The scores sum to zero. ", "分数之和为 0。") + what_se_counts(board.clustered_by))
    page.add(UnprintedFigure("se_to_margin", "", board.critical_t))
    if board.seldom and len(names) - len(board.seldom) > 1:
        seldom = listing([names[j] for j in sorted(board.seldom)])
        page.notice(
            "These were compared too seldom to rank, so they come last and are left out of that sum:"
            f" {seldom}.",
            f"比较次数太少，不参加排名，列在最后，也不参与确定零点：{seldom}。",
        )
    ranked = [j for j in board.order[:12] if j not in board.seldom]
    if ranked:
        title = t("the highest scores, with 95% intervals", "最高的几个分数及其 95% 区间")
        z, margins = board.z, scaled(board.se, board.critical_t)
        caption(page, "The top of the leaderboard.", "排行榜的前列。")
        page.add(Intervals(title, [(names[j], z[j], z[j] - margins[j], z[j] + margins[j]) for j in ranked]))


class Lead(NamedTuple):
    """What can be said of the first item."""

    claim: str
    detail: str = ""
    clear: bool = False


def leader(
    page: Page, scale: Scale | None, board: Leaderboard, names: list[str], against: list[Meeting]
) -> Lead:
    first, second = (names[j] for j in board.order[:2])
    page.figure("leader_gap", board.lead.value, "Gap between first and second place", "第一名领先第二名")
    page.figure("leader_margin", board.lead.margin, "Its 95% margin", "其 95% 区间的半宽")
    chance, is_first = (
        as_win(scale, board.lead),
        t(f"{first} ranks first of {len(names):,}.", f"{first} 在 {len(names):,} 个选项中排名第一。"),
    )
    # A gap with no finite estimate has a wide margin, however many the wins, so a sweep has its own test.
    swept = [x.p for x in board.met if [x.winner, x.loser] == board.order[:2] and x.share == 1 and x.p < 0.05]
    ranked = board.seldom.isdisjoint(board.order[:2])
    if not ranked and not swept:
        return Lead(
            t("The items were compared too seldom to name a leader.", "比较的次数太少，不能说谁是第一。")
        )
    if any(x.loser == board.order[0] for x in against):
        return Lead(
            t(
                f"{first} scores highest, but does not beat all the others.",
                f"{first} 分数最高，但并非胜过所有对手。",
            )
        )
    if board.lead.significant and ranked:
        en = f"{first} would beat {second}, the second, {chance}."
        return Lead(is_first, t(en, f"{first} 对第二名 {second}，{chance}。"), True)
    if swept:
        en = f"{first} beat {second}, the second, every time that they met ({show_p(swept[0])})."
        return Lead(
            is_first, t(en, f"{first} 与第二名 {second} 的比较全部获胜（{show_p(swept[0])}）。"), True
        )
    return Lead(
        t(
            f"{first} and {second} score highest, and are too close to call.",
            f"{first} 和 {second} 分数最高，两者分不出先后。",
        ),
        t(f"{first} would win {chance}.", f"前者{chance}。"),
    )


def with_features_equal(
    page: Page,
    scale: Scale | None,
    board: Leaderboard,
    members: list[int],
    names: list[str],
    adjusted: Reward,
    lead: Lead,
) -> Lead:
    """The same, if the first model owes its place to the length or the formatting of its texts."""
    first = board.order[0]
    rival = max((j for j in board.anchors if j != first), key=lambda j: adjusted.fit.scores[members[j]])
    gap = adjusted.lead(members[first], members[rival])
    page.add(UnprintedFigure("leader_gap_adjusted", "", gap.value))
    page.add(UnprintedFigure("leader_margin_adjusted", "", gap.margin))
    overtaken = gap.value < 0 and (gap.significant or lead.clear)
    decide(page, leader_changes=overtaken)
    if not overtaken and (gap.significant or not lead.clear):
        return lead
    advise(
        page,
        "Report the scores with the features held equal beside the raw ones.",
        "请把特征相同时的分数和原始分数一起报告。",
    )
    winner, other, chance = names[first], names[rival], as_win(scale, gap._replace(value=-gap.value))
    ends = (
        t(
            f"{other} {probably(not gap.significant)}comes first",
            f"{other} {probably(not gap.significant)}排名第一",
        )
        if overtaken
        else t(f"{other} may be as good", f"{other} 可能一样好")
    )
    return Lead(
        t(
            f"{winner} wins most often, but at equal length and formatting {ends}.",
            f"{winner} 赢得最多，但在长度和格式相同时，{ends}。",
        ),
        t(
            f"On equal terms, {other} would beat {winner} {chance}.",
            f"这些特征相同时，{other} 对 {winner}，{chance}。",
        ),
    )


def name_upsets(page: Page, scale: Scale | None, against: list[Meeting], names: list[str]) -> None:
    def upset(x: Meeting) -> str:
        a, b = names[x.winner], names[x.loser]
        if scale:
            gap = as_gap(scale, x.share - 0.5)
            return t(f"{a} beats {b} by {gap}", f"{a} 平均领先 {b} {gap}")
        return t(
            f"{a} beats {b} {x.share:.0%} of the time, not {x.expected:.0%}",
            f"{a} 对 {b} 的胜率是 {x.share:.0%}，而不是 {x.expected:.0%}",
        )

    if pairs := listing(list(map(upset, against)), 2):
        find(
            page,
            "caution",
            f"Some pairs go against the ranking: {pairs}.",
            f"有些比较的结果与排名不符：{pairs}。",
        )


def show_position_bias(page: Page, scale: Scale | None, board: Leaderboard) -> None:
    bias = board.position_bias
    if bias is None:
        return
    if bias.margin > 10:
        find(
            page,
            "caution",
            "The order of showing hardly varies, so position bias cannot be separated from the scores.",
            "展示的顺序几乎不变，所以位置偏好和选项本身的分数分不开。",
        )
        return
    page.figure("side", bias.value, "Position bias, for the one shown first", "位置偏好（对排在前面的）")
    page.figure("side_margin", bias.margin, "Its 95% margin", "其 95% 区间的半宽")
    if bias.significant:
        name_position_bias(page, scale, bias)


def name_position_bias(page: Page, scale: Scale | None, bias: Interval) -> None:
    find(
        page,
        "position",
        f"Other things equal, the one shown first wins {as_win(scale, bias)}. The other figures allow for"
        " that.",
        f"其他条件相同时，排在前面的一方{as_win(scale, bias)}。其余结果已扣除这一影响。",
    )


def explain_penalty(page: Page, data: People, wins: ByPair) -> None:
    """Name the items that leave maximum likelihood without a finite answer."""
    winners, losers = {j for j, _ in wins}, {k for _, k in wins}
    sets = {t("Unbeaten", "全胜"): winners - losers, t("Winless", "全败"): losers - winners}
    if not any(sets.values()):
        tiers = strongly_connected(len(data.items), wins)
        tier = {j: n for n, members in enumerate(tiers) for j in members}
        upper = next(tier[j] for j, k in wins if tier[j] != tier[k])
        sets = {t("Never beaten by those below them", "从未输给排在其后的选项"): set(tiers[upper])}
    who = "; ".join(
        f"{kind}: {listing([data.items[j] for j in sorted(js)])}" for kind, js in sets.items() if js
    )
    page.notice(
        f"{who}. No finite maximum likelihood scores exist, so the scores of the items linked to"
        f" these come from a weak penalty, λ = {WEAK_L2}.",
        f"{who}。不存在有限的最大似然分数，所以与它们相连的选项改用弱正则化（λ = {WEAK_L2}）的分数。",
    )
