"""The lowest degree whose largest residual is within a bound, in the user's units of t."""

from typing import NamedTuple

import numpy as np

from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.textbook import model_of
from polysweep.fitting.solve.fits import Cell, Fits
from polysweep.fitting.solve.rows import Piece, Rows


class Residual(NamedTuple):
    size: float
    x: float  # in the user's units


def largest_residual(rows: Rows, model: Model) -> Residual:
    def largest(piece: Piece) -> Residual:
        number = model.t_scale.number
        sizes = np.nan_to_num(np.abs(number(piece.t) - number(model.curve(piece.x))), nan=np.inf)
        row = sizes.argmax()
        return Residual(float(sizes[row]), model.x_scale.as_typed(piece.x[row]))

    return max(rows.map(largest))


def within(fits: Fits, max_error: float) -> tuple[Model, list[float], Residual]:
    """The first of the `fits` that is within `max_error`, else the one that comes nearest.

    With it come the largest residual of each degree that was tried, and its own.
    """
    tried: list[tuple[Residual, Model]] = []
    for row in range(fits.degrees.size):
        if tried and (tried[-1][0].size <= max_error or not fits.solved[row, 0]):
            break
        model = model_of(fits, Cell(row, 0))
        tried.append((largest_residual(fits.problem.rows, model), model))
    largest, model = min(tried, key=lambda pair: pair[0].size)
    return model, [residual.size for residual, _ in tried], largest
