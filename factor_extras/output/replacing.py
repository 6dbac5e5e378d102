"""Replacing a folder's files all together or not at all, while other saves wait their turn."""

import contextlib
import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

RECORD = ".saved-files.json"  # see docs/own-data.md
ASIDE = ".saving-"  # how the name of a save's hidden folder starts


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for any other save into this folder. The system lifts the lock if its holder is killed."""
    if sys.platform == "emscripten":  # a browser runs one thing at a time
        yield
        return
    if sys.platform == "win32":
        lock, deadline = folder / ".saving.lock", time.monotonic() + 60
        while True:
            try:
                handle = os.open(lock, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)  # closing it removes it
                break
            except (FileExistsError, PermissionError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
    else:
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        fcntl.flock(handle, fcntl.LOCK_EX)
    try:
        yield
    finally:
        os.close(handle)


def replace_files(folder: Path, old: Iterable[str], new: Mapping[str, bytes]) -> None:
    """Write the new files in a hidden folder, move the old ones there, and move the new ones out.

    The record must come last among the new. While it is still in the hidden folder, the save is unfinished.
    """
    aside = Path(tempfile.mkdtemp(prefix=ASIDE, dir=folder))
    try:
        for name, content in new.items():
            (aside / name).write_bytes(content)
        for name in old:
            os.replace(folder / name, aside / f"{name}.old")
        for name in new:
            os.replace(aside / name, folder / name)
    finally:
        undo_unfinished(folder)


def undo_unfinished(folder: Path) -> None:
    """Put back what any unfinished save has moved, and remove the hidden folders."""
    for aside in (path for path in folder.glob(ASIDE + "?" * 8) if path.is_dir() and not path.is_symlink()):
        if planned := recorded(aside / RECORD):
            earlier = recorded(folder / RECORD) or recorded(aside / f"{RECORD}.old")
            for path in list(folder.iterdir()):
                is_new = planned.get(path.name) != earlier.get(path.name) and not (aside / path.name).exists()
                if is_new and path.is_file() and fingerprint(path.read_bytes()) == planned.get(path.name):
                    path.unlink()
            for path in aside.glob("*.old"):
                if not os.path.lexists(folder / path.stem):
                    os.replace(path, folder / path.stem)
        shutil.rmtree(aside)


def recorded(record: Path) -> dict[str, str]:
    """Each file's fingerprint; or nothing, if the save was stopped before this record was whole."""
    try:
        return dict(json.loads(record.read_bytes())["files"])
    except (FileNotFoundError, ValueError):
        return {}
