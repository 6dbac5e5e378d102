"""Lesson 03's demo 1 fitted the plain way: a Newton fit for every user, grid point and curvature.

It uses the public names only, and shares no code with the lesson. A small run of it tests the
lesson's fast way. Run as a script, with the textbook Newton below, it is the benchmark's baseline.
"""

import json
import math
import random
import sys

from factor_models import auc, dot, logreg_newton, sigmoid


def textbook_newton(rows, w0, l2, steps=25):
    w, d = list(w0), len(w0)
    for _ in range(steps):
        g = [l2 * w_k for w_k in w]
        H = [[l2 * (m == n) for n in range(d)] for m in range(d)]
        for x, offset, y in rows:
            p = sigmoid(offset + sum(w_k * x_k for w_k, x_k in zip(w, x)))
            for m in range(d):
                g[m] += (p - y) * x[m]
                for n in range(d):
                    H[m][n] += p * (1 - p) * x[m] * x[n]
        for m in range(d):
            for n in range(d):
                if n != m:
                    ratio = H[n][m] / H[m][m]
                    H[n] = [a - ratio * b for a, b in zip(H[n], H[m])]
                    g[n] -= ratio * g[m]
        step = [g[m] / H[m][m] for m in range(d)]
        longest = max(map(abs, step))
        w = [w_k - s / max(1, longest / 2) for w_k, s in zip(w, step)]
        if longest < 1e-8:
            break
    return w


def draw(seed, users):
    """Each user's type, true logit function, and 35 answers (x, offset, y)."""
    rng = random.Random(seed)
    xs = [rng.random() for _ in range(60)]
    quality = [rng.gauss(0, 0.5) for _ in range(60)]
    people = []
    for _ in range(users):
        r = rng.random()
        kind = 0 if r < 0.35 else 1 if r < 0.65 else 2
        u = min(1, max(0, rng.gauss((0.2, 0.5, 0.85)[kind], 0.08)))
        people.append((kind, peak(rng.gauss(1, 0.5), u, 16)))
    for kind, truth in people:
        seen = [(xs[j], 1.5 * quality[j]) for j in rng.sample(range(60), 35)]
        yield kind, truth, [(x, o, int(rng.random() < sigmoid(o + truth(x)))) for x, o in seen]


def peak(a, u, c):
    return lambda x: a - c * (x - u) ** 2


def best_on_grid(rows, c, newton):
    """The log-likelihood, u and a at the best of all 51 grid points."""
    tried = []
    for u in (n / 50 for n in range(51)):
        design = [([1.0], o - c * (x - u) ** 2, y) for x, o, y in rows]
        (a,) = newton(design, [0.0], l2=0.1)
        tried.append((sum(math.log(sigmoid((a + o) * (2 * y - 1))) for _, o, y in design), u, a))
    return max(tried)


def polynomial(rows, degree, newton):
    design = [([x**n for n in range(degree + 1)], o, y) for x, o, y in rows]
    w = newton(design, [0.0] * (degree + 1), l2=0.5)
    return lambda x: dot(w, [x**n for n in range(degree + 1)])


def demo_1(seed=1985, users=300, newton=logreg_newton):
    """The chosen c, and the test AUC by type and model."""
    world = list(draw(seed, users))
    fits = {c: [best_on_grid(rows[:20], c, newton) for *_, rows in world] for c in range(4, 25, 4)}
    c = max(fits, key=lambda c: sum(fit[0] for fit in fits[c]))
    scored = [[[] for _ in range(5)] for _ in range(3)]
    for (kind, truth, rows), (_, u, a) in zip(world, fits[c]):
        curves = [*(polynomial(rows[:20], n, newton) for n in range(3)), peak(a, u, c), truth]
        for pairs, curve in zip(scored[kind], curves):
            pairs += [(o + curve(x), y) for x, o, y in rows[20:]]
    return c, [[auc(*zip(*pairs)) for pairs in row] for row in scored]


if __name__ == "__main__":
    print(json.dumps(demo_1(newton=logreg_newton if "--public" in sys.argv else textbook_newton)))
