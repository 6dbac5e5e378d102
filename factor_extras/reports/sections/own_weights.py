"""Pairs of texts: each user's own weights."""

from typing import cast

from factor_extras.blocks import Strips, Unprinted, caption, section
from factor_extras.methods.models.personal_rewards import TextModel, gap_sizes
from factor_extras.methods.numerics.distributions import quantile
from factor_extras.reading.data import Texts
from factor_extras.reports.sections.account import by_group, may_be_noise
from factor_extras.reports.sections.reward_model import feature_name
from factor_extras.reports.sections.testing import Data
from factor_extras.wording import titled
from factor_models import Duel
from toy_world import Page, t


def show_own_weights(page: Page, data: Data, texts: Texts, model: TextModel, detected: bool) -> None:
    """Each user's weights."""
    sizes = gap_sizes(texts.features, cast(list[Duel], data.rows))
    page.check(model)
    alike, own = [0.0] * len(data.users), dict(zip(model.personal, model.u))
    weights = {
        name: [(model.size * model.w[name] + u) / size for u in own.get(name, alike)]
        for name, size in sizes.items()
    }
    section(page, "On what do users differ?", "用户在哪些特征上不同？")
    doubt = "" if detected else may_be_noise()
    page.say(
        "Each user's own weights are shrunk towards everyone's, the more so the fewer their rows. Here the"
        f" weight of length is the slope at a typical length.{doubt}",
        f"每个用户自己的权重都向大家的权重收缩，数据越少收缩越多。这里长度的权重是典型长度处的斜率。{doubt}",
    )
    rows = [(feature_name(x), *(quantile(weights[x], share) for share in (0.1, 0.5, 0.9))) for x in own]
    caption(page, "How the users' own weights are spread.", "各用户自己的权重的分布。")
    points = {
        "low": t("10% point", "10% 分位"),
        "median": t("Median", "中位数"),
        "high": t("90% point", "90% 分位"),
    }
    page.table("differences", titled("feature") | points, rows)
    first = next(iter(own))
    caption(page, "The users, on the feature on which they differ most.", "各用户在分歧最大的特征上的权重。")
    page.add(Strips(t("own weight: ", "自己的权重：") + feature_name(first), by_group(data, weights[first])))
    head = titled("user") | {name: feature_name(name) for name in weights} | titled("bias")
    page.add(
        Unprinted(
            "user_vectors", head, list(zip(data.users, *weights.values(), (model.mu + a for a in model.a)))
        )
    )
