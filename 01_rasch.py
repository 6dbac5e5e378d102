"""Lesson 1 (§2). Can a user's appetite be told apart from an item's appeal?

    P(user i accepts item j) = σ(a_i + z_j)

    a_i   appetite: how readily the user accepts anything     r   a user's raw score: items accepted
    z_j   appeal: how much everyone likes the item            ε   e^z

Three estimators of z differ in what they do with a: joint ML estimates it, conditional ML cancels
it, and marginal ML integrates it out. ML is maximum likelihood. On a first reading, go from
"The world" to "The demos": demos 1 and 2 need none of the three.
"""

from __future__ import annotations

import math
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, compress
from typing import Callable, NamedTuple

from factor_models import (
    DENSE_LIMIT,
    Links,
    Scores,
    centred,
    chi_square_p,
    columns,
    correlation,
    descend,
    dot,
    fit_appetite,
    fit_bradley_terry,
    fit_mf,
    fit_scores,
    information,
    item_sets,
    largest_set,
    log_loss,
    mean_and_variance,
    name_extremes,
    newton_steps,
    random_start,
    shifted,
    softmax,
    solve,
    strong_sets,
)
from real_world import read_responses
from toy_world import (
    Cell,
    Data,
    Factors,
    Flag,
    Lesson,
    Matrix,
    Problem,
    Report,
    Source,
    Vector,
    flip,
    listing,
    mean,
    normals,
    observe,
    show,
    sigmoid,
    t,
    thirds,
)

# ------------------------------------------------------------------------------------- The world


class Pattern(NamedTuple):
    """One user's answers. Users with the same pattern are alike to every estimator."""

    items: tuple[int, ...]
    ys: tuple[float, ...]


def patterns_of(cells: Iterable[Cell]) -> dict[int, Pattern]:
    """Each user's pattern."""
    answers = defaultdict(list)
    for i, j, y in cells:
        answers[i].append((j, y))
    return {i: Pattern(*zip(*pairs)) for i, pairs in answers.items()}


def exam(rng: random.Random, users: int, n: int) -> tuple[Vector, list[Pattern]]:
    """n appeals spaced evenly on [−1, 1], and the answers of users with a ~ N(0, 1) to them all."""
    z, items = [2 * j / (n - 1) - 1 for j in range(n)], tuple(range(n))
    return z, [Pattern(items, tuple([flip(rng, a + z_j) for z_j in z])) for a in normals(rng, users)]


# ---------------------------------------------------------------------- Joint and conditional ML

# Given the items' z and how many users have each raw score on them: the sum of the users' log
# normalisers, each item's expected number of 1s, and the curvature on each pair of items.
Moments = Callable[[Vector, "Counter[int]"], tuple[float, Vector, Links]]


def fit_by_score(people: Iterable[Pattern], items: int, moments: Moments) -> Scores:
    """Fit z from all that the Rasch model needs: each item's total, and the users' raw scores.

    Users who accept everything or nothing say nothing about z, and are left out.
    """
    totals = [0.0] * items
    scores: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)  # for each set of answered items
    for (answered, ys), n in Counter(people).items():
        if 0 < sum(ys) < len(ys):
            scores[answered][int(sum(ys))] += n
            for j in compress(answered, ys):
                totals[j] += n

    def measure(z: Vector) -> tuple[float, Vector, Links]:
        loglik, gradient = dot(totals, z), list(totals)
        links: dict[tuple[int, int], float] = defaultdict(float)
        for answered, counts in scores.items():
            normaliser, expected, pairs = moments([z[j] for j in answered], counts)
            loglik -= normaliser
            for j, ones in zip(answered, expected):
                gradient[j] -= ones
            for (m, n), weight in pairs.items():
                links[answered[m], answered[n]] += weight
        return loglik, gradient, links

    return fit_scores(measure, items, "Rasch")


def appetite(z: Vector, r: float) -> float:
    """The maximum likelihood appetite of a user who accepts r of these items."""
    return fit_appetite(z, [r / len(z)] * len(z), 0, -mean(z))[0]


def joint(z: Vector, counts: Counter[int]) -> tuple[float, Vector, Links]:
    """Joint ML. Users with one raw score share one appetite, so their number costs nothing."""
    normaliser, expected, spreads = 0.0, [0.0] * len(z), []
    for r, users in counts.items():
        a = appetite(z, r)
        normaliser += users * (sum(log_loss(a + z_j, 0) for z_j in z) - r * a)
        expected = shifted(expected, [sigmoid(a + z_j) for z_j in z], users)
        v = [sigmoid(a + z_j) * sigmoid(-a - z_j) for z_j in z]
        spreads.append([v_j * math.sqrt(users / sum(v)) for v_j in v])
    by_item = columns(spreads)
    pairs = combinations(range(len(z)), 2)
    return normaliser, expected, {(j, k): dot(by_item[j], by_item[k]) for j, k in pairs}


def symmetric_ratios(eps: Vector) -> Vector:
    """γ_r / γ_(r−1) for r = 1, 2, …, where γ_r sums the products of every r of the ε.

    One more item turns γ_r into γ_r + ε·γ_(r−1). The γ overflow on long tests; their ratios do not.
    """
    ratios: Vector = []
    for e in eps:
        ratios.append(0.0)
        ratios = [ratios[0] + e] + [x * (y + e) / (x + e) for x, y in zip(ratios, ratios[1:])]
    return ratios


def chances(e: float, ratios: Vector) -> Vector:
    """P(the item with this ε is accepted | raw score r), for r = 0, 1, …, n.

    P_r = (1 − P_(r−1))·ε / ratio_r, which is accurate upwards while P < ½, and downwards after.
    """
    rising, falling = [0.0], [1.0]
    while len(rising) < len(ratios) and rising[-1] < 0.5:
        rising.append((1 - rising[-1]) * e / ratios[len(rising) - 1])
    for ratio in reversed(ratios[len(rising) :]):
        falling.append(1 - falling[-1] * ratio / e)
    return rising + falling[::-1]


def conditional(z: Vector, counts: Counter[int]) -> tuple[float, Vector, Links]:
    """Andersen's conditional ML: P(answers | r) = Π ε / γ_r, from which appetite has cancelled."""
    eps = [math.exp(z_j) for z_j in z]
    ratios = symmetric_ratios(eps)
    normaliser = sum(users * sum(map(math.log, ratios[:r])) for r, users in counts.items())
    p = [[given[r] for r in counts] for given in (chances(e, ratios) for e in eps)]
    ones = [[users * p_r for users, p_r in zip(counts.values(), p_j)] for p_j in p]
    expected = [sum(ones_j) for ones_j in ones]

    # A link is minus the covariance of two answers. P(both | r) = (ε_j·P_k − ε_k·P_j)/(ε_j − ε_k).
    links, twins = {}, defaultdict(list)
    spare = [expected[j] - dot(ones[j], p[j]) for j in range(len(z))]  # variance, less the links so far
    for j, k in combinations(range(len(z)), 2):
        if abs(z[j] - z[k]) < 1e-6:
            twins[j].append(k)
            twins[k].append(j)
            continue
        both = (eps[j] * expected[k] - eps[k] * expected[j]) / (eps[j] - eps[k])
        links[j, k] = link = dot(ones[j], p[k]) - both
        spare[j] -= link
        spare[k] -= link
    # For equal ε that is 0/0. But r is fixed, so an item's links add up to its variance.
    links.update({(j, k): spare[j] / len(ks) for j, ks in twins.items() for k in ks if j < k})
    return normaliser, expected, links


def fit_pairs(people: Sequence[Pattern], items: int) -> Scores:
    """Bradley-Terry on complete answers: j beats k each time a user accepts j and rejects k."""
    fans = [set(compress(range(len(people)), ys)) for ys in zip(*(ys for _, ys in people))]
    wins = {}
    for j, k in combinations(range(items), 2):
        both = len(fans[j] & fans[k])
        wins[j, k], wins[k, j] = len(fans[j]) - both, len(fans[k]) - both
    return fit_bradley_terry(wins, items)


def comparable(people: Iterable[Pattern], items: int) -> list[list[int]]:
    """The sets of items whose appeals have finite gaps, largest first.

    Draw an arrow from j to k if some user accepted j and rejected k. Routing the arrows through
    the users keeps their number down to that of the responses.
    """
    distinct = list(dict.fromkeys(people))
    arrows = (
        (j, user) if y else (user, j)
        for user, pattern in enumerate(distinct, items)
        for j, y in zip(*pattern)
    )
    sets = ([j for j in nodes if j < items] for nodes in strong_sets(items + len(distinct), arrows))
    return sorted((found for found in sets if len(found) > 1), key=len, reverse=True)


# ----------------------------------------------------------------------------------- Marginal ML

STEEPEST, FURTHEST = 6.0, 20.0  # a slope or an intercept beyond these is pulled back


class Curve(NamedTuple):
    """An item's curve over θ, the appetite scaled to N(0, 1). 1PL: one slope for all. 2PL: no guessing."""

    intercept: float
    slope: float
    guess: float

    def at(self, theta: float) -> float:
        return self.guess + (1 - self.guess) * sigmoid(self.intercept + self.slope * theta)

    def excess(self) -> Vector:
        """How far the intercept and the slope lie beyond their limits."""
        return [x - max(-limit, min(limit, x)) for x, limit in zip(self, (FURTHEST, STEEPEST))]


def grid_for(curves: Sequence[Curve], people: Counter[Pattern]) -> Vector:
    """Points from −6 to 6, close enough for a typical user's posterior and for the steepest curve."""
    length = sum(n * len(pattern.items) for pattern, n in people.items()) / sum(people.values())
    precision = 1 + length * mean(curve.slope**2 for curve in curves) / 5
    sharpest = max(math.sqrt(precision), *(abs(curve.slope) for curve in curves))
    half = min(60, max(12, round(5 * sharpest)))
    return [6 * n / half for n in range(-half, half + 1)]


def posteriors(
    curves: Sequence[Curve], people: Iterable[Pattern], grid: Vector
) -> Iterable[tuple[float, Vector]]:
    """For each pattern, its log-likelihood and how probable it makes each θ of the grid."""
    prior = [math.log(share) for share in softmax([-(theta**2) / 2 for theta in grid])[1]]
    logs = [
        ([math.log(1 - p + 1e-15) for p in ps], [math.log(p + 1e-15) for p in ps])
        for ps in (list(map(curve.at, grid)) for curve in curves)
    ]
    for pattern in people:
        yield softmax(list(map(sum, zip(prior, *[logs[j][y > 0] for j, y in zip(*pattern)]))))


def item_gradient(
    curve: Curve, grid: Vector, no: Sequence[float], yes: Sequence[float], size: int
) -> tuple[Vector, Matrix]:
    """The gradient and information of one curve's parameters, given its 0s and 1s at each θ."""
    derivatives, r, v = [], [], []
    for theta, zeros, ones in zip(grid, no, yes):
        known = sigmoid(curve.intercept + curve.slope * theta)
        p, rise = curve.guess + (1 - curve.guess) * known, (1 - curve.guess) * known * (1 - known)
        derivatives.append((rise, rise * theta, 1 - known)[:size])
        r.append((ones - (zeros + ones) * p) / (p * (1 - p) + 1e-15))
        v.append((zeros + ones) / (p * (1 - p) + 1e-15))
    by_parameter = columns(derivatives)
    gradient, H = [dot(r, x) for x in by_parameter], information(by_parameter, v, 1e-9)
    for n, beyond in enumerate(curve.excess()):
        gradient[n] -= beyond
        H[n][n] += beyond != 0
    return gradient, H


def improved(curve: Curve, gradient: Vector, H: Matrix) -> Vector:
    """The curve after one Newton step of limited size, which stops where guessing reaches 0."""
    step = [*solve(H, gradient), 0.0][:3]
    if curve.guess + step[2] < 0:
        free = solve([row[:2] for row in H[:2]], shifted(gradient[:2], H[2], curve.guess))
        step = [*free, -curve.guess]
    return shifted(curve, step, 1 / max(1, *map(abs, step), 5 * step[2]))


def fit_marginal(
    people: Counter[Pattern], start: Sequence[Curve], parameters: int
) -> tuple[list[Curve], float]:
    """The 1PL, 2PL or 3PL curves, and their marginal log-likelihood, by EM.

    E: spread each user over the grid by their posterior, and count each item's 0s and 1s there.
    M: move each curve towards those counts.
    """
    grid = grid_for(start, people)

    def as_curves(blocks: Matrix) -> list[Curve]:
        return [Curve(b, slope, min(0.9, max(0.0, guess))) for b, slope, guess in blocks]

    def sweep(blocks: Matrix) -> tuple[float, Matrix]:
        curves, nobody = as_curves(blocks), [0.0] * len(grid)
        loss = sum(x * x / 2 for curve in curves for x in curve.excess())
        seen: list[list[list[Sequence[float]]]] = [[[nobody], [nobody]] for _ in curves]
        for (pattern, n), (loglik, shares) in zip(people.items(), posteriors(curves, people, grid)):
            loss -= n * loglik
            spread = array("d", shares if n == 1 else [n * share for share in shares])
            for j, y in zip(*pattern):
                seen[j][y > 0].append(spread)
        counts = ([list(map(sum, zip(*side))) for side in sides] for sides in seen)
        size = max(2, parameters)
        gradients = [item_gradient(c, grid, no, yes, size) for c, (no, yes) in zip(curves, counts)]
        if parameters > 1:
            return loss, [list(c) for c in as_curves([improved(c, *s) for c, s in zip(curves, gradients)])]
        steps = newton_steps((g[0] for g, _ in gradients), (H[0][0] for _, H in gradients))
        (shared,) = newton_steps([sum(g[1] for g, _ in gradients)], [sum(H[1][1] for _, H in gradients)])
        return loss, [shifted(curve, [step, shared, 0]) for curve, step in zip(curves, steps)]

    fit = descend(sweep, [list(curve) for curve in start], f"{parameters}PL", 2e-5, limit=500)
    sign = 1 if sum(slope for _, slope, _ in fit.blocks) >= 0 else -1  # more appetite, more 1s
    curves = [curve._replace(slope=sign * curve.slope) for curve in as_curves(fit.blocks)]
    if len(grid_for(curves, people)) > 1.2 * len(grid):  # steeper than the grid was made for
        return fit_marginal(people, curves, parameters)
    return curves, sum(x * x / 2 for curve in curves for x in curve.excess()) - fit.loss


def fit_ladder(people: Counter[Pattern], items: int, parameters: int) -> list[tuple[list[Curve], float]]:
    """The 1PL fit, then the 2PL and the 3PL as far as `parameters`, each started from the last."""
    fits = [fit_marginal(people, [Curve(0.0, 1.0, 0.0)] * items, 1)]
    for n in range(2, parameters + 1):
        fits.append(fit_marginal(people, fits[-1][0], n))
    return fits


# ------------------------------------------------------------------------------------- The demos


def stretch(estimate: Vector, truth: Vector) -> float:
    """The slope of estimated on true appeal, which is 1 for an estimator without bias."""
    return dot(estimate, centred(truth)) / dot(truth, centred(truth))


def recovery(out: Report, rng: random.Random, users: int = 300, items: int = 20, l2: float = 0.5) -> None:
    out.heading("appetite and appeal (§2.2)", "胃口与吸引力（§2.2）")
    out.say(
        f"{users} users each accept or reject {items} items, with P = sigmoid(a + z). Appetites a have"
        f" spread 1, and appeals z 1.5. We estimate them all together, with a penalty l2 = {l2} on"
        " their squares.",
        f"{users} 个用户各自接受或拒绝 {items} 个选项，概率是 σ(a + z)。胃口 a 的标准差是 1，"
        f"吸引力 z 的是 1.5。我们同时估计它们，正则化强度 l2 = {l2}。",
    )
    world = Factors(normals(rng, users), normals(rng, items, 1.5), [[]] * users, [[]] * items)
    cells = observe(rng, world, 1)
    model = fit_mf(cells, random_start(rng, world.shape, 0), l2)
    true, estimated = t("True", "真实值"), t("Estimated", "估计值")
    ranked = sorted(range(items), key=world.z.__getitem__, reverse=True)
    rows = [(ranked[n] + 1, world.z[ranked[n]], model.z[ranked[n]]) for n in range(0, items, 1 + items // 6)]
    out.table("some_appeals", [t("Item", "选项"), true, estimated], rows, digits=2)
    series = {
        t(". appetites", ". 胃口"): list(zip(world.a, model.a)),
        t("O appeals", "O 吸引力"): list(zip(world.z, model.z)),
    }
    out.plot(true, estimated, series)
    r_z, r_a = correlation(world.z, model.z), correlation(world.a, model.a)
    moved = model._replace(a=[a + 3 for a in model.a], z=[z - 3 for z in model.z])
    gap = max(abs(sigmoid(x) - sigmoid(y)) for x, y in zip(model.logits(cells), moved.logits(cells)))
    out.figure("appeal_r", r_z, "Appeal: correlation with the truth", "吸引力与真实值的相关", 0.995)
    out.figure("appetite_r", r_a, "Appetite: correlation with the truth", "胃口与真实值的相关", 0.869)
    out.figure(
        "shift_gap", gap, "Largest change in P under a + 3, z - 3", "改成 a + 3、z - 3 后概率的最大变化"
    )
    out.claim(
        r_z > r_a and users > items,
        "Appeals rest on more responses each than appetites do, and are estimated better.",
        "每个吸引力依据的数据比每个胃口多，也估得更准。",
    )
    out.claim(
        gap < 1e-12,
        "Moving the zero changes no prediction, so the data cannot fix it.",
        "平移零点不改变任何预测，所以数据确定不了零点。",
    )


def objectivity(out: Report, rng: random.Random, users: int = 6000) -> None:
    out.heading("specific objectivity (§2.3)", "特定客观性（§2.3）")
    out.say(
        f"{users} users, in thirds by appetite, see items j and k with appeals +0.6 and -0.6."
        " Among those who accept exactly one, how many take j? Appetite should cancel and leave"
        " sigmoid(z_j - z_k).",
        f"{users} 个用户按胃口分成三组，选项 j、k 的吸引力是 +0.6 和 -0.6。"
        "恰好接受一个的人里，有多少接受的是 j？胃口应当消掉，只剩 σ(z_j - z_k)。",
    )
    appetites, theory = normals(rng, users, 1.5), sigmoid(1.2)
    answers = [(flip(rng, a + 0.6), flip(rng, a - 0.6)) for a in appetites]
    rows = []
    for name, third in zip([t("low", "小"), t("middle", "中"), t("high", "大")], thirds(appetites)):
        took_j = [answers[i][0] for i in third if sum(answers[i]) == 1]
        se = math.sqrt(theory * (1 - theory) / len(took_j)) if took_j else math.nan
        rows.append((name, mean(mean(answers[i]) for i in third), len(took_j), mean(took_j), se))
    head = [t("Appetite", "胃口"), t("Acceptance", "接受率"), t("Exactly one", "恰好接受一个")]
    out.table("thirds", [*head, t("Took j", "其中接受 j"), t("se", "标准误")], rows, follow=[1, 3])
    out.figure("theory", theory, "sigmoid(1.2)", "σ(1.2)", 0.769)
    out.claim(
        rows[2][1] - rows[0][1] > 0.4,
        "The thirds' acceptance rates differ by more than 0.4.",
        "三组的接受率相差 0.4 以上。",
    )
    out.claim(
        all(abs(share - theory) < 2.5 * se for *_, share, se in rows),
        "Each third's share for j is within 2.5 standard errors of sigmoid(1.2).",
        "每一组接受 j 的比例与 σ(1.2) 的差都在 2.5 个标准误以内。",
    )


def incidental(out: Report, rng: random.Random, users: int = 3000) -> None:
    out.heading("incidental parameters (§2.4)", "附带参数问题（§2.4）")
    out.say(
        f"{users} users each answer the same n items. Joint maximum likelihood (ML) estimates every"
        " appetite too. Bradley-Terry uses only pairs of which exactly one was accepted. Neither has a"
        " penalty. The table gives the slope of estimated on true appeal, which should be 1.",
        f"{users} 个用户回答同样的 n 个选项。JMLE 连每个胃口也一起估计；条件比较只用恰好接受一个的"
        "选项对来拟合 BT。两者都不加正则化。表中是估计的吸引力对真实值的斜率，应当是 1。",
    )
    rows = []
    for n in (2, 5, 10, 20):
        z, people = exam(rng, users, n)
        fits = [fit_by_score(people, n, joint).z, fit_pairs(people, n).z] if finite(out, people) else []
        rows.append([n, *([stretch(fit, z) for fit in fits] or [math.nan] * 2)])
    head = ["n", t("Joint ML", "JMLE"), t("Bradley-Terry", "条件比较")]
    out.table("slope", head, rows, follow=[1, 2], lecture=[[2.0], [], [], [1.05]])
    _, joints, pairs = columns(rows)
    out.claim(
        abs(joints[0] - 2 * pairs[0]) < 1e-5,
        "At n = 2, joint ML is exactly twice Bradley-Terry.",
        "n = 2 时，JMLE 恰好是条件比较的两倍。",
    )
    out.claim(
        joints[0] > joints[1] > joints[2] > joints[3] > 1,
        "Joint ML exaggerates at every n, and less as n grows.",
        "每个 n 下 JMLE 都高估，n 越大高估越少。",
    )
    out.claim(
        all(abs(slope - 1) < 0.1 for slope in pairs),
        "Bradley-Terry's slope is within 0.1 of 1 at every n.",
        "每个 n 下，条件比较的斜率与 1 相差都不到 0.1。",
    )


def finite(out: Report, people: Sequence[Pattern]) -> bool:
    """Whether this exam has finite estimates without a penalty. A small one may not."""
    n = len(people[0].items)
    found = comparable(people[:500], n) == [list(range(n))] or comparable(people, n) == [list(range(n))]
    if not found:
        out.notice(
            f"With {n} items, this sample has no finite estimate. Try more users.",
            f"{n} 个选项时，这份样本没有有限的估计值。请增加用户数。",
        )
    return found


def remedies(out: Report, rng: random.Random, users: int = 3000, items: int = 5, l2: float = 0.5) -> None:
    out.heading("three remedies (beyond §2.4)", "三种补救办法（§2.4 的延伸）")
    out.say(
        f"{users} users answer {items} items. A penalty (l2 = {l2}) shrinks the appetites."
        " Conditional ML cancels them, given how many items each user accepted. Marginal ML"
        " integrates them out. The table gives the estimated appeals, and conditional ML's errors.",
        f"{users} 个用户回答 {items} 个选项。正则化（l2 = {l2}）压缩胃口；条件最大似然在给定每人"
        "接受个数的条件下消掉胃口；边际最大似然把胃口积分掉。表中是估计的吸引力，"
        "以及条件最大似然的标准误。",
    )
    z, people = exam(rng, users, items)
    if not finite(out, people):
        return
    cells = [(i, j, y) for i, pattern in enumerate(people) for j, y in zip(*pattern)]
    exact = fit_by_score(people, items, conditional)
    curves, _ = fit_ladder(Counter(people), items, 1)[0]
    estimates = {
        t("Joint", "JMLE"): fit_by_score(people, items, joint).z,
        t("Penalty", "正则化"): centred(fit_mf(cells, random_start(rng, (users, items), 0), l2).z),
        t("Marginal", "边际"): centred([curve.intercept for curve in curves]),
        t("Conditional", "条件"): exact.z,
    }
    head = [t("True", "真实值"), *estimates, t("se", "标准误")]
    out.table("remedies", head, list(zip(z, *estimates.values(), exact.se)))
    slopes = {name: stretch(estimate, z) for name, estimate in estimates.items()}
    head = [t("Method", "方法"), t("Slope on the truth", "对真实值的斜率")]
    out.table("remedy", head, list(slopes.items()), follow=[1])
    worst, penalised, *cured = (abs(slope - 1) for slope in slopes.values())
    out.claim(
        max(cured) < worst / 2,
        "Conditional and marginal ML each remove over half of joint ML's error in the slope.",
        "条件和边际最大似然都把 JMLE 的斜率误差减少了一半以上。",
    )
    out.claim(
        penalised < worst,
        "The penalty reduces it too, by an amount that depends on --l2.",
        "正则化也减小了误差，减多少取决于 --l2。",
    )


def item_curves(out: Report, rng: random.Random, users: int = 2000) -> None:
    out.heading("1PL, 2PL and 3PL (beyond §2.2)", "1PL、2PL 与 3PL（§2.2 的延伸）")
    out.say(
        "Here P = guess + (1 - guess) sigmoid(intercept + slope a), and 8 items differ in all"
        " three, the guess being from 0.05 to 0.30."
        f" 1PL fits one slope for all, 2PL one each, 3PL adds guessing. {users} users"
        " train, and as many again test. The oracle has the true curves; lower loss is better.",
        "这里的接受概率是 猜对率 + (1 - 猜对率)σ(截距 + 区分度×a)，8 个选项的三个参数各不相同，"
        "猜对率在 0.05 到 0.30 之间。"
        f"1PL 共用一个区分度，2PL 每题一个，3PL 再加上猜对率。{users} 个用户训练，同样多的用户测试。",
    )
    truth = [Curve(rng.gauss(0, 1), 0.5 + j * 2 / 7, rng.uniform(0.05, 0.3)) for j in range(8)]

    def sample() -> Counter[Pattern]:
        answers = (tuple(int(rng.random() < c.at(a)) for c in truth) for a in normals(rng, users))
        return Counter(Pattern(tuple(range(8)), ys) for ys in answers)

    train, test = sample(), sample()
    one, two, three = (curves for curves, _ in fit_ladder(train, 8, 3))
    head = [t("Item", "选项"), t("True slope", "真实区分度"), "1PL", "2PL", "3PL"]
    head += [t("True guess", "真实猜对率"), t("3PL guess", "3PL 猜对率")]
    fitted = enumerate(zip(truth, one, two, three), 1)
    rows = [[j, *(c.slope for c in cs), cs[0].guess, cs[3].guess] for j, cs in fitted]
    out.table("curves", head, rows, digits=2)
    thetas = [n / 10 - 3 for n in range(61)]
    shown = {"- 1PL": one, "+ 2PL": two, "o 3PL": three, t(". true", ". 真实"): truth}
    series = {name: [(a, curves[-1].at(a)) for a in thetas] for name, curves in shown.items()}
    out.plot(t("appetite a", "胃口 a"), t("P(accept item 8)", "接受选项 8 的概率"), series)

    def test_loss(curves: Sequence[Curve]) -> float:
        logliks = [loglik for loglik, _ in posteriors(curves, test, grid_for(truth, test))]
        return -dot(test.values(), logliks) / (8 * users)

    loss = [test_loss(curves) for curves in (one, two, three, truth)]
    rows_of_loss = list(zip(["1PL", "2PL", "3PL", t("oracle", "上帝视角")], loss))
    out.table("pl", [t("Model", "模型"), t("Test loss", "测试损失")], rows_of_loss, 4, follow=[1])
    error = mean(abs(fit.guess - true.guess) for fit, true in zip(three, truth))
    blind = mean(abs(0.175 - true.guess) for true in truth)
    out.figure("guess_error", error, "3PL's mean error in guessing", "3PL 猜对率的平均误差")
    out.figure("blind_error", blind, "The error of using the middle of its range", "一律取范围中点的平均误差")
    out.claim(loss[1] < loss[0], "2PL predicts better than 1PL.", "2PL 的预测好于 1PL。")
    out.claim(
        loss[1] - loss[2] < (loss[0] - loss[1]) / 2,
        "3PL gains less than half as much over 2PL as 2PL does over 1PL.",
        "3PL 相对 2PL 的提升，不到 2PL 相对 1PL 的一半。",
    )
    out.claim(
        error > blind,
        "Guessing is recovered poorly: the middle of its range is a closer estimate.",
        "猜对率估得很差：还不如直接取它所在范围的中点。",
    )


# ------------------------------------------------------------------------------- A person's file


def report(out: Report, rng: random.Random, source: Source, model: str = "cml") -> None:
    out.heading("appetite and appeal (§2)", "胃口与吸引力（§2）")
    whole, cells = read_responses(source, out)
    fate = t(
        "Neither a user nor an item of that kind has a finite maximum likelihood estimate.",
        "这样的用户和选项都没有有限的最大似然估计。",
    )
    unanimous = name_extremes(out, whole, cells, fate)
    if model == "cml":
        sets = comparable(patterns_of(cells).values(), len(whole.items))
    else:
        sets = item_sets([cell for cell in cells if cell[1] not in unanimous], whole.shape)
    least = {"2pl": 3, "3pl": 4}.get(model, 2)
    if not sets or len(sets[0]) < least:
        raise Problem(
            f"{model} needs {least} or more items that are answered by the same users, and on"
            " which those users disagree both ways.",
            f"{model} 至少需要 {least} 个被同一批用户回答过、且两个方向上都有分歧的选项。",
        )
    alone = sorted(set(range(len(whole.items))).difference(unanimous, *sets))
    data, cells = largest_set(out, whole, cells, [*sets, *([j] for j in alone)])
    people = list(patterns_of(cells).values())
    if model in ("2pl", "3pl"):
        report_curves(out, data, people, int(model[0]))
    else:
        report_rasch(out, data, people, model)


def affordable(people: Sequence[Pattern], items: int) -> bool:
    """Conditional ML works through every pair of items in every different set of answered items."""
    work = sum(len(answered) ** 2 for answered in {pattern.items for pattern in people})
    return items <= DENSE_LIMIT and work <= 2_500_000 + 12 * sum(len(p.items) for p in people)


def residuals(people: Sequence[Pattern], z: Vector) -> tuple[list[tuple[float, float]], Matrix]:
    """Each user's appetite and its standard error; each item's rough error, infit and outfit.

    Outfit averages (y − p)²/v over users, with v = p(1 − p). Infit is Σ(y − p)² / Σv.
    """
    sums, found = [[0.0] * 5 for _ in z], {}
    for pattern, n in Counter(people).items():
        found[pattern] = math.nan, math.nan
        if 0 < sum(pattern.ys) < len(pattern.ys):
            a = appetite([z[j] for j in pattern.items], sum(pattern.ys))
            ps = [sigmoid(a + z[j]) for j in pattern.items]
            known = sum(ps) - dot(ps, ps)
            found[pattern] = a, known**-0.5
            for j, y, p in zip(*pattern, ps):
                v, miss = p * (1 - p) + 1e-15, (y - p) ** 2
                sums[j] = shifted(sums[j], [1, v, miss, miss / v, v * (1 - v / known)], n)
    items = [
        [(1 - 1 / len(z)) / math.sqrt(precision), miss / v, scaled / n] if n else [math.nan] * 3
        for n, v, miss, scaled, precision in sums
    ]
    return [found[pattern] for pattern in people], columns(items)


def report_rasch(out: Report, data: Data, people: list[Pattern], model: str) -> None:
    items, extra = len(data.items), list[Sequence[float]]()
    if model == "cml" and not affordable(people, items):
        model = "mml"
        out.notice(
            "Too many items, or different sets of them, for conditional ML. Marginal ML stands in.",
            "选项或作答组合太多，条件最大似然算不动，改用边际最大似然。",
        )
    if model == "cml":
        z, se, loglik = fit_by_score(people, items, conditional)
        appetites, (_, infit, outfit) = residuals(people, z)
        out.figure("conditional_loglik", loglik, "Conditional log-likelihood", "条件对数似然")
    else:
        curves, loglik = fit_ladder(Counter(people), items, 1)[0]
        z, extra = centred([curve.intercept for curve in curves]), list(zip(*curves))
        appetites, (se, infit, outfit) = residuals(people, z)
        out.notice("The standard errors are approximate.", "标准误是近似值。")
        out.figure("marginal_loglik", loglik, "Marginal log-likelihood", "边际对数似然")
        out.figure("sd", curves[0].slope, "Standard deviation of appetite", "胃口的标准差")
    head = [t("Item", "选项"), t("Appeal", "吸引力"), t("se", "标准误"), "Infit", "Outfit"]
    out.table("items", head + curve_head()[: len(extra)], list(zip(data.items, z, se, infit, outfit, *extra)))
    out.say(
        "Appeals sum to zero. Infit and outfit are near 1 for an item that follows the model, and"
        " higher for a noisy one. In the map, an item stands at the appetite that accepts it half"
        " the time.",
        "吸引力之和为 0。符合模型的选项，Infit 和 Outfit 接近 1，噪声大的选项则更高。"
        "图中每个选项画在恰好有一半概率接受它的胃口处。",
    )
    known = [a for a, _ in appetites if not math.isnan(a)]
    out.strips(t("appetite", "胃口"), {t("users", "用户"): known, t("items", "选项"): [-z_j for z_j in z]})
    show_users(out, data, people, appetites)
    if model == "cml" and len(data.members()) > 1:
        andersen(out, data, people)
    best, worst = z.index(max(z)), z.index(min(z))
    top, bottom = (f"{data.items[j]} ({z[j]:+.2f} +/- {show(1.96 * se[j], 2)})" for j in (best, worst))
    misfits = [name for name, x in zip(data.items, infit) if abs(x - 1) > 0.3]
    odd = listing(misfits) or t("none", "无")
    out.answer(
        f"Appeal runs from {bottom} to {top}, with 95% margins. Items with infit outside 0.7 to 1.3: {odd}.",
        f"吸引力从 {bottom} 到 {top}，+/- 后是 95% 置信区间的半宽。Infit 不在 0.7 到 1.3 之间的选项：{odd}。",
    )


def curve_head() -> list[str]:
    return [t("Intercept", "截距"), t("Slope", "区分度"), t("Guess", "猜对率")]


def show_users(
    out: Report, data: Data, people: Sequence[Pattern], appetites: Sequence[tuple[float, float]]
) -> None:
    head = [t("User", "用户"), t("Score", "接受数"), t("Answered", "回答数"), t("Appetite", "胃口")]
    rows = [(name, int(sum(p.ys)), len(p.ys), *a) for name, p, a in zip(data.users, people, appetites)]
    out.table("users", [*head, t("se", "标准误")], sorted(rows, key=lambda row: math.isnan(row[3])))


def andersen(out: Report, data: Data, people: Sequence[Pattern]) -> None:
    """Andersen's test: under the Rasch model, every group gives the items the same appeals."""
    members = {name: who for name, who in data.members().items() if len(who) >= 10}
    groups, items = [[people[i] for i in who] for who in members.values()], len(data.items)
    while len(groups) > 1 and items > 1:  # keep the items that every group can estimate
        usable = [set(next(iter(comparable(group, items)), [])) for group in groups]
        new = {j: n for n, j in enumerate(sorted(set.intersection(*usable)))}
        if len(new) == items:
            break
        cut = ([(i, new[j], y) for i, p in enumerate(g) for j, y in zip(*p) if j in new] for g in groups)
        groups, items = [list(patterns_of(cells).values()) for cells in cut], len(new)
    if len(groups) < 2 or items < 2 or len(groups) * items**2 > 1_000_000:
        out.notice(
            "No Andersen test: it needs a few groups of 10 or more users, and items that each of"
            " them can estimate.",
            "未做 Andersen 检验：它需要几个至少 10 人的群体，以及每个群体都能估计的选项。",
        )
        return
    together = [pattern for group in groups for pattern in group]
    *apart, pooled = (fit_by_score(g, items, conditional).loglik for g in [*groups, together])
    lr, df = 2 * (sum(apart) - pooled), (len(groups) - 1) * (items - 1)
    names = listing(list(members))
    out.say(f"Andersen's test of {names}, on {items} items:", f"Andersen 检验（{names}；{items} 个选项）：")
    out.figure("andersen_lr", lr, "Likelihood ratio", "似然比")
    out.figure("andersen_df", df, "Degrees of freedom", "自由度")
    out.figure("andersen_p", chi_square_p(lr, df), "p-value", "p 值")
    out.claim(
        chi_square_p(lr, df) >= 0.05,
        "The same appeals fit every group (p is 0.05 or more).",
        "同一组吸引力适用于每个群体（p 不小于 0.05）。",
    )


def report_curves(out: Report, data: Data, people: list[Pattern], parameters: int) -> None:
    counts, items = Counter(people), len(data.items)
    *_, (_, simpler), (curves, loglik) = fit_ladder(counts, items, parameters)
    if runaways := listing([name for name, c in zip(data.items, curves) if any(c.excess())]):
        out.notice(
            f"Slopes beyond {STEEPEST:g} and intercepts beyond {FURTHEST:g} may have no finite"
            f" estimate, and are held back: {runaways}.",
            f"区分度超过 {STEEPEST:g} 或截距超过 {FURTHEST:g} 时可能没有有限的估计，已被压住：{runaways}。",
        )
    out.figure("marginal_loglik", loglik, "Marginal log-likelihood", "边际对数似然")
    out.table(
        "items", [t("Item", "选项"), *curve_head()], [(name, *c) for name, c in zip(data.items, curves)]
    )
    grid, found = grid_for(curves, counts), {}
    for pattern, (_, shares) in zip(counts, posteriors(curves, counts, grid)):
        a, variance = mean_and_variance(shares, grid)
        found[pattern] = a, math.sqrt(variance)
    out.say(
        "P = guess + (1 - guess) sigmoid(intercept + slope a). Appetites are posterior means,"
        " shrunk towards the population's N(0, 1).",
        "接受概率是 猜对率 + (1 - 猜对率)σ(截距 + 区分度×a)。胃口取后验均值，向人群的 N(0, 1) 收缩。",
    )
    show_users(out, data, people, [found[pattern] for pattern in people])
    lr, df = max(0, 2 * (loglik - simpler)), items - (parameters == 2)
    p = chi_square_p(lr, df)
    verdict = t("better than", "好于") if p < 0.05 else t("no better, within the error, than", "并不明显好于")
    out.answer(
        f"{parameters}PL fits {verdict} {parameters - 1}PL: likelihood ratio {lr:.1f} on {df}"
        f" degrees of freedom, p = {p:.2g}.",
        f"{parameters}PL 的拟合{verdict} {parameters - 1}PL：似然比 {lr:.1f}，自由度 {df}，p = {p:.2g}。",
    )


LESSON = Lesson(
    title=("Lesson 1: the Rasch model", "代码 01：Rasch 模型"),
    seed=1960,
    demos=[recovery, objectivity, incidental, remedies, item_curves],
    report=report,
    flags=[
        Flag("users", (30, 100_000), "number of users", "用户数"),
        Flag("items", (2, 60), "number of items", "选项数"),
        Flag("l2", (0.01, 100.0), "strength of the penalty", "正则化强度"),
        Flag(
            "model",
            ["cml", "mml", "2pl", "3pl"],
            "with --data: conditional ML, marginal ML, or slopes too",
            "配合 --data：条件最大似然、边际最大似然，或带区分度的模型",
        ),
    ],
    example="01_rasch.py --data data/lsat7.csv",
)

if __name__ == "__main__":
    LESSON.run()
