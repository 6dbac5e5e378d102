"""Script 02 (§3). Do users differ only in leniency, or also in taste?
代码 02（讲义第 3 节）：K 维因子模型。用户之间只是宽严不同，还是口味也不同？

    P(user i accepts item j) = σ(a_i + z_j + U_i·V_j)

    a_i   appetite 胃口      U_i   the user's taste, K numbers 口味向量
    z_j   appeal 吸引力      V_j   the item's style, K numbers 特征向量
    K = 0 is Rasch, and without a_i it is plain popularity   K = 0 就是 Rasch，再去掉 a_i 就是只看流行度
    oracle: the world itself, used as a model                上帝视角：直接用真实的参数

The estimator is fit_mf, in factor_models.py. Try: change TRUE_K, OBSERVED or L2, and run it again.
估计方法是 factor_models.py 里的 fit_mf。试一试：改 TRUE_K、OBSERVED 或 L2，再运行一次。
"""

from random import Random
from typing import NamedTuple

from factor_models import PINNED, SEARCH_TOL, Cell, Factors, Penalty, Shape, auc, cell_loss, fit_mf, mean
from factor_models import random_start, rasch_model, sigmoid
from toy_world import Page, Series, label, observe, run, split, t, taste_world, top

# ----------------------------------------------------------------------------------- The world 世界

USERS, ITEMS = 200, 40
TRUE_K = 2  # the world's dimensions of style: detail, and then formality
OBSERVED = 0.6  # the share of the cells that is seen
L2 = 3.0  # keep it above 0.1 or so: with no penalty, the best fit is infinite
KS = [1, 2, 3, 5, 8]  # the K's that demo 1 tries
SHARES_SEEN = [0.15, 0.3, 0.6, 0.9]  # of the cells, in demo 2
DETAIL = 0  # its place in a vector of style


def responses(rng: Random, world: Factors, observed: float) -> list[list[Cell]]:
    """Some cells of the world: 80% to train on, and 20% to test. 观察一部分格子，八成训练，两成测试。"""
    return split(rng, observe(rng, world, observed), 0.8)


# -------------------------------------------------------------------------- The estimators 估计方法


def fit_popularity(cells: list[Cell], shape: Shape, l2: float) -> Factors:
    """The baseline: one number per item, and nothing about the user. 基线：只看流行度。"""
    users, items = shape
    no_appetite = Penalty(a=PINNED, z=l2, U=l2, V=l2)
    return fit_mf(cells, 0, no_appetite, start=rasch_model([0.0] * users, [0.0] * items))


def fit_factors(rng: Random, cells: list[Cell], shape: Shape, k: int, l2: float) -> Factors:
    """The factor model with K = k, from a random V. 从随机的 V 出发，拟合 K = k 的因子模型。"""
    return fit_mf(cells, k, l2, start=random_start(rng, shape, k))


def fit_each_k(rng: Random, cells: list[Cell], shape: Shape, l2: float) -> dict[int, Factors]:
    """Rasch, and a model for each of KS and for the true K. 拟合 Rasch，以及每个 K 的模型。

    The largest starts from a random V. Each smaller one starts from the last, less its weakest dimensions.
    """
    model, fits = random_start(rng, shape, max(TRUE_K, *KS)), {}
    for k in sorted({0, TRUE_K, *KS}, reverse=True):
        model = fit_mf(cells, k, l2, start=model, tol=SEARCH_TOL)
        fits[k] = model
    return dict(sorted(fits.items()))


# -------------------------------------------------------------- Demo 1: how many dimensions? 演示 1


class Metrics(NamedTuple):
    """How well one model does. 一个模型的成绩。"""

    training_loss: float
    test_loss: float
    auc: float


def metrics(model: Factors, train: list[Cell], test: list[Cell]) -> Metrics:
    """Mark a model on the cells that it learned from, and on the others. 在训练集和测试集上打分。"""
    test_auc = auc(model.logits(test), [y for _, _, y in test])
    return Metrics(cell_loss(model, train), cell_loss(model, test), test_auc)


def name_of(k: int) -> str:
    """What a model is called. 模型的名字。"""
    return f"K = {k}" if k else "Rasch"


def choosing_k(
    page: Page,
    rng: Random,
    users: int = USERS,
    items: int = ITEMS,
    observed: float = OBSERVED,
    l2: float = L2,
) -> None:
    """Too few dimensions miss a style, and too many learn noise. 维数太少学不全，太多学到噪声。"""
    page.heading("how many dimensions of taste? (§3.3)", "口味有几维？（§3.3）")
    page.say(
        "Rasch knows how lenient a user is. How many more numbers does it take to know what they like?"
        f" {users} users and {items} items live in a world with {TRUE_K} hidden styles, such as detail and"
        f" formality. We see {observed:.0%} of the cells, and train on 80% of those (λ = {l2:g}). Lower log"
        " loss is better, and a coin scores 0.693. AUC is the chance that a yes outranks a no.",
        f"Rasch 只知道用户的宽严。要知道他喜欢什么，还需要几个数？{users} 个用户和 {items} 个选项，"
        f"有 {TRUE_K} 个隐藏的风格维度，如详细程度和正式程度。观察到 {observed:.0%} 的格子，其中 80%"
        f" 用于训练（λ = {l2:g}）。对数损失越小越好，抛硬币是 0.693；AUC"
        " 是“接受”排在“拒绝”前面的概率。",
    )
    page.formula(
        "P(user i accepts item j) = σ(a_i + z_j + U_i . V_j)\n"
        "U_i  the user's taste, and  V_j  the item's style: K numbers each\n"
        "All the dot products make a matrix of low rank: matrix factorization.\n"
        "Rasch: K = 0.   popularity: z_j alone.   oracle: the true parameters.",
        "P(用户 i 接受选项 j) = σ(a_i + z_j + U_i · V_j)\n"
        "U_i  用户的口味向量    V_j  选项的特征向量，各有 K 个数\n"
        "所有点积排成一个低秩矩阵，所以叫矩阵分解。\n"
        "Rasch：K = 0    只看流行度：只有 z_j    上帝视角：真实的参数",
    )
    world = taste_world(rng, users, items, TRUE_K)
    train, test = responses(rng, world, observed)
    fits = fit_each_k(rng, train, world.shape, l2)
    popular = fit_popularity(train, world.shape, l2)
    page.check(popular, *fits.values())
    by_k = {k: metrics(model, train, test) for k, model in fits.items()}
    popularity = metrics(popular, train, test)

    head = {
        "model": t("Model", "模型"),
        "training_loss": t("Training loss", "训练损失"),
        "test_loss": t("Test loss", "测试损失"),
        "auc": t("AUC", "测试 AUC"),
    }
    rows = [
        (label("popularity", "只看流行度"), *popularity),
        *((name_of(k), *by_k[k]) for k in by_k),
        (label("oracle", "上帝视角"), *metrics(world, train, test)),
    ]
    page.table("models", head, rows, follow=["test_loss"])
    on_test = Series("o", head["test_loss"], [(k, by_k[k].test_loss) for k in by_k], joined=True)
    on_train = Series("+", head["training_loss"], [(k, by_k[k].training_loss) for k in by_k], joined=True)
    see = t(
        "More dimensions fit better, but past a point predict worse.",
        "维数越多拟合越好，但过了头预测反而变差。",
    )
    page.plot("K", t("log loss", "对数损失"), [on_test, on_train], height=0, see=see)
    explain_k(page, by_k, popularity)


def explain_k(page: Page, by_k: dict[int, Metrics], popularity: Metrics) -> None:
    """What demo 1 shows. 演示 1 的观察。"""
    best_k, most_k = min(by_k, key=lambda k: round(by_k[k].test_loss, 3)), max(by_k)
    page.figure("best_k", best_k, "K with the lowest test loss", "测试损失最小的 K", lecture=2)
    rasch, best, most = by_k[0], by_k[best_k], by_k[most_k]
    page.observe(
        rasch.test_loss < popularity.test_loss - 0.001,
        f"Knowing each user's leniency helps ({popularity.test_loss:.3f} to {rasch.test_loss:.3f})."
        " Popularity takes every user for the average one.",
        f"知道每个用户的宽严是有用的（{popularity.test_loss:.3f} 到 {rasch.test_loss:.3f}）。"
        "只看流行度把人人都当成平均人。",
    )
    too_little = t("These data are too few to learn every dimension.", "这些数据不足以学到所有的维度。")
    page.observe(
        best_k == TRUE_K,
        f"The world's own number of dimensions predicts best (K = {best_k} has {best.test_loss:.3f}). The"
        " items' vectors are learned from everyone, so each user borrows from the others, and needs only a"
        " few numbers of their own.",
        f"与真实维数相同的 K 预测得最好（K = {best_k} 时 {best.test_loss:.3f}）。"
        "选项的向量用所有人的数据来学，每个用户都从别人那里借到了信息，自己只需估计几个数。",
        otherwise=too_little if best_k < TRUE_K else "",
    )
    fits_closer = most.training_loss < best.training_loss - 0.001
    predicts_worse = most.test_loss > best.test_loss + 0.001
    erased = t("A strong penalty erases the spare dimensions.", "正则化很强时，多余的维度会被压成 0。")
    page.observe(
        fits_closer and predicts_worse,
        f"K = {most_k} fits the training data more closely than the best K ({most.training_loss:.3f} against"
        f" {best.training_loss:.3f}) and predicts worse ({most.test_loss:.3f} against {best.test_loss:.3f})."
        " That is overfitting: the spare dimensions learn noise. So K must be chosen on data that the fit"
        " has not seen.",
        f"与最好的 K 相比，K = {most_k} 把训练数据拟合得更好（{most.training_loss:.3f} 对"
        f" {best.training_loss:.3f}），预测却更差（{most.test_loss:.3f} 对 {best.test_loss:.3f}）。"
        "这就是过拟合：多出来的维度学的是噪声。所以 K 要用没参加训练的数据来选。",
        otherwise="" if fits_closer or best_k == most_k else erased,
    )


# ------------------------------------------------------------------------ Demo 2: cold start 演示 2


class ColdStart(NamedTuple):
    """The test loss of Rasch, and of K = 2. Rasch 和 K = 2 的测试损失。"""

    rows_a_user: float
    rasch: float
    taste: float
    converged: bool

    @property
    def gain(self) -> float:
        """What personalizing saves. 个性化的收益。"""
        return self.rasch - self.taste


def cold_start_at(rng: Random, world: Factors, observed: float, l2: float) -> ColdStart:
    """Fit both models to this share of the cells. 观察这么多格子，拟合两个模型。"""
    train, test = responses(rng, world, observed)
    rasch = fit_factors(rng, train, world.shape, 0, l2)
    taste = fit_factors(rng, train, world.shape, 2, l2)
    converged = rasch.converged and taste.converged
    return ColdStart(len(train) / len(world.a), cell_loss(rasch, test), cell_loss(taste, test), converged)


def cold_start(page: Page, rng: Random, users: int = USERS, items: int = ITEMS, l2: float = L2) -> None:
    """Taste cannot be learned from a few responses. 反馈太少时学不到口味。"""
    page.heading("cold start (§3.4)", "冷启动（§3.4）")
    page.say(
        "How much must a user tell us before their taste can be learned? These are demo 1's users and"
        " items, with the responses drawn afresh for each row, so the 60% row differs a little from demo"
        " 1. The table gives test loss, and what K = 2 saves.",
        "一个用户要给多少反馈，才学得到他的口味？用户和选项与演示 1 相同，但每一行都重新抽取反馈，"
        "所以 60% 那一行与演示 1 略有出入。表中是测试损失，以及 K = 2 比 Rasch 低多少。",
    )
    world = taste_world(rng, users, items, TRUE_K)
    at = {share: cold_start_at(rng, world, share, l2) for share in SHARES_SEEN}
    page.check(*at.values())
    head = {
        "observed": t("Observed", "观察比例"),
        "rows_a_user": t("Training responses per user", "每人的训练数据"),
        "rasch": "Rasch",
        "k_2": "K = 2",
        "gain": t("Loss saved", "损失降低"),
    }
    rows = [(f"{share:.0%}", x.rows_a_user, x.rasch, x.taste, x.gain) for share, x in at.items()]
    page.table("cold_start", head, rows, follow=["gain"])
    curve = Series("o", "", [(x.rows_a_user, x.gain) for x in at.values()], joined=True)
    y_label = t("what K = 2 saves over Rasch", "K = 2 相对 Rasch 的收益")
    see = t("Personalizing pays only once users have answered enough.", "反馈足够多之后，个性化才有收益。")
    page.plot(head["rows_a_user"], y_label, [curve], height=0, see=see)
    few, many = at[min(SHARES_SEEN)], at[max(SHARES_SEEN)]
    learns_noise = t("A weak penalty lets it learn noise.", "正则化太弱，学到的是噪声。")
    page.observe(
        abs(few.gain) < 0.02,
        f"With the fewest responses ({few.rows_a_user:.0f} each), personalizing gains next to nothing"
        f" ({few.gain:+.3f}). So few cannot pin down a taste, so the penalty pulls it towards 0. That is the"
        " cold start.",
        f"数据最少时（每人 {few.rows_a_user:.0f} 条），个性化几乎没有收益（{few.gain:+.3f}）。"
        "这么几条定不下口味，口味向量被正则化拉向 0。这就是冷启动问题。",
        otherwise=learns_noise if few.gain < 0 else "",
    )
    page.observe(
        many.gain > max(few.gain, 0) + 0.005,
        f"With the most ({many.rows_a_user:.0f} each) it gains far more ({many.gain:+.3f}). More data sharpen"
        " each user's taste vector, while Rasch has nowhere to put one.",
        f"数据最多时（每人 {many.rows_a_user:.0f} 条），收益大得多（{many.gain:+.3f}）。数据越多，"
        "口味向量估得越准；而 Rasch 没有口味项，数据再多也学不到口味。",
    )
    page.moral(
        "Serve a new user by popularity, or by what is known of them (demo 5), and personalize as the data"
        " come in.",
        "新用户先用流行度，或者用他的已知特征（演示 5）；数据多了再切换到个性化。",
    )


# ------------------------------------------------------ Demo 3: what personalization changes 演示 3


def top_three(model: Factors, i: int) -> list[int]:
    """The model's three best items for user i. 模型给用户 i 推荐的前 3 名。"""
    return top(model.scores(i), 3)


def true_acceptance(world: Factors, model: Factors) -> float:
    """The true chance that a user accepts one of the model's picks. 推荐被接受的真实概率。"""
    users = range(len(world.a))
    return mean(sigmoid(world.logit(i, j)) for i in users for j in top_three(model, i))


def recommending(
    page: Page,
    rng: Random,
    users: int = USERS,
    items: int = ITEMS,
    observed: float = OBSERVED,
    l2: float = L2,
) -> None:
    """Different users get different picks. 不同的用户得到不同的推荐。"""
    page.heading("what personalization changes (§3.5)", "个性化改变了什么（§3.5）")
    page.say(
        "Would anyone notice the difference? Each model recommends its top three. Beside each item is its"
        " true detail, which is negative for a short answer. No model has been told that such a dimension"
        " exists.",
        "用户感觉得到差别吗？每个模型推荐它的前 3 名。括号里是选项真实的详细程度，负数表示简洁。"
        "没有哪个模型被告知有这个维度。",
    )
    world = taste_world(rng, users, items, TRUE_K)
    train, _ = responses(rng, world, observed)
    popular = fit_popularity(train, world.shape, l2)
    personal = fit_factors(rng, train, world.shape, 2, l2)
    page.check(popular, personal)

    likes_short = min(range(users), key=lambda i: world.U[i][DETAIL])
    likes_detail = max(range(users), key=lambda i: world.U[i][DETAIL])
    detail = [V_j[DETAIL] for V_j in world.V]
    for_short, for_detail = top_three(personal, likes_short), top_three(personal, likes_detail)
    picks = {
        label("popularity, for anyone", "流行度：所有人"): top_three(popular, 0),
        label("K = 2, fan of brevity", "K = 2：最喜欢简洁的人", "K = 2, keenest on short"): for_short,
        label("K = 2, fan of detail", "K = 2：最喜欢详尽的人", "K = 2, keenest on detail"): for_detail,
    }
    head = {
        "picked_by": t("Model / user", "模型 / 用户"),
        "first": t("First", "第一"),
        "second": t("Second", "第二"),
        "third": t("Third", "第三"),
    }
    rows = [(who, *(f"#{j + 1} ({detail[j]:+.1f})" for j in three)) for who, three in picks.items()]
    page.table("picks", head, rows)
    crowd, own, best = (true_acceptance(world, model) for model in (popular, personal, world))
    page.say(
        "The true chance that a recommended item is accepted, averaged over all users:",
        "用户接受所推荐回答的真实概率，对所有人平均：",
    )
    page.figure("top3_popularity", crowd, "Top three by popularity", "按流行度推荐前 3", lecture=0.823)
    page.figure("top3_k2", own, "Top three by K = 2", "按 K = 2 推荐前 3", lecture=0.877)
    page.figure("top3_oracle", best, "Top three by the oracle", "按上帝视角推荐前 3", lecture=0.918)
    short, long = mean(detail[j] for j in for_short), mean(detail[j] for j in for_detail)
    explain_picks(page, short, long, own, crowd)


def explain_picks(page: Page, short: float, long: float, own: float, crowd: float) -> None:
    """What demo 3 shows. 演示 3 的观察。"""
    page.observe(
        short < long,
        f"The fan of brevity gets shorter answers ({short:+.1f} on average) than the fan of detail"
        f" ({long:+.1f}). The model found that dimension by itself, from who agrees with whom. A"
        " pick also weighs appeal and formality, so a good item can win with the wrong length.",
        f"喜欢简洁的人得到的回答（平均 {short:+.1f}）比喜欢详尽的人得到的（{long:+.1f}）更简短。"
        "这个维度是模型从“谁和谁口味相似”里自己发现的。推荐还要看吸引力和正式程度，"
        "所以一个足够好的回答，即使详略不合口味也可能入选。",
    )
    page.observe(
        own > crowd + 0.001,
        f"Personal picks are accepted more often ({own:.1%} against {crowd:.1%}). Popularity gives everyone"
        " the same three.",
        f"个性化的推荐更常被接受（{own:.1%} 对 {crowd:.1%}）。只看流行度给所有人的都是同样的三个。",
    )
    page.moral(
        "Most reward models in RLHF are the popularity model: one reward for everyone.",
        "今天 RLHF 的奖励模型大多是“只看流行度”的：一个奖励给所有人。",
    )


if __name__ == "__main__":
    run(
        [choosing_k, cold_start, recommending],
        seed=2009,
        title=("Script 02: matrix factorization", "代码 02：矩阵分解"),
        further=[
            ("How does the fit alternate, and how are K and λ chosen?", "怎样交替拟合，怎样选 K 和 λ？"),
            ("What can two towers do for a new user?", "双塔模型能为新用户做什么？"),
        ],
        example="--data data/senate109.csv",
        extras="factorization",
        unchanged=(USERS, ITEMS, TRUE_K, OBSERVED, L2) == (200, 40, 2, 0.6, 3),
        needs={
            "L2 >= 0.1": L2 >= 0.1,
            "TRUE_K >= 1": TRUE_K >= 1,
            "0.1 <= OBSERVED <= 1": 0.1 <= OBSERVED <= 1,
        },
    )
