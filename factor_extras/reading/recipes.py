"""The shapes of file that must be reshaped first, and the recipe in the manual for each."""

import re

from factor_extras.reading.layouts import ONE_USER
from factor_extras.reading.spellings import letters
from factor_extras.reading.table import FileTable
from toy_world import t

RECIPES = {  # by their headings
    "columns": ("A column for each annotator", "每个标注员一列"),
    "list": ("A list in one cell", "一格里有一串回答"),
    "keyed": ("JSON keyed by id", "以编号为键的 JSON"),
    "nested": ("Reviews inside a record", "记录里嵌套着评价"),
    "scores": ("Two scores", "两个分数"),
    "several": ("Several files", "多个文件"),
    "unpaired": ("Unpaired labels", "不成对的标签"),
}


def see_recipe(name: str) -> str:
    en, zh = RECIPES[name]
    return t(f"See “{en}” in docs/recipes.md.", f"请看 docs/recipes.zh.md 里的“{zh}”。")


def recipe_for(table: FileTable) -> str:
    """A pointer to the recipe that a header calls for, or nothing."""
    keys = set(map(letters, table.header))
    firsts = [column[0] for column in table.columns if len(column)]
    scores = [
        key for key in keys if re.fullmatch(r"(score|rating|reward).{1,8}|.{1,10}(score|rating|reward)", key)
    ]
    shapes = {
        "columns": sum(bool(ONE_USER.fullmatch(title)) for title in table.header) > 1,
        "unpaired": {"prompt", "label"} <= keys and not keys.isdisjoint({"completion", "response"}),
        "scores": len(scores) == 2,
        "nested": any(re.match(r"""\[ ?\{ ?["'](?!role|from|content|value)""", cell) for cell in firsts),
        "list": any(
            re.match(r"""\[ ?["']?-?\w{1,12}["']?[, ]|\w{1,8}(, ?\w{1,8}){2,}$""", cell) for cell in firsts
        ),
    }
    return next((see_recipe(name) for name in shapes if shapes[name]), "")
