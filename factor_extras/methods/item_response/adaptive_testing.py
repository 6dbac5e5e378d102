"""A heuristic check for adaptive testing: do users with the same earlier answers get the same later items?

Conditional ML and the shuffle test take each user's items as given, and then go wrong. Marginal ML does not.
Items that are merely matched to a user's level do no harm to the first two: those follow the answers
loosely, where a rule follows them almost exactly.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from factor_extras.methods.item_response.goodness_of_fit import MOST_ITEMS, MOST_USERS
from factor_extras.methods.item_response.patterns import Pattern


def is_adaptive(people: Sequence[Pattern]) -> bool:
    """Whether, for some item, the answers to the items before it settle who was asked it."""
    answers = [dict(zip(own.items, own.ys)) for own in people[:: 1 + len(people) // MOST_USERS]]
    askers: dict[int, set[int]] = defaultdict(set)
    for i, own in enumerate(answers):
        for j in own:
            askers[j].add(i)
    common = sorted(askers, key=lambda j: -len(askers[j]))[:MOST_ITEMS]
    for j in common:
        before = [k for k in common if comes_before(askers[k], askers[j])]
        reached = set.intersection(*(askers[k] for k in before)) if before else set()
        histories = [tuple(answers[i][k] for k in before) for i in reached]
        asked = [i in askers[j] for i in reached]
        if settles(histories, asked) or settles(list(map(sum, histories)), asked):
            return True
    return False


def comes_before(earlier: set[int], later: set[int]) -> bool:
    """Whether nearly all who had the later item had the earlier one too, but not the reverse."""
    both = len(earlier & later)
    return both >= 0.9 * len(later) and both < 0.9 * len(earlier)


def settles(histories: Sequence[Hashable], asked: Sequence[bool]) -> bool:
    """Whether users with the same history are treated differently under a quarter as often as by chance."""
    alike = defaultdict(list)
    for history, was_asked in zip(histories, asked):
        alike[history].append(was_asked)
    twins = [own for own in alike.values() if len(own) > 1]
    by_chance = splits([x for own in twins for x in own]) if twins else 0
    return by_chance >= 10 and sum(map(splits, twins)) < by_chance / 4


def splits(asked: Sequence[bool]) -> float:
    """How many users would be treated differently from one other, picked at random."""
    return 2 * sum(asked) * (len(asked) - sum(asked)) / (len(asked) - 1)
