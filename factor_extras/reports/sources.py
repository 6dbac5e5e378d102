"""The sections on §9's three questions: leniency or taste, how each group fares, and the Rashomon range.

Each serves responses and comparisons alike.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Union

from factor_extras.blocks import Findings, Page, label
from factor_extras.methods.evidence import (
    Gain,
    Range,
    Rival,
    disagreement,
    distinct,
    first_picks,
    margin_of_mean,
    stakes,
)
from factor_extras.methods.ladder import (
    Ladder,
    Rung,
    Trial,
    are_rankings,
    candidates,
    climb,
    contrarians,
    is_thin,
    numbered,
)
from factor_extras.methods.leaderboard import FEW_UNITS
from factor_extras.methods.meaning import departures
from factor_extras.methods.numerics import linked_sets, mean, shifted
from factor_extras.methods.rivals import Row
from factor_extras.reports.common import (
    LEAST_ROWS,
    SMALL_GROUP,
    explain_dashes,
    gain_head,
    how_tested,
    in_words,
    too_thin,
    trial_of,
    unless_clear,
)
from factor_models import auc, sigmoid, tally
from real_world import Comparisons, Responses
from toy_world import listing, t

Data = Union[Responses, Comparisons]

# ----------------------------------------------------------------------------- Leniency or taste?


def source_name(source: str) -> str:
    chinese = {
        "popularity": "只看流行度",
        "leniency": "宽严",
        "discrimination": "区分度",
        "side": "位置偏好",
        "reliability": "可靠程度",
        "taste": "口味",
    }
    return label(source, source, chinese[source])


def model_name(ladder: Ladder, rung: str | int) -> str:
    if rung == 0:
        rung = list(ladder.biases)[-1]
    if isinstance(rung, int):
        return f"K = {rung}"
    if rung == "popularity" and ladder.trial.paired:
        return label("one BT", "one BT", "全局 BT")
    return "Rasch" if rung == "leniency" else source_name(rung)


def units_of(data: Data) -> tuple[Sequence[Hashable], str]:
    """Which rows must share a fold; and why the file cannot test how its users differ, if it cannot.

    A user's duels on one prompt stay together, or that prompt's quirks would pass for their taste.
    """
    if isinstance(data, Responses):
        return (), ""
    users = [duel[0] for duel in data.duels]
    units = numbered((i, min(j, k), max(j, k)) for i, j, k, _ in data.duels)
    if len(set(data.prompts)) >= FEW_UNITS:
        units = numbered(zip(users, data.prompts))
    elif len(data.users) > 1 and are_rankings(data.duels, data.shape):
        return (), t(
            "Taste cannot be tested: no user's choices ever go round in a circle, so each user gave one"
            " ranking, broken into pairs. Those pairs predict one another whether or not tastes differ.",
            "无法检验口味：没有一个用户的选择出现过循环，说明每人只给了一个排序，再拆成两两比较。"
            "无论口味是否不同，这些比较都能互相预测。",
        )
    user_of_unit = dict(zip(units, users))
    repeated = [n for n in Counter(user_of_unit.values()).values() if n > 1]
    if len(repeated) < 2 or sum(repeated) < LEAST_ROWS:
        return (), t(
            f"Taste cannot be tested: that needs a user column, and {LEAST_ROWS} comparisons from 2 or more"
            " users who each made several, on different pairs or prompts.",
            f"无法检验口味：这需要用户列，以及至少 2 个用户在不同选项对或不同提示上的 {LEAST_ROWS} 次比较。",
        )
    return units, ""


def climb_file(
    page: Page,
    rng: random.Random,
    data: Data,
    units: Sequence[Hashable] = (),
    ks: Sequence[int] = (),
    rivals: Sequence[str] = ("discrimination", "reliability"),
    l2: float = 0,
) -> Ladder:
    trial = trial_of(page, rng, data, units)
    page.begin("cross-validating", "交叉验证")
    ladder = climb(trial, isinstance(data, Comparisons) and data.sided, ks, rivals, page.stream, l2)
    page.check(*ladder.rivals.values(), *ladder.factors.values())
    if min(data.shape) <= max(ks, default=3) and max(ladder.factors) == min(data.shape) - 1:
        most = max(ladder.factors)
        page.notice(
            f"K stops at {most}: it must be below the number of users and the number of items.",
            f"K 只试到 {most}：它必须小于用户数和选项数。",
        )
    return ladder


def marks(ladder: Ladder, rung: Rung, positions: Sequence[int]) -> tuple[float, float]:
    """The loss and the AUC on some of the test rows. Ties have no part in an AUC."""
    tested = ladder.trial.tested()
    decided = [n for n in positions if tested[n][-1] != 0.5]
    return mean(rung.losses[n] for n in positions), auc(
        [rung.logits[n] for n in decided], [tested[n][-1] for n in decided]
    )


def marks_head() -> dict[str, str]:
    return {"test_loss": t("Test loss", "测试损失"), "auc": t("AUC", "测试 AUC")}


def show_models(page: Page, ladder: Ladder) -> None:
    rungs: list[tuple[str | int, Rung]] = [*ladder.rivals.items(), *ladder.factors.items()]
    page.say(
        f"{how_tested(ladder.trial)} Each has its own l2. Lower loss is better; a coin scores 0.693.",
        f"{how_tested(ladder.trial)}每个模型各选各的 l2。损失越小越好，抛硬币是 0.693。",
    )
    everything = range(len(ladder.plain.losses))
    rows = [(model_name(ladder, name), rung.l2, *marks(ladder, rung, everything)) for name, rung in rungs]
    page.table("models", {"model": t("Model", "模型"), "l2": "l2", **marks_head()}, rows)
    explain_dashes(page, [rows[0][-1]])
    k = ladder.best_k
    total = ladder.trial.gain(ladder.plain, ladder.factors[k])
    head = {"model": t("Model", "模型"), "against": t("Against", "对手"), **gain_head()}
    page.table("gains", head, [(model_name(ladder, k), model_name(ladder, 0), *total[:3])], digits=4)


def possible_sources(data: Data) -> list[str]:
    if isinstance(data, Responses):
        return ["leniency", "discrimination", "reliability", "taste"]
    return ["side", "reliability", "taste"] if data.sided else ["reliability", "taste"]


def show_sources(page: Page, data: Data, ladder: Ladder) -> tuple[list[str], Findings]:
    """What each rung adds, and the sentences that sum it up."""
    meanings = {
        "leniency": t("some users accept more than others", "有的用户更爱接受"),
        "discrimination": t("some items respond to that more sharply", "有的选项对宽严更敏感"),
        "side": t("users favour the item shown first, or second", "用户偏爱排在前面或后面的选项"),
        "reliability": t("some users answer more carelessly", "有的用户答得更随意"),
        "taste": t("users rank the items differently", "用户给选项排的顺序不同"),
    }
    possible, gains = possible_sources(data), ladder.sources()
    legend = t("; ", "；").join(source_name(x) + t(": ", "：") + meanings[x] for x in possible)
    page.say(
        "Each rung adds one way in which users can differ, and its gain is the test loss that it saves"
        f" over the best rung before it, with a 95% interval. The rungs are {legend}.",
        f"每一级加入用户之间的一种差别；它的收益是比前面最好的一级少掉的测试损失，附 95% 区间。{legend}。",
    )
    rows = [(source_name(x), *(gains[x][:3] if x in gains else [math.nan] * 3)) for x in possible]
    page.table("sources", {"source": t("Source", "来源"), **gain_head()}, rows, digits=4)
    title = t("gain in test loss, with its 95% interval", "测试损失上的收益及其 95% 区间")
    page.intervals(title, [(source_name(x), gain.mean, gain.low, gain.high) for x, gain in gains.items()])
    if len(gains) < len(possible):
        page.notice(
            "A dash: many items or users run in reverse. That is taste, so the rung would only imitate it.",
            "横线：有许多选项或用户的方向与其余的相反。这属于口味，该级只会模仿它，所以不参加比较。",
        )
    against = listing([data.users[i] for i in contrarians(ladder)])
    if against:
        page.notice(
            "These users' answers clearly run against everyone else's, which is not carelessness:"
            f" {against}.",
            f"这些用户的回答明显与其他人相反，不是答得随意：{against}。",
        )
    shown = sorted((x for x in gains if gains[x].shown), key=lambda x: -gains[x].mean)
    thin = is_thin(ladder.trial)
    findings: dict[str, bool | str | None] = {x: gains[x].shown if x in gains else None for x in possible}
    findings |= {"main": shown[0] if shown else None, "thin": thin, "borderline": gains["taste"].borderline}
    return [*sizes(shown, gains), *on_taste(gains, thin)], findings


def sizes(shown: list[str], gains: dict[str, Gain]) -> list[str]:
    """The main source, and how large the others are beside it."""
    if not shown:
        return [t("No difference between users is shown.", "没有发现用户之间的差别。")]
    main, *others = shown
    name, size = source_name(main), in_words(gains[main])
    if not others:
        return [
            t(
                f"The one difference shown is {name}: it gains {size}.",
                f"显示出来的差别只有{name}：收益 {size}。",
            )
        ]
    beside = listing([f"{source_name(x)} {gains[x].mean / gains[main].mean:.0%}" for x in others])
    return [
        t(f"Mainly {name}: it gains {size}.", f"主要是{name}：收益 {size}。"),
        t(f"Also shown, as a share of that: {beside}.", f"其他显示出来的差别相当于它的：{beside}。"),
    ]


def on_taste(gains: dict[str, Gain], thin: bool) -> list[str]:
    taste, sentences = gains["taste"], []
    if not taste.shown:
        sentences.append(t("Taste is not shown.", "没有显示出口味的差别。"))
        could = t(
            "One as strong as the lecture's would usually show in this many rows; a weak one may not.",
            "在这么多数据里，像讲义那样强的口味通常都能显示出来，弱的则未必。",
        )
        sentences.append(too_thin() if thin else could)
    elif any(x in gains and gains[x].shown for x in ("discrimination", "reliability")):
        sentences.append(
            t(
                "The rungs before taste can imitate part of it, so its gain is a floor and theirs a ceiling.",
                "前面几级能模仿一部分口味，所以口味的收益是下限，它们的是上限。",
            )
        )
    return [*sentences, unless_clear(taste)]


# ------------------------------------------------------------------------- How each group fares


def rows_by_group(data: Data, trial: Trial) -> dict[str, list[int]]:
    """The positions of each group's test rows."""
    parts = defaultdict(list)
    for n, row in enumerate(trial.tested()):
        parts[data.groups[row[0]]].append(n)
    return {name: parts[name] for name in sorted(parts) if name}


def with_margin(
    values: Sequence[float], users: Sequence[int], least: float = -math.inf
) -> tuple[float, float, float]:
    """A mean over rows, and the ends of its 95% interval by user. Nothing for too few users."""
    if len(set(users)) < SMALL_GROUP:
        return math.nan, math.nan, math.nan
    average, margin = mean(values), margin_of_mean(values, users)
    return average, max(least, average - margin), average + margin


def show_groups(page: Page, data: Data, ladder: Ladder) -> None:
    """§6.3: how well the shared and the personal model serve each group, and how the group differs."""
    if not any(data.groups):
        return
    tested, rungs = ladder.trial.tested(), {0: ladder.plain, ladder.best_k: ladder.factors[ladder.best_k]}
    saved = shifted(ladder.plain.losses, rungs[ladder.best_k].losses, -1)
    rows, points = [], []
    for group, own in rows_by_group(data, ladder.trial).items():
        users = [tested[n][0] for n in own]
        enough = len(set(users)) >= SMALL_GROUP
        for k, rung in rungs.items():
            loss = with_margin([rung.losses[n] for n in own], users, least=0)
            area = marks(ladder, rung, own)[1] if enough else math.nan
            rows.append((group, model_name(ladder, k), len(own), *loss, area))
        if enough:
            points.append((group, *with_margin([saved[n] for n in own], users)))
    page.say(
        "Each group's held-out loss under the shared model and the personal one, with 95% intervals by"
        f" user. A group of under {SMALL_GROUP} users gets no figure.",
        f"各群体在共用的模型和个性化的模型下的留出损失，95% 区间以用户为单元。不到 {SMALL_GROUP}"
        " 人的群体不给数值。",
    )
    head = {
        "group": t("Group", "群体"),
        "model": t("Model", "模型"),
        "rows": t("Rows", "条数"),
        "test_loss": marks_head()["test_loss"],
        "low": gain_head()["low"],
        "high": gain_head()["high"],
        "auc": "AUC",
    }
    page.table("groups", head, rows)
    if 1 < len(points) <= 12:
        title = t("what the personal model saves each group", "个性化的模型给各群体少掉的损失")
        page.intervals(title, points)
    show_profiles(page, data, ladder)


def show_profiles(page: Page, data: Data, ladder: Ladder) -> None:
    by_group: dict[str, list[Row]] = defaultdict(list)
    for row in data.rows:
        by_group[data.groups[row[0]]].append(row)
    members, paired, rows = data.members(), ladder.trial.paired, []
    for group, who in members.items():
        own, leniency = by_group[group], (math.nan, math.nan, math.nan)
        if not paired:
            usual = ladder.biases["popularity"].models[0].predict(own)
            leniency = with_margin(
                [row[-1] - sigmoid(logit) for row, logit in zip(own, usual)], [row[0] for row in own]
            )
        gaps = (
            departures(own, ladder.plain.models[0].predict(own), len(members) * len(data.items))
            if len(who) >= SMALL_GROUP
            else {}
        )
        above = max((j for j in gaps if gaps[j] > 0), key=lambda j: gaps[j], default=None)
        below = min((j for j in gaps if gaps[j] < 0), key=lambda j: gaps[j], default=None)
        named = ["-" if j is None else f"{data.items[j]} ({gaps[j]:+.2f})" for j in (above, below)]
        rows.append((group, len(who), *(() if paired else leniency), *named))
    lenient = {"leniency": t("Leniency", "宽严"), "low": t("Low", "下限"), "high": t("High", "上限")}
    explained = t(
        "Leniency is how much more often a group accepts than everyone does, on the same items. ",
        "“宽严”是该群体在同样的选项上比全体多接受的比例。",
    )
    page.say(
        ("" if paired else explained)
        + "Where a group clearly departs from everyone, its largest gap in probability each way is named.",
        ("" if paired else explained) + "若某群体的排序明显不同于全体，表中给出概率相差最大的选项。",
    )
    head = {"group": t("Group", "群体"), "users": t("Users", "人数"), **({} if paired else lenient)}
    page.table(
        "group_profiles",
        head | {"likes_more": t("Likes more", "更喜欢"), "likes_less": t("Likes less", "更不喜欢")},
        rows,
        digits=2,
    )


# ----------------------------------------------------------------------------- The Rashomon range

MARGIN = 0.01  # of §5.3: a model this close to the best is as good
MENU = 100  # first picks come from this many items, so that the work is not users × items
MATTERS = 0.05  # a changed pick matters if some good model rates it lower by this much in probability


def rivals_head() -> dict[str, str]:
    return {
        "k": "K",
        "l2": "l2",
        "validation_loss": t("Validation loss", "验证损失"),
        "percent_above_best": t("Percent above best", "比最好的高（%）"),
    }


def range_head() -> dict[str, str]:
    return {
        "cells_flipped": t("Predictions that flip", "预测不一致"),
        "largest_gap": t("Largest gap", "概率最大差别"),
        "users_moved": t("First pick changes", "第一推荐不同"),
    }


def show_rashomon(page: Page, data: Data, ladder: Ladder) -> tuple[list[str], Findings]:
    """The models within 1% of the best, and how far they disagree in each fold."""
    page.begin("the models around the best", "最好模型附近的模型")
    found = candidates(ladder, MARGIN, page.spread)
    rivals = [Rival(rung.loss, k, rung.l2, list(map(sigmoid, rung.logits)), []) for k, rung in found]
    page.check(*(rung for _, rung in found))
    best, different = min(rival.loss for rival in rivals), distinct(rivals)
    page.say(
        f"{how_tested(ladder.trial)} Each K, from 0, has its own best l2; those near the top are also fitted"
        " with a weaker and a stronger one. These are the different models:",
        f"{how_tested(ladder.trial)}从 0 起的每个 K 各选最好的 l2；排在前面的再用更弱和更强的 l2"
        " 各拟合一次。其中不同的模型如下：",
    )
    page.table("models", rivals_head(), [(r.k, r.l2, r.loss, 100 * (r.loss / best - 1)) for r in different])
    good = [rival for rival in different if rival.loss <= best * (1 + MARGIN)]
    rungs = [found[rivals.index(rival)][1] for rival in good]
    menu = menu_of(data)
    each_fold = [fold_range(menu, ladder, rungs, fold) for fold in range(len(ladder.trial.folds))]
    flips = [mean(own.flips) for own, _ in each_fold]
    moved = [mean(own.moved) for own, _ in each_fold]
    matter = [mean(stake > MATTERS for stake in own) for _, own in each_fold]
    gaps = [gap for own, _ in each_fold for gap in own.gaps]
    head = {
        "within": t("Within", "范围"),
        "models": t("Models", "模型数"),
        **range_head(),
        "users_moved_far": t("By over 0.05", "相差超过 0.05"),
    }
    page.table(
        "rashomon",
        head,
        [(f"{MARGIN:.0%}", len(good), mean(flips), max(gaps), mean(moved), mean(matter))],
        follow=list(head)[1:],
    )
    if len(good) > 1:
        title = t("highest probability minus lowest, among the good models", "好模型之间最高与最低概率之差")
        page.strips(title, {t("test rows", "测试数据"): gaps})
    if len(data.items) > MENU:
        page.notice(
            f"First picks are made among the {MENU} most answered items.",
            f"第一推荐只在回答人数最多的 {MENU} 个选项中选。",
        )
    show_touched(
        page, data, ladder, gaps, [flip for own, _ in each_fold for flip in own.flips], printed=len(good) > 1
    )
    if len(good) == 1:
        k = good[0].k
        return [
            t(
                f"One model stands alone, with K = {k}: no other that was tried comes within 1% of it.",
                f"最好的模型只有一个（K = {k}）：试过的其他模型都不在它的 1% 以内。",
            )
        ], {"multiple": False}
    sentence = t(
        f"{len(good)} different models lie within 1% of the best. The choice among them flips"
        f" {over_folds(flips)} of the predictions, and changes the first pick of {over_folds(moved)} of the"
        f" users. For {over_folds(matter)}, the change is worth over {MATTERS} in probability; the rest are"
        " near-ties.",
        f"与最好的相差 1% 以内的不同模型有 {len(good)} 个。选哪一个会改变 {over_folds(flips)}的预测，以及"
        f" {over_folds(moved)}的用户的第一推荐。对 {over_folds(matter)}的用户，两种推荐的概率相差超过"
        f" {MATTERS}，其余的几乎不相上下。",
    )
    return [sentence], {"multiple": True}


def menu_of(data: Data) -> list[int]:
    """The most seen items, among the largest set that the rows link."""
    counts = Counter(j for row in data.rows for j in row[1:-1])
    linked = (
        linked_sets(len(data.items), tally(data.duels))[0]
        if isinstance(data, Comparisons)
        else sorted(counts)
    )
    return sorted(sorted(linked, key=lambda j: -counts[j])[:MENU])


def fold_range(menu: list[int], ladder: Ladder, rungs: list[Rung], fold: int) -> tuple[Range, list[float]]:
    """The good models' disagreement on one fold, and what is at stake in each user's first pick."""
    test, models = ladder.trial.test(fold), [rung.models[fold] for rung in rungs]
    picks = [first_picks(model.factors, menu) for model in models]
    ps = [list(map(sigmoid, model.predict(test))) for model in models]
    return disagreement(ps, picks), stakes([model.factors for model in models], picks, ladder.trial.paired)


def over_folds(shares: Sequence[float]) -> str:
    if len(shares) == 1:
        return f"{shares[0]:.1%}" + t("", " ")
    average, low, high = mean(shares), min(shares), max(shares)
    return t(
        f"{average:.1%} ({low:.1%} to {high:.1%} over the folds)",
        f"{average:.1%}（各折 {low:.1%} 到 {high:.1%}）",
    )


def show_touched(
    page: Page, data: Data, ladder: Ladder, gaps: list[float], flips: list[bool], printed: bool
) -> None:
    """Rank the users, and the items, by the good models' disagreement on their test rows."""
    of_user, of_item = defaultdict(list), defaultdict(list)
    for n, (i, *items, _) in enumerate(ladder.trial.tested()):
        of_user[data.users[i]].append(n)
        for j in items:
            of_item[data.items[j]].append(n)
    if printed:
        page.say(
            "The users and items that those models disagree on, most first:",
            "这些模型在各用户、各选项上的分歧，从大到小：",
        )
    head = {
        "test_cells": t("Test rows", "测试条数"),
        "mean_gap": t("Mean gap", "平均差别"),
        "cells_flipped": range_head()["cells_flipped"],
    }
    for name, first, owners in (
        ("users", {"user": t("User", "用户")}, of_user),
        ("items", {"item": t("Item", "选项")}, of_item),
    ):
        gap = {owner: mean(gaps[n] for n in own) for owner, own in owners.items()}
        order = sorted(owners, key=lambda owner: -gap[owner])
        rows = [
            (owner, len(owners[owner]), gap[owner], mean(flips[n] for n in owners[owner])) for owner in order
        ]
        page.table(name, first | head, rows, printed=printed)
