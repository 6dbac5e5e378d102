"""The sections that reports are made of: what was read, awkward data, and tables of items."""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Sequence

from factor_extras.blocks import Notice, Page, label
from factor_extras.methods.evidence import Gain
from factor_extras.methods.ladder import Trial, make_trial
from factor_extras.methods.numerics import linked_sets
from factor_extras.reading.table import Problem
from factor_extras.wording import show
from factor_models import Cell, Shape
from real_world import Comparisons, People, Responses, Similarities
from toy_world import listing, t

# --------------------------------------------------------------- What was read, and awkward data


def show_account(page: Page, data: People | Similarities) -> None:
    for sentence in data.account.sentences:
        page.add(Notice(sentence))
    page.table(
        "columns",
        {"column": t("Column", "列"), "role": t("Role", "角色")},
        data.account.columns,
        printed=False,
    )
    head = {"value": t("Value", "取值"), "count": t("Count", "个数"), "meaning": t("Meaning", "含义")}
    page.table("values", head, data.account.values, printed=False)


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


SMALL_GROUP = 10  # a group with fewer users bears no figure of its own
LEAST_ROWS = 20  # fewer cannot be split into folds


def trial_of(
    page: Page, rng: random.Random, data: Responses | Comparisons, units: Sequence[Hashable] = ()
) -> Trial:
    """Deal the rows into folds, and say how they will be tested."""
    rows = data.rows
    if len(rows) < LEAST_ROWS:
        raise Problem(
            f"{len(rows)} observations are too few to hold some out; {LEAST_ROWS} is the least.",
            f"只有 {len(rows)} 条数据，无法留出测试集；至少需要 {LEAST_ROWS} 条。",
        )
    page.workers.start(len(rows))  # they take a moment, in which the folds can be dealt
    trial, new = make_trial(rng, rows, data.shape, units), 0
    for fold in range(len(trial.folds)):
        train = trial.train(fold)
        users, items = {row[0] for row in train}, {j for row in train for j in row[1:-1]}
        new += sum(row[0] not in users or not items.issuperset(row[1:-1]) for row in trial.test(fold))
    if new:
        page.notice(
            f"Test rows with a user or item unseen in training: {new:,}. They fall back on the biases.",
            f"有 {new:,} 条测试数据的用户或选项在训练中没出现过，只用偏置来预测。",
        )
    return trial


def how_tested(trial: Trial) -> str:
    if len(trial.folds) == 1:
        return t(
            "Each model learns from four fifths of the rows, and predicts the rest.",
            "每个模型用五分之四的数据训练，预测其余的数据。",
        )
    return t(
        "The rows are dealt into five folds, and each fold is predicted from the other four.",
        "数据分成五折，每一折都由另外四折训练的模型来预测（交叉验证）。",
    )


def unless_clear(gain: Gain) -> str:
    if not gain.borderline:
        return ""
    return t(
        "The case is borderline: another --seed may give the other verdict.",
        "这是临界情形：换一个 --seed 可能得到相反的结论。",
    )


def too_thin() -> str:
    return t(
        "The file is too thin to show it, even if it is there.", "即使存在，这份数据也太少，显示不出来。"
    )


def everyone() -> str:
    return label("(all)", "(all)", "（全部）")


def groups_or_all(data: People) -> dict[str, list[int]]:
    return data.members() or {everyone(): list(range(len(data.users)))}


def explain_dashes(page: Page, aucs: Sequence[float]) -> None:
    if any(map(math.isnan, aucs)):
        page.notice(
            "A dash: no AUC, because those responses do not have both a 0 and a 1.",
            "横线表示没有 AUC：那些数据里没有同时出现 0 和 1。",
        )


def gain_head() -> dict[str, str]:
    return {"gain": t("Gain", "收益"), "low": t("Low", "下限"), "high": t("High", "上限")}


def in_words(gain: Gain) -> str:
    average, low, high = (show(x, 4) for x in gain[:3])
    return t(f"{average} (95% interval {low} to {high})", f"{average}（95% 区间 {low} 到 {high}）")
