"""How often the reports' verdicts are right on simulated files: python3 -m tests.calibration [worlds]"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from factor_models import Factors
from tests.support import as_csv, lesson, outputs, parsed
from toy_world import compare, normals, observe, taste_world


def two_pl_world(rng, users, items):
    slopes = [[rng.lognormvariate(0, 0.6)] for _ in range(items)]
    return Factors([0] * users, normals(rng, items, 1.2), [[a] for a in normals(rng, users)], slopes)


def responses(rng, world, share=0.6):
    return as_csv("user,item,response", observe(rng, world, share))


def comparisons(rng, world, m=20):
    duels = compare(rng, world, m)
    return as_csv("user,winner,loser", [(i, j, k) if y else (i, k, j) for i, j, k, y in duels])


def ratings(rng, share):
    return as_csv("user,item,response", lesson(6).make_world(rng, 600, 40, share)[1])


FILES = {
    (2, "Rasch"): lambda rng: responses(rng, taste_world(rng, 200, 40, 0)),
    (2, "taste"): lambda rng: responses(rng, taste_world(rng, 200, 40)),
    (2, "2PL"): lambda rng: responses(rng, two_pl_world(rng, 200, 40)),
    (2, "2PL, 1000 users by 20 items"): lambda rng: responses(rng, two_pl_world(rng, 1000, 20), 1),
    (5, "Rasch"): lambda rng: comparisons(rng, taste_world(rng, 200, 40, 0)),
    (5, "taste"): lambda rng: comparisons(rng, taste_world(rng, 200, 40)),
    (6, "one camp"): lambda rng: ratings(rng, 1.0),
    (6, "two camps"): lambda rng: ratings(rng, 0.7),
    (6, "Rasch"): lambda rng: responses(rng, taste_world(rng, 200, 40, 0)),
}


def verdict(found):
    """The first words of the answer, or for lesson 06 whether it found a midpoint."""
    if "rater_mean" in found["figures"]:
        return "midpoint" if "midpoint" in found["figures"] else "no midpoint"
    return found["notices"][-1].split(".")[0].split(",")[0]


def verdicts(worlds):
    """The verdict on each (kind of file, seed)."""
    with tempfile.TemporaryDirectory() as folder:
        commands = []
        for n, (key, seed) in enumerate(worlds):
            path = Path(folder, f"{n}.csv")
            path.write_text(FILES[key](random.Random(seed)))
            commands.append([key[0], "--data", path, "--json"])
        return [verdict(parsed(text)) for text in outputs(commands)]


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 40)
    for key in FILES:
        counts = Counter(verdicts((key, seed) for seed in seeds))
        print(f"lesson 0{key[0]}, {key[1]}: {dict(counts)}", flush=True)
