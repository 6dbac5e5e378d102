"""Script 02's report: leniency or taste? And what to recommend to one user."""

from factor_extras.blocks import Findings, Unprinted, caption, give_answer, section
from factor_extras.links import item_sets
from factor_extras.methods.model_comparison.forward_selection import job_on_all_rows
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reading.titles import with_titles
from factor_extras.reports.sections.account import name_extremes, name_sets, show_account
from factor_extras.reports.sections.tastes import Asked, known_numbers, study_tastes, try_tastes
from factor_extras.wording import cannot_tell, titled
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
    give_answer(page, leniency_or_taste(study.findings), study.sentences, study.findings)


def leniency_or_taste(findings: Findings) -> str:
    if findings["taste"] and findings["leniency"]:
        more = {
            "taste": t(", but mainly taste", "，口味是主要的"),
            "leniency": t(", but mainly leniency", "，宽严是主要的"),
        }
        return t("Both", "两者都有") + more.get(str(findings["main"]), "") + t(".", "。")
    if findings["taste"]:
        return t("Taste. Users rank the items differently.", "是口味。用户给选项排的顺序各不相同。")
    if findings["leniency"]:
        return t("Leniency, as far as this file shows.", "从这份数据看是宽严。")
    if findings["taste"] is None or findings["leniency"] is None:
        return cannot_tell()
    return t("Neither is shown.", "两者都没有发现。")


def recommend(page: Page, data: Responses, sets: list[list[int]], model: Factors, i: int) -> None:
    """The best items that user i has not answered, among those linked to the ones that they have."""
    seen = {j for user, j, _ in data.cells if user == i}
    linked, who = [j for items in sets if seen.intersection(items) for j in items], data.users[i]
    unseen = [j for j in linked if j not in seen and (key_of(who), key_of(data.items[j])) not in data.passed]
    section(page, f"What would {who} like?", f"{who} 会喜欢什么？")
    page.say(f"{who} has not seen {len(unseen)} items.", f"{who} 没见过的选项有 {len(unseen)} 个。")
    best = sorted(unseen, key=lambda j: -model.logit(i, j))[:5]
    head = titled("item", "probability")
    caption(page, "The likeliest to be accepted.", "最可能被接受的选项。")
    rows = [(data.items[j], sigmoid(model.logit(i, j))) for j in best]
    page.add((Table if rows else Unprinted)("recommendations", head, rows))
