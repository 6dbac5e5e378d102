"""Whole-process times and their ratios: python3 -m tests.benchmark [lessons|peers|reports|scale]

`peers` times the established tools that are installed, on the files in ../shared/data.
`scale` needs Linux, for the memory, and about half an hour.
"""

import contextlib
import importlib.util
import json
import os
import platform
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import ROOT, SHARED, script
from toy_world import flip, taste_world


def timed(*command, rounds=3):
    """The best of a few runs: seconds in all, seconds to the first table, and the output."""
    runs = []
    for _ in range(rounds):
        began, first, lines = time.perf_counter(), None, []
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8") as process:
            for line in process.stdout:
                lines.append(line)
                if first is None and line.startswith("  --"):
                    first = time.perf_counter() - began
        if process.returncode:
            raise SystemExit(f"{command} failed")
        runs.append((time.perf_counter() - began, first, "".join(lines)))
    return min(runs, key=lambda run: run[0])


def lessons():
    """On one core, where that can be set. The commands take turns, since a machine's speed drifts."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    commands = {
        "yardstick": ["-m", "tests.plain_way"],
        "03, demo 1": [script(3), "--demo", "1", "--json"],
        **{f"script 0{n}": [script(n)] for n in range(1, 8)},
        "exercise 8": [script(1), "--demo", "3", "--users", "30000"],
    }
    rounds = [{name: timed(sys.executable, *x, rounds=1) for name, x in commands.items()} for _ in range(5)]
    best = {name: min((runs[name] for runs in rounds), key=lambda run: run[0]) for name in commands}
    yardstick = best["yardstick"][0]
    for name, (seconds, first, _) in best.items():
        table = f"; first table after {first:.2f} s" if first else ""
        print(f"{name:12}{seconds:6.2f} s  {seconds / yardstick:.3f} yardsticks{table}")
    (c, aucs), ours = json.loads(best["yardstick"][2]), json.loads(best["03, demo 1"][2])
    gap = max(
        abs(x - y) for row, own in zip(aucs, ours["tables"]["auc"]) for x, y in zip(row, [*own.values()][1:])
    )
    print(f"demo 1 is {yardstick / best['03, demo 1'][0]:.1f} times faster", end="; ")
    print(f"c = {ours['figures']['c']} against {c}, largest gap in AUC {gap:.0e}")


ERM = "library(eRm); d <- read.csv('{}'); e <- RM(tapply(d$response, d[c('user', 'item')], c), sum0=TRUE)"
GIRTH = """import csv, numpy, girth
rows = sorted((r['item'], r['user'], int(r['response'])) for r in csv.DictReader(open('{}')))
girth.twopl_mml(numpy.array([r[2] for r in rows]).reshape(24, -1))"""
CHOIX = """import csv, choix
ids = {{}}
pairs = [[ids.setdefault(x, len(ids)) for x in row] for row in list(csv.reader(open('{}')))[1:]]
choix.ilsr_pairwise(len(ids), pairs, alpha=0.0, tol=1e-12, max_iter=1000)"""


def peers():
    verbal = SHARED / "data" / "verbal_aggression.csv"
    has_erm = shutil.which("Rscript") and not subprocess.run(["Rscript", "-e", "library(eRm)"]).returncode
    with tempfile.TemporaryDirectory() as folder:
        cems = Path(folder, "cems.csv")
        lines = (ROOT / "data" / "cems.csv").read_text().splitlines()
        cems.write_text("".join(",".join(line.split(",")[1:3]) + "\n" for line in lines))
        for name, lesson, data, flags, command in [
            ("eRm", 1, verbal, [], ["Rscript", "-e", ERM.format(verbal)]),
            ("girth", 1, verbal, ["--model", "2pl"], [sys.executable, "-c", GIRTH.format(verbal)]),
            ("choix", 5, cems, [], [sys.executable, "-c", CHOIX.format(cems)]),
        ]:
            if not (data.exists() and (has_erm if name == "eRm" else importlib.util.find_spec(name))):
                print(f"{name}: skipped, for want of it or of {data.name}")
                continue
            theirs, *_ = timed(*command, rounds=5)
            ours, *_ = timed(sys.executable, script(lesson), "--data", data, *flags, rounds=5)
            print(f"{name:6} {theirs:5.2f} s, ours {ours:5.2f} s: {theirs / ours:.1f} times faster")
    print("The peers' times are mostly start-up: loading R, or NumPy and SciPy.")


def write_sparse(path, rows, pairs):
    """A simulated taste world: 10 rows a user, and 100 rows an item."""
    rng = random.Random(0)
    world = taste_world(rng, rows // 10, rows // 100)
    with open(path, "w") as file:
        print("user,winner,loser" if pairs else "user,item,response", file=file)
        for i in range(rows // 10):
            js = rng.sample(range(rows // 100), 20)
            for j, k in zip(js[:10], js[10:]):
                y = flip(rng, world.logit(i, j) - pairs * world.logit(i, k))
                print(f"u{i},i{(k, j)[y]},i{(j, k)[y]}" if pairs else f"u{i},i{j},{y}", file=file)


def megabytes(group):
    """The memory of all the processes in a group, from Linux's /proc."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # it has just ended
            fields = path.read_text().rpartition(")")[2].split()
            pages += int(fields[21]) * (int(fields[2]) == group)
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def cost(lesson, path):
    """Seconds, peak megabytes and exit status of one report."""
    began, peak = time.perf_counter(), 0
    command = [sys.executable, script(lesson), "--data", path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    return time.perf_counter() - began, peak, process.returncode


def reports():
    with tempfile.TemporaryDirectory() as folder:
        senate, large = ROOT / "data" / "senate109.csv", Path(folder, "100000.csv")
        write_sparse(large, 100_000, False)
        cems, duels = ROOT / "data" / "cems.csv", Path(folder, "100000_comparisons.csv")
        write_sparse(duels, 100_000, True)
        for responses, comparisons in (senate, cems), (large, duels):
            for n in range(1, 7):
                path = comparisons if n == 5 else responses
                seconds, _, status = cost(n, path)
                print(f"script 0{n}, {path.name}: {seconds:.1f} s, status {status}", flush=True)


def scale():
    with tempfile.TemporaryDirectory() as folder:
        for pairs, numbers in (False, (1, 2, 3, 4, 6)), (True, (4, 5)):
            for rows in 100_000, 1_000_000:
                write_sparse(f"{folder}/{rows}.csv", rows, pairs)
            for n in numbers:
                small, large = (cost(n, f"{folder}/{rows}.csv") for rows in (100_000, 1_000_000))
                print(f"script 0{n}, {'comparisons' if pairs else 'responses'}", end=": ")
                print(f"100,000 rows {small[0]:5.1f} s; 1,000,000 rows {large[0]:5.1f} s", end="")
                print(
                    f" ({large[0] / small[0]:.1f} times), {large[1]:.0f} MiB, status {large[2]}", flush=True
                )
        write_sparse(f"{folder}/over.csv", 2_000_100, False)
        seconds, _, status = cost(1, f"{folder}/over.csv")
        print(f"2,000,100 rows: status {status} after {seconds:.1f} s")


if __name__ == "__main__":
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    for part in sys.argv[1:] or ["peers", "lessons"]:
        {"lessons": lessons, "peers": peers, "reports": reports, "scale": scale}[part]()
