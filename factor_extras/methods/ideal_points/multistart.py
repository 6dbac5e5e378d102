"""Multistart: the best one-dimensional fit of a file, from a spectral start and some random ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Callable, NamedTuple

from factor_extras.methods.models.spectral_start import strongest_pattern
from factor_extras.methods.numerics.linear_algebra import packed
from factor_models import SEARCH_TOL, TOL, Cell, Factors, Penalty, Vector, columns, fit_mf, log_loss
from factor_models import log_loss_derivatives


class Estimator(NamedTuple):
    """A way to fit a factor model, on one loss."""

    fit: Callable[..., Factors]  # with the arguments of fit_mf
    loss: Callable[[float, float], float]
    derivatives: Callable[[Sequence[float], Sequence[float]], tuple[Vector, Vector]]

    def objective(self, cells: Sequence[Cell], l2: Penalty, model: Factors) -> float:
        return sum(map(self.loss, model.logits(cells), [y for _, _, y in cells])) + l2.of(model)


LOGISTIC = Estimator(fit_mf, log_loss, log_loss_derivatives)


def fit_wider(
    cells: Sequence[Cell], l2: Penalty, model: Factors, tol: float, how: Estimator = LOGISTIC
) -> Factors:
    """The fit with one more dimension than the model, from a spectral start."""
    users, items, ys = [i for i, _, _ in cells], [j for _, j, _ in cells], [y for _, _, y in cells]
    residuals, curvatures = map(packed, how.derivatives(model.logits(cells), ys))
    # The search may take longer here: between two strong patterns, a fine fit would creep for far longer.
    u, v = strongest_pattern(users, [items], model.shape, residuals, curvatures, model.k, steps=60)
    start = model._replace(U=columns([*columns(model.U), u]), V=columns([*columns(model.V), v]))
    return how.fit(cells, start.k, l2, start=start, tol=tol)


def fit_one_dimension(
    cells: Sequence[Cell], l2: Penalty, tol: float = TOL, how: Estimator = LOGISTIC
) -> Factors:
    """The starts are fixed, so no seed changes the fit.

    A smaller file has more local optima. It can afford up to five starts, and TOL even if `tol` asks for
    less. Rough fits show which start is best, and only that one is finished.
    """
    owners = len({i for i, _, _ in cells}) + len({j for _, j, _ in cells})  # each costs as much as 4 rows
    seeds = range(1, min(5, 1 + 20_000 // (len(cells) + 4 * owners)))
    spectral = fit_wider(cells, l2, how.fit(cells, 0, l2, tol=0.05), SEARCH_TOL if seeds else tol, how)
    if not seeds:
        return spectral
    fits = [spectral, *(how.fit(cells, 1, l2, seed=seed, tol=SEARCH_TOL) for seed in seeds)]
    return how.fit(cells, 1, l2, start=min(fits, key=partial(how.objective, cells, l2)), tol=min(tol, TOL))
