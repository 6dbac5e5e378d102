"""Simulated files, most of which break some assumption of a report, and what the report must say of each."""

import math
import statistics
from itertools import combinations
from typing import NamedTuple

from factor_models import Factors, fit_global_bt, mean, sigmoid, tally
from tests.support import as_csv, lesson
from toy_world import compare, flip, normals, observe, taste_world


class World(NamedTuple):
    text: str
    truth: dict = {}  # for a (table, column), the true value of each row
    logit: object = None  # the true logit of (user, item) or (user, item, item)
    side: object = None
    clusters: int = 0  # behind the standard errors, if they are few enough to need Student's t
    features: str = ""
    flags: tuple = ()
    ending: str = ""  # of the file's name
    check: object = None  # gives further keys for the verdict, from all that --json has


class Rate(NamedTuple):
    least: float
    right: tuple


class Kind(NamedTuple):
    make: object
    rates: dict  # for each key of the verdict that is checked, its Rate


def named(values):
    return {str(n): value for n, value in enumerate(values)}


def whole(rows, shape):
    """Whether every user and item has a row, so that the file's numbering is the world's."""
    return (len({row[0] for row in rows}), len({j for row in rows for j in row[1:-1]})) == shape


def responses(rng, world, share=0.6, appeals=False):
    cells = observe(rng, world, share)
    truth = {("items", "appeal"): named(world.z)} if appeals else {}
    return World(as_csv("user,item,response", cells), truth)


def with_true_logits(rng, world, share=0.6):
    cells = observe(rng, world, share)
    return World(
        as_csv("user,item,response", cells), logit=world.logit if whole(cells, world.shape) else None
    )


def sharpened(world, sharpness):
    """Each user's logits times their sharpness, written as a factor."""
    a = [r * a_i for r, a_i in zip(sharpness, world.a)]
    return Factors(a, [0] * len(world.z), [[r] for r in sharpness], [[z] for z in world.z])


def careless(rng, users, items):
    return sharpened(taste_world(rng, users, items, 0), [float(i % 5 > 0) for i in range(users)])


def uneven(rng, users, items):
    return sharpened(taste_world(rng, users, items, 0), [rng.lognormvariate(0, 0.6) for _ in range(users)])


def two_pl(rng, users, items):
    slopes = [[rng.lognormvariate(0, 0.6)] for _ in range(items)]
    return Factors([0] * users, normals(rng, items, 1.2), [[a] for a in normals(rng, users)], slopes)


def two_camps(rng, users, items, strength=1.5):
    world = taste_world(rng, users, items, 1)
    return world._replace(U=[[strength * (-1) ** i] for i in range(users)])


def three_votes_an_item(rng):
    world = two_camps(rng, 20, 500, 2)
    cells = [(i, j, flip(rng, world.logit(i, j))) for j in range(500) for i in rng.sample(range(20), 3)]
    return World(as_csv("user,item,response", cells))


def faint_taste(rng):
    world = taste_world(rng, 200, 60)
    return with_true_logits(rng, world._replace(U=[[0.45 * u for u in U_i] for U_i in world.U]), 0.5)


def two_traits(rng):
    world = taste_world(rng, 300, 12)
    return responses(
        rng, world._replace(a=[0] * 300, V=[[1.3 * (j % 2), 1.3 * (1 - j % 2)] for j in range(12)]), 1
    )


def matched(rng):
    """520 items, of which each user meets 12 near their own level."""
    z = sorted(normals(rng, 520, 1.5))
    rows = []
    for i in range(1500):
        first = rng.randrange(-40, 500)
        near = range(max(0, first), min(520, first + 60))
        a = rng.gauss(-z[near[len(near) // 2]], 0.5)
        rows += [(i, j, flip(rng, a + z[j])) for j in rng.sample(near, 12)]
    return World(as_csv("user,item,response", rows), {("items", "appeal"): named(z)})


def rasch_with_groups(rng):
    world = taste_world(rng, 300, 12, 0)
    rows = [(i, j, flip(rng, world.logit(i, j) + i % 2), i % 2) for i in range(300) for j in range(12)]
    appetites = named([a + i % 2 + mean(world.z) for i, a in enumerate(world.a)])
    truth = {("items", "appeal"): named(world.z), ("users", "appetite"): appetites}
    return World(as_csv("user,item,response,group", rows), truth)


def roll_calls(rng):
    us = [(-1) ** i + rng.gauss(0, 0.5) for i in range(60)]
    world = Factors([0] * 60, normals(rng, 100), [[u] for u in us], [[v] for v in normals(rng, 100, 2)])
    points = [(u - mean(us)) / statistics.pstdev(us) for u in us]
    return responses(rng, world, 0.95)._replace(truth={("users", "ideal_point"): named(points)})


def as_winners(duels):
    return as_csv("user,winner,loser", [(i, j, k) if y else (i, k, j) for i, j, k, y in duels])


def comparisons(rng, world, m, times=1):
    duels = compare(rng, world, m)
    logit = world.margin if whole(duels, world.shape) else None
    return World(as_winners(duels * times), logit=logit)


def one_ranking(rng):
    duels = compare(rng, taste_world(rng, 30, 20, 0), 20)
    return World(as_winners([(i, j, k, j < k) for i, j, k, _ in duels]))


def wide_scores(rng):
    world = taste_world(rng, 30, 100, 0)
    return comparisons(rng, world._replace(z=[3 * z for z in world.z]), 100)


def population_scores(rng, world):
    """The scores of one BT, fitted to the chances of very many users like this world's."""
    items = len(world.z)
    crowd = taste_world(rng, 1500, items)._replace(z=world.z, V=world.V)
    scores = [crowd.scores(i) for i in range(1500)]
    # Opposite tastes.
    scores += [[2 * z - s + 2 * a for z, s in zip(world.z, own)] for own, a in zip(scores, crowd.a)]
    duels = [(0, j, k, mean(sigmoid(s[j] - s[k]) for s in scores)) for j, k in combinations(range(items), 2)]
    return named(fit_global_bt(tally(duels), (1, items), 0).z)


def varied_tastes(rng, users, m):
    world = taste_world(rng, users, 12)
    truth = {("items", "score"): population_scores(rng, world)}
    return comparisons(rng, world, m)._replace(truth=truth, clusters=users)


def fixed_order(rng, shared, personal):
    """The item with the lower number is always shown first."""
    world, biases = taste_world(rng, 30, 12, 0), [rng.gauss(shared, personal) for _ in range(30)]
    shown = [(i, *sorted(rng.sample(range(12), 2))) for i in range(30) for _ in range(100)]
    rows = [
        (i, j, k, "model_a" if flip(rng, biases[i] + world.margin(i, j, k)) else "model_b")
        for i, j, k in shown
    ]
    text = as_csv("judge,model_a,model_b,winner", rows)
    if personal:
        return World(text, logit=lambda i, j, k: biases[i] + world.margin(i, j, k))
    return World(text, {("items", "score"): named(world.z)}, side=shared, clusters=30)


def rankings_as_pairs(rng):
    z, duels = normals(rng, 10), []
    for i in range(50):
        order = sorted(range(10), key=lambda j: math.log(rng.expovariate(1)) - z[j])  # Plackett-Luce
        duels += [(i, j, k, 1) for j, k in combinations(order, 2)]
    return World(as_winners(duels))


def prompt_effects(rng):
    """No taste, but each prompt suits other items, and each user judges just three prompts."""
    z, effects = normals(rng, 8), [normals(rng, 8) for _ in range(60)]
    rows = []
    for i in range(30):
        for prompt in rng.sample(range(60), 3):
            for j, k in (rng.sample(range(8), 2) for _ in range(25)):
                y = flip(rng, z[j] + effects[prompt][j] - z[k] - effects[prompt][k])
                rows.append((i, j, k, prompt) if y else (i, k, j, prompt))
    return World(as_csv("user,winner,loser,prompt", rows))


def notes(rng, stance, dimensions=1):
    """Script 06's world, with stance(rng) drawing each rater's place."""
    world, _ = lesson(6).make_world(rng, 400, 40, 1)
    V = world.V if dimensions == 1 else [normals(rng, 2, 1.8) for _ in world.V]
    return responses(rng, world._replace(U=[stance(rng) for _ in world.U], V=V), 0.3)


def corner(rng):
    angle = 2 * math.pi * rng.randrange(3) / 3
    return [math.cos(angle) + rng.gauss(0, 0.2), math.sin(angle) + rng.gauss(0, 0.2)]


def judgments(rng, alpha, beta, item_sd):
    garments, truth = lesson(7).make_world(rng, 60, alpha, beta)
    effects, rows = normals(rng, 60, item_sd), []
    for a, b in (rng.sample(range(60), 2) for _ in range(2000)):
        rows.append(
            (
                a,
                b,
                flip(rng, effects[a] + effects[b] + lesson(7).evidence(truth.S, [garments[a], garments[b]])),
            )
        )
    true = {"theta": 1, "alpha": alpha, "beta": beta, "intercept": 0}
    tags = as_csv("item,feature", [(j, n) for j, garment in enumerate(garments) for n in garment])
    return World(as_csv("a,b,same", rows), {("parameters", "estimate"): true}, clusters=60, features=tags)


def mostly(least, *right):
    """At least this share of the worlds must give one of the right values, by default true."""
    return Rate(least, right or (True,))


def absent(least=0.9):
    """The file can tell that it is not there, so null is no right answer."""
    return mostly(least, False)


NO_TASTE, TASTE = {"taste": absent()}, {"taste": mostly(0.9)}
CARELESS = {"taste": absent(), "reliability": mostly(0.8)}
KINDS = {
    "01 Rasch": Kind(lambda r: responses(r, taste_world(r, 200, 20, 0), 1, True), {"fits": mostly(0.875)}),
    "01 Rasch, two groups": Kind(rasch_with_groups, {"fits": mostly(0.875)}),
    "01 two opposed camps": Kind(
        lambda r: responses(r, two_camps(r, 200, 20, 1), 1), {"fits": mostly(0.9, False)}
    ),
    "01 two traits": Kind(two_traits, {"fits": mostly(0.9, False)}),
    "01 520 items matched to levels": Kind(matched, {"fits": mostly(0.875)}),
    "02 Rasch": Kind(
        lambda r: with_true_logits(r, taste_world(r, 200, 40, 0)), {**NO_TASTE, "reliability": absent()}
    ),
    "02 2PL": Kind(
        lambda r: with_true_logits(r, two_pl(r, 200, 40)), {**NO_TASTE, "discrimination": mostly(0.5)}
    ),
    "02 a fifth at random": Kind(lambda r: with_true_logits(r, careless(r, 40, 100), 1), CARELESS),
    "02 unequal sharpness": Kind(lambda r: with_true_logits(r, uneven(r, 40, 100), 1), CARELESS),
    "02 taste": Kind(lambda r: with_true_logits(r, taste_world(r, 200, 40)), TASTE),
    "02 taste, just not thin": Kind(
        lambda r: with_true_logits(r, taste_world(r, 200, 40), 0.39), {"taste": mostly(0.8)}
    ),
    "02 faint taste": Kind(faint_taste, {"main": mostly(0.9, "leniency")}),
    "02 two camps, 3 votes an item": Kind(three_votes_an_item, {"taste": mostly(0.7)}),
    "02 taste, 15% observed": Kind(
        lambda r: responses(r, taste_world(r, 200, 40), 0.15), {"thin": mostly(1)}
    ),
    "02 taste, 30 by 15": Kind(lambda r: responses(r, taste_world(r, 30, 15)), {"thin": mostly(1)}),
    "03 coin flips": Kind(
        lambda r: responses(r, sharpened(taste_world(r, 50, 30, 0), [0] * 50), 1), {"line": absent(0.95)}
    ),
    "03 Rasch": Kind(lambda r: responses(r, taste_world(r, 50, 30, 0), 1), {"line": absent(0.95)}),
    "03 roll calls": Kind(roll_calls, {"line": mostly(1)}),
    "05 one noiseless ranking": Kind(one_ranking, {**NO_TASTE, "reliability": absent()}),
    "05 wide scores": Kind(wide_scores, {**NO_TASTE, "reliability": absent()}),
    "05 a fifth at random": Kind(lambda r: comparisons(r, careless(r, 30, 20), 100), CARELESS),
    "05 unequal noise": Kind(lambda r: comparisons(r, uneven(r, 30, 20), 100), CARELESS),
    "05 every row twice": Kind(lambda r: comparisons(r, taste_world(r, 30, 20, 0), 50, 2), NO_TASTE),
    "05 position biases, fixed order": Kind(
        lambda r: fixed_order(r, 0, 0.8), {"taste": absent(0.8), "side": mostly(0.9)}
    ),
    "05 side of 0.4, fixed order": Kind(lambda r: fixed_order(r, 0.4, 0), NO_TASTE),
    "05 prompt effects": Kind(prompt_effects, NO_TASTE),
    "05 rankings as pairs": Kind(rankings_as_pairs, {"taste": mostly(1, None)}),
    "05 taste, 5 users by 300": Kind(
        lambda r: comparisons(r, taste_world(r, 5, 20), 300), {"taste": mostly(0.8)}
    ),
    "05 taste, 200 by 20": Kind(lambda r: comparisons(r, taste_world(r, 200, 40), 20), TASTE),
    "05 taste, 50 by 100": Kind(lambda r: varied_tastes(r, 50, 100), TASTE),
    "05 taste, 15 by 300": Kind(lambda r: varied_tastes(r, 15, 300), TASTE),
    "06 two camps": Kind(
        lambda r: notes(r, lambda r: [r.gauss(1 if r.random() < 0.7 else -1, 0.4)]),
        {"camps": mostly(0.9), "one_line": mostly(0.9)},
    ),
    "06 normal stances": Kind(lambda r: notes(r, lambda r: [r.gauss(0, 1)]), {"camps": absent()}),
    "06 three camps": Kind(
        lambda r: notes(r, corner, 2), {"one_line": mostly(0.9, False), "camps": absent()}
    ),
    "07 asymmetric": Kind(lambda r: judgments(r, 0.6, 0.2, 0), {"asymmetric": mostly(0.9)}),
    "07 symmetric, item effects": Kind(lambda r: judgments(r, 0.4, 0.4, 0.5), {"asymmetric": absent()}),
}
