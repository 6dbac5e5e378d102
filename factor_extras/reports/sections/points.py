"""Where users and items lie: script 03's points, and the items at the ends of any dimension."""

from __future__ import annotations

import math
from collections.abc import Sequence

from factor_extras.blocks import Strips, Trimmed, caption, largest_groups, section
from factor_extras.methods.ideal_points.roll_calls import Dimension
from factor_extras.reading.data import People, Responses
from factor_extras.reports.sections.account import by_group
from factor_extras.wording import listing, titled
from factor_models import PINNED, Penalty, Vector
from toy_world import Page, Series, t, top


def show_points(
    page: Page, data: Responses, axes: list[Dimension], penalty: Penalty, positive: int | None
) -> None:
    side = t("the larger side", "人数较多的一侧") if positive is None else data.users[positive]
    bias = "" if penalty.a == PINNED else "a_i + "
    section(page, "Where does each user stand?", "每个用户站在哪里？")
    page.say(
        f"The model is logit = {bias}z_j + u_i V_j with λ = {penalty.U:.2g}. That is an ideal point model"
        " (§4.3): a voter at u weighs two outcomes by -|u - yea|^2 + |u - nay|^2, in which |u|^2 cancels and"
        f" leaves a bias and a dot product. The points have mean 0 and standard deviation 1, and {side} is"
        " positive. A standard error takes the items as known.",
        f"模型是 logit = {bias}z_j + u_i V_j，λ = {penalty.U:.2g}。它就是理想点模型（§4.3）：位于 u"
        " 的投票者比较两个结果，-|u - 赞成|^2 + |u - 反对|^2，其中 |u|^2 消掉，只剩一个偏置和一个点积。"
        f"理想点的均值为 0、标准差为 1，{side}为正。标准误把选项的参数当作已知。",
    )
    head = titled(*["user", "ideal_point", "se", "ideal_point_2", "se_2"][: 1 + 2 * len(axes)])
    head |= titled("group") if any(data.groups) else {}
    rows = sorted(
        zip(data.users, *(x for axis in axes for x in (axis.points, axis.errors)), data.groups),
        key=lambda row: row[1],
    )
    if len(axes) == 1:
        caption(page, "The users' ideal points.", "用户的理想点的分布。")
        page.add(Strips(head["ideal_point"], by_group(data, axes[0].points)))
    else:
        draw_map(page, data, axes[0].points, axes[1].points)
    caption(page, "Each user's ideal point, from one end to the other.", "各用户的理想点，从一端到另一端。")
    page.add(Trimmed("users", head, [row[: len(head)] for row in rows]))
    if any(math.isnan(axis.errors[0]) for axis in axes):
        page.notice(
            "A dimension gets no standard errors if it was not detected, or cannot be oriented.",
            "未检出或无法定向的维度不给标准误。",
        )


def show_ends(page: Page, data: Responses, axes: list[Dimension]) -> None:
    section(page, "What divides them?", "是什么把他们分开的？")
    show_extremes(page, data, [axis.leans for axis in axes])


def draw_map(page: Page, data: Responses, xs: Vector, ys: Vector) -> None:
    """The five largest groups get marks of their own, and the furthest users their names."""
    furthest = {values.index(end(values)) for values in (xs, ys) for end in (min, max)}
    members = data.members()
    groups = [(name, members[name]) for name in largest_groups(members, 5)]
    marked = {i for _, who in groups for i in who}
    groups.append((t("others", "其他") if groups else "", [i for i in range(len(xs)) if i not in marked]))
    series = []
    for mark, (name, who) in zip("ox+*#.", groups):
        tags = [f"{data.users[i]} " if i in furthest else "" for i in who]
        series.append(Series(mark, name, [(xs[i], ys[i]) for i in who], tags=tags))
    caption(
        page,
        "The users in two dimensions, rotated so that the first follows the one-dimensional fit.",
        "用户的二维理想点。坐标轴已旋转到横轴与一维模型一致。",
    )
    page.plot(
        t("dimension 1", "第 1 维"), t("dimension 2", "第 2 维"), series, 17, reach=max(map(abs, xs + ys))
    )


def show_extremes(page: Page, data: People, styles: Sequence[Vector]) -> list[list[int]]:
    """Name the items at either end of each dimension. Return each one's order of them, highest first."""
    orders, count, ends = [top(style, len(style)) for style in styles], min(3, len(data.items) // 2), []
    for n, order in enumerate(orders, 1):
        names = [data.items[j] for j in order]
        ends.append((n, listing(names[::-1][:count]), listing(names[:count])))
    caption(page, "The items that each end of each dimension favours most.", "每一维的两端各自最偏爱的选项。")
    page.table("dimensions", titled("dimension", "negative_end", "positive_end"), ends)
    return orders
