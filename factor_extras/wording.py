"""Words that the whole folder uses, in both languages: errors, lists, and the titles of columns."""

from __future__ import annotations

import re
from collections.abc import Sequence

from toy_world import cell_width, label, printable, t


class Problem(ValueError):
    """A bad file or flag. The run ends with this message and status 2."""

    def __init__(self, en: str, zh: str | None = None) -> None:
        super().__init__(t(en, zh))


def listing(names: Sequence[str], most: int = 6) -> str:
    """The first few names, and how many are left."""
    has_commas = any(re.search("[,，、]|[.。]$", name) for name in names[:most])
    text = (t("; ", "；") if has_commas else t(", ", "、")).join(names[:most])
    if len(names) > most:
        text += t(f" and {len(names) - most} more", f"及另外 {len(names) - most} 个")
    return text


WIDEST_NAME = 48  # in terminal cells. A longer one is shortened wherever it is printed


def shortened(text: str, width: int) -> str:
    """The text, cut to `width` terminal cells with dots if it is longer."""
    text = printable(text[: 4 * width])
    if cell_width(text) <= width:
        return text
    while cell_width(text) > width - 2:
        text = text[:-1]
    return text + ".."


def show_p(p: float) -> str:
    return f"p = {p:.2g}" if p >= 1e-4 else "p < 0.0001"


def everyone() -> str:
    return label("(all)", "（全部）")


def series(names: Sequence[str]) -> str:
    """A few words or phrases, as a sentence lists them."""
    *first, last = names
    return t(", ", "、").join(first) + t(" and ", "和") + last if first else last


def sentences(*parts: str) -> str:
    return t(" ", "").join(filter(None, parts))


def spelt(argument: str) -> str:
    """The flag that sets an argument."""
    return "--" + argument.replace("_", "-")


def status_name(status: str) -> str:
    """Of a note, in Community Notes."""
    chinese = {"helpful": "有用", "not helpful": "没用", "needs more ratings": "需要更多评价"}
    return label(status, chinese[status])


TITLES = {  # of the reports' columns, by their keys in --json
    "against": ("Against", "对手"),
    "answered": ("Answered", "回答数"),
    "appeal": ("Appeal", "吸引力"),
    "appetite": ("Appetite", "胃口"),
    "auc": ("AUC", "测试 AUC"),
    "bias": ("Bias", "偏置"),
    "cells_flipped": ("Predictions that flip", "预测不一致"),
    "column": ("Column", "列"),
    "count": ("Count", "个数"),
    "dimension": ("Dimension", "维度"),
    "error": ("Mean error", "平均误差"),
    "estimate": ("Estimate", "估计值"),
    "factor": ("Factor", "因子"),
    "feature": ("Feature", "特征"),
    "gain": ("Log loss saved", "对数损失降低"),
    "global": ("Shared model", "全局模型"),
    "group": ("Group", "群体"),
    "guess": ("Guess", "猜对率"),
    "high": ("High", "上限"),
    "ideal_point": ("Ideal point", "理想点"),
    "ideal_point_2": ("Dimension 2", "第 2 维"),
    "infit": ("Infit", "Infit"),
    "intercept": ("Intercept", "截距"),
    "item": ("Item", "选项"),
    "items": ("Items", "选项"),
    "k": ("K", "K"),
    "l2": ("λ", "λ"),
    "largest_gap": ("Largest gap", "最大差别"),
    "leniency": ("Leniency", "宽严"),
    "likes_less": ("Likes less", "更不喜欢"),
    "likes_more": ("Likes more", "更喜欢"),
    "low": ("Low", "下限"),
    "mean": ("Mean appetite", "平均胃口"),
    "mean_gap": ("Mean gap", "平均差别"),
    "meaning": ("Meaning", "含义"),
    "model": ("Model", "模型"),
    "models": ("Models", "模型数"),
    "negative_end": ("Negative end", "负的一端"),
    "outfit": ("Outfit", "Outfit"),
    "p": ("p", "p"),
    "parameter": ("Parameter", "参数"),
    "percent_above_best": ("Percent above best", "比最好的高（%）"),
    "positive_end": ("Positive end", "正的一端"),
    "probability": ("Probability", "接受概率"),
    "r": ("r", "r"),
    "rate": ("Rate of yes", "接受率"),
    "rating": ("Rating", "评分"),
    "r_by_chance": ("r by chance", "随机时的 r"),
    "role": ("Role", "角色"),
    "rows": ("Rows", "条数"),
    "rows_per_user": ("Training rows per user", "每人的训练数据"),
    "score": ("Score", "分数"),
    "score_adjusted": ("Features held equal", "特征相同时"),
    "se": ("se", "标准误"),
    "se_2": ("se", "标准误"),
    "se_adjusted": ("se", "标准误"),
    "se_independent": ("se if independent", "若各行独立"),
    "set": ("Set", "集合"),
    "size": ("Size", "大小"),
    "slope": ("Slope", "区分度"),
    "source": ("Source", "来源"),
    "spread": ("SD in logits", "标准差（logit）"),
    "status": ("Status", "状态"),
    "test_cells": ("Test rows", "测试条数"),
    "test_loss": ("Test loss", "测试损失"),
    "user": ("User", "用户"),
    "users": ("Users", "用户"),
    "users_moved": ("First pick changes", "第一推荐不同"),
    "users_moved_far": ("Changes by much", "且相差明显"),
    "validation_loss": ("Test loss", "测试损失"),
    "value": ("Value", "取值"),
    "weight": ("Weight", "权重"),
    "weight_adjusted": ("Models held equal", "模型相同时"),
    "within": ("Within", "范围"),
}


def titled(*keys: str) -> dict[str, str]:
    """The head of a table with these columns."""
    return {key: t(*TITLES[key]) for key in keys}
