"""Simulated files of many shapes and any size, for the benchmark. Each is given line by line."""

import json
import math
from itertools import accumulate

from tests.support import lesson
from tests.text_worlds import a_text, opposed
from toy_world import flip, taste_world


def usual(rng, rows):
    """10 rows a user, and 100 rows an item."""
    return [(i, j) for i in range(rows // 10) for j in rng.sample(range(rows // 100), 10)]


def full(users, items):
    return [(i, j) for i in range(users) for j in range(items)]


def sparse(rng, rows):
    """Each item is answered twice."""
    return [(i, j) for j in range(rows // 2) for i in rng.sample(range(rows // 40), 2)]


def chained(rng, rows):
    """Each user answers ten neighbouring items."""
    return [(i, i // 2 + n) for i in range(rows // 10) for n in range(10)]


def lopsided(rng, rows):
    """Users and items are as busy as Zipf's law says."""
    users, items = (
        rng.choices(range(n), cum_weights=list(accumulate(1 / k for k in range(1, n + 1))), k=3 * rows)
        for n in (rows // 10, rows // 20)
    )
    return list(dict.fromkeys(zip(users, items)))[:rows]


MEETINGS = {  # who meets which item
    "usual": usual,
    "wide": lambda rng, rows: full(12, rows // 12),
    "tall": lambda rng, rows: full(rows // 8, 8),
    "sparse": sparse,
    "chained": chained,
    "lopsided": lopsided,
}


def world_for(rng, met):
    return taste_world(rng, *(max(numbers) + 1 for numbers in zip(*met)))


def responses(rng, rows, shape):
    met = MEETINGS.get(shape, usual)(rng, rows)
    world, context = world_for(rng, met), {"groups": ",group", "places": ",position"}.get(shape, "")
    yield "user,item,response" + context
    for i, j in met:
        mark = f",g{i % 6}" if shape == "groups" else f",{world.V[j][0]:.3f}"
        yield f"u{i},i{j},{flip(rng, world.logit(i, j))}" + mark * bool(context)


def ratings(rng, rows, shape):
    """From 1 to 5."""
    met = MEETINGS[shape](rng, rows)
    world = world_for(rng, met)
    yield "user,item,response"
    for i, j in met:
        yield f"u{i},i{j},{1 + sum(flip(rng, world.logit(i, j)) for _ in range(4))}"


def grades(rng, rows, shape):
    """From 3, where the first is much better, to −3."""
    met = MEETINGS[shape](rng, rows)
    world = world_for(rng, met)
    yield "user,model_a,model_b,winner"
    for (i, j), (_, k) in zip(met, rng.sample(met, len(met))):
        yield f"u{i},i{j},i{k},{sum(flip(rng, world.margin(i, j, k)) for _ in range(6)) - 3}"


def ladder(rng, rows):
    """Each item meets only its neighbours, eight times each."""
    return [(rng.randrange(50), 1 + n // 8) for n in range(rows)]


def comparisons(rng, rows, shape):
    """In a chain or a ladder, an item meets the one before it; otherwise, the item of a random row."""
    met = {**MEETINGS, "ladder": ladder}.get(shape, usual)(rng, rows)
    world = world_for(rng, met)
    context = {"groups": ",group", "prompts": ",prompt"}.get(shape, "")
    yield "user,winner,loser" + context
    for i, j in met:
        k = abs(j - 1) if shape in ("chained", "ladder") else j
        while k == j:
            k = rng.choice(met)[1]
        winner, loser = (j, k) if flip(rng, world.margin(i, j, k)) else (k, j)
        mark = i % 6 if shape == "groups" else rng.randrange(rows // 20)
        yield f"u{i},i{winner},i{loser}" + f",c{mark}" * bool(context)


def texts(rng, rows, shape):
    """Pairs of about 1,000 characters each, and 100 for each user."""
    for n in range(rows):
        i, ((a, x), (b, other)) = n // 100, (a_text(rng, 1000 / math.exp(0.32)) for _ in "ab")
        a, b = (a, b) if flip(rng, opposed(i, x) - opposed(i, other)) else (b, a)
        yield json.dumps({"annotator": i, "prompt": f"Question {n}?", "chosen": a, "rejected": b})


def similarities(rng, rows, folder):
    """Directed judgments by 50 users. The features go into the folder."""
    garments, truth = lesson(7).make_world(rng, 200, 0.6, 0.2)
    tags = "".join(f"{j},{n}\n" for j, garment in enumerate(garments) for n in garment)
    (folder / "tags.csv").write_text("item,feature\n" + tags)
    yield "user,a,b,same"
    for n in range(rows):
        a, b = rng.sample(range(200), 2)
        yield f"{n % 50},{a},{b},{flip(rng, truth.S(garments[a], garments[b]))}"
