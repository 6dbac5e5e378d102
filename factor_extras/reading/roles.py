"""Which column of a table plays which role, what its values mean, and the account of both."""

from __future__ import annotations

import difflib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from factor_extras.problem import Problem
from factor_extras.reading.layouts import (
    ANSWERS,
    BACKGROUND,
    KINDS,
    LAYOUTS,
    LEVELS,
    MAYBE_COUNTS,
    NAMES,
    NO_NAME,
    SKIPPED,
    TOTALS,
    Codes,
    Layout,
    count,
    folded,
    letters,
    natural,
    number,
    token,
)
from factor_extras.reading.table import Source, check_responses, load_table
from factor_extras.wording import listing
from toy_world import t


class Account(NamedTuple):
    """What was read."""

    sentences: list[str]
    columns: list[tuple[str, str]]  # each column's name and role
    values: list[tuple[str, int, str]]  # each response value, its count and its meaning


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
    if "model_a" in roles_of(kind) or kind == "duels":
        ranks = ranks[:2]  # there, `id` numbers the rows
    spellings = (stems, keys) if role in ("user", "item", "prompt") else (keys, stems)  # an id names best
    for rank in ranks:
        wanted = set(rank.split())
        for names in spellings:
            if found := [n for n, name in enumerate(names) if name in wanted]:
                return found
    return []


class Reading(NamedTuple):
    layout: Layout
    at: dict[str, list[int]]  # each role's column, or the columns that are joined for it
    unclear: list[str]  # the roles that several columns claim


class Wishes:
    """What --columns says."""

    def __init__(self, text: str, kinds: Sequence[str], leave: Sequence[str]) -> None:
        parts = (part.partition("=") for part in re.split(r"[,，](?= *\w+ *=)", text.strip(", ")) if part)
        pairs = [(role.strip().lower(), name.strip()) for role, _, name in parts]
        self.named = {role: name for role, name in pairs if role not in ("ignore", "keep", *leave)}
        self.left = {role: name for role, name in pairs if role in leave}
        self.ignored = [name for role, name in pairs if role == "ignore"]
        self.kept = [name for role, name in pairs if role == "keep"]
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
            elif role not in self.named and (kind, role) != ("wide", "item"):
                at[role] = claims(free, kind, role)
                if len(at[role]) > 1:
                    unclear.append(role)
        if all(
            at.get(role) or self.named.get(role) and kind != "wide" and taken
            for role in KINDS[kind][0].split()
        ):
            return Reading(layout, {role: columns for role, columns in at.items() if columns}, unclear)
        return None

    def best_reading(self, header: Sequence[str], kinds: Sequence[str]) -> Reading | None:
        """A published layout before a plain one, and any other kind before wide, which fits every header."""
        plain = [Layout("", kind, "", meanings=LEVELS if "notes" in kind else ANSWERS) for kind in kinds]
        layouts = [layout for layout in [*LAYOUTS, *plain] if layout.kind in kinds]
        layouts.sort(key=lambda layout: layout.kind == "wide")
        return next(filter(None, (self.reading(header, layout) for layout in layouts)), None)


class Sheet:
    """A table whose kind and columns have been found.

    `leave` has the roles of --columns that are another file's.
    """

    def __init__(self, source: Source, kinds: Sequence[str], leave: Sequence[str] = ()) -> None:
        self.wishes = wishes = Wishes(source.columns, kinds, leave)

        def knows(row: list[str]) -> bool:
            found = wishes.best_reading(list(dict.fromkeys(row[:200])), kinds)
            if found is None:
                return False
            needs = KINDS[found.layout.kind][0].split()
            return bool(found.layout.marks or needs) and set(needs) <= set(found.at)

        def needed(header: list[str]) -> Iterable[int]:
            found = wishes.best_reading(header, kinds)
            if found and "notes" in found.layout.kind:  # these exports have dozens of other columns
                return {n for columns in found.at.values() for n in columns}
            return range(len(header))

        self.table = load_table(source, knows, needed)
        self.header, self.problem = self.table.header, self.table.problem
        self.layout, self.at, unclear = self.recognise(kinds, strict=set(leave) <= {"group"})
        self.kind = self.layout.kind
        self.codes = Codes(source.yes, source.no, self.layout.meanings)
        self.items: list[int] = []  # the columns of a wide file that hold responses
        self.values: list[tuple[str, int, str]] = []
        self.notices: list[str] = []
        self.labels = self.header  # what each column asks, if a row under the header says
        for role in unclear + [role for role, name in wishes.named.items() if name and role not in self.at]:
            among = listing([self.header[n] for n in self.at.get(role, range(len(self.header)))], 12)
            raise self.problem(
                f"which of {among} is the {role}? Use --columns {role}=NAME.",
                f"{among}中哪一列是 {role}？请用 --columns {role}=列名。",
            )
        self.trim()

    def recognise(self, kinds: Sequence[str], strict: bool) -> Reading:
        header = self.header
        if not header:
            raise self.problem("the file is empty.", "文件是空的。")
        for name in self.wishes.ignored + self.wishes.kept if strict else ():
            if not columns_called(header, name):
                some = listing(header, 12)
                raise self.problem(
                    f"--columns names '{name}', but the columns are {some}.",
                    f"--columns 里的“{name}”不存在，文件的各列是 {some}。",
                )
        found = self.wishes.best_reading(header, kinds)
        if found and (found.layout.kind != "wide" or found.layout.marks):
            return found
        usual = " / ".join(
            KINDS[kind][0].replace(" ", ",")
            for kind in kinds
            if kind not in ("wide", "one_hot", "notes", "old_notes")
        )
        if self.header_is_data():
            raise self.problem(
                "there is no header: the first line is data. Add a line above it that names the columns,"
                f" such as {usual}.",
                f"没有表头：第一行就是数据。请在最前面加一行列名，例如 {usual}。",
            )
        others = [kind for kind in KINDS if kind not in (*kinds, "wide", "features", "groups", "numbers")]
        if found and (self.wishes.named or not Wishes("", others, ()).best_reading(header, others)):
            return found
        raise self.problem(
            f"there is no header with the columns {usual}; it has {listing(header)}. If they have other"
            " names, use --columns ROLE=NAME,...; another kind of file may belong to another script.",
            f"找不到含有 {usual} 各列的表头，文件里是 {listing(header)}。列名不同时请用 --columns"
            " 角色=列名；别的类型的文件也许要用另一个脚本。",
        )

    def header_is_data(self) -> bool:
        """Whether the titles are a jumble of numbers, or most of them also occur in their own columns."""
        header = self.header
        if not header[0] or claims(header[:1], "wide", "user") or is_numbering(header[1:]):
            return False
        if (
            len(header) > 2
            and not any(math.isnan(number(title)) for title in header)
            and not is_ordered(header)
        ):
            return True
        return 2 * sum(title in column for title, column in zip(header, self.table.columns) if title) > len(
            header
        )

    def trim(self) -> None:
        """Drop the rows of labels under the header, and those of totals at the end."""
        table, totals = self.table, list[str]()
        if self.layout.label_rows and "user" in self.at:
            while len(table) and re.fullmatch(
                self.layout.label_rows, folded(table.columns[self.at["user"][0]][0])
            ):
                if self.labels is self.header:
                    self.labels = [column[0] for column in table.columns]
                table.drop(slice(0, 1))
        while (
            self.kind in ("long", "wide", "judgments")
            and len(table)
            and letters(table.columns[0][-1]) in TOTALS
        ):
            totals.insert(0, table.columns[0][-1])
            table.drop(slice(-1, None))
        for role in KINDS[self.kind][1].split():
            if role in self.at and not any(self.cells(role)):  # an optional column that was left blank
                del self.at[role]
        if totals:
            self.notice(f"Rows of totals, skipped: {listing(totals)}.", f"合计行已跳过：{listing(totals)}。")
        if not len(table):
            raise self.problem("there is a header but no data.", "只有表头，没有数据。")

    def notice(self, en: str, zh: str) -> None:
        self.notices.append(t(en, zh))

    def line(self, row: int) -> int:
        return self.table.lines[row]

    def title(self, role: str) -> str:
        return "+".join(self.header[n] for n in self.at[role])

    def unused(self) -> list[int]:
        """The columns with no role, and not dismissed by --columns ignore=."""
        used = {n for columns in self.at.values() for n in columns}.union(self.items)
        used.update(n for name in self.wishes.ignored for n in columns_called(self.header, name))
        return [n for n, column in enumerate(self.table.columns) if n not in used and any(column)]

    def is_background(self, n: int) -> bool:
        """Whether the column is the survey service's own, or asks about the respondent."""
        names = letters(self.header[n]), letters(self.labels[n])
        return names[0] in self.layout.not_items.split() or any(map(BACKGROUND.fullmatch, names))

    def cells(self, role: str) -> list[str]:
        """The role's column, or blanks if the file has none.

        Of joined columns, a constant one is left out.
        """
        columns = [self.table.columns[n] for n in self.at.get(role, [])]
        columns = [column for column in columns[:-1] if len(set(column)) > 1] + columns[-1:]
        if len(columns) > 1:
            names = {parts: "-".join(parts) if all(parts) else "" for parts in set(zip(*columns))}
            return [names[parts] for parts in zip(*columns)]
        return columns[0] if columns else [""] * len(self.table)

    def names(self, role: str, rows: Sequence[int]) -> list[str]:
        """The role's cells in these rows, none of which may be empty."""
        cells = self.cells(role)
        names = [cells[row] for row in rows]
        if role not in self.at:
            return names
        title, distinct = self.title(role), set(names)
        if "" in distinct:
            optional = role in KINDS[self.kind][1].split()
            way = (
                t(f" Fill it in, or use --columns {role}=", f"请补上，或者写 --columns {role}=")
                if optional
                else ""
            )
            raise self.problem(
                f"the name in the column '{title}' is empty.{way}",
                f"“{title}”列里的名字是空的。{way}",
                self.line(rows[names.index("")]),
            )
        rounded = min((name for name in distinct if re.fullmatch(r"\d[.,]\d+E\+1[1-9]", name)), default="")
        if rounded:
            raise self.problem(
                f"a spreadsheet has rounded the ids in '{title}', as in {rounded}, so different ones have"
                " merged. Use the file as it was downloaded.",
                f"“{title}”列的编号被电子表格四舍五入了（如 {rounded}），不同的编号混在了一起。"
                "请用下载下来的原始文件。",
                self.line(rows[names.index(rounded)]),
            )
        return names

    def groups(self, users: Sequence[str], rows: Sequence[int]) -> dict[str, str]:
        """Each user's group. users[n] is the user of rows[n]."""
        if "group" not in self.at:
            return {}
        cells, found = self.cells("group"), dict[str, str]()
        spelling = self.one_spelling(cell for cell in cells)
        spelling = {cell: name for cell, name in spelling.items() if token(cell) not in NO_NAME}
        for user, row in zip(users, rows):
            group = spelling.get(cells[row])
            if group and found.setdefault(user, group) != group:
                raise self.problem(
                    f"{user} is in the groups {found[user]} and {group}. To ignore the column, use"
                    " --columns group=",
                    f"{user} 同时属于 {found[user]} 和 {group} 两组。不用这一列请写 --columns group=",
                    self.line(row),
                )
        return found

    def one_spelling(
        self, names: Iterable[str], together: Iterable[tuple[object, str]] = ()
    ) -> dict[str, str]:
        """For names that differ only in case or width, the commonest of them.

        They stay apart if the file sets them side by side: `together` has (place, name) pairs.
        """
        counts, variants = Counter(names), defaultdict(list)
        for name in sorted(counts, key=lambda name: (-counts[name], name)):
            variants[folded(name)].append(name)
        spelling = {name: same[0] for same in variants.values() for name in same}
        doubtful = {name for same in variants.values() if len(same) > 1 for name in same}
        met: dict[tuple[object, str], str] = {}
        for place, name in together if doubtful else ():
            if name in doubtful and met.setdefault((place, folded(name)), name) != name:
                spelling.update({own: own for own in variants[folded(name)]})
        merged = listing(
            [f"{name} = {spelling[name]}" for name in sorted(spelling) if spelling[name] != name]
        )
        if merged:
            self.notice(
                f"Names that differ only in case or width are one: {merged}.",
                f"只差大小写或全半角的名字算作同一个：{merged}。",
            )
        return spelling

    # ------------------------------------------------------------------------------------ Values

    def decode(self, columns: Sequence[Sequence[str]], titles: Sequence[str] = ()) -> dict[str, float | None]:
        """The meaning of each value in these columns of responses. `titles` are theirs, in a wide file."""
        counts: Counter[str] = Counter()
        for column in columns:
            counts.update(column)
        meanings = {cell: self.codes.meaning(cell) for cell in counts}
        unknown = {cell for cell, y in meanings.items() if y is not None and math.isnan(y)}
        if unknown:
            firsts = (
                (next((row for row, cell in enumerate(column) if cell in unknown), math.inf), n)
                for n, column in enumerate(columns)
            )
            row, n = min(firsts)
            raise self.unknown_value(
                columns[n][int(row)], int(row), list(counts), titles[n] if titles else ""
            )
        self.check_flags(meanings)
        words = {1.0: "yes", 0.0: "no", 0.5: "half", SKIPPED: "skipped", None: "missing"}
        self.count_values(counts, {cell: words[y] for cell, y in meanings.items()})
        return meanings

    def count_values(self, counts: Mapping[str, int], meanings: Mapping[str, str]) -> None:
        totals: Counter[tuple[str, str]] = Counter()
        for cell in counts:
            totals[token(cell), meanings[cell]] += counts[cell]
        self.values = [
            (value, totals[value, meaning], meaning)
            for value, meaning in sorted(totals, key=lambda x: natural(x[0]))
        ]

    def unknown_value(self, value: str, row: int, values: list[str], column: str) -> Problem:
        line = self.line(row)
        if "notes" in self.kind:
            return self.problem(
                f"'{value[:40]}' is not HELPFUL, SOMEWHAT_HELPFUL or NOT_HELPFUL.",
                f"“{value[:40]}”不是 HELPFUL、SOMEWHAT_HELPFUL 或 NOT_HELPFUL。",
                line,
            )
        if token(value) == "-1":
            return self.problem(
                "-1 is ambiguous, since 0 could then be a no or a pass. Use --yes 1 --no -1 to skip"
                " the 0s, or --yes 1 --no 0,-1 to count them.",
                "-1 有歧义：此时 0 可能是反对，也可能是弃权。用 --yes 1 --no -1 跳过 0，"
                "或用 --yes 1 --no 0,-1 把 0 算作反对。",
                line,
            )
        seen = listing(sorted({cell[:20] for cell in values if cell}, key=natural), 8)
        ignore = (
            t(" To drop its column: ", "不用这一列请写 ") + f'--columns "ignore={column}"' if column else ""
        )
        return self.problem(
            f"'{value[:40]}' is not a yes or a no. The values are {seen}. Say which are which, as in --yes"
            f" 4,5 --no 1,2,3 or --yes 4-5 --no 1-3.{ignore}",
            f"“{value[:40]}”不是“是”或“否”。文件里的取值有 {seen}。请指明，例如 --yes 4,5 --no 1,2,3 或"
            f" --yes 4-5 --no 1-3。{ignore}",
            line,
        )

    def check_flags(self, meanings: Mapping[str, float | None]) -> None:
        """A listed word that never occurs is a slip if another is nearly it, or its flag matches nothing."""
        unlisted = sorted(cell for cell in meanings if meanings[cell] == SKIPPED)[:1000]
        skipped = {token(cell): cell for cell in unlisted if math.isnan(number(cell))}
        for flag, listed in ("--yes", self.codes.yes), ("--no", self.codes.no):
            matched = [cell for cell in meanings if listed.has(cell)]
            present = {token(part) for cell in matched for part in [cell, *re.split("[,，、]", cell)]}
            for word, typed in listed.words.items():
                if word in present or word.strip('"') in present:
                    continue
                near = difflib.get_close_matches(word, skipped, 1, 0.75) or [
                    x for x in skipped if len(word) > 1 and word in x
                ]
                if near:
                    meant = skipped[near[0]]
                    raise self.problem(
                        f"{flag} lists '{typed}', which never occurs, but '{meant}' does. Write that, or"
                        f" drop '{typed}' to skip both.",
                        f"{flag} 里的“{typed}”从未出现，但文件里有“{meant}”。请改成它；若两者都要跳过，"
                        f"请去掉“{typed}”。",
                    )
                if unlisted and (not matched or re.search(r"[<>≥≤]|\d\+", word)):
                    seen = listing(sorted({cell[:20] for cell in meanings if cell}, key=natural), 10)
                    raise self.problem(
                        f"{flag} {typed} matches nothing. The values are {seen}. List them, or give a range"
                        " such as 4-5.",
                        f"{flag} {typed} 没有对应任何取值。文件里的取值有 {seen}。请逐个列出，或者写成 4-5"
                        " 这样的范围。",
                    )

    # ------------------------------------------------------------------------------------ Counts

    def counts(self, weights: Iterable[int]) -> list[int]:
        """How many times each row counts. `weights` has each row's number of responses."""
        cells = self.cells("count")
        times = {cell: count(cell) if "count" in self.at else 1.0 for cell in set(cells)}
        for row, cell in enumerate(cells) if "count" in self.at else ():
            if not (times[cell] >= 0 and times[cell].is_integer()):
                raise self.problem(
                    f"'{cell[:40]}' is not a count. If '{self.title('count')}' does not count the rows, use"
                    " --columns count=",
                    f"“{cell[:40]}”不是计数。如果“{self.title('count')}”不是各行的次数，请写 --columns"
                    " count=",
                    self.line(row),
                )
        check_responses(
            self.table.name, sum(times[cell] * max(1, weight) for cell, weight in zip(cells, weights))
        )
        return [int(times[cell]) for cell in cells]

    def doubt_counts(self, summarised: bool) -> None:
        """Refuse to drop a column that may count the rows: by its name, or as the rows look summed up."""
        if "count" in self.at or "count" in self.wishes.named:
            return
        for n in self.unused():
            name, column = self.header[n], self.table.columns[n]
            words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).casefold()
            if (
                name
                and not self.is_background(n)
                and (summarised or MAYBE_COUNTS.match(words) or words.endswith(("count", "freq")))
            ):
                values = [count(cell) for cell in set(column)]
                if (
                    all(x >= 0 and x.is_integer() for x in values)
                    and max(values) > 1
                    and not is_numbering(column)
                ):
                    raise self.count_or_not(name)

    def count_or_not(self, name: str) -> Problem:
        return self.problem(
            f"'{name}' may say how many times each row counts. If so, use --columns \"count={name}\"; if"
            f' not, --columns "ignore={name}".',
            f'“{name}”可能是每一行的次数。如果是，请写 --columns "count={name}"；如果不是，请写 --columns'
            f' "ignore={name}"。',
        )

    # ----------------------------------------------------------------------------------- Account

    def account(self, observations: int, users: Sequence[str], items: Sequence[str]) -> Account:
        who = t(f"{len(users):,} users, ", f"{len(users):,} 个用户，") if any(users) else ""
        layout = (
            t(f" The layout is {self.layout.name}.", f"格式：{self.layout.name}。")
            if self.layout.name
            else ""
        )
        read = t(
            f"Read {observations:,} observations: {who}{len(items):,} items.{layout}",
            f"读入 {observations:,} 条数据：{who}{len(items):,} 个选项。{layout}",
        )
        roles = {n: role for role, columns in self.at.items() for n in columns}
        roles.update(dict.fromkeys(self.items, "responses"))
        columns = [
            (name, roles.get(n, "unused"))
            for n, name in enumerate(self.header)
            if name or n in roles or any(self.table.columns[n])
        ]
        sentences = [read, self.describe_columns(columns)]
        if self.values:
            sentences.append(self.describe_values())
        if "NA" in users or "NA" in items:
            self.notice("An id 'NA' is read as a name, like any other.", "编号“NA”按普通的名字读入。")
        return Account(sentences + self.notices, columns, self.values)

    def describe_columns(self, columns: list[tuple[str, str]]) -> str:
        unnamed = t("(no name)", "（无名）")
        parts = [
            role if self.title(role) == role else f"{role} = {self.title(role) or unnamed}"
            for role in self.at
        ]
        if self.items:
            first, last, n = self.header[self.items[0]], self.header[self.items[-1]], len(self.items)
            each = t("users", "用户") if "item" in self.at else t("items", "选项")
            parts.append(
                t(f"{n:,} {each}, from {first} to {last}", f"从 {first} 到 {last} 的 {n:,} 个{each}")
            )
        used = listing(parts, len(parts))
        unused = listing([name or unnamed for name, role in columns if role == "unused"], 50)
        return t(f"Columns: {used}.", f"各列：{used}。") + (
            t(f" Unused: {unused}.", f"未使用：{unused}。") if unused else ""
        )

    def describe_values(self) -> str:
        chinese = {
            "yes": "是",
            "no": "否",
            "half": "算一半",
            "skipped": "跳过",
            "missing": "缺失",
            "first wins": "前者胜",
            "second wins": "后者胜",
            "tie": "平局，各算半次获胜",
        }
        parts = []
        for value, times, meaning in self.values:
            english = "a tie, half a win each" if meaning == "tie" else meaning
            parts.append(
                t(
                    f"{value[:40] or 'blank'} = {english} ({times:,})",
                    f"{value[:40] or '空白'} = {chinese[meaning]}（{times:,} 个）",
                )
            )
        return t(f"Values: {listing(parts, 20)}.", f"取值：{listing(parts, 20)}。")


def is_ordered(cells: Sequence[str]) -> bool:
    return all(number(a) < number(b) for a, b in zip(cells, cells[1:]))


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether the cells count up by one."""
    return len(cells) > 2 and all(number(b) - number(a) == 1 for a, b in zip(cells, cells[1:]))
