"""Cross-validating a file, and putting a gain into words."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from random import Random
from typing import Union

from factor_extras.blocks import method_section
from factor_extras.methods.model_comparison.confounders import Conclusion, may_be_bundled, with_enough_folds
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
from factor_extras.wording import Problem
from factor_extras.work import Work
from factor_models import auc, mean, scaled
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
            f"Taste cannot be tested: that needs a user column, and {LEAST_ROWS} comparisons from 2 or more"
            " users who each made several, on different pairs or prompts.",
            f"无法检验口味：这需要用户列，以及至少 2 个用户在不同选项对或不同提示上的 {LEAST_ROWS} 次比较。",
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
    return cross_validation(Random(0), rows, blank_model(data), clusters)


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
    new = 0
    for fold in () if cv.blank.known_features else range(len(cv.folds)):
        train = cv.train(fold)
        users, items = {row[0] for row in train}, {j for row in train for j in row[1:-1]}
        new += sum(row[0] not in users or not items.issuperset(row[1:-1]) for row in cv.test(fold))
    if new:
        page.notice(
            f"Test rows with a user or item unseen in training: {new:,}. They fall back on the biases.",
            f"有 {new:,} 条测试数据的用户或选项在训练中没出现过，只用偏置来预测。",
        )


def show_method(page: Page, comparison: ModelComparison, k_wanted: int = 3) -> None:
    show_folds(page, comparison.cv)
    page.check(*comparison.models.values())
    if (
        not comparison.cv.blank.known_features
        and (most := max(comparison.factors)) == comparison.cv.most_k < k_wanted
    ):
        page.notice(
            f"K stops at {most}: the users, the items, or a typical one's rows are too few for more.",
            f"K 只试到 {most}：用户、选项或者它们各自的数据太少，不足以拟合更多的维数。",
        )


def conclude(
    work: Work, data: Data, comparison: ModelComparison
) -> tuple[ModelComparison, dict[str, Conclusion]]:
    return with_enough_folds(with_other_causes(work, data, comparison), work.stream)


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


def or_else(conclusion: Conclusion) -> str:
    """Where the file cannot tell a difference between users from another cause, name both."""
    return {
        "prompt": t(
            "Users differ, or the prompts that they judged do. A user's own choices are not shown to predict"
            " better than those of others on the same prompt, if there are any.",
            "可能是用户不同，也可能是他们评的提示不同：一个用户自己的选择，"
            "未见比评同一提示的其他人（如果有的话）更能预测。",
        ),
        "period": t(
            "Users differ, or the times at which they answered do. A user's own choices are not shown to"
            " predict better than those of others in the same period. If time cannot matter, use"
            " --columns time=",
            "可能是用户不同，也可能是他们作答的时间不同：一个用户自己的选择，未见比同一时段的其他人更能预测。"
            "如果时间不可能有影响，请写 --columns time=",
        ),
        "decision": t(
            "Users differ, or one decision, such as a ranking or a pick among several, was saved as several"
            " pairs, which then predict one another. Name the column that marks each decision:"
            " --columns prompt=NAME.",
            "可能是用户不同，也可能是一次决定（例如排序或多选一）被拆成了几对比较，它们自然能互相预测。"
            "请指明标记每次决定的列：--columns prompt=列名。",
        ),
    }.get(conclusion.instead, "")


def loss_and_auc(
    comparison: ModelComparison, validated: ValidatedModel, positions: Sequence[int]
) -> tuple[float, float]:
    """The loss and the AUC on some of the test rows. Ties have no part in an AUC."""
    tested = comparison.cv.tested()
    decided = [n for n in positions if tested[n][-1] != 0.5]
    return mean(validated.losses[n] for n in positions), auc(
        [validated.logits[n] for n in decided], [tested[n][-1] for n in decided]
    )


def rows_by_group(data: Data, cv: CrossValidation) -> dict[str, list[int]]:
    """The positions of each group's test rows."""
    parts = defaultdict(list)
    for n, row in enumerate(cv.tested()):
        parts[data.groups[row[0]]].append(n)
    return {name: parts[name] for name in sorted(parts) if name}


def how_tested(cv: CrossValidation) -> str:
    folds = len(cv.folds)
    which = (
        t("each", "每一折都")
        if cv.test_size == len(cv.rows)
        else t(f"each of the first {folds}", f"前 {folds} 折各")
    )
    which = t("one", "其中一折") if folds == 1 else which
    return t(
        f"The rows are dealt into five folds, and {which} is predicted from the other four.",
        f"数据分成五折，{which}由另外四折训练的模型来预测（交叉验证）。",
    )


def in_words(gain: Gain) -> str:
    average, low, high = (show(x, 4) for x in gain[:3])
    return t(f"{average} (95% interval {low} to {high})", f"{average}（95% 区间 {low} 到 {high}）")


def unless_clear(found: Gain | Conclusion) -> str:
    if not found.borderline:
        return ""
    return t(
        "The case is borderline: other folds could give the other verdict.",
        "这是临界情形：换一种分折可能得到相反的结论。",
    )


def too_thin() -> str:
    return t(
        "The file is too thin to show it, even if it is there.", "即使存在，这份数据也太少，显示不出来。"
    )


def hit_rate(logits: Iterable[float], ys: Iterable[float]) -> float:
    """How often the logit's sign is right. Ties are left out, and a logit of 0 is half right."""
    leads = [logit * (y - 0.5) for logit, y in zip(logits, ys) if y != 0.5]
    return mean(0.5 if lead == 0 else lead > 0 for lead in leads)
