"""The sections that reports are made of: what was read, awkward data, and tables of items."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from factor_evidence import Gain
from factor_models import Cell, Duel, Shape, Wins, fit_bradley_terry, tally
from factor_solvers import DENSE_LIMIT, Z_95, centred, chi_square_p, linked_sets, strong_sets
from item_response import (
    FURTHEST,
    STEEPEST,
    Estimate,
    Pattern,
    affordable,
    andersen_test,
    fit_conditional,
    fit_curves,
    item_fits,
    ml_appetites,
    posterior_appetites,
)
from lesson_page import Notice, Page, label
from lesson_text import show
from real_files import Problem
from real_world import Comparisons, People, Responses, Similarities
from toy_world import listing, split, t

Row = TypeVar("Row", Cell, Duel)

# --------------------------------------------------------------- What was read, and awkward data


def show_account(page: Page, data: People | Similarities) -> None:
    for sentence in data.account:
        page.add(Notice(sentence))


def name_extremes(page: Page, data: Responses, fate: str = "") -> set[int]:
    """Name the users and items with only 0s or only 1s, and their fate. Return those items."""
    users = {i for i, _, y in data.cells if y > 0} ^ {i for i, _, y in data.cells if y < 1}
    items = {j for _, j, y in data.cells if y > 0} ^ {j for _, j, y in data.cells if y < 1}
    parts = []
    for found, names, kind in (
        (users, data.users, t("users", "用户")),
        (items, data.items, t("items", "选项")),
    ):
        if found:
            some = listing([names[n] for n in sorted(found)], 4)
            parts.append(t(f"{len(found):,} of the {kind} ({some})", f"{len(found):,} 个{kind}（{some}）"))
    if parts:
        who = t("; ", "；").join(parts)
        fate = fate or t("Only the penalty keeps their estimates finite.", "其估计值靠正则化才是有限的。")
        page.notice(f"All 0s or all 1s: {who}. {fate}", f"全 0 或全 1：{who}。{fate}")
    return items


def item_sets(cells: Sequence[Cell], shape: Shape) -> list[list[int]]:
    """The sets of answered items that shared users link, largest first."""
    anchor = {i: j for i, j, _ in cells}  # one item of each user's
    answered = {j for _, j, _ in cells}
    sets = linked_sets(shape[1], ((anchor[i], j) for i, j, _ in cells))
    return [items for items in sets if items[0] in answered]


def name_sets(page: Page, data: People, sets: Sequence[Sequence[int]], fate: str) -> None:
    """List the sets of items that nothing links, if there is more than one."""
    if len(sets) > 1:
        page.notice(
            f"The items fall into {len(sets):,} sets that the data cannot compare. {fate}",
            f"选项分成 {len(sets):,} 个无法互相比较的集合。{fate}",
        )
        rows = [(n, len(s), listing([data.items[j] for j in s])) for n, s in enumerate(sets, 1)]
        page.table(
            "sets", {"set": t("Set", "集合"), "size": t("Size", "大小"), "items": t("Items", "选项")}, rows
        )


def largest_set(page: Page, data: Responses, sets: Sequence[Sequence[int]] = ()) -> Responses:
    """The largest linked set of items, with a notice if there are others."""
    sets = sets or item_sets(data.cells, data.shape)
    name_sets(page, data, sets, t("Only set 1 is analysed.", "只分析集合 1。"))
    kept = set(sets[0])
    data = data.only([(i, j, y) for i, j, y in data.cells if j in kept])
    if min(data.shape) < 2:
        raise Problem(
            "The largest linked set has only one item or one user, so nothing can be compared.",
            "最大的连通集合里只有一个选项或一个用户，无法比较。",
        )
    return data


def dimensions(page: Page, data: People) -> range:
    """Those of K = 1, 2, 3 that the file is large enough for."""
    most = min(data.shape) - 1
    if most < 3:
        page.notice(
            f"K stops at {most}: it must be below the number of users and the number of items.",
            f"K 只试到 {most}：它必须小于用户数和选项数。",
        )
    return range(1, min(3, most) + 1)


def hold_out(page: Page, rng: random.Random, rows: Sequence[Row], *shares: float) -> list[list[Row]]:
    """Split the rows, training first and test last, and count the test rows that are strangers."""
    if len(rows) < 20:
        raise Problem(
            f"{len(rows)} observations are too few to hold some out; 20 is the least.",
            f"只有 {len(rows)} 条数据，无法留出测试集；至少需要 20 条。",
        )
    parts = split(rng, rows, *shares)
    train, test = parts[0], parts[-1]
    users, items = {row[0] for row in train}, {j for row in train for j in row[1:-1]}
    new = sum(row[0] not in users or not items.issuperset(row[1:-1]) for row in test)
    if new:
        page.notice(
            f"Test rows with a user or item unseen in training: {new:,}. They fall back on the biases.",
            f"测试集中有 {new:,} 条的用户或选项在训练中没出现过，只用偏置来预测。",
        )
    return parts


def everyone() -> str:
    return label("(all)", "(all)", "（全部）")


def groups_or_all(data: People) -> dict[str, list[int]]:
    return data.members() or {everyone(): list(range(len(data.users)))}


def by_group(data: People, rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The rows of each group's users."""
    parts: dict[str, list[Row]] = {}
    for row in rows:
        parts.setdefault(data.groups[row[0]], []).append(row)
    return {name: parts[name] for name in sorted(parts) if name}


def explain_dashes(page: Page, aucs: Sequence[float]) -> None:
    if any(map(math.isnan, aucs)):
        page.notice(
            "A dash: no AUC, because those test responses do not have both a 0 and a 1.",
            "横线表示没有 AUC：那些测试数据里没有同时出现 0 和 1。",
        )


def gain_head() -> dict[str, str]:
    return {"gain": t("Gain", "收益"), "low": t("Low", "下限"), "high": t("High", "上限")}


def in_words(gain: Gain) -> str:
    average, low, high = (show(x, 4) for x in gain)
    return t(f"{average} (95% interval {low} to {high})", f"{average}（95% 区间 {low} 到 {high}）")


# ------------------------------------------------------------------------ Appeals and appetites


def curve_head() -> dict[str, str]:
    return {"intercept": t("Intercept", "截距"), "slope": t("Slope", "区分度"), "guess": t("Guess", "猜对率")}


def show_appeals(page: Page, data: Responses, people: list[Pattern], model: str) -> None:
    """The Rasch model, by conditional ML ("cml") or marginal ML ("mml")."""
    items = len(data.items)
    if model == "cml" and not affordable(people, items):
        model = "mml"
        page.notice(
            "Too many items, or different sets of them, for conditional ML. Marginal ML stands in.",
            "选项或作答组合太多，条件最大似然算不动，改用边际最大似然。",
        )
    if model == "cml":
        exact = fit_conditional(people, items)
        z = exact.z
        page.check(exact)
        page.figure("conditional_loglik", exact.loglik, "Conditional log-likelihood", "条件对数似然")
    else:
        (marginal,) = fit_curves(Counter(people), items, 1)
        z = centred([curve.intercept for curve in marginal.curves])
        page.check(marginal)
        page.notice("The standard errors are approximate.", "标准误是近似值。")
        page.figure("marginal_loglik", marginal.loglik, "Marginal log-likelihood", "边际对数似然")
        page.figure("sd", marginal.curves[0].slope, "Standard deviation of appetite", "胃口的标准差")
    appetites = ml_appetites(people, z)
    fits = item_fits(people, appetites, z)
    se = exact.se if model == "cml" else [fit.rough_se for fit in fits]
    head = {
        "item": t("Item", "选项"),
        "appeal": t("Appeal", "吸引力"),
        "se": t("se", "标准误"),
        "infit": "Infit",
        "outfit": "Outfit",
    }
    rows = [[data.items[j], z[j], se[j], fits[j].infit, fits[j].outfit] for j in range(items)]
    if model == "mml":
        head |= curve_head()
        rows = [[*row, *curve] for row, curve in zip(rows, marginal.curves)]
    page.table("items", head, rows)
    page.say(
        "Appeals sum to zero. Infit and outfit are near 1 for an item that follows the model, and"
        " higher for a noisy one. In the map, an item stands at the appetite that accepts it half"
        " the time.",
        "吸引力之和为 0。符合模型的选项，Infit 和 Outfit 接近 1，噪声大的选项则更高。"
        "图中每个选项画在恰好有一半概率接受它的胃口处。",
    )
    known = [a for a, _ in appetites if not math.isnan(a)]
    page.strips(t("appetite", "胃口"), {t("users", "用户"): known, t("items", "选项"): [-z_j for z_j in z]})
    show_users(page, data, people, appetites)
    if model == "cml" and len(data.members()) > 1:
        show_andersen(page, data, people)
    best, worst = z.index(max(z)), z.index(min(z))
    top, bottom = (f"{data.items[j]} ({z[j]:+.2f} +/- {show(Z_95 * se[j], 2)})" for j in (best, worst))
    misfits = [name for name, fit in zip(data.items, fits) if abs(fit.infit - 1) > 0.3]
    odd = listing(misfits) or t("none", "无")
    page.answer(
        f"Appeal runs from {bottom} to {top}, with 95% margins. Items with infit outside 0.7 to 1.3: {odd}.",
        f"吸引力从 {bottom} 到 {top}，+/- 后是 95% 置信区间的半宽。Infit 不在 0.7 到 1.3 之间的选项：{odd}。",
    )


def show_users(page: Page, data: People, people: Sequence[Pattern], appetites: Sequence[Estimate]) -> None:
    head = {
        "user": t("User", "用户"),
        "score": t("Score", "接受数"),
        "answered": t("Answered", "回答数"),
        "appetite": t("Appetite", "胃口"),
        "se": t("se", "标准误"),
    }
    order = sorted(range(len(people)), key=lambda i: math.isnan(appetites[i].value))
    page.table(
        "users", head, [(data.users[i], people[i].score, len(people[i].ys), *appetites[i]) for i in order]
    )


def show_andersen(page: Page, data: People, people: Sequence[Pattern]) -> None:
    members = {name: who for name, who in data.members().items() if len(who) >= 10}
    test = andersen_test([[people[i] for i in who] for who in members.values()], len(data.items))
    if test is None:
        page.notice(
            "No Andersen test: it needs a few groups of 10 or more users, and items that each of"
            " them can estimate.",
            "未做 Andersen 检验：它需要几个至少 10 人的群体，以及每个群体都能估计的选项。",
        )
        return
    names, items = listing(list(members)), test.items
    page.say(f"Andersen's test of {names}, on {items} items:", f"Andersen 检验（{names}；{items} 个选项）：")
    page.figure("andersen_lr", test.lr, "Likelihood ratio", "似然比")
    page.figure("andersen_df", test.df, "Degrees of freedom", "自由度")
    page.figure("andersen_p", test.p, "p-value", "p 值")
    page.claim(
        test.p >= 0.05,
        "The same appeals fit every group (p is 0.05 or more).",
        "同一组吸引力适用于每个群体（p 不小于 0.05）。",
    )


def show_curves(page: Page, data: Responses, people: list[Pattern], parameters: int) -> None:
    """The 2PL or the 3PL model, and whether it fits better than the one before it."""
    *_, simpler, fit = fit_curves(Counter(people), len(data.items), parameters)
    page.check(simpler, fit)
    runaways = listing([name for name, curve in zip(data.items, fit.curves) if any(curve.excess())])
    if runaways:
        page.notice(
            f"Slopes beyond {STEEPEST:g} and intercepts beyond {FURTHEST:g} may have no finite"
            f" estimate, and are held back: {runaways}.",
            f"区分度超过 {STEEPEST:g} 或截距超过 {FURTHEST:g} 时可能没有有限的估计，已被压住：{runaways}。",
        )
    page.figure("marginal_loglik", fit.loglik, "Marginal log-likelihood", "边际对数似然")
    rows = [(name, *curve) for name, curve in zip(data.items, fit.curves)]
    page.table("items", {"item": t("Item", "选项"), **curve_head()}, rows)
    page.say(
        "P = guess + (1 - guess) sigmoid(intercept + slope a). Appetites are posterior means,"
        " shrunk towards the population's N(0, 1).",
        "接受概率是 猜对率 + (1 - 猜对率)σ(截距 + 区分度×a)。胃口取后验均值，向人群的 N(0, 1) 收缩。",
    )
    show_users(page, data, people, posterior_appetites(people, fit.curves))
    lr = max(0, 2 * (fit.loglik - simpler.loglik))
    df = len(data.items) - 1 if parameters == 2 else len(data.items)  # 1PL already has one slope
    p = chi_square_p(lr, df)
    verdict = t("better than", "好于") if p < 0.05 else t("no better, within the error, than", "并不明显好于")
    page.answer(
        f"{parameters}PL fits {verdict} {parameters - 1}PL: likelihood ratio {lr:.1f} on {df}"
        f" degrees of freedom, p = {p:.2g}.",
        f"{parameters}PL 的拟合{verdict} {parameters - 1}PL：似然比 {lr:.1f}，自由度 {df}，p = {p:.2g}。",
    )


# ------------------------------------------------------------------------------- The leaderboard


def show_leaderboard(page: Page, data: Comparisons) -> str:
    """Print the global BT of each linked set of items, and return a sentence on the leader."""
    wins = tally(data.duels)
    sets = linked_sets(len(data.items), wins)
    name_sets(page, data, sets, t("Each is ranked on its own.", "每个集合单独排名。"))
    home = {j: n for n, members in enumerate(sets) for j in members}
    place = {j: n for members in sets for n, j in enumerate(members)}
    local: list[dict[tuple[int, int], float]] = [{} for _ in sets]
    for (j, k), count in wins.items():
        local[home[j]][place[j], place[k]] = count
    rows, loglik, penalised = [], 0.0, False
    for n, (members, own) in enumerate(zip(sets, local), 1):
        lopsided = len(strong_sets(len(members), own)) > 1
        fit = fit_bradley_terry(own, len(members), l2=0.1 if lopsided else 0)
        page.check(fit)
        ranked = sorted(zip(members, fit.z, fit.se), key=lambda row: -round(row[1], 9))
        rows += [(data.items[j], z, se, n) for j, z, se in ranked]
        loglik, penalised = loglik + fit.loglik, penalised or lopsided
    if penalised:
        explain_penalty(page, data, wins)
    if len(sets[0]) > DENSE_LIMIT:
        page.notice(
            f"With over {DENSE_LIMIT} items, each standard error takes the other scores as known.",
            f"选项超过 {DENSE_LIMIT} 个，每个标准误都把其他分数当作已知。",
        )
    head = {"item": t("Item", "选项"), "score": t("Score", "分数"), "se": t("se", "标准误")}
    if len(sets) > 1:
        head["set"] = t("Set", "集合")
    page.table("items", head, [row[: len(head)] for row in rows])
    page.figure("loglik", loglik, "Log-likelihood; the scores sum to zero", "对数似然（分数之和为 0）")
    first, second = (f"{name} ({z:+.2f} +/- {show(Z_95 * se, 2)})" for name, z, se, _ in rows[:2])
    where = t(" in set 1", "集合 1 中") if len(sets) > 1 else ""
    return t(
        f"First{where} is {first}, then {second}, with 95% margins.",
        f"{where}第一名是 {first}，第二名是 {second}，+/- 后是 95% 置信区间的半宽。",
    )


def explain_penalty(page: Page, data: People, wins: Wins) -> None:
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
        " these come from a weak penalty, l2 = 0.1.",
        f"{who}。不存在有限的最大似然分数，所以与它们相连的选项改用弱正则化（l2 = 0.1）的分数。",
    )
