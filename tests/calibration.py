"""How often the reports are right on simulated files: python3 -m tests.calibration [worlds] [words in a name]

Each line gives the verdicts on one kind of world, how often its 95% intervals cover the truth, and
whether that meets the rate required. The status is 1 if any does not.
"""

import multiprocessing
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest import mock

from factor_extras.methods.causes import until_sure
from factor_extras.methods.numerics import Z_95, student_95
from factor_extras.reports.sections import testing
from factor_models import log_loss, mean, sigmoid
from tests import designs, text_worlds, worlds
from tests.support import results

KINDS = worlds.KINDS | designs.DESIGNS | text_worlds.TEXTS


def true_gains(ladder, chance):
    """What each rung's fitted models really save on the test rows, given the true chance of each."""
    ps = [chance(*row[:-1]) for row in ladder.trial.tested()]

    def truly(rung):
        return rung._replace(losses=list(map(log_loss, rung.logits, ps)))

    return {name: truly(below).loss - truly(rung).loss for name, (below, rung) in ladder.contests().items()}


def covered(found, world, ladders):
    """For each kind of interval, whether each one in the report holds the truth."""
    hits, tables, figures = {}, found["tables"], found["figures"]
    reach = figures.get("se_to_margin") or (student_95(world.units - 1) if world.units else Z_95)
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
        truth = true_gains(ladders[0], lambda *row: sigmoid(world.logit(*row)))
        rows = [row for row in tables["sources"] if row["gain"] is not None]
        hits["gain"] = [row["low"] <= truth[row["source"]] <= row["high"] for row in rows]
    return hits


def try_world(job):
    """The verdict on one world of one kind, and its intervals' hits."""
    name, seed = job
    world, ladders = KINDS[name].make(random.Random(seed)), []

    def watched(*arguments):
        ladder, rulings = until_sure(*arguments)
        ladders.append(ladder)
        return ladder, rulings

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(testing, "until_sure", watched):
        flags = list(world.flags)
        for flag, text in ("--data", world.text), ("--features", world.features):
            if text:
                path = Path(folder, flag + world.ending)
                path.write_text(text)
                flags += [flag, path]
        found = results(int(name[:2]), *flags)
    if any("did not converge" in notice for notice in found["notices"]):
        raise AssertionError(f"A fit did not converge on world {seed} of {name}")
    return found["verdict"] | (world.check(found) if world.check else {}), covered(found, world, ladders)


def judge(name, outcomes):
    """One line on a kind of world, and whether it meets its rates."""
    parts, met = [], True
    for key, (value, low, high) in KINDS[name].rates.items():
        count = sum(verdict[key] == value for verdict, _ in outcomes)
        ok = low <= count / len(outcomes) <= high
        parts.append(f"{key} {value} {count}/{len(outcomes)}" + ("" if ok else " MISS"))
        met &= ok
    hits = defaultdict(list)
    for _, own in outcomes:
        for key in own:
            hits[key] += own[key]
    for key, own in hits.items():
        ok = mean(own) >= (0.9 if len(own) >= 200 else 0.85)
        parts.append(f"{key} covered {mean(own):.1%} of {len(own)}" + ("" if ok else " MISS"))
        met &= ok
    return f"{name}: " + "; ".join(parts), met


if __name__ == "__main__":
    count, *words = sys.argv[1:] or ["20"]
    failed = False
    with multiprocessing.Pool() as pool:
        for name in KINDS:
            if not words or any(word in name for word in words):
                line, met = judge(name, pool.map(try_world, [(name, seed) for seed in range(int(count))], 1))
                print(line, flush=True)
                failed |= not met
    sys.exit(failed)
