"""What a file cannot show: a difference that has another possible cause, and a taste too weak to detect."""

from __future__ import annotations

import math

from factor_extras.blocks import UnprintedFigure
from factor_extras.methods.model_comparison.confounders import Conclusion
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.model_comparison.power import LECTURES, Information, information_in
from factor_extras.reading.scales import Scale
from factor_extras.reports.answer import advise, find
from factor_extras.reports.sections.units import as_shift
from factor_extras.wording import sentences
from toy_world import Page, t


def other_cause(page: Page, conclusion: Conclusion) -> str:
    """Where something else could make users seem to differ, advise what to do, and return a sentence."""
    shared = (
        "Have several users judge the same prompts, assigned at random.",
        "请把提示随机分配，并让几个用户评同样的提示。",
    )
    causes = {
        "prompt": (
            "Users seem to differ, but they judged different prompts, which could be the cause.",
            "用户看起来有差别，但他们评的提示不同，差别也可能来自提示。",
            *shared,
        ),
        "texts": (
            "Users judged different kinds of text, so their tastes cannot be separated from those kinds.",
            "各用户评的文本类型不同，所以口味的差别和文本类型的差别分不开。",
            *shared,
        ),
        "period": (
            "Users seem to differ, but they answered at different times, which could be the cause.",
            "用户看起来有差别，但他们作答的时间不同，差别也可能来自时间。",
            "If time cannot matter in your study, run it again with --columns time=",
            "如果时间不可能有影响，请加上 --columns time= 重新运行。",
        ),
        "decision": (
            "Users seem to differ, but so they would if each ranking or pick was saved as several pairs.",
            "用户看起来有差别，但如果一次排序或多选一被拆成了几对比较，也会出现这种现象。",
            "Name the column that marks each decision, with --columns prompt=NAME.",
            "请用 --columns prompt=列名 指明哪些行属于同一次决定。",
        ),
    }
    if conclusion.instead not in causes:
        return ""
    en, zh, *advice = causes[conclusion.instead]
    advise(page, *advice)
    return t(en, zh)


def show_power(
    page: Page,
    scale: Scale | None,
    comparison: ModelComparison,
    missed: bool,
    en: str = "a difference in taste",
    zh: str = "口味的差别",
) -> bool:
    """Say what would have been detected, if nothing was. Return whether the file has too little data."""
    information = information_in(comparison)
    s = information.detectable()
    page.add(UnprintedFigure("detectable_taste", "", s))
    if not missed:
        return s > LECTURES
    shift = as_shift(scale, s * math.sqrt(information.per_row))
    if s <= LECTURES:
        find(
            page,
            "power",
            f"If {en} were strong enough to {shift}, it would very likely have been found.",
            f"假如{zh}大到能{shift}，这份数据多半能检出；更小的差异不能排除。",
        )
        return False
    limit = t(f"Even if {en} were very strong, it would often be missed.", f"即使{zh}很大，也常常检不出。")
    if s < 3:  # beyond that, the chance is all but 100%
        limit = t(
            f"To be found reliably, {en} would have to {shift}.", f"{zh}要大到能{shift} 以上，才有把握检出。"
        )
    find(page, "power", limit)
    advise(page, sentences(t("Collect more data.", "请收集更多数据。"), what_helps(comparison, information)))
    return True


def what_helps(comparison: ModelComparison, information: Information) -> str:
    cells = len(information.users) * len(information.items)
    full = information.per_row == 1 and 2 * len(comparison.cv.rows) > cells
    by_users = information.with_twice_the_users().detectable()
    by_rows = information.with_twice_the_rows(new_items=full).detectable()
    if math.isinf(min(by_users, by_rows)):
        return t("Even twice as much would be too little.", "即使翻一倍也还不够。")
    if math.isclose(by_users, by_rows, rel_tol=0.03):
        return t(
            "More users, or more answers per user, would help about equally.",
            "增加用户或增加每人的作答数，效果差不多。",
        )
    if by_users < by_rows:
        return t(
            "Doubling the users would help more than doubling each one's answers.",
            "用户数翻倍比每人的作答数翻倍更有用。",
        )
    return t(
        "Doubling each user's answers would help more than doubling the users.",
        "每人的作答数翻倍比用户数翻倍更有用。",
    )


def probably(borderline: bool) -> str:
    """The word that marks a verdict which other folds could reverse."""
    return t("probably ", "很可能") if borderline else ""
