"""Which items do the rows link, so that they can be compared?"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from factor_models import Cell, Shape


def strongly_connected(nodes: int, arrows: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets in which arrows lead from every node to every other, largest first (Kosaraju).

    With an arrow from each winner to its loser, finite scores exist within these sets only.
    """
    ahead: list[list[int]] = [[] for _ in range(nodes)]
    behind: list[list[int]] = [[] for _ in range(nodes)]
    for j, k in arrows:
        ahead[j].append(k)
        behind[k].append(j)
    order = list(chain.from_iterable(explore(range(nodes), ahead)))
    sets = [sorted(found) for found in explore(reversed(order), behind)]
    return sorted(sets, key=lambda found: (-len(found), found))


def explore(roots: Iterable[int], paths: list[list[int]]) -> Iterator[list[int]]:
    """For each new root, the new nodes that it leads to, in the order that a depth-first search ends them."""
    seen: set[int] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        trail, finished = [(root, iter(paths[root]))], []
        while trail:
            here, onward = trail[-1]
            node = next((k for k in onward if k not in seen), None)
            if node is None:
                finished.append(here)
                trail.pop()
            else:
                seen.add(node)
                trail.append((node, iter(paths[node])))
        yield finished


def connected(nodes: int, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets of nodes that chains of the pairs join, largest first."""
    return strongly_connected(nodes, (arrow for j, k in pairs for arrow in ((j, k), (k, j))))


def item_sets(cells: Sequence[Cell], shape: Shape) -> list[list[int]]:
    """The sets of answered items that shared users link, largest first."""
    anchor = {i: j for i, j, _ in cells}  # one item of each user's
    answered = {j for _, j, _ in cells}
    sets = connected(shape[1], ((anchor[i], j) for i, j, _ in cells))
    return [items for items in sets if items[0] in answered]
