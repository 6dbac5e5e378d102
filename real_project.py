"""The sections on §9's three questions: leniency or taste, how each group fares, and the Rashomon range."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from factor_evidence import (
    MARGINS,
    SEARCH_TOL,
    Choice,
    Range,
    Rival,
    choose_l2,
    distinct,
    gain,
    rashomon,
    within,
)
from factor_models import PINNED, Cell, Factors, Penalty, Shape, auc, cell_losses, fit_mf, random_start
from factor_solvers import mean
from lesson_page import Page, label
from lesson_text import Value
from real_reports import by_group, dimensions, explain_dashes, gain_head, hold_out, in_words
from real_world import Responses
from toy_world import t

# ----------------------------------------------------------------------------- Leniency or taste?

DISCRIMINATION = -1  # the key of the model with a slope for each item, among the values of K
SMALL = 20_000  # up to this many training rows, the chosen models then learn from validation too


def name_of(k: int) -> str:
    return {0: "Rasch", DISCRIMINATION: label("discrimination", "discrimination", "区分度")}.get(
        k, f"K = {k}"
    )


def mean_loss(cells: Sequence[Cell], model: Factors) -> float:
    return mean(cell_losses(model, cells))


def loss_and_auc(cells: Sequence[Cell], model: Factors) -> tuple[float, float]:
    return mean_loss(cells, model), auc(model.logits(cells), [y for _, _, y in cells])


def fit_rung(cells: list[Cell], k: int, bias_l2: float, l2: float, start: Factors, tol: float) -> Factors:
    """The model with K = k; or z_j + U_i·V_j with no V_j below 0: appetite, with a slope for each item."""
    if k != DISCRIMINATION:
        return fit_mf(cells, k, Penalty(bias_l2, bias_l2, l2, l2), start=start, tol=tol)
    model = fit_mf(cells, 1, Penalty(PINNED, bias_l2, l2, l2), start=start, tol=tol)
    return model._replace(V=[[max(0.0, slope)] for (slope,) in model.V])


def tune(train: list[Cell], validation: list[Cell], bias_l2: float, job: tuple[int, Factors]) -> Choice:
    k, start = job
    return choose_l2(partial(fit_rung, train, k, bias_l2), start, partial(mean_loss, validation))


def search(
    page: Page, rng: random.Random, shape: Shape, ks: range, train: list[Cell], validation: list[Cell]
) -> dict[int, Choice]:
    """Each model, with its l2 chosen on validation. The biases keep the l2 that Rasch chooses."""
    blank = random_start(rng, shape, 0)
    first = choose_l2(partial(fit_mf, train, 0), blank, partial(mean_loss, validation))
    _, bias_l2, rasch = first
    starts = {k: random_start(rng, shape, k)._replace(a=rasch.a, z=rasch.z) for k in reversed(ks)}
    starts[DISCRIMINATION] = blank._replace(z=rasch.z, U=[[a] for a in rasch.a], V=[[1.0]] * len(rasch.z))
    tuned = page.spread(partial(tune, train, validation, bias_l2), list(starts.items()))
    choices = {0: first, **dict(zip(starts, tuned))}
    if len(train) > SMALL:
        return choices
    both = train + validation
    return {
        k: c._replace(model=fit_rung(both, k, bias_l2, c.l2, c.model, SEARCH_TOL)) for k, c in choices.items()
    }


def compare_models(
    page: Page, rng: random.Random, data: Responses
) -> tuple[dict[int, Factors], int, int, list[Cell]]:
    """Print each model's fit. Return the models, the best K, the best K above 0, and the test rows."""
    ks = dimensions(page, data)
    train, validation, test = hold_out(page, rng, data.cells, 0.64, 0.16)
    page.say(
        "64% of the responses train, 16% choose l2 and K, and the last 20% test. 'Discrimination' has"
        " appetite only, but a slope for each item.",
        "64% 的反馈用于训练，16% 用于选 l2 和 K，最后 20% 用于测试。"
        "“区分度”模型只有胃口，但每个选项各有一个斜率。",
    )
    page.step = t("choosing K and l2", "正在选 K 和 l2")
    choices = search(page, rng, data.shape, ks, train, validation)
    page.check(*(choice.model for choice in choices.values()))
    # On the validation split each dimension costs 1 in log-likelihood, and having any costs 2 more.
    price = {k: choices[k].loss * len(validation) + (k + 2 if k else 0) for k in (0, *ks)}
    best_k, contender = min(price, key=lambda k: price[k]), min(ks, key=lambda k: price[k])

    known = train + validation if len(train) <= SMALL else train
    l2 = choices[0].l2
    popular = fit_mf(known, 0, Penalty(PINNED, l2, l2, l2), start=random_start(rng, data.shape, 0))
    named: dict[str, Choice] = {
        label("popularity", "popularity", "只看流行度"): Choice(math.nan, l2, popular)
    }
    named |= {name_of(k): choices[k] for k in [0, DISCRIMINATION, *ks]}
    scores = {"test_loss": t("Test loss", "测试损失"), "auc": t("AUC", "测试 AUC")}
    head = {
        "model": t("Model", "模型"),
        "l2": "l2",
        "validation_loss": t("Validation loss", "验证损失"),
        **scores,
    }
    rows = [(name, c.l2, c.loss, *loss_and_auc(test, c.model)) for name, c in named.items()]
    page.table("models", head, rows)
    explain_dashes(page, [row[-1] for row in rows])
    if any(data.groups):
        parts = [
            (group, name_of(k), len(part), *loss_and_auc(part, choices[k].model))
            for group, part in by_group(data, test).items()
            for k in (0, contender)
        ]
        page.table(
            "groups",
            {"group": t("Group", "群体"), "model": head["model"], "rows": t("Rows", "条数"), **scores},
            parts,
        )
    return {k: choice.model for k, choice in choices.items()}, best_k, contender, test


def show_verdict(page: Page, test: list[Cell], models: dict[int, Factors], k: int, kept: bool) -> None:
    """It is taste if validation kept a factor, and that model clearly beats both without taste."""
    users = [i for i, _, _ in test]
    rasch, sloped, factor = (cell_losses(models[n], test) for n in (0, DISCRIMINATION, k))
    over_rasch, over_sloped = gain(users, rasch, factor), gain(users, sloped, factor)
    slopes = gain(users, rasch, sloped)
    rows = [
        (f"K = {k}", "Rasch", *over_rasch),
        (f"K = {k}", name_of(DISCRIMINATION), *over_sloped),
        (name_of(DISCRIMINATION), "Rasch", *slopes),
    ]
    page.table(
        "gains", {"model": t("Model", "模型"), "against": t("Against", "对手"), **gain_head()}, rows, digits=4
    )
    taste = kept and over_rasch.low > 0 and over_sloped.low > 0
    page.claim(taste, "The test split shows differences in taste.", "测试集表明用户的口味有分歧。")
    if taste:
        word = t("Taste.", "口味。")
    elif slopes.low > 0 and slopes.mean > max(over_sloped.mean, 3 / len(test)):
        word = t(
            "Discrimination. Items respond to leniency more or less sharply, and the factors"
            " add nothing clear beyond that.",
            "区分度。各选项对宽严的敏感程度不同，因子在此之外没有明显的贡献。",
        )
    elif kept:
        word = t(
            "Unclear. Validation kept a factor, but the test split does not confirm it as taste.",
            "不能确定。验证集保留了因子，但测试集不足以确认它是口味。",
        )
    else:
        word = t("Leniency, as far as these data can show.", "就这份数据而言，是宽严。")
    page.answer(
        f"{word} K = {k}'s gain over Rasch in test loss is {in_words(over_rasch)}.",
        f"{word}在测试损失上，K = {k} 对 Rasch 的收益是 {in_words(over_rasch)}。",
    )


# ----------------------------------------------------------------------------- The Rashomon range


def show_ranges(page: Page, rivals: Sequence[Rival], quoted: Sequence[Value] = ()) -> dict[float, Range]:
    """Print the good models and how far they disagree, and return the range at each margin."""
    page.check(*rivals)
    good = distinct(within(rivals, max(MARGINS)))
    head = {
        "k": "K",
        "l2": "l2",
        "validation_loss": t("Validation loss", "验证损失"),
        "percent_above_best": t("Percent above best", "比最好的高（%）"),
    }
    page.table("models", head, [(r.k, r.l2, r.loss, 100 * (r.loss / good[0].loss - 1)) for r in good])
    ranges = {margin: rashomon(rivals, margin) for margin in MARGINS}
    page.say(
        "Among the models within each margin of the best: the share of test cells predicted both"
        " ways, the largest gap in one cell's probability, and the share of users whose first"
        " pick changes. Two fits that reach the same optimum count as one model.",
        "在与最好模型相差不超过各个范围的模型之间：预测不一致的测试格子的比例、同一格子概率的最大差别、"
        "第一推荐不同的用户的比例。收敛到同一个最优解的两次拟合算作一个模型。",
    )
    head = {
        "within": t("Within", "范围"),
        "fits": t("Fits", "拟合次数"),
        "models": t("Models", "模型数"),
        "cells_flipped": t("Cells flipped", "预测不一致"),
        "largest_gap": t("Largest gap", "最大差别"),
        "users_moved": t("Users moved", "推荐不同"),
    }
    rows = [
        (f"{margin:.0%}", r.fits, r.models, mean(r.flips), max(r.gaps), mean(r.moved))
        for margin, r in ranges.items()
    ]
    page.table("rashomon", head, rows, follow=list(head)[1:], lecture=[quoted])
    return ranges


def show_touched(page: Page, name: str, first: dict[str, str], owners: Sequence[str], found: Range) -> None:
    """Rank the users, or the items, that own the test cells by the models' disagreement on them."""
    cells = defaultdict(list)
    for n, owner in enumerate(owners):
        cells[owner].append(n)
    gap = {owner: mean(found.gaps[n] for n in own) for owner, own in cells.items()}
    rows = [
        (owner, len(cells[owner]), gap[owner], mean(found.flips[n] for n in cells[owner]))
        for owner in sorted(cells, key=lambda owner: -gap[owner])
    ]
    head = {
        "test_cells": t("Test cells", "测试格子数"),
        "mean_gap": t("Mean gap", "平均差别"),
        "cells_flipped": t("Cells flipped", "预测不一致"),
    }
    page.table(name, first | head, rows)
