"""The table of users, and those who stand out from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping

from factor_extras.blocks import Trimmed, caption, section
from factor_extras.methods.interpretation.outliers import Trial, outliers
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.reports.sections.measures import Tallies, agreement, measures_of
from factor_extras.reports.sections.sources import source_name
from factor_extras.reports.sections.testing import Data
from factor_extras.wording import listing, sentences, titled
from factor_models import Vector, mean, sigmoid
from toy_world import Page, t


def show_users(page: Page, data: Data, comparison: ModelComparison | None) -> dict[str, Tallies]:
    """Print the table, and return its counts."""
    users = len(data.users)
    tallies = {key: Tallies(measure, users, data.rows) for key, measure in measures_of(data).items()}
    fitted: dict[str, Vector] = {}
    section(page, "How does each user answer?", "每个用户是怎样作答的？")
    if comparison:
        key, measure = agreement(data.scale)
        tallies[key] = Tallies(measure, users, comparison.cv.tested(), comparison.shared().logits)
        fitted = fitted_columns(data, comparison)
        explain_columns(page, data, fitted)
    sizes = Counter(row[0] for row in data.rows)
    counted = [map(tally.measure.value, tally.means) for tally in tallies.values()]
    head = titled("user", "rows") | {key: tally.measure.title for key, tally in tallies.items()}
    head |= {key: source_name(key, bool(data.scale)).capitalize() for key in fitted}
    rows = zip(data.users, (sizes[i] for i in range(users)), *counted, *fitted.values())
    caption(page, "The users.", "各用户。")
    page.add(Trimmed("users", head, list(rows), digits=2))
    return tallies


def fitted_columns(data: Data, comparison: ModelComparison) -> dict[str, Vector]:
    """Each user's leniency and reliability, averaged over the folds, where those models were compared."""
    fitted = {}
    for key, part in ("leniency", "a"), ("reliability", "r"):
        if key in comparison.baselines:
            by_fold = [getattr(model, part) for model in comparison.baselines[key].models]
            fitted[key] = list(map(mean, zip(*by_fold)))
    if data.scale and "leniency" in fitted:
        middle = comparison.plain.models[0].mu
        fitted["leniency"] = [
            data.scale.span * (sigmoid(middle + a) - sigmoid(middle)) for a in fitted["leniency"]
        ]
    return fitted


def explain_columns(page: Page, data: Data, keys: Container[str]) -> None:
    agrees = t(
        "Accuracy is that of the shared model on the user's held-out rows.",
        "正确率指全局模型在该用户的留出数据上的正确率。",
    )
    leniency = t("Leniency is in logits, and averages 0.", "宽严以 logit 为单位，平均为 0。")
    reliability = t(
        "Reliability averages 1, and at 0 a user ignores the shared ranking.",
        "可靠程度平均为 1；为 0 表示完全不按共同的排序作答。",
    )
    if data.scale:
        agrees = t(
            "'From the middle' is the mean distance of their ratings from the middle of the scale. The error"
            " is that of the shared model on the user's held-out rows, in points.",
            "“偏离中点”是他的评分与量表中点的平均距离。误差指全局模型在该用户的留出数据上的误差，单位是分。",
        )
        leniency = t(
            "Leniency is how many points better they rate an average item.",
            "宽严是该用户给一个中等的选项多打了几分。",
        )
        reliability = t(
            "Use of the scale averages 1, and at 0 a user rates everything alike.",
            "量表的使用幅度平均为 1；为 0 表示给什么都打一样的分。",
        )
    page.say(sentences(agrees, leniency * ("leniency" in keys), reliability * ("reliability" in keys)))


def standing_out(data: Data, comparison: ModelComparison, tallies: Mapping[str, Tallies]) -> dict[str, str]:
    """For each column in which some users are significantly unlike the rest, a sentence that names them."""
    cv, logits, found = comparison.cv, comparison.shared().logits, {}
    positions = [n for fold in cv.folds for n in fold]
    for key, tally in tallies.items():
        measure = tally.measure
        outcomes = ((n, measure.outcome(cv.rows[n], logit)) for n, logit in zip(positions, logits))
        trials = [Trial(cv.rows[n][0], cv.clusters[n], *outcome) for n, outcome in outcomes if outcome]
        gaps = outliers(trials, 0.05 / len(tallies), graded=bool(measure.scale))
        unremarkable = {"accuracy": 1, "error": -1}.get(key, 0)  # the sign of agreeing more than the rest
        if who := [i for i in gaps if gaps[i] * unremarkable <= 0]:
            named = ((data.users[i], measure.amount(tally.means[i])) for i in who)
            names = listing([t(f"{name} ({x})", f"{name}（{x}）") for name, x in named], 3 + (len(who) == 4))
            overall = measure.doing(tally.mean_of(range(len(data.users))))
            found[key] = t(
                f"Overall, users {overall}. These differ significantly from that: {names}.",
                f"全体用户{overall}，显著不同的有：{names}。",
            )
    return found
