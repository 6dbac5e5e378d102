"""A question, and the loop that asks them. Nothing is stored."""

from __future__ import annotations

import contextlib
import io
import math
import sys
from collections.abc import Sequence
from random import Random
from typing import Callable, NamedTuple

from factor_extras.reading.spellings import folded, measurement, number
from factor_extras.wording import Problem, listing
from toy_world import Page, Words, printable, show, t

LETTERS = "abcd"


class Option(NamedTuple):
    text: str
    mistake: str = ""  # why it is one. The right choice has none


class Outcome(NamedTuple):
    """Of an experiment."""

    choice: int  # the one that came true
    figures: str


class Slip(NamedTuple):
    """A usual mistake in a calculation, and the number that it gives."""

    number: float
    meaning: str


class Question(NamedTuple):
    """A calculation has a `number`. Others have `choices`, and an `experiment` may settle which is right."""

    covers: str  # the lecture's objectives (§0.1), oral questions (§9) and exercises (§10)
    section: str
    text: str
    hint: str
    solution: str
    number: float = math.nan
    digits: int = 2
    choices: Sequence[Option] = ()
    experiment: Callable[[], Outcome] | None = None
    slips: Sequence[Slip] = ()


def choice(en: str, zh: str, mistake_en: str = "", mistake_zh: str = "") -> Option:
    return Option(t(en, zh), t(mistake_en, mistake_zh))


def slip(number: float, en: str, zh: str) -> Slip:
    return Slip(number, t(en, zh))


def still_a_logit(logit: float) -> Slip:
    return slip(logit, "That is the logit. Put it through σ.", "这是 logit，还要再取 σ。")


def tenths(rng: Random, low: float, high: float) -> float:
    """A number that is easy to work with, and is not 0."""
    return rng.choice([n / 10 for n in range(round(10 * low), round(10 * high) + 1) if n])


def typed_number(text: str, digits: int) -> float:
    """0.73, 0,73 and 73% are one number. In a whole number, or beside a point, a comma sets off thousands."""
    text = folded(text)
    if text.endswith("%"):
        return number(text[:-1]) / 100
    return measurement(text, ".") if not digits or "." in text else number(text)


def listen(page: Page, question: Question) -> float | None:
    """A number, or the place of a choice; or None for an empty line. A slip of the hand costs no try."""
    letters = list(LETTERS[: len(question.choices)])
    while text := input("> ").strip():
        if not sys.stdin.isatty():  # a pipe does not show what was typed
            print(printable(text))
        word = folded(text).strip("().")
        if word in letters:
            return letters.index(word)
        if not letters and not math.isnan(typed_number(text, question.digits)):
            return typed_number(text, question.digits)
        wanted = t(" or ", " 或").join(t("", " ") + x for x in letters) or t("a number", "一个数")
        page.say(f"Type {wanted}; or just Enter for the solution.", f"请输入{wanted}；直接回车可以看解答。")
    return None


def is_right(question: Question, given: float) -> bool:
    """To the digits that were asked for. A half may be rounded either way."""
    close = abs(given - question.number) <= 0.5 * 10**-question.digits + 1e-9
    return close or round(given, question.digits) == round(question.number, question.digits)


def show_question(page: Page, question: Question) -> None:
    page.say(question.text)
    for letter, option in zip(LETTERS, question.choices):
        page.add(Words("choice", option.text, lead=f"  {letter})  "))
    if not question.choices and question.digits:
        page.say(f"Answer to {question.digits} decimals.", f"答案保留 {question.digits} 位小数。")


def put_to_student(page: Page, question: Question) -> int:
    """The try on which the answer was right, or 0."""
    show_question(page, question)
    given, figures = listen(page, question), ""
    if question.experiment:
        page.say("Running the experiment ...", "正在做实验……")
        right, figures = question.experiment()
        question = question._replace(number=right, digits=0)
    elif question.choices:
        question = question._replace(number=[x.mistake for x in question.choices].index(""), digits=0)

    tries = 0
    while given is not None:
        tries += 1
        if is_right(question, given):
            break
        slips = (x.meaning for x in question.slips if is_right(question._replace(number=x.number), given))
        mistake = question.choices[int(given)].mistake if question.choices else next(slips, "")
        page.say(f"Not quite. {mistake}".strip(), f"不对。{mistake}")
        given = None
        if tries == 1:
            page.say(f"Hint: {question.hint} Try once more.", f"提示：{question.hint}再试一次。")
            given = listen(page, question)

    answer = LETTERS[int(question.number)] if question.choices else show(question.number, question.digits)
    verdict = t("Right: ", "答对了：") if given is not None else t("The answer is ", "答案是 ")
    parts = [verdict + answer + t(".", "。"), figures, question.solution]
    page.say(t(" ", "").join(filter(None, parts)) + t(f" ({question.section})", f"（{question.section}）"))
    return tries if given is not None else 0


def heading_of(question: Question) -> str:
    kind = t("explain", "概念题") if question.choices else t("work it out", "算一算")
    kind = t("predict, then see", "先预测，再看实验") if question.experiment else kind
    covers = question.covers
    for en, zh in ("objective", "目标"), ("oral question", "口试题"), ("exercise", "练习"), (", ", "、"):
        covers = covers.replace(en, t(en, zh))
    return kind + (t(f" ({covers})", f"（{covers}）") if covers else "")


def shuffled_choices(rng: Random, question: Question) -> Question:
    """An experiment's outcome follows its choice to the new place."""
    order, experiment = rng.sample(range(len(question.choices)), len(question.choices)), question.experiment
    question = question._replace(choices=[question.choices[n] for n in order])
    if experiment is None:
        return question

    def reordered() -> Outcome:
        outcome = experiment()
        return outcome._replace(choice=order.index(outcome.choice))

    return question._replace(experiment=reordered)


def give_quiz(rng: Random, title: str, questions: Sequence[Question]) -> None:
    if sys.stdin is None:
        raise Problem(
            "--quiz reads your answers, but the input is closed.", "--quiz 要读入回答，但输入已关闭。"
        )
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    page, tries = Page(), []
    page.say(
        f"{title}. {len(questions)} questions, with two tries each, of which the first counts. An empty line"
        " skips to the solution.",
        f"{title}。共 {len(questions)} 题，每题可以答两次，只有第一次计分。直接回车可以看解答。",
    )
    with contextlib.suppress(EOFError):
        for n, question in enumerate(questions, 1):
            page.subject = t(f"Question {n}", f"第 {n} 题")
            page.heading(heading_of(question))
            tries.append(put_to_student(page, shuffled_choices(rng, question)))
        score = f"{tries.count(1)}/{len(questions)}"
        shaky = listing(list(dict.fromkeys(x.section for x, n in zip(questions, tries) if n != 1)))
        advice = (
            t(f"Reread {shaky}.", f"建议重读：{shaky}。")
            if shaky
            else t("Nothing to reread.", "没有需要重读的地方。")
        )
        page.say(f"Score: {score}. {advice}", f"得分：{score}。{advice}")
    print(flush=True)
