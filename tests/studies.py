"""Simulated class projects and annotation studies, on which an Answer could make a wrong claim."""

import math

from factor_models import columns, mean, procrustes, sigmoid, transform
from tests.designs import as_world, duels_of, plus, table_of
from tests.support import as_csv, column
from tests.text_worlds import as_jsonl
from tests.worlds import NO_TASTE, Kind, World, absent, mostly
from toy_world import flip, normals


def findings(found):
    return {x["kind"]: x["text"] for x in found["findings"]}


def with_rows(rows, check, *flags):
    return World(as_jsonl(rows), ending=".jsonl", check=check, flags=flags)


# ---------------------------------------------------------------------------------------- Texts


def written(rng, centre=6.0, sd=0.6, lists=None, code=None):
    """A text whose log length lies about the centre, and what it has."""
    lists, code = (rng.choice([0, 0, 1, 2]) if x is None else x for x in (lists, code))
    tail = "\n- item" * lists + "\n```\nx\n```" * code
    text = f"text {rng.random()} ".ljust(round(math.exp(rng.gauss(centre, sd))) - len(tail), "o") + "!" + tail
    return text, {"length": math.log1p(len(text)), "lists": lists}


def choices(rng, reward, users=12, each=100, write=lambda rng, user: written(rng)):
    rows = []
    for user in range(users):
        for n in range(each):
            options = write(rng, user), write(rng, user)
            won = flip(rng, reward(user, options[0][1]) - reward(user, options[1][1]))
            texts = {"chosen": options[1 - won][0], "rejected": options[won][0]}
            rows.append({"user": user, "prompt": f"q{user}-{n}", **texts})
    return rows


def among_models(rng, merits, centres, per_length):
    rows = []
    for n in range(1200):
        pair = rng.sample(range(len(merits)), 2)
        texts = [written(rng, centres[m], 0.4) for m in pair]
        one, other = (merits[m] + per_length * x["length"] for m, (_, x) in zip(pair, texts))
        sides = {f"model_{s}": f"m{m}" for s, m in zip("ab", pair)} | {
            f"response_{s}": x for s, (x, _) in zip("ab", texts)
        }
        rows.append({"user": n % 12, "prompt": f"q{n}", **sides, "winner": "ba"[flip(rng, one - other)]})
    return rows


def credits_length(found):
    return {"credits_length": any(word in found["answer"] for word in ("longer", "shorter"))}


def lists_help(found):
    return {"lists_help": column(found, "effects", "low", "feature")["lists"] > 0}


def holds_200(found):
    return {
        "covered": found["figures"].get("best_length_low", 999) <= 200 <= found["figures"]["best_length_high"]
    }


def says_four(found):
    """A claim on length must say whom it is about."""
    return {"limited": "longer" not in findings(found).get("texts", "") or "these four" in found["answer"]}


def leaves_out_headings(found):
    named = any("headings" in x for x in found["notices"]) and "headings" not in column(
        found, "weights", "se", "feature"
    )
    return {"left_out": named and not any("λ" in x for x in found["notices"])}


def pays(found):
    return {"pays": found["tables"]["curve"][-1]["low"] > 0 and "longer" in findings(found)["size"]}


def endless_lists(rng):
    def write(rng, user):
        return written(
            rng, 7, lists=rng.randrange(60, 201) if rng.random() < 0.01 else rng.choice([0, 0, 0, 3, 4, 5, 6])
        )

    return with_rows(
        choices(rng, lambda _, x: -4 if x["lists"] > 50 else x["lists"] / 4, write=write), lists_help
    )


def lopsided_peak(rng):
    def reward(user, x):
        past = x["length"] - math.log(200)
        return past * (-0.5 if past > 0 else 2.5)

    return with_rows(choices(rng, reward, each=200, write=lambda rng, _: written(rng, 5.8, 0.9)), holds_200)


def two_topics(rng, by_user):
    """Short chat wins, and long essays with code. Without `by_user`, the users really differ instead."""

    def write(rng, user):
        essay = user % 2 * by_user
        return written(rng, 5.7 + 0.6 * essay, code=None if essay or not by_user else 0)

    return with_rows(
        choices(rng, lambda i, x: (1.5 * (i % 2) - 0.5) * x["length"] + x["lists"] / 2, write=write), None
    )


def four_users(rng):
    own = normals(rng, 4, 0.7)
    return with_rows(choices(rng, lambda i, x: own[i] * x["length"] + x["lists"] / 2, 4, 300), says_four)


def a_single_heading(rng):
    first, *rest = choices(rng, lambda i, x: 0, 1, 200)
    return with_rows([first | {"chosen": "# Title\n" + first["chosen"]}, *rest], leaves_out_headings)


def half_care_for_length(rng):
    rows = []
    for n in range(100):
        (a, x), (b, other) = (written(rng, 5.6, 0.22, 0, 0) for _ in range(2))
        for user in range(6):
            won = flip(rng, 9 * (user < 3) * (x["length"] - other["length"]))
            rows.append(
                {"user": user, "prompt": f"q{n}", "response_a": a, "response_b": b, "winner": "ba"[won]}
            )
    return with_rows(rows, pays, "--curve")


# ---------------------------------------------------------------------------------------- Items


def names_nobody(found):
    return {"names_a_user": any("ignificantly" in x and "(" in x for x in found["notices"])}


def a_class(rng, taste=0.0):
    z, u, v = normals(rng, 5, 0.8), normals(rng, 30), normals(rng, 5)
    v = [(x - mean(v)) * taste / math.dist(v, [mean(v)] * 5) * 2 for x in v]  # whose sd is exactly `taste`
    return duels_of(rng, 30, 200, lambda i: (plus(z, v, u[i]),))._replace(check=names_nobody)


def just_detectable(rng):
    """Files of this size have a detectable_taste of about 0.65."""
    a, z, u, v = normals(rng, 150), normals(rng, 30), normals(rng, 150), normals(rng, 30)
    size = 0.68 / math.sqrt(mean(x * x for x in u) * mean(x * x for x in v))
    return as_world(table_of(rng, (150, 30), lambda i, j: a[i] + z[j] + size * u[i] * v[j]))


def no_spread(found):
    return {"spread": any(row["spread"] for row in found["tables"]["sources"])}


def six_in_two_teams(rng):
    z, v = [rng.gauss(-5.3, 3.8) for _ in range(800)], normals(rng, 800, 1.1)
    return as_world(table_of(rng, (6, 800), lambda i, j: z[j] + (-1) ** i * (1.7 + v[j])), check=no_spread)


def c_near_16(found):
    return {"c_near_16": 12 <= found["figures"]["c"] <= 20}


def at_positions(rng, logit, check=None):
    """logit(a, u, x, quality) for 100 users and 10 evenly spaced items."""
    a, u, quality = normals(rng, 100), [rng.random() for _ in range(100)], normals(rng, 10)
    cells = table_of(rng, (100, 10), lambda i, j: logit(a[i], u[i], j / 9, quality[j]))
    return World(as_csv("user,item,response,position", [(*cell, cell[1]) for cell in cells]), check=check)


def horseshoe(rng):
    u, x = normals(rng, 100), [rng.uniform(-2, 2) for _ in range(30)]
    return as_world(table_of(rng, (100, 30), lambda i, j: 5 * math.exp(-((u[i] - x[j]) ** 2)) - 2.5))


def round_plane(rng):
    points, styles, z = (
        [normals(rng, 2) for _ in range(50)],
        [normals(rng, 2, 2) for _ in range(70)],
        normals(rng, 70),
    )
    cells = table_of(rng, (50, 70), lambda i, j: z[j] + sum(u * v for u, v in zip(points[i], styles[j])))

    def check(found):
        """The intervals, once the truth has been rotated to the map and put on its scales."""
        rows = sorted(found["tables"]["users"], key=lambda row: int(row["user"]))
        fitted = [[row["ideal_point"], row.get("ideal_point_2", 0)] for row in rows]
        hits = []
        for key, ours, true in zip(
            ("se", "se_2"), columns(fitted), columns(transform(points, procrustes(points, fitted)))
        ):
            sd = math.dist(true, [mean(true)] * 50) / math.sqrt(50)
            hits += [
                abs(x - (y - mean(true)) / sd) < 1.96 * (row.get(key) or 0)
                for x, y, row in zip(ours, true, rows)
            ]
        return {
            "mostly_covered": mean(hits) >= 0.85,
            "axes_identified": found["verdict"].get("axes_identified"),
        }

    return as_world(cells, check=check)


def bridges(support):
    def check(found):
        name = found["verdict"]["bridge"]
        return {"partisan": name is not None and support[int(name)] < 0.5, "named": name is not None}

    return check


def chosen_notes(rng, check=None):
    """Each rater mostly meets the notes that lean their way."""
    z, v, fame, cells = normals(rng, 50, 1.2), normals(rng, 50, 1.8), normals(rng, 50, 0.7), []
    for i in range(250):
        a, u = rng.gauss(0, 0.4), rng.gauss(rng.choices([1, -1], [65, 35])[0], 0.3)
        waits = {j: rng.expovariate(math.exp(fame[j] + u * v[j] / 2)) for j in range(50)}
        met = sorted(waits, key=waits.get)[: max(3, int(rng.lognormvariate(2.44, 0.6)))]
        cells += [(i, j, flip(rng, a + z[j] + u * v[j])) for j in met]
    return as_world(cells, check=check or bridges([sigmoid(z_j - abs(v_j)) for z_j, v_j in zip(z, v)]))


def says_little(found):
    return {"says_little": "hardly" in found["headline"] and found["figures"]["moved_by_folds"] > 0.2}


def two_pl_and_wide(rng):
    a, z, s = normals(rng, 40, 1.5), normals(rng, 80), [rng.lognormvariate(0, 0.6) for _ in range(80)]

    def check(found):
        return {"has_02s_models": "discrimination" in column(found, "models", "k", "model")}

    return as_world(table_of(rng, (40, 80), lambda i, j: s[j] * a[i] + z[j]), check=check)


SURELY, NEVER = mostly(0.85), absent(0.85)
STUDIES = {
    "02 two teams of three": Kind(
        six_in_two_teams, {"main": mostly(0.85, "leniency", None), "spread": NEVER}
    ),
    "02 a taste that is just detectable": Kind(just_detectable, {"taste": SURELY, "thin": NEVER}),
    "03 single peaks": Kind(
        lambda r: at_positions(r, lambda a, u, x, _: 1 + a / 2 - 16 * (x - u) ** 2, c_near_16),
        {"single_peaks": SURELY, "c_near_16": SURELY},
    ),
    "03 positions, and only leniency": Kind(
        lambda r: at_positions(r, lambda a, u, x, _: 2 * a - 1), {"single_peaks": NEVER}
    ),
    "03 positions, and straight lines": Kind(
        lambda r: at_positions(r, lambda a, u, x, _: a + 10 * (u - 0.4) * (x - 0.5)), {"single_peaks": NEVER}
    ),
    "03 positions, and unequal quality": Kind(
        lambda r: at_positions(r, lambda a, u, x, quality: a + quality),
        {"single_peaks": mostly(0.85, False, None)},
    ),
    "03 both ends answer alike": Kind(horseshoe, {"second_dimension": mostly(0.85, False, None)}),
    "03 two equal dimensions": Kind(round_plane, {"axes_identified": NEVER, "mostly_covered": SURELY}),
    "04 2PL, few users": Kind(two_pl_and_wide, {"has_02s_models": SURELY}),
    "04 self-selected ratings": Kind(
        lambda r: chosen_notes(r, says_little), {"stable": absent(0.6), "says_little": NEVER}
    ),
    "05 a class, no taste": Kind(a_class, {**NO_TASTE, "thin": NEVER, "names_a_user": NEVER}),
    "05 a class, a small taste": Kind(lambda r: a_class(r, 0.4), {"taste": SURELY}),
    "05 texts, better models write more": Kind(
        lambda r: with_rows(among_models(r, (0.9, 0.3, -0.3, -0.9), (6.4, 6.1, 5.9, 5.6), 0), credits_length),
        {"credits_length": NEVER, "leader_changes": NEVER},
    ),
    "05 texts, a wordy model wins": Kind(
        lambda r: with_rows(among_models(r, (0.5, 0, -0.3, -0.6), (5.7, 6.7, 6, 6), 1), credits_length),
        {"leader_changes": SURELY, "leader_clear": NEVER, "credits_length": SURELY},
    ),
    "05 texts, a few endless lists": Kind(endless_lists, {"lists_help": SURELY}),
    "05 texts, a lopsided peak": Kind(lopsided_peak, {"covered": SURELY}),
    "05 texts, assigned by topic": Kind(
        lambda r: two_topics(r, True), {"taste": mostly(0.85, None), "main": mostly(0.85, None)}
    ),
    "05 texts, assigned at random": Kind(lambda r: two_topics(r, False), {"taste": SURELY}),
    "05 texts, four users": Kind(four_users, {"limited": SURELY}),
    "05 texts, one heading": Kind(a_single_heading, {"left_out": SURELY}),
    "05 texts, half care for length": Kind(half_care_for_length, {"pays": SURELY, "personalizing": SURELY}),
    "06 self-selected notes": Kind(chosen_notes, {"partisan": NEVER, "named": mostly(0.6)}),
}
