"""The estimators that two or more lessons share.

    i, j   a user, an item           a, z   appetite, appeal       l2   adds (l2/2)‖w‖² to the
    y      1 accepted, 0 rejected    U, V   taste, style                summed log loss

Every fit here has one shape. A `sweep` takes the parameters and returns the loss there and better
parameters, usually by a Newton step. `descend` repeats the sweep until nothing moves.

The parts, in order: measuring a model; descending; logistic regression; matrix factorization;
Bradley-Terry; choosing on held-out data; Procrustes; what every report checks first.
"""

from __future__ import annotations

import math
import random
import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, repeat
from operator import mul, sub
from typing import Callable, NamedTuple

from toy_world import (
    Cell,
    Data,
    Factors,
    Matrix,
    Problem,
    Report,
    Row,
    Vector,
    listing,
    mean,
    normals,
    show,
    sigmoid,
    split,
    t,
)

# ----------------------------------------------------------------------------- Measuring a model


def dot(a: Iterable[float], b: Iterable[float]) -> float:
    """The dot product a·b."""
    total: float = sum(map(mul, a, b))
    return total


def centred(xs: Sequence[float]) -> Vector:
    """The values minus their mean."""
    middle = mean(xs)
    return [x - middle for x in xs]


def correlation(xs: Sequence[float], ys: Sequence[float]) -> float:
    """Pearson's r, or NaN if either side is constant."""
    x, y = centred(xs), centred(ys)
    spread = math.sqrt(dot(x, x) * dot(y, y))
    return dot(x, y) / spread if spread else math.nan


def auc(scores: Iterable[float], labels: Iterable[float]) -> float:
    """The chance that a random 1 outscores a random 0, ties counting ½. NaN without both."""
    pairs = list(zip(scores, labels))
    zeros = sorted(score for score, y in pairs if not y)
    below = (bisect_left(zeros, s) + bisect_right(zeros, s) for s, y in pairs if y)
    return mean(below) / (2 * len(zeros)) if zeros else math.nan


def concordance(scores: Sequence[float], truth: Sequence[float]) -> float:
    """The share of all pairs that the scores put in the true order, ties counting ½."""
    worse: Vector = []
    halves = 0
    for _, score in sorted(zip(truth, scores)):
        place = bisect_left(worse, score)
        halves += place + bisect_right(worse, score)
        worse.insert(place, score)
    return halves / (len(truth) * (len(truth) - 1))


def log_loss(logit: float, y: float) -> float:
    """−y·log σ(logit) − (1 − y)·log σ(−logit), finite however large the logit."""
    if logit > 0:
        return math.log1p(math.exp(-logit)) + (1 - y) * logit
    return math.log1p(math.exp(logit)) - y * logit


def losses(model: Factors, cells: Iterable[Cell]) -> Vector:
    """The model's log loss on each cell."""
    return [log_loss(model.logit(i, j), y) for i, j, y in cells]


def logistic(logits: Sequence[float], ys: Sequence[float]) -> tuple[float, Vector, Vector]:
    """The summed log loss, each residual y − p (minus its slope), and each curvature p(1 − p)."""
    exp = math.exp  # log_loss and sigmoid, on whole lists: fits spend much of their time here
    tails = [exp(-x if x > 0.0 else x) for x in logits]
    ps = [(1.0 if x > 0.0 else e) / (1.0 + e) for x, e in zip(logits, tails)]
    loss = sum([x for x in logits if x > 0.0]) + sum(map(math.log1p, tails)) - dot(ys, logits)
    return loss, list(map(sub, ys, ps)), [p * (1.0 - p) for p in ps]


def softmax(logs: Sequence[float]) -> tuple[float, Vector]:
    """log Σ e^x, and each term's share of that sum."""
    top, exp = max(logs), math.exp
    terms = [exp(x - top) for x in logs]
    total = sum(terms)
    return top + math.log(total), [term / total for term in terms]


def mean_and_variance(shares: Sequence[float], points: Sequence[float]) -> Vector:
    """Of the distribution that puts these shares on these points."""
    centre = dot(shares, points)
    return [centre, dot(shares, [(x - centre) ** 2 for x in points])]


def chi_square_p(statistic: float, df: int) -> float:
    """The chance that a χ² with df degrees of freedom exceeds the statistic."""
    if statistic <= 0:
        return 1.0
    half, odd = statistic / 2, df % 2
    powers = (n + odd / 2 for n in range(df // 2))
    series = sum(math.exp(s * math.log(half) - half - math.lgamma(s + 1)) for s in powers)
    return min(1.0, series + odd * math.erfc(math.sqrt(half)))


# ------------------------------------------------------------------------------------ Descending


def cholesky(A: Sequence[Sequence[float]]) -> Matrix:
    """The triangular L with L·Lᵀ = A. An infinite pivot marks a direction where A is flat."""
    L: Matrix = []
    for i, A_i in enumerate(A):
        row: Vector = []
        for A_ij, L_j in zip(A_i, L):
            row.append((A_ij - dot(row, L_j)) / L_j[-1])
        pivot = A_i[i] - dot(row, row)
        L.append([*row, math.sqrt(pivot) if pivot > 1e-13 * A_i[i] else math.inf])
    return L


def forward(L: Matrix, b: Iterable[float]) -> Vector:
    """The y with L·y = b. Then y·y is bᵀA⁻¹b, a variance when A is an information matrix."""
    y: Vector = []
    for b_i, L_i in zip(b, L):
        y.append((b_i - dot(y, L_i)) / L_i[-1])
    return y


def solve(A: Sequence[Sequence[float]], b: Iterable[float]) -> Vector:
    """An x with A·x = b, for a symmetric A with no negative curvature."""
    L = cholesky(A)
    x = forward(L, b)
    for i in reversed(range(len(x))):
        x[i] /= L[i][i]
        x[:i] = [x_j - L_ij * x[i] for x_j, L_ij in zip(x[:i], L[i])]
    return x


def shifted(x: Iterable[float], step: Iterable[float], size: float = 1.0) -> Vector:
    """x + size·step."""
    return [x_n + size * step_n for x_n, step_n in zip(x, step)]


class Descent(NamedTuple):
    blocks: Matrix
    loss: float
    sweeps: int
    converged: bool


Sweep = Callable[[Matrix], tuple[float, Matrix]]


def descend(
    sweep: Sweep, start: Matrix, name: str, tol: float, limit: int = 1000, momentum: bool = True
) -> Descent:
    """Sweep over blocks of parameters until their root-mean-square move is under `tol`.

    Alternation creeps along valleys, so while the sweeps keep one heading we overshoot it more and
    more (Nesterov's momentum). The loss never rises: a step that would raise it is cut back.
    A fit with a name warns if it gets stuck or reaches `limit` sweeps.
    """

    def blocks(x: Vector) -> Matrix:
        numbers = iter(x)
        return [list(islice(numbers, len(block))) for block in start]

    def visit(x: Vector) -> tuple[Vector, float, Vector]:
        loss, target = sweep(blocks(x))
        return x, loss, list(chain.from_iterable(target))

    x, loss, target = visit(list(chain.from_iterable(start)))
    last_target, streak, sweeps = target, 0, 0
    for sweeps in range(1, limit + 1):
        move, heading = list(map(sub, target, x)), list(map(sub, target, last_target))
        if dot(move, move) <= tol**2 * len(move):
            return Descent(blocks(target), loss, sweeps, True)
        streak = streak + 1 if momentum and dot(move, heading) > 0 else 0
        leaps = [shifted(target, heading, streak / (streak + 2))] if streak else []
        for attempt in chain(leaps, [target], (shifted(x, move, 0.5**n) for n in range(1, 60))):
            there = visit(attempt)
            if there[1] <= loss + 1e-12 * (1 + abs(loss)):  # rounding error is not a rise
                break
            streak = 0
        else:
            break
        last_target = target
        x, loss, target = there
    if name:
        en = f"The {name} fit did not converge; its figures are provisional."
        warnings.warn(t(en, f"{name} 的拟合没有收敛，相关数值仅供参考。"), RuntimeWarning, 2)
    return Descent(blocks(x), loss, sweeps, False)


# --------------------------------------------------------------------------- Logistic regression


def information(features: Sequence[Sequence[float]], v: Sequence[float], l2: float = 0) -> Matrix:
    """Σ v·x·xᵀ + l2·I, the Hessian of a regression. `features` has a list for each feature."""
    weighted = [list(map(mul, v, x)) for x in features]
    return [[dot(vx, x) + l2 * (m == n) for n, x in enumerate(features)] for m, vx in enumerate(weighted)]


def logreg_newton(
    rows: Iterable[tuple[Sequence[float], float, float]],
    w0: Sequence[float],
    l2: float = 0.0,
    steps: int = 100,
) -> Vector:
    """The w that minimises Σ log_loss(offset + w·features, y) + (l2/2)‖w‖².

    Each row is (features, offset, y). It takes at most `steps` Newton steps from w0.
    """
    xs, offsets, ys = list(zip(*rows)) or ([[0.0] * len(w0)], [0.0], [0.0])
    features = list(zip(*xs))

    def sweep(blocks: Matrix) -> tuple[float, Matrix]:
        (w,) = blocks
        loss, r, v = logistic([offset + dot(w, x) for x, offset in zip(xs, offsets)], ys)
        downhill = [dot(r, x) - l2 * w_k for x, w_k in zip(features, w)]
        hessian = information(features, [v_n + 1e-10 for v_n in v], l2)  # never quite flat
        step, reach = solve(hessian, downhill), 10 + math.hypot(*w)
        return loss + l2 / 2 * dot(w, w), [shifted(w, step, reach / max(reach, math.hypot(*step)))]

    return descend(sweep, [list(w0)], "", 1e-7, steps, momentum=False).blocks[0]


def fit_appetite(logits: Vector, ys: Vector, l2: float, a: float) -> tuple[float, float]:
    """The best a to add to the logits, starting from `a`, and the log-likelihood with it.

    This is logreg_newton for a lone intercept, where a step needs no exp() for each row.
    """
    odds, accepted = [math.exp(x) for x in logits], sum(ys)
    for reach in (2 * 0.98**n for n in range(500)):  # a shrinking cap, so the steps cannot cycle
        against = math.exp(-a)
        ps = [x / (x + against) for x in odds]
        expected = sum(ps)
        step = (accepted - expected - l2 * a) / (expected - dot(ps, ps) + l2 + 1e-12)
        a += max(-reach, min(reach, step))
        if abs(step) < 1e-4:  # Newton's next step would be this one squared
            break
    boost = math.exp(a)
    return a, dot(logits, ys) + a * accepted - sum([math.log1p(x * boost) for x in odds])


# -------------------------------------------------------------------------- Matrix factorization


TOL = 2e-4  # fitting further moves a predicted probability by about 0.001


class Penalty(NamedTuple):
    """An l2 for each part of a factor model. None keeps that part at its starting value."""

    a: float | None
    z: float
    U: float
    V: float
    mu: float | None = None


Loss = Callable[[Sequence[float], Sequence[float]], tuple[float, Vector, Vector]]


def random_start(rng: random.Random, shape: tuple[int, int], k: int, sd: float = 0.3) -> Factors:
    """V at random and the rest at 0. Were V also 0, neither U nor V would ever move (§3.2)."""
    users, items = shape
    V = [normals(rng, k, sd) for _ in range(items)]
    return Factors([0.0] * users, [0.0] * items, [[0.0] * k] * users, V)


def columns(rows: Iterable[Sequence[float]]) -> Matrix:
    """The matrix transposed."""
    return [list(column) for column in zip(*rows)]


def as_factors(fit: Descent, mu: float, a: Vector, z: Vector, taste: Matrix) -> Factors:
    """The record of a fit, whose `taste` blocks are the columns of U and then those of V."""
    k = len(taste) // 2
    U, V = columns(taste[:k]) or [[]] * len(a), columns(taste[k:]) or [[]] * len(z)
    return Factors(a, z, U, V, mu, fit.loss, fit.sweeps, fit.converged)


def newton_steps(downhill: Iterable[float], curvature: Iterable[float]) -> Vector:
    """Each slope over its curvature, capped at ±1: the curvature is only known nearby."""
    steps = [g / (h + 1e-12) for g, h in zip(downhill, curvature)]
    return [1.0 if step > 1.0 else -1.0 if step < -1.0 else step for step in steps]


def regress(w: Vector, owners: Sequence[int], xs: Sequence[float], r: Vector, v: Vector, l2: float) -> Vector:
    """One Newton step in many one-weight logistic regressions at once, one for each owner.

    Row n adds w[owners[n]]·xs[n] to its logit, and has residual r[n] and curvature v[n].
    The residuals are updated in place, so that the next weight sees what this one explained.
    """
    downhill, curvature = [-l2 * w_i for w_i in w], [float(l2)] * len(w)
    for i, x, r_n, v_n in zip(owners, xs, r, v):
        downhill[i] += r_n * x
        curvature[i] += v_n * x * x
    step = newton_steps(downhill, curvature)
    r[:] = [r_n - v_n * x * step[i] for i, x, r_n, v_n in zip(owners, xs, r, v)]
    return shifted(w, step)


def recentre(bias: Vector, own: Vector, other: Vector, bias_l2: float, l2: float) -> tuple[Vector, Vector]:
    """Move the part of a factor that all its owners share into the other side's bias.

    Taking c from every `own` and adding c·`other` to the bias changes no prediction (§5.1), so
    only the penalty pulls that way, and Newton steps would crawl. The best c has a closed form.
    """
    c = (l2 * sum(own) - bias_l2 * dot(bias, other)) / (l2 * len(own) + bias_l2 * dot(other, other))
    return shifted(bias, other, c), [x - c for x in own]


def rebalance(U_k: Vector, V_k: Vector, ratio: float = 1) -> tuple[Vector, Vector]:
    """Likewise, the U·s and V/s with the least penalty. `ratio` is V's l2 over U's."""
    s = ((ratio * dot(V_k, V_k) + 1e-12) / (dot(U_k, U_k) + 1e-12)) ** 0.25
    return [u * s for u in U_k], [v / s for v in V_k]


def fit_mf(
    cells: Sequence[Cell],
    start: Factors,
    l2: float | Penalty,
    tol: float = TOL,
    loss: Loss = logistic,
    limit: int = 1000,
) -> Factors:
    """Fit logit = μ + a_i + z_j + U_i·V_j, for the K of `start`, by alternation (§3.2).

    With the items fixed each user is a small logistic regression, and the other way round.
    A sweep gives every user one Newton step, a weight at a time, and then every item.
    """
    on = l2 if isinstance(l2, Penalty) else Penalty(l2, l2, l2, l2)
    k, ones = len(start.V[0]), [1.0] * len(cells)
    users, items = [i for i, _, _ in cells], [j for _, j, _ in cells]
    ys = [float(y) for _, _, y in cells]
    strengths = [on.mu or 0, on.a or 0, on.z, *[on.U] * k, *[on.V] * k]

    def sweep(blocks: Matrix) -> tuple[float, Matrix]:
        mu, a, z, *taste = blocks
        U, V = taste[:k], [[V_k[j] for j in items] for V_k in taste[k:]]  # V, cell by cell
        appeal = [mu[0] + z_j for z_j in z]
        logits = [a[i] + appeal[j] for i, j in zip(users, items)]
        for U_k, V_k in zip(U, V):
            logits = [x + U_k[i] * V_kj for x, i, V_kj in zip(logits, users, V_k)]
        total, r, v = loss(logits, ys)
        total += dot(strengths, (dot(w, w) for w in blocks)) / 2

        if on.mu is not None:
            step = newton_steps([sum(r) - on.mu * mu[0]], [sum(v) + on.mu])
            mu, r = shifted(mu, step), shifted(r, v, -step[0])
        if on.a is not None:
            a = regress(a, users, ones, r, v, on.a)
        U = [regress(U_k, users, V_k, r, v, on.U) for U_k, V_k in zip(U, V)]
        z = regress(z, items, ones, r, v, on.z)
        V = [regress(V_k, items, [U_k[i] for i in users], r, v, on.V) for U_k, V_k in zip(U, taste[k:])]
        for n in range(k if on.U and on.V else 0):  # without a penalty these moves have no best
            z, U[n] = recentre(z, U[n], V[n], on.z, on.U)
            if on.a is not None:
                a, V[n] = recentre(a, V[n], U[n], on.a, on.V)
            U[n], V[n] = rebalance(U[n], V[n], on.V / on.U)
        if on.a:
            z, a = recentre(z, a, [1.0] * len(z), on.z, on.a)
        return total, [mu, a, z, *U, *V]

    first = [[start.mu], start.a, start.z, *columns(start.U), *columns(start.V)]
    fit = descend(sweep, first, f"K = {k}", tol, limit)
    mu, a, z, *taste = fit.blocks
    return as_factors(fit, mu[0], a, z, taste)


def fit_line(
    cells: Sequence[Cell], shape: tuple[int, int], l2: Penalty, loss: Loss = logistic, tries: int = 5
) -> Factors:
    """The best K = 1 fit from up to `tries` fixed starts, so that no seed changes it."""
    starts = range(max(1, min(tries, 100_000 // len(cells))))  # small files have more local optima
    tol = min(TOL, max(2e-5, 2e-9 * len(cells)))  # and can afford more digits
    fits = (fit_mf(cells, random_start(random.Random(n), shape, 1), l2, tol, loss) for n in starts)
    return min(fits, key=lambda model: model.objective)


def majority_sign(xs: Sequence[float]) -> int:
    """+1 or −1, whichever sign most of the values have. The first value breaks a tie."""
    balance = sum((x > 0) - (x < 0) for x in xs) or next(filter(None, xs), 1)
    return 1 if balance > 0 else -1


# --------------------------------------------------------------------------------- Bradley-Terry

DENSE_LIMIT = 500  # the most items whose covariance matrix is worth inverting in plain Python
Links = Mapping[tuple[int, int], float]  # for a pair of items: how much is known about their gap


class Scores(NamedTuple):
    z: Vector  # sums to zero
    se: Vector  # beyond DENSE_LIMIT items, each as if the other scores were known
    loglik: float


def fit_scores(
    measure: Callable[[Vector], tuple[float, Vector, Links]],
    items: int,
    name: str,
    l2: float = 0,
    most: int = DENSE_LIMIT,
) -> Scores:
    """Maximise a log-likelihood that depends only on the gaps between item scores.

    measure(z) returns it, its gradient, and its curvature as a weight on each pair of items.
    Past `most` items, only the diagonal of the Hessian is used.
    """
    dense = items <= most

    def diagonal(links: Links) -> Vector:
        totals = [float(l2)] * items
        for (j, k), weight in links.items():
            totals[j] += weight
            totals[k] += weight
        return totals

    def hessian(links: Links) -> Matrix:  # adding 1 everywhere pins the scores' sum at zero
        H = [[1.0] * items for _ in range(items)]
        for j, total in enumerate(diagonal(links)):
            H[j][j] += total
        for (j, k), weight in links.items():
            H[j][k] -= weight
            H[k][j] -= weight
        return H

    def sweep(blocks: Matrix) -> tuple[float, Matrix]:
        (z,) = blocks
        loglik, gradient, links = measure(z)
        uphill = shifted(gradient, z, -l2)
        if dense:
            step = solve(hessian(links), uphill)
            z_next = shifted(z, step, 3 / max(3, *map(abs, step)))
        else:  # each item alone. Both ends of a pair move, so a whole step would overshoot
            z_next = shifted(z, newton_steps(uphill, diagonal(links)), 0.75)
        return l2 / 2 * dot(z, z) - loglik, [centred(z_next)]

    (z,) = descend(sweep, [[0.0] * items], name, 1e-5 if dense else 1e-4, momentum=not dense).blocks
    loglik, _, links = measure(z)
    if not dense:
        return Scores(z, [total**-0.5 for total in diagonal(links)], loglik)
    L = cholesky(hessian(links))
    gaps = (forward(L, [(k == j) - 1 / items for k in range(items)]) for j in range(items))
    return Scores(z, [math.hypot(*gap) for gap in gaps], loglik)


def fit_bradley_terry(
    wins: Mapping[tuple[int, int], float], items: int, l2: float = 0, most: int = DENSE_LIMIT
) -> Scores:
    """The scores of P(j beats k) = σ(z_j − z_k), where wins[j, k] counts j's wins over k."""

    def measure(z: Vector) -> tuple[float, Vector, Links]:
        loglik, gradient, links = 0.0, [0.0] * items, {}
        for pair, n in wins.items():
            j, k = pair
            upset = sigmoid(z[k] - z[j])
            loglik -= n * log_loss(z[j] - z[k], 1)
            gradient[j] += n * upset
            gradient[k] -= n * upset
            links[pair] = n * upset * (1 - upset)
        return loglik, gradient, links

    return fit_scores(measure, items, "Bradley-Terry", l2, most)


def strong_sets(nodes: int, arrows: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets in which arrows lead from every node to every other, largest first (Kosaraju).

    With an arrow from each winner to its loser, finite scores exist within these sets only.
    """
    ahead: list[list[int]] = [[] for _ in range(nodes)]
    behind: list[list[int]] = [[] for _ in range(nodes)]
    for j, k in arrows:
        ahead[j].append(k)
        behind[k].append(j)

    def explore(roots: Iterable[int], paths: list[list[int]]) -> Iterator[list[int]]:
        seen: set[int] = set()
        for root in (root for root in roots if root not in seen):
            seen.add(root)
            trail, finished = [(root, iter(paths[root]))], []
            while trail:
                node = next((k for k in trail[-1][1] if k not in seen), None)
                if node is None:
                    finished.append(trail.pop()[0])
                else:
                    seen.add(node)
                    trail.append((node, iter(paths[node])))
            yield finished

    order = list(chain.from_iterable(explore(range(nodes), ahead)))
    return sorted(map(sorted, explore(reversed(order), behind)), key=lambda s: (-len(s), s))


def linked_sets(nodes: int, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets of nodes that chains of the pairs join, largest first."""
    return strong_sets(nodes, (arrow for j, k in pairs for arrow in ((j, k), (k, j))))


def item_sets(cells: Sequence[Cell], shape: tuple[int, int]) -> list[list[int]]:
    """The sets of answered items that shared users link, largest first."""
    anchor, answered = {i: j for i, j, _ in cells}, {j for _, j, _ in cells}
    sets = linked_sets(shape[1], ((anchor[i], j) for i, j, _ in cells))
    return [items for items in sets if items[0] in answered]


# --------------------------------------------------------------------- Choosing on held-out data


SEARCH_TOL = 3e-3  # fits that compete on held-out loss need it to three decimals, not more


class Choice(NamedTuple):
    loss: float  # on the validation split
    l2: float
    model: Factors


def choose_l2(
    fit: Callable[[Factors, float, float], Factors], start: Factors, judge: Callable[[Factors], float]
) -> Choice:
    """From l2 = 3, keep doubling, or else keep halving, while the validation loss falls.

    fit(start, l2, tol) carries on from the best model so far. A rough fit shows which way the
    loss is going, and only one that looks better is finished.
    """
    model = fit(start, 3.0, SEARCH_TOL)
    best = first = Choice(judge(model), 3.0, model)
    for factor in (2.0, 0.5):
        while 0.1 < (l2 := best.l2 * factor) < 1000:
            rough = fit(best.model, l2, 10 * SEARCH_TOL)
            if judge(rough) > best.loss:
                break
            model = fit(rough, l2, SEARCH_TOL)
            if (loss := judge(model)) > best.loss - 1e-4:
                break
            best = Choice(loss, l2, model)
        if best is not first:
            break
    return best


class Gain(NamedTuple):
    """How much lower a model's mean held-out loss is than a rival's, with a 95% interval."""

    mean: float
    low: float
    high: float

    @staticmethod
    def head() -> list[str]:
        return [t("Gain", "收益"), t("Low", "下限"), t("High", "上限")]

    def __str__(self) -> str:
        average, low, high = (show(x, 4) for x in self)
        return t(f"{average} (95% interval {low} to {high})", f"{average}（95% 区间 {low} 到 {high}）")


def gain(users: Sequence[int], rival: Sequence[float], model: Sequence[float]) -> Gain:
    """Compare two models' losses row by row. A user's rows are related, so they count as one."""
    saved = list(map(sub, rival, model))
    average = mean(saved)
    surprises: dict[int, float] = defaultdict(float)
    for i, x in zip(users, saved):
        surprises[i] += x - average
    n = len(surprises)
    if n < 2:
        return Gain(average, math.nan, math.nan)
    se = math.hypot(*surprises.values()) / len(saved) * math.sqrt(n / (n - 1))
    student_t = 1.96 + 2.4 / (n - 1) + 3.0 / (n - 1) ** 2 + 5.3 / (n - 1) ** 4
    return Gain(average, average - student_t * se, average + student_t * se)


# ------------------------------------------------------------------------------------ Procrustes


def transform(rows: Iterable[Sequence[float]], A: Matrix) -> Matrix:
    """The matrix product rows·A."""
    by_column = columns(A)
    return [[dot(row, column) for column in by_column] for row in rows]


def identity(k: int) -> Matrix:
    return [[float(m == n) for n in range(k)] for m in range(k)]


def orthogonalise(vectors: Matrix) -> tuple[Matrix, Matrix]:
    """The vectors turned in pairs until they are orthogonal, longest first (Jacobi's method).

    Second comes Q, the identity after the same turns.
    """
    turned, Q = list(vectors), identity(len(vectors))
    for m, n in chain.from_iterable(repeat(list(combinations(range(len(Q)), 2)), 10)):
        x, y = turned[m], turned[n]
        angle = math.atan2(2 * dot(x, y), dot(x, x) - dot(y, y)) / 2
        cos, sin = math.cos(angle), math.sin(angle)
        for M in (turned, Q):
            M[m], M[n] = transform([[cos, sin], [-sin, cos]], [M[m], M[n]])
    return turned, Q


def strongest(model: Factors, k: int) -> Factors:
    """The model rotated to its principal axes and cut to the first k: a good start for that K."""
    _, Q = orthogonalise(transform(columns(model.V), model.V))
    axes = columns(Q[:k])
    return model._replace(U=transform(model.U, axes), V=transform(model.V, axes))


def procrustes(X: Matrix, Y: Matrix) -> Matrix:
    """The rotation or reflection R that brings the rows of X·R closest to those of Y (§5.2).

    If XᵀY = P·S·Qᵀ, then R = P·Qᵀ. Making the columns of XᵀY orthogonal gives P·S and Q.
    """
    PS, Q = orthogonalise(transform(columns(Y), X))
    P: Matrix = []
    for column in PS:  # longest first. Where XᵀY has no length left, any unused direction serves
        options = [column] if math.hypot(*column) > 1e-9 * math.hypot(*PS[0]) else identity(len(Q))
        for done in P:
            options = [shifted(x, done, -dot(x, done)) for x in options]
        longest = max(options, key=lambda x: dot(x, x))
        P.append([x / math.hypot(*longest) for x in longest])
    return transform(columns(P), Q)


# ------------------------------------------------------------- What every report checks first


def name_extremes(out: Report, data: Data, cells: Sequence[Cell], fate: str = "") -> set[int]:
    """Name the users and items with only 0s or only 1s, and their fate. Return those items."""
    users = {i for i, _, y in cells if y > 0} ^ {i for i, _, y in cells if y < 1}
    items = {j for _, j, y in cells if y > 0} ^ {j for _, j, y in cells if y < 1}

    def named(found: set[int], names: list[str], en: str, zh: str) -> list[str]:
        some = listing([names[n] for n in sorted(found)], 4)
        return [t(f"{len(found):,} of the {en} ({some})", f"{len(found):,} 个{zh}（{some}）")] * bool(found)

    parts = named(users, data.users, "users", "用户") + named(items, data.items, "items", "选项")
    who = t("; ", "；").join(parts)
    fate = fate or t("Only the penalty keeps their estimates finite.", "其估计值靠正则化才是有限的。")
    if who:
        out.notice(f"All 0s or all 1s: {who}. {fate}", f"全 0 或全 1：{who}。{fate}")
    return items


def name_sets(out: Report, data: Data, sets: Sequence[Sequence[int]], fate: str) -> None:
    """List the sets of items that nothing links, if there is more than one."""
    if len(sets) > 1:
        out.notice(
            f"The items fall into {len(sets):,} sets that the data cannot compare. {fate}",
            f"选项分成 {len(sets):,} 个无法互相比较的集合。{fate}",
        )
        rows = [(n, len(s), listing([data.items[j] for j in s])) for n, s in enumerate(sets, 1)]
        out.table("sets", [t("Set", "集合"), t("Size", "大小"), t("Items", "选项")], rows)


def largest_set(
    out: Report, data: Data, cells: Sequence[Cell], sets: Sequence[Sequence[int]] = ()
) -> tuple[Data, list[Cell]]:
    """The largest linked set of items, with a notice if there are others."""
    sets = sets or item_sets(cells, data.shape)
    name_sets(out, data, sets, t("Only set 1 is analysed.", "只分析集合 1。"))
    kept = set(sets[0])
    data, cells = data.only([cell for cell in cells if cell[1] in kept])
    if min(data.shape) < 2:
        raise Problem(
            "The largest linked set has only one item or one user, so nothing can be compared.",
            "最大的连通集合里只有一个选项或一个用户，无法比较。",
        )
    return data, cells


def dimensions(out: Report, data: Data) -> range:
    """Those of K = 1, 2, 3 that the file is large enough for."""
    if (most := min(data.shape) - 1) < 3:
        out.notice(
            f"K stops at {most}: it must be below the number of users and the number of items.",
            f"K 只试到 {most}：它必须小于用户数和选项数。",
        )
    return range(1, min(3, most) + 1)


def hold_out(out: Report, rng: random.Random, rows: Sequence[Row], *shares: float) -> list[list[Row]]:
    """Split the rows, training first and test last, and count the test rows that are strangers."""
    if len(rows) < 20:
        raise Problem(
            f"{len(rows)} observations are too few to hold some out; 20 is the least.",
            f"只有 {len(rows)} 条数据，无法留出测试集；至少需要 20 条。",
        )
    train, *_, test = parts = split(rng, rows, *shares)
    users, items = {row[0] for row in train}, {j for row in train for j in row[1:-1]}
    if new := sum(row[0] not in users or not items.issuperset(row[1:-1]) for row in test):
        out.notice(
            f"Test rows with a user or item unseen in training: {new:,}. They fall back on the biases.",
            f"测试集中有 {new:,} 条的用户或选项在训练中没出现过，只用偏置来预测。",
        )
    return parts
