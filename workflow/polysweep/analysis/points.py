"""The rows as they are drawn: one by one, or as a density where they are too many."""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.rows import Piece, Rows
from polysweep.results.findings import Raster
from polysweep.results.tables import Density, Integers, Points

CELLS_ACROSS, CELLS_UP = 200, 120
RESIDUAL_REACH = 6  # RMS errors, each side of the curve


def thinned(rows: Piece, most: int) -> Piece:
    return rows.take(slice(None, None, rows.x.size // most + 1))


def points_of(dataset: str, rows: Piece, model: Model) -> Points:
    sigma = rows.sigma if rows.sigma.size else np.full(rows.x.size, np.nan)
    names = np.full(rows.x.size, dataset)
    return Points(names, rows.x, rows.t, rows.t - model.curve(rows.x), sigma)


def raster_for(rows: Rows, rms: float) -> Raster:
    reach = RESIDUAL_REACH * rms or 1.0
    x, t = _not_empty(*rows.survey.x), _not_empty(*rows.survey.t)
    return Raster(x, t, _not_empty(-reach, reach), CELLS_ACROSS, CELLS_UP)


def _not_empty(low: float, high: float) -> tuple[float, float]:
    return (low, high) if low < high else (low - 1 - abs(low), high + 1 + abs(low))


def count_rows(rows: Rows, model: Model, raster: Raster) -> Density:
    """Far residuals are counted at the raster's edge."""
    curve = model.curve  # worked out once, before the threads start

    def count(piece: Piece) -> Integers:
        column = _bin(piece.x, raster.x, raster.across) * raster.up
        of_t = column + _bin(piece.t, raster.t, raster.up)
        of_residual = column + _bin(piece.t - curve(piece.x), raster.residual, raster.up)
        cells = raster.across * raster.up
        return np.array([np.bincount(cell, minlength=cells) for cell in (of_t, of_residual)])

    return Density(*np.asarray(sum(rows.map(count))))


def _bin(values: Array, span: tuple[float, float], bins: int) -> Integers:
    low, high = span
    return np.clip((values - low) * (bins / (high - low)), 0, bins - 1).astype(np.intp)
