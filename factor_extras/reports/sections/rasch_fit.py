"""Does the Rasch model fit?"""

from __future__ import annotations

from collections.abc import Sequence

from factor_extras.blocks import section
from factor_extras.methods.item_response.goodness_of_fit import Shuffled, andersen_test
from factor_extras.methods.item_response.patterns import Pattern
from factor_extras.reading.data import People, Responses
from factor_extras.reports.sections.account import sizeable_groups
from factor_extras.wording import listing
from toy_world import Page, t


def show_andersen(page: Page, data: People, people: Sequence[Pattern]) -> float | None:
    """Andersen's test, and its p-value if the groups allow one."""
    members = sizeable_groups(data)
    test = andersen_test([[people[i] for i in who] for who in members.values()], len(data.items))
    if test is None:
        page.notice(
            "No Andersen test: it needs a few groups of 10 or more users, and items that each of"
            " them can estimate.",
            "未做 Andersen 检验：它需要几个至少 10 人的群体，以及每个群体都能估计的选项。",
        )
        return None
    names, items = listing(list(members)), test.items
    page.say(
        f"Andersen's test asks whether {names} give the {items} items the same appeals:",
        f"Andersen 检验：{names} 这几个群体给 {items} 个选项的吸引力是否相同？",
    )
    page.figure("andersen_lr", test.lr, "Likelihood ratio", "似然比")
    page.figure("andersen_df", test.df, "Degrees of freedom", "自由度")
    page.figure("andersen_p", test.p, "p-value", "p 值")
    return test.p


def not_testable() -> str:
    return t(
        "The test was adaptive: earlier answers chose the later items. So the estimates are by marginal ML,"
        " and the Rasch model's fit cannot be tested.",
        "这是自适应测验：后面的选项由前面的回答决定。所以改用边际最大似然估计，"
        "也无法检验 Rasch 模型是否合适。",
    )


def show_fit(
    page: Page, data: Responses, people: list[Pattern], shuffled: Shuffled | None
) -> tuple[str, bool | None]:
    """Test the Rasch model. Return the finding, and False if it is rejected. Two tests share the 5%."""
    if shuffled or len(data.members()) > 1:
        section(page, "Does the model fit?", "模型合适吗？")
    if shuffled:
        page.say(
            "Under the Rasch model, every table with these totals is equally likely. So we shuffle this"
            f" one, keeping all totals, and see whether pairs among {shuffled.items} items go together"
            " more, or less, than they do in the shuffled tables:",
            "Rasch 模型下，各行各列总数相同的表都同样可能。所以保持总数不变，把这张表反复打乱，"
            f"看 {shuffled.items} 个选项两两之间的关联是否超出了打乱后的范围：",
        )
        page.figure("shuffle_p", shuffled.p, "p-value of the shuffle test", "打乱检验的 p 值")
    andersen = show_andersen(page, data, people) if len(data.members()) > 1 else None
    tests = (shuffled is not None) + (andersen is not None)
    if not tests:
        return t(
            "Too few users answered the same items to test the Rasch model.",
            "回答过同一批选项的用户太少，无法检验 Rasch 模型。",
        ), None
    faults = []
    if shuffled and shuffled.p <= 0.05 / tests:
        odd = listing([data.items[j] for j in shuffled.odd], 4)
        en = "items go together in ways that one appetite cannot explain"
        faults.append(t(en, "选项之间的关联不是一个胃口能解释的"))
        if odd:
            faults[0] += t(f", most clearly {odd}", f"，最明显的是 {odd}")
    if andersen is not None and andersen <= 0.05 / tests:
        faults.append(t("the groups give the items different appeals", "各群体给选项的吸引力不同"))
    if not faults:
        return t(
            "No misfit of the Rasch model is shown, which a small file seldom can.",
            "没有发现 Rasch 模型不合适；数据少时本来也很难发现。",
        ), True
    why = t("; and ", "；而且").join(faults)
    return t(
        f"The Rasch model does not fit: {why}. Script 02 looks for the cause.",
        f"Rasch 模型不合适：{why}。代码 02 可以查找原因。",
    ), False
