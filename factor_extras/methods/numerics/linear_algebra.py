"""Dense linear algebra: the inverse of a symmetric matrix, by Cholesky's factorization."""

from array import array
from collections.abc import Iterable, MutableSequence, Sequence

from factor_models import Matrix, cholesky, dot, forward, identity

MOST_INVERTED = 300  # items. An inverse takes time in the cube of their number


def inverse(A: Sequence[Sequence[float]]) -> Matrix:
    """The inverse of a symmetric A with no negative curvature."""
    L = cholesky(A)
    halves = [forward(L, unit) for unit in identity(len(L))]
    return symmetric([[dot(x[n:], y[n:]) for y in halves[: n + 1]] for n, x in enumerate(halves)])


def symmetric(lower: Matrix) -> Matrix:
    """The whole matrix, from its lower triangle."""
    return [row + [below[n] for below in lower[n + 1 :]] for n, row in enumerate(lower)]


def packed(xs: Iterable[float]) -> MutableSequence[float]:
    """A copy in a quarter of a list's memory, which is quicker to look up if it is long."""
    return array("d", xs)
