"""A user's rows beside the curve: one by one, or as a density where they are too many."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from polysweep.arrays import Array, Mask
from polysweep.data.datasets import Dataset
from polysweep.data.store import AsRead
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.status import Status
from polysweep.fitting.solve.rows import Piece, Span
from polysweep.results.findings import Raster
from polysweep.results.tables import Density, Integers, Points
from polysweep.scales import Log, Scale
from polysweep.threads import in_parallel

MOST_POINTS = 20_000  # Beyond this, rows are drawn as a density, and only some are listed.
MOST_NOTABLE = 500  # of those that are fitted, and of those that are set aside
AT_A_TIME = 100_000  # rows. Each thread holds a few such parts, and a dozen columns of one.
CELLS_ACROSS, CELLS_UP = 200, 120
TAIL = 0.02  # the share of the residuals, at each end, that is not in their bulk
FAR = 5  # widths of the bulk, beyond it
FEWEST_TO_JUDGE = 10  # rows
_NO_FENCES = (-np.inf, np.inf)


@dataclass(frozen=True)
class Picture:
    points: Points
    far_rows: int
    raster: Raster | None
    density: Density


def thinned(rows: Piece, most: int) -> Piece:
    return rows.take(slice(None, None, rows.x.size // most + 1))


def points_of(dataset: str, rows: Piece, model: Model) -> Points:
    """From arrays, which have indices for lines."""
    count = rows.x.size
    sigma = rows.sigma if rows.sigma.size else np.full(count, np.nan)
    status = np.zeros(count, np.int8)
    return _judged(dataset, AsRead(np.arange(count), rows.x, rows.t, sigma, status), model)


def _judged(dataset: str, rows: AsRead, model: Model) -> Points:
    u, scale = model.x_scale.forward(rows.x), model.t_scale
    with np.errstate(all="ignore"):  # A row that was left out may lie anywhere.
        y = model.curve(u)
        fit = scale.number(y)
        standardised = np.copysign(
            (scale.forward(rows.t) - y) / _noise_sd(rows, u, model), rows.t - fit
        )
    name, unknown, far = (np.broadcast_to(value, u.shape) for value in (dataset, np.nan, False))
    return Points(
        **vars(rows), dataset=name, fit=fit, standardised=standardised, x_back=unknown, far=far
    )


def _noise_sd(rows: AsRead, u: Array, model: Model) -> Array:
    """That of the fitted t: a row's own σ if it has one."""
    if np.isnan(rows.sigma[:1]).all():
        return model.noise_sd(u)
    return np.asarray(rows.sigma * np.abs(model.t_scale.gain(rows.t)))


def with_far(points: Points, exact: bool = False) -> Points:
    return _fenced(points, _NO_FENCES if exact else _fences(points))


def back_calculated(model: Model, t: Array, near: Array) -> Array:
    """Where several x give a t, the nearest. An end standard's may lie just outside the range."""
    if model.is_constant:
        return np.full(t.size, np.nan)
    return model.back_calculate(t, extrapolate=True, near=near).x


def marked_rows(dataset: Dataset, model: Model) -> Iterator[AsRead]:
    """Every row of the file, a chunk at a time, with those that the model set aside marked."""
    set_aside, start = np.sort(model.set_aside), 0
    for rows in (part for chunk in dataset.all_rows() for part in _cut(chunk)):
        offered = np.flatnonzero(rows.status == Status.USED)
        first, last = set_aside.searchsorted([start, start + offered.size])
        rows.status[offered[set_aside[first:last] - start]] = Status.SET_ASIDE
        start += offered.size
        yield rows


def _cut(rows: AsRead) -> Iterator[AsRead]:
    return (
        rows.take(slice(start, start + AT_A_TIME)) for start in range(0, rows.x.size, AT_A_TIME)
    )


def picture_of(dataset: Dataset, model: Model, exact: bool, standardised: bool) -> Picture:
    """`standardised` says which residuals a density counts."""
    sample = with_far(_judged(dataset.name, _sample(dataset, model), model), exact)
    if model.rows_used <= MOST_POINTS:
        picture = Picture(sample, int(sample.far.sum()), None, Density.stack([]))
    else:
        picture = _counted(dataset, model, sample, exact, standardised)
    points = picture.points
    x_back = back_calculated(model, points.t, points.x)
    return replace(picture, points=replace(points, x_back=x_back))


def _sample(dataset: Dataset, model: Model) -> AsRead:
    """Every row, but for a kind of which there are too many: then an even share, and extremes."""
    counts = {
        Status.USED: model.rows_used,
        Status.SET_ASIDE: model.set_aside.size,
        Status.EXCLUDED: 0,
        Status.OUT_OF_RANGE: dataset.prepared.out_of_range,
    }
    parts, seen = [], dict.fromkeys(counts, 0)
    for rows in marked_rows(dataset, model):
        kept = np.zeros(rows.x.size, bool)
        for status, count in counts.items():
            kind, stride = np.flatnonzero(rows.status == status), -(-count // MOST_POINTS) or 1
            kept[kind[-seen[status] % stride :: stride]] = True
            seen[status] += kind.size
            if status == Status.USED and kind.size:
                for column in (rows.x[kind], rows.t[kind]):
                    kept[kind[[column.argmin(), column.argmax()]]] = True
        parts.append(rows.take(kept))
    return AsRead.stack(parts)


def _fences(points: Points) -> Span:
    """A row is far if its standardised residual lies outside these."""
    ordered = np.sort(points.standardised[points.used])
    tail = max(int(TAIL * ordered.size), 1)
    if ordered.size < FEWEST_TO_JUDGE or ordered[tail] == ordered[-1 - tail]:
        return _NO_FENCES
    low, high = ordered[tail], ordered[-1 - tail]
    return low - FAR * (high - low), high + FAR * (high - low)


def _fenced(points: Points, fences: Span) -> Points:
    outside = (points.standardised < fences[0]) | (points.standardised > fences[1])
    return replace(points, far=outside & points.used)


def _counted(
    dataset: Dataset, model: Model, sample: Points, exact: bool, standardised: bool
) -> Picture:
    """The sample sets the scales. Then every row is counted, and the most notable are kept."""
    fences = _NO_FENCES if exact else _fences(sample)

    def coordinates(points: Points) -> list[Array]:
        near = points.used & ~points.far
        x, t = _spaced(model.x_scale, points.x[near]), _spaced(model.t_scale, points.t[near])
        return [x, t, (points.standardised if standardised else points.residual)[near]]

    _, t, residual = coordinates(sample)
    x = _around(_spaced(model.x_scale, np.array(model.x_range)), margin=0)
    raster = Raster(x, _around(t), _around(np.append(residual, 0)), CELLS_ACROSS, CELLS_UP)

    def look(rows: AsRead) -> tuple[Integers, int, Points]:
        points = _fenced(_judged(dataset.name, rows, model), fences)
        return _count(raster, *coordinates(points)), int(points.far.sum()), _notable(points)

    counts, far_rows = np.zeros((2, CELLS_ACROSS * CELLS_UP), np.intp), 0
    notable = sample.take(slice(0))
    for more_counts, more_far, more in in_parallel(look, marked_rows(dataset, model)):
        counts, far_rows = counts + more_counts, far_rows + more_far
        notable = _notable(Points.stack([notable, more]))
    left_out = sample.take(np.isin(sample.status, [Status.EXCLUDED, Status.OUT_OF_RANGE]))
    points = Points.stack([notable, left_out])
    return Picture(
        points.take(points.line.argsort(kind="stable")), far_rows, raster, Density(*counts)
    )


def _notable(points: Points) -> Points:
    """Those furthest from the curve for their noise; the furthest in t; and the two at the ends."""
    sizes = np.fmax(np.abs(points.standardised), 0)
    kept = _largest(sizes, points.used) | _largest(sizes, points.status == Status.SET_ASIDE)
    if (used := np.flatnonzero(points.used)).size:
        x = points.x[used]
        kept[used[[np.abs(points.residual[used]).argmax(), x.argmin(), x.argmax()]]] = True
    return points.take(kept)


def _largest(sizes: Array, among: Mask) -> Mask:
    """Of equal sizes, the first: a partition's own order differs between processors."""
    if np.count_nonzero(among) <= MOST_NOTABLE:
        return among
    least = np.partition(sizes[among], -MOST_NOTABLE)[-MOST_NOTABLE]
    kept = among & (sizes > least)
    kept[np.flatnonzero(among & (sizes == least))[: MOST_NOTABLE - kept.sum()]] = True
    return np.asarray(kept)


def _spaced(scale: Scale, values: Array) -> Array:
    return scale.forward(values) if isinstance(scale, Log) else values


def _around(values: Array, margin: float = 0.1) -> Span:
    """A margin makes room for the rows that a sample missed."""
    values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    room = margin * (high - low) if low < high else 1 + abs(low)
    return low - room, high + room


def _count(raster: Raster, x: Array, t: Array, residuals: Array) -> Integers:
    """Of t, then of the residuals. What lies beyond the raster is counted at its edge."""
    column = _bin(x, raster.x, raster.across) * raster.up
    of_t = column + _bin(t, raster.t, raster.up)
    of_residual = column + _bin(residuals, raster.residual, raster.up)
    cells = raster.across * raster.up
    return np.array([np.bincount(cell, minlength=cells) for cell in (of_t, of_residual)])


def _bin(values: Array, span: Span, bins: int) -> Integers:
    low, high = span
    place = (values - low) * (bins / (high - low))
    return np.fmin(np.fmax(place, 0), bins - 1).astype(np.intp)
