"""Small pieces of sentences and tables, in both languages."""

from __future__ import annotations

from collections.abc import Sequence

from toy_world import cell_width, label, printable, t


def listing(names: Sequence[str], most: int = 6) -> str:
    """The first few names, and how many are left."""
    text = t(", ", "、").join(names[:most])
    if len(names) > most:
        text += t(f" and {len(names) - most} more", f" 及另外 {len(names) - most} 个")
    return text


def shortened(text: str, width: int) -> str:
    """The text, cut to `width` terminal cells with dots if it is longer."""
    text = printable(text[: 4 * width])
    if cell_width(text) <= width:
        return text
    while cell_width(text) > width - 2:
        text = text[:-1]
    return text + ".."


def show_p(p: float) -> str:
    return f"p = {p:.2g}" if p >= 1e-4 else "p < 0.0001"


def gain_head() -> dict[str, str]:
    return {"gain": t("Gain", "收益"), "low": t("Low", "下限"), "high": t("High", "上限")}


def everyone() -> str:
    return label("(all)", "（全部）")


def spelt(argument: str) -> str:
    """The flag that sets an argument."""
    return "--" + argument.replace("_", "-")


def status_name(status: str) -> str:
    """Of a note, in Community Notes."""
    chinese = {"helpful": "有用", "not helpful": "没用", "needs more ratings": "需要更多评价"}
    return label(status, chinese[status])
