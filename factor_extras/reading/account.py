"""An account of what was read: each column's role, and each value's count and meaning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.reading.roles import Roles, text_columns
from factor_extras.reading.scales import Scale
from factor_extras.reading.table import has_cells
from factor_extras.reading.values import Counted
from factor_extras.wording import WIDEST_NAME, listing, sentences, shortened
from toy_world import t


class Account(NamedTuple):
    sentences: list[str]
    columns: list[tuple[str, str]]  # each column's name and role
    values: Sequence[Counted]


def account_of(
    roles: Roles,
    values: Sequence[Counted],
    notices: Sequence[str],
    rows: int,
    users: Sequence[str],
    items: Sequence[str],
) -> Account:
    who = t(f"{len(users):,} users, ", f"{len(users):,} 个用户，") if any(users) else ""
    name = roles.layout.name
    layout = t(f" The layout is {name}.", f"格式：{name}。") if name else ""
    what = t("texts", "段文本") if text_columns(roles.kind, roles.at) else t("items", "个选项")
    read = t(
        f"Read {rows:,} observations: {who}{len(items):,} {what}.{layout}",
        f"读入 {rows:,} 条数据：{who}{len(items):,} {what}。{layout}",
    )
    sentences = [read, describe_columns(roles)]
    if values:
        sentences.append(describe_values(values))
    sentences += [*roles.notices, *notices]
    if "NA" in users or "NA" in items:
        sentences.append(t("An id 'NA' is read as a name, like any other.", "编号“NA”按普通的名字读入。"))
    return Account(sentences, column_roles(roles), values)


def column_roles(roles: Roles) -> list[tuple[str, str]]:
    role_of = {n: role for role, columns in roles.at.items() for n in columns}
    role_of.update(dict.fromkeys(roles.items, "responses"))
    real = [
        n for n, name in enumerate(roles.header) if name or n in role_of or has_cells(roles.table.columns[n])
    ]
    return [(roles.header[n], role_of.get(n, "unused")) for n in real]


def describe_columns(roles: Roles) -> str:
    unnamed = t("(no name)", "（无名）")
    titles = {role: shortened(roles.title(role), 300) or unnamed for role in roles.at}
    parts = [role if title == role else f"{role} = {title}" for role, title in titles.items()]
    if roles.items:
        first, last = (shortened(roles.header[roles.items[end]], WIDEST_NAME) for end in (0, -1))
        n = len(roles.items)
        each = t("users", "用户") if "item" in roles.at else t("items", "选项")
        parts.append(t(f"{n:,} {each}, from {first} to {last}", f"从 {first} 到 {last} 的 {n:,} 个{each}"))
    used = listing(parts, len(parts))
    unused = listing(
        [shortened(name, WIDEST_NAME) or unnamed for name, role in column_roles(roles) if role == "unused"],
        50,
    )
    left = t(f" Unused: {unused}.", f"未使用：{unused}。") if unused else ""
    return t(f"Columns: {used}.", f"各列：{used}。") + left


def describe_values(values: Sequence[Counted]) -> str:
    chinese = {"yes": "是", "no": "否", "half": "算一半", "skipped": "跳过", "missing": "缺失"}
    chinese |= {"first wins": "前者胜", "second wins": "后者胜", "tie": "平局，各算半次获胜"}
    parts = []
    for value, times, meaning in values:
        english = "a tie, half a win each" if meaning == "tie" else meaning
        shown = value[:40] or t("blank", "空白")
        means = "" if meaning == "rating" else " = " + t(english, chinese[meaning])
        parts.append(t(f"{shown}{means} ({times:,})", f"{shown}{means}（{times:,} 个）"))
    return t(f"Values: {listing(parts, 20)}.", f"取值：{listing(parts, 20)}。")


def skipped(missing: int, with_itself: int) -> list[str]:
    """Notices of the rows that were left out."""
    notices = []
    if missing:
        notices.append(t(f"Skipped as missing: {missing:,}.", f"跳过缺失值 {missing:,} 个。"))
    if with_itself:
        en = f"Skipped because an item is compared with itself: {with_itself:,}."
        notices.append(t(en, f"{with_itself:,} 行是选项和自己比较，已跳过。"))
    return notices


def on_scale(scale: Scale | None, paired: bool) -> list[str]:
    """A notice of how a scale is read."""
    if scale is None:
        return []
    low, high = (shortened(scale.values[end], WIDEST_NAME) for end in (0, -1))
    ends = t(
        f"The scale runs from {low}, the worst, to {high}, the best.",
        f"量表从 {low}（最差）到 {high}（最好）。",
    )
    if paired:
        ends = t(
            f"On the scale, {high} is the first item's clearest win, and {low} the second's.",
            f"量表上 {high} 表示前者完胜，{low} 表示后者完胜。",
        )
    points = t(f"Its values count as 1 to {scale.high} points.", f"各取值依次算作 1 到 {scale.high} 分。")
    return [sentences(ends, points * (not scale.is_numeric))]
