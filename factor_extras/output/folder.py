"""--save: a run as a folder, with a page, an SVG for each picture and a CSV for each table.

A save replaces only what the same script wrote there from the same data, and does so all or not at all.
"""

import contextlib
import csv
import html
import io
import itertools
import json
import os
import re
import shlex
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from factor_extras.blocks import PICTURES
from factor_extras.output.records import Record, plain, tables_in
from factor_extras.output.replacing import RECORD, fingerprint, locked, replace_files, undo_unfinished
from factor_extras.output.svg import as_svg
from factor_extras.output.web_page import as_html, title_of, with_links
from factor_extras.reading.table import Records
from factor_extras.wording import Problem, listing
from toy_world import Block, Page, Table, Value, printable

FORMULA = r"\s*[-=+@－＝＋＠'].*"
NUMBER_OR_DATE = r"[\d.,]*\d[\d.,]*(e[+-]?\d+)?|\d{1,4}([-/:]\d{1,2}){1,2}(\d\d)?|true|false"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|march|april|june|july|sept)[- ]?\d{1,4}"
ALTERED = re.compile(f"{FORMULA}|{NUMBER_OR_DATE}|{MONTH}", re.IGNORECASE)  # by a spreadsheet
KEPT = re.compile(r"0|[1-9]\d{0,10}")  # a spreadsheet shows such a number as it is written


def inert(value: Value) -> Value:
    """An apostrophe in front stops a spreadsheet from running a formula, or rewriting a number or a date."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if ALTERED.fullmatch(text) and not KEPT.fullmatch(text) else text


def as_csv(keys: Sequence[str], records: Sequence[dict[str, Value]]) -> str:
    text = io.StringIO()
    rows = [keys, *([inert(plain(record[key])) for key in keys] for record in records)]
    # Quoted, so that no semicolon can start a cell.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return "\ufeff" + text.getvalue()  # by this mark Excel knows UTF-8


def csv_name(table: str) -> str:
    return re.sub(r"[^\w-]", "_", table) + ".csv"


def files_of(blocks: Sequence[Block], tables: Mapping[str, list[Record]]) -> dict[str, str]:
    """All but the page, which links to these."""
    pictures = [block for block in blocks if isinstance(block, PICTURES)]
    texts = {f"figure-{n}.svg": as_svg(picture) for n, picture in enumerate(pictures, 1)}
    heads = {block.name: list(block.head) for block in blocks if isinstance(block, Table)}
    for name, records in tables.items():
        texts[csv_name(name)] = as_csv(list(records[0]) if records else heads.get(name, []), records)
    return texts


class Saved(NamedTuple):
    """The record of a folder."""

    files: dict[str, str]  # each one that a save wrote, with its SHA-256
    runs: dict[str, list[str]]  # each run's files. A record of version 1 has none


class Folder:
    """Where a run is saved. It is tried at once, so that no work is lost to a bad path."""

    def __init__(self, name: str, script: str, data: str, inputs: Iterable[str]) -> None:
        """`data` is the file of --data, or nothing; `inputs` are all the files that the run reads."""
        if not name.strip():
            raise Problem("--save needs the name of a folder.", "--save 后面要写文件夹的名字。")
        self.path, self.script, self.data = Path(name).expanduser(), script, data
        self.inputs = [path for path in inputs if not isinstance(path, Records) and os.path.exists(path)]
        with self.plain_errors():
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        self.run = self.script
        if isinstance(data, Records):
            self.run += f" rows {data.fingerprint}"
        elif data:  # seen from the folder, so that both can be moved together; and hashed, to show no path
            place = os.path.realpath(data)
            with contextlib.suppress(ValueError):  # on Windows, there is no way from one drive to another
                place = os.path.relpath(place, self.path.resolve())
            self.run += " " + fingerprint(os.fsencode(place))
        self.record()

    @contextlib.contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Problem(
                f"Cannot save in the folder {self.path}: {error.strerror}.",
                f"无法写入文件夹 {self.path}：{error.strerror}。",
            ) from None

    def record(self) -> Saved:
        path = self.path / RECORD
        if not os.path.lexists(path):
            return Saved({}, {})
        try:
            found = json.loads(path.read_bytes())
            runs = {run: list(map(str, names)) for run, names in dict(found.get("runs", {})).items()}
            return Saved(dict(found["files"]), runs)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise Problem(
                f"{path} was not written by --save. Choose another folder.",
                f"{path} 不是 --save 写的，请换一个文件夹。",
            ) from None

    def own_names(self, saved: Saved) -> set[str]:
        """What this run wrote before. Version 1 of the record names no run, but its page has the command."""
        unclaimed = set(saved.files).difference(*saved.runs.values())
        for page in self.path.glob("index*.html"):
            if page.name in unclaimed and page.is_file():
                found = re.findall(r"<pre>python3? (.*)</pre>", page.read_text("utf-8", "replace"))
                with contextlib.suppress(ValueError, IndexError):  # someone has rewritten the page
                    script, *words = shlex.split(html.unescape(found[-1]).replace(" --data=", " --data "))
                    data = words[words.index("--data") + 1] if "--data" in words else ""
                    if script == self.script and os.path.basename(data) == os.path.basename(self.data):
                        return unclaimed.union(saved.runs.get(self.run, []))
        return set(saved.runs.get(self.run, []))

    def may_replace(self, path: Path, saved: Saved) -> bool:
        """Whether a file of this run's is as it was written, and is not what the run has just read."""
        if path.is_symlink() or not path.is_file() or any(map(path.samefile, self.inputs)):
            return False
        return saved.files.get(path.name) == fingerprint(path.read_bytes())

    def free_name(self, wanted: str, replaced: Collection[str], chosen: Collection[str]) -> str:
        """The first of name, name-2, name-3, … that is no other file's."""
        stem, _, ending = wanted.rpartition(".")
        names = chain([wanted], (f"{stem}-{n}.{ending}" for n in itertools.count(2)))
        unchosen = (name for name in names if name not in chosen)
        return next(name for name in unchosen if name in replaced or not os.path.lexists(self.path / name))

    def linked_pages(self, saved: Saved, own: Collection[str], name: str, text: str) -> dict[str, bytes]:
        """This run's page and those of other runs, linked together. One that was edited is left alone."""
        others = [x for x in self.path.glob("index*.html") if x.name in saved.files and x.name not in own]
        pages = {x.name: x.read_bytes().decode("utf-8", "replace") for x in others if x.is_file()} | {
            name: text
        }
        titles = {x: title_of(page) for x, page in pages.items()}
        unedited = [x for x in pages if x == name or self.may_replace(self.path / x, saved)]
        return {x: with_links(pages[x], x, titles).encode() for x in unedited}

    def save(self, page: Page, title: str, command: str) -> Path:
        """Say on the page what was saved, and return the path of its HTML."""
        tables = tables_in(page.blocks)
        contents = {"index.html": "", **files_of(page.blocks, tables)}
        with self.plain_errors(), locked(self.path):
            undo_unfinished(self.path)
            saved = self.record()
            own = self.own_names(saved)
            old = [x.name for x in self.path.iterdir() if x.name in own and self.may_replace(x, saved)]
            names: dict[str, str] = {}
            for wanted in contents:
                names[wanted] = self.free_name(wanted, old, names.values())
            links = {table: names[csv_name(table)] for table in tables}
            new = {names[wanted]: content.encode() for wanted, content in contents.items()}
            written = list(new)
            pages = self.linked_pages(
                saved, own, names["index.html"], as_html(title, page.blocks, command, links)
            )
            old += [name for name in pages if name not in new]
            new |= pages
            files = {name: sha for name, sha in saved.files.items() if name not in own}
            files |= {name: fingerprint(content) for name, content in new.items()}
            runs = {
                run: [name for name in theirs if name not in written] for run, theirs in saved.runs.items()
            }
            record = {"files": files, "runs": {**runs, self.run: written}, "version": 2}
            new[RECORD] = json.dumps(record, indent=1).encode()
            replace_files(self.path, [*old, RECORD] if os.path.lexists(self.path / RECORD) else old, new)
        if renamed := listing([name for wanted, name in names.items() if name != wanted]):
            page.say(
                f"Files of yours or of another run were left alone, so this run has {renamed}.",
                f"你自己的文件和其他运行的结果都没有改动，所以本次的存为 {renamed}。",
            )
        pictures = sum(name.endswith(".svg") for name in names)
        index = self.path / names["index.html"]
        page.say(
            f"Saved {index}. Beside it are the figures ({pictures}) and the tables ({len(tables)}).",
            f"已保存 {index}，以及 {pictures} 张图和 {len(tables)} 张表。",
        )
        return index
