"""Which flags each script takes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from factor_extras.command.flags import ENDLESS, Flag, knobs_of
from toy_world import Lesson


class Options(NamedTuple):
    knobs: Sequence[Flag]  # of the demos
    of_report: Sequence[Flag] = ()
    steps: int = 0  # of the report, for the progress line


L2_FLAG = Flag(
    "l2", (0.1, 100.0), "strength of the L2 penalty, printed as λ", "L2 正则化的强度，输出里写作 λ"
)
TASTE_FLAGS = [
    Flag("users", (30, 2000), "number of users", "用户数"),
    Flag("items", (8, 200), "number of items", "选项数"),
    L2_FLAG,
]
K_FLAG = Flag("k", (1, 10), "with --data: the number of dimensions of taste", "配合 --data：口味的维数")
PROJECT_FLAGS = [
    L2_FLAG,
    K_FLAG,
    Flag(
        "features",
        "FILE",
        "with --data: numbers known of each item, to match with taste",
        "配合 --data：选项的已知特征，用来解读口味",
    ),
    Flag(
        "curve",
        None,
        "with --data: how the gain from personalizing grows with the data",
        "配合 --data：个性化的收益怎样随数据量增长",
    ),
]

OPTIONS = {
    "rasch": Options(
        knobs=[
            Flag("users", (30, 100_000), "number of users", "用户数"),
            Flag("items", (2, 60), "number of items", "选项数"),
            L2_FLAG._replace(allowed=(0.01, 100.0)),
        ],
        of_report=[
            Flag(
                "model",
                ["cml", "mml", "2pl", "3pl"],
                "with --data: conditional ML (the default), marginal ML, or slopes too",
                "配合 --data：条件最大似然（默认）、边际最大似然，或带区分度的模型",
            )
        ],
        steps=3,
    ),
    "factorization": Options(
        knobs=[
            *TASTE_FLAGS,
            Flag("observed", (0.1, 1.0), "share of the cells that is observed", "被观察到的格子的比例"),
        ],
        of_report=[
            *PROJECT_FLAGS,
            Flag("user", "ID", "with --data: recommend items to this user", "配合 --data：给这个用户推荐"),
        ],
        steps=3,
    ),
    "ideal_point": Options(
        knobs=[
            Flag("users", (30, 3000), "number of users", "用户数"),
            Flag("curvature", (1, 32), "the world's true c", "真实的曲率 c"),
            Flag("train", (5, 45), "training answers per user", "每人用于训练的回答数"),
        ],
        of_report=[
            Flag(
                "positive", "ID", "with --data: a user on the positive side", "配合 --data：位于正方向的用户"
            ),
            Flag("k", (1, 2), "with --data: one dimension, or two", "配合 --data：一维还是二维"),
        ],
        steps=3,
    ),
    "rashomon": Options(
        knobs=[
            *TASTE_FLAGS,
            Flag("angle", (-360.0, 360.0), "demo 1's rotation, in degrees", "演示 1 旋转的度数"),
        ],
        of_report=[L2_FLAG, K_FLAG],
        steps=3,
    ),
    "pairwise": Options(
        knobs=[*TASTE_FLAGS, Flag("comparisons", (2, 2000), "comparisons per user", "每人比较的次数")],
        of_report=[
            *PROJECT_FLAGS,
            Flag(
                "measures",
                "A,B,...",
                "with pairs of texts: only these features, as in length,empty",
                "用于成对的文本：只用这些特征，如 length,empty",
            ),
        ],
        steps=4,
    ),
    "community_notes": Options(
        knobs=[
            Flag("users", (30, 10_000), "number of raters", "评价者人数"),
            Flag("items", (10, 200), "number of notes", "说明的条数"),
            Flag("majority-share", (0.5, 1.0), "share of the raters in camp A", "甲派所占的比例"),
        ],
        steps=3,
    ),
    "tversky": Options(
        knobs=[
            Flag("items", (10, 500), "number of garments", "时装的件数"),
            Flag("trials", (200, 50_000), "number of training judgments", "用于训练的判断次数"),
            Flag("alpha", (0.0, 2.0), "true cost of what only a has", "真实的 α"),
            Flag("beta", (0.0, 2.0), "true cost of what only b has", "真实的 β"),
        ],
        of_report=[
            Flag("features", "FILE", "with --data: the item,feature file", "配合 --data：item,feature 文件"),
            Flag(
                "equal-weights", None, "with --data: fix every weight at 1", "配合 --data：所有权重固定为 1"
            ),
        ],
        steps=2,
    ),
}
SHARED_FLAGS = [
    Flag("seed", (0, ENDLESS), "draw another simulated world", "换一个模拟的世界"),
    Flag("repeat", (1, 10000), "count the observations on N worlds", "在 N 个世界上统计各条观察"),
    Flag("lang", ["en", "zh"], "English or Chinese", "英文或中文"),
    Flag("json", None, "print the results for programs", "输出供程序读取的结果"),
    Flag("save", "DIR", "also write a page, figures and tables there", "同时把网页、图和表存到这个文件夹"),
]
FILE_FLAGS = [
    Flag("data", "FILE", "analyse your own CSV or JSON file", "分析你自己的 CSV 或 JSON 文件"),
    Flag("groups", "FILE", "a user,group file to join to the data", "user,group 文件，给数据里的用户分组"),
    Flag(
        "labels",
        "FILE",
        "a file of titles for the items, or of names for the users",
        "给选项加标题或给用户加名字的文件",
    ),
    Flag("columns", "ROLE=NAME,...", "name the file's columns", "指明文件的各列"),
    Flag(
        "yes",
        "A,B,...",
        "the file's values that mean 1, as in 4,5 or 4-5",
        "文件中表示 1 的取值，如 4,5 或 4-5",
    ),
    Flag("no", "A,B,...", "the file's values that mean 0", "文件中表示 0 的取值"),
    Flag(
        "scale",
        "LOW,...,HIGH",
        "a rating scale, by its ends, as in 1,5, or by all its values from lowest to highest",
        "评分量表：写两端，如 1,5；或从低到高写出所有取值",
    ),
    Flag("encoding", "NAME", "the file's encoding, if not UTF-8", "文件的编码（默认 UTF-8）"),
]
# What a knob with no flag above allows, by the type of its default.
ALLOWED = {int: (-ENDLESS, ENDLESS), float: (-math.inf, math.inf), str: "TEXT", bool: None}


def options_of(lesson: Lesson) -> Options:
    """A script's options, with a flag for every knob of its demos. One's own script has no report."""
    options = OPTIONS.get(lesson.extras, Options([]))
    knobs = {flag.argument: flag for flag in options.knobs}
    for demo in lesson.demos:
        for name, default in knobs_of(demo).items():
            if type(default) in ALLOWED:
                flag = Flag(name.replace("_", "-"), ALLOWED[type(default)], "a knob", "可调的参数")
                knobs.setdefault(name, flag)
    return options._replace(knobs=list(knobs.values()))


def flags_of(lesson: Lesson, options: Options) -> list[Flag]:
    count = len(lesson.demos) + len(lesson.further)
    demo = Flag(
        "demo", (1, count), "run one demo alone, or 'all'", "只运行一个演示；all 运行全部", also="all"
    )
    quiz = (
        [
            Flag("quiz", None, "test yourself, in about ten minutes", "自测，大约十分钟"),
            Flag(
                "exercise",
                None,
                "write the estimators yourself, and have them checked",
                "自己动手写估计方法，并检查对错",
            ),
        ]
        if lesson.extras
        else []
    )
    flags = [
        demo,
        *quiz,
        *options.knobs,
        *options.of_report,
        *SHARED_FLAGS,
        *(FILE_FLAGS if lesson.extras else []),
    ]
    return list({flag.name: flag for flag in flags}.values())
