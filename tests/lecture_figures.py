"""Rewrite the tables of docs/lecture-figures.md, in a few minutes: python3 -m tests.lecture_figures"""

import json
from pathlib import Path

from tests.support import ROOT, process, script
from toy_world import show_figure, show_quote

PAGE = ROOT / "docs" / "lecture-figures.md"
MARK = "<!-- python3 -m tests.lecture_figures writes the rest of this page. -->\n"


def worlds(n, count, lang):
    return json.loads(process(n, "--demo", "all", "--repeat", count, "--lang", lang, "--json").stdout)


def tables(n, many, one):
    """A lesson's section, from 30 worlds in English and from the default world in Chinese."""
    default = {row["figure"]: row for row in one["tables"]["figures"]}
    yield f"\n### `python3 {Path(script(n)).name} --demo all --repeat 30`\n"
    quoted = [row for row in many["tables"]["figures"] if row["lecture"] is not None]
    if quoted:
        yield "| `--demo` | Figure 数值 | Lecture 讲义 | Default 默认 | Median 中位数 | 5%–95% |"
        yield "|---|---|---|---|---|---|"
    for row in quoted:
        ours = default[row["figure"]]
        first, median, low, high = map(show_figure, (ours["median"], row["median"], row["low"], row["high"]))
        cells = (
            f"{row['label']}<br>{ours['label']}",
            show_quote(row["lecture"]),
            first,
            median,
            f"{low}, {high}",
        )
        yield line(row["demo"], *cells)
    fragile = [(x, ours) for x, ours in zip(many["claims"], one["claims"]) if x["held"] < 30]
    firm = f"{len(many['claims']) - len(fragile)}/{len(many['claims'])}"
    yield "\n" * bool(quoted) + f"Observations that hold on all 30 worlds 在 30 个世界里都成立的观察: {firm}"
    if fragile:
        yield "\n| `--demo` | The others 其余的观察 | Default 默认 | Holds on 成立的世界 |\n|---|---|---|---|"
    for claim, ours in fragile:
        text = f"{claim['text']}<br>{ours['text']}"
        yield line(claim["demo"], text, "✗✓"[ours["held"]], f"{claim['held']}/30")


def line(*cells):
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    lines = [x for n in range(1, 8) for x in tables(n, worlds(n, 30, "en"), worlds(n, 1, "zh"))]
    prose = PAGE.read_text(encoding="utf-8").split(MARK)[0]
    PAGE.write_bytes((prose + MARK + "\n".join(lines) + "\n").encode())
