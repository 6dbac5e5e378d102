"""Seeded worlds, and the small helpers that the lessons print with.

A world is a model whose parameters we drew ourselves. Since we know its truth, we can see how
close a fit comes. Every function that draws takes `rng`, so one seed always gives one world.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TypeVar

from factor_extras.methods.numerics import Vector
from factor_extras.methods.numerics import mean as mean
from factor_extras.wording import WIDTH, cell_width, show, wrap
from factor_models import Cell, Duel, Factors
from factor_models import sigmoid as sigmoid

T = TypeVar("T")

# ---------------------------------------------------------------------------------------- Worlds


def normals(rng: random.Random, n: int, sd: float = 1.0) -> Vector:
    """n draws from the normal distribution with mean 0 and this standard deviation."""
    return [rng.gauss(0, sd) for _ in range(n)]


def flip(rng: random.Random, logit: float) -> int:
    """1 with probability σ(logit), else 0."""
    return int(rng.random() < sigmoid(logit))


def taste_world(rng: random.Random, users: int, items: int, k: int = 2) -> Factors:
    """The world of §3.3, whose two dimensions are detail and formality. k = 0 is a Rasch world."""
    a = normals(rng, users)
    z = normals(rng, items, 1.2)
    U = [normals(rng, k) for _ in range(users)]
    V = [normals(rng, k) for _ in range(items)]
    return Factors(a, z, U, V)


def observe(rng: random.Random, world: Factors, share: float) -> list[Cell]:
    """Each user sees each item with probability `share`, and accepts it or not."""
    users, items = world.shape
    seen = [(i, j) for i in range(users) for j in range(items) if rng.random() < share]
    return [(i, j, flip(rng, world.logit(i, j))) for i, j in seen]


def compare(rng: random.Random, world: Factors, m: int) -> list[Duel]:
    """Each user is shown m random pairs of items, and prefers one of each pair."""
    users, items = world.shape
    shown = [(i, *rng.sample(range(items), 2)) for i in range(users) for _ in range(m)]
    return [(i, j, k, float(flip(rng, world.margin(i, j, k)))) for i, j, k in shown]


def split(rng: random.Random, rows: Sequence[T], *shares: float) -> list[list[T]]:
    """Random parts of the given shares, and then the rest. Each part keeps the rows' order."""
    order = rng.sample(range(len(rows)), len(rows))
    cuts = [0, *(round(total * len(rows)) for total in accumulate(shares)), len(rows)]
    return [[rows[n] for n in sorted(order[first:last])] for first, last in zip(cuts, cuts[1:])]


def thirds(values: Sequence[float]) -> list[list[int]]:
    """The positions of the lowest, middle and highest third of the values."""
    order = sorted(range(len(values)), key=lambda n: values[n])
    return [order[len(order) * n // 3 : len(order) * (n + 1) // 3] for n in range(3)]


def top(scores: Sequence[float], count: int) -> list[int]:
    """The positions of the highest scores, best first."""
    return sorted(range(len(scores)), key=lambda n: -scores[n])[:count]


# -------------------------------------------------------------------------------------- Printing

language = "en"  # or "zh". The --lang flag sets it


def t(en: str, zh: str) -> str:
    """The English or the Chinese, whichever --lang chose."""
    return zh if language == "zh" else en


def listing(names: Sequence[str], most: int = 6) -> str:
    """The first few names, and how many are left."""
    text = t(", ", "、").join(names[:most])
    if len(names) > most:
        text += t(f" and {len(names) - most} more", f" 及另外 {len(names) - most} 个")
    return text


def figures(values: Iterable[float], digits: int = 2) -> str:
    """Some numbers, as a sentence lists them."""
    return t(", ", "、").join(show(value, digits) for value in values)


def pad(text: str, width: int, align: str = "left") -> str:
    """The text filled with spaces to `width` terminal cells, aligned "left" or "right"."""
    spaces = " " * (width - cell_width(text))
    return text + spaces if align == "left" else spaces + text


def bar(fraction: float, width: int) -> str:
    """A bar of `width` cells, filled to the fraction."""
    filled = round(width * min(fraction, 1)) if fraction > 0 else 0
    return "#" * filled + "." * (width - filled)


def header_lines(title: str) -> list[str]:
    return ["=" * WIDTH, *wrap(title), "=" * WIDTH]


def print_header(title: str) -> None:
    """Print the title between two rules."""
    print(*header_lines(title), sep="\n")
