"""What was read, and what is awkward about it."""

import math
from collections import defaultdict
from collections.abc import Sequence

from factor_extras.blocks import Unprinted, caption
from factor_extras.links import item_sets
from factor_extras.reading.account import Account
from factor_extras.reading.data import People, Responses
from factor_extras.wording import Problem, everyone, listing, titled
from factor_models import Vector, mean
from toy_world import Page, t

SMALL_GROUP = 10  # a group with fewer users gets no interval


def show_account(page: Page, account: Account) -> None:
    for sentence in account.sentences:
        page.notice(sentence)
    page.add(Unprinted("columns", titled("column", "role"), account.columns))
    head = titled("value", "count", "meaning")
    page.add(Unprinted("values", head, account.values))


def name_extremes(page: Page, data: Responses, fate: str = "") -> set[int]:
    """Name the users and items with only 0s or only 1s, and their fate. Return those items."""
    users = {i for i, _, y in data.cells if y > 0} ^ {i for i, _, y in data.cells if y < 1}
    items = {j for _, j, y in data.cells if y > 0} ^ {j for _, j, y in data.cells if y < 1}
    parts = []
    sides = (users, data.users, t("users", "用户")), (items, data.items, t("items", "选项"))
    for found, names, kind in sides:
        if found:
            some = listing([names[n] for n in sorted(found)], 4)
            parts.append(t(f"{len(found):,} of the {kind} ({some})", f"{len(found):,} 个{kind}（{some}）"))
    if parts:
        who = t("; ", "；").join(parts)
        fate = fate or t("Only the penalty keeps their estimates finite.", "其估计值靠正则化才是有限的。")
        page.notice(
            f"These have only the lowest answer, or only the highest: {who}. {fate}",
            f"以下的回答全是最低的，或全是最高的：{who}。{fate}",
        )
    return items


def name_sets(page: Page, data: People, sets: Sequence[Sequence[int]], fate: str) -> None:
    """List the sets of items that nothing links, if there is more than one."""
    if len(sets) > 1:
        page.notice(
            f"The items fall into {len(sets):,} sets that the data cannot compare. {fate}",
            f"选项分成 {len(sets):,} 个无法互相比较的集合。{fate}",
        )
        rows = [(n, len(s), listing([data.items[j] for j in s])) for n, s in enumerate(sets, 1)]
        caption(page, "The sets of items that nothing links.", "互不相连的各个选项集合。")
        page.table("sets", titled("set", "size", "items"), rows)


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


def by_group(data: People, values: Vector) -> dict[str, Vector]:
    """The users' values in each group, or all together if there are no groups."""
    return {name: [values[i] for i in who] for name, who in data.members().items()} or {everyone(): values}


def explain_dashes(page: Page, aucs: Sequence[float]) -> None:
    if any(map(math.isnan, aucs)):
        page.notice(
            "A dash means that there is no AUC, because those responses lack either a 0 or a 1.",
            "横线表示没有 AUC：那些数据里没有同时出现 0 和 1。",
        )


def group_rates(data: Responses) -> dict[str, float]:
    """The share of each group's responses that are a yes."""
    ys = defaultdict(list)
    for i, _, y in data.cells:
        ys[data.groups[i]].append(y)
    return {group: mean(ys[group]) for group in data.members()}


def sizeable_groups(data: People) -> dict[str, list[int]]:
    return {name: who for name, who in data.members().items() if len(who) >= SMALL_GROUP}


def may_be_noise() -> str:
    return t(" Taste was not detected, so they may be noise.", "并未检出口味上的差别，所以它们可能只是噪声。")
