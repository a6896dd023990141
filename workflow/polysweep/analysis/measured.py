"""A study of a user's file."""

from dataclasses import replace

import numpy as np

from polysweep.analysis.levels import levels_of
from polysweep.analysis.lot_hint import splitting_column
from polysweep.analysis.points import picture_of, points_of, with_far
from polysweep.analysis.sweep import Sweep, sweep_study
from polysweep.arrays import Array
from polysweep.data.datasets import Datasets
from polysweep.data.generators import CURVE_POINTS
from polysweep.fitting.choose.influence import decisive_row
from polysweep.fitting.model.model import Model, Prediction
from polysweep.fitting.model.noise import PLAINLY_UNEVEN
from polysweep.fitting.model.status import Status
from polysweep.fitting.solve.rows import Piece, Span
from polysweep.results.findings import Fit, HalfWidths, Row, Source
from polysweep.results.outcome import FitView, Outcome
from polysweep.results.tables import Curve, Curves, Points
from polysweep.study.settings import Study

THINNEST_BAND = 0.01  # of the curve's range; the line that is drawn hides most of a thinner one
CURVE_POINTS_AT_ROWS = 100
UNEVEN_IF_FOUND = 1.5  # the ratio of the greatest noise to the least
LONELY = 0.1  # of the range of x, from a row to the nearest other


def analyse_measured(study: Study, datasets: Datasets) -> Outcome:
    sweep = sweep_study(study, datasets)
    model, main, selection = sweep.model, datasets.main, sweep.findings.selection
    assert main.reading
    survey = main.rows.survey
    bands = model.intervals(_across(model, survey.some_x), study.show.level)
    standardised = _is_uneven(model, bands, survey.sigma) and not selection.exact
    picture = picture_of(main, model, selection.exact, standardised)
    levels, lack_of_fit = levels_of(main, model, selection.exact)
    fitted = picture.points.take(picture.points.used)
    findings = replace(
        sweep.findings,
        sources=tuple(
            Source(dataset.name, dataset.reading.describe())
            for dataset in (main, datasets.test)
            if dataset and dataset.reading
        ),
        place=main.reading.place,
        outside_range=main.prepared.out_of_range,
        largest_residual=_row(fitted, int(np.abs(fitted.residual).argmax())),
        decisive_row=_decisive_row(sweep, fitted),
        lack_of_fit=lack_of_fit,
        standardised=standardised,
        raster=picture.raster,
        far_rows=picture.far_rows,
        half_widths=_half_widths(bands),
        utc=main.reading.utc,
        splitting_column=main.other_columns and splitting_column(model, main.other_columns()),
    )
    curves = _curves(bands, main.name, selection.chosen)
    return Outcome(model, sweep.table, findings, curves, picture.points, picture.density, levels)


def fit_view(model: Model, rows: Piece, level: float) -> FitView:
    """Of rows in the user's units. Those that the model was given show which it set aside."""
    points = points_of("", rows, model)
    if rows.x.size == model.rows_used + model.set_aside.size:
        points.status[model.set_aside] = Status.SET_ASIDE
    bands = model.intervals(_across(model, model.x_scale.forward(rows.x)), level)
    sigma = (rows.sigma.min(), rows.sigma.max()) if rows.sigma.size else None
    return FitView(model, bands, level, with_far(points), _is_uneven(model, bands, sigma))


def _row(points: Points, index: int) -> Row:
    columns = points.line, points.x, points.t, points.residual
    return Row(*(column[index].item() for column in columns))


def _decisive_row(sweep: Sweep, fitted: Points) -> Row | None:
    """A high degree gives any end row a high leverage, so the row must also stand alone."""
    if not (found := decisive_row(sweep.main.problem, sweep.model.degree)):
        return None
    some_u = sweep.fitted.survey.some_x
    distances = np.abs(some_u - found[0])
    if distances[distances > 0].min(initial=np.inf) < LONELY * np.ptp(some_u):
        return None
    return _row(fitted, int(np.abs(sweep.model.x_scale.forward(fitted.x) - found[0]).argmin()))


def _across(model: Model, some_u: Array) -> Array:
    """The x at which to draw the curve: even steps alone would skip a cluster or a decade."""
    low, high = model.fitted_range
    known = np.unique(some_u[(low <= some_u) & (some_u <= high)])
    known = np.union1d(known[:: known.size // CURVE_POINTS_AT_ROWS + 1], [low, high])
    steps = np.square(np.linspace(0, 1, 2 * CURVE_POINTS_AT_ROWS // known.size, endpoint=False))
    between = known[:-1, None] + np.diff(known)[:, None] * steps
    knots = model.noise.profile.x if model.noise.profile else ()
    u = np.concatenate([np.linspace(low, high, CURVE_POINTS), between.ravel(), knots])
    x = model.x_scale.number(u)
    return np.unique(x[np.isfinite(x)])


def _is_uneven(model: Model, bands: Prediction, sigma: Span | None) -> bool:
    """In the units of t, where a transform may have undone it or brought it about."""
    sd = model.noise_sd(model.x_scale.forward(bands.x)) / np.abs(model.t_scale.gain(bands.t))
    ratio = UNEVEN_IF_FOUND if model.noise.uneven else PLAINLY_UNEVEN
    return bool(sd.max() > ratio * sd.min() or (sigma and sigma[1] > ratio * sigma[0]))


def _half_widths(bands: Prediction) -> HalfWidths | None:
    confidence, prediction = np.diff(bands.confidence) / 2, np.diff(bands.prediction) / 2
    if not (np.isfinite(prediction).all() and prediction.any()):
        return None
    return HalfWidths(
        confidence=(float(confidence.min()), float(confidence.max())),
        prediction=(float(prediction.min()), float(prediction.max())),
        too_thin_to_see=bool(prediction.max() < THINNEST_BAND * np.ptp(bands.t)),
    )


def _curves(bands: Prediction, dataset: str, chosen: Fit) -> Curves:
    heights = {
        Curve.FIT: bands.t,
        Curve.CONFIDENCE_LOW: bands.confidence[:, 0],
        Curve.CONFIDENCE_HIGH: bands.confidence[:, 1],
        Curve.PREDICTION_LOW: bands.prediction[:, 0],
        Curve.PREDICTION_HIGH: bands.prediction[:, 1],
    }
    cell = dataset, chosen.degree, chosen.ln_lambda
    return Curves.stack([Curves.one(curve, bands.x, t, *cell) for curve, t in heights.items()])
