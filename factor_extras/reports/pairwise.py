"""Script 05's report: which item leads, or what a text is rewarded for; and is one Bradley-Terry enough?"""

from __future__ import annotations

from factor_extras.reading.comparisons import comparisons_from
from factor_extras.reading.data import Comparisons
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.answer import advise, answer, decide, find, give_answer, has
from factor_extras.reports.sections.account import show_account
from factor_extras.reports.sections.limits import other_cause, probably
from factor_extras.reports.sections.reward_model import feature_name, show_reward, with_measures
from factor_extras.reports.sections.standings import Ranking, show_leaderboard, start_standings
from factor_extras.reports.sections.tastes import Asked, TasteStudy, advise_on_users, known_numbers
from factor_extras.reports.sections.tastes import study_tastes, try_tastes
from factor_extras.reports.sections.testing import clusters_of, prompts_are_own
from factor_extras.reports.sections.units import held_out, outdoes
from factor_extras.reports.sections.users import show_users
from factor_extras.wording import Problem, sentences
from factor_extras.work import Work
from toy_world import Page, t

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
    decide(
        page,
        **dict.fromkeys(["leader_clear", "one_ranking", "side", "reliability", "taste", "prompt", "main"]),
    )
    adjusted = show_reward(page, data, data.texts, tested and tested.comparison) if data.texts else None
    shared = show_leaderboard(page, work, standings, adjusted) if standings else Ranking(True, False)
    if tested:
        study = study_tastes(page, work, data, tested, asked)
        if shared.position_bias:  # which everyone shares, whether or not users have their own too
            decide(page, side=True)
        is_one_model_enough(page, data, study, shared.fits)
        advise_on_users(page, study)
    else:
        if len(data.users) > 1:
            show_users(page, data, None)
        advise(page, obstacle)
    give_answer(page)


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
    measured = with_measures(page, data, data.texts, measures)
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


def is_one_model_enough(page: Page, data: Comparisons, study: TasteStudy, one_ranking_fits: bool) -> None:
    differences, comparison = study.differences, study.comparison
    taste, prompt = differences.found["taste"], differences.found.get("prompt")
    model = (
        t("one shared reward model", "一个共用的奖励模型")
        if data.texts
        else t("one ranking", "一个共用的排名")
    )
    maybe, ways = probably(taste.borderline), differences.ways
    not_enough = t(f"so {model} is {maybe}not enough.", f"所以{model}{maybe}不够。")
    differ = t(f"differ {differences.in_words()}", f"的{differences.in_words()}") if ways else ""
    users = (
        t(f"Users {differ}", f"用户{differ}")
        if ways
        else t("Users were not found to differ", "未检出用户之间的差别")
    )
    if prompt and prompt.verdict:
        by_prompt, one = (
            held_out(data.scale, comparison.cv, comparison.models[x]) for x in ("by prompt", "popularity")
        )
        ours = t("a ranking for each prompt", "每个提示各用一个排名")
        find(
            page,
            "prompts" if ways else "evidence",
            outdoes(data.scale, by_prompt, one, ours, t("one ranking for all", "只用一个排名")),
        )
        if taste.verdict:
            find(
                page, "prompts", "Users differ on the same prompt too.", "在同一个提示上，用户之间也有差别。"
            )
    if cause := other_cause(page, taste) or other_cause(page, differences.found.get("reliability", taste)):
        headline = sentences(
            t(f"This file cannot tell whether {model} is enough.", f"这份数据无法判断{model}够不够。"), cause
        )
    elif study.feature:
        name = feature_name(study.feature)
        maybe = maybe * taste.found  # the doubt is about taste alone
        headline = t(
            f"Users differ in how they value {name}, so {model} is {maybe}not enough.",
            f"用户对{name}的偏好不同，所以{model}{maybe}不够。",
        )
    elif taste.verdict:
        headline = t("Users like different items, ", "用户喜欢的选项各不相同，") + not_enough
    elif prompt and prompt.verdict:
        headline = users + t(
            ", but the best item depends on the prompt, so one ranking is not enough.",
            "，但最好的选项随提示而变，所以一个共用的排名不够。",
        )
        advise(page, "Rank the items separately for each kind of prompt.", "请按提示的类型分别排名。")
    elif not one_ranking_fits:
        headline = t(
            "One ranking is not enough, because some pairs go against it.",
            "一个排名不够：有些比较的结果与它相反。",
        )
        advise(
            page,
            "Report those pairs' own results beside the ranking.",
            "请在排名之外，单独报告这些选项对的胜负。",
        )
    elif study.thin:
        headline = users + t(
            f", but there is too little data to tell whether {model} is enough.",
            f"，但数据不足，无法判断{model}够不够。",
        )
    else:
        enough = t(f"{model.capitalize()} is {maybe}enough", f"{model}{maybe}够用")
        enough += t(" for these features of a text", "（就文本的这些特征而言）") * bool(data.texts)
        but = t(f", though users {differ}.", f"；用户{differ}。")
        if ways and has(page, "evidence"):
            find(
                page,
                "evidence",
                "Different tastes were not found to add to that.",
                "未发现口味的不同能在此之上再带来提高。",
            )
        headline = enough + (
            but if ways else t(": users were not found to differ.", "：未检出用户之间的差别。")
        )
    assumed = t(
        "This assumes that prompts were assigned to users at random.", "这里假定提示是随机分配给用户的。"
    )
    answer(page, sentences(headline, assumed * (bool(ways) and not cause and prompts_are_own(data))))
