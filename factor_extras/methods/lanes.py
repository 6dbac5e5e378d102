"""Adding up many short lists quickly.

A list's numbers are written side by side in one long integer, 64 bits to each. Adding two such integers
then adds the lists, entry by entry, several times faster. The numbers may not be negative, and no
entry's total may reach 2²⁸, or it would carry into the next. Each is cut to a multiple of 2⁻³⁶.
"""

import sys
from array import array
from collections.abc import Iterable

from factor_models import Vector

UNIT = 2.0**-36


def in_lanes(xs: Iterable[float], size: float = 1.0) -> int:
    """The integer that holds size·x for each x."""
    units = size / UNIT
    return int.from_bytes(array("Q", [int(x * units) for x in xs]), sys.byteorder)


def from_lanes(lanes: int, length: int, size: float = 1.0) -> Vector:
    """size·x, for each x that the integer holds."""
    unit = size * UNIT
    return [n * unit for n in array("Q", lanes.to_bytes(8 * length, sys.byteorder))]
