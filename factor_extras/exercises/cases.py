"""What an exercise is, and how one result of a student's function is judged."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, Callable, NamedTuple

from factor_extras.quiz.asking import tenths
from factor_models import Vector
from toy_world import Page, t

Function = Callable[..., Any]


class Case(NamedTuple):
    """One call. A result must have the shape of `expected`."""

    arguments: tuple[Any, ...]
    expected: Any
    mistakes: Sequence[tuple[Any, str]] = ()  # what each usual mistake would return, and what it means
    judge: Callable[[Any], str] | None = None  # says what else is wrong with a result, if anything is
    unique: bool = True  # if not, other results can be right too, and the judge alone decides
    shown: str = ""  # the input in words, where the arguments are too long to print


class Exercise(NamedTuple):
    signature: str
    task: str  # the docstring. A line that starts with spaces is a formula, and is not wrapped
    cases: Callable[[Random, Function], Iterable[Case]]  # the first is small enough to do by hand
    reward: Callable[[Page, Function], None]  # prints the lecture's figure, by the student's function
    seconds: float = 3  # after which it counts as an endless loop

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def parameters(self) -> list[str]:
        return self.signature.partition("(")[2].rstrip(")").split(", ")


def in_shape_of(expected: Any, result: Any) -> Any:
    """The result as plain lists, sets and floats, so that any container will do. Else a ValueError."""
    if expected is None or (result is None and isinstance(expected, float)):
        return result
    if isinstance(expected, (int, float)):
        if not hasattr(result, "__float__") or isinstance(result, Iterable):
            raise ValueError
        return float(result)
    if not isinstance(result, Iterable) or isinstance(result, str):
        raise ValueError
    if isinstance(expected, set):
        return {in_shape_of(0, entry) for entry in result}
    entries = list(result)
    if len(entries) != len(expected):
        raise ValueError
    return [in_shape_of(like, entry) for like, entry in zip(expected, entries)]


def close(one: Any, other: Any) -> bool:
    if isinstance(one, (list, tuple)):
        return all(map(close, one, other))
    if isinstance(one, (int, float)) and isinstance(other, (int, float)):
        return math.isclose(one, other, rel_tol=1e-5, abs_tol=1e-5)
    return bool(one == other)


def written(value: Any) -> str:
    """A value as one would type it, with four digits."""
    if isinstance(value, float):
        return f"{round(value, 7) + 0.0:.4g}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {written(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, (set, frozenset)):
        return "{" + ", ".join(sorted(map(written, value))) + "}"
    if isinstance(value, (list, tuple)):
        entries = ", ".join(map(written, value))
        return f"[{entries}]" if isinstance(value, list) else f"({entries})"
    return repr(value)


def fault_in(case: Case, result: Any) -> str:
    """What is wrong with a result, or nothing."""
    if result is None and case.expected is not None and not any(x is None for x, _ in case.mistakes):
        return t("It returned None. Is a return missing?", "函数返回了 None。是不是少了 return？")
    try:
        result = in_shape_of(case.expected, result)
    except ValueError:
        return t(
            "The result has the wrong shape. Compare what it holds, and how many entries, with the"
            " docstring.",
            "返回值的形状不对。请对照函数的说明，看看应该返回几样东西，每样有多长。",
        )
    if case.unique and close(case.expected, result):
        return ""
    for wrong, meaning in case.mistakes:
        if close(wrong, result):
            return meaning
    found = case.judge(result) if case.judge else ""
    return found or t("The result is not the expected one.", "结果与预期的不同。") * case.unique


def numbers(rng: Random, count: int, size: float = 2) -> Vector:
    """With one decimal, and never 0, which would hide a mistake."""
    return [tenths(rng, -size, size) for _ in range(count)]
