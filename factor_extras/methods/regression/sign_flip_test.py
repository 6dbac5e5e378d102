"""A sign-flip test of two items' head-to-head record, by user or by prompt, with a χ² approximation."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.methods.numerics.distributions import chi_square_p
from factor_models import Duel, mean


class Meeting(NamedTuple):
    winner: int
    loser: int
    share: float  # of their comparisons that the winner won
    expected: float  # the share that one BT expects
    p: float  # of so clear a win either way, if the two were even


def lead_p(leads: Sequence[float]) -> float:
    """The chance of so large a total lead either way, if each cluster's lead were as likely to be a loss."""
    signed = [lead for lead in leads if lead]
    if len({lead > 0 for lead in signed}) < 2:  # all alike, for which the chance is known exactly
        return min(1.0, 2 * 0.5 ** len(signed))
    return chi_square_p((sum(signed) / math.hypot(*signed)) ** 2, 1)


def meetings(duels: Sequence[Duel], ps: Sequence[float], ways: Sequence[Sequence[int]]) -> list[Meeting]:
    """For each pair that has met often enough for a significant result. A way has each row's cluster."""
    rows = defaultdict(list)
    for n, (_, j, k, _) in enumerate(duels):
        rows[min(j, k), max(j, k)].append(n)
    found = []
    for (j, k), own in rows.items():
        if len(own) < 6:  # which even a clean sweep gives by chance over 5% of the time
            continue
        won = [duels[n][-1] if duels[n][1] == j else 1 - duels[n][-1] for n in own]
        share, p = mean(won), 0.0
        expected = mean(ps[n] if duels[n][1] == j else 1 - ps[n] for n in own)
        for clusters in ways:
            leads: dict[int, float] = defaultdict(float)
            for n, y in zip(own, won):
                leads[clusters[n]] += y - 0.5
            p = max(p, lead_p(list(leads.values())))
        found.append(
            Meeting(j, k, share, expected, p) if share > 0.5 else Meeting(k, j, 1 - share, 1 - expected, p)
        )
    return found


def upsets(met: list[Meeting], leader: int) -> list[Meeting]:
    """The pairs that go significantly against the ranking, smallest p first.

    The leader's pairs share 5% of false alarms, and so do all the rest. Only one direction counts.
    """
    counts = Counter(leader in x[:2] for x in met)
    against = (x for x in met if x.expected < 0.5 + 1e-6 and x.p / 2 < 0.05 / counts[leader in x[:2]])
    return sorted(against, key=lambda x: (x.p, x.winner))
