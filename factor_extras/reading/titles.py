"""Step 5: what users, items and groups are called in a report. A program still gets their ids."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from factor_extras.reading.data import Comparisons, People
from factor_extras.reading.second_files import Names, read_labels
from factor_extras.reading.table import Source
from factor_extras.wording import WIDEST_NAME, Problem, shortened
from toy_world import Label

AnyPeople = TypeVar("AnyPeople", bound=People)


class Title(Label):
    """A user's or an item's title from --labels, or a long name cut short."""

    label: str | None  # the whole title, if there is a file of them


def titles_of(names: Sequence[str], labels: Mapping[str, str] | None = None) -> dict[str, str]:
    """What to print for each name. No two are printed alike."""
    whole = {name: labels.get(name, name) if labels else name for name in names}
    short = {name: shortened(x, WIDEST_NAME) if 2 * len(x) > WIDEST_NAME else x for name, x in whole.items()}
    times, titles = Counter(short.values()), {}
    for n, (name, text) in enumerate(short.items(), 1):
        if times[text] > 1:
            text += f" ({name})" if len(name) < 16 else f" ({n})"
        titles[name] = name
        if text != name or labels is not None:
            titles[name] = title = Title(text)
            title.key, title.label = name, None if labels is None else labels.get(name, "")
    return titles


def column_title(data: People, role: str) -> str:
    """The title of the data's column of users or of items, on which a second file is joined."""
    return "+".join(column for column, own in data.account.columns if own == role)


def with_titles(source: Source, data: AnyPeople) -> AnyPeople:
    texts = data.texts if isinstance(data, Comparisons) else None
    named, labels, account = texts.models if texts else data.items, {}, data.account
    if source.labels and not any(named) and not any(data.users):
        raise Problem(
            "--labels is for users, items or models, and this file has only texts.",
            "--labels 用于用户、选项或模型，而这个文件里只有文本。",
        )
    if source.labels:
        of_items, of_users = (
            Names(column_title(data, "item"), named),
            Names(column_title(data, "user"), data.users),
        )
        role, found, sentence = read_labels(source, of_items, of_users)
        labels, account = {role: found}, account._replace(sentences=[*account.sentences, sentence])
    users, groups = titles_of(data.users, labels.get("user")), titles_of(data.groups)
    titles = list(titles_of(named, labels.get("item")).values())
    data = replace(data, users=list(users.values()), groups=[groups[x] for x in data.groups], account=account)
    if isinstance(data, Comparisons) and texts:
        data.texts = texts._replace(models=titles)
    else:
        data.items = titles
    return data
