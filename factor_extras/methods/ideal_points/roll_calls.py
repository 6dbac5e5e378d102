"""Ideal points from roll calls: their penalty, standard errors, orientation and classification rate.

A vote weighs two outcomes, −(u − x_yea)² + (u − x_nay)². By §4.3's identity that is z_j + u·V_j.
The user's own bias is on both sides and cancels, so there is no appetite.
A survey is another matter: there, some people say yes to everything.
"""

from __future__ import annotations

import math
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from factor_extras.methods.model_comparison.cross_validation import cross_validate
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.model_comparison.tuning import fit_part, penalties_of, widened
from factor_extras.scripts import script
from factor_models import PINNED, Cell, Factors, Matrix, Penalty, Vector, centred, cholesky, columns, dot
from factor_models import forward, identity, information, mean, scaled, sigmoid, transform


def point_errors(model: Factors, cells: list[Cell], l2: Penalty, phi: float = 1.0) -> Matrix:
    """The standard errors of each user's point, taking the items as known. A vote tells p(1 − p)·V_j·V_jᵀ.

    An appetite that is fitted beside the point takes some of that away.
    """
    styles, curvatures = defaultdict(list), defaultdict(list)
    for (i, j, _), p in zip(cells, map(sigmoid, model.logits(cells))):
        styles[i].append(model.V[j])
        curvatures[i].append(p * (1 - p))
    errors, penalties = [], [l2.a] + [l2.U] * model.k
    for i in range(len(model.U)):
        L = cholesky(information([[1.0] * len(curvatures[i]), *columns(styles[i])], curvatures[i], penalties))
        errors.append(
            [math.hypot(*forward(L, unit)) * math.sqrt(phi) for unit in identity(len(penalties))[1:]]
        )
    return errors


class Dimension(NamedTuple):
    points: Vector  # with mean 0 and standard deviation 1
    errors: Vector
    leans: Vector  # how each item's logit rises along it


def last_dimension(
    model: Factors, cells: list[Cell], l2: Penalty, positive: int | None, phi: float = 1.0
) -> Dimension | None:
    """None if the penalty has erased it. That user is on its positive side; or else most users are."""
    points = centred([U_i[-1] for U_i in model.U])
    sd = math.sqrt(mean(u * u for u in points))
    if sd < 0.01:
        return None
    sign = script(6).majority_sign(points if positive is None else [points[positive]])
    errors = [own[-1] / sd for own in point_errors(model, cells, l2, phi)]
    return Dimension(scaled(points, sign / sd), errors, [sign * sd * V_j[-1] for V_j in model.V])


def rotated_from(two_dimensional: Factors, first: Vector) -> Factors:
    """The K = 2 fit, rotated so that its second dimension is uncorrelated with the K = 1 fit's points."""
    angle = math.atan2(*(dot(first, dimension) for dimension in reversed(columns(two_dimensional.U))))
    turn = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    return two_dimensional._replace(
        U=transform(two_dimensional.U, turn), V=transform(two_dimensional.V, turn)
    )


def swapped(model: Factors) -> Factors:
    """With its two dimensions in the other order."""
    return model._replace(U=[U_i[::-1] for U_i in model.U], V=[V_j[::-1] for V_j in model.V])


def needs_appetite(comparison: ModelComparison) -> bool:
    """Whether K = 1 predicts significantly worse without one, and so would take it for stance."""
    cv, first = comparison.cv, comparison.factors[1]
    fitter = partial(fit_part, penalties_of(comparison.biases)._replace(a=PINNED), "uv")
    starts = widened(cv, comparison.baselines["popularity"].models)
    return cv.gain(cross_validate(cv, fitter, starts, first.l2, 1, map), first).significant


def vote_penalty(comparison: ModelComparison | None, votes_each: float) -> Penalty:
    """For the fit on all the votes. A comparison is given if one dimension predicts better than none."""
    appetite = comparison.plain.l2 if comparison and needs_appetite(comparison) else PINNED
    l2 = 0.3 if votes_each >= 30 else 1  # short records need more restraint
    phi = comparison.cv.dispersion_of(comparison.factors[1]) if comparison else 1.0
    return Penalty(a=appetite, z=0.1 * phi, U=l2 * phi, V=l2 * phi)


def loose_parts(cells: list[Cell], points: Vector) -> list[list[int]]:
    """The large sets of items that cannot be oriented against one another. The points are standardised.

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
