"""Goodness of fit of the Rasch model: infit and outfit, a permutation test, and Andersen's test of groups."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from random import Random
from typing import Callable, NamedTuple

from factor_extras.methods.item_response.conditional_ml import fit_conditional
from factor_extras.methods.item_response.patterns import Estimate, Pattern, comparable, patterns_of
from factor_extras.methods.numerics.distributions import chi_square_p, quantile
from factor_models import Matrix, Vector, centred, dot, mean, sigmoid


class ItemFit(NamedTuple):
    """With v = p(1 − p), each is near 1 for an item that follows the model."""

    infit: float  # Σ (y − p)² / Σ v
    outfit: float  # the mean of (y − p)² / v


def item_fits(people: Sequence[Pattern], appetites: Sequence[Estimate], z: Vector) -> list[ItemFit]:
    misses: Matrix = [[] for _ in z]
    variances: Matrix = [[] for _ in z]
    for pattern, (a, _) in zip(people, appetites):
        if pattern.mixed:
            for j, y in zip(pattern.items, pattern.ys):
                p = sigmoid(a + z[j])
                misses[j].append((y - p) ** 2)
                variances[j].append(p * (1 - p) + 1e-15)
    return [
        ItemFit(mean(miss) / mean(vs), mean(square / v for square, v in zip(miss, vs)))
        for miss, vs in zip(misses, variances)
    ]


SHUFFLES = 200
MOST_ITEMS, MOST_USERS = 50, 2000  # a part of a Rasch table is a Rasch table, so a part can be tested


def count_bits(users: int) -> int:
    return bin(users).count("1")


# A set of users is one whole number, with a bit for each. Python 3.10 and later count them much faster.
how_many: Callable[[int], int] = getattr(int, "bit_count", count_bits)


def some_of(rng: Random, users: int, count: int) -> int:
    """`count` of the users, at random. Take a random half if it is not too many, or else look within it."""
    chosen = 0
    while count:
        half = users & rng.getrandbits(users.bit_length())
        found = how_many(half)
        if found <= count:
            chosen, users, count = chosen | half, users ^ half, count - found
        else:
            users = half
    return chosen


def shuffles(rng: Random, answered: list[int], accepted: list[int], count: int) -> Iterator[list[int]]:
    """Tables that each differ from the last by trades, which keep every user's and item's total.

    In a trade, the users who accepted exactly one of two items are shared between the two again.
    """
    linked = [
        (j, k) for j, k in combinations(range(len(answered)), 2) if how_many(answered[j] & answered[k]) > 1
    ]
    table = list(accepted)
    for _ in range(count):
        for j, k in rng.choices(linked, k=len(table) + 5) if linked else ():
            exactly_one = answered[j] & answered[k] & (table[j] ^ table[k])
            to_j = some_of(rng, exactly_one, how_many(exactly_one & table[j]))
            table[j] = table[j] & ~exactly_one | to_j
            table[k] = table[k] & ~exactly_one | exactly_one ^ to_j
        yield list(table)


class Shuffled(NamedTuple):
    items: int  # how many were tested
    p: float
    odd: list[int]  # the items that stray further than any does in 95% of the shuffled tables


def shuffle_test(rng: Random, people: Sequence[Pattern]) -> Shuffled | None:
    """Under the Rasch model, all tables with the same totals are equally likely. Is this one typical?

    For each pair of items, count the users who accept both. Taste, a second trait or unequal slopes
    push those counts further from their shuffled means than chance does. None if too few can move.
    """
    mixed = [pattern for pattern in people if pattern.mixed]
    answers = Counter(j for pattern in mixed for j in pattern.items)
    items = sorted(j for j, _ in answers.most_common(MOST_ITEMS))
    answered, accepted = dict.fromkeys(items, 0), dict.fromkeys(items, 0)
    overlapping = [pattern for pattern in mixed if sum(j in answered for j in pattern.items) > 1]
    for i, pattern in enumerate(rng.sample(overlapping, min(MOST_USERS, len(overlapping)))):
        for j, y in zip(pattern.items, pattern.ys):
            if j in answered:
                answered[j] |= 1 << i
                accepted[j] |= int(y) << i
    # Each shuffle resembles the last. With the real table at a random place in the chain, p is exact anyway.
    seen, real, before = list(answered.values()), list(accepted.values()), rng.randrange(SHUFFLES)
    tables = [real, *shuffles(rng, seen, real, before), *shuffles(rng, seen, real, SHUFFLES - 1 - before)]

    strays: dict[int, Matrix] = {j: [] for j in items}  # for each item and partner, each table's z²
    for m, n in combinations(range(len(items)), 2):
        if how_many(seen[m] & seen[n]) >= 10:
            both = centred([how_many(table[m] & table[n]) for table in tables])
            variance = dot(both, both) / SHUFFLES
            if variance > 1e-9:
                squares = [x * x / variance for x in both]
                strays[items[m]].append(squares)
                strays[items[n]].append(squares)
    by_item = {j: list(map(mean, zip(*own))) for j, own in strays.items() if own}
    if len(by_item) < 3:
        return None
    overall, worst = list(map(sum, zip(*by_item.values()))), list(map(max, zip(*by_item.values())))
    p = mean(x >= overall[0] - 1e-9 for x in overall)
    odd = [j for j in by_item if by_item[j][0] > quantile(worst, 0.95) + 1e-9]
    return Shuffled(len(by_item), p, sorted(odd, key=lambda j: -by_item[j][0]))


MOST_WORK = 1_000_000  # groups × items², past which the separate fits would take minutes


class Andersen(NamedTuple):
    items: int  # how many of them every group could estimate
    lr: float
    df: int
    p: float


def answers_to(people: Sequence[Pattern], kept: Sequence[int]) -> list[Pattern]:
    """The answers to these items alone, with the items numbered afresh."""
    number = {j: n for n, j in enumerate(kept)}
    cells = [
        (i, number[j], y) for i, own in enumerate(people) for j, y in zip(own.items, own.ys) if j in number
    ]
    return list(patterns_of(cells).values())


def andersen_test(groups: list[list[Pattern]], items: int) -> Andersen | None:
    """Under the Rasch model every group gives the items the same appeals. Do separate fits do better?"""
    while len(groups) > 1 and items > 1:  # keep the items that every group can estimate
        largest_sets = [set(next(iter(comparable(group, items)), [])) for group in groups]
        usable = sorted(set.intersection(*largest_sets))
        if len(usable) == items:
            break
        groups, items = [answers_to(group, usable) for group in groups], len(usable)
    if len(groups) < 2 or items < 2 or len(groups) * items**2 > MOST_WORK:
        return None
    apart = sum(fit_conditional(group, items, tol=1e-3).loglik for group in groups)
    together = fit_conditional([pattern for group in groups for pattern in group], items, tol=1e-3).loglik
    lr, df = 2 * (apart - together), (len(groups) - 1) * (items - 1)
    return Andersen(items, lr, df, chi_square_p(lr, df))
