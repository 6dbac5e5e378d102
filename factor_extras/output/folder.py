"""--save: a run as a folder, with a page, an SVG for each picture and a CSV for each table."""

import csv
import hashlib
import io
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from factor_extras.blocks import PICTURES
from factor_extras.output.records import plain, tables_in
from factor_extras.output.svg import as_svg
from factor_extras.output.web_page import as_html
from factor_extras.wording import Problem
from toy_world import Page, Table, Value, printable

RECORD = ".saved-files.json"  # each file that a save wrote, with its SHA-256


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
        named = (file for file in self.path.iterdir() if file.name in saved)
        files = [file for file in named if file.is_file() and not file.is_symlink()]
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
