"""A page as records for programs: its figures and tables by name, and all of it as JSON."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from factor_extras.blocks import Answer, Summaries, Summary, Tally, Verdict
from factor_extras.reading.titles import Title
from toy_world import Block, Figure, Observation, Table, Value, Words, key_of

Record = dict[str, Value]


def plain(value: Value) -> Value:
    """A value as --json gives it: a label's key, and null for what is not a number."""
    return None if isinstance(value, float) and not math.isfinite(value) else key_of(value)


def followed_cells(table: Table) -> Iterator[Figure]:
    """The cells that count as figures. Each is named by the keys of its table, its row and its column."""
    first_title = next(iter(table.head.values()))
    for row in table.rows if table.follow else ():
        cells, quotes = dict(zip(table.head, row)), table.lecture.get(key_of(row[0]), {})
        row_key = "_".join(re.findall(r"[^\W_]+", str(plain(row[0])).lower()))
        row_title = row[0] if isinstance(row[0], str) else f"{first_title} = {row[0]}"
        for key in table.follow:
            title = f"{row_title}: {table.head[key]}"
            yield Figure(f"{table.name}_{row_key}_{key}", title, cells[key], quotes.get(key))


def figures_in(blocks: Iterable[Block]) -> dict[str, Figure]:
    """The single figures, those in tables, and the medians of many worlds."""
    figures: list[Figure] = []
    for block in blocks:
        if isinstance(block, Figure):
            figures.append(block)
        elif isinstance(block, Table):
            figures += followed_cells(block)
        elif isinstance(block, Summaries) and not block.knob:
            figures += [summary.median for summary in block.summaries]
    return {figure.name: figure for figure in figures}


def summary_record(block: Summaries, summary: Summary) -> Record:
    value, figure, low, high = summary
    record: Record = {"figure": figure.name, "label": figure.label, "median": plain(figure.value)}
    record |= {"low": plain(low), "high": plain(high)}
    if block.knob:
        return {"value": value, **record, "demo": block.demo}
    quoted = None if figure.lecture is None else float(figure.lecture)
    return {"demo": block.demo, **record, "lecture": quoted}


def record_of(table: Table, row: Sequence[Value]) -> Record:
    """An item stands under its id, and its title from --labels beside that."""
    record = dict(zip(table.head, map(plain, row)))
    return (
        record | {"label": row[0].label} if isinstance(row[0], Title) and row[0].label is not None else record
    )


def tables_in(blocks: Iterable[Block]) -> dict[str, list[Record]]:
    tables: dict[str, list[Record]] = {}
    for block in blocks:
        if isinstance(block, Table):
            tables[block.name] = [record_of(block, row) for row in block.rows]
        elif isinstance(block, Summaries):
            tables.setdefault(block.name, []).extend(summary_record(block, x) for x in block.summaries)
    return tables


def as_json(blocks: Sequence[Block]) -> str:
    return json.dumps(all_said(blocks), allow_nan=False)


def all_said(blocks: Sequence[Block]) -> dict[str, Any]:
    """Everything that was said, as one object."""
    figures = {name: plain(figure.value) for name, figure in figures_in(blocks).items()}
    said: dict[str, Any] = {"tables": tables_in(blocks), "figures": figures, "claims": [], "notices": []}
    for block in blocks:
        if isinstance(block, Observation):
            said["claims"].append({"text": block.text, "holds": block.holds})
        elif isinstance(block, Tally):
            for value, held in block.held.items():
                claim = {"text": block.text, "held": held, "of": block.of, "demo": block.demo}
                said["claims"].append(claim if value is None else {**claim, "value": value})
        elif isinstance(block, Words) and block.kind == "notice":
            said["notices"].append(block.text)
        elif isinstance(block, Verdict):
            said.setdefault("verdict", {}).update(block.values)
        elif isinstance(block, Answer):
            said["notices"].append(block.text)
            said |= {"answer": block.text, "headline": block.headline}
            said["findings"] = [{"kind": x.key, "text": x.text} for x in block.findings]
    return said
