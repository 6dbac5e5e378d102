"""Cross-validating a file, and saying how that was done."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence
from random import Random
from typing import Union

from factor_extras.blocks import method_section
from factor_extras.methods.model_comparison.confounders import Conclusion, may_be_bundled, with_enough_folds
from factor_extras.methods.model_comparison.covariate_balance import users_met_different_texts
from factor_extras.methods.model_comparison.cross_validation import CrossValidation, ValidatedModel
from factor_extras.methods.model_comparison.cross_validation import cross_validation
from factor_extras.methods.model_comparison.forward_selection import ModelComparison, compare_models
from factor_extras.methods.model_comparison.paired_test import Gain
from factor_extras.methods.model_comparison.tuning import ADDS, add_random_effects
from factor_extras.methods.models.factor_model import ComparisonModel, ResponseModel
from factor_extras.methods.models.interface import Model
from factor_extras.methods.models.personal_rewards import TextModel, gap_sizes
from factor_extras.methods.numerics.linear_algebra import packed
from factor_extras.methods.regression.cluster_robust import LEAST_CLUSTERS, numbered
from factor_extras.reading.data import Comparisons, Responses
from factor_extras.reports.sections.units import auc_or_error
from factor_extras.wording import Problem, sentences
from factor_extras.work import Work
from factor_models import mean, scaled
from toy_world import Page, show, t

Data = Union[Responses, Comparisons]

LEAST_ROWS = 20  # fewer cannot be split into folds


def clusters_of(data: Data) -> tuple[Sequence[Hashable], str]:
    """Which rows must share a fold; and why the file cannot test how its users differ, if it cannot.

    A user's duels on one prompt stay together, or that prompt's effects would pass for their taste.
    """
    if not data.paired:
        return (), ""
    users = [row[0] for row in data.rows]
    by_prompt = len(set(data.prompts)) >= LEAST_CLUSTERS
    pairs = (frozenset(row[1:-1]) for row in data.rows)
    clusters = numbered(zip(users, data.prompts if by_prompt else pairs))
    user_of_cluster = dict(zip(clusters, users))
    repeated = [n for n in Counter(user_of_cluster.values()).values() if n > 1]
    if len(repeated) < 2 or sum(repeated) < LEAST_ROWS:
        return (), t(
            f"To test whether users differ, the file needs a user column, and at least {LEAST_ROWS}"
            " comparisons from two or more users who each judged several pairs.",
            f"要检验用户之间有没有差别，文件需要有用户列，并且至少两个用户各评过几对，合计不少于 {LEAST_ROWS}"
            " 次。",
        )
    return clusters, ""


def folds_of(work: Work, data: Data, clusters: Sequence[Hashable] = ()) -> CrossValidation:
    """Split the rows into folds. The split is fixed, so that no seed can change a verdict."""
    rows = data.rows
    if len(rows) < LEAST_ROWS:
        raise Problem(
            f"{len(rows)} observations are too few to hold some out; {LEAST_ROWS} is the least.",
            f"只有 {len(rows)} 条数据，无法留出测试集；至少需要 {LEAST_ROWS} 条。",
        )
    work.start(len(rows))  # they take a moment, in which the folds can be made
    return cross_validation(Random(0), rows, blank_model(data), clusters)._replace(graded=bool(data.scale))


def blank_model(data: Data) -> Model:
    """The class of model for this kind of data, with every part at 0."""
    if isinstance(data, Responses):
        return ResponseModel.blank(data.shape, "leniency")
    user_bias = "side" if data.sided else ""
    if not data.texts:
        return ComparisonModel.blank(data.shape, user_bias)
    sizes = gap_sizes(data.texts.features, data.duels)
    features = {name: packed(scaled(data.texts.features[name], 1 / sizes[name])) for name in sizes}
    return TextModel.blank(data.shape, user_bias, features, data.texts.authors)


def compare_on_file(
    work: Work,
    data: Data,
    clusters: Sequence[Hashable] = (),
    ks: Sequence[int] = (),
    slopes: Container[str] = ADDS,
    l2: float = 0,
) -> ModelComparison:
    cv = folds_of(work, data, clusters)
    work.begin("cross-validating", "交叉验证")
    return compare_models(cv, ks, slopes, work.stream, l2)


def show_folds(page: Page, cv: CrossValidation) -> None:
    """Open the section on the method."""
    method_section(page)
    page.say(how_tested(cv))
    page.say(
        "Predictions are scored by log loss (cross-entropy): the mean of -ln of the probability that was"
        " given to each answer.",
        "预测的好坏用对数损失（交叉熵）衡量，即模型给实际反馈的概率取 -ln，再求平均。",
    )
    new = 0
    for fold in () if cv.blank.known_features else range(len(cv.folds)):
        train = cv.train(fold)
        users, items = {row[0] for row in train}, {j for row in train for j in row[1:-1]}
        new += sum(row[0] not in users or not items.issuperset(row[1:-1]) for row in cv.test(fold))
    if new:
        page.notice(
            f"In {new:,} test rows the user or the item was unseen in training, so only the biases predict.",
            f"有 {new:,} 条测试数据的用户或选项在训练中没出现过，只用偏置来预测。",
        )


def show_method(page: Page, comparison: ModelComparison, k_wanted: int = 3) -> None:
    show_folds(page, comparison.cv)
    page.check(*comparison.models.values())
    if comparison.cv.graded:
        page.say(
            "A rating enters the log loss as a fraction from 0 to 1. Ratings are less noisy than coin flips,"
            " by the dispersion φ, and the tests allow for that.",
            "评分换算成 0 到 1 之间的数之后代入对数损失。评分的方差小于同均值的 0/1 反馈，"
            "二者之比叫离散参数 φ，各项检验已考虑这一点。",
        )
        page.figure("dispersion", comparison.cv.dispersion, "The dispersion φ", "离散参数 φ")
    if (
        not comparison.cv.blank.known_features
        and (most := max(comparison.factors)) == comparison.cv.most_k < k_wanted
    ):
        page.notice(
            f"K stops at {most}, because there are too few users, items or rows for more dimensions.",
            f"K 只试到 {most}：用户、选项或者它们各自的数据太少，不足以拟合更多的维数。",
        )


def conclude(
    work: Work, data: Data, comparison: ModelComparison
) -> tuple[ModelComparison, dict[str, Conclusion]]:
    comparison, found = with_enough_folds(with_other_causes(work, data, comparison), work.stream)
    cv = comparison.cv
    unshared = prompts_are_own(data)  # so no two users can be compared on one prompt
    if unshared and data.texts and users_met_different_texts(cv.rows, cv.clusters, data.texts.features):
        # That can fake a taste. It can also hide one, since the shared model fits each kind of text apart.
        doubtful = [x for x in found if x == "taste" or (x == "reliability" and found[x].found)]
        found |= {source: found[source]._replace(instead="texts") for source in doubtful}
    return comparison, found


def prompts_are_own(data: Data) -> bool:
    """Whether these are texts, mostly on prompts that one user judged. RLHF's data usually are."""
    if not data.texts:
        return False
    judges = Counter(prompt for prompt, _ in set(zip(data.prompts, (row[0] for row in data.rows))))
    return 2 * sum(judges[prompt] == 1 for prompt in data.prompts) > len(data.prompts)


def with_other_causes(work: Work, data: Data, comparison: ModelComparison) -> ModelComparison:
    """Add whatever else, in this file, could make users seem to differ."""
    prompts = [] if prompts_are_own(data) else data.prompts
    contexts = {
        name: own for name, own in (("prompt", prompts), ("period", data.periods)) if len(set(own)) > 1
    }
    cv, owners = comparison.cv._replace(contexts=contexts), []
    if cv.blank.known_features:  # random effects are those of items, and no text is met twice
        return comparison._replace(cv=cv)
    if 1 < len(set(prompts)) <= max(cv.clusters):  # some prompt has two clusters, to learn from and to test
        owners.append("by prompt")
    unmarked = data.paired and len(set(prompts)) < LEAST_CLUSTERS  # nothing says which rows are one decision
    if (
        unmarked
        and any(x.significant or x.borderline for x in comparison.sources().values())
        and may_be_bundled(cv.rows)
    ):
        owners.append("by user")
    random_effects = {
        who: add_random_effects(cv, who, comparison.baselines["popularity"], 0, work.stream) for who in owners
    }
    return comparison._replace(cv=cv).adding(random_effects)


def loss_and_fit(
    data: Data, comparison: ModelComparison, validated: ValidatedModel, positions: Sequence[int]
) -> tuple[float, float]:
    """On some of the test rows: the loss; and the AUC without ties, or on a scale the mean error."""
    tested = comparison.cv.tested()
    counted = [n for n in positions if data.scale or tested[n][-1] != 0.5]
    logits, ys = [validated.logits[n] for n in counted], [tested[n][-1] for n in counted]
    return mean(validated.losses[n] for n in positions), auc_or_error(data.scale, logits, ys)


def rows_by_group(data: Data, cv: CrossValidation) -> dict[str, list[int]]:
    """The positions of each group's test rows."""
    parts = defaultdict(list)
    for n, row in enumerate(cv.tested()):
        parts[data.groups[row[0]]].append(n)
    return {name: parts[name] for name in sorted(parts) if name}


def how_tested(cv: CrossValidation) -> str:
    folds = len(cv.folds)
    method = t(
        "This is five-fold cross-validation: the rows are split into five parts, and a part is predicted by a"
        " model that was fitted on the other four. Its rows are called held out.",
        "采用五折交叉验证：把数据分成五份，每一份由另外四份训练的模型来预测，被预测的这一份叫留出数据。",
    )
    if cv.test_size == len(cv.rows):
        return method
    enough = t(
        f"With this many rows, testing {folds} of the five is enough.", f"数据较多，只需检验其中 {folds} 份。"
    )
    return sentences(method, enough)


def show_gain(page: Page, gain: Gain, en: str, zh: str) -> None:
    """One comparison of two models. The words name the model and its rival."""
    changes, sizes = t("falls", "降低"), gain[:3]
    if gain.mean < 0:
        changes, sizes = t("rises", "升高"), (-gain.mean, -gain.high, -gain.low)
    average, low, high = (show(x, 4) for x in sizes)
    page.notice(
        f"{en}, the held-out log loss {changes} by {average} (95% interval {low} to {high}).",
        f"{zh}，留出对数损失{changes} {average}（95% 区间 {low} 到 {high}）。",
    )
