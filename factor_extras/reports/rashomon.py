"""Script 04's report: how much depends on which of the good models is chosen?"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.blocks import Strips, Trimmed, Unprinted, caption, section
from factor_extras.links import connected
from factor_extras.methods.model_comparison.confounders import conclusions
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.model_comparison.rashomon_set import Candidate, candidates, on_two_folds, ranks
from factor_extras.methods.model_comparison.rashomon_set import regrets
from factor_extras.methods.models.factor_model import FactorModel
from factor_extras.reading.comparisons import either_from
from factor_extras.reading.data import Comparisons, Responses
from factor_extras.reading.scales import Scale
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.answer import advise, answer, decide, find, give_answer
from factor_extras.reports.sections.account import largest_set, name_extremes, show_account
from factor_extras.reports.sections.limits import other_cause
from factor_extras.reports.sections.sources import model_name
from factor_extras.reports.sections.testing import Data, clusters_of, compare_on_file, show_method
from factor_extras.reports.sections.testing import with_other_causes
from factor_extras.reports.sections.units import as_gap, gap_size
from factor_extras.scripts import script
from factor_extras.wording import Problem, sentences, titled
from factor_extras.work import Work
from factor_models import Factors, mean, scaled, sigmoid, tally
from toy_world import Page, Table, t

rashomon = script(4)
MARGIN = 0.01  # of §5.3: a model this close to the best is as good
MENU = 100  # first picks come from this many items, so that the work is not users × items
MATTERS = 0.05  # a changed pick matters if some good model rates it lower by this much in probability
MANY = 0.05  # a larger share of users with such a pick is a good deal
VERY_MANY = 0.2  # and so is this share with any change at all
VISIBLE = 0.01  # where no two good models are this far apart in probability, their tables say nothing
TOP = 10  # items, whose ranks are given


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
    decide(page, multiple=None, stable=None)
    if obstacle:
        answer(
            page,
            "There are no personal models to compare, because the file does not tell users apart.",
            "没有个性化模型可比：这份数据区分不了不同的用户。",
        )
        advise(page, obstacle)
        give_answer(page)
        return
    comparison = compare_on_file(work, data, clusters, ks=[k] if k else (1, 2, 3), l2=l2)
    taste = conclusions(with_other_causes(work, data, comparison))["taste"]
    cause = other_cause(page, taste)
    if taste.instead == "decision":
        answer(
            page,
            sentences(
                t("Personal models cannot be compared on this file.", "这份数据无法比较个性化模型。"), cause
            ),
        )
    else:
        show_method(page, comparison, k or 3)
        find(page, "caution", cause)
        show_range(page, data, comparison, good_models(page, work, comparison))
    give_answer(page)


def good_models(page: Page, work: Work, comparison: ModelComparison) -> list[Candidate]:
    """Print the models around the best, and return those within 1% of it."""
    work.begin("the models around the best", "最好模型附近的模型")
    found = candidates(comparison, MARGIN, work.map)
    page.check(*(x.validated for x in found))
    rivals = [
        rashomon.Rival(x.loss, n, x.l2, list(map(sigmoid, x.logits)), []) for n, (_, x) in enumerate(found)
    ]
    different = [found[n] for _, n, *_ in rashomon.distinct(rivals)]
    best, least = min(x.validated.loss for x in found), comparison.cv.least_loss()

    def above_best(x: Candidate) -> float:
        return (x.validated.loss - best) / (best - least)

    page.say(
        "The candidates are the models that scripts 02 and 05 compare, each with its own best λ. A K near the"
        " top is also fitted with a weaker and a stronger λ. Models that predict alike are listed once.",
        "候选的模型与代码 02、05 比较的相同，各用各最合适的 λ；排在前面的 K 再用更弱和更强的 λ 各拟合一次。"
        "预测相同的模型只列一次。",
    )
    if least:
        page.say(
            f"Even exact predictions of these ratings would lose {least:.3f}, so percentages are of the"
            " rest.",
            f"即使完全猜中这些评分，损失也有 {least:.3f}，所以百分比是按扣除它之后的部分算的。",
        )
    rows = [
        (model_name(comparison, x.name), x.k, x.validated.l2, x.validated.loss, 100 * above_best(x))
        for x in different
    ]
    caption(page, "The different models, best first.", "各个不同的模型，从好到差。")
    page.add(
        Trimmed(
            "models", titled("model", "k", "l2", "validation_loss", "percent_above_best"), rows, hidden=["k"]
        )
    )
    return [x for x in different if above_best(x) <= MARGIN]


def show_range(page: Page, data: Data, comparison: ModelComparison, good: list[Candidate]) -> None:
    """How far the good models disagree within a fold, and the best one from fold to fold."""
    menu, cv = menu_of(data), comparison.cv
    gaps, flips, moved, costly = [], [], [], []
    for fold in range(len(cv.folds)):
        models = [x.validated.models[fold] for x in good]
        picks = [first_picks(model, menu) for model in models]
        apart = rashomon.disagreement([list(map(sigmoid, x.predict(cv.test(fold)))) for x in models], picks)
        gaps += apart.gaps
        flips += apart.flips
        moved += apart.moved
        costly += [regret > MATTERS for regret in regrets(models, picks)]
    refits = on_two_folds(comparison, good[0])
    picks = [first_picks(model, menu) for model in refits]
    pairs = [slice(n, n + 2) for n in range(len(refits) - 1)]
    redrawn = mean(one != other for pair in pairs for one, other in zip(*picks[pair]))
    unsettled = mean(regret > MATTERS for pair in pairs for regret in regrets(refits[pair], picks[pair]))
    shares = Shares(mean(flips), mean(moved), mean(costly), redrawn, unsettled)

    visible = max(gaps) >= VISIBLE
    head = titled("within", "models", "cells_flipped", "largest_gap", "users_moved", "users_moved_far")
    row = (
        f"{MARGIN:.0%}",
        len(good),
        shares.flipped,
        max(gaps) * gap_size(data.scale),
        shares.moved,
        shares.costly,
    )
    section(page, "How far do the good models disagree?", "好模型之间的分歧有多大？")
    if visible:
        page.say(
            "The last two columns are shares of the users: those whose top pick depends on the model, and"
            f" those for whom the picks differ by over {as_gap(data.scale, MATTERS)}.",
            "最后两列是用户的比例：第一推荐因模型而异的，以及两个推荐相差超过"
            f" {as_gap(data.scale, MATTERS)}的。",
        )
    caption(
        page,
        "The disagreement among the models within 1% of the best.",
        "与最好的模型相差 1% 以内的模型之间的分歧。",
    )
    page.add((Table if visible else Unprinted)("rashomon", head, [row], follow=list(head)[1:]))
    if visible:
        title = t("highest prediction minus lowest, among the good models", "好模型之间最高与最低预测值之差")
        caption(page, "How far apart they are on each test row.", "它们在每条测试数据上相差多少。")
        page.add(Strips(title, {t("test rows", "测试数据"): scaled(gaps, gap_size(data.scale))}))
    page.figure(
        "moved_by_folds",
        redrawn,
        "Share of users whose top pick varies by fold",
        "换一份训练数据，第一推荐就变的用户比例",
    )
    page.figure(
        "moved_far_by_folds",
        unsettled,
        f"The same, by over {as_gap(data.scale, MATTERS)}",
        f"同上，且两个推荐相差超过 {as_gap(data.scale, MATTERS)}",
    )
    if len(data.items) > MENU:
        page.notice(
            f"First picks are made among the {MENU} most answered items.",
            f"第一推荐只在回答人数最多的 {MENU} 个选项中选。",
        )
    show_ranks(page, data, [*refits, *(model for x in good[1:] for model in x.validated.models)], menu)
    show_touched(page, data, comparison, scaled(gaps, gap_size(data.scale)), flips, printed=visible)
    judge_range(page, data.scale, [model_name(comparison, x.name) for x in good], shares)


class Shares(NamedTuple):
    flipped: float  # of the predictions, among the good models
    moved: float  # of the users, whose first pick depends on which good model is chosen
    costly: float  # the same, by more than MATTERS
    redrawn: float  # of the users, whose first pick changes from one fold to the next
    unsettled: float  # the same, by more than MATTERS

    @property
    def stable(self) -> bool:
        return self.unsettled <= MANY and self.redrawn <= VERY_MANY


def judge_range(page: Page, scale: Scale | None, names: list[str], shares: Shares) -> None:
    flipped, moved, costly, redrawn, unsettled = (
        f"{share:.0%}" if share >= 0.01 else f"{share:.1%}" for share in shares
    )
    gap = as_gap(scale, MATTERS)
    measure = t("predicted ratings", "预计评分") if scale else t("chances of success", "成功率")
    sides = (
        t("which half of the scale they expect for", "对“会高于还是低于量表中点”判断不一的评分占")
        if scale
        else t("the outcome of", "预测结果不一致的占")
    )
    decide(page, multiple=len(names) > 1, stable=shares.stable)
    if len(names) > 1:
        find(
            page,
            "evidence",
            f"{len(names)} models predict about equally well, within 1% of the best. They disagree on {sides}"
            f" {flipped} of the answers.",
            f"有 {len(names)} 个模型预测得差不多一样好（与最好的相差 1% 以内），它们{sides} {flipped}。",
        )
        find(
            page,
            "size",
            f"The choice among them changes the top recommendation for {moved} of the users. For {costly} of"
            f" all users, the items' {measure} differ by over {gap}.",
            f"选哪一个模型，会改变 {moved} 的用户的第一推荐；对 {costly} 的用户，"
            f"两个推荐的{measure}相差 {gap}以上。",
        )
    else:
        en = f"Every other model that was tried predicts held-out answers over 1% worse than “{names[0]}”."
        find(page, "evidence", en, f"试过的其他模型在留出数据上都比“{names[0]}”差 1% 以上。")
    if not shares.stable:
        find(
            page,
            "caution",
            f"Replacing a quarter of the training rows changes the top recommendation for {redrawn} of the"
            f" users. For {unsettled} of all users, the two items' {measure} differ by over {gap}.",
            f"把训练数据换掉四分之一，{redrawn} 的用户的第一推荐会改变；全体中有 {unsettled} 的用户，"
            f"新旧两个推荐的{measure}相差 {gap}以上。",
        )
    opening = t("The good models nearly agree", "好模型之间差别不大")
    if len(names) == 1:
        opening = t("One model is clearly the best", "有一个模型明显最好")
    if shares.costly > MANY:
        answer(
            page,
            "Much depends on the choice of model: equally good ones recommend different things.",
            "结果相当依赖模型的选择：同样好的模型给出不同的推荐。",
        )
        advise(
            page,
            "Report the range over these models, and not one model's picks.",
            "请报告这些模型给出的范围，而不是某一个模型的推荐。",
        )
    elif not shares.stable:
        answer(
            page, opening + t(", but the recommendations change with the sample.", "，但推荐会随样本而变。")
        )
        advise(
            page,
            "Collect more answers per user before you rely on one user's top recommendation.",
            "每人再多收集一些反馈，第一推荐才可靠。",
        )
    else:
        answer(
            page,
            opening
            + t(", and the recommendations hardly change with the sample.", "，推荐也不太随样本而变。"),
        )
        advise(
            page,
            "Use the best model, and say that you checked the others.",
            "可以采用最好的模型，并说明已经检查过其他模型。",
        )


def on_menu(model: FactorModel, menu: list[int]) -> Factors:
    factors = model.with_slopes_as_factors
    return factors._replace(z=[factors.z[j] for j in menu], V=[factors.V[j] for j in menu])


def first_picks(model: FactorModel, menu: list[int]) -> list[int]:
    return [menu[n] for n in rashomon.first_picks(on_menu(model, menu))]


def show_ranks(page: Page, data: Data, models: Sequence[FactorModel], menu: list[int]) -> None:
    """The top items' places, over the good models and the folds."""
    each = [ranks(on_menu(model, menu)) for model in models]
    places = sorted(zip(menu, zip(*each)), key=lambda pair: mean(pair[1]))[:TOP]
    rows = [(data.items[j], min(own), max(own)) for j, own in places]
    head = titled("item") | {
        "best_rank": t("Highest rank", "最高名次"),
        "worst_rank": t("Lowest rank", "最低名次"),
    }
    caption(
        page,
        "The top items' ranks for the mean user, over the good models and the folds.",
        "对平均用户而言，排在前面的选项在各个好模型和各折里的名次。",
    )
    page.table("ranks", head, rows)
    name, best, worst = rows[0]
    if worst == 1:
        find(
            page,
            "ranking",
            f"For the mean user, {name} is first under every good model and fold.",
            f"对平均用户而言，{name} 在各个好模型、各折里都排第一。",
        )
    else:
        find(
            page,
            "ranking",
            f"For the mean user, the best item is {name}, but its rank runs from {best} to {worst}.",
            f"对平均用户而言，最好的选项是 {name}，但它的名次在第 {best} 到第 {worst} 之间变动。",
        )


def menu_of(data: Data) -> list[int]:
    """The most seen items, among the largest set that the rows link."""
    counts = Counter(j for row in data.rows for j in row[1:-1])
    linked = sorted(counts)
    if isinstance(data, Comparisons):
        linked = connected(len(data.items), tally(data.duels))[0]
    return sorted(sorted(linked, key=lambda j: -counts[j])[:MENU])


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
