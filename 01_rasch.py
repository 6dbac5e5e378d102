"""Script 01 (§2). Can a user's appetite be told apart from an item's appeal?
代码 01（讲义第 2 节）：Rasch 模型。用户的胃口和选项的吸引力分得开吗？

    P(user i accepts item j) = σ(a_i + z_j)

    a_i   appetite: how readily the user accepts anything   胃口：用户的宽严
    z_j   appeal: how much everyone likes the item          吸引力：对所有人都一样的那部分好坏
    Y     Y[i][j] = 1 if user i accepted item j             逐项反馈矩阵
    r     a raw score: how many items one user accepted     一个用户接受了几个选项

Try: change ITEMS or APPEAL_SD, or add a length to EXAM_LENGTHS, and run it again.
试一试：改 ITEMS 或 APPEAL_SD，或在 EXAM_LENGTHS 里加一个数，再运行一次。
"""

import math
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from factor_models import MAX_SWEEPS, ByPair, Cell, Factors, Shape, Vector, centred, columns, correlation, dot
from factor_models import fit_bradley_terry, fit_mf, mean, rasch_model, shifted, sigmoid
from toy_world import Grid, Page, Series, flip, label, normals, observe, run, show_all, t, thirds
from toy_world import top

# ---------------------------------------------------------------------------------- The worlds 世界

USERS, ITEMS = 300, 20  # of demo 1
APPEAL_SD = 1.5  # how much the items differ. The appetites have a standard deviation of 1
L2 = 0.5
Z_J, Z_K = 0.6, -0.6  # the appeals of demo 2's two items
EXAM_LENGTHS = [2, 5, 10, 20]  # how many items each user answers in demo 3, from few to many

Answers = list[list[int]]  # the matrix Y


def exam(rng: Random, users: int, n: int) -> tuple[Vector, Answers]:
    """n appeals spaced evenly on [−1, 1], and everyone's answers to them all. 所有人回答同样的 n 题。"""
    z = [2 * j / (n - 1) - 1 for j in range(n)]
    return z, [[flip(rng, a + z_j) for z_j in z] for a in normals(rng, users)]


# -------------------------------------------------------------------------- The estimators 估计方法


class Appeals(NamedTuple):
    """Estimated appeals, which sum to zero. 估计的吸引力，和为 0。"""

    z: Vector
    converged: bool


def ml_appetite(z: Sequence[float], r: float) -> float:
    """The a at which Σ σ(a + z_j) = r, for a user who accepts r items. Rasch 胃口的最大似然估计。"""
    even = math.log(r / (len(z) - r))  # the answer if every z were 0
    low, high = even - max(z), even - min(z)
    a = even - mean(z)
    for _ in range(100):
        ps = [sigmoid(a + z_j) for z_j in z]
        step = (r - sum(ps)) / (sum(ps) - dot(ps, ps) + 1e-300)
        if abs(step) < 1e-5:
            return a + step
        low, high = (a, high) if step > 0 else (low, a)
        a = a + step if low < a + step < high else (low + high) / 2  # Newton's step, or else bisection
    return a


def fit_joint(Y: Answers) -> Appeals:
    """Joint ML (§2.4): fit the appetites, then the appeals, and repeat. 联合最大似然：两者交替估计。

    Everyone answered every item, so users with one raw score share one appetite. Those who accepted
    all or none would need an infinite one, and are left out.
    """
    mixed = [answers for answers in Y if 0 < sum(answers) < len(answers)]
    users_with = Counter(sum(answers) for answers in mixed)  # each raw score r, and how many have it
    accepted = [sum(column) for column in columns(mixed)]
    z = [0.0] * len(accepted)
    for _ in range(MAX_SWEEPS):
        a = {r: ml_appetite(z, r) for r in users_with}
        steps = []
        for z_j, seen in zip(z, accepted):
            p = {r: sigmoid(a[r] + z_j) for r in users_with}
            expected = sum(users * p[r] for r, users in users_with.items())
            variance = sum(users * p[r] * (1 - p[r]) for r, users in users_with.items())
            steps.append(max(-1, min(1, (seen - expected) / variance)))  # Newton's step, up to 1
        z = centred(shifted(z, steps))  # the data cannot fix the zero, so we do
        if math.hypot(*steps) < 1e-8:
            return Appeals(z, converged=True)
    return Appeals(z, converged=False)


def wins_in(Y: Answers) -> ByPair:
    """§2.3's comparison: j beats k when a user accepts j and rejects k. 条件比较：只看恰好接受一个的人。"""
    items = range(len(Y[0]))
    fans = [{i for i, answers in enumerate(Y) if answers[j]} for j in items]
    return {(j, k): len(fans[j] - fans[k]) for j in items for k in items if j != k}


def has_estimates(Y: Answers, wins: ByPair) -> bool:
    """If the top few items never lose to the rest, their lead is infinite. 估计值是否有限。"""
    order = top([sum(column) for column in zip(*Y)], len(Y[0]))
    upsets = [sum(wins[k, j] for j in order[:cut] for k in order[cut:]) for cut in range(1, len(order))]
    return all(upsets)


def stretch(estimate: Vector, truth: Vector) -> float:
    """The slope of estimated on true appeal, which should be 1. 估计值对真实值的斜率，应当是 1。"""
    return dot(estimate, centred(truth)) / dot(truth, centred(truth))


# --------------------------------------------------------------- Demo 1: appetite and appeal 演示 1


def recovery(page: Page, rng: Random, users: int = USERS, items: int = ITEMS, l2: float = L2) -> None:
    """Draw a Rasch world, and fit it. 造一个 Rasch 世界，再把参数估回来。"""
    page.heading("appetite and appeal (§2.2)", "胃口与吸引力（§2.2）")
    page.say(
        f"Was that item liked because it is good, or because that user likes everything? {users} users each"
        f" accept or reject {items} items. The Rasch model gives each side one number, and we fit them all,"
        f" with an L2 penalty of strength λ = {l2}.",
        f"一个选项被接受，是因为它好，还是因为这个用户什么都点赞？{users} 个用户各自接受或拒绝"
        f" {items} 个选项。Rasch 模型给双方各一个数，我们同时估计它们（正则化强度 λ = {l2}）。",
    )
    page.formula(
        "P(user i accepts item j) = σ(a_i + z_j),   σ(x) = 1 / (1 + e^-x)\n"
        "a_i  appetite: how lenient the user is\nz_j  appeal: how much everyone likes the item",
        "P(用户 i 接受选项 j) = σ(a_i + z_j)，  σ(x) = 1 / (1 + e^-x)\n"
        "a_i  胃口：用户的宽严\nz_j  吸引力：对所有人都一样的那部分好坏",
    )
    world = rasch_model(a=normals(rng, users), z=normals(rng, items, APPEAL_SD))
    cells = observe(rng, world, 1)
    draw_responses(page, cells, world.shape)
    model = fit_mf(cells, k=0, l2=l2)
    page.check(model)

    true, estimated = t("True", "真实值"), t("Estimated", "估计值")
    some = top(world.z, items)[:: 1 + items // 6]
    head = {"item": t("Item", "选项"), "true": t("True appeal", "真实的吸引力"), "estimated": estimated}
    page.table("some_appeals", head, [(j + 1, world.z[j], model.z[j]) for j in some], digits=2)
    appetites = Series(".", t("appetites", "胃口"), list(zip(world.a, model.a)))
    appeals = Series("O", t("appeals", "吸引力"), list(zip(world.z, model.z)))
    reach = max(map(abs, world.a + world.z))
    diagonal = Series(
        "/", t("exact", "完全准确"), [(reach * n / 15,) * 2 for n in range(-15, 16)], joined=True
    )
    see = t("The side with more data lies closer to the diagonal.", "数据多的一方更贴近对角线。")
    page.plot(true, estimated, [diagonal, appetites, appeals], height=11, see=see)
    explain_recovery(page, world, model, cells)


def draw_responses(page: Page, cells: list[Cell], shape: Shape) -> None:
    """Twelve users' responses, with the users and the items sorted by their totals. 画出 12 个用户的反馈。"""
    users, items = shape
    Y = [[0.0] * items for _ in range(users)]
    for i, j, y in cells:
        Y[i][j] = y
    by_user = top([sum(row) for row in Y], users)
    by_item = top([sum(column) for column in columns(Y)], items)
    twelve = [by_user[(users - 1) * n // 11] for n in range(12)]
    across = t(
        "items, most accepted first; a filled cell is an acceptance",
        "选项，越靠左被接受得越多；实心的格子表示接受",
    )
    down = t("12 of the users, most lenient first", "其中 12 个用户，越靠上越宽松")
    see = t("Lenient users and good items fill the top left corner.", "宽松的用户和好的选项填满了左上角。")
    page.add(Grid(across, down, [[Y[i][j] for j in by_item] for i in twelve], see))


def explain_recovery(page: Page, world: Factors, model: Factors, cells: list[Cell]) -> None:
    """What demo 1 shows. 演示 1 的观察。"""
    users, items = world.shape
    r_z, r_a = correlation(world.z, model.z), correlation(world.a, model.a)
    moved = model._replace(a=[a + 3 for a in model.a], z=[z - 3 for z in model.z])
    gap = max(abs(sigmoid(model.logit(i, j)) - sigmoid(moved.logit(i, j))) for i, j, _ in cells)
    page.figure("appeal_r", r_z, "Appeal: correlation with the truth", "吸引力与真实值的相关", lecture=0.995)
    page.figure(
        "appetite_r", r_a, "Appetite: correlation with the truth", "胃口与真实值的相关", lecture=0.869
    )
    page.figure(
        "shift_gap", gap, "Largest change in P under a + 3, z - 3", "改成 a + 3、z - 3 后概率的最大变化"
    )
    if users != items:
        more, fewer = (r_z, r_a) if users > items else (r_a, r_z)
        page.observe(
            more > fewer,
            f"The side with more data is estimated better (r = {more:.3f} against {fewer:.3f}). Each appeal"
            f" rests on {users} responses, and each appetite on {items}.",
            f"数据多的一方估得准（相关 {more:.3f} 对 {fewer:.3f}）。每个吸引力有 {users} 条数据，每个胃口有"
            f" {items} 条。",
        )
    page.observe(
        gap < 1e-12,
        "Adding 3 to every appetite and taking 3 from every appeal changes no prediction. Only the sum a +"
        " z is identified, so a constraint must fix the zero: appeals that add up to 0, say, or the"
        " penalty, as here.",
        "所有胃口加 3、所有吸引力减 3，预测不变。数据只能识别 a + z，所以要加一个约束来固定零点："
        "例如让吸引力之和为 0，或者像这里一样靠正则化。",
    )


# -------------------------------------------------------------- Demo 2: specific objectivity 演示 2


class Third(NamedTuple):
    """What a third of the users did with the items j and k. 一组用户对两个选项的反应。"""

    acceptance: float
    exactly_one: int  # how many accepted one and rejected the other
    took_j: float  # and the share of those whose one was j
    se: float


def two_items(rng: Random, users: int) -> list[Third]:
    """Show everyone both items, and sort the users by appetite. 人人都看两个选项，按胃口分成三组。"""
    appetites, theory = normals(rng, users, 1.5), sigmoid(Z_J - Z_K)
    answers = [(flip(rng, a + Z_J), flip(rng, a + Z_K)) for a in appetites]
    results = []
    for third in thirds(appetites):
        own = [answers[i] for i in third]
        acceptance = mean((y_j + y_k) / 2 for y_j, y_k in own)
        took_j = [y_j for y_j, y_k in own if y_j != y_k]
        se = math.sqrt(theory * (1 - theory) / len(took_j)) if took_j else math.nan
        results.append(Third(acceptance, len(took_j), mean(took_j), se))
    return results


def two_settings(page: Page) -> Vector:
    """P(j | exactly one) for a strict user and for a lenient one. 两种情形下二选一的概率。"""
    settings = {
        label("strict user, good items", "用户挑剔，选项都好", key="strict"): (-2, 2 + Z_J, 2 + Z_K),
        label("lenient user, poor items", "用户宽松，选项都差", key="lenient"): (3, Z_J - 2, Z_K - 2),
    }
    rows, shares = [], []
    for name, (a, z_j, z_k) in settings.items():
        p, q = sigmoid(a + z_j), sigmoid(a + z_k)
        shares.append(p * (1 - q) / (p * (1 - q) + (1 - p) * q))
        rows.append((name, a, f"{z_j:+.1f}", f"{z_k:+.1f}", p, q, shares[-1]))
    symbols = {symbol: symbol for symbol in ("a", "z_j", "z_k", "p", "q")}
    head = {"setting": t("Setting", "情形"), **symbols, "took_j": t("P(j | just one)", "P(j | 恰好一个)")}
    page.table("settings", head, rows)
    return shares


def objectivity(page: Page, rng: Random, users: int = 6000) -> None:
    """Appetite cancels out of a comparison. 胃口在比较中消掉。"""
    page.heading("specific objectivity (§2.3)", "特定客观性（§2.3）")
    page.say(
        "Can two items be compared without knowing who judged them? Let a user accept j with chance p, and"
        " k with chance q. Keep only those who accept just one, and divide numerator and denominator by (1"
        " - p)(1 - q):",
        "不知道是谁在评，能比较两个选项吗？设用户接受 j 的概率是 p，接受 k 的是 q。只看恰好接受一个的人，"
        "分子分母同除以 (1 - p)(1 - q)：",
    )
    condition, odds = t("just one", "恰好一个"), t("since", "因为")
    page.formula(
        f"P(j | {condition}) = p(1 - q) / [p(1 - q) + (1 - p)q]\n"
        f"  = e^(a + z_j) / [e^(a + z_j) + e^(a + z_k)],   {odds} p/(1 - p) = e^(a + z_j)\n"
        "  = σ(z_j - z_k)"
    )
    shares = two_settings(page)
    page.say(
        f"Now {users} simulated users, in thirds by appetite, on items with appeals {Z_J:+} and {Z_K:+}:",
        f"再看 {users} 个模拟的用户，按胃口分成三组；两个选项的吸引力是 {Z_J:+} 和 {Z_K:+}：",
    )
    results = two_items(rng, users)
    names = [label("low", "小"), label("middle", "中"), label("high", "大")]
    head = {
        "appetite": t("Appetite", "胃口"),
        "acceptance": t("Acceptance", "接受率"),
        "exactly_one": t("Accepted just one", "恰好接受一个"),
        "took_j": t("Of those, j", "其中接受 j"),
        "se": t("Std. error", "标准误"),
    }
    rows = [(name, *third) for name, third in zip(names, results)]
    page.table("thirds", head, rows, follow=["acceptance", "took_j"])
    page.figure("theory", sigmoid(Z_J - Z_K), "σ(z_j - z_k)", lecture=0.769)
    explain_objectivity(page, results, shares)


def explain_objectivity(page: Page, results: list[Third], shares: Vector) -> None:
    """What demo 2 shows. 演示 2 的观察。"""
    low, _, high = results
    rates, took = show_all(x.acceptance for x in results), show_all(x.took_j for x in results)
    choose_alike = all(abs(x.took_j - sigmoid(Z_J - Z_K)) < 3 * x.se for x in results)
    page.observe(
        low.acceptance < high.acceptance and choose_alike,
        f"The thirds accept at different rates ({rates}), yet choose j alike, within their errors ({took})."
        " Appetite multiplies both items' odds by e^a, which cancels. That is specific objectivity.",
        f"三组人的接受率不同（{rates}），二选一时选 j 的比例却在误差范围内相同（{took}）。"
        "胃口给两个选项的几率乘上同一个 e^a，于是消掉了。这就是特定客观性。",
    )
    page.observe(
        max(shares) - min(shares) < 1e-12,
        "Strict users with good items give the same comparisons as lenient users with poor ones"
        f" ({shares[0]:.3f}). Responses item by item identify every a and z, up to one shared zero."
        " Comparisons identify only the gaps z_j - z_k, and no appetite at all.",
        f"“用户挑剔、选项都好”和“用户宽松、选项都差”给出同样的比较结果（{shares[0]:.3f}）。"
        "逐项数据能识别每个 a 和 z（只差一个共同的零点）；成对数据只能识别差 z_j - z_k，识别不了胃口。",
    )
    page.moral(
        "Comparisons free a reward model from its annotators' leniency, but never tell it whether any"
        " answer is good.",
        "两两比较让奖励模型不受标注员宽严的影响，代价是看不到回答的绝对水平。",
    )


# ------------------------------------------------------------- Demo 3: incidental parameters 演示 3


class Slopes(NamedTuple):
    """The slope of estimated on true appeal, by two methods. 两种方法估出的斜率。"""

    joint: float = math.nan
    pairs: float = math.nan
    se: float = math.nan  # of the second
    converged: bool = True


def two_slopes(rng: Random, users: int, n: int) -> Slopes:
    """Set an exam of n items, and estimate their appeals both ways. 考 n 道题，用两种方法估计。"""
    z, Y = exam(rng, users, n)
    wins = wins_in(Y)
    if not has_estimates(Y, wins):
        return Slopes()
    joint, pairs = fit_joint(Y), fit_bradley_terry(wins, n)
    # BT takes the pairs for independent, but one answer is in many. The true variance is n/2 times as large.
    variances = [n / 2 * se**2 for se in pairs.se]
    se = math.sqrt(n / (n - 1) * dot(variances, [z_j**2 for z_j in z])) / dot(z, z)
    return Slopes(stretch(joint.z, z), stretch(pairs.z, z), se, joint.converged and pairs.converged)


def mean_slopes(rng: Random, users: int, n: int, samples: int) -> Slopes:
    """The mean over several samples, which shrinks the sampling error but not the bias. 多份样本的平均。"""
    found = [x for x in (two_slopes(rng, users, n) for _ in range(samples)) if not math.isnan(x.joint)]
    joint, pairs, se, converged = columns(found) or [[], [], [], []]
    return Slopes(mean(joint), mean(pairs), mean(se) / math.sqrt(len(found) or 1), all(converged))


def incidental(page: Page, rng: Random, users: int = 3000) -> None:
    """A parameter for each user biases the appeals. 每个用户一个参数，会使吸引力估偏。"""
    page.heading("incidental parameters (§2.4)", "附带参数问题（§2.4）")
    samples = min(20, math.ceil(24_000 / users))
    page.say(
        f"With enough users, must maximum likelihood (ML) come out right? {users} users answer the same n"
        " items. 'Joint ML' estimates every appetite along with the appeals. 'Pairs' fits Bradley-Terry to"
        " the pairs of which just one was accepted, so it has no appetites. Neither has a penalty. The table"
        " gives the slope of estimated on true appeal, which should be 1, averaged over"
        f" such samples ({samples} in all).",
        f"用户足够多，最大似然就一定估得对吗？{users} 个用户回答同样的 n 个选项。"
        "联合最大似然（JMLE）同时估计所有胃口和吸引力；条件比较只用恰好接受一个的选项对来拟合 BT，"
        "不含胃口。两者都不加正则化。表中是估计的吸引力对真实值的斜率，应当是 1。"
        f"每个数是 {samples} 份这样的样本的平均。",
    )
    at = {n: mean_slopes(rng, users, n, samples) for n in sorted(EXAM_LENGTHS)}
    page.check(*at.values())
    head = {
        "n": "n",
        "joint_ml": t("Joint ML", "JMLE"),
        "bradley_terry": t("Pairs", "条件比较"),
        "se": t("Its standard error", "其标准误"),
    }
    rows = [(n, x.joint, x.pairs, x.se) for n, x in at.items()]
    lecture = {2: {"joint_ml": 2.0}, 20: {"joint_ml": 1.05}}
    page.table("slope", head, rows, follow=["joint_ml", "bradley_terry"], lecture=lecture)
    if any(math.isnan(x.joint) for x in at.values()):
        page.notice(
            "A dash means no finite estimate. Try more users.", "横线表示没有有限的估计值，请增加用户数。"
        )
    joint = Series("o", head["joint_ml"], [(n, at[n].joint) for n in at], joined=True)
    pairs = Series("+", head["bradley_terry"], [(n, at[n].pairs) for n in at], joined=True)
    see = t("Only joint ML strays from 1, and most where n is small.", "只有 JMLE 偏离 1，n 越小偏得越多。")
    page.plot(t("items per user, n", "每人回答的选项数 n"), t("slope", "斜率"), [joint, pairs], 7, see=see)
    explain_slopes(page, list(at.values()))


def explain_slopes(page: Page, results: list[Slopes]) -> None:
    """What demo 3 shows. 演示 3 的观察。"""
    slopes = [x.joint for x in results]
    falls_with_n = all(shorter > longer for shorter, longer in zip(slopes, slopes[1:]))
    page.observe(
        falls_with_n and slopes[-1] > 1,
        "Joint ML exaggerates the appeals, and most when each user answers least (slopes"
        f" {show_all(slopes)}). An appetite rests on n answers however many users there are, so its error"
        " never shrinks, and it leaks into the appeals. More users bring more parameters, and cannot help:"
        " the estimator is inconsistent.",
        f"JMLE 高估吸引力，每人答得越少越严重（斜率 {show_all(slopes)}）。不管有多少用户，"
        "每个胃口都只靠 n 条数据，永远估不准，这个误差又传染给了吸引力。用户越多参数也越多，"
        "所以增加用户没有用：这个估计是不一致的。",
    )
    page.observe(
        all(abs(x.pairs - 1) < 3 * x.se for x in results),
        f"The method of pairs stays within three standard errors of 1 ({show_all(x.pairs for x in results)})."
        " It has no parameter for a user, so more users are simply more data.",
        f"条件比较的斜率与 1 的差都在三个标准误以内（{show_all(x.pairs for x in results)}）。它不含用户参数，"
        "用户多了只是数据多了。",
    )
    page.moral(
        "Beware of a parameter for each annotator, when each has labelled only a little.",
        "给每个标注员一个参数、每人的数据又很少时，要当心这种偏差。",
    )


if __name__ == "__main__":
    run(
        [recovery, objectivity, incidental],
        seed=1960,
        title=("Script 01: the Rasch model", "代码 01：Rasch 模型"),
        further=[
            ("How can demo 3's trap be avoided?", "怎样避开演示 3 的陷阱？"),
            ("What do 2PL and 3PL add to Rasch?", "2PL 和 3PL 比 Rasch 多了什么？"),
            ("How many questions does an adaptive test save?", "自适应测验能少问多少题？"),
        ],
        example="--data data/lsat7.csv",
        extras="rasch",
        unchanged=(USERS, ITEMS, APPEAL_SD, L2, Z_J, Z_K) == (300, 20, 1.5, 0.5, 0.6, -0.6),
        needs={"L2 >= 0.01": L2 >= 0.01, "ITEMS >= 2, EXAM_LENGTHS >= 2": min(ITEMS, *EXAM_LENGTHS) >= 2},
    )
