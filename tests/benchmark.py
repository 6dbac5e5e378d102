"""Whole-process times: python3 -m tests.benchmark [lessons|exercises|peers|small|large|scale]

`peers` times the established tools that are installed, mostly on the files in ../shared/data.
`small` takes about five minutes, and `large` and `scale` about fifteen each. The memory needs Linux.
"""

import contextlib
import importlib.util
import json
import os
import platform
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests import shapes
from tests.extras.test_exercises import solved
from tests.support import ROOT, SHARED, script


def timed(*command, rounds=3, cwd=ROOT):
    """The best of a few runs: seconds in all, seconds to the first table, and the output."""
    runs = []
    for _ in range(rounds):
        began, first, lines = time.perf_counter(), None, []
        with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8") as process:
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
        "plain 03": ["-m", "tests.plain_way"],
        "03, demo 1": [script(3), "--demo", "1", "--json"],
        **{f"script 0{n}": [script(n)] for n in range(1, 8)},
        "exercise 8": [script(1), "--demo", "3", "--users", "30000"],
    }
    rounds = [{name: timed(sys.executable, *x, rounds=1) for name, x in commands.items()} for _ in range(5)]
    best = {name: min((runs[name] for runs in rounds), key=lambda run: run[0]) for name in commands}
    plain = best["plain 03"][0]
    for name, (seconds, first, _) in best.items():
        table = f"; first table after {first:.2f} s" if first else ""
        print(f"{name:12}{seconds:6.2f} s  {seconds / plain:.3f} of the plain script{table}")
    (c, aucs), ours = json.loads(best["plain 03"][2]), json.loads(best["03, demo 1"][2])
    gap = max(
        abs(x - y) for row, own in zip(aucs, ours["tables"]["auc"]) for x, y in zip(row, [*own.values()][1:])
    )
    print(f"demo 1 is {plain / best['03, demo 1'][0]:.1f} times faster", end="; ")
    print(f"c = {ours['figures']['c']} against {c}, largest gap in AUC {gap:.0e}")


def exercises():
    plain = time_plain_script()
    with tempfile.TemporaryDirectory() as folder:
        for n in range(1, 8):
            Path(folder, f"my_0{n}.py").write_text(solved(n), encoding="utf-8")
            seconds = timed(sys.executable, script(n), "--exercise", cwd=folder)[0]
            print(f"0{n} --exercise {seconds:6.2f} s  {seconds / plain:.3f} of the plain script")


ERM = "library(eRm); d <- read.csv('{}'); e <- RM(tapply(d$response, d[c('user', 'item')], c), sum0=TRUE)"
GIRTH = """import csv, numpy, girth
rows = sorted((r['item'], r['user'], int(r['response'])) for r in csv.DictReader(open('{}')))
girth.twopl_mml(numpy.array([r[2] for r in rows]).reshape(24, -1))"""
CHOIX = """import csv, choix
ids = {{}}
pairs = [[ids.setdefault(x, len(ids)) for x in row] for row in list(csv.reader(open('{}')))[1:]]
choix.ilsr_pairwise(len(ids), pairs, alpha=0.0, tol=1e-12, max_iter=1000)"""
EVALICA = """import csv, evalica
winners, losers = zip(*list(csv.reader(open('{}')))[1:])
evalica.bradley_terry(winners, losers, [evalica.Winner.X] * len(winners))"""
IMPLICIT = """import csv, scipy.sparse
from implicit.lmf import LogisticMatrixFactorization
users, items, ys = zip(*((int(i[1:]), int(j[1:]), float(y)) for i, j, y in list(csv.reader(open('{}')))[1:]))
table = scipy.sparse.csr_matrix((ys, (users, items)))
LogisticMatrixFactorization(factors=2, random_state=0).fit(table, show_progress=False)"""
STATSMODELS = r"""import numpy, pandas, statsmodels.api as sm
pairs = pandas.read_json('{}', lines=True)
marks = r'(?m)^#+ ', r'(?m)^\s*(?:[-*+]|\d+[.)]) ', r'\*\*[^*]+\*\*'
def features(texts):
    length, *counts = map(numpy.log1p, [texts.str.len(), *map(texts.str.count, marks)])
    return numpy.column_stack([length, length**2, *counts])
x = features(pairs.chosen) - features(pairs.rejected)
y = numpy.arange(len(x)) % 2
model = sm.Logit(y, x[:, x.any(0)] * (2 * y - 1)[:, None])
model.fit(disp=0, cov_type='cluster', cov_kwds=dict(groups=pairs.annotator.factorize()[0])).summary()"""
FIT_MF = """import factor_models, real_world
assert factor_models.fit_mf(real_world.read_responses('{}').cells, 2, 3).converged"""


def peers():
    verbal = SHARED / "data" / "verbal_aggression.csv"
    has_erm = shutil.which("Rscript") and not subprocess.run(["Rscript", "-e", "library(eRm)"]).returncode
    with tempfile.TemporaryDirectory() as folder:
        cems, ratings = Path(folder, "cems.csv"), write_file(Path(folder), shapes.responses, 100_000, "usual")
        few, many = ROOT / "data" / "sim_texts.jsonl", write_file(Path(folder), shapes.texts, 10_000, "usual")
        lines = (ROOT / "data" / "cems.csv").read_text().splitlines()
        cems.write_text("".join(",".join(line.split(",")[1:3]) + "\n" for line in lines))
        for name, data, theirs, ours in [
            ("eRm", verbal, ERM, [script(1), "--data", verbal]),
            ("girth", verbal, GIRTH, [script(1), "--data", verbal, "--model", "2pl"]),
            ("choix", cems, CHOIX, [script(5), "--data", cems]),
            ("evalica", cems, EVALICA, [script(5), "--data", cems]),
            ("statsmodels", few, STATSMODELS, [script(5), "--data", few]),
            ("statsmodels", many, STATSMODELS, [script(5), "--data", many]),
            ("implicit", ratings, IMPLICIT, ["-c", FIT_MF.format(ratings)]),
        ]:
            if not (data.exists() and (has_erm if name == "eRm" else importlib.util.find_spec(name))):
                print(f"{name}: skipped, for want of it or of {data.name}")
                continue
            runner = ["Rscript", "-e"] if name == "eRm" else [sys.executable, "-c"]
            theirs, ours = (
                timed(*x, rounds=5)[0] for x in ([*runner, theirs.format(data)], [sys.executable, *ours])
            )
            print(
                f"{name:12}{data.name:28}{theirs:5.2f} s, ours {ours:5.2f} s: {theirs / ours:.2f} times as"
                " fast"
            )
    print("The peers' times are mostly start-up: loading R, or NumPy and SciPy.")


def write_file(folder, kind, rows, shape):
    """The path of a simulated file. Script 07's features are beside it."""
    path = folder / f"{kind.__name__}-{shape}-{rows}.{'jsonl' if kind is shapes.texts else 'csv'}"
    if not path.exists():
        with open(path, "w") as file:
            lines = kind(random.Random(0), rows, folder if kind is shapes.similarities else shape)
            file.writelines(line + "\n" for line in lines)
    return path


def megabytes(group):
    """The memory of all the processes in a group, from Linux's /proc."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # it has just ended
            fields = path.read_text().rpartition(")")[2].split()
            pages += int(fields[21]) * (int(fields[2]) == group)
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak
    folds: int  # that were tested. A doubtful verdict takes more


def folds_in(printed):
    if "five-fold cross-validation" not in printed:
        return 0
    found = re.search(r"testing (\d) of the five", printed)
    return int(found[1]) if found else 5


def cost(*words, status=0):
    began, peak, command = time.perf_counter(), 0, [sys.executable, *words]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        with subprocess.Popen(command, cwd=ROOT, stdout=output, start_new_session=True) as process:
            while process.poll() is None:
                peak = max(peak, megabytes(process.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
        seconds = time.perf_counter() - began
        if process.returncode != status:
            raise SystemExit(f"{command} ended with status {process.returncode}")
        output.seek(0)
        return Cost(seconds, peak, folds_in(" ".join(output.read().split())))


def reports():
    """Each script, kind of file and shape, with any flags as keywords."""
    for shape in shapes.MEETINGS:
        yield from ((n, shapes.responses, shape, {}) for n in (1, 2, 3, 4, 6))
        yield 1, shapes.responses, shape, {"model": "2pl"}
        yield from ((n, shapes.comparisons, shape, {}) for n in (4, 5))
    for n, kind in (2, shapes.responses), (5, shapes.comparisons):
        yield from [(n, kind, "groups", {}), (n, kind, "usual", {"curve": True})]
    for shape in "usual", "wide", "sparse":
        yield from ((n, shapes.ratings, shape, {"scale": "1,5"}) for n in (2, 3, 4, 6))
        yield 5, shapes.grades, shape, {"scale": "-3,3"}
    yield from [(5, shapes.comparisons, shape, {}) for shape in ("prompts", "ladder")]
    yield from [(3, shapes.responses, "places", {}), (1, shapes.responses, "tall", {"model": "3pl"})]
    yield from [(5, shapes.texts, "usual", {}), (7, shapes.similarities, "usual", {"features": "tags.csv"})]


def time_report(folder, rows, n, kind, shape, flags, library=False):
    """Through the command line; or through real_world.report, which has one core."""
    path = str(write_file(Path(folder), kind, rows, shape))
    flags = {key: f"{folder}/{x}" if key == "features" else x for key, x in flags.items()}
    if library:
        return cost("-c", f"import real_world; real_world.report({n}, {path!r}, **{flags!r})")
    words = [f"--{key}" if x is True else f"--{key}={x}" for key, x in flags.items()]
    return cost(script(n), "--data", path, "--lang", "en", *words)


def name_of(n, kind, shape, flags):
    return f"0{n} {kind.__name__:13}{shape:9}{flags.get('model') or ''.join(flags):11}"


def time_plain_script():
    seconds = timed(sys.executable, "-m", "tests.plain_way")[0]
    print(f"The plain script 03 takes {seconds:.1f} s")
    return seconds


def small():
    plain, jobs = time_plain_script(), [(10_000, report) for report in reports()]
    jobs += [(rows, (5, shapes.comparisons, "ladder", {})) for rows in (2300, 4700)]
    jobs += [(4000, (n, shapes.responses, "sparse", {})) for n in (4, 6)]
    for kind in shapes.responses, shapes.comparisons:  # under 10,000 rows, a third fold is tested
        jobs.append((9500, (4, kind, "chained", {})))
    jobs.append((24_000, (1, shapes.responses, "wide", {"model": "2pl"})))
    print(f"{'Seconds, and the share of that':36}  rows     command     library  folds")
    with tempfile.TemporaryDirectory() as folder:
        for rows, report in jobs:
            command, library = (time_report(folder, rows, *report, library=x) for x in (False, True))
            times = "".join(f"{x.seconds:7.2f}{x.seconds / plain:5.2f}" for x in (command, library))
            print(f"{name_of(*report)}{rows:6}{times}{command.folds:7}", flush=True)


def large():
    print(f"{'100,000 rows':36}   seconds  times 10,000's  folds")
    with tempfile.TemporaryDirectory() as folder:
        for report in reports():
            few, many = (time_report(folder, rows, *report) for rows in (10_000, 100_000))
            times = f"{many.seconds:10.1f}{many.seconds / few.seconds:16.1f}"
            print(f"{name_of(*report)}{times}{many.folds:7}", flush=True)


def scale():
    with tempfile.TemporaryDirectory() as folder:
        for kind, numbers in (shapes.responses, (1, 2, 3, 4, 6)), (shapes.comparisons, (4, 5)):
            path = write_file(Path(folder), kind, 1_000_000, "usual")
            for n in numbers:
                seconds, peak, _ = cost(script(n), "--data", path, "--json")
                print(f"0{n} {kind.__name__:13}{seconds:6.1f} s, {peak:.0f} MiB", flush=True)
        over = write_file(Path(folder), shapes.responses, 2_000_100, "usual")
        print(f"2,000,100 rows are refused after {cost(script(1), '--data', over, status=2).seconds:.1f} s")


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as for a student, only the first run compiles
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    parts = {part.__name__: part for part in (lessons, exercises, peers, small, large, scale)}
    for name in sys.argv[1:] or ["peers", "lessons"]:
        parts[name]()
