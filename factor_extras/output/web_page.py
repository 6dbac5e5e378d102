"""A page as HTML, with no script and nothing to fetch."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from factor_extras.blocks import PICTURES, Answer, Caption, Drawn, Section, Summaries, Tally, Trimmed
from factor_extras.blocks import Unprinted, UnprintedFigure
from factor_extras.output.style import STYLE
from factor_extras.output.svg import as_svg, picture_title
from toy_world import Block, Figure, Observation, Table, Value, Words, printable, show, show_figure
from toy_world import show_quote, t

MOST_FOLDED = 1000  # rows. The rest of a longer table is left to its CSV
Links = Mapping[str, str]  # the file of each table that was saved
PAGE = """<!DOCTYPE html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
</head>
<body style="margin: 0">
{body}
</body>
</html>
"""


def safe(text: str) -> str:
    return html.escape(printable(text))


def rows_html(table: Table, rows: Sequence[Sequence[Value]]) -> str:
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
    return f'<div class="wide"><table>\n{body}\n</table></div>'


def table_html(table: Table, links: Links) -> str:
    """A long table shows its head and its tail, and folds the whole away under them."""
    (rows, footnote), count = table.shown(), len(table.rows)
    everything = t(f"All {count:,} rows", f"全部 {count:,} 行")

    def folded() -> str:
        whole = rows_html(table, table.rows[:MOST_FOLDED])
        return f"<details><summary>{everything}</summary>{whole}</details>"

    if isinstance(table, Drawn):
        return folded()
    if count <= table.most_rows:
        return rows_html(table, rows) + (f'<p class="aside">{safe(footnote)}</p>' if footnote else "")
    if count <= MOST_FOLDED:
        return rows_html(table, rows) + folded()
    place = safe(f'.tables["{table.name}"]')
    if name := links.get(table.name):
        place = f'<a href="{html.escape(quote(name))}">{safe(name)}</a>'
    return rows_html(table, rows) + f'<p class="aside">{everything}{t(": ", "：")}{place}</p>'


def words_html(words: Words) -> str:
    if words.kind == "formula":
        return (
            "<pre>" + "".join(f"<span>{safe(line)}\n</span>" for line in words.text.splitlines()) + "</pre>"
        )
    if words.kind == "notice":
        return f'<p class="aside">{safe(words.text)}</p>'
    lead = f"<b>{safe(words.lead)}</b>" if words.lead else ""
    return f'<p class="{words.kind}">{lead}{safe(words.text)}</p>'


def answer_html(answer: Answer) -> str:
    findings = "".join(f"<dt>{safe(x.label)}</dt><dd>{safe(x.text)}</dd>" for x in answer.findings)
    headline = safe(t("Answer: ", "结论：") + answer.headline)
    return f'<div class="answer"><strong>{headline}</strong><dl>{findings}</dl></div>'


def block_html(block: Block) -> str:
    if isinstance(block, Answer):
        return answer_html(block)
    if isinstance(block, Words):
        return words_html(block)
    if isinstance(block, Figure) and not isinstance(block, UnprintedFigure):
        value = show_figure(block.value)
        if block.lecture is not None:
            value += f' <span class="aside">{t("lecture", "讲义")} {show_quote(block.lecture)}</span>'
        return f'<p class="figure"><span>{safe(block.label)}</span><b>{value}</b></p>'
    if isinstance(block, Observation):
        return f'<p class="{"holds" if block.holds else "fails"}">{safe(block.text)}</p>'
    if isinstance(block, Tally):
        return f'<p class="holds">{safe(block.text)} <b>{safe(block.counts())}</b></p>'
    return ""


class Part(NamedTuple):
    """A section of the page."""

    title: str
    blocks: list[Block]
    place: int = 1  # the findings; then 2 for the account, and 3 for the method


def parts_of_page(blocks: Sequence[Block]) -> tuple[str, list[Part]]:
    """A report's question, if these are a report; and the sections, in the order of the page."""
    answers = [block for block in blocks if isinstance(block, Answer)]
    question, parts = "", [Part("", list(answers))]
    for block in blocks:
        if isinstance(block, Words) and block.kind == "heading":
            question = block.text if answers else ""
            parts.append(Part(t("What was read", "数据概况"), [], 2) if answers else Part(block.text, []))
        elif isinstance(block, Section):
            parts.append(Part(block.title, [], 3 if block.appendix else 1))
        elif not isinstance(block, Answer):
            parts[-1].blocks.append(block)
    return question, sorted(parts, key=lambda part: part.place)


def part_html(part: Part, counts: Counter[str], links: Links) -> Iterator[str]:
    """Tables and pictures are numbered through `counts`. Without a caption, they repeat a title."""
    if part.title:
        yield f"<h2>{safe(part.title)}</h2>"
    for before, block in zip([None, *part.blocks], part.blocks):
        if block.kind == "observation" and not (before and before.kind == "observation"):
            yield f"<h3>{t('Observations', '观察')}</h3>"
        shown = block.table() if isinstance(block, Summaries) else block
        shown = shown.visible() if isinstance(shown, Trimmed) else shown
        if isinstance(shown, PICTURES):
            kind, body, words = t("Figure", "图"), as_svg(shown), picture_title(shown)
        elif isinstance(shown, Table) and not isinstance(shown, Unprinted):
            kind, body, words = t("Table", "表"), table_html(shown, links), part.title
        else:
            yield block_html(block)
            continue
        counts[kind] += 1
        words = before.text if isinstance(before, Caption) else words
        legend = f"<figcaption><b>{kind} {counts[kind]}{t('. ', '　')}</b>{safe(words)}</figcaption>"
        if isinstance(shown, Table):
            yield f'<figure class="listing">{legend}{body}</figure>'
        else:
            yield f'<figure class="picture">{body}{legend}</figure>'


def article_html(title: str, blocks: Sequence[Block], command: str, links: Links) -> str:
    """The page's body. Its classes stop a notebook from setting people's dollar signs as mathematics."""
    question, parts = parts_of_page(blocks)
    lines, counts = [f"<h1>{safe(title or question)}</h1>"], Counter[str]()
    if title and question:
        lines.append(f"<p>{safe(question)}</p>")
    for part in parts:
        lines += part_html(part, counts, links)
    made_by = t("Made by this command, with folders left out", "生成本页的命令（省略了文件夹）")
    lines.append(f"<h2>{made_by}</h2><pre>{safe(command)}</pre>")
    body = "\n".join([f"<style>{STYLE}</style>", *filter(None, lines)])
    return f'<div class="report tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def as_html(title: str, blocks: Sequence[Block], command: str, links: Links) -> str:
    body, title = article_html(title, blocks, command, links), title or parts_of_page(blocks)[0]
    return PAGE.format(language=t("en", "zh-Hans"), title=safe(title), body=body)


def title_of(page: str) -> str:
    """Of a saved page."""
    found = re.search("<title>([^<]*)</title>", page)
    return html.unescape(found[1]) if found else ""


def with_links(page: str, name: str, titles: Mapping[str, str]) -> str:
    """The saved page of that name, opening with a link to each other page of its folder."""
    links = "".join(
        f'<li><a href="{html.escape(quote(other))}">{safe(titles[other] or other)}</a></li>'
        for other in sorted(titles, key=lambda other: (len(other), other))
        if other != name
    )
    nav = f'<nav class="report" style="padding-bottom: 0"><ul>{links}</ul></nav>\n' if links else ""
    return re.sub(r"(<body[^>]*>\n)(<nav .*</nav>\n)?", lambda found: found[1] + nav, page, count=1)
