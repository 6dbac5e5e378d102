"""Simulated pairs of texts, in every form of file, and simulated votes in a plane."""

import json
import math
import random

from factor_models import columns, correlation, procrustes, transform
from tests.designs import as_world, table_of
from tests.support import column
from tests.worlds import NO_TASTE, Kind, World, mostly, absent
from toy_world import flip, normals

WORDS = ["river", "stone", "paper", "cloud", "lamp", "garden", "window", "signal"]


def a_text(rng, typical=300):
    """Nonsense, and the features that were planted in it."""
    x = {name: rng.choice([0, 0, 1, 2]) for name in ("headings", "lists", "bold", "code")}
    lines = ["# Title"] * x["headings"] + ["- a point"] * x["lists"] + ["**note**"] * x["bold"]
    words = rng.choices(WORDS, k=1 + round(typical / 6.4 * math.exp(rng.gauss(0, 0.8))))
    text = "\n".join([" ".join(words), *lines, *["```\n# a\n```"] * x["code"]])
    return text, {
        **{name: math.log(1 + count) for name, count in x.items()},
        "length": math.log(1 + len(text)),
    }


def text_pairs(rng, reward, users=20, m=60, typical=300):
    """reward(i, features) is user i's reward for a text. Each prompt is judged once."""
    rows = []
    for n, i in enumerate(list(range(users)) * m):
        (a, x), (b, other) = a_text(rng, typical), a_text(rng, typical)
        a, b = (a, b) if flip(rng, reward(i, x) - reward(i, other)) else (b, a)
        rows.append({"annotator": f"r{i}", "prompt": f"Question {n}?", "chosen": a, "rejected": b})
    return rows


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def talk(prompt, text, keys=("role", "content"), names=("user", "assistant")):
    return [dict(zip(keys, turn)) for turn in zip(names, (prompt, text))]


def rewritten(row, text):
    """With each text rewritten from the prompt and itself, and no column of prompts."""
    return {"annotator": row["annotator"]} | {x: text(row["prompt"], row[x]) for x in ("chosen", "rejected")}


def by_sides(n, row, name, text):
    first = random.Random(n).random() < 0.5
    a, b = (row[x] for x in (("chosen", "rejected") if first else ("rejected", "chosen")))
    texts = {f"{name}_a": text(row["prompt"], a), f"{name}_b": text(row["prompt"], b)}
    return {"annotator": row["annotator"], "prompt": row["prompt"], **texts, "winner": "ba"[first]}


FORMS = {
    "strings": lambda n, row: row,
    "messages": lambda n, row: row | rewritten(row, lambda _, text: {"from": "gpt", "value": text}),
    "conversations": lambda n, row: rewritten(row, talk),
    "values": lambda n, row: rewritten(row, lambda *x: talk(*x, ("from", "value"), ("human", "gpt"))),
    "a shared opening": lambda n, row: rewritten(row, "\n\nHuman: {}\n\nAssistant: {}".format),
    "a bare opening": lambda n, row: rewritten(row, "{}\n{}".format),
    "by side": lambda n, row: by_sides(n, row, "response", lambda _, text: text),
    "conversations by side": lambda n, row: by_sides(n, row, "conversation", talk),
}


def texts(rng, reward, **sizes):
    return of_rows(text_pairs(rng, reward, **sizes))


def of_rows(rows, **rest):
    def check(found):
        return {"differ": [row["feature"] for row in found["tables"].get("differences", [])]}

    return World(as_jsonl(rows), ending=".jsonl", check=check, **rest)


def usual(i, x):
    return 0.8 * x["length"] + 0.9 * x["lists"] - 0.7 * x["code"]


def identical(rng):
    truth = {"length": 0.8, "length_squared": 0, "headings": 0, "lists": 0.9, "bold": 0, "code": -0.7}
    return of_rows(text_pairs(rng, usual), truth={("weights", "weight"): truth}, clusters=20)


def peaked(i, x):
    return -0.8 * (x["length"] - math.log(301)) ** 2 + 0.9 * x["lists"]


def opposed(i, x):
    return (1.5 if i % 10 < 7 else -1.5) * x["length"] + 0.9 * x["lists"]


def best_of_four(rng):
    """Identical annotators. Each pick is saved as three pairs, and no column says so."""
    rows = []
    for i in list(range(20)) * 20:
        options = [a_text(rng) for _ in range(4)]
        options.sort(key=lambda option: math.log(rng.expovariate(1)) - usual(i, option[1]))
        rows += [{"annotator": i, "chosen": options[0][0], "rejected": text} for text, _ in options[1:]]
    return of_rows(rows)


def on_other_lengths(rng):
    """Identical annotators with a peak. Some judge short texts and some long ones."""
    rows = [text_pairs(rng, peaked, 10, 60, typical) for typical in (100, 900)]
    for n, own in enumerate(rows):
        for row in own:
            row |= {key: f"{n} {row[key]}" for key in ("annotator", "prompt")}
    return of_rows(rows[0] + rows[1])


def in_a_plane(rng, second, sharpness=lambda rng: 1, users=60, items=80):
    points, z = [normals(rng, 2) for _ in range(users)], normals(rng, items)
    v, x, r = normals(rng, items, 2), normals(rng, items, 2 * second), [sharpness(rng) for _ in points]
    cells = table_of(
        rng, (users, items), lambda i, j: r[i] * (z[j] + points[i][0] * v[j] + points[i][1] * x[j])
    )

    def check(found):
        if not found["verdict"]["second_dimension"]:
            return {"placed": False}
        both = [column(found, "users", key, "user") for key in ("ideal_point", "ideal_point_2")]
        fitted = [[axis[str(i)] for axis in both] for i in range(users)]
        turned = transform(fitted, procrustes(fitted, points))
        return {"placed": min(map(correlation, columns(turned), columns(points))) >= 0.9}

    return as_world(cells, check=check)


ALIKE, NO_PEAK = {**NO_TASTE, "reliability": absent()}, {"best_length": absent()}
NO_SECOND = {"second_dimension": absent()}
TEXTS = {
    "05 texts, identical annotators": Kind(identical, ALIKE | NO_PEAK),
    "05 texts, the longer always wins": Kind(
        lambda r: texts(r, lambda i, x: 1e6 * x["length"]), ALIKE | NO_PEAK
    ),
    "05 texts, a plateau": Kind(lambda r: texts(r, lambda i, x: 2 * min(x["length"], 5.5)), ALIKE | NO_PEAK),
    "05 texts, a peak": Kind(lambda r: texts(r, peaked), ALIKE | {"best_length": mostly(0.9)}),
    "05 texts, a peak, and users on other lengths": Kind(on_other_lengths, {"taste": mostly(0.9, None)}),
    "05 texts, best of four": Kind(best_of_four, ALIKE),
    "05 texts, a fifth careless": Kind(
        lambda r: texts(r, lambda i, x: 2 * usual(i, x) * (i >= 4)), {**NO_TASTE, "reliability": mostly(0.8)}
    ),
    "05 texts, two camps": Kind(
        lambda r: texts(r, opposed), {"taste": mostly(0.9), "differ": mostly(0.8, ["length"])}
    ),
    "03 a plane": Kind(lambda r: in_a_plane(r, 1), {"second_dimension": mostly(0.9), "placed": mostly(0.9)}),
    "03 a line, not a plane": Kind(lambda r: in_a_plane(r, 0), NO_SECOND),
    "03 a line, and unequal sharpness": Kind(
        lambda r: in_a_plane(r, 0, lambda r: math.exp(r.gauss(0, 0.6))), NO_SECOND
    ),
    "03 a line, and a fifth careless": Kind(
        lambda r: in_a_plane(r, 0, lambda r: r.random() > 0.2), NO_SECOND
    ),
}
