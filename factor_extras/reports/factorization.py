"""Script 02's report: leniency or taste? And what to recommend to one user."""

from factor_extras.blocks import Unprinted, caption, section
from factor_extras.links import item_sets
from factor_extras.methods.model_comparison.forward_selection import job_on_all_rows
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.answer import answer, find, give_answer
from factor_extras.reports.sections.account import name_extremes, name_sets, show_account
from factor_extras.reports.sections.limits import other_cause, probably
from factor_extras.reports.sections.tastes import Asked, TasteStudy, advise_on_users, known_numbers
from factor_extras.reports.sections.tastes import study_tastes, try_tastes
from factor_extras.reports.sections.units import as_level, level
from factor_extras.wording import sentences, titled
from factor_extras.work import Work
from factor_models import Factors, sigmoid
from toy_world import Page, Table, key_of, t


def report(
    page: Page,
    work: Work,
    source: Source,
    user: str = "",
    k: int = 0,
    l2: float = 0,
    features: str = "",
    curve: bool = False,
) -> None:
    page.heading("leniency or taste? (§3)", "分歧是宽严还是口味？（§3）")
    data = with_titles(source, responses_from(source))
    show_account(page, data.account)
    asker = data.user(user) if user else None
    name_extremes(page, data)
    sets = item_sets(data.cells, data.shape)
    name_sets(page, data, sets, t("A user's picks stay in one set.", "推荐只在用户所在的集合内进行。"))
    asked = Asked(k, l2, known_numbers(page, source, features, data), curve)
    study = study_tastes(page, work, data, try_tastes(work, data, (), asked), asked)
    if asker is not None:
        recommend(page, data, sets, study.model or job_on_all_rows(study.comparison, 0)().factors, asker)
    leniency_or_taste(page, study)
    give_answer(page)


def leniency_or_taste(page: Page, study: TasteStudy) -> None:
    differences = study.differences
    taste, leniency = differences.found["taste"], differences.found["leniency"]
    if cause := other_cause(page, taste) or other_cause(page, leniency):
        answer(
            page,
            sentences(
                t("This file cannot tell leniency from taste.", "这份数据无法判断是宽严还是口味。"), cause
            ),
        )
        return
    en, zh = {
        (True, True): ("both leniency and taste", "宽严和口味都有"),
        (True, False): ("taste", "是口味"),
        (False, True): ("leniency, and not taste", "是宽严，不是口味"),
        (False, False): ("neither leniency nor taste", "既不是宽严，也不是口味"),
    }[taste.found, leniency.found]
    maybe = probably(taste.borderline)
    which = t(f"It is {maybe}{en}.", f"{maybe}{zh}。")
    if study.thin and not taste.found:
        which = t("There is too little data to rule out taste.", "数据不足，不能排除口味上的差别。")
    elif taste.found and not maybe:  # which the ways in which they differ say already
        which = ""
    if differences.ways:
        how = t(f"Users differ {differences.in_words()}.", f"用户的{differences.in_words()}。")
    else:
        how = t("No difference between users was found.", "未检出用户之间的差别。")
    answer(page, sentences(how, which))
    if "discrimination" in differences.ways and not taste.found:
        find(
            page,
            "caution",
            "What looks like leniency may partly be taste, because the gap between users is wider on some"
            " items.",
            "看似宽严的差别可能有一部分是口味：用户之间的差距在某些选项上更大。",
        )
    advise_on_users(page, study)


def recommend(page: Page, data: Responses, sets: list[list[int]], model: Factors, i: int) -> None:
    """The best items that user i has not answered, among those linked to the ones that they have."""
    seen = {j for user, j, _ in data.cells if user == i}
    linked, who = [j for items in sets if seen.intersection(items) for j in items], data.users[i]
    unseen = [j for j in linked if j not in seen and (key_of(who), key_of(data.items[j])) not in data.passed]
    section(page, f"What would {who} like?", f"{who} 会喜欢什么？")
    page.say(f"{who} has not seen {len(unseen)} items.", f"{who} 没见过的选项有 {len(unseen)} 个。")
    best = sorted(unseen, key=lambda j: -model.logit(i, j))[:5]
    head = titled("item", "rating" if data.scale else "probability")
    caption(page, "The items that they are likeliest to like.", "该用户最可能喜欢的选项。")
    rows = [(data.items[j], level(data.scale, sigmoid(model.logit(i, j)))) for j in best]
    page.add((Table if rows else Unprinted)("recommendations", head, rows))
    if rows:
        item, amount = data.items[best[0]], as_level(data.scale, sigmoid(model.logit(i, best[0])))
        how = t(f"a predicted rating of {amount}", f"预计评分 {amount}")
        how = how if data.scale else t(f"a {amount} chance of a yes", f"接受的概率是 {amount}")
        find(
            page,
            "picks",
            f"Of the items that {who} has not seen, {item} is the best, with {how}.",
            f"{who} 没见过的选项里，最合适的是 {item}，{how}。",
        )
