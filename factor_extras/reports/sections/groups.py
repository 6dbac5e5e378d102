"""§6.3 on a file: how each group of users fares."""

import math
from collections import defaultdict
from collections.abc import Sequence

from factor_extras.blocks import Intervals, caption, section
from factor_extras.methods.interpretation.group_differences import Leniencies, departures, group_leniencies
from factor_extras.methods.model_comparison.forward_selection import ModelComparison
from factor_extras.methods.regression.cluster_robust import Clusters, margin_of_mean
from factor_extras.reading.data import Comparisons, numbering
from factor_extras.reports.sections.account import SMALL_GROUP, group_rates, sizeable_groups
from factor_extras.reports.sections.sources import model_name
from factor_extras.reports.sections.testing import Data, loss_and_auc, rows_by_group
from factor_extras.wording import titled
from factor_models import mean, shifted
from toy_world import Page, t


def with_margin(
    values: Sequence[float], users: Sequence[int], least: float = -math.inf
) -> tuple[float, float, float]:
    """A mean over rows, and the ends of its 95% interval by user. Too few users give no interval."""
    if len(set(users)) < SMALL_GROUP:
        return mean(values), math.nan, math.nan
    average, margin = mean(values), margin_of_mean(values, Clusters(users))
    return average, max(least, average - margin), average + margin


def show_groups(page: Page, data: Data, comparison: ModelComparison) -> None:
    """§6.3: how well the shared and the personal model serve each group, and how the group differs."""
    if not any(data.groups):
        return
    tested, personal_k = comparison.cv.tested(), comparison.reported_k
    models = {0: comparison.plain, personal_k: comparison.factors[personal_k]}
    saved = shifted(comparison.plain.losses, models[personal_k].losses, -1)
    rows, points = [], []
    for group, own in rows_by_group(data, comparison.cv).items():
        users = [tested[n][0] for n in own]
        for k, validated in models.items():
            loss = with_margin([validated.losses[n] for n in own], users, least=0)
            area = loss_and_auc(comparison, validated, own)[1]
            rows.append((group, model_name(comparison, k), len(own), *loss, area))
        if len(set(users)) >= SMALL_GROUP:
            points.append((group, *with_margin([saved[n] for n in own], users)))
    section(page, "How does each group fare?", "各群体被照顾得怎样？")
    page.say(
        "Each group's held-out loss under the shared model and the personal one, with 95% intervals by"
        f" user. A group of under {SMALL_GROUP} users gets no interval.",
        f"各群体在共用的模型和个性化的模型下的留出损失，95% 区间以用户为单元。不到 {SMALL_GROUP}"
        " 人的群体不给区间。",
    )
    head = titled("group", "model", "rows", "test_loss", "low", "high", "auc")
    caption(page, "Each group's held-out loss.", "各群体的留出损失。")
    page.table("groups", head, rows)
    if 1 < len(points) <= 12:
        title = t("what the personal model saves each group", "个性化的模型使各群体的损失降低了多少")
        caption(page, "Who gains from personalizing.", "谁从个性化中得益。")
        page.add(Intervals(title, points))
    show_profiles(page, data, comparison)


def show_profiles(page: Page, data: Data, comparison: ModelComparison) -> None:
    members, paired, rows = data.members(), data.paired, []
    large = numbering(sizeable_groups(data))
    group_of = [large.get(group, len(large)) for group in data.groups]  # everyone else comes last
    names, features = data.items, []
    if isinstance(data, Comparisons):
        shared, rates = Leniencies({}, comparison.plain.models[0].predict(data.duels)), {}
        if data.texts:
            names = [name for name in data.texts.features if name != "length_squared"]
            features = [data.texts.features[name] for name in names]
    else:
        shared, rates = group_leniencies(data.cells, group_of, len(data.items)), group_rates(data)
    positions = defaultdict(list)
    for n, row in enumerate(comparison.cv.rows):
        positions[group_of[row[0]]].append(n)
    for group, who in members.items():
        own = positions[large[group]] if group in large else []
        gap, margin = shared.gaps.get(large.get(group, -1), (math.nan, math.nan))
        leniency, looks = (gap, gap - margin, gap + margin), len(members) * max(1, len(names))
        gaps = (
            departures([data.rows[n] for n in own], [shared.logits[n] for n in own], looks, features)
            if names
            else {}
        )
        above = max((j for j in gaps if gaps[j] > 0), key=lambda j: gaps[j], default=None)
        below = min((j for j in gaps if gaps[j] < 0), key=lambda j: gaps[j], default=None)
        named = ["-" if j is None else f"{names[j]} ({gaps[j]:+.2f})" for j in (above, below)]
        rows.append((group, len(who), *(() if paired else (rates[group], *leniency)), *named))
    lenient = titled("rate", "leniency", "low", "high")
    explained = t(
        "Leniency is how much more often a group accepts than everyone does, on the same items. ",
        "“宽严”是该群体在同样的选项上比全体多接受的比例。",
    )
    page.say(
        ("" if paired else explained)
        + "Where a group clearly ranks items differently, its largest gap in probability each way is named.",
        ("" if paired else explained) + "若某群体的排序明显不同于全体，表中给出概率相差最大的选项。",
    )
    head = titled("group") | {"users": t("Users", "人数")} | ({} if paired else lenient)
    caption(page, "Where each group departs from everyone.", "各群体与全体的不同之处。")
    page.table("group_profiles", head | titled("likes_more", "likes_less"), rows, digits=2)
