"""Does the Rasch model fit?"""

from __future__ import annotations

from collections.abc import Sequence

from factor_extras.blocks import section
from factor_extras.methods.item_response.goodness_of_fit import Shuffled, andersen_test
from factor_extras.methods.item_response.patterns import Pattern
from factor_extras.reading.data import People, Responses
from factor_extras.reports.answer import advise, answer, decide, find
from factor_extras.reports.sections.account import sizeable_groups
from factor_extras.wording import listing, sentences, show_p
from toy_world import Page, t


def show_andersen(page: Page, data: People, people: Sequence[Pattern]) -> float | None:
    """Andersen's test, and its p-value if the groups allow one."""
    members = sizeable_groups(data)
    test = andersen_test([[people[i] for i in who] for who in members.values()], len(data.items))
    if test is None:
        page.notice(
            "Andersen's test was not made. It needs a few groups of 10 or more users, and items that each"
            " of them can estimate.",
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


def not_testable(page: Page) -> None:
    decide(page, fits=None)
    answer(
        page,
        "The Rasch model's fit cannot be tested, because earlier answers decided which items came next.",
        "无法检验 Rasch 模型是否合适：这是自适应测验，后面的选项由前面的回答决定。",
    )
    advise(
        page,
        "Use these estimates, which are by marginal ML. To test the fit, give some users a fixed set of"
        " items.",
        "可以使用这些估计值（边际最大似然）。要检验模型，请让一部分用户回答固定的一组选项。",
    )


def show_fit(page: Page, data: Responses, people: list[Pattern], shuffled: Shuffled | None) -> None:
    """Two tests, which share the 5%."""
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
        decide(page, fits=None)
        answer(
            page,
            "The Rasch model's fit cannot be tested, because too few users answered the same items.",
            "无法检验 Rasch 模型是否合适：回答过同一批选项的用户太少。",
        )
        advise(page, "Have more users answer the same items.", "请让更多的用户回答同一批选项。")
        return
    faults = []
    if shuffled and shuffled.p <= 0.05 / tests:
        odd = listing([data.items[j] for j in shuffled.odd], 3)
        linked = t(
            f"Answers to some items go together in ways that appetite cannot explain ({show_p(shuffled.p)})",
            f"有些选项的回答之间有关联，只用胃口解释不了（{show_p(shuffled.p)}）",
        )
        faults.append(linked + t(f", most clearly {odd}", f"，最明显的是 {odd}") * bool(odd) + t(".", "。"))
    if andersen is not None and andersen <= 0.05 / tests:
        en = f"At equal appetite, the groups favour different items ({show_p(andersen)})."
        faults.append(t(en, f"胃口相同时，各群体偏爱的选项不同（{show_p(andersen)}）。"))
    judge_fit(page, faults, shuffled)


def judge_fit(page: Page, faults: list[str], shuffled: Shuffled | None) -> None:
    decide(page, fits=not faults)
    if faults:
        answer(
            page,
            "The Rasch model does not fit: one appetite per user and one appeal per item miss part of the"
            " pattern.",
            "Rasch 模型不合适：每人一个胃口、每个选项一个吸引力，只能粗略地概括这份数据。",
        )
        find(page, "evidence", sentences(*faults))
        advise(
            page,
            "Run script 02, which tests whether users differ in taste.",
            "请运行代码 02，检验用户的口味是否不同。",
        )
        return
    answer(
        page,
        "The Rasch model fits, as far as this file shows: one appetite per user and one appeal per item are"
        " enough.",
        "从这份数据看，Rasch 模型是合适的：每人一个胃口、每个选项一个吸引力就够了。",
    )
    if shuffled:
        find(
            page,
            "evidence",
            f"Items go together no more than the model expects ({show_p(shuffled.p)}). A small file can miss"
            " a misfit.",
            f"选项之间的关联没有显著超出模型的预期（{show_p(shuffled.p)}）。数据少时，不合适也可能检不出。",
        )
    advise(
        page,
        "Compare users by their appetite, and items by their appeal.",
        "可以用胃口比较用户，用吸引力比较选项。",
    )
