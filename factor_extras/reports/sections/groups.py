"""§6.3 on a file: how each group of users fares."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from factor_extras.blocks import Intervals, Trimmed, caption, section
from factor_extras.methods.interpretation.group_differences import Leniencies, departures, furthest_apart
from factor_extras.methods.interpretation.group_differences import group_leniencies
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.regression.cluster_robust import Clusters, Interval, margin_of_mean
from factor_extras.reading.data import Comparisons, People, numbering
from factor_extras.reports.answer import find
from factor_extras.reports.sections.account import SMALL_GROUP, sizeable_groups
from factor_extras.reports.sections.differences import picks_more
from factor_extras.reports.sections.measures import Tallies
from factor_extras.reports.sections.sources import model_name
from factor_extras.reports.sections.testing import Data, loss_and_fit, rows_by_group
from factor_extras.reports.sections.units import as_gap, gap_size, percent
from factor_extras.wording import sentences, titled
from factor_models import Vector, auc, mean, scaled, shifted
from toy_world import Page, t

MOST_LEVELS = 20  # among more groups, only the sizeable ones get a leniency


def with_margin(
    values: Sequence[float], users: Sequence[int], least: float = -math.inf
) -> tuple[float, float, float]:
    """A mean over rows, and the ends of its 95% interval by user. Too few users give no interval."""
    if len(set(users)) < SMALL_GROUP:
        return mean(values), math.nan, math.nan
    average, margin = mean(values), margin_of_mean(values, Clusters(users))
    return average, max(least, average - margin), average + margin


def show_groups(
    page: Page, data: Data, comparison: ModelComparison, tallies: Mapping[str, Tallies], users_differ: bool
) -> None:
    """§6.3: how well the shared and the personal model serve each group, and how the group differs."""
    if not any(data.groups):
        return
    tested = comparison.cv.tested()
    shared, personal = comparison.shared(), comparison.models[comparison.personal]
    shared_name = model_name(comparison, "popularity")
    models = {shared_name: shared, model_name(comparison, comparison.personal): personal}
    saved = shifted(shared.losses, personal.losses, -1)
    rows, points = [], []
    for group, own in rows_by_group(data, comparison.cv).items():
        users = [tested[n][0] for n in own]
        for name, validated in models.items():
            loss = with_margin([validated.losses[n] for n in own], users, least=0)
            rows.append((group, name, len(own), *loss, loss_and_fit(data, comparison, validated, own)[1]))
        if len(set(users)) >= SMALL_GROUP:
            points.append((group, *with_margin([saved[n] for n in own], users)))
    section(page, "How well do the models serve each group?", "模型对各群体的效果如何？")
    page.say(
        f"This is each group's held-out log loss under the shared model ({shared_name}) and the personal one."
        f" The 95% intervals allow for one user's answers being related, and a group of under {SMALL_GROUP}"
        " users gets none.",
        f"各群体在全局模型（{shared_name}）和个性化模型下的留出对数损失。95%"
        f" 区间已考虑同一用户的反馈彼此相关，不到 {SMALL_GROUP} 人的群体不给区间。",
    )
    caption(page, "Each group's held-out log loss.", "各群体的留出对数损失。")
    page.add(
        Trimmed(
            "groups",
            titled("group", "model", "rows", "test_loss", "low", "high", "error" if data.scale else "auc"),
            rows,
        )
    )
    if users_differ and 1 < len(points) <= 12:
        title = t(
            "log loss that the personal model saves each group", "个性化模型使各群体的对数损失降低了多少"
        )
        caption(page, "Who gains from personalizing.", "谁从个性化中得益。")
        page.add(Intervals(title, points))
    show_profiles(page, data, comparison, tallies)


def show_profiles(
    page: Page, data: Data, comparison: ModelComparison, tallies: Mapping[str, Tallies]
) -> None:
    members, large = data.members(), sizeable_groups(data)
    number = numbering(members if len(members) <= MOST_LEVELS else large)
    group_of = [number.get(group, len(number)) for group in data.groups]  # everyone else comes last
    names, features = data.items, []
    if isinstance(data, Comparisons):
        shared = Leniencies({}, comparison.plain.models[0].predict(data.duels))
        if data.texts:
            names = [name for name in data.texts.features if name != "length_squared"]
            features = [data.texts.features[name] for name in names]
    else:
        shared = group_leniencies(data.cells, group_of, len(data.items))
    positions = defaultdict[str, list[int]](list)
    for n, row in enumerate(comparison.cv.rows):
        positions[data.groups[row[0]]].append(n)
    rows, departing, size = [], [], gap_size(data.scale)
    for group, who in members.items():
        own = positions[group] if group in large and names else []
        gap, margin = shared.gaps.get(number.get(group, -1), Interval(math.nan, math.nan))
        margin = margin if group in large else math.nan
        looks = len(members) * max(1, len(names))
        gaps = departures(
            [data.rows[n] for n in own],
            [shared.logits[n] for n in own],
            looks,
            features,
            comparison.cv.dispersion,
        )
        above = max((j for j in gaps if gaps[j] > 0), key=lambda j: gaps[j], default=None)
        below = min((j for j in gaps if gaps[j] < 0), key=lambda j: gaps[j], default=None)
        named = ["-" if j is None else f"{names[j]} ({size * gaps[j]:+.2f})" for j in (above, below)]
        leniency = () if data.paired else scaled([gap, gap - margin, gap + margin], size)
        rows.append(
            (
                group,
                len(who),
                *(tally.measure.value(tally.mean_of(who)) for tally in tallies.values()),
                *leniency,
                *named,
            )
        )
        departing += [Departure(group, names[j], gaps[j]) for j in gaps]
    explained = t(
        "Leniency is how much more often a group says yes than everyone does, on the same items.",
        "“宽严”是该群体在同样的选项上比全体多接受的比例。",
    )
    on_items = t(
        "The last columns name what a group picks significantly more or less often than everyone does, with"
        " the gap in probability.",
        "最后的列是该群体比全体显著更喜欢或更不喜欢的选项，括号里是概率之差。",
    )
    if data.scale:
        explained = t(
            "Leniency is how many points better a group rates the same items.",
            "“宽严”是该群体给同样的选项多打了几分。",
        )
        on_items = t(
            "The last columns name what a group rates significantly better or worse than everyone does, with"
            " the gap in points.",
            "最后的列是该群体比全体显著更喜欢或更不喜欢的选项，括号里是相差的分数。",
        )
    if words := sentences(explained * (not data.paired), on_items * bool(departing)):
        page.say(words)
    head = (
        titled("group")
        | {"users": t("Users", "人数")}
        | {key: tally.measure.title for key, tally in tallies.items()}
    )
    head |= ({} if data.paired else titled("leniency", "low", "high")) | titled("likes_more", "likes_less")
    caption(page, "Where each group departs from everyone.", "各群体与全体的不同之处。")
    page.add(Trimmed("group_profiles", head, rows, digits=2))
    on_rates = [
        rates_apart(data, tally) for key, tally in tallies.items() if key not in ("accuracy", "error")
    ]
    on_likes = name_departure(data, max(departing, key=lambda x: abs(x.gap))) if departing else ""
    if found := [sentence for sentence in (on_likes, *on_rates) if sentence]:
        find(page, "groups", sentences(*found[: 1 if data.paired else 2]))


class Departure(NamedTuple):
    group: str
    item: str  # or a feature of texts
    gap: float


def name_departure(data: Data, departure: Departure) -> str:
    group, item, gap = departure
    en, zh = (f"pick {item}", f"选 {item} ") if data.paired else (f"say yes to {item}", f"接受 {item} ")
    if data.texts:
        en, zh = picks_more(item)
    more, size = t("more often", "的比例比全体高"), as_gap(data.scale, abs(gap))
    if gap < 0:
        more = t("less often", "的比例比全体低")
    if data.scale:
        en, zh = f"favour {item}", f"对 {item} "
        more = t("more", "的评分比全体好") if gap > 0 else t("less", "的评分比全体差")
    return t(
        f"Users in the group “{group}” {en} {more} than everyone does, by {size}.",
        f"“{group}”群体{zh}{more} {size}。",
    )


def rates_apart(data: People, tallies: Tallies) -> str:
    """A sentence on two groups whose users differ significantly in a measure, if any do."""
    members, measure = data.members(), tallies.measure
    apart = furthest_apart(
        {name: [tallies.means[i] for i in who if tallies.counts[i]] for name, who in members.items()}
    )
    if not apart:
        return ""
    high, low = apart
    doing, other = (
        measure.doing(tallies.mean_of(members[high])),
        measure.amount(tallies.mean_of(members[low])),
    )
    return t(
        f"Users in the group “{high}” {doing}, and those in “{low}” {other}.",
        f"“{high}”群体{doing}，“{low}”群体是 {other}。",
    )


def name_sides(page: Page, data: People, points: Vector, end: str) -> None:
    """Two groups that stand significantly apart on a dimension, if any do. `end` names its positive end."""
    groups = {name: [points[i] for i in who] for name, who in data.members().items()}
    if apart := furthest_apart(groups):
        high, low = apart
        chance = percent(auc(groups[high] + groups[low], [1] * len(groups[high]) + [0] * len(groups[low])))
        find(
            page,
            "groups",
            f"Take one user from your group “{high}” and one from “{low}”: {chance} of the time, the first is"
            f" nearer to {end}.",
            f"从“{high}”和“{low}”两个群体各随机抽一人，前者更靠近{end}的概率是 {chance}。",
        )
