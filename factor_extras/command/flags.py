"""A flag of the command line: what it allows, and reading it."""

import argparse
import contextlib
import inspect
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, NoReturn

from factor_extras.wording import Problem
from toy_world import Demo, t

LONGEST_SWEEP = 30
ENDLESS = 2**64  # as the end of a range, it is not worth showing


class Flag(NamedTuple):
    """A command-line flag. A lesson's flag reaches each demo that has an argument of its name."""

    name: str
    allowed: Any  # (low, high), a list of words, a placeholder for free text, or None for a switch
    en: str
    zh: str
    also: str = ""  # a word that is allowed besides the numbers

    @property
    def argument(self) -> str:
        return self.name.replace("-", "_")

    def read(self, text: str) -> Any:
        """The value that the text stands for, if it is allowed."""
        is_free = self.allowed is None or isinstance(self.allowed, str)
        if is_free or text in self.allowed or (self.also and text == self.also):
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
            also = t(f", or {self.also}", f"，或 {self.also}") if self.also else ""
            return t(f"a whole number from {low} to {high}", f" {low} 到 {high} 的整数") + also
        return t(f"a number from {low} to {high}", f" {low} 到 {high} 的数")

    def placeholder(self) -> str:
        if isinstance(self.allowed, list):
            return "|".join(self.allowed)
        return self.allowed if isinstance(self.allowed, str) else "N"

    def help(self, defaults: Sequence[Any]) -> str:
        """The flag's line in --help, with its range and the demos' defaults."""
        text = t(self.en, self.zh)
        if isinstance(self.allowed, tuple) and self.allowed[1] < ENDLESS:
            text += t(", {} to {}", "，{} 到 {}").format(*self.allowed)
        usual = list(dict.fromkeys(str(value) for value in defaults if value))
        if usual:
            text += t("; default ", "；默认 ") + " / ".join(usual)
        if len(usual) > 1:
            text += t(", by demo", "（因演示而异）")
        return text


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        flag = next(iter(re.findall(r"--[\w-]+", message)), message)
        raise Problem(f"{message}. See --help.", f"{flag} 的用法不对，请看 --help。")


def knobs_of(demo: Demo) -> dict[str, Any]:
    """A demo's knobs are its arguments that have defaults."""
    arguments = inspect.signature(demo).parameters.values()
    return {x.name: x.default for x in arguments if x.default is not x.empty}


def read_flags(
    words: Sequence[str], title: str, flags: Sequence[Flag], knobs: Collection[str], demos: Sequence[Demo]
) -> dict[str, Any]:
    """The flags that were typed, each checked against its range.

    The `knobs` may take a list, for a sweep. The demos give --help its defaults.
    """
    parser = Parser(description=title, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    for flag in flags:
        text = flag.help([knobs_of(demo).get(flag.argument) for demo in demos]).replace("%", "%%")
        if flag.allowed is None:
            parser.add_argument(f"--{flag.name}", action="store_true", help=text)
        else:
            action = "append" if flag.placeholder().endswith(",...") else "store"  # repeated lists add up
            parser.add_argument(f"--{flag.name}", action=action, metavar=flag.placeholder(), help=text)
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-\.?\d", word):
            joined[-1] += "=" + word  # argparse would take the -1,0 of `--no -1,0` for a flag
        else:
            joined.append(word)
    typed, given = vars(parser.parse_args(joined)), {}
    for flag in flags:
        if flag.argument in typed:
            value = typed[flag.argument]
            text = ",".join(value) if isinstance(value, list) else value
            can_sweep = flag.argument in knobs and "data" not in typed
            given[flag.argument] = flag.read_list(text) if can_sweep else flag.read(text)
    return given


def arguments(flags: Sequence[Flag]) -> set[str]:
    return {flag.argument for flag in flags}
