"""Step 2: which column of a table plays which role."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from factor_extras.reading.layouts import ANSWERS, BACKGROUND, KINDS, LAYOUTS, LEVELS, NAMES, PAIRED
from factor_extras.reading.layouts import TEXT_ROLES, TOTALS, Layout
from factor_extras.reading.loading import load_table
from factor_extras.reading.recipes import recipe_for
from factor_extras.reading.spellings import folded, is_numbering, is_ordered, letters, number
from factor_extras.reading.table import FileTable, Needs, Source, has_cells, value_counts
from factor_extras.wording import Problem, listing
from toy_world import t


def roles_of(kind: str) -> list[str]:
    return " ".join(KINDS[kind]).split()


def columns_called(header: Sequence[str], name: str) -> list[int]:
    """The columns with that very name, or else those with its letters and digits."""
    exact = [n for n, title in enumerate(header) if title == name]
    return exact or [n for n, title in enumerate(header) if letters(title) == letters(name) != ""]


def joined(header: Sequence[str], name: str) -> list[int]:
    """The column of that name, or those of `one+other`. Nothing if any is absent or ambiguous."""
    for parts in [name], name.split("+"):
        found = [columns_called(header, part) for part in parts]
        if all(len(columns) == 1 for columns in found):
            return [columns[0] for columns in found]
    return []


def claims(header: Sequence[str], kind: str, role: str) -> list[int]:
    """The columns whose names have the best claim to the role."""
    keys = [letters(title) for title in header]
    stems = [
        re.sub("(id|hash|编号)$", "", key) if key.endswith(("id", "hash", "编号")) else "" for key in keys
    ]
    ranks = NAMES[role].split("/")
    if kind in (*PAIRED, "choices", "judgments"):
        ranks = ranks[:2]  # there, `id` numbers the rows
    spellings = (stems, keys) if role in ("user", "item", "prompt") else (keys, stems)  # an id names best
    for rank in ranks:
        wanted = set(rank.split())
        for names in spellings:
            if found := [n for n, name in enumerate(names) if name in wanted]:
                return found
    return []


def text_columns(kind: str, at: Mapping[str, list[int]]) -> list[int]:
    """The two columns that may hold a pair of texts, or none."""
    columns = [n for role in TEXT_ROLES for n in at.get(role, [])]
    return columns if kind in PAIRED and len(columns) == 2 else []


class Reading(NamedTuple):
    layout: Layout
    at: dict[str, list[int]]  # each role's column, or the columns that are joined for it
    unclear: list[str]  # the roles that several columns claim


def named_roles(text: str) -> list[tuple[str, str]]:
    """Each ROLE=NAME of --columns."""
    parts = (part.partition("=") for part in re.split(r"[,，](?= *\w+ *=)", text.strip(", ")) if part)
    return [(role.strip().lower(), name.strip()) for role, _, name in parts]


class ColumnOptions:
    """What --columns says. For a second file, `like` is the data's title for the column that joins them."""

    def __init__(self, text: str, kinds: Sequence[str], leave: Sequence[str], like: str = "") -> None:
        self.like = like
        pairs = named_roles(text)
        single = {pair: None for pair in pairs if pair[0] not in ("ignore", "keep", "numbers", "assistant")}
        if twice := listing(
            [role for role, times in Counter(role for role, _ in single).items() if times > 1]
        ):
            raise Problem(
                f"--columns gives {twice} two names. Keep one, or join two columns, as in user=id+wave.",
                f"--columns 给 {twice} 指定了两列。请只留一个，或者把两列连起来，如 user=id+wave。",
            )
        self.named = {role: name for role, name in single if role not in leave}
        self.assistants = {folded(name) for role, name in pairs if role == "assistant"}
        self.left = {role: name for role, name in pairs if role in leave}
        self.ignored = [name for role, name in pairs if role == "ignore"]
        self.kept = [name for role, name in pairs if role == "keep"]
        self.numbers = [name for role, name in pairs if role == "numbers"]  # each a pair of columns, as a+b
        roles = list(dict.fromkeys(role for kind in kinds for role in roles_of(kind)))
        if not set(self.named) <= set(roles):
            raise Problem(
                f"--columns takes ROLE=NAME, with the roles {', '.join(roles)}.",
                f"--columns 的写法是 角色=列名，角色可以是 {', '.join(roles)}。",
            )

    def reading(self, header: Sequence[str], layout: Layout) -> Reading | None:
        """The header, read in this layout; or None if it lacks something that the layout needs."""
        keys, kind = set(map(letters, header)), layout.kind
        if not keys.issuperset(layout.marks.split()) or any(
            self.named[x] for x in self.named if x not in roles_of(kind)
        ):
            return None
        at = {role: joined(header, name) for role, name in self.named.items() if name}
        taken = {n for columns in at.values() for n in columns}
        taken.update(n for name in self.ignored + self.kept for n in columns_called(header, name))
        free, unclear = ["" if n in taken else title for n, title in enumerate(header)], []
        for role in roles_of(kind):
            if role in layout.roles and role not in self.named:
                at[role] = [n for part in layout.roles[role].split("+") for n in columns_called(free, part)]
            elif self.like and role == roles_of(kind)[0] and joined(free, self.like):
                at[role] = joined(free, self.like)
            elif role not in self.named and (kind, role) != ("wide", "item"):
                at[role] = claims(free, kind, role)
                if len(at[role]) > 1:
                    unclear.append(role)
        needs = KINDS[kind][0].split()
        if all(at.get(role) or (self.named.get(role) and kind != "wide" and taken) for role in needs):
            return Reading(layout, {role: columns for role, columns in at.items() if columns}, unclear)
        return None

    def best_reading(self, header: Sequence[str], kinds: Sequence[str]) -> Reading | None:
        """A published layout before a plain one, and any other kind before wide, which fits every header."""
        plain = [Layout("", kind, "", meanings=LEVELS if "notes" in kind else ANSWERS) for kind in kinds]
        layouts = [layout for layout in [*LAYOUTS, *plain] if layout.kind in kinds]
        layouts.sort(key=lambda layout: layout.kind == "wide")
        return next(filter(None, (self.reading(header, layout) for layout in layouts)), None)


@dataclass(frozen=True)
class Roles:
    """A table whose kind and columns have been found."""

    table: FileTable
    options: ColumnOptions
    layout: Layout
    at: Mapping[str, list[int]]  # each role's column, or the columns that are joined for it
    labels: Sequence[str]  # what each column asks, if a row under the header says; or else its name
    notices: Sequence[str] = ()
    items: Sequence[int] = ()  # the columns of a wide file that hold responses
    not_items: Collection[int] = ()  # those that its export says do not

    @property
    def kind(self) -> str:
        return self.layout.kind

    @property
    def header(self) -> Sequence[str]:
        return self.table.header

    def giving(self, role: str, column: int) -> Roles:
        return replace(self, at={**self.at, role: [column]})

    def without(self, role: str) -> Roles:
        return replace(self, at={other: own for other, own in self.at.items() if other != role})

    def problem(self, en: str, zh: str, row: int | None = None) -> Problem:
        return self.table.problem(en, zh, 0 if row is None else self.table.lines[row])

    def title(self, role: str) -> str:
        return "+".join(self.header[n] for n in self.at.get(role, []))

    def cells(self, role: str) -> list[str]:
        """The role's column, or blanks if there is none. Of joined columns, a constant one is left out."""
        columns = [self.table.columns[n] for n in self.at.get(role, [])]
        columns = [column for column in columns[:-1] if len(set(column)) > 1] + columns[-1:]
        if len(columns) > 1:
            names = {parts: "-".join(parts) if all(parts) else "" for parts in set(zip(*columns))}
            if twice := listing(
                [name for name, times in Counter(names.values()).items() if name and times > 1]
            ):
                raise self.problem(
                    f"joining {self.title(role)} gives different rows one name: {twice}. Rename one of them.",
                    f"{self.title(role)} 连起来之后，不同的行得到了同一个名字：{twice}。请给其中一个改名。",
                )
            return [names[parts] for parts in zip(*columns)]
        if not columns:
            return [""] * len(self.table)
        return columns[0] if isinstance(columns[0], list) else list(columns[0])

    def unused(self) -> list[int]:
        """The columns with no role, and not dismissed by --columns ignore=."""
        used = {n for columns in self.at.values() for n in columns}.union(self.items)
        used.update(n for name in self.options.ignored for n in columns_called(self.header, name))
        return [n for n, column in enumerate(self.table.columns) if n not in used and has_cells(column)]

    def is_background(self, n: int) -> bool:
        """Whether the column is the survey service's own, or asks about the respondent."""
        names = letters(self.header[n]), letters(self.labels[n])
        return n in self.not_items or any(map(BACKGROUND.fullmatch, names))


def read_roles(source: Source, kinds: Sequence[str], leave: Sequence[str] = (), like: str = "") -> Roles:
    """Steps 1 and 2, for a file of one of these kinds. `leave` has the roles that are another file's."""
    options = ColumnOptions(source.columns, kinds, leave, like)

    def knows(row: list[str]) -> bool:
        found = options.best_reading(list(dict.fromkeys(row[:200])), kinds)
        if found is None:
            return False
        needs = KINDS[found.layout.kind][0].split()
        if found.layout.marks or needs:
            return set(needs) <= set(found.at)
        return set(roles_of(found.layout.kind)) <= set(found.at) and all(map(math.isnan, map(number, row)))

    def needed(header: list[str]) -> Needs:
        found = options.best_reading(header, kinds)
        if found and "notes" in found.layout.kind:  # these exports have dozens of other columns
            return Needs(list({n for columns in found.at.values() for n in columns}))
        if not found:
            return Needs(range(len(header)))
        texts, prompt = text_columns(found.layout.kind, found.at), found.at.get("prompt", [None])[-1]
        return Needs(range(len(header)), texts, prompt, options.assistants)

    table = load_table(source, knows, needed)
    if not table.header:
        raise table.problem("the file is empty.", "文件是空的。")
    for name in options.ignored + options.kept if set(leave) <= {"group", "label"} else ():
        if not columns_called(table.header, name):
            some = listing(table.header, 12)
            raise table.problem(
                f"--columns names '{name}', but the columns are {some}.",
                f"--columns 里的“{name}”不存在，文件的各列是 {some}。",
            )
    layout, at, unclear = recognise(table, options, kinds)
    for role in unclear + [role for role, name in options.named.items() if name and role not in at]:
        among = listing([table.header[n] for n in at.get(role, range(len(table.header)))], 12)
        raise table.problem(
            f"which of {among} is the {role}? Use --columns {role}=NAME.",
            f"{among}中哪一列是 {role}？请用 --columns {role}=列名。",
        )
    return trimmed(Roles(table, options, layout, at, labels=table.header))


def recognise(table: FileTable, options: ColumnOptions, kinds: Sequence[str]) -> Reading:
    """The header's best reading. A plain wide one fits any header, so it must pass some checks."""
    header = table.header
    found = options.best_reading(header, kinds)
    if found and (found.layout.kind != "wide" or found.layout.marks):
        return found
    named = [kind for kind in kinds if not re.search("wide|one_hot|notes", kind)]
    usual = " / ".join(KINDS[kind][0].replace(" ", ",") for kind in named)
    if header_is_data(table):
        raise table.problem(
            "there is no header: the first line is data. Add a line above it that names the columns,"
            f" such as {usual}.",
            f"没有表头：第一行就是数据。请在最前面加一行列名，例如 {usual}。",
        )
    others = [kind for kind in KINDS if kind not in (*kinds, "wide", "features") and KINDS[kind][0]]
    if found and (options.named or not ColumnOptions("", others, ()).best_reading(header, others)):
        return found
    advice = t(
        "If they have other names, use --columns ROLE=NAME,...; another kind of file may belong to another"
        " script.",
        "列名不同时请用 --columns 角色=列名；别的类型的文件也许要用另一个脚本。",
    )
    recipe = recipe_for(table) or t(
        "Other layouts can be reshaped: see docs/recipes.md.", "其他格式可以先整理，见 docs/recipes.zh.md。"
    )
    raise table.problem(
        f"there is no header with the columns {usual}; it has {listing(header)}. {advice} {recipe}",
        f"找不到含有 {usual} 各列的表头，文件里是 {listing(header)}。{advice}{recipe}",
    )


def header_is_data(table: FileTable) -> bool:
    """Whether the titles are a jumble of numbers, or most of them also occur in their own columns."""
    header = table.header
    if not header[0] or claims(header[:1], "wide", "user") or is_numbering(header[1:]):
        return False
    all_numbers = not any(math.isnan(number(title)) for title in header)
    recurring = sum(title in value_counts(column) for title, column in zip(header, table.columns) if title)
    return (len(header) > 2 and all_numbers and not is_ordered(header)) or 2 * recurring > len(header)


def trimmed(roles: Roles) -> Roles:
    """Without the rows of totals at the end, and without optional columns that are blank."""
    table, end = roles.table, len(roles.table)
    if roles.kind in ("long", "wide", "judgments"):
        while end and letters(table.columns[0][end - 1]) in TOTALS:
            end -= 1
    if not end:
        raise roles.problem("there is a header but no data.", "只有表头，没有数据。")
    if totals := listing(table.columns[0][end:]):
        notice = t(f"Rows of totals, skipped: {totals}.", f"合计行已跳过：{totals}。")
        roles = replace(roles, table=table.only(range(end)), notices=[*roles.notices, notice])
    for role in KINDS[roles.kind][1].split():
        if role in roles.at and role not in TEXT_ROLES and not any(roles.cells(role)):
            roles = roles.without(role)
    return roles
