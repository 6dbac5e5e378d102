"""Numerical tools. Nothing here is particular to the lecture, so a student can skip this file.

The parts: vectors and matrices; linear equations; iteration to convergence; scores that matter
only through their gaps; linked sets; distributions.
"""

from __future__ import annotations

import math
import sys
from array import array
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from itertools import chain, combinations, islice
from operator import mul, sub
from typing import Callable, NamedTuple

# Every script loads this file first.
if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("This needs Python 3.9 or later. 需要 Python 3.9 或更高版本。")

Vector = list[float]
Matrix = list[Vector]

# -------------------------------------------------------------------------- Vectors and matrices


def mean(xs: Iterable[float]) -> float:
    """The average, or NaN of nothing. Reports show NaN as a dash, and as null in JSON."""
    values = list(xs)
    return sum(values) / len(values) if values else math.nan


def dot(a: Iterable[float], b: Iterable[float]) -> float:
    """The dot product a·b."""
    total: float = sum(map(mul, a, b))
    return total


def shifted(x: Iterable[float], step: Iterable[float], size: float = 1.0) -> Vector:
    """x + size·step."""
    return [x_n + size * step_n for x_n, step_n in zip(x, step)]


def scaled(x: Iterable[float], size: float) -> Vector:
    """size·x."""
    return [size * x_n for x_n in x]


def capped(step: Vector, reach: float) -> Vector:
    """The step, shortened if it is longer than `reach`."""
    length = math.hypot(*step)
    return step if length <= reach else scaled(step, reach / length)


def centred(xs: Sequence[float]) -> Vector:
    """The values minus their mean."""
    middle = mean(xs)
    return [x - middle for x in xs]


def correlation(xs: Sequence[float], ys: Sequence[float]) -> float:
    """Pearson's r, or NaN if either side is constant."""
    x, y = centred(xs), centred(ys)
    spread = math.sqrt(dot(x, x) * dot(y, y))
    return dot(x, y) / spread if spread else math.nan


def columns(rows: Iterable[Sequence[float]]) -> Matrix:
    """The matrix transposed."""
    return [list(column) for column in zip(*rows)]


def packed(xs: Iterable[float]) -> MutableSequence[float]:
    """A copy with the numbers side by side: a quarter of a list's memory, and quicker to look up if long."""
    return array("d", xs)


def packed_columns(rows: Iterable[Sequence[float]]) -> list[MutableSequence[float]]:
    return [packed(column) for column in zip(*rows)]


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
    for _ in range(10):  # each round squares the error
        for m, n in combinations(range(len(Q)), 2):
            x, y = turned[m], turned[n]
            angle = math.atan2(2 * dot(x, y), dot(x, x) - dot(y, y)) / 2
            cos, sin = math.cos(angle), math.sin(angle)
            for M in (turned, Q):
                M[m], M[n] = transform([[cos, sin], [-sin, cos]], [M[m], M[n]])
    return turned, Q


def nearest_rotation(M: Matrix) -> Matrix:
    """P·Qᵀ, where M = P·S·Qᵀ is the singular value decomposition of a square matrix."""
    PS, Q = orthogonalise(columns(M))
    P: Matrix = []
    for column in PS:  # longest first. Where M has no length left, any unused direction serves
        has_length = math.hypot(*column) > 1e-9 * math.hypot(*PS[0])
        options = [column] if has_length else identity(len(Q))
        for done in P:
            options = [shifted(x, done, -dot(x, done)) for x in options]
        longest = max(options, key=lambda x: dot(x, x))
        P.append(scaled(longest, 1 / math.hypot(*longest)))
    return transform(columns(P), Q)


def rank(table: Matrix) -> int:
    """The number of independent rows (Gram-Schmidt)."""
    rows = table
    for found in range(len(table)):
        longest = max(rows, key=lambda row: dot(row, row))
        if math.hypot(*longest) < 1e-9:
            return found
        rows = [shifted(row, longest, -dot(row, longest) / dot(longest, longest)) for row in rows]
    return len(table)


def shortest_trade(x: Vector, dx: Vector, x_l2: float, y: Vector, dy: Vector, y_l2: float) -> Matrix:
    """x + c·dx and y − c·dy, at the c with the least x_l2·‖x‖² + y_l2·‖y‖²."""
    curvature = x_l2 * dot(dx, dx) + y_l2 * dot(dy, dy)
    c = (y_l2 * dot(y, dy) - x_l2 * dot(x, dx)) / (curvature + 1e-12)
    return [shifted(x, dx, c), shifted(y, dy, -c)]


def shortest_scaling(x: Vector, x_l2: float, y: Vector, y_l2: float) -> Matrix:
    """s·x and y/s, at the s with the least x_l2·‖x‖² + y_l2·‖y‖²."""
    s = ((y_l2 * dot(y, y) + 1e-12) / (x_l2 * dot(x, x) + 1e-12)) ** 0.25
    return [scaled(x, s), scaled(y, 1 / s)]


# ------------------------------------------------------------------------------ Linear equations


def information(features: Sequence[Sequence[float]], v: Sequence[float], l2: Sequence[float]) -> Matrix:
    """The Hessian of a regression, Σ v·x·xᵀ plus each l2 on the diagonal, as its lower triangle.

    `features` has a list for each feature, and v has each row's curvature.
    """
    H = []
    for n, feature in enumerate(features):
        weighted = list(map(mul, v, feature))
        row = [sum(map(mul, weighted, other)) for other in features[: n + 1]]
        row[n] += l2[n]
        H.append(row)
    return H


def solve(A: Sequence[Sequence[float]], b: Iterable[float]) -> Vector:
    """An x with A·x = b, by elimination, for a small symmetric A with no negative curvature.

    Only A's lower triangle is read. Along a direction in which A is flat, x is 0.
    """
    rows, x = list(map(list, A)), list(b)
    for n in reversed(range(len(x))):
        row = rows[n]
        if row[n] <= 1e-13 * A[n][n]:
            row[n] = math.inf
        for m in range(n):
            ratio, above = row[m] / row[n], rows[m]
            x[m] -= ratio * x[n]
            for k in range(m + 1):
                above[k] -= ratio * row[k]
    for n, row in enumerate(rows):
        for m in range(n):
            x[n] -= row[m] * x[m]
        x[n] /= row[n]
    return x


def cholesky(A: Sequence[Sequence[float]]) -> Matrix:
    """The triangular L with L·Lᵀ = A. An infinite pivot marks a direction where A is flat."""
    L: Matrix = []
    for i, A_i in enumerate(A):
        row = forward(L, A_i)
        pivot = A_i[i] - dot(row, row)
        L.append([*row, math.sqrt(pivot) if pivot > 1e-13 * A_i[i] else math.inf])
    return L


def forward(L: Matrix, b: Iterable[float]) -> Vector:
    """The y with L·y = b. Then y·y is bᵀA⁻¹b, a variance when A is an information matrix."""
    y: Vector = []
    for b_i, L_i in zip(b, L):
        y.append((b_i - dot(y, L_i)) / L_i[-1])
    return y


def conjugate_gradients(times: Callable[[Vector], Vector], diagonal: Vector, b: Vector, tol: float) -> Vector:
    """An x with A·x = b to a relative error of `tol`, for a large A known by times(x) = A·x.

    Each residual counts in units of its diagonal, so an unknown that is pinned cannot put off the end.
    """
    x, direction, residual = [0.0] * len(b), [0.0] * len(b), b
    enough, last_size = tol**2 * sum(r * r / d for r, d in zip(b, diagonal) if d), math.inf
    for _ in range(len(b) + 10):
        guess = [r / d if d else 0.0 for r, d in zip(residual, diagonal)]
        size = dot(residual, guess)
        if size <= enough:
            break
        direction = shifted(guess, direction, size / last_size)
        bent = times(direction)
        curvature = dot(direction, bent)
        if curvature <= 1e-12 * size:  # A is flat this way
            break
        x = shifted(x, direction, size / curvature)
        residual, last_size = shifted(residual, bent, -size / curvature), size
    return x


def inverse(A: Sequence[Sequence[float]]) -> Matrix:
    """The inverse of a symmetric A with no negative curvature."""
    L = cholesky(A)
    halves = [forward(L, unit) for unit in identity(len(L))]
    lower = [[dot(x[n:], y[n:]) for y in halves[: n + 1]] for n, x in enumerate(halves)]
    return [row + [below[n] for below in lower[n + 1 :]] for n, row in enumerate(lower)]


# ---------------------------------------------------------------------- Iteration to convergence

MAX_SWEEPS = 1000


class Progress:
    """How far this process's long loop has got, from 0 to 1. Only the progress line reads it."""

    share = 0.0


def share_settled(first: float, move: float, enough: float) -> float:
    """How much of a fit is done, if its moves shrink by a steady ratio from the first to one small enough."""
    if 0 < enough < move < first:
        return math.log(first / move) / math.log(first / enough)
    return float(move <= enough)


class Descent(NamedTuple):
    blocks: Matrix
    sweeps: int
    converged: bool


def descend(
    sweep: Callable[[Matrix], Matrix],
    objective: Callable[[Matrix], float],
    start: Matrix,
    tol: float,
    momentum: bool = True,
) -> Descent:
    """Repeat a sweep over lists of parameters until their root-mean-square move is under `tol`.

    Alternation creeps along valleys, so while the sweeps keep one heading we overshoot it more and
    more (Nesterov's momentum). Moves that shrink are converging. One that does not is checked
    against the objective, and cut back if it made things worse.
    """

    def blocks(x: Sequence[float]) -> Matrix:
        numbers = iter(x)
        return [list(islice(numbers, len(block))) for block in start]

    def swept(x: Sequence[float]) -> Sequence[float]:
        return packed(chain.from_iterable(sweep(blocks(x))))

    x: Sequence[float] = packed(chain.from_iterable(start))
    height: float | None = None  # the objective at x, if it has been needed
    last_target = target = swept(x)
    streak, first_size, enough = 0, math.dist(target, x), tol * math.sqrt(len(x))
    for sweeps in range(1, MAX_SWEEPS + 1):
        move, heading = packed(map(sub, target, x)), packed(map(sub, target, last_target))
        size = math.hypot(*move)
        Progress.share = share_settled(first_size, size, enough)
        if size <= enough:
            return Descent(blocks(target), sweeps, True)
        streak = streak + 1 if momentum and dot(move, heading) > 0 else 0
        leap = packed(shifted(target, heading, streak / (streak + 2)))
        last_target, target = target, swept(leap)
        if math.dist(target, leap) < 0.95 * size:
            x, height = leap, None
            continue
        if height is None:
            height = objective(blocks(x))
        ceiling = height + 1e-12 * (1 + abs(height))  # rounding error is not a rise
        for attempt in chain([leap], (shifted(x, move, 0.5**n) for n in range(15))):
            height = objective(blocks(attempt))
            if height <= ceiling:
                break
        else:
            return Descent(blocks(x), sweeps, False)
        x = attempt
        if x is not leap:
            target, streak = swept(x), 0
    return Descent(blocks(x), MAX_SWEEPS, False)


# ------------------------------------------------------ Scores that matter only through their gaps

Links = Mapping[tuple[int, int], float]  # for a pair of items: how much is known about their gap
DRAWS = 30  # of noise, from which sampled_variances estimates what it cannot compute


class Curvature(NamedTuple):
    """A Hessian H that may be too large to write out: times(x) is H·x."""

    times: Callable[[Vector], Vector]
    diagonal: Vector

    def solve(self, b: Vector, tol: float) -> Vector:
        return conjugate_gradients(self.times, self.diagonal, b, tol)

    def penalised(self, l2: float) -> Curvature:
        return Curvature(lambda x: shifted(self.times(x), x, l2), [d + l2 for d in self.diagonal])


class Measure(NamedTuple):
    """A log-likelihood at some scores, with its slopes and its curvature."""

    loglik: float
    gradient: Vector
    curvature: Curvature


class Scores(NamedTuple):
    z: Vector  # sums to zero
    se: Vector  # NaN unless the fit converged
    loglik: float

    @property
    def converged(self) -> bool:
        return not any(map(math.isnan, self.se))


def curvature_of(links: Links, items: int) -> Curvature:
    diagonal = [0.0] * items
    for (j, k), weight in links.items():
        diagonal[j] += weight
        diagonal[k] += weight

    def times(x: Vector) -> Vector:
        product = [0.0] * items
        for (j, k), weight in links.items():
            pull = weight * (x[j] - x[k])
            product[j] += pull
            product[k] -= pull
        return product

    return Curvature(times, diagonal)


def best_scores(measure: Callable[[Vector], Measure], items: int, l2: float, tol: float = 1e-6) -> Descent:
    """Maximise a log-likelihood of the gaps between scores, less a penalty, by Newton's method."""

    def sweep(blocks: Matrix) -> Matrix:
        (z,) = blocks
        _, gradient, curvature = measure(z)
        step = curvature.penalised(l2).solve(centred(shifted(gradient, z, -l2)), 0.01)
        return [centred(shifted(z, step, 3 / max(3, *map(abs, step))))]  # no score moves by over 3

    def objective(blocks: Matrix) -> float:
        (z,) = blocks
        return l2 / 2 * dot(z, z) - measure(z).loglik

    return descend(sweep, objective, [[0.0] * items], tol, momentum=False)


def score_errors(links: Links, items: int, l2: float, most: int) -> Vector:
    """The standard errors of scores that sum to zero. Past `most` items, each as if the rest were known."""
    totals = curvature_of(links, items).penalised(l2).diagonal
    if items > most:
        return [total**-0.5 if total else math.inf for total in totals]
    H = [[1.0] * items for _ in range(items)]  # adding 1 everywhere pins the scores' sum at zero
    for j, total in enumerate(totals):
        H[j][j] += total
    for (j, k), weight in links.items():
        H[j][k] -= weight
        H[k][j] -= weight
    L = cholesky(H)
    return [math.hypot(*forward(L, centred(unit))) for unit in identity(items)]


def sampled_variances(
    curvature: Curvature, noises: Iterable[Vector], own: Vector, zero: Callable[[Vector], float]
) -> Vector:
    """Each score's variance about zero(scores), for more items than a matrix could be inverted for.

    A noise in the gradient moves the scores by H⁻¹·noise. Most of a score's move is its own noise
    over its own curvature, and `own` has those noises' exact variances. Only the rest is sampled.
    """
    diagonal = [d or math.nan for d in curvature.diagonal]
    rests = []
    for noise in noises:
        move = curvature.solve(noise, 0.01)
        origin = zero(move)
        rests.append([(x - origin) ** 2 - (g / d) ** 2 for x, g, d in zip(move, noise, diagonal)])
        Progress.share = len(rests) / DRAWS
    return [max(v / d**2 + mean(rest), v / d**2 / 2) for v, d, rest in zip(own, diagonal, zip(*rests))]


# ----------------------------------------------------------------------------------- Linked sets


def strong_sets(nodes: int, arrows: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets in which arrows lead from every node to every other, largest first (Kosaraju).

    With an arrow from each winner to its loser, finite scores exist within these sets only.
    """
    ahead: list[list[int]] = [[] for _ in range(nodes)]
    behind: list[list[int]] = [[] for _ in range(nodes)]
    for j, k in arrows:
        ahead[j].append(k)
        behind[k].append(j)
    order = list(chain.from_iterable(explore(range(nodes), ahead)))
    sets = [sorted(found) for found in explore(reversed(order), behind)]
    return sorted(sets, key=lambda found: (-len(found), found))


def explore(roots: Iterable[int], paths: list[list[int]]) -> Iterator[list[int]]:
    """For each new root, the new nodes that it leads to, in the order that a depth-first search ends them."""
    seen: set[int] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        trail, finished = [(root, iter(paths[root]))], []
        while trail:
            here, onward = trail[-1]
            node = next((k for k in onward if k not in seen), None)
            if node is None:
                finished.append(here)
                trail.pop()
            else:
                seen.add(node)
                trail.append((node, iter(paths[node])))
        yield finished


def linked_sets(nodes: int, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets of nodes that chains of the pairs join, largest first."""
    return strong_sets(nodes, (arrow for j, k in pairs for arrow in ((j, k), (k, j))))


# --------------------------------------------------------------------------------- Distributions

Z_95 = 1.959964  # a normal variable lies within this many standard deviations 95% of the time


def log_sum_exp(xs: Sequence[float]) -> float:
    """log Σ e^x, in a form that cannot overflow."""
    top = max(xs)
    return top + math.log(sum([math.exp(x - top) for x in xs]))


def softmax(xs: Sequence[float]) -> Vector:
    """Each e^x as a share of their sum."""
    top = max(xs)
    terms = [math.exp(x - top) for x in xs]
    total = sum(terms)
    return [term / total for term in terms]


def mean_and_variance(shares: Sequence[float], points: Sequence[float]) -> tuple[float, float]:
    """Of the distribution that puts these shares on these points."""
    centre = dot(shares, points)
    return centre, dot(shares, [(x - centre) ** 2 for x in points])


def quantile(values: Iterable[float], share: float) -> float:
    """The value below which that share of the finite values lies, by linear interpolation."""
    known = sorted(filter(math.isfinite, values))
    if not known:
        return math.nan
    place = share * (len(known) - 1)
    below, above = known[math.floor(place)], known[math.ceil(place)]
    return below + place % 1 * (above - below)


def chi_square_p(statistic: float, df: int) -> float:
    """The chance that a χ² with df degrees of freedom exceeds the statistic."""
    if statistic <= 0:
        return 1.0
    half = statistic / 2
    powers = [n + df % 2 / 2 for n in range(df // 2)]
    tail = sum(math.exp(s * math.log(half) - half - math.lgamma(s + 1)) for s in powers)
    if df % 2:
        tail += math.erfc(math.sqrt(half))
    return min(1.0, tail)


def student_p(statistic: float, df: int) -> float:
    """The chance that Student's t with df degrees of freedom lies further from 0 than the statistic."""
    angle = math.atan(abs(statistic) / math.sqrt(df))
    term, series = math.cos(angle) ** (df % 2), 0.0
    for power in range(df % 2, df - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    inside = math.sin(angle) * series
    return max(0.0, 1 - ((angle + inside) * 2 / math.pi if df % 2 else inside))


def student_95(df: float) -> float:
    """Student's t in place of Z_95. Fisher's series in 1/df, with a last term that makes df = 1 right."""
    return Z_95 + 2.372 / df + 2.823 / df**2 + 2.556 / df**3 + 1.590 / df**4 + 1.405 / df**5
