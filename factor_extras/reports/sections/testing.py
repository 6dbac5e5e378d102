"""Cross-validating a file, and putting a gain into words."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Union

from factor_extras.methods.evidence import Gain, numbered
from factor_extras.methods.ladder import Ladder, Rung, Trial, are_rankings, climb, make_trial
from factor_extras.methods.leaderboard import FEW_UNITS
from factor_extras.reading.data import Comparisons, Responses
from factor_extras.wording import Problem
from factor_extras.work import Work
from factor_models import auc, mean
from toy_world import Page, show, t

Data = Union[Responses, Comparisons]

LEAST_ROWS = 20  # fewer cannot be split into folds


def units_of(data: Data) -> tuple[Sequence[Hashable], str]:
    """Which rows must share a fold; and why the file cannot test how its users differ, if it cannot.

    A user's duels on one prompt stay together, or that prompt's quirks would pass for their taste.
    """
    if isinstance(data, Responses):
        return (), ""
    users = [duel[0] for duel in data.duels]
    by_prompt = len(set(data.prompts)) >= FEW_UNITS
    pairs = ((min(j, k), max(j, k)) for _, j, k, _ in data.duels)
    units = numbered(zip(users, data.prompts if by_prompt else pairs))
    if not by_prompt and len(data.users) > 1 and are_rankings(data.duels, data.shape):
        return (), t(
            "Taste cannot be tested: no user's choices ever go round in a circle, so each user gave one"
            " ranking, broken into pairs. Those pairs predict one another whether or not tastes differ.",
            "无法检验口味：没有一个用户的选择出现过循环，说明每人只给了一个排序，再拆成两两比较。"
            "无论口味是否不同，这些比较都能互相预测。",
        )
    user_of_unit = dict(zip(units, users))
    repeated = [n for n in Counter(user_of_unit.values()).values() if n > 1]
    if len(repeated) < 2 or sum(repeated) < LEAST_ROWS:
        return (), t(
            f"Taste cannot be tested: that needs a user column, and {LEAST_ROWS} comparisons from 2 or more"
            " users who each made several, on different pairs or prompts.",
            f"无法检验口味：这需要用户列，以及至少 2 个用户在不同选项对或不同提示上的 {LEAST_ROWS} 次比较。",
        )
    return units, ""


def trial_of(page: Page, work: Work, data: Data, units: Sequence[Hashable] = ()) -> Trial:
    """Deal the rows into folds, and say how they will be tested."""
    rows = data.rows
    if len(rows) < LEAST_ROWS:
        raise Problem(
            f"{len(rows)} observations are too few to hold some out; {LEAST_ROWS} is the least.",
            f"只有 {len(rows)} 条数据，无法留出测试集；至少需要 {LEAST_ROWS} 条。",
        )
    work.start(len(rows))  # they take a moment, in which the folds can be dealt
    trial, new = make_trial(work.rng, rows, data.shape, units), 0
    for fold in range(len(trial.folds)):
        train = trial.train(fold)
        users, items = {row[0] for row in train}, {j for row in train for j in row[1:-1]}
        new += sum(row[0] not in users or not items.issuperset(row[1:-1]) for row in trial.test(fold))
    if new:
        page.notice(
            f"Test rows with a user or item unseen in training: {new:,}. They fall back on the biases.",
            f"有 {new:,} 条测试数据的用户或选项在训练中没出现过，只用偏置来预测。",
        )
    return trial


def climb_file(
    page: Page,
    work: Work,
    data: Data,
    units: Sequence[Hashable] = (),
    ks: Sequence[int] = (),
    rivals: Sequence[str] = ("discrimination", "reliability"),
    l2: float = 0,
) -> Ladder:
    trial = trial_of(page, work, data, units)
    work.begin("cross-validating", "交叉验证")
    ladder = climb(trial, isinstance(data, Comparisons) and data.sided, ks, rivals, work.stream, l2)
    page.check(*ladder.rivals.values(), *ladder.factors.values())
    if min(data.shape) <= max(ks, default=3) and max(ladder.factors) == min(data.shape) - 1:
        most = max(ladder.factors)
        page.notice(
            f"K stops at {most}: it must be below the number of users and the number of items.",
            f"K 只试到 {most}：它必须小于用户数和选项数。",
        )
    return ladder


def loss_and_auc(ladder: Ladder, rung: Rung, positions: Sequence[int]) -> tuple[float, float]:
    """The loss and the AUC on some of the test rows. Ties have no part in an AUC."""
    tested = ladder.trial.tested()
    decided = [n for n in positions if tested[n][-1] != 0.5]
    return mean(rung.losses[n] for n in positions), auc(
        [rung.logits[n] for n in decided], [tested[n][-1] for n in decided]
    )


def rows_by_group(data: Data, trial: Trial) -> dict[str, list[int]]:
    """The positions of each group's test rows."""
    parts = defaultdict(list)
    for n, row in enumerate(trial.tested()):
        parts[data.groups[row[0]]].append(n)
    return {name: parts[name] for name in sorted(parts) if name}


def how_tested(trial: Trial) -> str:
    if trial.large:
        return t(
            "Each model learns from four fifths of the rows, and predicts the rest.",
            "每个模型用五分之四的数据训练，预测其余的数据。",
        )
    return t(
        "The rows are dealt into five folds, and each fold is predicted from the other four.",
        "数据分成五折，每一折都由另外四折训练的模型来预测（交叉验证）。",
    )


def in_words(gain: Gain) -> str:
    average, low, high = (show(x, 4) for x in gain[:3])
    return t(f"{average} (95% interval {low} to {high})", f"{average}（95% 区间 {low} 到 {high}）")


def unless_clear(gain: Gain) -> str:
    if not gain.borderline:
        return ""
    return t(
        "The case is borderline: another --seed may give the other verdict.",
        "这是临界情形：换一个 --seed 可能得到相反的结论。",
    )


def too_thin() -> str:
    return t(
        "The file is too thin to show it, even if it is there.", "即使存在，这份数据也太少，显示不出来。"
    )
