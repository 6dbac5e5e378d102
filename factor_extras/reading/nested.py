"""Lists and objects inside a cell: as a JSON file or a program gives them, or as a CSV file spells them."""

from __future__ import annotations

import json
import re
from typing import Any

ESCAPE = r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"""  # those that repr() writes
PYTHON_TOKEN = re.compile(
    rf"""(?:(?P<text>'[^'\\\n]*(?:{ESCAPE}[^'\\\n]*)*'|"[^"\\\n]*(?:{ESCAPE}[^"\\\n]*)*")"""
    r"""|(?P<word>None|nan|True|False|\})|(?P<stray>['"])|array\(|,\s*dtype=[^()]{1,20}\))"""
    r"(?P<gap>\s+(?=[^\s,:\]}]))?"  # NumPy writes no commas between the entries of an array
)
JSON_WORDS = {"None": "null", "nan": "null", "True": "true", "False": "false", "}": "}"}


class Nested(str):
    """A cell that is a list or an object, and not a string that looks like one. It reads as its JSON."""

    value: Any


def nested(value: Any) -> Nested:
    cell = Nested(json.dumps(value, ensure_ascii=False, default=as_list, skipkeys=True))
    cell.value = value
    return cell


def is_list(value: Any) -> bool:
    """A list, a tuple, or one of the arrays in which pandas holds a Parquet file's lists."""
    return isinstance(value, (list, tuple)) or (hasattr(value, "__array__") and hasattr(value, "__len__"))


def as_list(value: Any) -> Any:
    """For what JSON does not know."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def value_of(cell: str) -> Any:
    """The list or object in a cell, written as JSON or as pandas prints it. Anything else is a ValueError."""
    if isinstance(cell, Nested):
        return cell.value
    try:
        return json.loads(cell, strict=False)
    except ValueError:
        return json.loads(PYTHON_TOKEN.sub(json_token, cell))


def json_token(token: re.Match[str]) -> str:
    """One token of Python's spelling in JSON's. Python's own parser can be crashed by a long cell."""
    if token["stray"]:
        raise ValueError("a quotation mark is not closed")
    spelt = JSON_WORDS.get(token["word"], "")
    if token["text"]:
        spelt = json.dumps(token["text"][1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape"))
    return spelt + "," if token["gap"] else spelt
