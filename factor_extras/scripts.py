"""The way to a numbered script. No import statement can name one, and so mypy cannot follow."""

import importlib
from typing import Any

SCRIPTS = {
    1: "01_rasch",
    2: "02_matrix_factorization",
    3: "03_ideal_point",
    4: "04_identification_rashomon",
    5: "05_pairwise_personalization",
    6: "06_community_notes",
    7: "07_tversky_contrast",
}
# The name of each script's modules in demos/, exercises/, quiz/ and reports/.
TOPICS = dict(
    enumerate(
        ["rasch", "factorization", "ideal_point", "rashomon", "pairwise", "community_notes", "tversky"], 1
    )
)


def load(name: str) -> Any:
    """The module of that name."""
    return importlib.import_module(name)


def script(number: int) -> Any:
    return load(SCRIPTS[number])
