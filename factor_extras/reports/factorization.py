"""Script 02's report: leniency or taste? And what to recommend to one user."""

from factor_extras.blocks import give_answer
from factor_extras.methods.ladder import fit_all_rows
from factor_extras.methods.numerics import item_sets
from factor_extras.reading.data import Responses
from factor_extras.reading.responses import responses_from
from factor_extras.reading.table import Source
from factor_extras.reports.sections.account import name_extremes, name_sets, show_account
from factor_extras.reports.sections.tastes import Asked, known_numbers, study_tastes
from factor_extras.wording import titled
from factor_extras.work import Work
from factor_models import Factors, sigmoid
from toy_world import Page, t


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
    data = responses_from(source)
    show_account(page, data.account)
    asker = data.user(user) if user else None
    name_extremes(page, data)
    sets = item_sets(data.cells, data.shape)
    name_sets(page, data, sets, t("A user's picks stay in one set.", "推荐只在用户所在的集合内进行。"))
    asked = Asked(k, l2, known_numbers(page, source, features, data), curve)
    study = study_tastes(page, work, data, (), asked)
    if asker is not None:
        recommend(page, data, sets, study.model or fit_all_rows(study.ladder, 0).factors, asker)
    give_answer(page, study.sentences, study.findings)


def recommend(page: Page, data: Responses, sets: list[list[int]], model: Factors, i: int) -> None:
    """The best items that user i has not answered, among those linked to the ones that they have."""
    seen = {j for user, j, _ in data.cells if user == i}
    linked, who = [j for items in sets if seen.intersection(items) for j in items], data.users[i]
    unseen = [j for j in linked if j not in seen and (who, data.items[j]) not in data.passed]
    page.say(
        f"{who} has not seen {len(unseen)} items. The best:",
        f"{who} 有 {len(unseen)} 个选项没见过，其中最好的：",
    )
    best = sorted(unseen, key=lambda j: -model.logit(i, j))[:5]
    head = titled("item", "probability")
    page.table("recommendations", head, [(data.items[j], sigmoid(model.logit(i, j))) for j in best])
