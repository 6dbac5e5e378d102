"""Script 05's report: which item leads, and is one Bradley-Terry enough?"""

from collections.abc import Sequence

from factor_extras.blocks import Findings, Intervals, give_answer
from factor_extras.methods.ladder import Ladder, Rung
from factor_extras.methods.leaderboard import WEAK_L2, Board, rank_items
from factor_extras.methods.numerics import linked_sets, strong_sets
from factor_extras.reading.comparisons import comparisons_from
from factor_extras.reading.data import Comparisons, People
from factor_extras.reading.table import Source
from factor_extras.reports.sections.account import SMALL_GROUP, name_sets, show_account
from factor_extras.reports.sections.tastes import Asked, known_numbers, study_tastes
from factor_extras.reports.sections.testing import rows_by_group, units_of
from factor_extras.scripts import script
from factor_extras.wording import everyone, listing, titled
from factor_extras.work import Work
from factor_models import ByPair, Duel, mean, scaled, tally
from toy_world import Page, t, thirds

pairwise = script(5)


def report(
    page: Page, work: Work, source: Source, k: int = 0, l2: float = 0, features: str = "", curve: bool = False
) -> None:
    page.heading("is one Bradley-Terry enough? (§6)", "一个 BT 够用吗？（§6）")
    data = comparisons_from(source)
    show_account(page, data.account)
    asked = Asked(k, l2, known_numbers(page, source, features, data), curve)
    on_items, found = show_leaderboard(page, work, data)
    findings = {**dict.fromkeys(["side", "reliability", "taste", "main"]), **found}
    units, obstacle = units_of(data)
    if obstacle:
        give_answer(page, [*on_items, obstacle], findings)
        return
    study = study_tastes(page, work, data, units, asked)
    show_accuracy(page, data, study.ladder)
    side = found["side"] or study.findings.get("side")  # shared by all, or each user's own
    give_answer(page, [*on_items, *study.sentences], {**findings, **study.findings, "side": side})


def show_accuracy(page: Page, data: Comparisons, ladder: Ladder) -> None:
    """§6.3 on a file: how well each model serves the mainstream, the niche, and each group."""
    tested, personal = ladder.trial.tested(), ladder.factors[ladder.best_k]

    def hit_rate(rung: Rung, positions: Sequence[int]) -> float:
        leads = [rung.logits[n] * (tested[n][-1] - 0.5) for n in positions if tested[n][-1] != 0.5]
        return mean(0.5 if lead == 0 else lead > 0 for lead in leads)

    third_of_row = []  # a row's user is placed by the model that has not seen that row
    for fold, model in enumerate(personal.models):
        third_of = {
            i: n for n, who in enumerate(thirds(pairwise.distances_from_mean(model.factors.U))) for i in who
        }
        third_of_row += [third_of[duel[0]] for duel in ladder.trial.test(fold)]
    everything = list(range(len(tested)))
    parts = [(everyone(), everything)]
    for third, name in enumerate(pairwise.third_names()):
        parts.append((name, [n for n in everything if third_of_row[n] == third]))
    members = data.members()
    groups = rows_by_group(data, ladder.trial).items()
    parts += [(group, own) for group, own in groups if len(members[group]) >= SMALL_GROUP]
    page.say(
        "Held-out accuracy, ties left out. The thirds are by fitted distance from the mean taste.",
        "留出数据上的正确率（不含平局）。三组用户按拟合的口味离平均口味的远近划分。",
    )
    head = titled("users", "rows", "global") | {"factor": t("Factor", "因子 BT")}
    rows = [(name, len(own), hit_rate(ladder.plain, own), hit_rate(personal, own)) for name, own in parts]
    page.table("accuracy", head, rows)
    _, _, shared, factor = rows[0]
    page.figure("global_accuracy", shared, "Held-out accuracy of global BT", "全局 BT 的留出正确率")
    page.figure("factor_accuracy", factor, "Held-out accuracy of factor BT", "因子 BT 的留出正确率")


def rank_each_set(data: Comparisons, sets: list[list[int]]) -> list[Board]:
    if len(sets) == 1:
        return [rank_items(data.duels, len(data.items), data.prompts, data.sided)]
    home = {j: n for n, members in enumerate(sets) for j in members}
    place = {j: n for members in sets for n, j in enumerate(members)}
    duels: list[list[Duel]] = [[] for _ in sets]
    prompts: list[list[int]] = [[] for _ in sets]
    for n, (i, j, k, y) in enumerate(data.duels):
        duels[home[j]].append((i, place[j], place[k], y))
        prompts[home[j]] += data.prompts[n : n + 1]
    return [
        rank_items(own, len(members), asked, data.sided) for own, members, asked in zip(duels, sets, prompts)
    ]


def show_leaderboard(page: Page, work: Work, data: Comparisons) -> tuple[list[str], Findings]:
    """Print the global BT of each linked set of items, and return what it shows."""
    work.begin("the leaderboard", "排行榜")
    sets = linked_sets(len(data.items), {duel[1:3] for duel in data.duels})
    name_sets(page, data, sets, t("Each is ranked on its own.", "每个集合单独排名。"))
    boards = rank_each_set(data, sets)
    page.check(*(board.fit for board in boards))
    if any(board.fit.penalised for board in boards):
        explain_penalty(page, data, tally(data.duels))
    rows = []
    for n, (members, board) in enumerate(zip(sets, boards), 1):
        rows += [
            (data.items[members[j]], board.z[j], board.se[j], board.se_independent[j], n) for j in board.order
        ]
    head = titled("item", "score", "se", "se_independent")
    if len(sets) > 1:
        head["set"] = t("Set", "集合")
    page.table("items", head, [row[: len(head)] for row in rows])

    board, names = boards[0], [data.items[j] for j in sets[0]]
    draw_board(page, board, names)
    page.figure("loglik", sum(board.fit.loglik for board in boards), "Log-likelihood", "对数似然")
    findings = {"leader_clear": is_clear(board), "side": board.side.clear if board.side else None}
    return [leader(page, board, names, len(sets)), side_advantage(page, board)], findings


def draw_board(page: Page, board: Board, names: list[str]) -> None:
    """What the errors mean, and the highest scores with their intervals."""
    words = {"user": t("user", "用户"), "prompt": t("prompt", "提示"), "row": t("row", "行")}
    units = t(", or each ", "或每个").join(words[unit] for unit in board.units)
    larger = t(", whichever gives the larger", "，取较大者") if len(board.units) > 1 else ""
    page.say(
        f"The scores sum to zero. The se counts each {units} as one unit{larger}.",
        f"分数之和为 0。标准误把每个{units}当作一个单元{larger}。",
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
        z, margins = board.z, scaled(board.se, board.reach)
        page.add(Intervals(title, [(names[j], z[j], z[j] - margins[j], z[j] + margins[j]) for j in ranked]))


def is_clear(board: Board) -> bool:
    return board.lead.clear and board.seldom.isdisjoint(board.order[:2])


def leader(page: Page, board: Board, names: list[str], sets: int) -> str:
    first, second = (names[j] for j in board.order[:2])
    page.figure("leader_gap", board.lead.value, "The first's lead over the second", "第一名领先第二名")
    page.figure("leader_margin", board.lead.margin, "Its 95% margin", "其 95% 区间的半宽")
    where = t("In set 1, ", "集合 1 中，") if sets > 1 else ""
    gap = f"{board.lead.value:.2f} +/- {board.lead.margin:.2f}"
    if not board.seldom.isdisjoint(board.order[:2]):
        return t("The items were compared too seldom to name a leader.", "比较的次数太少，不能说谁是第一。")
    if is_clear(board):
        return where + t(f"{first} leads {second} by {gap} (95%).", f"{first} 领先 {second} {gap}（95%）。")
    return where + t(
        f"{first} and {second} score highest; the gap of {gap} (95%) does not show which leads.",
        f"{first} 和 {second} 分数最高，差距 {gap}（95%），分不出先后。",
    )


def side_advantage(page: Page, board: Board) -> str:
    if board.side is None:
        return ""
    if board.side.margin > 10:
        return t(
            "The order of showing is too fixed to tell an advantage of the first slot from the scores.",
            "展示顺序过于固定，分不清靠前位置的优势和选项本身的分数。",
        )
    page.figure("side", board.side.value, "Advantage of the first slot", "靠前位置的优势")
    page.figure("side_margin", board.side.margin, "Its 95% margin", "其 95% 区间的半宽")
    if not board.side.clear:
        return ""
    worth = f"{board.side.value:+.2f} +/- {board.side.margin:.2f}"
    return t(
        f"The first slot is worth {worth}, which the scores allow for.",
        f"靠前的位置值 {worth}，分数已扣除这一项。",
    )


def explain_penalty(page: Page, data: People, wins: ByPair) -> None:
    """Name the items that leave maximum likelihood without a finite answer."""
    winners, losers = {j for j, _ in wins}, {k for _, k in wins}
    sets = {t("Unbeaten", "全胜"): winners - losers, t("Winless", "全败"): losers - winners}
    if not any(sets.values()):
        tiers = strong_sets(len(data.items), wins)
        tier = {j: n for n, members in enumerate(tiers) for j in members}
        upper = next(tier[j] for j, k in wins if tier[j] != tier[k])
        sets = {t("Never beaten by those below them", "从未输给排在其后的选项"): set(tiers[upper])}
    who = "; ".join(
        f"{kind}: {listing([data.items[j] for j in sorted(js)])}" for kind, js in sets.items() if js
    )
    page.notice(
        f"{who}. No finite maximum likelihood scores exist, so the scores of the items linked to"
        f" these come from a weak penalty, l2 = {WEAK_L2}.",
        f"{who}。不存在有限的最大似然分数，所以与它们相连的选项改用弱正则化（l2 = {WEAK_L2}）的分数。",
    )
