"""Write the simulated example files to data/: python3 -m tests.simulate_example"""

import json
import math
import random
from bisect import bisect

from factor_extras.demos.tversky import feature_names
from tests.support import ROOT, as_csv, handed_to_run, lesson
from toy_world import flip, normals

SENTENCES = [
    "Start with the simplest case.",
    "Write down what you know.",
    "Check each step before the next.",
    "A small example helps here.",
    "Compare the two results.",
    "Keep a note of what changed.",
    "Try it once more, slowly.",
    "Ask what would prove it wrong.",
]


def an_answer(rng):
    sentences = rng.choices(SENTENCES, k=1 + round(4 * math.exp(rng.gauss(0, 0.8))))
    lists, bold = min(len(sentences) - 1, rng.choice([0, 0, 2, 3])), rng.random() < 0.3
    first, *rest = sentences[lists:]
    text = "\n".join(
        [" ".join([f"**{first}**" if bold else first, *rest]), *(f"- {x}" for x in sentences[:lists])]
    )
    return text, math.log(1 + len(text)), lists


def text_pairs():
    """All like 150 characters best. Twelve annotators like lists, eight dislike them, and none minds bold."""
    rng, lines = random.Random(0), []
    for n in range(800):
        per_item, answers = 0.6 if n % 20 < 12 else -0.6, [an_answer(rng), an_answer(rng)]
        one, other = (per_item * lists - (length - math.log(151)) ** 2 for _, length, lists in answers)
        chosen, rejected = (text for text, _, _ in (answers if flip(rng, one - other) else answers[::-1]))
        row = {"annotator": f"sim{n % 20 + 1}", "prompt": f"Simulated question {n + 1}"}
        lines.append(json.dumps(row | {"chosen": chosen, "rejected": rejected}) + "\n")
    return "".join(lines)


def summary_ratings():
    """Twelve annotators differ in leniency. The experts like detail, and the students dislike it."""
    rng, rows = random.Random(0), []
    quality, detail, leniency = normals(rng, 40, 0.8), normals(rng, 40), normals(rng, 12, 0.5)
    for i in range(12):
        group, taste = ("expert", 0.8) if i < 5 else ("student", -0.8)
        for j in sorted(rng.sample(range(40), 32)):
            felt = rng.gauss(leniency[i] + quality[j] + taste * detail[j], 0.8)
            rows.append((f"sim{i + 1}", f"summary{j + 1}", 1 + bisect([-2.1, -0.9, 0.3, 1.5], felt), group))
    return "Simulated ratings of summaries\n" + as_csv("annotator,item,rating,group", rows)


def example():
    """The text of each file. For lesson 07, 2000 directed judgments in its world, and the features."""
    tversky = lesson(7)
    rng, names = random.Random(handed_to_run(7).seed), feature_names()
    garments, truth = tversky.make_world(rng, 80, 0.6, 0.2)
    pairs = [rng.sample(range(80), 2) for _ in range(2000)]
    rows = [(f"g{a + 1}", f"g{b + 1}", flip(rng, truth.S(garments[a], garments[b]))) for a, b in pairs]
    tags = [(f"g{j + 1}", names[n]) for j, garment in enumerate(garments) for n in sorted(garment)]
    return {
        "sim.csv": "Simulated judgments: is garment a like garment b?\n" + as_csv("a,b,same", rows),
        "sim_tags.csv": "Simulated garments\n" + as_csv("item,feature", tags),
        "sim_texts.jsonl": text_pairs(),
        "sim_ratings.csv": summary_ratings(),
    }


if __name__ == "__main__":
    for name, text in example().items():
        (ROOT / "data" / name).write_bytes(text.encode())
