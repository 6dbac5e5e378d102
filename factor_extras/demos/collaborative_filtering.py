"""Collaborative similarity: the methods that the article names, which use clicks and know no features.

Each gives a table with a similarity for every pair of items, and NaN where it has none to give.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

from factor_extras.methods.numerics.linear_algebra import inverse
from factor_models import Matrix, Vector, columns, dot, identity, information, mean, scaled, shifted
from factor_models import transform

Visitors = list[frozenset[int]]  # who clicked each item


def baskets_of(visitors: Visitors) -> dict[int, list[int]]:
    """The items that each visitor clicked."""
    baskets = defaultdict(list)
    for j, own in enumerate(visitors):
        for visitor in sorted(own):
            baskets[visitor].append(j)
    return dict(baskets)


def vector_sum(vectors: Iterable[Sequence[float]], size: int) -> Vector:
    return [sum(entries) for entries in zip([0.0] * size, *vectors)]


def item_cf(visitors: Visitors) -> Matrix:
    """Item-based collaborative filtering: the cosine between two items' sets of visitors."""
    return [
        [len(A & B) / math.sqrt(len(A) * len(B)) if A & B else math.nan for B in visitors] for A in visitors
    ]


def cosines(vectors: Matrix) -> Matrix:
    lengths = [math.hypot(*vector) or math.nan for vector in vectors]
    return [[dot(x, y) / (m * n) for y, n in zip(vectors, lengths)] for x, m in zip(vectors, lengths)]


def als(rng: Random, visitors: Visitors, k: int = 8, l2: float = 1.0, sweeps: int = 10) -> Matrix:
    """The items' vectors, when alternating least squares fits U_i·V_j to the table of clicks, 1 or 0."""

    def least_squares(fixed: Matrix, clicked: Iterable[Iterable[Vector]]) -> Matrix:
        """Every cell counts, so all the regressions of one side share one matrix."""
        shared = inverse(information(columns(fixed), [1.0] * len(fixed), [l2] * k))
        return transform([vector_sum(vectors, k) for vectors in clicked], shared)

    baskets = baskets_of(visitors)
    V = [[rng.gauss(0, 1) for _ in range(k)] for _ in visitors]
    for _ in range(sweeps):
        U = dict(zip(baskets, least_squares(V, ([V[j] for j in basket] for basket in baskets.values()))))
        V = least_squares(list(U.values()), ([U[i] for i in sorted(own)] for own in visitors))
    return V


def convolved(vectors: Matrix, visitors: Visitors) -> Matrix:
    """Graph convolution by LightGCN's rule, untrained: each vector, averaged with what two hops bring it.

    A click passes a vector along with the weight 1 / √(the visitor's clicks × the item's clicks).
    """
    k, baskets = len(vectors[0]), baskets_of(visitors)

    def weight(i: int, j: int) -> float:
        return 1 / math.sqrt(len(baskets[i]) * len(visitors[j]))

    of_visitor = {
        i: vector_sum((scaled(vectors[j], weight(i, j)) for j in basket), k) for i, basket in baskets.items()
    }
    passed_back = [
        vector_sum((scaled(of_visitor[i], weight(i, j)) for i in sorted(own)), k)
        for j, own in enumerate(visitors)
    ]
    return [scaled(shifted(own, passed), 0.5) for own, passed in zip(vectors, passed_back)]


def simrank(visitors: Visitors, decay: float = 0.8, rounds: int = 5) -> Matrix:
    """SimRank++: two items are `decay` times as alike as their visitors are on average, and the reverse.

    Everything is fully like itself. The ++ then scales by the evidence, 1 − 2^−(shared visitors). A table of
    visitors by visitors would be huge, so each round goes from items to visitors and back in one step.
    """
    items, baskets = range(len(visitors)), baskets_of(visitors)
    # From an item, by a random visitor, to a random item of theirs.
    walk = [[0.0] * len(items) for _ in items]
    for basket in baskets.values():
        for j in basket:
            for k in basket:
                walk[j][k] += 1 / (len(visitors[j]) * len(basket))
    S = identity(len(items))
    for _ in range(rounds):
        # a shared visitor is like itself by a full 1
        lacking: dict[tuple[int, int], float] = defaultdict(float)
        for basket in baskets.values():
            lack = 1 - decay * mean(S[j][k] for j in basket for k in basket)
            for j in basket:
                for k in basket:
                    lacking[j, k] += lack / (len(visitors[j]) * len(visitors[k]))
        averaged = transform(transform(walk, S), columns(walk))
        S = [
            [1.0 if j == k else decay * (decay * averaged[j][k] + lacking[j, k]) for k in items]
            for j in items
        ]
    shared = [[len(A & B) for B in visitors] for A in visitors]
    return [[S[j][k] * (1 - 0.5 ** shared[j][k]) if shared[j][k] else math.nan for k in items] for j in items]
