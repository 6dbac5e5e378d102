"""What can be counted for each user, such as their rate of yes, and how to put it into words."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import repeat
from typing import Callable, NamedTuple, Optional

from factor_extras.methods.models.interface import Row
from factor_extras.methods.numerics.distributions import quantile
from factor_extras.reading.data import Comparisons
from factor_extras.reading.scales import Scale
from factor_extras.reports.sections.testing import Data
from factor_extras.reports.sections.units import gap_size, hit, level, points
from factor_models import sigmoid
from toy_world import t

LEAST_ANSWERS = 10  # a user with fewer has no rate worth quoting
FEW = 20  # users, whose whole range can be quoted

Outcome = Optional[tuple[float, float]]  # what happened, and what the shared model expects; or nothing


class Measure(NamedTuple):
    outcome: Callable[[Row, float], Outcome]  # of a row, given the shared model's logit
    title: str
    words: str  # what users do, with {} for how much
    scale: Scale | None = None  # if it is in points
    is_gap: bool = False  # between two points of the scale

    def value(self, y: float) -> float:
        return y * gap_size(self.scale) if self.is_gap else level(self.scale, y)

    def amount(self, y: float) -> str:
        return points(self.scale, self.value(y)) if self.scale else f"{y:.0%}"

    def doing(self, *ys: float) -> str:
        """With one amount, or the range of two."""
        return self.words.replace("{}", t(" to ", " 到 ").join(map(self.amount, sorted(ys, key=self.value))))


def answered(row: Row, logit: float) -> Outcome:
    return row[-1], sigmoid(logit)


def said_yes(row: Row, logit: float) -> Outcome:
    return None if row[-1] == 0.5 else answered(row, logit)


def tied(row: Row, logit: float) -> Outcome:
    return float(row[-1] == 0.5), 0.0


def from_the_middle(row: Row, logit: float) -> Outcome:
    return abs(row[-1] - 0.5), abs(sigmoid(logit) - 0.5)


def was_predicted(row: Row, logit: float) -> Outcome:
    return None if row[-1] == 0.5 else (hit(logit, row[-1]), sigmoid(abs(logit)))


def was_missed_by(row: Row, logit: float) -> Outcome:
    return abs(row[-1] - sigmoid(logit)), 0.0


def chose_more(values: Sequence[float], row: Row, logit: float) -> Outcome:
    """Of two texts, the one that has more of some feature."""
    _, j, k, y = row
    if y == 0.5 or values[j] == values[k]:
        return None
    sign = 1 if values[j] > values[k] else -1
    return float(sign * (y - 0.5) > 0), sigmoid(sign * logit)


def how_often(outcome: Callable[[Row, float], Outcome], title: str, en: str, zh: str) -> Measure:
    return Measure(outcome, title, t(en + " {} of the time", zh + "的比例是 {}"))


def measures_of(data: Data) -> dict[str, Measure]:
    """Those that need no model, by their keys in the table of users."""
    measures, scale = {}, data.scale
    has_a_first = not isinstance(data, Comparisons) or data.sided
    if scale:
        if has_a_first:
            words = t("give an average rating of {}", "的平均评分是 {}")
            measures["rating"] = Measure(answered, t("Mean rating", "平均评分"), words, scale)
        words = t("rate {} points from the middle of the scale on average", "的评分平均偏离量表中点 {} 分")
        measures["distance"] = Measure(
            from_the_middle, t("From the middle", "偏离中点"), words, scale, is_gap=True
        )
    elif not data.paired:
        measures["rate"] = how_often(said_yes, t("Rate of yes", "接受率"), "say yes", "接受")
    elif has_a_first:
        measures["rate"] = how_often(
            said_yes, t("Picks the first", "选前一个"), "pick the one shown first", "选排在前面的一个"
        )
    if not scale and any(row[-1] == 0.5 for row in data.rows):
        measures["tie_rate"] = how_often(tied, t("Ties", "平局率"), "call a tie", "判平局")
    if data.texts:
        longer, title = partial(chose_more, data.texts.lengths), t("Picks the longer", "选较长的")
        measures["longer_rate"] = how_often(longer, title, "pick the longer text", "选较长文本")
    return measures


def agreement(scale: Scale | None) -> tuple[str, Measure]:
    """With the shared model; and its key."""
    if scale:
        words = t("differ from the shared model by {} points on average", "与全局模型平均相差 {} 分")
        return "error", Measure(was_missed_by, t("Mean error", "平均误差"), words, scale, is_gap=True)
    return "accuracy", how_often(
        was_predicted, t("Accuracy", "正确率"), "agree with the shared model", "与全局模型一致"
    )


class Tallies:
    """A measure's total for each user, and the number of rows that it comes from."""

    def __init__(
        self, measure: Measure, users: int, rows: Iterable[Row], logits: Iterable[float] = ()
    ) -> None:
        self.measure, self.totals, self.counts = measure, [0.0] * users, [0] * users
        for row, logit in zip(rows, logits or repeat(0.0)):
            if outcome := measure.outcome(row, logit):
                self.totals[row[0]] += outcome[0]
                self.counts[row[0]] += 1
        self.means = [total / (count or math.nan) for total, count in zip(self.totals, self.counts)]

    def mean_of(self, who: Collection[int]) -> float:
        return sum(self.totals[i] for i in who) / (sum(self.counts[i] for i in who) or math.nan)

    def range_in_words(self) -> str:
        """Of a few users, or of the middle 80% of many. Those with few answers count only if all are such."""
        least = LEAST_ANSWERS if sum(count >= LEAST_ANSWERS for count in self.counts) > 1 else 1
        means = [x for x, count in zip(self.means, self.counts) if count >= least]
        if len(means) > FEW:
            doing = self.measure.doing(quantile(means, 0.1), quantile(means, 0.9))
            return t(f"Most users {doing}.", f"多数用户{doing}。")
        doing = self.measure.doing(quantile(means, 0), quantile(means, 1))
        return t(f"Depending on the user, they {doing}.", f"各用户{doing}，因人而异。")
