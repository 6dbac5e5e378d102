"""A page as HTML, with no script and nothing to fetch."""

import html
from collections.abc import Sequence
from itertools import groupby

from factor_extras.blocks import PICTURES, Summaries, Tally, Unprinted
from factor_extras.output.svg import as_svg
from toy_world import Block, Figure, Observation, Table, Words, printable, show, show_figure, show_quote, t

STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #222;
  max-width: 46rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; line-height: 1.25; }
h2 { font-size: 1.2rem; line-height: 1.3; margin-top: 2.4rem;
  border-bottom: 2px solid #0072b2; break-after: avoid; }
h3 { font-size: 1rem; margin-bottom: 0; break-after: avoid; }
pre { background: #f4f6f8; padding: .7rem; white-space: pre-wrap; font-size: .85rem; }
pre span { display: block; padding-left: 2em; text-indent: -2em; }
svg { max-width: 100%; height: auto; display: block; margin: 1rem auto; break-inside: avoid; }
table { border-collapse: collapse; margin: 1rem 0; font-size: .92rem; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; text-align: right; overflow-wrap: normal; }
th { border-bottom: 1.5px solid #222; vertical-align: bottom; }
td { border-bottom: 1px solid #e3e3e3; white-space: nowrap; }
tr { break-inside: avoid; }
.words { text-align: left; white-space: normal; }
.long { overflow-wrap: anywhere; min-width: 5em; }
.wide { overflow-x: auto; }
.figure { display: flex; justify-content: space-between; gap: 1rem;
  margin: 0; padding: .1rem .6rem; border-bottom: 1px solid #e3e3e3; }
.figure b { white-space: nowrap; }
.aside { color: #555; font-size: .92rem; font-weight: normal; margin: .3rem 0; }
.holds, .fails, .answer { border-left: 4px solid #0072b2; padding-left: .7rem; }
.fails { border-color: #d55e00; }
.answer { background: #eef6fb; padding: .7rem; }
@media (max-width: 480px) {
  body { padding: .7rem; } table, pre { font-size: .72rem; } th, td { padding: .2rem; } }
"""
PAGE = """<!DOCTYPE html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""


def safe(text: str) -> str:
    return html.escape(printable(text))


def table_html(table: Table) -> str:
    rows, footnote = table.shown()
    kinds = []
    for cells in zip(*table.rows) if table.rows else [[""] for _ in table.head]:
        texts = [cell for cell in cells if isinstance(cell, str)]
        longest = max(map(len, " ".join(texts).split()), default=0)
        words = isinstance(cells[0], str)
        kinds.append(' class="words long"' if longest > 14 else ' class="words"' if words else "")
    lines = ["".join(f"<th{kind}>{safe(title)}</th>" for kind, title in zip(kinds, table.head.values()))]
    for row in rows:
        lines.append("".join(f"<td{kind}>{safe(show(x, table.digits))}</td>" for kind, x in zip(kinds, row)))
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="wide"><table>\n{body}\n</table></div>' + (
        f'<p class="aside">{safe(footnote)}</p>' if footnote else ""
    )


def words_html(words: Words) -> str:
    if words.kind == "formula":
        return (
            "<pre>" + "".join(f"<span>{safe(line)}\n</span>" for line in words.text.splitlines()) + "</pre>"
        )
    if words.kind == "heading":
        return f"<h2>{safe(words.text)}</h2>"
    if words.kind == "notice":
        return f'<p class="aside">{safe(words.text)}</p>'
    lead = f"<b>{safe(words.lead)}</b>" if words.lead else ""
    return f'<p class="{words.kind}">{lead}{safe(words.text)}</p>'


def block_html(block: Block) -> str:
    if isinstance(block, Words):
        return words_html(block)
    if isinstance(block, PICTURES):
        return as_svg(block)
    if isinstance(block, (Table, Summaries)) and not isinstance(block, Unprinted):
        return table_html(block if isinstance(block, Table) else block.table())
    if isinstance(block, Figure):
        value = show_figure(block.value)
        if block.lecture is not None:
            value += f' <span class="aside">{t("lecture", "讲义")} {show_quote(block.lecture)}</span>'
        return f'<p class="figure"><span>{safe(block.label)}</span><b>{value}</b></p>'
    if isinstance(block, Observation):
        return f'<p class="{"holds" if block.holds else "fails"}">{safe(block.text)}</p>'
    if isinstance(block, Tally):
        return f'<p class="holds">{safe(block.text)} <b>{safe(block.counts())}</b></p>'
    return ""


def as_html(title: str, blocks: Sequence[Block], command: str) -> str:
    parts = []
    for kind, alike in groupby(blocks, key=lambda block: block.kind):
        if kind == "observation":
            parts.append(f"<h3>{t('Observations', '观察')}</h3>")
        parts += map(block_html, alike)
    made_by = f"<h2>{t('Made by', '生成本页的命令')}</h2><pre>{safe(command)}</pre>"
    body = "\n".join([*filter(None, parts), made_by])
    return PAGE.format(language=t("en", "zh-Hans"), title=safe(title), style=STYLE, body=body)
