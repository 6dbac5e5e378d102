"""Script 05's report: which item leads, and is one Bradley-Terry enough?"""

from collections.abc import Sequence

from factor_extras.blocks import give_answer
from factor_extras.methods.folds import Rung
from factor_extras.methods.ladder import Ladder
from factor_extras.reading.comparisons import comparisons_from
from factor_extras.reading.data import Comparisons
from factor_extras.reading.table import Source
from factor_extras.reports.sections.account import SMALL_GROUP, show_account
from factor_extras.reports.sections.standings import show_leaderboard
from factor_extras.reports.sections.tastes import Asked, known_numbers, study_tastes
from factor_extras.reports.sections.testing import rows_by_group, units_of
from factor_extras.scripts import script
from factor_extras.wording import everyone, titled
from factor_extras.work import Work
from factor_models import mean
from toy_world import Page, t, thirds

pairwise = script(5)


def report(
    page: Page, work: Work, source: Source, k: int = 0, l2: float = 0, features: str = "", curve: bool = False
) -> None:
    page.heading("is one Bradley-Terry enough? (§6)", "一个 BT 够用吗？（§6）")
    data = comparisons_from(source)
    show_account(page, data.account)
    asked = Asked(k, l2, known_numbers(page, source, features, data), curve)
    on_items, found = show_leaderboard(page, work, data)
    findings = {**dict.fromkeys(["side", "reliability", "taste", "prompt", "main"]), **found}
    units, obstacle = units_of(data)
    if obstacle:
        give_answer(page, [*on_items, obstacle], findings)
        return
    study = study_tastes(page, work, data, units, asked)
    show_accuracy(page, data, study.ladder)
    side = found["side"] or study.findings.get("side")  # shared by all, or each user's own
    give_answer(page, [*on_items, *study.sentences], {**findings, **study.findings, "side": side})


def show_accuracy(page: Page, data: Comparisons, ladder: Ladder) -> None:
    """§6.3 on a file: how well each model serves the mainstream, the niche, and each group."""
    tested, personal = ladder.trial.tested(), ladder.factors[ladder.best_k]

    def hit_rate(rung: Rung, positions: Sequence[int]) -> float:
        leads = [rung.logits[n] * (tested[n][-1] - 0.5) for n in positions if tested[n][-1] != 0.5]
        return mean(0.5 if lead == 0 else lead > 0 for lead in leads)

    third_of_row = []  # a row's user is placed by the model that has not seen that row
    for fold, model in enumerate(personal.models):
        third_of = {
            i: n for n, who in enumerate(thirds(pairwise.distances_from_mean(model.factors.U))) for i in who
        }
        third_of_row += [third_of[duel[0]] for duel in ladder.trial.test(fold)]
    everything = list(range(ladder.trial.once))
    parts = [(everyone(), everything)]
    for third, name in enumerate(pairwise.third_names()):
        parts.append((name, [n for n in everything if third_of_row[n] == third]))
    members = data.members()
    groups = rows_by_group(data, ladder.trial).items()
    parts += [(group, own) for group, own in groups if len(members[group]) >= SMALL_GROUP]
    page.say(
        "Held-out accuracy, ties left out. The thirds are by fitted distance from the mean taste.",
        "留出数据上的正确率（不含平局）。三组用户按拟合的口味离平均口味的远近划分。",
    )
    head = titled("users", "rows", "global") | {"factor": t("Factor", "因子 BT")}
    rows = [(name, len(own), hit_rate(ladder.plain, own), hit_rate(personal, own)) for name, own in parts]
    page.table("accuracy", head, rows)
    _, _, shared, factor = rows[0]
    page.figure("global_accuracy", shared, "Held-out accuracy of global BT", "全局 BT 的留出正确率")
    page.figure("factor_accuracy", factor, "Held-out accuracy of factor BT", "因子 BT 的留出正确率")
