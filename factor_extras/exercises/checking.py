"""--exercise: write a file of blanks for the student, or check it once it is there."""

from __future__ import annotations

import inspect
import linecache
import os
import sys
import threading
import traceback
from collections.abc import Iterable, Mapping, Sequence
from contextvars import copy_context
from copy import deepcopy
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Callable, cast

from factor_extras.exercises.cases import Exercise, Function, fault_in, written
from factor_extras.wording import Problem
from toy_world import Page, Words, command_line, t, wrap

IMPORTS = "import math\nimport random\n\nfrom factor_models import dot, mean, sigmoid, solve\n"
REWARD_SECONDS = 120  # for the lecture's whole world


class Failure(Exception):
    """Why checking stops: a sentence, and then any lines of code or values."""

    def __init__(self, sentence: str, *lines: str) -> None:
        self.sentence, self.lines = sentence, lines


class Endless(Failure):
    """The student's code is still running."""


def blank_file(title: str, exercises: Sequence[Exercise]) -> str:
    command = command_line(t("--exercise", "--exercise --lang zh"))
    how = t(
        f"{title}. Fill in the functions in order, and check them with\n    {command}\n"
        "sigmoid(x) is σ(x), dot(u, v) is the dot product of two lists, and mean(xs) is their average.",
        f"{title}。请按顺序补全各个函数，然后用这条命令检查：\n    {command}\n"
        "sigmoid(x) 就是 σ(x)，dot(u, v) 是两个列表的点积，mean(xs) 是平均值。",
    )
    blank = "    raise NotImplementedError  # " + t(
        "write your code in place of this line", "把这一行换成你的代码"
    )
    functions = [f"def {x.signature}:\n{docstring(x.task, '    ')}\n{blank}\n" for x in exercises]
    return f"{docstring(how, '')}\n\n{IMPORTS}\n\n" + "\n\n".join(functions)


def docstring(text: str, indent: str) -> str:
    lines = [
        part for line in text.split("\n") for part in ([line] if line.startswith(" ") else wrap(line, 84))
    ]
    return "\n".join((indent + line).rstrip() for line in ['"""' + lines[0], *lines[1:], '"""'])


def own_lines(path: Path, frames: Iterable[traceback.FrameSummary]) -> list[str]:
    """The last few of these frames that are in the student's file, each as a place and a line of code."""
    lines = (
        t(f"{path.name}, line {x.lineno}", f"{path.name} 第 {x.lineno} 行") + f":  {x.line}"
        for x in frames
        if x.filename == str(path)
    )
    return list(dict.fromkeys(lines))[-3:]


def watched(path: Path, job: Callable[[], None], seconds: float) -> None:
    """Do a job that runs the student's code. Whatever goes wrong in it becomes a Failure."""
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            job()
        except BaseException as error:  # even a call of exit()
            errors.append(error)

    thread = threading.Thread(target=copy_context().run, args=[attempt], daemon=True)
    thread.start()
    thread.join(seconds)
    if "pdb" in sys.modules:  # the student has set a breakpoint
        thread.join()
    if thread.is_alive() and (frame := sys._current_frames().get(thread.ident or 0)):
        sentence = t(
            f"It was still running after {seconds:g} seconds. Is there a loop that never ends?",
            f"运行了 {seconds:g} 秒还没有结束。是不是有死循环？",
        )
        raise Endless(sentence, *own_lines(path, traceback.extract_stack(frame)))
    for error in errors:
        raise as_failure(path, error)


def as_failure(path: Path, error: BaseException, *inputs: str) -> BaseException:
    lines = own_lines(path, traceback.extract_tb(error.__traceback__))
    if isinstance(error, NotImplementedError):
        return Failure(t("It is not written yet.", "还没有写。"), *lines)
    if isinstance(error, SyntaxError) and error.filename == str(path):
        lines = own_lines(path, [traceback.FrameSummary(str(path), error.lineno or 1, "")])
        return Failure(t("Python cannot read the file: ", "Python 读不懂这个文件：") + error.msg, *lines)
    if isinstance(error, Failure) or not lines:  # the second is a fault of the checker's own
        return error
    what = f"{type(error).__name__}: {error}"[:300]
    return Failure(t("It raised an error. ", "运行时出错了。") + what, *lines, *inputs)


def check(path: Path, exercise: Exercise, function: Function) -> None:
    """Raise a Failure at the first case that is wrong."""

    def on_copies(*arguments: Any) -> Any:
        return function(*deepcopy(arguments))

    for case in exercise.cases(Random(0), on_copies):
        named = zip(exercise.parameters, case.arguments)
        inputs = t("Input:     ", "输入：    ") + (
            case.shown or ", ".join(f"{x} = {written(y)}" for x, y in named)
        )
        try:
            result = on_copies(*case.arguments)
        except Exception as error:
            raise as_failure(path, error, inputs) from None
        if fault := fault_in(case, result):
            expected = [t("Expected:  ", "应当返回：") + written(case.expected)] * case.unique
            yours = [t("Yours:     ", "你的结果：") + written(result)[:400]] * (not case.shown or case.unique)
            raise Failure(fault, inputs, *expected, *yours)


def function_of(exercise: Exercise, names: Mapping[str, Any]) -> Function:
    function: Any = names.get(exercise.name)
    try:
        inspect.signature(function).bind(*exercise.parameters)
    except (TypeError, ValueError):
        missing = t(
            "The file needs a function that starts with this line:", "文件里应当有一个这样开头的函数："
        )
        raise Failure(missing, f"def {exercise.signature}:") from None
    return cast(Function, function)


def check_file(page: Page, path: Path, exercises: Sequence[Exercise]) -> None:
    names: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    source = path.read_bytes()
    linecache.checkcache(str(path))  # so that a quoted line is of the file as it is now
    watched(path, lambda: exec(compile(source, str(path), "exec"), names), exercises[0].seconds)
    for n, exercise in enumerate(exercises, 1):
        page.subject = t(f"Exercise {n} of {len(exercises)}", f"第 {n} 题（共 {len(exercises)} 题）")
        page.heading(exercise.name)
        function = function_of(exercise, names)
        watched(path, partial(check, path, exercise, function), exercise.seconds)
        page.say("Right.", "做对了。")
        watched(path, partial(exercise.reward, page, function), REWARD_SECONDS)
    page.say("That was the last exercise of this script.", "本脚本的编程练习全部完成。")


def give_exercises(number: int, title: str, exercises: Sequence[Exercise]) -> None:
    page, path = Page(), Path(f"my_{number:02}.py").absolute()
    try:
        if not os.path.lexists(path):
            with open(path, "x", encoding="utf-8") as file:
                file.write(blank_file(title, exercises))
            page.say(
                f"Wrote {path.name}. Open it, fill in the first function, and run this command again to check"
                " it.",
                f"已生成 {path.name}。请打开它，补全第一个函数，再运行一次这条命令来检查。",
            )
            return
        check_file(page, path, exercises)
    except OSError as error:
        if error.filename is None:  # a closed pipe
            raise
        raise Problem(
            f"Cannot use {path.name}: {error.strerror}.", f"无法使用 {path.name}：{error.strerror}。"
        ) from None
    except Failure as failure:
        page.say(failure.sentence)
        for line in failure.lines:
            page.add(Words("choice", line, lead="  "))
        print(flush=True)
        if isinstance(failure, Endless):  # nothing else can stop its thread
            os._exit(1)
        sys.exit(1)
