"""The command line's flags: what each allows, and reading them. A student can skip this file."""

from __future__ import annotations

import argparse
import contextlib
import inspect
import locale
import os
import re
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple, NoReturn

from factor_extras.reading.table import Problem
from toy_world import t

LONGEST_SWEEP = 30


class Flag(NamedTuple):
    """A command-line flag. A lesson's flag reaches each demo that has an argument of its name."""

    name: str
    allowed: Any  # (low, high), a list of words, a placeholder for free text, or None for a switch
    en: str
    zh: str

    @property
    def argument(self) -> str:
        return self.name.replace("-", "_")

    def read(self, text: str) -> Any:
        """The value that the text stands for, if it is allowed."""
        if self.allowed is None or isinstance(self.allowed, str) or text in self.allowed:
            return text
        if isinstance(self.allowed, tuple):
            low, high = self.allowed
            with contextlib.suppress(ValueError):
                value = type(low)(text)
                if low <= value <= high:
                    return value
        raise Problem(
            f"--{self.name} takes {self.expects()}, not '{text}'.",
            f"--{self.name} 的取值应为{self.expects()}，而不是“{text}”。",
        )

    def read_list(self, text: str) -> Any:
        """A number, or a list of them for a sweep."""
        if not isinstance(self.allowed, tuple):
            return self.read(text)
        values = list(dict.fromkeys(self.read(part) for part in re.split("[,，、]", text)))
        if len(values) > LONGEST_SWEEP:
            raise Problem(
                f"--{self.name} takes {LONGEST_SWEEP} values at most.",
                f"--{self.name} 最多取 {LONGEST_SWEEP} 个值。",
            )
        return values if len(values) > 1 else values[0]

    def expects(self) -> str:
        """The allowed values, in words."""
        if isinstance(self.allowed, list):
            return t("one of ", "下列之一：") + ", ".join(self.allowed)
        low, high = self.allowed
        if isinstance(low, int):
            return t(f"a whole number from {low} to {high}", f" {low} 到 {high} 的整数")
        return t(f"a number from {low} to {high}", f" {low} 到 {high} 的数")

    def placeholder(self) -> str:
        if isinstance(self.allowed, list):
            return "|".join(self.allowed)
        return self.allowed if isinstance(self.allowed, str) else "N"

    def help(self, defaults: Sequence[Any]) -> str:
        """The flag's line in --help, with its range and the demos' defaults."""
        text = t(self.en, self.zh)
        if isinstance(self.allowed, tuple) and self.name != "seed":
            text += t(", {} to {}", "，{} 到 {}").format(*self.allowed)
        usual = list(dict.fromkeys(str(value) for value in defaults if value))
        if usual:
            text += t("; default ", "；默认 ") + " / ".join(usual)
        if len(usual) > 1:
            text += t(", by demo", "（因演示而异）")
        return text


TASTE_FLAGS = [
    Flag("users", (30, 2000), "number of users", "用户数"),
    Flag("items", (8, 200), "number of items", "选项数"),
    Flag("l2", (0.1, 100.0), "strength of the penalty", "正则化强度"),
]
K_FLAG = Flag("k", (1, 10), "with --data: the number of dimensions of taste", "配合 --data：口味的维数")
PROJECT_FLAGS = [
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
        "with --data: how taste's gain grows with the data",
        "配合 --data：口味的收益怎样随数据量增长",
    ),
]
SHARED_FLAGS = [
    Flag("seed", (0, 2**64), "draw another world", "换一个世界"),
    Flag("repeat", (1, 10000), "count the observations on N worlds", "在 N 个世界上统计各条观察"),
    Flag("lang", ["en", "zh"], "English or Chinese", "英文或中文"),
    Flag("json", None, "print the results for programs", "输出供程序读取的结果"),
    Flag("data", "FILE", "analyse your own CSV or JSON file", "分析你自己的 CSV 或 JSON 文件"),
    Flag("save", "DIR", "also write a page, figures and tables there", "同时把网页、图和表存到这个文件夹"),
    Flag("groups", "FILE", "a user,group file to join to the data", "user,group 文件，给数据里的用户分组"),
    Flag("columns", "ROLE=NAME,...", "name the file's columns", "指明文件的各列"),
    Flag(
        "yes",
        "A,B,...",
        "the file's values that mean 1, as in 4,5 or 4-5",
        "文件中表示 1 的取值，如 4,5 或 4-5",
    ),
    Flag("no", "A,B,...", "the file's values that mean 0", "文件中表示 0 的取值"),
    Flag("encoding", "NAME", "the file's encoding, if not UTF-8", "文件的编码（默认 UTF-8）"),
]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        flag = next(iter(re.findall(r"--[\w-]+", message)), message)
        raise Problem(f"{message}. See --help.", f"{flag} 的用法不对，请看 --help。")


def knobs_of(demo: Callable[..., None]) -> dict[str, Any]:
    """A demo's knobs are its arguments that have defaults."""
    arguments = inspect.signature(demo).parameters.values()
    return {x.name: x.default for x in arguments if x.default is not x.empty}


def choose_language(argv: Sequence[str]) -> str:
    """What --lang says, or else the locale's language. It is needed before the flags are read."""
    asked = re.findall(r"--lang[= ](en|zh)\b", " ".join(argv))
    settings = [os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG")]
    first = next(filter(None, [*reversed(asked), *settings]), "") or locale.setlocale(locale.LC_CTYPE)
    return "zh" if first.lower().startswith(("zh", "chinese")) else "en"


def read_flags(
    argv: Sequence[str], title: str, flags: Sequence[Flag], demos: Sequence[Callable[..., None]]
) -> dict[str, Any]:
    """The flags that were typed, each checked against its range."""
    parser = Parser(description=title, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    knobs = [knobs_of(demo) for demo in demos]
    for flag in flags:
        text = flag.help([own.get(flag.argument) for own in knobs])
        if flag.allowed is None:
            parser.add_argument(f"--{flag.name}", action="store_true", help=text)
        else:
            action = "append" if flag.placeholder().endswith(",...") else "store"  # repeated lists add up
            parser.add_argument(f"--{flag.name}", action=action, metavar=flag.placeholder(), help=text)
    words: list[str] = []
    for word in argv:
        if words and re.fullmatch(r"--[\w-]+", words[-1]) and re.match(r"-\d", word):
            words[-1] += "=" + word  # argparse would take the -1,0 of `--no -1,0` for a flag
        else:
            words.append(word)
    typed = {
        name: ",".join(x) if isinstance(x, list) else x for name, x in vars(parser.parse_args(words)).items()
    }
    given = {}
    for flag in flags:
        if flag.argument in typed:
            can_sweep = "data" not in typed and any(flag.argument in own for own in knobs)
            given[flag.argument] = (
                flag.read_list(typed[flag.argument]) if can_sweep else flag.read(typed[flag.argument])
            )
    return given
