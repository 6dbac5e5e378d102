"""The many ways of writing one name, number or time."""

import contextlib
import math
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from datetime import date


def tidy(cell: str) -> str:
    """A name with plain single spaces inside it, none around it, and its accents in one form."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def letters(cell: str) -> str:
    """A column's name reduced to its lower-case letters and digits."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())


def folded(cell: str) -> str:
    """The same for names that differ only in case or width."""
    return unicodedata.normalize("NFKC", cell).strip().casefold()


def without_point(name: str) -> str:
    """50001 for 50001.0, as pandas writes a whole number."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", name)


def number(cell: str) -> float:
    """The finite number in a cell, with a decimal point or comma, or else NaN."""
    with contextlib.suppress(ValueError):
        value = float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
        return value if math.isfinite(value) else math.nan
    return math.nan


def token(cell: str) -> str:
    """One spelling for each value: " 1,0" and "1.0" are both "1", and "Yes" is "yes"."""
    value = number(cell)
    return folded(cell) if math.isnan(value) else f"{value + 0:.15g}"


def whole_number(cell: str) -> float:
    """A number in which a comma or a space may set off the thousands."""
    grouped = re.fullmatch(r"[1-9]\d{0,2}([, ']\d{3})+", tidy(cell))
    return number(re.sub(r"\D", "", cell) if grouped else cell)


def measurement(cell: str, point: str) -> float:
    """A number from a file whose decimal mark is `point`. The other mark may set off the thousands."""
    other = "." if point == "," else ","
    grouped = re.fullmatch(rf"[-−]?[1-9]\d{{0,2}}([{other} ']\d{{3}})+([{point}]\d+)?", tidy(cell))
    return number(re.sub(f"[{other} ']", "", tidy(cell)) if grouped else cell)


def decimal_mark(cells: Iterable[str]) -> str:
    """A comma, if some number has one that cannot be setting off thousands."""
    return "," if any(re.fullmatch(r"[-−]?(0,\d+|[\d.]+,(\d{1,2}|\d{4,}))", x) for x in cells) else "."


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts Q2 before Q10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def moment(time: str, order: str) -> float:
    """A timestamp as a number, a date being read in the given order, such as "ymd"; or NaN."""
    if time.isdigit():
        return number(time)
    text = (
        re.sub(r"(上午|下午) *([\d:.]+)", r"\2 \1", time.upper()).replace("上午", "AM").replace("下午", "PM")
    )
    day_pattern = r"(\d+)[-/.年](\d+)[-/.月](\d+)日?"
    clock = r"(?:[T, ]+(\d+):(\d+)(?::([\d.]+))?)? *([AP]M)? *(?:Z|[A-Z]{3,4})?(?:([+-]\d\d?):?(\d\d)?)?"
    found = re.fullmatch(day_pattern + clock, text)
    if not found:
        return number(time)
    parts = dict(zip(order, found.groups()))
    hour, minute, second, noon, zone, zone_minute = (x or "0" for x in found.groups()[3:])
    hours = int(hour) if noon == "0" else int(hour) % 12 + (12 if noon == "PM" else 0)
    minutes = int(minute) - 60 * int(zone) - math.copysign(int(zone_minute), float(zone))
    with contextlib.suppress(ValueError, OverflowError):
        day = date(int(parts["y"]), int(parts["m"]), int(parts["d"])).toordinal()
        return day * 86400 + hours * 3600 + minutes * 60 + number(second)
    return math.nan


def is_ordered(cells: Sequence[str]) -> bool:
    return all(number(a) < number(b) for a, b in zip(cells, cells[1:]))


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether the cells count up by one."""
    return len(cells) > 2 and all(number(b) - number(a) == 1 for a, b in zip(cells, cells[1:]))


def abridged(cell: str, longest: int) -> str:
    """A longer cell is cut to its start, and a checksum that tells it from others."""
    return cell if len(cell) <= longest else f"{cell[:100]} #{checksum(cell)}"


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))
