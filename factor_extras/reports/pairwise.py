"""Script 05's report: which item leads, or what a text is rewarded for; and is one Bradley-Terry enough?"""

from __future__ import annotations

from collections.abc import Sequence

from factor_extras.blocks import Findings, UnprintedFigure, caption, give_answer, section
from factor_extras.methods.model_comparison.cross_validation import ValidatedModel
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.reading.comparisons import comparisons_from
from factor_extras.reading.data import Comparisons
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.sections.account import show_account
from factor_extras.reports.sections.reward_model import Shared, show_reward, with_measures
from factor_extras.reports.sections.standings import Standings, show_leaderboard, start_standings
from factor_extras.reports.sections.tastes import Asked, known_numbers, study_tastes, try_tastes
from factor_extras.reports.sections.testing import clusters_of, hit_rate, prompts_are_own, rows_by_group
from factor_extras.scripts import script
from factor_extras.wording import Problem, cannot_tell, everyone, titled
from factor_extras.work import Work
from toy_world import Page, t, thirds

pairwise = script(5)
MOST_SHARED = 850_000  # comparisons, past which even one worker would take the report over a gigabyte


def report(
    page: Page,
    work: Work,
    source: Source,
    k: int = 0,
    l2: float = 0,
    features: str = "",
    curve: bool = False,
    measures: str = "",
) -> None:
    page.heading("is one Bradley-Terry enough? (§6)", "一个 BT 够用吗？（§6）")
    data = with_titles(source, comparisons_from(source, models_first=bool(features)))
    show_account(page, data.account)
    data = items_or_texts(page, data, features, measures)
    asked = Asked(k, l2, known_numbers(page, source, features, data), curve)
    clusters, obstacle = clusters_of(data)
    work.alone |= len(data.duels) > MOST_SHARED
    if not obstacle:
        work.start(len(data.duels))
    named = data.among_models(data.texts) if data.texts else data
    standings = start_standings(work, named) if named.duels else None
    tested = None if obstacle else try_tastes(work, data, clusters, asked)
    sentences, found = show_shared(page, work, data, standings, tested and tested.comparison)
    findings = {
        **dict.fromkeys(["leader_clear", "one_ranking", "side", "reliability", "taste", "prompt", "main"]),
        **found,
    }
    if not tested:
        give_answer(page, plain_answer(findings, data), [*sentences, obstacle], findings)
        return
    study = study_tastes(page, work, data, tested, asked)
    personal = show_accuracy(page, data, study.comparison)
    if data.texts and study.findings["taste"]:
        study.sentences.append(
            t(
                f"Each user's own weights predict {personal:.0%} of held-out choices.",
                f"各用各的权重，能猜对 {personal:.0%} 的留出选择。",
            )
        )
    side = found.get("side") or study.findings.get("side")  # shared by all, or each user's own
    findings |= {**study.findings, "side": side}
    if findings["main"] and prompts_are_own(data):
        study.sentences.append(
            t(
                "Few prompts had two judges, so this takes it that prompts were dealt to users at random.",
                "很少有提示被两个人评过，所以这里假定提示是随机分给用户的。",
            )
        )
    give_answer(page, plain_answer(findings, data), [*study.sentences, *sentences], findings)


def items_or_texts(page: Page, data: Comparisons, features: str, measures: str) -> Comparisons:
    """Texts, with the features that vary; or, if none does, their models."""
    if not data.texts:
        if measures:
            raise Problem("--measures is for pairs of texts.", "--measures 只用于成对的文本。")
        return data
    if features:
        raise Problem(
            "--features is for items. For the numbers of texts, use --columns numbers=COLUMN+COLUMN.",
            "--features 用于选项。文本的数值请用 --columns numbers=列名+列名。",
        )
    measured = with_measures(data, data.texts, measures)
    if measured.texts and measured.texts.features:
        return measured
    same = t(
        "The two texts of a pair never differ in anything that is measured.", "每对文本在所有度量上都相同。"
    )
    models = data.among_models(data.texts)
    if not models.duels:
        raise Problem(same)
    page.notice(same + t(" So the items are the models.", "所以把模型当作选项。"))
    return models


def show_shared(
    page: Page, work: Work, data: Comparisons, standings: Standings | None, comparison: ModelComparison | None
) -> tuple[list[str], Findings]:
    """One model for everyone: the texts' weights, and the items' or the models' scores."""
    sentences, findings, scores = (
        show_reward(page, data, data.texts, comparison) if data.texts else Shared([], {}, [])
    )
    on_items, found = show_leaderboard(page, work, standings, scores) if standings else ([], {})
    return [*sentences, *on_items], {**findings, **found}


def plain_answer(findings: Findings, data: Comparisons) -> str:
    if findings["taste"] and data.texts:
        return t("No. Users want different things of a text.", "不够。用户对文本的偏好各不相同。")
    if findings["taste"]:
        return t("No. Users rank the items differently.", "不够。用户给选项排的顺序各不相同。")
    if findings["prompt"]:
        return t("No. The prompt changes which item is best.", "不够。提示不同，最好的选项也不同。")
    if findings["one_ranking"] is False:
        return t("No. Some pairs go against any one ranking.", "不够。有些比较的结果与单一的排序相反。")
    if len(data.users) == 1:
        return t(
            "This file cannot tell, since it does not tell users apart.",
            "无法判断：这份数据没有区分不同的用户。",
        )
    if findings["taste"] is None or findings["thin"] or findings["borderline"]:
        return cannot_tell()
    if data.texts:
        return t(
            "For these features of a text, yes, as far as this file shows.",
            "就文本的这些特征而言，从这份数据看是够的。",
        )
    return t("Yes, as far as this file shows.", "从这份数据看是够的。")


def show_accuracy(page: Page, data: Comparisons, comparison: ModelComparison) -> float:
    """§6.3: how each model serves the mainstream, the niche and each group. Return the personal accuracy."""
    tested, personal = comparison.cv.tested(), comparison.factors[comparison.reported_k]

    def hits(validated: ValidatedModel, positions: Sequence[int]) -> float:
        return hit_rate((validated.logits[n] for n in positions), (tested[n][-1] for n in positions))

    third_of_row = []  # a row's user is placed by the model that has not seen that row
    for fold, model in enumerate(personal.models):
        third_of = {i: n for n, who in enumerate(thirds(pairwise.distances_from_mean(model.U))) for i in who}
        third_of_row += [third_of[duel[0]] for duel in comparison.cv.test(fold)]
    everything = list(range(len(tested)))
    parts = [(everyone(), everything)]
    for third, name in enumerate(pairwise.third_names()):
        parts.append((name, [n for n in everything if third_of_row[n] == third]))
    parts += rows_by_group(data, comparison.cv).items()
    section(page, "Whom does one model serve worst?", "共用的模型对谁最差？")
    page.say(
        "Held-out accuracy, ties left out. The thirds are by fitted distance from the mean taste.",
        "留出数据上的正确率（不含平局）。三组用户按拟合的口味离平均口味的远近划分。",
    )
    head = titled("users", "rows", "global") | {"factor": t("Factor", "因子 BT")}
    rows = [(name, len(own), hits(comparison.plain, own), hits(personal, own)) for name, own in parts]
    caption(
        page,
        "Held-out accuracy of the shared model and the personal one.",
        "共用的模型和个性化的模型的留出正确率。",
    )
    page.table("accuracy", head, rows)
    _, _, shared, factor = rows[0]
    page.add(UnprintedFigure("global_accuracy", "", shared))
    page.add(UnprintedFigure("factor_accuracy", "", factor))
    return float(factor)
