"""A permutation test of covariate balance: were the users given the same kinds of text to judge?"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from factor_extras.methods.regression.reward_model import Features
from factor_models import Duel, centred, columns, scaled

SHUFFLES, MOST_ROWS = 199, 1500
LEVEL = 0.02  # low, because a false alarm takes a verdict away


def users_met_different_texts(duels: Sequence[Duel], clusters: Sequence[int], features: Features) -> bool:
    """The sum of a pair's two texts says what kind of pair it is, and nothing about which one was chosen."""
    rng, of_user = Random(0), defaultdict(list)
    for duel in dict(zip(clusters, duels)).values():
        of_user[duel[0]].append(duel)
    each = max(10, MOST_ROWS // len(of_user))
    users = rng.sample(list(of_user.values()), min(len(of_user), MOST_ROWS // 10))
    samples = [rng.sample(own, min(each, len(own))) for own in users]
    sums = [centred([x[j] + x[k] for own in samples for _, j, k, _ in own]) for x in features.values()]
    rows = columns(scaled(xs, 1 / (math.hypot(*xs) or 1)) for xs in sums)
    ends = list(accumulate(map(len, samples)))

    def between_users() -> float:
        """The share of each feature's variance that lies between users, summed over the features."""
        parts = (rows[first:last] for first, last in zip([0, *ends], ends))
        return sum(sum(xs) ** 2 / len(xs) for part in parts for xs in zip(*part))

    seen, as_large = between_users(), 1
    for _ in range(SHUFFLES):
        rng.shuffle(rows)
        as_large += between_users() >= seen - 1e-12
        if as_large > LEVEL * (SHUFFLES + 1):
            return False
    return True
