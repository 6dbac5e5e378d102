"""Script 07's further demos."""

import math
from random import Random
from typing import Any, Callable, NamedTuple

from factor_extras.demos.collaborative_filtering import Visitors, als, convolved, cosines, item_cf, simrank
from factor_extras.scripts import script
from factor_models import Matrix, count_below, mean
from toy_world import Page, label, show_all, t, thirds

tversky = script(7)

Garment = frozenset[int]  # its features
Likeness = Callable[[Garment, Garment], float]


# --------------------------------------------------------------------------- Demo 4: more like this


def feature_names() -> list[str]:
    en = "coat dress shirt skirt jacket red blue black white green"
    en += " belt pockets buttons collar hood stripes lace zip pleats wool lining cuffs"
    zh = "大衣 连衣裙 衬衫 半身裙 夹克 红 蓝 黑 白 绿"
    zh += " 腰带 口袋 纽扣 翻领 兜帽 条纹 蕾丝 拉链 褶皱 羊毛 里衬 袖口"
    return list(map(t, en.split(), zh.split()))


def browse(rng: Random, garments: list[Garment], truth: Any) -> Visitors:
    """Each garment's visitors. Each starts at one and clicks four more, drawn to the popular and the similar.

    Garment 0 is the most popular, and the last is brand new, so nobody has seen it.
    """
    old = range(len(garments) - 1)
    fame = [1 / (1 + j) for j in old]

    def attraction(j: int, k: int) -> float:
        return 0.0 if j == k else fame[k] * math.exp(truth.S(garments[j], garments[k]) / 2)

    attractions = [[attraction(j, k) for k in old] for j in old]
    visitors: list[set[int]] = [set() for _ in garments]
    for visitor, j in enumerate(rng.choices(old, fame, k=2000)):
        for k in [j, *rng.choices(old, attractions[j], k=4)]:
            visitors[k].add(visitor)
    return [frozenset(own) for own in visitors]


def feature_table(S: Likeness, garments: list[Garment]) -> Matrix:
    return [[S(A, B) for B in garments] for A in garments]


def five_nearest(table: Matrix, j: int) -> list[int]:
    """The five garments most like garment j. Where a method has no similarity to give, the table has NaN."""
    known = [k for k, score in enumerate(table[j]) if k != j and not math.isnan(score)]
    return sorted(known, key=lambda k: -table[j][k])[:5]


class Picks(NamedTuple):
    """One garment's top five, by each method."""

    truth: list[int]
    contrast: list[int]
    jaccard: list[int]
    cf: list[int]


def show_picks(page: Page, key: str, which: str, garments: list[Garment], j: int, picks: Picks) -> None:
    """Print garment j's lists of picks, with the features behind each of the contrast model's."""
    names, T = feature_names(), garments[j]

    def words(features: Garment) -> str:
        return t(" ", "、").join(names[n] for n in sorted(features)) or "-"

    def nth(five: list[int], n: int) -> str:
        if n >= len(five):
            return "-"
        return f"#{five[n] + 1}" + ("*" if five[n] in picks.truth else "")

    page.say(f"{which}, #{j + 1}: {words(T)}", f"{which}，#{j + 1}：{words(T)}")
    reasons = {"shares": t("Shares", "共有"), "lacks": t("Lacks", "缺少")}
    head = {"contrast": t("Contrast", "对比模型"), **reasons, "jaccard": "Jaccard", "cf": "CF"}
    rows = []
    for n, k in enumerate(picks.contrast):
        shares, lacks = words(T & garments[k]), words(T - garments[k])
        rows.append((nth(picks.contrast, n), shares, lacks, nth(picks.jaccard, n), nth(picks.cf, n)))
    page.table(key, head, rows)


def more_like_this(
    page: Page,
    rng: Random,
    items: int = tversky.GARMENTS,
    trials: int = tversky.TRIALS,
    alpha: float = tversky.ALPHA,
    beta: float = tversky.BETA,
) -> None:
    page.heading("more like this (the article's use)", "相关推荐（文章：推荐系统中的相似模型）")
    page.say(
        "What would a shop show under 'more like this'? Here is each garment's top five by the model of"
        " demo 2, with its reasons. Beside them are the picks of Jaccard, and of collaborative filtering"
        " (CF) on 2000 simulated visits. A star marks one of the true top five. The truth here is itself a"
        " contrast model, so that model's lead in stars is built in.",
        "“相关推荐”该展示什么？下面是演示 2 的模型给时装找的前 5 名，以及它的理由；旁边是 Jaccard"
        " 和协同过滤（CF，基于 2000 次模拟的访问）的推荐。星号表示确实在真实的前 5 名里。"
        "这里的“真实”本身就是对比模型，所以它命中最多，是模拟的设定使然。",
    )
    garments, truth = tversky.make_world(rng, items, alpha, beta)
    model = tversky.learn(page, tversky.ask(rng, garments, truth, trials, size=3))
    tables = [feature_table(S, garments) for S in (truth.S, model.S, tversky.jaccard)]
    tables.append(item_cf(browse(rng, garments, truth)))
    everything = [Picks(*(five_nearest(table, j) for table in tables)) for j in range(items)]
    show_picks(page, "popular", t("The most popular", "最热门的一件"), garments, 0, everything[0])
    show_picks(page, "new", t("A brand-new one", "刚上架的一件"), garments, items - 1, everything[-1])
    explain_hits(page, everything)


def explain_hits(page: Page, everything: list[Picks]) -> None:
    hits = mean(len(set(picks.truth) & set(picks.contrast)) for picks in everything)
    by_jaccard = mean(len(set(picks.truth) & set(picks.jaccard)) for picks in everything)
    by_cf = mean(len(set(picks.truth) & set(picks.cf)) for picks in everything)
    page.figure("hits_contrast", hits, "Mean hits in the true top five: contrast", "平均命中几个：对比模型")
    page.figure("hits_jaccard", by_jaccard, "The same for Jaccard", "同上：Jaccard")
    page.figure("hits_cf", by_cf, "The same for CF", "同上：协同过滤")
    page.observe(
        not everything[-1].cf and len(everything[-1].contrast) == 5,
        "Features give five picks for the new garment, and CF gives none. CF needs a shared visitor, and"
        " nobody has seen it yet.",
        "对刚上架的时装，基于特征的方法给得出 5 个推荐，协同过滤一个也给不出。协同过滤需要共同的访客，"
        "而它还没有人看过。",
    )
    page.observe(
        by_jaccard < hits,
        f"Jaccard misses more of the true five (it finds {by_jaccard:.1f} against {hits:.1f}). It sees the"
        " same features, but counts a belt as much as a coat.",
        f"Jaccard 漏掉的更多（找到 {by_jaccard:.1f} 个，对 {hits:.1f} 个）。它看到的特征相同，"
        "却把“腰带”和“大衣”看得一样重。",
    )


# --------------------------------------------- Demo 5: the charges against collaborative similarity


class Hits(NamedTuple):
    """How one method's top fives do."""

    popularity: float  # of the garments that it picks: 1 is the most visited, and 0 the least
    rare: float  # how many of the true five it finds, for the least visited third of the old garments
    new: float  # and for the new one


def hits_of(table: Matrix, true: Matrix, visitors: Visitors) -> Hits:
    visits, new = [len(own) for own in visitors], len(visitors) - 1
    ordered = sorted(visits)

    def hits(j: int) -> int:
        return len(set(five_nearest(table, j)) & set(five_nearest(true, j)))

    picks = [k for j in range(len(visits)) for k in five_nearest(table, j)]
    rare, _, _ = thirds(visits[:new])
    return Hits(
        mean(count_below(ordered, visits[k]) / len(visits) for k in picks), mean(map(hits, rare)), hits(new)
    )


def charges(
    page: Page,
    rng: Random,
    items: int = tversky.GARMENTS,
    trials: int = tversky.TRIALS,
    alpha: float = tversky.ALPHA,
    beta: float = tversky.BETA,
) -> None:
    page.heading(
        "the charges against collaborative similarity",
        "协同相似真有那些毛病吗？（文章：推荐系统中的相似模型）",
    )
    page.say(
        "The article says that similarity from clicks leans to the popular, and fails on the new. Is that so?"
        " Four such methods learn from demo 4's visits. 'Popularity' runs from 0 to 1 for the garments that a"
        " method picks. The hits are out of the true five, which favours the contrast model as before.",
        "文章说基于协同的相似度受热度影响大、冷启动效果不好。真是这样吗？四种这类方法从演示 4"
        " 的访问记录里学习。“热度”是被推荐的时装的热度排位，从 0 到 1；命中数以真实的前 5 名为准，"
        "和前面一样对对比模型有利。",
    )
    page.formula(
        "item CF            the cosine of two garments' sets of visitors\n"
        "ALS                the cosine of their vectors, from factorizing the clicks\n"
        "SimRank++          similar if similar visitors click them, recursively\n"
        "graph convolution  ALS's vectors, averaged along the clicks",
        "itemCF     两件时装的访客集合的余弦\nALS        分解点击矩阵，取两个向量的余弦\n"
        "SimRank++  被相似的访客点击就相似，如此递推\n图卷积     把 ALS 的向量沿着点击关系做平均",
    )
    garments, truth = tversky.make_world(rng, items, alpha, beta)
    model = tversky.learn(page, tversky.ask(rng, garments, truth, trials, size=3))
    visitors, true = browse(rng, garments, truth), feature_table(truth.S, garments)
    vectors = als(rng, visitors)
    from_clicks = {
        label("item CF", "itemCF"): item_cf(visitors),
        "ALS": cosines(vectors),
        "SimRank++": simrank(visitors),
        label("graph convolution", "图卷积"): cosines(convolved(vectors, visitors)),
    }
    from_features = {
        "Jaccard": feature_table(tversky.jaccard, garments),
        label("contrast", "对比模型"): feature_table(model.S, garments),
        label("the truth", "真实值", key="truth"): true,
    }
    results = {
        name: hits_of(table, true, visitors) for name, table in {**from_clicks, **from_features}.items()
    }
    head = {
        "popularity": t("Popularity", "热度"),
        "rare": t("Hits, rare garments", "冷门时装的命中"),
        "new": t("Hits, new garment", "新时装的命中"),
    }
    rows = [(name, *x) for name, x in results.items()]
    page.table("charges", {"method": t("Method", "方法"), **head}, rows, digits=2, follow=list(head))
    explain_charges(page, list(results.values()))


def explain_charges(page: Page, results: list[Hits]) -> None:
    *from_clicks, by_jaccard, _, true = results
    cf, *others = from_clicks
    page.observe(
        cf.popularity > true.popularity + 0.03,
        f"Item CF leans to popular garments ({cf.popularity:.2f}, where the truth has"
        f" {true.popularity:.2f}; the other three have {show_all(x.popularity for x in others)}). A popular"
        " garment shares visitors with everything. How much of that survives depends on how a method"
        " divides by popularity, so the charge does not fall on all alike.",
        f"itemCF 偏向热门的时装（{cf.popularity:.2f}，真实值 {true.popularity:.2f}；另外三种是"
        f" {show_all(x.popularity for x in others)}）。热门的时装和谁都有共同的访客。这种偏向留下多少，"
        "取决于方法怎样按热度归一化，所以不能一概而论。",
    )
    page.observe(
        max(x.new for x in from_clicks) == 0 and max(x.rare for x in from_clicks) < by_jaccard.rare,
        "Clicks find nothing for the new garment, and less than plain Jaccard for rare ones"
        f" ({max(x.rare for x in from_clicks):.1f} at best, against {by_jaccard.rare:.1f}). Few visitors"
        " are little evidence, while features are there from the first day.",
        "靠点击的方法对新时装一无所获，对冷门时装也不如简单的 Jaccard（最多"
        f" {max(x.rare for x in from_clicks):.1f} 个，对 {by_jaccard.rare:.1f} 个）。访客少，证据就少；"
        "特征却从上架第一天就有。",
    )


DEMOS = [more_like_this, charges]
