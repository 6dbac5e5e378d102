"""Write lesson 07's simulated example to data/: python3 -m tests.simulate_example"""

import random

from factor_extras.demos.tversky import feature_names
from tests.support import ROOT, as_csv, handed_to_run, lesson
from toy_world import flip


def example():
    """The text of each file: 2000 directed judgments in the lesson's world, and the features."""
    tversky = lesson(7)
    rng, names = random.Random(handed_to_run(7).seed), feature_names()
    garments, truth = tversky.make_world(rng, 80, 0.6, 0.2)
    pairs = [rng.sample(range(80), 2) for _ in range(2000)]
    rows = [(f"g{a + 1}", f"g{b + 1}", flip(rng, truth.S(garments[a], garments[b]))) for a, b in pairs]
    tags = [(f"g{j + 1}", names[n]) for j, garment in enumerate(garments) for n in sorted(garment)]
    return {
        "sim.csv": "Simulated judgments: is garment a like garment b?\n" + as_csv("a,b,same", rows),
        "sim_tags.csv": "Simulated garments\n" + as_csv("item,feature", tags),
    }


if __name__ == "__main__":
    for name, text in example().items():
        (ROOT / "data" / name).write_bytes(text.encode())
