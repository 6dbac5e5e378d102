"""Ideal points from votes, when the items' positions are not known.

A vote weighs two outcomes, −(u − x_yea)² + (u − x_nay)². By §4.3's identity that is z_j + u·V_j.
The user's own bias is on both sides and cancels, so there is no appetite.
A survey is another matter: there, some people say yes to everything.
"""

import math
from collections import defaultdict
from functools import partial

from factor_extras.methods.evidence import FOLDS, Spread
from factor_extras.methods.folds import cross_validate
from factor_extras.methods.ladder import Ladder, fit_tastes, pulls_of
from factor_models import PINNED, Cell, Factors, Penalty, Vector, sigmoid


def point_errors(model: Factors, cells: list[Cell], l2: Penalty) -> Vector:
    """The standard error of each user's point, taking the items as known. A vote tells p(1 − p)·V_j².

    An appetite that is fitted beside the point takes some of that away.
    """
    of_appetite, of_both, of_point = [l2.a] * len(model.U), [0.0] * len(model.U), [l2.U] * len(model.U)
    for (i, j, _), logit in zip(cells, model.logits(cells)):
        p, (v,) = sigmoid(logit), model.V[j]
        of_appetite[i] += p * (1 - p)
        of_both[i] += p * (1 - p) * v
        of_point[i] += p * (1 - p) * v * v
    return [
        (point - both**2 / appetite) ** -0.5 for appetite, both, point in zip(of_appetite, of_both, of_point)
    ]


def needs_appetite(ladder: Ladder, spread: Spread) -> bool:
    """Whether the line predicts clearly worse without one. The points would then mix it with stance."""
    trial, line = ladder.trial._replace(folds=ladder.trial.folds[:FOLDS]), ladder.factors[1]
    fitter = partial(fit_tastes, pulls_of(ladder.biases)._replace(a=PINNED), 1, trial.seed)
    models = line.models[:FOLDS]
    starts = [x._replace(factors=x.factors._replace(a=[0.0] * trial.shape[0])) for x in models]
    return trial.gain(cross_validate(trial, fitter, starts, line.l2, 1, spread), line).shown


def loose_parts(cells: list[Cell], points: Vector) -> list[list[int]]:
    """The large sets of items that cannot be oriented against one another. The points have a spread of 1.

    An item takes its direction from two voters who are already placed, and lie well apart; and then it
    places its other voters. One shared voter is not enough, since a mirror image can be shifted to suit them.
    """
    voters, votes = defaultdict(list), defaultdict(list)
    for i, j, _ in cells:
        voters[j].append(i)
        votes[i].append(j)
    parts, taken = [], set[int]()
    for first in sorted(voters, key=lambda j: -len(voters[j]))[:1000]:
        if first in taken:
            continue
        part, placed, lowest, highest = [first], set[int](), dict[int, float](), dict[int, float]()
        taken.add(first)
        for item in part:  # which grows
            for i in sorted(set(voters[item]) - placed):
                placed.add(i)
                for j in votes[i]:
                    lowest[j] = min(lowest.get(j, math.inf), points[i])
                    highest[j] = max(highest.get(j, -math.inf), points[i])
                    if j not in taken and highest[j] - lowest[j] > 1:
                        taken.add(j)
                        part.append(j)
        if len(part) > 1 and sum(len(voters[j]) for j in part) > len(cells) / 10:
            parts.append(sorted(part))
    return parts


def majority_rate(cells: list[Cell]) -> float:
    """The share of the votes that side with their item's majority."""
    votes = defaultdict(list)
    for _, j, y in cells:
        votes[j].append(y)
    return sum(max(ys.count(0), ys.count(1)) for ys in votes.values()) / len(cells)
