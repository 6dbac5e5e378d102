"""Simulated ratings and graded preferences. None follows the fractional logit that the reports fit."""

import math
from bisect import bisect

from factor_models import mean, sigmoid
from tests.studies import with_rows, written
from tests.support import as_csv
from tests.worlds import NO_TASTE, Kind, World, absent, mostly, named
from toy_world import normals


def logistic(rng):
    return math.log(1 / rng.random() - 1)


def stars(rng, taste=0.0, style=0.0, users=100, items=30, leniency=0.7):
    """A cumulative logit on 1 to 5. With `style`, each user's thresholds lie closer or further apart."""
    a, z, u, v = (
        normals(rng, users, leniency),
        normals(rng, items),
        normals(rng, users),
        normals(rng, items, taste),
    )
    widths = [rng.lognormvariate(0, style) for _ in range(users)]
    felt = (
        (i, j, 0.5 + a[i] + z[j] + u[i] * v[j] + logistic(rng)) for i in range(users) for j in range(items)
    )
    return [(i, j, 1 + bisect([-1.9, -0.7, 0.5, 1.9], x / widths[i])) for i, j, x in felt]


def sliders(rng, taste):
    a, z, u, v = normals(rng, 40, 0.3), normals(rng, 60, 0.5), normals(rng, 40), normals(rng, 60, taste)
    asked = [(i, j) for i in range(40) for j in range(60) if rng.random() < 0.6]
    return [(i, j, round(100 * sigmoid(rng.gauss(0.8 + a[i] + z[j] + u[i] * v[j], 0.4)))) for i, j in asked]


def grades(rng, taste=0.0, style=0.0):
    """From 3, where the first is much better, to −3."""
    z, u, v, rows = normals(rng, 8, 0.8), normals(rng, 10), normals(rng, 8, taste), []
    for i in range(10):
        width = rng.lognormvariate(0, style)
        for j, k in (rng.sample(range(8), 2) for _ in range(100)):
            felt = z[j] - z[k] + u[i] * (v[j] - v[k]) + logistic(rng)
            size = bisect([0, 0.9 * width, 2.1 * width], abs(felt) - 0.3)
            rows.append((i, f"m{j}", f"m{k}", size if felt > 0 else -size))
    return rows


def rated(rows, scale):
    return World(as_csv("user,item,response", rows), flags=("--scale", scale))


def graded(rows):
    return World(as_csv("user,model_a,model_b,winner", rows), flags=("--scale", "-3,3"))


def out_of_six(rng, logit):
    """A grade from −3 to 3, whose mean is exactly the logit's."""
    return sum(rng.random() < sigmoid(logit) for _ in range(6)) - 3


def known_scores(rng):
    z = normals(rng, 8, 0.8)
    shown = [(i, *rng.sample(range(8), 2)) for i in range(20) for _ in range(40)]
    world = graded([(i, j, k, out_of_six(rng, z[j] - z[k])) for i, j, k in shown])
    return world._replace(truth={("items", "score"): named(z)})


def graded_texts(rng, users=20):
    rows = []
    for n in range(800):
        (a, x), (b, other) = written(rng), written(rng)
        logit = 0.6 * (x["length"] - other["length"]) + 0.5 * math.log(
            (1 + x["lists"]) / (1 + other["lists"])
        )
        rows.append(
            {
                "user": n % users,
                "prompt": n,
                "response_a": a,
                "response_b": b,
                "winner": out_of_six(rng, logit),
            }
        )
    return rows


def known_weights(rng):
    truth = {"length": 0.6, "lists": 0.5, "code": 0}
    world = with_rows(graded_texts(rng), None, "--scale", "-3,3", "--measures", "length,lists,code")
    return world._replace(truth={("weights", "weight"): truth}, clusters=20)


def sliders_at_positions(rng, c):
    a, u = normals(rng, 60, 0.5), [rng.random() for _ in range(60)]
    level = 1 if c else -mean(a)
    logits = ((i, j, level + a[i] - c * (j / 19 - u[i]) ** 2) for i in range(60) for j in range(20))
    rows = [(i, j, round(100 * sigmoid(rng.gauss(x, 0.4))), j) for i, j, x in logits]
    return World(as_csv("user,item,response,position", rows), flags=("--scale", "0,100"))


NOT_TASTE = {"taste": absent(0.95)}
RATINGS = {
    "02 five points, taste": Kind(lambda r: rated(stars(r, 0.6), "1,5"), {"taste": mostly(0.95)}),
    "02 five points, no taste": Kind(
        lambda r: rated(stars(r), "1,5"), NOT_TASTE | {"leniency": mostly(0.95)}
    ),
    "02 five points, use of the scale": Kind(lambda r: rated(stars(r, 0, 0.5), "1,5"), NOT_TASTE),
    "02 five points, strong taste and use of the scale": Kind(
        lambda r: rated(stars(r, 0.9, 0.5), "1,5"),
        {"taste": mostly(0.95), "main": mostly(0.8, "taste", None)},
    ),
    "02 a slider, taste": Kind(lambda r: rated(sliders(r, 0.2), "0,100"), {"taste": mostly(0.85)}),
    "02 a slider, no taste": Kind(lambda r: rated(sliders(r, 0), "0,100"), NOT_TASTE),
    "03 five points, no taste": Kind(lambda r: rated(stars(r), "1,5"), {"line": absent()}),
    "03 a slider, single peaks": Kind(lambda r: sliders_at_positions(r, 4), {"single_peaks": mostly(0.9)}),
    "03 a slider, only leniency": Kind(lambda r: sliders_at_positions(r, 0), {"single_peaks": absent()}),
    "05 grades, taste": Kind(lambda r: graded(grades(r, 0.4)), {"taste": mostly(0.5)}),
    "05 grades, use of the scale": Kind(lambda r: graded(grades(r, 0, 0.5)), NOT_TASTE),
    "05 grades, known scores": Kind(known_scores, NO_TASTE),
    "05 graded texts, known weights": Kind(known_weights, NO_TASTE),
}
