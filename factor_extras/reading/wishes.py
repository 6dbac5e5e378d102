"""What --columns says, and how a header can be read in the light of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.problem import Problem
from factor_extras.reading.layouts import ANSWERS, KINDS, LAYOUTS, LEVELS, NAMES, Layout
from factor_extras.reading.spellings import letters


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
