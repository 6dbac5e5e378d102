"""A bad file or flag."""

from __future__ import annotations

from toy_world import t


class Problem(ValueError):
    """The run ends with this message and status 2."""

    def __init__(self, en: str, zh: str | None = None) -> None:
        super().__init__(t(en, zh))
