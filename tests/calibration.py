"""How often the reports are right on simulated files: python3 -m tests.calibration [worlds] [words in a name]

Each line counts the true, false and null verdicts on one kind of world, says how often its 95%
intervals cover the truth, and marks a rate that is missed. The status is 1 if any is. The table of
docs/methods.md comes last.
"""

import json
import multiprocessing
import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

from factor_extras.methods.model_comparison.confounders import with_enough_folds
from factor_extras.methods.numerics.distributions import Z_95, student_95
from factor_extras.reports.sections import testing
from factor_models import log_loss, mean, sigmoid
from tests import designs, ratings, studies, text_worlds, worlds
from tests.support import ROOT, results

KINDS = worlds.KINDS | designs.DESIGNS | text_worlds.TEXTS | studies.STUDIES | ratings.RATINGS


def true_gains(comparison, chance):
    """What each model's fitted models really save on the test rows, given the true chance of each."""
    ps = [chance(*row[:-1]) for row in comparison.cv.tested()]

    def truly(validated):
        return validated._replace(losses=list(map(log_loss, validated.logits, ps)))

    return {
        name: truly(below).loss - truly(validated).loss
        for name, (below, validated) in comparison.contrasts().items()
    }


def covered(found, world, comparisons):
    """For each kind of interval, whether each one in the report holds the truth."""
    hits, tables, figures = {}, found["tables"], found["figures"]
    reach = figures.get("se_to_margin") or (student_95(world.clusters - 1) if world.clusters else Z_95)
    for (table, key), truth in world.truth.items():
        rows = [(row, truth[next(iter(row.values()))]) for row in tables[table] if row["se"]]
        shift = mean(row[key] - x for row, x in rows) if table == "items" else 0
        sign = -1 if key == "ideal_point" and sum(row[key] * x for row, x in rows) < 0 else 1
        hits[key] = [abs(sign * row[key] - shift - x) < reach * row["se"] for row, x in rows]
    if scores := world.truth.get(("items", "score")):
        first, second = (scores[row["item"]] for row in tables["items"][:2])
        hits["lead"] = [abs(figures["leader_gap"] - first + second) < figures["leader_margin"]]
    if world.side is not None:
        hits["side"] = [abs(figures["side"] - world.side) < figures["side_margin"]]
    if world.logit:
        truth = true_gains(comparisons[0], lambda *row: sigmoid(world.logit(*row)))
        rows = [row for row in tables["sources"] if row["gain"] is not None]
        hits["gain"] = [row["low"] <= truth[row["source"]] <= row["high"] for row in rows]
    return hits


def try_world(job):
    """The verdict on one world of one kind, and its intervals' hits."""
    name, seed = job
    world, comparisons = KINDS[name].make(random.Random(seed)), []

    def watched(*arguments):
        comparison, conclusions = with_enough_folds(*arguments)
        comparisons.append(comparison)
        return comparison, conclusions

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(testing, "with_enough_folds", watched):
        flags = list(world.flags)
        for flag, text in ("--data", world.text), ("--features", world.features):
            if text:
                path = Path(folder, flag + world.ending)
                path.write_text(text)
                flags += [flag, path]
        found = results(int(name[:2]), *flags)
    if any("converge" in notice for notice in found["notices"]):
        raise AssertionError(f"A fit did not converge on world {seed} of {name}")
    return found["verdict"] | (world.check(found) if world.check else {}), covered(found, world, comparisons)


def counts_of(values):
    """How many are true, false and null; and then any other value."""
    texts, usual = list(map(json.dumps, values)), ["true", "false", "null"]
    counts = Counter(dict.fromkeys(usual, 0) if set(texts) <= set(usual) else {})
    counts.update(texts)
    return ", ".join(f"{text} {count}" for text, count in counts.items())


def share_right(name, key, outcomes):
    return mean(verdict[key] in KINDS[name].rates[key].right for verdict, _ in outcomes)


def coverage(outcomes):
    """For each kind of interval, whether each one held the truth."""
    hits = defaultdict(list)
    for _, own in outcomes:
        for key in own:
            hits[key] += own[key]
    return hits


def judge(name, outcomes):
    """A line on one kind of world, and whether this kind of world meets its rates."""
    verdicts, intervals = [], []
    for key, (least, right) in KINDS[name].rates.items():
        miss = " MISS" * (share_right(name, key, outcomes) < least)
        wanted, counts = " or ".join(map(json.dumps, right)), counts_of([x[key] for x, _ in outcomes])
        verdicts.append(f"`{key}`, rightly {wanted}: {counts}{miss}")
    for key, own in coverage(outcomes).items():
        miss = " MISS" * (mean(own) < (0.9 if len(own) >= 200 else 0.85))
        intervals.append(f"{key} {mean(own):.1%} of {len(own):,}{miss}")
    row = f"| {name} | {'; '.join(verdicts)} | {'; '.join(intervals)} |"
    return row, "MISS" not in row


def summary(verdicts):
    """A row for each yes-or-no verdict and its right answer. `verdicts[kind][key]` has each world's."""
    pooled, explained = defaultdict(dict), (ROOT / "docs" / "verdicts.md").read_text(encoding="utf-8")
    for name, own in verdicts.items():
        for key, rate in KINDS[name].rates.items():
            if f"`{key}`" in explained and key != "main":
                pooled[name[:2], key, " or ".join(map(json.dumps, rate.right))][name] = own[key]
    for (script, key, wanted), kinds in sorted(pooled.items()):
        counts = Counter(x for values in kinds.values() for x in values)
        right = {name: sum(x in KINDS[name].rates[key].right for x in kinds[name]) for name in kinds}
        worst = min(right, key=right.get)
        hardest = f"{worst[3:]}: {right[worst]}" * (right[worst] < len(kinds[worst]))
        cells = script, f"`{key}`", wanted, counts[True], counts[False], counts[None], hardest
        yield "| " + " | ".join(map(str, cells)) + " |"


if __name__ == "__main__":
    count, *words = sys.argv[1:] or ["20"]
    failed, verdicts = False, {}
    with multiprocessing.Pool() as pool:
        for name in KINDS:
            if not words or any(word in name for word in words):
                outcomes = pool.map(try_world, [(name, seed) for seed in range(int(count))], 1)
                verdicts[name] = {key: [x[key] for x, _ in outcomes] for key in KINDS[name].rates}
                line, met = judge(name, outcomes)
                print(line, flush=True)
                failed |= not met
    print("", *summary(verdicts), sep="\n")
    sys.exit(failed)
