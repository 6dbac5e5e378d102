"""The table of users, and those who stand out from it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Callable, NamedTuple, Optional

from factor_extras.blocks import Trimmed, caption, section
from factor_extras.methods.interpretation.outliers import Trial, outliers
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.models.interface import Row
from factor_extras.reading.data import Comparisons
from factor_extras.reports.sections.testing import Data, hit
from factor_extras.wording import listing, sentences, titled
from factor_models import Vector, mean, sigmoid
from toy_world import Page, Value, t

LEAST_ANSWERS = 10  # a user with fewer has no rate worth quoting

Event = Callable[[Row, float], Optional[tuple[float, float]]]  # from a row and the shared model's logit


def said_yes(row: Row, logit: float) -> tuple[float, float] | None:
    """Whether it happened, and its chance under the shared model; or None where the row cannot say."""
    return None if row[-1] == 0.5 else (row[-1], sigmoid(logit))


def tied(row: Row, logit: float) -> tuple[float, float] | None:
    return float(row[-1] == 0.5), 0.0


def was_predicted(row: Row, logit: float) -> tuple[float, float] | None:
    return None if row[-1] == 0.5 else (hit(logit, row[-1]), sigmoid(abs(logit)))


def chose_more(values: Sequence[float], row: Row, logit: float) -> tuple[float, float] | None:
    """Of two texts, the one that has more of some feature."""
    _, j, k, y = row
    if y == 0.5 or values[j] == values[k]:
        return None
    return (y, sigmoid(logit)) if values[j] > values[k] else (1 - y, sigmoid(-logit))


def events_of(data: Data) -> dict[str, Event]:
    """What can be counted for each user without a model, by its key in the table."""
    events: dict[str, Event] = {}
    if not isinstance(data, Comparisons) or data.sided:
        events["rate"] = said_yes
    if any(row[-1] == 0.5 for row in data.rows):
        events["tie_rate"] = tied
    if data.texts:
        events["longer_rate"] = partial(chose_more, data.texts.lengths)
    return events


def event_titles(data: Data, keys: Iterable[str]) -> dict[str, str]:
    first = t("Picks the first", "选前一个")
    return {key: first if key == "rate" and data.paired else title for key, title in titled(*keys).items()}


def what_users_do(data: Data, key: str) -> tuple[str, str]:
    """A column of rates, as words in a sentence."""
    return {
        "rate": ("pick the one shown first", "选排在前面的一个") if data.paired else ("say yes", "接受"),
        "tie_rate": ("call a tie", "判平局"),
        "longer_rate": ("pick the longer text", "选较长文本"),
        "accuracy": ("agree with the shared model", "与全局模型一致"),
    }[key]


class Tallies(NamedTuple):
    """For each user, how often something happened, and in how many rows it could have."""

    totals: Vector
    counts: list[int]

    def rate(self, who: Collection[int]) -> float:
        return sum(self.totals[i] for i in who) / (sum(self.counts[i] for i in who) or math.nan)

    @property
    def rates(self) -> Vector:
        return [total / (count or math.nan) for total, count in zip(self.totals, self.counts)]

    @property
    def usual(self) -> Vector:
        """The rates of those who have enough answers, or else of all who have any."""
        least = LEAST_ANSWERS if sum(count >= LEAST_ANSWERS for count in self.counts) > 1 else 1
        return [rate for rate, count in zip(self.rates, self.counts) if count >= least]


def tallied(event: Event, users: int, rows: Iterable[Row], logits: Iterable[float] = ()) -> Tallies:
    totals, counts = [0.0] * users, [0] * users
    for row, logit in zip(rows, logits or repeat(0.0)):
        if outcome := event(row, logit):
            totals[row[0]] += outcome[0]
            counts[row[0]] += 1
    return Tallies(totals, counts)


def show_users(page: Page, data: Data, comparison: ModelComparison | None) -> dict[str, Tallies]:
    """Print the table, and return its counts."""
    users = len(data.users)
    tallies = {key: tallied(event, users, data.rows) for key, event in events_of(data).items()}
    sizes = Counter(row[0] for row in data.rows)
    table: dict[str, Sequence[Value]] = {"user": data.users, "rows": [sizes[i] for i in range(users)]}
    table |= {key: own.rates for key, own in tallies.items()}
    section(page, "How does each user answer?", "每个用户是怎样作答的？")
    if comparison:
        for key, part in ("leniency", "a"), ("reliability", "r"):
            if key in comparison.baselines:
                by_fold = [getattr(model, part) for model in comparison.baselines[key].models]
                table[key] = list(map(mean, zip(*by_fold)))
        shared = comparison.shared()
        tallies["accuracy"] = tallied(was_predicted, users, comparison.cv.tested(), shared.logits)
        table["accuracy"] = tallies["accuracy"].rates
        explain_columns(page, table)
    caption(page, "The users.", "各用户。")
    page.add(Trimmed("users", event_titles(data, table), list(zip(*table.values())), digits=2))
    return tallies


def explain_columns(page: Page, keys: Container[str]) -> None:
    leniency = t("Leniency is in logits, and averages 0.", "宽严以 logit 为单位，平均为 0。")
    reliability = t(
        "Reliability averages 1, and at 0 a user ignores the shared ranking.",
        "可靠程度平均为 1；为 0 表示完全不按共同的排序作答。",
    )
    accuracy = t(
        "Accuracy is that of the shared model on the user's held-out rows.",
        "正确率指全局模型在该用户的留出数据上的正确率。",
    )
    page.say(sentences(leniency * ("leniency" in keys), reliability * ("reliability" in keys), accuracy))


def standing_out(data: Data, comparison: ModelComparison, tallies: Mapping[str, Tallies]) -> dict[str, str]:
    """For each column in which some users are significantly unlike the rest, a sentence that names them."""
    cv, logits, found = comparison.cv, comparison.shared().logits, {}
    events = {**events_of(data), "accuracy": was_predicted}
    positions = [n for fold in cv.folds for n in fold]
    for key, event in events.items():
        outcomes = ((n, event(cv.rows[n], logit)) for n, logit in zip(positions, logits))
        trials = [Trial(cv.rows[n][0], cv.clusters[n], *outcome) for n, outcome in outcomes if outcome]
        gaps = outliers(trials, 0.05 / len(events))
        if who := [i for i in gaps if key != "accuracy" or gaps[i] < 0]:
            rates = tallies[key].rates
            names = listing(
                [t(f"{data.users[i]} ({rates[i]:.0%})", f"{data.users[i]}（{rates[i]:.0%}）") for i in who],
                3 + (len(who) == 4),
            )
            found[key] = name_outliers(data, key, names, tallies[key].rate(range(len(rates))))
    return found


def name_outliers(data: Data, key: str, names: str, overall: float) -> str:
    if key == "accuracy":
        return t(
            f"The shared model predicts {overall:.0%} of all answers, but significantly fewer for {names}.",
            f"全局模型总体的正确率是 {overall:.0%}，但对这些用户显著更低：{names}。",
        )
    en, zh = what_users_do(data, key)
    return t(
        f"Overall, users {en} {overall:.0%} of the time. These differ significantly from that: {names}.",
        f"全体用户{zh}的比例是 {overall:.0%}，显著不同的有：{names}。",
    )
