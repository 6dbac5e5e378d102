"""--save: a run as a folder, with a page, an SVG for each picture and a CSV for each table.

A student can skip this file.
"""

from __future__ import annotations

import csv
import hashlib
import html
import io
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from factor_extras.blocks import (
    Answer,
    Block,
    Figure,
    Heading,
    Moral,
    Notice,
    Observation,
    Page,
    Paragraph,
    Spread,
    Table,
    Tally,
    Verbatim,
    plain,
    tables_in,
)
from factor_extras.output.svg import as_svg
from factor_extras.pictures import PICTURES
from factor_extras.reading.table import Problem
from factor_extras.wording import Value, printable, show, show_figure, show_quote
from toy_world import t

RECORD = ".saved-files.json"  # each file that a save wrote, with its SHA-256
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

# --------------------------------------------------------------------------------------- The page


def safe(text: str) -> str:
    return html.escape(printable(text))


def table_html(table: Table) -> str:
    if not table.printed:
        return ""
    rows, footnote = table.shown()
    kinds = []
    for cells in zip(*table.rows) if table.rows else [[""] for _ in table.head]:
        longest = max(
            (len(word) for cell in cells if isinstance(cell, str) for word in cell.split()), default=0
        )
        words = isinstance(cells[0], str)
        kinds.append(' class="words long"' if longest > 14 else ' class="words"' if words else "")
    lines = ["".join(f"<th{kind}>{safe(title)}</th>" for kind, title in zip(kinds, table.head.values()))]
    lines += [
        "".join(f"<td{kind}>{safe(show(x, table.digits))}</td>" for kind, x in zip(kinds, row))
        for row in rows
    ]
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="wide"><table>\n{body}\n</table></div>' + (
        f'<p class="aside">{safe(footnote)}</p>' if footnote else ""
    )


def block_html(block: Block) -> str:
    if isinstance(block, PICTURES):
        return as_svg(block)
    if isinstance(block, (Table, Spread)):
        return table_html(block if isinstance(block, Table) else block.table())
    if isinstance(block, Verbatim):
        return (
            "<pre>" + "".join(f"<span>{safe(line)}\n</span>" for line in block.text.splitlines()) + "</pre>"
        )
    if isinstance(block, Figure):
        quoted = (
            ""
            if block.lecture is None
            else f' <span class="aside">{t("lecture", "讲义")} {show_quote(block.lecture)}</span>'
        )
        return (
            f'<p class="figure"><span>{safe(block.label)}</span><b>{show_figure(block.value)}{quoted}</b></p>'
        )
    if isinstance(block, Observation):
        return f'<p class="{"holds" if block.holds else "fails"}">{safe(block.text)}</p>'
    if isinstance(block, Tally):
        return f'<p class="holds">{safe(block.text)} <b>{safe(block.counts())}</b></p>'
    if isinstance(block, Answer):
        return f'<p class="answer"><b>{t("Answer: ", "结论：")}</b>{safe(block.text)}</p>'
    if isinstance(block, Moral):
        return f"<p><b>{t('So what: ', '启示：')}</b>{safe(block.text)}</p>"
    if isinstance(block, Notice):
        return f'<p class="aside">{safe(block.text)}</p>'
    if isinstance(block, Heading):
        return f"<h2>{safe(block.text)}</h2>"
    return f"<p>{safe(block.text)}</p>" if isinstance(block, Paragraph) else ""


def as_html(title: str, blocks: Sequence[Block], command: str) -> str:
    parts = []
    for previous, block in zip([None, *blocks], blocks):
        if isinstance(block, (Observation, Tally)) and not isinstance(previous, (Observation, Tally)):
            parts.append(f"<h3>{t('Observations', '观察')}</h3>")
        parts.append(block_html(block))
    made_by = f"<h2>{t('Made by', '生成本页的命令')}</h2><pre>{safe(command)}</pre>"
    body = "\n".join([*filter(None, parts), made_by])
    return PAGE.format(language=t("en", "zh-Hans"), title=safe(title), style=STYLE, body=body)


# ------------------------------------------------------------------------------------- The tables


def inert(value: Value) -> Value:
    """A spreadsheet would run text that starts like a formula. An apostrophe in front keeps it text."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if re.match(r"\s*[-=+@－＝＋＠]", text) else text


def as_csv(keys: Sequence[str], records: Sequence[dict[str, Value]]) -> str:
    text = io.StringIO()
    rows = [keys, *([inert(plain(record[key])) for key in keys] for record in records)]
    # Quoted, so that no semicolon can start a cell.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return "\ufeff" + text.getvalue()  # by this mark Excel knows UTF-8


# ------------------------------------------------------------------------------------- The folder


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Folder:
    """Where a run is saved. It is tried at once, so that no work is lost to a bad path."""

    def __init__(self, name: str) -> None:
        self.path = Path(name).expanduser()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise self.unwritable(error) from None
        self.earlier_files()

    def unwritable(self, error: OSError) -> Problem:
        return Problem(
            f"Cannot save in the folder {self.path}: {error.strerror}.",
            f"无法写入文件夹 {self.path}：{error.strerror}。",
        )

    def earlier_files(self) -> list[Path]:
        """The files that an earlier save wrote, and that nobody has changed since."""
        record = self.path / RECORD
        if not record.exists() and not record.is_symlink():
            return []
        try:
            saved = dict(json.loads(record.read_bytes())["files"])
        except (OSError, ValueError, KeyError, TypeError):
            raise Problem(
                f"{record} was not written by --save. Choose another folder.",
                f"{record} 不是 --save 写的，请换一个文件夹。",
            ) from None
        files = [
            file
            for file in self.path.iterdir()
            if file.name in saved and file.is_file() and not file.is_symlink()
        ]
        return [record, *(file for file in files if saved[file.name] == fingerprint(file.read_bytes()))]

    def write(self, name: str, content: bytes) -> str:
        """Write a new file, under the first free name of name, name-2, name-3, …"""
        stem, _, ending = name.rpartition(".")
        for n in range(2, 10_000):
            try:
                with open(self.path / name, "xb") as file:
                    file.write(content)
                break
            except FileExistsError:
                name = f"{stem}-{n}.{ending}"
        return name

    def save(self, page: Page, title: str, command: str) -> None:
        texts = {"index.html": as_html(title, page.blocks, command)}
        pictures = [block for block in page.blocks if isinstance(block, PICTURES)]
        texts |= {f"figure-{n}.svg": as_svg(picture) for n, picture in enumerate(pictures, 1)}
        heads = {block.name: list(block.head) for block in page.blocks if isinstance(block, Table)}
        for name, records in tables_in(page.blocks).items():
            texts[f"{name}.csv"] = as_csv(list(records[0]) if records else heads.get(name, []), records)
        try:
            for file in self.earlier_files():
                file.unlink()
            written = {
                self.write(name, text.encode()): fingerprint(text.encode()) for name, text in texts.items()
            }
            self.write(RECORD, json.dumps({"files": written}, indent=1).encode())
        except OSError as error:
            raise self.unwritable(error) from None
        for wanted, name in zip(texts, written):
            if name != wanted:
                page.say(
                    f"{wanted} is yours, so it was left alone, and this run's is {name}.",
                    f"{wanted} 是你自己的文件，没有改动；本次的存为 {name}。",
                )
        index, tables = self.path / next(iter(written)), len(texts) - len(pictures) - 1
        page.say(
            f"Saved {index}. Beside it are the figures ({len(pictures)}) and the tables ({tables}).",
            f"已保存 {index}，以及 {len(pictures)} 张图和 {tables} 张表。",
        )
