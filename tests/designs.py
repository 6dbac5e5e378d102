"""Simulated files with the designs of real studies, in which one cause can pass for another."""

import math
from itertools import combinations

from factor_models import correlation, mean, sigmoid
from tests.support import as_csv, column
from tests.worlds import CARELESS, NO_TASTE, Kind, World, mostly, named, responses, absent
from toy_world import flip, normals, taste_world


def table_of(rng, shape, logit, asked=lambda i, j: True):
    users, items = shape
    return [(i, j, flip(rng, logit(i, j))) for i in range(users) for j in range(items) if asked(i, j)]


def as_world(cells, **rest):
    return World(as_csv("user,item,response", cells), **rest)


def duels_of(rng, users, m, scores, context=""):
    """scores(i) gives user i's scores on one occasion, and then what marks that occasion."""
    rows = []
    for i in list(range(users)) * m:
        own, *mark = scores(i)
        j, k = rng.sample(range(len(own)), 2)
        rows.append((i, j, k, *mark) if flip(rng, own[j] - own[k]) else (i, k, j, *mark))
    return World(as_csv("user,winner,loser" + context, rows))


def plus(z, other, times=1):
    return [x + times * y for x, y in zip(z, other)]


# ------------------------------------------------------------------ Identical users, who seem to differ


def decisions(rng, rounds, ranked):
    """Each user picks the best of four items, or ranks them, and the file has the pairs."""
    z, rows = normals(rng, 12, 0.7), []
    for i in list(range(100)) * rounds:
        best, *others = order = sorted(
            rng.sample(range(12), 4), key=lambda j: rng.expovariate(math.exp(z[j]))
        )
        rows += [(i, *pair) for pair in (combinations(order, 2) if ranked else [(best, k) for k in others])]
    return World(as_csv("user,winner,loser", rows))


def topics(rng, prompts):
    """Each user keeps to one of four topics, and the items' strengths depend on the topic."""
    z = normals(rng, 8, 0.7)
    by_topic = [plus(z, normals(rng, 8, 0.7)) for _ in range(4)]
    return duels_of(rng, 24, 80, lambda i: (by_topic[i % 4], f"{i % 4}-{rng.randrange(prompts)}"), ",prompt")


def drifting(rng):
    """The users come one after another, and the items' strengths change meanwhile."""
    z, trend = normals(rng, 8, 0.7), normals(rng, 8, 2.4)

    def scores(i):
        time = i / 30 + rng.random() / 10
        return plus(z, trend, time - 0.55), round(time * 10**6)

    return duels_of(rng, 30, 70, scores, ",timestamp")


def ready_to_tie(rng):
    z, rows = normals(rng, 10), []
    for i in range(30):
        too_close = rng.choice([0, 0.5, 3])
        for j, k in (rng.sample(range(10), 2) for _ in range(70)):
            seen = z[j] - z[k] + math.log(rng.expovariate(1) / rng.expovariate(1))  # logistic noise
            rows.append((i, f"m{j}", f"m{k}", "tie" if abs(seen) < too_close else "ab"[seen < 0]))
    return World(as_csv("judge,model_a,model_b,winner", rows))


def lenient_group(rng, items, overlap):
    """Rasch, with group 1 the more lenient. Each group meets the other's items with this chance."""
    z, a = normals(rng, items), [rng.gauss(1.5 * (i % 2) - 0.75, 0.7) for i in range(400)]
    cells = table_of(
        rng, (400, items), lambda i, j: a[i] + z[j], lambda i, j: i % 2 == j % 2 or rng.random() < overlap
    )
    rates = [mean(sigmoid(x + z_j) for x in a[group::2] for z_j in z) for group in (0, 1)]

    def check(found):
        rows = found["tables"]["group_profiles"]
        names = {row[key] for row in rows for key in ("likes_more", "likes_less")}
        return {"named": names != {"-"}, "covered": rows[1]["low"] < rates[1] - mean(rates) < rows[1]["high"]}

    return World(as_csv("user,item,response,group", [(*cell, cell[0] % 2) for cell in cells]), check=check)


# --------------------------------------------------------------- Tastes, that pass for something else


def tastes_and_prompts(rng):
    world = taste_world(rng, 24, 8, 1)
    effects = [normals(rng, 8, 0.7) for _ in range(80)]

    def scores(i):
        prompt = rng.randrange(80)
        return plus(plus(world.z, effects[prompt]), [v for (v,) in world.V], 0.7 * world.U[i][0]), prompt

    return duels_of(rng, 24, 80, scores, ",prompt")


def a_minority(rng, users, times):
    """Of 40, these users have everyone else's scores times this."""
    z = normals(rng, 12, 1.2)
    return duels_of(rng, 40, 60, lambda i: ([x * (times if i < users else 1) for x in z],))


def opposed_raters(rng):
    a, z = normals(rng, 100, 0.5), normals(rng, 30, 1.5)
    return as_world(table_of(rng, (100, 30), lambda i, j: a[i] + (-z[j] if i < 10 else z[j])))


def tastes_and_care(rng):
    a, z, u, v = normals(rng, 100, 0.5), normals(rng, 32, 1.5), normals(rng, 100), normals(rng, 32, 0.8)
    return as_world(table_of(rng, (100, 32), lambda i, j: a[i] + 1.3 * (i >= 25) * (z[j] + u[i] * v[j])))


def weak_taste(rng, users):
    a, z, u, v = normals(rng, users), normals(rng, 40), normals(rng, users), normals(rng, 40, 0.35)
    return as_world(table_of(rng, (users, 40), lambda i, j: a[i] + z[j] + u[i] * v[j]))


# -------------------------------------------------------------------------------- The other reports


def adaptive(rng, users, z, next_item):
    """Exact Rasch. next_item(answers so far) gives an item, or None at the end."""
    cells = []
    for i, a in enumerate(normals(rng, users)):
        answers = []
        while (j := next_item(answers)) is not None:
            answers.append(flip(rng, a + z[j]))
            cells.append((i, j, answers[-1]))
    return as_world(cells, truth={("items", "appeal"): named(z)})


def two_stages(rng):
    z = [rng.gauss(level, 0.4) for level in (0, 1, -1) for _ in range(6)]
    return adaptive(
        rng, 400, z, lambda ys: None if len(ys) == 12 else len(ys) + 6 * (len(ys) > 5 and sum(ys[:6]) > 3)
    )


def three_misses(rng):
    z = [2 - 4 * j / 13 for j in range(14)]
    return adaptive(rng, 300, z, lambda ys: None if len(ys) == 14 or ys[-3:] == [0, 0, 0] else len(ys))


def skewed(rng, model):
    a = [1.5 * rng.expovariate(1) - 1.5 for _ in range(400)]
    return as_world(table_of(rng, (400, 10), lambda i, j: a[i] + 2 - 4 * j / 9), flags=("--model", model))


def with_points(cells, u, least):
    def check(found):
        points = column(found, "users", "ideal_point", "user")
        return {"placed": abs(correlation(list(points.values()), [u[int(i)] for i in points])) >= least}

    return as_world(cells, check=check)


def yea_saying(rng):
    a, u, z, v = normals(rng, 80, 1.5), normals(rng, 80), normals(rng, 30), normals(rng, 30)
    return with_points(table_of(rng, (80, 30), lambda i, j: a[i] + z[j] + u[i] * v[j]), u, 0.75)


def approval(rng):
    a, u, x = normals(rng, 80, 0.5), normals(rng, 80), normals(rng, 25)
    return with_points(table_of(rng, (80, 25), lambda i, j: 1.5 + a[i] - (u[i] - x[j]) ** 2), u, 0.75)


def yes_is_one_side(rng):
    u, z = [rng.gauss((-1) ** i, 0.5) for i in range(60)], normals(rng, 30)
    return with_points(table_of(rng, (60, 30), lambda i, j: z[j] + (1.5 + j / 30) * u[i]), u, 0.9)


def terms_of_office(rng, terms, new):
    """Twenty members a term, of whom this many are new."""
    u = [rng.gauss((-1) ** i, 0.4) for i in range(20 + new * (terms - 1))]
    z, v = normals(rng, 30 * terms), normals(rng, 30 * terms, 2.5)
    sitting = table_of(
        rng, (len(u), len(z)), lambda i, j: z[j] + u[i] * v[j], lambda i, j: 0 <= i - j // 30 * new < 20
    )
    return with_points(sitting, u, 0.9)


def a_few_busy_users(rng):
    """The items are all equal in the population."""
    tastes = [normals(rng, 6, 0.6) for _ in range(40)]
    rows = []
    for i in rng.choices(range(40), [rank**-1.5 for rank in range(1, 41)], k=2000):
        j, k = rng.sample(range(6), 2)
        rows.append((i, j, k) if flip(rng, tastes[i][j] - tastes[i][k]) else (i, k, j))
    return World(as_csv("user,winner,loser", rows), {("items", "score"): named([0] * 6)})


def an_upset(rng):
    """Item 0 routs the weak ones, and loses to item 1."""
    z, rows = [1.5, 0.6, 0, 0, 0, 0], []
    for i in list(range(30)) * 60:
        j, k = sorted(rng.sample(range(6), 2))
        rows.append((i, j, k) if flip(rng, -0.8 if k == 1 else z[j] - z[k]) else (i, k, j))
    return World(as_csv("user,winner,loser", rows))


def sharp_notes(rng):
    a, u, z = normals(rng, 250, 0.4), normals(rng, 250), normals(rng, 12, 1.2)
    v = [(-1) ** j * rng.uniform(1.5, 4.5) for j in range(12)]
    return as_world(table_of(rng, (250, 12), lambda i, j: a[i] + z[j] + u[i] * v[j]))


def one_order_each(rng):
    """Similarity is symmetric, but some participants find everything alike."""
    tags = [{n for n in range(8) if rng.random() < 0.4} for _ in range(10)]
    rows = []
    for i, generous in enumerate(normals(rng, 30)):
        for pair in combinations(range(10), 2):
            A, B = (tags[j] for j in pair)
            rows.append((i, *pair[:: (-1) ** i], flip(rng, generous + len(A & B) - 0.4 * len(A ^ B))))
    features = as_csv("item,feature", [(j, ";".join(map(str, own))) for j, own in enumerate(tags)])
    return World(as_csv("participant,a,b,same", rows), features=features)


NOT_TRUE = mostly(0.9, False, None)
# Something makes a user's rows predict one another, and the file cannot show what.
CONFOUNDED = {"taste": mostly(0.8, None), "reliability": NOT_TRUE, "main": mostly(0.9, None)}
UNNAMED = {"named": absent(), "covered": mostly(0.85)}
PLACED = {"placed": mostly(0.85)}
DESIGNS = {
    "01 two stages": Kind(two_stages, {"fits": mostly(0.9, None)}),
    "01 stop at three misses": Kind(three_misses, {"fits": mostly(0.9, None)}),
    "01 skewed appetites, 2PL": Kind(lambda r: skewed(r, "2pl"), {"discrimination": NOT_TRUE}),
    "01 skewed appetites, 3PL": Kind(lambda r: skewed(r, "3pl"), {"guessing": NOT_TRUE}),
    "02 a tenth opposed": Kind(opposed_raters, {"main": mostly(0.8, "taste")}),
    "02 taste, and a quarter careless": Kind(tastes_and_care, {"taste": mostly(0.4)}),
    "02 taste, 10 rows a user": Kind(
        lambda r: responses(r, taste_world(r, 600, 40), 0.25), {"main": mostly(0.8, "taste")}
    ),
    "02 weak taste, 20,000 rows": Kind(lambda r: weak_taste(r, 500), {"taste": mostly(0.6)}),
    "02 weak taste, 20,040 rows": Kind(lambda r: weak_taste(r, 501), {"taste": mostly(0.6)}),
    "02 a lenient group": Kind(lambda r: lenient_group(r, 6, 1), UNNAMED),
    "02 a lenient group, on other items": Kind(lambda r: lenient_group(r, 12, 0.1), UNNAMED),
    "03 yea-saying": Kind(yea_saying, PLACED),
    "03 approval of near items": Kind(approval, PLACED),
    "03 yes is always one side": Kind(yes_is_one_side, {**PLACED, "ordering": mostly(0.9)}),
    "03 six terms": Kind(lambda r: terms_of_office(r, 6, 12), {**PLACED, "oriented": mostly(0.9)}),
    "03 two chambers, one shared member": Kind(
        lambda r: terms_of_office(r, 2, 19), {"oriented": mostly(0.9, False)}
    ),
    "05 best of four": Kind(lambda r: decisions(r, 5, ranked=False), CONFOUNDED),
    "05 three rankings of four": Kind(lambda r: decisions(r, 3, ranked=True), CONFOUNDED),
    "05 topics": Kind(lambda r: topics(r, 20), CONFOUNDED),
    "05 topics, one user a prompt": Kind(lambda r: topics(r, 10**9), {"taste": mostly(0.9, None)}),
    "05 drift": Kind(drifting, CONFOUNDED),
    "05 taste, and prompts at random": Kind(tastes_and_prompts, {"taste": mostly(0.8)}),
    "05 a tenth opposed": Kind(lambda r: a_minority(r, 4, -1), {"main": mostly(0.8, "taste")}),
    "05 a fifth careless": Kind(
        lambda r: a_minority(r, 8, 0), {**CARELESS, "main": mostly(0.8, "reliability")}
    ),
    "05 readiness to tie": Kind(
        ready_to_tie, {**NO_TASTE, "reliability": mostly(0.7, None), "main": mostly(0.7, "ties")}
    ),
    "05 a few busy users": Kind(a_few_busy_users, {"leader_clear": absent()}),
    "05 an upset": Kind(an_upset, {"one_ranking": mostly(0.8, False), "leader_clear": absent(0.8)}),
    "06 normal stances, sharp notes": Kind(sharp_notes, {"camps": absent(0.85)}),
    "07 one order a participant": Kind(one_order_each, {"asymmetric": absent()}),
}
