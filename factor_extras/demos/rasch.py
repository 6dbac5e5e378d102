"""Script 01's further demos."""

import math
from collections import Counter
from random import Random

from factor_extras.blocks import curves_of
from factor_extras.methods.item_response.conditional_ml import appeal_errors, fit_conditional
from factor_extras.methods.item_response.marginal_ml import Curves, ItemCurve, fit_curves, grid_for
from factor_extras.methods.item_response.marginal_ml import marginal_loglik
from factor_extras.methods.item_response.patterns import Pattern
from factor_extras.scripts import script
from factor_extras.wording import titled
from factor_models import Vector, centred, columns, fit_mf, mean, newton_step
from toy_world import Page, Series, flip, label, normals, t

rasch = script(1)


# --------------------------------------------------------------------------- Demo 4: three remedies


def four_estimates(page: Page, Y: list[list[int]], people: list[Pattern], l2: float) -> dict[str, Vector]:
    items = len(Y[0])
    cells = [(i, j, y) for i, answers in enumerate(Y) for j, y in enumerate(answers)]
    joint = rasch.fit_joint(Y)
    penalised = fit_mf(cells, k=0, l2=l2)
    (marginal,) = fit_curves(Counter(people), [1] * items)
    conditional = fit_conditional(people, items)
    page.check(joint, penalised, marginal, conditional)
    intercepts = centred([curve.intercept for curve in marginal.curves])
    shrunk = centred(penalised.z)
    return {"joint": joint.z, "penalty": shrunk, "marginal": intercepts, "conditional": conditional.z}


def remedies(page: Page, rng: Random, users: int = 3000, items: int = 5, l2: float = 0.5) -> None:
    page.heading("three remedies (beyond §2.4)", "三种补救办法（§2.4 的延伸）")
    page.say(
        f"How can the trap of demo 3 be avoided? {users} users answer {items} items. 'Penalty' shrinks the"
        f" appetites towards 0 (λ = {l2}). 'Marginal' ML averages over them, as draws from a normal."
        " 'Conditional' ML cancels them, given how many items each user accepted. The table gives the"
        " appeals, and conditional ML's errors.",
        f"怎样避开演示 3 的陷阱？{users} 个用户回答 {items} 个选项。“正则化”把胃口拉向 0（λ = {l2}）；"
        "“边际似然”把胃口当作随机效应积分掉；“条件似然”在给定每人接受个数的条件下把它消掉。"
        "表中是估计的吸引力，以及条件似然的标准误。",
    )
    z, Y = rasch.exam(rng, users, items)
    if not rasch.has_estimates(Y, rasch.wins_in(Y)):
        rasch.too_few_users(page, items)
        return
    people = [Pattern(tuple(range(items)), tuple(answers)) for answers in Y]
    estimates = four_estimates(page, Y, people, l2)
    names = {
        "joint": label("Joint", "JMLE"),
        "penalty": label("Penalty", "正则化"),
        "marginal": label("Marginal", "边际似然"),
        "conditional": label("Conditional", "条件似然"),
    }
    head = {"true": t("True", "真实值"), **names, "se": t("se", "标准误")}
    errors = appeal_errors(people, estimates["conditional"])
    page.table("remedies", head, list(zip(z, *estimates.values(), errors)))
    slope = {method: rasch.stretch(estimate, z) for method, estimate in estimates.items()}
    head = {"method": t("Method", "方法"), "slope_on_the_truth": t("Slope on the truth", "对真实值的斜率")}
    page.table("remedy", head, [(names[x], slope[x]) for x in names], follow=["slope_on_the_truth"])
    error = {method: abs(slope[method] - 1) for method in slope}
    page.observe(
        max(error["marginal"], error["conditional"]) < error["joint"] / 2,
        f"Marginal and conditional ML remove most of the bias (slopes {slope['marginal']:.2f} and"
        f" {slope['conditional']:.2f}, against {slope['joint']:.2f}). Neither estimates any one user's"
        " appetite.",
        f"边际似然和条件似然去掉了大部分偏差（斜率 {slope['marginal']:.2f} 和 {slope['conditional']:.2f}，"
        f"JMLE 是 {slope['joint']:.2f}）。两者都不估计任何一个用户的胃口。",
    )
    page.observe(
        slope["penalty"] < slope["joint"],
        f"The penalty pulls the slope down too ({slope['penalty']:.2f}). Where it lands depends on --l2, so"
        " it is right only if that is well chosen.",
        f"正则化也把斜率拉低了（{slope['penalty']:.2f}）。拉到哪里取决于 --l2，选得合适才准。",
    )


# ------------------------------------------------------------------------- Demo 5: 1PL, 2PL and 3PL


def sit_test(rng: Random, truth: list[ItemCurve], users: int) -> Counter[Pattern]:
    """How many users give each pattern of answers."""
    people: Counter[Pattern] = Counter()
    for a in normals(rng, users):
        answers = [int(rng.random() < curve.at(a)) for curve in truth]
        people[Pattern(tuple(range(len(truth))), tuple(answers))] += 1
    return people


def item_curves(page: Page, rng: Random, users: int = 2000) -> None:
    page.heading("1PL, 2PL and 3PL (beyond §2.2)", "1PL、2PL 与 3PL（§2.2 的延伸）")
    page.say(
        "What if some items tell users apart more sharply, and some can be passed by guessing? 1PL is"
        f" Rasch: one slope for all. 2PL gives each item its own, and 3PL adds guessing. {users} users"
        " train, and as many again test. A lower log loss is better, and the oracle knows the true curves.",
        "如果有的选项区分度更高，有的还能靠猜答对呢？1PL 就是 Rasch，所有选项共用一个区分度；2PL"
        f" 每题一个；3PL 再加上猜对率。{users} 个用户用于训练，同样多的用户用于测试。对数损失越小越好；"
        "上帝视角知道真实的曲线。",
    )
    page.formula(
        "P = guess + (1 - guess) σ(intercept + slope a)", "P = 猜对率 + (1 - 猜对率) σ(截距 + 区分度 × a)"
    )
    truth = [
        ItemCurve(rng.gauss(0, 1), slope=0.5 + j * 2 / 7, guess=rng.uniform(0.05, 0.3)) for j in range(8)
    ]
    train, test = sit_test(rng, truth, users), sit_test(rng, truth, users)
    fits = fit_curves(train, [3] * 8)
    page.check(*fits)
    one, two, three = (fit.curves for fit in fits)

    slopes = {"true_slope": t("True slope", "真实区分度"), "1pl": "1PL", "2pl": "2PL", "3pl": "3PL"}
    guesses = {"true_guess": t("True guess", "真实猜对率"), "3pl_guess": t("3PL guess", "3PL 猜对率")}
    head = titled("item") | slopes | guesses
    rows = [
        (j + 1, truth[j].slope, one[j].slope, two[j].slope, three[j].slope, truth[j].guess, three[j].guess)
        for j in range(8)
    ]
    page.table("curves", head, rows, digits=2)
    worst = max(range(8), key=lambda j: abs(three[j].slope - truth[j].slope))
    page.say(
        f"3PL's slope is furthest off for item {worst + 1} ({three[worst].slope:.2f} for"
        f" {truth[worst].slope:.2f}). Eight answers place a user only roughly, so a steep curve and a steeper"
        " one fit almost alike; and a higher floor of guessing can be made up for by a steeper rise.",
        f"3PL 的区分度在选项 {worst + 1} 上偏得最多（{three[worst].slope:.2f}，真实值"
        f" {truth[worst].slope:.2f}）。八道题只能粗略地定出一个人的胃口，"
        "所以“陡”和“更陡”的曲线拟合得差不多；猜对率估高了，也可以用更陡的上升来弥补。",
    )
    appetites = [n / 10 - 3 for n in range(61)]
    true_curve = Series(".", t("true", "真实"), [(a, truth[-1].at(a)) for a in appetites], joined=True)
    rasch_curve = Series("o", "1PL", [(a, one[-1].at(a)) for a in appetites], joined=True)
    y_label = t("P(accept item 8, the steepest)", "接受选项 8（区分度最高）的概率")
    page.plot(
        t("appetite a", "胃口 a"),
        y_label,
        [true_curve, rasch_curve],
        height=11,
        see=t(
            "One shared slope is too flat for the steepest item.", "共用的区分度对最陡的选项来说过于平缓。"
        ),
    )
    judge_curves(page, fits, truth, test)


def judge_curves(page: Page, fits: list[Curves], truth: list[ItemCurve], test: Counter[Pattern]) -> None:
    one, two, three = (fit.curves for fit in fits)
    models = {"1PL": one, "2PL": two, "3PL": three, label("oracle", "上帝视角"): truth}
    answers, grid = len(truth) * sum(test.values()), grid_for(Curves(truth), test)
    loss = {name: -marginal_loglik(Curves(curves), test, grid) / answers for name, curves in models.items()}
    head = titled("model", "test_loss")
    page.table("pl", head, list(loss.items()), digits=4, follow=["test_loss"])
    error = mean(abs(fit.guess - true.guess) for fit, true in zip(three, truth))
    blind = mean(abs(0.175 - true.guess) for true in truth)
    page.figure("guess_error", error, "3PL's mean error in guessing", "3PL 猜对率的平均误差")
    page.figure(
        "blind_error", blind, "The error of using the middle of its range", "一律取范围中点的平均误差"
    )
    page.observe(
        loss["2PL"] < loss["1PL"],
        f"2PL predicts better than 1PL ({loss['2PL']:.4f} against {loss['1PL']:.4f}). One shared slope is"
        " too flat for the sharp items, and too steep for the blunt ones.",
        f"2PL 比 1PL 预测得好（{loss['2PL']:.4f} 对 {loss['1PL']:.4f}）。"
        "共用的区分度对区分度高的选项过于平缓，对区分度低的又过于陡峭。",
    )
    page.observe(
        error > blind / 2,
        f"3PL estimates the guessing rates poorly (its mean error is {error:.2f}, and simply using the middle"
        f" of their range gives {blind:.2f}). Guessing shows only among the few lowest appetites, and a"
        " flatter slope imitates it.",
        f"3PL 的猜对率估得不准（平均误差 {error:.2f}，而一律取范围的中点是 {blind:.2f}）。"
        "只有胃口最小的少数人能体现猜对率，而且平一些的曲线也能模仿它。",
    )


# ------------------------------------------------------------------------- Demo 6: adaptive testing


def most_informative(bank: Vector, unused: list[int], a: float) -> int:
    """An answer tells p(1 − p) about the appetite, which is most where a + z is nearest 0."""
    return min(unused, key=lambda j: abs(a + bank[j]))


def interview(rng: Random, bank: Vector, true_a: float, adaptive: bool, questions: int) -> Vector:
    """The estimate of one user's appetite after each question. The penalty l2 = 1 matches a ~ N(0, 1)."""
    unused, a = list(range(len(bank))), 0.0
    asked, ys, estimates = [], [], []
    for _ in range(questions):
        j = most_informative(bank, unused, a) if adaptive else rng.choice(unused)
        unused.remove(j)
        asked.append(bank[j])
        ys.append(flip(rng, true_a + bank[j]))
        for _ in range(2):  # the last estimate is close, so two Newton steps are plenty
            (a,) = newton_step([a], [[1.0] * len(ys)], asked, ys, l2=[1.0])
        estimates.append(a)
    return estimates


def interview_errors(rng: Random, bank: Vector, appetites: Vector, adaptive: bool) -> dict[int, float]:
    """The root-mean-square error of the appetites, after each number of questions up to 40."""
    by_question = columns(interview(rng, bank, a, adaptive, 40) for a in appetites)
    errors = (math.dist(estimates, appetites) / math.sqrt(len(appetites)) for estimates in by_question)
    return dict(enumerate(errors, 1))


def adaptive_testing(page: Page, rng: Random, users: int = 300) -> None:
    page.heading("adaptive testing (beyond §2.2)", "自适应测验（§2.2 的延伸）")
    page.say(
        f"How many questions does choosing them well save? The appeals of 150 items are known, and {users}"
        " new users arrive. 'Random' asks any item. 'Adaptive' asks the most informative one, given the"
        " answers so far. The table gives the typical error of the appetite.",
        f"会挑题，能少问多少题？150 个选项的吸引力已知，来了 {users} 个新用户。“随机”任选一题；"
        "“自适应”根据已有的回答，选信息量最大的一题。表中是胃口估计的典型误差。",
    )
    page.formula("information = p(1 - p),  greatest at p = 1/2", "信息量 = p(1 - p)，p = 1/2 时最大")
    bank, appetites = normals(rng, 150, 1.5), normals(rng, users)
    blind = interview_errors(rng, bank, appetites, adaptive=False)
    chosen = interview_errors(rng, bank, appetites, adaptive=True)
    names = {"random": t("Random", "随机"), "adaptive": t("Adaptive", "自适应")}
    head = {"questions": t("Questions", "题数"), **names}
    page.table("adaptive", head, [(n, blind[n], chosen[n]) for n in (5, 10, 20, 40)], follow=list(names))
    series = curves_of({n: {"random": blind[n], "adaptive": chosen[n]} for n in blind}, names, ".o")
    page.plot(
        head["questions"],
        t("error of the appetite", "胃口的误差"),
        series,
        height=11,
        see=t("Adaptive questions reach any given error sooner.", "自适应选题能更快地达到同样的误差。"),
    )
    needed = next((n for n in chosen if chosen[n] <= blind[40]), math.nan)
    page.figure("questions_needed", needed, "Adaptive questions worth 40 random", "抵得上 40 道随机题的题数")
    page.observe(
        needed < 40,
        f"Choosing well reaches the same error with fewer questions ({needed} for 40). A random item is"
        " often far too easy or too hard for this user, and an answer that was certain tells nothing.",
        f"会挑题，用更少的题就能达到同样的误差（{needed} 题对 40 题）。随机的题常常对这个人太容易或太难，"
        "而早就料到的回答不提供信息。",
    )
    page.observe(
        0.4 < chosen[40] / chosen[10] < 0.7,
        f"Four times the questions about halve the error ({chosen[10]:.2f} at 10, and"
        f" {chosen[40]:.2f} at 40). One answer carries information of 1/4 at most, so the error"
        " falls only with the square root of their number.",
        f"题数变成 4 倍，误差大约减半（10 题时 {chosen[10]:.2f}，40 题时 {chosen[40]:.2f}）。"
        "一道题的信息量至多是 1/4，所以误差只随题数的平方根下降。",
    )
    page.moral(
        "Spend an annotator's time on the questions whose answers the model cannot yet predict.",
        "标注员的时间应当花在模型还拿不准的问题上。",
    )


DEMOS = [remedies, item_curves, adaptive_testing]
