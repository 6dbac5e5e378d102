"""For each exercise: two right solutions, written differently; and wrong ones, as changes to the first.

A wrong one is (old text, new text, a word of the message that it must get).
"""

SOLUTIONS = {
    1: {
        "chance_of_j": (
            """
def chance_of_j(a, z_j, z_k):
    p, q = sigmoid(a + z_j), sigmoid(a + z_k)
    return p * (1 - q) / (p * (1 - q) + (1 - p) * q)
""",
            "chance_of_j = lambda appetite, j, k: 1 / (1 + math.exp(k - j))",
            [
                ("p * (1 - q) / (p * (1 - q) + (1 - p) * q)", "p / (p + q)", "appetite"),
                (" / (p * (1 - q) + (1 - p) * q)", "", "divide"),
                ("p, q =", "q, p =", "is k"),
            ],
        ),
        "conditional_loglik": (
            """
def conditional_loglik(gap, answers):
    return sum(math.log(sigmoid(gap if y_j else -gap)) for y_j, y_k in answers if y_j != y_k)
""",
            """
def conditional_loglik(gap, answers):
    wins, losses = answers.count((1, 0)), answers.count((0, 1))
    return wins * gap - (wins + losses) * math.log1p(math.exp(gap))
""",
            [
                (" if y_j != y_k", "", "accept everything"),
                ("y_j != y_k", "y_j + y_k < 2", "accept everything"),
                ("sum(", "-sum(", "sign"),
                ("y_j != y_k", "y_j > y_k", "only k"),
                ("sum(", "mean(", "mean"),
                ("if y_j else", "if y_k else", "swapped"),
            ],
        ),
    },
    2: {
        "derivatives": (
            """
def derivatives(w, rows, l2):
    size = range(len(w))
    gradient = [l2 * w[m] for m in size]
    hessian = [[l2 * (m == n) for n in size] for m in size]
    for x, offset, y in rows:
        p = sigmoid(offset + dot(w, x))
        for m in size:
            gradient[m] += (p - y) * x[m]
            for n in size:
                hessian[m][n] += p * (1 - p) * x[m] * x[n]
    return gradient, hessian
""",
            """
def derivatives(w, rows, l2):
    ps = [sigmoid(offset + dot(w, x)) for x, offset, _ in rows]
    xs = [[row[0][n] for row in rows] for n in range(len(w))]
    gradient = tuple(dot(ps, x) - dot([row[2] for row in rows], x) + l2 * w_n for x, w_n in zip(xs, w))
    entry = lambda x, other: sum(p * (1 - p) * a * b for p, a, b in zip(ps, x, other)) + l2 * (x is other)
    return [gradient, [[entry(x, other) for other in xs] for x in xs]]
""",
            [
                ("(p - y)", "(y - p)", "sign"),
                ("offset + ", "", "offset"),
                ("l2 * w[m]", "0", "gradient[0]"),
                ("l2 * (m == n)", "0", "penalty is missing"),
                ("l2 * (m == n)", "l2", "diagonal"),
                ("[[l2 * (m == n) for n in size] for m in size]", "[[l2] * len(w)] * len(w)", "one list"),
                ("x[m] * x[n]", "x[m] * x[m]", "hessian[0][1]"),
            ],
        ),
        "newton_step": (
            """
def newton_step(w, rows, l2):
    gradient, hessian = derivatives(w, rows, l2)
    return [w_n - step for w_n, step in zip(w, solve(hessian, gradient))]
""",
            """
def newton_step(w, rows, l2):
    for n, step in enumerate(solve(*reversed(derivatives(w, rows, l2)))):
        w[n] -= step
    return w
""",
            [
                ("w_n - step", "w_n + step", "loss rose"),
                ("solve(hessian, gradient)", "gradient", "Hessian"),
                ("w_n - step", "step", "step alone"),
            ],
        ),
        "fit_mf": (
            """
def fit_mf(cells, users, items, k, l2, sweeps):
    a, z, U = [0.0] * users, [0.0] * items, [[0.0] * k for _ in range(users)]
    V = [[random.gauss(0, 0.3) for _ in range(k)] for _ in range(items)]
    by_user, by_item = [[] for _ in a], [[] for _ in z]
    for i, j, y in cells:
        by_user[i].append((j, y))
        by_item[j].append((i, y))
    for _ in range(sweeps):
        for i in range(users):
            a[i], *U[i] = newton_step([a[i]] + U[i], [([1] + V[j], z[j], y) for j, y in by_user[i]], l2)
        for j in range(items):
            z[j], *V[j] = newton_step([z[j]] + V[j], [([1] + U[i], a[i], y) for i, y in by_item[j]], l2)
    return a, z, U, V
""",
            """
def fit_mf(cells, users, items, k, l2, sweeps):
    sides = [[[random.uniform(-0.1, 0.1) for _ in range(k + 1)] for _ in range(n)] for n in (users, items)]
    for side in [1, 0] * sweeps:
        rows = [[] for _ in sides[side]]
        for cell in cells:
            bias, *vector = sides[1 - side][cell[1 - side]]
            rows[cell[side]].append(([1, *vector], bias, cell[2]))
        sides[side] = [newton_step(w, own, l2) for w, own in zip(sides[side], rows)]
    return [[w[0] for w in side] for side in sides] + [[w[1:] for w in side] for side in sides]
""",
            [
                ("random.gauss(0, 0.3)", "0.0", "exactly Rasch's"),
                ("V[j], z[j], y", "V[j], 0, y", "offset"),
                ("U[i], a[i], y", "U[i], 0, y", "offset"),
                ("range(sweeps)", "range(1)", "all the sweeps"),
                ("], l2)", "], 1.0)", "pass on l2"),
                ("[random.gauss(0, 0.3) for _ in range(k)]", "[random.gauss(0, 0.3)] * k", "copies"),
                ("a, z, U, V\n", "U, V\n", "shape"),
            ],
        ),
        "choose_k": (
            """
def choose_k(ks, fit, loss, train, validation):
    return min(ks, key=lambda k: loss(fit(train, k), validation))
""",
            """
def choose_k(ks, fit, loss, train, validation):
    return sorted((loss(fit(train, k), validation), k) for k in ks)[0][1]
""",
            [
                ("k), validation", "k), train", "largest"),
                ("fit(train,", "fit(train + validation,", "largest"),
                ("train, k), validation", "validation, k), train", "Fit on train"),
                (
                    "min(ks, key=lambda k: loss(fit(train, k)",
                    "min(range(3), key=lambda n: loss(fit(train, ks[n])",
                    "place",
                ),
            ],
        ),
    },
    3: {
        "peak_of_quadratic": (
            """
def peak_of_quadratic(w, v):
    return -w / (2 * v) if v < 0 else None
""",
            """
def peak_of_quadratic(w, v):
    c = -v
    if c > 0:
        return w / c / 2
""",
            [
                ("v < 0", "v != 0", "valley"),
                ("-w", "w", "sign"),
                ("2 * v", "v", "2"),
                ("v < 0", "v > 0", "have a peak"),
            ],
        ),
        "as_factors": (
            """
def as_factors(a, z, u, x):
    return a - dot(u, u), z - dot(x, x), [2 * u_n for u_n in u], x
""",
            """
def as_factors(a, z, u, x):
    U, V = ([math.sqrt(2) * n for n in point] for point in (u, x))
    return a - dot(U, U) / 2 + 1, z - dot(V, V) / 2 - 1, U, V
""",
            [
                ("2 * u_n", "u_n", "exactly u·x"),
                ("2 * u_n", "-2 * u_n", "sign"),
                ("a - dot(u, u), z - dot(x, x)", "a - dot(u, u) - dot(x, x), z", "change with"),
            ],
        ),
    },
    4: {
        "procrustes": (
            """
def procrustes(X, Y):
    options = []
    for sign in 1, -1:
        along = sum(x1 * y1 + sign * x2 * y2 for (x1, x2), (y1, y2) in zip(X, Y))
        across = sum(x1 * y2 - sign * x2 * y1 for (x1, x2), (y1, y2) in zip(X, Y))
        cos, sin = math.cos(math.atan2(across, along)), math.sin(math.atan2(across, along))
        options.append((math.hypot(along, across), [[cos, sin], [-sign * sin, sign * cos]]))
    return max(options)[1]
""",
            """
def procrustes(X, Y):
    xs, ys = ([complex(*point) for point in points] for points in (X, Y))
    turn = sum(y * x.conjugate() for x, y in zip(xs, ys))
    mirror = sum(y * x for x, y in zip(xs, ys))
    best, second_axis = (turn, 1j) if abs(turn) > abs(mirror) else (mirror, -1j)
    return tuple((z.real, z.imag) for z in (best / abs(best), second_axis * best / abs(best)))
""",
            [
                ("in 1, -1", "in [1]", "mirrored"),
                ("zip(X, Y)", "zip(Y, X)", "other way"),
                ("[cos, sin]", "[along, across]", "lengths"),
            ],
        ),
        "rashomon_set": (
            """
def rashomon_set(losses, picks, margin):
    good = [m for m in range(len(losses)) if losses[m] <= min(losses) * (1 + margin)]
    return good, [i for i in range(len(picks[0])) if len({picks[m][i] for m in good}) > 1]
""",
            """
def rashomon_set(losses, picks, margin):
    best = losses.index(min(losses))
    good = {m for m, loss in enumerate(losses) if loss / losses[best] - 1 <= margin}
    return good, {i for m in good for i, pick in enumerate(picks[m]) if pick != picks[best][i]}
""",
            [
                ("* (1 + margin)", "+ margin", "relative"),
                ("<=", "<", "margin of 0"),
                ("for m in good}", "for m in range(len(picks))}", "good models"),
            ],
        ),
    },
    5: {
        "comparison_row": (
            """
def comparison_row(a, z_j, z_k, V_j, V_k):
    return [v - w for v, w in zip(V_j, V_k)], z_j - z_k
""",
            """
def comparison_row(a, z_j, z_k, V_j, V_k):
    return [tuple(V_j[n] - V_k[n] for n in range(len(V_j))), (a + z_j) - (a + z_k)]
""",
            [
                (", z_j - z_k", ", a + z_j - z_k", "1 - p"),
                ("v - w for", "v for", "both items"),
                ("v - w", "w - v", "reversed"),
            ],
        )
    },
    6: {
        "midpoint_intercepts": (
            """
def midpoint_intercepts(intercepts, leans, camp_a, camp_b):
    c = (mean(camp_a) + mean(camp_b)) / 2
    return [i_n + c * f_n for i_n, f_n in zip(intercepts, leans)]
""",
            """
def midpoint_intercepts(intercepts, leans, camp_a, camp_b):
    for i_n, f_n in zip(intercepts, leans):
        yield mean(mean(i_n + f_u * f_n for f_u in camp) for camp in (camp_a, camp_b))
""",
            [
                ("(mean(camp_a) + mean(camp_b)) / 2", "mean(camp_a + camp_b)", "Doubling"),
                ("i_n + c", "i_n - c", "wrong way"),
            ],
        )
    },
    7: {
        "contrast": (
            """
def contrast(A, B, w, theta, alpha, beta):
    f = lambda features: sum(w[n] for n in features)
    return theta * f(A & B) - alpha * f(A - B) - beta * f(B - A)
""",
            """
def contrast(A, B, w, theta, alpha, beta):
    worth = {(True, True): theta, (True, False): -alpha, (False, True): -beta}
    return sum(worth[n in A, n in B] * w[n] for n in A | B)
""",
            [
                ("theta, alpha, beta", "theta, beta, alpha", "S(b, a)"),
                ("w[n] for", "1 for", "counts"),
                ("A & B", "A | B", "both"),
            ],
        )
    },
}
