"""A preconditioner for conjugate gradients, by incomplete Gaussian elimination of a Hessian of scores.

Without one, each step reaches one link further, and a chain of n items takes n steps.
"""

import heapq
from collections.abc import Iterable, Sequence
from functools import cache, partial
from operator import mul
from typing import Callable

from factor_models import Vector

MOST_LINKS = 40  # eliminating an item takes the square of its links
LONG = 20  # links in a chain. Where every item is nearer than that, preconditioning costs more than it saves
Weighted = tuple[int, int, float]  # two items and a number


def has_chains(meetings: Iterable[Sequence[int]], items: int) -> bool:
    """Whether some item is many links from the first. A meeting is the items of a duel, or of a booklet."""
    meetings_of: list[list[Sequence[int]]] = [[] for _ in range(items)]
    for meeting in meetings:
        if len(meeting) > MOST_LINKS:  # then its items could not be eliminated
            return False
        for j in meeting:
            meetings_of[j].append(meeting)
    reached, front = {0}, {0}
    for _ in range(LONG):
        front = set().union(*(meeting for j in front for meeting in meetings_of[j])) - reached
        reached |= front
    return bool(front)


def eliminate(pairs: Iterable[Weighted], diagonal: Vector) -> tuple[list[Weighted], Vector]:
    """Gaussian elimination: the share of each row that was added to another, and 1 over each pivot.

    It takes out the item with the fewest links, and links its neighbours to one another. It goes on
    while that stays cheap, which in a chain is to the end. The rest count as if unlinked.
    """
    links: list[dict[int, float]] = [{} for _ in diagonal]
    for j, k, weight in pairs:
        links[j][k] = links[k][j] = links[j].get(k, 0) + weight
    pivots, budget, steps = list(diagonal), sum(map(len, links)), []
    queue, done = sorted((len(own), j) for j, own in enumerate(links)), set[int]()
    while queue and queue[0][0] <= MOST_LINKS and budget > 0:
        count, j = heapq.heappop(queue)
        if j in done or count != len(links[j]):  # it stands elsewhere in the queue by now
            continue
        done.add(j)
        shares = [(k, weight / pivots[j]) for k, weight in links[j].items()] if pivots[j] > 0 else []
        for k, share in shares:
            theirs, budget = links[k], budget + len(links[k])
            for other, weight in links[j].items():
                theirs[other] = theirs.get(other, 0) + share * weight
            del theirs[j], theirs[k]
            pivots[k] -= share * links[j][k]
            budget -= len(theirs) + 1
            heapq.heappush(queue, (len(theirs), k))
            steps.append((j, k, share))
    # The last pivot of a set is 0 but for rounding, as only gaps are known. That score may stay where it is.
    return steps, [1 / pivot if pivot > 1e-10 * first else 0.0 for pivot, first in zip(pivots, diagonal)]


def eliminating_preconditioner(pairs: Iterable[Weighted], diagonal: Vector) -> Callable[[Vector], Vector]:
    """For the matrix with this diagonal, and minus each pair's weight off it. It waits until it is needed."""
    eliminated = cache(partial(eliminate, pairs, diagonal))

    def solved(b: Vector) -> Vector:
        (steps, reciprocals), x = eliminated(), list(b)
        for j, k, share in steps:
            x[k] += share * x[j]
        x = list(map(mul, x, reciprocals))
        for j, k, share in reversed(steps):
            x[j] += share * x[k]
        return x

    return solved
