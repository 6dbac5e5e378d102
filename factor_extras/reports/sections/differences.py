"""How large the users' differences are, in plain units; and who stands out."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial

from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.regression.reward_model import feature_gaps
from factor_extras.reading.measures import FEATURES
from factor_extras.reports.answer import find, has
from factor_extras.reports.sections.measures import Tallies, chose_more, how_often
from factor_extras.reports.sections.reward_model import feature_name
from factor_extras.reports.sections.sources import Differences, source_name
from factor_extras.reports.sections.testing import Data
from factor_extras.reports.sections.units import as_gap, percent
from factor_extras.reports.sections.users import standing_out
from factor_extras.wording import listing, sentences
from factor_models import correlation, mean, sigmoid
from toy_world import Page, t

DOMINANT = 0.9  # a feature that correlates this well with the whole reward carries all the signal
COLUMNS = {  # of the table of users, in which each kind of difference shows: with yes and no, or on a scale
    "leniency": ("rate", "rating"),
    "side": ("rate", "rating"),
    "ties": ("tie_rate", ""),
    "reliability": ("accuracy", "distance"),
    "taste": ("accuracy", "error"),
    "discrimination": ("", ""),
}


def contested_feature(data: Data, comparison: ModelComparison, ways: Sequence[str]) -> str:
    """The feature of texts on which users differ most, if they differ on any.

    Where one feature carries all the signal, a user's reliability is their weight on it.
    """
    if data.texts and "taste" in ways:
        name: str = comparison.factors[comparison.reported_k].models[0].personal[0]
        return name.removesuffix("_squared") if "length" in data.texts.features else name
    if data.texts and "reliability" in ways:
        rewards = comparison.models["popularity"].logits
        for name, gaps in feature_gaps(data.texts.features, comparison.cv.tested()).items():
            if abs(correlation(rewards, gaps)) > DOMINANT:
                return name
    return ""


def describe_differences(
    page: Page,
    data: Data,
    comparison: ModelComparison,
    differences: Differences,
    tallies: Mapping[str, Tallies],
    feature: str,
) -> None:
    ways = differences.ways
    if data.texts and feature:
        measure = how_often(partial(chose_more, data.texts.features[feature]), "", *picks_more(feature))
        find(page, "size", Tallies(measure, len(data.users), data.rows).range_in_words())
    elif sizes := [
        size_of(way, data, differences.spread, tallies) for way in ways[: 2 if differences.spread else 1]
    ]:
        find(page, "size", sentences(*sizes))
    if against := listing([data.users[i] for i in comparison.contrarians], 4):
        find(
            page,
            "who",
            f"These users answer opposite to everyone else: {against}.",
            f"这些用户的回答与其他人相反：{against}。",
        )
    wanted = "longer_rate" if feature == "length" else COLUMNS[ways[0]][bool(data.scale)] if ways else None
    for key, sentence in standing_out(data, comparison, tallies).items():
        if key == wanted and not has(page, "who"):
            find(page, "who", sentence)
        else:
            page.notice(sentence)


def picks_more(feature: str) -> tuple[str, str]:
    if feature == "length":
        return "pick the longer text", "选较长文本"
    name = feature_name(feature)
    if feature == "empty":
        return "pick an empty text", "选空文本"
    return f"pick the text with {'more' if feature in FEATURES else 'higher'} {name}", f"选“{name}”较多的文本"


def size_of(way: str, data: Data, spread: Mapping[str, float], tallies: Mapping[str, Tallies]) -> str:
    """From the standard deviation where there is one, since users' own rates also vary by chance."""
    if way not in spread or way not in ("taste", "leniency"):
        key = COLUMNS[way][bool(data.scale)]
        return tallies[key].range_in_words() if key else ""
    if data.scale:
        centre = 0.5 if data.paired else mean(row[-1] for row in data.rows)
        logit, name = math.log(centre / (1 - centre)), source_name(way)
        gap = as_gap(data.scale, (sigmoid(logit + spread[way]) - sigmoid(logit - spread[way])) / 2)
        return t(f"{name.capitalize()} typically moves a rating by {gap}.", f"{name}一般使评分变动 {gap}。")
    low, high = percent(sigmoid(-spread[way])), percent(sigmoid(spread[way]))
    if way == "leniency":
        return t(
            f"Where the average user has a 50% chance of a yes, a strict user has {low} and a lenient one"
            f" {high}.",
            f"平均用户的接受概率为 50% 时，严格的用户约为 {low}，宽松的约为 {high}。",
        )
    return t(
        f"Taste typically turns a 50% chance into {low} or {high}.",
        f"口味一般会把 50% 的概率变成 {low} 或 {high}。",
    )
