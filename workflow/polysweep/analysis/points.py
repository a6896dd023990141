"""The rows as they are drawn: one by one, or as a density where they are too many."""

from dataclasses import dataclass, replace

import numpy as np

from polysweep.arrays import Array, Mask
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.rows import Piece, Rows
from polysweep.results.findings import Raster
from polysweep.results.tables import Density, Integers, Points

MOST_POINTS = 20_000  # Beyond this, rows are drawn as a density.
CELLS_ACROSS, CELLS_UP = 200, 120
RESIDUAL_REACH = 6  # RMS errors, each side of the curve
TAIL = 0.02  # the share of the residuals, at each end, that is not in their bulk
FAR = 5  # widths of the bulk, beyond it
FEWEST_TO_JUDGE = 10  # rows
SAMPLED = 20_000  # rows, to find the bulk of many
MOST_FAR_POINTS = 200

Span = tuple[float, float]


@dataclass(frozen=True)
class Picture:
    """With a raster, the points are only the farthest rows."""

    points: Points
    far_rows: int
    raster: Raster | None
    density: Density


def thinned(rows: Piece, most: int) -> Piece:
    return rows.take(slice(None, None, rows.x.size // most + 1))


def points_of(dataset: str, rows: Piece, model: Model) -> Points:
    count = rows.x.size
    sigma = rows.sigma if rows.sigma.size else np.full(count, np.nan)
    residual = rows.t - model.curve(rows.x)
    return Points(np.full(count, dataset), rows.x, rows.t, residual, sigma, np.zeros(count, bool))


def picture_of(dataset: str, rows: Rows, model: Model, rms: float) -> Picture:
    if rows.count > MOST_POINTS:
        return _counted(dataset, rows, model, rms)
    whole = rows.whole
    points = points_of(dataset, whole.take(np.lexsort((whole.t, whole.x))), model)
    far = _outside(points.residual, _fences(points.residual))
    return Picture(replace(points, far=far), int(far.sum()), None, Density.stack([]))


def _fences(residuals: Array) -> Span:
    """A row is far if its residual lies outside these."""
    ordered, tail = np.sort(residuals), max(int(TAIL * residuals.size), 1)
    if residuals.size < FEWEST_TO_JUDGE or ordered[tail] == ordered[-1 - tail]:
        return -np.inf, np.inf
    low, high = ordered[tail], ordered[-1 - tail]
    return low - FAR * (high - low), high + FAR * (high - low)


def _outside(values: Array, span: Span) -> Mask:
    return (values < span[0]) | (values > span[1])


def _counted(dataset: str, rows: Rows, model: Model, rms: float) -> Picture:
    """One pass over the rows, and a second if some prove to be far."""
    reach = RESIDUAL_REACH * rms or 1.0
    x, t = _not_empty(*rows.survey.x), _not_empty(*rows.survey.t)
    raster = Raster(x, t, _not_empty(-reach, reach), CELLS_ACROSS, CELLS_UP)
    curve, every = model.curve, rows.count // SAMPLED + 1

    def count_and_sample(piece: Piece) -> tuple[Integers, Points]:
        residuals = piece.t - curve(piece.x)
        extremes = [residuals.argmin(), residuals.argmax()]
        sampled = np.union1d(np.arange(0, residuals.size, every), extremes)
        return _count(piece, residuals, raster), points_of(dataset, piece.take(sampled), model)

    counts, samples = np.zeros((2, CELLS_ACROSS * CELLS_UP), np.intp), []
    for more_counts, points in rows.map(count_and_sample):
        counts += more_counts
        samples.append(points)
    sample = Points.stack(samples)
    fences = _fences(sample.residual)
    near = sample.take(~_outside(sample.residual, fences))
    if near.x.size == sample.x.size:
        return Picture(sample.take(slice(0)), 0, raster, Density(*counts))
    closer = replace(raster, t=_around(near.t), residual=_around(np.append(near.residual, 0)))
    return _counted_apart(dataset, rows, model, closer, fences)


def _counted_apart(dataset: str, rows: Rows, model: Model, raster: Raster, fences: Span) -> Picture:
    """The far rows are left out of the density, and the farthest are kept as points."""

    def count_and_collect(piece: Piece) -> tuple[Integers, Points]:
        residuals = piece.t - model.curve(piece.x)
        far = _outside(residuals, fences)
        counts = _count(piece.take(~far), residuals[~far], raster)
        return counts, points_of(dataset, piece.take(far), model)

    counts, kept = np.zeros((2, CELLS_ACROSS * CELLS_UP), np.intp), []
    for more_counts, points in rows.map(count_and_collect):
        counts += more_counts
        far = Points.stack([*kept, points])
        kept = [far.take(np.argsort(-np.abs(far.residual), kind="stable")[:MOST_FAR_POINTS])]
    farthest = replace(kept[0], far=np.ones(kept[0].x.size, bool))
    return Picture(farthest, rows.count - int(counts[0].sum()), raster, Density(*counts))


def _not_empty(low: float, high: float) -> Span:
    return (low, high) if low < high else (low - 1 - abs(low), high + 1 + abs(low))


def _around(sample: Array) -> Span:
    """With a margin for the rows that the sample missed."""
    margin = np.ptp(sample) / 10
    return _not_empty(float(sample.min() - margin), float(sample.max() + margin))


def _count(rows: Piece, residuals: Array, raster: Raster) -> Integers:
    """Of t, then of the residuals. What lies beyond the raster is counted at its edge."""
    column = _bin(rows.x, raster.x, raster.across) * raster.up
    of_t = column + _bin(rows.t, raster.t, raster.up)
    of_residual = column + _bin(residuals, raster.residual, raster.up)
    cells = raster.across * raster.up
    return np.array([np.bincount(cell, minlength=cells) for cell in (of_t, of_residual)])


def _bin(values: Array, span: Span, bins: int) -> Integers:
    low, high = span
    return np.clip((values - low) * (bins / (high - low)), 0, bins - 1).astype(np.intp)
