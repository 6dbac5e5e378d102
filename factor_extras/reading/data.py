"""What reading ends with: responses, comparisons or similarities.

Users and items are numbered in the order of their names, and the rows are sorted, so the order of
the file changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from factor_extras.reading.account import Account
from factor_extras.reading.scales import Scale
from factor_extras.wording import Problem, listing
from factor_models import Cell, Duel, Shape, Vector
from toy_world import T, key_of


def numbering(names: Iterable[T]) -> dict[T, int]:
    """Each name's position."""
    return {name: n for n, name in enumerate(names)}


@dataclass
class People:
    """Who and what a file is about."""

    users: list[str]
    items: list[str]
    groups: list[str]  # each user's, or "" for a user in none
    account: Account = field(compare=False)
    scale: Scale | None = field(compare=False)  # if the answers are ratings, and not yes, no or a tie

    @property
    def shape(self) -> Shape:
        return len(self.users), len(self.items)

    def user(self, name: str) -> int:
        """The number of the user that a flag names."""
        names = list(map(key_of, self.users))
        if name not in names:
            some = listing(self.users, 3)
            raise Problem(f"No user '{name}' among {some}.", f"用户（{some}）中没有“{name}”。")
        return names.index(name)

    def members(self) -> dict[str, list[int]]:
        """The users in each group."""
        groups: dict[str, list[int]] = {name: [] for name in sorted(set(self.groups))}
        for i, name in enumerate(self.groups):
            groups[name].append(i)
        groups.pop("", None)
        return groups


@dataclass
class Responses(People):
    cells: list[Cell]
    positions: dict[str, float]  # each item's, if the file gives them and they were asked for
    passed: set[tuple[str, str]] = field(compare=False)  # each user and item with neither a yes nor a no
    periods: list[int] = field(compare=False)  # each cell's, if the file has times
    paired: ClassVar[bool] = False
    prompts: ClassVar[Sequence[int]] = ()
    texts: ClassVar[None] = None

    @property
    def rows(self) -> list[Cell]:
        return self.cells

    def only(self, cells: Sequence[Cell]) -> Responses:
        """These cells alone, with their users and items numbered afresh."""
        user = numbering(sorted({i for i, _, _ in cells}))
        item = numbering(sorted({j for _, j, _ in cells}))
        periods = list(map(dict(zip(self.cells, self.periods)).__getitem__, cells)) if self.periods else []
        if (len(user), len(item)) == self.shape:  # no number changes, so the cells need no copies
            return replace(self, cells=list(cells), periods=periods)
        users, groups = [self.users[i] for i in user], [self.groups[i] for i in user]
        renumbered = [(user[i], item[j], y) for i, j, y in cells]
        items = [self.items[j] for j in item]
        return replace(self, users=users, items=items, groups=groups, cells=renumbered, periods=periods)


class Texts(NamedTuple):
    """What is known of the items, where they are texts."""

    features: Mapping[str, Sequence[float]]  # each text's
    authors: list[int]  # the model that wrote each, by its place in `models`
    models: list[str]  # one blank, if the file names none
    lengths: Vector  # in characters


@dataclass
class Comparisons(People):
    duels: list[Duel]
    prompts: list[int]  # each duel's, or nothing
    sided: bool = field(compare=False)  # whether a duel's first item is the one that was shown first
    periods: list[int] = field(compare=False)  # each duel's, if the file has times
    texts: Texts | None = None
    paired: ClassVar[bool] = True

    @property
    def rows(self) -> list[Duel]:
        return self.duels

    def among_models(self, texts: Texts) -> Comparisons:
        """The same rows, as duels between the texts' authors."""
        duels = [(i, texts.authors[j], texts.authors[k], y) for i, j, k, y in self.duels]
        kept = [n for n, (_, j, k, _) in enumerate(duels) if j != k]
        prompts = [self.prompts[n] for n in kept] if self.prompts else []
        duels = [duels[n] for n in kept]
        return replace(self, items=texts.models, duels=duels, prompts=prompts, periods=[], texts=None)


@dataclass
class Similarities:
    features: list[str]
    judgments: Sequence[tuple[tuple[frozenset[int], ...], float, float]]  # the items' features, y, how many
    shown: list[list[int]]  # each judgment's items, by number. No two judgments have the same
    by_user: list[
        list[tuple[int, float, float]]
    ]  # if users are named, each one's share: judgment, y, how many
    account: Account = field(compare=False)
