"""Script 04's report: how much depends on which of the good models is chosen?"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from factor_extras.blocks import Findings, Strips, Unprinted, caption, give_answer, section
from factor_extras.links import connected
from factor_extras.methods.model_comparison.confounders import conclusions
from factor_extras.methods.model_comparison.cross_validation import ValidatedModel
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.model_comparison.rashomon_set import candidates, regrets
from factor_extras.reading.comparisons import either_from
from factor_extras.reading.data import Comparisons, Responses
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.sections.account import largest_set, name_extremes, show_account
from factor_extras.reports.sections.testing import Data, clusters_of, compare_on_file, or_else, show_method
from factor_extras.reports.sections.testing import with_other_causes
from factor_extras.scripts import script
from factor_extras.wording import Problem, cannot_tell, titled
from factor_extras.work import Work
from factor_models import Vector, mean, sigmoid, tally
from toy_world import Page, Table, t

rashomon = script(4)
MARGIN = 0.01  # of §5.3: a model this close to the best is as good
MENU = 100  # first picks come from this many items, so that the work is not users × items
MATTERS = 0.05  # a changed pick matters if some good model rates it lower by this much in probability
MANY = 0.05  # a larger share of users with such a pick is a good deal


def report(page: Page, work: Work, source: Source, k: int = 0, l2: float = 0) -> None:
    page.heading("how much depends on the model? (§5.3)", "结果有多依赖选了哪个模型？（§5.3）")
    data = with_titles(source, either_from(source))
    if data.texts:
        raise Problem(
            "These are pairs of texts, which have no items to recommend. Script 05 reads them. If they name"
            " items, use --columns winner=NAME,loser=NAME.",
            "这是成对的文本，没有可推荐的选项，请用代码 05。如果它们是选项的名字，请写 --columns"
            " winner=列名,loser=列名。",
        )
    show_account(page, data.account)
    if isinstance(data, Responses):
        name_extremes(page, data)
        data = largest_set(page, data)
    clusters, obstacle = clusters_of(data)
    if not obstacle:
        comparison = compare_on_file(work, data, clusters, ks=[k] if k else (1, 2, 3), slopes=(), l2=l2)
        taste = conclusions(with_other_causes(work, data, comparison))["taste"]
        obstacle = or_else(taste) if taste.instead == "decision" else ""
    if obstacle:
        so = t("So there are no personal models to compare.", "所以没有个性化的模型可比。")
        give_answer(page, cannot_tell(), [obstacle, so], {"multiple": None})
        return
    show_method(page, comparison, k or 3)
    (plain, *sentences), findings = show_rashomon(page, work, data, comparison)
    give_answer(page, plain, [*sentences, or_else(taste)], findings)


def show_rashomon(
    page: Page, work: Work, data: Data, comparison: ModelComparison
) -> tuple[list[str], Findings]:
    """The models around the best, and then those within 1% of it."""
    work.begin("the models around the best", "最好模型附近的模型")
    found = candidates(comparison, MARGIN, work.map)
    rivals = [
        rashomon.Rival(validated.loss, k, validated.l2, list(map(sigmoid, validated.logits)), [])
        for k, validated in found
    ]
    page.check(*(validated for _, validated in found))
    best, different = min(rival.loss for rival in rivals), rashomon.distinct(rivals)
    page.say(
        "Each K, from 0, has its own best λ; those near the top are also fitted"
        " with a weaker and a stronger one. These are the different models:",
        "从 0 起的每个 K 各选最好的 λ；排在前面的再用更弱和更强的 λ 各拟合一次。其中不同的模型如下：",
    )
    rows = [(r.k, r.l2, r.loss, 100 * (r.loss / best - 1)) for r in different]
    caption(page, "The different models, best first.", "各个不同的模型，从好到差。")
    page.table("models", titled("k", "l2", "validation_loss", "percent_above_best"), rows)
    good = [rival for rival in different if rival.loss <= best * (1 + MARGIN)]
    return show_range(page, data, comparison, [found[rivals.index(rival)] for rival in good])


def show_range(
    page: Page, data: Data, comparison: ModelComparison, good: list[tuple[int, ValidatedModel]]
) -> tuple[list[str], Findings]:
    """How far the good models disagree in each fold. Each comes with its K."""
    models = [validated for _, validated in good]
    menu = menu_of(data)
    each_fold = [fold_range(menu, comparison, models, fold) for fold in range(len(comparison.cv.folds))]
    flips = [mean(own.flips) for own, _ in each_fold]
    moved = [mean(own.moved) for own, _ in each_fold]
    matter = [mean(stake > MATTERS for stake in own) for _, own in each_fold]
    gaps = [gap for own, _ in each_fold for gap in own.gaps]
    head = titled("within", "models", "cells_flipped", "largest_gap", "users_moved", "users_moved_far")
    row = f"{MARGIN:.0%}", len(good), mean(flips), max(gaps), mean(moved), mean(matter)
    section(page, "How far do the good models disagree?", "好模型之间的分歧有多大？")
    caption(
        page,
        "The disagreement among the models within 1% of the best.",
        "与最好的模型相差 1% 以内的模型之间的分歧。",
    )
    page.table("rashomon", head, [row], follow=list(head)[1:])
    if len(good) > 1:
        title = t("highest probability minus lowest, among the good models", "好模型之间最高与最低概率之差")
        caption(page, "How far apart they are on each test row.", "它们在每条测试数据上相差多少。")
        page.add(Strips(title, {t("test rows", "测试数据"): gaps}))
    if len(data.items) > MENU:
        page.notice(
            f"First picks are made among the {MENU} most answered items.",
            f"第一推荐只在回答人数最多的 {MENU} 个选项中选。",
        )
    show_touched(
        page,
        data,
        comparison,
        gaps,
        [flip for own, _ in each_fold for flip in own.flips],
        printed=len(good) > 1,
    )
    sentences = among_several(len(good), flips, moved, matter) if len(good) > 1 else only_one(good[0][0])
    return sentences, {"multiple": len(good) > 1}


def only_one(k: int) -> list[str]:
    en = f"One model stands alone, with K = {k}: no other that was tried comes within 1% of it."
    alone = t(en, f"最好的模型只有一个（K = {k}）：试过的其他模型都不在它的 1% 以内。")
    return [t("Little. The data pick the model.", "不太依赖。数据已经选定了模型。"), alone]


def among_several(models: int, flips: Vector, moved: Vector, matter: Vector) -> list[str]:
    """The Answer. Each list has a share for each fold."""
    sentence = t(
        f"{models} different models lie within 1% of the best. The choice among them flips"
        f" {over_folds(flips)} of the predictions, and changes the first pick of {over_folds(moved)} of the"
        f" users. For {over_folds(matter)}, the change is worth over {MATTERS} in probability; the rest are"
        " near-ties.",
        f"与最好的相差 1% 以内的不同模型有 {models} 个。选哪一个会改变 {over_folds(flips)}的预测，以及"
        f" {over_folds(moved)}的用户的第一推荐。对 {over_folds(matter)}的用户，两种推荐的概率相差超过"
        f" {MATTERS}，其余的几乎不相上下。",
    )
    plain = t("Little. The good models nearly agree on what to recommend.", "不太依赖。好模型的推荐差不多。")
    if mean(matter) > MANY:
        plain = t(
            "A good deal. Equally good models recommend different things.",
            "相当依赖。同样好的模型给出不同的推荐。",
        )
    return [plain, sentence]


def menu_of(data: Data) -> list[int]:
    """The most seen items, among the largest set that the rows link."""
    counts = Counter(j for row in data.rows for j in row[1:-1])
    linked = sorted(counts)
    if isinstance(data, Comparisons):
        linked = connected(len(data.items), tally(data.duels))[0]
    return sorted(sorted(linked, key=lambda j: -counts[j])[:MENU])


def fold_range(
    menu: list[int], comparison: ModelComparison, good: list[ValidatedModel], fold: int
) -> tuple[Any, list[float]]:
    """The good models' disagreement on one fold, and what is at stake in each user's first pick."""
    test, models = comparison.cv.test(fold), [validated.models[fold] for validated in good]
    picks = []
    for factors in (model.factors for model in models):
        on_menu = factors._replace(z=[factors.z[j] for j in menu], V=[factors.V[j] for j in menu])
        picks.append([menu[n] for n in rashomon.first_picks(on_menu)])
    ps = [list(map(sigmoid, model.predict(test))) for model in models]
    return rashomon.disagreement(ps, picks), regrets(models, picks)


def over_folds(shares: Sequence[float]) -> str:
    if len(shares) == 1:
        return f"{shares[0]:.1%}" + t("", " ")
    average, low, high = mean(shares), min(shares), max(shares)
    return t(
        f"{average:.1%} ({low:.1%} to {high:.1%} over the folds)",
        f"{average:.1%}（各折 {low:.1%} 到 {high:.1%}）",
    )


def show_touched(
    page: Page, data: Data, comparison: ModelComparison, gaps: list[float], flips: list[bool], printed: bool
) -> None:
    """Rank the users, and the items, by the good models' disagreement on their test rows."""
    of_user, of_item = defaultdict(list), defaultdict(list)
    for n, (i, *items, _) in enumerate(comparison.cv.tested()):
        of_user[data.users[i]].append(n)
        for j in items:
            of_item[data.items[j]].append(n)
    if printed:
        section(page, "On which users and items, most of all?", "分歧最大的是哪些用户、哪些选项？")
    head = titled("test_cells", "mean_gap", "cells_flipped")
    for name, first, owners in (("users", titled("user"), of_user), ("items", titled("item"), of_item)):
        gap = {owner: mean(gaps[n] for n in own) for owner, own in owners.items()}
        order = sorted(owners, key=lambda owner: -gap[owner])
        rows = [
            (owner, len(owners[owner]), gap[owner], mean(flips[n] for n in owners[owner])) for owner in order
        ]
        if printed:
            caption(
                page,
                f"The {name}, by the good models' disagreement.",
                f"各{first[name[:-1]]}，按好模型之间的分歧排序。",
            )
        page.add((Table if printed else Unprinted)(name, first | head, rows))
