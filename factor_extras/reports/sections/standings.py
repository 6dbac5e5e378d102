"""One Bradley-Terry on a file: the scores, who leads, and whether one ranking fits."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Callable, NamedTuple

from factor_extras.blocks import Findings, Intervals, caption, section
from factor_extras.links import connected, strongly_connected
from factor_extras.methods.regression.bradley_terry import Leaderboard, rank_each_set
from factor_extras.methods.regression.logistic_regression import WEAK_L2
from factor_extras.methods.regression.sign_flip_test import Meeting, upsets
from factor_extras.parallel import Rows
from factor_extras.reading.data import Comparisons, People
from factor_extras.reports.sections.account import name_sets
from factor_extras.wording import listing, show_p, titled
from factor_extras.work import Work
from factor_models import ByPair, mean, scaled, tally
from toy_world import Page, t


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


def show_leaderboard(
    page: Page, work: Work, standings: Standings, adjusted: Sequence[float] = ()
) -> tuple[list[str], Findings]:
    """Print the global BT of each linked set of items, and return what it shows.

    `adjusted` has the items' scores with their texts' features held equal. They get the same zero.
    """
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
    on_leader, clear = leader(page, board, names, against)
    where = t("Set 1: ", "集合 1 中，") if len(sets) > 1 else ""
    findings = {
        "leader_clear": clear,
        "one_ranking": not against,
        "side": board.position_bias.significant if board.position_bias else None,
    }
    return [where + on_leader, name_upsets(against, names), side_advantage(page, board)], findings


def show_scores(
    page: Page, data: Comparisons, sets: list[list[int]], boards: list[Leaderboard], adjusted: Sequence[float]
) -> None:
    rows = []
    for n, (members, board) in enumerate(zip(sets, boards), 1):
        equal = [adjusted[j] for j in members] if adjusted else board.z
        zero = mean(equal[j] for j in board.anchors)
        for j in board.order:
            row = [data.items[members[j]], board.z[j], board.se[j], board.se_independent[j]]
            rows.append(row + [equal[j] - zero] * bool(adjusted) + [n] * (len(sets) > 1))
    head = titled("item", "score", "se", "se_independent") | (titled("score_adjusted") if adjusted else {})
    caption(page, "The scores of one Bradley-Terry model, best first.", "全局 BT 的分数，从高到低。")
    page.table("items", head | (titled("set") if len(sets) > 1 else {}), rows)


def what_se_counts(ways: Collection[str]) -> str:
    words = {"user": t("user", "用户"), "prompt": t("prompt", "提示"), "row": t("row", "行")}
    clusters = t(" or each ", "或每个").join(words[cluster] for cluster in ways)
    larger = t(", whichever gives the larger", "，取较大者") if len(ways) > 1 else ""
    return t(
        f"The se counts each {clusters} as one unit{larger}.", f"标准误把每个{clusters}当作一个单元{larger}。"
    )


def draw_board(page: Page, board: Leaderboard, names: list[str]) -> None:
    """What the errors mean, and the highest scores with their intervals."""
    page.say(t("The scores sum to zero. ", "分数之和为 0。") + what_se_counts(board.clustered_by))
    page.figure(
        "se_to_margin", board.critical_t, "A 95% margin is the se times", "95% 区间的半宽是标准误乘以"
    )
    if board.seldom and len(names) - len(board.seldom) > 1:
        seldom = listing([names[j] for j in sorted(board.seldom)])
        page.notice(
            f"Seen too seldom to rank, so listed last and left out of the zero: {seldom}.",
            f"比较次数太少，不参加排名，列在最后，也不参与确定零点：{seldom}。",
        )
    ranked = [j for j in board.order[:12] if j not in board.seldom]
    if ranked:
        title = t("the highest scores, with 95% intervals", "最高的几个分数及其 95% 区间")
        z, margins = board.z, scaled(board.se, board.critical_t)
        caption(page, "The top of the leaderboard.", "排行榜的前列。")
        page.add(Intervals(title, [(names[j], z[j], z[j] - margins[j], z[j] + margins[j]) for j in ranked]))


def leader(page: Page, board: Leaderboard, names: list[str], against: list[Meeting]) -> tuple[str, bool]:
    """What can be said of the first item, and whether it clearly leads."""
    first, second = (names[j] for j in board.order[:2])
    page.figure("leader_gap", board.lead.value, "Gap between first and second place", "第一名领先第二名")
    page.figure("leader_margin", board.lead.margin, "Its 95% margin", "其 95% 区间的半宽")
    gap = f"{board.lead.value:.2f} +/- {board.lead.margin:.2f}"
    # A gap with no finite estimate has a wide margin, however many the wins, so a sweep has its own test.
    sweeps = [
        x.p for x in board.met if [x.winner, x.loser] == board.order[:2] and x.share == 1 and x.p < 0.05
    ]
    if not board.seldom.isdisjoint(board.order[:2]) and not sweeps:
        en = "The items were compared too seldom to name a leader."
        return t(en, "比较的次数太少，不能说谁是第一。"), False
    if any(x.loser == board.order[0] for x in against):
        return t(
            f"{first} scores highest, but does not beat all the others.",
            f"{first} 分数最高，但并非胜过所有对手。",
        ), False
    if board.lead.significant and board.seldom.isdisjoint(board.order[:2]):
        return t(f"{first} leads {second} by {gap} (95%).", f"{first} 领先 {second} {gap}（95%）。"), True
    if sweeps:
        return t(
            f"{first} leads {second}: it won every time that they met ({show_p(sweeps[0])}).",
            f"{first} 领先 {second}：两者的比较它全部获胜（{show_p(sweeps[0])}）。",
        ), True
    return t(
        f"{first} and {second} score highest; the gap of {gap} (95%) does not show which leads.",
        f"{first} 和 {second} 分数最高，差距 {gap}（95%），分不出先后。",
    ), False


def name_upsets(against: list[Meeting], names: list[str]) -> str:
    pairs = [(names[x.winner], names[x.loser], x.share, x.expected) for x in against]
    en = listing(
        [f"{a} beats {b} {share:.0%} of the time (expected: {usual:.0%})" for a, b, share, usual in pairs], 3
    )
    zh = listing([f"{a} 对 {b} 的胜率是 {share:.0%}（预期 {usual:.0%}）" for a, b, share, usual in pairs], 3)
    return t(f"One ranking does not fit: {en}.", f"一个排序不够用：{zh}。") if against else ""


def side_advantage(page: Page, board: Leaderboard) -> str:
    if board.position_bias is None:
        return ""
    if board.position_bias.margin > 10:
        return t(
            "The order of showing is too fixed to tell an advantage of the first slot from the scores.",
            "展示顺序过于固定，分不清靠前位置的优势和选项本身的分数。",
        )
    page.figure("side", board.position_bias.value, "Advantage of the first slot", "靠前位置的优势")
    page.figure("side_margin", board.position_bias.margin, "Its 95% margin", "其 95% 区间的半宽")
    if not board.position_bias.significant:
        return ""
    worth = f"{board.position_bias.value:+.2f} +/- {board.position_bias.margin:.2f}"
    return t(
        f"The first slot is worth {worth}, which the scores allow for.",
        f"靠前的位置值 {worth}，分数已扣除这一项。",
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
