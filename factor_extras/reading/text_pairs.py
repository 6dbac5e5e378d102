"""Steps 2 and 3, for pairs of texts: whether the cells are texts at all, and what is known of each."""

from __future__ import annotations

import re
import statistics
from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from factor_extras.reading.answers import Answers, answers_in
from factor_extras.reading.data import Texts, numbering
from factor_extras.reading.layouts import TEXT_ROLES
from factor_extras.reading.measures import FEATURES, Measures
from factor_extras.reading.names import one_spelling
from factor_extras.reading.roles import Roles, joined, roles_of, text_columns
from factor_extras.reading.spellings import natural, number
from factor_extras.reading.table import tidied
from factor_extras.reading.text_forms import STRINGS, form_name
from factor_extras.wording import listing
from factor_models import Vector
from toy_world import t

LONGEST_NAME = 80  # characters
AS_ITEMS = {"preferred": "duels", "texts": "arena", "one_hot_texts": "one_hot"}  # the kind, if they are names


def model_roles(roles: Roles) -> tuple[str, str] | None:
    """The roles that name the two texts' authors."""
    pair = ("chosen_model", "rejected_model") if roles.kind == "preferred" else ("model_a", "model_b")
    return pair if set(pair) <= set(roles.at) else None


def holds_texts(roles: Roles) -> bool:
    """Texts are long, or else have several words and seldom recur on other prompts."""
    columns = [roles.table.columns[n] for n in text_columns(roles.kind, roles.at)]
    if not columns or any(roles.options.named.get(role) for role in TEXT_ROLES) or roles.options.numbers:
        return bool(columns)
    if roles.table.texts and not set(roles.table.texts.forms) <= {"", STRINGS}:
        return True
    cells, prompts = [*columns[0], *columns[1]], roles.cells("prompt")
    different = set(cells)
    if 10 * sum(len(cell) > LONGEST_NAME for cell in different) > len(different):
        return True
    wordy = sum(len(cell.split()) > 2 or (len(cell) >= 4 and not cell.isascii()) for cell in different)
    meetings = len(set(zip(cells, prompts + prompts))) if len(set(prompts)) > 1 else len(cells)
    return 2 * wordy > len(different) and meetings < 2 * len(different)


def as_items(roles: Roles) -> Roles:
    """The table read as comparisons of items: the models if it names them, or else the cells themselves."""
    texts = text_columns(roles.kind, roles.at)
    columns = [tidied(x, {}) if n in texts else x for n, x in enumerate(roles.table.columns)]
    at = {role: own for role, own in roles.at.items() if role not in (*TEXT_ROLES, "turn")}
    kind = AS_ITEMS.get(roles.kind, roles.kind)
    if roles.kind in AS_ITEMS:
        sides = [roles.at[role] for role in model_roles(roles) or TEXT_ROLES if role in roles.at]
        at = dict(zip(roles_of(kind), sides)) | {role: at[role] for role in at if role in roles_of(kind)}
    table, notices = replace(roles.table, columns=columns), list(roles.notices)
    if roles.kind in AS_ITEMS and not model_roles(roles):
        flag = ",".join(f"{role}={roles.title(role)}" for role in TEXT_ROLES if role in roles.at)
        notices.append(
            t(
                f'The pairs are read as names of items. If they are texts, use --columns "{flag}".',
                f'这两列读作选项的名字。如果它们是文本，请写 --columns "{flag}"。',
            )
        )
    return replace(roles, table=table, notices=notices, layout=roles.layout._replace(kind=kind), at=at)


class Text(NamedTuple):
    """All that is kept of one."""

    measures: Measures
    numbers: tuple[float, ...]  # from --columns numbers=
    model: str


class ReadTexts(NamedTuple):
    roles: Roles
    firsts: list[Text]  # for each row
    seconds: list[Text]
    prompts: list[str]
    numbers: list[str]  # their names


def read_texts(roles: Roles) -> ReadTexts:
    roles, answers = answers_in(roles)
    measures, every_row = answers.pairs, range(len(roles.table))
    models, notices = [[""] * len(measures)] * 2, [reading_notice(roles, answers), *answers.notices]
    if named := model_roles(roles):
        models = [roles.cells(role) for role in named]
        both = models[0] + models[1]
        spelling, merged = one_spelling(both, zip([*every_row, *every_row], both))
        models, notices = [[spelling[name] for name in side] for side in models], notices + merged
    roles, numbers = named_numbers(replace(roles, notices=[*roles.notices, *notices]))
    firsts, seconds = (
        [
            Text(measures[row][n], tuple(x[n][row] for x in numbers.values()), models[n][row])
            for row in every_row
        ]
        for n in (0, 1)
    )
    return ReadTexts(roles, firsts, seconds, answers.prompts, list(numbers))


def named_numbers(roles: Roles) -> tuple[Roles, dict[str, list[Vector]]]:
    """The pairs of columns that --columns numbers= names, each under what their two titles share."""
    found: dict[str, list[Vector]] = {}
    for pair in roles.options.numbers:
        columns = joined(roles.header, pair)
        if len(columns) != 2:
            among = listing(roles.header, 12)
            raise roles.problem(
                f"numbers= takes two columns, as in numbers=score_a+score_b, not '{pair}'. There are"
                f" {among}.",
                f"numbers= 要写两列，如 numbers=score_a+score_b，而不是“{pair}”。文件的各列是 {among}。",
            )
        sides = [list(map(number, roles.table.columns[n])) for n in columns]
        for n, values in zip(columns, sides):
            for row in (row for row, x in enumerate(values) if not abs(x) < 1e15):
                cell = f"'{roles.table.columns[n][row][:40]}' ({roles.header[n]})"
                raise roles.problem(
                    f"{cell} is not a number of under 16 digits.", f"{cell} 不是 16 位以内的数。", row
                )
        one, other = (re.split(r"[\W_]+", roles.header[n]) for n in columns)
        name = "_".join(word for word in one if word in other)
        name = name if name and name not in (*found, *FEATURES, "user", "bias", "side") else pair
        found[name] = sides
        roles = replace(roles, at={**roles.at, "numbers": [*roles.at.get("numbers", []), *columns]})
    return roles, found


def reading_notice(roles: Roles, answers: Answers) -> str:
    one, other = (roles.header[n] for n in text_columns(roles.kind, roles.at))
    way = f"winner={one},loser={other}" if roles.kind == "preferred" else f"model_a={one},model_b={other}"
    described = []
    for title, form, texts in zip((one, other), answers.forms, zip(*answers.pairs)):
        median = statistics.median_low(text.characters for text in texts)
        described.append(
            t(
                f"'{title}' holds {form_name(form)}, and its median answer has {median:,} characters.",
                f"“{title}”列是{form_name(form)}，回答长度的中位数是 {median:,} 个字符。",
            )
        )
    instead = t(
        f' If they name items, use --columns "{way}".', f'如果它们是选项的名字，请写 --columns "{way}"。'
    )
    if model_roles(roles):
        by_models = f"winner={roles.title('chosen_model')},loser={roles.title('rejected_model')}"
        way = by_models if roles.kind == "preferred" else "response_a="
        instead = t(
            f' To study the models alone, use --columns "{way}".', f'只分析模型请写 --columns "{way}"。'
        )
    return t(" ", "").join(described) + instead


def texts_of(items: Sequence[Text], numbers: Sequence[str]) -> Texts:
    rows = [text.measures.features() | dict(zip(numbers, text.numbers)) for text in items]
    models = sorted({text.model for text in items}, key=natural)
    author = numbering(models)
    features = {name: array("d", (row[name] for row in rows)) for name in rows[0]}
    return Texts(
        features, [author[text.model] for text in items], models, [text.measures.characters for text in items]
    )
